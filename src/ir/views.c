/* Transposes, slices, padding and concatenation, made of gathers, selects and updates. */
#include "ir/node.h"

#include <string.h>

/* Up to this many parts, a concatenation selects among them by position, which fuses with its users. With more, each
 * element would cost as much as all the parts, so they are stored one after another. */
enum { SELECTED_PARTS = 8 };

/* Each element's own index, on every axis that the shape has, and 0 on the rest. */
static void own_indices(IrBuilder *b, const Shape *shape, IrNode *indices[IR_MAX_RANK]) {
    IrNode *zero = ir_index(b, 0);
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        indices[axis] = axis < shape->rank ? ir_iota(b, axis, shape->dims[axis]) : zero;
}

IrNode *ir_permute(IrBuilder *b, IrNode *x, const int *source_axes, int count) {
    ENSURE(b->ctx, count >= x->type.shape.rank && count <= IR_MAX_RANK);
    Dim dims[IR_MAX_RANK] = {{0}};
    IrNode *indices[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < count; axis++) {
        int source = source_axes[axis];
        ENSURE(b->ctx, source >= 0 && source < count && !indices[source]);
        dims[axis] = ir_axis(b, &x->type.shape, source);
        indices[source] = ir_iota(b, axis, dims[axis]);
    }
    Shape shape = ir_shape(dims, count);
    return ir_gather(b, x, indices, count, &shape);
}

IrNode *ir_take(IrBuilder *b, IrNode *x, int axis, IrNode *indices) {
    Shape others = ir_shape_with(b, &x->type.shape, axis, ir_static_dim(b, 1));
    Shape shape = ir_broadcast_shapes(b, &others, &indices->type.shape);
    IrNode *all[IR_MAX_RANK];
    own_indices(b, &others, all);
    if (axis < IR_MAX_RANK) all[axis] = indices;
    return ir_gather(b, x, all, IR_MAX_RANK, &shape);
}

IrNode *ir_slice(IrBuilder *b, IrNode *x, int axis, IrNode *start, int64_t step, Dim dim) {
    IrNode *iota = ir_iota(b, axis, dim);
    return ir_take(b, x, axis, ir_binary(b, FN_ADD, start, ir_binary(b, FN_MUL, iota, ir_index(b, step))));
}

IrNode *ir_resize(IrBuilder *b, IrNode *x, const Shape *shape) {
    const Shape *source = &x->type.shape;
    IrNode *indices[IR_MAX_RANK];
    own_indices(b, shape, indices);
    IrNode *inside = ir_bool(b, true);
    for (int axis = 0; axis < source->rank || axis < shape->rank; axis++) {
        Dim dim = ir_axis(b, source, axis);
        if (!dim_equal(dim, ir_axis(b, shape, axis)))
            inside = ir_binary(b, FN_AND, inside, ir_binary(b, FN_LT, indices[axis], dim.extent));
    }
    IrNode *kept = ir_gather(b, x, indices, IR_MAX_RANK, shape);
    return ir_select(b, inside, kept, ir_number(b, x->type.elem, 0));
}

/* ---- Concatenation ---- */

typedef struct {
    IrNode *node;
    IrNode *start;
} Part;

typedef struct {
    Type type;
    int axis;
    Part *parts; /* those that can have elements along the axis */
    int count;
} Concat;

/* Where the parts' dimensions differ as nodes they are still equal, and the tightest is kept. */
static Concat plan_concat(IrBuilder *b, int axis, IrNode *const *parts, int count) {
    Concat concat = {.type.elem = parts[0]->type.elem, .axis = axis, .parts = NEW_ARRAY(b->ctx, Part, count)};
    Dim unit = ir_static_dim(b, 1);
    Dim total = ir_static_dim(b, 0);
    Shape others = parts[0]->type.shape;
    for (int i = 0; i < count; i++) {
        const Type *type = &parts[i]->type;
        ENSURE(b->ctx, type->elem == concat.type.elem);
        concat.type.is_complex |= type->is_complex;
        Dim dim = ir_axis(b, &type->shape, axis);
        if (dim.capacity > 0) {
            Shape rest = ir_shape_with(b, &type->shape, axis, unit);
            others = concat.count == 0 ? rest : ir_broadcast_shapes(b, &others, &rest);
            concat.parts[concat.count++] = (Part){parts[i], total.extent};
        }
        total.extent = ir_binary(b, FN_ADD, total.extent, dim.extent);
        if (__builtin_add_overflow(total.capacity, dim.capacity, &total.capacity)) ir_refuse_size(b);
    }
    concat.type.shape = ir_shape_with(b, &others, axis, dim_is_static(total) ? ir_dim(b, total.extent) : total);
    return concat;
}

static bool goes_in_literal(const Concat *concat, const Part *part) {
    IrNode *node = part->node;
    if (!shape_is_static(&concat->type.shape) || part->start->op != IR_CONST || !ir_is_literal(node)) return false;
    if (node->op == IR_CONST) return shape_room(&concat->type.shape) <= IR_STATIC_ELEMENTS;
    return ir_is_scalar(node->args[0]) && shape_room(&concat->type.shape) <= IR_LITERAL_ELEMENTS;
}

static void copy_part(const Concat *concat, const Part *part, char *data) {
    const Shape *shape = &concat->type.shape;
    const IrNode *source = ir_unbroadcast(part->node);
    size_t inner = 1;
    for (int axis = 0; axis < concat->axis; axis++) inner *= (size_t)shape_capacity(shape, axis);
    size_t run = inner * (size_t)shape_capacity(&part->node->type.shape, concat->axis);
    size_t stride = inner * (size_t)shape_capacity(shape, concat->axis);
    size_t first = inner * (size_t)scalar_load(T_INDEX, part->start->as.data, 0).i;
    size_t bytes = type_element_bytes(&source->type);
    size_t room = (size_t)shape_room(shape);
    for (size_t i = 0; i < (size_t)shape_room(&part->node->type.shape); i++) {
        size_t to = first + i / run * stride + i % run;
        const char *element = (const char *)source->as.data + (ir_is_scalar(source) ? 0 : i * bytes);
        if (to < room) memcpy(data + to * type_element_bytes(&concat->type), element, bytes);
    }
}

/* The result with its literal parts in place, and zeros for the others. */
static IrNode *literal_parts(IrBuilder *b, const Concat *concat) {
    char *data = NULL;
    uint64_t origins = 0;
    for (int i = 0; i < concat->count; i++) {
        const Part *part = &concat->parts[i];
        if (!goes_in_literal(concat, part)) continue;
        if (!data)
            data = arena_alloc(b->ctx, (size_t)shape_room(&concat->type.shape), type_element_bytes(&concat->type));
        copy_part(concat, part, data);
        origins |= part->node->origins | part->start->origins;
    }
    return data ? ir_const(b, &concat->type, data, origins) : ir_zeros(b, &concat->type);
}

static IrNode *concat_by_storing(IrBuilder *b, const Concat *concat) {
    IrNode *result = literal_parts(b, concat);
    for (int i = 0; i < concat->count; i++) {
        const Part *part = &concat->parts[i];
        if (goes_in_literal(concat, part)) continue;
        const Shape *domain = &part->node->type.shape;
        IrNode *indices[IR_MAX_RANK];
        own_indices(b, domain, indices);
        indices[concat->axis] = ir_binary(b, FN_ADD, indices[concat->axis], part->start);
        result = ir_update(b, result, part->node, NULL, indices, IR_MAX_RANK, domain);
    }
    return result;
}

static IrNode *concat_by_selecting(IrBuilder *b, const Concat *concat) {
    const Shape *shape = &concat->type.shape;
    IrNode *indices[IR_MAX_RANK];
    own_indices(b, shape, indices);
    IrNode *position = indices[concat->axis];
    IrNode *result = NULL;
    for (int i = concat->count - 1; i >= 0; i--) {
        const Part *part = &concat->parts[i];
        if (!shape_is_unit(&part->node->type.shape, concat->axis))
            indices[concat->axis] = ir_binary(b, FN_SUB, position, part->start);
        IrNode *spread = ir_gather(b, part->node, indices, IR_MAX_RANK, shape);
        result = result ? ir_select(b, ir_binary(b, FN_LT, position, part[1].start), spread, result) : spread;
    }
    return result;
}

IrNode *ir_concat(IrBuilder *b, int axis, IrNode *const *parts, int count) {
    ENSURE(b->ctx, count > 0 && axis >= 0 && axis < IR_MAX_RANK);
    if (count == 1) return parts[0];
    Concat concat = plan_concat(b, axis, parts, count);
    if (shape_room(&concat.type.shape) == 0) return ir_zeros(b, &concat.type);
    bool all_literal = true;
    for (int i = 0; i < concat.count; i++) all_literal = all_literal && goes_in_literal(&concat, &concat.parts[i]);
    bool stores = all_literal || concat.count > SELECTED_PARTS;
    IrNode *result = stores ? concat_by_storing(b, &concat) : concat_by_selecting(b, &concat);
    return concat.type.is_complex ? ir_as_complex(b, result) : result;
}
