/* The two halves of the reader of Octave's text format: variables and containers, and arrays of numbers. */
#ifndef SLF_CLI_IO_OCTAVE_TEXT_H
#define SLF_CLI_IO_OCTAVE_TEXT_H

#include "io/text.h"
#include "io/variables.h"

typedef struct {
    const TextFile *text;
    Span rest;
    Choice choice;
    int64_t expanded; /* elements that ranges and diagonal and permutation matrices have stood for */
} OctaveText;

/* Fails because `expected` does not come next. */
void octave_describe(const OctaveText *file, const char *expected);
#define FAIL_EXPECTED(file, expected) (octave_describe(file, expected), SLF_ERR_SOURCE)

/* Returns whether anything follows them. */
bool octave_pass_blanks(OctaveText *file);
/* Takes the next line that is not blank, if it is "# KEY: value". */
bool octave_take_keyword(Span *rest, const char *key, Span *value);
slf_status octave_read_count(OctaveText *file, const char *key, int64_t *out);
/* Reads "ndims" and the sizes, or "rows" and "columns". A 2-D array with the latter is written row by row. */
slf_status octave_read_shape(OctaveText *file, slf_array *shape, bool *is_by_rows);
/* Fails unless the rest of the file has room for so many things of at least `bytes` each. */
slf_status octave_check_room(const OctaveText *file, int64_t count, int64_t bytes);

/* Reads the value that follows "# type: TYPE". A type that is not one of numbers is refused. */
slf_status octave_read_numbers(OctaveText *file, Span type, slf_value **out);

#endif
