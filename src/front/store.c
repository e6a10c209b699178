/* Frames and their variables. */
#include "front/evaluator.h"

#include "front/fresh.h"
#include "front/packed.h"
#include "front/presized.h"

#include <string.h>

Slot slot_in(const Compiler *c, const Store *store, size_t index) {
    Slot slot = store->items[index];
    if (!slot.value && index < c->evaluator->state_count) slot.value = c->evaluator->states[index].initial;
    return slot;
}

Store store_copy(Compiler *c, const Store *store) {
    Evaluator *ev = c->evaluator;
    Store copy = ev->spare_stores.count ? ev->spare_stores.items[--ev->spare_stores.count] : (Store){0};
    if (!copy.items || copy.room < store->count) copy = (Store){NEW_ARRAY(c->ctx, Slot, store->count), 0, store->count};
    memcpy(copy.items, store->items, store->count * sizeof(Slot));
    copy.count = store->count;
    return copy;
}

void store_recycle(Compiler *c, Store store) { VEC_PUSH(c->ctx, c->evaluator->spare_stores, store); }

/* ---- State outside any frame ---- */

size_t state_slot(Compiler *c, const char *name, const Value *initial) {
    Evaluator *ev = c->evaluator;
    for (size_t i = 0; i < ev->state_count; i++)
        if (strcmp(ev->states[i].name, name) == 0) return i;
    if (ev->state_count == STATE_SLOTS)
        fail_unsupported(c, "a program may have %d global and persistent variables; group them in a struct",
                         STATE_SLOTS);
    ev->states[ev->state_count].name = name;
    ev->states[ev->state_count].initial = initial;
    return ev->state_count++;
}

size_t kept_slot(Compiler *c, const char *name, const Value *initial) {
    size_t slot = state_slot(c, name, initial);
    c->evaluator->states[slot].is_kept = true;
    return slot;
}

const Value *state_get(Compiler *c, const char *name, const Value *initial) {
    return slot_in(c, &c->evaluator->store, state_slot(c, name, initial)).value;
}

void state_set(Compiler *c, const char *name, const Value *value) {
    c->evaluator->store.items[state_slot(c, name, NULL)] = (Slot){.value = value};
}

/* ---- Frames ---- */

bool in_prelude(const Compiler *c) { return c->evaluator->at.frame->definition.file->source->is_prelude; }

const Scope *function_scope(Compiler *c, const AstFunction *function) {
    Table *scopes = &c->evaluator->scopes;
    if (!table_get(scopes, pointer_key(function)))
        table_put(c->ctx, scopes, pointer_key(function), scope_of_function(c->ctx, function));
    return table_get(scopes, pointer_key(function));
}

const Scope *lambda_scope(Compiler *c, const Expr *lambda) {
    Table *scopes = &c->evaluator->scopes;
    if (!table_get(scopes, pointer_key(lambda)))
        table_put(c->ctx, scopes, pointer_key(lambda), scope_of_lambda(c->ctx, lambda));
    return table_get(scopes, pointer_key(lambda));
}

static size_t own_slot(const Frame *frame, size_t name) { return frame->base + JUMP_KINDS + name; }

Frame *frame_push(Compiler *c, Definition definition, const Scope *scope, Frame *parent) {
    Evaluator *ev = c->evaluator;
    Frame *frame = NEW(c->ctx, Frame);
    *frame = (Frame){.definition = definition,
                     .scope = scope,
                     .caller = ev->at.frame,
                     .parent = parent,
                     .base = ev->store.count,
                     .site = ev->at.site};
    limit_call_depth(c, frame);
    frame->slots = NEW_ARRAY(c->ctx, size_t, scope->names.count);
    Slot not_taken = {.value = value_bool(c, false)};
    for (int jump = 0; jump < JUMP_KINDS; jump++) VEC_PUSH(c->ctx, ev->store, not_taken);
    for (size_t name = 0; name < scope->names.count; name++) {
        frame->slots[name] = own_slot(frame, name);
        VEC_PUSH(c->ctx, ev->store, (Slot){0});
    }
    ev->at.frame = frame;
    return frame;
}

void frame_pop(Compiler *c) {
    Evaluator *ev = c->evaluator;
    ev->store.count = ev->at.frame->base > ev->kept_slots ? ev->at.frame->base : ev->kept_slots;
    ev->at.frame = ev->at.frame->caller;
}

/* ---- Variables ---- */

const char *variable_name(Compiler *c, size_t index) {
    const Frame *frame = c->evaluator->at.frame;
    for (size_t name = 0; name < frame->scope->names.count; name++)
        if (frame->slots[name] == index) return frame->scope->names.items[name];
    return NULL;
}

const char *slot_name(Compiler *c, size_t index) {
    const char *name = variable_name(c, index);
    return name ? arena_printf(c->ctx, "'%s'", name) : "a variable of another function";
}

Slot variable_slot(Compiler *c, const char *name) {
    const Frame *frame = c->evaluator->at.frame;
    int number = scope_find(frame->scope, name);
    if (number < 0) return (Slot){0};
    size_t index = frame->slots[number];
    presized_note_whole_use(c, index);
    return fresh_read(c, index, slot_in(c, &c->evaluator->store, index));
}

bool is_assigned(Compiler *c, const char *name) {
    const Scope *scope = c->evaluator->at.frame->scope;
    int number = scope_find(scope, name);
    return number >= 0 && name_in(scope->assigned, (size_t)number);
}

const Value *variable_get(Compiler *c, const char *name) { return unpack(c, variable_get_packed(c, name)); }

const Value *variable_get_packed(Compiler *c, const char *name) {
    Slot slot = variable_slot(c, name);
    if (slot.defined && c->evaluator->at.loop) c->evaluator->at.loop->reads_unset = true;
    if (slot.defined)
        check(c, slot.defined, MESSAGE_ERROR, arena_printf(c->ctx, "'%s' is used before it is given a value", name), 0);
    if (!slot.value || slot.value->kind != VALUE_ARRAY || settled(c, slot.value->node) == slot.value->node)
        return slot.value;
    Value *constant = value_copy(c, slot.value);
    constant->node = settled(c, constant->node);
    return constant;
}

/* Values share their parts, so a short program can nest them beyond what any walk over them could finish. */
static void limit_nesting(Compiler *c, const Value *value, int depth, size_t *total) {
    if (!value || value->kind == VALUE_ARRAY || value->kind == VALUE_STRING) return;
    bool is_handle = value->kind == VALUE_HANDLE;
    size_t count = is_handle ? value->handle->captured_count : value_item_count(value);
    *total += count;
    if (depth > MAX_NESTING || *total > MAX_ITEMS)
        fail_fatally(c, "a variable may hold %d items, nested %d deep; use numeric arrays", MAX_ITEMS, MAX_NESTING);
    for (size_t i = 0; i < count; i++)
        limit_nesting(c, is_handle ? value->handle->captured[i] : value->items[i], depth + 1, total);
}

void variable_set(Compiler *c, const char *name, const Value *value) {
    limit_nesting(c, value, 0, &(size_t){0});
    const Frame *frame = c->evaluator->at.frame;
    int number = scope_find(frame->scope, name);
    if (number < 0) return;
    presized_note_whole_use(c, frame->slots[number]);
    c->evaluator->store.items[frame->slots[number]] = (Slot){.value = value};
    if (!in_prelude(c) && value && value->kind == VALUE_ARRAY && !value->node->name && value->node->op != IR_CONST)
        value->node->name = name;
}

void clear_dead(Compiler *c, const NameSet *live) {
    const Frame *frame = c->evaluator->at.frame;
    const NameSet *at_target[JUMP_KINDS] = {frame->loop ? frame->loop->round : NULL,
                                            frame->loop ? frame->loop->after : NULL, frame->scope->at_return};
    for (Jump jump = 0; jump < JUMP_KINDS; jump++) {
        if (is_known_false(jump_flag(c, jump))) at_target[jump] = NULL;
        if (is_known_true(jump_flag(c, jump))) live = NULL;
    }
    for (size_t name = 0; name < frame->scope->names.count; name++) {
        bool is_live = name_in(frame->scope->always, name) || (live && name_in(live, name));
        for (Jump jump = 0; jump < JUMP_KINDS; jump++) is_live |= at_target[jump] && name_in(at_target[jump], name);
        if (!is_live) c->evaluator->store.items[own_slot(frame, name)] = (Slot){.is_dead = true};
    }
}

/* ---- Jumps ---- */

static Slot *jump_slot(Compiler *c, Jump jump) {
    return &c->evaluator->store.items[c->evaluator->at.frame->base + jump];
}

IrNode *jump_flag(Compiler *c, Jump jump) { return jump_slot(c, jump)->value->node; }

void jump_set(Compiler *c, Jump jump, bool taken) {
    if (!(taken ? is_known_true : is_known_false)(jump_flag(c, jump))) jump_slot(c, jump)->value = value_bool(c, taken);
}

IrNode *jumped(Compiler *c, Jump first) {
    IrNode *any = jump_flag(c, JUMP_RETURN);
    for (Jump jump = first; jump < JUMP_RETURN; jump++) any = logical_or(c, any, jump_flag(c, jump));
    return any;
}
