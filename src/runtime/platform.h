/* Everything that the runtime needs of the operating system beyond POSIX files and threads. */
#ifndef SLF_RUNTIME_PLATFORM_H
#define SLF_RUNTIME_PLATFORM_H

#include "base/library.h"
#include "runtime/sha256.h"
#include "sched/target.h"

#include <pthread.h>
#include <sys/stat.h>

enum { PATH_BYTES = 4096 };

/* Bytes on the heap, followed by a NUL that `size` does not count. Release them with free(). */
typedef struct {
    char *bytes;
    size_t size;
} Blob;

/* ---- Memory ---- */

/* Aligned to 64 bytes, and to 4096 from that size on; large blocks ask for huge pages. NULL if there is none. */
void *platform_alloc(size_t bytes);
void platform_free(void *memory);
/* Has the system give the page that starts here its memory now, if it can. The contents stay as they are. */
void platform_populate(void *page);
/* As memcpy, for bytes that this processor will not read again soon. */
void platform_copy_past_cache(void *to, const void *from, size_t bytes);

/* ---- Threads ---- */

/* Starts a thread that takes none of the host's signals. Returns an errno. */
int platform_start_thread(pthread_t *thread, void *(*body)(void *data), void *data);
/* As pthread_cond_wait, for at most so long. */
void platform_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, int milliseconds);

/* ---- Libraries ---- */

/* Loads a shared library from its bytes. */
slf_status platform_load_code(const void *image, size_t size, void **out, slf_diag *diag);
void *platform_code_symbol(void *code, const char *name);
void platform_unload_code(void *code);

/* ---- The C compiler ---- */

typedef struct {
    char path[PATH_BYTES];
    char arguments[512]; /* what followed its name in $CC, as in "ccache gcc" */
    Digest identity;     /* changes when another compiler is chosen or installed */
} CCompiler;

/* Looks at $SLICEFUSE_CC, $CC and the PATH. Starts no process. */
slf_status platform_find_compiler(CCompiler *out, slf_diag *diag);
/* Builds a shared library; `flags` are separated by spaces. On SLF_ERR_SOURCE, diag->message is the compiler's log. */
slf_status platform_compile(const CCompiler *compiler, const char *flags, const char *source, Blob *out,
                            slf_diag *diag);

/* ---- Files ---- */

/* The kernel cache's folder, which need not exist. False if there is no place for one. */
bool platform_cache_folder(char path[PATH_BYTES]);
/* Opens a new file with no name in *folder, which is on a disk unless the user says otherwise. -1, with errno set, if
 * that fails. */
int platform_temporary_file(const char **folder);
/* Whether a file or a folder is this user's, and nobody else may write to it. */
bool platform_is_private(const struct stat *info);
/* As openat, for a folder that is private and is no link. */
int platform_open_private_folder(int parent, const char *path);
/* False, with errno set, if the process would be ended for writing a file of this size. */
bool platform_allows_file(size_t size);
bool platform_read_all(int fd, Blob *out);
bool platform_write_all(int fd, const void *bytes, size_t size);

/* ---- The machine ---- */

/* Fills in all but `units`. */
void platform_describe_cpu(Target *out);
/* Adds what decides whether code built for this processor runs on another. */
void platform_hash_cpu(Sha256 *hash);
/* False only if there is surely none, so that no driver need be loaded to ask. */
bool platform_may_have_gpu(void);

#endif
