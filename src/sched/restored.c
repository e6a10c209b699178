/* An iteration that fits its estimate to measurements ends each round with `v(known) = measured(known)`. If it also
 * starts from them, the estimate holds those elements all along, and the measurements need not be read again. */
#include "sched/passes.h"
#include "sched/rewrite.h"

static bool is_negation(const IrNode *x, const IrNode *y) {
    return (ir_is_map(x, FN_NOT) && x->args[0] == y) || (ir_is_map(y, FN_NOT) && y->args[0] == x);
}

/* The elements of `mask` that equal `truth`. */
typedef struct {
    const IrNode *mask;
    bool truth;
} Region;

static bool is_all(Region region, const IrNode *x, bool truth) {
    return truth == region.truth ? x == region.mask : is_negation(x, region.mask);
}

/* What x amounts to within the region. */
static const IrNode *within(Region region, const IrNode *x) {
    for (int k = 0; k < 2; k++) {
        if (ir_is_map(x, FN_SELECT) && is_all(region, x->args[0], !k)) return within(region, x->args[1 + k]);
        if (ir_is_map(x, FN_MUL) && ir_is_map(x->args[k], FN_CAST) && is_all(region, x->args[k]->args[0], true))
            return within(region, x->args[!k]);
    }
    if (x->op != IR_COMPLEX) return x;
    const IrNode *re = within(region, x->args[0]), *im = within(region, x->args[1]);
    if (re->op == IR_REAL && im->op == IR_IMAG && re->args[0] == im->args[0]) return within(region, re->args[0]);
    return x;
}

/* Which operand of the carried value's last choice it holds already; 0 if neither. */
static int restored_operand(const IrNode *loop, int index) {
    const IrBlock *body = loop->as.loop.body;
    const IrNode *choice = carried_yield(loop, index), *param = carried_param(loop, index);
    if (!ir_is_map(choice, FN_SELECT) || choice->block != body || defined_in(choice->args[0], body)) return 0;
    if (ir_is_scalar(param) || !shape_is_static(&param->type.shape)) return 0;
    for (int k = 1; k <= 2; k++) {
        const IrNode *value = choice->args[k];
        Region region = {choice->args[0], k == 1};
        if (!defined_in(value, body) && shape_equal(&value->type.shape, &param->type.shape) &&
            within(region, carried_initial(loop, index)) == within(region, value))
            return k;
    }
    return 0;
}

static bool visit(Rewriter *r, IrNode *node) {
    const IrNode *loop = ir_is_map(node, FN_SELECT) ? node->block->owner : NULL;
    for (int index = 0; loop && loop->op == IR_LOOP && index < carried_count(loop); index++) {
        int restored = carried_yield(loop, index) == node ? restored_operand(loop, index) : 0;
        if (!restored) continue;
        IrNode *args[3];
        for (int k = 0; k < 3; k++) args[k] = rewritten(r, k == restored ? carried_param(loop, index) : node->args[k]);
        rewrite_set(r, node, ir_select(r->b, args[0], args[1], args[2]));
        return true;
    }
    return false;
}

IrFunc *reuse_restored_elements(Scheduler *s, const IrFunc *func) {
    return rewrite_function(s->ctx, func, (RewriteHooks){.visit = visit})->func;
}
