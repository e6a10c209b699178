/* Sums up a slice for the choice of its schedule. */
#include "lower/survey.h"
#include "sched/walk.h"

#include <math.h>

enum { NEGLIGIBLE_SHARE = 1024, INDEX_SEARCH_DEPTH = 6, MOST_GUESSED_TRIPS = 64 };
enum { OPEN_LENGTH = 4096 }; /* assumed of one that is not compiled in */

static bool follows_slice(const Survey *s, const IrNode *index, int depth) {
    if (index == s->kernel->body->params.items[0]) return true;
    if (!depth || !info_of(s, index)) return false;
    for (int k = 0; k < index->nargs; k++)
        if (follows_slice(s, index->args[k], depth - 1)) return true;
    return false;
}

/* How much an access to an argument speaks for neighbouring slices being neighbours in memory, or against it. */
static int64_t adjacency(const Survey *s, const IrNode *array, IrNode *const *indices, const Shape *touched) {
    const Shape *shape = &array->type.shape;
    const Strides *strides = kernel_array_use(s->kernel, array).strides;
    bool fastest = true, is_reversed = strides && strides_are_row_major(strides);
    for (int k = 0; k < shape->rank; k++) {
        int axis = is_reversed ? shape->rank - 1 - k : k;
        if (shape_is_unit(shape, axis)) continue;
        if (follows_slice(s, indices[axis], INDEX_SEARCH_DEPTH))
            return fastest && ir_is_scalar(indices[axis]) ? shape_room(touched) : -shape_room(touched);
        fastest = false;
    }
    return 0;
}

typedef struct {
    const Survey *survey;
    SliceFacts facts;
    double most_work;
} Tally;

static double guess_trips(const Survey *s, const IrBlock *block) {
    double trips = 1;
    for (; block && block != s->kernel->body; block = block->parent)
        if (block->owner->op == IR_LOOP && block == block->owner->as.loop.body)
            trips *= fmin(block->owner->args[0]->range.hi, MOST_GUESSED_TRIPS);
    return trips;
}

/* A reduction to an array can spread its results or its terms over a team, but not both. */
static void note_work(Tally *tally, const IrNode *node) {
    SliceFacts *facts = &tally->facts;
    int64_t room = shape_room(work_shape(tally->survey, node)), bytes = (int64_t)type_element_bytes(&node->type);
    int64_t results = shape_room(&node->type.shape);
    double work = (double)room * (info_of(tally->survey, node) ? guess_trips(tally->survey, node->block) : 1);
    if (work > tally->most_work && node->op != IR_RESULT) {
        tally->most_work = work;
        facts->busiest_terms = room;
        facts->busiest = node->op != IR_REDUCE ? room : results > room / results ? results : room / results;
    }
    if (info_of(tally->survey, node) && info_of(tally->survey, node)->stored && results > room) room = results;
    if (room < facts->widest || (room == facts->widest && bytes < facts->element_bytes)) return;
    facts->widest = room;
    facts->element_bytes = bytes;
}

/* Compares the steps that one warp takes for scalars in counted loops with those that it would take for all else. */
static bool is_mostly_serial(const Survey *s) {
    enum { FEWEST_STEPS = 1024 };
    double serial = 0, shared = 0;
    for (size_t k = 0; k < s->order.count; k++) {
        const IrNode *node = s->order.items[k];
        const NodeInfo *info = info_of(s, node);
        if ((!info->stored && !info->is_output) || node->op == IR_RESULT) continue;
        double trips = 1, room = (double)shape_room(work_shape(s, node));
        for (const IrBlock *block = node->block; block != s->kernel->body; block = block->parent) {
            const IrNode *loop = block->owner;
            if (loop->op != IR_LOOP || block != loop->as.loop.body) continue;
            trips *= loop->as.loop.head ? fmin(loop->args[0]->range.hi, MOST_GUESSED_TRIPS) : loop->args[0]->range.hi;
        }
        *(room <= USUAL_WARP ? &serial : &shared) += trips * ceil(room / USUAL_WARP);
    }
    return serial >= FEWEST_STEPS && serial >= 4 * shared;
}

static int code_size(const IrNode *node) {
    enum { TRANSFORM = 50, SORT = 40, LIBRARY_CALL = 30, DIVISION = 12 };
    if (node->op == IR_FFT || node->op == IR_SORT) return node->op == IR_FFT ? TRANSFORM : SORT;
    if (ir_is_scalar(node) || node->op != IR_MAP) return !ir_is_scalar(node);
    if (fn_info(node->as.fn)->props & FN_LIBM) return LIBRARY_CALL;
    return node->as.fn == FN_DIV || node->as.fn == FN_SQRT ? DIVISION : 1;
}

static bool is_matrix(const IrNode *node) {
    const Shape *shape = &node->type.shape;
    return shape->rank == 2 && shape->dims[0].capacity > 1 && shape->dims[1].capacity > 1;
}

static bool is_read_in(const NodeInfo *array, const NodeInfo *loop) {
    for (size_t k = 0; k < array->reads.count; k++)
        if (array->reads.items[k].position > loop->position && array->reads.items[k].position <= loop->end) return true;
    return false;
}

/* Looks for a loop that carries a matrix, and does arithmetic on a good part of it in each round. */
static void note_matrices(const Survey *s, const IrNode *loop, SliceFacts *facts) {
    const IrNodes *params = &loop->as.loop.body->params;
    const IrNode *largest = NULL;
    double bytes = 0;
    for (size_t k = 0; k < params->count; k++) {
        if (!is_matrix(params->items[k])) continue;
        bytes += type_bytes(&params->items[k]->type);
        if (!largest || node_room(params->items[k]) > node_room(largest)) largest = params->items[k];
    }
    bool is_dense = false;
    for (size_t k = 0; largest && k < s->order.count; k++) {
        const IrNode *node = s->order.items[k];
        const NodeInfo *info = info_of(s, node), *around = info_of(s, loop);
        if (!is_matrix(node)) continue;
        if (info->stored && info->position < around->position && is_read_in(info, around))
            bytes += type_bytes(&node->type);
        bool multiplies = node->op == IR_MAP && (node->as.fn == FN_MUL || node->as.fn == FN_FMA);
        is_dense |= multiplies && defined_in(node, loop->as.loop.body) && node_room(node) >= node_room(largest) / 4;
    }
    facts->has_ragged_matrix |= is_dense && !shape_is_static(&largest->type.shape);
    if (!is_dense || bytes <= (double)facts->matrix_bytes) return;
    facts->matrix_bytes = (int64_t)fmin(bytes, (double)IR_ENDLESS);
    facts->matrix_element_bytes = (int64_t)type_element_bytes(&largest->type);
    for (int axis = 0; axis < 2; axis++) facts->matrix_sides[axis] = largest->type.shape.dims[axis].capacity;
}

static bool is_yielded(const IrBlock *block, const IrNode *node) {
    for (size_t k = 0; k < block->yields.count; k++)
        if (block->yields.items[k] == node) return true;
    return false;
}

RealEnd real_end(const Survey *survey, const IrNode *fft) {
    if (!ir_transformed(fft)->type.is_complex) return REAL_SOURCE;
    bool is_whole = is_yielded(fft->block, fft);
    for (size_t k = 0; k < survey->order.count && !is_whole; k++) {
        const IrNode *node = survey->order.items[k];
        IrBlock *blocks[2];
        for (int arg = 0; arg < node->nargs; arg++) is_whole |= node->args[arg] == fft && node->op != IR_REAL;
        for (int inner = ir_blocks(node, blocks); inner-- > 0;) is_whole |= is_yielded(blocks[inner], fft);
    }
    return is_whole ? REAL_NEITHER : fft->as.fft.is_symmetric ? REAL_RESULT : REAL_PART;
}

static void note_transform(const Survey *s, const IrNode *fft, SliceFacts *facts) {
    if (node_room(fft) > facts->fft_elements) {
        facts->fft_elements = node_room(fft);
        facts->fft_length = shape_capacity(&fft->type.shape, fft->as.fft.axis);
        facts->fft_elem = fft->type.elem;
        facts->fft_is_real = true;
    }
    if (node_room(fft) == facts->fft_elements) facts->fft_is_real &= real_end(s, fft) != REAL_NEITHER;
}

SliceFacts survey_facts(const Survey *survey) {
    const IrBlock *body = survey->kernel->body;
    Tally tally = {survey, {.slices = survey->kernel->max_slices, .widest = 1, .busiest = 1, .element_bytes = 1}, 0};
    SliceFacts *facts = &tally.facts;
    int64_t along = 0, across = 0;
    for (size_t k = 0; k < body->yields.count; k++) note_work(&tally, body->yields.items[k]);
    for (size_t k = 0; k < survey->order.count; k++) {
        const IrNode *node = survey->order.items[k];
        const NodeInfo *info = info_of(survey, node);
        const Shape *shape = &node->type.shape;
        if (info->stored && (ir_op_props(node->op) & OP_PURE)) note_work(&tally, node);
        facts->code_size += code_size(node);
        int64_t adjacent = 0;
        if (info->is_output)
            adjacent = adjacency(survey, node->args[UPDATE_BASE], node->args + UPDATE_INDICES, node->as.domain);
        if (node->op == IR_GATHER && !info_of(survey, node->args[0]))
            adjacent = adjacency(survey, node->args[0], node->args + 1, shape);
        *(adjacent > 0 ? &across : &along) += adjacent;
        if (node->op == IR_LOOP) {
            facts->has_inner_loop = true;
            note_matrices(survey, node, facts);
            facts->has_uneven_loop |= node->as.loop.head || node->args[0]->known == KNOWN_INSIDE;
        }
        if (node->op == IR_FFT) note_transform(survey, node, facts);
    }
    for (size_t k = 1; k < body->params.count; k++)
        facts->result_bytes += (int64_t)type_room_bytes(&body->params.items[k]->type);
    facts->is_mostly_serial = is_mostly_serial(survey);
    if (survey->open) facts->widest = facts->busiest = OPEN_LENGTH;
    /* A transform that reads one way and writes the other loses less with its slices side by side. */
    facts->slices_adjacent = across * (facts->fft_length ? 2 : 1) + along > facts->widest / NEGLIGIBLE_SHARE;
    facts->turns_corner = facts->slices_adjacent && 2 * -along >= across;
    return *facts;
}
