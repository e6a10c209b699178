/* The state of the specialiser, and what its files offer each other. Builtins use stage.h, call.h and index.h instead.
 *
 * The specialiser is an interpreter whose arrays are IR nodes. Where it cannot decide a branch or count a loop it runs
 * the code on a copy of the variables, into a block of its own, and joins the outcomes. */
#ifndef SLF_FRONT_EVALUATOR_H
#define SLF_FRONT_EVALUATOR_H

#include "front/call.h"
#include "front/index.h"
#include "front/scope.h"
#include "front/sources.h"
#include "front/stage.h"

typedef VEC(const Value *) Values;

/* ---- Variables ---- */

typedef struct {
    const Value *value; /* NULL: not defined */
    IrNode *defined;    /* a T_BOOL scalar if that depends on run time, else NULL */
    bool is_dead;       /* it has no value, but nothing will ask */
} Slot;

/* Every variable that exists: globals, persistents and builtins' state first, then those of each frame. */
typedef VEC(Slot) Store;
enum { STATE_SLOTS = MAX_STATE_VARIABLES };

/* A jump sets a logical variable, so that jumps are merged and carried like anything else. */
typedef enum { JUMP_CONTINUE, JUMP_BREAK, JUMP_RETURN, JUMP_KINDS } Jump;

typedef struct Frame Frame;
struct Frame {
    Definition definition; /* for an anonymous function, the one that it is written in */
    bool is_lambda, is_recursive;
    const Scope *scope;
    Frame *caller;
    Frame *parent; /* of the function that this one is nested in */
    size_t base;   /* in the store: the jumps, then a slot for each name */
    size_t *slots; /* for each name, since a global or a shared variable lies elsewhere */
    int nargin, nargout;
    int depth;            /* of calls of the user's functions */
    uint64_t site;        /* of the call */
    const Liveness *loop; /* of the innermost loop */
};

/* What a name or a handle calls: one of the first three. */
typedef struct {
    const Builtin *builtin;
    const Expr *lambda;
    Definition definition;
    Frame *parent;
} Callee;

struct Handle {
    const char *name; /* NULL for an anonymous function */
    Callee callee;
    const Value *const *captured; /* for each name of a lambda's scope; NULL where there was no such variable */
    size_t captured_count;
};

/* ---- Where evaluation is. A failure that is caught goes back to an earlier Position. ---- */

typedef struct Deferred Deferred;
typedef struct Fresh Fresh;
typedef struct Presized Presized;
typedef struct StagedLoop StagedLoop;
struct StagedLoop {
    StagedLoop *outer;
    IrNode *counter, *count;
    const IrNode *condition; /* under which it goes round; NULL for none */
    const char *name;        /* of the user's `for` variable, if it is a real scalar; else NULL */
    IrNode *value;
    Deferred *deferred; /* or NULL */
    bool reads_unset;   /* the body reads a variable that may not have been set */
};

/* The subscript being evaluated, which gives `end` its meaning. */
typedef struct {
    const Value *base; /* NULL for what does not exist yet */
    int position, count;
} EndContext;

typedef struct {
    Frame *frame;
    StagedLoop *loop;
    const Fresh *fresh; /* these two are of all the loops that are being staged */
    const Presized *presized;
    const EndContext *end;
    IrNode *selected; /* the mask under which an elementwise builtin runs, or NULL */
    uint64_t site;    /* a hash of the chain of calls, and of the expression */
    int depth;        /* of recursion */
    int open_tries;
    Known guard_limit; /* the latest values that may be guarded; lower while looking ahead */
} Position;

typedef enum {
    FAILURE_ERROR,       /* MATLAB would stop here too, or we cannot go on */
    FAILURE_EMITTED,     /* the FAIL is in the IR already, and nothing after it runs */
    FAILURE_UNSTAGEABLE, /* it might go away if an enclosing loop were unrolled, or a branch guarded */
    FAILURE_FATAL,       /* ends the specialisation wherever it happens */
} FailureKind;

typedef struct {
    FailureKind kind;
    slf_status status;
    SrcSpan span;
    const char *text;
    Message message; /* with `operands`, what a FAIL would say */
    IrNodes operands;
} Failure;

struct Evaluator {
    const SpecialiseRequest *request;
    Interp *interp;
    Store store;
    VEC(Store) spare_stores;
    size_t kept_slots; /* those below stay when their frame returns, because a handle refers to it */
    Position at;
    struct {
        const char *name;
        const Value *initial;
        bool is_kept; /* from one call to the next: a global or a persistent variable */
    } states[STATE_SLOTS];
    size_t state_count;
    Failure *failure; /* describes the failure in flight, if the context's diagnostic does not say it all */
    Table scopes;     /* by function or lambda */
    Table callees;    /* by file and name */
    Table constants;  /* by the node that was guarded */
    Table elements;   /* the scalars of a short static array, by its node */
    Table facts;      /* by a condition: the block from which on it is known to hold */
    int origin_count;
    int64_t steps;
    size_t executed_count; /* how many of the top-level nodes the interpreter has carried out */
    VEC(uint64_t) failed_assumptions;
    Values answers; /* the request's */
    Delegations delegations;
    Delegation question;
    Values delegated_arguments; /* a cell for each of `delegations`, and then for the question */
    bool must_restart;          /* see restart_without */
    /* Whether an item of a packed cell was assumed to be set, and whether that is ruled out. */
    bool assumed_an_item, doubts_items;
};

/* ---- store.c ---- */

Slot slot_in(const Compiler *c, const Store *store, size_t index);
Store store_copy(Compiler *c, const Store *store);
/* Lets a later copy have the memory of a store that nothing refers to any more. */
void store_recycle(Compiler *c, Store store);
/* The slot of a global, a persistent or a builtin's state. */
size_t state_slot(Compiler *c, const char *name, const Value *initial);
size_t kept_slot(Compiler *c, const char *name, const Value *initial); /* the same, for the first two */
/* A slot's name in the current frame, or NULL; and that as a phrase for messages. */
const char *variable_name(Compiler *c, size_t index);
const char *slot_name(Compiler *c, size_t index);

Frame *frame_push(Compiler *c, Definition definition, const Scope *scope, Frame *parent);
void frame_pop(Compiler *c);
bool in_prelude(const Compiler *c);
const Scope *function_scope(Compiler *c, const AstFunction *function);
const Scope *lambda_scope(Compiler *c, const Expr *lambda);

/* The slot of a name in the current frame, for reading; empty if the function never mentions it. */
Slot variable_slot(Compiler *c, const char *name);
/* Whether the current function uses the name as a variable anywhere. */
bool is_assigned(Compiler *c, const char *name);
/* NULL if it is not defined. One that may not be is checked at run time. */
const Value *variable_get(Compiler *c, const char *name);
const Value *variable_get_packed(Compiler *c, const char *name);      /* leaves a packed cell so */
void variable_set(Compiler *c, const char *name, const Value *value); /* NULL clears it */
/* Clears the current frame's variables that nothing reads from here on, or after a pending jump. */
void clear_dead(Compiler *c, const NameSet *live);

IrNode *jump_flag(Compiler *c, Jump jump);
void jump_set(Compiler *c, Jump jump, bool taken);
/* Whether a jump of this kind or a later one is pending. */
IrNode *jumped(Compiler *c, Jump first);

/* ---- failure.c ---- */

/* Runs `body`. Returns NULL, or its failure, with the position and the builder back where they were. The variables stay
 * as the failure left them. A fatal failure is not caught. */
Failure *attempt(Compiler *c, void (*body)(Compiler *c, void *data), void *data);
_Noreturn void fail_again(Compiler *c, const Failure *failure);
_Noreturn void fail_fatally(Compiler *c, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void fail_emitted(Compiler *c);
/* For an error inside `try` that only run time can raise, once assuming that it does not has failed. */
_Noreturn void fail_uncatchable(Compiler *c);
/* Ends the current block with the failure as a FAIL. */
void emit_failure(Compiler *c, const Failure *failure);

/* ---- budget.c ---- */

/* Counts a step, and a level of recursion; the caller takes that off at.depth again. */
void descend(Compiler *c);
/* Whether work that only makes better code, such as folding a loop, is still worth its cost. */
bool has_steps_to_spare(const Compiler *c);
void limit_call_depth(Compiler *c, Frame *frame); /* for a new frame, whose depth it sets */
void limit_control_depth(Compiler *c);            /* before a branch or a loop is staged */

/* ---- check.c ---- */

bool is_known_true(const IrNode *condition);
bool is_known_false(const IrNode *condition);
/* Notes that a T_BOOL scalar is true in the rest of the current block, so that it need not be checked there. */
void establish(Compiler *c, IrNode *fact);
bool is_established(const Compiler *c, const IrNode *condition);
IrNode *logical_and(Compiler *c, IrNode *x, IrNode *y);
IrNode *logical_or(Compiler *c, IrNode *x, IrNode *y);
IrNode *reduce_all(Compiler *c, ScalarFn fn, IrNode *x);
/* One place may make several assumptions. A loop's capacities are numbered from the last of these. */
enum {
    ASSUME_BUILTIN,
    ASSUME_NOT_TAKEN,
    ASSUME_RUNS,
    ASSUME_FRESH,
    ASSUME_PRESIZED,
    ASSUME_NO_GROWTH,
    ASSUME_CAPACITY = ASSUME_NO_GROWTH + IR_MAX_RANK
};
/* As `assume`, for the assumption number `which` of this place. */
bool assume_numbered(Compiler *c, IrNode *ok, uint64_t which);
uint64_t assumption_id(const Compiler *c, uint64_t which);
bool assumption_failed(const Compiler *c, uint64_t id);
void emit_assumption(Compiler *c, IrNode *ok, uint64_t id);
/* Starts the specialisation again, with the assumption among those that have failed. */
_Noreturn void restart_without(Compiler *c, uint64_t id);

/* ---- need.c ---- */

uint64_t fresh_origin(Compiler *c);
/* The constant that the node has been guarded to equal, or else the node. */
IrNode *settled(Compiler *c, IrNode *node);
/* A host scalar as a guarded constant, if it is a whole number in this call; any other node as it is. */
IrNode *settle_if_whole(Compiler *c, IrNode *node);
/* The same for the host scalars in a sum or a product, so that an index such as (k - 1) * hop + 1 is seen to be whole.
 */
IrNode *with_whole_scalars(Compiler *c, IrNode *node);
/* The capacities to try, one after the other, for what has no bound: `first`, then ever larger ones. Gives the first
 * that has not failed here, and the assumption that it is enough. */
int64_t trial_capacity(Compiler *c, int64_t first, uint64_t which, uint64_t *assumption);
/* A dimension for a T_INDEX extent that is not negative. If it needs a capacity and has none, `likely` is tried first;
 * that may be 0. */
Dim settle_dim(Compiler *c, IrNode *extent, int64_t likely);
/* A whole-valued node as T_INDEX; whatever else it holds becomes some index. */
IrNode *to_index(Compiler *c, IrNode *node);
IrNode *is_whole(Compiler *c, IrNode *node);

/* ---- branch.c ---- */

/* stage_if, with what is live afterwards; NULL keeps every variable. */
void stage_branch(Compiler *c, IrNode *condition, BranchFn *run, void *data, const Value **results, int count,
                  const NameSet *live);

/* ---- expression.c, access.c, assign.c, statement.c, loop.c ---- */

/* Appends the values of an expression, which is asked for `nresults`. A comma-separated list gives any number. */
void evaluate_into(Compiler *c, const Expr *expr, int nresults, Values *out);
const Value *evaluate(Compiler *c, const Expr *expr);
IrNode *evaluate_condition(Compiler *c, const Expr *expr);
/* Moves to an expression, for messages and assumptions. */
void move_to(Compiler *c, SrcSpan span);
/* a(1).b as `a` and its two steps. */
typedef struct {
    const Expr *root;
    const Expr *const *steps;
    size_t count;
} Chain;
Chain chain_of(Compiler *c, const Expr *expr);
void evaluate_access(Compiler *c, const Expr *expr, int nresults, Values *out);
Subscripts evaluate_subscripts(Compiler *c, const ExprList *args, const Value *base, const char *name);
const char *evaluate_field_name(Compiler *c, const Expr *access);

void execute_assignment(Compiler *c, const Stmt *stmt);
/* Gives `value` to the statement's only target. NULL deletes it. */
void assign_value(Compiler *c, const Stmt *stmt, const Value *value);
void execute_block(Compiler *c, const Block *block);
void execute_loop(Compiler *c, const Stmt *stmt);
/* Prints a value, as a statement without a semicolon does. */
void echo(Compiler *c, const char *name, const Value *value);

/* ---- shown.c ---- */

/* evaluate_into for an argument that is only shown: it may give deferred text. */
void evaluate_shown(Compiler *c, const Expr *expr, Values *out);
/* Runs both statements if they are like `msg = sprintf(...); disp(msg)`, and nothing else reads msg. Else false. */
bool execute_shown_pair(Compiler *c, const Stmt *first, const Stmt *second);

/* ---- call.c, handle.c, rules.c, unknown.c ---- */

typedef struct {
    const Value *const *items;
    const char *const *names; /* may be NULL */
    int count;
    bool may_defer_text; /* see Call */
} Arguments;

/* What a name means as a function in the current frame. */
bool find_callee(Compiler *c, const char *name, Callee *out);
void call_callee(Compiler *c, const Callee *callee, Arguments args, int nresults, Values *out);
void call_handle(Compiler *c, const Handle *handle, Arguments args, int nresults, Values *out);
const Value *handle_to_name(Compiler *c, const char *name);
const Value *handle_to_lambda(Compiler *c, const Expr *lambda);
/* The nearest frame outside the prelude. */
Frame *user_frame(Compiler *c);
/* Sets the first `count` of `params`, and varargin, in the current frame. */
void bind_parameters(Compiler *c, const char *function, const NameList *params, size_t count, bool has_varargin,
                     Arguments args);
/* Binds and validates the parameters of a function that has `arguments` blocks. */
void bind_by_rules(Compiler *c, const AstFunction *function, Arguments args);
void check_output_rules(Compiler *c, const AstFunction *function);
/* Whether the current file could call the name. No file is read to find out. */
bool function_exists(Compiler *c, const char *name);
/* Whether the current function assigns to the name, or has it as a parameter. */
bool is_variable_name(Compiler *c, const char *name);
/* For a name that is neither a variable nor a function. */
_Noreturn void fail_unknown(Compiler *c, const char *name);

/* ---- delegate.c ---- */

/* Whether the embedder may be asked to run a function that is unknown here. */
bool may_delegate(const Compiler *c, const char *name, int nresults);
void delegate_call(Compiler *c, const char *name, Arguments args, int nresults, Values *out);
/* For a builtin with one result, which the embedder knows better. */
const Value *delegate_builtin(Compiler *c, const Call *call);

#endif
