/* On a GPU, splits a parallel loop that ends in another, as a detector's loop over cells follows a transform. If a team
 * cannot share the inner rounds, it would work through them one by one. With the work before them in a loop of its own,
 * the two loops are a perfect nest, and each inner round is a slice. */
#include "sched/distribute.h"
#include "sched/draft.h"
#include "sched/roles.h"

enum {
    FEWEST_INNER_ROUNDS = 64,
    WIDEST_ROUND = 64,   /* elements of a step; more keep a team busy */
    FEW_FOR_A_UNIT = 16, /* slices */
};

/* Those of a loop and of the loops around it, as far as `outermost`. */
static double rounds_of_nest(const IrNode *loop, const IrNode *outermost) {
    return (double)loop_max_count(loop) * rounds_around(loop, outermost);
}

static bool is_worth_splitting(Scheduler *s, IrNode *outer, const IrNode *last_of_nest, IrNode *inner) {
    if (!is_counted_loop(inner) || inner->args[0]->op != IR_CONST) return false;
    LoopFacts facts = loop_facts(s->ctx, inner);
    if (!rounds_are_independent(&facts)) return false;
    IrNode *innermost = (IrNode *)innermost_of_nest(s->ctx, inner);
    if (rounds_of_nest(innermost, inner) < FEWEST_INNER_ROUNDS || widest_step(s->ctx, inner) > WIDEST_ROUND ||
        team_shares_rounds(s->ctx, innermost))
        return false;
    return widest_step(s->ctx, outer) > WIDEST_ROUND ||
           rounds_of_nest(last_of_nest, outer) < (double)s->target->units * FEW_FOR_A_UNIT;
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (s->target->kind == TARGET_CPU || !is_counted_loop(node) || has_few_vast_rounds(s, node)) return false;
    LoopFacts facts = loop_facts(s->ctx, node);
    if (!rounds_are_independent(&facts)) return false;
    const IrNode *last_of_nest = innermost_of_nest(s->ctx, node);
    IrNode *inner = final_loop(last_of_nest->as.loop.body);
    if (!inner || !is_worth_splitting(s, node, last_of_nest, inner)) return false;
    Partition p = partition_loop(s->ctx, &facts, (IrNodes){&inner, 1, 1});
    return has_parallel_work(&p) && distribute_loop(s, r, &p);
}

IrFunc *split_nests(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
