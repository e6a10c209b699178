/* Turns accesses whose lanes lie in a known pattern into whole-vector loads and stores, and shuffles.
 *
 * Every lane of a register is labelled with its place in memory. Making a register with given labels from others is
 * then mechanical, so the only thing to plan is which registers to go through. */
#include "kir/simd.h"

#include <stdlib.h>

enum {
    MAX_STAGES = 4,    /* log2(MAX_LANES) */
    MAX_WINDOWS = 6,   /* more vectors than this are not worth picking lanes from */
    MIN_RUN_BYTES = 16 /* nor are shorter pieces worth moving */
};

/* ---- Nodes ---- */

KNode *simd_permute(Simd *s, KNode *x, KNode *y, int lanes, const int *picks) {
    KNode *node = kb_node(s->b, K_PERMUTE, x->elem, (KNode *[]){x, y}, 2);
    node->lanes = lanes;
    node->as.picks = arena_copy(s->ctx, picks, (size_t)lanes, sizeof *picks);
    return node;
}

/* The builder shares only the nodes that it makes itself. `lane` is NULL for a VOTE. */
static KNode *shared_scalar(Simd *s, KOp op, KNode *vector, KNode *lane) {
    if (!vector->lanes) return vector;
    uint64_t key = (uint64_t)vector->id << 32 | (lane ? lane : vector)->id;
    KNode *node = table_get(&s->scalars, key);
    if (node && kir_block_within(s->b->block, node->block)) return node;
    node = kb_node(s->b, op, vector->elem, (KNode *[]){vector, lane}, lane ? 2 : 1);
    node->lanes = 0;
    node->lo = vector->lo;
    node->hi = vector->hi;
    table_put(s->ctx, &s->scalars, key, node);
    return node;
}

KNode *simd_extract(Simd *s, KNode *vector, KNode *lane) { return shared_scalar(s, K_EXTRACT, vector, lane); }
KNode *simd_any(Simd *s, KNode *mask) { return shared_scalar(s, K_VOTE, mask, NULL); }
KNode *simd_all(Simd *s, KNode *mask) { return kb_unary(s->b, FN_NOT, simd_any(s, kb_unary(s->b, FN_NOT, mask))); }

KNode *simd_load_run(Simd *s, KArray *array, KNode *index, int lanes) {
    KNode *node = kb_node(s->b, K_LOAD, array->elem, &index, 1);
    node->as.array = array;
    node->lanes = lanes;
    return node;
}

static void store_run(Simd *s, KArray *array, KNode *index, KNode *value, int lanes, KNode *streams) {
    KBuilder *b = s->b;
    if (array->space != SPACE_OUTPUT || array->is_in_place || lanes * (int)elem_bytes(array->elem) < MIN_RUN_BYTES)
        streams = NULL;
    else if (s->streaming)
        streams = kb_and(b, s->streaming, simd_is_multiple(b, index, lanes));
    if (streams) array->alignment = CACHE_LINE;
    KNode *node = kb_node(b, K_STORE, array->elem, (KNode *[]){index, value, streams}, streams ? 3 : 2);
    node->as.array = array;
    node->lanes = lanes;
}

void simd_store_run(Simd *s, KArray *array, KNode *index, KNode *value, int lanes) {
    store_run(s, array, index, value, lanes, NULL);
}

/* ---- Labelled registers ---- */

typedef struct {
    KNode *node;
    int lanes;
    int64_t at[MAX_LANES];
} Register;

static Register run_at(int64_t start, int lanes) {
    Register run = {.lanes = lanes};
    for (int lane = 0; lane < lanes; lane++) run.at[lane] = start + lane;
    return run;
}

static Register member_register(const Simd *s, const Accesses *group, int member) {
    Register r = {group->members[member].value, s->lanes, {0}};
    for (int lane = 0; lane < r.lanes; lane++) r.at[lane] = group->members[member].offset + group->pattern[lane];
    return r;
}

static int lane_at(const Register *r, int64_t at) {
    for (int lane = 0; lane < r->lanes; lane++)
        if (r->at[lane] == at) return lane;
    return -1;
}

/* Makes `wanted` from sources of one length, taking in one more of them with each shuffle. */
static KNode *assemble(Simd *s, const Register *wanted, const Register *sources, int count) {
    Register have = {0};
    int picks[MAX_LANES];
    for (int k = 0; k < count; k++) {
        Register next = {.lanes = wanted->lanes};
        bool adds = false;
        for (int lane = 0; lane < wanted->lanes; lane++) {
            int old = lane_at(&have, wanted->at[lane]), fresh = lane_at(&sources[k], wanted->at[lane]);
            picks[lane] = old >= 0 || fresh < 0 ? old : have.lanes + fresh;
            next.at[lane] = picks[lane] < 0 ? INT64_MIN : wanted->at[lane];
            adds |= old < 0 && fresh >= 0;
        }
        if (!adds) continue;
        if (have.node) next.node = simd_permute(s, have.node, sources[k].node, wanted->lanes, picks);
        have = have.node ? next : sources[k];
    }
    ENSURE(s->ctx, have.node);
    bool in_place = have.lanes == wanted->lanes;
    for (int lane = 0; lane < wanted->lanes; lane++) {
        picks[lane] = lane_at(&have, wanted->at[lane]);
        in_place &= have.at[lane] == wanted->at[lane];
    }
    return in_place ? have.node : simd_permute(s, have.node, have.node, wanted->lanes, picks);
}

static void load_register(Simd *s, const Accesses *group, Register *run) {
    run->node = simd_load_run(s, group->array, kb_offset(s->b, group->base, run->at[0]), run->lanes);
}

static void store_register(Simd *s, const Accesses *group, const Register *run, const Register *sources, int count) {
    KNode *value = assemble(s, run, sources, count);
    store_run(s, group->array, kb_offset(s->b, group->base, run->at[0]), value, run->lanes, group->streams);
}

/* ---- Transposition ----
 *
 * Members whose offsets fill the gaps between each other's lanes are zipped in pairs, stage after stage, until every
 * register holds runs of neighbouring elements. Stores go through the stages forwards, and loads backwards. */

typedef struct {
    int members[MAX_LANES];
    int size, stages;
    int run; /* lanes */
    int partner[MAX_STAGES];
    Register levels[MAX_STAGES + 1][MAX_LANES];
} Network;

static int member_at(const Accesses *group, int64_t offset) {
    for (int k = 0; k < group->count; k++)
        if (group->members[k].offset == offset) return k;
    return -1;
}

/* Doubles the network with the members `step` further on, if all are there. */
static bool grow(Network *net, const Accesses *group, int64_t step) {
    int added[MAX_LANES];
    for (int k = 0; k < net->size; k++) {
        added[k] = member_at(group, group->members[net->members[k]].offset + step);
        if (added[k] < 0) return false;
    }
    for (int k = 0; k < net->size; k++) {
        net->members[net->size + k] = step > 0 ? added[k] : net->members[k];
        if (step < 0) net->members[k] = added[k];
    }
    net->size *= 2;
    return true;
}

/* Interleaves x and y in pieces of `piece` lanes, within each block of lanes: their low halves, or their high ones. */
static Register zip(const Register *x, const Register *y, int piece, int block, bool high) {
    Register out = {.lanes = x->lanes};
    for (int lane = 0; lane < out.lanes; lane++) {
        int within = lane % block;
        int from = lane - within + (high ? block / 2 : 0) + within / (2 * piece) * piece + within % piece;
        out.at[lane] = (lane & piece ? y : x)->at[from];
    }
    return out;
}

static bool add_stage(Network *net, int piece, int block) {
    const Register *in = net->levels[net->stages];
    int partner = 1;
    while (partner < net->size && in[partner].at[0] != in[0].at[0] + piece) partner *= 2;
    if (partner == net->size) return false;
    net->partner[net->stages++] = partner;
    for (int k = 0; k < net->size; k++)
        net->levels[net->stages][k] =
            zip(&in[k & ~partner], &in[k | partner], piece, block > 2 * piece ? block : 2 * piece, k & partner);
    return true;
}

static bool plan_network(const Simd *s, const Accesses *group, int seed, bool loads, Network *net) {
    net->members[0] = seed;
    net->size = 1;
    net->stages = 0;
    int size = (int)elem_bytes(group->array->elem), lane = 1;
    /* With 32-byte vectors, only shuffles within each half are quick. A load can put the halves together for less. */
    int block = s->target->vector_bytes == 32 && s->lanes * size == 32 ? s->lanes / 2 : s->lanes;
    for (net->run = 1; net->run < s->lanes; net->run *= 2) {
        if (loads && net->run == block && net->size > 1) break;
        if (group->pattern[lane] - group->pattern[0] == net->run)
            lane *= 2;
        else if (!grow(net, group, net->run) && !grow(net, group, -net->run))
            break;
    }
    if (net->run < s->lanes && net->run * size < MIN_RUN_BYTES) return false;

    for (int k = 0; k < net->size; k++) net->levels[0][k] = member_register(s, group, net->members[k]);
    for (int piece = 1; piece < net->run; piece *= 2) {
        const Register *first = net->levels[net->stages];
        if (first->at[piece] != first->at[0] + piece && !add_stage(net, piece, block)) return false;
    }
    for (int k = 0; k < net->size; k++) {
        const int64_t *at = net->levels[net->stages][k].at;
        for (lane = 0; lane < s->lanes; lane++)
            if (at[lane] != at[lane - lane % net->run] + lane % net->run) return false;
    }
    return true;
}

/* Makes the registers of level `to` from those of the level next to it. */
static void run_stage(Simd *s, Network *net, int from, int to) {
    int partner = net->partner[from < to ? from : to];
    for (int k = 0; k < net->size; k++) {
        if (k & partner) continue;
        Register pair[] = {net->levels[from][k], net->levels[from][k | partner]};
        net->levels[to][k].node = assemble(s, &net->levels[to][k], pair, 2);
        net->levels[to][k | partner].node = assemble(s, &net->levels[to][k | partner], pair, 2);
    }
}

static KNode *load_runs(Simd *s, const Accesses *group, const int64_t *at, int lanes, int run) {
    if (lanes == run) return simd_load_run(s, group->array, kb_offset(s->b, group->base, *at), run);
    KNode *low = load_runs(s, group, at, lanes / 2, run);
    KNode *high = load_runs(s, group, at + lanes / 2, lanes / 2, run);
    int picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) picks[lane] = lane;
    return simd_permute(s, low, high, lanes, picks);
}

static bool load_transposed(Simd *s, const Accesses *group, int seed, bool *moved) {
    Network net;
    if (!plan_network(s, group, seed, true, &net)) return false;
    Register *last = net.levels[net.stages];
    for (int k = 0; k < net.size; k++) last[k].node = load_runs(s, group, last[k].at, s->lanes, net.run);
    for (int stage = net.stages; stage > 0; stage--) run_stage(s, &net, stage, stage - 1);
    for (int k = 0; k < net.size; k++) {
        group->members[net.members[k]].value = net.levels[0][k].node;
        moved[net.members[k]] = true;
    }
    return true;
}

static bool store_transposed(Simd *s, const Accesses *group, int seed, bool *moved) {
    Network net;
    if (!plan_network(s, group, seed, false, &net)) return false;
    for (int stage = 0; stage < net.stages; stage++) run_stage(s, &net, stage, stage + 1);
    for (int k = 0; k < net.size; k++) {
        const Register *r = &net.levels[net.stages][k];
        for (int lane = 0; lane < s->lanes; lane += net.run) {
            Register run = run_at(r->at[lane], net.run);
            store_register(s, group, &run, r, 1);
        }
        moved[net.members[k]] = true;
    }
    return true;
}

/* ---- Any other pattern that covers a short stretch: reversed, repeated, or with a stride such as 3 ---- */

static void find_extent(const Register *r, int64_t *lo, int64_t *hi) {
    for (int lane = 0; lane < r->lanes; lane++) {
        if (r->at[lane] < *lo) *lo = r->at[lane];
        if (r->at[lane] > *hi) *hi = r->at[lane];
    }
}

static bool load_windows(Simd *s, const Accesses *group, int seed, bool *moved) {
    Register wanted = member_register(s, group, seed), windows[MAX_WINDOWS];
    int64_t lo = INT64_MAX, hi = INT64_MIN;
    find_extent(&wanted, &lo, &hi);
    int64_t span = hi - lo + 1;
    int lanes = s->lanes, count = 0;
    while (lanes > span) lanes /= 2;
    if (lanes < 2 || span > (int64_t)lanes * (s->lanes > 4 ? MAX_WINDOWS : 2)) return false;
    for (int64_t start = lo; start <= hi; start += lanes) {
        windows[count] = run_at(start + lanes <= hi ? start : hi + 1 - lanes, lanes);
        load_register(s, group, &windows[count++]);
    }
    group->members[seed].value = assemble(s, &wanted, windows, count);
    return moved[seed] = true;
}

static bool store_windows(Simd *s, const Accesses *group, int seed, bool *moved) {
    int64_t stride = group->pattern[1] - group->pattern[0], start = group->members[seed].offset;
    for (int lane = 0; lane < s->lanes; lane++)
        if (group->pattern[lane] != group->pattern[0] + lane * stride) return false;
    if (!stride || llabs(stride) > MAX_WINDOWS) return false;
    int count = (int)llabs(stride), members[MAX_WINDOWS];
    Register sources[MAX_WINDOWS];
    int64_t lo = INT64_MAX, hi = INT64_MIN;
    for (int k = 0; k < count; k++) {
        members[k] = member_at(group, start + k);
        if (members[k] < 0) return false;
        sources[k] = member_register(s, group, members[k]);
        find_extent(&sources[k], &lo, &hi);
    }
    for (int k = 0; k < count; k++) {
        Register run = run_at(lo + (int64_t)k * s->lanes, s->lanes);
        store_register(s, group, &run, sources, count);
        moved[members[k]] = true;
    }
    return true;
}

bool simd_load_shuffled(Simd *s, const Accesses *group, int seed, bool *moved) {
    return load_transposed(s, group, seed, moved) || load_windows(s, group, seed, moved);
}

bool simd_store_shuffled(Simd *s, const Accesses *group, int seed, bool *moved) {
    return store_transposed(s, group, seed, moved) || store_windows(s, group, seed, moved);
}

void simd_store_turned(Simd *s, KArray *array, KNode *index, int64_t pitch, KNode *const *square) {
    Member members[MAX_LANES];
    Accesses group = {array, index, .members = members, .count = s->lanes};
    for (int k = 0; k < s->lanes; k++) {
        members[k] = (Member){k, square[k]};
        group.pattern[k] = k * pitch;
    }
    bool is_stored = store_transposed(s, &group, 0, (bool[MAX_LANES]){false});
    ENSURE(s->ctx, is_stored);
}
