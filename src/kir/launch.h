/* How a generated kernel is called.
 *
 * CUDA and OpenCL:  name(int64 first, int64 end, int32 report, KernelStatus *status, char *scratch, arguments...)
 *     Group g of a one-dimensional launch takes `slices_per_group` slices from first + g * slices_per_group, stopping
 *     before `end`. A kernel with scratch then steps on by the size of the launch, so any number of groups will do; it
 *     gets `scratch_bytes` for each group. CUDA gets `shared_bytes` as dynamic shared memory; OpenCL declares its own.
 *     A kernel that `heeds_alarm` has a last argument: NULL, or an int32 that is raised from 0 when it is to stop
 * early. A tiled kernel divides its range in another way, and needs launch_groups. CPU:  void name(int64 first, int64
 * end, int32 report, KernelStatus *status, char *scratch, void *const *arguments) runs its range of slices on the
 * calling thread, best in multiples of `slices_per_group`. Each thread has its own status, and its own `scratch_bytes`
 * aligned to 4096. An argument is an array's address, or a scalar's.
 *
 * end - first is below 2^31. `status` may be NULL if the kernel has no failures, and `scratch` if it has none. */
#ifndef SLF_KIR_LAUNCH_H
#define SLF_KIR_LAUNCH_H

#include "base/integer.h"
#include "ir/ir.h"

#define KERNEL_NO_FAILURE UINT32_MAX

/* A failing slice lowers `slice`, which starts as KERNEL_NO_FAILURE, to its number less `first`. Launched again for
 * that slice alone, with `report` set to 1, the kernel fills in the rest for the slice's first failure.
 *
 * On a GPU the host need not look in between, if the kernel `halts`. Then `report` also holds twice a ticket, a number
 * above 0 for this launch and its report. A failing slice leaves the ticket in the status. A launch that finds
 * another's ticket there does nothing, and a report that finds its own takes the slice from there too. */
typedef struct {
    uint32_t slice;
    uint32_t failure; /* an index into KernelLaunch.failures */
    double
        values[IR_MAX_FAIL_ARGS]; /* from a device without doubles, each is an int64: the number, or a single's bits */
    uint32_t ticket;              /* starts as KERNEL_NO_FAILURE */
    uint64_t bell; /* on CUDA, unless all its bits are set: the address of a word that a failing slice sets to 1 */
} KernelStatus;

typedef enum {
    ARG_INPUT,   /* the memory of Kernel.inputs[index] */
    ARG_OUTPUT,  /* the memory of output `index` */
    ARG_TABLE,   /* a copy on the device of `bytes` bytes at `data`, such as twiddle factors */
    ARG_SCALAR,  /* the value of Kernel.scalars[index], in `bytes` bytes */
    ARG_LITERAL, /* the `bytes` bytes at `data`, by value */
} KernelArgKind;

/* Kernels of one source may share a table: then `data` is the same pointer. */
typedef struct {
    KernelArgKind kind;
    int index;
    const void *data;
    size_t bytes;
} KernelArg;

typedef enum { HOME_REGISTERS, HOME_SHARED, HOME_SCRATCH } Home; /* on the CPU, scratch is meant to stay in cache */

/* Where one of a slice's arrays lives, for reports. */
typedef struct {
    const char *name; /* the user's variable, or what the array is for */
    uint32_t line;
    int64_t bytes; /* for one slice */
    Home home;
} Placement;

/* How the groups of a kernel whose threads take several slices each divide them: each layer, of so many consecutive
 * slices, goes to so many groups. Layers start at `first`, or on a grid at the multiples of their length. */
typedef struct {
    int64_t slices, groups; /* 0 for any other kernel */
    bool is_on_grid;
} Layers;

typedef struct KernelReach KernelReach;

typedef struct {
    const char *name;
    VEC(KernelArg) args;
    const KernelReach *reach;                /* which elements of them a range of slices touches */
    VEC(const IrNode *) failures;            /* the FAIL nodes */
    bool halts;                              /* as Kernel.halts */
    bool heeds_alarm;                        /* on a GPU, it has a loop that may be endless */
    int threads_per_slice, slices_per_group; /* a group works on so many at a time */
    Layers layers;
    int64_t shared_bytes, scratch_bytes; /* for a group */
    int lanes;                           /* CPU: the vector width, */
    bool lanes_across_slices;            /* and whether a lane is a slice or an element */
    int64_t least_share;                 /* CPU: the slices that a thread had best be given at once */
    int barriers;                        /* in the code, */
    double barriers_passed;              /* and by one slice, at most; a loop without a count is taken to run once */
    int register_estimate;               /* a thread's, for when no compiler is at hand to say */
    int register_bound;                  /* the most that the compiler may use; 0 for no bound */
    VEC(Placement) placements;
    VEC(const char *) notes; /* sentences for reports, such as how each transform is done */
} KernelLaunch;

/* The groups that the slices from `first` to before `end` need. */
static inline int64_t launch_groups(const KernelLaunch *launch, int64_t first, int64_t end) {
    Layers layers = launch->layers.slices ? launch->layers : (Layers){launch->slices_per_group, 1, false};
    if (layers.is_on_grid) first -= first % layers.slices;
    return divide_up(end - first, layers.slices) * layers.groups;
}

#endif
