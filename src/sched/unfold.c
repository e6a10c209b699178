/* Rewrites whole-array work outside kernels into forms that fuse and that fill a device. */
#include "ir/affine.h"
#include "sched/last_writes.h"
#include "sched/long_lines.h"
#include "sched/roles.h"

enum {
    SMALL_PART = 8,    /* an update of less than this fraction of an array is not worth a pass over it */
    MAX_FORMULA = 400, /* operands, in a formula that is moved to its place in the array */
};

/* ---- An update of a box becomes, for each element, a choice between the new value and the old ---- */

static bool is_in_loop(const IrNode *node) {
    for (const IrBlock *block = node->block; block->owner; block = block->parent)
        if (block->owner->op == IR_LOOP) return true;
    return false;
}

static bool fills_a_page_of_carried(const IrNode *update) {
    const IrNode *base = update->args[UPDATE_BASE], *page = update->args[update->nargs - 1];
    return base->op == IR_PARAM && is_in_loop(base) && ir_is_scalar(page) && defined_in(page, base->block);
}

/* A small part of a small array is updated by one team. A small part of a large one, or one of a few pages, is updated
 * in place, round after round. */
static bool is_better_as_update(const Scheduler *s, const IrNode *update) {
    if (fills_a_page_of_carried(update)) return true;
    return shape_room(update->as.domain) < node_room(update) / SMALL_PART &&
           (type_bytes(&update->type) <= chip_bytes(s->target) || is_in_loop(update));
}

static IrNode *first_element(IrBuilder *b, IrNode *x) {
    IrNode *zeros[IR_MAX_RANK];
    for (int axis = 0; axis < IR_MAX_RANK; axis++) zeros[axis] = ir_index(b, 0);
    return ir_gather(b, x, zeros, IR_MAX_RANK, &(Shape){0});
}

typedef struct {
    IrBuilder *b;
    IrNode *const *places;
    const Shape *shape;
    Table moved;
} Move;

static bool is_arithmetic(const IrBuilder *b, const IrNode *node) {
    bool is_map = node->op == IR_MAP || node->op == IR_COMPLEX || node->op == IR_REAL || node->op == IR_IMAG;
    return is_map && !ir_is_scalar(node) && node->block == b->block && node->known > KNOWN_HOST;
}

/* Whether the node is a short formula in views of arrays. */
static bool is_formula_of_views(const IrBuilder *b, const IrNode *node, Table *seen, int *budget) {
    if (!is_arithmetic(b, node)) return !is_collective(node) && node->op != IR_UPDATE;
    if (!set_add(b->ctx, seen, node)) return true;
    for (int i = 0; i < node->nargs; i++)
        if (--*budget < 0 || !is_formula_of_views(b, node->args[i], seen, budget)) return false;
    return true;
}

/* A gather of such a formula is the formula of gathers. Each view then has subscripts that follow the result's own, and
 * is kept in range only where it leaves its array, not wherever the result leaves the box. */
static IrNode *gather_operands(Move *move, IrNode *node) {
    IrNode *moved = table_get(&move->moved, pointer_key(node));
    if (moved) return moved;
    SrcSpan span = move->b->span;
    if (is_arithmetic(move->b, node)) {
        IrNode *args[3];
        for (int i = 0; i < node->nargs; i++) args[i] = gather_operands(move, node->args[i]);
        move->b->span = node->span;
        moved = ir_rebuild(move->b, node, args, NULL);
    } else {
        if (node->op == IR_GATHER) move->b->span = node->span;
        moved = ir_gather(move->b, node, move->places, IR_MAX_RANK, move->shape);
    }
    move->b->span = span;
    table_put(move->b->ctx, &move->moved, pointer_key(node), moved);
    return moved;
}

static IrNode *gather_box(Move *move, IrNode *node) {
    if (is_formula_of_views(move->b, node, &(Table){0}, &(int){MAX_FORMULA})) return gather_operands(move, node);
    return ir_gather(move->b, node, move->places, IR_MAX_RANK, move->shape);
}

static IrNode *select_box(Rewriter *r, const IrNode *update, const int *axes, const int64_t *steps) {
    IrBuilder *b = r->b;
    IrNode *base = rewritten(r, update->args[UPDATE_BASE]);
    Shape shape = rewritten_shape(r, &update->type.shape);
    Shape domain = rewritten_shape(r, update->as.domain);
    IrNode *places[IR_MAX_RANK];
    for (int axis = 0; axis < IR_MAX_RANK; axis++) places[axis] = ir_index(b, 0);
    IrNode *inside = ir_bool(b, true);
    for (int axis = 0; axis < update->type.shape.rank; axis++) {
        IrNode *start = first_element(b, rewritten(r, update->args[UPDATE_INDICES + axis]));
        IrNode *own = build_axis_index(b, &shape, axis);
        IrNode *distance = steps[axis] < 0 ? ir_binary(b, FN_SUB, start, own) : ir_binary(b, FN_SUB, own, start);
        IrNode *missed = distance;
        if (axes[axis] >= 0) {
            IrNode *step = ir_index(b, steps[axis] < 0 ? -steps[axis] : steps[axis]);
            places[axes[axis]] = ir_binary(b, FN_DIV, distance, step);
            missed = ir_binary(b, FN_REM, distance, step);
            IrNode *in_domain = build_in_range(b, places[axes[axis]], ir_axis(b, &domain, axes[axis]).extent);
            inside = ir_binary(b, FN_AND, inside, in_domain);
        }
        inside = ir_binary(b, FN_AND, inside, ir_binary(b, FN_EQ, missed, ir_index(b, 0)));
    }
    Move move = {.b = b, .places = places, .shape = &shape};
    IrNode *mask = gather_box(&move, rewritten(r, update->args[UPDATE_MASK]));
    IrNode *value = gather_box(&move, rewritten(r, update->args[UPDATE_VALUE]));
    return ir_broadcast(b, ir_select(b, ir_binary(b, FN_AND, inside, mask), value, base), &shape);
}

/* ---- Updates that write no element twice ---- */

static void copy_injective(Scheduler *s, Rewriter *r, IrNode *update) {
    rewrite_copy(r, update);
    if (rewritten(r, update) != rewritten(r, update->args[UPDATE_BASE]))
        set_add(s->ctx, &s->compactions, rewritten(r, update));
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (node->known <= KNOWN_HOST) return false;
    int axes[IR_MAX_RANK];
    int64_t steps[IR_MAX_RANK];
    if (node->op == IR_UPDATE && !is_better_as_update(s, node) && ir_update_is_box(node, axes, steps))
        rewrite_set(r, node, select_box(r, node, axes, steps));
    else if (is_long_reduction(node))
        rewrite_set(r, node, reduce_in_stages(r, node));
    else if (is_long_sort(s, node))
        rewrite_set(r, node, sort_in_passes(s, r->b, rewritten(r, node->args[0]), node->as.axis));
    else if (node->op == IR_UPDATE && ir_update_is_injective(node))
        copy_injective(s, r, node);
    else if (needs_last_writes(s, node))
        rewrite_set(r, node, update_by_last_writes(r, node));
    else if (is_summed_area(s, node))
        rewrite_set(r, node, sum_areas(r, node));
    else if (is_long_scan(s, node))
        rewrite_set(r, node, scan_in_stages(r, node));
    else
        return false;
    return true;
}

IrFunc *unfold_arrays(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
