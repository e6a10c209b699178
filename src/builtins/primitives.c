/* Array primitives that only the prelude sees. They let it work along any dimension, and keep run-time extents and the
 * origins of sizes, which a detour through size vectors would lose. */
#include "builtins/numeric.h"

/* Unlike arithmetic with the mask, this lets no NaN or Inf through from the side that is not chosen. */
static const Value *build_where(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 1);
    const Value *y = arg_array(c, call, 2);
    slf_class result_class = x->element_class == y->element_class ? x->element_class : arithmetic_class(c, call, x, y);
    IrNode *nodes[] = {arg_logical(c, call, 0), x->node, y->node};
    for (int k = 1; k < 3; k++) nodes[k] = arith_convert(c->b, class_elem(result_class), nodes[k]);
    broadcast_operands(c, nodes, 3, "the function");
    return value_array(c, result_class, ir_select(c->b, nodes[0], nodes[1], nodes[2]));
}

/* For each query, how many entries of a rising table are at most it. The search has a fixed number of steps. */
static const Value *build_count_at_most(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    IrNode *table = as_column(c, require_real(c, call, arg_array(c, call, 0)->node));
    IrNode *queries = require_real(c, call, arg_array(c, call, 1)->node);
    const Shape *shape = &queries->type.shape;
    Dim length = ir_axis(b, &table->type.shape, 0);
    IrNode *count = ir_broadcast(b, ir_index(b, 0), shape);
    int64_t step = 1;
    while (step <= length.capacity / 2) step *= 2;
    for (; step > 0 && length.capacity > 0; step /= 2) {
        IrNode *more = ir_binary(b, FN_MIN, arith_with(b, FN_ADD, count, (double)step), length.extent);
        IrNode *probe = arith_with(b, FN_MAX, arith_with(b, FN_SUB, more, 1), 0);
        count = ir_select(b, arith_compare(b, FN_LE, ir_gather(b, table, &probe, 1, shape), queries), more, count);
    }
    return value_of(c, count);
}

/* Whole indices from 1 as T_INDEX positions, clamped to the axis so that nothing needs checking. */
static IrNode *clamped_positions(Compiler *c, IrNode *index, const Shape *shape, int axis) {
    IrBuilder *b = c->b;
    if (!arith_is_index(index)) {
        index = arith_with(b, FN_MAX, ir_cast(b, T_F64, ir_real(b, index)), 1);
        index = ir_unary(b, FN_FLOOR, arith_with(b, FN_MIN, index, (double)shape_capacity(shape, axis)));
    }
    index = ir_cast(b, T_INDEX, index);
    index = arith_with(b, FN_MAX, ir_binary(b, FN_MIN, index, ir_axis(b, shape, axis).extent), 1);
    return arith_with(b, FN_SUB, index, 1);
}

/* Indexes x with the `given` index arrays from axis `first` on. They are expanded against each other and paired off,
 * not crossed, and on the other axes, or for an index ':', each element keeps its place. */
static const Value *pick(Compiler *c, const Value *x, int first, const Value *const *given, int given_count) {
    const Shape *shape = &x->node->type.shape;
    IrNode *indices[IR_MAX_RANK];
    int count = first + given_count > shape->rank ? first + given_count : shape->rank;
    for (int axis = 0; axis < count; axis++) {
        bool is_given = axis >= first && axis < first + given_count && !value_is_text(given[axis - first]);
        indices[axis] =
            is_given ? clamped_positions(c, given[axis - first]->node, shape, axis) : axis_iota(c, shape, axis);
    }
    Shape result = broadcast_operands(c, indices, count, "the function");
    return value_like(c, x, ir_gather(c->b, x->node, indices, count, &result));
}

static const Value *build_pick(Compiler *c, Call *call) {
    for (int k = 0; k < call->nargs; k++) arg_array(c, call, k);
    return pick(c, call->args[0], 0, call->args + 1, call->nargs - 1);
}

static const Value *build_pick_along(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 0);
    const Value *index = arg_array(c, call, 2);
    return pick(c, x, arg_axis(c, call, 1), &index, 1);
}

/* The elements of x as a vector along the axis. */
static const Value *oriented(Compiler *c, const Value *x, int axis) {
    Shape shape = {0};
    shape = ir_shape_with(c->b, &shape, axis, ir_dim(c->b, ir_numel(c->b, &x->node->type.shape)));
    return value_like(c, x, ir_reshape(c->b, x->node, &shape));
}

static const Value *build_orient(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 0);
    if (!value_is_scalar(x) && arg_integer(c, call, 1) > IR_MAX_RANK)
        fail_unsupported(c, "an array may have at most %d dimensions", IR_MAX_RANK);
    return oriented(c, x, arg_axis(c, call, 1));
}

/* x(:, ..., indices, ..., :) */
static const Value *build_take(Compiler *c, Call *call) {
    const Value *x = arg_array(c, call, 0);
    int axis = arg_axis(c, call, 1);
    IrNode *indices = oriented(c, arg_array(c, call, 2), axis)->node;
    return value_like(c, x, ir_take(c->b, x->node, axis, clamped_positions(c, indices, &x->node->type.shape, axis)));
}

/* The axes of an array of `rank` with those in the set first. */
static void chosen_first(unsigned axes, int rank, int order[IR_MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (axes & axis_bit(axis)) order[count++] = axis;
    for (int axis = 0; axis < rank; axis++)
        if (!(axes & axis_bit(axis))) order[count++] = axis;
}

/* A matrix whose columns are the slices of x along the given dimensions. */
static const Value *build_to_columns(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    const Value *x = arg_array(c, call, 0);
    const Shape *shape = &x->node->type.shape;
    unsigned axes = arg_axes(c, call, 1);
    int order[IR_MAX_RANK];
    chosen_first(axes, shape->rank, order);
    Dim rows = ir_dim(b, count_along(c, shape, axes));
    Shape matrix = ir_shape((Dim[]){rows, ir_dim(b, count_along(c, shape, ~axes))}, 2);
    return value_like(c, x, ir_reshape(b, ir_permute(b, x->node, order, shape->rank), &matrix));
}

/* Undoes to_columns(x, dims) for columns of any length, which come to lie along the first of the dimensions. */
static const Value *build_from_columns(Compiler *c, Call *call) {
    IrBuilder *b = c->b;
    const Value *columns = arg_array(c, call, 0);
    const Shape *shape = &arg_array(c, call, 1)->node->type.shape;
    unsigned axes = arg_axes(c, call, 2);
    int along = axes ? __builtin_ctz(axes) : IR_MAX_RANK - 1;
    int rank = shape->rank > along ? shape->rank : along + 1;
    int order[IR_MAX_RANK], back[IR_MAX_RANK];
    chosen_first(axes | axis_bit(along), rank, order);
    Dim dims[IR_MAX_RANK];
    for (int k = 0; k < rank; k++) {
        back[order[k]] = k;
        dims[k] = axes & axis_bit(order[k]) ? ir_static_dim(b, 1) : ir_axis(b, shape, order[k]);
    }
    dims[0] = ir_axis(b, &columns->node->type.shape, 0);
    IrNode *given = count_along(c, &columns->node->type.shape, ~axis_bit(0));
    IrNode *slices = count_along(c, shape, ~(axes | axis_bit(along)));
    if (given->op == IR_CONST && slices->op == IR_CONST && dims[0].capacity > 0)
        check(c, ir_binary(b, FN_EQ, given, slices), MESSAGE_ERROR,
              "there are values for %d slices, but the array has %d; give one for each", 2, given, slices);
    Shape unfolded = ir_shape(dims, rank);
    return value_like(c, columns, ir_permute(b, ir_reshape(b, columns->node, &unfolded), back, rank));
}

enum { FIRST_LONG, FOR_REDUCTION };

/* The dimension that a function works along unless told; a reduction of [] takes both. */
static const Value *build_default_dim(Compiler *c, Call *call) {
    Shape shape = value_shape(c, call->args[0]);
    if (call->builtin->variant == FOR_REDUCTION && reduces_both_axes(c, &shape))
        return value_constant(c, SLF_DOUBLE, (const int64_t[]){1, 2}, 2, (const double[]){1, 2});
    IrNode *is_0x0 = call->builtin->variant == FOR_REDUCTION ? is_0x0_in_slice(c, &shape) : NULL;
    if (is_0x0)
        check(c, ir_unary(c->b, FN_NOT, is_0x0), MESSAGE_UNSUPPORTED,
              "an array that is a matrix in other slices is 0x0 here, which changes the dimension that this works "
              "along; name the dimension, as in median(x, 1)",
              0);
    return value_number(c, default_axis(c, &shape) + 1);
}

/* How many elements a reduction of x along the dimensions combines. */
static const Value *build_count_along(Compiler *c, Call *call) {
    const Shape *shape = &arg_array(c, call, 0)->node->type.shape;
    return value_of(c, count_along(c, shape, arg_axes(c, call, 1)));
}

/* Unlike ~isreal(x), these are known now: x is stored as complex; x is a row whatever its run-time length. */
static const Value *build_has_parts(Compiler *c, Call *call) { return value_bool(c, value_is_complex(call->args[0])); }

static const Value *build_is_one_row(Compiler *c, Call *call) {
    Shape shape = value_shape(c, call->args[0]);
    bool is_row = true; /* as for default_axis, also if it may turn out to have no rows */
    for (int axis = 0; axis < shape.rank; axis++) is_row &= axis == 1 || shape_capacity(&shape, axis) == 1;
    return value_bool(c, is_row);
}

/* x .* y + z of real floats of one class, which may round once. */
static const Value *build_multiply_add(Compiler *c, Call *call) {
    IrNode *nodes[3];
    for (int k = 0; k < 3; k++) nodes[k] = ir_cast(c->b, call->args[0]->node->type.elem, arg_array(c, call, k)->node);
    broadcast_operands(c, nodes, 3, "the function");
    return value_of(c, ir_fma(c->b, nodes[0], nodes[1], nodes[2]));
}

/* Whether x is the same in every round of the loops around the call, so that known_now can tell things about it. */
static const Value *build_is_settled(Compiler *c, Call *call) {
    return value_bool(c, arg_array(c, call, 0)->node->known != KNOWN_INSIDE);
}

/* Whether values are better sorted into their bins than added up in a table for each run of them. Tables of many bins
 * are too large for each of a GPU's threads to have one. */
static const Value *build_suits_sorting(Compiler *c, Call *call) {
    enum { FEWEST_VALUES = 1 << 16, FEWEST_BINS = 2048 };
    const IrNode *bins = arg_array(c, call, 0)->node, *values = arg_array(c, call, 1)->node;
    const IrNode *count = arg_array(c, call, 2)->node;
    return value_bool(c, compiles_for_gpu(c) && loop_depth(c) == 0 && shape_is_static(&bins->type.shape) &&
                             shape_room(&bins->type.shape) >= FEWEST_VALUES && elem_is_float(values->type.elem) &&
                             count->range.hi >= FEWEST_BINS);
}

static const Value *build_assumed(Compiler *c, Call *call) { return value_bool(c, assume(c, arg_logical(c, call, 0))); }

static const Value *build_unsupported_if(Compiler *c, Call *call) {
    IrNode *ok = ir_unary(c->b, FN_NOT, arg_logical(c, call, 0));
    check(c, ok, MESSAGE_UNSUPPORTED, literal_format(c, arg_text(c, call, 1)), 0);
    return NULL;
}

#define PRIMITIVE(name, least, most, build, arguments, variant) \
    { name, least, most, build, name arguments, 0, variant, BUILTIN_INTERNAL }

const Builtin primitives_builtins[] = {
    PRIMITIVE("where", 3, 3, build_where, "(mask, if_true, if_false)", 0),
    PRIMITIVE("count_at_most", 2, 2, build_count_at_most, "(table, queries)", 0),
    PRIMITIVE("pick", 2, IR_MAX_RANK + 1, build_pick, "(x, i, j, ...)", 0),
    PRIMITIVE("pick_along", 3, 3, build_pick_along, "(x, dim, indices)", 0),
    PRIMITIVE("orient", 2, 2, build_orient, "(x, dim)", 0),
    PRIMITIVE("take", 3, 3, build_take, "(x, dim, indices)", 0),
    PRIMITIVE("to_columns", 2, 2, build_to_columns, "(x, dims)", 0),
    PRIMITIVE("from_columns", 3, 3, build_from_columns, "(columns, x, dims)", 0),
    PRIMITIVE("first_long_dim", 1, 1, build_default_dim, "(x)", FIRST_LONG),
    PRIMITIVE("reduction_dims", 1, 1, build_default_dim, "(x)", FOR_REDUCTION),
    PRIMITIVE("count_along", 2, 2, build_count_along, "(x, dims)", 0),
    PRIMITIVE("has_parts", 1, 1, build_has_parts, "(x)", 0),
    PRIMITIVE("is_one_row", 1, 1, build_is_one_row, "(x)", 0),
    PRIMITIVE("multiply_add", 3, 3, build_multiply_add, "(x, y, z)", 0),
    PRIMITIVE("is_settled", 1, 1, build_is_settled, "(x)", 0),
    PRIMITIVE("suits_sorting", 3, 3, build_suits_sorting, "(bins, values, count)", 0),
    PRIMITIVE("assumed", 1, 1, build_assumed, "(condition)", 0),
    PRIMITIVE("unsupported_if", 2, 2, build_unsupported_if, "(condition, message)", 0),
    {0},
};
