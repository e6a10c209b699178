/* A C loop over blocks of slices, with FFTW_MEASURE plans and OpenMP. A block's spectra stay in its thread's cache.
 * MKL has the same interface, so this is its peer too. */
#include "filter.h"

#include <fftw3.h>
#include <omp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifndef IS_REAL /* as under the linter */
#define IS_REAL 1
#define IN_ROWS 1
#endif

#if IS_DOUBLE
#define FFTW(name) fftw_##name
#else
#define FFTW(name) fftwf_##name
#endif

typedef FFTW(complex) Complex;

enum { LARGEST_BLOCK = 1 << 14, PAGE = 4096 };

struct Filter {
    FilterShape shape;
    int block, frequencies;
    FFTW(plan) forward, inverse;
    Complex *gain;
    char *spectra;
    size_t thread_bytes; /* whole pages, so that threads share no cache line */
};

/* Rows are gathered, a few cache lines across, since their own stride would map a slice to few of the cache's sets. */
static const struct {
    const char *name;
    int block;
} routes[] = {
#if IN_ROWS
    {"8 rows at a time", 8},
    {"32 rows at a time", 32},
#else
    {"a slice at a time", 1},
    {"16 slices at a time", 16},
#endif
};

const char *filter_route(const FilterShape *shape, int route) {
    if ((size_t)route >= sizeof routes / sizeof *routes || routes[route].block > shape->count) return NULL;
    return IN_ROWS || route == 0 || routes[route].block * shape->length <= LARGEST_BLOCK ? routes[route].name : NULL;
}

/* Measuring overwrites `slices`. */
static void plan(Filter *filter, void *slices) {
    int n = filter->shape.length, block = filter->block, kept = filter->frequencies;
    Complex *spectra = (Complex *)filter->spectra;
    bool is_aligned = IN_ROWS || (size_t)n * sizeof(Real) * (IS_REAL ? 1 : 2) % 16 == 0;
    unsigned flags = FFTW_MEASURE | (is_aligned ? 0 : FFTW_UNALIGNED), back = flags | FFTW_DESTROY_INPUT;
    if (IS_REAL) {
        filter->forward = FFTW(plan_many_dft_r2c)(1, &n, block, slices, NULL, 1, n, spectra, NULL, 1, kept, flags);
        filter->inverse = FFTW(plan_many_dft_c2r)(1, &n, block, spectra, NULL, 1, kept, slices, NULL, 1, n, back);
        return;
    }
    int step = IN_ROWS ? block : 1, gap = IN_ROWS ? 1 : n;
    if (IN_ROWS) slices = spectra;
    filter->forward =
        FFTW(plan_many_dft)(1, &n, block, slices, NULL, step, gap, spectra, NULL, step, gap, FFTW_FORWARD, flags);
    if (filter->shape.gain_count)
        filter->inverse =
            FFTW(plan_many_dft)(1, &n, block, spectra, NULL, step, gap, slices, NULL, step, gap, FFTW_BACKWARD, back);
}

const char *filter_create(const FilterShape *shape, int route, Filter **out) {
    Filter *filter = *out = calloc(1, sizeof *filter);
    if (!filter) return "out of memory";
    filter->shape = *shape;
    filter->block = routes[route].block;
    filter->frequencies = IS_REAL ? shape->length / 2 + 1 : shape->length;
    size_t gain_bytes = (size_t)shape->gain_count * sizeof(Complex);
    filter->thread_bytes = ((size_t)filter->block * (size_t)shape->length * sizeof(Complex) / PAGE + 1) * PAGE;
    filter->gain = malloc(gain_bytes + 1);
    filter->spectra = aligned_alloc(PAGE, filter->thread_bytes * (size_t)omp_get_max_threads());
    void *slices = aligned_alloc(PAGE, filter->thread_bytes);
    if (filter->gain && filter->spectra && slices) {
        memcpy(filter->gain, shape->gain, gain_bytes);
        plan(filter, slices);
    }
    free(slices);
    return filter->forward && (filter->inverse || !shape->gain_count) ? NULL : "the plans could not be made";
}

static void adjust(const FilterShape *shape, Complex *restrict spectrum, Complex *restrict gain, size_t count) {
    Real offset_re = (Real)shape->offset_re, offset_im = (Real)shape->offset_im;
    for (size_t i = 0; i < count; i++) {
        Real re = spectrum[i][0], im = spectrum[i][1], *by = gain[IN_ROWS ? 0 : i];
        if (IN_ROWS) re += offset_re, im += offset_im;
        spectrum[i][0] = re * by[0] - im * by[1];
        spectrum[i][1] = re * by[1] + im * by[0];
    }
}

static void filter_rows(const Filter *filter, Complex *x, Complex *y, Complex *spectra) {
    size_t block = (size_t)filter->block, length = (size_t)filter->shape.length, count = (size_t)filter->shape.count;
    for (size_t i = 0; i < length; i++) memcpy(spectra + i * block, x + i * count, block * sizeof *x);
    FFTW(execute_dft)(filter->forward, spectra, spectra);
    adjust(&filter->shape, spectra, filter->gain, block * length);
    FFTW(execute_dft)(filter->inverse, spectra, spectra);
    for (size_t i = 0; i < length; i++) memcpy(y + i * count, spectra + i * block, block * sizeof *y);
}

static void filter_columns(const Filter *filter, void *x, void *y, Complex *spectra) {
    size_t kept = (size_t)filter->frequencies;
    IS_REAL ? FFTW(execute_dft_r2c)(filter->forward, x, spectra) : FFTW(execute_dft)(filter->forward, x, spectra);
    for (size_t k = 0; k < (size_t)filter->block; k++) adjust(&filter->shape, spectra + k * kept, filter->gain, kept);
    IS_REAL ? FFTW(execute_dft_c2r)(filter->inverse, spectra, y) : FFTW(execute_dft)(filter->inverse, spectra, y);
}

static void run_block(const Filter *filter, Real *x, Real *y, size_t first) {
    Complex *spectra = (Complex *)(filter->spectra + filter->thread_bytes * (size_t)omp_get_thread_num());
    size_t offset = first * (IN_ROWS ? 1 : (size_t)filter->shape.length) * (IS_REAL ? 1 : 2);
    void *from = x + offset, *to = y + offset;
    if (!filter->shape.gain_count)
        FFTW(execute_dft)(filter->forward, from, to);
    else if (IN_ROWS)
        filter_rows(filter, from, to, spectra);
    else
        filter_columns(filter, from, to, spectra);
}

/* A last, short block overlaps the one before it. */
const char *filter_run(Filter *filter, void *x, void *y) {
    size_t block = (size_t)filter->block, count = (size_t)filter->shape.count;
#pragma omp parallel for schedule(guided)
    for (size_t k = 0; k < count / block; k++) run_block(filter, x, y, k * block);
    if (count % block) run_block(filter, x, y, count - block);
    return NULL;
}

void filter_destroy(Filter *filter) {
    if (!filter) return;
    if (filter->forward) FFTW(destroy_plan)(filter->forward);
    if (filter->inverse) FFTW(destroy_plan)(filter->inverse);
    free(filter->gain);
    free(filter->spectra);
    free(filter);
}
