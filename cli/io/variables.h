/* What the formats with named variables share: picking one, refusing one, and decoding its characters. */
#ifndef SLF_CLI_IO_VARIABLES_H
#define SLF_CLI_IO_VARIABLES_H

#include "io/data_file.h"

/* Cells and structs inside each other. */
enum { MAX_DATA_DEPTH = 100 };

/* Picks the variable that the user named, or else the only one. Zero it and set `input`. */
typedef struct {
    const Input *input;
    Excerpt name; /* of the one that is picked */
    char present[1024];
    bool is_found, has_others;
} Choice;

/* Whether this is the one. Of two with one name the later counts, as it does for `load`. */
bool choice_offer(Choice *choice, const char *name, size_t length);
/* Fails unless the offers have left one variable to read. */
slf_status choice_settle(const Choice *choice, slf_diag *diag);
/* Fails because that variable holds `what`. */
#define FAIL_HOLDS(diag, choice, what)                                                                                \
    FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' in '%s' holds %s; save full arrays, characters, structs and cells instead", \
         (choice)->name.text, (choice)->input->path, what)
#define HOLDS_SPARSE "a sparse matrix"
#define HOLDS_OBJECT "an object, a string or a function handle"
#define HOLDS_DEEP "cells or structs nested too deeply"
#define HOLDS_DIMENSIONS "an array of too many dimensions"

/* Makes a char array of `shape` from one byte for each element. A row is UTF-8 if it can be, and else Latin-1. */
slf_status characters_from_bytes(const Choice *choice, slf_array shape, const char *bytes, slf_value **out,
                                 slf_diag *diag);
/* Decodes UTF-8, in which there may be NULs, to a row. The status is SLF_ERR_USAGE if it is not UTF-8. */
slf_status characters_from_utf8(const char *bytes, size_t count, slf_value **out, slf_diag *diag);
bool is_ascii(const char *bytes, size_t count);

#endif
