/* Reads a few small values back with one wait. A copy to pageable memory would only be started once the stream is idle,
 * and one to pinned memory is queued behind the kernels. */
#include "runtime/fetch.h"

#include "runtime/link.h"

#include <string.h>

enum { STAGING_BYTES = 4096 };

static slf_status fetch_through(char *staging, slf_device *device, void *stream, const Fetches *fetches,
                                slf_diag *diag) {
    slf_status status = SLF_OK;
    char *place = staging;
    for (size_t i = 0; i < fetches->count && status == SLF_OK; place += fetches->items[i++].bytes) {
        LinkCopy copy = {TO_HOST, fetches->items[i].from, .host = place, .width = fetches->items[i].bytes, .rows = 1};
        status = device_queue_copy(device, stream, &copy, diag);
    }
    /* Also after a failure, since the memory goes to the next caller. */
    slf_status finished = device_finish(device, stream, status == SLF_OK ? diag : NULL);
    if (status != SLF_OK || finished != SLF_OK) return status != SLF_OK ? status : finished;
    for (size_t i = 0; i < fetches->count; staging += fetches->items[i++].bytes)
        memcpy(fetches->items[i].to, staging, fetches->items[i].bytes);
    return SLF_OK;
}

slf_status device_fetch(slf_device *device, void *stream, const Fetches *fetches, slf_diag *diag) {
    size_t bytes = 0;
    for (size_t i = 0; i < fetches->count; i++) bytes += fetches->items[i].bytes;
    void *staging = NULL;
    slf_status status = SLF_OK;
    if (device_target(device)->kind == TARGET_CUDA && bytes && bytes <= STAGING_BYTES) {
        status = pinned_alloc(device, STAGING_BYTES, &staging, diag);
        if (status == SLF_OK) status = fetch_through(staging, device, stream, fetches, diag);
        pinned_free(device, staging);
        return status;
    }
    for (const Fetch *fetch = fetches->items; fetch < fetches->items + fetches->count && status == SLF_OK; fetch++)
        status = device_download(device, stream, fetch->to, fetch->from, fetch->bytes, diag);
    return status;
}
