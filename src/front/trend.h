/* How a value in a loop's body changes from round to round. What these give is built outside the loop. */
#ifndef SLF_FRONT_TREND_H
#define SLF_FRONT_TREND_H

#include "front/value.h"

/* The node's value when the counter is `round`; NULL if it depends on anything else that the loop changes. */
IrNode *trend_at(IrBuilder *b, const IrBlock *body, IrNode *node, IrNode *round);
/* The amount, the same in every round, by which the scalar `next` exceeds `param`, a parameter of `body`; else NULL.
 * It is exact only if both are whole. */
IrNode *trend_step(IrBuilder *b, const IrBlock *body, const IrNode *param, IrNode *next);
/* The greatest value of a whole scalar in `count` > 0 rounds, if that comes in the first or the last; else NULL. */
IrNode *trend_peak(IrBuilder *b, const IrBlock *body, IrNode *count, IrNode *node);
/* If `next` is the greatest of `param` and such scalars: `initial` after `count` > 0 rounds. Else NULL. */
IrNode *trend_greatest(IrBuilder *b, const IrBlock *body, IrNode *count, const IrNode *param, IrNode *next,
                       IrNode *initial);
/* If `next` is `param` with one element set to a constant: `initial` after `count` such rounds. Else NULL. */
IrNode *trend_marks(IrBuilder *b, const IrBlock *body, IrNode *count, const IrNode *param, IrNode *next,
                    IrNode *initial);

/* Whether `count` rounds that each make `next` of the array `param` write every element of it. */
bool trend_covers(const IrBlock *body, const IrNode *count, const IrNode *param, const IrNode *next);
/* For how many rounds a comparison of the counter holds, if constants decide that, or host scalars that it `may_guard`;
 * else NULL. */
IrNode *trend_count(Compiler *c, const IrBlock *body, const IrNode *condition, bool may_guard);
/* The guarded constant from 1 to `most` that a loop's condition, which may be NULL, keeps `node` from exceeding; else
 * NULL. A NULL `node` stands for any whole number. */
IrNode *trend_limit(Compiler *c, const IrNode *condition, const IrNode *node, double most);

#endif
