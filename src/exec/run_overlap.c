/* Overlaps a kernel with the upload of the arguments that it is the first to read, and with the download of the results
 * that it is the last to write.
 *
 * The arrays are whole on the device, and a frontier moves through each. An argument has been sent as far as the chunks
 * so far read, so a halo crosses the link once. A result has been fetched as far as no chunk to come writes. */
#include "exec/pipeline.h"
#include "runtime/array_file.h"
#include "sched/buffers.h"

#include <math.h>

enum {
    LEAST_BYTES = 4 << 20,  /* of an array that is worth it */
    CHUNK_COST = 768 << 10, /* the link could move so many bytes in the time that a chunk takes to set going */
    LEAST_RUN_BYTES = 1024, /* the link is slow for shorter rows */
    LEAST_WAVES = 2,
};

typedef struct {
    KernelArray array;
    const slf_array *home;
    int64_t pitch, frontier; /* within each row */
} Front;

typedef struct {
    Run *run;
    ReachQuery *query;
    int64_t slices;
    VEC(Front) fronts;
} Overlap;

/* ---- Which arrays ---- */

static bool is_off_device(const slf_array *array) { return array_on_host(array) || array_in_file(array); }

static bool is_unsent_argument(const Run *run, int index) {
    const Buffer *buffer = &run->plan->buffers.items[index];
    if (buffer->kind != BUFFER_ARGUMENT || run->memory[index]) return false;
    const Argument *argument = &run->call->arguments.items[buffer->index];
    return !argument->on_device && is_off_device(argument->array);
}

static bool is_written_later(const Run *run, const Step *step, int buffer) {
    const Steps *all = &run->plan->steps;
    Steps rest = {(Step *)step + 1, (size_t)(all->items + all->count - step - 1), 0};
    StepList steps = list_steps(run->ctx, &rest);
    for (size_t i = 0; i < steps.count; i++) {
        const Step *later = steps.items[i];
        if (later->kind != STEP_KERNEL) {
            BufferPlaces places = step_buffers(run->ctx, run->plan, steps.items[i]);
            for (size_t k = 0; k < places.count; k++)
                if (*places.items[k] == buffer) return true;
            continue;
        }
        const PlanKernel *kernel = run->plan->kernels.items[later->kernel];
        for (size_t k = 0; k < kernel->outputs.count; k++)
            if (kernel->outputs.items[k].buffer == buffer) return true;
    }
    return false;
}

static bool is_finished_result(const Run *run, const Step *step, int index) {
    const Buffer *buffer = &run->plan->buffers.items[index];
    const Steps *all = &run->plan->steps;
    if (buffer->kind != BUFFER_RESULT || step < all->items || step >= all->items + all->count) return false;
    const Yield *yield = &run->yields[buffer->index];
    return !yield->is_delivered && can_write_off_device(run, buffer) && !is_written_later(run, step, index);
}

static KernelArrays arrays_to_move(Run *run, const Step *step) {
    KernelArrays all = kernel_arrays(run, step->kernel), chosen = {0};
    for (const KernelArray *array = all.items; array < all.items + all.count; array++) {
        bool is_large =
            run->executable->overrides.chunk || run->plan->buffers.items[array->buffer].bytes >= LEAST_BYTES;
        bool is_repeated = false; /* under another shape, so that it has more than one frontier */
        for (const KernelArray *other = all.items; other < all.items + all.count; other++)
            is_repeated |= other != array && other->buffer == array->buffer && other->direction == array->direction;
        if (!is_large || is_repeated) continue;
        if (array->direction == TO_DEVICE ? is_unsent_argument(run, array->buffer)
                                          : is_finished_result(run, step, array->buffer))
            VEC_PUSH(run->ctx, chosen, *array);
    }
    return chosen;
}

/* ---- Frontiers ---- */

/* Where the frontier may stand once the slices before `end` are done, or for an argument must stand before. */
static int64_t frontier_at(const Overlap *o, const Front *front, Slices slices) {
    if (slices.end == o->slices) return front->pitch;
    bool is_up = front->array.direction == TO_DEVICE;
    Patch patch = reach_patch(o->query, front->array.arg, front->array.size, front->pitch,
                              is_up ? slices : (Slices){slices.end, o->slices});
    if (patch.run_count == 0) return is_up ? 0 : front->pitch;
    return is_up ? patch.runs[patch.run_count - 1].end : patch.runs[0].start;
}

/* Takes the pitch with which the most can move while half of the slices run. Returns whether that is much. */
static bool choose_pitch(const Overlap *o, Front *front, int64_t chunks) {
    Slices half = {0, o->slices / 2};
    int64_t pitches[MAX_PITCHES], best = 0;
    int64_t least_pitch = chunks * LEAST_RUN_BYTES / (int64_t)type_element_bytes(&front->array.node->type);
    double most = 0.25;
    for (int k = 0, count = list_pitches(o->query, &front->array, half, pitches); k < count; k++) {
        front->pitch = pitches[k];
        if (k > 0 && front->pitch < least_pitch && !o->run->executable->overrides.chunk) continue;
        double passed = (double)frontier_at(o, front, half) / (double)front->pitch;
        double share = front->array.direction == TO_DEVICE ? 1 - passed : passed;
        if (share <= most) continue;
        most = share;
        best = front->pitch;
    }
    front->pitch = best;
    return best > 0;
}

static void list_moves(void *user, Slices slices, Direction direction, Moves *out) {
    Overlap *o = user;
    for (Front *front = o->fronts.items; front < o->fronts.items + o->fronts.count; front++) {
        int64_t end = front->array.direction == direction ? frontier_at(o, front, slices) : 0;
        if (end <= front->frontier) continue;
        Region region = {front->pitch, 0, front->array.size / front->pitch, front->frontier, end - front->frontier};
        Move move = {direction,    front->home, region, memory_of(o->run, front->array.buffer),
                     region.start, region.pitch};
        VEC_PUSH(o->run->ctx, *out, move);
        front->frontier = end;
    }
}

/* ---- The kernel ---- */

static size_t largest_direction_bytes(const Run *run, KernelArrays arrays) {
    size_t bytes[DIRECTIONS] = {0};
    for (size_t k = 0; k < arrays.count; k++)
        bytes[arrays.items[k].direction] += (size_t)run->plan->buffers.items[arrays.items[k].buffer].bytes;
    return bytes[TO_DEVICE] > bytes[TO_HOST] ? bytes[TO_DEVICE] : bytes[TO_HOST];
}

/* The first chunk's upload and the last one's download overlap with nothing, and each chunk has its cost. */
static int64_t choose_chunk(const Overlap *o, const Launch *launch, int kernel, size_t bytes) {
    if (o->run->executable->overrides.chunk) return o->run->executable->overrides.chunk;
    int64_t chunk = (int64_t)ceil((double)o->slices / sqrt((double)bytes / CHUNK_COST));
    int64_t wave = wave_slices(o->run, kernel), waves = chunk / wave;
    return round_chunk(o->query, launch->launch, wave * (waves < LEAST_WAVES ? LEAST_WAVES : waves));
}

/* An argument is this attempt's alone until it has all arrived. */
static void give_home(Run *run, Front *front) {
    const Buffer *buffer = &run->plan->buffers.items[front->array.buffer];
    if (buffer->kind == BUFFER_ARGUMENT) {
        front->home = run->call->arguments.items[buffer->index].array;
        run->memory[front->array.buffer] = call_new_block(run->call, (size_t)buffer->bytes);
        return;
    }
    if (!run->fetched) run->fetched = NEW_ARRAY(run->ctx, Yield *, run->plan->func->body->yields.count);
    Yield *yield = run->fetched[buffer->index] = arena_copy(run->ctx, &run->yields[buffer->index], 1, sizeof *yield);
    place_off_device(run, buffer, yield);
    front->home = &yield->array;
}

bool may_overlap(Run *run, const Step *step) { return arrays_to_move(run, step).count > 0; }

bool try_to_overlap(Run *run, const Step *step, bool *finished) {
    const Target *target = device_target(run->call->device);
    if (target->kind == TARGET_CPU || (!target->is_gpu && !run->executable->overrides.chunk)) return false;
    KernelArrays arrays = arrays_to_move(run, step);
    if (arrays.count == 0) return false;

    LaunchArg *args = NEW_ARRAY(run->ctx, LaunchArg, run->executable->generated.launches[step->kernel].args.count);
    Launch launch = launch_without_arrays(run, step->kernel, args);
    Overlap o = {run, reach_query(run->ctx, launch.launch, args), .slices = launch.end};
    if (o.slices < 2) return false;
    size_t bytes = largest_direction_bytes(run, arrays);
    int64_t chunk = choose_chunk(&o, &launch, step->kernel, bytes);
    for (size_t k = 0; k < arrays.count && chunk < o.slices; k++) {
        Front front = {.array = arrays.items[k]};
        if (choose_pitch(&o, &front, o.slices / chunk)) VEC_PUSH(run->ctx, o.fronts, front);
    }
    if (o.fronts.count == 0) return false;

    Pipeline pipeline = {run, step->kernel, launch, chunk, .list_moves = list_moves, .user = &o};
    for (Front *front = o.fronts.items; front < o.fronts.items + o.fronts.count; front++) {
        give_home(run, front);
        pipeline.staged_bytes += staged_bytes(run, front->home);
    }
    fill_arrays(run, step->kernel, args);
    *finished = run_pipeline(&pipeline);
    return true;
}
