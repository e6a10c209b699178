/* Replaces a node by a constant: when it is empty, when its range is one number, or by running it. */
#include "ir/interp.h"
#include "ir/node.h"
#include "ir/range.h"

/* Static arrays are kept up to this total, so that reading one element after another computes each array once. */
enum { STATIC_VALUE_BYTES = 32 << 20 };

typedef struct {
    IrBuilder *b;
    Interp *interp;
    const IrNode *draft;
    IrNode *folded;
} Folding;

static bool supply_kept(void *user, const IrNode *node, HostArray *out) {
    const IrBuilder *b = user;
    const HostArray *kept = table_get(&b->static_values, pointer_key(node));
    if (kept) *out = *kept;
    return kept != NULL;
}

static void keep_value(Folding *folding, const IrNode *node) {
    IrBuilder *b = folding->b;
    if (node->op == IR_CONST || table_get(&b->static_values, pointer_key(node))) return;
    HostArray value = interp_value(folding->interp, node);
    size_t bytes = (size_t)host_array_count(&value) * type_element_bytes(&node->type);
    if (b->static_bytes + bytes > STATIC_VALUE_BYTES) return;
    b->static_bytes += bytes;
    value.data = arena_copy(b->ctx, value.data, bytes, 1);
    table_put(b->ctx, &b->static_values, pointer_key(node), arena_copy(b->ctx, &value, 1, sizeof value));
}

static void run_draft(Context *ctx, void *data) {
    (void)ctx;
    Folding *folding = data;
    const IrNode *draft = folding->draft;
    HostArray value = interp_value(folding->interp, draft);
    folding->folded = ir_const(folding->b, &draft->type, value.data, draft->origins);
    if (ir_is_scalar(draft)) keep_value(folding, draft->args[0]);
}

static IrNode *fold_by_running(IrBuilder *b, const IrNode *draft) {
    Folding folding = {.b = b, .draft = draft};
    interp_lend(b->ctx, &(InterpHooks){.supply = supply_kept, .user = b}, &folding.interp, run_draft, &folding);
    return folding.folded;
}

/* A size that wrapped round could pass for a small one. */
static bool overflows(ScalarFn fn, int64_t x, int64_t y) {
    int64_t result = 0;
    if (x < 0 || y < 0) return false;
    return (fn == FN_MUL && __builtin_mul_overflow(x, y, &result)) ||
           (fn == FN_ADD && __builtin_add_overflow(x, y, &result));
}

static IrNode *fold_scalar_map(IrBuilder *b, const IrNode *draft) {
    Scalar args[3] = {{0}};
    for (int i = 0; i < draft->nargs; i++)
        if (!ir_const_scalar(draft->args[i], &args[i])) return fold_by_running(b, draft);
    if (draft->type.elem == T_INDEX && overflows(draft->as.fn, args[0].i, args[1].i))
        return ir_scalar(b, T_INDEX, (Scalar){.i = (int64_t)1 << 62}, draft->origins);
    ElemType operand = draft->args[draft->nargs - 1]->type.elem;
    return ir_scalar(b, draft->type.elem, scalar_apply(draft->as.fn, draft->type.elem, operand, args), draft->origins);
}

static bool has_hard_extents(const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (!dim_is_static(shape->dims[axis]) || shape->dims[axis].extent->origins) return false;
    return true;
}

/* A soft scalar or extent must stay visible: inside a literal it would become part of a kernel's source. */
bool ir_is_literal(IrNode *x) {
    const IrNode *source = ir_unbroadcast(x);
    if (source->op != IR_CONST || (ir_is_scalar(source) && source->origins)) return false;
    return source == x || has_hard_extents(&x->type.shape);
}

static bool makes_small_literal(const IrNode *draft) {
    if (draft->op == IR_IOTA || shape_room(&draft->type.shape) > IR_LITERAL_ELEMENTS) return false;
    for (int i = 0; i < draft->nargs; i++)
        if (!ir_is_literal(draft->args[i])) return false;
    return true;
}

/* The range of a float does not tell the sign of a zero. */
static bool has_one_value(const IrNode *draft) {
    Range range = draft->range;
    if (draft->type.is_complex || range.may_be_nan || range.lo != range.hi) return false;
    return elem_is_float(draft->type.elem) ? range.lo != 0 : ir_range_is_exact(range, T_F64);
}

IrNode *ir_fold(IrBuilder *b, const IrNode *draft) {
    const Type *type = &draft->type;
    bool is_splat = draft->op == IR_GATHER && draft->args[0]->op == IR_CONST && ir_is_scalar(draft->args[0]);
    if (is_splat) return NULL;
    if (shape_room(&type->shape) == 0) return ir_zeros(b, type);
    if (draft->known == KNOWN_STATIC && ir_is_scalar(draft))
        return draft->op == IR_MAP ? fold_scalar_map(b, draft) : fold_by_running(b, draft);
    if (has_one_value(draft)) {
        IrNode *value = ir_scalar(b, type->elem, scalar_from_double(type->elem, draft->range.lo), draft->origins);
        return ir_broadcast(b, value, &type->shape);
    }
    return draft->known == KNOWN_STATIC && makes_small_literal(draft) ? fold_by_running(b, draft) : NULL;
}
