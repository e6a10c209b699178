/* Slices that read columns and write rows, as a pass of a 2-D transform does.
 *
 * Lanes along a slice would write one element to each cache line, and lanes across slices would read so. So a band of
 * slices is computed one by one, with lanes along them, into scratch. The results are then turned in registers, and
 * written with lanes across the slices, in whole cache lines. */
#include "base/integer.h"
#include "kir/simd_copy.h"

enum {
    SHORTEST_KEPT_ROW = 64,
    MOST_SLICES = 32,
    COLUMNS_AHEAD = 8,           /* of the prefetches for stores that go through the cache */
    BAND_BYTES = 2 * CACHE_LINE, /* of a band, in each column of the result */
};

/* ---- The slice's function becomes two PHASEs: its own code, with its rows kept in locals, and their stores ---- */

typedef struct {
    Copier copier;
    VEC(const KNode *) stores;
    KArray **rows; /* by source node id */
} Deferral;

typedef struct {
    const KNode *slice;
    const KBlock *body;
    bool found;
} RowLoadSearch;

static void find_row_load(KNode *node, void *data) {
    RowLoadSearch *search = data;
    search->found |= node->op == K_LOAD && simd_is_row_access(node, search->slice, search->body);
}

/* The real store works its index out again, from the counter and the slice's number. */
static bool may_defer(const KNode *node, const KNode *each, const KNode *slice) {
    const KBlock *body = each->as.loop.body;
    return node->op == K_STORE && simd_is_row_access(node, slice, body) && simd_is_foreseen(node->args[0], NULL);
}

static void list_row_stores(Context *ctx, const KFunc *func, const KNode *slice, Deferral *d) {
    for (size_t k = 0; k < func->body->nodes.count; k++) {
        KNode *node = func->body->nodes.items[k];
        KBlock *blocks[2];
        for (int inner = kir_blocks(node, blocks); inner-- > 0;) {
            RowLoadSearch search = {slice, blocks[inner], false};
            kir_walk_block(blocks[inner], find_row_load, &search);
            if (!search.found) continue;
            d->stores.count = 0;
            return;
        }
        if (node->op != K_EACH || !kir_is_const(node->args[0]) || node->args[0]->lo < SHORTEST_KEPT_ROW) continue;
        for (size_t j = 0; j < blocks[0]->nodes.count; j++)
            if (may_defer(blocks[0]->nodes.items[j], node, slice)) VEC_PUSH(ctx, d->stores, blocks[0]->nodes.items[j]);
    }
}

static void copy_block(Copier *c, const KBlock *block) {
    simd_copy_locals(c, block);
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        KArray *row = ((const Deferral *)c)->rows[node->id];
        if (!row) {
            simd_copy_node(c, node);
            continue;
        }
        KComplex value = {simd_copy_of(c, node->args[1]), row->pair ? simd_copy_of(c, node->args[2]) : NULL};
        kb_store(c->b, row, simd_copy_of(c, block->owner->as.loop.counter), value);
    }
}

static KNode *copy_index(Copier *c, KNode *index) {
    for (int k = 0; k < index->nargs; k++) copy_index(c, index->args[k]);
    if (index->op == K_FN) simd_copy_node(c, index);
    return simd_copy_of(c, index);
}

KFunc *simd_defer_rows(Context *ctx, const KFunc *func, const KNode *slice) {
    Deferral d = {0};
    list_row_stores(ctx, func, slice, &d);
    if (!d.stores.count) return NULL;
    d.copier = simd_copier(ctx, func, copy_block);
    d.rows = NEW_ARRAY(ctx, KArray *, func->node_count);
    Copier *c = &d.copier;
    for (size_t k = 0; k < d.stores.count; k++) {
        const KNode *store = d.stores.items[k];
        const KArray *output = store->as.array;
        d.rows[store->id] = kb_local(c->b, output->elem, output->pair, store->block->owner->args[0]->lo, "result", 0);
    }
    kb_phase(c->b);
    copy_block(c, func->body);
    kb_end(c->b);
    kb_phase(c->b);
    for (size_t k = 0; k < d.stores.count; k++) {
        const KNode *store = d.stores.items[k];
        KArray *row = d.rows[store->id];
        KNode *counter = kb_each(c->b, kb_index(c->b, row->length));
        c->values[store->block->owner->as.loop.counter->id].re = counter;
        KNode *index = copy_index(c, store->args[0]);
        kb_store(c->b, c->arrays[store->as.array->id], index, kb_load(c->b, row, counter));
        kb_end(c->b);
    }
    kb_end(c->b);
    kir_prune(ctx, c->b->func);
    return c->b->func;
}

/* ---- Lowering ---- */

/* A band that cannot stay in the cache anyway is twice as wide, to visit each page of the result less often. */
int simd_band_slices(const KFunc *deferred, const Team *team, const Target *target) {
    if (team->slices) return round_up(team->slices, team->lanes);
    int64_t slices = team->lanes, bytes = 0;
    for (size_t k = 0; k < deferred->body->locals.count; k++) {
        const KArray *row = deferred->body->locals.items[k];
        if (slices * kir_element_bytes(row) < BAND_BYTES) slices = BAND_BYTES / kir_element_bytes(row);
        bytes += row->length * kir_element_bytes(row);
    }
    if (slices * bytes > target->l2_bytes / 2) slices *= 2;
    return slices < MOST_SLICES ? (int)slices : MOST_SLICES;
}

/* The slices at hand, and one EACH of the second PHASE. */
typedef struct {
    KNode *first, *count;
    const KNode *each, *load, *store;
    KArray *planes[2]; /* a vector's worth of columns, turned */
} Band;

static KNode *open_vectors(Simd *s, const Band *band) {
    return kb_scale(s->b, kb_for(s->b, simd_ceiling(s->b, band->count, kb_index(s->b, s->lanes))), s->lanes);
}

static void turn(Simd *s, const Band *band, KNode *column) {
    KBuilder *b = s->b;
    const Storage *rows = &s->storage[band->load->as.array->id];
    KNode *start = open_vectors(s, band), *at = kb_axpy(b, rows->vector_pitch, start, column);
    for (int part = 0; part <= band->load->as.array->pair; part++) {
        KNode *square[MAX_LANES];
        for (int k = 0; k < s->lanes; k++)
            square[k] = simd_load_run(s, rows->parts[part], kb_offset(b, at, k * rows->vector_pitch), s->lanes);
        simd_store_turned(s, band->planes[part], start, s->strip, square);
    }
    kb_end(b);
}

/* Only a run that fills its cache lines may go past the cache. */
static KNode *fills_lines(Simd *s, const Band *band) {
    KBuilder *b = s->b;
    int64_t line = CACHE_LINE / kir_element_bytes(band->store->as.array);
    s->slice = band->first;
    KNode *is_aligned = simd_is_multiple(b, simd_foresee(s, band->store->args[0]), line);
    return kb_and(b, is_aligned, simd_is_multiple(b, band->count, line));
}

static void write_columns(Simd *s, const Band *band, KNode *first_column) {
    KBuilder *b = s->b;
    KNode *column = kb_for(b, kb_index(b, s->lanes));
    KNode **counter = &s->values[band->each->as.loop.counter->id].re;
    *counter = kb_add(b, first_column, column);
    s->streaming = kb_and(b, s->may_stream, fills_lines(s, band));
    KNode *start = open_vectors(s, band);
    s->present = kb_clamp(b, kb_sub(b, band->count, start), kb_index(b, 0), kb_index(b, s->lanes));
    s->slice = kb_add(b, kb_add(b, band->first, start), s->lane);
    kb_if(b, kb_unary(b, FN_NOT, s->streaming));
    *counter = kb_offset(b, *counter, COLUMNS_AHEAD);
    simd_prefetch_access(s, band->store);
    *counter = kb_add(b, first_column, column);
    kb_end(b);
    simd_load_ahead(s, band->load, band->planes, kb_axpy(b, s->strip, column, start));
    simd_versions(s, band->each->as.loop.body);
    s->present = s->streaming = NULL;
    kb_end(b);
    kb_end(b);
}

static void write_rows(Simd *s, Band band, int lanes) {
    KBuilder *b = s->b;
    const KBlock *body = band.each->as.loop.body;
    for (size_t k = 0; k < body->nodes.count; k++)
        if (kir_is_load_or_store(body->nodes.items[k]))
            *(body->nodes.items[k]->op == K_LOAD ? &band.load : &band.store) = body->nodes.items[k];
    ENSURE(s->ctx, band.load && band.store);
    int machine = s->target->vector_bytes / (int)elem_bytes(band.load->elem);
    simd_use_lanes(s, lanes < machine ? lanes : machine, VARIES_BY_SLICE);

    int64_t length = band.load->as.array->length;
    KNode *step = kb_for(b, kb_index(b, divide_up(length, s->lanes)));
    KNode *column = kb_binary(b, FN_MIN, kb_scale(b, step, s->lanes), kb_index(b, length - s->lanes));
    simd_add_planes(s, band.load->as.array, s->lanes * s->strip, band.planes);
    turn(s, &band, column);
    write_columns(s, &band, column);
    kb_end(b);
}

KBlock *simd_bands(Simd *s, const Walk *walk, KNode *first, KNode *end) {
    KBuilder *b = s->b;
    const KBlock *body = walk->func->body, *stores = body->nodes.items[1]->as.loop.body;
    KNode *most = kb_index(b, s->strip), *zero = kb_index(b, 0);
    KNode *number = kb_for(b, simd_ceiling(b, kb_binary(b, FN_MAX, kb_sub(b, end, first), zero), most));
    Band band = {.first = kb_binary(b, FN_MIN, kb_axpy(b, s->strip, number, first), kb_index(b, first->hi))};
    band.count = kb_clamp(b, kb_sub(b, end, band.first), zero, most);
    KBlock *lowered = b->block;
    for (size_t k = 0; k < body->locals.count; k++) simd_add_local(s, body->locals.items[k]);

    s->vector = kb_for(b, band.count);
    s->slice = s->group = kb_add(b, band.first, s->vector);
    KBlock *own = b->block;
    simd_block(s, body->nodes.items[0]->as.loop.body);
    kb_end(b);
    s->along = false;
    for (size_t k = 0; k < stores->nodes.count; k++) {
        band.each = stores->nodes.items[k];
        if (band.each->op == K_EACH) write_rows(s, band, s->team->lanes);
    }
    simd_use_lanes(s, 0, 0);
    kb_end(b);
    simd_prefetch(s, body->nodes.items[0]->as.loop.body, walk->slice, own);
    return lowered;
}
