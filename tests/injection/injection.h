/* Makes one of the library's requests to the system or to a driver fail, and keeps count of what the library holds. */
#ifndef SLF_TESTS_INJECTION_H
#define SLF_TESTS_INJECTION_H

#include "base/diag.h"

#include <stdatomic.h>

/* ---- points.c ---- */

typedef enum { FAMILY_ARENA, FAMILY_MEMORY, FAMILY_SYSTEM, FAMILY_DRIVER, FAMILIES } Family;

/* A place in the library that makes a request. */
typedef struct {
    const void *_Atomic address;
    const char *name;
    Family family;
    _Atomic int visits; /* in this run */
} Site;

typedef enum {
    FAIL_ONCE,
    FAIL_ON, /* and so does every later request of its family, until the library's function returns */
    KILL,    /* the process is killed there */
} Manner;

typedef struct {
    const Site *site; /* NULL for none */
    int visit;        /* from 0 */
    Manner manner;
} Fault;

enum { MAX_SITES = 1 << 14 };

/* A child of a fork shares the sites with its parent. Those that are not in use have no address. */
Site *sites(void);
/* Starts a run, in which all counts of visits start from 0. Requests are neither counted nor failed between runs. */
void run_begin(Fault fault);
void run_end(void);
bool fault_has_come(void);
/* Ends a FAIL_ON that has come. */
void fault_relent(void);
bool is_to_fail(Family family, const char *name, const void *address);
/* For a wrapper, once it has done whatever part of the work comes before its failure. */
void die_if_asked(void);

typedef enum { HELD_MEMORY, HELD_FILES, HELD_CODE, HELD_THREADS, HELD_CHILDREN, HELD_BY_DRIVER, HOLDINGS } Holding;
extern _Atomic long held[HOLDINGS];
extern _Atomic bool was_shut_out; /* of a CUDA context, without which nothing in it can be freed */

/* Says what went wrong, and with which fault, and ends the process. */
_Noreturn void give_up(const char *format, ...) PRINTF_LIKE(1, 2);

/* Defines the wrapper of a function, which may call __real_NAME. */
#define WRAP(Result, name, ...)        \
    Result __real_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__); \
    Result __wrap_##name(__VA_ARGS__)

/* ---- scenarios.c ---- */

typedef struct Scenario Scenario;

struct Scenario {
    const char *name;
    void (*play)(const Scenario *scenario);
    const char *source, *schedule;
    int64_t rows, columns;
    size_t memory_limit;
    bool is_cold;  /* each run starts with an empty kernel cache */
    bool is_first; /* each run is the first of its process */
};

const Scenario *scenario_named(const char *name);
/* Plays it to its end, trying each function of the library once more if it fails, and returns a hash of the results. */
uint64_t scenario_play(const Scenario *scenario, const char *device);

#endif
