/* Starts Octave on a fixed script. Values travel in MAT files and paths in the environment, so that none of the user's
 * text becomes code. Octave runs PKG_ADD and prefers the .m files of the folder that it starts in, so that is one of
 * ours. */
#include "octave.h"

#include "io/formats.h"
#include "io/inputs.h"
#include "io/signals.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char script[] =
    "crash_dumps_octave_core(false); warning('off', 'all');\n"
    "try, pkg load signal; end\n"
    "try, pkg load image; end\n"
    "work = pwd();\n"
    "load('call.mat');\n"
    "if ~isempty(getenv('SLICEFUSE_CHECK_PATH')), addpath(getenv('SLICEFUSE_CHECK_PATH')); end\n"
    "[folder, name] = fileparts(getenv('SLICEFUSE_CHECK_FILE'));\n"
    "cd(folder);\n"
    /* GPU Coder's pragmas and gpuArray, which Octave lacks. */
    "function varargout = slicefuse_same(varargin), varargout = varargin; end\n"
    "if ~exist('gpuArray'), function x = gpuArray(x), end, end\n"
    "if ~exist('gather'), function varargout = gather(varargin), varargout = varargin; end, end\n"
    "if ~exist('coder') && ~exist('+coder', 'dir'), function s = coder()\n"
    "    for name = strsplit(['nullcopy ignoreConst ignoreSize const unroll inline extrinsic ' ...\n"
    "            'varsize cstructname allowpcode columnMajor rowMajor mustBeConst ' ...\n"
    "            'noImplicitExpansionInFunction gpu.kernelfun gpu.kernel gpu.nokernel ' ...\n"
    "            'gpu.constantMemory gpu.persistentMemory gpu.iterations loop.parallelize ' ...\n"
    "            'loop.vectorize'])\n"
    "        eval(['s.' name{1} ' = @slicefuse_same;']);\n"
    "    end\n"
    "    s.target = @(name) strcmpi(name, 'MATLAB');\n"
    "end, end\n"
    "outputs = cell(1, count);\n"
    "try\n"
    "    [outputs{:}] = feval(name, args{:});\n"
    "catch problem\n"
    "    fputs(fopen([work '/error'], 'w'), problem.message);\n"
    "    exit(0);\n"
    "end\n"
    "save('-v7', [work '/outputs.mat'], 'outputs');\n";

typedef enum { FILE_CALL, FILE_OUTPUTS, FILE_ERROR, FILE_LOG, FILE_COUNT } WorkFile;

typedef struct {
    char folder[PATH_MAX - 16];
    char files[FILE_COUNT][PATH_MAX];
} Work;

/* Octave starts in another folder. Returns false, with errno set, if there is no such path. */
static bool make_absolute(const char *path, char *out, size_t size) {
    char here[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(here, sizeof here)) return false;
    errno = ENAMETOOLONG;
    return snprintf(out, size, "%s%s%s", here, here[0] ? "/" : "", path) < (int)size;
}

static slf_status work_create(Work *work, slf_diag *diag) {
    static const char *const names[] = {"call.mat", "outputs.mat", "error", "log"};
    const char *parent = getenv("TMPDIR");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/slicefuse-check-XXXXXX", parent && parent[0] ? parent : "/tmp");
    if (!make_absolute(pattern, work->folder, sizeof work->folder) || !mkdtemp(work->folder))
        return FAIL_WRITE(diag, pattern, errno);
    for (int k = 0; k < FILE_COUNT; k++) snprintf(work->files[k], PATH_MAX, "%s/%s", work->folder, names[k]);
    return SLF_OK;
}

static void work_remove(const Work *work) {
    for (int k = 0; k < FILE_COUNT; k++) unlink(work->files[k]);
    rmdir(work->folder);
}

static slf_status write_call(const Job *job, const char *path, slf_diag *diag) {
    slf_value *values[2] = {NULL};
    slf_status status = slf_cell_new(2, (int64_t[]){1, (int64_t)job->nargs}, &values[0], diag);
    for (size_t k = 0; !status && k < job->nargs; k++) {
        slf_value *copy = NULL;
        status = slf_value_copy(job->args[k], NULL, &copy, diag);
        if (!status) status = slf_value_set(values[0], k, NULL, copy, diag);
    }
    if (!status) status = slf_scalar_new((double)job->nresults, &values[1], diag);
    FileContents contents = {
        .path = path, .temporary = path, .values = values, .names = (char *[]){"args", "count"}, .count = 2};
    if (!status) status = format_of(".mat")->write(&contents, diag);
    slf_value_free(values[0]);
    slf_value_free(values[1]);
    return status;
}

/* Octave calls a function by its file's name, so under any other kind of name it would call something else. */
static slf_status export_file(const char *path, slf_diag *diag) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *ending = name;
    while (isalnum((unsigned char)*ending) || *ending == '_') ending++;
    if (ending == name || isdigit((unsigned char)*name) || strcmp(ending, ".m") != 0)
        return FAIL(diag, SLF_ERR_USAGE,
                    "Octave cannot call '%s'; name the file NAME.m, where NAME is a letter and then letters, digits "
                    "and underscores",
                    path);
    char absolute[PATH_MAX];
    if (!make_absolute(path, absolute, sizeof absolute)) return FAIL_READ(diag, path, errno);
    return setenv("SLICEFUSE_CHECK_FILE", absolute, 1) == 0 ? SLF_OK : FAIL_MEMORY(diag);
}

static slf_status put_folder(FILE *list, const char *separator, const char *folder, slf_diag *diag) {
    char absolute[PATH_MAX];
    if (!make_absolute(folder, absolute, sizeof absolute)) return FAIL_READ(diag, folder, errno);
    if (strchr(absolute, ':'))
        return FAIL(diag, SLF_ERR_USAGE, "Octave's path cannot hold '%s', which has a colon; rename it", absolute);
    fprintf(list, "%s%s", separator, absolute);
    return SLF_OK;
}

static slf_status export_folders(Words folders, slf_diag *diag) {
    char *text = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&text, &length);
    if (!list) return FAIL_MEMORY(diag);
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && k < folders.count; k++)
        status = put_folder(list, k ? ":" : "", folders.items[k], diag);
    bool is_exported = fclose(list) == 0 && setenv("SLICEFUSE_CHECK_PATH", text, 1) == 0;
    free(text);
    return status || is_exported ? status : FAIL_MEMORY(diag);
}

/* Returns an errno. */
static int start(const char *program, const Work *work, pid_t *child) {
    char absolute[PATH_MAX];
    if (strchr(program, '/') && make_absolute(program, absolute, sizeof absolute)) program = absolute;
    const char *log = work->files[FILE_LOG];
    const char *argv[] = {program, "--quiet", "--norc", "--no-history", "--no-window-system", "--eval", script, NULL};
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    if (!error) error = posix_spawn_file_actions_addchdir_np(&actions, work->folder);
    if (!error) error = posix_spawnp(child, program, &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Reads as much of a file as fits. Returns whether it exists. */
static bool read_text(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, "r");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return file != NULL;
}

static slf_status run_script(const Work *work, slf_diag *diag) {
    const char *program = getenv("SLICEFUSE_OCTAVE");
    if (!program || !program[0]) program = "octave";
    pid_t child = 0;
    int error = start(program, work, &child), result = 0;
    if (error)
        return FAIL(
            diag, SLF_ERR_MACHINE,
            "cannot start '%s': %s; install GNU Octave (on Debian or Ubuntu: apt install octave octave-signal), "
            "or set $SLICEFUSE_OCTAVE to its path",
            program, strerror(error));
    do {
        if (signals_noted()) kill(child, SIGKILL);
    } while (waitpid(child, &result, 0) < 0 && errno == EINTR);

    char text[1024];
    if (read_text(work->files[FILE_ERROR], text, sizeof text))
        return FAIL(diag, SLF_ERR_SOURCE, "the call succeeds in slicefuse, but Octave raises an error: %s", text);
    if (result == 0) return SLF_OK;
    read_text(work->files[FILE_LOG], text, sizeof text);
    return FAIL(diag, SLF_ERR_MACHINE, "Octave stopped without an answer. It said:\n%s", text);
}

static slf_status read_outputs(const Work *work, slf_value **out, slf_diag *diag) {
    slf_status status = inputs_read_file(work->files[FILE_OUTPUTS], NULL, false, out, diag);
    if (status) add_note(diag, "that file held Octave's outputs, so nothing was compared");
    return status;
}

slf_status octave_call(const Job *job, slf_value **out, slf_diag *diag) {
    *out = NULL;
    Work work;
    signals_hold();
    slf_status status = work_create(&work, diag);
    if (!status) {
        status = write_call(job, work.files[FILE_CALL], diag);
        if (!status) status = export_file(job->path, diag);
        if (!status) status = export_folders(job->options->values[OPTION_INCLUDE], diag);
        if (!status) status = run_script(&work, diag);
        if (!status) status = read_outputs(&work, out, diag);
        work_remove(&work);
    }
    signals_release();
    return status;
}
