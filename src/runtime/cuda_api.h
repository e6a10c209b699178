/* The part of the CUDA driver API that slicefuse uses, declared here so that building needs no CUDA toolkit.
 * Where cuda.h renames a function with _v2, so does this. */
#ifndef SLF_RUNTIME_CUDA_API_H
#define SLF_RUNTIME_CUDA_API_H

#include <stddef.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

/* cuda.h spells these fields out twice, with src and dst before their names. */
typedef struct {
    size_t x_in_bytes, y;
    int memory_type;
    void *host;
    CUdeviceptr device;
    void *array;
    size_t pitch;
} CudaCopySide;

typedef struct {
    CudaCopySide from, to;
    size_t width_in_bytes, height;
} CUDA_MEMCPY2D;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    CUDA_ERROR_INVALID_HANDLE = 400,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_ILLEGAL_ADDRESS = 700,
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
    CUDA_ERROR_LAUNCH_TIMEOUT = 702,
    CUDA_ERROR_ILLEGAL_INSTRUCTION = 715,
    CUDA_ERROR_MISALIGNED_ADDRESS = 716,

    CU_STREAM_DEFAULT = 0,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_DEVICE = 2,
    CUDA_MAX_PITCH = 0x7FFFFFFF,

    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12,

    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36,
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,

    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
};

#define CUDA_FUNCTIONS(X)                                                                                        \
    X(CUresult, cuInit, unsigned flags)                                                                          \
    X(CUresult, cuDriverGetVersion, int *version)                                                                \
    X(CUresult, cuGetErrorString, CUresult, const char **)                                                       \
    X(CUresult, cuDeviceGetCount, int *count)                                                                    \
    X(CUresult, cuDeviceGet, CUdevice *, int ordinal)                                                            \
    X(CUresult, cuDeviceGetName, char *name, int size, CUdevice)                                                 \
    X(CUresult, cuDeviceGetAttribute, int *value, int attribute, CUdevice)                                       \
    X(CUresult, cuDeviceTotalMem_v2, size_t *bytes, CUdevice)                                                    \
    X(CUresult, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                                 \
    X(CUresult, cuDevicePrimaryCtxRelease_v2, CUdevice)                                                          \
    X(CUresult, cuCtxPushCurrent_v2, CUcontext)                                                                  \
    X(CUresult, cuCtxPopCurrent_v2, CUcontext *)                                                                 \
    X(CUresult, cuCtxSynchronize, void)                                                                          \
    X(CUresult, cuStreamCreate, CUstream *, unsigned flags)                                                      \
    X(CUresult, cuStreamDestroy_v2, CUstream)                                                                    \
    X(CUresult, cuStreamSynchronize, CUstream)                                                                   \
    X(CUresult, cuStreamWaitEvent, CUstream, CUevent, unsigned flags)                                            \
    X(CUresult, cuEventCreate, CUevent *, unsigned flags)                                                        \
    X(CUresult, cuEventDestroy_v2, CUevent)                                                                      \
    X(CUresult, cuEventRecord, CUevent, CUstream)                                                                \
    X(CUresult, cuEventQuery, CUevent)                                                                           \
    X(CUresult, cuEventSynchronize, CUevent)                                                                     \
    X(CUresult, cuMemHostAlloc, void **, size_t bytes, unsigned flags)                                           \
    X(CUresult, cuMemFreeHost, void *)                                                                           \
    X(CUresult, cuPointerGetAttributes, unsigned count, int *attributes, void **answers, CUdeviceptr)            \
    X(CUresult, cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream)                                             \
    X(CUresult, cuMemAlloc_v2, CUdeviceptr *, size_t bytes)                                                      \
    X(CUresult, cuMemFree_v2, CUdeviceptr)                                                                       \
    X(CUresult, cuMemcpyHtoDAsync_v2, CUdeviceptr to, const void *from, size_t bytes, CUstream)                  \
    X(CUresult, cuMemcpyDtoHAsync_v2, void *to, CUdeviceptr from, size_t bytes, CUstream)                        \
    X(CUresult, cuMemcpyDtoDAsync_v2, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream)                  \
    X(CUresult, cuMemsetD32Async, CUdeviceptr to, unsigned word, size_t words, CUstream)                         \
    X(CUresult, cuModuleLoadData, CUmodule *, const void *image)                                                 \
    X(CUresult, cuModuleUnload, CUmodule)                                                                        \
    X(CUresult, cuModuleGetFunction, CUfunction *, CUmodule, const char *name)                                   \
    X(CUresult, cuFuncGetAttribute, int *value, int attribute, CUfunction)                                       \
    X(CUresult, cuFuncSetAttribute, CUfunction, int attribute, int value)                                        \
    X(CUresult, cuOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, CUfunction, int threads,               \
      size_t shared_bytes)                                                                                       \
    X(CUresult, cuLaunchKernel, CUfunction, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
      unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream, void **parameters, void **extra)

#endif
