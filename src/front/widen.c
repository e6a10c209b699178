/* Makes the forms of a loop's variables general enough for what a trial of its body left in them. Initial values are
 * rebuilt outside the loop. */
#include "front/form.h"

#include "front/hoist.h"
#include "front/join.h"
#include "front/packed.h"
#include "front/trend.h"

#include <math.h>

/* An array that grows in every round gets room for this many rounds if the loop has no count, and for no more elements
 * than this at first. */
enum { GUESSED_ROUNDS = 1024, MOST_LIKELY_ROUNDS = 512, FIRST_ROOM = 1 << 22 };

static bool is_container(const Value *value) { return value->kind == VALUE_CELL || value->kind == VALUE_STRUCT; }

static void open_items(Compiler *c, Form *form) {
    if (form->items) return;
    form->items = NEW_ARRAY(c->ctx, Form *, value_item_count(form->initial));
    for (size_t i = 0; i < value_item_count(form->initial); i++) form->items[i] = form_new(c, form->initial->items[i]);
}

static void vary(Carried *carried, Lane *lane) {
    carried->changed |= !lane->varies;
    lane->varies = true;
}

static Value *change_initial(Compiler *c, Carried *carried, Form *form) {
    Value *initial = value_copy(c, form->initial);
    initial->selection = NULL;
    form->initial = initial;
    carried->changed = true;
    return initial;
}

_Noreturn static void fail_to_carry(Compiler *c, const Carried *carried, const Value *before, const Value *after) {
    fail_to_join(c, slot_name(c, carried->slot), before, after, "inside a loop");
}

static void widen_type(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    const Value *initial = form->initial;
    slf_class element_class = initial->element_class;
    bool is_reset = leaving->node->known == KNOWN_STATIC && class_may_widen(leaving, element_class);
    if (element_class != leaving->element_class && !is_reset) {
        if (!class_may_widen(initial, leaving->element_class)) fail_to_carry(c, carried, initial, leaving);
        element_class = leaving->element_class;
    }
    bool is_complex = value_is_complex(initial) || value_is_complex(leaving);
    bool narrows = initial->narrows || leaving->narrows || value_is_complex(initial) != value_is_complex(leaving);
    if (element_class == initial->element_class && is_complex == value_is_complex(initial) &&
        narrows == initial->narrows)
        return;
    Value *wider = change_initial(c, carried, form);
    wider->element_class = element_class;
    wider->node = conform(c, initial->node, element_class, is_complex);

    wider->narrows = narrows;
}

static void widen_symmetry(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    Symmetry before = form->initial->symmetry;
    if (!before.axes) return;
    if (before.axes != leaving->symmetry.axes) {
        change_initial(c, carried, form)->symmetry = (Symmetry){0};
        form->symmetric.varies = false;
    } else if (before.condition != leaving->symmetry.condition) {
        vary(carried, &form->symmetric);
    }
}

/* The size that an array ends with, if the loop fills it in a regular way and cannot see it grow. */
static bool filled_shape(Compiler *c, const Carried *carried, const Value *leaving, Shape *shape) {
    const LoopUse *use = carried->uses[carried->slot];
    if (!carried->is_whole || !use || !use->only_filled || carried->leaving.items[carried->slot].defined) return false;
    *shape = leaving->node->type.shape;

    for (int axis = 0; axis < shape->rank; axis++) {
        IrNode *extent = shape->dims[axis].extent;
        IrNode *largest = hoist(c->b, extent, carried->outside, NULL);
        if (!largest && !(use->colon_axes >> axis & 1))
            largest = trend_peak(c->b, carried->body, carried->count, extent);
        if (!largest) return false;
        if (largest->op != IR_CONST && largest->range.lo == largest->range.hi)
            largest = ir_scalar(c->b, T_INDEX, (Scalar){.i = (int64_t)largest->range.hi}, carried->count->origins);
        shape->dims[axis] = ir_dim(c->b, largest);
    }
    *shape = ir_shape(shape->dims, shape->rank);
    return true;
}

/* Spares `total = 0; ... total = total + x` and an array that was never allocated from having run-time extents. */
static bool reshape_initial(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    const LoopUse *use = carried->uses[carried->slot];
    if (form->is_reshaped) return false;
    Shape shape = leaving->node->type.shape;
    IrNode *node = form->initial->node;
    if (use && use->only_summed && use->always_assigned && carried->runs && ir_is_scalar(node) &&
        shape_is_static(&shape))
        node = ir_broadcast(c->b, node, &shape);
    else if (filled_shape(c, carried, leaving, &shape))
        node = ir_resize(c->b, node, &shape);
    else
        return false;
    Value *initial = change_initial(c, carried, form);
    initial->node = node;
    initial->symmetry = (Symmetry){0};
    return form->is_reshaped = true;
}

/* A capacity that is outgrown twice is taken to be outgrown in every round, by the same amount. A leap that follows
 * such a guess for another array does not count. */
static void raise_capacity(Compiler *c, Carried *carried, Extent *extent, const Shape *leaving, int axis) {
    int64_t needed = shape_capacity(leaving, axis);
    if (needed <= extent->capacity || extent->is_limited) return;
    carried->changed = true;
    if (carried->follows_guess) extent->raises = 0;
    if (++extent->raises < 2) {
        extent->capacity = needed;
        return;
    }
    double rounds = carried->count->range.hi;
    if (rounds >= (double)IR_ENDLESS) rounds = carried->likely_rounds ? carried->likely_rounds : GUESSED_ROUNDS;
    double whole_loop = (double)needed + (double)(needed - extent->capacity) * fmax(rounds - 2, 0);
    double affordable = FIRST_ROOM / fmax((double)shape_room(leaving) / (double)needed, 1);
    int64_t first = (int64_t)fmax(fmin(whole_loop, affordable), (double)needed);
    uint64_t which = ASSUME_CAPACITY + (carried->slot * IR_MAX_RANK + (size_t)axis);
    extent->capacity = trial_capacity(c, first, which, &extent->assumption);
    extent->is_limited = carried->has_guessed = true;
}

static void widen_shape(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    const Shape *before = &form->entering->node->type.shape, *after = &leaving->node->type.shape;
    if (shape_equal(before, after) || reshape_initial(c, carried, form, leaving)) return;
    for (int axis = 0; axis < before->rank || axis < after->rank; axis++) {
        Extent *extent = &form->extents[axis];
        if (dim_equal(ir_axis(c->b, before, axis), ir_axis(c->b, after, axis))) continue;
        if (!extent->lane.varies) extent->capacity = shape_capacity(before, axis);
        vary(carried, &extent->lane);
        raise_capacity(c, carried, extent, after, axis);
        /* Text that is being put together is nearly always needed while compiling. */
        if (extent->is_limited && form->initial->element_class == SLF_CHAR &&
            carried->count->range.hi <= GUESSED_ROUNDS)
            fail_unstageable(c, "the text %s grows inside a loop", slot_name(c, carried->slot));
    }
}

static void widen_form(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    const Value *entering = form->entering;
    if (leaving == entering) return;
    if (leaving->kind != entering->kind || (leaving->kind != VALUE_ARRAY && !same_outline(entering, leaving)))
        fail_to_carry(c, carried, entering, leaving);
    if (is_container(leaving)) {
        open_items(c, form);
        descend(c);
        for (size_t i = 0; i < value_item_count(leaving); i++)
            widen_form(c, carried, form->items[i], leaving->items[i]);
        c->evaluator->at.depth--;
    } else if (leaving->kind == VALUE_ARRAY && leaving->node != entering->node) {
        vary(carried, &form->array);
        widen_type(c, carried, form, leaving);
        widen_symmetry(c, carried, form, leaving);
        widen_shape(c, carried, form, leaving);
    }
}

/* The form of a value that only the loop makes. What stands in for it before the first round is never read. */
static Form *form_like(Compiler *c, Carried *carried, const Value *leaving) {
    Form *form = form_new(c, leaving);
    if (value_in_scope(leaving, carried->outside)) return form;
    if (is_container(leaving)) {
        form->items = NEW_ARRAY(c->ctx, Form *, value_item_count(leaving));
        descend(c);
        for (size_t i = 0; i < value_item_count(leaving); i++)
            form->items[i] = form_like(c, carried, leaving->items[i]);
        c->evaluator->at.depth--;
        return form;
    }
    if (leaving->kind != VALUE_ARRAY) fail_to_carry(c, carried, NULL, leaving);
    Shape shape = leaving->node->type.shape;
    if (leaving == carried->leaving.items[carried->slot].value && filled_shape(c, carried, leaving, &shape)) {
        form->is_reshaped = true;
    } else {
        shape = leaving->node->type.shape;
        for (int axis = 0; axis < shape.rank; axis++) {
            if (in_scope(shape.dims[axis].extent, carried->outside)) continue;
            form->extents[axis] = (Extent){.lane.varies = true, .capacity = shape.dims[axis].capacity};
            shape.dims[axis] = ir_static_dim(c->b, 0);
        }
    }
    Value *initial = value_copy(c, value_zeros(c, leaving->element_class, value_is_complex(leaving), &shape));
    initial->narrows = leaving->narrows;
    form->initial = initial;
    form->array.varies = true;
    return form;
}

static bool is_either_way(Compiler *c, const Shape *shape, const IrNode *condition, const Shape *expected) {
    for (int axis = 0; axis < shape->rank || axis < expected->rank; axis++) {
        for (int truth = 0; truth < 2; truth++) {
            IrNode *extent = supposing(c->b, ir_axis(c->b, shape, axis).extent, condition, truth);
            if (!dim_equal(ir_dim(c->b, extent), ir_axis(c->b, expected, axis))) return false;
        }
    }
    return true;
}

/* A temporary that the loop fills to the size that it has if it exists, as it does after an outer loop's first round,
 * may as well exist, as zeros. */
static bool bring_into_being(Compiler *c, Carried *carried, Variable *variable, const Value *leaving) {
    const Value *initial = variable->form->initial;
    Shape shape;
    if (!variable->initially_defined || variable->defined.varies || !carried->runs || !leaving ||
        leaving->kind != VALUE_ARRAY || initial->kind != VALUE_ARRAY || !filled_shape(c, carried, leaving, &shape) ||
        !is_either_way(c, &shape, variable->initially_defined, &initial->node->type.shape))
        return false;
    if (carried->uses[carried->slot]->fills_linearly && !shape_is_unit(&shape, 0)) return false; /* it makes a row */
    Value *either = change_initial(c, carried, variable->form);
    either->node = ir_select(c->b, variable->initially_defined, initial->node, ir_zeros(c->b, &initial->node->type));
    either->symmetry = (Symmetry){0};
    variable->initially_defined = NULL;
    return variable->form->is_reshaped = true;
}

static void widen_variable(Compiler *c, Carried *carried, Variable *variable) {
    Slot leaving = slot_in(c, &carried->leaving, carried->slot);
    if (!variable->form && carried->slot < STATE_SLOTS && leaving.value)
        variable->form = form_new(c, slot_in(c, &carried->entry, carried->slot).value);
    if (!variable->form) {
        if (!leaving.value) return;
        variable->form = form_like(c, carried, leaving.value);
        /* To y(k) = v, an array that does not exist yet is the same as zeros. */
        if (!variable->form->is_reshaped) variable->initially_defined = ir_bool(c->b, false);
        variable->defined.varies = !variable->form->is_reshaped;
        carried->changed = true;
        return;
    }
    const Value *packed = is_packed(leaving.value) && !variable->form->items
                              ? pack_like(c, variable->form->initial, leaving.value)
                              : NULL;
    if (packed) {
        variable->form = form_new(c, packed);
        carried->changed = true;
        return;
    }
    if (leaving.is_dead || bring_into_being(c, carried, variable, leaving.value)) return;
    if (!leaving.value || leaving.defined != variable->initially_defined) vary(carried, &variable->defined);
    if (leaving.value) widen_form(c, carried, variable->form, leaving.value);
}

/* Gives `position = position + hop` its closed form, so that rounds do not depend on each other through it. */
static void find_step(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    for (size_t i = 0; form->items && i < value_item_count(leaving); i++)
        find_step(c, carried, form->items[i], leaving->items[i]);
    if (!form->array.varies || form->step || form->initial->element_class != SLF_DOUBLE) return;
    IrNode *param = form->array.param, *initial = form->initial->node;
    if (!ir_is_scalar(param) || param->type.is_complex || leaving->node == param ||
        leaving->element_class != SLF_DOUBLE)
        return;
    IrNode *step = trend_step(c->b, carried->body, param, leaving->node);
    if (!step) return;
    if (carried->uses[carried->slot] && carried->uses[carried->slot]->subscripts) {
        step = settle_if_whole(c, step);
        if (step->range.whole) initial = settle_if_whole(c, initial);
    }
    if (!step->range.whole || !initial->range.whole) return;
    change_initial(c, carried, form)->node = initial;
    form->step = step;
}

/* A scalar that grows into a vector, as a polynomial does, has so far scaled what it will later be a factor of. The
 * sizes that followed from that mean nothing, so only its own growth is noted. */
static void widen_growing_scalar(Compiler *c, Carried *carried, Form *form, const Value *leaving) {
    const LoopUse *use = carried->uses[carried->slot];
    if (!form || !leaving || !use || use->only_summed || use->only_filled || leaving->kind != VALUE_ARRAY ||
        form->entering->kind != VALUE_ARRAY || !value_is_scalar(form->entering))
        return;
    const Shape *shape = &leaving->node->type.shape;
    for (int axis = 0; axis < shape->rank && !shape_is_static(shape); axis++) {
        if (!dim_is_static(shape->dims[axis]) || shape->dims[axis].capacity < 2) continue;
        vary(carried, &form->array);
        vary(carried, &form->extents[axis].lane);
        raise_capacity(c, carried, &form->extents[axis], shape, axis);
    }
}

/* A test such as numel(found) < k shows only once there is room for it to fail. The guesses are then made again. */
static bool guess_again(Compiler *c, Carried *carried, const IrNode *condition) {
    if (!carried->follows_guess || carried->likely_rounds || carried->count->range.hi < (double)IR_ENDLESS)
        return false;
    const IrNode *limit = trend_limit(c, condition, NULL, MOST_LIKELY_ROUNDS);
    if (!limit) return false;
    carried->likely_rounds = limit->range.hi + 1;
    for (size_t index = 0; index < carried->entry.count; index++) variable_reset(c, carried, index);
    return true;
}

bool carried_widen(Compiler *c, Carried *carried, const IrNode *condition) {
    carried->leaving = c->evaluator->store;
    carried->changed = false;
    carried->follows_guess = carried->has_guessed;
    carried->has_guessed = false;
    c->b->block = carried->outside;
    if (guess_again(c, carried, condition)) return true;
    for (carried->slot = 0; carried->slot < carried->entry.count; carried->slot++)
        widen_growing_scalar(c, carried, carried->variables[carried->slot].form,
                             slot_in(c, &carried->leaving, carried->slot).value);
    if (carried->changed) return true;
    for (carried->slot = 0; carried->slot < carried->entry.count; carried->slot++)
        widen_variable(c, carried, &carried->variables[carried->slot]);
    if (carried->changed) return true;
    for (carried->slot = 0; carried->slot < carried->entry.count; carried->slot++) {
        Form *form = carried->variables[carried->slot].form;
        const Value *leaving = carried->leaving.items[carried->slot].value;
        if (form && leaving) find_step(c, carried, form, leaving);
    }
    /* With an index in closed form, an array that seemed to grow without order may turn out to be simply filled. */
    for (size_t index = 0; carried->changed && index < carried->entry.count; index++)
        if (carried->uses[index] && carried->uses[index]->only_filled && !carried->uses[index]->only_summed)
            variable_reset(c, carried, index);
    return carried->changed;
}
