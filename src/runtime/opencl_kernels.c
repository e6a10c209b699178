/* Builds OpenCL programs, or loads them from the cache, and launches their kernels. */
#include "runtime/cache.h"
#include "runtime/opencl_internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Programs ---- */

/* NULL if there is no binary, or the driver will not have it. */
static cl_program load_cached(const OpenclState *state, const Digest *key) {
    Blob binary;
    if (!cache_get(key, &binary)) return NULL;
    const unsigned char *bytes = (const unsigned char *)binary.bytes;
    cl_int error = CL_SUCCESS;
    cl_program program =
        cl.clCreateProgramWithBinary(state->context, 1, &state->id, &binary.size, &bytes, NULL, &error);
    if (error == CL_SUCCESS) error = cl.clBuildProgram(program, 1, &state->id, state->options, NULL, NULL);
    free(binary.bytes);
    if (error == CL_SUCCESS) return program;
    if (program) cl.clReleaseProgram(program);
    return NULL;
}

static void store(cl_program program, const Digest *key) {
    size_t size = 0;
    if (cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) != CL_SUCCESS || !size) return;
    unsigned char *binary = calloc(size, 1);
    if (binary && cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL) == CL_SUCCESS)
        cache_put(key, binary, size);
    free(binary);
}

static slf_status explain_build_failure(const OpenclState *state, cl_program program, slf_diag *diag) {
    size_t size = 0;
    cl_int error = cl.clGetProgramBuildInfo(program, state->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = error == CL_SUCCESS ? calloc(size + 1, 1) : NULL;
    if (log) error = cl.clGetProgramBuildInfo(program, state->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    slf_status status = diag_set(diag, SLF_ERR_INTERNAL, "the generated OpenCL does not compile:\n%s",
                                 log && error == CL_SUCCESS ? log : "(the driver gives no log)");
    free(log);
    return status;
}

slf_status opencl_build(slf_device *device, const char *source, Module *module, slf_diag *diag) {
    const OpenclState *state = state_of(device);
    Sha256 hash = state->identity;
    sha256_add_string(&hash, source);
    Digest key = sha256_finish(&hash);
    module->handle = state->is_pocl ? NULL : load_cached(state, &key);
    if (module->handle) return SLF_OK;

    cl_int error = CL_SUCCESS;
    cl_program program = cl.clCreateProgramWithSource(state->context, 1, &source, NULL, &error);
    if (error == CL_SUCCESS) error = cl.clBuildProgram(program, 1, &state->id, state->options, NULL, NULL);
    if (error == CL_SUCCESS) {
        /* Asked for a binary, PoCL compiles every kernel a second time, and it keeps a cache of its own. */
        if (!state->is_pocl) store(program, &key);
        module->handle = program;
        return SLF_OK;
    }
    slf_status status = error == CL_BUILD_PROGRAM_FAILURE ? explain_build_failure(state, program, diag)
                                                          : opencl_check(error, "build the kernels", diag);
    if (program) cl.clReleaseProgram(program);
    return status;
}

void opencl_unload(slf_device *device, Module *module) {
    (void)device;
    for (const DeviceKernel *kernel = module->kernels; kernel; kernel = kernel->next)
        cl.clReleaseKernel(kernel->handle);
    cl.clReleaseProgram(module->handle);
}

/* ---- Kernels ---- */

static int64_t estimate_resident_groups(const Target *target, const KernelLaunch *launch) {
    int64_t groups = target->is_gpu ? target->max_unit_threads / group_threads(launch) : 1;
    if (groups > target->max_unit_groups) groups = target->max_unit_groups;
    if (groups * launch->shared_bytes > target->unit_shared_bytes)
        groups = target->unit_shared_bytes / launch->shared_bytes;
    return target->units * (groups > 0 ? groups : 1);
}

slf_status opencl_find_kernel(slf_device *device, const Module *module, const KernelLaunch *launch,
                              DeviceKernel *kernel, KernelUsage *usage, slf_diag *diag) {
    cl_int error = CL_SUCCESS;
    size_t threads = 0;
    cl_ulong shared_bytes = 0;
    cl_kernel handle = cl.clCreateKernel(module->handle, launch->name, &error);
    if (error == CL_SUCCESS)
        error = cl.clGetKernelWorkGroupInfo(handle, state_of(device)->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads,
                                            &threads, NULL);
    if (error == CL_SUCCESS)
        error = cl.clGetKernelWorkGroupInfo(handle, state_of(device)->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared_bytes,
                                            &shared_bytes, NULL);
    if (error != CL_SUCCESS) {
        if (handle) cl.clReleaseKernel(handle);
        return opencl_check(error, "prepare a kernel", diag);
    }
    /* NVIDIA's driver says 256 of every kernel, though it compiles and runs each for the size that it requires. */
    usage->max_threads = device->target.architecture ? device->target.max_group_threads : (int)threads;
    usage->shared_bytes = (int64_t)shared_bytes;
    kernel->handle = handle;
    kernel->resident_groups = estimate_resident_groups(&device->target, launch);
    return SLF_OK;
}

static cl_int set_arguments(cl_kernel kernel, const Grid *grid) {
    const SliceRange *range = grid->range;
    const struct {
        size_t bytes;
        const void *value;
    } fixed[] = {
        {sizeof range->first, &range->first},
        {sizeof range->end, &range->end},
        {sizeof range->report, &range->report},
        {sizeof grid->status, (const void *)&grid->status},
        {sizeof grid->scratch, (const void *)&grid->scratch},
    };
    cl_int error = CL_SUCCESS;
    cl_uint next = 0;
    for (size_t i = 0; error == CL_SUCCESS && i < COUNT_OF(fixed); i++)
        error = cl.clSetKernelArg(kernel, next++, fixed[i].bytes, fixed[i].value);
    for (size_t i = 0; error == CL_SUCCESS && i < range->launch->args.count; i++) {
        const KernelArg *arg = &range->launch->args.items[i];
        error = cl.clSetKernelArg(kernel, next++, is_memory_argument(arg) ? sizeof(DeviceMemory) : arg->bytes,
                                  &range->args[i]);
    }
    if (error == CL_SUCCESS && range->launch->heeds_alarm)
        error = cl.clSetKernelArg(kernel, next, sizeof range->alarm, (const void *)&range->alarm);
    return error;
}

slf_status opencl_enqueue(slf_device *device, const Grid *grid, slf_diag *diag) {
    const SliceRange *range = grid->range;
    cl_kernel kernel = range->kernel->handle;
    size_t in_group = (size_t)group_threads(range->launch), in_all = in_group * (size_t)grid->groups;
    pthread_mutex_lock(&state_of(device)->arguments);
    cl_int error = set_arguments(kernel, grid);
    if (error == CL_SUCCESS)
        error =
            cl.clEnqueueNDRangeKernel(queue_of(device, range->stream), kernel, 1, NULL, &in_all, &in_group, NO_EVENTS);
    pthread_mutex_unlock(&state_of(device)->arguments);
    return opencl_check(error, "launch a kernel", diag);
}

/* ---- Local memory ---- */

static bool runs_with_local_words(slf_device *device, int words) {
    char source[512];
    snprintf(source, sizeof source,
             "__kernel void probe(__global int *out) {\n"
             "    volatile __local int pool[%d];\n"
             "    pool[0] = 1, pool[%d] = 2;\n"
             "    *out = pool[0] + pool[%d];\n"
             "}\n",
             words, words - 1, words - 1);
    Module module = {0};
    if (opencl_build(device, source, &module, NULL) != SLF_OK) return false;
    const OpenclState *state = state_of(device);
    const size_t one = 1;
    cl_int error = CL_SUCCESS, sum = 0;
    cl_kernel kernel = cl.clCreateKernel(module.handle, "probe", &error);
    cl_mem out = kernel ? cl.clCreateBuffer(state->context, CL_MEM_READ_WRITE, sizeof sum, NULL, &error) : NULL;
    if (out) error = cl.clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void *)&out);
    if (error == CL_SUCCESS) error = cl.clEnqueueNDRangeKernel(state->queue, kernel, 1, NULL, &one, &one, NO_EVENTS);
    if (error == CL_SUCCESS) error = cl.clEnqueueReadBuffer(state->queue, out, CL_TRUE, 0, sizeof sum, &sum, NO_EVENTS);
    if (out) cl.clReleaseMemObject(out);
    if (kernel) cl.clReleaseKernel(kernel);
    opencl_unload(device, &module);
    return error == CL_SUCCESS && sum == 3;
}

/* NVIDIA's driver says 48 KB of every card, but from sm_90 on it may give a group nearly all of a multiprocessor's. */
void opencl_find_local_memory(slf_device *device) {
    enum { FIRST_ARCHITECTURE = 90, RESERVED_BYTES = 2 << 10 };
    Target *target = &device->target;
    int64_t bytes = target->unit_shared_bytes - RESERVED_BYTES;
    if (target->architecture >= FIRST_ARCHITECTURE && !target->is_restricted && bytes > target->group_shared_bytes &&
        runs_with_local_words(device, (int)(bytes / (int64_t)sizeof(cl_int))))
        target->group_shared_bytes = bytes;
}
