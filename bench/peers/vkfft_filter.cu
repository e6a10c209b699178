/* VkFFT's transform of complex columns, or its convolution, which is one kernel. That wants a gain for every element
 * of a batch, so a route may cut the batch into parts that share one table in the level 2 cache. */
#define VKFFT_BACKEND 1
#include "gpu_filter.cuh"

#include <vkFFT.h>

#include <algorithm>
#include <iterator>
#include <vector>

constexpr struct {
    const char *name;
    size_t part_bytes;
} ROUTES[] = {{"the largest parts", SIZE_MAX}, {"parts of 16 MiB", 16 << 20}};

/* Its convolution leaves out the slices that do not fit the third dimension of one grid. */
constexpr size_t MOST_CONVOLVED = 65535;

struct Filter {
    FilterShape shape;
    VkFFTApplication application;
    bool is_planned;
    CUdevice device;
    uint64_t part, part_bytes;
    void *x, *y, *gains;
};

/* Version 1.3.4 divides by zero, or writes a kernel that does not compile, for a convolution of one dimension. */
const char *filter_route(const FilterShape *shape, int route) {
    if (shape->gain_count && VkFFTGetVersion() >= 10300) return nullptr;
    return size_t(route) < (shape->gain_count ? std::size(ROUTES) : 1) ? ROUTES[route].name : nullptr;
}

/* VkFFT divides by the length itself. */
static cudaError_t repeat_gain(Filter *filter) {
    std::vector<Real> gain(filter->shape.gain, filter->shape.gain + 2 * filter->shape.length);
    for (Real &part : gain) part *= filter->shape.length;
    size_t done = filter->shape.length * sizeof(Complex), bytes = filter->part_bytes;
    cudaError_t error = cudaMalloc(&filter->gains, bytes);
    char *gains = static_cast<char *>(filter->gains);
    if (!error) error = cudaMemcpy(gains, gain.data(), done, cudaMemcpyHostToDevice);
    for (; !error && done < bytes; done *= 2)
        error = cudaMemcpy(gains + done, gains, std::min(done, bytes - done), cudaMemcpyDeviceToDevice);
    return error;
}

const char *filter_create(const FilterShape *shape, int route, Filter **out) {
    Filter *filter = *out = new Filter{*shape};
    size_t slice_bytes = shape->length * sizeof(Complex);
    size_t parts = (slice_bytes * shape->count - 1) / ROUTES[route].part_bytes + 1;
    if (shape->gain_count) parts = std::max(parts, (shape->count - 1) / MOST_CONVOLVED + 1);
    filter->part = (shape->count + parts - 1) / parts;
    filter->part_bytes = filter->part * slice_bytes;
    cudaError_t error = cudaFree(nullptr); /* which gives this thread the context */
    if (!error && shape->gain_count) error = repeat_gain(filter);
    if (error) return problem(error);
    if (cuCtxGetDevice(&filter->device)) return "there is no CUDA context";

    VkFFTConfiguration plan = {};
    plan.FFTdim = 1;
    plan.size[0] = shape->length;
    plan.numberBatches = filter->part;
    plan.doublePrecision = IS_DOUBLE;
    plan.device = &filter->device;
    plan.isInputFormatted = 1;
    plan.inputBuffer = &filter->x;
    plan.buffer = &filter->y;
    plan.bufferSize = plan.inputBufferSize = &filter->part_bytes;
    plan.makeForwardPlanOnly = !shape->gain_count;
    if (shape->gain_count) {
        plan.performConvolution = 1;
        plan.kernel = &filter->gains;
        plan.kernelSize = &filter->part_bytes;
    }
    filter->is_planned = initializeVkFFT(&filter->application, plan) == VKFFT_SUCCESS;
    return filter->is_planned ? nullptr : "VkFFT could not make its plan";
}

/* The last part overlaps the one before it. */
const char *filter_run(Filter *filter, void *x, void *y) {
    for (size_t first = 0, count = filter->shape.count; first < count; first += filter->part) {
        size_t offset = std::min<size_t>(first, count - filter->part) * filter->shape.length;
        filter->x = static_cast<Complex *>(x) + offset;
        filter->y = static_cast<Complex *>(y) + offset;
        VkFFTLaunchParams launch = {};
        if (VkFFTAppend(&filter->application, -1, &launch) != VKFFT_SUCCESS) return "VkFFT could not launch";
    }
    return finish();
}

void filter_destroy(Filter *filter) {
    if (filter->is_planned) deleteVkFFT(&filter->application);
    cudaFree(filter->gains);
    delete filter;
}
