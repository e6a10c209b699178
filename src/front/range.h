/* The colon operator. */
#ifndef SLF_FRONT_RANGE_H
#define SLF_FRONT_RANGE_H

#include "front/ast.h"
#include "front/value.h"

/* first:step:last, as T_F64 scalars. */
typedef struct {
    slf_class element_class;
    IrNode *first, *step, *last;
    IrNode *count;       /* T_INDEX */
    int64_t likely_most; /* a bound on it that is not certain, or 0 */
} Progression;

/* With `indexes`, the values are likely to be used as indices, so host scalars that are whole are settled. */
Progression evaluate_progression(Compiler *c, const Expr *range, bool indexes);
/* The values at T_INDEX positions, from 0. */
const Value *progression_at(Compiler *c, const Progression *range, IrNode *positions);
/* All of them, as a row. */
const Value *progression_row(Compiler *c, const Progression *range);

/* The positive constant that a run-time extent comes to if none of the ranges behind it is cut short; else NULL. */
IrNode *likely_extent(Compiler *c, IrNode *extent);

#endif
