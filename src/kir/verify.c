/* Checks the rules that the two lowerings and the printer rely on. */
#include "kir/kir.h"

static void verify_fn(Context *ctx, const KNode *node) {
    ScalarFn fn = node->as.fn;
    const FnInfo *info = fn_info(fn);
    ENSURE(ctx, node->nargs == info->args);
    if (fn == FN_CAST || fn == FN_BITCAST) return;
    ElemType operand = node->args[node->nargs - 1]->elem;
    for (int k = 0; k < node->nargs; k++)
        ENSURE(ctx, node->args[k]->elem == (fn == FN_SELECT && !k ? T_BOOL : operand));
    ENSURE(ctx, node->elem == (info->props & FN_GIVES_BOOL ? T_BOOL : operand));
}

static void verify_access(Context *ctx, const KNode *node) {
    const KArray *array = node->as.array;
    ENSURE(ctx, node->args[0]->elem == T_INDEX);
    ENSURE(ctx, !kir_is_local(array) || kir_block_within(node->block, array->scope));
    if (node->op == K_LOAD) {
        ENSURE(ctx, array->space != SPACE_OUTPUT);
        return;
    }
    ENSURE(ctx, (array->space == SPACE_OUTPUT || array->space == SPACE_LOCAL) && kir_element_loop(node));
    for (int k = 1; k < node->nargs; k++) ENSURE(ctx, node->args[k]->elem == array->elem);
}

static void verify_node(KNode *node, void *data) {
    Context *ctx = data;
    for (int k = 0; k < node->nargs; k++) {
        const KNode *arg = node->args[k];
        ENSURE(ctx, kir_op_props(arg->op) & K_HAS_VALUE);
        ENSURE(ctx, !arg->block || (arg->id < node->id && kir_block_within(node->block, arg->block)));
    }
    const KNode *each = kir_element_loop(node);
    if (node->op == K_FN) verify_fn(ctx, node);
    if (kir_is_load_or_store(node)) verify_access(ctx, node);
    if (node->op == K_SET || node->op == K_ACCUMULATE) {
        const KNode *var = node->args[0];
        ENSURE(ctx, var->op == K_VAR && var->elem == node->args[1]->elem);
        ENSURE(ctx, node->op == K_SET ? kir_element_loop(var) == each : each && !kir_element_loop(var));
    }
    if (node->op == K_EACH || node->op == K_FAIL) ENSURE(ctx, !each);
    if (node->op == K_EACH || node->op == K_FOR) ENSURE(ctx, node->args[0]->elem == T_INDEX);
    if (node->op == K_IF || node->op == K_BREAK_UNLESS) ENSURE(ctx, node->args[0]->elem == T_BOOL);
    if (node->op == K_BREAK_UNLESS) ENSURE(ctx, node->block->owner && node->block->owner->op == K_FOR);
    ENSURE(ctx, node->op < K_PHASE);
}

void kir_verify(Context *ctx, const KFunc *func) { kir_walk_block(func->body, verify_node, ctx); }

static void verify_scope(Context *ctx, const KBlock *block, const KNode **visible, uint32_t count) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        for (int i = 0; i < node->nargs; i++) {
            const KNode *arg = node->args[i];
            ENSURE(ctx, !arg->block || (arg->id < count && visible[arg->id] == arg));
        }
        KBlock *inner[2];
        for (int i = 0, blocks = kir_blocks(node, inner); i < blocks; i++) verify_scope(ctx, inner[i], visible, count);
        visible[node->id] = node;
    }
    for (size_t k = 0; k < block->nodes.count; k++) visible[block->nodes.items[k]->id] = NULL;
}

void kir_verify_scopes(Context *ctx, const KFunc *func, uint32_t count) {
    verify_scope(ctx, func->body, NEW_ARRAY(ctx, const KNode *, count), count);
}
