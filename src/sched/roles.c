/* Weighs loops and branches, to choose between a kernel and control by the host. */
#include "sched/roles.h"

#include "sched/batch.h"
#include "sched/draft.h"

#include <math.h>

enum {
    LARGE_BYTES = 256 << 10, /* an array for which a launch costs less than one team's pass over it */
    VAST_BYTES = 4 << 20,
    WORTH_A_LAUNCH = 100000, /* elements computed */
    WORTH_A_ROUND = 500000,  /* elements that one team computes in the time of a round's launches */
    UNKNOWN_ROUNDS = 16,     /* assumed of a loop that only its head ends */
    FEWEST_SHARED_ROUNDS = 32,
    MAX_TABLE_ROUNDS = 1 << 28,
};

double chip_bytes(const Target *target) {
    if (target->kind == TARGET_CPU) return fmin(fmax((double)target->l2_bytes / 2, 64 << 10), 256 << 10);
    return fmin(fmax((double)target->group_shared_bytes, 32 << 10), 64 << 10);
}

bool is_counted_loop(const IrNode *node) {
    return node->op == IR_LOOP && !node->as.loop.head && loop_max_count(node) >= 2 &&
           loop_max_count(node) <= MAX_TABLE_ROUNDS;
}

/* What a node computes, as a type. An array that grows is mostly far smaller than its capacity, so it does not count.
 */
static Type computed_type(const IrNode *node) {
    Type type = is_collective(node) ? node->args[0]->type : node->type;
    if (node->op == IR_UPDATE) type.shape = *node->as.domain;
    bool is_choice = node->op == IR_MAP && node->as.fn == FN_SELECT && ir_is_scalar(node->args[0]);
    if (node->op == IR_RESHAPE || node->op == IR_RESULT || is_choice || !shape_is_static(&type.shape))
        type.shape.rank = 0;
    return type;
}

static double largest_bytes(const IrNode *node) {
    Type type = computed_type(node);
    double largest = type_bytes(&type);
    IrBlock *blocks[2];
    for (int k = 0, count = ir_blocks(node, blocks); k < count; k++)
        for (size_t i = 0; i < blocks[k]->nodes.count; i++)
            largest = fmax(largest, largest_bytes(blocks[k]->nodes.items[i]));
    return largest;
}

double work_of(const IrNode *node) {
    Type type = computed_type(node);
    double work = (double)shape_room(&type.shape);
    IrBlock *blocks[2];
    for (int k = 0, count = ir_blocks(node, blocks); k < count; k++)
        for (size_t i = 0; i < blocks[k]->nodes.count; i++) work += work_of(blocks[k]->nodes.items[i]);
    if (node->op != IR_LOOP) return work;
    return work * (is_counted_loop(node) ? (double)loop_max_count(node) : UNKNOWN_ROUNDS);
}

double rounds_around(const IrNode *node, const IrNode *loop) {
    double rounds = 1;
    for (; node != loop; node = node->block->owner)
        if (node->block->owner->op == IR_LOOP) rounds *= (double)loop_max_count(node->block->owner);
    return rounds;
}

int64_t widest_step(Context *ctx, const IrNode *loop) {
    IrNodes inside = nodes_inside(ctx, loop);
    int64_t widest = 1;
    for (size_t i = 0; i < inside.count; i++) {
        const IrNode *node = inside.items[i];
        bool computes = node->op == IR_MAP || node->op == IR_GATHER;
        int64_t room = node->op == IR_UPDATE ? shape_room(node->as.domain) : computes ? node_room(node) : 1;
        if (room > widest) widest = room;
    }
    return widest;
}

static bool needs_whole_lines(const IrNode *node) { return is_collective(node) && node->op != IR_REDUCE; }

bool is_scalar_work(Context *ctx, const IrNode *loop) {
    return widest_step(ctx, loop) <= FEW_ELEMENTS && !any_node(loop, needs_whole_lines);
}

bool team_shares_rounds(Context *ctx, IrNode *loop) {
    return loop_max_count(loop) >= FEWEST_SHARED_ROUNDS && is_scalar_work(ctx, loop) && can_batch_loop(ctx, loop);
}

bool has_few_vast_rounds(const Scheduler *s, const IrNode *loop) {
    return loop_max_count(loop) < s->target->units && largest_bytes(loop) >= VAST_BYTES;
}

static bool holds_parallel_loop(Scheduler *s, const IrNode *control, double least_work) {
    IrNodes inside = nodes_inside(s->ctx, control);
    for (size_t i = 0; i < inside.count; i++) {
        IrNode *node = inside.items[i];
        if (!is_counted_loop(node) || work_of(node) < least_work) continue;
        LoopFacts facts = loop_facts(s->ctx, node);
        if (rounds_are_separable(&facts)) return true;
    }
    return false;
}

/* Whether a GPU is better filled by a parallel loop inside, one round after another, than by the few rounds. */
static bool has_better_loop_inside(Scheduler *s, IrNode *loop) {
    if (!s->target->is_gpu || loop_max_count(loop) >= s->target->units) return false;
    return innermost_of_nest(s->ctx, loop) == loop &&
           holds_parallel_loop(s, loop, (double)loop_max_count(loop) * WORTH_A_ROUND);
}

Role control_role(Scheduler *s, IrNode *control) {
    if (holds_print(control) || any_node(control, is_routine)) return ROLE_DRIVEN;
    if (control->op == IR_LOOP && !control->as.loop.head && !has_few_vast_rounds(s, control)) {
        LoopFacts facts = loop_facts(s->ctx, control);
        if (rounds_are_independent(&facts)) return has_better_loop_inside(s, control) ? ROLE_DRIVEN : ROLE_SLICES;
    }
    if (largest_bytes(control) > LARGE_BYTES) return ROLE_DRIVEN;
    /* A branch is decided once, but a driven loop pays for its launches in every round. */
    return holds_parallel_loop(s, control, control->op == IR_IF ? 0 : WORTH_A_LAUNCH) ? ROLE_DRIVEN : ROLE_SINGLE;
}

typedef struct {
    Scheduler *s;
    bool (*visit)(Scheduler *s, Rewriter *r, IrNode *node);
} OuterPass;

static bool visit_outer(Rewriter *r, IrNode *node) {
    const OuterPass *pass = r->hooks.user;
    RewriteHooks hooks = r->hooks;
    r->hooks = (RewriteHooks){0};
    bool done = pass->visit(pass->s, r, node);
    if (!done && is_control(node) && control_role(pass->s, node) != ROLE_DRIVEN) {
        rewrite_copy(r, node);
        done = true;
    }
    r->hooks = hooks;
    return done;
}

IrFunc *rewrite_outside_kernels(Scheduler *s, const IrFunc *func, bool (*visit)(Scheduler *, Rewriter *, IrNode *)) {
    OuterPass pass = {s, visit};
    return rewrite_function(s->ctx, func, (RewriteHooks){.visit = visit_outer, .user = &pass})->func;
}
