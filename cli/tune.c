/* slicefuse tune: find a call's fastest schedule, and keep it for --tuned. */
#include "command.h"
#include "tune_search.h"

#include <stdio.h>

enum { USUAL_SECONDS = 60, MOST_SECONDS = 86400 };

static const char *const verdict_names[] = {
    [TRIAL_SLOWER] = "timed", [TRIAL_FASTER] = "faster", [TRIAL_DIFFERS] = "differs", [TRIAL_FAILS] = "fails"};

static void print_trial(void *user, const Trial *trial) {
    (void)user;
    if (trial->reason)
        printf("%13s  %s: %s\n", verdict_names[trial->verdict], schedule_name(&trial->schedule), trial->reason);
    else
        printf("%10.4f ms  %s%s\n", trial->ms, schedule_name(&trial->schedule),
               trial->verdict == TRIAL_FASTER ? "  (best yet)" : "");
    fflush(stdout);
}

static void print_result(const SearchResult *result, const char *path) {
    if (result->is_cut_short) puts("The time ran out before every variant was tried; --seconds allows more.");
    if (result->schedule.text[0])
        printf("%s takes %.4g ms, and the default %.4g ms (%.2f times as long).\n", result->schedule.text,
               result->tuned_ms, result->default_ms, result->default_ms / result->tuned_ms);
    else
        printf("Nothing is faster than the default, which takes %.4g ms.\n", result->default_ms);
    printf("Stored in %s; --tuned uses it.\n", path);
}

/* `user` counts the trials. A schedule has no character that JSON escapes. */
static void print_trial_as_json(void *user, const Trial *trial) {
    size_t *count = user;
    printf("%s\n  {\"schedule\": \"%s\", \"outcome\": \"%s\"", (*count)++ ? "," : "{\"trials\": [",
           trial->schedule.text, verdict_names[trial->verdict]);
    if (!trial->reason) printf(", \"median_ms\": %.6g", trial->ms);
    putchar('}');
}

static void print_result_as_json(const Job *job, const SearchResult *result) {
    printf(
        "],\n \"schedule\": \"%s\", \"default_ms\": %.6g, \"tuned_ms\": %.6g, \"complete\": %s, \"device\": \"%s\"}\n",
        result->schedule.text, result->default_ms, result->tuned_ms, result->is_cut_short ? "false" : "true",
        slf_device_id(job->device));
}

static slf_status tune_job(Job *job, size_t seconds, slf_diag *diag) {
    bool as_json = option_format(job->options) == SLF_FORMAT_JSON;
    size_t trial_count = 0;
    SearchOptions search = {.budget_ms = 1e3 * (double)seconds,
                            .on_trial = as_json ? print_trial_as_json : print_trial,
                            .user = &trial_count};
    SearchResult result;
    char path[PATH_MAX];
    slf_status status = choose_tolerances(job, "the default schedule", &search.tolerances, diag);
    if (!status) status = tuning_prepare(job, path, diag);
    if (!status) status = tune_search(job, &search, &result, diag);
    if (!status) status = tuning_save(job, &result.schedule, result.default_ms, result.tuned_ms, diag);
    if (status) return status;
    if (as_json)
        print_result_as_json(job, &result);
    else
        print_result(&result, path);
    return SLF_OK;
}

static slf_status tune(const Options *options, slf_diag *diag) {
    size_t seconds = USUAL_SECONDS;
    slf_status status = option_number(options, OPTION_SECONDS, 1, MOST_SECONDS, &seconds, diag);
    if (status) return status;
    Job job;
    status = job_open(options, &job, diag);
    if (!status && job.nresults == 0) status = FAIL(diag, SLF_ERR_USAGE, "the call has no outputs to compare");
    if (!status && strcmp(slf_device_id(job.device), "reference") == 0)
        status = FAIL(diag, SLF_ERR_USAGE, "the reference interpreter has no schedules; tune another device");
    if (!status) status = job_reload(&job, "", diag); /* whatever SLICEFUSE_SCHEDULE says */
    if (!status) status = job_read_arguments(&job, diag);
    if (!status) status = tune_job(&job, seconds, diag);
    job_close(&job);
    return status;
}

const Command tune_command = {
    .name = "tune",
    .operands = "F.m ARG...",
    .summary = "find a call's fastest schedule, for --tuned",
    .details =
        "Times variants of the call's schedule, with the data on the device, and stores the fastest that gives the\n"
        "default's results. run, explain, bench, check and emit use it when they are given --tuned.\n",
    .options = ALLOW(DEVICE) | ALLOW(NARGOUT) | ALLOW(INCLUDE) | ALLOW(TARGET) | ALLOW(SECONDS) | ALLOW(TOLERANCE) |
               ALLOW(JSON),
    .execute = tune,
};
