/* MATLAB's sprintf, and reading numbers. */
#include "base/format.h"

#include "base/limits.h"
#include "base/utf.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_COUNT = MAX_FIELD_WIDTH + 1, /* stands for any larger one */ NOT_GIVEN = -1, FROM_ARGUMENT = -2 };

static const char encoded_nul[] = "\xC0\x80";

/* ---- Escapes ---- */

static uint32_t read_code(const char **at, int base) {
    uint32_t code = 0;
    for (; digit_value(**at) < base && code <= 0xFFFF; (*at)++) code = code * base + digit_value(**at);
    return code;
}

/* `*at` follows a backslash. Returns false if no escape is there. */
static bool read_escape(const char **at, uint32_t *code) {
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    if (is_one_of(**at, letters)) {
        *code = (uint32_t)meanings[strchr(letters, *(*at)++) - letters];
        return true;
    }
    int base = **at == 'x' ? 16 : 8;
    *at += base == 16;
    if (digit_value(**at) >= base) return false;
    *code = read_code(at, base);
    return true;
}

const char *format_expand_escapes(Context *ctx, const char *format) {
    Text out = {.ctx = ctx};
    for (const char *at = format;;) {
        size_t plain = strcspn(at, "\\");
        text_append(&out, at, plain);
        at += plain;
        uint32_t code;
        if (!*at++ || !read_escape(&at, &code)) return text_string(&out); /* MATLAB too stops at a bad escape */
        if (code == 0 || code == '%')
            text_put(&out, code ? "%%" : encoded_nul);
        else
            text_put_code(&out, code);
    }
}

/* ---- One conversion ---- */

typedef struct {
    int position; /* the 2 of %2$d, or 0 */
    bool left, plus, space, zeros, alternate;
    int width, precision;
    char subtype; /* `b` or `t`: show the bits of a double or a single */
    char letter;
    const char *start, *end; /* in the format */
} Conversion;

typedef struct {
    double value;
    bool is_whole, is_negative;
    uint64_t magnitude; /* if whole */
} Number;

static Number number_from_double(double value) {
    bool is_whole = value == floor(value) && value >= -0x1p63 && value < 0x1p64;
    return (Number){value, is_whole, value < 0, is_whole ? (uint64_t)fabs(value) : 0};
}

static int read_count(const char **at) {
    int count = 0;
    for (; is_digit(**at); (*at)++) count = count < LARGEST_COUNT ? count * 10 + digit_value(**at) : count;
    return count;
}

static int read_count_or_star(const char **at) {
    if (**at != '*') return read_count(at);
    (*at)++;
    return FROM_ARGUMENT;
}

/* `at` follows a percent sign. Returns the end of the conversion, or NULL if it is not valid. */
static const char *read_conversion(const char *at, Conversion *c) {
    *c = (Conversion){.precision = NOT_GIVEN, .start = at - 1};
    if (at[strspn(at, "0123456789")] == '$') {
        c->position = read_count(&at);
        at++;
    }
    for (; is_one_of(*at, "-+ 0#"); at++) {
        c->left |= *at == '-';
        c->plus |= *at == '+';
        c->space |= *at == ' ';
        c->zeros |= *at == '0';
        c->alternate |= *at == '#';
    }
    c->width = read_count_or_star(&at);
    if (*at == '.') {
        at++;
        c->precision = read_count_or_star(&at);
    }
    at += strspn(at, "lh");
    if (is_one_of(*at, "bt") && is_one_of(at[1], "ouxX")) c->subtype = *at++;
    c->letter = *at;
    c->end = at + 1;
    return is_one_of(*at, "diuoxXfeEgGcs") ? c->end : NULL;
}

static void put_repeated(Text *out, char c, int64_t count) {
    for (int64_t i = 0; i < count; i++) text_append(out, &c, 1);
}

static void put_padded(Text *out, const Conversion *c, const char *prefix, const char *body, bool with_zeros) {
    int64_t padding = c->width - (int64_t)(strlen(prefix) + strlen(body));
    if (!c->left && !with_zeros) put_repeated(out, ' ', padding);
    text_put(out, prefix);
    if (!c->left && with_zeros) put_repeated(out, '0', padding);
    text_put(out, body);
    if (c->left) put_repeated(out, ' ', padding);
}

static void put_characters(Text *out, const Conversion *c, const uint16_t *units, size_t count) {
    if (c->letter == 's' && c->precision >= 0 && count > (size_t)c->precision) count = (size_t)c->precision;
    int64_t padding = c->width - (int64_t)count;
    if (!c->left) put_repeated(out, c->zeros ? '0' : ' ', padding);
    text_put_utf16(out, units, count);
    if (c->left) put_repeated(out, ' ', padding);
}

static const char *sign_text(const Conversion *c, bool is_negative) {
    if (is_negative) return "-";
    if (c->plus) return "+";
    return c->space ? " " : "";
}

/* The C library writes the decimal point of the process's locale, which may be any bytes. */
static void restore_decimal_point(char *digits) {
    char *point = digits + strspn(digits, "0123456789");
    size_t size = strcspn(point, "0123456789eE");
    if (!size) return;
    *point = '.';
    memmove(point + 1, point + size, strlen(point + size) + 1);
}

static void put_float(Text *out, const Conversion *c, char letter, double value) {
    if (!isfinite(value)) {
        put_padded(out, c, sign_text(c, value < 0), isnan(value) ? "NaN" : "Inf", false);
        return;
    }
    char format[] = {'%', c->alternate ? '#' : '-', '.', '*', letter, '\0'};
    char *digits = arena_printf(out->ctx, format, c->precision, fabs(value));
    restore_decimal_point(digits);
    put_padded(out, c, sign_text(c, signbit(value)), digits, c->zeros);
}

static void put_integer(Text *out, const Conversion *c, Number number) {
    bool is_signed = is_one_of(c->letter, "di");
    char format[] = {'%', c->alternate ? '#' : '-', '.', '*', 'j', (char)(is_signed ? 'u' : c->letter), '\0'};
    const char *digits = arena_printf(out->ctx, format, c->precision, (uintmax_t)number.magnitude);
    put_padded(out, c, is_signed ? sign_text(c, number.is_negative) : "", digits, c->zeros && c->precision < 0);
}

static void put_bits(Text *out, Conversion c, double value) {
    float narrow = (float)value;
    uint32_t narrow_bits;
    uint64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &value, sizeof value);
    if (is_one_of(c.letter, "xX")) c.precision = c.subtype == 'b' ? 16 : 8;
    put_integer(out, &c, (Number){.magnitude = c.subtype == 'b' ? bits : narrow_bits});
}

/* A number that does not suit its conversion is shown with %e. */
static void put_number(Text *out, const Conversion *c, Number number) {
    bool is_natural = number.is_whole && !number.is_negative;
    if (c->subtype) {
        put_bits(out, *c, number.value);
    } else if (is_one_of(c->letter, "feEgG")) {
        put_float(out, c, c->letter, number.value);
    } else if (is_one_of(c->letter, "cs") && is_natural && number.magnitude <= UINT16_MAX) {
        put_characters(out, c, &(uint16_t){(uint16_t)number.magnitude}, 1);
    } else if ((is_one_of(c->letter, "di") && number.is_whole) || (is_one_of(c->letter, "uoxX") && is_natural)) {
        put_integer(out, c, number);
    } else {
        put_float(out, c, 'e', number.value);
    }
}

/* ---- The arguments ---- */

typedef struct {
    const FormatArg *args;
    size_t count;
    size_t arg, element; /* what is to be read next */
    Text *partial;       /* the format that format_partially is making, up to what is still in `out` */
    bool needs_later;    /* the layout depends on what is not known yet */
} Cursor;

static bool is_spent(const Cursor *cursor) { return cursor->arg >= cursor->count; }

static void skip_elements(Cursor *cursor, size_t count) {
    cursor->element += count;
    if (cursor->element < cursor->args[cursor->arg].count) return;
    cursor->arg++;
    cursor->element = 0;
}

static Number take_number(Cursor *cursor) {
    const FormatArg *arg = &cursor->args[cursor->arg];
    size_t at = cursor->element;
    skip_elements(cursor, 1);
    if (!arg->count) return number_from_double(0);
    if (arg->kind == FORMAT_UINT64S) return (Number){(double)arg->uint64s[at], true, false, arg->uint64s[at]};
    if (arg->kind != FORMAT_INT64S)
        return number_from_double(arg->kind == FORMAT_CHARS ? arg->chars[at] : arg->doubles[at]);
    int64_t whole = arg->int64s[at];
    return (Number){(double)whole, true, whole < 0, whole < 0 ? -(uint64_t)whole : (uint64_t)whole};
}

static bool comes_later(const Cursor *cursor) {
    return !is_spent(cursor) && cursor->args[cursor->arg].kind >= FORMAT_LATER_NUMBERS;
}

static void keep_conversion(Text *out, const Conversion *c, Cursor *cursor) {
    const FormatArg *arg = &cursor->args[cursor->arg];
    size_t length = (size_t)(c->end - c->start);
    format_put_literal(cursor->partial, out->bytes, out->length);
    out->length = 0;
    if (arg->kind == FORMAT_LATER_TEXT) {
        cursor->needs_later |= length != 2 || c->letter != 's';
        text_put(cursor->partial, arg->format);
    } else {
        cursor->needs_later |= c->position || memchr(c->start, '*', length);
        text_append(cursor->partial, c->start, length);
    }
    skip_elements(cursor, 1);
}

static int take_count(Cursor *cursor) {
    cursor->needs_later |= comes_later(cursor);
    if (is_spent(cursor) || comes_later(cursor)) return 0;
    return (int)fmax(-LARGEST_COUNT, fmin(take_number(cursor).value, LARGEST_COUNT));
}

/* Returns false if the elements have run out. An empty argument fills one conversion with nothing. */
static bool put_conversion(Text *out, Conversion c, Cursor *cursor) {
    if (c.position) {
        cursor->arg = (size_t)c.position - 1;
        cursor->element = 0;
    }
    if (c.width == FROM_ARGUMENT) {
        int width = take_count(cursor);
        c.left |= width < 0;
        c.width = abs(width);
    }
    if (c.precision == FROM_ARGUMENT) c.precision = take_count(cursor);
    if (is_spent(cursor)) return !cursor->count;
    if (c.width > MAX_FIELD_WIDTH || c.precision > MAX_FIELD_WIDTH)
        fail_at(out->ctx, out->ctx->place ? *out->ctx->place : NO_SPAN, SLF_ERR_UNSUPPORTED,
                "a width or a precision in a format may be at most %d", MAX_FIELD_WIDTH);

    const FormatArg *arg = &cursor->args[cursor->arg];
    if (!arg->count) {
        put_repeated(out, ' ', c.width);
        skip_elements(cursor, 0);
    } else if (comes_later(cursor)) {
        keep_conversion(out, &c, cursor);
    } else if (arg->kind == FORMAT_CHARS && c.letter == 's') {
        put_characters(out, &c, arg->chars + cursor->element, arg->count - cursor->element);
        skip_elements(cursor, arg->count);
    } else {
        put_number(out, &c, take_number(cursor));
    }
    return true;
}

/* One pass over the format. Returns whether another should follow. */
static bool put_once(Text *out, const char *at, Cursor *cursor) {
    bool repeats = false;
    while (*at) {
        if (at[0] == '%' && at[1] != '%') {
            Conversion c;
            at = read_conversion(at + 1, &c);
            if (!at || !put_conversion(out, c, cursor)) return false;
            repeats = !c.position;
        } else if (!strncmp(at, encoded_nul, 2)) {
            text_append(out, "", 1);
            at += 2;
        } else {
            text_append(out, at, 1);
            at += *at == '%' ? 2 : 1;
        }
    }
    return repeats && !is_spent(cursor);
}

static void put_all(Text *out, const char *format, Cursor *cursor) {
    for (bool again = true; again;) {
        size_t arg = cursor->arg, element = cursor->element;
        again =
            put_once(out, format, cursor) && (cursor->arg > arg || (cursor->arg == arg && cursor->element > element));
    }
}

void format_printf(Text *out, const char *format, const FormatArg *args, size_t arg_count) {
    put_all(out, format, &(Cursor){.args = args, .count = arg_count});
}

bool format_partially(Text *out, const char *format, const FormatArg *args, size_t arg_count) {
    Text known = {.ctx = out->ctx};
    Cursor cursor = {.args = args, .count = arg_count, .partial = out};
    put_all(&known, format, &cursor);
    format_put_literal(out, known.bytes, known.length);
    return !cursor.needs_later && is_spent(&cursor);
}

void format_put_literal(Text *out, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '%' || !bytes[i])
            text_put(out, bytes[i] ? "%%" : encoded_nul);
        else
            text_append(out, bytes + i, 1);
    }
}

/* ---- Reading ---- */

static size_t count_digits(const char *at, const char *end) {
    const char *start = at;
    while (at < end && is_digit(*at)) at++;
    return (size_t)(at - start);
}

/* Returns the end of the exponent at `at`, or `at` if there is none. */
static const char *read_exponent(const char *at, const char *end, int64_t *exponent) {
    if (end - at < 2 || !is_one_of(*at, "eEdD")) return at;
    const char *digits = at + 1 + is_one_of(at[1], "+-");
    size_t count = count_digits(digits, end);
    if (!count) return at;
    for (size_t i = 0; i < count && *exponent < INT32_MAX; i++) *exponent = *exponent * 10 + digit_value(digits[i]);
    if (at[1] == '-') *exponent = -*exponent;
    return digits + count;
}

size_t scan_decimal(Context *ctx, const char *text, size_t length, double *value) {
    const char *end = text + length;
    size_t whole = count_digits(text, end);
    const char *fraction = text + whole + (whole < length && text[whole] == '.');
    size_t places = count_digits(fraction, end);
    if (!whole && !places) return 0;
    int64_t exponent = 0;
    end = read_exponent(fraction + places, end, &exponent);
    /* Written without a decimal point, the number reads the same in every locale. */
    exponent -= (int64_t)places;
    *value = strtod(arena_printf(ctx, "%.*s%.*se%" PRId64, (int)whole, text, (int)places, fraction, exponent), NULL);
    return (size_t)(end - text);
}
