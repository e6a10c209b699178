/* The memory and the error exit of one compilation.
 *
 * A pass owns only arena memory, so a failure can jump straight back to the nearest context_try. Code that holds
 * anything else (files, locks, device handles) must not call what can jump. */
#ifndef SLF_BASE_CONTEXT_H
#define SLF_BASE_CONTEXT_H

#include "base/diag.h"

#include <setjmp.h>

typedef struct ArenaChunk ArenaChunk;

/* Start from {0}, and end with context_release. */
typedef struct {
    ArenaChunk *chunks;
    char *next, *limit;
    jmp_buf *on_error;
    slf_diag *diag; /* where a failure is described; may be NULL */
    slf_status status;
    size_t spent, budget; /* in bytes; a budget of 0 is none */
    const SrcSpan *place; /* what is being compiled, for code that knows no place; may be NULL */
} Context;

/* Runs body(ctx, data). Returns SLF_OK, or the status of the failure that ended it. Calls may nest. */
slf_status context_try(Context *ctx, slf_diag *diag, void (*body)(Context *ctx, void *data), void *data);
void context_release(Context *ctx);

_Noreturn void fail_at(Context *ctx, SrcSpan span, slf_status status, const char *format, ...) PRINTF_LIKE(4, 5);
/* Passes on a failure that `diag` already describes. */
_Noreturn void fail_with(Context *ctx, const slf_diag *diag);
_Noreturn void fail_interrupted(Context *ctx);

/* States one of our own invariants: a broken one is SLF_ERR_INTERNAL, not an abort. */
#define ENSURE(ctx, condition) \
    ((condition) ? (void)0 : fail_at(ctx, NO_SPAN, SLF_ERR_INTERNAL, "%s: %s does not hold", __func__, #condition))

/* Zeroed memory for `count` items, aligned for any type. Fails with SLF_ERR_MEMORY rather than return NULL. */
void *arena_alloc(Context *ctx, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Context *ctx, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_string(Context *ctx, const char *bytes, size_t length);
char *arena_printf(Context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);

#define NEW(ctx, Type) ((Type *)arena_alloc(ctx, 1, sizeof(Type)))
#define NEW_ARRAY(ctx, Type, count) ((Type *)arena_alloc(ctx, (size_t)(count), sizeof(Type)))

/* A growing array in the arena. Start from {0}. */
#define VEC(Type)           \
    struct {                \
        Type *items;        \
        size_t count, room; \
    }
#define VEC_PUSH(ctx, vec, ...)                                                                             \
    do {                                                                                                    \
        __typeof__(*(vec).items) pushed_ = __VA_ARGS__;                                                     \
        (vec).items = vec_reserve(ctx, (vec).items, (vec).count, &(vec).room, sizeof(__typeof__(pushed_))); \
        (vec).items[(vec).count++] = pushed_;                                                               \
    } while (0)

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *vec_reserve(Context *ctx, void *items, size_t count, size_t *room, size_t size) __attribute__((returns_nonnull));

#endif
