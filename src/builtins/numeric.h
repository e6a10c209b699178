/* What the numeric builtins share: MATLAB's class rules, and the parsing of axes and class names. */
#ifndef SLF_BUILTINS_NUMERIC_H
#define SLF_BUILTINS_NUMERIC_H

#include "builtins/builtin.h"
#include "ir/arith.h"

/* ---- Classes ---- */

/* The class of x + y: an integer class if there is one, else single if there is one, else double. */
slf_class arithmetic_class(Compiler *c, const Call *call, const Value *x, const Value *y);
IrNode *as_float(Compiler *c, const Value *x); /* single stays single; every other class becomes double */
/* The same for an argument that must not be of an integer class. */
IrNode *arg_float(Compiler *c, const Call *call, int index);
/* The real part of an operand, checked to be all there is. */
IrNode *require_real(Compiler *c, const Call *call, IrNode *x);
/* A real argument of any class as T_BOOL, checked to hold no NaN. */
IrNode *arg_logical(Compiler *c, const Call *call, int index);
/* A real scalar as T_INDEX, checked to be whole. It may be a run-time value. */
IrNode *as_whole_number(Compiler *c, const Call *call, IrNode *x, const char *what);
/* Another arrangement of the elements of x: its class and whether it narrows stay. */
const Value *value_like(Compiler *c, const Value *x, IrNode *node);

/* The optional class name, or 'like' and a prototype, that ends the arguments of zeros and its kind. */
typedef struct {
    slf_class element_class;
    const Value *prototype; /* or NULL */
    int sizes_end;          /* the arguments before this give the size */
} ClassChoice;
ClassChoice arg_class_choice(Compiler *c, const Call *call, slf_class otherwise);

/* ---- Axes ---- */

static inline unsigned axis_bit(int axis) { return 1U << axis; }
unsigned long_axes(const Shape *shape); /* those that are not a static 1 */
/* The axes that a dim, a vector of them or 'all' names. */
unsigned arg_axes(Compiler *c, const Call *call, int index);
bool is_static_0x0(const Shape *shape);
/* Whether a matrix is 0x0, as a T_BOOL scalar, if that differs between slices; otherwise NULL. */
IrNode *is_0x0_in_slice(Compiler *c, const Shape *shape);
/* How many elements a reduction over `axes` combines, as T_INDEX. */
IrNode *count_along(Compiler *c, const Shape *shape, unsigned axes);
IrNode *axis_iota(Compiler *c, const Shape *shape, int axis);
IrNode *as_column(Compiler *c, IrNode *x);
IrNode *reversed(Compiler *c, IrNode *x, int axis);
/* T_INDEX positions from 0 as MATLAB's indices. */
const Value *value_of_positions(Compiler *c, IrNode *positions);

/* ---- Order ---- */

/* How min, max and sort rank complex numbers: by `first`, then by `second`, which is NULL for real ones. */
typedef struct {
    IrNode *first, *second;
} OrderKeys;
/* By magnitude and angle, or by value if the T_BOOL scalar `is_real` holds. */
OrderKeys order_keys(Compiler *c, IrNode *x, IrNode *is_real);

#endif
