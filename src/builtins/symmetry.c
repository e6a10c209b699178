/* Follows conjugate symmetry through elementwise work and transforms, and tests for it where it is not known. */
#include "builtins/symmetry.h"

enum { LONG_SPECTRUM = 1 << 17 }; /* elements */

/* Whether an FFT, or a chain of them, starts from complex data. */
static bool transforms_complex_data(const IrNode *x) {
    while (x->op == IR_FFT || x->op == IR_GATHER || x->op == IR_RESHAPE) x = x->args[0];
    return x->type.is_complex && !(x->op == IR_COMPLEX && arith_is_zero(x->args[1]));
}

static void push_all(Context *ctx, IrNodes *pending, IrNode *const *nodes, size_t count) {
    for (size_t k = 0; k < count; k++) VEC_PUSH(ctx, *pending, nodes[k]);
}

bool reaches(Context *ctx, IrNode *x, Finding (*inspect)(const IrNode *node)) {
    Table seen = {0};
    IrNodes pending = {0};
    VEC_PUSH(ctx, pending, x);
    while (pending.count) {
        IrNode *node = pending.items[--pending.count];
        if (table_get(&seen, pointer_key(node))) continue;
        table_put(ctx, &seen, pointer_key(node), node);
        Finding finding = inspect(node);
        if (finding == FOUND) return true;
        if (finding == DEAD_END) continue;
        if (node->op == IR_IF)
            push_all(ctx, &pending, node->as.branch.then->yields.items, node->as.branch.then->yields.count);
        else
            push_all(ctx, &pending, node->args, (size_t)node->nargs);
    }
    return false;
}

static bool is_float_array(const IrNode *node) { return !ir_is_scalar(node) && elem_is_float(node->type.elem); }

/* The spectrum of complex data, which rounding alone keeps from being exactly symmetric. */
static Finding complex_spectrum(const IrNode *node) {
    if (node->op == IR_FFT) return transforms_complex_data(node) ? FOUND : DEAD_END;
    return node->op == IR_LOOP || node->op == IR_IF || is_float_array(node) ? LOOK_FURTHER : DEAD_END;
}

/* An array that a loop carries whole from one round to the next. */
static Finding carried_array(const IrNode *node) {
    if (!is_float_array(node) || node->known != KNOWN_INSIDE) return DEAD_END;
    if (node->op == IR_GATHER && shape_room(&node->type.shape) < shape_room(&node->args[0]->type.shape))
        return DEAD_END;
    return node->op == IR_PARAM ? FOUND : LOOK_FURTHER;
}

static Finding complex_value(const IrNode *node) { return node->type.is_complex ? FOUND : LOOK_FURTHER; }

IrNode *opposite_places(Compiler *c, const Shape *shape, int axis) {
    IrNode *extent = shape->dims[axis].extent;
    IrNode *place = axis_iota(c, shape, axis);
    return ir_binary(c->b, FN_REM, ir_binary(c->b, FN_SUB, extent, place), arith_with(c->b, FN_MAX, extent, 1));
}

IrNode *mirror_image(Compiler *c, IrNode *x, unsigned axes) {
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        if (axes & axis_bit(axis)) x = ir_take(c->b, x, axis, opposite_places(c, &x->type.shape, axis));
    return arith_conj(c->b, x);
}

/* Whether x is symmetric on `axes`, with the answers joined over the axes `over`. */
static IrNode *test_symmetry(Compiler *c, IrNode *x, unsigned axes, unsigned over) {
    return ir_reduce(c->b, FN_AND, arith_equal(c->b, x, mirror_image(c, x, axes)), over & long_axes(&x->type.shape));
}

/* The same for each transform along `axes`. For long ones that is a pass over memory, so it waits until one of them has
 * a real first element, as a symmetric spectrum must. */
static IrNode *test_spectra(Compiler *c, IrNode *x, unsigned axes) {
    IrBuilder *b = c->b;
    IrNode *first = x;
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        if (axes & axis_bit(axis)) first = ir_take(b, first, axis, ir_index(b, 0));
    if (!shape_is_static(&x->type.shape) || x->known != KNOWN_DEVICE ||
        shape_room(&x->type.shape) <= LONG_SPECTRUM * shape_room(&first->type.shape))
        return test_symmetry(c, x, axes, axes);
    IrNode *is_real = arith_with(b, FN_EQ, ir_imag(b, first), 0);
    IrNode *is_possible = ir_reduce(b, FN_OR, is_real, ALL_AXES);
    IrBlock *outside = b->block, *tested = b->block = ir_block_new(b, outside);
    IrNode *answers = test_symmetry(c, x, axes, axes);
    VEC_PUSH(c->ctx, tested->yields, answers);
    IrBlock *skipped = b->block = ir_block_new(b, outside);
    VEC_PUSH(c->ctx, skipped->yields, ir_broadcast(b, is_real, &answers->type.shape));
    b->block = outside;
    return ir_result(b, ir_if(b, is_possible, tested, skipped), 0);
}

static IrNode *condition_of(Compiler *c, Symmetry symmetry) {
    return symmetry.condition ? symmetry.condition : ir_bool(c->b, true);
}

static const Value *with_symmetry(Compiler *c, const Value *value, unsigned axes, IrNode *condition) {
    double holds = 0;
    Value *copy = value_copy(c, value);
    copy->symmetry = (Symmetry){axes, arith_constant(condition, &holds) && holds ? NULL : condition};
    return copy;
}

/* A T_BOOL scalar that says whether an operand of `result` is symmetric on `axes`; NULL if finding out would cost as
 * much as testing the result. */
static IrNode *operand_condition(Compiler *c, const Value *operand, unsigned axes, const IrNode *result) {
    IrNode *x = operand->node;
    axes &= long_axes(&x->type.shape);
    if (!axes && !x->type.is_complex) return ir_bool(c->b, true);
    if (axes && operand->symmetry.axes == axes) return condition_of(c, operand->symmetry);
    bool is_cheap = x->known < result->known || shape_room(&x->type.shape) < shape_room(&result->type.shape);
    if (!is_cheap || reaches(c->ctx, x, complex_spectrum)) return NULL;
    return test_symmetry(c, x, axes, ALL_AXES);
}

const Value *elementwise_value(Compiler *c, IrNode *result, const Value *const *operands, int count,
                               bool keeps_conjugates) {
    const Value *value = value_of(c, result);
    unsigned axes = 0;
    bool is_complex = result->type.is_complex;
    for (int k = 0; k < count; k++) {
        if (operands[k]->symmetry.axes > axes) axes = operands[k]->symmetry.axes;
        is_complex |= value_is_complex(operands[k]);
    }
    if (!axes || (is_complex && !keeps_conjugates)) return value;
    IrNode *condition = ir_bool(c->b, true);
    for (int k = 0; k < count; k++) {
        IrNode *holds = operand_condition(c, operands[k], axes, result);
        if (!holds) return value;
        condition = ir_binary(c->b, FN_AND, condition, holds);
    }
    return with_symmetry(c, value, axes, condition);
}

static const Value *real_where(Compiler *c, IrNode *condition, IrNode *x) {
    IrNode *re = ir_real(c->b, x);
    IrNode *im = arith_replace(c->b, condition, 0, ir_imag(c->b, x));
    return value_of(c, arith_is_zero(im) ? re : ir_complex(c->b, re, im));
}

/* The T_BOOL scalar under which x is real, as real_where leaves it; NULL if there is none. */
static IrNode *real_condition(Compiler *c, IrNode *x) {
    if (!x->type.is_complex) return ir_bool(c->b, true);
    IrNode *im = ir_imag(c->b, x);
    if (arith_is_zero(im)) return ir_bool(c->b, true);
    bool is_choice = im->op == IR_MAP && im->as.fn == FN_SELECT && ir_is_scalar(im->args[0]);
    return is_choice && arith_is_zero(im->args[1]) ? im->args[0] : NULL;
}

/* A signal that a loop filters again and again must be real by its type, or the next round takes it for complex data.
 * So there a real gain is assumed to be symmetric. A complex one seldom is, and assuming so would cost a compilation.
 */
static IrNode *settled_condition(Compiler *c, const Value *spectrum) {
    IrNode *condition = condition_of(c, spectrum->symmetry);
    bool is_likely = reaches(c->ctx, spectrum->node, carried_array) && !reaches(c->ctx, condition, complex_value);
    return is_likely && assume(c, condition) ? ir_bool(c->b, true) : condition;
}

/* A transform that is sure of the symmetry need not look at both halves together. */
static const Value *inverse_of_symmetric(Compiler *c, IrNode *condition, IrNode *result, unsigned axes) {
    Scalar truth;
    if (ir_const_scalar(condition, &truth) && truth.u && result->op == IR_FFT && axes == axis_bit(result->as.fft.axis))
        result = ir_fft_of_symmetric(c->b, result->args[0], result->as.fft.axis, true);
    return real_where(c, condition, result);
}

/* Being real is symmetry on no axis, and a transform adds its axis to the symmetry or takes it away. */
const Value *transform_value(Compiler *c, IrNode *result, const Value *x, unsigned axes, bool inverse) {
    Symmetry known = x->symmetry;
    if (inverse && known.axes == axes) return inverse_of_symmetric(c, settled_condition(c, x), result, axes);
    const Value *value = value_of(c, result);
    if (inverse && !reaches(c->ctx, x->node, complex_spectrum))
        value = real_where(c, test_spectra(c, x->node, axes), result);
    IrNode *is_real = real_condition(c, x->node);
    if (is_real) return with_symmetry(c, value, axes, is_real);
    return known.axes && known.axes != axes ? with_symmetry(c, value, known.axes ^ axes, condition_of(c, known))
                                            : value;
}
