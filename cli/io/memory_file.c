#include "io/memory_file.h"

#include <errno.h>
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
