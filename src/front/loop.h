/* What the files that run a loop share. */
#ifndef SLF_FRONT_LOOP_H
#define SLF_FRONT_LOOP_H

#include "front/evaluator.h"
#include "front/range.h"
#include "front/uses.h"

typedef struct {
    const Stmt *stmt;
    const Block *body;
    const Liveness *liveness;
    const LoopUse *uses;
    IrNode *count;       /* of all rounds */
    int64_t done;        /* how many have been run on their own */
    Progression range;   /* the values of a `for`, if `values` is NULL */
    const Value *values; /* a column for each round */
    bool is_counted;     /* `count` ends it, and not a condition */
    bool defers;         /* its assignments to items of containers */
    Deferred *deferred;
    const Presized *presized;
    bool is_better_unrolled, is_better_peeled;
} Loop;

static inline bool is_for(const Loop *loop) { return loop->stmt->kind == STMT_FOR; }

/* ---- loop_round.c ---- */

const Value *round_value(Compiler *c, const Loop *loop, IrNode *round);
void run_body(Compiler *c, const Loop *loop);
/* Whether the loop goes round again, apart from its count. */
IrNode *goes_on(Compiler *c, const Loop *loop);
void run_round(Compiler *c, void *data, bool taken, const Value **results);
bool has_effects(const IrBlock *block);
/* Whether the loop, from these variables on, surely ends within so many rounds. */
bool ends_within(Compiler *c, const Loop *loop, const Store *entry, int64_t rounds);
/* Whether the first round surely sets a variable that later ones read, as `if k == 1, reference = ...` does. */
bool first_round_sets_up(Compiler *c, const Loop *loop, const Store *entry);

/* ---- loop_staging.c ---- */

/* Whether no round reads what a variable held before it. */
bool starts_afresh(const Compiler *c, const Loop *loop, size_t name);
/* Returns whether the remaining rounds are now a LOOP. If not, *failure says why, or is NULL if they are better run
 * now. */
bool try_staging(Compiler *c, Loop *loop, const Failure **failure);
/* Tries again with the assignments to containers put off. If that fails too, the first failure is the one to report. */
bool try_deferring(Compiler *c, Loop *loop, const Failure *why);

#endif
