/* Keeps track of the launches that may have failed, and turns a failure into the call's error. */
#include "exec/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool watch_is_open(const Call *call) { return call->watch.launches.count > 0; }

/* The other tickets are left for a script, which cannot stop to settle. */
bool watch_is_crowded(const Call *call) { return call->watch.launches.count >= MAX_TICKET / 4; }

bool watch_may_restart(const Call *call) {
    for (size_t i = 0; i < call->watch.launches.count; i++) {
        const KernelLaunch *launch = call->watch.launches.items[i].launch.launch;
        for (size_t k = 0; k < launch->failures.count; k++)
            if (launch->failures.items[k]->as.message->kind == MESSAGE_RETRY) return true;
    }
    return false;
}

void watch_launch(Call *call, const PlanKernel *kernel, Launch *launch) {
    Watch *watch = &call->watch;
    if (!launch->launch->halts) return;
    if (!watch->status.memory)
        call_check(call, status_take(call->device, call->options.stream, !call->options.asynchronous, &watch->status,
                                     call->diag));
    launch->status = watch->status.memory;
    launch->ticket = MAX_TICKET;
    if (!launch->launch->failures.count) return;
    launch->ticket = (uint32_t)watch->launches.count + 1;
    ENSURE(&call->ctx, launch->ticket < MAX_TICKET);
    VEC_PUSH(&call->ctx, watch->launches, (Watched){kernel, {.launch = launch->launch, .first = launch->first}});
}

typedef struct {
    const IrNode *fail;
    const double *values;
    Restart *restart;
} Raising;

static void raise_failure(Context *ctx, void *data) {
    const Raising *raising = data;
    ir_raise(ctx, raising->fail, raising->values, raising->restart);
}

/* The front end's checks name the slice themselves. The message of a user's error() stays as it was written, for
 * callers that compare it, and only the text that people read gains a note. */
static void name_slice(slf_diag *diag, const PlanKernel *kernel, int64_t slice) {
    if (kernel->origin != KERNEL_LOOP || strstr(diag->message, "(in slice ")) return;
    size_t used = strlen(diag->text);
    int64_t rounds = kernel->rounds_per_slice;
    if (rounds == 0)
        snprintf(diag->text + used, sizeof diag->text - used, "\nnote: in a slice of the loop at line %u",
                 kernel->span.line);
    else if (rounds > 1)
        snprintf(diag->text + used, sizeof diag->text - used,
                 "\nnote: in one of slices %" PRId64 " to %" PRId64 " of the loop at line %u", slice * rounds + 1,
                 (slice + 1) * rounds, kernel->span.line);
    else
        snprintf(diag->text + used, sizeof diag->text - used, "\nnote: in slice %" PRId64 " of the loop at line %u",
                 slice + 1, kernel->span.line);
}

static void widen_values(const IrNode *fail, double *values) {
    for (int i = 0; i < fail->nargs; i++) {
        int64_t number = scalar_load(T_I64, values, (size_t)i).i;
        uint32_t bits = (uint32_t)number;
        values[i] = fail->args[i]->type.elem == T_F32 ? scalar_load(T_F32, &bits, 0).f : (double)number;
    }
}

bool accept_outcome(Call *call, const PlanKernel *kernel, const KernelLaunch *launch, const LaunchOutcome *outcome,
                    Restart *restart) {
    if (!outcome->failed) return true;
    ENSURE(&call->ctx, outcome->status.failure < launch->failures.count);
    const IrNode *fail = launch->failures.items[outcome->status.failure];
    KernelStatus report = outcome->status;
    if (!device_target(call->device)->has_double) widen_values(fail, report.values);
    Raising raising = {fail, report.values, restart};
    slf_status status = context_try(&call->ctx, call->diag, raise_failure, &raising);
    if (status != SLF_OK) name_slice(call->diag, kernel, outcome->slice);
    call_check(call, status);
    return false;
}

static bool accept_status(Call *call, const KernelStatus *status, Restart *restart) {
    size_t count = call->watch.launches.count;
    call->watch.launches.count = 0;
    if (status->ticket == KERNEL_NO_FAILURE) return true;
    uint32_t ticket = status_ticket(status);
    ENSURE(&call->ctx, ticket >= 1 && ticket <= count);
    const Watched *watched = &call->watch.launches.items[ticket - 1];
    LaunchOutcome outcome = status_outcome(call->device, &watched->launch, status);
    return accept_outcome(call, watched->kernel, watched->launch.launch, &outcome, restart);
}

bool watch_settle_with(Call *call, Fetches others, Restart *restart) {
    KernelStatus status = {.ticket = KERNEL_NO_FAILURE};
    void *stream = call->options.stream;
    call_check(call, watch_is_open(call)
                         ? status_read(call->device, stream, call->watch.status, others, &status, call->diag)
                         : device_fetch(call->device, stream, &others, call->diag));
    return accept_status(call, &status, restart);
}

bool watch_settle(Call *call, Restart *restart) {
    return !watch_is_open(call) || watch_settle_with(call, (Fetches){0}, restart);
}
