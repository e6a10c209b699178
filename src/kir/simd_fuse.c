/* Joins neighbouring EACHs, so that what one stores and the next loads stays in registers.
 *
 * Loops whose counts are multiples of n, and which touch the arrays they share only at their counter plus a multiple of
 * n, fall apart into n independent pieces. Round i of the joint loop does rounds i, i + n, i + 2n... of each in turn.
 * That joins a transform's last pass to whatever reads its results, another transform's first pass included. */
#include "kir/simd_copy.h"

enum { MAX_JOINED = 8, MAX_COPIES = 32, MAX_JOINT_NODES = 1500 };

typedef struct {
    Copier copier;
    int lanes;
} Fuser;

/* ---- Which loops may join ---- */

typedef struct {
    const KNode *each;
    VEC(const KNode *) accesses;
    bool accumulates;
    Context *ctx;
} Loop;

typedef struct {
    Loop loops[MAX_JOINED];
    int count;
    int64_t rounds;
} Chain;

static void note_effect(KNode *node, void *data) {
    Loop *loop = data;
    if (kir_is_load_or_store(node) && simd_changes(node->as.array)) VEC_PUSH(loop->ctx, loop->accesses, node);
    loop->accumulates |= node->op == K_ACCUMULATE;
}

static int64_t rounds_of(const Loop *loop) { return kir_is_const(loop->each->args[0]) ? loop->each->args[0]->lo : 0; }

static bool is_aligned(const Loop *loop, const KNode *access, int64_t rounds) {
    const KLinear *index = &access->args[0]->linear;
    return index->count == 1 && kir_factor(access->args[0], loop->each->as.loop.counter) == 1 &&
           index->offset % rounds == 0;
}

/* Also sets `feeds` if `late` loads what `early` stores. */
static bool are_aligned(const Loop *early, const Loop *late, int64_t rounds, bool *feeds) {
    for (size_t k = 0; k < early->accesses.count; k++) {
        for (size_t j = 0; j < late->accesses.count; j++) {
            const KNode *x = early->accesses.items[k], *y = late->accesses.items[j];
            if (!simd_overlap(x->as.array, y->as.array) || (x->op == K_LOAD && y->op == K_LOAD)) continue;
            if (!is_aligned(early, x, rounds) || !is_aligned(late, y, rounds)) return false;
            *feeds |= y->op == K_LOAD;
        }
    }
    return true;
}

static bool extend(const Fuser *f, Chain *chain, const KNode *each) {
    Loop *added = &chain->loops[chain->count];
    *added = (Loop){.each = each, .ctx = f->copier.b->ctx};
    kir_walk_block(each->as.loop.body, note_effect, added);
    int64_t rounds = chain->count && chain->rounds < rounds_of(added) ? chain->rounds : rounds_of(added), nodes = 0;
    if (rounds < 1) return false;
    bool feeds = !chain->count;
    for (int k = 0; k <= chain->count; k++) {
        const Loop *loop = &chain->loops[k];
        int64_t copies = rounds_of(loop) / rounds;
        if (rounds_of(loop) % rounds || copies > MAX_COPIES) return false;
        if (loop->accumulates && copies > 1 && rounds % f->lanes) return false; /* it would need a long scalar tail */
        nodes += copies * simd_size(loop->each->as.loop.body, MAX_COPIES);
        bool feeds_earlier = false;
        for (int j = 0; j < k; j++)
            if (!are_aligned(&chain->loops[j], loop, rounds, k == chain->count ? &feeds : &feeds_earlier)) return false;
    }
    if (!feeds || (chain->count && nodes > MAX_JOINT_NODES)) return false;
    chain->count++;
    chain->rounds = rounds;
    return true;
}

/* Whether a node between two loops may move ahead of those in the chain. */
static bool may_move_up(const Chain *chain, const KNode *node) {
    if (node->op == K_LOAD) return !kir_is_local(node->as.array);
    for (int k = 0; k < chain->count; k++)
        if (node->op == K_GET && chain->loops[k].accumulates) return false;
    return kir_op_props(node->op) & K_PURE;
}

/* Returns the place in `block` of the chain's last loop. */
static size_t find_chain(const Fuser *f, const KBlock *block, size_t start, Chain *chain) {
    size_t last = start;
    for (size_t k = start; k < block->nodes.count && chain->count < MAX_JOINED; k++) {
        const KNode *node = block->nodes.items[k];
        if (node->op == K_EACH ? !extend(f, chain, node) : !may_move_up(chain, node)) break;
        if (node->op == K_EACH) last = k;
    }
    return last;
}

/* ---- Joining ---- */

static void copy_block(Copier *c, const KBlock *block);

static void copy_chain(Copier *c, const Chain *chain) {
    KNode *counter = chain->rounds > 1 ? kb_each(c->b, kb_index(c->b, chain->rounds)) : kb_index(c->b, 0);
    c->stored.count = 0;
    c->round = c->b->block;
    for (int k = 0; k < chain->count; k++) {
        const KNode *each = chain->loops[k].each;
        for (int64_t start = 0; start < rounds_of(&chain->loops[k]); start += chain->rounds) {
            c->values[each->as.loop.counter->id].re = kb_offset(c->b, counter, start);
            copy_block(c, each->as.loop.body);
        }
    }
    c->stored.count = 0;
    c->round = NULL;
    kb_end_guard(c->b, chain->rounds > 1);
}

static void copy_block(Copier *c, const KBlock *block) {
    simd_copy_locals(c, block);
    for (size_t k = 0; k < block->nodes.count; k++) {
        Chain *chain = block->nodes.items[k]->op == K_EACH ? NEW(c->b->ctx, Chain) : NULL;
        size_t last = chain ? find_chain((const Fuser *)c, block, k, chain) : k;
        if (last == k) {
            simd_copy_node(c, block->nodes.items[k]);
            continue;
        }
        for (; k < last; k++)
            if (block->nodes.items[k]->op != K_EACH) simd_copy_node(c, block->nodes.items[k]);
        copy_chain(c, chain);
    }
}

KFunc *simd_fuse(Context *ctx, const KFunc *func, int lanes) {
    Fuser f = {simd_copier(ctx, func, copy_block), lanes};
    copy_block(&f.copier, func->body);
    kir_prune(ctx, f.copier.b->func);
    return f.copier.b->func;
}
