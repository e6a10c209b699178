/* Raw binary files, which hold only their elements, in column-major order. */
#ifndef SLF_CLI_IO_RAW_H
#define SLF_CLI_IO_RAW_H

#include "io/failure.h"

#include <stdbool.h>
#include <stdio.h>

/* Opens a word of the form FILE:CLASS[:SHAPE][:skip=BYTES][:big-endian] as an array that stays in its file.
 * Leaves *out NULL for a word of another form. */
slf_status raw_open(const char *word, slf_value **out, slf_diag *diag);

/* Fails for a file that was named without them. */
slf_status raw_refuse(const char *path, slf_diag *diag);

/* Prints the CLASS:SHAPE that reads such an array back. */
void raw_print_layout(FILE *out, const slf_array *array);

#endif
