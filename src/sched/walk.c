/* Walks over operands and nested blocks. */
#include "sched/walk.h"

bool is_elementwise(const IrNode *node) {
    IrOp op = node->op;
    return op == IR_CONST || op == IR_IOTA || op == IR_MAP || op == IR_COMPLEX || op == IR_REAL || op == IR_IMAG ||
           op == IR_RESHAPE || op == IR_GATHER;
}

int64_t loop_max_count(const IrNode *loop) {
    double most = loop->args[0]->range.hi;
    if (most <= 0) return 0;
    return most < (double)IR_ENDLESS ? (int64_t)most : IR_ENDLESS;
}

static void list_inside(Context *ctx, const IrNode *node, IrNodes *out) {
    IrBlock *blocks[2];
    for (int k = 0, count = ir_blocks(node, blocks); k < count; k++)
        for (size_t i = 0; i < blocks[k]->nodes.count; i++) {
            VEC_PUSH(ctx, *out, blocks[k]->nodes.items[i]);
            list_inside(ctx, blocks[k]->nodes.items[i], out);
        }
}

IrNodes nodes_inside(Context *ctx, const IrNode *node) {
    IrNodes nodes = {0};
    list_inside(ctx, node, &nodes);
    return nodes;
}

bool any_node(const IrNode *node, bool (*test)(const IrNode *node)) {
    if (test(node)) return true;
    IrBlock *blocks[2];
    for (int k = 0, count = ir_blocks(node, blocks); k < count; k++)
        for (size_t i = 0; i < blocks[k]->nodes.count; i++)
            if (any_node(blocks[k]->nodes.items[i], test)) return true;
    return false;
}

static bool is_print(const IrNode *node) { return node->op == IR_PRINT; }
static bool is_collective_or_loop(const IrNode *node) { return is_collective(node) || node->op == IR_LOOP; }

bool holds_print(const IrNode *node) { return any_node(node, is_print); }
bool holds_collective_or_loop(const IrNode *node) { return any_node(node, is_collective_or_loop); }

bool set_add(Context *ctx, Table *set, const IrNode *node) {
    if (set_has(set, node)) return false;
    table_put(ctx, set, pointer_key(node), (void *)node);
    return true;
}

typedef struct {
    Context *ctx;
    bool takes_inner; /* nodes of the blocks that are searched, too */
    Table blocks;     /* those entered so far, which hold every inner node that is in scope */
    Table seen;
    IrNodes found;
} FreeSearch;

static void note_reference(FreeSearch *search, IrNode *node) {
    if (node->op == IR_CONST || table_get(&search->blocks, pointer_key(node->block))) return;
    if (set_add(search->ctx, &search->seen, node)) VEC_PUSH(search->ctx, search->found, node);
}

static void note_references(FreeSearch *search, const IrNode *node);

static void note_inner_references(FreeSearch *search, const IrNode *node) {
    IrBlock *blocks[2];
    int count = ir_blocks(node, blocks);
    for (int k = 0; k < count && !search->takes_inner; k++)
        table_put(search->ctx, &search->blocks, pointer_key(blocks[k]), blocks[k]);
    for (int k = 0; k < count; k++) {
        const IrBlock *block = blocks[k];
        for (size_t i = 0; i < block->params.count; i++) note_references(search, block->params.items[i]);
        for (size_t i = 0; i < block->nodes.count; i++) note_references(search, block->nodes.items[i]);
        for (size_t i = 0; i < block->yields.count; i++) note_reference(search, block->yields.items[i]);
    }
}

static void note_references(FreeSearch *search, const IrNode *node) {
    for (int i = 0; i < ir_use_count(node); i++) note_reference(search, ir_use(node, i));
    note_inner_references(search, node);
}

IrNodes free_operands(Context *ctx, const IrNode *node) {
    FreeSearch search = {.ctx = ctx};
    note_references(&search, node);
    return search.found;
}

Table nodes_read_inside(Context *ctx, const IrNode *control) {
    FreeSearch search = {.ctx = ctx, .takes_inner = true};
    note_inner_references(&search, control);
    return search.seen;
}

IrNode *final_loop(const IrBlock *body) {
    for (size_t i = body->nodes.count; i-- > 0;) {
        IrNode *node = body->nodes.items[i];
        if (node->op != IR_RESULT && node->op != IR_RESHAPE) return node->op == IR_LOOP ? node : NULL;
    }
    return NULL;
}

IrNode *find_result(const IrNode *control, int index) {
    const IrNodes *nodes = &control->block->nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        IrNode *node = nodes->items[i];
        if (node->op == IR_RESULT && node->args[0] == control && node->as.index == index) return node;
    }
    return NULL;
}

IrNodes results_of(Context *ctx, const IrNode *control) {
    IrNodes results = {0};
    const IrNodes *nodes = &control->block->nodes;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i]->op == IR_RESULT && nodes->items[i]->args[0] == control)
            VEC_PUSH(ctx, results, nodes->items[i]);
    return results;
}

uint32_t span_last_line(SrcSpan span) {
    uint32_t line = span.line;
    for (uint32_t i = 0; span.file && i + 1 < span.length; i++) line += span.file->text[span.offset + i] == '\n';
    return line;
}

double type_bytes(const Type *type) {
    double bytes = (double)type_element_bytes(type);
    for (int axis = 0; axis < type->shape.rank; axis++) bytes *= (double)type->shape.dims[axis].capacity;
    return bytes;
}

Shape shape_squeezed(const Shape *shape) {
    Shape squeezed = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (!shape_is_unit(shape, axis)) squeezed.dims[squeezed.rank++] = shape->dims[axis];
    return squeezed;
}

bool same_layout(const Shape *a, const Shape *b) {
    for (int axis = 0; axis < a->rank || axis < b->rank; axis++)
        if (shape_capacity(a, axis) != shape_capacity(b, axis)) return false;
    return true;
}

bool is_same_memory_reshape(const IrNode *node) {
    if (node->op != IR_RESHAPE) return false;
    const Shape *from = &node->args[0]->type.shape;
    const Shape *to = &node->type.shape;
    Shape a = shape_squeezed(from);
    Shape b = shape_squeezed(to);
    return (shape_is_static(from) && shape_is_static(to)) || (shape_equal(&a, &b) && same_layout(&a, &b));
}

bool is_corner(const IrNode *node) {
    if (node->op != IR_GATHER) return false;
    for (int axis = 0; axis + 1 < node->nargs || axis < node->type.shape.rank; axis++) {
        const IrNode *index = axis + 1 < node->nargs ? node->args[1 + axis] : NULL;
        bool is_own = index && index->op == IR_IOTA && index->as.axis == axis;
        bool is_zero = !index || (index->range.lo == 0 && index->range.hi == 0);
        if (!is_own && !(is_zero && shape_capacity(&node->type.shape, axis) <= 1)) return false;
    }
    return true;
}

IrNode *without_reshapes(IrNode *node) {
    while (node->op == IR_RESHAPE) node = node->args[0];
    return node;
}
