/* Devices: memory, compiled modules and launches, the same for the CPU, CUDA and OpenCL.
 *
 * Nothing here jumps. Work is queued in order on `stream`, which is the caller's or, if NULL, the device's own.
 * Threads may share a device. */
#ifndef SLF_RUNTIME_DEVICE_H
#define SLF_RUNTIME_DEVICE_H

#include "kir/launch.h"
#include "sched/target.h"

/* A host pointer, a CUdeviceptr or a cl_mem, as in slf_array.data. */
typedef void *DeviceMemory;
typedef struct Module Module;
typedef struct DeviceKernel DeviceKernel;

typedef enum { DEVICE_CPU, DEVICE_CUDA, DEVICE_OPENCL, DEVICE_REFERENCE, DEVICE_KINDS } DeviceKind;
enum { DEVICE_ID_BYTES = 32 };

typedef struct {
    char id[DEVICE_ID_BYTES];
    char platform[128]; /* OpenCL: the driver that offers it */
    Target target;
} DeviceInfo;

/* These look at devices without opening them. Where there is none of a kind, they fail and say what to install. */
const char *device_kind_name(DeviceKind kind);
slf_status device_count(DeviceKind kind, int *out, slf_diag *diag);
slf_status device_query(DeviceKind kind, int index, DeviceInfo *out, slf_diag *diag);
slf_status device_query_named(const char *name, DeviceInfo *out, slf_diag *diag);

/* Takes the names that slf_device_open does. */
slf_status device_open(const char *name, slf_device **out, slf_diag *diag);
void device_close(slf_device *device);

const char *device_id(const slf_device *device);
const Target *device_target(const slf_device *device);
bool device_is_reference(const slf_device *device); /* it has memory, but no modules */
bool device_shares_host_memory(const slf_device *device);
/* Whether it is a GPU that was opened before this process was forked. What it holds can then only be freed. */
bool device_is_lost(const slf_device *device);
slf_status device_check(const slf_device *device, slf_diag *diag); /* fails if it is */

/* Memory is aligned to 64 bytes or more, and a size of 0 is allowed. Freed blocks are kept for reuse, within a bound,
 * and given back when memory runs short: free one only once the work queued on it is done. */
slf_status device_alloc(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag);
void device_free(slf_device *device, DeviceMemory memory);
/* Returns whether the memory is a block in use. If so, it takes one more device_free to free it. */
bool device_retain(slf_device *device, DeviceMemory memory);
/* Gives freed blocks back, until no more than so many bytes of them are kept. */
void device_release_idle(slf_device *device, size_t most_kept);
/* The most bytes in use at once, scratch included, since the last call. */
size_t device_take_peak_bytes(slf_device *device);

/* The host memory of an upload or download is free for other use when the call returns. */
slf_status device_upload(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                         slf_diag *diag);
/* An upload of little data, which does not wait for the stream. `from` must not be pinned. */
slf_status device_post(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                       slf_diag *diag);
slf_status device_download(slf_device *device, void *stream, void *to, DeviceMemory from, size_t bytes, slf_diag *diag);
slf_status device_copy(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, size_t bytes,
                       slf_diag *diag);
slf_status device_finish(slf_device *device, void *stream, slf_diag *diag);
/* As slf_device_synchronize. */
slf_status device_finish_all(slf_device *device, slf_diag *diag);

/* What the device's compiler made of a kernel; -1 where it does not say. */
typedef struct {
    int registers;
    int64_t spill_bytes;
    int max_threads;      /* in a group of this kernel */
    int64_t shared_bytes; /* of a group, with what the compiler has added; 0 if it does not say */
} KernelUsage;

enum { LONG_C_SOURCE_BYTES = 200000 }; /* beyond this, the C compiler is told to optimise less */

/* Compiles generated source, or finds it in the kernel cache. */
slf_status module_build(slf_device *device, const char *source, Module **out, slf_diag *diag);
void module_free(slf_device *device, Module *module);
/* The kernel lives as long as the module. */
slf_status module_kernel(slf_device *device, Module *module, const KernelLaunch *launch, DeviceKernel **out,
                         KernelUsage *usage, slf_diag *diag);
/* The groups of the kernel that run at once. */
int64_t kernel_resident_groups(const slf_device *device, const DeviceKernel *kernel);
/* Compiles CUDA source for a target with no GPU at hand, to fill in usages[0..count). Needs NVRTC alone. */
slf_status cuda_usage_offline(const Target *target, const char *source, const KernelLaunch *launches, size_t count,
                              KernelUsage *usages, slf_diag *diag);

/* One for each of KernelLaunch.args: `memory` for an array or table, and otherwise `bytes`. */
typedef union {
    DeviceMemory memory;
    unsigned char bytes[8];
} LaunchArg;

/* Memory for the groups of GPU kernels that run one after another. The CPU finds its own. */
typedef struct {
    DeviceMemory memory;
    int64_t bytes;
} Scratch;

/* Start from {0}. */
typedef struct {
    int64_t least, wanted;
} ScratchNeed;

void scratch_include(ScratchNeed *need, const slf_device *device, const DeviceKernel *kernel,
                     const KernelLaunch *launch, int64_t slices);
/* Takes less than is wanted if memory is short. Free it with device_free. */
slf_status scratch_obtain(slf_device *device, ScratchNeed need, Scratch *out, slf_diag *diag);

enum { MAX_TICKET = (1 << 14) - 1 };

/* Slices `first` to `end` - 1 of a kernel, in as many launches as the device needs. */
typedef struct {
    DeviceKernel *kernel;
    const KernelLaunch *launch;
    const LaunchArg *args;
    int64_t first, end;
    Scratch scratch;
    /* For launch_queue, if the kernel halts: a KernelStatus, and a number from 1 to MAX_TICKET. */
    DeviceMemory status;
    uint32_t ticket;
    const volatile int *interrupt; /* as in slf_call_options, for the CPU's kernels; */
    DeviceMemory alarm;            /* and for a GPU's, that of an Alarm, or NULL */
} Launch;

typedef struct {
    bool failed;
    int64_t slice; /* the lowest that failed */
    KernelStatus status;
} LaunchOutcome;

/* If the kernel has failures this waits, and reports the lowest failing slice; otherwise it may only queue the work. */
slf_status launch_and_check(slf_device *device, void *stream, const Launch *launch, LaunchOutcome *outcome,
                            slf_diag *diag);

/* Never waits for a GPU. The first failure among the launches that share a status stays there, and halts the rest. */
slf_status launch_queue(slf_device *device, void *stream, const Launch *launch, slf_diag *diag);
/* Of a status that holds a failure: the ticket of the launch, and what happened to that. */
uint32_t status_ticket(const KernelStatus *status);
LaunchOutcome status_outcome(const slf_device *device, const Launch *launch, const KernelStatus *status);

#endif
