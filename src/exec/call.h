/* The state of one call: its arguments, what it has printed, and the memory it holds.
 *
 * Whatever is not arena memory is recorded here as soon as it exists, so the code of a call may jump; call_end and
 * call_drop_attempt give it back. */
#ifndef SLF_EXEC_CALL_H
#define SLF_EXEC_CALL_H

#include "base/value.h"
#include "exec/watch.h"
#include "ir/interp.h"
#include "runtime/alarm.h"
#include "runtime/array.h"
#include "runtime/device.h"

/* One of the function's parameters, with the dense copies that have been needed so far. */
typedef struct {
    const slf_array *array;
    slf_value *on_host, *on_device;
} Argument;

/* What slf_call_options.place_result is told of a result. */
typedef struct {
    size_t index;
    slf_class element_class;
} ResultPlace;

/* One of the function's yields. */
typedef struct {
    const slf_array *supplied; /* where the caller wants it, or NULL */
    slf_array array;           /* where it is, after a run */
    slf_value **owner;         /* if not NULL, a dense value of the call's that is exactly `array`, and may be taken */
    bool is_delivered;         /* `array` is the supplied one */
    const ResultPlace *place;  /* NULL unless the caller is to say where it goes */
    bool is_placed;            /* `owner` is where the caller has said */
} Yield;

/* Memory of the device's that the call frees. */
typedef struct {
    DeviceMemory memory;
    size_t bytes;  /* of temporaries, which a later call in the stream may inherit; otherwise 0 */
    bool is_spare; /* inherited, and not yet in use */
} CallBlock;

/* Start from {0}, and fill in `device`, `options` and `diag`. */
struct Call {
    Context ctx;
    slf_device *device;
    slf_call_options options;
    slf_diag *diag; /* never NULL */
    VEC(Argument) arguments;
    VEC(const slf_array *) supplied; /* the results that the caller brought */

    /* A call that starts again prints the same things again, and these counts hold them back. */
    size_t prints_made, prints_shown;

    /* Of the current attempt. */
    bool trusts_guards; /* the function was made for these very arguments, though a kernel may round differently */
    Interp *interp;
    VEC(slf_value **) values;
    VEC(CallBlock) blocks;
    bool is_busy; /* its stream may hold work of its own */
    Watch watch;
    Alarm *alarm;
    Context script; /* the memory of one at a time, since a loop of the host's may run any number */
};

/* Fails the call's context unless `status` is SLF_OK; `diag` must then hold the reason. */
void call_check(Call *call, slf_status status);
/* Fails it if the caller has asked for it to stop. */
void call_check_interrupt(Call *call);
/* What tells a GPU the same, or NULL if the caller cannot ask. */
DeviceMemory call_alarm(Call *call);

/* A slot for a value, which the call frees unless someone takes it and sets the slot to NULL. */
slf_value **call_value_slot(Call *call);
/* A new dense array with the class and shape of `like`, on `device` or, if that is NULL, on the host. */
slf_value **call_new_array(Call *call, const slf_array *like, slf_device *device);
/* Likewise for a result that is not to stay on the device: where the caller says or, if `place` is NULL, on the host.
 */
slf_value **call_new_result(Call *call, const slf_array *like, const ResultPlace *place);

enum { STAGING_SHARE = 4 }; /* the memory that transfers pass through takes this fraction of a limit */
size_t call_staging_bytes(const Call *call);
/* Fails `ctx` if the host may not hold so many bytes of an array at once. */
void call_check_limit(Context *ctx, const Call *call, const IrNode *node, size_t bytes);
void call_transfer(Call *call, const slf_array *to, const slf_array *from);

/* A place for device memory, valid until the next is made. */
CallBlock *call_block_slot(Call *call);
/* Memory for temporaries: an inherited block of about that size, or NULL; and the same, or else a new one. */
const CallBlock *call_take_spare(Call *call, size_t bytes);
DeviceMemory call_new_block(Call *call, size_t bytes);
size_t call_block_bytes(const Call *call);
/* Takes over the temporaries of a call that comes before this one in its stream, as many as there is room for. Unlike
 * call_reserve_blocks, which makes that room, it does not jump. */
void call_inherit_blocks(Call *call, Call *before);
void call_reserve_blocks(Call *call, size_t count);
/* Keeps an array's memory from being used again while the call lasts, if it is the library's. */
void call_hold(Call *call, const slf_array *array);

/* An argument's dense elements. These fail `ctx`, which is the call's or that of a compilation inside it. */
HostArray call_argument_on_host(Context *ctx, Call *call, const IrNode *parameter);
DeviceMemory call_argument_on_device(Context *ctx, Call *call, int index);

/* Whether kernels can reach the array's memory, and whether they can also take it for dense. */
bool call_can_reach(const Call *call, const slf_array *array);
bool call_can_use_in_place(const Call *call, const slf_array *array);
/* Whether a supplied result overlaps another or an argument. If all it overlaps is one argument that is the very same
 * elements, that one's number goes to *same (optional), and otherwise -1. */
bool call_find_overlap(const Call *call, const slf_array *supplied, int *same);
bool arrays_agree(const slf_array *a, const slf_array *b); /* in class, complexity and shape */

/* A dense array of these elements, as the API describes it. */
slf_array array_of_host(const HostArray *array);

/* For InterpHooks.print; `user` is the call. */
void call_print(void *user, const Message *message, const char *utf8);

void call_drop_attempt(Call *call);
void call_drop_arguments(Call *call); /* and the supplied results */
void call_end(Call *call);

/* Runs a function in the interpreter. Returns false if the call must start again. */
bool run_reference(Call *call, const IrFunc *func, Yield *yields, Restart *restart);

#endif
