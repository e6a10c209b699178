/* Writes a matrix as CSV or TSV, with no header, and with digits enough to read each number back exactly. */
#include "io/formats.h"
#include "io/values.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_float(FILE *file, double number, bool is_single, const char *plus) {
    char text[48] = "";
    for (int digits = is_single ? FLT_DIG : DBL_DIG; isfinite(number) && digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, fabs(number));
        if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == fabs(number)) break;
    }
    fputs(signbit(number) && !isnan(number) ? "-" : plus, file);
    fputs(isnan(number) ? "NaN" : isinf(number) ? "Inf" : text, file);
}

/* `plus` goes before a float that is not negative. */
static void print_number(FILE *file, const slf_array *array, size_t k, const char *plus) {
    const void *data = array->data;
    switch (array->element_class) {
    case SLF_DOUBLE: print_float(file, ((const double *)data)[k], false, plus); break;
    case SLF_SINGLE: print_float(file, ((const float *)data)[k], true, plus); break;
    case SLF_INT8: fprintf(file, "%" PRId8, ((const int8_t *)data)[k]); break;
    case SLF_INT16: fprintf(file, "%" PRId16, ((const int16_t *)data)[k]); break;
    case SLF_INT32: fprintf(file, "%" PRId32, ((const int32_t *)data)[k]); break;
    case SLF_INT64: fprintf(file, "%" PRId64, ((const int64_t *)data)[k]); break;
    case SLF_LOGICAL:
    case SLF_UINT8: fprintf(file, "%" PRIu8, ((const uint8_t *)data)[k]); break;
    case SLF_CHAR:
    case SLF_UINT16: fprintf(file, "%" PRIu16, ((const uint16_t *)data)[k]); break;
    case SLF_UINT32: fprintf(file, "%" PRIu32, ((const uint32_t *)data)[k]); break;
    case SLF_UINT64: fprintf(file, "%" PRIu64, ((const uint64_t *)data)[k]); break;
    }
}

static bool print_table(FILE *file, const slf_value *value, char delimiter) {
    const slf_array *array = slf_value_array(value);
    size_t rows = (size_t)array->dims[0], columns = (size_t)array->dims[1];
    for (size_t k = 0; columns && k < rows * columns && !ferror(file); k++) {
        size_t column = k % columns, index = k / columns + column * rows;
        print_number(file, array, array->is_complex ? 2 * index : index, "");
        if (array->is_complex) {
            print_number(file, array, 2 * index + 1, "+");
            fputc('i', file);
        }
        fputc(column + 1 < columns ? delimiter : '\n', file);
    }
    return !ferror(file);
}

static bool print_csv(FILE *file, const slf_value *value) { return print_table(file, value, ','); }
static bool print_tsv(FILE *file, const slf_value *value) { return print_table(file, value, '\t'); }

static slf_status write_table(const FileContents *contents, bool (*print)(FILE *, const slf_value *), slf_diag *diag) {
    const slf_array *array = slf_value_array(contents->values[0]);
    if (array && array->ndims == 2 && array->element_class != SLF_CHAR &&
        (!array->is_complex || array->element_class <= SLF_SINGLE))
        return contents_print(contents, print, diag);
    char summary[VALUE_SUMMARY_BYTES];
    summarise_value(contents->values[0], summary);
    return FAIL(diag, SLF_ERR_USAGE,
                "the output '%s' is a %s, and '%s' holds a matrix of numbers; write it to a .mat file",
                contents->names[0], summary, contents->path);
}

slf_status csv_write(const FileContents *contents, slf_diag *diag) { return write_table(contents, print_csv, diag); }
slf_status tsv_write(const FileContents *contents, slf_diag *diag) { return write_table(contents, print_tsv, diag); }
