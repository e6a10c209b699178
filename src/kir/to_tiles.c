/* A thread's program for a tile. It has two paths: a quick one for a box that is whole, with its slices written out,
 * and a loop over single slices for the edges of the grid, the ends of the launch, and memory that is not aligned. */
#include "base/integer.h"
#include "kir/tile.h"
#include "kir/unroll.h"

enum { WORKING_REGISTERS = 32, REGISTERS_FOR_A_SLICE = 2 };

typedef struct {
    Unroller u; /* first, for its hook to find the rest */
    const Tiles *tiles;
    KNode *first, *end, *thread, *group;
    /* For the slice that is being copied. Where one is NULL, the kernel's own division stays. */
    KNode *coordinates[IR_MAX_RANK], *rests[IR_MAX_RANK];
    const int *place; /* on the quick path of a grid: where the slice lies in the thread's box */
} Tiler;

static KNode *count_of(const Tiler *t, int axis) { return unrolled(&t->u, t->tiles->axes[axis].count); }

static int slices_each(const Tiles *tiles) {
    int slices = 1;
    for (int axis = 0; axis < tiles->rank; axis++) slices *= tiles->axes[axis].each;
    return slices;
}

/* Whether the node keeps a coordinate, plus a constant, below a limit that is the same for every slice. */
static bool is_upper_clamp(const Tiles *tiles, const KNode *node, int *axis) {
    if (node->op != K_FN || node->as.fn != FN_MIN || node->elem != T_INDEX) return false;
    const KLinear *index = &node->args[0]->linear, *limit = &node->args[1]->linear;
    if (index->count != 1 || index->terms[0].factor != 1) return false;
    for (int k = 0; k < limit->count; k++)
        if (limit->terms[k].atom->op != K_ARG) return false;
    for (*axis = 0; *axis < tiles->rank; ++*axis)
        if (tiles->axes[*axis].coordinate == index->terms[0].atom) return tiles->axes[*axis].each > 1;
    return false;
}

static KNode *replace(Unroller *u, const KNode *node) {
    const Tiler *t = (const Tiler *)u;
    const Tiles *tiles = t->tiles;
    int axis = 0;
    for (; axis + 1 < tiles->rank; axis++) {
        if (node == tiles->axes[axis].coordinate) return t->coordinates[axis];
        if (node == tiles->axes[axis].rest) return t->rests[axis];
    }
    /* The quick path is taken only if the box lies within the limit, so a neighbour inside the box needs no clamp. */
    bool is_idle = t->place && node->block == tiles->func->body && is_upper_clamp(tiles, node, &axis) &&
                   t->place[axis] + node->args[0]->linear.offset < tiles->axes[axis].each;
    return is_idle ? unrolled(u, node->args[0]) : NULL;
}

static void copy_slice(Tiler *t) { unroll_block(&t->u, t->tiles->func->body); }

/* The same value as one atom with a narrow range, where it is known to be no larger than `most`. */
static KNode *bounded(KBuilder *b, KNode *x, int64_t most) { return kb_binary(b, FN_MIN, x, kb_index(b, most)); }

static KNode *at_most(KBuilder *b, KNode *x, KNode *y) { return kb_binary(b, FN_LE, x, y); }

static void open_quick_path(Tiler *t, KNode *is_whole) {
    KBuilder *b = t->u.b;
    kb_if(b, kb_and(b, is_whole, kb_less(b, kb_builtin(b, BUILTIN_STRAY, 0, INT32_MAX), kb_index(b, 1))));
}

static void open_slow_path(Tiler *t) {
    KBuilder *b = t->u.b;
    kir_widen(b, b->block);
    kb_else(b);
    t->place = NULL;
}

/* ---- Runs of slices, in their own order ---- */

typedef struct {
    const KNode *coordinate;
    bool found;
} IndexSearch;

static void find_in_index(KNode *node, void *data) {
    IndexSearch *search = data;
    search->found |= kir_is_load_or_store(node) && kir_factor(node->args[0], search->coordinate);
}

/* Whether no run crosses the end of the first axis, and some access could be wide for knowing that. */
static bool runs_keep_to_a_line(const Tiles *tiles) {
    const TileAxis *axis = &tiles->axes[0];
    IndexSearch search = {axis->coordinate, false};
    if (tiles->rank > 1 && axis->extent % axis->each == 0) kir_walk_block(tiles->func->body, find_in_index, &search);
    return search.found;
}

static void copy_run(Tiler *t, KNode *run) {
    KBuilder *b = t->u.b;
    int each = t->tiles->axes[0].each;
    KNode *runs = runs_keep_to_a_line(t->tiles) ? kb_quotient(b, count_of(t, 0), each) : NULL;
    if (runs) runs = kb_binary(b, FN_MAX, runs, kb_index(b, 1));
    for (int k = 0; k < each; k++) {
        t->u.slice = kb_axpy(b, each, run, kb_index(b, k));
        t->coordinates[0] = runs ? kb_axpy(b, each, kb_binary(b, FN_REM, run, runs), kb_index(b, k)) : NULL;
        t->rests[0] = runs ? kb_binary(b, FN_DIV, run, runs) : NULL;
        copy_slice(t);
    }
    t->coordinates[0] = t->rests[0] = NULL;
}

static void lower_runs(Tiler *t) {
    KBuilder *b = t->u.b;
    int64_t threads = t->tiles->axes[0].threads, each = t->tiles->axes[0].each, last = t->tiles->slice->hi;
    KNode *start = kb_axpy(b, threads * each, t->group, t->first);
    KNode *is_aligned = kb_less(b, kb_remainder(b, t->first, each), kb_index(b, 1));
    open_quick_path(t, kb_and(b, is_aligned, at_most(b, kb_offset(b, start, threads * each), t->end)));
    copy_run(t, bounded(b, kb_add(b, kb_quotient(b, start, each), t->thread), (last + 1) / each - 1));

    open_slow_path(t);
    KNode *slice = kb_axpy(b, threads, kb_for(b, kb_index(b, each)), kb_add(b, start, t->thread));
    kb_if(b, kb_less(b, slice, t->end));
    t->u.slice = bounded(b, slice, last);
    copy_slice(t);
}

/* ---- Boxes of the grid ---- */

static KNode *literal_argument(KBuilder *b, int64_t value, int64_t most) {
    KernelArg arg = {.kind = ARG_LITERAL, .data = arena_copy(b->ctx, &value, 1, sizeof value), .bytes = sizeof value};
    return kb_scalar_arg(b, arg, T_INDEX, 1, most);
}

/* The first corner of the thread's box. Groups are numbered as launch_groups counts them. */
static void find_corner(Tiler *t, KNode **corner) {
    KBuilder *b = t->u.b;
    const Tiles *tiles = t->tiles;
    Layers *layers = &b->func->launch->layers;
    KNode *group = t->group, *thread = t->thread;
    int64_t most = tiles->slice->hi + 1;
    for (int k = 0; k < tiles->rank; k++) {
        const TileAxis *axis = &tiles->axes[k];
        int64_t length = (int64_t)axis->threads * axis->each;
        KNode *tile = NULL;
        if (k + 1 < tiles->rank) {
            int64_t count = divide_up(axis->extent, length);
            KNode *tiles_along = literal_argument(b, count, most);
            tile = kb_binary(b, FN_REM, group, tiles_along);
            group = kb_binary(b, FN_DIV, group, tiles_along);
            layers->slices *= axis->extent;
            layers->groups *= count;
        } else {
            layers->slices *= length;
            KNode *layer = literal_argument(b, layers->slices, most * length);
            if (layers->slices <= INT32_MAX && most <= INT32_MAX) layer->hi = INT32_MAX;
            tile = kb_add(b, group, kb_binary(b, FN_DIV, t->first, layer));
        }
        KNode *box = kb_axpy(b, axis->threads, tile, kb_remainder(b, thread, axis->threads));
        corner[k] = kb_scale(b, bounded(b, box, most / axis->each), axis->each);
        thread = kb_quotient(b, thread, axis->threads);
    }
}

/* Makes the slice at these coordinates the one that is copied. Returns whether it lies on the grid. */
static KNode *move_to(Tiler *t, KNode *const *coordinates) {
    KBuilder *b = t->u.b;
    KNode *inside = kb_bool(b, true);
    t->u.slice = coordinates[t->tiles->rank - 1];
    for (int axis = t->tiles->rank - 1; axis-- > 0;) {
        t->rests[axis] = t->u.slice;
        t->coordinates[axis] = coordinates[axis];
        t->u.slice = kb_add(b, coordinates[axis], kb_mul(b, t->u.slice, count_of(t, axis)));
        inside = kb_and(b, inside, kb_less(b, coordinates[axis], count_of(t, axis)));
    }
    return inside;
}

/* Likewise for slice `number` of the box. */
static KNode *move_in_box(Tiler *t, KNode *const *corner, KNode *number, int *place) {
    KBuilder *b = t->u.b;
    KNode *coordinates[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < t->tiles->rank; axis++) {
        KNode *step = kb_remainder(b, number, t->tiles->axes[axis].each);
        place[axis] = (int)step->lo;
        coordinates[axis] = kb_add(b, corner[axis], step);
        number = kb_quotient(b, number, t->tiles->axes[axis].each);
    }
    return move_to(t, coordinates);
}

static KNode *is_within_clamps(Tiler *t, KNode *const *corner) {
    KBuilder *b = t->u.b;
    KNode *within = kb_bool(b, true);
    for (size_t k = 0; k < t->tiles->func->body->nodes.count; k++) {
        const KNode *node = t->tiles->func->body->nodes.items[k];
        int axis = 0;
        if (!is_upper_clamp(t->tiles, node, &axis)) continue;
        const KLinear *form = &node->args[1]->linear;
        KNode *limit = kb_index(b, form->offset);
        for (int i = 0; i < form->count; i++) limit = kb_axpy(b, form->terms[i].factor, form->terms[i].atom, limit);
        within = kb_and(b, within, at_most(b, kb_offset(b, corner[axis], t->tiles->axes[axis].each - 1), limit));
    }
    return within;
}

static void lower_boxes(Tiler *t) {
    KBuilder *b = t->u.b;
    KNode *corner[IR_MAX_RANK] = {0};
    int place[IR_MAX_RANK], slices = slices_each(t->tiles);
    find_corner(t, corner);
    KNode *starts = move_to(t, corner);
    kb_if(b, kb_and(b, starts, kb_less(b, t->u.slice, t->end)));
    KNode *is_whole = at_most(b, t->first, t->u.slice);
    is_whole = kb_and(b, is_whole, move_in_box(t, corner, kb_index(b, slices - 1), place));
    is_whole = kb_and(b, is_whole, kb_less(b, t->u.slice, t->end));
    open_quick_path(t, kb_and(b, is_whole, is_within_clamps(t, corner)));
    t->place = place;
    for (int k = 0; k < slices; k++) {
        move_in_box(t, corner, kb_index(b, k), place);
        copy_slice(t);
    }

    open_slow_path(t);
    KNode *exists = move_in_box(t, corner, kb_for(b, kb_index(b, slices)), place);
    exists = kb_and(b, exists, at_most(b, t->first, t->u.slice));
    kb_if(b, kb_and(b, exists, kb_less(b, t->u.slice, t->end)));
    copy_slice(t);
}

/* ---- The whole kernel ---- */

static void describe(Context *ctx, const Tiles *tiles, KernelLaunch *launch) {
    if (slices_each(tiles) == 1 && tiles->is_flat) return;
    Text box = {.ctx = ctx}, tile = {.ctx = ctx};
    for (int k = 0; k < (tiles->is_flat ? 1 : tiles->rank); k++) {
        text_printf(&box, k ? " x %d" : "%d", tiles->axes[k].each);
        text_printf(&tile, k ? " x %d" : "%d", tiles->axes[k].each * tiles->axes[k].threads);
    }
    VEC_PUSH(
        ctx, launch->notes,
        arena_printf(ctx, "in tiles of %s slices, of which a thread takes %s", text_string(&tile), text_string(&box)));
}

KFunc *to_tiles(Context *ctx, const Tiles *tiles) {
    Tiler t = {.u = unroller_new(ctx, tiles->func), .tiles = tiles};
    KBuilder *b = t.u.b;
    KernelLaunch *launch = b->func->launch;
    launch->threads_per_slice = launch->slices_per_group = 1;
    for (int axis = 0; axis < tiles->rank; axis++) launch->slices_per_group *= tiles->axes[axis].threads;
    launch->register_estimate = WORKING_REGISTERS + REGISTERS_FOR_A_SLICE * slices_each(tiles);
    launch->layers = (Layers){1, 1, !tiles->is_flat};

    t.u.replace = replace;
    t.u.first = t.first = kb_builtin(b, BUILTIN_FIRST, 0, tiles->slice->hi);
    t.end = kb_builtin(b, BUILTIN_END, 1, tiles->slice->hi + 1);
    t.group = kb_builtin(b, BUILTIN_GROUP, 0, INT32_MAX);
    t.thread = kb_builtin(b, BUILTIN_TEAM, 0, launch->slices_per_group - 1);
    if (tiles->is_flat) launch->layers.slices = (int64_t)launch->slices_per_group * slices_each(tiles);
    (tiles->is_flat ? lower_runs : lower_boxes)(&t);
    kir_prune(ctx, b->func);
    describe(ctx, tiles, launch);
    return b->func;
}
