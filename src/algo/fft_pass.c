/* A pass of radix R follows passes whose radices multiply to `span`. Butterfly j takes elements j + r * N/R, turns them
 * by twiddle factors of j % span, and puts its results `span` apart. So the first pass reads, and the last writes,
 * elements that are N/R apart: where the team's size divides N/R, those are a thread's own, and whatever stands between
 * two transforms runs in registers. */
#include "algo/fft_pass.h"

#include "algo/dft.h"
#include "algo/roots.h"
#include "base/integer.h"

#include <math.h>

enum {
    BANK_BYTES = 128,    /* of shared memory, served at once */
    FEWEST_TO_SHARE = 5, /* operands of a butterfly that a team works on together */
    MOST_PAIRS = 5,      /* of outputs, for one round of a looped pass */
};

typedef struct {
    Algo *a;
    KBuilder *b;
    Lines lines;
    Source source;
    bool inverse;
    int64_t divisor; /* of the results */
    int radix;       /* the rest is about the pass being built */
    int64_t span;
    bool is_first, is_last;
    Buffer in, out;
} Fft;

/* ---- Buffers ---- */

static KNode *buffer_index(const Buffer *buffer, Place place) {
    KBuilder *b = buffer->b;
    KNode *index = place_index(b, buffer->lines, place);
    return buffer->gap ? kb_axpy(b, buffer->gap, kb_quotient(b, index, buffer->period), index) : index;
}

KComplex buffer_load(const Buffer *buffer, Place place) {
    return kb_load(buffer->b, buffer->array, buffer_index(buffer, place));
}

void buffer_store(const Buffer *buffer, Place place, KComplex value) {
    kb_store(buffer->b, buffer->array, buffer_index(buffer, place), value);
}

Buffer plain_buffer(Algo *a, ElemType elem, Lines lines, const char *name) {
    return (Buffer){a->b, kb_local(a->b, elem, true, lines_room(lines), name, a->line), lines, 1, 0};
}

/* Neighbouring threads write runs of `span` elements that start radix * span apart. The gaps put those runs side by
 * side in the banks of shared memory, and leave the next pass's reads contiguous. */
static Buffer exchange_buffer(const Fft *f) {
    Buffer buffer = plain_buffer(f->a, f->source.elem, f->lines, "transform");
    const Team *team = f->a->team;
    int64_t banks = BANK_BYTES / kir_element_bytes(buffer.array) / (team->interleaved ? team->slices : 1);
    if (banks > team->width) banks = team->width;
    int64_t stride = f->radix * f->span;
    if (!team->staged || f->lines.inner > 1 || f->span >= banks || f->radix % 2) return buffer;
    buffer.period = stride < banks && banks % stride == 0 ? banks : stride;
    buffer.gap = stride < banks ? f->span : ((f->span - stride) % banks + banks) % banks;
    buffer.array->length += buffer.gap * ((buffer.array->length - 1) / buffer.period);
    return buffer;
}

/* ---- The ends of a pass ---- */

bool ends_in_registers(const Team *team, Lines lines, int last_radix) {
    return lines.outer == 1 && lines_room(lines) / last_radix % team->width == 0;
}

KComplex read_operand(KBuilder *b, Source source, Place place) {
    bool contract = b->contract;
    b->contract = false;
    KComplex x = read_source(source, place);
    b->contract = contract;
    if (!x.im) x.im = kb_number(b, source.elem, 0);
    return x;
}

/* Multiplies by the reciprocal in two parts, which all but always rounds as a division would. Both parts are positive,
 * so that an infinity stays one. */
static KNode *divided(KBuilder *b, KNode *x, int64_t divisor) {
    long double exact = 1.0L / (long double)divisor;
    double high = x->elem == T_F32 ? (float)exact : (double)exact;
    if (high > exact) high = x->elem == T_F32 ? nextafterf((float)high, 0) : nextafter(high, 0);
    if (high == exact) return kb_mul(b, x, kb_number(b, x->elem, high));
    KNode *low = kb_mul(b, x, kb_number(b, x->elem, (double)(exact - high)));
    return kb_fma(b, x, kb_number(b, x->elem, high), low);
}

KComplex swapped_and_divided(KBuilder *b, KComplex x, bool swap, int64_t divisor) {
    x.re = divided(b, x.re, divisor);
    x.im = divided(b, x.im, divisor);
    return swap ? (KComplex){x.im, x.re} : x;
}

/* Dividing by a power of two is exact, so it can come first, where half of it fuses into the first sums. */
static int64_t early_divisor(const Fft *f) { return is_power_of_two(f->divisor) ? f->divisor : 1; }

static bool is_logical_number(const KNode *x) {
    return x->op == K_FN && x->as.fn == FN_CAST && x->args[0]->elem == T_BOOL;
}

/* A product with a mask of ones and zeros is exact too, so the mask can take the divisor and fuse in its place. */
static KNode *divided_early(KBuilder *b, KNode *x, int64_t divisor) {
    for (int k = 0; x->op == K_FN && x->as.fn == FN_MUL && k < 2; k++) {
        if (!is_logical_number(x->args[k])) continue;
        KNode *factor = kb_number(b, x->elem, 1 / (double)divisor);
        factor = kb_select(b, x->args[k]->args[0], factor, kb_number(b, x->elem, 0));
        return kb_mul(b, x->args[1 - k], factor);
    }
    return divided(b, x, divisor);
}

static KComplex pass_input(const Fft *f, Place butterfly, KNode *r) {
    Place place = place_at(butterfly, kb_axpy(f->b, f->lines.length / f->radix, r, butterfly.position));
    if (!f->is_first) return buffer_load(&f->in, place);
    KComplex x = read_operand(f->b, f->source, place);
    x.re = divided_early(f->b, x.re, early_divisor(f));
    x.im = divided_early(f->b, x.im, early_divisor(f));
    return swapped_and_divided(f->b, x, f->inverse, 1);
}

static void pass_output(const Fft *f, Place butterfly, KNode *r, KComplex value) {
    KBuilder *b = f->b;
    KNode *group = kb_quotient(b, butterfly.position, f->span);
    KNode *start = kb_axpy(b, f->span * f->radix, group, kb_remainder(b, butterfly.position, f->span));
    Place place = place_at(butterfly, kb_axpy(b, f->span, r, start));
    if (f->is_last) value = swapped_and_divided(b, value, f->inverse, f->divisor / early_divisor(f));
    buffer_store(&f->out, place, value);
}

static KComplex twiddle(const Fft *f, Place butterfly, KNode *r_less_one) {
    KArray *table = twiddle_table(f->a, f->source.elem, f->radix, f->span);
    return kb_load(f->b, table, kb_axpy(f->b, f->span, r_less_one, kb_remainder(f->b, butterfly.position, f->span)));
}

/* ---- A pass of straight-line butterflies ---- */

/* The DFT of n of a butterfly's operands, `stride` apart, with their twiddle factors merged into its radix-2 steps.
 * That takes half as many factors, and only fused multiply-adds. */
static void merged_dft(const Fft *f, Place butterfly, const KComplex *x, int stride, int n, KComplex *out) {
    KBuilder *b = f->b;
    if (n == 1) {
        out[0] = x[0];
        return;
    }
    merged_dft(f, butterfly, x, 2 * stride, n / 2, out);
    merged_dft(f, butterfly, x + stride, 2 * stride, n / 2, out + n / 2);
    KArray *table = merged_twiddle_table(f->a, f->source.elem, f->radix, f->span);
    KNode *column = kb_remainder(b, butterfly.position, f->span);
    int quarter = n > 2 ? n / 4 : 1;
    for (int k = 0; k < n / 2; k++) {
        int turn = f->a->team->twiddles == TWIDDLES_DERIVED ? k % quarter : 0;
        KComplex w = kb_load(b, table, kb_offset(b, column, (n / 4 + k % quarter - turn) * f->span));
        w = turned_by(b, w, turn, n);
        if (k >= quarter) w = (KComplex){w.im, kb_unary(b, FN_NEG, w.re)};
        fused_butterfly(b, &out[k], &out[k + n / 2], w);
    }
}

static void butterfly_dft(const Fft *f, Place butterfly, KComplex *x) {
    KBuilder *b = f->b;
    if (f->span > 1 && f->a->team->twiddles != TWIDDLES_APART && is_power_of_two(f->radix)) {
        merged_dft(f, butterfly, arena_copy(b->ctx, x, (size_t)f->radix, sizeof *x), 1, f->radix, x);
        return;
    }
    for (int r = 1; r < f->radix && f->span > 1; r++)
        x[r] = complex_mul(b, x[r], twiddle(f, butterfly, kb_index(b, r - 1)));
    unrolled_dft(b, x, f->radix);
}

static void unrolled_pass(const Fft *f) {
    KBuilder *b = f->b;
    int64_t per_line = f->lines.length / f->radix, width = f->a->team->width;
    Lines butterflies = {f->lines.inner, per_line, f->lines.outer};
    /* Once every thread holds its operands, the results can go back into the memory that those came from. */
    int64_t held_stride = round_up(lines_room(butterflies), width);
    KArray *held = NULL;
    if (f->a->team->staged && !f->is_first && (!f->is_last || !ends_in_registers(f->a->team, f->lines, f->radix)))
        held = kb_local(b, f->source.elem, true, held_stride * f->radix, "transform", f->a->line);

    KComplex x[MAX_UNROLLED_RADIX];
    Place butterfly = each_place(b, f->lines, per_line);
    for (int r = 0; r < f->radix; r++) x[r] = pass_input(f, butterfly, kb_index(b, r));
    if (held) {
        KNode *own = place_index(b, butterflies, butterfly);
        for (int r = 0; r < f->radix; r++) kb_store(b, held, kb_offset(b, own, r * held_stride), x[r]);
        kb_end(b);
        butterfly = each_place(b, f->lines, per_line);
        own = place_index(b, butterflies, butterfly);
        for (int r = 0; r < f->radix; r++) x[r] = kb_load(b, held, kb_offset(b, own, r * held_stride));
    }
    butterfly_dft(f, butterfly, x);
    for (int r = 0; r < f->radix; r++) pass_output(f, butterfly, kb_index(b, r), x[r]);
    kb_end(b);
}

/* ---- A pass of a larger prime radix, as loops ---- */

/* The turned operands, operand r of butterfly j at j + r * N/R. */
static Buffer turned_operands(const Fft *f) {
    KBuilder *b = f->b;
    int64_t per_line = f->lines.length / f->radix;
    Buffer turned = plain_buffer(f->a, f->source.elem, f->lines, "transform");
    Place place = each_place(b, f->lines, f->lines.length);
    Place butterfly = place_at(place, kb_remainder(b, place.position, per_line));
    KNode *r = kb_quotient(b, place.position, per_line);
    KComplex x = pass_input(f, butterfly, r);
    if (f->span > 1) {
        KComplex w = twiddle(f, butterfly, kb_binary(b, FN_MAX, kb_offset(b, r, -1), kb_index(b, 0)));
        KComplex product = complex_mul(b, x, w);
        x = complex_select(b, kb_less(b, kb_index(b, 0), r), product, x);
    }
    buffer_store(&turned, place, x);
    kb_end(b);
    return turned;
}

/* Outputs k and R - k share their sums of cosines and of sines. */
typedef struct {
    KNode *k;
    Running cosines, sines;
} OutputPair;

/* `total`, unless it is NULL, gets the plain sum of the terms. */
static void add_terms(const Fft *f, const Buffer *turned, Place butterfly, const OutputPair *pairs, int64_t count,
                      const Running *total) {
    KBuilder *b = f->b;
    ElemType elem = f->source.elem;
    int64_t per_line = f->lines.length / f->radix, half = f->radix / 2;
    KNode *step = kb_for(b, kb_index(b, half));
    KNode *up = kb_offset(b, kb_axpy(b, per_line, step, butterfly.position), per_line);
    KNode *down = kb_offset(b, kb_axpy(b, -per_line, step, butterfly.position), f->lines.length - per_line);
    KComplex x = buffer_load(turned, place_at(butterfly, up));
    KComplex y = buffer_load(turned, place_at(butterfly, down));
    KNode *zero = kb_number(b, elem, 0);
    if (total) running_add(b, *total, complex_add(b, x, y));
    for (const OutputPair *pair = pairs; pair < pairs + count; pair++) {
        KNode *column = kb_binary(b, FN_MIN, pair->k, kb_index(b, half));
        KComplex w = kb_load(b, prime_table(f->a, elem, f->radix), kb_axpy(b, half + 1, step, column));
        running_add(b, pair->cosines, complex_mul(b, complex_add(b, x, y), (KComplex){w.re, zero}));
        running_add(b, pair->sines, complex_mul(b, complex_sub(b, x, y), (KComplex){zero, w.im}));
    }
    kb_end(b);
}

static void store_pair(const Fft *f, Place butterfly, KComplex first, const OutputPair *pair) {
    KBuilder *b = f->b;
    KComplex even = complex_add(b, first, running_get(b, pair->cosines));
    KComplex odd = running_get(b, pair->sines);
    bool guarded = kb_guard(b, kb_less(b, pair->k, kb_index(b, f->radix / 2 + 1)));
    KNode *mirror = kb_remainder(b, kb_sub(b, kb_index(b, f->radix), pair->k), f->radix);
    pass_output(f, butterfly, mirror, complex_sub(b, even, odd));
    pass_output(f, butterfly, pair->k, complex_add(b, even, odd));
    kb_end_guard(b, guarded);
}

static void store_total(const Fft *f, Place butterfly, KComplex first, Running total, KNode *round) {
    KBuilder *b = f->b;
    bool guarded = kb_guard(b, kb_less(b, round, kb_index(b, 1)));
    pass_output(f, butterfly, kb_index(b, 0), complex_add(b, first, running_get(b, total)));
    kb_end_guard(b, guarded);
}

static int64_t pairs_for_a_thread(const Fft *f, int64_t pairs) {
    const Team *team = f->a->team;
    return team->lanes ? 1 : smaller(divide_up(pairs * lines_room(f->lines) / f->radix, team->width), MOST_PAIRS);
}

/* A thread makes several pairs at once, from one reading of the operands. Output 0 counts as a pair, unless each thread
 * would have one more for it. */
static void looped_pass(const Fft *f) {
    KBuilder *b = f->b;
    int64_t per_line = f->lines.length / f->radix, half = f->radix / 2;
    int64_t count = pairs_for_a_thread(f, half);
    bool sums_apart = count < pairs_for_a_thread(f, half + 1);
    int64_t rounds = divide_up(half + !sums_apart, count);
    Buffer turned = turned_operands(f);
    Place place = each_place(b, f->lines, per_line * rounds);
    Place butterfly = place_at(place, kb_remainder(b, place.position, per_line));
    KNode *round = kb_quotient(b, place.position, per_line);
    Running total = sums_apart ? running_start(b, FN_ADD, f->source.elem, true) : (Running){0};
    OutputPair pairs[MOST_PAIRS];
    for (int64_t k = 0; k < count; k++) {
        pairs[k].k = kb_offset(b, round, k * rounds + sums_apart);
        pairs[k].cosines = running_start(b, FN_ADD, f->source.elem, true);
        pairs[k].sines = running_start(b, FN_ADD, f->source.elem, true);
    }
    add_terms(f, &turned, butterfly, pairs, count, sums_apart ? &total : NULL);
    KComplex first = buffer_load(&turned, butterfly);
    if (sums_apart) store_total(f, butterfly, first, total, round);
    for (int64_t k = 0; k < count; k++) store_pair(f, butterfly, first, &pairs[k]);
    kb_end(b);
}

/* ---- The chain ---- */

/* A loop also lets a whole team work on a prime that would give it only a butterfly or two. */
static bool is_looped(const Fft *f) {
    const Team *team = f->a->team;
    bool is_idle = team->staged && lines_room(f->lines) / f->radix <= 2 && team->width > 2;
    return radix_is_looped(f->radix, team) || (is_idle && f->radix % 2 && f->radix >= FEWEST_TO_SHARE);
}

Buffer run_passes(const Transform *t, const FftPlan *plan, const char *name) {
    Fft f = {t->a, t->a->b, t->lines, t->source, t->inverse, t->divisor, .span = 1};
    for (int pass = 0; pass < plan->count || !pass; pass++) {
        f.radix = plan->count ? plan->radices[pass] : 1;
        f.is_first = pass == 0;
        f.is_last = pass + 1 >= plan->count;
        f.in = f.out;
        f.out = f.is_last ? plain_buffer(f.a, f.source.elem, f.lines, name) : exchange_buffer(&f);
        if (is_looped(&f))
            looped_pass(&f);
        else
            unrolled_pass(&f);
        f.span *= f.radix;
    }
    return f.out;
}
