/* What the text of a function says about its variables: their numbers, and where each is live. */
#ifndef SLF_FRONT_SCOPE_H
#define SLF_FRONT_SCOPE_H

#include "base/table.h"
#include "front/ast.h"

/* A set of a scope's names. */
typedef uint64_t NameSet;

static inline bool name_in(const NameSet *set, size_t name) { return set[name / 64] >> name % 64 & 1; }

/* The names whose values may still be read at places around a statement. */
typedef struct {
    const NameSet *after;
    const NameSet *round;      /* a loop's: before it decides whether to go round */
    const NameSet *body_start; /* a loop's */
    const NameSet *tested;     /* a loop's: those that its condition reads */
} Liveness;

typedef struct {
    VEC(const char *) names; /* every name that is mentioned, those of functions too */
    Table numbers;
    NameSet *assigned;  /* parameters and targets of assignments */
    NameSet *always;    /* live everywhere: nested functions may read them */
    NameSet *at_return; /* the outputs */
    Table liveness;     /* by statement */
} Scope;

Scope *scope_of_function(Context *ctx, const AstFunction *function);
Scope *scope_of_lambda(Context *ctx, const Expr *lambda);
bool name_listed(const NameList *list, const char *name);
/* Whether the name is a parameter or an output, and so never shared with an enclosing function. */
bool function_declares(const AstFunction *function, const char *name);
/* -1 if the name is not mentioned. */
int scope_find(const Scope *scope, const char *name);
const Liveness *scope_liveness(const Scope *scope, const Stmt *stmt);

#endif
