/* Reads one variable of a MAT file into a value. */
#include "io/mat_library.h"
#include "io/mat_verify.h"
#include "io/memory_file.h"
#include "io/values.h"

#include <errno.h>

typedef struct {
    Choice choice;
    slf_diag *diag;
} Origin;

static slf_status fail_corrupt(const Origin *origin, const char *reason) {
    return FAIL_CORRUPT(origin->diag, origin->choice.input->path, reason ? reason : "its sizes and its data disagree");
}

static slf_status fail_unsupported(const Origin *origin, const char *what) {
    return FAIL_HOLDS(origin->diag, &origin->choice, what);
}

/* UTF-8 has no fixed width, so only the decoded text can be compared with the variable's shape. */
static slf_status decode_characters(const Origin *origin, const matvar_t *var, slf_value **value) {
    slf_value *row = NULL;
    slf_status status = characters_from_utf8(var->data, var->nbytes, &row, origin->diag);
    if (status) return status == SLF_ERR_USAGE ? fail_corrupt(origin, "its text is not UTF-8") : status;
    size_t count = count_elements(*value);
    if (var->rank == 2 && var->dims[0] == 1) {
        slf_value_free(*value);
        *value = row;
        return SLF_OK;
    }
    if (count_elements(row) == count)
        memcpy(slf_value_array(*value)->data, slf_value_array(row)->data, count * sizeof(uint16_t));
    else
        status = fail_unsupported(origin, "rows of text whose characters differ in width");
    slf_value_free(row);
    return status;
}

static slf_status fill_characters(const Origin *origin, const matvar_t *var, slf_value **value) {
    size_t count = count_elements(*value), width = (size_t)var->data_size;
    if (var->data_type == MAT_T_UTF8 && !is_ascii(var->data, var->nbytes)) return decode_characters(origin, var, value);
    if (width > 2) return fail_unsupported(origin, "text in UTF-32");
    if (width == 0 || var->nbytes / width < count) return fail_corrupt(origin, matio_take_error());
    uint16_t *units = slf_value_array(*value)->data;
    for (size_t k = 0; k < count; k++)
        units[k] = width == 2 ? ((const uint16_t *)var->data)[k] : ((const uint8_t *)var->data)[k];
    return SLF_OK;
}

static slf_status fill_numbers(const Origin *origin, const matvar_t *var, slf_value *value) {
    const slf_array *array = slf_value_array(value);
    size_t count = count_elements(value), width = slf_class_bytes(array->element_class);
    if ((size_t)var->data_size != width || var->nbytes / width < count) return fail_corrupt(origin, matio_take_error());
    unsigned char *out = array->data;
    if (array->is_complex) {
        const mat_complex_split_t *parts = var->data;
        for (size_t k = 0; k < count; k++) {
            memcpy(out + 2 * k * width, (const char *)parts->Re + k * width, width);
            memcpy(out + (2 * k + 1) * width, (const char *)parts->Im + k * width, width);
        }
    } else {
        memcpy(out, var->data, count * width);
    }
    return SLF_OK;
}

/* Any numeric class may carry the flag. */
static slf_status fill_logicals(const Origin *origin, const matvar_t *var, slf_value *value) {
    static const unsigned char zero[sizeof(double)];
    size_t count = count_elements(value), width = (size_t)var->data_size;
    if (width == 0 || width > sizeof zero || var->nbytes / width < count)
        return fail_corrupt(origin, matio_take_error());
    unsigned char *out = slf_value_array(value)->data;
    const unsigned char *stored = var->data;
    for (size_t k = 0; k < count; k++)
        out[k] = width == 1 ? stored[k] != 0 : memcmp(stored + k * width, zero, width) != 0;
    return SLF_OK;
}

static slf_status convert_array(const Origin *origin, const matvar_t *var, slf_array shape, slf_value **out) {
    int found = 0;
    while (found <= SLF_CHAR && mat_classes[found].stored_class != var->class_type) found++;
    if (found > SLF_CHAR)
        return fail_unsupported(origin, var->class_type == MAT_C_SPARSE ? HOLDS_SPARSE : HOLDS_OBJECT);
    shape.element_class = var->isLogical && found != SLF_CHAR ? SLF_LOGICAL : (slf_class)found;
    shape.is_complex = var->isComplex != 0;
    slf_status status = slf_array_new(&shape, out, origin->diag);
    if (status == SLF_ERR_USAGE) return fail_corrupt(origin, "it has complex logicals or characters");
    if (status || count_elements(*out) == 0) return status;
    if (!var->data) return fail_corrupt(origin, matio_take_error());
    if (shape.element_class == SLF_LOGICAL) return fill_logicals(origin, var, *out);
    return found == SLF_CHAR ? fill_characters(origin, var, out) : fill_numbers(origin, var, *out);
}

static slf_status convert(const Origin *origin, matvar_t *var, int depth, slf_value **out);

/* matio lists a struct array's items element by element, each with all its fields. */
static slf_status fill_items(const Origin *origin, const matvar_t *var, int depth, slf_value *container) {
    size_t slots = value_slot_count(container), count = count_elements(container) * slots;
    if (count && (!var->data || var->nbytes / sizeof(matvar_t *) < count))
        return fail_corrupt(origin, matio_take_error());
    for (size_t k = 0; k < count; k++) {
        matvar_t *stored = ((matvar_t **)var->data)[k];
        if (!stored || stored->class_type == MAT_C_EMPTY) continue; /* stays [] */
        slf_value *item = NULL;
        slf_status status = convert(origin, stored, depth + 1, &item);
        if (!status)
            status = slf_value_set(container, k / slots, value_slot_name(container, k % slots), item, origin->diag);
        if (status) return status;
    }
    return SLF_OK;
}

static slf_status convert_container(const Origin *origin, matvar_t *var, const slf_array *shape, int depth,
                                    slf_value **out) {
    slf_status status =
        var->class_type == MAT_C_CELL
            ? slf_cell_new(shape->ndims, shape->dims, out, origin->diag)
            : slf_struct_new(shape->ndims, shape->dims, (const char *const *)matio.Mat_VarGetStructFieldnames(var),
                             matio.Mat_VarGetNumberOfFields(var), out, origin->diag);
    if (status == SLF_ERR_USAGE) return fail_corrupt(origin, matio_take_error());
    return status ? status : fill_items(origin, var, depth, *out);
}

static slf_status convert(const Origin *origin, matvar_t *var, int depth, slf_value **out) {
    if (depth > MAX_DATA_DEPTH) return fail_unsupported(origin, HOLDS_DEEP);
    if (var->rank > SLF_MAX_DIMS) return fail_unsupported(origin, HOLDS_DIMENSIONS);
    slf_array shape = {.ndims = var->dims ? var->rank : 0};
    for (int d = 0; d < shape.ndims; d++) shape.dims[d] = (int64_t)var->dims[d];
    bool is_container = var->class_type == MAT_C_CELL || var->class_type == MAT_C_STRUCT;
    slf_status status =
        is_container ? convert_container(origin, var, &shape, depth, out) : convert_array(origin, var, shape, out);
    if (status) {
        slf_value_free(*out);
        *out = NULL;
    }
    return status;
}

/* Frees the variable, which is NULL if matio could not read it. */
static slf_status take_variable(const Origin *origin, matvar_t *var, slf_value **out) {
    if (!var) return fail_corrupt(origin, matio_take_error());
    slf_status status = convert(origin, var, 0, out);
    matio.Mat_VarFree(var);
    const char *reason = matio_take_error();
    return !status && reason ? fail_corrupt(origin, reason) : status;
}

/* ---- Version 7.3, which HDF5 checks ---- */

static slf_status choose_variable(mat_t *file, Origin *origin) {
    const char *wanted = origin->choice.input->variable;
    for (matvar_t *var = NULL; !(wanted && origin->choice.is_found) && (var = matio.Mat_VarReadNextInfo(file));) {
        if (var->name && var->name[0]) choice_offer(&origin->choice, var->name, strlen(var->name));
        matio.Mat_VarFree(var);
    }
    if (matio_take_error() && !(wanted && origin->choice.is_found))
        return fail_corrupt(origin, "its variables cannot be listed");
    return choice_settle(&origin->choice, origin->diag);
}

static slf_status read_version_7_3(Origin *origin, slf_value **out) {
    const Input *input = origin->choice.input;
    if (input->location != input->path)
        return FAIL(origin->diag, SLF_ERR_UNSUPPORTED,
                    "'%s' is a MAT file of version 7.3, which HDF5 cannot read from a pipe or from gzip; put it in a "
                    "plain file first",
                    input->path);
    mat_t *file = matio.Mat_Open(input->location, MAT_ACC_RDONLY);
    if (!file) return fail_corrupt(origin, matio_take_error());
    slf_status status = choose_variable(file, origin);
    const char *name = input->variable ? input->variable : origin->choice.name.text;
    if (!status) status = take_variable(origin, matio.Mat_VarRead(file, name), out);
    matio.Mat_Close(file);
    return status;
}

/* ---- Versions 5 to 7 ---- */

static matvar_t *read_first_variable(const char *location) {
    mat_t *file = matio.Mat_Open(location, MAT_ACC_RDONLY);
    matvar_t *var = file ? matio.Mat_VarReadNext(file) : NULL;
    if (file) matio.Mat_Close(file);
    return var;
}

static slf_status append_part(FILE *copy, const Input *input, MatPart part, slf_diag *diag) {
    if (fseeko(input->file, part.start, SEEK_SET) != 0) return FAIL_READ(diag, input->path, errno);
    return memory_file_append(copy, input, part.bytes, diag);
}

/* matio parses every variable on its way, and trusts them. So it is given a file that starts with the verified one. */
static slf_status read_version_5(Origin *origin, slf_value **out) {
    const Input *input = origin->choice.input;
    MatPart part;
    slf_status status = mat_find_variable(&origin->choice, &part, origin->diag);
    if (status) return status;
    if (part.start == MAT_HEADER_BYTES) return take_variable(origin, read_first_variable(input->location), out);
    char location[LOCATION_BYTES];
    FILE *copy = memory_file_create(location);
    if (!copy) return FAIL_HOLDING(origin->diag, input);
    status = append_part(copy, input, (MatPart){0, MAT_HEADER_BYTES}, origin->diag);
    if (!status) status = append_part(copy, input, part, origin->diag);
    matvar_t *var = status ? NULL : read_first_variable(location);
    fclose(copy);
    return status ? status : take_variable(origin, var, out);
}

slf_status mat_read(const Input *input, slf_value **out, slf_diag *diag) {
    bool is_hdf5 = false;
    slf_status status = mat_verify_header(input, &is_hdf5, diag);
    if (status) return status;
    Origin origin = {.choice.input = input, .diag = diag};
    pthread_mutex_lock(&matio_lock);
    matio_take_error(); /* about another file */
    status = is_hdf5 ? read_version_7_3(&origin, out) : read_version_5(&origin, out);
    pthread_mutex_unlock(&matio_lock);
    return status;
}
