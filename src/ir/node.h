/* What the files of the builder share. Nothing outside src/ir includes this. */
#ifndef SLF_IR_NODE_H
#define SLF_IR_NODE_H

#include "ir/build.h"

/* An array of more elements than this is never folded to a literal. */
enum { IR_LITERAL_ELEMENTS = 1024 };

/* ---- node.c ---- */

/* Puts a copy of `draft`, whose operands may be on the stack, at the end of the current block. */
IrNode *ir_append(IrBuilder *b, const IrNode *draft);
/* The pure node with the op, type, operands and attributes of `draft`: folded, shared or new, but not simplified. */
IrNode *ir_make(IrBuilder *b, IrNode *draft);
/* The node in scope that equals `draft`, or else a new one just as drafted. */
IrNode *ir_share(IrBuilder *b, const IrNode *draft);
/* Offers a node of the function for sharing. */
void ir_remember(IrBuilder *b, IrNode *node);
/* Withdraws every node but the CONSTs from sharing. */
void ir_forget_nodes(IrBuilder *b);
/* Whether a node that is built now may use `node`. */
bool ir_in_scope(const IrBuilder *b, const IrNode *node);
/* The latest `known` of what the node uses. */
Known ir_known_of_uses(const IrNode *node);

/* ---- fold.c ---- */

/* The constant, or splat of one, that a drafted node with its range, origins and `known` should become; or NULL. */
IrNode *ir_fold(IrBuilder *b, const IrNode *draft);
/* Whether x is a CONST, or a splat of one, that may be copied into an array literal. */
bool ir_is_literal(IrNode *x);

/* ---- elementwise.c, simplify.c, linear.c, whole.c ----
 * A rule takes operands that are not broadcasts, and gives NULL or a node that broadcasts to the result. */

IrNode *ir_map(IrBuilder *b, ScalarFn fn, ElemType result, IrNode *const *args);
IrNode *ir_make_map(IrBuilder *b, ScalarFn fn, ElemType result, IrNode *const *args); /* applies no rule */
IrNode *ir_simplify_map(IrBuilder *b, ScalarFn fn, ElemType result, IrNode *const *args);

/* The canonical form of a T_INDEX sum, difference, negation or multiple. */
IrNode *ir_linear_map(IrBuilder *b, ScalarFn fn, IrNode *const *args);
/* The range of x - y for T_INDEX nodes, after their common terms cancel. False if they are too long to tell. */
bool ir_linear_difference(IrNode *x, IrNode *y, Range *out);

/* Whether a float node holds only whole numbers, small enough that arithmetic on them was exact. */
bool ir_is_exact_whole(const IrNode *x);
/* Whether ir_whole_to_index would do more than cast x. */
bool ir_is_whole_arithmetic(IrNode *x);
/* The T_INDEX node with the values of an exactly whole float node. */
IrNode *ir_whole_to_index(IrBuilder *b, IrNode *x);

/* ---- gather.c, update.c ---- */

/* Whether x is a short, cheap expression in IOTAs and scalars. */
bool ir_is_formula(const IrNode *x);
/* The smallest node that broadcasts to the elements of x in `shape`. */
IrNode *ir_as_operand(IrBuilder *b, IrNode *x, const Shape *shape);
/* Fills `out` with the canonical indices, one for each axis of `array`, of a GATHER or UPDATE over `shape`. */
void ir_canonical_indices(IrBuilder *b, const Shape *array, IrNode *const *indices, int count, const Shape *shape,
                          IrNode **out);
/* Whether canonical indices over `shape` name each element of `array` once, in order. */
bool ir_covers_in_order(const Shape *array, IrNode *const *indices, const Shape *shape);
/* What a GATHER of `update` gives, if that is provably a value written earlier or a constant; or NULL. */
IrNode *ir_read_back(IrBuilder *b, IrNode *update, IrNode *const *indices, const Shape *shape);

/* ---- control.c, clone.c ---- */

/* Whether carried value `index` of a LOOP is the initial one in every round. */
bool ir_is_invariant(const IrNode *loop, int index);
/* Clones nodes in order; of an IF whose condition has become a constant, only the branch that runs. */
void ir_clone_nodes(IrBuilder *b, const IrNodes *nodes, Table *replaced);

/* For an extent that 64 bits cannot hold. */
_Noreturn void ir_refuse_size(const IrBuilder *b);

#endif
