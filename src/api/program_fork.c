/* What becomes of a program when the process forks. */
#include "api/program.h"

/* The lists that these locks guard grow by one store. A graph is only made for a GPU, which the child does not use. */
static void recover_variant(const Variant *variant) {
    if (variant->executable.packed) fork_recover_lock(&variant->executable.packed->lock);
}

static void recover(slf_program *program) {
    fork_recover_lock(&program->state_lock);
    fork_recover_lock(&program->pending_lock);
    program->pending = NULL;
    if (fork_recover_lock(&program->cache_lock)) program->variant_count = 0;
    for (size_t i = 0; i < program->variant_count; i++) recover_variant(program->variants[i]);
}

/* The sources cannot be given up, so the fork waits for a thread that is specialising. */
void program_hear_of_fork(void *owner, ForkStage stage) {
    slf_program *program = owner;
    (stage == FORK_COMING ? pthread_mutex_lock : pthread_mutex_unlock)(&program->sources_lock);
    if (stage == FORK_IN_CHILD) recover(program);
}
