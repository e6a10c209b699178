/* Ways of looking at the array IR that the scheduler's passes share. */
#ifndef SLF_SCHED_WALK_H
#define SLF_SCHED_WALK_H

#include "ir/build.h"

static inline bool is_control(const IrNode *node) { return node->op == IR_IF || node->op == IR_LOOP; }
static inline bool is_collective(const IrNode *node) { return ir_op_props(node->op) & OP_COLLECTIVE; }
static inline bool is_routine(const IrNode *node) { return node->op == IR_ROUTINE; }
/* Whether each element follows from the operands' elements in the same place. */
static inline bool is_pointwise(const IrNode *node) {
    return node->op == IR_MAP || node->op == IR_COMPLEX || node->op == IR_REAL || node->op == IR_IMAG;
}
/* Whether a kernel can compute any one element of the node from its operands. */
bool is_elementwise(const IrNode *node);
/* Equal subscripts are one node, which has the place of the first: it says nothing about where work came from. */
static inline bool is_index_arithmetic(const IrNode *node) {
    return node->type.elem == T_INDEX && is_elementwise(node);
}
static inline bool defined_in(const IrNode *node, const IrBlock *block) {
    return node->block && ir_block_within(node->block, block);
}

/* A loop's carried values are numbered as its results are. */
static inline int carried_count(const IrNode *loop) { return loop->nargs - 1; }
static inline IrNode *loop_counter(const IrNode *loop) { return loop->as.loop.body->params.items[0]; }
static inline IrNode *carried_initial(const IrNode *loop, int index) { return loop->args[index + 1]; }
static inline IrNode *carried_param(const IrNode *loop, int index) {
    return loop->as.loop.body->params.items[index + 1];
}
static inline IrNode *carried_yield(const IrNode *loop, int index) { return loop->as.loop.body->yields.items[index]; }
/* The most rounds that a loop can make. */
int64_t loop_max_count(const IrNode *loop);

/* Every node in the blocks of `node` at any depth, each before those inside it. */
IrNodes nodes_inside(Context *ctx, const IrNode *node);
/* Whether `test` holds for the node or for any node inside it. */
bool any_node(const IrNode *node, bool (*test)(const IrNode *node));
static inline bool is_user_error(const IrNode *node) {
    return node->op == IR_FAIL && node->as.message->kind != MESSAGE_RETRY;
}
bool holds_print(const IrNode *node);
bool holds_collective_or_loop(const IrNode *node);
/* What a node needs from outside itself, once each: its operands, and what the nodes in its blocks refer to. */
IrNodes free_operands(Context *ctx, const IrNode *node);
/* The set of nodes that are read or yielded in the blocks of `control`. */
Table nodes_read_inside(Context *ctx, const IrNode *control);
/* The loop that ends a block, but for its results; or NULL. */
IrNode *final_loop(const IrBlock *body);
/* The RESULT of `control` with this index, or NULL if nothing wants it. */
IrNode *find_result(const IrNode *control, int index);

IrNodes results_of(Context *ctx, const IrNode *control);

static inline bool span_equal(SrcSpan a, SrcSpan b) {
    return a.file == b.file && a.offset == b.offset && a.length == b.length;
}
uint32_t span_last_line(SrcSpan span);

/* Sets of nodes. set_add returns whether the node is new. */
bool set_add(Context *ctx, Table *set, const IrNode *node);
static inline bool set_has(const Table *set, const IrNode *node) { return table_get(set, pointer_key(node)) != NULL; }

static inline int64_t node_room(const IrNode *node) { return shape_room(&node->type.shape); }
/* By capacity; a double, since that of an array that is never stored may be vast. */
double type_bytes(const Type *type);
/* The shape without its unit axes. */
Shape shape_squeezed(const Shape *shape);
/* Whether arrays of these shapes keep each element in the same place in memory. */
bool same_layout(const Shape *a, const Shape *b);
/* Whether the node is a RESHAPE whose memory is its operand's, unchanged. */
bool is_same_memory_reshape(const IrNode *node);
/* Whether the node is a GATHER of a corner of its operand, with each element in its old place. */
bool is_corner(const IrNode *node);
/* What is left of the node without the RESHAPEs around it. */
IrNode *without_reshapes(IrNode *node);

#endif
