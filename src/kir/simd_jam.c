/* The loop over a run's vectors. Where each adds up a window, as a filter does, every term waits for the one before. So
 * several vectors that meet no edge go through the window side by side, each adding in the same order as before. */
#include "base/integer.h"
#include "kir/simd.h"

enum {
    MOST_VECTORS = 8, /* so many sums keep a processor's adders busy */
    MOST_NODES = 64,
    FEWEST_STEPS = 300,
    FEWEST_GROUPS = 4, /* of vectors in a run, whose first and last meet its ends */
};

static void count_sum(KNode *node, void *sums) {
    *(int *)sums += (node->op == K_SET || node->op == K_ACCUMULATE) && elem_is_float(node->args[0]->elem);
}

static int vectors_at_a_time(const Simd *s, const VectorLoop *loop) {
    if (!s->lanes || !s->is_short || s->works_in_place || s->masks.active || simd_size(loop->block, 0) > MOST_NODES ||
        simd_size(loop->block, INT32_MAX) < FEWEST_STEPS)
        return 1;
    int sums = 0;
    kir_walk_block(loop->block, count_sum, &sums);
    return sums ? (int)smaller(MOST_VECTORS / sums, loop->vectors.count->hi / FEWEST_GROUPS) : 1;
}

/* ---- Zipping lowered blocks ---- */

/* The position of the block's first branch, loop or break from `at` on, or of its end. */
static size_t next_control(const KBlock *block, size_t at) {
    KBlock *inner[2];
    while (at < block->nodes.count && block->nodes.items[at]->op != K_BREAK_UNLESS &&
           !kir_blocks(block->nodes.items[at], inner))
        at++;
    return at;
}

static bool have_same_loops(const KBlock *x, const KBlock *y) {
    for (size_t at_x = 0, at_y = 0; !x->locals.count; at_x++, at_y++) {
        at_x = next_control(x, at_x);
        at_y = next_control(y, at_y);
        if (at_x == x->nodes.count || at_y == y->nodes.count) return at_x == x->nodes.count && at_y == y->nodes.count;
        const KNode *p = x->nodes.items[at_x], *q = y->nodes.items[at_y];
        if (p->op != K_FOR || q->op != K_FOR || p->args[0] != q->args[0] ||
            !have_same_loops(p->as.loop.body, q->as.loop.body))
            return false;
    }
    return false;
}

typedef struct {
    Context *ctx;
    KNode *old, *shared;
} Counters;

/* In linear forms too, since later arithmetic on an index is built from those. */
static void replace_counter(KNode *node, void *data) {
    const Counters *counters = data;
    for (int k = 0; k < node->nargs; k++)
        if (node->args[k] == counters->old) node->args[k] = counters->shared;
    for (int k = 0; k < node->linear.count; k++) {
        if (node->linear.terms[k].atom != counters->old) continue;
        KTerm *terms = arena_copy(counters->ctx, node->linear.terms, (size_t)node->linear.count, sizeof(KTerm));
        terms[k].atom = counters->shared;
        node->linear.terms = terms;
    }
}

/* Moves the nodes of all the blocks into the first, so that they share its loops. */
static void zip(Context *ctx, KBlock *const *blocks, int copies) {
    KBlock own = *blocks[0];
    size_t at[MOST_VECTORS] = {0};
    blocks[0]->nodes = (KBlock){0}.nodes;
    for (;;) {
        KNode *loops[MOST_VECTORS] = {NULL};
        for (int k = 0; k < copies; k++) {
            const KBlock *block = k ? blocks[k] : &own;
            for (size_t end = next_control(block, at[k]); at[k] < end; at[k]++) {
                KNode *node = block->nodes.items[at[k]];
                node->block = blocks[0];
                if (!k || node->op != K_COUNTER) VEC_PUSH(ctx, blocks[0]->nodes, node);
            }
            if (at[k] < block->nodes.count) loops[k] = block->nodes.items[at[k]++];
        }
        if (!loops[0]) return;
        KBlock *bodies[MOST_VECTORS];
        for (int k = 0; k < copies; k++) {
            ENSURE(ctx, loops[k]);
            bodies[k] = loops[k]->as.loop.body;
            kir_walk_block(bodies[k], replace_counter,
                           &(Counters){ctx, loops[k]->as.loop.counter, loops[0]->as.loop.counter});
        }
        zip(ctx, bodies, copies);
        VEC_PUSH(ctx, blocks[0]->nodes, loops[0]);
    }
}

/* ---- The loop ---- */

static KBlock *one_by_one(Simd *s, const VectorLoop *loop, KNode *first, KNode *count) {
    KBuilder *b = s->b;
    KBlock *outside = b->block;
    bool is_single = loop->may_skip_loop && count->lo == 1 && count->hi == 1;
    KNode *vector = kb_add(b, first, is_single ? kb_index(b, 0) : kb_for(b, count));
    KNode *start = kb_axpy(b, s->lanes ? s->lanes : 1, vector, loop->vectors.first);
    loop->place(s, loop, vector, loop->vectors.last ? kb_binary(b, FN_MIN, start, loop->vectors.last) : start);
    KBlock *lowered = simd_versions(s, loop->block);
    b->block = outside;
    return lowered;
}

/* Puts the vectors from `first` into the builder's block, and returns when they may run so; NULL if they never may. */
static KNode *side_by_side(Simd *s, const VectorLoop *loop, KNode *first, int copies) {
    KBuilder *b = s->b;
    KBlock *inside = b->block, *blocks[MOST_VECTORS];
    b->block = inside->parent;
    KNode *start = kb_axpy(b, s->lanes, first, loop->vectors.first), *present = s->present;
    KNode *exist = kb_binary(b, FN_LE, kb_offset(b, first, copies), loop->vectors.count);
    if (loop->vectors.last)
        exist = kb_and(b, exist,
                       kb_binary(b, FN_LE, kb_offset(b, start, (copies - 1) * (int64_t)s->lanes), loop->vectors.last));
    simd_open_interior(s);
    s->present = NULL;
    for (int k = 0; k < copies; k++) {
        b->block = inside;
        simd_open_detached(s);
        blocks[k] = b->block;
        loop->place(s, loop, kb_offset(b, first, k), kb_offset(b, start, k * (int64_t)s->lanes));
        simd_block(s, loop->block);
    }
    s->present = present;
    b->block = inside->parent;
    KNode *meet_no_edge = simd_close_interior(s);
    b->block = inside;
    for (int k = 1; k < copies; k++)
        if (!meet_no_edge || !have_same_loops(blocks[0], blocks[k])) return NULL;
    zip(s->ctx, blocks, copies);
    simd_adopt(s, blocks[0]);
    b->block = inside->parent;
    return kb_and(b, exist, meet_no_edge);
}

KBlock *simd_vector_loop(Simd *s, const VectorLoop *loop) {
    KBuilder *b = s->b;
    int copies = vectors_at_a_time(s, loop);
    KNode *zero = kb_index(b, 0), *most = kb_index(b, copies), *count = loop->vectors.count;
    KBlock *outside = b->block;
    if (copies < 2) return one_by_one(s, loop, zero, count);
    simd_open_detached(s);
    KBlock *trial = b->block;
    KNode *first = kb_scale(b, kb_for(b, simd_ceiling(b, count, most)), copies);
    KNode *branch = simd_open_detached(s), *condition = side_by_side(s, loop, first, copies);
    b->block = outside;
    if (!condition) return one_by_one(s, loop, zero, count);
    b->block = branch->as.branch.otherwise;
    KBlock *lowered = one_by_one(s, loop, first, kb_clamp(b, kb_sub(b, count, first), zero, most));
    simd_attach(s, branch, condition);
    b->block = outside;
    simd_adopt(s, trial);
    return lowered;
}
