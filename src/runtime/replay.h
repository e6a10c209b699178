/* A straight run of launches and copies. Queuing each takes the host longer than a small kernel takes the device, so
 * calls that repeat their addresses and values queue them all at once, as a graph. */
#ifndef SLF_RUNTIME_REPLAY_H
#define SLF_RUNTIME_REPLAY_H

#include "runtime/script.h"

enum { REPLAYED_SCRIPTS = 4 }; /* a caller that keeps one result while it makes the next alternates between addresses */

typedef struct {
    void *handle; /* of a graph, which is this script's only once it has run often enough */
    void *key;
    size_t key_bytes;
    int runs;
} Replayed;

/* Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
    pthread_mutex_t lock;
    Replayed recent[REPLAYED_SCRIPTS];
} Replay;

/* For a device that has graphs, and a script without branches or loops. The work may still be queued on return. */
slf_status replay_run(slf_device *device, void *stream, const Script *script, Replay *replay, slf_diag *diag);
void replay_free(slf_device *device, Replay *replay);

#endif
