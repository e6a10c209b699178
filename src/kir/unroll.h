/* Copies a slice's program as one thread runs it, with every loop written out. */
#ifndef SLF_KIR_UNROLL_H
#define SLF_KIR_UNROLL_H

#include "kir/build.h"

typedef struct Unroller Unroller;
struct Unroller {
    KBuilder *b;     /* of the copy */
    KNode **values;  /* by the old node's id */
    KArray **arrays; /* by the old array's id */
    KNode *slice;
    KNode *first; /* of the launch, if the copy is a lowered function; otherwise NULL */
    /* May give a value in place of an FN's copy, or NULL. */
    KNode *(*replace)(Unroller *u, const KNode *node);
    void *user;
};

/* About how many instructions the copy has; KIR_UNBOUNDED if a loop's count is not a constant, or it may end early. */
int64_t unrolled_size(const KBlock *block);
/* Of a lowered FOR: whether it is short, and keeps a small private array out of registers as long as it is a loop. */
bool is_better_written_out(const KNode *loop);
/* Starts the copy, with the arguments of `func`. */
Unroller unroller_new(Context *ctx, const KFunc *func);
KNode *unrolled(const Unroller *u, KNode *node);
/* Locals become SPACE_PRIVATE. */
void unroll_block(Unroller *u, const KBlock *block);

#endif
