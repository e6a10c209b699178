/* The table of file formats, and how each is known: by its extension for writing, and by its content for reading. */
#include "io/formats.h"

#include "io/npy_header.h"

#include <errno.h>
#include <strings.h>

#ifdef MATIO_SONAME
#define MATIO_FILES .require = mat_require, .read = mat_read, .write = mat_write, .needs_name = mat_needs_name
#else
#define MATIO_FILES .absent = "matio"
#endif

#ifdef ZIP_SONAME
#define NPZ_FILES .require = npz_require, .read = npz_read, .write = npz_write
#else
#define NPZ_FILES .absent = "libzip"
#endif

#ifdef GZIP_SONAME
#define GZIP_FILES .require = gzip_require, .unpack = gzip_unpack
#else
#define GZIP_FILES .absent = "zlib"
#endif

#ifdef PNG_SONAME
#define PNG_FILES .require = png_file_require, .read = png_file_read, .write = png_file_write
#else
#define PNG_FILES .absent = "libpng"
#endif

#ifdef JPEG_SONAME
#define JPEG_FILES .require = jpeg_file_require, .read = jpeg_file_read, .write = jpeg_file_write
#else
#define JPEG_FILES .absent = "libjpeg"
#endif

#ifdef TIFF_SONAME
#define TIFF_FILES .require = tiff_require, .read = tiff_read, .write = tiff_write
#else
#define TIFF_FILES .absent = "libtiff"
#endif

#define RAW_FILES .read = raw_read, .write = raw_write, .write_header = raw_header_write
#define REFUSED(why) \
    &(const FileFormat) { .refusal = (why) }

static const FileFormat npy = {".npy", .read = npy_read, .write = npy_write, .write_header = npy_header_write};
static const FileFormat npz = {".npz", .has_variables = true, NPZ_FILES};
static const FileFormat mat = {".mat", .has_variables = true, MATIO_FILES}, mat4 = {".mat", .read = mat4_read};
static const FileFormat csv = {".csv", .read = text_read, .write = csv_write};
static const FileFormat tsv = {".tsv", .read = text_read, .write = tsv_write};
static const FileFormat raw = {".raw", RAW_FILES}, bin = {".bin", RAW_FILES};
static const FileFormat png = {".png", PNG_FILES};
static const FileFormat jpg = {".jpg", JPEG_FILES}, jpeg = {".jpeg", JPEG_FILES};
static const FileFormat tif = {".tif", TIFF_FILES}, tiff = {".tiff", TIFF_FILES};
static const FileFormat gzip = {".gz", GZIP_FILES};

const FileFormat *format_of(const char *path) {
    static const FileFormat *const written[] = {&npy, &npz, &mat, &csv,  &tsv, &raw,
                                                &bin, &png, &jpg, &jpeg, &tif, &tiff};
    const char *extension = strrchr(path, '.');
    for (size_t k = 0; extension && k < sizeof written / sizeof *written; k++)
        if (strcasecmp(extension, written[k]->extension) == 0) return written[k];
    return NULL;
}

#define AT(offset, text) offset, text, sizeof(text) - 1
static const struct {
    size_t offset;
    const char *bytes;
    size_t count;
    const FileFormat *format;
} signatures[] = {
    {AT(0, "\x93NUMPY"), &npy},
    {AT(0, "PK\3\4"), &npz},
    {AT(0, "PK\5\6"), &npz},
    {AT(0, "\x1F\x8B\x08"), &gzip},
    {AT(0, "\x89PNG"), &png},
    {AT(0, "\xFF\xD8\xFF"), &jpg},
    {AT(0, "II*\0"), &tif},
    {AT(0, "MM\0*"), &tif},
    {AT(0, "II+\0"), &tif},
    {AT(0, "MM\0+"), &tif},
    {AT(0, "# Created by Octave"), &csv},
    {AT(0, "MATLAB 5.0 MAT"), &mat},
    {AT(0, "MATLAB 7.3 MAT"), &mat},
    {AT(124, "\0\1IM"), &mat},
    {AT(124, "\1\0MI"), &mat},
    {AT(124, "\0\2IM"), &mat},
    {AT(0, "Octave-1-"), REFUSED("in Octave's binary format; write it with save('-v7', ...) or save('-text', ...)")},
    {AT(0, "\x89HDF"), REFUSED("an HDF5 file, and no MAT file; write it with save('-v7', ...) or numpy.save")},
    {AT(0, "\x80\4\x95"), REFUSED("a Python pickle, which is never loaded; write the array with numpy.save")},
    {AT(0, "\x80\5\x95"), REFUSED("a Python pickle, which is never loaded; write the array with numpy.save")},
};

const FileFormat *format_of_content(const Head *head, const char *path) {
    for (size_t k = 0; k < sizeof signatures / sizeof *signatures; k++)
        if (signatures[k].offset + signatures[k].count <= head->count &&
            memcmp(head->bytes + signatures[k].offset, signatures[k].bytes, signatures[k].count) == 0)
            return signatures[k].format;
    /* The rest have no signature, so they are not taken for what is named as raw data or as a picture. */
    const FileFormat *named = format_of(path);
    if (named && named != &npy && !named->has_variables && named->read != text_read) return named;
    if (head->count == 0) return NULL;
    return mat4_recognises(head) ? &mat4 : text_recognises(head) ? &csv : named;
}

slf_status format_require(const FileFormat *format, slf_diag *diag) {
    if (!format->absent) return format->require ? format->require(diag) : SLF_OK;
    return FAIL(diag, SLF_ERR_MACHINE,
                "this slicefuse was built without %s, which %s files need; install it with its headers and build "
                "again, or use .npy files",
                format->absent, format->extension);
}

slf_status contents_print(const FileContents *contents, bool (*print)(FILE *, const slf_value *), slf_diag *diag) {
    FILE *file = fopen(contents->temporary, "wbe");
    if (!file) return FAIL_WRITE(diag, contents->path, errno);
    bool is_printed = print(file, contents->values[0]) && !ferror(file);
    int error = errno;
    if (fclose(file) != 0 && is_printed) return FAIL_WRITE(diag, contents->path, errno);
    return is_printed ? SLF_OK : FAIL_WRITE(diag, contents->path, error);
}
