/* The variables that a staged loop carries, and the search for types that fit them in every round.
 *
 * The body is run on trial. Whatever comes out of a trial differently from how it went in is made more general: a
 * value becomes a parameter, real becomes complex, an extent becomes a run-time one. When a trial changes nothing, its
 * block is the loop's body. */
#ifndef SLF_FRONT_CARRIED_H
#define SLF_FRONT_CARRIED_H

#include "front/evaluator.h"
#include "front/uses.h"

typedef struct Carried Carried;

/* `entry` is the store before the loop. A loop `is_whole` if it has a static count of at least 1 and nothing ends it
 * early; it `runs` if it surely goes round at least once. */
Carried *carried_new(Compiler *c, const Store *entry, const LoopUse *uses, IrNode *count, bool runs, bool is_whole);
/* Gives a variable another value before the loop. The current trial is then void. */
void carried_restart(Compiler *c, Carried *carried, size_t slot, const Value *initial);
/* Starts a trial: adds the parameters to `body`, which has its counter, and sets the variables to them. */
void carried_enter(Compiler *c, Carried *carried, IrBlock *body);
/* Ends a trial, given the variables as the body left them, and the loop's condition or NULL. Returns whether another is
 * needed. */
bool carried_widen(Compiler *c, Carried *carried, const IrNode *condition);
/* Whether all that is carried starts as a small constant. */
bool carried_starts_constant(const Carried *carried);
/* Whether anything that is carried changes in size. */
bool carried_changes_size(const Carried *carried);
/* Zeros of the largest size that a variable's numbers can grow to. NULL if its size is fixed, or has no such bound. */
const Value *carried_largest(Compiler *c, const Carried *carried, size_t slot);
/* After the last trial: builds the LOOP around the body, and sets the variables to its results. */
void carried_finish(Compiler *c, Carried *carried, IrBlock *head);

/* Before carried_finish: has the LOOP keep what a node of the body, of static shape, is in every round. After it: one
 * round's value, given the number that the first returned. */
int carried_collect(Compiler *c, Carried *carried, IrNode *node);
IrNode *carried_collected(Compiler *c, const Carried *carried, int lane, int64_t round, const Shape *shape);

#endif
