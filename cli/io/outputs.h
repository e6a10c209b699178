/* Output files, which appear together and complete, or not at all. */
#ifndef SLF_CLI_IO_OUTPUTS_H
#define SLF_CLI_IO_OUTPUTS_H

#include "io/failure.h"

typedef struct Outputs Outputs;

/* Fails unless `value_count` values could be written to these paths: one .mat or .npz file for all, or else one file
 * for each. Call outputs_free whatever the result. */
slf_status outputs_new(const char *const *paths, size_t path_count, size_t value_count, Outputs **out, slf_diag *diag);
void outputs_free(Outputs *outputs);

/* Has a call with a memory limit write its results straight to their files. */
void outputs_take_results(Outputs *outputs, slf_call_options *call);

/* A signal that ends the process meanwhile waits for the clean-up. */
slf_status outputs_write(Outputs *outputs, slf_value *const *values, char *const *names, slf_diag *diag);

/* The same for text files, in one step. */
slf_status outputs_write_texts(const char *const *paths, const char *const *texts, size_t count, slf_diag *diag);

#endif
