/* Builds GATHER and RESHAPE.
 *
 * In the canonical form, a broadcast is a GATHER of its own, around one whose indices vary along each axis of its
 * shape; and a GATHER that keeps all the elements in order is a RESHAPE. */
#include "ir/affine.h"
#include "ir/node.h"

enum {
    FORMULA_NODES = 32, /* the most array nodes in a formula, counted as a tree */
    MAX_DEPTH = 96,     /* of rules that gather from an operand */
    RECENT_NODES = 48,  /* how far back to look for an UPDATE */
};

static IrNode *make_gather(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    IrNode *args[1 + IR_MAX_RANK] = {x};
    int rank = x->type.shape.rank;
    for (int axis = 0; axis < rank; axis++) args[1 + axis] = indices[axis];
    Type type = {x->type.elem, x->type.is_complex, *shape};
    return ir_make(b, &(IrNode){.op = IR_GATHER, .type = type, .args = args, .nargs = 1 + rank});
}

static IrNode *make_reshape(IrBuilder *b, IrNode *x, const Shape *shape) {
    Type type = {x->type.elem, x->type.is_complex, *shape};
    return ir_make(b, &(IrNode){.op = IR_RESHAPE, .type = type, .args = &x, .nargs = 1});
}

/* ---- Broadcasts ---- */

IrNode *ir_unbroadcast(IrNode *x) {
    if (x->op != IR_GATHER) return x;
    const Shape *source = &x->args[0]->type.shape;
    for (int axis = 0; axis < source->rank; axis++) {
        if (shape_is_unit(source, axis)) continue;
        const IrNode *index = x->args[1 + axis];
        if (index->op != IR_IOTA || index->as.axis != axis) return x;
        if (axis >= x->type.shape.rank || !dim_equal(source->dims[axis], x->type.shape.dims[axis])) return x;
    }
    return x->args[0];
}

IrNode *ir_zeros(IrBuilder *b, const Type *type) {
    const double zeros[2] = {0};
    return ir_broadcast(b, ir_const(b, &(Type){.elem = type->elem, .is_complex = type->is_complex}, zeros, 0),
                        &type->shape);
}

IrNode *ir_broadcast(IrBuilder *b, IrNode *x, const Shape *shape) {
    if (shape_equal(&x->type.shape, shape)) return x;
    x = ir_unbroadcast(x);
    const Shape *source = &x->type.shape;
    if (shape_equal(source, shape)) return x;
    IrNode *indices[IR_MAX_RANK];
    bool same_extents = true;
    for (int axis = 0; axis < source->rank; axis++) {
        bool is_unit = shape_is_unit(source, axis);
        Dim dim = ir_axis(b, shape, axis);
        indices[axis] = is_unit ? ir_index(b, 0) : ir_iota(b, axis, dim);
        same_extents = same_extents && (is_unit || dim_equal(source->dims[axis], dim));
    }
    return same_extents ? make_gather(b, x, indices, shape) : ir_gather(b, x, indices, source->rank, shape);
}

/* `shape`, with 1 on each axis where all of the nodes have it. */
static Shape varying_shape(IrBuilder *b, const Shape *shape, IrNode *const *nodes, int count) {
    Dim dims[IR_MAX_RANK] = {{0}};
    for (int axis = 0; axis < shape->rank; axis++) {
        bool varies = shape_is_unit(shape, axis);
        for (int i = 0; i < count; i++) varies = varies || !shape_is_unit(&nodes[i]->type.shape, axis);
        dims[axis] = varies ? shape->dims[axis] : ir_static_dim(b, 1);
    }
    return ir_shape(dims, shape->rank);
}

IrNode *ir_as_operand(IrBuilder *b, IrNode *x, const Shape *shape) {
    x = ir_unbroadcast(x);
    for (int axis = 0; axis < x->type.shape.rank; axis++) {
        if (shape_is_unit(&x->type.shape, axis) || !shape_is_unit(shape, axis)) continue;
        ENSURE(b->ctx, !dim_is_static(x->type.shape.dims[axis]));
        Shape narrow = varying_shape(b, shape, &x, 1);
        return ir_unbroadcast(ir_broadcast(b, x, &narrow));
    }
    return x;
}

/* ---- Indices ---- */

void ir_canonical_indices(IrBuilder *b, const Shape *array, IrNode *const *indices, int count, const Shape *shape,
                          IrNode **out) {
    ENSURE(b->ctx, count >= array->rank);
    for (int axis = 0; axis < array->rank; axis++) {
        ENSURE(b->ctx, indices[axis]->type.elem == T_INDEX);
        out[axis] = shape_is_unit(array, axis) ? ir_index(b, 0) : ir_as_operand(b, indices[axis], shape);
    }
}

static bool counts_along(const IrNode *index, int along) {
    Affine affine;
    if (!ir_affine(index, &affine) || affine.offset != 0 || affine.term_count != 0) return false;
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        if (affine.steps[axis] != (axis == along)) return false;
    return true;
}

bool ir_covers_in_order(const Shape *array, IrNode *const *indices, const Shape *shape) {
    int to_axes[IR_MAX_RANK];
    if (!shape_moves_units(array, shape, to_axes)) return false;
    for (int axis = 0; axis < array->rank; axis++)
        if (to_axes[axis] >= 0 && !counts_along(indices[axis], to_axes[axis])) return false;
    return true;
}

/* ---- Formulas ---- */

static bool is_formula_within(const IrNode *x, bool allows_libm, int *budget) {
    if (ir_is_scalar(x)) return true;
    if (--*budget < 0) return false;
    if (x->op == IR_IOTA) return true;
    if (x->op != IR_MAP && x->op != IR_COMPLEX && x->op != IR_REAL && x->op != IR_IMAG) return false;
    if (x->op == IR_MAP && !allows_libm && (fn_info(x->as.fn)->props & FN_LIBM)) return false;
    for (int i = 0; i < x->nargs; i++)
        if (!is_formula_within(x->args[i], allows_libm, budget)) return false;
    return true;
}

bool ir_is_formula(const IrNode *x) { return is_formula_within(x, false, &(int){FORMULA_NODES}); }

/* The formula x, with `indices` in place of its IOTAs. */
static IrNode *substitute(IrBuilder *b, IrNode *x, IrNode *const *indices) {
    if (ir_is_scalar(x)) return x;
    if (x->op == IR_IOTA) return indices[x->as.axis];
    IrNode *args[3] = {0};
    for (int i = 0; i < x->nargs; i++) args[i] = substitute(b, x->args[i], indices);
    return ir_rebuild(b, x, args, NULL);
}

/* ---- Rules, by what is gathered from ---- */

/* Reading the source of `gather` here keeps it alive until here. If it has been updated since, that would cost a copy
 * of it in each round of a loop. */
static bool may_read_source_again(const IrBuilder *b, const IrNode *gather) {
    if (gather->args[0]->known != KNOWN_INSIDE) return true;
    const IrNodes *nodes = &b->block->nodes;
    for (size_t back = 1; back <= nodes->count && back <= RECENT_NODES; back++) {
        const IrNode *node = nodes->items[nodes->count - back];
        if (node == gather) return true;
        if (node->op == IR_UPDATE || node->op == IR_LOOP || (node->op == IR_RESULT && !ir_is_scalar(node))) break;
    }
    return false;
}

/* A part of a transform may have to lie in memory, and is then better kept without the rest. */
static bool is_crop_of_transform(const IrNode *gather) {
    const IrNode *source = gather->args[0]->op == IR_REAL ? gather->args[0]->args[0] : gather->args[0];
    return source->op == IR_FFT && 2 * shape_room(&gather->type.shape) <= shape_room(&source->type.shape);
}

static IrNode *gather_from_gather(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    int rank = x->nargs - 1;
    for (int axis = 0; axis < rank; axis++)
        if (!ir_is_formula(x->args[1 + axis])) return NULL;
    if (ir_unbroadcast(x) == x && (!may_read_source_again(b, x) || is_crop_of_transform(x))) return NULL;
    IrNode *composed[IR_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) composed[axis] = substitute(b, x->args[1 + axis], indices);
    return ir_gather(b, x->args[0], composed, rank, shape);
}

static bool all_const(IrNode *const *indices, int count) {
    Scalar value;
    for (int i = 0; i < count; i++)
        if (!ir_const_scalar(indices[i], &value)) return false;
    return true;
}

static IrNode *gather_from_reshape(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    const Shape *from = &x->args[0]->type.shape;
    const Shape *to = &x->type.shape;
    IrNode *moved[IR_MAX_RANK];
    int to_axes[IR_MAX_RANK];
    if (shape_moves_units(from, to, to_axes)) {
        for (int axis = 0; axis < from->rank; axis++)
            moved[axis] = to_axes[axis] < 0 ? ir_index(b, 0) : indices[to_axes[axis]];
        return ir_gather(b, x->args[0], moved, from->rank, shape);
    }
    if (!all_const(indices, to->rank) || !shape_is_static(from) || !shape_is_static(to)) return NULL;
    IrNode *position = ir_index(b, 0);
    for (int axis = to->rank - 1; axis >= 0; axis--)
        position = ir_binary(b, FN_ADD, ir_binary(b, FN_MUL, position, to->dims[axis].extent), indices[axis]);
    for (int axis = 0; axis < from->rank; axis++) {
        moved[axis] = ir_binary(b, FN_REM, position, from->dims[axis].extent);
        position = ir_binary(b, FN_DIV, position, from->dims[axis].extent);
    }
    return ir_gather(b, x->args[0], moved, from->rank, shape);
}

/* A concatenation is a SELECT on the position, so this finds the part that the indices lie in. */
static IrNode *gather_from_select(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    if (ir_is_scalar(x->args[0]) || !ir_is_formula(x->args[0])) return NULL;
    Scalar taken;
    if (!ir_const_scalar(ir_unbroadcast(substitute(b, x->args[0], indices)), &taken)) return NULL;
    return ir_gather(b, x->args[taken.u ? 1 : 2], indices, x->type.shape.rank, shape);
}

static IrNode *simplify_gather(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    /* A table of a costly function is worth keeping, unless only one known element of it is read. */
    if (is_formula_within(x, all_const(indices, x->type.shape.rank), &(int){FORMULA_NODES}))
        return ir_broadcast(b, substitute(b, x, indices), shape);
    if (x->op == IR_GATHER) return gather_from_gather(b, x, indices, shape);
    if (x->op == IR_RESHAPE) return gather_from_reshape(b, x, indices, shape);
    if (x->op == IR_UPDATE) return ir_read_back(b, x, indices, shape);
    return ir_is_map(x, FN_SELECT) ? gather_from_select(b, x, indices, shape) : NULL;
}

/* The indices are canonical, and vary along each non-unit axis of `shape`. */
static IrNode *gather_varying(IrBuilder *b, IrNode *x, IrNode *const *indices, const Shape *shape) {
    bool in_order = ir_covers_in_order(&x->type.shape, indices, shape);
    if (in_order && shape_equal(&x->type.shape, shape)) return x;
    IrNode *simpler = NULL;
    if (b->depth < MAX_DEPTH) {
        b->depth++;
        simpler = simplify_gather(b, x, indices, shape);
        b->depth--;
    }
    if (simpler) return simpler;
    if (!in_order) return make_gather(b, x, indices, shape);
    return x->op == IR_RESHAPE ? ir_reshape(b, x, shape) : make_reshape(b, x, shape);
}

IrNode *ir_gather(IrBuilder *b, IrNode *x, IrNode *const *indices, int count, const Shape *shape) {
    const Shape *source = &x->type.shape;
    if (shape_room(source) == 0 || shape_room(shape) == 0)
        return ir_zeros(b, &(Type){x->type.elem, x->type.is_complex, *shape});
    IrNode *canonical[IR_MAX_RANK] = {0};
    ir_canonical_indices(b, source, indices, count, shape, canonical);
    Shape varying = varying_shape(b, shape, canonical, source->rank);
    return ir_broadcast(b, gather_varying(b, x, canonical, &varying), shape);
}

IrNode *ir_reshape(IrBuilder *b, IrNode *x, const Shape *shape) {
    if (shape_equal(&x->type.shape, shape)) return x;
    if (shape_is_static(&x->type.shape) && shape_is_static(shape))
        ENSURE(b->ctx, shape_room(&x->type.shape) == shape_room(shape));
    if (x->op == IR_RESHAPE) x = x->args[0];
    if (ir_is_scalar(ir_unbroadcast(x))) return ir_broadcast(b, ir_unbroadcast(x), shape);

    const Shape *source = &x->type.shape;
    int to_axes[IR_MAX_RANK];
    if (!shape_moves_units(source, shape, to_axes)) return make_reshape(b, x, shape);
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < source->rank; axis++)
        indices[axis] = to_axes[axis] < 0 ? ir_index(b, 0) : ir_iota(b, to_axes[axis], shape->dims[to_axes[axis]]);
    return ir_gather(b, x, indices, source->rank, shape);
}
