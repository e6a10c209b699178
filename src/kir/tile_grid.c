/* Finds the grid that a kernel's slices lie on, and how its accesses move over it. */
#include "kir/tile.h"
#include "kir/unroll.h"

static void find_slice(KNode *node, void *slice) {
    for (int k = 0; k < node->nargs; k++)
        if (node->args[k]->op == K_BUILTIN) *(KNode **)slice = node->args[k];
}

/* Looks for the division of `number` that gives the next axis. */
static bool find_axis(const KFunc *func, const KNode *number, int64_t slices, TileAxis *axis) {
    for (size_t k = 0; k < func->body->nodes.count; k++) {
        KNode *node = func->body->nodes.items[k];
        bool divides = node->op == K_FN && (node->as.fn == FN_DIV || node->as.fn == FN_REM) && node->args[0] == number;
        Scalar extent;
        if (!divides || (axis->count && node->args[1] != axis->count) ||
            !kir_known_value(func, node->args[1], &extent) || extent.i < 2 || slices % extent.i)
            continue;
        axis->count = node->args[1];
        axis->extent = extent.i;
        *(node->as.fn == FN_DIV ? &axis->rest : &axis->coordinate) = node;
    }
    return axis->count;
}

Tiles find_grid(Context *ctx, const KFunc *func, int64_t slices) {
    KNode *slice = NULL;
    kir_walk_block(func->body, find_slice, (void *)&slice);
    Unroller u = unroller_new(ctx, func);
    u.slice = kb_builtin(u.b, BUILTIN_SLICE, 0, slice ? slice->hi : IR_ENDLESS);
    unroll_block(&u, func->body);
    kir_prune(ctx, u.b->func);

    Tiles tiles = {.func = u.b->func, .slice = u.slice};
    KNode *number = u.slice;
    while (number && tiles.rank + 1 < IR_MAX_RANK && find_axis(tiles.func, number, slices, &tiles.axes[tiles.rank])) {
        slices /= tiles.axes[tiles.rank].extent;
        number = tiles.axes[tiles.rank++].rest;
    }
    tiles.axes[tiles.rank++] = (TileAxis){.extent = slices, .coordinate = number};
    for (int axis = 0; axis < tiles.rank; axis++) tiles.axes[axis].threads = tiles.axes[axis].each = 1;
    return tiles;
}

/* ---- Strides, by computing the indices of a few slices ---- */

typedef struct {
    const KFunc *func;
    int64_t slice;
    Scalar *values; /* by node id */
    bool *known;
} Probe;

/* A subscript that the caller passes, such as a shift, is taken to be 0. */
static bool probed_value(const Probe *probe, const KNode *node, Scalar *out) {
    *out = (Scalar){.i = node->op == K_BUILTIN ? probe->slice : 0};
    if (!node->block) return kir_known_value(probe->func, node, out) || !elem_is_float(node->elem);
    *out = probe->values[node->id];
    return probe->known[node->id];
}

static void probe_node(KNode *node, void *data) {
    Probe *probe = data;
    Scalar args[3] = {{0}};
    if (node->op != K_FN) return;
    for (int k = 0; k < node->nargs; k++)
        if (!probed_value(probe, node->args[k], &args[k])) return;
    probe->known[node->id] = true;
    probe->values[node->id] = scalar_apply(node->as.fn, node->elem, node->args[node->nargs - 1]->elem, args);
}

static Probe probe_slice(Context *ctx, const KFunc *func, int64_t slice) {
    Probe probe = {func, slice, NEW_ARRAY(ctx, Scalar, func->node_count), NEW_ARRAY(ctx, bool, func->node_count)};
    kir_walk_block(func->body, probe_node, &probe);
    return probe;
}

typedef struct {
    Context *ctx;
    int rank;
    Probe centre, steps[IR_MAX_RANK];
    Streams streams;
} Search;

static void note_stream(KNode *node, void *data) {
    Search *search = data;
    Scalar place, next;
    if (!kir_is_load_or_store(node) || kir_is_local(node->as.array) ||
        !probed_value(&search->centre, node->args[0], &place))
        return;
    Stream stream = {.access = node, .place = place.i};
    for (int axis = 0; axis < search->rank; axis++)
        if (probed_value(&search->steps[axis], node->args[0], &next)) stream.strides[axis] = next.i - place.i;
    VEC_PUSH(search->ctx, search->streams, stream);
}

Streams find_streams(Context *ctx, const Tiles *tiles) {
    int64_t centre = 0; /* a third of the way along, which is away from the borders and from where a shift wraps */
    for (int axis = tiles->rank; axis-- > 0;) centre = centre * tiles->axes[axis].extent + tiles->axes[axis].extent / 3;
    Search search = {.ctx = ctx, .rank = tiles->rank, .centre = probe_slice(ctx, tiles->func, centre)};
    int64_t step = 1;
    for (int axis = 0; axis < tiles->rank; step *= tiles->axes[axis++].extent)
        search.steps[axis] = probe_slice(ctx, tiles->func, centre + step);
    kir_walk_block(tiles->func->body, note_stream, &search);
    return search.streams;
}
