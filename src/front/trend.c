/* Closed forms for the simplest ways in which a loop changes a value. */
#include "front/trend.h"

#include "front/evaluator.h"
#include "front/hoist.h"
#include "ir/affine.h"
#include "ir/arith.h"

enum { MAX_DEPTH = 12 };

static IrNode *outside(IrBuilder *b, const IrBlock *body, IrNode *node) { return hoist(b, node, body->parent, NULL); }

IrNode *trend_at(IrBuilder *b, const IrBlock *body, IrNode *node, IrNode *round) {
    Table replaced = {0};
    table_put(b->ctx, &replaced, pointer_key(body->params.items[0]), round);
    return hoist(b, node, body->parent, &replaced);
}

static IrNode *step_within(IrBuilder *b, const IrBlock *body, const IrNode *param, IrNode *next, int depth);

/* An inner loop adds its count times its own step. */
static IrNode *step_through_loop(IrBuilder *b, const IrBlock *body, const IrNode *param, const IrNode *result,
                                 int depth) {
    const IrNode *loop = result->args[0];
    if (loop->op != IR_LOOP || loop->as.loop.head) return NULL;
    const IrBlock *inner = loop->as.loop.body;
    int index = result->as.index;
    IrNode *count = outside(b, body, loop->args[0]);
    IrNode *before = step_within(b, body, param, loop->args[1 + index], depth);
    IrNode *each = step_within(b, body, inner->params.items[1 + index], inner->yields.items[index], depth);
    if (!count || !before || !each) return NULL;
    return ir_binary(b, FN_ADD, before, ir_binary(b, FN_MUL, ir_cast(b, param->type.elem, count), each));
}

static IrNode *step_within(IrBuilder *b, const IrBlock *body, const IrNode *param, IrNode *next, int depth) {
    if (next == param) return ir_number(b, param->type.elem, 0);
    if (depth-- == 0) return NULL;
    if (next->op == IR_RESULT) return step_through_loop(b, body, param, next, depth);
    if (next->op != IR_MAP || (next->as.fn != FN_ADD && next->as.fn != FN_SUB)) return NULL;
    for (int side = 0; side < (next->as.fn == FN_ADD ? 2 : 1); side++) {
        IrNode *amount = outside(b, body, next->args[!side]);
        if (!amount) continue;
        IrNode *before = step_within(b, body, param, next->args[side], depth);
        if (!before) return NULL;
        return ir_binary(b, next->as.fn, before, amount);
    }
    return NULL;
}

IrNode *trend_step(IrBuilder *b, const IrBlock *body, const IrNode *param, IrNode *next) {
    return step_within(b, body, param, next, MAX_DEPTH);
}

/* Whether the node is linear in the counter or, if it `may_bend`, the greatest of several such. */
static bool is_convex(IrBuilder *b, const IrBlock *body, IrNode *node, bool may_bend, int depth) {
    if (node == body->params.items[0] || outside(b, body, node)) return true;
    if (node->op != IR_MAP || depth == 0) return false;
    ScalarFn fn = node->as.fn;
    for (int i = 0; i < node->nargs; i++)
        if (!is_convex(b, body, node->args[i], may_bend && (fn == FN_MAX || fn == FN_ADD), depth - 1)) return false;
    if (fn == FN_MUL) return outside(b, body, node->args[0]) || outside(b, body, node->args[1]);
    if (fn == FN_CAST) return node->args[0]->range.whole && (node->type.elem == T_INDEX || node->type.elem == T_F64);
    return fn == FN_ADD || fn == FN_SUB || fn == FN_NEG || (fn == FN_MAX && may_bend);
}

IrNode *trend_peak(IrBuilder *b, const IrBlock *body, IrNode *count, IrNode *node) {
    if (!is_convex(b, body, node, true, MAX_DEPTH)) return NULL;
    IrNode *first = trend_at(b, body, node, ir_index(b, 0));
    return ir_binary(b, FN_MAX, first, trend_at(b, body, node, ir_binary(b, FN_SUB, count, ir_index(b, 1))));
}

static IrNode *greatest_within(IrBuilder *b, const IrBlock *body, IrNode *count, const IrNode *param, IrNode *next,
                               IrNode *initial, int depth) {
    if (next == param) return initial;
    for (int side = 0; side < 2 && depth && ir_is_map(next, FN_MAX); side++) {
        IrNode *other = next->args[!side], *peak = other->range.whole ? trend_peak(b, body, count, other) : NULL;
        IrNode *rest = peak ? greatest_within(b, body, count, param, next->args[side], initial, depth - 1) : NULL;
        if (rest) return ir_binary(b, FN_MAX, rest, peak);
    }
    return NULL;
}

IrNode *trend_greatest(IrBuilder *b, const IrBlock *body, IrNode *count, const IrNode *param, IrNode *next,
                       IrNode *initial) {
    return greatest_within(b, body, count, param, next, initial, MAX_DEPTH);
}

IrNode *trend_marks(IrBuilder *b, const IrBlock *body, IrNode *count, const IrNode *param, IrNode *next,
                    IrNode *initial) {
    if (next->op != IR_UPDATE || next->args[UPDATE_BASE] != param || next->as.domain->rank > 0) return NULL;
    if (next->args[UPDATE_VALUE]->op != IR_CONST || next->args[UPDATE_MASK]->op != IR_CONST) return NULL;
    IrNode *rounds = ir_iota(b, 0, ir_dim(b, count));
    IrNode *indices[IR_MAX_RANK];
    int index_count = next->nargs - UPDATE_INDICES;
    for (int axis = 0; axis < index_count; axis++) {
        IrNode *index = next->args[UPDATE_INDICES + axis];
        if (!is_convex(b, body, index, false, MAX_DEPTH)) return NULL;
        indices[axis] = trend_at(b, body, index, rounds);
    }
    return ir_update(b, initial, next->args[UPDATE_VALUE], next->args[UPDATE_MASK], indices, index_count,
                     &rounds->type.shape);
}

typedef struct {
    const IrNode *counters[MAX_DEPTH];
    double counts[MAX_DEPTH];
    int depth;
} Nest;

/* Whether the index runs over a whole axis, by a counter or an axis of the domain that no other index uses. */
static bool sweeps(Nest *nest, unsigned *used_axes, const IrNode *index, const Shape *domain, int64_t extent) {
    Affine affine;
    if (!ir_affine(index, &affine) || affine.offset != 0) return false;
    int64_t swept = 1;
    int sources = affine.term_count;
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!affine.steps[axis]) continue;
        if (affine.steps[axis] != 1 || *used_axes >> axis & 1) return false;
        *used_axes |= 1U << axis;
        swept = domain->dims[axis].capacity;
        sources++;
    }
    if (affine.term_count == 0) return sources <= 1 && swept == extent;
    for (int level = 0; sources == 1 && level < nest->depth; level++) {
        if (nest->counters[level] != affine.terms[0].scalar) continue;
        nest->counters[level] = NULL;
        return affine.terms[0].factor == 1 && nest->counts[level] == (double)extent;
    }
    return false;
}

bool trend_covers(const IrBlock *body, const IrNode *count, const IrNode *param, const IrNode *next) {
    const Shape *shape = &param->type.shape;
    Nest nest = {0};
    for (;;) {
        if (count->op != IR_CONST || count->range.lo < 1 || nest.depth == MAX_DEPTH) return false;
        nest.counters[nest.depth] = body->params.items[0];
        nest.counts[nest.depth++] = count->range.lo;
        if (next->op != IR_RESULT) break;
        const IrNode *loop = next->args[0];
        if (loop->op != IR_LOOP || loop->as.loop.head || loop->args[1 + next->as.index] != param) return false;
        body = loop->as.loop.body;
        count = loop->args[0];
        param = body->params.items[1 + next->as.index];
        next = body->yields.items[next->as.index];
    }
    if (next->op != IR_UPDATE || next->args[UPDATE_BASE] != param || next->args[UPDATE_MASK]->range.lo < 1)
        return false;
    if (!shape_is_static(shape) || !shape_is_static(next->as.domain) || shape_room(next->as.domain) == 0) return false;
    unsigned used_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!sweeps(&nest, &used_axes, next->args[UPDATE_INDICES + axis], next->as.domain, shape->dims[axis].capacity))
            return false;
    return true;
}

IrNode *trend_count(Compiler *c, const IrBlock *body, const IrNode *condition, bool may_guard) {
    IrBuilder *b = c->b;
    if (condition->op != IR_MAP || (condition->as.fn != FN_LT && condition->as.fn != FN_LE)) return NULL;
    IrNode *gaps[2]; /* the right side less the left, in the first two rounds */
    for (int round = 0; round < 2; round++) {
        IrNode *sides[2];
        for (int side = 0; side < 2; side++) {
            if (!is_convex(b, body, condition->args[side], false, MAX_DEPTH)) return NULL;
            sides[side] = trend_at(b, body, condition->args[side], ir_index(b, round));
            if (may_guard) sides[side] = settle_if_whole(c, sides[side]);
            if (sides[side]->op != IR_CONST || !sides[side]->range.whole ||
                sides[side]->range.hi > (double)IR_ENDLESS || sides[side]->range.lo < -(double)IR_ENDLESS)
                return NULL;
            sides[side] = ir_cast(b, T_INDEX, sides[side]);
        }
        gaps[round] = ir_binary(b, FN_SUB, sides[1], sides[0]);
    }
    IrNode *pace = ir_binary(b, FN_SUB, gaps[0], gaps[1]);
    IrNode *slack = ir_binary(b, FN_SUB, gaps[0], ir_index(b, condition->as.fn == FN_LT));
    if (pace->range.lo < 1 || slack->range.lo < 0) return NULL;
    return ir_binary(b, FN_ADD, ir_binary(b, FN_DIV, slack, pace), ir_index(b, 1));
}

/* The host scalar that one of the tests which make up a condition holds the node below. */
static IrNode *find_limit(const IrNode *condition, const IrNode *node, int depth) {
    const IrNode *parts[2] = {NULL, NULL};
    ScalarFn fn = condition->op == IR_MAP ? condition->as.fn : FN_CAST;
    if (fn == FN_LT || fn == FN_LE) {
        bool is_meant = node ? condition->args[0] == node : condition->args[0]->range.whole;
        return is_meant && condition->args[1]->known <= KNOWN_HOST ? condition->args[1] : NULL;
    }
    if (fn == FN_AND) {
        parts[0] = condition->args[0];
        parts[1] = condition->args[1];
    } else if (condition->op == IR_RESULT && condition->args[0]->op == IR_IF) {
        const IrNode *branch = condition->args[0];
        if (!is_known_false(branch->as.branch.otherwise->yields.items[condition->as.index])) return NULL;
        parts[0] = branch->args[0];
        parts[1] = branch->as.branch.then->yields.items[condition->as.index];
    }
    IrNode *limit = NULL;
    for (int k = 0; k < 2 && parts[k] && depth && !limit; k++) limit = find_limit(parts[k], node, depth - 1);
    return limit;
}

IrNode *trend_limit(Compiler *c, const IrNode *condition, const IrNode *node, double most) {
    IrNode *limit = condition ? find_limit(condition, node, MAX_DEPTH) : NULL;
    limit = limit && c->evaluator->at.guard_limit >= KNOWN_HOST ? hoist(c->b, limit, c->b->func->body, NULL) : NULL;
    if (!limit) return NULL;
    limit = ir_cast(c->b, T_F64, limit);
    IrNode *is_useful =
        logical_and(c, arith_with(c->b, FN_LE, limit, most), ir_binary(c->b, FN_LE, ir_number(c->b, T_F64, 1), limit));
    return need_truth(c, is_useful, "a limit") ? need_constant(c, limit, "a limit") : NULL;
}
