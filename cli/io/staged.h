/* A file that is written beside its place, and takes that place only once it is complete. Until then it has no name if
 * the file system allows, so that however the process ends, nothing is left behind. */
#ifndef SLF_CLI_IO_STAGED_H
#define SLF_CLI_IO_STAGED_H

#include "io/place.h"

#include <stdio.h>

typedef struct {
    Place place;
    FILE *file;               /* the new bytes, or NULL */
    char location[PATH_MAX];  /* a path that opens them, unless they are STAGE_NAMELESS */
    char temporary[PATH_MAX]; /* their hidden name, or "" */
    char backup[PATH_MAX];    /* the hidden name of the file that they replace, or "" */
    bool is_installed;
} Staged;

/* Hold signals while a file may have a hidden name. */
typedef enum {
    STAGE_ANY,
    STAGE_NAMED,
    STAGE_NAMELESS, /* even at the cost of a copy in the end */
} Naming;

/* Each of these that returns a bool sets errno if it fails. Call them in this order. */

bool staged_open(Staged *staged, Naming naming);
/* Takes the room on the disk at once, so that a long run does not end for want of it. */
bool staged_reserve(Staged *staged, int64_t bytes);
/* Gives it the owner and the permissions of a file that it is to replace, and then waits for the disk. */
bool staged_seal(Staged *staged);
/* For a stream, this is the last step. */
bool staged_send(Staged *staged);
/* Closes it under a hidden name. */
bool staged_name(Staged *staged);
/* With `may_undo`, keeps the old file under a hidden name. */
bool staged_install(Staged *staged, bool may_undo);
/* Puts back what was there before staged_install. If that fails, the old file stays at `backup`. */
bool staged_undo(Staged *staged);

/* Closes it, and removes the hidden names. It may then be opened again. */
void staged_discard(Staged *staged);

#endif
