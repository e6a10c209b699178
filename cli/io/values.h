/* Small questions about values that the file formats and the commands share. */
#ifndef SLF_CLI_IO_VALUES_H
#define SLF_CLI_IO_VALUES_H

#include "slicefuse.h"

/* The number of elements of an array, a cell or a struct array. */
size_t count_elements(const slf_value *value);

size_t element_bytes(const slf_array *array);

/* The number of elements in a shape that a file claims, or -1 if no array could have that shape. */
int64_t shape_count(const slf_array *shape);

/* Reverses each word of `width` bytes. */
void swap_bytes(void *data, size_t bytes, size_t width);

/* An element of a cell or a struct array has one item for each "slot": one for a cell, and one a field for a struct.
 * Other kinds have none. The name is what slf_value_get and slf_value_set take. */
size_t value_slot_count(const slf_value *value);
const char *value_slot_name(const slf_value *value, size_t slot);

/* Such as "3x4 complex single" or "1x1 struct with 2 fields". */
enum { VALUE_SUMMARY_BYTES = 21 * SLF_MAX_DIMS + 64 };
void summarise_value(const slf_value *value, char out[VALUE_SUMMARY_BYTES]);

/* Copies a value with its arrays on the device. Scalars stay on the host, where a caller would have them. Free *out
 * whatever the result. */
slf_status value_copy_to(const slf_value *value, slf_device *device, slf_value **out, slf_diag *diag);
/* Replaces a value with such a copy, or with one on the host if `device` is NULL. */
slf_status value_move(slf_value **value, slf_device *device, slf_diag *diag);

/* Frees the values, of which any may be NULL, and the list itself. */
void values_free(slf_value **values, size_t count);

#endif
