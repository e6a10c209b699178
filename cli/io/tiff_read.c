/* Reads the pages of a TIFF file. A strip is taken for a tile that is as wide as the page. */
#include "io/tiff_library.h"

#include <stdlib.h>
#include <sys/param.h>

typedef struct {
    TIFF *tiff;
    const char *path;
    slf_diag *diag;
} Source;

typedef struct {
    slf_class element_class;
    uint32_t width, height, tile_width, tile_height;
    uint16_t bits, channels, planes; /* the channels lie in one plane, or in one each */
    bool is_inverted;                /* 0 is white */
} Page;

static slf_status fail_corrupt(const Source *source) {
    const char *reason = tiff_take_error();
    return FAIL_PICTURE(source->diag, source->path, reason ? reason : "its sizes and its data disagree");
}

static slf_status fail_unsupported(const Source *source, const char *what) {
    return FAIL(source->diag, SLF_ERR_UNSUPPORTED, "'%s' holds %s; convert it to grey or RGB of 8, 16 or 32 bits",
                source->path, what);
}

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t otherwise) {
    libtiff.TIFFGetFieldDefaulted(tiff, tag, &otherwise);
    return otherwise;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t otherwise) {
    libtiff.TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

static slf_status find_class(const Source *source, Page *page) {
    uint16_t format = short_field(source->tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
    uint16_t bits = page->bits == 2 || page->bits == 4 ? 8 : page->bits;
    for (int k = 0; k <= SLF_LOGICAL; k++) {
        page->element_class = (slf_class)k;
        if (tiff_samples[k].format == format && tiff_samples[k].bits == bits) return SLF_OK;
    }
    return fail_unsupported(source, "samples that no MATLAB class matches");
}

static slf_status describe_page(const Source *source, Page *page) {
    TIFF *tiff = source->tiff;
    uint16_t colours = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    *page = (Page){.width = long_field(tiff, TIFFTAG_IMAGEWIDTH, 0),
                   .height = long_field(tiff, TIFFTAG_IMAGELENGTH, 0),
                   .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                   .channels = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                   .is_inverted = colours == PHOTOMETRIC_MINISWHITE};
    page->planes = short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? page->channels : 1;
    uint32_t strip = long_field(tiff, TIFFTAG_ROWSPERSTRIP, page->height);
    page->tile_width = long_field(tiff, TIFFTAG_TILEWIDTH, page->width);
    page->tile_height = long_field(tiff, TIFFTAG_TILELENGTH, strip < page->height ? strip : page->height);
    if (!page->width || !page->height || !page->tile_width || !page->tile_height || !page->channels)
        return fail_corrupt(source);
    if (colours == PHOTOMETRIC_YCBCR) {
        if (short_field(tiff, TIFFTAG_COMPRESSION, 0) != COMPRESSION_JPEG || page->planes > 1)
            return fail_unsupported(source, "YCbCr colours");
        libtiff.TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    if (long_field(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1) return fail_unsupported(source, "a page with depth");
    slf_status status = find_class(source, page);
    page->is_inverted &= !status && tiff_samples[page->element_class].format == SAMPLEFORMAT_UINT;
    return status;
}

/* Copies `count` samples to places that are `step` samples apart. */
static void unpack(const Page *page, const unsigned char *from, size_t count, unsigned char *to, size_t step) {
    size_t bytes = page->bits / 8, bits = page->bits;
    if (bytes && step == 1 && !page->is_inverted) {
        memcpy(to, from, count * bytes);
        return;
    }
    unsigned all = bytes ? 0xFF : (1U << bits) - 1, inversion = page->is_inverted ? all : 0;
    for (size_t k = 0; k < count; k++) {
        for (size_t b = 0; b < bytes; b++) to[k * step * bytes + b] = from[k * bytes + b] ^ inversion;
        if (!bytes) to[k * step] = (from[k * bits / 8] >> (8 - bits - k * bits % 8) & all) ^ inversion;
    }
}

typedef struct {
    uint32_t number;
    size_t plane, left, top;
} Tile;

static size_t tile_row_bytes(const Page *page) {
    return ((size_t)page->tile_width * (page->channels / page->planes) * page->bits + 7) / 8;
}

/* `pixels` is the page's first row in `raster`. */
static bool read_tile(TIFF *tiff, const Page *page, Tile tile, unsigned char *buffer, const Raster *raster,
                      unsigned char *pixels) {
    size_t rows = MIN(page->tile_height, page->height - tile.top), row_bytes = tile_row_bytes(page);
    size_t samples = MIN(page->tile_width, page->width - tile.left) * (page->channels / page->planes);
    tmsize_t wanted = (tmsize_t)(rows * row_bytes);
    tmsize_t got = (libtiff.TIFFIsTiled(tiff) ? libtiff.TIFFReadEncodedTile
                                              : libtiff.TIFFReadEncodedStrip)(tiff, tile.number, buffer, wanted);
    if (got < wanted) return false;
    pixels += (tile.left * page->channels + tile.plane) * slf_class_bytes(page->element_class);
    for (size_t row = 0; row < rows; row++)
        unpack(page, buffer + row * row_bytes, samples, pixels + (tile.top + row) * raster_row_bytes(raster),
               page->planes);
    return true;
}

static slf_status read_page(const Source *source, const Page *page, const Raster *raster, int64_t place) {
    unsigned char *buffer = calloc(MIN(page->tile_height, page->height), tile_row_bytes(page));
    if (!buffer) return FAIL_MEMORY(source->diag);
    bool sound = true;
    Tile tile = {0};
    for (tile.plane = 0; sound && tile.plane < page->planes; tile.plane++)
        for (tile.top = 0; sound && tile.top < page->height; tile.top += page->tile_height)
            for (tile.left = 0; sound && tile.left < page->width; tile.left += page->tile_width, tile.number++)
                sound = read_tile(source->tiff, page, tile, buffer, raster, raster_row(raster, place * page->height));
    free(buffer);
    return sound ? SLF_OK : fail_corrupt(source);
}

static bool belongs_in(const Page *page, const Raster *raster) {
    return page->element_class == raster->element_class && page->channels == raster->channels &&
           page->width == raster->width && page->height == raster->height;
}

/* Reads `count` pages, from the current one on. */
static slf_status read_pages(const Source *source, int64_t count, Raster *raster) {
    Page page;
    slf_status status = describe_page(source, &page);
    if (status) return status;
    *raster = (Raster){page.element_class, page.channels, page.width, page.height, count, NULL};
    status = raster_allocate(raster, source->diag);
    if (!status) status = read_page(source, &page, raster, 0);
    for (int64_t k = 1; !status && k < count; k++) {
        status = libtiff.TIFFReadDirectory(source->tiff) ? describe_page(source, &page) : fail_corrupt(source);
        if (!status && !belongs_in(&page, raster))
            status = FAIL(source->diag, SLF_ERR_SOURCE,
                          "page %lld of '%s' differs from the first in size or class; name one page, as in %s:1",
                          (long long)k + 1, source->path, source->path);
        if (!status) status = read_page(source, &page, raster, k);
    }
    return status;
}

static slf_status read_map(const Source *source, slf_value **out) {
    uint16_t *columns[3] = {NULL}, bits = short_field(source->tiff, TIFFTAG_BITSPERSAMPLE, 1);
    bool has_map = libtiff.TIFFGetField(source->tiff, TIFFTAG_COLORMAP, &columns[0], &columns[1], &columns[2]);
    int64_t count = has_map && bits <= 16 ? (int64_t)1 << bits : 0;
    double *entries = NULL;
    slf_status status = colour_map_new(count, out, &entries, source->diag);
    for (int colour = 0; !status && colour < 3; colour++)
        for (int64_t k = 0; k < count; k++) entries[colour * count + k] = columns[colour][k] / 65535.0;
    return status;
}

static slf_status go_to_page(const Source *source, const char *number, int64_t pages) {
    char *end = NULL;
    long long page = strtoll(number, &end, 10);
    if (end == number || *end)
        return FAIL(source->diag, SLF_ERR_USAGE,
                    "'%s' may be followed by a page's number, :volume or :map, but not by ':%s'", source->path, number);
    if (page < 1 || page > pages)
        return FAIL(source->diag, SLF_ERR_SOURCE, "'%s' has no page %lld; its pages are 1 to %lld", source->path, page,
                    (long long)pages);
    return libtiff.TIFFSetDirectory(source->tiff, (tdir_t)(page - 1)) ? SLF_OK : fail_corrupt(source);
}

static slf_status read_part(const Source *source, const char *part, slf_value **out) {
    if (part && strcmp(part, "map") == 0) return read_map(source, out);
    bool as_volume = part && strcmp(part, "volume") == 0, is_one_page = part && !as_volume;
    int64_t pages = libtiff.TIFFNumberOfDirectories(source->tiff);
    Raster raster = {0};
    slf_status status = is_one_page ? go_to_page(source, part, pages) : SLF_OK;
    if (!status) status = read_pages(source, is_one_page ? 1 : pages, &raster);
    const char *damage = status ? NULL : tiff_take_error(); /* such as a chain of pages that breaks off */
    if (damage) status = FAIL_PICTURE(source->diag, source->path, damage);
    if (!status && as_volume && raster.channels > 1)
        status = FAIL(source->diag, SLF_ERR_SOURCE, "'%s' is not grey; leave ':volume' off", source->path);
    if (!status)
        status = as_volume ? raster_to_volume(&raster, out, source->diag)
                           : raster_to_array(&raster, 0, raster.channels, out, source->diag);
    slf_value_free(raster.storage);
    return status;
}

slf_status tiff_read(const Input *input, slf_value **out, slf_diag *diag) {
    /* Not mapped: the file may shrink meanwhile. */
    Source source = {libtiff.TIFFOpen(input->location, "rm"), input->path, diag};
    if (!source.tiff) return fail_corrupt(&source);
    tiff_take_error(); /* about a tag that libtiff has done without */
    slf_status status = read_part(&source, input->variable, out);
    libtiff.TIFFClose(source.tiff);
    tiff_take_error();
    return status;
}
