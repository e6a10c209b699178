/* Launches the kernels of a plan. */
#include "exec/run.h"

#include <string.h>

static void fill_argument(Run *run, const PlanKernel *kernel, const KernelArg *arg, LaunchArg *out) {
    switch (arg->kind) {
    case ARG_INPUT:
    case ARG_OUTPUT: break;
    case ARG_TABLE: out->memory = executable_constant(run->executable, arg->data); break;
    case ARG_LITERAL: memcpy(out->bytes, arg->data, arg->bytes); break;
    case ARG_SCALAR: memcpy(out->bytes, host_value(run, kernel->scalars.items[arg->index]).data, arg->bytes); break;
    }
}

static int64_t slice_count(const Run *run, const PlanKernel *kernel) {
    int64_t slices = kernel->counts.count ? 1 : kernel->kernel.max_slices;
    for (size_t i = 0; i < kernel->counts.count; i++) {
        int64_t count = host_integer(run, kernel->counts.items[i]);
        slices *= count > 0 ? count : 0;
    }
    return slices;
}

Launch launch_without_arrays(Run *run, int index, LaunchArg *args) {
    const PlanKernel *kernel = run->plan->kernels.items[index];
    const KernelLaunch *launch = &run->executable->generated.launches[index];
    for (size_t i = 0; i < launch->args.count; i++) fill_argument(run, kernel, &launch->args.items[i], &args[i]);
    return (Launch){.kernel = run->executable->kernels[index],
                    .launch = launch,
                    .args = args,
                    .end = slice_count(run, kernel),
                    .scratch = run->scratch,
                    .interrupt = run->call->options.interrupt,
                    .alarm = launch->heeds_alarm ? call_alarm(run->call) : NULL};
}

void fill_arrays(Run *run, int index, LaunchArg *args) {
    const PlanKernel *kernel = run->plan->kernels.items[index];
    const KernelLaunch *launch = &run->executable->generated.launches[index];
    for (size_t i = 0; i < launch->args.count; i++) {
        const KernelArg *arg = &launch->args.items[i];
        if (arg->kind == ARG_INPUT) args[i].memory = memory_of(run, kernel->inputs.items[arg->index]);
        if (arg->kind == ARG_OUTPUT) args[i].memory = memory_of(run, kernel->outputs.items[arg->index].buffer);
    }
}

static Launch describe_launch(Run *run, int index, LaunchArg *args) {
    fill_arrays(run, index, args);
    return launch_without_arrays(run, index, args);
}

Launch prepare_launch(Run *run, int kernel, LaunchArg *args) {
    Launch launch = describe_launch(run, kernel, args);
    watch_launch(run->call, run->plan->kernels.items[kernel], &launch);
    return launch;
}

/* Where the host is about to wait anyway, a kernel needs no second launch to report, unless it does fail. */
static bool is_checked_at_once(const Run *run, const Step *step) {
    const Call *call = run->call;
    const Steps *steps = &run->plan->steps;
    bool ends_call = step == &steps->items[steps->count - 1] && !call->options.asynchronous;
    bool can_fail = run->executable->generated.launches[step->kernel].failures.count;
    return !watch_is_open(call) && (device_shares_host_memory(call->device) || (ends_call && can_fail));
}

bool run_kernel(Run *run, const Step *step) {
    Call *call = run->call;
    LaunchArg **args = &run->arguments[step->kernel];
    bool finished = false;
    if (!*args && try_to_overlap(run, step, &finished)) return finished;
    if (!*args) *args = NEW_ARRAY(run->ctx, LaunchArg, run->executable->generated.launches[step->kernel].args.count);
    if (is_checked_at_once(run, step)) {
        Launch launch = describe_launch(run, step->kernel, *args);
        LaunchOutcome outcome;
        call_check(call, launch_and_check(call->device, call->options.stream, &launch, &outcome, call->diag));
        return accept_outcome(call, run->plan->kernels.items[step->kernel], launch.launch, &outcome, run->restart);
    }
    if (watch_is_crowded(call) && !watch_settle(call, run->restart)) return false;
    Launch launch = prepare_launch(run, step->kernel, *args);
    call_check(call, launch_queue(call->device, call->options.stream, &launch, call->diag));
    return true;
}
