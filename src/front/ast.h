/* The syntax tree of a MATLAB function file, and the parser that makes it. Everything lives in the arena.
 *
 * The tree says only what the text says: whether a name is a variable or a function is for the specialiser. Octave's
 * spellings (`!=`, `endif`, `#`) leave no trace. */
#ifndef SLF_FRONT_AST_H
#define SLF_FRONT_AST_H

#include "base/context.h"
#include "base/limits.h"

/*    id          text   the function that the operator calls */
#define AST_OPS(X)                   \
    X(ADD, "+", "plus")              \
    X(SUB, "-", "minus")             \
    X(TIMES, ".*", "times")          \
    X(MTIMES, "*", "mtimes")         \
    X(RDIVIDE, "./", "rdivide")      \
    X(MRDIVIDE, "/", "mrdivide")     \
    X(LDIVIDE, ".\\", "ldivide")     \
    X(MLDIVIDE, "\\", "mldivide")    \
    X(POWER, ".^", "power")          \
    X(MPOWER, "^", "mpower")         \
    X(EQ, "==", "eq")                \
    X(NE, "~=", "ne")                \
    X(LT, "<", "lt")                 \
    X(LE, "<=", "le")                \
    X(GT, ">", "gt")                 \
    X(GE, ">=", "ge")                \
    X(AND, "&", "and")               \
    X(OR, "|", "or")                 \
    X(AND_AND, "&&", NULL)           \
    X(OR_OR, "||", NULL)             \
    X(NEGATE, "-", "uminus")         \
    X(UPLUS, "+", "uplus")           \
    X(NOT, "~", "not")               \
    X(CTRANSPOSE, "'", "ctranspose") \
    X(TRANSPOSE, ".'", "transpose")

#define AS_ENUM(id, text, function) AST_##id,
typedef enum { AST_OPS(AS_ENUM) } AstOp;
#undef AS_ENUM

const char *ast_op_text(AstOp op);
/* NULL for && and ||. */
const char *ast_op_function(AstOp op);

typedef struct Expr Expr;
typedef struct Stmt Stmt;
typedef struct AstFunction AstFunction;

typedef VEC(Expr *) ExprList;
typedef VEC(Stmt *) Block;

typedef struct {
    const char *name; /* NULL for `~` */
    SrcSpan span;
} AstName;
typedef VEC(AstName) NameList;

typedef enum {
    EXPR_NUMBER,        /* as.number */
    EXPR_CHARS,         /* as.text: 'abc' */
    EXPR_STRING,        /* as.text: "abc" */
    EXPR_NAME,          /* as.name */
    EXPR_COLON,         /* a lone `:` among arguments */
    EXPR_END,           /* `end` somewhere inside arguments */
    EXPR_IGNORE,        /* `~` among the targets of an assignment */
    EXPR_UNARY,         /* as.unary, transposes included */
    EXPR_BINARY,        /* as.binary */
    EXPR_RANGE,         /* as.range */
    EXPR_PAREN_INDEX,   /* as.index: a(...), a call or an index. f(Name=value) arrives as f('Name', value). */
    EXPR_BRACE_INDEX,   /* as.index: a{...} */
    EXPR_FIELD,         /* as.field: a.name, which may also be a package's member */
    EXPR_DYNAMIC_FIELD, /* as.dynamic: a.(name) */
    EXPR_MATRIX,        /* as.rows: [...]; no row is empty, so [] has none */
    EXPR_CELL,          /* as.rows: {...} */
    EXPR_HANDLE,        /* as.name: @f, or @pkg.f with the dots in the name */
    EXPR_LAMBDA,        /* as.lambda: @(x) ... */
} ExprKind;

struct Expr {
    ExprKind kind;
    SrcSpan span;
    bool parenthesized;
    int height; /* of the tree below, this node included */
    union {
        struct {
            double value;
            bool imaginary;
            slf_class element_class; /* SLF_DOUBLE, or an integer class for 0x1F and 0b101 */
            bool is_whole;           /* digits alone, and below 2^64: uint64(9007199254740993) needs `whole` */
            uint64_t whole;          /* two's complement for a signed class */
        } number;
        struct {
            const char *bytes; /* UTF-8, NUL-terminated, doubled quotes undone; a backslash is an ordinary character */
            size_t length;
        } text;
        const char *name;
        struct {
            AstOp op;
            Expr *operand;
        } unary;
        struct {
            AstOp op;
            Expr *left, *right;
        } binary;
        struct {
            Expr *first, *step, *last; /* `step` may be NULL */
        } range;
        struct {
            Expr *base;
            ExprList args;
        } index;
        struct {
            Expr *base;
            const char *name;
        } field;
        struct {
            Expr *base, *name;
        } dynamic;
        VEC(ExprList) rows;
        struct {
            NameList params;
            Expr *body;
        } lambda;
    } as;
};

typedef enum {
    STMT_EXPR,           /* as.expr. The command `hold on` arrives as hold('on'). */
    STMT_ASSIGN,         /* as.assign. `x += y` and `x++` arrive as x = x + (y), the two x being one node. */
    STMT_IF,             /* as.branch; an `elseif` is an `otherwise` that holds one STMT_IF */
    STMT_FOR,            /* as.for_loop */
    STMT_WHILE,          /* as.loop */
    STMT_DO_UNTIL,       /* as.loop: the body, then stop if the condition holds */
    STMT_SWITCH,         /* as.choice */
    STMT_TRY,            /* as.attempt */
    STMT_UNWIND_PROTECT, /* as.attempt, `handler` being the clean-up */
    STMT_SPMD,           /* as.loop, with no condition */
    STMT_BREAK,
    STMT_CONTINUE,
    STMT_RETURN,
    STMT_GLOBAL,     /* as.declared */
    STMT_PERSISTENT, /* as.declared */
} StmtKind;

typedef struct {
    Expr *value;
    Block body;
} SwitchCase;

typedef struct {
    AstName variable;
    Expr *initial; /* Octave's `persistent n = 0`, else NULL */
} Declared;

struct Stmt {
    StmtKind kind;
    SrcSpan span;       /* a block's runs to its `end` */
    uint32_t last_line; /* where `span` ends */
    bool prints;        /* an expression or assignment that no `;` follows */
    union {
        Expr *expr;
        struct {
            ExprList targets; /* each EXPR_IGNORE, or an EXPR_NAME under any chain of indices and fields */
            bool bracketed;   /* [a] = ... rather than a = ... */
            Expr *value;
        } assign;
        struct {
            Expr *condition;
            Block then, otherwise;
        } branch;
        struct {
            AstName variable;
            Expr *values;
            Block body;
            bool is_parfor;
        } for_loop;
        struct {
            Expr *condition;
            Block body;
        } loop;
        struct {
            Expr *subject;
            VEC(SwitchCase) cases;
            Block otherwise;
        } choice;
        struct {
            Block body, handler;
            AstName error; /* `catch err`; its name is NULL without one */
        } attempt;
        VEC(Declared) declared;
    } as;
};

/* One line of an `arguments` block: name.field (size) class {validators} = default */
typedef struct {
    SrcSpan span;
    const char *name;       /* NULL for `~` */
    const char *field;      /* of a name-value argument, else NULL */
    ExprList size;          /* EXPR_NUMBER or EXPR_COLON; empty if not given */
    const char *class_name; /* or NULL */
    ExprList validators;    /* as written: a bare name, or a call */
    Expr *default_value;    /* or NULL */
    bool is_repeating, is_output;
} ArgumentRule;

struct AstFunction {
    const char *name;
    SrcSpan span, name_span;
    NameList params, outputs;         /* without varargin and varargout */
    bool has_varargin, has_varargout; /* they follow `params` and `outputs` */
    VEC(ArgumentRule) rules;          /* of all its `arguments` blocks, in order */
    Block body;
    VEC(AstFunction *) nested;
    const AstFunction *parent; /* of a nested function */
};

typedef struct {
    const SrcFile *source;
    VEC(AstFunction *) functions; /* the main function, then the subfunctions: at least one */
} AstFile;

/* A source file in the arena from its bytes as they were saved, in any usual encoding and with any line ends. */
SrcFile *source_decode(Context *ctx, const char *path, const void *bytes, size_t length);

/* Fails with SLF_ERR_SOURCE on a syntax error, and with SLF_ERR_UNSUPPORTED on a script, a class or a limit above.
 * The tree points into `source`, which must outlive it. */
AstFile *parse_file(Context *ctx, const SrcFile *source);
/* The same for a source that holds one expression. */
Expr *parse_expression(Context *ctx, const SrcFile *source);

/* The expression as MATLAB text, in the form that func2str gives. */
const char *expr_to_text(Context *ctx, const Expr *expr);

#endif
