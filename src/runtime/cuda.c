/* NVIDIA GPUs, through the driver API.
 *
 * A device uses its primary context, so that memory and streams pass freely to and from the CUDA runtime and the
 * libraries on it. The context is pushed and popped around each use, which leaves the calling thread as it was. */
#include "runtime/cuda_internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

CudaDriver cu;
static pthread_once_t driver_once = PTHREAD_ONCE_INIT;

/* ---- Errors ---- */

static const char *error_text(CUresult result) {
    const char *text = NULL;
    return cu.cuGetErrorString(result, &text) == CUDA_SUCCESS && text ? text : "unknown error";
}

static const struct {
    CUresult result;
    slf_status status;
    const char *advice;
} known_errors[] = {
    {CUDA_ERROR_OUT_OF_MEMORY, SLF_ERR_MEMORY, "; free some of the GPU's memory, or pass fewer slices at a time"},
    {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, SLF_ERR_MACHINE, "; update the NVIDIA driver, which is older than NVRTC"},
    {CUDA_ERROR_LAUNCH_TIMEOUT, SLF_ERR_MACHINE,
     "; a GPU that drives a display limits a kernel's time, so pass fewer slices at a time"},
    {CUDA_ERROR_INVALID_HANDLE, SLF_ERR_USAGE, "; a stream must belong to the device's primary context"},
    {CUDA_ERROR_INVALID_VALUE, SLF_ERR_INTERNAL, ""},
    {CUDA_ERROR_NOT_FOUND, SLF_ERR_INTERNAL, ""},
    {CUDA_ERROR_ILLEGAL_ADDRESS, SLF_ERR_INTERNAL, ""},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, SLF_ERR_INTERNAL, ""},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, SLF_ERR_INTERNAL, ""},
    {CUDA_ERROR_MISALIGNED_ADDRESS, SLF_ERR_INTERNAL, ""},
};

slf_status cuda_check(CUresult result, const char *action, slf_diag *diag) {
    if (result == CUDA_SUCCESS) return SLF_OK;
    slf_status status = SLF_ERR_MACHINE;
    const char *advice = "; check the GPU with nvidia-smi";
    for (size_t i = 0; i < COUNT_OF(known_errors); i++) {
        if (known_errors[i].result != result) continue;
        status = known_errors[i].status;
        advice = known_errors[i].advice;
    }
    return diag_set(diag, status, "CUDA failed to %s: %s (error %d)%s", action, error_text(result), result, advice);
}

/* ---- Finding devices ---- */

#define AS_SYMBOL(result, name, ...) DRIVER_SYMBOL(CudaDriver, name)

static void load_driver(void) {
    static const DriverSymbol symbols[] = {CUDA_FUNCTIONS(AS_SYMBOL)};
    char missing[512];
    if (cu.process) return; /* a fork came in the middle of this */
    if (!platform_load_driver(LIBRARY_CUDA, symbols, COUNT_OF(symbols), &cu, missing, sizeof missing)) {
        snprintf(cu.problem, sizeof cu.problem,
                 "the NVIDIA driver was not found (%s); install version 525 or later, or use the cpu device", missing);
        return;
    }
    cu.process = getpid();
    int count = 0;
    CUresult result = cu.cuInit(0);
    if (result == CUDA_SUCCESS) result = cu.cuDriverGetVersion(&cu.version);
    if (result == CUDA_SUCCESS) result = cu.cuDeviceGetCount(&count);
    if (result == CUDA_SUCCESS && count == 0) result = CUDA_ERROR_NO_DEVICE;
    if (result != CUDA_SUCCESS)
        snprintf(
            cu.problem, sizeof cu.problem,
            "the NVIDIA driver offers no GPU (%s); check nvidia-smi and $CUDA_VISIBLE_DEVICES, or use the cpu device",
            error_text(result));
    else if (cu.version < 12000)
        snprintf(cu.problem, sizeof cu.problem,
                 "the NVIDIA driver is for CUDA %d.%d; install version 525 or later, for CUDA 12", cu.version / 1000,
                 cu.version % 1000 / 10);
    else
        cu.device_count = count;
    static const DriverSymbol for_graphs[] = {CUDA_GRAPH_FUNCTIONS(AS_SYMBOL)};
    cu.has_graphs = cu.version >= CUDA_VERSION_WITH_GRAPHS &&
                    platform_load_driver(LIBRARY_CUDA, for_graphs, COUNT_OF(for_graphs), &cu, missing, sizeof missing);
}

static slf_status cuda_count(int *out, slf_diag *diag) {
    pthread_once(&driver_once, load_driver);
    if (cu.process && cu.process != getpid()) return fork_refuse("CUDA", diag);
    *out = cu.device_count;
    return *out ? SLF_OK : diag_set(diag, SLF_ERR_MACHINE, "%s", cu.problem);
}

/* Does nothing after a failure, which stays in *result. */
static int device_attribute(CUdevice ordinal, int attribute, CUresult *result) {
    int value = 0;
    if (*result == CUDA_SUCCESS) *result = cu.cuDeviceGetAttribute(&value, attribute, ordinal);
    return value;
}

/* Clocks are given in kilohertz, and memory moves its width in bits twice a cycle. */
static Peaks find_peaks(CUdevice gpu, const Target *target) {
    CUresult result = CUDA_SUCCESS;
    double cycles = 1e3 * device_attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &result);
    double bytes = 2e3 * device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &result);
    bytes *= device_attribute(gpu, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &result) / 8.0;
    int ratio = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, &result);
    return result == CUDA_SUCCESS ? cuda_peaks(target, bytes, cycles, ratio) : (Peaks){0};
}

static slf_status cuda_query(int index, DeviceInfo *info, slf_diag *diag) {
    Target *out = &info->target;
    *out = (Target){
        .kind = TARGET_CUDA, .is_gpu = true, .has_double = true, .has_shuffle = true, .max_thread_registers = 255};
    out->has_graphs = cu.has_graphs;
    CUdevice gpu = 0;
    size_t memory = 0;
    CUresult result = cu.cuDeviceGet(&gpu, index);
    if (result == CUDA_SUCCESS) result = cu.cuDeviceGetName(out->name, sizeof out->name - 1, gpu);
    if (result == CUDA_SUCCESS) result = cu.cuDeviceTotalMem_v2(&memory, gpu);
    out->memory_bytes = out->max_allocation_bytes = (int64_t)memory;
    out->architecture = 10 * device_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
    out->architecture += device_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
    out->units = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
    out->warp_width = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_WARP_SIZE, &result);
    out->max_group_threads = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &result);
    out->max_unit_threads = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &result);
    out->max_unit_groups = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, &result);
    out->unit_registers = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, &result);
    out->group_shared_bytes = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
    out->unit_shared_bytes = device_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &result);
    if (result != CUDA_SUCCESS) return cuda_check(result, "describe the GPU", diag);
    out->peaks = find_peaks(gpu, out);
    const Nvrtc *nvrtc = NULL; /* a GPU that nothing can compile for is of no use */
    return nvrtc_find(out->architecture, cu.version, &nvrtc, diag);
}

/* ---- The context ---- */

static slf_status cuda_open(slf_device *device, slf_diag *diag) {
    CudaState *state = device->state = calloc(1, sizeof *state);
    if (!state) return out_of_host_memory(diag);
    slf_status status = nvrtc_find(device->target.architecture, cu.version, &state->nvrtc, diag);
    if (status != SLF_OK) return status;
    CUcontext context = NULL;
    CUresult result = cu.cuDeviceGet(&state->ordinal, device->index);
    if (result == CUDA_SUCCESS) result = cu.cuDevicePrimaryCtxRetain(&context, state->ordinal);
    if (result != CUDA_SUCCESS) return cuda_check(result, "open the GPU", diag);
    state->context = context;
    /* A stream of this kind waits for what the caller has queued on the default stream. */
    result = IN_CONTEXT(device, cu.cuStreamCreate(&state->stream, CU_STREAM_DEFAULT));
    return cuda_check(result, "create a stream", diag);
}

static void cuda_close(slf_device *device) {
    CudaState *state = state_of(device);
    if (!state) return;
    module_free(device, state->decider_module);
    if (state->stream && enter(device)) leave(cu.cuStreamDestroy_v2(state->stream));
    if (state->context) cu.cuDevicePrimaryCtxRelease_v2(state->ordinal);
    free(state);
}

/* ---- Memory ---- */

static slf_status cuda_alloc(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag) {
    CUdeviceptr address = 0;
    CUresult result = IN_CONTEXT(device, cu.cuMemAlloc_v2(&address, bytes));
    *out = (DeviceMemory)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): the API carries it as a pointer
    return cuda_check(result, "allocate memory", diag);
}

static void cuda_free(slf_device *device, DeviceMemory memory) {
    if (enter(device)) leave(cu.cuMemFree_v2(address_of(memory)));
}

static CUresult then_wait(CUresult result, CUstream stream) {
    return result == CUDA_SUCCESS ? cu.cuStreamSynchronize(stream) : result;
}

static slf_status cuda_upload(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                              slf_diag *diag) {
    CUstream queue = stream_of(device, stream);
    CUresult result = IN_CONTEXT(device, then_wait(cu.cuMemcpyHtoDAsync_v2(address_of(to), from, bytes, queue), queue));
    return cuda_check(result, "copy to the GPU", diag);
}

/* The driver copies pageable memory aside before it returns. */
static slf_status cuda_post(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                            slf_diag *diag) {
    CUresult result =
        IN_CONTEXT(device, cu.cuMemcpyHtoDAsync_v2(address_of(to), from, bytes, stream_of(device, stream)));
    return cuda_check(result, "copy to the GPU", diag);
}

static slf_status cuda_set_all_bits(slf_device *device, void *stream, DeviceMemory memory, size_t words,
                                    slf_diag *diag) {
    CUstream queue = stream_of(device, stream);
    CUresult result = IN_CONTEXT(device, cu.cuMemsetD32Async(address_of(memory), UINT32_MAX, words, queue));
    return cuda_check(result, "fill memory", diag);
}

static slf_status cuda_download(slf_device *device, void *stream, void *to, const void *from, size_t bytes,
                                slf_diag *diag) {
    CUstream queue = stream_of(device, stream);
    CUresult result = IN_CONTEXT(device, then_wait(cu.cuMemcpyDtoHAsync_v2(to, address_of(from), bytes, queue), queue));
    return cuda_check(result, "finish its work and copy from the GPU", diag);
}

static slf_status cuda_copy(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                            slf_diag *diag) {
    CUresult result =
        IN_CONTEXT(device, cu.cuMemcpyDtoDAsync_v2(address_of(to), address_of(from), bytes, stream_of(device, stream)));
    return cuda_check(result, "copy on the GPU", diag);
}

static slf_status cuda_finish(slf_device *device, void *stream, slf_diag *diag) {
    CUresult result = IN_CONTEXT(device, cu.cuStreamSynchronize(stream_of(device, stream)));
    return cuda_check(result, "finish its work", diag);
}

static slf_status cuda_finish_all(slf_device *device, slf_diag *diag) {
    return cuda_check(IN_CONTEXT(device, cu.cuCtxSynchronize()), "finish its work", diag);
}

/* ---- Kernels ---- */

static slf_status cuda_build(slf_device *device, const char *source, Module *module, slf_diag *diag) {
    Blob image = {0};
    slf_status status = nvrtc_build(state_of(device)->nvrtc, device->target.architecture, source, &image, diag);
    if (status != SLF_OK) return status;
    CUmodule handle = NULL;
    CUresult result = IN_CONTEXT(device, cu.cuModuleLoadData(&handle, image.bytes));
    free(image.bytes);
    module->handle = handle;
    return cuda_check(result, "load the compiled kernels", diag);
}

static void cuda_unload(slf_device *device, Module *module) {
    if (enter(device)) leave(cu.cuModuleUnload(module->handle));
}

static CUresult read_usage(CUfunction function, KernelUsage *usage) {
    int local_bytes = 0;
    CUresult result = cu.cuFuncGetAttribute(&usage->registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    if (result == CUDA_SUCCESS)
        result = cu.cuFuncGetAttribute(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    if (result == CUDA_SUCCESS)
        result = cu.cuFuncGetAttribute(&usage->max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    usage->spill_bytes = local_bytes;
    return result;
}

/* A kernel with too many threads for its registers is no error yet: the caller sees that in `usage` and plans again. */
static CUresult prepare_kernel(const Target *target, CUmodule module, const KernelLaunch *launch, DeviceKernel *kernel,
                               KernelUsage *usage) {
    CUfunction function = NULL;
    int unit_groups = 0;
    CUresult result = cu.cuModuleGetFunction(&function, module, launch->name);
    if (result == CUDA_SUCCESS) result = read_usage(function, usage);
    if (result == CUDA_SUCCESS && launch->shared_bytes > 0)
        result =
            cu.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->shared_bytes);
    if (result == CUDA_SUCCESS && group_threads(launch) <= usage->max_threads)
        result = cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&unit_groups, function, group_threads(launch),
                                                                (size_t)launch->shared_bytes);
    kernel->handle = function;
    kernel->resident_groups = (int64_t)target->units * (unit_groups > 0 ? unit_groups : 1);
    return result;
}

static slf_status cuda_find_kernel(slf_device *device, const Module *module, const KernelLaunch *launch,
                                   DeviceKernel *kernel, KernelUsage *usage, slf_diag *diag) {
    CUresult result = IN_CONTEXT(device, prepare_kernel(&device->target, module->handle, launch, kernel, usage));
    return cuda_check(result, "prepare a kernel", diag);
}

static slf_status cuda_enqueue(slf_device *device, const Grid *grid, slf_diag *diag) {
    const SliceRange *range = grid->range;
    const KernelLaunch *launch = range->launch;
    const void *fixed[] = {&range->first, &range->end, &range->report, (const void *)&grid->status,
                           (const void *)&grid->scratch};
    void **parameters = (void **)calloc(COUNT_OF(fixed) + launch->args.count + 1, sizeof *parameters);
    if (!parameters) return out_of_host_memory(diag);
    /* The driver knows each parameter's size, and a LaunchArg starts with its value whatever its kind. */
    for (size_t i = 0; i < COUNT_OF(fixed); i++) parameters[i] = (void *)fixed[i];
    for (size_t i = 0; i < launch->args.count; i++) parameters[COUNT_OF(fixed) + i] = (void *)&range->args[i];
    if (launch->heeds_alarm) parameters[COUNT_OF(fixed) + launch->args.count] = (void *)&range->alarm;
    CUresult result =
        IN_CONTEXT(device, cu.cuLaunchKernel(range->kernel->handle, (unsigned)grid->groups, 1, 1,
                                             (unsigned)group_threads(launch), 1, 1, (unsigned)launch->shared_bytes,
                                             stream_of(device, range->stream), parameters, NULL));
    free((void *)parameters);
    return cuda_check(result, "launch a kernel", diag);
}

const Backend cuda_backend = {
    .name = "cuda",
    .is_numbered = true,
    .count = cuda_count,
    .query = cuda_query,
    .open = cuda_open,
    .close = cuda_close,
    .alloc = cuda_alloc,
    .free = cuda_free,
    .upload = cuda_upload,
    .download = cuda_download,
    .copy = cuda_copy,
    .finish = cuda_finish,
    .finish_all = cuda_finish_all,
    .link = &cuda_link,
    .build = cuda_build,
    .unload = cuda_unload,
    .find_kernel = cuda_find_kernel,
    .run = grid_run,
    .post = cuda_post,
    .set_all_bits = cuda_set_all_bits,
    .enqueue = cuda_enqueue,
    .graphs = &cuda_graphs,
};
