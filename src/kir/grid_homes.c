/* Decides which matrices a grid of threads keeps in registers, and which loops are cut into pieces for them. */
#include "kir/grid.h"

enum {
    MOST_PIECES = 32,
    MOST_UNROLLED_NODES = 60000, /* of all the pieces of a loop, before finished rows and columns drop out */
    INDEX_SEARCH_DEPTH = 6,
};

bool grid_is_fixed(const KNode *index, const KNode *access) {
    const KNode *each = kir_element_loop(access);
    if (!each || !index->block || !kir_block_within(index->block, each->as.loop.body)) return true;
    bool fixed = index->op == K_FN;
    for (int k = 0; fixed && k < index->nargs; k++) fixed = grid_is_fixed(index->args[k], access);
    return fixed;
}

static bool is_own(const KNode *access, const Team *team, int axis) {
    const KNode *each = kir_element_loop(access), *index = access->args[0]->args[axis];
    return each && each->nargs == 2 && index->linear.count == 1 &&
           kir_factor(index, each->as.loop.body->nodes.items[axis]) == 1 &&
           index->linear.offset % team_side(team, axis) == 0;
}

Access grid_access(const KNode *access, const Team *team) {
    const KNode *cell = access->args[0];
    if (is_own(access, team, 0) && is_own(access, team, 1)) return ACCESS_OWN;
    if (grid_is_fixed(cell->args[1], access)) return ACCESS_COLUMN;
    return grid_is_fixed(cell->args[0], access) ? ACCESS_ROW : ACCESS_ALL;
}

/* ---- Homes ---- */

typedef struct {
    bool in_memory;
    bool is_stored_in_loop, is_shared_in_loop;
    const KNode *stored_by, *read_across_by; /* the latest EACH to do each */
    bool needs_copy;                         /* an EACH writes it, and reads other elements of it */
} Uses;

typedef struct {
    const Team *team;
    Uses *uses; /* by array id */
    bool is_unsuited;
} Census;

static bool is_in_slice_loop(const KNode *node) {
    const KNode *each = kir_element_loop(node);
    for (const KBlock *block = (each ? each : node)->block; block->owner; block = block->parent)
        if (block->owner->op == K_FOR) return true;
    return false;
}

static void note_use(KNode *node, void *data) {
    Census *census = data;
    census->is_unsuited |= node->op > K_FAIL;
    if (!kir_is_load_or_store(node) || !node->as.array->rows) return;
    census->is_unsuited |= node->args[0]->op != K_CELL;
    if (census->is_unsuited) return;
    Uses *uses = &census->uses[node->as.array->id];
    Access kind = grid_access(node, census->team);
    if (node->op == K_STORE) {
        uses->in_memory |= kind != ACCESS_OWN;
        uses->is_stored_in_loop |= is_in_slice_loop(node);
        uses->stored_by = kir_element_loop(node);
    } else if (kind != ACCESS_OWN) {
        uses->in_memory |= kind == ACCESS_ALL && is_in_slice_loop(node);
        uses->is_shared_in_loop |= is_in_slice_loop(node);
        uses->read_across_by = kir_element_loop(node);
    }
    uses->needs_copy |= uses->stored_by && uses->stored_by == uses->read_across_by;
}

/* The grid is worth having if the largest matrix that a loop changes stays in registers. */
bool *grid_choose_homes(Context *ctx, const KFunc *func, const Team *team) {
    Census census = {team, NEW_ARRAY(ctx, Uses, func->arrays.count), false};
    kir_walk_block(func->body, note_use, &census);
    bool *in_registers = NEW_ARRAY(ctx, bool, func->arrays.count);
    int64_t largest[2] = {0, 0}; /* in memory, in registers */
    for (size_t k = 0; k < func->arrays.count; k++) {
        const KArray *array = func->arrays.items[k];
        Uses *uses = &census.uses[k];
        uses->in_memory |= uses->is_shared_in_loop && !uses->is_stored_in_loop && !uses->needs_copy;
        in_registers[k] = array->rows && !uses->in_memory;
        census.is_unsuited |= uses->in_memory && uses->needs_copy;
        if (uses->is_stored_in_loop && array->length > largest[in_registers[k]])
            largest[in_registers[k]] = array->length;
    }
    return census.is_unsuited || largest[1] <= largest[0] ? NULL : in_registers;
}

/* ---- Loops ---- */

enum { LONGEST_CUT_LOOP = 4096 }; /* a larger bound is no side of a matrix in registers, but a count's loose range */

typedef struct {
    const Team *team;
    const bool *in_registers;
    const KNode *counter;
    bool picks_lines; /* the counter says which row or column is read */
    int64_t nodes;    /* when the EACHs are unrolled */
} Body;

static bool follows(const KNode *index, const KNode *counter, int depth) {
    if (index == counter) return true;
    for (int k = 0; depth && index->op == K_FN && k < index->nargs; k++)
        if (follows(index->args[k], counter, depth - 1)) return true;
    return false;
}

static void note_body(KNode *node, void *data) {
    Body *body = data;
    const KNode *each = kir_element_loop(node);
    int64_t copies = 1;
    for (int axis = 0; each && each->nargs == 2 && axis < 2; axis++)
        copies *= team_rounds(body->team, axis, each->args[axis]->hi);
    body->nodes += copies;
    if (node->op != K_LOAD || !body->in_registers[node->as.array->id]) return;
    for (int axis = 0; axis < 2; axis++)
        body->picks_lines |= follows(node->args[0]->args[axis], body->counter, INDEX_SEARCH_DEPTH);
}

/* Within a piece as long as the grid's shorter side, the counter stays in one row and one column of registers. */
int64_t grid_piece_rounds(KNode *loop, const bool *in_registers, const Team *team) {
    Body body = {team, in_registers, loop->as.loop.counter, false, 0};
    kir_walk(loop, note_body, &body);
    int64_t count = loop->args[0]->hi;
    int64_t rounds = team_side(team, team_side(team, 1) < team_side(team, 0));
    while (rounds < count && (count / rounds > MOST_PIECES || count / rounds * body.nodes > MOST_UNROLLED_NODES))
        rounds *= 2;
    return team->cuts_loops && body.picks_lines && rounds < count && count <= LONGEST_CUT_LOOP ? rounds : 0;
}
