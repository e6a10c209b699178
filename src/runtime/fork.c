/* The handlers of fork, and the list of those whom they tell. Both belong to the whole process. */
#include "runtime/fork.h"

#include "runtime/threads.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ForkWatch ring = {.older = &ring, .newer = &ring};

static void tell_all(ForkStage stage) {
    for (ForkWatch *watch = ring.newer; watch != &ring; watch = watch->newer) watch->tell(watch->owner, stage);
}

static void before(void) {
    threads_dismiss();
    pthread_mutex_lock(&lock);
    tell_all(FORK_COMING);
}

static void in_parent(void) {
    tell_all(FORK_IN_PARENT);
    pthread_mutex_unlock(&lock);
}

static void in_child(void) {
    tell_all(FORK_IN_CHILD);
    pthread_mutex_unlock(&lock);
}

static void install(void) { pthread_atfork(before, in_parent, in_child); }

void fork_delay(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    pthread_mutex_lock(&lock);
}

void fork_allow(void) { pthread_mutex_unlock(&lock); }

void fork_watch(ForkWatch *watch, void (*tell)(void *owner, ForkStage stage), void *owner) {
    fork_delay();
    *watch = (ForkWatch){tell, owner, ring.older, &ring};
    ring.older = watch->older->newer = watch;
    fork_allow();
}

void fork_unwatch(ForkWatch *watch) {
    fork_delay();
    watch->older->newer = watch->newer;
    watch->newer->older = watch->older;
    fork_allow();
}

bool fork_recover_lock(pthread_mutex_t *held) {
    bool was_held = pthread_mutex_trylock(held) != 0;
    if (was_held)
        pthread_mutex_init(held, NULL);
    else
        pthread_mutex_unlock(held);
    return was_held;
}

slf_status fork_refuse(const char *driver, slf_diag *diag) {
    return diag_set(diag, SLF_ERR_MACHINE,
                    "%s was started before this process was forked, and cannot be used in the child; fork first, start "
                    "new processes instead (in Python, with the 'spawn' method), or use the cpu or auto device",
                    driver);
}
