/* Holds the specialiser to its limits. Calls are inlined and some loops unrolled, so a short program can ask for any
 * amount of work. */
#include "front/evaluator.h"

#include <inttypes.h>

void descend(Compiler *c) {
    Evaluator *ev = c->evaluator;
    if (++ev->at.depth > MAX_EVALUATION_DEPTH)
        fail_fatally(c,
                     "calls, blocks and expressions are nested more than %d deep here; write the recursion as a loop",
                     MAX_EVALUATION_DEPTH);
    int64_t most_steps = ev->request->most_steps ? ev->request->most_steps : MAX_COMPILE_STEPS;
    if (++ev->steps > most_steps)
        fail_fatally(c,
                     "compiling this takes more than %" PRId64 " steps, since every call is inlined and some loops are "
                     "unrolled; write recursion as a loop over numeric arrays, or raise $SLICEFUSE_COMPILE_BUDGET",
                     most_steps);
    if (is_interrupted(ev->request->hooks.interrupt)) fail_interrupted(c->ctx);
}

bool has_steps_to_spare(const Compiler *c) { return c->evaluator->steps < MAX_COMPILE_STEPS / 10; }

void limit_call_depth(Compiler *c, Frame *frame) {
    frame->depth = (frame->caller ? frame->caller->depth : 0) + !frame->definition.file->source->is_prelude;
    if (frame->depth > MAX_CALL_DEPTH)
        fail_fatally(c,
                     "calls are nested too deeply: more than %d; every call is inlined, so write deep recursion, or "
                     "recursion that the data ends, as a loop",
                     MAX_CALL_DEPTH);
}

void limit_control_depth(Compiler *c) {
    int depth = 0;
    for (const IrBlock *block = c->b->block; block; block = block->parent) depth++;
    if (depth > MAX_CONTROL_DEPTH)
        fail_fatally(c,
                     "more than %d branches and loops that depend on the data are nested here, counting each case and "
                     "each early return; look the value up in an array",
                     MAX_CONTROL_DEPTH);
}
