/* An argument is a number, a data file, or else a MATLAB expression. */
#include "arguments.h"

#include "io/inputs.h"
#include "io/values.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPRESSIONS_PATH "<arguments>"

static bool parse_number(const char *word, double *number) {
    const char *digits = word + (word[0] == '-' || word[0] == '+');
    bool named = strcmp(digits, "Inf") == 0 || strcmp(digits, "NaN") == 0;
    if (!named && digits[strspn(digits, "0123456789.eE+-")]) return false;
    char *end = NULL;
    *number = strtod(word, &end);
    return end != word && !*end;
}

/* The host computes on small arguments itself, so those are read whatever the limit, for the same results. */
static slf_status read_file(const char *word, bool may_stay, slf_value **out, slf_diag *diag) {
    enum { SMALL_ELEMENTS = 256 };
    slf_status status = inputs_read_word(word, may_stay, out, diag);
    const slf_array *array = slf_value_array(*out);
    if (!array || !array->device || (may_stay && count_elements(*out) > SMALL_ELEMENTS)) return status;
    slf_value *in_file = *out;
    status = slf_value_copy(in_file, NULL, out, diag);
    slf_value_free(in_file);
    return status;
}

/* One function whose outputs are the words that have no value yet. Being one call, they draw different random numbers.
 */
static char *expressions_source(Words words, slf_value *const *values) {
    char *source = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&source, &length);
    if (!out) return NULL;
    fputs("function [", out);
    for (size_t k = 0, seen = 0; k < words.count; k++)
        if (!values[k]) fprintf(out, "%sarg%zu", seen++ ? ", " : "", k + 1);
    fputs("] = command_line_arguments\nrng(1);\n", out); /* not the stream that the called function starts with */
    for (size_t k = 0; k < words.count; k++)
        if (!values[k]) fprintf(out, "arg%zu = (%s);\n", k + 1, words.items[k]); /* so that 0,5 is not just 0 */
    if (fclose(out) == 0) return source;
    free(source);
    return NULL;
}

static slf_status evaluate_on(const char *device_name, const slf_load_options *load, slf_value **results, size_t count,
                              slf_diag *diag) {
    slf_device *device = NULL;
    slf_program *program = NULL;
    slf_status status = slf_device_open(device_name, &device, diag);
    if (!status) status = slf_load(device, EXPRESSIONS_PATH, load, &program, diag);
    if (!status) status = slf_call(program, NULL, 0, results, count, NULL, diag);
    slf_program_free(program);
    slf_device_close(device);
    return status;
}

/* Expressions run on the host whatever the call's device, so that every device gets the same data. */
static slf_status evaluate(const char *source, Words search_path, slf_value **results, size_t count, slf_diag *diag) {
    slf_load_options load = {.size = sizeof load,
                             .search_path = search_path.items,
                             .search_path_count = search_path.count,
                             .source = source,
                             .schedule = ""};
    slf_status status = evaluate_on("cpu", &load, results, count, diag);
    if (status == SLF_ERR_MACHINE) status = evaluate_on("reference", &load, results, count, diag); /* no C compiler */
    if (status && strcmp(diag->file, EXPRESSIONS_PATH) == 0)
        add_note(diag,
                 "an argument that is no file is a MATLAB expression; text needs its own quotes, as in \"'hann'\"");
    return status;
}

static slf_status evaluate_remaining(Words words, Words search_path, slf_value **values, size_t count, slf_diag *diag) {
    char *source = expressions_source(words, values);
    slf_value **results = calloc(count, sizeof(slf_value *));
    slf_status status = source && results ? evaluate(source, search_path, results, count, diag) : FAIL_MEMORY(diag);
    for (size_t k = 0, next = 0; !status && k < words.count; k++)
        if (!values[k]) values[k] = results[next++];
    free(results);
    free(source);
    return status;
}

slf_status argument_read_plain(const char *word, bool may_stay, slf_value **out, slf_diag *diag) {
    double number = 0;
    return parse_number(word, &number) ? slf_scalar_new(number, out, diag) : read_file(word, may_stay, out, diag);
}

slf_status arguments_read(Words words, Words search_path, bool may_stay, slf_value **values, slf_diag *diag) {
    size_t expressions = 0;
    for (size_t k = 0; k < words.count; k++) {
        slf_status status = argument_read_plain(words.items[k], may_stay, &values[k], diag);
        if (status) return status;
        expressions += !values[k];
    }
    return expressions ? evaluate_remaining(words, search_path, values, expressions, diag) : SLF_OK;
}
