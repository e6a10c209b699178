/* The on-chip schedule, which is plain data, and the two lowerings that carry it out. */
#ifndef SLF_KIR_TEAM_H
#define SLF_KIR_TEAM_H

#include "kir/kir.h"
#include "sched/overrides.h"
#include "sched/target.h"

enum {
    USUAL_WARP = 32,   /* threads */
    SECTOR_BYTES = 32, /* the least that a GPU's memory delivers */
    LINE_BYTES = 128,  /* and what its cache keeps together */
};

/* Where a butterfly's twiddle factors come from. Each way loads half as many as the one before. */
typedef enum {
    TWIDDLES_APART,   /* one for each operand, applied first */
    TWIDDLES_MERGED,  /* merged into its radix-2 steps, which then are all fused multiply-adds */
    TWIDDLES_DERIVED, /* likewise, but one for each step, turned by constants for the rest */
} Twiddles;

/* Which end of a transform is real. */
typedef enum {
    REAL_NEITHER,
    REAL_SOURCE,
    REAL_PART,   /* nothing else of the result is read */
    REAL_RESULT, /* likewise, and the source is conjugate-symmetric */
} RealEnd;

/* What is known of a slice before its kernel IR is built. */
typedef struct {
    int64_t slices;        /* in this call; a choice that reads it makes the source depend on the slice count */
    int64_t result_bytes;  /* of all slices; likewise */
    int64_t widest;        /* the most elements that any step works on */
    int64_t busiest;       /* the elements of the step that does the most work, given the loops around it */
    int64_t busiest_terms; /* the same, but all the terms of a reduction */
    int64_t code_size;     /* about how many instructions it takes for each element that a thread holds */
    int64_t element_bytes; /* of the widest step's type, both parts counted */
    int64_t fft_length;    /* of the transform with the most elements, or 0 */
    int64_t fft_elements;  /* of all its lines together */
    ElemType fft_elem;
    bool fft_is_real; /* each transform of so many elements has a real end */
    /* The largest matrix that a loop works through round after round, as an elimination does; 0 if there is none. */
    int64_t matrix_sides[2], matrix_element_bytes;
    bool has_ragged_matrix; /* such a loop works through one whose size depends on the data */
    int64_t matrix_bytes;   /* of all the matrices that are alive in that loop */
    bool has_inner_loop;
    bool is_mostly_serial; /* long loops of scalar steps, which every warp of a team would repeat, outweigh the rest */
    bool has_uneven_loop;  /* one whose trip count may differ by slice */
    bool slices_adjacent;  /* neighbouring slices are neighbours in memory, as a matrix's rows are */
    bool turns_corner;     /* they are in some of its arrays, and in others a slice's elements are */
} SliceFacts;

typedef struct {
    int width; /* the elements worked on at once: threads for a slice, lanes along it, or 1 for lanes across slices */
    int max_radix; /* of a transform's passes */
    Twiddles twiddles;
    bool lacks_fma, lacks_double; /* the target has no instructions for these */

    /* SIMT */
    int slices;        /* for a group */
    int rows;          /* if not 0, the team is a grid with so many rows, which holds matrices in registers */
    int held_bytes;    /* of one of those, in one thread's registers; the rest lie in shared memory */
    bool cuts_loops;   /* a grid's, into pieces that each leave out the finished rows and columns */
    bool masks_breaks; /* and runs an update under the condition of a break before it, rather than wait for that */
    bool interleaved;  /* neighbouring threads take neighbouring slices, not neighbouring elements */
    /* A transform's pass leaves its results in registers and exchanges them afterwards, through one padded buffer. */
    bool staged;
    int max_registers; /* for a thread; 0 leaves it to the lowering */
    int64_t max_shared_bytes;

    /* SIMD */
    int lanes;
    bool across; /* a lane is a slice, not an element */
    /* Unless these are set, the lowering takes fewer lanes, or the other arrangement, where it expects that to be
     * faster. */
    bool fixed_lanes, fixed_across;
    int64_t share;    /* of the slices, for each thread: it fills no more lanes across them than that */
    bool streams;     /* results are written past the cache, where they fill its lines, */
    bool must_stream; /* and those that could be are never fetched ahead instead */
} Team;

static inline bool is_power_of_two(int64_t n) { return !(n & (n - 1)); }

enum {
    GRID_WORKING_REGISTERS = 32, /* for a thread of a grid, beside its matrices */
    MOST_REGISTER_BYTES = 512,   /* of one local, for one thread of a team */
    MOST_GRID_BYTES = 1024,      /* of one matrix, for one thread of a grid */
};

/* The threads of a grid along an axis, and the rounds in which they cover so many rows or columns. */
static inline int64_t team_side(const Team *team, int axis) { return axis ? team->width / team->rows : team->rows; }
static inline int64_t team_rounds(const Team *team, int axis, int64_t length) {
    return (length + team_side(team, axis) - 1) / team_side(team, axis);
}

/* Whether a team is part of one warp, so that it can synchronise without the rest of its group. */
bool team_is_within_warp(const Team *team, const Target *target);

/* For a team that is a grid: a function of the ordinary form for to_simt, or NULL if the matrices cannot stay in
 * registers. */
KFunc *to_grid(Context *ctx, const KFunc *func, const Team *team);

/* Makes each input and output, whose lengths are by argument, an array of each thread's own elements. */
void to_own_elements(Context *ctx, KFunc *func, const int64_t *lengths, int threads);

/* Each returns the lowered function, pruned, and completes func->launch. */
KFunc *to_simt(Context *ctx, KFunc *func, const Team *team, const Target *target);
KFunc *to_simd(Context *ctx, KFunc *func, const Team *team, const Target *target);

#endif
