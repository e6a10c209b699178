/* slf_call: finds or compiles a specialisation and runs it, again if its guards or assumptions do not hold. */
#include "api/program.h"

typedef struct {
    slf_program *program;
    Call call;
    Request request;
    slf_value **results;
    Variant *variant; /* held during an attempt */
    VEC(uint64_t) stale;
    bool holds_state; /* the program's state lock */
    slf_value *new_state;
    Pending *pending; /* if the work is left queued */
} Calling;

static void end_attempt(Calling *job) {
    call_drop_attempt(&job->call);
    if (job->variant) variant_release(job->program, job->variant);
    job->variant = NULL;
}

/* Text and containers are built on the host. */
static bool gives_only_arrays(const Specialised *function, size_t nresults) {
    for (size_t i = 0; i < nresults; i++)
        if (function->results[i].kind != SLF_ARRAY || function->results[i].element_class == SLF_CHAR) return false;
    return true;
}

static bool run_variant(Calling *job, Yield *yields, Restart *restart) {
    Call *call = &job->call;
    pending_make_room(job->program, call, job->variant);
    return device_is_reference(call->device)
               ? run_reference(call, job->variant->function.builder->func, yields, restart)
               : run_plan(call, &job->variant->executable, yields, restart);
}

/* Runs a variant that ends in a question, and has that answered. */
static bool ask(Calling *job, Restart *restart) {
    Call *call = &job->call;
    const Specialised *function = &job->variant->function;
    Yield *yields = NEW_ARRAY(&call->ctx, Yield, function->builder->func->body->yields.count);
    call->options.asynchronous = 0;
    if (!run_variant(job, yields, restart)) return false;
    delegate_answer(job->program, call, &job->request, function, yields);
    return true;
}

static bool attempt(Calling *job, Restart *restart) {
    Call *call = &job->call;
    const Specialised *function = &job->variant->function;
    const IrFunc *func = function->builder->func;
    size_t nresults = job->request.nresults;
    Yield *yields = NEW_ARRAY(&call->ctx, Yield, func->body->yields.count);
    results_announce(call, function->results, yields, job->results, nresults);
    if (function->gives_state || !gives_only_arrays(function, nresults)) call->options.asynchronous = 0;
    if (!run_variant(job, yields, restart)) return false;
    if (call->is_busy) pending_prepare(call, yields, func->body->yields.count, &job->pending);
    size_t count = nresults + function->gives_state;
    slf_value **results = NEW_ARRAY(&call->ctx, slf_value *, nresults + 1);
    for (size_t i = 0; i < nresults; i++) results[i] = job->results[i];
    results_hand_over(results_build(call, function->results, yields, results, count), results, count);
    for (size_t i = 0; i < nresults; i++) job->results[i] = results[i];
    job->new_state = results[nresults];
    return true;
}

static void note_failed_assumption(Context *ctx, Request *request, uint64_t assumption) {
    for (size_t i = 0; i < request->failed_assumptions.count; i++)
        ENSURE(ctx, request->failed_assumptions.items[i] != assumption);
    VEC_PUSH(ctx, request->failed_assumptions, assumption);
}

/* Takes the state lock, and passes the state, if there is any, as a last argument. Returns whether there is. */
static bool take_state(Calling *job) {
    Request *request = &job->request;
    pthread_mutex_lock(&job->program->state_lock);
    job->holds_state = true;
    if (!job->program->state) return false;
    const slf_value **args = NEW_ARRAY(&job->call.ctx, const slf_value *, request->nargs + 1);
    for (size_t i = 0; request->args && i < request->nargs; i++) args[i] = request->args[i];
    args[request->nargs++] = job->program->state;
    request->args = args;
    return request->has_state = true;
}

static void release_state(Calling *job) {
    if (job->new_state) {
        slf_value *old = job->program->state;
        job->program->state = job->new_state; /* first, in case another thread forks */
        slf_value_free(old);
    }
    if (job->holds_state) pthread_mutex_unlock(&job->program->state_lock);
    job->holds_state = false;
}

/* Returns true if the variant in hand will not do, because it prefers the GPU. That only counts if it is for this call.
 */
static bool leaves_for_gpu(Calling *job, bool is_new) {
    Call *call = &job->call;
    if (!choice_is_open(job->program, call)) return false;
    bool prefers_gpu = choice_prefers_gpu(job->program, &job->variant->forecast, true);
    if (!prefers_gpu && job->variant->executable.device) return false;
    /* One that was never compiled is of no use once the GPU is lost. */
    bool suits = prefers_gpu && (is_new || guards_hold(call, job->variant->executable.plan));
    if (!suits) VEC_PUSH(&call->ctx, job->stale, job->variant->serial);
    end_attempt(job);
    if (suits) choice_move_to_gpu(job->program, call, &job->request);
    return true;
}

static void run_call(Context *ctx, void *data) {
    Calling *job = data;
    if (!take_state(job)) release_state(job);
    choice_begin(job->program, &job->call, &job->request);
    for (;;) {
        job->variant = variant_find(job->program, &job->request, job->stale.items, job->stale.count);
        bool is_new = !job->variant;
        if (is_new) call_check(&job->call, variant_compile(job->program, &job->call, &job->request, &job->variant));
        if (job->variant->function.gives_state && !job->holds_state && take_state(job)) {
            /* Another thread's call was the first to give state. */
            end_attempt(job);
            choice_begin(job->program, &job->call, &job->request);
            continue;
        }
        if (leaves_for_gpu(job, is_new)) continue;
        job->call.trusts_guards = is_new;
        Restart restart = {0};
        bool asks = job->variant->function.question.name;
        if (asks ? ask(job, &restart) : attempt(job, &restart)) {
            if (!asks) return;
            end_attempt(job);
            choice_begin(job->program, &job->call, &job->request);
            continue;
        }
        ENSURE(ctx, restart.retry || !is_new);
        if (restart.retry)
            note_failed_assumption(ctx, &job->request, restart.assumption);
        else
            VEC_PUSH(ctx, job->stale, job->variant->serial);
        end_attempt(job);
    }
}

slf_status slf_call(slf_program *program, const slf_value *const *args, size_t nargs, slf_value **results,
                    size_t nresults, const slf_call_options *options, slf_diag *diag) {
    if (!program || (nresults && !results))
        return diag_set(diag, SLF_ERR_USAGE, "slf_call needs a program and a place for the results");
    slf_diag unseen;
    Calling job = {
        .program = program,
        .call = {.device = program->device, .diag = diag ? diag : &unseen},
        .request = {.args = args, .nargs = nargs, .nresults = nresults, .results = results},
        .results = results,
    };
    slf_status status = options_read(options, &job.call.options, sizeof job.call.options, diag);
    if (status != SLF_OK) return status;
    if (job.call.options.as_statement && nresults != 1)
        return diag_set(diag, SLF_ERR_USAGE, "a call as a statement has one result, not %zu", nresults);
    status = context_try(&job.call.ctx, job.call.diag, run_call, &job);
    /* Ctrl-C at a terminal also ends the C compiler, which is then not to blame. */
    if (status != SLF_OK && is_interrupted(job.call.options.interrupt)) status = diag_interrupted(diag);
    if (status == SLF_OK && job.pending) {
        pending_add(program, job.pending, &job.call, job.variant);
    } else {
        end_attempt(&job);
        delegate_forget(&job.request);
        call_end(&job.call);
        pending_free(program, job.pending);
    }
    release_state(&job);
    return status;
}
