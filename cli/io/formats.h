/* The file formats that arguments come from and results go to. */
#ifndef SLF_CLI_IO_FORMATS_H
#define SLF_CLI_IO_FORMATS_H

#include "io/data_file.h"

/* What to store in one file. Arrays are dense and on the host. */
typedef struct {
    const char *path;      /* for messages */
    const char *temporary; /* where the bytes go */
    slf_value *const *values;
    char *const *names;
    size_t count;
} FileContents;

/* After a failure, *out may hold a part of the value, which the caller frees. */
typedef slf_status FormatReader(const Input *input, slf_value **out, slf_diag *diag);
typedef slf_status FormatWriter(const FileContents *contents, slf_diag *diag);

typedef struct {
    const char *extension;
    bool has_variables;  /* whether a file holds any number of named values, not one array */
    const char *refusal; /* for a format that is known and not read: what it is, and what to do */
    const char *absent;  /* if the build lacks its library, that one's name, and none of the functions below */
    slf_status (*require)(slf_diag *diag); /* loads the library; NULL for a format that needs none */
    FormatReader *read;
    slf_status (*unpack)(const Input *input, FILE *to, slf_diag *diag); /* instead, if it wraps another format */
    FormatWriter *write;
    bool (*needs_name)(const FileContents *contents); /* whether `write` cannot do with a file that has no name */
    /* For arrays that are written a part at a time, or NULL. It sets errno if it fails. */
    bool (*write_header)(FILE *file, const slf_array *array);
} FileFormat;

/* The start of a file, with zeros after its end. */
typedef struct {
    unsigned char bytes[512];
    size_t count;
} Head;

/* The format that the path's extension names, or NULL. */
const FileFormat *format_of(const char *path);
/* The format that the content shows, or else the one whose reader can best say what is wrong; or NULL. */
const FileFormat *format_of_content(const Head *head, const char *path);
/* Fails if the format's library is missing. Call it before the format's functions. */
slf_status format_require(const FileFormat *format, slf_diag *diag);

/* Writes the file with `print`, which sets errno if it fails. */
slf_status contents_print(const FileContents *contents, bool (*print)(FILE *, const slf_value *), slf_diag *diag);

FormatReader npy_read, npz_read, raw_read, mat_read, mat4_read, text_read, png_file_read, jpeg_file_read, tiff_read;
FormatWriter npy_write, npz_write, raw_write, mat_write, csv_write, tsv_write, png_file_write, jpeg_file_write,
    tiff_write;

bool mat4_recognises(const Head *head);
bool text_recognises(const Head *head);
bool mat_needs_name(const FileContents *contents);
bool raw_header_write(FILE *file, const slf_array *array);
slf_status gzip_unpack(const Input *input, FILE *to, slf_diag *diag);

slf_status gzip_require(slf_diag *diag);
slf_status jpeg_file_require(slf_diag *diag);
slf_status mat_require(slf_diag *diag);
slf_status npz_require(slf_diag *diag);
slf_status png_file_require(slf_diag *diag);
slf_status tiff_require(slf_diag *diag);

#endif
