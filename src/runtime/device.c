/* Finds and opens devices, and passes each request on to the backend of the device's kind. */
#include "runtime/auto.h"
#include "runtime/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Backend *const backends[DEVICE_KINDS] = {
    [DEVICE_CPU] = &cpu_backend,
    [DEVICE_CUDA] = &cuda_backend,
    [DEVICE_OPENCL] = &opencl_backend,
    [DEVICE_REFERENCE] = &reference_backend,
};

const char *device_kind_name(DeviceKind kind) { return backends[kind]->name; }

slf_status device_count(DeviceKind kind, int *out, slf_diag *diag) {
    *out = 0;
    return backends[kind]->count(out, diag);
}

slf_status device_query(DeviceKind kind, int index, DeviceInfo *out, slf_diag *diag) {
    const Backend *backend = backends[kind];
    int count = 0;
    slf_status status = backend->count(&count, diag);
    if (status != SLF_OK) return status;
    if (index >= count)
        return diag_set(diag, SLF_ERR_MACHINE,
                        "there is no device %s:%d; the last is %s:%d, as 'slicefuse devices' shows", backend->name,
                        index, backend->name, count - 1);
    if (backend->is_numbered)
        snprintf(out->id, sizeof out->id, "%s:%d", backend->name, index);
    else
        snprintf(out->id, sizeof out->id, "%s", backend->name);
    out->platform[0] = '\0';
    return backend->query(index, out, diag);
}

/* ---- Opening ---- */

/* A lost device forgets all that it has from its driver, so that freeing things calls for nothing of that. */
static void hear_of_fork(void *owner, ForkStage stage) {
    slf_device *device = owner;
    if (stage != FORK_IN_CHILD) return;
    auto_recover(device);
    device->is_lost = device->backend->link != NULL;
    fork_recover_lock(&device->lock);
    if (fork_recover_lock(&device->pool.lock) || device->is_lost)
        device->pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER};
    device->alarms = (Alarms)ALARMS_INITIALIZER;
    device->bells = NULL;
    device->pinned = NULL;
    memset((void *)device->copy_streams, 0, sizeof device->copy_streams);
}

static slf_status open_device(DeviceKind kind, int index, const DeviceInfo *info, slf_device **out, slf_diag *diag) {
    slf_device *device = malloc(sizeof *device);
    if (!device) return out_of_host_memory(diag);
    *device = (slf_device){.backend = backends[kind],
                           .index = index,
                           .target = info->target,
                           .pool = {.lock = PTHREAD_MUTEX_INITIALIZER},
                           .alarms = ALARMS_INITIALIZER,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    memcpy(device->id, info->id, sizeof device->id);
    fork_watch(&device->fork_watch, hear_of_fork, device);
    slf_status status = device->backend->open ? device->backend->open(device, diag) : SLF_OK;
    if (status == SLF_OK)
        *out = device;
    else
        device_close(device);
    return status;
}

static bool parse_name(const char *name, const Backend *backend, int *index) {
    size_t length = strlen(backend->name);
    if (strncmp(name, backend->name, length) != 0) return false;
    *index = 0;
    if (name[length] == '\0' || name[length] == ',') return true;
    if (name[length] != ':' || !backend->is_numbered) return false;
    const char *number = name + length + 1;
    size_t digits = strspn(number, "0123456789");
    if (digits == 0 || digits > 9 || (number[digits] != '\0' && number[digits] != ',')) return false;
    *index = (int)strtol(number, NULL, 10);
    return true;
}

static slf_status find_named(const char *name, DeviceKind *kind, int *index, slf_diag *diag) {
    for (*kind = 0; *kind < DEVICE_KINDS; ++*kind)
        if (parse_name(name, backends[*kind], index)) return SLF_OK;
    diag_set(diag, SLF_ERR_USAGE, "unknown device '%s'; use auto, cpu, cuda, cuda:N, opencl, opencl:N or reference",
             name);
    return SLF_ERR_USAGE;
}

static slf_status query_named(const char *name, DeviceKind *kind, int *index, DeviceInfo *out, slf_diag *diag) {
    const char *comma = strchr(name, ',');
    slf_status status = find_named(name, kind, index, diag);
    if (status == SLF_OK) status = device_query(*kind, *index, out, diag);
    return status == SLF_OK && comma ? target_restrict(comma + 1, &out->target, diag) : status;
}

slf_status device_query_named(const char *name, DeviceInfo *out, slf_diag *diag) {
    return query_named(name, &(DeviceKind){0}, &(int){0}, out, diag);
}

slf_status device_open(const char *name, slf_device **out, slf_diag *diag) {
    *out = NULL;
    if (strcmp(name, "auto") == 0) return auto_open(NULL, out, diag);
    if (strncmp(name, "auto:", strlen("auto:")) == 0) return auto_open(name + strlen("auto:"), out, diag);
    DeviceKind kind = 0;
    int index = 0;
    DeviceInfo info;
    slf_status status = query_named(name, &kind, &index, &info, diag);
    return status == SLF_OK ? open_device(kind, index, &info, out, diag) : status;
}

void device_close(slf_device *device) {
    fork_unwatch(&device->fork_watch);
    auto_close(device);
    alarms_release(device);
    bells_release(device);
    pool_release(device);
    link_release(device);
    if (device->backend->close && !device->is_lost) device->backend->close(device);
    pthread_mutex_destroy(&device->pool.lock);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

const char *device_id(const slf_device *device) { return device->id; }
const Target *device_target(const slf_device *device) { return &device->target; }
bool device_is_reference(const slf_device *device) { return device->backend == &reference_backend; }
bool device_shares_host_memory(const slf_device *device) { return device->target.kind == TARGET_CPU; }
bool device_is_lost(const slf_device *device) { return device->is_lost; }

slf_status device_check(const slf_device *device, slf_diag *diag) {
    return device->is_lost ? fork_refuse(device->id, diag) : SLF_OK;
}

/* ---- Transfers ---- */

slf_status device_upload(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                         slf_diag *diag) {
    return bytes ? device->backend->upload(device, stream, to, from, bytes, diag) : SLF_OK;
}

slf_status device_post(slf_device *device, void *stream, DeviceMemory to, const void *from, size_t bytes,
                       slf_diag *diag) {
    enum { MOST_POSTED_BYTES = 64 << 10 };
    if (!device->backend->post || !bytes || bytes > MOST_POSTED_BYTES)
        return device_upload(device, stream, to, from, bytes, diag);
    return device->backend->post(device, stream, to, from, bytes, diag);
}

slf_status device_download(slf_device *device, void *stream, void *to, DeviceMemory from, size_t bytes,
                           slf_diag *diag) {
    return bytes ? device->backend->download(device, stream, to, from, bytes, diag) : SLF_OK;
}

slf_status device_copy(slf_device *device, void *stream, DeviceMemory to, DeviceMemory from, size_t bytes,
                       slf_diag *diag) {
    return bytes && to != from ? device->backend->copy(device, stream, to, from, bytes, diag) : SLF_OK;
}

slf_status device_finish(slf_device *device, void *stream, slf_diag *diag) {
    return device->backend->finish(device, stream, diag);
}

slf_status device_finish_all(slf_device *device, slf_diag *diag) {
    if (device->is_lost) return device_check(device, diag);
    return device->backend->finish_all ? device->backend->finish_all(device, diag) : device_finish(device, NULL, diag);
}

/* ---- Modules ---- */

slf_status module_build(slf_device *device, const char *source, Module **out, slf_diag *diag) {
    *out = NULL;
    if (!device->backend->build) return diag_set(diag, SLF_ERR_INTERNAL, "the %s device runs no kernels", device->id);
    Module *module = calloc(1, sizeof *module);
    if (!module) return out_of_host_memory(diag);
    slf_status status = device->backend->build(device, source, module, diag);
    if (status == SLF_OK)
        *out = module;
    else
        free(module);
    return status;
}

void module_free(slf_device *device, Module *module) {
    if (!module) return;
    if (!device->is_lost) device->backend->unload(device, module);
    while (module->kernels) {
        DeviceKernel *kernel = module->kernels;
        module->kernels = kernel->next;
        free(kernel);
    }
    free(module);
}

slf_status module_kernel(slf_device *device, Module *module, const KernelLaunch *launch, DeviceKernel **out,
                         KernelUsage *usage, slf_diag *diag) {
    *out = NULL;
    if (launch->slices_per_group < 1 || (device->target.kind != TARGET_CPU && launch->threads_per_slice < 1))
        return diag_set(diag, SLF_ERR_INTERNAL, "the groups of kernel %s are empty", launch->name);
    DeviceKernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) return out_of_host_memory(diag);
    KernelUsage found = {.registers = -1, .spill_bytes = -1, .max_threads = -1};
    slf_status status = device->backend->find_kernel(device, module, launch, kernel, &found, diag);
    if (status != SLF_OK) {
        free(kernel);
        return status;
    }
    pthread_mutex_lock(&device->lock);
    kernel->next = module->kernels;
    module->kernels = kernel;
    pthread_mutex_unlock(&device->lock);
    if (usage) *usage = found;
    *out = kernel;
    return SLF_OK;
}

int64_t kernel_resident_groups(const slf_device *device, const DeviceKernel *kernel) {
    return device_shares_host_memory(device) ? device->target.units : kernel->resident_groups;
}
