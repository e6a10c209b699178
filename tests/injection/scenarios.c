/* What a user of the library does, from opening a device to closing it. */
#include "injection.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ELEMENTS = 1 << 19 };

static struct {
    const char *device_name;
    slf_device *device;
    slf_program *program;
    slf_value *x;
    slf_diag diag;
    bool has_failed;
    uint64_t hash;
    double elements[MOST_ELEMENTS];
} user;

/* ---- Steps ---- */

static void check_failure(slf_status status, const char *step) {
    if (!fault_has_come() || user.has_failed) give_up("%s failed with no fault to blame: %s", step, user.diag.text);
    if (user.diag.status != status || !user.diag.message[0] || strstr(user.diag.text, "(null)"))
        give_up("%s does not say why it failed: %s", step, user.diag.text);
    if (status != SLF_ERR_MEMORY && status != SLF_ERR_MACHINE)
        give_up("%s blames the wrong party, with status %d: %s", step, (int)status, user.diag.text);
    user.has_failed = true;
}

static bool has_worked(slf_status status, const void *made, const char *step) {
    fault_relent();
    if (status != SLF_OK) check_failure(status, step);
    if (status != SLF_OK && *(void *const *)made) give_up("%s failed, and left a result", step);
    user.diag = (slf_diag){0};
    return status == SLF_OK;
}

/* Makes the call, which stores a pointer in `made`, until it works. */
#define STEP(made, call) while (!has_worked(call, (const void *)&(made), #call))
static const void *const nothing = NULL;

static void note_bytes(const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof user.hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        user.hash = (user.hash ^ word ^ user.hash >> 29) * 0x100000001b3;
    }
}

static void note_value(const slf_value *value) {
    size_t count = 1, fields = slf_value_field_count(value);
    for (int axis = 0; axis < slf_value_ndims(value); axis++) count *= (size_t)slf_value_dims(value)[axis];
    note_bytes(&count, sizeof count);
    const slf_array *array = slf_value_array(value);
    if (array) note_bytes(array->data, count * slf_class_bytes(array->element_class) * (array->is_complex ? 2 : 1));
    if (slf_value_string(value)) note_bytes(slf_value_string(value), strlen(slf_value_string(value)));
    for (size_t k = 0; slf_value_kind(value) == SLF_CELL && k < count; k++) note_value(slf_value_get(value, k, NULL));
    for (size_t k = 0; k < count * fields; k++)
        note_value(slf_value_get(value, k / fields, slf_value_field_name(value, k % fields)));
}

/* Frees it too. */
static void note_result(slf_value *result) {
    slf_value *on_host = NULL;
    STEP(on_host, slf_value_copy(result, NULL, &on_host, &user.diag));
    note_value(on_host);
    slf_value_free(on_host);
    slf_value_free(result);
}

static void call_with(const slf_value *x, slf_call_options options) {
    slf_value *y = NULL;
    options.size = sizeof options;
    STEP(y, slf_call(user.program, &x, 1, &y, 1, &options, &user.diag));
    note_result(y);
}

/* ---- The start and the end ---- */

static slf_status delegate(void *data, const char *name, const slf_value *args, size_t count, slf_value **out,
                           slf_diag *diag) {
    (void)data, (void)name, (void)count;
    return slf_value_copy(args, NULL, out, diag);
}

static void load(const Scenario *scenario) {
    slf_load_options options = {.size = sizeof options, .source = scenario->source, .schedule = scenario->schedule};
    if (scenario->source && strstr(scenario->source, "elsewhere(")) options.delegate = delegate;
    slf_program_free(user.program);
    STEP(user.program, slf_load(user.device, "f.m", &options, &user.program, &user.diag));
}

static slf_array layout_of(const Scenario *scenario) {
    return (slf_array){.ndims = 2, .dims = {scenario->rows, scenario->columns}, .data = user.elements};
}

static void begin(const Scenario *scenario) {
    STEP(user.device, slf_device_open(user.device_name, &user.device, &user.diag));
    load(scenario);
    slf_array array = layout_of(scenario);
    STEP(user.x, slf_array_wrap(&array, &user.x, &user.diag));
}

uint64_t scenario_play(const Scenario *scenario, const char *device) {
    for (int k = 0; k < MOST_ELEMENTS && !user.device_name; k++) user.elements[k] = 1 + k % 7;
    user.device_name = device;
    user.device = NULL, user.program = NULL, user.x = NULL;
    user.has_failed = false;
    user.hash = 0;
    scenario->play(scenario);
    slf_value_free(user.x);
    slf_program_free(user.program);
    slf_device_close(user.device);
    return user.hash;
}

/* ---- The scenarios ---- */

/* A driver is loaded once, so this failure may last as long as the process. */
static void play_start(const Scenario *scenario) {
    (void)scenario;
    has_worked(slf_device_open(user.device_name, &user.device, &user.diag), (const void *)&user.device, "opening");
    char *text = NULL;
    STEP(text, slf_devices_describe(SLF_FORMAT_JSON, &text, &user.diag));
    slf_string_free(text);
}

/* The first call, a warm one, and one from the kernel cache. */
static void play_calls(const Scenario *scenario) {
    static const int never = 0;
    slf_call_options options = {.interrupt = &never, .memory_limit = scenario->memory_limit};
    begin(scenario);
    call_with(user.x, options);
    call_with(user.x, options);
    if (!scenario->is_cold) return;
    load(scenario);
    call_with(user.x, options);
}

static slf_status call_in_vain(slf_value **y) {
    slf_status status = slf_call(user.program, (const slf_value *[]){user.x}, 1, y, 1, NULL, &user.diag);
    if (status == SLF_OK) give_up("a subscript that is out of range was let through");
    if (status != SLF_ERR_SOURCE) return status;
    note_bytes(user.diag.text, strlen(user.diag.text));
    return SLF_OK;
}

static void play_error(const Scenario *scenario) {
    slf_value *y = NULL;
    begin(scenario);
    STEP(y, call_in_vain(&y));
}

static slf_status queue_chain(const slf_value *x, slf_value **last) {
    slf_call_options options = {.size = sizeof options, .keep_on_device = 1, .asynchronous = 1};
    slf_status status = SLF_OK;
    for (int k = 0; k < 3 && status == SLF_OK; k++) {
        slf_value *next = NULL;
        status = slf_call(user.program, k ? (const slf_value **)last : &x, 1, &next, 1, &options, &user.diag);
        slf_value_free(*last);
        *last = next;
    }
    slf_status waited = slf_wait(user.program, status == SLF_OK ? &user.diag : NULL);
    if (status == SLF_OK && waited == SLF_OK) return SLF_OK;
    slf_value_free(*last);
    *last = NULL;
    return status == SLF_OK ? waited : status;
}

static void play_streams(const Scenario *scenario) {
    begin(scenario);
    slf_array array = layout_of(scenario);
    slf_value *pinned = NULL, *resident = NULL, *y = NULL;
    STEP(pinned, slf_array_new_pinned(&array, user.device, &pinned, &user.diag));
    memcpy(slf_value_array(pinned)->data, array.data, (size_t)(array.dims[0] * array.dims[1]) * sizeof(double));
    STEP(resident, slf_value_copy(pinned, user.device, &resident, &user.diag));
    STEP(y, queue_chain(resident, &y));
    STEP(nothing, slf_device_synchronize(user.device, &user.diag));
    note_result(y);
    slf_value_free(resident);
    slf_value_free(pinned);
}

/* The test has made the two files. */
static slf_value *in_file(const Scenario *scenario, const char *name) {
    int __real_open(const char *path, int flags), __real_close(int fd); // NOLINT(bugprone-reserved-identifier)
    slf_array array = layout_of(scenario);
    slf_value *value = NULL;
    int fd = __real_open(name, O_RDWR);
    STEP(value, slf_array_in_file(&array, fd, NULL, &value, &user.diag));
    __real_close(fd);
    return value;
}

static void play_files(const Scenario *scenario) {
    begin(scenario);
    slf_value *x = in_file(scenario, "x.bin"), *y = in_file(scenario, "y.bin");
    slf_call_options options = {.size = sizeof options, .memory_limit = scenario->memory_limit};
    STEP(nothing, slf_call(user.program, (const slf_value *[]){x}, 1, &y, 1, &options, &user.diag));
    note_result(y);
    slf_value_free(x);
}

static void play_values(const Scenario *scenario) {
    begin(scenario);
    slf_value *options = NULL, *item = NULL;
    STEP(options, slf_struct_new(0, NULL, (const char *[]){"name", "label", "x"}, 3, &options, &user.diag));
    STEP(item, slf_chars_new("gain=3", &item, &user.diag));
    STEP(nothing, slf_value_set(options, 0, "name", item, &user.diag));
    STEP(item, slf_string_new("left", &item, &user.diag));
    STEP(nothing, slf_value_set(options, 0, "label", item, &user.diag));
    STEP(item, slf_value_copy(user.x, NULL, &item, &user.diag));
    STEP(nothing, slf_value_set(options, 0, "x", item, &user.diag));
    call_with(options, (slf_call_options){0});
    call_with(options, (slf_call_options){0});
    slf_value_free(options);
}

/* A report may say less if NVRTC fails, so only the others are compared. */
static void play_explain(const Scenario *scenario) {
    static const slf_explain_options reports[] = {
        {sizeof *reports, SLF_FORMAT_JSON, SLF_LISTING_REPORT, "sm_90"},
        {sizeof *reports, SLF_FORMAT_HTML, SLF_LISTING_REPORT, "small"},
        {sizeof *reports, SLF_FORMAT_TEXT, SLF_LISTING_SOURCE, NULL},
    };
    begin(scenario);
    const slf_value *x = user.x;
    for (size_t k = 0; k < COUNT_OF(reports); k++) {
        char *text = NULL;
        STEP(text, slf_explain(user.program, &x, 1, 1, &reports[k], &text, &user.diag));
        if (k > 0) note_bytes(text, strlen(text));
        slf_string_free(text);
    }
    slf_work work = {.size = sizeof work};
    STEP(nothing, slf_count_work(user.program, &x, 1, 1, &work, &user.diag));
    note_bytes(work.operations, sizeof work.operations);
}

static void play_emit(const Scenario *scenario) {
    slf_value *files = NULL;
    begin(scenario);
    STEP(files, slf_emit(user.program, (const slf_value *[]){user.x}, 1, 1, NULL, &files, &user.diag));
    note_result(files);
}

#define HEAD "function y = f(x)\n"
#define COLUMNS HEAD "y = x; for k = 1:size(x, 2), y(:, k) = abs(fft(x(:, k))) + x(x(1, k), k); end"
#define TWO_STAGES HEAD "y = x - mean(x(:)); y = y / max(abs(y(:)));"

static const Scenario scenarios[] = {
    {"start", play_start, .is_first = true},
    {"call", play_calls, NULL, NULL, 8, 50, .is_cold = true},
    {"error", play_error, COLUMNS, NULL, .rows = 4, .columns = 50},
    {"streams", play_streams, HEAD "y = x(:, x(1, :)) + 1;", NULL, .rows = 8, .columns = 50},
    {"chunks", play_calls, HEAD "y = 2 * x;", "chunk=70000", .rows = 512, .columns = 400},
    {"memory", play_files, TWO_STAGES, NULL, 512, 100, .memory_limit = 300000},
    {"graph", play_calls,
     HEAD "y = x; while max(y(:)) > 3\ny = (circshift(y, 1, 1) + circshift(y, 1, 2)) / 3;\n"
          "if y(1) > 1, y = y + mean(y(:)) / 9; end\nend",
     NULL, .rows = 301, .columns = 203},
    {"values", play_values,
     HEAD "persistent n\nif isempty(n), n = 0; end\nn = n + 1;\ngain = regexp(x.name, '\\d+', 'match');\n"
          "try, z = elsewhere(x.x); catch, z = 0; end\n"
          "y = {sprintf('%d', n), x.label, struct('sum', sum(z) * str2num(gain{1}))};",
     NULL, .rows = 8, .columns = 5},
    {"explain", play_explain, COLUMNS, NULL, .rows = 8, .columns = 50},
    {"emit", play_emit, COLUMNS, NULL, .rows = 8, .columns = 50},
};

const Scenario *scenario_named(const char *name) {
    for (size_t k = 0; k < COUNT_OF(scenarios); k++)
        if (strcmp(scenarios[k].name, name) == 0) return &scenarios[k];
    give_up("there is no scenario '%s'", name);
}
