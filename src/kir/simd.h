/* What the files of the CPU lowering share.
 *
 * One mechanism serves both ways of using lanes. A variable, which is an EACH's counter or the slice's number, is
 * replaced by start + LANE, and the code is copied through the builder. Whatever then depends on LANE is a vector, and
 * an index's linear form shows how its lanes lie in memory. */
#ifndef SLF_KIR_SIMD_H
#define SLF_KIR_SIMD_H

#include "kir/build.h"
#include "kir/team.h"

enum { MAX_LANES = 16, MAX_DIVISORS = 3, CACHE_LINE = 64 };

/* No lowered array is a pair: part p of element i is element i * scale + p * part_offset of parts[p]. */
typedef struct {
    KArray *parts[2];
    int64_t scale, part_offset;
    bool per_lane;        /* each lane has its own copy, side by side: add LANE */
    int64_t vector_pitch; /* and so has each vector of a strip, this far apart */
} Storage;

/* Which lanes run the code that is being lowered. A NULL mask stands for all. */
typedef struct {
    KNode *active;
    const KBlock *narrowed; /* the innermost source block that some lanes may skip or leave */
    KNode *in_range;        /* inside a loop whose count varies: the others may hold indices that are out of range */
    bool is_partial;        /* some lane is known to be inactive */
    bool is_head;           /* the inactive lanes lie before a loop's first element */
} Masks;

/* While set, `variable` / `divisor` and its remainder, both of the source, are known. */
typedef struct {
    const KNode *variable;
    KNode *divisor;
    KNode *quotient, *remainder;
} Split;

/* The innermost source loop, while it is being written out round by round. */
typedef struct {
    const KNode *loop;
    int64_t rounds_left; /* with this one */
} Unrolled;

/* The values origin + lo to origin + hi - 1 of a variable. */
typedef struct {
    KNode *origin, *lo, *hi;
} Run;

/* Neighbouring slices of a run, as `count` vectors from `first`. None starts after `last`. */
typedef struct {
    KNode *origin, *first, *last, *count;
} Vectors;

typedef struct StoreGroup StoreGroup;
typedef struct Interior Interior;

typedef struct {
    Context *ctx;
    KBuilder *b;
    const Team *team;
    const Target *target;

    KComplex *values; /* by source node id; only a pair's LOAD has two parts */
    Storage *storage; /* by source array id */
    KNode *slice;
    KNode *group; /* the slice of the first lane */
    KNode *first;

    int lanes;       /* of the vectors being made, or 0 in scalar code */
    KNode *lane;     /* the LANE builtin */
    unsigned varies; /* the kind of variation that makes a VAR a vector */
    Masks masks;
    KNode *present;      /* across slices: how many lanes, from the first, hold a slice */
    Split split, layers; /* the second, in a tile, divides the first's quotient */
    int64_t strip;       /* the most vectors in a strip, or 0 */
    Vectors vectors;     /* those of the strip */
    KNode *vector;       /* in a PHASE, its number in the strip */
    KNode *may_stream;   /* whether the launch's results are too large to stay in the cache */
    KNode *streaming;    /* while set: whether aligned stores to an output should go past the cache */
    KComplex *ahead;     /* by source node id: the values of loads that are made out of turn, as a tile's are */
    double busy_work;    /* the source nodes, times their rounds, of the EACHs whose lanes are well used */
    bool works_in_place; /* an output is an input too */
    bool along;          /* an EACH may be vectorised */

    int64_t max_unrolled;       /* the nodes that one loop may grow to */
    bool may_version, is_short; /* the kernel is short enough for its loops to have two versions; or all of it */
    Unrolled unrolled;
    Interior *interior; /* while the version that meets no edge is being made */
    Table loaded;       /* vectors that came with another, by array and index */
    Table scalars;      /* the EXTRACTs and VOTEs, by their operands */
    VEC(StoreGroup *) stores;
} Simd;

static inline KNode *simd_ceiling(KBuilder *b, KNode *x, KNode *divisor) {
    return kb_binary(b, FN_DIV, kb_offset(b, kb_add(b, x, divisor), -1), divisor);
}

static inline KNode *simd_is_multiple(KBuilder *b, KNode *x, int64_t unit) {
    return kb_binary(b, FN_EQ, kb_remainder(b, x, unit), kb_index(b, 0));
}

/* Whether the order of accesses to an array matters, and whether two such accesses may meet. */
static inline bool simd_changes(const KArray *array) { return array->space >= SPACE_OUTPUT || array->is_in_place; }
static inline bool simd_overlap(const KArray *x, const KArray *y) {
    return x == y || (x->is_in_place && y->is_in_place);
}

/* ---- simd_fuse.c ---- */

/* A copy of a slice's function with neighbouring EACHs joined. A VAR may then be accumulated in several places. */
KFunc *simd_fuse(Context *ctx, const KFunc *func, int lanes);

/* ---- simd_precompute.c ---- */

/* A copy of a slice's function with EACHs that work ahead for its FORs, or NULL if none is worth it. */
KFunc *simd_precompute(Context *ctx, const KFunc *func);

/* ---- simd_strip.c ---- */

/* Whether a node is an access to an argument that steps by one from slice to slice, and moves on in the loop `body`. */
bool simd_is_row_access(const KNode *node, const KNode *slice, const KBlock *body);
/* A copy of a slice's function whose loops along a row enclose PHASEs, or NULL if it has no such loop. */
KFunc *simd_strip(Context *ctx, const KFunc *func, const KNode *slice);

/* ---- simd_chain.c ---- */

/* A copy of a slice's function, cut into PHASEs of a short latency each, or NULL if it has no long chain of scalar
 * steps. */
KFunc *simd_cut_chain(Context *ctx, const KFunc *func);

/* ---- simd_body.c: blocks, branches and loops under masks ---- */

KNode *simd_value(Simd *s, KNode *source);
/* Gives the copy of a node the range that its source is known to have, where the builder cannot work it out again. */
void simd_keep_range(KNode *copy, const KNode *source);
void simd_block(Simd *s, const KBlock *block);
/* A FOR or an EACH, one round after another. */
void simd_plain_loop(Simd *s, const KNode *loop);
/* Whether a loop's body has a BREAK_UNLESS that varies so, or any for 0. */
bool simd_has_break(const KBlock *body, unsigned varies);
/* Whether a source index follows from the slice's number, the arguments and the counters outside `block` (any, for
 * NULL) alone. */
bool simd_is_foreseen(const KNode *index, const KBlock *block);
/* Lowers such an index out of turn. */
KNode *simd_foresee(Simd *s, KNode *index);
/* The active lanes that hold a slice. */
KNode *simd_live_mask(Simd *s);
KNode *simd_all_present(Simd *s);
KNode *simd_vector_var(Simd *s, KNode *initial);
/* Opens an IF that is not yet in its block, so that nodes can still go ahead of it. Attach it, or drop it. */
KNode *simd_open_detached(Simd *s);
void simd_attach(Simd *s, KNode *branch, KNode *condition);
/* Moves the contents of a detached block to the end of the builder's. */
void simd_adopt(Simd *s, const KBlock *block);

/* ---- simd_function.c ---- */

KNode *simd_function(Simd *s, const KNode *source);

/* ---- simd_bounds.c ---- */

/* Whether the counts of the loops around two source indices prove x <= y. */
bool simd_is_at_most(Simd *s, const KNode *x, const KNode *y);
/* The whole number of times that one index always is the other, as a window's elements are its rows; otherwise 0. */
int64_t simd_fixed_quotient(const KNode *x, const KNode *y);

/* ---- simd_interior.c ---- */

/* As simd_block, with a second version for vectors that meet no edge, if that would differ. Returns the block
 * that nearly all vectors run. */
KBlock *simd_versions(Simd *s, const KBlock *block);
/* What is lowered between these two meets no edge. The builder stands outside it for both, and the second gives the
 * condition for that; NULL if nothing depended on it. */
void simd_open_interior(Simd *s);
KNode *simd_close_interior(Simd *s);
/* What a function of indices comes to away from the edges, or NULL. */
KNode *simd_assume(Simd *s, ScalarFn fn, KNode *x, KNode *y);

/* ---- simd_jam.c ---- */

typedef struct VectorLoop VectorLoop;
struct VectorLoop {
    const KBlock *block;
    Vectors vectors; /* `last` may be NULL, if none needs to step back */
    void (*place)(Simd *s, const VectorLoop *loop, KNode *vector, KNode *start); /* sets what the lanes stand for */
    bool may_skip_loop;                                                          /* for a single vector */
};

/* Lowers the block for each of the vectors. Returns the block that runs one, as simd_versions does. */
KBlock *simd_vector_loop(Simd *s, const VectorLoop *loop);

/* ---- simd_head.c ---- */

/* Lowers the first `count` elements of a loop, fewer than a vector, as one. False, with nothing done, if it cannot. */
bool simd_head(Simd *s, const VectorLoop *loop, KNode *count);

/* ---- simd_loops.c: where lanes come from ---- */

void simd_each(Simd *s, const KNode *each);
/* Lowers a loop that divides its counter as two nested loops. False, with nothing done, for any other. */
bool simd_loop_by_runs(Simd *s, const KNode *loop);
/* Opens a loop over the runs of `variable` from `first` to `end`. */
Run simd_open_runs(Simd *s, const KBlock *body, const KNode *variable, KNode *divisor, KNode *first, KNode *end);
void simd_use_lanes(Simd *s, int lanes, unsigned varies);
/* Adds to `out` the few numbers, each fixed outside `block`, that `variable` is divided by in it. */
int simd_divisors(const KBlock *block, const KNode *variable, KNode *out[MAX_DIVISORS]);

/* ---- simd_slices.c: the loops over a launch's slices ---- */

/* How the slices are walked: `lanes` at a time or, for 0, one by one; and in runs, if there is a `divisor`. */
typedef struct {
    const KFunc *func;
    const KNode *slice;
    int lanes;
    KNode *divisor;
} Walk;

/* Whether a node is the quotient of the walk's slice, for FN_DIV, or its remainder. */
static inline bool simd_is_part(const Walk *walk, const KNode *node, ScalarFn fn) {
    return node->op == K_FN && node->as.fn == fn && node->args[0] == walk->slice && node->args[1] == walk->divisor;
}

/* Returns the block that runs a vector of slices, or a strip. */
KBlock *simd_slices(Simd *s, const Walk *walk, KNode *first, KNode *end);
/* For a stencil in three dimensions, the runs in a plane; otherwise NULL. */
KNode *simd_plane_runs(const Walk *walk);
void simd_phase(Simd *s, const KNode *phase);

/* ---- simd_tiles.c ---- */

/* Lowers a walk that reads an argument across its columns, as a transpose does, a tile at a time. False, with nothing
 * done, for any other. */
bool simd_tiles(Simd *s, const Walk *walk, KNode *first, KNode *end);

/* ---- simd_rows.c ---- */

/* A copy of a slice's function that is ready for simd_bands, or NULL unless it writes rows and reads none. */
KFunc *simd_defer_rows(Context *ctx, const KFunc *func, const KNode *slice);
int simd_band_slices(const KFunc *deferred, const Team *team, const Target *target);
/* Returns the block that runs a band of `s->strip` slices. */
KBlock *simd_bands(Simd *s, const Walk *walk, KNode *first, KNode *end);

/* ---- simd_memory.c: where arrays live ---- */

void simd_add_argument(Simd *s, const KArray *array);
bool simd_fits_stack(const KArray *array);
void simd_add_local(Simd *s, const KArray *array);
/* Scratch for `length` elements like those of a source array, with a plane for each part. */
void simd_add_planes(Simd *s, const KArray *like, int64_t length, KArray *planes[2]);
/* Makes the vector at `index` of such planes the value of a source load. */
void simd_load_ahead(Simd *s, const KNode *load, KArray *const planes[2], KNode *index);
/* The elements from one plane of that length to the next. */
int64_t simd_padded(int64_t length, ElemType elem);

/* ---- simd_access.c: loads and stores ---- */

bool simd_differ_by_constant(const KNode *x, const KNode *y);
KComplex simd_load(Simd *s, const KNode *load);
void simd_store(Simd *s, const KNode *store);
/* Stores wait for their neighbours, so as to be written as whole vectors. This writes those to `array`, or all. */
void simd_flush(Simd *s, const KArray *array);

/* ---- simd_shuffle.c: moving lanes ---- */

KNode *simd_permute(Simd *s, KNode *x, KNode *y, int lanes, const int *picks);
KNode *simd_extract(Simd *s, KNode *vector, KNode *lane);
KNode *simd_any(Simd *s, KNode *mask);
KNode *simd_all(Simd *s, KNode *mask);
/* `lanes` neighbouring elements. */
KNode *simd_load_run(Simd *s, KArray *array, KNode *index, int lanes);
void simd_store_run(Simd *s, KArray *array, KNode *index, KNode *value, int lanes);

/* A vector whose lane l belongs at base + offset + pattern[l]. */
typedef struct {
    int64_t offset;
    KNode *value;
} Member;

typedef struct {
    KArray *array;
    KNode *base;
    int64_t pattern[MAX_LANES];
    Member *members;
    int count;
    KNode *streams; /* if set: whether they are stores of whole lines that go past the cache */
} Accesses;

/* Each moves member `seed`, and those that lie among its lanes, by whole vectors and shuffles, and marks them in
 * `moved`. False, with nothing done, if the lanes lie too far apart. */
bool simd_load_shuffled(Simd *s, const Accesses *group, int seed, bool *moved);
bool simd_store_shuffled(Simd *s, const Accesses *group, int seed, bool *moved);

/* Stores the transpose of a square of vectors: lane l of vector k goes to index + l * pitch + k. */
void simd_store_turned(Simd *s, KArray *array, KNode *index, int64_t pitch, KNode *const *square);

/* ---- simd_streaming.c ---- */

/* What `streaming` should be while `block` runs for one vector after another, in runs of `length` (NULL: endless). */
KNode *simd_streaming(Simd *s, const KBlock *block, KNode *length);
/* What `streams` should be for stores that fill the stretch which they span. */
KNode *simd_lines_streaming(Simd *s, const Accesses *group);

/* ---- simd_gather.c ---- */

/* Lane l's element is at base + offsets[l]. Offsets that change from vector to vector are a T_I32, if they fit. */
typedef struct {
    KNode *base, *offsets;
} Places;

/* Unless they are `trusted`, lanes that hold no slice or have left their loop are given a place that exists. */
Places simd_places(Simd *s, const KArray *array, KNode *base, KNode *offsets, bool trusted);
KNode *simd_gather(Simd *s, KArray *array, Places places, int64_t offset);
/* Loads the first member, and those that share a word with it. False, with nothing done, if its elements are too wide.
 */
bool simd_gather_word(Simd *s, const Accesses *group, Places places, bool *moved);

/* ---- simd_prefetch.c ---- */

/* Adds prefetches to the loops of `block`, which is `source` lowered for one slice. */
void simd_prefetch(Simd *s, const KBlock *source, const KNode *slice, KBlock *block);
/* Prefetches a vector of neighbours from where the first lane of a source access would be, if it ran now. */
void simd_prefetch_access(Simd *s, const KNode *access);
/* Likewise for each access of `block` to `space` that can be foreseen. */
void simd_prefetch_block(Simd *s, const KBlock *block, Space space);

/* ---- simd_cost.c ---- */

/* Roughly the instructions that one run of a lowered block takes, dead code apart. Only for comparing. */
double simd_cost(const Simd *s, const KBlock *block);
/* The most lanes worth trying for a block: what fits the machine's vectors, given the sizes of its values. */
int simd_widest(const Team *team, const Target *target, const KBlock *block, unsigned varies);
/* The nodes in a block and in those inside it, were its loops of up to `most_rounds` unrolled. */
int64_t simd_size(const KBlock *block, int64_t most_rounds);

#endif
