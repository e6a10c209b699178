/* Copies whole arrays between the host, devices and files. */
#include "runtime/array_file.h"
#include "runtime/conveyor.h"
#include "runtime/platform.h"

enum {
    LEAST_CONVEYED_BYTES = 1 << 20, /* a driver's own staging does as well for less */
    MOST_RELAYED_BYTES = 16 << 20,
    BYTES_FOR_A_RUN = 1 << 10, /* of a gap, from which it pays to skip it */
};

typedef struct {
    void *stream;
    size_t most_staging_bytes;
    slf_diag *diag;
} Transfer;

static slf_status transfer(const Transfer *t, const slf_array *to, const slf_array *from);

static slf_status allocate(size_t bytes, void **out, slf_diag *diag) {
    *out = platform_alloc(bytes);
    return *out ? SLF_OK : diag_set(diag, SLF_ERR_MEMORY, "out of host memory for a copy of %zu bytes", bytes);
}

/* `dense` is in the memory of the host or a device, and `other` on the host or in a file. */
static slf_status convey(const Transfer *t, const slf_array *dense, Direction direction, const slf_array *other) {
    Region all = region_of_all(other);
    Move move = {direction, other, all, dense->data, .pitch = all.pitch};
    return conveyor_carry(dense->device, t->stream, &move, t->most_staging_bytes, t->diag);
}

static bool is_worth_conveying(const slf_array *dense, const slf_array *other) {
    if (array_in_file(other)) return true;
    if (array_dense_bytes(dense) < LEAST_CONVEYED_BYTES) return false;
    return array_on_host(dense) || device_target(dense->device)->is_gpu || !array_is_dense(other);
}

/* Through a buffer on the host, a part at a time. Neither array is on a device. */
static slf_status relay(const Transfer *t, const slf_array *to, const slf_array *from) {
    size_t bytes = t->most_staging_bytes < MOST_RELAYED_BYTES ? t->most_staging_bytes : MOST_RELAYED_BYTES;
    int64_t room = 1 + (int64_t)(bytes / array_element_bytes(to));
    void *buffer = NULL;
    slf_status status = allocate((size_t)room * array_element_bytes(to), &buffer, t->diag);
    for (Region part = region_of_all(to); part.start < part.pitch && status == SLF_OK; part.start += room) {
        part.width = room < part.pitch - part.start ? room : part.pitch - part.start;
        status = region_copy(from, part, TO_DEVICE, buffer, part.width, t->diag);
        if (status == SLF_OK) status = region_copy(to, part, TO_HOST, buffer, part.width, t->diag);
    }
    platform_free(buffer);
    return status;
}

/* Through a copy on the host of the whole extent of `mirrored`, gaps included, which is `to` or `from`. */
static slf_status mirror(const Transfer *t, const slf_array *mirrored, const slf_array *to, const slf_array *from) {
    size_t bytes = (size_t)array_extent_bytes(mirrored);
    DeviceMemory lowest = (char *)mirrored->data + array_lowest_offset(mirrored);
    void *block = NULL;
    slf_status status = allocate(bytes, &block, t->diag);
    if (status != SLF_OK) return status;
    slf_array copy = *mirrored;
    copy.device = NULL;
    copy.data = (char *)block - array_lowest_offset(mirrored);
    if (mirrored == from || !array_is_dense(to))
        status = device_download(mirrored->device, t->stream, block, lowest, bytes, t->diag);
    if (status == SLF_OK) status = mirrored == from ? transfer(t, to, &copy) : transfer(t, &copy, from);
    if (status == SLF_OK && mirrored == to)
        status = device_upload(to->device, t->stream, lowest, block, bytes, t->diag);
    platform_free(block);
    return status;
}

static bool on_device(const slf_array *array) { return !array_on_host(array) && !array_in_file(array); }

/* Whether the array is dense runs at equal distances, as the columns of a list that does not fill its room are. */
static bool find_runs(const slf_array *array, Runs *out) {
    *out = (Runs){.width = array_element_bytes(array), .count = 1};
    for (int axis = 0; axis < array->ndims; axis++) {
        int64_t stride = array->strides[axis];
        if (array->dims[axis] == 1) continue;
        if (out->count == 1 && stride == (int64_t)out->width) {
            out->width *= (size_t)array->dims[axis];
            continue;
        }
        if (out->count == 1) out->pitch = (size_t)stride;
        if (stride < (int64_t)out->width || (size_t)stride != out->count * out->pitch) return false;
        out->count *= (size_t)array->dims[axis];
    }
    return out->count > 1;
}

/* Whether a device had best gather the runs of `from` itself. Otherwise the gaps travel to the host too. */
static bool is_gathered(const slf_array *to, const slf_array *from, Runs *runs) {
    if (!on_device(from) || !array_is_dense(to) || !find_runs(from, runs)) return false;
    return array_on_host(to) ? runs->pitch - runs->width >= BYTES_FOR_A_RUN : to->device == from->device;
}

static slf_status gather(const Transfer *t, const slf_array *to, const slf_array *from, Runs runs) {
    LinkCopy down = {TO_HOST, from->data, 0, runs.pitch, to->data, runs.width, runs.width, runs.count};
    slf_status status = on_device(to)
                            ? device_queue_gather(from->device, t->stream, to->data, from->data, runs, t->diag)
                            : device_queue_copy(from->device, t->stream, &down, t->diag);
    /* Also after a failure, since a part may have been queued. */
    slf_status finished = device_finish(from->device, t->stream, status == SLF_OK ? t->diag : NULL);
    return status == SLF_OK ? finished : status;
}

static slf_status between_devices(const Transfer *t, const slf_array *to, const slf_array *from) {
    if (to->device != from->device || !array_is_dense(to) || !array_is_dense(from)) return mirror(t, from, to, from);
    slf_status status = device_copy(to->device, t->stream, to->data, from->data, array_dense_bytes(to), t->diag);
    return status == SLF_OK ? device_finish(to->device, t->stream, t->diag) : status;
}

static slf_status transfer(const Transfer *t, const slf_array *to, const slf_array *from) {
    Runs runs;
    if (is_gathered(to, from, &runs)) return gather(t, to, from, runs);
    if (on_device(to) && on_device(from)) return between_devices(t, to, from);
    bool fills = !array_in_file(to) && array_is_dense(to) && !on_device(from);
    bool drains = !array_in_file(from) && array_is_dense(from) && !on_device(to);
    if (fills && is_worth_conveying(to, from)) return convey(t, to, TO_DEVICE, from);
    if (drains && is_worth_conveying(from, to)) return convey(t, from, TO_HOST, to);

    size_t bytes = array_dense_bytes(to);
    if (on_device(to))
        return fills && array_is_dense(from)
                   ? device_upload(to->device, t->stream, to->data, from->data, bytes, t->diag)
                   : mirror(t, to, to, from);
    if (on_device(from))
        return drains && array_is_dense(to)
                   ? device_download(from->device, t->stream, to->data, from->data, bytes, t->diag)
                   : mirror(t, from, to, from);
    if (array_in_file(to) || array_in_file(from)) return relay(t, to, from);
    array_copy_on_host(to, from);
    return SLF_OK;
}

slf_status array_transfer_within(size_t most_staging_bytes, const slf_array *to, const slf_array *from,
                                 slf_device *device, void *stream, slf_diag *diag) {
    if (array_count(to) == 0) return SLF_OK;
    if (on_device(to) && device_is_lost(to->device)) return device_check(to->device, diag);
    if (on_device(from) && device_is_lost(from->device)) return device_check(from->device, diag);
    if ((on_device(to) && to->device != device) || (on_device(from) && from->device != device)) stream = NULL;
    return transfer(&(Transfer){stream, most_staging_bytes, diag}, to, from);
}

slf_status array_transfer(const slf_array *to, const slf_array *from, slf_device *device, void *stream,
                          slf_diag *diag) {
    return array_transfer_within(SIZE_MAX, to, from, device, stream, diag);
}
