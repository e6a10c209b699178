/* Finds last uses by reading a block backwards. */
#include "ir/lifetimes.h"

#include "base/table.h"

typedef struct {
    Context *ctx;
    const IrBlock *block;
    Table seen;
    Table inner; /* the blocks inside `block` that have been entered */
    VEC(LastUse) uses;
    size_t position;
} Scan;

static void note(Scan *scan, IrNode *node, bool is_inside) {
    if (node->op == IR_CONST || table_get(&scan->seen, pointer_key(node))) return;
    if (table_get(&scan->inner, pointer_key(node->block))) return;
    table_put(scan->ctx, &scan->seen, pointer_key(node), node);
    VEC_PUSH(scan->ctx, scan->uses, (LastUse){node, scan->position, is_inside});
}

static void note_uses(Scan *scan, const IrNode *node, bool is_inside) {
    IrBlock *blocks[2];
    int count = ir_blocks(node, blocks);
    for (int k = 0; k < count; k++) table_put(scan->ctx, &scan->inner, pointer_key(blocks[k]), blocks[k]);
    for (int k = 0; k < count; k++) {
        for (size_t i = 0; i < blocks[k]->nodes.count; i++) note_uses(scan, blocks[k]->nodes.items[i], true);
        for (size_t i = 0; i < blocks[k]->yields.count; i++) note(scan, blocks[k]->yields.items[i], true);
    }
    for (int i = 0; i < ir_use_count(node); i++) note(scan, ir_use(node, i), is_inside);
}

Lifetimes ir_lifetimes(Context *ctx, const IrBlock *block) {
    Scan scan = {.ctx = ctx, .block = block, .position = block->nodes.count};
    for (size_t i = 0; i < block->yields.count; i++) note(&scan, block->yields.items[i], false);
    while (scan.position > 0) {
        IrNode *node = block->nodes.items[--scan.position];
        note_uses(&scan, node, false);
        note(&scan, node, false);
    }
    LastUse *uses = scan.uses.items;
    size_t count = scan.uses.count;
    for (size_t i = 0; i < count / 2; i++) {
        LastUse held = uses[i];
        uses[i] = uses[count - 1 - i];
        uses[count - 1 - i] = held;
    }
    return (Lifetimes){uses, count};
}
