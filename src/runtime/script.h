/* A script: launches and copies, with branches and loops that values in the device's memory decide.
 *
 * A device with graphs runs one without the host. On any other, the host reads each flag back. */
#ifndef SLF_RUNTIME_SCRIPT_H
#define SLF_RUNTIME_SCRIPT_H

#include "runtime/device.h"

#include <pthread.h>

typedef struct Command Command;
typedef VEC(Command) Commands;

/* What a loop does in a round. `head` sets its flag, and `leave` runs if the loop ends instead of reaching `body`. */
typedef struct {
    Commands head, body, leave;
} Phase;

/* Rounds take the phases in turn, as long as the counter is below the count, the flag holds and nothing has failed. */
typedef struct {
    DeviceMemory flag;     /* a byte, or NULL if there is no head */
    DeviceMemory counter;  /* an int64_t, which counts from 0 */
    DeviceMemory count_at; /* likewise; if NULL, `count` holds */
    int64_t count;
    bool is_counter_read; /* by a command; if not, the host may keep it to itself */
    Phase *phases;
    int phase_count;
} ScriptLoop;

typedef enum { COMMAND_LAUNCH, COMMAND_COPY, COMMAND_IF, COMMAND_LOOP } CommandKind;

struct Command {
    CommandKind kind;
    union {
        Launch launch;
        struct {
            DeviceMemory to, from;
            size_t bytes;
        } copy;
        struct {
            DeviceMemory flag;
            Commands then, otherwise;
        } branch;
        ScriptLoop loop;
    } as;
};

typedef struct {
    Commands commands;
    DeviceMemory status;           /* of its launches; NULL if nothing can have failed */
    const volatile int *interrupt; /* as in Launch: each ends its loops */
    DeviceMemory alarm;
    const void *key; /* all that may differ between the scripts of one ScriptGraph */
    size_t key_bytes;
} Script;

/* What a device made of the last script. Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
    pthread_mutex_t lock;
    void *handle;
    void *key;
    size_t key_bytes;
} ScriptGraph;

/* The work may still be queued when this returns. */
slf_status script_run(slf_device *device, void *stream, const Script *script, ScriptGraph *graph, slf_diag *diag);
void script_graph_free(slf_device *device, ScriptGraph *graph);

/* Queues a launch or a copy. */
slf_status command_queue(slf_device *device, void *stream, const Command *command, slf_diag *diag);

#endif
