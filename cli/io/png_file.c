/* PNG files, through libpng. Samples are taken as they are stored, with no gamma correction, as imread takes them. */
#include "io/optional_library.h"
#include "io/picture.h"

#include <errno.h>
#include <png.h>
#include <setjmp.h>

// clang-format off
#define PNG_FUNCTIONS(X)                                                                                       \
    X(png_create_read_struct) X(png_create_write_struct) X(png_create_info_struct) X(png_destroy_read_struct)  \
    X(png_destroy_write_struct) X(png_get_error_ptr) X(png_init_io) X(png_read_info) X(png_get_IHDR)           \
    X(png_get_PLTE) X(png_get_channels) X(png_set_packing) X(png_set_swap) X(png_set_expand)                   \
    X(png_set_expand_gray_1_2_4_to_8) X(png_set_interlace_handling) X(png_read_update_info) X(png_read_row)    \
    X(png_read_end) X(png_set_IHDR) X(png_set_filter) X(png_set_compression_level) X(png_write_info)           \
    X(png_write_row) X(png_write_end)
// clang-format on
static struct { PNG_FUNCTIONS(AS_FUNCTION_POINTER) } libpng;

slf_status png_file_require(slf_diag *diag) {
    static const char *const names[] = {PNG_FUNCTIONS(AS_FUNCTION_NAME) NULL};
    return library_require(&(OptionalLibrary){PNG_SONAME, PNG_FOLDER, ".png", names, &libpng, NULL}, diag);
}

/* libpng reports an error by a jump, so all that must be freed afterwards is kept here, in the caller's frame. */
typedef struct {
    png_structp png;
    png_infop info;
    FILE *file;
    Raster raster;
    jmp_buf on_error;
    char reason[256];
} Codec;

static void jump_out(png_structp png, png_const_charp message) {
    Codec *codec = libpng.png_get_error_ptr(png);
    snprintf(codec->reason, sizeof codec->reason, "%s", ferror(codec->file) ? strerror(errno) : message);
    longjmp(codec->on_error, 1);
}

/* Warnings are about colour profiles and the like. */
static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void use_host_byte_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) libpng.png_set_swap(png);
}

/* ---- Reading ---- */

typedef enum { PART_COLOURS, PART_MAP, PART_ALPHA } Part;

static slf_status read_map(const Codec *codec, slf_value **out, slf_diag *diag) {
    png_colorp colours = NULL;
    int count = 0;
    libpng.png_get_PLTE(codec->png, codec->info, &colours, &count);
    double *entries = NULL;
    slf_status status = colour_map_new(count, out, &entries, diag);
    for (int k = 0; !status && k < count; k++) {
        entries[k] = colours[k].red / 255.0;
        entries[count + k] = colours[k].green / 255.0;
        entries[2 * count + k] = colours[k].blue / 255.0;
    }
    return status;
}

static slf_status read_raster(Codec *codec, Part part, slf_diag *diag) {
    png_structp png = codec->png;
    png_uint_32 width = 0, height = 0;
    int bits = 0, colour_type = 0;
    libpng.png_get_IHDR(png, codec->info, &width, &height, &bits, &colour_type, NULL, NULL, NULL);
    bool is_mask = bits == 1 && colour_type == PNG_COLOR_TYPE_GRAY && part == PART_COLOURS;
    if (part == PART_ALPHA)
        libpng.png_set_expand(png); /* a transparent colour or palette entry becomes a channel */
    else if (is_mask || colour_type == PNG_COLOR_TYPE_PALETTE)
        libpng.png_set_packing(png);
    else if (bits < 8)
        libpng.png_set_expand_gray_1_2_4_to_8(png);
    use_host_byte_order(png);
    int passes = libpng.png_set_interlace_handling(png);
    libpng.png_read_update_info(png, codec->info);
    slf_class samples = bits == 16 ? SLF_UINT16 : SLF_UINT8;
    codec->raster =
        (Raster){is_mask ? SLF_LOGICAL : samples, libpng.png_get_channels(png, codec->info), width, height, 1, NULL};
    slf_status status = raster_allocate(&codec->raster, diag);
    if (status) return status;
    for (int pass = 0; pass < passes; pass++)
        for (png_uint_32 row = 0; row < height; row++) libpng.png_read_row(png, raster_row(&codec->raster, row), NULL);
    libpng.png_read_end(png, NULL);
    return SLF_OK;
}

static slf_status decode(Codec *codec, const char *path, Part part, slf_value **out, slf_diag *diag) {
    if (setjmp(codec->on_error)) return FAIL_PICTURE(diag, path, codec->reason);
    codec->png = libpng.png_create_read_struct(PNG_LIBPNG_VER_STRING, codec, jump_out, ignore_warning);
    codec->info = libpng.png_create_info_struct(codec->png);
    if (!codec->info) return FAIL_MEMORY(diag);
    libpng.png_init_io(codec->png, codec->file);
    libpng.png_read_info(codec->png, codec->info);
    if (part == PART_MAP) return read_map(codec, out, diag);
    slf_status status = read_raster(codec, part, diag);
    if (status) return status;
    int64_t channels = codec->raster.channels, colours = channels < 3 ? 1 : 3;
    if (part == PART_COLOURS) return raster_to_array(&codec->raster, 0, colours, out, diag);
    if (channels > colours) return raster_to_array(&codec->raster, colours, 1, out, diag);
    return slf_array_new(&(slf_array){.element_class = SLF_DOUBLE, .ndims = 2}, out, diag);
}

slf_status png_file_read(const Input *input, slf_value **out, slf_diag *diag) {
    const char *path = input->path, *variable = input->variable;
    Part part = !variable ? PART_COLOURS : strcmp(variable, "map") == 0 ? PART_MAP : PART_ALPHA;
    if (part == PART_ALPHA && strcmp(variable, "alpha") != 0)
        return FAIL(diag, SLF_ERR_USAGE, "'%s' may be followed by :map or :alpha, but not by ':%s'", path, variable);
    Codec codec = {.file = input->file};
    slf_status status = decode(&codec, path, part, out, diag);
    libpng.png_destroy_read_struct(&codec.png, &codec.info, NULL);
    slf_value_free(codec.raster.storage);
    return status;
}

/* ---- Writing ---- */

static slf_status encode(Codec *codec, const char *path, slf_diag *diag) {
    if (setjmp(codec->on_error)) return FAIL_ENCODING(diag, path, codec->reason);
    const Raster *raster = &codec->raster;
    codec->png = libpng.png_create_write_struct(PNG_LIBPNG_VER_STRING, codec, jump_out, ignore_warning);
    codec->info = libpng.png_create_info_struct(codec->png);
    if (!codec->info) return FAIL_MEMORY(diag);
    int bits = raster->element_class == SLF_LOGICAL ? 1 : 8 * (int)slf_class_bytes(raster->element_class);
    libpng.png_init_io(codec->png, codec->file);
    libpng.png_set_IHDR(codec->png, codec->info, (png_uint_32)raster->width, (png_uint_32)raster->height, bits,
                        raster->channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                        PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Compressing takes far longer than most calls, so this trades some size for speed. */
    libpng.png_set_filter(codec->png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
    libpng.png_set_compression_level(codec->png, 1);
    libpng.png_write_info(codec->png, codec->info);
    libpng.png_set_packing(codec->png);
    use_host_byte_order(codec->png);
    for (int64_t row = 0; row < raster->height; row++) libpng.png_write_row(codec->png, raster_row(raster, row));
    libpng.png_write_end(codec->png, NULL);
    return SLF_OK;
}

slf_status png_file_write(const FileContents *contents, slf_diag *diag) {
    PictureLimits limits = {1U << SLF_UINT8 | 1U << SLF_UINT16, PNG_USER_WIDTH_MAX, false,
                            "an MxN or MxNx3 picture of uint8, uint16, logicals or real floats"};
    if (slf_value_ndims(contents->values[0]) == 2) limits.classes |= 1U << SLF_LOGICAL; /* one bit is for grey alone */
    Codec codec = {0};
    slf_status status = raster_from_output(contents, &limits, &codec.raster, diag);
    if (!status) codec.file = fopen(contents->temporary, "wb");
    if (!status) status = codec.file ? encode(&codec, contents->path, diag) : FAIL_WRITE(diag, contents->path, errno);
    libpng.png_destroy_write_struct(&codec.png, &codec.info);
    slf_value_free(codec.raster.storage);
    if (codec.file && fclose(codec.file) != 0 && !status) status = FAIL_WRITE(diag, contents->path, errno);
    return status;
}
