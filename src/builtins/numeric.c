/* MATLAB's class rules, and the parsing of axes and class names. */
#include "builtins/numeric.h"

#include <math.h>

#define LARGEST_WHOLE_ARGUMENT 0x1p52

slf_class arithmetic_class(Compiler *c, const Call *call, const Value *x, const Value *y) {
    slf_class left = x->element_class, right = y->element_class;
    if (class_is_integer(left) && class_is_integer(right) && left != right)
        fail_source(c, "%s cannot combine %s with %s; convert one operand to the class of the other",
                    call->builtin->name, class_name(left), class_name(right));
    if (class_is_integer(left)) return left;
    if (class_is_integer(right)) return right;
    return left == SLF_SINGLE || right == SLF_SINGLE ? SLF_SINGLE : SLF_DOUBLE;
}

IrNode *as_float(Compiler *c, const Value *x) {
    return class_is_float(x->element_class) ? x->node : ir_cast(c->b, T_F64, x->node);
}

IrNode *arg_float(Compiler *c, const Call *call, int index) {
    const Value *x = arg_array(c, call, index);
    if (class_is_integer(x->element_class))
        fail_source(c, "%s is not defined for %s; convert its argument with double or single", call->builtin->name,
                    class_name(x->element_class));
    return as_float(c, x);
}

IrNode *require_real(Compiler *c, const Call *call, IrNode *x) {
    if (!x->type.is_complex) return x;
    const char *format =
        arena_printf(c->ctx, "%s needs real arguments; take real() or abs() first", call->builtin->name);
    check(c, arith_with(c->b, FN_EQ, ir_imag(c->b, x), 0), MESSAGE_ERROR, format, 0);
    return ir_real(c->b, x);
}

IrNode *arg_logical(Compiler *c, const Call *call, int index) {
    IrNode *x = require_real(c, call, arg_array(c, call, index)->node);
    if (elem_is_float(x->type.elem) && x->range.may_be_nan)
        check(c, ir_binary(c->b, FN_EQ, x, x), MESSAGE_ERROR, "NaN is neither true nor false; test for it with isnan",
              0);
    return ir_cast(c->b, T_BOOL, x);
}

IrNode *as_whole_number(Compiler *c, const Call *call, IrNode *x, const char *what) {
    IrBuilder *b = c->b;
    x = require_real(c, call, x);
    if (arith_is_index(x)) return ir_cast(b, T_INDEX, x);
    x = ir_cast(b, T_F64, x);
    IrNode *bounded = arith_with(b, FN_MAX, ir_unary(b, FN_FLOOR, x), -LARGEST_WHOLE_ARGUMENT);
    bounded = arith_with(b, FN_MIN, bounded, LARGEST_WHOLE_ARGUMENT);
    const char *format = arena_printf(c->ctx, "%s: %s must be a whole number, not %%g", call->builtin->name, what);
    check(c, ir_binary(b, FN_EQ, bounded, x), MESSAGE_ERROR, format, 1, x);
    return ir_cast(b, T_INDEX, bounded);
}

const Value *value_like(Compiler *c, const Value *x, IrNode *node) {
    Value *result = value_copy(c, value_array(c, x->element_class, node));
    result->narrows = x->narrows && node->type.is_complex;
    return result;
}

ClassChoice arg_class_choice(Compiler *c, const Call *call, slf_class otherwise) {
    ClassChoice choice = {otherwise, NULL, call->nargs};
    if (call->nargs >= 2 && arg_is_option(c, call, call->nargs - 2, "like")) {
        choice.prototype = arg_array(c, call, call->nargs - 1);
        choice.element_class = choice.prototype->element_class;
        choice.sizes_end -= 2;
    }
    if (choice.sizes_end > 0 && arg_is_option(c, call, choice.sizes_end - 1, "gpuArray")) choice.sizes_end--;
    if (choice.sizes_end > 0 && !choice.prototype && value_is_text(call->args[choice.sizes_end - 1])) {
        const char *name = arg_text(c, call, --choice.sizes_end);
        if (!class_from_name(name, &choice.element_class)) fail_usage(c, call, "'%s' is not a class", name);
    }
    if (choice.element_class == SLF_CHAR) fail_usage(c, call, "the class must be numeric or logical");
    return choice;
}

unsigned long_axes(const Shape *shape) {
    unsigned axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!shape_is_unit(shape, axis)) axes |= axis_bit(axis);
    return axes;
}

unsigned arg_axes(Compiler *c, const Call *call, int index) {
    if (arg_is_option(c, call, index, "all")) return axis_bit(IR_MAX_RANK) - 1;
    HostArray dims = need_elements(c, require_real(c, call, arg_array(c, call, index)->node), arg_what(c, call, index));
    if (host_array_count(&dims) == 0) fail_usage(c, call, "the dimension is empty");
    unsigned axes = 0;
    for (int64_t k = 0; k < host_array_count(&dims); k++) {
        double dim = scalar_to_double(dims.elem, scalar_load(dims.elem, dims.data, (size_t)k));
        if (!(dim >= 1) || dim != floor(dim) || isinf(dim))
            fail_usage(c, call, "a dimension must be a positive whole number, not %g", dim);
        if (dim <= IR_MAX_RANK) axes |= axis_bit((int)dim - 1);
    }
    return axes;
}

bool is_static_0x0(const Shape *shape) {
    return shape->rank == 2 && shape->dims[0].capacity == 0 && shape->dims[1].capacity == 0;
}

IrNode *is_0x0_in_slice(Compiler *c, const Shape *shape) {
    if (shape->rank != 2 || shape->dims[0].extent->range.lo > 0 || shape->dims[1].extent->range.lo > 0) return NULL;
    IrNode *longest = ir_binary(c->b, FN_MAX, shape->dims[0].extent, shape->dims[1].extent);
    IrNode *is_0x0 = ir_binary(c->b, FN_EQ, longest, ir_index(c->b, 0));
    return is_0x0->known == KNOWN_INSIDE ? is_0x0 : NULL;
}

IrNode *count_along(Compiler *c, const Shape *shape, unsigned axes) {
    IrNode *count = ir_index(c->b, 1);
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes & axis_bit(axis)) count = ir_binary(c->b, FN_MUL, count, shape->dims[axis].extent);
    return count;
}

IrNode *axis_iota(Compiler *c, const Shape *shape, int axis) { return ir_iota(c->b, axis, ir_axis(c->b, shape, axis)); }

IrNode *as_column(Compiler *c, IrNode *x) {
    Dim length = ir_dim(c->b, ir_numel(c->b, &x->type.shape));
    Shape column = ir_shape(&length, 1);
    return ir_reshape(c->b, x, &column);
}

IrNode *reversed(Compiler *c, IrNode *x, int axis) {
    if (shape_capacity(&x->type.shape, axis) <= 1) return x;
    Dim dim = x->type.shape.dims[axis];
    return ir_slice(c->b, x, axis, arith_with(c->b, FN_SUB, dim.extent, 1), -1, dim);
}

const Value *value_of_positions(Compiler *c, IrNode *positions) {
    return value_of(c, arith_with(c->b, FN_ADD, positions, 1));
}

OrderKeys order_keys(Compiler *c, IrNode *x, IrNode *is_real) {
    if (!x->type.is_complex) return (OrderKeys){x, NULL};
    IrNode *magnitude = arith_abs(c->b, x);
    IrNode *first = ir_select(c->b, is_real, ir_real(c->b, x), magnitude);
    return (OrderKeys){first, arith_replace(c->b, is_real, 0, arith_angle(c->b, x))};
}
