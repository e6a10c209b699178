/* What the parts of the executor share while a plan runs. Everything here may jump. */
#ifndef SLF_EXEC_RUN_H
#define SLF_EXEC_RUN_H

#include "exec/executable.h"

typedef struct Paging Paging;

typedef struct {
    Call *call;
    Context *ctx;
    const Executable *executable;
    const Plan *plan;
    Yield *yields;
    Restart *restart;
    Table host_slots;
    Memo *memo;           /* may be NULL */
    DeviceMemory *memory; /* where each buffer is at present; NULL until it is first used */
    DeviceMemory *blocks; /* likewise */
    Scratch scratch;
    LaunchArg **arguments; /* for each kernel */
    Yield **fetched;       /* by yield: one that is on the host already, or NULL; the list too may be NULL */
    Paging *paging;        /* NULL unless the arrays are over the memory limit */
} Run;

/* ---- run.c ---- */

/* Returns false if the call must start again. */
bool run_steps(Run *run, const Steps *steps);
HostArray host_value(const Run *run, const IrNode *node);
int64_t host_integer(const Run *run, const IrNode *node);
/* A dense array of the node's capacities. */
HostArray by_capacity(const IrNode *node, const void *data);

/* ---- run_memory.c ---- */

/* Places the results, and finds the scratch. */
void prepare_memory(Run *run);
DeviceMemory memory_of(Run *run, int buffer);
/* A dense array of the buffer's class and capacities, with no data. */
slf_array buffer_array(const Buffer *buffer);
/* Of a result: whether kernels write the array that the caller brought, and whether it may leave the device in parts.
 */
bool is_written_directly(const Run *run, const Buffer *buffer);
bool can_write_off_device(const Run *run, const Buffer *buffer);
/* Then this makes `yield` the array on the host or in a file that it goes to. */
void place_off_device(Run *run, const Buffer *buffer, Yield *yield);
void place_result(Run *run, const Buffer *buffer);
/* A STEP_COPY as a command. */
Command copy_command(Run *run, const Step *step);
void exchange_memory(Run *run, const Step *step);

/* Where the members of a loop's rotation are, and copies between such places. Neither takes arena memory, since a loop
 * may start any number of times. */
typedef struct {
    DeviceMemory at[MAX_ROTATING];
} Places;

typedef struct {
    Command items[2 * MAX_ROTATING];
    size_t count;
} Homecoming;

Places rotation_places(Run *run, const Rotation *rotation);
/* Finds the copies that bring the members which are kept from where they are to `homes`. */
void rotation_copies(Run *run, const Rotation *rotation, const Places *homes, Homecoming *out);
void rotation_reset(Run *run, const Rotation *rotation, const Places *homes);

/* ---- run_kernel.c ---- */

/* The two halves of prepare_launch, without the watch. */
Launch launch_without_arrays(Run *run, int index, LaunchArg *args);
void fill_arrays(Run *run, int index, LaunchArg *args);
/* The launch of all of a kernel's slices, with its arguments in `args`. */
Launch prepare_launch(Run *run, int kernel, LaunchArg *args);
/* Returns false if the call must start again. */
bool run_kernel(Run *run, const Step *step);

/* ---- run_overlap.c ---- */

/* Whether the kernel has large arrays that are still to be moved. */
bool may_overlap(Run *run, const Step *step);
/* Runs the kernel in chunks, beside the transfers of its arrays, if that gains. *finished is then as run_kernel's. */
bool try_to_overlap(Run *run, const Step *step, bool *finished);

/* ---- paging.c ---- */

/* If the plan does not fit the call's memory limit, gives every buffer its place, and returns true. */
bool start_paging(Run *run);
/* These steps then go to run_paged_step, which returns false if the call must start again. */
bool is_paged_step(const Step *step);
bool run_paged_step(Run *run, const Step *step);
/* `layout`, wherever the buffer is. */
slf_array paged_array(Run *run, int buffer, slf_array layout);

/* ---- run_script.c ---- */

/* Has the device carry out a steered step. Returns false if the call must start again. */
bool run_steered(Run *run, const Step *step);
/* Queues the kernels and copies that follow each other from this one of the plan's own steps, if they are enough to
 * gain from going together. Returns how many steps that was, or 0. */
size_t queue_straight_run(Run *run, size_t first);

#endif
