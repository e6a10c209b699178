/* Recognises the values that an ordered loop carries element by element. */
#include "sched/states.h"

#include "ir/affine.h"

enum { MOST_OVERLAP = 16 }; /* rounds that change one element */

static bool has_carry(const Carries *carries, int index) {
    for (size_t i = 0; i < carries->count; i++)
        if (carries->items[i] == index) return true;
    return false;
}

bool is_state(const States *states, int index) {
    return has_carry(&states->stepped, index) || has_carry(&states->overlaid, index);
}

static void add_dependents(Context *ctx, const IrBlock *body, Table *set) {
    for (size_t i = 0; i < body->nodes.count; i++) {
        IrNodes operands = free_operands(ctx, body->nodes.items[i]);
        for (size_t k = 0; k < operands.count; k++)
            if (set_has(set, operands.items[k])) set_add(ctx, set, body->nodes.items[i]);
    }
}

Table dependents_of(Context *ctx, const IrNode *node) {
    Table set = {0};
    set_add(ctx, &set, node);
    add_dependents(ctx, node->block, &set);
    return set;
}

/* Adds to the results of a step all that they need of `follow`. But for its sources, that must be pointwise and of this
 * shape. */
static bool add_step(Context *ctx, const IrBlock *body, const Table *follow, const Shape *shape, Table *step) {
    for (size_t i = body->nodes.count; i-- > 0;) {
        const IrNode *node = body->nodes.items[i];
        bool is_derived = false;
        for (int k = 0; set_has(step, node) && k < node->nargs; k++) {
            if (!set_has(follow, node->args[k])) continue;
            set_add(ctx, step, node->args[k]);
            is_derived = true;
        }
        if (is_derived && !(is_pointwise(node) && shape_equal(&node->type.shape, shape))) return false;
    }
    return true;
}

/* The nodes of `follow` and the step that are read outside it, or yielded for other values than those of `own`. */
static IrNodes read_outside(Context *ctx, const IrNode *loop, const Table *follow, const Table *step,
                            const Carries *own) {
    IrNodes read = {0}, found = {0};
    const IrNodes *nodes = &loop->as.loop.body->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        IrNodes operands = set_has(step, nodes->items[i]) ? (IrNodes){0} : free_operands(ctx, nodes->items[i]);
        for (size_t k = 0; k < operands.count; k++) VEC_PUSH(ctx, read, operands.items[k]);
    }
    for (int i = 0; i < carried_count(loop); i++)
        if (!has_carry(own, i)) VEC_PUSH(ctx, read, carried_yield(loop, i));
    Table seen = {0};
    for (size_t i = 0; i < read.count; i++)
        if (set_has(follow, read.items[i]) && set_has(step, read.items[i]) && set_add(ctx, &seen, read.items[i]))
            VEC_PUSH(ctx, found, read.items[i]);
    return found;
}

/* Whether a GATHER and an UPDATE of a vector touch the whole of its window, in the same order. */
static bool rewrites_window(const Carried *carried, const IrNode *gather, const IrNode *update) {
    const Window *window = &carried->window;
    const IrNode *index = access_index(update, 0);
    Affine affine;
    if (gather->op != IR_GATHER || access_index(gather, 0) != index || !ir_affine(index, &affine)) return false;
    const Shape *shape = &index->type.shape;
    return shape->rank > 0 && affine.steps[shape->rank - 1] == 1 && shape_is_static(shape) &&
           shape_room(shape) == window->width && shape_capacity(shape, shape->rank - 1) == window->width &&
           shape_equal(shape, &gather->type.shape) && shape_equal(shape, update->as.domain) &&
           update->args[UPDATE_MASK]->op == IR_CONST && update->args[UPDATE_MASK]->range.lo > 0;
}

static bool is_overlaid(Context *ctx, const LoopFacts *facts, int index) {
    const Carried *carried = &facts->carried[index];
    const Window *window = &carried->window;
    if (!carried->has_window || carried->view.rank != 1 || carried->accesses.count != 2 || window->stride != 1 ||
        window->factor <= 0 || window->width > MOST_OVERLAP * window->factor)
        return false;
    const IrNode *loop = facts->loop, *param = carried_param(loop, index);
    const IrNode *gather = carried->accesses.items[0], *update = carried->accesses.items[1];
    if (update != carried_yield(loop, index) || update->op != IR_UPDATE || update->args[UPDATE_BASE] != param ||
        gather->args[0] != param || gather->block != update->block || !rewrites_window(carried, gather, update))
        return false;

    Table follow = dependents_of(ctx, gather), step = {0};
    set_add(ctx, &step, update->args[UPDATE_VALUE]);
    if (!set_has(&follow, update->args[UPDATE_VALUE]) ||
        !add_step(ctx, loop->as.loop.body, &follow, &gather->type.shape, &step))
        return false;
    set_add(ctx, &step, update);
    set_add(ctx, &follow, param);
    set_add(ctx, &step, param);
    return !read_outside(ctx, loop, &follow, &step, &(Carries){&index, 1, 1}).count;
}

bool find_states(Context *ctx, const LoopFacts *facts, const Carries *carries, States *out) {
    const IrNode *loop = facts->loop;
    *out = (States){.facts = facts};
    for (size_t i = 0; i < carries->count; i++) {
        Carries *kind = is_overlaid(ctx, facts, carries->items[i]) ? &out->overlaid : &out->stepped;
        VEC_PUSH(ctx, *kind, carries->items[i]);
    }
    if (!out->stepped.count) return true;

    const Shape *shape = &carried_param(loop, out->stepped.items[0])->type.shape;
    for (size_t i = 0; i < out->stepped.count; i++) {
        const IrNode *param = carried_param(loop, out->stepped.items[i]);
        const IrNode *yield = carried_yield(loop, out->stepped.items[i]);
        if (!shape_equal(&param->type.shape, shape) || !shape_equal(&yield->type.shape, shape)) return false;
        set_add(ctx, &out->follow, param);
        set_add(ctx, &out->step, param);
        set_add(ctx, &out->step, yield);
    }
    add_dependents(ctx, loop->as.loop.body, &out->follow);
    if (!shape_is_static(shape) || !shape_room(shape) ||
        !add_step(ctx, loop->as.loop.body, &out->follow, shape, &out->step))
        return false;
    out->kept = read_outside(ctx, loop, &out->follow, &out->step, &out->stepped);
    return true;
}
