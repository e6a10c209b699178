/* Downloads of a few bytes each, such as a status or the size of a result. */
#ifndef SLF_RUNTIME_FETCH_H
#define SLF_RUNTIME_FETCH_H

#include "runtime/device.h"

enum { MAX_FETCHES = 16 };

typedef struct {
    void *to;
    DeviceMemory from;
    size_t bytes;
} Fetch;

typedef struct {
    Fetch items[MAX_FETCHES];
    size_t count;
} Fetches;

/* Waits for the stream, unless there is nothing to fetch. */
slf_status device_fetch(slf_device *device, void *stream, const Fetches *fetches, slf_diag *diag);

#endif
