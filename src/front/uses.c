/* Surveys the body of a loop. Every variable starts with all the "only" properties, and each use rules some out. */
#include "front/uses.h"

#include "front/walk.h"

#include <string.h>

/* A value reaches a subscript through a chain of assignments; each pass follows it back by at least one. */
enum { PASSES = 3 };

/* A target of assignments, as it is written. */
typedef struct {
    const char *text;
    size_t open; /* how often it is among the targets so far */
} Filled;

typedef struct {
    Context *ctx;
    const Scope *scope;
    LoopUse *uses;
    VEC(Filled *) filled; /* the targets so far, in this block and those around it */
    Table targets;        /* a Filled, by the hash of its text */
    bool is_conditional, in_subscript;
} Survey;

typedef enum { USE_OTHER, USE_SET, USE_INDEX, USE_FILL, USE_SUM, USE_APPEND, USE_STORE } UseKind;

static LoopUse *note_use(Survey *survey, const Expr *name, UseKind kind) {
    LoopUse *use = &survey->uses[scope_find(survey->scope, name->as.name)];
    use->only_filled &= kind == USE_FILL;
    use->only_indexed &= kind == USE_FILL || kind == USE_INDEX;
    use->only_summed &= kind == USE_SUM;
    use->only_appended &= kind == USE_APPEND;
    use->only_stored &= kind == USE_FILL || kind == USE_APPEND || kind == USE_STORE;
    use->reads += kind != USE_SET;
    return use;
}

static bool is_name(const Expr *expr, const char *name) {
    return expr->kind == EXPR_NAME && strcmp(expr->as.name, name) == 0;
}

static Filled *filled_like(Survey *survey, const Expr *expr) {
    const char *text = expr_to_text(survey->ctx, expr);
    for (uint64_t key = hash_bytes(0, text, strlen(text));; key++) {
        Filled *found = table_get(&survey->targets, key);
        if (found && strcmp(found->text, text) != 0) continue;
        if (!found) found = arena_copy(survey->ctx, &(Filled){text, 0}, 1, sizeof *found);
        table_put(survey->ctx, &survey->targets, key, found);
        return found;
    }
}

static bool reads_what_is_filled(Survey *survey, const Expr *expr) {
    const Expr *root = accessed_root(expr);
    if (expr->kind != EXPR_PAREN_INDEX || root->kind != EXPR_NAME || !survey->filled.count) return false;
    return name_in(survey->scope->assigned, (size_t)scope_find(survey->scope, root->as.name)) &&
           filled_like(survey, expr)->open;
}

static void survey_expression(void *data, const Expr *expr);

static void survey_subscripts(Survey *survey, const ExprList *subscripts) {
    bool was_in_subscript = survey->in_subscript;
    survey->in_subscript = true;
    for (size_t i = 0; i < subscripts->count; i++) survey_expression(survey, subscripts->items[i]);
    survey->in_subscript = was_in_subscript;
}

static void find_end(void *found, const Expr *expr) {
    *(bool *)found |= expr->kind == EXPR_END;
    visit_operands(expr, find_end, found);
}

static bool has_end(const ExprList *subscripts) {
    bool found = false;
    for (size_t i = 0; i < subscripts->count; i++) find_end(&found, subscripts->items[i]);
    return found;
}

static void survey_expression(void *data, const Expr *expr) {
    Survey *survey = data;
    if (expr->kind == EXPR_NAME) {
        note_use(survey, expr, USE_OTHER)->subscripts |= survey->in_subscript;
    } else if (expr->kind == EXPR_PAREN_INDEX || expr->kind == EXPR_BRACE_INDEX) {
        const Expr *base = expr->as.index.base;
        if (reads_what_is_filled(survey, expr))
            note_use(survey, accessed_root(expr), USE_FILL)->only_stored = false;
        else if (expr->kind == EXPR_PAREN_INDEX && base->kind == EXPR_NAME && !has_end(&expr->as.index.args))
            note_use(survey, base, USE_INDEX)->subscripts |= survey->in_subscript;
        else
            survey_expression(survey, base);
        survey_subscripts(survey, &expr->as.index.args);
    } else {
        visit_operands(expr, survey_expression, survey);
    }
}

/* ---- v(...) = x ---- */

static void survey_store(Survey *survey, const Expr *target) {
    const Expr *root = accessed_root(target);
    if (root->kind != EXPR_NAME) return;
    LoopUse *use = note_use(survey, root, root == target ? USE_SET : USE_STORE);
    use->is_set_first |= !use->reads;
    for (const Expr *step = target; step != root; step = accessed_base(step)) {
        bool is_index = step->kind == EXPR_PAREN_INDEX || step->kind == EXPR_BRACE_INDEX;
        use->stores_items |= step->kind == EXPR_BRACE_INDEX || (is_index && step != target);
        if (is_index) survey_subscripts(survey, &step->as.index.args);
        if (step->kind == EXPR_DYNAMIC_FIELD) survey_expression(survey, step->as.dynamic.name);
    }
}

static void survey_target(Survey *survey, const Expr *target) {
    const Expr *base = target->kind == EXPR_PAREN_INDEX ? target->as.index.base : target;
    while (base != target && base->kind == EXPR_FIELD) base = base->as.field.base;
    if (base == target || base->kind != EXPR_NAME) {
        survey_store(survey, target);
        return;
    }
    const ExprList *subscripts = &target->as.index.args;
    survey_subscripts(survey, subscripts);
    LoopUse *use = note_use(survey, base, has_end(subscripts) ? USE_STORE : USE_FILL);
    for (size_t axis = 0; axis < subscripts->count && axis < SLF_MAX_DIMS; axis++)
        if (subscripts->items[axis]->kind == EXPR_COLON) use->colon_axes |= 1U << axis;
    use->fills_linearly |= subscripts->count == 1;
    Filled *filled = filled_like(survey, target);
    filled->open++;
    VEC_PUSH(survey->ctx, survey->filled, filled);
}

/* ---- v = v op x op y ... ---- */

static bool survey_sum(Survey *survey, const char *name, const Expr *value) {
    if (value->kind != EXPR_BINARY) return is_name(value, name);
    AstOp op = value->as.binary.op;
    if (op != AST_ADD && op != AST_SUB && op != AST_TIMES && op != AST_AND && op != AST_OR) return false;
    if (!survey_sum(survey, name, value->as.binary.left)) return false;
    survey_expression(survey, value->as.binary.right);
    return true;
}

/* ---- Appends. Each of these gives the axis, or -1. ---- */

static int end_plus_one_axis(const ExprList *subscripts) {
    int found = -1;
    for (size_t axis = 0; axis < subscripts->count && subscripts->count < SLF_MAX_DIMS; axis++) {
        const Expr *expr = subscripts->items[axis];
        if (expr->kind == EXPR_COLON) continue;
        if (found >= 0 || expr->kind != EXPR_BINARY || expr->as.binary.op != AST_ADD) return -1;
        const Expr *one = expr->as.binary.right;
        if (expr->as.binary.left->kind != EXPR_END || one->kind != EXPR_NUMBER || one->as.number.value != 1) return -1;
        found = subscripts->count == 1 ? 1 : (int)axis;
    }
    return found;
}

/* For [v, ...], [v; ...], cat(n, v, ...), horzcat and vertcat. *first is where v would stand. */
static int concatenation_axis(const Expr *value, const Expr **first) {
    if (value->kind == EXPR_MATRIX && value->as.rows.count > 0) {
        const ExprList *row = &value->as.rows.items[0];
        *first = row->items[0];
        return value->as.rows.count == 1 ? 1 : row->count == 1 ? 0 : -1;
    }
    if (value->kind != EXPR_PAREN_INDEX || value->as.index.args.count < 2) return -1;
    const Expr *function = value->as.index.base, *dim = value->as.index.args.items[0];
    *first = value->as.index.args.items[is_name(function, "cat")];
    if (!is_name(function, "cat")) return is_name(function, "horzcat") ? 1 : is_name(function, "vertcat") ? 0 : -1;
    bool is_literal = dim->kind == EXPR_NUMBER && dim->as.number.is_whole && dim->as.number.whole < SLF_MAX_DIMS;
    return is_literal ? (int)dim->as.number.whole - 1 : -1;
}

typedef struct {
    Survey *survey;
    const Expr *skipped;
} Others;

static void survey_other(void *data, const Expr *expr) {
    const Others *others = data;
    if (expr != others->skipped) survey_expression(others->survey, expr);
}

static bool survey_append(Survey *survey, const Expr *target, const Expr *value) {
    const Expr *root = accessed_root(target), *first = NULL;
    bool is_indexed = target->kind == EXPR_PAREN_INDEX && target->as.index.base == root;
    int axis = is_indexed       ? end_plus_one_axis(&target->as.index.args)
               : target == root ? concatenation_axis(value, &first)
                                : -1;
    if (axis < 0 || (first && !is_name(first, root->as.name))) return false;
    LoopUse *use = note_use(survey, root, USE_APPEND);
    use->only_appended &= use->append_axis < 0 || use->append_axis == axis;
    use->append_axis = axis;
    use->only_stored &= is_indexed;
    use->appends_linearly |= is_indexed && target->as.index.args.count == 1;
    if (is_indexed)
        survey_expression(survey, value);
    else
        visit_operands(value, survey_other, &(Others){survey, first});
    return true;
}

/* ---- Statements ---- */

static void survey_assignment(Survey *survey, const Stmt *stmt) {
    const ExprList *targets = &stmt->as.assign.targets;
    const Expr *first = targets->items[0], *value = stmt->as.assign.value;
    for (size_t i = 0; i < targets->count; i++) {
        const Expr *root = accessed_root(targets->items[i]);
        if (root->kind != EXPR_NAME) continue;
        LoopUse *use = &survey->uses[scope_find(survey->scope, root->as.name)];
        use->is_assigned = true;
        use->always_assigned |= !survey->is_conditional;
        use->only_stored &= !stmt->as.assign.bracketed;
        survey->in_subscript |= root == targets->items[i] && use->subscripts && value->kind != EXPR_PAREN_INDEX;
    }
    bool is_single = targets->count == 1 && first->kind != EXPR_IGNORE;
    bool deletes = value->kind == EXPR_MATRIX && value->as.rows.count == 0;
    if (is_single && first->kind == EXPR_NAME && survey_sum(survey, first->as.name, value)) {
        note_use(survey, first, USE_SUM);
    } else if (!is_single || deletes || !survey_append(survey, first, value)) {
        if (first->kind == EXPR_NAME) note_use(survey, first, USE_SET)->set_conditionally |= survey->is_conditional;
        survey_expression(survey, value);
        for (size_t i = 0; i < targets->count; i++) {
            if (deletes)
                survey_expression(survey, targets->items[i]);
            else
                survey_target(survey, targets->items[i]);
        }
    }
    survey->in_subscript = false;
}

static void survey_block(void *data, const Block *block) {
    Survey *survey = data;
    bool was_conditional = survey->is_conditional;
    size_t filled_count = survey->filled.count;
    for (size_t i = 0; i < block->count; i++) {
        const Stmt *stmt = block->items[i];
        if (stmt->kind == STMT_ASSIGN)
            survey_assignment(survey, stmt);
        else
            visit_expressions(stmt, survey_expression, survey);
        if (stmt->kind == STMT_FOR)
            note_use(survey, &(Expr){.kind = EXPR_NAME, .as.name = stmt->as.for_loop.variable.name}, USE_SET);
        survey->is_conditional |= stmt->kind != STMT_FOR;
        visit_blocks(stmt, survey_block, survey);
        survey->is_conditional = was_conditional;
    }
    while (survey->filled.count > filled_count) survey->filled.items[--survey->filled.count]->open--;
}

const LoopUse *loop_uses(Context *ctx, const Scope *scope, const Stmt *loop) {
    Survey survey = {.ctx = ctx, .scope = scope, .uses = NEW_ARRAY(ctx, LoopUse, scope->names.count)};
    for (size_t i = 0; i < scope->names.count; i++) {
        bool is_private = !name_in(scope->always, i);
        survey.uses[i] = (LoopUse){.only_filled = is_private,
                                   .only_indexed = is_private,
                                   .only_summed = is_private,
                                   .only_appended = is_private,
                                   .only_stored = is_private,
                                   .append_axis = -1};
    }
    if (loop->kind != STMT_FOR) visit_expressions(loop, survey_expression, &survey);
    for (int pass = 0; pass < PASSES; pass++) visit_blocks(loop, survey_block, &survey);
    return survey.uses;
}

/* ---- Exits ---- */

typedef struct {
    bool found, in_inner_loop;
} ExitSearch;

static void find_exit(void *data, const Block *block) {
    ExitSearch *search = data;
    bool in_inner_loop = search->in_inner_loop;
    for (size_t i = 0; i < block->count; i++) {
        StmtKind kind = block->items[i]->kind;
        search->found |= kind == STMT_RETURN || (kind == STMT_BREAK && !in_inner_loop);
        search->in_inner_loop |= kind == STMT_FOR || kind == STMT_WHILE || kind == STMT_DO_UNTIL;
        visit_blocks(block->items[i], find_exit, search);
        search->in_inner_loop = in_inner_loop;
    }
}

bool loop_can_leave(const Block *body) {
    ExitSearch search = {0};
    find_exit(&search, body);
    return search.found;
}
