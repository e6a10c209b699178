/* The KernelStatus records in a device's memory that launches leave their failures in.
 *
 * Clearing one and reading it back take as long as a small kernel. So a CUDA device keeps records with a bell, a word
 * of the host's that a failing slice sets. While the bell is silent its record is still clear, and needs neither. */
#ifndef SLF_RUNTIME_STATUS_H
#define SLF_RUNTIME_STATUS_H

#include "runtime/fetch.h"

typedef struct Bell Bell;

typedef struct {
    DeviceMemory memory;
    Bell *bell; /* NULL if it has none */
} StatusRecord;

/* Gives a record that is clear for what is queued on `stream` from now on. It must be given back also after a failure.
 * `may_ring` must be false for a stream that is being captured, and for a report that no failing launch precedes. */
slf_status status_take(slf_device *device, void *stream, bool may_ring, StatusRecord *out, slf_diag *diag);
/* Waits for the stream, and reads `others` in the same wait. They must leave room for one more. */
slf_status status_read(slf_device *device, void *stream, StatusRecord record, Fetches others, KernelStatus *out,
                       slf_diag *diag);
/* The work that was given it must be done. */
void status_give_back(slf_device *device, StatusRecord record);
void bells_release(slf_device *device);

#endif
