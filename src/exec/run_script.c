/* Writes a steered step, or a straight run of steps, down as a script, with this call's memory and values filled in. */
#include "exec/run.h"

enum { SHORTEST_RUN = 2, LONGEST_RUN = 64 };

typedef struct {
    Run *run;
    const Step *step;
    size_t count; /* of the steps in a straight run */
    Context *ctx; /* of the script alone */
    Text key;
} Writer;

static Commands write_steps(Writer *w, const Steps *steps);

static void note(Writer *w, const void *data, size_t bytes) { text_append(&w->key, data, bytes); }

static DeviceMemory noted_memory(Writer *w, int buffer) {
    DeviceMemory memory = buffer == NO_BUFFER ? NULL : memory_of(w->run, buffer);
    note(w, (const void *)&memory, sizeof memory);
    return memory;
}

static int64_t noted_integer(Writer *w, const IrNode *node) {
    int64_t value = host_integer(w->run, node);
    note(w, &value, sizeof value);
    return value;
}

static Command write_launch(Writer *w, int kernel) {
    size_t count = w->run->executable->generated.launches[kernel].args.count;
    Launch launch = prepare_launch(w->run, kernel, NEW_ARRAY(w->ctx, LaunchArg, count));
    int64_t numbers[] = {launch.end, launch.ticket, launch.scratch.bytes, (intptr_t)launch.scratch.memory};
    note(w, launch.args, count * sizeof *launch.args);
    note(w, numbers, sizeof numbers);
    return (Command){COMMAND_LAUNCH, .as.launch = launch};
}

static Command write_branch(Writer *w, const Step *step) {
    Command command = {COMMAND_IF, .as.branch.flag = noted_memory(w, step->steering->flag)};
    command.as.branch.then = write_steps(w, &step->blocks[0]);
    command.as.branch.otherwise = write_steps(w, &step->blocks[1]);
    return command;
}

static Commands write_homecoming(const Writer *w, const Rotation *rotation, const Places *homes) {
    Homecoming copies;
    rotation_copies(w->run, rotation, homes, &copies);
    return (Commands){arena_copy(w->ctx, copies.items, copies.count, sizeof(Command)), copies.count, copies.count};
}

/* Each phase finds the buffers where the exchanges of those before it have left them. */
static Command write_loop(Writer *w, const Step *step) {
    const Rotation *rotation = &step->rotation;
    ScriptLoop loop = {.phases = NEW_ARRAY(w->ctx, Phase, rotation->period), .phase_count = rotation->period};
    loop.flag = noted_memory(w, step->steering->flag);
    loop.counter = noted_memory(w, step->steering->counter);
    loop.count_at = noted_memory(w, step->steering->count);
    if (!loop.count_at) loop.count = noted_integer(w, step->node->args[0]);
    loop.is_counter_read = step->steering->is_counter_read;
    Places homes = rotation_places(w->run, rotation);
    note(w, (const void *)homes.at, rotation->members.count * sizeof *homes.at);
    for (Phase *phase = loop.phases; phase < loop.phases + loop.phase_count; phase++) {
        phase->leave = write_homecoming(w, rotation, &homes);
        phase->head = write_steps(w, &step->blocks[0]);
        phase->body = write_steps(w, &step->blocks[1]);
    }
    return (Command){COMMAND_LOOP, .as.loop = loop};
}

static void write_step(Writer *w, const Step *step, Commands *out) {
    Context *ctx = w->ctx;
    if (step->kind == STEP_KERNEL) {
        VEC_PUSH(ctx, *out, write_launch(w, step->kernel));
    } else if (step->kind == STEP_COPY) {
        Command copy = copy_command(w->run, step);
        note(w, &copy.as.copy, sizeof copy.as.copy);
        VEC_PUSH(ctx, *out, copy);
    } else if (step->kind == STEP_EXCHANGE) {
        exchange_memory(w->run, step);
    } else if (step->kind == STEP_LOOP) {
        VEC_PUSH(ctx, *out, write_loop(w, step));
    } else if (step->steering->flag != NO_BUFFER) {
        VEC_PUSH(ctx, *out, write_branch(w, step));
    } else {
        const Steps *taken = &step->blocks[noted_integer(w, step->node->args[0]) ? 0 : 1];
        for (size_t i = 0; i < taken->count; i++) write_step(w, &taken->items[i], out);
    }
}

static Commands write_steps(Writer *w, const Steps *steps) {
    Commands commands = {0};
    for (size_t i = 0; i < steps->count; i++) {
        const Step *step = &steps->items[i];
        ENSURE(w->ctx,
               step->steering || step->kind == STEP_KERNEL || step->kind == STEP_COPY || step->kind == STEP_EXCHANGE);
        write_step(w, step, &commands);
    }
    return commands;
}

static void write_and_run(Context *ctx, void *data) {
    Writer *w = data;
    Call *call = w->run->call;
    Script script = {.interrupt = call->options.interrupt};
    w->ctx = w->key.ctx = ctx;
    write_step(w, w->step, &script.commands);
    script.status = watch_is_open(call) ? call->watch.status.memory : NULL;
    note(w, (const void *)&script.status, sizeof script.status);
    if (device_target(call->device)->has_graphs) script.alarm = call_alarm(call);
    note(w, (const void *)&script.alarm, sizeof script.alarm);
    script.key = w->key.bytes;
    script.key_bytes = w->key.length;
    ScriptGraph *graph = &w->run->executable->graphs[w->step->steering->number];
    call_check(call, script_run(call->device, call->options.stream, &script, graph, call->diag));
}

bool run_steered(Run *run, const Step *step) {
    Call *call = run->call;
    if (watch_is_crowded(call) && !watch_settle(call, run->restart)) return false;
    call_check(call, context_try(&call->script, call->diag, write_and_run, &(Writer){.run = run, .step = step}));
    context_release(&call->script);
    return true;
}

/* ---- Straight runs ---- */

static void write_and_replay(Context *ctx, void *data) {
    Writer *w = data;
    Call *call = w->run->call;
    w->ctx = w->key.ctx = ctx;
    Script script = {.commands = write_steps(w, &(Steps){(Step *)w->step, w->count, w->count})};
    for (const Command *command = script.commands.items; command < script.commands.items + w->count; command++) {
        if (command->kind != COMMAND_LAUNCH) continue;
        DeviceMemory watchers[] = {command->as.launch.status, command->as.launch.alarm};
        note(w, (const void *)watchers, sizeof watchers);
    }
    script.key = w->key.bytes;
    script.key_bytes = w->key.length;
    Replay *replay = &w->run->executable->replays[w->step - w->run->plan->steps.items];
    call_check(call, replay_run(call->device, call->options.stream, &script, replay, call->diag));
}

/* An asynchronous call's stream may be one that the caller is capturing, which cannot take a graph. */
size_t queue_straight_run(Run *run, size_t first) {
    Call *call = run->call;
    const Steps *steps = &run->plan->steps;
    if (!device_target(call->device)->has_graphs || run->paging || call->options.asynchronous || watch_is_crowded(call))
        return 0;
    size_t count = 0;
    for (const Step *step = steps->items + first; first + count < steps->count && count < LONGEST_RUN; step++, count++)
        if (step->kind != STEP_COPY && (step->kind != STEP_KERNEL || may_overlap(run, step))) break;
    if (count < SHORTEST_RUN) return 0;
    call_check_interrupt(call);
    Writer writer = {.run = run, .step = steps->items + first, .count = count};
    call_check(call, context_try(&call->script, call->diag, write_and_replay, &writer));
    context_release(&call->script);
    return count;
}
