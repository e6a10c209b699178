#include "api/explain_source.h"

#include "sched/walk.h"

#include <string.h>

static IrNodes kernel_nodes(Context *ctx, const PlanKernel *kernel) {
    IrNodes nodes = nodes_inside(ctx, kernel->kernel.body->owner);
    const IrNodes *outside = &kernel->func->body->nodes;
    for (size_t i = 0; i < outside->count; i++) VEC_PUSH(ctx, nodes, outside->items[i]);
    return nodes;
}

static void mark_lines(Context *ctx, AnnotatedFile *out, uint32_t first, uint32_t last, size_t kernel) {
    for (uint32_t number = first ? first : 1; number <= last && number <= out->lines.count; number++) {
        SourceLine *line = &out->lines.items[number - 1];
        if (!line->kernels.count || line->kernels.items[line->kernels.count - 1] != kernel)
            VEC_PUSH(ctx, line->kernels, kernel);
    }
}

/* A line of a parallel loop that left no node of its own, such as an assignment, is the loop's kernel's. */
static void mark_kernel(Context *ctx, AnnotatedFile *out, const Plan *plan, size_t index) {
    const PlanKernel *kernel = plan->kernels.items[index];
    IrNodes nodes = kernel_nodes(ctx, kernel);
    for (size_t k = 0; k < nodes.count; k++) {
        SrcSpan span = nodes.items[k]->span;
        if (span.file != out->file || is_index_arithmetic(nodes.items[k])) continue;
        bool is_whole = is_control(nodes.items[k]) && !plan_runs_as_slices(plan, span);
        mark_lines(ctx, out, span.line, is_whole ? span_last_line(span) : span.line, index + 1);
    }
    if (kernel->origin == KERNEL_LOOP && kernel->span.file == out->file)
        mark_lines(ctx, out, kernel->kernel.first_line, kernel->kernel.last_line, index + 1);
}

static const char *describe_note(Context *ctx, const Plan *plan, const LoopNote *note) {
    const char *driver = note->is_steered ? "driven on the device" : "driven by the host";
    return arena_printf(ctx, "%s, %s: %s",
                        plan_runs_as_slices(plan, note->loop) ? "in part not parallel" : "not parallel",
                        note->is_driven ? driver : "run in order by one team", note->reason);
}

static void add_file(Context *ctx, AnnotatedFiles *files, const Plan *plan, const SrcFile *file) {
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].file == file) return;
    if (!file || file->is_prelude) return;
    AnnotatedFile out = {.file = file};
    for (const char *start = file->text; *start;) {
        size_t length = strcspn(start, "\n");
        SourceLine line = {.text = arena_string(ctx, start, length),
                           .has_code = !strchr("%#\n", start[strspn(start, " \t")])};
        VEC_PUSH(ctx, out.lines, line);
        start += length + (start[length] == '\n');
    }
    for (size_t i = 0; i < plan->kernels.count; i++) mark_kernel(ctx, &out, plan, i);
    for (size_t i = 0; i < plan->notes.count; i++) {
        const LoopNote *note = &plan->notes.items[i];
        size_t line = (size_t)note->loop.line - 1;
        if (note->loop.file == file && line < out.lines.count)
            VEC_PUSH(ctx, out.lines.items[line].notes, describe_note(ctx, plan, note));
    }
    VEC_PUSH(ctx, *files, out);
}

AnnotatedFiles annotate_sources(Context *ctx, const Report *report) {
    AnnotatedFiles files = {0};
    add_file(ctx, &files, report->plan, report->file);
    for (size_t i = 0; i < report->plan->kernels.count; i++) {
        IrNodes nodes = kernel_nodes(ctx, report->plan->kernels.items[i]);
        for (size_t k = 0; k < nodes.count; k++) add_file(ctx, &files, report->plan, nodes.items[k]->span.file);
    }
    return files;
}
