/* Takes out of an ordered loop the heavy work that needs its state but adds nothing to it, as the inverse transform
 * after a running estimate does. The loop leaves each round's state in a table, and that work follows as a parallel
 * loop. */
#include "sched/distribute.h"
#include "sched/roles.h"

enum { FEWEST_ROUNDS = 8 };

typedef struct {
    Context *ctx;
    const IrNode *loop;
    Table found;
    IrNodes pending;
} Sources;

static void add_source(Sources *s, IrNode *node) {
    if (defined_in(node, s->loop->as.loop.body) && set_add(s->ctx, &s->found, node)) VEC_PUSH(s->ctx, s->pending, node);
}

static void add_carried(Sources *s, const IrNode *loop, int index) {
    add_source(s, carried_initial(loop, index));
    add_source(s, carried_yield(loop, index));
}

static void add_sources_of(Sources *s, const IrNode *node) {
    IrNode *owner = node->block->owner, *control = node->op == IR_RESULT ? node->args[0] : NULL;
    add_source(s, owner);
    if (is_control(node)) {
        add_source(s, node->args[0]);
        if (node->op == IR_LOOP && node->as.loop.head) add_source(s, node->as.loop.head->yields.items[0]);
        return;
    }
    for (int i = 0; i < ir_use_count(node); i++) add_source(s, ir_use(node, i));
    if (node->op == IR_PARAM && node->as.index > 0) add_carried(s, owner, node->as.index - 1);
    if (control && control->op == IR_LOOP) add_source(s, carried_param(control, node->as.index));
    if (control && control->op == IR_IF) {
        add_source(s, control->as.branch.then->yields.items[node->as.index]);
        add_source(s, control->as.branch.otherwise->yields.items[node->as.index]);
    }
}

/* All that goes into the carried values that tie the rounds, or into the others. */
static Table find_sources(Context *ctx, const LoopFacts *facts, bool are_tied) {
    Sources s = {.ctx = ctx, .loop = facts->loop};
    for (int i = 0; i < carried_count(facts->loop); i++)
        if ((facts->carried[i].kind == CARRY_DEPENDENT) == are_tied) add_carried(&s, facts->loop, i);
    while (s.pending.count) add_sources_of(&s, s.pending.items[--s.pending.count]);
    return s.found;
}

/* No check of the state's own work is made from one of these, so such checks stay ahead of it. */
static bool is_heavy(const IrNode *node) {
    if (node->op == IR_LOOP) return true;
    return is_real_work(node) && node->type.elem != T_BOOL && node_room(node) > FEW_ELEMENTS;
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (!is_counted_loop(node) || loop_max_count(node) < FEWEST_ROUNDS || control_role(s, node) != ROLE_SINGLE)
        return false;
    LoopFacts facts = loop_facts(s->ctx, node);
    if (rounds_are_separable(&facts)) return false;
    Table state = find_sources(s->ctx, &facts, true), outputs = find_sources(s->ctx, &facts, false);
    IrNodes inside = nodes_inside(s->ctx, node), late = {0};
    for (size_t i = 0; i < inside.count; i++) {
        IrNode *each = inside.items[i];
        /* With a check put off, such a loop might never end. */
        if (set_has(&state, each) && each->op == IR_LOOP && !is_counted_loop(each)) return false;
        if (!set_has(&state, each) && set_has(&outputs, each) && is_heavy(each)) VEC_PUSH(s->ctx, late, each);
    }
    if (!late.count) return false;
    Partition p = partition_loop(s->ctx, &facts, late);
    for (int i = 0; i < carried_count(node); i++)
        if (facts.carried[i].kind == CARRY_DEPENDENT && set_has(&p.ordered, carried_param(node, i))) return false;
    return distribute_loop(s, r, &p);
}

IrFunc *release_late_work(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
