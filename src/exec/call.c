/* What a call holds, and how its arguments reach the host and the device. */
#include "exec/call.h"

#include "runtime/array_file.h"

#include <stdio.h>
#include <string.h>

static const ElemType elem_of_class[] = {
    [SLF_DOUBLE] = T_F64, [SLF_SINGLE] = T_F32, [SLF_INT8] = T_I8,      [SLF_UINT8] = T_U8,
    [SLF_INT16] = T_I16,  [SLF_UINT16] = T_U16, [SLF_INT32] = T_I32,    [SLF_UINT32] = T_U32,
    [SLF_INT64] = T_I64,  [SLF_UINT64] = T_U64, [SLF_LOGICAL] = T_BOOL,
};

void call_check(Call *call, slf_status status) {
    if (status != SLF_OK) fail_with(&call->ctx, call->diag);
}

void call_check_interrupt(Call *call) {
    if (is_interrupted(call->options.interrupt)) fail_interrupted(&call->ctx);
}

DeviceMemory call_alarm(Call *call) {
    if (!call->options.interrupt) return NULL;
    if (!call->alarm) call_check(call, alarm_take(call->device, call->options.interrupt, &call->alarm, call->diag));
    return call->alarm->memory;
}

slf_value **call_value_slot(Call *call) {
    slf_value **slot = NEW(&call->ctx, slf_value *);
    VEC_PUSH(&call->ctx, call->values, slot);
    return slot;
}

slf_value **call_new_array(Call *call, const slf_array *like, slf_device *device) {
    slf_value **slot = call_value_slot(call);
    slf_array wanted = *like;
    wanted.device = device;
    call_check(call, slf_array_new(&wanted, slot, call->diag));
    return slot;
}

slf_value **call_new_result(Call *call, const slf_array *like, const ResultPlace *place) {
    if (!place) return call_new_array(call, like, NULL);
    slf_array shape = array_dense_at(like, NULL, NULL);
    shape.element_class = place->element_class;
    slf_value **slot = call_value_slot(call);
    diag_set(call->diag, SLF_ERR_USAGE, "place_result failed for result %zu", place->index + 1);
    call->diag->status = call->options.place_result(call->options.place_user, place->index, &shape, slot, call->diag);
    call_check(call, call->diag->status);
    if (!*slot) return call_new_array(call, &shape, NULL);
    const slf_array *array = slf_value_array(*slot);
    if (!array || !arrays_agree(array, &shape) || !(array_on_host(array) || array_in_file(array)))
        fail_at(&call->ctx, NO_SPAN, SLF_ERR_USAGE,
                "place_result must give result %zu an array of its class and shape, on the host or in a file",
                place->index + 1);
    return slot;
}

size_t call_staging_bytes(const Call *call) {
    return call->options.memory_limit ? call->options.memory_limit / STAGING_SHARE : SIZE_MAX;
}

void call_check_limit(Context *ctx, const Call *call, const IrNode *node, size_t bytes) {
    size_t limit = call->options.memory_limit;
    if (!limit || bytes <= limit) return;
    const char *name = node->name ? arena_printf(ctx, "'%s'", node->name) : "an array";
    fail_at(
        ctx, node->span, SLF_ERR_MEMORY,
        "this cannot be cut into chunks that fit a memory limit of %zu bytes: the host needs all %zu bytes of %s at "
        "once, %s",
        limit, bytes, name,
        device_is_reference(call->device)
            ? "as the reference device always does; use another device"
            : "to solve with a large matrix, to print, or to find a size; raise the limit");
}

void call_transfer(Call *call, const slf_array *to, const slf_array *from) {
    call_check(call, array_transfer_within(call_staging_bytes(call), to, from, call->device, call->options.stream,
                                           call->diag));
}

/* ---- Blocks of the device's memory ---- */

CallBlock *call_block_slot(Call *call) {
    VEC_PUSH(&call->ctx, call->blocks, (CallBlock){0});
    return &call->blocks.items[call->blocks.count - 1];
}

const CallBlock *call_take_spare(Call *call, size_t bytes) {
    for (size_t i = 0; i < call->blocks.count; i++) {
        CallBlock *block = &call->blocks.items[i];
        if (!block->is_spare || block->bytes < bytes || block->bytes / 2 > bytes) continue;
        block->is_spare = false;
        return block;
    }
    return NULL;
}

DeviceMemory call_new_block(Call *call, size_t bytes) {
    const CallBlock *spare = call_take_spare(call, bytes);
    if (spare) return spare->memory;
    CallBlock *block = call_block_slot(call);
    call_check(call, device_alloc(call->device, bytes, &block->memory, call->diag));
    block->bytes = bytes;
    return block->memory;
}

size_t call_block_bytes(const Call *call) {
    size_t bytes = 0;
    for (size_t i = 0; i < call->blocks.count; i++) bytes += call->blocks.items[i].bytes;
    return bytes;
}

void call_reserve_blocks(Call *call, size_t count) {
    for (size_t i = 0; i < count; i++) call_block_slot(call);
    call->blocks.count -= count;
}

void call_inherit_blocks(Call *call, Call *before) {
    for (size_t i = 0; i < before->blocks.count && call->blocks.count < call->blocks.room; i++) {
        CallBlock *block = &before->blocks.items[i];
        if (!block->bytes) continue;
        call->blocks.items[call->blocks.count++] = (CallBlock){block->memory, block->bytes, true};
        *block = (CallBlock){0};
        call->is_busy = true;
    }
}

void call_hold(Call *call, const slf_array *array) {
    if (array->device != call->device) return;
    CallBlock *block = call_block_slot(call);
    if (device_retain(call->device, array->data)) block->memory = array->data;
}

/* ---- Arguments ---- */

bool call_can_reach(const Call *call, const slf_array *array) {
    return device_shares_host_memory(call->device) ? array_on_host(array) : array->device == call->device;
}

bool call_can_use_in_place(const Call *call, const slf_array *array) {
    return call_can_reach(call, array) && array_is_dense(array);
}

static bool are_same_elements(const slf_array *a, const slf_array *b) {
    return a->data == b->data && arrays_agree(a, b) &&
           memcmp(a->strides, b->strides, (size_t)a->ndims * sizeof *a->strides) == 0;
}

bool call_find_overlap(const Call *call, const slf_array *supplied, int *same) {
    int overlaps = 0, found = -1;
    for (size_t i = 0; i < call->arguments.count; i++) {
        if (!arrays_overlap(supplied, call->arguments.items[i].array)) continue;
        overlaps++;
        if (are_same_elements(supplied, call->arguments.items[i].array)) found = (int)i;
    }
    /* The result itself is among them, and twice if it was supplied twice. */
    for (size_t i = 0; i < call->supplied.count; i++)
        overlaps += call->supplied.items[i] == supplied || arrays_overlap(supplied, call->supplied.items[i]);
    if (same) *same = overlaps == 2 ? found : -1;
    return overlaps > 1;
}

/* A few elements, such as a filter's, go to the device without a wait. */
static slf_status fill_copy(Call *call, const slf_array *copy, const slf_array *array) {
    max_align_t elements[128];
    size_t bytes = array_dense_bytes(array);
    if (array_on_host(copy) || !array_on_host(array) || bytes == 0 || bytes > sizeof elements)
        return array_transfer_within(call_staging_bytes(call), copy, array, call->device, call->options.stream,
                                     call->diag);
    slf_array packed = array_dense_at(array, NULL, elements);
    array_copy_on_host(&packed, array);
    return device_post(call->device, call->options.stream, copy->data, elements, bytes, call->diag);
}

static void *dense_copy(Context *ctx, Call *call, const slf_array *array, slf_device *device, slf_value **copy) {
    if (*copy) return (*copy)->array.data;
    slf_array wanted = *array;
    wanted.device = device;
    slf_status status = slf_array_new(&wanted, copy, call->diag);
    if (status == SLF_OK) status = fill_copy(call, &(*copy)->array, array);
    if (status != SLF_OK) fail_with(ctx, call->diag);
    return (*copy)->array.data;
}

HostArray call_argument_on_host(Context *ctx, Call *call, const IrNode *parameter) {
    Argument *argument = &call->arguments.items[parameter->as.index];
    const slf_array *array = argument->array;
    HostArray host = {.elem = elem_of_class[array->element_class], .is_complex = array->is_complex != 0};
    for (int axis = 0; axis < array->ndims; axis++) {
        host.dims[axis] = array->dims[axis];
        if (array->dims[axis] != 1) host.rank = axis + 1;
    }
    bool in_place = array_on_host(array) && array_is_dense(array);
    if (!in_place) call_check_limit(ctx, call, parameter, array_dense_bytes(array));
    host.data = in_place ? array->data : dense_copy(ctx, call, array, NULL, &argument->on_host);
    return host;
}

DeviceMemory call_argument_on_device(Context *ctx, Call *call, int index) {
    Argument *argument = &call->arguments.items[index];
    if (call_can_use_in_place(call, argument->array)) return argument->array->data;
    return dense_copy(ctx, call, argument->array, call->device, &argument->on_device);
}

bool arrays_agree(const slf_array *a, const slf_array *b) {
    return a->element_class == b->element_class && !a->is_complex == !b->is_complex && a->ndims == b->ndims &&
           memcmp(a->dims, b->dims, (size_t)a->ndims * sizeof *a->dims) == 0;
}

slf_array array_of_host(const HostArray *array) {
    slf_array out = {.element_class = SLF_INT64, .is_complex = array->is_complex, .ndims = 2};
    out.data = (void *)array->data;
    for (size_t candidate = 0; candidate < COUNT_OF(elem_of_class); candidate++)
        if (elem_of_class[candidate] == array->elem) out.element_class = (slf_class)candidate;
    int64_t stride = (int64_t)elem_bytes(array->elem) * (array->is_complex ? 2 : 1);
    for (int axis = 0; axis < SLF_MAX_DIMS; axis++) {
        out.dims[axis] = axis < array->rank ? array->dims[axis] : 1;
        out.strides[axis] = stride;
        stride *= out.dims[axis];
        if (axis >= 2 && out.dims[axis] != 1) out.ndims = axis + 1;
    }
    return out;
}

/* ---- Printing, and the end ---- */

static void warn(Call *call, const char *identifier, const char *line) {
    const char *start = line + strlen(WARNING_PREFIX);
    char text[sizeof call->diag->message];
    snprintf(text, sizeof text, "%.*s", (int)strlen(start) - 1, start);
    call->options.warn(call->options.warn_user, identifier, text);
}

void call_print(void *user, const Message *message, const char *utf8) {
    Call *call = user;
    if (call->prints_made++ < call->prints_shown) return;
    call->prints_shown++;
    if (message->identifier && call->options.warn)
        warn(call, message->identifier, utf8);
    else if (call->options.print)
        call->options.print(call->options.print_user, message->kind == MESSAGE_WARNING ? 2 : 1, utf8);
}

void call_drop_attempt(Call *call) {
    /* After a failure, queued kernels may still be using the memory. */
    if (call->is_busy) (void)device_finish(call->device, call->options.stream, NULL);
    call->is_busy = false;
    if (call->alarm) alarm_give_back(call->device, call->alarm);
    call->alarm = NULL;
    if (call->interp) interp_free(call->interp);
    call->interp = NULL;
    for (size_t i = 0; i < call->values.count; i++) slf_value_free(*call->values.items[i]);
    for (size_t i = 0; i < call->blocks.count; i++) device_free(call->device, call->blocks.items[i].memory);
    call->values.count = call->blocks.count = 0;
    if (call->watch.status.memory) status_give_back(call->device, call->watch.status);
    call->watch = (Watch){0};
    context_release(&call->script);
    call->prints_made = 0;
}

void call_drop_arguments(Call *call) {
    for (size_t i = 0; i < call->arguments.count; i++) {
        slf_value_free(call->arguments.items[i].on_host);
        slf_value_free(call->arguments.items[i].on_device);
    }
    call->arguments.count = call->supplied.count = 0;
}

void call_end(Call *call) {
    call_drop_attempt(call);
    call_drop_arguments(call);
    context_release(&call->ctx);
}
