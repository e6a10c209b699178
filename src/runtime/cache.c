/* An entry is one file, named by its key in hexadecimal: the payload, then the SHA-256 of the key and the payload.
 * It is written under another name and renamed, and its modification time says when it was last used. */
#include "runtime/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define UNFINISHED ".part"

enum {
    DEFAULT_MEGABYTES = 256,
    MOST_ENTRY_BYTES = 256 << 20,
    NAME_BYTES = DIGEST_HEX_LENGTH + sizeof UNFINISHED "XXXXXX",
};

static Digest checksum(const Digest *key, const void *bytes, size_t size) {
    Sha256 hash = sha256_start();
    sha256_add(&hash, key, sizeof *key);
    sha256_add(&hash, bytes, size);
    return sha256_finish(&hash);
}

/* ---- The folder ---- */

static void make_private_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* The user may link to the folder, and so may the administrator. */
static int open_unless_foreign_link(char *path) {
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';) path[--length] = '\0';
    struct stat link;
    if (lstat(path, &link) != 0) return -1;
    bool may_follow = S_ISLNK(link.st_mode) && (link.st_uid == geteuid() || link.st_uid == 0);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (may_follow ? 0 : O_NOFOLLOW));
}

/* Whoever may write to a folder can give any file of this user's the name of an entry. So in a shared folder each user
 * has a private one. Returns -1 if there is none to be had. */
static int open_folder(bool may_create) {
    char path[PATH_BYTES];
    if (!platform_cache_folder(path)) return -1;
    if (may_create) make_private_folders(path);
    struct stat info = {0};
    int folder = open_unless_foreign_link(path), own = -1;
    if (folder < 0 || (fstat(folder, &info) == 0 && platform_is_private(&info))) return folder;
    if (info.st_mode & (S_IWGRP | S_IWOTH)) {
        snprintf(path, sizeof path, "user-%lu", (unsigned long)geteuid());
        if (may_create) mkdirat(folder, path, 0700);
        own = platform_open_private_folder(folder, path);
    }
    close(folder);
    return own;
}

/* ---- Reading ---- */

/* An entry is code that will run, so it must be beyond the reach of other users. */
static bool is_trusted(int fd) {
    struct stat info;
    return fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && platform_is_private(&info) &&
           info.st_size <= MOST_ENTRY_BYTES;
}

static bool strip_checksum(const Digest *key, Blob *entry) {
    if (entry->size < sizeof(Digest)) return false;
    entry->size -= sizeof(Digest);
    Digest expected = checksum(key, entry->bytes, entry->size);
    if (memcmp(&expected, entry->bytes + entry->size, sizeof expected) != 0) return false;
    entry->bytes[entry->size] = '\0';
    return true;
}

bool cache_get(const Digest *key, Blob *out) {
    *out = (Blob){0};
    int folder = open_folder(false);
    if (folder < 0) return false;
    char name[DIGEST_HEX_LENGTH + 1];
    digest_to_hex(key, name);
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (fd < 0) return false;
    bool found = is_trusted(fd) && platform_read_all(fd, out) && strip_checksum(key, out);
    if (found) {
        futimens(fd, NULL);
    } else {
        free(out->bytes);
        *out = (Blob){0};
    }
    close(fd);
    return found;
}

/* ---- Eviction ---- */

typedef struct {
    char name[NAME_BYTES];
    struct timespec used;
    int64_t bytes;
} Entry;

typedef struct {
    Entry *items;
    size_t count, room;
    int64_t bytes;
} Entries;

static int64_t bound_bytes(void) {
    const char *text = getenv("SLICEFUSE_CACHE_MB");
    char *end = NULL;
    long megabytes = text ? strtol(text, &end, 10) : 0;
    bool valid = text && end != text && *end == '\0' && megabytes >= 0 && megabytes < INT32_MAX;
    return (int64_t)(valid ? megabytes : DEFAULT_MEGABYTES) << 20;
}

/* The folder may hold other files, which are not ours to remove. A killed writer leaves an unfinished entry. */
static bool is_entry_name(const char *name) {
    if (strspn(name, "0123456789abcdef") != DIGEST_HEX_LENGTH) return false;
    const char *suffix = name + DIGEST_HEX_LENGTH;
    return !*suffix ||
           (strncmp(suffix, UNFINISHED, strlen(UNFINISHED)) == 0 && strlen(suffix) == strlen(UNFINISHED "XXXXXX"));
}

static void list_entries(DIR *folder, Entries *entries) {
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        struct stat info;
        if (!is_entry_name(file->d_name) || fstatat(dirfd(folder), file->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(info.st_mode) || info.st_uid != geteuid())
            continue;
        if (entries->count == entries->room) {
            entries->room = 2 * entries->room + 64;
            Entry *grown = realloc(entries->items, entries->room * sizeof *grown);
            if (!grown) return;
            entries->items = grown;
        }
        Entry *entry = &entries->items[entries->count++];
        *entry = (Entry){.used = info.st_mtim, .bytes = info.st_size};
        memcpy(entry->name, file->d_name, strlen(file->d_name) + 1);
        entries->bytes += entry->bytes;
    }
}

static int oldest_first(const void *left, const void *right) {
    const struct timespec *a = &((const Entry *)left)->used, *b = &((const Entry *)right)->used;
    if (a->tv_sec != b->tv_sec) return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

static void evict(DIR *folder) {
    Entries entries = {0};
    list_entries(folder, &entries);
    int64_t bound = bound_bytes();
    if (entries.items && entries.bytes > bound) qsort(entries.items, entries.count, sizeof(Entry), oldest_first);
    for (size_t i = 0; i < entries.count && entries.bytes > bound; i++) {
        unlinkat(dirfd(folder), entries.items[i].name, 0);
        entries.bytes -= entries.items[i].bytes;
    }
    free(entries.items);
}

/* ---- Writing ---- */

/* As mkostemp, in an open folder. */
static int create_unfinished(int folder, const char *name, char unfinished[NAME_BYTES]) {
    enum { TRIES = 100, SIX_DIGITS = 0xffffff };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (unsigned long number = (unsigned long)now.tv_nsec, end = number + TRIES; number < end; number++) {
        snprintf(unfinished, NAME_BYTES, "%s" UNFINISHED "%06lx", name, number & SIX_DIGITS);
        int fd = openat(folder, unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0 || errno != EEXIST) return fd;
    }
    return -1;
}

/* There is no fsync: the checksum catches an entry that a crash left incomplete. */
static void write_entry(int folder, const Digest *key, const void *bytes, size_t size) {
    char name[DIGEST_HEX_LENGTH + 1], unfinished[NAME_BYTES];
    digest_to_hex(key, name);
    int fd = create_unfinished(folder, name, unfinished);
    if (fd < 0) return;
    Digest sum = checksum(key, bytes, size);
    bool written = platform_write_all(fd, bytes, size) && platform_write_all(fd, &sum, sizeof sum);
    if (close(fd) != 0 || !written || renameat(folder, unfinished, folder, name) != 0) unlinkat(folder, unfinished, 0);
}

void cache_put(const Digest *key, const void *bytes, size_t size) {
    int fd = platform_allows_file(size + sizeof(Digest)) ? open_folder(true) : -1;
    if (fd < 0) return;
    write_entry(fd, key, bytes, size);
    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return;
    }
    evict(folder);
    closedir(folder);
}
