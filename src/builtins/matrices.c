/* Diagonals and triangles, and what the prelude's linear algebra cannot say in MATLAB. */
#include "builtins/numeric.h"

/* A polynomial with more coefficients than this is evaluated by a loop, which does not fuse with its neighbours. */
enum { UNROLLED_COEFFICIENTS = 32 };
/* A matrix of this many elements fits in one thread's registers. */
enum { TINY_ELEMENTS = 16, CHIP_BYTES = 128 << 10 };
enum { WINDOWED_ELEMENTS = 128 * 128 };

static const Value *arg_matrix(Compiler *c, const Call *call) {
    const Value *x = arg_array(c, call, 0);
    if (x->node->type.shape.rank > 2) fail_usage(c, call, "the first argument must be 2-D, not %s", value_text(c, x));
    return x;
}

/* Which diagonal: 0 is the main one, and those above it are positive. */
static IrNode *arg_diagonal(Compiler *c, const Call *call) {
    if (call->nargs < 2) return ir_index(c->b, 0);
    const Value *k = need_static_axes(c, arg_array(c, call, 1), ALL_AXES, "the number of the diagonal");
    if (!value_is_scalar(k))
        fail_usage(c, call, "the number of the diagonal must be a scalar, not %s", value_text(c, k));
    return as_whole_number(c, call, k->node, "the number of the diagonal");
}

static IrNode *keep_where(Compiler *c, IrNode *mask, IrNode *x) {
    return ir_select(c->b, mask, x, ir_number(c->b, x->type.elem, 0));
}

static const Value *build_triangle(Compiler *c, Call *call) {
    const Value *x = arg_matrix(c, call);
    const Shape *shape = &x->node->type.shape;
    IrNode *row = axis_iota(c, shape, 0);
    IrNode *edge = ir_binary(c->b, FN_ADD, row, arg_diagonal(c, call));
    IrNode *column = axis_iota(c, shape, 1);
    bool upper = call->builtin->variant;
    IrNode *inside = ir_binary(c->b, FN_LE, upper ? edge : column, upper ? column : edge);
    return value_array(c, x->element_class, keep_where(c, inside, x->node));
}

static IrNode *diagonal_matrix(Compiler *c, IrNode *vector, IrNode *k) {
    IrBuilder *b = c->b;
    IrNode *column_vector = as_column(c, vector);
    Dim length = ir_axis(b, &column_vector->type.shape, 0);
    Dim side = need_dim(c, ir_cast(b, T_F64, ir_binary(b, FN_ADD, length.extent, ir_unary(b, FN_ABS, k))),
                        "the size of the result of diag");
    IrNode *row = ir_iota(b, 0, side);
    IrNode *on_diagonal = ir_binary(b, FN_ADD, row, k);
    on_diagonal = ir_binary(b, FN_EQ, on_diagonal, ir_iota(b, 1, side));
    IrNode *position = ir_binary(b, FN_ADD, row, arith_with(b, FN_MIN, k, 0));
    return keep_where(c, on_diagonal, ir_take(b, column_vector, 0, position));
}

static IrNode *diagonal_of(Compiler *c, IrNode *matrix, IrNode *k) {
    IrBuilder *b = c->b;
    const Shape *shape = &matrix->type.shape;
    IrNode *first_column = arith_with(b, FN_MAX, k, 0);
    IrNode *first_row = ir_binary(b, FN_SUB, first_column, k);
    IrNode *rows = ir_binary(b, FN_SUB, shape->dims[0].extent, arith_with(b, FN_MAX, first_row, 0));
    IrNode *columns = ir_binary(b, FN_SUB, shape->dims[1].extent, first_column);
    Dim length = need_dim(c, ir_cast(b, T_F64, ir_binary(b, FN_MIN, rows, columns)), "the length of the diagonal");
    IrNode *place = ir_iota(b, 0, length);
    IrNode *indices[2];
    indices[0] = ir_binary(b, FN_ADD, place, first_row);
    indices[1] = ir_binary(b, FN_ADD, place, first_column);
    Shape result = ir_shape(&length, 1);
    return ir_gather(b, matrix, indices, 2, &result);
}

/* With one row or one column, diag makes a matrix instead. Only the main diagonal of a 1x1 matrix is the same both
 * ways. */
static void check_stays_a_matrix(Compiler *c, const Shape *shape, IrNode *k) {
    IrBuilder *b = c->b;
    IrNode *one_row = arith_with(b, FN_EQ, shape->dims[0].extent, 1);
    IrNode *one_column = arith_with(b, FN_EQ, shape->dims[1].extent, 1);
    IrNode *is_vector = ir_binary(b, FN_OR, one_row, one_column);
    IrNode *is_scalar = ir_binary(b, FN_AND, one_row, one_column);
    IrNode *agree = ir_binary(b, FN_AND, is_scalar, arith_with(b, FN_EQ, k, 0));
    check(c, ir_binary(b, FN_OR, ir_unary(b, FN_NOT, is_vector), agree), MESSAGE_UNSUPPORTED,
          "the argument of diag is a matrix in some rounds and a vector in others; index its diagonal directly", 0);
}

static const Value *build_diag(Compiler *c, Call *call) {
    const Value *x = arg_matrix(c, call);
    const Shape *shape = &x->node->type.shape;
    IrNode *k = arg_diagonal(c, call);
    if (is_static_0x0(shape)) return x;
    if (shape_is_unit(shape, 0) || shape_is_unit(shape, 1))
        return value_array(c, x->element_class, diagonal_matrix(c, x->node, k));
    check_stays_a_matrix(c, shape, k);
    return value_array(c, x->element_class, diagonal_of(c, x->node, k));
}

/* ---- Polynomials ---- */

/* The first step takes the leading coefficient as it is, since 0 * x is not 0 for an infinite x. */
static IrNode *horner_step(IrBuilder *b, IrNode *sum, IrNode *x, IrNode *coefficients, IrNode *k) {
    IrNode *coefficient = ir_gather(b, coefficients, &k, 1, &(Shape){0});
    IrNode *next = arith_add(b, arith_multiply(b, sum, x), coefficient);
    return ir_select(b, arith_with(b, FN_EQ, k, 0), coefficient, next);
}

static IrNode *horner_loop(IrBuilder *b, IrNode *zeros, IrNode *x, IrNode *coefficients) {
    IrNode *count = coefficients->type.shape.dims[0].extent;
    IrBlock *body = b->block = ir_block_new(b, b->block);
    IrNode *k = ir_counter(b, body, count);
    IrNode *sum = horner_step(b, ir_param(b, body, &zeros->type, NULL, KNOWN_INSIDE), x, coefficients, k);
    VEC_PUSH(b->ctx, body->yields, zeros->type.is_complex ? ir_as_complex(b, sum) : sum);
    b->block = body->parent;
    return ir_result(b, ir_loop(b, count, &zeros, NULL, body), 0);
}

static const Value *build_horner(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    ElemType elem = class_elem(arithmetic_class(c, call, arg_array(c, call, 0), arg_array(c, call, 1)));
    IrNode *coefficients = as_column(c, ir_cast(b, elem, arg_float(c, call, 0)));
    IrNode *x = ir_cast(b, elem, arg_float(c, call, 1));
    Dim count = ir_axis(b, &coefficients->type.shape, 0);
    IrNode *sum = ir_zeros(b, &(Type){elem, x->type.is_complex || coefficients->type.is_complex, x->type.shape});
    if (count.capacity > UNROLLED_COEFFICIENTS) return value_of(c, horner_loop(b, sum, x, coefficients));
    for (int64_t k = 0; k < count.capacity; k++) {
        IrNode *next = horner_step(b, sum, x, coefficients, ir_index(b, k));
        sum = ir_select(b, ir_binary(b, FN_LT, ir_index(b, k), count.extent), next, sum);
    }
    return value_of(c, sum);
}

/* ---- For the prelude ---- */

static const Value *build_is_tiny(Compiler *c, Call *call) {
    const Shape *shape = &arg_array(c, call, 0)->node->type.shape;
    return value_bool(c, shape_is_static(shape) && shape_room(shape) <= TINY_ELEMENTS);
}

/* Of pages of a fixed size. Smaller ones stay in one GPU multiprocessor, or in a CPU core's cache. */
static const Value *build_outgrows_chip(Compiler *c, Call *call) {
    const Type *type = &arg_array(c, call, 0)->node->type;
    double elements = (double)shape_capacity(&type->shape, 0) * (double)shape_capacity(&type->shape, 1);
    return value_bool(c, shape_is_static(&type->shape) && shape_room(&type->shape) > 0 &&
                             elements * (double)type_element_bytes(type) > CHIP_BYTES);
}

/* Whether a factorization should leave its finished rows and columns out, rather than mask them. A GPU's threads would
 * idle there anyway, a tiny matrix's masks fold away, and a large one's steps are quickest as one pass over memory. */
static const Value *build_suits_windows(Compiler *c, Call *call) {
    bool suits = !compiles_for_gpu(c);
    for (int k = 0; k < call->nargs; k++) {
        const Shape *shape = &arg_array(c, call, k)->node->type.shape;
        suits &= shape_is_static(shape) && shape_room(shape) > TINY_ELEMENTS && shape_room(shape) <= WINDOWED_ELEMENTS;
    }
    return value_bool(c, suits);
}

/* Of a loop's counter, this has the loop unrolled. */
static const Value *build_known_now(Compiler *c, Call *call) {
    return value_of(c, need_constant(c, arg_array(c, call, 0)->node, "the step of a factorization"));
}

const Builtin matrices_builtins[] = {
    {"diag", 1, 2, build_diag, "diag(x [, k])", 0, 0, 0},
    {"tril", 1, 2, build_triangle, "tril(A [, k])", 0, false, 0},
    {"triu", 1, 2, build_triangle, "triu(A [, k])", 0, true, 0},
    {"horner", 2, 2, build_horner, "polyval(p, x)", 0, 0, BUILTIN_INTERNAL},
    {"is_tiny", 1, 1, build_is_tiny, "is_tiny(A)", 0, 0, BUILTIN_INTERNAL},
    {"outgrows_chip", 1, 1, build_outgrows_chip, "outgrows_chip(A)", 0, 0, BUILTIN_INTERNAL},
    {"suits_windows", 1, 2, build_suits_windows, "suits_windows(A [, B])", 0, 0, BUILTIN_INTERNAL},
    {"known_now", 1, 1, build_known_now, "known_now(x)", 0, 0, BUILTIN_INTERNAL},
    {0},
};
