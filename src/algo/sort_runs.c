/* A GPU's sort of short lines of floats, in two steps with no branch. Each element counts those that go before it in a
 * run of its neighbours, which sorts the runs, and then bisects all the other runs. */
#include "algo/sort.h"
#include "base/integer.h"

enum { RUN = 16, MOST_RUNS = 16, MOST_FOR_A_THREAD = 8 };

typedef struct {
    KBuilder *b;
    Lines lines; /* filled up to whole runs */
    int64_t length;
    KArray *keys, *sorted, *ranks;
} Runs;

bool suits_sorting_in_runs(const Team *team, Lines lines, ElemType elem) {
    return !team->lanes && team->width > 1 && elem_is_float(elem) && lines.length <= (int64_t)MOST_RUNS * RUN &&
           lines_room(lines) <= MOST_FOR_A_THREAD * (int64_t)team->width;
}

static KNode *load_at(const Runs *runs, KArray *array, Place place, KNode *position) {
    return kb_load(runs->b, array, place_index(runs->b, runs->lines, place_at(place, position))).re;
}

static void store_at(const Runs *runs, KArray *array, Place place, KNode *position, KNode *value) {
    kb_store(runs->b, array, place_index(runs->b, runs->lines, place_at(place, position)), (KComplex){value, NULL});
}

/* What lies beyond the extent goes last. */
static void store_keys(const Runs *runs, int64_t length, KNode *extent, Source source) {
    KBuilder *b = runs->b;
    ElemType elem = runs->keys->elem;
    Place place = each_place(b, runs->lines, runs->lines.length);
    KNode *inside = kb_binary(b, FN_MIN, place.position, kb_index(b, length - 1));
    KNode *key = sort_ordinal(b, read_source(source, place_at(place, inside)).re);
    KNode *exists = kb_less(b, place.position, extent);
    store_at(runs, runs->keys, place, place.position,
             kb_select(b, exists, key, kb_const(b, elem, scalar_identity(FN_MIN, elem))));
    kb_end(b);
}

static void sort_runs(const Runs *runs) {
    KBuilder *b = runs->b;
    Place place = each_place(b, runs->lines, runs->lines.length);
    KNode *key = load_at(runs, runs->keys, place, place.position);
    KNode *own = kb_remainder(b, place.position, runs->length);
    KNode *start = kb_scale(b, kb_quotient(b, place.position, runs->length), runs->length);
    KNode *rank = kb_index(b, 0);
    for (int64_t k = 0; k < runs->length; k++) {
        KNode *rival = load_at(runs, runs->keys, place, kb_offset(b, start, k));
        KNode *is_earlier = kb_less(b, kb_index(b, k), own);
        KNode *wins_tie = kb_and(b, is_earlier, kb_binary(b, FN_EQ, rival, key));
        rank = kb_add(b, rank, kb_cast(b, T_INDEX, kb_binary(b, FN_OR, kb_less(b, rival, key), wins_tie)));
    }
    rank = kb_binary(b, FN_MIN, rank, kb_index(b, runs->length - 1));
    store_at(runs, runs->sorted, place, kb_add(b, start, rank), key);
    store_at(runs, runs->ranks, place, place.position, kb_cast(b, T_I32, rank));
    kb_end(b);
}

/* How many keys of the whole run that starts at `first` are below the bound. */
static KNode *count_below(const Runs *runs, Place place, KNode *first, KNode *bound) {
    KBuilder *b = runs->b;
    KNode *at = first;
    for (int64_t left = RUN; left; left /= 2) {
        int64_t step = left > 1 ? left / 2 : 1;
        KNode *is_below = kb_less(b, load_at(runs, runs->sorted, place, kb_offset(b, at, step - 1)), bound);
        at = kb_select(b, is_below, kb_offset(b, at, step), at);
    }
    return kb_sub(b, at, first);
}

static KNode *final_rank(const Runs *runs, Place place) {
    KBuilder *b = runs->b;
    KNode *key = load_at(runs, runs->keys, place, place.position);
    KNode *rank = kb_cast(b, T_INDEX, load_at(runs, runs->ranks, place, place.position));
    KNode *own = kb_quotient(b, place.position, runs->length);
    for (int64_t other = 0; other + 1 < runs->lines.length / runs->length; other++) {
        KNode *is_earlier = kb_less(b, kb_index(b, other), own); /* and so wins a tie */
        KNode *bound = kb_add(b, key, kb_cast(b, key->elem, is_earlier));
        KNode *first = kb_select(b, is_earlier, kb_index(b, other * RUN), kb_index(b, (other + 1) * RUN));
        rank = kb_add(b, rank, count_below(runs, place, first, bound));
    }
    return rank;
}

KArray *sort_in_runs(Algo *a, Lines lines, KNode *extent, Source source) {
    KBuilder *b = a->b;
    Runs runs = {.b = b, .lines = lines, .length = smaller(lines.length, RUN)};
    runs.lines.length = round_up(lines.length, runs.length);
    ElemType elem = source.elem == T_F32 ? T_I32 : T_I64;
    runs.keys = kb_local(b, elem, false, lines_room(runs.lines), "sort keys", a->line);
    runs.sorted = kb_local(b, elem, false, lines_room(runs.lines), "sorted runs", a->line);
    runs.ranks = kb_local(b, T_I32, false, lines_room(runs.lines), "ranks", a->line);
    KArray *order = kb_local(b, T_I32, false, lines_room(lines), a->name, a->line);
    store_keys(&runs, lines.length, extent, source);
    sort_runs(&runs);

    Place place = each_place(b, runs.lines, runs.lines.length);
    bool guarded = kb_guard(b, kb_less(b, place.position, extent));
    KNode *rank = final_rank(&runs, place);
    rank = kb_clamp(b, rank, kb_index(b, 0), kb_index(b, lines.length - 1));
    KNode *target = place_index(b, lines, place_at(place, rank));
    kb_store(b, order, target, (KComplex){kb_cast(b, T_I32, place.position), NULL});
    kb_end_guard(b, guarded);
    kb_end(b);
    return order;
}
