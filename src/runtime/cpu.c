/* The CPU: the system's C compiler builds the kernels, and OpenMP spreads their slices over its threads.
 * The reference device has the same memory, and no kernels. */
#include "base/integer.h"
#include "runtime/backend.h"
#include "runtime/cache.h"
#include "runtime/threads.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static slf_status cpu_count(int *out, slf_diag *diag) {
    (void)diag;
    *out = 1;
    return SLF_OK;
}

static slf_status cpu_query(int index, DeviceInfo *info, slf_diag *diag) {
    (void)index, (void)diag;
    platform_describe_cpu(&info->target);
    info->target.units = omp_get_max_threads();
    return SLF_OK;
}

static slf_status reference_query(int index, DeviceInfo *info, slf_diag *diag) {
    slf_status status = cpu_query(index, info, diag);
    snprintf(info->target.name, sizeof info->target.name, "reference interpreter");
    return status;
}

/* ---- Memory ---- */

static slf_status host_alloc(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag) {
    (void)device;
    *out = platform_alloc(bytes);
    return *out ? SLF_OK : out_of_host_memory(diag);
}

static void host_free(slf_device *device, DeviceMemory memory) {
    (void)device;
    platform_free(memory);
}

static slf_status host_copy(slf_device *device, void *stream, void *to, const void *from, size_t bytes,
                            slf_diag *diag) {
    (void)device, (void)stream, (void)diag;
    memmove(to, from, bytes);
    return SLF_OK;
}

static slf_status host_finish(slf_device *device, void *stream, slf_diag *diag) {
    (void)device, (void)stream, (void)diag;
    return SLF_OK;
}

/* ---- Compiling ---- */

enum { AVX2_BYTES = 32 };

/* Nothing here may change a result: no contraction, and never -ffast-math. Unless null pointer checks are kept, GCC 12
 * at -O1 can take a loop with prefetches for one that has no effect, and drop the whole kernel. */
#define COMMON_FLAGS                                                                 \
    "-std=gnu11 -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math " \
    "-fno-delete-null-pointer-checks "                                               \
    "-fno-strict-aliasing -Wno-psabi -Werror=implicit-function-declaration -pipe -fPIC -shared -Wl,--as-needed"

#define WITH_LIBRARIES(flags) \
    { flags " " COMMON_FLAGS " -lm", flags " " COMMON_FLAGS " -lmvec -lm" }

/* A long source is mostly straight-line vector code, which -O1 compiles in half the time and runs about as fast. GCC
 * needs the second flag to clear the upper halves of the vector registers before it calls other code. For recent Xeons,
 * GCC 13 spends up to two thirds of -O2 on the order of the instructions, which the processor changes anyway. */
static const char *compiler_flags(const Target *target, const char *source) {
    static const char *const usual[] = WITH_LIBRARIES("-O2");
    static const char *const unordered[] = WITH_LIBRARIES("-O2 -fno-schedule-insns2");
    static const char *const hurried[] = WITH_LIBRARIES("-O1 -fexpensive-optimizations");
    if (strlen(source) > LONG_C_SOURCE_BYTES) return hurried[target->has_vector_maths];
    return (target->vector_bytes > AVX2_BYTES ? unordered : usual)[target->has_vector_maths];
}

/* The compiler is not in the key, so that an entry is found without one. Its identity ends the entry instead. */
static Digest cache_key(const Target *target, const char *source) {
    Sha256 hash = sha256_start();
    platform_hash_cpu(&hash);
    sha256_add_string(&hash, compiler_flags(target, source));
    sha256_add_string(&hash, source);
    return sha256_finish(&hash);
}

/* With a compiler at hand, only its own work is taken. */
static bool load_cached(const Digest *key, const CCompiler *compiler, Module *module) {
    Blob entry;
    bool usable = cache_get(key, &entry) && entry.size > sizeof(Digest);
    size_t size = usable ? entry.size - sizeof(Digest) : 0;
    if (usable && compiler) usable = memcmp(entry.bytes + size, &compiler->identity, sizeof(Digest)) == 0;
    if (usable) usable = platform_load_code(entry.bytes, size, &module->handle, NULL) == SLF_OK;
    free(entry.bytes);
    return usable;
}

static void store(const Digest *key, const CCompiler *compiler, Blob *library) {
    char *entry = realloc(library->bytes, library->size + sizeof(Digest));
    if (!entry) return;
    library->bytes = entry;
    memcpy(entry + library->size, &compiler->identity, sizeof(Digest));
    cache_put(key, entry, library->size + sizeof(Digest));
}

/* The fault is ours only if the compiler can build something trivial. */
static slf_status blame(const CCompiler *compiler, const char *flags, const char *log, slf_diag *diag) {
    Blob library;
    slf_status status =
        platform_compile(compiler, flags, "#include <math.h>\ndouble f(double x) { return exp(x); }\n", &library, NULL);
    free(library.bytes);
    if (status == SLF_OK && !strstr(log, "No space left on device"))
        return diag_set(diag, SLF_ERR_INTERNAL, "the generated C does not compile with %s:\n%s", compiler->path, log);
    return diag_set(diag, SLF_ERR_MACHINE,
                    "the C compiler %s does not work here; install a whole one (on Debian or Ubuntu: apt install gcc "
                    "libc6-dev) or set $SLICEFUSE_CC to another, and see that $TMPDIR has room%s%s",
                    compiler->path, log[0] ? ". It said:\n" : "", log);
}

static slf_status cpu_build(slf_device *device, const char *source, Module *module, slf_diag *diag) {
    Digest key = cache_key(&device->target, source);
    CCompiler compiler;
    slf_diag problem;
    slf_status status = platform_find_compiler(&compiler, &problem);
    if (load_cached(&key, status == SLF_OK ? &compiler : NULL, module)) return SLF_OK;

    const char *flags = compiler_flags(&device->target, source);
    Blob library = {0};
    if (status == SLF_OK) status = platform_compile(&compiler, flags, source, &library, &problem);
    if (status == SLF_ERR_SOURCE) return blame(&compiler, flags, problem.message, diag);
    if (status != SLF_OK) return diag_set(diag, status, "%s", problem.message);
    status = platform_load_code(library.bytes, library.size, &module->handle, diag);
    if (status == SLF_OK) store(&key, &compiler, &library);
    free(library.bytes);
    return status;
}

static void cpu_unload(slf_device *device, Module *module) {
    (void)device;
    platform_unload_code(module->handle);
}

static slf_status cpu_find_kernel(slf_device *device, const Module *module, const KernelLaunch *launch,
                                  DeviceKernel *kernel, KernelUsage *usage, slf_diag *diag) {
    (void)device, (void)usage;
    kernel->handle = platform_code_symbol(module->handle, launch->name);
    return kernel->handle ? SLF_OK : diag_set(diag, SLF_ERR_INTERNAL, "the generated C has no kernel %s", launch->name);
}

/* ---- Running ---- */

enum {
    SCRATCH_ALIGNMENT = 4096,
    CACHE_LINE = 64,
    FEW_ARGUMENTS = 32,
    BRIEF_PICOSECONDS = 50000000,
    TRIFLING_PICOSECONDS = 10000000, /* so brief that it is not worth a look at the clock on the way */
    SHARE_SPLIT = 4,       /* a thread takes this fraction of what is left of a part, so uneven slices even out, */
    MAX_SHARE_SPLIT = 256, /* but no less than this fraction of a whole part, */
    SHARE_PICOSECONDS = 8000000, /* nor less than this much work */
};

typedef void CpuKernel(int64_t first, int64_t end, int32_t report, KernelStatus *status, char *scratch,
                       void *const *arguments);

/* Groups that threads take from the front of. */
typedef struct {
    _Alignas(CACHE_LINE) _Atomic int64_t next;
    int64_t end;
} Part;

typedef struct {
    const SliceRange *range;
    CpuKernel *function;
    void *const *arguments;
    char *scratch;
    int64_t scratch_bytes; /* for each thread */
    int64_t groups, threads;
    _Atomic int64_t needed; /* the groups before this: later ones cannot hold the lowest failure */
    pthread_mutex_t lock;   /* of the next */
    KernelStatus lowest;    /* with its slice counted from the start of the range */
} Work;

static void run_groups(Work *work, int thread, int64_t first_group, int64_t end_group) {
    const SliceRange *range = work->range;
    int64_t first = range->first + first_group * range->launch->slices_per_group;
    int64_t end = range->first + end_group * range->launch->slices_per_group;
    char *scratch = work->scratch ? work->scratch + thread * work->scratch_bytes : NULL;
    KernelStatus status = {.slice = KERNEL_NO_FAILURE, .failure = KERNEL_NO_FAILURE};
    work->function(first, end < range->end ? end : range->end, range->report, &status, scratch, work->arguments);
    if (status.slice == KERNEL_NO_FAILURE) return;

    status.slice += (uint32_t)(first - range->first);
    pthread_mutex_lock(&work->lock);
    if (status.slice < work->lowest.slice) {
        work->lowest = status;
        work->needed = first_group;
    }
    pthread_mutex_unlock(&work->lock);
}

static int64_t picoseconds_each(double start, int64_t groups) {
    return 1 + (int64_t)(1e12 * (omp_get_wtime() - start) / (double)groups);
}

/* OpenMP's threads spin while they wait, so on a busy machine a parallel region can take milliseconds. The calling
 * thread therefore works alone for as long as what is left looks brief. No result depends on which thread made it.
 * Returns the groups done. */
static int64_t work_alone(Work *work) {
    DeviceKernel *kernel = work->range->kernel;
    int64_t done = 0, each = kernel->group_picoseconds;
    bool at_once = work->threads == 1 || (each && each <= TRIFLING_PICOSECONDS / work->groups);
    for (int64_t step = at_once ? work->groups : 1; done < work->needed; step *= 4) {
        int64_t first = done, left = work->groups - first;
        if (!at_once && left > 1 && each > BRIEF_PICOSECONDS / left) break;
        done += step < left ? step : left;
        double start = omp_get_wtime();
        run_groups(work, 0, first, done);
        each = picoseconds_each(start, done - first);
        atomic_store_explicit(&kernel->group_picoseconds, each, memory_order_relaxed);
    }
    return done;
}

static int64_t smallest_share(const Work *work) {
    const KernelLaunch *launch = work->range->launch;
    int64_t shares[] = {work->groups / (work->threads * MAX_SHARE_SPLIT),
                        launch->least_share / launch->slices_per_group,
                        SHARE_PICOSECONDS / (1 + work->range->kernel->group_picoseconds)};
    int64_t share = 1;
    for (size_t k = 0; k < COUNT_OF(shares); k++)
        if (shares[k] > share) share = shares[k];
    return share;
}

/* Returns the groups that this thread did. */
static int64_t work_on(Work *work, Part *part, int64_t smallest) {
    int64_t done = 0;
    for (int64_t first = part->next; first < part->end && first < work->needed;) {
        int64_t share = (part->end - first) / SHARE_SPLIT, end = first + (share > smallest ? share : smallest);
        if (end + smallest / 2 > part->end) end = part->end;
        if (!atomic_compare_exchange_weak(&part->next, &first, end)) continue;
        run_groups(work, omp_get_thread_num(), first, end);
        done += end - first;
        first = part->next;
    }
    return done;
}

/* A thread starts on the same part of the slices in every kernel and call, whose data may still be in its cache, and
 * then helps with the others. */
static slf_status work_in_parallel(Work *work, int64_t first, slf_diag *diag) {
    int64_t threads = work->threads = threads_obtain((int)work->threads);
    int64_t smallest = smallest_share(work), left = work->groups - first;
    Part *parts = aligned_alloc(CACHE_LINE, (size_t)threads * sizeof *parts);
    if (!parts) return out_of_host_memory(diag);
    for (int64_t k = 0; k < threads; k++) {
        atomic_init(&parts[k].next, first + left * k / threads);
        parts[k].end = first + left * (k + 1) / threads;
    }
#pragma omp parallel num_threads((int)threads)
    {
        int own = omp_get_thread_num();
        double start = omp_get_wtime();
        int64_t done = work_on(work, &parts[own], smallest);
        if (own == 0 && done) work->range->kernel->group_picoseconds = picoseconds_each(start, done);
        for (int64_t k = 1; k < threads; k++) work_on(work, &parts[(own + k) % threads], smallest);
    }
    free(parts);
    return SLF_OK;
}

static slf_status cpu_run(slf_device *device, const SliceRange *range, KernelStatus *found, slf_diag *diag) {
    const KernelLaunch *launch = range->launch;
    void *few[FEW_ARGUMENTS];
    void **arguments = launch->args.count < COUNT_OF(few) ? few : (void **)calloc(launch->args.count + 1, sizeof *few);
    if (!arguments) return out_of_host_memory(diag);
    for (size_t i = 0; i < launch->args.count; i++)
        arguments[i] =
            is_memory_argument(&launch->args.items[i]) ? range->args[i].memory : (void *)range->args[i].bytes;
    static const int never = 0;
    arguments[launch->args.count] = (void *)(range->interrupt ? range->interrupt : &never);

    Work work = {
        .range = range, .arguments = arguments, .groups = range_groups(range), .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy((void *)&work.function, (const void *)&range->kernel->handle, sizeof work.function);
    work.threads = work.groups < device->target.units ? work.groups : device->target.units;
    work.scratch_bytes = round_up(launch->scratch_bytes, SCRATCH_ALIGNMENT);
    work.needed = work.groups;
    work.lowest.slice = KERNEL_NO_FAILURE;
    DeviceMemory scratch = NULL;
    slf_status status = scratch_alloc(device, work.scratch_bytes, &work.threads, &scratch, diag);
    if (status == SLF_OK) {
        work.scratch = scratch;
        int64_t done = work_alone(&work);
        if (done < work.needed) status = work_in_parallel(&work, done, diag);
        if (found) *found = work.lowest;
    }
    device_free(device, scratch);
    if (arguments != few) free((void *)arguments);
    return is_interrupted(range->interrupt) ? diag_interrupted(diag) : status; /* the kernel may have left early */
}

const Backend cpu_backend = {
    .name = "cpu",
    .count = cpu_count,
    .query = cpu_query,
    .alloc = host_alloc,
    .free = host_free,
    .upload = host_copy,
    .download = host_copy,
    .copy = host_copy,
    .finish = host_finish,
    .build = cpu_build,
    .unload = cpu_unload,
    .find_kernel = cpu_find_kernel,
    .run = cpu_run,
};

const Backend reference_backend = {
    .name = "reference",
    .count = cpu_count,
    .query = reference_query,
    .alloc = host_alloc,
    .free = host_free,
    .upload = host_copy,
    .download = host_copy,
    .copy = host_copy,
    .finish = host_finish,
};
