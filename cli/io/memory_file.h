/* Files in memory, for data that cannot be read where it lies. */
#ifndef SLF_CLI_IO_MEMORY_FILE_H
#define SLF_CLI_IO_MEMORY_FILE_H

#include "io/data_file.h"

enum { LOCATION_BYTES = 32 };

/* An empty file in memory, and a path of it; NULL, with errno set, if there is no room. */
FILE *memory_file_create(char location[LOCATION_BYTES]);
/* Appends up to `bytes` to such a file, and flushes it. */
slf_status memory_file_append(FILE *to, const Input *from, int64_t bytes, slf_diag *diag);
#define FAIL_HOLDING(diag, input) \
    FAIL(diag, SLF_ERR_MEMORY, "cannot hold '%s' in memory: %s", (input)->path, strerror(errno))

#endif
