/* Loops. One is staged as a LOOP if it can be. If not, its first round is run on its own and the rest tried again,
 * since types often settle after one round; failing that too, it is unrolled. */
#include "front/loop.h"

#include "front/shape.h"

enum { MAX_CONDITIONAL_ROUNDS = 64 }; /* that are unrolled each under its own run-time test */

/* ---- Unrolling ---- */

static void raise_if_taken(Compiler *c, void *data, bool taken, const Value **results) {
    (void)results;
    const Failure *failure = data;
    if (taken) fail_again(c, failure);
}

static IrNode *has_next_round(Compiler *c, const Loop *loop) {
    IrNode *is_counted = ir_binary(c->b, FN_LT, ir_index(c->b, loop->done), loop->count);
    if (is_counted->known != KNOWN_INSIDE && !need_truth(c, is_counted, "the loop's count"))
        return ir_bool(c->b, false);
    return logical_and(c, settled(c, is_counted), goes_on(c, loop));
}

/* For a loop that can be neither staged nor unrolled any further. An error waits for the round that raises it. */
static void give_up(Compiler *c, const Loop *loop, IrNode *next, const Failure *why) {
    Failure failure = *why;
    if (why->kind == FAILURE_UNSTAGEABLE && next->known != KNOWN_INSIDE) {
        failure.text = arena_printf(
            c->ctx, "%s (the loop at line %u is too long to unroll: the limits are %d rounds and %d operations)",
            why->text, loop->stmt->span.line, MAX_UNROLLED_ROUNDS, MAX_UNROLLED_NODES);
        failure.kind = FAILURE_ERROR;
        failure.message.format = literal_format(c, failure.text);
    }
    if (why->kind == FAILURE_EMITTED) failure.kind = FAILURE_ERROR;
    if (failure.kind == FAILURE_UNSTAGEABLE) fail_again(c, &failure);
    stage_if(c, next, raise_if_taken, &failure, NULL, 0);
}

static bool can_unroll(const Compiler *c, const Loop *loop, const IrNode *next) {
    if (loop->done == 0) return true;
    if (c->b->func->node_count > MAX_UNROLLED_NODES) return false;
    if (next->known == KNOWN_INSIDE) return loop->count->range.hi <= MAX_CONDITIONAL_ROUNDS;
    return loop->done < MAX_UNROLLED_ROUNDS &&
           (loop->count->op != IR_CONST || !loop->is_counted || loop->count->range.hi <= MAX_UNROLLED_ROUNDS ||
            loop_can_leave(loop->body));
}

static bool is_time_to_stage(const Compiler *c, const Loop *loop) {
    if (loop->stmt->kind == STMT_DO_UNTIL && loop->done == 0) return false;
    /* The prelude loops over dimensions and arguments, often just once. */
    if (in_prelude(c) && loop->count->op == IR_CONST && loop->count->range.hi <= 1) return false;
    return loop->is_better_unrolled ? loop->done == MAX_FOLDED_ROUNDS : loop->done <= 1;
}

static void run_rounds(Compiler *c, Loop *loop) {
    const Failure *failure = NULL;
    for (;; loop->done++) {
        if (is_time_to_stage(c, loop) && (ends_within(c, loop, &c->evaluator->store, 0) ||
                                          try_staging(c, loop, &failure) || try_deferring(c, loop, failure)))
            return;
        IrNode *next = has_next_round(c, loop);
        if (is_known_false(next)) return;
        if (failure && !can_unroll(c, loop, next)) {
            give_up(c, loop, next, failure);
            return;
        }
        if (next->known != KNOWN_INSIDE && !need_truth(c, next, "the loop's condition")) return;
        stage_branch(c, next, run_round, loop, NULL, 0, loop->liveness->round);
    }
}

/* ---- A first round that is taken for granted ----
 *
 * Were an inner loop to have no rounds, what it sets would keep its value from an earlier round of the loop around it,
 * which could then not run its rounds at once. */

static bool could_be_left_over(const Compiler *c, const Loop *loop, const Liveness *outer, size_t name) {
    const Scope *scope = c->evaluator->at.frame->scope;
    if (!outer || !name_in(outer->body_start, name) || !name_in(loop->liveness->after, name)) return false;
    if (is_for(loop) && scope_find(scope, loop->stmt->as.for_loop.variable.name) == (int)name) return true;
    return loop->uses[name].is_assigned && starts_afresh(c, loop, name);
}

/* Returns whether that is still to be checked, as the loop runs. */
static bool assume_first_round(Compiler *c, Loop *loop, const Liveness *outer) {
    bool matters = false;
    for (size_t name = 0; name < c->evaluator->at.frame->scope->names.count; name++)
        matters |= could_be_left_over(c, loop, outer, name);
    if (!matters || !c->evaluator->at.loop || c->evaluator->at.guard_limit < KNOWN_HOST) return false;
    if (!is_for(loop)) return loop->stmt->kind == STMT_WHILE && !assumption_failed(c, assumption_id(c, ASSUME_RUNS));
    if (loop->count->range.lo < 1 &&
        assume_numbered(c, ir_binary(c->b, FN_LT, ir_index(c->b, 0), loop->count), ASSUME_RUNS))
        loop->count = ir_binary(c->b, FN_MAX, loop->count, ir_index(c->b, 1));
    return false;
}

/* A `while` has had a round if the variables that were cleared before it exist again. */
static void run_at_least_once(Compiler *c, Loop *loop, const Liveness *outer) {
    const Frame *frame = c->evaluator->at.frame;
    uint64_t assumption = assumption_id(c, ASSUME_RUNS);
    Store entry = store_copy(c, &c->evaluator->store);
    for (size_t name = 0; name < frame->scope->names.count; name++)
        if (could_be_left_over(c, loop, outer, name)) variable_set(c, frame->scope->names.items[name], NULL);
    run_rounds(c, loop);
    for (size_t name = 0; name < frame->scope->names.count; name++) {
        if (!could_be_left_over(c, loop, outer, name)) continue;
        Slot *slot = &c->evaluator->store.items[frame->slots[name]];
        if (!slot->value) {
            *slot = slot_in(c, &entry, frame->slots[name]);
        } else if (slot->defined) {
            emit_assumption(c, slot->defined, assumption);
            slot->defined = NULL;
        }
    }
}

/* ---- What a `for` goes over ---- */

/* Gives the count. */
static IrNode *prepare_for(Compiler *c, Loop *loop) {
    const Expr *values = loop->stmt->as.for_loop.values;
    if (values->kind != EXPR_RANGE) {
        loop->values = evaluate(c, values);
        Shape shape = value_shape(c, loop->values);
        shape = folded_shape(c, &shape, 2);
        return ir_axis(c->b, &shape, 1).extent;
    }
    /* A count that only bounds the work, such as a limit on iterations, is left to run time. */
    bool subscripts =
        loop->uses[scope_find(c->evaluator->at.frame->scope, loop->stmt->as.for_loop.variable.name)].subscripts;
    Progression range = loop->range = evaluate_progression(c, values, subscripts);
    return subscripts && range.count->known == KNOWN_HOST ? need_constant(c, range.count, "a count") : range.count;
}

void execute_loop(Compiler *c, const Stmt *stmt) {
    Frame *frame = c->evaluator->at.frame;
    Loop *loop = NEW(c->ctx, Loop);
    *loop = (Loop){.stmt = stmt, .liveness = scope_liveness(frame->scope, stmt)};
    loop->body = is_for(loop) ? &stmt->as.for_loop.body : &stmt->as.loop.body;
    loop->uses = loop_uses(c->ctx, frame->scope, stmt);
    loop->is_counted = is_for(loop);
    loop->count = is_for(loop) ? prepare_for(c, loop) : ir_index(c->b, IR_ENDLESS);
    if (loop->count->range.hi < 1) variable_set(c, stmt->as.for_loop.variable.name, value_empty(c));
    move_to(c, stmt->span);
    const Liveness *outer = frame->loop;
    frame->loop = loop->liveness;
    if (assume_first_round(c, loop, outer))
        run_at_least_once(c, loop, outer);
    else
        run_rounds(c, loop);
    frame->loop = outer;
    jump_set(c, JUMP_BREAK, false);
}

static const StagedLoop *loop_at(const Compiler *c, int depth) {
    const StagedLoop *loop = c->evaluator->at.loop;
    for (int inner = loop_depth(c) - 1; inner > depth; inner--) loop = loop->outer;
    return loop;
}

int loop_depth(const Compiler *c) {
    int depth = 0;
    for (const StagedLoop *loop = c->evaluator->at.loop; loop; loop = loop->outer) depth++;
    return depth;
}

IrNode *loop_counter(const Compiler *c, int depth) { return loop_at(c, depth)->counter; }
IrNode *loop_count(const Compiler *c, int depth) { return loop_at(c, depth)->count; }
