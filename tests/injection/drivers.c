/* Stands between the library and OpenCL, CUDA and NVRTC, by giving it stand-ins for the functions that it looks up.
 *
 * All their parameters are integers or pointers, so one kind of stand-in passes on the arguments of any of them. */
#include "injection.h"

#include "runtime/cuda_api.h"
#include "runtime/opencl_api.h"

#include <dlfcn.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier, performance-no-int-to-ptr)

typedef uintptr_t Word;
#define WORDS \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m, Word n
typedef Word Function(WORDS);

typedef struct {
    const char *prefix;
    int holds;         /* 1 if it gives something to hold, and -1 if it takes that back */
    int error_at;      /* the parameter that receives its error, if it returns something else */
    int event_at;      /* the parameter that may receive an event */
    bool always_works; /* it does its work even when it reports a failure, as a wait for a failed kernel does */
} Rule;

/* The first that fits holds. */
static const Rule rules[] = {
    {"clCreateContext", 1, .error_at = 5},
    {"clCreateCommandQueue", 1, .error_at = 3},
    {"clCreateBufferNV", 1, .error_at = 5},
    {"clCreateBuffer", 1, .error_at = 4},
    {"clCreateProgramWithSource", 1, .error_at = 4},
    {"clCreateProgramWithBinary", 1, .error_at = 6},
    {"clCreateKernel", 1, .error_at = 2},
    {"clEnqueueMapBuffer", 1, .error_at = 9},
    {"clEnqueueUnmap", -1, .always_works = true},
    {"clRelease", -1, .always_works = true},
    {"clEnqueueMarker", .event_at = 3},
    {"clEnqueueWriteBufferRect", .holds = 0},
    {"clEnqueueWriteBuffer", .event_at = 8},
    {"clFinish", .always_works = true},
    {"clWait", .always_works = true},
    {"cuDevicePrimaryCtxRetain", .holds = 1},
    {"cuDevicePrimaryCtxRelease", -1, .always_works = true},
    {"cuCtxPush", .holds = 1},
    {"cuCtxPop", -1, .always_works = true},
    {"cuStreamCreate", .holds = 1},
    {"cuStreamDestroy", -1, .always_works = true},
    {"cuStreamBeginCapture", .holds = 1},
    {"cuStreamEndCapture", -1, .always_works = true},
    {"cuEventCreate", .holds = 1},
    {"cuEventDestroy", -1, .always_works = true},
    {"cuMemAlloc", .holds = 1},
    {"cuMemHostAlloc", .holds = 1},
    {"cuMemFree", -1, .always_works = true},
    {"cuModuleLoad", .holds = 1},
    {"cuModuleUnload", -1, .always_works = true},
    {"cuGraphCreate", .holds = 1},
    {"cuGraphDestroy", -1, .always_works = true},
    {"cuGraphInstantiate", .holds = 1},
    {"cuGraphExecDestroy", -1, .always_works = true},
    {"cuCtxSynchronize", .always_works = true},
    {"cuStreamSynchronize", .always_works = true},
    {"cuEventSynchronize", .always_works = true},
    {"nvrtcCreateProgram", .holds = 1},
    {"nvrtcDestroyProgram", -1, .always_works = true},
    {"", .holds = 0},
};

typedef struct {
    const char *name;
    Function *real;
    const Rule *rule;
} Entry;

enum { MAX_ENTRIES = 128, NVRTC_ERROR_OUT_OF_MEMORY = 1 };

static Entry entries[MAX_ENTRIES];
static int entry_count;

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }
static void *stand_in_for(const char *name, void *real);

static Word pass_on(const Entry *entry, const Word *w) {
    return entry->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13]);
}

static Word failure_of(const Entry *entry, const Word *words) {
    if (starts_with(entry->name, "cuCtxPush")) was_shut_out = true;
    if (starts_with(entry->name, "cu")) return CUDA_ERROR_OUT_OF_MEMORY;
    if (starts_with(entry->name, "nvrtc")) return NVRTC_ERROR_OUT_OF_MEMORY;
    if (!entry->rule->error_at) return (Word)CL_OUT_OF_HOST_MEMORY;
    *(cl_int *)words[entry->rule->error_at] = CL_OUT_OF_HOST_MEMORY;
    return 0;
}

/* A GPU's context takes longer to make than a whole scenario, so the first serves for all. */
static Word carry_out(const Entry *entry, const Word *words) {
    static Word context;
    if (strcmp(entry->name, "clCreateContext") == 0) {
        if (!context) context = pass_on(entry, words);
        *(cl_int *)words[entry->rule->error_at] = context ? CL_SUCCESS : CL_DEVICE_NOT_AVAILABLE;
        return context;
    }
    return strcmp(entry->name, "clReleaseContext") == 0 ? CL_SUCCESS : pass_on(entry, words);
}

static Word intercept(const Entry *entry, const Word *words, const void *address) {
    const Rule *rule = entry->rule;
    if (starts_with(entry->name, "clGetExtensionFunction"))
        return (Word)stand_in_for((const char *)words[1], (void *)pass_on(entry, words));
    bool fails = is_to_fail(FAMILY_DRIVER, entry->name, address);
    if (fails && !rule->always_works) return failure_of(entry, words);
    Word result = carry_out(entry, words);
    if (rule->error_at ? result != 0 : (int)result == 0)
        held[HELD_BY_DRIVER] += rule->holds + (rule->event_at && words[rule->event_at]);
    return fails ? failure_of(entry, words) : result;
}

#define EIGHT(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define LOW_HALF(X, high) EIGHT(X, high##0) EIGHT(X, high##1) EIGHT(X, high##2) EIGHT(X, high##3)
#define SIXTY_FOUR(X, high) LOW_HALF(X, high) EIGHT(X, high##4) EIGHT(X, high##5) EIGHT(X, high##6) EIGHT(X, high##7)
#define OCTAL_NUMBERS(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01)
#define AS_STAND_IN(number)                                                     \
    static Word stand_in_##number(WORDS) {                                      \
        const Word words[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n};        \
        return intercept(&entries[number], words, __builtin_return_address(0)); \
    }
#define AS_ITEM(number) stand_in_##number,

OCTAL_NUMBERS(AS_STAND_IN)

static void *stand_in_for(const char *name, void *real) {
    static Function *const stand_ins[MAX_ENTRIES] = {OCTAL_NUMBERS(AS_ITEM)};
    if (!real) return NULL;
    int number = 0;
    while (number < entry_count && entries[number].real != (Function *)real) number++;
    if (number == MAX_ENTRIES) give_up("there are too few stand-ins for %s", name);
    if (number < entry_count) return (void *)stand_ins[number];
    const Rule *rule = rules;
    while (!starts_with(name, rule->prefix)) rule++;
    entries[entry_count++] = (Entry){name, (Function *)real, rule};
    return (void *)stand_ins[number];
}

WRAP(void *, dlsym, void *library, const char *name) {
    void *real = __real_dlsym(library, name);
    bool is_drivers = starts_with(name, "cl") || starts_with(name, "cu") || starts_with(name, "nvrtc");
    return is_drivers && !strstr(name, "GetErrorString") ? stand_in_for(name, real) : real;
}

// NOLINTEND(bugprone-reserved-identifier, performance-no-int-to-ptr)
