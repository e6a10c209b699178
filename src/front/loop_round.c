/* Runs one round of a loop, for real or to look ahead. */
#include "front/loop.h"

const Value *round_value(Compiler *c, const Loop *loop, IrNode *round) {
    if (!loop->values) return progression_at(c, &loop->range, round);
    const Value *subscripts[] = {value_chars(c, ":"), value_of(c, ir_binary(c->b, FN_ADD, round, ir_index(c->b, 1)))};
    return index_read(c, loop->values, (Subscripts){.items = subscripts, .count = 2});
}

void run_body(Compiler *c, const Loop *loop) {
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

IrNode *goes_on(Compiler *c, const Loop *loop) {
    IrNode *stays = ir_unary(c->b, FN_NOT, jumped(c, JUMP_BREAK));
    if (loop->is_counted || (loop->stmt->kind == STMT_DO_UNTIL && loop->done == 0)) return stays;
    const Value *truth = NULL;
    stage_if(c, stays, test_condition, (void *)loop->stmt, &truth, 1);
    move_to(c, loop->stmt->span);
    return truth->node;
}

void run_round(Compiler *c, void *data, bool taken, const Value **results) {
    (void)results;
    const Loop *loop = data;
    if (!taken) return;
    if (is_for(loop))
        variable_set(c, loop->stmt->as.for_loop.variable.name, round_value(c, loop, ir_index(c->b, loop->done)));
    run_body(c, loop);
}

bool has_effects(const IrBlock *block) {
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

bool ends_within(Compiler *c, const Loop *loop, const Store *entry, int64_t rounds) {
    Lookahead ahead = {
        .loop = *loop, .rounds = rounds, .has_ended = loop->count->range.hi <= (double)(loop->done + rounds)};
    if (ahead.has_ended || (loop->is_counted && rounds)) return ahead.has_ended;
    Store store = c->evaluator->store;
    c->evaluator->store = store_copy(c, entry);
    attempt(c, run_ahead, &ahead);
    c->evaluator->store = store;
    return ahead.has_ended;
}

bool first_round_sets_up(Compiler *c, const Loop *loop, const Store *entry) {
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
