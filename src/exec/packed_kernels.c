/* Compiles and keeps the forms of an executable's kernels that work on packed patches. */
#include "base/worker.h"
#include "exec/executable.h"

#include <stdlib.h>
#include <string.h>

struct PackedKernel {
    Context ctx;
    const Executable *executable;
    int index;
    const Packing *packings;
    const KernelLaunch *launch;
    Module *module;
    DeviceKernel *kernel;
    PackedKernel *next;
};

static void compile(Context *ctx, void *data) {
    PackedKernel *packed = data;
    const Executable *e = packed->executable;
    const KernelLaunch *plain = &e->generated.launches[packed->index];
    packed->packings = arena_copy(ctx, packed->packings, plain->args.count, sizeof(Packing));
    Generated generated = codegen_packed(ctx, &e->plan->kernels.items[packed->index]->kernel, &e->target, &e->overrides,
                                         packed->packings);
    const KernelLaunch *launch = packed->launch = generated.launches;
    ENSURE(ctx, launch->threads_per_slice == plain->threads_per_slice && launch->scratch_bytes == plain->scratch_bytes);
    KernelUsage usage;
    if (module_build(e->device, generated.source, &packed->module, ctx->diag) != SLF_OK ||
        module_kernel(e->device, packed->module, launch, &packed->kernel, &usage, ctx->diag) != SLF_OK)
        fail_with(ctx, ctx->diag);
    if (usage.max_threads >= 0 && usage.max_threads < launch->threads_per_slice * launch->slices_per_group)
        fail_at(ctx, e->plan->kernels.items[packed->index]->span, SLF_ERR_MACHINE,
                "%s has too few registers to run this in chunks; force smaller groups with the schedule choices team "
                "and slices",
                device_id(e->device));
}

static void packed_kernel_free(PackedKernel *packed) {
    module_free(packed->executable->device, packed->module);
    context_release(&packed->ctx);
    free(packed);
}

static slf_status find_or_compile(const Executable *e, int index, const Packing *packings, PackedKernel **out,
                                  slf_diag *diag) {
    size_t bytes = e->generated.launches[index].args.count * sizeof *packings;
    for (*out = e->packed->first; *out; *out = (*out)->next)
        if ((*out)->index == index && memcmp((*out)->packings, packings, bytes) == 0) return SLF_OK;
    PackedKernel *packed = malloc(sizeof *packed);
    if (!packed) return diag_set(diag, SLF_ERR_MEMORY, "out of host memory");
    *packed = (PackedKernel){.executable = e, .index = index, .packings = packings, .next = e->packed->first};
    slf_status status = context_try_deep(&packed->ctx, diag, compile, packed);
    if (status == SLF_OK)
        *out = e->packed->first = packed;
    else
        packed_kernel_free(packed);
    return status;
}

slf_status packed_kernel_find(const Executable *e, int index, const Packing *packings, Launch *launch, slf_diag *diag) {
    PackedKernel *packed = NULL;
    pthread_mutex_lock(&e->packed->lock);
    slf_status status = find_or_compile(e, index, packings, &packed, diag);
    pthread_mutex_unlock(&e->packed->lock);
    if (!packed) return status;
    launch->kernel = packed->kernel;
    launch->launch = packed->launch;
    return SLF_OK;
}

void packed_kernels_free(PackedKernels *list) {
    while (list->first) {
        PackedKernel *packed = list->first;
        list->first = packed->next;
        packed_kernel_free(packed);
    }
    pthread_mutex_destroy(&list->lock);
}
