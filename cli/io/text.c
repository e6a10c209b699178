/* Brings a text file into memory in one encoding and with one kind of line end, and reads its numbers. */
#include "io/text.h"

#include "io/memory_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

/* ---- Spans ---- */

bool span_take(Span *span, const char *word) {
    size_t length = strlen(word);
    if (span_length(*span) < length || memcmp(span->start, word, length) != 0) return false;
    span->start += length;
    return true;
}

bool span_is(Span span, const char *word) { return span_take(&span, word) && span.start == span.end; }

Span span_take_line(Span *span) {
    const char *newline = memchr(span->start, '\n', span_length(*span));
    Span line = {span->start, newline ? newline : span->end};
    span->start = line.end + (newline != NULL);
    return line;
}

Span span_trimmed(Span span) {
    while (span.start < span.end && isspace((unsigned char)span.start[0])) span.start++;
    while (span.start < span.end && isspace((unsigned char)span.end[-1])) span.end--;
    return span;
}

static bool take_one_of(Span *span, const char *set) {
    for (; span->start < span->end && *set; set++)
        if (*span->start == *set) return ++span->start;
    return false;
}

static bool take_digits(Span *span) {
    const char *start = span->start;
    while (span->start < span->end && isdigit((unsigned char)*span->start)) span->start++;
    return span->start > start;
}

static bool take_in_any_case(Span *span, const char *word) {
    size_t length = strlen(word);
    if (span_length(*span) < length || strncasecmp(span->start, word, length) != 0) return false;
    span->start += length;
    return true;
}

/* Fortran's exponents start with a D. */
static bool take_decimal(Span *span, char mark, double *out) {
    char copy[512]; /* holds the largest double, written out in full */
    Span rest = *span;
    bool has_whole = take_digits(&rest);
    Span fraction = rest;
    bool has_mark = take_one_of(&fraction, (char[]){mark, '\0'});
    if (has_mark && (take_digits(&fraction) || (has_whole && mark == '.')))
        rest = fraction;
    else if (!has_whole)
        return false;
    Span exponent = rest;
    if (take_one_of(&exponent, "eEdD")) {
        take_one_of(&exponent, "+-");
        if (take_digits(&exponent)) rest = exponent;
    }
    size_t length = (size_t)(rest.start - span->start);
    if (length >= sizeof copy) return false;
    for (size_t k = 0; k < length; k++)
        copy[k] = span->start[k] == mark ? '.' : span->start[k] > '9' ? 'e' : span->start[k];
    copy[length] = '\0';
    *out = strtod(copy, NULL);
    *span = rest;
    return true;
}

bool span_take_number(Span *span, char mark, double *out) {
    Span rest = *span;
    bool is_negative = take_one_of(&rest, "+-") && span->start[0] == '-';
    if (!take_decimal(&rest, mark, out)) {
        if (take_in_any_case(&rest, "infinity") || take_in_any_case(&rest, "inf"))
            *out = INFINITY;
        else if (take_in_any_case(&rest, "nan") || span_take(&rest, "NA"))
            *out = NAN;
        else
            return false;
    }
    if (is_negative) *out = -*out;
    *span = rest;
    return true;
}

/* ---- Messages ---- */

size_t text_line_number(const TextFile *text, const char *place) {
    size_t line = 1;
    for (const char *at = text->all.start; at < place; at++) line += *at == '\n';
    return line;
}

void text_describe(const TextFile *text, const char *place, const char *format, ...) {
    char cause[sizeof text->diag->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    describe_failure(text->diag, SLF_ERR_SOURCE, "'%s', line %zu: %s", text->input->path, text_line_number(text, place),
                     cause);
}

/* ---- Encodings ---- */

typedef struct {
    size_t mark_bytes, unit_bytes;
    bool is_big_endian;
} Encoding;

/* Without a byte-order mark, UTF-16 shows in the zeros beside two ASCII characters. */
static Encoding find_encoding(const unsigned char *bytes, size_t count) {
    if (count >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) return (Encoding){3, 1, false};
    if (count >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0) return (Encoding){2, 2, false};
    if (count >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0) return (Encoding){2, 2, true};
    if (count >= 4 && (!bytes[0] != !bytes[1]) && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3])
        return (Encoding){0, 2, !bytes[0]};
    return (Encoding){0, 1, false};
}

static uint32_t unit_at(const unsigned char *bytes, Encoding encoding) {
    if (encoding.unit_bytes == 1) return bytes[0];
    return (uint32_t)bytes[!encoding.is_big_endian] << 8 | bytes[encoding.is_big_endian];
}

bool text_recognises(const Head *head) {
    Encoding encoding = find_encoding(head->bytes, head->count);
    if (octave_text_recognises((Span){(const char *)head->bytes, (const char *)head->bytes + head->count}))
        return true; /* whose strings may hold any byte */
    for (size_t k = encoding.mark_bytes; k + encoding.unit_bytes <= head->count; k += encoding.unit_bytes) {
        uint32_t unit = unit_at(head->bytes + k, encoding);
        if (unit < ' ' && !isspace((int)unit)) return false;
    }
    return true;
}

static char *put_utf8(char *to, uint32_t code) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[extra] | code >> 6 * extra);
    while (extra-- > 0) *to++ = (char)(0x80 | (code >> 6 * extra & 0x3F));
    return to;
}

/* Needs room for three bytes a unit. Returns the end. */
static char *to_utf8(const unsigned char *bytes, size_t count, Encoding encoding, char *to) {
    for (size_t k = encoding.mark_bytes; k < count; k += 2) {
        uint32_t code = unit_at(bytes + k, encoding), next = k + 2 < count ? unit_at(bytes + k + 2, encoding) : 0;
        if (code >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            k += 2;
        }
        to = put_utf8(to, code);
    }
    return to;
}

/* Python's csv module writes "\r\r\n" on Windows. Returns the new end. */
static char *unify_line_ends(char *start, const char *end) {
    char *to = start;
    for (const char *at = start; at < end; at++) {
        Span rest = {at, end};
        bool is_return = *at == '\r';
        if (is_return && (span_take(&rest, "\r\n") || span_take(&rest, "\r\r\n"))) at = rest.start - 1;
        *to++ = is_return ? '\n' : *at;
    }
    return to;
}

/* ---- Reading ---- */

static slf_status parse(const Input *input, char *start, char *end, slf_value **out, slf_diag *diag) {
    bool is_octaves = octave_text_recognises((Span){start, end});
    *end = '\0';
    /* Where Octave's lines end in "\n", a "\r" belongs to a string. */
    if (!is_octaves || start[strcspn(start, "\r\n")] == '\r') end = unify_line_ends(start, end);
    *end = '\0';
    TextFile text = {input, {start, end}, diag};
    return octave_text_recognises(text.all) ? octave_text_read(&text, out) : table_read(&text, out);
}

static slf_status decode(const Input *input, unsigned char *bytes, size_t count, slf_value **out, slf_diag *diag) {
    Encoding encoding = find_encoding(bytes, count);
    if (encoding.unit_bytes == 1)
        return parse(input, (char *)bytes + encoding.mark_bytes, (char *)bytes + count, out, diag);
    if (count % 2)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated: it ends inside a UTF-16 character; copy or save it again",
                    input->path);
    char *utf8 = malloc(count / 2 * 3 + 1);
    if (!utf8) return FAIL_MEMORY(diag);
    slf_status status = parse(input, utf8, to_utf8(bytes, count, encoding, utf8), out, diag);
    free(utf8);
    return status;
}

slf_status text_read(const Input *input, slf_value **out, slf_diag *diag) {
    unsigned char *bytes = malloc((size_t)input->bytes + 1);
    if (!bytes) return FAIL_HOLDING(diag, input);
    size_t count = fread(bytes, 1, (size_t)input->bytes, input->file);
    slf_status status =
        ferror(input->file) ? FAIL_READ(diag, input->path, errno) : decode(input, bytes, count, out, diag);
    free(bytes);
    return status;
}
