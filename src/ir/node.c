/* Creates nodes: works out when their values are known, and shares equal ones. */
#include "ir/node.h"

#include "ir/range.h"

#include <string.h>

enum { FORMULA_DEPTH = 5 };

/* The nodes of one hash, newest first. Several may be equal, in different blocks. */
typedef struct Candidate Candidate;
struct Candidate {
    IrNode *node;
    Candidate *older;
};

IrBuilder *ir_builder_new(Context *ctx) {
    IrBuilder *b = NEW(ctx, IrBuilder);
    b->ctx = ctx;
    b->func = NEW(ctx, IrFunc);
    b->block = b->func->body = NEW(ctx, IrBlock);
    return b;
}

static IrNode *new_node(IrBuilder *b, const IrNode *draft) {
    IrNode *node = arena_copy(b->ctx, draft, 1, sizeof *draft);
    node->id = b->func->node_count++;
    node->span = b->span;
    node->args = (IrNode **)arena_copy(b->ctx, (const void *)draft->args, (size_t)draft->nargs, sizeof(IrNode *));
    if (node->op == IR_UPDATE) node->as.domain = arena_copy(b->ctx, draft->as.domain, 1, sizeof(Shape));
    return node;
}

IrNode *ir_append(IrBuilder *b, const IrNode *draft) {
    IrNode *node = new_node(b, draft);
    node->block = b->block;
    VEC_PUSH(b->ctx, b->block->nodes, node);
    return node;
}

/* ---- Sharing ---- */

/* The attributes of a pure node, other than a CONST's elements and an UPDATE's domain, as one word. */
static uint64_t attribute_word(const IrNode *node) {
    switch (node->op) {
    case IR_CONST: return node->origins;
    case IR_MAP: return node->as.fn;
    case IR_IOTA:
    case IR_SORT: return (uint64_t)node->as.axis;
    case IR_RESULT: return (uint64_t)node->as.index;
    case IR_REDUCE: return (uint64_t)node->as.reduce.axes << 32 | node->as.reduce.fn;
    case IR_SCAN: return (uint64_t)node->as.scan.axis << 32 | node->as.scan.fn;
    case IR_FFT: return (uint64_t)node->as.fft.axis << 32 | 2U * node->as.fft.is_symmetric | node->as.fft.inverse;
    case IR_ROUTINE: return (uintptr_t)node->as.routine;
    default: return 0;
    }
}

static uint64_t hash_node(const IrNode *node) {
    uint64_t hash = hash_mix(hash_mix(node->op, node->type.elem), attribute_word(node));
    for (int i = 0, count = ir_use_count(node); i < count; i++) hash = hash_mix(hash, ir_use(node, i)->id);
    return node->op == IR_CONST ? hash_bytes(hash, node->as.data, type_room_bytes(&node->type)) : hash;
}

/* Extents are compared as nodes, so that a shape keeps its origins. */
static bool nodes_equal(const IrNode *x, const IrNode *y) {
    if (x->op != y->op || x->type.elem != y->type.elem || x->type.is_complex != y->type.is_complex) return false;
    if (x->nargs != y->nargs || ir_use_count(x) != ir_use_count(y) || attribute_word(x) != attribute_word(y))
        return false;
    for (int i = 0, count = ir_use_count(x); i < count; i++)
        if (ir_use(x, i) != ir_use(y, i)) return false;
    return x->op != IR_CONST || memcmp(x->as.data, y->as.data, type_room_bytes(&x->type)) == 0;
}

bool ir_in_scope(const IrBuilder *b, const IrNode *node) {
    if (node->op == IR_CONST) return true;
    const IrBlock *inner = NULL;
    const IrBlock *block = b->block;
    for (; block && block != node->block; block = block->parent) inner = block;
    if (!block) return false;
    if (!inner || node->op == IR_PARAM) return true;
    return !inner->is_head && (!inner->owner || node->id < inner->owner->id);
}

static IrNode *find_equal(const IrBuilder *b, const Table *table, const IrNode *draft, uint64_t hash) {
    for (const Candidate *candidate = table_get(table, hash); candidate; candidate = candidate->older)
        if (ir_in_scope(b, candidate->node) && nodes_equal(candidate->node, draft)) return candidate->node;
    return NULL;
}

static void add_candidate(IrBuilder *b, Table *table, IrNode *node, uint64_t hash) {
    Candidate *candidate = NEW(b->ctx, Candidate);
    *candidate = (Candidate){node, table_get(table, hash)};
    table_put(b->ctx, table, hash, candidate);
}

void ir_remember(IrBuilder *b, IrNode *node) { add_candidate(b, &b->shared, node, hash_node(node)); }

void ir_forget_nodes(IrBuilder *b) {
    b->shared = (Table){0};
    b->formulas = (Table){0};
    b->index_forms = (Table){0};
}

IrNode *ir_share(IrBuilder *b, const IrNode *draft) {
    uint64_t hash = hash_node(draft);
    IrNode *node = find_equal(b, &b->shared, draft, hash);
    if (node) return node;
    node = ir_append(b, draft);
    add_candidate(b, &b->shared, node, hash);
    return node;
}

/* ---- Scalars that differ only in the origins of their constants ---- */

static uint64_t hash_formula(const IrNode *node, int depth) {
    if (node->op == IR_CONST) return hash_bytes(node->type.elem, node->as.data, type_room_bytes(&node->type));
    if (node->op != IR_MAP || depth == FORMULA_DEPTH) return node->id;
    uint64_t hash = node->as.fn;
    for (int i = 0; i < node->nargs; i++) hash = hash_mix(hash, hash_formula(node->args[i], depth + 1));
    return hash;
}

static bool is_same_formula(const IrNode *x, const IrNode *y, int depth) {
    if (x == y) return true;
    if (x->op != y->op || x->type.elem != y->type.elem || x->type.is_complex != y->type.is_complex) return false;
    if (x->op == IR_CONST) return memcmp(x->as.data, y->as.data, type_room_bytes(&x->type)) == 0;
    if (x->op != IR_MAP || x->as.fn != y->as.fn || depth == FORMULA_DEPTH) return false;
    for (int i = 0; i < x->nargs; i++)
        if (!is_same_formula(x->args[i], y->args[i], depth + 1)) return false;
    return true;
}

IrNode *ir_first_alike(IrBuilder *b, IrNode *scalar) {
    uint64_t hash = hash_formula(scalar, 0);
    for (const Candidate *candidate = table_get(&b->formulas, hash); candidate; candidate = candidate->older)
        if (ir_in_scope(b, candidate->node) && is_same_formula(candidate->node, scalar, 0)) return candidate->node;
    add_candidate(b, &b->formulas, scalar, hash);
    return scalar;
}

/* ---- What a node inherits from its operands ---- */

Known ir_known_of_uses(const IrNode *node) {
    Known known = KNOWN_STATIC;
    for (int i = 0, count = ir_use_count(node); i < count; i++)
        if (ir_use(node, i)->known > known) known = ir_use(node, i)->known;
    return known;
}

static int64_t step_elements(const IrNode *node) {
    int64_t written = shape_room(&node->type.shape);
    int64_t visited = 0;
    if (node->op == IR_UPDATE) visited = shape_room(node->as.domain);
    if (node->op == IR_REDUCE) visited = shape_room(&node->args[0]->type.shape);
    return written > visited ? written : visited;
}

static Known infer_known(const IrNode *node) {
    Known known = ir_known_of_uses(node);
    if (known >= KNOWN_DEVICE) return known;
    if (node->op == IR_ROUTINE) return KNOWN_DEVICE;
    return step_elements(node) > (known == KNOWN_STATIC ? IR_STATIC_ELEMENTS : IR_HOST_ELEMENTS) ? KNOWN_DEVICE : known;
}

static uint64_t extent_origins(const Shape *shape, unsigned axes) {
    uint64_t origins = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes >> axis & 1) origins |= shape->dims[axis].extent->origins;
    return origins;
}

/* An extent counts only where it changes the elements' values, and not just how many there are. */
static uint64_t infer_origins(const IrNode *node) {
    uint64_t origins = 0;
    for (int i = 0; i < node->nargs; i++) origins |= node->args[i]->origins;
    const Shape *shape = &node->type.shape;
    switch (node->op) {
    case IR_REDUCE: return origins | extent_origins(&node->args[0]->type.shape, node->as.reduce.axes);
    case IR_SORT: return origins | extent_origins(shape, 1U << node->as.axis);
    case IR_FFT: return origins | extent_origins(shape, 1U << node->as.fft.axis);
    case IR_UPDATE: return origins | extent_origins(node->as.domain, ~0U);
    case IR_RESHAPE: {
        const Shape *source = &node->args[0]->type.shape;
        int to_axes[IR_MAX_RANK];
        if (shape_moves_units(source, shape, to_axes)) return origins;
        return origins | extent_origins(source, ~0U) | extent_origins(shape, ~0U);
    }
    default: return origins;
    }
}

IrNode *ir_make(IrBuilder *b, IrNode *draft) {
    draft->id = b->func->node_count;
    draft->range = ir_infer_range(draft);
    draft->known = infer_known(draft);
    draft->origins = infer_origins(draft);
    IrNode *folded = ir_fold(b, draft);
    return folded ? folded : ir_share(b, draft);
}

/* ---- Leaves ---- */

IrNode *ir_const(IrBuilder *b, const Type *type, const void *data, uint64_t origins) {
    ENSURE(b->ctx, shape_is_static(&type->shape) && (!type->is_complex || elem_is_float(type->elem)));
    if (type->elem == T_BOOL && type->shape.rank == 0) origins = 0; /* a condition is never soft: it is there to fold */
    IrNode draft = {.op = IR_CONST, .type = *type, .origins = origins, .as.data = type_room_bytes(type) ? data : ""};
    uint64_t hash = hash_node(&draft);
    IrNode *node = find_equal(b, &b->constants, &draft, hash);
    if (node) return node;
    node = new_node(b, &draft);
    node->as.data = arena_copy(b->ctx, draft.as.data, type_room_bytes(type), 1);
    node->range = ir_infer_range(node);
    add_candidate(b, &b->constants, node, hash);
    return node;
}

IrNode *ir_scalar(IrBuilder *b, ElemType elem, Scalar value, uint64_t origins) {
    union {
        Scalar wide;
        float single;
        uint32_t word;
        uint16_t half;
    } data = {{0}};
    scalar_store(elem, &data, 0, value);
    return ir_const(b, &(Type){.elem = elem}, &data, origins);
}

IrNode *ir_number(IrBuilder *b, ElemType elem, double value) {
    return ir_scalar(b, elem, scalar_from_double(elem, value), 0);
}

IrNode *ir_index(IrBuilder *b, int64_t value) { return ir_scalar(b, T_INDEX, (Scalar){.i = value}, 0); }
IrNode *ir_bool(IrBuilder *b, bool value) { return ir_scalar(b, T_BOOL, (Scalar){.u = value}, 0); }

IrNode *ir_param(IrBuilder *b, IrBlock *block, const Type *type, const Range *range, Known known) {
    IrNode draft = {.op = IR_PARAM, .type = *type, .known = known, .as.index = (int)block->params.count};
    draft.range = range && !type->is_complex ? *range : ir_full_range(type->elem);
    IrNode *param = new_node(b, &draft);
    param->block = block;
    VEC_PUSH(b->ctx, block->params, param);
    return param;
}

IrNode *ir_iota(IrBuilder *b, int axis, Dim dim) {
    Type type = {.elem = T_INDEX, .shape = ir_shape_with(b, &(Shape){0}, axis, dim)};
    if (type.shape.rank == 0) return ir_index(b, 0);
    return ir_make(b, &(IrNode){.op = IR_IOTA, .type = type, .as.axis = axis});
}
