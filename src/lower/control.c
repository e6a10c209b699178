/* Blocks, branches and loops. A value that passes through an IF or round a LOOP lives in a slot: a VAR, or a local. */
#include "lower/lowering.h"
#include "sched/walk.h"

enum { ANCESTOR_SEARCH_DEPTH = 16 };

typedef struct {
    const IrNode *node; /* whose type it has; NULL if nothing reads the slot */
    KComplex vars;
    Storage storage;
} Slot;

static void declare_vars(Lowering *l, Slot *slot, KComplex initial) {
    initial = convert(l, initial, kept_type(slot->node));
    slot->vars.re = kb_var(l->b, initial.re);
    if (slot->node->type.is_complex)
        slot->vars.im = kb_var(l->b, initial.im ? initial.im : kb_number(l->b, initial.re->elem, 0));
}

static bool is_more_than_scalar(const IrNode *node) {
    return node->op != IR_IF && node->op != IR_RESULT && (!ir_is_scalar(node) || !is_elementwise(node));
}

/* Whether the node is the result of a branch that no lowering runs under a mask, and so is one of the values it was
 * given. */
static bool is_plain_choice(const Lowering *l, const IrNode *node) {
    return node->op == IR_RESULT && node->args[0]->op == IR_IF && node->block == l->survey->kernel->body &&
           !any_node(node->args[0], is_more_than_scalar);
}

static void bind_slot(Lowering *l, const IrNode *node, const Slot *slot) {
    if (!node) return;
    if (slot->storage.array && !ir_is_scalar(node)) {
        bind_node(l, node, (Binding){.storage = slot->storage});
        return;
    }
    Position first = origin(l);
    KComplex value =
        slot->storage.array ? storage_load(l, slot->storage, &first) : running_get(l->b, (Running){.vars = slot->vars});
    if (slot->vars.re && is_plain_choice(l, node)) value.re->from_memory = slot->vars.re->from_memory;
    bind_node(l, node, (Binding){.value = convert(l, value, node->type.elem)});
}

static bool already_holds(const Lowering *l, const Slot *slot, const IrNode *value) {
    return local_of(l, value).array == slot->storage.array;
}

/* Gives all the slots their values at once: one that would read what an earlier has overwritten is copied aside first.
 */
static void assign(Lowering *l, const Slot *slots, const IrNodes *values) {
    for (size_t k = 0; k < values->count; k++) {
        if (!slots[k].vars.re || (values->items[k] == slots[k].node && values->items[k]->op == IR_PARAM)) continue;
        KComplex value = convert(l, scalar_element(l, values->items[k]), slots[k].vars.re->elem);
        kb_set(l->b, slots[k].vars.re, value.re);
        slots[k].vars.re->from_memory |= value.re->from_memory;
        if (slots[k].vars.im) kb_set(l->b, slots[k].vars.im, value.im ? value.im : kb_number(l->b, value.re->elem, 0));
    }
    bool *moves = NEW_ARRAY(l->ctx, bool, values->count);
    Storage *aside = NEW_ARRAY(l->ctx, Storage, values->count);
    for (size_t k = 0; k < values->count; k++) {
        const IrNode *value = values->items[k];
        moves[k] = slots[k].storage.array && !already_holds(l, &slots[k], value);
        bool endangered = moves[k] && !slots[k].storage.array->rows &&
                          reads_array(l, value, slots[k].storage.array) == READS_ANYWHERE;
        for (size_t j = 0; j < k && moves[k]; j++)
            endangered |= moves[j] && reads_array(l, value, slots[j].storage.array) != READS_NOTHING;
        if (endangered) aside[k] = materialise(l, value);
    }
    for (size_t k = 0; k < values->count; k++) {
        const IrNode *value = values->items[k];
        if (!moves[k]) continue;
        Binding before = binding_of(l, value) ? *binding_of(l, value) : (Binding){0};
        if (aside[k].array) bind_node(l, value, (Binding){.storage = aside[k]});
        copy_into(l, slots[k].storage, value);
        if (aside[k].array) bind_node(l, value, before);
    }
}

/* Gives slot `index` the local of `array`, if that suits it, is dead after `moment`, and is no other slot's. */
static bool take_over(Lowering *l, Slot *slots, size_t index, const IrNode *array, Moment moment) {
    if (!array || !is_dead_after(l->survey, unshaped(l, array), moment)) return false;
    const IrNode *node = slots[index].node;
    KArray *local = local_of(l, array).array;
    if (!local || local->elem != kept_type(node) || local->pair != node->type.is_complex) return false;
    if (!same_capacities(&array->type.shape, &node->type.shape) || local_of(l, array).line) return false;
    for (size_t k = 0; k < index; k++)
        if (slots[k].storage.array == local) return false;
    slots[index].storage = (Storage){.array = local, .shape = &node->type.shape};
    return true;
}

/* The array from before `position` that `node` is an updated form of, if any. */
static const IrNode *ancestor(const Lowering *l, const IrNode *node, size_t position, int depth) {
    const NodeInfo *info = info_of(l->survey, node);
    if (!info || !depth) return NULL;
    if (info->position < position) return node;
    if (node->op == IR_UPDATE) return ancestor(l, node->args[UPDATE_BASE], position, depth);
    if (unshaped(l, node) != node) return ancestor(l, unshaped(l, node), position, depth);
    if (node->op != IR_RESULT) return NULL;
    const IrNode *control = node->args[0];
    if (control->op == IR_LOOP) return ancestor(l, control->args[1 + node->as.index], position, depth - 1);
    const IrNode *found = ancestor(l, control->as.branch.otherwise->yields.items[node->as.index], position, depth - 1);
    return found ? found : ancestor(l, control->as.branch.then->yields.items[node->as.index], position, depth / 2);
}

static void lower_if(Lowering *l, const IrNode *node) {
    const NodeInfo *info = info_of(l->survey, node);
    const IrBlock *then = node->as.branch.then, *otherwise = node->as.branch.otherwise;
    size_t count = then->yields.count;
    Slot *slots = NEW_ARRAY(l->ctx, Slot, count);
    Moment end = {info->end, node->block};
    for (size_t k = 0; k < count; k++) {
        const IrNode *result = slots[k].node = info->results[k];
        if (!result) continue;
        if (ir_is_scalar(result))
            declare_vars(l, &slots[k], (KComplex){kb_number(l->b, result->type.elem, 0), NULL});
        else if (!take_over(l, slots, k, ancestor(l, otherwise->yields.items[k], info->position, ANCESTOR_SEARCH_DEPTH),
                            end) &&
                 !take_over(l, slots, k, ancestor(l, then->yields.items[k], info->position, ANCESTOR_SEARCH_DEPTH),
                            end))
            slots[k].storage = new_storage(l, result);
    }
    kb_if(l->b, scalar_value(l, node->args[0]));
    lower_block(l, then);
    assign(l, slots, &then->yields);
    kb_else(l->b);
    lower_block(l, otherwise);
    assign(l, slots, &otherwise->yields);
    kb_end(l->b);
    for (size_t k = 0; k < count; k++) bind_slot(l, info->results[k], &slots[k]);
}

static void lower_nodes(Lowering *l, const IrBlock *block, const IrNode *end);

/* A `break` reaches the array IR as a branch that ends the body, and a carried flag that the head tests. */
typedef struct {
    const IrNode *branch; /* NULL if the loop is not of that form */
    bool leaves_if;       /* the value of the branch's condition that ends the loop */
} Exit;

static bool is_negation_of(const IrNode *x, const IrNode *y) {
    return x->op == IR_MAP && x->as.fn == FN_NOT && x->args[0] == y;
}

static Exit find_exit(const IrNode *loop) {
    const IrBlock *head = loop->as.loop.head, *body = loop->as.loop.body;
    size_t end = body->nodes.count;
    while (end > 0 && body->nodes.items[end - 1]->op == IR_RESULT) end--;
    if (!head || head->nodes.count != 1 || !end || body->nodes.items[end - 1]->op != IR_IF) return (Exit){0};
    const IrNode *branch = body->nodes.items[end - 1];
    for (size_t k = end; k < body->nodes.count; k++)
        if (body->nodes.items[k]->args[0] != branch) return (Exit){0};
    for (size_t k = 0; k < body->yields.count; k++) {
        Scalar initial;
        if (!is_negation_of(head->yields.items[0], body->params.items[k + 1])) continue;
        if (!ir_const_scalar(loop->args[k + 1], &initial) || initial.u) break;
        const IrNode *flag = body->yields.items[k];
        if (flag == branch->args[0] || is_negation_of(flag, branch->args[0]))
            return (Exit){branch, flag == branch->args[0]};
    }
    return (Exit){0};
}

/* One side of the branch that ends a loop's body, whose values go straight into the loop's slots. */
static void lower_side(Lowering *l, const IrNode *branch, bool side, const Slot *slots) {
    const IrBlock *block = side ? branch->as.branch.then : branch->as.branch.otherwise;
    IrNodes values = {0};
    for (size_t k = 0; k < branch->block->yields.count; k++) {
        IrNode *value = branch->block->yields.items[k];
        if (value->op == IR_RESULT && value->args[0] == branch) value = block->yields.items[value->as.index];
        VEC_PUSH(l->ctx, values, value);
    }
    lower_block(l, block);
    assign(l, slots, &values);
}

static void lower_body_with_exit(Lowering *l, Exit exit, const Slot *slots) {
    lower_nodes(l, exit.branch->block, exit.branch);
    KNode *leaves = scalar_value(l, exit.branch->args[0]);
    if (!exit.leaves_if) leaves = kb_unary(l->b, FN_NOT, leaves);
    kb_if(l->b, leaves);
    lower_side(l, exit.branch, exit.leaves_if, slots);
    kb_end(l->b);
    kb_break_unless(l->b, kb_unary(l->b, FN_NOT, leaves));
    lower_side(l, exit.branch, !exit.leaves_if, slots);
}

static void lower_loop(Lowering *l, const IrNode *node) {
    KBuilder *b = l->b;
    const NodeInfo *info = info_of(l->survey, node);
    const IrBlock *head = node->as.loop.head, *body = node->as.loop.body;
    size_t count = body->yields.count;
    Slot *slots = NEW_ARRAY(l->ctx, Slot, count);
    for (size_t k = 0; k < count; k++) {
        const IrNode *param = slots[k].node = body->params.items[k + 1], *initial = node->args[k + 1];
        if (ir_is_scalar(param)) {
            declare_vars(l, &slots[k], scalar_element(l, initial));
        } else if (!take_over(l, slots, k, initial, (Moment){info->position, node->block})) {
            slots[k].storage = new_storage(l, param);
            copy_into(l, slots[k].storage, initial);
        }
    }
    KNode *trips = scalar_value(l, node->args[0]);
    KNode *counter = kb_for(b, trips);
    counter->from_memory = trips->from_memory;
    bind_node(l, body->params.items[0], (Binding){.value = {counter, NULL}});
    for (size_t k = 0; k < count; k++) bind_slot(l, slots[k].node, &slots[k]);
    /* A slice that has failed computes nonsense, which must not keep it in a loop. */
    if ((head || trips->from_memory) && (b->func->launch->failures.count || ir_has_effect(node)))
        kb_break_unless(b, kb_unary(b, FN_NOT, kb_get(b, l->failed)));
    Exit exit = find_exit(node);
    if (exit.branch) {
        lower_body_with_exit(l, exit, slots);
    } else {
        if (head) lower_block(l, head);
        if (head) kb_break_unless(b, scalar_value(l, head->yields.items[0]));
        lower_block(l, body);
        assign(l, slots, &body->yields);
    }
    kb_end(b);
    for (size_t k = 0; k < count; k++) bind_slot(l, info->results[k], &slots[k]);
}

/* A value as KernelStatus holds it. */
static KNode *reported(Lowering *l, KNode *value) {
    if (!l->algo.team->lacks_double) return kb_cast(l->b, T_F64, value);
    if (value->elem == T_F32) value = kb_fn(l->b, FN_BITCAST, T_U32, (KNode *[]){value, NULL, NULL});
    return kb_cast(l->b, T_I64, value);
}

static void lower_failure(Lowering *l, const IrNode *node) {
    KBuilder *b = l->b;
    KNode *values[IR_MAX_FAIL_ARGS];
    ENSURE(l->ctx, node->nargs <= IR_MAX_FAIL_ARGS);
    for (int k = 0; k < node->nargs; k++) values[k] = reported(l, scalar_value(l, node->args[k]));
    kb_if(b, kb_unary(b, FN_NOT, kb_get(b, l->failed)));
    kb_node(b, K_FAIL, T_BOOL, values, node->nargs)->as.index = (int)b->func->launch->failures.count;
    kb_end(b);
    kb_set(b, l->failed, kb_bool(b, true));
    VEC_PUSH(l->ctx, b->func->launch->failures, node);
}

static void lower_stored(Lowering *l, const IrNode *node) {
    if (node->op == IR_IF)
        lower_if(l, node);
    else if (node->op == IR_LOOP)
        lower_loop(l, node);
    else if (node->op == IR_FAIL)
        lower_failure(l, node);
    else if (ir_op_props(node->op) & OP_COLLECTIVE)
        lower_collective(l, node);
    else if (node->op == IR_UPDATE && !is_grid_update(l->algo.team, node))
        lower_update(l, node);
    else if (ir_is_scalar(node))
        bind_node(l, node, (Binding){.value = scalar_element(l, node)});
    else
        bind_node(l, node, (Binding){.storage = materialise(l, node)});
}

static void lower_nodes(Lowering *l, const IrBlock *block, const IrNode *end) {
    for (size_t k = 0; k < block->nodes.count && block->nodes.items[k] != end; k++) {
        const IrNode *node = block->nodes.items[k];
        if (node->op != IR_RESULT && node->op != IR_PARAM && info_of(l->survey, node)->stored) lower_stored(l, node);
    }
}

void lower_block(Lowering *l, const IrBlock *block) { lower_nodes(l, block, NULL); }
