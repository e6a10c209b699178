/* Decides which stores of a large result go past the cache, so that memory need not read what they overwrite. */
#include "base/integer.h"
#include "kir/simd.h"

enum { MAX_STREAMS = 4 }; /* a processor gathers only a few lines at a time on their way past the cache */

static int64_t count_output_stores(const KBlock *block) {
    int64_t count = 0;
    for (size_t k = 0; k < block->nodes.count && count <= MAX_STREAMS; k++) {
        const KNode *node = block->nodes.items[k];
        KBlock *blocks[2];
        int inner = kir_blocks(node, blocks);
        int64_t rounds = inner == 1 && node->args[0]->hi <= MAX_STREAMS ? node->args[0]->hi : MAX_STREAMS + 1;
        while (inner-- > 0) count += rounds * count_output_stores(blocks[inner]);
        count += node->op == K_STORE && node->as.array->space == SPACE_OUTPUT;
    }
    return count;
}

KNode *simd_streaming(Simd *s, const KBlock *block, KNode *length) {
    KBuilder *b = s->b;
    if (!s->lanes || count_output_stores(block) > MAX_STREAMS) return NULL;
    return length ? kb_and(b, s->may_stream, simd_is_multiple(b, length, MAX_LANES)) : s->may_stream;
}

/* Whether an index is a multiple of `unit` all through the slices in hand, since each of its terms is. */
static KNode *stays_multiple(Simd *s, const KNode *index, int64_t unit) {
    KBuilder *b = s->b;
    KNode *holds = kb_bool(b, index->linear.offset % unit == 0);
    for (int k = 0; k < index->linear.count; k++) {
        KNode *atom = index->linear.terms[k].atom;
        int64_t factor = index->linear.terms[k].factor % unit;
        if (!factor) continue;
        if (atom->op == K_FN && atom->as.fn == FN_MUL) atom = atom->args[1];
        bool is_group = s->varies == VARIES_BY_SLICE && kir_factor(s->group, atom);
        if (atom->op != K_ARG && !is_group) return kb_bool(b, false);
        holds = kb_and(b, holds, simd_is_multiple(b, kb_scale(b, atom, factor), unit));
    }
    return holds;
}

/* Whole lines wait for no other store, so they can go past the cache from any loop; but not a transposed block of them,
 * which would wait for memory in one burst. */
KNode *simd_lines_streaming(Simd *s, const Accesses *group) {
    int64_t line = CACHE_LINE / (int64_t)elem_bytes(group->array->elem);
    bool is_cut_evenly = MAX_STREAMS % group->count == 0; /* three members are stored in pieces that are not aligned */
    if (!s->team->must_stream || !is_cut_evenly || group->count * s->lanes % line) return NULL;
    KNode *start = kb_offset(s->b, group->base, smaller(group->pattern[s->lanes - 1], 0));
    KNode *is_aligned = stays_multiple(s, start, line);
    return is_aligned->hi ? kb_and(s->b, s->may_stream, is_aligned) : NULL;
}
