/* The parser, seen through a dump of the tree in which every operation is bracketed. */
#include "base/text.h"
#include "front/ast.h"

#include <cmocka.h>
#include <string.h>

static void dump_expr(Text *out, const Expr *expr);

static void dump_list(Text *out, const char *head, const Expr *first, ExprList rest) {
    text_printf(out, "(%s", head);
    if (first) dump_expr(out, first);
    for (size_t i = 0; i < rest.count; i++) dump_expr(out, rest.items[i]);
    text_put(out, ")");
}

static void dump_node(Text *out, const char *head, const Expr *a, const Expr *b, const Expr *c) {
    text_printf(out, "(%s", head);
    const Expr *parts[] = {a, b, c};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i]) dump_expr(out, parts[i]);
    text_put(out, ")");
}

static void dump_expr(Text *out, const Expr *expr) {
    const Expr *e = expr;
    text_put(out, " ");
    switch (e->kind) {
    case EXPR_NUMBER: text_printf(out, "%g%s", e->as.number.value, e->as.number.imaginary ? "i" : ""); break;
    case EXPR_CHARS: text_printf(out, "<%s>", e->as.text.bytes); break;
    case EXPR_STRING: text_printf(out, "<<%s>>", e->as.text.bytes); break;
    case EXPR_NAME: text_put(out, e->as.name); break;
    case EXPR_UNARY: dump_node(out, ast_op_text(e->as.unary.op), e->as.unary.operand, NULL, NULL); break;
    case EXPR_BINARY: dump_node(out, ast_op_text(e->as.binary.op), e->as.binary.left, e->as.binary.right, NULL); break;
    case EXPR_RANGE: dump_node(out, ":", e->as.range.first, e->as.range.step, e->as.range.last); break;
    case EXPR_PAREN_INDEX: dump_list(out, "at", e->as.index.base, e->as.index.args); break;
    case EXPR_BRACE_INDEX: dump_list(out, "in", e->as.index.base, e->as.index.args); break;
    case EXPR_FIELD: dump_node(out, e->as.field.name, e->as.field.base, NULL, NULL); break;
    case EXPR_DYNAMIC_FIELD: dump_node(out, ".", e->as.dynamic.base, e->as.dynamic.name, NULL); break;
    case EXPR_LAMBDA: dump_node(out, "@", e->as.lambda.body, NULL, NULL); break;
    case EXPR_MATRIX:
    case EXPR_CELL:
        text_put(out, "[");
        for (size_t i = 0; i < e->as.rows.count; i++) dump_list(out, "row", NULL, e->as.rows.items[i]);
        text_put(out, "]");
        break;
    default: text_put(out, expr_to_text(out->ctx, e));
    }
}

static void dump_stmt(Text *out, const Stmt *s);

static void dump_block(Text *out, const char *head, const Expr *expr, Block block) {
    text_put(out, head ? head : "");
    if (expr) dump_expr(out, expr);
    text_put(out, "{");
    for (size_t i = 0; i < block.count; i++) dump_stmt(out, block.items[i]);
    text_put(out, "}");
}

static void dump_stmt(Text *out, const Stmt *s) {
    switch (s->kind) {
    case STMT_EXPR: dump_expr(out, s->as.expr); break;
    case STMT_ASSIGN: dump_list(out, "set", s->as.assign.value, s->as.assign.targets); break;
    case STMT_IF:
        dump_block(out, "if", s->as.branch.condition, s->as.branch.then);
        dump_block(out, "", NULL, s->as.branch.otherwise);
        break;
    case STMT_FOR:
        text_put(out, s->as.for_loop.is_parfor ? "parfor " : "for ");
        dump_block(out, s->as.for_loop.variable.name, s->as.for_loop.values, s->as.for_loop.body);
        break;
    case STMT_WHILE: dump_block(out, "while", s->as.loop.condition, s->as.loop.body); break;
    case STMT_DO_UNTIL: dump_block(out, "until", s->as.loop.condition, s->as.loop.body); break;
    case STMT_SPMD: dump_block(out, "spmd", NULL, s->as.loop.body); break;
    case STMT_SWITCH:
        for (size_t i = 0; i < s->as.choice.cases.count; i++)
            dump_block(out, "case", s->as.choice.cases.items[i].value, s->as.choice.cases.items[i].body);
        dump_block(out, "switch", s->as.choice.subject, s->as.choice.otherwise);
        break;
    case STMT_TRY:
    case STMT_UNWIND_PROTECT:
        dump_block(out, s->kind == STMT_TRY ? "try" : "protect", NULL, s->as.attempt.body);
        dump_block(out, s->as.attempt.error.name, NULL, s->as.attempt.handler);
        break;
    case STMT_BREAK: text_put(out, "break"); break;
    case STMT_CONTINUE: text_put(out, "continue"); break;
    case STMT_RETURN: text_put(out, "return"); break;
    case STMT_GLOBAL:
    case STMT_PERSISTENT:
        for (size_t i = 0; i < s->as.declared.count; i++)
            dump_node(out, s->as.declared.items[i].variable.name, s->as.declared.items[i].initial, NULL, NULL);
        break;
    }
    text_put(out, s->prints ? "," : ";");
}

static void dump_names(Text *out, NameList names, bool has_more) {
    for (size_t i = 0; i < names.count; i++) text_printf(out, "%s ", names.items[i].name ? names.items[i].name : "~");
    text_put(out, has_more ? "* " : "");
}

static void dump_function(Text *out, const AstFunction *function) {
    dump_names(out, function->outputs, function->has_varargout);
    text_printf(out, "%s: ", function->name);
    dump_names(out, function->params, function->has_varargin);
    for (size_t i = 0; i < function->rules.count; i++) {
        const ArgumentRule *rule = &function->rules.items[i];
        dump_list(out, rule->field ? rule->field : rule->name, NULL, rule->size);
        dump_list(out, rule->class_name ? rule->class_name : "", rule->default_value, rule->validators);
        text_put(out, rule->is_repeating ? "*" : "");
    }
    dump_block(out, "", NULL, function->body);
    for (size_t i = 0; i < function->nested.count; i++) {
        text_put(out, "<");
        dump_function(out, function->nested.items[i]);
        text_put(out, ">");
    }
}

typedef enum { EXPRESSION, STATEMENTS, WHOLE_FILE } Form;

typedef struct {
    Form form;
    const char *text;
    size_t length;
    const char *dump;
} Job;

static void run_job(Context *ctx, void *data) {
    Job *job = data;
    Text out = {.ctx = ctx};
    const SrcFile *source = source_decode(ctx, "f.m", job->text, job->length);
    if (job->form == EXPRESSION) {
        dump_expr(&out, parse_expression(ctx, source));
    } else {
        const AstFile *file = parse_file(ctx, source);
        if (job->form == STATEMENTS) dump_block(&out, "", NULL, file->functions.items[0]->body);
        for (size_t i = 0; job->form == WHOLE_FILE && i < file->functions.count; i++)
            dump_function(&out, file->functions.items[i]);
    }
    job->dump = text_string(&out) + (job->form == EXPRESSION);
}

/* The dump, or the start of "status line:column message", must be `expected`. */
static void check_bytes(Form form, const char *text, size_t length, const char *expected) {
    Context ctx = {0};
    slf_diag diag;
    Job job = {form, text, length, NULL};
    if (context_try(&ctx, &diag, run_job, &job) != SLF_OK) {
        const char *failure = arena_printf(&ctx, "%d %d:%d %s", (int)diag.status, diag.line, diag.column, diag.message);
        job.dump = strncmp(failure, expected, strlen(expected)) ? failure : expected;
    }
    assert_string_equal(job.dump, expected);
    context_release(&ctx);
}

static void check(Form form, const char *text, const char *expected) {
    Context ctx = {0};
    if (form == STATEMENTS) text = arena_printf(&ctx, "function f\n%s", text);
    check_bytes(form, text, strlen(text), expected);
    context_release(&ctx);
}

static void operators_bind_as_in_matlab(void **state) {
    (void)state;
    check(EXPRESSION, "-a^b", "(- (^ a b))");
    check(EXPRESSION, "a^-b*c", "(* (^ a (- b)) c)");
    check(EXPRESSION, "a^b^c'", "(' (^ (^ a b) c))");
    check(EXPRESSION, "a.'.^2", "(.^ (.' a) 2)");
    check(EXPRESSION, "~a == b", "(== (~ a) b)");
    check(EXPRESSION, "a-b-c\\d", "(- (- a b) (\\ c d))");
    check(EXPRESSION, "1:n+1 < 3", "(< (: 1 (+ n 1)) 3)");
    check(EXPRESSION, "a:b:c:d", "(: (: a b c) d)");
    check(EXPRESSION, "a || b && c | d & e", "(|| a (&& b (| c (& d e))))");
    check(EXPRESSION, "a++b != !c", "(~= (+ a (+ b)) (~ c))");
    check(EXPRESSION, "a^-b^-c^-d", "3 1:8 MATLAB and Octave group");
}

static void numbers_take_every_form(void **state) {
    (void)state;
    check(EXPRESSION, "[1e3 1i .5 1. 1d3 2.5E-1j 1.e2]", "[(row 1000 1i 0.5 1 1000 0.25i 100)]");
    check(EXPRESSION, "[0x1F 0b101 0xFFs8 0x10u16]", "[(row 31 5 -1 16)]");
    check(EXPRESSION, "1.*x./2.^3.'", "(./ (.* 1 x) (.' (.^ 2 3)))");
    check(EXPRESSION, "1...\n+2", "(+ 1 2)");
    check(EXPRESSION, "2pi", "1 1:1 '2pi' is not a number");
    check(EXPRESSION, "0x100u8", "1 1:1 this number has too many digits");
}

static void blanks_separate_elements(void **state) {
    (void)state;
    check(EXPRESSION, "[a -b, a - b, a-b, a- b]", "[(row a (- b) (- a b) (- a b) (- a b))]");
    check(EXPRESSION, "[f (1) f(1 -2) (a -b)]", "[(row f 1 (at f (- 1 2)) (- a b))]");
    check(EXPRESSION, "[a' b' 'c' a ~b a ~= b]", "[(row (' a) (' b) <c> a (~ b) (~= a b))]");
    check(EXPRESSION, "{c {1} c{k -1}}", "[(row c [(row 1)] (in c (- k 1)))]");
    check(EXPRESSION, "[1, 2, % one\n\n 3 ... two\n% three\n -4;;]", "[(row 1 2)(row 3 (- 4))]");
    check(EXPRESSION, "{@(x) x + 1 @p.f, @() 'a'}", "[(row (@ (+ x 1)) @p.f (@ <a>))]");
    check(EXPRESSION, "x([1 end -1])", "(at x [(row 1 end (- 1))])");
    check(EXPRESSION, "[]", "[]");
}

static void text_indices_and_fields(void **state) {
    (void)state;
    check(EXPRESSION, "['it''s % \"' \"a\"\"b\\\" '']", "[(row <it's % \"> <<a\"b\\>> <>)]");
    check(EXPRESSION, "a ' * b''", "(* (' a) (' (' b)))");
    check(EXPRESSION, "s.end(:, end').(n){2}", "(in (. (at (end s) : (' end)) n) 2)");
    check(EXPRESSION, "size(x)(1)", "(at (at size x) 1)");
    check(EXPRESSION, "f(a == 1, Mode=2)", "(at f (== a 1) <Mode> 2)");
}

static void statements(void **state) {
    (void)state;
    check(STATEMENTS, "x = 1, [~, s.a b{2}] = g;", "{(set 1 x),(set g ~ (a s) (in b 2));}");
    check(STATEMENTS, "if (a) b, elseif c d; else e, end", "{if a{ b,}{if c{ d;}{ e,};};}");
    check(STATEMENTS, "for (k = 1:2) break, end\nparfor (k = v, 4), end", "{for k (: 1 2){break;};parfor k v{};}");
    check(STATEMENTS, "while a, continue; end, return", "{while a{continue;};return;}");
    check(STATEMENTS, "switch m\n case 'a', x\n case {1 2}\n otherwise y\nend",
          "{case <a>{ x,}case [(row 1 2)]{}switch m{ y,};}");
    check(STATEMENTS, "try, a; catch err, b; end\ntry a; catch\n b\nend", "{try{ a;}err{ b;};try{ a;}{ b,};}");
    check(STATEMENTS, "global a b; persistent n = 0\nspmd (2), end", "{(a)(b);(n 0);spmd{};}");
    check(STATEMENTS, "%% cell\n%{\n %{\n %}\n(\n%}\na; %{\nb;", "{ a; b;}");
}

static void commands(void **state) {
    (void)state;
    check(STATEMENTS, "hold on; clear x* 'a b' % c\n", "{ (at hold <on>); (at clear <x*> <a b>),}");
    check(STATEMENTS, "warning off a:b, g -1", "{ (at warning <off> <a:b>), (at g <-1>),}");
    check(STATEMENTS, "g - 1; x = 1; x -1; g (1); g == 2;", "{ (- g 1);(set 1 x); (- x 1); (at g 1); (== g 2);}");
    check(STATEMENTS, "!ls $HOME", "{ (at system <ls $HOME>),}");
}

static void octave_syntax(void **state) {
    (void)state;
    check(STATEMENTS, "x *= a + b; x(1)++; --x; # c",
          "{(set (* x (+ a b)) x);(set (+ (at x 1) 1) (at x 1));(set (- x 1) x);}");
    check(STATEMENTS, "if a\nfor k = v\nendfor\nendif\nendfunction", "{if a{for k v{};}{};}");
    check(STATEMENTS, "do\n a;\nuntil b", "{until b{ a;};}");
    check(STATEMENTS, "unwind_protect\na;\nunwind_protect_cleanup\nb;\nend_unwind_protect", "{protect{ a;}{ b;};}");
    check(STATEMENTS, "do = 1; until = do; until", "{(set 1 do);(set do until); until,}");
}

static void functions(void **state) {
    (void)state;
    check(WHOLE_FILE, "function [a b, varargout] = f(x, ~, varargin)\nfunction g\n1;", "a b * f: x ~ * {}g: { 1;}");
    check(WHOLE_FILE, "function f\n1;\nfunction g(), end\n2;\nend\nfunction y = h, end", "f: { 1; 2;}<g: {}>y h: {}");
    check(WHOLE_FILE,
          "function f(x, v, o)\narguments\n x (1,:) double {p, q(x,1)} = 2\n o.N = 1\nend\narguments "
          "(Repeating)\nv\nend\nend",
          "f: x v o (x 1 :)(double 2 p (at q x 1))(N)( 1)(v)()*{}");
    check(WHOLE_FILE, "% c\nclassdef a\nend", "3 2:1 classes are not supported");
    check(WHOLE_FILE, "x = 1;", "3 1:1 scripts are not supported");
    check(WHOLE_FILE, "", "1 1:1 the file holds no code");
    check(WHOLE_FILE, "function f\nfunction f", "1 2:10 'f' is already defined");
    check(WHOLE_FILE, "function f(a, a)", "1 1:15 two parameters");
}

static void errors_point_at_the_cause(void **state) {
    (void)state;
    check(STATEMENTS, "y = g(x;\nz = 1;", "1 2:6 this '(' is not closed");
    check(STATEMENTS, "y = g(x\nz = 1;", "1 2:6 this '(' is not closed");
    check(STATEMENTS, "y = [1 2;\nz = 1;", "1 2:5 this '[' is not closed");
    check(STATEMENTS, "y = g(x];", "1 2:8 expected ')' to close the '(' on line 2");
    check(STATEMENTS, "y = x);", "1 2:6 expected an operator or the end of the statement, but found ')', which closes");
    check(STATEMENTS, "y = 'abc;", "1 2:5 this text is not closed");
    check(STATEMENTS, "y = 1 +\n2", "1 2:8 expected an expression, but found the end of the line");
    check(STATEMENTS, "for k = v\n  if a\n    b;\nend", "1 3:3 this 'if' is not closed");
    check(STATEMENTS, "while a\nelse\nend", "1 3:1 expected 'end' to close the 'while' on line 2");
    check(STATEMENTS, "if a = 1, end", "1 2:6 expected the end of the line, but found '='; to compare");
    check(STATEMENTS, "a + 1 = 2;", "1 2:1 this cannot be assigned to");
    check(STATEMENTS, "y = [~, 1];", "1 2:6 '~' stands alone only");
    check(STATEMENTS, "break", "1 2:1 'break' is outside any loop");
    check(STATEMENTS, "end\nend", "1 3:1 this is outside any function");
    check(STATEMENTS, "end\nfunction g", "1 3:1 this 'function' is not closed");
    check(STATEMENTS, "y = a \xE2\x88\x92 b;", "1 2:7 the character U+2212");
}

static void check_repeated(const char *start, const char *piece, const char *expected) {
    Context ctx = {0};
    Text text = {.ctx = &ctx};
    text_put(&text, start);
    for (int i = 0; i < 2 * MAX_TREE_DEPTH; i++) text_put(&text, piece);
    check(STATEMENTS, text_string(&text), expected);
    context_release(&ctx);
}

static void depth_is_limited(void **state) {
    (void)state;
    check_repeated("y=", "(", "3 2:203 this is nested more than 200 deep");
    check_repeated("y=", "~", "3 2:203 this is nested");
    check_repeated("y=", "@()", "3 2:604 this is nested");
    check_repeated("", "if a\n", "3 202:5 this is nested");
    check_repeated("y=1", "+1", "3 2:2003 more than 1000 operations");
    check_repeated("if a\n", "elseif a\n", "3 1002:8 more than 1000 operations");
}

#define CHECK_BYTES(bytes, expected) check_bytes(EXPRESSION, bytes, sizeof(bytes) - 1, expected)

static void encodings_are_normalised(void **state) {
    (void)state;
    CHECK_BYTES("\xEF\xBB\xBF[1 ...\r\n2\r3 4]\x1A", "[(row 1 2)(row 3 4)]");
    CHECK_BYTES("'5 \xB5s \x80'", "<5 \xC2\xB5s \xE2\x82\xAC>");
    CHECK_BYTES("'\xD6\xD0\xCE\xC4'", "<\xE4\xB8\xAD\xE6\x96\x87>");
    CHECK_BYTES("\xFF\xFE'\0\xB5\0'\0", "<\xC2\xB5>");
    CHECK_BYTES("\0'\0x\0'", "<x>");
    CHECK_BYTES("GIF89a\0", "1 0:0 'f.m' is not a text file");
    check_bytes(EXPRESSION, "", MAX_SOURCE_BYTES + 1, "3 0:0 'f.m' is larger than 16 MiB");
}

static void spans_and_text(void **state) {
    (void)state;
    Context ctx = {0};
    static const char text[] = "function f\nfor k = 1:2\n  g = @(x, ~) ( 2.0 ) * x.(n)' + [a -1; 'it''s'];\nend % c\n";
    const AstFile *file = parse_file(&ctx, source_decode(&ctx, "f.m", text, strlen(text)));
    const Stmt *loop = file->functions.items[0]->body.items[0];
    assert_int_equal(loop->span.line, 2);
    assert_int_equal(loop->last_line, 4);
    assert_string_equal(text + loop->span.offset + loop->span.length, " % c\n");
    const Expr *lambda = loop->as.for_loop.body.items[0]->as.assign.value;
    assert_string_equal(expr_to_text(&ctx, lambda), "@(x,~)(2.0)*x.(n)'+[a,-1;'it''s']");
    context_release(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_matlab),
        cmocka_unit_test(numbers_take_every_form),
        cmocka_unit_test(blanks_separate_elements),
        cmocka_unit_test(text_indices_and_fields),
        cmocka_unit_test(statements),
        cmocka_unit_test(commands),
        cmocka_unit_test(octave_syntax),
        cmocka_unit_test(functions),
        cmocka_unit_test(errors_point_at_the_cause),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(encodings_are_normalised),
        cmocka_unit_test(spans_and_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
