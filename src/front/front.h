/* The front end: from MATLAB source and actual arguments to array IR. */
#ifndef SLF_FRONT_FRONT_H
#define SLF_FRONT_FRONT_H

#include "base/value.h"
#include "ir/build.h"
#include "ir/interp.h"

/* A function file, with the files and prelude functions that it has been found to call. */
typedef struct Sources Sources;

/* Parses the file at `path`, or `text` if that is not NULL. The result lives in `ctx`, and later specialisations add to
 * it there, so they must not run at once, and `ctx` must not move. */
Sources *sources_open(Context *ctx, const char *path, const char *text, const char *const *search_path,
                      size_t search_path_count);
size_t sources_output_count(const Sources *sources);
const char *sources_output_name(const Sources *sources, size_t index);

/* These are slf_program_set_path and slf_program_is_stale. */
slf_status sources_set_path(Sources *sources, const char *const *folders, size_t count, slf_diag *diag);
bool sources_are_stale(Sources *sources);

/* A call of a function that only the embedder has. */
typedef struct {
    const char *name;
    SrcSpan span;
    int nresults;
} Delegation;
typedef VEC(Delegation) Delegations;

typedef struct {
    Sources *sources;
    /* The function's parameters are the arrays among these for which value_is_parameter holds, depth first. A small one
     * on the host is KNOWN_HOST. The result suits any arguments that differ from these only in those arrays' elements,
     * and that pass its GUARDs. */
    const slf_value *const *args;
    size_t nargs, nresults;
    bool has_state;    /* the last of `args` is no argument, but the state that an earlier call gave */
    bool as_statement; /* as in slf_call_options */
    bool may_delegate;
    bool yields_questions; /* the delegated calls' arguments are yielded too, so that one plan shows all the work */
    /* For each call that has been delegated so far, a cell of its results, or a struct with the `identifier` and the
     * `message` of its error. Their arrays are parameters too, after those of `args`. */
    const slf_value *const *answers;
    size_t answer_count;
    /* Supplies parameters' elements, when a shape or a decision needs them. Its `print` is NULL. */
    InterpHooks hooks;
    const uint64_t *failed_assumptions; /* from each MESSAGE_RETRY so far */
    size_t failed_assumption_count;
    int64_t most_steps; /* 0 stands for MAX_COMPILE_STEPS */
    bool for_gpu;
    bool hides_values; /* no parameter is KNOWN_HOST, so that a GUARD is made only where there is no other way */
} SpecialiseRequest;

/* How to build one of the call's results from the function's yields. */
typedef struct ResultForm ResultForm;
struct ResultForm {
    slf_kind kind;
    slf_class element_class; /* SLF_ARRAY */
    int yield;               /* SLF_ARRAY: which one; never of type T_INDEX */
    bool narrows;            /* SLF_ARRAY: a complex result is real if all its imaginary parts are zero */
    const char *string;      /* SLF_STRING */
    int ndims;               /* the rest is for SLF_CELL and SLF_STRUCT, laid out as in slf_value */
    int64_t dims[SLF_MAX_DIMS];
    const char **fields;
    size_t field_count;
    ResultForm *items;
    size_t item_count;
};

typedef struct {
    IrBuilder *builder;      /* of the pruned and verified function */
    ResultForm *results;     /* `nresults` of them, and then the state if there is one */
    bool gives_state;        /* the global and persistent variables: a cell of their names and values by turns */
    Delegations delegations; /* those that have answers */
    Delegation
        question; /* if it has a name, the function ends at this call: its one result is a cell of the arguments */
} Specialised;

Specialised specialise(Context *ctx, const SpecialiseRequest *request);

#endif
