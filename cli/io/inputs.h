/* Reads the data files that arguments name. */
#ifndef SLF_CLI_IO_INPUTS_H
#define SLF_CLI_IO_INPUTS_H

#include "io/failure.h"

#include <stdbool.h>

/* Reads a file in the format that its content shows. `variable` is NULL when the user named none. With `may_stay`, an
 * array may be left in its file. */
slf_status inputs_read_file(const char *path, const char *variable, bool may_stay, slf_value **out, slf_diag *diag);

/* Reads FILE, FILE:VARIABLE or a raw file. Leaves *out NULL for a word that names no file. */
slf_status inputs_read_word(const char *word, bool may_stay, slf_value **out, slf_diag *diag);

#endif
