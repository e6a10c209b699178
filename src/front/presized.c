#include "front/presized.h"

#include "front/shape.h"
#include "front/subscript.h"
#include "ir/affine.h"

/* After the array, the cell holds marks: doubles that only rise. There is one for each axis, and a last that says
 * whether the array exists. First come those that this round has reached, from the array's size before the loop, and
 * then those that any round has. */
struct Presized {
    const Presized *next;
    size_t slot;
    uint64_t assumption;
    int rank;
    unsigned colon_axes;
    bool starts_bare;    /* as [], so that a colon takes its extent from what is stored */
    unsigned *open_axes; /* whose extent may end below the largest */
    const Value *start;  /* the cell before the loop */
};

static size_t own_mark(int axis) { return PRESIZED_ARRAY + 1 + (size_t)axis; }
static size_t total_mark(const Presized *p, int axis) { return own_mark(p->rank + 1 + axis); }
static Slot *slot_of(const Compiler *c, const Presized *p) { return &c->evaluator->store.items[p->slot]; }

const Value *presized_array(const Compiler *c, const Presized *p) {
    return slot_of(c, p)->value->items[PRESIZED_ARRAY];
}

const Presized *presized_at(const Compiler *c, size_t index) {
    const Presized *p = c->evaluator->at.presized;
    while (p && p->slot != index) p = p->next;
    return p;
}

const Presized *presized_indexed(const Compiler *c, const Expr *expr) {
    const Position *at = &c->evaluator->at;
    if (!at->presized || expr->kind != EXPR_PAREN_INDEX || expr->as.index.base->kind != EXPR_NAME) return NULL;
    int number = scope_find(at->frame->scope, expr->as.index.base->as.name);
    return number < 0 ? NULL : presized_at(c, at->frame->slots[number]);
}

void presized_give_up(Compiler *c, const Presized *p) { restart_without(c, p->assumption); }

void presized_note_whole_use(Compiler *c, size_t index) {
    const Presized *p = presized_at(c, index);
    if (p) presized_give_up(c, p);
}

/* ---- Around the loop ---- */

static const Value *first_cell(Compiler *c, const Presized *p, const Value *before, const Value *largest) {
    const Value **items = NEW_ARRAY(c->ctx, const Value *, total_mark(p, p->rank + 1));
    const Shape *shape = &(before ? before : value_empty(c))->node->type.shape;
    for (int axis = 0; axis <= p->rank; axis++) {
        int64_t extent = axis < p->rank ? shape_capacity(shape, axis) : before != NULL;
        items[own_mark(axis)] = items[total_mark(p, axis)] = value_number(c, (double)extent);
    }
    items[PRESIZED_ARRAY] = largest;
    if (before && shape_room(shape)) {
        IrNode *node = ir_resize(c->b, before->node, &largest->node->type.shape);
        Value *array = value_copy(c, value_array(c, before->element_class, node));
        array->narrows = before->narrows;
        items[PRESIZED_ARRAY] = array;
    }
    return value_cell_row(c, items, total_mark(p, p->rank + 1));
}

const Presized *presized_begin(Compiler *c, const LoopUse *uses, const Carried *carried, Store *entry) {
    const Frame *frame = c->evaluator->at.frame;
    const Presized *list = NULL;
    for (size_t name = 0; name < frame->scope->names.count; name++) {
        Presized p = {list, frame->slots[name], .assumption = hash_mix(assumption_id(c, ASSUME_PRESIZED), name)};
        if (!uses[name].only_indexed || p.slot < frame->base || assumption_failed(c, p.assumption)) continue;
        const Value *before = entry->items[p.slot].value, *largest = carried_largest(c, carried, p.slot);
        if (!largest || entry->items[p.slot].defined || (before && !shape_is_static(&before->node->type.shape)))
            continue;
        p.rank = largest->node->type.shape.rank > 2 ? largest->node->type.shape.rank : 2;
        p.colon_axes = uses[name].colon_axes;
        p.starts_bare = !before || shape_is_bare(&before->node->type.shape);
        p.open_axes = arena_copy(c->ctx, &(unsigned){before ? ALL_AXES : 0}, 1, sizeof *p.open_axes);
        p.start = first_cell(c, &p, before, largest);
        entry->items[p.slot] = (Slot){.value = p.start};
        list = arena_copy(c->ctx, &p, 1, sizeof p);
    }
    return list;
}

static const Value *raised(Compiler *c, const Value *cell, size_t mark, IrNode *to) {
    return value_with_item(c, cell, mark, value_of(c, ir_binary(c->b, FN_MAX, cell->items[mark]->node, to)));
}

void presized_close_round(Compiler *c, const Presized *list) {
    for (const Presized *p = list; p; p = p->next) {
        const Value *cell = slot_of(c, p)->value;
        for (int axis = 0; axis <= p->rank; axis++) {
            cell = raised(c, cell, total_mark(p, axis), cell->items[own_mark(axis)]->node);
            cell = value_with_item(c, cell, own_mark(axis), p->start->items[own_mark(axis)]);
        }
        slot_of(c, p)->value = cell;
    }
}

void presized_finish(Compiler *c, const Presized *list) {
    IrBuilder *b = c->b;
    for (const Presized *p = list; p; p = p->next) {
        const Value *cell = slot_of(c, p)->value;
        Value *array = value_copy(c, cell->items[PRESIZED_ARRAY]);
        Shape shape = array->node->type.shape;
        for (int axis = 0; axis < p->rank; axis++) {
            IrNode *least = to_index(c, p->start->items[own_mark(axis)]->node), *most = ir_axis(b, &shape, axis).extent;
            IrNode *mark = to_index(c, cell->items[total_mark(p, axis)]->node);
            if (!(*p->open_axes >> axis & 1) || mark->range.lo >= most->range.hi) continue;
            mark = ir_binary(b, FN_MIN, ir_binary(b, FN_MAX, mark, least), most);
            shape = ir_shape_with(b, &shape, axis, ir_dim(b, mark));
        }
        array->node = ir_resize(b, array->node, &shape);
        IrNode *exists = ir_binary(b, FN_LT, ir_number(b, T_F64, 0), cell->items[total_mark(p, p->rank)]->node);
        *slot_of(c, p) = (Slot){.value = array, .defined = is_known_true(exists) ? NULL : exists};
    }
}

/* ---- Inside it ---- */

static bool is_at_least(Compiler *c, IrNode *mark, IrNode *extent) {
    if (mark->range.lo >= extent->range.hi) return true;
    if (ir_is_map(mark, FN_MAX) && (is_at_least(c, mark->args[0], extent) || is_at_least(c, mark->args[1], extent)))
        return true;
    Affine lead;
    return mark->range.whole && ir_affine(ir_binary(c->b, FN_SUB, to_index(c, mark), extent), &lead) &&
           lead.term_count == 0 && lead.offset >= 0;
}

static IrNode *full_extent(Compiler *c, const Presized *p, int axis) {
    return ir_axis(c->b, &presized_array(c, p)->node->type.shape, axis).extent;
}

static bool has_reached(Compiler *c, const Presized *p, int axis, IrNode *extent) {
    if (axis >= p->rank) return extent->range.hi <= 1;
    return is_at_least(c, slot_of(c, p)->value->items[own_mark(axis)]->node, extent);
}

/* The axis of the first subscript. A single one goes along a row. */
static int first_axis(Compiler *c, const Presized *p, Subscripts subscripts) {
    if (subscripts.count >= p->rank) return 0;
    bool is_row = p->rank == 2 && full_extent(c, p, 0)->range.hi == 1 &&
                  (p->starts_bare || has_reached(c, p, 0, ir_index(c->b, 1)));
    if (subscripts.count != 1 || !is_row || is_colon(subscripts.items[0])) presized_give_up(c, p);
    return 1;
}

const Value *presized_read(Compiler *c, const Presized *p, Subscripts subscripts) {
    int first = first_axis(c, p, subscripts);
    bool is_safe = has_reached(c, p, 0, ir_index(c->b, 1));
    for (int k = 0; k < subscripts.count; k++) {
        Subscript each = subscript_of(c, subscripts, k);
        is_safe &= has_reached(c, p, first + k, each.is_colon ? full_extent(c, p, k) : subscript_reach(c, &each));
        /* From a scalar, the result would have the subscript's shape. */
        if (first && !ir_is_scalar(each.positions)) is_safe &= has_reached(c, p, 1, ir_index(c->b, 2));
    }
    if (!is_safe) presized_give_up(c, p);
    return index_read(c, presized_array(c, p), subscripts);
}

/* An axis that some store takes whole must have its full extent from the first store on. */
static bool keeps_colons_right(Compiler *c, const Presized *p, Subscripts subscripts, int axis, IrNode *reach) {
    bool is_whole = axis < subscripts.count && subscripts.count > 1 && is_colon(subscripts.items[axis]);
    if (!(p->colon_axes >> axis & 1)) return !is_whole;
    IrNode *full = full_extent(c, p, axis);
    return has_reached(c, p, axis, full) ||
           (p->starts_bare && is_whole && reach->range.lo == full->range.lo && reach->range.hi == full->range.hi);
}

void presized_write(Compiler *c, const Presized *p, Subscripts subscripts, const Value *value) {
    int first = first_axis(c, p, subscripts);
    if (value->kind != VALUE_ARRAY) presized_give_up(c, p);
    IrNode *reach[IR_MAX_RANK];
    store_reach(c, subscripts, &value->node->type.shape, reach + first);
    if (first) reach[0] = ir_binary(c->b, FN_MIN, reach[1], ir_index(c->b, 1));
    const Value *cell = slot_of(c, p)->value;
    for (int axis = 0; axis < first + subscripts.count; axis++) {
        if (!keeps_colons_right(c, p, subscripts, axis, reach[axis])) presized_give_up(c, p);
        bool is_whole = p->colon_axes >> axis & 1;
        IrNode *extent = is_whole ? full_extent(c, p, axis) : reach[axis];
        if (extent->range.lo < full_extent(c, p, axis)->range.hi) *p->open_axes |= 1U << axis;
        if (axis < p->rank) cell = raised(c, cell, own_mark(axis), ir_cast(c->b, T_F64, extent));
    }
    cell = raised(c, cell, own_mark(p->rank), ir_number(c->b, T_F64, 1));
    const Value *array = cell->items[PRESIZED_ARRAY], *written = index_write(c, array, subscripts, value);
    if (!shape_equal(&written->node->type.shape, &array->node->type.shape)) presized_give_up(c, p);
    if (!written->node->name) written->node->name = variable_name(c, p->slot);
    slot_of(c, p)->value = value_with_item(c, cell, PRESIZED_ARRAY, written);
}
