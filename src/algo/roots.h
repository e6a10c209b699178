/* The constant tables of transforms, computed on the host in long double and rounded once. */
#ifndef SLF_ALGO_ROOTS_H
#define SLF_ALGO_ROOTS_H

#include "algo/algo.h"

typedef struct {
    long double re, im;
} Root;

/* exp(-2 pi i k / n) for k >= 0, with every symmetry exact. */
Root unit_root(int64_t k, int64_t n);

/* At [(r - 1) * span + k], for 0 < r < radix and k < span: unit_root(r * k, radix * span). */
KArray *twiddle_table(Algo *a, ElemType elem, int64_t radix, int64_t span);
/* For a radix that is a power of two. At [(n / 4 + q) * span + k], for each step's size n = 2, 4 ... radix, q below n /
 * 4 (or 0) and k < span: unit_root(k + q * span, n * span). */
KArray *merged_twiddle_table(Algo *a, ElemType elem, int64_t radix, int64_t span);
/* At [(r - 1) * (h + 1) + k], for 0 < r <= h and k <= h, where h = prime / 2: unit_root(r * k, prime). */
KArray *prime_table(Algo *a, ElemType elem, int64_t prime);
/* At [k]: unit_root(k * k, 2 * length). */
KArray *chirp_table(Algo *a, ElemType elem, int64_t length);
/* The transform, over `padded`, of the conjugate chirp wrapped round it, divided by `padded`. */
KArray *chirp_spectrum_table(Algo *a, ElemType elem, int64_t length, int64_t padded);

#endif
