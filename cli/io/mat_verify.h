/* Checks of MAT 5 to 7 files that matio leaves out: it reads missing elements as zeros, ignores checksums, and
 * allocates what a file claims. */
#ifndef SLF_CLI_IO_MAT_VERIFY_H
#define SLF_CLI_IO_MAT_VERIFY_H

#include "io/variables.h"

enum { MAT_HEADER_BYTES = 128 };

typedef struct {
    int64_t start, bytes;
} MatPart;

/* Fails unless the file is of version 5 to 7.3. */
slf_status mat_verify_header(const Input *input, bool *is_hdf5, slf_diag *diag);

/* Makes the choice in a file of version 5 to 7. Fails unless every variable ends inside the file, and the chosen one is
 * of classes that are read and has the elements that its sizes promise. */
slf_status mat_find_variable(Choice *choice, MatPart *out, slf_diag *diag);

#endif
