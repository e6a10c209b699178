/* Runs a script as the graph that was made for the last one like it, or else step by step from the host. */
#include "runtime/backend.h"

#include <stdlib.h>
#include <string.h>

slf_status command_queue(slf_device *device, void *stream, const Command *command, slf_diag *diag) {
    if (command->kind == COMMAND_LAUNCH) return launch_queue(device, stream, &command->as.launch, diag);
    return device_copy(device, stream, command->as.copy.to, command->as.copy.from, command->as.copy.bytes, diag);
}

/* ---- From the host ---- */

/* Nothing more is done once `result` is a failure. */
typedef struct {
    slf_device *device;
    void *stream;
    const Script *script;
    slf_diag *diag;
    slf_status result;
    int64_t rounds; /* of all loops so far */
} Player;

static void play(Player *p, const Commands *commands);

static void read_back(Player *p, void *to, DeviceMemory from, size_t bytes) {
    if (from && p->result == SLF_OK) p->result = device_download(p->device, p->stream, to, from, bytes, p->diag);
}

static bool flag_holds(Player *p, DeviceMemory flag) {
    unsigned char value = 1;
    read_back(p, &value, flag, sizeof value);
    return value && p->result == SLF_OK;
}

/* Nothing else need wait for the device, and an interrupt would then find any number of rounds still queued. */
static void keep_pace(Player *p) {
    enum { MOST_QUEUED_ROUNDS = 256 };
    if (p->result == SLF_OK && ++p->rounds % MOST_QUEUED_ROUNDS == 0)
        p->result = device_finish(p->device, p->stream, p->diag);
    if (p->result == SLF_OK && is_interrupted(p->script->interrupt)) p->result = diag_interrupted(p->diag);
}

static bool all_is_well(Player *p) {
    keep_pace(p);
    KernelStatus status = {.ticket = KERNEL_NO_FAILURE};
    read_back(p, &status, p->script->status, sizeof status);
    return status.ticket == KERNEL_NO_FAILURE && p->result == SLF_OK;
}

static void play_loop(Player *p, const ScriptLoop *loop) {
    int64_t count = loop->count, counter = 0;
    read_back(p, &count, loop->count_at, sizeof count);
    for (; counter < count && all_is_well(p); counter++) {
        const Phase *phase = &loop->phases[counter % loop->phase_count];
        if (loop->is_counter_read)
            p->result = device_post(p->device, p->stream, loop->counter, &counter, sizeof counter, p->diag);
        play(p, &phase->head);
        if (!flag_holds(p, loop->flag)) break;
        play(p, &phase->body);
    }
    play(p, &loop->phases[counter % loop->phase_count].leave);
}

static void play(Player *p, const Commands *commands) {
    for (size_t i = 0; i < commands->count && p->result == SLF_OK; i++) {
        const Command *command = &commands->items[i];
        if (command->kind == COMMAND_IF)
            play(p, flag_holds(p, command->as.branch.flag) ? &command->as.branch.then : &command->as.branch.otherwise);
        else if (command->kind == COMMAND_LOOP)
            play_loop(p, &command->as.loop);
        else
            p->result = command_queue(p->device, p->stream, command, p->diag);
    }
}

/* ---- As a graph ---- */

static slf_status renew_graph(slf_device *device, const Script *script, ScriptGraph *graph, slf_diag *diag) {
    if (graph->key && graph->key_bytes == script->key_bytes && memcmp(graph->key, script->key, script->key_bytes) == 0)
        return SLF_OK;
    free(graph->key);
    graph->key = NULL;
    slf_status status = device->backend->graphs->build(device, script, &graph->handle, diag);
    if (status != SLF_OK) return status;
    graph->key = malloc(script->key_bytes + 1);
    graph->key_bytes = script->key_bytes;
    if (graph->key) memcpy(graph->key, script->key, script->key_bytes);
    return SLF_OK;
}

slf_status script_run(slf_device *device, void *stream, const Script *script, ScriptGraph *graph, slf_diag *diag) {
    if (!device->target.has_graphs) {
        Player player = {device, stream, script, diag, SLF_OK, 0};
        play(&player, &script->commands);
        return player.result;
    }
    pthread_mutex_lock(&graph->lock);
    slf_status status = renew_graph(device, script, graph, diag);
    if (status == SLF_OK) status = device->backend->graphs->launch(device, stream, graph->handle, diag);
    pthread_mutex_unlock(&graph->lock);
    return status;
}

void script_graph_free(slf_device *device, ScriptGraph *graph) {
    if (graph->handle && !device->is_lost) device->backend->graphs->free(device, graph->handle);
    free(graph->key);
    pthread_mutex_destroy(&graph->lock);
}
