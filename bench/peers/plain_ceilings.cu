/* What bounds all work on the GPU: a copy, and a chain of multiply-adds in every thread. */
#include <cuda_runtime.h>

extern "C" int copy(const void *from, void *to, size_t bytes) {
    cudaError_t error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
    return error ? error : cudaDeviceSynchronize();
}

enum { CHAINS = 8, ROUNDS = 8192, BLOCKS = 8192, THREADS = 256 };

__device__ double sink;

template <class Real> __global__ static void chains(Real factor) {
    Real values[CHAINS], sum = 0;
    for (int k = 0; k < CHAINS; k++) values[k] = Real(threadIdx.x + k);
#pragma unroll 32
    for (int round = 0; round < ROUNDS; round++)
        for (Real &value : values) value = fma(value, factor, factor);
    for (Real value : values) sum += value;
    if (sum < 0) sink = sum;
}

/* Returns how many operations that was, or 0 if it failed. */
extern "C" double multiply_add(size_t is_double) {
    if (is_double)
        chains<<<BLOCKS, THREADS>>>(0.999);
    else
        chains<<<BLOCKS, THREADS>>>(0.999f);
    return cudaGetLastError() || cudaDeviceSynchronize() ? 0 : 2.0 * CHAINS * ROUNDS * BLOCKS * THREADS;
}
