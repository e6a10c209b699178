/* Reductions across a loop's rounds. Each round, or each run of rounds where memory would otherwise grow too large,
 * starts from the identity and leaves its share in a table; the table is combined afterwards, in a fixed order. */
#include "base/integer.h"
#include "ir/arith.h"
#include "sched/roles.h"

#include <math.h>

enum {
    TABLE_BYTES = 16 << 20, /* that the shares may always take */
    MIN_RUNS = 16,
    GPU_TABLE_BYTES = 256 << 20, /* that they may take to give each of a GPU's units a run, */
    GPU_MEMORY_SHARE = 32,       /* but no more than this part of its memory */
    MAX_OVERLAP = 16,            /* of windows whose shares are kept as windows */
    MEMORY_SHARE = 8,
};

typedef struct {
    const LoopFacts *facts;
    const IrNode *loop;
    bool *by_window; /* for each accumulator: its share is a window, as in overlap-add, and not the whole array */
} Expansion;

static bool accumulates(const Expansion *e, int index) { return e->facts->carried[index].kind == CARRY_ACCUMULATE; }

static IrNode *combine(IrBuilder *b, ScalarFn fn, IrNode *x, IrNode *y) {
    return x->type.is_complex ? arith_add(b, x, y) : ir_binary(b, fn, x, y);
}

static IrNode *identity(IrBuilder *b, const Type *type, ScalarFn fn) {
    return build_splat(b, type, scalar_identity(fn, type->elem));
}

/* Element i lies in the windows of the rounds up to i / factor, and in no more of them than `depth`. */
static IrNode *combine_windows(Rewriter *r, const Carried *carried, IrNode *table, IrNode *count) {
    IrBuilder *b = r->b;
    const Window *window = &carried->window;
    Shape view = rewritten_shape(r, &carried->view);
    int last = carried->view.rank;
    Dim depth = ir_static_dim(b, divide_up(window->width, window->factor));
    Shape domain = ir_shape_with(b, &view, last, depth);
    IrNode *factor = ir_index(b, window->factor);
    IrNode *start = window_start(r, window, ir_index(b, 0));
    IrNode *place = ir_binary(b, FN_SUB, build_axis_index(b, &view, window->axis), start);
    IrNode *back = ir_binary(b, FN_SUB, ir_index(b, depth.capacity - 1), build_axis_index(b, &domain, last));

    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < last; axis++) indices[axis] = build_axis_index(b, &view, axis);
    indices[last] = ir_binary(b, FN_SUB, ir_binary(b, FN_DIV, place, factor), back);
    indices[window->axis] = ir_binary(b, FN_SUB, place, ir_binary(b, FN_MUL, indices[last], factor));
    IrNode *is_round = build_in_range(b, indices[last], count);
    IrNode *in_window = build_in_range(b, indices[window->axis], ir_index(b, window->width));
    IrNode *share = ir_gather(b, table, indices, last + 1, &domain);
    IrNode *nothing = identity(b, &(Type){.elem = table->type.elem}, carried->combine);
    share = ir_select(b, ir_binary(b, FN_AND, is_round, in_window), share, nothing);
    return ir_reduce(b, carried->combine, share, 1U << last);
}

static int table_axis(const Expansion *e, int index) {
    return e->by_window[index] ? e->facts->carried[index].view.rank : carried_param(e->loop, index)->type.shape.rank;
}

static void set_total(Rewriter *r, const Expansion *e, int index, IrNode *table, IrNode *count) {
    IrBuilder *b = r->b;
    const Carried *carried = &e->facts->carried[index];
    Shape shape = rewritten_shape(r, &carried_param(e->loop, index)->type.shape);
    int axis = table_axis(e, index);
    b->span = carried_yield(e->loop, index)->span;
    IrNode *shares = e->by_window[index] ? ir_reshape(b, combine_windows(r, carried, table, count), &shape)
                                         : build_table_load(b, ir_reduce(b, carried->combine, table, 1U << axis), axis,
                                                            ir_index(b, 0), &shape);
    IrNode *initial = rewritten(r, carried_initial(e->loop, index));
    rewrite_set_result(r, e->loop, index, combine(b, carried->combine, initial, shares));
}

/* Makes the accumulator start from the identity, and returns that. */
static IrNode *start_share(Rewriter *r, const Expansion *e, int index, Locals *locals) {
    const Carried *carried = &e->facts->carried[index];
    Type type = rewritten_type(r, &carried_param(e->loop, index)->type);
    Local local = {.versions = &carried->versions, .is_whole = !e->by_window[index]};
    if (!local.is_whole) {
        local.windows[carried->window.axis] = &carried->window;
        local_locate(r, &local, &carried->view);
        type.shape = local.shape;
    }
    VEC_PUSH(r->b->ctx, *locals, local);
    return identity(r->b, &type, carried->combine);
}

/* The loop with a share for each round. Whole accumulators are left out if they are done `in_runs`. */
static void build_rounds(Rewriter *r, const Expansion *e, bool in_runs) {
    IrBuilder *b = r->b;
    const IrNode *old = e->loop;
    Locals locals = {0};
    NewLoop loop = loop_open(b, rewritten(r, old->args[0]));
    rewrite_set(r, loop_counter(old), loop.counter);
    for (int i = 0; i < carried_count(old); i++) {
        if (accumulates(e, i))
            rewrite_set(r, carried_param(old, i), start_share(r, e, i, &locals));
        else
            loop_carry_copy(r, &loop, carried_param(old, i), rewritten(r, carried_initial(old, i)));
    }
    r->hooks = privatise_hooks(&locals);
    rewrite_nodes(r, old->as.loop.body);
    r->hooks = (RewriteHooks){0};
    for (int i = 0; i < carried_count(old); i++)
        if (!accumulates(e, i)) loop_yield(b, &loop, rewritten(r, carried_yield(old, i)));
    for (int i = 0; i < carried_count(old); i++)
        if (accumulates(e, i) && (e->by_window[i] || !in_runs))
            loop_tabulate(b, &loop, rewritten(r, carried_yield(old, i)), table_axis(e, i));
    b->span = old->span;
    IrNode *copy = loop_close(b, &loop, NULL);
    int next = 0;
    for (int i = 0; i < carried_count(old); i++)
        if (!accumulates(e, i)) rewrite_set_result(r, old, i, ir_result(b, copy, next++));
    for (int i = 0; i < carried_count(old); i++)
        if (accumulates(e, i) && (e->by_window[i] || !in_runs))
            set_total(r, e, i, ir_result(b, copy, next++), loop.count);
}

static bool is_done_in_runs(const Expansion *e, int index) { return accumulates(e, index) && !e->by_window[index]; }

/* A loop over at most `most` runs of `least` rounds or more, with a share for each run. The other carried values are
 * read here as they were before the loop, which is all that a round can see of them. */
static void build_runs(Rewriter *r, const Expansion *e, int64_t most, int64_t least) {
    IrBuilder *b = r->b;
    const IrNode *old = e->loop;
    IrNode *count = rewritten(r, old->args[0]);
    IrNode *most_runs = build_soft_index(b, most, UINT64_MAX);
    IrNode *per_run = ir_binary(b, FN_MAX, divided_up(b, count, most_runs), build_soft_index(b, least, UINT64_MAX));
    NewLoop runs = loop_open(b, ir_binary(b, FN_MIN, divided_up(b, count, per_run), most_runs));
    IrNode *first = ir_binary(b, FN_MUL, runs.counter, per_run);
    IrNode *rounds = ir_binary(b, FN_MIN, per_run, ir_binary(b, FN_SUB, count, first));

    Locals locals = {0};
    IrNode **starts = NEW_ARRAY(b->ctx, IrNode *, carried_count(old));
    for (int i = 0; i < carried_count(old); i++)
        starts[i] = is_done_in_runs(e, i) ? start_share(r, e, i, &locals) : rewritten(r, carried_initial(old, i));
    r->hooks = privatise_hooks(&locals);
    NewLoop run = loop_open(b, rounds);
    rewrite_set(r, loop_counter(old), ir_binary(b, FN_ADD, first, run.counter));
    for (int i = 0; i < carried_count(old); i++) {
        if (is_done_in_runs(e, i))
            loop_carry_copy(r, &run, carried_param(old, i), starts[i]);
        else
            rewrite_set(r, carried_param(old, i), starts[i]);
    }
    rewrite_nodes(r, old->as.loop.body);
    r->hooks = (RewriteHooks){0};
    for (int i = 0; i < carried_count(old); i++)
        if (is_done_in_runs(e, i)) loop_yield(b, &run, rewritten(r, carried_yield(old, i)));
    b->span = old->span;
    IrNode *inner = loop_close(b, &run, NULL);
    for (int i = 0, next = 0; i < carried_count(old); i++)
        if (is_done_in_runs(e, i)) loop_tabulate(b, &runs, ir_result(b, inner, next++), table_axis(e, i));
    IrNode *outer = loop_close(b, &runs, NULL);
    for (int i = 0, next = 0; i < carried_count(old); i++)
        if (is_done_in_runs(e, i)) set_total(r, e, i, ir_result(b, outer, next++), runs.count);
}

static bool keeps_windows(const Carried *carried) {
    const Window *window = &carried->window;
    return carried->has_window && window->stride == 1 && window->factor > 0 &&
           window->width <= MAX_OVERLAP * window->factor;
}

static double most_runs(const Target *target, double share_bytes, double other_bytes) {
    double runs = fmax(floor(fmax(TABLE_BYTES, 2 * other_bytes) / fmax(share_bytes, 1)), MIN_RUNS);
    double room = target->is_gpu ? fmin(GPU_TABLE_BYTES, (double)target->memory_bytes / GPU_MEMORY_SHARE) : 0;
    return fmax(runs, fmin(target->units, floor(room / fmax(share_bytes, 1))));
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (!is_counted_loop(node) || has_few_vast_rounds(s, node)) return false;
    LoopFacts facts = loop_facts(s->ctx, node);
    if (!rounds_are_separable(&facts) || rounds_are_independent(&facts)) return false;
    Expansion e = {&facts, node, NEW_ARRAY(s->ctx, bool, carried_count(node))};
    double share_bytes = 0;
    double other_bytes = 0;
    for (int i = 0; i < carried_count(node); i++) {
        e.by_window[i] = accumulates(&e, i) && keeps_windows(&facts.carried[i]);
        *(is_done_in_runs(&e, i) ? &share_bytes : &other_bytes) += type_bytes(&carried_param(node, i)->type);
    }
    if (share_bytes * MIN_RUNS > (double)s->target->memory_bytes / MEMORY_SHARE) return false;

    /* Runs cannot store windows, so a loop that has both is then run twice; a table like its outputs costs less. */
    double rounds = (double)loop_max_count(node);
    double runs = most_runs(s->target, share_bytes, other_bytes);
    /* A share is cleared and combined whole, which a run of rounds that each touch little of it must be worth. */
    double worthwhile = ceil(work_of(node) / fmax(share_bytes / sizeof(double), 1));
    if (other_bytes == 0) runs = fmin(runs, worthwhile);
    bool in_runs = share_bytes > 0 && rounds > runs;
    if (!in_runs || other_bytes > 0) build_rounds(r, &e, in_runs);
    if (!in_runs) return true;
    /* A count from the data is mostly far below its bound, and is then spread over the runs too. */
    bool is_fixed = node->args[0]->op == IR_CONST;
    int64_t length = (int64_t)ceil(rounds / (is_fixed ? runs : fmax(runs, worthwhile)));
    build_runs(r, &e, (int64_t)runs, length);
    if (other_bytes == 0) VEC_PUSH(s->ctx, s->runs, (LoopRuns){node->span, is_fixed ? length : 0});
    return true;
}

IrFunc *expand_accumulators(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
