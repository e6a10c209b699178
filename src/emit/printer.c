/* Prints the statements of a lowered kernel as C-like text. Expressions are in expression.c. */
#include "emit/alarms.h"
#include "emit/expression.h"
#include "emit/interrupts.h"
#include "emit/pieces.h"
#include "kir/unroll.h"

void print_line(Printer *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_indent(p->out, p->depth);
    text_vprintf(p->out, format, args);
    va_end(args);
    text_put(p->out, "\n");
}

const char *array_type(Printer *p, const KArray *array) {
    ElemType elem = array->elem == T_BOOL ? T_U8 : array->elem == T_INDEX ? T_I64 : array->elem;
    return array->pair ? arena_printf(p->out->ctx, "%sx2", elem_name(elem)) : elem_name(elem);
}

const KArray *kernel_argument(const KFunc *func, int index, const KNode **scalar) {
    for (size_t k = 0; k < func->arrays.count; k++)
        if (!kir_is_local(func->arrays.items[k]) && func->arrays.items[k]->arg == index) return func->arrays.items[k];
    for (size_t k = 0; k < func->scalar_args.count; k++)
        if (func->scalar_args.items[k]->as.index == index) *scalar = func->scalar_args.items[k];
    return NULL;
}

void print_status_type(Printer *p) {
    print_line(p, "typedef struct { u32 slice, failure; %s values[%d]; u32 ticket; u64 bell; } Status;",
               p->target->has_double ? "f64" : "u64", IR_MAX_FAIL_ARGS);
}

static void print_block(Printer *p, const KBlock *block);

void print_nested(Printer *p, const KBlock *block) {
    p->depth++;
    print_block(p, block);
    p->depth--;
}

void print_value_type(Printer *p, const KNode *node) {
    if (p->dialect->type && p->dialect->type(p, node)) return;
    text_put(p->out, node->op == K_LOAD && node->as.array->pair ? array_type(p, node->as.array) : scalar_type(node));
}

static void print_definition(Printer *p, const KNode *node) {
    text_indent(p->out, p->depth);
    if (node->op != K_VAR) text_put(p->out, "const ");
    print_value_type(p, node);
    text_printf(p->out, " v%u = ", node->id);
    if (!p->dialect->expression || !p->dialect->expression(p, node)) print_expression(p, node);
    text_put(p->out, ";\n");
}

static void print_store(Printer *p, const KNode *node) {
    const KArray *array = node->as.array;
    const char *index = operand(p, node->args[0]);
    const char *value = operand(p, node->args[1]);
    if (array->keeps_largest && !kir_is_const(node->args[1]))
        print_line(p, "%s(&a%u[%s], %s);", p->dialect->atomic_max, array->id, index, value);
    else if (array->pair)
        print_line(p, "{ const %s pair = {%s, %s}; a%u[%s] = pair; }", array_type(p, array), value,
                   operand(p, node->args[2]), array->id, index);
    else
        print_line(p, "a%u[%s] = %s;", array->id, index, value);
}

void print_loop_head(Printer *p, const KNode *loop) {
    const KNode *count = loop->args[0];
    uint32_t counter = loop->as.loop.counter->id;
    print_line(p, "for (%s v%u = 0; v%u < %s; v%u++) {", scalar_type(count), counter, counter, operand(p, count),
               counter);
}

/* A compiler only writes out a loop whose count is a constant. */
static void print_unrolled_head(Printer *p, const KNode *loop) {
    const KNode *count = loop->args[0];
    uint32_t counter = loop->as.loop.counter->id;
    print_line(p, "#pragma unroll");
    print_line(p, "for (%s v%u = 0; v%u < %d; v%u++) {", scalar_type(count), counter, counter, (int)count->hi, counter);
    if (!kir_is_const(count)) print_line(p, "    if (v%u >= %s) break;", counter, operand(p, count));
}

static void print_loop(Printer *p, const KNode *node) {
    bool is_one_thread = p->target->kind == TARGET_CUDA && p->team->width == 1;
    (is_one_thread && is_better_written_out(node) ? print_unrolled_head : print_loop_head)(p, node);
    if (target_heeds_interrupts(p->target) && loop_heeds_interrupts(node))
        print_line(p, "    if (__builtin_expect(*interrupt, 0)) return;");
    print_nested(p, node->as.loop.body);
    print_line(p, "}");
}

static void print_branch(Printer *p, const KNode *node) {
    print_line(p, "if (%s) {", p->dialect->condition ? p->dialect->condition(p, node) : operand(p, node->args[0]));
    print_nested(p, node->as.branch.then);
    if (node->as.branch.otherwise->nodes.count) {
        print_line(p, "} else {");
        print_nested(p, node->as.branch.otherwise);
    }
    print_line(p, "}");
}

void print_control(Printer *p, const KNode *node) { (node->op == K_FOR ? print_loop : print_branch)(p, node); }

static void print_failure(Printer *p, const KNode *node) {
    print_line(p, "{ const u32 failed = (u32)%s; %s }", operand(p, node->args[0]), p->dialect->lower_status);
    print_line(p, "if (report) {");
    print_line(p, "    status->failure = %d;", node->as.index);
    for (int k = 1; k < node->nargs; k++)
        print_line(p, "    status->values[%d] = %s;", k - 1, operand(p, node->args[k]));
    print_line(p, "}");
}

static void print_node(Printer *p, const KNode *node) {
    if (p->dialect->statement && p->dialect->statement(p, node)) return;
    if (node->op == K_COUNTER || (p->func->launch->heeds_alarm && print_heeding_alarm(p, node))) return;
    if (kir_op_props(node->op) & K_HAS_VALUE) {
        print_definition(p, node);
    } else if (node->op == K_STORE) {
        print_store(p, node);
    } else if (node->op == K_SET) {
        print_line(p, "v%u = %s;", node->args[0]->id, operand(p, node->args[1]));
    } else if (node->op == K_FOR || node->op == K_IF) {
        print_control(p, node);
    } else if (node->op == K_BREAK_UNLESS) {
        print_line(p, "if (!%s) break;", operand(p, node->args[0]));
    } else if (node->op == K_FAIL) {
        print_failure(p, node);
    } else {
        ENSURE(p->out->ctx, node->op == K_PHASE);
        print_line(p, "{");
        print_nested(p, node->as.loop.body);
        print_line(p, "}");
    }
}

static void print_block(Printer *p, const KBlock *block) {
    /* Private arrays start from zero, which costs nothing where they are then filled. GCC and NVRTC have both
     * miscompiled masked and indexed stores into one that was still undefined. */
    for (size_t k = 0; k < block->locals.count; k++) {
        const KArray *array = block->locals.items[k];
        if (array->space == SPACE_PRIVATE)
            print_line(p, "%s a%u[%lld] = {0};", array_type(p, array), array->id, (long long)array->length);
    }
    for (size_t k = 0; k < block->nodes.count; k++) {
        size_t start = p->out->length - p->definitions_end;
        print_node(p, block->nodes.items[k]);
        if (p->statements)
            p->statements[block->nodes.items[k]->id] = (TextSpan){start, p->out->length - p->definitions_end};
    }
}

/* Ids also count nodes that were dropped, such as a constant for this call's slice count. Left in the names, they
 * would make the same kernel miss the cache. */
static void renumber(const KBlock *block, uint32_t *next) {
    for (size_t k = 0; k < block->nodes.count; k++) {
        KNode *node = block->nodes.items[k];
        node->id = (*next)++;
        KBlock *blocks[2];
        int count = kir_blocks(node, blocks);
        for (int inner = 0; inner < count; inner++) renumber(blocks[inner], next);
    }
}

void print_kernel(Printer *p) {
    renumber(p->func->body, &(uint32_t){0});
    text_put(p->out, "\n");
    p->definitions_end = p->out->length;
    p->depth = 0;
    p->dialect->open_kernel(p);
    p->depth = 1;
    print_block(p, p->func->body);
    p->depth = 0;
    print_line(p, "}");
    if (p->statements) cut_into_pieces(p);
}

void print_stray_bits(Printer *p) {
    Text bits = {.ctx = p->out->ctx};
    for (size_t k = 0; k < p->func->arrays.count; k++) {
        const KArray *array = p->func->arrays.items[k];
        if (array->alignment) text_printf(&bits, " | ((u64)a%u & %d)", array->id, array->alignment - 1);
    }
    print_line(p, "const i32 stray = 0%s;", text_string(&bits));
}
