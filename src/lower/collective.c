/* Reductions, and the hand-over of transforms, scans and sorts to their algorithms. */
#include "base/integer.h"
#include "lower/lowering.h"
#include "sched/walk.h"

enum {
    TEAM_COMBINE_COST = 16, /* of joining the threads' partial results, in rounds of a loop */
    MOST_JOINT_REDUCTIONS = 16,
    JOINT_SEARCH_NODES = 800,
    SCALAR_SEARCH_DEPTH = 8,
};

/* ---- Reductions ---- */

static bool is_team_reduction(const IrNode *node) {
    return node->op == IR_REDUCE && !(node->type.is_complex && node->as.reduce.fn == FN_MUL);
}

static void accumulate(Lowering *l, Running running, KComplex value) {
    kb_accumulate(l->b, running.fn, running.vars.re, value.re);
    if (running.vars.im) kb_accumulate(l->b, running.fn, running.vars.im, value.im);
}

static Running start_reduction(Lowering *l, const IrNode *node) {
    return running_start(l->b, node->as.reduce.fn, node->type.elem, node->type.is_complex);
}

static KComplex reduced_element(Lowering *l, const IrNode *node, const Position *kept, const Position *reduced) {
    Position position = *kept;
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        if (node->as.reduce.axes >> axis & 1) position.at[axis] = reduced->at[axis];
    return element(l, node->args[0], &position);
}

/* The operand's shape with the axes that stay made 1. */
static Shape reduced_shape(Lowering *l, const IrNode *node) {
    IrNode *one = NEW(l->ctx, IrNode);
    one->op = IR_CONST;
    Shape shape = node->args[0]->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (!(node->as.reduce.axes >> axis & 1)) shape.dims[axis] = (Dim){one, 1};
    return shape;
}

/* ---- Reductions to scalars ---- */

/* A scalar that is a formula can be computed ahead of its turn. */
static bool can_compute_now(const Lowering *l, const IrNode *node, int depth) {
    const NodeInfo *info = info_of(l->survey, node);
    for (size_t k = 0; info && k < info->leaves.count; k++) {
        const IrNode *leaf = info->leaves.items[k].node;
        if (binding_of(l, leaf)) continue;
        if (!depth || !ir_is_scalar(leaf) || !(is_pointwise(leaf) || leaf->op == IR_GATHER)) return false;
        for (int i = 0; i < leaf->nargs; i++)
            if (!can_compute_now(l, leaf->args[i], depth - 1)) return false;
    }
    return true;
}

/* The scalar that the reduction ends in: its own result, or that of the only reader, as in sum(sum(x)); or NULL. Short
 * columns are better reduced side by side on a CPU. */
static const IrNode *total_of(Lowering *l, const IrNode *node) {
    if (!is_team_reduction(node)) return NULL;
    if (ir_is_scalar(node)) return node;
    int64_t terms = node_room(node) ? node_room(node->args[0]) / node_room(node) : 0;
    if (info_of(l->survey, node)->reads.count != 1 || terms <= (int64_t)l->algo.team->lanes * TEAM_COMBINE_COST / 4)
        return NULL;
    const IrNodes *nodes = &node->block->nodes;
    for (size_t k = 0; k < nodes->count; k++) {
        const IrNode *outer = nodes->items[k];
        if (outer->op == IR_REDUCE && outer->args[0] == node && ir_is_scalar(outer) &&
            outer->as.reduce.fn == node->as.reduce.fn)
            return outer;
    }
    return NULL;
}

/* Reductions over the same elements, which share a pass and a barrier. */
typedef struct {
    const IrNode *nodes[MOST_JOINT_REDUCTIONS];
    Running totals[MOST_JOINT_REDUCTIONS];
    int count;
} Joint;

static Joint join_later_reductions(Lowering *l, const IrNode *first) {
    const Shape *shape = &first->args[0]->type.shape;
    Joint joint = {.nodes = {first}, .count = 1};
    const IrNodes *nodes = &first->block->nodes;
    size_t at = 0;
    while (nodes->items[at] != first) at++;
    for (size_t k = at + 1; k < nodes->count && k < at + JOINT_SEARCH_NODES && joint.count < MOST_JOINT_REDUCTIONS;
         k++) {
        const IrNode *node = nodes->items[k];
        if (node->op == IR_REDUCE && node->as.reduce.axes == first->as.reduce.axes &&
            shape_equal(&node->args[0]->type.shape, shape) && same_capacities(&node->args[0]->type.shape, shape) &&
            total_of(l, node) && !binding_of(l, total_of(l, node)) &&
            can_compute_now(l, node->args[0], SCALAR_SEARCH_DEPTH))
            joint.nodes[joint.count++] = node;
    }
    return joint;
}

/* Opens the EACH, and leaves it open. */
static Cursor add_terms(Lowering *l, Joint *joint, const Shape *terms, const Position *result) {
    for (int k = 0; k < joint->count; k++) joint->totals[k] = start_reduction(l, joint->nodes[k]);
    Cursor cursor = open_each(l, terms);
    for (int k = 0; k < joint->count; k++) {
        KComplex term = reduced_element(l, joint->nodes[k], result ? result : &cursor.position, &cursor.position);
        accumulate(l, joint->totals[k], l->waves ? fusible_term(l, term) : term);
    }
    return cursor;
}

/* Over the terms of one result, or of all if `result` is NULL. */
static void accumulate_jointly(Lowering *l, Joint *joint, const Position *result) {
    KBuilder *b = l->b;
    ElemType elem = joint->nodes[0]->type.elem;
    Shape terms = result ? reduced_shape(l, joint->nodes[0]) : joint->nodes[0]->args[0]->type.shape;
    l->waves = find_waves(l, joint->nodes, joint->count, shape_room(&terms));
    Running largest = l->waves ? running_start(b, FN_MAX, elem, false) : (Running){0};
    Cursor cursor = add_terms(l, joint, &terms, result);
    KNode *angle = l->waves ? largest_angle(l) : NULL;
    if (angle) accumulate(l, largest, (KComplex){angle, NULL});
    close_cursor(l, &cursor);
    l->waves = NULL;
    if (!angle) return;

    kb_if(b, kb_less(b, kb_number(b, elem, quick_sincos_limit(elem)), running_get(b, largest).re));
    Joint again = *joint;
    cursor = add_terms(l, &again, &terms, result);
    close_cursor(l, &cursor);
    for (int k = 0; k < joint->count; k++) {
        KComplex total = running_get(b, again.totals[k]);
        kb_set(b, joint->totals[k].vars.re, total.re);
        if (total.im) kb_set(b, joint->totals[k].vars.im, total.im);
    }
    kb_end(b);
}

/* Where few threads or lanes share the terms, sum(sum(x)) goes a column at a time, which keeps its rounding small. */
static void reduce_to_scalars(Lowering *l, const IrNode *first) {
    Joint joint = join_later_reductions(l, first);
    if (ir_is_scalar(first) || (!l->algo.team->lanes && l->algo.team->width > 1)) {
        accumulate_jointly(l, &joint, NULL);
    } else {
        Joint column = joint;
        for (int k = 0; k < joint.count; k++) joint.totals[k] = start_reduction(l, joint.nodes[k]);
        Cursor cursor = open_in_order(l, &first->type.shape);
        accumulate_jointly(l, &column, &cursor.position);
        for (int k = 0; k < joint.count; k++) running_add(l->b, joint.totals[k], running_get(l->b, column.totals[k]));
        close_cursor(l, &cursor);
    }
    for (int k = 0; k < joint.count; k++) {
        const IrNode *node = total_of(l, joint.nodes[k]);
        KComplex total = convert(l, running_get(l->b, joint.totals[k]), kept_type(node));
        bind_node(l, node, (Binding){.value = convert(l, total, node->type.elem)});
    }
}

/* ---- Reductions to arrays ---- */

/* Either each thread makes some results alone, or the team makes each result in turn. */
static Storage reduce_to_array(Lowering *l, const IrNode *node) {
    Storage tiled = lower_contraction(l, node);
    if (tiled.array) return tiled;
    Storage storage = new_storage(l, node);
    if (is_team_reduction(node) && reduce_over_grid(l, node, storage)) return storage;
    Shape inner = reduced_shape(l, node);
    int64_t width = l->algo.team->width, results = shape_room(&node->type.shape), terms = shape_room(&inner);
    bool together = is_team_reduction(node) && width > 1 &&
                    results * (terms / width + TEAM_COMBINE_COST) < divide_up(results, width) * terms;

    Cursor outer = together ? open_in_order(l, &node->type.shape) : open_each(l, &node->type.shape);
    Running total = start_reduction(l, node);
    Cursor cursor = together ? open_each(l, &inner) : open_in_order(l, &inner);
    KComplex term = reduced_element(l, node, &outer.position, &cursor.position);
    if (together)
        accumulate(l, total, term);
    else
        running_add(l->b, total, term);
    close_cursor(l, &cursor);
    KComplex result = running_get(l->b, total);
    if (together) kb_each(l->b, kb_index(l->b, 1));
    storage_store(l, storage, &outer.position, result);
    close_cursor(l, &outer);
    return storage;
}

/* ---- Collectives along lines ---- */

typedef struct {
    Lowering *l;
    const IrNode *operand;
    int axis;
} LineReader;

static void spread_index(KBuilder *b, KNode *index, const Shape *shape, int from, int to, Position *position) {
    for (int axis = from; axis < to; axis++) {
        position->at[axis] = kb_remainder(b, index, shape->dims[axis].capacity);
        index = kb_quotient(b, index, shape->dims[axis].capacity);
    }
}

static KComplex read_line(void *user, KNode *inner, KNode *along, KNode *outer) {
    const LineReader *reader = user;
    const Shape *shape = &reader->operand->type.shape;
    Position position = origin(reader->l);
    spread_index(reader->l->b, inner, shape, 0, reader->axis, &position);
    position.at[reader->axis] = along;
    spread_index(reader->l->b, outer, shape, reader->axis + 1, shape->rank, &position);
    return element(reader->l, reader->operand, &position);
}

/* Only then is it worth making the spectrum of real data exactly symmetric. */
static bool has_upper_half_read(const Lowering *l, const IrNode *fft) {
    int axis = fft->as.fft.axis;
    bool has_lower_half_read = false;
    for (size_t k = 0; k < l->survey->order.count; k++) {
        const IrNode *node = l->survey->order.items[k];
        IrBlock *blocks[2];
        if (ir_blocks(node, blocks)) return true; /* it might be a yield */
        for (int arg = 0; arg < node->nargs; arg++) {
            if (node->args[arg] != fft) continue;
            if (node->op != IR_GATHER ||
                2 * node->args[1 + axis]->range.hi > (double)fft->type.shape.dims[axis].capacity)
                return true;
            has_lower_half_read = true;
        }
    }
    return !has_lower_half_read;
}

static Storage along_lines(Lowering *l, const IrNode *node) {
    const Shape *shape = &node->type.shape;
    int axis = node->op == IR_FFT ? node->as.fft.axis : node->op == IR_SCAN ? node->as.scan.axis : node->as.axis;
    ENSURE(l->ctx, axis < shape->rank);
    Lines lines = {1, shape->dims[axis].capacity, 1};
    for (int other = 0; other < shape->rank; other++)
        if (other != axis) *(other < axis ? &lines.inner : &lines.outer) *= shape->dims[other].capacity;

    LineReader reader = {l, node->args[0], axis};
    if (node->op == IR_FFT && !binding_of(l, reader.operand) && has_upper_half_read(l, node))
        reader.operand = ir_transformed(node);
    Source source = {read_line, &reader, reader.operand->type.elem, reader.operand->type.is_complex};
    l->algo.name = node->name ? node->name : ir_op_name(node->op);
    l->algo.line = node->span.line;
    if (node->op == IR_FFT) {
        KArray *array = build_fft(&l->algo, lines, node->as.fft.inverse, source, real_end(l->survey, node));
        return (Storage){.array = array, .shape = shape};
    }
    KNode *extent =
        dim_is_static(shape->dims[axis]) ? kb_index(l->b, lines.length) : extent_value(l, shape->dims[axis]);
    if (node->op == IR_SCAN)
        return (Storage){.array = build_scan(&l->algo, node->as.scan.fn, lines, extent, source), .shape = shape};
    return (Storage){.array = build_sort(&l->algo, lines, extent, source), .shape = shape};
}

void lower_collective(Lowering *l, const IrNode *node) {
    if (node->op == IR_SCAN && l->survey->segments) return; /* done along with the stores */
    const IrNode *total = total_of(l, node);
    if (total) {
        if (!binding_of(l, total)) reduce_to_scalars(l, node); /* or it was done along with an earlier one */
        return;
    }
    Storage storage = !shape_room(&node->type.shape) ? new_storage(l, node)
                      : node->op == IR_REDUCE        ? reduce_to_array(l, node)
                                                     : along_lines(l, node);
    bind_stored(l, node, storage);
}
