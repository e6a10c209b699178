/* What the GPU's peers of filter.h share. */
#ifndef SLF_BENCH_GPU_FILTER_CUH
#define SLF_BENCH_GPU_FILTER_CUH

#include "filter.h"

#include <cuda_runtime.h>

#include <type_traits>

using Complex = std::conditional_t<IS_DOUBLE, double2, float2>;

inline const char *problem(cudaError_t error) { return error == cudaSuccess ? nullptr : cudaGetErrorString(error); }

inline const char *finish() {
    cudaError_t error = cudaGetLastError();
    return problem(error ? error : cudaDeviceSynchronize());
}

inline Complex offset_of(const FilterShape &shape) { return {Real(shape.offset_re), Real(shape.offset_im)}; }

inline cudaError_t upload_gain(const FilterShape &shape, Complex **gain) {
    size_t bytes = shape.gain_count * sizeof(Complex);
    cudaError_t error = cudaMalloc(gain, bytes);
    return error ? error : cudaMemcpy(*gain, shape.gain, bytes, cudaMemcpyHostToDevice);
}

__device__ inline Complex adjusted(Complex v, Complex offset, Complex gain) {
    if (IN_ROWS) v = {v.x + offset.x, v.y + offset.y};
    return {v.x * gain.x - v.y * gain.y, v.x * gain.y + v.y * gain.x};
}

#endif
