/* MKL's LU without pivoting: an OpenMP loop that copies each page and factors it in the cache. */
#include <mkl.h>
#include <string.h>

void lu_pages(const double *pages, double *factors, int *info, size_t n, size_t count) {
#pragma omp parallel for schedule(guided)
    for (size_t p = 0; p < count; p++) {
        MKL_INT order = (MKL_INT)n;
        double *page = memcpy(factors + p * n * n, pages + p * n * n, n * n * sizeof *pages);
        mkl_dgetrfnp(&order, &order, page, &order, &info[p]);
    }
}
