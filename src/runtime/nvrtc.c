/* Compiles CUDA source with NVRTC. The declarations are those of nvrtc.h, which building does not need. */
#include "runtime/nvrtc.h"

#include "runtime/backend.h"
#include "runtime/cache.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct NvrtcProgram *nvrtcProgram;
enum { NVRTC_SUCCESS = 0, NVRTC_ERROR_OUT_OF_MEMORY = 1, NVRTC_ERROR_COMPILATION = 6 };

#define NVRTC_FUNCTIONS(X)                                                                             \
    X(int, nvrtcVersion, int *major, int *minor)                                                       \
    X(const char *, nvrtcGetErrorString, int result)                                                   \
    X(int, nvrtcGetNumSupportedArchs, int *count)                                                      \
    X(int, nvrtcGetSupportedArchs, int *architectures)                                                 \
    X(int, nvrtcCreateProgram, nvrtcProgram *, const char *source, const char *name, int header_count, \
      const char *const *headers, const char *const *header_names)                                     \
    X(int, nvrtcDestroyProgram, nvrtcProgram *)                                                        \
    X(int, nvrtcCompileProgram, nvrtcProgram, int option_count, const char *const *options)            \
    X(int, nvrtcGetPTXSize, nvrtcProgram, size_t *)                                                    \
    X(int, nvrtcGetPTX, nvrtcProgram, char *)                                                          \
    X(int, nvrtcGetCUBINSize, nvrtcProgram, size_t *)                                                  \
    X(int, nvrtcGetCUBIN, nvrtcProgram, char *)                                                        \
    X(int, nvrtcGetProgramLogSize, nvrtcProgram, size_t *)                                             \
    X(int, nvrtcGetProgramLog, nvrtcProgram, char *)

enum { MAX_ARCHITECTURES = 128 };

struct Nvrtc {
    NVRTC_FUNCTIONS(DRIVER_FUNCTION)
    int version; /* 12040 for 12.4; 0 if it is not loaded */
    int architectures[MAX_ARCHITECTURES], architecture_count;
};

/* ---- Loading ---- */

#define AS_SYMBOL(result, name, ...) DRIVER_SYMBOL(Nvrtc, name)

static void load(DriverLibrary library, Nvrtc *nvrtc) {
    static const DriverSymbol symbols[] = {NVRTC_FUNCTIONS(AS_SYMBOL)};
    int major = 0, minor = 0;
    if (platform_load_driver(library, symbols, COUNT_OF(symbols), nvrtc, NULL, 0) &&
        nvrtc->nvrtcVersion(&major, &minor) == NVRTC_SUCCESS &&
        nvrtc->nvrtcGetNumSupportedArchs(&nvrtc->architecture_count) == NVRTC_SUCCESS &&
        nvrtc->architecture_count <= MAX_ARCHITECTURES &&
        nvrtc->nvrtcGetSupportedArchs(nvrtc->architectures) == NVRTC_SUCCESS)
        nvrtc->version = 1000 * major + 10 * minor;
}

static Nvrtc nvrtc_13, nvrtc_12;
static pthread_once_t once_13 = PTHREAD_ONCE_INIT, once_12 = PTHREAD_ONCE_INIT;
static void load_13(void) { load(LIBRARY_NVRTC_13, &nvrtc_13); }
static void load_12(void) { load(LIBRARY_NVRTC_12, &nvrtc_12); }

/* The newest architecture that this NVRTC knows and whose PTX runs on `architecture`, or 0. */
static int nearest_architecture(const Nvrtc *nvrtc, int architecture) {
    int nearest = 0;
    for (int i = 0; nvrtc->version && i < nvrtc->architecture_count; i++)
        if (nvrtc->architectures[i] <= architecture && nvrtc->architectures[i] > nearest)
            nearest = nvrtc->architectures[i];
    return nearest;
}

slf_status nvrtc_find(int architecture, int driver_version, const Nvrtc **out, slf_diag *diag) {
    bool allows_13 = driver_version >= 13000 && architecture >= 75;
    *out = NULL;
    if (allows_13 && pthread_once(&once_13, load_13) == 0 && nearest_architecture(&nvrtc_13, architecture))
        *out = &nvrtc_13;
    else if (pthread_once(&once_12, load_12) == 0 && nearest_architecture(&nvrtc_12, architecture))
        *out = &nvrtc_12;
    if (*out) return SLF_OK;
    if (nvrtc_12.version)
        return diag_set(diag, SLF_ERR_MACHINE, "NVRTC 12 cannot compile for a GPU as old as sm_%d", architecture);
    return diag_set(diag, SLF_ERR_MACHINE,
                    "compiling for sm_%d needs NVRTC (%s), which was not found; install the CUDA toolkit or its "
                    "cuda-nvrtc package, and set $CUDA_HOME if it is not in /usr/local/cuda",
                    architecture,
                    allows_13 ? "libnvrtc.so.13 or .12" : "libnvrtc.so.12: 13 is too new for this GPU or driver");
}

/* ---- Compiling ---- */

typedef enum { PRODUCT_CUBIN, PRODUCT_PTX, PRODUCT_LOG } Product;

typedef struct {
    char architecture[48];
    const char *items[8];
    int count;
} Options;

static void choose_options(const Nvrtc *nvrtc, int architecture, Product product, const char *source,
                           Options *options) {
    enum { LONG_SOURCE_BYTES = 600000 };
    snprintf(options->architecture, sizeof options->architecture, "--gpu-architecture=%s_%d",
             product == PRODUCT_PTX ? "compute" : "sm", architecture);
    options->count = 0;
    options->items[options->count++] = options->architecture;
    options->items[options->count++] = "--fmad=false"; /* generated code calls fma where it may */
    if (nvrtc->version >= 12040) options->items[options->count++] = "--minimal"; /* compiles sooner */
    /* NVRTC's own cache would hold a second copy of ours, and a hit in it leaves no log. */
    if (nvrtc->version >= 12090) options->items[options->count++] = "--no-cache";
    if (nvrtc->version >= 13000 && strlen(source) > LONG_SOURCE_BYTES)
        options->items[options->count++] = "--Ofast-compile=mid";
    if (product == PRODUCT_LOG) options->items[options->count++] = "--ptxas-options=-v";
}

static int take_product(const Nvrtc *nvrtc, nvrtcProgram program, Product product, Blob *out) {
    const struct {
        int (*size)(nvrtcProgram, size_t *);
        int (*bytes)(nvrtcProgram, char *);
    } getters[] = {
        [PRODUCT_CUBIN] = {nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN},
        [PRODUCT_PTX] = {nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX},
        [PRODUCT_LOG] = {nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog},
    };
    *out = (Blob){0};
    int result = getters[product].size(program, &out->size);
    if (result != NVRTC_SUCCESS) return result;
    out->bytes = calloc(out->size + 1, 1);
    result = out->bytes ? getters[product].bytes(program, out->bytes) : NVRTC_ERROR_OUT_OF_MEMORY;
    if (result == NVRTC_SUCCESS) return result;
    free(out->bytes);
    *out = (Blob){0};
    return result;
}

static slf_status explain_failure(const Nvrtc *nvrtc, nvrtcProgram program, int result, slf_diag *diag) {
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) return out_of_host_memory(diag);
    Blob log = {0};
    if (program) take_product(nvrtc, program, PRODUCT_LOG, &log);
    const char *text = log.bytes ? log.bytes : "";
    slf_status status = result == NVRTC_ERROR_COMPILATION
                            ? diag_set(diag, SLF_ERR_INTERNAL, "the generated CUDA does not compile:\n%s", text)
                            : diag_set(diag, SLF_ERR_MACHINE, "NVRTC failed with %s; check the CUDA installation\n%s",
                                       nvrtc->nvrtcGetErrorString(result), text);
    free(log.bytes);
    return status;
}

static Digest cache_key(const Nvrtc *nvrtc, const Options *options, const char *source) {
    Sha256 hash = sha256_start();
    sha256_add_string(&hash, "nvrtc");
    sha256_add(&hash, &nvrtc->version, sizeof nvrtc->version);
    for (int i = 0; i < options->count; i++) sha256_add_string(&hash, options->items[i]);
    sha256_add_string(&hash, source);
    return sha256_finish(&hash);
}

/* The compilation that gave a log gave the machine code too, and a later call need not wait for it again. */
static void cache_cubin(const Nvrtc *nvrtc, int architecture, nvrtcProgram program, const char *source) {
    Options options;
    choose_options(nvrtc, architecture, PRODUCT_CUBIN, source, &options);
    Digest key = cache_key(nvrtc, &options, source);
    Blob cubin = {0};
    if (take_product(nvrtc, program, PRODUCT_CUBIN, &cubin) == NVRTC_SUCCESS) cache_put(&key, cubin.bytes, cubin.size);
    free(cubin.bytes);
}

static slf_status compile(const Nvrtc *nvrtc, int architecture, Product product, const char *source, Blob *out,
                          slf_diag *diag) {
    Options options;
    choose_options(nvrtc, architecture, product, source, &options);
    Digest key = cache_key(nvrtc, &options, source);
    if (cache_get(&key, out)) return SLF_OK;

    nvrtcProgram program = NULL;
    int result = nvrtc->nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS) result = nvrtc->nvrtcCompileProgram(program, options.count, options.items);
    if (result == NVRTC_SUCCESS) result = take_product(nvrtc, program, product, out);
    slf_status status = result == NVRTC_SUCCESS ? SLF_OK : explain_failure(nvrtc, program, result, diag);
    if (status == SLF_OK && product == PRODUCT_LOG) cache_cubin(nvrtc, architecture, program, source);
    if (program) nvrtc->nvrtcDestroyProgram(&program);
    if (status == SLF_OK) cache_put(&key, out->bytes, out->size);
    return status;
}

slf_status nvrtc_build(const Nvrtc *nvrtc, int architecture, const char *source, Blob *image, slf_diag *diag) {
    int nearest = nearest_architecture(nvrtc, architecture);
    return compile(nvrtc, nearest, nearest == architecture ? PRODUCT_CUBIN : PRODUCT_PTX, source, image, diag);
}

/* ---- Usage without a GPU ---- */

/* The number that stands before the next `label`, or -1. */
static long number_before(const char *text, const char *label) {
    const char *end = text ? strstr(text, label) : NULL, *start = end;
    while (start && start > text && start[-1] >= '0' && start[-1] <= '9') start--;
    return start == end ? -1 : strtol(start, NULL, 10);
}

/* A thread's registers come in eights, and each quarter of a multiprocessor holds whole warps. */
static int threads_with(const Target *target, int registers) {
    int warp_registers = (registers + 7) / 8 * 8 * target->warp_width;
    int threads = target->unit_registers / 4 / warp_registers * 4 * target->warp_width;
    return threads < target->max_group_threads ? threads : target->max_group_threads;
}

/* For each kernel, ptxas says:
 *     Function properties for NAME
 *         16 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
 *     Used 40 registers, ...
 * The stack frame is what the driver calls a function's local bytes. */
KernelUsage nvrtc_read_usage(const Target *target, const char *log, const char *name) {
    char heading[256];
    snprintf(heading, sizeof heading, "Function properties for %s\n", name);
    const char *section = strstr(log, heading);
    long stated = number_before(section, " registers");
    int registers = stated <= target->max_thread_registers ? (int)stated : -1;
    return (KernelUsage){.registers = registers,
                         .spill_bytes = number_before(section, " bytes stack frame"),
                         .max_threads = registers > 0 ? threads_with(target, registers) : -1};
}

slf_status cuda_usage_offline(const Target *target, const char *source, const KernelLaunch *launches, size_t count,
                              KernelUsage *usages, slf_diag *diag) {
    const Nvrtc *nvrtc = NULL;
    slf_status status = nvrtc_find(target->architecture, INT_MAX, &nvrtc, diag);
    if (!nvrtc) return status;
    if (nearest_architecture(nvrtc, target->architecture) != target->architecture)
        return diag_set(diag, SLF_ERR_MACHINE, "NVRTC %d.%d does not know sm_%d; install a newer CUDA toolkit",
                        nvrtc->version / 1000, nvrtc->version % 1000 / 10, target->architecture);
    Blob log = {0};
    status = compile(nvrtc, target->architecture, PRODUCT_LOG, source, &log, diag);
    for (size_t i = 0; log.bytes && i < count; i++) usages[i] = nvrtc_read_usage(target, log.bytes, launches[i].name);
    free(log.bytes);
    return status;
}
