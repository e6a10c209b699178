/* Builds array IR. Each call works out the type, range and `known` of its node, simplifies it by exact rules only,
 * folds a KNOWN_STATIC scalar to a CONST, and reuses an equal node that is in scope. It may return any node of the
 * right value and type. Operand types that do not fit are SLF_ERR_INTERNAL: users' mistakes are found before this. */
#ifndef SLF_IR_BUILD_H
#define SLF_IR_BUILD_H

#include "base/table.h"
#include "ir/ir.h"

typedef struct {
    Context *ctx;
    IrFunc *func;
    IrBlock *block; /* new nodes go at its end; assign to move */
    SrcSpan span;   /* given to new nodes */

    /* The builder's own. */
    Table shared, constants; /* equal nodes, by hash */
    Table formulas;          /* for ir_first_alike */
    Table index_forms;       /* the T_INDEX arithmetic that whole-valued float nodes have become */
    Table static_values;     /* the elements of arrays that folding has needed */
    size_t static_bytes;     /* of those */
    int depth;               /* of rules that are applying other rules */
} IrBuilder;

/* Starts an empty function, and builds in its body. */
IrBuilder *ir_builder_new(Context *ctx);

/* ---- Shapes ---- */

/* The capacity is the top of the extent's range, which must be finite; the extent must not be negative. */
Dim ir_dim(IrBuilder *b, IrNode *extent);
/* The first scalar in scope that was given to this function and has the same formula, whatever its constants' origins.
 * The rows and the columns of a square window, A(k:end, k:end), thus get one extent. */
IrNode *ir_first_alike(IrBuilder *b, IrNode *scalar);
Dim ir_static_dim(IrBuilder *b, int64_t extent);
Shape ir_shape(const Dim *dims, int count); /* drops trailing static ones */
Shape ir_static_shape(IrBuilder *b, const int64_t *extents, int count);
Dim ir_axis(IrBuilder *b, const Shape *shape, int axis); /* 1 past the rank */
Shape ir_shape_with(IrBuilder *b, const Shape *shape, int axis, Dim dim);
IrNode *ir_numel(IrBuilder *b, const Shape *shape);
/* On each axis the non-unit dimension of least capacity, a static one if they tie. */
Shape ir_broadcast_shapes(IrBuilder *b, const Shape *x, const Shape *y);

/* ---- Leaves ---- */

IrNode *ir_const(IrBuilder *b, const Type *type, const void *data, uint64_t origins); /* copies `data` */
IrNode *ir_scalar(IrBuilder *b, ElemType elem, Scalar value, uint64_t origins);
IrNode *ir_number(IrBuilder *b, ElemType elem, double value);
IrNode *ir_index(IrBuilder *b, int64_t value);
IrNode *ir_bool(IrBuilder *b, bool value);
/* Adds a parameter to `block`. The builder trusts `range`; NULL allows every value of the type. */
IrNode *ir_param(IrBuilder *b, IrBlock *block, const Type *type, const Range *range, Known known);
/* 0, 1, ... along `axis`, which has dimension `dim`; the other axes are 1. */
IrNode *ir_iota(IrBuilder *b, int axis, Dim dim);

/* ---- Elementwise ---- */

IrNode *ir_unary(IrBuilder *b, ScalarFn fn, IrNode *x);
IrNode *ir_binary(IrBuilder *b, ScalarFn fn, IrNode *x, IrNode *y);
IrNode *ir_fma(IrBuilder *b, IrNode *x, IrNode *y, IrNode *z);
IrNode *ir_select(IrBuilder *b, IrNode *condition, IrNode *x, IrNode *y); /* complex if either is */
/* A cast to T_INDEX of float arithmetic on whole numbers becomes T_INDEX arithmetic, and so does a comparison. */
IrNode *ir_cast(IrBuilder *b, ElemType to, IrNode *x);
IrNode *ir_bitcast(IrBuilder *b, ElemType to, IrNode *x);
IrNode *ir_complex(IrBuilder *b, IrNode *real, IrNode *imaginary);
IrNode *ir_real(IrBuilder *b, IrNode *x);       /* x itself if it is real */
IrNode *ir_imag(IrBuilder *b, IrNode *x);       /* zeros if x is real */
IrNode *ir_as_complex(IrBuilder *b, IrNode *x); /* x itself if it is complex */

/* ---- Rearranging ---- */

IrNode *ir_reshape(IrBuilder *b, IrNode *x, const Shape *shape);
/* Indices past the rank of x are ignored; `count` is at least that rank. */
IrNode *ir_gather(IrBuilder *b, IrNode *x, IrNode *const *indices, int count, const Shape *shape);
/* `mask` may be NULL. The value has the element type of x, and is complex only if x is. An update that provably writes
 * all of x in order becomes its value. */
IrNode *ir_update(IrBuilder *b, IrNode *x, IrNode *value, IrNode *mask, IrNode *const *indices, int count,
                  const Shape *domain);
/* The same, but always an UPDATE, as a kernel's stores must be. */
IrNode *ir_store(IrBuilder *b, IrNode *x, IrNode *value, IrNode *mask, IrNode *const *indices, int count,
                 const Shape *domain);

/* Made of the ops above. */
IrNode *ir_zeros(IrBuilder *b, const Type *type);
IrNode *ir_broadcast(IrBuilder *b, IrNode *x, const Shape *shape);
IrNode *ir_permute(IrBuilder *b, IrNode *x, const int *source_axes, int count);
IrNode *ir_slice(IrBuilder *b, IrNode *x, int axis, IrNode *start, int64_t step, Dim dim);
IrNode *ir_take(IrBuilder *b, IrNode *x, int axis, IrNode *indices);        /* broadcast against the other axes of x */
IrNode *ir_resize(IrBuilder *b, IrNode *x, const Shape *shape);             /* cuts, or pads with zeros, on each axis */
IrNode *ir_concat(IrBuilder *b, int axis, IrNode *const *parts, int count); /* of one element type */

/* What x is a broadcast of, or else x. */
IrNode *ir_unbroadcast(IrNode *x);

/* ---- Collectives ---- */

IrNode *ir_reduce(IrBuilder *b, ScalarFn fn, IrNode *x, unsigned axes);
IrNode *ir_scan(IrBuilder *b, ScalarFn fn, IrNode *x, int axis);
IrNode *ir_sort(IrBuilder *b, IrNode *x, int axis);
IrNode *ir_fft(IrBuilder *b, IrNode *x, int axis, bool inverse); /* x may be real */
IrNode *ir_fft_of_symmetric(IrBuilder *b, IrNode *x, int axis, bool inverse);

/* ---- Control flow and effects ----
 * Make a block, set b->block to it, build, push its yields, set b->block back, then hand it to ir_if or ir_loop.
 * A block that is never handed over is simply forgotten. */

IrBlock *ir_block_new(IrBuilder *b, IrBlock *parent);
/* The head of a loop, in which nothing of `body` but its parameters is in scope. */
IrBlock *ir_head_new(IrBuilder *b, IrBlock *body);
/* Adds the first parameter of a loop's body, with the range that `count` gives it. */
IrNode *ir_counter(IrBuilder *b, IrBlock *body, const IrNode *count);
IrNode *ir_if(IrBuilder *b, IrNode *condition, IrBlock *then, IrBlock *otherwise);
IrNode *ir_loop(IrBuilder *b, IrNode *count, IrNode *const *initial, IrBlock *head, IrBlock *body);
/* Works out the type, and makes the RESULTs that its extents need: for an IF it adds yields for them; a LOOP must carry
 * them. Call it in the block of `control`. */
IrNode *ir_result(IrBuilder *b, IrNode *control, int index);

void ir_fail(IrBuilder *b, const Message *message, IrNode *const *args, int count); /* these copy `message` */
void ir_emit_print(IrBuilder *b, const Message *message, IrNode *const *args, int count);
void ir_guard(IrBuilder *b, IrNode *x, IrNode *expected); /* goes at the end of the function's body */

/* ---- Rewriting ---- */

/* What `replaced` maps `node` to (by pointer_key), or else `node`. */
IrNode *ir_replacement(const Table *replaced, IrNode *node);
/* Builds `node` again here, blocks and all, with operands and extents replaced, and records the copy in `replaced`. */
IrNode *ir_clone(IrBuilder *b, IrNode *node, Table *replaced);
/* Builds the op of a pure `node` on other operands. `shape` is the new result shape of an IOTA, RESHAPE or GATHER and
 * the new domain of an UPDATE; other ops ignore it. */
IrNode *ir_rebuild(IrBuilder *b, const IrNode *node, IrNode *const *args, const Shape *shape);
/* Removes, in place, the nodes, yields and carried values that no result or effect needs, and carried values that never
 * change. The function's parameters stay; any other node may be replaced by a copy. */
void ir_prune(IrBuilder *b);

#endif
