/* JPEG files, through libjpeg. */
#include "io/optional_library.h"
#include "io/picture.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>

/* These need the declarations above. */
#include <jerror.h>
#include <jpeglib.h>

enum { QUALITY = 75 }; /* imwrite's */

// clang-format off
#define JPEG_FUNCTIONS(X)                                                                                   \
    X(jpeg_std_error) X(jpeg_destroy) X(jpeg_CreateDecompress) X(jpeg_stdio_src) X(jpeg_read_header)        \
    X(jpeg_start_decompress) X(jpeg_read_scanlines) X(jpeg_finish_decompress) X(jpeg_CreateCompress)        \
    X(jpeg_stdio_dest) X(jpeg_set_defaults) X(jpeg_set_quality) X(jpeg_start_compress)                      \
    X(jpeg_write_scanlines) X(jpeg_finish_compress)
// clang-format on
static struct { JPEG_FUNCTIONS(AS_FUNCTION_POINTER) } libjpeg;

slf_status jpeg_file_require(slf_diag *diag) {
    static const char *const names[] = {JPEG_FUNCTIONS(AS_FUNCTION_NAME) NULL};
    return library_require(&(OptionalLibrary){JPEG_SONAME, JPEG_FOLDER, ".jpg", names, &libjpeg, NULL}, diag);
}

/* libjpeg reports an error by a jump, so all that must be freed afterwards is kept here, in the caller's frame. */
typedef struct {
    union {
        struct jpeg_common_struct common;
        struct jpeg_decompress_struct reader;
        struct jpeg_compress_struct writer;
    } as;
    struct jpeg_error_mgr errors;
    FILE *file;
    Raster raster;
    jmp_buf on_error;
    char reason[JMSG_LENGTH_MAX];
} Codec;

static void jump_out(j_common_ptr common) {
    Codec *codec = common->client_data;
    if (ferror(codec->file))
        snprintf(codec->reason, sizeof codec->reason, "%s", strerror(errno));
    else
        common->err->format_message(common, codec->reason);
    longjmp(codec->on_error, 1);
}

/* Of damaged data libjpeg only warns, and makes up the missing pixels. */
static void refuse_damage(j_common_ptr common, int level) {
    if (level < 0 && common->err->msg_code != JWRN_JFIF_MAJOR) jump_out(common);
}

static void catch_errors(Codec *codec) {
    codec->as.common.err = libjpeg.jpeg_std_error(&codec->errors);
    codec->as.common.client_data = codec;
    codec->errors.error_exit = jump_out;
    codec->errors.emit_message = refuse_damage;
}

static slf_status decode(Codec *codec, const char *path, slf_value **out, slf_diag *diag) {
    if (setjmp(codec->on_error)) return FAIL_PICTURE(diag, path, codec->reason);
    struct jpeg_decompress_struct *reader = &codec->as.reader;
    catch_errors(codec);
    libjpeg.jpeg_CreateDecompress(reader, JPEG_LIB_VERSION, sizeof *reader);
    libjpeg.jpeg_stdio_src(reader, codec->file);
    libjpeg.jpeg_read_header(reader, TRUE);
    if (reader->out_color_space != JCS_GRAYSCALE && reader->out_color_space != JCS_RGB)
        return FAIL(diag, SLF_ERR_UNSUPPORTED, "'%s' is neither grey nor RGB; convert it to one of those", path);
    libjpeg.jpeg_start_decompress(reader);
    codec->raster =
        (Raster){SLF_UINT8, reader->output_components, reader->output_width, reader->output_height, 1, NULL};
    slf_status status = raster_allocate(&codec->raster, diag);
    if (status) return status;
    while (reader->output_scanline < reader->output_height)
        libjpeg.jpeg_read_scanlines(reader, &(JSAMPROW){raster_row(&codec->raster, reader->output_scanline)}, 1);
    libjpeg.jpeg_finish_decompress(reader);
    return raster_to_array(&codec->raster, 0, codec->raster.channels, out, diag);
}

slf_status jpeg_file_read(const Input *input, slf_value **out, slf_diag *diag) {
    const char *path = input->path, *variable = input->variable;
    if (variable)
        return FAIL(diag, SLF_ERR_USAGE, "a JPEG file holds one picture; leave ':%s' off '%s'", variable, path);
    Codec codec = {.file = input->file};
    slf_status status = decode(&codec, path, out, diag);
    libjpeg.jpeg_destroy(&codec.as.common);
    slf_value_free(codec.raster.storage);
    return status;
}

static slf_status encode(Codec *codec, const char *path, slf_diag *diag) {
    if (setjmp(codec->on_error)) return FAIL_ENCODING(diag, path, codec->reason);
    struct jpeg_compress_struct *writer = &codec->as.writer;
    catch_errors(codec);
    libjpeg.jpeg_CreateCompress(writer, JPEG_LIB_VERSION, sizeof *writer);
    libjpeg.jpeg_stdio_dest(writer, codec->file);
    writer->image_width = (JDIMENSION)codec->raster.width;
    writer->image_height = (JDIMENSION)codec->raster.height;
    writer->input_components = (int)codec->raster.channels;
    writer->in_color_space = codec->raster.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    libjpeg.jpeg_set_defaults(writer);
    libjpeg.jpeg_set_quality(writer, QUALITY, TRUE);
    libjpeg.jpeg_start_compress(writer, TRUE);
    while (writer->next_scanline < writer->image_height)
        libjpeg.jpeg_write_scanlines(writer, &(JSAMPROW){raster_row(&codec->raster, writer->next_scanline)}, 1);
    libjpeg.jpeg_finish_compress(writer);
    return SLF_OK;
}

slf_status jpeg_file_write(const FileContents *contents, slf_diag *diag) {
    static const PictureLimits limits = {
        1U << SLF_UINT8, JPEG_MAX_DIMENSION, false,
        "an MxN or MxNx3 picture of uint8, logicals or real floats, up to 65500 a side"};
    Codec codec = {0};
    slf_status status = raster_from_output(contents, &limits, &codec.raster, diag);
    if (!status) codec.file = fopen(contents->temporary, "wb");
    if (!status) status = codec.file ? encode(&codec, contents->path, diag) : FAIL_WRITE(diag, contents->path, errno);
    libjpeg.jpeg_destroy(&codec.as.common);
    slf_value_free(codec.raster.storage);
    if (codec.file && fclose(codec.file) != 0 && !status) status = FAIL_WRITE(diag, contents->path, errno);
    return status;
}
