/* Files in memory, and the wording of notes about data files. */
#include "io/input.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

FILE *memory_file_create(char location[LOCATION_BYTES]) {
    int fd = memfd_create("slicefuse", MFD_CLOEXEC);
    if (fd < 0) return NULL;
    snprintf(location, LOCATION_BYTES, "/proc/self/fd/%d", fd);
    FILE *file = fdopen(fd, "w+b");
    if (!file) close(fd);
    return file;
}

slf_status memory_file_append(FILE *to, const Input *from, int64_t bytes, slf_diag *diag) {
    char chunk[1 << 16];
    while (bytes > 0 && !feof(from->file)) {
        size_t got = fread(chunk, 1, bytes < (int64_t)sizeof chunk ? (size_t)bytes : sizeof chunk, from->file);
        if (ferror(from->file)) return FAIL_READ(diag, from->path, errno);
        if (fwrite(chunk, 1, got, to) != got) return FAIL_HOLDING(diag, from);
        bytes -= (int64_t)got;
    }
    return fflush(to) == 0 ? SLF_OK : FAIL_HOLDING(diag, from);
}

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
