/* The schedules that tune has found. A call's is kept by its device, its function's path, and its arguments' classes
 * and sizes. docs/tuning.md gives the format. */
#ifndef SLF_CLI_TUNING_STORE_H
#define SLF_CLI_TUNING_STORE_H

#include "job.h"

#include <limits.h>

typedef struct {
    char text[256]; /* as --schedule takes it */
} Schedule;

/* Its text, or "default" if that is empty. */
const char *schedule_name(const Schedule *schedule);

typedef struct {
    bool is_found;
    Schedule schedule; /* empty for a call that has not been tuned */
    char path[PATH_MAX];
} Tuning;

slf_status tuning_find(const Job *job, Tuning *out, slf_diag *diag);
/* Finds the schedule in the text of a file, whose lines for the call must be `call`. Zero *out first. */
slf_status tuning_parse(const char *path, const char *call, const char *text, Schedule *out, slf_diag *diag);

/* Makes the folder, and gives the path of the call's file. */
slf_status tuning_prepare(const Job *job, char path[PATH_MAX], slf_diag *diag);
/* Replaces the call's file, completely or not at all. */
slf_status tuning_save(const Job *job, const Schedule *schedule, double default_ms, double tuned_ms, slf_diag *diag);

#endif
