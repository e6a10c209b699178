/* How each IF and LOOP that is not already inside a kernel will run. */
#ifndef SLF_SCHED_ROLES_H
#define SLF_SCHED_ROLES_H

#include "sched/carried.h"
#include "sched/passes.h"

enum { FEW_ELEMENTS = 16 }; /* which one thread keeps to itself */

typedef enum {
    ROLE_SLICES, /* one kernel, with a slice for each round */
    ROLE_SINGLE, /* inside a kernel of one slice */
    ROLE_DRIVEN, /* between kernels, with its blocks planned like the function's */
} Role;

Role control_role(Scheduler *s, IrNode *control);

/* The size of array that a team keeps close at hand. */
double chip_bytes(const Target *target);
/* Roughly how many elements a node computes, with all its rounds. */
double work_of(const IrNode *node);
/* The rounds in which a node of `loop` runs. */
double rounds_around(const IrNode *node, const IrNode *loop);
/* The most elements that any step of a round computes. */
int64_t widest_step(Context *ctx, const IrNode *loop);
/* Whether no step of a round has more than FEW_ELEMENTS, or needs whole lines as a sort does. */
bool is_scalar_work(Context *ctx, const IrNode *loop);
/* Whether a GPU's team does the rounds of a loop in its slice side by side, as array code. */
bool team_shares_rounds(Context *ctx, IrNode *loop);
/* Whether a loop has too few rounds to fill the device, each with work enough to fill it alone. */
bool has_few_vast_rounds(const Scheduler *s, const IrNode *loop);
/* Whether a loop has no head, and a count for which a table is thinkable. */
bool is_counted_loop(const IrNode *node);

/* Copies a function for a pass that only concerns nodes outside kernels. `visit` returns whether it has dealt
 * with a node; what it copies is not visited, unless it sets the rewriter's hooks. */
IrFunc *rewrite_outside_kernels(Scheduler *s, const IrFunc *func, bool (*visit)(Scheduler *, Rewriter *, IrNode *));

#endif
