/* One batched cuFFT, the adjustment of the spectra, and one batched cuFFT back. The adjustment is a kernel of its own
 * or, with HAS_CALLBACKS, a callback that cuFFT links into one of the transforms. */
#include "gpu_filter.cuh"

#include <cufftXt.h>
#include <nvrtc.h>

#include <string>
#include <vector>

enum Spectra { IN_Y, APART, CONTIGUOUS };
enum Adjustment { KERNEL, ON_STORE, ON_LOAD };

struct Route {
    const char *name;
    Spectra spectra;
    Adjustment adjustment;
    bool applies;
};

constexpr Spectra NEAREST = IS_REAL ? APART : IN_Y; /* half a spectrum is longer than its real slice */
constexpr Route ROUTES[] = {
    {"out of place", APART, KERNEL, !HAS_CALLBACKS},
    {"in place", IN_Y, KERNEL, !HAS_CALLBACKS && !IS_REAL},
    {"contiguous spectra", CONTIGUOUS, KERNEL, !HAS_CALLBACKS && IN_ROWS},
    {"on the inverse's loads", NEAREST, ON_LOAD, HAS_CALLBACKS},
    {"on the forward's stores", NEAREST, ON_STORE, HAS_CALLBACKS},
    {"on the loads of contiguous spectra", CONTIGUOUS, ON_LOAD, HAS_CALLBACKS &&IN_ROWS},
};

struct Filter {
    FilterShape shape;
    const Route *route;
    std::vector<cufftHandle> plans; /* forward, inverse */
    Complex *gain, *spectra;
};

static const Route *find_route(int number) {
    for (const Route &route : ROUTES)
        if (route.applies && number-- == 0) return &route;
    return nullptr;
}

const char *filter_route(const FilterShape *shape, int number) {
    const Route *route = shape->gain_count || number == 0 ? find_route(number) : nullptr;
    return route ? route->name : nullptr;
}

static int frequencies(const FilterShape &shape) { return IS_REAL ? shape.length / 2 + 1 : shape.length; }

static size_t spectrum_elements(const FilterShape &shape) { return size_t(frequencies(shape)) * shape.count; }

/* ---- Planning ---- */

static const char CALLBACKS[] = R"(
__device__ static Complex adjusted(Complex v, unsigned i, void *gains) {
    Complex gain = static_cast<const Complex *>(gains)[i % PERIOD];
    if (IN_ROWS) v = {v.x + Real(OFFSET_RE), v.y + Real(OFFSET_IM)};
    return {v.x * gain.x - v.y * gain.y, v.x * gain.y + v.y * gain.x};
}
__device__ Complex load(void *spectra, unsigned long long i, void *gains, void *) {
    return adjusted(static_cast<Complex *>(spectra)[i], i, gains);
}
__device__ void store(void *spectra, unsigned long long i, Complex v, void *gains, void *) {
    static_cast<Complex *>(spectra)[i] = adjusted(v, i, gains);
})";

/* Empty if they do not compile. */
static std::vector<char> compile_callbacks(const FilterShape &shape) {
    const std::string options[] = {"-dlto",
                                   "-rdc=true",
                                   IS_DOUBLE ? "-DReal=double" : "-DReal=float",
                                   IS_DOUBLE ? "-DComplex=double2" : "-DComplex=float2",
                                   "-arch=compute_" + std::to_string(ARCHITECTURE / 10),
                                   "-DIN_ROWS=" + std::to_string(IN_ROWS),
                                   "-DPERIOD=" + std::to_string(shape.gain_count),
                                   "-DOFFSET_RE=" + std::to_string(shape.offset_re),
                                   "-DOFFSET_IM=" + std::to_string(shape.offset_im)};
    std::vector<const char *> words;
    for (const std::string &option : options) words.push_back(option.c_str());
    nvrtcProgram program;
    if (nvrtcCreateProgram(&program, CALLBACKS, "callbacks.cu", 0, nullptr, nullptr)) return {};
    size_t size = 0;
    if (!nvrtcCompileProgram(program, int(words.size()), words.data())) nvrtcGetLTOIRSize(program, &size);
    std::vector<char> code(size);
    if (size) nvrtcGetLTOIR(program, code.data());
    nvrtcDestroyProgram(&program);
    return code;
}

static bool add_plan(Filter *filter, bool is_forward) {
    constexpr cufftType types[2][2][2] = {{{CUFFT_C2C, CUFFT_C2C}, {CUFFT_C2R, CUFFT_R2C}},
                                          {{CUFFT_Z2Z, CUFFT_Z2Z}, {CUFFT_Z2D, CUFFT_D2Z}}};
    constexpr cufftXtCallbackType hooks[2][2] = {{CUFFT_CB_LD_COMPLEX, CUFFT_CB_ST_COMPLEX},
                                                 {CUFFT_CB_LD_COMPLEX_DOUBLE, CUFFT_CB_ST_COMPLEX_DOUBLE}};
    cufftHandle plan;
    if (cufftCreate(&plan)) return false;
    filter->plans.push_back(plan);

    std::vector<char> code;
    if (filter->route->adjustment == (is_forward ? ON_STORE : ON_LOAD)) {
        code = compile_callbacks(filter->shape);
        if (code.empty() ||
            cufftXtSetJITCallback(plan, is_forward ? "store" : "load", code.data(), code.size(),
                                  hooks[IS_DOUBLE][is_forward], reinterpret_cast<void **>(&filter->gain)))
            return false;
    }
    int length = filter->shape.length, count = filter->shape.count, *layout = IN_ROWS ? &length : nullptr;
    bool is_strided = filter->route->spectra != CONTIGUOUS, rows_in = is_forward || is_strided,
         rows_out = !is_forward || is_strided;
    size_t work_bytes;
    return !cufftMakePlanMany(plan, 1, &length, layout, rows_in && layout ? count : 1, rows_in ? 1 : length, layout,
                              rows_out && layout ? count : 1, rows_out ? 1 : length,
                              types[IS_DOUBLE][IS_REAL][is_forward], count, &work_bytes);
}

const char *filter_create(const FilterShape *shape, int route, Filter **out) {
    Filter *filter = *out = new Filter{*shape, find_route(route)};
    if (spectrum_elements(*shape) > (1u << 31)) return "the data is too large for this peer";
    cudaError_t error = upload_gain(*shape, &filter->gain);
    if (!error && shape->gain_count && filter->route->spectra != IN_Y)
        error = cudaMalloc(&filter->spectra, spectrum_elements(*shape) * sizeof(Complex));
    if (error) return problem(error);
    bool planned = add_plan(filter, true) && (!shape->gain_count || add_plan(filter, false));
    return planned ? nullptr : "cuFFT could not make its plans";
}

/* ---- Running ---- */

/* What a thread takes in one load and one store. */
struct alignas(16) Pack {
    static constexpr unsigned size = 16 / sizeof(Complex);
    Complex at[size];
};

__global__ static void adjust(Complex *spectra, unsigned count, Complex offset, const Complex *__restrict__ gain,
                              unsigned period) {
    unsigned i = Pack::size * (blockIdx.x * blockDim.x + threadIdx.x), first = i % period;
    if (i + Pack::size <= count) {
        Pack *place = reinterpret_cast<Pack *>(spectra + i), pack = *place;
        for (unsigned k = 0; k < Pack::size; k++)
            pack.at[k] = adjusted(pack.at[k], offset, gain[first + k == period ? 0 : first + k]);
        *place = pack;
    } else if (i < count) {
        spectra[i] = adjusted(spectra[i], offset, gain[first]);
    }
}

const char *filter_run(Filter *filter, void *x, void *y) {
    const FilterShape &shape = filter->shape;
    const unsigned threads = 256, each = threads * Pack::size, count = unsigned(spectrum_elements(shape));
    Complex *spectra = filter->spectra ? filter->spectra : static_cast<Complex *>(y);
    if (cufftXtExec(filter->plans[0], x, spectra, CUFFT_FORWARD)) return "the forward transform failed";
    if (!shape.gain_count) return finish();
    if (filter->route->adjustment == KERNEL)
        adjust<<<(count + each - 1) / each, threads>>>(spectra, count, offset_of(shape), filter->gain,
                                                       shape.gain_count);
    return cufftXtExec(filter->plans[1], spectra, y, CUFFT_INVERSE) ? "the inverse transform failed" : finish();
}

void filter_destroy(Filter *filter) {
    for (cufftHandle plan : filter->plans) cufftDestroy(plan);
    cudaFree(filter->gain);
    cudaFree(filter->spectra);
    delete filter;
}
