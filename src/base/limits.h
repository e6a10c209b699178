/* The limits that users can meet. docs/limits.md states each under its name, and a test keeps the two in step. */
#ifndef SLF_BASE_LIMITS_H
#define SLF_BASE_LIMITS_H

#include "slicefuse.h"

/* ---- Source files ---- */

#define MAX_SOURCE_BYTES ((size_t)16 << 20)
/* Brackets, blocks, prefix operators or functions inside one another; and cells, structs or handles. */
#define MAX_NESTING 200
/* No path from a function down to a leaf is longer than this, so the tree may be walked by recursion. */
#define MAX_TREE_DEPTH 1000

/* ---- Values. SLF_MAX_DIMS is in the public header. ---- */

/* Every index is exact as a double, and no count of bytes overflows. A larger size is clamped to one more than this. */
#define MAX_ELEMENTS (((int64_t)1 << 52) - 1)
/* In a cell or a struct array, with all that it holds; and so the arguments or the results of a call. */
#define MAX_ITEMS (1 << 20)
#define MAX_STATE_VARIABLES 64
#define MAX_FIELD_WIDTH 200000000

/* ---- Compiling ---- */

#define MAX_CALL_DEPTH 1000
/* Branches and loops that are left to run time, inside one another. Running them takes the caller's stack. */
#define MAX_CONTROL_DEPTH 1500
/* Expressions, blocks and calls inside one another. Each takes up to a kilobyte or two of a worker's stack. */
#define MAX_EVALUATION_DEPTH 20000
#define MAX_UNROLLED_ROUNDS 4096
#define MAX_UNROLLED_NODES 400000
/* Of a loop over constants alone, which is better run now. */
#define MAX_FOLDED_ROUNDS 256
/* Each takes a specialisation of its own. */
#define MAX_DELEGATIONS 32
/* Of 8 bytes each, in the 4 KiB that every CUDA version has for them. */
#define MAX_KERNEL_ARGUMENTS 500
/* Of one specialisation. $SLICEFUSE_COMPILE_BUDGET scales these two. */
#define MAX_COMPILE_STEPS 10000000
#define MAX_COMPILE_BYTES ((size_t)4 << 30)

#endif
