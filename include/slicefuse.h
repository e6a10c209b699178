/* slicefuse: compile a MATLAB function's slice loops into fused kernels, and call it.
 *
 * Open a device, load a function, call it. The library never exits, aborts or prints: every call that can fail returns
 * a status, and describes a failure in `diag` unless that is NULL. After a failure its out-pointers are NULL.
 *
 * Option structs start with their own size, so that they can grow. Zero one, set `size`, then the fields you need:
 *     slf_call_options options = {.size = sizeof options, .keep_on_device = 1};
 * NULL stands for the defaults. */
#ifndef SLICEFUSE_H
#define SLICEFUSE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define SLF_API __attribute__((visibility("default")))
#else
#define SLF_API
#endif

#define SLF_VERSION "0.1.0"
#define SLF_MAX_DIMS 12

/** The version of the library that is running, which may be newer than SLF_VERSION. */
SLF_API const char *slf_version(void);

/* ---- Errors ---- */

typedef enum slf_status {
    SLF_OK = 0,
    SLF_ERR_SOURCE = 1,      /* the program or its data is wrong: MATLAB would raise an error too */
    SLF_ERR_USAGE = 2,       /* this API was called wrongly */
    SLF_ERR_UNSUPPORTED = 3, /* valid MATLAB that slicefuse cannot compile, or an unknown function */
    SLF_ERR_MACHINE = 4,     /* a driver, a compiler, a device or disk space is missing */
    SLF_ERR_MEMORY = 5,      /* host or device memory ran out */
    SLF_ERR_INTERNAL = 6,    /* a bug in slicefuse */
    SLF_ERR_INTERRUPTED = 7  /* see slf_call_options.interrupt */
} slf_status;

/** Why a call failed. All strings are NUL-terminated UTF-8, and are cut if they do not fit. */
typedef struct slf_diag {
    slf_status status;
    int line, column;     /* 1-based; 0 when the failure has no place in a source file */
    char file[1024];      /* "" likewise */
    char identifier[128]; /* the MATLAB error identifier, or "" */
    char message[2048];   /* the cause and what to do */
    char text[8192];      /* ready to show: place, message, source line and caret; no final newline */
} slf_diag;

/** Releases a string that the library returned. */
SLF_API void slf_string_free(char *string);

/* ---- Devices ---- */

typedef struct slf_device slf_device;

/** Opens "auto", "cpu", "cuda", "cuda:N", "opencl", "opencl:N" or "reference" (a slow, plain interpreter).
 *  "auto" is the best GPU, or the one named as in "auto:cuda:1", or else the CPU. A call whose arrays are all on the
 *  host runs on the CPU instead if that looks quicker, and the GPU is only started once something needs it. After a
 *  comma, a GPU's name may go on with a target whose limits it is held to, as in "opencl,local=16K,group=64". Threads
 *  may share a device. Close it after freeing the programs and the device values that use it.
 *  In the child of a fork, a GPU whose driver the parent had started gives SLF_ERR_MACHINE. */
SLF_API slf_status slf_device_open(const char *name, slf_device **out, slf_diag *diag);
SLF_API void slf_device_close(slf_device *device);

/** The name that opens this device, such as "cuda:0", and its maker's name for it. Both live as long as it does.
 *  For "auto" they are its GPU's, which this starts. */
SLF_API const char *slf_device_id(const slf_device *device);
SLF_API const char *slf_device_name(const slf_device *device);

/** Waits for all the work on a CUDA device, whoever queued it. On OpenCL that is the work in the device's own queue. */
SLF_API slf_status slf_device_synchronize(slf_device *device, slf_diag *diag);

/** The most memory the device has held since the last call of this function, in bytes. */
SLF_API size_t slf_device_peak_bytes(slf_device *device);

typedef enum slf_format {
    SLF_FORMAT_TEXT = 0,
    SLF_FORMAT_JSON = 1,
    SLF_FORMAT_HTML = 2 /* for slf_explain alone */
} slf_format;

/** Describes every device and its limits, and says why a kind of device is absent. Free *out with slf_string_free. */
SLF_API slf_status slf_devices_describe(slf_format format, char **out, slf_diag *diag);

/* ---- Values ---- */

typedef struct slf_value slf_value;

typedef enum slf_kind { SLF_ARRAY = 0, SLF_STRUCT = 1, SLF_CELL = 2, SLF_STRING = 3 } slf_kind;

typedef enum slf_class {
    SLF_DOUBLE = 0,
    SLF_SINGLE = 1,
    SLF_INT8 = 2,
    SLF_UINT8 = 3,
    SLF_INT16 = 4,
    SLF_UINT16 = 5,
    SLF_INT32 = 6,
    SLF_UINT32 = 7,
    SLF_INT64 = 8,
    SLF_UINT64 = 9,
    SLF_LOGICAL = 10, /* one byte, 0 or 1 */
    SLF_CHAR = 11     /* one UTF-16 code unit */
} slf_class;

/** An array's elements and where they are. Complex elements are interleaved (real, imaginary) pairs. */
typedef struct slf_array {
    slf_class element_class;
    int is_complex;
    int ndims; /* 0 is a scalar and 1 a column; the library itself always reports 2 or more */
    int64_t dims[SLF_MAX_DIMS];
    int64_t strides[SLF_MAX_DIMS]; /* in bytes; all zero means dense and column-major, as in MATLAB */
    void *data;                    /* a host pointer, a CUdeviceptr or a cl_mem */
    slf_device *device;            /* NULL for host memory */
} slf_array;

/** The bytes of one real element of a class, and the class's MATLAB name. */
SLF_API size_t slf_class_bytes(slf_class element_class);
SLF_API const char *slf_class_name(slf_class element_class);

/** Makes a value of memory that stays yours, and must outlive the value. Nothing is copied. */
SLF_API slf_status slf_array_wrap(const slf_array *array, slf_value **out, slf_diag *diag);

/** Allocates a dense array, uninitialised, of the class, shape and device in `array`; its data and strides are not
 *  read. Find the memory with slf_value_array. */
SLF_API slf_status slf_array_new(const slf_array *array, slf_value **out, slf_diag *diag);

/** The same in pinned host memory, which `device` reads and writes at the full rate of its link, while it computes.
 *  Free the value before closing the device. On CUDA, memory that you have pinned yourself does as well. */
SLF_API slf_status slf_array_new_pinned(const slf_array *array, slf_device *device, slf_value **out, slf_diag *diag);

typedef struct slf_file_options {
    size_t size;
    int64_t offset;   /* of the first element */
    int swap_bytes;   /* the file's byte order is not the host's */
    const char *name; /* of the file, for messages */
} slf_file_options;

/** Makes a value of elements that stay in the plain file `fd`, laid out by the class, shape and strides in `array`.
 *  It can be an argument or, if `fd` is open for writing, a supplied result; slf_value_copy reads it into memory.
 *  Complex integers are read as singles, or as doubles if they have 32 bits. The value keeps its own copy of `fd`.
 *  In its description `data` is a handle, and `device` a mark that is not NULL and is no open device. */
SLF_API slf_status slf_array_in_file(const slf_array *array, int fd, const slf_file_options *options, slf_value **out,
                                     slf_diag *diag);

/** A real double; a row of characters ('text'); a string scalar ("text"). */
SLF_API slf_status slf_scalar_new(double number, slf_value **out, slf_diag *diag);
SLF_API slf_status slf_chars_new(const char *utf8, slf_value **out, slf_diag *diag);
SLF_API slf_status slf_string_new(const char *utf8, slf_value **out, slf_diag *diag);

/** A cell array, or a struct array with the given fields. Every item starts as []. */
SLF_API slf_status slf_cell_new(int ndims, const int64_t *dims, slf_value **out, slf_diag *diag);
SLF_API slf_status slf_struct_new(int ndims, const int64_t *dims, const char *const *fields, size_t nfields,
                                  slf_value **out, slf_diag *diag);

/** Stores `item` at the 0-based column-major `index` of a cell (`field` NULL) or a struct array.
 *  The container takes the item over, also when the call fails. */
SLF_API slf_status slf_value_set(slf_value *container, size_t index, const char *field, slf_value *item,
                                 slf_diag *diag);

/** The item that slf_value_set would replace, or NULL if there is none. It stays the container's. */
SLF_API const slf_value *slf_value_get(const slf_value *container, size_t index, const char *field);

SLF_API slf_kind slf_value_kind(const slf_value *value);
SLF_API int slf_value_ndims(const slf_value *value);
SLF_API const int64_t *slf_value_dims(const slf_value *value);
SLF_API size_t slf_value_field_count(const slf_value *value);
SLF_API const char *slf_value_field_name(const slf_value *value, size_t field);

/** An array's description, with its strides filled in, or a string's UTF-8 text; NULL for a value of another kind. */
SLF_API const slf_array *slf_value_array(const slf_value *value);
SLF_API const char *slf_value_string(const slf_value *value);

/** Copies a value, with its arrays dense and on `device`, or on the host if that is NULL. Characters stay on the host.
 */
SLF_API slf_status slf_value_copy(const slf_value *value, slf_device *device, slf_value **out, slf_diag *diag);

SLF_API void slf_value_free(slf_value *value);

/* ---- Programs ---- */

typedef struct slf_program slf_program;

typedef struct slf_load_options {
    size_t size;
    const char *const *search_path; /* folders to look for functions in, after the file's own */
    size_t search_path_count;
    const char *source;   /* if not NULL, the function's text; `path` then only names it in messages */
    const char *schedule; /* schedule overrides, such as "team=64,slices=4"; default: $SLICEFUSE_SCHEDULE */

    /* Runs the functions that slicefuse lacks, on the calling thread and outside kernels, anew in every call and in
     * slf_explain. `args` is a cell. It stores in *out a new cell of `nresults` results, or for 0 of at most one, which
     * the call takes over. SLF_ERR_SOURCE, with a message and an identifier in `diag`, is an error that the program can
     * catch; any other failure ends the call. It must not use this program. With a delegate, `global` is refused, since
     * the variable would not be the one that the delegate's functions see. */
    slf_status (*delegate)(void *user, const char *name, const slf_value *args, size_t nresults, slf_value **out,
                           slf_diag *diag);
    void *delegate_user;
} slf_load_options;

/** Reads and parses the function file at `path`. Compiling waits for a call, which brings the classes and shapes.
 *  Threads may share the program. */
SLF_API slf_status slf_load(slf_device *device, const char *path, const slf_load_options *options, slf_program **out,
                            slf_diag *diag);
SLF_API void slf_program_free(slf_program *program);

/** Replaces the search path by folders that come before the file's own, as an interpreter's do. */
SLF_API slf_status slf_program_set_path(slf_program *program, const char *const *folders, size_t count, slf_diag *diag);

/** Whether a file that the program has read has changed, or a new search path has given a name another meaning. The
 *  program goes on with what it read: load it again for the rest. This costs about one `stat` for each file. */
SLF_API int slf_program_is_stale(slf_program *program);

/** The outputs that the function declares; a final `varargout` is counted and named like the others. */
SLF_API size_t slf_program_output_count(const slf_program *program);
SLF_API const char *slf_program_output_name(const slf_program *program, size_t index);

typedef struct slf_call_options {
    size_t size;
    int keep_on_device;                                  /* new result arrays stay on the program's device */
    void *stream;                                        /* a CUstream or cl_command_queue to run in */
    void (*print)(void *user, int fd, const char *utf8); /* receives what the function prints; fd is 1 or 2 */
    void *print_user;

    /* If not 0, the most bytes that the call may hold for arrays, on the device and the host together. Data that does
     * not fit goes through in chunks. Arguments and results in the caller's memory or in files do not count. */
    size_t memory_limit;
    /* Called on the calling thread while data goes through in chunks, with the slices that are done and their number
     * in all. `done` is 0 at the start of each pass over the data. */
    void (*progress)(void *user, int64_t done, int64_t total);
    void *progress_user;
    /* Says where an array result that was not supplied shall go, once its class and shape are known. It stores in *out
     * a new array like `shape`, or NULL for the usual one. The call takes that over, and returns it or frees it. It may
     * ask again, as when a result turns out real; the last answer is the one that is returned.
     */
    slf_status (*place_result)(void *user, size_t index, const slf_array *shape, slf_value **out, slf_diag *diag);
    void *place_user;

    /* On a GPU, the call returns once its work is queued in the stream, and slf_wait reports a kernel that fails. It
     * still waits where the host needs a value, where a result goes to the host or has a size that depends on data, and
     * where a result may turn out complex. Values may be freed at once; wrapped memory must outlast the work. */
    int asynchronous;

    /* Once this is not 0, the call soon ends with SLF_ERR_INTERRUPTED: between kernels, chunks and the host's rounds,
     * and in the long loops of kernels. A signal handler or another thread may set it, and it must stay set until the
     * call returns. A supplied result may then be part written, also one that shares memory with an argument. */
    const volatile int *interrupt;
    /* If not NULL, receives what warning() says, instead of `print`. The identifier may be "". */
    void (*warn)(void *user, const char *identifier, const char *utf8);
    void *warn_user;
    /* If not 0, the function sees a nargout of 0, as in a statement. `nresults` must be 1, and the result is a cell
     * that holds what MATLAB would store in `ans`, or is empty. */
    int as_statement;
} slf_call_options;

/** Calls the function, compiling it first if it has not met arguments of these classes and shapes.
 *  An entry of `results` that is NULL receives a new value, which is yours to free. Any other entry must be an array
 *  of the result's class and shape, and is filled; it may share memory with an argument. It may be real if a new result
 *  would be, because its imaginary parts are all zero.
 *  After a failure no new values are left, and supplied results may be part written. The arguments are intact, but
 *  see slf_call_options.interrupt. */
SLF_API slf_status slf_call(slf_program *program, const slf_value *const *args, size_t nargs, slf_value **results,
                            size_t nresults, const slf_call_options *options, slf_diag *diag);

/** Waits for the program's asynchronous calls. Returns the first failure among them since the last wait, after which
 *  that call's results hold nothing of use. slf_program_free waits too. */
SLF_API slf_status slf_wait(slf_program *program, slf_diag *diag);

typedef enum slf_listing {
    SLF_LISTING_REPORT = 0,   /* which lines became which kernel, what lives where, and why */
    SLF_LISTING_ARRAY_IR = 1, /* the specialised function */
    SLF_LISTING_KERNEL_IR = 2,
    SLF_LISTING_SOURCE = 3 /* the generated CUDA, OpenCL or C */
} slf_listing;

typedef struct slf_explain_options {
    size_t size;
    slf_format format; /* of the report */
    slf_listing listing;
    const char *target; /* such as "sm_90" or "small": explain for that, not for the program's device */
} slf_explain_options;

/** Says how slf_call would run these arguments, without running them. Free *out with slf_string_free. */
SLF_API slf_status slf_explain(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                               const slf_explain_options *options, char **out, slf_diag *diag);

typedef enum slf_certainty {
    SLF_EXACTLY = 0,
    SLF_AT_MOST = 1,  /* the data may end a loop early, or choose a cheaper branch */
    SLF_UNBOUNDED = 2 /* a loop without a count was taken to run once, or a factorization by LAPACK was left out */
} slf_certainty;

/** What a call has to do, and how fast its device could. Each pair is for single, then for double. */
typedef struct slf_work {
    size_t size;
    double bytes;         /* of the array arguments and results */
    double operations[2]; /* real floating-point ones; a transform of length n counts 5 n log2(n) */
    slf_certainty certainty;
    double peak_bytes, peak_operations[2]; /* a second, without tensor cores; 0 if the device does not say */
} slf_work;

/** Counts the work of slf_call with these arguments, without running them. Set out->size first. */
SLF_API slf_status slf_count_work(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                                  slf_work *out, slf_diag *diag);

typedef struct slf_emit_options {
    size_t size;
    const char *target;  /* as for slf_explain. Its kind, or that of the program's device, decides the language */
    int device_function; /* one header with a function for a GPU's kernel to call, instead of a project */
} slf_emit_options;

/** Writes source code that does what slf_call would for arguments of these classes and sizes, without this library.
 *  *out is a new cell array with a column for each file: its name, which has no folder, and its text, both strings. */
SLF_API slf_status slf_emit(slf_program *program, const slf_value *const *args, size_t nargs, size_t nresults,
                            const slf_emit_options *options, slf_value **out, slf_diag *diag);

#ifdef __cplusplus
}
#endif

#endif
