/* The matrix operators. A product is a sum over a broadcast, so that it fuses with its neighbours, unless it is
 * large enough for BLAS. */
#include "builtins/library.h"
#include "builtins/numeric.h"
#include "ir/arith_parts.h"

#include <math.h>

/* A run-time extent may leave it empty instead, as find(x, 1) can be. */
static bool is_at_most_scalar(const Value *x) { return shape_room(&x->node->type.shape) == 1; }

static const Value *matrix_operand(Compiler *c, const Call *call, int index) {
    const Value *x = arg_array(c, call, index);
    if (x->node->type.shape.rank > 2 || class_is_integer(x->element_class))
        fail_source(c,
                    "%s needs matrices of double or single, not %s; put a dot before the operator to work by elements",
                    call->builtin->usage, value_text(c, x));
    return value_of(c, as_float(c, x));
}

static IrNode *is_one_element(Compiler *c, const Shape *shape) {
    return arith_with(c->b, FN_EQ, ir_numel(c->b, shape), 1);
}

static void check_inner_sizes(Compiler *c, IrNode *agree, const Shape *left, const Shape *right) {
    Text format = {.ctx = c->ctx};
    IrNodes operands = {0};
    text_put(&format, "the inner sizes of a matrix product disagree: ");
    describe_shape(c, left, &format, &operands);
    text_put(&format, " times ");
    describe_shape(c, right, &format, &operands);
    text_put(&format, "; use .* to multiply by elements");
    Message message = {.kind = MESSAGE_ERROR, .identifier = "MATLAB:innerdim", .format = text_string(&format)};
    check_message(c, agree, &message, operands.items, (int)operands.count);
}

/* Checks that the columns of the left factor are as many as the rows of the right one, and returns that dimension. */
static Dim inner_dim(Compiler *c, const Shape *left, const Shape *right) {
    IrBuilder *b = c->b;
    Dim columns = ir_axis(b, left, 1);
    Dim rows = ir_axis(b, right, 0);
    IrNode *agree = ir_binary(b, FN_EQ, columns.extent, rows.extent);
    IrNode *scales = is_one_element(c, left);
    scales = ir_binary(b, FN_OR, scales, is_one_element(c, right));
    check(c, ir_binary(b, FN_OR, agree, ir_unary(b, FN_NOT, scales)), MESSAGE_UNSUPPORTED,
          "a factor of '*' whose size varies has become a scalar; use .* to scale by it", 0);
    check_inner_sizes(c, agree, left, right);
    if (dim_is_static(columns) != dim_is_static(rows)) return dim_is_static(columns) ? columns : rows;
    return columns.capacity <= rows.capacity ? columns : rows;
}

/* A matrix operator by its elementwise twin, since an operand is at most a scalar. The sizes go as in x * y: where the
 * inner one turns out to be 0, the result is a matrix of zeros. */
static const Value *by_elements(Compiler *c, const char *twin, const Value *x, const Value *y) {
    IrBuilder *b = c->b;
    const Shape *left = &x->node->type.shape, *right = &y->node->type.shape;
    IrNode *columns = ir_axis(b, left, 1).extent, *rows = ir_axis(b, right, 0).extent;
    if (columns->range.lo > 0 || rows->range.lo > 0 || left->rank > 2 || right->rank > 2) return call2(c, twin, x, y);

    IrNode *x_scales = is_one_element(c, left), *y_scales = is_one_element(c, right);
    IrNode *scales = ir_binary(b, FN_OR, x_scales, y_scales);
    check_inner_sizes(c, ir_binary(b, FN_OR, scales, ir_binary(b, FN_EQ, columns, rows)), left, right);
    Dim dims[2];
    dims[0] = ir_dim(b, ir_select(b, x_scales, rows, ir_axis(b, left, 0).extent));
    dims[1] = ir_dim(b, ir_select(b, y_scales, columns, ir_axis(b, right, 1).extent));
    Shape shape = ir_shape(dims, 2), scalar = {0};
    const Value *operands[] = {x, y};
    for (int k = 0; k < 2; k++) {
        IrNode *node = with_shape(c, operands[k]->node, is_at_most_scalar(operands[k]) ? &scalar : &shape);
        operands[k] = value_array(c, operands[k]->element_class, node);
    }
    const Value *scaled = call2(c, twin, operands[0], operands[1]);
    IrNode *result = arith_replace(b, ir_unary(b, FN_NOT, scales), 0, scaled->node);
    return value_array(c, scaled->element_class, with_shape(c, result, &shape));
}

/* x * y + z * w, where NULL stands for zero throughout. */
static IrNode *fused_cross(IrBuilder *b, IrNode *x, IrNode *y, IrNode *z, IrNode *w) {
    if (!x || !y) return z && w ? fused_cross(b, z, w, NULL, NULL) : NULL;
    return ir_fma(b, x, y, z && w ? ir_binary(b, FN_MUL, z, w) : ir_number(b, x->type.elem, 0));
}

/* What the imaginary parts of x are a rearrangement of, and whether they have been negated. */
static const IrNode *imaginary_source(const IrNode *x, bool *is_negated) {
    for (;;) {
        bool negates = x->op == IR_MAP && x->as.fn == FN_NEG;
        bool is_cast = x->op == IR_MAP && x->as.fn == FN_CAST;
        if (!negates && !is_cast && x->op != IR_GATHER && x->op != IR_RESHAPE && x->op != IR_IMAG &&
            x->op != IR_COMPLEX)
            return x;
        *is_negated ^= negates;
        x = x->args[x->op == IR_COMPLEX];
    }
}

/* Terms written with FMAs fuse into their sum. The imaginary ones of A' * A must cancel exactly, so that it is
 * Hermitian. So must the real ones of perpendicular vectors in space, and a short product keeps its known range. */
static IrNode *product_terms(IrBuilder *b, IrNode *x, IrNode *y, Dim inner) {
    enum { SHORTEST_FUSED = 4, SHORTEST_FUSED_IF_BOUNDED = 8 };
    IrNode *plain = arith_multiply(b, x, y);
    bool is_bounded = isfinite(plain->range.lo) || isfinite(plain->range.hi);
    bool is_short = inner.capacity < (is_bounded ? SHORTEST_FUSED_IF_BOUNDED : SHORTEST_FUSED);
    if (!plain->type.is_complex && (plain->range.whole || is_short)) return plain;
    Parts p = parts_of(b, x);
    Parts q = parts_of(b, y);
    IrNode *re = fused_cross(b, p.re, q.re, p.im ? ir_unary(b, FN_NEG, p.im) : NULL, q.im);
    bool is_conjugate = false;
    const IrNode *source = imaginary_source(x, &is_conjugate);
    if (p.im && q.im && source == imaginary_source(y, &is_conjugate) && is_conjugate)
        return parts_join(b, (Parts){re, parts_of(b, plain).im});
    return parts_join(b, (Parts){re, fused_cross(b, p.re, q.im, p.im, q.re)});
}

static IrNode *matrix_product(Compiler *c, IrNode *x, IrNode *y) {
    IrBuilder *b = c->b;
    Dim inner = inner_dim(c, &x->type.shape, &y->type.shape);
    Shape left = ir_shape_with(b, &x->type.shape, 1, inner);
    Shape right = ir_shape_with(b, &y->type.shape, 0, inner);
    x = with_shape(c, x, &left);
    y = with_shape(c, y, &right);
    if (product_suits_library(c, x, y)) return library_product(c, x, y);
    if (shape_is_unit(&left, 1)) return arith_multiply(b, x, y);
    Dim rows = ir_axis(b, &left, 0);
    Dim columns = ir_axis(b, &right, 1);
    if (shape_is_unit(&left, 0)) return ir_reduce(b, FN_ADD, product_terms(b, as_column(c, x), y, inner), axis_bit(0));
    Shape layers = ir_shape((Dim[]){ir_static_dim(b, 1), inner, columns}, 3);
    IrNode *terms = product_terms(b, x, ir_reshape(b, y, &layers), inner);
    Shape result = ir_shape((Dim[]){rows, columns}, 2);
    return ir_reshape(b, ir_reduce(b, FN_ADD, terms, axis_bit(1)), &result);
}

static const Value *build_mtimes(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 0);
    const Value *y = arg_array(c, call, 1);
    if (is_at_most_scalar(x) || is_at_most_scalar(y)) return by_elements(c, "times", x, y);
    ElemType type = class_elem(arithmetic_class(c, call, x, y));
    x = matrix_operand(c, call, 0);
    y = matrix_operand(c, call, 1);
    IrNode *left = ir_cast(c->b, type, x->node);
    IrNode *right = ir_cast(c->b, type, y->node);
    const Value *product = value_of(c, matrix_product(c, left, right));
    if (!shape_is_unit(&left->type.shape, 1) || !shape_is_unit(&right->type.shape, 0)) return product;
    Value *outer = arena_copy(c->ctx, product, 1, sizeof *product);
    outer->outer = arena_copy(c->ctx, &(OuterProduct){product->node, left, right}, 1, sizeof(OuterProduct));
    return outer;
}

/* x .* y, for the prelude to sum along the second dimension. */
static const Value *build_product_terms(Compiler *c, Call *call) {
    ElemType type = class_elem(arithmetic_class(c, call, arg_array(c, call, 0), arg_array(c, call, 1)));
    if (!elem_is_float(type)) return call2(c, "times", call->args[0], call->args[1]);
    IrNode *factors[2];
    for (int k = 0; k < 2; k++) factors[k] = ir_cast(c->b, type, call->args[k]->node);
    Shape shape = broadcast_operands(c, factors, 2, "the product of pages");
    return value_of(c, product_terms(c->b, factors[0], factors[1], ir_axis(c->b, &shape, 1)));
}

static const Value *build_mldivide(Compiler *c, Call *call) {
    if (is_at_most_scalar(arg_array(c, call, 0)))
        return by_elements(c, "ldivide", call1(c, "transpose", call->args[0]), arg_array(c, call, 1));
    const Value *matrix = matrix_operand(c, call, 0);
    return call2(c, "matrix_solve", matrix, matrix_operand(c, call, 1));
}

static const Value *build_mrdivide(Compiler *c, Call *call) {
    if (is_at_most_scalar(arg_array(c, call, 1)))
        return by_elements(c, "rdivide", arg_array(c, call, 0), call1(c, "transpose", call->args[1]));
    const Value *sides = call1(c, "transpose", matrix_operand(c, call, 0));
    const Value *matrix = call1(c, "transpose", matrix_operand(c, call, 1));
    return call1(c, "transpose", call2(c, "matrix_solve", matrix, sides));
}

static const Value *build_mpower(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 0);
    const Value *y = arg_array(c, call, 1);
    if (is_at_most_scalar(x) && is_at_most_scalar(y)) return call2(c, "power", x, y);
    x = matrix_operand(c, call, 0);
    return call2(c, "matrix_power", x, value_is_scalar(y) ? value_of(c, as_float(c, y)) : matrix_operand(c, call, 1));
}

const Builtin products_builtins[] = {
    {"mtimes", 2, 2, build_mtimes, "x * y", 0, 0, 0},
    {"mldivide", 2, 2, build_mldivide, "x \\ y", 0, 0, 0},
    {"mrdivide", 2, 2, build_mrdivide, "x / y", 0, 0, 0},
    {"mpower", 2, 2, build_mpower, "x ^ y", 0, 0, 0},
    {"product_terms", 2, 2, build_product_terms, "product_terms(x, y)", 0, 0, BUILTIN_INTERNAL},
    {0},
};
