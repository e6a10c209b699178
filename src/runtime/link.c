/* Passes requests for streams, events and copies on to the backend, and keeps the list of pinned blocks. */
#include "runtime/backend.h"

#include <stdlib.h>

enum { MAX_IDLE_PINNED_BYTES = 256 << 20 };

slf_status device_copy_stream(slf_device *device, Direction direction, void **out, slf_diag *diag) {
    slf_status status = SLF_OK;
    pthread_mutex_lock(&device->lock);
    void **stream = &device->copy_streams[direction];
    if (!*stream) status = device->backend->link->new_stream(device, stream, diag);
    *out = *stream;
    pthread_mutex_unlock(&device->lock);
    return status;
}

slf_status device_queue_copy(slf_device *device, void *stream, const LinkCopy *copy, slf_diag *diag) {
    if (copy->width == 0 || copy->rows == 0) return SLF_OK;
    LinkCopy joined = *copy;
    if (copy->pitch == copy->width && copy->host_pitch == copy->width) {
        joined.width *= copy->rows;
        joined.rows = 1;
    }
    return device->backend->link->queue_copy(device, stream, &joined, diag);
}

slf_status device_queue_gather(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, Runs runs,
                               slf_diag *diag) {
    return device->backend->link->queue_gather(device, stream, to, from, runs, diag);
}

/* ---- Events ---- */

slf_status event_record(slf_device *device, void *stream, DeviceEvent **event, slf_diag *diag) {
    return device->backend->link->record(device, stream, event, diag);
}

bool event_has_passed(slf_device *device, DeviceEvent *event) {
    return !event || device->backend->link->has_passed(device, event);
}

slf_status event_wait(slf_device *device, DeviceEvent *event, slf_diag *diag) {
    return event ? device->backend->link->wait(device, event, diag) : SLF_OK;
}

slf_status event_hold(slf_device *device, void *stream, DeviceEvent *event, slf_diag *diag) {
    return event ? device->backend->link->hold(device, stream, event, diag) : SLF_OK;
}

void event_free(slf_device *device, DeviceEvent *event) {
    if (event) device->backend->link->free_event(device, event);
}

/* ---- Pinned memory ---- */

static void *take_idle(slf_device *device, size_t bytes) {
    pthread_mutex_lock(&device->lock);
    PinnedBlock *block = device->pinned;
    while (block && !(block->is_idle && block->bytes == bytes)) block = block->next;
    if (block) block->is_idle = false;
    pthread_mutex_unlock(&device->lock);
    return block ? block->memory : NULL;
}

slf_status pinned_alloc(slf_device *device, size_t bytes, void **out, slf_diag *diag) {
    if (device->is_lost) return device_check(device, diag);
    if (bytes == 0) bytes = 1;
    *out = take_idle(device, bytes);
    if (*out) return SLF_OK;
    PinnedBlock *block = calloc(1, sizeof *block);
    if (!block) return out_of_host_memory(diag);
    block->bytes = bytes;
    slf_status status = device->backend->link->pin(device, block, diag);
    if (status != SLF_OK) {
        free(block);
        return status == SLF_ERR_MEMORY
                   ? diag_set(diag, status, "out of host memory: %zu bytes could not be pinned for %s", bytes,
                              device->id)
                   : status;
    }
    pthread_mutex_lock(&device->lock);
    block->next = device->pinned;
    device->pinned = block;
    pthread_mutex_unlock(&device->lock);
    *out = block->memory;
    return SLF_OK;
}

static void unpin(slf_device *device, PinnedBlock **place) {
    PinnedBlock *block = *place;
    *place = block->next;
    device->backend->link->unpin(device, block);
    free(block);
}

void pinned_free(slf_device *device, void *memory) {
    if (!memory) return;
    size_t idle_bytes = 0;
    pthread_mutex_lock(&device->lock);
    for (PinnedBlock **place = &device->pinned; *place;) { /* the newest come first, and are the ones to keep */
        PinnedBlock *block = *place;
        block->is_idle |= block->memory == memory;
        if (block->is_idle && idle_bytes + block->bytes > MAX_IDLE_PINNED_BYTES) {
            unpin(device, place);
            continue;
        }
        if (block->is_idle) idle_bytes += block->bytes;
        place = &block->next;
    }
    pthread_mutex_unlock(&device->lock);
}

static bool holds(const PinnedBlock *block, const void *memory, size_t bytes) {
    uintptr_t offset = (uintptr_t)memory - (uintptr_t)block->memory;
    return offset <= block->bytes && bytes <= block->bytes - offset;
}

bool device_is_pinned(slf_device *device, const void *memory, size_t bytes) {
    const Link *link = device->backend->link;
    if (!link) return false;
    PinnedBlock around = {0};
    if (link->find_pinned) return link->find_pinned(device, memory, &around) && holds(&around, memory, bytes);
    pthread_mutex_lock(&device->lock);
    const PinnedBlock *block = device->pinned;
    while (block && !holds(block, memory, bytes)) block = block->next;
    pthread_mutex_unlock(&device->lock);
    return block != NULL;
}

void link_release(slf_device *device) {
    while (device->pinned) unpin(device, &device->pinned);
    for (Direction direction = 0; direction < DIRECTIONS; direction++)
        if (device->copy_streams[direction])
            device->backend->link->free_stream(device, device->copy_streams[direction]);
}
