/* Reads the format that Octave's `save` writes by default. A variable is "# name: NAME", "# type: TYPE", more such
 * lines for its sizes, and its elements. The items of cells and structs are variables in turn.
 * Where a function's `out` is NULL, it passes over the value, which may then be of any type. */
#include "io/octave_text.h"

#include "io/values.h"

#include <stdlib.h>

enum { LEAST_VARIABLE_BYTES = sizeof "#name:\n#type:" };

static slf_status read_variable(OctaveText *file, int depth, slf_value **out);

/* ---- Strings ---- */

static slf_status take_bytes(OctaveText *file, int64_t count, const char **bytes) {
    slf_status status = octave_check_room(file, count, 1);
    if (status) return status;
    *bytes = file->rest.start;
    file->rest.start += count;
    return span_take(&file->rest, "\n") ? SLF_OK : FAIL_EXPECTED(file, "the end of a string");
}

/* Each row is "# length: N" and its bytes. They go into `matrix`, unless that is NULL. Sets the shape's width. */
static slf_status read_string_rows(OctaveText *file, slf_array *shape, char *matrix) {
    for (int64_t row = 0; row < shape->dims[0]; row++) {
        int64_t length = 0;
        const char *bytes = NULL;
        slf_status status = octave_read_count(file, "length", &length);
        if (!status && row > 0 && length != shape->dims[1]) status = FAIL_EXPECTED(file, "a row as long as the first");
        if (!status) status = take_bytes(file, length, &bytes);
        if (status) return status;
        shape->dims[1] = length;
        for (int64_t k = 0; matrix && k < length; k++) matrix[row + k * shape->dims[0]] = bytes[k];
    }
    return SLF_OK;
}

static slf_status read_string_matrix(OctaveText *file, slf_value **out) {
    slf_array shape = {.ndims = 2};
    slf_status status = octave_read_count(file, "elements", &shape.dims[0]);
    Span rows = file->rest;
    if (!status) status = read_string_rows(file, &shape, NULL);
    if (status || !out) return status;
    char *matrix = malloc((size_t)shape_count(&shape) + 1);
    if (!matrix) return FAIL_MEMORY(file->text->diag);
    file->rest = rows;
    status = read_string_rows(file, &shape, matrix);
    if (!status) status = characters_from_bytes(&file->choice, shape, matrix, out, file->text->diag);
    free(matrix);
    return status;
}

static bool comes_next(const OctaveText *file, const char *key) {
    Span ahead = file->rest;
    return octave_take_keyword(&ahead, key, &(Span){0});
}

static slf_status read_string(OctaveText *file, slf_value **out) {
    if (!comes_next(file, "ndims")) return read_string_matrix(file, out);
    slf_array shape;
    const char *bytes = NULL;
    slf_status status = octave_read_shape(file, &shape, &(bool){false});
    if (!status) status = take_bytes(file, shape_count(&shape), &bytes);
    return status || !out ? status : characters_from_bytes(&file->choice, shape, bytes, out, file->text->diag);
}

/* ---- Cells and structs ---- */

/* Reads `count` variables into a cell, or into one field of a struct array; or, without a container, passes them. */
static slf_status read_items(OctaveText *file, int64_t count, int depth, slf_value *container, const char *field) {
    for (int64_t k = 0; k < count; k++) {
        slf_value *item = NULL;
        slf_status status = read_variable(file, depth + 1, container ? &item : NULL);
        if (status) {
            slf_value_free(item);
            return status;
        }
        if (container) status = slf_value_set(container, (size_t)k, field, item, file->text->diag);
        if (status) return status;
    }
    return SLF_OK;
}

static slf_status read_cell(OctaveText *file, int depth, slf_value **out) {
    slf_array shape;
    slf_status status = octave_read_shape(file, &shape, &(bool){false});
    if (!status) status = octave_check_room(file, shape_count(&shape), LEAST_VARIABLE_BYTES);
    if (!status && out) status = slf_cell_new(shape.ndims, shape.dims, out, file->text->diag);
    return status ? status : read_items(file, shape_count(&shape), depth, out ? *out : NULL, NULL);
}

static slf_status read_heading(OctaveText *file, Span *name, Span *type) {
    if (!octave_take_keyword(&file->rest, "name", name)) return FAIL_EXPECTED(file, "'# name:'");
    if (!octave_take_keyword(&file->rest, "type", type)) return FAIL_EXPECTED(file, "'# type:'");
    span_take(type, "global ");
    return SLF_OK;
}

/* A struct array's field is a cell with an item for each of its elements. */
static slf_status read_field_of_array(OctaveText *file, int depth, slf_value *container, const char *field) {
    Span name, type;
    slf_array shape;
    slf_status status = read_heading(file, &name, &type);
    if (!status) status = octave_read_shape(file, &shape, &(bool){false});
    if (status) return status;
    if (!span_is(type, "cell") || (size_t)shape_count(&shape) != count_elements(container))
        return FAIL_LINE(file->text, name.start, "the field '%s' is not a cell of its struct's size; save it again",
                         span_excerpt(name).text);
    return read_items(file, shape_count(&shape), depth, container, field);
}

/* A struct is made with all its names, so a first pass collects them. */
static slf_status make_struct(OctaveText *file, const slf_array *shape, int64_t field_count, int depth,
                              slf_value **out) {
    slf_diag *diag = file->text->diag;
    Span start = file->rest;
    char **names = calloc((size_t)field_count + 1, sizeof *names);
    slf_status status = names ? SLF_OK : FAIL_MEMORY(diag);
    for (int64_t k = 0; !status && k < field_count; k++) {
        Span ahead = file->rest, name = {ahead.start, ahead.start};
        octave_take_keyword(&ahead, "name", &name);
        names[k] = strndup(name.start, span_length(name));
        status = names[k] ? read_variable(file, depth + 1, NULL) : FAIL_MEMORY(diag);
    }
    if (!status)
        status = slf_struct_new(shape->ndims, shape->dims, (const char *const *)names, (size_t)field_count, out, diag);
    if (status == SLF_ERR_USAGE)
        status = FAIL_LINE(file->text, start.start, "a field's name is repeated, empty or not UTF-8; save it again");
    for (int64_t k = 0; names && k < field_count; k++) free(names[k]);
    free(names);
    file->rest = start;
    return status;
}

static slf_status read_struct(OctaveText *file, bool is_scalar, int depth, slf_value **out) {
    slf_array shape = {.ndims = 2, .dims = {1, 1}};
    int64_t field_count = 0;
    slf_status status = comes_next(file, "ndims") ? octave_read_shape(file, &shape, &(bool){false}) : SLF_OK;
    if (!status && is_scalar && shape_count(&shape) != 1) status = FAIL_EXPECTED(file, "the size 1 1");
    if (!status) status = octave_read_count(file, "length", &field_count);
    if (status) return status;
    if (!out) return read_items(file, field_count, depth, NULL, NULL);
    int64_t count = shape_count(&shape);
    status = octave_check_room(file, field_count, (count ? count : 1) * LEAST_VARIABLE_BYTES);
    if (!status) status = make_struct(file, &shape, field_count, depth, out);
    for (int64_t k = 0; !status && k < field_count; k++) {
        const char *field = slf_value_field_name(*out, (size_t)k);
        status = is_scalar ? read_items(file, 1, depth, *out, field) : read_field_of_array(file, depth, *out, field);
    }
    return status;
}

/* ---- Variables ---- */

/* Any other type ends before the next name, or after as many variables as its "length" says: a function handle's
 * captured values, or an object's fields. */
static slf_status pass_other(OctaveText *file, int depth) {
    for (; octave_pass_blanks(file) && !comes_next(file, "name"); span_take_line(&file->rest)) {
        if (comes_next(file, "length")) {
            int64_t count = 0;
            slf_status status = octave_read_count(file, "length", &count);
            return status ? status : read_items(file, count, depth, NULL, NULL);
        }
    }
    return SLF_OK;
}

static slf_status read_variable(OctaveText *file, int depth, slf_value **out) {
    if (depth > MAX_DATA_DEPTH)
        return FAIL(file->text->diag, SLF_ERR_UNSUPPORTED, "'%s', line %zu: cells or structs are nested over %d deep",
                    file->text->input->path, text_line_number(file->text, file->rest.start), MAX_DATA_DEPTH);
    Span name, type;
    slf_status status = read_heading(file, &name, &type);
    if (status) return status;
    if (span_is(type, "lazy_index")) return read_variable(file, depth + 1, out); /* what find returns */
    if (span_is(type, "cell")) return read_cell(file, depth, out);
    if (span_is(type, "struct") || span_is(type, "scalar struct"))
        return read_struct(file, !span_is(type, "struct"), depth, out);
    span_take(&type, "null_");
    if (span_is(type, "string") || span_is(type, "sq_string")) return read_string(file, out);
    return out ? octave_read_numbers(file, type, out) : pass_other(file, depth);
}

/* Passes comments and blank lines. Returns whether a variable follows. */
static bool find_variable(OctaveText *file) {
    for (; octave_pass_blanks(file); span_take_line(&file->rest)) {
        if (comes_next(file, "name")) return true;
        if (*file->rest.start != '#' && *file->rest.start != '%') break;
    }
    return false;
}

/* A table may have "# name:" among its comments too, but hardly with "# type:" on the next line. */
bool octave_text_recognises(Span all) {
    OctaveText file = {.rest = all};
    if (span_take(&all, "# Created by Octave")) return true;
    return find_variable(&file) && octave_take_keyword(&file.rest, "name", &(Span){0}) && comes_next(&file, "type");
}

slf_status octave_text_read(const TextFile *text, slf_value **out) {
    OctaveText file = {.text = text, .rest = text->all, .choice.input = text->input};
    Span chosen = text->all;
    while (find_variable(&file)) {
        Span ahead = file.rest, name;
        octave_take_keyword(&ahead, "name", &name);
        if (choice_offer(&file.choice, name.start, span_length(name))) chosen = file.rest;
        slf_status status = read_variable(&file, 0, NULL);
        if (status) return status;
    }
    if (file.rest.start < file.rest.end) return FAIL_EXPECTED(&file, "'# name:'");
    slf_status status = choice_settle(&file.choice, text->diag);
    file.rest = chosen;
    if (!status) status = read_variable(&file, 0, out);
    if (status) return status;
    if (!find_variable(&file) && file.rest.start < file.rest.end)
        return FAIL_EXPECTED(&file, "the end of the variable");
    return SLF_OK;
}
