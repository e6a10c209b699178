/* The sizes and the numeric types of Octave's text format. */
#include "io/octave_text.h"
#include "io/values.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

/* A few bytes can stand for a range or a diagonal matrix of any size. This is 256 MiB of doubles. */
enum { MOST_EXPANDED = 1 << 25 };

/* ---- Keywords and sizes ---- */

static void pass_space(Span *rest) {
    while (rest->start < rest->end && isspace((unsigned char)*rest->start)) rest->start++;
}

bool octave_pass_blanks(OctaveText *file) {
    pass_space(&file->rest);
    return file->rest.start < file->rest.end;
}

void octave_describe(const OctaveText *file, const char *expected) {
    Span rest = file->rest;
    pass_space(&rest);
    Span line = span_take_line(&rest);
    if (line.end == rest.end)
        text_describe(file->text, line.start, "the file is truncated where %s should be; copy or save it again",
                      expected);
    else
        text_describe(file->text, line.start, "'%s' stands where %s should be; copy or save the file again",
                      span_excerpt(line).text, expected);
}

bool octave_take_keyword(Span *rest, const char *key, Span *value) {
    Span ahead = *rest;
    pass_space(&ahead);
    if (!span_take(&ahead, "#") && !span_take(&ahead, "%")) return false;
    span_take(&ahead, " ");
    if (!span_take(&ahead, key) || !span_take(&ahead, ":")) return false;
    *value = span_trimmed(span_take_line(&ahead));
    *rest = ahead;
    return true;
}

static bool take_unsigned(Span *span, uint64_t most, uint64_t *out) {
    const char *start = span->start;
    for (*out = 0; span->start < span->end && isdigit((unsigned char)*span->start); span->start++)
        if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, *span->start - '0', out))
            return false;
    return span->start > start && *out <= most;
}

slf_status octave_read_count(OctaveText *file, const char *key, int64_t *out) {
    Span rest = file->rest, value;
    uint64_t count = 0;
    if (!octave_take_keyword(&rest, key, &value) || !take_unsigned(&value, INT64_MAX, &count) || span_length(value)) {
        char expected[64];
        snprintf(expected, sizeof expected, "'# %s:' and a count", key);
        return FAIL_EXPECTED(file, expected);
    }
    file->rest = rest;
    *out = (int64_t)count;
    return SLF_OK;
}

static slf_status read_sizes(OctaveText *file, slf_array *shape) {
    int64_t ndims = 0;
    slf_status status = octave_read_count(file, "ndims", &ndims);
    if (status) return status;
    Span rest = file->rest, line = span_take_line(&rest);
    for (int64_t d = 0; d < ndims; d++) {
        uint64_t length = 0;
        pass_space(&line);
        if (!take_unsigned(&line, INT64_MAX, &length)) return FAIL_EXPECTED(file, "a size for each dimension");
        if (d == SLF_MAX_DIMS)
            return FAIL(file->text->diag, SLF_ERR_UNSUPPORTED,
                        "'%s', line %zu: an array has over %d dimensions; reshape it", file->text->input->path,
                        text_line_number(file->text, line.start), SLF_MAX_DIMS);
        shape->dims[shape->ndims++] = (int64_t)length;
    }
    if (span_length(span_trimmed(line))) return FAIL_EXPECTED(file, "a size for each dimension");
    file->rest = rest;
    return SLF_OK;
}

slf_status octave_read_shape(OctaveText *file, slf_array *shape, bool *is_by_rows) {
    Span ahead = file->rest;
    *is_by_rows = !octave_take_keyword(&ahead, "ndims", &(Span){0});
    *shape = (slf_array){.ndims = *is_by_rows ? 2 : 0};
    slf_status status = *is_by_rows ? octave_read_count(file, "rows", &shape->dims[0]) : read_sizes(file, shape);
    if (!status && *is_by_rows) status = octave_read_count(file, "columns", &shape->dims[1]);
    if (status || shape_count(shape) >= 0) return status;
    return FAIL_LINE(file->text, file->rest.start - 1, "the sizes are larger than any array's; save the file again");
}

slf_status octave_check_room(const OctaveText *file, int64_t count, int64_t bytes) {
    if (count <= (int64_t)span_length(file->rest) / bytes) return SLF_OK;
    return FAIL_LINE(file->text, file->rest.start - 1,
                     "the file is truncated, or too short for this size; copy or save it again");
}

/* ---- Elements ---- */

static bool take_real(Span *span, const slf_array *array, size_t index) {
    double number = 0;
    if (!span_take_number(span, '.', &number)) return false;
    if (array->element_class == SLF_DOUBLE)
        ((double *)array->data)[index] = number;
    else
        ((float *)array->data)[index] = (float)number;
    return true;
}

static bool take_complex(Span *span, const slf_array *array, size_t index) {
    return span_take(span, "(") && take_real(span, array, 2 * index) && span_take(span, ",") &&
           take_real(span, array, 2 * index + 1) && span_take(span, ")");
}

static bool take_integer(Span *span, const slf_array *array, size_t index) {
    size_t bytes = slf_class_bytes(array->element_class);
    bool is_signed = slf_class_name(array->element_class)[0] == 'i', is_negative = is_signed && span_take(span, "-");
    uint64_t most =
        array->element_class == SLF_LOGICAL ? 1 : (UINT64_MAX >> (64 - 8 * bytes + is_signed)) + is_negative;
    uint64_t bits = 0;
    if (!take_unsigned(span, most, &bits)) return false;
    if (is_negative) bits = -bits;
    switch (bytes) {
    case 1: ((uint8_t *)array->data)[index] = (uint8_t)bits; break;
    case 2: ((uint16_t *)array->data)[index] = (uint16_t)bits; break;
    case 4: ((uint32_t *)array->data)[index] = (uint32_t)bits; break;
    default: ((uint64_t *)array->data)[index] = bits; break;
    }
    return true;
}

/* Octave ends every line, so a number at the very end of a file has lost digits. */
static slf_status read_element(OctaveText *file, const slf_array *array, size_t index) {
    octave_pass_blanks(file);
    Span rest = file->rest;
    bool is_taken = array->is_complex                    ? take_complex(&rest, array, index)
                    : array->element_class <= SLF_SINGLE ? take_real(&rest, array, index)
                                                         : take_integer(&rest, array, index);
    if (!is_taken || !isspace((unsigned char)*rest.start)) return FAIL_EXPECTED(file, "an element of the array");
    file->rest = rest;
    return SLF_OK;
}

static slf_status read_doubles(OctaveText *file, double *numbers, size_t count) {
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && k < count; k++)
        status = read_element(file, &(slf_array){.element_class = SLF_DOUBLE, .data = numbers}, k);
    return status;
}

/* ---- Arrays. `like` has the class and the complexity. ---- */

static slf_status new_array(const OctaveText *file, slf_array shape, const slf_array *like, slf_value **out) {
    shape.element_class = like->element_class;
    shape.is_complex = like->is_complex;
    return slf_array_new(&shape, out, file->text->diag);
}

static slf_status read_scalar(OctaveText *file, const slf_array *like, slf_value **out) {
    slf_status status = new_array(file, (slf_array){0}, like, out);
    return status ? status : read_element(file, slf_value_array(*out), 0);
}

static slf_status read_matrix(OctaveText *file, const slf_array *like, slf_value **out) {
    slf_array shape;
    bool is_by_rows = false;
    slf_status status = octave_read_shape(file, &shape, &is_by_rows);
    if (!status) status = octave_check_room(file, shape_count(&shape), 2);
    if (!status) status = new_array(file, shape, like, out);
    if (status) return status;
    size_t count = count_elements(*out), rows = (size_t)shape.dims[0], columns = (size_t)shape.dims[1];
    for (size_t k = 0; !status && k < count; k++)
        status = read_element(file, slf_value_array(*out), is_by_rows ? k / columns + k % columns * rows : k);
    return status;
}

/* Zeros, for an array whose elements the file does not list. */
static slf_status new_expanded(OctaveText *file, double rows, double columns, const slf_array *like, slf_value **out) {
    if (!(rows <= MOST_EXPANDED && columns <= MOST_EXPANDED &&
          rows * columns <= (double)(MOST_EXPANDED - file->expanded)))
        return FAIL(
            file->text->diag, SLF_ERR_UNSUPPORTED,
            "'%s' in '%s' has ranges or diagonal matrices of over %d elements, which are not expanded; write it "
            "with save('-v7', ...), or pass it as an expression",
            file->choice.name.text, file->text->input->path, MOST_EXPANDED);
    file->expanded += (int64_t)(rows * columns);
    slf_status status = new_array(file, (slf_array){.ndims = 2, .dims = {(int64_t)rows, (int64_t)columns}}, like, out);
    if (!status && rows * columns > 0)
        memset(slf_value_array(*out)->data, 0, count_elements(*out) * element_bytes(like));
    return status;
}

static slf_status read_diagonal(OctaveText *file, const slf_array *like, slf_value **out) {
    int64_t rows = 0, columns = 0;
    slf_status status = octave_read_count(file, "rows", &rows);
    if (!status) status = octave_read_count(file, "columns", &columns);
    if (!status) status = octave_check_room(file, rows < columns ? rows : columns, 2);
    if (!status) status = new_expanded(file, (double)rows, (double)columns, like, out);
    for (int64_t k = 0; !status && k < rows && k < columns; k++)
        status = read_element(file, slf_value_array(*out), (size_t)(k + k * rows));
    return status;
}

/* The place of the 1 in each column, or in each row. */
static slf_status read_permutation(OctaveText *file, const slf_array *like, slf_value **out) {
    int64_t size = 0;
    Span orient;
    slf_status status = octave_read_count(file, "size", &size);
    if (status) return status;
    if (!octave_take_keyword(&file->rest, "orient", &orient)) return FAIL_EXPECTED(file, "'# orient:'");
    status = octave_check_room(file, size, 2);
    if (!status) status = new_expanded(file, (double)size, (double)size, like, out);
    for (int64_t k = 0, place = 0; !status && k < size; k++) {
        status = read_element(file, &(slf_array){.element_class = SLF_INT64, .data = &place}, 0);
        if (!status && (place < 1 || place > size))
            status = FAIL_LINE(file->text, file->rest.start, "this is outside the permutation; save the file again");
        if (status) break;
        ((double *)slf_value_array(*out)->data)[span_is(orient, "c") ? place - 1 + k * size : k + (place - 1) * size] =
            1;
    }
    return status;
}

/* An element that misses the limit only by rounding counts. */
static double range_length(double base, double limit, double step) {
    const double tolerance = 3 * DBL_EPSILON;
    double steps = (limit - base) / step;
    if (step == 0 || steps < 0) return 0;
    double nearest = round(steps), last = base + nearest * step;
    bool reaches = fabs(steps - nearest) < tolerance * (nearest + 1) ||
                   fabs(last - limit) < tolerance * fmax(fabs(last), fabs(limit));
    return (reaches ? nearest : floor(steps)) + 1;
}

/* Older versions keep a row of equal numbers as a range with a length and a step of 0. */
static slf_status read_range(OctaveText *file, const slf_array *like, slf_value **out) {
    bool has_length = span_take(&file->rest, "# base, length, increment\n");
    if (!has_length && !span_take(&file->rest, "# base, limit, increment\n"))
        return FAIL_EXPECTED(file, "'# base, limit, increment'");
    double numbers[3] = {0};
    slf_status status = read_doubles(file, numbers, 3);
    if (status) return status;
    double base = numbers[0], limit = numbers[1], step = numbers[2];
    double length = has_length ? floor(limit) : range_length(base, limit, step);
    if (!(length >= 0)) return FAIL_LINE(file->text, file->rest.start, "this range has no length; save the file again");
    status = new_expanded(file, 1, length, like, out);
    if (status || length == 0) return status;
    double *elements = slf_value_array(*out)->data, *last = elements + (size_t)length - 1;
    for (size_t k = 0; k < (size_t)length; k++) elements[k] = k ? base + (double)k * step : base;
    if (!has_length && (step > 0 ? *last > limit : *last < limit)) *last = limit;
    return SLF_OK;
}

/* Takes the words for the class and the complexity off the start of a type. */
static slf_array take_class(Span *type) {
    for (slf_class integer = SLF_INT8; integer <= SLF_UINT64; integer++)
        if (span_take(type, slf_class_name(integer))) return (slf_array){.element_class = integer};
    if (span_take(type, "bool")) return (slf_array){.element_class = SLF_LOGICAL};
    slf_array like = {.element_class = span_take(type, "float ") ? SLF_SINGLE : SLF_DOUBLE};
    like.is_complex = span_take(type, "complex ");
    return like;
}

slf_status octave_read_numbers(OctaveText *file, Span type, slf_value **out) {
    Span form = type;
    slf_array like = take_class(&form);
    form = span_trimmed(form);
    if (span_is(form, "scalar") || span_is(type, "bool")) return read_scalar(file, &like, out);
    if (span_is(form, "matrix")) return read_matrix(file, &like, out);
    if (span_is(form, "diagonal matrix")) return read_diagonal(file, &like, out);
    if (span_is(type, "permutation matrix")) return read_permutation(file, &like, out);
    if (span_is(type, "range") || span_is(type, "double_range")) return read_range(file, &like, out);
    char what[sizeof(Excerpt) + 32];
    snprintf(what, sizeof what, "a value of the type '%s'", span_excerpt(type).text);
    return FAIL_HOLDS(file->text->diag, &file->choice, what);
}
