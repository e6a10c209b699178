/* Parses and prints .npy headers, versions 1 to 3. */
#include "io/npy_header.h"

#include "io/data_file.h"
#include "io/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, PREFIX_BYTES = 10, ALIGNMENT = 64, MAX_HEADER_BYTES = 65535, MAX_WORD = 32 };
static const char host_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

static const struct {
    const char *code;
    slf_class element_class;
    int is_complex;
} types[] = {
    {"f8", SLF_DOUBLE, 0}, {"f4", SLF_SINGLE, 0}, {"c16", SLF_DOUBLE, 1}, {"c8", SLF_SINGLE, 1}, {"i1", SLF_INT8, 0},
    {"u1", SLF_UINT8, 0},  {"i2", SLF_INT16, 0},  {"u2", SLF_UINT16, 0},  {"i4", SLF_INT32, 0},  {"u4", SLF_UINT32, 0},
    {"i8", SLF_INT64, 0},  {"u8", SLF_UINT64, 0}, {"b1", SLF_LOGICAL, 0}, {"U1", SLF_CHAR, 0},
};
enum { TYPE_COUNT = sizeof types / sizeof *types };

/* The dictionary's entries, as written. */
typedef struct {
    char descr[MAX_WORD];
    int fortran_order; /* -1 until it is seen, like ndims */
    int ndims;         /* may be more than `dims` holds */
    int64_t dims[SLF_MAX_DIMS];
    bool is_record;
} Entries;

static bool take(const char **at, const char *token) {
    while (isspace((unsigned char)**at)) ++*at;
    size_t length = strlen(token);
    if (strncmp(*at, token, length) != 0) return false;
    *at += length;
    return true;
}

static bool take_quoted(const char **at, char word[MAX_WORD]) {
    take(at, "u"); /* Python 2's Unicode strings */
    if (!take(at, "'") && !take(at, "\"")) return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || end - *at >= MAX_WORD) return false;
    snprintf(word, MAX_WORD, "%.*s", (int)(end - *at), *at);
    *at = end + 1;
    return true;
}

static bool take_shape(const char **at, Entries *entries) {
    if (!take(at, "(")) return false;
    for (entries->ndims = 0; !take(at, ")"); entries->ndims++) {
        if (!isdigit((unsigned char)**at)) return false;
        char *end = NULL;
        errno = 0;
        int64_t length = strtoll(*at, &end, 10);
        if (errno) return false;
        if (entries->ndims < SLF_MAX_DIMS) entries->dims[entries->ndims] = length;
        *at = end;
        take(at, "L"); /* Python 2's long integers */
        if (!take(at, ",") && **at != ')') return false;
    }
    return true;
}

static bool take_entry(const char **at, Entries *entries) {
    char key[MAX_WORD];
    if (!take_quoted(at, key) || !take(at, ":")) return false;
    if (strcmp(key, "shape") == 0) return take_shape(at, entries);
    if (strcmp(key, "descr") == 0) {
        entries->is_record = take(at, "[");
        return !entries->is_record && take_quoted(at, entries->descr);
    }
    if (strcmp(key, "fortran_order") != 0) return false;
    entries->fortran_order = take(at, "True");
    return entries->fortran_order || take(at, "False");
}

static bool parse_dictionary(const char *at, Entries *entries) {
    *entries = (Entries){.fortran_order = -1, .ndims = -1};
    if (!take(&at, "{")) return false;
    while (!take(&at, "}")) {
        if (!take_entry(&at, entries)) return false;
        take(&at, ",");
    }
    return entries->descr[0] && entries->fortran_order >= 0 && entries->ndims >= 0;
}

static slf_status interpret(const Entries *entries, const char *path, NpyHeader *out, slf_diag *diag) {
    if (entries->ndims > SLF_MAX_DIMS)
        return FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' has %d dimensions, and the most is %d; reshape it", path,
                    entries->ndims, SLF_MAX_DIMS);
    char order = entries->descr[0];
    const char *code = entries->descr + (strchr("<>|=", order) != NULL);
    *out = (NpyHeader){.array.ndims = entries->ndims,
                       .column_major = entries->fortran_order,
                       .swapped = (order == '<' || order == '>') && order != host_order};
    memcpy(out->array.dims, entries->dims, sizeof entries->dims);
    if (code[0] == 'O')
        return FAIL(diag, SLF_ERR_UNSUPPORTED,
                    "'%s' holds pickled Python objects, which are never loaded; save each as a plain array", path);
    out->is_string = code[0] == 'U' && isdigit((unsigned char)code[1]) && entries->ndims == 0;
    if (out->is_string) {
        out->array = (slf_array){.element_class = SLF_CHAR, .ndims = 2, .dims = {1, strtoll(code + 1, NULL, 10)}};
        return SLF_OK;
    }
    out->is_half = strcmp(code, "f2") == 0;
    if (out->is_half) code = "f4";
    for (size_t k = 0; k < TYPE_COUNT; k++) {
        if (strcmp(code, types[k].code) != 0) continue;
        out->array.element_class = types[k].element_class;
        out->array.is_complex = types[k].is_complex;
        return SLF_OK;
    }
    return FAIL(diag, SLF_ERR_UNSUPPORTED,
                "'%s' has elements of type '%s', for which MATLAB has no class; convert it with astype", path,
                excerpt(entries->descr, strlen(entries->descr)).text);
}

static slf_status fail_header(FILE *file, const char *path, slf_diag *diag) {
    if (ferror(file)) return FAIL_READ(diag, path, errno);
    return FAIL(diag, SLF_ERR_SOURCE, "'%s' is truncated: it ends inside its header; copy or save it again", path);
}

static slf_status read_header_length(FILE *file, const char *path, size_t *start_bytes, size_t *length,
                                     slf_diag *diag) {
    unsigned char start[MAGIC_BYTES + 2];
    size_t got = fread(start, 1, sizeof start, file);
    if (memcmp(start, MAGIC, got < MAGIC_BYTES ? got : MAGIC_BYTES) != 0)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is not a NumPy .npy file; write it with numpy.save", path);
    if (got < sizeof start) return fail_header(file, path, diag);
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' claims .npy version %d, and only 1 to 3 exist; save it again", path,
                    version);
    unsigned char bytes[4] = {0};
    if (fread(bytes, version == 1 ? 2 : 4, 1, file) != 1) return fail_header(file, path, diag);
    *length = bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
    *start_bytes = sizeof start + (version == 1 ? 2 : 4);
    return SLF_OK;
}

slf_status npy_header_read(FILE *file, const char *path, NpyHeader *out, slf_diag *diag) {
    size_t start_bytes = 0, length = 0;
    slf_status status = read_header_length(file, path, &start_bytes, &length, diag);
    if (status) return status;
    char text[MAX_HEADER_BYTES + 1];
    size_t got = fread(text, 1, length < MAX_HEADER_BYTES ? length : MAX_HEADER_BYTES, file);
    text[got] = '\0';
    Entries entries;
    bool is_sound = parse_dictionary(text, &entries);
    if (entries.is_record) /* only their headers are long */
        return FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' holds a structured array; save each field as a plain array", path);
    if (length > MAX_HEADER_BYTES)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is corrupt: it claims a header of %zu bytes; save it again", path,
                    length);
    if (got < length) return fail_header(file, path, diag);
    if (!is_sound)
        return FAIL(diag, SLF_ERR_SOURCE,
                    "'%s' is corrupt: its header does not give a type, an order and a shape; save it again", path);
    status = interpret(&entries, path, out, diag);
    out->bytes = (int64_t)(start_bytes + length);
    return status;
}

static const char *type_code(const slf_array *array) {
    size_t k = 0;
    while (k + 1 < TYPE_COUNT &&
           (types[k].element_class != array->element_class || types[k].is_complex != (array->is_complex != 0)))
        k++;
    return types[k].code;
}

bool npy_header_write(FILE *file, const slf_array *array) {
    char text[128 + 24 * SLF_MAX_DIMS];
    int used = snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': True, 'shape': (",
                        element_bytes(array) == 1 ? '|' : host_order, type_code(array));
    for (int d = 0; d < array->ndims; d++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%" PRId64 ", ", array->dims[d]);
    used += snprintf(text + used, sizeof text - (size_t)used, ")}");
    int length = (PREFIX_BYTES + used + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREFIX_BYTES; /* with a final newline */
    return fprintf(file, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xFF, length >> 8, length - 1, text) > 0;
}
