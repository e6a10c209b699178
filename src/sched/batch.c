/* The rounds of a loop side by side. Their axes come after those of the body's own values, an inner loop's first, so
 * that an update visits its elements in the program's order. A carried array gains no axis: all rounds update it at
 * once.
 */
#include "sched/batch.h"

#include "sched/states.h"

/* ---- Which loops ---- */

typedef struct {
    Context *ctx;
    LoopFacts facts; /* of the outermost loop */
    int rank;        /* the most axes that a value of a round has */
    int depth;       /* of the nest */
    bool allows_states;
    Table states; /* of each loop */
} Nest;

static bool is_array_variable(const Carried *carried) { return carried->kind != CARRY_LAST; }

/* Which of the outermost loop's carried arrays the node is a version of, or -1. */
static int variable_of(const Nest *nest, const IrNode *node) {
    for (int i = 0; i < carried_count(nest->facts.loop); i++)
        if (is_array_variable(&nest->facts.carried[i]) && set_has(&nest->facts.carried[i].versions, node)) return i;
    return -1;
}

static bool is_only_written(const Carried *carried) {
    return carried->kind == CARRY_DEPENDENT && carried->accesses.count == 1 &&
           carried->accesses.items[0]->op == IR_UPDATE;
}

static bool has_plain_rounds(Nest *nest, const LoopFacts *facts) {
    const IrNode *loop = facts->loop;
    Carries own = {0};
    if (loop->args[0]->op != IR_CONST || loop_max_count(loop) < 1 || facts->prints) return false;
    for (int i = 0; i < carried_count(loop); i++) {
        const Carried *carried = &facts->carried[i];
        if (!is_array_variable(carried)) continue;
        if (variable_of(nest, carried_param(loop, i)) < 0)
            VEC_PUSH(nest->ctx, own, i);
        else if (carried->kind != CARRY_WINDOW && !is_only_written(carried))
            return false;
    }
    States *states = NEW(nest->ctx, States);
    table_put(nest->ctx, &nest->states, pointer_key(loop), states);
    if (own.count && (!nest->allows_states || loop == nest->facts.loop || loop_max_count(loop) < 2)) return false;
    return find_states(nest->ctx, arena_copy(nest->ctx, facts, 1, sizeof *facts), &own, states);
}

static bool note_shape(Nest *nest, const Shape *shape) {
    if (shape->rank > nest->rank) nest->rank = shape->rank;
    for (int axis = 0; axis < shape->rank; axis++)
        if (defined_in(shape->dims[axis].extent, nest->facts.loop->as.loop.body)) return false;
    return true;
}

static bool allows_block(Nest *nest, const IrBlock *block, int depth, IrNode **latest);

/* `latest` has the newest version of each array on this path: no other may be updated or handed on. */
static bool hands_on_latest(const Nest *nest, IrNode *const *values, size_t count, IrNode *const *latest) {
    for (size_t i = 0; i < count; i++) {
        int variable = variable_of(nest, values[i]);
        if (variable >= 0 && without_reshapes(values[i]) != latest[variable]) return false;
    }
    return true;
}

static void make_latest(const Nest *nest, IrNode *node, IrNode **latest) {
    int variable = variable_of(nest, node);
    if (variable >= 0) latest[variable] = node;
}

static bool allows_loop(Nest *nest, IrNode *loop, int depth, IrNode **latest) {
    if (loop->as.loop.head) return false;
    LoopFacts facts = depth ? loop_facts(nest->ctx, loop) : nest->facts;
    if (!has_plain_rounds(nest, &facts)) return false;
    if (depth >= nest->depth) nest->depth = depth + 1;
    if (depth && !hands_on_latest(nest, loop->args, (size_t)loop->nargs, latest)) return false;
    for (int i = 0; i < carried_count(loop); i++) make_latest(nest, carried_param(loop, i), latest);
    return allows_block(nest, loop->as.loop.body, depth + 1, latest);
}

static bool allows_node(Nest *nest, IrNode *node, int depth, IrNode **latest) {
    if (node->op == IR_LOOP) return allows_loop(nest, node, depth, latest);
    if (node->op == IR_IF) {
        IrNode **other = arena_copy(nest->ctx, latest, (size_t)carried_count(nest->facts.loop), sizeof(IrNode *));
        return allows_block(nest, node->as.branch.then, depth, other) &&
               allows_block(nest, node->as.branch.otherwise, depth, latest);
    }
    if (is_routine(node) || (node->op == IR_UPDATE && !note_shape(nest, node->as.domain))) return false;
    if (variable_of(nest, node) < 0) return note_shape(nest, &node->type.shape);
    if (node->op == IR_MAP || (node->op == IR_UPDATE && !hands_on_latest(nest, node->args, 1, latest))) return false;
    if (node->op != IR_RESHAPE) make_latest(nest, node, latest);
    return true;
}

static bool allows_block(Nest *nest, const IrBlock *block, int depth, IrNode **latest) {
    for (size_t i = 0; i < block->nodes.count; i++)
        if (!allows_node(nest, block->nodes.items[i], depth, latest)) return false;
    for (size_t i = 0; i < block->yields.count; i++) {
        const IrNode *value = block->yields.items[i];
        if (variable_of(nest, value) < 0 && !note_shape(nest, &value->type.shape)) return false;
    }
    return hands_on_latest(nest, block->yields.items, block->yields.count, latest);
}

/* Of the errors in a nest, the first could not be told. Any assumption that fails will do. */
static bool survey_nest(Context *ctx, IrNode *loop, bool allows_states, Nest *nest) {
    if (loop->as.loop.head) return false;
    *nest = (Nest){.ctx = ctx, .facts = loop_facts(ctx, loop), .allows_states = allows_states};
    return allows_loop(nest, loop, 0, NEW_ARRAY(ctx, IrNode *, carried_count(loop))) &&
           nest->rank + nest->depth <= IR_MAX_RANK && (nest->depth == 1 || !any_node(loop, is_user_error));
}

bool can_batch_loop(Context *ctx, IrNode *loop) { return survey_nest(ctx, loop, false, &(Nest){0}); }
bool can_batch_loop_with_states(Context *ctx, IrNode *loop) { return survey_nest(ctx, loop, true, &(Nest){0}); }

/* ---- The array code ---- */

typedef struct {
    IrNode *fail;  /* of the loop's */
    IrNode *where; /* for each round, whether it gets there */
} Check;

typedef struct {
    Rewriter *r;
    IrBuilder *b;
    Nest nest;
    Shape rounds;     /* of the loops that are open */
    int open;         /* how many those are */
    IrNode *mask;     /* the rounds that take the branches that are open */
    IrNode **current; /* each carried array, with all updates so far */
    VEC(Check) checks;
} Batch;

static void batch_node(Batch *batch, IrNode *node);

static void batch_block(Batch *batch, const IrBlock *block) {
    for (size_t i = 0; i < block->nodes.count; i++) batch_node(batch, block->nodes.items[i]);
}

static Shape with_rounds(const Batch *batch, const Shape *own) {
    Shape shape = rewritten_shape(batch->r, own);
    return ir_broadcast_shapes(batch->b, &shape, &batch->rounds);
}

static IrNode *in_every_round(const Batch *batch, IrNode *node) {
    Shape shape = with_rounds(batch, &node->type.shape);
    return ir_broadcast(batch->b, rewritten(batch->r, node), &shape);
}

static bool has_rounds(const Batch *batch, const IrNode *node) {
    return defined_in(node, batch->nest.facts.loop->as.loop.body) && variable_of(&batch->nest, node) < 0;
}

/* A round's subscripts into `array`, which go on to pick the round's own part if it has one. */
static void subscripts_of(const Batch *batch, const IrNode *array, IrNode *const *own, IrNode **indices) {
    for (int axis = 0; axis < IR_MAX_RANK; axis++)
        indices[axis] = axis < array->type.shape.rank ? rewritten(batch->r, own[axis])
                                                      : build_axis_index(batch->b, &batch->rounds, axis);
}

static IrNode *batch_update(Batch *batch, const IrNode *node) {
    IrBuilder *b = batch->b;
    int variable = variable_of(&batch->nest, node);
    IrNode *indices[IR_MAX_RANK];
    subscripts_of(batch, node, node->args + UPDATE_INDICES, indices);
    Shape domain = with_rounds(batch, node->as.domain);
    IrNode *value = rewritten(batch->r, node->args[UPDATE_VALUE]);
    IrNode *mask = rewritten(batch->r, node->args[UPDATE_MASK]);
    if (variable < 0)
        return ir_update(b, in_every_round(batch, node->args[UPDATE_BASE]), value, mask, indices, IR_MAX_RANK, &domain);
    Shape shape = rewritten_shape(batch->r, &node->type.shape);
    IrNode *base = ir_reshape(b, batch->current[variable], &shape);
    mask = ir_binary(b, FN_AND, mask, batch->mask);
    return batch->current[variable] = ir_update(b, base, value, mask, indices, IR_MAX_RANK, &domain);
}

static IrNode *batch_value(Batch *batch, IrNode *node) {
    IrNode *args[IR_MAX_RANK];
    if (node->op == IR_UPDATE) return batch_update(batch, node);
    Shape shape = rewritten_shape(batch->r, &node->type.shape);
    if (node->op == IR_GATHER) {
        subscripts_of(batch, node->args[0], node->args + 1, args);
        shape = with_rounds(batch, &node->type.shape);
        return ir_gather(batch->b, rewritten(batch->r, node->args[0]), args, IR_MAX_RANK, &shape);
    }
    if (node->op == IR_RESHAPE && has_rounds(batch, node->args[0])) {
        shape = with_rounds(batch, &node->type.shape);
        return ir_reshape(batch->b, in_every_round(batch, node->args[0]), &shape);
    }
    for (int i = 0; i < node->nargs; i++) args[i] = rewritten(batch->r, node->args[i]);
    return ir_rebuild(batch->b, node, args, &shape);
}

/* The array that `version` stands for, as it is now. */
static IrNode *current_of(const Batch *batch, const IrNode *version) {
    Shape shape = rewritten_shape(batch->r, &version->type.shape);
    return ir_reshape(batch->b, batch->current[variable_of(&batch->nest, version)], &shape);
}

static void batch_if(Batch *batch, const IrNode *node) {
    IrBuilder *b = batch->b;
    const IrBlock *then = node->as.branch.then, *otherwise = node->as.branch.otherwise;
    IrNode *condition = rewritten(batch->r, node->args[0]);
    IrNode *outer = batch->mask;
    batch->mask = ir_binary(b, FN_AND, outer, condition);
    batch_block(batch, then);
    batch->mask = ir_binary(b, FN_AND, outer, ir_unary(b, FN_NOT, condition));
    batch_block(batch, otherwise);
    batch->mask = outer;
    for (size_t i = 0; i < then->yields.count; i++) {
        IrNode *value = then->yields.items[i];
        if (variable_of(&batch->nest, value) >= 0) {
            value = current_of(batch, value);
        } else {
            value = rewritten(batch->r, value);
            value = ir_select(b, condition, value, rewritten(batch->r, otherwise->yields.items[i]));
        }
        rewrite_set_result(batch->r, node, (int)i, value);
    }
}

static IrNode *in_round(IrBuilder *b, IrNode *x, int axis, IrNode *round) {
    return shape_is_unit(&x->type.shape, axis) ? x : ir_take(b, x, axis, round);
}

static void fail_if(IrBuilder *b, IrNode *condition, const IrNode *fail, IrNode *const *args) {
    IrBlock *outer = b->block;
    IrBlock *then = b->block = ir_block_new(b, outer);
    ir_fail(b, fail->as.message, args, fail->nargs);
    b->block = outer;
    ir_if(b, condition, then, ir_block_new(b, outer));
}

static void check_all_rounds(Batch *batch, const IrNode *assumption) {
    ENSURE(batch->b->ctx, !assumption->nargs);
    unsigned axes = (1U << batch->mask->type.shape.rank) - 1;
    fail_if(batch->b, axes ? ir_reduce(batch->b, FN_OR, batch->mask, axes) : batch->mask, assumption, NULL);
}

/* The checks are made for one round: the first that fails any of them, or else the last. */
static void make_checks(Batch *batch, int axis, Dim dim) {
    IrBuilder *b = batch->b;
    IrNode *fails = ir_bool(b, false);
    for (size_t i = 0; i < batch->checks.count; i++) fails = ir_binary(b, FN_OR, fails, batch->checks.items[i].where);
    IrNode *last = ir_binary(b, FN_SUB, dim.extent, ir_index(b, 1));
    IrNode *round = ir_reduce(b, FN_MIN, ir_select(b, fails, ir_iota(b, axis, dim), last), 1U << axis);
    for (size_t i = 0; i < batch->checks.count; i++) {
        const IrNode *fail = batch->checks.items[i].fail;
        b->span = fail->span;
        IrNode *condition = in_round(b, batch->checks.items[i].where, axis, round);
        IrNode *args[IR_MAX_FAIL_ARGS];
        for (int k = 0; k < fail->nargs; k++) args[k] = in_round(b, rewritten(batch->r, fail->args[k]), axis, round);
        fail_if(b, condition, fail, args);
    }
}

/* An overlaid state's own nodes are copied for nothing, from its initial value. */
static void batch_body(Batch *batch, const States *states, int axis) {
    const IrNode *loop = states->facts->loop;
    const IrNodes *nodes = &loop->as.loop.body->nodes;
    for (size_t i = 0; i < states->overlaid.count; i++) {
        int index = states->overlaid.items[i];
        rewrite_set(batch->r, carried_param(loop, index), rewritten(batch->r, carried_initial(loop, index)));
    }
    for (size_t i = 0; i < nodes->count; i++)
        if (!set_has(&states->follow, nodes->items[i])) batch_node(batch, nodes->items[i]);
    build_stepped_states(batch->r, states, &batch->rounds, axis);
    for (size_t i = 0; i < nodes->count; i++)
        if (set_has(&states->follow, nodes->items[i]) && !set_has(&states->step, nodes->items[i]))
            batch_node(batch, nodes->items[i]);
    build_overlaid_states(batch->r, states, &batch->rounds, axis);
}

static void batch_rounds(Batch *batch, const IrNode *loop) {
    const States *states = table_get(&batch->nest.states, pointer_key(loop));
    IrBuilder *b = batch->b;
    Shape outer = batch->rounds;
    int axis = batch->nest.rank + batch->nest.depth - ++batch->open;
    Dim dim = ir_dim(b, rewritten(batch->r, loop->args[0]));
    batch->rounds = ir_shape_with(b, &outer, axis, dim);
    rewrite_set(batch->r, loop_counter(loop), ir_iota(b, axis, dim));
    for (int i = 0; i < carried_count(loop); i++)
        if (variable_of(&batch->nest, carried_param(loop, i)) >= 0)
            rewrite_set(batch->r, carried_param(loop, i), current_of(batch, carried_param(loop, i)));
    batch_body(batch, states, axis);
    if (batch->checks.count) make_checks(batch, axis, dim);

    IrNode *last = ir_binary(b, FN_SUB, dim.extent, ir_index(b, 1));
    for (int i = 0; i < carried_count(loop); i++) {
        if (is_state(states, i)) continue;
        IrNode *value = carried_yield(loop, i);
        bool is_array = variable_of(&batch->nest, value) >= 0;
        value = is_array ? current_of(batch, value) : in_round(b, rewritten(batch->r, value), axis, last);
        rewrite_set_result(batch->r, loop, i, value);
    }
    batch->rounds = outer;
    batch->open--;
}

static void batch_node(Batch *batch, IrNode *node) {
    batch->b->span = node->span;
    if (node->op == IR_LOOP)
        batch_rounds(batch, node);
    else if (node->op == IR_IF)
        batch_if(batch, node);
    else if (node->op == IR_FAIL && batch->nest.depth > 1)
        check_all_rounds(batch, node);
    else if (node->op == IR_FAIL)
        VEC_PUSH(batch->b->ctx, batch->checks, (Check){node, batch->mask});
    else if (node->op == IR_RESULT)
        rewrite_copy(batch->r, node);
    else
        rewrite_set(batch->r, node, batch_value(batch, node));
}

void batch_loop(Rewriter *r, IrNode *loop) {
    Context *ctx = r->b->ctx;
    Batch batch = {.r = r, .b = r->b, .mask = ir_bool(r->b, true)};
    bool is_possible = survey_nest(ctx, loop, true, &batch.nest);
    ENSURE(ctx, is_possible);
    batch.current = NEW_ARRAY(ctx, IrNode *, carried_count(loop));
    for (int i = 0; i < carried_count(loop); i++) batch.current[i] = rewritten(r, carried_initial(loop, i));
    batch_rounds(&batch, loop);
}
