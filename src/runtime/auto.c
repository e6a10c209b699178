/* Opens "auto" as a CPU, and turns that into a GPU when it is started. */
#include "runtime/auto.h"

#include "runtime/backend.h"
#include "runtime/platform.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct Automatic {
    slf_device *self, *cpu;
    char *gpu;
    pthread_mutex_t starting;
    atomic_bool has_started;
    _Atomic int64_t lost_nanoseconds;
};

slf_status auto_open(const char *gpu, slf_device **out, slf_diag *diag) {
    DeviceInfo info;
    slf_status status = gpu ? device_query_named(gpu, &info, diag) : SLF_OK;
    if (status == SLF_OK && gpu && info.target.kind == TARGET_CPU)
        return diag_set(diag, SLF_ERR_USAGE, "after 'auto:' comes a cuda or an opencl device, not '%s'", gpu);
    if (status == SLF_OK) status = device_open("cpu", out, diag);
    if (status != SLF_OK) return status;
    Automatic *automatic = (*out)->automatic = calloc(1, sizeof *automatic);
    if (automatic) {
        pthread_mutex_init(&automatic->starting, NULL);
        automatic->self = *out;
        automatic->gpu = gpu ? strdup(gpu) : NULL;
        /* Merely loading a driver takes longer than a whole cached call. */
        automatic->has_started = !gpu && !platform_may_have_gpu();
    }
    status =
        automatic && (!gpu || automatic->gpu) ? device_open("cpu", &automatic->cpu, diag) : out_of_host_memory(diag);
    if (status == SLF_OK) return SLF_OK;
    device_close(*out);
    *out = NULL;
    return status;
}

void auto_close(slf_device *device) {
    Automatic *automatic = device->automatic;
    if (!automatic) return;
    if (automatic->cpu) device_close(automatic->cpu);
    pthread_mutex_destroy(&automatic->starting);
    free(automatic->gpu);
    free(automatic);
}

slf_device *auto_cpu(const slf_device *device) { return device->automatic ? device->automatic->cpu : NULL; }
bool auto_has_started(const slf_device *device) { return device->automatic->has_started; }

double auto_add_loss(slf_device *device, double seconds) {
    const double most = 1e6;
    int64_t added = (int64_t)(1e9 * (seconds < most ? seconds : most));
    return 1e-9 * (double)(atomic_fetch_add(&device->automatic->lost_nanoseconds, added) + added);
}

/* MATLAB computes in doubles by default, so a GPU without them is no choice to make unasked. */
static slf_device *open_first_gpu(DeviceKind kind) {
    int count = 0;
    slf_device *gpu = NULL;
    if (device_count(kind, &count, NULL) != SLF_OK) return NULL;
    for (int index = 0; index < count && !gpu; index++) {
        DeviceInfo info = {0};
        if (device_query(kind, index, &info, NULL) == SLF_OK && info.target.is_gpu && info.target.has_double)
            (void)device_open(info.id, &gpu, NULL);
    }
    return gpu;
}

static slf_device *open_gpu(const char *name) {
    slf_device *gpu = NULL;
    if (name) return device_open(name, &gpu, NULL) == SLF_OK ? gpu : NULL;
    gpu = open_first_gpu(DEVICE_CUDA);
    return gpu ? gpu : open_first_gpu(DEVICE_OPENCL);
}

/* Neither has any memory, streams or modules yet. */
static void take_over(slf_device *cpu, slf_device *gpu) {
    cpu->backend = gpu->backend;
    cpu->index = gpu->index;
    cpu->target = gpu->target;
    cpu->state = gpu->state;
    memcpy(cpu->id, gpu->id, sizeof cpu->id);
    gpu->backend = &cpu_backend;
    device_close(gpu);
}

void auto_recover(const slf_device *device) {
    if (device->automatic && fork_recover_lock(&device->automatic->starting)) device->automatic->has_started = true;
}

void device_start(const slf_device *device) {
    Automatic *automatic = device->automatic;
    if (!automatic || automatic->has_started) return;
    pthread_mutex_lock(&automatic->starting);
    slf_device *gpu = automatic->has_started ? NULL : open_gpu(automatic->gpu);
    if (gpu) take_over(automatic->self, gpu);
    automatic->has_started = true;
    pthread_mutex_unlock(&automatic->starting);
}
