/* Numbers a function's names and works out where each is live. Any name may be a variable, so all are treated alike. */
#include "front/scope.h"

#include "front/walk.h"

#include <string.h>

/* ---- Names ---- */

typedef struct {
    Context *ctx;
    Scope *scope;
    VEC(int) assigned, always;
} Collector;

/* The key under which the table has `name`, or would have it. */
static uint64_t name_key(const Scope *scope, const char *name) {
    for (uint64_t key = hash_bytes(0, name, strlen(name));; key++) {
        const int *number = table_get(&scope->numbers, key);
        if (!number || strcmp(scope->names.items[*number], name) == 0) return key;
    }
}

int scope_find(const Scope *scope, const char *name) {
    const int *number = table_get(&scope->numbers, name_key(scope, name));
    return number ? *number : -1;
}

static int add_name(Collector *collector, const char *name) {
    Scope *scope = collector->scope;
    int number = scope_find(scope, name);
    if (number >= 0) return number;
    number = (int)scope->names.count;
    table_put(collector->ctx, &scope->numbers, name_key(scope, name),
              arena_copy(collector->ctx, &number, 1, sizeof number));
    VEC_PUSH(collector->ctx, scope->names, name);
    return number;
}

static void add_assigned(Collector *collector, const char *name) {
    if (name) VEC_PUSH(collector->ctx, collector->assigned, add_name(collector, name));
}

static void collect_expression(void *data, const Expr *expr) {
    if (expr->kind == EXPR_NAME) add_name(data, expr->as.name);
    visit_operands(expr, collect_expression, data);
}

static void collect_block(void *data, const Block *block) {
    for (size_t i = 0; i < block->count; i++) {
        const Stmt *stmt = block->items[i];
        if (stmt->kind == STMT_FOR) add_assigned(data, stmt->as.for_loop.variable.name);
        if (stmt->kind == STMT_TRY) add_assigned(data, stmt->as.attempt.error.name);
        if (stmt->kind == STMT_GLOBAL || stmt->kind == STMT_PERSISTENT)
            for (size_t k = 0; k < stmt->as.declared.count; k++)
                add_assigned(data, stmt->as.declared.items[k].variable.name);
        for (size_t k = 0; stmt->kind == STMT_ASSIGN && k < stmt->as.assign.targets.count; k++) {
            const Expr *root = accessed_root(stmt->as.assign.targets.items[k]);
            if (root->kind == EXPR_NAME) add_assigned(data, root->as.name);
        }
        visit_expressions(stmt, collect_expression, data);
        visit_blocks(stmt, collect_block, data);
    }
}

static void collect_function(Collector *collector, const AstFunction *function) {
    for (size_t i = 0; i < function->params.count; i++) add_assigned(collector, function->params.items[i].name);
    for (size_t i = 0; i < function->outputs.count; i++) add_assigned(collector, function->outputs.items[i].name);
    if (function->has_varargin) add_assigned(collector, "varargin");
    if (function->has_varargout) add_assigned(collector, "varargout");
    for (size_t i = 0; i < function->rules.count; i++) add_assigned(collector, function->rules.items[i].name);
    collect_block(collector, &function->body);
}

bool name_listed(const NameList *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].name && strcmp(list->items[i].name, name) == 0) return true;
    return false;
}

bool function_declares(const AstFunction *function, const char *name) {
    return name_listed(&function->params, name) || name_listed(&function->outputs, name) ||
           (function->has_varargin && strcmp(name, "varargin") == 0) ||
           (function->has_varargout && strcmp(name, "varargout") == 0);
}

/* Notes which of the collector's names the functions nested in `function` mention. */
static void collect_shared(Collector *collector, const AstFunction *function) {
    for (size_t i = 0; i < function->nested.count; i++) {
        Collector inner = {.ctx = collector->ctx, .scope = NEW(collector->ctx, Scope)};
        collect_function(&inner, function->nested.items[i]);
        for (size_t k = 0; k < inner.scope->names.count; k++) {
            int number = scope_find(collector->scope, inner.scope->names.items[k]);
            if (number >= 0 && !function_declares(function->nested.items[i], inner.scope->names.items[k]))
                VEC_PUSH(collector->ctx, collector->always, number);
        }
        collect_shared(collector, function->nested.items[i]);
    }
}

/* ---- Sets ---- */

static size_t set_words(const Scope *scope) { return scope->names.count / 64 + 1; }
static void set_add(NameSet *set, int name) { set[name / 64] |= (NameSet)1 << name % 64; }

static NameSet *set_of(Context *ctx, const Scope *scope, const int *names, size_t count) {
    NameSet *set = NEW_ARRAY(ctx, NameSet, set_words(scope));
    for (size_t i = 0; i < count; i++) set_add(set, names[i]);
    return set;
}

/* ---- Liveness: a walk backwards, with the set of live names in `live` ---- */

typedef struct {
    Context *ctx;
    Scope *scope;
    NameSet *live;
    const NameSet *at_break, *at_continue;
    const NameSet *at_error; /* what a `catch` reads, which any statement of its `try` may lead to */
    bool records;
} Flow;

static NameSet *set_copy(const Flow *flow, const NameSet *set) {
    return arena_copy(flow->ctx, set, set_words(flow->scope), sizeof *set);
}

static void make_live(Flow *flow, const NameSet *set) {
    for (size_t i = 0; set && i < set_words(flow->scope); i++) flow->live[i] |= set[i];
}

static void kill(Flow *flow, const char *name) {
    int number = scope_find(flow->scope, name);
    if (number >= 0) flow->live[number / 64] &= ~((NameSet)1 << number % 64);
}

/* Text counts as a use, for the sake of exist('name'). */
static void use(void *data, const Expr *expr) {
    Flow *flow = data;
    bool is_text = expr->kind == EXPR_CHARS || expr->kind == EXPR_STRING;
    if (expr->kind == EXPR_NAME || is_text) {
        int number = scope_find(flow->scope, is_text ? expr->as.text.bytes : expr->as.name);
        if (number >= 0) set_add(flow->live, number);
    }
    visit_operands(expr, use, data);
}

static void flow_statement(Flow *flow, const Stmt *stmt);

/* What is live before `block`, given what is live after it. */
static NameSet *flow_block(Flow flow, const Block *block, const NameSet *after) {
    flow.live = set_copy(&flow, after);
    for (size_t i = block->count; i-- > 0;) flow_statement(&flow, block->items[i]);
    return flow.live;
}

typedef struct {
    Flow *flow;
    const NameSet *after;
} Alternatives;

static void flow_alternative(void *data, const Block *block) {
    Alternatives *alternatives = data;
    make_live(alternatives->flow, flow_block(*alternatives->flow, block, alternatives->after));
}

/* Going round again makes nothing live that one round does not, so a pass that records nothing finds the fixed point,
 * and a second records it. */
static void flow_loop(Flow *flow, const Stmt *stmt, Liveness *liveness) {
    bool is_for = stmt->kind == STMT_FOR;
    const Block *body = is_for ? &stmt->as.for_loop.body : &stmt->as.loop.body;
    if (!is_for) use(flow, stmt->as.loop.condition);
    Flow inner = *flow;
    inner.at_break = liveness->after;
    inner.at_continue = flow->live;
    inner.records = false;
    inner.live = flow_block(inner, body, flow->live);
    if (is_for) kill(&inner, stmt->as.for_loop.variable.name);
    make_live(flow, inner.live);
    if (flow->records) {
        inner.records = true;
        liveness->round = set_copy(flow, flow->live);
        liveness->body_start = flow_block(inner, body, flow->live);
        liveness->tested = inner.live = set_of(flow->ctx, flow->scope, NULL, 0);
        if (!is_for) use(&inner, stmt->as.loop.condition);
    }
    if (is_for) use(flow, stmt->as.for_loop.values);
}

static void flow_assignment(Flow *flow, const Stmt *stmt) {
    const ExprList *targets = &stmt->as.assign.targets;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i]->kind == EXPR_NAME) kill(flow, targets->items[i]->as.name);
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i]->kind != EXPR_NAME) use(flow, targets->items[i]);
    use(flow, stmt->as.assign.value);
}

static void flow_attempt(Flow *flow, const Stmt *stmt, const NameSet *after) {
    Flow inner = *flow;
    inner.live = flow_block(*flow, &stmt->as.attempt.handler, after);
    make_live(&inner, flow->at_error);
    inner.at_error = inner.live;
    make_live(flow, inner.at_error);
    make_live(flow, flow_block(inner, &stmt->as.attempt.body, flow->live));
}

static void flow_statement(Flow *flow, const Stmt *stmt) {
    make_live(flow, flow->at_error);
    Liveness liveness = {.after = set_copy(flow, flow->live)};
    switch (stmt->kind) {
    case STMT_ASSIGN: flow_assignment(flow, stmt); break;
    case STMT_FOR:
    case STMT_WHILE:
    case STMT_DO_UNTIL: flow_loop(flow, stmt, &liveness); break;
    case STMT_TRY:
    case STMT_UNWIND_PROTECT: flow_attempt(flow, stmt, liveness.after); break;
    case STMT_IF:
    case STMT_SWITCH:
    case STMT_SPMD:
        flow->live = set_of(flow->ctx, flow->scope, NULL, 0);
        visit_blocks(stmt, flow_alternative, &(Alternatives){flow, liveness.after});
        visit_expressions(stmt, use, flow);
        break;
    case STMT_BREAK: flow->live = set_copy(flow, flow->at_break); break;
    case STMT_CONTINUE: flow->live = set_copy(flow, flow->at_continue); break;
    case STMT_RETURN: flow->live = set_copy(flow, flow->scope->at_return); break;
    case STMT_EXPR:
    case STMT_GLOBAL:
    case STMT_PERSISTENT: visit_expressions(stmt, use, flow); break;
    }
    make_live(flow, flow->at_error);
    if (flow->records)
        table_put(flow->ctx, &flow->scope->liveness, pointer_key(stmt),
                  arena_copy(flow->ctx, &liveness, 1, sizeof liveness));
}

const Liveness *scope_liveness(const Scope *scope, const Stmt *stmt) {
    return table_get(&scope->liveness, pointer_key(stmt));
}

static Scope *finish(const Collector *collector) {
    Scope *scope = collector->scope;
    scope->assigned = set_of(collector->ctx, scope, collector->assigned.items, collector->assigned.count);
    scope->always = set_of(collector->ctx, scope, collector->always.items, collector->always.count);
    scope->at_return = set_of(collector->ctx, scope, NULL, 0);
    return scope;
}

Scope *scope_of_function(Context *ctx, const AstFunction *function) {
    Collector collector = {.ctx = ctx, .scope = NEW(ctx, Scope)};
    collect_function(&collector, function);
    collect_shared(&collector, function);
    Scope *scope = finish(&collector);
    for (size_t i = 0; i < function->outputs.count; i++)
        set_add(scope->at_return, scope_find(scope, function->outputs.items[i].name));
    if (function->has_varargout) set_add(scope->at_return, scope_find(scope, "varargout"));
    Flow flow = {
        .ctx = ctx, .scope = scope, .at_break = scope->at_return, .at_continue = scope->at_return, .records = true};
    flow_block(flow, &function->body, scope->at_return);
    return scope;
}

Scope *scope_of_lambda(Context *ctx, const Expr *lambda) {
    Collector collector = {.ctx = ctx, .scope = NEW(ctx, Scope)};
    const NameList *params = &lambda->as.lambda.params;
    for (size_t i = 0; i < params->count; i++) add_assigned(&collector, params->items[i].name);
    collect_expression(&collector, lambda->as.lambda.body);
    return finish(&collector);
}
