/* Collects what the rounds of a loop append to an array, so that they stay independent. */
#include "front/appends.h"

#include "front/join.h"
#include "front/shape.h"

/* Pieces of varying length share this many elements, or have at least this length each. */
enum { SHARED_ROOM = 1 << 22, LEAST_LENGTH = 16 };
enum { LEAST_SEARCHED_ROOM = 32, STEPS_AT_A_TIME = 6 };
enum { PIECES, LENGTHS, PART_COUNT };

typedef struct {
    size_t slot;
    int axis;
    const Value *before; /* the loop */
    const Value *empty;  /* what each round starts from */
    const Value *stock;  /* a cell of PIECES and LENGTHS; `empty` until a round appends something */
    Shape piece;         /* static: the room of one round */
    int round_axis;
    bool is_dense;   /* every round fills its room */
    bool is_ragged;  /* a round that appends nothing leaves [] */
    bool is_limited; /* a round could append more than it has room for */
    bool is_dropped; /* it is carried as it is after all */
} Append;

struct Appends {
    VEC(Append) list;
    IrNode *count;
    IrBlock *outside;
    bool is_whole, is_outermost;
    uint64_t assumption; /* that the pieces fit their room, and each other */
};

static Slot *slot_of(Compiler *c, const Append *append) { return &c->evaluator->store.items[append->slot]; }

static bool qualifies(Slot slot, const LoopUse *use) {
    if (!use->only_appended || use->append_axis < 0 || !slot.value || slot.defined) return false;
    if (slot.value->kind != VALUE_ARRAY || slot.value->element_class == SLF_CHAR) return false;
    const Shape *shape = &slot.value->node->type.shape;
    bool grows_rightwards = shape->rank <= 2 && (shape_capacity(shape, 0) == 1 || shape_is_bare(shape));
    return shape_is_static(shape) && (!use->appends_linearly || grows_rightwards);
}

Appends *appends_new(Compiler *c, const LoopUse *uses, IrNode *count, bool is_whole) {
    Appends *appends = NEW(c->ctx, Appends);
    *appends = (Appends){.count = count,
                         .outside = c->b->block,
                         .is_whole = is_whole,
                         .is_outermost = !c->evaluator->at.loop,
                         .assumption = assumption_id(c, ASSUME_NO_GROWTH)};
    if (count->op != IR_CONST || count->range.hi >= (double)IR_ENDLESS || assumption_failed(c, appends->assumption))
        return appends;
    const Frame *frame = c->evaluator->at.frame;
    for (size_t name = 0; name < frame->scope->names.count; name++) {
        Append append = {.slot = frame->slots[name], .axis = uses[name].append_axis};
        if (append.slot < frame->base || !qualifies(*slot_of(c, &append), &uses[name])) continue;
        append.before = slot_of(c, &append)->value;
        Shape shape = append.before->node->type.shape;
        if (!shape_is_bare(&shape)) shape = ir_shape_with(c->b, &shape, append.axis, ir_static_dim(c->b, 0));
        slot_of(c, &append)->value = append.empty = value_zeros(c, append.before->element_class, false, &shape);
        VEC_PUSH(c->ctx, appends->list, append);
    }
    return appends;
}

void appends_open_round(Compiler *c, Appends *appends) {
    for (size_t i = 0; i < appends->list.count; i++) {
        Append *append = &appends->list.items[i];
        if (append->is_dropped) continue;
        append->stock = slot_of(c, append)->value;
        slot_of(c, append)->value = append->empty;
    }
}

/* ---- Room for the pieces ---- */

static bool has_stock(const Append *append) { return append->stock->kind == VALUE_CELL; }

static bool fits_stock(const Append *append, const Value *piece) {
    const Shape *shape = &piece->node->type.shape;
    if (!has_stock(append)) return value_is_empty(piece);
    if (value_is_empty(piece)) return !append->is_dense;
    if (piece->element_class != append->stock->items[PIECES]->element_class) return false;
    if (append->is_dense) return shape_equal(shape, &append->piece);
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        int64_t own = shape_capacity(shape, axis), room = shape_capacity(&append->piece, axis);
        if (axis == append->axis ? own > room && !append->is_limited : own != room) return false;
    }
    return true;
}

static void size_piece(Compiler *c, const Appends *appends, Append *append, const Shape *shape) {
    append->piece = *shape;
    append->is_ragged = !appends->is_whole;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (dim_is_static(shape->dims[axis])) continue;
        append->piece.dims[axis] = ir_static_dim(c->b, shape->dims[axis].capacity);
        append->is_ragged |= axis != append->axis;
    }
    append->piece = ir_shape(append->piece.dims, shape->rank);
    append->round_axis = append->piece.rank > append->axis ? append->piece.rank : append->axis + 1;
    append->is_dense = appends->is_whole && shape_is_static(shape);
    int64_t length = shape_capacity(shape, append->axis);
    int64_t affordable = SHARED_ROOM / (shape_room(shape) / length) / (int64_t)appends->count->range.hi;
    if (affordable < LEAST_LENGTH) affordable = LEAST_LENGTH;
    append->is_limited = !shape_is_static(shape) && length > affordable;
    if (append->is_limited)
        append->piece = ir_shape_with(c->b, &append->piece, append->axis, ir_static_dim(c->b, affordable));
}

/* What the variable is to start the loop as, given that a round may append `piece`. Closing gaps between pieces is
 * only worth it for the outermost loop, whose rounds may then run at once. */
static const Value *new_stock(Compiler *c, const Appends *appends, Append *append, const Value *piece) {
    append->is_dropped = !piece || piece->kind != VALUE_ARRAY || value_is_empty(piece);
    if (!append->is_dropped) size_piece(c, appends, append, &piece->node->type.shape);
    append->is_dropped |= append->round_axis >= IR_MAX_RANK || (!append->is_dense && !appends->is_outermost);
    /* A piece of another class converts what was there before, but only if there is one. */
    append->is_dropped =
        append->is_dropped ||
        (!append->is_dense && piece->element_class != append->before->element_class && !value_is_empty(append->before));
    if (append->is_dropped) return append->before;
    Dim rounds = ir_dim(c->b, appends->count);
    Shape pieces = ir_shape_with(c->b, &append->piece, append->round_axis, rounds);
    Shape lengths = vector_shape(c, 1, rounds);
    const Value **parts = NEW_ARRAY(c->ctx, const Value *, PART_COUNT);
    parts[PIECES] = value_zeros(c, piece->element_class, value_is_complex(piece), &pieces);
    parts[LENGTHS] = value_zeros(c, SLF_DOUBLE, false, &lengths);
    return value_cell_row(c, parts, PART_COUNT);
}

/* ---- Storing a piece ---- */

/* The piece's length along the axis, assumed to fit. */
static Dim fitted_length(Compiler *c, const Appends *appends, const Append *append, const Shape *shape) {
    IrNode *room = ir_axis(c->b, &append->piece, append->axis).extent;
    IrNode *is_empty = extent_is(c, ir_numel(c->b, shape), 0);
    IrNode *length = ir_select(c->b, is_empty, ir_index(c->b, 0), ir_axis(c->b, shape, append->axis).extent);
    IrNode *fits = ir_binary(c->b, FN_LE, length, room);
    for (int axis = 0; axis < shape->rank; axis++)
        if (axis != append->axis)
            fits = logical_and(c, fits, same_extent(c, shape->dims[axis], ir_axis(c->b, &append->piece, axis)));
    emit_assumption(c, logical_or(c, is_empty, fits), appends->assumption);
    return ir_dim(c->b, ir_binary(c->b, FN_MIN, length, room));
}

static const Value *with_piece(Compiler *c, const Appends *appends, const Append *append, const Value *piece,
                               IrNode *counter) {
    const Value *stock = append->stock;
    if (value_is_empty(piece)) return stock;
    Shape domain = append->piece;
    if (!append->is_dense) {
        Dim length = fitted_length(c, appends, append, &piece->node->type.shape);
        domain = ir_shape_with(c->b, &domain, append->axis, length);
        IrNode *place[] = {ir_index(c->b, 0), counter};
        IrNode *lengths = ir_update(c->b, stock->items[LENGTHS]->node, ir_cast(c->b, T_F64, length.extent), NULL, place,
                                    2, &(Shape){0});
        stock = value_with_item(c, stock, LENGTHS, value_of(c, lengths));
    }
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < append->round_axis; axis++)
        indices[axis] = ir_iota(c->b, axis, ir_axis(c->b, &domain, axis));
    indices[append->round_axis] = counter;
    IrNode *pieces = conform(c, stock->items[PIECES]->node, piece->element_class, value_is_complex(piece));
    pieces =
        ir_update(c->b, pieces, with_shape(c, piece->node, &domain), NULL, indices, append->round_axis + 1, &domain);
    return value_with_item(c, stock, PIECES, value_array(c, piece->element_class, pieces));
}

bool appends_close_round(Compiler *c, Appends *appends, Carried *carried, IrNode *counter) {
    bool changed = false;
    for (size_t i = 0; i < appends->list.count; i++) {
        Append *append = &appends->list.items[i];
        if (append->is_dropped) continue;
        const Value *piece = slot_of(c, append)->value;
        if (piece && piece->kind == VALUE_ARRAY && fits_stock(append, piece)) {
            slot_of(c, append)->value = with_piece(c, appends, append, piece, counter);
            continue;
        }
        IrBlock *body = c->b->block;
        c->b->block = appends->outside;
        carried_restart(c, carried, append->slot, new_stock(c, appends, append, piece));
        c->b->block = body;
        changed = true;
    }
    return changed;
}

/* ---- Joining the pieces ---- */

/* Each element looks its round up among the running totals of the lengths, so the work goes by the elements that there
 * are, not by the room. The number of steps changes seldom with the count, which would mean compiling again. */
static IrNode *searched_positions(Compiler *c, IrNode *lengths, Dim room) {
    IrBuilder *b = c->b;
    IrNode *zero = ir_index(b, 0);
    lengths = ir_binary(b, FN_MAX, ir_cast(b, T_INDEX, as_vector(c, lengths, 0)), zero);
    lengths = ir_binary(b, FN_MIN, lengths, room.extent);
    Dim rounds = ir_axis(b, &lengths->type.shape, 0);
    IrNode *ends = ir_scan(b, FN_ADD, lengths, 0), *last = ir_binary(b, FN_SUB, rounds.extent, ir_index(b, 1));
    IrNode *total = ir_binary(b, FN_MAX, reduce_all(c, FN_ADD, lengths), zero);
    total = ir_binary(b, FN_MIN, total, ir_binary(b, FN_MUL, rounds.extent, room.extent));
    IrNode *number = ir_iota(b, 0, ir_dim(b, total)), *round = zero, *start = zero;
    int64_t reach = 1;
    while (reach < rounds.capacity) reach <<= STEPS_AT_A_TIME;
    for (int64_t step = reach / 2; step; step /= 2) {
        IrNode *before = ir_binary(b, FN_MIN, ir_binary(b, FN_ADD, round, ir_index(b, step - 1)), last);
        IrNode *end = ir_gather(b, ends, &before, 1, &before->type.shape), *is_past = ir_binary(b, FN_LE, end, number);
        round = ir_select(b, is_past, ir_binary(b, FN_ADD, before, ir_index(b, 1)), round);
        start = ir_select(b, is_past, end, start);
    }
    return ir_binary(b, FN_ADD, ir_binary(b, FN_MUL, round, room.extent), ir_binary(b, FN_SUB, number, start));
}

/* Where the elements of the pieces lie along the axis, as round * room + place. */
static IrNode *used_positions(Compiler *c, const Appends *appends, const Append *append, const Value *stock) {
    Dim room = ir_axis(c->b, &append->piece, append->axis);
    if (append->is_dense)
        return ir_iota(c->b, append->axis, ir_dim(c->b, ir_binary(c->b, FN_MUL, room.extent, appends->count)));
    if (room.capacity >= LEAST_SEARCHED_ROOM && appends->count->range.lo > 1)
        return as_vector(c, searched_positions(c, stock->items[LENGTHS]->node, room), append->axis);
    IrNode *places = ir_cast(c->b, T_F64, ir_iota(c->b, 0, room));
    return as_vector(c, mask_positions(c, ir_binary(c->b, FN_LT, places, stock->items[LENGTHS]->node)), append->axis);
}

static const Value *joined(Compiler *c, const Appends *appends, const Append *append, const Value *stock) {
    IrNode *positions = used_positions(c, appends, append, stock);
    Dim length = element_count(c, &positions->type.shape);
    Shape shape = ir_shape_with(c->b, &append->piece, append->axis, length);
    const Value *pieces = stock->items[PIECES];
    if (append->is_dense && append->round_axis == append->axis + 1)
        return value_array(c, pieces->element_class, ir_reshape(c->b, pieces->node, &shape));

    /* If nothing was appended to [], it stays 0x0. */
    IrNode *stays_bare =
        logical_and(c, ir_bool(c->b, append->is_ragged && shape_is_bare(&append->before->node->type.shape)),
                    extent_is(c, length.extent, 0));
    for (int axis = 0; axis < 2 || axis < shape.rank; axis++) {
        IrNode *extent = ir_select(c->b, stays_bare, ir_index(c->b, axis >= 2), ir_axis(c->b, &shape, axis).extent);
        if (axis != append->axis || axis >= 2) shape = ir_shape_with(c->b, &shape, axis, ir_dim(c->b, extent));
    }
    IrNode *room = ir_axis(c->b, &append->piece, append->axis).extent;
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < append->round_axis; axis++)
        indices[axis] = ir_iota(c->b, axis, ir_axis(c->b, &shape, axis));
    Shape along = vector_shape(c, append->axis, ir_axis(c->b, &shape, append->axis));
    positions = with_shape(c, positions, &along);
    indices[append->axis] = ir_binary(c->b, FN_REM, positions, room);
    indices[append->round_axis] = ir_binary(c->b, FN_DIV, positions, room);
    return value_array(c, pieces->element_class,
                       ir_gather(c->b, pieces->node, indices, append->round_axis + 1, &shape));
}

void appends_finish(Compiler *c, const Appends *appends) {
    for (size_t i = 0; i < appends->list.count; i++) {
        const Append *append = &appends->list.items[i];
        if (append->is_dropped) continue;
        const Value *value = append->before;
        if (has_stock(append)) {
            const Value *parts[] = {value, joined(c, appends, append, slot_of(c, append)->value)};
            value = concatenate(c, append->axis, parts, 2);
        }
        *slot_of(c, append) = (Slot){.value = value};
    }
}
