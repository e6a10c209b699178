/* The kernel IR: what one slice does, as scalar SSA with structured control flow and parallel element loops.
 *
 * It holds no thread numbers and no barriers. to_simt and to_simd each turn it into a second function of the same form,
 * which runs a range of slices, uses the ops marked "lowered", and is what the printer reads.
 *
 * No op traps, and every index is in range whatever the data, also in a branch that the slice does not take. So a
 * lowering may run any code speculatively, as long as it masks the effects and does not wait for a loop to end. */
#ifndef SLF_KIR_KIR_H
#define SLF_KIR_KIR_H

#include "kir/launch.h"
#include "sched/layout.h"

typedef struct KNode KNode;
typedef struct KBlock KBlock;

enum { SHORT_ARRAY = 1 << 30 };

typedef enum {
    SPACE_INPUT,  /* an argument that is only read */
    SPACE_TABLE,  /* likewise, made by the compiler */
    SPACE_OUTPUT, /* an argument that is only written */
    SPACE_LOCAL,  /* the slice's own; a lowering moves it to one of the next three */
    SPACE_PRIVATE,
    SPACE_SHARED,
    SPACE_SCRATCH,
} Space;

typedef struct {
    uint32_t id; /* its place in KFunc.arrays */
    Space space;
    ElemType elem;
    bool pair; /* each element is (real, imaginary), side by side in an argument */
    int arg;   /* an argument's place in KernelLaunch.args */

    const Strides *strides; /* of an argument that is not dense; its indices have them worked in */
    bool is_short;          /* an argument whose indices are below SHORT_ARRAY, though their ranges may not show it */
    bool is_fetched_wide;   /* on a GPU: a load also brings the neighbouring line into the cache */
    bool is_in_place;       /* as in ArrayUse: no store to it may be made twice, or ahead of an earlier load */

    int64_t length;      /* of a local, in elements */
    int64_t rows;        /* of a local that is a matrix for a grid, whose every index is a CELL; else 0 */
    bool is_parked;      /* each thread touches only its own elements, but they are to lie in memory */
    const KBlock *scope; /* a local is undefined on entry to this block, and dead after it */
    bool keeps_largest;  /* of T_I32: rounds may store to one element, which keeps the largest; a constant resets it */
    const char *name;    /* for reports */
    uint32_t line;

    /* Lowered, in shared memory or scratch: team t's elements start at byte offset + t * team_stride. */
    int64_t offset, team_stride;
    int64_t margin; /* lowered, in scratch: the bytes before it that idle lanes may touch */
    int alignment;  /* lowered, of an argument: the bytes of its widest run, or 0 */
} KArray;

enum { K_PURE = 1, K_HAS_VALUE = 2, K_VALUE = K_PURE | K_HAS_VALUE };

/* CONST       `as.value`.                ARG  scalar argument number `as.index`.
 * BUILTIN     `as.builtin`.              COUNTER  of the loop whose body it starts.
 * FN          `as.fn` of the operands.
 * LOAD        (index): an element of `as.array`. One of a pair array is only read through PART, number `as.index`.
 * STORE       (index, value [, imaginary part]). Only inside an EACH.
 * VAR         (initial value): a scalar that can change; GET (var) and SET (var, value) use it.
 *             An EACH may read, but not SET, a VAR from outside it.
 * ACCUMULATE  (var, value): in an EACH, combines the value into a VAR from outside it by `as.fn` (ADD, MUL, MIN, MAX,
 *             AND or OR), in an order that the lowering fixes. The VAR holds scalar_identity before the EACH, is
 *             accumulated in one place, and is not read until after it.
 * EACH        (count): runs `as.loop.body` for counters 0 to count - 1 in any order, or at once. No round writes an
 *             element that another round reads or writes. EACHs do not nest; all else is the slice's own scalar code.
 * FOR         (count): likewise, in order. It ends early at a BREAK_UNLESS (condition) directly in its body.
 * IF          (condition): `as.branch`.
 * FAIL        (T_F64 values): reports failure number `as.index`, and goes on. At most once a slice, never in an EACH.
 *             Lowered, its first operand is the slice's number less `first`.
 *
 * For a team that is a grid, until to_grid removes them:
 * EACH        (rows, columns): its body starts with a counter for each. A LOAD from a matrix sees it as it was before
 *             the EACH, unless it is of the round's own element.
 * CELL        (row, column): the index of an element of a matrix.
 *
 * Lowered for threads:
 * PHASE       `as.loop.body` is one thread's share of an EACH.
 * BARRIER     the team's threads wait for each other, and see each other's stores.
 * SHUFFLE     (x): x of the thread whose number is this one's XOR `as.index`.
 * VOTE        (condition): whether it holds for any thread of the group, all of which must get here.
 * LOAD_RUN    (index, constant): `lanes` neighbouring reals of an argument, from the sum of the two, in one aligned
 *             access. EXTRACT (run, constant) reads one. STORE_RUN (index, reals...) is the like.
 *
 * Lowered for vectors, where a node with `lanes` works lane by lane, and a scalar operand is the same in each:
 * LOAD        (index): neighbouring elements. Or (index, offsets): each lane's from index + its offset,
 *             as a word of several elements if its type is wider than theirs.
 * STORE       (index, value [, whether it is aligned and should go past the cache]). Or (index, value, offsets, mask),
 *             for only the lanes where the mask holds.
 * PERMUTE     (x, y): lane l is lane as.picks[l] of the two put end to end, or anything for a pick of -1.
 * EXTRACT     (x, lane): a scalar.
 * VOTE        (mask): a scalar, whether it holds in any lane.
 * PREFETCH    (index): a hint that the element of `as.array`, which need not exist, will soon be used. */
/*    id     text     properties */
#define KIR_OPS(X)                     \
    X(CONST, "const", K_VALUE)         \
    X(ARG, "arg", K_VALUE)             \
    X(BUILTIN, "builtin", K_VALUE)     \
    X(COUNTER, "counter", K_VALUE)     \
    X(FN, "fn", K_VALUE)               \
    X(LOAD, "load", K_VALUE)           \
    X(PART, "part", K_VALUE)           \
    X(CELL, "cell", K_VALUE)           \
    X(STORE, "store", 0)               \
    X(VAR, "var", K_VALUE)             \
    X(GET, "get", K_VALUE)             \
    X(SET, "set", 0)                   \
    X(ACCUMULATE, "accumulate", 0)     \
    X(EACH, "each", 0)                 \
    X(FOR, "for", 0)                   \
    X(BREAK_UNLESS, "break_unless", 0) \
    X(IF, "if", 0)                     \
    X(FAIL, "fail", 0)                 \
    X(PHASE, "phase", 0)               \
    X(BARRIER, "barrier", 0)           \
    X(SHUFFLE, "shuffle", K_VALUE)     \
    X(PERMUTE, "permute", K_VALUE)     \
    X(EXTRACT, "extract", K_VALUE)     \
    X(LOAD_RUN, "load_run", K_VALUE)   \
    X(STORE_RUN, "store_run", 0)       \
    X(PREFETCH, "prefetch", 0)         \
    X(VOTE, "vote", K_HAS_VALUE)
#define AS_KIR_ENUM(id, text, props) K_##id,
typedef enum { KIR_OPS(AS_KIR_ENUM) } KOp;

const char *kir_op_name(KOp op);
unsigned kir_op_props(KOp op);

/* All but SLICE are lowered. Each is printed as its text. */
#define KIR_BUILTINS(X)                                              \
    X(SLICE, "slice")                                                \
    X(FIRST, "first")   /* the launch's range of slices */           \
    X(END, "end")       /* */                                        \
    X(GROUP, "group")   /* this block or work-group, */              \
    X(GROUPS, "groups") /* of so many */                             \
    X(TEAM, "team")     /* this thread's team in the group, */       \
    X(MEMBER, "member") /* and its number in the team */             \
    X(STRAY, "stray")   /* 0 if each argument has its `alignment` */ \
    X(LANE, "lane")     /* 0, 1, ... across a vector */
#define AS_BUILTIN_ENUM(id, text) BUILTIN_##id,
typedef enum { KIR_BUILTINS(AS_BUILTIN_ENUM) } KBuiltin;

const char *kir_builtin_name(KBuiltin builtin);

/* A T_INDEX value as offset + the sum of factor * atom, by rising id. An atom's own form is 1 * itself. */
typedef struct {
    KNode *atom;
    int64_t factor;
} KTerm;

typedef struct {
    const KTerm *terms;
    int count;
    int64_t offset;
} KLinear;

enum { VARIES_BY_SLICE = 1, VARIES_BY_ELEMENT = 2 }; /* a value with neither is uniform */

#define KIR_UNBOUNDED ((int64_t)1 << 62)

struct KNode {
    KOp op;
    uint32_t id;
    ElemType elem;
    int lanes;         /* lowered: the length of a vector; 0 for a scalar */
    int64_t lo, hi;    /* of an integer, whatever the data; within +-KIR_UNBOUNDED, which stands for no bound */
    KLinear linear;    /* of a T_INDEX */
    bool from_memory;  /* computed from a LOAD or a GET */
    bool contractible; /* a product that may be fused into a sum */
    unsigned varies;   /* set by kir_mark_variation */
    KBlock *block;     /* NULL for a CONST, an ARG or a BUILTIN */
    KNode **args;
    int nargs;
    union {
        Scalar value;
        int index;
        KBuiltin builtin;
        ScalarFn fn;
        KArray *array;
        const int *picks;
        struct {
            KBlock *body;
            KNode *counter;
        } loop;
        struct {
            KBlock *then, *otherwise;
        } branch;
    } as;
};

struct KBlock {
    KBlock *parent;
    KNode *owner;
    VEC(KNode *) nodes;
    VEC(KArray *) locals; /* whose scope this is */
    bool rare;            /* lowered: seldom run, so better short than quick */
};

typedef struct {
    KBlock *body;
    uint32_t node_count;
    VEC(KArray *) arrays;
    VEC(KNode *) scalar_args; /* the ARG nodes */
    KernelLaunch *launch;     /* shared with the lowered function */
    /* Lowered: threads interleave their locals and never wait for each other. Memory can then be reused only by arrays
     * whose elements have the same size, since only in those does each thread own the same bytes. */
    bool sizes_apart;
} KFunc;

static inline bool kir_is_const(const KNode *node) { return node->op == K_CONST; }
static inline bool kir_is_load_or_store(const KNode *node) { return node->op == K_LOAD || node->op == K_STORE; }
static inline bool kir_is_local(const KArray *array) { return array->space >= SPACE_LOCAL; }
static inline int64_t kir_element_bytes(const KArray *array) {
    return (int64_t)elem_bytes(array->elem) * (array->pair ? 2 : 1);
}
/* Whether a T_INDEX can be held in 32 bits. */
static inline bool kir_is_narrow(const KNode *node) { return node->lo >= INT32_MIN && node->hi <= INT32_MAX; }

/* The factor of `atom` in a T_INDEX's linear form, or 0. */
int64_t kir_factor(const KNode *index, const KNode *atom);
/* Whether the node is a constant or a literal argument; if so, its value in this call. */
bool kir_known_value(const KFunc *func, const KNode *node, Scalar *out);
/* Stores a node's blocks in `out`, and returns how many it has. */
int kir_blocks(const KNode *node, KBlock *out[2]);
bool kir_block_within(const KBlock *inner, const KBlock *outer);
/* The EACH or PHASE around a node, or NULL. */
KNode *kir_element_loop(const KNode *node);
/* Calls `visit` on the node and on every node inside it, in order. */
void kir_walk(KNode *node, void (*visit)(KNode *node, void *data), void *data);
void kir_walk_block(const KBlock *block, void (*visit)(KNode *node, void *data), void *data);

/* Removes the nodes that no output and no failure depends on. */
void kir_prune(Context *ctx, KFunc *func);
/* Sets `varies` on every node. A VAR varies with whatever decides if it is SET; a FOR with its count and its breaks; an
 * IF with its condition; a LOAD from a local always varies by slice. */
void kir_mark_variation(KFunc *func);
/* Gives the arrays of `space` offsets, multiples of `alignment`, such that two overlap only if they are never live at
 * once. An array takes length * kir_element_bytes. Returns the bytes needed. */
int64_t kir_allocate(Context *ctx, KFunc *func, Space space, int64_t alignment);
/* The most bytes of those arrays that are live between one element loop and the next. */
int64_t kir_peak_bytes(Context *ctx, KFunc *func, Space space);

/* Fails with SLF_ERR_INTERNAL if a function that is not yet lowered breaks a rule of this file. */
void kir_verify(Context *ctx, const KFunc *func);
/* For a lowered kernel whose ids are below `count`. An operand that is not in scope would print as another's name. */
void kir_verify_scopes(Context *ctx, const KFunc *func, uint32_t count);
void kir_print(Text *out, const KFunc *func);

#endif
