/* The colon operator. Most of the work is in finding that a range such as p:p+n-1 has the same length in every slice.
 */
#include "front/range.h"

#include "front/evaluator.h"
#include "front/shape.h"
#include "front/trend.h"
#include "ir/range.h"

#include <float.h>
#include <math.h>

enum { MAX_TERMS = 8, MAX_SUM_DEPTH = 24, MAX_SUM_STEPS = 200 };
enum { LONGEST_GUESS = 256 };

/* In steps: the most by which a last element may miss the end and still count. */
#define MAX_SLACK 0.25

/* fixed + the sum of factors[k] * terms[k], where the host knows `fixed` and the factors but not the terms. */
typedef struct {
    IrNode *fixed;
    IrNode *terms[MAX_TERMS], *factors[MAX_TERMS];
    int count, steps;
    bool is_loose; /* clamps and roundings are taken to change nothing */
    bool is_upper; /* clamps that can only lower it are left out */
    bool is_rough; /* some part of it may have been rounded */
} Sum;

static bool is_fixed(const IrNode *node) { return node->known <= KNOWN_HOST; }

static IrNode *scaled(Compiler *c, IrNode *factor, IrNode *node) {
    return ir_binary(c->b, FN_MUL, ir_cast(c->b, T_F64, settled(c, node)), factor);
}

static bool add_term(Compiler *c, Sum *sum, IrNode *node, IrNode *factor) {
    for (int k = 0; k < sum->count; k++) {
        if (sum->terms[k] != node) continue;
        sum->factors[k] = ir_binary(c->b, FN_ADD, sum->factors[k], factor);
        return true;
    }
    if (sum->count == MAX_TERMS) return false;
    sum->terms[sum->count] = node;
    sum->factors[sum->count++] = factor;
    return true;
}

static bool add_to_sum(Compiler *c, Sum *sum, IrNode *node, IrNode *factor, int depth) {
    sum->is_rough |= !ir_range_is_exact(node->range, node->type.elem == T_F32 ? T_F32 : T_F64);
    if (is_fixed(node)) {
        sum->fixed = ir_binary(c->b, FN_ADD, sum->fixed, scaled(c, factor, node));
        return true;
    }
    bool is_exact = elem_is_float(node->type.elem) || node->type.elem == T_INDEX;
    if (node->op != IR_MAP || !is_exact || depth++ == MAX_SUM_DEPTH || sum->steps++ >= MAX_SUM_STEPS)
        return add_term(c, sum, node, factor);
    IrNode *x = node->args[0], *y = node->args[node->nargs - 1];
    ScalarFn fn = node->as.fn;
    if (fn == FN_ADD || fn == FN_SUB)
        return add_to_sum(c, sum, x, factor, depth) &&
               add_to_sum(c, sum, y, fn == FN_SUB ? ir_unary(c->b, FN_NEG, factor) : factor, depth);
    if (fn == FN_NEG) return add_to_sum(c, sum, x, ir_unary(c->b, FN_NEG, factor), depth);
    if (fn == FN_MUL && is_fixed(x)) return add_to_sum(c, sum, y, scaled(c, factor, x), depth);
    if (fn == FN_MUL && is_fixed(y)) return add_to_sum(c, sum, x, scaled(c, factor, y), depth);
    if (fn == FN_CAST &&
        (node->type.elem == T_F64 || (node->type.elem == T_INDEX && (x->range.whole || sum->is_loose))))
        return add_to_sum(c, sum, x, factor, depth);
    if (sum->is_loose && fn == FN_MIN && (x->range.hi == MAX_SLACK || y->range.hi == MAX_SLACK)) return true;
    bool is_clamp = (fn == FN_MAX || fn == FN_MIN) && (is_fixed(x) || is_fixed(y));
    bool lowers = is_clamp && (fn == FN_MIN ? factor->range.lo >= 0 : factor->range.hi <= 0);
    if ((sum->is_loose && (is_clamp || fn == FN_FLOOR)) || (sum->is_upper && lowers))
        return add_to_sum(c, sum, is_fixed(x) ? y : x, factor, depth);
    return add_term(c, sum, node, factor);
}

IrNode *likely_extent(Compiler *c, IrNode *extent) {
    Sum sum = {.fixed = ir_number(c->b, T_F64, 0), .is_loose = true};
    if (!add_to_sum(c, &sum, extent, ir_number(c->b, T_F64, 1), 0) || sum.fixed->known > KNOWN_HOST) return NULL;
    for (int k = 0; k < sum.count; k++)
        if (sum.factors[k]->range.lo != 0 || sum.factors[k]->range.hi != 0) return NULL;
    IrNode *likely = need_constant(c, to_index(c, ir_unary(c->b, FN_ROUND, sum.fixed)), "a length");
    return likely->range.lo >= 1 && likely->range.hi <= extent->range.hi ? likely : NULL;
}

/* last - first, if the host knows that though it knows neither; else NULL. */
static IrNode *fixed_distance(Compiler *c, const Progression *range) {
    if (is_fixed(range->first) || is_fixed(range->last)) return NULL;
    Sum sum = {.fixed = ir_number(c->b, T_F64, 0)};
    if (!add_to_sum(c, &sum, range->last, ir_number(c->b, T_F64, 1), 0)) return NULL;
    if (!add_to_sum(c, &sum, range->first, ir_number(c->b, T_F64, -1), 0)) return NULL;
    for (int k = 0; k < sum.count; k++)
        if (!need_truth(c, ir_binary(c->b, FN_EQ, sum.factors[k], ir_number(c->b, T_F64, 0)), "a range")) return NULL;
    return sum.fixed;
}

/* A term, within what the conditions of the loops around it allow. */
static IrNode *limited(Compiler *c, IrNode *term) {
    for (const StagedLoop *loop = c->evaluator->at.loop; loop; loop = loop->outer) {
        IrNode *limit = trend_limit(c, loop->condition, term, LONGEST_GUESS);
        if (limit) return ir_binary(c->b, FN_MIN, ir_cast(c->b, T_F64, term), limit);
    }
    return term;
}

/* A window that is cut off at the edges, as max(k - r, 1):min(k + r, n) is, needs no more room than one that is not. */
static void bound_count(Compiler *c, Progression *range) {
    IrBuilder *b = c->b;
    Range step = range->step->range;
    if (range->count->known != KNOWN_INSIDE || step.lo != step.hi || !step.whole || step.lo == 0) return;
    Sum sum = {.fixed = ir_number(b, T_F64, 0), .is_upper = true};
    if (!add_to_sum(c, &sum, range->last, ir_number(b, T_F64, copysign(1, step.lo)), 0) ||
        !add_to_sum(c, &sum, range->first, ir_number(b, T_F64, copysign(1, -step.lo)), 0))
        return;
    IrNode *distance = sum.fixed;
    for (int k = 0; k < sum.count; k++) {
        if (sum.factors[k]->range.lo == 0 && sum.factors[k]->range.hi == 0) continue;
        IrNode *term = limited(c, sum.terms[k]);
        sum.is_rough |= term != sum.terms[k];
        distance = ir_binary(b, FN_ADD, distance, scaled(c, sum.factors[k], term));
    }
    double most = floor(distance->range.hi / fabs(step.lo)) + 1;
    if (!(most >= 1 && most < range->count->range.hi)) return;
    if (sum.is_rough || !ir_range_is_exact(distance->range, T_F64)) {
        range->likely_most = most <= LONGEST_GUESS ? (int64_t)most : 0;
        return;
    }
    IrNode *bound = ir_scalar(b, T_INDEX, (Scalar){.i = (int64_t)most}, distance->origins | range->step->origins);
    range->count = ir_binary(b, FN_MIN, range->count, bound);
}

static IrNode *count_steps(Compiler *c, const Progression *range) {
    IrBuilder *b = c->b;
    IrNode *distance = fixed_distance(c, range);
    bool is_relative = distance != NULL;
    if (!is_relative) distance = ir_binary(b, FN_SUB, range->last, range->first);
    Range step = range->step->range;
    bool is_unit = step.lo == step.hi && fabs(step.lo) == 1;
    IrNode *steps = !is_unit      ? ir_binary(b, FN_DIV, distance, range->step)
                    : step.lo > 0 ? distance
                                  : ir_unary(b, FN_NEG, distance);
    if (!step.whole || (!range->first->range.whole && !distance->range.whole)) {
        /* A last element that misses the end by rounding alone still counts. */
        IrNode *scale = ir_unary(b, FN_ABS, is_relative ? distance : range->first);
        if (!is_relative) scale = ir_binary(b, FN_MAX, scale, ir_unary(b, FN_ABS, range->last));
        double epsilon = range->element_class == SLF_SINGLE ? FLT_EPSILON : DBL_EPSILON;
        IrNode *slack = ir_binary(b, FN_MUL, scale, ir_number(b, T_F64, 2 * epsilon));
        slack = ir_binary(b, FN_DIV, slack, ir_unary(b, FN_ABS, range->step));
        steps = ir_binary(b, FN_ADD, steps, ir_binary(b, FN_MIN, slack, ir_number(b, T_F64, MAX_SLACK)));
    }
    IrNode *count = to_index(c, steps->range.whole ? steps : ir_unary(b, FN_FLOOR, steps));
    count = ir_binary(b, FN_MAX, ir_binary(b, FN_ADD, count, ir_index(b, 1)), ir_index(b, 0));
    count = ir_binary(b, FN_MIN, count, ir_index(b, IR_ENDLESS));
    return ir_select(b, ir_binary(b, FN_EQ, range->step, ir_number(b, T_F64, 0)), ir_index(b, 0), count);
}

static slf_class range_class(Compiler *c, const Value *const *operands) {
    slf_class found = SLF_DOUBLE;
    for (int i = 0; i < 3; i++) {
        if (operands[i]->kind != VALUE_ARRAY)
            fail_source(c, "a range is made of numbers, not of %s", value_text(c, operands[i]));
        slf_class next = operands[i]->element_class;
        if (class_is_integer(next) && class_is_integer(found) && next != found)
            fail_source(c, "a range cannot mix %s and %s; convert one of them", class_name(found), class_name(next));
        if (class_is_integer(next) || (next == SLF_SINGLE && found == SLF_DOUBLE)) found = next;
    }
    return operands[0]->element_class == SLF_CHAR && operands[2]->element_class == SLF_CHAR ? SLF_CHAR : found;
}

/* An operand stands for its first element, and one without any makes the range empty. */
static IrNode *range_operand(Compiler *c, const Value *operand, IrNode **has_elements) {
    const Shape *shape = &operand->node->type.shape;
    *has_elements = logical_and(c, *has_elements, ir_binary(c->b, FN_LT, ir_index(c->b, 0), ir_numel(c->b, shape)));
    if (value_is_empty(operand)) return ir_number(c->b, T_F64, 0);
    return ir_cast(c->b, T_F64, ir_real(c->b, element_at(c, operand->node, 0)));
}

static Progression make_progression(Compiler *c, const Value *first, const Value *step, const Value *last,
                                    bool indexes) {
    const Value *operands[] = {first, step ? step : value_number(c, 1), last};
    Progression range = {.element_class = range_class(c, operands)};
    IrNode *has_elements = ir_bool(c->b, true);
    range.first = range_operand(c, operands[0], &has_elements);
    range.step = range_operand(c, operands[1], &has_elements);
    range.last = range_operand(c, operands[2], &has_elements);
    if (indexes) {
        range.first = with_whole_scalars(c, range.first);
        range.step = with_whole_scalars(c, range.step);
        range.last = with_whole_scalars(c, range.last);
    }
    IrNode *ends[] = {range.first, range.step, range.last};
    for (int i = 0; i < 3; i++)
        if (ends[i]->range.may_be_nan)
            check(c, ir_binary(c->b, FN_EQ, ends[i], ends[i]), MESSAGE_ERROR,
                  "a range cannot start, step or end at NaN", 0);
    range.count = ir_select(c->b, has_elements, count_steps(c, &range), ir_index(c->b, 0));
    if (indexes) bound_count(c, &range);
    return range;
}

Progression evaluate_progression(Compiler *c, const Expr *range, bool indexes) {
    const Value *first = evaluate(c, range->as.range.first);
    const Value *step = range->as.range.step ? evaluate(c, range->as.range.step) : NULL;
    const Value *last = evaluate(c, range->as.range.last);
    move_to(c, range->span);
    return make_progression(c, first, step, last, indexes);
}

const Value *progression_at(Compiler *c, const Progression *range, IrNode *positions) {
    IrBuilder *b = c->b;
    IrNode *values = ir_cast(b, T_F64, positions);
    Range step = range->step->range;
    if (step.lo != 1 || step.hi != 1) values = ir_binary(b, FN_MUL, values, range->step);
    values = ir_binary(b, FN_ADD, values, range->first);
    if (!step.whole) {
        IrNode *rises = ir_binary(b, FN_LT, ir_number(b, T_F64, 0), range->step);
        IrNode *below = ir_binary(b, FN_MIN, values, range->last);
        values = ir_select(b, rises, below, ir_binary(b, FN_MAX, values, range->last));
    }
    return value_array(c, range->element_class, ir_cast(b, class_elem(range->element_class), values));
}

const Value *progression_row(Compiler *c, const Progression *range) {
    Dim count = settle_dim(c, range->count, range->likely_most);
    if (count.capacity > MAX_ELEMENTS)
        fail_source(c, "this range has too many elements to hold; it must have fewer than 2^52");
    return progression_at(c, range, ir_iota(c->b, 1, count));
}

const Value *colon_range(Compiler *c, const Value *first, const Value *step, const Value *last) {
    Progression range = make_progression(c, first, step, last, true);
    return progression_row(c, &range);
}
