/* Numbers from text: str2double, str2num and sscanf. */
#include "builtins/chars.h"

#include "base/format.h"
#include "front/ast.h"

#include <math.h>
#include <strings.h>

static const char *past_blanks(const char *at) {
    while (is_blank((unsigned char)*at)) at++;
    return at;
}

/* Reads a decimal number, Inf or NaN, without a sign. Returns its end, or NULL. */
static const char *scan_unsigned(Compiler *c, const char *at, double *value) {
    if (!strncasecmp(at, "inf", 3) || !strncasecmp(at, "nan", 3)) {
        *value = to_lower((unsigned char)*at) == 'i' ? INFINITY : NAN;
        return at + 3;
    }
    size_t size = scan_decimal(c->ctx, at, strspn(at, "0123456789.eEdD+-"), value);
    return size ? at + size : NULL;
}

/* ---- str2double ---- */

/* Reads one of 2, -2i, 2*i, i and i*2 into parts[0] or parts[1]. Returns its end, or NULL. */
static const char *scan_term(Compiler *c, const char *at, double parts[2], int *part) {
    double sign = *at == '-' ? -1 : 1, value = 1;
    at = past_blanks(at + is_one_of(*at, "+-"));
    const char *end = scan_unsigned(c, at, &value);
    if (!end && !is_one_of(*at, "ij")) return NULL;
    const char *next = past_blanks(end ? end : at + 1);
    if (end) {
        const char *unit = *next == '*' ? past_blanks(next + 1) : next;
        *part = is_one_of(*unit, "ij");
        if (*part) end = unit + 1;
    } else {
        *part = 1;
        end = *next == '*' ? scan_unsigned(c, past_blanks(next + 1), &value) : next;
    }
    parts[*part] = sign * value;
    return end ? past_blanks(end) : NULL;
}

static void read_complex(Compiler *c, Chars chars, double parts[2]) {
    CharBuffer bare = {0};
    for (size_t i = 0; i < chars.count; i++)
        if (chars.units[i] != ',') VEC_PUSH(c->ctx, bare, chars.units[i]);
    int first = 0, second = -1;
    const char *at = scan_term(c, past_blanks(chars_to_utf8(c, buffer_chars(bare))), parts, &first);
    if (at && is_one_of(*at, "+-")) at = scan_term(c, at, parts, &second);
    if (at && !*at && first != second) return;
    parts[0] = NAN;
    parts[1] = 0;
}

static const Value *build_str2double(Compiler *c, Call *call) {
    const Value *value = call->args[0];
    if (value->kind != VALUE_CELL && !holds_chars(value)) return call1(c, "NaN", call1(c, "size", value));
    if (value->kind != VALUE_CELL) value = call1(c, "cellstr", value);
    double *parts = NEW_ARRAY(c->ctx, double, 2 * value_count(value));
    for (size_t i = 0; i < value_count(value); i++) {
        const Value *item = value->items[i];
        read_complex(c, value_is_text(item) ? chars_of(c, item) : (Chars){0}, &parts[2 * i]);
    }
    bool is_complex = false;
    for (size_t i = 0; i < value_count(value); i++) is_complex |= parts[2 * i + 1] != 0;
    for (size_t i = 0; !is_complex && i < value_count(value); i++) parts[i] = parts[2 * i];
    return value_of(c, ir_const(c->b, &(Type){T_F64, is_complex, value_shape(c, value)}, parts, 0));
}

/* ---- str2num ---- */

static void parse_text(Context *ctx, void *text) {
    parse_expression(ctx, source_decode(ctx, "text", text, strlen(text)));
}

static const Value *build_str2num(Compiler *c, Call *call) {
    if (!holds_chars(call->args[0])) fail_usage(c, call, "the argument must be text");
    CharsList lines = lines_of(c, call->args[0]);
    Text function = {.ctx = c->ctx};
    text_put(&function, "@() [");
    for (size_t i = 0; i < lines.count; i++) text_printf(&function, "%s\n", chars_to_utf8(c, lines.items[i]));
    text_put(&function, "]");
    slf_diag problem;
    slf_status status = context_try(c->ctx, &problem, parse_text, function.bytes);
    if (status == SLF_ERR_MEMORY) fail_with(c->ctx, &problem);
    bool parses = status == SLF_OK;
    const Value *result = value_empty(c);
    if (parses) call_value(c, handle_from_text(c, text_string(&function)), NULL, 0, &result, 1);
    if (call->nresults > 1) call->results[1] = value_bool(c, parses);
    return result;
}

/* ---- sscanf ---- */

typedef struct {
    Compiler *c;
    const char *at;
    VEC(double) values;
    size_t most, conversions;
    bool has_numbers, has_text;
} Scanner;

static const char *scan_integer(const char *at, char letter, double *value) {
    bool has_hex_prefix = at[0] == '0' && is_one_of(at[1], "xX") && is_one_of(letter, "xXi");
    int base = letter == 'o' || (letter == 'i' && at[0] == '0') ? 8 : 10;
    if (has_hex_prefix || is_one_of(letter, "xX")) base = 16;
    const char *digits = at + 2 * has_hex_prefix;
    for (at = digits, *value = 0; digit_value(*at) < base; at++) *value = *value * base + digit_value(*at);
    return at > digits ? at : NULL;
}

static bool scan_number(Scanner *s, char letter, size_t width, bool keeps) {
    s->at = past_blanks(s->at);
    const char *field = width ? arena_string(s->c->ctx, s->at, strnlen(s->at, width)) : s->at;
    const char *digits = field + is_one_of(*field, "+-");
    double value = 0;
    const char *end =
        is_one_of(letter, "feEgG") ? scan_unsigned(s->c, digits, &value) : scan_integer(digits, letter, &value);
    if (!end) return false;
    s->at += end - field;
    if (*field == '-') value = -value;
    if (is_one_of(letter, "di")) value = fmax(INT32_MIN, fmin(value, INT32_MAX));
    if (keeps) VEC_PUSH(s->c->ctx, s->values, value);
    s->has_numbers |= keeps;
    return true;
}

/* `set` follows the bracket of a %[...] conversion, and `end` is the one that closes it. */
static bool is_in_set(char c, const char *set, const char *end) {
    bool is_negated = *set == '^';
    for (set += is_negated; set < end; set++) {
        bool is_range = end - set > 2 && set[1] == '-';
        if (c >= set[0] && c <= set[is_range ? 2 : 0]) return !is_negated;
        if (is_range) set += 2;
    }
    return is_negated;
}

static bool scan_characters(Scanner *s, const char *letter, const char *last, size_t width, bool keeps) {
    if (*letter == 's') s->at = past_blanks(s->at);
    if (!width) width = *letter == 'c' ? 1 : SIZE_MAX;
    size_t size = 0;
    for (; size < width && s->at[size]; size++)
        if (*letter == '[' ? !is_in_set(s->at[size], letter + 1, last)
                           : *letter == 's' && is_blank((unsigned char)s->at[size]))
            break;
    Chars chars = chars_from_utf8(s->c, s->at, size);
    for (size_t i = 0; keeps && i < chars.count; i++) VEC_PUSH(s->c->ctx, s->values, chars.units[i]);
    s->at += size;
    s->has_text |= keeps;
    return size > 0;
}

/* `format` follows a percent sign. Returns the end of the conversion, or NULL if the text does not match it. */
static const char *scan_conversion(Scanner *s, const char *format) {
    bool keeps = *format != '*';
    size_t width = 0;
    for (format += !keeps; is_digit(*format); format++) width = width * 10 + (size_t)digit_value(*format);
    format += *format == 'l' && is_one_of(format[1], "feg");
    const char *last = *format == '[' && format[1] ? strchr(format + 2, ']') : format;
    if (!last || !is_one_of(*format, "diuoxXfeEgGsc["))
        fail_unsupported(s->c,
                         "sscanf's conversions here are %%d, %%i, %%u, %%o, %%x, %%f, %%e, %%g, %%s, %%c and %%[...]");
    bool matches = is_one_of(*format, "sc[") ? scan_characters(s, format, last, width, keeps)
                                             : scan_number(s, *format, width, keeps);
    s->conversions += matches && keeps;
    return matches ? last + 1 : NULL;
}

/* Returns false once the text stops matching, or enough has been read. */
static bool scan_once(Scanner *s, const char *format) {
    while (format && *format && s->values.count < s->most) {
        if (format[0] == '%' && format[1] != '%') {
            format = scan_conversion(s, format + 1);
            continue;
        }
        s->at = past_blanks(s->at);
        if (!is_blank((unsigned char)*format) && *s->at != *format) return false;
        s->at += !is_blank((unsigned char)*format);
        format += *format == '%' ? 2 : 1;
    }
    return format && !*format;
}

/* Reads n or [rows, columns], either of whose last numbers may be Inf. Returns the rows, or 0 for a plain count. */
static int64_t arg_scan_size(Compiler *c, const Call *call, size_t *most) {
    HostArray size = need_elements(c, call1(c, "double", call1(c, "real", arg_array(c, call, 2)))->node, "the size");
    const double *extents = size.data;
    int64_t count = host_array_count(&size);
    if (count < 1 || count > 2 || !(extents[0] >= 1 && extents[count - 1] >= 0) ||
        (count == 2 && extents[0] > INT32_MAX))
        fail_usage(c, call, "the size must be n, Inf, [m n] or [m Inf]");
    *most = (size_t)fmin(count == 2 ? extents[0] * extents[1] : extents[0], INT32_MAX);
    return count == 2 ? (int64_t)extents[0] : 0;
}

static const Value *build_sscanf(Compiler *c, Call *call) {
    const char *text =
        chars_to_utf8(c, holds_chars(call->args[0]) ? chars_of(c, call->args[0]) : arg_chars(c, call, 0));
    const char *format = format_expand_escapes(c->ctx, arg_text(c, call, 1));
    Scanner s = {.c = c, .at = text, .most = SIZE_MAX};
    int64_t rows = call->nargs > 2 ? arg_scan_size(c, call, &s.most) : 0;
    for (const char *before = NULL; s.at != before;) {
        before = s.at;
        if (!scan_once(&s, format)) break;
    }
    bool is_text = s.has_text && !s.has_numbers;
    int64_t count = (int64_t)s.values.count;
    if (!rows || count < rows) rows = is_text ? count > 0 : count;
    while (rows && (int64_t)s.values.count % rows) VEC_PUSH(c->ctx, s.values, 0);
    int64_t dims[] = {rows, rows ? (int64_t)s.values.count / rows : 0};
    const Value *values = count ? value_constant(c, SLF_DOUBLE, dims, 2, s.values.items) : value_empty(c);
    if (call->nresults > 1) call->results[1] = value_number(c, (double)s.conversions);
    return is_text ? call1(c, "char", values) : values;
}

const Builtin text_scan_builtins[] = {
    {"str2double", 1, 1, build_str2double, "str2double(text)", 0, 0, 0},
    {"str2num", 1, 1, build_str2num, "str2num(text)", 1, 0, 0},
    {"sscanf", 2, 3, build_sscanf, "sscanf(text, format [, size])", 1, 0, 0},
    {0},
};
