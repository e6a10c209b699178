/* Writes values as the variables of a MAT file. */
#include "io/mat_library.h"
#include "io/values.h"

#include <errno.h>

/* An upper bound on what the value takes in a version 5 file. */
static size_t stored_bytes(const slf_value *value) {
    enum { TAGS_AND_NAME = 256 };
    const slf_array *array = slf_value_array(value);
    size_t bytes = TAGS_AND_NAME, count = count_elements(value), slots = value_slot_count(value);
    if (array) bytes += count * element_bytes(array);
    for (size_t k = 0; k < count * slots; k++)
        bytes += stored_bytes(slf_value_get(value, k / slots, value_slot_name(value, k % slots)));
    return bytes;
}

static matvar_t *complex_variable(const char *name, const slf_array *array, size_t *dims, size_t count) {
    size_t width = slf_class_bytes(array->element_class);
    char *split = malloc(2 * count * width + 1);
    if (!split) return NULL;
    mat_complex_split_t parts = {.Re = split, .Im = split + count * width};
    for (size_t k = 0; k < count; k++) {
        memcpy((char *)parts.Re + k * width, (const char *)array->data + 2 * k * width, width);
        memcpy((char *)parts.Im + k * width, (const char *)array->data + (2 * k + 1) * width, width);
    }
    MatClass stored = mat_classes[array->element_class];
    matvar_t *var =
        matio.Mat_VarCreate(name, stored.stored_class, stored.stored_type, array->ndims, dims, &parts, MAT_F_COMPLEX);
    free(split);
    return var;
}

static matvar_t *real_variable(const char *name, const slf_array *array, size_t *dims) {
    MatClass stored = mat_classes[array->element_class];
    int flags = MAT_F_DONT_COPY_DATA | (array->element_class == SLF_LOGICAL ? MAT_F_LOGICAL : 0);
    return matio.Mat_VarCreate(name, stored.stored_class, stored.stored_type, array->ndims, dims, array->data, flags);
}

/* ASCII is handed over as bytes, because Octave reads a column of UTF-16 as a row. */
static matvar_t *character_variable(const char *name, const slf_array *array, size_t *dims, size_t count) {
    const uint16_t *units = array->data;
    uint8_t *bytes = malloc(count + 1);
    if (!bytes) return NULL;
    size_t ascii = 0;
    for (; ascii < count && units[ascii] <= 0x7F; ascii++) bytes[ascii] = (uint8_t)units[ascii];
    matvar_t *var = ascii == count
                        ? matio.Mat_VarCreate(name, MAT_C_CHAR, MAT_T_UINT8, array->ndims, dims, bytes, 0)
                        : matio.Mat_VarCreate(name, MAT_C_CHAR, MAT_T_UTF16, array->ndims, dims, array->data, 0);
    free(bytes);
    return var;
}

/* MATLAB's form of a string in a file is not published, so a string is stored as characters. */
static matvar_t *string_variable(const char *name, const char *text) {
    slf_value *row = NULL;
    if (slf_chars_new(text, &row, NULL)) return NULL;
    const slf_array *array = slf_value_array(row);
    size_t dims[] = {(size_t)array->dims[0], (size_t)array->dims[1]};
    matvar_t *var = character_variable(name, array, dims, count_elements(row));
    slf_value_free(row);
    return var;
}

static matvar_t *empty_container(const char *name, const slf_value *value, size_t *dims) {
    int ndims = slf_value_ndims(value);
    if (slf_value_kind(value) == SLF_CELL)
        return matio.Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, ndims, dims, NULL, 0);
    size_t count = slf_value_field_count(value);
    const char **fields = calloc(count + 1, sizeof *fields);
    if (!fields) return NULL;
    for (size_t k = 0; k < count; k++) fields[k] = slf_value_field_name(value, k);
    matvar_t *var = matio.Mat_VarCreateStruct(name, ndims, dims, fields, (unsigned)count);
    free(fields);
    return var;
}

/* Returns NULL if memory runs out. The variable may point into the value. */
static matvar_t *to_variable(const char *name, const slf_value *value) {
    if (slf_value_kind(value) == SLF_STRING) return string_variable(name, slf_value_string(value));
    size_t dims[SLF_MAX_DIMS], count = count_elements(value), slots = value_slot_count(value);
    for (int d = 0; d < slf_value_ndims(value); d++) dims[d] = (size_t)slf_value_dims(value)[d];
    const slf_array *array = slf_value_array(value);
    if (array && array->is_complex) return complex_variable(name, array, dims, count);
    if (array && array->element_class == SLF_CHAR) return character_variable(name, array, dims, count);
    if (array) return real_variable(name, array, dims);
    matvar_t *var = empty_container(name, value, dims);
    for (size_t k = 0; var && k < count * slots; k++) {
        const char *field = value_slot_name(value, k % slots);
        matvar_t *item = to_variable(field, slf_value_get(value, k / slots, field));
        if (!item) {
            matio.Mat_VarFree(var);
            return NULL;
        }
        ((matvar_t **)var->data)[k] = item;
    }
    return var;
}

/* matio does not check its writes, so a full disk shows only in errno. */
static slf_status check_written(const FileContents *contents, bool succeeded, slf_diag *diag) {
    int error = errno;
    if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == EROFS || error == ESTALE ||
        error == ETIMEDOUT || error == ENOTCONN)
        return FAIL_WRITE(diag, contents->path, error);
    const char *reason = matio_take_error();
    if (succeeded && !reason) return SLF_OK;
    return FAIL(diag, SLF_ERR_MACHINE, "cannot write '%s': %s", contents->path, reason ? reason : "matio failed");
}

static slf_status write_variable(mat_t *file, const FileContents *contents, size_t index, slf_diag *diag) {
    matvar_t *var = to_variable(contents->names[index], contents->values[index]);
    if (!var) return FAIL_MEMORY(diag);
    errno = 0;
    slf_status status = check_written(contents, matio.Mat_VarWrite(file, var, MAT_COMPRESSION_NONE) == 0, diag);
    matio.Mat_VarFree(var);
    return status;
}

static enum mat_ft version_for(const FileContents *contents) {
    for (size_t k = 0; k < contents->count; k++)
        if (stored_bytes(contents->values[k]) > INT32_MAX) return MAT_FT_MAT73;
    return MAT_FT_MAT5; /* which Octave and SciPy read too, but which ends at 2 GiB a variable */
}

/* HDF5 looks up the real name of each file that it opens. */
bool mat_needs_name(const FileContents *contents) { return version_for(contents) == MAT_FT_MAT73; }

static slf_status write_file(const FileContents *contents, slf_diag *diag) {
    errno = 0;
    mat_t *file = matio.Mat_CreateVer(contents->temporary, NULL, version_for(contents));
    slf_status status = check_written(contents, file != NULL, diag);
    if (!file) return status;
    for (size_t k = 0; !status && k < contents->count; k++) status = write_variable(file, contents, k, diag);
    errno = 0;
    bool closed = matio.Mat_Close(file) == 0;
    return status ? status : check_written(contents, closed, diag);
}

slf_status mat_write(const FileContents *contents, slf_diag *diag) {
    pthread_mutex_lock(&matio_lock);
    slf_status status = write_file(contents, diag);
    pthread_mutex_unlock(&matio_lock);
    return status;
}
