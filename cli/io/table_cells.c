/* Splits the lines of a table as RFC 4180 does, with any of several delimiters. */
#include "io/table_cells.h"

#include <ctype.h>
#include <math.h>

static void pass_blanks(Cursor *cursor) {
    Span *rest = &cursor->rest;
    while (rest->start < rest->end && (*rest->start == ' ' || (*rest->start == '\t' && cursor->delimiter != '\t')))
        rest->start++;
}

static bool ends_cell(const Cursor *cursor, const char *at) {
    return at == cursor->rest.end || *at == '\n' || *at == cursor->delimiter ||
           (*at == '\t' && cursor->delimiter == BLANKS);
}

/* Inside quotes a quote is doubled, and delimiters and newlines are text. A stray quote is left as it is. */
static bool take_quoted(Cursor *cursor, Span *text) {
    Cursor ahead = *cursor;
    if (!span_take(&ahead.rest, "\"")) return false;
    const char *start = ahead.rest.start, *quote = NULL;
    do {
        quote = memchr(ahead.rest.start, '"', span_length(ahead.rest));
        if (!quote) return false;
        ahead.rest.start = quote + 1;
    } while (span_take(&ahead.rest, "\""));
    if (ahead.delimiter != BLANKS) pass_blanks(&ahead);
    if (!ends_cell(&ahead, ahead.rest.start)) return false;
    *text = (Span){start, quote};
    *cursor = ahead;
    return true;
}

Cell take_cell(Cursor *cursor) {
    Span *rest = &cursor->rest;
    pass_blanks(cursor);
    Cell cell = {.text.start = rest->start};
    cell.is_quoted = take_quoted(cursor, &cell.text);
    if (!cell.is_quoted) {
        while (!ends_cell(cursor, rest->start)) rest->start++;
        cell.text.end = rest->start;
    }
    cell.text = span_trimmed(cell.text);
    if (cursor->delimiter == BLANKS) pass_blanks(cursor);
    cell.is_last = rest->start == rest->end || *rest->start == '\n';
    if (rest->start < rest->end && (cell.is_last || cursor->delimiter != BLANKS)) rest->start++;
    return cell;
}

static bool is_spreadsheet_error(Span text) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
    for (size_t k = 0; k < sizeof errors / sizeof *errors; k++)
        if (span_take(&text, errors[k])) return true;
    return false;
}

bool take_comment(Cursor *cursor, Span *comment) {
    Cursor ahead = *cursor;
    pass_blanks(&ahead);
    Span start = ahead.rest;
    if ((!span_take(&ahead.rest, "#") && !span_take(&ahead.rest, "%")) || is_spreadsheet_error(start)) return false;
    *comment = span_take_line(&ahead.rest);
    *cursor = ahead;
    return true;
}

static bool is_imaginary_unit(Span text) { return span_is(text, "i") || span_is(text, "j"); }

/* 1+2i, with or without spaces or parentheses. Old versions of NumPy write 1+-2j. */
static bool parse_number(Span text, Number *out) {
    char mark = memchr(text.start, ',', span_length(text)) ? ',' : '.';
    bool is_enclosed = span_length(text) > 2 && text.start[0] == '(' && text.end[-1] == ')';
    if (is_enclosed) text = (Span){text.start + 1, text.end - 1};
    if (!span_take_number(&text, mark, &out->real)) return false;
    if (text.start == text.end) return !is_enclosed; /* which to an accountant would be negative */
    out->is_complex = true;
    if (is_imaginary_unit(text)) {
        *out = (Number){0, out->real, true};
        return true;
    }
    text = span_trimmed(text);
    bool is_negative = span_take(&text, "-");
    if (!is_negative && !span_take(&text, "+")) return false;
    text = span_trimmed(text);
    if (!span_take_number(&text, mark, &out->imaginary)) return false;
    if (is_negative) out->imaginary = -out->imaginary;
    return is_imaginary_unit(text);
}

bool parse_cell(Span cell, Number *out) {
    *out = (Number){.real = NAN};
    return cell.start == cell.end || parse_number(cell, out) || span_is(cell, "N/A") || span_is(cell, "#N/A");
}

static bool starts_like_number(Span text) {
    if (is_spreadsheet_error(text)) return true;
    while (text.start < text.end && strchr("+-.,(\"", *text.start)) text.start++;
    return text.start < text.end && isdigit((unsigned char)*text.start);
}

Row take_row(Cursor *cursor, bool classifies) {
    Row row = {.start = cursor->rest.start};
    for (Cell cell = {0}; !cell.is_last;) {
        cell = take_cell(cursor);
        row.cells++;
        if (span_length(cell.text) || cell.is_quoted) row.filled = row.cells;
        if (!classifies || !span_length(cell.text)) continue;
        bool is_number = parse_cell(cell.text, &(Number){0});
        row.numbers += is_number;
        row.texts += !is_number;
        row.words += !is_number && !starts_like_number(cell.text);
    }
    return row;
}

/* A wrong choice leaves cells that are no numbers, so it leads to an error and not to other data. Of two that tie the
 * earlier wins: "1,5;2,5" has a semicolon, and between two tabs is an empty cell. */
char find_delimiter(Span rows) {
    enum { SAMPLE_ROWS = 256 };
    static const char delimiters[] = {';', '\t', ',', '|', BLANKS};
    char best = delimiters[0];
    size_t most_rows = 0, most_numbers = 0;
    for (size_t k = 0; k < sizeof delimiters; k++) {
        Cursor cursor = {rows, delimiters[k]};
        size_t numeric_rows = 0, numbers = 0;
        for (size_t seen = 0; seen < SAMPLE_ROWS && span_length(cursor.rest);) {
            if (take_comment(&cursor, &(Span){0})) continue;
            const char *start = cursor.rest.start;
            Row row = take_row(&cursor, true);
            numeric_rows += row.numbers && !row.texts;
            numbers += row.numbers;
            seen += *start != '\n';
        }
        if (numeric_rows < most_rows || (numeric_rows == most_rows && numbers <= most_numbers)) continue;
        best = delimiters[k];
        most_rows = numeric_rows;
        most_numbers = numbers;
    }
    return best;
}
