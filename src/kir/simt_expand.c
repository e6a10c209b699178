/* Turns one slice's program into one thread's. Element i of an EACH goes to thread i % T as its round i / T, so a local
 * that is only ever touched at i, give or take a multiple of T, is spread over the threads' registers. */
#include "base/integer.h"
#include "kir/simt.h"

enum {
    MOST_UNROLLED_ROUNDS = 32, /* of an EACH that touches registers */
    MOST_UNROLLED_NODES = 512, /* for one that does not */
    MOST_PRIVATE_BYTES = 2048, /* of one local, for a thread on its own */
    MOST_PARTIALS_TO_READ = 8, /* by every thread, to join a reduction */
};

typedef struct {
    Context *ctx;
    KBuilder *b;
    const SimtLayout *layout;
    KNode **values;  /* by the old node's id */
    KArray **arrays; /* by the old array's id */
    bool *in_memory; /* likewise: a local that is not private */
    KNode *slice, *member;
    int64_t round; /* of the EACH that is being unrolled */
    /* Unless TEAMS_APART: whether this team is really here. What is declared within `masked` may be written regardless.
     */
    KNode *mask;
    const KBlock *masked;
} Simt;

static int64_t rounds_of(const Simt *s, const KNode *each) { return divide_up(each->args[0]->hi, s->layout->threads); }

/* ---- Homes ---- */

static bool is_own_element(const Simt *s, const KNode *access) {
    const KNode *each = kir_element_loop(access), *index = access->args[0];
    return each && rounds_of(s, each) <= MOST_UNROLLED_ROUNDS && index->linear.count == 1 &&
           kir_factor(index, each->as.loop.counter) == 1 && index->linear.offset % s->layout->threads == 0;
}

static void note_access(KNode *node, void *data) {
    Simt *s = data;
    if (!kir_is_load_or_store(node) || !kir_is_local(node->as.array)) return;
    const KArray *array = node->as.array;
    int64_t threads = s->layout->threads, bytes = array->length * kir_element_bytes(array) / threads;
    bool is_private =
        threads == 1 ? bytes <= MOST_PRIVATE_BYTES : bytes <= MOST_REGISTER_BYTES && is_own_element(s, node);
    s->in_memory[array->id] |= !is_private || array->is_parked;
}

static KArray *declare(Simt *s, const KArray *array, bool in_memory) {
    KArray *copy = kb_array_like(s->b, array, in_memory ? SPACE_SHARED : SPACE_PRIVATE);
    if (!in_memory) copy->length = divide_up(array->length, s->layout->threads);
    return copy;
}

/* Interleaved teams keep their copies of an element side by side. */
static KNode *team_index(const Simt *s, KNode *index) {
    return s->layout->interleaved ? kb_scale(s->b, index, s->layout->slices) : index;
}

/* ---- What a piece of code holds ---- */

typedef struct {
    const Simt *s;
    bool communicates;      /* threads pass data to each other in it */
    bool touches_registers; /* of a team, which only constants can index */
    bool needs_mask;
    size_t nodes;
    VEC(const KNode *) accumulations;
} Contents;

static bool outlives_mask(const Simt *s, const KBlock *scope) {
    return s->mask && !(scope && kir_block_within(scope, s->masked));
}

static void note_contents(KNode *node, void *data) {
    Contents *c = data;
    const Simt *s = c->s;
    c->nodes++;
    if (node->op == K_ACCUMULATE) VEC_PUSH(s->ctx, c->accumulations, node);
    c->communicates |= node->op == K_ACCUMULATE || (node->op == K_STORE && s->in_memory[node->as.array->id]);
    c->touches_registers |=
        kir_is_load_or_store(node) && kir_is_local(node->as.array) && !s->in_memory[node->as.array->id];
    c->needs_mask |= node->op == K_STORE && outlives_mask(s, node->as.array->scope);
    c->needs_mask |= node->op == K_FOR && s->mask && (node->varies & VARIES_BY_SLICE);
}

static Contents contents_of(const Simt *s, KNode *node) {
    Contents contents = {.s = s};
    kir_walk(node, note_contents, &contents);
    contents.touches_registers &= s->layout->threads > 1;
    return contents;
}

/* ---- Values ---- */

static KNode *value_of(const Simt *s, KNode *node) {
    if (node->op == K_CONST) return kb_const(s->b, node->elem, node->as.value);
    if (node->op == K_BUILTIN) return s->slice;
    return node->op == K_ARG ? node : s->values[node->id];
}

static KNode *access_index(const Simt *s, const KNode *access) {
    const KArray *array = access->as.array;
    int64_t threads = s->layout->threads;
    if (s->in_memory[array->id]) return team_index(s, value_of(s, access->args[0]));
    if (!kir_is_local(array) || threads == 1) return value_of(s, access->args[0]);
    return kb_index(s->b, s->round + access->args[0]->linear.offset / threads);
}

static void update(Simt *s, ScalarFn fn, KNode *var, KNode *value) {
    kb_set(s->b, var, kb_reduce_step(s->b, fn, kb_get(s->b, var), value));
}

static void expand_block(Simt *s, const KBlock *block);

/* ---- Reductions ---- */

static KNode *fold_partials(Simt *s, ScalarFn fn, KArray *partials, KNode *first, int64_t step) {
    KNode *total = NULL;
    first = kb_binary(s->b, FN_MIN, first, kb_index(s->b, step - 1));
    for (int64_t at = 0; at < partials->length; at += step) {
        KNode *index = kb_offset(s->b, first, at);
        KNode *last = kb_index(s->b, partials->length - 1);
        KNode *value = kb_load(s->b, partials, team_index(s, kb_binary(s->b, FN_MIN, index, last))).re;
        /* A choice between totals in place of this one makes a chain of integer minima that takes LLVM a minute. */
        KNode *nothing = kb_const(s->b, value->elem, scalar_identity(fn, value->elem));
        value = kb_select(s->b, kb_binary(s->b, FN_LE, index, last), value, nothing);
        total = total ? kb_binary(s->b, fn, total, value) : value;
    }
    return total;
}

/* Thread k * `every`, for each k below `count`, puts its VAR, or else its share of the partials so far, in a new array.
 */
static void publish(Simt *s, const Contents *c, KArray **partials, int64_t every, int64_t count) {
    KBuilder *b = s->b;
    KArray **earlier = arena_copy(s->ctx, partials, c->accumulations.count, sizeof(KArray *));
    for (size_t k = 0; k < c->accumulations.count; k++)
        partials[k] = declare(s, &(KArray){.elem = c->accumulations.items[k]->elem, .length = count}, true);
    kb_phase(b);
    KNode *place = kb_quotient(b, s->member, every);
    KNode *leads = kb_less(b, kb_remainder(b, s->member, every), kb_index(b, 1));
    bool guarded = kb_guard(b, kb_and(b, leads, kb_less(b, place, kb_index(b, count))));
    for (size_t k = 0; k < c->accumulations.count; k++) {
        const KNode *accumulation = c->accumulations.items[k];
        KNode *value = earlier[k] ? fold_partials(s, accumulation->as.fn, earlier[k], place, count)
                                  : kb_get(b, value_of(s, accumulation->args[0]));
        kb_store(b, partials[k], team_index(s, place), (KComplex){value, NULL});
    }
    kb_end_guard(b, guarded);
    kb_end(b);
}

/* Every thread combines the same partial results in the same order, so all get the same bits. */
static void join_accumulations(Simt *s, const Contents *c) {
    KBuilder *b = s->b;
    int width = s->layout->shuffle_width;
    for (int distance = width / 2; distance >= 1; distance /= 2) {
        for (size_t k = 0; k < c->accumulations.count; k++) {
            KNode *var = value_of(s, c->accumulations.items[k]->args[0]);
            KNode *own = kb_get(b, var);
            KNode *other = kb_node(b, K_SHUFFLE, own->elem, &own, 1);
            other->as.index = distance;
            update(s, c->accumulations.items[k]->as.fn, var, other);
        }
    }
    int64_t count = s->layout->threads / width, fewer = 1;
    if (count == 1) return;
    KArray **partials = NEW_ARRAY(s->ctx, KArray *, c->accumulations.count);
    publish(s, c, partials, width, count);
    while (fewer * fewer < count) fewer++;
    if (count > MOST_PARTIALS_TO_READ) publish(s, c, partials, 1, fewer);
    for (size_t k = 0; k < c->accumulations.count; k++) {
        const KNode *accumulation = c->accumulations.items[k];
        kb_set(b, value_of(s, accumulation->args[0]),
               fold_partials(s, accumulation->as.fn, partials[k], kb_index(b, 0), 1));
    }
}

/* ---- Element loops ---- */

static void expand_round(Simt *s, const KNode *each, KNode *round, bool may_overshoot) {
    KBuilder *b = s->b;
    KNode *index = s->values[each->as.loop.counter->id] = kb_axpy(b, s->layout->threads, round, s->member);
    KNode *inside = may_overshoot ? kb_less(b, index, value_of(s, each->args[0])) : kb_bool(b, true);
    bool guarded = kb_guard(b, inside);
    expand_block(s, each->as.loop.body);
    kb_end_guard(b, guarded);
}

static void expand_each(Simt *s, KNode *each) {
    KBuilder *b = s->b;
    Contents contents = contents_of(s, each);
    int64_t rounds = rounds_of(s, each), threads = s->layout->threads;
    KNode *count = value_of(s, each->args[0]);
    KNode *mask = s->mask;
    kb_phase(b);
    bool guarded = contents.needs_mask && kb_guard(b, mask);
    if (contents.needs_mask) s->mask = NULL;
    bool is_short = rounds <= MOST_UNROLLED_ROUNDS && rounds * (int64_t)contents.nodes <= MOST_UNROLLED_NODES;
    if (contents.touches_registers || rounds == 1 || (is_short && kir_is_const(count))) {
        for (s->round = 0; s->round < rounds; s->round++) expand_round(s, each, kb_index(b, s->round), true);
    } else {
        KNode *round = kb_for(b, kb_quotient(b, kb_offset(b, count, threads - 1), threads));
        expand_round(s, each, round, threads > 1);
        kb_end(b);
    }
    s->mask = mask;
    kb_end_guard(b, guarded);
    kb_end(b);
    if (contents.accumulations.count) join_accumulations(s, &contents);
}

/* ---- Control flow ---- */

static KNode *vote(Simt *s, KNode *condition) {
    return s->layout->slices == 1 ? condition : kb_node(s->b, K_VOTE, T_BOOL, &condition, 1);
}

static bool in_line(const Simt *s) { return s->layout->company == TEAMS_IN_LINE; }

static bool runs_under_mask(const Simt *s, KNode *control) {
    bool may_differ = in_line(s) || (s->layout->company == TEAMS_IN_STEP && (control->varies & VARIES_BY_SLICE));
    return may_differ && !kir_element_loop(control) && contents_of(s, control).communicates;
}

static void expand_masked_branch(Simt *s, const KBlock *block, KNode *condition) {
    if (!block->nodes.count) return;
    KNode *outer_mask = s->mask;
    const KBlock *outer_masked = s->masked;
    s->mask = kb_and(s->b, s->mask, condition);
    s->masked = block;
    bool guarded = !in_line(s) && kb_guard(s->b, vote(s, s->mask));
    expand_block(s, block);
    kb_end_guard(s->b, guarded);
    s->mask = outer_mask;
    s->masked = outer_masked;
}

static void expand_if(Simt *s, KNode *node) {
    KNode *condition = value_of(s, node->args[0]);
    if (runs_under_mask(s, node)) {
        expand_masked_branch(s, node->as.branch.then, condition);
        expand_masked_branch(s, node->as.branch.otherwise, kb_unary(s->b, FN_NOT, condition));
        return;
    }
    kb_if(s->b, condition);
    if (!kir_is_const(condition) || condition->as.value.i) expand_block(s, node->as.branch.then);
    kb_else(s->b);
    if (!kir_is_const(condition) || !condition->as.value.i) expand_block(s, node->as.branch.otherwise);
    kb_end(s->b);
}

/* A team that leaves the loop is masked until all have. `values` holds, for the loop, the VAR that says if it is in. */
static void leave_together_unless(Simt *s, const KNode *loop, KNode *condition) {
    s->mask = kb_and(s->b, s->mask, condition);
    kb_set(s->b, s->values[loop->id], s->mask);
    if (!in_line(s)) kb_break_unless(s->b, vote(s, s->mask));
}

static void expand_masked_for(Simt *s, const KNode *node) {
    KBuilder *b = s->b;
    KNode *count = value_of(s, node->args[0]);
    KNode *outer_mask = s->mask;
    const KBlock *outer_masked = s->masked;
    KNode *alive = s->values[node->id] = kb_var(b, s->mask);
    KNode *counter = s->values[node->as.loop.counter->id] = kb_for(b, kb_index(b, count->hi));
    s->mask = kb_get(b, alive);
    s->masked = node->as.loop.body;
    if (!kir_is_const(count)) leave_together_unless(s, node, kb_less(b, counter, count));
    expand_block(s, node->as.loop.body);
    if (in_line(s)) kb_break_unless(b, vote(s, s->mask));
    kb_end(b);
    s->mask = outer_mask;
    s->masked = outer_masked;
}

static void expand_for(Simt *s, KNode *node) {
    if (runs_under_mask(s, node)) {
        expand_masked_for(s, node);
        return;
    }
    s->values[node->as.loop.counter->id] = kb_for(s->b, value_of(s, node->args[0]));
    /* A masked team's data could keep it here for ever. */
    if (s->mask && (in_line(s) || (node->varies & VARIES_BY_SLICE))) kb_break_unless(s->b, s->mask);
    expand_block(s, node->as.loop.body);
    kb_end(s->b);
}

static void expand_failure(Simt *s, const KNode *node) {
    KBuilder *b = s->b;
    KNode *args[1 + IR_MAX_FAIL_ARGS] = {kb_sub(b, s->slice, kb_builtin(b, BUILTIN_FIRST, 0, s->slice->hi))};
    for (int k = 0; k < node->nargs; k++) args[1 + k] = value_of(s, node->args[k]);
    KNode *leads = kb_less(b, s->member, kb_index(b, 1));
    bool guarded = kb_guard(b, s->mask ? kb_and(b, s->mask, leads) : leads);
    kb_node(b, K_FAIL, T_BOOL, args, 1 + node->nargs)->as.index = node->as.index;
    kb_end_guard(b, guarded);
}

static KNode *expand_node(Simt *s, KNode *node) {
    KBuilder *b = s->b;
    KNode *args[3] = {NULL, NULL, NULL};
    for (int k = 0; k < node->nargs && k < 3; k++) args[k] = value_of(s, node->args[k]);
    switch (node->op) {
    case K_FN: return kb_fn(b, node->as.fn, node->elem, args);
    case K_LOAD: {
        KNode *real = kb_load(b, s->arrays[node->as.array->id], access_index(s, node)).re;
        return real->op == K_PART ? real->args[0] : real;
    }
    case K_PART: return kb_part(b, args[0], node->as.index);
    case K_VAR: return kb_var(b, args[0]);
    case K_GET: return kb_get(b, args[0]);
    case K_STORE:
        kb_store(b, s->arrays[node->as.array->id], access_index(s, node), (KComplex){args[1], args[2]});
        break;
    case K_SET:
        if (outlives_mask(s, node->args[0]->block)) args[1] = kb_select(b, s->mask, args[1], kb_get(b, args[0]));
        kb_set(b, args[0], args[1]);
        break;
    case K_ACCUMULATE: update(s, node->as.fn, args[0], args[1]); break;
    case K_EACH: expand_each(s, node); break;
    case K_FOR: expand_for(s, node); break;
    case K_IF: expand_if(s, node); break;
    case K_BREAK_UNLESS:
        if (s->values[node->block->owner->id])
            leave_together_unless(s, node->block->owner, args[0]);
        else
            kb_break_unless(b, args[0]);
        break;
    case K_FAIL: expand_failure(s, node); break;
    default: ENSURE(s->ctx, node->op == K_COUNTER);
    }
    return s->values[node->id];
}

static void expand_block(Simt *s, const KBlock *block) {
    for (size_t k = 0; k < block->locals.count; k++) {
        const KArray *array = block->locals.items[k];
        s->arrays[array->id] = declare(s, array, s->in_memory[array->id]);
    }
    for (size_t k = 0; k < block->nodes.count; k++)
        s->values[block->nodes.items[k]->id] = expand_node(s, block->nodes.items[k]);
}

/* ---- The whole kernel ---- */

static void find_last_slice(KNode *node, void *last) {
    for (int k = 0; k < node->nargs; k++)
        if (node->args[k]->op == K_BUILTIN) *(int64_t *)last = node->args[k]->hi;
}

/* The first slice of this group, in the loop over its turns if it has one. */
static KNode *open_group(Simt *s, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    KNode *start = kb_axpy(b, s->layout->slices, kb_builtin(b, BUILTIN_GROUP, 0, INT32_MAX), first);
    if (!s->layout->strides) return start;
    KNode *stride = kb_scale(b, kb_builtin(b, BUILTIN_GROUPS, 1, INT32_MAX), s->layout->slices);
    KNode *turns = kb_binary(b, FN_DIV, kb_offset(b, kb_add(b, kb_sub(b, end, start), stride), -1), stride);
    return kb_add(b, start, kb_mul(b, kb_for(b, turns), stride));
}

KBuilder *simt_expand(Context *ctx, const KFunc *func, const SimtLayout *layout) {
    KBuilder *b = kb_new_lowered(ctx, func);
    b->func->sizes_apart = layout->threads == 1;
    Simt s = {.ctx = ctx, .b = b, .layout = layout};
    s.values = NEW_ARRAY(ctx, KNode *, func->node_count);
    s.arrays = NEW_ARRAY(ctx, KArray *, func->arrays.count);
    s.in_memory = NEW_ARRAY(ctx, bool, func->arrays.count);
    kir_walk_block(func->body, note_access, &s);
    for (size_t k = 0; k < func->arrays.count; k++)
        if (!kir_is_local(func->arrays.items[k]))
            s.arrays[k] = kb_array_like(b, func->arrays.items[k], func->arrays.items[k]->space);

    int64_t last = IR_ENDLESS;
    kir_walk_block(func->body, find_last_slice, &last);
    s.member = kb_builtin(b, BUILTIN_MEMBER, 0, layout->threads - 1);
    KNode *first = kb_builtin(b, BUILTIN_FIRST, 0, last);
    KNode *end = kb_builtin(b, BUILTIN_END, 1, last + 1);
    KNode *slice = kb_add(b, open_group(&s, first, end), kb_builtin(b, BUILTIN_TEAM, 0, layout->slices - 1));
    /* A team past the end stays out or, if it must keep step, repeats the last slice under a mask. */
    s.slice = kb_binary(b, FN_MIN, slice, kb_offset(b, end, -1));
    if (layout->company != TEAMS_APART) {
        s.mask = layout->slices > 1 ? kb_less(b, slice, end) : kb_bool(b, true);
        s.masked = func->body;
    } else if (layout->slices > 1) {
        kb_if(b, kb_less(b, slice, end));
    }
    expand_block(&s, func->body);
    kir_prune(ctx, b->func);
    return b;
}
