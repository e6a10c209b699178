/* Writes arrays as the members of a .npz file, uncompressed as numpy.savez does. */
#include "io/npy_header.h"
#include "io/npz_library.h"
#include "io/values.h"

#include <errno.h>
#include <stdlib.h>

/* Given a path, libzip would write another file and rename it. It gets this instead: an empty archive to write to. */
typedef struct {
    FILE *file;
    int error; /* the first errno */
} Sink;

static zip_int64_t checked(Sink *sink, zip_int64_t result) {
    if (result < 0 && !sink->error) sink->error = errno;
    return result;
}

static zip_int64_t serve(void *user, void *data, zip_uint64_t bytes, zip_source_cmd_t command) {
    Sink *sink = user;
    const zip_source_args_seek_t *seek = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE; return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR: memcpy(data, (int[]){ZIP_ER_WRITE, sink->error}, sizeof(int[2])); return sizeof(int[2]);
    case ZIP_SOURCE_WRITE: return checked(sink, fwrite(data, 1, bytes, sink->file) == bytes ? (zip_int64_t)bytes : -1);
    case ZIP_SOURCE_SEEK_WRITE: return checked(sink, fseeko(sink->file, seek->offset, seek->whence));
    case ZIP_SOURCE_TELL_WRITE: return checked(sink, ftello(sink->file));
    default: return 0;
    }
}

/* Numbers are taken from where they are. The header, and characters, which NumPy stores wider, are printed to
 * *printed, which must last until the archive is closed. */
static bool add_member(zip_t *archive, const char *name, const slf_value *value, char **printed) {
    const slf_array *array = slf_value_array(value);
    bool is_text = array->element_class == SLF_CHAR;
    size_t printed_bytes = 0, data_bytes = is_text ? 0 : count_elements(value) * element_bytes(array);
    FILE *stream = open_memstream(printed, &printed_bytes);
    if (!stream) return false;
    bool is_printed = is_text ? npy_print(stream, value) : npy_header_write(stream, array);
    char *member = NULL;
    if (fclose(stream) != 0 || !is_printed || asprintf(&member, "%s" MEMBER_SUFFIX, name) < 0) return false;
    zip_buffer_fragment_t parts[] = {{(zip_uint8_t *)*printed, printed_bytes}, {array->data, data_bytes}};
    zip_source_t *source = libzip.zip_source_buffer_fragment(archive, parts, data_bytes ? 2 : 1, 0);
    zip_int64_t index = source ? libzip.zip_file_add(archive, member, source, ZIP_FL_OVERWRITE) : -1;
    free(member);
    if (index < 0) libzip.zip_source_free(source);
    return index >= 0 && libzip.zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0;
}

static bool write_archive(Sink *sink, const FileContents *contents, char **printed) {
    zip_source_t *source = libzip.zip_source_function_create(serve, sink, NULL);
    zip_t *archive = source ? libzip.zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (!archive) {
        libzip.zip_source_free(source);
        return false;
    }
    bool is_added = true;
    for (size_t k = 0; is_added && k < contents->count; k++)
        is_added = add_member(archive, contents->names[k], contents->values[k], &printed[k]);
    if (is_added && libzip.zip_close(archive) == 0) return true;
    libzip.zip_discard(archive);
    return false;
}

slf_status npz_write(const FileContents *contents, slf_diag *diag) {
    if (contents->count == 0)
        return FAIL(diag, SLF_ERR_USAGE, "the call has no outputs for '%s'; leave -o out", contents->path);
    slf_status status = npy_check_outputs(contents, diag);
    if (status) return status;
    Sink sink = {.file = fopen(contents->temporary, "wbe")};
    if (!sink.file) return FAIL_WRITE(diag, contents->path, errno);
    char **printed = calloc(contents->count, sizeof *printed);
    bool is_written = printed && write_archive(&sink, contents, printed);
    checked(&sink, fclose(sink.file));
    for (size_t k = 0; printed && k < contents->count; k++) free(printed[k]);
    free(printed);
    return sink.error ? FAIL_WRITE(diag, contents->path, sink.error) : is_written ? SLF_OK : FAIL_MEMORY(diag);
}
