/* Loading and freeing programs. */
#include "api/program.h"

#include <stdlib.h>
#include <string.h>

slf_status options_read(const void *options, void *out, size_t size, slf_diag *diag) {
    memset(out, 0, size);
    if (!options) return SLF_OK;
    size_t given = *(const size_t *)options;
    if (given < sizeof given)
        return diag_set(diag, SLF_ERR_USAGE, "the options' `size` is not set; set it to the size of the struct");
    for (size_t i = size; i < given; i++)
        if (((const char *)options)[i])
            return diag_set(diag, SLF_ERR_USAGE, "an option is set that slicefuse %s does not have", SLF_VERSION);
    memcpy(out, options, given < size ? given : size);
    return SLF_OK;
}

static slf_status read_budget(double *out, slf_diag *diag) {
    enum { MOST_PERCENT = 1000000 };
    const char *text = getenv("SLICEFUSE_COMPILE_BUDGET");
    *out = 1;
    if (!text || !*text) return SLF_OK;
    char *end = NULL;
    long percent = strtol(text, &end, 10);
    if (*end || percent < 1 || percent > MOST_PERCENT)
        return diag_set(diag, SLF_ERR_USAGE,
                        "$SLICEFUSE_COMPILE_BUDGET must be a percentage of the usual budget, from 1 to %d",
                        MOST_PERCENT);
    *out = (double)percent / 100;
    return SLF_OK;
}

typedef struct {
    slf_program *program;
    const char *path;
    slf_load_options options;
} Loading;

static void open_sources(Context *ctx, void *data) {
    const Loading *loading = data;
    const slf_load_options *options = &loading->options;
    slf_program *program = loading->program;
    for (size_t i = 0; i < options->search_path_count; i++)
        if (!options->search_path || !options->search_path[i])
            fail_at(ctx, NO_SPAN, SLF_ERR_USAGE, "folder %zu of the search path is NULL", i + 1);
    program->sources =
        sources_open(ctx, loading->path, options->source, options->search_path, options->search_path_count);
    program->output_count = sources_output_count(program->sources);
    program->output_names = NEW_ARRAY(ctx, const char *, program->output_count);
    for (size_t i = 0; i < program->output_count; i++)
        program->output_names[i] = sources_output_name(program->sources, i);
}

slf_status slf_load(slf_device *device, const char *path, const slf_load_options *options, slf_program **out,
                    slf_diag *diag) {
    if (out) *out = NULL;
    if (!device || !path || !out)
        return diag_set(diag, SLF_ERR_USAGE, "slf_load needs a device, a path and a place for the program");
    Loading loading = {.path = path};
    slf_status status = options_read(options, &loading.options, sizeof loading.options, diag);
    if (status != SLF_OK) return status;

    slf_program *program = calloc(1, sizeof *program);
    if (!program) return diag_set(diag, SLF_ERR_MEMORY, "out of host memory");
    program->device = device;
    program->delegate = loading.options.delegate;
    program->delegate_user = loading.options.delegate_user;
    pthread_mutex_init(&program->sources_lock, NULL);
    pthread_mutex_init(&program->state_lock, NULL);
    pthread_mutex_init(&program->cache_lock, NULL);
    pthread_mutex_init(&program->pending_lock, NULL);
    fork_watch(&program->fork_watch, program_hear_of_fork, program);
    loading.program = program;

    const char *schedule = loading.options.schedule ? loading.options.schedule : getenv("SLICEFUSE_SCHEDULE");
    status = overrides_parse(schedule, &program->overrides, diag);
    if (status == SLF_OK) status = read_budget(&program->budget, diag);
    if (status == SLF_OK) status = context_try_deep(&program->ctx, diag, open_sources, &loading);
    if (status == SLF_OK)
        *out = program;
    else
        slf_program_free(program);
    return status;
}

void slf_program_free(slf_program *program) {
    if (!program) return;
    (void)slf_wait(program, NULL);
    fork_unwatch(&program->fork_watch);
    pthread_mutex_destroy(&program->pending_lock);
    for (size_t i = 0; i < program->variant_count; i++) variant_release(program, program->variants[i]);
    pthread_mutex_destroy(&program->sources_lock);
    slf_value_free(program->state);
    pthread_mutex_destroy(&program->state_lock);
    pthread_mutex_destroy(&program->cache_lock);
    context_release(&program->ctx);
    free(program);
}

slf_status slf_program_set_path(slf_program *program, const char *const *folders, size_t count, slf_diag *diag) {
    if (!program) return diag_set(diag, SLF_ERR_USAGE, "slf_program_set_path needs a program");
    for (size_t i = 0; i < count; i++)
        if (!folders || !folders[i])
            return diag_set(diag, SLF_ERR_USAGE, "folder %zu of the search path is NULL", i + 1);
    pthread_mutex_lock(&program->sources_lock);
    slf_status status = sources_set_path(program->sources, folders, count, diag);
    pthread_mutex_unlock(&program->sources_lock);
    return status;
}

int slf_program_is_stale(slf_program *program) {
    if (!program) return 0;
    pthread_mutex_lock(&program->sources_lock);
    bool is_stale = sources_are_stale(program->sources);
    pthread_mutex_unlock(&program->sources_lock);
    return is_stale;
}

size_t slf_program_output_count(const slf_program *program) { return program ? program->output_count : 0; }

const char *slf_program_output_name(const slf_program *program, size_t index) {
    return index < slf_program_output_count(program) ? program->output_names[index] : NULL;
}
