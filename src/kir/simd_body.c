/* Copies a slice's code through the builder. Where lanes disagree about a branch or a loop, all of them run it, and a
 * mask keeps the others from having an effect. */
#include "kir/simd.h"

enum {
    MAX_UNGUARDED_NODES = 16, /* a branch this short is quicker run than skipped */
    MAX_UNMASKED_NODES = 40,
    FEWEST_UNMASKED_ROUNDS = 48,
    MAX_FORESEEN_NODES = 200,
};

KNode *simd_value(Simd *s, KNode *source) {
    if (source->op == K_CONST) return kb_const(s->b, source->elem, source->as.value);
    if (source->op == K_BUILTIN) return s->slice;
    return source->op == K_ARG ? source : s->values[source->id].re;
}

static bool is_opaque(const KNode *node) {
    return node->op == K_LOAD || node->op == K_GET || (node->op == K_FN && node->as.fn == FN_CAST);
}

void simd_keep_range(KNode *copy, const KNode *source) {
    if (!is_opaque(copy) || !is_opaque(source)) return;
    if (source->lo > copy->lo) copy->lo = source->lo;
    if (source->hi < copy->hi) copy->hi = source->hi;
}

static bool is_foreseen(const KNode *node, const KBlock *block, int *budget) {
    if (node->op == K_COUNTER) return !block || !kir_block_within(node->block, block);
    if (node->from_memory || node->elem != T_INDEX || !--*budget) return false;
    for (int k = 0; k < node->nargs; k++)
        if (!is_foreseen(node->args[k], block, budget)) return false;
    return true;
}

bool simd_is_foreseen(const KNode *index, const KBlock *block) {
    return is_foreseen(index, block, &(int){MAX_FORESEEN_NODES});
}

KNode *simd_foresee(Simd *s, KNode *index) {
    if (index->op != K_FN) return simd_value(s, index);
    for (int k = 0; k < index->nargs; k++) simd_foresee(s, index->args[k]);
    return s->values[index->id].re = simd_function(s, index);
}

/* ---- Variables and failures ---- */

static KNode *narrow(Simd *s, KNode *mask, KNode *condition) {
    return mask ? kb_and(s->b, mask, condition) : condition;
}

KNode *simd_live_mask(Simd *s) {
    if (!s->present) return s->masks.active ? s->masks.active : kb_bool(s->b, true);
    return narrow(s, s->masks.active, kb_less(s->b, s->lane, s->present));
}

KNode *simd_vector_var(Simd *s, KNode *initial) {
    KNode *var = kb_var(s->b, initial);
    var->lanes = s->lanes;
    return var;
}

KNode *simd_all_present(Simd *s) {
    return s->present ? kb_binary(s->b, FN_LE, kb_index(s->b, s->lanes), s->present) : kb_bool(s->b, true);
}

static void assign(Simd *s, const KNode *source, KNode *value) {
    KNode *var = simd_value(s, source->args[0]);
    bool outlives_mask = s->masks.active && !kir_block_within(source->args[0]->block, s->masks.narrowed);
    KNode *old = kb_get(s->b, var);
    if (source->op == K_ACCUMULATE) value = kb_reduce_step(s->b, source->as.fn, old, value);
    if (outlives_mask) value = kb_select(s->b, s->masks.active, value, old);
    ENSURE(s->ctx, var->lanes || !value->lanes);
    kb_set(s->b, var, value);
}

static void report_failure(Simd *s, const KNode *source, KNode *lane) {
    KNode *args[1 + IR_MAX_FAIL_ARGS];
    args[0] = simd_extract(s, kb_sub(s->b, s->slice, s->first), lane);
    for (int k = 0; k < source->nargs; k++) args[1 + k] = simd_extract(s, simd_value(s, source->args[k]), lane);
    kb_node(s->b, K_FAIL, source->elem, args, 1 + source->nargs)->as.index = source->as.index;
}

static void lower_failure(Simd *s, const KNode *source) {
    if (!s->lanes) {
        report_failure(s, source, NULL);
        return;
    }
    KNode *mask = simd_live_mask(s);
    KNode *lane = kb_for(s->b, kb_index(s->b, s->lanes));
    s->b->block->rare = true;
    kb_if(s->b, simd_extract(s, mask, lane));
    report_failure(s, source, lane);
    kb_end(s->b);
    kb_end(s->b);
}

/* ---- Branches ---- */

KNode *simd_open_detached(Simd *s) {
    KBlock *outside = s->b->block;
    kb_if(s->b, kb_bool(s->b, true));
    return outside->nodes.items[--outside->nodes.count];
}

void simd_attach(Simd *s, KNode *branch, KNode *condition) {
    branch->args[0] = condition;
    VEC_PUSH(s->ctx, branch->block->nodes, branch);
}

void simd_adopt(Simd *s, const KBlock *block) {
    KBuilder *b = s->b;
    for (size_t k = 0; k < block->nodes.count; k++) {
        KNode *node = block->nodes.items[k];
        KBlock *blocks[2];
        for (int inner = kir_blocks(node, blocks); inner-- > 0;) blocks[inner]->parent = b->block;
        node->block = b->block;
        VEC_PUSH(b->ctx, b->block->nodes, node);
    }
    for (size_t k = 0; k < block->locals.count; k++) {
        block->locals.items[k]->scope = b->block;
        VEC_PUSH(b->ctx, b->block->locals, block->locals.items[k]);
    }
}

static bool is_cheap(const KBlock *block) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        KBlock *blocks[2];
        bool is_call = node->op == K_FN && fn_info(node->as.fn)->props & FN_LIBM;
        bool is_output = node->op == K_STORE && !kir_is_local(node->as.array);
        if (kir_blocks(node, blocks) || is_call || is_output || node->op == K_FAIL) return false;
    }
    return block->nodes.count <= MAX_UNGUARDED_NODES;
}

static void masked_block(Simd *s, const KBlock *block, KNode *condition) {
    if (!block->nodes.count) return;
    Masks outer = s->masks;
    s->masks.active = narrow(s, outer.active, condition);
    s->masks.narrowed = block;
    bool guarded = !is_cheap(block);
    if (guarded) kb_if(s->b, simd_any(s, simd_live_mask(s)));
    simd_block(s, block);
    kb_end_guard(s->b, guarded);
    s->masks = outer;
}

static void lower_branch(Simd *s, const KNode *source) {
    KNode *condition = simd_value(s, source->args[0]);
    if (kir_is_const(condition)) {
        simd_block(s, condition->as.value.i ? source->as.branch.then : source->as.branch.otherwise);
    } else if (condition->lanes) {
        masked_block(s, source->as.branch.then, condition);
        masked_block(s, source->as.branch.otherwise, kb_unary(s->b, FN_NOT, condition));
    } else {
        kb_if(s->b, condition);
        simd_block(s, source->as.branch.then);
        kb_else(s->b);
        simd_block(s, source->as.branch.otherwise);
        kb_end(s->b);
    }
}

/* ---- Loops ---- */

static void lower_node(Simd *s, const KNode *source);

/* `running`, where lanes may leave the loop one by one, is the VAR of those that have not. */
static void leave_unless(Simd *s, KNode *running, KNode *condition) {
    simd_flush(s, NULL);
    if (condition->lanes) {
        ENSURE(s->ctx, running);
        s->masks.active = kb_and(s->b, s->masks.active, condition);
        kb_set(s->b, running, s->masks.active);
        condition = simd_any(s, s->masks.active);
    }
    kb_break_unless(s->b, condition);
}

static void lower_nodes(Simd *s, const KBlock *block, KNode *running) {
    for (size_t k = 0; k < block->locals.count; k++) simd_add_local(s, block->locals.items[k]);
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        if (node->op == K_BREAK_UNLESS)
            leave_unless(s, running, simd_value(s, node->args[0]));
        else
            lower_node(s, node);
    }
}

void simd_block(Simd *s, const KBlock *block) {
    lower_nodes(s, block, NULL);
    simd_flush(s, NULL);
}

bool simd_has_break(const KBlock *body, unsigned varies) {
    for (size_t k = 0; k < body->nodes.count; k++) {
        const KNode *node = body->nodes.items[k];
        if (node->op == K_BREAK_UNLESS && (!varies || node->varies & varies)) return true;
    }
    return false;
}

static void masked_loop(Simd *s, const KNode *loop, KNode *count) {
    const KBlock *body = loop->as.loop.body;
    Masks outer = s->masks;
    KNode *running = simd_vector_var(s, simd_live_mask(s));
    KNode *counter = kb_for(s->b, count->lanes ? kb_index(s->b, count->hi) : count);
    s->values[loop->as.loop.counter->id].re = counter;
    s->masks.active = kb_get(s->b, running);
    s->masks.narrowed = body;
    if (count->lanes) {
        leave_unless(s, running, kb_less(s->b, counter, count));
        s->masks.in_range = s->masks.active;
    }
    lower_nodes(s, body, running);
    simd_flush(s, NULL);
    kb_end(s->b);
    s->masks = outer;
}

/* With constant counters, short arrays stay in registers, and a slice's neighbouring elements move together. */
static bool may_unroll(const Simd *s, const KBlock *body, int64_t rounds) {
    return rounds <= 1 ||
           (s->lanes && rounds <= s->max_unrolled && rounds * simd_size(body, s->max_unrolled) <= s->max_unrolled);
}

static void unroll(Simd *s, const KNode *loop, KNode *start, int64_t rounds) {
    for (int64_t round = 0; round < rounds; round++) {
        s->unrolled = (Unrolled){loop, rounds - round};
        s->values[loop->as.loop.counter->id].re = kb_offset(s->b, start, round);
        lower_nodes(s, loop->as.loop.body, NULL);
    }
    s->unrolled = (Unrolled){0};
    simd_flush(s, NULL);
}

/* Whether each lane steps through its own stretch of an argument, so that several rounds make a square to transpose. */
static bool walks_columns(const Simd *s, const KNode *loop) {
    const KBlock *body = loop->as.loop.body;
    for (size_t k = 0; k < body->nodes.count && s->varies == VARIES_BY_SLICE; k++) {
        const KNode *node = body->nodes.items[k];
        if (!kir_is_load_or_store(node) || kir_is_local(node->as.array)) continue;
        if (node->args[0]->varies & VARIES_BY_SLICE && kir_factor(node->args[0], loop->as.loop.counter) == 1)
            return true;
    }
    return false;
}

static void counted_loop(Simd *s, const KNode *loop, int64_t first, KNode *count) {
    KNode *round = kb_for(s->b, count);
    s->values[loop->as.loop.counter->id].re = kb_offset(s->b, round, first);
    simd_block(s, loop->as.loop.body);
    kb_end(s->b);
}

static void unroll_by_lanes(Simd *s, const KNode *loop, int64_t rounds) {
    KNode *group = kb_for(s->b, kb_index(s->b, rounds / s->lanes));
    unroll(s, loop, kb_scale(s->b, group, s->lanes), s->lanes);
    kb_end(s->b);
    int64_t left = rounds % s->lanes;
    if (left) counted_loop(s, loop, rounds - left, kb_index(s->b, left));
}

static void lower_loop(Simd *s, const KNode *loop) {
    const KBlock *body = loop->as.loop.body;
    KNode *count = simd_value(s, loop->args[0]);
    bool breaks = simd_has_break(body, 0), is_fixed = kir_is_const(count) && !breaks;
    bool holds_phases = s->strip && !s->vector; /* whose runs are those of the slices */
    Unrolled outer = s->unrolled;
    s->unrolled = (Unrolled){0};
    if (count->lanes || (s->lanes && simd_has_break(body, s->varies)))
        masked_loop(s, loop, count);
    else if (is_fixed && may_unroll(s, body, count->lo))
        unroll(s, loop, kb_index(s->b, 0), count->lo);
    else if (is_fixed && walks_columns(s, loop) && count->lo > s->lanes && may_unroll(s, body, s->lanes))
        unroll_by_lanes(s, loop, count->lo);
    else if (breaks || holds_phases || !simd_loop_by_runs(s, loop))
        counted_loop(s, loop, 0, count);
    s->unrolled = outer;
}

static void find_local_store(KNode *node, void *found) {
    *(bool *)found |= node->op == K_STORE && kir_is_local(node->as.array);
}

static bool is_worth_unmasking(Simd *s, const KNode *loop) {
    const KBlock *body = loop->as.loop.body;
    const KNode *count = simd_value(s, loop->args[0]);
    if (!s->masks.active || s->masks.is_partial || !s->may_version || count->lanes ||
        count->hi < FEWEST_UNMASKED_ROUNDS)
        return false;
    bool stores = false;
    kir_walk_block(body, find_local_store, &stores);
    return stores && simd_size(body, 0) <= MAX_UNMASKED_NODES;
}

/* Under a mask each store must blend. A short loop has a second version for when every lane is active, as all are until
 * one of a few pages turns out to be singular. */
void simd_plain_loop(Simd *s, const KNode *loop) {
    if (!is_worth_unmasking(s, loop)) {
        lower_loop(s, loop);
        return;
    }
    Masks outer = s->masks;
    kb_if(s->b, simd_all(s, outer.active));
    s->masks.active = NULL;
    lower_loop(s, loop);
    kb_else(s->b);
    s->masks = outer;
    s->masks.is_partial = true;
    lower_loop(s, loop);
    kb_end(s->b);
    s->masks = outer;
}

static void lower_node(Simd *s, const KNode *source) {
    KComplex *result = &s->values[source->id];
    KNode *first = source->nargs ? simd_value(s, source->args[0]) : NULL;
    KBlock *blocks[2];
    if (kir_blocks(source, blocks) || source->op == K_FAIL) simd_flush(s, NULL);
    switch (source->op) {
    case K_FN: result->re = simd_function(s, source); break;
    case K_LOAD: *result = simd_load(s, source); break;
    case K_PART: result->re = source->as.index ? s->values[source->args[0]->id].im : first; break;
    case K_STORE: simd_store(s, source); break;
    case K_VAR: result->re = source->varies & s->varies ? simd_vector_var(s, first) : kb_var(s->b, first); break;
    case K_GET: result->re = kb_get(s->b, first); break;
    case K_SET:
    case K_ACCUMULATE: assign(s, source, simd_value(s, source->args[1])); break;
    case K_EACH: simd_each(s, source); break;
    case K_FOR: simd_plain_loop(s, source); break;
    case K_PHASE: simd_phase(s, source); break;
    case K_IF: lower_branch(s, source); break;
    case K_FAIL: lower_failure(s, source); break;
    default: ENSURE(s->ctx, source->op == K_COUNTER); return;
    }
    if (result->re) simd_keep_range(result->re, source);
}
