/* What the text formats share: the file in memory, its numbers, and messages that name a line.
 * The command never calls setlocale, so strtod and printf know only the decimal point. */
#ifndef SLF_CLI_IO_TEXT_H
#define SLF_CLI_IO_TEXT_H

#include "io/formats.h"

typedef struct {
    const char *start, *end;
} Span;

static inline size_t span_length(Span span) { return (size_t)(span.end - span.start); }
static inline Excerpt span_excerpt(Span span) { return excerpt(span.start, span_length(span)); }
bool span_is(Span span, const char *word);
/* If the span starts with `word`, moves its start past that. */
bool span_take(Span *span, const char *word);
/* Moves the start past a decimal number, Inf, NaN or NA, if there is one. `mark` is its decimal point or comma. */
bool span_take_number(Span *span, char mark, double *out);
/* Moves the start past a line, and returns that without its newline. */
Span span_take_line(Span *span);
Span span_trimmed(Span span);

/* A whole file, in UTF-8 or another superset of ASCII, whose lines end in "\n". A NUL follows it. */
typedef struct {
    const Input *input;
    Span all;
    slf_diag *diag;
} TextFile;

size_t text_line_number(const TextFile *text, const char *place);
/* Describes what is wrong on the line that holds `place`. */
__attribute__((format(printf, 3, 4))) void text_describe(const TextFile *text, const char *place, const char *format,
                                                         ...);
#define FAIL_LINE(text, place, ...) (text_describe(text, place, __VA_ARGS__), SLF_ERR_SOURCE)

bool octave_text_recognises(Span all);
slf_status octave_text_read(const TextFile *text, slf_value **out);
slf_status table_read(const TextFile *text, slf_value **out);

#endif
