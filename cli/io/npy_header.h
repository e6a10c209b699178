/* The header of a NumPy .npy file: a magic string, a version, a length and a Python dictionary. */
#ifndef SLF_CLI_IO_NPY_HEADER_H
#define SLF_CLI_IO_NPY_HEADER_H

#include "io/failure.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    slf_array array; /* class, complexity and shape; SLF_CHAR stands for NumPy's four-byte characters */
    bool column_major;
    bool swapped;   /* the byte order is not the host's */
    bool is_half;   /* the singles are stored in 16 bits */
    bool is_string; /* the row of characters is one string, padded with NULs */
    int64_t bytes;  /* of the header itself */
} NpyHeader;

/* Leaves `file` at the first element. */
slf_status npy_header_read(FILE *file, const char *path, NpyHeader *out, slf_diag *diag);

/* Writes the header of a dense, column-major array that is not of complex integers. Returns false, with errno set, if
 * that fails. */
bool npy_header_write(FILE *file, const slf_array *array);

#endif
