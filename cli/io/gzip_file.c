/* Unpacks gzipped files of any format, through zlib. */
#include "io/formats.h"
#include "io/memory_file.h"
#include "io/optional_library.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#define ZLIB_FUNCTIONS(X) X(gzdopen) X(gzread) X(gzerror) X(gzclose)
static struct { ZLIB_FUNCTIONS(AS_FUNCTION_POINTER) } zlib;

slf_status gzip_require(slf_diag *diag) {
    static const char *const names[] = {ZLIB_FUNCTIONS(AS_FUNCTION_NAME) NULL};
    return library_require(&(OptionalLibrary){GZIP_SONAME, GZIP_FOLDER, ".gz", names, &zlib, NULL}, diag);
}

static slf_status unpack(const Input *input, gzFile packed, FILE *to, slf_diag *diag) {
    char chunk[1 << 16];
    for (int got = 0; (got = zlib.gzread(packed, chunk, sizeof chunk)) > 0;)
        if (fwrite(chunk, (size_t)got, 1, to) != 1) return FAIL_HOLDING(diag, input);
    int error = Z_OK;
    zlib.gzerror(packed, &error);
    if (error == Z_ERRNO) return FAIL_READ(diag, input->path, errno);
    if (error == Z_MEM_ERROR) return FAIL_MEMORY(diag);
    if (error == Z_OK) return SLF_OK;
    return FAIL(diag, SLF_ERR_SOURCE, "'%s' is %s; copy or save it again", input->path,
                error == Z_BUF_ERROR ? "truncated: its gzip stream breaks off" : "corrupt: its gzip stream is damaged");
}

slf_status gzip_unpack(const Input *input, FILE *to, slf_diag *diag) {
    int fd = fcntl(fileno(input->file), F_DUPFD_CLOEXEC, 0);
    if (fd < 0) return FAIL_READ(diag, input->path, errno);
    gzFile packed = lseek(fd, 0, SEEK_SET) == 0 ? zlib.gzdopen(fd, "rb") : NULL;
    if (!packed) {
        close(fd);
        return FAIL_MEMORY(diag);
    }
    slf_status status = unpack(input, packed, to, diag);
    zlib.gzclose(packed);
    return status;
}
