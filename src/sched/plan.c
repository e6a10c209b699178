/* The scheduler from start to end: from a specialised function to its plan. */
#include "sched/graph.h"

static IrFunc *(*const passes[])(Scheduler *, const IrFunc *) = {
    count_while_loops,
    hoist_invariants,
    close_inductions,
    renew_scratch_arrays,
    read_old_values,
    sink_reductions,
    grow_in_place,
    separate_listed_places,
    recompute_delayed_arrays,
    tabulate_delay_lines,
    split_recurrences,
    distribute_loops,
    release_late_work,
    expand_accumulators,
    split_nests,
    spread_loops,
    split_tails,
    split_nests,
    reuse_restored_elements,
    stage_transforms,
    join_rounds,
    split_long_products,
    unfold_arrays,
};

typedef struct {
    const Graph *g;
    Plan *plan;
    Interp *interp;
} Evaluating;

static void keep_if_static(Context *ctx, const Evaluating *job, const IrNode *node) {
    if (node->known != KNOWN_STATIC || set_has(&job->plan->statics, node)) return;
    HostArray *value = NEW(ctx, HostArray);
    *value = interp_value(job->interp, node);
    if (node->op != IR_CONST)
        value->data = arena_copy(ctx, value->data, (size_t)host_array_count(value), type_element_bytes(&node->type));
    table_put(ctx, &job->plan->statics, pointer_key(node), value);
}

/* What is uploaded, returned, or used by the host in each call. */
static void keep_statics(Context *ctx, void *data) {
    const Evaluating *job = data;
    const Plan *plan = job->plan;
    for (size_t i = 0; i < plan->buffers.count; i++)
        if (plan->buffers.items[i].kind == BUFFER_CONSTANT) keep_if_static(ctx, job, plan->buffers.items[i].node);
    for (size_t i = 0; i < plan->func->body->yields.count; i++)
        keep_if_static(ctx, job, plan->func->body->yields.items[i]);
    for (size_t i = 0; i < job->g->nodes.count; i++) {
        const IrNode *node = job->g->nodes.items[i];
        if (node->known == KNOWN_STATIC || plan_of(job->g, node)->on_device || is_control(node)) continue;
        for (int k = 0; k < node->nargs; k++)
            if (node->args[k]->op != IR_CONST) keep_if_static(ctx, job, node->args[k]);
    }
}

static void evaluate_statics(const Graph *g, Plan *plan) {
    Evaluating job = {g, plan, NULL};
    interp_lend(g->ctx, NULL, &job.interp, keep_statics, &job);
}

static bool is_open_loop(const IrNode *node) {
    return node->op == IR_LOOP && (node->as.loop.head || node->args[0]->op != IR_CONST);
}

/* Kernels are queued before the checks of earlier ones are known, and mostly do no harm by working on nonsense. */
static void choose_halting_kernels(const Plan *plan) {
    bool can_fail = false;
    for (size_t i = 0; i < plan->kernels.count; i++) {
        PlanKernel *kernel = plan->kernels.items[i];
        bool is_last = kernel->outputs.count && plan->buffers.items[kernel->outputs.items[0].buffer].is_filled_last;
        can_fail |= kernel->can_fail;
        kernel->kernel.halts = is_last || any_node(kernel->kernel.body->owner, is_open_loop);
    }
    for (size_t i = 0; i < plan->kernels.count; i++) {
        PlanKernel *kernel = plan->kernels.items[i];
        kernel->kernel.halts = can_fail && (kernel->can_fail || kernel->kernel.halts);
    }
}

/* NULL if results cannot be written straight over their arguments. */
static Plan *make_plan(Scheduler *s, const IrFunc *func, CallLayout layout, bool overwrites) {
    Context *ctx = s->ctx;
    Graph *g = place_nodes(s, func);
    choose_roots(g);
    form_units(g);

    Plan *plan = NEW(ctx, Plan);
    plan->func = func;
    plan_steps(g, plan, layout, overwrites);
    if (!plan_memory(ctx, plan, s->target)) return NULL;
    choose_halting_kernels(plan);
    plan_notes(g, plan);
    plan_lines(ctx, plan);
    evaluate_statics(g, plan);
    return plan;
}

Plan *schedule(Context *ctx, const IrFunc *func, const Target *target, const Overrides *overrides,
               FailedAssumptions failed, CallLayout layout) {
    Scheduler s = {.ctx = ctx, .target = target, .overrides = overrides, .failed = failed};
    if (!target->has_double) func = avoid_doubles(&s, func);
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        func = passes[i](&s, func);
        ir_verify(ctx, func);
    }
    Plan *plan = make_plan(&s, func, layout, true);
    if (!plan) plan = make_plan(&s, func, layout, false);
    if (!target->has_double) refuse_doubles(ctx, plan, target);
    return plan;
}

/* Whether kernels have failed is read along with any value, before anything is printed, and when the call ends. */
static int count_syncs(const Plan *plan, const Target *target, const Steps *steps, bool *unchecked) {
    int count = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const Step *step = &steps->items[i];
        const Steering *steering = target->has_graphs ? NULL : step->steering;
        if (step->kind == STEP_KERNEL) *unchecked |= plan->kernels.items[step->kernel]->can_fail;
        if (step->kind == STEP_DOWNLOAD || (step->kind == STEP_EFFECT && step->node->op == IR_PRINT && *unchecked)) {
            *unchecked = false;
            count++;
        }
        if (steering) count += (steering->flag != NO_BUFFER) + (steering->count != NO_BUFFER);
        for (int k = 0; k < 2; k++) count += count_syncs(plan, target, &step->blocks[k], unchecked);
    }
    return count;
}

int plan_host_syncs(const Plan *plan, const Target *target) {
    return count_syncs(plan, target, &plan->steps, &(bool){false});
}
