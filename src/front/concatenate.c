/* [a, b], [a; b] and cat. An empty part whose size does not fit is left out, even if that is only known at run time. */
#include "front/subscript.h"

#include "front/evaluator.h"
#include "front/join.h"
#include "front/range.h"
#include "front/shape.h"

static int class_rank(slf_class element_class) {
    if (element_class == SLF_CHAR) return 4;
    if (class_is_integer(element_class)) return 3;
    return element_class == SLF_SINGLE ? 2 : element_class == SLF_DOUBLE;
}

static IrNode *has_no_elements(Compiler *c, const IrNode *part) {
    return extent_is(c, ir_numel(c->b, &part->type.shape), 0);
}

/* The shape that the parts must have on the other axes: that of the first with any elements. */
static Shape common_shape(Compiler *c, IrNode *const *parts, int count) {
    for (int i = 0; i < count; i++)
        if (is_known_false(has_no_elements(c, parts[i]))) return parts[i]->type.shape;
    Shape shape = parts[count - 1]->type.shape;
    for (int i = count - 2; i >= 0; i--) {
        IrNode *is_left_out = logical_and(c, has_no_elements(c, parts[i]),
                                          ir_unary(c->b, FN_NOT, extent_is(c, ir_numel(c->b, &shape), 0)));
        const Shape *own = &parts[i]->type.shape;
        IrNode *has_no_rows = extent_is(c, ir_axis(c->b, own, 0).extent, 0);
        is_left_out =
            logical_or(c, is_left_out, logical_and(c, has_no_rows, extent_is(c, ir_axis(c->b, own, 1).extent, 0)));
        for (int other = 0; other < shape.rank || other < own->rank; other++) {
            IrNode *so_far = ir_axis(c->b, &shape, other).extent;
            IrNode *extent = ir_select(c->b, is_left_out, so_far, ir_axis(c->b, own, other).extent);
            shape = ir_shape_with(c->b, &shape, other, ir_dim(c->b, extent));
        }
    }
    return shape;
}

static IrNode *fit_part(Compiler *c, int axis, IrNode *part, const Shape *common) {
    const Shape *own = &part->type.shape;
    IrNode *agrees = ir_bool(c->b, true);
    for (int other = 0; other < own->rank || other < common->rank; other++)
        if (other != axis)
            agrees = logical_and(c, agrees, same_extent(c, ir_axis(c->b, own, other), ir_axis(c->b, common, other)));
    const char *const directions[] = {"; stacked, they need the same number of columns",
                                      "; side by side, they need the same number of rows",
                                      "; they must agree in every other dimension"};
    check_shapes(c, logical_or(c, agrees, has_no_elements(c, part)), "cannot concatenate arrays of sizes ", common,
                 " and ", own, directions[axis < 2 ? axis : 2]);
    IrNode *length = ir_axis(c->b, own, axis).extent;
    Shape shape = ir_shape_with(c->b, common, axis, ir_dim(c->b, ir_select(c->b, agrees, length, ir_index(c->b, 0))));
    return with_shape(c, part, &shape);
}

/* Sizes such as [size(x), 1] are put together from scalars. NULL if the parts are not like that. */
static IrNode *join_scalars(Compiler *c, int axis, IrNode *const *parts, int count) {
    IrNodes scalars = {0};
    for (int i = 0; i < count; i++) {
        IrNode *part = parts[i];
        bool is_along = vector_axis(&part->type.shape) == axis && shape_is_static(&part->type.shape);
        bool is_short = is_along && part->known <= KNOWN_HOST && shape_room(&part->type.shape) <= MAX_KNOWN_ELEMENTS;
        if (part->type.is_complex ||
            !(ir_is_scalar(part) || (is_short && (known_elements(c, part) || part->op == IR_CONST))))
            return NULL;
        for (int64_t k = 0; k < shape_room(&part->type.shape); k++) VEC_PUSH(c->ctx, scalars, element_at(c, part, k));
    }
    if (scalars.count == 0) return NULL;
    Shape shape = vector_shape(c, axis, ir_static_dim(c->b, (int64_t)scalars.count));
    return array_of_scalars(c, scalars.items, &shape);
}

/* The parts of [x(d+1:end); x(1:d)] vary in length, but the whole does not. */
static IrNode *with_likely_length(Compiler *c, IrNode *whole, int axis, IrNode *length) {
    IrNode *likely = length->known == KNOWN_INSIDE ? likely_extent(c, length) : NULL;
    if (!likely || !assume_numbered(c, ir_binary(c->b, FN_EQ, length, likely), ASSUME_NO_GROWTH)) return whole;
    Shape shape = ir_shape_with(c->b, &whole->type.shape, axis, ir_dim(c->b, likely));
    return with_shape(c, whole, &shape);
}

static IrNode *join_parts(Compiler *c, int axis, IrNode **parts, int count) {
    if (count == 1) return parts[0];
    IrNode *vector = join_scalars(c, axis, parts, count);
    if (vector) return vector;
    Shape shape = common_shape(c, parts, count);
    IrNode *length = ir_index(c->b, 0);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        IrNode *part = fit_part(c, axis, parts[i], &shape);
        length = ir_binary(c->b, FN_ADD, length, ir_axis(c->b, &part->type.shape, axis).extent);
        if (shape_room(&part->type.shape) > 0) parts[kept++] = part;
    }
    if (kept) return with_likely_length(c, ir_concat(c->b, axis, parts, kept), axis, length);
    shape = ir_shape_with(c->b, &shape, axis, ir_dim(c->b, length));
    return with_shape(c, parts[0], &shape);
}

const Value *concatenate(Compiler *c, int axis, const Value *const *parts, int count) {
    if (count <= 1) return count ? parts[0] : value_empty(c);
    slf_class element_class = SLF_LOGICAL;
    bool is_complex = false, stacks_empty_pages = axis >= 2;
    for (int i = 0; i < count; i++) {
        if (parts[i]->kind != VALUE_ARRAY) return container_concatenate(c, axis, parts, count);
        if (class_rank(parts[i]->element_class) > class_rank(element_class)) element_class = parts[i]->element_class;
        stacks_empty_pages &= shape_is_bare(&parts[i]->node->type.shape);
    }
    IrNode **nodes = NEW_ARRAY(c->ctx, IrNode *, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const Value *part = parts[i];
        if (!stacks_empty_pages && shape_is_bare(&part->node->type.shape) && (kept || i + 1 < count)) continue;
        if (part->element_class != element_class) part = call1(c, class_name(element_class), part);
        is_complex |= value_is_complex(part);
        nodes[kept++] = part->node;
    }
    for (int i = 0; i < kept; i++) nodes[i] = conform(c, nodes[i], element_class, is_complex);
    return value_array(c, element_class, join_parts(c, axis, nodes, kept));
}
