/* Makes the transforms of large arrays into passes over memory, and moves the work after each into its last pass.
 *
 * That pass holds one digit of the axis, so it can only take on work that is written in digits too. Each such node gets
 * a second copy in that form. Its plain copy is made from that one, and goes if nothing else wants it. */
#include "ir/arith.h"
#include "sched/long_fft.h"
#include "sched/roles.h"

enum { TRANSPOSED_ELEMENTS = 1 << 18 };

static const InDigits *form_of(const Scheduler *s, const IrNode *node) {
    return table_get(&s->in_digits, pointer_key(node));
}

static void set_form(Scheduler *s, Rewriter *r, const IrNode *node, InDigits form) {
    Shape shape = rewritten_shape(r, &node->type.shape);
    table_put(s->ctx, &s->in_digits, pointer_key(node), arena_copy(s->ctx, &form, 1, sizeof form));
    if (!form.node->name && form.node->op != IR_CONST) form.node->name = node->name;
    rewrite_set(r, node, from_digits(r->b, form, &shape));
}

/* The operand's form, if the node could join the pass that makes it. */
static const InDigits *form_to_join(const Scheduler *s, const IrNode *node, const IrNode *operand) {
    const InDigits *form = form_of(s, operand);
    bool fits = form && node->type.shape.rank + form->digits.count - 1 <= IR_MAX_RANK;
    return fits && operand->block == node->block ? form : NULL;
}

static IrNode *operand_in_digits(const Scheduler *s, Rewriter *r, IrNode *operand, const Digits *digits) {
    const InDigits *form = form_of(s, operand);
    return form && digits_equal(&form->digits, digits) ? form->node : to_digits(r->b, digits, rewritten(r, operand));
}

/* ---- Transforms ---- */

/* A CPU writes rows several times as fast as it reads them. So the pass along the columns leaves its result transposed,
 * and this one reads columns too. */
static IrNode *transform_rows(const Scheduler *s, IrBuilder *b, IrNode *x, int axis, bool inverse) {
    if (s->target->kind != TARGET_CPU || axis != 1 || x->op != IR_FFT || x->as.fft.axis != 0 ||
        (double)shape_capacity(&x->type.shape, 0) * (double)shape_capacity(&x->type.shape, 1) < TRANSPOSED_ELEMENTS)
        return ir_fft(b, x, axis, inverse);
    int axes[IR_MAX_RANK] = {1, 0}, rank = x->type.shape.rank;
    for (int k = 2; k < rank; k++) axes[k] = k;
    return ir_permute(b, ir_fft(b, ir_permute(b, x, axes, rank), 0, inverse), axes, rank);
}

static bool is_in_step(const IrNode *node) {
    return node->op == IR_MAP || node->op == IR_COMPLEX || node->op == IR_REAL || node->op == IR_IMAG;
}

/* Whether only elementwise work and views stand between this transform and another along the same axis. */
static bool is_paired(Context *ctx, const IrNode *fft) {
    Table sources = {0}; /* the transform that each node follows from */
    for (size_t i = 0; i < fft->block->nodes.count; i++) {
        IrNode *node = fft->block->nodes.items[i], *source = NULL;
        for (int k = 0; k < node->nargs && source != fft; k++)
            if (set_has(&sources, node->args[k])) source = table_get(&sources, pointer_key(node->args[k]));
        bool is_alike =
            node->op == IR_FFT && node->as.fft.axis == fft->as.fft.axis && node_room(node) == node_room(fft);
        if (is_alike && source && (node == fft || source == fft)) return true;
        if (is_alike || (source && (is_in_step(node) || node->op == IR_GATHER)))
            table_put(ctx, &sources, pointer_key(node), is_alike ? node : source);
    }
    return false;
}

static bool visit_transform(Scheduler *s, Rewriter *r, IrNode *node) {
    int axis = node->as.fft.axis;
    bool inverse = node->as.fft.inverse, is_strided = lines_are_strided(&node->type.shape, 1U << axis);
    const InDigits *form = form_to_join(s, node, node->args[0]);
    IrNode *x = rewritten(r, node->args[0]);
    if (form && form->digits.axis == axis && form->digits.count > 1) {
        set_form(s, r, node, build_fft_of_digits(s, r->b, *form, inverse));
    } else if (!fits_one_pass(s, node, is_strided, is_strided && is_paired(s->ctx, node))) {
        set_form(s, r, node, build_long_fft(s, r->b, rewritten(r, ir_transformed(node)), axis, inverse));
    } else if (is_strided && type_bytes(&node->type) > chip_bytes(s->target)) {
        Digits whole = {axis, 1, {shape_capacity(&node->type.shape, axis)}, false};
        set_form(s, r, node, (InDigits){transform_rows(s, r->b, x, axis, inverse), whole});
    } else {
        return false;
    }
    return true;
}

/* ---- What follows them ---- */

static bool visit_elementwise(Scheduler *s, Rewriter *r, IrNode *node) {
    const IrNode *leader = NULL;
    for (int k = 0; k < node->nargs; k++)
        if (form_to_join(s, node, node->args[k]) && (!leader || node_room(node->args[k]) > node_room(leader)))
            leader = node->args[k];
    if (!leader) return false;
    Digits digits = form_of(s, leader)->digits;
    if (!dim_equal(leader->type.shape.dims[digits.axis], node->type.shape.dims[digits.axis])) return false;
    IrNode *args[3];
    for (int k = 0; k < node->nargs; k++) args[k] = operand_in_digits(s, r, node->args[k], &digits);
    set_form(s, r, node, (InDigits){ir_rebuild(r->b, node, args, NULL), digits});
    return true;
}

static bool is_own_index(const IrNode *index, int axis, int64_t length) {
    return index->op == IR_IOTA && index->as.axis == axis && dim_is_static(index->type.shape.dims[axis]) &&
           node_room(index) == length;
}

/* The scalar by which an index goes round the whole of the axis, as a shift's does; NULL if it is no such thing. */
static IrNode *rotation_of(Rewriter *r, const IrNode *index, int axis, int64_t length) {
    if (is_own_index(index, axis, length)) return ir_index(r->b, 0);
    double period = 0;
    if (!ir_is_map(index, FN_REM) || !arith_constant(index->args[1], &period) || period != (double)length) return NULL;
    const IrNode *sum = index->args[0];
    for (int k = 0; k < 2 && ir_is_map(sum, FN_ADD); k++)
        if (is_own_index(sum->args[k], axis, length) && ir_is_scalar(sum->args[!k]) && sum->args[!k]->range.lo >= 0)
            return rewritten(r, sum->args[!k]);
    return NULL;
}

/* A digit of the rotated index depends on no more significant one, and on no other at all if nothing is carried. */
static IrNode *rotated_digit(IrBuilder *b, const Digits *digits, int rank, IrNode *rotation) {
    int digit = digit_by_rank(digits, rank);
    int64_t weight = digit_weight(digits, digit);
    IrNode *steps = NULL;
    Scalar known;
    if (ir_const_scalar(rotation, &known) && known.i % weight == 0)
        steps = ir_index(b, known.i / weight % digits->lengths[digit]);
    else
        steps =
            ir_binary(b, FN_DIV, ir_binary(b, FN_ADD, digits_index(b, digits, rank), rotation), ir_index(b, weight));
    IrNode *place = ir_binary(b, FN_ADD, digit_iota(b, digits, digit), steps);
    return ir_binary(b, FN_REM, place, ir_index(b, digits->lengths[digit]));
}

static bool visit_gather(Scheduler *s, Rewriter *r, IrNode *node) {
    const InDigits *form = form_to_join(s, node, node->args[0]);
    if (!form) return false;
    const Digits *digits = &form->digits;
    const Shape *source = &node->args[0]->type.shape;
    IrNode *rotation = rotation_of(r, node->args[1 + digits->axis], digits->axis, source->dims[digits->axis].capacity);
    if (!rotation || !dim_equal(source->dims[digits->axis], ir_axis(r->b, &node->type.shape, digits->axis)))
        return false;
    IrNode *indices[IR_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < source->rank; axis++) {
        bool is_in_digits = axis == digits->axis && digits->count > 1;
        for (int rank = 0; is_in_digits && rank < digits->count; rank++)
            indices[count + digit_by_rank(digits, rank)] = rotated_digit(r->b, digits, rank, rotation);
        if (!is_in_digits) indices[count] = operand_in_digits(s, r, node->args[1 + axis], digits);
        count += is_in_digits ? digits->count : 1;
    }
    Shape shape = rewritten_shape(r, &node->type.shape);
    shape = shape_in_digits(r->b, digits, &shape);
    set_form(s, r, node, (InDigits){ir_gather(r->b, form->node, indices, count, &shape), *digits});
    return true;
}

/* The last pass reduces along the digit that it holds, which leaves little for a later one. */
static bool visit_reduction(Scheduler *s, Rewriter *r, IrNode *node) {
    IrNode *x = ir_is_scalar(node) ? without_reshapes(node->args[0]) : node->args[0];
    unsigned axes = ir_is_scalar(node) ? (1U << x->type.shape.rank) - 1 : node->as.reduce.axes;
    const InDigits *form = form_to_join(s, node, x);
    if (!form || !(axes >> form->digits.axis & 1)) return false;
    int held = form->digits.axis + digit_by_rank(&form->digits, form->digits.count - 1);
    IrNode *partial = ir_reduce(r->b, node->as.reduce.fn, form->node, 1U << held);
    IrNode *total = ir_reduce(r->b, node->as.reduce.fn, partial, digits_axes(&form->digits, axes));
    Shape shape = rewritten_shape(r, &node->type.shape);
    rewrite_set(r, node, ir_reshape(r->b, total, &shape));
    return true;
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (node->known <= KNOWN_HOST || node_room(node) == 0) return false;
    r->b->span = node->span;
    if (node->op == IR_FFT) return visit_transform(s, r, node);
    if (node->op == IR_GATHER) return visit_gather(s, r, node);
    if (node->op == IR_REDUCE) return visit_reduction(s, r, node);
    return is_in_step(node) && visit_elementwise(s, r, node);
}

IrFunc *stage_transforms(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
