/* The device "auto" is the best GPU, if there is one, and has the CPU beside it for the calls that are quicker there.
 *
 * A GPU takes long to start, so that waits until something needs it. Until then only the functions here, device_close
 * and device_take_peak_bytes may be given the device. */
#ifndef SLF_RUNTIME_AUTO_H
#define SLF_RUNTIME_AUTO_H

#include "runtime/device.h"

/* `gpu` names the GPU, or is NULL for the best. */
slf_status auto_open(const char *gpu, slf_device **out, slf_diag *diag);
void auto_close(slf_device *device);

/* The CPU beside the device; NULL unless it was opened as auto. */
slf_device *auto_cpu(const slf_device *device);
/* Whether device_start has come to an end. If no GPU would start, the device is then a second CPU. */
bool auto_has_started(const slf_device *device);
/* Adds to the time that calls have lost for want of a started GPU, and returns the sum. */
double auto_add_loss(slf_device *device, double seconds);

/* For the child of a fork. */
void auto_recover(const slf_device *device);

/* Does nothing to any other device, or a second time. */
void device_start(const slf_device *device);

#endif
