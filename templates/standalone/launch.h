/* ---- Launches and failures ---- */

enum { MESSAGE_BYTES = 1024 };

static inline const char *failure(char message[MESSAGE_BYTES], const char *text, const double *values, int count) {
    size_t length = 0;
    for (int used = 0; *text && length + 32 < MESSAGE_BYTES; text++) {
        if (text[0] == '%' && *++text == 'g')
            length += used < count ? (size_t)snprintf(message + length, 32, "%.15g", values[used++]) : 0;
        else
            message[length++] = *text;
    }
    message[length] = 0;
    return message;
}

/* Kernels count a launch's slices and threads in 32 bits. One with checks is waited for. */
static inline const char *launch(Device *device, char message[MESSAGE_BYTES], const Kernel *kernel,
                                 const Argument *arguments, int64_t slices) {
    int64_t most = (INT64_C(1) << 30) / (kernel->group_threads + kernel->group_slices) * kernel->group_slices;
    for (int64_t first = 0; first < slices; first += most) {
        Outcome outcome = clear_outcome();
        TRY(run_slices(device, kernel, arguments, first, first + most < slices ? first + most : slices, 0, &outcome));
        if (outcome.slice == NO_FAILURE) continue;
        int64_t slice = first + outcome.slice;
        outcome = clear_outcome();
        TRY(run_slices(device, kernel, arguments, slice, slice + 1, 1, &outcome));
        if (outcome.failure == NO_FAILURE) return "a slice failed, but not when it was run again alone";
        return failure(message, kernel->failures[outcome.failure], outcome.values, MOST_FAILURE_VALUES);
    }
    return NULL;
}

/* ---- Arrays that a loop passes round by exchanging their memory ---- */

static inline void exchange(Memory *x, Memory *y) {
    Memory was = *x;
    *x = *y;
    *y = was;
}

typedef struct {
    Memory *now, home;
    size_t bytes;
    int is_needed; /* after the loop; of each size, one is not */
} Rotating;

static inline Rotating *holder_of(Rotating *arrays, int count, Memory memory) {
    for (Rotating *array = arrays; array < arrays + count; array++)
        if (*array->now == memory) return array;
    return NULL;
}

static inline const char *move_into(Device *device, Rotating *array, Rotating *unneeded) {
    TRY(copy(device, *unneeded->now, *array->now, array->bytes));
    exchange(array->now, unneeded->now);
    return NULL;
}

/* Gives each array its own memory back. */
static inline const char *bring_home(Device *device, Rotating *arrays, int count) {
    for (Rotating *array = arrays; array < arrays + count; array++) {
        if (!array->is_needed || *array->now == array->home) continue;
        Rotating *holder = holder_of(arrays, count, array->home);
        for (Rotating *spare = arrays; holder->is_needed; spare++)
            if (!spare->is_needed && spare->bytes == array->bytes) {
                TRY(move_into(device, holder, spare));
                holder = spare;
            }
        TRY(move_into(device, array, holder));
    }
    for (int k = 0; k < count; k++) *arrays[k].now = arrays[k].home;
    return NULL;
}
