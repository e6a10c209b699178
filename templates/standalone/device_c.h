/* ---- The CPU, whose threads are OpenMP's ---- */

#ifdef _OPENMP
#include <omp.h>
#else
static inline int omp_get_max_threads(void) { return 1; }
static inline int omp_get_thread_num(void) { return 0; }
#endif

enum { PAGE = 4096 };

typedef void KernelFunction(int64_t first, int64_t end, int32_t report, Outcome *outcome, char *scratch,
                            void *const *arguments);

typedef struct {
    int threads;
    size_t scratch_bytes; /* of each */
    Memory scratch;
} Device;

static inline size_t in_pages(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE; }

static inline const char *allocate(Device *device, Memory *memory, size_t bytes) {
    (void)device;
    *memory = aligned_alloc(PAGE, in_pages(bytes + 1));
    return *memory ? NULL : "out of memory";
}

static inline void release(Memory memory) { free(memory); }

static inline const char *upload(Device *device, Memory to, const void *from, size_t bytes) {
    (void)device;
    if (bytes) memmove(to, from, bytes);
    return NULL;
}

static inline const char *finish(Device *device) { return upload(device, NULL, NULL, 0); }

#define download upload
#define copy upload

static inline const char *open_device(Device *device, const Kernel *kernels, int count) {
    device->threads = omp_get_max_threads();
    for (int k = 0; k < count; k++)
        if ((size_t)kernels[k].scratch_bytes > device->scratch_bytes)
            device->scratch_bytes = in_pages((size_t)kernels[k].scratch_bytes);
    return allocate(device, &device->scratch, device->scratch_bytes * (size_t)device->threads);
}

static inline void close_device(Device *device) { release(device->scratch); }

static inline const char *run_slices(Device *device, const Kernel *kernel, const Argument *arguments, int64_t first,
                                     int64_t end, int32_t report, Outcome *outcome) {
    void *addresses[kernel->argument_count + 1];
    for (int k = 0; k < kernel->argument_count; k++)
        addresses[k] = arguments[k].bytes ? (void *)&arguments[k].as : arguments[k].as.memory;
    int64_t share = (end - first) / (8 * device->threads);
    if (share < kernel->least_share) share = kernel->least_share;
    share = (share / kernel->group_slices + !share + (share % kernel->group_slices > 0)) * kernel->group_slices;
#pragma omp parallel for schedule(dynamic) num_threads(device->threads) if (end - first > share)
    for (int64_t start = first; start < end; start += share) {
        Outcome own = clear_outcome();
        char *scratch = (char *)device->scratch + device->scratch_bytes * (size_t)omp_get_thread_num();
        ((KernelFunction *)kernel->function)(start, start + share < end ? start + share : end, report, &own, scratch,
                                             addresses);
        if (own.slice == NO_FAILURE) continue;
        own.slice += (uint32_t)(start - first);
#pragma omp critical
        if (own.slice < outcome->slice) *outcome = own;
    }
    return NULL;
}
