/* The back end's pipeline, a kernel at a time: survey, choose a schedule, lower twice, print. */
#include "emit/codegen.h"

#include "algo/choose.h"
#include "emit/alarms.h"
#include "emit/pieces.h"
#include "kir/reach.h"
#include "lower/lower.h"
#include "sched/walk.h"

static const Dialect *dialect_of(const Target *target) {
    return target->kind == TARGET_CPU ? &c_dialect : target->kind == TARGET_CUDA ? &cuda_dialect : &opencl_dialect;
}

/* Creation order also counts constants, which are shared whenever two happen to be equal: so names taken from it would
 * make the source depend on the slice count. */
static void number_in_order(const KBlock *block, uint32_t *next) {
    for (size_t i = 0; i < block->nodes.count; i++) {
        KNode *node = block->nodes.items[i];
        KBlock *inner[2];
        int count = kir_blocks(node, inner);
        node->id = (*next)++;
        if (count == 1 && node->as.loop.counter) node->as.loop.counter->id = (*next)++;
        for (int k = 0; k < count; k++) number_in_order(inner[k], next);
    }
}

/* Whether the matrices can stay in the registers of a grid shows only once the kernel is lowered for one. If they
 * cannot, this changes nothing and returns NULL. */
static KFunc *lower_for_grid(Context *ctx, const Kernel *kernel, const Target *target, const Team *grid,
                             KernelLaunch *launch, Table *table_data) {
    KernelLaunch before = *launch;
    const Survey *survey = survey_kernel(ctx, kernel, target, grid);
    KFunc *slice = to_grid(ctx, lower_kernel(ctx, survey, grid, launch, table_data), grid);
    if (!slice) *launch = before;
    return slice;
}

typedef struct {
    SliceFacts facts;
    Overrides choices;
    Team team;
    KFunc *func;
} Slice;

static Slice lower_slice(Context *ctx, const Kernel *kernel, const Target *target, const Overrides *overrides,
                         KernelLaunch *launch, Table *table_data) {
    bool on_cpu = target->kind == TARGET_CPU;
    const Survey *survey = survey_kernel(ctx, kernel, target, NULL);
    Slice s = {survey_facts(survey), overrides_merged(overrides, &kernel->wishes), {0}, NULL};
    s.team = on_cpu ? choose_cpu_team(&s.facts, target, &s.choices) : choose_gpu_team(&s.facts, target, &s.choices);
    Team grid = s.team;
    if (!on_cpu && choose_gpu_grid(&s.facts, target, &s.choices, &grid))
        s.func = lower_for_grid(ctx, kernel, target, &grid, launch, table_data);
    if (s.func)
        s.team = grid;
    else
        s.func = lower_kernel(ctx, survey, &s.team, launch, table_data);
    return s;
}

/* A kernel that is long only because a transform or a small solver is unrolled needs its registers, and stays whole. */
static bool is_long_program(Context *ctx, const Kernel *kernel) {
    enum { MANY_LINES = 80, MANY_NODES = 4000 };
    IrNodes nodes = nodes_inside(ctx, kernel->body->owner);
    Table lines = {0};
    for (size_t k = 0; k < nodes.count; k++) {
        SrcSpan span = nodes.items[k]->span;
        table_put(ctx, &lines, hash_mix(hash_mix(0, pointer_key(span.file)), span.line), nodes.items[k]);
    }
    return lines.count > MANY_LINES || nodes.count > MANY_NODES;
}

static void choose_pieces(Printer *p, const Kernel *kernel, const Slice *slice, uint32_t nodes) {
    const PieceRules *rules = p->dialect->pieces;
    if (!rules) return;
    Context *ctx = p->out->ctx;
    p->piece_nodes = (uint32_t)slice->choices.piece;
    bool is_cut = p->piece_nodes ? nodes > p->piece_nodes
                                 : nodes > rules->longest_whole && !slice->team.rows && is_long_program(ctx, kernel);
    p->statements = is_cut ? NEW_ARRAY(ctx, TextSpan, nodes) : NULL;
    if (p->statements) p->func->launch->register_bound = 0; /* its calls would count as spills, and lift the bound */
}

static Generated generate(Context *ctx, const Kernel *const *kernels, size_t count, const Target *target,
                          const Overrides *overrides, bool with_kernel_text, const Packing *packings) {
    bool on_cpu = target->kind == TARGET_CPU;
    KernelLaunch *launches = NEW_ARRAY(ctx, KernelLaunch, count);
    KernelText *texts = NEW_ARRAY(ctx, KernelText, count);
    Text source = {.ctx = ctx}, kernel_text = {.ctx = ctx};
    Table table_data = {0};
    Printer printer = {.out = &source, .dialect = dialect_of(target), .target = target};
    printer.dialect->preamble(&printer);

    for (size_t k = 0; k < count; k++) {
        launches[k].name = kernels[k]->name ? kernels[k]->name : arena_printf(ctx, "kernel%zu", k + 1);
        Slice slice = lower_slice(ctx, kernels[k], target, overrides, &launches[k], &table_data);
        launches[k].reach = kir_reach(ctx, slice.func);
        if (with_kernel_text) kir_print(&kernel_text, slice.func);
        Tiles tiles;
        if (on_cpu)
            printer.func = to_simd(ctx, slice.func, &slice.team, target);
        else if (slice.team.width == 1 && choose_tiles(ctx, slice.func, &slice.facts, target, &slice.choices, &tiles))
            printer.func = to_tiles(ctx, &tiles);
        else
            printer.func = to_simt(ctx, slice.func, &slice.team, target);
        if (packings) kir_pack(ctx, (KFunc *)printer.func, packings);
        uint32_t nodes = 0;
        number_in_order(printer.func->body, &nodes);
        kir_verify_scopes(ctx, printer.func, nodes);
        choose_pieces(&printer, kernels[k], &slice, nodes);
        launches[k].heeds_alarm = kernel_heeds_alarm(printer.func, target);
        printer.team = &slice.team;
        print_kernel(&printer);
        texts[k] = (KernelText){printer.definitions_end, source.length};
    }
    return (Generated){text_string(&source), launches, text_string(&kernel_text), texts};
}

Generated codegen(Context *ctx, const Kernel *const *kernels, size_t count, const Target *target,
                  const Overrides *overrides, bool with_kernel_text) {
    return generate(ctx, kernels, count, target, overrides, with_kernel_text, NULL);
}

Generated codegen_packed(Context *ctx, const Kernel *kernel, const Target *target, const Overrides *overrides,
                         const Packing *packings) {
    return generate(ctx, &kernel, 1, target, overrides, false, packings);
}

/* ---- One slice, as a function ---- */

static void find_uneven_control(KNode *node, void *found) {
    bool is_uneven =
        node->op == K_IF || node->op == K_BREAK_UNLESS || (node->op == K_FOR && !kir_is_const(node->args[0]));
    *(bool *)found |= is_uneven && !kir_element_loop(node);
}

static int64_t argument_length(const Kernel *kernel, KernelArg arg) {
    if (arg.kind == ARG_INPUT) return shape_room(&kernel->inputs.items[arg.index]->type.shape);
    return arg.kind == ARG_OUTPUT ? shape_room(&kernel->body->params.items[1 + arg.index]->type.shape) : 0;
}

GeneratedFunction codegen_function(Context *ctx, const Kernel *kernel, const Target *target,
                                   const Overrides *overrides) {
    KernelLaunch launch = {.name = kernel->name};
    Overrides alone = *overrides;
    alone.slices = alone.across = 1;
    Slice slice = lower_slice(ctx, kernel, target, &alone, &launch, &(Table){0});
    slice.team.slices = 1;
    bool is_uneven = false;
    kir_walk_block(slice.func->body, find_uneven_control, &is_uneven);
    int64_t *lengths = NEW_ARRAY(ctx, int64_t, launch.args.count);
    for (size_t k = 0; k < launch.args.count; k++) lengths[k] = argument_length(kernel, launch.args.items[k]);
    to_own_elements(ctx, slice.func, lengths, slice.team.width);

    Text preamble = {.ctx = ctx}, source = {.ctx = ctx};
    Dialect dialect = function_dialect(target);
    Printer printer = {.out = &preamble, .dialect = &dialect, .target = target, .team = &slice.team};
    dialect.preamble(&printer);
    printer.out = &source;
    printer.func = to_simt(ctx, slice.func, &slice.team, target);
    print_kernel(&printer);
    const char **types = NEW_ARRAY(ctx, const char *, launch.args.count);
    for (size_t k = 0; k < launch.args.count; k++) {
        const KArray *array = kernel_argument(printer.func, (int)k, &(const KNode *){NULL});
        if (array) types[k] = array_type(&printer, array);
    }
    bool can_share = !is_uneven || !launch.barriers || team_is_within_warp(&slice.team, target);
    return (GeneratedFunction){text_string(&preamble), text_string(&source), launch, types, can_share};
}
