/* The state that the files of the lowering share. */
#ifndef SLF_LOWER_LOWERING_H
#define SLF_LOWER_LOWERING_H

#include "algo/algo.h"
#include "lower/survey.h"

typedef struct Line Line;

/* An array in memory, laid out by the capacities of `shape`, or as part of a line of a grid's matrix. */
typedef struct {
    KArray *array;
    const Shape *shape;
    const Line *line; /* or NULL */
} Storage;

/* Where a node that is not computed lazily is found: a scalar in `value`, an array in `storage`. */
typedef struct {
    KComplex value;
    Storage storage;
} Binding;

typedef struct {
    KNode *at[IR_MAX_RANK];
} Position;

typedef struct Waves Waves;

typedef struct {
    Context *ctx;
    KBuilder *b;
    const Survey *survey;
    Algo algo;
    Table bindings;  /* by node id */
    Table elements;  /* those already computed */
    Table turns;     /* sines and cosines, by their angle */
    Waves *waves;    /* set while the terms of a Fourier sum are lowered */
    Table literals;  /* the arguments that stand for constants */
    KNode *failed;   /* a VAR: whether this slice has failed */
    int loose_depth; /* above 0, positions may lie outside their arrays */

    const IrNode *scatter; /* the latest update that needed to know which write wins each element, */
    Storage winners;       /* and the answer, which may serve the next too */
} Lowering;

/* ---- element.c ---- */

/* NULL for a node that is computed lazily. */
Binding *binding_of(const Lowering *l, const IrNode *node);
void bind_node(Lowering *l, const IrNode *node, Binding binding); /* an empty binding makes it lazy again */

KComplex element(Lowering *l, const IrNode *node, const Position *position);
/* For an operand that is broadcast to `shape`. */
KComplex broadcast_element(Lowering *l, const IrNode *node, const Shape *shape, const Position *position);
KComplex scalar_element(Lowering *l, const IrNode *node);
KNode *scalar_value(Lowering *l, const IrNode *node);
KNode *index_argument(Lowering *l, int64_t value); /* a number that the source does not depend on */
Position origin(Lowering *l);
KComplex select_parts(Lowering *l, KNode *condition, KComplex x, KComplex y);
/* An element of an index operand, brought into the range of `dim` unless it is known to be there. */
KNode *safe_index(Lowering *l, const IrNode *index, const Shape *shape, const Position *position, Dim dim);

/* ---- waves.c ---- */

KNode *sine_or_cosine(Lowering *l, const IrNode *node, KNode *angle);
/* NULL unless each of the REDUCEs adds up multiples of sines or cosines, in a loop over so many terms. */
Waves *find_waves(Lowering *l, const IrNode *const *sums, int count, int64_t terms);
/* While Lowering.waves is set: a term in the form that contracts, and the size of the largest angle so far, or NULL. */
KComplex fusible_term(Lowering *l, KComplex term);
KNode *largest_angle(const Lowering *l);

/* ---- storage.c ---- */

KNode *capacity_value(Lowering *l, Dim dim);
KNode *extent_value(Lowering *l, Dim dim);
/* How a node's elements are kept: a T_INDEX that fits is kept in 32 bits, so that it comes back with a narrow range. */
ElemType kept_type(const IrNode *node);
KComplex convert(Lowering *l, KComplex value, ElemType to);

Storage argument_storage(Lowering *l, KernelArg arg, const IrNode *param);
Storage new_storage(Lowering *l, const IrNode *node);
KComplex storage_load(Lowering *l, Storage storage, const Position *position);
void storage_store(Lowering *l, Storage storage, const Position *position, KComplex value);
void bind_stored(Lowering *l, const IrNode *node, Storage storage); /* a scalar is loaded from it at once */
void copy_into(Lowering *l, Storage storage, const IrNode *node);
Storage materialise(Lowering *l, const IrNode *node); /* into a new local */

/* The node that `node` is no more than a reshaping of, if the two would lie alike in a local; else `node` itself. */
const IrNode *unshaped(const Lowering *l, const IrNode *node);
/* The local of `node` or of what it reshapes, as one of the shape of `node`. It has no array if there is none. */
Storage local_of(const Lowering *l, const IrNode *node);

typedef enum { READS_NOTHING, READS_ALIGNED, READS_ANYWHERE } Reads;
Reads reads_array(const Lowering *l, const IrNode *node, const KArray *array);

/* Loops over the elements of a shape, within its extents, until close_cursor. */
typedef struct {
    Position position;
    KBlock *outside;
} Cursor;

Cursor open_each(Lowering *l, const Shape *shape);
Cursor open_in_order(Lowering *l, const Shape *shape);
void close_cursor(Lowering *l, const Cursor *cursor);

/* ---- strided.c ---- */

void set_strides(Lowering *l, KArray *array, const Strides *strides);
KNode *strided_index(Lowering *l, Storage storage, const Position *position);

/* ---- grid.c ---- */

/* Makes a new local a matrix for the grid, if the team is one and can hold it. */
void pad_for_grid(Lowering *l, KArray *array, const Shape *shape);
KNode *cell_index(Lowering *l, const KArray *matrix, const Position *position);
KComplex grid_update_element(Lowering *l, const IrNode *update, const Position *position);
/* Does nothing, and returns false, unless the reduction runs along the rows or columns of such a matrix. */
bool reduce_over_grid(Lowering *l, const IrNode *node, Storage result);

/* Whether the node is a matrix that suits the grid, and lies in a local or is computed from one. */
bool is_grid_local(const Lowering *l, const IrNode *node);

/* ---- grid_vectors.c ---- */

/* As new_storage, for a node that starts as `value`. */
Storage new_storage_for(Lowering *l, const IrNode *node, const IrNode *value);
KNode *line_index(Lowering *l, Storage storage, const Position *position);
void copy_into_line(Lowering *l, Storage storage, const IrNode *node);

/* ---- overlap.c ---- */

/* Whether no round of an update in place, in `array`, writes an element that another round reads for `operand`. */
bool survives_update(const Lowering *l, const IrNode *operand, const IrNode *update, const KArray *array);

/* ---- collective.c, product.c, update.c, control.c ---- */

void lower_collective(Lowering *l, const IrNode *node);
/* Returns no array, with nothing done, unless the REDUCE is a contraction that suits the team. */
Storage lower_contraction(Lowering *l, const IrNode *node);
void lower_update(Lowering *l, const IrNode *node);
void lower_outputs(Lowering *l);
void lower_block(Lowering *l, const IrBlock *block);

/* Stores the element of an UPDATE's value that lies at this position in its domain. */
void store_update(Lowering *l, Storage storage, const IrNode *update, const Position *position);

/* ---- scatter.c, segments.c ---- */

bool is_team_scatter(const Lowering *l, const IrNode *update);
void lower_team_scatter(Lowering *l, const IrNode *update);
/* Makes the scans of Survey.segments, and all the kernel's stores. */
void lower_segments(Lowering *l, const Storage *outputs);

#endif
