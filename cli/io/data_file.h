/* A data file that is open for a format's reader, and what the readers say about it. */
#ifndef SLF_CLI_IO_DATA_FILE_H
#define SLF_CLI_IO_DATA_FILE_H

#include "io/failure.h"

#include <stdbool.h>
#include <stdio.h>

/* A pipe or a gzipped file has been copied to a file in memory, so a reader can always seek. */
typedef struct {
    const char *path;     /* for messages */
    const char *variable; /* what the user named after a colon, or NULL */
    FILE *file;           /* at its start */
    int64_t bytes;
    const char *location; /* a path of the same bytes, for libraries that open files themselves */
    bool may_stay;        /* the array may be left in the file, to be read a part at a time */
} Input;

#define FAIL_CORRUPT(diag, path, reason) \
    FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated or corrupt (%s); copy or save it again", path, reason)

/* Tells the user, on standard error, how something doubtful in the file was taken. */
__attribute__((format(printf, 2, 3))) void input_note(const Input *input, const char *format, ...);

/* A file's own text, made fit for a message: cut short, and without control characters. */
typedef struct {
    char text[72];
} Excerpt;
Excerpt excerpt(const char *bytes, size_t count);

#endif
