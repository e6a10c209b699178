/* Radix 2 for powers of two, and Bluestein's convolution for every other length. */
#include "ir/dft.h"

#include <math.h>

static DftComplex product(DftComplex x, DftComplex y) {
    return (DftComplex){x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

static DftComplex conjugate(DftComplex x) { return (DftComplex){x.re, -x.im}; }

/* exp(-2 pi i k / n) for k below n, exact at the quarter turns. */
static DftComplex root_of_unity(size_t k, size_t n) {
    size_t quarters = 4 * k / n;
    long double angle = M_PI_2l * (long double)(4 * k % n) / (long double)n;
    DftComplex root = {cosl(angle), -sinl(angle)};
    for (size_t turn = 0; turn < quarters; turn++) root = (DftComplex){root.im, -root.re};
    return root;
}

static size_t padded_length(size_t length) {
    if ((length & (length - 1)) == 0) return length;
    size_t padded = 1;
    while (padded < 2 * length - 1) padded *= 2;
    return padded;
}

int64_t dft_convolution_length(int64_t length) {
    int64_t least = 2 * length - 1, power = 8;
    while (power < least) power *= 2;
    return power / 8 * 5 >= least ? power / 8 * 5 : power / 4 * 3 >= least ? power / 4 * 3 : power;
}

int64_t dft_working_length(int64_t length) {
    int64_t rest = length;
    for (int divisor = 2; divisor <= MAX_RADIX_PRIME && rest > 1; divisor++)
        while (rest % divisor == 0) rest /= divisor;
    return rest > 1 ? dft_convolution_length(length) : length;
}

size_t dft_memory_count(size_t length) { return 3 * padded_length(length) + length; }

static void reverse_bits(DftComplex *x, size_t n) {
    for (size_t i = 1, mirror = 0; i < n; i++) {
        size_t bit = n / 2;
        for (; mirror & bit; bit /= 2) mirror ^= bit;
        mirror |= bit;
        if (i >= mirror) continue;
        DftComplex held = x[i];
        x[i] = x[mirror];
        x[mirror] = held;
    }
}

static void radix2(const Dft *dft, DftComplex *x) {
    size_t n = dft->padded;
    reverse_bits(x, n);
    for (size_t half = 1; half < n; half *= 2) {
        size_t step = n / (2 * half);
        for (DftComplex *group = x; group < x + n; group += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                DftComplex even = group[k];
                DftComplex odd = k ? product(group[k + half], dft->roots[k * step]) : group[half];
                group[k] = (DftComplex){even.re + odd.re, even.im + odd.im};
                group[k + half] = (DftComplex){even.re - odd.re, even.im - odd.im};
            }
        }
    }
}

/* Those of half a turn. The first eighth gives the rest, which matters to the host's small transforms in each call. */
static void fill_roots(DftComplex *roots, size_t n) {
    for (size_t k = 0; k < n / 2; k++) {
        if (8 * k <= n)
            roots[k] = root_of_unity(k, n);
        else if (4 * k < n)
            roots[k] = (DftComplex){-roots[n / 4 - k].im, -roots[n / 4 - k].re};
        else
            roots[k] = (DftComplex){roots[k - n / 4].im, -roots[k - n / 4].re};
    }
}

Dft dft_prepare(size_t length, DftComplex *memory) {
    size_t padded = padded_length(length);
    Dft dft = {length, padded, .values = memory, .roots = memory + padded};
    fill_roots(dft.roots, padded);
    if (padded == length) return dft;

    dft.filter = memory + 2 * padded;
    dft.chirp = memory + 3 * padded;
    for (size_t k = 0; k < padded; k++) dft.filter[k] = (DftComplex){0, 0};
    for (size_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), k++) {
        dft.chirp[k] = root_of_unity(square, 2 * length);
        dft.filter[k] = dft.filter[k ? padded - k : 0] = conjugate(dft.chirp[k]);
    }
    radix2(&dft, dft.filter);
    return dft;
}

static void bluestein(const Dft *dft) {
    DftComplex *x = dft->values;
    for (size_t k = 0; k < dft->padded; k++) x[k] = k < dft->length ? product(x[k], dft->chirp[k]) : (DftComplex){0, 0};
    radix2(dft, x);
    for (size_t k = 0; k < dft->padded; k++) x[k] = conjugate(product(x[k], dft->filter[k]));
    radix2(dft, x);
    long double scale = (long double)dft->padded;
    for (size_t k = 0; k < dft->length; k++)
        x[k] = product((DftComplex){x[k].re / scale, -x[k].im / scale}, dft->chirp[k]);
}

void dft_run(const Dft *dft, bool inverse) {
    DftComplex *x = dft->values;
    size_t n = dft->length;
    bool is_real = true;
    bool is_symmetric = true;
    for (size_t k = 0; k < n; k++) {
        DftComplex mirror = x[k ? n - k : 0];
        is_real = is_real && x[k].im == 0;
        is_symmetric = is_symmetric && x[k].re == mirror.re && x[k].im == -mirror.im;
    }
    for (size_t k = 0; inverse && k < n; k++) x[k] = conjugate(x[k]);
    if (dft->padded == n)
        radix2(dft, x);
    else
        bluestein(dft);
    for (size_t k = 0; k < n; k++) {
        /* Subtracting from zero leaves no negative zeros, whose angle would be -pi. */
        if (inverse) x[k] = (DftComplex){x[k].re / (long double)n, 0 - x[k].im / (long double)n};
        if (is_real && 2 * k > n) x[k] = (DftComplex){x[n - k].re, 0 - x[n - k].im};
        if (is_symmetric || (is_real && (k == 0 || 2 * k == n))) x[k].im = 0;
    }
}
