/* The lowering for GPUs: spreads element loops over a team, finds each local a home that fits, and places barriers. */
#include "base/integer.h"
#include "kir/simt.h"

#include <string.h>

enum {
    ALIGNMENT = 16,
    BANK_BYTES = 128,
    SCRATCH_ALIGNMENT = 256,
    WORKING_REGISTERS = 40,
    FEW_FOR_A_GRID = 80, /* registers: many warps fit without a bound */
    MOST_COUNTED_ROUNDS = 1 << 20
};

bool team_is_within_warp(const Team *team, const Target *target) {
    return target->has_shuffle && !team->interleaved && team->width <= target->warp_width &&
           is_power_of_two(team->width);
}

static SimtLayout layout_for(const Team *team, const Target *target, int slices) {
    SimtLayout layout = {team->width, slices, team->interleaved || team->width == 1, .shuffle_width = 1};
    if (team_is_within_warp(team, target))
        layout.shuffle_width = team->width;
    else if (target->has_shuffle && !team->interleaved && team->width % target->warp_width == 0)
        layout.shuffle_width = target->warp_width;
    layout.company = slices == 1 || layout.shuffle_width == team->width ? TEAMS_APART : TEAMS_IN_STEP;
    if (!target->is_gpu && team->width > 1) layout.company = TEAMS_IN_LINE;
    return layout;
}

/* The distance between the teams' regions. Where teams share a warp, it sets their elements side by side in the banks.
 */
static int64_t region_bytes(const KFunc *func, const SimtLayout *layout, Space space, int64_t bytes) {
    int64_t element = ALIGNMENT, longest = 0;
    for (size_t k = 0; k < func->arrays.count; k++) {
        const KArray *array = func->arrays.items[k];
        if (array->space != space || array->length <= longest) continue;
        longest = array->length;
        element = kir_element_bytes(array);
    }
    int64_t skew = round_up(layout->threads * element, ALIGNMENT);
    if (!bytes || layout->interleaved || layout->slices == 1) return bytes;
    return bytes + ((skew - bytes) % BANK_BYTES + BANK_BYTES) % BANK_BYTES;
}

static int64_t group_bytes(Context *ctx, KFunc *func, const SimtLayout *layout, Space space) {
    return layout->slices * region_bytes(func, layout, space, kir_allocate(ctx, func, space, ALIGNMENT));
}

/* Moves the largest shared arrays to scratch until the rest fit. Returns whether any moved. */
static bool spill_to_scratch(Context *ctx, KFunc *func, const SimtLayout *layout, int64_t limit) {
    bool moved = false;
    while (group_bytes(ctx, func, layout, SPACE_SHARED) > limit) {
        KArray *largest = NULL;
        for (size_t k = 0; k < func->arrays.count; k++) {
            KArray *array = func->arrays.items[k];
            if (array->space != SPACE_SHARED) continue;
            if (!largest || array->length * kir_element_bytes(array) > largest->length * kir_element_bytes(largest))
                largest = array;
        }
        ENSURE(ctx, largest);
        largest->space = SPACE_SCRATCH;
        moved = true;
    }
    return moved;
}

/* Turns offsets within one team's memory into offsets within the group's. */
static void spread_over_teams(KFunc *func, const SimtLayout *layout, Space space, int64_t bytes) {
    for (size_t k = 0; k < func->arrays.count; k++) {
        KArray *array = func->arrays.items[k];
        if (array->space != space) continue;
        array->team_stride = layout->interleaved ? kir_element_bytes(array) : bytes / layout->slices;
        if (layout->interleaved) array->offset *= layout->slices;
    }
}

typedef struct {
    Context *ctx;
    KernelLaunch *launch;
} Report;

static void report_array(KNode *node, void *data) {
    const Report *report = data;
    KernelLaunch *launch = report->launch;
    if (node->op != K_STORE || !kir_is_local(node->as.array) || !node->as.array->name) return;
    const KArray *array = node->as.array;
    Placement placement = {array->name, array->line, array->length * kir_element_bytes(array), HOME_REGISTERS};
    if (array->space == SPACE_PRIVATE)
        placement.bytes *= launch->threads_per_slice;
    else
        placement.home = array->space == SPACE_SHARED ? HOME_SHARED : HOME_SCRATCH;
    for (size_t k = 0; k < launch->placements.count; k++) {
        const Placement *other = &launch->placements.items[k];
        if (other->line == placement.line && other->home == placement.home && !strcmp(other->name, placement.name))
            return;
    }
    VEC_PUSH(report->ctx, launch->placements, placement);
}

static void count_barrier(KNode *node, void *passed) {
    if (node->op != K_BARRIER) return;
    double times = 1;
    for (const KBlock *block = node->block; block->owner; block = block->parent)
        if (block->owner->op == K_FOR && block->owner->args[0]->hi < MOST_COUNTED_ROUNDS)
            times *= (double)block->owner->args[0]->hi;
    *(double *)passed += times;
}

/* A compiler takes registers freely, and one too many can cost a third of the resident threads. A transform's needs are
 * easy to foresee, so it is held to the first count that suffices of those at which another warp just fits. */
static void budget_registers(Context *ctx, KFunc *func, const Team *team, const Target *target) {
    static const int steps[] = {64, 80, 96, 128, 168};
    KernelLaunch *launch = func->launch;
    int64_t needed =
        (team->rows ? GRID_WORKING_REGISTERS : WORKING_REGISTERS) + kir_peak_bytes(ctx, func, SPACE_PRIVATE) / 4;
    launch->register_estimate = needed < target->max_thread_registers ? (int)needed : target->max_thread_registers;
    if (team->max_registers) {
        launch->register_bound = team->max_registers < target->max_thread_registers ? team->max_registers : 0;
        return;
    }
    if (team->rows && needed <= FEW_FOR_A_GRID) return;
    for (size_t k = COUNT_OF(steps); (team->staged || team->rows) && k-- > 0 && steps[k] >= needed;)
        launch->register_bound = steps[k];
}

static KBuilder *expand(Context *ctx, const KFunc *func, const SimtLayout *layout, const Team *team) {
    KBuilder *b = simt_expand(ctx, func, layout);
    if (team->staged) simt_pack_masks(b, layout);
    return b;
}

KFunc *to_simt(Context *ctx, KFunc *func, const Team *team, const Target *target) {
    ENSURE(ctx, team->slices >= 1 && team->slices * team->width <= target->max_group_threads);
    /* Fewer slices for a group come before scratch, unless each is one thread and the group would get too small. */
    SimtLayout layout = layout_for(team, target, team->slices);
    KBuilder *b = expand(ctx, func, &layout, team);
    int64_t bytes = group_bytes(ctx, b->func, &layout, SPACE_SHARED);
    int slices = team->slices;
    while (team->width > 1 && slices > 1 && bytes / team->slices * slices > team->max_shared_bytes) slices /= 2;
    if (slices < team->slices) {
        layout = layout_for(team, target, slices);
        b = expand(ctx, func, &layout, team);
    }
    if (spill_to_scratch(ctx, b->func, &layout, team->max_shared_bytes)) {
        layout.strides = true;
        b = expand(ctx, func, &layout, team);
        spill_to_scratch(ctx, b->func, &layout, team->max_shared_bytes);
    }

    KernelLaunch *launch = func->launch;
    launch->threads_per_slice = layout.threads;
    launch->slices_per_group = layout.slices;
    launch->shared_bytes = group_bytes(ctx, b->func, &layout, SPACE_SHARED);
    int64_t scratch_bytes = group_bytes(ctx, b->func, &layout, SPACE_SCRATCH);
    launch->scratch_bytes = round_up(scratch_bytes, SCRATCH_ALIGNMENT);
    if (layout.threads > 1) launch->barriers = simt_place_barriers(b);
    spread_over_teams(b->func, &layout, SPACE_SHARED, launch->shared_bytes);
    spread_over_teams(b->func, &layout, SPACE_SCRATCH, scratch_bytes);

    simt_prefetch(b, &layout, target);
    budget_registers(ctx, b->func, team, target);
    kir_walk_block(b->func->body, count_barrier, &launch->barriers_passed);
    kir_walk_block(b->func->body, report_array, &(Report){ctx, launch});
    return b->func;
}
