/* What .npz files, which are archives of .npy files, share with those. */
#ifndef SLF_CLI_IO_NPY_H
#define SLF_CLI_IO_NPY_H

#include "io/formats.h"

/* Fails unless NumPy has a type for each of the values. */
slf_status npy_check_outputs(const FileContents *contents, slf_diag *diag);
/* Writes such a value with its header. Returns false, with errno set, if that fails. */
bool npy_print(FILE *file, const slf_value *value);

#endif
