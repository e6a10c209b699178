/* Places in source files, and the messages that point at them. Nothing here allocates or jumps. */
#ifndef SLF_BASE_DIAG_H
#define SLF_BASE_DIAG_H

#include "slicefuse.h"

#include <stdarg.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    const char *path;
    const char *text; /* UTF-8 with LF line ends, NUL-terminated */
    size_t length;
    bool is_prelude;
} SrcFile;

typedef struct {
    const SrcFile *file;     /* NULL: no place */
    uint32_t offset, length; /* in bytes */
    uint32_t line;           /* of `offset`, 1-based */
} SrcSpan;

#define NO_SPAN ((SrcSpan){0})

/* Each fills `diag`, which may be NULL, and returns `status`. The identifier is left empty. */
slf_status diag_set(slf_diag *diag, slf_status status, const char *format, ...) PRINTF_LIKE(3, 4);
slf_status diag_set_at(slf_diag *diag, SrcSpan span, slf_status status, const char *format, ...) PRINTF_LIKE(4, 5);
slf_status diag_vset_at(slf_diag *diag, SrcSpan span, slf_status status, const char *format, va_list args)
    PRINTF_LIKE(4, 0);

/* For a file that cannot be read: SLF_ERR_SOURCE if the errno is about the file, and otherwise the machine's status. */
slf_status status_of_errno(int error);

/* For slf_call_options.interrupt, which may be NULL. */
static inline bool is_interrupted(const volatile int *interrupt) {
    return interrupt && __atomic_load_n(interrupt, __ATOMIC_RELAXED);
}
slf_status diag_interrupted(slf_diag *diag);

#endif
