/* A node of a kernel's body is either stored or lazy. A stored one is computed once, where it stands: a scalar into a
 * value, an array into a local. A lazy one is computed wherever an element of it is read, which is all that fusion is.
 */
#ifndef SLF_LOWER_SURVEY_H
#define SLF_LOWER_SURVEY_H

#include "lower/lower.h"

/* A stored node that a node's elements are computed from. It is aligned if element p reads only its element p. */
typedef struct {
    const IrNode *node;
    bool aligned;
} Leaf;

typedef struct {
    size_t position;
    const IrBlock *block;
} Moment;

typedef struct {
    bool stored;
    bool is_output;         /* one of the UPDATEs that are the kernel's stores */
    size_t position, end;   /* in program order: of the node, and of the last thing inside it */
    VEC(Leaf) leaves;       /* a stored node is its own only leaf */
    VEC(Moment) reads;      /* of a stored node */
    const IrNode **results; /* of an IF or a LOOP, by index; NULL where there is none */

    /* For deciding what to store. */
    int cost, depth;                    /* of computing one element lazily */
    bool reads_arguments, reads_locals; /* arrays of each kind, to compute an element */
    const void *reader;                 /* what chooses the elements that are read, if only one thing does */
    bool many_readers, read_repeatedly;
    size_t last_read, updated_at; /* positions; the second is of a stored UPDATE of the node, or 0 */
} NodeInfo;

/* Scans that are made a segment at a time, along with the stores that read them. */
typedef struct {
    IrNodes scans;
    Dim length;    /* of each store */
    int64_t shift; /* element i of a store reads element i + shift of the scans */
} Segments;

struct Survey {
    Context *ctx;
    const Kernel *kernel;
    const Team *grid; /* or NULL */
    Table infos;
    VEC(const IrNode *) order; /* the body's nodes, nested ones included */
    size_t positions;
    uint64_t baked;           /* the origins whose constants shape the slice, and are compiled in */
    uint64_t open;            /* those of lengths that a kernel of one slice only passes over, which may then be any */
    const Segments *segments; /* or NULL */
    bool is_one_loop;         /* each segment is one element */
};

/* The last step of a survey, which sets `baked`, `open` and `segments`. */
void settle_sizes(Survey *survey, const Target *target);
/* NULL unless all of the kernel's scans can be made in segments. */
const Segments *find_segments(const Survey *survey);

/* NULL for a node from outside the body. */
NodeInfo *info_of(const Survey *survey, const IrNode *node);

/* Whether the local of `array` may be overwritten at this moment, because nothing reads it later. */
bool is_dead_after(const Survey *survey, const IrNode *array, Moment moment);

/* Whether `team`, which may be NULL, is a grid that can hold such a matrix in registers. */
bool suits_grid(const Team *team, const Shape *shape, int64_t element_bytes);
/* Whether the update is of such a matrix, and of a window or of a few rows or columns of it. It is then lazy. */
bool is_grid_update(const Team *team, const IrNode *update);

RealEnd real_end(const Survey *survey, const IrNode *fft);

bool same_capacities(const Shape *x, const Shape *y);
/* The elements that computing a stored node, or an output, runs over. */
const Shape *work_shape(const Survey *survey, const IrNode *node);

#endif
