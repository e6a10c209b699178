/* The wording of notes about data files. */
#include "io/data_file.h"

#include <stdarg.h>

void input_note(const Input *input, const char *format, ...) {
    char note[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(note, sizeof note, format, args);
    va_end(args);
    fprintf(stderr, "slicefuse: note: in '%s', %s\n", input->path, note);
}

Excerpt excerpt(const char *bytes, size_t count) {
    static const char ellipsis[] = "...";
    Excerpt out = {""};
    size_t kept = count;
    if (count >= sizeof out.text) {
        kept = sizeof out.text - sizeof ellipsis;
        while (kept > 0 && (bytes[kept] & 0xC0) == 0x80) kept--; /* not inside a character */
        memcpy(out.text + kept, ellipsis, sizeof ellipsis);
    }
    for (size_t k = 0; k < kept; k++) out.text[k] = (unsigned char)bytes[k] < ' ' ? '?' : bytes[k];
    return out;
}
