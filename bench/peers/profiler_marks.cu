/* Tells Nsight Compute which kernels belong to one call: those before a kernel named end_of_call. */
#include <cuda.h>
#include <cuda_runtime.h>

/* The driver has these, but not every toolkit has their header. */
extern "C" CUresult cuProfilerStart();
extern "C" CUresult cuProfilerStop();

extern "C" __global__ void end_of_call() {}

extern "C" int start() { return cudaFree(nullptr) || cuProfilerStart(); }

extern "C" int stop() {
    end_of_call<<<1, 1>>>();
    return cudaDeviceSynchronize() || cuProfilerStop();
}
