/* Sums, products, means and truth tests along axes, their running forms, and the Euclidean norm. */
#include "builtins/numeric.h"

#include <float.h>
#include <math.h>
#include <strings.h>

enum { RUNNING = 1 << 8 }; /* beside the ScalarFn in a row's variant */

typedef enum { CLASS_DEFAULT, CLASS_DOUBLE, CLASS_NATIVE } OutputClass;

typedef struct {
    const Value *x;
    ScalarFn fn;
    unsigned axes;
    bool running, reverse, omit_nan;
    OutputClass output;
} Fold;

static void read_flag(Compiler *c, const Call *call, int index, Fold *fold) {
    const char *flag = arg_text(c, call, index);
    bool has_class = !fold->running;
    if (!strcasecmp(flag, "omitnan") || !strcasecmp(flag, "omitmissing"))
        fold->omit_nan = true;
    else if (!strcasecmp(flag, "includenan") || !strcasecmp(flag, "includemissing"))
        fold->omit_nan = false;
    else if (fold->running && !strcasecmp(flag, "reverse"))
        fold->reverse = true;
    else if (fold->running && !strcasecmp(flag, "forward"))
        fold->reverse = false;
    else if (has_class && !strcasecmp(flag, "double"))
        fold->output = CLASS_DOUBLE;
    else if (has_class && !strcasecmp(flag, "native"))
        fold->output = CLASS_NATIVE;
    else if (!has_class || strcasecmp(flag, "default") != 0)
        fail_usage(c, call, "'%s' is not an option", flag);
}

/* Where a matrix is 0x0 it becomes 0x1, so that folding its columns gives the scalar that [] folds to. */
static const Value *with_a_column(Compiler *c, const Value *x) {
    const Shape *shape = &x->node->type.shape;
    IrNode *is_0x0 = is_0x0_in_slice(c, shape);
    if (!is_0x0) return x;
    IrNode *columns = ir_select(c->b, is_0x0, ir_index(c->b, 1), shape->dims[1].extent);
    Shape wider = ir_shape_with(c->b, shape, 1, ir_dim(c->b, columns));
    return value_array(c, x->element_class, with_shape(c, x->node, &wider));
}

static Fold read_fold(Compiler *c, const Call *call) {
    const Shape *shape = &arg_array(c, call, 0)->node->type.shape;
    int variant = call->builtin->variant;
    Fold fold = {.x = call->args[0], .fn = (ScalarFn)(variant & (RUNNING - 1)), .running = variant & RUNNING};
    fold.omit_nan = fold.fn == FN_MIN || fold.fn == FN_MAX;
    bool has_dim = call->nargs > 1 && (!value_is_text(call->args[1]) || arg_is_option(c, call, 1, "all"));
    if (has_dim)
        fold.axes = fold.running ? axis_bit(arg_axis(c, call, 1)) : arg_axes(c, call, 1);
    else if (!fold.running && reduces_both_axes(c, shape))
        fold.axes = ALL_AXES;
    else
        fold.axes = axis_bit(default_axis(c, shape));
    if (!has_dim && !fold.running && fold.axes != ALL_AXES) fold.x = with_a_column(c, fold.x);
    fold.axes &= long_axes(shape);
    for (int k = has_dim ? 2 : 1; k < call->nargs; k++) read_flag(c, call, k, &fold);
    return fold;
}

static IrNode *apply(Compiler *c, const Fold *fold, ScalarFn fn, IrNode *x) {
    if (!fold->axes) return x;
    if (!fold->running) return ir_reduce(c->b, fn, x, fold->axes);
    int axis = __builtin_ctz(fold->axes);
    return fold->reverse ? reversed(c, ir_scan(c->b, fn, reversed(c, x, axis), axis), axis)
                         : ir_scan(c->b, fn, x, axis);
}

/* Sums the halves of 64-bit integers apart, so that nothing overflows before the result is saturated. */
static IrNode *wide_sum(Compiler *c, const Fold *fold, IrNode *x) {
    IrBuilder *b = c->b;
    ElemType type = x->type.elem;
    IrNode *low = apply(c, fold, FN_ADD, arith_with(b, FN_AND, x, UINT32_MAX));
    IrNode *high = apply(c, fold, FN_ADD, arith_with(b, FN_SHR, x, 32));
    high = ir_binary(b, FN_ADD, high, arith_with(b, FN_SHR, low, 32));
    low = arith_with(b, FN_AND, low, UINT32_MAX);
    IrNode *sum = ir_binary(b, FN_ADD, arith_with(b, FN_MUL, high, 0x1p32), low);
    IrNode *above = arith_from(b, FN_LT, type == T_I64 ? INT32_MAX : UINT32_MAX, high);
    sum = ir_select(b, above, arith_integer_max(b, type), sum);
    return type == T_I64 ? arith_replace(b, arith_with(b, FN_LT, high, INT32_MIN), -0x1p63, sum) : sum;
}

/* The exact total, saturated once. */
static IrNode *integer_total(Compiler *c, const Fold *fold, IrNode *x) {
    IrBuilder *b = c->b;
    ElemType type = x->type.elem;
    bool is_wide = elem_bytes(type) == 8;
    if (fold->fn == FN_ADD)
        return is_wide ? wide_sum(c, fold, x) : arith_convert(b, type, apply(c, fold, FN_ADD, ir_cast(b, T_INDEX, x)));
    IrNode *estimate = apply(c, fold, FN_MUL, ir_cast(b, T_F64, x));
    IrNode *rounded = arith_convert(b, type, estimate);
    if (!is_wide) return rounded;
    IrNode *fits = arith_with(b, FN_LT, ir_unary(b, FN_ABS, estimate), type == T_I64 ? 0x1p63 : 0x1p64);
    return ir_select(b, fits, apply(c, fold, FN_MUL, x), rounded);
}

static IrNode *float_total(Compiler *c, const Fold *fold, const Value *x) {
    IrBuilder *b = c->b;
    if (fold->fn == FN_ADD && elem_bytes(x->node->type.elem) <= 2)
        return ir_cast(b, T_F64, apply(c, fold, FN_ADD, ir_cast(b, T_INDEX, x->node)));
    IrNode *terms = fold->output == CLASS_DOUBLE ? ir_cast(b, T_F64, x->node) : as_float(c, x);
    if (fold->omit_nan) terms = arith_replace(b, arith_is_nan(b, terms), fold->fn == FN_MUL, terms);
    return apply(c, fold, fold->fn, terms);
}

static const Value *build_total(Compiler *c, Call *call) {
    Fold fold = read_fold(c, call);
    const Value *x = fold.x;
    if (class_is_integer(x->element_class) && fold.output != CLASS_DOUBLE)
        return value_of(c, integer_total(c, &fold, x->node));
    if (x->element_class == SLF_LOGICAL && fold.output == CLASS_NATIVE)
        return value_of(c, apply(c, &fold, fold.fn == FN_ADD ? FN_OR : FN_AND, x->node));
    return value_of(c, float_total(c, &fold, x));
}

static const Value *build_mean(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    Fold fold = read_fold(c, call);
    const Value *x = fold.x;
    IrNode *sum = float_total(c, &fold, x);
    IrNode *count = count_along(c, &x->node->type.shape, fold.axes);
    if (fold.omit_nan)
        count = ir_binary(b, FN_SUB, count, apply(c, &fold, FN_ADD, ir_cast(b, T_INDEX, arith_is_nan(b, x->node))));
    IrNode *mean = arith_divide(b, sum, ir_cast(b, sum->type.elem, count));
    bool stays_integer = fold.output == CLASS_NATIVE && class_is_integer(x->element_class);
    return value_of(c, stays_integer ? arith_convert(b, x->node->type.elem, mean) : mean);
}

/* Both pass over NaN: it is not a true element for any, nor a false one for all. */
static const Value *build_truth(Compiler *c, Call *call) {
    Fold fold = read_fold(c, call);
    IrNode *x = fold.x->node;
    IrNode *truths = arith_is_nonzero(c->b, x);
    if (fold.fn == FN_OR) truths = ir_binary(c->b, FN_AND, truths, ir_unary(c->b, FN_NOT, arith_is_nan(c->b, x)));
    return value_of(c, apply(c, &fold, fold.fn, truths));
}

static const Value *build_nnz(Compiler *c, Call *call) {
    IrNode *x = arg_array(c, call, 0)->node;
    Fold fold = {.axes = long_axes(&x->type.shape)};
    return value_of(c, apply(c, &fold, FN_ADD, ir_cast(c->b, T_INDEX, arith_is_nonzero(c->b, x))));
}

static const Value *build_running_extreme(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    Fold fold = read_fold(c, call);
    const Value *x = fold.x;
    if (value_is_complex(x))
        check(c, value_is_real(c, x), MESSAGE_UNSUPPORTED,
              "running extremes of complex numbers are not supported; take abs() first", 0);
    IrNode *node = ir_real(b, x->node);
    bool is_logical = x->element_class == SLF_LOGICAL;
    IrNode *result = apply(c, &fold, !is_logical ? fold.fn : fold.fn == FN_MAX ? FN_OR : FN_AND, node);
    if (!fold.omit_nan && elem_is_float(node->type.elem))
        result = arith_replace(b, apply(c, &fold, FN_OR, arith_is_nan(b, node)), NAN, result);
    return value_array(c, x->element_class, result);
}

typedef struct {
    Fold fold;
    IrNode *x, *squares;
} Norm;

static IrNode *scaled_norm(Compiler *c, const Norm *norm) {
    IrBuilder *b = c->b;
    IrNode *sizes = ir_unary(b, FN_ABS, ir_real(b, norm->x));
    if (norm->x->type.is_complex) sizes = ir_binary(b, FN_MAX, sizes, ir_unary(b, FN_ABS, ir_imag(b, norm->x)));
    bool is_single = sizes->type.elem == T_F32;
    IrNode *scale = arith_with(b, FN_MAX, apply(c, &norm->fold, FN_MAX, sizes), is_single ? FLT_MIN : DBL_MIN);
    scale = arith_with(b, FN_MIN, scale, is_single ? FLT_MAX : DBL_MAX);
    IrNode *squares = apply(c, &norm->fold, FN_ADD, arith_abs_squared(b, arith_divide(b, norm->x, scale)));
    return ir_binary(b, FN_MUL, scale, ir_unary(b, FN_SQRT, squares));
}

/* Written with an FMA, the squares fuse into their sum. */
static IrNode *fused_squares(IrBuilder *b, IrNode *x) {
    IrNode *re = ir_real(b, x);
    IrNode *im = x->type.is_complex ? ir_imag(b, x) : NULL;
    return ir_fma(b, re, re, im ? ir_binary(b, FN_MUL, im, im) : ir_number(b, x->type.elem, 0));
}

/* A sum of squares that overflowed, or all but vanished, is safe once its terms are scaled by one fixed power of two.
 */
static IrNode *rescaled_norm(Compiler *c, const Norm *norm) {
    IrBuilder *b = c->b;
    ElemType type = norm->x->type.elem;
    IrNode *large = ir_number(b, type, type == T_F32 ? 0x1p88 : 0x1p600);
    IrNode *small = ir_number(b, type, type == T_F32 ? 0x1p-88 : 0x1p-600);
    IrNode *vanished = arith_with(b, FN_LT, norm->squares, 1);
    IrNode *scaled = arith_multiply(b, norm->x, ir_select(b, vanished, large, small));
    IrNode *root = ir_unary(b, FN_SQRT, apply(c, &norm->fold, FN_ADD, fused_squares(b, scaled)));
    return ir_binary(b, FN_MUL, root, ir_select(b, vanished, small, large));
}

static void norm_branch(Compiler *c, void *data, bool rescale, const Value **results) {
    const Norm *norm = data;
    results[0] = value_of(c, rescale ? rescaled_norm(c, norm) : ir_unary(c->b, FN_SQRT, norm->squares));
}

/* One norm is a plain sum of squares, done again with scaling in the rare case that it left the safe range; a NaN is
 * right as it is. Many norms at once are always scaled, since a branch on all of them would tie their slices together.
 */
static const Value *build_euclidean_norm(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    Norm norm = {.x = arg_float(c, call, 0)};
    unsigned axes = long_axes(&norm.x->type.shape);
    norm.fold.axes = axes & arg_axes(c, call, 1);
    if (!norm.fold.axes) return value_of(c, arith_abs(b, norm.x));
    if (norm.fold.axes != axes) return value_of(c, scaled_norm(c, &norm));
    norm.squares = apply(c, &norm.fold, FN_ADD, fused_squares(b, norm.x));
    double smallest_safe = norm.x->type.elem == T_F32 ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON;
    IrNode *unsafe = arith_with(b, FN_LT, norm.squares, smallest_safe);
    unsafe = ir_binary(b, FN_OR, unsafe, arith_with(b, FN_EQ, norm.squares, INFINITY));
    const Value *result = NULL;
    stage_if(c, unsafe, norm_branch, &norm, &result, 1);
    return result;
}

#define TOTAL(name, build, fn) \
    { name, 1, 4, build, name "(x [, dim | 'all'] [, 'double' | 'native'] [, 'omitnan'])", 0, fn, 0 }
#define SCAN(name, build, fn) \
    { name, 1, 4, build, name "(x [, dim] [, 'reverse'] [, 'omitnan'])", 0, (fn) | RUNNING, 0 }

const Builtin reductions_builtins[] = {
    TOTAL("sum", build_total, FN_ADD),
    TOTAL("prod", build_total, FN_MUL),
    TOTAL("mean", build_mean, FN_ADD),
    SCAN("cumsum", build_total, FN_ADD),
    SCAN("cumprod", build_total, FN_MUL),
    SCAN("cummax", build_running_extreme, FN_MAX),
    SCAN("cummin", build_running_extreme, FN_MIN),
    {"any", 1, 2, build_truth, "any(x [, dim | 'all'])", 0, FN_OR, 0},
    {"all", 1, 2, build_truth, "all(x [, dim | 'all'])", 0, FN_AND, 0},
    {"nnz", 1, 1, build_nnz, "nnz(x)", 0, 0, 0},
    {"euclidean_norm", 2, 2, build_euclidean_norm, "euclidean_norm(x, dim | 'all')", 0, 0, BUILTIN_INTERNAL},
    {0},
};
