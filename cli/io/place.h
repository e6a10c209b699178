/* Where an output's path leads, and whether it can be written. */
#ifndef SLF_CLI_IO_PLACE_H
#define SLF_CLI_IO_PLACE_H

#include "io/failure.h"

#include <limits.h>
#include <stdbool.h>

typedef struct {
    const char *path;      /* as the user gave it */
    char target[PATH_MAX]; /* absolute, and with links followed, so that a link stays a link */
    bool is_stream;        /* a pipe, a terminal or an open descriptor, which is written to and not replaced */
    int descriptor;        /* the process's own that it names, as /dev/stdout does, or -1 */
} Place;

slf_status place_find(const char *path, Place *out, slf_diag *diag);

/* The target's folder, with a final slash. */
void place_folder(const Place *place, char folder[PATH_MAX]);

#endif
