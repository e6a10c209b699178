/* Reads and writes parts of arrays in files. A mapping would be less code, but it ends the process when the disk is
 * full or the file has shrunk, and its pages count as the process's memory. */
#include "runtime/array_file.h"

#include "runtime/backend.h"
#include "runtime/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TILE_BYTES = 32768, /* what is rearranged or converted at a time */
    GAP_BYTES = 2048,   /* reading this much in vain costs less than another system call */
};

typedef struct {
    int fd;
    int64_t offset;
    slf_class stored_class;
    bool swap_bytes;
    char name[PATH_BYTES];
} ArrayFile;

/* Like an OpenCL buffer, a file has no address. */
static const slf_device files = {.id = "file", .target = {.kind = TARGET_OPENCL, .name = "file"}};

slf_device *file_device(void) { return (slf_device *)&files; }

/* ---- Opening ---- */

/* Nothing computes on complex integers, so they are read as the smallest floats that hold them. */
static slf_class class_as_read(const slf_array *stored) {
    if (!stored->is_complex || stored->element_class == SLF_DOUBLE || stored->element_class == SLF_SINGLE)
        return stored->element_class;
    return slf_class_bytes(stored->element_class) <= 2 ? SLF_SINGLE : SLF_DOUBLE;
}

static slf_status describe_as_read(const slf_array *stored, slf_array *out, slf_diag *diag) {
    int64_t stored_bytes = (int64_t)array_element_bytes(stored);
    *out = *stored;
    out->element_class = class_as_read(stored);
    if (out->element_class != stored->element_class && slf_class_bytes(stored->element_class) == sizeof(int64_t))
        return diag_set(diag, SLF_ERR_UNSUPPORTED, "no floating-point class holds complex 64-bit integers exactly");
    for (int d = 0; d < SLF_MAX_DIMS; d++) {
        if (stored->strides[d] < 0 || stored->strides[d] % stored_bytes)
            return diag_set(diag, SLF_ERR_USAGE, "the strides of an array in a file must be whole elements, forwards");
        if (__builtin_mul_overflow(stored->strides[d] / stored_bytes, array_element_bytes(out), &out->strides[d]))
            return diag_set(diag, SLF_ERR_USAGE, "the array's strides are too large");
    }
    return SLF_OK;
}

static slf_status check_length(const ArrayFile *file, const slf_array *stored, slf_diag *diag) {
    struct stat info;
    int error = fstat(file->fd, &info) == 0 ? 0 : errno;
    if (error && error != EBADF)
        return diag_set(diag, status_of_errno(error), "cannot read %s: %s", file->name, strerror(error));
    if (error || !S_ISREG(info.st_mode))
        return diag_set(diag, SLF_ERR_USAGE, "%s is not an open, plain file", file->name);
    if (file->offset < 0) return diag_set(diag, SLF_ERR_USAGE, "an array's offset in its file cannot be negative");
    int64_t needed = array_extent_bytes(stored), present = info.st_size - file->offset;
    if (present >= needed) return SLF_OK;
    return diag_set(diag, SLF_ERR_SOURCE, "%s is too short: the array needs %" PRId64 " bytes, and it has %" PRId64,
                    file->name, needed, present > 0 ? present : 0);
}

static slf_status adopt(const ArrayFile *file, slf_array *array, slf_diag *diag) {
    array->data = malloc(sizeof *file);
    if (array->data) {
        memcpy(array->data, file, sizeof *file);
        return SLF_OK;
    }
    close(file->fd);
    return out_of_host_memory(diag);
}

slf_status array_file_open(const slf_array *stored, int fd, const slf_file_options *options, slf_array *out,
                           slf_diag *diag) {
    ArrayFile file = {fd, options->offset, stored->element_class, options->swap_bytes != 0, "the array's file"};
    if (options->name) snprintf(file.name, sizeof file.name, "'%s'", options->name);
    slf_status status = describe_as_read(stored, out, diag);
    if (status == SLF_OK) status = check_length(&file, stored, diag);
    if (status != SLF_OK) return status;
    file.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (file.fd < 0) return diag_set(diag, SLF_ERR_MACHINE, "cannot keep %s open: %s", file.name, strerror(errno));
    return adopt(&file, out, diag);
}

slf_status array_file_create(slf_array *array, slf_diag *diag) {
    const char *folder = NULL;
    ArrayFile file = {.fd = platform_temporary_file(&folder), .stored_class = array->element_class};
    size_t bytes = array_dense_bytes(array);
    if (file.fd >= 0 && ftruncate(file.fd, (off_t)bytes) == 0) {
        snprintf(file.name, sizeof file.name, "a temporary file of %zu bytes in '%s' ($TMPDIR chooses the folder)",
                 bytes, folder);
        return adopt(&file, array, diag);
    }
    slf_status status = diag_set(diag, SLF_ERR_MACHINE,
                                 "cannot make a temporary file of %zu bytes in '%s': %s; set $TMPDIR to another folder",
                                 bytes, folder, strerror(errno));
    if (file.fd >= 0) close(file.fd);
    return status;
}

void array_file_close(const slf_array *array) {
    ArrayFile *file = array->data;
    if (file) close(file->fd);
    free(file);
}

static int64_t end_in_file(const slf_array *array) {
    const ArrayFile *file = array->data;
    int64_t numbers = array_extent_bytes(array) / (int64_t)slf_class_bytes(array->element_class);
    return file->offset + numbers * (int64_t)slf_class_bytes(file->stored_class);
}

bool array_files_overlap(const slf_array *a, const slf_array *b) {
    const ArrayFile *x = a->data, *y = b->data;
    struct stat one, other;
    if (fstat(x->fd, &one) != 0 || fstat(y->fd, &other) != 0) return true;
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino && x->offset < end_in_file(b) &&
           y->offset < end_in_file(a);
}

/* ---- Bytes ---- */

static slf_status read_bytes(const ArrayFile *file, int64_t at, char *to, size_t bytes, slf_diag *diag) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(file->fd, to + done, bytes - done, file->offset + at + (int64_t)done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return diag_set(diag, got ? status_of_errno(errno) : SLF_ERR_SOURCE, "cannot read %s: %s", file->name,
                            got ? strerror(errno) : "it has become shorter");
    }
    return SLF_OK;
}

static slf_status write_bytes(const ArrayFile *file, int64_t at, const char *from, size_t bytes, slf_diag *diag) {
    for (size_t done = 0; done < bytes;) {
        ssize_t put = pwrite(file->fd, from + done, bytes - done, file->offset + at + (int64_t)done);
        if (put > 0)
            done += (size_t)put;
        else if (put == 0 || errno != EINTR)
            return diag_set(diag, SLF_ERR_MACHINE, "cannot write %s: %s", file->name, strerror(put ? errno : ENOSPC));
    }
    return SLF_OK;
}

/* ---- Converting ---- */

typedef union {
    char bytes[TILE_BYTES];
    double alignment;
} Tile;

static void swap_bytes(char *data, size_t count, size_t width) {
    for (char *word = data; word < data + count * width; word += width)
        for (size_t k = 0; k < width / 2; k++) {
            char first = word[k];
            word[k] = word[width - 1 - k];
            word[width - 1 - k] = first;
        }
}

#define WIDEN(From, To)                                             \
    for (size_t k = 0; k < count; k++) {                            \
        From number;                                                \
        memcpy(&number, from + k * sizeof number, sizeof number);   \
        memcpy(to + k * sizeof(To), &(To){(To)number}, sizeof(To)); \
    }

static void widen(char *restrict to, const char *restrict from, slf_class stored_class, size_t count) {
    switch (stored_class) {
    case SLF_INT8: WIDEN(int8_t, float) break;
    case SLF_UINT8: WIDEN(uint8_t, float) break;
    case SLF_INT16: WIDEN(int16_t, float) break;
    case SLF_UINT16: WIDEN(uint16_t, float) break;
    case SLF_INT32: WIDEN(int32_t, double) break;
    default: WIDEN(uint32_t, double) break;
    }
}

static bool is_converted(const slf_array *part) {
    const ArrayFile *file = part->data;
    return file->swap_bytes || slf_class_bytes(file->stored_class) != slf_class_bytes(part->element_class);
}

/* Reads all that lies between the first and the last element of a small part. */
static slf_status read_tile(const slf_array *part, int64_t offset, Tile *tile, slf_diag *diag) {
    const ArrayFile *file = part->data;
    size_t width = slf_class_bytes(part->element_class), stored_width = slf_class_bytes(file->stored_class);
    size_t count = (size_t)array_extent_bytes(part) / width;
    Tile narrow;
    char *stored = stored_width == width ? tile->bytes : narrow.bytes;
    slf_status status =
        read_bytes(file, offset / (int64_t)width * (int64_t)stored_width, stored, count * stored_width, diag);
    if (status != SLF_OK) return status;
    if (file->swap_bytes) swap_bytes(stored, count, stored_width);
    if (stored == narrow.bytes) widen(tile->bytes, stored, file->stored_class, count);
    if (part->element_class == SLF_LOGICAL)
        for (size_t k = 0; k < count; k++) tile->bytes[k] = (char)(tile->bytes[k] != 0);
    return SLF_OK;
}

/* ---- Parts ---- */

/* Not inlined, which keeps the tile out of the frames of the recursion below. */
__attribute__((noinline)) static slf_status copy_tile(const slf_array *part, int64_t offset, const slf_array *host,
                                                      bool writes, slf_diag *diag) {
    Tile tile;
    slf_array in_tile = *part;
    in_tile.device = NULL;
    in_tile.data = tile.bytes;
    if (writes) {
        array_copy_on_host(&in_tile, host);
        return write_bytes(part->data, offset, tile.bytes, array_dense_bytes(part), diag);
    }
    slf_status status = read_tile(part, offset, &tile, diag);
    if (status == SLF_OK) array_copy_on_host(host, &in_tile);
    return status;
}

/* The axis with the longest steps, of those that have any. */
static int outermost_axis(const slf_array *part) {
    int outermost = 0;
    for (int d = 1; d < part->ndims; d++)
        if (part->dims[d] > 1 && (part->dims[outermost] == 1 || part->strides[d] > part->strides[outermost]))
            outermost = d;
    return outermost;
}

static bool suits_tile(const slf_array *part, int axis, bool writes) {
    int64_t extent = array_extent_bytes(part);
    if (extent > TILE_BYTES) return false;
    if (writes) return (size_t)extent == array_dense_bytes(part);
    return part->dims[axis] == 1 || part->dims[axis] * part->strides[axis] - extent <= GAP_BYTES;
}

static slf_status copy_part(const slf_array *part, int64_t offset, const slf_array *host, bool writes, slf_diag *diag) {
    bool is_plain = writes || (!is_converted(part) && part->element_class != SLF_LOGICAL);
    if (is_plain && array_is_dense(part) && array_is_dense(host))
        return writes ? write_bytes(part->data, offset, host->data, array_dense_bytes(part), diag)
                      : read_bytes(part->data, offset, host->data, array_dense_bytes(part), diag);
    int axis = outermost_axis(part);
    if (suits_tile(part, axis, writes)) return copy_tile(part, offset, host, writes, diag);

    slf_array half = *part, host_half = *host;
    int64_t middle = half.dims[axis] = host_half.dims[axis] = part->dims[axis] / 2;
    slf_status status = copy_part(&half, offset, &host_half, writes, diag);
    if (status != SLF_OK) return status;
    half.dims[axis] = host_half.dims[axis] = part->dims[axis] - middle;
    host_half.data = (char *)host->data + middle * host->strides[axis];
    return copy_part(&half, offset + middle * part->strides[axis], &host_half, writes, diag);
}

slf_status array_file_read(const slf_array *part, int64_t offset, const slf_array *host, slf_diag *diag) {
    return copy_part(part, offset, host, false, diag);
}

slf_status array_file_write(const slf_array *part, int64_t offset, const slf_array *host, slf_diag *diag) {
    if (!is_converted(part)) return copy_part(part, offset, host, true, diag);
    return diag_set(diag, SLF_ERR_USAGE, "%s is converted as it is read, so it cannot take a result",
                    ((const ArrayFile *)part->data)->name);
}
