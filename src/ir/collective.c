/* Builds the ops that combine elements along axes. */
#include "ir/node.h"
#include "ir/range.h"

static void check_combiner(IrBuilder *b, ScalarFn fn, const IrNode *x) {
    ElemType elem = x->type.elem;
    bool arithmetic = (fn == FN_ADD || fn == FN_MUL) && elem != T_BOOL;
    bool extremum = (fn == FN_MIN || fn == FN_MAX) && elem != T_BOOL && !x->type.is_complex;
    bool logical = (fn == FN_AND || fn == FN_OR) && !elem_is_float(elem);
    if (!arithmetic && !extremum && !logical)
        fail_at(b->ctx, b->span, SLF_ERR_INTERNAL, "'%s' cannot combine elements of %s%s", fn_info(fn)->text,
                x->type.is_complex ? "complex " : "", elem_name(elem));
}

static IrNode *identity_of(IrBuilder *b, ScalarFn fn, const Type *type) {
    IrNode *identity = ir_scalar(b, type->elem, scalar_identity(fn, type->elem), 0);
    return ir_broadcast(b, type->is_complex ? ir_as_complex(b, identity) : identity, &type->shape);
}

IrNode *ir_reduce(IrBuilder *b, ScalarFn fn, IrNode *x, unsigned axes) {
    check_combiner(b, fn, x);
    const Shape *shape = &x->type.shape;
    Type type = x->type;
    unsigned reduced = 0;
    bool may_be_empty = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (!(axes >> axis & 1) || shape_is_unit(shape, axis)) continue;
        reduced |= 1U << axis;
        may_be_empty = may_be_empty || shape->dims[axis].extent->range.lo < 1;
        type.shape = ir_shape_with(b, &type.shape, axis, ir_static_dim(b, 1));
    }
    if (!reduced) return x;
    if (shape_room(shape) == 0) return identity_of(b, fn, &type);

    IrNode *source = ir_unbroadcast(x);
    bool ignores_repeats = fn != FN_ADD && fn != FN_MUL;
    if (source != x && ignores_repeats && !may_be_empty)
        return ir_broadcast(b, ir_reduce(b, fn, source, reduced), &type.shape);
    return ir_make(b, &(IrNode){.op = IR_REDUCE, .type = type, .args = &x, .nargs = 1, .as.reduce = {fn, reduced}});
}

IrNode *ir_scan(IrBuilder *b, ScalarFn fn, IrNode *x, int axis) {
    check_combiner(b, fn, x);
    if (shape_is_unit(&x->type.shape, axis)) return x;
    IrNode draft = {.op = IR_SCAN, .type = x->type, .args = &x, .nargs = 1, .as.scan = {fn, axis}};
    /* Running sums of what were integers are exact either way, and integers are quicker and often smaller. */
    Range sums = ir_infer_range(&draft);
    if (fn != FN_ADD || x->type.elem != T_F64 || x->known <= KNOWN_HOST || !ir_range_is_exact(sums, T_F64) ||
        !ir_is_whole_arithmetic(x))
        return ir_make(b, &draft);
    IrNode *terms = ir_cast(b, ir_range_is_exact(sums, T_I32) ? T_I32 : T_I64, x);
    return ir_cast(b, T_F64, ir_scan(b, fn, terms, axis));
}

IrNode *ir_sort(IrBuilder *b, IrNode *x, int axis) {
    ENSURE(b->ctx, !x->type.is_complex);
    Type type = {.elem = T_INDEX, .shape = x->type.shape};
    if (shape_is_unit(&type.shape, axis)) return ir_zeros(b, &type);
    return ir_make(b, &(IrNode){.op = IR_SORT, .type = type, .args = &x, .nargs = 1, .as.axis = axis});
}

static IrNode *make_fft(IrBuilder *b, IrNode *x, int axis, bool inverse, bool is_symmetric) {
    x = ir_as_complex(b, x);
    if (shape_is_unit(&x->type.shape, axis)) return x;
    ENSURE(b->ctx, dim_is_static(x->type.shape.dims[axis]));
    return ir_make(
        b, &(IrNode){.op = IR_FFT, .type = x->type, .args = &x, .nargs = 1, .as.fft = {axis, inverse, is_symmetric}});
}

IrNode *ir_fft(IrBuilder *b, IrNode *x, int axis, bool inverse) { return make_fft(b, x, axis, inverse, false); }

IrNode *ir_fft_of_symmetric(IrBuilder *b, IrNode *x, int axis, bool inverse) {
    return make_fft(b, x, axis, inverse, true);
}

IrNode *ir_transformed(const IrNode *fft) {
    IrNode *x = fft->args[0];
    if (x->op != IR_COMPLEX || shape_room(&x->args[0]->type.shape) != shape_room(&x->type.shape)) return x;
    Range imaginary = x->args[1]->range;
    return imaginary.lo == 0 && imaginary.hi == 0 && !imaginary.may_be_nan ? x->args[0] : x;
}
