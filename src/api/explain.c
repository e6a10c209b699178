/* slf_explain, slf_count_work and slf_emit: they specialise as a call would, and answer instead of running. */
#include "api/explain.h"

#include "api/program.h"
#include "base/utf.h"
#include "front/sources.h"
#include "runtime/auto.h"
#include "sched/walk.h"
#include "standalone/standalone.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    slf_program *program;
    Call call;
    Request request;
    slf_explain_options options;
    Target target;
    Context compilation;
    Specialised function;
    Executable executable;
    const char *reason;                      /* for the choice of auto */
    void (*answer)(Context *ctx, void *job); /* fills in one of the next three */
    char **out;
    slf_work *work;
    slf_value **files;
    bool is_device_function;
} Explaining;

static void write_report(Text *text, Explaining *job, const Plan *plan) {
    Context *ctx = text->ctx;
    const slf_program *program = job->program;
    Report report = {.file = sources_main(program->sources).file->source, .plan = plan, .target = &job->target};
    report.delegations = job->function.delegations;
    report.reason = job->reason;
    report.device = device_id(job->call.device);
    /* The CPU's compiler has nothing to tell, so it is not run. */
    if (job->options.target || job->target.kind == TARGET_CPU) {
        report.launches = generate_offline(ctx, plan, &job->target, &program->overrides, &report.usages).launches;
    } else {
        executable_compile(ctx, &job->executable, job->call.device, plan, &program->overrides);
        report.launches = job->executable.generated.launches;
        report.usages = job->executable.usages;
    }
    static void (*const writers[])(Text *, const Report *) = {[SLF_FORMAT_TEXT] = write_text_report,
                                                              [SLF_FORMAT_JSON] = write_json_report,
                                                              [SLF_FORMAT_HTML] = write_html_report};
    writers[job->options.format](text, &report);
}

static const Plan *make_plan(Context *ctx, const Explaining *job) {
    /* The host's arrays would reach another target as dense copies. */
    bool is_copied = job->target.kind != TARGET_CPU && device_shares_host_memory(job->call.device);
    CallLayout layout = is_copied ? (CallLayout){0} : request_layout(ctx, &job->call, &job->request, &job->function);
    return schedule(ctx, job->function.builder->func, &job->target, &job->program->overrides, (FailedAssumptions){0},
                    layout);
}

static void write_listing(Context *ctx, void *data) {
    Explaining *job = data;
    const IrFunc *func = job->function.builder->func;
    slf_listing listing = job->options.listing;
    Text text = {.ctx = ctx};
    if (listing == SLF_LISTING_ARRAY_IR) {
        ir_print(&text, func);
    } else if (listing == SLF_LISTING_REPORT) {
        write_report(&text, job, make_plan(ctx, job));
    } else {
        Generated generated = generate_plan(ctx, make_plan(ctx, job), &job->target, &job->program->overrides,
                                            listing == SLF_LISTING_KERNEL_IR);
        text_put(&text, listing == SLF_LISTING_KERNEL_IR ? generated.kernel_text : generated.source);
    }
    *job->out = strdup(text_string(&text));
    if (!*job->out) fail_at(ctx, NO_SPAN, SLF_ERR_MEMORY, "out of host memory");
    utf8_repair(*job->out);
}

static double array_bytes(const IrNodes *nodes) {
    double bytes = 0;
    for (size_t k = 0; k < nodes->count; k++)
        if (!ir_is_scalar(nodes->items[k])) bytes += type_bytes(&nodes->items[k]->type);
    return bytes;
}

static void count_work(Context *ctx, void *data) {
    const Explaining *job = data;
    const IrBlock *body = job->function.builder->func->body;
    const Peaks *peaks = &job->target.peaks;
    Work work = ir_count_work(ctx, body, (ReadCounter){0});
    *job->work = (slf_work){job->work->size,
                            array_bytes(&body->params) + array_bytes(&body->yields),
                            {work.operations[0], work.operations[1]},
                            work.certainty,
                            peaks->bytes,
                            {peaks->operations[0], peaks->operations[1]}};
}

static void write_files(Context *ctx, void *data) {
    Explaining *job = data;
    const Request *request = &job->request;
    EmitRequest emit = {ctx,           job->program->sources,  &job->function,
                        request->args, request->nargs,         request->nresults,
                        job->target,   job->program->overrides};
    EmittedFiles files = job->is_device_function ? emit_device_function(&emit) : emit_project(&emit);
    slf_status status = slf_cell_new(2, (int64_t[]){2, (int64_t)files.count}, job->files, ctx->diag);
    for (size_t k = 0; status == SLF_OK && k < 2 * files.count; k++) {
        slf_value *string = NULL;
        status = slf_string_new(k % 2 ? files.items[k / 2].text : files.items[k / 2].name, &string, ctx->diag);
        if (status == SLF_OK) status = slf_value_set(*job->files, k, NULL, string, ctx->diag);
    }
    if (status == SLF_OK) return;
    slf_value_free(*job->files);
    *job->files = NULL;
    fail_with(ctx, ctx->diag);
}

static void choose_target(Context *ctx, Explaining *job) {
    const slf_explain_options *options = &job->options;
    if ((unsigned)options->listing > SLF_LISTING_SOURCE || (unsigned)options->format > SLF_FORMAT_HTML)
        fail_at(ctx, NO_SPAN, SLF_ERR_USAGE, "slf_explain has no such listing or format");
    job->target = *device_target(job->call.device);
    if (options->target)
        call_check(&job->call,
                   target_describe(options->target, device_target(job->call.device), &job->target, job->call.diag));
    else if (device_is_reference(job->call.device) && options->listing != SLF_LISTING_ARRAY_IR)
        fail_at(ctx, NO_SPAN, SLF_ERR_USAGE,
                "the device 'reference' interprets the array IR and has no kernels; choose another device or a target");
}

/* The plan depends on what the delegate gives, so the reference interpreter works out each question. */
static void answer_question(Context *ctx, Explaining *job) {
    Call *call = &job->call;
    const IrFunc *func = job->function.builder->func;
    Yield *yields = NEW_ARRAY(ctx, Yield, func->body->yields.count);
    Restart restart = {0};
    if (run_reference(call, func, yields, &restart)) {
        delegate_answer(job->program, call, &job->request, &job->function, yields);
    } else {
        ENSURE(ctx, restart.retry);
        VEC_PUSH(ctx, job->request.failed_assumptions, restart.assumption);
    }
    call_drop_attempt(call);
    request_describe(call, &job->request);
}

static void specialise_for_device(Context *ctx, Explaining *job) {
    choose_target(ctx, job);
    job->target.is_standalone = job->files != NULL;
    for (;;) {
        call_check(&job->call, program_specialise(job->program, &job->call, &job->request, &job->target,
                                                  &job->compilation, &job->function));
        if (!job->function.question.name) return;
        answer_question(ctx, job);
    }
}

typedef struct {
    const Explaining *job;
    Forecast forecast;
} Forecasting;

static void make_forecast(Context *ctx, void *data) {
    Forecasting *forecasting = data;
    forecasting->forecast = choice_forecast(ctx, &forecasting->job->call, make_plan(ctx, forecasting->job));
}

static void follow_auto(Context *ctx, Explaining *job) {
    if (!choice_is_open(job->program, &job->call)) {
        job->reason = choice_reason(ctx, job->program, NULL);
        return;
    }
    Forecasting made = {.job = job};
    call_check(&job->call, context_try_deep(ctx, job->call.diag, make_forecast, &made));
    bool moves = choice_prefers_gpu(job->program, &made.forecast, false);
    job->reason = choice_reason(ctx, job->program, &made.forecast);
    if (!moves) return;
    choice_move_to_gpu(job->program, &job->call, &job->request);
    specialise_for_device(ctx, job);
}

static void run_explain(Context *ctx, void *data) {
    Explaining *job = data;
    Call *call = &job->call;
    job->request.yields_questions = true;
    choice_begin(job->program, call, &job->request);
    specialise_for_device(ctx, job);
    if (auto_cpu(job->program->device) && !job->options.target && !job->files) follow_auto(ctx, job);
    call_check(call, context_try_deep(&job->compilation, call->diag, job->answer, job));
}

static slf_status explain(Explaining *job, slf_diag *diag) {
    slf_diag unseen;
    job->call = (Call){.device = job->program->device, .diag = diag ? diag : &unseen};
    slf_status status = context_try(&job->call.ctx, job->call.diag, run_explain, job);
    executable_free(&job->executable);
    context_release(&job->compilation);
    delegate_forget(&job->request);
    call_end(&job->call);
    return status;
}

slf_status slf_explain(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                       const slf_explain_options *options, char **out, slf_diag *diag) {
    if (out) *out = NULL;
    if (!program || !out) return diag_set(diag, SLF_ERR_USAGE, "slf_explain needs a program and a place for the text");
    Explaining job = {
        .program = program,
        .request = {.args = args, .nargs = nargs, .nresults = nresults},
        .answer = write_listing,
        .out = out,
    };
    slf_status status = options_read(options, &job.options, sizeof job.options, diag);
    return status == SLF_OK ? explain(&job, diag) : status;
}

slf_status slf_count_work(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                          slf_work *out, slf_diag *diag) {
    if (!program || !out || out->size < sizeof *out)
        return diag_set(diag, SLF_ERR_USAGE, "slf_count_work needs a program, and an slf_work with its size set");
    Explaining job = {
        .program = program,
        .request = {.args = args, .nargs = nargs, .nresults = nresults},
        .options = {.listing = SLF_LISTING_ARRAY_IR},
        .answer = count_work,
        .work = out,
    };
    return explain(&job, diag);
}

slf_status slf_emit(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                    const slf_emit_options *options, slf_value **out, slf_diag *diag) {
    if (out) *out = NULL;
    if (!program || !out) return diag_set(diag, SLF_ERR_USAGE, "slf_emit needs a program and a place for the files");
    slf_emit_options wanted = {0};
    slf_status status = options_read(options, &wanted, sizeof wanted, diag);
    Explaining job = {
        .program = program,
        .request = {.args = args, .nargs = nargs, .nresults = nresults},
        .options = {.target = wanted.target},
        .answer = write_files,
        .files = out,
        .is_device_function = wanted.device_function,
    };
    return status == SLF_OK ? explain(&job, diag) : status;
}
