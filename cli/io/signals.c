/* Notes signals in a handler. Blocking them would not do: a driver's threads would still receive them. */
#include "io/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stddef.h>

static _Atomic int noted;
static int holds;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void note(int number) { noted = number; }

/* A signal that the parent had us ignore, as nohup does, stays ignored. */
static void set_handlers(void (*handler)(int)) {
    static const int ending[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    for (size_t k = 0; k < sizeof ending / sizeof *ending; k++) {
        struct sigaction old, new = {.sa_handler = handler};
        if (sigaction(ending[k], NULL, &old) == 0 && old.sa_handler != SIG_IGN) sigaction(ending[k], &new, NULL);
    }
}

void signals_hold(void) {
    pthread_mutex_lock(&lock);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size becomes a write error */
    if (holds++ == 0) set_handlers(note);
    pthread_mutex_unlock(&lock);
}

bool signals_noted(void) { return noted != 0; }

void signals_release(void) {
    pthread_mutex_lock(&lock);
    if (--holds == 0) {
        set_handlers(SIG_DFL);
        if (noted) raise(noted);
    }
    pthread_mutex_unlock(&lock);
}
