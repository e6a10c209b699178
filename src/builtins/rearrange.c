/* Functions that move elements without computing: each is a reshape or a gather. */
#include "builtins/numeric.h"

#include <math.h>

/* Rearranges a cell or a struct array by rearranging the positions of its elements. */
static const Value *rearrange_container(Compiler *c, const Call *call) {
    const Value *x = call->args[0];
    int64_t *positions = NEW_ARRAY(c->ctx, int64_t, value_count(x));
    for (size_t k = 0; k < value_count(x); k++) positions[k] = (int64_t)k;
    const Value **args = arena_copy(c->ctx, call->args, (size_t)call->nargs, sizeof(const Value *));
    args[0] = value_constant(c, SLF_INT64, x->dims, x->ndims, positions);
    const Value *moved = NULL;
    call_named(c, call->builtin->name, args, call->nargs, &moved, 1);
    limit_items(c, &moved->node->type.shape);
    HostArray order = need_elements(c, moved->node, "the arrangement of a cell or struct array");
    size_t count = (size_t)host_array_count(&order), width = x->kind == VALUE_CELL ? 1 : x->field_count;
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count *width);
    for (size_t k = 0; k < count * width; k++)
        items[k] = x->items[(size_t)((const int64_t *)order.data)[k / width] * width + k % width];
    int ndims = order.rank > 2 ? order.rank : 2;
    for (int axis = order.rank; axis < ndims; axis++) order.dims[axis] = 1;
    return x->kind == VALUE_CELL ? value_cell(c, order.dims, ndims, items)
                                 : value_struct(c, order.dims, ndims, x->fields, x->field_count, items);
}

/* The same elements along the same axes in another order; a symmetry goes with its axes. */
static const Value *permuted(Compiler *c, const Value *x, const int *source_axes, int count) {
    Value *result = value_copy(c, value_like(c, x, ir_permute(c->b, x->node, source_axes, count)));
    for (int axis = 0; axis < count; axis++)
        if (x->symmetry.axes & axis_bit(source_axes[axis])) result->symmetry.axes |= axis_bit(axis);
    result->symmetry.condition = x->symmetry.condition;
    return result;
}

static const Value *transpose_array(Compiler *c, const Call *call, const Value *x) {
    if (x->node->type.shape.rank > 2) fail_source(c, "%s cannot be transposed; use permute", value_text(c, x));
    (void)call;
    return permuted(c, x, (const int[]){1, 0}, 2);
}

static const Value *ctranspose_array(Compiler *c, const Call *call, const Value *x) {
    return transpose_array(c, call, value_is_complex(x) ? call1(c, "conj", x) : x);
}

static const Value *permute_array(Compiler *c, const Call *call, const Value *x) {
    HostArray order = need_elements(c, require_real(c, call, arg_array(c, call, 1)->node), arg_what(c, call, 1));
    int64_t count = host_array_count(&order);
    if (count > IR_MAX_RANK) fail_unsupported(c, "arrays have at most %d dimensions", IR_MAX_RANK);
    if (count < 2 || count < x->node->type.shape.rank)
        fail_usage(c, call, "the order must name every dimension of %s", value_text(c, x));
    int axes[IR_MAX_RANK];
    unsigned seen = 0;
    for (int k = 0; k < count; k++) {
        double dim = scalar_to_double(order.elem, scalar_load(order.elem, order.data, (size_t)k));
        if (!(dim >= 1 && dim <= (double)count) || dim != floor(dim) || (seen & axis_bit((int)dim - 1)))
            fail_usage(c, call, "the order must hold each of 1 to %d once", (int)count);
        axes[k] = (int)dim - 1;
        seen |= axis_bit(axes[k]);
    }
    return permuted(c, x, axes, (int)count);
}

/* reshape(x, m, [], n): the size that is left out takes up the rest. */
static Shape shape_with_gap(Compiler *c, const Call *call, IrNode *total, int gap) {
    IrBuilder *b = c->b;
    if (call->nargs - 1 > IR_MAX_RANK) fail_unsupported(c, "arrays have at most %d dimensions", IR_MAX_RANK);
    Dim dims[IR_MAX_RANK];
    IrNode *rest = ir_index(b, 1);
    for (int k = 1; k < call->nargs; k++) {
        if (k == gap) continue;
        if (!value_is_scalar(arg_array(c, call, k)))
            fail_usage(c, call, "each size must be a scalar, and one may be []");
        dims[k - 1] = need_dim(c, call->args[k]->node, arg_what(c, call, k));
        rest = ir_binary(b, FN_MUL, rest, dims[k - 1].extent);
    }
    dims[gap - 1] = ir_dim(b, ir_binary(b, FN_DIV, total, arith_with(b, FN_MAX, rest, 1)));
    return ir_shape(dims, call->nargs - 1);
}

static const Value *reshape_array(Compiler *c, const Call *call, const Value *x) {
    IrBuilder *b = c->b;
    if (call->nargs == 2 && shape_room(&arg_array(c, call, 1)->node->type.shape) < 2)
        fail_usage(c, call, "the size needs at least two elements");
    int gap = 0;
    for (int k = 1; k < call->nargs && !gap; k++)
        if (!arg_given(call, k)) gap = k;
    IrNode *total = ir_numel(b, &x->node->type.shape);
    Shape shape = gap ? shape_with_gap(c, call, total, gap) : arg_shape(c, call, 1, call->nargs);
    IrNode *wanted = ir_numel(b, &shape);
    check(c, ir_binary(b, FN_EQ, total, wanted), MESSAGE_ERROR,
          gap ? "reshape: %d elements cannot be divided evenly; the nearest shape holds %d"
              : "reshape: the array has %d elements, but the new shape holds %d",
          2, total, wanted);
    return value_like(c, x, ir_reshape(b, x->node, &shape));
}

static const Value *squeeze_array(Compiler *c, const Call *call, const Value *x) {
    (void)call;
    const Shape *shape = &x->node->type.shape;
    if (shape->rank <= 2) return x;
    /* A lone axis of run-time extent ends up a column whether or not it is 1. */
    bool is_vector = __builtin_popcount(long_axes(shape)) == 1;
    Dim dims[IR_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape_is_unit(shape, axis)) continue;
        IrNode *is_long = arith_with(c->b, FN_NE, shape->dims[axis].extent, 1);
        if (is_vector || axis == shape->rank - 1 || assume(c, is_long) ||
            need_truth(c, is_long, "a size that squeeze may drop"))
            dims[count++] = shape->dims[axis];
    }
    Shape squeezed = ir_shape(dims, count);
    return value_like(c, x, ir_reshape(c->b, x->node, &squeezed));
}

static const Value *repmat_array(Compiler *c, const Call *call, const Value *x) {
    IrBuilder *b = c->b;
    Shape copies = arg_shape(c, call, 1, call->nargs);
    const Shape *shape = &x->node->type.shape;
    int rank = copies.rank > shape->rank ? copies.rank : shape->rank;
    Dim dims[IR_MAX_RANK];
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        Dim own = ir_axis(b, shape, axis);
        dims[axis] = ir_dim(b, ir_binary(b, FN_MUL, own.extent, ir_axis(b, &copies, axis).extent));
        indices[axis] = shape_is_unit(shape, axis) ? ir_index(b, 0) : ir_iota(b, axis, dims[axis]);
        if (!shape_is_unit(shape, axis) && !shape_is_unit(&copies, axis))
            indices[axis] = ir_binary(b, FN_REM, indices[axis], own.extent);
    }
    Shape tiled = ir_shape(dims, rank);
    return value_like(c, x, ir_gather(b, x->node, indices, rank, &tiled));
}

static const Value *flip_array(Compiler *c, const Call *call, const Value *x) {
    int axis = call->nargs > 1 ? arg_axis(c, call, 1) : default_axis(c, &x->node->type.shape);
    return value_like(c, x, reversed(c, x->node, axis));
}

/* The element at `start`, which is from 0 to the extent, comes first. */
static IrNode *rotated(Compiler *c, IrNode *x, int axis, IrNode *start) {
    if (shape_capacity(&x->type.shape, axis) <= 1 || arith_within(start, 0, 0)) return x;
    IrNode *source = ir_binary(c->b, FN_ADD, axis_iota(c, &x->type.shape, axis), start);
    return ir_take(c->b, x, axis, ir_binary(c->b, FN_REM, source, x->type.shape.dims[axis].extent));
}

static IrNode *shifted(Compiler *c, const Call *call, IrNode *x, int axis, IrNode *shift) {
    IrNode *back = ir_unary(c->b, FN_NEG, as_whole_number(c, call, shift, "the shift"));
    IrNode *extent = arith_with(c->b, FN_MAX, ir_axis(c->b, &x->type.shape, axis).extent, 1);
    return rotated(c, x, axis, arith_mod(c->b, back, extent));
}

static const Value *circshift_array(Compiler *c, const Call *call, const Value *x) {
    const Value *shifts = need_static_axes(c, arg_array(c, call, 1), ALL_AXES, "the number of shifts");
    int64_t count = shape_room(&shifts->node->type.shape);
    if (count == 0 || (count > 1 && call->nargs > 2)) fail_usage(c, call, "give one shift, or one for each dimension");
    IrNode *node = x->node;
    if (count == 1) {
        int axis = call->nargs > 2 ? arg_axis(c, call, 2) : default_axis(c, &node->type.shape);
        return value_like(c, x, shifted(c, call, node, axis, shifts->node));
    }
    IrNode *amounts = require_real(c, call, shifts->node);
    for (int axis = 0; axis < count && axis < IR_MAX_RANK; axis++)
        node = shifted(c, call, node, axis, element_at(c, amounts, axis));
    return value_like(c, x, node);
}

static const Value *half_turn(Compiler *c, const Call *call, const Value *x, bool round_up) {
    unsigned axes = call->nargs > 1 ? axis_bit(arg_axis(c, call, 1)) : ALL_AXES;
    const Shape *shape = &x->node->type.shape;
    IrNode *node = x->node;
    bool keeps_symmetry = true;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!(axes & axis_bit(axis))) continue;
        Dim dim = shape->dims[axis];
        node = rotated(c, node, axis, arith_with(c->b, FN_DIV, arith_with(c->b, FN_ADD, dim.extent, round_up), 2));
        if ((x->symmetry.axes & axis_bit(axis)) && dim.capacity % 2) keeps_symmetry = false;
    }
    Value *result = value_copy(c, value_like(c, x, node));
    if (keeps_symmetry) result->symmetry = x->symmetry;
    return result;
}

static const Value *fftshift_array(Compiler *c, const Call *call, const Value *x) {
    return half_turn(c, call, x, true);
}
static const Value *ifftshift_array(Compiler *c, const Call *call, const Value *x) {
    return half_turn(c, call, x, false);
}

/*    name  arguments  usage */
#define REARRANGEMENTS(X)                             \
    X(transpose, 1, 1, "x.'")                         \
    X(ctranspose, 1, 1, "x'")                         \
    X(permute, 2, 2, "permute(x, order)")             \
    X(reshape, 2, ANY_COUNT, "reshape(x, m, n, ...)") \
    X(squeeze, 1, 1, "squeeze(x)")                    \
    X(repmat, 2, ANY_COUNT, "repmat(x, m, n, ...)")   \
    X(flip, 1, 2, "flip(x [, dim])")                  \
    X(circshift, 2, 3, "circshift(x, k [, dim])")     \
    X(fftshift, 1, 2, "fftshift(x [, dim])")          \
    X(ifftshift, 1, 2, "ifftshift(x [, dim])")
#define AS_VARIANT(name, least, most, usage) MOVE_##name,
#define AS_FUNCTION(name, least, most, usage) name##_array,
#define AS_ROW(name, least, most, usage) {#name, least, most, build_rearrangement, usage, 0, MOVE_##name, 0},

enum { REARRANGEMENTS(AS_VARIANT) };
static const Value *(*const moves[])(Compiler *, const Call *, const Value *) = {REARRANGEMENTS(AS_FUNCTION)};

static const Value *build_rearrangement(Compiler *c, Call *call) {
    const Value *x = call->args[0];
    if (x->kind == VALUE_CELL || x->kind == VALUE_STRUCT) return rearrange_container(c, call);
    if (x->kind == VALUE_STRING && call->nargs == 1) return x;
    if (x->kind == VALUE_STRING)
        fail_unsupported(c, "arrays of strings are not supported; use a cell array of char rows");
    return moves[call->builtin->variant](c, call, arg_array(c, call, 0));
}

const Builtin rearrange_builtins[] = {REARRANGEMENTS(AS_ROW){0}};
