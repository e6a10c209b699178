/* What the files of the OpenCL backend share. */
#ifndef SLF_RUNTIME_OPENCL_INTERNAL_H
#define SLF_RUNTIME_OPENCL_INTERNAL_H

#include "runtime/backend.h"
#include "runtime/opencl_api.h"
#include "runtime/platform.h"

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
} FoundDevice;

typedef struct {
    OPENCL_FUNCTIONS(DRIVER_FUNCTION)
    FoundDevice devices[MAX_DEVICES];
    int device_count;
    pid_t process;     /* that loaded it */
    char problem[512]; /* why the loader is not there, or "" */
} OpenclDriver;

typedef struct {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue placing; /* of a GPU: for new buffers alone */
    /* NULL unless the GPU is NVIDIA's */
    cl_mem (*clCreateBufferNV)(cl_context, cl_ulong flags, cl_ulong nv_flags, size_t bytes, void *host, cl_int *error);
    const char *options;
    bool is_pocl;
    Sha256 identity;           /* the start of every cache key */
    pthread_mutex_t arguments; /* a kernel holds its arguments from clSetKernelArg until it is queued */
} OpenclState;

extern OpenclDriver cl; /* filled in once, before any device is opened */
extern const Link opencl_link;

/* `action` follows "OpenCL failed to". */
slf_status opencl_check(cl_int error, const char *action, slf_diag *diag);

/* ---- opencl_devices.c ---- */

slf_status opencl_count(int *out, slf_diag *diag);
slf_status opencl_query(int index, DeviceInfo *info, slf_diag *diag);
/* Fills in the options and the identity of the device in state->id. */
cl_int opencl_identify(OpenclState *state, cl_platform_id platform);

/* ---- opencl_kernels.c ---- */

slf_status opencl_build(slf_device *device, const char *source, Module *module, slf_diag *diag);
void opencl_unload(slf_device *device, Module *module);
slf_status opencl_find_kernel(slf_device *device, const Module *module, const KernelLaunch *launch,
                              DeviceKernel *kernel, KernelUsage *usage, slf_diag *diag);
/* Raises the limit on a group's local memory, if the device proves to have more than it says. */
void opencl_find_local_memory(slf_device *device);
slf_status opencl_enqueue(slf_device *device, const Grid *grid, slf_diag *diag);

static inline OpenclState *state_of(const slf_device *device) { return device->state; }
static inline cl_command_queue queue_of(const slf_device *device, void *stream) {
    return stream ? stream : state_of(device)->queue;
}

#endif
