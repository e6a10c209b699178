/* Which parts of a loop must run in order, and what they need from the parts that need not. */
#ifndef SLF_SCHED_DISTRIBUTE_H
#define SLF_SCHED_DISTRIBUTE_H

#include "sched/carried.h"
#include "sched/passes.h"

typedef struct {
    Context *ctx;
    const LoopFacts *facts;
    IrNodes inside;
    /* Nodes and carried values at any depth. An IF or a LOOP is ordered as a whole, or else split: it is then in both
     * parts, each with its share of the contents. */
    Table ordered, split;
    Table repeatable; /* cheap nodes that either part can compute from the counters */
    IrNodes crossing; /* the others that the ordered part needs */
} Partition;

/* The ordered part, which comes second, is the nodes of `later` and all that depends on them. */
Partition partition_loop(Context *ctx, const LoopFacts *facts, IrNodes later);
/* Whether the first part has enough to do for a kernel of its own. */
bool has_parallel_work(const Partition *p);
/* Builds the two loops. False, with nothing done, if the tables would be too large. */
bool distribute_loop(Scheduler *s, Rewriter *r, const Partition *p);

/* Whether a node is more than either part would care to repeat. */
bool is_real_work(const IrNode *node);

#endif
