/* Copies a kernel's index arithmetic out of its kernel IR, which the lowerings go on to change. */
#include "kir/reach.h"

#include "kir/access.h"

#include <math.h>

typedef struct {
    Context *ctx;
    KernelReach *reach;
    int *numbers; /* by node id: its step, plus 1 */
} Tracing;

static double bound(int64_t limit, double none) {
    return limit > -IR_ENDLESS && limit < IR_ENDLESS ? (double)limit : none;
}

static bool is_followed(const KNode *node) {
    static const ScalarFn followed[] = {FN_ADD,  FN_SUB,    FN_MUL,   FN_DIV,  FN_REM,   FN_NEG,  FN_MIN,
                                        FN_MAX,  FN_LT,     FN_LE,    FN_EQ,   FN_AND,   FN_OR,   FN_NOT,
                                        FN_CAST, FN_SELECT, FN_FLOOR, FN_CEIL, FN_TRUNC, FN_ROUND};
    if (node->elem == T_U64 || node->contractible) return false;
    if (node->op == K_BUILTIN) return node->as.builtin == BUILTIN_SLICE;
    for (size_t k = 0; node->op == K_FN && k < COUNT_OF(followed); k++)
        if (node->as.fn == followed[k]) return true;
    return node->op == K_CONST || node->op == K_ARG || node->op == K_COUNTER;
}

static int trace(Tracing *t, const KNode *node) {
    if (t->numbers[node->id]) return t->numbers[node->id] - 1;
    ReachStep step = {.op = is_followed(node) ? node->op : K_LOAD, .elem = node->elem, .lo = -INFINITY, .hi = INFINITY};
    if (node->elem == T_BOOL) {
        step.lo = 0;
        step.hi = 1;
    } else if (!elem_is_float(node->elem)) {
        step.lo = bound(node->lo, -INFINITY);
        step.hi = bound(node->hi, INFINITY);
    }
    if (step.op == K_CONST) step.as.value = node->as.value;
    if (step.op == K_ARG) step.as.index = node->as.index;
    /* Vectors may run an element loop past its count, up to the counter's own bound. */
    if (step.op == K_COUNTER && (node->block->owner->op == K_FOR || node->hi >= INT32_MAX - 1))
        step.args[step.nargs++] = trace(t, node->block->owner->args[0]);
    if (step.op == K_FN) {
        step.as.fn = node->as.fn;
        for (; step.nargs < node->nargs; step.nargs++) step.args[step.nargs] = trace(t, node->args[step.nargs]);
    }
    VEC_PUSH(t->ctx, t->reach->steps, step);
    t->numbers[node->id] = (int)t->reach->steps.count;
    return t->numbers[node->id] - 1;
}

static void note_access(KNode *node, void *data) {
    Tracing *t = data;
    const KArray *array = kir_access(node).array;
    if (!array || kir_is_local(array) || array->space == SPACE_TABLE) return;
    ENSURE(t->ctx, kir_is_load_or_store(node)); /* any other op may touch more than the element at its index */
    ReachAccess access = {array->arg, trace(t, node->args[0])};
    VEC_PUSH(t->ctx, t->reach->accesses, access);
}

const KernelReach *kir_reach(Context *ctx, const KFunc *func) {
    Tracing tracing = {ctx, NEW(ctx, KernelReach), NEW_ARRAY(ctx, int, func->node_count)};
    kir_walk_block(func->body, note_access, &tracing);
    return tracing.reach;
}

bool reach_is_unforeseen(Context *ctx, const KernelReach *reach, int arg) {
    bool *is_unforeseen = NEW_ARRAY(ctx, bool, reach->steps.count);
    for (size_t k = 0; k < reach->steps.count; k++) {
        const ReachStep *step = &reach->steps.items[k];
        is_unforeseen[k] = step->op == K_LOAD;
        for (int i = 0; i < step->nargs; i++) is_unforeseen[k] |= is_unforeseen[step->args[i]];
    }
    for (size_t k = 0; k < reach->accesses.count; k++)
        if (reach->accesses.items[k].arg == arg && is_unforeseen[reach->accesses.items[k].step]) return true;
    return false;
}
