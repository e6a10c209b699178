/* Estimates what lowered code costs, so that ways of lowering it can be compared without timing them. */
#include "kir/simd.h"
#include "kir/vector_maths.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONG_LOOP = 256, /* the most rounds assumed of a loop whose count is not a constant, */
    EARLY_EXIT = 16, /* and of one that may break */
    MAX_GUESS_DEPTH = 4,
    NARROWEST_VECTOR_BYTES = 16,
    LOOP_COST = 2,
    EXIT_COST = 8, /* of a loop whose count is hard to predict */
    DIVISION_COST = 6,
    LIBRARY_COST = 40,
    FAR_COST = 8, /* of a step to another cache line of an argument */
};

#define SLOWEST_LANE 1.5 /* its rounds, for which all lanes stay in a loop, over the mean */

typedef struct {
    const Simd *s;
    Table live;
} Estimate;

int64_t simd_size(const KBlock *block, int64_t most_rounds) {
    int64_t size = (int64_t)block->nodes.count;
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        KBlock *blocks[2];
        int count = kir_blocks(node, blocks);
        bool is_loop = node->op == K_FOR || node->op == K_EACH;
        bool repeats = is_loop && kir_is_const(node->args[0]) && node->args[0]->lo <= most_rounds;
        for (int inner = 0; inner < count; inner++) {
            int64_t own = simd_size(blocks[inner], most_rounds);
            size += repeats && node->args[0]->lo > 1 && own < INT32_MAX ? node->args[0]->lo * own : own;
        }
    }
    return size;
}

typedef struct {
    unsigned varies;
    int64_t tiny, narrow, wide;
} Census;

static void count_value(KNode *node, void *data) {
    Census *census = data;
    ElemType elem = kir_is_load_or_store(node) ? node->as.array->elem : node->elem;
    if (!(node->varies & census->varies) || elem == T_INDEX || elem == T_BOOL) return;
    ++*(elem_bytes(elem) == 8 ? &census->wide : &census->narrow);
    census->tiny += elem_bytes(elem) <= 2;
}

int simd_widest(const Team *team, const Target *target, const KBlock *block, unsigned varies) {
    Census census = {.varies = varies};
    kir_walk_block(block, count_value, &census);
    bool is_tiny = census.tiny && census.tiny == census.narrow && !census.wide;
    if (is_tiny && !team->fixed_lanes && team->lanes < MAX_LANES) return 2 * team->lanes;
    bool halves = !team->fixed_lanes && team->lanes * 8 > target->vector_bytes && 4 * census.wide > census.narrow;
    return halves ? team->lanes / 2 : team->lanes;
}

static double likely_value(const KNode *index, int depth);

static double likely_atom(const KNode *atom, int depth) {
    double most = atom->hi < LONG_LOOP ? (double)atom->hi : LONG_LOOP;
    if (depth == MAX_GUESS_DEPTH) return most;
    if (atom->op == K_COUNTER) return (likely_value(atom->block->owner->args[0], depth + 1) - 1) / 2;
    if (atom->op != K_FN || atom->nargs < 2) return most;
    ScalarFn fn = atom->as.fn;
    double x = likely_value(atom->args[fn == FN_SELECT], depth + 1),
           y = likely_value(atom->args[atom->nargs - 1], depth + 1);
    if (fn == FN_DIV && y >= 1) return fmax(x / y, 1);
    if (fn == FN_REM) return y / 2;
    if (fn == FN_MUL) return x * y;
    return fn == FN_SELECT && !y ? x : most;
}

/* A count that falls with a counter, as a triangle's does, is taken half way. Any other is taken to be long. */
static double likely_value(const KNode *index, int depth) {
    const KLinear *form = &index->linear;
    if (!form->count) return (double)form->offset;
    const KNode *atom = form->terms[0].atom;
    if (atom == index || (form->count == 1 && atom->op == K_COUNTER))
        return (double)form->offset + (double)form->terms[0].factor * likely_atom(atom, depth);
    return fmin((double)index->hi, LONG_LOOP);
}

static double rounds(const KNode *loop) {
    double count = likely_value(loop->args[0], 0);
    const KBlock *body = loop->as.loop.body;
    bool is_uneven = false;
    for (size_t k = 0; k < body->nodes.count; k++) {
        const KNode *node = body->nodes.items[k];
        if (node->op != K_BREAK_UNLESS) continue;
        if (count > EARLY_EXIT) count = EARLY_EXIT;
        is_uneven |= node->args[0]->op == K_VOTE;
    }
    return count > 0 ? count * (is_uneven ? SLOWEST_LANE : 1) : 0;
}

/* The machine's vectors that the node's widest operand takes. */
static int registers(const Simd *s, const KNode *node) {
    int size = 0;
    for (int k = -1; k < node->nargs; k++) {
        const KNode *part = k < 0 ? node : node->args[k];
        int bytes = part->elem == T_INDEX && kir_is_narrow(part) ? 4 : (int)elem_bytes(part->elem);
        if (part->lanes * bytes > size) size = part->lanes * bytes;
    }
    return size > s->target->vector_bytes ? size / s->target->vector_bytes : 1;
}

static double function_cost(const Simd *s, const KNode *node) {
    ScalarFn fn = node->as.fn;
    int lanes = node->lanes ? node->lanes : 1, parts = registers(s, node);
    bool is_float = elem_is_float(node->elem);
    if (fn_info(fn)->props & FN_LIBM || (fn == FN_REM && is_float))
        return LIBRARY_COST * (vector_maths_lanes(s->target, fn, node->elem) ? 1 : lanes);
    const KNode *last = node->args[node->nargs - 1];
    bool shifts = !is_float && kir_is_const(last) && last->lo > 0 && !(last->lo & (last->lo - 1));
    bool divides = (fn == FN_DIV || fn == FN_REM) && !shifts;
    if (divides && !is_float) return DIVISION_COST * (kir_is_const(node->args[1]) && parts == 1 ? 1 : lanes);
    if (divides || fn == FN_SQRT) return DIVISION_COST * (parts > 1 ? lanes : 1);
    if (is_float && node->lanes && node->lanes * elem_bytes(node->elem) < NARROWEST_VECTOR_BYTES) return lanes;
    if (parts == 1) return fn == FN_NEG ? 0 : 1;
    /* A vector wider than the machine's is split well only by the simplest operations. */
    bool splits = fn == FN_ADD || fn == FN_SUB || fn == FN_MUL || fn == FN_NEG || fn == FN_CAST;
    return splits ? 2 * parts : 4 * lanes;
}

/* Whether an index steps by an argument, as it does along a row. */
static bool has_pitch(const KNode *index, int depth) {
    if (index->op != K_FN || index->elem != T_INDEX || depth > 4) return false;
    if (index->as.fn == FN_MUL && index->args[1]->op == K_ARG) return true;
    for (int k = 0; k < index->nargs; k++)
        if (has_pitch(index->args[k], depth + 1)) return true;
    return false;
}

/* Whether the lanes along a slice lie a constant step apart that leaves the rest of each cache line to other slices. */
static bool strides_far(const Simd *s, const KNode *access, const KNode *offsets) {
    const KTerm *term = offsets->linear.terms;
    return s->along && offsets->linear.count == 1 && term->atom->op == K_BUILTIN &&
           llabs(term->factor) * (int64_t)elem_bytes(access->elem) >= CACHE_LINE;
}

/* A vector that a counter moves by an odd step often lies in two cache lines, and holds up its next load. */
static bool may_straddle(const KNode *access) {
    const KLinear *index = &access->args[0]->linear;
    for (int k = 0; k < index->count; k++)
        if (index->terms[k].atom->op == K_COUNTER && index->terms[k].factor % 2) return true;
    return false;
}

static double access_cost(const Simd *s, const KNode *node) {
    bool stores = node->op == K_STORE, is_argument = !kir_is_local(node->as.array);
    const KNode *offsets = node->nargs == (stores ? 4 : 2) ? node->args[1 + stores] : NULL;
    if (offsets) {
        bool is_far = is_argument && (has_pitch(offsets, 0) || strides_far(s, node, offsets));
        return node->lanes * ((stores ? 3 : 2.5) + (registers(s, node) > 1) + (is_far ? FAR_COST : 0));
    }
    if (stores && !is_argument && node->lanes && may_straddle(node)) return 2 * (1 + registers(s, node));
    int parts = registers(s, node);
    size_t bytes = (size_t)node->lanes * elem_bytes(node->elem);
    double lines = bytes >= NARROWEST_VECTOR_BYTES ? (double)bytes / CACHE_LINE : 1;
    return (stores ? 2 : 1) * (parts > 1 ? 2 * parts : 1) +
           (is_argument && has_pitch(node->args[0], 0) ? FAR_COST * lines : 0);
}

static double block_cost(Estimate *e, const KBlock *block);

static double node_cost(Estimate *e, const KNode *node) {
    int parts = registers(e->s, node);
    switch (node->op) {
    case K_FN: return function_cost(e->s, node);
    case K_LOAD:
    case K_STORE: return access_cost(e->s, node);
    case K_PERMUTE: return parts > 1 ? 2 * node->lanes : 1;
    case K_SET: return parts > 1 ? 2 * node->lanes : 0;
    case K_EXTRACT:
    case K_VOTE:
    case K_BREAK_UNLESS: return 1;
    case K_FOR:
        return rounds(node) * (LOOP_COST + block_cost(e, node->as.loop.body)) +
               (kir_is_const(node->args[0]) ? 0 : EXIT_COST);
    case K_IF: {
        double then = block_cost(e, node->as.branch.then), otherwise = block_cost(e, node->as.branch.otherwise);
        if (node->as.branch.then->rare) return 1 + otherwise;
        return 1 + (otherwise > 0 ? (7 * then + otherwise) / 8 : then);
    }
    default: return 0;
    }
}

/* Backwards, so that a value's users are seen before it. */
static double block_cost(Estimate *e, const KBlock *block) {
    if (block->rare) return 0;
    double cost = 0;
    for (size_t k = block->nodes.count; k-- > 0;) {
        KNode *node = block->nodes.items[k];
        if (kir_op_props(node->op) & K_HAS_VALUE && !table_get(&e->live, node->id)) continue;
        cost += node_cost(e, node);
        for (int arg = 0; arg < node->nargs; arg++) {
            /* An address's constant is part of the instruction. */
            KNode *used = node->args[arg];
            bool is_offset = used->op == K_FN && used->as.fn == FN_ADD && kir_is_const(used->args[1]);
            if (kir_is_load_or_store(node) && !arg && is_offset) used = used->args[0];
            table_put(e->s->ctx, &e->live, used->id, used);
        }
    }
    return cost;
}

double simd_cost(const Simd *s, const KBlock *block) { return block_cost(&(Estimate){.s = s}, block); }
