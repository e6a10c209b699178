/* Takes the input for a function file: parses it, runs it in the reference interpreter, then plans and prints it.
 * Nothing is compiled, so the input never becomes machine code.
 *
 * A first line such as %2xAn chooses what is printed by its digit, and each argument by a letter. */
#include "fuzz.h"
#include "source_mutator.h"

#include "base/utf.h"
#include "front/ast.h"

#include <signal.h>
#include <sys/time.h>

/* Some seeds have this in their names, strings and comments. */
#define MARKER "zqzq"

enum { MOST_VALUES = 12, INTERPRETER_MICROSECONDS = 200000 };

/* A large array is then a lack of memory, which must be reported like any other. */
const char *__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
    return "allocator_may_return_null=1:max_allocation_size_mb=32:malloc_context_size=2:quarantine_size_mb=32";
}

/* ---- Arguments ---- */

static const char arguments_source[] =
    "function y = arguments_by_letter\n"
    "y = struct('x', randn(8, 3), 'X', complex(randn(8, 3), randn(8, 3)), 'f', single(randn(8, 3)), ...\n"
    "  'A', randn(4) + 4 * eye(4), 'B', randn(4), 'Z', single(complex(randn(4), randn(4))), 'P', randn(3, 3, 4), ...\n"
    "  'v', randn(1, 5), 'w', randn(8, 1), 'u', [1 NaN -3 Inf 0], 'i', [3 1 2 3], 'm', randn(8, 3) > 0, ...\n"
    "  'I', uint8(255 * rand(6, 5, 3)), 'j', int32([7; -2; 0]), 'q', uint64([0 1e19]), 'L', randn(16, 20), ...\n"
    "  'n', 3, 'k', 2, 't', 0.5, 'b', true, 'e', [], 'E', zeros(0, 3), 's', 'a " MARKER " 12', 'S', \"" MARKER "\");\n"
    "y.c = {1, 'two', [3 4]};\n"
    "y.o = struct('n', 4, 'name', 'hann', '" MARKER "', [1 2 3]);\n";

/* A struct with a field for each letter. */
static slf_value *make_arguments(slf_device *device) {
    slf_load_options load = {.size = sizeof load, .source = arguments_source, .schedule = ""};
    slf_program *program = NULL;
    slf_value *arguments = NULL;
    REQUIRE(slf_load(device, "/dev/null/arguments.m", &load, &program, NULL) == SLF_OK);
    REQUIRE(slf_call(program, NULL, 0, &arguments, 1, NULL, NULL) == SLF_OK);
    slf_program_free(program);
    return arguments;
}

typedef struct {
    const slf_value *args[MOST_VALUES];
    size_t nargs, nresults;
    int answer;
} Trial;

static Trial read_first_line(const char *text, const slf_value *arguments) {
    Trial trial = {0};
    for (const char *at = text; *text == '%' && *at && *at != '\n' && trial.nargs < MOST_VALUES; at++) {
        if (*at >= '0' && *at <= '9') trial.answer = *at - '0';
        trial.args[trial.nargs] = slf_value_get(arguments, 0, (char[]){*at, '\0'});
        trial.nargs += trial.args[trial.nargs] != NULL;
    }
    return trial;
}

/* ---- What must hold ---- */

static bool is_utf8(const char *text) { return utf8_is_valid(text, strlen(text)); }

static bool succeeded(slf_status status, const slf_diag *diag) {
    if (status == SLF_OK) return true;
    if (status == SLF_ERR_INTERNAL) fprintf(stderr, "%s\n", diag->text);
    REQUIRE(status != SLF_ERR_INTERNAL);
    REQUIRE(diag->status == status && diag->text[0]);
    REQUIRE(is_utf8(diag->text) && is_utf8(diag->message) && is_utf8(diag->identifier));
    return false;
}

static void check_printed(void *user, int fd, const char *text) {
    (void)user;
    REQUIRE((fd == 1 || fd == 2) && is_utf8(text));
}

/* ---- Stages ---- */

static void decode(Context *ctx, void *data) {
    SrcFile *file = data;
    *file = *source_decode(ctx, file->path, file->text, file->length);
    REQUIRE(strlen(file->text) == file->length && is_utf8(file->text) && !strchr(file->text, '\r'));
}

static volatile sig_atomic_t time_is_up;

static void end_time(int signal_number) { time_is_up = signal_number; }

/* Returns whether the call is worth planning. A program may run for ever, so it gets little processor time. */
static bool interpret(slf_program *program, const Trial *trial) {
    slf_call_options options = {.size = sizeof options, .print = check_printed, .interrupt = &time_is_up};
    slf_value *results[MOST_VALUES] = {0};
    slf_diag diag;
    time_is_up = 0;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = end_time, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = INTERPRETER_MICROSECONDS}, NULL);
    slf_status status = slf_call(program, trial->args, trial->nargs, results, trial->nresults, &options, &diag);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    for (size_t i = 0; i < trial->nresults; i++) slf_value_free(results[i]);
    return (succeeded(status, &diag) || status == SLF_ERR_SOURCE) && !time_is_up;
}

/* A report or a project for a CUDA target would start NVRTC, so there is none. */
static const slf_explain_options explanations[] = {
    {.listing = SLF_LISTING_ARRAY_IR},
    {.listing = SLF_LISTING_SOURCE},
    {.listing = SLF_LISTING_SOURCE, .target = "sm_90"},
    {.listing = SLF_LISTING_SOURCE, .target = "small"},
    {.listing = SLF_LISTING_KERNEL_IR, .target = "opencl,doubles=0"},
    {.format = SLF_FORMAT_TEXT},
    {.format = SLF_FORMAT_JSON, .target = "opencl"},
    {.format = SLF_FORMAT_HTML},
};

static void explain(slf_program *program, const Trial *trial) {
    slf_explain_options options = explanations[trial->answer];
    options.size = sizeof options;
    char *text = NULL;
    slf_diag diag;
    if (!succeeded(slf_explain(program, trial->args, trial->nargs, trial->nresults, &options, &text, &diag), &diag))
        return;
    REQUIRE(is_utf8(text));
    REQUIRE(options.listing != SLF_LISTING_SOURCE || !strstr(text, MARKER));
    slf_string_free(text);
}

static void emit(slf_program *program, const Trial *trial, const char *target) {
    slf_emit_options options = {.size = sizeof options, .target = target};
    slf_value *files = NULL;
    slf_diag diag;
    succeeded(slf_emit(program, trial->args, trial->nargs, trial->nresults, &options, &files, &diag), &diag);
    slf_value_free(files);
}

/* Nothing lies under /dev/null, so no other file can be found. NULL if the text does not parse. */
static slf_program *load(slf_device *device, const char *text) {
    slf_load_options options = {.size = sizeof options, .source = text, .schedule = ""};
    slf_program *program = NULL;
    slf_diag diag;
    succeeded(slf_load(device, "/dev/null/" MARKER ".m", &options, &program, &diag), &diag);
    return program;
}

static void try_function(const char *text) {
    static slf_device *reference, *cpu;
    static slf_value *arguments;
    if (!arguments) {
        REQUIRE(slf_device_open("reference", &reference, NULL) == SLF_OK);
        REQUIRE(slf_device_open("cpu", &cpu, NULL) == SLF_OK);
        arguments = make_arguments(reference);
    }
    slf_program *program = load(reference, text);
    if (!program) return;
    Trial trial = read_first_line(text, arguments);
    trial.nresults = slf_program_output_count(program) % MOST_VALUES;
    bool has_run = interpret(program, &trial);
    slf_program_free(program);
    if (!has_run) return;
    program = load(cpu, text);
    if ((size_t)trial.answer < COUNT_OF(explanations))
        explain(program, &trial);
    else
        emit(program, &trial, trial.answer % 2 ? "opencl" : NULL);
    slf_program_free(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context ctx = {0};
    SrcFile file = {.path = "f.m", .text = (const char *)data, .length = size};
    slf_diag diag;
    if (succeeded(context_try(&ctx, &diag, decode, &file), &diag)) try_function(file.text);
    context_release(&ctx);
    return 0;
}
