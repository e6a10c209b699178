/* The part of OpenCL 1.2 that slicefuse uses, declared here so that building needs no OpenCL headers. */
#ifndef SLF_RUNTIME_OPENCL_API_H
#define SLF_RUNTIME_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef struct ClPlatform *cl_platform_id;
typedef struct ClDevice *cl_device_id;
typedef struct ClContext *cl_context;
typedef struct ClQueue *cl_command_queue;
typedef struct ClMemory *cl_mem;
typedef struct ClProgram *cl_program;
typedef struct ClKernel *cl_kernel;
typedef struct ClEvent *cl_event;

#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF

enum {
    CL_SUCCESS = 0,
    CL_DEVICE_NOT_AVAILABLE = -2,
    CL_COMPILER_NOT_AVAILABLE = -3,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_BUILD_PROGRAM_FAILURE = -11,
    CL_INVALID_VALUE = -30,
    CL_INVALID_CONTEXT = -34,
    CL_INVALID_COMMAND_QUEUE = -36,
    CL_INVALID_MEM_OBJECT = -38,
    CL_INVALID_BUFFER_SIZE = -61,
    CL_LAST_INVALID = -72,

    CL_FALSE = 0,
    CL_TRUE = 1,
    CL_COMPLETE = 0,
    CL_MEM_READ_WRITE = 1 << 0,
    CL_MEM_READ_ONLY = 1 << 2,
    CL_MEM_USE_HOST_PTR = 1 << 3,
    CL_MEM_ALLOC_HOST_PTR = 1 << 4,
    CL_MEM_LOCATION_HOST_NV = 1 << 0,
    CL_MAP_READ = 1 << 0,
    CL_MAP_WRITE = 1 << 1,
    CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 1 << 1,
    CL_DEVICE_TYPE_GPU = 1 << 2,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,

    CL_PLATFORM_VERSION = 0x0901,
    CL_PLATFORM_NAME = 0x0902,
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    CL_DEVICE_AVAILABLE = 0x1027,
    CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    CL_DEVICE_NAME = 0x102B,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_VERSION = 0x102F,
    CL_DEVICE_EXTENSIONS = 0x1030,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_DEVICE_OPENCL_C_VERSION = 0x103D,
    CL_CONTEXT_PLATFORM = 0x1084,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001,
    CL_DEVICE_REGISTERS_PER_BLOCK_NV = 0x4002,
    CL_DEVICE_WARP_SIZE_NV = 0x4003,
    CL_DEVICE_WAVEFRONT_WIDTH_AMD = 0x4043,
};

/* The last three parameters of each clEnqueue function: events to wait for, and the event of the command. */
#define CL_EVENTS cl_uint, const cl_event *, cl_event *
#define NO_EVENTS 0, NULL, NULL

#define OPENCL_FUNCTIONS(X)                                                                                            \
    X(cl_int, clGetPlatformIDs, cl_uint room, cl_platform_id *, cl_uint *count)                                        \
    X(cl_int, clGetPlatformInfo, cl_platform_id, cl_uint what, size_t room, void *value, size_t *size)                 \
    X(void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id, const char *name)                              \
    X(cl_int, clGetDeviceIDs, cl_platform_id, cl_ulong type, cl_uint room, cl_device_id *, cl_uint *count)             \
    X(cl_int, clGetDeviceInfo, cl_device_id, cl_uint what, size_t room, void *value, size_t *size)                     \
    X(cl_context, clCreateContext, const intptr_t *properties, cl_uint count, const cl_device_id *,                    \
      void (*notify)(const char *, const void *, size_t, void *), void *user, cl_int *error)                           \
    X(cl_int, clReleaseContext, cl_context)                                                                            \
    X(cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, cl_ulong properties, cl_int *error)            \
    X(cl_int, clReleaseCommandQueue, cl_command_queue)                                                                 \
    X(cl_int, clFinish, cl_command_queue)                                                                              \
    X(cl_int, clFlush, cl_command_queue)                                                                               \
    X(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue, CL_EVENTS)                                                \
    X(cl_int, clEnqueueBarrierWithWaitList, cl_command_queue, CL_EVENTS)                                               \
    X(cl_int, clGetEventInfo, cl_event, cl_uint what, size_t room, void *value, size_t *size)                          \
    X(cl_int, clWaitForEvents, cl_uint count, const cl_event *)                                                        \
    X(cl_int, clReleaseEvent, cl_event)                                                                                \
    X(void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, cl_uint wait, cl_ulong flags, size_t offset, size_t bytes, \
      CL_EVENTS, cl_int *error)                                                                                        \
    X(cl_int, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *mapping, CL_EVENTS)                             \
    X(cl_int, clEnqueueWriteBufferRect, cl_command_queue, cl_mem, cl_uint wait, const size_t *origin,                  \
      const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,    \
      size_t host_slice_pitch, const void *from, CL_EVENTS)                                                            \
    X(cl_int, clEnqueueReadBufferRect, cl_command_queue, cl_mem, cl_uint wait, const size_t *origin,                   \
      const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,    \
      size_t host_slice_pitch, void *to, CL_EVENTS)                                                                    \
    X(cl_mem, clCreateBuffer, cl_context, cl_ulong flags, size_t bytes, void *host, cl_int *error)                     \
    X(cl_int, clReleaseMemObject, cl_mem)                                                                              \
    X(cl_int, clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_uint wait, size_t offset, size_t bytes,               \
      const void *from, CL_EVENTS)                                                                                     \
    X(cl_int, clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_uint wait, size_t offset, size_t bytes, void *to,      \
      CL_EVENTS)                                                                                                       \
    X(cl_int, clEnqueueCopyBuffer, cl_command_queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,     \
      size_t bytes, CL_EVENTS)                                                                                         \
    X(cl_int, clEnqueueCopyBufferRect, cl_command_queue, cl_mem from, cl_mem to, const size_t *from_origin,            \
      const size_t *to_origin, const size_t *region, size_t from_row_pitch, size_t from_slice_pitch,                   \
      size_t to_row_pitch, size_t to_slice_pitch, CL_EVENTS)                                                           \
    X(cl_int, clEnqueueFillBuffer, cl_command_queue, cl_mem, const void *pattern, size_t pattern_bytes, size_t offset, \
      size_t bytes, CL_EVENTS)                                                                                         \
    X(cl_int, clEnqueueMigrateMemObjects, cl_command_queue, cl_uint count, const cl_mem *, cl_ulong flags, CL_EVENTS)  \
    X(cl_int, clSetEventCallback, cl_event, cl_int when, void (*notify)(cl_event, cl_int, void *), void *user)         \
    X(cl_program, clCreateProgramWithSource, cl_context, cl_uint count, const char **, const size_t *lengths,          \
      cl_int *error)                                                                                                   \
    X(cl_program, clCreateProgramWithBinary, cl_context, cl_uint count, const cl_device_id *, const size_t *sizes,     \
      const unsigned char **binaries, cl_int *statuses, cl_int *error)                                                 \
    X(cl_int, clBuildProgram, cl_program, cl_uint count, const cl_device_id *, const char *options,                    \
      void (*notify)(cl_program, void *), void *user)                                                                  \
    X(cl_int, clGetProgramInfo, cl_program, cl_uint what, size_t room, void *value, size_t *size)                      \
    X(cl_int, clGetProgramBuildInfo, cl_program, cl_device_id, cl_uint what, size_t room, void *value, size_t *size)   \
    X(cl_int, clReleaseProgram, cl_program)                                                                            \
    X(cl_kernel, clCreateKernel, cl_program, const char *name, cl_int *error)                                          \
    X(cl_int, clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, cl_uint what, size_t room, void *value, size_t *size) \
    X(cl_int, clSetKernelArg, cl_kernel, cl_uint index, size_t bytes, const void *value)                               \
    X(cl_int, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint dimensions, const size_t *offset,           \
      const size_t *threads, const size_t *group_threads, CL_EVENTS)                                                   \
    X(cl_int, clReleaseKernel, cl_kernel)

#endif
