/* A second version of a vector's work, for where it meets no edge.
 *
 * Stencils, convolutions and shifts clamp, wrap and test their indices, to no effect except near the ends. So the code
 * is lowered once as if none of that applied, while the conditions for that are collected. Each is a test on scalars
 * that holds for all lanes and for all rounds of the loops inside. Where one fails, the plain version runs. */
#include "kir/simd.h"

#include <stdlib.h>

enum {
    MAX_REACH = 4096, /* of what changes inside: beyond this, a condition would seldom hold */
    MAX_VERSIONED_NODES = 2000,
    MAX_DOUBLED_NODES = 200, /* for the sake of vectors that are full */
};
#define WORTHWHILE_SHARE 0.8 /* of the plain version's cost */

/* value <= limit, where the limit is made of arguments and constants. Bounds on one value are kept as one, so that a
 * stencil has a test for each side rather than for each tap. */
typedef struct {
    KNode *value, *limit;
} Bound;

struct Interior {
    KBlock *outside;
    VEC(Bound) bounds;
};

/* An index as a scalar that is known before the versions part, plus something from lo to hi. */
typedef struct {
    KNode *known;
    int64_t lo, hi;
} Reach;

/* The builder stands outside. */
static bool find_reach(Simd *s, const KNode *index, Reach *out) {
    *out = (Reach){kb_index(s->b, index->linear.offset), 0, 0};
    for (int k = 0; k < index->linear.count; k++) {
        KNode *atom = index->linear.terms[k].atom;
        int64_t factor = index->linear.terms[k].factor;
        if (!atom->lanes && (!atom->block || kir_block_within(s->b->block, atom->block))) {
            out->known = kb_axpy(s->b, factor, atom, out->known);
            continue;
        }
        if (atom->from_memory || atom->lo < -MAX_REACH || atom->hi > MAX_REACH || llabs(factor) > MAX_REACH)
            return false;
        out->lo += factor * (factor > 0 ? atom->lo : atom->hi);
        out->hi += factor * (factor > 0 ? atom->hi : atom->lo);
    }
    return out->hi - out->lo <= MAX_REACH;
}

/* Notes that x <= most must hold, unless it never can. */
static bool require(Simd *s, KNode *x, int64_t most) {
    KBuilder *b = s->b;
    if (x->lo > most || x->hi <= most) return x->hi <= most;
    KNode *limit = kb_index(b, most - x->linear.offset);
    for (int k = 0; k < x->linear.count; k++)
        if (x->linear.terms[k].atom->op == K_ARG)
            limit = kb_axpy(b, -x->linear.terms[k].factor, x->linear.terms[k].atom, limit);
    KNode *value = kb_offset(b, kb_add(b, x, limit), -most);
    for (size_t k = 0; k < s->interior->bounds.count; k++) {
        Bound *bound = &s->interior->bounds.items[k];
        if (bound->value != value) continue;
        bound->limit = kb_binary(b, FN_MIN, bound->limit, limit);
        return true;
    }
    VEC_PUSH(s->ctx, s->interior->bounds, (Bound){value, limit});
    return true;
}

static KNode *all_hold(Simd *s, const Interior *interior) {
    KNode *condition = simd_all_present(s);
    for (size_t k = 0; k < interior->bounds.count; k++) {
        Bound bound = interior->bounds.items[k];
        condition = kb_and(s->b, condition, kb_binary(s->b, FN_LE, bound.value, bound.limit));
    }
    return condition;
}

static bool assume_at_most(Simd *s, KNode *x, KNode *y, int64_t excess) {
    KBuilder *b = s->b;
    KNode *difference = kb_sub(b, x, y);
    KBlock *inside = b->block;
    b->block = s->interior->outside;
    Reach reach;
    bool assumed =
        find_reach(s, difference, &reach) && reach.lo < reach.hi && require(s, reach.known, excess - reach.hi);
    b->block = inside;
    return assumed;
}

/* The lanes share a quotient. */
static KNode *assume_no_wrap(Simd *s, ScalarFn fn, KNode *x, KNode *divisor) {
    KBuilder *b = s->b;
    KBlock *inside = b->block;
    b->block = s->interior->outside;
    Reach reach, fixed;
    KNode *start = NULL, *result = NULL;
    if (find_reach(s, x, &reach) && find_reach(s, divisor, &fixed) && fixed.lo == 0 && fixed.hi == 0 &&
        divisor->hi >= 4 * (reach.hi - reach.lo + 1)) {
        start = kb_offset(b, reach.known, reach.lo);
        KNode *last = kb_offset(b, kb_binary(b, FN_REM, start, fixed.known), reach.hi - reach.lo);
        if (require(s, kb_scale(b, start, -1), 0) && require(s, kb_sub(b, last, fixed.known), -1))
            result = kb_binary(b, fn, start, fixed.known);
    }
    b->block = inside;
    return result && fn == FN_REM ? kb_add(b, result, kb_sub(b, x, start)) : result;
}

/* Of two operands, the limit is the one with less that changes. */
static int changes(const Simd *s, const KNode *index) {
    int count = index->lanes ? MAX_LANES : 0;
    for (int k = 0; k < index->linear.count; k++) {
        const KBlock *block = index->linear.terms[k].atom->block;
        count += block && !kir_block_within(s->interior->outside, block);
    }
    return count;
}

/* A limit near zero is taken for a lower one, and any other for an upper one. */
static KNode *assume_within(Simd *s, ScalarFn fn, KNode *x, KNode *y, const KNode *limit) {
    bool is_lower = kir_is_const(limit) && limit->lo <= MAX_LANES, holds = is_lower == (limit == x);
    bool assumed = holds ? assume_at_most(s, x, y, -(fn == FN_LT)) : assume_at_most(s, y, x, -(fn == FN_LE));
    return assumed ? kb_bool(s->b, holds) : NULL;
}

KNode *simd_assume(Simd *s, ScalarFn fn, KNode *x, KNode *y) {
    if (fn == FN_DIV || fn == FN_REM) return x->lanes ? assume_no_wrap(s, fn, x, y) : NULL;
    KNode *value = changes(s, x) >= changes(s, y) ? x : y, *limit = value == x ? y : x;
    if (fn == FN_LT || fn == FN_LE) return assume_within(s, fn, x, y, limit);
    if (fn != FN_MIN && fn != FN_MAX) return NULL;
    return assume_at_most(s, fn == FN_MIN ? value : limit, fn == FN_MIN ? limit : value, 0) ? value : NULL;
}

void simd_open_interior(Simd *s) {
    s->interior = NEW(s->ctx, Interior);
    s->interior->outside = s->b->block;
}

KNode *simd_close_interior(Simd *s) {
    const Interior *interior = s->interior;
    s->interior = NULL;
    return interior->bounds.count ? all_hold(s, interior) : NULL;
}

KBlock *simd_versions(Simd *s, const KBlock *block) {
    KBuilder *b = s->b;
    if (!s->lanes || !s->may_version || simd_size(block, 0) > MAX_VERSIONED_NODES) {
        simd_block(s, block);
        return b->block;
    }
    Interior interior = {.outside = b->block};
    KNode *branch = simd_open_detached(s), *present = s->present;
    const KBlock *inner = branch->as.branch.then, *plain = branch->as.branch.otherwise;
    s->interior = &interior;
    s->present = NULL;
    simd_block(s, block);
    s->interior = NULL;
    s->present = present;
    bool differs = interior.bounds.count;
    bool is_for_last = present && !differs && simd_size(block, 0) <= MAX_DOUBLED_NODES;
    if (differs || present) {
        int64_t max_unrolled = s->max_unrolled;
        kb_else(b);
        if (is_for_last) s->max_unrolled = 0; /* only a run's last vector, if any, comes here */
        simd_block(s, block);
        s->max_unrolled = max_unrolled;
    }
    kb_end(b);
    branch->as.branch.otherwise->rare = is_for_last;
    if (is_for_last || (differs && simd_cost(s, inner) < WORTHWHILE_SHARE * simd_cost(s, plain)))
        simd_attach(s, branch, all_hold(s, &interior));
    else
        simd_adopt(s, differs || present ? plain : inner);
    return is_for_last ? branch->as.branch.then : b->block;
}
