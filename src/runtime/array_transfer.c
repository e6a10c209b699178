/* Copies whole arrays between the host, devices and files. */
#include "runtime/array_file.h"
#include "runtime/conveyor.h"
#include "runtime/platform.h"

enum {
    LEAST_CONVEYED_BYTES = 1 << 20, /* a driver's own staging does as well for less */
    MOST_RELAYED_BYTES = 16 << 20,
    BYTES_FOR_A_COPY = 64 << 10, /* that are moved in the time that it takes to start one */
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

/* Whether a few dense parts lie far apart on a device, as the columns of a list that fills little of its room do. */
static bool is_in_far_parts(const slf_array *array) {
    slf_array part = *array;
    int last = array->ndims - 1;
    part.dims[last] = 1;
    return on_device(array) && array->dims[last] > 1 && array_is_dense(&part) &&
           array->strides[last] >= (int64_t)array_dense_bytes(&part) + BYTES_FOR_A_COPY;
}

/* `to` is dense, and on the host or on the device of `from`, whose memory must be one that can be offset. */
static slf_status gather_parts(const Transfer *t, const slf_array *to, const slf_array *from) {
    int last = from->ndims - 1;
    size_t bytes = array_dense_bytes(to) / (size_t)to->dims[last];
    slf_status status = SLF_OK;
    for (int64_t k = 0; k < from->dims[last] && status == SLF_OK; k++) {
        char *target = (char *)to->data + (size_t)k * bytes, *source = (char *)from->data + k * from->strides[last];
        status = on_device(to) ? device_copy(from->device, t->stream, target, source, bytes, t->diag)
                               : device_download(from->device, t->stream, target, source, bytes, t->diag);
    }
    return status == SLF_OK ? device_finish(from->device, t->stream, t->diag) : status;
}

static slf_status between_devices(const Transfer *t, const slf_array *to, const slf_array *from) {
    if (to->device != from->device || !array_is_dense(to) || !array_is_dense(from)) return mirror(t, from, to, from);
    slf_status status = device_copy(to->device, t->stream, to->data, from->data, array_dense_bytes(to), t->diag);
    return status == SLF_OK ? device_finish(to->device, t->stream, t->diag) : status;
}

static slf_status transfer(const Transfer *t, const slf_array *to, const slf_array *from) {
    if (is_in_far_parts(from) && device_target(from->device)->kind == TARGET_CUDA && array_is_dense(to) &&
        (array_on_host(to) || to->device == from->device))
        return gather_parts(t, to, from);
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
