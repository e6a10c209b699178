/* Copies array IR into another function, with hooks for a pass to make its changes on the way. Since the copy goes
 * through the builder, it is simplified again and equal nodes merge. */
#ifndef SLF_SCHED_REWRITE_H
#define SLF_SCHED_REWRITE_H

#include "sched/walk.h"

typedef struct Rewriter Rewriter;

typedef struct {
    IrNode *initial;
    Type type;
    const Range *range;
} Carry;

/* Every hook may be NULL. */
typedef struct {
    /* Returns true if it has dealt with the node, which is otherwise copied. */
    bool (*visit)(Rewriter *r, IrNode *node);
    /* May change how the copy of a loop carries a value. It is called outside that loop. */
    void (*recarry)(Rewriter *r, const IrNode *param, Carry *carry);
    /* Gives the copy of a node that is wanted before it has been visited. */
    IrNode *(*missing)(Rewriter *r, IrNode *node);
    void *user;
} RewriteHooks;

struct Rewriter {
    IrBuilder *b;
    RewriteHooks hooks;
    Table copies, results;
};

IrNode *rewritten(Rewriter *r, IrNode *node);
Dim rewritten_dim(Rewriter *r, Dim dim);
Shape rewritten_shape(Rewriter *r, const Shape *shape);
Type rewritten_type(Rewriter *r, const Type *type);

/* Records what stands for a node, or for a result of an IF or a LOOP that a pass has taken apart. */
void rewrite_set(Rewriter *r, const IrNode *node, IrNode *copy);
void rewrite_set_result(Rewriter *r, const IrNode *control, int index, IrNode *copy);

void rewrite_node(Rewriter *r, IrNode *node); /* visits it, else copies it */
void rewrite_nodes(Rewriter *r, const IrBlock *block);
void rewrite_copy(Rewriter *r, IrNode *node); /* the nodes inside it are visited */

/* The same for a LOOP, whose copy gets this count. */
void rewrite_loop(Rewriter *r, const IrNode *node, IrNode *count);

/* Returns the builder of the pruned copy. */
IrBuilder *rewrite_function(Context *ctx, const IrFunc *func, RewriteHooks hooks);

/* ---- Building loops ---- */

typedef struct {
    IrBlock *body;
    IrNode *count, *counter;
    IrNodes initial;
} NewLoop;

/* The builder is in the loop's body from loop_open to loop_close. Yields go in the order of the carried values. */
NewLoop loop_open(IrBuilder *b, IrNode *count);
IrNode *loop_carry(IrBuilder *b, NewLoop *loop, IrNode *initial, const Type *type, const Range *range);
/* Carries the copy of `param`, a carried value of another loop. */
IrNode *loop_carry_copy(Rewriter *r, NewLoop *loop, const IrNode *param, IrNode *initial);
void loop_yield(IrBuilder *b, NewLoop *loop, IrNode *value);
IrNode *loop_close(IrBuilder *b, NewLoop *loop, IrBlock *head);
/* Copy a loop without a head in two steps, between which a pass may give its carried parameters other values. */
NewLoop loop_open_copy(Rewriter *r, const IrNode *node);
void loop_close_copy(Rewriter *r, NewLoop *loop, const IrNode *node);

/* ---- Small builders ---- */

static inline IrNode *with_index(IrBuilder *b, ScalarFn fn, IrNode *x, int64_t y) {
    return ir_binary(b, fn, x, ir_index(b, y));
}
static inline IrNode *divided_up(IrBuilder *b, IrNode *x, IrNode *y) {
    return ir_binary(b, FN_DIV, ir_binary(b, FN_ADD, x, with_index(b, FN_SUB, y, 1)), y);
}
/* An array of `type` with `value` in the real part of every element. */
IrNode *build_splat(IrBuilder *b, const Type *type, Scalar value);
/* A T_INDEX constant that a kernel takes as an argument if `origins` is not 0. */
IrNode *build_soft_index(IrBuilder *b, int64_t value, uint64_t origins);
/* The static shape of the capacities; `shape` may belong to another function. */
Shape build_capacity_shape(IrBuilder *b, const Shape *shape);
/* The index of each element along an axis: 0 if it is a unit. */
IrNode *build_axis_index(IrBuilder *b, const Shape *shape, int axis);
/* The same elements in the same places, in another shape; those that x lacks are unspecified. */
IrNode *build_corner(IrBuilder *b, IrNode *x, const Shape *shape);
IrNode *build_in_range(IrBuilder *b, IrNode *index, IrNode *extent);

/* What holds for a table of the value that starts as zeros. */
Range table_range(const IrNode *value);
/* Makes the loop keep each round's `value` in a table, side by side along `axis`, which lies past the value's own. The
 * table is the next carried value, so all the earlier ones must have been yielded. */
void loop_tabulate(IrBuilder *b, NewLoop *loop, IrNode *value, int axis);
IrNode *build_table_load(IrBuilder *b, IrNode *table, int axis, IrNode *round, const Shape *shape);

#endif
