/* Compiles a program's specialisations, and keeps the most recently used ones. */
#include "api/program.h"

#include <stdlib.h>
#include <string.h>

enum { CUDA_STREAM_PER_THREAD = 2 };

typedef struct {
    slf_program *program;
    Call *call;
    const Request *request;
    const Target *target;
    Context *ctx;
    Specialised *out;
} Specialising;

static bool supply_argument(void *user, const IrNode *node, HostArray *out) {
    const Specialising *job = user;
    if (node->op != IR_PARAM || node->block->parent) return false;
    *out = call_argument_on_host(job->ctx, job->call, node);
    return true;
}

static void run_front_end(Context *ctx, void *data) {
    Specialising *job = data;
    SpecialiseRequest request = {
        .sources = job->program->sources,
        .args = job->request->args,
        .nargs = job->request->nargs,
        .nresults = job->request->nresults,
        .has_state = job->request->has_state,
        .as_statement = job->call->options.as_statement,
        .may_delegate = job->program->delegate && !job->target->is_standalone,
        .yields_questions = job->request->yields_questions,
        .answers = (const slf_value *const *)job->request->answers.items,
        .answer_count = job->request->answers.count,
        .hooks = {.supply = supply_argument, .user = job, .interrupt = job->call->options.interrupt},
        .failed_assumptions = job->request->failed_assumptions.items,
        .failed_assumption_count = job->request->failed_assumptions.count,
        .hides_values = job->target->is_standalone,
        .most_steps = (int64_t)(job->program->budget * MAX_COMPILE_STEPS),
        .for_gpu = job->target->is_gpu,
    };
    *job->out = specialise(ctx, &request);
}

slf_status program_specialise(slf_program *program, Call *call, const Request *request, const Target *target,
                              Context *ctx, Specialised *out) {
    Specialising job = {program, call, request, target, ctx, out};
    /* The worker may read an argument, but cannot queue behind the work in this thread's own CUDA stream. */
    slf_status status = SLF_OK;
    if ((uintptr_t)call->options.stream == CUDA_STREAM_PER_THREAD)
        status = device_finish(call->device, call->options.stream, call->diag);
    if (status != SLF_OK) return status;
    ctx->budget = ctx->spent + (size_t)(program->budget * (double)MAX_COMPILE_BYTES);
    pthread_mutex_lock(&program->sources_lock);
    status = context_try_deep(ctx, call->diag, run_front_end, &job);
    pthread_mutex_unlock(&program->sources_lock);
    return status;
}

static bool same_bytes(const void *a, size_t a_length, const void *b, size_t b_length) {
    return a_length == b_length && (a_length == 0 || memcmp(a, b, a_length) == 0);
}

/* The failed assumptions must be the same, not merely included, so that a result never depends on earlier calls. */
static bool variant_suits(const Variant *variant, const Request *request, const uint64_t *stale, size_t stale_count) {
    for (size_t i = 0; i < stale_count; i++)
        if (stale[i] == variant->serial) return false;
    return same_bytes(variant->signature, variant->signature_length, request->signature.bytes,
                      request->signature.length) &&
           same_bytes(variant->failed_assumptions, variant->failed_assumption_count * sizeof(uint64_t),
                      request->failed_assumptions.items, request->failed_assumptions.count * sizeof(uint64_t));
}

/* Puts `variant` first, over the place at `from`. */
static void move_to_front(slf_program *program, size_t from, Variant *variant) {
    for (size_t i = from; i > 0; i--) program->variants[i] = program->variants[i - 1];
    program->variants[0] = variant;
}

Variant *variant_find(slf_program *program, const Request *request, const uint64_t *stale, size_t stale_count) {
    Variant *found = NULL;
    pthread_mutex_lock(&program->cache_lock);
    for (size_t i = 0; i < program->variant_count && !found; i++) {
        if (!variant_suits(program->variants[i], request, stale, stale_count)) continue;
        found = program->variants[i];
        found->users++;
        move_to_front(program, i, found);
    }
    pthread_mutex_unlock(&program->cache_lock);
    return found;
}

static void remember(slf_program *program, Variant *variant) {
    pthread_mutex_lock(&program->cache_lock);
    Variant *evicted = program->variant_count == MAX_VARIANTS ? program->variants[--program->variant_count] : NULL;
    variant->serial = program->next_serial++;
    variant->users++;
    move_to_front(program, program->variant_count++, variant);
    pthread_mutex_unlock(&program->cache_lock);
    if (evicted) variant_release(program, evicted);
}

typedef struct {
    slf_program *program;
    const Call *call;
    const Request *request;
    Variant *variant;
} Compiling;

static void finish_variant(Context *ctx, void *data) {
    const Compiling *job = data;
    const Request *request = job->request;
    Variant *variant = job->variant;
    variant->signature_length = request->signature.length;
    variant->signature = arena_copy(ctx, request->signature.bytes, variant->signature_length, 1);
    variant->failed_assumption_count = request->failed_assumptions.count;
    variant->failed_assumptions =
        arena_copy(ctx, request->failed_assumptions.items, variant->failed_assumption_count, sizeof(uint64_t));
    slf_device *device = job->call->device;
    if (device_is_reference(device)) return;
    FailedAssumptions failed = {variant->failed_assumptions, variant->failed_assumption_count};
    CallLayout layout = request_layout(ctx, job->call, request, &variant->function);
    const Plan *plan =
        schedule(ctx, variant->function.builder->func, device_target(device), &job->program->overrides, failed, layout);
    variant->executable.plan = plan;
    if (choice_is_open(job->program, job->call)) {
        variant->forecast = choice_forecast(ctx, job->call, plan);
        if (choice_prefers_gpu(job->program, &variant->forecast, false)) return;
    }
    executable_compile(ctx, &variant->executable, device, plan, &job->program->overrides);
    executable_upload(ctx, &variant->executable);
}

slf_status variant_compile(slf_program *program, Call *call, const Request *request, Variant **out) {
    *out = NULL;
    Variant *variant = calloc(1, sizeof *variant);
    if (!variant) return diag_set(call->diag, SLF_ERR_MEMORY, "out of host memory");
    variant->users = 1;
    Compiling job = {program, call, request, variant};
    slf_status status =
        program_specialise(program, call, request, device_target(call->device), &variant->ctx, &variant->function);
    if (status == SLF_OK) status = context_try_deep(&variant->ctx, call->diag, finish_variant, &job);
    if (status != SLF_OK) {
        variant_release(program, variant);
        return status;
    }
    remember(program, variant);
    *out = variant;
    return SLF_OK;
}

void variant_release(slf_program *program, Variant *variant) {
    pthread_mutex_lock(&program->cache_lock);
    bool last = --variant->users == 0;
    pthread_mutex_unlock(&program->cache_lock);
    if (!last) return;
    executable_free(&variant->executable);
    context_release(&variant->ctx);
    free(variant);
}
