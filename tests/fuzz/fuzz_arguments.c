/* Takes the input's lines for the words of a command line, and gives each to the parser that it is meant for. With
 * --listing, a small function is also planned under the schedule and the target. Expressions are fuzz_source.c's. */
#include "fuzz.h"

#include "arguments.h"
#include "compare.h"
#include "frame_names.h"
#include "job.h"

#include "sched/overrides.h"
#include "sched/target.h"

#include <unistd.h>

enum { MOST_WORDS = 32 };

static bool succeeded(slf_status status, const slf_diag *diag) {
    if (status == SLF_ERR_INTERNAL) fprintf(stderr, "%s\n", diag->text);
    REQUIRE(status != SLF_ERR_INTERNAL);
    REQUIRE(status == SLF_OK || (diag->status == status && diag->text[0]));
    return status == SLF_OK;
}

/* ---- A folder of files to name ---- */

static char folder[] = "/tmp/slicefuse-fuzz-XXXXXX";
static const char *const file_names[] = {"x.bin", "1.bin", "2.bin", "0001.bin", "x.npy", "x.mat", "x.csv", "x.dat"};

static void remove_folder(void) {
    char path[sizeof folder + 16];
    for (size_t k = 0; k < COUNT_OF(file_names); k++) {
        snprintf(path, sizeof path, "%s/%s", folder, file_names[k]);
        unlink(path);
    }
    rmdir(folder);
}

/* No driver is to be found, so a device's name starts nothing. */
static void set_up(void) {
    static const char contents[] = "1,2,3\n4,5,6\n7,8,9\n1,2,3\n";
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && atexit(remove_folder) == 0);
    for (size_t k = 0; k < COUNT_OF(file_names); k++) {
        FILE *file = fopen(file_names[k], "wb");
        REQUIRE(file && fputs(contents, file) >= 0 && fclose(file) == 0);
    }
    REQUIRE(setenv("OCL_ICD_VENDORS", folder, 1) == 0 && setenv("CUDA_VISIBLE_DEVICES", "", 1) == 0);
}

/* ---- The parsers ---- */

static void try_operand(const char *word, bool may_stay) {
    slf_value *value = NULL;
    slf_diag diag;
    succeeded(argument_read_plain(word, may_stay, &value, &diag), &diag);
    slf_value_free(value);
}

static void try_numbers(const Options *options) {
    slf_diag diag;
    size_t bytes = 1, count = 3;
    if (succeeded(option_bytes(options, OPTION_MEMORY, &bytes, &diag), &diag))
        REQUIRE(bytes >= 1 && bytes <= PTRDIFF_MAX);
    if (succeeded(option_number(options, OPTION_REPEAT, 1, 99, &count, &diag), &diag))
        REQUIRE(count >= 1 && count <= 99);
    Comparison comparison;
    if (succeeded(choose_tolerances(&(Job){.options = options}, "", &comparison, &diag), &diag))
        REQUIRE(comparison.double_tolerance >= 0);
}

static void try_frames(const Options *options) {
    FrameRange range;
    slf_diag diag;
    if (!succeeded(frame_range(options, &range, &diag), &diag)) return;
    REQUIRE(range.first >= 0 && range.first <= range.last);
    Words names = frame_names(options->values[OPTION_OUTPUT], range.last);
    REQUIRE(names.count == options->values[OPTION_OUTPUT].count);
    frame_names_free(names);
}

static void try_device(const char *name) {
    slf_device *device = NULL;
    slf_diag diag;
    REQUIRE(succeeded(slf_device_open(name, &device, &diag), &diag) == (device != NULL));
    slf_device_close(device);
}

static void try_target(const char *text) {
    Target cpu = {.kind = TARGET_CPU}, gpu;
    slf_diag diag;
    REQUIRE(target_describe("sm_90", &cpu, &gpu, &diag) == SLF_OK);
    Target held = gpu;
    if (!succeeded(target_restrict(text, &held, &diag), &diag)) return;
    REQUIRE(held.max_group_threads >= 1 && held.max_group_threads <= gpu.max_group_threads);
    REQUIRE(held.group_shared_bytes >= 1 && held.group_shared_bytes <= gpu.group_shared_bytes);
}

/* The first letter of the listing's name chooses the function. */
static void try_plan(const Options *options) {
    static const char *const sources[] = {
        "function x = f(x)\nfor k = 1:size(x, 2), x(:, k) = real(ifft(fft(x(:, k)) .^ 2)); end",
        "function y = f(x)\nfor k = 1:size(x, 2), y(k) = det(reshape(x(:, k), 6, 6)); end",
        "function y = f(x)\ny = conv2(x, [1 2; 3 4], 'same').';",
        "function y = f(x)\ny = cumsum(sort(x, 2)) / sum(x(:));",
    };
    static double elements[36 * 5];
    const char *source = sources[(unsigned char)option_text(options, OPTION_LISTING)[0] % COUNT_OF(sources)];
    const char *schedule = option_text(options, OPTION_SCHEDULE);
    slf_load_options load = {.size = sizeof load, .source = source, .schedule = schedule ? schedule : ""};
    slf_explain_options request = {
        .size = sizeof request, .listing = SLF_LISTING_SOURCE, .target = option_text(options, OPTION_TARGET)};
    slf_device *cpu = NULL;
    slf_program *program = NULL;
    slf_value *x = NULL;
    char *text = NULL;
    slf_diag diag;
    REQUIRE(slf_device_open("cpu", &cpu, NULL) == SLF_OK);
    REQUIRE(slf_array_wrap(&(slf_array){.ndims = 2, .dims = {36, 5}, .data = elements}, &x, NULL) == SLF_OK);
    if (succeeded(slf_load(cpu, "/dev/null/f.m", &load, &program, &diag), &diag))
        succeeded(slf_explain(program, (const slf_value *[]){x}, 1, 1, &request, &text, &diag), &diag);
    slf_string_free(text);
    slf_program_free(program);
    slf_value_free(x);
    slf_device_close(cpu);
}

static void try_options(const Options *options) {
    slf_diag diag;
    for (size_t k = 0; k < options->operands.count; k++)
        try_operand(options->operands.items[k], option_text(options, OPTION_MEMORY));
    try_numbers(options);
    succeeded(overrides_parse(option_text(options, OPTION_SCHEDULE), &(Overrides){0}, &diag), &diag);
    if (option_text(options, OPTION_FRAMES)) try_frames(options);
    if (option_text(options, OPTION_DEVICE)) try_device(option_text(options, OPTION_DEVICE));
    if (option_text(options, OPTION_TARGET)) try_target(option_text(options, OPTION_TARGET));
    if (option_text(options, OPTION_LISTING)) try_plan(options);
}

static bool leaves_folder(const char *word) { return word[0] == '/' || strstr(word, "../"); }

/* Each word gets memory of its own, so that reading past its end is seen. */
static void try_line(char *text) {
    char *words[MOST_WORDS];
    int count = 0;
    for (const char *word; count < MOST_WORDS && (word = strsep(&text, "\n"));) {
        if (leaves_folder(word)) continue;
        words[count] = strdup(word);
        REQUIRE(words[count++]);
    }
    Options options;
    slf_diag diag;
    if (succeeded(options_parse(count, words, (1U << OPTION_COUNT) - 1, &options, &diag), &diag)) try_options(&options);
    options_free(&options);
    for (int k = 0; k < count; k++) free(words[k]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool is_set_up;
    char *text = fuzz_string(data, size), *start = getcwd(NULL, 0);
    if (!is_set_up) set_up();
    is_set_up = true;
    REQUIRE(start && chdir(folder) == 0);
    try_line(text);
    REQUIRE(chdir(start) == 0); /* the corpus may have a relative path */
    free(start);
    free(text);
    return 0;
}
