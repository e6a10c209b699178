/* A memo has a fixed size and no pointers into itself, so each call works on a copy of its own. A call that finds the
 * shared one busy does without, which also keeps a lock that was held at a fork from stopping the child. */
#include "exec/memo.h"

#include "base/integer.h"

#include <string.h>

static bool append(Memo *memo, const IrNode *node, const void *elements) {
    size_t bytes = type_room_bytes(&node->type);
    if (bytes > MEMO_BYTES - memo->used) return false;
    if (bytes) memcpy(memo->bytes + memo->used, elements, bytes);
    memo->used += (size_t)round_up((int64_t)bytes, sizeof(double));
    return true;
}

static void copy_memo(Memo *to, const Memo *from) { memcpy(to, from, offsetof(Memo, bytes) + from->used); }

bool memo_open(Memo *memo, SharedMemo *shared, Call *call, const IrFunc *func) {
    for (size_t i = 0; i < func->body->params.count; i++) {
        const IrNode *param = func->body->params.items[i];
        if (param->known <= KNOWN_HOST && !append(memo, param, call_argument_on_host(&call->ctx, call, param).data))
            return false;
    }
    memo->has_key = true;
    if (pthread_mutex_trylock(&shared->lock)) return false;
    bool is_same = shared->last.has_key && !memcmp(shared->last.bytes, memo->bytes, memo->used);
    if (is_same) copy_memo(memo, &shared->last);
    pthread_mutex_unlock(&shared->lock);
    memo->is_changed = !is_same;
    return is_same;
}

void memo_share(const Memo *memo, SharedMemo *shared) {
    if (!memo->is_changed || pthread_mutex_trylock(&shared->lock)) return;
    copy_memo(&shared->last, memo);
    pthread_mutex_unlock(&shared->lock);
}

const void *memo_find(const Memo *memo, const IrNode *node) {
    for (size_t i = 0; node->known == KNOWN_HOST && i < memo->count; i++)
        if (memo->values[i].node == node) return memo->bytes + memo->values[i].offset;
    return NULL;
}

void memo_add(Memo *memo, const IrNode *node, const void *elements) {
    size_t offset = memo->used;
    if (!memo->has_key || memo->count == MEMO_VALUES || node->known != KNOWN_HOST ||
        !shape_is_static(&node->type.shape) || !append(memo, node, elements))
        return;
    memo->values[memo->count++] = (Remembered){node, offset};
    memo->is_changed = true;
}
