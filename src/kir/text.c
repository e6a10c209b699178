/* The kernel IR's text form, for people to read. */
#include "kir/kir.h"

#include <inttypes.h>

static void print_operand(Text *out, const KNode *node) {
    if (node->op == K_BUILTIN)
        text_printf(out, " %s", kir_builtin_name(node->as.builtin));
    else if (node->op == K_ARG)
        text_printf(out, " p%d", node->as.index);
    else if (node->op != K_CONST)
        text_printf(out, " v%u", node->id);
    else if (elem_is_float(node->elem))
        text_printf(out, " %.17g", node->as.value.f);
    else
        text_printf(out, " %" PRId64, node->as.value.i);
}

static void print_block(Text *out, const KBlock *block, int depth);

static void print_node(Text *out, const KNode *node, int depth) {
    static const char *const variation[] = {"uniform", "per slice", "per element", "per slice and element"};
    bool has_value = kir_op_props(node->op) & K_HAS_VALUE;
    text_indent(out, depth);
    if (has_value) text_printf(out, "v%u: %s = ", node->id, elem_name(node->elem));
    text_put(out, node->op == K_FN ? fn_info(node->as.fn)->text : kir_op_name(node->op));
    if (node->op == K_ACCUMULATE) text_printf(out, ".%s", fn_info(node->as.fn)->text);
    if (node->op == K_PART || node->op == K_FAIL || node->op == K_SHUFFLE) text_printf(out, ".%d", node->as.index);
    if (kir_is_load_or_store(node)) text_printf(out, " a%u", node->as.array->id);
    for (int k = 0; k < node->nargs; k++) print_operand(out, node->args[k]);
    if (has_value) text_printf(out, "  ; %s", variation[node->varies]);
    text_put(out, "\n");

    KBlock *blocks[2];
    int count = kir_blocks(node, blocks);
    if (count) print_block(out, blocks[0], depth + 1);
    if (count < 2 || !blocks[1]->nodes.count) return;
    text_indent(out, depth);
    text_put(out, "else\n");
    print_block(out, blocks[1], depth + 1);
}

static void print_array(Text *out, const KArray *array, int depth) {
    static const char *const spaces[] = {"input", "table", "output", "local", "private", "shared", "scratch"};
    text_indent(out, depth);
    text_printf(out, "%s a%u: %s%s", spaces[array->space], array->id, elem_name(array->elem), array->pair ? "x2" : "");
    if (kir_is_local(array)) text_printf(out, "[%" PRId64 "]", array->length);
    text_put(out, "\n");
}

static void print_block(Text *out, const KBlock *block, int depth) {
    for (size_t k = 0; k < block->locals.count; k++) print_array(out, block->locals.items[k], depth);
    for (size_t k = 0; k < block->nodes.count; k++) print_node(out, block->nodes.items[k], depth);
}

void kir_print(Text *out, const KFunc *func) {
    text_printf(out, "kernel %s\n", func->launch->name);
    for (size_t k = 0; k < func->arrays.count; k++)
        if (!kir_is_local(func->arrays.items[k])) print_array(out, func->arrays.items[k], 1);
    print_block(out, func->body, 1);
}
