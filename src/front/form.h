/* What carried.c and widen.c share: the loop's view of each variable. */
#ifndef SLF_FRONT_FORM_H
#define SLF_FRONT_FORM_H

#include "front/carried.h"

/* One scalar or array that the LOOP carries. */
typedef struct {
    bool varies;
    int position; /* among the carried values */
    IrNode *param;
} Lane;

typedef struct {
    Lane lane;
    int64_t capacity;
    int raises;          /* how often the capacity was too small */
    bool is_limited;     /* the capacity is a guess, */
    uint64_t assumption; /* under this assumption */
} Extent;

/* The loop's view of one value: a tree like the value's own, which grows as parts are found to change. */
typedef struct Form Form;
struct Form {
    const Value *initial;  /* already in the class and complexity that it is carried in */
    const Value *entering; /* in the current trial */
    Form **items;          /* of a cell or a struct; NULL until one changes */
    Lane array, symmetric;
    Extent extents[IR_MAX_RANK];
    IrNode *step;     /* the array is initial + counter * step */
    bool is_reshaped; /* the initial value has been given the size that it ends with */
};

typedef struct {
    Form *form;                /* NULL if the variable has not been seen to exist */
    IrNode *initially_defined; /* NULL if surely */
    Lane defined;
} Variable;

struct Carried {
    Store entry, leaving;
    Variable *variables;
    const LoopUse **uses; /* by slot; NULL for those of other frames */
    IrBlock *outside, *body;
    IrNode *count, *loop;
    double likely_rounds; /* of a loop without a count, if its condition suggests some; else 0 */
    bool runs, is_whole, changed, changes_size;
    bool has_guessed, follows_guess; /* a capacity: in this trial, and in the one before */
    size_t slot;                     /* the one being worked on */
    IrNodes initials, yields;
    IrNodes collections; /* the yields of the last parameters, which no variable holds */
};

Form *form_new(Compiler *c, const Value *initial);
/* Forgets what has been found about a variable. */
void variable_reset(Compiler *c, Carried *carried, size_t index);

#endif
