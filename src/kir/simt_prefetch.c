/* Brings the inputs of a later group into the cache.
 *
 * A group so large that it has a multiprocessor to itself loads, computes and stores in turn, with no other to keep the
 * memory busy meanwhile. So it asks for what another group will soon load, which then finds it close at hand.
 *
 * The cache serves so many requests a cycle, whether for a line or for a part of one. Where several groups of rows
 * share each line, each therefore asks for whole lines, in its share of the columns.
 *
 * Groups of rows that share a multiprocessor only let each load bring the next line along, which memory delivers at
 * little more cost. */
#include "base/integer.h"
#include "kir/simt.h"

enum {
    SECTORS = LINE_BYTES / SECTOR_BYTES,
    FEWEST_FOR_WIDE_FETCHES = 16, /* threads of a team: shorter rows are slower with them */
};

typedef struct {
    KBuilder *b;
    int64_t ahead;
    const SimtLayout *layout;
    int64_t sharers; /* the groups that share a line */
    Table later;     /* by id */
    Table fixed;     /* by id: the indices that are the same in every group */
} Prefetcher;

/* The value that an index has in the later group, whose teams spread over the rows of all its sharers. Slices past the
 * end stand for the last, so it is in range. */
static KNode *in_later_group(Prefetcher *p, KNode *node) {
    if (node->op == K_BUILTIN && node->as.builtin == BUILTIN_TEAM && p->sharers > 1)
        return kb_scale(p->b, node, p->sharers);
    if (node->op == K_BUILTIN && node->as.builtin == BUILTIN_GROUP)
        return kb_scale(p->b, kb_quotient(p->b, kb_offset(p->b, node, p->ahead), p->sharers), p->sharers);
    KNode *later = node->op == K_FN ? table_get(&p->later, node->id) : node;
    if (later) return later;
    KNode *args[3] = {NULL, NULL, NULL};
    bool differs = false;
    for (int k = 0; k < node->nargs; k++) {
        args[k] = in_later_group(p, node->args[k]);
        differs |= args[k] != node->args[k];
    }
    later = differs ? kb_fn(p->b, node->as.fn, node->elem, args) : node;
    table_put(p->b->ctx, &p->later, node->id, later);
    return later;
}

/* Interleaved, a warp then touches a cache line for each of its slices, and doing so twice costs more than it saves. */
static bool runs_along_slice(const KNode *index) {
    for (int k = 0; k < index->linear.count; k++) {
        KTerm term = index->linear.terms[k];
        if (term.atom->op == K_BUILTIN && term.atom->as.builtin == BUILTIN_MEMBER) return term.factor == 1;
    }
    return false;
}

typedef VEC(KNode *) Loads;

/* Opens a branch for the groups whose later group exists, and takes this share. */
static void open_share(Prefetcher *p, KBlock *block, int64_t share) {
    KBuilder *b = p->b;
    b->block = block;
    b->shared = p->later = (Table){0}; /* what was made after this block would come too late for it */
    KNode *later = kb_offset(b, kb_builtin(b, BUILTIN_GROUP, 0, INT32_MAX), p->ahead);
    KNode *exists = kb_less(b, later, kb_builtin(b, BUILTIN_GROUPS, 1, INT32_MAX));
    kb_if(b, kb_and(b, exists, kb_binary(b, FN_EQ, kb_remainder(b, later, p->sharers), kb_index(b, share))));
}

static bool moves_with_group(Prefetcher *p, const KNode *node) {
    if (node->op == K_BUILTIN) return node->as.builtin == BUILTIN_GROUP;
    if (node->op != K_FN || table_get(&p->fixed, node->id)) return false;
    for (int k = 0; k < node->nargs; k++)
        if (moves_with_group(p, node->args[k])) return true;
    table_put(p->b->ctx, &p->fixed, node->id, p);
    return false;
}

static Loads moving_loads(Prefetcher *p, const KBlock *block) {
    Loads loads = {0};
    for (size_t k = 0; k < block->nodes.count; k++) {
        KNode *load = block->nodes.items[k];
        if (load->op != K_LOAD || load->as.array->space != SPACE_INPUT || load->args[0]->from_memory) continue;
        if (p->layout->interleaved && runs_along_slice(load->args[0])) continue;
        if (moves_with_group(p, load->args[0])) VEC_PUSH(p->b->ctx, loads, load);
    }
    return loads;
}

/* Those of the first phase that has any. */
static Loads first_moving_loads(Prefetcher *p, const KBlock *block) {
    Loads loads = {0};
    for (size_t k = 0; k < block->nodes.count && !loads.count; k++) {
        const KNode *node = block->nodes.items[k];
        if (node->op == K_PHASE) loads = moving_loads(p, node->as.loop.body);
        if (node->op == K_IF && !node->args[0]->from_memory) loads = first_moving_loads(p, node->as.branch.then);
    }
    return loads;
}

static void prefetch_loads(Prefetcher *p, Loads loads) {
    for (int64_t share = 0; share < p->sharers; share++) {
        open_share(p, loads.items[0]->block, share);
        for (size_t k = (size_t)share; k < loads.count; k += (size_t)p->sharers) {
            KNode *index = in_later_group(p, loads.items[k]->args[0]);
            kb_node(p->b, K_PREFETCH, loads.items[k]->elem, &index, 1)->as.array = loads.items[k]->as.array;
        }
    }
}

/* Fewer rows than a line has sectors could not ask for them all. A third of the groups that run at once is lead enough,
 * and more would crowd the cache. */
void simt_prefetch(KBuilder *b, const SimtLayout *layout, const Target *target) {
    bool is_alone = 2 * b->func->launch->shared_bytes > target->unit_shared_bytes;
    bool has_rows = layout->interleaved && layout->threads > 1;
    if (!target->architecture || layout->strides || (layout->interleaved && layout->slices < SECTORS)) return;
    Prefetcher p = {.b = b, .ahead = target->units / 3 + 1, .layout = layout};
    Loads loads = is_alone || has_rows ? first_moving_loads(&p, b->func->body) : (Loads){0};
    if (!loads.count) return;
    KArray *array = loads.items[0]->as.array;
    int64_t sharers = has_rows ? divide_up(LINE_BYTES, layout->slices * kir_element_bytes(array)) : 1;
    p.sharers = smaller(sharers, (int64_t)loads.count);
    if (is_alone)
        prefetch_loads(&p, loads);
    else if (layout->threads >= FEWEST_FOR_WIDE_FETCHES)
        array->is_fetched_wide = sharers == 1 && array->pair && elem_is_float(array->elem) && !array->is_in_place;
}
