/* Chooses the roots: the values that a kernel computes once, for all that use them. Everything else is fused into the
 * roots that need it. */
#include "sched/graph.h"

enum { MOST_FINISHING_STEPS = 4 };

typedef struct {
    Graph *g;
    Fusion fusion;
    bool changed;
} Choosing;

static void make_root(Choosing *c, IrNode *node) {
    if (is_given(c->g, NULL, node)) return;
    NodePlan *plan = plan_of(c->g, node);
    *(plan->on_device ? &plan->is_root : &plan->is_uploaded) = true;
    c->changed = true;
    *c->fusion.known = (Table){0};
}

static void need_in_memory(Choosing *c, IrNode *node) {
    if (plan_of(c->g, node)->on_device) make_root(c, storage_of(c->g, node));
}

/* Whether a node is one reduction after a few steps with scalars, as a mean or a deviation is. */
static bool finishes_reduction(const Choosing *c, IrNode *node, const IrNode **reduction, int depth) {
    if (!is_heavy(&c->fusion, node)) return ir_is_scalar(ir_unbroadcast(node));
    if (node->op == IR_REDUCE && !*reduction) *reduction = node;
    if (node == *reduction) return true;
    bool finishes = depth > 0 && is_elementwise(node) && node->op != IR_GATHER && node->op != IR_RESHAPE;
    for (int i = 0; finishes && i < node->nargs; i++)
        finishes = finishes_reduction(c, node->args[i], reduction, depth - 1);
    return finishes;
}

static void list_collectives(const Choosing *c, IrNode *node, Table *seen, IrNodes *out) {
    if (!is_heavy(&c->fusion, node) || !set_add(c->g->ctx, seen, node)) return;
    bool is_end = !is_elementwise(node) || finishes_reduction(c, node, &(const IrNode *){NULL}, MOST_FINISHING_STEPS);
    if (is_end) VEC_PUSH(c->g->ctx, *out, node);
    for (int i = 0; !is_end && i < node->nargs; i++) list_collectives(c, node->args[i], seen, out);
}

/* Ends fusion at a node, or at the collectives behind it if they are much smaller: of X - mean(X, 2), only the mean. */
static void cut(Choosing *c, IrNode *node) {
    IrNodes collectives = {0};
    list_collectives(c, node, &(Table){0}, &collectives);
    double bytes = 0;
    for (size_t i = 0; i < collectives.count; i++) bytes += type_bytes(&collectives.items[i]->type);
    if (collectives.count == 0 || 2 * bytes > type_bytes(&node->type))
        make_root(c, storage_of(c->g, node));
    else
        for (size_t i = 0; i < collectives.count; i++) make_root(c, collectives.items[i]);
}

static double times_run(const IrNode *node, const IrNode *control) {
    double times = 1;
    for (; node != control; node = node->block->owner)
        if (node->block->owner->op == IR_LOOP) times *= (double)loop_max_count(node->block->owner);
    return times;
}

/* Whether the blocks of `control` compute each element of `operand` about once at most. */
static bool is_read_once(const IrNode *control, const IrNodes *inside, const IrNode *operand) {
    double reads = 0;
    for (size_t i = 0; i < inside->count; i++) {
        const IrNode *node = inside->items[i];
        for (int k = 0; k < ir_use_count(node); k++)
            if (ir_use(node, k) == operand) {
                double elements = (double)node_room(node->op == IR_GATHER && k == 0 ? node : operand);
                reads += elements * times_run(node, control);
            }
    }
    return reads <= 2 * (double)node_room(operand);
}

static void cut_if_heavy(Choosing *c, IrNode *node) {
    if (is_heavy(&c->fusion, node)) cut(c, node);
}

static void feed_kernel_control(Choosing *c, const IrNode *control) {
    IrNodes operands = free_operands(c->g->ctx, control);
    IrNodes inside = nodes_inside(c->g->ctx, control);
    for (size_t i = 0; i < operands.count; i++) {
        IrNode *operand = operands.items[i];
        if (is_heavy(&c->fusion, operand) ||
            (is_costly(&c->fusion, operand) && !is_read_once(control, &inside, operand)))
            cut(c, operand);
    }
}

static void feed_driven_control(Choosing *c, const IrNode *control) {
    for (int i = 1; i < control->nargs; i++) cut_if_heavy(c, control->args[i]);
    IrBlock *blocks[2];
    for (int k = 0, count = ir_blocks(control, blocks); k < count; k++)
        for (size_t i = 0; i < blocks[k]->yields.count; i++) {
            IrNode *value = blocks[k]->yields.items[i];
            if (value->block == blocks[k] || blocks[k]->is_head)
                need_in_memory(c, value);
            else
                cut_if_heavy(c, value);
        }
}

bool is_scatter(const Graph *g, const IrNode *node) {
    return node->op == IR_UPDATE && plan_of(g, node)->on_device && type_bytes(&node->type) > chip_bytes(g->s->target);
}

/* Inside a loop the new values come from memory, so that the kernel need not read the array that it overwrites. */
static void feed_scatter(Choosing *c, IrNode *update) {
    make_root(c, update);
    for (int i = 0; i < ir_use_count(update); i++) cut_if_heavy(c, ir_use(update, i));
    if (update->block->parent) need_in_memory(c, update->args[UPDATE_VALUE]);
}

static void feed_tiles(Choosing *c, const IrNode *node) {
    IrNodes misfits = plan_of(c->g, node)->tiling ? tiling_misfits(&c->fusion, node) : (IrNodes){0};
    for (size_t i = 0; i < misfits.count; i++) cut(c, misfits.items[i]);
}

static void cut_misfits(Choosing *c) {
    Graph *g = c->g;
    for (size_t i = 0; i < g->nodes.count; i++) {
        IrNode *node = g->nodes.items[i];
        IrNodes read_by_host = host_operands(g, node);
        for (size_t k = 0; k < read_by_host.count; k++) need_in_memory(c, read_by_host.items[k]);
        if (is_driven(g, node)) {
            feed_driven_control(c, node);
        } else if (is_control(node) || (node->op == IR_FAIL && is_steered(g, node))) {
            feed_kernel_control(c, node);
        } else if (plan_of(g, node)->is_tiled) {
            feed_tiles(c, node);
        } else if (is_routine(node)) {
            make_root(c, node);
        } else if (is_scatter(g, node)) {
            feed_scatter(c, node);
        } else if ((ir_op_props(node->op) & OP_PURE) && (plan_of(g, node)->is_root || !is_given(g, NULL, node))) {
            for (IrNode *misfit = NULL; (misfit = footprint_of(&c->fusion, node)->misfit);) cut(c, misfit);
        }
    }
}

/* Whether the node is a part of a transform of which no other is taken, so that the rest need not be kept. */
static bool is_only_crop(const Graph *g, const IrNode *node) {
    const IrNode *source = node->op == IR_GATHER ? node->args[0] : NULL;
    return source && source->op == IR_FFT && plan_of(g, source)->gathers == 1 && node_room(node) < node_room(source);
}

/* Heavy work that several roots need is done once. They may still end up in one kernel, and then it is never stored. */
static void cut_shared(Choosing *c) {
    Graph *g = c->g;
    const IrNode **readers = NEW_ARRAY(g->ctx, const IrNode *, g->func->node_count);
    bool *is_shared = NEW_ARRAY(g->ctx, bool, g->func->node_count);
    for (size_t i = g->nodes.count; i-- > 0;) {
        IrNode *node = g->nodes.items[i];
        if (!(ir_op_props(node->op) & OP_PURE)) continue;
        bool is_view = node->op == IR_GATHER || node->op == IR_RESHAPE || node->op == IR_REAL || node->op == IR_IMAG;
        if (is_shared[node->id] && (!is_view || is_only_crop(g, node))) cut_if_heavy(c, node);
        bool is_root = plan_of(g, node)->is_root;
        const IrNode *reader = is_root ? node : readers[node->id];
        for (int k = 0; reader && k < node->nargs; k++) {
            uint32_t id = node->args[k]->id;
            is_shared[id] |= (!is_root && is_shared[node->id]) || (readers[id] && readers[id] != reader);
            readers[id] = reader;
        }
    }
}

void choose_roots(Graph *g) {
    Table known = {0};
    Choosing c = {.g = g, .fusion = {.g = g, .known = &known}};
    for (size_t i = 0; i < g->nodes.count; i++)
        if (g->nodes.items[i]->op == IR_GATHER) plan_of(g, g->nodes.items[i]->args[0])->gathers++;
    choose_tilings(g);
    const IrNodes *yields = &g->func->body->yields;
    for (size_t i = 0; i < yields->count; i++) {
        const Shape *shape = &yields->items[i]->type.shape;
        for (int axis = 0; axis < shape->rank; axis++) need_in_memory(&c, shape->dims[axis].extent);
        need_in_memory(&c, source_of_yield(g, yields->items[i]));
    }
    do {
        c.changed = false;
        cut_misfits(&c);
        if (!c.changed) cut_shared(&c);
    } while (c.changed);
}
