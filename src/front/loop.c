/* Loops. One is staged as a LOOP if it can be. If not, its first round is run on its own and the rest tried again,
 * since types often settle after one round; failing that too, it is unrolled. */
#include "front/appends.h"

#include "front/deferred.h"
#include "front/fresh.h"
#include "front/hoist.h"
#include "front/presized.h"
#include "front/range.h"
#include "front/shape.h"
#include "front/trend.h"

enum {
    MAX_TRIALS = 24,
    MAX_RESIZING_ROUNDS = 6,     /* of a loop that is unrolled so that its arrays have static sizes */
    MAX_CONDITIONAL_ROUNDS = 64, /* that are unrolled each under its own run-time test */
};

typedef struct {
    const Stmt *stmt;
    const Block *body;
    const Liveness *liveness;
    const LoopUse *uses;
    IrNode *count;       /* of all rounds */
    int64_t done;        /* how many have been run on their own */
    Progression range;   /* the values of a `for`, if `values` is NULL */
    const Value *values; /* a column for each round */
    bool is_counted;     /* `count` ends it, and not a condition */
    bool defers;         /* its assignments to items of containers */
    Deferred *deferred;
    const Presized *presized;
    bool is_better_unrolled, is_better_peeled;
} Loop;

static bool is_for(const Loop *loop) { return loop->stmt->kind == STMT_FOR; }

static const Value *round_value(Compiler *c, const Loop *loop, IrNode *round) {
    if (!loop->values) return progression_at(c, &loop->range, round);
    const Value *subscripts[] = {value_chars(c, ":"), value_of(c, ir_binary(c->b, FN_ADD, round, ir_index(c->b, 1)))};
    return index_read(c, loop->values, (Subscripts){.items = subscripts, .count = 2});
}

static void run_body(Compiler *c, const Loop *loop) {
    jump_set(c, JUMP_BREAK, false);
    jump_set(c, JUMP_RETURN, false);
    execute_block(c, loop->body);
    jump_set(c, JUMP_CONTINUE, false);
    move_to(c, loop->stmt->span);
}

static void test_condition(Compiler *c, void *data, bool taken, const Value **results) {
    const Stmt *stmt = data;
    IrNode *truth = taken ? evaluate_condition(c, stmt->as.loop.condition) : ir_bool(c->b, false);
    results[0] = value_of(c, taken && stmt->kind == STMT_DO_UNTIL ? ir_unary(c->b, FN_NOT, truth) : truth);
}

/* Whether the loop goes round again, apart from its count. */
static IrNode *goes_on(Compiler *c, const Loop *loop) {
    IrNode *stays = ir_unary(c->b, FN_NOT, jumped(c, JUMP_BREAK));
    if (loop->is_counted || (loop->stmt->kind == STMT_DO_UNTIL && loop->done == 0)) return stays;
    const Value *truth = NULL;
    stage_if(c, stays, test_condition, (void *)loop->stmt, &truth, 1);
    move_to(c, loop->stmt->span);
    return truth->node;
}

static void run_round(Compiler *c, void *data, bool taken, const Value **results) {
    (void)results;
    const Loop *loop = data;
    if (!taken) return;
    if (is_for(loop))
        variable_set(c, loop->stmt->as.for_loop.variable.name, round_value(c, loop, ir_index(c->b, loop->done)));
    run_body(c, loop);
}

static bool has_effects(const IrBlock *block) {
    for (size_t i = 0; i < block->nodes.count; i++)
        if (ir_has_effect(block->nodes.items[i])) return true;
    return false;
}

/* ---- Looking ahead, without leaving a trace ---- */

typedef struct {
    Loop loop;
    int64_t rounds;
    bool has_ended;
} Lookahead;

static void run_ahead(Compiler *c, void *data) {
    Lookahead *ahead = data;
    Loop *loop = &ahead->loop;
    Known limit = c->evaluator->at.guard_limit;
    c->evaluator->at.guard_limit = ahead->rounds && limit >= KNOWN_HOST ? KNOWN_HOST : KNOWN_STATIC;
    IrBlock *block = c->b->block = ir_block_new(c->b, c->b->block);
    IrNode *next = goes_on(c, loop);
    for (int64_t round = 0; round < ahead->rounds && is_known_true(next); round++) {
        run_round(c, loop, true, NULL);
        loop->done++;
        next = goes_on(c, loop);
    }
    ahead->has_ended = is_known_false(next) && (ahead->rounds || !has_effects(block));
    c->b->block = block->parent;
    c->evaluator->at.guard_limit = limit;
}

/* Whether the loop, from these variables on, surely ends within so many rounds. */
static bool ends_within(Compiler *c, const Loop *loop, const Store *entry, int64_t rounds) {
    Lookahead ahead = {
        .loop = *loop, .rounds = rounds, .has_ended = loop->count->range.hi <= (double)(loop->done + rounds)};
    if (ahead.has_ended || (loop->is_counted && rounds)) return ahead.has_ended;
    Store store = c->evaluator->store;
    c->evaluator->store = store_copy(c, entry);
    attempt(c, run_ahead, &ahead);
    c->evaluator->store = store;
    return ahead.has_ended;
}

/* Whether the first round surely sets a variable that later ones read, as `if k == 1, reference = ...` does. */
static bool first_round_sets_up(Compiler *c, const Loop *loop, const Store *entry) {
    const Frame *frame = c->evaluator->at.frame;
    bool may_set_up = false;
    for (size_t name = 0; name < frame->scope->names.count; name++) may_set_up |= loop->uses[name].set_conditionally;
    if (!may_set_up) return false;
    Store store = c->evaluator->store;
    c->evaluator->store = store_copy(c, entry);
    bool sets_up = false;
    if (!attempt(c, run_ahead, &(Lookahead){.loop = *loop, .rounds = 1})) {
        for (size_t name = 0; name < frame->scope->names.count; name++) {
            Slot before = entry->items[frame->slots[name]], after = c->evaluator->store.items[frame->slots[name]];
            bool is_made = (!before.value || value_is_empty(before.value)) && after.value && !after.defined &&
                           !value_is_empty(after.value);
            sets_up |= is_made && name_in(loop->liveness->body_start, name) && loop->uses[name].set_conditionally;
        }
    }
    c->evaluator->store = store;
    return sets_up;
}

/* ---- Staging ---- */

/* Whether the block works on small constants and its loop's own parameters alone. */
static bool is_constant_work(const IrBlock *block, const IrBlock *outside) {
    for (size_t i = 0; i < block->nodes.count; i++) {
        const IrNode *node = block->nodes.items[i];
        if (node->op == IR_LOOP || node->op == IR_PRINT || shape_room(&node->type.shape) > IR_HOST_ELEMENTS)
            return false;
        for (int k = 0; k < node->nargs; k++)
            if (in_scope(node->args[k], outside) && node->args[k]->known != KNOWN_STATIC) return false;
        if (node->op == IR_IF &&
            !(is_constant_work(node->as.branch.then, outside) && is_constant_work(node->as.branch.otherwise, outside)))
            return false;
    }
    return true;
}

/* Whether the block is no more than set-up, which the host can do if it is unrolled. */
static bool is_small_work(const IrBlock *block) {
    for (size_t i = 0; i < block->nodes.count; i++) {
        const IrNode *node = block->nodes.items[i];
        if (node->op == IR_LOOP || node->op == IR_FFT || shape_room(&node->type.shape) > IR_HOST_ELEMENTS) return false;
    }
    return true;
}

/* A value that is computed from the counter has to be computed in the head too. */
static const Value *seen_from_head(Compiler *c, const Value *value) {
    if (value->kind == VALUE_ARRAY && !in_scope(value->node, c->b->block))
        return value_array(c, value->element_class, hoist(c->b, value->node, c->b->block, NULL));
    if (value->kind != VALUE_CELL && value->kind != VALUE_STRUCT) return value;
    for (size_t i = 0; i < value_item_count(value); i++) {
        const Value *item = seen_from_head(c, value->items[i]);
        if (item != value->items[i]) value = value_with_item(c, value, i, item);
    }
    return value;
}

static IrBlock *build_head(Compiler *c, const Loop *loop, IrBlock *body) {
    IrBlock *head = c->b->block = ir_head_new(c->b, body);
    Store store = store_copy(c, &c->evaluator->store);
    for (size_t index = 0; index < store.count; index++) {
        Slot *slot = &c->evaluator->store.items[index];
        if (slot->value) slot->value = seen_from_head(c, slot->value);
    }
    IrNode *condition = goes_on(c, loop);
    VEC_PUSH(c->ctx, head->yields, condition);
    c->evaluator->store = store;
    c->b->block = body;
    return is_known_true(condition) && !has_effects(head) ? NULL : head;
}

/* One try at making a LOOP of the rounds that remain. */
typedef struct {
    Loop *loop;
    IrNode *count;
    Store entry;
    Carried *carried;
    Appends *appends;
    const Fresh *fresh;
    IrBlock *body, *head; /* of the latest trial */
    StagedLoop staged;
} Staging;

/* Returns whether the trial found nothing new. */
static bool run_trial(Compiler *c, Staging *staging, IrBlock *outside) {
    const Loop *loop = staging->loop;
    Position *at = &c->evaluator->at;
    StagedLoop *staged = &staging->staged;
    staging->body = c->b->block = ir_block_new(c->b, outside);
    *staged = (StagedLoop){
        .outer = at->loop, .counter = ir_counter(c->b, staging->body, staging->count), .count = staging->count};

    const Fresh *outer_fresh = at->fresh;
    at->loop = staged;
    at->fresh = staging->fresh;
    carried_enter(c, staging->carried, staging->body);
    staging->head = build_head(c, loop, staging->body);
    staged->condition = staging->head ? staging->head->yields.items[0] : NULL;
    establish(c, ir_binary(c->b, FN_LE, ir_binary(c->b, FN_ADD, staged->counter, ir_index(c->b, 1)), staging->count));
    if (is_for(loop)) {
        const char *name = loop->stmt->as.for_loop.variable.name;
        const Value *value = round_value(c, loop, ir_binary(c->b, FN_ADD, staged->counter, ir_index(c->b, loop->done)));
        variable_set(c, name, value);
        bool is_number = value->kind == VALUE_ARRAY && value_is_scalar(value) && !value_is_complex(value);
        if (is_number && !in_prelude(c)) staged->name = name;
        staged->value = value->node;
    }
    appends_open_round(c, staging->appends);
    if (loop->defers) staged->deferred = deferred_open_round(c, loop->uses);
    run_body(c, loop);
    if (loop->defers) deferred_close_round(c, staged->deferred);
    presized_close_round(c, loop->presized);
    fresh_clear(c, at->fresh, outer_fresh);
    clear_dead(c, loop->liveness->round);
    bool is_void = appends_close_round(c, staging->appends, staging->carried, staged->counter);
    at->loop = staged->outer;
    at->fresh = outer_fresh;
    return !is_void && !carried_widen(c, staging->carried, staged->condition);
}

/* Whether no round reads what a variable held before it. */
static bool starts_afresh(const Compiler *c, const Loop *loop, size_t name) {
    const Frame *frame = c->evaluator->at.frame;
    return frame->slots[name] >= frame->base && !name_in(frame->scope->always, name) &&
           !name_in(loop->liveness->body_start, name) && !name_in(loop->liveness->tested, name);
}

/* Drops the variables that each round sets before it reads them, so that their old types do not matter. */
static void clear_overwritten(Compiler *c, const Loop *loop) {
    const Scope *scope = c->evaluator->at.frame->scope;
    for (size_t name = 0; name < scope->names.count; name++)
        if (starts_afresh(c, loop, name)) variable_set(c, scope->names.items[name], NULL);
    if (is_for(loop)) variable_set(c, loop->stmt->as.for_loop.variable.name, NULL);
}

/* Whether it is worth freeing the rounds of each other, in ways that the prelude does not need. */
static bool may_run_at_once(const Compiler *c, const Loop *loop) {
    return loop->is_counted && !loop->defers && !loop_can_leave(loop->body) && !in_prelude(c);
}

static const Fresh *find_fresh(Compiler *c, const Loop *loop, const Store *entry) {
    const Fresh *outer = c->evaluator->at.fresh;
    if (!may_run_at_once(c, loop)) return outer;
    const Fresh *fresh = fresh_find(c, loop->uses, loop->liveness);
    return fresh != outer && loop->done == 0 && first_round_sets_up(c, loop, entry) ? outer : fresh;
}

static Staging find_fixed_point(Compiler *c, Loop *loop) {
    IrBlock *outside = c->b->block;
    Staging staging = {.loop = loop, .count = loop->count};
    if (loop->is_counted && loop->done)
        staging.count = ir_binary(c->b, FN_MAX, ir_binary(c->b, FN_SUB, loop->count, ir_index(c->b, loop->done)),
                                  ir_index(c->b, 0));
    bool runs = loop->is_counted && staging.count->range.lo >= 1 && is_known_false(jumped(c, JUMP_BREAK));
    bool is_whole = runs && !loop_can_leave(loop->body);
    clear_dead(c, loop->liveness->round);
    if (runs) clear_overwritten(c, loop);
    staging.entry = store_copy(c, &c->evaluator->store);
    staging.fresh = find_fresh(c, loop, &staging.entry);
    fresh_clear(c, staging.fresh, c->evaluator->at.fresh);
    staging.appends = appends_new(c, loop->uses, staging.count, is_whole);
    staging.carried = carried_new(c, &c->evaluator->store, loop->uses, staging.count, runs, is_whole);
    for (int trial = 0; trial < MAX_TRIALS; trial++)
        if (run_trial(c, &staging, outside)) return staging;
    fail_unstageable(c, "the sizes of this loop's variables do not settle; allocate them before the loop");
}

/* `while p + n <= numel(x), ...; p = p + hop; end` is a `for` in disguise. */
static bool find_count(Compiler *c, const Staging *staging) {
    Loop *loop = staging->loop;
    if (loop->is_counted || !staging->head || has_effects(staging->head) || loop_can_leave(loop->body)) return false;
    bool indexes = false;
    for (size_t name = 0; name < c->evaluator->at.frame->scope->names.count; name++)
        indexes |= loop->uses[name].subscripts && loop->uses[name].always_assigned;
    IrNode *count = trend_count(c, staging->body, staging->head->yields.items[0], indexes);
    if (!count) return false;
    loop->count = ir_binary(c->b, FN_ADD, count, ir_index(c->b, loop->done));
    return loop->is_counted = true;
}

static bool is_better_unrolled(Compiler *c, const Staging *staging) {
    const Loop *loop = staging->loop;
    bool is_short =
        !loop->is_counted || (staging->count->op == IR_CONST && staging->count->range.hi <= MAX_FOLDED_ROUNDS);
    if (loop->done > 1 || !is_short) return false;
    if (loop->defers && staging->count->range.hi <= MAX_RESIZING_ROUNDS && is_small_work(staging->body)) return true;
    if (has_steps_to_spare(c) && carried_starts_constant(staging->carried) &&
        is_constant_work(staging->body, c->b->block) &&
        (!staging->head || is_constant_work(staging->head, c->b->block)))
        return true;
    return carried_changes_size(staging->carried) && ends_within(c, loop, &staging->entry, MAX_RESIZING_ROUNDS);
}

static void find_fixed_point_again(Compiler *c, void *data) {
    Staging *staging = data;
    c->evaluator->store = staging->entry;
    *staging = find_fixed_point(c, staging->loop);
}

/* The outermost loop does so for those inside it, also while it looks ahead. */
static void presize_arrays(Compiler *c, Staging *staging) {
    Loop *loop = staging->loop;
    Position *at = &c->evaluator->at;
    if (at->loop || at->presized || !may_run_at_once(c, loop)) return;
    loop->presized = at->presized = presized_begin(c, loop->uses, staging->carried, &staging->entry);
    if (loop->presized && attempt(c, find_fixed_point_again, staging)) presized_give_up(c, loop->presized);
}

static void stage_rounds(Compiler *c, void *data) {
    Loop *loop = data;
    limit_control_depth(c);
    loop->presized = NULL;
    Staging staging = find_fixed_point(c, loop);
    if (find_count(c, &staging)) find_fixed_point_again(c, &staging);
    loop->is_better_unrolled = is_better_unrolled(c, &staging);
    loop->is_better_peeled = loop->done == 0 && (staging.staged.reads_unset || carried_changes_size(staging.carried)) &&
                             first_round_sets_up(c, loop, &staging.entry);
    if (loop->is_better_unrolled || loop->is_better_peeled) return;
    presize_arrays(c, &staging);
    loop->deferred = staging.staged.deferred;
    if (loop->deferred) deferred_collect(c, loop->deferred, staging.carried);
    carried_finish(c, staging.carried, staging.head);
    appends_finish(c, staging.appends);
    presized_finish(c, loop->presized);
    if (loop->presized) c->evaluator->at.presized = NULL;
}

/* Returns whether the remaining rounds are now a LOOP. If not, *failure says why, or is NULL if they are better run
 * now. */
static bool try_staging(Compiler *c, Loop *loop, const Failure **failure) {
    Store entry = store_copy(c, &c->evaluator->store);
    loop->is_better_unrolled = loop->is_better_peeled = false;
    *failure = attempt(c, stage_rounds, loop);

    if (!*failure && !loop->is_better_unrolled && !loop->is_better_peeled) return true;
    c->evaluator->store = entry;
    return false;
}

/* Tries again with the assignments to containers put off. If that fails too, the first failure is the one to report. */
static bool try_deferring(Compiler *c, Loop *loop, const Failure *why) {
    const IrNode *count = loop->count;
    if (!why || why->kind != FAILURE_UNSTAGEABLE || loop->done || !loop->is_counted || loop_can_leave(loop->body))
        return false;
    if (count->op != IR_CONST || count->range.hi <= (in_prelude(c) ? IR_MAX_RANK : 1) ||
        count->range.hi > MAX_UNROLLED_ROUNDS)
        return false;
    for (size_t name = 0; name < c->evaluator->at.frame->scope->names.count; name++)
        loop->defers |= loop->uses[name].only_stored && loop->uses[name].is_assigned;
    const Failure *failure = NULL;
    bool is_staged = loop->defers && try_staging(c, loop, &failure);
    loop->defers = false;
    if (is_staged) deferred_replay(c, loop->deferred, (int64_t)count->range.hi);
    return is_staged;
}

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
