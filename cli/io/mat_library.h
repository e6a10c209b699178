/* matio, loaded on demand: with HDF5 it brings in some forty libraries, which a run on .npy files should not wait for.
 */
#ifndef SLF_CLI_IO_MAT_LIBRARY_H
#define SLF_CLI_IO_MAT_LIBRARY_H

#include "io/formats.h"
#include "io/optional_library.h"

#include <matio.h>
#include <pthread.h>
#include <zlib.h>

/* The last three are zlib's, which matio loads. */
// clang-format off
#define MATIO_FUNCTIONS(X)                                                                 \
    X(Mat_LogInitFunc) X(Mat_Open) X(Mat_CreateVer) X(Mat_Close)                           \
    X(Mat_VarReadNextInfo) X(Mat_VarReadNext) X(Mat_VarRead) \
    X(Mat_VarWrite) X(Mat_VarFree) X(Mat_VarCreate)  \
    X(Mat_VarCreateStruct) X(Mat_VarGetNumberOfFields) X(Mat_VarGetStructFieldnames)       \
    X(inflateInit_) X(inflate) X(inflateEnd)
// clang-format on
typedef struct {
    MATIO_FUNCTIONS(AS_FUNCTION_POINTER)
} Matio;

/* Valid once mat_require has succeeded. */
extern Matio matio;
/* Held while a file is open: neither its log nor HDF5 is made for threads. */
extern pthread_mutex_t matio_lock;

/* matio reports some failures only to its log. This returns the first since the last call, or NULL. */
const char *matio_take_error(void);

typedef struct {
    enum matio_classes stored_class;
    enum matio_types stored_type;
} MatClass;
extern const MatClass mat_classes[SLF_CHAR + 1];

#endif
