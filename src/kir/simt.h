/* The steps of to_simt. */
#ifndef SLF_KIR_SIMT_H
#define SLF_KIR_SIMT_H

#include "kir/build.h"
#include "kir/team.h"

/* How the teams of a group get along. */
typedef enum {
    TEAMS_APART,   /* each goes its own way: it is one thread, or part of a warp, or alone in its group */
    TEAMS_IN_STEP, /* they share the group's barriers, so all take a branch if one does, and the others are masked */
    /* Likewise, but no barrier is ever skipped: all take both sides of a branch, and leave a loop only at its bottom. A
     * CPU's OpenCL compiler copies the rest of the kernel for each way round a barrier, which soon takes too long. */
    TEAMS_IN_LINE,
} Company;

typedef struct {
    int threads, slices;
    bool interleaved;
    int shuffle_width; /* so many neighbouring threads are of one team and can shuffle; 1 if none can */
    Company company;
    bool strides; /* a group goes on to further slices, so that a bounded number of groups can own scratch */
} SimtLayout;

/* One thread's program. Locals are SPACE_PRIVATE or SPACE_SHARED; there are no offsets and no barriers yet. */
KBuilder *simt_expand(Context *ctx, const KFunc *func, const SimtLayout *layout);

/* After expanding: reads the masks that a loop would load in every round just once, into the bits of a few words. */
void simt_pack_masks(KBuilder *b, const SimtLayout *layout);

/* Where it pays, makes each group ask the cache for the first inputs of a later one. The launch must be filled in. */
void simt_prefetch(KBuilder *b, const SimtLayout *layout, const Target *target);

/* Puts a barrier wherever a thread could otherwise overtake another in shared memory or scratch, and counts them. */
int simt_place_barriers(KBuilder *b);

#endif
