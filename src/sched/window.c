/* Bounds the values of subscripts as a multiple of a loop's counter plus a set that is the same in every round. */
#include "sched/window.h"

#include "base/integer.h"
#include "ir/affine.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_STEPS = 400 }; /* of one subscript's analysis */
static const double max_magnitude = 0x1p52;

/* factor * counter + terms + a value from `lo` to `hi` that differs from `lo` by a multiple of `stride` */
typedef struct {
    Context *ctx;
    const IrNode *loop;
    Window window;
    double lo, hi;
    int steps;
    bool failed;
} Bounds;

static int64_t product(Bounds *bounds, int64_t a, int64_t b) {
    if (fabs((double)a * (double)b) <= max_magnitude) return a * b;
    bounds->failed = true;
    return 0;
}

static void add_range(Bounds *bounds, int64_t factor, double lo, double hi) {
    bounds->lo += (double)factor * (factor > 0 ? lo : hi);
    bounds->hi += (double)factor * (factor > 0 ? hi : lo);
    if (lo != hi) bounds->window.stride = llabs(gcd(bounds->window.stride, factor));
    if (!(fabs(bounds->lo) <= max_magnitude && fabs(bounds->hi) <= max_magnitude)) bounds->failed = true;
}

static int64_t factor_of(const Window *window, const IrNode *scalar) {
    int64_t factor = 0;
    for (size_t i = 0; i < window->terms.count; i++)
        if (window->terms.items[i].scalar == scalar) factor += window->terms.items[i].factor;
    return factor;
}

static void add_node(Bounds *bounds, IrNode *node, int64_t factor);

/* Takes apart what is not affine as a whole. Only the set of values matters, so a GATHER is as good as its source. */
static bool add_parts(Bounds *bounds, IrNode *node, int64_t factor) {
    if (node->type.elem != T_INDEX) return false;
    if (node->op == IR_GATHER || node->op == IR_RESHAPE) {
        add_node(bounds, node->args[0], factor);
        return true;
    }
    if (node->op != IR_MAP) return false;
    if (node->as.fn == FN_ADD || node->as.fn == FN_SUB) {
        add_node(bounds, node->args[0], factor);
        add_node(bounds, node->args[1], node->as.fn == FN_ADD ? factor : -factor);
        return true;
    }
    Scalar constant;
    for (int side = 0; side < 2 && node->as.fn == FN_MUL; side++) {
        if (!ir_const_scalar(node->args[side], &constant)) continue;
        add_node(bounds, node->args[1 - side], product(bounds, factor, constant.i));
        return true;
    }
    return false;
}

static void add_term(Bounds *bounds, IrNode *node, int64_t factor) {
    if (node == bounds->window.counter)
        bounds->window.factor += factor;
    else if (ir_is_scalar(node) && !defined_in(node, bounds->loop->as.loop.body))
        VEC_PUSH(bounds->ctx, bounds->window.terms, (WindowTerm){node, factor});
    else if (!add_parts(bounds, node, factor))
        add_range(bounds, factor, node->range.lo, node->range.hi);
}

static void add_node(Bounds *bounds, IrNode *node, int64_t factor) {
    if (++bounds->steps > MAX_STEPS) bounds->failed = true;
    if (bounds->failed || factor == 0) return;
    Affine affine;
    if (!ir_affine(node, &affine)) {
        add_term(bounds, node, factor);
        return;
    }
    add_range(bounds, factor, (double)affine.offset, (double)affine.offset);
    for (int axis = 0; axis < node->type.shape.rank; axis++)
        if (affine.steps[axis] && shape_capacity(&node->type.shape, axis) > 1)
            add_range(bounds, product(bounds, factor, affine.steps[axis]), 0,
                      (double)(shape_capacity(&node->type.shape, axis) - 1));
    for (int i = 0; i < affine.term_count; i++)
        add_term(bounds, (IrNode *)affine.terms[i].scalar, product(bounds, factor, affine.terms[i].factor));
}

static uint64_t origins_behind(const IrNode *node, int *steps) {
    uint64_t origins = node->origins;
    for (int i = 0; is_elementwise(node) && i < node->nargs && ++*steps < MAX_STEPS; i++)
        origins |= origins_behind(node->args[i], steps);
    return origins;
}

IrNode *access_index(const IrNode *access, int view_axis) {
    const Shape *shape = &access->args[0]->type.shape;
    int axis = 0;
    for (int seen = 0; shape_is_unit(shape, axis) || seen++ < view_axis;) axis++;
    return access->args[(access->op == IR_GATHER ? 1 : UPDATE_INDICES) + axis];
}

static bool has_terms_of(const Window *window, const Window *other) {
    for (size_t i = 0; i < other->terms.count; i++)
        if (factor_of(window, other->terms.items[i].scalar) != factor_of(other, other->terms.items[i].scalar))
            return false;
    return true;
}

bool windows_move_together(const Window *a, const Window *b) {
    return a->factor == b->factor && has_terms_of(a, b) && has_terms_of(b, a);
}

bool window_of_accesses(Context *ctx, const IrNode *loop, const IrNodes *accesses, int axis, Window *out) {
    int64_t last = 0;
    for (size_t i = 0; i < accesses->count; i++) {
        IrNode *subscript = access_index(accesses->items[i], axis);
        Bounds bounds = {.ctx = ctx, .loop = loop, .window = {.axis = axis, .counter = loop_counter(loop)}};
        add_node(&bounds, subscript, 1);
        Window *window = &bounds.window;
        if (bounds.failed || window->factor == 0) return false;
        window->first = (int64_t)bounds.lo;
        if (i == 0) *out = *window;
        if (!windows_move_together(window, out)) return false;
        int steps = 0;
        out->origins |= origins_behind(subscript, &steps);
        out->stride = llabs(gcd(gcd(out->stride, window->stride), window->first - out->first));
        if (window->first < out->first) out->first = window->first;
        if (i == 0 || (int64_t)bounds.hi > last) last = (int64_t)bounds.hi;
    }
    if (out->stride == 0) out->stride = 1;
    out->width = (last - out->first) / out->stride + 1;
    return true;
}

/* Windows lie one after another, or interleave like the teeth of combs. */
bool windows_are_disjoint(const Window *window, int64_t rounds) {
    return window->stride * (window->width - 1) < llabs(window->factor) ||
           rounds <= window->stride / gcd(llabs(window->factor), window->stride);
}
