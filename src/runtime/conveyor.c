/* Each direction has a ring of staging slots, and a slot holds one piece, which is one copy for the device. The calling
 * thread alone speaks to the driver, whose locks cost more than a copy when threads contend for them. The others fill
 * and drain the pieces, a part each. They stay at hand from the first move to the last, and meet at no barrier in
 * between, which on a busy machine would take milliseconds. */
#include "runtime/conveyor.h"

#include "base/integer.h"
#include "runtime/backend.h"
#include "runtime/platform.h"
#include "runtime/threads.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_THREADS = 16,
    RING_SLOTS = 6,
    LEAST_PIECE_BYTES = 512,
    MOST_PIECE_BYTES = 4 << 20, /* the link rests for a few microseconds between copies */
    LEAST_PIECES = 8,           /* the first and the last of a batch overlap with nothing */
    PART_BYTES = 256 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    CACHED_BYTES = 32 << 20, /* what the processor's caches may be expected to hold */
};

/* Parts of some work, which any thread may claim. */
typedef struct {
    _Alignas(64) _Atomic int unclaimed;
    _Atomic int unfinished;
    int count;
} Parts;

typedef struct {
    Parts parts;
    Move piece;
    char *memory;
    DeviceEvent *copied;
} Slot;

/* A piece on its way up is filled and then copied, and one on its way down is copied and then drained. */
typedef struct {
    Slot slots[RING_SLOTS];
    _Atomic int64_t begun, halfway, ended; /* pieces, in order */
    char *staging;                         /* pinned when it is first needed */
    void *stream;
} Ring;

struct Conveyor {
    Ring rings[DIRECTIONS];
    Parts pages; /* the huge pages from `first_page` on, which are to be given their memory */
    char *first_page;
    slf_device *device; /* NULL if the memory is the host's */
    size_t piece_bytes;
    bool skips_cache[DIRECTIONS];
    _Atomic bool is_over;

    /* The first failure of any thread. */
    _Atomic bool is_failing;
    _Atomic slf_status status;
    slf_diag problem;
};

/* The moves in hand. */
typedef struct {
    Conveyor *conveyor;
    const Move *moves;
    size_t count;
    bool is_last;              /* no piece may be left in a ring */
    int64_t taken[DIRECTIONS]; /* pieces */
    bool has_more[DIRECTIONS];
} Batch;

/* ---- Moves ---- */

static size_t move_bytes(const Move *move) {
    return (size_t)(move->region.rows * move->region.width) * array_element_bytes(move->array);
}

/* Where the region starts, if its array is dense and on the host; otherwise NULL. */
static char *host_start(const Move *move) {
    if (!array_on_host(move->array) || !array_is_dense(move->array)) return NULL;
    size_t first = (size_t)(move->region.row * move->region.pitch + move->region.start);
    return (char *)move->array->data + first * array_element_bytes(move->array);
}

/* Cuts a move into some whole rows at a time, or parts of one, of at most `bytes`. Returns how many cuttings there are;
 * *out is number `index`, if that exists. */
static int64_t cut(const Move *move, size_t bytes, int64_t index, Move *out) {
    Region whole = move->region;
    *out = *move;
    if (whole.width == 0) return 0;
    int64_t room = (int64_t)(bytes / array_element_bytes(move->array));
    int64_t rows = whole.width < room ? room / whole.width : 1, across = divide_up(whole.width, room);
    int64_t row = index / across * rows, start = index % across * room;
    out->region = (Region){whole.pitch, whole.row + row, smaller(rows, whole.rows - row), whole.start + start,
                           smaller(room, whole.width - start)};
    out->offset += row * move->pitch + start;
    return divide_up(whole.rows, rows) * across;
}

static slf_status copy_in_host_memory(const Conveyor *conveyor, const Move *move, slf_diag *diag) {
    int64_t bytes = (int64_t)array_element_bytes(move->array);
    char *memory = (char *)move->memory + move->offset * bytes;
    Region region = move->region;
    char *host = conveyor->skips_cache[move->direction] ? host_start(move) : NULL;
    if (!host) return region_copy(move->array, region, move->direction, memory, move->pitch, diag);
    for (int64_t row = 0; row < region.rows; row++) {
        char *ends[DIRECTIONS] = {
            [TO_DEVICE] = memory + row * move->pitch * bytes, [TO_HOST] = host + row * region.pitch * bytes};
        platform_copy_past_cache(ends[move->direction], ends[!move->direction], (size_t)(region.width * bytes));
    }
    return SLF_OK;
}

static slf_status queue_copy(const Conveyor *conveyor, const Move *move, void *host, int64_t host_pitch,
                             slf_diag *diag) {
    size_t bytes = array_element_bytes(move->array);
    LinkCopy copy = {.direction = move->direction,
                     .memory = move->memory,
                     .offset = (size_t)move->offset * bytes,
                     .pitch = (size_t)move->pitch * bytes,
                     .host = host,
                     .host_pitch = (size_t)host_pitch * bytes,
                     .width = (size_t)move->region.width * bytes,
                     .rows = (size_t)move->region.rows};
    return device_queue_copy(conveyor->device, conveyor->rings[move->direction].stream, &copy, diag);
}

/* ---- Parts, which any thread takes ---- */

static void note_status(Conveyor *conveyor, slf_status status, const slf_diag *problem) {
    if (status == SLF_OK || atomic_exchange(&conveyor->is_failing, true)) return;
    conveyor->problem = *problem;
    conveyor->status = status;
}

static slf_status noted_status(const Conveyor *conveyor, slf_diag *diag) {
    slf_status status = conveyor->status;
    if (status != SLF_OK && diag) *diag = conveyor->problem;
    return status;
}

static void offer(Parts *parts, int64_t count) {
    parts->unfinished = parts->count = (int)count;
    parts->unclaimed = parts->count;
}

/* The part's number, or -1 if none is left. */
static int claim(Parts *parts) {
    int left = parts->unclaimed;
    while (left > 0 && !atomic_compare_exchange_weak(&parts->unclaimed, &left, left - 1)) continue;
    return left > 0 ? parts->count - left : -1;
}

/* Returns whether there was a part to copy. The oldest piece comes first. */
static bool copy_a_part(Conveyor *conveyor, Direction direction) {
    Ring *ring = &conveyor->rings[direction];
    for (int64_t k = ring->ended, end = ring->begun; k < end; k++) {
        Slot *slot = &ring->slots[k % RING_SLOTS];
        int number = claim(&slot->parts);
        if (number < 0) continue;
        Move piece = {direction, slot->piece.array, slot->piece.region, slot->memory, 0, slot->piece.region.width},
             part;
        cut(&piece, PART_BYTES, number, &part);
        slf_diag problem;
        note_status(conveyor, copy_in_host_memory(conveyor, &part, &problem), &problem);
        slot->parts.unfinished--;
        return true;
    }
    return false;
}

static bool populate_a_page(Conveyor *conveyor) {
    int number = claim(&conveyor->pages);
    if (number < 0) return false;
    platform_populate(conveyor->first_page + (size_t)number * HUGE_PAGE_BYTES);
    conveyor->pages.unfinished--;
    return true;
}

/* A wait is mostly for one piece, which is too short to sleep through, but it may be for a long kernel. */
static void rest(int *idle_turns, bool has_worked) {
    enum { TURNS_AWAKE = 2000, NAP_NANOSECONDS = 50000 };
    if (has_worked) {
        *idle_turns = 0;
    } else if (*idle_turns < TURNS_AWAKE) {
        ++*idle_turns;
        sched_yield();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    }
}

static bool help(Conveyor *conveyor) {
    bool has_filled = copy_a_part(conveyor, TO_DEVICE);
    return populate_a_page(conveyor) || copy_a_part(conveyor, TO_HOST) || has_filled;
}

/* Threads that meet on a fresh huge page would each clear one, so each page is first given to one of them. */
static void offer_pages(Conveyor *conveyor, const Move *move) {
    char *start = move->direction == TO_HOST && move->region.rows == 1 ? host_start(move) : NULL;
    if (!start) return;
    for (int idle_turns = 0; conveyor->pages.unfinished > 0;) rest(&idle_turns, populate_a_page(conveyor));
    size_t before = -(uintptr_t)start % HUGE_PAGE_BYTES, bytes = move_bytes(move);
    if (before >= bytes) return;
    conveyor->first_page = start + before;
    offer(&conveyor->pages, divide_up((int64_t)(bytes - before), HUGE_PAGE_BYTES));
}

/* ---- Pieces, which the calling thread sees to ---- */

static slf_status copy_piece(const Conveyor *conveyor, Slot *slot, slf_diag *diag) {
    slf_status status = queue_copy(conveyor, &slot->piece, slot->memory, slot->piece.region.width, diag);
    void *stream = conveyor->rings[slot->piece.direction].stream;
    return status == SLF_OK ? event_record(conveyor->device, stream, &slot->copied, diag) : status;
}

static bool take_piece(Batch *batch, Direction direction, Move *out) {
    int64_t index = batch->taken[direction]++;
    for (size_t k = 0; k < batch->count && index >= 0; k++)
        if (batch->moves[k].direction == direction)
            index -= cut(&batch->moves[k], batch->conveyor->piece_bytes, index, out);
    return batch->has_more[direction] = index < 0;
}

static slf_status start_stage(Batch *batch, Slot *slot, bool is_on_link, slf_diag *diag) {
    if (is_on_link) return copy_piece(batch->conveyor, slot, diag);
    offer(&slot->parts, cut(&slot->piece, PART_BYTES, 0, &(Move){0}));
    return SLF_OK;
}

static bool is_through_stage(const Batch *batch, const Slot *slot, bool is_on_link) {
    return is_on_link ? event_has_passed(batch->conveyor->device, slot->copied) : slot->parts.unfinished == 0;
}

/* Moves pieces on by a stage where they are ready to. */
static slf_status turn_ring(Batch *batch, Direction direction, slf_diag *diag) {
    Ring *ring = &batch->conveyor->rings[direction];
    bool is_up = direction == TO_DEVICE;
    Slot *slot = &ring->slots[ring->halfway % RING_SLOTS];
    if (ring->halfway < ring->begun && is_through_stage(batch, slot, !is_up)) {
        ring->halfway++;
        slf_status status = is_up ? SLF_OK : event_wait(batch->conveyor->device, slot->copied, diag);
        return status == SLF_OK ? start_stage(batch, slot, is_up, diag) : status;
    }
    if (ring->ended < ring->halfway && is_through_stage(batch, &ring->slots[ring->ended % RING_SLOTS], is_up))
        ring->ended++;
    slot = &ring->slots[ring->begun % RING_SLOTS];
    if (ring->begun - ring->ended == RING_SLOTS || !batch->has_more[direction]) return SLF_OK;
    if (!take_piece(batch, direction, &slot->piece)) return SLF_OK;
    slot->memory = ring->staging + (size_t)(ring->begun++ % RING_SLOTS) * batch->conveyor->piece_bytes;
    return start_stage(batch, slot, !is_up, diag);
}

static int64_t stages_passed(const Conveyor *conveyor) {
    int64_t stages = 0;
    for (const Ring *ring = conveyor->rings; ring < conveyor->rings + DIRECTIONS; ring++)
        stages += ring->begun + ring->halfway + ring->ended;
    return stages;
}

/* Pieces on their way down may stay in the ring, for a later batch to drain. */
static bool is_complete(const Batch *batch) {
    const Ring *up = &batch->conveyor->rings[TO_DEVICE], *down = &batch->conveyor->rings[TO_HOST];
    return !batch->has_more[TO_DEVICE] && !batch->has_more[TO_HOST] && up->halfway == up->begun &&
           (!batch->is_last || down->ended == down->begun);
}

static slf_status run_batch(Batch *batch, slf_diag *diag) {
    enum { FEW_THREADS = 4 };
    Conveyor *conveyor = batch->conveyor;
    for (int idle_turns = 0; conveyor->status == SLF_OK && !is_complete(batch);) {
        int64_t before = stages_passed(conveyor);
        slf_diag problem;
        for (Direction direction = 0; direction < DIRECTIONS; direction++)
            note_status(conveyor, turn_ring(batch, direction, &problem), &problem);
        rest(&idle_turns, stages_passed(conveyor) > before || (omp_get_num_threads() <= FEW_THREADS && help(conveyor)));
    }
    return noted_status(conveyor, diag);
}

/* ---- The conveyor ---- */

static int threads_for(size_t bytes) {
    int most = omp_get_max_threads() < MAX_THREADS ? omp_get_max_threads() : MAX_THREADS;
    return bytes > 2 * (size_t)PART_BYTES ? threads_obtain(most) : 1;
}

static slf_status move_staged(Conveyor *conveyor, const Move *moves, size_t count, slf_diag *diag) {
    for (size_t k = 0; k < count; k++) {
        offer_pages(conveyor, &moves[k]);
        Ring *ring = &conveyor->rings[moves[k].direction];
        if (ring->staging) continue;
        void *staging = NULL;
        slf_status status = pinned_alloc(conveyor->device, RING_SLOTS * conveyor->piece_bytes, &staging, diag);
        if (status != SLF_OK) return status;
        ring->staging = staging;
    }
    return run_batch(&(Batch){conveyor, moves, count, .has_more = {true, true}}, diag);
}

static slf_status move_in_host_memory(Conveyor *conveyor, const Move *move, slf_diag *diag) {
    int64_t count = cut(move, HUGE_PAGE_BYTES, 0, &(Move){0});
#pragma omp parallel for schedule(dynamic) num_threads(threads_for(move_bytes(move))) if (count > 1)
    for (int64_t k = 0; k < count; k++) {
        Move piece;
        slf_diag problem;
        cut(move, HUGE_PAGE_BYTES, k, &piece);
        if (conveyor->status == SLF_OK)
            note_status(conveyor, copy_in_host_memory(conveyor, &piece, &problem), &problem);
    }
    return noted_status(conveyor, diag);
}

bool conveyor_needs_staging(slf_device *device, const slf_array *array) {
    return !array_on_host(array) || !array_is_dense(array) ||
           !device_is_pinned(device, array->data, array_dense_bytes(array));
}

slf_status conveyor_move(Conveyor *conveyor, const Move *moves, size_t count, slf_diag *diag) {
    Move *to_stage = calloc(count + 1, sizeof *to_stage);
    if (!to_stage) return out_of_host_memory(diag);
    size_t staged_count = 0;
    slf_status status = SLF_OK;
    for (const Move *move = moves; move < moves + count && status == SLF_OK; move++) {
        if (!conveyor->device)
            status = move_in_host_memory(conveyor, move, diag);
        else if (conveyor_needs_staging(conveyor->device, move->array))
            to_stage[staged_count++] = *move;
        else
            status = queue_copy(conveyor, move, host_start(move), move->region.pitch, diag);
    }
    if (status == SLF_OK) status = move_staged(conveyor, to_stage, staged_count, diag);
    free(to_stage);
    return status;
}

slf_status conveyor_finish(Conveyor *conveyor, slf_diag *diag) {
    slf_status status = run_batch(&(Batch){conveyor, .is_last = true}, diag);
    for (Direction direction = 0; conveyor->device && direction < DIRECTIONS && status == SLF_OK; direction++)
        status = device_finish(conveyor->device, conveyor->rings[direction].stream, diag);
    return status;
}

static size_t piece_bytes_for(ConveyorJob job) {
    size_t piece = MOST_PIECE_BYTES;
    while (piece > PART_BYTES && piece * LEAST_PIECES > job.staged_bytes) piece /= 2;
    size_t most = job.most_staging_bytes / DIRECTIONS; /* for a ring, which OpenCL pins as one of its buffers */
    if (job.device && most > (size_t)job.device->target.max_allocation_bytes)
        most = (size_t)job.device->target.max_allocation_bytes;
    while (piece > LEAST_PIECE_BYTES && piece * RING_SLOTS > most) piece /= 2;
    return piece;
}

static slf_status join_streams(Conveyor *conveyor, void *stream, slf_diag *diag) {
    DeviceEvent *queued = NULL;
    slf_status status = event_record(conveyor->device, stream, &queued, diag);
    for (Direction direction = 0; direction < DIRECTIONS && status == SLF_OK; direction++) {
        status = device_copy_stream(conveyor->device, direction, &conveyor->rings[direction].stream, diag);
        if (status == SLF_OK) status = event_hold(conveyor->device, conveyor->rings[direction].stream, queued, diag);
    }
    event_free(conveyor->device, queued);
    return status;
}

static void release_ring(slf_device *device, Ring *ring) {
    if (ring->stream) (void)device_finish(device, ring->stream, NULL);
    for (int k = 0; k < RING_SLOTS; k++) event_free(device, ring->slots[k].copied);
    pinned_free(device, ring->staging);
}

slf_status conveyor_run(ConveyorJob job, slf_status (*body)(Conveyor *conveyor, void *data), void *data,
                        slf_diag *diag) {
    Conveyor conveyor = {.piece_bytes = piece_bytes_for(job)};
    if (!job.device || device_shares_host_memory(job.device)) return body(&conveyor, data);
    conveyor.device = job.device;
    /* A large result would only push other things out of the cache. A small argument is staged so quickly that the link
     * is the limit, and that reads memory faster than it reads the cores' caches. */
    conveyor.skips_cache[job.staged_bytes > CACHED_BYTES ? TO_HOST : TO_DEVICE] = true;
    slf_status status = join_streams(&conveyor, job.stream, diag);
#pragma omp parallel num_threads(threads_for(job.staged_bytes))
    {
        if (omp_get_thread_num() == 0) {
            if (status == SLF_OK) status = body(&conveyor, data);
            conveyor.is_over = true;
        }
        for (int idle_turns = 0; !conveyor.is_over;) rest(&idle_turns, help(&conveyor));
    }
    for (Direction direction = 0; direction < DIRECTIONS; direction++)
        release_ring(job.device, &conveyor.rings[direction]);
    return status;
}

typedef struct {
    const Move *move;
    slf_diag *diag;
} Carrying;

static slf_status carry(Conveyor *conveyor, void *data) {
    const Carrying *carrying = data;
    slf_status status = conveyor_move(conveyor, carrying->move, 1, carrying->diag);
    return status == SLF_OK ? conveyor_finish(conveyor, carrying->diag) : status;
}

slf_status conveyor_carry(slf_device *device, void *stream, const Move *move, size_t most_staging_bytes,
                          slf_diag *diag) {
    size_t staged_bytes = !device || conveyor_needs_staging(device, move->array) ? move_bytes(move) : 0;
    return conveyor_run((ConveyorJob){device, stream, staged_bytes, most_staging_bytes}, carry, &(Carrying){move, diag},
                        diag);
}
