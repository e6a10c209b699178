/* Assignment to a chain of indices and fields. Values never change, so each level makes a new one around the next. */
#include "front/evaluator.h"

#include "front/deferred.h"
#include "front/join.h"
#include "front/packed.h"
#include "front/presized.h"
#include "front/subscript.h"

/* One step of a target, evaluated. */
typedef struct {
    ExprKind kind; /* a dynamic field is EXPR_FIELD here */
    Subscripts subscripts;
    const char *field;
} Step;

typedef struct {
    const Expr *expr;
    const char *variable; /* NULL for `~` */
    Step *steps;
    size_t step_count;
    size_t value_count; /* c{1:2} and s.f may take several */
} Target;

/* The values still to be stored. NULL stands for a deletion. */
typedef struct {
    const Value *const *next;
} Source;

static bool is_absent(const Value *value) { return !value || (value->kind == VALUE_ARRAY && value_is_empty(value)); }

static const Value *as_container(Compiler *c, const Value *base, ValueKind kind, const char *name) {
    if (is_absent(base)) return container_empty(c, kind);
    if (base->kind == kind) return base;
    fail_source(c, "'%s' is %s, not a %s, so it cannot be assigned to with %s", name, value_text(c, base),
                kind == VALUE_CELL ? "cell" : "struct", kind == VALUE_CELL ? "braces" : "a dot");
}

/* A variable that may not exist yet is, to an indexed assignment, empty if it does not. */
static const Value *current_value(Compiler *c, const char *name) {
    Slot slot = variable_slot(c, name);
    if (!slot.defined || slot.value->kind != VALUE_ARRAY) {
        if (slot.defined && slot.defined->known == KNOWN_INSIDE)
            fail_unstageable(c, "'%s' may not exist yet when part of it is assigned; make it beforehand", name);
        return !slot.defined || need_truth(c, slot.defined, "whether a variable exists") ? slot.value : NULL;
    }
    Shape shape = slot.value->node->type.shape;
    for (int axis = 0; axis < 2 || axis < shape.rank; axis++) {
        IrNode *extent = ir_axis(c->b, &shape, axis).extent;
        shape = ir_shape_with(c->b, &shape, axis,
                              ir_dim(c->b, ir_select(c->b, slot.defined, extent, ir_index(c->b, axis >= 2))));
    }
    return value_array(c, slot.value->element_class, with_shape(c, slot.value->node, &shape));
}

/* ---- Evaluating a target ---- */

/* What a step leads to, as far as that exists, and how many values it would take as the last. */
static const Value *peek(Compiler *c, const Value *base, const Step *step, const char *name, size_t *count) {
    *count = 1;
    if (step->kind == EXPR_FIELD) {
        if (!base || base->kind != VALUE_STRUCT) return NULL;
        if (value_count(base) > 1) *count = value_count(base);
        return value_count(base) ? value_field(base, 0, step->field) : NULL;
    }
    const Value *item = step->kind == EXPR_BRACE_INDEX ? packed_read(c, base, step->subscripts) : NULL;
    if (item) return item;
    base = unpack(c, base);
    bool is_cell = step->kind == EXPR_BRACE_INDEX || (base && base->kind == VALUE_CELL);
    base = as_container(c, base, is_cell ? VALUE_CELL : VALUE_STRUCT, name);
    size_t located = 0;
    const size_t *elements = container_locate(c, &base, step->subscripts, &located);
    if (step->kind == EXPR_PAREN_INDEX) return index_read(c, base, step->subscripts);
    *count = located;
    return located ? base->items[elements[0]] : NULL;
}

static bool may_take_several(const Step *step) {
    for (int i = 0; step->kind == EXPR_BRACE_INDEX && i < step->subscripts.count; i++) {
        const Value *subscript = step->subscripts.items[i];
        if (!value_is_scalar(subscript) || subscript->element_class >= SLF_LOGICAL) return true;
    }
    return step->kind == EXPR_FIELD;
}

static Target evaluate_target(Compiler *c, const Expr *expr, bool counts_values) {
    Target target = {.expr = expr, .value_count = 1};
    if (expr->kind == EXPR_IGNORE) return target;
    Chain chain = chain_of(c, expr);
    const char *name = target.variable = chain.root->as.name;
    target.steps = NEW_ARRAY(c->ctx, Step, chain.count);
    target.step_count = chain.count;
    const Presized *presized = presized_indexed(c, expr);
    const Value *base = presized ? presized_array(c, presized) : chain.count ? current_value(c, name) : NULL;
    if (chain.count && chain.steps[0]->kind != EXPR_BRACE_INDEX) base = unpack(c, base);
    for (size_t i = 0; i < chain.count; i++) {
        const Expr *access = chain.steps[i];
        Step *step = &target.steps[i];
        step->kind = access->kind == EXPR_DYNAMIC_FIELD ? EXPR_FIELD : access->kind;
        if (step->kind == EXPR_FIELD)
            step->field = evaluate_field_name(c, access);
        else
            step->subscripts = evaluate_subscripts(c, &access->as.index.args, base, name);
        move_to(c, expr->span);
        if (i + 1 < chain.count || (counts_values && may_take_several(step)))
            base = peek(c, base, step, name, &target.value_count);
        if (i + 1 == chain.count && !may_take_several(step)) target.value_count = 1;
        if (step->field) name = step->field;
    }
    if (!counts_values) target.value_count = 1;
    return target;
}

/* ---- Storing ---- */

static const Value *store(Compiler *c, const Value *base, const Target *target, size_t depth, Source *source);

static void need_count(Compiler *c, const Target *target, size_t depth, size_t count) {
    bool is_last = depth + 1 == target->step_count;
    if (count != (is_last ? target->value_count : 1))
        fail_source(c, "this names %zu elements of '%s' at once; assign to one, or use [...] = deal(...)", count,
                    target->variable);
}

static const Value *store_field(Compiler *c, const Value *base, const Target *target, size_t depth, Source *source) {
    const char *field = target->steps[depth].field;
    if (is_absent(base)) base = value_empty_struct(c);
    base = as_container(c, base, VALUE_STRUCT, target->variable);
    size_t count = value_count(base);
    if (count == 0) {
        const Value *first = value_number(c, 1);
        container_locate(c, &base, (Subscripts){&first, 1, target->variable}, &count);
    }
    need_count(c, target, depth, count);
    for (size_t element = 0; element < count; element++) {
        const Value *item = store(c, value_field(base, element, field), target, depth + 1, source);
        base = value_with_field(c, base, element, field, item);
    }
    return base;
}

/* NULL if the variable is not, and need not become, a packed cell. */
static const Value *store_packed(Compiler *c, const Value *base, const Target *target, Source source) {
    if (target->step_count == 0 || target->steps[0].kind != EXPR_BRACE_INDEX || target->value_count != 1) return NULL;
    Subscripts subscripts = target->steps[0].subscripts;
    const Value *item = target->step_count > 1 ? packed_read(c, base, subscripts) : NULL;
    if (target->step_count > 1 && !item) return NULL;
    return packed_write(c, base, subscripts, store(c, item, target, 1, &source));
}

static const Value *store_in_braces(Compiler *c, const Value *base, const Target *target, size_t depth,
                                    Source *source) {
    base = as_container(c, base, VALUE_CELL, target->variable);
    size_t count = 0;
    const size_t *elements = container_locate(c, &base, target->steps[depth].subscripts, &count);
    need_count(c, target, depth, count);
    const Value **items = arena_copy(c->ctx, base->items, value_count(base), sizeof(const Value *));
    for (size_t i = 0; i < count; i++) items[elements[i]] = store(c, items[elements[i]], target, depth + 1, source);
    return value_cell(c, base->dims, base->ndims, items);
}

/* s(k).f = value. A new field is added to every element. */
static const Value *store_through_parens(Compiler *c, const Value *base, const Target *target, size_t depth,
                                         Source *source) {
    Subscripts subscripts = target->steps[depth].subscripts;
    const Step *next = &target->steps[depth + 1];
    if (next->kind != EXPR_FIELD) fail_source(c, "in an assignment, only a field can follow parentheses");
    base = as_container(c, base, VALUE_STRUCT, target->variable);
    size_t count = 0;
    container_locate(c, &base, subscripts, &count);
    const Value *part = store(c, index_read(c, base, subscripts), target, depth + 1, source);
    return index_write(c, value_add_field(c, base, next->field), subscripts, part);
}

static const Value *store(Compiler *c, const Value *base, const Target *target, size_t depth, Source *source) {
    if (depth == target->step_count) return *source->next ? *source->next++ : value_empty(c);
    const Step *step = &target->steps[depth];
    if (step->kind == EXPR_FIELD) return store_field(c, base, target, depth, source);
    if (step->kind == EXPR_BRACE_INDEX) return store_in_braces(c, base, target, depth, source);
    if (depth + 1 < target->step_count) return store_through_parens(c, base, target, depth, source);
    if (*source->next) return index_write(c, base, step->subscripts, *source->next++);
    return index_delete(c, base ? base : value_empty(c), step->subscripts);
}

static void assign(Compiler *c, const Stmt *stmt, const Target *target, const Value *const *values) {
    if (!target->variable) return;
    move_to(c, target->expr->span);
    const Presized *presized = presized_indexed(c, target->expr);
    if (presized && *values && !stmt->prints) {
        presized_write(c, presized, target->steps[0].subscripts, *values);
        return;
    }
    const Value *base = target->step_count ? current_value(c, target->variable) : NULL;
    const Value *value = store_packed(c, base, target, (Source){values});
    if (!value) value = store(c, unpack(c, base), target, 0, &(Source){values});
    variable_set(c, target->variable, value);
    if (stmt->prints) echo(c, target->variable, unpack(c, value));
}

static bool is_deletion(const Stmt *stmt) {
    const Expr *value = stmt->as.assign.value;
    if (stmt->as.assign.targets.items[0]->kind != EXPR_PAREN_INDEX || value->parenthesized) return false;
    return (value->kind == EXPR_MATRIX && value->as.rows.count == 0) ||
           (value->kind == EXPR_CHARS && value->as.text.length == 0);
}

void assign_value(Compiler *c, const Stmt *stmt, const Value *value) {
    if (value && deferred_take(c, stmt, value)) return;
    Target target = evaluate_target(c, stmt->as.assign.targets.items[0], false);
    assign(c, stmt, &target, &value);
}

static void assign_one(Compiler *c, const Stmt *stmt) {
    Values values = {0};
    if (is_deletion(stmt))
        VEC_PUSH(c->ctx, values, NULL);
    else
        evaluate_into(c, stmt->as.assign.value, 1, &values);
    if (values.count == 0) fail_source(c, "this gives no value to assign");
    assign_value(c, stmt, values.items[0]);
}

static void assign_several(Compiler *c, const Stmt *stmt) {
    const ExprList *list = &stmt->as.assign.targets;
    Target *targets = NEW_ARRAY(c->ctx, Target, list->count);
    size_t total = 0;
    for (size_t i = 0; i < list->count; i++) {
        targets[i] = evaluate_target(c, list->items[i], true);
        total += targets[i].value_count;
    }
    Values values = {0};
    evaluate_into(c, stmt->as.assign.value, (int)total, &values);
    move_to(c, stmt->span);
    if (values.count < total)
        fail_source(c, "%zu values are assigned, but the right side gives %zu", total, values.count);
    /* [varargout{1:nargout}] = f(...) passes on a first result even when none was asked for. */
    if (total == 0 && values.count && list->count == 1 && targets[0].step_count == 1 &&
        is_absent(variable_slot(c, targets[0].variable).value)) {
        variable_set(c, targets[0].variable, value_cell_row(c, values.items, 1));
        return;
    }
    for (size_t i = 0, used = 0; i < list->count; used += targets[i++].value_count)
        assign(c, stmt, &targets[i], values.items + used);
}

void execute_assignment(Compiler *c, const Stmt *stmt) {
    (stmt->as.assign.bracketed ? assign_several : assign_one)(c, stmt);
}
