/* Finds what a name calls, and calls it. Every call of a MATLAB function is inlined. */
#include "front/evaluator.h"

#include "front/subscript.h"

#include <string.h>

/* ---- Finding ---- */

static bool find_nested(Compiler *c, const char *name, Callee *out) {
    for (Frame *frame = c->evaluator->at.frame; frame; frame = frame->parent) {
        const AstFunction *function = frame->definition.function;
        for (size_t i = 0; !frame->is_lambda && i < function->nested.count; i++) {
            if (strcmp(function->nested.items[i]->name, name) != 0) continue;
            *out = (Callee){.definition = {frame->definition.file, function->nested.items[i]}, .parent = frame};
            return true;
        }
    }
    return false;
}

static Callee find_in_library(Compiler *c, const char *name, bool internal_too) {
    const Builtin *builtin = builtin_find(name);
    if (builtin && (internal_too || !(builtin->flags & BUILTIN_INTERNAL))) return (Callee){.builtin = builtin};
    return (Callee){.definition = sources_find_prelude(c->ctx, c->evaluator->request->sources, name, internal_too)};
}

/* `file` is NULL for the library alone. The name that a renamed file still declares counts only if nothing else has it.
 */
static Callee find_from_file(Compiler *c, const AstFile *file, const char *name) {
    Sources *sources = c->evaluator->request->sources;
    bool is_library = !file || file->source->is_prelude;
    Definition own = file ? sources_find_in_file(file, name) : (Definition){0};
    if (own.function && !sources_is_misnamed(sources, own)) return (Callee){.definition = own};
    Callee found = {.definition = is_library ? (Definition){0} : sources_find(c->ctx, sources, file, name)};
    if (!found.definition.function) found = find_in_library(c, name, is_library);
    return found.builtin || found.definition.function ? found : (Callee){.definition = own};
}

typedef struct {
    const AstFile *file;
    const char *name;
    Callee callee;
} Found;

static bool find_remembered(Compiler *c, const AstFile *file, const char *name, Callee *out) {
    uint64_t key = hash_bytes(pointer_key(file), name, strlen(name));
    Found *found = table_get(&c->evaluator->callees, key);
    if (!found || found->file != file || strcmp(found->name, name) != 0) {
        found = NEW(c->ctx, Found);
        *found = (Found){file, arena_string(c->ctx, name, strlen(name)), find_from_file(c, file, name)};
        table_put(c->ctx, &c->evaluator->callees, key, found);
    }
    *out = found->callee;
    return out->builtin || out->definition.function;
}

bool find_callee(Compiler *c, const char *name, Callee *out) {
    return find_nested(c, name, out) || find_remembered(c, c->evaluator->at.frame->definition.file, name, out);
}

/* ---- Builtins ---- */

static const char *plural(int count) { return count == 1 ? "" : "s"; }

static void check_counts(Compiler *c, const Builtin *builtin, int nargs, int nresults) {
    const char *usage = builtin->usage ? builtin->usage : builtin->name;
    if (nargs < builtin->min_args)
        fail_source(c, "%s needs at least %d argument%s; use %s", builtin->name, builtin->min_args,
                    plural(builtin->min_args), usage);
    if (builtin->max_args != ANY_COUNT && nargs > builtin->max_args)
        fail_source(c, "%s takes at most %d argument%s; use %s", builtin->name, builtin->max_args,
                    plural(builtin->max_args), usage);
    int most = builtin->extra_results + 1;
    if (builtin->extra_results != ANY_COUNT && nresults > most)
        fail_source(c, "%s gives at most %d result%s; use %s", builtin->name, most, plural(most), usage);
}

/* The argument that stands for all, if each is a scalar or a selection by the same mask. */
static const Value *shared_selection(Arguments args) {
    const Value *selected = NULL;
    for (int i = 0; i < args.count; i++) {
        const Value *arg = args.items[i];
        if (arg->kind != VALUE_ARRAY || (!arg->selection && !value_is_scalar(arg))) return NULL;
        if (!arg->selection) continue;
        if (selected && (selected->selection->mask != arg->selection->mask ||
                         !shape_equal(&selected->node->type.shape, &arg->node->type.shape)))
            return NULL;
        selected = arg;
    }
    return selected;
}

static const Value *build_through_selection(Compiler *c, Call *call, const Value *selected) {
    const Value **wholes = NEW_ARRAY(c->ctx, const Value *, call->nargs);
    for (int i = 0; i < call->nargs; i++)
        wholes[i] = call->args[i]->selection ? call->args[i]->selection->whole : call->args[i];
    call->args = wholes;
    IrNode *outer = c->evaluator->at.selected, *mask = selected->selection->mask;
    c->evaluator->at.selected = mask;
    const Value *whole = call->builtin->build(c, call);
    c->evaluator->at.selected = outer;
    Value *result = value_copy(c, select_by_mask(c, whole, mask, &selected->node->type.shape));
    result->narrows = whole->narrows;
    return result;
}

/* MATLAB's objects are handles, whose copies all change together. Here only the variable that is named changes. */
static void store_updated(Compiler *c, const Call *call) {
    const AstFunction *function = c->evaluator->at.frame->definition.function;
    const char *name = call->arg_names[0];
    if (!name || (name_listed(&function->params, name) && !name_listed(&function->outputs, name)))
        fail_unsupported(c, "%s changes its object, which must be a plain variable that this function made or returns",
                         call->builtin->name);
    variable_set(c, name, call->updated);
}

static void call_builtin(Compiler *c, const Builtin *builtin, Arguments args, int nresults, Values *out) {
    check_counts(c, builtin, args.count, nresults);
    Call call = {.builtin = builtin, .args = args.items, .nargs = args.count, .nresults = nresults};
    call.arg_names = args.names ? args.names : NEW_ARRAY(c->ctx, const char *, args.count);
    call.results = NEW_ARRAY(c->ctx, const Value *, nresults + 1);
    call.may_defer_text = args.may_defer_text;
    const Value *selected = builtin->flags & BUILTIN_ELEMENTWISE && nresults <= 1 ? shared_selection(args) : NULL;
    call.results[0] = selected ? build_through_selection(c, &call, selected) : builtin->build(c, &call);
    if (call.updated) store_updated(c, &call);
    for (int i = 0; i == 0 || i < nresults; i++) {
        if (call.results[i]) VEC_PUSH(c->ctx, *out, call.results[i]);
        if (!call.results[i] && nresults)
            fail_source(c, "%s does not give %d result%s here", builtin->name, nresults, plural(nresults));
    }
}

/* ---- MATLAB functions ---- */

/* A nested function shares every name that it does not declare with the nearest enclosing function that has it. */
static void share_variables(Frame *frame) {
    const AstFunction *function = frame->definition.function;
    for (size_t i = 0; i < frame->scope->names.count; i++) {
        const char *name = frame->scope->names.items[i];
        if (function_declares(function, name)) continue;
        for (const Frame *outer = frame->parent; outer && frame->slots[i] >= frame->base; outer = outer->parent) {
            int number = outer->is_lambda ? -1 : scope_find(outer->scope, name);
            if (number >= 0) frame->slots[i] = outer->slots[number];
        }
    }
}

void bind_parameters(Compiler *c, const char *function, const NameList *params, size_t count, bool has_varargin,
                     Arguments args) {
    size_t given = (size_t)args.count;
    if (given > count && !has_varargin)
        fail_source(c, "%s takes %zu argument%s, not %zu", function, count, plural((int)count), given);
    for (size_t i = 0; i < count && i < given; i++)
        if (params->items[i].name) variable_set(c, params->items[i].name, args.items[i]);
    if (!has_varargin) return;
    const Value *const *rest =
        given > count ? arena_copy(c->ctx, args.items + count, given - count, sizeof(const Value *)) : NULL;
    variable_set(c, "varargin", rest ? value_cell_row(c, rest, given - count) : container_empty(c, VALUE_CELL));
}

static void collect_results(Compiler *c, const AstFunction *function, int nresults, Values *out) {
    size_t named = function->outputs.count, wanted = nresults ? (size_t)nresults : 1;
    for (size_t i = 0; i < wanted && i < named; i++) {
        const char *name = function->outputs.items[i].name;
        if (nresults == 0 && (!variable_slot(c, name).value || variable_slot(c, name).defined)) return;
        const Value *value = variable_get(c, name);
        if (!value) fail_source(c, "%s ends without giving its output '%s' a value", function->name, name);
        VEC_PUSH(c->ctx, *out, value);
    }
    if (wanted <= named || !function->has_varargout) return;
    const Value *rest = variable_get(c, "varargout");
    if (rest && rest->kind != VALUE_CELL) fail_source(c, "varargout must be a cell, not %s", value_text(c, rest));
    size_t available = rest ? value_count(rest) : 0;
    if (named + available < (size_t)nresults)
        fail_source(c, "%s is asked for %d results, but gives %zu", function->name, nresults, named + available);
    for (size_t i = 0; i < available && named + i < wanted; i++) VEC_PUSH(c->ctx, *out, rest->items[i]);
}

static bool is_recursive(Compiler *c, const Frame *frame) {
    const AstFunction *function = frame->definition.function;
    if (frame->definition.file->source->is_prelude) return false;
    for (const Frame *caller = frame->caller; caller; caller = caller->caller)
        if (caller->definition.function == function && !caller->is_lambda) return true;
    return scope_find(frame->scope, function->name) >= 0 && !is_assigned(c, function->name);
}

static void call_function(Compiler *c, const Callee *callee, Arguments args, int nresults, Values *out) {
    const AstFunction *function = callee->definition.function;
    size_t named = function->outputs.count;
    if ((size_t)nresults > named && !function->has_varargout)
        fail_source(c, "%s gives %zu result%s, not %d", function->name, named, plural((int)named), nresults);
    SrcSpan span = c->b->span;
    Frame *frame = frame_push(c, callee->definition, function_scope(c, function), callee->parent);
    frame->is_recursive = is_recursive(c, frame);
    frame->nargin = args.count;
    frame->nargout = nresults;
    if (frame->parent) share_variables(frame);
    if (function->rules.count)
        bind_by_rules(c, function, args);
    else
        bind_parameters(c, function->name, &function->params, function->params.count, function->has_varargin, args);
    execute_block(c, &function->body);
    check_output_rules(c, function);
    c->b->span = span;
    collect_results(c, function, nresults, out);
    frame_pop(c);
}

void call_callee(Compiler *c, const Callee *callee, Arguments args, int nresults, Values *out) {
    Position *at = &c->evaluator->at;
    Position before = *at;
    descend(c);
    at->end = NULL;
    if (callee->builtin)
        call_builtin(c, callee->builtin, args, nresults, out);
    else
        call_function(c, callee, args, nresults, out);
    *at = before;
}

/* ---- For builtins ---- */

static void hand_over(Compiler *c, Values values, const Value **results, int nresults) {
    if (values.count < (size_t)nresults)
        fail_source(c, "a function is asked for %d results, but gives %zu", nresults, values.count);
    results[0] = NULL;
    for (size_t i = 0; i < values.count && (i == 0 || i < (size_t)nresults); i++) results[i] = values.items[i];
}

void call_named(Compiler *c, const char *name, const Value *const *args, int nargs, const Value **results,
                int nresults) {
    Callee callee;
    if (!find_remembered(c, NULL, name, &callee))
        fail_unsupported(c, "this needs the function '%s', which is not supported", name);
    Values values = {0};
    call_callee(c, &callee, (Arguments){.items = args, .count = nargs}, nresults, &values);
    hand_over(c, values, results, nresults);
}

static const Value *call_for_one(Compiler *c, const char *name, const Value *const *args, int nargs) {
    const Value *result = NULL;
    call_named(c, name, args, nargs, &result, 1);
    return result;
}

const Value *call1(Compiler *c, const char *name, const Value *x) { return call_for_one(c, name, &x, 1); }

const Value *call2(Compiler *c, const char *name, const Value *x, const Value *y) {
    return call_for_one(c, name, (const Value *[]){x, y}, 2);
}

const Value *call3(Compiler *c, const char *name, const Value *x, const Value *y, const Value *z) {
    return call_for_one(c, name, (const Value *[]){x, y, z}, 3);
}

void call_value(Compiler *c, const Value *function, const Value *const *args, int nargs, const Value **results,
                int nresults) {
    if (function->kind != VALUE_HANDLE && !value_is_text(function))
        fail_source(c, "a function must be given as a handle or a name, not as %s", value_text(c, function));
    if (function->kind != VALUE_HANDLE)
        function = handle_from_text(c, need_text(c, function, "the name of a function"));
    Values values = {0};
    call_handle(c, function->handle, (Arguments){.items = args, .count = nargs}, nresults, &values);
    hand_over(c, values, results, nresults);
}

Frame *user_frame(Compiler *c) {
    Frame *frame = c->evaluator->at.frame;
    while (frame->definition.file->source->is_prelude) frame = frame->caller;
    return frame;
}

Caller current_caller(Compiler *c, bool in_user_code) {
    const Frame *frame = in_user_code ? user_frame(c) : c->evaluator->at.frame;
    return (Caller){frame->definition.function->name, frame->definition.file->source->path, frame->nargin,
                    frame->nargout};
}
