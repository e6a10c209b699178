/* Run-time checks and assumptions. Each is an IF around a FAIL, unless its condition is known. */
#include "front/evaluator.h"

#include "front/shape.h"

bool is_known_true(const IrNode *condition) { return condition->range.lo > 0; }
bool is_known_false(const IrNode *condition) { return condition->range.hi < 1; }

IrNode *logical_and(Compiler *c, IrNode *x, IrNode *y) {
    if (ir_is_scalar(x) && is_known_true(x)) return y;
    return ir_is_scalar(y) && is_known_true(y) ? x : ir_binary(c->b, FN_AND, x, y);
}

IrNode *logical_or(Compiler *c, IrNode *x, IrNode *y) {
    if (ir_is_scalar(x) && is_known_false(x)) return y;
    return ir_is_scalar(y) && is_known_false(y) ? x : ir_binary(c->b, FN_OR, x, y);
}

IrNode *reduce_all(Compiler *c, ScalarFn fn, IrNode *x) {
    return ir_is_scalar(x) ? x : ir_reduce(c->b, fn, x, (1U << x->type.shape.rank) - 1);
}

IrNode *all_true(Compiler *c, IrNode *truths) {
    IrNode *selected = c->evaluator->at.selected;
    if (is_known_true(truths) || shape_room(&truths->type.shape) == 0) return ir_bool(c->b, true);
    if (selected && shape_equal(&selected->type.shape, &truths->type.shape))
        truths = logical_or(c, truths, ir_unary(c->b, FN_NOT, selected));
    return reduce_all(c, FN_AND, truths);
}

IrNode *value_is_real(Compiler *c, const Value *value) {
    if (!value_is_complex(value) || !value->narrows)
        return ir_bool(c->b, value->kind == VALUE_ARRAY && !value_is_complex(value));
    IrNode *imaginary = ir_imag(c->b, value->node);
    return all_true(c, ir_binary(c->b, FN_EQ, imaginary, ir_number(c->b, imaginary->type.elem, 0)));
}

IrNode *value_truth(Compiler *c, const Value *value) {
    if (value->kind != VALUE_ARRAY)
        fail_source(c, "a condition must be numeric or logical, not %s", value_text(c, value));
    IrNode *node = value->node;
    IrNode *real = ir_real(c->b, node);
    if (elem_is_float(real->type.elem) && real->range.may_be_nan)
        check(c, ir_binary(c->b, FN_EQ, real, real), MESSAGE_ERROR, "a condition cannot be NaN; test for it with isnan",
              0);
    IrNode *truths = ir_cast(c->b, T_BOOL, real);
    if (node->type.is_complex) truths = logical_or(c, truths, ir_cast(c->b, T_BOOL, ir_imag(c->b, node)));
    if (ir_is_scalar(node)) return truths;
    IrNode *has_elements = ir_binary(c->b, FN_LT, ir_index(c->b, 0), ir_numel(c->b, &node->type.shape));
    return logical_and(c, has_elements, all_true(c, truths));
}

IrNode *varying_texts_equal(Compiler *c, const Value *x, const Value *y) {
    if (x->kind != VALUE_ARRAY || y->kind != VALUE_ARRAY || !value_is_text(x) || !value_is_text(y)) return NULL;
    if (x->node->known != KNOWN_INSIDE && y->node->known != KNOWN_INSIDE) return NULL;
    IrNode *left = as_vector(c, x->node, 0), *right = as_vector(c, y->node, 0);
    Dim length = element_count(c, &left->type.shape);
    IrNode *same_length = same_extent(c, length, element_count(c, &right->type.shape));
    right = with_shape(c, right, &left->type.shape);
    return logical_and(c, same_length, all_true(c, ir_binary(c->b, FN_EQ, left, right)));
}

/* ---- What is known to hold ---- */

enum { MAX_FACT_DEPTH = 6 };

static void establish_parts(Compiler *c, IrNode *fact, int depth) {
    if (!is_established(c, fact)) table_put(c->ctx, &c->evaluator->facts, pointer_key(fact), c->b->block);
    for (int i = 0; i < 2 && depth > 0 && ir_is_map(fact, FN_AND); i++) establish_parts(c, fact->args[i], depth - 1);
}

void establish(Compiler *c, IrNode *fact) { establish_parts(c, fact, MAX_FACT_DEPTH); }

static bool follows(const Compiler *c, const IrNode *condition, int depth) {
    const IrBlock *since = table_get(&c->evaluator->facts, pointer_key(condition));
    if (is_known_true(condition) || (since && ir_block_within(c->b->block, since))) return true;
    if (depth == 0 || !(ir_is_map(condition, FN_AND) || ir_is_map(condition, FN_OR))) return false;
    bool left = follows(c, condition->args[0], depth - 1);
    return left == ir_is_map(condition, FN_OR) ? left : follows(c, condition->args[1], depth - 1);
}

bool is_established(const Compiler *c, const IrNode *condition) { return follows(c, condition, MAX_FACT_DEPTH); }

/* ---- Checks ---- */

static IrBlock *open_failing_block(Compiler *c) { return c->b->block = ir_block_new(c->b, c->b->block); }

static void close_failing_block(Compiler *c, IrBlock *failing, IrNode *ok) {
    c->b->block = failing->parent;
    IrNode *wrong = ir_unary(c->b, FN_NOT, ok);
    ir_if(c->b, wrong, failing, ir_block_new(c->b, c->b->block));
    establish(c, ok);
}

void check_message(Compiler *c, IrNode *ok, const Message *message, IrNode *const *operands, int count) {
    ok = all_true(c, ok);
    if (c->evaluator->at.open_tries && ok->known != KNOWN_INSIDE) ok = need_constant(c, ok, "a check inside 'try'");
    if (is_established(c, ok)) return;
    if (is_known_false(ok)) raise_message(c, message, operands, count);
    if (c->evaluator->at.open_tries && message->kind == MESSAGE_ERROR) {
        if (!assume_numbered(c, ok, ASSUME_NOT_TAKEN)) fail_uncatchable(c);
        return;
    }
    Failure failure = {.span = c->b->span, .message = *message};
    for (int i = 0; i < count; i++) VEC_PUSH(c->ctx, failure.operands, operands[i]);
    IrBlock *failing = open_failing_block(c);
    emit_failure(c, &failure);
    close_failing_block(c, failing, ok);
}

void check(Compiler *c, IrNode *ok, MessageKind kind, const char *format, int count, ...) {
    ENSURE(c->ctx, count <= IR_MAX_FAIL_ARGS);
    IrNode *operands[IR_MAX_FAIL_ARGS];
    va_list args;
    va_start(args, count);
    for (int i = 0; i < count; i++) operands[i] = va_arg(args, IrNode *);
    va_end(args);
    check_message(c, ok, &(Message){.kind = kind, .format = format}, operands, count);
}

/* ---- Assumptions ---- */

uint64_t assumption_id(const Compiler *c, uint64_t which) { return hash_mix(c->evaluator->at.site, which); }

bool assumption_failed(const Compiler *c, uint64_t id) {
    const Evaluator *ev = c->evaluator;
    for (size_t i = 0; i < ev->failed_assumptions.count; i++)
        if (ev->failed_assumptions.items[i] == id) return true;
    return false;
}

void emit_assumption(Compiler *c, IrNode *ok, uint64_t id) {
    if (is_established(c, ok)) return;
    IrBlock *failing = open_failing_block(c);
    ir_fail(c->b, &(Message){.kind = MESSAGE_RETRY, .format = "", .assumption = id}, NULL, 0);
    close_failing_block(c, failing, ok);
}

void restart_without(Compiler *c, uint64_t id) {
    VEC_PUSH(c->ctx, c->evaluator->failed_assumptions, id);
    c->evaluator->must_restart = true;
    fail_fatally(c, "an assumption failed");
}

bool assume_numbered(Compiler *c, IrNode *ok, uint64_t which) {
    ok = all_true(c, ok);
    if (is_established(c, ok)) return true;
    if (is_known_false(ok)) return false;
    if (ok->known <= KNOWN_HOST) return need_truth(c, ok, "an assumption");
    uint64_t id = assumption_id(c, which);
    if (assumption_failed(c, id)) return false;
    emit_assumption(c, ok, id);
    return true;
}

bool assume(Compiler *c, IrNode *ok) { return assume_numbered(c, ok, ASSUME_BUILTIN); }
