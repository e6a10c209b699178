/* On a GPU, splits a parallel loop around another, as a detector's loop over cells follows a transform. A team would
 * work through the inner rounds one by one, which is slow if it cannot share them, or if the teams are few. With the
 * work before them and after them in loops of their own, the two loops are a perfect nest, and each inner round is a
 * slice. */
#include "sched/distribute.h"
#include "sched/draft.h"
#include "sched/roles.h"

enum {
    FEWEST_INNER_ROUNDS = 64,
    WIDEST_ROUND = 64,   /* elements of a step; more keep a team busy */
    FEW_FOR_A_UNIT = 16, /* slices */
    FEWEST_WIDE_ROUNDS = 8,
    WORTH_THE_LAUNCHES = 100000, /* elements that a slice computes */
};

typedef struct {
    LoopFacts facts;
    const IrNode *last_of_nest;
    IrNode *inner;
} Split;

/* Those of a loop and of the loops around it, as far as `outermost`. */
static double rounds_of_nest(const IrNode *loop, const IrNode *outermost) {
    return (double)loop_max_count(loop) * rounds_around(loop, outermost);
}

static IrNode *heaviest_loop(const IrBlock *body) {
    IrNode *heaviest = NULL;
    for (size_t i = 0; i < body->nodes.count; i++) {
        IrNode *node = body->nodes.items[i];
        if (node->op == IR_LOOP && (!heaviest || work_of(node) >= work_of(heaviest))) heaviest = node;
    }
    return heaviest;
}

static bool is_worth_splitting(Scheduler *s, const Split *split) {
    IrNode *outer = split->facts.loop, *inner = split->inner, *innermost = inner;
    LoopFacts facts = loop_facts(s->ctx, inner);
    if (rounds_are_independent(&facts)) innermost = (IrNode *)innermost_of_nest(s->ctx, inner);
    if (team_shares_rounds(s->ctx, innermost)) return false;
    double slices = rounds_of_nest(split->last_of_nest, outer), rounds = rounds_of_nest(innermost, inner);
    if (rounds >= FEWEST_INNER_ROUNDS && widest_step(s->ctx, inner) <= WIDEST_ROUND)
        return widest_step(s->ctx, outer) > WIDEST_ROUND || slices < (double)s->target->units * FEW_FOR_A_UNIT;
    /* Enough wide rounds fill the GPU by themselves, and need no tables. */
    if (rounds >= s->target->units && rounds_are_separable(&facts) && control_role(s, outer) == ROLE_DRIVEN)
        return false;
    return slices < s->target->units && rounds >= FEWEST_WIDE_ROUNDS && work_of(inner) >= WORTH_THE_LAUNCHES;
}

static bool find_split(Scheduler *s, IrNode *node, Split *out) {
    if (s->target->kind == TARGET_CPU || !is_counted_loop(node) || has_few_vast_rounds(s, node)) return false;
    out->facts = loop_facts(s->ctx, node);
    if (!rounds_are_independent(&out->facts)) return false;
    out->last_of_nest = innermost_of_nest(s->ctx, node);
    IrNode *inner = out->inner = heaviest_loop(out->last_of_nest->as.loop.body);
    return inner && is_counted_loop(inner) && inner->args[0]->op == IR_CONST && is_worth_splitting(s, out);
}

/* Whether the inner loop is parallel, and the second part holds nothing beside it. */
static bool leaves_a_nest(Context *ctx, const Partition *p, IrNode *inner) {
    for (size_t i = 0; i < inner->block->nodes.count; i++) {
        const IrNode *node = inner->block->nodes.items[i];
        bool is_second = set_has(&p->ordered, node) || set_has(&p->split, node);
        if (is_second && node != inner && node->op != IR_RESULT && node->op != IR_RESHAPE) return false;
    }
    LoopFacts facts = loop_facts(ctx, inner);
    return rounds_are_independent(&facts);
}

static bool split_off_head(Scheduler *s, Rewriter *r, IrNode *node) {
    Split split;
    if (!find_split(s, node, &split)) return false;
    Partition p = partition_loop(s->ctx, &split.facts, (IrNodes){&split.inner, 1, 1});
    bool gains = has_parallel_work(&p) || split.inner != final_loop(split.inner->block);
    return gains && leaves_a_nest(s->ctx, &p, split.inner) && distribute_loop(s, r, &p);
}

static bool does_most_first(Context *ctx, const Partition *p, const IrNode *inner) {
    IrNodes inside = nodes_inside(ctx, inner);
    double work[2] = {0, 0};
    for (size_t i = 0; i < inside.count; i++) {
        const IrNode *node = inside.items[i];
        if (!is_control(node)) work[set_has(&p->ordered, node)] += work_of(node) * rounds_around(node, inner);
    }
    return work[0] > 3 * work[1];
}

/* The inner rounds leave what they compute in tables. The second loop gathers that into the arrays that they filled or
 * added to, and goes on from there. */
static bool split_off_tail(Scheduler *s, Rewriter *r, IrNode *node) {
    Split split;
    if (!find_split(s, node, &split)) return false;
    Partition whole = partition_loop(s->ctx, &split.facts, (IrNodes){&split.inner, 1, 1});
    if (leaves_a_nest(s->ctx, &whole, split.inner)) return false;
    IrNodes carried = {0};
    for (int i = 0; i < carried_count(split.inner); i++) VEC_PUSH(s->ctx, carried, carried_param(split.inner, i));
    Partition p = partition_loop(s->ctx, &split.facts, carried);
    return does_most_first(s->ctx, &p, split.inner) && has_parallel_work(&p) && distribute_loop(s, r, &p);
}

IrFunc *split_nests(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, split_off_head); }
IrFunc *split_tails(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, split_off_tail); }
