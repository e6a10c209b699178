/* The collective operations, each built as kernel IR for one slice. None of them knows the target's language. */
#ifndef SLF_ALGO_ALGO_H
#define SLF_ALGO_ALGO_H

#include "kir/build.h"
#include "kir/team.h"

typedef struct {
    KBuilder *b;
    const Team *team;
    Table *table_data; /* constant tables by what they hold, shared by the kernels of a source */
    Table tables;      /* this kernel's arrays of them, by their data */
    const char *name;  /* for reports: what the result is called, */
    uint32_t line;     /* and where it is computed */
} Algo;

/* An operand, computed on demand. `read` emits the code of the element at (inner, position, outer) of its Lines. */
typedef struct {
    KComplex (*read)(void *user, KNode *inner, KNode *position, KNode *outer);
    void *user;
    ElemType elem;
    bool is_complex;
} Source;

/* An array seen as inner * outer lines of `length` elements, which lie `inner` apart. */
typedef struct {
    int64_t inner, length, outer;
} Lines;

typedef struct {
    KNode *inner, *position, *outer;
} Place;

/* Opens an EACH with `count` rounds for every line, and says which this one is. */
Place each_place(KBuilder *b, Lines lines, int64_t count);
KNode *place_index(KBuilder *b, Lines lines, Place place);

static inline int64_t lines_room(Lines lines) { return lines.inner * lines.length * lines.outer; }
static inline Place place_at(Place place, KNode *position) { return (Place){place.inner, position, place.outer}; }
static inline KComplex read_source(Source source, Place place) {
    return source.read(source.user, place.inner, place.position, place.outer);
}

/* A running combination by ADD, MUL, MIN, MAX, AND or OR, in a pair of VARs. */
typedef struct {
    ScalarFn fn;
    KComplex vars;
} Running;

Running running_start(KBuilder *b, ScalarFn fn, ElemType elem, bool is_complex);
KComplex running_get(KBuilder *b, Running running);
KComplex running_add(KBuilder *b, Running running, KComplex value); /* returns the new total */
KComplex combine(KBuilder *b, ScalarFn fn, KComplex x, KComplex y);

/* The cosine and sine of an angle of at most `bound` in magnitude. It needs a true fused multiply-add. */
KComplex build_sincos(Algo *a, KNode *angle, double bound);

/* The same for a term of a sum: up to quick_sincos_limit, and with an error in the last place of 1. */
KComplex build_quick_sincos(KBuilder *b, KNode *angle);
double quick_sincos_limit(ElemType elem);

/* Each returns a new local, laid out as `lines`. Only the first `extent` elements of a line count. */
KArray *build_scan(Algo *a, ScalarFn fn, Lines lines, KNode *extent, Source source);
KArray *build_sort(Algo *a, Lines lines, KNode *extent, Source source); /* the permutation, as T_I32 or T_INDEX */
/* The transform of a source that is not complex is exactly conjugate-symmetric. If only real parts are read, the local
 * may hold no others. */
KArray *build_fft(Algo *a, Lines lines, bool inverse, Source source, RealEnd real);

#endif
