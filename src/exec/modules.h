/* The compiled code of a plan. A long source is cut between its kernels, and the parts are compiled side by side. The
 * cuts depend on the source alone, so that the parts are found in the cache again. */
#ifndef SLF_EXEC_MODULES_H
#define SLF_EXEC_MODULES_H

#include "emit/codegen.h"
#include "runtime/device.h"
#include "sched/plan.h"

/* Start from {0}. */
typedef struct {
    Module **items;
    size_t count;
    size_t *of_kernel; /* the item that holds each */
} Modules;

/* These jump, and ctx->diag must not be NULL. What the first has built by then is left to modules_free. */
void modules_build(Context *ctx, Modules *modules, slf_device *device, const Plan *plan, const Generated *generated);
/* What CUDA kernels would use on a target that need not be at hand. False if there is no NVRTC to say. */
bool modules_usage_offline(Context *ctx, const Target *target, const Plan *plan, const Generated *generated,
                           KernelUsage *usages);
void modules_free(Modules *modules, slf_device *device);

#endif
