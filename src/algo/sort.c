/* A stable merge sort of lines. Runs double in length each round, moving between the two halves of a buffer. */
#include "algo/sort.h"

typedef struct {
    KBuilder *b;
    Lines lines;
    KNode *extent;
    KArray *keys, *order;
    KNode *from, *to; /* where this round's halves start */
    KNode *run;       /* the length of the runs that it merges */
    int rounds;
} Sort;

/* x < y, with NaN after everything. */
static KNode *precedes(KBuilder *b, KNode *x, KNode *y) {
    if (x->elem == T_BOOL) return kb_and(b, kb_unary(b, FN_NOT, x), y);
    if (!elem_is_float(x->elem)) return kb_less(b, x, y);
    KNode *is_number = kb_binary(b, FN_EQ, x, x);
    return kb_and(b, is_number, kb_unary(b, FN_NOT, kb_binary(b, FN_LE, y, x)));
}

KNode *sort_ordinal(KBuilder *b, KNode *x) {
    ElemType elem = x->elem == T_F32 ? T_I32 : T_I64;
    KNode *size = kb_unary(b, FN_ABS, x);
    size = kb_fn(b, FN_BITCAST, elem, (KNode *[]){size, size, size});
    KNode *is_negative = kb_less(b, x, kb_number(b, x->elem, 0));
    KNode *number = kb_select(b, is_negative, kb_sub(b, kb_number(b, elem, 0), size), size);
    KNode *is_number = kb_binary(b, FN_EQ, x, x);
    return kb_select(b, is_number, number, kb_const(b, elem, (Scalar){.i = scalar_identity(FN_MIN, elem).i - 1}));
}

static KNode *slot(const Sort *s, KNode *half, Place place, KNode *position) {
    KBuilder *b = s->b;
    KNode *inside = kb_clamp(b, position, kb_index(b, 0), kb_index(b, s->lines.length - 1));
    return kb_add(b, half, place_index(b, s->lines, place_at(place, inside)));
}

static KNode *key_at(const Sort *s, Place place, KNode *position) {
    return kb_load(s->b, s->keys, slot(s, s->from, place, position)).re;
}

static void move(const Sort *s, Place place, KNode *from, KNode *to) {
    KNode *source = slot(s, s->from, place, from);
    KNode *target = slot(s, s->to, place, to);
    kb_store(s->b, s->keys, target, kb_load(s->b, s->keys, source));
    kb_store(s->b, s->order, target, kb_load(s->b, s->order, source));
}

static KNode *up_to_extent(const Sort *s, KNode *position) { return kb_binary(s->b, FN_MIN, position, s->extent); }

/* A lone line may be far shorter than its room, so only the elements that it has get a round. */
static Place each_element(const Sort *s) {
    KBuilder *b = s->b;
    if (lines_room(s->lines) > s->lines.length) return each_place(b, s->lines, s->lines.length);
    KNode *zero = kb_index(b, 0);
    return (Place){zero, kb_each(b, kb_clamp(b, s->extent, zero, kb_index(b, s->lines.length))), zero};
}

/* For many threads: each element finds, by bisection, how many of the other run's go before it. */
static void merge_by_ranks(const Sort *s) {
    KBuilder *b = s->b;
    Place place = each_element(s);
    bool guarded = kb_guard(b, kb_less(b, place.position, s->extent));
    KNode *key = key_at(s, place, place.position);
    KNode *within_pair = kb_binary(b, FN_REM, place.position, kb_scale(b, s->run, 2));
    KNode *start = kb_sub(b, place.position, within_pair);
    KNode *is_left = kb_less(b, within_pair, s->run);
    KNode *other = up_to_extent(s, kb_select(b, is_left, kb_add(b, start, s->run), start));
    KNode *low = kb_var(b, other);
    KNode *high = kb_var(b, up_to_extent(s, kb_add(b, other, s->run)));

    kb_for(b, kb_index(b, s->rounds));
    KNode *lo = kb_get(b, low);
    KNode *hi = kb_get(b, high);
    kb_break_unless(b, kb_less(b, lo, hi));
    KNode *middle = kb_binary(b, FN_SHR, kb_add(b, lo, hi), kb_index(b, 1));
    KNode *rival = key_at(s, place, middle);
    KNode *wins_ties = kb_unary(b, FN_NOT, precedes(b, key, rival));
    KNode *goes_before = kb_select(b, is_left, precedes(b, rival, key), wins_ties);
    kb_set(b, low, kb_select(b, goes_before, kb_offset(b, middle, 1), lo));
    kb_set(b, high, kb_select(b, goes_before, hi, middle));
    kb_end(b);

    KNode *rank = kb_sub(b, kb_get(b, low), other);
    KNode *own = kb_select(b, is_left, place.position, kb_sub(b, place.position, s->run));
    move(s, place, place.position, kb_add(b, own, rank));
    kb_end_guard(b, guarded);
    kb_end(b);
}

/* For few: each line is merged in order. */
static void merge_in_order(const Sort *s) {
    KBuilder *b = s->b;
    Place place = each_place(b, s->lines, 1);
    KNode *pair = kb_scale(b, s->run, 2);
    KNode *pairs = kb_binary(b, FN_DIV, kb_offset(b, kb_add(b, s->extent, pair), -1), pair);
    KNode *start = kb_mul(b, kb_for(b, pairs), pair);
    KNode *middle = up_to_extent(s, kb_add(b, start, s->run));
    KNode *end = up_to_extent(s, kb_add(b, start, pair));
    KNode *left_var = kb_var(b, start);
    KNode *right_var = kb_var(b, middle);

    KNode *target = kb_add(b, start, kb_for(b, kb_sub(b, end, start)));
    KNode *left = kb_get(b, left_var);
    KNode *right = kb_get(b, right_var);
    KNode *left_key = key_at(s, place, left);
    KNode *right_is_less = precedes(b, key_at(s, place, right), left_key);
    KNode *right_wins = kb_and(b, kb_less(b, right, end), right_is_less);
    KNode *takes_right = kb_binary(b, FN_OR, kb_binary(b, FN_LE, middle, left), right_wins);
    move(s, place, kb_select(b, takes_right, right, left), target);
    KNode *step = kb_cast(b, T_INDEX, takes_right);
    kb_set(b, right_var, kb_add(b, right, step));
    kb_set(b, left_var, kb_offset(b, kb_sub(b, left, step), 1));
    for (int level = 0; level < 3; level++) kb_end(b);
}

/* An ordinal is never the largest integer, so it has a next. */
static KNode *goes_first(KBuilder *b, KNode *rival, KNode *key, KNode *wins_ties, bool are_ordinals) {
    if (are_ordinals) return kb_less(b, rival, kb_add(b, key, kb_cast(b, key->elem, wins_ties)));
    KNode *ties_or_wins = kb_unary(b, FN_NOT, precedes(b, key, rival));
    return kb_binary(b, FN_OR, kb_and(b, wins_ties, ties_or_wins), precedes(b, rival, key));
}

/* For short lines on a CPU: each element counts those that go before it. That is more comparisons than merging makes,
 * but a vector does several at once, and none waits for another. */
static KArray *sort_by_counting(Algo *a, Lines lines, KNode *extent, Source source) {
    KBuilder *b = a->b;
    ElemType count_type = elem_bytes(source.elem) == 8 ? T_I64 : T_I32; /* as wide as the comparisons' masks */
    bool is_float = elem_is_float(source.elem);
    KArray *keys = kb_local(b, is_float ? count_type : source.elem, false, lines_room(lines), "sort keys", a->line);
    KArray *order = kb_local(b, T_I32, false, lines_room(lines), a->name, a->line);
    Place place = each_place(b, lines, lines.length);
    KNode *element = read_source(source, place).re;
    kb_store(b, keys, place_index(b, lines, place), (KComplex){is_float ? sort_ordinal(b, element) : element, NULL});
    kb_end(b);

    place = each_place(b, lines, lines.length);
    bool guarded = kb_guard(b, kb_less(b, place.position, extent));
    KNode *key = kb_load(b, keys, place_index(b, lines, place)).re;
    KNode *own = kb_cast(b, count_type, place.position);
    KNode *count = kb_var(b, kb_number(b, count_type, 0));
    KNode *other = kb_for(b, extent);
    KNode *rival = kb_load(b, keys, place_index(b, lines, place_at(place, other))).re;
    KNode *is_earlier = kb_less(b, kb_cast(b, count_type, other), own);
    KNode *step = kb_cast(b, count_type, goes_first(b, rival, key, is_earlier, is_float));
    kb_set(b, count, kb_add(b, kb_get(b, count), step));
    kb_end(b);
    KNode *rank = kb_cast(b, T_INDEX, kb_cast(b, T_I32, kb_get(b, count)));
    rank = kb_clamp(b, rank, kb_index(b, 0), kb_index(b, lines.length - 1));
    kb_store(b, order, place_index(b, lines, place_at(place, rank)),
             (KComplex){kb_cast(b, T_I32, place.position), NULL});
    kb_end_guard(b, guarded);
    kb_end(b);
    return order;
}

enum { FEWEST_THREADS_FOR_RANKS = 32, COUNTED_VECTORS = 24 };

KArray *build_sort(Algo *a, Lines lines, KNode *extent, Source source) {
    if (lines.length <= COUNTED_VECTORS * (int64_t)a->team->lanes) return sort_by_counting(a, lines, extent, source);
    if (suits_sorting_in_runs(a->team, lines, source.elem)) return sort_in_runs(a, lines, extent, source);
    KBuilder *b = a->b;
    int64_t room = lines_room(lines);
    ElemType position_type = lines.length <= INT32_MAX ? T_I32 : T_INDEX;
    Sort s = {.b = b, .lines = lines, .extent = extent};
    s.keys = kb_local(b, source.elem, false, 2 * room, "sort keys", a->line);
    s.order = kb_local(b, position_type, false, 2 * room, a->name, a->line);
    KNode *rounds = kb_index(b, 0);
    for (; (int64_t)1 << s.rounds < lines.length; s.rounds++)
        rounds = kb_add(b, rounds, kb_cast(b, T_INDEX, kb_less(b, kb_index(b, (int64_t)1 << s.rounds), extent)));

    /* Start in the half from which the last round ends in the first. */
    KNode *start = kb_scale(b, kb_remainder(b, rounds, 2), room);
    Place place = each_element(&s);
    KNode *index = kb_add(b, start, place_index(b, lines, place));
    kb_store(b, s.keys, index, read_source(source, place));
    kb_store(b, s.order, index, (KComplex){kb_cast(b, position_type, place.position), NULL});
    kb_end(b);

    KNode *round = kb_for(b, rounds);
    s.from = kb_scale(b, kb_remainder(b, kb_add(b, round, rounds), 2), room);
    s.to = kb_sub(b, kb_index(b, room), s.from);
    s.run = kb_clamp(b, kb_binary(b, FN_SHL, kb_index(b, 1), round), kb_index(b, 1), kb_index(b, lines.length));
    if (a->team->width >= FEWEST_THREADS_FOR_RANKS && 4 * lines.inner * lines.outer <= a->team->width)
        merge_by_ranks(&s);
    else
        merge_in_order(&s);
    kb_end(b);
    return s.order;
}
