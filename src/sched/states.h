/* An ordered loop inside one that becomes array code. If each element of what it carries follows only from its own
 * past, the elements can run side by side, and all the rest of its body can too. */
#ifndef SLF_SCHED_STATES_H
#define SLF_SCHED_STATES_H

#include "sched/carried.h"

typedef VEC(int) Carries;

typedef struct {
    const LoopFacts *facts;
    Carries stepped;  /* arrays of one shape, which each round changes element by element, as a smoothed gain */
    Carries overlaid; /* vectors, of which each round changes a window that moves on, as in overlap-add */
    Table follow;     /* the stepped values, and the nodes of the body that depend on them */
    Table step;       /* those of them that the next values are computed from */
    IrNodes kept;     /* and those of the step that anything else reads */
} States;

/* Returns false unless each of the `carries` of a loop with a constant count is of one of those kinds. */
bool find_states(Context *ctx, const LoopFacts *facts, const Carries *carries, States *out);
bool is_state(const States *states, int index);
/* The node, and those of its block that depend on it. */
Table dependents_of(Context *ctx, const IrNode *node);

/* The copies of the body's nodes have all the rounds along `axis`, and those of the loops around along later ones, as
 * in `rounds`. Each of these sets the loop's results of its kind. */

/* Needs the nodes that do not follow the states, and gives those that are kept their copies. */
void build_stepped_states(Rewriter *r, const States *states, const Shape *rounds, int axis);
void build_overlaid_states(Rewriter *r, const States *states, const Shape *rounds, int axis);

#endif
