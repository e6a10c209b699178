/* Finds what depends on a loop's earlier rounds, through its branches and inner loops. */
#include "sched/distribute.h"
#include "sched/roles.h"

static bool is_ordered(const Partition *p, const IrNode *node) { return set_has(&p->ordered, node); }
bool is_real_work(const IrNode *node) {
    return is_collective(node) || (node->op == IR_MAP && (fn_info(node->as.fn)->props & FN_LIBM));
}

/* A value that is carried in order takes its carried extents with it. */
static void order(Partition *p, const IrNode *node) {
    if (!set_add(p->ctx, &p->ordered, node)) return;
    for (int axis = 0; node->op == IR_PARAM && axis < node->type.shape.rank; axis++)
        if (node->type.shape.dims[axis].extent->block == node->block) order(p, node->type.shape.dims[axis].extent);
    const IrNode *loop = p->facts->loop;
    for (const IrBlock *block = node->block; block->owner != loop; block = block->owner->block)
        set_add(p->ctx, &p->split, block->owner);
    if (node->op == IR_RESULT) set_add(p->ctx, &p->split, node->args[0]);
}

static bool uses_ordered(const Partition *p, const IrNode *node) {
    for (int i = 0; i < ir_use_count(node); i++)
        if (is_ordered(p, ir_use(node, i))) return true;
    return false;
}

static void order_carried(Partition *p, const IrNode *loop) {
    for (int i = 0; i < carried_count(loop); i++)
        if (is_ordered(p, loop) || is_ordered(p, carried_initial(loop, i)) || is_ordered(p, carried_yield(loop, i)) ||
            uses_ordered(p, carried_param(loop, i)))
            order(p, carried_param(loop, i));
}

static bool depends_on_order(const Partition *p, const IrNode *node) {
    if (is_ordered(p, node->block->owner)) return true;
    if (node->op == IR_IF) return is_ordered(p, node->args[0]);
    if (node->op == IR_LOOP) {
        const IrBlock *head = node->as.loop.head;
        bool is_touched = set_has(&p->split, node) || (head && is_ordered(p, head->yields.items[0]));
        return is_ordered(p, node->args[0]) || (is_touched && !is_counted_loop(node));
    }
    /* What is printed before an error must still be printed. */
    if (uses_ordered(p, node) || node->op == IR_PRINT || (p->facts->prints && is_user_error(node))) return true;
    if (node->op != IR_RESULT) return false;
    const IrNode *control = node->args[0];
    if (control->op == IR_LOOP) return is_ordered(p, carried_param(control, node->as.index));
    return is_ordered(p, control->as.branch.then->yields.items[node->as.index]) ||
           is_ordered(p, control->as.branch.otherwise->yields.items[node->as.index]);
}

/* An array that the ordered part touches cannot be left to the other. */
static void order_arrays_of(Partition *p, const IrNode *node) {
    const IrNode *loop = p->facts->loop;
    for (int i = 0; i < carried_count(loop); i++) {
        const Table *versions = &p->facts->carried[i].versions;
        bool touches = set_has(versions, node);
        for (int k = 0; k < node->nargs; k++) touches = touches || set_has(versions, node->args[k]);
        if (touches) order(p, carried_param(loop, i));
    }
}

static void find_ordered(Partition *p) {
    const IrNode *loop = p->facts->loop;
    for (size_t before = SIZE_MAX; before != p->ordered.count;) {
        before = p->ordered.count;
        for (size_t i = 0; i < p->inside.count; i++) {
            const IrNode *node = p->inside.items[i];
            if (depends_on_order(p, node)) order(p, node);
            if (is_ordered(p, node)) order_arrays_of(p, node);
            if (node->op == IR_LOOP) order_carried(p, node);
        }
        order_carried(p, loop);
    }
}

static bool is_at_hand(const Partition *p, const IrNode *node) {
    return !defined_in(node, p->facts->loop->as.loop.body) || set_has(&p->repeatable, node) ||
           (node->op == IR_PARAM && node->as.index == 0);
}

static void find_repeatable(Partition *p) {
    for (size_t i = 0; i < p->inside.count; i++) {
        const IrNode *node = p->inside.items[i];
        bool repeatable = is_elementwise(node) && !is_real_work(node) && !is_ordered(p, node);
        for (int k = 0; k < ir_use_count(node) && repeatable; k++) repeatable = is_at_hand(p, ir_use(node, k));
        if (repeatable) set_add(p->ctx, &p->repeatable, node);
    }
}

static void need(Partition *p, Table *seen, IrNode *node) {
    if (is_at_hand(p, node) || is_ordered(p, node) || is_control(node) || !set_add(p->ctx, seen, node)) return;
    for (int axis = 0; axis < node->type.shape.rank; axis++) need(p, seen, node->type.shape.dims[axis].extent);
    VEC_PUSH(p->ctx, p->crossing, node);
}

static void need_for_control(Partition *p, Table *seen, const IrNode *control) {
    need(p, seen, control->args[0]);
    if (control->op == IR_IF) return;
    if (control->as.loop.head) need(p, seen, control->as.loop.head->yields.items[0]);
    for (int i = 0; i < carried_count(control); i++) {
        const IrNode *param = carried_param(control, i);
        if (!is_ordered(p, param)) continue;
        need(p, seen, carried_initial(control, i));
        need(p, seen, carried_yield(control, i));
        for (int k = 0; k < ir_use_count(param); k++) need(p, seen, ir_use(param, k));
    }
}

static void find_crossing(Partition *p) {
    Table seen = {0};
    need_for_control(p, &seen, p->facts->loop);
    for (size_t i = 0; i < p->inside.count; i++) {
        const IrNode *node = p->inside.items[i];
        if (!is_ordered(p, node) && !set_has(&p->split, node)) continue;
        if (is_control(node)) need_for_control(p, &seen, node);
        for (int k = 0; !is_control(node) && k < ir_use_count(node); k++) need(p, &seen, ir_use(node, k));
        if (node->op != IR_RESULT || node->args[0]->op != IR_IF) continue;
        need(p, &seen, node->args[0]->as.branch.then->yields.items[node->as.index]);
        need(p, &seen, node->args[0]->as.branch.otherwise->yields.items[node->as.index]);
    }
}

Partition partition_loop(Context *ctx, const LoopFacts *facts, IrNodes later) {
    Partition p = {.ctx = ctx, .facts = facts, .inside = nodes_inside(ctx, facts->loop)};
    for (size_t i = 0; i < later.count; i++) order(&p, later.items[i]);
    find_ordered(&p);
    find_repeatable(&p);
    find_crossing(&p);
    return p;
}
