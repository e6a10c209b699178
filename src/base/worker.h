/* Threads of our own for compiling, which recurses as deeply as the user's code is nested. The caller's thread may have
 * little stack. Each thread is joined before its function returns, and takes no signal that is sent to the process. */
#ifndef SLF_BASE_WORKER_H
#define SLF_BASE_WORKER_H

#include "base/context.h"

/* Runs job(data, 0) to job(data, count - 1), each once, on at most `threads` workers. If no thread can be started, the
 * caller's does the work. A job must not jump out. */
void run_on_workers(size_t count, size_t threads, void (*job)(void *data, size_t index), void *data);

/* context_try, on a worker. `body` must not call the embedder, whose callbacks belong on the calling thread. */
slf_status context_try_deep(Context *ctx, slf_diag *diag, void (*body)(Context *ctx, void *data), void *data);

#endif
