/* Specialises a function for its arguments: makes values of them, calls the function, and yields what it gives. */
#include "front/evaluator.h"

#include "front/packed.h"

#include <string.h>

typedef struct {
    Compiler c;
    Evaluator evaluator;
    Values args, results;
    Specialised specialised;
} Job;

bool compiles_for_gpu(const Compiler *c) { return c->evaluator->request->for_gpu; }

/* ---- Arguments ---- */

static IrNode *host_characters(Compiler *c, const slf_array *array, const Shape *shape) {
    if (array->device) fail_unsupported(c, "text must be passed in host memory");
    size_t count = (size_t)shape_room(shape);
    uint16_t *units = NEW_ARRAY(c->ctx, uint16_t, count);
    bool is_dense = true;
    for (int axis = 0; axis < array->ndims; axis++) is_dense &= array->strides[axis] == 0;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = is_dense ? (int64_t)(i * sizeof *units) : 0, rest = (int64_t)i;
        for (int axis = 0; axis < array->ndims; rest /= array->dims[axis++])
            offset += rest % array->dims[axis] * array->strides[axis];
        memcpy(&units[i], (const char *)array->data + offset, sizeof *units);
    }
    return ir_const(c->b, &(Type){.elem = T_U16, .shape = *shape}, units, 0);
}

static const Value *array_argument(Compiler *c, const slf_value *arg) {
    const slf_array *array = &arg->array;
    Type type = {.elem = class_elem(array->element_class), .is_complex = array->is_complex != 0};
    if (!value_is_parameter(arg)) {
        type.shape = ir_static_shape(c->b, array->dims, array->ndims);
        return value_array(c, SLF_CHAR, host_characters(c, array, &type.shape));
    }
    if (type.is_complex && !class_is_float(array->element_class))
        fail_unsupported(c, "complex integers are not supported; convert the argument to single or double");
    Dim dims[IR_MAX_RANK];
    for (int axis = 0; axis < array->ndims; axis++) {
        int64_t extent = array->dims[axis];
        dims[axis] = (Dim){ir_scalar(c->b, T_INDEX, (Scalar){.i = extent}, extent > 1 ? fresh_origin(c) : 0), extent};
    }
    type.shape = ir_shape(dims, array->ndims);
    bool is_at_hand = !array->device && !c->evaluator->request->hides_values;
    Known known = is_at_hand && shape_room(&type.shape) <= IR_HOST_ELEMENTS ? KNOWN_HOST : KNOWN_DEVICE;
    Value *value =
        value_copy(c, value_array(c, array->element_class, ir_param(c->b, c->b->func->body, &type, NULL, known)));
    value->narrows = false;
    return value;
}

static const char *copy_text(Compiler *c, const char *text) { return arena_string(c->ctx, text, strlen(text)); }

static const Value *argument(Compiler *c, const slf_value *arg) {
    if (arg->kind == SLF_ARRAY) return array_argument(c, arg);
    if (arg->kind == SLF_STRING) return value_string(c, arg->string);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, arg->item_count);
    descend(c);
    for (size_t i = 0; i < arg->item_count; i++) items[i] = argument(c, arg->items[i]);
    c->evaluator->at.depth--;
    if (arg->kind == SLF_CELL) return value_cell(c, arg->array.dims, arg->array.ndims, items);
    const char **fields = NEW_ARRAY(c->ctx, const char *, arg->field_count);
    for (size_t i = 0; i < arg->field_count; i++) fields[i] = copy_text(c, arg->fields[i]);
    return value_struct(c, arg->array.dims, arg->array.ndims, fields, arg->field_count, items);
}

/* ---- Results ---- */

static ResultForm result_form(Compiler *c, const Value *value) {
    IrNodes *yields = &c->b->func->body->yields;
    if (value->kind == VALUE_HANDLE)
        fail_unsupported(c, "a function handle cannot be returned; return what it computes");
    if (value->kind == VALUE_STRING) return (ResultForm){.kind = SLF_STRING, .string = value->string};
    if (value->kind == VALUE_ARRAY) {
        VEC_PUSH(c->ctx, *yields, value->node);
        return (ResultForm){.kind = SLF_ARRAY,
                            .element_class = value->element_class,
                            .yield = (int)yields->count - 1,
                            .narrows = value->narrows && value_is_complex(value)};
    }
    ResultForm form = {.kind = value->kind == VALUE_CELL ? SLF_CELL : SLF_STRUCT,
                       .ndims = value->ndims,
                       .field_count = value->field_count,
                       .item_count = value_item_count(value)};
    memcpy(form.dims, value->dims, (size_t)value->ndims * sizeof *form.dims);
    form.fields = arena_copy(c->ctx, value->fields, value->field_count, sizeof(const char *));
    form.items = NEW_ARRAY(c->ctx, ResultForm, form.item_count);
    descend(c);
    for (size_t i = 0; i < form.item_count; i++) form.items[i] = result_form(c, value->items[i]);
    c->evaluator->at.depth--;
    return form;
}

/* ---- Global and persistent variables ---- */

static void restore_state(Compiler *c, const Value *state) {
    for (size_t i = 0; i + 1 < value_count(state); i += 2) kept_slot(c, state->items[i]->string, state->items[i + 1]);
}

/* NULL if the program has none. */
static const Value *final_state(Compiler *c) {
    const Evaluator *ev = c->evaluator;
    Values items = {0};
    for (size_t i = 0; i < ev->state_count; i++) {
        if (!ev->states[i].is_kept) continue;
        const Value *value = unpack(c, slot_in(c, &ev->store, i).value);
        VEC_PUSH(c->ctx, items, value_string(c, ev->states[i].name));
        VEC_PUSH(c->ctx, items, value_can_leave(value) ? value : value_empty(c));
    }
    return items.count ? value_cell_row(c, items.items, items.count) : NULL;
}

/* ---- The call ---- */

static void call_main(Compiler *c, void *data) {
    Job *job = data;
    const SpecialiseRequest *request = c->evaluator->request;
    Callee callee = {.definition = sources_main(request->sources)};
    call_callee(c, &callee, (Arguments){.items = job->args.items, .count = (int)job->args.count},
                request->as_statement ? 0 : (int)request->nresults, &job->results);
    if (!request->as_statement) return;
    Values given = job->results;
    job->results = (Values){0};
    VEC_PUSH(c->ctx, job->results, value_cell_row(c, given.items, given.count));
}

static bool prints(const IrBlock *block) {
    for (size_t i = 0; i < block->nodes.count; i++) {
        IrBlock *inner[2];
        for (int k = ir_blocks(block->nodes.items[i], inner); k-- > 0;)
            if (prints(inner[k])) return true;
        if (block->nodes.items[i]->op == IR_PRINT) return true;
    }
    return false;
}

/* An error is reported at once, unless MATLAB would have printed something first: then the function runs up to it. */
static void end_in_failure(Job *job, const Failure *failure) {
    Compiler *c = &job->c;
    if (failure->kind != FAILURE_EMITTED && (failure->status != SLF_ERR_SOURCE || !prints(c->b->func->body)))
        fail_again(c, failure);
    emit_failure(c, failure);
    job->results.count = 0;
    while (job->results.count < c->evaluator->request->nresults) VEC_PUSH(c->ctx, job->results, value_empty(c));
}

static void evaluate_main(Context *ctx, void *data) {
    Job *job = data;
    Compiler *c = &job->c;
    const Failure *failure = attempt(c, call_main, job);
    if (failure) end_in_failure(job, failure);
    const Value *state = failure ? NULL : final_state(c);
    const Evaluator *ev = c->evaluator;
    for (size_t i = 0; ev->request->yields_questions && i < ev->delegations.count; i++)
        result_form(c, ev->delegated_arguments.items[i]);
    size_t nresults = ev->request->nresults;
    ResultForm *results = NEW_ARRAY(ctx, ResultForm, nresults + 1);
    for (size_t i = 0; i < nresults; i++) results[i] = result_form(c, job->results.items[i]);
    if (state) results[nresults] = result_form(c, state);
    job->specialised = (Specialised){.results = results, .gives_state = state != NULL};
}

static void end_in_question(Job *job) {
    Compiler *c = &job->c;
    ResultForm arguments = result_form(c, c->evaluator->delegated_arguments.items[c->evaluator->delegations.count]);
    job->specialised = (Specialised){.results = arena_copy(c->ctx, &arguments, 1, sizeof arguments),
                                     .question = c->evaluator->question};
}

static void run_job(Context *ctx, void *data) {
    Job *job = data;
    Compiler *c = &job->c;
    Evaluator *ev = c->evaluator;
    const SpecialiseRequest *request = ev->request;
    c->b = ir_builder_new(ctx);
    c->b->span = sources_main(request->sources).function->name_span;
    ctx->place = &c->b->span;
    ev->interp = interp_new(ctx, &request->hooks);
    ev->at.guard_limit = KNOWN_DEVICE;
    for (int i = 0; i < STATE_SLOTS; i++) VEC_PUSH(ctx, ev->store, (Slot){0});
    for (size_t i = 0; i < request->nargs; i++) VEC_PUSH(ctx, job->args, argument(c, request->args[i]));
    for (size_t i = 0; i < request->answer_count; i++) VEC_PUSH(ctx, ev->answers, argument(c, request->answers[i]));

    if (request->has_state) restore_state(c, job->args.items[--job->args.count]);

    slf_status status = context_try(ctx, ctx->diag, evaluate_main, job);
    if (ev->question.name)
        end_in_question(job);
    else if (status != SLF_OK)
        fail_with(ctx, ctx->diag);
    ctx->place = &sources_main(request->sources).function->name_span;
    job->specialised.builder = c->b;
    job->specialised.delegations = ev->delegations;
    ir_prune(c->b);
    ir_verify(ctx, c->b->func);
}

/* Runs the job until no assumption fails on the way. */
static slf_status run_with_restarts(Context *ctx, slf_diag *diag, Job *job) {
    Evaluator *ev = &job->evaluator;
    for (;;) {
        Evaluator fresh = {
            .request = ev->request, .failed_assumptions = ev->failed_assumptions, .doubts_items = ev->doubts_items};
        *job = (Job){.c = {.ctx = ctx, .evaluator = ev}, .evaluator = fresh};
        slf_status status = context_try(ctx, diag, run_job, job);
        if (ev->interp) interp_free(ev->interp);
        if (status == SLF_OK || !ev->must_restart) return status;
    }
}

Specialised specialise(Context *ctx, const SpecialiseRequest *request) {
    slf_diag *diag = NEW(ctx, slf_diag);
    Job *job = NEW(ctx, Job);
    Evaluator *ev = &job->evaluator;
    ev->request = request;
    for (size_t i = 0; i < request->failed_assumption_count; i++)
        VEC_PUSH(ctx, ev->failed_assumptions, request->failed_assumptions[i]);
    if (run_with_restarts(ctx, diag, job) == SLF_OK) return job->specialised;
    if (!ev->assumed_an_item) fail_with(ctx, diag);

    /* The error may follow from taking a cell's [] for an array, which only a run would have found out. */
    slf_diag *doubting = NEW(ctx, slf_diag);
    ev->doubts_items = true;
    slf_status status = run_with_restarts(ctx, doubting, job);
    if (status != SLF_OK) fail_with(ctx, status == SLF_ERR_SOURCE ? doubting : diag);
    return job->specialised;
}
