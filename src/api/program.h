/* What is inside an slf_program: its sources, and the specialisations that calls have needed so far. */
#ifndef SLF_API_PROGRAM_H
#define SLF_API_PROGRAM_H

#include "base/limits.h"
#include "base/text.h"
#include "base/worker.h"
#include "exec/executable.h"
#include "front/front.h"
#include "runtime/fork.h"
#include "sched/cost.h"

#include <pthread.h>

/* What a specialisation is made for. */
typedef struct {
    const slf_value *const *args;
    size_t nargs, nresults;
    slf_value *const *results; /* as the caller supplied them, or NULL */
    VEC(slf_value *) answers;  /* the delegate's, which the request owns */
    bool yields_questions;     /* as in SpecialiseRequest */
    bool has_state;            /* as in SpecialiseRequest */
    Text signature;            /* all that the front end may know of the above without a GUARD, as bytes */
    VEC(uint64_t) failed_assumptions;
} Request;

/* What the model expects of a plan for the CPU. */
typedef struct {
    PlanCost cost;
    Estimate on_cpu, on_large_gpu;
} Forecast;

/* One specialisation. Nothing in it changes once it is made, but for the counts under the program's cache lock. */
typedef struct {
    Context ctx;
    const char *signature;
    size_t signature_length;
    const uint64_t *failed_assumptions;
    size_t failed_assumption_count;
    Specialised function;
    Executable executable; /* unused on the reference device; only a plan, if the forecast moves every call */
    Forecast forecast;     /* if it is for the CPU beside auto */
    uint64_t serial;       /* never used again, unlike an address */
    int users;             /* the calls that are running it, and the cache */
} Variant;

enum { MAX_VARIANTS = 64 };

typedef struct Pending Pending;

struct slf_program {
    slf_device *device;
    Overrides overrides;
    double budget; /* the multiple of MAX_COMPILE_STEPS and MAX_COMPILE_BYTES that a specialisation may take */
    Context ctx;
    Sources *sources;
    __typeof__(((slf_load_options *)NULL)->delegate) delegate;
    void *delegate_user;
    const char **output_names;
    size_t output_count;
    pthread_mutex_t sources_lock; /* held while specialising */

    pthread_mutex_t state_lock; /* held throughout a call that has state */
    slf_value *state;           /* the global and persistent variables; NULL until a call gives some */

    pthread_mutex_t cache_lock;
    Variant *variants[MAX_VARIANTS]; /* the most recently used first */
    size_t variant_count;
    uint64_t next_serial;

    pthread_mutex_t pending_lock;
    Pending *_Atomic pending; /* the oldest asynchronous call that is not known to be done */
    slf_diag failure;         /* the first among such calls since the last slf_wait */

    ForkWatch fork_watch;
};

void program_hear_of_fork(void *owner, ForkStage stage);

/* Copies the caller's options, which may be NULL or from another version of the header, over zeroed `out`. */
slf_status options_read(const void *options, void *out, size_t size, slf_diag *diag);

/* Fills in the request's signature and the call's arguments. Jumps. */
void request_describe(Call *call, Request *request);

/* Adds to the signature how the call's arrays lie, where a plan depends on it; and says the same for `function`. */
void request_describe_layout(Call *call, Request *request);
CallLayout request_layout(Context *ctx, const Call *call, const Request *request, const Specialised *function);

/* These set the call's device, and describe the request for it. The first leaves a call on auto with the CPU if it is
 * free to choose. They jump. */
void choice_begin(const slf_program *program, Call *call, Request *request);
void choice_move_to_gpu(const slf_program *program, Call *call, Request *request);
static inline bool choice_is_open(const slf_program *program, const Call *call) {
    return call->device != program->device;
}
Forecast choice_forecast(Context *ctx, const Call *call, const Plan *plan);
/* Only a call counts towards starting the GPU. Once this is true of a forecast, it stays so until a fork. */
bool choice_prefers_gpu(const slf_program *program, const Forecast *forecast, bool is_call);
/* `forecast` is NULL if there was no choice. */
const char *choice_reason(Context *ctx, const slf_program *program, const Forecast *forecast);

/* Specialises into `ctx`. */
slf_status program_specialise(slf_program *program, Call *call, const Request *request, const Target *target,
                              Context *ctx, Specialised *out);

/* A cached variant for the request, other than those with the given serials; or NULL. Release it after use. */
Variant *variant_find(slf_program *program, const Request *request, const uint64_t *stale, size_t stale_count);
/* Compiles and caches a variant. Release it after use. */
slf_status variant_compile(slf_program *program, Call *call, const Request *request, Variant **out);
void variant_release(slf_program *program, Variant *variant);

/* Has the delegate answer the question that a run of `function` has ended in, and adds that to the request. Jumps. */
void delegate_answer(const slf_program *program, Call *call, Request *request, const Specialised *function,
                     Yield *yields);
void delegate_forget(Request *request);

/* Finishes with the asynchronous calls that are done, and gives `call` the arena of one that it will follow. Jumps. */
void pending_make_room(slf_program *program, Call *call, const Variant *variant);
/* Starts the record of a call whose work is all queued. Jumps; *out is then still to be freed. */
void pending_prepare(Call *call, const Yield *yields, size_t count, Pending **out);
/* The program takes over the record, the call and its use of the variant. */
void pending_add(slf_program *program, Pending *pending, Call *call, Variant *variant);
void pending_free(slf_program *program, Pending *pending);

/* Tells the yields, before a run, where the caller wants them. Jumps. */
void results_announce(Call *call, const ResultForm *forms, Yield *yields, slf_value *const *results, size_t nresults);
/* Builds the call's results from the yields of a run; they stay the call's until results_hand_over. Jumps. */
slf_value ***results_build(Call *call, const ResultForm *forms, Yield *yields, slf_value *const *results,
                           size_t nresults);
void results_hand_over(slf_value ***built, slf_value **results, size_t nresults);

#endif
