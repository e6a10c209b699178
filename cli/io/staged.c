/* Stages files with Linux's O_TMPFILE, or under a random name where the file system lacks that. */
#include "io/staged.h"

#include "io/data_file.h"
#include "io/memory_file.h"
#include "io/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

/* ---- Opening ---- */

static bool make_hidden_name(const Place *place, char name[PATH_MAX]) {
    char folder[PATH_MAX];
    uint64_t random = 0;
    place_folder(place, folder);
    if (getrandom(&random, sizeof random, 0) < 0) return false;
    errno = ENAMETOOLONG;
    return snprintf(name, PATH_MAX, "%s.slicefuse-%016" PRIx64, folder, random) < PATH_MAX;
}

/* A new file gets what the umask and its folder say. One that replaces another is private until it is sealed. */
static mode_t creation_mode(const Place *place) { return access(place->target, F_OK) == 0 ? 0600 : 0666; }

static bool adopt(Staged *staged, int fd) {
    staged->file = fdopen(fd, "w+b");
    if (!staged->file) close(fd);
    return staged->file != NULL;
}

/* Such a file is opened again, and named, through /proc. */
static bool open_nameless(Staged *staged) {
    char folder[PATH_MAX];
    place_folder(&staged->place, folder);
    if (access("/proc/self/fd", F_OK) != 0) return false;
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, creation_mode(&staged->place));
    if (fd < 0) return false;
    snprintf(staged->location, PATH_MAX, "/proc/self/fd/%d", fd);
    return adopt(staged, fd);
}

static bool open_named(Staged *staged) {
    if (!make_hidden_name(&staged->place, staged->location)) return false;
    int fd = open(staged->location, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, creation_mode(&staged->place));
    if (fd < 0) return false;
    memcpy(staged->temporary, staged->location, PATH_MAX);
    return adopt(staged, fd);
}

static void remove_name(char name[PATH_MAX]) {
    if (name[0]) unlink(name);
    name[0] = '\0';
}

bool staged_open(Staged *staged, Naming naming) {
    if (staged->place.is_stream) {
        staged->file = memory_file_create(staged->location);
        return staged->file != NULL;
    }
    if (naming != STAGE_NAMED && open_nameless(staged)) return true;
    if (!open_named(staged)) return false;
    if (naming == STAGE_NAMELESS) remove_name(staged->temporary);
    return true;
}

bool staged_reserve(Staged *staged, int64_t bytes) {
    if (fflush(staged->file) != 0) return false;
    if (bytes == 0 || fallocate(fileno(staged->file), 0, 0, bytes) == 0) return true;
    return errno == EOPNOTSUPP && ftruncate(fileno(staged->file), bytes) == 0;
}

void staged_discard(Staged *staged) {
    if (staged->file) fclose(staged->file);
    staged->file = NULL;
    remove_name(staged->temporary);
    remove_name(staged->backup);
}

/* ---- Completing ---- */

/* Some file systems have no permissions to set, and only root may give a file away, so none of this can fail. */
static void copy_permissions(int fd, const char *target, const struct stat *old) {
    mode_t mode = old->st_mode & 0777;
    bool has_group = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    if (!has_group) mode &= 0707 | mode << 3; /* the new group gets no more than anyone had */
    char list[XATTR_SIZE_MAX];
    ssize_t bytes = getxattr(target, ACCESS_LIST, list, sizeof list);
    if (bytes > 0)
        fsetxattr(fd, ACCESS_LIST, list, (size_t)bytes, 0);
    else
        fremovexattr(fd, ACCESS_LIST);
    fchmod(fd, mode);
}

/* Without the wait, a power cut could leave the name with neither the old bytes nor the new. A new name has no old
 * bytes to lose, and is spared the time. */
bool staged_seal(Staged *staged) {
    struct stat old;
    if (staged->place.is_stream || stat(staged->place.target, &old) != 0) return true;
    copy_permissions(fileno(staged->file), staged->place.target, &old);
    return fsync(fileno(staged->file)) == 0 || errno == EINVAL;
}

static bool copy_bytes(int from, int to) {
    char chunk[1 << 16];
    for (off_t done = 0; !signals_noted();) {
        ssize_t got = pread(from, chunk, sizeof chunk, done);
        if (got <= 0) return got == 0;
        ssize_t put = write(to, chunk, (size_t)got);
        if (put < 0) return false;
        done += put;
    }
    errno = EINTR;
    return false;
}

bool staged_send(Staged *staged) {
    const Place *place = &staged->place;
    if (place->descriptor >= 0) return copy_bytes(fileno(staged->file), place->descriptor);
    int fd = open(place->target, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) return false;
    bool is_sent = copy_bytes(fileno(staged->file), fd);
    return close(fd) == 0 && is_sent;
}

static bool link_to_name(Staged *staged) {
    char name[PATH_MAX];
    if (!make_hidden_name(&staged->place, name) ||
        linkat(AT_FDCWD, staged->location, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0)
        return false;
    memcpy(staged->temporary, name, PATH_MAX);
    return true;
}

static bool copy_to_name(Staged *staged) {
    FILE *nameless = staged->file;
    staged->file = NULL;
    bool is_copied = open_named(staged) && copy_bytes(fileno(nameless), fileno(staged->file)) && staged_seal(staged);
    int error = errno;
    fclose(nameless);
    errno = error;
    return is_copied;
}

bool staged_name(Staged *staged) {
    if (!staged->temporary[0] && !link_to_name(staged) && !copy_to_name(staged)) return false;
    FILE *file = staged->file;
    staged->file = NULL;
    return fclose(file) == 0;
}

/* ---- Installing ---- */

/* A second link leaves the old file at its name meanwhile. Not every file system has those. */
static bool back_up(Staged *staged) {
    const char *target = staged->place.target;
    char name[PATH_MAX];
    if (!make_hidden_name(&staged->place, name)) return false;
    if (link(target, name) != 0 && rename(target, name) != 0) return errno == ENOENT;
    memcpy(staged->backup, name, PATH_MAX);
    return true;
}

bool staged_install(Staged *staged, bool may_undo) {
    if (may_undo && !back_up(staged)) return false;
    staged->is_installed = rename(staged->temporary, staged->place.target) == 0;
    if (staged->is_installed) staged->temporary[0] = '\0';
    return staged->is_installed;
}

bool staged_undo(Staged *staged) {
    if (staged->backup[0]) return rename(staged->backup, staged->place.target) == 0;
    if (staged->is_installed) unlink(staged->place.target);
    return true;
}
