/* A plan made ready for a device: its kernels compiled, and its constants in device memory. Calls only read it,
 * but for its graphs, its memo and its packed kernels. */
#ifndef SLF_EXEC_EXECUTABLE_H
#define SLF_EXEC_EXECUTABLE_H

#include "emit/codegen.h"
#include "exec/memo.h"
#include "exec/modules.h"
#include "runtime/replay.h"
#include "sched/plan.h"

typedef struct {
    const void *data;
    DeviceMemory memory;
} Upload;

typedef struct PackedKernel PackedKernel;

typedef struct {
    pthread_mutex_t lock;
    PackedKernel *first;
} PackedKernels;

/* Start from {0}. The functions that fill it in may jump; whatever they got as far as is left to executable_free. */
typedef struct {
    slf_device *device;
    const Plan *plan;
    Target target;       /* the device's, with the limits that the compiled kernels turned out to need */
    Overrides overrides; /* likewise */
    Generated generated;
    Modules modules;
    DeviceKernel **kernels;
    KernelUsage *usages;
    ScratchNeed scratch;
    ScriptGraph *graphs; /* for each outermost steered step */
    Replay *replays;     /* for each of the plan's own steps, of the straight run that starts there */
    VEC(Upload) uploads; /* static values and tables */
    size_t upload_bytes;
    PackedKernels *packed;
    SharedMemo *memo;
} Executable;

/* Generates the source of all the plan's kernels. */
Generated generate_plan(Context *ctx, const Plan *plan, const Target *target, const Overrides *overrides,
                        bool with_kernel_text);

/* The same for a target that need not be at hand. Where NVRTC is, it says what the kernels use, and bounds that make
 * them spill are lifted; otherwise *usages is NULL. ctx->diag must not be NULL. */
Generated generate_offline(Context *ctx, const Plan *plan, const Target *target, const Overrides *overrides,
                           const KernelUsage **usages);

/* ctx->diag must not be NULL. */
void executable_compile(Context *ctx, Executable *e, slf_device *device, const Plan *plan, const Overrides *overrides);
void executable_upload(Context *ctx, Executable *e);
void executable_free(Executable *e);

/* The device's copy of a static value's or a table's data. */
DeviceMemory executable_constant(const Executable *e, const void *data);

/* Points the launch at the form of a kernel that takes packed patches, which is compiled when it is first needed. */
slf_status packed_kernel_find(const Executable *e, int index, const Packing *packings, Launch *launch, slf_diag *diag);
void packed_kernels_free(PackedKernels *list);

/* Whether the plan suits the values of the call's small host arguments. End the attempt afterwards. */
bool guards_hold(Call *call, const Plan *plan);
/* Returns false if the call must start again. If it leaves the call busy, all the work is queued but not checked. */
bool run_plan(Call *call, const Executable *e, Yield *yields, Restart *restart);

#endif
