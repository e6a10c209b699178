/* The loops over a launch's slices: one by one, a vector at a time, or a strip of vectors at a time. */
#include "kir/simd.h"

enum {
    COLUMNS_AHEAD = 2,     /* of a strip's prefetches */
    FEWEST_NEIGHBOURS = 2, /* that make a stencil */
    BAND_SHARE = 64,       /* bytes of the second cache for each slice of a band */
};

/* The last vector steps back to be full, and does some slices again. Only a run shorter than a vector lacks lanes.
 * In place, no slice may be done twice, so the last vector stays short. */
static void place_slices(Simd *s, const VectorLoop *loop, KNode *vector, KNode *start) {
    KBuilder *b = s->b;
    s->vector = vector;
    if (s->lanes && s->works_in_place)
        s->present =
            kb_clamp(b, kb_offset(b, kb_sub(b, loop->vectors.last, start), 1), kb_index(b, 1), kb_index(b, s->lanes));
    s->split.remainder = s->lanes ? kb_add(b, start, s->lane) : start;
    s->slice = kb_add(b, loop->vectors.origin, s->split.remainder);
    s->group = kb_add(b, loop->vectors.origin, start);
}

static void prefetch_columns(Simd *s, const KNode *phase) {
    const KNode *loop = phase->block->owner;
    if (!loop) return;
    KNode **counter = &s->values[loop->as.loop.counter->id].re, *now = *counter;
    *counter = kb_offset(s->b, now, COLUMNS_AHEAD);
    simd_prefetch_block(s, phase->as.loop.body, SPACE_INPUT);
    simd_prefetch_block(s, phase->as.loop.body, SPACE_OUTPUT);
    *counter = now;
}

static void place_in_strip(Simd *s, const VectorLoop *loop, KNode *vector, KNode *start) {
    place_slices(s, loop, vector, start);
    prefetch_columns(s, loop->block->owner);
}

void simd_phase(Simd *s, const KNode *phase) {
    simd_vector_loop(s, &(VectorLoop){phase->as.loop.body, s->vectors, .place = place_in_strip});
    s->vector = NULL;
}

static KBlock *strips(Simd *s, const KBlock *block, Vectors vectors) {
    KBuilder *b = s->b;
    KNode *most = kb_index(b, s->strip), *strip = kb_for(b, simd_ceiling(b, vectors.count, most));
    s->vectors = vectors;
    s->vectors.first = kb_axpy(b, s->strip * s->lanes, strip, vectors.first);
    s->vectors.count = kb_clamp(b, kb_axpy(b, -s->strip, strip, vectors.count), kb_index(b, 0), most);
    KBlock *lowered = b->block;
    simd_block(s, block);
    kb_end(b);
    return lowered;
}

static KBlock *walk_vectors(Simd *s, const KBlock *block, Vectors vectors) {
    if (s->strip) return strips(s, block, vectors);
    KBlock *lowered = simd_vector_loop(s, &(VectorLoop){block, vectors, .place = place_slices});
    s->vector = NULL;
    return lowered;
}

static KBlock *walk_runs(Simd *s, const Walk *walk, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    KNode *zero = kb_index(b, 0), *width = kb_index(b, walk->lanes ? walk->lanes : 1);
    Run run = walk->divisor ? simd_open_runs(s, walk->func->body, walk->slice, walk->divisor, first, end)
                            : (Run){zero, first, end};
    KNode *length = kb_binary(b, FN_MAX, kb_sub(b, run.hi, run.lo), zero);
    KNode *last = kb_binary(b, FN_MAX, kb_offset(b, run.hi, s->works_in_place ? -1 : -width->lo), run.lo);
    s->present = walk->lanes ? kb_binary(b, FN_MIN, length, width) : NULL;
    simd_use_lanes(s, walk->lanes, VARIES_BY_SLICE);
    if (!s->strip) s->streaming = simd_streaming(s, walk->func->body, walk->divisor ? run.hi : NULL);
    KBlock *block =
        walk_vectors(s, walk->func->body, (Vectors){run.origin, run.lo, last, simd_ceiling(b, length, width)});
    kb_end_guard(b, walk->divisor);
    s->split = (Split){0};
    s->streaming = NULL;
    return block;
}

/* ---- Planes ----
 *
 * A stencil in three dimensions reads each plane several times. So it takes a band of runs through all of the range's
 * planes before it starts on the next band, which keeps what it will read again in the cache. */

typedef struct {
    const Walk *walk;
    KNode *runs; /* in a plane */
    int loads;   /* of the array that the one before came from */
    const KArray *array;
} PlaneSearch;

static void note_plane(KNode *node, void *data) {
    PlaneSearch *search = data;
    if (node->op == K_LOAD && node->as.array->space == SPACE_INPUT) {
        search->loads += node->as.array == search->array;
        search->array = node->as.array;
    }
    if (node->op != K_FN || node->as.fn != FN_DIV || node->args[1]->block || node->args[1]->lo < 1) return;
    if (simd_is_part(search->walk, node->args[0], FN_DIV)) search->runs = node->args[1];
}

KNode *simd_plane_runs(const Walk *walk) {
    PlaneSearch search = {.walk = walk};
    if (walk->lanes && walk->divisor && walk->divisor->lo > 0) kir_walk_block(walk->func->body, note_plane, &search);
    return search.loads >= FEWEST_NEIGHBOURS ? search.runs : NULL;
}

static KBlock *walk_planes(Simd *s, const Walk *walk, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    KNode *runs = simd_plane_runs(walk);
    if (!runs) return walk_runs(s, walk, first, end);
    KNode *zero = kb_index(b, 0), *length = simd_value(s, walk->divisor),
          *whole = kb_mul(b, simd_value(s, runs), length);
    KNode *band = kb_mul(b, simd_ceiling(b, kb_index(b, s->target->l2_bytes / BAND_SHARE), length), length);
    KNode *is_large = kb_less(b, band, whole), *all = kb_offset(b, end, 1);
    KNode *plane = kb_select(b, is_large, whole, all);
    band = kb_binary(b, FN_MAX, kb_select(b, is_large, band, all), kb_index(b, 1));
    KNode *skipped = kb_binary(b, FN_DIV, first, plane), *planes = kb_sub(b, simd_ceiling(b, end, plane), skipped);

    KNode *lo = kb_mul(b, kb_for(b, simd_ceiling(b, plane, band)), band);
    KNode *hi = kb_binary(b, FN_MIN, kb_add(b, lo, band), plane);
    KNode *origin = kb_mul(b, kb_add(b, skipped, kb_for(b, planes)), plane);
    lo = kb_binary(b, FN_MAX, kb_add(b, origin, lo), first);
    hi = kb_binary(b, FN_MIN, kb_add(b, origin, hi), end);
    kb_if(b, kb_less(b, lo, hi));
    KBlock *block = walk_runs(s, walk, kb_clamp(b, lo, zero, kb_index(b, first->hi)), kb_binary(b, FN_MAX, hi, zero));
    for (int depth = 0; depth < 3; depth++) kb_end(b);
    return block;
}

/* Runs shorter than a vector would leave lanes idle, so there may be a version that ignores them. */
KBlock *simd_slices(Simd *s, const Walk *walk, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    if (!walk->lanes || !walk->divisor || walk->divisor->op != K_ARG || !s->is_short)
        return walk_planes(s, walk, first, end);
    kb_if(b, kb_less(b, walk->divisor, kb_index(b, walk->lanes)));
    walk_runs(s, &(Walk){walk->func, walk->slice, walk->lanes, NULL}, first, end);
    kb_else(b);
    KBlock *block = walk_planes(s, walk, first, end);
    kb_end(b);
    return block;
}
