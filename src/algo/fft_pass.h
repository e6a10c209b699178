/* A chain of Stockham passes over a slice's lines, from which whole transforms are made. */
#ifndef SLF_ALGO_FFT_PASS_H
#define SLF_ALGO_FFT_PASS_H

#include "algo/algo.h"
#include "algo/fft_plan.h"

/* A local that holds lines, with `gap` spare elements after every `period`. */
typedef struct {
    KBuilder *b;
    KArray *array;
    Lines lines;
    int64_t period, gap;
} Buffer;

typedef struct {
    Algo *a;
    Lines lines;
    Source source;
    bool inverse;
    int64_t divisor; /* of the results */
} Transform;

Buffer plain_buffer(Algo *a, ElemType elem, Lines lines, const char *name);
KComplex buffer_load(const Buffer *buffer, Place place);
void buffer_store(const Buffer *buffer, Place place, KComplex value);

/* An element of the source, with an imaginary part. It is the user's own arithmetic, and rounds as written. */
KComplex read_operand(KBuilder *b, Source source, Place place);
/* An inverse transform is a forward one with the real and imaginary parts swapped on the way in and out. */
KComplex swapped_and_divided(KBuilder *b, KComplex x, bool swap, int64_t divisor);

/* Whether the last pass gives each thread its own elements. */
bool ends_in_registers(const Team *team, Lines lines, int last_radix);

/* Both need KBuilder.contract. The second, in fft_convolution.c, also takes a plan that is for a convolution. */
Buffer run_passes(const Transform *t, const FftPlan *plan, const char *name);
Buffer run_transform(const Transform *t, const FftPlan *plan, const char *name);

#endif
