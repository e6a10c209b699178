/* Conversion between UTF-8 and UTF-16. */
#include "base/utf.h"

#include <string.h>

enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, PAST_SURROGATES = 0xE000, FIRST_PAIRED = 0x10000 };

static bool is_character(uint32_t code) {
    return code < HIGH_SURROGATE || (code >= PAST_SURROGATES && code <= 0x10FFFF);
}

static size_t encoded_size(uint32_t code) { return 1 + (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED); }

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code) {
    uint32_t lead = (unsigned char)bytes[0];
    *code = lead;
    if (lead < 0x80) return 1;
    size_t size = 2 + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead < 0xC0 || lead >= 0xF8 || size > length) return 0;
    *code = lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        uint32_t next = (unsigned char)bytes[i];
        if ((next & 0xC0) != 0x80) return 0;
        *code = *code << 6 | (next & 0x3F);
    }
    return is_character(*code) && encoded_size(*code) == size ? size : 0;
}

size_t utf8_encode(uint32_t code, char bytes[4]) {
    static const uint32_t lead_marks[] = {0, 0, 0xC0, 0xE0, 0xF0};
    if (!is_character(code)) code = REPLACEMENT_CHARACTER;
    size_t size = encoded_size(code);
    for (size_t i = size - 1; i > 0; i--, code >>= 6) bytes[i] = (char)(0x80 | (code & 0x3F));
    bytes[0] = (char)(lead_marks[size] | code);
    return size;
}

bool utf8_is_valid(const char *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        uint32_t code;
        size_t size = utf8_decode(bytes + at, length - at, &code);
        if (!size) return false;
        at += size;
    }
    return true;
}

void utf8_repair(char *string) {
    for (char *end = string + strlen(string); string < end;) {
        uint32_t code;
        size_t size = utf8_decode(string, (size_t)(end - string), &code);
        if (!size) *string = '?';
        string += size ? size : 1;
    }
}

size_t utf8_to_utf16(const char *bytes, size_t length, uint16_t *units) {
    size_t count = 0;
    for (size_t at = 0; at < length; count++) {
        uint32_t code;
        size_t size = utf8_decode(bytes + at, length - at, &code);
        if (!size) code = REPLACEMENT_CHARACTER;
        at += size ? size : 1;
        if (code >= FIRST_PAIRED) {
            if (units) units[count] = (uint16_t)(HIGH_SURROGATE + ((code - FIRST_PAIRED) >> 10));
            count++;
            code = LOW_SURROGATE + (code & 0x3FF);
        }
        if (units) units[count] = (uint16_t)code;
    }
    return count;
}

/* The character at `*at`, which moves past it. */
static uint32_t utf16_next(const uint16_t *units, size_t count, size_t *at) {
    uint32_t code = units[(*at)++];
    bool is_pair = (code & 0xFC00) == HIGH_SURROGATE && *at < count && (units[*at] & 0xFC00) == LOW_SURROGATE;
    return is_pair ? FIRST_PAIRED + ((code & 0x3FF) << 10) + (units[(*at)++] & 0x3FFU) : code;
}

size_t utf16_to_utf8(const uint16_t *units, size_t count, char *bytes) {
    size_t length = 0;
    for (size_t at = 0; at < count;) {
        char encoded[4];
        size_t size = utf8_encode(utf16_next(units, count, &at), encoded);
        if (bytes) memcpy(bytes + length, encoded, size);
        length += size;
    }
    return length;
}

uint16_t *arena_utf16(Context *ctx, const char *bytes, size_t length, size_t *count) {
    uint16_t *units = NEW_ARRAY(ctx, uint16_t, length);
    *count = utf8_to_utf16(bytes, length, units);
    return units;
}

void text_put_code(Text *text, uint32_t code) {
    char encoded[4];
    size_t size = utf8_encode(code, encoded);
    text_append(text, encoded, size);
}

void text_put_utf16(Text *text, const uint16_t *units, size_t count) {
    for (size_t at = 0; at < count;) text_put_code(text, utf16_next(units, count, &at));
}
