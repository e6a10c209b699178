/* The interpreter's DFT: plain, O(n log n) for any length, and in long double so that it can judge the kernels'. */
#ifndef SLF_IR_DFT_H
#define SLF_IR_DFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Kernels take a prime factor up to this as a radix. A length with a larger one is a convolution (Bluestein's), which
 * is less accurate but no longer slower. */
enum { MAX_RADIX_PRIME = 127 };

/* The shortest that can hold that convolution, and has no factors but 2 and at most one 3 or 5. */
int64_t dft_convolution_length(int64_t length);
/* The elements that a kernel transforms for this length: as many, or those of the convolution. */
int64_t dft_working_length(int64_t length);

typedef struct {
    long double re, im;
} DftComplex;

typedef struct {
    size_t length;
    size_t padded;      /* the length if that is a power of two, or else that of Bluestein's convolution */
    DftComplex *values; /* the caller puts `length` of them here, and finds the transform in their place */
    DftComplex *roots, *chirp, *filter;
} Dft;

/* How many DftComplex a transform of this length needs as `memory`. */
size_t dft_memory_count(size_t length);
Dft dft_prepare(size_t length, DftComplex *memory);
/* Real input gives an exactly conjugate-symmetric result, and the other way round. */
void dft_run(const Dft *dft, bool inverse);

#endif
