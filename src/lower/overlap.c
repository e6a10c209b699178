/* Decides whether an update may read the array that it is writing, as a step of an elimination does. */
#include "ir/affine.h"
#include "lower/lowering.h"

#include <math.h>

enum { MOST_VISITS = 256 };

typedef struct {
    const Lowering *l;
    const IrNode *update;
    const KArray *array;
    int visits;
} Search;

static bool same_terms(const Affine *x, const Affine *y) {
    bool same = x->term_count == y->term_count;
    for (int k = 0; same && k < x->term_count; k++)
        same = x->terms[k].scalar == y->terms[k].scalar && x->terms[k].factor == y->terms[k].factor;
    return same;
}

/* The least and the greatest element of an index, leaving out its scalar terms. */
static Range span_of(const Affine *index, const Shape *shape) {
    Range span = {.lo = (double)index->offset, .hi = (double)index->offset};
    for (int axis = 0; axis < shape->rank; axis++) {
        double reach = (double)index->steps[axis] * (double)(shape->dims[axis].capacity - 1);
        span.lo += fmin(reach, 0);
        span.hi += fmax(reach, 0);
    }
    return span;
}

static bool never_meet(const IrNode *x, const IrNode *y) {
    Affine left, right;
    if (!ir_affine(x, &left) || !ir_affine(y, &right) || !same_terms(&left, &right)) return false;
    Range p = span_of(&left, &x->type.shape), q = span_of(&right, &y->type.shape);
    return p.hi < q.lo || q.hi < p.lo;
}

static bool gather_is_safe(const IrNode *gather, const IrNode *update, bool in_step) {
    bool same = in_step && ir_update_is_injective(update);
    for (int axis = 0; axis < update->type.shape.rank; axis++) {
        const IrNode *read = gather->args[1 + axis], *written = update->args[UPDATE_INDICES + axis];
        if (never_meet(read, written)) return true;
        same &= read == written;
    }
    return same;
}

/* `in_step` says that the node's element p is only read for element p of the update's domain. */
static bool is_safe(Search *s, const IrNode *node, bool in_step) {
    if (reads_array(s->l, node, s->array) == READS_NOTHING) return true;
    if (binding_of(s->l, node) || ++s->visits > MOST_VISITS) return false;
    int first = 0;
    if (node->op == IR_GATHER && binding_of(s->l, node->args[0]) &&
        binding_of(s->l, node->args[0])->storage.array == s->array) {
        if (!same_capacities(&node->args[0]->type.shape, &s->update->type.shape)) return false;
        if (node->nargs - 1 != s->update->type.shape.rank || !gather_is_safe(node, s->update, in_step)) return false;
        first = 1;
    }
    in_step &= node->op == IR_MAP || node->op == IR_COMPLEX || node->op == IR_REAL || node->op == IR_IMAG;
    for (int k = first; k < node->nargs; k++)
        if (!is_safe(s, node->args[k], in_step)) return false;
    return true;
}

bool survives_update(const Lowering *l, const IrNode *operand, const IrNode *update, const KArray *array) {
    return is_safe(&(Search){l, update, array, 0}, operand, true);
}
