/* Streams, events, pinned memory, queued copies and alarms on CUDA. */
#include "runtime/cuda_internal.h"

static slf_status cuda_new_stream(slf_device *device, void **out, slf_diag *diag) {
    CUstream stream = NULL;
    CUresult result = IN_CONTEXT(device, cu.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    *out = stream;
    return cuda_check(result, "create a stream", diag);
}

static void cuda_free_stream(slf_device *device, void *stream) {
    if (enter(device)) leave(cu.cuStreamDestroy_v2(stream));
}

/* ---- Events ---- */

static CUresult record(CUstream stream, CUevent *event) {
    CUresult result = *event ? CUDA_SUCCESS : cu.cuEventCreate(event, CU_EVENT_DISABLE_TIMING);
    return result == CUDA_SUCCESS ? cu.cuEventRecord(*event, stream) : result;
}

static slf_status cuda_record(slf_device *device, void *stream, DeviceEvent **event, slf_diag *diag) {
    CUevent handle = (CUevent)*event;
    CUresult result = IN_CONTEXT(device, record(stream_of(device, stream), &handle));
    *event = (DeviceEvent *)handle;
    return cuda_check(result, "record an event", diag);
}

static bool cuda_has_passed(slf_device *device, DeviceEvent *event) {
    CUresult result = IN_CONTEXT(device, cu.cuEventQuery((CUevent)event));
    /* It may be only the question that failed. An event knows its own context. */
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) cu.cuEventSynchronize((CUevent)event);
    return result != CUDA_ERROR_NOT_READY;
}

static slf_status cuda_wait(slf_device *device, DeviceEvent *event, slf_diag *diag) {
    return cuda_check(IN_CONTEXT(device, cu.cuEventSynchronize((CUevent)event)), "finish its work", diag);
}

static slf_status cuda_hold(slf_device *device, void *stream, DeviceEvent *event, slf_diag *diag) {
    CUresult result = IN_CONTEXT(device, cu.cuStreamWaitEvent(stream_of(device, stream), (CUevent)event, 0));
    return cuda_check(result, "make one stream wait for another", diag);
}

static void cuda_free_event(slf_device *device, DeviceEvent *event) {
    if (enter(device)) leave(cu.cuEventDestroy_v2((CUevent)event));
}

/* ---- Pinned memory ---- */

static slf_status cuda_pin(slf_device *device, PinnedBlock *block, slf_diag *diag) {
    CUresult result = IN_CONTEXT(device, cu.cuMemHostAlloc(&block->memory, block->bytes, CU_MEMHOSTALLOC_PORTABLE));
    return cuda_check(result, "pin host memory", diag);
}

static void cuda_unpin(slf_device *device, const PinnedBlock *block) {
    if (enter(device)) leave(cu.cuMemFreeHost(block->memory));
}

/* Asked for several attributes, the driver answers with zeros for memory that it does not know. */
static bool cuda_find_pinned(slf_device *device, const void *memory, PinnedBlock *around) {
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    void *answers[] = {&type, (void *)&around->memory, &around->bytes};
    CUresult result =
        IN_CONTEXT(device, cu.cuPointerGetAttributes(COUNT_OF(attributes), attributes, answers, address_of(memory)));
    return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST;
}

/* ---- Copies ---- */

static CUresult copy_row_by_row(const LinkCopy *copy, CUstream stream) {
    CUresult result = CUDA_SUCCESS;
    for (size_t row = 0; row < copy->rows && result == CUDA_SUCCESS; row++) {
        CUdeviceptr address = address_of(copy->memory) + copy->offset + row * copy->pitch;
        char *host = (char *)copy->host + row * copy->host_pitch;
        result = copy->direction == TO_DEVICE ? cu.cuMemcpyHtoDAsync_v2(address, host, copy->width, stream)
                                              : cu.cuMemcpyDtoHAsync_v2(host, address, copy->width, stream);
    }
    return result;
}

static CUresult queue_copy(const LinkCopy *copy, CUstream stream) {
    if (copy->rows == 1 || copy->pitch > CUDA_MAX_PITCH || copy->host_pitch > CUDA_MAX_PITCH)
        return copy_row_by_row(copy, stream);
    CudaCopySide host = {.memory_type = CU_MEMORYTYPE_HOST, .host = copy->host, .pitch = copy->host_pitch};
    CudaCopySide gpu = {
        .memory_type = CU_MEMORYTYPE_DEVICE, .device = address_of(copy->memory) + copy->offset, .pitch = copy->pitch};
    bool is_upload = copy->direction == TO_DEVICE;
    CUDA_MEMCPY2D plane = {is_upload ? host : gpu, is_upload ? gpu : host, copy->width, copy->rows};
    return cu.cuMemcpy2DAsync_v2(&plane, stream);
}

static slf_status cuda_queue_copy(slf_device *device, void *stream, const LinkCopy *copy, slf_diag *diag) {
    CUresult result = IN_CONTEXT(device, queue_copy(copy, stream_of(device, stream)));
    return cuda_check(result, copy->direction == TO_DEVICE ? "copy to the GPU" : "copy from the GPU", diag);
}

/* Within a device, the driver may refuse a pitch that it did not choose. */
static CUresult queue_gather(CUdeviceptr to, CUdeviceptr from, Runs runs, CUstream stream) {
    CudaCopySide source = {.memory_type = CU_MEMORYTYPE_DEVICE, .device = from, .pitch = runs.pitch};
    CudaCopySide target = {.memory_type = CU_MEMORYTYPE_DEVICE, .device = to, .pitch = runs.width};
    CUresult result = cu.cuMemcpy2DAsync_v2(&(CUDA_MEMCPY2D){source, target, runs.width, runs.count}, stream);
    if (result != CUDA_ERROR_INVALID_VALUE) return result;
    result = CUDA_SUCCESS;
    for (size_t run = 0; run < runs.count && result == CUDA_SUCCESS; run++)
        result = cu.cuMemcpyDtoDAsync_v2(to + run * runs.width, from + run * runs.pitch, runs.width, stream);
    return result;
}

static slf_status cuda_queue_gather(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, Runs runs,
                                    slf_diag *diag) {
    CUstream queue = stream_of(device, stream);
    CUresult result = IN_CONTEXT(device, queue_gather(address_of(to), address_of(from), runs, queue));
    return cuda_check(result, "copy on the GPU", diag);
}

/* ---- Alarms ---- */

/* Pinned memory has the same address on the GPU. */
static slf_status cuda_new_alarm(slf_device *device, Alarm *alarm, slf_diag *diag) {
    CUresult result =
        IN_CONTEXT(device, cu.cuMemHostAlloc(&alarm->memory, sizeof *alarm->word, CU_MEMHOSTALLOC_DEVICEMAP));
    alarm->word = alarm->memory;
    return cuda_check(result, "pin host memory", diag);
}

static void cuda_free_alarm(slf_device *device, const Alarm *alarm) {
    if (enter(device)) leave(cu.cuMemFreeHost(alarm->memory));
}

const Link cuda_link = {
    .new_stream = cuda_new_stream,
    .free_stream = cuda_free_stream,
    .record = cuda_record,
    .has_passed = cuda_has_passed,
    .wait = cuda_wait,
    .hold = cuda_hold,
    .free_event = cuda_free_event,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .find_pinned = cuda_find_pinned,
    .queue_copy = cuda_queue_copy,
    .queue_gather = cuda_queue_gather,
    .new_alarm = cuda_new_alarm,
    .free_alarm = cuda_free_alarm,
};
