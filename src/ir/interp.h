/* The reference interpreter: the plain meaning of the array IR. It also folds constants, and runs a plan's host code.
 */
#ifndef SLF_IR_INTERP_H
#define SLF_IR_INTERP_H

#include "ir/ir.h"

/* A dense column-major array on the host, by its extents (not its capacities). */
typedef struct {
    ElemType elem;
    bool is_complex;
    int rank;
    int64_t dims[IR_MAX_RANK];
    const void *data;
} HostArray;

int64_t host_array_count(const HostArray *array);

typedef struct {
    /* Gives the value of a node that the interpreter should not compute, and returns true; it must know the function's
     * parameters. The memory stays the caller's, and is not written. */
    bool (*supply)(void *user, const IrNode *node, HostArray *out);
    void (*print)(void *user, const Message *message, const char *utf8); /* may be NULL */
    void *user;
    const volatile int *interrupt; /* as in slf_call_options */
} InterpHooks;

/* Why a run ended early without being an error. */
typedef struct {
    bool stale;          /* a GUARD did not hold */
    bool retry;          /* a MESSAGE_RETRY was raised, */
    uint64_t assumption; /* about this */
} Restart;

typedef struct Interp Interp;

/* An interpreter keeps large values outside the arena: free it whether or not a call on it failed. It never changes the
 * IR, so several may run one function at once. */
Interp *interp_new(Context *ctx, const InterpHooks *hooks);
void interp_free(Interp *interp);
/* Runs `body` with a new interpreter in *place, which is freed however that ends. */
void interp_lend(Context *ctx, const InterpHooks *hooks, Interp **place, void (*body)(Context *, void *), void *data);

/* The value of a node that is not KNOWN_INSIDE (unless `supply` has what makes it so), computed on demand with whatever
 * it needs, and kept. A FAIL in a LOOP or IF that it needs fails the context; nothing is printed. */
HostArray interp_value(Interp *interp, const IrNode *node);
/* Drops the kept values of the nodes of `block` and of the blocks inside it, before another round of a loop. */
void interp_forget(Interp *interp, const IrBlock *block);
/* Carries out a FAIL, PRINT or GUARD, or an IF or LOOP with its effects. Returns false if the call must restart. */
bool interp_execute(Interp *interp, const IrNode *node, Restart *restart);
/* Runs the whole function; then interp_value gives its yields. Returns false if the call must restart. */
bool interp_run(Interp *interp, const IrFunc *func, Restart *restart);

/* Raises a FAIL whose operands have these values. Returns only for a MESSAGE_RETRY, with *restart filled in. */
void ir_raise(Context *ctx, const IrNode *fail, const double *values, Restart *restart);

#endif
