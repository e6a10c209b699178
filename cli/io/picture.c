/* Turns rasters into arrays and back. That transposes the pixels and parts their channels, a tile at a time. */
#include "io/picture.h"

#include "io/values.h"

#include <math.h>
#include <sys/param.h>

enum { TILE = 128 }; /* pixels a side: each cache line is then used whole while it is at hand */

slf_status raster_allocate(Raster *raster, slf_diag *diag) {
    slf_array shape = {.element_class = raster->element_class,
                       .ndims = 4,
                       .dims = {raster->channels, raster->width, raster->height, raster->pages}};
    return slf_array_new(&shape, &raster->storage, diag);
}

size_t raster_row_bytes(const Raster *raster) {
    return slf_class_bytes(raster->element_class) * (size_t)(raster->channels * raster->width);
}

unsigned char *raster_row(const Raster *raster, int64_t row) {
    return (unsigned char *)slf_value_array(raster->storage)->data + (size_t)row * raster_row_bytes(raster);
}

/* ---- Transposing ---- */

typedef enum { TO_ARRAY, TO_RASTER } Way;

/* Some channels of a raster, and the array that has a plane for each of them on each page. */
typedef struct {
    const Raster *raster;
    int64_t first, count;
    unsigned char *planes;
    Way way;
} Exchange;

/* Where one channel of a tile starts, and the bytes to the next column and to the next row. */
typedef struct {
    unsigned char *start;
    size_t across, down;
} Grid;

static Grid turned(Grid grid) { return (Grid){grid.start, grid.down, grid.across}; }

/* Inlined, so that `bytes` is a constant. */
static inline __attribute__((always_inline)) void copy_columns(Grid to, Grid from, size_t columns, size_t rows,
                                                               size_t bytes) {
    for (size_t x = 0; x < columns; x++)
#pragma GCC unroll 8
        for (size_t y = 0; y < rows; y++)
            memcpy(to.start + x * to.across + y * to.down, from.start + x * from.across + y * from.down, bytes);
}

static void copy_grid(Grid to, Grid from, size_t columns, size_t rows, size_t bytes) {
    switch (bytes) {
    case 1: copy_columns(to, from, columns, rows, 1); break;
    case 2: copy_columns(to, from, columns, rows, 2); break;
    case 4: copy_columns(to, from, columns, rows, 4); break;
    default: copy_columns(to, from, columns, rows, 8);
    }
}

/* The inner loop follows the destination, since scattered stores cost more than scattered loads. */
static void exchange_tile(const Exchange *e, int64_t page, int64_t top, int64_t left) {
    const Raster *raster = e->raster;
    size_t rows = (size_t)MIN(TILE, raster->height - top), columns = (size_t)MIN(TILE, raster->width - left);
    size_t bytes = slf_class_bytes(raster->element_class);
    unsigned char *first_row = raster_row(raster, page * raster->height + top);
    for (int64_t channel = 0; channel < e->count; channel++) {
        int64_t column = (page * e->count + channel) * raster->width + left;
        Grid plane = {e->planes + (size_t)(column * raster->height + top) * bytes, (size_t)raster->height * bytes,
                      bytes};
        Grid pixels = {first_row + (size_t)(left * raster->channels + e->first + channel) * bytes,
                       (size_t)raster->channels * bytes, raster_row_bytes(raster)};
        if (e->way == TO_ARRAY)
            copy_grid(plane, pixels, columns, rows, bytes);
        else
            copy_grid(turned(pixels), turned(plane), rows, columns, bytes);
    }
}

static void exchange(const Exchange *e) {
    for (int64_t page = 0; page < e->raster->pages; page++)
        for (int64_t top = 0; top < e->raster->height; top += TILE)
            for (int64_t left = 0; left < e->raster->width; left += TILE) exchange_tile(e, page, top, left);
}

static slf_status to_array(Exchange e, int64_t third, int64_t fourth, slf_value **out, slf_diag *diag) {
    slf_array shape = {.element_class = e.raster->element_class,
                       .ndims = 4,
                       .dims = {e.raster->height, e.raster->width, third, fourth}};
    slf_status status = slf_array_new(&shape, out, diag);
    if (status) return status;
    e.planes = slf_value_array(*out)->data;
    exchange(&e);
    return SLF_OK;
}

slf_status raster_to_array(const Raster *raster, int64_t first, int64_t count, slf_value **out, slf_diag *diag) {
    return to_array((Exchange){raster, first, count, NULL, TO_ARRAY}, count, raster->pages, out, diag);
}

slf_status raster_to_volume(const Raster *raster, slf_value **out, slf_diag *diag) {
    return to_array((Exchange){raster, 0, 1, NULL, TO_ARRAY}, raster->pages, 1, out, diag);
}

slf_status colour_map_new(int64_t count, slf_value **out, double **entries, slf_diag *diag) {
    slf_array shape = {.element_class = SLF_DOUBLE, .ndims = 2, .dims = {count, count ? 3 : 0}};
    slf_status status = slf_array_new(&shape, out, diag);
    if (!status) *entries = slf_value_array(*out)->data;
    return status;
}

/* ---- Outputs ---- */

static bool stores(const PictureLimits *limits, slf_class element_class) {
    return limits->classes >> element_class & 1;
}

static bool is_shade(slf_class element_class) {
    return element_class == SLF_DOUBLE || element_class == SLF_SINGLE || element_class == SLF_LOGICAL;
}

/* A third dimension other than 3 counts pages, in a format that has them. */
static Raster raster_like(const slf_array *array, const PictureLimits *limits) {
    int64_t third = array->ndims > 2 ? array->dims[2] : 1, fourth = array->ndims > 3 ? array->dims[3] : 1;
    bool is_volume = limits->has_pages && array->ndims == 3 && third != 3;
    return (Raster){.element_class = array->element_class,
                    .channels = is_volume ? 1 : third,
                    .width = array->dims[1],
                    .height = array->dims[0],
                    .pages = is_volume ? third : fourth};
}

static bool fits(const slf_array *array, const PictureLimits *limits) {
    Raster raster = raster_like(array, limits);
    bool has_size = raster.width > 0 && raster.width <= limits->longest_side && raster.height > 0 &&
                    raster.height <= limits->longest_side && raster.pages > 0;
    return has_size && !array->is_complex && array->ndims <= 3 + limits->has_pages &&
           (raster.channels == 1 || raster.channels == 3) &&
           (stores(limits, array->element_class) || is_shade(array->element_class));
}

static slf_status fail_unfit(const FileContents *contents, const PictureLimits *limits, slf_diag *diag) {
    char found[VALUE_SUMMARY_BYTES];
    summarise_value(contents->values[0], found);
    return FAIL(diag, SLF_ERR_USAGE,
                "the output '%s' is a %s, but '%s' holds %s; convert it, or write it to a .mat file",
                contents->names[0], found, contents->path, limits->description);
}

static double shade_at(const slf_array *array, size_t index) {
    if (array->element_class == SLF_DOUBLE) return ((const double *)array->data)[index];
    if (array->element_class == SLF_SINGLE) return ((const float *)array->data)[index];
    return ((const uint8_t *)array->data)[index];
}

static slf_status shades_to_bytes(Raster *raster, slf_diag *diag) {
    slf_value *shades = raster->storage;
    raster->element_class = SLF_UINT8;
    slf_status status = raster_allocate(raster, diag);
    const slf_array *from = slf_value_array(shades);
    unsigned char *to = status ? NULL : raster_row(raster, 0);
    for (size_t k = 0, count = count_elements(shades); to && k < count; k++)
        to[k] = (unsigned char)lround(255 * fmin(fmax(shade_at(from, k), 0), 1)); /* fmax takes NaN to 0 */
    slf_value_free(shades);
    return status;
}

slf_status raster_from_output(const FileContents *contents, const PictureLimits *limits, Raster *out, slf_diag *diag) {
    *out = (Raster){0};
    const slf_array *array = slf_value_array(contents->values[0]);
    if (!array || !fits(array, limits)) return fail_unfit(contents, limits, diag);
    *out = raster_like(array, limits);
    slf_status status = raster_allocate(out, diag);
    if (status) return status;
    exchange(&(Exchange){out, 0, out->channels, array->data, TO_RASTER});
    return stores(limits, out->element_class) ? SLF_OK : shades_to_bytes(out, diag);
}
