/* Frees a loop whose rounds are tied only by delay lines, such as `buffer = [x(:, k), buffer(:, 1:end - 1)]`. What each
 * round pushes in is put in a table first, from which any round can then read its own line.
 *
 * A line may be moved by any assignments and concatenations: they are tried out on the numbers of its elements. */
#include "ir/interp.h"
#include "sched/roles.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ELEMENTS = 1 << 20, FEWEST_ROUNDS = 32, MEMORY_SHARE = 8, NEW_ELEMENT = -1 };

typedef struct {
    const IrNode *loop;
    int index;
    Table moves;   /* the nodes that hold elements of the line */
    Table sources; /* the others of the body that its next value needs */
    int axis;
    int64_t shift; /* the places that an element moves by in a round */
    IrNode *table; /* in the new function */
} Line;

static const Shape *shape_of(const Line *line) { return &carried_param(line->loop, line->index)->type.shape; }

/* ---- Which values ---- */

static bool is_moved_operand(const IrNode *node, int k) {
    if (node->op == IR_MAP) return node->as.fn == FN_SELECT && k > 0;
    if (node->op == IR_UPDATE) return k == UPDATE_BASE || k == UPDATE_VALUE;
    return (node->op == IR_GATHER || node->op == IR_RESHAPE) && k == 0;
}

static bool only_moves(const Line *line, const IrNode *node) {
    for (int k = 0; k < ir_use_count(node); k++) {
        bool is_moved = k < node->nargs && is_moved_operand(node, k);
        if (!is_moved && (set_has(&line->moves, ir_use(node, k)) || ir_use(node, k)->known != KNOWN_STATIC))
            return false;
    }
    return node_room(node) <= MOST_ELEMENTS;
}

static bool holds_elements(const Line *line, const IrNode *node) {
    for (int k = 0; k < node->nargs; k++)
        if (set_has(&line->moves, node->args[k])) return true;
    return false;
}

static bool find_moves(Context *ctx, Line *line) {
    const IrNode *param = carried_param(line->loop, line->index);
    const IrBlock *body = line->loop->as.loop.body;
    Table needed = {0};
    set_add(ctx, &needed, carried_yield(line->loop, line->index));
    for (size_t i = body->nodes.count; i-- > 0;) {
        const IrNode *node = body->nodes.items[i];
        for (int k = 0; set_has(&needed, node) && k < ir_use_count(node); k++) set_add(ctx, &needed, ir_use(node, k));
    }
    for (int i = 0; i < carried_count(line->loop); i++)
        if (i != line->index && set_has(&needed, carried_param(line->loop, i))) return false;
    set_add(ctx, &line->moves, param);
    for (size_t i = 0; i < body->nodes.count; i++) {
        const IrNode *node = body->nodes.items[i];
        if (!set_has(&needed, node) || node->op == IR_PARAM) continue;
        bool moves = holds_elements(line, node);
        if (!(ir_op_props(node->op) & OP_PURE) || (moves && !only_moves(line, node))) return false;
        set_add(ctx, moves ? &line->moves : &line->sources, node);
    }
    return set_has(&line->moves, carried_yield(line->loop, line->index));
}

/* ---- How far they move ---- */

/* The hook's datum is the function's own rewriter, which has got as far as the loop. */
static IrNode *copy_of_static(Rewriter *r, IrNode *node) {
    const Rewriter *outer = r->hooks.user;
    IrNode *known = table_get(&outer->copies, pointer_key(node));
    if (known || node->op == IR_CONST) return known;
    rewrite_copy(r, node);
    return rewritten(r, node);
}

/* The line after a round, if it starts as the numbers of its elements. */
static IrNode *moved_numbers(Rewriter *r, const Line *line) {
    IrBuilder *b = r->b;
    const IrNode *param = carried_param(line->loop, line->index);
    Shape shape = rewritten_shape(r, shape_of(line));
    rewrite_set(r, param, ir_reshape(b, ir_iota(b, 0, ir_static_dim(b, node_room(param))), &shape));
    const IrNodes *nodes = &line->loop->as.loop.body->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        IrNode *node = nodes->items[i], *args[UPDATE_INDICES + IR_MAX_RANK];
        if (node == param || !set_has(&line->moves, node)) continue;
        for (int k = 0; k < node->nargs; k++) {
            if (!is_moved_operand(node, k) || set_has(&line->moves, node->args[k])) {
                args[k] = rewritten(r, node->args[k]);
            } else {
                shape = rewritten_shape(r, &node->args[k]->type.shape);
                args[k] = ir_broadcast(b, ir_index(b, NEW_ELEMENT), &shape);
            }
        }
        shape = rewritten_shape(r, node->op == IR_UPDATE ? node->as.domain : &node->type.shape);
        rewrite_set(r, node, ir_rebuild(b, node, args, &shape));
    }
    return rewritten(r, carried_yield(line->loop, line->index));
}

static bool moves_by(const int64_t *numbers, int64_t count, int64_t stride, int64_t length, int64_t shift) {
    for (int64_t k = 0; k < count; k++) {
        int64_t from = k / stride % length - shift;
        if (numbers[k] != (from < 0 || from >= length ? NEW_ELEMENT : k - shift * stride)) return false;
    }
    return true;
}

static bool is_shift(Line *line, const int64_t *numbers) {
    const Shape *shape = shape_of(line);
    int64_t count = shape_room(shape), first = 0, stride = 1;
    while (first < count && numbers[first] == NEW_ELEMENT) first++;
    for (line->axis = 0; first < count && line->axis < shape->rank; stride *= shape->dims[line->axis++].capacity) {
        line->shift = (first - numbers[first]) / stride;
        if (line->shift && moves_by(numbers, count, stride, shape->dims[line->axis].capacity, line->shift)) return true;
    }
    return false;
}

typedef struct {
    Line *line;
    IrNode *numbers;
    Interp *interp;
} Trial;

static void run_trial(Context *ctx, void *data) {
    (void)ctx;
    const Trial *trial = data;
    if (!is_shift(trial->line, interp_value(trial->interp, trial->numbers).data)) trial->line->shift = 0;
}

/* What is built for the trial is pruned with all else that nothing uses. */
static bool find_shift(Rewriter *r, Line *line) {
    IrBuilder *b = r->b;
    Trial trial = {line, moved_numbers(&(Rewriter){b, .hooks = {.missing = copy_of_static, .user = r}}, line), NULL};
    interp_lend(b->ctx, NULL, &trial.interp, run_trial, &trial);
    return line->shift != 0;
}

static bool find_line(Scheduler *s, Rewriter *r, Line *line) {
    const IrNode *param = carried_param(line->loop, line->index);
    const Shape *shape = shape_of(line);
    if (!shape_is_static(shape) || shape->rank == IR_MAX_RANK || node_room(param) < 2 ||
        node_room(param) > MOST_ELEMENTS || !find_moves(s->ctx, line) || !find_shift(r, line))
        return false;
    double share = fabs((double)line->shift) / (double)shape->dims[line->axis].capacity;
    return type_bytes(&param->type) * share * (double)loop_max_count(line->loop) <=
           (double)s->target->memory_bytes / MEMORY_SHARE;
}

/* ---- The two loops ---- */

/* Turns places along the axis into distances from the end at which elements enter, and back. */
static IrNode *from_entry(IrBuilder *b, const Line *line, const Shape *shape, IrNode *places) {
    if (line->shift > 0) return places;
    return ir_binary(b, FN_SUB, with_index(b, FN_SUB, shape->dims[line->axis].extent, 1), places);
}

static void tabulate_entries(Rewriter *r, Line *line) {
    IrBuilder *b = r->b;
    const IrNode *param = carried_param(line->loop, line->index);
    NewLoop loop = loop_open(b, rewritten(r, line->loop->args[0]));
    Type type = rewritten_type(r, &param->type);
    rewrite_set(r, loop_counter(line->loop), loop.counter);
    rewrite_set(r, param, ir_zeros(b, &type));
    const IrNodes *nodes = &line->loop->as.loop.body->nodes;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] != param &&
            (set_has(&line->moves, nodes->items[i]) || set_has(&line->sources, nodes->items[i])))
            rewrite_node(r, nodes->items[i]);
    IrNode *places = from_entry(b, line, &type.shape, ir_iota(b, line->axis, ir_static_dim(b, llabs(line->shift))));
    IrNode *entries = ir_take(b, rewritten(r, carried_yield(line->loop, line->index)), line->axis, places);
    loop_tabulate(b, &loop, entries, type.shape.rank);
    line->table = ir_result(b, loop_close(b, &loop, NULL), 0);
}

/* The line as a round finds it. */
static IrNode *line_before(Rewriter *r, const Line *line, IrNode *round) {
    IrBuilder *b = r->b;
    Shape shape = rewritten_shape(r, shape_of(line));
    int64_t step = llabs(line->shift);
    IrNode *indices[IR_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++) indices[axis] = build_axis_index(b, &shape, axis);
    IrNode *distance = from_entry(b, line, &shape, indices[line->axis]);
    IrNode *at_first = ir_binary(b, FN_SUB, distance, with_index(b, FN_MUL, round, step));
    IrNode *entered = ir_binary(b, FN_SUB, with_index(b, FN_SUB, round, 1), with_index(b, FN_DIV, distance, step));

    indices[line->axis] = from_entry(b, line, &shape, with_index(b, FN_MAX, at_first, 0));
    IrNode *old = ir_gather(b, rewritten(r, carried_initial(line->loop, line->index)), indices, shape.rank, &shape);
    indices[line->axis] = with_index(b, FN_REM, distance, step);
    indices[shape.rank] = with_index(b, FN_MAX, entered, 0);
    IrNode *pushed = ir_gather(b, line->table, indices, shape.rank + 1, &shape);
    return ir_select(b, with_index(b, FN_LT, at_first, 0), pushed, old);
}

static bool visit(Scheduler *s, Rewriter *r, IrNode *node) {
    if (!is_counted_loop(node) || loop_max_count(node) < FEWEST_ROUNDS || has_few_vast_rounds(s, node)) return false;
    LoopFacts facts = loop_facts(s->ctx, node);
    VEC(Line) lines = {0};
    for (int i = 0; i < carried_count(node); i++) {
        if (facts.carried[i].kind != CARRY_DEPENDENT) continue;
        Line line = {.loop = node, .index = i};
        if (!find_line(s, r, &line)) return false;
        VEC_PUSH(s->ctx, lines, line);
    }
    if (!lines.count) return false;
    for (size_t i = 0; i < lines.count; i++) tabulate_entries(r, &lines.items[i]);
    NewLoop loop = loop_open_copy(r, node);
    for (size_t i = 0; i < lines.count; i++)
        rewrite_set(r, carried_param(node, lines.items[i].index), line_before(r, &lines.items[i], loop.counter));
    loop_close_copy(r, &loop, node);
    return true;
}

IrFunc *tabulate_delay_lines(Scheduler *s, const IrFunc *func) { return rewrite_outside_kernels(s, func, visit); }
