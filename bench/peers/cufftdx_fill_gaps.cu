/* fill_gaps fused by hand with cuFFTDx: a block keeps one column on the chip until it has converged.
 * It is built for one LENGTH, a power of two, and one ARCHITECTURE. */
#include <cufftdx.hpp>

#include <iterator>

namespace dx = cufftdx;

struct Problem {
    const double2 *x;
    const bool *known, *band;
    double tolerance, max_steps;
    double2 *y;
    double *steps;
};

template <unsigned Elements, dx::fft_direction Direction>
using Transform = decltype(dx::Block() + dx::Size<LENGTH>() + dx::Precision<double>() + dx::Type<dx::fft_type::c2c>() +
                           dx::Direction<Direction>() + dx::ElementsPerThread<Elements>() + dx::FFTsPerBlock<1>() +
                           dx::SM<ARCHITECTURE>());

/* Every thread gets the same two sums. */
template <unsigned Threads> __device__ static double2 block_sum(double2 v) {
    __shared__ double2 parts[Threads / 32];
    for (int distance = 16; distance; distance /= 2) {
        v.x += __shfl_xor_sync(~0u, v.x, distance);
        v.y += __shfl_xor_sync(~0u, v.y, distance);
    }
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = v;
    __syncthreads();
    double2 sum = parts[0];
    for (unsigned warp = 1; warp < Threads / 32; warp++) sum = {sum.x + parts[warp].x, sum.y + parts[warp].y};
    return sum;
}

/* The known samples of the estimate never change, so the measured column need not be kept beside it. */
template <unsigned Elements, bool IsEstimateShared>
__launch_bounds__(LENGTH / Elements) __global__ static void fill(Problem p) {
    using FFT = Transform<Elements, dx::fft_direction::forward>;
    using IFFT = Transform<Elements, dx::fft_direction::inverse>;
    constexpr unsigned threads = LENGTH / Elements;
    __shared__ __align__(16) char exchange[FFT::shared_memory_size];
    __shared__ double2 in_shared[IsEstimateShared ? LENGTH : 1];
    double2 data[FFT::storage_size], in_registers[Elements];
    auto estimate = [&](unsigned i) -> double2 & {
        return IsEstimateShared ? in_shared[i * threads + threadIdx.x] : in_registers[i];
    };

    size_t first = size_t(blockIdx.x) * LENGTH + threadIdx.x;
    unsigned known = 0, band = 0, steps = 0;
#pragma unroll
    for (unsigned i = 0; i < Elements; i++) {
        known |= unsigned(p.known[first + i * threads]) << i;
        band |= unsigned(p.band[threadIdx.x + i * threads]) << i;
        double2 measured = p.x[first + i * threads];
        data[i] = estimate(i) = known >> i & 1 ? measured : double2{};
    }
    for (bool is_going = true; is_going && steps < p.max_steps; steps++) {
        FFT().execute(data, exchange);
#pragma unroll
        for (unsigned i = 0; i < Elements; i++) {
            double gain = band >> i & 1 ? 1.0 / LENGTH : 0;
            data[i] = {data[i].x * gain, data[i].y * gain};
        }
        IFFT().execute(data, exchange);
        double2 squares = {}; /* of the change, and of the new estimate */
#pragma unroll
        for (unsigned i = 0; i < Elements; i++) {
            double2 old = estimate(i), next = known >> i & 1 ? old : data[i];
            double re = next.x - old.x, im = next.y - old.y;
            squares = {fma(re, re, fma(im, im, squares.x)), fma(next.x, next.x, fma(next.y, next.y, squares.y))};
            data[i] = estimate(i) = next;
        }
        squares = block_sum<threads>(squares);
        is_going = squares.x > p.tolerance * p.tolerance * squares.y;
    }
#pragma unroll
    for (unsigned i = 0; i < Elements; i++) p.y[first + i * threads] = data[i];
    if (threadIdx.x == 0) p.steps[blockIdx.x] = steps;
}

static const struct {
    const char *name;
    void (*kernel)(Problem);
    unsigned elements;
} ROUTES[] = {
    {"4 elements a thread, in registers", fill<4, false>, 4},
    {"8 elements a thread, in registers", fill<8, false>, 8},
    {"16 elements a thread, in registers", fill<16, false>, 16},
    {"8 elements a thread, in shared memory", fill<8, true>, 8},
    {"16 elements a thread, in shared memory", fill<16, true>, 16},
};

extern "C" const char *route_name(int route) {
    return size_t(route) < std::size(ROUTES) ? ROUTES[route].name : nullptr;
}

extern "C" int fill_gaps(size_t route, size_t count, const double2 *x, const bool *known, const bool *band,
                         double tolerance, double max_steps, double2 *y, double *steps) {
    ROUTES[route].kernel<<<unsigned(count), LENGTH / ROUTES[route].elements>>>(
        {x, known, band, tolerance, max_steps, y, steps});
    cudaError_t error = cudaGetLastError();
    return error ? error : cudaDeviceSynchronize();
}
