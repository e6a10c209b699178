/* The rows and cells of a table in text, such as a CSV file, and the delimiter that parts them. */
#ifndef SLF_CLI_IO_TABLE_CELLS_H
#define SLF_CLI_IO_TABLE_CELLS_H

#include "io/text.h"

/* As a delimiter, it stands for any run of spaces and tabs. */
#define BLANKS ' '

typedef struct {
    Span rest;
    char delimiter;
} Cursor;

typedef struct {
    Span text; /* without its quotes, and the blanks around it */
    bool is_quoted, is_last;
} Cell;

Cell take_cell(Cursor *cursor);

/* Takes a line that starts with # or %, and gives what follows that. A spreadsheet's #N/A starts none. */
bool take_comment(Cursor *cursor, Span *comment);

typedef struct {
    double real, imaginary;
    bool is_complex;
} Number;

/* A cell that is empty, or says that it has no value, is NaN. */
bool parse_cell(Span cell, Number *out);

typedef struct {
    const char *start;
    size_t cells;
    size_t filled; /* the cells up to the last that is not empty: 0 for an empty row */
    /* If asked for, the cells with a number, those with other text, and of those the ones that start like no number. */
    size_t numbers, texts, words;
} Row;

Row take_row(Cursor *cursor, bool classifies);

/* The delimiter under which the first rows make the most sense as numbers. */
char find_delimiter(Span rows);

#endif
