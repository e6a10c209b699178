#include "base/worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { STACK_BYTES = 64 << 20, MOST_WORKERS = 16 }; /* only the part of a stack that is used takes memory */

typedef struct {
    void (*job)(void *data, size_t index);
    void *data;
    size_t count;
    _Atomic size_t next;
} Jobs;

static void *take_jobs(void *data) {
    Jobs *jobs = data;
    for (size_t index = jobs->next++; index < jobs->count; index = jobs->next++) jobs->job(jobs->data, index);
    return NULL;
}

/* A thread inherits its signal mask. Returns how many were started. */
static size_t start_workers(Jobs *jobs, pthread_t *workers, size_t wanted) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return 0;
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t k = 0; k < COUNT_OF(faults); k++) sigdelset(&blocked, faults[k]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    size_t started = 0;
    while (started < wanted && pthread_create(&workers[started], &attributes, take_jobs, jobs) == 0) started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void run_on_workers(size_t count, size_t threads, void (*job)(void *data, size_t index), void *data) {
    Jobs jobs = {job, data, count, 0};
    pthread_t workers[MOST_WORKERS];
    size_t wanted = count < threads ? count : threads;
    int cancel_state = 0; /* the workers use this frame, so it must outlast them */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    size_t started = start_workers(&jobs, workers, wanted < MOST_WORKERS ? wanted : MOST_WORKERS);
    if (started == 0) take_jobs(&jobs);
    for (size_t k = 0; k < started; k++) pthread_join(workers[k], NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

typedef struct {
    Context *ctx;
    slf_diag *diag;
    void (*body)(Context *ctx, void *data);
    void *data;
} Trying;

static void try_body(void *data, size_t index) {
    (void)index;
    const Trying *trying = data;
    context_try(trying->ctx, trying->diag, trying->body, trying->data);
}

slf_status context_try_deep(Context *ctx, slf_diag *diag, void (*body)(Context *ctx, void *data), void *data) {
    run_on_workers(1, 1, try_body, &(Trying){ctx, diag, body, data});
    return ctx->status;
}
