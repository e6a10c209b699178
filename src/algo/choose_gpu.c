/* The schedule of a slice on a GPU. The figures behind the defaults come from `bench/run sweep`. */
#include "algo/choose.h"
#include "algo/dft.h"
#include "algo/fft_plan.h"
#include "base/integer.h"

enum {
    GROUP_THREADS = 128, /* enough to fill a multiprocessor's slots, and few enough for cheap barriers */
    MOST_TEAM_THREADS = 512,
    MOST_FOR_ONE_THREAD = 16,       /* elements */
    MOST_BESIDE_SMALL_STEPS = 4096, /* elements of an array that such a thread may own as well */
    WINDOW_SHARE = 8,               /* how many times larger than the part that each step works on such an array is */
    MOST_BESIDE_WINDOWS = 32768,
    FEWEST_ELEMENTS = 4,
    LONG_ROW = 256,
    WIDE_STEP = 8192,      /* elements */
    VAST_BODY_TEAM = 4,    /* threads for small arrays under a body that is many times as long */
    FEWEST_FOR_A_WARP = 4, /* threads of a chain of transforms, from which it is given a whole warp */
    WIDENED_CHAIN = 2 * USUAL_WARP,
    LOOP_REGISTERS = 128,      /* that one thread's short loop may use to have its loads under way together */
    DOUBLES_BESIDE_WORK = 8,   /* that a thread holds of a transform in a mixed body */
    MOST_CODE_SIZE = 10000,    /* of a thread, in instructions */
    ELEMENTS_FOR_A_THREAD = 8, /* where no transform decides */
    MOST_HELD_BYTES = 256,     /* of a transform, in one thread's registers */
    CORNER_SLICES = 8,
    FEW_FOR_A_UNIT = 8,         /* slices */
    RESERVED_SHARED_BYTES = 64, /* for votes, and for the driver */
};

/* The lengths of a body, in instructions for an element, from which */
enum {
    LONG_BODY = 100,                                       /* it waits for itself rather than for memory; */
    MIXED_BODY = 200,                                      /* transforms are only part of it; */
    CACHED_BODY = 300,                                     /* one thread keeps its arrays in the cache; */
    GREEDY_BODY = 400,                                     /* a loop needs all the registers; */
    VAST_BODY = MOST_CODE_SIZE / 16,                       /* a thread cannot have its usual elements; */
    LONGEST_MIXED_BODY = MOST_CODE_SIZE / FEWEST_ELEMENTS, /* even the fewest are too many. */
};

static int64_t power_of_two_from(int64_t x) {
    int64_t power = 1;
    while (power < x) power *= 2;
    return power;
}

static bool has_vast_body(const SliceFacts *facts) { return facts->code_size > VAST_BODY; }

/* A thread's code is unrolled over its elements. A long body gets fewer of them, or it would take minutes to compile
 * and overflow the instruction cache. */
static int elements_within_budget(const SliceFacts *facts, int elements) {
    while (elements > FEWEST_ELEMENTS && elements * facts->code_size > MOST_CODE_SIZE) elements /= 2;
    return elements;
}

static bool is_halved(const SliceFacts *facts) { return facts->fft_is_real && can_halve_fft(facts->fft_length); }

/* The fewest threads that read whole sectors of a short column, where memory sets the pace. */
static int64_t sector_threads(const SliceFacts *facts) {
    int64_t sector = SECTOR_BYTES / (2 * (int64_t)elem_bytes(facts->fft_elem));
    return facts->slices_adjacent || facts->has_inner_loop || facts->fft_elements <= sector ? 1 : sector;
}

/* Whether transforms of doubles are only part of a long body. With 16 of them each, a multiprocessor would hold too few
 * threads to hide the waits of the rest. */
static bool has_work_beside_transforms(const SliceFacts *facts) {
    return facts->fft_length && facts->fft_elem == T_F64 && facts->code_size >= MIXED_BODY &&
           facts->fft_elements <= (int64_t)DOUBLES_BESIDE_WORK * MOST_TEAM_THREADS;
}

/* A loop of such transforms is one long chain, which ends soonest if each pass takes one turn of whole warps. */
static int64_t chain_threads(const FftPlan *plan, int64_t elements, int64_t threads, int64_t most) {
    for (int k = 0; k < plan->count; k++) {
        int64_t butterflies = elements / plan->radices[k];
        if (butterflies > threads && butterflies <= most && 2 * butterflies <= 3 * threads) return butterflies;
    }
    return threads >= FEWEST_FOR_A_WARP ? larger(threads, smaller(USUAL_WARP, most)) : threads;
}

/* So few chains leave most of the GPU idle, and a team that is too wide for its butterflies costs nothing. */
static int64_t idle_threads(const SliceFacts *facts, const Target *target) {
    bool has_room = facts->slices <= (int64_t)target->units * GROUP_THREADS / WIDENED_CHAIN;
    return has_room && facts->fft_elements > WIDENED_CHAIN ? WIDENED_CHAIN : 1;
}

/* A thread for each butterfly of the largest radix, so that the transform starts and ends in the threads' registers. */
static int64_t transform_threads(const Team *team, const SliceFacts *facts, const FftPlan *plan, int64_t elements,
                                 int64_t most) {
    int64_t each = 1;
    for (int k = 0; k < plan->count; k++)
        each = larger(each, radix_is_looped(plan->radices[k], team) ? ELEMENTS_FOR_A_THREAD : plan->radices[k]);
    int fewest = elements_within_budget(facts, ELEMENTS_FOR_A_THREAD) / (is_halved(facts) ? 2 : 1);
    while (each < fewest || divide_up(elements, each) > most) each *= 2;
    /* Rows come first: a group needs enough of them to use at least half of each cache line. */
    int64_t bytes = 2 * (int64_t)elem_bytes(facts->fft_elem);
    if (facts->slices_adjacent && !is_halved(facts) && divide_up(elements, each) * (LINE_BYTES / 2 / bytes) > most &&
        2 * each * bytes <= MOST_HELD_BYTES && 2 * each <= elements_within_budget(facts, 32))
        each *= 2;
    return divide_up(elements, each);
}

bool slices_are_few(const SliceFacts *facts, const Target *target) {
    return target->is_gpu && facts->has_inner_loop && !facts->fft_length && facts->slices > 1 &&
           facts->slices <= (int64_t)target->units * FEW_FOR_A_UNIT;
}

static int64_t plain_threads(const SliceFacts *facts, int64_t most, bool is_alone) {
    /* A short body that sums a window is mostly that sum. A long one would wait at barriers for its small products. */
    bool sums_a_window = facts->busiest <= USUAL_WARP && facts->busiest_terms > USUAL_WARP;
    if (is_alone && sums_a_window && facts->code_size < LONG_BODY && !facts->matrix_sides[0])
        return smaller(USUAL_WARP, most);
    /* Code that loops over small arrays, such as a factorization, gains nothing from a team but barriers. */
    bool suits_one = (facts->has_inner_loop && !is_alone) || (facts->slices_adjacent && facts->code_size < LONG_BODY);
    bool is_small = facts->busiest <= MOST_FOR_ONE_THREAD * (suits_one ? 4 : 1);
    if (!is_small && facts->busiest <= USUAL_WARP && facts->code_size >= LONG_BODY && facts->widest <= USUAL_WARP)
        return smaller(power_of_two_from(facts->busiest), most);
    /* One thread would keep such a body's arrays in memory. */
    if (is_small && !facts->has_inner_loop && has_vast_body(facts) && facts->widest > MOST_FOR_ONE_THREAD)
        return smaller(VAST_BODY_TEAM, most);
    /* Nor could it keep an iterative solver's matrices, and the unrolled code would take long to compile. */
    if (is_small && has_vast_body(facts) && facts->matrix_sides[0] * facts->matrix_sides[1] > USUAL_WARP)
        return smaller(USUAL_WARP, most);
    /* Steps that work on a window of an array too large for one thread get a team that fits the window. */
    bool is_window = facts->has_inner_loop && facts->busiest > MOST_FOR_ONE_THREAD && !facts->slices_adjacent &&
                     facts->widest >= WINDOW_SHARE * facts->busiest && facts->widest <= MOST_BESIDE_WINDOWS;
    if (is_window) return smaller(power_of_two_from(larger(facts->busiest / 2, USUAL_WARP)), most);
    if (is_small && (facts->widest <= MOST_BESIDE_SMALL_STEPS || facts->slices_adjacent)) return 1;
    if (facts->is_mostly_serial) most = smaller(most, is_alone ? GROUP_THREADS : USUAL_WARP);
    int64_t threads = power_of_two_from(divide_up(facts->widest, elements_within_budget(facts, ELEMENTS_FOR_A_THREAD)));
    return smaller(is_alone ? larger(threads, USUAL_WARP) : threads, most);
}

static int default_radix(const SliceFacts *facts) {
    if (has_work_beside_transforms(facts) && facts->code_size <= LONGEST_MIXED_BODY) return DOUBLES_BESIDE_WORK;
    bool is_long = facts->fft_length > (facts->slices_adjacent || is_halved(facts) ? 256 : 4096);
    int radix = elements_within_budget(facts, facts->fft_elem == T_F32 && is_long ? 32 : 16);
    return facts->fft_length ? (int)smaller(radix, larger(facts->fft_elements / sector_threads(facts), 4)) : radix;
}

/* The most for a team that is one of many. Teams of long rows leave room for a group to take whole lines of memory. */
static int64_t threads_among_many(const SliceFacts *facts) {
    if (!facts->slices_adjacent) return facts->busiest > WIDE_STEP ? MOST_TEAM_THREADS : 256;
    return facts->element_bytes <= 4 && facts->widest >= LONG_ROW && !facts->fft_length ? 16 : 32;
}

static void choose_width(Team *team, const SliceFacts *facts, const Target *target, const Overrides *overrides) {
    int64_t most = smaller(MOST_TEAM_THREADS, target->max_group_threads);
    int64_t threads = plain_threads(facts, facts->slices == 1 ? most : smaller(most, threads_among_many(facts)),
                                    slices_are_few(facts, target));
    int64_t elements = 0;
    if (facts->fft_length) {
        bool halves = is_halved(facts);
        FftPlan plan = (halves ? plan_halved_fft : plan_fft)(facts->fft_length, team);
        elements = facts->fft_elements / facts->fft_length * plan.length;
        if (facts->widest <= 4 * larger(elements, facts->fft_elements))
            threads = larger(transform_threads(team, facts, &plan, elements, most), sector_threads(facts));
        if (has_work_beside_transforms(facts) && facts->has_inner_loop && !facts->slices_adjacent)
            threads = larger(chain_threads(&plan, elements, threads, most), idle_threads(facts, target));
    }
    team->width = (int)smaller(overrides->team ? overrides->team : threads, target->max_group_threads);
    int64_t bytes = elements * 2 * (int64_t)elem_bytes(facts->fft_elem);
    team->staged =
        bytes && team->width > 1 && bytes <= team->max_shared_bytes && bytes / team->width <= MOST_HELD_BYTES;
}

static int64_t default_slices(const Team *team, const SliceFacts *facts, const Target *target) {
    /* Threads that take the same path gain nothing apart, unless each has a multiprocessor to itself. */
    bool stay_together = team->width == 1 && !facts->has_uneven_loop && facts->slices > target->units;
    if (facts->slices == 1 || (slices_are_few(facts, target) && !stay_together)) return 1;
    int64_t filling = larger(GROUP_THREADS / team->width, 1);
    if (team->interleaved && team->staged) {
        int64_t rows =
            smaller(LINE_BYTES / (2 * (int64_t)elem_bytes(facts->fft_elem)), MOST_TEAM_THREADS / team->width);
        /* Where a slice's elements are the neighbours, a warp touches a cache line for each of its slices. */
        rows = facts->turns_corner ? larger(smaller(rows, CORNER_SLICES), GROUP_THREADS / 2 / team->width)
                                   : larger(rows, 2 * GROUP_THREADS / team->width);
        return power_of_two_from(rows + 1) / 2;
    }
    /* Such threads keep much in the cache, and so few fit a multiprocessor that small groups lose nothing. */
    if (team->width == 1 && facts->code_size >= CACHED_BODY) return USUAL_WARP;
    if (team->interleaved)
        return larger(filling, smaller(LINE_BYTES / facts->element_bytes, larger(MOST_TEAM_THREADS / team->width, 1)));
    if (team->width == 1 || team_is_within_warp(team, target)) return filling;
    /* Teams that share barriers all wait for the slowest. */
    if (facts->has_uneven_loop) return larger(32 / team->width, 1);
    return team->width % 32 ? larger(2 * GROUP_THREADS / team->width, 1) : 1;
}

static Team team_for(const SliceFacts *facts, const Target *target, const Overrides *overrides) {
    Team team = {.max_radix = default_radix(facts), .twiddles = TWIDDLES_DERIVED, .lacks_double = !target->has_double};
    if (overrides->radix) team.max_radix = (int)larger(smaller(overrides->radix, MAX_UNROLLED_RADIX), 2);
    /* A long body's needs cannot be foreseen, and a wrong bound would have it compiled twice. */
    if (has_vast_body(facts) || (facts->has_inner_loop && facts->code_size >= GREEDY_BODY))
        team.max_registers = target->max_thread_registers;
    if (overrides->registers) team.max_registers = (int)smaller(overrides->registers, target->max_thread_registers);
    team.max_shared_bytes = target->group_shared_bytes - RESERVED_SHARED_BYTES;
    if (overrides->shared) team.max_shared_bytes = smaller(overrides->shared, team.max_shared_bytes);
    if (overrides->twiddles) team.twiddles = (Twiddles)smaller(overrides->twiddles - 1, TWIDDLES_DERIVED);

    choose_width(&team, facts, target, overrides);
    if (team.width == 1 && facts->has_inner_loop && !team.max_registers) team.max_registers = LOOP_REGISTERS;
    team.interleaved = overrides->across ? overrides->across == 2 : facts->slices_adjacent;
    int64_t slices = overrides->slices ? overrides->slices : default_slices(&team, facts, target);
    team.slices = (int)smaller(slices, target->max_group_threads / team.width);
    team.interleaved &= team.slices > 1;
    return team;
}

/* Slices that each have a group gain nothing from being neighbours in memory. */
Team choose_gpu_team(const SliceFacts *facts, const Target *target, const Overrides *overrides) {
    SliceFacts apart = *facts;
    apart.slices_adjacent &= !slices_are_few(facts, target);
    return team_for(&apart, target, overrides);
}
