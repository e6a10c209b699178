/* Restates a loop as array code: each value of the body gains an axis, along which lie its values in all the rounds. */
#ifndef SLF_SCHED_BATCH_H
#define SLF_SCHED_BATCH_H

#include "sched/carried.h"

/* The loop must have a constant count, and its body shapes that are the same in every round. Each array that it carries
 * is touched in a window of the round's own, or is written in one place and never read. Inner loops must be such loops
 * too. Branches become masks, and a check reports the first round that fails it. */
bool can_batch_loop(Context *ctx, IrNode *loop);
/* The same, but inner loops may also carry the states of states.h. The array code then has loops, so it is for use
 * outside kernels. */
bool can_batch_loop_with_states(Context *ctx, IrNode *loop);
/* In place of rewrite_copy. No hook is called. */
void batch_loop(Rewriter *r, IrNode *loop);

#endif
