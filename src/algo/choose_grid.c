/* The grid of threads for a slice whose loop works through a matrix. The figures come from sweeps of `lu_pages` on an
 * H200. */
#include "algo/choose.h"

enum {
    GROUP_THREADS = 128,
    HELD_IN_A_WARP = 256,  /* bytes for a thread, while the team fits a warp */
    HELD_IN_A_GROUP = 512, /* and beyond, where each further warp waits at the barriers and loads the same lines */
    MOST_THREADS = 512,
    FEWEST_THREADS = 4,
    MOST_IN_ONE_COLUMN = 8, /* threads; so few need them all to load whole sectors */
    SHARED_FOR_LINES = 8 << 10,
};

static int default_threads(const SliceFacts *facts, const Target *target) {
    int warp = target->warp_width > 1 ? target->warp_width : USUAL_WARP, threads = FEWEST_THREADS;
    if (facts->slices == 1) threads = warp; /* there is nothing else for the rest of it to do */
    while (threads < MOST_THREADS && 2 * threads <= target->max_group_threads &&
           facts->matrix_bytes > (int64_t)threads * (threads < warp ? HELD_IN_A_WARP : HELD_IN_A_GROUP))
        threads *= 2;
    return threads;
}

/* A thread's share is about square, which needs the fewest elements of a row and a column for its work. */
static int default_rows(const SliceFacts *facts, int threads) {
    if (threads <= MOST_IN_ONE_COLUMN && threads <= facts->matrix_sides[0]) return threads;
    double square = (double)threads * (double)facts->matrix_sides[0] / (double)facts->matrix_sides[1];
    int rows = 1;
    while (threads % (2 * rows) == 0 && rows * rows < square) rows *= 2;
    return rows;
}

/* The bytes of a thread's registers that matrices may fill, if so many teams are to share a multiprocessor. */
static int64_t register_room(const Team *grid, const Target *target, int teams) {
    int registers = target->unit_registers / (teams * grid->width);
    if (registers > target->max_thread_registers) registers = target->max_thread_registers;
    return 4 * (int64_t)(registers - GRID_WORKING_REGISTERS);
}

/* How much of its `share` of the largest matrix a thread holds, or 0 if the matrices do not fit. Alone on a
 * multiprocessor a team leaves it idle at every barrier, so up to a third is parked if that makes room for another. */
static int64_t default_held(const Team *grid, const SliceFacts *facts, const Target *target, int64_t share) {
    int64_t others =
        (facts->matrix_bytes - facts->matrix_sides[0] * facts->matrix_sides[1] * facts->matrix_element_bytes) /
        grid->width;
    for (int teams = 2; teams >= 1; teams--) {
        int64_t held = register_room(grid, target, teams) - others;
        if (held > MOST_REGISTER_BYTES) held = MOST_REGISTER_BYTES;
        int64_t parked = share > held ? share - held : 0;
        bool fits = parked * grid->width + SHARED_FOR_LINES <= target->unit_shared_bytes / teams;
        fits &= !parked || parked * grid->width + SHARED_FOR_LINES <= grid->max_shared_bytes;
        if (held > 0 && (fits || !parked) && parked <= share / (teams + 1)) return held;
    }
    return 0;
}

bool choose_gpu_grid(const SliceFacts *facts, const Target *target, const Overrides *overrides, Team *team) {
    int64_t room = facts->matrix_sides[0] * facts->matrix_sides[1];
    if (!room || facts->fft_length || team->interleaved || facts->busiest > 2 * room) return false;
    if (facts->has_ragged_matrix && !overrides->rows) return false;
    Team grid = *team;
    if (!overrides->team) grid.width = default_threads(facts, target);
    grid.rows = overrides->rows ? overrides->rows : default_rows(facts, grid.width);
    if (grid.width > target->max_group_threads || grid.width % grid.rows) return false;
    /* Without warps a team needs a group to itself, which a few threads do not fill. */
    if (target->warp_width == 1 && grid.width < USUAL_WARP && !overrides->rows && !overrides->team) return false;

    int64_t share = team_rounds(&grid, 0, facts->matrix_sides[0]) * team_rounds(&grid, 1, facts->matrix_sides[1]);
    share *= facts->matrix_element_bytes;
    grid.held_bytes = share <= MOST_GRID_BYTES ? (int)default_held(&grid, facts, target, share) : 0;
    if (!grid.held_bytes) return false;
    if (overrides->held)
        grid.held_bytes = overrides->held < MOST_REGISTER_BYTES ? overrides->held : MOST_REGISTER_BYTES;

    bool shares_group = facts->slices > 1 && !slices_are_few(facts, target) && team_is_within_warp(&grid, target);
    grid.slices = overrides->slices ? overrides->slices : shares_group ? GROUP_THREADS / grid.width : 1;
    if (grid.slices > target->max_group_threads / grid.width) grid.slices = target->max_group_threads / grid.width;
    grid.cuts_loops = target->is_gpu; /* a CPU's OpenCL compiler takes minutes over many loops with barriers */
    grid.masks_breaks = target->architecture > 0 && grid.width <= target->warp_width;
    *team = grid;
    return true;
}
