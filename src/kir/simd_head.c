/* A loop whose count varies, as in a triangle, would end in a few scalar rounds that cost more than all its vectors.
 * Over scratch, one masked vector can do them first instead. Its idle lanes lie before the first element, where they
 * write back what they find, and the other vectors end with the column and so are aligned. */
#include "kir/simd.h"

enum { MOST_NODES = 64, WIDEST_ELEMENT = 8 };

static bool is_worth_trying(const KBlock *body) {
    for (size_t k = 0; k < body->nodes.count; k++) {
        const KNode *node = body->nodes.items[k];
        KBlock *blocks[2];
        if (kir_blocks(node, blocks) || node->op == K_FAIL) return false;
        if (node->op == K_STORE && !kir_is_local(node->as.array)) return false;
    }
    return body->nodes.count <= MOST_NODES && !body->locals.count;
}

/* Whether a lowered node does no harm in a lane whose counter is below zero. */
static bool is_harmless(const Simd *s, const KNode *node) {
    KBlock *blocks[2];
    if (kir_blocks(node, blocks) || node->op == K_PERMUTE || node->op == K_EXTRACT) return false;
    if (!node->lanes) return true;
    if (node->op == K_FN) return elem_is_float(node->elem) || (node->as.fn != FN_DIV && node->as.fn != FN_REM);
    if (!kir_is_load_or_store(node)) return true;
    bool is_run = node->nargs == 1 + (node->op == K_STORE) && node->lanes == s->lanes;
    return is_run && (node->as.array->space == SPACE_SCRATCH || node->as.array->space == SPACE_PRIVATE);
}

static void give_margin(KNode *node, void *unused) {
    (void)unused;
    if (!kir_is_load_or_store(node) || !node->lanes) return;
    node->as.array->space = SPACE_SCRATCH;
    node->as.array->margin = (int64_t)MAX_LANES * WIDEST_ELEMENT;
}

bool simd_head(Simd *s, const VectorLoop *loop, KNode *count) {
    KBuilder *b = s->b;
    if (kir_is_const(count) || !s->may_version || !is_worth_trying(loop->block)) return false;
    KNode *branch = simd_open_detached(s), *start = kb_offset(b, count, -s->lanes);
    const KBlock *head = b->block;
    Masks outer = s->masks;
    loop->place(s, loop, NULL, start);
    s->masks = (Masks){kb_less(b, kb_index(b, -1), kb_add(b, start, s->lane)), loop->block, .is_head = true};
    simd_block(s, loop->block);
    s->masks = outer;
    kb_end(b);
    for (size_t k = 0; k < head->nodes.count; k++)
        if (!is_harmless(s, head->nodes.items[k])) return false;
    kir_walk_block(head, give_margin, NULL);
    simd_attach(s, branch, kb_less(b, kb_index(b, 0), count));
    return true;
}
