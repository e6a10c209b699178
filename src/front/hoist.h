/* Moves computations out of the blocks that they were built in. */
#ifndef SLF_FRONT_HOIST_H
#define SLF_FRONT_HOIST_H

#include "ir/build.h"

/* Whether code in `block` can use the node. */
bool in_scope(const IrNode *node, const IrBlock *block);

/* The node as code in `block` can use it, rebuilt there if need be, with the substitutions in `replaced`, which may be
 * NULL. Gives NULL if it depends on a parameter or on control flow that is out of scope. */
IrNode *hoist(IrBuilder *b, IrNode *node, IrBlock *block, Table *replaced);

/* The elementwise node rebuilt for the case that `condition` is `truth`, as far as a short search finds it. */
IrNode *supposing(IrBuilder *b, IrNode *node, const IrNode *condition, bool truth);

#endif
