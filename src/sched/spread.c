/* Chooses the loops that run better as array code than round by round. */
#include "ir/affine.h"
#include "sched/batch.h"
#include "sched/draft.h"
#include "sched/last_writes.h"
#include "sched/line_sweep.h"
#include "sched/long_fft.h"
#include "sched/roles.h"

#include <math.h>

enum {
    MEMORY_SHARE = 8,
    LARGE_WINDOW = 16384, /* elements, from which a round is too much for one team */
};

/* ---- A parallel loop of elementwise work, such as a stencil, becomes one pass over its whole result ---- */

static bool is_more_than_elementwise(const IrNode *node) { return is_collective(node) || node->op == IR_FAIL; }

/* Whether all rounds of an update together write a box: each subscript follows one axis or one counter, or neither. */
static bool sweeps_box(Context *ctx, const IrNode *update, const IrNode *loop) {
    int axes[IR_MAX_RANK];
    int64_t steps[IR_MAX_RANK];
    if (!ir_update_is_box(update, axes, steps)) return false;
    Table counters = {0};
    for (int axis = 0; axis < update->type.shape.rank; axis++) {
        Affine index;
        bool moves = axes[axis] >= 0;
        if (!ir_affine(update->args[UPDATE_INDICES + axis], &index)) return false;
        for (int k = 0; k < index.term_count; k++) {
            const IrNode *term = index.terms[k].scalar;
            if (!defined_in(term, loop->as.loop.body)) continue;
            if (moves || term->op != IR_PARAM || !set_add(ctx, &counters, term)) return false;
            moves = true;
        }
    }
    return true;
}

/* The share of the array that its largest update writes over all rounds, or 0 unless each is a box. */
static double written_share(Context *ctx, const Carried *carried, const IrNode *loop) {
    double share = 0;
    for (size_t i = 0; i < carried->accesses.count; i++) {
        const IrNode *access = carried->accesses.items[i];
        if (access->op != IR_UPDATE) continue;
        if (!sweeps_box(ctx, access, loop)) return 0;
        double written = (double)shape_room(access->as.domain) * rounds_around(access, loop);
        share = fmax(share, written / (double)node_room(access));
    }
    return share;
}

/* Slices would leave a border, which costs a copy of the array first, or would be too few and too large. */
static bool is_worth_spreading(Scheduler *s, IrNode *loop) {
    if (any_node(loop, is_more_than_elementwise)) return false;
    LoopFacts facts = loop_facts(s->ctx, loop);
    if (!rounds_are_independent(&facts)) return false;
    int64_t widest = widest_step(s->ctx, loop);
    bool is_nest = final_loop(loop->as.loop.body) != NULL;
    bool leaves_border = false;
    for (int i = 0; i < carried_count(loop); i++) {
        const Carried *carried = &facts.carried[i];
        if (carried->kind != CARRY_WINDOW) continue;
        double share = written_share(s->ctx, carried, loop);
        if (share < 0.5) return false;
        bool has_every_round = loop_max_count(loop) >= shape_capacity(&carried->view, carried->window.axis);
        leaves_border |= share < 1 && (is_nest || !has_every_round);
    }
    return widest >= LARGE_WINDOW || (leaves_border && (widest == 1 || widest > FEW_ELEMENTS));
}

/* ---- So does one whose transforms no team of a GPU can hold. A CPU's thread has the larger caches for them. ---- */

static bool has_long_transform(Scheduler *s, IrNode *loop) {
    IrNodes inside = s->target->kind != TARGET_CPU || s->overrides->stage ? nodes_inside(s->ctx, loop) : (IrNodes){0};
    for (size_t i = 0; i < inside.count; i++)
        if (inside.items[i]->op == IR_FFT && !fits_one_pass(s, inside.items[i], false, false)) return true;
    return false;
}

/* Each line may fit, but not all that a round transforms at once. They would go through scratch memory at every pass,
 * with one group of threads to a multiprocessor. */
static bool has_many_lines(Scheduler *s, IrNode *loop) {
    IrNodes inside = s->target->kind != TARGET_CPU || s->overrides->stage ? nodes_inside(s->ctx, loop) : (IrNodes){0};
    bool outgrows_chip = false;
    double bytes = 0; /* of what may have to lie in memory */
    for (size_t i = 0; i < inside.count; i++) {
        const IrNode *node = inside.items[i];
        outgrows_chip |= node->op == IR_FFT && node_room(node) > longest_pass(s, &node->type, false);
        if (is_collective(node)) bytes += type_bytes(&node->args[0]->type) * rounds_around(node, loop);
        if (node->op == IR_GATHER && is_pointwise(node->args[0]) && defined_in(node->args[0], loop->as.loop.body))
            bytes += type_bytes(&node->args[0]->type) * rounds_around(node->args[0], loop);
    }
    return outgrows_chip && bytes <= (double)s->target->memory_bytes / MEMORY_SHARE;
}

/* ---- So does, on a GPU, a long loop of scalar work whose rounds are tied only by the order of their writes ---- */

static bool is_long_scatter(Scheduler *s, IrNode *loop) {
    if (s->target->kind == TARGET_CPU || !is_scalar_work(s->ctx, loop)) return false;
    LoopFacts facts = loop_facts(s->ctx, loop);
    for (int i = 0; i < carried_count(loop); i++) {
        const Carried *carried = &facts.carried[i];
        if (carried->kind == CARRY_DEPENDENT && carried->accesses.count == 1 &&
            rounds_around(carried->accesses.items[0], loop) >= MANY_WRITES)
            return true;
    }
    return false;
}

/* ---- On a GPU, a loop of scalar work or over lines inside a slice becomes array code, which its team shares ---- */

/* The hook's datum is the innermost loop of the nest that the kernel's slices are the rounds of, or NULL. */
static bool visit_inner(Rewriter *r, IrNode *node) {
    Context *ctx = r->b->ctx;
    const IrNode *slices = r->hooks.user;
    if (!is_counted_loop(node) || (slices && !defined_in(node, slices->as.loop.body))) return false;
    if (join_line_sweep(r, node)) return true;
    if (!team_shares_rounds(ctx, node)) return false;
    batch_loop(r, node);
    return true;
}

static bool becomes_array_code(Scheduler *s, IrNode *loop) {
    if (has_many_lines(s, loop)) return can_batch_loop_with_states(s->ctx, loop);
    return (is_worth_spreading(s, loop) || has_long_transform(s, loop) || is_long_scatter(s, loop)) &&
           can_batch_loop(s->ctx, loop);
}

static bool visit_outer(Scheduler *s, Rewriter *r, IrNode *node) {
    if (is_counted_loop(node) && becomes_array_code(s, node)) {
        batch_loop(r, node);
        return true;
    }
    if (!is_control(node) || s->target->kind == TARGET_CPU) return false;
    Role role = control_role(s, node);
    if (role == ROLE_DRIVEN) return false;
    const IrNode *slices = role == ROLE_SLICES ? innermost_of_nest(s->ctx, node) : NULL;
    r->hooks = (RewriteHooks){.visit = visit_inner, .user = (void *)slices};
    rewrite_copy(r, node);
    return true;
}

IrFunc *spread_loops(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit_outer); }
