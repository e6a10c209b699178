/* Moves the part of a matrix that is used least, such as the rows and columns that an elimination finishes first, from
 * registers to shared memory. More slices then fit a multiprocessor, and fill each other's waits. */
#include "kir/grid.h"

#include <math.h>

enum { MOST_GUESSED_TRIPS = 256 };

typedef struct {
    KBuilder *b;
    const Team *team;
    KArray *matrix, *parked;
    double *uses;    /* by a thread's element: how often it is touched */
    int64_t *places; /* likewise: its new number in the registers, or -1 less its number in `parked` */
} Parking;

static int64_t element_of(const Parking *p, const KNode *access) {
    return access->args[0]->linear.offset / p->team->width;
}

static void count_use(KNode *node, void *data) {
    const Parking *p = data;
    if (!kir_is_load_or_store(node) || node->as.array != p->matrix) return;
    double trips = 1;
    for (const KBlock *block = node->block; block->owner; block = block->parent)
        if (block->owner->op == K_FOR) trips *= fmin((double)block->owner->args[0]->hi, MOST_GUESSED_TRIPS);
    p->uses[element_of(p, node)] += trips;
}

static void choose_places(const Parking *p, int64_t count, int64_t held) {
    int64_t next_held = 0, next_parked = 0;
    for (int64_t k = 0; k < count; k++) {
        int64_t busier = 0;
        for (int64_t j = 0; j < count; j++) busier += p->uses[j] > p->uses[k] || (p->uses[j] == p->uses[k] && j > k);
        p->places[k] = busier < held ? next_held++ : -1 - next_parked++;
    }
}

static void move_accesses(const Parking *p, KBlock *block) {
    size_t count = block->nodes.count;
    KNode **nodes = arena_copy(p->b->ctx, block->nodes.items, count, sizeof(KNode *));
    block->nodes.count = 0;
    for (size_t k = 0; k < count; k++) {
        KNode *node = nodes[k];
        if (kir_is_load_or_store(node) && node->as.array == p->matrix) {
            int64_t place = p->places[element_of(p, node)];
            if (place < 0) node->as.array = p->parked;
            p->b->block = block;
            KNode *member = kir_element_loop(node)->as.loop.counter;
            node->args[0] = kb_offset(p->b, member, (place < 0 ? -1 - place : place) * p->team->width);
        }
        VEC_PUSH(p->b->ctx, block->nodes, node);
        KBlock *blocks[2];
        for (int inner = 0, n = kir_blocks(node, blocks); inner < n; inner++) move_accesses(p, blocks[inner]);
    }
}

void grid_park(KBuilder *b, const Team *team, KArray *matrix) {
    int64_t count = matrix->length / team->width, held = team->held_bytes / kir_element_bytes(matrix);
    if (count <= held) return;
    Parking p = {b, team, matrix, NULL, NEW_ARRAY(b->ctx, double, count), NEW_ARRAY(b->ctx, int64_t, count)};
    kir_walk_block(matrix->scope, count_use, &p);
    choose_places(&p, count, held);

    KBlock *scope = (KBlock *)matrix->scope;
    b->block = scope;
    p.parked = kb_array_like(b, matrix, SPACE_LOCAL);
    p.parked->is_parked = true;
    p.parked->length = (count - held) * team->width;
    matrix->length = held * team->width;
    b->shared = (Table){0}; /* an index that exists already may stand later in its block */
    move_accesses(&p, scope);
}
