/* Values that are needed now: they are computed from this call's arguments, and the function is guarded by them. */
#include "front/evaluator.h"

#include "front/hoist.h"

#include "base/utf.h"
#include "ir/arith.h"

#include <math.h>

/* Origins from this bit up are shared out in turn. */
enum { ORIGIN_BITS = 64, FIRST_SHARED_ORIGIN = 48 };

/* A larger bound on an extent is taken to say nothing about its likely size. */
enum { USEFUL_BOUND = 1 << 24, FIRST_TRIAL_CAPACITY = 256, TRIAL_GROWTH = 8 };

enum { MAX_INDEX_DEPTH = 8 };

uint64_t fresh_origin(Compiler *c) {
    int bit = c->evaluator->origin_count++;
    if (bit >= ORIGIN_BITS) bit = FIRST_SHARED_ORIGIN + bit % (ORIGIN_BITS - FIRST_SHARED_ORIGIN);
    return (uint64_t)1 << bit;
}

IrNode *settled(Compiler *c, IrNode *node) { return ir_replacement(&c->evaluator->constants, node); }

/* Device data means nothing if a check or an assumption on the way to it fails, so those come first. */
static void catch_up(Compiler *c) {
    Evaluator *ev = c->evaluator;
    const IrNodes *nodes = &c->b->func->body->nodes;
    for (; ev->executed_count < nodes->count; ev->executed_count++) {
        const IrNode *node = nodes->items[ev->executed_count];
        Restart restart = {0};
        if (node->op != IR_GUARD && ir_has_effect(node) && !interp_execute(ev->interp, node, &restart))
            restart_without(c, restart.assumption);
    }
}

static IrNode *static_node(Compiler *c, IrNode *node, unsigned axes, const char *what) {
    Shape shape = node->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes >> axis & 1) shape.dims[axis] = ir_dim(c->b, need_constant(c, shape.dims[axis].extent, what));
    shape = ir_shape(shape.dims, shape.rank);
    return with_shape(c, node, &shape);
}

/* For x + k or x - k in whole numbers, or a cast that loses nothing: the x. Guarding that is just as narrow, and also
 * settles whatever else is computed from it. */
static int invertible_operand(const IrNode *node) {
    if (node->op != IR_MAP || !ir_is_scalar(node) || node->known != KNOWN_HOST) return -1;
    if (node->as.fn == FN_CAST) return node->type.elem == T_F64 ? 0 : -1;
    if (node->as.fn != FN_ADD && node->as.fn != FN_SUB) return -1;
    return node->args[1]->op == IR_CONST ? 0 : node->args[0]->op == IR_CONST ? 1 : -1;
}

static IrNode *constant_now(Compiler *c, IrNode *node, uint64_t origins) {
    return ir_const(c->b, &node->type, interp_value(c->evaluator->interp, node).data, origins);
}

static IrNode *guard(Compiler *c, IrNode *node, const char *what) {
    if (node->known == KNOWN_STATIC) return constant_now(c, node, node->origins);
    /* At the top level the same computation is one node, whichever loop or branch asks for it. */
    IrNode *top = node->known == KNOWN_INSIDE ? NULL : hoist(c->b, node, c->b->func->body, NULL);
    if (top && settled(c, top)->op == IR_CONST) return settled(c, top);
    if (!top || top->known > c->evaluator->at.guard_limit)
        fail_unstageable(c, "%s is only known while a loop or a branch runs; make it the same in every round", what);
    if (!shape_is_static(&top->type.shape)) return need_constant(c, static_node(c, top, ALL_AXES, what), what);
    if (top->known == KNOWN_DEVICE) catch_up(c);
    IrNode *constant = constant_now(c, top, top->type.elem == T_BOOL ? 0 : fresh_origin(c));
    ir_guard(c->b, top, constant);
    table_put(c->ctx, &c->evaluator->constants, pointer_key(top), constant);
    return constant;
}

IrNode *need_constant(Compiler *c, IrNode *node, const char *what) {
    node = settled(c, node);
    if (node->op == IR_CONST) return node;
    IrNode *constant = NULL;
    int operand = invertible_operand(node);
    if (operand < 0) {
        constant = guard(c, node, what);
    } else {
        IrNode *args[] = {node->args[0], node->args[node->nargs - 1]};
        descend(c);
        args[operand] = need_constant(c, args[operand], what);
        c->evaluator->at.depth--;
        constant = ir_rebuild(c->b, node, args, NULL);
    }
    if (node->known != KNOWN_STATIC) table_put(c->ctx, &c->evaluator->constants, pointer_key(node), constant);
    return constant;
}

HostArray need_elements(Compiler *c, IrNode *node, const char *what) {
    bool is_static = node->known == KNOWN_STATIC;
    return interp_value(c->evaluator->interp, is_static ? node : need_constant(c, node, what));
}

bool need_truth(Compiler *c, IrNode *condition, const char *what) {
    if (is_known_true(condition) || is_known_false(condition)) return is_known_true(condition);
    return scalar_load(T_BOOL, need_constant(c, condition, what)->as.data, 0).u != 0;
}

double need_number(Compiler *c, const Value *value, const char *what) {
    if (value->kind == VALUE_ARRAY) value = need_static_axes(c, value, ALL_AXES, what);
    if (value->kind != VALUE_ARRAY || !value_is_scalar(value) || !need_truth(c, value_is_real(c, value), what))
        fail_source(c, "%s must be a real scalar, not %s", what, value_text(c, value));
    IrNode *constant = need_constant(c, ir_real(c->b, value->node), what);
    return scalar_to_double(constant->type.elem, scalar_load(constant->type.elem, constant->as.data, 0));
}

int64_t need_integer(Compiler *c, const Value *value, const char *what) {
    double number = need_number(c, value, what);
    if (number != floor(number) || fabs(number) > 0x1p62)
        fail_source(c, "%s must be a whole number, not %g", what, number);
    return (int64_t)number;
}

const char *need_text(Compiler *c, const Value *value, const char *what) {
    if (value->kind == VALUE_STRING) return value->string;
    if (value->kind == VALUE_ARRAY && value->element_class == SLF_CHAR)
        value = need_static_axes(c, value, ALL_AXES, what);
    if (!value_is_text(value)) fail_source(c, "%s must be text, not %s", what, value_text(c, value));
    HostArray units = need_elements(c, value->node, what);
    Text text = {.ctx = c->ctx};
    text_put_utf16(&text, units.data, (size_t)host_array_count(&units));
    return text_string(&text);
}

const Value *need_static_axes(Compiler *c, const Value *value, unsigned axes, const char *what) {
    if (value->kind != VALUE_ARRAY || shape_is_static(&value->node->type.shape)) return value;
    Value *fixed = value_copy(c, value);
    fixed->node = static_node(c, value->node, axes, what);
    return fixed;
}

/* ---- Whole numbers and sizes ---- */

IrNode *is_whole(Compiler *c, IrNode *node) {
    if (node->range.whole || !elem_is_float(node->type.elem)) return ir_bool(c->b, true);
    return ir_binary(c->b, FN_EQ, ir_unary(c->b, FN_FLOOR, node), node);
}

IrNode *to_index(Compiler *c, IrNode *node) {
    IrBuilder *b = c->b;
    ElemType elem = node->type.elem;
    if (elem == T_INDEX) return node;
    Range range = node->range;
    double limit = elem_is_float(elem) && range.whole ? 0x1p62 : (double)IR_ENDLESS;
    if (range.may_be_nan || range.lo < -limit)
        node = ir_binary(b, FN_MAX, node, ir_number(b, elem, fmax(range.lo, -(double)IR_ENDLESS)));
    if (range.hi > limit) node = ir_binary(b, FN_MIN, node, ir_number(b, elem, (double)IR_ENDLESS));
    return ir_cast(b, T_INDEX, node);
}

IrNode *settle_if_whole(Compiler *c, IrNode *node) {
    node = settled(c, node);
    if (node->known != KNOWN_HOST || !ir_is_scalar(node) || node->type.is_complex) return node;
    HostArray value = interp_value(c->evaluator->interp, node);
    double number = scalar_to_double(value.elem, scalar_load(value.elem, value.data, 0));
    return number == floor(number) && fabs(number) <= (double)IR_ENDLESS ? need_constant(c, node, "a whole number")
                                                                         : node;
}

int64_t trial_capacity(Compiler *c, int64_t first, uint64_t which, uint64_t *assumption) {
    int64_t capacity = first;
    for (*assumption = assumption_id(c, which); assumption_failed(c, *assumption);
         *assumption = hash_mix(*assumption, 1)) {
        if (capacity > IR_ENDLESS / TRIAL_GROWTH) fail_unsupported(c, "this array grows too large to hold");
        capacity = capacity < FIRST_TRIAL_CAPACITY ? FIRST_TRIAL_CAPACITY : capacity * TRIAL_GROWTH;
    }
    return capacity;
}

Dim settle_dim(Compiler *c, IrNode *extent, int64_t likely) {
    bool is_bounded = extent->range.hi <= (likely ? (double)likely : USEFUL_BOUND);
    if (extent->known <= KNOWN_HOST || (extent->known == KNOWN_DEVICE && !is_bounded))
        return ir_dim(c->b, need_constant(c, extent, "a size"));
    if (is_bounded) return ir_dim(c->b, ir_first_alike(c->b, extent));
    uint64_t assumption = 0;
    IrNode *capacity =
        ir_index(c->b, trial_capacity(c, likely ? likely : FIRST_TRIAL_CAPACITY, ASSUME_CAPACITY, &assumption));
    emit_assumption(c, ir_binary(c->b, FN_LE, extent, capacity), assumption);
    return ir_dim(c->b, ir_binary(c->b, FN_MIN, extent, capacity));
}

Dim need_dim(Compiler *c, IrNode *size, const char *what) {
    if (size->type.is_complex) {
        check(c, arith_with(c->b, FN_EQ, ir_imag(c->b, size), 0), MESSAGE_ERROR, "a size must be real", 0);
        size = ir_real(c->b, size);
    }
    if (size->known <= KNOWN_HOST) size = need_constant(c, size, what);
    const char *format = arena_printf(c->ctx, "%s must be a whole number, not %%g", literal_format(c, what));
    check(c, is_whole(c, size), MESSAGE_ERROR, format, 1, size);
    return settle_dim(c, ir_binary(c->b, FN_MAX, to_index(c, size), ir_index(c->b, 0)), 0);
}

static bool keeps_whole(const IrNode *node) {
    if (node->op != IR_MAP || node->type.is_complex) return false;
    ScalarFn fn = node->as.fn;
    return fn == FN_ADD || fn == FN_SUB || fn == FN_MUL || fn == FN_NEG || fn == FN_MIN || fn == FN_MAX;
}

static IrNode *settle_leaves(Compiler *c, IrNode *node, int depth) {
    if (node->range.whole && node->known != KNOWN_HOST) return node;
    if (node->known == KNOWN_HOST && ir_is_scalar(node)) return settle_if_whole(c, node);
    if (depth == 0 || !keeps_whole(node)) return node;
    IrNode *args[2];
    for (int i = 0; i < node->nargs; i++) args[i] = settle_leaves(c, node->args[i], depth - 1);
    return ir_rebuild(c->b, node, args, NULL);
}

IrNode *with_whole_scalars(Compiler *c, IrNode *node) { return settle_leaves(c, node, MAX_INDEX_DEPTH); }
