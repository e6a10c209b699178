/* Reads one array of a .npz file, which is a zip archive with a .npy file for each. */
#include "io/npz_library.h"
#include "io/variables.h"

#include <errno.h>
#include <limits.h>

enum { MOST_DEFLATED = 1032 /* the best ratio that deflate can reach */ };

static slf_status choose_member(zip_t *archive, Choice *choice, zip_uint64_t *chosen, slf_diag *diag) {
    const size_t suffix = strlen(MEMBER_SUFFIX);
    zip_int64_t count = libzip.zip_get_num_entries(archive, 0);
    for (zip_int64_t k = 0; k < count; k++) {
        const char *name = libzip.zip_get_name(archive, (zip_uint64_t)k, 0);
        size_t length = name ? strlen(name) : 0;
        if (length > suffix && strcmp(name + length - suffix, MEMBER_SUFFIX) == 0 &&
            choice_offer(choice, name, length - suffix))
            *chosen = (zip_uint64_t)k;
    }
    if (count > 0 && !choice->is_found && !choice->has_others)
        return FAIL(diag, SLF_ERR_UNSUPPORTED,
                    "'%s' is a zip archive without .npy files; unpack it or, if it is a spreadsheet, save it as CSV",
                    choice->input->path);
    return choice_settle(choice, diag);
}

/* The directory's sizes are only claims, and memory will be asked for by them. */
static slf_status check_member(const zip_stat_t *info, int64_t file_bytes, const char *path, slf_diag *diag) {
    if (info->encryption_method != ZIP_EM_NONE ||
        (info->comp_method != ZIP_CM_STORE && info->comp_method != ZIP_CM_DEFLATE))
        return FAIL(diag, SLF_ERR_UNSUPPORTED,
                    "'%s' is encrypted, or packed in a way that NumPy does not use; write it with numpy.savez", path);
    uint64_t ratio = info->comp_method == ZIP_CM_STORE ? 1 : MOST_DEFLATED;
    if (info->comp_size <= (uint64_t)file_bytes && info->size / ratio <= info->comp_size) return SLF_OK;
    return FAIL_CORRUPT(diag, path, "it claims more bytes than the archive can hold");
}

static ssize_t read_member_bytes(void *member, char *to, size_t bytes) {
    zip_int64_t got = libzip.zip_fread(member, to, bytes);
    if (got < 0) errno = EIO;
    return (ssize_t)got;
}

/* The checksum is compared at the member's end, and damage explains a failure better than its symptom does. */
static slf_status read_to_end(zip_file_t *member, Input *input, slf_value **out, slf_diag *diag) {
    input->file = fopencookie(member, "rb", (cookie_io_functions_t){.read = read_member_bytes});
    if (!input->file) return FAIL_MEMORY(diag);
    slf_status status = npy_read(input, out, diag);
    char rest[1 << 14];
    while (!ferror(input->file) && fread(rest, 1, sizeof rest, input->file) > 0) continue;
    if (ferror(input->file)) status = FAIL_CORRUPT(diag, input->path, libzip.zip_file_strerror(member));
    fclose(input->file);
    return status;
}

static slf_status read_member(zip_t *archive, const Choice *choice, zip_uint64_t index, slf_value **out,
                              slf_diag *diag) {
    char path[PATH_MAX + sizeof choice->name];
    snprintf(path, sizeof path, "%s:%s", choice->input->path, choice->name.text);
    zip_stat_t info;
    if (libzip.zip_stat_index(archive, index, 0, &info) != 0)
        return FAIL_CORRUPT(diag, path, libzip.zip_strerror(archive));
    slf_status status = check_member(&info, choice->input->bytes, path, diag);
    if (status) return status;
    zip_file_t *member = libzip.zip_fopen_index(archive, index, 0);
    if (!member) return FAIL_CORRUPT(diag, path, libzip.zip_strerror(archive));
    status = read_to_end(member, &(Input){.path = path, .bytes = (int64_t)info.size}, out, diag);
    libzip.zip_fclose(member);
    return status;
}

slf_status npz_read(const Input *input, slf_value **out, slf_diag *diag) {
    int error = 0;
    zip_t *archive = libzip.zip_open(input->location, ZIP_RDONLY, &error);
    if (!archive && error == ZIP_ER_MEMORY) return FAIL_MEMORY(diag);
    if (!archive) return FAIL_CORRUPT(diag, input->path, "the zip directory at its end cannot be read");
    Choice choice = {.input = input};
    zip_uint64_t index = 0;
    slf_status status = choose_member(archive, &choice, &index, diag);
    if (!status) status = read_member(archive, &choice, index, out, diag);
    libzip.zip_discard(archive);
    return status;
}
