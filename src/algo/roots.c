#include "algo/roots.h"

#include "ir/dft.h"

#include <math.h>

Root unit_root(int64_t k, int64_t n) {
    /* The angle is brought into the first octant in whole numbers, which loses nothing. */
    int64_t eighths = 8 * (k % n), octant = eighths / n, rest = eighths % n;
    if (octant % 2) rest = n - rest;
    long double angle = M_PI_4l * (long double)rest / (long double)n;
    long double large = cosl(angle), small = rest == n ? large : sinl(angle);
    bool steep = (octant + 1) / 2 % 2;
    long double cosine = steep ? small : large, sine = steep ? large : small;
    return (Root){octant >= 2 && octant < 6 ? -cosine : cosine, octant < 4 ? -sine : sine};
}

typedef enum { TABLE_TWIDDLE, TABLE_MERGED_TWIDDLE, TABLE_PRIME, TABLE_CHIRP, TABLE_CHIRP_SPECTRUM } TableKind;

typedef struct {
    TableKind kind;
    ElemType elem;
    int64_t first, second; /* the two numbers that define it */
    int64_t count;
    void *data;
} RootTable;

static void put(const RootTable *table, int64_t index, Root root) {
    if (table->elem == T_F32) {
        ((float *)table->data)[2 * index] = (float)root.re;
        ((float *)table->data)[2 * index + 1] = (float)root.im;
    } else {
        ((double *)table->data)[2 * index] = (double)root.re;
        ((double *)table->data)[2 * index + 1] = (double)root.im;
    }
}

static Root chirp(int64_t k, int64_t length) { return unit_root(k * k, 2 * length); }

static void fill_chirp_spectrum(Context *ctx, const RootTable *table) {
    int64_t length = table->first, padded = table->second;
    Dft dft = dft_prepare((size_t)padded, NEW_ARRAY(ctx, DftComplex, dft_memory_count((size_t)padded)));
    DftComplex *x = dft.values;
    for (int64_t k = 0; k < length; k++) {
        Root w = chirp(k, length);
        x[k] = x[(padded - k) % padded] = (DftComplex){w.re / (long double)padded, -w.im / (long double)padded};
    }
    dft_run(&dft, false);
    for (int64_t k = 0; k < padded; k++) put(table, k, (Root){x[k].re, x[k].im});
}

static Root entry(const RootTable *table, int64_t at) {
    int64_t width = table->second, row = at / width, column = at % width;
    if (table->kind == TABLE_CHIRP) return chirp(at, table->first);
    if (table->kind != TABLE_MERGED_TWIDDLE) return unit_root((row + 1) * column, table->first);
    int64_t size = 2;
    while (size / 2 <= row) size *= 2;
    return unit_root(column + (row - size / 4) * width, size * width);
}

static void fill(Context *ctx, const RootTable *table) {
    if (table->kind == TABLE_CHIRP_SPECTRUM)
        fill_chirp_spectrum(ctx, table);
    else
        for (int64_t at = 0; at < table->count; at++) put(table, at, entry(table, at));
}

static KArray *table_array(Algo *a, RootTable wanted) {
    Context *ctx = a->b->ctx;
    size_t element_bytes = 2 * elem_bytes(wanted.elem);
    uint64_t key =
        hash_mix(hash_mix(hash_mix(wanted.kind, wanted.elem), (uint64_t)wanted.first), (uint64_t)wanted.second);
    RootTable *table = table_get(a->table_data, key);
    if (!table || table->kind != wanted.kind || table->elem != wanted.elem || table->first != wanted.first ||
        table->second != wanted.second) {
        table = arena_copy(ctx, &wanted, 1, sizeof wanted);
        table->data = arena_alloc(ctx, (size_t)table->count, element_bytes);
        fill(ctx, table);
        table_put(ctx, a->table_data, key, table);
    }
    KArray *array = table_get(&a->tables, pointer_key(table));
    if (!array) {
        KernelArg arg = {.kind = ARG_TABLE, .data = table->data, .bytes = (size_t)table->count * element_bytes};
        array = kb_array_arg(a->b, arg, table->elem, true);
        table_put(ctx, &a->tables, pointer_key(table), array);
    }
    return array;
}

KArray *twiddle_table(Algo *a, ElemType elem, int64_t radix, int64_t span) {
    return table_array(a, (RootTable){TABLE_TWIDDLE, elem, radix * span, span, .count = (radix - 1) * span});
}

KArray *merged_twiddle_table(Algo *a, ElemType elem, int64_t radix, int64_t span) {
    return table_array(a, (RootTable){TABLE_MERGED_TWIDDLE, elem, radix * span, span, .count = radix / 2 * span});
}

KArray *prime_table(Algo *a, ElemType elem, int64_t prime) {
    int64_t half = prime / 2;
    return table_array(a, (RootTable){TABLE_PRIME, elem, prime, half + 1, .count = half * (half + 1)});
}

KArray *chirp_table(Algo *a, ElemType elem, int64_t length) {
    return table_array(a, (RootTable){TABLE_CHIRP, elem, length, 1, .count = length});
}

KArray *chirp_spectrum_table(Algo *a, ElemType elem, int64_t length, int64_t padded) {
    return table_array(a, (RootTable){TABLE_CHIRP_SPECTRUM, elem, length, padded, .count = padded});
}
