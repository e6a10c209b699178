/* cuFFT's forward transform of a matrix of complex doubles, out of place, and nothing else. */
#include <cuda_runtime.h>
#include <cufft.h>

/* Returns a negative number if it fails. */
extern "C" int plan(size_t rows, size_t columns) {
    cufftHandle handle;
    return cufftPlan2d(&handle, int(columns), int(rows), CUFFT_Z2Z) == CUFFT_SUCCESS ? handle : -1;
}

extern "C" void transform(size_t handle, double2 *x, double2 *y) {
    cufftExecZ2Z(cufftHandle(handle), x, y, CUFFT_FORWARD);
    cudaDeviceSynchronize();
}

extern "C" void destroy(int handle) { cufftDestroy(handle); }
