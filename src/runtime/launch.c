/* Splits a kernel's slices into launches, provides their scratch, and finds out why a slice failed. */
#include "base/integer.h"
#include "runtime/backend.h"

#include <inttypes.h>

enum {
    SCRATCH_SHARE = 16
}; /* scratch takes at most this fraction of the device's memory, unless one group needs more */

/* Kernels count a launch's slices in 32 bits, and OpenCL devices may count its threads so. */
static const int64_t max_launch_items = INT64_C(1) << 30;

/* ---- Scratch ---- */

slf_status scratch_alloc(slf_device *device, int64_t bytes, int64_t *owners, DeviceMemory *out, slf_diag *diag) {
    *out = NULL;
    if (bytes == 0) return SLF_OK;
    int64_t budget = smaller(device->target.memory_bytes / SCRATCH_SHARE, device->target.max_allocation_bytes);
    *owners = bytes < budget ? smaller(*owners, budget / bytes) : 1;
    for (;; *owners /= 2) {
        slf_status status = device_alloc(device, (size_t)(*owners * bytes), out, diag);
        if (status != SLF_ERR_MEMORY || *owners == 1) return status;
    }
}

void scratch_include(ScratchNeed *need, const slf_device *device, const DeviceKernel *kernel,
                     const KernelLaunch *launch, int64_t slices) {
    if (device_shares_host_memory(device) || !launch->scratch_bytes) return;
    int64_t groups = smaller(range_groups(&(SliceRange){.launch = launch, .end = slices}), kernel->resident_groups);
    if (launch->scratch_bytes > need->least) need->least = launch->scratch_bytes;
    if (groups * launch->scratch_bytes > need->wanted) need->wanted = groups * launch->scratch_bytes;
}

slf_status scratch_obtain(slf_device *device, ScratchNeed need, Scratch *out, slf_diag *diag) {
    int64_t parts = need.least ? divide_up(need.wanted, need.least) : 0;
    slf_status status = scratch_alloc(device, need.least, &parts, &out->memory, diag);
    out->bytes = parts * need.least;
    return status;
}

/* ---- Ranges ---- */

static int64_t range_slices(const slf_device *device, const KernelLaunch *launch) {
    int64_t group_items = device->target.kind == TARGET_OPENCL ? group_threads(launch) : launch->slices_per_group;
    return max_launch_items / group_items * launch->slices_per_group;
}

/* The range that starts at `first`. */
static SliceRange range_at(const slf_device *device, void *stream, const Launch *launch, int64_t first) {
    int64_t end = first + smaller(range_slices(device, launch->launch), launch->end - first);
    return (SliceRange){stream, launch->kernel,  launch->launch,    launch->args, first, end,
                        0,      launch->scratch, launch->interrupt, launch->alarm};
}

static slf_status enqueue_range(slf_device *device, const SliceRange *range, DeviceMemory status, slf_diag *diag) {
    Grid grid = {range, range_groups(range), status, NULL};
    if (range->launch->scratch_bytes > 0) {
        int64_t fitting = range->scratch.bytes / range->launch->scratch_bytes;
        grid.groups = smaller(grid.groups, smaller(range->kernel->resident_groups, fitting));
        grid.scratch = range->scratch.memory;
    }
    return device->backend->enqueue(device, &grid, diag);
}

/* ---- Launches that the host checks ---- */

slf_status grid_run(slf_device *device, const SliceRange *range, KernelStatus *found, slf_diag *diag) {
    if (!found) return enqueue_range(device, range, NULL, diag);
    StatusRecord record;
    slf_status status = status_take(device, range->stream, !range->report, &record, diag);
    if (status == SLF_OK) status = enqueue_range(device, range, record.memory, diag);
    /* The record may go to another stream once it is given back, so its work must be over. */
    if (status == SLF_OK)
        status = status_read(device, range->stream, record, (Fetches){0}, found, diag);
    else
        device_finish(device, range->stream, NULL);
    status_give_back(device, record);
    return status;
}

/* Runs the failing slice again, alone, for it to say what went wrong. */
static slf_status report_failure(slf_device *device, SliceRange range, int64_t slice, LaunchOutcome *outcome,
                                 slf_diag *diag) {
    range.first = slice;
    range.end = slice + 1;
    range.report = 1;
    slf_status status = device->backend->run(device, &range, &outcome->status, diag);
    if (status != SLF_OK) return status;
    if (outcome->status.failure >= range.launch->failures.count)
        return diag_set(diag, SLF_ERR_INTERNAL, "slice %" PRId64 " of %s failed, but not when it was run again alone",
                        slice + 1, range.launch->name);
    outcome->failed = true;
    outcome->slice = slice;
    return SLF_OK;
}

slf_status launch_and_check(slf_device *device, void *stream, const Launch *launch, LaunchOutcome *outcome,
                            slf_diag *diag) {
    outcome->failed = false;
    for (int64_t first = launch->first; first < launch->end;) {
        SliceRange range = range_at(device, stream, launch, first);
        KernelStatus found = {.slice = KERNEL_NO_FAILURE};
        slf_status status = device->backend->run(device, &range, launch->launch->failures.count ? &found : NULL, diag);
        if (status != SLF_OK) return status;
        if (found.slice != KERNEL_NO_FAILURE) return report_failure(device, range, first + found.slice, outcome, diag);
        first = range.end;
    }
    return SLF_OK;
}

/* ---- Launches that report by themselves ----
 * The ticket that a kernel gets holds the launch's own, and above that the number of its range. */

enum { TICKETS = MAX_TICKET + 1 };

uint32_t status_ticket(const KernelStatus *status) { return status->ticket % TICKETS; }

LaunchOutcome status_outcome(const slf_device *device, const Launch *launch, const KernelStatus *status) {
    int64_t first = launch->first + status->ticket / TICKETS * range_slices(device, launch->launch);
    return (LaunchOutcome){true, first + status->slice, *status};
}

static slf_status run_on_host(slf_device *device, const Launch *launch, slf_diag *diag) {
    KernelStatus *shared = launch->status;
    if (shared && shared->ticket != KERNEL_NO_FAILURE) return SLF_OK;
    LaunchOutcome outcome;
    slf_status status = launch_and_check(device, NULL, launch, &outcome, diag);
    if (status != SLF_OK || !outcome.failed || !shared) return status;
    int64_t slice = outcome.slice - launch->first, in_range = range_slices(device, launch->launch);
    *shared = outcome.status;
    shared->slice = (uint32_t)(slice % in_range);
    shared->ticket = launch->ticket + (uint32_t)(slice / in_range) * TICKETS;
    return SLF_OK;
}

slf_status launch_queue(slf_device *device, void *stream, const Launch *launch, slf_diag *diag) {
    if (device_shares_host_memory(device)) return run_on_host(device, launch, diag);
    slf_status status = SLF_OK;
    uint32_t ticket = launch->ticket;
    for (int64_t first = launch->first; first < launch->end && status == SLF_OK; ticket += TICKETS) {
        SliceRange range = range_at(device, stream, launch, first);
        first = range.end;
        range.report = launch->status ? (int32_t)(2 * ticket) : 0;
        status = enqueue_range(device, &range, launch->status, diag);
        range.report++;
        range.end = range.first + 1;
        if (status == SLF_OK && launch->launch->failures.count)
            status = enqueue_range(device, &range, launch->status, diag);
    }
    return status;
}
