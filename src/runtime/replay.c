/* Keeps count of the scripts that a place in a plan has had of late, and makes a graph of one that keeps coming back.
 */
#include "runtime/replay.h"

#include "runtime/backend.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS_BEFORE_A_GRAPH = 8 }; /* building one takes about as long as it saves in so many */

static bool has_key(const Replayed *known, const Script *script) {
    return known->key && known->key_bytes == script->key_bytes && !memcmp(known->key, script->key, script->key_bytes);
}

/* Moves the script's record to the front. A new one takes the place of the oldest, and its graph to update. */
static Replayed *recall(Replay *replay, const Script *script) {
    size_t at = 0;
    while (at + 1 < REPLAYED_SCRIPTS && !has_key(&replay->recent[at], script)) at++;
    Replayed known = replay->recent[at];
    if (!has_key(&known, script)) {
        free(known.key);
        known = (Replayed){known.handle, malloc(script->key_bytes), script->key_bytes, 0};
        if (known.key) memcpy(known.key, script->key, script->key_bytes);
    }
    memmove(replay->recent + 1, replay->recent, at * sizeof known);
    replay->recent[0] = known;
    return &replay->recent[0];
}

/* With the lock held. Sets *is_queued if there is a graph. */
static slf_status launch_known(slf_device *device, void *stream, const Script *script, Replay *replay, bool *is_queued,
                               slf_diag *diag) {
    const Graphs *graphs = device->backend->graphs;
    Replayed *known = recall(replay, script);
    if (known->runs == RUNS_BEFORE_A_GRAPH) {
        slf_status status = graphs->build(device, script, &known->handle, diag);
        if (status != SLF_OK) return status;
    }
    known->runs += known->runs <= RUNS_BEFORE_A_GRAPH;
    *is_queued = known->runs > RUNS_BEFORE_A_GRAPH;
    return *is_queued ? graphs->launch(device, stream, known->handle, diag) : SLF_OK;
}

slf_status replay_run(slf_device *device, void *stream, const Script *script, Replay *replay, slf_diag *diag) {
    bool is_queued = false;
    pthread_mutex_lock(&replay->lock);
    slf_status status = launch_known(device, stream, script, replay, &is_queued, diag);
    pthread_mutex_unlock(&replay->lock);
    for (size_t i = 0; i < script->commands.count && !is_queued && status == SLF_OK; i++)
        status = command_queue(device, stream, &script->commands.items[i], diag);
    return status;
}

void replay_free(slf_device *device, Replay *replay) {
    for (Replayed *known = replay->recent; known < replay->recent + REPLAYED_SCRIPTS; known++) {
        if (known->handle && !device->is_lost) device->backend->graphs->free(device, known->handle);
        free(known->key);
    }
    pthread_mutex_destroy(&replay->lock);
}
