/* Says of each op whether it touches an array. */
#include "kir/access.h"

/* An op that is missing here would give wrong results under a memory limit, so it must not compile. */
#pragma GCC diagnostic error "-Wswitch-enum"

KAccess kir_access(const KNode *node) {
    switch (node->op) {
    case K_LOAD: return (KAccess){node->as.array, node->nargs == 2 ? 1 : 0};
    case K_STORE: return (KAccess){node->as.array, node->nargs == 4 ? 2 : 0};
    case K_LOAD_RUN: return (KAccess){node->as.array, 1};
    case K_STORE_RUN:
    case K_PREFETCH: return (KAccess){node->as.array, 0};
    case K_CONST:
    case K_ARG:
    case K_BUILTIN:
    case K_COUNTER:
    case K_FN:
    case K_PART:
    case K_CELL:
    case K_VAR:
    case K_GET:
    case K_SET:
    case K_ACCUMULATE:
    case K_EACH:
    case K_FOR:
    case K_BREAK_UNLESS:
    case K_IF:
    case K_FAIL:
    case K_PHASE:
    case K_BARRIER:
    case K_SHUFFLE:
    case K_PERMUTE:
    case K_EXTRACT:
    case K_VOTE: break;
    }
    return (KAccess){0};
}
