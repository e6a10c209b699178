/* Drops the clamps that a loop's own count makes idle, as in a triangular loop, where ranges alone cannot see it. */
#include "kir/simd.h"

#include <stdlib.h>

enum { MAX_SUM_TERMS = 12, MAX_SUBSTITUTIONS = 6, MAX_SUM_FACTOR = 1 << 16 };

typedef struct {
    KTerm terms[MAX_SUM_TERMS];
    int count;
    int64_t offset;
} Sum;

static bool add_to_sum(Sum *sum, const KNode *index, int64_t scale) {
    if (llabs(scale) > MAX_SUM_FACTOR || llabs(index->linear.offset) > INT32_MAX) return false;
    sum->offset += scale * index->linear.offset;
    for (int k = 0; k < index->linear.count; k++) {
        KTerm term = index->linear.terms[k];
        int at = 0;
        while (at < sum->count && sum->terms[at].atom != term.atom) at++;
        if (at == MAX_SUM_TERMS || llabs(term.factor) > MAX_SUM_FACTOR) return false;
        if (at == sum->count) sum->terms[sum->count++] = (KTerm){term.atom, 0};
        sum->terms[at].factor += scale * term.factor;
    }
    return true;
}

static bool is_at_most_zero(const Sum *sum) {
    double most = (double)sum->offset;
    for (int k = 0; k < sum->count; k++) {
        KTerm term = sum->terms[k];
        int64_t limit = term.factor > 0 ? term.atom->hi : term.atom->lo;
        if (term.factor && (llabs(limit) > INT32_MAX || llabs(term.factor) > MAX_SUM_FACTOR)) return false;
        most += (double)term.factor * (double)limit;
    }
    return most <= 0;
}

/* The count of a counter's loop, unless lanes run past their own. */
static const KNode *count_of(Simd *s, const KNode *node) {
    KNode *count = node->op == K_COUNTER ? node->block->owner->args[0] : NULL;
    return count && !simd_value(s, count)->lanes ? count : NULL;
}

int64_t simd_fixed_quotient(const KNode *x, const KNode *y) {
    Sum rest = {0};
    int64_t times = y->linear.count ? kir_factor(x, y->linear.terms[0].atom) / y->linear.terms[0].factor : 0;
    if (times < 1 || !add_to_sum(&rest, x, 1) || !add_to_sum(&rest, y, -times) || rest.offset) return 0;
    for (int k = 0; k < rest.count; k++)
        if (rest.terms[k].factor) return 0;
    return times;
}

/* An index that `atom` stays below, or NULL. The loop has rounds, so neither factor of its count is zero. */
static const KNode *strict_bound(Simd *s, const KNode *atom) {
    if (atom->op != K_FN) return count_of(s, atom);
    const KNode *count = atom->as.fn == FN_DIV || atom->as.fn == FN_REM ? count_of(s, atom->args[0]) : NULL;
    if (!count || atom->args[1]->lo < 0) return NULL;
    if (atom->as.fn == FN_REM && simd_fixed_quotient(count, atom->args[1])) return atom->args[1];
    if (count->op != K_FN || count->as.fn != FN_MUL) return NULL;
    for (int k = 0; k < 2; k++)
        if (count->args[k] == atom->args[1]) return count->args[atom->as.fn == FN_REM ? k : !k];
    return NULL;
}

/* Puts a bound in the place of the youngest atom that has one. */
static bool substitute(Simd *s, Sum *sum) {
    KTerm *chosen = NULL;
    for (int k = 0; k < sum->count; k++) {
        const KNode *atom = sum->terms[k].atom;
        bool has_bound = (atom->op == K_FN && atom->as.fn == FN_MIN) || strict_bound(s, atom);
        if (sum->terms[k].factor > 0 && has_bound && (!chosen || atom->id > chosen->atom->id)) chosen = &sum->terms[k];
    }
    if (!chosen) return false;
    KTerm term = *chosen;
    const KNode *bound = strict_bound(s, term.atom);
    chosen->factor = 0;
    if (bound) sum->offset -= term.factor;
    return add_to_sum(sum, bound ? bound : term.atom->args[0], term.factor);
}

bool simd_is_at_most(Simd *s, const KNode *x, const KNode *y) {
    Sum sum = {0};
    if (!add_to_sum(&sum, x, 1) || !add_to_sum(&sum, y, -1)) return false;
    for (int step = 0; step < MAX_SUBSTITUTIONS && substitute(s, &sum); step++)
        if (is_at_most_zero(&sum)) return true;
    return false;
}
