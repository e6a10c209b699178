/* The schedule on a GPU of slices that are one thread's work each: how many a thread takes, and in what shape. */
#include "algo/choose.h"
#include "kir/unroll.h"

#include <stdlib.h>

enum {
    GROUP_THREADS = 256,
    MOST_CODE_SIZE = 1600, /* of a thread, in instructions */
    ACCESS_BYTES = 16,     /* the widest that a thread can make */
    LINE_THREADS = 32,     /* along the first axis of a stencil's tile, */
    TURN_THREADS = 8,      /* and of a transpose's, where a warp then reads and writes whole sectors */
    DEPTH = 4,             /* rows or planes of a stencil for a thread, which share their loads */
    FARTHEST_NEIGHBOUR = 8,
    SHORTEST_AXIS = 16, /* that is worth tiling */
};

static int64_t bytes_along(const Stream *stream, int axis) {
    return llabs(stream->strides[axis]) * kir_element_bytes(stream->access->as.array);
}

/* So many neighbouring slices make a wide access to the array that moves fastest with them. Stores to places that
 * come from data cannot be wide, and are mostly near each other if neighbouring threads make them. */
static int64_t run_length(const Streams *streams) {
    int64_t most_bytes = 0, length = 1;
    bool has_store = false;
    for (size_t k = 0; k < streams->count; k++) {
        int64_t bytes = bytes_along(&streams->items[k], 0);
        if (bytes <= 2 * SECTOR_BYTES && bytes > most_bytes) most_bytes = bytes;
        has_store |= streams->items[k].access->op == K_STORE;
    }
    while (has_store && most_bytes && length * most_bytes < ACCESS_BYTES) length *= 2;
    return length;
}

/* An axis along which some array stays within a sector, though it is scattered along the first; or 0. */
static int turned_axis(const Tiles *tiles, const Streams *streams) {
    for (size_t k = 0; k < streams->count; k++) {
        const Stream *stream = &streams->items[k];
        for (int axis = 1; axis < tiles->rank && bytes_along(stream, 0) >= SECTOR_BYTES; axis++)
            if (stream->strides[axis] && bytes_along(stream, axis) < SECTOR_BYTES &&
                tiles->axes[axis].extent >= SHORTEST_AXIS)
                return axis;
    }
    return 0;
}

/* The axes, but for the first, along which one load is a near neighbour of the other. */
static unsigned axes_between(const Tiles *tiles, const Stream *x, const Stream *y) {
    int64_t distance = x->place - y->place;
    unsigned axes = 0;
    if (x->access->op != K_LOAD || x->access->as.array != y->access->as.array) return 0;
    for (int axis = tiles->rank - 1; axis > 0; axis--) {
        int64_t stride = x->strides[axis];
        if (stride <= 0 || stride != y->strides[axis]) continue;
        int64_t steps = (distance + (distance < 0 ? -stride : stride) / 2) / stride;
        if (llabs(steps) > FARTHEST_NEIGHBOUR) return 0;
        if (steps && tiles->axes[axis].extent >= SHORTEST_AXIS) axes |= 1U << axis;
        distance -= steps * stride;
    }
    return axes;
}

static unsigned stencil_axes(const Tiles *tiles, const Streams *streams) {
    unsigned axes = 0;
    for (size_t k = 0; k < streams->count; k++)
        for (size_t j = 0; j < k; j++) axes |= axes_between(tiles, &streams->items[k], &streams->items[j]);
    return axes;
}

/* The largest power of two that is at most both. */
static int within(int64_t wanted, int64_t most) {
    int power = 1;
    while (2 * power <= wanted && 2 * power <= most) power *= 2;
    return power;
}

/* Folds the first axis's line of threads into a tile: for a transpose with the axis `turned`, or else for a stencil
 * along the axes in `shifted`. A thread takes at most `copies` slices. */
static void shape_tile(Tiles *tiles, int turned, unsigned shifted, int64_t copies, const Overrides *overrides) {
    TileAxis *line = &tiles->axes[0];
    int threads = line->threads;
    /* Where the columns are not aligned, neighbouring threads do better to take neighbouring elements. */
    bool is_aligned = line->extent % line->each == 0;
    if (!is_aligned && line->each > DEPTH && line->extent % DEPTH == 0) {
        line->each = DEPTH;
        is_aligned = true;
    }
    if (!is_aligned) line->each = turned ? 2 : 1;
    int64_t depth = turned ? line->each : is_aligned ? DEPTH : 2 * DEPTH;
    line->threads = within(!turned ? LINE_THREADS : is_aligned ? TURN_THREADS : 2 * TURN_THREADS, threads);
    while (line->threads > 1 && (int64_t)line->threads / 2 * line->each >= line->extent) line->threads /= 2;
    tiles->axes[turned ? turned : __builtin_ctz(shifted)].threads = threads / line->threads;
    tiles->axes[turned ? turned : 31 - __builtin_clz(shifted)].each =
        within(overrides->depth ? overrides->depth : depth, copies / line->each);
}

bool choose_tiles(Context *ctx, const KFunc *slice, const SliceFacts *facts, const Target *target,
                  const Overrides *overrides, Tiles *out) {
    bool is_forced_otherwise = (overrides->team || overrides->across || overrides->slices) && !overrides->run;
    int64_t size = unrolled_size(slice->body);
    if (is_forced_otherwise || facts->slices == 1 || facts->fft_length || size > MOST_CODE_SIZE / 2) return false;
    *out = find_grid(ctx, slice, facts->slices);
    Streams streams = find_streams(ctx, out);
    int64_t copies = MOST_CODE_SIZE / (size + 1);
    int threads = within(overrides->slices ? overrides->slices : GROUP_THREADS, target->max_group_threads);
    TileAxis *line = &out->axes[0];
    line->each = within(overrides->run ? overrides->run : run_length(&streams), copies);

    bool has_lines = out->rank > 1 && line->extent >= 2 * SHORTEST_AXIS;
    int turned = has_lines ? turned_axis(out, &streams) : 0;
    unsigned shifted = has_lines ? stencil_axes(out, &streams) : 0;
    out->is_flat = !turned && !shifted;
    line->threads = threads;
    if (!out->is_flat) shape_tile(out, turned, shifted, copies, overrides);
    return true;
}
