#include "base/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer only the bytes that were asked for may be touched, and a gap follows each allocation. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP_BYTES = 0 };
#endif

struct ArenaChunk {
    ArenaChunk *older;
    max_align_t memory[];
};

enum { CHUNK_BYTES = 64 * 1024, ALIGNMENT = _Alignof(max_align_t) };

slf_status context_try(Context *ctx, slf_diag *diag, void (*body)(Context *ctx, void *data), void *data) {
    jmp_buf here;
    jmp_buf *const outer_exit = ctx->on_error;
    slf_diag *const outer_diag = ctx->diag;
    ctx->on_error = &here;
    ctx->diag = diag;
    if (!setjmp(here)) {
        body(ctx, data);
        ctx->status = SLF_OK;
    }
    ctx->on_error = outer_exit;
    ctx->diag = outer_diag;
    return ctx->status;
}

void context_release(Context *ctx) {
    while (ctx->chunks) {
        ArenaChunk *older = ctx->chunks->older;
        free(ctx->chunks);
        ctx->chunks = older;
    }
    ctx->next = ctx->limit = NULL;
    ctx->spent = 0;
}

void fail_at(Context *ctx, SrcSpan span, slf_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    ctx->status = diag_vset_at(ctx->diag, span, status, format, args);
    va_end(args);
    longjmp(*ctx->on_error, 1);
}

void fail_with(Context *ctx, const slf_diag *diag) {
    if (ctx->diag && ctx->diag != diag) *ctx->diag = *diag;
    ctx->status = diag->status;
    longjmp(*ctx->on_error, 1);
}

static char *add_chunk(Context *ctx, size_t bytes, bool is_zeroed) {
    ArenaChunk *chunk = is_zeroed ? calloc(1, sizeof *chunk + bytes) : malloc(sizeof *chunk + bytes);
    if (!chunk) fail_at(ctx, NO_SPAN, SLF_ERR_MEMORY, "out of host memory: %zu more bytes were needed", bytes);
    chunk->older = ctx->chunks;
    ctx->chunks = chunk;
    return (char *)chunk->memory;
}

static void spend(Context *ctx, size_t bytes) {
    if (ctx->budget && bytes > ctx->budget - ctx->spent)
        fail_at(ctx, ctx->place ? *ctx->place : NO_SPAN, SLF_ERR_UNSUPPORTED,
                "compiling this takes more than %zu MiB of memory; keep data in numeric arrays and repeated work in "
                "loops, or raise $SLICEFUSE_COMPILE_BUDGET",
                ctx->budget >> 20);
    ctx->spent += bytes;
}

void *arena_alloc(Context *ctx, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        fail_at(ctx, NO_SPAN, SLF_ERR_MEMORY, "out of host memory: %zu items of %zu bytes were needed", count, size);
    spend(ctx, bytes);
    if (bytes > CHUNK_BYTES / 4) return add_chunk(ctx, bytes, true);
    size_t taken = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + GAP_BYTES;
    if (!ctx->next || taken > (size_t)(ctx->limit - ctx->next)) {
        ctx->next = add_chunk(ctx, CHUNK_BYTES, false); /* a warm call uses too little of it to zero it all */
        ctx->limit = ctx->next + CHUNK_BYTES;
        ASAN_POISON_MEMORY_REGION(ctx->next, CHUNK_BYTES);
    }
    char *start = ctx->next;
    ctx->next += taken;
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    return memset(start, 0, bytes);
}

void *arena_copy(Context *ctx, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(ctx, count, size);
    if (count) memcpy(copy, items, count * size);
    return copy;
}

char *arena_string(Context *ctx, const char *bytes, size_t length) {
    char *copy = arena_alloc(ctx, length + 1, 1);
    if (length) memcpy(copy, bytes, length);
    return copy;
}

char *arena_printf(Context *ctx, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    ENSURE(ctx, length >= 0);
    char *text = arena_alloc(ctx, (size_t)length + 1, 1);
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void *vec_reserve(Context *ctx, void *items, size_t count, size_t *room, size_t size) {
    if (count < *room) return items;
    size_t larger_room = count ? 2 * count : 4;
    void *larger = arena_alloc(ctx, larger_room, size);
    if (count) memcpy(larger, items, count * size);
    *room = larger_room;
    return larger;
}

void fail_interrupted(Context *ctx) {
    slf_diag diag;
    diag_interrupted(&diag);
    fail_with(ctx, &diag);
}
