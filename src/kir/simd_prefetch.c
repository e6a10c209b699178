/* Fetches the next slices while these are worked on.
 *
 * A slice with several passes touches memory only in the first and the last, in bursts too short and too scattered for
 * the processor's own prefetcher. So each of its loops asks for a share of the cache lines that come next. A short
 * slice has no loops left, and asks at even steps through its code.
 *
 * Unless they must be streamed, that goes for its results too, which are then written through the cache: stores that go
 * past it would wait for memory in one burst, and throw out the lines that were fetched. */
#include "base/integer.h"
#include "kir/simd.h"

#include <stdlib.h>

enum {
    MAX_STREAMS = 8,
    MAX_HOSTS = 16,
    MIN_STREAM_BYTES = 4 * CACHE_LINE,
    MIN_BRIEF_BYTES = 16 * CACHE_LINE, /* of a slice without loops, whose results are streamed */
    LEAD_BYTES = 2048,                 /* of a stream, between its use and its prefetch */
    ROW_BYTES = 8 * CACHE_LINE,
    MAX_LINES_A_ROUND = 8,
    CHEAPEST_HOST = 24, /* instructions a round, beside which a prefetch for each stream is little */
    STRAIGHT_STEP = 96, /* nodes between hosts that are not loops */
};

/* Slice k touches the elements origin + stride * k + pitch * j of a source array, for j from lo to hi. The pitch is 1
 * if NULL, and otherwise an argument: the slice is then a row. */
typedef struct {
    const KArray *array;
    int64_t stride;
    KNode *pitch;
    int64_t lo, hi;
    KTerm origin; /* an argument's number of whole slices, such as where a backward loop starts; or no atom */
    bool may_be_streamed;
} Stream;

typedef struct {
    const KNode *slice;
    Stream streams[MAX_STREAMS];
    int count;
} Footprint;

static bool is_small(int64_t x) { return x >= -INT32_MAX && x <= INT32_MAX; }

static bool find_stream(const KNode *access, const KNode *slice, Stream *out) {
    const KLinear *index = &access->args[0]->linear;
    *out =
        (Stream){access->as.array, kir_factor(access->args[0], slice), NULL, index->offset, index->offset, {0}, false};
    bool has_plain_term = index->offset;
    for (int k = 0; k < index->count; k++) {
        KTerm term = index->terms[k];
        if (term.atom == slice) continue;
        if (term.atom->op == K_ARG && llabs(out->stride) > 1 && term.factor % out->stride == 0 && !out->origin.atom) {
            out->origin = term;
            continue;
        }
        bool is_product = term.atom->op == K_FN && term.atom->as.fn == FN_MUL;
        KNode *pitch = is_product ? term.atom->args[1] : term.atom;
        int64_t lo = term.atom->lo, hi = term.atom->hi;
        if (pitch->op == K_ARG && (!out->pitch || out->pitch == pitch)) {
            out->pitch = pitch;
            lo = is_product ? term.atom->args[0]->lo : 1;
            hi = is_product ? term.atom->args[0]->hi : 1;
        } else {
            has_plain_term = true;
        }
        if (!is_small(lo) || !is_small(hi) || !is_small(term.factor) || !is_small(out->lo) || !is_small(out->hi))
            return false;
        out->lo += term.factor * (term.factor > 0 ? lo : hi);
        out->hi += term.factor * (term.factor > 0 ? hi : lo);
    }
    return out->stride && is_small(out->stride) && !(out->pitch && has_plain_term);
}

static bool move_together(const Stream *x, const Stream *y) {
    return x->array == y->array && x->stride == y->stride && x->origin.atom == y->origin.atom &&
           x->origin.factor == y->origin.factor;
}

static void note_access(KNode *node, void *data) {
    Footprint *f = data;
    Stream own;
    if (!kir_is_load_or_store(node) || kir_is_local(node->as.array) || !find_stream(node, f->slice, &own)) return;
    Stream *known = f->streams;
    while (known < f->streams + f->count && !move_together(known, &own)) known++;
    if (known == f->streams + MAX_STREAMS) return;
    if (known == f->streams + f->count) f->streams[f->count++] = own;
    if (known->pitch != own.pitch) return;
    if (own.lo < known->lo) known->lo = own.lo;
    if (own.hi > known->hi) known->hi = own.hi;
}

/* A block that runs once, or in one or two loops of a fixed count. It takes the part of each stream from `from` to
 * `to`, out of 1. */
typedef struct {
    KBlock *block;
    const KNode *outer, *inner;
    double from, to;
} Host;

static bool is_fixed_loop(const KNode *node) {
    if (node->op != K_FOR || node->as.loop.body->rare) return false;
    const KNode *count = node->args[0]; /* a while loop's is constant too, but all but endless */
    return kir_is_const(count) && count->lo > 1 && kir_is_narrow(count);
}

static int find_loops(const Simd *s, const KBlock *block, Host *hosts) {
    int count = 0, loops = 0;
    double total = 0;
    for (size_t k = 0; k < block->nodes.count && count < MAX_HOSTS; k++) {
        const KNode *loop = block->nodes.items[k];
        if (!is_fixed_loop(loop)) continue;
        loops++;
        KBlock *body = loop->as.loop.body;
        double cost = 1 + simd_cost(s, body);
        if (cost < CHEAPEST_HOST) continue;
        Host *host = &hosts[count++];
        *host = (Host){body, loop, NULL, total, total + (double)loop->args[0]->lo * cost};
        for (size_t j = 0; j < body->nodes.count && !host->inner; j++)
            if (is_fixed_loop(body->nodes.items[j])) host->inner = body->nodes.items[j];
        if (host->inner) host->block = host->inner->as.loop.body;
        total = host->to;
    }
    for (int k = 0; k < count; k++) {
        hosts[k].from /= total;
        hosts[k].to /= total;
    }
    return loops < 2 && !s->lanes ? 0 : count; /* the processor follows one loop along one slice by itself */
}

/* Puts empty blocks among the nodes, after those that give the slice's number. */
static int add_stops(Simd *s, KBlock *block, Host *hosts) {
    KBlock old = *block;
    size_t start = 0, next = 0;
    for (size_t k = 0; k < old.nodes.count; k++)
        if (old.nodes.items[k] == s->group) start = k + 1;
    int count = (int)smaller((int64_t)(old.nodes.count - start) / STRAIGHT_STEP, MAX_HOSTS);
    if (count < 2) return 0;
    block->nodes = (KBlock){0}.nodes;
    for (int stop = 0; stop <= count; stop++) {
        size_t end = start + (old.nodes.count - start) * (size_t)stop / (size_t)count;
        while (next < end) VEC_PUSH(s->ctx, block->nodes, old.nodes.items[next++]);
        if (stop == count) break;
        s->b->block = block;
        kb_if(s->b, kb_bool(s->b, true));
        hosts[stop] = (Host){s->b->block, .from = (double)stop / count, .to = (double)(stop + 1) / count};
    }
    return count;
}

static int find_hosts(Simd *s, KBlock *block, Host *hosts) {
    int count = find_loops(s, block, hosts);
    bool is_straight = 2 * (double)block->nodes.count >= simd_cost(s, block);
    return count || !is_straight ? count : add_stops(s, block, hosts);
}

/* A round's share of a stream's items: `count` of them from `first`. */
typedef struct {
    KNode *first;
    int64_t count;
} Share;

/* Rows are streamed only if every column starts a line. */
static KNode *is_streamed(Simd *s, const Stream *stream) {
    if (!stream->pitch) return s->may_stream;
    int64_t line = CACHE_LINE / kir_element_bytes(stream->array);
    return kb_and(s->b, s->may_stream, simd_is_multiple(s->b, stream->pitch, line));
}

/* Also moves the builder to where the host fetches it. */
static Share share_of(Simd *s, Host host, const Stream *stream, int64_t items) {
    KBuilder *b = s->b;
    b->shared = (Table){0}; /* what the builder has made since the loop ended would come too late for it */
    b->block = host.block;
    if (stream->may_be_streamed) kb_if(b, kb_unary(b, FN_NOT, is_streamed(s, stream)));
    KNode *round = host.outer ? host.outer->as.loop.counter : kb_index(b, 0);
    int64_t rounds = host.outer ? host.outer->args[0]->lo : 1;
    if (host.inner) {
        round = kb_axpy(b, host.inner->args[0]->lo, round, host.inner->as.loop.counter);
        rounds *= host.inner->args[0]->lo;
    }
    int64_t from = (int64_t)((double)items * host.from), to = (int64_t)((double)items * host.to);
    int64_t count = divide_up(to - from, rounds);
    return (Share){kb_axpy(b, count, round, kb_index(b, from)), count};
}

static void prefetch(Simd *s, const KArray *array, KNode *element) {
    const Storage *storage = &s->storage[array->id];
    KNode *index = kb_scale(s->b, element, storage->scale);
    kb_node(s->b, K_PREFETCH, array->elem, &index, 1)->as.array = storage->parts[0];
}

/* The group's slices lie one after another. */
static bool prefetch_stretch(Simd *s, Host host, const Stream *stream, KNode *slice, int slices) {
    int64_t size = kir_element_bytes(stream->array), line = CACHE_LINE / size, length = stream->hi + 1 - stream->lo;
    int64_t step = llabs(stream->stride);
    if (slices > 1 && length * 2 < step) return false;
    if (slices > 1 || length > step) length = step * slices;
    bool is_brief = !host.outer && slices == 1 && s->team->must_stream;
    int64_t least = is_brief ? MIN_BRIEF_BYTES : MIN_STREAM_BYTES;
    if (length * size < least || length * size > s->target->l2_bytes / 4) return false;
    int64_t ahead = slices * (1 + LEAD_BYTES / (length * size)) + slices - 1;
    Share share = share_of(s, host, stream, length);
    KNode *start = kb_axpy(s->b, stream->stride, kb_offset(s->b, slice, ahead), share.first);
    if (stream->origin.atom) start = kb_axpy(s->b, stream->origin.factor, stream->origin.atom, start);
    int64_t fresh = stream->stride > 0 ? stream->hi + 1 - length : stream->lo;
    for (int64_t at = 0; at < share.count && at < MAX_LINES_A_ROUND * line; at += line)
        prefetch(s, stream->array, kb_offset(s->b, start, fresh + at));
    return true;
}

/* Memory is quicker at several neighbouring lines than at one. So the rows that fill ROW_BYTES are fetched together,
 * by the groups of rows before them, each of which takes some of the columns. */
static bool prefetch_rows(Simd *s, Host host, const Stream *stream, KNode *slice, int slices) {
    KBuilder *b = s->b;
    int64_t size = kir_element_bytes(stream->array), columns = stream->hi + 1 - stream->lo;
    int64_t rows = ROW_BYTES / size > slices ? ROW_BYTES / size : slices, groups = rows / slices;
    if (stream->stride != 1 || columns * CACHE_LINE < LEAD_BYTES || columns * CACHE_LINE > s->target->l2_bytes)
        return false;
    int64_t lines = rows * size / CACHE_LINE, part = divide_up(columns, groups);
    Share share = share_of(s, host, stream, part * lines);
    KNode *start = kb_scale(b, kb_offset(b, kb_quotient(b, slice, rows), 1), rows);
    KNode *first = kb_axpy(b, part * lines, kb_remainder(b, kb_quotient(b, slice, slices), groups), share.first);
    for (int64_t k = 0; k < share.count && k < MAX_LINES_A_ROUND; k++) {
        KNode *item = kb_offset(b, first, k);
        KNode *column = kb_mul(b, kb_offset(b, kb_quotient(b, item, lines), stream->lo), stream->pitch);
        prefetch(s, stream->array,
                 kb_axpy(b, CACHE_LINE / size, kb_remainder(b, item, lines), kb_add(b, start, column)));
    }
    return true;
}

static void write_through_cache(KNode *node, void *array) {
    if (node->op == K_STORE && node->as.array == array && node->nargs == 3) node->nargs = 2;
}

void simd_prefetch(Simd *s, const KBlock *source, const KNode *slice, KBlock *block) {
    Footprint f = {.slice = slice};
    Host hosts[MAX_HOSTS];
    int count = find_hosts(s, block, hosts), slices = s->lanes ? s->lanes : 1;
    if (!count) return;
    kir_walk_block(source, note_access, &f);
    for (Stream *stream = f.streams; stream < f.streams + f.count; stream++) {
        KArray *array = s->storage[stream->array->id].parts[0];
        bool is_fetched = false;
        stream->may_be_streamed = s->team->must_stream && array->alignment;
        for (int host = 0; host < count; host++)
            is_fetched = (stream->pitch ? prefetch_rows : prefetch_stretch)(s, hosts[host], stream, s->group, slices);
        if (!is_fetched || !array->alignment || stream->may_be_streamed) continue;
        kir_walk_block(s->b->func->body, write_through_cache, array);
        array->alignment = 0;
    }
}

/* ---- For strips and tiles, which say themselves what comes next ---- */

void simd_prefetch_access(Simd *s, const KNode *access) {
    KBuilder *b = s->b;
    KNode *index = simd_foresee(s, access->args[0]), *first = kb_index(b, index->linear.offset);
    if (!index->lanes) return;
    for (int k = 0; k < index->linear.count; k++) {
        KTerm term = index->linear.terms[k];
        if (term.atom != s->lane) first = kb_axpy(b, term.factor, simd_extract(s, term.atom, kb_index(b, 0)), first);
    }
    const KArray *array = access->as.array;
    for (int64_t at = 0; at < s->lanes; at += CACHE_LINE / kir_element_bytes(array))
        prefetch(s, array, kb_offset(b, first, at));
}

typedef struct {
    Simd *s;
    const KBlock *block;
    Space space;
} Lookahead;

static void prefetch_if_foreseen(KNode *node, void *data) {
    const Lookahead *ahead = data;
    if (kir_is_load_or_store(node) && node->as.array->space == ahead->space &&
        simd_is_foreseen(node->args[0], ahead->block))
        simd_prefetch_access(ahead->s, node);
}

void simd_prefetch_block(Simd *s, const KBlock *block, Space space) {
    kir_walk_block(block, prefetch_if_foreseen, &(Lookahead){s, block, space});
}
