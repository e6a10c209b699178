/* Schedule choices forced from outside, for sweeps and for tests of odd schedules. */
#ifndef SLF_SCHED_OVERRIDES_H
#define SLF_SCHED_OVERRIDES_H

#include "base/diag.h"

/* Each is a whole number, and 0 leaves the choice to the scheduler. One that cannot be met is brought into range.
 * cli/tune_search.c names those that are worth a search. */
#define SCHEDULE_OVERRIDES(X)                                                                            \
    X(team)      /* threads for a slice */                                                               \
    X(slices)    /* slices for a group, or a CPU's strip */                                              \
    X(rows)      /* GPU: the rows of a team's grid, for matrices; more than the team has, for no grid */ \
    X(held)      /* and the bytes of a matrix in one thread's registers */                               \
    X(radix)     /* the largest radix of a transform */                                                  \
    X(stage)     /* the longest transform that is done in one pass over memory */                        \
    X(strided)   /* the same, where neighbours in memory belong to different transforms */               \
    X(registers) /* the most for a thread */                                                             \
    X(shared)    /* bytes of shared memory that a group may use */                                       \
    X(twiddles)  /* GPU: 1, 2 or 3 for twiddle factors apart, merged or derived */                       \
    X(run)       /* GPU: neighbouring small slices for a thread, */                                      \
    X(depth)     /* and the rows or planes of them */                                                    \
    X(bypass)    /* CPU: results are written 1: through the cache, 2: past it */                         \
    X(chunk)     /* slices that are moved to the device and run at a time */                             \
    X(piece)     /* CPU and CUDA: the most operations in one function of a kernel */                     \
    X(lanes)     /* CPU: the vector width, in elements */                                                \
    X(across)    /* neighbouring threads or lanes take 1: a slice's elements, 2: different slices */
#define AS_OVERRIDE_FIELD(name) int name;
typedef struct {
    SCHEDULE_OVERRIDES(AS_OVERRIDE_FIELD)
} Overrides;

/* Reads "name=number,name=number". NULL and "" force nothing. */
slf_status overrides_parse(const char *text, Overrides *out, slf_diag *diag);
/* `first`, with the choices that it leaves open taken from `second`. */
Overrides overrides_merged(const Overrides *first, const Overrides *second);

#endif
