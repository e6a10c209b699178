/* The wrappers of the arena and of the C library. */
#include "injection.h"

#include "base/context.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker chooses these names

static bool fails(Family family, const char *name, const void *address, int error) {
    if (!is_to_fail(family, name, address)) return false;
    die_if_asked();
    errno = error;
    return true;
}

#define FAILS(family, error) fails(FAMILY_##family, __func__ + strlen("__wrap_"), __builtin_return_address(0), error)
#define LIST(...) __VA_ARGS__

/* A function that returns `failure`, with errno set, instead of doing anything. */
#define FAILING(Result, name, parameters, arguments, family, error, failure) \
    WRAP(Result, name, LIST parameters) { return FAILS(family, error) ? failure : __real_##name arguments; }

/* The same, for one that gives the library something to hold. */
#define OPENING(Result, name, parameters, arguments, family, error, failure, holding) \
    WRAP(Result, name, LIST parameters) {                                             \
        Result result = FAILS(family, error) ? failure : __real_##name arguments;     \
        held[holding] += result != failure;                                           \
        return result;                                                                \
    }

/* ---- The arena, any of whose requests may be the one that needs another chunk ---- */

static Context *unless(bool is_failing, Context *ctx) {
    if (is_failing) fail_at(ctx, NO_SPAN, SLF_ERR_MEMORY, "out of host memory");
    return ctx;
}

WRAP(void *, arena_alloc, Context *ctx, size_t count, size_t size) {
    return __real_arena_alloc(unless(FAILS(ARENA, ENOMEM), ctx), count, size);
}

WRAP(void *, arena_copy, Context *ctx, const void *items, size_t count, size_t size) {
    return __real_arena_copy(unless(FAILS(ARENA, ENOMEM), ctx), items, count, size);
}

WRAP(void *, vec_reserve, Context *ctx, void *items, size_t count, size_t *room, size_t size) {
    return __real_vec_reserve(unless(count >= *room && FAILS(ARENA, ENOMEM), ctx), items, count, room, size);
}

/* ---- The heap ---- */

OPENING(void *, malloc, (size_t n), (n), MEMORY, ENOMEM, NULL, HELD_MEMORY)
OPENING(void *, calloc, (size_t n, size_t size), (n, size), MEMORY, ENOMEM, NULL, HELD_MEMORY)
OPENING(void *, aligned_alloc, (size_t alignment, size_t n), (alignment, n), MEMORY, ENOMEM, NULL, HELD_MEMORY)
OPENING(char *, strdup, (const char *text), (text), MEMORY, ENOMEM, NULL, HELD_MEMORY)
FAILING(void *, tsearch, (const void *key, void **root, void *order), (key, root, order), MEMORY, ENOMEM, NULL)

WRAP(void *, realloc, void *old, size_t bytes) {
    bool is_new = !old;
    void *memory = FAILS(MEMORY, ENOMEM) ? NULL : __real_realloc(old, bytes);
    held[HELD_MEMORY] += memory && is_new;
    return memory;
}

WRAP(int, posix_memalign, void **out, size_t alignment, size_t bytes) {
    int error = FAILS(MEMORY, ENOMEM) ? ENOMEM : __real_posix_memalign(out, alignment, bytes);
    held[HELD_MEMORY] += !error;
    return error;
}

WRAP(void, free, void *memory) {
    held[HELD_MEMORY] -= memory != NULL;
    __real_free(memory);
}

/* ---- Files ---- */

OPENING(int, open, (const char *path, int flags, int mode), (path, flags, mode), SYSTEM, EMFILE, -1, HELD_FILES)
OPENING(int, openat, (int at, const char *p, int flags, int mode), (at, p, flags, mode), SYSTEM, EMFILE, -1, HELD_FILES)
OPENING(int, fcntl, (int fd, int duplicate, int least), (fd, duplicate, least), SYSTEM, EMFILE, -1, HELD_FILES)
OPENING(int, memfd_create, (const char *name, unsigned flags), (name, flags), SYSTEM, EMFILE, -1, HELD_FILES)
OPENING(int, mkostemp, (char *path, int flags), (path, flags), SYSTEM, ENOSPC, -1, HELD_FILES)
OPENING(FILE *, fopen, (const char *path, const char *mode), (path, mode), SYSTEM, EMFILE, NULL, HELD_FILES)
FAILING(DIR *, fdopendir, (int fd), (fd), MEMORY, ENOMEM, NULL)
FAILING(char *, mkdtemp, (char *path), (path), SYSTEM, ENOSPC, NULL)
FAILING(int, mkdir, (const char *path, mode_t mode), (path, mode), SYSTEM, ENOSPC, -1)
FAILING(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to), SYSTEM, ENOSPC, -1)
FAILING(int, ftruncate, (int fd, off_t size), (fd, size), SYSTEM, ENOSPC, -1)
FAILING(int, stat, (const char *path, struct stat *out), (path, out), SYSTEM, EIO, -1)
FAILING(int, lstat, (const char *path, struct stat *out), (path, out), SYSTEM, EIO, -1)
FAILING(int, fstat, (int fd, struct stat *out), (fd, out), SYSTEM, EIO, -1)
FAILING(ssize_t, readlink, (const char *path, char *to, size_t n), (path, to, n), SYSTEM, ENOENT, -1)
FAILING(ssize_t, read, (int fd, void *to, size_t n), (fd, to, n), SYSTEM, EIO, -1)
FAILING(ssize_t, pread, (int fd, void *to, size_t n, off_t at), (fd, to, n, at), SYSTEM, EIO, -1)
FAILING(ssize_t, pwrite, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at), SYSTEM, ENOSPC, -1)

/* The disk fills, or the process is killed, halfway. */
WRAP(ssize_t, write, int fd, const void *from, size_t bytes) {
    if (!is_to_fail(FAMILY_SYSTEM, "write", __builtin_return_address(0))) return __real_write(fd, from, bytes);
    __real_write(fd, from, bytes / 2);
    die_if_asked();
    errno = ENOSPC;
    return -1;
}

WRAP(int, close, int fd) {
    held[HELD_FILES]--;
    if (__real_close(fd) != 0) give_up("%d was closed, but was not open", fd);
    return FAILS(SYSTEM, EIO) ? -1 : 0;
}

WRAP(int, closedir, DIR *folder) {
    held[HELD_FILES]--;
    return __real_closedir(folder);
}
WRAP(int, fclose, FILE *stream) {
    held[HELD_FILES]--;
    return __real_fclose(stream);
}

/* ---- Libraries, threads and the compiler. A want of mappings shows as a failure of one of these. ---- */

WRAP(void *, dlopen, const char *path, int mode) {
    void *library = __real_dlopen(FAILS(SYSTEM, ENOMEM) ? "/no/such/library" : path, mode);
    held[HELD_CODE] += library && strncmp(path, "/proc/", strlen("/proc/")) == 0; /* drivers stay */
    return library;
}

WRAP(int, dlclose, void *library) {
    held[HELD_CODE]--;
    return __real_dlclose(library);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *data) {
    int error = FAILS(SYSTEM, EAGAIN) ? EAGAIN : __real_pthread_create(thread, attributes, body, data);
    held[HELD_THREADS] += !error;
    return error;
}

WRAP(int, pthread_join, pthread_t thread, void **out) {
    held[HELD_THREADS]--;
    return __real_pthread_join(thread, out);
}

FAILING(int, posix_spawn_file_actions_init, (void *actions), (actions), MEMORY, ENOMEM, ENOMEM)
FAILING(int, posix_spawn_file_actions_addfchdir_np, (void *actions, int fd), (actions, fd), MEMORY, ENOMEM, ENOMEM)

WRAP(int, posix_spawn, pid_t *pid, const char *path, const void *actions, const void *attributes, char **words,
     char **variables) {
    int error = FAILS(SYSTEM, EAGAIN) ? EAGAIN : __real_posix_spawn(pid, path, actions, attributes, words, variables);
    held[HELD_CHILDREN] += !error;
    return error;
}

/* As when the host reaps children itself. */
WRAP(pid_t, waitpid, pid_t pid, int *result, int options) {
    pid_t ended = __real_waitpid(pid, result, options);
    held[HELD_CHILDREN] -= ended > 0;
    return FAILS(SYSTEM, ECHILD) ? -1 : ended;
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
