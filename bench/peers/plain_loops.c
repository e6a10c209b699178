/* The CPU's peers that need no library: the loops that a C programmer would write, under OpenMP. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void warp_map(const uint8_t *restrict disparity, float *restrict map_x, float *restrict map_y, int16_t *restrict warped,
              size_t width, size_t height, double offset) {
#pragma omp parallel for
    for (size_t y = 0; y < height; y++) {
        size_t line = y * width;
        for (size_t x = line; x < line + width; x++) {
            map_x[x] = map_y[x] = -1;
            warped[x] = 0;
        }
        for (int x = (int)width - 1; x >= 0; x--) {
            uint8_t d = disparity[line + (size_t)x];
            int shifted = (int)(x + offset * d / 255);
            size_t target = line + (shifted < 0 ? 0 : shifted >= (int)width ? width - 1 : (size_t)shifted);
            warped[target] = d;
            map_x[target] = (float)x;
            map_y[target] = (float)y;
        }
    }
}

void node_distance(const double *restrict nodes, const double *restrict point, double *restrict out, size_t count) {
#pragma omp parallel for
    for (size_t k = 0; k < 4 * count; k += 4) {
        double x = nodes[k] - point[0], y = nodes[k + 1] - point[1], z = nodes[k + 2] - point[2];
        memcpy(out + k, nodes + k, 3 * sizeof *out);
        out[k + 3] = x * x + y * y + z * z;
    }
}
