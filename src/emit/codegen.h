/* From kernels to source text, with what the runtime must know to launch it. */
#ifndef SLF_EMIT_CODEGEN_H
#define SLF_EMIT_CODEGEN_H

#include "kir/packing.h"
#include "sched/kernel.h"
#include "sched/overrides.h"
#include "sched/target.h"

/* Where a kernel stands in the source. What lies between kernels is for those after it to share. */
typedef struct {
    size_t start, end;
} KernelText;

typedef struct {
    const char *source;      /* one translation unit; it holds none of the user's text, and no slice count */
    KernelLaunch *launches;  /* one for each kernel */
    const char *kernel_text; /* the kernel IR, if asked for */
    KernelText *texts;       /* one for each kernel */
} Generated;

Generated codegen(Context *ctx, const Kernel *const *kernels, size_t count, const Target *target,
                  const Overrides *overrides, bool with_kernel_text);
/* The same schedule for one kernel, on packed patches of some of its arrays. */
Generated codegen_packed(Context *ctx, const Kernel *kernel, const Target *target, const Overrides *overrides,
                         const Packing *packings);

typedef struct {
    const char *preamble, *source;
    KernelLaunch launch;
    const char **types;   /* of the elements of each argument that is an array */
    bool can_share_group; /* no team can skip a barrier that another waits at */
} GeneratedFunction;

/* One slice of a GPU's kernel, as  void name(char *shared, int *failed_line, arguments...).  Its inputs and outputs are
 * arrays of each thread's own: thread t of T holds elements t, t + T and so on. */
GeneratedFunction codegen_function(Context *ctx, const Kernel *kernel, const Target *target,
                                   const Overrides *overrides);

#endif
