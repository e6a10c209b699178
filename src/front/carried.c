/* Turns the forms of a loop's variables into the parameters, yields and results of a LOOP. */
#include "front/form.h"

#include "front/hoist.h"
#include "front/join.h"
#include "front/presized.h"
#include "front/shape.h"
#include "front/trend.h"

Form *form_new(Compiler *c, const Value *initial) {
    Form *form = NEW(c->ctx, Form);
    form->initial = form->entering = initial;
    return form;
}

void variable_reset(Compiler *c, Carried *carried, size_t index) {
    Slot slot = slot_in(c, &carried->entry, index);
    Variable *variable = &carried->variables[index];
    *variable = (Variable){.form = slot.value ? form_new(c, slot.value) : NULL, .initially_defined = slot.defined};
    /* This saves the trial that would find it out. */
    const LoopUse *use = carried->uses[index];
    if (slot.value && use && use->always_assigned && !use->only_appended)
        variable->form->array.varies = slot.value->kind == VALUE_ARRAY && slot.value->element_class != SLF_CHAR;
}

Carried *carried_new(Compiler *c, const Store *entry, const LoopUse *uses, IrNode *count, bool runs, bool is_whole) {
    Carried *carried = NEW(c->ctx, Carried);
    *carried = (Carried){
        .entry = store_copy(c, entry), .outside = c->b->block, .count = count, .runs = runs, .is_whole = is_whole};
    carried->variables = NEW_ARRAY(c->ctx, Variable, entry->count);
    carried->uses = NEW_ARRAY(c->ctx, const LoopUse *, entry->count);
    const Frame *frame = c->evaluator->at.frame;
    for (size_t name = 0; name < frame->scope->names.count; name++)
        if (frame->slots[name] >= frame->base) carried->uses[frame->slots[name]] = &uses[name];
    for (size_t index = 0; index < entry->count; index++) variable_reset(c, carried, index);
    return carried;
}

void carried_restart(Compiler *c, Carried *carried, size_t slot, const Value *initial) {
    carried->entry.items[slot] = (Slot){.value = initial};
    variable_reset(c, carried, slot);
}

/* ---- Entering a trial ---- */

static IrNode *add_lane(Compiler *c, Carried *carried, Lane *lane, IrNode *initial, const Type *type,
                        const Range *range) {
    lane->position = (int)carried->initials.count;
    VEC_PUSH(c->ctx, carried->initials, initial);
    return lane->param = ir_param(c->b, carried->body, type, range, KNOWN_INSIDE);
}

static IrNode *after_rounds(Compiler *c, const Form *form, IrNode *rounds) {
    IrNode *distance = ir_binary(c->b, FN_MUL, ir_cast(c->b, T_F64, rounds), form->step);
    return ir_binary(c->b, FN_ADD, distance, form->initial->node);
}

static const Value *enter_array(Compiler *c, Carried *carried, Form *form) {
    IrNode *initial = form->initial->node;
    Type type = initial->type;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        Extent *extent = &form->extents[axis];
        if (!extent->lane.varies) continue;
        Range range = {.hi = (double)extent->capacity, .whole = true};
        carried->changes_size = true;
        IrNode *start = ir_axis(c->b, &initial->type.shape, axis).extent;
        IrNode *param = add_lane(c, carried, &extent->lane, start, &start->type, &range);
        type.shape = ir_shape_with(c->b, &type.shape, axis, (Dim){param, extent->capacity});
    }
    Value *entering = value_copy(c, form->initial);
    entering->selection = NULL;
    entering->node = add_lane(c, carried, &form->array, initial, &type, NULL);
    entering->node->name = variable_name(c, carried->slot);
    if (form->step) entering->node = after_rounds(c, form, carried->body->params.items[0]);
    if (form->symmetric.varies) {
        IrNode *holds = symmetry_holds(c, form->initial, form->initial->symmetry.axes);
        entering->symmetry.condition = add_lane(c, carried, &form->symmetric, holds, &holds->type, NULL);
    }
    return entering;
}

/* The container of `form`, holding what `part` gives for each item. */
static const Value *map_items(Compiler *c, Carried *carried, const Form *form,
                              const Value *(*part)(Compiler *, Carried *, Form *)) {
    size_t count = value_item_count(form->initial);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count);
    for (size_t i = 0; i < count; i++) items[i] = part(c, carried, form->items[i]);
    Value *container = value_copy(c, form->initial);
    container->items = items;
    return container;
}

static const Value *enter_form(Compiler *c, Carried *carried, Form *form) {
    if (form->items) return form->entering = map_items(c, carried, form, enter_form);
    return form->entering = form->array.varies ? enter_array(c, carried, form) : form->initial;
}

void carried_enter(Compiler *c, Carried *carried, IrBlock *body) {
    Store store = store_copy(c, &carried->entry);
    carried->body = body;
    carried->initials.count = 0;
    carried->changes_size = false;
    for (size_t index = 0; index < store.count; index++) {
        Variable *variable = &carried->variables[index];
        if (!variable->form) continue;
        carried->slot = index;
        Slot *slot = &store.items[index];
        *slot = (Slot){.value = enter_form(c, carried, variable->form), .defined = variable->initially_defined};
        if (!variable->defined.varies) continue;
        IrNode *defined = slot->defined ? slot->defined : ir_bool(c->b, true);
        slot->defined = add_lane(c, carried, &variable->defined, defined, &defined->type, NULL);
    }
    c->evaluator->store = store;
}

bool carried_changes_size(const Carried *carried) { return carried->changes_size; }

const Value *carried_largest(Compiler *c, const Carried *carried, size_t slot) {
    const Form *form = carried->variables[slot].form;
    if (!form || form->initial->kind != VALUE_ARRAY || form->initial->element_class == SLF_CHAR) return NULL;
    Shape shape = form->initial->node->type.shape;
    bool grows = false;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        const Extent *extent = &form->extents[axis];
        if (extent->is_limited) return NULL;
        if (!extent->lane.varies) continue;
        uint64_t origins = (double)extent->capacity == carried->count->range.hi ? carried->count->origins : 0;
        IrNode *most = ir_scalar(c->b, T_INDEX, (Scalar){.i = extent->capacity}, origins);
        shape = ir_shape_with(c->b, &shape, axis, ir_dim(c->b, most));
        grows = true;
    }
    if (!grows || !shape_is_static(&shape) || !shape_room(&shape)) return NULL;
    return value_zeros(c, form->initial->element_class, false, &shape);
}

bool carried_starts_constant(const Carried *carried) {
    for (size_t i = 0; i < carried->initials.count; i++) {
        const IrNode *initial = carried->initials.items[i];
        if (initial->known != KNOWN_STATIC || shape_room(&initial->type.shape) > IR_HOST_ELEMENTS) return false;
    }
    return true;
}

/* ---- The LOOP ---- */

static void yield_array(Compiler *c, Carried *carried, const Form *form, const Value *leaving) {
    IrNode **yields = carried->yields.items;
    IrNode *node = conform(c, leaving->node, form->initial->element_class, value_is_complex(form->initial));
    Shape shape = form->array.param->type.shape;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        const Extent *extent = &form->extents[axis];
        if (!extent->lane.varies) continue;
        Dim dim = ir_axis(c->b, &node->type.shape, axis);
        if (dim.capacity > extent->capacity) {
            IrNode *limit = ir_index(c->b, extent->capacity);
            emit_assumption(c, ir_binary(c->b, FN_LE, dim.extent, limit), extent->assumption);
            dim = ir_dim(c->b, ir_binary(c->b, FN_MIN, dim.extent, limit));
        }
        shape = ir_shape_with(c->b, &shape, axis, dim);
        yields[extent->lane.position] = dim.extent;
    }
    yields[form->array.position] = with_shape(c, node, &shape);
    if (form->symmetric.varies)
        yields[form->symmetric.position] = symmetry_holds(c, leaving, form->initial->symmetry.axes);
}

static void yield_form(Compiler *c, Carried *carried, const Form *form, const Value *leaving) {
    for (size_t i = 0; form->items && i < value_item_count(leaving); i++)
        yield_form(c, carried, form->items[i], leaving->items[i]);
    if (form->array.varies) yield_array(c, carried, form, leaving);
}

static const Value *result_array(Compiler *c, Carried *carried, const Form *form) {
    Value *result = value_copy(c, form->initial);
    result->selection = NULL;
    if (form->step && !carried->loop->as.loop.head) {
        result->node = after_rounds(c, form, carried->count);
        return result;
    }
    IrNode *initial = form->initial->node, *next = carried->yields.items[form->array.position];
    if (carried->is_whole && carried->count->op == IR_CONST && initial->known == KNOWN_STATIC &&
        initial->type.elem == T_BOOL) {
        /* Which items of a packed cell are filled is then known without running the loop. */
        result->node = trend_marks(c->b, carried->body, carried->count, form->array.param, next, initial);
        if (result->node) return result;
    }
    if (carried->is_whole && form->array.param->type.elem == T_F64 && ir_is_scalar(form->array.param)) {
        result->node = trend_greatest(c->b, carried->body, carried->count, form->array.param, next, initial);
        if (result->node) return result;
    }
    result->node = ir_result(c->b, carried->loop, form->array.position);
    if (!result->node->name && result->node->op == IR_RESULT) result->node->name = form->array.param->name;
    if (form->symmetric.varies) result->symmetry.condition = ir_result(c->b, carried->loop, form->symmetric.position);

    /* A loop that runs leaves the extents of its last round, which may be known even though they vary on entry. */
    Shape shape = result->node->type.shape;
    for (int axis = 0; carried->runs && axis < IR_MAX_RANK; axis++) {
        if (!form->extents[axis].lane.varies) continue;
        IrNode *last = carried->yields.items[form->extents[axis].lane.position];
        if (in_scope(last, carried->outside)) shape = ir_shape_with(c->b, &shape, axis, ir_dim(c->b, last));
    }
    result->node = with_shape(c, result->node, &shape);
    return result;
}

static const Value *result_form(Compiler *c, Carried *carried, Form *form) {
    if (form->items) return map_items(c, carried, form, result_form);
    return form->array.varies ? result_array(c, carried, form) : form->initial;
}

static Slot result_slot(Compiler *c, Carried *carried, const Variable *variable) {
    Slot slot = {.value = result_form(c, carried, variable->form), .defined = variable->initially_defined};
    if (!variable->defined.varies) return slot;
    bool is_defined = is_known_true(carried->yields.items[variable->defined.position]);
    slot.defined = carried->runs && is_defined ? NULL : ir_result(c->b, carried->loop, variable->defined.position);
    return slot;
}

/* An array that the loop fills completely need not start as it was, which may free an outer loop of carrying it. */
static void drop_overwritten(Compiler *c, Carried *carried) {
    for (size_t index = 0; carried->is_whole && index < carried->entry.count; index++) {
        const Form *form = carried->variables[index].form;
        if (form && form->items && presized_at(c, index)) form = form->items[PRESIZED_ARRAY];
        if (!form || !form->array.varies || !carried->uses[index] || !carried->uses[index]->only_filled) continue;
        IrNode **initial = &carried->initials.items[form->array.position];
        IrNode *next = carried->yields.items[form->array.position];
        if ((*initial)->known == KNOWN_INSIDE && trend_covers(carried->body, carried->count, form->array.param, next))
            *initial = ir_zeros(c->b, &(*initial)->type);
    }
}

void carried_finish(Compiler *c, Carried *carried, IrBlock *head) {
    IrBlock *body = carried->body;
    c->b->block = body;
    for (size_t i = 1; i < body->params.count - carried->collections.count; i++)
        VEC_PUSH(c->ctx, carried->yields, body->params.items[i]);
    for (size_t i = 0; i < carried->collections.count; i++)
        VEC_PUSH(c->ctx, carried->yields, carried->collections.items[i]);
    for (size_t index = 0; index < carried->entry.count; index++) {
        const Variable *variable = &carried->variables[index];
        Slot leaving = slot_in(c, &carried->leaving, index);
        if (variable->form && leaving.value) yield_form(c, carried, variable->form, leaving.value);
        if (variable->defined.varies)
            carried->yields.items[variable->defined.position] =
                leaving.defined ? leaving.defined : ir_bool(c->b, leaving.value != NULL);
    }
    body->yields = carried->yields;
    c->b->block = carried->outside;
    drop_overwritten(c, carried);
    carried->loop = ir_loop(c->b, carried->count, carried->initials.items, head, body);

    Store store = store_copy(c, &carried->entry);
    for (size_t index = 0; index < store.count; index++)
        if (carried->variables[index].form) store.items[index] = result_slot(c, carried, &carried->variables[index]);
    c->evaluator->store = store;
}

/* ---- Values kept from every round, a column each ---- */

int carried_collect(Compiler *c, Carried *carried, IrNode *node) {
    Dim length = element_count(c, &node->type.shape);
    Type type = {node->type.elem, node->type.is_complex, ir_shape((Dim[]){length, ir_dim(c->b, carried->count)}, 2)};
    Lane lane = {0};
    add_lane(c, carried, &lane, ir_zeros(c->b, &type), &type, NULL);
    c->b->block = carried->body;
    IrNode *column = as_vector(c, node, 0);
    IrNode *place[] = {ir_iota(c->b, 0, length), carried->body->params.items[0]};
    VEC_PUSH(c->ctx, carried->collections, ir_update(c->b, lane.param, column, NULL, place, 2, &column->type.shape));
    c->b->block = carried->outside;
    return lane.position;
}

IrNode *carried_collected(Compiler *c, const Carried *carried, int lane, int64_t round, const Shape *shape) {
    Dim length = element_count(c, shape);
    Shape column = vector_shape(c, 0, length);
    IrNode *columns = ir_result(c->b, carried->loop, lane);
    IrNode *place[] = {ir_iota(c->b, 0, length), ir_index(c->b, round)};
    return ir_reshape(c->b, ir_gather(c->b, columns, place, 2, &column), shape);
}
