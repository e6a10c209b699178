/* Evaluates expressions, apart from names and what is indexed. */
#include "front/evaluator.h"

#include "front/range.h"
#include "front/shape.h"
#include "front/subscript.h"

void move_to(Compiler *c, SrcSpan span) {
    Position *at = &c->evaluator->at;
    at->site = hash_mix(at->frame->site, (uint64_t)span.offset << 32 | span.length);
    if (span.file && !span.file->is_prelude) c->b->span = span;
}

static const Value *evaluate_number(Compiler *c, const Expr *expr) {
    ElemType elem = class_elem(expr->as.number.element_class);
    if (elem != T_F64) return value_of(c, ir_scalar(c->b, elem, (Scalar){.u = expr->as.number.whole}, 0));
    IrNode *number = ir_number(c->b, T_F64, expr->as.number.value);
    bool is_imaginary = expr->as.number.imaginary && expr->as.number.value != 0;
    return value_of(c, is_imaginary ? ir_complex(c->b, ir_number(c->b, T_F64, 0), number) : number);
}

static const Value *evaluate_end(Compiler *c) {
    const EndContext *end = c->evaluator->at.end;
    if (!end) fail_source(c, "'end' stands for a size only inside the subscripts of a variable");
    Shape shape = value_shape(c, end->base ? end->base : value_empty(c));
    shape = folded_shape(c, &shape, end->count);
    return value_of(c, ir_axis(c->b, &shape, end->position).extent);
}

/* ---- && and || ---- */

typedef struct {
    const Expr *right;
    bool decides; /* the value of the left side that makes the right one needless */
} ShortCircuit;

static IrNode *scalar_truth(Compiler *c, const Expr *expr) {
    const Value *value = evaluate(c, expr);
    move_to(c, expr->span);
    if (value->kind == VALUE_ARRAY) {
        IrNode *count = ir_numel(c->b, &value->node->type.shape);
        check(c, ir_binary(c->b, FN_LE, count, ir_index(c->b, 1)), MESSAGE_ERROR,
              "an operand of && or || must be a scalar, but this has %d elements; use any or all", 1, count);
    }
    return value_truth(c, value);
}

static void finish_short_circuit(Compiler *c, void *data, bool left, const Value **results) {
    const ShortCircuit *circuit = data;
    results[0] = left == circuit->decides ? value_bool(c, left) : value_of(c, scalar_truth(c, circuit->right));
}

static const Value *short_circuit(Compiler *c, IrNode *left, const Expr *expr) {
    ShortCircuit circuit = {expr->as.binary.right, expr->as.binary.op == AST_OR_OR};
    const Value *result = NULL;
    stage_if(c, left, finish_short_circuit, &circuit, &result, 1);
    return result;
}

static const Value *evaluate_binary(Compiler *c, const Expr *expr) {
    const char *function = ast_op_function(expr->as.binary.op);
    if (!function) return short_circuit(c, scalar_truth(c, expr->as.binary.left), expr);
    const Value *left = evaluate(c, expr->as.binary.left);
    const Value *right = evaluate(c, expr->as.binary.right);
    move_to(c, expr->span);
    return call2(c, function, left, right);
}

/* In the condition of an `if` or a `while`, | and & skip their right side too when a scalar on the left decides. */
static void finish_condition(Compiler *c, void *data, bool left, const Value **results) {
    const Expr *expr = data;
    bool decides = left == (expr->as.binary.op == AST_OR);
    results[0] = decides ? value_bool(c, left) : value_of(c, evaluate_condition(c, expr->as.binary.right));
}

static const Value *condition_value(Compiler *c, const Expr *expr) {
    if (expr->kind != EXPR_BINARY || (expr->as.binary.op != AST_OR && expr->as.binary.op != AST_AND))
        return evaluate(c, expr);
    const Value *left = condition_value(c, expr->as.binary.left);
    const Value *result = NULL;
    if (left->kind == VALUE_ARRAY && value_is_scalar(left)) {
        stage_if(c, value_truth(c, left), finish_condition, (void *)expr, &result, 1);
        return result;
    }
    const Value *right = evaluate(c, expr->as.binary.right);
    move_to(c, expr->span);
    return call2(c, ast_op_function(expr->as.binary.op), left, right);
}

IrNode *evaluate_condition(Compiler *c, const Expr *expr) {
    const Value *value = condition_value(c, expr);
    move_to(c, expr->span);
    return value_truth(c, value);
}

/* ---- [...] and {...} ---- */

static const Value *evaluate_row(Compiler *c, const Expr *expr, const ExprList *row) {
    Values parts = {0};
    for (size_t i = 0; i < row->count; i++) evaluate_into(c, row->items[i], 1, &parts);
    move_to(c, expr->span);
    if (expr->kind == EXPR_MATRIX) return concatenate(c, 1, parts.items, (int)parts.count);
    return value_cell_row(c, parts.items, parts.count);
}

static const Value *evaluate_rows(Compiler *c, const Expr *expr) {
    if (expr->as.rows.count == 0) return expr->kind == EXPR_CELL ? container_empty(c, VALUE_CELL) : value_empty(c);
    Values rows = {0};
    for (size_t i = 0; i < expr->as.rows.count; i++)
        VEC_PUSH(c->ctx, rows, evaluate_row(c, expr, &expr->as.rows.items[i]));
    return concatenate(c, 0, rows.items, (int)rows.count);
}

/* ---- Any expression ---- */

static const Value *evaluate_unary(Compiler *c, const Expr *expr) {
    const Value *operand = evaluate(c, expr->as.unary.operand);
    move_to(c, expr->span);
    return call1(c, ast_op_function(expr->as.unary.op), operand);
}

static const Value *evaluate_range(Compiler *c, const Expr *expr) {
    Progression range = evaluate_progression(c, expr, true);
    return progression_row(c, &range);
}

/* NULL for what may give any number of values. */
static const Value *evaluate_single(Compiler *c, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_NUMBER: return evaluate_number(c, expr);
    case EXPR_CHARS: return value_chars(c, expr->as.text.bytes);
    case EXPR_STRING: return value_string(c, expr->as.text.bytes);
    case EXPR_COLON: return value_chars(c, ":");
    case EXPR_END: return evaluate_end(c);
    case EXPR_IGNORE: fail_source(c, "'~' stands only for a result that is not wanted");
    case EXPR_UNARY: return evaluate_unary(c, expr);
    case EXPR_BINARY: return evaluate_binary(c, expr);
    case EXPR_RANGE: return evaluate_range(c, expr);
    case EXPR_MATRIX:
    case EXPR_CELL: return evaluate_rows(c, expr);
    case EXPR_HANDLE: return handle_to_name(c, expr->as.name);
    case EXPR_LAMBDA: return handle_to_lambda(c, expr);
    case EXPR_NAME:
    case EXPR_PAREN_INDEX:
    case EXPR_BRACE_INDEX:
    case EXPR_FIELD:
    case EXPR_DYNAMIC_FIELD: break;
    }
    return NULL;
}

void evaluate_into(Compiler *c, const Expr *expr, int nresults, Values *out) {
    descend(c);
    move_to(c, expr->span);
    const Value *value = evaluate_single(c, expr);
    if (value)
        VEC_PUSH(c->ctx, *out, value);
    else
        evaluate_access(c, expr, nresults, out);
    c->evaluator->at.depth--;
}

const Value *evaluate(Compiler *c, const Expr *expr) {
    const Value *only = NULL;
    Values values = {.items = &only, .room = 1};
    evaluate_into(c, expr, 1, &values);
    if (values.count == 1) return only;
    move_to(c, expr->span);
    fail_source(c, "this gives %zu values where one is needed", values.count);
}
