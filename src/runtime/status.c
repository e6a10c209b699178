#include "runtime/status.h"

#include "runtime/backend.h"

#include <stdlib.h>
#include <string.h>

/* Its memory is not the pool's, where it would count as a call's. */
struct Bell {
    DeviceMemory record;
    PinnedBlock word;
    bool is_clear; /* unless the word is set */
    Bell *next;    /* of the idle ones */
};

static volatile uint32_t *word_of(const Bell *bell) { return bell->word.memory; }

static slf_status set_all_bits(slf_device *device, void *stream, DeviceMemory record, size_t bytes, slf_diag *diag) {
    _Static_assert(KERNEL_NO_FAILURE == UINT32_MAX, "a clear status has all its bits set");
    if (device->backend->set_all_bits)
        return device->backend->set_all_bits(device, stream, record, bytes / sizeof(uint32_t), diag);
    memset(record, UINT8_MAX, bytes);
    return SLF_OK;
}

static void free_bell(slf_device *device, Bell *bell) {
    if (bell->record) device->backend->free(device, bell->record);
    if (bell->word.memory) device->backend->link->unpin(device, &bell->word);
    free(bell);
}

/* Pinned memory has the same address on the GPU. */
static slf_status new_bell(slf_device *device, void *stream, Bell **out, slf_diag *diag) {
    Bell *bell = calloc(1, sizeof *bell);
    if (!bell) return out_of_host_memory(diag);
    bell->word.bytes = sizeof *word_of(bell);
    slf_status status = device->backend->link->pin(device, &bell->word, diag);
    if (status == SLF_OK) status = device->backend->alloc(device, sizeof(KernelStatus), &bell->record, diag);
    KernelStatus wired = {.bell = (uintptr_t)bell->word.memory};
    if (status == SLF_OK) status = device_upload(device, stream, bell->record, &wired, sizeof wired, diag);
    if (status == SLF_OK)
        *out = bell;
    else
        free_bell(device, bell);
    return status;
}

static Bell *take_idle(slf_device *device) {
    pthread_mutex_lock(&device->lock);
    Bell *bell = device->bells;
    if (bell) device->bells = bell->next;
    pthread_mutex_unlock(&device->lock);
    return bell;
}

static slf_status silence(slf_device *device, void *stream, Bell *bell, slf_diag *diag) {
    if (bell->is_clear && !*word_of(bell)) return SLF_OK;
    *word_of(bell) = 0;
    slf_status status = set_all_bits(device, stream, bell->record, offsetof(KernelStatus, bell), diag);
    bell->is_clear = status == SLF_OK;
    return status;
}

slf_status status_take(slf_device *device, void *stream, bool may_ring, StatusRecord *out, slf_diag *diag) {
    *out = (StatusRecord){0};
    if (may_ring && device->target.kind == TARGET_CUDA && !(out->bell = take_idle(device)))
        (void)new_bell(device, stream, &out->bell, NULL); /* a plain record will do, for which the pool can make room */
    if (out->bell) {
        out->memory = out->bell->record;
        return silence(device, stream, out->bell, diag);
    }
    slf_status status = device_alloc(device, sizeof(KernelStatus), &out->memory, diag);
    return status == SLF_OK ? set_all_bits(device, stream, out->memory, sizeof(KernelStatus), diag) : status;
}

slf_status status_read(slf_device *device, void *stream, StatusRecord record, Fetches others, KernelStatus *out,
                       slf_diag *diag) {
    if (record.bell) {
        memset(out, UINT8_MAX, sizeof *out);
        slf_status status =
            others.count ? device_fetch(device, stream, &others, diag) : device_finish(device, stream, diag);
        if (status != SLF_OK || !*word_of(record.bell)) return status;
        others.count = 0;
    }
    others.items[others.count++] = (Fetch){out, record.memory, sizeof *out};
    return device_fetch(device, stream, &others, diag);
}

void status_give_back(slf_device *device, StatusRecord record) {
    if (!record.bell) {
        device_free(device, record.memory);
    } else if (!device->is_lost) {
        pthread_mutex_lock(&device->lock);
        record.bell->next = device->bells;
        device->bells = record.bell;
        pthread_mutex_unlock(&device->lock);
    }
}

void bells_release(slf_device *device) {
    for (Bell *bell; (bell = take_idle(device));) free_bell(device, bell);
}
