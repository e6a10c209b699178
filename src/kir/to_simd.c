/* Lowers a slice's kernel IR for the CPU. It is lowered with lanes along the slice and, unless that uses them well,
 * with lanes across slices too. The one that is estimated to be cheaper is kept, and its slices are then put in an
 * order that suits the cache. */
#include "kir/simd.h"

#include <math.h>

/* Lanes across slices need many slices to fill them, and more of the cache, so they must promise this much more. */
#define ACROSS_HANDICAP 1.3
#define OUT_OF_L1_HANDICAP 1.3
#define FAR_OUT_OF_L1_HANDICAP 1.7
#define OUT_OF_L2_HANDICAP 2.2
#define SCATTERED_HANDICAP 2.0 /* of writing rows in parts of cache lines */
#define BUSY_SHARE 0.95 /* of the work: with lanes along the slice well used for this much, nothing else is tried */
enum { MOST_STACK_BYTES = 48 << 10 };
/* The estimate from which a slice is heavy. Lighter ones have one source however few they are. */
#define HEAVY_SLICE 1e6
#define MAX_ACROSS_SCRATCH ((int64_t)1 << 26)

/* The C compiler's time grows faster than the code does, so the longer a kernel is, the less it is written out. */
enum { UNROLLED_NODES = 320, SHORT_KERNEL_NODES = 500, LONG_KERNEL_NODES = 6000 };

enum {
    WIDEST_STRIP = 1024,   /* slices, */
    NARROWEST_STRIP = 64,  /* and the fewest that make one worth having */
    CHAIN_VECTORS = 32,    /* in a strip whose only purpose is to cut a chain */
    TILED_SHARE = 1 << 22, /* slices for a thread at a time: many whole runs, or several planes */
};

typedef struct {
    KFunc *func;
    Walk walk;
    double cost;
    double busy_work;
} Candidate;

typedef struct {
    Context *ctx;
    const KFunc *func;
    const Team *team;
    const Target *target;
    const KNode *slice; /* NULL if nothing reads it */
    int64_t nodes;
    KNode *divisors[MAX_DIVISORS]; /* of the slice's number */
    int divisor_count;
} Request;

static void survey(KNode *node, void *data) {
    Request *r = data;
    r->nodes++;
    for (int k = 0; k < node->nargs; k++)
        if (node->args[k]->op == K_BUILTIN) r->slice = node->args[k];
}

static double cache_handicap(const Target *target, int64_t bytes) {
    if (bytes > target->l2_bytes) return OUT_OF_L2_HANDICAP;
    if (bytes > 4 * target->l1_bytes) return FAR_OUT_OF_L1_HANDICAP;
    return bytes > target->l1_bytes * 3 / 2 ? OUT_OF_L1_HANDICAP : 1;
}

/* The choice is an argument, so that the source does not depend on the size of the results. */
static KNode *may_stream(KBuilder *b, const Team *team) {
    int32_t choice = team->streams;
    KernelArg arg = {ARG_LITERAL, .data = arena_copy(b->ctx, &choice, 1, sizeof choice), .bytes = sizeof choice};
    KNode *is_chosen = kb_cast(b, T_BOOL, kb_scalar_arg(b, arg, T_I32, 0, 1));
    return kb_and(b, is_chosen, kb_less(b, kb_builtin(b, BUILTIN_STRAY, 0, INT32_MAX), kb_index(b, 1)));
}

/* Each candidate has a launch of its own, since it may lay the tables out afresh. Returns the end of its range. */
static KNode *start_lowering(const Request *r, const Walk *walk, Simd *s) {
    Context *ctx = r->ctx;
    const KFunc *func = walk->func;
    *s = (Simd){.ctx = ctx, .b = kb_new_lowered(ctx, func), .team = r->team, .target = r->target};
    KernelLaunch *launch = s->b->func->launch = arena_copy(ctx, func->launch, 1, sizeof(KernelLaunch));
    launch->args.items = arena_copy(ctx, launch->args.items, launch->args.count, sizeof(KernelArg));
    launch->args.room = launch->args.count;
    s->along = !walk->lanes && r->team->lanes > 1;
    s->max_unrolled =
        UNROLLED_NODES * SHORT_KERNEL_NODES / (r->nodes > SHORT_KERNEL_NODES ? r->nodes : SHORT_KERNEL_NODES);
    s->may_version = r->nodes < LONG_KERNEL_NODES;
    s->is_short = r->nodes <= SHORT_KERNEL_NODES;
    s->values = NEW_ARRAY(ctx, KComplex, func->node_count);
    s->ahead = NEW_ARRAY(ctx, KComplex, func->node_count);
    s->storage = NEW_ARRAY(ctx, Storage, func->arrays.count);
    for (size_t k = 0; k < func->arrays.count; k++)
        if (!kir_is_local(func->arrays.items[k])) simd_add_argument(s, func->arrays.items[k]);
    s->may_stream = may_stream(s->b, r->team);
    int64_t most = r->slice && r->slice->hi < KIR_UNBOUNDED ? r->slice->hi + 1 : KIR_UNBOUNDED;
    s->first = kb_builtin(s->b, BUILTIN_FIRST, 0, most - (most < KIR_UNBOUNDED));
    return kb_builtin(s->b, BUILTIN_END, 0, most);
}

/* A kernel runs on the caller's stack, so the short arrays of a long one cannot all lie there. */
static void spare_the_stack(const KBlock *block, int64_t bytes_left) {
    for (size_t k = 0; k < block->locals.count; k++) {
        KArray *array = block->locals.items[k];
        if (array->space != SPACE_PRIVATE) continue;
        bytes_left -= array->length * kir_element_bytes(array);
        if (bytes_left < 0) array->space = SPACE_SCRATCH;
    }
    for (size_t k = 0; k < block->nodes.count; k++) {
        KBlock *inner[2];
        for (int count = kir_blocks(block->nodes.items[k], inner); count-- > 0;)
            spare_the_stack(inner[count], bytes_left);
    }
}

static KFunc *finish_lowering(const Simd *s) {
    KFunc *lowered = s->b->func;
    kir_prune(s->ctx, lowered);
    spare_the_stack(lowered->body, MOST_STACK_BYTES);
    lowered->launch->scratch_bytes = kir_allocate(s->ctx, lowered, SPACE_SCRATCH, CACHE_LINE);
    return lowered;
}

static Candidate lower(const Request *r, int across, KNode *divisor) {
    Simd s;
    Walk walk = {r->func, r->slice, across, divisor};
    KNode *end = start_lowering(r, &walk, &s);
    KBlock *group = simd_slices(&s, &walk, s.first, end);
    double cost = 1 + simd_cost(&s, group);
    simd_prefetch(&s, r->func->body, r->slice, group);
    KFunc *lowered = finish_lowering(&s);
    if (simd_plane_runs(&walk)) lowered->launch->least_share = TILED_SHARE;
    cost *= cache_handicap(r->target, lowered->launch->scratch_bytes);
    return (Candidate){lowered, walk, across ? cost * ACROSS_HANDICAP / across : cost, s.busy_work};
}

static void keep_cheaper(Candidate *best, Candidate other) {
    if (!best->func || other.cost < best->cost) *best = other;
}

static Candidate cheapest_across(const Request *r) {
    int widest = simd_widest(r->team, r->target, r->func->body, VARIES_BY_SLICE);
    int narrowest = r->team->fixed_lanes || widest < r->team->lanes ? widest : widest / 2;
    Candidate best = {0};
    for (int lanes = widest; lanes >= narrowest && lanes > 1; lanes /= 2) {
        for (int k = -1; k < r->divisor_count; k++) {
            if (k >= 0 && r->divisors[k]->hi < lanes) continue;
            Candidate candidate = lower(r, lanes, k < 0 ? NULL : r->divisors[k]);
            if (candidate.func->launch->scratch_bytes <= MAX_ACROSS_SCRATCH) keep_cheaper(&best, candidate);
        }
    }
    return best;
}

/* Lanes beyond a thread's share of the slices only leave other threads idle, of which the handicap allows for some.
 * Narrower vectors are no cure, since one takes as long as a wide one. */
static void try_across(const Request *r, Candidate *best) {
    Candidate across = cheapest_across(r);
    if (!across.func) return;
    if (best->cost >= HEAVY_SLICE) across.cost *= fmax(across.walk.lanes / (double)r->team->share / ACROSS_HANDICAP, 1);
    keep_cheaper(best, across);
}

static void try_precomputed(const Request *r, Candidate *best) {
    Request ahead = *r;
    ahead.func = r->team->lanes > 1 && r->nodes < SHORT_KERNEL_NODES ? simd_precompute(r->ctx, r->func) : NULL;
    if (ahead.func) keep_cheaper(best, lower(&ahead, 0, NULL));
}

static Candidate choose(const Request *r) {
    const Team *team = r->team;
    Candidate best = r->slice && team->across ? cheapest_across(r) : (Candidate){0};
    if (best.func) return best;
    best = lower(r, 0, NULL);
    if (r->divisor_count && r->nodes < SHORT_KERNEL_NODES) keep_cheaper(&best, lower(r, 0, r->divisors[0]));
    bool is_busy = best.busy_work > BUSY_SHARE * (double)simd_size(r->func->body, INT32_MAX);
    if (!is_busy) try_precomputed(r, &best);
    /* Lanes that are busy adding up a pixel's window still load far more than those that take a pixel each. */
    bool is_pixel = r->divisor_count && r->nodes < SHORT_KERNEL_NODES && !r->func->body->locals.count;
    if (r->slice && !team->fixed_across && (!is_busy || is_pixel)) try_across(r, &best);
    return best;
}

/* ---- Orders of the slices that suit the cache, which the estimate does not see ---- */

static bool walk_in_tiles(const Request *r, Candidate *chosen) {
    int lanes = simd_widest(r->team, r->target, r->func->body, VARIES_BY_SLICE);
    for (int k = 0; k < r->divisor_count && lanes > 1 && r->nodes < SHORT_KERNEL_NODES; k++) {
        Simd s;
        Walk walk = {r->func, r->slice, lanes, r->divisors[k]};
        KNode *end = start_lowering(r, &walk, &s);
        if (!simd_tiles(&s, &walk, s.first, end)) continue;
        *chosen = (Candidate){.func = finish_lowering(&s), .walk = walk};
        chosen->func->launch->least_share = TILED_SHARE;
        VEC_PUSH(r->ctx, chosen->func->launch->notes, "transposed in tiles");
        return true;
    }
    return false;
}

static KNode *copy_of_divisor(const KFunc *copy, const KNode *slice, const KNode *divisor) {
    KNode *found[MAX_DIVISORS];
    for (int k = simd_divisors(copy->body, slice, found); k-- > 0;)
        if (found[k] == divisor || (kir_is_const(divisor) && found[k]->lo == divisor->lo)) return found[k];
    return NULL;
}

static void lower_strips(const Request *r, Candidate *chosen, const KFunc *stripped, int64_t slices) {
    Walk walk = chosen->walk;
    walk.func = stripped;
    if (walk.divisor) walk.divisor = copy_of_divisor(stripped, r->slice, walk.divisor);
    Simd s;
    KNode *end = start_lowering(r, &walk, &s);
    s.strip = slices / walk.lanes;
    simd_slices(&s, &walk, s.first, end);
    chosen->func = finish_lowering(&s);
    chosen->func->launch->least_share = slices;
}

static bool walk_in_phases(const Request *r, Candidate *chosen) {
    KFunc *cut = r->nodes < SHORT_KERNEL_NODES && r->team->slices != 1 ? simd_cut_chain(r->ctx, r->func) : NULL;
    if (!cut) return false;
    lower_strips(r, chosen, cut, (int64_t)CHAIN_VECTORS * chosen->walk.lanes);
    VEC_PUSH(r->ctx, chosen->func->launch->notes, "a long chain of steps, cut into phases");
    return true;
}

/* A strip is as wide as keeps its locals in the cache. */
static void walk_in_strips(const Request *r, Candidate *chosen) {
    KFunc *stripped = r->nodes < LONG_KERNEL_NODES ? simd_strip(r->ctx, r->func, r->slice) : NULL;
    if (!stripped) return;
    int64_t slices = r->team->slices, bytes = 1 + kir_allocate(r->ctx, stripped, SPACE_LOCAL, 1);
    if (!slices) {
        slices = WIDEST_STRIP;
        while (slices * bytes > r->target->l2_bytes) slices /= 2;
        if (slices < NARROWEST_STRIP) return;
    }
    if (slices < 2 * (int64_t)chosen->walk.lanes || slices * bytes > MAX_ACROSS_SCRATCH) return;
    lower_strips(r, chosen, stripped, slices);
    VEC_PUSH(r->ctx, chosen->func->launch->notes, arena_printf(r->ctx, "rows in strips of %lld", (long long)slices));
}

static void walk_in_bands(const Request *r, const KFunc *unfused, Candidate *chosen) {
    KFunc *deferred = r->nodes < LONG_KERNEL_NODES ? simd_defer_rows(r->ctx, unfused, r->slice) : NULL;
    if (!deferred) return;
    deferred = simd_fuse(r->ctx, deferred, r->team->lanes);
    kir_mark_variation(deferred);
    Simd s;
    Walk walk = {deferred, r->slice, 0, NULL};
    KNode *end = start_lowering(r, &walk, &s);
    s.strip = simd_band_slices(deferred, r->team, r->target);
    KBlock *band = simd_bands(&s, &walk, s.first, end);
    double cost = simd_cost(&s, band) / (double)s.strip;
    KFunc *lowered = finish_lowering(&s);
    if (cost > SCATTERED_HANDICAP * chosen->cost || lowered->launch->scratch_bytes > MAX_ACROSS_SCRATCH) return;
    *chosen = (Candidate){.func = lowered, .walk = walk};
    lowered->launch->slices_per_group = (int)s.strip;
    VEC_PUSH(r->ctx, lowered->launch->notes, arena_printf(r->ctx, "rows written %d at a time", (int)s.strip));
}

/* ---- Reports ---- */

static void find_widest(KNode *node, void *data) {
    int *lanes = data;
    if (kir_is_load_or_store(node) && node->lanes > *lanes) *lanes = node->lanes;
}

/* Pruning takes an unread local off its scope's list. */
static bool is_declared(const KArray *array) {
    for (size_t k = 0; k < array->scope->locals.count; k++)
        if (array->scope->locals.items[k] == array) return true;
    return false;
}

static void describe(Context *ctx, const KFunc *func, Candidate chosen) {
    KernelLaunch *launch = func->launch;
    *launch = *chosen.func->launch;
    chosen.func->launch = launch;
    launch->threads_per_slice = 1;
    launch->lanes = chosen.walk.lanes ? chosen.walk.lanes : 1;
    if (!launch->slices_per_group) launch->slices_per_group = launch->lanes;
    launch->lanes_across_slices = chosen.walk.lanes;
    if (!chosen.walk.lanes) kir_walk_block(chosen.func->body, find_widest, &launch->lanes);
    for (size_t k = 0; k < func->arrays.count; k++) {
        const KArray *array = func->arrays.items[k];
        if (!kir_is_local(array) || !is_declared(array)) continue;
        Home home = simd_fits_stack(array) ? HOME_REGISTERS : HOME_SCRATCH;
        VEC_PUSH(ctx, launch->placements,
                 (Placement){array->name, array->line, array->length * kir_element_bytes(array), home});
    }
}

KFunc *to_simd(Context *ctx, KFunc *func, const Team *team, const Target *target) {
    Request request = {.ctx = ctx, .func = func, .team = team, .target = target};
    kir_walk_block(func->body, survey, &request);
    const KFunc *unfused = func;
    if (request.nodes < LONG_KERNEL_NODES) request.func = func = simd_fuse(ctx, func, team->lanes);
    kir_mark_variation(func);
    request.divisor_count = simd_divisors(func->body, request.slice, request.divisors);
    Candidate chosen = {0};
    if ((team->fixed_across && !team->across) || !walk_in_tiles(&request, &chosen)) {
        chosen = choose(&request);
        if (!team->across && team->lanes > 1) walk_in_bands(&request, unfused, &chosen);
        if (chosen.walk.lanes && !walk_in_phases(&request, &chosen)) walk_in_strips(&request, &chosen);
    }
    describe(ctx, func, chosen);
    return chosen.func;
}
