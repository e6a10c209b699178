/* Lays a patch out in a buffer, and maps a kernel's indices to that layout.
 *
 * Packing closes the wide gaps between runs and between rows. A vector may start a little way into a gap, so an index
 * there belongs to the run that is nearer. */
#include "kir/packing.h"

#include "kir/access.h"
#include "kir/build.h"

enum { WIDEST_VECTOR = 64, LEAST_ALIGNED_ELEMENTS = 16, ALIGNED_BYTES = 64 };

static int64_t round_down(int64_t x, int64_t unit) { return x - (x % unit + unit) % unit; }
static int64_t closable(int64_t gap, int64_t alignment) {
    return gap < 2 * (int64_t)WIDEST_VECTOR ? 0 : round_down(gap, alignment);
}

PackedLayout packed_layout(const Patch *patch, size_t element_bytes) {
    PackedLayout layout = {.pitch = patch->pitch, .end = 1};
    for (int k = 0; k < PATCH_RUNS; k++) layout.starts[k] = IR_ENDLESS;
    if (patch->run_count == 0) return layout;
    int64_t alignment = ALIGNED_BYTES / (int64_t)element_bytes;
    if (alignment < LEAST_ALIGNED_ELEMENTS) alignment = LEAST_ALIGNED_ELEMENTS;
    const PatchRun *runs = patch->runs, *last = &runs[patch->run_count - 1];
    int64_t between_rows = patch->pitch - last->end + runs[0].start, first = patch->row * patch->pitch + runs[0].start;
    int64_t before = runs[0].start - between_rows / 2; /* where a row starts, as runs count */
    layout.origin = patch->row * patch->pitch + before;
    layout.shifts[0] = round_down(first - WIDEST_VECTOR, alignment) - layout.origin;
    int64_t closed = 0;
    for (int k = 1; k < patch->run_count; k++) {
        int64_t gap = runs[k].start - runs[k - 1].end;
        closed += closable(gap, alignment);
        layout.starts[k] = runs[k].start - gap / 2 - before;
        layout.shifts[k] = layout.shifts[0] + closed;
    }
    layout.packed_pitch = patch->pitch - closed - closable(between_rows, alignment);
    layout.end = (patch->rows - 1) * layout.packed_pitch + last->end - before - layout.shifts[0] - closed;
    return layout;
}

int64_t packed_elements(const PackedLayout *layout) { return layout->end + WIDEST_VECTOR; }

int64_t packed_place(const PackedLayout *layout, const Patch *patch, int run) {
    return patch->row * patch->pitch + patch->runs[run].start - layout->origin - layout->shifts[run];
}

PackedLayout packed_by_parts(PackedLayout layout) {
    PackedLayout parts = {2 * layout.origin, 2 * layout.pitch, 2 * layout.packed_pitch, 2 * layout.end, {0}, {0}};
    for (int k = 0; k < PATCH_RUNS; k++) {
        parts.starts[k] = 2 * layout.starts[k];
        parts.shifts[k] = 2 * layout.shifts[k];
    }
    return parts;
}

/* ---- In the kernel ---- */

typedef struct {
    Packing packing;
    KNode *origin, *pitch, *packed_pitch, *end;
    KNode *starts[PATCH_RUNS], *shifts[PATCH_RUNS];
} PackedArray;

static KNode *new_argument(KBuilder *b, int64_t lo) {
    static const int64_t unset = 0;
    KernelArg arg = {.kind = ARG_LITERAL, .data = &unset, .bytes = sizeof unset};
    return kb_scalar_arg(b, arg, T_INDEX, lo, KIR_UNBOUNDED);
}

static void add_arguments(KBuilder *b, PackedArray *array) {
    array->origin = new_argument(b, -KIR_UNBOUNDED);
    array->pitch = new_argument(b, 1);
    array->packed_pitch = new_argument(b, 0);
    array->end = new_argument(b, 1);
    for (int k = 0; k < PATCH_RUNS; k++) array->starts[k] = new_argument(b, 0);
    for (int k = 0; k < PATCH_RUNS; k++) array->shifts[k] = new_argument(b, -KIR_UNBOUNDED);
}

/* A thread or a lane with nothing to do may load an element outside the patch. That goes to the buffer's start. */
static KNode *packed_index(KBuilder *b, const PackedArray *array, KNode *index) {
    KNode *zero = kb_index(b, 0), *row = zero, *along = kb_sub(b, index, array->origin);
    if (array->packing == PACK_ROWS) row = kb_binary(b, FN_DIV, along, array->pitch);
    along = kb_sub(b, along, kb_mul(b, row, array->pitch));
    KNode *shift = array->shifts[0];
    for (int k = 1; k < PATCH_RUNS; k++)
        shift = kb_select(b, kb_less(b, along, array->starts[k]), shift, array->shifts[k]);
    KNode *row_start = kb_mul(b, row, array->packed_pitch);
    KNode *packed = kb_add(b, row_start, kb_sub(b, along, shift));
    KNode *is_past_start = kb_binary(b, FN_LE, zero, packed);
    return kb_select(b, kb_and(b, is_past_start, kb_less(b, packed, array->end)), packed, zero);
}

static void pack_access(KBuilder *b, const PackedArray *array, KNode *access) {
    int offset = kir_access(access).offset_operand;
    KNode *index = kb_cast(b, T_INDEX, access->args[0]);
    if (offset) index = kb_add(b, index, kb_cast(b, T_INDEX, access->args[offset]));
    KNode *packed = packed_index(b, array, index);
    access->args[0] = access->args[offset] = kb_index(b, 0);
    access->args[packed->lanes ? offset : 0] = packed;
}

static const PackedArray *packed_array_of(const PackedArray *arrays, const KNode *node) {
    const KArray *array = kir_access(node).array;
    return array && !kir_is_local(array) && arrays[array->arg].packing ? &arrays[array->arg] : NULL;
}

static void pack_block(KBuilder *b, const PackedArray *arrays, KBlock *block) {
    KNode **nodes = block->nodes.items;
    size_t count = block->nodes.count;
    block->nodes.items = NULL;
    block->nodes.count = block->nodes.room = 0;
    for (size_t k = 0; k < count; k++) {
        KNode *node = nodes[k];
        const PackedArray *array = packed_array_of(arrays, node);
        if (array && node->op == K_PREFETCH) continue; /* a patch has only just been written */
        b->block = block;
        if (array) pack_access(b, array, node);
        VEC_PUSH(b->ctx, block->nodes, node);
        KBlock *inner[2];
        for (int i = 0, blocks = kir_blocks(node, inner); i < blocks; i++) pack_block(b, arrays, inner[i]);
    }
}

void kir_pack(Context *ctx, KFunc *func, const Packing *packings) {
    KBuilder b = {.ctx = ctx, .func = func, .block = func->body};
    size_t count = func->launch->args.count;
    PackedArray *arrays = NEW_ARRAY(ctx, PackedArray, count);
    for (size_t k = 0; k < count; k++) {
        arrays[k].packing = packings[k];
        if (packings[k]) add_arguments(&b, &arrays[k]);
    }
    pack_block(&b, arrays, func->body);
}
