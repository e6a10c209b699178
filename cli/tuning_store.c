/* One small text file for each call, so that two runs of tune never write the same one unless they tune the same call.
 * A file is named by a hash of the lines that describe the call, and repeats them. */
#include "tuning_store.h"

#include "hash.h"
#include "io/outputs.h"
#include "io/values.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAME "slicefuse-tuning "
#define HEADING FORMAT_NAME "1\n"
#define SCHEDULE_LABEL "schedule "
#define DEFAULT_NAME "default"
#define SCHEDULE_CHARACTERS "abcdefghijklmnopqrstuvwxyz_0123456789=,"

typedef struct {
    char *call; /* the lines that describe it */
    char folder[PATH_MAX], path[PATH_MAX];
} Entry;

const char *schedule_name(const Schedule *schedule) { return schedule->text[0] ? schedule->text : DEFAULT_NAME; }

static void describe_value(FILE *out, const slf_value *value) {
    char summary[VALUE_SUMMARY_BYTES];
    summarise_value(value, summary);
    fputs(summary, out);
    size_t slots = value_slot_count(value), count = slots * count_elements(value);
    for (size_t k = 0; k < count; k++) {
        const char *field = value_slot_name(value, k % slots);
        fprintf(out, "%s%s%s", k ? ", " : " (", field ? field : "", field ? ": " : "");
        describe_value(out, slf_value_get(value, k / slots, field));
    }
    if (count) fputc(')', out);
}

static slf_status describe_call(const Job *job, char **text, slf_diag *diag) {
    char function[PATH_MAX];
    if (!realpath(job->path, function)) return FAIL_READ(diag, job->path, errno);
    size_t length = 0;
    FILE *out = open_memstream(text, &length);
    if (!out) return FAIL_MEMORY(diag);
    const char *id = slf_device_id(job->device); /* without its number, so that equal cards share their schedules */
    fprintf(out, "device %.*s %s\nfunction %s\noutputs %zu\n", (int)strcspn(id, ":"), id, slf_device_name(job->device),
            function, job->nresults);
    const char *target = option_text(job->options, OPTION_TARGET);
    if (target) fprintf(out, "target %s\n", target);
    for (size_t k = 0; k < job->nargs; k++) {
        fputs("argument ", out);
        describe_value(out, job->args[k]);
        fputc('\n', out);
    }
    return fclose(out) == 0 ? SLF_OK : FAIL_MEMORY(diag);
}

static slf_status find_folder(char folder[PATH_MAX], slf_diag *diag) {
    static const char *const places[][2] = {
        {"SLICEFUSE_TUNING", ""}, {"XDG_DATA_HOME", "/slicefuse/tuning"}, {"HOME", "/.local/share/slicefuse/tuning"}};
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
        const char *base = getenv(places[k][0]);
        if (!base || !*base) continue;
        snprintf(folder, PATH_MAX, "%s%s", base, places[k][1]);
        return SLF_OK;
    }
    return FAIL(diag, SLF_ERR_MACHINE,
                "there is no home folder to keep schedules in; name a folder in SLICEFUSE_TUNING");
}

/* Free the entry's `call` whatever the result. */
static slf_status find_entry(const Job *job, Entry *entry, slf_diag *diag) {
    entry->call = NULL;
    slf_status status = find_folder(entry->folder, diag);
    if (!status) status = describe_call(job, &entry->call, diag);
    if (status) return status;
    const char *slash = strrchr(job->path, '/'), *name = slash ? slash + 1 : job->path;
    int length = snprintf(entry->path, PATH_MAX, "%s/%.*s-%016llx.txt", entry->folder, (int)strcspn(name, "."), name,
                          (unsigned long long)hash_text(HASH_START, entry->call));
    return length < PATH_MAX ? SLF_OK : FAIL_WRITE(diag, entry->folder, ENAMETOOLONG);
}

static bool skip(const char **text, const char *expected) {
    size_t length = strlen(expected);
    if (strncmp(*text, expected, length) != 0) return false;
    *text += length;
    return true;
}

/* Lines after the schedule are for people, and for later versions. */
slf_status tuning_parse(const char *path, const char *call, const char *text, Schedule *out, slf_diag *diag) {
    bool is_current = skip(&text, HEADING);
    if (!is_current && skip(&text, FORMAT_NAME))
        return FAIL(diag, SLF_ERR_UNSUPPORTED,
                    "'%s' is in a format that this slicefuse does not know; use a newer one, or run tune again", path);
    bool is_sound = is_current && skip(&text, call) && skip(&text, SCHEDULE_LABEL);
    size_t length = strspn(text, SCHEDULE_CHARACTERS);
    if (!is_sound || text[length] != '\n' || length >= sizeof out->text)
        return FAIL(diag, SLF_ERR_SOURCE, "'%s' is damaged; delete it, or run tune again", path);
    if (!skip(&text, DEFAULT_NAME "\n")) snprintf(out->text, sizeof out->text, "%.*s", (int)length, text);
    return SLF_OK;
}

static slf_status read_entry(const Entry *entry, Tuning *out, slf_diag *diag) {
    FILE *file = fopen(entry->path, "r");
    *out = (Tuning){.is_found = file != NULL};
    memcpy(out->path, entry->path, PATH_MAX);
    if (!file) return errno == ENOENT ? SLF_OK : FAIL_READ(diag, entry->path, errno);
    size_t room = sizeof HEADING + strlen(entry->call) + sizeof SCHEDULE_LABEL + sizeof(Schedule);
    char *text = calloc(room + 1, 1);
    slf_status status = text ? SLF_OK : FAIL_MEMORY(diag);
    if (!status && fread(text, 1, room, file) < room && ferror(file)) status = FAIL_READ(diag, entry->path, errno);
    if (!status) status = tuning_parse(entry->path, entry->call, text, &out->schedule, diag);
    free(text);
    fclose(file);
    return status;
}

slf_status tuning_find(const Job *job, Tuning *out, slf_diag *diag) {
    Entry entry;
    slf_status status = find_entry(job, &entry, diag);
    if (!status) status = read_entry(&entry, out, diag);
    free(entry.call);
    return status;
}

/* Whether that worked shows in the last one. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

slf_status tuning_prepare(const Job *job, char path[PATH_MAX], slf_diag *diag) {
    Entry entry;
    slf_status status = find_entry(job, &entry, diag);
    free(entry.call);
    if (status) return status;
    make_folders(memcpy(path, entry.path, PATH_MAX));
    return access(entry.folder, W_OK | X_OK) == 0 ? SLF_OK : FAIL_WRITE(diag, entry.folder, errno);
}

slf_status tuning_save(const Job *job, const Schedule *schedule, double default_ms, double tuned_ms, slf_diag *diag) {
    Entry entry;
    char *text = NULL;
    slf_status status = find_entry(job, &entry, diag);
    if (!status && asprintf(&text, HEADING "%s" SCHEDULE_LABEL "%s\ndefault_ms %.6g\ntuned_ms %.6g\nslicefuse %s\n",
                            entry.call, schedule_name(schedule), default_ms, tuned_ms, slf_version()) < 0) {
        text = NULL;
        status = FAIL_MEMORY(diag);
    }
    if (!status) status = outputs_write_texts((const char *[]){entry.path}, (const char *[]){text}, 1, diag);
    free(text);
    free(entry.call);
    return status;
}
