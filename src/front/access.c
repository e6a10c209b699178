/* Names, and the chains of indices, fields and calls that follow them. */
#include "front/evaluator.h"

#include "front/packed.h"
#include "front/presized.h"
#include "front/range.h"
#include "front/shape.h"
#include "front/subscript.h"
#include "front/walk.h"

#include <string.h>

Chain chain_of(Compiler *c, const Expr *expr) {
    Chain chain = {.root = accessed_root(expr)};
    for (const Expr *step = expr; step != chain.root; step = accessed_base(step)) chain.count++;
    const Expr **steps = NEW_ARRAY(c->ctx, const Expr *, chain.count);
    for (size_t i = chain.count; i-- > 0; expr = accessed_base(expr)) steps[i] = expr;
    chain.steps = steps;
    return chain;
}

/* ---- What stands in brackets ---- */

/* A range that is a subscript is seldom longer than its axis, which gives it a capacity. */
static const Value *evaluate_range_subscript(Compiler *c, const Expr *expr, const EndContext *end) {
    Progression range = evaluate_progression(c, expr, true);
    if (!range.likely_most && end->base && end->base->kind == VALUE_ARRAY && range.count->known == KNOWN_INSIDE) {
        Shape shape = folded_shape(c, &end->base->node->type.shape, end->count);
        int64_t length = shape_capacity(&shape, end->position);
        if (range.count->range.hi > 2.0 * (double)length + 2) range.likely_most = length;
    }
    return progression_row(c, &range);
}

Subscripts evaluate_subscripts(Compiler *c, const ExprList *args, const Value *base, const char *name) {
    if (args->count > IR_MAX_RANK) fail_unsupported(c, "an array may have at most %d dimensions", IR_MAX_RANK);
    const EndContext *outer = c->evaluator->at.end;
    Values values = {0};
    for (size_t i = 0; i < args->count; i++) {
        size_t count = values.count + args->count - i;
        if (count > IR_MAX_RANK) fail_unsupported(c, "an array may have at most %d dimensions", IR_MAX_RANK);
        EndContext end = {packed_outline(base), (int)values.count, (int)count};
        c->evaluator->at.end = &end;
        if (args->items[i]->kind == EXPR_RANGE)
            VEC_PUSH(c->ctx, values, evaluate_range_subscript(c, args->items[i], &end));
        else
            evaluate_into(c, args->items[i], 1, &values);
        c->evaluator->at.end = outer;
    }
    return (Subscripts){values.items, (int)values.count, name};
}

static bool is_list_of_strings(const Expr *expr) {
    if (expr->kind != EXPR_MATRIX || expr->as.rows.count != 1) return false;
    const ExprList *row = &expr->as.rows.items[0];
    for (size_t i = 0; i < row->count; i++)
        if (row->items[i]->kind != EXPR_STRING) return false;
    return row->count > 1;
}

/* There are no arrays of strings, but these functions answer the same for {"a", "b"} as for ["a", "b"]. */
static bool searches_texts(const Callee *callee) {
    static const char *const names[] = {"mustBeMember", "mustBeA", "ismember", "validatestring",
                                        "strcmp",       "strcmpi", "contains", "startsWith",
                                        "endsWith",     "matches", "isfield",  "rmfield"};
    if (!callee->builtin && !callee->definition.file->source->is_prelude) return false;
    const char *name = callee->builtin ? callee->builtin->name : callee->definition.function->name;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

/* The arguments of a call: `object`, unless it is NULL, and those of `call`, unless that is. `callee` may be NULL. */
static Arguments evaluate_arguments(Compiler *c, const Expr *call, const Callee *callee, const Value *object,
                                    const char *object_name) {
    Values values = {0};
    VEC(const char *) names = {0};
    if (object) {
        VEC_PUSH(c->ctx, values, object);
        VEC_PUSH(c->ctx, names, object_name);
    }
    for (size_t i = 0; call && i < call->as.index.args.count; i++) {
        const Expr *arg = call->as.index.args.items[i];
        if (callee && callee->builtin && callee->builtin->flags & BUILTIN_SHOWS_TEXT)
            evaluate_shown(c, arg, &values);
        else if (callee && is_list_of_strings(arg) && searches_texts(callee))
            evaluate_into(c, &(Expr){.kind = EXPR_CELL, .span = arg->span, .as = arg->as}, 1, &values);
        else
            evaluate_into(c, arg, 1, &values);
        bool is_variable = arg->kind == EXPR_NAME && variable_slot(c, arg->as.name).value;
        while (names.count < values.count) VEC_PUSH(c->ctx, names, is_variable ? arg->as.name : NULL);
    }
    if (call) move_to(c, call->span);
    return (Arguments){.items = values.items, .names = names.items, .count = (int)values.count};
}

const char *evaluate_field_name(Compiler *c, const Expr *access) {
    if (access->kind == EXPR_FIELD) return access->as.field.name;
    return need_text(c, evaluate(c, access->as.dynamic.name), "the name of a field");
}

/* ---- Following a chain ---- */

typedef struct {
    Chain chain;
    size_t next;
    const char *name; /* of the variable or the field that gave `values` */
    int nresults;
    Values values;
} Walk;

/* The parentheses that follow, if any, as the arguments of a call. */
static const Expr *take_call(Walk *walk) {
    bool follows = walk->next < walk->chain.count && walk->chain.steps[walk->next]->kind == EXPR_PAREN_INDEX;
    return follows ? walk->chain.steps[walk->next++] : NULL;
}

static const char *next_field(const Walk *walk) {
    const Expr *next = walk->next < walk->chain.count ? walk->chain.steps[walk->next] : NULL;
    return next && next->kind == EXPR_FIELD ? next->as.field.name : NULL;
}

static int results_wanted(const Walk *walk) { return walk->next == walk->chain.count ? walk->nresults : 1; }

/* uint64(9007199254740993) keeps the digits that a double would lose. */
static const Value *wide_literal(Compiler *c, const Callee *callee, const Expr *call) {
    slf_class to = SLF_DOUBLE;
    if (!callee->builtin || !call || call->as.index.args.count != 1 || !class_from_name(callee->builtin->name, &to))
        return NULL;
    const Expr *arg = call->as.index.args.items[0];
    bool is_negated = arg->kind == EXPR_UNARY && arg->as.unary.op == AST_NEGATE && to == SLF_INT64;
    if (is_negated) arg = arg->as.unary.operand;
    if (arg->kind != EXPR_NUMBER || !arg->as.number.is_whole || arg->as.number.imaginary ||
        arg->as.number.element_class != SLF_DOUBLE)
        return NULL;
    uint64_t whole = arg->as.number.whole;
    if (to != SLF_UINT64 && (to != SLF_INT64 || whole > INT64_MAX)) return NULL;
    return value_of(c, ir_scalar(c->b, class_elem(to), (Scalar){.u = is_negated ? 0 - whole : whole}, 0));
}

/* gpuArray.zeros is a function of its own, not a field of what gpuArray gives. */
static bool names_longer_builtin(Compiler *c, const Walk *walk, const char *name) {
    const Expr *step = walk->next < walk->chain.count ? walk->chain.steps[walk->next] : NULL;
    return step && step->kind == EXPR_FIELD && builtin_find(arena_printf(c->ctx, "%s.%s", name, step->as.field.name));
}

static void call_unknown(Compiler *c, Walk *walk, const char *name) {
    const Expr *call = take_call(walk);
    if (in_prelude(c) || is_variable_name(c, walk->chain.root->as.name) || !may_delegate(c, name, results_wanted(walk)))
        fail_unknown(c, name);
    delegate_call(c, name, evaluate_arguments(c, call, NULL, NULL, NULL), results_wanted(walk), &walk->values);
}

static void call_by_name(Compiler *c, Walk *walk) {
    const char *name = walk->chain.root->as.name;
    Callee callee;
    while (names_longer_builtin(c, walk, name) || !find_callee(c, name, &callee)) {
        if (!next_field(walk) || is_assigned(c, name)) {
            call_unknown(c, walk, name);
            return;
        }
        name = arena_printf(c->ctx, "%s.%s", name, walk->chain.steps[walk->next++]->as.field.name);
    }
    const Expr *call = take_call(walk);
    const Value *literal = wide_literal(c, &callee, call);
    if (literal) {
        VEC_PUSH(c->ctx, walk->values, literal);
        return;
    }
    Arguments args = evaluate_arguments(c, call, &callee, NULL, NULL);
    call_callee(c, &callee, args, results_wanted(walk), &walk->values);
}

static void follow_field(Compiler *c, Walk *walk, const Value *base, const Expr *step) {
    const char *field = evaluate_field_name(c, step);
    const char *name = walk->name ? arena_printf(c->ctx, "'%s'", walk->name) : "this";
    move_to(c, step->span);
    if (base->kind != VALUE_STRUCT)
        fail_source(c, "%s is %s, not a struct, so it has no field '%s'", name, value_text(c, base), field);
    Callee method;
    if (value_field_index(base, field) >= 0) {
        for (size_t element = 0; element < value_count(base); element++)
            VEC_PUSH(c->ctx, walk->values, value_field(base, element, field));
        walk->name = field;
    } else if (base->class_name && find_callee(c, field, &method)) {
        const char *variable = walk->next == 1 ? walk->name : NULL;
        Arguments args = evaluate_arguments(c, take_call(walk), NULL, base, variable);
        call_callee(c, &method, args, results_wanted(walk), &walk->values);
    } else {
        fail_source(c, "%s has no field '%s'", name, field);
    }
}

static void follow_index(Compiler *c, Walk *walk, const Value *base, const Expr *step) {
    if (step->kind == EXPR_PAREN_INDEX && base->kind == VALUE_HANDLE) {
        Arguments args = evaluate_arguments(c, step, NULL, NULL, NULL);
        call_handle(c, base->handle, args, results_wanted(walk), &walk->values);
        return;
    }
    Subscripts subscripts = evaluate_subscripts(c, &step->as.index.args, base, walk->name);
    move_to(c, step->span);
    const Value *item = step->kind == EXPR_BRACE_INDEX ? packed_read(c, base, subscripts)
                                                       : packed_element(c, base, subscripts, next_field(walk));
    if (!item) base = unpack(c, base);
    if (item || step->kind == EXPR_PAREN_INDEX) {
        VEC_PUSH(c->ctx, walk->values, item ? item : index_read(c, base, subscripts));
    } else if (base->kind == VALUE_STRING) {
        VEC_PUSH(c->ctx, walk->values, value_chars(c, index_read(c, base, subscripts)->string));
    } else if (base->kind == VALUE_CELL) {
        const Value *part = index_read(c, base, subscripts);
        for (size_t i = 0; i < value_count(part); i++) VEC_PUSH(c->ctx, walk->values, part->items[i]);
        walk->name = NULL;
    } else {
        fail_source(c, "%s is %s, not a cell; index it with parentheses", indexed_name(c, subscripts),
                    value_text(c, base));
    }
}

static const Value *read_presized(Compiler *c, const Presized *presized, const Expr *expr) {
    const char *name = expr->as.index.base->as.name;
    Subscripts subscripts = evaluate_subscripts(c, &expr->as.index.args, presized_array(c, presized), name);
    move_to(c, expr->span);
    return presized_read(c, presized, subscripts);
}

void evaluate_access(Compiler *c, const Expr *expr, int nresults, Values *out) {
    const Presized *presized = presized_indexed(c, expr);
    if (presized) {
        const Value *part = read_presized(c, presized, expr);
        VEC_PUSH(c->ctx, *out, part);
        return;
    }
    Walk walk = {.chain = chain_of(c, expr), .nresults = nresults};
    const Expr *root = walk.chain.root;
    const Value *start = root->kind == EXPR_NAME ? variable_get_packed(c, root->as.name) : evaluate(c, root);
    if (walk.chain.count == 0 || walk.chain.steps[0]->kind != EXPR_BRACE_INDEX) start = unpack(c, start);
    if (start) {
        VEC_PUSH(c->ctx, walk.values, start);
        walk.name = root->kind == EXPR_NAME ? root->as.name : NULL;
    } else {
        call_by_name(c, &walk);
    }
    while (walk.next < walk.chain.count) {
        const Expr *step = walk.chain.steps[walk.next++];
        if (walk.values.count != 1)
            fail_source(c, "this gives %zu values, and only one can be indexed", walk.values.count);
        const Value *base = walk.values.items[0];
        walk.values.count = 0;
        (step->kind == EXPR_FIELD || step->kind == EXPR_DYNAMIC_FIELD ? follow_field : follow_index)(c, &walk, base,
                                                                                                     step);
    }
    for (size_t i = 0; i < walk.values.count; i++) VEC_PUSH(c->ctx, *out, walk.values.items[i]);
}
