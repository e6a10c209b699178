/* Follows an output's links, also to a file that does not exist yet, and refuses before the work what would fail after.
 */
#include "io/place.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

void place_folder(const Place *place, char folder[PATH_MAX]) {
    snprintf(folder, PATH_MAX, "%.*s/", (int)(strrchr(place->target, '/') - place->target), place->target);
}

/* Resolves all of the path but its last part. */
static slf_status set_target(Place *place, const char *path, slf_diag *diag) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) >= PATH_MAX)
        return FAIL_WRITE(diag, place->path, ENAMETOOLONG);
    if (!realpath(folder, place->target))
        return FAIL(diag, SLF_ERR_USAGE, "cannot write '%s': %s", place->path,
                    errno == ENOENT ? "its folder does not exist; create it first" : strerror(errno));
    size_t used = strlen(place->target);
    if (snprintf(place->target + used, PATH_MAX - used, "/%s", name) < (int)(PATH_MAX - used)) return SLF_OK;
    return FAIL_WRITE(diag, place->path, ENAMETOOLONG);
}

/* The file behind such a link is the shell's to keep: it may be appending to it. */
static int own_descriptor(const Place *place) {
    char folder[PATH_MAX], own[PATH_MAX];
    place_folder(place, folder);
    snprintf(own, sizeof own, "/proc/%ld/fd/", (long)getpid());
    return strcmp(folder, own) == 0 ? (int)strtol(place->target + strlen(own), NULL, 10) : -1;
}

static slf_status follow_links(Place *place, slf_diag *diag) {
    slf_status status = set_target(place, place->path, diag);
    for (int links = 0; !status; links++) {
        char link[PATH_MAX], folder[PATH_MAX] = "", next[2 * PATH_MAX];
        ssize_t length = readlink(place->target, link, sizeof link);
        if (length <= 0) break;
        place->descriptor = own_descriptor(place);
        if (place->descriptor >= 0) break;
        if (links == MOST_LINKS)
            return FAIL(diag, SLF_ERR_USAGE, "cannot write '%s': %s", place->path, strerror(ELOOP));
        if (link[0] != '/') place_folder(place, folder);
        snprintf(next, sizeof next, "%s%.*s", folder, (int)length, link);
        status = set_target(place, next, diag);
    }
    return status;
}

/* In a folder such as /tmp, only a file's owner may replace it. */
static bool is_protected(const char *folder, const struct stat *file) {
    struct stat info;
    uid_t user = geteuid();
    return stat(folder, &info) == 0 && (info.st_mode & S_ISVTX) && user != 0 && user != file->st_uid &&
           user != info.st_uid;
}

slf_status place_find(const char *path, Place *out, slf_diag *diag) {
    *out = (Place){.path = path, .descriptor = -1};
    slf_status status = follow_links(out, diag);
    out->is_stream = out->descriptor >= 0;
    if (status || out->is_stream) return status;
    struct stat info;
    bool exists = stat(out->target, &info) == 0;
    if (!exists && errno != ENOENT) return FAIL(diag, SLF_ERR_USAGE, "cannot write '%s': %s", path, strerror(errno));
    out->is_stream = exists && (S_ISFIFO(info.st_mode) || S_ISCHR(info.st_mode));
    if (exists && !out->is_stream && !S_ISREG(info.st_mode))
        return FAIL(diag, SLF_ERR_USAGE, "the output '%s' is a folder, a disk or a socket; name a plain file", path);
    if (exists && access(out->target, W_OK) != 0) return FAIL_WRITE(diag, path, errno);
    if (out->is_stream) return SLF_OK;
    char folder[PATH_MAX];
    place_folder(out, folder);
    if (access(folder, W_OK) != 0) return FAIL_WRITE(diag, path, errno);
    return exists && is_protected(folder, &info) ? FAIL_WRITE(diag, path, EPERM) : SLF_OK;
}
