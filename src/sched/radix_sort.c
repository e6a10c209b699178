/* A long sort, as stable passes over the digits of its keys, the least significant first. In a pass each chunk of a
 * line counts its digits, a scan of the counts says where the chunks' elements go, and they are moved there. */
#include "base/integer.h"
#include "ir/arith.h"
#include "sched/roles.h"

#include <math.h>

enum {
    CPU_DIGIT_BITS = 11, /* so that the places being written stay in the cache */
    CPU_CHUNK = 8192,
    GPU_DIGIT_BITS = 6,
    GPU_CHUNK = 128,
    MOST_CHUNKS = 1 << 17, /* of a line: their counts are scanned by one team */
    LONGEST_CHUNK = 65535,
    MOST_UNROLLED_PASSES = 3,
};

typedef struct {
    Scheduler *s;
    IrBuilder *b;
    int64_t chunk, chunks, lines; /* each line is padded to whole chunks, and they lie end to end */
    int digit_bits;
    int chunk_axis; /* of the counts, 0 or 1: a GPU scans along memory, and a CPU keeps a chunk's together */
} Sort;

typedef struct {
    IrNode *keys;  /* unsigned */
    IrNode *order; /* T_I32: where in its line each came from */
} Arranged;

static IrNode *unsigned_number(IrBuilder *b, ElemType elem, uint64_t value) {
    return ir_scalar(b, elem, (Scalar){.u = value}, 0);
}

/* ---- Keys ---- */

static bool has_narrow_range(const IrNode *x) {
    return x->range.whole && x->range.hi - x->range.lo < 0x1p31 && fabs(x->range.lo) < 0x1p24;
}

static int key_bits(const IrNode *x) {
    if (!has_narrow_range(x)) return 8 * (int)elem_bytes(x->type.elem);
    int bits = 1;
    while (ldexp(1, bits) <= x->range.hi - x->range.lo) bits++;
    return bits;
}

static uint64_t largest_key(int bits) { return UINT64_MAX >> (64 - bits); }

/* Unsigned integers in the same order, in which both zeros are one and every NaN is the largest. */
static IrNode *unsigned_keys(IrBuilder *b, IrNode *x, int bits) {
    ElemType elem = bits <= 16 ? T_U16 : bits <= 32 ? T_U32 : T_U64;
    if (has_narrow_range(x))
        return ir_cast(b, elem, with_index(b, FN_SUB, ir_cast(b, T_INDEX, x), (int64_t)x->range.lo));
    if (elem_is_unsigned(x->type.elem)) return ir_cast(b, elem, x);
    IrNode *sign = unsigned_number(b, elem, (uint64_t)1 << (bits - 1));
    if (!elem_is_float(x->type.elem)) return ir_binary(b, FN_ADD, ir_cast(b, elem, x), sign);
    IrNode *size = ir_bitcast(b, elem, ir_unary(b, FN_ABS, x));
    IrNode *below = ir_binary(b, FN_SUB, sign, size);
    IrNode *keys = ir_select(b, arith_with(b, FN_LT, x, 0), below, ir_binary(b, FN_OR, size, sign));
    return ir_select(b, arith_is_nan(b, x), unsigned_number(b, elem, largest_key(bits)), keys);
}

static IrNode *each_element(const Sort *sort) {
    return ir_iota(sort->b, 0, ir_static_dim(sort->b, sort->chunk * sort->chunks * sort->lines));
}

/* What lies past the end of a line gets the largest key, and so stays there. */
static Arranged in_lines(const Sort *sort, IrNode *x, int axis, int bits) {
    IrBuilder *b = sort->b;
    const Shape *shape = &x->type.shape;
    IrNode *element = each_element(sort);
    IrNode *place = with_index(b, FN_REM, element, sort->chunk * sort->chunks);
    IrNode *line = with_index(b, FN_DIV, element, sort->chunk * sort->chunks);
    IrNode *indices[IR_MAX_RANK];
    for (int other = 0; other < shape->rank; other++) {
        indices[other] = other == axis ? place : with_index(b, FN_REM, line, shape->dims[other].capacity);
        if (other != axis) line = with_index(b, FN_DIV, line, shape->dims[other].capacity);
    }
    IrNode *keys = unsigned_keys(b, ir_gather(b, x, indices, shape->rank, &element->type.shape), bits);
    IrNode *last = unsigned_number(b, keys->type.elem, largest_key(bits));
    keys = ir_select(b, ir_binary(b, FN_LT, place, shape->dims[axis].extent), keys, last);
    return (Arranged){keys, ir_cast(b, T_I32, place)};
}

static IrNode *out_of_lines(const Sort *sort, IrNode *order, const Shape *shape, int axis) {
    IrBuilder *b = sort->b;
    IrNode *line = ir_index(b, 0);
    for (int other = shape->rank; other-- > 0;)
        if (other != axis)
            line = ir_binary(b, FN_ADD, with_index(b, FN_MUL, line, shape->dims[other].capacity),
                             build_axis_index(b, shape, other));
    IrNode *element = with_index(b, FN_MUL, line, sort->chunk * sort->chunks);
    element = ir_binary(b, FN_ADD, element, build_axis_index(b, shape, axis));
    IrNode *places = ir_cast(b, T_INDEX, ir_gather(b, order, &element, 1, shape));
    return with_index(b, FN_MAX, with_index(b, FN_MIN, places, shape->dims[axis].capacity - 1), 0);
}

/* ---- A pass ---- */

static IrNode *digits_of(const Sort *sort, IrNode *keys, IrNode *pass) {
    IrBuilder *b = sort->b;
    IrNode *shift = ir_cast(b, keys->type.elem, with_index(b, FN_MUL, pass, sort->digit_bits));
    IrNode *mask = unsigned_number(b, keys->type.elem, largest_key(sort->digit_bits));
    return ir_cast(b, T_INDEX, ir_binary(b, FN_AND, ir_binary(b, FN_SHR, keys, shift), mask));
}

typedef struct {
    IrNode *counts; /* of each digit, for each chunk */
    IrNode *ranks;  /* of each element, among those of its chunk with the same digit */
} Counted;

static IrNode *carry_zeros(IrBuilder *b, NewLoop *loop, ElemType elem, int64_t length) {
    Type type = {.elem = elem, .shape = ir_static_shape(b, &length, 1)};
    b->block = loop->body->parent;
    IrNode *zeros = ir_zeros(b, &type);
    b->block = loop->body;
    return loop_carry(b, loop, zeros, &type, NULL);
}

static Counted count_digits(const Sort *sort, IrNode *keys, IrNode *pass) {
    IrBuilder *b = sort->b;
    const Shape scalar = {0};
    NewLoop chunks = loop_open(b, ir_index(b, sort->chunks * sort->lines));
    NewLoop within = loop_open(b, ir_index(b, sort->chunk));
    IrNode *counts = carry_zeros(b, &within, T_U16, (int64_t)1 << sort->digit_bits);
    IrNode *ranks = carry_zeros(b, &within, T_U16, sort->chunk);
    IrNode *element = ir_binary(b, FN_ADD, with_index(b, FN_MUL, chunks.counter, sort->chunk), within.counter);
    IrNode *digit = digits_of(sort, ir_gather(b, keys, &element, 1, &scalar), pass);
    IrNode *rank = ir_gather(b, counts, &digit, 1, &scalar);
    loop_yield(b, &within, ir_update(b, counts, arith_with(b, FN_ADD, rank, 1), NULL, &digit, 1, &scalar));
    loop_yield(b, &within, ir_update(b, ranks, rank, NULL, &within.counter, 1, &scalar));
    IrNode *inner = loop_close(b, &within, NULL);
    for (int k = 0; k < 2; k++) loop_tabulate(b, &chunks, ir_result(b, inner, k), 1);
    IrNode *outer = loop_close(b, &chunks, NULL);
    counts = ir_result(b, outer, 0);
    return (Counted){counts, ir_result(b, outer, 1)};
}

/* For each chunk, digit and line: how many of the line's elements go before the chunk's first with that digit. */
static IrNode *first_places(const Sort *sort, IrNode *counts) {
    IrBuilder *b = sort->b;
    int along = sort->chunk_axis, across = !along;
    int64_t extents[] = {sort->chunks, sort->chunks, sort->lines};
    extents[across] = (int64_t)1 << sort->digit_bits;
    Shape shape = ir_static_shape(b, extents, 3);
    IrNode *chunk = with_index(b, FN_MUL, build_axis_index(b, &shape, 2), sort->chunks);
    chunk = ir_binary(b, FN_ADD, chunk, build_axis_index(b, &shape, along));
    counts = ir_gather(b, counts, (IrNode *[]){build_axis_index(b, &shape, across), chunk}, 2, &shape);
    counts = ir_cast(b, T_I32, counts);
    IrNode *through = ir_scan(b, FN_ADD, counts, along);
    IrNode *totals = ir_take(b, through, along, ir_index(b, sort->chunks - 1));
    IrNode *smaller = ir_binary(b, FN_SUB, ir_scan(b, FN_ADD, totals, across), totals);
    return ir_binary(b, FN_ADD, smaller, ir_binary(b, FN_SUB, through, counts));
}

static IrNode *moved(const Sort *sort, IrNode *x, IrNode *places) {
    IrNode *update = ir_update(sort->b, ir_zeros(sort->b, &x->type), x, NULL, &places, 1, &x->type.shape);
    set_add(sort->s->ctx, &sort->s->compactions, update);
    return update;
}

static Arranged sort_by_digit(const Sort *sort, Arranged from, IrNode *pass) {
    IrBuilder *b = sort->b;
    Counted counted = count_digits(sort, from.keys, pass);
    IrNode *element = each_element(sort);
    const Shape *shape = &element->type.shape;
    IrNode *line = with_index(b, FN_DIV, element, sort->chunk * sort->chunks);
    IrNode *chunk = with_index(b, FN_REM, with_index(b, FN_DIV, element, sort->chunk), sort->chunks);
    IrNode *indices[] = {chunk, chunk, line};
    indices[!sort->chunk_axis] = digits_of(sort, from.keys, pass);
    IrNode *first = ir_cast(b, T_INDEX, ir_gather(b, first_places(sort, counted.counts), indices, 3, shape));
    IrNode *places = ir_binary(b, FN_ADD, first, ir_cast(b, T_INDEX, ir_reshape(b, counted.ranks, shape)));
    places = ir_binary(b, FN_ADD, places, with_index(b, FN_MUL, line, sort->chunk * sort->chunks));
    IrNode *keys = moved(sort, from.keys, places);
    return (Arranged){keys, moved(sort, from.order, places)};
}

/* The host drives the loop, so that the passes share their kernels. */
static Arranged sort_in_a_loop(const Sort *sort, Arranged from, int passes) {
    IrBuilder *b = sort->b;
    NewLoop loop = loop_open(b, ir_index(b, passes));
    Arranged carried = {.keys = loop_carry(b, &loop, from.keys, &from.keys->type, NULL)};
    carried.order = loop_carry(b, &loop, from.order, &from.order->type, NULL);
    carried = sort_by_digit(sort, carried, loop.counter);
    loop_yield(b, &loop, carried.keys);
    loop_yield(b, &loop, carried.order);
    IrNode *done = loop_close(b, &loop, NULL);
    return (Arranged){.order = ir_result(b, done, 1)};
}

/* ---- The whole sort ---- */

static int64_t longest_for_a_team(const Scheduler *s) { return (int64_t)(chip_bytes(s->target) / sizeof(int32_t)); }

bool is_long_sort(const Scheduler *s, const IrNode *node) {
    if (node->op != IR_SORT) return false;
    int64_t length = shape_capacity(&node->type.shape, node->as.axis);
    return length > longest_for_a_team(s) && length < INT32_MAX - LONGEST_CHUNK &&
           node_room(node) / length < 2 * (int64_t)s->target->units;
}

static IrNode *in_passes(Scheduler *s, IrBuilder *b, IrNode *x, int axis) {
    bool on_cpu = s->target->kind == TARGET_CPU;
    int64_t length = shape_capacity(&x->type.shape, axis);
    int bits = key_bits(x), passes = (int)divide_up(bits, on_cpu ? CPU_DIGIT_BITS : GPU_DIGIT_BITS);
    Sort sort = {s, b, on_cpu ? CPU_CHUNK : GPU_CHUNK, 0, node_room(x) / length, (int)divide_up(bits, passes), on_cpu};
    while (2 * sort.chunk <= LONGEST_CHUNK && (sort.chunk >> sort.digit_bits < 2 || length / sort.chunk > MOST_CHUNKS))
        sort.chunk *= 2;
    sort.chunks = divide_up(length, sort.chunk);
    Arranged arranged = in_lines(&sort, x, axis, bits);
    if (passes > MOST_UNROLLED_PASSES)
        arranged = sort_in_a_loop(&sort, arranged, passes);
    else
        for (int pass = 0; pass < passes; pass++) arranged = sort_by_digit(&sort, arranged, ir_index(b, pass));
    return out_of_lines(&sort, arranged.order, &x->type.shape, axis);
}

/* The passes take as long as the line has room, and a list that has grown mostly fills little of that. */
IrNode *sort_in_passes(Scheduler *s, IrBuilder *b, IrNode *x, int axis) {
    const Shape *shape = &x->type.shape;
    IrNode *extent = shape->dims[axis].extent;
    if (extent->range.lo > longest_for_a_team(s)) return in_passes(s, b, x, axis);
    IrNode *is_short = with_index(b, FN_LE, extent, longest_for_a_team(s));
    IrBlock *outer = b->block, *branches[2];
    for (int k = 0; k < 2; k++) {
        b->block = branches[k] = ir_block_new(b, outer);
        Shape part = ir_shape_with(b, shape, axis, ir_dim(b, with_index(b, FN_MIN, extent, longest_for_a_team(s))));
        IrNode *order =
            k ? in_passes(s, b, x, axis) : build_corner(b, ir_sort(b, build_corner(b, x, &part), axis), shape);
        VEC_PUSH(b->ctx, branches[k]->yields, order);
    }
    b->block = outer;
    return ir_result(b, ir_if(b, is_short, branches[0], branches[1]), 0);
}
