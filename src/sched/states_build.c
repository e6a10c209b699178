/* Runs the elements of an ordered loop's states side by side. Each sees the same operations in the same order as in the
 * loop. */
#include "base/integer.h"
#include "sched/states.h"

enum {
    SHARING_SLICES = 8, /* for one thread, where the rounds have work that is the same in every slice */
    LOADS_AT_ONCE = 48,
    MOST_ROUNDS_AT_ONCE = 8,
};

/* ---- The step of some elements, in one round ---- */

typedef struct {
    Rewriter *r;
    const Table *follow;     /* the nodes of the body that depend on the states */
    IrNode *at[IR_MAX_RANK]; /* the places, in the copies of the body's nodes */
    const Shape *spread;     /* copies that vary along all of these axes are computed here, not read; may be NULL */
    Table values;            /* by node of the body; it starts with the states */
    Table elements;          /* by copy */
} Step;

static bool varies_as(const IrNode *copy, const Shape *shape) {
    for (int axis = 0; shape && axis < shape->rank; axis++)
        if (!shape_is_unit(shape, axis) && shape_is_unit(&copy->type.shape, axis)) return false;
    return shape != NULL;
}

static IrNode *gather_at(IrBuilder *b, IrNode *x, IrNode *const *at) {
    IrNode *indices[IR_MAX_RANK];
    Shape shape = {0};
    for (int axis = 0; axis < IR_MAX_RANK; axis++) {
        indices[axis] = shape_is_unit(&x->type.shape, axis) ? ir_index(b, 0) : at[axis];
        shape = ir_broadcast_shapes(b, &shape, &indices[axis]->type.shape);
    }
    return ir_gather(b, x, indices, IR_MAX_RANK, &shape);
}

static IrNode *element_of(Step *step, IrNode *copy) {
    IrBuilder *b = step->r->b;
    IrNode *element = table_get(&step->elements, pointer_key(copy));
    if (element) return element;
    IrNode *args[IR_MAX_RANK + 1] = {0};
    bool is_gather = copy->op == IR_GATHER;
    if (varies_as(copy, step->spread) && (is_gather || is_pointwise(copy))) {
        for (int i = is_gather; i < copy->nargs; i++) args[i] = element_of(step, copy->args[i]);
        b->span = copy->span;
        element = is_gather ? ir_gather(b, copy->args[0], args + 1, copy->nargs - 1, &(Shape){0})
                            : ir_rebuild(b, copy, args, NULL);
    } else {
        element = gather_at(b, copy, step->at);
    }
    table_put(b->ctx, &step->elements, pointer_key(copy), element);
    return element;
}

static IrNode *value_of(Step *step, IrNode *node) {
    IrBuilder *b = step->r->b;
    if (!set_has(step->follow, node)) return element_of(step, rewritten(step->r, node));
    IrNode *value = table_get(&step->values, pointer_key(node));
    if (value) return value;
    IrNode *args[3];
    for (int i = 0; i < node->nargs; i++) args[i] = value_of(step, node->args[i]);
    b->span = node->span;
    value = ir_rebuild(b, node, args, NULL);
    table_put(b->ctx, &step->values, pointer_key(node), value);
    return value;
}

/* ---- Stepped states: a parallel nest over their elements, around the ordered loop ---- */

typedef struct {
    Rewriter *r;
    const States *states;
    const IrNode *loop;
    int count;               /* of states */
    int axis;                /* of the loop's rounds */
    Shape own, all, tables;  /* of a state in one slice with its rounds; in all slices without them; and with them */
    int together;            /* neighbours along the last axis that share a round of the nest */
    IrNode *at[IR_MAX_RANK]; /* the first of those */
    int rounds_at_once;      /* in a round of the ordered loop */
    IrNodes operands;
} Stepping;

static IrNode *state_param(const Stepping *s, int k) { return carried_param(s->loop, s->states->stepped.items[k]); }
static IrNode *state_yield(const Stepping *s, int k) { return carried_yield(s->loop, s->states->stepped.items[k]); }

/* Whether the copy has arithmetic for each element and round that is the same in neighbouring slices. */
static bool has_shared_work(const Stepping *s, const IrNode *copy, Table *seen) {
    if (!varies_as(copy, &s->own) || !is_elementwise(copy) || !set_add(s->r->b->ctx, seen, copy)) return false;
    if (is_pointwise(copy) && shape_is_unit(&copy->type.shape, s->all.rank - 1)) return true;
    for (int i = copy->op == IR_GATHER; i < copy->nargs; i++)
        if (has_shared_work(s, copy->args[i], seen)) return true;
    return false;
}

static bool slices_share_work(const Stepping *s) {
    Table seen = {0};
    for (size_t i = 0; s->all.rank > s->axis + 1 && !s->states->kept.count && i < s->operands.count; i++)
        if (has_shared_work(s, s->operands.items[i], &seen)) return true;
    return false;
}

/* The copies of what the step reads, other than the states. */
static IrNodes step_operands(Rewriter *r, const States *states) {
    IrNodes operands = {0};
    const IrNodes *nodes = &states->facts->loop->as.loop.body->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        const IrNode *node = nodes->items[i];
        for (int k = 0; set_has(&states->step, node) && set_has(&states->follow, node) && k < node->nargs; k++)
            if (!set_has(&states->follow, node->args[k])) VEC_PUSH(r->b->ctx, operands, rewritten(r, node->args[k]));
    }
    return operands;
}

static IrNode *parts_of_extent(IrBuilder *b, Dim dim, int length) {
    return divided_up(b, dim.extent, ir_index(b, length));
}

static Step step_of(const Stepping *s, int neighbour, IrNode *round) {
    Step step = {.r = s->r, .follow = &s->states->follow, .spread = &s->own};
    for (int axis = 0; axis < IR_MAX_RANK; axis++) step.at[axis] = axis == s->axis ? round : s->at[axis];
    if (neighbour) {
        IrNode **last = &step.at[s->all.rank - 1];
        *last = ir_binary(s->r->b, FN_ADD, *last, ir_index(s->r->b, neighbour));
    }
    return step;
}

/* A neighbour past the last slice, or a round past the last, reads what it may and changes nothing. */
static IrNode *is_within(const Stepping *s, const Step *step, int axis) {
    return ir_binary(s->r->b, FN_LT, step->at[axis], s->tables.dims[axis].extent);
}

static void load_operands(Step *step, IrNode *copy, Table *seen) {
    if (!set_add(step->r->b->ctx, seen, copy)) return;
    if (!varies_as(copy, step->spread) || !is_pointwise(copy))
        element_of(step, copy);
    else
        for (int i = 0; i < copy->nargs; i++) load_operands(step, copy->args[i], seen);
}

/* The steps of some rounds, for each neighbour. A load would wait for any division before it, so all come first. */
static Step *open_steps(const Stepping *s, IrNode *first_round, int rounds) {
    IrBuilder *b = s->r->b;
    Step *steps = NEW_ARRAY(b->ctx, Step, (size_t)rounds * (size_t)s->together);
    for (int i = 0; i < rounds * s->together; i++) {
        steps[i] = step_of(s, i % s->together, ir_binary(b, FN_ADD, first_round, ir_index(b, i / s->together)));
        Table seen = {0};
        for (size_t k = 0; k < s->operands.count; k++) load_operands(&steps[i], s->operands.items[k], &seen);
    }
    return steps;
}

static void take_step(const Stepping *s, Step *step, IrNode **values, IrNode **tables) {
    IrBuilder *b = s->r->b;
    for (int k = 0; k < s->count; k++) table_put(b->ctx, &step->values, pointer_key(state_param(s, k)), values[k]);
    IrNode *is_round = is_within(s, step, s->axis);
    for (int k = 0; k < s->count; k++) values[k] = ir_select(b, is_round, value_of(step, state_yield(s, k)), values[k]);
    for (size_t k = 0; k < s->states->kept.count; k++) {
        IrNode *value = value_of(step, s->states->kept.items[k]);
        tables[k] = ir_update(b, tables[k], value, is_round, step->at, IR_MAX_RANK, &(Shape){0});
    }
}

static IrNode *carry_array(const Stepping *s, NewLoop *loop, int index, IrNode *array) {
    Range range = table_range(index < s->count ? state_param(s, index) : s->states->kept.items[index - s->count]);
    return loop_carry(s->r->b, loop, array, &array->type, &range);
}

/* `arrays` has each state's last values, and then a table for each node that is kept. */
static void build_ordered_loop(const Stepping *s, IrNode **arrays) {
    IrBuilder *b = s->r->b;
    int scalars = s->together * s->count, kept = (int)s->states->kept.count, rounds = s->rounds_at_once;
    IrNode **values = NEW_ARRAY(b->ctx, IrNode *, scalars), **tables = arrays + s->count;
    for (int i = 0; i < scalars; i++) {
        IrNode *initial = rewritten(s->r, carried_initial(s->loop, s->states->stepped.items[i % s->count]));
        values[i] = gather_at(b, initial, step_of(s, i / s->count, ir_index(b, 0)).at);
    }
    NewLoop loop = loop_open(b, parts_of_extent(b, s->tables.dims[s->axis], rounds));
    for (int i = 0; i < scalars; i++) {
        const IrNode *param = state_param(s, i % s->count);
        values[i] =
            loop_carry(b, &loop, values[i], &(Type){param->type.elem, param->type.is_complex, {0}}, &param->range);
    }
    for (int k = 0; k < kept; k++) tables[k] = carry_array(s, &loop, s->count + k, tables[k]);
    Step *steps = open_steps(s, ir_binary(b, FN_MUL, loop.counter, ir_index(b, rounds)), rounds);
    for (int i = 0; i < rounds * s->together; i++)
        take_step(s, &steps[i], &values[(ptrdiff_t)(i % s->together) * s->count], tables);
    for (int i = 0; i < scalars + kept; i++) loop_yield(b, &loop, i < scalars ? values[i] : tables[i - scalars]);
    b->span = s->loop->span;
    IrNode *copy = loop_close(b, &loop, NULL);
    for (int i = 0; i < scalars + kept; i++) *(i < scalars ? &values[i] : &tables[i - scalars]) = ir_result(b, copy, i);
    for (int i = 0; i < scalars; i++) {
        Step step = step_of(s, i / s->count, ir_index(b, 0));
        IrNode *exists = s->together > 1 ? is_within(s, &step, s->all.rank - 1) : NULL;
        arrays[i % s->count] = ir_update(b, arrays[i % s->count], values[i], exists, step.at, IR_MAX_RANK, &(Shape){0});
    }
}

/* The loops over the axes below `end`, the last of them outermost. */
static void build_nest(Stepping *s, int end, IrNode **arrays, int count) {
    IrBuilder *b = s->r->b;
    int axis = end - 1;
    while (axis >= 0 && shape_is_unit(&s->all, axis)) axis--;
    if (axis < 0) {
        build_ordered_loop(s, arrays);
        return;
    }
    int each = axis == s->all.rank - 1 ? s->together : 1;
    NewLoop loop = loop_open(b, parts_of_extent(b, s->all.dims[axis], each));
    for (int i = 0; i < count; i++) arrays[i] = carry_array(s, &loop, i, arrays[i]);
    s->at[axis] = ir_binary(b, FN_MUL, loop.counter, ir_index(b, each));
    build_nest(s, axis, arrays, count);
    for (int i = 0; i < count; i++) loop_yield(b, &loop, arrays[i]);
    b->span = s->loop->span;
    IrNode *copy = loop_close(b, &loop, NULL);
    for (int i = 0; i < count; i++) arrays[i] = ir_result(b, copy, i);
}

void build_stepped_states(Rewriter *r, const States *states, const Shape *rounds, int axis) {
    IrBuilder *b = r->b;
    Stepping s = {r, states, states->facts->loop, (int)states->stepped.count, axis, .together = 1};
    if (!s.count) return;
    Shape shape = rewritten_shape(r, &state_param(&s, 0)->type.shape);
    s.own = ir_shape_with(b, &shape, axis, rounds->dims[axis]);
    s.tables = ir_broadcast_shapes(b, &shape, rounds);
    s.all = ir_shape_with(b, &s.tables, axis, ir_static_dim(b, 1));
    s.operands = step_operands(r, states);
    if (slices_share_work(&s)) s.together = SHARING_SLICES;
    int64_t loads = s.together * larger((int64_t)s.operands.count, 1);
    s.rounds_at_once = (int)larger(smaller(LOADS_AT_ONCE / loads, MOST_ROUNDS_AT_ONCE), 1);
    for (int i = 0; i < IR_MAX_RANK; i++) s.at[i] = ir_index(b, 0);

    b->span = s.loop->span;
    int count = s.count + (int)states->kept.count;
    IrNode **arrays = NEW_ARRAY(b->ctx, IrNode *, count);
    for (int i = 0; i < count; i++) {
        const Type *type = &(i < s.count ? state_param(&s, i) : states->kept.items[i - s.count])->type;
        arrays[i] = ir_zeros(b, &(Type){type->elem, type->is_complex, i < s.count ? s.all : s.tables});
    }
    build_nest(&s, s.all.rank, arrays, count);
    for (int k = 0; k < s.count; k++) rewrite_set_result(r, s.loop, states->stepped.items[k], arrays[k]);
    for (int k = s.count; k < count; k++) rewrite_set(r, states->kept.items[k - s.count], arrays[k]);
}

/* ---- Overlaid states: each element takes the steps of the few rounds whose windows hold it ---- */

static IrNode *overlay(Rewriter *r, const LoopFacts *facts, int index, const Shape *rounds, int axis) {
    IrBuilder *b = r->b;
    const Window *window = &facts->carried[index].window;
    IrNode *gather = facts->carried[index].accesses.items[0], *update = facts->carried[index].accesses.items[1];
    Table follow = dependents_of(b->ctx, gather);
    Shape shape = rewritten_shape(r, &update->type.shape);
    b->span = update->span;
    IrNode *factor = ir_index(b, window->factor);
    IrNode *start = window_start(r, window, ir_index(b, 0));
    IrNode *place = ir_binary(b, FN_SUB, build_axis_index(b, &shape, shape.rank - 1), start);
    IrNode *latest = ir_binary(b, FN_DIV, place, factor);
    IrNode *value = rewritten(r, carried_initial(facts->loop, index));
    for (int64_t back = divide_up(window->width, window->factor); back-- > 0;) {
        Step step = {.r = r, .follow = &follow};
        for (int i = 0; i < IR_MAX_RANK; i++) step.at[i] = build_axis_index(b, rounds, i);
        IrNode *round = step.at[axis] = ir_binary(b, FN_SUB, latest, ir_index(b, back));
        IrNode *within = ir_binary(b, FN_SUB, place, ir_binary(b, FN_MUL, round, factor));
        step.at[gather->type.shape.rank - 1] = within;
        table_put(b->ctx, &step.values, pointer_key(gather), value);
        IrNode *changed = value_of(&step, update->args[UPDATE_VALUE]);
        IrNode *is_round = build_in_range(b, round, rounds->dims[axis].extent);
        IrNode *in_window = build_in_range(b, within, ir_index(b, window->width));
        value = ir_select(b, ir_binary(b, FN_AND, is_round, in_window), changed, value);
    }
    return value;
}

void build_overlaid_states(Rewriter *r, const States *states, const Shape *rounds, int axis) {
    for (size_t i = 0; i < states->overlaid.count; i++) {
        int index = states->overlaid.items[i];
        rewrite_set_result(r, states->facts->loop, index, overlay(r, states->facts, index, rounds, axis));
    }
}
