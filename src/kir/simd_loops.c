/* The loops that hand out lanes: over the elements of an EACH. */
#include "kir/simd.h"

enum { SHORTEST_STREAM = 256, BRIEF_NODES = 16, WINDOW_NODES = 64, JAMMED_RUNS = 4, MOST_JAMMED_NODES = 32 };
#define BUSY_COST 1.4 /* for each vector's worth of source nodes */

/* ---- Runs ----
 *
 * A variable that is taken apart, as into a row and a column, is walked one quotient at a time, so that the lanes of a
 * vector share their quotient and have neighbouring remainders. */

typedef struct {
    const KBlock *block;
    const KNode *variable;
    KNode **found;
    int count;
} DivisorSearch;

static void note_divisor(KNode *node, void *data) {
    DivisorSearch *search = data;
    if (node->op != K_FN || (node->as.fn != FN_DIV && node->as.fn != FN_REM) || node->args[0] != search->variable)
        return;
    KNode *divisor = node->args[1];
    if (divisor->lo < 0 || divisor == search->variable) return;
    if (divisor->block && kir_block_within(divisor->block, search->block)) return;
    for (int k = 0; k < search->count; k++)
        if (search->found[k] == divisor) return;
    if (search->count < MAX_DIVISORS) search->found[search->count++] = divisor;
}

int simd_divisors(const KBlock *block, const KNode *variable, KNode *out[MAX_DIVISORS]) {
    DivisorSearch search = {block, variable, out, 0};
    kir_walk_block(block, note_divisor, &search);
    return search.count;
}

static bool is_fixed_in_run(const Simd *s, const Table *fixed, const KNode *node) {
    if (node->op == K_FN && node->as.fn == FN_DIV && node->args[0] == s->split.variable)
        return node->args[1] == s->split.divisor;
    for (int k = 0; k < node->nargs; k++) {
        const KNode *arg = node->args[k];
        if (arg == s->split.variable || arg->op == K_BUILTIN) return false;
        if (arg->block == node->block && !table_get(fixed, arg->id)) return false;
    }
    return true;
}

/* Works out what the quotient decides, once for a run. C compilers do not move a division out of a loop that may skip
 * it, and cannot know that the rounds of an EACH leave each other's elements alone. */
static void lower_run_invariants(Simd *s, const KBlock *body) {
    Table fixed = {0};
    bool may_load = body->owner && body->owner->op == K_EACH;
    for (size_t k = 0; k < body->nodes.count; k++) {
        KNode *node = body->nodes.items[k];
        KBlock *blocks[2];
        may_load &= node->op != K_STORE && !kir_blocks(node, blocks);
        bool is_load = may_load && node->op == K_LOAD && node->as.array->scope != body && !s->masks.in_range;
        if (!(is_load || node->op == K_FN) || !is_fixed_in_run(s, &fixed, node)) continue;
        table_put(s->ctx, &fixed, node->id, node);
        KComplex *value = &s->values[node->id];
        *value = is_load ? simd_load(s, node) : (KComplex){simd_function(s, node), NULL};
        simd_keep_range(value->re, node);
        if (is_load) s->ahead[node->id] = *value;
    }
}

static void forget_run(Simd *s, const KBlock *body) {
    for (size_t k = 0; k < body->nodes.count; k++) s->ahead[body->nodes.items[k]->id] = (KComplex){0};
}

static void close_runs(Simd *s, const KBlock *body) {
    forget_run(s, body);
    kb_end(s->b);
}

/* How many runs of `length` make up a count that is written as their product, none of them empty; otherwise NULL. */
static KNode *whole_runs(KBuilder *b, const KNode *count, KNode *length) {
    int64_t fixed = simd_fixed_quotient(count, length);
    bool is_product =
        count->op == K_FN && count->as.fn == FN_MUL && (count->args[0] == length || count->args[1] == length);
    if (!fixed && !is_product) return NULL;
    KNode *zero = kb_index(b, 0);
    KNode *runs = fixed ? kb_index(b, fixed) : kb_binary(b, FN_MAX, count->args[count->args[0] == length], zero);
    return kb_select(b, kb_less(b, zero, length), runs, zero);
}

Run simd_open_runs(Simd *s, const KBlock *body, const KNode *variable, KNode *divisor, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    KNode *zero = kb_index(b, 0), *given = simd_value(s, divisor);
    KNode *quotient = NULL, *runs = first == zero ? whole_runs(b, end, given) : NULL;
    Run run = {.lo = zero, .hi = given};
    if (runs) {
        quotient = kb_for(b, runs);
        run.origin = kb_mul(b, quotient, given);
    } else {
        KNode *length = kb_binary(b, FN_MAX, given, kb_index(b, 1));
        KNode *skipped = kb_binary(b, FN_DIV, first, length);
        quotient = kb_add(b, skipped, kb_for(b, kb_sub(b, simd_ceiling(b, end, length), skipped)));
        run.origin = kb_binary(b, FN_MIN, kb_mul(b, quotient, length), kb_index(b, end->hi));
        run.lo = kb_clamp(b, kb_sub(b, first, run.origin), zero, kb_offset(b, length, -1));
        run.hi = kb_clamp(b, kb_sub(b, end, run.origin), zero, length);
        quotient = kb_select(b, kb_less(b, zero, given), quotient, zero);
    }
    s->split = (Split){variable, divisor, quotient, NULL};
    lower_run_invariants(s, body);
    return run;
}

static void set_counter(Simd *s, const KNode *loop, KNode *origin, KNode *place) {
    if (s->split.variable == loop->as.loop.counter) s->split.remainder = place;
    s->values[loop->as.loop.counter->id].re = kb_add(s->b, origin, place);
}

static bool may_jam(const Simd *s, const KNode *loop) {
    const KBlock *body = loop->as.loop.body;
    for (size_t k = 0; k < body->nodes.count; k++)
        if (!(kir_op_props(body->nodes.items[k]->op) & K_PURE) && body->nodes.items[k]->op != K_STORE) return false;
    return loop->op == K_EACH && s->lanes && !s->masks.active &&
           s->max_unrolled >= JAMMED_RUNS * (int64_t)body->nodes.count && body->nodes.count <= MOST_JAMMED_NODES &&
           !body->locals.count;
}

/* `count` whole runs from run `first`, side by side in one loop. */
static void lower_jammed(Simd *s, const KNode *loop, KNode *divisor, KNode *first, int count) {
    KBuilder *b = s->b;
    const KBlock *body = loop->as.loop.body;
    size_t nodes = body->nodes.count;
    KNode *length = simd_value(s, divisor);
    KComplex *ahead = NEW_ARRAY(s->ctx, KComplex, nodes * (size_t)count);
    for (int run = 0; run < count; run++) {
        s->split = (Split){loop->as.loop.counter, divisor, kb_offset(b, first, run), NULL};
        lower_run_invariants(s, body);
        for (size_t k = 0; k < nodes; k++) ahead[(size_t)run * nodes + k] = s->ahead[body->nodes.items[k]->id];
        forget_run(s, body);
    }
    KNode *place = kb_for(b, length);
    for (int run = 0; run < count; run++) {
        for (size_t k = 0; k < nodes; k++) s->ahead[body->nodes.items[k]->id] = ahead[(size_t)run * nodes + k];
        s->split.quotient = kb_offset(b, first, run);
        set_counter(s, loop, kb_mul(b, s->split.quotient, length), place);
        simd_block(s, body);
    }
    close_runs(s, body);
}

/* The loops of a brief body, such as an update of a matrix by a column and a row, cost more than it does. */
static void jam_runs(Simd *s, const KNode *loop, KNode *divisor, KNode *runs) {
    KBuilder *b = s->b;
    KNode *groups = kb_quotient(b, runs, JAMMED_RUNS);
    lower_jammed(s, loop, divisor, kb_scale(b, kb_for(b, groups), JAMMED_RUNS), JAMMED_RUNS);
    kb_end(b);
    lower_jammed(s, loop, divisor, kb_axpy(b, JAMMED_RUNS, groups, kb_for(b, kb_remainder(b, runs, JAMMED_RUNS))), 1);
    kb_end(b);
}

bool simd_loop_by_runs(Simd *s, const KNode *loop) {
    KBuilder *b = s->b;
    const KBlock *body = loop->as.loop.body;
    KNode *divisors[MAX_DIVISORS], *zero = kb_index(b, 0);
    if (!simd_divisors(body, loop->as.loop.counter, divisors) || simd_value(s, divisors[0])->lanes) return false;
    Split outer = s->split;
    KNode *end = kb_binary(b, FN_MAX, simd_value(s, loop->args[0]), zero);
    KNode *runs = whole_runs(b, end, simd_value(s, divisors[0]));
    if (runs && runs->hi >= 2 * JAMMED_RUNS && may_jam(s, loop)) {
        jam_runs(s, loop, divisors[0], runs);
    } else {
        Run run = simd_open_runs(s, body, loop->as.loop.counter, divisors[0], zero, end);
        set_counter(s, loop, run.origin, kb_for(b, run.hi));
        simd_block(s, body);
        kb_end(b);
        close_runs(s, body);
    }
    s->split = outer;
    return true;
}

void simd_use_lanes(Simd *s, int lanes, unsigned varies) {
    s->lanes = lanes;
    s->varies = lanes ? varies : 0;
    s->lane = lanes ? kb_builtin(s->b, BUILTIN_LANE, 0, lanes - 1) : NULL;
    if (lanes) s->lane->lanes = lanes;
}

/* ---- Lanes along a slice ---- */

typedef struct {
    int lanes;
    KNode *divisor;
} LoopPlan;

typedef struct {
    Simd *s;
    const KNode *each;
    VEC(const KNode *) accumulations; /* one for each VAR */
    Table reads, writes;              /* of locals */
    bool repeatable;                  /* a round may run twice */
} ElementLoop;

static void survey(KNode *node, void *data) {
    ElementLoop *loop = data;
    if (node->op == K_ACCUMULATE) {
        size_t k = 0;
        while (k < loop->accumulations.count && loop->accumulations.items[k]->args[0] != node->args[0]) k++;
        if (k == loop->accumulations.count) VEC_PUSH(loop->s->ctx, loop->accumulations, node);
        loop->repeatable = false;
    }
    if (node->op == K_STORE && node->as.array->is_in_place) loop->repeatable = false;
    if (!kir_is_load_or_store(node) || !kir_is_local(node->as.array)) return;
    if (kir_block_within(node->as.array->scope, loop->each->as.loop.body)) return;
    uint64_t key = node->as.array->id;
    table_put(loop->s->ctx, node->op == K_LOAD ? &loop->reads : &loop->writes, key, node);
    if (table_get(&loop->reads, key) && table_get(&loop->writes, key)) loop->repeatable = false;
}

/* Swaps each accumulated VAR for the one in `others`. */
static void swap_accumulators(const ElementLoop *loop, KNode **others) {
    for (size_t k = 0; k < loop->accumulations.count; k++) {
        KNode **var = &loop->s->values[loop->accumulations.items[k]->args[0]->id].re, *other = others[k];
        others[k] = *var;
        *var = other;
    }
}

/* Opens nothing for a single round. */
static KNode *open_loop(KBuilder *b, KNode *count) {
    return count->lo == 1 && count->hi == 1 ? kb_index(b, 0) : kb_for(b, count);
}

static void place_elements(Simd *s, const VectorLoop *loop, KNode *vector, KNode *start) {
    (void)vector;
    set_counter(s, loop->block->owner, loop->vectors.origin, kb_add(s->b, start, s->lane));
}

/* Elements left over go to a last vector that overlaps the one before it where that is harmless, or to a masked first
 * one, and else one by one. */
static void lower_run(const ElementLoop *loop, int lanes, Run run, KNode **partials) {
    Simd *s = loop->s;
    KBuilder *b = s->b;
    KNode *width = kb_index(b, lanes), *left = kb_remainder(b, run.hi, lanes);
    bool overlaps = left->hi && loop->repeatable && run.hi->lo >= lanes;
    KBlock *outside = b->block;
    Vectors vectors = {run.origin, kb_index(b, 0), overlaps ? kb_sub(b, run.hi, width) : NULL,
                       overlaps ? simd_ceiling(b, run.hi, width) : kb_quotient(b, run.hi, lanes)};
    simd_use_lanes(s, lanes, VARIES_BY_ELEMENT);
    swap_accumulators(loop, partials);
    VectorLoop whole = {loop->each->as.loop.body, vectors, place_elements, .may_skip_loop = true};
    bool has_head = !overlaps && simd_head(s, &whole, left);
    if (has_head) whole.vectors.first = left;
    s->streaming = run.hi->hi >= SHORTEST_STREAM ? simd_streaming(s, whole.block, run.hi) : NULL;
    simd_vector_loop(s, &whole);
    s->streaming = NULL;
    swap_accumulators(loop, partials);
    simd_use_lanes(s, 0, 0);

    if (overlaps || has_head || !left->hi) return;
    KNode *done = kb_sub(b, run.hi, left);
    KNode *round = open_loop(b, left);
    set_counter(s, loop->each, run.origin, kb_add(b, done, round));
    simd_block(s, loop->each->as.loop.body);
    b->block = outside;
}

static KNode *combine_lanes(Simd *s, ScalarFn fn, KNode *vector) {
    for (int step = vector->lanes / 2; step; step /= 2) {
        int picks[MAX_LANES];
        for (int lane = 0; lane < vector->lanes; lane++) picks[lane] = lane ^ step;
        vector = kb_binary(s->b, fn, vector, simd_permute(s, vector, vector, vector->lanes, picks));
    }
    return simd_extract(s, vector, kb_index(s->b, 0));
}

static void lower_by_plan(const ElementLoop *loop, LoopPlan plan) {
    Simd *s = loop->s;
    KBuilder *b = s->b;
    KNode *zero = kb_index(b, 0), *count = kb_binary(b, FN_MAX, simd_value(s, loop->each->args[0]), zero);
    if (!plan.lanes) {
        simd_plain_loop(s, loop->each);
        return;
    }
    KNode **partials = NEW_ARRAY(s->ctx, KNode *, loop->accumulations.count);
    for (size_t k = 0; k < loop->accumulations.count; k++) {
        const KNode *node = loop->accumulations.items[k];
        partials[k] = kb_var(b, kb_const(b, node->elem, scalar_identity(node->as.fn, node->elem)));
        partials[k]->lanes = plan.lanes;
    }
    Split outer = s->split;
    Run run = {zero, zero, count};
    if (plan.divisor)
        run = simd_open_runs(s, loop->each->as.loop.body, loop->each->as.loop.counter, plan.divisor, zero, count);
    lower_run(loop, plan.lanes, run, partials);
    if (plan.divisor) close_runs(s, loop->each->as.loop.body);
    s->split = outer;

    for (size_t k = 0; k < loop->accumulations.count; k++) {
        const KNode *node = loop->accumulations.items[k];
        KNode *var = simd_value(s, node->args[0]);
        KNode *total = combine_lanes(s, node->as.fn, kb_get(b, partials[k]));
        kb_set(b, var, kb_binary(b, node->as.fn, kb_get(b, var), total));
    }
}

/* The loop, lowered into a block that is not yet part of the function. */
typedef struct {
    KBlock *block;
    double cost;
} Trial;

static void try_plan(const ElementLoop *loop, LoopPlan plan, Trial *best) {
    Simd *s = loop->s;
    simd_open_detached(s);
    lower_by_plan(loop, plan);
    Trial trial = {s->b->block, simd_cost(s, s->b->block)};
    kb_end(s->b);
    if (!best->block || trial.cost < best->cost) *best = trial;
}

/* Trials take most of a compilation's time, so the search ends at a plan that keeps its lanes busy,
 * unless the body is so brief that its divisions count, or is a loop over a window, whose edges they hide. */
static Trial search(const ElementLoop *loop) {
    Simd *s = loop->s;
    const KNode *each = loop->each, *count = each->args[0];
    const KBlock *body = each->as.loop.body;
    KNode *divisors[1 + MAX_DIVISORS] = {NULL};
    int splits = 1 + simd_divisors(body, each->as.loop.counter, divisors + 1);
    double work = kir_is_const(count) ? (double)count->lo * (double)simd_size(body, INT32_MAX) : 0;
    int widest = simd_widest(s->team, s->target, body, VARIES_BY_ELEMENT);
    int64_t nodes = simd_size(body, 0);
    bool is_brief = nodes <= BRIEF_NODES || (nodes <= WINDOW_NODES && simd_size(body, INT32_MAX) > 4 * nodes);
    Trial best = {0};
    for (int lanes = widest; lanes > 1 && !(best.block && s->team->fixed_lanes); lanes /= 2) {
        if (best.block && best.cost * lanes < work) break;
        for (int k = 0; k < splits && count->hi >= lanes; k++) {
            if (divisors[k] && divisors[k]->hi < lanes) continue;
            try_plan(loop, (LoopPlan){lanes, divisors[k]}, &best);
            if (best.cost * widest > BUSY_COST * work || (is_brief && k + 1 < splits)) continue;
            s->busy_work += work;
            return best;
        }
    }
    if (!best.block || (!s->team->fixed_lanes && 2 * best.cost > work)) try_plan(loop, (LoopPlan){0}, &best);
    return best;
}

void simd_each(Simd *s, const KNode *each) {
    if (!s->along) {
        simd_plain_loop(s, each);
        return;
    }
    ElementLoop loop = {.s = s, .each = each, .repeatable = true};
    kir_walk_block(each->as.loop.body, survey, &loop);
    simd_adopt(s, search(&loop).block);
}
