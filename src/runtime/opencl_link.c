/* Queues, events, pinned memory, queued copies and alarms on OpenCL. */
#include "runtime/opencl_internal.h"

#include <string.h>

static slf_status opencl_new_stream(slf_device *device, void **out, slf_diag *diag) {
    cl_int error = CL_SUCCESS;
    *out = cl.clCreateCommandQueue(state_of(device)->context, state_of(device)->id, 0, &error);
    return opencl_check(error, "create a queue", diag);
}

static void opencl_free_stream(slf_device *device, void *stream) {
    (void)device;
    cl.clReleaseCommandQueue(stream);
}

/* ---- Events ---- */

/* Another queue may only wait for an event whose own queue has been flushed. */
static slf_status opencl_record(slf_device *device, void *stream, DeviceEvent **event, slf_diag *diag) {
    cl_event marker = NULL;
    cl_int error = cl.clEnqueueMarkerWithWaitList(queue_of(device, stream), 0, NULL, &marker);
    if (error == CL_SUCCESS) error = cl.clFlush(queue_of(device, stream));
    event_free(device, *event);
    *event = (DeviceEvent *)marker;
    return opencl_check(error, "record an event", diag);
}

static bool opencl_has_passed(slf_device *device, DeviceEvent *event) {
    (void)device;
    cl_event marker = (cl_event)event;
    cl_int state = CL_COMPLETE; /* below it are the errors */
    cl_int error = cl.clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (error != CL_SUCCESS) cl.clWaitForEvents(1, &marker); /* it may be only the question that failed */
    return error != CL_SUCCESS || state <= CL_COMPLETE;
}

static slf_status opencl_wait(slf_device *device, DeviceEvent *event, slf_diag *diag) {
    (void)device;
    cl_event marker = (cl_event)event;
    return opencl_check(cl.clWaitForEvents(1, &marker), "finish its work", diag);
}

static slf_status opencl_hold(slf_device *device, void *stream, DeviceEvent *event, slf_diag *diag) {
    cl_event marker = (cl_event)event;
    cl_int error = cl.clEnqueueBarrierWithWaitList(queue_of(device, stream), 1, &marker, NULL);
    return opencl_check(error, "make one queue wait for another", diag);
}

static void opencl_free_event(slf_device *device, DeviceEvent *event) {
    (void)device;
    cl.clReleaseEvent((cl_event)event);
}

/* ---- Pinned memory ---- */

/* OpenCL has no word for pinning. Drivers pin a buffer that they place on the host, and know its mapping in a copy. */
static slf_status opencl_pin(slf_device *device, PinnedBlock *block, slf_diag *diag) {
    const OpenclState *state = state_of(device);
    if (block->bytes > (size_t)device->target.max_allocation_bytes) return out_of_host_memory(diag);
    cl_int error = CL_SUCCESS;
    cl_mem buffer =
        cl.clCreateBuffer(state->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, block->bytes, NULL, &error);
    if (error == CL_SUCCESS)
        block->memory = cl.clEnqueueMapBuffer(state->queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                              block->bytes, NO_EVENTS, &error);
    if (error != CL_SUCCESS && buffer) cl.clReleaseMemObject(buffer);
    block->handle = buffer;
    return opencl_check(error, "pin host memory", diag);
}

static void opencl_unpin(slf_device *device, const PinnedBlock *block) {
    cl.clEnqueueUnmapMemObject(state_of(device)->queue, block->handle, block->memory, NO_EVENTS);
    cl.clReleaseMemObject(block->handle);
}

/* ---- Copies ---- */

static cl_int copy_row(cl_command_queue queue, const LinkCopy *copy, size_t row) {
    size_t offset = copy->offset + row * copy->pitch;
    char *host = (char *)copy->host + row * copy->host_pitch;
    return copy->direction == TO_DEVICE
               ? cl.clEnqueueWriteBuffer(queue, copy->memory, CL_FALSE, offset, copy->width, host, NO_EVENTS)
               : cl.clEnqueueReadBuffer(queue, copy->memory, CL_FALSE, offset, copy->width, host, NO_EVENTS);
}

static cl_int copy_rectangle(cl_command_queue queue, const LinkCopy *copy, size_t rows) {
    const size_t origin[3] = {copy->offset, 0, 0}, host_origin[3] = {0}, region[3] = {copy->width, rows, 1};
    return copy->direction == TO_DEVICE
               ? cl.clEnqueueWriteBufferRect(queue, copy->memory, CL_FALSE, origin, host_origin, region, copy->pitch, 0,
                                             copy->host_pitch, 0, copy->host, NO_EVENTS)
               : cl.clEnqueueReadBufferRect(queue, copy->memory, CL_FALSE, origin, host_origin, region, copy->pitch, 0,
                                            copy->host_pitch, 0, copy->host, NO_EVENTS);
}

/* The last row goes by itself, since some drivers want a whole pitch of the buffer after each row's start. */
static slf_status opencl_queue_copy(slf_device *device, void *stream, const LinkCopy *copy, slf_diag *diag) {
    cl_command_queue queue = queue_of(device, stream);
    cl_int error = copy->rows > 1 ? copy_rectangle(queue, copy, copy->rows - 1) : CL_SUCCESS;
    if (error == CL_SUCCESS) error = copy_row(queue, copy, copy->rows - 1);
    return opencl_check(error, copy->direction == TO_DEVICE ? "copy to the device" : "copy from the device", diag);
}

/* Here too the last run goes by itself. */
static slf_status opencl_queue_gather(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, Runs runs,
                                      slf_diag *diag) {
    cl_command_queue queue = queue_of(device, stream);
    const size_t last = runs.count - 1, origin[3] = {0}, region[3] = {runs.width, last, 1};
    cl_int error =
        cl.clEnqueueCopyBufferRect(queue, from, to, origin, origin, region, runs.pitch, 0, runs.width, 0, NO_EVENTS);
    if (error == CL_SUCCESS)
        error = cl.clEnqueueCopyBuffer(queue, from, to, last * runs.pitch, last * runs.width, runs.width, NO_EVENTS);
    return opencl_check(error, "copy on the device", diag);
}

/* ---- Alarms ----
 * OpenCL 1.2 promises no way to reach a kernel that is running. An alarm works if the device reads the host's memory
 * where it is, which NVIDIA's driver only does for a buffer from its own extension. */

enum { ALARM_BYTES = 4096 }; /* drivers share whole pages only */

static slf_status map_alarm(const OpenclState *state, Alarm *alarm, slf_diag *diag) {
    cl_int error = CL_SUCCESS;
    alarm->memory =
        state->clCreateBufferNV(state->context, CL_MEM_READ_ONLY, CL_MEM_LOCATION_HOST_NV, ALARM_BYTES, NULL, &error);
    if (error == CL_SUCCESS)
        alarm->word = cl.clEnqueueMapBuffer(state->placing, alarm->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                            ALARM_BYTES, NO_EVENTS, &error);
    if (error != CL_SUCCESS && alarm->memory) cl.clReleaseMemObject(alarm->memory);
    return opencl_check(error, "pin host memory", diag);
}

static slf_status opencl_new_alarm(slf_device *device, Alarm *alarm, slf_diag *diag) {
    const OpenclState *state = state_of(device);
    if (state->clCreateBufferNV) return map_alarm(state, alarm, diag);
    void *page = platform_alloc(ALARM_BYTES);
    if (!page) return out_of_host_memory(diag);
    alarm->word = memset(page, 0, ALARM_BYTES);
    cl_int error = CL_SUCCESS;
    alarm->memory =
        cl.clCreateBuffer(state->context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, ALARM_BYTES, page, &error);
    if (error != CL_SUCCESS) platform_free(page);
    return opencl_check(error, "allocate memory", diag);
}

static void opencl_free_alarm(slf_device *device, const Alarm *alarm) {
    const OpenclState *state = state_of(device);
    if (state->clCreateBufferNV)
        cl.clEnqueueUnmapMemObject(state->queue, alarm->memory, (void *)alarm->word, NO_EVENTS);
    cl.clReleaseMemObject(alarm->memory);
    if (!state->clCreateBufferNV) platform_free((void *)alarm->word);
}

const Link opencl_link = {
    .new_stream = opencl_new_stream,
    .free_stream = opencl_free_stream,
    .record = opencl_record,
    .has_passed = opencl_has_passed,
    .wait = opencl_wait,
    .hold = opencl_hold,
    .free_event = opencl_free_event,
    .pin = opencl_pin,
    .unpin = opencl_unpin,
    .queue_copy = opencl_queue_copy,
    .queue_gather = opencl_queue_gather,
    .new_alarm = opencl_new_alarm,
    .free_alarm = opencl_free_alarm,
};
