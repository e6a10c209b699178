/* The text form of the array IR, for people and tests. A constant is printed where it is used; a soft one ends in `~`.
 */
#include "ir/routine.h"

#include <inttypes.h>

enum { SHOWN_ELEMENTS = 8 };

static void print_number(Text *out, ElemType elem, const void *data, size_t index) {
    Scalar value = scalar_load(elem, data, index);
    if (elem_is_float(elem))
        text_printf(out, "%.*g", elem == T_F32 ? 9 : 17, value.f);
    else if (elem_is_unsigned(elem))
        text_printf(out, "%" PRIu64, value.u);
    else
        text_printf(out, "%" PRId64, value.i);
}

static void print_element(Text *out, const IrNode *node, size_t index) {
    if (!node->type.is_complex) {
        print_number(out, node->type.elem, node->as.data, index);
        return;
    }
    text_put(out, "(");
    print_number(out, node->type.elem, node->as.data, 2 * index);
    text_put(out, ", ");
    print_number(out, node->type.elem, node->as.data, 2 * index + 1);
    text_put(out, ")");
}

static void print_type(Text *out, const Type *type);

static void print_operand(Text *out, const IrNode *node) {
    if (node->op != IR_CONST) {
        text_printf(out, "%%%u", node->id);
        return;
    }
    if (ir_is_scalar(node)) {
        print_element(out, node, 0);
    } else {
        int64_t count = shape_room(&node->type.shape);
        print_type(out, &node->type);
        text_put(out, "{");
        for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++) {
            text_put(out, i ? " " : "");
            print_element(out, node, (size_t)i);
        }
        text_put(out, count > SHOWN_ELEMENTS ? " ...}" : "}");
    }
    text_put(out, node->origins ? "~" : "");
}

static void print_operands(Text *out, IrNode *const *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        text_put(out, i ? ", " : " ");
        print_operand(out, nodes[i]);
    }
}

static void print_shape(Text *out, const Shape *shape) {
    text_put(out, "[");
    for (int axis = 0; axis < shape->rank; axis++) {
        text_put(out, axis ? ", " : "");
        print_operand(out, shape->dims[axis].extent);
        if (!dim_is_static(shape->dims[axis])) text_printf(out, " <= %" PRId64, shape->dims[axis].capacity);
    }
    text_put(out, "]");
}

static void print_type(Text *out, const Type *type) {
    text_printf(out, "%s%s", type->is_complex ? "complex " : "", elem_name(type->elem));
    if (type->shape.rank > 0) print_shape(out, &type->shape);
}

static void print_params(Text *out, const IrBlock *block) {
    text_put(out, " (");
    for (size_t i = 0; i < block->params.count; i++) {
        text_printf(out, "%s%%%u: ", i ? ", " : "", block->params.items[i]->id);
        print_type(out, &block->params.items[i]->type);
    }
    text_put(out, ")");
}

static void print_attributes(Text *out, const IrNode *node) {
    static const char *const message_kinds[] = {
        [MESSAGE_ERROR] = "error",   [MESSAGE_UNSUPPORTED] = "unsupported", [MESSAGE_RETRY] = "retry",
        [MESSAGE_OUTPUT] = "output", [MESSAGE_WARNING] = "warning",
    };
    switch (node->op) {
    case IR_IOTA:
    case IR_SORT: text_printf(out, " axis %d", node->as.axis); break;
    case IR_RESULT: text_printf(out, " #%d", node->as.index); break;
    case IR_REDUCE: text_printf(out, " by %s axes %#x", fn_info(node->as.reduce.fn)->text, node->as.reduce.axes); break;
    case IR_SCAN: text_printf(out, " by %s axis %d", fn_info(node->as.scan.fn)->text, node->as.scan.axis); break;
    case IR_FFT:
        text_printf(out, " axis %d%s%s", node->as.fft.axis, node->as.fft.inverse ? " inverse" : "",
                    node->as.fft.is_symmetric ? " symmetric" : "");
        break;
    case IR_ROUTINE: text_printf(out, " %s", node->as.routine->name); break;
    case IR_UPDATE:
        text_put(out, " over ");
        print_shape(out, node->as.domain);
        break;
    case IR_FAIL:
    case IR_PRINT:
        text_printf(out, " %s ", message_kinds[node->as.message->kind]);
        text_put_json(out, node->as.message->format);
        break;
    default: break;
    }
}

static void print_block(Text *out, const IrBlock *block, int depth);

static void print_node(Text *out, const IrNode *node, int depth) {
    IrBlock *blocks[2];
    int block_count = ir_blocks(node, blocks);
    bool has_value = ir_op_props(node->op) & OP_PURE;
    text_indent(out, depth);
    if (has_value || block_count > 0) text_printf(out, "%%%u = ", node->id);
    text_put(out, node->op == IR_MAP ? fn_info(node->as.fn)->text : ir_op_name(node->op));
    print_operands(out, node->args, (size_t)node->nargs);
    print_attributes(out, node);
    if (has_value) {
        text_put(out, " : ");
        print_type(out, &node->type);
    }
    if (node->op == IR_LOOP) print_params(out, node->as.loop.body);
    for (int k = 0; k < block_count; k++) {
        if (blocks[k]->is_head) text_put(out, " while");
        if (k > 0) text_put(out, node->op == IR_IF ? " else" : " do");
        print_block(out, blocks[k], depth);
    }
    if (node->name) text_printf(out, "  ; %s", node->name);
    text_put(out, "\n");
}

static void print_block(Text *out, const IrBlock *block, int depth) {
    text_put(out, " {\n");
    for (size_t i = 0; i < block->nodes.count; i++) print_node(out, block->nodes.items[i], depth + 1);
    if (block->yields.count > 0) {
        text_indent(out, depth + 1);
        text_put(out, "yield");
        print_operands(out, block->yields.items, block->yields.count);
        text_put(out, "\n");
    }
    text_indent(out, depth);
    text_put(out, "}");
}

void ir_print(Text *out, const IrFunc *func) {
    text_put(out, "function");
    print_params(out, func->body);
    print_block(out, func->body, 0);
    text_put(out, "\n");
}
