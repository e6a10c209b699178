/* The one printer of lowered kernel IR, and what a dialect adds to it.
 *
 * Node 12 is printed as v12, a scalar argument 3 as p3, and an array as a5. The types bool, i8 ... u64, f32 and f64 are
 * named by elem_name, and a dialect's preamble defines them, with f32x2 and f64x2 (fields x and y) for pairs. A T_INDEX
 * is an i32 where its range allows, and an i64 otherwise. A T_BOOL in memory is a u8. */
#ifndef SLF_EMIT_PRINTER_H
#define SLF_EMIT_PRINTER_H

#include "base/table.h"
#include "kir/team.h"

typedef struct Dialect Dialect;
typedef struct PieceRules PieceRules;

typedef struct {
    size_t start, end;
} TextSpan;

typedef struct {
    Text *out;
    const Dialect *dialect;
    const Target *target;
    const KFunc *func; /* NULL during the preamble */
    const Team *team;
    int depth;
    /* For a dialect that defines types and helpers as it meets them: their names, and where in `out` the next goes. */
    Table defined;
    size_t definitions_end;
    /* Not NULL if the kernel is to be cut into pieces: where each node is printed, by id, from `definitions_end` on. */
    TextSpan *statements;
    uint32_t piece_nodes; /* the most in a piece; 0 leaves that to the dialect */
} Printer;

struct Dialect {
    void (*preamble)(Printer *p); /* once for a source */
    /* The function's head and its opening brace, then what declares the builtins, the arguments and the arrays that are
     * not SPACE_PRIVATE. pieces.c lists the other names that statements may use. */
    void (*open_kernel)(Printer *p);
    /* These print, and return true, only where the dialect differs from plain scalar C. Each may be NULL. */
    bool (*type)(Printer *p, const KNode *node);
    bool (*expression)(Printer *p, const KNode *node);         /* the right side of a value's definition */
    bool (*statement)(Printer *p, const KNode *node);          /* whole lines, for any node */
    const char *(*condition)(Printer *p, const KNode *branch); /* may print a line first; NULL for the operand itself */
    /* On a GPU: defines a bool that says whether the condition holds for any thread that this one's barriers wait for.
     */
    void (*vote)(Printer *p, const char *name, const char *condition);
    const char *single_suffix; /* of a maths function on f32: "f" or "" */
    const char *atomic_max;    /* a GPU's function for it */
    const char *lower_status;  /* a statement that lowers status->slice to the u32 `failed` */
    const PieceRules *pieces;  /* NULL if its kernels are never cut */
};

extern const Dialect cuda_dialect, opencl_dialect, c_dialect;
/* A GPU's dialect for a function that a kernel calls: see codegen_function. */
Dialect function_dialect(const Target *target);

void print_kernel(Printer *p);

/* For dialects. The strings live in the arena. */
void print_line(Printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
void print_nested(Printer *p, const KBlock *block);
void print_loop_head(Printer *p, const KNode *loop);
void print_control(Printer *p, const KNode *node);  /* a FOR or an IF */
const char *operand(Printer *p, const KNode *node); /* a name, or a literal */
const char *scalar_type(const KNode *node);
void print_value_type(Printer *p, const KNode *node);
const char *array_type(Printer *p, const KArray *array); /* of one element */
/* Argument `index` of the launch: its array or else, with NULL returned, its ARG node. */
const KArray *kernel_argument(const KFunc *func, int index, const KNode **scalar);
void print_stray_bits(Printer *p);  /* the definition of BUILTIN_STRAY */
void print_status_type(Printer *p); /* the C form of KernelStatus, named Status */

#endif
