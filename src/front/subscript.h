/* One subscript of an array: the positions that it names, and the checks on them. */
#ifndef SLF_FRONT_SUBSCRIPT_H
#define SLF_FRONT_SUBSCRIPT_H

#include "front/index.h"

typedef struct {
    bool is_colon;
    IrNode *mask;      /* if it is logical */
    IrNode *given;     /* T_F64, from 1; NULL for a colon */
    IrNode *positions; /* T_INDEX, from 0, in the subscript's own shape; NULL for a colon */
} Subscript;

bool is_colon(const Value *subscript);
Subscript subscript_of(Compiler *c, Subscripts subscripts, int which);
/* Whether the positions are whole, not negative and, unless `limit` is NULL, below it; and a check of that. */
IrNode *subscript_fits(Compiler *c, const Subscript *subscript, IrNode *limit);
void check_subscript(Compiler *c, Subscripts subscripts, int which, const Subscript *subscript, IrNode *limit);
/* The extent that an array needs to have all of the positions. */
IrNode *subscript_reach(Compiler *c, const Subscript *subscript);
/* For each subscript, the extent that storing a value of this shape would give an array that does not exist. */
void store_reach(Compiler *c, Subscripts subscripts, const Shape *value, IrNode **extents);
/* The positions laid along `axis`, and how many there are; `dim` is what a colon stands for. */
IrNode *subscript_along(Compiler *c, const Subscript *subscript, int axis, Dim dim, Dim *count);
/* The subscript's mask in the shape of `base`, if it has one for each element; else NULL. */
IrNode *full_mask(Compiler *c, const Value *subscript, const IrNode *base);
/* "'x'", or "the array". */
const char *indexed_name(Compiler *c, Subscripts subscripts);

/* whole(mask), in `shape`. */
const Value *select_by_mask(Compiler *c, const Value *whole, IrNode *mask, const Shape *shape);
/* The scalars that a short static vector was built from, or NULL. Each keeps its own origins, whereas a part of a
 * static array has those of the whole. */
IrNode *const *known_elements(Compiler *c, const IrNode *array);
/* An array of `shape` from scalars, which are remembered. */
IrNode *array_of_scalars(Compiler *c, IrNode *const *scalars, const Shape *shape);
enum { MAX_KNOWN_ELEMENTS = 2 * IR_MAX_RANK };

/* ---- Cells and struct arrays, in container.c ---- */

const Value *container_read(Compiler *c, const Value *base, Subscripts subscripts);
const Value *container_write(Compiler *c, const Value *base, Subscripts subscripts, const Value *value);
const Value *container_delete(Compiler *c, const Value *base, Subscripts subscripts);
const Value *container_concatenate(Compiler *c, int axis, const Value *const *parts, int count);
/* Grows *container to hold the subscripts, and gives the numbers of the elements that they name. */
const size_t *container_locate(Compiler *c, const Value **container, Subscripts subscripts, size_t *count);
/* A 0x0 cell, or a 0x0 struct array without fields. */
const Value *container_empty(Compiler *c, ValueKind kind);

#endif
