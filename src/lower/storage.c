/* Arrays in memory, and loops over a shape's elements. */
#include "lower/lowering.h"

/* With one thread for a slice, more elements than this are nested loops, which need no division to find a position. */
enum { MOST_ELEMENTS_IN_A_FLAT_LOOP = 32 };

KNode *capacity_value(Lowering *l, Dim dim) {
    return dim_is_static(dim) && dim.capacity > 1 ? scalar_value(l, dim.extent) : kb_index(l->b, dim.capacity);
}

KNode *extent_value(Lowering *l, Dim dim) {
    if (dim_is_static(dim)) return capacity_value(l, dim);
    KNode *extent = scalar_value(l, dim.extent);
    KNode *zero = kb_index(l->b, 0);
    return kb_clamp(l->b, extent, zero, kb_index(l->b, dim.capacity));
}

ElemType kept_type(const IrNode *node) {
    bool narrow = node->type.elem == T_INDEX && node->range.lo >= INT32_MIN && node->range.hi <= INT32_MAX;
    return narrow ? T_I32 : node->type.elem;
}

KComplex convert(Lowering *l, KComplex value, ElemType to) {
    KNode *re = kb_cast(l->b, to, value.re);
    return (KComplex){re, value.im ? kb_cast(l->b, to, value.im) : NULL};
}

Storage new_storage(Lowering *l, const IrNode *node) {
    const Type *type = &node->type;
    const char *name = node->name ? node->name : "temporary";
    KArray *array = kb_local(l->b, kept_type(node), type->is_complex, shape_room(&type->shape), name, node->span.line);
    pad_for_grid(l, array, &type->shape);
    return (Storage){.array = array, .shape = &type->shape};
}

Storage argument_storage(Lowering *l, KernelArg arg, const IrNode *param) {
    ArrayUse use = kernel_array_use(l->survey->kernel, param);
    KArray *array = kb_array_arg(l->b, arg, param->type.elem, param->type.is_complex);
    array->is_in_place = use.is_in_place;
    array->keeps_largest = arg.kind == ARG_OUTPUT && l->survey->kernel->keeps_largest;
    /* Kernels that take their strides as arguments spend much of their time on addresses. */
    bool has_soft_strides = l->algo.team->width == 1 || l->algo.team->lanes || l->survey->segments;
    array->is_short = has_soft_strides && !use.strides && shape_room(&param->type.shape) <= SHORT_ARRAY;
    if (use.strides) set_strides(l, array, use.strides);
    return (Storage){.array = array, .shape = &param->type.shape};
}

static KNode *stored_length(Lowering *l, Storage storage, int axis) {
    Dim dim = storage.shape->dims[axis];
    return kir_is_local(storage.array) ? kb_index(l->b, dim.capacity) : capacity_value(l, dim);
}

static KNode *storage_index(Lowering *l, Storage storage, const Position *position) {
    if (storage.line) return line_index(l, storage, position);
    if (storage.array->rows) return cell_index(l, storage.array, position);
    Position at = *position;
    for (int axis = 0; l->loose_depth && axis < storage.shape->rank; axis++) {
        KNode *last = kb_offset(l->b, stored_length(l, storage, axis), -1);
        at.at[axis] = kb_clamp(l->b, at.at[axis], kb_index(l->b, 0), last);
    }
    if (storage.array->strides) return strided_index(l, storage, &at);
    KNode *index = kb_index(l->b, 0);
    for (int axis = storage.shape->rank; axis-- > 0;) {
        if (axis + 1 < storage.shape->rank) index = kb_mul(l->b, index, stored_length(l, storage, axis));
        index = kb_add(l->b, index, at.at[axis]);
    }
    return index;
}

KComplex storage_load(Lowering *l, Storage storage, const Position *position) {
    return kb_load(l->b, storage.array, storage_index(l, storage, position));
}

void storage_store(Lowering *l, Storage storage, const Position *position, KComplex value) {
    KNode *index = storage_index(l, storage, position);
    kb_store(l->b, storage.array, index, convert(l, value, storage.array->elem));
}

void bind_stored(Lowering *l, const IrNode *node, Storage storage) {
    Position first = origin(l);
    if (ir_is_scalar(node))
        bind_node(l, node, (Binding){.value = convert(l, storage_load(l, storage, &first), node->type.elem)});
    else
        bind_node(l, node, (Binding){.storage = storage});
}

void copy_into(Lowering *l, Storage storage, const IrNode *node) {
    if (storage.line) {
        copy_into_line(l, storage, node);
        return;
    }
    Shape shape = node->type.shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t room = shape_capacity(storage.shape, axis);
        if (shape.dims[axis].capacity > room) shape.dims[axis].capacity = room;
    }
    Cursor cursor = open_each(l, &shape);
    storage_store(l, storage, &cursor.position, element(l, node, &cursor.position));
    close_cursor(l, &cursor);
}

static bool is_selected_from_arguments(const Lowering *l, const IrNode *node) {
    if (node->op != IR_MAP || node->as.fn != FN_SELECT || binding_of(l, node)) return false;
    const NodeInfo *chosen = info_of(l->survey, node->args[1]);
    return chosen && !chosen->stored && chosen->reads_arguments && !chosen->reads_locals;
}

/* A thread that loads under the condition loads straight into the result's register, and needs no others. */
static void select_by_branch(Lowering *l, Storage storage, const IrNode *select) {
    const Shape *shape = &select->type.shape;
    Cursor cursor = open_each(l, shape);
    storage_store(l, storage, &cursor.position, broadcast_element(l, select->args[2], shape, &cursor.position));
    kb_if(l->b, broadcast_element(l, select->args[0], shape, &cursor.position).re);
    storage_store(l, storage, &cursor.position, broadcast_element(l, select->args[1], shape, &cursor.position));
    close_cursor(l, &cursor);
}

Storage materialise(Lowering *l, const IrNode *node) {
    Storage storage = new_storage_for(l, node, node);
    if (l->algo.team->staged && is_selected_from_arguments(l, node))
        select_by_branch(l, storage, node);
    else
        copy_into(l, storage, node);
    return storage;
}

const IrNode *unshaped(const Lowering *l, const IrNode *node) {
    while (node->op == IR_RESHAPE && info_of(l->survey, node) && !info_of(l->survey, node)->stored &&
           shape_is_static(&node->type.shape) && shape_is_static(&node->args[0]->type.shape))
        node = node->args[0];
    return node;
}

Storage local_of(const Lowering *l, const IrNode *node) {
    const IrNode *source = unshaped(l, node);
    const Binding *binding = binding_of(l, source);
    if (!binding || source == node) return binding ? binding->storage : (Storage){0};
    KArray *array = binding->storage.array;
    bool is_dense = array && kir_is_local(array) && !array->rows && !binding->storage.line;
    return is_dense ? (Storage){.array = array, .shape = &node->type.shape} : (Storage){0};
}

Reads reads_array(const Lowering *l, const IrNode *node, const KArray *array) {
    const NodeInfo *info = info_of(l->survey, node);
    Reads reads = READS_NOTHING;
    for (size_t k = 0; info && k < info->leaves.count; k++) {
        const Binding *binding = binding_of(l, info->leaves.items[k].node);
        if (!binding || binding->storage.array != array) continue;
        if (!info->leaves.items[k].aligned) return READS_ANYWHERE;
        reads = READS_ALIGNED;
    }
    return reads;
}

/* ---- Loops ---- */

static KNode *loop_count(Lowering *l, Dim dim) {
    bool is_fixed = dim_is_static(dim) && !(dim.extent->origins & l->survey->open);
    return is_fixed ? kb_index(l->b, dim.capacity) : extent_value(l, dim);
}

static void open_leading_axes(Lowering *l, const Shape *shape, int count, Position *position) {
    for (int axis = count; axis-- > 0;)
        if (!shape_is_unit(shape, axis)) position->at[axis] = kb_for(l->b, loop_count(l, shape->dims[axis]));
}

Cursor open_in_order(Lowering *l, const Shape *shape) {
    Cursor cursor = {origin(l), l->b->block};
    open_leading_axes(l, shape, shape->rank, &cursor.position);
    return cursor;
}

/* Visits only the elements within the extents. A GPU would pay for the divisions, but vectors walk a column at a time.
 */
static void open_each_in_use(Lowering *l, const Shape *shape, Position *position) {
    KBuilder *b = l->b;
    KNode *extents[IR_MAX_RANK], *count = kb_index(b, 1);
    int last = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        extents[axis] = loop_count(l, shape->dims[axis]);
        count = kb_mul(b, count, extents[axis]);
        if (shape->dims[axis].capacity > 1) last = axis;
    }
    KNode *rest = kb_each(b, count);
    for (int axis = 0; axis < last; axis++) {
        if (shape->dims[axis].capacity == 1) continue;
        position->at[axis] = kb_binary(b, FN_REM, rest, extents[axis]);
        rest = kb_binary(b, FN_DIV, rest, extents[axis]);
    }
    position->at[last] = kb_binary(b, FN_MIN, rest, kb_index(b, shape->dims[last].capacity - 1));
}

Cursor open_each(Lowering *l, const Shape *shape) {
    KBuilder *b = l->b;
    Cursor cursor = {origin(l), b->block};
    int last = shape->rank - 1;
    if (last < 0 || !shape_room(shape)) {
        kb_each(b, kb_index(b, shape_room(shape)));
        return cursor;
    }
    KNode *outermost = loop_count(l, shape->dims[last]);
    if (suits_grid(l->algo.team, shape, 1)) {
        kb_each_cell(b, (KNode *[]){loop_count(l, shape->dims[0]), outermost}, cursor.position.at);
        return cursor;
    }
    if (l->algo.team->width == 1 && (shape_room(shape) > MOST_ELEMENTS_IN_A_FLAT_LOOP || !shape_is_static(shape))) {
        cursor.position.at[last] = kb_each(b, outermost);
        open_leading_axes(l, shape, last, &cursor.position);
        return cursor;
    }
    if (l->algo.team->lanes && !shape_is_static(shape) && shape_room(shape) > MOST_ELEMENTS_IN_A_FLAT_LOOP) {
        open_each_in_use(l, shape, &cursor.position);
        return cursor;
    }
    KNode *rest = kb_each(b, kb_scale(b, outermost, shape_room(shape) / shape->dims[last].capacity));
    KNode *inside = kb_bool(b, true);
    for (int axis = 0; axis < last; axis++) {
        KNode *index = cursor.position.at[axis] = kb_remainder(b, rest, shape->dims[axis].capacity);
        rest = kb_quotient(b, rest, shape->dims[axis].capacity);
        inside = kb_and(b, inside, kb_less(b, index, loop_count(l, shape->dims[axis])));
    }
    cursor.position.at[last] = rest;
    kb_guard(b, inside);
    return cursor;
}

void close_cursor(Lowering *l, const Cursor *cursor) { l->b->block = cursor->outside; }
