/* Decides which nodes are stored, then finds when each is read, so that a dead one's local can be reused in place. */
#include "lower/survey.h"

#include "ir/affine.h"
#include "sched/walk.h"

/* Costs are rough counts of operations for one element. */
enum {
    COST_LIBM = 20,
    COST_DIVISION = 6,
    COST_INDIRECT = 8,       /* two trips to memory, one after the other */
    MOST_COST_TO_REPEAT = 6, /* for an element that is read over and over */
    MOST_COST_TO_SHARE = 24, /* for one that is read from a few places */
    MOST_COST = 1 << 20,
    MOST_BYTES_FOR_A_FUNCTION = 48 << 10, /* that are kept to save one library call for each element */
    MANY_ELEMENTS = 256,
    MOST_SEARCH_DEPTH = 6,
    MOST_DEPTH = 96, /* of a chain of lazy nodes, which bounds the recursion over them */
};

NodeInfo *info_of(const Survey *survey, const IrNode *node) { return table_get(&survey->infos, node->id); }

bool same_capacities(const Shape *x, const Shape *y) {
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        if (shape_capacity(x, axis) != shape_capacity(y, axis)) return false;
    return true;
}

/* The innermost LOOP of the body that holds `block`, or NULL. */
static const IrNode *loop_around(const Survey *s, const IrBlock *block) {
    while (block != s->kernel->body && block->owner->op != IR_LOOP) block = block->parent;
    return block == s->kernel->body ? NULL : block->owner;
}

/* ---- What must be stored ---- */

static NodeInfo *add_info(Survey *s, const IrNode *node) {
    NodeInfo *info = NEW(s->ctx, NodeInfo);
    info->position = info->end = ++s->positions;
    table_put(s->ctx, &s->infos, node->id, info);
    return info;
}

static bool is_output(const Survey *s, const IrNode *node) {
    if (node->op != IR_UPDATE) return false;
    const IrNode *base = node->args[UPDATE_BASE];
    return base->op == IR_PARAM && base->block == s->kernel->body;
}

/* Lazily, an update is a choice between two values for every element: too much for a small one inside a loop, or for a
 * window of a matrix that shrinks or grows from round to round. */
static bool update_can_be_lazy(const Survey *s, const IrNode *update) {
    int axes[IR_MAX_RANK];
    int64_t steps[IR_MAX_RANK];
    if (is_grid_update(s->grid, update)) return true;
    if (!ir_update_is_box(update, axes, steps)) return false;
    if (!loop_around(s, update->block)) return true;
    const Shape *domain = update->as.domain;
    if (shape_squeezed(domain).rank > 1 && !shape_is_static(domain)) return false;
    return shape_room(domain) >= shape_room(&update->type.shape) / 2;
}

static int own_cost(const IrNode *node) {
    if (node->op == IR_UPDATE) return 2;
    if (node->op != IR_MAP || node->type.elem == T_INDEX || node->as.fn == FN_CAST) return 0;
    if (fn_info(node->as.fn)->props & FN_LIBM) return COST_LIBM;
    return node->as.fn == FN_DIV || node->as.fn == FN_REM || node->as.fn == FN_SQRT ? COST_DIVISION : 1;
}

static bool is_computed_from(const Survey *s, const IrNode *node, const IrNode *array, int depth) {
    const NodeInfo *info = info_of(s, node);
    if (node == array) return true;
    for (int k = 0; depth && info && !info->stored && k < node->nargs; k++)
        if (is_computed_from(s, node->args[k], array, depth - 1)) return true;
    return false;
}

/* A line that a loop works out from an array and writes back is stored: computed again for a later reader, it would
 * keep the old array alive beside the new one. */
static void store_line_written_back(const Survey *s, const IrNode *update) {
    const IrNode *value = update->args[UPDATE_VALUE];
    NodeInfo *info = info_of(s, value);
    if (!info || !info->cost || !loop_around(s, update->block)) return;
    const Shape *domain = update->as.domain;
    if (shape_squeezed(domain).rank > 1 || shape_room(domain) >= shape_room(&update->type.shape) / 2) return;
    info->stored |= is_computed_from(s, value, update->args[UPDATE_BASE], MOST_SEARCH_DEPTH);
}

static bool is_indirect_load(const Survey *s, const IrNode *node) {
    if (node->op != IR_GATHER || info_of(s, node->args[0])) return false;
    for (int k = 1; k < node->nargs; k++) {
        const NodeInfo *index = info_of(s, node->args[k]);
        if (index && !index->stored && index->reads_arguments) return true;
    }
    return false;
}

/* Settled early, so that the cost is not also laid on what the loop computes from it. */
static void store_if_costly_in_loop(const Survey *s, const IrNode *operand, const IrNode *reader) {
    NodeInfo *info = info_of(s, operand);
    if (info && info->cost > MOST_COST_TO_REPEAT && loop_around(s, reader->block) != loop_around(s, operand->block))
        info->stored = true;
}

static void classify(Survey *s, const IrNode *node, NodeInfo *info) {
    info->is_output = is_output(s, node);
    if (info->is_output) return;
    if (node->op == IR_UPDATE) store_line_written_back(s, node);
    unsigned props = ir_op_props(node->op);
    info->stored = ir_is_scalar(node) || !(props & OP_PURE) || (props & OP_COLLECTIVE) || node->op == IR_RESULT ||
                   (node->op == IR_UPDATE && !update_can_be_lazy(s, node));
    info->cost = is_indirect_load(s, node) ? COST_INDIRECT : own_cost(node);
    for (int k = 0; k < node->nargs; k++) {
        store_if_costly_in_loop(s, node->args[k], node);
        const NodeInfo *arg = info_of(s, node->args[k]);
        bool is_array = !ir_is_scalar(node->args[k]);
        info->reads_arguments |= arg ? !arg->stored && arg->reads_arguments : is_array && node->args[k]->op != IR_IOTA;
        info->reads_locals |= arg && (arg->stored ? is_array : arg->reads_locals);
        if (!arg || arg->stored) continue;
        info->cost = info->cost + arg->cost < MOST_COST ? info->cost + arg->cost : MOST_COST;
        if (arg->depth >= info->depth) info->depth = arg->depth + 1;
    }
    info->stored |= info->depth > MOST_DEPTH;
    if (node->op == IR_RESULT && info_of(s, node->args[0])) info_of(s, node->args[0])->results[node->as.index] = node;
}

static void number_block(Survey *s, const IrBlock *block) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const IrNode *node = block->nodes.items[k];
        if (node->op == IR_PARAM) continue;
        NodeInfo *info = add_info(s, node);
        VEC_PUSH(s->ctx, s->order, node);
        classify(s, node, info);
        IrBlock *blocks[2];
        int count = ir_blocks(node, blocks);
        if (!count) continue;
        const IrBlock *last = blocks[count - 1];
        info->results = NEW_ARRAY(s->ctx, const IrNode *, last->yields.count);
        for (size_t param = 0; param < last->params.count; param++)
            add_info(s, last->params.items[param])->stored = true;
        for (int inner = 0; inner < count; inner++) number_block(s, blocks[inner]);
        info->end = s->positions;
    }
    s->positions++; /* the moment of the yields */
}

/* ---- What is cheaper stored ---- */

const Shape *work_shape(const Survey *survey, const IrNode *node) {
    const NodeInfo *info = info_of(survey, node);
    if (node->op == IR_UPDATE && info && (info->is_output || !update_can_be_lazy(survey, node))) return node->as.domain;
    return node->op == IR_REDUCE ? &node->args[0]->type.shape : &node->type.shape;
}

static void add_reader(Survey *s, const IrNode *node, const void *reader, const IrBlock *where, bool repeatedly) {
    NodeInfo *info = info_of(s, node);
    if (!info || info->stored) return;
    info->many_readers |= info->reader && info->reader != reader;
    info->read_repeatedly |= repeatedly || loop_around(s, where) != loop_around(s, node->block);
    info->reader = reader;
}

static void add_yield_readers(Survey *s, const IrBlock *block) {
    for (size_t k = 0; k < block->yields.count; k++) {
        const void *reader = block == s->kernel->body ? (const void *)block : &block->yields.items[k];
        add_reader(s, block->yields.items[k], reader, block, false);
        if (info_of(s, block->yields.items[k])) info_of(s, block->yields.items[k])->last_read = SIZE_MAX;
    }
}

/* Whether the node is a small view, such as a column, that is read after its array has been updated. */
static bool outlasts_source(const Survey *s, const IrNode *node, const NodeInfo *info) {
    const NodeInfo *source = node->op == IR_GATHER ? info_of(s, node->args[0]) : NULL;
    return source && source->updated_at > info->position && source->updated_at < info->last_read &&
           shape_room(&node->type.shape) <= shape_room(&node->args[0]->type.shape) / 4;
}

static bool is_cheaper_stored(const Survey *s, const IrNode *node, const NodeInfo *info) {
    /* A grid has too few threads to hide a trip to device memory in every round. */
    if (info->read_repeatedly && info->reads_arguments && info->cost && suits_grid(s->grid, &node->type.shape, 1))
        return true;
    if (info->read_repeatedly && info->cost > MOST_COST_TO_REPEAT) return true;
    bool is_in_a_step = info->reads_locals && loop_around(s, node->block);
    if (is_in_a_step && info->read_repeatedly && info->cost >= COST_DIVISION) return true;
    if (is_in_a_step && outlasts_source(s, node, info)) return true;
    /* A local with some elements replaced from arguments takes that local's place, so storing it costs no room. */
    bool replaces = node->op == IR_UPDATE || (node->op == IR_MAP && node->as.fn == FN_SELECT);
    replaces &= info->reads_arguments && info->reads_locals;
    bool is_dear = info->cost >= COST_LIBM && type_bytes(&node->type) <= MOST_BYTES_FOR_A_FUNCTION;
    return info->many_readers && (replaces || is_dear || info->cost > MOST_COST_TO_SHARE);
}

/* One element of a long array is computed again, rather than the array kept for it. */
static bool picks_one_of_many(const Survey *s, const IrNode *node, const IrNode *array) {
    return node->op == IR_GATHER && ir_is_scalar(node) && shape_room(&array->type.shape) >= MANY_ELEMENTS &&
           info_of(s, array) && loop_around(s, node->block) == loop_around(s, array->block);
}

/* Backwards, so that the last node of a shared chain is the one that is stored. */
static void store_what_is_shared(Survey *s) {
    add_yield_readers(s, s->kernel->body);
    for (size_t k = 0; k < s->order.count; k++) {
        IrBlock *blocks[2];
        int count = ir_blocks(s->order.items[k], blocks);
        for (int inner = 0; inner < count; inner++) add_yield_readers(s, blocks[inner]);
    }
    for (size_t k = s->order.count; k-- > 0;) {
        const IrNode *node = s->order.items[k];
        NodeInfo *info = info_of(s, node);
        info->stored |= !info->is_output && !s->kernel->stages_factors && is_cheaper_stored(s, node, info);
        bool lazy = !info->stored && !info->is_output;
        bool moves = node->op == IR_GATHER || node->op == IR_RESHAPE;
        for (int a = 0; a < node->nargs; a++) {
            const IrNode *arg = node->args[a];
            if (picks_one_of_many(s, node, arg)) continue;
            bool own_reader = info->stored || (moves && a == 0) || (lazy && node->op == IR_UPDATE && a != UPDATE_BASE);
            bool spread = shape_room(work_shape(s, node)) > 2 * shape_room(&arg->type.shape);
            add_reader(s, arg, own_reader ? node : info->reader, node->block,
                       spread || (lazy && info->read_repeatedly));
            NodeInfo *arg_info = info_of(s, arg);
            if (!arg_info) continue;
            if (lazy) arg_info->many_readers |= info->many_readers;
            size_t read = lazy ? info->last_read : info->position;
            if (read > arg_info->last_read) arg_info->last_read = read;
            if (info->stored && node->op == IR_UPDATE && a == UPDATE_BASE) arg_info->updated_at = info->position;
        }
    }
}

/* ---- Who reads what, and when ---- */

static void add_leaves(Survey *s, NodeInfo *to, const IrNode *operand, bool aligned) {
    const NodeInfo *from = info_of(s, operand);
    for (size_t k = 0; from && k < from->leaves.count; k++) {
        Leaf leaf = {from->leaves.items[k].node, aligned && from->leaves.items[k].aligned};
        size_t at = 0;
        while (at < to->leaves.count && to->leaves.items[at].node != leaf.node) at++;
        if (at < to->leaves.count)
            to->leaves.items[at].aligned &= leaf.aligned;
        else
            VEC_PUSH(s->ctx, to->leaves, leaf);
    }
}

static void find_leaves(Survey *s, const IrNode *node) {
    NodeInfo *info = info_of(s, node);
    if (info->stored) {
        VEC_PUSH(s->ctx, info->leaves, (Leaf){node, true});
        return;
    }
    bool elementwise = node->op == IR_MAP || node->op == IR_COMPLEX || node->op == IR_REAL || node->op == IR_IMAG;
    for (int k = 0; k < ir_use_count(node); k++) {
        const IrNode *use = ir_use(node, k);
        bool in_step = elementwise || (node->op == IR_UPDATE && k == UPDATE_BASE);
        add_leaves(s, info, use, in_step && same_capacities(&use->type.shape, &node->type.shape));
    }
}

static void note_read(Survey *s, const IrNode *node, Moment moment) {
    const NodeInfo *info = info_of(s, node);
    for (size_t k = 0; info && k < info->leaves.count; k++)
        if (!ir_is_scalar(info->leaves.items[k].node))
            VEC_PUSH(s->ctx, info_of(s, info->leaves.items[k].node)->reads, moment);
}

/* Returns the position of the block's yields. */
static size_t find_reads(Survey *s, const IrBlock *block, size_t position) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const IrNode *node = block->nodes.items[k];
        if (node->op == IR_PARAM) continue;
        const NodeInfo *info = info_of(s, node);
        find_leaves(s, node);
        for (int a = 0; info->stored && a < node->nargs; a++)
            note_read(s, node->args[a], (Moment){info->position, block});
        IrBlock *blocks[2];
        int count = ir_blocks(node, blocks);
        const IrNodes *params = count ? &blocks[count - 1]->params : &(IrNodes){0};
        for (size_t p = 0; p < params->count; p++) find_leaves(s, params->items[p]);
        position = info->position + params->count;
        for (int inner = 0; inner < count; inner++) {
            position = find_reads(s, blocks[inner], position);
            /* A loop that ends at its head gives its carried values as they are then. */
            for (size_t p = 0; inner < count - 1 && p < params->count; p++)
                note_read(s, params->items[p], (Moment){position, blocks[inner]});
        }
    }
    for (size_t k = 0; k < block->yields.count; k++)
        note_read(s, block->yields.items[k], (Moment){position + 1, block});
    return position + 1;
}

static bool in_other_branch(const Survey *s, const IrBlock *block, const IrBlock *other) {
    for (; block != s->kernel->body; block = block->parent) {
        const IrNode *owner = block->owner;
        if (owner->op == IR_IF && block == owner->as.branch.then && ir_block_within(other, owner->as.branch.otherwise))
            return true;
    }
    return false;
}

bool is_dead_after(const Survey *survey, const IrNode *array, Moment moment) {
    const NodeInfo *info = info_of(survey, array);
    if (!info || !info->stored || ir_is_scalar(array)) return false;
    if (loop_around(survey, array->block) != loop_around(survey, moment.block)) return false;
    for (size_t k = 0; k < info->reads.count; k++) {
        Moment read = info->reads.items[k];
        if (read.position > moment.position && !in_other_branch(survey, moment.block, read.block)) return false;
    }
    return true;
}

/* ---- The whole survey ---- */

Survey *survey_kernel(Context *ctx, const Kernel *kernel, const Target *target, const Team *grid) {
    Survey *s = NEW(ctx, Survey);
    s->ctx = ctx;
    s->kernel = kernel;
    s->grid = grid;
    const IrNode *slice = kernel->body->params.items[0];
    add_info(s, slice)->stored = true;
    number_block(s, kernel->body);
    store_what_is_shared(s);
    find_leaves(s, slice);
    find_reads(s, kernel->body, 1);
    settle_sizes(s, target);
    return s;
}
