/* x(...) = value, which may grow x, and x(...) = []. */
#include "front/subscript.h"

#include "front/evaluator.h"
#include "front/join.h"
#include "front/shape.h"
#include "ir/affine.h"

/* ---- Growth ---- */

/* An axis that a loop already changes is grown without more ado, by an index known to be below this. */
enum { MAX_PLAIN_GROWTH = 1 << 24 };

/* As in x(end + 1). */
static bool is_surely_beyond(Compiler *c, const Subscript *subscript, Dim dim) {
    Affine beyond;
    IrNode *excess = ir_binary(c->b, FN_SUB, subscript_reach(c, subscript), dim.extent);
    return ir_affine(excess, &beyond) && beyond.term_count == 0 && beyond.offset > 0;
}

/* Whether it is an extent of a variable that exists only once an earlier round of a loop has made it. */
static bool is_zero_at_times(const IrNode *extent) {
    if (ir_is_map(extent, FN_MUL)) return is_zero_at_times(extent->args[0]);
    return ir_is_map(extent, FN_SELECT) && extent->args[0]->op == IR_PARAM && extent->args[2]->range.hi == 0;
}

/* Checks a subscript, and gives the dimension that holds it. One that merely might lie beyond the end is assumed not
 * to, so that scattering into an array leaves its size static. */
static Dim grown_dim(Compiler *c, Subscripts subscripts, int which, const Subscript *subscript, Dim dim,
                     bool is_empty) {
    IrNode *fits = subscript_fits(c, subscript, dim.extent);
    if (is_established(c, fits)) return dim;
    bool is_growing =
        (dim.extent->op == IR_PARAM || is_zero_at_times(dim.extent)) && subscript->given->range.hi <= MAX_PLAIN_GROWTH;
    bool must_grow = is_empty || is_growing || is_surely_beyond(c, subscript, dim);
    if (!must_grow && assume_numbered(c, fits, ASSUME_NO_GROWTH + (uint64_t)which)) return dim;
    check_subscript(c, subscripts, which, subscript, NULL);
    Dim needed = settle_dim(c, subscript_reach(c, subscript), 0);
    return ir_dim(c->b, ir_binary(c->b, FN_MAX, dim.extent, needed.extent));
}

/* ---- The value ---- */

/* The axes that are not static ones. */
static int long_axes(const Shape *shape, int axes[IR_MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!shape_is_unit(shape, axis)) axes[count++] = axis;
    return count;
}

/* Whether the sizes are equal once their ones are dropped. Where run-time extents make it unclear which axes
 * correspond, only the counts are compared. */
static IrNode *sizes_match(Compiler *c, const Shape *x, const Shape *y, bool is_linear) {
    int x_axes[IR_MAX_RANK], y_axes[IR_MAX_RANK];
    int x_count = long_axes(x, x_axes), y_count = long_axes(y, y_axes);
    Dim x_total = element_count(c, x);
    IrNode *ok = same_extent(c, x_total, element_count(c, y));
    if (is_linear) return ok;
    IrNode *axes_match = ir_bool(c->b, x_count == y_count || !shape_is_static(x) || !shape_is_static(y));
    for (int i = 0; x_count == y_count && i < x_count; i++)
        axes_match = logical_and(c, axes_match, same_extent(c, x->dims[x_axes[i]], y->dims[y_axes[i]]));
    return logical_and(c, ok, logical_or(c, axes_match, extent_is(c, x_total.extent, 0)));
}

/* The value as a broadcast operand for the domain. */
static IrNode *fit_value(Compiler *c, Subscripts subscripts, IrNode *value, const Shape *domain) {
    if (ir_is_scalar(value) || shape_equal(&value->type.shape, domain)) return value;
    const Shape *own = &value->type.shape;
    IrNode *matches = sizes_match(c, domain, own, subscripts.count == 1);
    IrNode *ok = logical_or(c, matches, extent_is(c, element_count(c, own).extent, 1));
    if (!is_known_true(ok))
        check_shapes(c, ok, arena_printf(c->ctx, "this part of %s is ", indexed_name(c, subscripts)), domain,
                     ", but the value assigned to it is ", own, "; they must match, or the value be a scalar");
    if (is_known_true(matches) && shape_is_static(own) == shape_is_static(domain))
        return ir_reshape(c->b, value, domain);
    Shape column = vector_shape(c, 0, element_count(c, domain));
    return ir_reshape(c->b, ir_broadcast(c->b, expand_to(c, as_vector(c, value, 0), &column), &column), domain);
}

/* ---- Writing ---- */

static IrNode *store_into(Compiler *c, IrNode *base, IrNode *value, IrNode *const *indices, int count,
                          const Shape *domain) {
    if (shape_room(domain) == 0 || shape_room(&base->type.shape) == 0) return base;
    return ir_update(c->b, base, value, NULL, indices, count, domain);
}

static IrNode *resized(Compiler *c, IrNode *base, const Shape *shape) {
    if (shape_room(&base->type.shape) == 0) return with_shape(c, base, shape);
    return shape_equal(&base->type.shape, shape) ? base : ir_resize(c->b, base, shape);
}

/* One subscript grows a column downwards, and any other vector or an empty array to the right. */
static IrNode *grow_linear(Compiler *c, Subscripts subscripts, IrNode *base, const Subscript *subscript) {
    const Shape *shape = &base->type.shape;
    bool is_row = shape->rank <= 2 && shape_capacity(shape, 0) <= 1;
    int axis = is_row ? 1 : vector_axis(shape);
    Dim count = element_count(c, shape);
    if (axis < 0) {
        check_subscript(c, subscripts, 0, subscript, count.extent);
        return base;
    }
    Dim dim = grown_dim(c, subscripts, 0, subscript, count, count.capacity == 0);
    if (dim.extent == count.extent) return base;
    IrNode *one = ir_index(c->b, 1);
    if (!is_row)
        check(c, logical_or(c, ir_binary(c->b, FN_LT, one, count.extent), ir_binary(c->b, FN_LE, dim.extent, one)),
              MESSAGE_UNSUPPORTED,
              "a column that has at most one element here would grow into a row; give both subscripts, as in x(k, 1)",
              0);
    Shape grown = vector_shape(c, axis, dim);
    return resized(c, as_vector(c, base, axis), &grown);
}

static IrNode *write_linear(Compiler *c, Subscripts subscripts, IrNode *base, IrNode *value) {
    Subscript subscript = subscript_of(c, subscripts, 0);
    if (subscript.is_colon) {
        const Shape *shape = &base->type.shape;
        return ir_broadcast(c->b, fit_value(c, subscripts, value, shape), shape);
    }
    base = grow_linear(c, subscripts, base, &subscript);
    int axis = vector_axis(&base->type.shape);
    IrNode *target = axis < 0 ? as_vector(c, base, 0) : base;
    if (axis < 0) axis = 0;
    IrNode *indices[IR_MAX_RANK];
    for (int other = 0; other < IR_MAX_RANK; other++) indices[other] = ir_index(c->b, 0);
    bool keeps_shape = vector_axis(&subscript.positions->type.shape) == MATRIX_LIKE;
    indices[axis] = keeps_shape ? subscript.positions : as_vector(c, subscript.positions, axis);
    const Shape *domain = &indices[axis]->type.shape;
    int count = target->type.shape.rank > axis ? target->type.shape.rank : axis + 1;
    target = store_into(c, target, fit_value(c, subscripts, value, domain), indices, count, domain);
    return ir_reshape(c->b, target, &base->type.shape);
}

/* In a 0x0 array, colons take their extents from the value. */
static void size_colons(Compiler *c, const Subscript *each, int count, const Shape *value, Dim *dims) {
    int axes[IR_MAX_RANK];
    int open = 0, next = 0;
    for (int axis = 0; axis < count; axis++) open += each[axis].is_colon || !ir_is_scalar(each[axis].positions);
    int available = long_axes(value, axes);
    bool keeps_ones = open >= value->rank && open > 1;
    for (int axis = 0; axis < count; axis++) {
        if (!each[axis].is_colon && ir_is_scalar(each[axis].positions)) continue;
        int source = keeps_ones ? next : next < available ? axes[next] : IR_MAX_RANK - 1;
        if (each[axis].is_colon) dims[axis] = ir_axis(c->b, value, source);
        next++;
    }
}

void store_reach(Compiler *c, Subscripts subscripts, const Shape *value, IrNode **extents) {
    Subscript each[IR_MAX_RANK] = {0};
    Dim dims[IR_MAX_RANK] = {0};
    for (int axis = 0; axis < subscripts.count; axis++) each[axis] = subscript_of(c, subscripts, axis);
    size_colons(c, each, subscripts.count, value, dims);
    for (int axis = 0; axis < subscripts.count; axis++)
        extents[axis] = each[axis].is_colon ? dims[axis].extent : subscript_reach(c, &each[axis]);
}

/* The array's extents as the colons of an assignment see them. */
static void colon_dims(Compiler *c, const Subscript *each, int count, const Shape *shape, const Shape *value,
                       Dim *dims) {
    for (int axis = 0; axis < count; axis++) dims[axis] = ir_axis(c->b, shape, axis);
    if (shape->rank < 2) return;
    IrNode *has_no_rows = extent_is(c, shape->dims[0].extent, 0);
    IrNode *is_bare = logical_and(c, has_no_rows, extent_is(c, shape->dims[1].extent, 0));
    if (is_known_false(is_bare)) return;
    Dim from_value[IR_MAX_RANK];
    size_colons(c, each, count, value, from_value);
    for (int axis = 0; axis < count; axis++) {
        if (!each[axis].is_colon) continue;
        dims[axis] = ir_dim(c->b, ir_select(c->b, is_bare, from_value[axis].extent, dims[axis].extent));
    }
}

static IrNode *write_axes(Compiler *c, Subscripts subscripts, IrNode *base, IrNode *value) {
    const Shape *own = &base->type.shape;
    int count = subscripts.count;
    bool may_grow = own->rank <= count;
    Shape folded = folded_shape(c, own, count);
    Subscript each[IR_MAX_RANK];
    for (int axis = 0; axis < count; axis++) each[axis] = subscript_of(c, subscripts, axis);
    Dim dims[IR_MAX_RANK], counts[IR_MAX_RANK];
    colon_dims(c, each, count, &folded, &value->type.shape, dims);
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < count; axis++) {
        if (may_grow)
            dims[axis] = grown_dim(c, subscripts, axis, &each[axis], dims[axis], shape_room(own) == 0);
        else
            check_subscript(c, subscripts, axis, &each[axis], dims[axis].extent);
        indices[axis] = subscript_along(c, &each[axis], axis, dims[axis], &counts[axis]);
    }
    Shape grown = ir_shape(dims, count), domain = ir_shape(counts, count);
    IrNode *target = may_grow ? resized(c, base, &grown) : ir_reshape(c->b, base, &folded);
    target = store_into(c, target, fit_value(c, subscripts, value, &domain), indices, count, &domain);
    return may_grow ? target : ir_reshape(c->b, target, own);
}

/* x(mask) = scalar, and x(mask) = f(y(mask)), need no positions. */
static IrNode *write_masked(Compiler *c, Subscripts subscripts, IrNode *base, const Value *value) {
    IrNode *mask = subscripts.count == 1 ? full_mask(c, subscripts.items[0], base) : NULL;
    if (!mask) return NULL;
    if (ir_is_scalar(value->node)) return ir_select(c->b, mask, value->node, base);
    const Selection *selection = value->selection;
    if (!selection || selection->mask != full_mask(c, subscripts.items[0], selection->whole->node)) return NULL;
    return ir_select(c->b, mask, ir_reshape(c->b, selection->whole->node, &base->type.shape), base);
}

/* As in MATLAB, the array keeps its class, and the value is converted. */
const Value *index_write(Compiler *c, const Value *base, Subscripts subscripts, const Value *value) {
    if (subscripts.count > IR_MAX_RANK) fail_unsupported(c, "an array may have at most %d dimensions", IR_MAX_RANK);
    if (subscripts.count == 0)
        fail_source(c, "an assignment to %s() needs a subscript", subscripts.name ? subscripts.name : "x");
    if (value->kind != VALUE_ARRAY || (base && base->kind != VALUE_ARRAY))
        return container_write(c, base, subscripts, value);
    slf_class element_class = base ? base->element_class : value->element_class;
    if (value->element_class != element_class) value = call1(c, class_name(element_class), value);
    IrNode *node = base ? base->node : value_empty(c)->node;
    node = conform(c, node, element_class, value_is_complex(value));
    IrNode *written = write_masked(c, subscripts, node, value);
    if (!written) written = (subscripts.count == 1 ? write_linear : write_axes)(c, subscripts, node, value->node);
    return value_array(c, element_class, written);
}

/* ---- Deleting ---- */

/* The least of the positions, if they are a run of neighbours; otherwise NULL. */
static IrNode *start_of_run(Compiler *c, IrNode *positions) {
    if (ir_is_scalar(positions)) return positions;
    IrBuilder *b = c->b;
    IrNode *run = as_vector(c, positions, 0);
    Affine affine;
    if (!shape_room(&run->type.shape) || !ir_affine(run, &affine) || (affine.steps[0] != 1 && affine.steps[0] != -1))
        return NULL;
    IrNode *last = ir_binary(b, FN_SUB, ir_axis(b, &run->type.shape, 0).extent, ir_index(b, 1));
    return ir_take(b, run, 0, affine.steps[0] > 0 ? ir_index(b, 0) : last);
}

/* The positions, along `axis`, that the subscript does not name. */
static IrNode *kept_positions(Compiler *c, const Subscript *subscript, int axis, Dim dim) {
    IrBuilder *b = c->b;
    IrNode *start = subscript->mask ? NULL : start_of_run(c, subscript->positions);
    if (start) {
        IrNode *count = element_count(c, &subscript->positions->type.shape).extent, *zero = ir_index(b, 0);
        IrNode *rest = ir_binary(b, FN_MAX, ir_binary(b, FN_SUB, dim.extent, count), zero);
        IrNode *places = ir_iota(b, axis, ir_dim(b, rest));
        return ir_binary(b, FN_ADD, places, ir_select(b, ir_binary(b, FN_LE, start, places), count, zero));
    }
    Shape column = vector_shape(c, 0, dim);
    IrNode *kept = ir_broadcast(b, ir_bool(b, true), &column);
    if (subscript->mask && is_known_true(same_extent(c, element_count(c, &subscript->mask->type.shape), dim))) {
        kept = ir_unary(b, FN_NOT, as_vector(c, subscript->mask, 0));
    } else {
        IrNode *positions = as_vector(c, subscript->positions, 0);
        kept = store_into(c, kept, ir_bool(b, false), &positions, 1, &positions->type.shape);
    }
    return as_vector(c, mask_positions(c, kept), axis);
}

static IrNode *delete_along(Compiler *c, Subscripts subscripts, int which, IrNode *base, int axis) {
    Subscript subscript = subscript_of(c, subscripts, which);
    Dim dim = ir_axis(c->b, &base->type.shape, axis);
    check_subscript(c, subscripts, which, &subscript, dim.extent);
    IrNode *kept = subscript.is_colon ? NULL : kept_positions(c, &subscript, axis, dim);
    Shape shape = ir_shape_with(c->b, &base->type.shape, axis,
                                kept ? element_count(c, &kept->type.shape) : ir_static_dim(c->b, 0));
    return shape_room(&shape) == 0 ? with_shape(c, base, &shape)
                                   : ir_broadcast(c->b, ir_take(c->b, base, axis, kept), &shape);
}

static IrNode *delete_linear(Compiler *c, Subscripts subscripts, IrNode *base) {
    if (is_colon(subscripts.items[0])) return ir_cast(c->b, base->type.elem, value_empty(c)->node);
    int axis = vector_axis(&base->type.shape);
    if (axis == MATRIX_LIKE) {
        IrNode *count = element_count(c, &subscript_of(c, subscripts, 0).positions->type.shape).extent;
        if (need_truth(c, extent_is(c, count, 0), "whether anything is deleted from this matrix")) return base;
    }
    if (axis == MATRIX_LIKE) base = as_vector(c, base, 1);
    return delete_along(c, subscripts, 0, base, axis < 0 ? 1 : axis);
}

/* Whether a subscript such as 1:end names a whole axis. */
static bool spans_axis(Compiler *c, Subscripts subscripts, int axis, Dim dim) {
    Subscript subscript = subscript_of(c, subscripts, axis);
    check_subscript(c, subscripts, axis, &subscript, dim.extent);
    IrNode *left = element_count(c, &kept_positions(c, &subscript, 0, dim)->type.shape).extent;
    return is_known_true(extent_is(c, left, 0));
}

const Value *index_delete(Compiler *c, const Value *base, Subscripts subscripts) {
    if (subscripts.count == 0 || subscripts.count > IR_MAX_RANK)
        fail_source(c, "a deletion needs 1 to %d subscripts", IR_MAX_RANK);
    if (base->kind != VALUE_ARRAY) return container_delete(c, base, subscripts);
    if (subscripts.count == 1) return value_array(c, base->element_class, delete_linear(c, subscripts, base->node));
    Shape shape = folded_shape(c, &base->node->type.shape, subscripts.count);
    int chosen = -1, partial_count = 0;
    for (int axis = 0; axis < subscripts.count; axis++) {
        if (is_colon(subscripts.items[axis])) continue;
        if (subscripts.items[axis]->kind == VALUE_ARRAY && value_is_empty(subscripts.items[axis])) return base;
        bool is_partial = !spans_axis(c, subscripts, axis, ir_axis(c->b, &shape, axis));
        if (is_partial || chosen < 0) chosen = axis;
        partial_count += is_partial;
    }
    if (partial_count > 1)
        fail_source(c, "a deletion from %s must take whole rows or columns; make all subscripts but one ':'",
                    indexed_name(c, subscripts));
    if (chosen < 0) chosen = 0;
    return value_array(c, base->element_class,
                       delete_along(c, subscripts, chosen, ir_reshape(c->b, base->node, &shape), chosen));
}
