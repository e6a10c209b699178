/* Passes rows and columns of a matrix in registers to the other threads of the grid, through shared memory. */
#include "base/integer.h"
#include "kir/grid.h"

enum { RUN_BYTES = 16 };

bool grid_is_large(const Team *team) { return team->width > USUAL_WARP; }

/* A warp covers 8 by 4, so that few warps own any one line. In a large team four neighbours form a square: shared
 * memory serves a warp at twice the rate if pairs of them want one address, and that then holds along both axes. */
Seat grid_open_seat(KBuilder *b, const Team *team) {
    static const int64_t patches[][2] = {{2, 2}, {8, 4}, {INT32_MAX, INT32_MAX}};
    Seat seat = {kb_each(b, kb_index(b, team->width)), {kb_index(b, 0), kb_index(b, 0)}};
    int64_t covered[2] = {1, 1};
    for (size_t k = grid_is_large(team) ? 0 : 1; k < COUNT_OF(patches); k++) {
        for (int axis = 0; axis < 2; axis++) {
            int64_t side = team_side(team, axis) % patches[k][axis] ? team_side(team, axis) : patches[k][axis];
            KNode *digit = kb_remainder(b, kb_quotient(b, seat.member, covered[0] * covered[1]), side / covered[axis]);
            seat.at[axis] = kb_axpy(b, covered[axis], digit, seat.at[axis]);
            covered[axis] = side;
        }
    }
    return seat;
}

KNode *grid_register(KBuilder *b, const Team *team, const KArray *matrix, Seat seat, const int64_t rounds[2]) {
    return kb_offset(b, seat.member, (rounds[0] + rounds[1] * (matrix->rows / team->rows)) * team->width);
}

/* ---- Lines ---- */

/* So many of a thread's elements of a row lie side by side, for one instruction to move. That ties their registers
 * together, which those of a matrix can be along one axis only. */
static int64_t run_length(const Team *team, const KArray *line, int axis) {
    return grid_is_large(team) && axis == 1 ? RUN_BYTES / kir_element_bytes(line) : 1;
}

int64_t grid_line_room(const Team *team, const KArray *line, int axis, int64_t length) {
    int64_t unit = run_length(team, line, axis) * team_side(team, axis);
    return round_up(length, unit);
}

KNode *grid_place_in_line(KBuilder *b, const Team *team, const KArray *line, int axis, KNode *at) {
    int64_t side = team_side(team, axis), run = run_length(team, line, axis);
    if (run == 1) return at;
    KNode *round = kb_quotient(b, at, side);
    KNode *in_run = kb_axpy(b, run, kb_remainder(b, at, side), kb_remainder(b, round, run));
    return kb_axpy(b, run * side, kb_quotient(b, round, run), in_run);
}

void grid_publish(KBuilder *b, const Team *team, KArray *matrix, const Publication *publication) {
    bool is_line = publication->kind != ACCESS_ALL;
    int across = is_line ? (int)publication->kind : 1, along = 1 - across;
    int64_t sides[2] = {matrix->rows, matrix->length / matrix->rows}, rounds[2];
    Seat seat = grid_open_seat(b, team);
    for (rounds[across] = 0; rounds[across] < team_rounds(team, across, sides[across]); rounds[across]++) {
        KNode *line = kb_offset(b, seat.at[across], rounds[across] * team_side(team, across));
        KNode *wanted = is_line ? kb_binary(b, FN_EQ, line, publication->fixed) : kb_bool(b, true);
        if (kir_is_const(wanted) && !wanted->as.value.i) continue;
        bool guarded = kb_guard(b, wanted);
        for (rounds[along] = 0; rounds[along] < team_rounds(team, along, sides[along]); rounds[along]++) {
            KNode *place = kb_offset(b, seat.at[along], rounds[along] * team_side(team, along));
            place = is_line ? grid_place_in_line(b, team, publication->copy, along, place)
                            : kb_axpy(b, matrix->rows, line, place);
            kb_store(b, publication->copy, place, kb_load(b, matrix, grid_register(b, team, matrix, seat, rounds)));
        }
        kb_end_guard(b, guarded);
    }
    kb_end(b);
}

/* ---- Trimming ---- */

typedef struct {
    KArray *home;   /* NULL unless the array is a copy */
    int64_t lo, hi; /* of the indices that are loaded */
} Wanted;

static void note_load(KNode *node, void *data) {
    if (node->op != K_LOAD) return;
    Wanted *wanted = &((Wanted *)data)[node->as.array->id];
    if (node->args[0]->lo < wanted->lo) wanted->lo = node->args[0]->lo;
    if (node->args[0]->hi > wanted->hi) wanted->hi = node->args[0]->hi;
}

static void trim_block(KBlock *block, const Wanted *all) {
    size_t kept = 0;
    for (size_t k = 0; k < block->nodes.count; k++) {
        KNode *node = block->nodes.items[k];
        const Wanted *wanted = kir_is_load_or_store(node) ? &all[node->as.array->id] : NULL;
        if (wanted && wanted->home) {
            if (node->args[0]->hi < wanted->lo || node->args[0]->lo > wanted->hi) continue;
            node->as.array = wanted->home;
        }
        block->nodes.items[kept++] = node;
        KBlock *blocks[2];
        int count = kir_blocks(node, blocks);
        for (int inner = 0; inner < count; inner++) trim_block(blocks[inner], all);
    }
    block->nodes.count = kept;
}

void grid_trim_publications(KBuilder *b, Publication *const *publications, size_t count) {
    Wanted *wanted = NEW_ARRAY(b->ctx, Wanted, b->func->arrays.count);
    for (size_t k = 0; k < count; k++) {
        Board *board = publications[k]->board;
        b->block = board->scope;
        if (!board->array) board->array = kb_array_like(b, publications[k]->copy, SPACE_LOCAL);
        wanted[publications[k]->copy->id] = (Wanted){board->array, KIR_UNBOUNDED, -KIR_UNBOUNDED};
    }
    kir_walk_block(b->func->body, note_load, wanted);
    trim_block(b->func->body, wanted);
}
