/* Memory, modules and launches on each device that is present, with one small kernel in three dialects. */
#include "runtime/device.h"

#include "scratch_folder.h"

#include <setjmp.h>

#include <cmocka.h>

#define OK(call)                                         \
    do {                                                 \
        if ((call) != SLF_OK) fail_msg("%s", diag.text); \
    } while (0)

static slf_diag diag;

/* y(k) = gain * x(k), by way of the group's scratch. A negative x(k) is failure 1, which reports the value. */
#define STATUS "typedef struct { unsigned slice, failure; double values[15]; unsigned ticket; long bell; } Status;\n"
#define SLICE(lane)                                                            \
    "    if (x[k] < 0) {\n"                                                    \
    "        LOWER(&status->slice, (unsigned)(k - first));\n"                  \
    "        if (report) { status->failure = 1; status->values[0] = x[k]; }\n" \
    "    }\n"                                                                  \
    "    GLOBAL volatile float *kept = (GLOBAL float *)scratch + " lane ";\n"  \
    "    *kept = x[k];\n"                                                      \
    "    y[k] = gain * *kept;\n"

static const char *const sources[] = {
    [TARGET_CPU] =
        STATUS "#define GLOBAL\n#define LOWER(p, v) if (v < *p) *p = v\n"
               "void scale(long first, long end, int report, Status *status, char *scratch, void *const *args) {\n"
               "  float *x = args[0], gain = *(float *)args[1], *y = args[2];\n"
               "  if ((unsigned long)scratch % 4096) return;\n"
               "  for (long k = first; k < end; k++) {\n" SLICE("0") "}}\n",
    [TARGET_OPENCL] = STATUS
    "#define GLOBAL __global\n#define LOWER atomic_min\n"
    "__kernel void scale(long first, long end, int report, GLOBAL Status *status, GLOBAL char *scratch,\n"
    "                    GLOBAL float *x, float gain, GLOBAL float *y) {\n"
    "  for (long k = first + get_global_id(0); k < end; k += get_global_size(0)) {\n" SLICE("get_global_id(0)") "}}\n",
    [TARGET_CUDA] =
        STATUS "#define GLOBAL\n#define LOWER(p, v) atomicMin(p, v); if (~status->bell) *(int *)status->bell = 1\n"
               "extern \"C\" __global__ void scale(long first, long end, int report, Status *status, char *scratch,\n"
               "                                 float *x, float gain, float *y) {\n"
               "  int lane = blockIdx.x * blockDim.x + threadIdx.x;\n"
               "  for (long k = first + lane; k < end; k += gridDim.x * blockDim.x) {\n" SLICE("lane") "}}\n",
};

static KernelArg scale_args[] = {{.kind = ARG_INPUT}, {.kind = ARG_SCALAR, .bytes = 4}, {.kind = ARG_OUTPUT}};
static const IrNode *scale_failures[2];
static const KernelLaunch scale = {.name = "scale",
                                   .args = {scale_args, 3, 3},
                                   .failures = {scale_failures, 2, 2},
                                   .threads_per_slice = 1,
                                   .slices_per_group = 8,
                                   .scratch_bytes = 8 * sizeof(float)};

static slf_device *open_or_skip(const char *name) {
    slf_device *device = NULL;
    slf_status status = slf_device_open(name, &device, &diag);
    const char *required = getenv("SLICEFUSE_REQUIRE");
    if (status == SLF_ERR_MACHINE && !(required && strstr(required, name))) skip();
    OK(status);
    return device;
}

static LaunchOutcome run_scale(slf_device *device, DeviceKernel *kernel, float *data, int64_t count) {
    size_t bytes = (size_t)count * sizeof *data;
    LaunchArg args[3] = {0};
    float gain = 3;
    memcpy(args[1].bytes, &gain, sizeof gain);
    OK(device_alloc(device, bytes, &args[0].memory, &diag));
    OK(device_alloc(device, bytes, &args[2].memory, &diag));
    OK(device_upload(device, NULL, args[0].memory, data, bytes, &diag));
    LaunchOutcome outcome;
    ScratchNeed need = {0};
    Launch launch = {.kernel = kernel, .launch = &scale, .args = args, .end = count};
    scratch_include(&need, device, kernel, &scale, count);
    OK(scratch_obtain(device, need, &launch.scratch, &diag));
    OK(launch_and_check(device, NULL, &launch, &outcome, &diag));
    device_free(device, launch.scratch.memory);
    if (!outcome.failed) {
        OK(device_copy(device, NULL, args[0].memory, args[2].memory, bytes, &diag));
        OK(device_download(device, NULL, data, args[0].memory, bytes, &diag));
    }
    device_free(device, args[0].memory);
    device_free(device, args[2].memory);
    return outcome;
}

enum { MOST_SLICES = 200003 }; /* enough for the CPU to use its threads */

static void check_scale(slf_device *device, DeviceKernel *kernel) {
    static float data[MOST_SLICES];
    const int64_t counts[] = {0, 1, 8, 9, MOST_SLICES};
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        for (int k = 0; k < counts[c]; k++) data[k] = (float)k + 1;
        assert_false(run_scale(device, kernel, data, counts[c]).failed);
        for (int k = 0; k < counts[c]; k++) assert_true(data[k] == 3 * ((float)k + 1));
    }
    for (int lowest = MOST_SLICES - 1; lowest > 0; lowest /= 11) {
        data[lowest] = (float)-lowest;
        LaunchOutcome outcome = run_scale(device, kernel, data, MOST_SLICES);
        assert_true(outcome.failed);
        assert_int_equal(outcome.slice, lowest);
        assert_int_equal(outcome.status.failure, 1);
        assert_true(outcome.status.values[0] == -lowest);
    }
}

static void kernels_run_and_report_their_lowest_failure(void **state) {
    slf_device *device = open_or_skip(*state);
    for (int round = 0; round < 2; round++) { /* the second comes from the cache */
        Module *module = NULL;
        DeviceKernel *kernel = NULL;
        KernelUsage usage;
        OK(module_build(device, sources[device_target(device)->kind], &module, &diag));
        OK(module_kernel(device, module, &scale, &kernel, &usage, &diag));
        check_scale(device, kernel);
        module_free(device, module);
    }
    assert_true(slf_device_peak_bytes(device) > 2 * sizeof(float) * MOST_SLICES); /* scratch counts */
    assert_int_equal(slf_device_peak_bytes(device), 0);
    slf_device_close(device);
}

static void bad_source_is_our_fault_and_shows_the_log(void **state) {
    slf_device *device = open_or_skip(*state);
    Module *module = NULL;
    assert_int_equal(module_build(device, "int f(void) { return no_such_name; }", &module, &diag), SLF_ERR_INTERNAL);
    assert_non_null(strstr(diag.message, "no_such_name"));
    assert_null(module);
    slf_device_close(device);
}

static void the_pool_reuses_blocks_and_counts_live_bytes(void **state) {
    slf_device *device = open_or_skip(*state);
    DeviceMemory first = NULL, second = NULL, again = NULL;
    OK(device_alloc(device, 1000, &first, &diag));
    OK(device_alloc(device, 500, &second, &diag));
    device_free(device, first);
    OK(device_alloc(device, 990, &again, &diag));
    assert_ptr_equal(again, first);
    assert_int_equal(slf_device_peak_bytes(device), 1500);
    assert_int_equal(slf_device_peak_bytes(device), 1490);
    assert_int_equal(device_alloc(device, SIZE_MAX / 2, &first, &diag), SLF_ERR_MEMORY);
    assert_null(first);
    slf_device_close(device);
}

static slf_status try_build(slf_device *device, const char *compiler, const char *source) {
    setenv("SLICEFUSE_CC", compiler, 1);
    Module *module = NULL;
    slf_status status = module_build(device, source, &module, &diag);
    unsetenv("SLICEFUSE_CC");
    module_free(device, module);
    return status;
}

static void only_a_cache_miss_needs_a_compiler(void **state) {
    (void)state;
    slf_device *device = open_or_skip("cpu");
    const char *source = "void f(void) {}";
    assert_int_equal(try_build(device, "no-such-compiler", source), SLF_ERR_MACHINE);
    assert_non_null(strstr(diag.message, "no-such-compiler"));
    assert_int_equal(try_build(device, "false", source), SLF_ERR_MACHINE);
    assert_non_null(strstr(diag.message, "does not work"));
    OK(try_build(device, "", source));
    OK(try_build(device, "no-such-compiler", source));
    OK(try_build(device, "cc -DRESULT=1", "int f(void) { return RESULT; }"));
    slf_device_close(device);
}

static void modules_that_are_loaded_together_stay_apart(void **state) {
    (void)state;
    slf_device *device = open_or_skip("cpu");
    Module *with = NULL, *without = NULL;
    DeviceKernel *kernel = NULL;
    OK(module_build(device, sources[TARGET_CPU], &with, &diag));
    OK(module_build(device, "void f(void) {}", &without, &diag));
    OK(module_kernel(device, with, &scale, &kernel, NULL, &diag));
    assert_int_equal(module_kernel(device, without, &scale, &kernel, NULL, &diag), SLF_ERR_INTERNAL);
    module_free(device, with);
    module_free(device, without);
    slf_device_close(device);
}

static void names_are_checked(void **state) {
    (void)state;
    slf_device *device = NULL;
    const char *unknown[] = {"", "gpu", "cpu:0", "cuda:", "cuda:-1", "opencl:1x", "opencl:99999999999", "cudax"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_int_equal(slf_device_open(unknown[i], &device, &diag), SLF_ERR_USAGE);
    assert_int_equal(slf_device_open(NULL, &device, NULL), SLF_ERR_USAGE);
    assert_int_equal(slf_device_open("cuda:999", &device, &diag), SLF_ERR_MACHINE);
    assert_int_equal(slf_device_open("opencl:999", &device, &diag), SLF_ERR_MACHINE);
    assert_null(device);
    OK(slf_device_open("auto", &device, &diag));
    assert_true(strcmp(slf_device_id(device), "cpu") == 0 || device_target(device)->is_gpu);
    slf_device_close(device);
}

static void named_targets_give_usage_without_a_gpu(void **state) {
    (void)state;
    Target target;
    assert_int_equal(target_describe("sm_91", &(Target){0}, &target, &diag), SLF_ERR_USAGE);
    assert_non_null(strstr(diag.message, "sm_90, sm_100"));
    OK(target_describe("sm_90", &(Target){0}, &target, &diag));
    assert_int_equal(target.group_shared_bytes, 232448);

    const char *source = "extern \"C\" __global__ void k1(float *x) { x[threadIdx.x] *= 2; }\n"
                         "extern \"C\" __global__ void k10(int *x) {\n"
                         "  volatile int local[100]; local[x[0]] = 1; x[1] = local[x[2]]; }\n";
    KernelLaunch launches[] = {{.name = "k1"}, {.name = "k10"}};
    KernelUsage usages[2];
    slf_status status = cuda_usage_offline(&target, source, launches, 2, usages, &diag);
    if (status == SLF_ERR_MACHINE) skip();
    OK(status);
    assert_in_range(usages[0].registers, 1, 32);
    assert_int_equal(usages[0].max_threads, 1024);
    assert_int_equal(usages[0].spill_bytes, 0);
    assert_int_equal(usages[1].spill_bytes, 400);
}

#define ON(test, device) \
    { .name = #test " on " device, .test_func = (test), .initial_state = (device) }
#define ON_EACH(test) ON(test, "cpu"), ON(test, "opencl"), ON(test, "cuda")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH(kernels_run_and_report_their_lowest_failure),
        ON_EACH(bad_source_is_our_fault_and_shows_the_log),
        ON_EACH(the_pool_reuses_blocks_and_counts_live_bytes),
        cmocka_unit_test(only_a_cache_miss_needs_a_compiler),
        cmocka_unit_test(modules_that_are_loaded_together_stay_apart),
        cmocka_unit_test(names_are_checked),
        cmocka_unit_test(named_targets_give_usage_without_a_gpu),
    };
    void *folder = NULL; /* not a group fixture, whose state would replace each test's device */
    if (scratch_folder_make(&folder) != 0) return 1;
    setenv("POCL_CACHE_DIR", folder, 1);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return scratch_folder_remove(&folder) != 0 || failures != 0;
}
