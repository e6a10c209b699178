/* How the body of a loop uses each variable, from its text alone. */
#ifndef SLF_FRONT_USES_H
#define SLF_FRONT_USES_H

#include "front/scope.h"

typedef struct {
    bool is_assigned;
    bool always_assigned;   /* by a statement under no condition */
    bool set_conditionally; /* as a whole, and afresh, under some condition */
    bool is_set_first;      /* as a whole, before the text reads it */
    int reads;              /* in proportion to the places that use what it holds */
    bool subscripts;        /* it goes into a subscript or an argument */

    /* Each of these says that the variable's size cannot be observed, because it appears only in one way. */
    bool only_filled;      /* v(...) = x or v.f(...) = x, without `end`, and reads of just what that has written */
    unsigned colon_axes;   /* where those have a lone colon */
    bool fills_linearly;   /* one of them has a single subscript */
    bool only_indexed;     /* as only_filled, but with any reads of v(...) that have no `end` */
    bool only_summed;      /* v = v op x, with an elementwise op */
    bool only_appended;    /* v = [v, x], v(end + 1, :) = x and the like, */
    int append_axis;       /* all along this axis; -1 if there is none */
    bool appends_linearly; /* v(end + 1) = x, which goes along the axis only if v is a row */
    bool only_stored;      /* it is only the root of targets that name a part of it, */
    bool stores_items;     /* some of them like v{k} or v(k).f */
} LoopUse;

/* One for each name of the scope. */
const LoopUse *loop_uses(Context *ctx, const Scope *scope, const Stmt *loop);
/* Whether the body holds a `return`, or a `break` of its own. */
bool loop_can_leave(const Block *body);

#endif
