/* What the files of the CUDA backend share. */
#ifndef SLF_RUNTIME_CUDA_INTERNAL_H
#define SLF_RUNTIME_CUDA_INTERNAL_H

#include "runtime/backend.h"
#include "runtime/cuda_graph_api.h"
#include "runtime/nvrtc.h"

typedef struct {
    CUDA_FUNCTIONS(DRIVER_FUNCTION)
    CUDA_GRAPH_FUNCTIONS(DRIVER_FUNCTION)
    pid_t process; /* that loaded it */
    bool has_graphs;
    int version, device_count;
    char problem[1024]; /* why there are no devices */
} CudaDriver;

typedef struct {
    CUdevice ordinal;
    CUcontext context;
    CUstream stream;
    const Nvrtc *nvrtc;
    Module *decider_module; /* loaded with the first graph, under the device's lock */
    CUfunction decider;
} CudaState;

extern CudaDriver cu; /* filled in once, before any device is opened */
extern const Link cuda_link;
extern const Graphs cuda_graphs;

/* `action` follows "CUDA failed to". */
slf_status cuda_check(CUresult result, const char *action, slf_diag *diag);

static inline CudaState *state_of(const slf_device *device) { return device->state; }
static inline CUdeviceptr address_of(const void *memory) { return (CUdeviceptr)(uintptr_t)memory; }

static inline CUstream stream_of(const slf_device *device, void *stream) {
    return stream ? stream : state_of(device)->stream;
}

static inline bool enter(const slf_device *device) {
    return cu.cuCtxPushCurrent_v2(state_of(device)->context) == CUDA_SUCCESS;
}

/* What has been made must not be reported as failed, or nobody would free it. */
static inline CUresult leave(CUresult result) {
    CUcontext context = NULL;
    cu.cuCtxPopCurrent_v2(&context);
    return result;
}

/* Evaluates `call`, a CUresult, with the device's context current. */
#define IN_CONTEXT(device, call) (enter(device) ? leave(call) : CUDA_ERROR_INVALID_CONTEXT)

#endif
