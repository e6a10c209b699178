/* Builds nodes again on other operands, so that the builder's rules apply to them afresh. */
#include "ir/node.h"
#include "ir/routine.h"

IrNode *ir_replacement(const Table *replaced, IrNode *node) {
    IrNode *replacement = table_get(replaced, pointer_key(node));
    return replacement ? replacement : node;
}

IrNode *ir_rebuild(IrBuilder *b, const IrNode *node, IrNode *const *args, const Shape *shape) {
    switch (node->op) {
    case IR_CONST:
    case IR_PARAM: return (IrNode *)node;
    case IR_IOTA: return ir_broadcast(b, ir_iota(b, node->as.axis, ir_axis(b, shape, node->as.axis)), shape);
    case IR_MAP:
        if (node->as.fn == FN_SELECT) return ir_select(b, args[0], args[1], args[2]);
        if (node->as.fn == FN_CAST) return ir_cast(b, node->type.elem, args[0]);
        return ir_map(b, node->as.fn, node->type.elem, args);
    case IR_COMPLEX: return ir_complex(b, args[0], args[1]);
    case IR_REAL: return ir_real(b, args[0]);
    case IR_IMAG: return ir_imag(b, args[0]);
    case IR_RESHAPE: return ir_reshape(b, args[0], shape);
    case IR_GATHER: return ir_gather(b, args[0], args + 1, node->nargs - 1, shape);
    case IR_UPDATE:
        return ir_update(b, args[UPDATE_BASE], args[UPDATE_VALUE], args[UPDATE_MASK], args + UPDATE_INDICES,
                         node->nargs - UPDATE_INDICES, shape);
    case IR_REDUCE: return ir_reduce(b, node->as.reduce.fn, args[0], node->as.reduce.axes);
    case IR_SCAN: return ir_scan(b, node->as.scan.fn, args[0], node->as.scan.axis);
    case IR_SORT: return ir_sort(b, args[0], node->as.axis);
    case IR_FFT:
        return (node->as.fft.is_symmetric ? ir_fft_of_symmetric : ir_fft)(b, args[0], node->as.fft.axis,
                                                                          node->as.fft.inverse);
    case IR_ROUTINE: return ir_routine(b, node->as.routine, args);
    case IR_RESULT: return ir_result(b, args[0], node->as.index);
    case IR_IF:
    case IR_LOOP:
    case IR_FAIL:
    case IR_PRINT:
    case IR_GUARD: break;
    }
    fail_at(b->ctx, node->span, SLF_ERR_INTERNAL, "'%s' is not a pure op", ir_op_name(node->op));
}

static Shape replaced_shape(IrBuilder *b, const Shape *shape, const Table *replaced) {
    Dim dims[IR_MAX_RANK] = {{0}};
    for (int axis = 0; axis < shape->rank; axis++) {
        IrNode *extent = ir_replacement(replaced, shape->dims[axis].extent);
        dims[axis] = extent->op == IR_CONST ? ir_dim(b, extent) : (Dim){extent, shape->dims[axis].capacity};
    }
    return ir_shape(dims, shape->rank);
}

static void record(IrBuilder *b, Table *replaced, const IrNode *node, IrNode *copy) {
    if (!copy->name && copy->op != IR_CONST) copy->name = node->name;
    table_put(b->ctx, replaced, pointer_key(node), copy);
}

static IrBlock *clone_into(IrBuilder *b, IrBlock *copy, const IrBlock *block, Table *replaced) {
    IrBlock *current = b->block;
    b->block = copy;
    ir_clone_nodes(b, &block->nodes, replaced);
    for (size_t i = 0; i < block->yields.count; i++)
        VEC_PUSH(b->ctx, copy->yields, ir_replacement(replaced, block->yields.items[i]));
    b->block = current;
    return copy;
}

static IrNode *clone_if(IrBuilder *b, const IrNode *node, IrNode *condition, Table *replaced) {
    IrBlock *then = clone_into(b, ir_block_new(b, b->block), node->as.branch.then, replaced);
    IrBlock *otherwise = clone_into(b, ir_block_new(b, b->block), node->as.branch.otherwise, replaced);
    return ir_if(b, condition, then, otherwise);
}

/* A carried value that never changes keeps its place, so that results keep their numbers, but nothing reads it. */
static IrNode *clone_loop(IrBuilder *b, const IrNode *loop, IrNode *const *args, Table *replaced) {
    const IrNodes *params = &loop->as.loop.body->params;
    IrBlock *body = ir_block_new(b, b->block);
    record(b, replaced, params->items[0], ir_counter(b, body, args[0]));
    for (int i = 1; i < loop->nargs; i++) {
        const IrNode *param = params->items[i];
        Type type = {param->type.elem, param->type.is_complex, replaced_shape(b, &param->type.shape, replaced)};
        IrNode *copy = ir_param(b, body, &type, &param->range, KNOWN_INSIDE);
        record(b, replaced, param, ir_is_invariant(loop, i - 1) ? args[i] : copy);
    }
    IrBlock *head = loop->as.loop.head ? clone_into(b, ir_head_new(b, body), loop->as.loop.head, replaced) : NULL;
    clone_into(b, body, loop->as.loop.body, replaced);
    return ir_loop(b, args[0], args + 1, head, body);
}

static const IrBlock *taken_branch(const IrNode *node, const IrNode *condition) {
    return scalar_load(T_BOOL, condition->as.data, 0).u ? node->as.branch.then : node->as.branch.otherwise;
}

static IrNode *last_node(const IrBlock *block) { return block->nodes.items[block->nodes.count - 1]; }

static IrNode *clone_on(IrBuilder *b, IrNode *node, IrNode *const *args, Table *replaced) {
    switch (node->op) {
    case IR_IF: return clone_if(b, node, args[0], replaced);
    case IR_LOOP: return clone_loop(b, node, args, replaced);
    case IR_FAIL: ir_fail(b, node->as.message, args, node->nargs); return last_node(b->block);
    case IR_PRINT: ir_emit_print(b, node->as.message, args, node->nargs); return last_node(b->block);
    case IR_GUARD: ir_guard(b, args[0], args[1]); return last_node(b->func->body);
    default: break;
    }
    /* An IF that was replaced by one of its branches is recorded as its condition. */
    if (node->op == IR_RESULT && args[0]->op == IR_CONST)
        return ir_replacement(replaced, taken_branch(node->args[0], args[0])->yields.items[node->as.index]);
    Shape shape = replaced_shape(b, node->op == IR_UPDATE ? node->as.domain : &node->type.shape, replaced);
    return ir_rebuild(b, node, args, &shape);
}

IrNode *ir_clone(IrBuilder *b, IrNode *node, Table *replaced) {
    IrNode **args = NEW_ARRAY(b->ctx, IrNode *, node->nargs + 1);
    for (int i = 0; i < node->nargs; i++) args[i] = ir_replacement(replaced, node->args[i]);
    SrcSpan span = b->span;
    b->span = node->span;
    IrNode *copy = clone_on(b, node, args, replaced);
    b->span = span;
    record(b, replaced, node, copy);
    return copy;
}

void ir_clone_nodes(IrBuilder *b, const IrNodes *nodes, Table *replaced) {
    for (size_t i = 0; i < nodes->count; i++) {
        IrNode *node = nodes->items[i];
        IrNode *condition = node->op == IR_IF ? ir_replacement(replaced, node->args[0]) : NULL;
        if (condition && condition->op == IR_CONST) {
            ir_clone_nodes(b, &taken_branch(node, condition)->nodes, replaced);
            record(b, replaced, node, condition);
        } else {
            ir_clone(b, node, replaced);
        }
    }
}
