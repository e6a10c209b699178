/* The link between the host and a device with memory of its own: streams, events, pinned memory and queued copies.
 *
 * Only device_is_pinned may be asked of a device that shares the host's memory. */
#ifndef SLF_RUNTIME_LINK_H
#define SLF_RUNTIME_LINK_H

#include "runtime/device.h"

typedef enum { TO_DEVICE, TO_HOST, DIRECTIONS } Direction;

/* The device's own stream for the copies in one direction. It waits for no other stream unless told to. */
slf_status device_copy_stream(slf_device *device, Direction direction, void **out, slf_diag *diag);

/* ---- Events ---- */

/* A place in a stream, which has passed once all the work queued before it is done. NULL has always passed. */
typedef struct DeviceEvent DeviceEvent;

/* Marks the present end of `stream`. *event is NULL or an earlier event, which this replaces. */
slf_status event_record(slf_device *device, void *stream, DeviceEvent **event, slf_diag *diag);
/* Also true if the device has failed, so that the wait which follows reports it. */
bool event_has_passed(slf_device *device, DeviceEvent *event);
slf_status event_wait(slf_device *device, DeviceEvent *event, slf_diag *diag);
/* Holds back what is queued on `stream` from now on until the event has passed. The host does not wait. */
slf_status event_hold(slf_device *device, void *stream, DeviceEvent *event, slf_diag *diag);
/* The event need not have passed. */
void event_free(slf_device *device, DeviceEvent *event);

/* ---- Pinned memory ---- */

/* Host memory that the device reads and writes by itself. Pinning is slow, so some freed blocks are kept for reuse. */
slf_status pinned_alloc(slf_device *device, size_t bytes, void **out, slf_diag *diag);
void pinned_free(slf_device *device, void *memory);
/* Whether all these bytes come from pinned_alloc or, on CUDA, were pinned by the caller. */
bool device_is_pinned(slf_device *device, const void *memory, size_t bytes);

/* ---- Copies ---- */

/* `rows` runs of `width` bytes. The pitches are at least the width, and are not read if there is one row. */
typedef struct {
    Direction direction;
    DeviceMemory memory;
    size_t offset, pitch; /* in `memory` */
    void *host;
    size_t host_pitch;
    size_t width, rows;
} LinkCopy;

/* Only queues the copy, so its host memory is in use until the stream has got past it. */
slf_status device_queue_copy(slf_device *device, void *stream, const LinkCopy *copy, slf_diag *diag);

typedef struct {
    size_t width, pitch, count;
} Runs;

/* Queues a copy within the device that closes the gaps between two runs or more. */
slf_status device_queue_gather(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, Runs runs,
                               slf_diag *diag);

#endif
