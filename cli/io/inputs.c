/* Tells file names from expressions, opens the files, and hands each to the reader that its first bytes call for. */
#include "io/inputs.h"

#include "io/formats.h"
#include "io/memory_file.h"
#include "io/raw.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Files ---- */

static slf_status fail_unknown(const Input *input, slf_diag *diag) {
    const char *path = input->path;
    if (input->bytes == 0)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is empty, and may be truncated; copy or save it again", path);
    if (input->variable) return raw_refuse(path, diag); /* what follows the colon was meant for a class */
    return FAIL(diag, SLF_ERR_UNSUPPORTED,
                "'%s' is not a NumPy, MAT, text, PNG, JPEG or TIFF file; convert it or, if it is raw binary, give its "
                "class and shape, as in %s:int16:4096xN",
                path, path);
}

static slf_status find_format(const Input *input, const FileFormat **out, slf_diag *diag) {
    Head head = {0};
    ssize_t got = pread(fileno(input->file), head.bytes, sizeof head.bytes, 0);
    if (got < 0) return FAIL_READ(diag, input->path, errno);
    head.count = (size_t)got;
    const FileFormat *format = *out = format_of_content(&head, input->path);
    if (!format) return fail_unknown(input, diag);
    if (format->refusal) return FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' is %s", input->path, format->refusal);
    return format_require(format, diag);
}

typedef slf_status Filler(const Input *from, FILE *to, slf_diag *diag);

static slf_status copy_all(const Input *from, FILE *to, slf_diag *diag) {
    return memory_file_append(to, from, INT64_MAX, diag);
}

/* Puts a file in memory in the place of the input's own. */
static slf_status replace_file(Input *input, Filler *fill, char location[LOCATION_BYTES], slf_diag *diag) {
    FILE *copy = memory_file_create(location);
    if (!copy) return FAIL_HOLDING(diag, input);
    slf_status status = fill(input, copy, diag);
    fclose(input->file);
    input->file = copy;
    input->location = location;
    input->bytes = ftello(copy);
    if (!status && fseeko(copy, 0, SEEK_SET) != 0) status = FAIL_HOLDING(diag, input);
    return status;
}

static slf_status read_open_file(Input *input, char location[LOCATION_BYTES], slf_value **out, slf_diag *diag) {
    struct stat info;
    if (fstat(fileno(input->file), &info) != 0) return FAIL_READ(diag, input->path, errno);
    if (S_ISDIR(info.st_mode)) return FAIL_READ(diag, input->path, EISDIR);
    if (!S_ISREG(info.st_mode) && !S_ISFIFO(info.st_mode))
        return FAIL(diag, SLF_ERR_USAGE, "'%s' is a device; name a plain file or a pipe", input->path);
    input->bytes = info.st_size;
    slf_status status = S_ISFIFO(info.st_mode) ? replace_file(input, copy_all, location, diag) : SLF_OK;
    const FileFormat *format = NULL;
    if (!status) status = find_format(input, &format, diag);
    if (!status && format->unpack) {
        status = replace_file(input, format->unpack, location, diag);
        if (!status) status = find_format(input, &format, diag);
        if (!status && format->unpack)
            status = FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' is compressed twice; unpack it first", input->path);
    }
    return status ? status : format->read(input, out, diag);
}

slf_status inputs_read_file(const char *path, const char *variable, bool may_stay, slf_value **out, slf_diag *diag) {
    *out = NULL;
    Input input = {
        .path = path, .variable = variable, .file = fopen(path, "rbe"), .location = path, .may_stay = may_stay};
    if (!input.file) return FAIL_READ(diag, path, errno);
    char location[LOCATION_BYTES];
    slf_status status = read_open_file(&input, location, out, diag);
    fclose(input.file);
    if (status) {
        slf_value_free(*out);
        *out = NULL;
    }
    return status;
}

/* ---- Words ---- */

static bool is_anchored(const char *word) {
    return word[0] == '/' || strncmp(word, "./", 2) == 0 || strncmp(word, "../", 3) == 0;
}

/* From its dot on, or NULL. The end of 1.e3 is none. */
static const char *extension_of(const char *word) {
    const char *dot = strrchr(word, '.');
    if (!dot || !isalpha((unsigned char)dot[1])) return NULL;
    return tolower((unsigned char)dot[1]) == 'e' && !isalpha((unsigned char)dot[2]) ? NULL : dot;
}

/* A bare name such as pi is an expression, whatever files there are. */
static bool is_present_file(const char *word) {
    return (is_anchored(word) || extension_of(word)) && access(word, F_OK) == 0;
}

/* Whether a word is shaped like a path, such as data/x.dat, which no expression without variables is. */
static bool looks_like_file(const char *word) {
    const char *extension = extension_of(word);
    if (is_anchored(word) || (format_of(word) && !strpbrk(word, "'\""))) return true;
    return extension && !strpbrk(word, "'\"()[]{}") && strlen(extension + 1) >= 2 && strlen(extension + 1) <= 4;
}

/* Copies the first part of the word that ends at a colon and passes `test`. Returns what follows the colon, or NULL. */
static const char *split_word(const char *word, bool (*test)(const char *), char path[PATH_MAX]) {
    for (const char *colon = strchr(word, ':'); colon && colon - word < PATH_MAX; colon = strchr(colon + 1, ':')) {
        snprintf(path, PATH_MAX, "%.*s", (int)(colon - word), word);
        if (test(path)) return colon + 1;
    }
    return NULL;
}

slf_status inputs_read_word(const char *word, bool may_stay, slf_value **out, slf_diag *diag) {
    if (is_present_file(word)) return inputs_read_file(word, NULL, may_stay, out, diag);
    char path[PATH_MAX];
    const char *variable = split_word(word, is_present_file, path);
    const FileFormat *format = variable ? format_of(path) : NULL;
    *out = NULL;
    bool may_be_raw = !format || format->read == raw_read || format->read == text_read || strchr(variable, ':');
    if (may_be_raw) { /* data.mat:single names a variable */
        slf_status status = raw_open(word, out, diag);
        if (status || *out) return status;
    }
    if (!variable) variable = split_word(word, looks_like_file, path);
    if (variable) return inputs_read_file(path, variable, may_stay, out, diag);
    return looks_like_file(word) || format_of(word) ? inputs_read_file(word, NULL, may_stay, out, diag) : SLF_OK;
}
