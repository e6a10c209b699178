/* The platform layer for Linux, but for the C compiler. */
#include "runtime/fork.h"
#include "runtime/platform_internal.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#include <emmintrin.h>
#endif

const char *setting(const char *name) {
    const char *value = secure_getenv(name);
    return value && value[0] ? value : NULL;
}

bool make_path(char path[PATH_BYTES], const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path, PATH_BYTES, format, args);
    va_end(args);
    return length >= 0 && length < PATH_BYTES;
}

/* ---- Memory ---- */

enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };

void *platform_alloc(size_t bytes) {
    bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
    size_t alignment = bytes >= PAGE ? PAGE : CACHE_LINE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : alignment, bytes ? bytes : 1) != 0) return NULL;
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE); /* only advice: small pages do if it fails */
    return memory;
}

void platform_free(void *memory) { free(memory); }

void platform_populate(void *page) {
    enum { POPULATE_WRITE = 23 }; /* of Linux 5.14, which older headers lack */
    madvise(page, PAGE, POPULATE_WRITE);
}

/* Four pages are read side by side, since the processor fetches ahead within each. */
void platform_copy_past_cache(void *to, const void *from, size_t bytes) {
    size_t done = 0;
#if defined(__x86_64__)
    enum { BLOCK = 4 * PAGE };
    done = -(uintptr_t)to % CACHE_LINE < bytes ? -(uintptr_t)to % CACHE_LINE : bytes;
    memcpy(to, from, done);
    for (; done + BLOCK <= bytes; done += BLOCK)
        for (size_t line = done; line < done + PAGE; line += CACHE_LINE)
            for (size_t at = line; at < done + BLOCK; at += PAGE)
                for (size_t k = 0; k < CACHE_LINE / sizeof(__m128i); k++)
                    _mm_stream_si128((__m128i *)((char *)to + at) + k,
                                     _mm_loadu_si128((const __m128i *)((const char *)from + at) + k));
    _mm_sfence();
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

/* ---- Threads ---- */

int platform_start_thread(pthread_t *thread, void *(*body)(void *data), void *data) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, body, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void platform_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock, int milliseconds) {
    enum { MILLISECOND = 1000000, SECOND = 1000000000 };
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * MILLISECOND;
    until = (struct timespec){until.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    pthread_cond_timedwait(condition, lock, &until);
}

/* ---- Files ---- */

int platform_temporary_file(const char **folder) {
    *folder = setting("TMPDIR") ? setting("TMPDIR") : "/var/tmp";
    char path[PATH_BYTES];
    errno = ENAMETOOLONG;
    int fd = make_path(path, "%s/slicefuse-XXXXXX", *folder) ? mkostemp(path, O_CLOEXEC) : -1;
    if (fd >= 0) unlink(path);
    return fd;
}

bool platform_cache_folder(char path[PATH_BYTES]) {
    const char *chosen = setting("SLICEFUSE_CACHE"), *xdg = setting("XDG_CACHE_HOME"), *home = setting("HOME");
    if (chosen) return make_path(path, "%s", chosen);
    if (xdg && xdg[0] == '/') return make_path(path, "%s/slicefuse", xdg);
    return home && make_path(path, "%s/.cache/slicefuse", home);
}

bool platform_is_private(const struct stat *info) {
    return info->st_uid == geteuid() && (info->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

int platform_open_private_folder(int parent, const char *path) {
    struct stat info;
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, &info) == 0 && platform_is_private(&info))) return fd;
    close(fd);
    errno = EACCES;
    return -1;
}

bool platform_allows_file(size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) return true;
    errno = EFBIG;
    return false;
}

bool platform_read_all(int fd, Blob *out) {
    *out = (Blob){0};
    struct stat info;
    if (fstat(fd, &info) != 0) return false;
    size_t size = (size_t)info.st_size;
    char *bytes = malloc(size + 1);
    if (!bytes) return false;
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, bytes + done, size - done);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) {
            free(bytes);
            if (got == 0) errno = EIO;
            return false;
        }
        done += (size_t)got;
    }
    bytes[size] = '\0';
    *out = (Blob){bytes, size};
    return true;
}

bool platform_write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put < 0 && errno == EINTR) continue;
        if (put <= 0) return false;
        done += (size_t)put;
    }
    return true;
}

int memory_file(const void *bytes, size_t size) {
    int fd = platform_allows_file(size) ? memfd_create("slicefuse", MFD_CLOEXEC) : -1;
    if (fd < 0 || (platform_write_all(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0)) return fd;
    close(fd);
    return -1;
}

/* ---- Libraries ---- */

static const struct {
    const char *file;
    bool in_cuda_toolkit;
    bool may_be_preloaded; /* simulators and profilers, Oclgrind among them, stand in for it through LD_PRELOAD */
} driver_libraries[] = {
    [LIBRARY_CUDA] = {"libcuda.so.1", false, false},       [LIBRARY_NVRTC_13] = {"libnvrtc.so.13", true, false},
    [LIBRARY_NVRTC_12] = {"libnvrtc.so.12", true, false},  [LIBRARY_OPENCL] = {"libOpenCL.so.1", false, true},
    [LIBRARY_LAPACKE] = {"liblapacke.so.3", false, false}, [LIBRARY_PCRE2] = {"libpcre2-8.so.0", false, false},
};

/* NVRTC opens a second library by its bare name, which fails outside the loader's path unless it is loaded already. */
static void preload_nvrtc_builtins(const char *root, const char *folder, const char *file) {
    char pattern[PATH_BYTES];
    glob_t found = {0};
    if (make_path(pattern, "%s/%s/libnvrtc-builtins%s.*", root, folder, strstr(file, ".so")) &&
        glob(pattern, 0, NULL, &found) == 0)
        dlopen(found.gl_pathv[0], RTLD_NOW | RTLD_LOCAL);
    globfree(&found);
}

static void *open_in_cuda_toolkit(const char *file) {
    const char *roots[] = {setting("CUDA_HOME"), setting("CUDA_PATH"), "/usr/local/cuda"};
    const char *folders[] = {"lib64", "lib"};
    for (size_t r = 0; r < COUNT_OF(roots); r++) {
        for (size_t f = 0; roots[r] && f < COUNT_OF(folders); f++) {
            char path[PATH_BYTES];
            if (!make_path(path, "%s/%s/%s", roots[r], folders[f], file)) continue;
            void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
            if (!library) continue;
            preload_nvrtc_builtins(roots[r], folders[f], file);
            return library;
        }
    }
    return NULL;
}

bool platform_load_driver(DriverLibrary library, const DriverSymbol *symbols, size_t count, void *table, char *problem,
                          size_t problem_size) {
    const char *file = driver_libraries[library].file;
    void *handle = RTLD_DEFAULT;
    if (!driver_libraries[library].may_be_preloaded || !dlsym(RTLD_DEFAULT, symbols[0].name)) {
        handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
        if (!handle) snprintf(problem, problem_size, "%s", dlerror());
        if (!handle && driver_libraries[library].in_cuda_toolkit) handle = open_in_cuda_toolkit(file);
        if (!handle) return false;
    }
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(handle, symbols[i].name);
        if (!address) {
            snprintf(problem, problem_size, "%s is too old: it lacks %s", file, symbols[i].name);
            return false;
        }
        memcpy((char *)table + symbols[i].offset, (const void *)&address, sizeof address);
    }
    return true;
}

/* dlopen answers a path it has seen with the library it loaded then, and descriptors are reused. So the path spells the
 * file's inode number in steps that go nowhere, "./" for a one and "/" for a nought. It names the process by number
 * because a debugger opens it too. */
static bool unique_path_of(int fd, char path[PATH_BYTES]) {
    struct stat info;
    char process[32] = "";
    if (fstat(fd, &info) != 0 || readlink("/proc/self", process, sizeof process - 1) < 0) return false;
    char steps[2 * 64 + 1] = "", *end = steps;
    for (uint64_t bits = info.st_ino; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "./" : "/");
    return make_path(path, "/proc/%s/fd/%s%d", process, steps, fd);
}

/* Loading from memory means that the bytes which were checked are the bytes which run, and that no folder need allow
 * execution. */
slf_status platform_load_code(const void *image, size_t size, void **out, slf_diag *diag) {
    *out = NULL;
    char path[PATH_BYTES];
    slf_status status = SLF_OK;
    int fd = memory_file(image, size);
    if (fd < 0 || !unique_path_of(fd, path)) {
        status = diag_set(diag, SLF_ERR_MACHINE, "cannot load compiled code: %s; it needs memfd_create and /proc",
                          strerror(errno));
    } else {
        fork_delay(); /* a child would find the loader's lists half changed */
        *out = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        fork_allow();
        if (!*out) status = diag_set(diag, SLF_ERR_MACHINE, "cannot load compiled code: %s", dlerror());
    }
    if (fd >= 0) close(fd);
    return status;
}

void *platform_code_symbol(void *code, const char *name) { return dlsym(code, name); }

void platform_unload_code(void *code) {
    fork_delay();
    dlclose(code);
    fork_allow();
}

/* ---- The machine ---- */

#if defined(__x86_64__)

static bool has_libmvec(void) {
    char version[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    return strverscmp(version, "glibc 2.35") >= 0;
}

static void describe_processor(Target *out) {
    unsigned brand[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &brand[4 * i], &brand[4 * i + 1], &brand[4 * i + 2], &brand[4 * i + 3]);
    const char *name = (const char *)brand + strspn((const char *)brand, " ");
    size_t length = strlen(name);
    while (length > 0 && name[length - 1] == ' ') length--;
    if (length > 0) snprintf(out->name, sizeof out->name, "%.*s", (int)length, name);

    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (setting("SLICEFUSE_NO_AVX512")) avx512 = false;
    out->vector_bytes = __builtin_cpu_supports("avx2") ? 32 : 16;
    if (avx512) out->vector_bytes = 64;
    out->vector_registers = avx512 ? 32 : 16;
    out->has_fma = __builtin_cpu_supports("fma") != 0;
    out->has_vector_maths = has_libmvec();
}

static void hash_processor(Sha256 *hash) {
    static const unsigned leaves[][2] = {{0, 0}, {1, 0}, {7, 0}, {7, 1}, {13, 0}, {0x80000001, 0}};
    for (size_t i = 0; i < COUNT_OF(leaves); i++) {
        unsigned words[4] = {0};
        __get_cpuid_count(leaves[i][0], leaves[i][1], &words[0], &words[1], &words[2], &words[3]);
        if (leaves[i][0] == 1) words[1] = 0;                      /* holds the number of the core that asks */
        if (leaves[i][0] == 7 && leaves[i][1] == 0) words[3] = 0; /* differs between the cores of a hybrid */
        sha256_add(hash, words, sizeof words);
    }
}

#else

/* The vectors of AArch64, which the compiler splits up on a processor that lacks them. */
static void describe_processor(Target *out) {
    out->vector_bytes = 16;
    out->vector_registers = 32;
    out->has_fma = true;
}

static void hash_processor(Sha256 *hash) {
    unsigned long features[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
    sha256_add(hash, features, sizeof features);
}

#endif

static int64_t system_number(int name, int64_t otherwise) {
    long number = sysconf(name);
    return number > 0 ? number : otherwise;
}

void platform_describe_cpu(Target *out) {
    *out = (Target){.kind = TARGET_CPU, .has_double = true};
    struct utsname machine;
    if (uname(&machine) == 0) snprintf(out->name, sizeof out->name, "%s", machine.machine);
    describe_processor(out);
    out->l1_bytes = system_number(_SC_LEVEL1_DCACHE_SIZE, 32 << 10);
    out->l2_bytes = system_number(_SC_LEVEL2_CACHE_SIZE, 512 << 10);
    out->memory_bytes = system_number(_SC_PHYS_PAGES, 1 << 20) * system_number(_SC_PAGESIZE, PAGE);
    out->max_allocation_bytes = out->memory_bytes;
}

void platform_hash_cpu(Sha256 *hash) {
    struct utsname machine;
    if (uname(&machine) == 0) sha256_add_string(hash, machine.machine);
    hash_processor(hash);
}

bool platform_may_have_gpu(void) {
    const char *nodes[] = {"/dev/dri/renderD*", "/dev/nvidia*", "/dev/kfd",    "/dev/dxg",
                           "/dev/mali*",        "/dev/kgsl*",   "/dev/nvhost*"};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        glob_t found = {0};
        int result = glob(nodes[i], GLOB_NOSORT, NULL, &found);
        globfree(&found);
        if (result != GLOB_NOMATCH) return true;
    }
    return false;
}
