#include "front/fresh.h"

struct Fresh {
    const Fresh *outer;
    size_t slot;
    int reads; /* in the loop's text */
    uint64_t assumption;
};

static const Fresh *innermost(const Compiler *c, size_t index) {
    const Fresh *fresh = c->evaluator->at.fresh;
    while (fresh && fresh->slot != index) fresh = fresh->outer;
    return fresh;
}

/* One that is given a value before the loop is more likely a state that the rounds hand on. */
static bool qualifies(const Compiler *c, const LoopUse *use, const Liveness *liveness, size_t name) {
    const Frame *frame = c->evaluator->at.frame;
    size_t index = frame->slots[name];
    if (!use->is_set_first || use->always_assigned || !use->reads || !name_in(liveness->body_start, name)) return false;
    if (index < frame->base || name_in(frame->scope->always, name) || name_in(frame->scope->at_return, name))
        return false;
    Slot slot = c->evaluator->store.items[index];
    const Fresh *outer = innermost(c, index);
    return (!slot.value || slot.defined) && (!name_in(liveness->after, name) || (outer && outer->reads == use->reads));
}

/* Emitted source cannot start again. */
const Fresh *fresh_find(Compiler *c, const LoopUse *uses, const Liveness *liveness) {
    const Position *at = &c->evaluator->at;
    const Fresh *fresh = at->fresh;
    if (c->evaluator->request->hides_values) return fresh;
    for (size_t name = 0; name < at->frame->scope->names.count; name++) {
        Fresh own = {fresh, at->frame->slots[name], uses[name].reads, hash_mix(assumption_id(c, ASSUME_FRESH), name)};
        if (qualifies(c, &uses[name], liveness, name) && !assumption_failed(c, own.assumption))
            fresh = arena_copy(c->ctx, &own, 1, sizeof own);
    }
    return fresh;
}

void fresh_clear(Compiler *c, const Fresh *fresh, const Fresh *outer) {
    for (; fresh != outer; fresh = fresh->outer) c->evaluator->store.items[fresh->slot] = (Slot){0};
}

Slot fresh_read(Compiler *c, size_t index, Slot slot) {
    const Fresh *fresh = innermost(c, index);
    if (!fresh) return slot;
    if (!slot.value || (slot.defined && is_known_false(slot.defined))) restart_without(c, fresh->assumption);
    if (slot.defined) emit_assumption(c, slot.defined, fresh->assumption);
    return (Slot){.value = slot.value};
}
