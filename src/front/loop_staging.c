/* Makes a LOOP of the rounds that remain, by trials of the body until its variables settle. */
#include "front/loop.h"

#include "front/appends.h"
#include "front/deferred.h"
#include "front/fresh.h"
#include "front/hoist.h"
#include "front/presized.h"
#include "front/trend.h"

enum {
    MAX_TRIALS = 24,
    MAX_RESIZING_ROUNDS = 6, /* of a loop that is unrolled so that its arrays have static sizes */
};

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

bool starts_afresh(const Compiler *c, const Loop *loop, size_t name) {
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

bool try_staging(Compiler *c, Loop *loop, const Failure **failure) {
    Store entry = store_copy(c, &c->evaluator->store);
    loop->is_better_unrolled = loop->is_better_peeled = false;
    *failure = attempt(c, stage_rounds, loop);

    if (!*failure && !loop->is_better_unrolled && !loop->is_better_peeled) return true;
    c->evaluator->store = entry;
    return false;
}

bool try_deferring(Compiler *c, Loop *loop, const Failure *why) {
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
