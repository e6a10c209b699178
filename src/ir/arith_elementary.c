/* Roots, exponentials, logarithms and trigonometry of complex numbers. The inverse functions use the formulas of
 * Kahan's "Branch Cuts for Complex Elementary Functions", which keep their accuracy near the branch points. */
#include "ir/arith_parts.h"

#include <math.h>

/* Beyond this, tanh is 1 in either precision, and the square of sinh still fits a single. */
#define TANH_SATURATES 20.0

static IrNode *join(IrBuilder *b, Parts z) { return ir_complex(b, z.re, z.im); }
static Parts times_i(IrBuilder *b, Parts z) { return (Parts){ir_unary(b, FN_NEG, z.im), z.re}; }
static Parts over_i(IrBuilder *b, Parts z) { return (Parts){z.im, ir_unary(b, FN_NEG, z.re)}; }

/* The sign of a zero imaginary part is ignored: MATLAB would have made such a number real. */
static Parts complex_sqrt(IrBuilder *b, Parts z) {
    IrNode *half_length = arith_with(b, FN_MUL, ir_binary(b, FN_HYPOT, z.re, z.im), 0.5);
    IrNode *half_width = arith_with(b, FN_MUL, ir_unary(b, FN_ABS, z.re), 0.5);
    IrNode *large = ir_unary(b, FN_SQRT, ir_binary(b, FN_ADD, half_length, half_width));
    IrNode *height = ir_unary(b, FN_ABS, z.im);
    IrNode *small = ir_binary(b, FN_DIV, height, ir_binary(b, FN_ADD, large, large));
    small = arith_replace(b, arith_with(b, FN_EQ, large, 0), 0, small);
    small = arith_replace(b, arith_with(b, FN_EQ, height, INFINITY), INFINITY, small);
    IrNode *left = arith_with(b, FN_LT, z.re, 0);
    IrNode *re = ir_select(b, left, small, large);
    IrNode *im = ir_select(b, left, large, small);
    IrNode *below = arith_with(b, FN_LT, z.im, 0);
    return (Parts){re, ir_select(b, below, ir_unary(b, FN_NEG, im), im)};
}

/* sqrt(offset + z), or sqrt(offset - z) if `fn` is SUB. */
static Parts shifted_sqrt(IrBuilder *b, double offset, ScalarFn fn, Parts z) {
    IrNode *re = arith_from(b, fn, offset, z.re);
    return complex_sqrt(b, (Parts){re, fn == FN_SUB ? ir_unary(b, FN_NEG, z.im) : z.im});
}

/* A part of z, scaled so that its square is a normal number. Beside an infinite part, a finite one counts for nothing.
 */
static IrNode *scaled_part(IrBuilder *b, IrNode *part, IrNode *size) {
    ElemType elem = part->type.elem;
    double limit = elem == T_F32 ? 0x1p50 : 0x1p500, scale = elem == T_F32 ? 0x1p100 : 0x1p600;
    IrNode *factor =
        ir_select(b, arith_with(b, FN_LT, size, 1 / limit), ir_number(b, elem, scale), ir_number(b, elem, 1));
    factor = arith_replace(b, arith_from(b, FN_LT, limit, size), 1 / scale, factor);
    factor = arith_replace(b, arith_with(b, FN_EQ, size, INFINITY), 0, factor);
    IrNode *is_infinite = arith_with(b, FN_EQ, ir_unary(b, FN_ABS, part), INFINITY);
    return ir_select(b, is_infinite, arith_from(b, FN_COPYSIGN, 1, part), ir_binary(b, FN_MUL, part, factor));
}

/* exp(1i * angle(z)) is z / abs(z), which is nearer the truth and takes a fraction of the time. */
static Parts direction(IrBuilder *b, Parts z) {
    IrNode *size = ir_binary(b, FN_MAX, ir_unary(b, FN_ABS, z.re), ir_unary(b, FN_ABS, z.im));
    IrNode *re = scaled_part(b, z.re, size), *im = scaled_part(b, z.im, size);
    IrNode *is_zero = ir_binary(b, FN_AND, arith_with(b, FN_EQ, z.re, 0), arith_with(b, FN_EQ, z.im, 0));
    re = ir_select(b, is_zero, arith_from(b, FN_COPYSIGN, 1, z.re), re);
    IrNode *length = ir_unary(b, FN_SQRT, parts_cross(b, FN_ADD, re, re, im, im));
    return (Parts){ir_binary(b, FN_DIV, re, length), ir_binary(b, FN_DIV, im, length)};
}

static IrNode *complex_exp(IrBuilder *b, IrNode *x) {
    Parts z = parts_of(b, x);
    if (!z.re && z.im->op == IR_MAP && z.im->as.fn == FN_ATAN2 && z.im->args[0]->op != IR_CONST)
        return join(b, direction(b, (Parts){z.im->args[1], z.im->args[0]}));
    IrNode *magnitude = z.re ? ir_unary(b, FN_EXP, z.re) : NULL;
    return z.im ? parts_from_polar(b, magnitude, z.im) : magnitude;
}

/* The real part is expm1(a) cos(b) - 2 sin(b / 2)^2, which does not cancel near zero. */
static Parts complex_expm1(IrBuilder *b, Parts z) {
    IrNode *growth = ir_unary(b, FN_EXPM1, z.re);
    IrNode *cosine = ir_unary(b, FN_COS, z.im);
    IrNode *half = ir_unary(b, FN_SIN, arith_with(b, FN_MUL, z.im, 0.5));
    IrNode *re = parts_cross(b, FN_SUB, growth, cosine, half, arith_with(b, FN_MUL, half, 2));
    IrNode *magnitude = arith_with(b, FN_ADD, growth, 1);
    return (Parts){re, ir_binary(b, FN_MUL, magnitude, ir_unary(b, FN_SIN, z.im))};
}

static IrNode *angle_in_base(IrBuilder *b, ScalarFn logarithm, IrNode *angle) {
    return logarithm == FN_LOG ? angle : arith_with(b, FN_MUL, angle, logarithm == FN_LOG2 ? M_LOG2E : M_LOG10E);
}

static Parts complex_log(IrBuilder *b, ScalarFn fn, Parts z) {
    IrNode *re = ir_unary(b, fn, ir_binary(b, FN_HYPOT, z.re, z.im));
    return (Parts){re, angle_in_base(b, fn, ir_binary(b, FN_ATAN2, z.im, z.re))};
}

static Parts complex_log1p(IrBuilder *b, Parts z) {
    Parts far = complex_log(b, FN_LOG, (Parts){arith_with(b, FN_ADD, z.re, 1), z.im});
    IrNode *excess = parts_cross(b, FN_ADD, z.re, arith_with(b, FN_ADD, z.re, 2), z.im, z.im);
    IrNode *near = arith_with(b, FN_MUL, ir_unary(b, FN_LOG1P, excess), 0.5);
    return (Parts){ir_select(b, arith_with(b, FN_LT, ir_unary(b, FN_ABS, excess), 0.5), near, far.re), far.im};
}

/* (along(a) cos(b), across(a) sin(b)): sinh or cosh. */
static Parts hyperbolic(IrBuilder *b, ScalarFn along, ScalarFn across, Parts z) {
    IrNode *cosine = ir_unary(b, FN_COS, z.im);
    IrNode *re = ir_binary(b, FN_MUL, ir_unary(b, along, z.re), cosine);
    IrNode *sine = ir_unary(b, FN_SIN, z.im);
    return (Parts){re, ir_binary(b, FN_MUL, ir_unary(b, across, z.re), sine)};
}

static Parts complex_tanh(IrBuilder *b, Parts z) {
    IrNode *saturated = arith_from(b, FN_LT, TANH_SATURATES, ir_unary(b, FN_ABS, z.re));
    IrNode *x = ir_select(b, saturated, arith_from(b, FN_COPYSIGN, TANH_SATURATES, z.re), z.re);
    IrNode *tangent = ir_unary(b, FN_TAN, z.im);
    IrNode *sine = ir_unary(b, FN_SINH, x);
    IrNode *scaled = ir_binary(b, FN_MUL, arith_with(b, FN_ADD, ir_binary(b, FN_MUL, tangent, tangent), 1), sine);
    IrNode *divisor = arith_with(b, FN_ADD, ir_binary(b, FN_MUL, scaled, sine), 1);
    IrNode *re = ir_binary(b, FN_DIV, ir_binary(b, FN_MUL, scaled, ir_unary(b, FN_COSH, x)), divisor);
    return (Parts){re, arith_replace(b, saturated, 0, ir_binary(b, FN_DIV, tangent, divisor))};
}

/* Far out along the real axis the formulas meet 0 * Inf or Inf / Inf: there the result is `limit`, with z's sign. */
static IrNode *with_limit(IrBuilder *b, Parts z, IrNode *value, double limit) {
    IrNode *is_far = arith_with(b, FN_EQ, ir_unary(b, FN_ABS, z.re), INFINITY);
    is_far = ir_binary(b, FN_AND, is_far, arith_with(b, FN_LT, ir_unary(b, FN_ABS, z.im), INFINITY));
    return ir_select(b, is_far, arith_from(b, FN_COPYSIGN, limit, z.re), value);
}

static Parts complex_asin(IrBuilder *b, Parts z) {
    Parts p = shifted_sqrt(b, 1, FN_SUB, z);
    Parts q = shifted_sqrt(b, 1, FN_ADD, z);
    IrNode *re = ir_binary(b, FN_ATAN2, z.re, parts_cross(b, FN_SUB, p.re, q.re, p.im, q.im));
    re = with_limit(b, z, re, M_PI_2);
    return (Parts){re, ir_unary(b, FN_ASINH, parts_cross(b, FN_SUB, p.re, q.im, p.im, q.re))};
}

static Parts complex_acos(IrBuilder *b, Parts z) {
    Parts p = shifted_sqrt(b, 1, FN_SUB, z);
    Parts q = shifted_sqrt(b, 1, FN_ADD, z);
    IrNode *re = arith_with(b, FN_MUL, ir_binary(b, FN_ATAN2, p.re, q.re), 2);
    return (Parts){re, ir_unary(b, FN_ASINH, parts_cross(b, FN_SUB, q.re, p.im, q.im, p.re))};
}

static Parts complex_acosh(IrBuilder *b, Parts z) {
    Parts p = shifted_sqrt(b, -1, FN_ADD, z);
    Parts q = shifted_sqrt(b, 1, FN_ADD, z);
    IrNode *re = ir_unary(b, FN_ASINH, parts_cross(b, FN_ADD, p.re, q.re, p.im, q.im));
    return (Parts){re, arith_with(b, FN_MUL, ir_binary(b, FN_ATAN2, p.im, q.re), 2)};
}

/* The real part is odd in a, and is computed on the side where log1p does not cancel. */
static Parts complex_atanh(IrBuilder *b, Parts z) {
    IrNode *width = ir_unary(b, FN_ABS, z.re);
    IrNode *gap = arith_from(b, FN_SUB, 1, width);
    IrNode *distance = parts_cross(b, FN_ADD, gap, gap, z.im, z.im);
    IrNode *re = ir_unary(b, FN_LOG1P, ir_binary(b, FN_DIV, arith_with(b, FN_MUL, width, 4), distance));
    re = with_limit(b, z, ir_binary(b, FN_COPYSIGN, arith_with(b, FN_MUL, re, 0.25), z.re), 0);
    IrNode *inside = parts_cross(b, FN_SUB, gap, arith_with(b, FN_ADD, width, 1), z.im, z.im);
    IrNode *angle = ir_binary(b, FN_ATAN2, arith_with(b, FN_MUL, z.im, 2), inside);
    return (Parts){re, arith_with(b, FN_MUL, angle, 0.5)};
}

static Parts of_complex(IrBuilder *b, ScalarFn fn, Parts z) {
    switch (fn) {
    case FN_SQRT: return complex_sqrt(b, z);
    case FN_EXPM1: return complex_expm1(b, z);
    case FN_LOG:
    case FN_LOG2:
    case FN_LOG10: return complex_log(b, fn, z);
    case FN_LOG1P: return complex_log1p(b, z);
    case FN_SINH: return hyperbolic(b, FN_SINH, FN_COSH, z);
    case FN_COSH: return hyperbolic(b, FN_COSH, FN_SINH, z);
    case FN_TANH: return complex_tanh(b, z);
    case FN_SIN: return over_i(b, hyperbolic(b, FN_SINH, FN_COSH, times_i(b, z)));
    case FN_COS: return hyperbolic(b, FN_COSH, FN_SINH, times_i(b, z));
    case FN_TAN: return over_i(b, complex_tanh(b, times_i(b, z)));
    case FN_ASIN: return complex_asin(b, z);
    case FN_ACOS: return complex_acos(b, z);
    case FN_ATAN: return over_i(b, complex_atanh(b, times_i(b, z)));
    case FN_ASINH: return times_i(b, complex_asin(b, over_i(b, z)));
    case FN_ACOSH: return complex_acosh(b, z);
    default: ENSURE(b->ctx, fn == FN_ATANH); return complex_atanh(b, z);
    }
}

IrNode *arith_elementary(IrBuilder *b, ScalarFn fn, IrNode *x) {
    if (!x->type.is_complex) return ir_unary(b, fn, x);
    return fn == FN_EXP ? complex_exp(b, x) : join(b, of_complex(b, fn, parts_in_full(b, x)));
}

static const struct {
    ScalarFn fn;
    double lo, hi;
} real_domains[] = {
    {FN_SQRT, 0, INFINITY},  {FN_LOG, 0, INFINITY},    {FN_LOG2, 0, INFINITY},
    {FN_LOG10, 0, INFINITY}, {FN_LOG1P, -1, INFINITY}, {FN_ASIN, -1, 1},
    {FN_ACOS, -1, 1},        {FN_ACOSH, 1, INFINITY},  {FN_ATANH, -1, 1},
};

IrNode *arith_leaves_reals(IrBuilder *b, ScalarFn fn, IrNode *x) {
    for (size_t k = 0; k < COUNT_OF(real_domains); k++) {
        double lo = real_domains[k].lo, hi = real_domains[k].hi;
        if (real_domains[k].fn != fn || x->type.is_complex || arith_within(x, lo, hi)) continue;
        return isinf(hi) ? arith_with(b, FN_LT, x, lo) : arith_from(b, FN_LT, hi, ir_unary(b, FN_ABS, x));
    }
    return NULL;
}

IrNode *arith_principal_value(IrBuilder *b, ScalarFn fn, IrNode *x) {
    IrNode *outside = arith_leaves_reals(b, fn, x);
    if (!outside) return arith_elementary(b, fn, x);
    if (fn == FN_SQRT) {
        IrNode *root = ir_unary(b, FN_SQRT, ir_unary(b, FN_ABS, x));
        IrNode *re = arith_replace(b, outside, 0, root);
        return ir_complex(b, re, arith_replace(b, ir_unary(b, FN_NOT, outside), 0, root));
    }
    if (fn == FN_LOG || fn == FN_LOG2 || fn == FN_LOG10) {
        IrNode *re = ir_unary(b, fn, ir_unary(b, FN_ABS, x));
        IrNode *angle = arith_with(b, FN_MUL, ir_cast(b, x->type.elem, outside), M_PI);
        return ir_complex(b, re, angle_in_base(b, fn, angle));
    }
    IrNode *complex_value = join(b, of_complex(b, fn, parts_in_full(b, x)));
    return ir_select(b, outside, complex_value, ir_unary(b, fn, x));
}
