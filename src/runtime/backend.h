/* What a kind of device implements, and the records that device.c shares with it. Private to src/runtime. */
#ifndef SLF_RUNTIME_BACKEND_H
#define SLF_RUNTIME_BACKEND_H

#include "runtime/alarm.h"
#include "runtime/fork.h"
#include "runtime/link.h"
#include "runtime/pool.h"
#include "runtime/script.h"
#include "runtime/status.h"

typedef struct Backend Backend;
typedef struct Automatic Automatic;

typedef struct PinnedBlock {
    void *memory, *handle;
    size_t bytes;
    bool is_idle;
    struct PinnedBlock *next;
} PinnedBlock;

struct slf_device {
    const Backend *backend;
    int index;
    char id[DEVICE_ID_BYTES];
    Target target;
    Pool pool;
    Alarms alarms;
    pthread_mutex_t lock; /* of the next three, and of each module's list of kernels */
    Bell *bells;          /* the idle ones */
    PinnedBlock *pinned;
    void *copy_streams[DIRECTIONS];
    Automatic *automatic; /* if it was opened as auto */
    void *state;          /* the backend's own */
    ForkWatch fork_watch;
    bool is_lost;
};

struct DeviceKernel {
    void *handle;
    int64_t resident_groups;           /* on a GPU, how many groups run at once */
    _Atomic int64_t group_picoseconds; /* on the CPU, what a group took last time; 0 at first */
    DeviceKernel *next;
};

struct Module {
    void *handle;
    DeviceKernel *kernels;
};

/* Some of a kernel's slices, few enough for one launch. */
typedef struct {
    void *stream;
    DeviceKernel *kernel;
    const KernelLaunch *launch;
    const LaunchArg *args;
    int64_t first, end;
    int32_t report;
    Scratch scratch;
    const volatile int *interrupt;
    DeviceMemory alarm;
} SliceRange;

/* The launch of a range on a GPU. */
typedef struct {
    const SliceRange *range;
    int64_t groups;
    DeviceMemory status, scratch;
} Grid;

/* What link.h needs of a device with memory of its own. Only `record` is given an event that may be NULL. */
typedef struct {
    slf_status (*new_stream)(slf_device *device, void **out, slf_diag *diag);
    void (*free_stream)(slf_device *device, void *stream);

    slf_status (*record)(slf_device *device, void *stream, DeviceEvent **event, slf_diag *diag);
    bool (*has_passed)(slf_device *device, DeviceEvent *event);
    slf_status (*wait)(slf_device *device, DeviceEvent *event, slf_diag *diag);
    slf_status (*hold)(slf_device *device, void *stream, DeviceEvent *event, slf_diag *diag);
    void (*free_event)(slf_device *device, DeviceEvent *event);

    slf_status (*pin)(slf_device *device, PinnedBlock *block, slf_diag *diag); /* is given block->bytes */
    void (*unpin)(slf_device *device, const PinnedBlock *block);
    /* Finds the pinned block that an address lies in, whoever pinned it. NULL if the driver cannot say. */
    bool (*find_pinned)(slf_device *device, const void *memory, PinnedBlock *around);

    slf_status (*queue_copy)(slf_device *device, void *stream, const LinkCopy *copy, slf_diag *diag);
    slf_status (*queue_gather)(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, Runs runs,
                               slf_diag *diag);

    slf_status (*new_alarm)(slf_device *device, Alarm *alarm, slf_diag *diag); /* fills in `memory` and `word` */
    void (*free_alarm)(slf_device *device, const Alarm *alarm);
} Link;

/* What a device does for scripts if its target has graphs. `build` is given the handle of an earlier script, or NULL.
 */
typedef struct {
    slf_status (*build)(slf_device *device, const Script *script, void **handle, slf_diag *diag);
    slf_status (*launch)(slf_device *device, void *stream, void *handle, slf_diag *diag);
    void (*free)(slf_device *device, void *handle);
} Graphs;

/* Transfers are never empty, and an allocation is within the target's limit. */
struct Backend {
    const char *name;
    bool is_numbered; /* as in "cuda:1" */

    /* Fails, saying what to install, unless there is at least one device. */
    slf_status (*count)(int *out, slf_diag *diag);
    slf_status (*query)(int index, DeviceInfo *info, slf_diag *diag);
    /* Both NULL if the device has no state. `close` also follows an `open` that failed. */
    slf_status (*open)(slf_device *device, slf_diag *diag);
    void (*close)(slf_device *device);

    slf_status (*alloc)(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag);
    void (*free)(slf_device *device, DeviceMemory memory);
    slf_status (*upload)(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                         slf_diag *diag);
    slf_status (*download)(slf_device *device, void *stream, void *to, const void *from, size_t bytes, slf_diag *diag);
    slf_status (*copy)(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                       slf_diag *diag);
    slf_status (*finish)(slf_device *device, void *stream, slf_diag *diag);
    slf_status (*finish_all)(slf_device *device, slf_diag *diag); /* NULL if it only knows its own stream */
    const Link *link;                                             /* NULL if the device shares the host's memory */

    /* The rest is NULL on the reference device. */
    slf_status (*build)(slf_device *device, const char *source, Module *module, slf_diag *diag);
    void (*unload)(slf_device *device, Module *module);
    slf_status (*find_kernel)(slf_device *device, const Module *module, const KernelLaunch *launch,
                              DeviceKernel *kernel, KernelUsage *usage, slf_diag *diag);
    /* `found` is NULL if the kernel has no failures; otherwise this waits, and gives the range's status there. */
    slf_status (*run)(slf_device *device, const SliceRange *range, KernelStatus *found, slf_diag *diag);

    /* Of a GPU. These only queue the work. */
    slf_status (*post)(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                       slf_diag *diag);
    slf_status (*set_all_bits)(slf_device *device, void *stream, DeviceMemory memory, size_t words, slf_diag *diag);
    slf_status (*enqueue)(slf_device *device, const Grid *grid, slf_diag *diag);
    const Graphs *graphs;
};

extern const Backend cpu_backend, cuda_backend, opencl_backend, reference_backend;

/* Gives back the device's pinned memory and its streams for copies. */
void link_release(slf_device *device);

/* The `run` of a GPU. */
slf_status grid_run(slf_device *device, const SliceRange *range, KernelStatus *found, slf_diag *diag);

/* Allocates `bytes` of scratch for each of *owners groups or threads, after lowering that number to what fits. */
slf_status scratch_alloc(slf_device *device, int64_t bytes, int64_t *owners, DeviceMemory *out, slf_diag *diag);

static inline int64_t range_groups(const SliceRange *range) {
    return launch_groups(range->launch, range->first, range->end);
}

static inline int group_threads(const KernelLaunch *launch) {
    return launch->threads_per_slice * launch->slices_per_group;
}

static inline bool is_memory_argument(const KernelArg *arg) {
    return arg->kind != ARG_SCALAR && arg->kind != ARG_LITERAL;
}

static inline slf_status out_of_host_memory(slf_diag *diag) {
    diag_set(diag, SLF_ERR_MEMORY, "out of host memory");
    return SLF_ERR_MEMORY;
}

#endif
