/* Compiles a plan's kernels, and uploads what they read that never changes. */
#include "exec/executable.h"

#include <limits.h>

static void check(Context *ctx, slf_status status) {
    if (status != SLF_OK) fail_with(ctx, ctx->diag);
}

Generated generate_plan(Context *ctx, const Plan *plan, const Target *target, const Overrides *overrides,
                        bool with_kernel_text) {
    if (plan->kernels.count == 0) return (Generated){.source = "", .kernel_text = ""};
    const Kernel **kernels = NEW_ARRAY(ctx, const Kernel *, plan->kernels.count);
    for (size_t i = 0; i < plan->kernels.count; i++) kernels[i] = &plan->kernels.items[i]->kernel;
    return codegen(ctx, kernels, plan->kernels.count, target, overrides, with_kernel_text);
}

/* If a kernel spills under the bound that its schedule put on its registers, asks for no bounds and returns true. */
static bool lift_register_bounds(const KernelLaunch *launches, const KernelUsage *usages, size_t count,
                                 Overrides *overrides) {
    enum { TOLERABLE_SPILL_BYTES = 128 };
    for (size_t i = 0; i < count && !overrides->registers; i++) {
        if (!launches[i].register_bound || usages[i].spill_bytes <= TOLERABLE_SPILL_BYTES) continue;
        overrides->registers = INT_MAX;
        return true;
    }
    return false;
}

Generated generate_offline(Context *ctx, const Plan *plan, const Target *target, const Overrides *overrides,
                           const KernelUsage **usages) {
    size_t count = plan->kernels.count;
    KernelUsage *found = NEW_ARRAY(ctx, KernelUsage, count);
    Overrides forced = *overrides;
    for (;;) {
        Generated generated = generate_plan(ctx, plan, target, &forced, false);
        bool is_known =
            count > 0 && target->kind == TARGET_CUDA && modules_usage_offline(ctx, target, plan, &generated, found);
        *usages = is_known ? found : NULL;
        if (!*usages || !lift_register_bounds(generated.launches, found, count, &forced)) return generated;
    }
}

/* A compiled kernel may allow fewer threads than its device, or take more shared memory than it declared. Returns
 * whether it can be launched; if not, lowers the limit in `next` that it was planned for. */
static bool kernel_fits(Context *ctx, const Executable *e, size_t index, Target *next) {
    const KernelLaunch *launch = &e->generated.launches[index];
    const KernelUsage *usage = &e->usages[index];
    int threads = launch->threads_per_slice * launch->slices_per_group;
    ENSURE(ctx, threads <= e->target.max_group_threads && launch->shared_bytes <= e->target.group_shared_bytes);
    bool has_threads = usage->max_threads < 0 || threads <= usage->max_threads;
    int64_t excess = usage->shared_bytes - device_target(e->device)->group_shared_bytes;
    if (usage->max_threads == 0 || (excess > 0 && excess >= launch->shared_bytes))
        fail_at(ctx, e->plan->kernels.items[index]->span, SLF_ERR_MACHINE,
                "%s has too few registers or too little local memory for this; choose another device", e->target.name);
    while (!has_threads && next->max_group_threads > usage->max_threads) next->max_group_threads /= 2;
    if (excess > 0 && next->group_shared_bytes > launch->shared_bytes - excess)
        next->group_shared_bytes = launch->shared_bytes - excess;
    return has_threads && excess <= 0;
}

/* Returns whether the kernels will do; if not, the target's limits or the overrides have been changed. */
static bool try_to_compile(Context *ctx, Executable *e, Overrides *overrides) {
    e->generated = generate_plan(ctx, e->plan, &e->target, overrides, false);
    modules_build(ctx, &e->modules, e->device, e->plan, &e->generated);
    Target next = e->target;
    bool fits = true;
    for (size_t i = 0; i < e->plan->kernels.count; i++) {
        const KernelLaunch *launch = &e->generated.launches[i];
        Module *module = e->modules.items[e->modules.of_kernel[i]];
        check(ctx, module_kernel(e->device, module, launch, &e->kernels[i], &e->usages[i], ctx->diag));
        if (e->target.kind != TARGET_CPU && !kernel_fits(ctx, e, i, &next)) fits = false;
    }
    e->target = next;
    bool spills = e->target.kind == TARGET_CUDA &&
                  lift_register_bounds(e->generated.launches, e->usages, e->plan->kernels.count, overrides);
    return fits && !spills;
}

void executable_compile(Context *ctx, Executable *e, slf_device *device, const Plan *plan, const Overrides *overrides) {
    *e = (Executable){.device = device, .plan = plan, .target = *device_target(device)};
    e->kernels = NEW_ARRAY(ctx, DeviceKernel *, plan->kernels.count);
    e->usages = NEW_ARRAY(ctx, KernelUsage, plan->kernels.count);
    e->packed = NEW(ctx, PackedKernels);
    *e->packed = (PackedKernels){.lock = PTHREAD_MUTEX_INITIALIZER};
    e->memo = NEW(ctx, SharedMemo);
    e->memo->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    e->overrides = *overrides;
    while (plan->kernels.count > 0 && !try_to_compile(ctx, e, &e->overrides)) modules_free(&e->modules, device);
    for (size_t i = 0; i < plan->kernels.count; i++)
        scratch_include(&e->scratch, device, e->kernels[i], &e->generated.launches[i],
                        plan->kernels.items[i]->kernel.max_slices);
    e->graphs = NEW_ARRAY(ctx, ScriptGraph, plan->steered_count);
    for (int i = 0; i < plan->steered_count; i++) e->graphs[i] = (ScriptGraph){.lock = PTHREAD_MUTEX_INITIALIZER};
    e->replays = NEW_ARRAY(ctx, Replay, plan->steps.count);
    for (size_t i = 0; i < plan->steps.count; i++) e->replays[i] = (Replay){.lock = PTHREAD_MUTEX_INITIALIZER};
}

DeviceMemory executable_constant(const Executable *e, const void *data) {
    for (size_t i = 0; i < e->uploads.count; i++)
        if (e->uploads.items[i].data == data) return e->uploads.items[i].memory;
    return NULL;
}

static void upload_once(Context *ctx, Executable *e, const void *data, size_t bytes) {
    if (executable_constant(e, data)) return;
    VEC_PUSH(ctx, e->uploads, (Upload){.data = data});
    DeviceMemory *memory = &e->uploads.items[e->uploads.count - 1].memory;
    check(ctx, device_alloc(e->device, bytes, memory, ctx->diag));
    check(ctx, device_upload(e->device, NULL, *memory, data, bytes, ctx->diag));
    e->upload_bytes += bytes;
}

void executable_upload(Context *ctx, Executable *e) {
    const Plan *plan = e->plan;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        const Buffer *buffer = &plan->buffers.items[i];
        if (buffer->kind == BUFFER_CONSTANT)
            upload_once(ctx, e, plan_static_value(plan, buffer->node)->data, (size_t)buffer->bytes);
    }
    for (size_t i = 0; i < plan->kernels.count; i++) {
        const KernelLaunch *launch = &e->generated.launches[i];
        for (size_t k = 0; k < launch->args.count; k++)
            if (launch->args.items[k].kind == ARG_TABLE)
                upload_once(ctx, e, launch->args.items[k].data, launch->args.items[k].bytes);
    }
    /* Calls may run in other streams. */
    if (e->uploads.count) check(ctx, device_finish(e->device, NULL, ctx->diag));
}

void executable_free(Executable *e) {
    for (int i = 0; e->graphs && i < e->plan->steered_count; i++) script_graph_free(e->device, &e->graphs[i]);
    for (size_t i = 0; e->replays && i < e->plan->steps.count; i++) replay_free(e->device, &e->replays[i]);
    for (size_t i = 0; i < e->uploads.count; i++) device_free(e->device, e->uploads.items[i].memory);
    modules_free(&e->modules, e->device);
    if (e->memo) pthread_mutex_destroy(&e->memo->lock);
    if (e->packed) packed_kernels_free(e->packed);
}
