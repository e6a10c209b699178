/* The passes that make a function ready for planning. Each keeps its meaning and returns a new function, so the
 * verifier and the interpreter can check every one. */
#ifndef SLF_SCHED_PASSES_H
#define SLF_SCHED_PASSES_H

#include "base/table.h"
#include "ir/build.h"
#include "sched/plan.h"

/* A loop that was cut into runs of several rounds, each of which is a slice. */
typedef struct {
    SrcSpan loop;
    int64_t rounds; /* 0 if that depends on the data */
} LoopRuns;

typedef struct {
    Context *ctx;
    const Target *target;
    const Overrides *overrides;
    FailedAssumptions failed;
    VEC(LoopRuns) runs;
    Table compactions; /* the UPDATEs that unfold_arrays knows to write no element twice, though it no longer shows */
    Table in_digits;   /* what stage_transforms has built, by the node that it stands for */
} Scheduler;

/* Checks and reports in singles and integers, where doubles are not needed for that. */
IrFunc *avoid_doubles(Scheduler *s, const IrFunc *func);
/* Gives a count to a while loop whose test follows from its counter alone. */
IrFunc *count_while_loops(Scheduler *s, const IrFunc *func);
/* Moves pure work out of the loops that it does not vary in, and merges duplicates. */
IrFunc *hoist_invariants(Scheduler *s, const IrFunc *func);
/* Gives counters such as `pos = pos + hop` their closed form. */
IrFunc *close_inductions(Scheduler *s, const IrFunc *func);
/* Starts each round from the initial value of an array that all rounds overwrite in the same places. */
IrFunc *renew_scratch_arrays(Scheduler *s, const IrFunc *func);
/* Reads what no round so far has written from the array as it was before the loop. */
IrFunc *read_old_values(Scheduler *s, const IrFunc *func);
/* Takes the elements that each round puts back under a mask from the carried array, which holds them already. */
IrFunc *reuse_restored_elements(Scheduler *s, const IrFunc *func);
/* Moves reductions into the inner loop that reads them, where that makes a perfect nest. */
IrFunc *sink_reductions(Scheduler *s, const IrFunc *func);
/* Makes appending to an array an update in place. */
IrFunc *grow_in_place(Scheduler *s, const IrFunc *func);
/* Gives the rounds of a loop over a list of distinct places a part of a table each. */
IrFunc *separate_listed_places(Scheduler *s, const IrFunc *func);
/* Computes again, in each round, an array that the round before made from its own slice alone. */
IrFunc *recompute_delayed_arrays(Scheduler *s, const IrFunc *func);
/* Gives each round its own copy of a delay line, from a table of what the rounds push in. */
IrFunc *tabulate_delay_lines(Scheduler *s, const IrFunc *func);
/* Computes cheap scalar recurrences, such as `t = t + dt`, in a loop of their own before the main one. */
IrFunc *split_recurrences(Scheduler *s, const IrFunc *func);
/* Splits a loop whose rounds depend on each other into the part that does not, and the rest. */
IrFunc *distribute_loops(Scheduler *s, const IrFunc *func);
/* Splits off the heavy work that needs the state of an ordered loop, but adds nothing to it. */
IrFunc *release_late_work(Scheduler *s, const IrFunc *func);
/* Turns sums, products and extrema across rounds into a value for each round, combined after the loop. */
IrFunc *expand_accumulators(Scheduler *s, const IrFunc *func);
/* On a GPU, makes a perfect nest of a loop and the long one that it ends in, by doing the work between them first. */
IrFunc *split_nests(Scheduler *s, const IrFunc *func);
/* The same for an inner loop that other work follows, or that adds up its rounds: it goes first, into tables. */
IrFunc *split_tails(Scheduler *s, const IrFunc *func);
/* Restates as array code the loops that run better so, such as a stencil's. */
IrFunc *spread_loops(Scheduler *s, const IrFunc *func);
/* Makes transforms that outgrow the chip into passes, which take on the work that follows them. */
IrFunc *stage_transforms(Scheduler *s, const IrFunc *func);
/* Gives a slice several rounds of a loop whose rounds all reduce terms made from one large array. */
IrFunc *join_rounds(Scheduler *s, const IrFunc *func);
/* Cuts a matrix product with a long sum and few results into parts, so that it has tiles for the whole device. */
IrFunc *split_long_products(Scheduler *s, const IrFunc *func);
/* Spells whole-array work in forms that fuse: box updates as selects, and long reductions and scans in stages. */
IrFunc *unfold_arrays(Scheduler *s, const IrFunc *func);

/* For unfold_arrays: a SORT of so few and long lines that it takes passes over the whole array, and those passes. */
bool is_long_sort(const Scheduler *s, const IrNode *node);
IrNode *sort_in_passes(Scheduler *s, IrBuilder *b, IrNode *x, int axis);

#endif
