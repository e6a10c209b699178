/* Builds dimensions and shapes. */
#include "ir/node.h"

void ir_refuse_size(const IrBuilder *b) {
    fail_at(b->ctx, b->span, SLF_ERR_SOURCE, "this array is too large to hold; it must have fewer than 2^52 elements");
}

Dim ir_dim(IrBuilder *b, IrNode *extent) {
    ENSURE(b->ctx, extent->type.elem == T_INDEX && ir_is_scalar(extent));
    Scalar value;
    if (ir_const_scalar(extent, &value)) {
        ENSURE(b->ctx, value.i >= 0);
        return (Dim){extent, value.i};
    }
    if (!(extent->range.hi < (double)INT64_MAX)) ir_refuse_size(b);
    return (Dim){extent, extent->range.hi > 0 ? (int64_t)extent->range.hi : 0};
}

Dim ir_static_dim(IrBuilder *b, int64_t extent) { return ir_dim(b, ir_index(b, extent)); }

Shape ir_shape(const Dim *dims, int count) {
    while (count > 0 && dim_is_static(dims[count - 1]) && dims[count - 1].capacity == 1) count--;
    Shape shape = {.rank = count};
    for (int axis = 0; axis < count; axis++) shape.dims[axis] = dims[axis];
    return shape;
}

Shape ir_static_shape(IrBuilder *b, const int64_t *extents, int count) {
    ENSURE(b->ctx, count <= IR_MAX_RANK);
    Dim dims[IR_MAX_RANK] = {{0}};
    for (int axis = 0; axis < count; axis++) dims[axis] = ir_static_dim(b, extents[axis]);
    return ir_shape(dims, count);
}

Dim ir_axis(IrBuilder *b, const Shape *shape, int axis) {
    return axis < shape->rank ? shape->dims[axis] : ir_static_dim(b, 1);
}

Shape ir_shape_with(IrBuilder *b, const Shape *shape, int axis, Dim dim) {
    if (axis >= shape->rank && dim_is_static(dim) && dim.capacity == 1) return *shape;
    ENSURE(b->ctx, axis >= 0 && axis < IR_MAX_RANK);
    Shape changed = *shape;
    while (changed.rank <= axis) changed.dims[changed.rank++] = ir_static_dim(b, 1);
    changed.dims[axis] = dim;
    return ir_shape(changed.dims, changed.rank);
}

IrNode *ir_numel(IrBuilder *b, const Shape *shape) {
    IrNode *count = ir_index(b, 1);
    for (int axis = 0; axis < shape->rank; axis++) count = ir_binary(b, FN_MUL, count, shape->dims[axis].extent);
    return count;
}

static Dim tighter_dim(Dim x, Dim y) {
    if (x.capacity != y.capacity) return x.capacity < y.capacity ? x : y;
    return dim_is_static(y) && !dim_is_static(x) ? y : x;
}

Shape ir_broadcast_shapes(IrBuilder *b, const Shape *x, const Shape *y) {
    Shape shape = {.rank = x->rank > y->rank ? x->rank : y->rank};
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape_is_unit(y, axis))
            shape.dims[axis] = ir_axis(b, x, axis);
        else
            shape.dims[axis] = shape_is_unit(x, axis) ? y->dims[axis] : tighter_dim(x->dims[axis], y->dims[axis]);
    }
    return shape;
}
