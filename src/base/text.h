/* A string that grows in the arena. */
#ifndef SLF_BASE_TEXT_H
#define SLF_BASE_TEXT_H

#include "base/context.h"

#include <string.h>

/* Start from {.ctx = ctx}. */
typedef struct {
    Context *ctx;
    char *bytes;
    size_t length, room;
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_put(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list args) PRINTF_LIKE(2, 0);
void text_indent(Text *text, int depth);
/* Appends `string` as a JSON string, quotes included. */
void text_put_json(Text *text, const char *string);
/* What has been written, NUL-terminated; valid until the next append. */
const char *text_string(const Text *text);

static inline bool is_word(const char *bytes, size_t length, const char *word) {
    return strlen(word) == length && memcmp(bytes, word, length) == 0;
}

#endif
