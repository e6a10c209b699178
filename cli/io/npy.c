/* Reads and writes the elements of NumPy .npy files. An array keeps its shape and its indices in either order. */
#include "io/npy.h"

#include "io/npy_header.h"
#include "io/values.h"

#include <errno.h>
#include <math.h>

/* Characters of four bytes and floats of two are read as integers, and converted. */
static slf_array as_stored(const NpyHeader *header) {
    slf_array stored = header->array;
    if (stored.element_class == SLF_CHAR) stored.element_class = SLF_UINT32;
    if (header->is_half) stored.element_class = SLF_UINT16;
    return stored;
}

/* Compares the header's claim with the file before any memory is asked for. */
static slf_status check_length(const Input *input, const NpyHeader *header, slf_diag *diag) {
    slf_array stored = as_stored(header);
    long long needed = shape_count(&stored) * (int64_t)element_bytes(&stored), present = input->bytes - header->bytes;
    if (needed < 0)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt: its shape is larger than any file; save it again",
                    input->path);
    if (present < needed)
        return FAIL(diag, SLF_ERR_SOURCE,
                    "'%s' is truncated: its shape needs %lld bytes of data, and it has %lld; copy or save it again",
                    input->path, needed, present);
    if (present > needed)
        input_note(input, "only the first array is read, and not the %lld bytes after it", present - needed);
    return SLF_OK;
}

static slf_status read_elements(FILE *file, const char *path, bool swapped, slf_value *into, slf_diag *diag) {
    const slf_array *array = slf_value_array(into);
    unsigned char *data = array->data;
    size_t bytes = count_elements(into) * element_bytes(array);
    if (bytes == 0) return SLF_OK;
    if (fread(data, 1, bytes, file) != bytes)
        return ferror(file) ? FAIL_READ(diag, path, errno)
                            : FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated; copy or save it again", path);
    if (swapped) swap_bytes(data, bytes, slf_class_bytes(array->element_class));
    if (array->element_class == SLF_LOGICAL)
        for (size_t k = 0; k < bytes; k++) data[k] = data[k] != 0;
    return SLF_OK;
}

static slf_array in_row_major_order(const slf_array *array) {
    slf_array rows = *array;
    int64_t stride = (int64_t)element_bytes(&rows);
    for (int d = rows.ndims - 1; d >= 0; d--) {
        rows.strides[d] = stride;
        stride *= rows.dims[d];
    }
    return rows;
}

/* Replaces a value whose memory is really in row-major order with the array that was meant. */
static slf_status to_column_major(slf_value **value, slf_diag *diag) {
    slf_array rows = in_row_major_order(slf_value_array(*value));
    slf_value *view = NULL, *columns = NULL;
    slf_status status = slf_array_wrap(&rows, &view, diag);
    if (!status) status = slf_value_copy(view, NULL, &columns, diag);
    slf_value_free(view);
    slf_value_free(*value);
    *value = columns;
    return status;
}

static slf_status narrow_characters(const char *path, bool is_string, slf_value **value, slf_diag *diag) {
    slf_array shape = *slf_value_array(*value);
    const uint32_t *wide = shape.data;
    shape.element_class = SLF_CHAR;
    while (is_string && shape.dims[1] > 0 && wide[shape.dims[1] - 1] == 0) shape.dims[1]--;
    if (is_string && shape.dims[1] == 0) shape.dims[0] = 0; /* '' is 0 by 0 */
    slf_value *narrow = NULL;
    slf_status status = slf_array_new(&shape, &narrow, diag);
    for (size_t k = 0, count = count_elements(narrow); !status && k < count; k++) {
        if (wide[k] > UINT16_MAX)
            status = FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' has a character past U+FFFF; pass the text as an expression",
                          path);
        ((uint16_t *)slf_value_array(narrow)->data)[k] = (uint16_t)wide[k];
    }
    slf_value_free(*value);
    *value = narrow;
    return status;
}

/* IEEE 754's binary16: a sign, 5 bits of exponent with a bias of 15, and 10 of fraction. */
static float half_to_single(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                 : exponent == 0 ? ldexpf((float)fraction, -24)
                                 : ldexpf((float)(1024 + fraction), exponent - 25);
    return bits >> 15 ? -size : size;
}

static slf_status widen_halves(slf_value **value, slf_diag *diag) {
    slf_array shape = *slf_value_array(*value);
    const uint16_t *halves = shape.data;
    shape.element_class = SLF_SINGLE;
    slf_value *wide = NULL;
    slf_status status = slf_array_new(&shape, &wide, diag);
    float *singles = status ? NULL : slf_value_array(wide)->data;
    for (size_t k = 0, count = count_elements(*value); singles && k < count; k++)
        singles[k] = half_to_single(halves[k]);
    slf_value_free(*value);
    *value = wide;
    return status;
}

static slf_status leave_in_file(const Input *input, const NpyHeader *header, slf_value **out, slf_diag *diag) {
    slf_file_options options = {sizeof options, header->bytes, header->swapped, input->path};
    slf_array layout = header->column_major ? header->array : in_row_major_order(&header->array);
    return slf_array_in_file(&layout, fileno(input->file), &options, out, diag);
}

slf_status npy_read(const Input *input, slf_value **out, slf_diag *diag) {
    const char *path = input->path;
    NpyHeader header;
    slf_status status = npy_header_read(input->file, path, &header, diag);
    if (!status && input->variable)
        status = FAIL(diag, SLF_ERR_USAGE, "a .npy file holds one array; leave ':%s' off '%s'", input->variable, path);
    if (!status) status = check_length(input, &header, diag);
    if (status) return status;
    slf_array stored = as_stored(&header);
    if (input->may_stay && stored.element_class == header.array.element_class)
        return leave_in_file(input, &header, out, diag);
    status = slf_array_new(&stored, out, diag);
    if (!status) status = read_elements(input->file, path, header.swapped, *out, diag);
    if (!status && !header.column_major && stored.ndims > 1 && count_elements(*out) > 1)
        status = to_column_major(out, diag);
    if (!status && header.array.element_class == SLF_CHAR)
        status = narrow_characters(path, header.is_string, out, diag);
    return !status && header.is_half ? widen_halves(out, diag) : status;
}

static bool write_elements(FILE *file, const slf_array *array, size_t count) {
    if (array->element_class != SLF_CHAR)
        return count == 0 || fwrite(array->data, element_bytes(array), count, file) == count;
    for (size_t k = 0; k < count; k++) {
        uint32_t wide = ((const uint16_t *)array->data)[k];
        if (fwrite(&wide, sizeof wide, 1, file) != 1) return false;
    }
    return true;
}

bool npy_print(FILE *file, const slf_value *value) {
    const slf_array *array = slf_value_array(value);
    return npy_header_write(file, array) && write_elements(file, array, count_elements(value));
}

slf_status npy_check_outputs(const FileContents *contents, slf_diag *diag) {
    for (size_t k = 0; k < contents->count; k++) {
        const slf_array *array = slf_value_array(contents->values[k]);
        if (!array || (array->is_complex && array->element_class > SLF_SINGLE))
            return FAIL(diag, SLF_ERR_USAGE, "the output '%s' is %s, which '%s' cannot hold; write it to a .mat file",
                        contents->names[k], array ? "of complex integers" : "a struct, a cell or a string",
                        contents->path);
    }
    return SLF_OK;
}

slf_status npy_write(const FileContents *contents, slf_diag *diag) {
    slf_status status = npy_check_outputs(contents, diag);
    return status ? status : contents_print(contents, npy_print, diag);
}
