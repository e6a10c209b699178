/* Updates that are carried out as stores: into a local, in place where the old value is dead, and into the outputs. */
#include "ir/affine.h"
#include "lower/lowering.h"

void store_update(Lowering *l, Storage storage, const IrNode *update, const Position *position) {
    const Shape *domain = update->as.domain, *shape = &update->type.shape;
    bool masked = kb_guard(l->b, broadcast_element(l, update->args[UPDATE_MASK], domain, position).re);
    Position target = origin(l);
    for (int axis = 0; axis < shape->rank; axis++) {
        const IrNode *index = update->args[UPDATE_INDICES + axis];
        target.at[axis] = safe_index(l, index, domain, position, shape->dims[axis]);
    }
    storage_store(l, storage, &target, broadcast_element(l, update->args[UPDATE_VALUE], domain, position));
    kb_end_guard(l->b, masked);
}

/* Where an index may repeat, one thread makes the writes in order, so that the last wins. */
static Cursor open_domain(Lowering *l, const IrNode *update) {
    if (ir_update_is_injective(update)) return open_each(l, update->as.domain);
    KBlock *outside = l->b->block;
    kb_each(l->b, kb_index(l->b, 1));
    return (Cursor){open_in_order(l, update->as.domain).position, outside};
}

/* A small window whose columns are whole vectors is swept by one vector at a time, across the columns, which can then
 * be written out and share what they have in common. */
static Cursor open_window(Lowering *l, const IrNode *update) {
    enum { LONGEST_SIDE = 16 };
    KBuilder *b = l->b;
    const Shape *domain = update->as.domain;
    int64_t rows = shape_capacity(domain, 0), columns = shape_capacity(domain, 1);
    int64_t vector_bytes = l->algo.team->lanes * (int64_t)sizeof(float);
    if (!vector_bytes || rows * (int64_t)elem_bytes(update->type.elem) % (vector_bytes / 2) || rows > LONGEST_SIDE ||
        columns == 1 || columns > LONGEST_SIDE || !shape_is_static(domain) || !ir_update_is_injective(update))
        return open_domain(l, update);
    Cursor cursor = {origin(l), b->block};
    for (int axis = domain->rank; axis-- > 2;)
        cursor.position.at[axis] = kb_for(b, kb_index(b, domain->dims[axis].capacity));
    cursor.position.at[0] = kb_each(b, kb_index(b, rows));
    cursor.position.at[1] = kb_for(b, kb_index(b, columns));
    return cursor;
}

/* A lazy base is computed into the local of an array that dies here, if each of its elements reads only that one's. */
static Storage storage_for_base(Lowering *l, const IrNode *update) {
    const NodeInfo *base = info_of(l->survey, update->args[UPDATE_BASE]);
    Moment now = {info_of(l->survey, update)->position, update->block};
    for (size_t k = 0; base && k < base->leaves.count; k++) {
        const IrNode *leaf = base->leaves.items[k].node;
        if (!base->leaves.items[k].aligned || !is_dead_after(l->survey, leaf, now)) continue;
        KArray *array = binding_of(l, leaf)->storage.array;
        bool suits = array->elem == kept_type(update) && array->pair == update->type.is_complex &&
                     reads_array(l, update->args[UPDATE_BASE], array) == READS_ALIGNED;
        for (int a = UPDATE_VALUE; a < update->nargs; a++)
            suits &= reads_array(l, update->args[a], array) == READS_NOTHING;
        if (suits && !binding_of(l, leaf)->storage.line) return (Storage){.array = array, .shape = &update->type.shape};
    }
    return new_storage_for(l, update, update->args[UPDATE_BASE]);
}

void lower_update(Lowering *l, const IrNode *node) {
    if (is_team_scatter(l, node)) {
        lower_team_scatter(l, node);
        return;
    }
    const IrNode *base = node->args[UPDATE_BASE];
    Moment now = {info_of(l->survey, node)->position, node->block};
    Storage storage = local_of(l, base);
    if (!storage.array || !is_dead_after(l->survey, unshaped(l, base), now) || storage.array->elem != kept_type(node)) {
        storage = storage_for_base(l, node);
        copy_into(l, storage, base);
    }

    /* The right side is read in full before anything is written. */
    Binding before[UPDATE_INDICES + IR_MAX_RANK];
    bool held[UPDATE_INDICES + IR_MAX_RANK] = {false};
    for (int k = UPDATE_VALUE; k < node->nargs; k++) {
        const IrNode *operand = node->args[k];
        held[k] = !survives_update(l, operand, node, storage.array);
        if (!held[k]) continue;
        before[k] = binding_of(l, operand) ? *binding_of(l, operand) : (Binding){0};
        bind_node(l, operand, (Binding){.storage = materialise(l, operand)});
    }
    if (shape_room(&node->type.shape) > 0) {
        Cursor cursor = open_window(l, node);
        store_update(l, storage, node, &cursor.position);
        close_cursor(l, &cursor);
    }
    for (int k = node->nargs; k-- > UPDATE_VALUE;)
        if (held[k]) bind_node(l, node->args[k], before[k]);

    bind_stored(l, node, storage);
}

static bool is_store(const Lowering *l, const IrNode *yield) {
    return info_of(l->survey, yield) && info_of(l->survey, yield)->is_output;
}

/* Outputs of one shape share a loop, and with it whatever they compute in common. */
void lower_outputs(Lowering *l) {
    const IrBlock *body = l->survey->kernel->body;
    size_t count = body->yields.count;
    Storage *outputs = NEW_ARRAY(l->ctx, Storage, count);
    for (size_t k = 0; k < count; k++) {
        const IrNode *param = body->params.items[k + 1];
        KernelArg arg = {.kind = ARG_OUTPUT, .index = (int)k};
        if (shape_room(&param->type.shape) > 0) outputs[k] = argument_storage(l, arg, param);
    }
    if (l->survey->segments) lower_segments(l, outputs);
    for (size_t k = 0; k < count && !l->survey->segments; k++) {
        const IrNode *yield = body->yields.items[k];
        if (!outputs[k].array || yield == body->params.items[k + 1]) continue;
        if (!is_store(l, yield)) { /* an update of the whole output has become its value */
            copy_into(l, outputs[k], yield);
            continue;
        }
        Cursor cursor = open_domain(l, yield);
        store_update(l, outputs[k], yield, &cursor.position);
        for (size_t j = k + 1; j < count; j++) {
            const IrNode *other = body->yields.items[j];
            if (!outputs[j].array || !is_store(l, other) || !ir_update_is_injective(other)) continue;
            if (!shape_equal(other->as.domain, yield->as.domain) ||
                !same_capacities(other->as.domain, yield->as.domain))
                continue;
            store_update(l, outputs[j], other, &cursor.position);
            outputs[j].array = NULL;
        }
        close_cursor(l, &cursor);
    }
}
