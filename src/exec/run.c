/* Carries out the steps of a plan. */
#include "exec/run.h"

#include <string.h>

/* A value that a step has given the host, in memory that is used again in each round of a loop. */
typedef struct {
    HostArray array;
    void *elements, *next;
} HostSlot;

/* ---- Host values ---- */

static bool supply(void *user, const IrNode *node, HostArray *out) {
    Run *run = user;
    const HostSlot *slot = table_get(&run->host_slots, pointer_key(node));
    const HostArray *known = slot ? &slot->array : plan_static_value(run->plan, node);
    if (known)
        *out = *known;
    else if (node->op == IR_PARAM && !node->block->parent)
        *out = call_argument_on_host(run->ctx, run->call, node);
    else
        return false;
    return true;
}

static void print(void *user, const Message *message, const char *utf8) {
    call_print(((Run *)user)->call, message, utf8);
}

HostArray host_value(const Run *run, const IrNode *node) {
    const void *known = run->memo ? memo_find(run->memo, node) : NULL;
    if (known) return by_capacity(node, known);
    HostArray value = interp_value(run->call->interp, node);
    if (run->memo) memo_add(run->memo, node, value.data);
    return value;
}

int64_t host_integer(const Run *run, const IrNode *node) {
    const void *data = node->op == IR_CONST ? node->as.data : host_value(run, node).data;
    return scalar_load(node->type.elem, data, 0).i;
}

HostArray by_capacity(const IrNode *node, const void *data) {
    HostArray array = {node->type.elem, node->type.is_complex, node->type.shape.rank, .data = data};
    for (int axis = 0; axis < array.rank; axis++) array.dims[axis] = node->type.shape.dims[axis].capacity;
    return array;
}

static HostSlot *host_slot(Run *run, const IrNode *node) {
    HostSlot *slot = table_get(&run->host_slots, pointer_key(node));
    if (slot) return slot;
    call_check_limit(run->ctx, run->call, node, type_room_bytes(&node->type));
    slot = NEW(run->ctx, HostSlot);
    slot->elements = arena_alloc(run->ctx, type_room_bytes(&node->type), 1);
    slot->array = by_capacity(node, slot->elements);
    table_put(run->ctx, &run->host_slots, pointer_key(node), slot);
    return slot;
}

/* The elements of the node that exist, in memory that is laid out by the capacities of `layout`. */
static slf_array stored_array(Run *run, const IrNode *node, const IrNode *layout, int buffer) {
    const Shape *shape = &node->type.shape;
    HostArray room = by_capacity(layout, run->paging ? NULL : memory_of(run, buffer));
    slf_array array = array_of_host(&room);
    array.device = run->call->device;
    if (run->paging) array = paged_array(run, buffer, array);
    for (int axis = shape->rank; axis < room.rank; axis++) array.dims[axis] = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        Dim dim = shape->dims[axis];
        int64_t extent = dim_is_static(dim) ? dim.capacity : host_integer(run, dim.extent);
        array.dims[axis] = extent < 0 ? 0 : extent < dim.capacity ? extent : dim.capacity;
    }
    array.ndims = 2;
    for (int axis = 2; axis < shape->rank; axis++)
        if (array.dims[axis] != 1) array.ndims = axis + 1;
    return array;
}

/* ---- Steps ---- */

static void run_upload(Run *run, const Step *step) {
    HostArray value = host_value(run, step->node);
    slf_array from = array_of_host(&value);
    slf_array to = stored_array(run, step->node, step->node, step->to);
    Call *call = run->call;
    if (to.device == call->device && array_is_dense(&to))
        call_check(call, device_post(call->device, call->options.stream, to.data, from.data, array_dense_bytes(&from),
                                     call->diag));
    else
        call_transfer(call, &to, &from);
}

static void run_download(Run *run, const Step *step) {
    slf_array from = stored_array(run, step->node, step->node, step->from);
    HostSlot *slot = host_slot(run, step->node);
    for (int axis = 0; axis < slot->array.rank; axis++) slot->array.dims[axis] = from.dims[axis];
    slf_array to = array_of_host(&slot->array);
    call_transfer(run->call, &to, &from);
}

static void queue_command(Run *run, Command command) {
    Call *call = run->call;
    call_check(call, command_queue(call->device, call->options.stream, &command, call->diag));
}

static void run_bind(Run *run, const Step *step) {
    for (size_t i = 0; i < step->targets.count; i++) {
        size_t bytes = type_room_bytes(&step->targets.items[i]->type);
        HostArray value = host_value(run, step->sources.items[i]);
        HostSlot *slot = host_slot(run, step->targets.items[i]);
        if (!slot->next) slot->next = arena_alloc(run->ctx, bytes, 1);
        if (bytes) memcpy(slot->next, value.data, bytes);
    }
    for (size_t i = 0; i < step->targets.count; i++) {
        HostSlot *slot = host_slot(run, step->targets.items[i]);
        memcpy(slot->elements, slot->next, type_room_bytes(&step->targets.items[i]->type));
    }
}

static void bring_home(Run *run, const Rotation *rotation, const Places *homes) {
    Homecoming copies;
    rotation_copies(run, rotation, homes, &copies);
    for (size_t i = 0; i < copies.count; i++) queue_command(run, copies.items[i]);
    rotation_reset(run, rotation, homes);
}

static bool run_loop(Run *run, const Step *step) {
    const IrBlock *head = step->node->as.loop.head;
    const IrBlock *body = step->node->as.loop.body;
    int64_t *counter = host_slot(run, body->params.items[0])->elements;
    int64_t count = host_integer(run, step->node->args[0]);
    const Rotation *rotation = run->paging ? &(Rotation){0} : &step->rotation;
    Places homes = rotation_places(run, rotation);
    for (*counter = 0; *counter < count; ++*counter) {
        call_check_interrupt(run->call);
        interp_forget(run->call->interp, body);
        if (!run_steps(run, &step->blocks[0])) return false;
        if (head && !host_integer(run, head->yields.items[0])) break;
        if (!run_steps(run, &step->blocks[1])) return false;
    }
    bring_home(run, rotation, &homes);
    return true;
}

/* A kernel's failure comes before whatever the host does next that can be seen. */
static bool run_effect(Run *run, const IrNode *effect) {
    if (effect->op == IR_GUARD && run->call->trusts_guards) return true;
    return watch_settle(run->call, run->restart) && interp_execute(run->call->interp, effect, run->restart);
}

static bool run_step(Run *run, const Step *step) {
    call_check_interrupt(run->call);
    if (run->paging && is_paged_step(step)) return run_paged_step(run, step);
    if (step->steering) return run_steered(run, step);
    switch (step->kind) {
    case STEP_KERNEL: return run_kernel(run, step);
    case STEP_UPLOAD: run_upload(run, step); break;
    case STEP_DOWNLOAD:
        if (!watch_settle(run->call, run->restart)) return false;
        run_download(run, step);
        break;
    case STEP_COPY: queue_command(run, copy_command(run, step)); break;
    case STEP_EXCHANGE: exchange_memory(run, step); break;
    case STEP_BIND: run_bind(run, step); break;
    case STEP_IF: return run_steps(run, &step->blocks[host_integer(run, step->node->args[0]) ? 0 : 1]);
    case STEP_LOOP: return run_loop(run, step);
    case STEP_EFFECT: return run_effect(run, step->node);
    }
    return true;
}

/* The scalars that the steps from `first` on download, one each, which can share a wait with the status. */
static Fetches scalars_to_fetch(Run *run, const Steps *steps, size_t first) {
    Fetches fetches = {0};
    for (size_t i = first; i < steps->count && fetches.count + 1 < MAX_FETCHES && !run->paging; i++) {
        const Step *step = &steps->items[i];
        if (step->kind != STEP_DOWNLOAD || !ir_is_scalar(step->node)) break;
        DeviceMemory from = memory_of(run, step->from);
        fetches.items[fetches.count++] =
            (Fetch){host_slot(run, step->node)->elements, from, type_room_bytes(&step->node->type)};
    }
    return fetches;
}

/* Carries out one step or more, and returns how many; 0 if the call must start again. */
static size_t run_next_steps(Run *run, const Steps *steps, size_t first) {
    size_t queued = steps == &run->plan->steps ? queue_straight_run(run, first) : 0;
    if (queued) return queued;
    Fetches scalars = scalars_to_fetch(run, steps, first);
    if (!scalars.count) return run_step(run, &steps->items[first]);
    call_check_interrupt(run->call);
    return watch_settle_with(run->call, scalars, run->restart) ? scalars.count : 0;
}

bool run_steps(Run *run, const Steps *steps) {
    for (size_t i = 0, done = 0; i < steps->count; i += done) {
        done = run_next_steps(run, steps, i);
        if (!done) return false;
    }
    return true;
}

static void find_yield(Run *run, size_t index) {
    const IrNode *node = run->plan->func->body->yields.items[index];
    int held_in = run->plan->yields[index].buffer;
    if (held_in == NO_BUFFER) {
        HostArray value = host_value(run, node);
        run->yields[index].array = array_of_host(&value);
        return;
    }
    const Buffer *buffer = &run->plan->buffers.items[held_in];
    if (run->fetched && run->fetched[index]) run->yields[index] = *run->fetched[index];
    if (buffer->kind != BUFFER_RESULT || (size_t)buffer->index != index)
        run->yields[index].array = stored_array(run, node, run->plan->yields[index].layout, held_in);
}

/* The kernels must have written each result where the caller gets it, and its class must be certain. */
static bool may_stay_queued(const Run *run) {
    const Call *call = run->call;
    if (!call->options.asynchronous || device_shares_host_memory(call->device) || watch_may_restart(call)) return false;
    for (size_t i = 0; i < run->plan->func->body->yields.count; i++) {
        const Yield *yield = &run->yields[i];
        if (!yield->is_delivered && (yield->supplied || !yield->owner || !call->options.keep_on_device)) return false;
    }
    return true;
}

/* The caller's flag need not outlive the call. If the alarm was raised before then, the work is spoilt. */
static void leave_queued(Call *call) {
    if (!call->alarm) return;
    alarm_detach(call->device, call->alarm);
    if (*call->alarm->word) fail_interrupted(&call->ctx);
}

bool guards_hold(Call *call, const Plan *plan) {
    if (!plan->guards.count) return true;
    Run run = {.call = call, .ctx = &call->ctx, .plan = plan, .restart = &(Restart){0}};
    call->trusts_guards = false;
    call->interp = interp_new(run.ctx, &(InterpHooks){.supply = supply, .user = &run});
    return run_steps(&run, &plan->guards);
}

bool run_plan(Call *call, const Executable *e, Yield *yields, Restart *restart) {
    const Plan *plan = e->plan;
    Run *run = NEW(&call->ctx, Run);
    *run = (Run){.call = call, .ctx = &call->ctx, .executable = e, .plan = plan, .yields = yields, .restart = restart};
    run->memory = NEW_ARRAY(run->ctx, DeviceMemory, plan->buffers.count);
    run->blocks = NEW_ARRAY(run->ctx, DeviceMemory, plan->blocks.count);
    run->arguments = NEW_ARRAY(run->ctx, LaunchArg *, plan->kernels.count);
    call->interp = interp_new(
        run->ctx, &(InterpHooks){.supply = supply, .print = print, .user = run, .interrupt = call->options.interrupt});
    run->memo = NEW(run->ctx, Memo);
    if (!memo_open(run->memo, e->memo, call, plan->func) && !run_steps(run, &plan->guards)) return false;
    call->is_busy = true;
    if (!start_paging(run)) prepare_memory(run);
    if (!run_steps(run, &plan->steps)) return false;
    for (size_t i = 0; i < plan->func->body->yields.count; i++) find_yield(run, i);
    memo_share(run->memo, e->memo);
    if (may_stay_queued(run)) {
        leave_queued(call);
        return true;
    }
    if (!watch_is_open(call)) call_check(call, device_finish(call->device, call->options.stream, call->diag));
    bool is_complete = watch_settle(call, restart);
    call->is_busy = !is_complete;
    call_check_interrupt(call); /* a kernel may have left early */
    return is_complete;
}
