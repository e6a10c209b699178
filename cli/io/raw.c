/* Reads the class and the shape that the user gives for a raw file, and writes such files. */
#include "io/raw.h"

#include "io/formats.h"
#include "io/values.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMPLEX_PREFIX "complex-"
#define EXAMPLE "complex-int16:4096xN"

typedef struct {
    slf_array array;
    int open_axis; /* the one that is as long as the file allows, or -1 */
    slf_file_options file;
} RawLayout;

static bool take_word(const char **at, const char *word) {
    if (strncmp(*at, word, strlen(word)) != 0) return false;
    *at += strlen(word);
    return true;
}

static bool take_number(const char **at, int64_t *out) {
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > 18) return false;
    *out = strtoll(*at, NULL, 10);
    *at += digits;
    return true;
}

static bool take_class(const char **at, slf_array *array) {
    array->is_complex = take_word(at, COMPLEX_PREFIX);
    for (array->element_class = 0; array->element_class < SLF_CHAR; array->element_class++)
        if (take_word(at, slf_class_name(array->element_class))) return **at == ':' || !**at;
    return false;
}

static bool take_shape(const char **at, RawLayout *layout) {
    slf_array *array = &layout->array;
    array->ndims = 0;
    layout->open_axis = -1;
    do {
        if (array->ndims == SLF_MAX_DIMS) return false;
        array->dims[array->ndims] = 1;
        if (layout->open_axis < 0 && take_word(at, "N"))
            layout->open_axis = array->ndims;
        else if (!take_number(at, &array->dims[array->ndims]))
            return false;
        array->ndims++;
    } while (take_word(at, "x"));
    return true;
}

static bool parse_details(const char *at, RawLayout *layout) {
    const bool is_little_endian = *(const char *)&(const uint16_t){1};
    layout->file.swap_bytes = !is_little_endian;
    while (take_word(&at, ":")) {
        if (take_word(&at, "big-endian"))
            layout->file.swap_bytes = is_little_endian;
        else if (take_word(&at, "skip=") ? !take_number(&at, &layout->file.offset) : !take_shape(&at, layout))
            return false;
    }
    return !*at;
}

/* A shape that leaves bytes over is more likely a mistake than a wish to read only the start. */
static slf_status fit_shape(RawLayout *layout, int64_t present, slf_diag *diag) {
    slf_array *array = &layout->array;
    int64_t bytes = shape_count(array) * (int64_t)element_bytes(array);
    if (bytes < 0) return FAIL(diag, SLF_ERR_USAGE, "the shape for '%s' is larger than any file", layout->file.name);
    if (present < 0) return FAIL(diag, SLF_ERR_SOURCE, "'%s' is shorter than the bytes to skip", layout->file.name);
    bool is_open = layout->open_axis >= 0 && bytes > 0;
    if (is_open ? present % bytes != 0 : present != bytes)
        return FAIL(diag, SLF_ERR_SOURCE,
                    "'%s' has %" PRId64 " bytes of data, but its class and shape need %s%" PRId64
                    "; correct them, or pass over a header with :skip=BYTES",
                    layout->file.name, present, is_open ? "a multiple of " : "", bytes);
    if (is_open) array->dims[layout->open_axis] = present / bytes;
    return SLF_OK;
}

static slf_status open_layout(RawLayout *layout, slf_value **out, slf_diag *diag) {
    const char *path = layout->file.name;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return FAIL_READ(diag, path, errno);
    struct stat info;
    slf_status status =
        fstat(fd, &info) == 0 && S_ISREG(info.st_mode)
            ? fit_shape(layout, info.st_size - layout->file.offset, diag)
            : FAIL(diag, SLF_ERR_USAGE, "'%s' is a folder, a pipe or a device; name a plain file", path);
    if (!status) status = slf_array_in_file(&layout->array, fd, &layout->file, out, diag);
    close(fd);
    return status;
}

slf_status raw_open(const char *word, slf_value **out, slf_diag *diag) {
    *out = NULL;
    for (const char *colon = strchr(word, ':'); colon; colon = strchr(colon + 1, ':')) {
        RawLayout layout = {.array = {.ndims = 1, .dims = {1}}, .file.size = sizeof layout.file};
        const char *rest = colon + 1;
        if (!take_class(&rest, &layout.array)) continue;
        if (!parse_details(rest, &layout))
            return FAIL(
                diag, SLF_ERR_USAGE,
                "cannot make sense of '%s' in '%s'; a raw file is FILE:CLASS[:SHAPE][:skip=BYTES][:big-endian], "
                "as in capture.iq:" EXAMPLE,
                rest, word);
        char *path = strndup(word, (size_t)(colon - word));
        layout.file.name = path;
        slf_status status = path ? open_layout(&layout, out, diag) : FAIL_MEMORY(diag);
        free(path);
        return status;
    }
    return SLF_OK;
}

slf_status raw_refuse(const char *path, slf_diag *diag) {
    return FAIL(diag, SLF_ERR_USAGE,
                "a raw file needs its class and shape, as in %s:" EXAMPLE
                "; the classes are double, single, int8 to uint64 and logical",
                path);
}

void raw_print_layout(FILE *out, const slf_array *array) {
    fprintf(out, "%s%s", array->is_complex ? COMPLEX_PREFIX : "",
            slf_class_name(array->element_class == SLF_CHAR ? SLF_UINT16 : array->element_class));
    for (int d = 0; d < array->ndims; d++) fprintf(out, "%c%" PRId64, d ? 'x' : ':', array->dims[d]);
}

/* ---- As a file format ---- */

slf_status raw_read(const Input *input, slf_value **out, slf_diag *diag) {
    (void)out;
    return raw_refuse(input->path, diag);
}

bool raw_header_write(FILE *file, const slf_array *array) {
    (void)file, (void)array;
    return true;
}

static bool print_elements(FILE *file, const slf_value *value) {
    const slf_array *array = slf_value_array(value);
    size_t count = count_elements(value);
    return count == 0 || fwrite(array->data, element_bytes(array), count, file) == count;
}

slf_status raw_write(const FileContents *contents, slf_diag *diag) {
    if (!slf_value_array(contents->values[0]))
        return FAIL(diag, SLF_ERR_USAGE,
                    "the output '%s' is a struct, a cell or a string, which '%s' cannot hold; write it to a .mat file",
                    contents->names[0], contents->path);
    return contents_print(contents, print_elements, diag);
}
