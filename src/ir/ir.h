/* The array IR: SSA over whole arrays, with structured control flow and few ops.
 *
 * Indices count from 0 and arrays are column-major. Only FAIL, PRINT and GUARD have effects. Every other op is total:
 * given nonsense (an index out of range, extents that disagree) it gives an unspecified value and touches no foreign
 * memory. So the front end checks first, with an IF around a FAIL, and pure nodes may move or vanish freely. */
#ifndef SLF_IR_IR_H
#define SLF_IR_IR_H

#include "base/text.h"
#include "ir/scalar.h"

enum { IR_MAX_RANK = SLF_MAX_DIMS };

typedef struct IrNode IrNode;
typedef struct IrBlock IrBlock;
typedef struct Routine Routine;

/* `extent` is a T_INDEX scalar from 0 to `capacity`. The dimension is static if that is a CONST, and then they are
 * equal. An extent is an operand of every node whose shape holds it: it dominates the node, and stays alive with it. */
typedef struct {
    IrNode *extent;
    int64_t capacity;
} Dim;

/* Trailing static ones are dropped, so a scalar has rank 0 and a column rank 1. */
typedef struct {
    int rank;
    Dim dims[IR_MAX_RANK];
} Shape;

typedef struct {
    ElemType elem;
    bool is_complex; /* of a float type only */
    Shape shape;
} Type;

/* What holds for every element of a real node. The bounds say nothing about a NaN. */
typedef struct {
    double lo, hi;
    bool whole; /* finite whole numbers, never NaN */
    bool may_be_nan;
} Range;

/* The earliest time at which a node's value can be had. A node's is no earlier than any operand's. */
typedef enum {
    KNOWN_STATIC, /* from constants, in steps of at most IR_STATIC_ELEMENTS: the same in every call of a plan */
    KNOWN_HOST,   /* also from small host arguments, in steps of at most IR_HOST_ELEMENTS: cheap in each call */
    KNOWN_DEVICE, /* from large or device data, or from a top-level LOOP or IF */
    KNOWN_INSIDE, /* from a loop's parameter, or a RESULT inside a LOOP or IF: it has no one value */
} Known;

enum { IR_STATIC_ELEMENTS = 1 << 16, IR_HOST_ELEMENTS = 64 };

enum { OP_PURE = 1, OP_COLLECTIVE = 2 };

/* "Broadcast" operands have, on each axis, the extent of the shape in question or a static 1.
 *
 * CONST    a literal, in no block.
 * PARAM    parameter `as.index` of its block: an argument, or a loop's counter or carried value.
 * IOTA     each element's index along `as.axis`, as T_INDEX.
 * MAP      `as.fn` of real, broadcast operands. SELECT and float CAST take complex values too.
 * COMPLEX  (real, imaginary), broadcast.       REAL, IMAG  (complex).
 * RESHAPE  (x): the same elements in the same order.
 * GATHER   (x, one T_INDEX operand for each axis of x): result[p] = x[i0[p], i1[p], ...], the indices broadcast to the
 *          result. Slices, transposes, shifts and broadcasts are gathers whose indices are affine in IOTAs.
 * UPDATE   (x, value, mask, one index for each axis of x): x, but for each p of `as.domain` in order, where mask[p],
 *          result[i0[p], i1[p], ...] = value[p]. Value, mask and indices are broadcast to the domain.
 * REDUCE   (x): the axes in the bit set `as.reduce.axes` become 1, by ADD, MUL, MIN, MAX, AND or OR from
 *          scalar_identity, in an order that the schedule fixes. Complex x allows ADD and MUL.
 * SCAN     (x): the inclusive running REDUCE along `as.scan.axis`.
 * SORT     (real x): the T_INDEX permutation along `as.axis` that sorts x upwards, stably, with NaN last.
 * FFT      (complex x): the DFT along the static axis `as.fft.axis`; the inverse one is divided by the length.
 * ROUTINE  (static matrices): `as.routine` of routine.h, which only the host can run.
 * IF       (T_BOOL scalar): runs one of `as.branch`, and gives what that yields.
 * LOOP     (count, initial values...): while counter < count and `as.loop.head`, if any, yields true, runs
 *          `as.loop.body`, whose yields become the carried values; gives the last ones. The body's parameters are the
 *          T_INDEX counter and the carried values. The head reads them too, but the body cannot read the head's nodes.
 * RESULT   (IF or LOOP): its value number `as.index`. Where a dimension differs between the yields, its extent is
 *          another RESULT (or PARAM) of the same node, and its capacity is at least each of theirs.
 * FAIL     (real scalars): ends the call with `as.message`.
 * PRINT    (real arrays): prints `as.message`.
 * GUARD    (x, CONST): at the top level only. The function was specialised for x having this value; if it has another,
 *          the call starts again with another specialisation. */
/*    id     text     properties */
#define IR_OPS(X)                                  \
    X(CONST, "const", OP_PURE)                     \
    X(PARAM, "param", OP_PURE)                     \
    X(IOTA, "iota", OP_PURE)                       \
    X(MAP, "map", OP_PURE)                         \
    X(COMPLEX, "complex", OP_PURE)                 \
    X(REAL, "real", OP_PURE)                       \
    X(IMAG, "imag", OP_PURE)                       \
    X(RESHAPE, "reshape", OP_PURE)                 \
    X(GATHER, "gather", OP_PURE)                   \
    X(UPDATE, "update", OP_PURE)                   \
    X(REDUCE, "reduce", OP_PURE | OP_COLLECTIVE)   \
    X(SCAN, "scan", OP_PURE | OP_COLLECTIVE)       \
    X(SORT, "sort", OP_PURE | OP_COLLECTIVE)       \
    X(FFT, "fft", OP_PURE | OP_COLLECTIVE)         \
    X(ROUTINE, "routine", OP_PURE | OP_COLLECTIVE) \
    X(IF, "if", 0)                                 \
    X(LOOP, "loop", 0)                             \
    X(RESULT, "result", OP_PURE)                   \
    X(FAIL, "fail", 0)                             \
    X(PRINT, "print", 0)                           \
    X(GUARD, "guard", 0)
#define AS_IR_ENUM(id, text, props) IR_##id,
typedef enum { IR_OPS(AS_IR_ENUM) } IrOp;

const char *ir_op_name(IrOp op);
unsigned ir_op_props(IrOp op);

enum { UPDATE_BASE, UPDATE_VALUE, UPDATE_MASK, UPDATE_INDICES }; /* positions among an UPDATE's operands */
enum { IR_MAX_FAIL_ARGS = 15 };

/* The count of a loop that only its head ends. */
#define IR_ENDLESS ((int64_t)1 << 52)

typedef enum {
    MESSAGE_ERROR,       /* FAIL with SLF_ERR_SOURCE */
    MESSAGE_UNSUPPORTED, /* FAIL with SLF_ERR_UNSUPPORTED */
    MESSAGE_RETRY,       /* FAIL of an assumption, such as a square root being real: specialise again without it */
    MESSAGE_OUTPUT,      /* PRINT to standard output */
    MESSAGE_WARNING,     /* PRINT to standard error */
} MessageKind;

typedef struct {
    MessageKind kind;
    const char *identifier; /* or NULL */
    const char *format;     /* for MATLAB's sprintf of the node's operands, with escapes already expanded */
    uint64_t assumption;    /* MESSAGE_RETRY: which one failed */
} Message;

/* A PRINT with an identifier, which may be "", comes from warning(). Its text is this, the message and a newline. */
#define WARNING_PREFIX "Warning: "

typedef VEC(IrNode *) IrNodes;

struct IrBlock {
    IrBlock *parent; /* NULL for the function's; a loop's head is a child of its body */
    IrNode *owner;   /* the IF or LOOP, once that is built */
    bool is_head;
    IrNodes params, nodes, yields;
};

struct IrNode {
    IrOp op;
    uint32_t id; /* creation order: sort and print by this, never by address */
    Type type;
    Range range;
    Known known;
    /* Which sizes of the arguments, and which guarded values, a KNOWN_STATIC node was computed from (a bit each, shared
     * if there are too many). A kernel takes such a scalar as an argument unless it shapes a slice, so that another
     * slice count gives the same source. */
    uint64_t origins;
    SrcSpan span;     /* in the user's code, never in the prelude */
    const char *name; /* the first variable that held it, or NULL; for reports only */
    IrBlock *block;
    IrNode **args;
    int nargs;
    union {
        const void *data; /* CONST: dense, complex parts interleaved */
        int index;
        int axis;
        ScalarFn fn;
        const Shape *domain;
        struct {
            ScalarFn fn;
            unsigned axes;
        } reduce;
        struct {
            ScalarFn fn;
            int axis;
        } scan;
        struct {
            int axis;
            bool inverse;
            bool is_symmetric; /* x is known to be conjugate-symmetric along the axis */
        } fft;
        struct {
            IrBlock *then, *otherwise;
        } branch;
        struct {
            IrBlock *head, *body;
        } loop;
        const Routine *routine;
        const Message *message;
    } as;
};

/* The span of an IF or a LOOP runs from its keyword to its `end`. */
typedef struct {
    IrBlock *body;       /* its parameters are the arguments and its yields the results */
    uint32_t node_count; /* above every id */
} IrFunc;

/* ---- Shapes and constants ---- */

static inline bool dim_is_static(Dim dim) { return dim.extent->op == IR_CONST; }
static inline int64_t shape_capacity(const Shape *shape, int axis) {
    return axis < shape->rank ? shape->dims[axis].capacity : 1;
}
/* Whether the axis is a static 1, as all are past the rank. */
static inline bool shape_is_unit(const Shape *shape, int axis) {
    return axis >= shape->rank || (dim_is_static(shape->dims[axis]) && shape->dims[axis].capacity == 1);
}
static inline bool ir_is_map(const IrNode *node, ScalarFn fn) { return node->op == IR_MAP && node->as.fn == fn; }
static inline bool ir_is_scalar(const IrNode *node) { return node->type.shape.rank == 0; }

bool dim_equal(Dim a, Dim b); /* provably, whatever the origins of static extents */
bool shape_is_static(const Shape *shape);
int64_t shape_room(const Shape *shape);           /* the product of the capacities, saturating */
bool shape_equal(const Shape *a, const Shape *b); /* by dim_equal */
/* Whether two shapes differ only in where their unit axes are. If so, to_axes[axis] is the axis of `to` that each axis
 * of `from` becomes, or -1 for a unit one. */
bool shape_moves_units(const Shape *from, const Shape *to, int to_axes[IR_MAX_RANK]);
size_t type_element_bytes(const Type *type);
static inline size_t type_room_bytes(const Type *type) {
    return (size_t)shape_room(&type->shape) * type_element_bytes(type);
}

/* Whether `node` is a real scalar CONST; if so, its value. */
bool ir_const_scalar(const IrNode *node, Scalar *out);

/* What a node reads, apart from inside its blocks: its operands, then the extents of its shape and of its domain. */
int ir_use_count(const IrNode *node);
IrNode *ir_use(const IrNode *node, int index);
/* The blocks of an IF or a LOOP, in the order in which they run. Returns how many there are: 0 for another node. */
int ir_blocks(const IrNode *node, IrBlock *blocks[2]);

/* An FFT's operand, or its real part if that is all there is to it. */
IrNode *ir_transformed(const IrNode *fft);

/* Whether a FAIL, PRINT or GUARD is, or is inside, the node. */
bool ir_has_effect(const IrNode *node);
/* Whether `inner` is `outer` or lies inside it. */
bool ir_block_within(const IrBlock *inner, const IrBlock *outer);

/* ---- Whole functions ---- */

/* Fails with SLF_ERR_INTERNAL if the function breaks a rule of this file. */
void ir_verify(Context *ctx, const IrFunc *func);
void ir_print(Text *out, const IrFunc *func);

#endif
