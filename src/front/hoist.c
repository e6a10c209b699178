/* Pure nodes are total, so one may be rebuilt wherever its operands are. */
#include "front/hoist.h"

enum { MAX_CHAIN = 2000, SUPPOSING_DEPTH = 24 };

bool in_scope(const IrNode *node, const IrBlock *block) {
    bool is_hidden = false; /* a loop's head sees only the parameters of its body */
    for (; block && block != node->block; block = block->parent) is_hidden = block->is_head && node->op != IR_PARAM;
    return !node->block || (block && !is_hidden);
}

static bool rebuild(IrBuilder *b, IrNode *node, Table *replaced, int depth) {
    if (in_scope(node, b->block) || table_get(replaced, pointer_key(node))) return true;
    if (depth == MAX_CHAIN || node->op == IR_PARAM || node->op == IR_RESULT) return false;
    for (int i = 0; i < ir_use_count(node); i++)
        if (!rebuild(b, ir_use(node, i), replaced, depth + 1)) return false;
    ir_clone(b, node, replaced);
    return true;
}

IrNode *hoist(IrBuilder *b, IrNode *node, IrBlock *block, Table *replaced) {
    Table none = {0};
    if (!replaced) replaced = &none;
    IrBlock *current = b->block;
    SrcSpan span = b->span;
    b->block = block;
    bool possible = rebuild(b, node, replaced, 0);
    b->block = current;
    b->span = span;
    return possible ? ir_replacement(replaced, node) : NULL;
}

static void substitute(IrBuilder *b, IrNode *node, Table *replaced, int depth) {
    if (node->op != IR_MAP || !depth || table_get(replaced, pointer_key(node))) return;
    for (int i = 0; i < node->nargs; i++) substitute(b, node->args[i], replaced, depth - 1);
    ir_clone(b, node, replaced);
}

IrNode *supposing(IrBuilder *b, IrNode *node, const IrNode *condition, bool truth) {
    Table replaced = {0};
    table_put(b->ctx, &replaced, pointer_key(condition), ir_bool(b, truth));
    substitute(b, node, &replaced, SUPPOSING_DEPTH);
    return ir_replacement(&replaced, node);
}
