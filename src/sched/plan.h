/* A plan: what a call does, as plain data. It has buffers and their memory, kernels, and a tree of steps.
 *
 * The host evaluates nodes of `func` with the interpreter. A node that it cannot compute from the arguments alone gets
 * its value from a DOWNLOAD or a BIND first, or is a driven loop's counter. */
#ifndef SLF_SCHED_PLAN_H
#define SLF_SCHED_PLAN_H

#include "base/table.h"
#include "ir/interp.h"
#include "sched/kernel.h"
#include "sched/overrides.h"
#include "sched/target.h"

enum { NO_BUFFER = -1 };

typedef enum {
    BUFFER_ARGUMENT,  /* parameter `index` */
    BUFFER_CONSTANT,  /* the static value of `node`, uploaded once */
    BUFFER_RESULT,    /* yield `index`, written where the caller gets it */
    BUFFER_TEMPORARY, /* at `offset` in block `index` */
} BufferKind;

typedef struct {
    BufferKind kind;
    int index;
    const IrNode *node; /* it holds an array of this type, dense by its capacities */
    int64_t bytes, offset;
    const Strides *strides; /* of an argument or a result that is not dense, which only kernels touch */
    /* A result in the memory of an argument is written only when the call can no longer fail. Either it takes the place
     * of that parameter, or a last kernel fills it. */
    const IrNode *overwrites;
    bool is_filled_last;
} Buffer;

/* Memory for temporaries: a part of the arena, or a result that is not yet written. */
typedef struct {
    int result; /* its buffer, or NO_BUFFER */
    int64_t bytes;
} MemoryBlock;

typedef enum { KERNEL_LOOP, KERNEL_ARRAYS, KERNEL_SINGLE, KERNEL_FILL } KernelOrigin;

typedef struct {
    int buffer;
    bool is_filled; /* an earlier step gave it the elements that the kernel leaves alone */
} KernelOutput;

typedef struct {
    Kernel kernel;
    const IrFunc *func; /* the kernel's body as a loop, with what it reaches outside */
    KernelOrigin origin;
    SrcSpan span;             /* of the loop or the first value */
    int64_t rounds_per_slice; /* of a KERNEL_LOOP; 0 if that depends on the data */
    bool can_fail;
    bool is_in_place; /* an output is also one of its inputs */
    IrNodes counts;   /* the slice count is the product of these host values, or Kernel.max_slices if there are none */
    IrNodes scalars;  /* the host value for each of Kernel.scalars */
    VEC(int) inputs;  /* the buffer for each of Kernel.inputs */
    VEC(KernelOutput) outputs;
} PlanKernel;

typedef enum {
    STEP_KERNEL,   /* launches `kernel` */
    STEP_UPLOAD,   /* stores the host value of `node` in `to` */
    STEP_DOWNLOAD, /* waits, and makes `from` the host value of `node` */
    STEP_COPY,     /* of `from` to `to` */
    STEP_EXCHANGE, /* the same, where `from` is not needed again: the two exchange their memory */
    STEP_BIND,     /* gives each of `targets` the host value of its source, all at once */
    STEP_EFFECT,   /* carries out `node`, a FAIL, PRINT or GUARD */
    STEP_IF,       /* runs blocks[0] if the condition of `node` holds, and otherwise blocks[1] */
    STEP_LOOP,     /* for each round of `node` runs blocks[0], tests the head if there is one, and runs blocks[1] */
} StepKind;

/* The buffers by which the device steers a branch or a loop. For NO_BUFFER, the host's value holds throughout. */
typedef struct {
    int flag;  /* the condition, or what the head yields */
    int count; /* of a loop */
    int counter;
    bool is_counter_read; /* by a kernel or a copy */
    int number;           /* among the plan's outermost steered steps */
} Steering;

typedef struct {
    int buffer;
    bool is_kept; /* it is needed after the loop, and so must then be in its own memory again */
} RotatingBuffer;

enum { MAX_ROTATING = 24 };

/* The buffers of a loop's STEP_EXCHANGEs. One of each size is not kept. */
typedef struct {
    VEC(RotatingBuffer) members; /* at most MAX_ROTATING */
    int period;                  /* the rounds after which each has its own memory again */
} Rotation;

typedef struct Step Step;
typedef VEC(Step) Steps;
struct Step {
    StepKind kind;
    int position;
    const IrNode *node;
    int kernel, from, to;
    IrNodes targets, sources;
    Steps blocks[2];
    /* NULL if the host decides. Otherwise the blocks hold only kernels, copies, exchanges and steered steps. */
    Steering *steering;
    Rotation rotation;
};

typedef struct {
    int buffer;           /* NO_BUFFER if the host computes it */
    const IrNode *layout; /* the yield is the corner of an array with this node's capacities */
} PlanYield;

/* Why one of the user's loops does not run as parallel slices. */
typedef struct {
    SrcSpan loop;
    const char *variable; /* or NULL */
    const char *reason;
    bool is_driven;  /* its body is stages; otherwise it is inside a kernel of one slice */
    bool is_steered; /* by the device, rather than the host */
} LoopNote;

typedef struct {
    const IrFunc *func;
    VEC(Buffer) buffers;
    VEC(PlanKernel *) kernels;
    Steps guards; /* on host values: tested first, before anything is allocated */
    Steps steps;
    PlanYield *yields;
    VEC(MemoryBlock) blocks;
    int steered_count; /* of the outermost steered steps */
    Table statics;     /* a HostArray, by pointer_key, for each static node that a call needs */
    IrNodes routines;  /* each runs when its STEP_UPLOAD asks the host for its value */
    VEC(LoopNote) notes;
} Plan;

/* The ids from each MESSAGE_RETRY so far. */
typedef struct {
    const uint64_t *items;
    size_t count;
} FailedAssumptions;

Plan *schedule(Context *ctx, const IrFunc *func, const Target *target, const Overrides *overrides,
               FailedAssumptions failed, CallLayout layout);

/* NULL unless the node is among the statics. */
static inline const HostArray *plan_static_value(const Plan *plan, const IrNode *node) {
    return table_get(&plan->statics, pointer_key(node));
}

/* Whether the loop at this place, or a part that was split off it, is a kernel of parallel slices. */
bool plan_runs_as_slices(const Plan *plan, SrcSpan loop);
int64_t plan_temporary_bytes(const Plan *plan);
/* The bytes that loops copy in each of their rounds, whichever branches these take. */
int64_t plan_round_copy_bytes(const Plan *plan);
/* The places where a call waits for the device before it has queued all its work. */
int plan_host_syncs(const Plan *plan, const Target *target);

#endif
