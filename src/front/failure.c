/* Raising and catching failures. One that happens under a run-time condition is not the end of the specialisation: it
 * is caught at the edge of its branch, and becomes a FAIL there. */
#include "front/evaluator.h"

#include "base/format.h"

#include <stdio.h>
#include <string.h>

const char *literal_format(Compiler *c, const char *text) {
    Text format = {.ctx = c->ctx};
    for (; *text; text++) text_append(&format, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
    return text_string(&format);
}

void fail_again(Compiler *c, const Failure *failure) {
    Context *ctx = c->ctx;
    c->evaluator->failure = arena_copy(ctx, failure, 1, sizeof *failure);
    diag_set_at(ctx->diag, failure->span, failure->status, "%s", failure->text);
    if (failure->message.identifier)
        snprintf(ctx->diag->identifier, sizeof ctx->diag->identifier, "%s", failure->message.identifier);
    fail_with(ctx, ctx->diag);
}

static Failure plain_failure(Compiler *c, FailureKind kind, slf_status status, const char *text) {
    Message message = {.kind = status == SLF_ERR_SOURCE ? MESSAGE_ERROR : MESSAGE_UNSUPPORTED,
                       .format = literal_format(c, text)};
    return (Failure){.kind = kind,
                     .status = status,
                     .span = c->b->span,
                     .text = arena_string(c->ctx, text, strlen(text)),
                     .message = message};
}

#define FAIL_FORMATTED(c, kind, status, format)             \
    char text[sizeof((slf_diag *)0)->message];              \
    va_list args;                                           \
    va_start(args, format);                                 \
    vsnprintf(text, sizeof text, format, args);             \
    va_end(args);                                           \
    Failure failure = plain_failure(c, kind, status, text); \
    fail_again(c, &failure)

void fail_source(Compiler *c, const char *format, ...) { FAIL_FORMATTED(c, FAILURE_ERROR, SLF_ERR_SOURCE, format); }
void fail_unsupported(Compiler *c, const char *format, ...) {
    FAIL_FORMATTED(c, FAILURE_ERROR, SLF_ERR_UNSUPPORTED, format);
}
void fail_unstageable(Compiler *c, const char *format, ...) {
    FAIL_FORMATTED(c, FAILURE_UNSTAGEABLE, SLF_ERR_UNSUPPORTED, format);
}
void fail_fatally(Compiler *c, const char *format, ...) {
    FAIL_FORMATTED(c, FAILURE_FATAL, SLF_ERR_UNSUPPORTED, format);
}

void fail_emitted(Compiler *c) {
    Failure failure = plain_failure(c, FAILURE_EMITTED, SLF_ERR_SOURCE, "every path through here ends in an error");
    fail_again(c, &failure);
}

void fail_uncatchable(Compiler *c) {
    fail_unstageable(c, "'catch' cannot catch an error that depends on a slice's data; test for the case with 'if'");
}

void raise_message(Compiler *c, const Message *message, IrNode *const *operands, int count) {
    Failure failure = {.status = message->kind == MESSAGE_ERROR ? SLF_ERR_SOURCE : SLF_ERR_UNSUPPORTED,
                       .span = c->b->span,
                       .message = *message};
    double *numbers = NEW_ARRAY(c->ctx, double, count);
    bool is_now = true;
    for (int i = 0; i < count; i++) {
        IrNode *operand = operands[i];
        if (c->evaluator->at.open_tries && operand->known != KNOWN_INSIDE)
            operand = need_constant(c, operand, "the message");
        Scalar scalar;
        if (ir_const_scalar(operand, &scalar))
            numbers[i] = scalar_to_double(operand->type.elem, scalar);
        else
            is_now = false;
        VEC_PUSH(c->ctx, failure.operands, operand);
    }
    Text text = {.ctx = c->ctx};
    FormatArg arg = {.kind = FORMAT_DOUBLES, .count = (size_t)count, .doubles = numbers};
    format_printf(&text, message->format, &arg, count > 0);
    failure.text = text_string(&text);
    if (is_now) fail_again(c, &failure);
    if (c->evaluator->at.open_tries) fail_uncatchable(c);
    emit_failure(c, &failure);
    fail_emitted(c);
}

/* ---- Catching ---- */

typedef struct {
    Compiler *c;
    void (*body)(Compiler *c, void *data);
    void *data;
} Attempt;

static void run_attempt(Context *ctx, void *data) {
    (void)ctx;
    Attempt *run = data;
    run->body(run->c, run->data);
}

Failure *attempt(Compiler *c, void (*body)(Compiler *c, void *data), void *data) {
    Evaluator *ev = c->evaluator;
    Position position = ev->at;
    IrBlock *block = c->b->block;
    SrcSpan span = c->b->span;
    size_t slot_count = ev->store.count;
    const Liveness *loop = position.frame ? position.frame->loop : NULL;
    slf_diag *diag = c->ctx->diag;
    if (context_try(c->ctx, diag, run_attempt, &(Attempt){c, body, data}) == SLF_OK) return NULL;

    /* What the front end did not raise itself (a syntax error in another file, a lack of memory) is fatal. */
    Failure *failure = ev->failure;
    if (!failure || failure->kind == FAILURE_FATAL) fail_with(c->ctx, diag);
    ev->failure = NULL;
    ev->at = position;
    if (position.frame) position.frame->loop = loop;
    ev->store.count = slot_count;
    if (ev->kept_slots > slot_count) ev->kept_slots = slot_count;
    c->b->block = block;
    c->b->span = span;
    return failure;
}

/* Appends the enclosing `for` variables, outermost first. */
static void name_slice(Compiler *c, const StagedLoop *loop, Text *format, IrNodes *operands, bool *is_open) {
    if (!loop) return;
    name_slice(c, loop->outer, format, operands, is_open);
    if (!loop->name || operands->count >= IR_MAX_FAIL_ARGS) return;
    text_printf(format, "%s%s = %%d", *is_open ? ", " : " (in slice ", loop->name);
    VEC_PUSH(c->ctx, *operands, loop->value);
    *is_open = true;
}

void emit_failure(Compiler *c, const Failure *failure) {
    if (failure->kind == FAILURE_EMITTED) return;
    Message message = failure->message;
    Text format = {.ctx = c->ctx};
    text_put(&format, message.format);
    IrNodes operands = {0};
    for (size_t i = 0; i < failure->operands.count && i < IR_MAX_FAIL_ARGS; i++)
        VEC_PUSH(c->ctx, operands, failure->operands.items[i]);
    bool is_open = false;
    name_slice(c, c->evaluator->at.loop, &format, &operands, &is_open);
    if (is_open) text_put(&format, ")");
    message.format = text_string(&format);

    SrcSpan span = c->b->span;
    c->b->span = failure->span;
    ir_fail(c->b, &message, operands.items, (int)operands.count);
    c->b->span = span;
}
