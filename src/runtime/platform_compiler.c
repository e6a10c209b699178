/* Finds the system's C compiler, and runs it. */
#include "runtime/platform_internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Finding ---- */

static bool is_program(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

/* The compiler runs in another folder. */
static bool make_absolute(char path[PATH_BYTES]) {
    char here[PATH_BYTES], relative[PATH_BYTES];
    if (path[0] == '/') return true;
    memcpy(relative, path, PATH_BYTES);
    return getcwd(here, sizeof here) && make_path(path, "%s/%s", here, relative);
}

static bool find_program(const char *name, int length, char path[PATH_BYTES]) {
    if (memchr(name, '/', (size_t)length)) return make_path(path, "%.*s", length, name) && is_program(path);
    const char *folders = secure_getenv("PATH");
    if (!folders) folders = "/usr/bin:/bin";
    while (*folders) {
        int span = (int)strcspn(folders, ":");
        if (span > 0 && make_path(path, "%.*s/%.*s", span, folders, length, name) && is_program(path)) return true;
        folders += span + (folders[span] == ':');
    }
    return false;
}

/* `command` is a program's path, which may hold spaces, or a program followed by arguments. */
static bool resolve_compiler(const char *command, CCompiler *out) {
    size_t length = strlen(command);
    if (length >= PATH_BYTES) return false;
    if (!find_program(command, (int)length, out->path)) {
        length = strcspn(command, " ");
        if (!find_program(command, (int)length, out->path)) return false;
    }
    struct stat info;
    if (!make_absolute(out->path)) return false;
    if (strlen(command + length) >= sizeof out->arguments || stat(out->path, &info) != 0) return false;
    snprintf(out->arguments, sizeof out->arguments, "%s", command + length);

    int64_t version[] = {info.st_size, info.st_mtime};
    Sha256 hash = sha256_start();
    sha256_add_string(&hash, command);
    sha256_add(&hash, version, sizeof version);
    out->identity = sha256_finish(&hash);
    return true;
}

slf_status platform_find_compiler(CCompiler *out, slf_diag *diag) {
    const char *variables[] = {"SLICEFUSE_CC", "CC"}, *usual[] = {"cc", "gcc", "clang"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *command = setting(variables[i]);
        if (!command) continue;
        if (resolve_compiler(command, out)) return SLF_OK;
        return diag_set(
            diag, SLF_ERR_MACHINE,
            "the C compiler '%s', named by $%s, was not found; install it (on Debian or Ubuntu: apt install "
            "gcc libc6-dev), or change or unset the variable",
            command, variables[i]);
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (resolve_compiler(usual[i], out)) return SLF_OK;
    return diag_set(diag, SLF_ERR_MACHINE,
                    "the cpu device needs a C compiler, and there is no cc, gcc or clang on the PATH; install one (on "
                    "Debian or Ubuntu: apt install gcc libc6-dev), or set $SLICEFUSE_CC to its path");
}

/* ---- Running ---- */

#define LIBRARY_NAME "kernels.so"

/* The files of one run of the compiler. Another user may be able to put a folder of their own at `path`, so the
 * compiler is started in the one that was opened, keeps its temporary files there, and is told no path. */
typedef struct {
    char path[PATH_BYTES];
    DIR *folder;
    int source, log;
} BuildFiles;

static bool make_build_folder(BuildFiles *files, const char *parent) {
    errno = ENAMETOOLONG;
    if (!make_path(files->path, "%s/slicefuse-XXXXXX", parent) || !mkdtemp(files->path)) return false;
    int fd = platform_open_private_folder(AT_FDCWD, files->path);
    files->folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (files->folder) return true;
    int error = errno;
    if (fd >= 0) close(fd);
    rmdir(files->path);
    errno = error;
    return false;
}

/* A compiler that was killed leaves its own files too. */
static void remove_build_files(const BuildFiles *files) {
    if (files->source >= 0) close(files->source);
    if (files->log >= 0) close(files->log);
    for (const struct dirent *file = readdir(files->folder); file; file = readdir(files->folder))
        unlinkat(dirfd(files->folder), file->d_name, 0);
    closedir(files->folder);
    rmdir(files->path);
}

/* The host's environment, with the current folder for temporary files. Release it with free(). */
static char **compiler_environment(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **variables = (char **)calloc(count + 2, sizeof *variables);
    if (!variables) return NULL;
    variables[kept++] = "TMPDIR=.";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0) variables[kept++] = environ[i];
    return variables;
}

/* Starts argv on the source and the log, and without the signal mask of the host's thread. Returns an errno. */
static int spawn_logged(char *const *argv, char *const *variables, const BuildFiles *files, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawnattr_init(&attributes);
    if (!error) {
        error = posix_spawn_file_actions_addfchdir_np(&actions, dirfd(files->folder));
        if (!error) error = posix_spawn_file_actions_adddup2(&actions, files->source, STDIN_FILENO);
        if (!error) error = posix_spawn_file_actions_adddup2(&actions, files->log, STDOUT_FILENO);
        if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
        if (!error) error = posix_spawnattr_setsigmask(&attributes, &none);
        if (!error) error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        if (!error) error = posix_spawn(pid, argv[0], &actions, &attributes, argv, variables);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A host that ignores SIGCHLD, or reaps children itself, takes the status away: that reads as success here, and the
 * caller then looks for the output. */
static int wait_for(pid_t pid) {
    int result = 0;
    while (waitpid(pid, &result, 0) < 0)
        if (errno != EINTR) return 0;
    return result;
}

enum { WORDS_BYTES = 1024, MAX_ARGUMENTS = WORDS_BYTES + 8 }; /* room for two strings of one-letter words */

static size_t split_words(char *words, char **argv, size_t count) {
    char *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) argv[count++] = word;
    return count;
}

/* Returns an errno. */
static int read_library(const BuildFiles *files, Blob *out) {
    int fd = openat(dirfd(files->folder), LIBRARY_NAME, O_RDONLY | O_CLOEXEC);
    int error = fd >= 0 && platform_read_all(fd, out) ? 0 : errno;
    if (fd >= 0) close(fd);
    return error;
}

static slf_status run_compiler(const CCompiler *compiler, const char *flags, const BuildFiles *files, Blob *out,
                               slf_diag *diag) {
    char before[WORDS_BYTES], after[WORDS_BYTES];
    snprintf(before, sizeof before, "%s -x c - -o " LIBRARY_NAME, compiler->arguments);
    snprintf(after, sizeof after, "%s", flags);
    char *argv[MAX_ARGUMENTS] = {(char *)compiler->path};
    split_words(after, argv, split_words(before, argv, 1));

    pid_t pid = 0;
    char **variables = compiler_environment();
    int error = variables ? spawn_logged(argv, variables, files, &pid) : ENOMEM;
    free((void *)variables);
    if (error) return diag_set(diag, SLF_ERR_MACHINE, "cannot start the C compiler %s: %s", argv[0], strerror(error));
    int result = wait_for(pid);
    if (WIFSIGNALED(result))
        return diag_set(diag, SLF_ERR_MACHINE, "the C compiler %s was stopped by signal %d", argv[0], WTERMSIG(result));
    int error_reading = result == 0 ? read_library(files, out) : ENOENT;
    if (!error_reading) return SLF_OK;
    if (error_reading != ENOENT)
        return diag_set(diag, SLF_ERR_MACHINE, "cannot read what the C compiler made: %s", strerror(error_reading));
    Blob log = {0};
    bool has_log = lseek(files->log, 0, SEEK_SET) == 0 && platform_read_all(files->log, &log);
    slf_status status = diag_set(diag, SLF_ERR_SOURCE, "%s", has_log ? log.bytes : "");
    free(log.bytes);
    return status;
}

slf_status platform_compile(const CCompiler *compiler, const char *flags, const char *source, Blob *out,
                            slf_diag *diag) {
    *out = (Blob){0};
    const char *parent = setting("TMPDIR");
    BuildFiles files;
    if (!(parent && make_build_folder(&files, parent)) && !make_build_folder(&files, "/tmp"))
        return diag_set(diag, SLF_ERR_MACHINE,
                        "cannot make a temporary folder: %s; set $TMPDIR to one where your files can be private",
                        strerror(errno));
    files.source = memory_file(source, strlen(source));
    files.log = files.source >= 0 ? memory_file("", 0) : -1;
    slf_status status =
        files.source >= 0 && files.log >= 0
            ? run_compiler(compiler, flags, &files, out, diag)
            : diag_set(diag, SLF_ERR_MACHINE, "cannot hand the C compiler its source: %s", strerror(errno));
    remove_build_files(&files);
    return status;
}
