/* What the files of the platform layer share. */
#ifndef SLF_RUNTIME_PLATFORM_INTERNAL_H
#define SLF_RUNTIME_PLATFORM_INTERNAL_H

#include "runtime/platform.h"

/* An environment variable that is set and not empty, or NULL. */
const char *setting(const char *name);
/* False if the path does not fit. */
bool make_path(char path[PATH_BYTES], const char *format, ...) PRINTF_LIKE(2, 3);
/* A file with no name, to be read from its start; -1, with errno set, on failure. */
int memory_file(const void *bytes, size_t size);

#endif
