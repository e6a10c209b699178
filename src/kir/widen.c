/* Joins a thread's accesses to neighbouring elements into accesses of up to 16 bytes. */
#include "kir/tile.h"

#include <string.h>

enum { WIDEST_BYTES = 16 };

typedef struct {
    KBuilder *b;
    KNode **nodes; /* of the block, as it was */
    size_t count;
    KNode **runs; /* by the id of an access: the wide one that stands for it, */
    int *places;  /* and which of that one's elements it is */
} Widener;

/* The largest power of two, up to WIDEST_BYTES, that divides the number. */
static int64_t power_in(int64_t number) { return (number | WIDEST_BYTES) & -(number | WIDEST_BYTES); }

static int64_t power_in_terms(const KFunc *func, const KLinear *linear);

/* A size that the kernel takes as an argument counts too. Its source then depends on what divides that size. */
static int64_t power_in_node(const KFunc *func, const KNode *node) {
    Scalar value;
    if (kir_known_value(func, node, &value)) return power_in(value.i);
    if (node->linear.count != 1 || node->linear.terms[0].atom != node)
        return power_in(power_in_terms(func, &node->linear) | node->linear.offset);
    if (node->op != K_FN || node->as.fn != FN_MUL) return 1;
    return power_in(power_in_node(func, node->args[0]) * power_in_node(func, node->args[1]));
}

static int64_t power_in_terms(const KFunc *func, const KLinear *linear) {
    int64_t powers = 0;
    for (int k = 0; k < linear->count; k++)
        powers |= power_in(linear->terms[k].factor) * power_in_node(func, linear->terms[k].atom);
    return power_in(powers);
}

static int64_t offset_of(const KNode *access) { return access->args[0]->linear.offset; }

/* Whether two accesses of one kind lie a constant apart. */
static bool are_neighbours(const KNode *x, const KNode *y) {
    if (x->op != y->op || x->as.array != y->as.array) return false;
    const KLinear *a = &x->args[0]->linear, *b = &y->args[0]->linear;
    return a->count == b->count && !memcmp(a->terms, b->terms, (size_t)a->count * sizeof(KTerm));
}

/* The most elements that an access could be joined with, itself included. */
static int64_t longest_run(const Widener *w, const KNode *node) {
    if (!kir_is_load_or_store(node) || kir_is_local(node->as.array) || w->runs[node->id] ||
        !node->args[0]->linear.count)
        return 1;
    if (node->as.array->keeps_largest) return 1;
    int64_t aligned = power_in_terms(w->b->func, &node->args[0]->linear);
    int64_t fitting = WIDEST_BYTES / kir_element_bytes(node->as.array);
    return aligned < fitting ? aligned : fitting;
}

static KNode *new_run(const Widener *w, KOp op, KArray *array, int64_t length, KNode *const *args, int nargs) {
    KNode *run = kb_node(w->b, op, array->elem, args, nargs);
    run->as.array = array;
    run->lanes = (int)length * (array->pair ? 2 : 1);
    if (length * kir_element_bytes(array) > array->alignment)
        array->alignment = (int)(length * kir_element_bytes(array));
    return run;
}

/* ---- Loads are made where the first of them was ---- */

static bool is_load_within(const Widener *w, const KNode *node, const KNode *load, int64_t start, int64_t length) {
    return are_neighbours(node, load) && !w->runs[node->id] && offset_of(node) >= start &&
           offset_of(node) < start + length;
}

static bool join_loads(Widener *w, size_t at, int64_t length) {
    KNode *load = w->nodes[at];
    int64_t start = offset_of(load) & -length;
    bool has_first = false, has_last = false; /* so all that lie between them exist */
    for (size_t k = at; k < w->count; k++) {
        has_first |= is_load_within(w, w->nodes[k], load, start, 1);
        has_last |= is_load_within(w, w->nodes[k], load, start + length - 1, 1);
    }
    if (!has_first || !has_last) return false;
    KNode *args[] = {load->args[0], kb_index(w->b, start - offset_of(load))};
    KNode *run = new_run(w, K_LOAD_RUN, load->as.array, length, args, 2);
    for (size_t k = at; k < w->count; k++) {
        const KNode *node = w->nodes[k];
        if (!is_load_within(w, node, load, start, length)) continue;
        w->runs[node->id] = run;
        w->places[node->id] = (int)(offset_of(node) - start);
    }
    return true;
}

static void read_from_run(KNode *node, void *data) {
    const Widener *w = data;
    const KNode *load = node->op == K_PART ? node->args[0] : node;
    if (load->op != K_LOAD || !w->runs[load->id] || (load == node && load->as.array->pair)) return;
    int lane = load == node ? w->places[load->id] : 2 * w->places[load->id] + node->as.index;
    node->op = K_EXTRACT;
    node->args = arena_copy(w->b->ctx, (KNode *[]){w->runs[load->id], kb_index(w->b, lane)}, 2, sizeof(KNode *));
    node->nargs = 2;
}

/* ---- Stores are made where the last of them was. No other store to the array may lie between them ---- */

typedef struct {
    const KArray *array;
    bool found;
} StoreSearch;

static void find_store(KNode *node, void *data) {
    StoreSearch *search = data;
    search->found |= node->op == K_STORE && node->as.array == search->array;
}

/* The place of the next statement that stores to the same array, or the count. */
static size_t next_store(const Widener *w, size_t at) {
    StoreSearch search = {w->nodes[at]->as.array, false};
    while (!search.found && ++at < w->count) kir_walk(w->nodes[at], find_store, &search);
    return at;
}

static bool join_stores(Widener *w, size_t at, int64_t length) {
    KNode *stores[WIDEST_BYTES] = {w->nodes[at]};
    if (offset_of(stores[0]) % length) return false;
    for (int k = 1; k < length; k++) {
        at = next_store(w, at);
        if (at == w->count) return false;
        stores[k] = w->nodes[at];
        if (!are_neighbours(stores[k], stores[0]) || offset_of(stores[k]) != offset_of(stores[0]) + k) return false;
    }
    KNode *args[1 + WIDEST_BYTES] = {stores[0]->args[0]};
    int nargs = 1;
    for (int k = 0; k < length; k++)
        for (int part = 1; part < stores[k]->nargs; part++) args[nargs++] = stores[k]->args[part];
    KNode *run = new_run(w, K_STORE_RUN, stores[0]->as.array, length, args, nargs);
    w->b->block->nodes.count--; /* until the last is reached */
    for (int k = 0; k < length; k++) {
        w->runs[stores[k]->id] = run;
        w->places[stores[k]->id] = k + 1 == length;
    }
    return true;
}

void kir_widen(KBuilder *b, KBlock *block) {
    Context *ctx = b->ctx;
    Widener w = {b, arena_copy(ctx, block->nodes.items, block->nodes.count, sizeof(KNode *)), block->nodes.count,
                 NEW_ARRAY(ctx, KNode *, b->func->node_count), NEW_ARRAY(ctx, int, b->func->node_count)};
    ENSURE(ctx, b->block == block);
    block->nodes.count = 0;
    for (size_t k = 0; k < w.count; k++) {
        KNode *node = w.nodes[k];
        int64_t length = longest_run(&w, node);
        while (length > 1 && !(node->op == K_LOAD ? join_loads : join_stores)(&w, k, length)) length /= 2;
        if (node->op != K_STORE || !w.runs[node->id])
            VEC_PUSH(ctx, block->nodes, node);
        else if (w.places[node->id])
            VEC_PUSH(ctx, block->nodes, w.runs[node->id]);
    }
    kir_walk_block(block, read_from_run, &w);
}
