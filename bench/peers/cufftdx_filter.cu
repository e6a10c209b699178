/* The kernel that one would fuse by hand with cuFFTDx: load, transform, adjust in registers, transform back, store.
 * It is built for one LENGTH and one ARCHITECTURE. Each pair of elements a thread and transforms a block is a route. */
#include "gpu_filter.cuh"

#include <cufftdx.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace dx = cufftdx;

using Launch = std::function<void(const FilterShape &, const Complex *gain, void *x, void *y)>;

struct Filter {
    FilterShape shape;
    Launch launch;
    Complex *gain;
};

using Folded = dx::RealFFTOptions<dx::complex_layout::natural, dx::real_mode::folded>;

template <unsigned Elements, unsigned Slices, bool IsForward> static auto described() {
    auto common = dx::Block() + dx::Size<LENGTH>() + dx::Precision<Real>() + dx::ElementsPerThread<Elements>() +
                  dx::FFTsPerBlock<Slices>() + dx::SM<ARCHITECTURE>();
    constexpr auto direction = IsForward ? dx::fft_direction::forward : dx::fft_direction::inverse;
    constexpr auto real_type = IsForward ? dx::fft_type::r2c : dx::fft_type::c2r;
    if constexpr (IS_REAL)
        return common + dx::Type<real_type>() + Folded();
    else
        return common + dx::Type<dx::fft_type::c2c>() + dx::Direction<direction>();
}

/* In memory neighbouring threads take neighbouring rows, and in the transform neighbouring elements. Threads swap
 * their values through shared memory, a few at a time, which leaves room for more blocks than a whole tile would. */
template <class FFT> struct Swap {
    static constexpr unsigned slices = FFT::ffts_per_block, at_once = std::min(FFT::elements_per_thread, 8u);
    static constexpr unsigned pitch = FFT::stride + std::max(16 / slices, 1u), values = at_once * slices * pitch;

    __device__ static void run(Complex *data, Complex *shared, unsigned from, unsigned to) {
#pragma unroll
        for (unsigned first = 0; first < FFT::elements_per_thread; first += at_once) {
#pragma unroll
            for (unsigned i = 0; i < at_once; i++) shared[i * slices * pitch + from] = data[first + i];
            __syncthreads();
#pragma unroll
            for (unsigned i = 0; i < at_once; i++) data[first + i] = shared[i * slices * pitch + to];
            __syncthreads();
        }
    }
};

template <class FFT, class IFFT>
__launch_bounds__(FFT::max_threads_per_block) __global__
    static void fused(const Complex *__restrict__ x, Complex *__restrict__ y, unsigned count, Complex offset,
                      const Complex *__restrict__ gain, typename FFT::workspace_type forward,
                      typename IFFT::workspace_type inverse) {
    extern __shared__ __align__(16) Complex shared[];
    constexpr unsigned stride = FFT::stride, slices = FFT::ffts_per_block, length = FFT::input_length;
    typename FFT::value_type storage[FFT::storage_size > IFFT::storage_size ? FFT::storage_size : IFFT::storage_size];
    Complex *data = reinterpret_cast<Complex *>(storage);

    unsigned thread = threadIdx.y * stride + threadIdx.x;
    unsigned lane = IN_ROWS ? thread / slices : threadIdx.x, member = IN_ROWS ? thread % slices : threadIdx.y;
    unsigned slice = blockIdx.x * slices + member;
    unsigned in_memory = member * Swap<FFT>::pitch + lane, in_fft = threadIdx.y * Swap<FFT>::pitch + threadIdx.x;
    auto place = [&](unsigned k) { return IN_ROWS ? size_t(k) * count + slice : size_t(slice) * length + k; };

#pragma unroll
    for (unsigned i = 0; i < FFT::input_ept; i++) {
        unsigned k = lane + i * stride;
        if (slice < count && (length == stride * FFT::input_ept || k < length)) data[i] = x[place(k)];
    }
    if constexpr (IN_ROWS) Swap<FFT>::run(data, shared, in_memory, in_fft);
    FFT().execute(storage, shared, forward);
#pragma unroll
    for (unsigned i = 0; i < FFT::output_ept; i++) {
        unsigned k = threadIdx.x + i * stride;
        if (FFT::output_length == stride * FFT::output_ept || k < FFT::output_length)
            data[i] = adjusted(data[i], offset, gain[IN_ROWS ? 0 : k]);
    }
    IFFT().execute(storage, shared, inverse);
    if constexpr (IN_ROWS) {
        __syncthreads();
        Swap<FFT>::run(data, shared, in_fft, in_memory);
    }
#pragma unroll
    for (unsigned i = 0; i < IFFT::output_ept; i++) {
        unsigned k = lane + i * stride;
        if (slice < count && (length == stride * IFFT::output_ept || k < length)) y[place(k)] = data[i];
    }
}

template <unsigned Elements, unsigned Slices> static cudaError_t prepare(Launch *launch) {
    using FFT = decltype(described<Elements, Slices, true>());
    using IFFT = decltype(described<Elements, Slices, false>());
    size_t swap_bytes = IN_ROWS ? Swap<FFT>::values * sizeof(Complex) : 0;
    int shared = int(std::max<size_t>({FFT::shared_memory_size, IFFT::shared_memory_size, swap_bytes}));
    cudaError_t error = cudaFuncSetAttribute(fused<FFT, IFFT>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
    if (error) return error;
    auto forward = dx::make_workspace<FFT>(error);
    if (error) return error;
    auto inverse = dx::make_workspace<IFFT>(error);
    *launch = [=](const FilterShape &shape, const Complex *gain, void *x, void *y) {
        fused<FFT, IFFT><<<(shape.count + Slices - 1) / Slices, FFT::block_dim, shared>>>(
            static_cast<Complex *>(x), static_cast<Complex *>(y), shape.count, offset_of(shape), gain, forward,
            inverse);
    };
    return error;
}

/* ---- The sweep ---- */

struct Route {
    std::string name;
    cudaError_t (*prepare)(Launch *);
};

constexpr unsigned next_power_of_two(unsigned n) { return n <= 1 ? 1 : 2 * next_power_of_two((n + 1) / 2); }

/* cuFFTDx has transforms of the powers of 2 and of 10. Other lengths of this size take Bluestein's algorithm. */
constexpr bool IS_DECIMAL = LENGTH == 100 || LENGTH == 1000 || LENGTH == 10000;
constexpr bool IS_DIRECT = IS_DECIMAL || next_power_of_two(LENGTH) == LENGTH;
constexpr unsigned POINTS = IS_DIRECT ? LENGTH : next_power_of_two(2 * LENGTH - 1);

/* Leaves out the blocks that are too small to matter, and those whose values would not fit the registers. */
constexpr bool is_worth_trying(unsigned elements, unsigned slices) {
    unsigned team = POINTS / elements, threads = team * slices, words = elements * sizeof(Complex) / 4 >> IS_REAL;
    if ((elements == 10) != IS_DECIMAL || words > 64 || (words < 16 && team > 32)) return false;
    if (threads > 1024 || threads * (words + 24) > 65536) return false;
    if (IN_ROWS) return threads >= 64 && slices >= (LENGTH > 1024 ? 2 : LENGTH > 256 ? 4 : 8);
    return (threads >= 64 || slices == 1) && threads >= 32 && (threads <= 256 || slices <= 2);
}

template <unsigned Elements, unsigned Slices = 1> static void add_routes(std::vector<Route> &routes) {
    if constexpr (is_worth_trying(Elements, Slices))
        routes.push_back({std::to_string(Elements) + " elements a thread, " + std::to_string(Slices) + " a block",
                          prepare<Elements, Slices>});
    if constexpr (Slices < 64) add_routes<Elements, 2 * Slices>(routes);
}

template <unsigned... Elements> static std::vector<Route> routes_with() {
    std::vector<Route> routes;
    (add_routes<Elements>(routes), ...);
    return routes;
}

static const std::vector<Route> ROUTES = routes_with<4, 8, 10, 16, 32>();

const char *filter_route(const FilterShape *, int route) {
    return size_t(route) < ROUTES.size() ? ROUTES[route].name.c_str() : nullptr;
}

const char *filter_create(const FilterShape *shape, int route, Filter **out) {
    Filter *filter = *out = new Filter{*shape};
    cudaError_t error = upload_gain(*shape, &filter->gain);
    return problem(error ? error : ROUTES[route].prepare(&filter->launch));
}

const char *filter_run(Filter *filter, void *x, void *y) {
    filter->launch(filter->shape, filter->gain, x, y);
    return finish();
}

void filter_destroy(Filter *filter) {
    cudaFree(filter->gain);
    delete filter;
}
