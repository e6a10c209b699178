/* Finds and parses the functions that a program calls. */
#ifndef SLF_FRONT_SOURCES_H
#define SLF_FRONT_SOURCES_H

#include "front/ast.h"
#include "front/front.h"

/* A function with its file. `function` is NULL if none was found. */
typedef struct {
    const AstFile *file;
    const AstFunction *function;
} Definition;

Definition sources_main(const Sources *sources);
/* The user's function that `name` (with dots, for a package's) means inside `from`, which is not in the prelude. */
Definition sources_find(Context *ctx, Sources *sources, const AstFile *from, const char *name);
/* A subfunction of `file`, or its main function. */
Definition sources_find_in_file(const AstFile *file, const char *name);
/* Whether this is the main function of a file on disk that has another name. MATLAB knows it by the file's. */
bool sources_is_misnamed(const Sources *sources, Definition definition);
Definition sources_find_prelude(Context *ctx, Sources *sources, const char *name, bool private_too);
/* Whether there is such a function or package, on the path or in the prelude. */
bool sources_have(Context *ctx, Sources *sources, const AstFile *from, const char *name);
/* The path of a live function, P-code or a MEX file of that name on the search path, or NULL. */
const char *sources_find_unreadable(Context *ctx, const Sources *sources, const char *name);

#endif
