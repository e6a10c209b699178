/* An open OpenCL device: its errors, its queue and its memory. */
#include "runtime/opencl_internal.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    cl_int error;
    slf_status status;
    const char *meaning;
} known_errors[] = {
    {CL_DEVICE_NOT_AVAILABLE, SLF_ERR_MACHINE, "the device is not available; check it with clinfo"},
    {CL_COMPILER_NOT_AVAILABLE, SLF_ERR_MACHINE, "the driver has no compiler; install its full package"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, SLF_ERR_MEMORY, "the device is out of memory; pass fewer slices at a time"},
    {CL_OUT_OF_RESOURCES, SLF_ERR_MEMORY, "the device is out of resources; pass fewer slices at a time"},
    {CL_OUT_OF_HOST_MEMORY, SLF_ERR_MEMORY, "the driver is out of host memory; pass fewer slices at a time"},
    {CL_INVALID_CONTEXT, SLF_ERR_USAGE, "buffers and queues must belong to the device's own context"},
    {CL_INVALID_COMMAND_QUEUE, SLF_ERR_USAGE, "the stream must be a queue of the device's own context"},
    {CL_INVALID_MEM_OBJECT, SLF_ERR_USAGE, "an array's data must be a buffer of the device's own context"},
    {CL_INVALID_BUFFER_SIZE, SLF_ERR_MEMORY, "the array is too large for the device; pass fewer slices at a time"},
};

slf_status opencl_check(cl_int error, const char *action, slf_diag *diag) {
    if (error == CL_SUCCESS) return SLF_OK;
    for (size_t i = 0; i < COUNT_OF(known_errors); i++)
        if (known_errors[i].error == error)
            return diag_set(diag, known_errors[i].status, "OpenCL failed to %s (error %d): %s", action, (int)error,
                            known_errors[i].meaning);
    /* The other CL_INVALID codes say that we have called it wrongly. */
    if (error <= CL_INVALID_VALUE && error >= CL_LAST_INVALID)
        return diag_set(diag, SLF_ERR_INTERNAL, "OpenCL refused to %s (error %d)", action, (int)error);
    return diag_set(diag, SLF_ERR_MACHINE, "OpenCL failed to %s (error %d); check the driver with clinfo", action,
                    (int)error);
}

/* ---- Opening ---- */

static slf_status opencl_open(slf_device *device, slf_diag *diag) {
    const FoundDevice *found = &cl.devices[device->index];
    OpenclState *state = device->state = malloc(sizeof *state);
    if (!state) return out_of_host_memory(diag);
    *state = (OpenclState){.id = found->id, .arguments = PTHREAD_MUTEX_INITIALIZER};
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)found->platform, 0};
    cl_int error = opencl_identify(state, found->platform);
    if (error == CL_SUCCESS) state->context = cl.clCreateContext(properties, 1, &state->id, NULL, NULL, &error);
    if (error == CL_SUCCESS) state->queue = cl.clCreateCommandQueue(state->context, state->id, 0, &error);
    if (error == CL_SUCCESS && device->target.is_gpu)
        state->placing = cl.clCreateCommandQueue(state->context, state->id, 0, &error);
    void *extension = error == CL_SUCCESS && device->target.architecture
                          ? cl.clGetExtensionFunctionAddressForPlatform(found->platform, "clCreateBufferNV")
                          : NULL;
    memcpy((void *)&state->clCreateBufferNV, (const void *)&extension, sizeof extension);
    if (error == CL_SUCCESS) opencl_find_local_memory(device);
    if (error == CL_SUCCESS) return SLF_OK;
    return diag_set(diag, SLF_ERR_MACHINE, "OpenCL cannot open %s (error %d); check its driver with clinfo",
                    device->target.name, (int)error);
}

static void opencl_close(slf_device *device) {
    OpenclState *state = state_of(device);
    if (!state) return;
    if (state->queue) {
        cl.clFinish(state->queue);
        cl.clReleaseCommandQueue(state->queue);
    }
    if (state->placing) cl.clReleaseCommandQueue(state->placing);
    if (state->context) cl.clReleaseContext(state->context);
    pthread_mutex_destroy(&state->arguments);
    free(state);
}

/* ---- Memory ---- */

/* A driver finds the memory for a buffer only when that is first used, which is too late to say how much was needed. */
static slf_status opencl_alloc(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag) {
    cl_int error = CL_SUCCESS;
    const OpenclState *state = state_of(device);
    cl_mem buffer = cl.clCreateBuffer(state->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
    if (buffer && state->placing)
        error = cl.clEnqueueMigrateMemObjects(state->placing, 1, &buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                              NO_EVENTS);
    if (error == CL_SUCCESS && state->placing) error = cl.clFinish(state->placing);
    if (error != CL_SUCCESS && buffer) cl.clReleaseMemObject(buffer);
    *out = error == CL_SUCCESS ? buffer : NULL;
    return opencl_check(error, "allocate memory", diag);
}

static void opencl_free(slf_device *device, DeviceMemory memory) {
    (void)device;
    cl.clReleaseMemObject(memory);
}

static slf_status opencl_upload(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                                slf_diag *diag) {
    /* A blocking write need only have read `from`; another queue may use the buffer next. */
    cl_int error = cl.clEnqueueWriteBuffer(queue_of(device, stream), to, CL_TRUE, 0, bytes, from, NO_EVENTS);
    if (error == CL_SUCCESS) error = cl.clFinish(queue_of(device, stream));
    return opencl_check(error, "copy to the device", diag);
}

static void free_posted(cl_event event, cl_int outcome, void *copy) {
    (void)event, (void)outcome;
    free(copy);
}

/* The driver may read the host's memory at any time until the write is done, so it is given a copy. */
static slf_status opencl_post(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                              slf_diag *diag) {
    void *copy = malloc(bytes);
    if (!copy) return out_of_host_memory(diag);
    memcpy(copy, from, bytes);
    cl_event done = NULL;
    cl_int error = cl.clEnqueueWriteBuffer(queue_of(device, stream), to, CL_FALSE, 0, bytes, copy, 0, NULL, &done);
    if (error != CL_SUCCESS || cl.clSetEventCallback(done, CL_COMPLETE, free_posted, copy) != CL_SUCCESS) {
        if (error == CL_SUCCESS) error = cl.clFinish(queue_of(device, stream));
        free(copy);
    }
    if (done) cl.clReleaseEvent(done);
    return opencl_check(error, "copy to the device", diag);
}

static slf_status opencl_set_all_bits(slf_device *device, void *stream, DeviceMemory memory, size_t words,
                                      slf_diag *diag) {
    const cl_uint word = UINT32_MAX;
    cl_int error =
        cl.clEnqueueFillBuffer(queue_of(device, stream), memory, &word, sizeof word, 0, words * sizeof word, NO_EVENTS);
    return opencl_check(error, "fill memory", diag);
}

static slf_status opencl_download(slf_device *device, void *stream, void *to, const void *from, size_t bytes,
                                  slf_diag *diag) {
    cl_int error = cl.clEnqueueReadBuffer(queue_of(device, stream), (cl_mem)from, CL_TRUE, 0, bytes, to, NO_EVENTS);
    return opencl_check(error, "finish its work and copy from the device", diag);
}

static slf_status opencl_copy(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                              slf_diag *diag) {
    cl_int error = cl.clEnqueueCopyBuffer(queue_of(device, stream), (cl_mem)from, to, 0, 0, bytes, NO_EVENTS);
    return opencl_check(error, "copy on the device", diag);
}

static slf_status opencl_finish(slf_device *device, void *stream, slf_diag *diag) {
    return opencl_check(cl.clFinish(queue_of(device, stream)), "finish its work", diag);
}

const Backend opencl_backend = {
    .name = "opencl",
    .is_numbered = true,
    .count = opencl_count,
    .query = opencl_query,
    .open = opencl_open,
    .close = opencl_close,
    .alloc = opencl_alloc,
    .free = opencl_free,
    .upload = opencl_upload,
    .download = opencl_download,
    .copy = opencl_copy,
    .finish = opencl_finish,
    .link = &opencl_link,
    .build = opencl_build,
    .unload = opencl_unload,
    .find_kernel = opencl_find_kernel,
    .run = grid_run,
    .post = opencl_post,
    .set_all_bits = opencl_set_all_bits,
    .enqueue = opencl_enqueue,
};
