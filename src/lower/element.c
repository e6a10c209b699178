/* One element of a node, as scalar code. Views only rewrite the position, so chains of nodes fuse by themselves. */
#include "ir/affine.h"
#include "lower/lowering.h"

#include <string.h>

Binding *binding_of(const Lowering *l, const IrNode *node) {
    Binding *binding = table_get(&l->bindings, node->id);
    return binding && (binding->value.re || binding->storage.array) ? binding : NULL;
}

void bind_node(Lowering *l, const IrNode *node, Binding binding) {
    table_put(l->ctx, &l->bindings, node->id, arena_copy(l->ctx, &binding, 1, sizeof binding));
}

Position origin(Lowering *l) {
    Position position;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) position.at[axis] = kb_index(l->b, 0);
    return position;
}

KComplex scalar_element(Lowering *l, const IrNode *node) {
    Position position = origin(l);
    return element(l, node, &position);
}

KNode *scalar_value(Lowering *l, const IrNode *node) { return scalar_element(l, node).re; }

KComplex broadcast_element(Lowering *l, const IrNode *node, const Shape *shape, const Position *position) {
    const Shape *own = &node->type.shape;
    Position at = origin(l);
    for (int axis = 0; axis < own->rank; axis++) {
        int64_t capacity = own->dims[axis].capacity;
        if (capacity == 1) continue;
        at.at[axis] = position->at[axis];
        if (capacity < shape_capacity(shape, axis))
            at.at[axis] = kb_binary(l->b, FN_MIN, at.at[axis], kb_index(l->b, capacity - 1));
    }
    return element(l, node, &at);
}

/* ---- Constants ---- */

static const IrNode *array_parameter(const Kernel *kernel, size_t index) {
    size_t inputs = kernel->inputs.count;
    return index < inputs ? kernel->inputs.items[index] : kernel->body->params.items[1 + index - inputs];
}

/* Arrays of one shape share their extents, so that they share their indices. Other constants that happen to be equal,
 * such as the sides of a square picture, stay apart, or the source would depend on the coincidence. */
static uint64_t shared_origins(const Kernel *kernel, int64_t value, uint64_t origins) {
    size_t count = kernel->inputs.count + kernel_output_count(kernel);
    for (size_t k = 0; k < count; k++) {
        const Shape *shape = &array_parameter(kernel, k)->type.shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            if (shape->dims[axis].capacity != value || shape->dims[axis].extent->origins != origins) continue;
            size_t first = 0;
            while (shape_capacity(&array_parameter(kernel, first)->type.shape, axis) != value) first++;
            const Shape *like = &array_parameter(kernel, first)->type.shape;
            return axis < like->rank ? like->dims[axis].extent->origins : origins;
        }
    }
    return origins;
}

/* A constant that only follows from sizes outside the slice is an argument, with a range that fits its like too. */
static KNode *constant(Lowering *l, ElemType elem, Scalar value, uint64_t origins) {
    if (!(origins & ~l->survey->baked) || elem == T_BOOL) return kb_const(l->b, elem, value);
    if (elem == T_INDEX) origins = shared_origins(l->survey->kernel, value.i, origins);
    uint64_t key = hash_mix(kb_const(l->b, elem, value)->id, origins);
    KNode *argument = table_get(&l->literals, key);
    Scalar known;
    if (argument && argument->elem == elem && kir_known_value(l->b->func, argument, &known) && known.u == value.u)
        return argument;
    void *bytes = NEW(l->ctx, Scalar);
    scalar_store(elem, bytes, 0, value);
    bool narrow = value.i >= INT32_MIN && value.i <= INT32_MAX;
    int64_t lo = value.i > 0 ? 1 : narrow ? INT32_MIN : -KIR_UNBOUNDED;
    KernelArg arg = {.kind = ARG_LITERAL, .data = bytes, .bytes = elem_bytes(elem)};
    argument = kb_scalar_arg(l->b, arg, elem, lo, narrow ? INT32_MAX : KIR_UNBOUNDED);
    table_put(l->ctx, &l->literals, key, argument);
    return argument;
}

KNode *index_argument(Lowering *l, int64_t value) { return constant(l, T_INDEX, (Scalar){.i = value}, UINT64_MAX); }

static KComplex constant_element(Lowering *l, const IrNode *node, const Position *position) {
    const Type *type = &node->type;
    size_t parts = type->is_complex ? 2 : 1, index = 0;
    for (int axis = type->shape.rank; axis-- > 0;) {
        if (!kir_is_const(position->at[axis])) {
            KernelArg arg = {.kind = ARG_TABLE, .data = node->as.data, .bytes = type_room_bytes(type)};
            bind_node(l, node,
                      (Binding){.storage = {.array = kb_array_arg(l->b, arg, type->elem, type->is_complex),
                                            .shape = &type->shape}});
            return element(l, node, position);
        }
        index = index * (size_t)type->shape.dims[axis].capacity + (size_t)position->at[axis]->as.value.i;
    }
    KNode *value[2] = {NULL, NULL};
    for (size_t part = 0; part < parts; part++)
        value[part] =
            constant(l, type->elem, scalar_load(type->elem, node->as.data, index * parts + part), node->origins);
    return (KComplex){value[0], value[1]};
}

/* ---- Elementwise ---- */

static KComplex operand_element(Lowering *l, const IrNode *node, int operand, const Position *position) {
    return broadcast_element(l, node->args[operand], &node->type.shape, position);
}

KComplex select_parts(Lowering *l, KNode *condition, KComplex x, KComplex y) {
    KNode *re = kb_select(l->b, condition, x.re, y.re);
    if (!x.im && !y.im) return (KComplex){re, NULL};
    KNode *zero = kb_number(l->b, re->elem, 0);
    return (KComplex){re, kb_select(l->b, condition, x.im ? x.im : zero, y.im ? y.im : zero)};
}

/* A subscript from floats gets a coarse range, if its own can be trusted, so that arithmetic on it stays in 32 bits. */
static KComplex float_to_kept(Lowering *l, KComplex value, const IrNode *cast) {
    enum { SMALL_SUBSCRIPT = 1 << 24 };
    value = convert(l, value, kept_type(cast));
    bool is_small = cast->type.elem == T_INDEX && cast->range.lo >= 0 && cast->range.hi <= SMALL_SUBSCRIPT;
    if (is_small && !value.re->from_memory && !kir_is_const(value.re)) {
        value.re->lo = 0;
        value.re->hi = SMALL_SUBSCRIPT;
    }
    return value;
}

/* Whether a remainder is a circular shift's by a length that a GPU's thread would have to divide by. */
static bool wraps_once(const Lowering *l, const IrNode *node, const KComplex *args) {
    if (node->as.fn != FN_REM || node->type.elem != T_INDEX || l->algo.team->lanes) return false;
    Range x = node->args[0]->range, length = node->args[1]->range;
    return args[1].re->op == K_ARG && !args[0].re->from_memory && x.lo >= 0 && x.hi < 2 * length.lo;
}

static KComplex map_element(Lowering *l, const IrNode *node, const Position *position) {
    KComplex args[3] = {operand_element(l, node, 0, position)};
    ENSURE(l->ctx, args[0].re);
    if (node->as.fn == FN_SELECT && kir_is_const(args[0].re))
        return operand_element(l, node, args[0].re->as.value.i ? 1 : 2, position);
    for (int k = 1; k < node->nargs; k++) args[k] = operand_element(l, node, k, position);
    if (node->as.fn == FN_SELECT) return select_parts(l, args[0].re, args[1], args[2]);
    if ((node->as.fn == FN_SIN || node->as.fn == FN_COS) && !kir_is_const(args[0].re) && !l->algo.team->lacks_fma)
        return (KComplex){sine_or_cosine(l, node, args[0].re), NULL};
    if (wraps_once(l, node, args)) {
        KNode *wrapped = kb_sub(l->b, args[0].re, args[1].re);
        return select_parts(l, kb_less(l->b, wrapped, kb_index(l->b, 0)), args[0], (KComplex){wrapped, NULL});
    }
    if (node->as.fn != FN_CAST)
        return (KComplex){kb_fn(l->b, node->as.fn, node->type.elem, (KNode *[]){args[0].re, args[1].re, args[2].re}),
                          NULL};
    if (elem_is_float(args[0].re->elem)) args[0] = float_to_kept(l, args[0], node);
    return convert(l, args[0], node->type.elem);
}

/* ---- Rearranging ---- */

/* A window that starts where data says, and is known to fit, is brought into range as a whole, so that its elements
 * stay neighbours. NULL for any other index. */
static KNode *safe_window(Lowering *l, const IrNode *index, KNode *value, Dim dim) {
    KBuilder *b = l->b;
    Affine affine;
    if (ir_is_scalar(index) || index->range.lo < 0 || index->range.hi >= (double)dim.capacity ||
        !shape_is_static(&index->type.shape) || !ir_affine(index, &affine))
        return NULL;
    KNode *start = scalar_value(l, index);
    KNode *step = kb_sub(b, value, start);
    int64_t ends[2] = {0, 0};
    for (int axis = 0; axis < index->type.shape.rank; axis++)
        ends[affine.steps[axis] > 0] += affine.steps[axis] * (index->type.shape.dims[axis].capacity - 1);
    if (step->from_memory || step->lo < ends[0] || step->hi > ends[1]) return NULL;
    KNode *last = kb_offset(b, capacity_value(l, dim), -1 - step->hi);
    return kb_add(b, kb_clamp(b, start, kb_index(b, -step->lo), last), step);
}

KNode *safe_index(Lowering *l, const IrNode *index, const Shape *shape, const Position *position, Dim dim) {
    if (dim.capacity <= 1) return kb_index(l->b, 0);
    KNode *value = broadcast_element(l, index, shape, position).re;
    /* A range says nothing of what lies in memory beyond an extent, or is computed after a failure. */
    bool trusted = !value->from_memory;
    KNode *in_window = trusted ? NULL : safe_window(l, index, value, dim);
    if (in_window) return in_window;
    if (!trusted || index->range.hi >= (double)dim.capacity)
        value = kb_binary(l->b, FN_MIN, value, kb_offset(l->b, capacity_value(l, dim), -1));
    return trusted && index->range.lo >= 0 ? value : kb_binary(l->b, FN_MAX, value, kb_index(l->b, 0));
}

static KComplex gather_element(Lowering *l, const IrNode *node, const Position *position) {
    const IrNode *source = node->args[0];
    Position at = origin(l);
    for (int axis = 0; axis < source->type.shape.rank; axis++)
        at.at[axis] = safe_index(l, node->args[1 + axis], &node->type.shape, position, source->type.shape.dims[axis]);
    return element(l, source, &at);
}

static KComplex reshape_element(Lowering *l, const IrNode *node, const Position *position) {
    KBuilder *b = l->b;
    const Shape *shape = &node->type.shape, *source = &node->args[0]->type.shape;
    Position at = origin(l);
    int axes[IR_MAX_RANK];
    if (shape_moves_units(shape, source, axes) && shape_room(shape) == shape_room(source)) {
        for (int axis = 0; axis < shape->rank; axis++)
            if (axes[axis] >= 0) at.at[axes[axis]] = position->at[axis];
        return element(l, node->args[0], &at);
    }
    KNode *rest = kb_index(b, 0);
    for (int axis = shape->rank; axis-- > 0;)
        rest = kb_add(b, kb_mul(b, rest, extent_value(l, shape->dims[axis])), position->at[axis]);
    bool exact = shape_is_static(shape) && shape_is_static(source) && shape_room(shape) == shape_room(source);
    for (int axis = 0; axis < source->rank; axis++) {
        Dim dim = source->dims[axis];
        if (axis + 1 == source->rank) {
            at.at[axis] = exact ? rest : kb_binary(b, FN_MIN, rest, kb_index(b, dim.capacity - 1));
            break;
        }
        KNode *extent = extent_value(l, dim);
        at.at[axis] = kb_binary(b, FN_REM, rest, extent);
        rest = kb_binary(b, FN_DIV, rest, extent);
    }
    return element(l, node->args[0], &at);
}

/* An update of a strided box: the value where the position lies in the box, and the old element elsewhere. */
static KComplex update_element(Lowering *l, const IrNode *node, const Position *position) {
    KBuilder *b = l->b;
    const Shape *domain = node->as.domain;
    int axes[IR_MAX_RANK];
    int64_t steps[IR_MAX_RANK];
    ENSURE(l->ctx, ir_update_is_box(node, axes, steps));
    Position at = origin(l);
    KNode *zero = kb_index(b, 0);
    KNode *inside = kb_bool(b, shape_room(domain) > 0);
    for (int axis = 0; axis < node->type.shape.rank; axis++) {
        KNode *distance = kb_sub(b, position->at[axis], scalar_value(l, node->args[UPDATE_INDICES + axis]));
        if (axes[axis] < 0) {
            inside = kb_and(b, inside, kb_binary(b, FN_EQ, distance, zero));
            continue;
        }
        Dim dim = domain->dims[axes[axis]];
        int64_t step = steps[axis] < 0 ? -steps[axis] : steps[axis];
        if (steps[axis] < 0) distance = kb_scale(b, distance, -1);
        KNode *count = kb_quotient(b, distance, step);
        inside = kb_and(b, inside, kb_binary(b, FN_LE, zero, distance));
        inside = kb_and(b, inside, kb_binary(b, FN_EQ, kb_remainder(b, distance, step), zero));
        inside = kb_and(b, inside, kb_less(b, count, extent_value(l, dim)));
        at.at[axes[axis]] = kb_clamp(b, count, zero, kb_offset(b, capacity_value(l, dim), -1));
    }
    for (int axis = 0; axis < domain->rank; axis++) /* a run-time extent of 0 or 1 needs no index of its own */
        if (domain->dims[axis].capacity == 1)
            inside = kb_and(b, inside, kb_less(b, zero, extent_value(l, domain->dims[axis])));
    if (kir_is_const(inside) && !inside->as.value.i) return element(l, node->args[UPDATE_BASE], position);
    inside = kb_and(b, inside, broadcast_element(l, node->args[UPDATE_MASK], domain, &at).re);
    KComplex value = broadcast_element(l, node->args[UPDATE_VALUE], domain, &at);
    return select_parts(l, inside, value, element(l, node->args[UPDATE_BASE], position));
}

/* ---- Any node ---- */

static KComplex compute_element(Lowering *l, const IrNode *node, const Position *position) {
    switch (node->op) {
    case IR_CONST: return constant_element(l, node, position);
    case IR_IOTA: return (KComplex){position->at[node->as.axis], NULL};
    case IR_MAP: return map_element(l, node, position);
    case IR_COMPLEX: {
        KNode *re = operand_element(l, node, 0, position).re;
        return (KComplex){re, operand_element(l, node, 1, position).re};
    }
    case IR_REAL: return (KComplex){element(l, node->args[0], position).re, NULL};
    case IR_IMAG: return (KComplex){element(l, node->args[0], position).im, NULL};
    case IR_RESHAPE: return reshape_element(l, node, position);
    case IR_GATHER: return gather_element(l, node, position);
    case IR_UPDATE:
        return (is_grid_update(l->algo.team, node) ? grid_update_element : update_element)(l, node, position);
    case IR_PARAM:
    case IR_REDUCE:
    case IR_SCAN:
    case IR_SORT:
    case IR_FFT:
    case IR_ROUTINE:
    case IR_IF:
    case IR_LOOP:
    case IR_RESULT:
    case IR_FAIL:
    case IR_PRINT:
    case IR_GUARD: break;
    }
    fail_at(l->ctx, node->span, SLF_ERR_INTERNAL, "a kernel reads %s %%%u, which it was not given",
            ir_op_name(node->op), node->id);
}

typedef struct {
    const IrNode *node;
    Position position;
    KComplex value;
    const KBlock *block;
} Computed;

KComplex element(Lowering *l, const IrNode *node, const Position *position) {
    const Type *type = &node->type;
    const Binding *binding = binding_of(l, node);
    if (binding && binding->value.re) return binding->value;

    uint64_t key = node->id;
    for (int axis = 0; axis < type->shape.rank; axis++) key = hash_mix(key, position->at[axis]->id);
    const Computed *known = table_get(&l->elements, key);
    if (known && known->node == node && kir_block_within(l->b->block, known->block) &&
        !memcmp(&known->position, position, (size_t)type->shape.rank * sizeof(KNode *)))
        return known->value;

    KNode *zero = kb_number(l->b, type->elem, 0);
    KComplex value = {zero, NULL};
    if (shape_room(&type->shape) > 0)
        value = binding ? convert(l, storage_load(l, binding->storage, position), type->elem)
                        : compute_element(l, node, position);
    if (type->is_complex && !value.im) value.im = zero;
    Computed computed = {node, *position, value, l->b->block};
    table_put(l->ctx, &l->elements, key, arena_copy(l->ctx, &computed, 1, sizeof computed));
    return value;
}
