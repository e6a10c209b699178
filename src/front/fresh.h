/* Variables that a loop sets only under a condition and then reads, as the place of a best match:
 *
 *     for k = 1:n, best = Inf; for i = 1:m, if cost < best, best = cost; place = i; end, end, y(k) = place; end
 *
 * A round that set none would see an earlier round's. Each is assumed to set it before it reads it, which frees the
 * rounds of each other. */
#ifndef SLF_FRONT_FRESH_H
#define SLF_FRONT_FRESH_H

#include "front/evaluator.h"
#include "front/uses.h"

/* Gives those of the loops around, with this one's in front. */
const Fresh *fresh_find(Compiler *c, const LoopUse *uses, const Liveness *liveness);
/* Clears the variables that lie in front of `outer`. */
void fresh_clear(Compiler *c, const Fresh *fresh, const Fresh *outer);
/* A variable as a reader finds it. */
Slot fresh_read(Compiler *c, size_t index, Slot slot);

#endif
