/* What the host has worked out from a call's small arguments. The next call with the same ones takes it over, and need
 * not test the guards either. */
#ifndef SLF_EXEC_MEMO_H
#define SLF_EXEC_MEMO_H

#include "exec/call.h"

#include <pthread.h>

enum { MEMO_VALUES = 48, MEMO_BYTES = 4096 }; /* what does not fit is computed in every call */

typedef struct {
    const IrNode *node;
    size_t offset;
} Remembered;

typedef struct {
    bool has_key;    /* the arguments fit, at the start of `bytes` */
    bool is_changed; /* since it was taken over */
    size_t count, used;
    Remembered values[MEMO_VALUES];
    _Alignas(max_align_t) unsigned char bytes[MEMO_BYTES];
} Memo;

/* Start from {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
    pthread_mutex_t lock;
    Memo last;
} SharedMemo;

/* Starts a zeroed memo for the call's arguments, and returns whether it could take over the last. May jump. */
bool memo_open(Memo *memo, SharedMemo *shared, Call *call, const IrFunc *func);
/* Only once the guards have held. */
void memo_share(const Memo *memo, SharedMemo *shared);

/* The node's elements, or NULL. */
const void *memo_find(const Memo *memo, const IrNode *node);
/* Does nothing unless the node follows from the small arguments alone, and has a static shape. */
void memo_add(Memo *memo, const IrNode *node, const void *elements);

#endif
