/* Sizes and items of values, through the public API. */
#include "io/values.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

size_t count_elements(const slf_value *value) {
    size_t count = 1;
    for (int d = 0; d < slf_value_ndims(value); d++) count *= (size_t)slf_value_dims(value)[d];
    return count;
}

size_t element_bytes(const slf_array *array) {
    return slf_class_bytes(array->element_class) * (array->is_complex ? 2 : 1);
}

int64_t shape_count(const slf_array *shape) {
    const int64_t most = INT64_C(1) << 56; /* which leaves room to count their bytes */
    int64_t count = 1;
    bool is_empty = false;
    for (int d = 0; d < shape->ndims; d++) {
        int64_t length = shape->dims[d];
        if (length < 0 || (length && count > most / length)) return -1;
        is_empty |= length == 0;
        count *= length ? length : 1;
    }
    return is_empty ? 0 : count;
}

void swap_bytes(void *data, size_t bytes, size_t width) {
    unsigned char *start = data;
    for (unsigned char *word = start; word < start + bytes; word += width)
        for (size_t k = 0; k < width / 2; k++) {
            unsigned char first = word[k];
            word[k] = word[width - 1 - k];
            word[width - 1 - k] = first;
        }
}

size_t value_slot_count(const slf_value *value) {
    if (slf_value_kind(value) == SLF_STRUCT) return slf_value_field_count(value);
    return slf_value_kind(value) == SLF_CELL ? 1 : 0;
}

const char *value_slot_name(const slf_value *value, size_t slot) {
    return slf_value_kind(value) == SLF_STRUCT ? slf_value_field_name(value, slot) : NULL;
}

void summarise_value(const slf_value *value, char out[VALUE_SUMMARY_BYTES]) {
    int used = 0;
    for (int d = 0; d < slf_value_ndims(value); d++)
        used += snprintf(out + used, VALUE_SUMMARY_BYTES - (size_t)used, "%s%lld", d ? "x" : "",
                         (long long)slf_value_dims(value)[d]);
    const slf_array *array = slf_value_array(value);
    if (array)
        snprintf(out + used, VALUE_SUMMARY_BYTES - (size_t)used, " %s%s", array->is_complex ? "complex " : "",
                 slf_class_name(array->element_class));
    else if (slf_value_kind(value) == SLF_STRUCT)
        snprintf(out + used, VALUE_SUMMARY_BYTES - (size_t)used, " struct with %zu fields",
                 slf_value_field_count(value));
    else
        snprintf(out + used, VALUE_SUMMARY_BYTES - (size_t)used, " %s",
                 slf_value_kind(value) == SLF_CELL ? "cell" : "string");
}

slf_status value_copy_to(const slf_value *value, slf_device *device, slf_value **out, slf_diag *diag) {
    size_t count = count_elements(value), slots = value_slot_count(value);
    slf_status status = slf_value_copy(value, slf_value_array(value) && count > 1 ? device : NULL, out, diag);
    for (size_t k = 0; !status && k < count * slots; k++) {
        const char *field = value_slot_name(value, k % slots);
        slf_value *item = NULL;
        status = value_copy_to(slf_value_get(value, k / slots, field), device, &item, diag);
        if (status)
            slf_value_free(item);
        else
            status = slf_value_set(*out, k / slots, field, item, diag);
    }
    return status;
}

slf_status value_move(slf_value **value, slf_device *device, slf_diag *diag) {
    slf_value *before = *value;
    slf_status status = device ? value_copy_to(before, device, value, diag) : slf_value_copy(before, NULL, value, diag);
    slf_value_free(before);
    return status;
}

void values_free(slf_value **values, size_t count) {
    for (size_t k = 0; values && k < count; k++) slf_value_free(values[k]);
    free(values);
}
