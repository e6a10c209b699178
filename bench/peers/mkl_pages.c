/* MKL's LU without pivoting: an OpenMP loop that copies each page and factors it in the cache. */
#include <string.h>

/* As in mkl_lapack.h with 32-bit integers, so that this file can be analysed where MKL is absent. */
void mkl_dgetrfnp(const int *rows, const int *columns, double *matrix, const int *pitch, int *info);

void lu_pages(const double *pages, double *factors, int *info, size_t n, size_t count) {
#pragma omp parallel for schedule(guided)
    for (size_t p = 0; p < count; p++) {
        int order = (int)n;
        double *page = memcpy(factors + p * n * n, pages + p * n * n, n * n * sizeof *pages);
        mkl_dgetrfnp(&order, &order, page, &order, &info[p]);
    }
}
