/* Entries of the kernel cache, and the files around them. The first byte of an input says what the rest is.
 *
 * Nothing fuzzed can run: this program has its own dlopen, which only compares what it is given. */
#include "fuzz.h"

#include "runtime/cache.h"
#include "runtime/nvrtc.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#define SOURCE "void f(void) {}"

static struct {
    char root[PATH_BYTES];
    int folder;
    Digest key; /* of SOURCE on the CPU */
    char name[DIGEST_HEX_LENGTH + 1];
    slf_device *cpu;
    Target gpu;
    Blob loaded; /* by the last dlopen */
} place;

void *dlopen(const char *file, int mode) {
    (void)mode;
    int fd = file && strncmp(file, "/proc/", strlen("/proc/")) == 0 ? open(file, O_RDONLY) : -1;
    if (fd < 0) return NULL;
    free(place.loaded.bytes);
    REQUIRE(platform_read_all(fd, &place.loaded));
    close(fd);
    return &place;
}

int dlclose(void *handle) { return handle != &place; }

static void write_file(int folder, const char *name, const void *bytes, size_t size, mode_t mode) {
    unlinkat(folder, name, 0);
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(fd >= 0 && platform_write_all(fd, bytes, size) && fchmod(fd, mode) == 0 && close(fd) == 0);
}

static bool builds(void) {
    Module *module = NULL;
    slf_status status = module_build(place.cpu, SOURCE, &module, NULL);
    REQUIRE(status == SLF_OK || status == SLF_ERR_MACHINE);
    module_free(place.cpu, module);
    return status == SLF_OK;
}

/* ---- Setting up ---- */

static int remove_one(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void clean_up(void) { nftw(place.root, remove_one, 4, FTW_DEPTH | FTW_PHYS); }

/* One build, by a compiler that only makes a file, shows the key. After that there is no compiler. */
static void find_key(void) {
    static const char script[] = "echo library > kernels.so\n";
    char command[PATH_BYTES + 16];
    write_file(place.folder, "cc", script, strlen(script), 0600);
    snprintf(command, sizeof command, "/bin/sh %s/cc", place.root);
    REQUIRE(setenv("SLICEFUSE_CC", command, 1) == 0 && builds());
    REQUIRE(setenv("SLICEFUSE_CC", "/no/compiler", 1) == 0 && unlinkat(place.folder, "cc", 0) == 0);
    DIR *folder = opendir(place.root);
    REQUIRE(folder);
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder))
        if (strlen(file->d_name) == DIGEST_HEX_LENGTH) memcpy(place.name, file->d_name, DIGEST_HEX_LENGTH);
    closedir(folder);
    for (size_t i = 0; i < sizeof place.key; i++)
        ((uint8_t *)&place.key)[i] = (uint8_t)strtol((char[]){place.name[2 * i], place.name[2 * i + 1], 0}, NULL, 16);
    REQUIRE(builds());
}

static void set_up(void) {
    snprintf(place.root, sizeof place.root, "%s/slicefuse-fuzz-XXXXXX", access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    REQUIRE(mkdtemp(place.root) && atexit(clean_up) == 0 && setenv("SLICEFUSE_CACHE", place.root, 1) == 0);
    place.folder = open(place.root, O_RDONLY | O_DIRECTORY);
    REQUIRE(device_open("cpu", &place.cpu, NULL) == SLF_OK);
    REQUIRE(target_describe("sm_90", device_target(place.cpu), &place.gpu, NULL) == SLF_OK);
    find_key();
}

/* ---- What an input may be ---- */

static bool ends_in_its_checksum(const uint8_t *data, size_t size) {
    if (size < sizeof(Digest)) return false;
    Sha256 hash = sha256_start();
    sha256_add(&hash, &place.key, sizeof place.key);
    sha256_add(&hash, data, size - sizeof(Digest));
    Digest sum = sha256_finish(&hash);
    return memcmp(&sum, data + size - sizeof sum, sizeof sum) == 0;
}

static bool is_found(const uint8_t *payload, size_t size) {
    Blob entry;
    bool found = cache_get(&place.key, &entry);
    REQUIRE(found ? entry.size == size && memcmp(entry.bytes, payload, size) == 0 && !entry.bytes[size] : !entry.bytes);
    free(entry.bytes);
    return found;
}

static void as_whole_file(const uint8_t *data, size_t size) {
    write_file(place.folder, place.name, data, size, 0600);
    REQUIRE(is_found(data, size - sizeof(Digest)) == ends_in_its_checksum(data, size));
}

/* The CPU's entry is a library, and then its compiler's identity. */
static void as_library(const uint8_t *data, size_t size) {
    cache_put(&place.key, data, size);
    REQUIRE(builds() == (size > sizeof(Digest)));
    if (size <= sizeof(Digest)) return;
    REQUIRE(place.loaded.size == size - sizeof(Digest) && memcmp(place.loaded.bytes, data, place.loaded.size) == 0);
}

static void as_compiler_log(const uint8_t *data, size_t size) {
    Blob log;
    cache_put(&place.key, data, size);
    REQUIRE(cache_get(&place.key, &log));
    KernelUsage usage = nvrtc_read_usage(&place.gpu, log.bytes, "kernel1");
    REQUIRE(usage.registers >= -1 && usage.registers <= place.gpu.max_thread_registers && usage.spill_bytes >= -1);
    REQUIRE(usage.max_threads == -1 || (usage.max_threads > 0 && usage.max_threads <= place.gpu.max_group_threads));
    free(log.bytes);
}

/* Four bytes say where a sound entry is damaged, how, and who may write to it and to its folder. */
static void as_damage(const uint8_t *data, size_t size) {
    if (size < 4) return;
    const uint8_t *payload = data + 4;
    cache_put(&place.key, payload, size - 4);
    Blob file;
    int fd = openat(place.folder, place.name, O_RDONLY);
    REQUIRE(fd >= 0 && platform_read_all(fd, &file) && close(fd) == 0);
    size_t at = (data[0] | (size_t)data[1] << 8) % file.size;
    bool is_cut = data[3] & 1;
    mode_t others = data[3] & 066, folder_others = data[3] >> 3 & 022;
    file.bytes[at] = (char)(file.bytes[at] ^ data[2]);
    write_file(place.folder, place.name, file.bytes, is_cut ? at : file.size, 0600 | others);
    REQUIRE(fchmod(place.folder, 0700 | folder_others) == 0);
    bool is_trusted = !(others & 022) && !folder_others;
    /* A payload can hold the checksum of its own start. Cut there, it is another sound entry. */
    if (is_cut && ends_in_its_checksum((const uint8_t *)file.bytes, at))
        REQUIRE(is_found(payload, at - sizeof(Digest)) == is_trusted);
    else
        REQUIRE(is_found(payload, size - 4) == (!data[2] && !is_cut && is_trusted));
    REQUIRE(fchmod(place.folder, 0700) == 0);
    free(file.bytes);
}

/* A file's name, then a slash and the cache's bound. Eviction removes only what the cache itself could have made. */
static void as_neighbour(const uint8_t *data, size_t size) {
    char *name = fuzz_string(data, size), *slash = strchr(name, '/');
    if (slash) *slash = '\0';
    size_t length = strlen(name);
    if (length && length <= NAME_MAX && strspn(name, ".") < length) {
        write_file(place.folder, name, "x", 1, 0600);
        REQUIRE(setenv("SLICEFUSE_CACHE_MB", slash ? slash + 1 : "0", 1) == 0);
        cache_put(&place.key, "y", 1);
        REQUIRE(unsetenv("SLICEFUSE_CACHE_MB") == 0);
        bool could_be_ours = strspn(name, "0123456789abcdef") == DIGEST_HEX_LENGTH &&
                             (length == DIGEST_HEX_LENGTH || strstr(name, ".part") == name + DIGEST_HEX_LENGTH);
        REQUIRE(unlinkat(place.folder, name, 0) == 0 || could_be_ours);
    }
    free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static void (*const kinds[])(const uint8_t *, size_t) = {as_whole_file, as_library, as_compiler_log, as_damage,
                                                             as_neighbour};
    if (!place.cpu) set_up();
    if (size) kinds[data[0] % COUNT_OF(kinds)](data + 1, size - 1);
    return 0;
}
