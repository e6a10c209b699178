/* libzip, loaded on demand for NumPy's .npz files. */
#ifndef SLF_CLI_IO_NPZ_LIBRARY_H
#define SLF_CLI_IO_NPZ_LIBRARY_H

#include "io/npy.h"
#include "io/optional_library.h"

#include <zip.h>

// clang-format off
#define LIBZIP_FUNCTIONS(X)                                                                       \
    X(zip_open) X(zip_open_from_source) X(zip_close) X(zip_discard) X(zip_strerror)               \
    X(zip_get_num_entries) X(zip_get_name) X(zip_stat_index) X(zip_fopen_index) X(zip_fread)      \
    X(zip_fclose) X(zip_file_strerror) X(zip_file_add) X(zip_set_file_compression)                \
    X(zip_source_function_create) X(zip_source_buffer_fragment) X(zip_source_free)
// clang-format on
typedef struct {
    LIBZIP_FUNCTIONS(AS_FUNCTION_POINTER)
} Libzip;

/* Valid once npz_require has succeeded. */
extern Libzip libzip;

#define MEMBER_SUFFIX ".npy"

#endif
