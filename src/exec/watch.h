/* The failures of kernels. A call queues launches without waiting for their checks, and finds out later, from one
 * record in the device's memory, which was the first to fail. Everything here may jump. */
#ifndef SLF_EXEC_WATCH_H
#define SLF_EXEC_WATCH_H

#include "runtime/status.h"
#include "sched/plan.h"

typedef struct Call Call;

typedef struct {
    const PlanKernel *kernel;
    Launch launch; /* without its arguments */
} Watched;

/* Start from {0}. */
typedef struct {
    StatusRecord status;
    VEC(Watched) launches; /* those that may have failed, by ticket less one */
} Watch;

/* Gives a launch that is about to be queued its status and its ticket, if it needs them. */
void watch_launch(Call *call, const PlanKernel *kernel, Launch *launch);
/* Whether a launch may have failed unseen. */
bool watch_is_open(const Call *call);
/* Whether such a failure may be that of an assumption. */
bool watch_may_restart(const Call *call);
/* Whether it must be settled before more launches are queued. */
bool watch_is_crowded(const Call *call);

/* These raise a failure, or return false if it only means that the call must start again. watch_settle first waits for
 * the call's stream, if the watch is open. */
bool watch_settle(Call *call, Restart *restart);
/* The same, and reads other values in the same wait. They must leave room for one more. */
bool watch_settle_with(Call *call, Fetches others, Restart *restart);
bool accept_outcome(Call *call, const PlanKernel *kernel, const KernelLaunch *launch, const LaunchOutcome *outcome,
                    Restart *restart);

#endif
