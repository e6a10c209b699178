/* Stages every output beside its place, and installs them once all are complete. */
#include "io/outputs.h"

#include "io/formats.h"
#include "io/raw.h"
#include "io/signals.h"
#include "io/staged.h"
#include "io/values.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

struct Outputs {
    size_t value_count, memory_limit;
    const char *const *texts; /* what the files hold instead of values, or NULL */
    size_t count;
    Staged files[]; /* one that is open before the writing has had its result straight from the call */
};

static slf_status check_path(const char *path, Place *place, slf_diag *diag) {
    const FileFormat *format = format_of(path);
    if (!format)
        return FAIL(diag, SLF_ERR_USAGE,
                    "the output '%s' must end in .npy, .npz, .mat, .csv, .tsv, .png, .jpg, .tif, .raw or .bin", path);
    slf_status status = format_require(format, diag);
    return status ? status : place_find(path, place, diag);
}

static slf_status check_count(const char *const *paths, size_t path_count, size_t value_count, slf_diag *diag) {
    if (path_count == value_count || (path_count == 1 && format_of(paths[0])->has_variables)) return SLF_OK;
    return FAIL(diag, SLF_ERR_USAGE,
                "the call has %zu output%s for %zu -o; give -o once for each output, or one -o out.mat for all, or "
                "choose how many with --nargout",
                value_count, value_count == 1 ? "" : "s", path_count);
}

slf_status outputs_new(const char *const *paths, size_t path_count, size_t value_count, Outputs **out, slf_diag *diag) {
    Outputs *outputs = *out = calloc(1, sizeof *outputs + path_count * sizeof(Staged));
    if (!outputs) return FAIL_MEMORY(diag);
    outputs->value_count = value_count;
    outputs->count = path_count;
    Staged *files = outputs->files;
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && k < path_count; k++) {
        status = check_path(paths[k], &files[k].place, diag);
        for (size_t other = 0; !status && other < k; other++)
            if (!files[k].place.is_stream && strcmp(files[other].place.target, files[k].place.target) == 0)
                status = FAIL(diag, SLF_ERR_USAGE, "'%s' is named for two outputs; give each its own file", paths[k]);
    }
    return status ? status : check_count(paths, path_count, value_count, diag);
}

void outputs_free(Outputs *outputs) {
    for (size_t k = 0; outputs && k < outputs->count; k++) staged_discard(&outputs->files[k]);
    free(outputs);
}

/* ---- Results that go straight to their files ---- */

static slf_status start_file(Staged *staged, const slf_array *shape, size_t bytes, slf_value **out, slf_diag *diag) {
    const char *path = staged->place.path;
    if (!staged_open(staged, STAGE_NAMELESS) || !format_of(path)->write_header(staged->file, shape))
        return FAIL_WRITE(diag, path, errno);
    slf_file_options options = {.size = sizeof options, .offset = ftello(staged->file), .name = path};
    if (!staged_reserve(staged, options.offset + (int64_t)bytes))
        return FAIL(diag, SLF_ERR_MACHINE, "cannot write '%s', which needs %zu bytes: %s", path, bytes,
                    strerror(errno));
    return slf_array_in_file(shape, fileno(staged->file), &options, out, diag);
}

static slf_status place_result(void *user, size_t index, const slf_array *shape, slf_value **out, slf_diag *diag) {
    Outputs *outputs = user;
    Staged *staged = &outputs->files[outputs->count == 1 ? 0 : index];
    const Place *place = &staged->place;
    staged_discard(staged); /* the call has started again, or the result has turned out real */
    size_t bytes = element_bytes(shape);
    for (int d = 0; d < shape->ndims; d++) bytes *= (size_t)shape->dims[d];
    if (format_of(place->path)->write_header && shape->element_class != SLF_CHAR && !place->is_stream)
        return start_file(staged, shape, bytes, out, diag);
    if (bytes <= outputs->memory_limit) return SLF_OK;
    return FAIL(
        diag, SLF_ERR_MEMORY,
        "output %zu needs %zu bytes, which is over --memory, and '%s' can only be written from memory; write it "
        "to a .npy or .raw file",
        index + 1, bytes, place->path);
}

void outputs_take_results(Outputs *outputs, slf_call_options *call) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size becomes a write error */
    outputs->memory_limit = call->memory_limit;
    call->place_result = place_result;
    call->place_user = outputs;
}

/* ---- Writing ---- */

static slf_status write_values(Staged *staged, FileContents contents, slf_diag *diag) {
    const FileFormat *format = format_of(contents.path);
    bool needs_name = format->needs_name && format->needs_name(&contents);
    if (needs_name && staged->place.is_stream)
        return FAIL(diag, SLF_ERR_USAGE, "the outputs are too large for '%s'; name a plain file", contents.path);
    if (!staged_open(staged, needs_name ? STAGE_NAMED : STAGE_ANY)) return FAIL_WRITE(diag, contents.path, errno);
    contents.temporary = staged->location;
    return format->write(&contents, diag);
}

static slf_status write_text(Staged *staged, const char *text, slf_diag *diag) {
    bool is_written = staged_open(staged, STAGE_ANY) && fputs(text, staged->file) >= 0 && fflush(staged->file) == 0;
    return is_written ? SLF_OK : FAIL_WRITE(diag, staged->place.path, errno);
}

static slf_status stage(Outputs *outputs, size_t k, slf_value *const *values, char *const *names, slf_diag *diag) {
    Staged *staged = &outputs->files[k];
    const char *path = staged->place.path;
    slf_status status = SLF_OK;
    if (outputs->texts)
        status = write_text(staged, outputs->texts[k], diag);
    else if (!staged->file)
        status = write_values(
            staged, (FileContents){path, NULL, values + k, names + k, outputs->value_count / outputs->count}, diag);
    return status || staged_seal(staged) ? status : FAIL_WRITE(diag, path, errno);
}

/* Takes one step with each of the streams, or with each of the files. */
static slf_status step_each(Outputs *outputs, bool of_streams, bool (*step)(Staged *), slf_diag *diag) {
    for (Staged *staged = outputs->files; staged < outputs->files + outputs->count && !signals_noted(); staged++)
        if (staged->place.is_stream == of_streams && !step(staged)) return FAIL_WRITE(diag, staged->place.path, errno);
    return SLF_OK;
}

static void undo(Outputs *outputs, slf_diag *diag) {
    for (Staged *staged = outputs->files; staged < outputs->files + outputs->count; staged++) {
        if (staged_undo(staged)) continue;
        add_note(diag, "the earlier '%s' could not be put back, and is now '%s'", staged->place.path, staged->backup);
        staged->backup[0] = '\0';
    }
}

static slf_status install(Outputs *outputs, slf_diag *diag) {
    for (size_t k = 0; k < outputs->count; k++) {
        Staged *staged = &outputs->files[k];
        if (staged->place.is_stream || staged_install(staged, k + 1 < outputs->count)) continue;
        describe_failure(diag, SLF_ERR_MACHINE, "cannot write '%s': %s", staged->place.path, strerror(errno));
        undo(outputs, diag);
        return SLF_ERR_MACHINE;
    }
    return SLF_OK;
}

/* Nothing in a raw file says how to read it back. */
static void describe_raw_files(const Outputs *outputs, slf_value *const *values) {
    for (size_t k = 0; k < outputs->count; k++) {
        if (format_of(outputs->files[k].place.path)->write != raw_write) continue;
        flockfile(stderr);
        fprintf(stderr, "wrote %s:", outputs->files[k].place.path);
        raw_print_layout(stderr, slf_value_array(values[k]));
        fputc('\n', stderr);
        funlockfile(stderr);
    }
}

/* What a stream is sent cannot be taken back, so that comes after all the writing and before any file changes. */
static slf_status write_together(Outputs *outputs, slf_value *const *values, char *const *names, slf_diag *diag) {
    if (fflush(stdout) != 0 || ferror(stdout)) return FAIL(diag, SLF_ERR_MACHINE, "cannot write to standard output");
    signals_hold();
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && !signals_noted() && k < outputs->count; k++)
        status = stage(outputs, k, values, names, diag);
    if (!status) status = step_each(outputs, true, staged_send, diag);
    if (!status) status = step_each(outputs, false, staged_name, diag);
    if (!status && !signals_noted()) status = install(outputs, diag);
    for (size_t k = 0; k < outputs->count; k++) staged_discard(&outputs->files[k]);
    signals_release();
    return status;
}

slf_status outputs_write(Outputs *outputs, slf_value *const *values, char *const *names, slf_diag *diag) {
    slf_status status = write_together(outputs, values, names, diag);
    if (!status) describe_raw_files(outputs, values);
    return status;
}

slf_status outputs_write_texts(const char *const *paths, const char *const *texts, size_t count, slf_diag *diag) {
    Outputs *outputs = calloc(1, sizeof *outputs + count * sizeof(Staged));
    if (!outputs) return FAIL_MEMORY(diag);
    outputs->count = count;
    outputs->texts = texts;
    slf_status status = SLF_OK;
    for (size_t k = 0; !status && k < count; k++) status = place_find(paths[k], &outputs->files[k].place, diag);
    if (!status) status = write_together(outputs, NULL, NULL, diag);
    outputs_free(outputs);
    return status;
}
