/* With M = N/2, the even and the odd samples have spectra A and B of length M, and X(k) and X(k + M) are A(k) +- w^k
 * B(k). Both are conjugate-symmetric, so one transform gives them together as A + iB, and elements k and M - k of that
 * tell them apart. */
#include "algo/fft_real.h"

#include "algo/dft.h"
#include "algo/roots.h"

static KComplex conjugate(KBuilder *b, KComplex x) { return (KComplex){x.re, kb_unary(b, FN_NEG, x.im)}; }
static KComplex conjugate_if(KBuilder *b, bool condition, KComplex x) { return condition ? conjugate(b, x) : x; }

static Lines halved(Lines lines) { return (Lines){lines.inner, lines.length / 2, lines.outer}; }

static Place mirrored(const Buffer *buffer, Place place) {
    KBuilder *b = buffer->b;
    int64_t length = buffer->lines.length;
    return place_at(place, kb_remainder(b, kb_sub(b, kb_index(b, length), place.position), length));
}

/* i w^k. It comes from a table, whose exact symmetry carries over to the spectrum. */
static KComplex turn(const Transform *t, Place place) {
    KArray *table = twiddle_table(t->a, t->source.elem, 2, t->lines.length / 2);
    return times_i(t->a->b, kb_load(t->a->b, table, place.position));
}

/* A copy for other threads to read, which lets the original stay in registers. */
static Buffer published(const Transform *t, const Buffer *buffer) {
    Buffer copy = plain_buffer(t->a, t->source.elem, buffer->lines, "transform");
    Place place = each_place(copy.b, copy.lines, copy.lines.length);
    buffer_store(&copy, place, buffer_load(buffer, place));
    kb_end(copy.b);
    return copy;
}

/* ---- From real data ---- */

static KComplex read_pair(void *user, KNode *inner, KNode *position, KNode *outer) {
    const Transform *t = user;
    KBuilder *b = t->a->b;
    KNode *even = read_source(t->source, (Place){inner, kb_scale(b, position, 2), outer}).re;
    return (KComplex){even, read_source(t->source, (Place){inner, kb_axpy(b, 2, position, kb_index(b, 1)), outer}).re};
}

Buffer transform_of_pairs(const Transform *t, const FftPlan *plan) {
    KBuilder *b = t->a->b;
    Source pairs = {read_pair, (void *)t, t->source.elem, true};
    Transform half = {t->a, halved(t->lines), pairs, .divisor = 2 * t->divisor};
    Buffer both = run_transform(&half, plan, "transform");
    bool is_own =
        plan->length != half.lines.length || ends_in_registers(t->a->team, half.lines, plan->radices[plan->count - 1]);
    Buffer others = is_own ? published(t, &both) : both;

    Buffer out = plain_buffer(t->a, t->source.elem, t->lines, t->a->name);
    Place place = each_place(b, t->lines, half.lines.length);
    KComplex own = buffer_load(&both, place);
    KComplex other = conjugate(b, buffer_load(&others, mirrored(&others, place)));
    KComplex even = complex_add(b, own, other);
    KComplex odd = complex_sub(b, other, own);
    odd = complex_mul(b, odd, turn(t, place));
    buffer_store(&out, place, conjugate_if(b, t->inverse, complex_add(b, even, odd)));
    place.position = kb_offset(b, place.position, half.lines.length);
    buffer_store(&out, place, conjugate_if(b, t->inverse, complex_sub(b, even, odd)));
    kb_end(b);
    return out;
}

/* ---- To real data ---- */

/* The real part of a transform is the transform of the symmetric part, to which elements k and M - k each give
 * a share. If the source is symmetric already the two are equal, and there is no `other`. */
typedef struct {
    Buffer own, other;
} Shares;

static KComplex read_shares(void *user, KNode *inner, KNode *position, KNode *outer) {
    const Shares *shares = user;
    KBuilder *b = shares->own.b;
    Place place = {inner, position, outer};
    KComplex own = buffer_load(&shares->own, place);
    if (!shares->other.array) return own;
    return complex_add(b, own, conjugate(b, buffer_load(&shares->other, mirrored(&shares->other, place))));
}

static Shares make_shares(const Transform *t, bool is_symmetric) {
    KBuilder *b = t->a->b;
    Lines lines = halved(t->lines);
    Shares shares = {.own = plain_buffer(t->a, t->source.elem, lines, "transform")};
    Buffer held = plain_buffer(t->a, t->source.elem, lines, "transform");
    Place place = each_place(b, lines, lines.length);
    Place upper = place_at(place, kb_offset(b, place.position, lines.length));
    KComplex x = conjugate_if(b, t->inverse, read_operand(b, t->source, place));
    KComplex y = conjugate_if(b, t->inverse, read_operand(b, t->source, upper));
    KComplex own = complex_add(b, x, y);
    KComplex other = complex_sub(b, x, y);
    fused_butterfly(b, &own, &other, turn(t, place));
    buffer_store(&shares.own, place, own);
    buffer_store(&held, place, other);
    kb_end(b);

    if (!is_symmetric) shares.other = published(t, &held);
    return shares;
}

Buffer transform_to_pairs(const Transform *t, const FftPlan *plan, bool is_symmetric) {
    KBuilder *b = t->a->b;
    Shares shares = make_shares(t, is_symmetric);
    Transform half = {t->a,
                      halved(t->lines),
                      {read_shares, &shares, t->source.elem, true},
                      .divisor = (is_symmetric ? 1 : 2) * t->divisor};
    Buffer pairs = run_transform(&half, plan, "transform");

    Buffer out = plain_buffer(t->a, t->source.elem, t->lines, t->a->name);
    out.array->pair = false;
    Place place = each_place(b, t->lines, half.lines.length);
    KComplex pair = buffer_load(&pairs, place);
    place.position = kb_scale(b, place.position, 2);
    buffer_store(&out, place, (KComplex){pair.re, NULL});
    buffer_store(&out, place_at(place, kb_offset(b, place.position, 1)), (KComplex){pair.im, NULL});
    kb_end(b);
    return out;
}

/* ---- Real data taken as complex ---- */

/* Rounding leaves the two halves of a real signal's spectrum slightly different, which would let max(abs(fft(x))) find
 * its peak in the upper one. So the upper half is taken from the lower: in place, */
static void mirror_in_place(const Transform *f, const Buffer *spectrum) {
    KBuilder *b = f->a->b;
    int64_t length = f->lines.length;
    Place place = each_place(b, f->lines, (length - 1) / 2);
    KComplex x = buffer_load(spectrum, place_at(place, kb_offset(b, place.position, 1)));
    x = conjugate(b, x);
    buffer_store(spectrum, place_at(place, kb_sub(b, kb_index(b, length - 1), place.position)), x);
    kb_end(b);

    place = each_place(b, f->lines, 2 - length % 2);
    place.position = kb_scale(b, place.position, length / 2);
    buffer_store(spectrum, place, (KComplex){buffer_load(spectrum, place).re, NULL});
    kb_end(b);
}

/* or on the way back into the threads' registers. */
static Buffer mirrored_copy(const Transform *f, const Buffer *spectrum) {
    KBuilder *b = f->a->b;
    int64_t length = f->lines.length;
    Buffer out = plain_buffer(f->a, f->source.elem, f->lines, f->a->name);
    Place place = each_place(b, f->lines, length);
    KNode *mirror = kb_sub(b, kb_index(b, length), place.position);
    KComplex x = buffer_load(spectrum, place_at(place, kb_binary(b, FN_MIN, place.position, mirror)));
    x.im = kb_select(b, kb_less(b, mirror, place.position), kb_unary(b, FN_NEG, x.im), x.im);
    KNode *is_middle = kb_binary(b, FN_EQ, mirror, place.position);
    KNode *is_real = kb_binary(b, FN_OR, is_middle, kb_less(b, place.position, kb_index(b, 1)));
    x.im = kb_select(b, is_real, kb_number(b, x.im->elem, 0), x.im);
    buffer_store(&out, place, x);
    kb_end(b);
    return out;
}

Buffer made_symmetric(const Transform *t, Buffer spectrum) {
    if (t->a->team->staged) return mirrored_copy(t, &spectrum);
    if (t->lines.length > 2) mirror_in_place(t, &spectrum);
    return spectrum;
}
