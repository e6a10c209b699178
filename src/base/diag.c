#include "base/diag.h"

#include "base/utf.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_BEFORE = 160, SHOWN_BYTES = 320 }; /* of a very long source line, around the place */

static bool starts_character(char byte) { return ((unsigned char)byte & 0xC0) != 0x80; }

static const char *label(slf_status status) {
    if (status == SLF_ERR_UNSUPPORTED) return "unsupported";
    return status == SLF_ERR_INTERNAL ? "internal error" : "error";
}

/* How many columns a terminal gives the character that starts at `at`. wcwidth would depend on the host's locale. */
static size_t columns(const char *at, const char *end) {
    static const struct {
        uint32_t first, last;
        size_t columns;
    } unusual[] = {{0x0300, 0x036F, 0}, {0x1100, 0x115F, 2}, {0x200B, 0x200F, 0},   {0x2E80, 0xA4CF, 2},
                   {0xAC00, 0xD7A3, 2}, {0xF900, 0xFAFF, 2}, {0xFE30, 0xFE6F, 2},   {0xFEFF, 0xFEFF, 0},
                   {0xFF01, 0xFF60, 2}, {0xFFE0, 0xFFE6, 2}, {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFF, 2}};
    uint32_t code;
    if (!utf8_decode(at, (size_t)(end - at), &code)) return 0;
    for (size_t i = 0; i < COUNT_OF(unusual); i++)
        if (code >= unusual[i].first && code <= unusual[i].last) return unusual[i].columns;
    return 1;
}

/* Blanks up to `at`, with the line's own tabs so that the caret lines up, then ^~~~ under the span. */
static void draw_caret(char *out, const char *shown, const char *at, const char *span_end) {
    for (const char *p = shown; p < at; p++)
        for (size_t n = columns(p, at); n > 0; n--) *out++ = *p == '\t' ? '\t' : ' ';
    char *caret = out;
    for (const char *p = at; p < span_end; p++)
        for (size_t n = columns(p, span_end); n > 0; n--) *out++ = '~';
    *caret = '^';
    out[out == caret] = '\0';
}

static void render_with_place(slf_diag *diag, SrcSpan span) {
    const char *text = span.file->text;
    const char *at = text + (span.offset < span.file->length ? span.offset : span.file->length);
    const char *start = at;
    while (start > text && start[-1] != '\n') start--;
    diag->line = (int)span.line;
    diag->column = 1;
    for (const char *p = start; p < at; p++) diag->column += starts_character(*p);
    snprintf(diag->file, sizeof diag->file, "%s", span.file->path);

    const char *shown = at - start > SHOWN_BEFORE ? at - SHOWN_BEFORE : start;
    while (shown < at && !starts_character(*shown)) shown++;
    const char *end = at + strcspn(at, "\n");
    if (end - shown > SHOWN_BYTES) end = shown + SHOWN_BYTES;
    while (end > at && !starts_character(*end)) end--;
    char caret[SHOWN_BYTES + 2];
    draw_caret(caret, shown, at, span.length < end - at ? at + span.length : end);
    snprintf(diag->text, sizeof diag->text, "%s:%d:%d: %s: %s\n%.*s\n%s", span.file->path, diag->line, diag->column,
             label(diag->status), diag->message, (int)(end - shown), shown, caret);
}

slf_status diag_vset_at(slf_diag *diag, SrcSpan span, slf_status status, const char *format, va_list args) {
    if (!diag) return status;
    char message[sizeof diag->message]; /* the arguments may point into *diag */
    vsnprintf(message, sizeof message, format, args);
    memcpy(diag->message, message, strlen(message) + 1);
    diag->status = status;
    diag->line = diag->column = 0;
    diag->file[0] = diag->identifier[0] = '\0';
    if (span.file)
        render_with_place(diag, span);
    else
        snprintf(diag->text, sizeof diag->text, "%s: %s", label(status), message);
    utf8_repair(diag->file);
    utf8_repair(diag->message);
    utf8_repair(diag->text);
    return status;
}

slf_status diag_set_at(slf_diag *diag, SrcSpan span, slf_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diag_vset_at(diag, span, status, format, args);
    va_end(args);
    return status;
}

slf_status diag_set(slf_diag *diag, slf_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diag_vset_at(diag, NO_SPAN, status, format, args);
    va_end(args);
    return status;
}

slf_status status_of_errno(int error) {
    static const int about_the_file[] = {ENOENT, ENOTDIR, EISDIR, EACCES, EPERM, ELOOP, ENAMETOOLONG, EBADF, EINVAL};
    for (size_t k = 0; k < COUNT_OF(about_the_file); k++)
        if (error == about_the_file[k]) return SLF_ERR_SOURCE;
    return error == ENOMEM ? SLF_ERR_MEMORY : SLF_ERR_MACHINE;
}

slf_status diag_interrupted(slf_diag *diag) { return diag_set(diag, SLF_ERR_INTERRUPTED, "the call was interrupted"); }
