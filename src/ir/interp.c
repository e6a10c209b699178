/* Decides what the interpreter computes, and when.
 *
 * A value that is asked for is computed on demand, from an explicit stack, and kept. A block is run in order, and drops
 * each value after its last use, which lets an UPDATE take over its base. */
#include "ir/interp.h"

#include "base/table.h"
#include "ir/array_ops.h"
#include "ir/lifetimes.h"
#include "ir/message.h"
#include "ir/routine.h"
#include "ir/store.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const IrNode *node;
    bool was_offered; /* to the `supply` hook */
} Demand;

struct Interp {
    Context *ctx;
    InterpHooks hooks;
    Store store;
    Table lifetimes; /* by block */
    Demand *demands;
    size_t demand_count, demand_room;
    void *scratch;
    size_t scratch_bytes;
    bool is_quiet; /* while computing on demand, when nothing is printed */
    Restart restart;
};

/* The values that the running block has no use for after its current node. */
typedef struct {
    const IrBlock *block;
    const LastUse *uses;
    size_t count;
} Dying;

static void demand(Interp *interp, const IrNode *node);
static bool step(Interp *interp, const IrNode *node, Dying dying);

Interp *interp_new(Context *ctx, const InterpHooks *hooks) {
    Interp *interp = store_reallocate(ctx, NULL, 1, sizeof *interp);
    *interp = (Interp){.ctx = ctx, .hooks = hooks ? *hooks : (InterpHooks){0}};
    return interp;
}

void interp_free(Interp *interp) {
    if (!interp) return;
    store_free(&interp->store);
    free(interp->demands);
    free(interp->scratch);
    free(interp);
}

void interp_lend(Context *ctx, const InterpHooks *hooks, Interp **place, void (*body)(Context *, void *), void *data) {
    *place = interp_new(ctx, hooks);
    slf_diag diag;
    slf_status status = context_try(ctx, &diag, body, data);
    interp_free(*place);
    *place = NULL;
    if (status != SLF_OK) fail_with(ctx, &diag);
}

static void check_interrupt(const Interp *interp) {
    if (is_interrupted(interp->hooks.interrupt)) fail_interrupted(interp->ctx);
}

static StoreSlot *slot_of(Interp *interp, const IrNode *node) { return store_slot(interp->ctx, &interp->store, node); }

static HostValue *value_of(Interp *interp, const IrNode *node) {
    StoreSlot *slot = slot_of(interp, node);
    if (!slot->is_set) demand(interp, node);
    return &slot->value;
}

static Scalar scalar_of(Interp *interp, const IrNode *node) {
    return scalar_load(node->type.elem, value_of(interp, node)->array.data, 0);
}

static bool take_supplied(Interp *interp, StoreSlot *slot) {
    const IrNode *node = slot->node;
    HostArray array;
    if (node->op == IR_CONST || !(ir_op_props(node->op) & OP_PURE) || !interp->hooks.supply) return false;
    if (!interp->hooks.supply(interp->hooks.user, node, &array)) return false;
    host_value_clear(&slot->value);
    slot->value.array = array;
    slot->is_set = true;
    return true;
}

/* ---- Pure nodes ---- */

static void set_extents(Interp *interp, HostArray *array, const Shape *shape) {
    array->rank = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        Dim dim = shape->dims[axis];
        int64_t extent = dim_is_static(dim) ? dim.capacity : scalar_of(interp, dim.extent).i;
        if (extent > dim.capacity) extent = dim.capacity;
        array->dims[axis] = extent < 0 ? 0 : extent;
    }
}

static bool may_drop(const StoreSlot *slot, const IrBlock *block) {
    return !slot->is_kept && (slot->node->block == block || slot->heir == block);
}

static bool may_overwrite_base(Interp *interp, const IrNode *update, Dying dying) {
    const IrNode *base = update->args[UPDATE_BASE];
    const StoreSlot *slot = slot_of(interp, base);
    if (!host_value_is_unique(&slot->value)) return false;
    for (int i = UPDATE_BASE + 1; i < update->nargs; i++)
        if (update->args[i] == base) return false;
    for (size_t i = 0; i < dying.count; i++)
        if (dying.uses[i].node == base) return may_drop(slot, dying.block);
    return false;
}

/* Gives an UPDATE's value the elements of its base, and returns them. */
static void *copy_base(Interp *interp, const IrNode *update, HostValue *value, Dying dying) {
    const HostValue *base = value_of(interp, update->args[UPDATE_BASE]);
    if (may_overwrite_base(interp, update, dying)) {
        host_value_share(value, base);
        return (void *)value->array.data;
    }
    value->array = base->array;
    void *elements = host_value_allocate(interp->ctx, value);
    size_t bytes = (size_t)host_array_count(&base->array) * host_array_element_bytes(&base->array);
    if (bytes) memcpy(elements, base->array.data, bytes);
    return elements;
}

static void run_array_op(Interp *interp, const IrNode *node, HostValue *value, Dying dying) {
    HostArray domain;
    ArrayOp op = {.node = node, .result = &value->array, .domain = &domain};
    for (int i = 0; i < node->nargs; i++) op.args[i] = &value_of(interp, node->args[i])->array;
    if (node->op == IR_UPDATE) {
        set_extents(interp, &domain, node->as.domain);
        op.out = copy_base(interp, node, value, dying);
    } else {
        op.out = host_value_allocate(interp->ctx, value);
    }
    if (host_array_count(&value->array) == 0) return;
    size_t bytes = node->op == IR_ROUTINE ? routine_scratch_bytes(&op) : array_op_scratch_bytes(&op);
    if (bytes > interp->scratch_bytes) {
        interp->scratch = store_reallocate(interp->ctx, interp->scratch, bytes, 1);
        interp->scratch_bytes = bytes;
    }
    op.scratch = interp->scratch;
    if (node->op == IR_ROUTINE)
        routine_run(interp->ctx, &op);
    else
        array_op_run(&op);
}

static bool reshape_in_place(Interp *interp, const IrNode *node, HostValue *value) {
    const HostValue *source = value_of(interp, node->args[0]);
    HostArray reshaped = value->array;
    if (!source->buffer || host_array_count(&source->array) != host_array_count(&reshaped)) return false;
    host_value_share(value, source);
    reshaped.data = value->array.data;
    value->array = reshaped;
    return true;
}

static void compute(Interp *interp, const IrNode *node, HostValue *value, Dying dying) {
    if (node->op == IR_PARAM)
        fail_at(interp->ctx, node->span, SLF_ERR_INTERNAL, "the interpreter was not given parameter %%%u", node->id);
    if (node->op == IR_RESULT) {
        value_of(interp, node->args[0]);
        const StoreSlot *control = slot_of(interp, node->args[0]);
        ENSURE(interp->ctx, (size_t)node->as.index < control->result_count);
        host_value_share(value, &control->results[node->as.index]);
        return;
    }
    value->array.elem = node->type.elem;
    value->array.is_complex = node->type.is_complex;
    set_extents(interp, &value->array, &node->type.shape);
    if (node->op == IR_CONST)
        value->array.data = node->as.data;
    else if (node->op != IR_RESHAPE || !reshape_in_place(interp, node, value))
        run_array_op(interp, node, value, dying);
}

/* ---- Blocks ---- */

static const Lifetimes *lifetimes_of(Interp *interp, const IrBlock *block) {
    Lifetimes *lifetimes = table_get(&interp->lifetimes, pointer_key(block));
    if (lifetimes) return lifetimes;
    lifetimes = NEW(interp->ctx, Lifetimes);
    *lifetimes = ir_lifetimes(interp->ctx, block);
    table_put(interp->ctx, &interp->lifetimes, pointer_key(block), lifetimes);
    return lifetimes;
}

static void drop_dying(Interp *interp, Dying dying) {
    for (size_t i = 0; i < dying.count; i++) {
        StoreSlot *slot = slot_of(interp, dying.uses[i].node);
        if (may_drop(slot, dying.block)) store_drop(slot);
    }
}

static bool run_node(Interp *interp, const IrNode *node, Dying dying) {
    StoreSlot *slot = slot_of(interp, node);
    if (slot->is_kept && node->known != KNOWN_INSIDE && (ir_op_props(node->op) & OP_PURE)) return true;
    slot->is_kept = false;
    return take_supplied(interp, slot) || step(interp, node, dying);
}

/* Leaves the yields in `results`, or if that is NULL, in their nodes' slots. Returns false if the call must restart. */
static bool run_block(Interp *interp, const IrBlock *block, HostValue *results) {
    const Lifetimes *lifetimes = lifetimes_of(interp, block);
    Dying dying = {block, lifetimes->uses, 0};
    size_t remaining = lifetimes->count;
    for (size_t position = 0; position < block->nodes.count; position++) {
        while (dying.count < remaining && dying.uses[dying.count].position == position) dying.count++;
        if (!run_node(interp, block->nodes.items[position], dying)) return false;
        drop_dying(interp, dying);
        remaining -= dying.count;
        dying = (Dying){block, dying.uses + dying.count, 0};
    }
    if (!results) return true;
    for (size_t i = 0; i < block->yields.count; i++)
        host_value_share(&results[i], value_of(interp, block->yields.items[i]));
    drop_dying(interp, (Dying){block, dying.uses, remaining});
    return true;
}

static const IrBlock *taken_branch(Interp *interp, const IrNode *node) {
    return scalar_of(interp, node->args[0]).u ? node->as.branch.then : node->as.branch.otherwise;
}

static bool run_if(Interp *interp, const IrNode *node, Dying dying) {
    const IrBlock *branch = taken_branch(interp, node);
    HostValue *results = store_results(interp->ctx, slot_of(interp, node), branch->yields.count);
    for (size_t i = 0; i < dying.count; i++) {
        StoreSlot *slot = slot_of(interp, dying.uses[i].node);
        if (may_drop(slot, dying.block)) slot->heir = branch;
    }
    bool finished = run_block(interp, branch, results ? results : &(HostValue){0});
    for (size_t i = 0; i < dying.count; i++) {
        StoreSlot *slot = slot_of(interp, dying.uses[i].node);
        if (slot->heir == branch) slot->heir = dying.block;
    }
    return finished;
}

/* Moves the carried values into the body's parameters, or back. */
static void move_carried(Interp *interp, const IrBlock *body, HostValue *carried, bool inwards) {
    for (size_t i = 0; i < body->yields.count; i++) {
        StoreSlot *param = slot_of(interp, body->params.items[1 + i]);
        HostValue *from = inwards ? &carried[i] : &param->value;
        host_value_share(inwards ? &param->value : &carried[i], from);
        host_value_clear(from);
        param->is_set = inwards;
        param->is_kept = false;
    }
}

static void set_counter(Interp *interp, const IrBlock *body, int64_t round) {
    StoreSlot *counter = slot_of(interp, body->params.items[0]);
    store_drop(counter);
    counter->value.small.integers[0] = round;
    counter->value.array = (HostArray){.elem = T_INDEX, .data = &counter->value.small};
    counter->is_set = true;
}

static bool run_loop(Interp *interp, const IrNode *node, Dying dying) {
    const IrBlock *head = node->as.loop.head;
    const IrBlock *body = node->as.loop.body;
    int64_t count = scalar_of(interp, node->args[0]).i;
    /* The last of these receives what the head yields. */
    HostValue *carried = store_results(interp->ctx, slot_of(interp, node), body->yields.count + 1);
    HostValue *goes_on = &carried[body->yields.count];
    for (int i = 1; i < node->nargs; i++) host_value_share(&carried[i - 1], value_of(interp, node->args[i]));
    for (size_t i = 0; i < dying.count; i++)
        if (!dying.uses[i].is_inside && dying.uses[i].node != node)
            drop_dying(interp, (Dying){dying.block, &dying.uses[i], 1});

    for (int64_t round = 0; round < count; round++) {
        check_interrupt(interp);
        set_counter(interp, body, round);
        move_carried(interp, body, carried, true);
        if (head && !run_block(interp, head, goes_on)) return false;
        if (head && !scalar_load(T_BOOL, goes_on->array.data, 0).u) {
            move_carried(interp, body, carried, false);
            break;
        }
        if (!run_block(interp, body, carried)) return false;
    }
    for (size_t i = 0; i < body->params.count; i++) store_drop(slot_of(interp, body->params.items[i]));
    return true;
}

/* ---- Effects ---- */

static void run_fail(Interp *interp, const IrNode *node) {
    double values[IR_MAX_FAIL_ARGS] = {0};
    for (int i = 0; i < node->nargs; i++)
        values[i] = scalar_to_double(node->args[i]->type.elem, scalar_of(interp, node->args[i]));
    ir_raise(interp->ctx, node, values, &interp->restart);
}

typedef struct {
    Interp *interp;
    const IrNode *node;
} Printing;

static void format_and_print(Context *ctx, void *data) {
    const Printing *printing = data;
    Interp *interp = printing->interp;
    const IrNode *node = printing->node;
    HostArray *args = NEW_ARRAY(ctx, HostArray, node->nargs);
    for (int i = 0; i < node->nargs; i++) args[i] = value_of(interp, node->args[i])->array;
    interp->hooks.print(interp->hooks.user, node->as.message, ir_format_message(ctx, node, args));
}

/* The text has a context of its own, so that printing in a loop does not fill the caller's. */
static void run_print(Interp *interp, const IrNode *node) {
    if (interp->is_quiet || !interp->hooks.print) return;
    for (int i = 0; i < node->nargs; i++) value_of(interp, node->args[i]);
    Context ctx = {0};
    slf_diag diag;
    slf_status status = context_try(&ctx, &diag, format_and_print, &(Printing){interp, node});
    context_release(&ctx);
    if (status != SLF_OK) fail_with(interp->ctx, &diag);
}

/* Compares bits, so that a NaN holds and the two zeros differ. */
static bool guard_holds(Interp *interp, const IrNode *node) {
    const HostArray *x = &value_of(interp, node->args[0])->array;
    const HostArray *expected = &value_of(interp, node->args[1])->array;
    for (int axis = 0; axis < x->rank || axis < expected->rank; axis++)
        if (host_array_extent(x, axis) != host_array_extent(expected, axis)) return false;
    size_t bytes = (size_t)host_array_count(x) * host_array_element_bytes(x);
    return bytes == 0 || memcmp(x->data, expected->data, bytes) == 0;
}

/* Carries out one node. Returns false if the call must restart. */
static bool step(Interp *interp, const IrNode *node, Dying dying) {
    check_interrupt(interp);
    StoreSlot *slot = slot_of(interp, node);
    switch (node->op) {
    case IR_IF: slot->is_set = run_if(interp, node, dying); return slot->is_set;
    case IR_LOOP: slot->is_set = run_loop(interp, node, dying); return slot->is_set;
    case IR_FAIL: run_fail(interp, node); return false;
    case IR_PRINT: run_print(interp, node); return true;
    case IR_GUARD:
        if (guard_holds(interp, node)) return true;
        interp->restart = (Restart){.stale = true};
        return false;
    default: compute(interp, node, &slot->value, dying); return slot->is_set = true;
    }
}

/* ---- On demand ---- */

static void push_if_missing(Interp *interp, const IrNode *node) {
    if (slot_of(interp, node)->is_set) return;
    if (interp->demand_count == interp->demand_room) {
        size_t room = interp->demand_room ? 2 * interp->demand_room : 32;
        interp->demands = store_reallocate(interp->ctx, interp->demands, room, sizeof(Demand));
        interp->demand_room = room;
    }
    interp->demands[interp->demand_count++] = (Demand){.node = node};
}

/* What a block reads from outside is computed first, so that a long chain of IFs or LOOPs does not recurse. */
static void push_outer_values(Interp *interp, const IrBlock *block) {
    const Lifetimes *lifetimes = lifetimes_of(interp, block);
    for (size_t i = 0; i < lifetimes->count; i++)
        if (lifetimes->uses[i].node->block != block) push_if_missing(interp, lifetimes->uses[i].node);
}

/* Returns whether the node lacks anything. */
static bool push_needs(Interp *interp, const IrNode *node) {
    size_t before = interp->demand_count;
    for (int i = 0, count = ir_use_count(node); i < count; i++) push_if_missing(interp, ir_use(node, i));
    if (interp->demand_count > before) return true;
    if (node->op == IR_IF) push_outer_values(interp, taken_branch(interp, node));
    if (node->op == IR_LOOP) push_outer_values(interp, node->as.loop.body);
    return interp->demand_count > before;
}

static void demand(Interp *interp, const IrNode *node) {
    size_t base = interp->demand_count;
    bool was_quiet = interp->is_quiet;
    interp->is_quiet = true;
    push_if_missing(interp, node);
    while (interp->demand_count > base) {
        Demand *top = &interp->demands[interp->demand_count - 1];
        const IrNode *next = top->node;
        StoreSlot *slot = slot_of(interp, next);
        bool was_offered = top->was_offered;
        top->was_offered = true;
        if (!slot->is_set && (was_offered || !take_supplied(interp, slot))) {
            if (push_needs(interp, next)) continue;
            if (!step(interp, next, (Dying){0}))
                fail_at(
                    interp->ctx, next->span, SLF_ERR_UNSUPPORTED,
                    "a size or a choice depends on a value that turns complex here; make the value complex from the "
                    "start, with complex()");
        }
        slot->is_kept = true;
        interp->demand_count--;
    }
    interp->is_quiet = was_quiet;
}

/* A failure may have left the last call half done. */
static void begin_call(Interp *interp) {
    interp->demand_count = 0;
    interp->is_quiet = false;
    interp->restart = (Restart){0};
}

HostArray interp_value(Interp *interp, const IrNode *node) {
    HostArray array = value_of(interp, node)->array;
    slot_of(interp, node)->is_kept = true;
    return array;
}

void interp_forget(Interp *interp, const IrBlock *block) {
    for (size_t i = 0; i < interp->store.room; i++) {
        StoreSlot *slot = interp->store.slots[i];
        if (slot && ir_block_within(slot->node->block, block)) store_drop(slot);
    }
}

bool interp_execute(Interp *interp, const IrNode *node, Restart *restart) {
    begin_call(interp);
    bool finished = step(interp, node, (Dying){0});
    *restart = interp->restart;
    return finished;
}

bool interp_run(Interp *interp, const IrFunc *func, Restart *restart) {
    begin_call(interp);
    bool finished = run_block(interp, func->body, NULL);
    *restart = interp->restart;
    return finished;
}
