/* Targets that are described rather than read from a device. The limits of each NVIDIA architecture are from the table
 * of compute capabilities in the CUDA programming guide. */
#include "sched/target.h"
#include "base/integer.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int architecture;
    int unit_threads, unit_groups;
    int unit_shared_kb, group_shared_kb;
    int double_ratio;
    int units, memory_gb, gb_a_second, megahertz; /* of a typical card, since the architecture does not fix them */
} Architecture;

static const Architecture architectures[] = {
    {70, 2048, 32, 96, 96, 2, 80, 16, 900, 1530},       /* V100 */
    {75, 1024, 16, 64, 64, 32, 40, 16, 320, 1590},      /* T4 */
    {80, 2048, 32, 164, 163, 2, 108, 40, 1555, 1410},   /* A100 */
    {86, 1536, 16, 100, 99, 64, 82, 24, 936, 1695},     /* RTX 3090 */
    {87, 1536, 16, 164, 163, 64, 16, 32, 205, 1300},    /* Jetson AGX Orin */
    {89, 1536, 24, 100, 99, 64, 128, 24, 1008, 2520},   /* RTX 4090 */
    {90, 2048, 32, 228, 227, 2, 132, 80, 3350, 1980},   /* H100 */
    {100, 2048, 32, 228, 227, 2, 148, 180, 7700, 1965}, /* B200 */
    {120, 1536, 24, 100, 99, 64, 170, 32, 1792, 2407},  /* RTX 5090 */
};

Peaks cuda_peaks(const Target *target, double bytes, double cycles, int double_ratio) {
    int lanes = target->architecture <= 80 ? 64 : 128;
    double singles = 2.0 * lanes * target->units * cycles;
    if (bytes <= 0 || singles <= 0 || double_ratio <= 0) return (Peaks){0};
    return (Peaks){bytes, {singles, singles / double_ratio}, cycles};
}

static Target target_of(const Architecture *row) {
    Target target = {
        .kind = TARGET_CUDA,
        .units = row->units,
        .is_gpu = true,
        .has_double = true,
        .memory_bytes = (int64_t)row->memory_gb << 30,
        .max_allocation_bytes = (int64_t)row->memory_gb << 30,
        .architecture = row->architecture,
        .warp_width = 32,
        .has_shuffle = true,
        .has_graphs = true,
        .max_group_threads = 1024,
        .max_unit_threads = row->unit_threads,
        .max_unit_groups = row->unit_groups,
        .unit_registers = 65536,
        .max_thread_registers = 255,
        .group_shared_bytes = (int64_t)row->group_shared_kb << 10,
        .unit_shared_bytes = (int64_t)row->unit_shared_kb << 10,
    };
    target.peaks = cuda_peaks(&target, 1e9 * row->gb_a_second, 1e6 * row->megahertz, row->double_ratio);
    snprintf(target.name, sizeof target.name, "sm_%d", row->architecture);
    return target;
}

void target_set_architecture(Target *target, int architecture) {
    for (size_t i = 0; i < COUNT_OF(architectures) && architectures[i].architecture <= architecture; i++) {
        Target known = target_of(&architectures[i]);
        target->architecture = architecture;
        target->has_shuffle = true;
        target->max_unit_threads = known.max_unit_threads;
        target->max_unit_groups = known.max_unit_groups;
        target->unit_shared_bytes = known.unit_shared_bytes;
    }
}

/* ---- Descriptions ---- */

/* What an OpenCL GPU of the last ten years has at least, or mostly. */
static Target plain_opencl(void) {
    return (Target){.kind = TARGET_OPENCL,
                    .name = "opencl",
                    .units = 24,
                    .is_gpu = true,
                    .has_double = true,
                    .memory_bytes = INT64_C(4) << 30,
                    .max_allocation_bytes = INT64_C(1) << 30,
                    .warp_width = 1,
                    .max_group_threads = 256,
                    .max_unit_threads = 2048,
                    .max_unit_groups = 16,
                    .unit_registers = 65536,
                    .max_thread_registers = 255,
                    .group_shared_bytes = 32 << 10,
                    .unit_shared_bytes = 64 << 10};
}

static slf_status find_named(const char *name, size_t length, Target *out, slf_diag *diag) {
    *out = plain_opencl();
    if (is_word(name, length, "opencl")) return SLF_OK;
    out->group_shared_bytes = 16 << 10;
    out->max_group_threads = 64;
    if (is_word(name, length, "small")) return SLF_OK;
    char known[COUNT_OF(architectures) * sizeof ", sm_000"] = "";
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        *out = target_of(&architectures[i]);
        if (is_word(name, length, out->name)) return SLF_OK;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, ", sm_%d", out->architecture);
    }
    return diag_set(diag, SLF_ERR_USAGE, "unknown target '%.*s'; the known ones are opencl, small%s", (int)length, name,
                    known);
}

/*    id     text     least  most */
#define LIMITS(X)                                          \
    X(LOCAL, "local", 1 << 10, 1 << 24)                    \
    X(GROUP, "group", 1, 1024)                             \
    X(MEMORY, "memory", 1 << 10, INT64_C(1) << 50)         \
    X(ALLOCATION, "allocation", 1 << 10, INT64_C(1) << 50) \
    X(DOUBLES, "doubles", 0, 1)                            \
    X(GRAPHS, "graphs", 0, 1)
#define AS_LIMIT_ENUM(id, text, least, most) LIMIT_##id,
#define AS_LIMIT_ROW(id, text, least, most) {text, least, most},
#define AS_LIMIT_NAME(id, text, least, most) " " text
typedef enum { LIMITS(AS_LIMIT_ENUM) } Limit;
static const struct {
    const char *name;
    int64_t least, most;
} limits[] = {LIMITS(AS_LIMIT_ROW)};

static void set_limit(Target *target, Limit limit, int64_t value) {
    switch (limit) {
    case LIMIT_LOCAL: target->group_shared_bytes = value; break;
    case LIMIT_GROUP: target->max_group_threads = (int)value; break;
    case LIMIT_MEMORY: target->memory_bytes = value; break;
    case LIMIT_ALLOCATION: target->max_allocation_bytes = value; break;
    case LIMIT_DOUBLES: target->has_double = value; break;
    case LIMIT_GRAPHS: target->has_graphs = value && target->kind == TARGET_CUDA; break;
    }
}

/* A whole number, which may end in K, M or G; or -1. */
static int64_t read_amount(const char *text, size_t length) {
    static const char units[] = "KMG";
    size_t digits = strspn(text, "0123456789");
    const char *unit = digits + 1 == length ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
    int64_t amount = strtoll(text, NULL, 10);
    if (digits == 0 || digits > 15 || (digits != length && !unit)) return -1;
    return !unit || !__builtin_mul_overflow(amount, INT64_C(1) << 10 * (unit - units + 1), &amount) ? amount : -1;
}

static slf_status read_limit(const char *item, size_t length, Target *target, slf_diag *diag) {
    size_t name_length = strcspn(item, "=,");
    for (size_t k = 0; k < COUNT_OF(limits) && name_length < length; k++) {
        if (!is_word(item, name_length, limits[k].name)) continue;
        int64_t value = read_amount(item + name_length + 1, length - name_length - 1);
        if (value < limits[k].least || value > limits[k].most)
            return diag_set(diag, SLF_ERR_USAGE,
                            "the limit '%s' needs a whole number from %" PRId64 " to %" PRId64
                            ", which may end in K, M or G",
                            limits[k].name, limits[k].least, limits[k].most);
        set_limit(target, (Limit)k, value);
        return SLF_OK;
    }
    return diag_set(diag, SLF_ERR_USAGE, "'%.*s' is not a limit such as local=16K; the limits are:%s", (int)length,
                    item, LIMITS(AS_LIMIT_NAME));
}

slf_status target_describe(const char *text, const Target *own, Target *out, slf_diag *diag) {
    *out = own->kind == TARGET_CPU ? plain_opencl() : *own;
    for (const char *item = text;; item++) {
        size_t length = strcspn(item, ",");
        bool is_name = item == text && !memchr(item, '=', length);
        slf_status status = is_name ? find_named(item, length, out, diag) : read_limit(item, length, out, diag);
        if (status != SLF_OK) return status;
        item += length;
        if (!*item) break;
    }
    snprintf(out->name, sizeof out->name, "%s", text);
    out->max_allocation_bytes = smaller(out->max_allocation_bytes, out->memory_bytes);
    out->has_shuffle = out->has_shuffle && out->max_group_threads >= out->warp_width;
    return SLF_OK;
}

slf_status target_restrict(const char *text, Target *device, slf_diag *diag) {
    if (device->kind == TARGET_CPU)
        return diag_set(diag, SLF_ERR_USAGE, "only a cuda or an opencl device can be held to the limits '%s'", text);
    Target described;
    slf_status status = target_describe(text, device, &described, diag);
    if (status != SLF_OK) return status;
    device->group_shared_bytes = smaller(device->group_shared_bytes, described.group_shared_bytes);
    device->max_group_threads = (int)smaller(device->max_group_threads, described.max_group_threads);
    device->memory_bytes = smaller(device->memory_bytes, described.memory_bytes);
    device->max_allocation_bytes = smaller(device->max_allocation_bytes, described.max_allocation_bytes);
    device->is_restricted = true;
    device->has_double = device->has_double && described.has_double;
    device->has_graphs = device->has_graphs && described.has_graphs;
    device->has_shuffle = device->has_shuffle && described.has_shuffle;
    return SLF_OK;
}
