/* NVIDIA's run-time compiler, loaded on demand. */
#ifndef SLF_RUNTIME_NVRTC_H
#define SLF_RUNTIME_NVRTC_H

#include "runtime/device.h"
#include "runtime/platform.h"

typedef struct Nvrtc Nvrtc;

/* Finds the newest NVRTC that can compile for `architecture` (90 for sm_90) and is not too new for the driver, whose
 * version is given as 13000 for 13.0. */
slf_status nvrtc_find(int architecture, int driver_version, const Nvrtc **out, slf_diag *diag);

/* Compiles, or finds in the kernel cache, what cuModuleLoadData takes: a cubin, or PTX if the architecture is newer
 * than this NVRTC. */
slf_status nvrtc_build(const Nvrtc *nvrtc, int architecture, const char *source, Blob *image, slf_diag *diag);

/* What the log of a compilation says of one of its kernels. */
KernelUsage nvrtc_read_usage(const Target *target, const char *log, const char *name);

#endif
