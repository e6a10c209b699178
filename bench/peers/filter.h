/* What a library peer exports: ifft((fft(x) + offset) .* gain) of each slice, or only fft(x).
 * It is built with IS_DOUBLE, IS_REAL and IN_ROWS defined as 0 or 1. Slices in rows, of a column-major array, are
 * complex, and only they have an offset. x and y are in the device's memory. Each function waits for its work. */
#ifndef SLF_BENCH_FILTER_H
#define SLF_BENCH_FILTER_H

#ifdef __cplusplus
extern "C" {
#endif

#if IS_DOUBLE
typedef double Real;
#else
typedef float Real;
#endif

typedef struct {
    int length, count;
    double offset_re, offset_im;
    const Real *gain; /* on the host: (real, imaginary) pairs, with the 1 / length of the inverse folded in */
    int gain_count;   /* one for each frequency that is kept; 1 for rows; 0 for fft(x) alone */
} FilterShape;

typedef struct Filter Filter;

/* The name of one of the peer's ways to do it, counted from 0, or NULL after the last. */
const char *filter_route(const FilterShape *shape, int route);

/* These return NULL or what went wrong. *out needs filter_destroy even after a failure. */
const char *filter_create(const FilterShape *shape, int route, Filter **out);
const char *filter_run(Filter *filter, void *x, void *y);
void filter_destroy(Filter *filter);

#ifdef __cplusplus
}
#endif

#endif
