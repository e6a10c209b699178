#include "sched/long_fft.h"

#include "base/integer.h"
#include "ir/arith.h"
#include "ir/dft.h"

#include <math.h>

enum {
    MOST_HELD_BYTES = 256, /* by one thread, */
    MOST_THREADS = 512,    /* of so many */
    ROW_BYTES = 64,        /* of neighbouring lines: with fewer, a pass over a GPU's memory takes as long as two */
    LONGEST_CPU_STRIDED = 16384,
    CPU_LINE_BYTES = 1 << 20, /* so much is quicker to keep in the last cache than to pass through memory again */
    CPU_DIGIT = 1024,
};

/* ---- Limits ---- */

static int64_t default_pass(const Target *target, const Type *type, bool is_strided) {
    int64_t element = 2 * (int64_t)elem_bytes(type->elem);
    if (target->kind == TARGET_CPU)
        return is_strided ? LONGEST_CPU_STRIDED : larger(target->l2_bytes / 2, CPU_LINE_BYTES) / element;
    double held = MOST_HELD_BYTES * fmin(MOST_THREADS, target->max_group_threads);
    double exchanged = (double)target->group_shared_bytes * 8 / 9; /* the rest is padding */
    return (int64_t)fmin(held, exchanged) / (is_strided ? ROW_BYTES : element);
}

int64_t longest_pass(const Scheduler *s, const Type *type, bool is_strided) {
    int forced = is_strided && s->overrides->strided ? s->overrides->strided : s->overrides->stage;
    return forced ? (int64_t)fmax(forced, 2) : default_pass(s->target, type, is_strided);
}

bool lines_are_strided(const Shape *shape, unsigned axes) {
    int first = 0;
    while (first < shape->rank && shape_is_unit(shape, first)) first++;
    return !(axes >> first & 1);
}

bool fits_one_pass(const Scheduler *s, const IrNode *fft, bool is_strided, bool is_paired) {
    int64_t longest = longest_pass(s, &fft->type, is_strided);
    bool is_forced = s->overrides->strided || s->overrides->stage;
    if (is_strided && is_paired && !is_forced && s->target->kind != TARGET_CPU) longest *= 2;
    return dft_working_length(shape_capacity(&fft->type.shape, fft->as.fft.axis)) <= longest;
}

/* ---- Choosing digits ---- */

/* The divisor nearest to `wanted` that one pass can transform; 0 if there is none. */
static int64_t nearest_divisor(int64_t length, double wanted, int64_t longest) {
    int64_t best = 0;
    for (int64_t divisor = 2; divisor <= longest && divisor < length; divisor++)
        if (length % divisor == 0 && dft_working_length(divisor) <= longest &&
            (!best || fabs(log((double)divisor / wanted)) < fabs(log((double)best / wanted))))
            best = divisor;
    return best;
}

/* As few as there can be, and about equal. A long line is strided in every pass: if its last digit is read in order,
 * that is written across. Returns false if a prime factor is too long. */
static bool choose_digits(const Scheduler *s, const Type *type, int axis, Digits *out) {
    int64_t rest = shape_capacity(&type->shape, axis), longest = longest_pass(s, type, true), last = longest;
    if (s->overrides->strided && !lines_are_strided(&type->shape, 1U << axis)) last = longest_pass(s, type, false);
    if (s->target->kind == TARGET_CPU && !s->overrides->strided && longest > CPU_DIGIT) longest = last = CPU_DIGIT;
    int64_t first_to_last[MAX_DIGITS];
    int count = 0;
    while (!count || dft_working_length(rest) > last) {
        double passes = 1 + fmax(ceil(log((double)rest / (double)last) / log((double)longest) - 1e-9), 1);
        int64_t digit = nearest_divisor(rest, pow((double)rest, 1 / passes), longest);
        if (!digit || count + 2 > MAX_DIGITS || type->shape.rank + count + 1 > IR_MAX_RANK) return false;
        first_to_last[count++] = digit;
        rest /= digit;
    }
    *out = (Digits){.axis = axis, .count = count + 1, .lengths = {rest}};
    for (int k = 0; k < count; k++) out->lengths[count - k] = first_to_last[k];
    return true;
}

/* ---- Factors ---- */

static IrNode *negated_where(IrBuilder *b, IrNode *where, IrNode *x) {
    return ir_select(b, where, ir_unary(b, FN_NEG, x), x);
}

/* exp(-2 pi i steps / period), or its conjugate, for steps below the period. Whole quarter turns are taken out in
 * integers, which leaves an angle so small that its rounding hardly counts. */
static IrNode *unit_roots(IrBuilder *b, ElemType elem, IrNode *steps, int64_t period, bool inverse) {
    static const double quarter_turn = 1.57079632679489661923;
    IrNode *quarters =
        with_index(b, FN_DIV, with_index(b, FN_ADD, with_index(b, FN_MUL, steps, 8), period), 2 * period);
    IrNode *rest = with_index(b, FN_MUL, quarters, -period);
    rest = ir_cast(b, elem, ir_binary(b, FN_ADD, rest, with_index(b, FN_MUL, steps, 4)));
    IrNode *angle = arith_with(b, FN_MUL, arith_with(b, FN_DIV, rest, (double)period), quarter_turn);
    IrNode *cosine = ir_unary(b, FN_COS, angle);
    IrNode *sine = ir_unary(b, FN_SIN, angle);
    IrNode *is_odd = with_index(b, FN_EQ, with_index(b, FN_REM, quarters, 2), 1);
    IrNode *re = ir_select(b, is_odd, ir_unary(b, FN_NEG, sine), cosine);
    IrNode *im = ir_select(b, is_odd, cosine, sine);
    IrNode *is_opposite = with_index(b, FN_EQ, with_index(b, FN_REM, with_index(b, FN_DIV, quarters, 2), 2), 1);
    re = negated_where(b, is_opposite, re);
    return ir_complex(b, re, negated_where(b, inverse ? is_opposite : ir_unary(b, FN_NOT, is_opposite), im));
}

typedef struct {
    IrBuilder *b;
    ElemType elem, precision; /* of the data, and of the factors until they are rounded */
    bool inverse;
} Turning;

static IrNode *roots(const Turning *t, IrNode *steps, int64_t period) {
    return ir_cast(t->b, t->elem, unit_roots(t->b, t->precision, steps, period, t->inverse));
}

/* Multiplies x by the roots for k * `lower`, where k is the index along `axis`. Too many for one table are products of
 * two, for the halves of k's bits. */
static IrNode *turned(const Turning *t, IrNode *x, int axis, IrNode *lower, int64_t period) {
    IrBuilder *b = t->b;
    int64_t length = shape_capacity(&x->type.shape, axis), fine = 1;
    IrNode *k = build_axis_index(b, &x->type.shape, axis);
    if (period <= IR_STATIC_ELEMENTS) return arith_multiply(b, x, roots(t, ir_binary(b, FN_MUL, k, lower), period));
    while (fine * fine < length) fine *= 2;
    IrNode *small = ir_iota(b, axis, ir_static_dim(b, fine));
    small = roots(t, ir_binary(b, FN_MUL, small, lower), period);
    small = ir_take(b, small, axis, with_index(b, FN_REM, k, fine));
    IrNode *large = with_index(b, FN_MUL, ir_iota(b, axis, ir_static_dim(b, divide_up(length, fine))), fine);
    large = roots(t, ir_binary(b, FN_MUL, large, lower), period);
    large = ir_take(b, large, axis, with_index(b, FN_DIV, k, fine));
    return arith_multiply(b, x, arith_multiply(b, small, large));
}

/* ---- Passes ---- */

/* The most significant digit goes first, and becomes the least significant one of the spectrum. */
static IrNode *first_pass(const Turning *t, IrNode *x, const Digits *digits) {
    return ir_fft(t->b, x, digits->axis + digit_by_rank(digits, digits->count - 1), t->inverse);
}

static IrNode *later_passes(const Turning *t, IrNode *x, const Digits *digits) {
    for (int rank = digits->count - 1; rank > 0; rank--) {
        int done = digit_by_rank(digits, rank);
        int64_t period = digit_weight(digits, done) * digits->lengths[done];
        x = turned(t, x, digits->axis + done, digits_index(t->b, digits, rank), period);
        x = ir_fft(t->b, x, digits->axis + digit_by_rank(digits, rank - 1), t->inverse);
    }
    return x;
}

static InDigits all_passes(const Turning *t, InDigits x) {
    x.node = later_passes(t, first_pass(t, x.node, &x.digits), &x.digits);
    x.digits.reversed = !x.digits.reversed;
    return x;
}

/* The first pass over real data is symmetric, so the others need only its lower half. Each element of the spectrum is
 * then one of theirs or its conjugate, which makes the symmetry exact. */
static IrNode *passes_of_real(const Turning *t, IrNode *x, Digits digits) {
    IrBuilder *b = t->b;
    int axis = digits.axis, top = digits.count - 1;
    int64_t length = shape_capacity(&x->type.shape, axis), radix = digits.lengths[top], kept = radix / 2 + 1;
    IrNode *half = first_pass(t, to_digits(b, &digits, x), &digits);
    half = later_passes(t, ir_slice(b, half, axis + top, ir_index(b, 0), 1, ir_static_dim(b, kept)), &digits);
    digits.lengths[top] = kept;
    digits.reversed = true;
    Shape shape = ir_shape_with(b, &x->type.shape, axis, ir_static_dim(b, length / radix * kept));
    half = from_digits(b, (InDigits){half, digits}, &shape);

    IrNode *own = build_axis_index(b, &x->type.shape, axis);
    IrNode *opposite = with_index(b, FN_REM, ir_binary(b, FN_SUB, ir_index(b, length), own), length);
    IrNode *own_digit = with_index(b, FN_REM, own, radix);
    IrNode *opposite_digit = with_index(b, FN_REM, opposite, radix);
    IrNode *is_later = ir_binary(b, FN_LT, opposite, own);
    IrNode *is_tied = ir_binary(b, FN_AND, is_later, ir_binary(b, FN_EQ, own_digit, opposite_digit));
    IrNode *is_mirrored = ir_binary(b, FN_OR, is_tied, ir_binary(b, FN_LT, opposite_digit, own_digit));
    IrNode *place = with_index(b, FN_MUL, with_index(b, FN_DIV, ir_select(b, is_mirrored, opposite, own), radix), kept);
    place = ir_binary(b, FN_ADD, place, ir_binary(b, FN_MIN, own_digit, opposite_digit));
    IrNode *value = ir_take(b, half, axis, place);
    IrNode *im = negated_where(b, is_mirrored, ir_imag(b, value));
    im = arith_replace(b, ir_binary(b, FN_EQ, own, opposite), 0, im);
    return ir_complex(b, ir_real(b, value), im);
}

/* ---- Lengths with a long prime factor ---- */

static IrNode *chirp(const Turning *t, IrNode *place, int64_t length) {
    return roots(t, with_index(t->b, FN_REM, ir_binary(t->b, FN_MUL, place, place), 2 * length), 2 * length);
}

/* Bluestein's convolution with a chirp. Its spectra are multiplied with their digits reversed. */
static IrNode *by_convolution(const Turning *t, IrNode *x, const Digits *digits, const Shape *padded) {
    IrBuilder *b = t->b;
    const Shape *shape = &x->type.shape;
    int axis = digits->axis;
    int64_t length = shape_capacity(shape, axis), room = shape_capacity(padded, axis);
    Turning forwards = {b, t->elem, t->precision, false}, backwards = {b, t->elem, t->precision, true};
    IrNode *place = digits_index(b, digits, digits->count);
    IrNode *distance = ir_binary(b, FN_MIN, place, ir_binary(b, FN_SUB, ir_index(b, room), place));
    IrNode *response = chirp(t->inverse ? &forwards : &backwards, distance, length);
    response = all_passes(&forwards, (InDigits){response, *digits}).node;

    IrNode *weights = chirp(t, build_axis_index(b, shape, axis), length);
    IrNode *weighted = to_digits(b, digits, ir_resize(b, arith_multiply(b, x, weights), padded));
    InDigits y = all_passes(&forwards, (InDigits){weighted, *digits});
    y.node = arith_multiply(b, y.node, response);
    IrNode *result = from_digits(b, all_passes(&backwards, y), padded);
    result = arith_multiply(b, ir_resize(b, result, shape), weights);
    return t->inverse ? arith_divide(b, result, ir_number(b, t->elem, (double)length)) : result;
}

/* Takes the upper half of a real signal's spectrum from the lower. */
static IrNode *made_symmetric(IrBuilder *b, IrNode *spectrum, int axis) {
    int64_t length = shape_capacity(&spectrum->type.shape, axis);
    IrNode *own = build_axis_index(b, &spectrum->type.shape, axis);
    IrNode *opposite = with_index(b, FN_REM, ir_binary(b, FN_SUB, ir_index(b, length), own), length);
    IrNode *value = ir_take(b, spectrum, axis, ir_binary(b, FN_MIN, own, opposite));
    IrNode *im = negated_where(b, ir_binary(b, FN_LT, opposite, own), ir_imag(b, value));
    im = arith_replace(b, ir_binary(b, FN_EQ, own, opposite), 0, im);
    return ir_complex(b, ir_real(b, value), im);
}

static Turning turning(const Scheduler *s, IrBuilder *b, const IrNode *x, bool inverse) {
    return (Turning){b, x->type.elem, s->target->has_double ? T_F64 : T_F32, inverse};
}

InDigits build_fft_of_digits(const Scheduler *s, IrBuilder *b, InDigits x, bool inverse) {
    Turning t = turning(s, b, x.node, inverse);
    return all_passes(&t, x);
}

InDigits build_long_fft(const Scheduler *s, IrBuilder *b, IrNode *x, int axis, bool inverse) {
    Turning t = turning(s, b, x, inverse);
    int64_t length = shape_capacity(&x->type.shape, axis);
    Digits digits, whole = {axis, 1, {length}, false};
    if (choose_digits(s, &x->type, axis, &digits))
        return x->type.is_complex ? all_passes(&t, (InDigits){to_digits(b, &digits, x), digits})
                                  : (InDigits){passes_of_real(&t, x, digits), whole};
    Type padded = x->type;
    padded.shape = ir_shape_with(b, &padded.shape, axis, ir_static_dim(b, dft_convolution_length(length)));
    if (length > INT32_MAX || !choose_digits(s, &padded, axis, &digits))
        return (InDigits){ir_fft(b, x, axis, inverse), whole};
    IrNode *spectrum = by_convolution(&t, x, &digits, &padded.shape);
    return (InDigits){x->type.is_complex ? spectrum : made_symmetric(b, spectrum, axis), whole};
}
