#include "exec/modules.h"

#include "base/limits.h"
#include "base/worker.h"

#include <omp.h>
#include <stdatomic.h>

enum {
    LEAST_PART_BYTES = 64 << 10, /* starting a compiler then takes a tenth of the time at most */
    LEAST_C_PART_BYTES = 48 << 10,
    MANY_PARTS_BYTES = 10 * LEAST_C_PART_BYTES,
};

typedef struct {
    const char *source;
    size_t first, end; /* its kernels */
    slf_status status;
    slf_diag diag;
} Part;

typedef struct {
    VEC(Part) parts;
    const Generated *generated;
    _Atomic bool has_failed; /* so the other parts need not start */
    slf_device *device;      /* with `modules`; or else the last two */
    Module **modules;
    const Target *target;
    KernelUsage *usages;
} Building;

/* If there would be more parts than most machines have cores, they are made long enough for the C compiler to hurry
 * over them. An OpenCL driver gains nothing, since it compiles one program at a time or puts the work off. */
static size_t least_part_bytes(const Target *target, size_t total) {
    if (target->kind == TARGET_OPENCL) return total;
    if (target->kind != TARGET_CPU) return LEAST_PART_BYTES;
    return total > MANY_PARTS_BYTES ? LONG_C_SOURCE_BYTES : LEAST_C_PART_BYTES;
}

/* A kernel may use the helpers that were defined for any before it. */
static const char *part_source(Context *ctx, const Generated *generated, size_t first, size_t end) {
    const KernelText *texts = generated->texts;
    Text text = {.ctx = ctx};
    for (size_t k = 0, from = 0; k < first; from = texts[k++].end)
        text_append(&text, generated->source + from, texts[k].start - from);
    size_t start = first ? texts[first - 1].end : 0;
    text_append(&text, generated->source + start, texts[end - 1].end - start);
    return text_string(&text);
}

static void cut_source(Context *ctx, Building *job, const Target *target, size_t count) {
    const KernelText *texts = job->generated->texts;
    size_t total = texts[count - 1].end, least = least_part_bytes(target, total);
    for (size_t first = 0, k = 0; k < count; k++) {
        bool is_enough = texts[k].end - texts[first].start >= least && total - texts[k].end >= least;
        if (!is_enough && k + 1 < count) continue;
        VEC_PUSH(ctx, job->parts,
                 (Part){.source = part_source(ctx, job->generated, first, k + 1), .first = first, .end = k + 1});
        first = k + 1;
    }
}

static void compile_part(void *data, size_t index) {
    Building *job = data;
    Part *part = &job->parts.items[index];
    if (job->has_failed) return;
    part->status = job->device ? module_build(job->device, part->source, &job->modules[index], &part->diag)
                               : cuda_usage_offline(job->target, part->source, job->generated->launches + part->first,
                                                    part->end - part->first, job->usages + part->first, &part->diag);
    if (part->status != SLF_OK) job->has_failed = true;
}

/* Returns the first part that failed, or NULL. */
static const Part *compile_parts(Building *job) {
    if (job->parts.count == 1)
        compile_part(job, 0);
    else
        run_on_workers(job->parts.count, (size_t)omp_get_max_threads(), compile_part, job);
    for (size_t k = 0; k < job->parts.count; k++)
        if (job->parts.items[k].status != SLF_OK) return &job->parts.items[k];
    return NULL;
}

/* How many more arguments fit depends on the GPU and on its compiler's version, so that is left to find out. */
_Noreturn static void fail_to_compile(Context *ctx, const Target *target, const Plan *plan, const Building *job,
                                      const Part *part) {
    for (size_t k = part->first; k < part->end && target->kind != TARGET_CPU && part->status == SLF_ERR_INTERNAL; k++) {
        size_t count = job->generated->launches[k].args.count;
        if (count > MAX_KERNEL_ARGUMENTS)
            fail_at(ctx, plan->kernels.items[k]->span, SLF_ERR_UNSUPPORTED,
                    "this reads %zu separate arrays and scalars, and a GPU's kernel is only sure to take %d; gather "
                    "them in one array, or use the cpu device",
                    count, MAX_KERNEL_ARGUMENTS);
    }
    fail_with(ctx, &part->diag);
}

void modules_build(Context *ctx, Modules *modules, slf_device *device, const Plan *plan, const Generated *generated) {
    Building job = {.generated = generated, .device = device};
    cut_source(ctx, &job, device_target(device), plan->kernels.count);
    job.modules = NEW_ARRAY(ctx, Module *, job.parts.count);
    *modules = (Modules){job.modules, job.parts.count, NEW_ARRAY(ctx, size_t, plan->kernels.count)};
    for (size_t k = 0; k < job.parts.count; k++)
        for (size_t kernel = job.parts.items[k].first; kernel < job.parts.items[k].end; kernel++)
            modules->of_kernel[kernel] = k;
    const Part *failed = compile_parts(&job);
    if (failed) fail_to_compile(ctx, device_target(device), plan, &job, failed);
}

bool modules_usage_offline(Context *ctx, const Target *target, const Plan *plan, const Generated *generated,
                           KernelUsage *usages) {
    Building job = {.generated = generated, .target = target, .usages = usages};
    cut_source(ctx, &job, target, plan->kernels.count);
    const Part *failed = compile_parts(&job);
    if (failed && failed->status != SLF_ERR_MACHINE) fail_to_compile(ctx, target, plan, &job, failed);
    return !failed;
}

void modules_free(Modules *modules, slf_device *device) {
    for (size_t k = 0; k < modules->count; k++) module_free(device, modules->items[k]);
    *modules = (Modules){0};
}
