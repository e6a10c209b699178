/* Turns the ARG words of a command line into values. */
#ifndef SLF_CLI_ARGUMENTS_H
#define SLF_CLI_ARGUMENTS_H

#include "options.h"

/* Sets one entry of `values`, which start NULL, for each word. Those set stay the caller's to free after a failure too.
 * Expressions may call functions from `search_path`. If `may_stay`, large arrays stay in their files where they can. */
slf_status arguments_read(Words words, Words search_path, bool may_stay, slf_value **values, slf_diag *diag);

/* One word, if it is a number or a file. For an expression, *out stays NULL. */
slf_status argument_read_plain(const char *word, bool may_stay, slf_value **out, slf_diag *diag);

#endif
