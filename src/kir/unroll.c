/* One thread's copy of a slice's program. */
#include "kir/unroll.h"

enum { MOST_SIZE = 1 << 20, MOST_LOCAL_ELEMENTS = 64, LIBRARY_CALL_SIZE = 30, DIVISION_SIZE = 10 };
enum { MOST_SHORT_ROUNDS = 16, MOST_WRITTEN_OUT = 12000 };

static int64_t block_size(const KBlock *block);

static int64_t node_size(const KNode *node) {
    if (node->op == K_IF) return 1 + block_size(node->as.branch.then) + block_size(node->as.branch.otherwise);
    if (node->op == K_EACH || node->op == K_FOR) {
        const KNode *count = node->args[0];
        return kir_is_const(count) && count->hi < MOST_SIZE ? count->hi * block_size(node->as.loop.body) : MOST_SIZE;
    }
    if (node->op != K_FN) return node->op == K_BREAK_UNLESS ? MOST_SIZE : 1;
    if (fn_info(node->as.fn)->props & FN_LIBM) return LIBRARY_CALL_SIZE;
    if (elem_is_float(node->elem) && node->as.fn == FN_REM) return LIBRARY_CALL_SIZE;
    return elem_is_float(node->elem) && (node->as.fn == FN_DIV || node->as.fn == FN_SQRT) ? DIVISION_SIZE : 1;
}

static int64_t block_size(const KBlock *block) {
    int64_t size = 0;
    for (size_t k = 0; k < block->locals.count; k++)
        if (block->locals.items[k]->length > MOST_LOCAL_ELEMENTS) return MOST_SIZE;
    for (size_t k = 0; k < block->nodes.count && size < MOST_SIZE; k++) size += node_size(block->nodes.items[k]);
    return size < MOST_SIZE ? size : MOST_SIZE;
}

int64_t unrolled_size(const KBlock *block) {
    int64_t size = block_size(block);
    return size < MOST_SIZE ? size : KIR_UNBOUNDED;
}

/* ---- Loops that are left for a GPU's compiler to write out ---- */

static bool is_short(const KNode *loop) { return loop->op == K_FOR && loop->args[0]->hi <= MOST_SHORT_ROUNDS; }

typedef struct {
    const KNode *loop;
    double size;
    bool indexes_registers;
} Tally;

/* The compiler may write out a longer inner loop of its own accord. */
static double likely_copies(const KNode *owner) {
    return owner->op == K_FOR && owner->args[0]->hi <= MOST_LOCAL_ELEMENTS ? (double)owner->args[0]->hi : 1;
}

static void tally_node(KNode *node, void *data) {
    Tally *tally = data;
    double copies = 1;
    for (const KNode *around = node; around != tally->loop; around = around->block->owner)
        copies *= likely_copies(around->block->owner);
    tally->size += copies;
    tally->indexes_registers |= kir_is_load_or_store(node) && node->as.array->space == SPACE_PRIVATE &&
                                node->as.array->length <= MOST_LOCAL_ELEMENTS && !kir_is_const(node->args[0]);
}

bool is_better_written_out(const KNode *loop) {
    Tally tally = {.loop = loop};
    if (is_short(loop)) kir_walk_block(loop->as.loop.body, tally_node, &tally);
    return tally.indexes_registers && tally.size <= MOST_WRITTEN_OUT;
}

/* ---- The copy ---- */

Unroller unroller_new(Context *ctx, const KFunc *func) {
    Unroller u = {.b = kb_new_lowered(ctx, func)};
    u.values = NEW_ARRAY(ctx, KNode *, func->node_count);
    u.arrays = NEW_ARRAY(ctx, KArray *, func->arrays.count);
    for (size_t k = 0; k < func->arrays.count; k++) {
        const KArray *array = func->arrays.items[k];
        if (!kir_is_local(array)) u.arrays[k] = kb_array_like(u.b, array, array->space);
    }
    return u;
}

KNode *unrolled(const Unroller *u, KNode *node) {
    if (node->op == K_CONST) return kb_const(u->b, node->elem, node->as.value);
    if (node->op == K_BUILTIN) return u->slice;
    return node->op == K_ARG ? node : u->values[node->id];
}

static void unroll_loop(Unroller *u, const KNode *loop) {
    for (int64_t round = 0; round < loop->args[0]->hi; round++) {
        u->values[loop->as.loop.counter->id] = kb_index(u->b, round);
        unroll_block(u, loop->as.loop.body);
    }
}

static void unroll_branch(Unroller *u, const KNode *node) {
    KNode *condition = unrolled(u, node->args[0]);
    if (kir_is_const(condition)) {
        unroll_block(u, condition->as.value.i ? node->as.branch.then : node->as.branch.otherwise);
        return;
    }
    kb_if(u->b, condition);
    unroll_block(u, node->as.branch.then);
    kb_else(u->b);
    unroll_block(u, node->as.branch.otherwise);
    kb_end(u->b);
}

static void unroll_failure(Unroller *u, const KNode *node) {
    KNode *args[1 + IR_MAX_FAIL_ARGS];
    int count = 0;
    if (u->first) args[count++] = kb_sub(u->b, u->slice, u->first);
    for (int k = 0; k < node->nargs; k++) args[count++] = unrolled(u, node->args[k]);
    kb_node(u->b, K_FAIL, T_BOOL, args, count)->as.index = node->as.index;
}

/* The builder cannot work out the range of an integer made from a float. */
static KNode *unroll_fn(KBuilder *b, const KNode *node, KNode *const *args) {
    KNode *copy = kb_fn(b, node->as.fn, node->elem, args);
    if (node->as.fn == FN_CAST && elem_is_float(node->args[0]->elem) && copy->op == K_FN) {
        copy->lo = node->lo;
        copy->hi = node->hi;
    }
    return copy;
}

static KNode *unroll_node(Unroller *u, const KNode *node) {
    KBuilder *b = u->b;
    KNode *args[3] = {NULL, NULL, NULL};
    KNode *known = node->op == K_FN && u->replace ? u->replace(u, node) : NULL;
    if (known) return known;
    for (int k = 0; k < node->nargs && k < 3; k++) args[k] = unrolled(u, node->args[k]);
    switch (node->op) {
    case K_FN: return unroll_fn(b, node, args);
    case K_LOAD: {
        KNode *real = kb_load(b, u->arrays[node->as.array->id], args[0]).re;
        return real->op == K_PART ? real->args[0] : real;
    }
    case K_PART: return kb_part(b, args[0], node->as.index);
    case K_VAR: return kb_var(b, args[0]);
    case K_GET: return kb_get(b, args[0]);
    case K_STORE: kb_store(b, u->arrays[node->as.array->id], args[0], (KComplex){args[1], args[2]}); break;
    case K_SET: kb_set(b, args[0], args[1]); break;
    case K_ACCUMULATE: kb_set(b, args[0], kb_reduce_step(b, node->as.fn, kb_get(b, args[0]), args[1])); break;
    case K_EACH:
    case K_FOR: unroll_loop(u, node); break;
    case K_IF: unroll_branch(u, node); break;
    case K_FAIL: unroll_failure(u, node); break;
    default: ENSURE(b->ctx, node->op == K_COUNTER);
    }
    return u->values[node->id];
}

void unroll_block(Unroller *u, const KBlock *block) {
    for (size_t k = 0; k < block->locals.count; k++)
        u->arrays[block->locals.items[k]->id] = kb_array_like(u->b, block->locals.items[k], SPACE_PRIVATE);
    for (size_t k = 0; k < block->nodes.count; k++)
        u->values[block->nodes.items[k]->id] = unroll_node(u, block->nodes.items[k]);
}
