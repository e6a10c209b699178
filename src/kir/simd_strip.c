/* Turns a slice's loops along a row inside out, so that memory is read in long runs.
 *
 * When slices are the rows of a matrix, a vector of them takes part of a cache line from each column, which no
 * prefetcher follows. So a strip of many vectors goes through such a loop together. The loop itself, which is the same
 * for all slices, stays outside; the code in and around it is cut into PHASEs. */
#include "kir/simd_phases.h"

#include <stdlib.h>

enum {
    SHORTEST_ROW = 16, /* the processor follows fewer columns than this by itself */
    MOST_WORK = 28, /* nodes for each access to a row: more, as in a transform, leaves time to prefetch the next rows */
};

typedef VEC(const KNode *) Nodes;

typedef struct {
    Phases phases;
    const KNode *slice;
} Stripper;

/* ---- Which loops go outside ---- */

static bool is_limit(const KNode *node) {
    return node->op == K_FN && (node->as.fn == FN_REM || node->as.fn == FN_MIN || node->as.fn == FN_MAX);
}

/* Whether it does so by more than an element a round, which a window along a column does not. */
static bool moves_within(const KNode *index, const KBlock *body) {
    for (int k = 0; k < index->linear.count; k++) {
        const KNode *atom = index->linear.terms[k].atom;
        if (simd_is_foreseen(atom, body) || !atom->block || !kir_block_within(atom->block, body)) continue;
        if (llabs(index->linear.terms[k].factor) > 1) return true;
        if (is_limit(atom) ? moves_within(atom->args[0], body) : atom->op != K_COUNTER) return true;
    }
    return false;
}

/* Whether neighbouring slices are neighbours in memory, but for a shift or a limit. */
static bool follows_slice(const KNode *index, const KNode *slice) {
    for (int k = 0; k < index->linear.count && !index->from_memory; k++) {
        const KNode *atom = index->linear.terms[k].atom;
        if (index->linear.terms[k].factor != 1) continue;
        if (atom == slice) return true;
        if (is_limit(atom) && follows_slice(atom->args[0], slice)) return true;
    }
    return false;
}

bool simd_is_row_access(const KNode *node, const KNode *slice, const KBlock *body) {
    if (!kir_is_load_or_store(node) || kir_is_local(node->as.array)) return false;
    return follows_slice(node->args[0], slice) && moves_within(node->args[0], body);
}

/* As often as they run, given that the loop `body` makes them rows. */
static double count_row_accesses(const KBlock *block, const KNode *slice, const KBlock *body) {
    double count = 0;
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        KBlock *blocks[2];
        int inner = kir_blocks(node, blocks);
        double rounds = inner == 1 && kir_is_const(node->args[0]) ? (double)node->args[0]->lo : 1;
        while (inner-- > 0) count += rounds * count_row_accesses(blocks[inner], slice, body);
        count += simd_is_row_access(node, slice, body);
    }
    return count;
}

static bool goes_outside(const Stripper *s, const KNode *node);

static bool holds_outer_loop(const Stripper *s, const KBlock *block) {
    for (size_t k = 0; k < block->nodes.count; k++)
        if (goes_outside(s, block->nodes.items[k])) return true;
    return false;
}

static bool goes_outside(const Stripper *s, const KNode *node) {
    if (node->op != K_FOR && node->op != K_EACH) return false;
    const KNode *count = node->args[0];
    const KBlock *body = node->as.loop.body;
    if (count->varies || count->from_memory || simd_has_break(body, 0)) return false;
    return count_row_accesses(body, s->slice, body) > 0 && (count->hi >= SHORTEST_ROW || holds_outer_loop(s, body));
}

/* ---- Which of them join: a scan and the loop that stores its results then need no local between them ---- */

typedef struct {
    Context *ctx;
    Nodes nodes;
} Effects;

static void note_effect(KNode *node, void *data) {
    Effects *effects = data;
    if (kir_is_load_or_store(node) ? simd_changes(node->as.array) : node->nargs && node->args[0]->op == K_VAR)
        VEC_PUSH(effects->ctx, effects->nodes, node);
}

static bool may_join(Context *ctx, const KNode *early, const KNode *late) {
    Effects before = {.ctx = ctx}, after = {.ctx = ctx};
    kir_walk_block(early->as.loop.body, note_effect, &before);
    kir_walk_block(late->as.loop.body, note_effect, &after);
    for (size_t k = 0; k < before.nodes.count; k++) {
        for (size_t j = 0; j < after.nodes.count; j++) {
            const KNode *x = before.nodes.items[k], *y = after.nodes.items[j];
            if (kir_is_load_or_store(x) != kir_is_load_or_store(y) ||
                kir_op_props(x->op) & kir_op_props(y->op) & K_PURE)
                continue;
            if (!kir_is_load_or_store(x) && x->args[0] == y->args[0]) return false;
            bool is_aligned = x->args[0] == early->as.loop.counter && y->args[0] == late->as.loop.counter;
            if (kir_is_load_or_store(x) && simd_overlap(x->as.array, y->as.array) && !is_aligned) return false;
        }
    }
    return early->args[0] == late->args[0];
}

static bool may_move_up(const KNode *node) {
    bool reads_state = node->op == K_GET || (node->op == K_LOAD && kir_is_local(node->as.array));
    return kir_op_props(node->op) & K_PURE && !reads_state;
}

/* The place in `nodes` of the last loop that joins the one at `first`. */
static size_t last_joined(const Stripper *s, const Nodes *nodes, size_t first) {
    size_t last = first;
    for (size_t k = first + 1; k < nodes->count; k++) {
        if (may_move_up(nodes->items[k])) continue;
        if (!goes_outside(s, nodes->items[k])) return last;
        for (size_t j = first; j < k; j++)
            if (!may_move_up(nodes->items[j]) && !may_join(s->phases.copier.b->ctx, nodes->items[j], nodes->items[k]))
                return last;
        last = k;
    }
    return last;
}

/* ---- Strips ---- */

static void append_block(Copier *c, const KBlock *block, Nodes *nodes) {
    simd_copy_locals(c, block);
    for (size_t k = 0; k < block->nodes.count; k++) VEC_PUSH(c->b->ctx, *nodes, block->nodes.items[k]);
}

static void strip_nodes(Stripper *s, const Nodes *nodes);

static void strip_loops(Stripper *s, const KNode *const *nodes, size_t count) {
    Copier *c = &s->phases.copier;
    for (size_t k = 0; k < count; k++)
        if (may_move_up(nodes[k])) phases_copy(&s->phases, nodes[k]);
    phases_close(&s->phases);
    KNode *counter = kb_for(c->b, phases_value(&s->phases, nodes[0]->args[0]));
    Nodes inside = {0};
    for (size_t k = 0; k < count; k++) {
        if (may_move_up(nodes[k])) continue;
        c->values[nodes[k]->as.loop.counter->id].re = counter;
        append_block(c, nodes[k]->as.loop.body, &inside);
    }
    strip_nodes(s, &inside);
    kb_end(c->b);
}

static void strip_nodes(Stripper *s, const Nodes *nodes) {
    for (size_t k = 0; k < nodes->count; k++) {
        if (!goes_outside(s, nodes->items[k])) {
            phases_copy(&s->phases, nodes->items[k]);
            continue;
        }
        size_t last = last_joined(s, nodes, k);
        strip_loops(s, nodes->items + k, last + 1 - k);
        k = last;
    }
    phases_close(&s->phases);
}

KFunc *simd_strip(Context *ctx, const KFunc *func, const KNode *slice) {
    Stripper s = {.slice = slice};
    double work = (double)simd_size(func->body, INT32_MAX);
    if (!holds_outer_loop(&s, func->body) || work > MOST_WORK * count_row_accesses(func->body, slice, func->body))
        return NULL;
    s.phases = phases_start(ctx, func);
    Nodes nodes = {0};
    append_block(&s.phases.copier, func->body, &nodes);
    strip_nodes(&s, &nodes);
    return phases_finish(&s.phases);
}
