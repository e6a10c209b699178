/* Recognises index arrays that are affine in their own coordinates. */
#include "ir/affine.h"

#include "ir/range.h"

#include <stdlib.h>

/* How many nodes one question may visit, and how long a literal may be to be examined. */
enum { MAX_VISITS = 256, MAX_LITERAL = 4096 };

static bool analyse(const IrNode *node, Affine *out, int *visits);

static bool add_product(int64_t *total, int64_t x, int64_t y) {
    int64_t product = 0;
    return !__builtin_mul_overflow(x, y, &product) && !__builtin_add_overflow(*total, product, total) &&
           *total != INT64_MIN;
}

static bool add_term(Affine *sum, const IrNode *scalar, int64_t factor, int64_t scale) {
    int at = 0;
    while (at < sum->term_count && sum->terms[at].scalar->id < scalar->id) at++;
    if (at == sum->term_count || sum->terms[at].scalar != scalar) {
        if (sum->term_count == AFFINE_MAX_TERMS) return false;
        for (int k = sum->term_count++; k > at; k--) sum->terms[k] = sum->terms[k - 1];
        sum->terms[at].scalar = scalar;
        sum->terms[at].factor = 0;
    }
    if (!add_product(&sum->terms[at].factor, factor, scale)) return false;
    if (sum->terms[at].factor != 0) return true;
    sum->term_count--;
    for (int k = at; k < sum->term_count; k++) sum->terms[k] = sum->terms[k + 1];
    return true;
}

/* Adds scale * node to `sum`; `origins` are the scale's. */
static bool add_scaled(Affine *sum, const IrNode *node, int64_t scale, uint64_t origins, int *visits) {
    Affine part;
    if (!analyse(node, &part, visits) || !add_product(&sum->offset, part.offset, scale)) return false;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        if (part.steps[axis] != 0) sum->step_origins |= origins;
        if (!add_product(&sum->steps[axis], part.steps[axis], scale)) return false;
    }
    sum->step_origins |= part.step_origins;
    for (int k = 0; k < part.term_count; k++)
        if (!add_term(sum, part.terms[k].scalar, part.terms[k].factor, scale)) return false;
    return true;
}

/* Whether the node's elements are whole numbers that its arithmetic cannot have rounded or wrapped. */
static bool is_exact(const IrNode *node) {
    ElemType elem = node->type.elem;
    return elem == T_INDEX || (elem_is_float(elem) && ir_range_is_exact(node->range, elem));
}

static int64_t element(const IrNode *literal, int64_t index) {
    ElemType elem = literal->type.elem;
    Scalar value = scalar_load(elem, literal->as.data, (size_t)index);
    return elem_is_float(elem) ? (int64_t)value.f : value.i;
}

static bool analyse_literal(const IrNode *node, Affine *out) {
    const Shape *shape = &node->type.shape;
    int64_t count = shape_room(shape);
    if (count == 0 || count > MAX_LITERAL) return false;
    if (!ir_range_is_exact(node->range, T_F64)) return false;
    out->offset = element(node, 0);
    out->step_origins = count > 1 ? node->origins : 0;
    int64_t stride = 1;
    for (int axis = 0; axis < shape->rank; stride *= shape->dims[axis++].capacity)
        if (!shape_is_unit(shape, axis)) out->steps[axis] = element(node, stride) - out->offset;
    for (int64_t i = 1; i < count; i++) {
        int64_t expected = out->offset;
        int64_t rest = i;
        for (int axis = 0; axis < shape->rank; rest /= shape->dims[axis++].capacity)
            if (!add_product(&expected, out->steps[axis], rest % shape->dims[axis].capacity)) return false;
        if (element(node, i) != expected) return false;
    }
    return true;
}

static bool analyse_map(const IrNode *node, Affine *out, int *visits) {
    const IrNode *x = node->args[0];
    const IrNode *y = node->args[node->nargs - 1];
    if (node->as.fn == FN_CAST) return ir_range_is_exact(x->range, node->type.elem) && analyse(x, out, visits);
    if (!is_exact(node)) return false;
    switch (node->as.fn) {
    case FN_ADD: return add_scaled(out, x, 1, 0, visits) && add_scaled(out, y, 1, 0, visits);
    case FN_SUB: return add_scaled(out, x, 1, 0, visits) && add_scaled(out, y, -1, 0, visits);
    case FN_NEG: return add_scaled(out, x, -1, 0, visits);
    case FN_MUL:
        return y->op == IR_CONST && ir_is_scalar(y) && is_exact(y) &&
               add_scaled(out, x, element(y, 0), y->origins, visits);
    default: return false;
    }
}

/* The steps that `step` between neighbours in memory makes in a static shape. */
static bool steps_in_order(const Shape *shape, int64_t step, int64_t steps[IR_MAX_RANK], uint64_t *origins) {
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        steps[axis] = shape_is_unit(shape, axis) ? 0 : step;
        if (axis + 1 >= shape->rank) continue;
        *origins |= shape->dims[axis].extent->origins;
        if (__builtin_mul_overflow(step, shape->dims[axis].capacity, &step)) return false;
    }
    return shape_is_static(shape);
}

static bool analyse_reshape(const IrNode *node, Affine *out, int *visits) {
    const Shape *from = &node->args[0]->type.shape;
    Affine source;
    if (!analyse(node->args[0], &source, visits)) return false;
    *out = source;
    int to_axes[IR_MAX_RANK];
    if (shape_moves_units(from, &node->type.shape, to_axes)) {
        for (int axis = 0; axis < IR_MAX_RANK; axis++) out->steps[axis] = 0;
        for (int axis = 0; axis < from->rank; axis++)
            if (to_axes[axis] >= 0) out->steps[to_axes[axis]] = source.steps[axis];
        return true;
    }
    int first = 0;
    while (first + 1 < from->rank && shape_is_unit(from, first)) first++;
    if (!steps_in_order(from, source.steps[first], out->steps, &out->step_origins)) return false;
    for (int axis = 0; axis < from->rank; axis++)
        if (out->steps[axis] != source.steps[axis]) return false;
    return steps_in_order(&node->type.shape, source.steps[first], out->steps, &out->step_origins);
}

static bool analyse_gather(const IrNode *node, Affine *out, int *visits) {
    Affine source;
    if (!analyse(node->args[0], &source, visits)) return false;
    *out = source;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) out->steps[axis] = 0;
    for (int axis = 0; axis + 1 < node->nargs; axis++)
        if (source.steps[axis] != 0 && !add_scaled(out, node->args[1 + axis], source.steps[axis], 0, visits))
            return false;
    return true;
}

static bool analyse_op(const IrNode *node, Affine *out, int *visits) {
    switch (node->op) {
    case IR_CONST: return analyse_literal(node, out);
    case IR_IOTA: out->steps[node->as.axis] = 1; return true;
    case IR_MAP: return analyse_map(node, out, visits);
    case IR_RESHAPE: return analyse_reshape(node, out, visits);
    case IR_GATHER: return analyse_gather(node, out, visits);
    default: return false;
    }
}

static bool analyse(const IrNode *node, Affine *out, int *visits) {
    *out = (Affine){0};
    if (!node->range.whole) return false;
    if (++*visits <= MAX_VISITS && analyse_op(node, out, visits)) return true;
    *out = (Affine){0};
    return ir_is_scalar(node) && add_term(out, node, 1, 1);
}

bool ir_affine(const IrNode *index, Affine *out) { return analyse(index, out, &(int){0}); }

/* ---- Updates ---- */

static unsigned non_unit_axes(const Shape *shape) {
    unsigned axes = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis].capacity > 1) axes |= 1U << axis;
    return axes;
}

/* If an UPDATE of a vector puts each element that its mask lets through at the count of those so far: the mask as
 * numbers. Else NULL. */
static const IrNode *compacted_ones(const IrNode *node) {
    if (node->op != IR_UPDATE || node->type.shape.rank != 1 || node->as.domain->rank != 1) return NULL;
    const IrNode *index = node->args[UPDATE_INDICES];
    if (!ir_is_map(index, FN_ADD) || index->args[1]->range.lo != -1 || index->args[1]->range.hi != -1) return NULL;
    index = index->args[0];
    if (index->op != IR_SCAN || index->as.scan.fn != FN_ADD || index->as.scan.axis != 0) return NULL;
    const IrNode *ones = index->args[0];
    return ir_is_map(ones, FN_CAST) && ones->args[0] == node->args[UPDATE_MASK] ? ones : NULL;
}

/* Whether no two elements are equal, since they follow from the places that `find` gives. */
static bool lists_places(const IrNode *index) {
    while (index->op == IR_RESHAPE || (ir_is_map(index, FN_ADD) && ir_is_scalar(index->args[1])))
        index = index->args[0];
    const IrNode *ones = compacted_ones(index);
    if (!ones || index->args[UPDATE_VALUE]->op != IR_IOTA) return false;
    const IrNode *count = index->type.shape.dims[0].extent;
    return count->op == IR_REDUCE && count->as.reduce.fn == FN_ADD && count->args[0] == ones;
}

/* Which of the `open` axes of the domain an index's value settles, given the others. As with the digits of a number,
 * the axis of the largest step is settled if the rest cannot add up to that step. */
static unsigned settled_axis(const IrNode *index, const Shape *domain, unsigned open) {
    if (index->op == IR_SORT) {
        unsigned sorted = 1U << index->as.axis;
        return (non_unit_axes(&index->type.shape) & open) == sorted ? sorted : 0;
    }
    if (lists_places(index)) return non_unit_axes(&index->type.shape) & open;
    Affine affine;
    if (!ir_affine(index, &affine)) return 0;
    int largest = __builtin_ctz(open);
    for (int axis = 0; axis < domain->rank; axis++)
        if ((open >> axis & 1) && llabs(affine.steps[axis]) > llabs(affine.steps[largest])) largest = axis;
    int64_t rest = 0;
    for (int axis = 0; axis < domain->rank; axis++) {
        if (axis == largest || !(open >> axis & 1)) continue;
        if (!add_product(&rest, llabs(affine.steps[axis]), domain->dims[axis].capacity - 1)) return 0;
    }
    return rest < llabs(affine.steps[largest]) ? 1U << largest : 0;
}

bool ir_update_is_injective(const IrNode *update) {
    if (compacted_ones(update)) return true;
    unsigned open = non_unit_axes(update->as.domain);
    for (unsigned before = 0; open != before;) {
        before = open;
        for (int i = UPDATE_INDICES; i < update->nargs && open; i++)
            open &= ~settled_axis(update->args[i], update->as.domain, open);
    }
    return open == 0;
}

bool ir_update_is_box(const IrNode *update, int axes[IR_MAX_RANK], int64_t steps[IR_MAX_RANK]) {
    unsigned covered = 0;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        axes[axis] = -1;
        steps[axis] = 0;
        Affine index;
        if (UPDATE_INDICES + axis >= update->nargs) continue;
        if (!ir_affine(update->args[UPDATE_INDICES + axis], &index)) return false;
        for (int along = 0; along < IR_MAX_RANK; along++) {
            if (index.steps[along] == 0) continue;
            if (axes[axis] >= 0 || (covered >> along & 1)) return false;
            covered |= 1U << along;
            axes[axis] = along;
            steps[axis] = index.steps[along];
        }
    }
    for (int along = 0; along < update->as.domain->rank; along++)
        if (!shape_is_unit(update->as.domain, along) && !(covered >> along & 1)) return false;
    return true;
}
