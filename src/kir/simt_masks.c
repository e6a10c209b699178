/* Packs the logical arguments that a loop reads in every round into bits, ahead of it.
 *
 * Each such load takes the pipe to shared memory for a cycle, and a transform has none to spare. The words lie in
 * shared memory too: from a register, compilers unpack them ahead of the loop again, and run out of registers. */
#include "base/integer.h"
#include "kir/simt.h"

enum { WORD_BITS = 32, FEWEST_LOADS = 4 };

typedef struct {
    KBuilder *b;
    const SimtLayout *layout;
    KNode *loop;
    VEC(KNode *) loads;
    size_t next; /* of those, to be replaced */
    KArray *words;
} Packer;

static bool is_in_loop(const Packer *p, const KNode *node) {
    return node->block && kir_block_within(node->block, p->loop->as.loop.body);
}

static bool is_invariant(const Packer *p, const KNode *node) {
    if (!is_in_loop(p, node)) return true;
    for (int k = 0; k < node->nargs; k++)
        if (node->from_memory || !is_invariant(p, node->args[k])) return false;
    return node->op == K_FN;
}

/* A load under a condition is left alone, since it may lie past the end of its array. */
static void find_loads(Packer *p) {
    const KBlock *body = p->loop->as.loop.body;
    for (size_t k = 0; k < body->nodes.count; k++) {
        const KNode *phase = body->nodes.items[k];
        for (size_t j = 0; phase->op == K_PHASE && j < phase->as.loop.body->nodes.count; j++) {
            KNode *node = phase->as.loop.body->nodes.items[j];
            if (node->op == K_LOAD && node->elem == T_BOOL && node->as.array->space == SPACE_INPUT &&
                is_invariant(p, node->args[0]))
                VEC_PUSH(p->b->ctx, p->loads, node);
        }
    }
}

static KNode *ahead_of_loop(const Packer *p, KNode *node) {
    if (!is_in_loop(p, node)) return node;
    KNode *args[3] = {NULL, NULL, NULL};
    for (int k = 0; k < node->nargs; k++) args[k] = ahead_of_loop(p, node->args[k]);
    return kb_fn(p->b, node->as.fn, node->elem, args);
}

static KNode *word_index(const Packer *p, size_t load) {
    KNode *member = kb_builtin(p->b, BUILTIN_MEMBER, 0, p->layout->threads - 1);
    KNode *index = kb_offset(p->b, member, (int64_t)(load / WORD_BITS) * p->layout->threads);
    return kb_scale(p->b, index, p->layout->interleaved ? p->layout->slices : 1);
}

static KNode *word_constant(KBuilder *b, uint64_t value) { return kb_const(b, T_U32, (Scalar){.u = value}); }
static KNode *bit_of(KBuilder *b, size_t load) { return word_constant(b, (uint64_t)1 << load % WORD_BITS); }

static void fill_words(Packer *p) {
    KBuilder *b = p->b;
    int64_t count = divide_up((int64_t)p->loads.count, WORD_BITS) * p->layout->threads;
    p->words = kb_array_like(b, &(KArray){.elem = T_U32, .length = count, .is_parked = true}, SPACE_SHARED);
    kb_phase(b);
    KNode *none = word_constant(b, 0), *word = none;
    for (size_t k = 0; k < p->loads.count; k++) {
        const KNode *load = p->loads.items[k];
        KNode *is_set = kb_load(b, load->as.array, ahead_of_loop(p, load->args[0])).re;
        word = kb_binary(b, FN_OR, k % WORD_BITS ? word : none, kb_select(b, is_set, bit_of(b, k), none));
        if ((k + 1) % WORD_BITS == 0 || k + 1 == p->loads.count)
            kb_store(b, p->words, word_index(p, k), (KComplex){word, NULL});
    }
    kb_end(b);
}

/* Each load becomes the test of its bit, in place. */
static void test_bits(Packer *p, KBlock *block) {
    KBuilder *b = p->b;
    size_t count = block->nodes.count;
    KNode **nodes = arena_copy(b->ctx, block->nodes.items, count, sizeof(KNode *));
    KNode *word = NULL;
    block->nodes.count = 0;
    b->block = block;
    for (size_t k = 0; k < count; k++) {
        KNode *node = nodes[k];
        if (p->next < p->loads.count && node == p->loads.items[p->next]) {
            if (!word || p->next % WORD_BITS == 0) word = kb_load(b, p->words, word_index(p, p->next)).re;
            KNode *bit = kb_binary(b, FN_AND, word, bit_of(b, p->next++));
            node->args = arena_copy(b->ctx, (KNode *[]){bit, word_constant(b, 0)}, 2, sizeof(KNode *));
            node->nargs = 2;
            node->op = K_FN;
            node->as.fn = FN_NE;
        }
        VEC_PUSH(b->ctx, block->nodes, node);
    }
}

static void pack_for_loop(KBuilder *b, const SimtLayout *layout, KNode *loop) {
    Packer p = {.b = b, .layout = layout, .loop = loop};
    find_loads(&p);
    if (p.loads.count < FEWEST_LOADS) return;
    b->block = loop->block;
    b->shared = (Table){0}; /* an index that exists already may stand later in its block */
    fill_words(&p);
    while (p.next < p.loads.count) test_bits(&p, p.loads.items[p.next]->block);
}

static void pack_in_block(KBuilder *b, const SimtLayout *layout, KBlock *block) {
    size_t count = block->nodes.count;
    KNode **nodes = arena_copy(b->ctx, block->nodes.items, count, sizeof(KNode *));
    block->nodes.count = 0;
    for (size_t k = 0; k < count; k++) {
        KNode *node = nodes[k];
        if (node->op == K_FOR) pack_for_loop(b, layout, node);
        VEC_PUSH(b->ctx, block->nodes, node);
        KBlock *blocks[2];
        for (int inner = 0, n = node->op == K_PHASE ? 0 : kir_blocks(node, blocks); inner < n; inner++)
            pack_in_block(b, layout, blocks[inner]);
    }
}

void simt_pack_masks(KBuilder *b, const SimtLayout *layout) {
    pack_in_block(b, layout, b->func->body);
    kir_prune(b->ctx, b->func);
}
