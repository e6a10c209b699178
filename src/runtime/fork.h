/* Keeps the library sound in the child of a fork, where only the thread that forked lives on.
 *
 * Most locks are not taken for a fork, since their holders may be waiting for a driver or for the caller's own code. In
 * the child, what a held lock guarded is given up instead, and its memory is lost. */
#ifndef SLF_RUNTIME_FORK_H
#define SLF_RUNTIME_FORK_H

#include "base/diag.h"

#include <pthread.h>

typedef enum { FORK_COMING, FORK_IN_PARENT, FORK_IN_CHILD } ForkStage;

typedef struct ForkWatch {
    void (*tell)(void *owner, ForkStage stage);
    void *owner;
    struct ForkWatch *older, *newer;
} ForkWatch;

/* In between, the owner is told of each fork. The oldest is told first. */
void fork_watch(ForkWatch *watch, void (*tell)(void *owner, ForkStage stage), void *owner);
void fork_unwatch(ForkWatch *watch);

/* In between, no thread forks. */
void fork_delay(void);
void fork_allow(void);

/* For FORK_IN_CHILD: frees the lock, and returns whether it was held. */
bool fork_recover_lock(pthread_mutex_t *lock);

/* The error for a GPU's driver that an earlier process has started. */
slf_status fork_refuse(const char *driver, slf_diag *diag);

#endif
