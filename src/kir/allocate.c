/* Lays out a function's local arrays in one piece of memory, by their live ranges. */
#include "base/integer.h"
#include "kir/kir.h"

#include <stdlib.h>

typedef struct {
    KArray *array;
    size_t first, last; /* positions in program order; `first` is 0 for an array that nothing touches */
    size_t born;        /* the end of the first statement that touches it */
    int64_t bytes;
} Lifetime;

typedef struct {
    Lifetime *lives;     /* by array id */
    size_t *start, *end; /* by node id */
    size_t position;
} Survey;

static void number_block(Survey *s, const KBlock *block) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        s->start[node->id] = ++s->position;
        KBlock *blocks[2];
        int count = kir_blocks(node, blocks);
        for (int inner = 0; inner < count; inner++) number_block(s, blocks[inner]);
        s->end[node->id] = s->position;
    }
}

/* An access keeps its array alive through every loop, of elements too, that lies between it and the array's scope. */
static void note_access(KNode *node, void *data) {
    Survey *s = data;
    if (!kir_is_load_or_store(node) || !kir_is_local(node->as.array)) return;
    const KNode *span = node;
    for (const KBlock *block = node->block; block != node->as.array->scope; block = block->parent)
        if (block->owner->op != K_IF) span = block->owner;
    Lifetime *life = &s->lives[node->as.array->id];
    if (!life->first) life->born = s->end[kir_element_loop(node) ? kir_element_loop(node)->id : node->id];
    if (!life->first || s->start[span->id] < life->first) life->first = s->start[span->id];
    if (s->end[span->id] > life->last) life->last = s->end[span->id];
}

static int largest_first(const void *left, const void *right) {
    const Lifetime *x = left, *y = right;
    if (x->bytes != y->bytes) return x->bytes > y->bytes ? -1 : 1;
    return x->array->id < y->array->id ? -1 : 1;
}

static int64_t lowest_free_offset(const Lifetime *placed, size_t count, const Lifetime *life, bool sizes_apart) {
    int64_t offset = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t k = 0; k < count; k++) {
            const Lifetime *other = &placed[k];
            int64_t end = other->array->offset + other->bytes;
            bool together = other->first <= life->last && life->first <= other->last;
            together |= sizes_apart && kir_element_bytes(other->array) != kir_element_bytes(life->array);
            if (!together || end <= offset || other->array->offset >= offset + life->bytes) continue;
            offset = end;
            moved = true;
        }
    }
    return offset;
}

/* The arrays of `space` that are in use, largest first. */
static Lifetime *find_lifetimes(Context *ctx, KFunc *func, Space space, int64_t alignment, size_t *found) {
    Survey s = {.lives = NEW_ARRAY(ctx, Lifetime, func->arrays.count)};
    s.start = NEW_ARRAY(ctx, size_t, func->node_count);
    s.end = NEW_ARRAY(ctx, size_t, func->node_count);
    number_block(&s, func->body);
    kir_walk_block(func->body, note_access, &s);

    size_t count = 0;
    for (size_t k = 0; k < func->arrays.count; k++) {
        Lifetime life = s.lives[k];
        life.array = func->arrays.items[k];
        if (life.array->space != space || !life.first) continue;
        life.bytes = round_up(life.array->margin + life.array->length * kir_element_bytes(life.array), alignment);
        s.lives[count++] = life;
    }
    qsort(s.lives, count, sizeof *s.lives, largest_first);
    *found = count;
    return s.lives;
}

int64_t kir_allocate(Context *ctx, KFunc *func, Space space, int64_t alignment) {
    size_t count = 0;
    const Lifetime *lives = find_lifetimes(ctx, func, space, alignment, &count);
    int64_t total = 0;
    for (size_t k = 0; k < count; k++) {
        int64_t offset = lives[k].array->offset = lowest_free_offset(lives, k, &lives[k], func->sizes_apart);
        if (offset + lives[k].bytes > total) total = offset + lives[k].bytes;
    }
    for (size_t k = 0; k < count; k++) lives[k].array->offset += lives[k].array->margin;
    return total;
}

int64_t kir_peak_bytes(Context *ctx, KFunc *func, Space space) {
    size_t count = 0;
    const Lifetime *lives = find_lifetimes(ctx, func, space, 1, &count);
    int64_t peak = 0;
    for (size_t k = 0; k < count; k++) {
        int64_t bytes = 0;
        for (size_t j = 0; j < count; j++)
            if (lives[j].first <= lives[k].born && lives[k].born < lives[j].last) bytes += lives[j].bytes;
        if (bytes > peak) peak = bytes;
    }
    return peak;
}
