/* Kernels for whole-array code. Its slice loop is left implicit, so the body is made by pushing "slice number k" from
 * each root back through the producers that are fused into it. */
#include "ir/affine.h"
#include "sched/draft.h"
#include "sched/last_writes.h"

#include <string.h>

enum { LONG_LIST = 1 << 16 };

/* For each axis, the one index that a slice takes; NULL where it takes them all. */
typedef struct {
    IrNode *at[IR_MAX_RANK];
} Position;

typedef struct Taken Taken;
struct Taken {
    const IrNode *node;
    Position position;
    IrNode *slice;
    Taken *older;
};

typedef struct {
    Draft *d;
    IrBuilder *b;
    Fusion fusion;
    Table taken;
} Slicer;

static IrNode *take(Slicer *s, IrNode *node, Position position);

static Shape slice_shape(Slicer *s, const Shape *shape, const Position *position) {
    Dim dims[IR_MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++)
        dims[axis] = position->at[axis] ? ir_static_dim(s->b, 1) : rewritten_dim(&s->d->r, shape->dims[axis]);
    return ir_shape(dims, shape->rank);
}

static void slice_indices(Slicer *s, const Shape *slice, const Position *position, IrNode **indices) {
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        indices[axis] = position->at[axis] ? position->at[axis] : build_axis_index(s->b, slice, axis);
}

/* The slice of `node`, out of an array that has all of the axes in `position`. */
static IrNode *pick(Slicer *s, IrNode *array, const Shape *slice, const Position *position) {
    IrNode *indices[IR_MAX_RANK];
    slice_indices(s, slice, position, indices);
    return ir_gather(s->b, array, indices, IR_MAX_RANK, slice);
}

static IrNode *take_gather(Slicer *s, IrNode *node, const Position *position, const Shape *slice) {
    IrNode *base = node->args[0];
    bool is_fused = is_heavy(&s->fusion, base);
    unsigned whole = is_fused ? footprint_of(&s->fusion, base)->whole_axes : ~0U;
    IrNode *indices[IR_MAX_RANK];
    Position source = {0};
    for (int axis = 0; axis + 1 < node->nargs; axis++) {
        indices[axis] = take(s, node->args[axis + 1], *position);
        if (ir_is_scalar(indices[axis]) && !(whole >> axis & 1)) source.at[axis] = indices[axis];
    }
    IrNode *array = is_fused ? take(s, base, source) : rewritten(&s->d->r, base);
    s->b->span = node->span;
    return ir_gather(s->b, array, indices, node->nargs - 1, slice);
}

static unsigned fixed_axes(const Position *position) {
    unsigned axes = 0;
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        if (position->at[axis]) axes |= 1U << axis;
    return axes;
}

/* The axes of a fused node that cannot be sliced before it is computed. */
static unsigned blocked_axes(const IrNode *node, const Position *position) {
    AxisRuns runs;
    if (node->op != IR_RESHAPE) return spanned_axes(node);
    if (!reshape_runs(node, &runs)) return ~0U;
    unsigned blocked = 0;
    for (int i = 0; i < runs.count; i++)
        if (runs.to[i] & ~fixed_axes(position)) blocked |= runs.to[i];
    return blocked;
}

/* Where a position in the result of a RESHAPE lies in its operand. */
static Position before_reshape(Slicer *s, const IrNode *node, const Position *position) {
    Shape from = rewritten_shape(&s->d->r, &node->args[0]->type.shape);
    Shape to = rewritten_shape(&s->d->r, &node->type.shape);
    Position source = {0};
    AxisRuns runs;
    if (!reshape_runs(node, &runs)) return source;
    for (int i = 0; i < runs.count; i++) {
        if (!(runs.to[i] & fixed_axes(position))) continue;
        IrNode *place = ir_index(s->b, 0);
        for (int axis = to.rank - 1; axis >= 0; axis--)
            if (runs.to[i] >> axis & 1)
                place =
                    ir_binary(s->b, FN_ADD, ir_binary(s->b, FN_MUL, place, to.dims[axis].extent), position->at[axis]);
        for (int axis = 0; axis < from.rank; axis++) {
            if (!(runs.from[i] >> axis & 1)) continue;
            bool is_last = runs.from[i] >> axis == 1;
            source.at[axis] = is_last ? place : ir_binary(s->b, FN_REM, place, from.dims[axis].extent);
            if (!is_last) place = ir_binary(s->b, FN_DIV, place, from.dims[axis].extent);
        }
    }
    return source;
}

static IrNode *compute_slice(Slicer *s, IrNode *node, const Position *position) {
    const Graph *g = s->d->g;
    Shape slice = slice_shape(s, &node->type.shape, position);
    if (is_given(g, s->d->unit, node) || !plan_of(g, node)->on_device || node->op == IR_IOTA ||
        (node->op == IR_RESHAPE && !is_heavy(&s->fusion, node)))
        return pick(s, rewritten(&s->d->r, node), &slice, position);
    if (node->op == IR_GATHER) return take_gather(s, node, position, &slice);

    unsigned blocked = blocked_axes(node, position) & fixed_axes(position);
    if (blocked) {
        Position wider = *position;
        for (int axis = 0; axis < IR_MAX_RANK; axis++)
            if (blocked >> axis & 1) wider.at[axis] = NULL;
        return pick(s, take(s, node, wider), &slice, position);
    }
    Position source = node->op == IR_RESHAPE ? before_reshape(s, node, position) : *position;
    IrNode *args[UPDATE_INDICES + IR_MAX_RANK];
    for (int i = 0; i < node->nargs; i++) args[i] = take(s, node->args[i], source);
    if (node->op == IR_UPDATE) slice = rewritten_shape(&s->d->r, node->as.domain);
    s->b->span = node->span;
    return ir_rebuild(s->b, node, args, &slice);
}

static IrNode *take(Slicer *s, IrNode *node, Position position) {
    uint64_t key = node->id;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        if (shape_is_unit(&node->type.shape, axis)) position.at[axis] = NULL;
        key = hash_mix(key, pointer_key(position.at[axis]));
    }
    for (const Taken *taken = table_get(&s->taken, key); taken; taken = taken->older)
        if (taken->node == node && memcmp(&taken->position, &position, sizeof position) == 0) return taken->slice;
    IrNode *slice = compute_slice(s, node, &position);
    if (!slice->name && slice->op != IR_CONST) slice->name = node->name;
    Taken *taken = NEW(s->b->ctx, Taken);
    *taken = (Taken){node, position, slice, table_get(&s->taken, key)};
    table_put(s->b->ctx, &s->taken, key, taken);
    return slice;
}

/* The slices run over capacities: what lies beyond an extent is never read, so computing it does no harm.
 * Only a long list is worth a test. */
static Slicer open_slicer(Graph *g, const Unit *unit, KernelOrigin origin, SrcSpan span, const Shape *slices,
                          IrNode **indices) {
    Draft *d = draft_open(g, unit, origin, span, shape_room(slices) > 0 ? shape_room(slices) : 1);
    Shape room = build_capacity_shape(d->r.b, slices);
    IrNode *counts[IR_MAX_RANK];
    IrNode *fastest_first[IR_MAX_RANK];
    int last = slices->rank - 1;
    bool is_reversed = unit && unit->is_row_major;
    for (int i = 0; i <= last; i++) counts[is_reversed ? last - i : i] = ir_axis(d->r.b, &room, i).extent;
    draft_split_slice(d, counts, slices->rank, fastest_first);
    for (int i = 0; i <= last; i++) indices[i] = fastest_first[is_reversed ? last - i : i];
    return (Slicer){.d = d, .b = d->r.b, .fusion = {g, unit, NEW(g->ctx, Table)}};
}

static Position position_in(const Shape *shape, unsigned whole_axes, IrNode *const *indices) {
    Position position = {0};
    for (int axis = 0, next = 0; axis < shape->rank; axis++)
        if (!(whole_axes >> axis & 1) && !shape_is_unit(shape, axis)) position.at[axis] = indices[next++];
    return position;
}

static void store_slice(Slicer *s, IrNode *node, IrNode *like, const Position *position) {
    if (node_room(node) == 0) return;
    IrNode *value = take(s, node, *position);
    Shape slice = slice_shape(s, &node->type.shape, position);
    IrNode *indices[IR_MAX_RANK];
    s->b->span = node->span;
    slice_indices(s, &slice, position, indices);
    draft_store(s->d, (DraftOutput){like, NULL}, &like->type.shape, value, NULL, indices, &slice);
}

/* Whether the members are long lists of one length, computed element by element. Most of their room is often unused. */
static bool is_long_list(const Graph *g, const Unit *unit) {
    bool is_list = !shape_is_static(&unit->slices) && shape_room(&unit->slices) >= LONG_LIST;
    for (size_t i = 0; i < unit->members.count && is_list; i++) {
        Shape shape = shape_squeezed(&unit->members.items[i]->type.shape);
        is_list = !plan_of(g, unit->members.items[i])->whole_axes && shape_equal(&shape, &unit->slices);
    }
    return is_list;
}

/* The slices beyond the extents do nothing. */
static void store_list(Slicer *s, const Unit *unit, IrNode *const *indices) {
    IrBuilder *b = s->b;
    IrNode *exists = ir_bool(b, true);
    for (int axis = 0; axis < unit->slices.rank; axis++) {
        IrNode *extent = rewritten_dim(&s->d->r, unit->slices.dims[axis]).extent;
        exists = ir_binary(b, FN_AND, exists, ir_binary(b, FN_LT, indices[axis], extent));
    }
    IrBlock *outer = b->block, *otherwise = ir_block_new(b, outer), *then = ir_block_new(b, outer);
    for (size_t i = 0; i < unit->members.count; i++) {
        IrNode *node = unit->members.items[i];
        b->block = then;
        VEC_PUSH(b->ctx, then->yields, take(s, node, position_in(&node->type.shape, 0, indices)));
        b->block = otherwise;
        VEC_PUSH(b->ctx, otherwise->yields, ir_zeros(b, &then->yields.items[i]->type));
    }
    b->block = outer;
    IrNode *branch = ir_if(b, exists, then, otherwise);
    for (size_t i = 0; i < unit->members.count; i++) {
        IrNode *node = unit->members.items[i], *places[IR_MAX_RANK];
        Position position = position_in(&node->type.shape, 0, indices);
        if (!plan_of(s->d->g, node)->is_stored) continue;
        b->span = node->span;
        slice_indices(s, &(Shape){0}, &position, places);
        IrNode *value = ir_result(b, branch, (int)i);
        draft_store(s->d, (DraftOutput){node, NULL}, &node->type.shape, value, exists, places, &(Shape){0});
    }
}

static void store_members(Slicer *s, const Unit *unit, IrNode *const *indices) {
    for (size_t i = 0; i < unit->members.count; i++) {
        IrNode *node = unit->members.items[i];
        Position position = position_in(&node->type.shape, plan_of(s->d->g, node)->whole_axes, indices);
        if (plan_of(s->d->g, node)->is_stored) store_slice(s, node, node, &position);
    }
}

Draft *draft_arrays(Graph *g, const Unit *unit) {
    IrNode *indices[IR_MAX_RANK];
    Slicer s = open_slicer(g, unit, KERNEL_ARRAYS, unit->members.items[0]->span, &unit->slices, indices);
    (is_long_list(g, unit) ? store_list : store_members)(&s, unit, indices);
    return draft_finish(s.d);
}

Draft *draft_fill(Graph *g, IrNode *value, IrNode *like) {
    IrNode *indices[IR_MAX_RANK];
    Shape slices = sliced_axes(&value->type.shape, 0);
    Slicer s = open_slicer(g, NULL, KERNEL_FILL, value->span, &slices, indices);
    Position position = position_in(&value->type.shape, 0, indices);
    store_slice(&s, value, like, &position);
    return draft_finish(s.d);
}

/* The axes of an UPDATE's domain along which it may write one element twice, and so must run in order. */
static unsigned ordered_axes(const Scheduler *s, const IrNode *update) {
    if (ir_update_is_injective(update) || set_has(&s->compactions, update)) return 0;
    unsigned ordered = ~0U;
    for (int i = UPDATE_INDICES; i < update->nargs; i++) {
        Affine affine;
        if (!ir_affine(update->args[i], &affine)) continue;
        unsigned axes = 0;
        for (int axis = 0; axis < IR_MAX_RANK; axis++)
            if (affine.steps[axis]) axes |= 1U << axis;
        if (__builtin_popcount(axes) == 1) ordered &= ~axes;
    }
    return ordered;
}

/* As many writes as there are elements, and no two to one, are a permutation. */
static bool writes_every_element(const IrNode *update, unsigned ordered) {
    const IrNode *mask = update->args[UPDATE_MASK];
    return !ordered && mask->op == IR_CONST && mask->range.lo > 0 && shape_is_static(update->as.domain) &&
           shape_is_static(&update->type.shape) && shape_room(update->as.domain) == node_room(update);
}

Draft *draft_scatter(Graph *g, const Unit *unit) {
    IrNode *update = unit->members.items[0];
    const Shape *domain = update->as.domain;
    unsigned ordered = ordered_axes(g->s, update);
    bool keeps_largest = ordered && keeps_largest_write(g->s, update);
    Shape slices = sliced_axes(domain, keeps_largest ? 0 : ordered);
    IrNode *indices[IR_MAX_RANK];
    Slicer s = open_slicer(g, NULL, KERNEL_ARRAYS, update->span, &slices, indices);
    s.d->kernel->kernel.keeps_largest = keeps_largest;
    Position position = position_in(domain, keeps_largest ? 0 : ordered, indices);
    IrNode *value = take(&s, update->args[UPDATE_VALUE], position);
    IrNode *mask = take(&s, update->args[UPDATE_MASK], position);
    for (int i = UPDATE_INDICES; i < update->nargs; i++)
        indices[i - UPDATE_INDICES] = take(&s, update->args[i], position);
    s.b->span = update->span;
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!position.at[axis] || dim_is_static(domain->dims[axis])) continue;
        IrNode *exists = ir_binary(s.b, FN_LT, position.at[axis], rewritten(&s.d->r, domain->dims[axis].extent));
        mask = ir_binary(s.b, FN_AND, mask, exists);
    }
    const Shape *layout = &update->type.shape;
    Shape slice = slice_shape(&s, domain, &position);
    mask = draft_mask_in_range(s.d, mask, layout, indices);
    IrNode *initial = writes_every_element(update, ordered) ? NULL : update->args[UPDATE_BASE];
    draft_store(s.d, (DraftOutput){update, initial}, layout, value, mask, indices, &slice);
    return draft_finish(s.d);
}

static void store_whole(Draft *d, IrNode *node) {
    if (!plan_of(d->g, node)->is_stored || node_room(node) == 0) return;
    IrNode *value = rewritten(&d->r, node);
    IrNode *indices[IR_MAX_RANK];
    d->r.b->span = node->span;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) indices[axis] = build_axis_index(d->r.b, &value->type.shape, axis);
    draft_store(d, (DraftOutput){node, NULL}, &node->type.shape, value, NULL, indices, &value->type.shape);
}

Draft *draft_single(Graph *g, const Unit *unit) {
    Draft *d = draft_open(g, unit, KERNEL_SINGLE, unit->members.items[0]->span, 1);
    IrNodes values = {0};
    for (size_t i = 0; i < unit->members.count; i++) {
        IrNode *node = unit->members.items[i];
        rewrite_copy(&d->r, node);
        IrNodes results = is_control(node) ? results_of(g->ctx, node) : (IrNodes){&node, 1, 1};
        for (size_t k = 0; k < results.count; k++) {
            if (is_control(node)) rewrite_copy(&d->r, results.items[k]);
            VEC_PUSH(g->ctx, values, results.items[k]);
        }
    }
    for (size_t i = 0; i < values.count; i++) store_whole(d, values.items[i]);
    return draft_finish(d);
}
