/* Reads a table in text as a matrix of doubles, or one of its columns by the name in its header.
 * docs/data-files.md has the rules. What could be read in two ways is refused, or read with a note. */
#include "io/table_cells.h"

#include <ctype.h>

#define NO_COLUMN SIZE_MAX

typedef struct {
    const TextFile *text;
    Cursor body;    /* after the header */
    bool is_stated; /* the file names its delimiter */
    Row header;     /* its last line, with no cells if there is none */
    size_t column;  /* the one that the user named */
    size_t rows, width;
    const char *first; /* row of data */

    /* The first of each kind, or NULL: the evidence for what a comma means. */
    const char *point, *comma, *sure_comma, *leading_zero;
} Table;

/* ---- The header ---- */

/* Excel's way to state it is a first line such as "sep=;". */
static void choose_delimiter(Table *table) {
    Span rest = table->text->all, line = span_take_line(&rest);
    table->is_stated =
        span_take(&line, "sep=") && span_length(line) == 1 && strchr(";\t,| :", *line.start) && *line.start;
    table->body =
        table->is_stated ? (Cursor){rest, *line.start} : (Cursor){table->text->all, find_delimiter(table->text->all)};
}

static void pass_header(Table *table) {
    size_t lines = 0;
    for (Cursor ahead = table->body; span_length(ahead.rest);) {
        if (take_comment(&ahead, &(Span){0})) continue;
        Row row = take_row(&ahead, true);
        if (!row.filled) continue;
        if (row.numbers || !row.words) break;
        table->header = row;
        table->body = ahead;
        lines++;
    }
    if (lines > 1 && span_length(span_trimmed(table->body.rest)))
        input_note(table->text->input, "the %zu lines of text up to line %zu are taken for a header", lines,
                   text_line_number(table->text, table->header.start));
}

/* Looks for the user's name in the row, and makes it the header if it is there. Returns how often it is. */
static size_t find_name(Table *table, Cursor row) {
    Cursor start = row;
    size_t found = 0, column = 0;
    for (Cell cell = {0}; !cell.is_last; column++) {
        cell = take_cell(&row);
        if (!span_is(cell.text, table->text->input->variable) || parse_cell(cell.text, &(Number){0})) continue;
        table->column = column;
        found++;
    }
    if (found) table->header = take_row(&start, false);
    return found;
}

/* The names may stand in a comment, as numpy.savetxt writes them, but not after a row with numbers. */
static slf_status find_column(Table *table) {
    const Input *input = table->text->input;
    Cursor *body = &table->body;
    for (Row row = {0}; !row.numbers && span_length(body->rest);) {
        Cursor names = *body;
        if (!take_comment(body, &names.rest)) row = take_row(body, true);
        size_t found = find_name(table, names);
        if (found > 1)
            return FAIL_LINE(table->text, names.rest.start, "%zu columns are named '%s'; rename them", found,
                             input->variable);
        if (found) return SLF_OK;
    }
    return FAIL(table->text->diag, SLF_ERR_SOURCE,
                "'%s' has no column named '%s' in a header; correct the name, or leave it off to read all columns",
                input->path, input->variable);
}

/* ---- The size ---- */

/* Passes comments. Returns false at the end of the file. */
static bool next_row(Cursor *cursor, Row *row) {
    while (take_comment(cursor, &(Span){0})) continue;
    if (!span_length(cursor->rest)) return false;
    *row = take_row(cursor, false);
    return true;
}

static slf_status fail_ragged(const Table *table, const char *place, size_t cells, const Row *other,
                              size_t other_cells) {
    bool may_be_decimal = table->body.delimiter == ',' && cells + other_cells == 3;
    return FAIL_LINE(table->text, place, "this row has %zu cell%s, and line %zu has %zu; %s", cells,
                     cells == 1 ? "" : "s", text_line_number(table->text, other->start), other_cells,
                     may_be_decimal ? "if the commas are decimal, add a first line that says sep=;"
                                    : "complete the rows, or start a line that is no data with #");
}

/* A row of delimiters alone, or a gap in a single column, may be how its writer marks missing values. */
static void note_empty_rows(const Table *table, size_t cells) {
    Row row;
    size_t seen = 0;
    for (Cursor cursor = table->body; next_row(&cursor, &row); seen += row.filled != 0) {
        if (row.filled || row.cells < cells || (cells == 1 && (seen == 0 || seen == table->rows))) continue;
        input_note(table->text->input, "empty rows such as line %zu are left out; write NaN where a value is missing",
                   text_line_number(table->text, row.start));
        return;
    }
}

/* Empty columns at the right come from a delimiter after each cell, unless the header names them. */
static slf_status measure(Table *table) {
    Row row, widest = {0}, narrowest = {.cells = SIZE_MAX};
    bool has_empty_rows = false;
    for (Cursor cursor = table->body; next_row(&cursor, &row);) {
        has_empty_rows |= !row.filled;
        if (!row.filled) continue;
        if (row.filled > widest.filled) widest = row;
        if (row.cells < narrowest.cells) narrowest = row;
        if (table->rows++ == 0) table->first = row.start;
    }
    if (!table->rows)
        return FAIL(table->text->diag, SLF_ERR_SOURCE, "'%s' is text with no rows of numbers; name a data file",
                    table->text->input->path);
    const Row *header = &table->header;
    if (table->column != NO_COLUMN && widest.filled > header->filled)
        return fail_ragged(table, widest.start, widest.filled, header, header->filled);
    if ((table->column != NO_COLUMN || header->cells == narrowest.cells) && header->filled > widest.filled)
        widest = *header;
    if (narrowest.cells < widest.filled)
        return fail_ragged(table, narrowest.start, narrowest.cells, &widest, widest.filled);
    table->width = widest.filled;
    if (has_empty_rows) note_empty_rows(table, narrowest.cells);
    return SLF_OK;
}

/* ---- The numbers ---- */

/* Such as 12,345, but not 0,345 or 1234,567. */
static bool may_mark_thousands(Span cell) {
    if (!span_take(&cell, "-")) span_take(&cell, "+");
    size_t length = span_length(cell);
    return length >= 5 && length <= 7 && cell.end[-4] == ',' && cell.start[0] != '0' &&
           strspn(cell.end - 3, "0123456789") == 3;
}

static bool has_leading_zero(Span cell) {
    return span_length(cell) > 1 && cell.start[0] == '0' && isdigit((unsigned char)cell.start[1]);
}

static void gather_evidence(Table *table, Span cell, size_t column) {
    if (!table->point && memchr(cell.start, '.', span_length(cell))) table->point = cell.start;
    if (!table->leading_zero && column == 1 && has_leading_zero(cell)) table->leading_zero = cell.start;
    if (table->sure_comma || !memchr(cell.start, ',', span_length(cell))) return;
    if (!table->comma) table->comma = cell.start;
    if (!may_mark_thousands(cell)) table->sure_comma = cell.start;
}

static slf_status fail_cell(const Table *table, Span cell, size_t column, size_t row) {
    bool may_be_named = table->header.cells && table->column == NO_COLUMN;
    return FAIL_LINE(table->text, cell.start, "'%s' in column %zu is not a number; correct it%s",
                     span_excerpt(cell).text, column + 1,
                     may_be_named ? ", or read one column by its name, as FILE:NAME"
                     : row == 0   ? ", or start the line with # if it is a header"
                                  : "");
}

/* Stops early, with *is_complex set, if it finds that the array should be complex. */
static slf_status fill(Table *table, const slf_array *array, bool *is_complex) {
    double *numbers = array->data;
    Cursor cursor = table->body;
    Row found;
    for (size_t row = 0; next_row(&cursor, &found); row += found.filled != 0) {
        Cursor cells = {{found.start, cursor.rest.end}, cursor.delimiter};
        for (size_t column = 0; found.filled && column < table->width; column++) {
            Span cell = take_cell(&cells).text;
            Number number;
            if (table->column != NO_COLUMN && column != table->column) continue;
            if (!parse_cell(cell, &number)) return fail_cell(table, cell, column, row);
            gather_evidence(table, cell, column);
            *is_complex |= number.is_complex;
            if (*is_complex != array->is_complex) return SLF_OK;
            size_t index = row + (table->column == NO_COLUMN ? column * table->rows : 0);
            numbers[index << array->is_complex] = number.real;
            if (array->is_complex) numbers[2 * index + 1] = number.imaginary;
        }
    }
    return SLF_OK;
}

static slf_status read_numbers(Table *table, bool is_complex, slf_value **out) {
    slf_array shape = {.is_complex = is_complex,
                       .ndims = 2,
                       .dims = {(int64_t)table->rows, table->column == NO_COLUMN ? (int64_t)table->width : 1}};
    slf_status status = slf_array_new(&shape, out, table->text->diag);
    if (!status) status = fill(table, slf_value_array(*out), &is_complex);
    if (status || is_complex == shape.is_complex) return status;
    slf_value_free(*out);
    return read_numbers(table, true, out);
}

/* ---- Doubts ---- */

static slf_status check_commas(const Table *table) {
    const TextFile *text = table->text;
    char delimiter = table->body.delimiter;
    if (table->comma && table->point)
        return FAIL_LINE(
            text, table->comma,
            "a number has a comma, and one on line %zu a point; save the file without thousands separators",
            text_line_number(text, table->point));
    if (table->comma && !table->sure_comma && delimiter != ';')
        return FAIL_LINE(text, table->comma,
                         "the comma in a number could be decimal or mark thousands; save the file with decimal points "
                         "and no thousands separators, or with semicolons between the cells");
    if (delimiter != ',' || table->is_stated || table->point || table->comma || table->column != NO_COLUMN)
        return SLF_OK;
    if (table->width != 2 * table->header.filled &&
        !(table->width == 2 && table->leading_zero && !table->header.filled))
        return SLF_OK;
    return FAIL_LINE(text, table->first,
                     "the commas could part cells or be decimal; add a first line that says sep=, for the former, or "
                     "sep=; for the latter");
}

/* Unless told otherwise, pandas writes 0, 1, 2... above the columns, and beside the rows after an empty corner. */
static slf_status check_labels(const Table *table, const slf_array *array) {
    if (table->header.cells || table->rows < 2 || table->width < 2) return SLF_OK;
    Cursor cursor = {{table->first, table->body.rest.end}, table->body.delimiter};
    bool has_corner = false;
    for (size_t column = 0; column < table->width; column++) {
        char label[32];
        snprintf(label, sizeof label, "%zu", column - has_corner);
        Span cell = take_cell(&cursor).text;
        if (column == 0 && cell.start == cell.end)
            has_corner = true;
        else if (!span_is(cell, label))
            return SLF_OK;
    }
    if (has_corner && ((const double *)array->data)[1 << array->is_complex] == 0)
        return FAIL_LINE(table->text, table->first,
                         "the first row and column count from 0, as pandas' labels do; write the file with "
                         "header=False and index=False, or put NaN in the corner if they are data");
    if (table->point)
        input_note(table->text->input, "line %zu counts from 0 and is read as data; start it with # if it is a header",
                   text_line_number(table->text, table->first));
    return SLF_OK;
}

slf_status table_read(const TextFile *text, slf_value **out) {
    Table table = {.text = text, .column = NO_COLUMN};
    choose_delimiter(&table);
    slf_status status = SLF_OK;
    if (text->input->variable)
        status = find_column(&table);
    else
        pass_header(&table);
    if (!status) status = measure(&table);
    if (!status) status = read_numbers(&table, false, out);
    if (!status) status = check_commas(&table);
    return status ? status : check_labels(&table, slf_value_array(*out));
}
