/* What to say about a name that means nothing here. The message lists the file's other such names, so that the user
 * can deal with all at once. */
#include "front/evaluator.h"

#include "front/advice.h"
#include "front/walk.h"

#include <string.h>

enum { MAX_LISTED = 12 };

typedef struct {
    Compiler *c;
    const AstFunction *function;
    VEC(const char *) names; /* already listed, or parameters of anonymous functions */
    int listed;
    Text text;
} Search;

static bool means_something(Search *search, const char *name) {
    for (size_t i = 0; i < search->names.count; i++)
        if (strcmp(search->names.items[i], name) == 0) return true;
    for (const AstFunction *function = search->function; function; function = function->parent) {
        const Scope *scope = function_scope(search->c, function);
        int number = scope_find(scope, name);
        if (number >= 0 && (name_in(scope->assigned, (size_t)number) || name_in(scope->always, (size_t)number)))
            return true;
        for (size_t i = 0; i < function->nested.count; i++)
            if (strcmp(function->nested.items[i]->name, name) == 0) return true;
    }
    return strcmp(name, "ans") == 0 || function_exists(search->c, name);
}

static void search_expression(void *data, const Expr *expr) {
    Search *search = data;
    Context *ctx = search->c->ctx;
    for (size_t i = 0; expr->kind == EXPR_LAMBDA && i < expr->as.lambda.params.count; i++)
        if (expr->as.lambda.params.items[i].name) VEC_PUSH(ctx, search->names, expr->as.lambda.params.items[i].name);
    if (expr->kind == EXPR_FIELD && expr->as.field.base->kind == EXPR_NAME &&
        function_exists(search->c, arena_printf(ctx, "%s.%s", expr->as.field.base->as.name, expr->as.field.name)))
        return;
    if ((expr->kind == EXPR_NAME || expr->kind == EXPR_HANDLE) && !means_something(search, expr->as.name)) {
        VEC_PUSH(ctx, search->names, expr->as.name);
        if (search->listed++ < MAX_LISTED)
            text_printf(&search->text, "%s'%s' at line %u", search->listed > 1 ? ", " : "", expr->as.name,
                        expr->span.line);
    }
    visit_operands(expr, search_expression, data);
}

static void search_block(void *data, const Block *block) {
    for (size_t i = 0; i < block->count; i++) {
        visit_expressions(block->items[i], search_expression, data);
        visit_blocks(block->items[i], search_block, data);
    }
}

static void search_function(Search *search, const AstFunction *function) {
    search->function = function;
    search_block(search, &function->body);
    for (size_t i = 0; i < function->nested.count; i++) search_function(search, function->nested.items[i]);
}

static const char *other_unknown_names(Compiler *c, const char *name) {
    const AstFile *file = c->evaluator->at.frame->definition.file;
    Search search = {.c = c, .text = {.ctx = c->ctx}};
    VEC_PUSH(c->ctx, search.names, arena_string(c->ctx, name, strcspn(name, "."))); /* of pkg.f, the package */
    for (size_t i = 0; !file->source->is_prelude && i < file->functions.count; i++)
        search_function(&search, file->functions.items[i]);
    if (search.listed == 0) return "";
    return arena_printf(c->ctx, ". Also unknown in this file, should they run: %s%s", text_string(&search.text),
                        search.listed > MAX_LISTED ? " and more" : "");
}

bool function_exists(Compiler *c, const char *name) {
    const Frame *frame = c->evaluator->at.frame;
    Sources *sources = c->evaluator->request->sources;
    const Builtin *builtin = builtin_find(name);
    return (builtin && !(builtin->flags & BUILTIN_INTERNAL)) ||
           sources_find_in_file(frame->definition.file, name).function ||
           sources_have(c->ctx, sources, frame->definition.file, name);
}

void fail_unknown(Compiler *c, const char *name) {
    const Frame *frame = c->evaluator->at.frame;
    const NameList *params = &frame->definition.function->params;
    for (size_t i = 0; !frame->is_lambda && i < params->count; i++)
        if (params->items[i].name && strcmp(params->items[i].name, name) == 0 && i >= (size_t)frame->nargin)
            fail_source(c, "%s needs its argument '%s', but was given only %d", frame->definition.function->name, name,
                        frame->nargin);
    if (is_assigned(c, name)) fail_source(c, "'%s' is used before it is given a value", name);
    const char *advice = unsupported_advice(name);
    const char *others = other_unknown_names(c, name);
    const char *unreadable = sources_find_unreadable(c->ctx, c->evaluator->request->sources, name);
    if (unreadable)
        fail_unsupported(c, "'%s' is in '%s', but slicefuse reads only .m files; put its source beside it as %s.m%s",
                         name, unreadable, name, others);
    if (advice) fail_unsupported(c, "'%s' is not supported: %s%s", name, advice, others);
    fail_unsupported(c,
                     "unknown function or variable '%s'; check the spelling, or put the folder that holds %s.m on the "
                     "search path (-I)%s",
                     name, name, others);
}

bool is_variable_name(Compiler *c, const char *name) {
    return is_assigned(c, name) || name_listed(&c->evaluator->at.frame->definition.function->params, name);
}
