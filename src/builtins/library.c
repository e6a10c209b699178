/* Decides which matrices go to LAPACK and BLAS, and lets the prelude send them there. */
#include "builtins/library.h"

#include "builtins/numeric.h"
#include "ir/routine.h"

enum {
    FUSED_SIDE = 32,          /* a matrix with a side no longer than this stays in kernels, */
    FUSED_SIDE_IN_LOOP = 128, /* or this, where a routine would keep a loop from being one kernel */
    FUSED_TERMS = 1 << 20,    /* as does a product with no more terms */
    LARGEST_MATRIX = 1 << 28, /* LAPACK counts its workspace, a few times the matrix, in 32 bits */
};

static bool is_static_matrix(const IrNode *x) {
    const Shape *shape = &x->type.shape;
    return shape->rank <= 2 && shape_is_static(shape) && shape_room(shape) > 0 && shape_room(shape) <= LARGEST_MATRIX;
}

static bool sides_exceed(const IrNode *x, int64_t side) {
    return shape_capacity(&x->type.shape, 0) > side && shape_capacity(&x->type.shape, 1) > side;
}

/* `y` is the second operand, or else `x` again. What is the same in every round is moved out of a loop. */
static bool suits_library(Compiler *c, const IrNode *x, const IrNode *y) {
    if (!is_static_matrix(x) || !is_static_matrix(y) || !sides_exceed(x, FUSED_SIDE)) return false;
    bool is_in_loop = loop_depth(c) > 0 && (x->known == KNOWN_INSIDE || y->known == KNOWN_INSIDE);
    if (is_in_loop && !(sides_exceed(x, FUSED_SIDE_IN_LOOP) && sides_exceed(y, FUSED_SIDE_IN_LOOP))) return false;
    return routines_are_available();
}

/* A product is parallel enough for a GPU to keep it, rather than send both factors to the host. */
bool product_suits_library(Compiler *c, IrNode *x, IrNode *y) {
    double terms = (double)shape_room(&x->type.shape) * (double)shape_capacity(&y->type.shape, 1);
    return !compiles_for_gpu(c) && terms > FUSED_TERMS && sides_exceed(y, FUSED_SIDE) && suits_library(c, x, y);
}

static IrNode *product(IrBuilder *b, IrNode *x, IrNode *y) {
    return ir_routine(b, routine_named("product"), (IrNode *[]){x, y});
}

/* A real factor multiplies each part of a complex one, so that an Inf meets no imaginary zero. */
IrNode *library_product(Compiler *c, IrNode *x, IrNode *y) {
    IrBuilder *b = c->b;
    if (x->type.is_complex == y->type.is_complex) return product(b, x, y);
    IrNode *real_x = ir_real(b, x);
    IrNode *real = product(b, real_x, ir_real(b, y));
    return ir_complex(b, real, x->type.is_complex ? product(b, ir_imag(b, x), y) : product(b, x, ir_imag(b, y)));
}

static const Value *build_suits_library(Compiler *c, Call *call) {
    const IrNode *x = arg_array(c, call, 0)->node;
    return value_bool(c, suits_library(c, x, arg_array(c, call, call->nargs - 1)->node));
}

static const Value *build_library(Compiler *c, Call *call) {
    const Routine *routine = routine_named(arg_text(c, call, 0));
    ENSURE(c->ctx, routine && call->nargs == 1 + routine->operands);
    const Value *x = arg_array(c, call, 1);
    const Value *y = arg_array(c, call, call->nargs - 1);
    ElemType elem = class_elem(arithmetic_class(c, call, x, y));
    IrNode *args[2];
    args[0] = ir_cast(c->b, elem, x->node);
    args[1] = ir_cast(c->b, elem, y->node);
    if (args[0]->type.is_complex || args[1]->type.is_complex)
        for (int i = 0; i < 2; i++) args[i] = ir_as_complex(c->b, args[i]);
    return value_of(c, ir_routine(c->b, routine, args));
}

const Builtin library_builtins[] = {
    {"suits_library", 1, 2, build_suits_library, "suits_library(A [, B])", 0, 0, BUILTIN_INTERNAL},
    {"library", 2, 3, build_library, "library(routine, A [, B])", 0, 0, BUILTIN_INTERNAL},
    {0},
};
