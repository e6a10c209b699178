/* Places barriers from what is read and written. Arrays conflict by their bytes, since dead ones' memory is reused. */
#include "kir/simt.h"

#include <string.h>

enum { READ = 1, WRITTEN = 2 };

typedef unsigned char *Touches; /* by array id */

typedef struct {
    KBuilder *b;
    size_t arrays;
    int placed;
} Placer;

static bool is_in_memory(const KArray *array) {
    return array->space == SPACE_SHARED || array->space == SPACE_SCRATCH || array->is_in_place;
}

static bool overlap(const KArray *x, const KArray *y) {
    if (x->is_in_place || y->is_in_place) return x->is_in_place == y->is_in_place && x->space != y->space;
    return x->space == y->space && x->offset < y->offset + y->length * kir_element_bytes(y) &&
           y->offset < x->offset + x->length * kir_element_bytes(x);
}

static Touches new_touches(const Placer *p, const unsigned char *like) {
    return like ? arena_copy(p->b->ctx, like, p->arrays, 1) : arena_alloc(p->b->ctx, p->arrays, 1);
}

/* Returns whether that added anything. */
static bool include(const Placer *p, Touches into, const unsigned char *from) {
    bool grew = false;
    for (size_t k = 0; k < p->arrays; k++) {
        grew |= (from[k] & ~into[k]) != 0;
        into[k] |= from[k];
    }
    return grew;
}

static bool conflict(const Placer *p, const unsigned char *earlier, const unsigned char *later) {
    KArray *const *arrays = p->b->func->arrays.items;
    for (size_t k = 0; k < p->arrays; k++)
        for (size_t j = 0; later[k] && j < p->arrays; j++)
            if (earlier[j] && ((earlier[j] | later[k]) & WRITTEN) && overlap(arrays[j], arrays[k]) &&
                !(j == k && arrays[k]->is_parked))
                return true;
    return false;
}

static void note_touch(KNode *node, void *touches) {
    if (kir_is_load_or_store(node) && is_in_memory(node->as.array))
        ((Touches)touches)[node->as.array->id] |= node->op == K_STORE ? WRITTEN : READ;
}

static bool writes(const Placer *p, const unsigned char *touches) {
    for (size_t k = 0; k < p->arrays; k++)
        if (touches[k] & WRITTEN) return true;
    return false;
}

static void place_barrier(Placer *p, KBlock *block, Touches pending) {
    p->b->block = block;
    kb_node(p->b, K_BARRIER, T_BOOL, NULL, 0);
    memset(pending, 0, p->arrays);
    p->placed++;
}

static void place_in_block(Placer *p, KBlock *block, Touches pending, Touches at_breaks);

static void place_in_if(Placer *p, const KNode *node, Touches pending) {
    Touches other = new_touches(p, pending);
    place_in_block(p, node->as.branch.then, pending, NULL);
    place_in_block(p, node->as.branch.otherwise, other, NULL);
    include(p, pending, other);
}

/* Goes round until what is pending at the top of the loop stops growing. */
static void place_in_loop(Placer *p, const KNode *node, Touches pending) {
    Touches at_breaks = new_touches(p, NULL);
    for (bool grew = true; grew;) {
        Touches at_end = new_touches(p, pending);
        place_in_block(p, node->as.loop.body, at_end, at_breaks);
        grew = include(p, pending, at_end);
    }
    include(p, pending, at_breaks);
}

/* Gives a loop the barriers that its own rounds need. If what comes before it conflicts with what precedes the first of
 * those, one barrier before the loop saves one in every round. */
static void place_before_loop(Placer *p, const KNode *node, Touches pending) {
    const KBlock *body = node->as.loop.body;
    for (size_t k = 0; k < body->nodes.count; k++)
        if (body->nodes.items[k]->op == K_FOR) return;
    place_in_loop(p, node, new_touches(p, NULL));
    Touches first = new_touches(p, NULL);
    for (size_t k = 0; k < body->nodes.count && body->nodes.items[k]->op != K_BARRIER; k++)
        kir_walk(body->nodes.items[k], note_touch, first);
    if (conflict(p, pending, first)) place_barrier(p, node->block, pending);
}

/* `pending` is what any thread may have touched since the last barrier. */
static void place_in_block(Placer *p, KBlock *block, Touches pending, Touches at_breaks) {
    KNode **nodes = arena_copy(p->b->ctx, block->nodes.items, block->nodes.count, sizeof(KNode *));
    size_t count = block->nodes.count;
    Touches touches = new_touches(p, NULL);
    block->nodes.count = 0;
    for (size_t k = 0; k < count; k++) {
        KNode *node = nodes[k];
        memset(touches, 0, p->arrays);
        kir_walk(node, note_touch, touches);
        /* Control flow that only reads may differ between teams, and must hold no barrier. */
        bool opens = (node->op == K_IF || node->op == K_FOR) && writes(p, touches);
        if (opens && node->op == K_FOR) place_before_loop(p, node, pending);
        if (!opens && conflict(p, pending, touches)) place_barrier(p, block, pending);
        VEC_PUSH(p->b->ctx, block->nodes, node);
        if (node->op == K_BARRIER || node->op == K_VOTE) memset(pending, 0, p->arrays);
        if (node->op == K_BREAK_UNLESS && at_breaks) include(p, at_breaks, pending);
        if (!opens)
            include(p, pending, touches);
        else if (node->op == K_IF)
            place_in_if(p, node, pending);
        else
            place_in_loop(p, node, pending);
    }
}

int simt_place_barriers(KBuilder *b) {
    Placer p = {b, b->func->arrays.count, 0};
    place_in_block(&p, b->func->body, new_touches(&p, NULL), NULL);
    return p.placed;
}
