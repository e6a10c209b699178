/* The CPU's peers for large transforms: threaded FFTW_MEASURE plans, with OpenMP loops around them. Matrices are
 * column-major, square, and of an even order. MKL has the same interface, so these are its peers too. */
#include <fftw3.h>
#include <omp.h>
#include <stddef.h>
#include <string.h>

/* Declared so, the loop below calls glibc's vector version. */
#pragma omp declare simd notinbranch
__attribute__((const)) float atan2f(float y, float x);

/* Planning overwrites `data`. The number of threads is the whole process's, so it is put back for the other peers. */
fftw_plan plan_doubles(fftw_complex *data, size_t n) {
    fftw_init_threads();
    fftw_plan_with_nthreads(omp_get_max_threads());
    fftw_plan plan = fftw_plan_dft_2d((int)n, (int)n, data, data, FFTW_FORWARD, FFTW_MEASURE);
    fftw_plan_with_nthreads(1);
    return plan;
}

fftwf_plan plan_singles(fftwf_complex *from, fftwf_complex *to, size_t n) {
    fftwf_init_threads();
    fftwf_plan_with_nthreads(omp_get_max_threads());
    fftwf_plan plan = fftwf_plan_dft_2d((int)n, (int)n, from, to, FFTW_FORWARD, FFTW_MEASURE);
    fftwf_plan_with_nthreads(1);
    return plan;
}

static void swap(double *restrict x, double *restrict y, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

void centered_fft2(fftw_plan in_place, fftw_complex *picture, fftw_complex *spectrum, size_t n) {
    size_t half = n / 2;
#pragma omp parallel for
    for (size_t j = 0; j < n; j++) {
        fftw_complex *from = picture + (j + half) % n * n, *to = spectrum + j * n;
        memcpy(to, from + half, half * sizeof *to);
        memcpy(to + half, from, half * sizeof *to);
    }
    fftw_execute(in_place);
#pragma omp parallel for
    for (size_t j = 0; j < half; j++) {
        swap(spectrum[j * n], spectrum[(j + half) * n + half], n);
        swap(spectrum[j * n + half], spectrum[(j + half) * n], n);
    }
}

void magnitude_phase(fftwf_plan plan, fftwf_complex *picture, fftwf_complex *spectrum, float *magnitude, float *phase,
                     size_t n) {
    fftwf_execute_dft(plan, picture, spectrum);
#pragma omp parallel for simd
    for (size_t i = 0; i < n * n; i++) {
        float re = spectrum[i][0], im = spectrum[i][1];
        magnitude[i] = __builtin_sqrtf(re * re + im * im);
        phase[i] = atan2f(im, re);
    }
}
