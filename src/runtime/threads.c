/* Before a thread first asks OpenMP for so many helpers, it tries to start them itself. */
#include "runtime/threads.h"

#include "runtime/platform.h"

#include <omp.h>
#include <stdlib.h>

static _Thread_local int proven_helpers;

static void *pass(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many can be alive at once, up to `wanted`. */
static int try_to_start(int wanted) {
    pthread_t *threads = calloc((size_t)wanted, sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int started = 0;
    pthread_mutex_lock(&gate);
    while (threads && started < wanted && platform_start_thread(&threads[started], pass, &gate) == 0) started++;
    pthread_mutex_unlock(&gate);
    for (int k = 0; k < started; k++) pthread_join(threads[k], NULL);
    pthread_mutex_destroy(&gate);
    free(threads);
    return started;
}

int threads_obtain(int wanted) {
    int missing = wanted - 1 - proven_helpers;
    if (missing <= 0) return wanted;
    /* Near a limit, some room is left: a thread that has ended may still be counted for a moment. */
    int started = try_to_start(missing);
    proven_helpers += started == missing ? started : started / 2;
    return 1 + proven_helpers;
}

void threads_dismiss(void) {
    omp_pause_resource_all(omp_pause_soft);
    proven_helpers = 0;
}
