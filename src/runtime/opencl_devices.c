/* Finds the OpenCL 1.2 devices of every platform, through the ICD loader, and asks for their limits. GPUs come first in
 * the numbering. */
#include "runtime/opencl_internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

OpenclDriver cl;
static pthread_once_t driver_once = PTHREAD_ONCE_INIT;

/* ---- Asking a device ---- */

/* Questions do nothing after a failure, which stays in `error`. */
typedef struct {
    cl_device_id id;
    cl_int error;
} Query;

static void ask(Query *query, cl_uint what, size_t room, void *value) {
    if (query->error == CL_SUCCESS) query->error = cl.clGetDeviceInfo(query->id, what, room, value, NULL);
}

static int ask_uint(Query *query, cl_uint what) {
    cl_uint value = 0;
    ask(query, what, sizeof value, &value);
    return (int)value;
}

static int64_t ask_ulong(Query *query, cl_uint what) {
    cl_ulong value = 0;
    ask(query, what, sizeof value, &value);
    return (int64_t)value;
}

typedef struct {
    char text[16384];
} Answer;

static const char *ask_text(Query *query, cl_uint what, Answer *answer) {
    memset(answer, 0, sizeof *answer);
    ask(query, what, sizeof answer->text - 1, answer->text);
    return answer->text;
}

/* ---- Finding devices ---- */

static bool is_usable(cl_device_id id, bool want_gpu) {
    Query query = {id, CL_SUCCESS};
    Answer answer;
    bool is_gpu = (ask_ulong(&query, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
    return is_gpu == want_gpu && ask_uint(&query, CL_DEVICE_AVAILABLE) &&
           ask_uint(&query, CL_DEVICE_COMPILER_AVAILABLE) &&
           strncmp(ask_text(&query, CL_DEVICE_OPENCL_C_VERSION, &answer), "OpenCL C 1.2", strlen("OpenCL C 1.2")) >= 0;
}

/* A platform that fails to answer has no devices, and does not hide those of the others. */
static void add_devices(cl_platform_id platform, bool gpus) {
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES && cl.device_count < MAX_DEVICES; i++)
        if (is_usable(ids[i], gpus)) cl.devices[cl.device_count++] = (FoundDevice){platform, ids[i]};
}

#define AS_SYMBOL(result, name, ...) DRIVER_SYMBOL(OpenclDriver, name)

static void load_driver(void) {
    static const DriverSymbol symbols[] = {OPENCL_FUNCTIONS(AS_SYMBOL)};
    if (cl.process) return; /* a fork came in the middle of this */
    if (!platform_load_driver(LIBRARY_OPENCL, symbols, COUNT_OF(symbols), &cl, cl.problem, sizeof cl.problem)) return;
    cl.process = getpid();
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) add_devices(platforms[i], true);
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) add_devices(platforms[i], false);
}

slf_status opencl_count(int *out, slf_diag *diag) {
    pthread_once(&driver_once, load_driver);
    if (cl.process && cl.process != getpid()) return fork_refuse("OpenCL", diag);
    *out = cl.device_count;
    if (*out) return SLF_OK;
    const char *advice = "your GPU's OpenCL driver or, for the CPU, PoCL (on Debian or Ubuntu: apt install "
                         "ocl-icd-libopencl1 pocl-opencl-icd)";
    if (cl.problem[0])
        return diag_set(diag, SLF_ERR_MACHINE, "the OpenCL loader was not found (%s); install it with %s", cl.problem,
                        advice);
    return diag_set(diag, SLF_ERR_MACHINE, "no driver offers an OpenCL 1.2 device; install %s", advice);
}

static int ask_group_threads(Query *query) {
    size_t in_all = 0, along[16] = {0};
    ask(query, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof in_all, &in_all);
    ask(query, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof along, along);
    size_t threads = in_all < along[0] ? in_all : along[0];
    return threads < 1024 ? (int)threads : 1024; /* no GPU takes more, and nothing else gains by it */
}

/* OpenCL does not say what a compute unit holds. These are the figures of most GPUs of the last ten years. */
static void estimate_unit(Query *query, Target *out) {
    out->warp_width = 1;
    out->max_unit_threads = 2048;
    out->max_unit_groups = 16;
    out->unit_registers = 65536;
    out->max_thread_registers = 255;
    out->unit_shared_bytes = out->group_shared_bytes;
    Answer answer;
    const char *extensions = ask_text(query, CL_DEVICE_EXTENSIONS, &answer);
    out->has_subgroups = strstr(extensions, "cl_khr_subgroups") || strstr(extensions, "cl_intel_subgroups");
    if (out->is_gpu && strstr(extensions, "cl_nv_device_attribute_query")) {
        out->warp_width = ask_uint(query, CL_DEVICE_WARP_SIZE_NV);
        out->unit_registers = ask_uint(query, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
        int major = ask_uint(query, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
        target_set_architecture(out, 10 * major + ask_uint(query, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    } else if (out->is_gpu && strstr(extensions, "cl_amd_device_attribute_query")) {
        out->warp_width = ask_uint(query, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    }
}

slf_status opencl_query(int index, DeviceInfo *info, slf_diag *diag) {
    Target *out = &info->target;
    Query query = {cl.devices[index].id, CL_SUCCESS};
    Answer answer;
    *out = (Target){.kind = TARGET_OPENCL};
    snprintf(out->name, sizeof out->name, "%.*s", (int)sizeof out->name - 1, ask_text(&query, CL_DEVICE_NAME, &answer));
    out->is_gpu = (ask_ulong(&query, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
    out->units = ask_uint(&query, CL_DEVICE_MAX_COMPUTE_UNITS);
    out->has_double = ask_ulong(&query, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    out->memory_bytes = ask_ulong(&query, CL_DEVICE_GLOBAL_MEM_SIZE);
    out->max_allocation_bytes = ask_ulong(&query, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    out->group_shared_bytes = ask_ulong(&query, CL_DEVICE_LOCAL_MEM_SIZE);
    out->max_group_threads = ask_group_threads(&query);
    estimate_unit(&query, out);
    if (query.error == CL_SUCCESS)
        query.error = cl.clGetPlatformInfo(cl.devices[index].platform, CL_PLATFORM_NAME, sizeof answer.text - 1,
                                           answer.text, NULL);
    snprintf(info->platform, sizeof info->platform, "%.*s", (int)sizeof info->platform - 1, answer.text);
    return opencl_check(query.error, "describe the device", diag);
}

/* Some drivers print a count of warnings themselves, and the library must not print. */
#define BUILD_OPTIONS "-cl-std=CL1.2 -w"

cl_int opencl_identify(OpenclState *state, cl_platform_id platform) {
    Query query = {state->id, CL_SUCCESS};
    bool exact = (ask_ulong(&query, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    state->options = exact ? BUILD_OPTIONS " -cl-fp32-correctly-rounded-divide-sqrt" : BUILD_OPTIONS;
    state->identity = sha256_start();
    sha256_add_string(&state->identity, state->options);
    Answer answer;
    const cl_uint questions[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        sha256_add_string(&state->identity, ask_text(&query, questions[i], &answer));
    if (query.error != CL_SUCCESS) return query.error;
    cl_int error = cl.clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof answer.text - 1, answer.text, NULL);
    sha256_add_string(&state->identity, answer.text);
    state->is_pocl = strcasestr(answer.text, "pocl") != NULL;
    return error;
}
