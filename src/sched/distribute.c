/* Loop distribution. Where only part of a body depends on earlier rounds (a best-so-far, a smoothed estimate, a list
 * that grows, a message), the rest becomes a parallel loop that leaves what that part needs in tables, and the part
 * follows as a loop of its own, in the original order. */
#include "sched/distribute.h"

#include "sched/roles.h"

#include <math.h>

enum { MEMORY_SHARE = 8 }; /* the tables take at most this fraction of the device's memory */
static const double max_table_bytes = 1 << 30;

/* A crossing node's table has the node's axes, and then one for each loop around it, from the innermost. */
typedef struct {
    Rewriter *r;
    const Partition *p;
    bool ordered;    /* which part is being built */
    IrNode **tables; /* the latest version of each */
} Part;

static IrNodes loops_around(const Partition *p, const IrNode *node) {
    IrNodes loops = {0};
    for (; node != p->facts->loop; node = node->block->owner)
        if (node->block->owner->op == IR_LOOP) VEC_PUSH(p->ctx, loops, node->block->owner);
    return loops;
}

static IrNode *new_table(const Part *part, const IrNode *node) {
    IrBuilder *b = part->r->b;
    Type type = {node->type.elem, node->type.is_complex, build_capacity_shape(b, &node->type.shape)};
    IrNodes loops = loops_around(part->p, node);
    for (size_t i = 0; i < loops.count; i++) {
        const IrNode *count = loops.items[i]->args[0];
        IrNode *rounds = build_soft_index(b, loop_max_count(loops.items[i]), count->origins);
        type.shape = ir_shape_with(b, &type.shape, node->type.shape.rank + (int)i, ir_dim(b, rounds));
    }
    return ir_zeros(b, &type);
}

/* Stores the node in its table, or loads it from there, if it has one. */
static void cross(Part *part, IrNode *node) {
    Rewriter *r = part->r;
    for (size_t i = 0; i < part->p->crossing.count; i++) {
        if (part->p->crossing.items[i] != node) continue;
        r->b->span = node->span;
        Shape shape = part->ordered ? rewritten_shape(r, &node->type.shape) : rewritten(r, node)->type.shape;
        IrNodes loops = loops_around(part->p, node);
        IrNode *indices[IR_MAX_RANK];
        int count = 0;
        for (; count < node->type.shape.rank; count++) indices[count] = build_axis_index(r->b, &shape, count);
        for (size_t k = 0; k < loops.count; k++) indices[count++] = rewritten(r, loop_counter(loops.items[k]));
        if (part->ordered)
            rewrite_set(r, node, ir_gather(r->b, part->tables[i], indices, count, &shape));
        else
            part->tables[i] = ir_update(r->b, part->tables[i], rewritten(r, node), NULL, indices, count, &shape);
    }
}

static bool belongs(const Part *part, const IrNode *node) { return set_has(&part->p->ordered, node) == part->ordered; }

/* Whether the parallel part must pass table `index` through the control, to be written inside it. */
static bool is_threaded(const Part *part, const IrNode *control, size_t index) {
    const IrNode *node = part->p->crossing.items[index];
    while (node != control && node->block->owner) node = node->block->owner;
    return !part->ordered && node == control && part->p->crossing.items[index] != control;
}

static void yield_tables(const Part *part, const IrNode *control) {
    for (size_t i = 0; i < part->p->crossing.count; i++)
        if (is_threaded(part, control, i)) VEC_PUSH(part->p->ctx, part->r->b->block->yields, part->tables[i]);
}

static void take_tables(Part *part, const IrNode *control, IrNode *copy, int next) {
    for (size_t i = 0; i < part->p->crossing.count; i++)
        if (is_threaded(part, control, i)) part->tables[i] = ir_result(part->r->b, copy, next++);
}

static void build_nodes(Part *part, const IrBlock *block);

static void build_if(Part *part, const IrNode *node) {
    Rewriter *r = part->r;
    IrBuilder *b = r->b;
    IrNodes results = results_of(b->ctx, node);
    IrBlock *outer = b->block;
    IrBlock *branches[2];
    IrBlock *copies[2];
    ir_blocks(node, branches);
    for (int k = 0; k < 2; k++) {
        Part inner = *part;
        inner.tables =
            (IrNode **)arena_copy(b->ctx, (const void *)part->tables, part->p->crossing.count, sizeof(IrNode *));
        b->block = copies[k] = ir_block_new(b, outer);
        build_nodes(&inner, branches[k]);
        for (size_t i = 0; i < results.count; i++)
            if (belongs(part, results.items[i]))
                VEC_PUSH(b->ctx, copies[k]->yields,
                         rewritten(r, branches[k]->yields.items[results.items[i]->as.index]));
        yield_tables(&inner, node);
    }
    b->block = outer;
    b->span = node->span;
    IrNode *copy = ir_if(b, rewritten(r, node->args[0]), copies[0], copies[1]);
    int next = 0;
    for (size_t i = 0; i < results.count; i++)
        if (belongs(part, results.items[i]))
            rewrite_set_result(r, node, results.items[i]->as.index, ir_result(b, copy, next++));
    take_tables(part, node, copy, next);
}

static void carry_tables(Part *part, const IrNode *node, NewLoop *loop) {
    for (size_t i = 0; i < part->p->crossing.count; i++) {
        if (!is_threaded(part, node, i)) continue;
        Range range = table_range(part->p->crossing.items[i]);
        part->tables[i] = loop_carry(part->r->b, loop, part->tables[i], &part->tables[i]->type, &range);
    }
}

static void build_loop(Part *part, const IrNode *node) {
    Rewriter *r = part->r;
    NewLoop loop = loop_open(r->b, rewritten(r, node->args[0]));
    rewrite_set(r, loop_counter(node), loop.counter);
    for (int i = 0; i < carried_count(node); i++)
        if (belongs(part, carried_param(node, i)))
            loop_carry_copy(r, &loop, carried_param(node, i), rewritten(r, carried_initial(node, i)));
    carry_tables(part, node, &loop);
    for (int i = 0; i < carried_count(node); i++) cross(part, carried_param(node, i));
    IrBlock *head = node->as.loop.head ? ir_head_new(r->b, loop.body) : NULL;
    if (head) {
        r->b->block = head;
        build_nodes(part, node->as.loop.head);
        VEC_PUSH(r->b->ctx, head->yields, rewritten(r, node->as.loop.head->yields.items[0]));
        r->b->block = loop.body;
    }
    build_nodes(part, node->as.loop.body);
    for (int i = 0; i < carried_count(node); i++)
        if (belongs(part, carried_param(node, i))) loop_yield(r->b, &loop, rewritten(r, carried_yield(node, i)));
    yield_tables(part, node);
    r->b->span = node->span;
    IrNode *copy = loop_close(r->b, &loop, head);
    int next = 0;
    for (int i = 0; i < carried_count(node); i++)
        if (belongs(part, carried_param(node, i))) rewrite_set_result(r, node, i, ir_result(r->b, copy, next++));
    take_tables(part, node, copy, next);
}

static void build_nodes(Part *part, const IrBlock *block) {
    for (size_t i = 0; i < block->nodes.count; i++) {
        IrNode *node = block->nodes.items[i];
        bool is_shared = set_has(&part->p->split, node) && !set_has(&part->p->ordered, node);
        if (is_control(node) && (is_shared || (part->ordered && belongs(part, node))))
            (node->op == IR_IF ? build_if : build_loop)(part, node);
        else if (belongs(part, node) || set_has(&part->p->repeatable, node))
            rewrite_node(part->r, node);
        cross(part, node);
    }
}

static bool tables_fit(const Partition *p, const Target *target) {
    double total = 0;
    for (size_t i = 0; i < p->crossing.count; i++) {
        const Type *type = &p->crossing.items[i]->type;
        IrNodes loops = loops_around(p, p->crossing.items[i]);
        if (type->shape.rank + (int)loops.count > IR_MAX_RANK) return false;
        double bytes = type_bytes(type);
        for (size_t k = 0; k < loops.count; k++) bytes *= (double)loop_max_count(loops.items[k]);
        total += bytes;
    }
    return total <= fmin(max_table_bytes, (double)target->memory_bytes / MEMORY_SHARE);
}

bool has_parallel_work(const Partition *p) {
    for (size_t i = 0; i < p->inside.count; i++) {
        const IrNode *node = p->inside.items[i];
        bool stores_array = node->op == IR_UPDATE && shape_room(node->as.domain) > 1;
        bool is_whole_loop = node->op == IR_LOOP && !set_has(&p->split, node);
        if (!set_has(&p->ordered, node) && (stores_array || is_whole_loop || is_real_work(node))) return true;
    }
    return false;
}

bool distribute_loop(Scheduler *s, Rewriter *r, const Partition *p) {
    if (!tables_fit(p, s->target)) return false;
    Part part = {r, p, false, NEW_ARRAY(s->ctx, IrNode *, p->crossing.count)};
    for (size_t i = 0; i < p->crossing.count; i++) part.tables[i] = new_table(&part, p->crossing.items[i]);
    build_loop(&part, p->facts->loop);
    part.ordered = true;
    build_loop(&part, p->facts->loop);
    return true;
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (!is_counted_loop(node) || has_few_vast_rounds(s, node)) return false;
    LoopFacts facts = loop_facts(s->ctx, node);
    if (rounds_are_separable(&facts)) return false;
    IrNodes tied = {0};
    for (int i = 0; i < carried_count(node); i++)
        if (facts.carried[i].kind == CARRY_DEPENDENT) VEC_PUSH(s->ctx, tied, carried_param(node, i));
    Partition p = partition_loop(s->ctx, &facts, tied);
    return has_parallel_work(&p) && distribute_loop(s, r, &p);
}

IrFunc *distribute_loops(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
