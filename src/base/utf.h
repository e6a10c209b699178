/* UTF-8, in which sources and messages are held, and UTF-16, in which MATLAB holds characters. */
#ifndef SLF_BASE_UTF_H
#define SLF_BASE_UTF_H

#include "base/text.h"

#define REPLACEMENT_CHARACTER 0xFFFD

/* Reads one character from `length` > 0 bytes. Returns its size, or 0 if the bytes are not UTF-8. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code);
/* Returns the size. A code that is no character is written as the replacement character. */
size_t utf8_encode(uint32_t code, char bytes[4]);
bool utf8_is_valid(const char *bytes, size_t length);
/* Puts '?' for each stray byte, such as those of a path in another encoding or of a character that was cut. */
void utf8_repair(char *string);

/* These two neither allocate nor jump. Each returns how much it wrote, with no terminator, and only counts when the
 * destination is NULL. A stray byte or a lone surrogate becomes the replacement character. */
size_t utf8_to_utf16(const char *bytes, size_t length, uint16_t *units);
size_t utf16_to_utf8(const uint16_t *units, size_t count, char *bytes);

uint16_t *arena_utf16(Context *ctx, const char *bytes, size_t length, size_t *count);
void text_put_code(Text *text, uint32_t code);
void text_put_utf16(Text *text, const uint16_t *units, size_t count);

#endif
