/* Writes a plan down, for people as annotated source and for programs as JSON. */
#include "api/explain_source.h"

#include "ir/routine.h"

#include <inttypes.h>
#include <math.h>

enum { MARGIN = 14 };

static const char *const home_names[] = {
    [HOME_REGISTERS] = "registers", [HOME_SHARED] = "shared memory", [HOME_SCRATCH] = "scratch memory"};
static const char *const origin_names[] = {
    [KERNEL_LOOP] = "loop", [KERNEL_ARRAYS] = "arrays", [KERNEL_SINGLE] = "single", [KERNEL_FILL] = "fill"};

static const char *const bound_names[] = {
    [BOUND_BY_MEMORY] = "memory", [BOUND_BY_ARITHMETIC] = "arithmetic", [BOUND_BY_BARRIERS] = "barriers"};
static const char *const certainty_names[] = {
    [SLF_EXACTLY] = "exactly", [SLF_AT_MOST] = "at most", [SLF_UNBOUNDED] = "unbounded"};

const char *decimal(Context *ctx, double value, int decimals) {
    double scale = pow(10, decimals), scaled = round(value * scale);
    return arena_printf(ctx, "%.0f.%0*.0f", floor(scaled / scale), decimals, fmod(scaled, scale));
}

static bool knows_registers(const Report *report, size_t kernel) {
    return report->usages && report->usages[kernel].registers >= 0;
}

static int registers_of(const Report *report, size_t kernel) {
    return knows_registers(report, kernel) ? report->usages[kernel].registers
                                           : report->launches[kernel].register_estimate;
}

static int64_t spills_of(const Report *report, size_t kernel) {
    return report->usages ? report->usages[kernel].spill_bytes : -1;
}

/* ---- The source, with each line's fate ---- */

static void write_line(Text *out, const SourceLine *line, size_t number) {
    Text fate = {.ctx = out->ctx};
    text_put(&fate, line->kernels.count ? "kernel" : "host");
    for (size_t k = 0; k < line->kernels.count; k++) text_printf(&fate, k ? ",%zu" : " %zu", line->kernels.items[k]);
    text_printf(out, "%-*s%5zu |%s%s\n", MARGIN, line->has_code ? text_string(&fate) : "", number,
                *line->text ? " " : "", line->text);
    for (size_t k = 0; k < line->notes.count; k++)
        text_printf(out, "%*s      | ^ %s\n", MARGIN, "", line->notes.items[k]);
}

static void write_sources(Text *out, const Report *report) {
    AnnotatedFiles files = annotate_sources(out->ctx, report);
    for (const AnnotatedFile *file = files.items; file < files.items + files.count; file++) {
        text_printf(out, "%s\n", file->file->path);
        for (size_t k = 0; k < file->lines.count; k++) write_line(out, &file->lines.items[k], k + 1);
        text_put(out, "\n");
    }
}

/* ---- Kernels ---- */

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void write_resources(Text *out, const Report *report, size_t index) {
    const KernelLaunch *launch = &report->launches[index];
    if (report->target->kind == TARGET_CPU) {
        text_printf(out, "  %d vector lanes %s, %" PRId64 " bytes of scratch a thread\n", launch->lanes,
                    launch->lanes_across_slices ? "across slices" : "along a slice", launch->scratch_bytes);
        return;
    }
    text_printf(out, "  %d thread%s a slice, %d slice%s a group, %d barrier%s\n", launch->threads_per_slice,
                plural(launch->threads_per_slice), launch->slices_per_group, plural(launch->slices_per_group),
                launch->barriers, plural(launch->barriers));
    text_printf(out, "  %d registers a thread (%s)", registers_of(report, index),
                knows_registers(report, index) ? "as compiled" : "an estimate: no compiler has said");
    if (spills_of(report, index) >= 0) text_printf(out, ", %" PRId64 " bytes spilled", spills_of(report, index));
    text_printf(out, "\n  %" PRId64 " bytes of shared memory and %" PRId64 " of scratch a group\n",
                launch->shared_bytes, launch->scratch_bytes);
}

static void write_limits(Text *out, const Report *report, size_t index) {
    static const char *const qualifiers[] = {
        [SLF_EXACTLY] = "", [SLF_AT_MOST] = "at most ", [SLF_UNBOUNDED] = "for one round of each open loop, "};
    Limits limits = kernel_limits(out->ctx, report, index, registers_of(report, index));
    if (limits.occupancy_limit)
        text_printf(out, "  occupancy %.0f%%: %d group%s a multiprocessor, limited by %s\n", 100 * limits.occupancy,
                    limits.unit_groups, plural(limits.unit_groups), limits.occupancy_limit);
    text_printf(out, "  a slice moves %.0f bytes, and makes %s%.0f operations", limits.bytes,
                qualifiers[limits.work.certainty], limits.work.operations[0] + limits.work.operations[1]);
    if (report->launches[index].barriers)
        text_printf(out, " and %.0f waits at barriers", report->launches[index].barriers_passed);
    text_put(out, "\n");
    if (!limits.has_times) return;
    text_printf(out, "  bound by %s; on its own,", bound_names[limits.bound]);
    for (int k = 0; k < BOUND_KINDS; k++)
        text_printf(out, "%s %s would take %s ms", k ? "," : "", bound_names[k],
                    decimal(out->ctx, limits.least_ms[k], 3));
    text_put(out, "\n");
}

void write_kernel_report(Text *out, const Report *report, size_t index) {
    static const char *const purposes[] = {
        [KERNEL_LOOP] = "a parallel loop",
        [KERNEL_ARRAYS] = "whole-array code",
        [KERNEL_SINGLE] = "small or ordered work",
        [KERNEL_FILL] = "an array's initial values",
    };
    const PlanKernel *kernel = report->plan->kernels.items[index];
    const KernelLaunch *launch = &report->launches[index];
    int64_t slices = kernel->kernel.max_slices;
    bool is_bound = kernel->counts.count == 1 && kernel->counts.items[0]->op != IR_CONST;
    text_printf(out, "kernel %zu, lines %u-%u: %s, %s%" PRId64 " slice%s\n", index + 1, kernel->kernel.first_line,
                kernel->kernel.last_line, purposes[kernel->origin], is_bound ? "at most " : "", slices, plural(slices));
    write_resources(out, report, index);
    write_limits(out, report, index);
    if (kernel->is_in_place) text_put(out, "  works in place\n");
    for (size_t i = 0; i < launch->placements.count; i++) {
        const Placement *place = &launch->placements.items[i];
        text_printf(out, "  %s (line %u): %" PRId64 " bytes a slice in %s\n", place->name, place->line, place->bytes,
                    home_names[place->home]);
    }
    for (size_t i = 0; i < launch->notes.count; i++) text_printf(out, "  %s\n", launch->notes.items[i]);
    text_put(out, "\n");
}

void write_routine_report(Text *out, const IrNode *node) {
    const Shape *shape = &node->args[0]->type.shape;
    text_printf(out, "LAPACK on the host, line %u: %s of a %" PRId64 "x%" PRId64 " matrix\n\n", node->span.line,
                node->as.routine->name, shape_capacity(shape, 0), shape_capacity(shape, 1));
}

void write_text_report(Text *out, const Report *report) {
    if (report->reason) text_printf(out, "auto chooses %s: %s.\n", report->device, report->reason);
    text_printf(out,
                "Planned for %s. A line marked 'host' is done while compiling or on the host, or is not reached.\n\n",
                report->target->name);
    write_sources(out, report);
    for (size_t i = 0; i < report->plan->kernels.count; i++) write_kernel_report(out, report, i);
    for (size_t i = 0; i < report->plan->routines.count; i++)
        write_routine_report(out, report->plan->routines.items[i]);
    for (size_t i = 0; i < report->delegations.count; i++)
        text_printf(out, "left to the interpreter, line %u: %s\n", report->delegations.items[i].span.line,
                    report->delegations.items[i].name);
    int64_t copied = plan_round_copy_bytes(report->plan);
    if (copied) text_printf(out, "copied in each round of a loop: %" PRId64 " bytes\n", copied);
    text_printf(out, "temporary device memory: %" PRId64 " bytes\nhost syncs: %d\n", plan_temporary_bytes(report->plan),
                plan_host_syncs(report->plan, report->target));
}

/* ---- JSON ---- */

static void write_json_limits(Text *out, const Report *report, size_t index) {
    const KernelLaunch *launch = &report->launches[index];
    Limits limits = kernel_limits(out->ctx, report, index, registers_of(report, index));
    text_printf(out,
                ", \"barriers\": %d, \"barriers_per_slice\": %.0f, \"bytes_per_slice\": %.0f, "
                "\"operations_per_slice\": %.0f, \"operations_are\": \"%s\"",
                launch->barriers, launch->barriers_passed, limits.bytes,
                limits.work.operations[0] + limits.work.operations[1], certainty_names[limits.work.certainty]);
    if (limits.occupancy_limit)
        text_printf(out, ", \"occupancy\": %s, \"blocks_per_unit\": %d, \"occupancy_limit\": \"%s\"",
                    decimal(out->ctx, limits.occupancy, 4), limits.unit_groups, limits.occupancy_limit);
    else
        text_put(out, ", \"occupancy\": null, \"blocks_per_unit\": null, \"occupancy_limit\": null");
    if (!limits.has_times) {
        text_put(out, ", \"bound_by\": null, \"least_ms\": null");
        return;
    }
    text_printf(out, ", \"bound_by\": \"%s\", \"least_ms\": {", bound_names[limits.bound]);
    for (int k = 0; k < BOUND_KINDS; k++)
        text_printf(out, "%s\"%s\": %s", k ? ", " : "", bound_names[k], decimal(out->ctx, limits.least_ms[k], 6));
    text_put(out, "}");
}

static void write_json_kernel(Text *out, const Report *report, size_t index) {
    const PlanKernel *kernel = report->plan->kernels.items[index];
    const KernelLaunch *launch = &report->launches[index];
    int64_t spills = spills_of(report, index);
    text_printf(out,
                "{\"first_line\": %u, \"last_line\": %u, \"threads_per_slice\": %d, \"slices_per_block\": %d, "
                "\"registers\": %d, \"shared_bytes\": %" PRId64 ", \"spill_bytes\": %" PRId64
                ", \"scratch_bytes\": %" PRId64 ", \"registers_estimated\": %s, \"slices\": %" PRId64
                ", \"kind\": \"%s\", \"in_place\": %s, \"file\": ",
                kernel->kernel.first_line, kernel->kernel.last_line, launch->threads_per_slice,
                launch->slices_per_group, registers_of(report, index), launch->shared_bytes, spills > 0 ? spills : 0,
                launch->scratch_bytes, knows_registers(report, index) ? "false" : "true", kernel->kernel.max_slices,
                origin_names[kernel->origin], kernel->is_in_place ? "true" : "false");
    text_put_json(out, (kernel->span.file ? kernel->span.file : report->file)->path);
    write_json_limits(out, report, index);
    text_put(out, "}");
}

static void write_json_note(Text *out, const LoopNote *note) {
    text_printf(out, "{\"line\": %u, \"variable\": ", note->loop.line);
    if (note->variable)
        text_put_json(out, note->variable);
    else
        text_put(out, "null");
    text_put(out, ", \"reason\": ");
    text_put_json(out, note->reason);
    text_put(out, "}");
}

void write_json_report(Text *out, const Report *report) {
    const Plan *plan = report->plan;
    text_put(out, "{");
    if (report->reason) {
        text_printf(out, "\"device\": \"%s\", \"device_reason\": ", report->device);
        text_put_json(out, report->reason);
        text_put(out, ",\n ");
    }
    text_put(out, "\"kernels\": [");
    for (size_t i = 0; i < plan->kernels.count; i++) {
        text_put(out, i ? ",\n  " : "\n  ");
        write_json_kernel(out, report, i);
    }
    text_put(out, "],\n \"serial_loops\": [");
    for (size_t i = 0; i < plan->notes.count; i++) {
        text_put(out, i ? ",\n  " : "\n  ");
        write_json_note(out, &plan->notes.items[i]);
    }
    text_put(out, "],\n \"delegated\": [");
    for (size_t i = 0; i < report->delegations.count; i++) {
        text_printf(out, "%s{\"line\": %u, \"name\": ", i ? ", " : "", report->delegations.items[i].span.line);
        text_put_json(out, report->delegations.items[i].name);
        text_put(out, "}");
    }
    text_put(out, "],\n \"host_routines\": [");
    for (size_t i = 0; i < plan->routines.count; i++)
        text_printf(out, "%s{\"line\": %u, \"name\": \"%s\"}", i ? ", " : "", plan->routines.items[i]->span.line,
                    plan->routines.items[i]->as.routine->name);
    text_printf(out, "],\n \"temporary_bytes\": %" PRId64 ", \"round_copy_bytes\": %" PRId64 ", \"host_syncs\": %d}\n",
                plan_temporary_bytes(plan), plan_round_copy_bytes(plan), plan_host_syncs(plan, report->target));
}
