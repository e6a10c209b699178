/* Threads that share a device, programs and values. scripts/check-threads runs this under ThreadSanitizer.
 *
 * $SLICEFUSE_TEST_DEVICES lists the devices, with spaces between them. */
#include "api/program.h"

#include "scratch_folder.h"

#include <setjmp.h>
#include <stdatomic.h>

#include <cmocka.h>

enum { THREADS = 4, ROWS = 8, COLUMNS = 30000, MESSAGE_BYTES = 512 };

#define HEAD "function y = f(x, n)\n"

typedef struct Crowd Crowd;

typedef struct {
    Crowd *crowd;
    int number;
    pthread_t thread;
    slf_diag diag;
    char complaint[MESSAGE_BYTES]; /* cmocka's own checks are for the main thread */
} Member;

struct Crowd {
    slf_device *device;
    slf_program *program;
    slf_value *x, *resident; /* the same elements, on the host and on the device */
    void (*work)(Member *member);
    pthread_barrier_t start;
    _Atomic int total;
    double elements[ROWS * COLUMNS];
};

static const char *device_name;

#define EXPECT(member, condition) expect(member, condition, #condition)

static bool expect(Member *m, bool holds, const char *condition) {
    if (!holds && !m->complaint[0]) snprintf(m->complaint, MESSAGE_BYTES, "%s; %.300s", condition, m->diag.text);
    return holds;
}

static slf_status call(Member *m, const slf_value *x, double n, slf_call_options options, slf_value **y) {
    slf_value *scalar = NULL;
    options.size = sizeof options;
    slf_status status = slf_scalar_new(n, &scalar, &m->diag);
    if (status == SLF_OK)
        status = slf_call(m->crowd->program, (const slf_value *[]){x, scalar}, 2, y, 1, &options, &m->diag);
    slf_value_free(scalar);
    return status;
}

/* Checks that y is x + added as far as it goes, frees it, and returns its length. */
static int64_t expect_sum(Member *m, slf_value *y, double added) {
    slf_value *copy = NULL;
    int64_t count = 0, wrong = 0;
    if (EXPECT(m, slf_value_copy(y, NULL, &copy, &m->diag) == SLF_OK)) {
        const slf_array *array = slf_value_array(copy);
        count = array->dims[0] * array->dims[1];
        for (int64_t k = 0; k < count; k++) wrong += ((const double *)array->data)[k] != m->crowd->elements[k] + added;
    }
    EXPECT(m, wrong == 0);
    slf_value_free(copy);
    slf_value_free(y);
    return count;
}

static int64_t expect_call(Member *m, const slf_value *x, double n, slf_call_options options) {
    slf_value *y = NULL;
    return EXPECT(m, call(m, x, n, options, &y) == SLF_OK) ? expect_sum(m, y, n) : 0;
}

static void *take_part(void *data) {
    Member *m = data;
    pthread_barrier_wait(&m->crowd->start);
    m->crowd->work(m);
    return NULL;
}

/* The reference device is given few columns, since it is slow. Returns the crowd's total. */
static int gather(const char *source, void (*work)(Member *member)) {
    static Crowd crowd;
    crowd = (Crowd){.work = work};
    for (int k = 0; k < ROWS * COLUMNS; k++) crowd.elements[k] = k % 5;
    if (slf_device_open(device_name, &crowd.device, NULL) != SLF_OK) fail_msg("%s does not open", device_name);
    slf_load_options options = {.size = sizeof options, .source = source};
    slf_array array = {
        .ndims = 2, .dims = {ROWS, device_is_reference(crowd.device) ? 20 : COLUMNS}, .data = crowd.elements};
    assert_int_equal(slf_load(crowd.device, "f.m", &options, &crowd.program, NULL), SLF_OK);
    assert_int_equal(slf_array_wrap(&array, &crowd.x, NULL), SLF_OK);
    assert_int_equal(slf_value_copy(crowd.x, crowd.device, &crowd.resident, NULL), SLF_OK);

    static Member members[THREADS];
    pthread_barrier_init(&crowd.start, NULL, THREADS);
    for (int k = 0; k < THREADS; k++) {
        members[k] = (Member){&crowd, .number = k};
        assert_int_equal(pthread_create(&members[k].thread, NULL, take_part, &members[k]), 0);
    }
    for (int k = 0; k < THREADS; k++) pthread_join(members[k].thread, NULL);
    pthread_barrier_destroy(&crowd.start);
    slf_value_free(crowd.resident);
    slf_value_free(crowd.x);
    slf_program_free(crowd.program);
    slf_device_close(crowd.device);
    for (int k = 0; k < THREADS; k++) assert_string_equal(members[k].complaint, "");
    return crowd.total;
}

/* ---- What the threads do ---- */

#define CHECKED_SUM \
    HEAD "y = x; for k = 1:size(x, 2), if x(1, k) + n < 0, error('below'); end, y(:, k) = x(:, k) + n; end"

static void call_in_every_way(Member *m) {
    static const slf_call_options ways[] = {{0}, {.keep_on_device = 1}, {.memory_limit = 1 << 20}};
    for (int k = m->number; k < m->number + 12; k++) {
        const slf_value *x = k % 2 && k % 3 != 2 ? m->crowd->resident : m->crowd->x;
        slf_value *y = NULL;
        expect_call(m, x, k, ways[k % 3]);
        EXPECT(m, call(m, x, -9, ways[k % 3], &y) == SLF_ERR_SOURCE && !y && strstr(m->diag.message, "below"));
    }
}

static void cold_and_warm_calls_and_errors(void **state) {
    (void)state;
    gather(CHECKED_SUM, call_in_every_way);
}

/* Each length is a specialisation of its own, though they share their kernel. */
static void call_with_many_lengths(Member *m) {
    for (int k = 0; k < MAX_VARIANTS / 2; k++) {
        slf_array part = {
            .ndims = 2, .dims = {ROWS, 2 + k % 2 * (k * THREADS + m->number)}, .data = m->crowd->elements};
        for (int again = 0; again < 2; again++, part.dims[1] += MAX_VARIANTS * (int64_t)THREADS * (k % 2)) {
            slf_value *x = NULL;
            if (EXPECT(m, slf_array_wrap(&part, &x, &m->diag) == SLF_OK))
                EXPECT(m, expect_call(m, x, k, (slf_call_options){0}) == ROWS * part.dims[1]);
            slf_value_free(x);
        }
    }
}

static void specialisations_are_evicted_while_in_use(void **state) {
    (void)state;
    gather(CHECKED_SUM, call_with_many_lengths);
}

static void queue_calls(Member *m) {
    slf_call_options queued = {.keep_on_device = 1, .asynchronous = 1};
    for (int round = 0; round < 4; round++) {
        slf_value *last = NULL;
        for (int k = 0; k < 5; k++) {
            slf_value *next = NULL;
            EXPECT(m, call(m, last ? last : m->crowd->resident, m->number, queued, &next) == SLF_OK);
            slf_value_free(last);
            last = next;
        }
        EXPECT(m, slf_wait(m->crowd->program, &m->diag) == SLF_OK);
        expect_sum(m, last, 5.0 * m->number);
    }
}

static void asynchronous_calls(void **state) {
    (void)state;
    gather(CHECKED_SUM, queue_calls);
}

static void look_at_everything(Member *m) {
    slf_program *program = m->crowd->program;
    const slf_value *args[] = {m->crowd->x, m->crowd->x};
    slf_explain_options options = {.size = sizeof options, .target = "small"};
    char *text = NULL;
    EXPECT(m, slf_explain(program, args, 2, 1, &options, &text, &m->diag) == SLF_OK);
    slf_string_free(text);
    EXPECT(m, slf_program_set_path(program, (const char *[]){"/"}, 1, &m->diag) == SLF_OK);
    EXPECT(m, !slf_program_is_stale(program));
    slf_device *other = NULL;
    EXPECT(m, slf_device_open(device_name, &other, &m->diag) == SLF_OK);
    slf_device_close(other);
    slf_device_peak_bytes(m->crowd->device);
    EXPECT(m, slf_device_synchronize(m->crowd->device, &m->diag) == SLF_OK);
    expect_call(m, m->crowd->x, 1, (slf_call_options){0});
}

static void reports_beside_calls(void **state) {
    (void)state;
    gather(HEAD "y = x + n + 0 * median([1 2 3]);", look_at_everything);
}

static void count_calls(Member *m) {
    for (int k = 0; k < 5; k++) {
        slf_value *y = NULL;
        if (EXPECT(m, call(m, m->crowd->x, 1, (slf_call_options){0}, &y) == SLF_OK))
            m->crowd->total += (int)*(const double *)slf_value_array(y)->data;
        slf_value_free(y);
    }
}

static void calls_with_state_take_turns(void **state) {
    (void)state;
    int total = gather(HEAD "persistent c\nif isempty(c), c = 0; end\nc = c + n; y = c;", count_calls);
    assert_int_equal(total, 5 * THREADS * (5 * THREADS + 1) / 2);
}

static void *interrupt_soon(void *flag) {
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELAXED);
    return NULL;
}

/* On a GPU the long loop takes some seconds, since that cannot be taken back from an endless one. */
static void call_and_interrupt(Member *m) {
    double rounds = device_target(m->crowd->device)->is_gpu ? 2e8 : 1e15;
    int flag = 0;
    slf_call_options options = {.interrupt = &flag};
    expect_call(m, m->crowd->resident, 3, options);
    pthread_t other;
    if (m->number % 2 && EXPECT(m, pthread_create(&other, NULL, interrupt_soon, &flag) == 0)) {
        slf_value *y = NULL;
        EXPECT(m, call(m, m->crowd->resident, rounds, options, &y) == SLF_ERR_INTERRUPTED && !y);
        pthread_join(other, NULL);
        flag = 0;
    }
    for (int k = 0; k < 5; k++) expect_call(m, m->crowd->x, k, options);
}

static void some_are_interrupted(void **state) {
    (void)state;
    gather(HEAD "y = x;\nfor k = 1:size(x, 2)\nc = 0;\nwhile k == 1 && c < n, c = c + 1; end\n"
                "y(:, k) = x(:, k) + c + (k > 1) * n;\nend",
           call_and_interrupt);
}

static void steer(Member *m) {
    for (int k = 0; k < 4; k++) expect_call(m, m->crowd->resident, 1 + k + m->number, (slf_call_options){0});
}

static void loops_between_kernels(void **state) {
    (void)state;
    gather(HEAD "y = x; while min(y(:)) < n, y = y + 1; end", steer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cold_and_warm_calls_and_errors),
        cmocka_unit_test(specialisations_are_evicted_while_in_use),
        cmocka_unit_test(asynchronous_calls),
        cmocka_unit_test(reports_beside_calls),
        cmocka_unit_test(calls_with_state_take_turns),
        cmocka_unit_test(some_are_interrupted),
        cmocka_unit_test(loops_between_kernels),
    };
    const char *listed = getenv("SLICEFUSE_TEST_DEVICES");
    char names[256], *rest = NULL;
    snprintf(names, sizeof names, "%s", listed ? listed : "reference cpu");
    int failures = 0;
    for (device_name = strtok_r(names, " ", &rest); device_name; device_name = strtok_r(NULL, " ", &rest))
        failures += cmocka_run_group_tests_name(device_name, tests, scratch_folder_make, scratch_folder_remove);
    return failures != 0;
}
