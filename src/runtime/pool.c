/* The memory pool, and the count of the bytes in use. */
#include "runtime/backend.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum {
    IDLE_SHARE = 8,  /* idle blocks hold at most this fraction of the device's memory */
    SLACK_SHARE = 8, /* a reused block exceeds the request by at most this fraction */
};

struct PoolBlock {
    DeviceMemory memory;
    size_t capacity, bytes;
    int holders;
};

static int by_memory(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const PoolBlock *)left)->memory, b = (uintptr_t)((const PoolBlock *)right)->memory;
    return (a > b) - (a < b);
}

static void destroy(slf_device *device, PoolBlock *block) {
    device->backend->free(device, block->memory);
    free(block);
}

static PoolBlock *take_idle(Pool *pool, size_t index) {
    PoolBlock *block = pool->idle[index];
    pool->idle_bytes -= block->capacity;
    pool->idle_count--;
    for (size_t i = index; i < pool->idle_count; i++) pool->idle[i] = pool->idle[i + 1];
    return block;
}

static void drop_all_idle(slf_device *device) {
    while (device->pool.idle_count > 0) destroy(device, take_idle(&device->pool, device->pool.idle_count - 1));
}

static void keep_idle(slf_device *device, PoolBlock *block) {
    Pool *pool = &device->pool;
    size_t bound = (size_t)(device->target.memory_bytes / IDLE_SHARE);
    if (block->capacity > bound) {
        destroy(device, block);
        return;
    }
    while (pool->idle_count == POOL_MAX_IDLE || pool->idle_bytes + block->capacity > bound)
        destroy(device, take_idle(pool, 0));
    pool->idle[pool->idle_count++] = block;
    pool->idle_bytes += block->capacity;
}

/* A driver may promise more memory than it has, or than the device is held to. */
static slf_status allocate(slf_device *device, PoolBlock *block, slf_diag *diag) {
    size_t total = device->pool.live_bytes + device->pool.idle_bytes + block->capacity;
    if (!device_shares_host_memory(device) && total > (size_t)device->target.memory_bytes) return SLF_ERR_MEMORY;
    return device->backend->alloc(device, block->capacity, &block->memory, diag);
}

static slf_status obtain(slf_device *device, size_t bytes, PoolBlock *block, slf_diag *diag) {
    Pool *pool = &device->pool;
    block->capacity = bytes ? bytes : 1;
    for (size_t i = pool->idle_count; i-- > 0;) {
        size_t capacity = pool->idle[i]->capacity;
        if (capacity < block->capacity || capacity > block->capacity + bytes / SLACK_SHARE) continue;
        PoolBlock *idle = take_idle(pool, i);
        *block = *idle;
        free(idle);
        return SLF_OK;
    }
    slf_status status = allocate(device, block, diag);
    if (status == SLF_ERR_MEMORY && pool->idle_count > 0) {
        drop_all_idle(device);
        status = allocate(device, block, diag);
    }
    if (status != SLF_ERR_MEMORY) return status;
    return diag_set(
        diag, status,
        "%s is out of memory: %zu more bytes are needed beside the %zu in use; set a memory limit (--memory)",
        device->id, bytes, pool->live_bytes);
}

static slf_status alloc_locked(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag) {
    Pool *pool = &device->pool;
    PoolBlock *block = calloc(1, sizeof *block);
    if (!block) return out_of_host_memory(diag);
    slf_status status = obtain(device, bytes, block, diag);
    if (status != SLF_OK) {
        free(block);
        return status;
    }
    if (!tsearch(block, &pool->live, by_memory)) {
        destroy(device, block);
        return out_of_host_memory(diag);
    }
    block->bytes = bytes;
    block->holders = 1;
    pool->live_bytes += bytes;
    if (pool->live_bytes > pool->peak_bytes) pool->peak_bytes = pool->live_bytes;
    *out = block->memory;
    return SLF_OK;
}

slf_status device_alloc(slf_device *device, size_t bytes, DeviceMemory *out, slf_diag *diag) {
    *out = NULL;
    if (device->is_lost) return device_check(device, diag);
    if (bytes > (size_t)device->target.max_allocation_bytes)
        return diag_set(diag, SLF_ERR_MEMORY,
                        "an array of %zu bytes is over the limit of %" PRId64 " on %s; set a memory limit (--memory)",
                        bytes, device->target.max_allocation_bytes, device->id);
    pthread_mutex_lock(&device->pool.lock);
    slf_status status = alloc_locked(device, bytes, out, diag);
    pthread_mutex_unlock(&device->pool.lock);
    return status;
}

static PoolBlock *take_live(Pool *pool, PoolBlock *const *node) {
    PoolBlock *block = *node;
    tdelete(block, &pool->live, by_memory);
    pool->live_bytes -= block->bytes;
    return block;
}

static PoolBlock *const *find_live(const Pool *pool, DeviceMemory memory) {
    return (PoolBlock *const *)tfind(&(PoolBlock){.memory = memory}, &pool->live, by_memory);
}

bool device_retain(slf_device *device, DeviceMemory memory) {
    pthread_mutex_lock(&device->pool.lock);
    PoolBlock *const *node = find_live(&device->pool, memory);
    if (node) ++(*node)->holders;
    pthread_mutex_unlock(&device->pool.lock);
    return node != NULL;
}

void device_free(slf_device *device, DeviceMemory memory) {
    if (!memory) return;
    Pool *pool = &device->pool;
    pthread_mutex_lock(&pool->lock);
    PoolBlock *const *node = find_live(pool, memory);
    if (node && --(*node)->holders == 0) keep_idle(device, take_live(pool, node));
    pthread_mutex_unlock(&pool->lock);
}

void device_release_idle(slf_device *device, size_t most_kept) {
    pthread_mutex_lock(&device->pool.lock);
    while (device->pool.idle_bytes > most_kept) destroy(device, take_idle(&device->pool, 0));
    pthread_mutex_unlock(&device->pool.lock);
}

size_t device_take_peak_bytes(slf_device *device) {
    Pool *pool = &device->pool;
    pthread_mutex_lock(&pool->lock);
    size_t peak = pool->peak_bytes;
    pool->peak_bytes = pool->live_bytes;
    pthread_mutex_unlock(&pool->lock);
    return peak;
}

void pool_release(slf_device *device) {
    Pool *pool = &device->pool;
    drop_all_idle(device);
    while (pool->live) destroy(device, take_live(pool, (PoolBlock *const *)pool->live));
}
