/* Splits MATLAB text into tokens, passing over blanks, comments and continuations. */
#include "front/lexer.h"

#include "base/format.h"
#include "base/utf.h"

#include <string.h>

#define BLANKS " \t\f\v"

typedef struct {
    const char *text;
    TokenKind kind;
    AstOp op;
} Symbol;

#define OPERATOR(text, id) \
    { text, TOKEN_OPERATOR, AST_##id }
#define UPDATE(text, id) \
    { text, TOKEN_UPDATE, AST_##id }
#define MARK(spelling, id) \
    { .text = (spelling), .kind = TOKEN_##id }

/* A symbol comes before any that it starts with. */
static const Symbol symbols[] = {
    MARK("(", OPEN_PAREN),
    MARK(")", CLOSE_PAREN),
    MARK("[", OPEN_BRACKET),
    MARK("]", CLOSE_BRACKET),
    MARK("{", OPEN_BRACE),
    MARK("}", CLOSE_BRACE),
    MARK(",", COMMA),
    MARK(";", SEMICOLON),
    MARK(":", COLON),
    MARK("'", QUOTE),
    MARK("@", AT),
    MARK("?", QUESTION),
    UPDATE(".*=", TIMES),
    UPDATE("./=", RDIVIDE),
    UPDATE(".^=", POWER),
    UPDATE("+=", ADD),
    UPDATE("-=", SUB),
    UPDATE("*=", MTIMES),
    UPDATE("/=", MRDIVIDE),
    UPDATE("^=", MPOWER),
    UPDATE("|=", OR),
    UPDATE("&=", AND),
    OPERATOR(".**", POWER),
    OPERATOR("**", MPOWER),
    OPERATOR(".*", TIMES),
    OPERATOR("./", RDIVIDE),
    OPERATOR(".\\", LDIVIDE),
    OPERATOR(".^", POWER),
    OPERATOR(".'", TRANSPOSE),
    OPERATOR("==", EQ),
    OPERATOR("~=", NE),
    OPERATOR("!=", NE),
    OPERATOR("<=", LE),
    OPERATOR(">=", GE),
    OPERATOR("&&", AND_AND),
    OPERATOR("||", OR_OR),
    OPERATOR("+", ADD),
    OPERATOR("-", SUB),
    OPERATOR("*", MTIMES),
    OPERATOR("/", MRDIVIDE),
    OPERATOR("\\", MLDIVIDE),
    OPERATOR("^", MPOWER),
    OPERATOR("<", LT),
    OPERATOR(">", GT),
    OPERATOR("&", AND),
    OPERATOR("|", OR),
    OPERATOR("~", NOT),
    OPERATOR("!", NOT),
    MARK("=", ASSIGN),
    MARK(".", DOT),
};

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }
static bool is_comment_mark(char c) { return c == '%' || c == '#'; }
static bool ends_line(char c) { return c == '\n' || c == '\0'; }
static bool starts_with_space(const char *at) { return is_one_of(*at, BLANKS) || starts_with(at, "..."); }

static const Symbol *find_symbol(const char *at) {
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (symbols[i].text[0] == *at && starts_with(at, symbols[i].text)) return &symbols[i];
    return NULL;
}

static Keyword find_keyword(const char *name) {
#define AS_TEXT(id, text) [KEYWORD_##id] = (text),
    static const char *const texts[] = {KEYWORDS(AS_TEXT)};
    for (size_t i = 1; i < COUNT_OF(texts); i++)
        if (!strcmp(name, texts[i])) return (Keyword)i;
    return NOT_A_KEYWORD;
}

bool is_keyword(const char *name) { return find_keyword(name) != NOT_A_KEYWORD; }

static SrcSpan span_from(const Lexer *lexer, const char *start) {
    return (SrcSpan){lexer->source, (uint32_t)(start - lexer->source->text), (uint32_t)(lexer->at - start),
                     lexer->line};
}

static Expr *new_leaf(const Lexer *lexer, ExprKind kind, const char *start) {
    Expr *expr = NEW(lexer->ctx, Expr);
    *expr = (Expr){.kind = kind, .span = span_from(lexer, start), .height = 1};
    return expr;
}

/* ---- Blanks and comments ---- */

static void skip_line(Lexer *lexer) {
    lexer->at += strcspn(lexer->at, "\n");
    if (!*lexer->at) return;
    lexer->at++;
    lexer->line++;
}

/* Whether the line holds only %{ or %}, as `brace` says. */
static bool is_block_mark(const char *line, char brace) {
    line += strspn(line, BLANKS);
    return is_comment_mark(line[0]) && line[1] == brace && ends_line(line[2 + strspn(line + 2, BLANKS)]);
}

/* From the start of a line, skips lines that are all comment. A block comment that is never closed takes the rest. */
static void skip_comment_lines(Lexer *lexer) {
    size_t depth = 0;
    while (*lexer->at && (depth || is_comment_mark(lexer->at[strspn(lexer->at, BLANKS)]))) {
        depth += is_block_mark(lexer->at, '{');
        depth -= depth && is_block_mark(lexer->at, '}');
        skip_line(lexer);
    }
}

static void skip_blanks(Lexer *lexer) {
    lexer->at += strspn(lexer->at, BLANKS);
    while (starts_with(lexer->at, "...")) {
        skip_line(lexer);
        skip_comment_lines(lexer);
        lexer->at += strspn(lexer->at, BLANKS);
    }
    if (is_comment_mark(*lexer->at)) lexer->at += strcspn(lexer->at, "\n");
}

const char *lexer_peek(const Lexer *lexer) {
    Lexer ahead = *lexer;
    skip_blanks(&ahead);
    return ahead.at;
}

/* ---- Numbers ---- */

/* Reads digits. Returns false if their value does not fit. */
static bool read_whole(const char **at, unsigned base, uint64_t *whole) {
    bool fits = true;
    for (*whole = 0; (unsigned)digit_value(**at) < base; (*at)++) {
        unsigned digit = (unsigned)digit_value(**at);
        fits &= *whole <= (UINT64_MAX - digit) / base;
        *whole = *whole * base + digit;
    }
    return fits;
}

/* 0x1F and 0b101 take the class that a suffix such as u16 names, else the smallest unsigned one that holds them. */
static Expr *read_bit_pattern(Lexer *lexer, unsigned base) {
    static const struct {
        const char *suffix;
        slf_class element_class;
        int bits;
    } classes[] = {{"u8", SLF_UINT8, 8}, {"u16", SLF_UINT16, 16}, {"u32", SLF_UINT32, 32}, {"u64", SLF_UINT64, 64},
                   {"s8", SLF_INT8, 8},  {"s16", SLF_INT16, 16},  {"s32", SLF_INT32, 32},  {"s64", SLF_INT64, 64}};
    const char *start = lexer->at;
    lexer->at += 2;
    uint64_t whole;
    bool fits = read_whole(&lexer->at, base, &whole);
    bool has_suffix = is_one_of(*lexer->at, "us");
    for (size_t i = 0; fits && i < COUNT_OF(classes); i++) {
        uint64_t largest = UINT64_MAX >> (64 - classes[i].bits);
        if (whole > largest || (has_suffix && !starts_with(lexer->at, classes[i].suffix))) continue;
        if (has_suffix) lexer->at += strlen(classes[i].suffix);
        bool is_negative = classes[i].suffix[0] == 's' && whole > largest / 2;
        Expr *expr = new_leaf(lexer, EXPR_NUMBER, start);
        expr->as.number.element_class = classes[i].element_class;
        expr->as.number.is_whole = true;
        expr->as.number.whole = is_negative ? whole | ~largest : whole;
        expr->as.number.value = is_negative ? -(double)(largest - whole + 1) : (double)whole;
        return expr;
    }
    fail_at(lexer->ctx, span_from(lexer, start), SLF_ERR_SOURCE, "this number has too many digits for its class");
}

static Expr *read_decimal(Lexer *lexer) {
    const char *start = lexer->at, *past_digits = start;
    uint64_t whole;
    bool fits = read_whole(&past_digits, 10, &whole);
    /* The dot of 1.*x, 1.' and 1... belongs to what follows. */
    bool dot_follows =
        past_digits[0] == '.' && (is_one_of(past_digits[1], "*/\\^'") || starts_with(past_digits, "..."));
    if (starts_with(past_digits, "....")) dot_follows = false;
    const char *limit = dot_follows ? past_digits : lexer->source->text + lexer->source->length;
    double value = 0;
    lexer->at += scan_decimal(lexer->ctx, start, (size_t)(limit - start), &value);
    bool imaginary = is_one_of(*lexer->at, "ijIJ");
    lexer->at += imaginary;

    Expr *expr = new_leaf(lexer, EXPR_NUMBER, start);
    expr->as.number.value = value;
    expr->as.number.imaginary = imaginary;
    expr->as.number.element_class = SLF_DOUBLE;
    expr->as.number.is_whole = fits && lexer->at == past_digits;
    expr->as.number.whole = whole;
    return expr;
}

static Expr *read_number(Lexer *lexer) {
    const char *start = lexer->at;
    bool is_hex = start[0] == '0' && is_one_of(start[1], "xX") && digit_value(start[2]) < 16;
    bool is_binary = start[0] == '0' && is_one_of(start[1], "bB") && digit_value(start[2]) < 2;
    Expr *expr = is_hex || is_binary ? read_bit_pattern(lexer, is_hex ? 16 : 2) : read_decimal(lexer);
    if (!is_word_character(*lexer->at) && !(lexer->at[0] == '.' && is_digit(lexer->at[1]))) return expr;
    do lexer->at++;
    while (is_word_character(*lexer->at));
    fail_at(lexer->ctx, span_from(lexer, start), SLF_ERR_SOURCE,
            "'%.*s' is not a number; a product needs its '*', and a name must start with a letter",
            (int)(lexer->at - start), start);
}

/* ---- Text ---- */

/* Appends what stands between the quote at `lexer->at` and its partner. */
static void read_quoted(Lexer *lexer, Text *out) {
    const char *start = lexer->at++;
    for (;; lexer->at++) {
        if (ends_line(*lexer->at))
            fail_at(lexer->ctx, span_from(lexer, start), SLF_ERR_SOURCE,
                    "this text is not closed; expected %c before the end of the line", *start);
        if (*lexer->at == *start && *++lexer->at != *start) return;
        text_append(out, lexer->at, 1);
    }
}

static Expr *new_text(const Lexer *lexer, ExprKind kind, const char *start, const Text *text) {
    Expr *expr = new_leaf(lexer, kind, start);
    expr->as.text.bytes = text_string(text);
    expr->as.text.length = text->length;
    return expr;
}

static Expr *read_text(Lexer *lexer, ExprKind kind) {
    const char *start = lexer->at;
    Text text = {.ctx = lexer->ctx};
    read_quoted(lexer, &text);
    return new_text(lexer, kind, start, &text);
}

Expr *lexer_read_chars(Lexer *lexer) {
    lexer->at--;
    return read_text(lexer, EXPR_CHARS);
}

Expr *lexer_read_rest_of_line(Lexer *lexer) {
    const char *start = lexer->at;
    Text text = {.ctx = lexer->ctx};
    text_append(&text, start, strcspn(start, "\n"));
    lexer->at += text.length;
    return new_text(lexer, EXPR_CHARS, start, &text);
}

/* ---- Pasted characters ---- */

typedef struct {
    uint32_t first, last;
    const char *kind, *advice;
} LookAlike;

/* What web pages, word processors and input methods put in place of plain characters. NULL for any other. */
static const LookAlike *find_look_alike(const char *at) {
    static const LookAlike rows[] = {
        {0x00A0, 0x00A0, "a no-break space", "type a plain space"},
        {0x00AD, 0x00AD, "invisible", "delete it"},
        {0x00B4, 0x00B4, "an accent", "type a straight quote, '"},
        {0x00D7, 0x00D7, "a multiplication sign", "type *"},
        {0x02C6, 0x02C6, "an accent", "type ^"},
        {0x2000, 0x200A, "a typographic space", "type a plain space"},
        {0x200B, 0x200F, "invisible", "delete it"},
        {0x2010, 0x2015, "a dash", "type -"},
        {0x2018, 0x2019, "a curly quote", "type a straight one, '"},
        {0x201C, 0x201E, "a curly quote", "type a straight one, \""},
        {0x2026, 0x2026, "an ellipsis", "type three dots"},
        {0x202F, 0x202F, "a no-break space", "type a plain space"},
        {0x2032, 0x2032, "a prime", "type a straight quote, '"},
        {0x2212, 0x2212, "a typographic minus", "type -"},
        {0x2217, 0x2217, "a typographic asterisk", "type *"},
        {0x3000, 0x3000, "a full-width space", "type a plain space"},
        {0xFEFF, 0xFEFF, "a byte-order mark inside the file", "delete it"},
        {0xFF01, 0xFF5E, "a full-width character", "type it again with the input method off"},
    };
    uint32_t code;
    utf8_decode(at, strnlen(at, 4), &code);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (code >= rows[i].first && code <= rows[i].last) return &rows[i];
    return NULL;
}

static _Noreturn void fail_at_character(Lexer *lexer) {
    const char *start = lexer->at;
    uint32_t code;
    lexer->at += utf8_decode(start, strnlen(start, 4), &code);
    SrcSpan span = span_from(lexer, start);
    if (code > ' ' && code < 0x7F)
        fail_at(lexer->ctx, span, SLF_ERR_SOURCE, "'%c' can stand only in text and comments", *start);
    const LookAlike *known = find_look_alike(start);
    if (known)
        fail_at(lexer->ctx, span, SLF_ERR_SOURCE,
                "the character U+%04X is %s, and can stand only in text and comments; %s", (unsigned)code, known->kind,
                known->advice);
    fail_at(lexer->ctx, span, SLF_ERR_SOURCE,
            "the character U+%04X can stand only in text and comments; if this line was pasted, type it again",
            (unsigned)code);
}

/* ---- Commands ---- */

bool lexer_sees_command(const Lexer *lexer, bool name_is_variable) {
    const char *next = lexer_peek(lexer);
    if (next == lexer->at || name_is_variable || ends_line(*next) || is_one_of(*next, ",;(")) return false;
    if (find_look_alike(next)) return false; /* so that it is named, not taken for a word */
    const Symbol *symbol = find_symbol(next);
    if (!symbol || is_one_of(*next, "'[{@")) return true;
    if (symbol->kind == TOKEN_ASSIGN || symbol->kind == TOKEN_UPDATE) return false;
    const char *after = next + strlen(symbol->text);
    return !starts_with_space(after) || ends_line(after[strspn(after, BLANKS)]); /* `a - b`, but `ls -l` and `ls *` */
}

Expr *lexer_read_word(Lexer *lexer) {
    skip_blanks(lexer);
    const char *start = lexer->at;
    Text word = {.ctx = lexer->ctx};
    size_t brackets = 0;
    while (!ends_line(*lexer->at) && *lexer->at != '%') {
        if (!brackets && (starts_with_space(lexer->at) || is_one_of(*lexer->at, ",;"))) break;
        if (!brackets && is_one_of(*lexer->at, "'\"")) {
            read_quoted(lexer, &word);
            continue;
        }
        brackets += is_one_of(*lexer->at, "([{");
        brackets -= brackets && is_one_of(*lexer->at, ")]}");
        text_append(&word, lexer->at++, 1);
    }
    return lexer->at == start ? NULL : new_text(lexer, EXPR_CHARS, start, &word);
}

/* ---- Tokens ---- */

static void read_token(Lexer *lexer, Token *token) {
    const char *start = lexer->at;
    if (ends_line(*start)) {
        token->kind = *start ? TOKEN_NEWLINE : TOKEN_END_OF_FILE;
    } else if (is_letter(*start) || *start == '_') {
        while (is_word_character(*lexer->at)) lexer->at++;
        token->kind = TOKEN_NAME;
        token->name = arena_string(lexer->ctx, start, (size_t)(lexer->at - start));
        token->keyword = find_keyword(token->name);
    } else if (*start == '"' || is_digit(start[*start == '.'])) {
        token->kind = TOKEN_LITERAL;
        token->literal = *start == '"' ? read_text(lexer, EXPR_STRING) : read_number(lexer);
    } else {
        const Symbol *symbol = find_symbol(start);
        if (!symbol) fail_at_character(lexer);
        lexer->at += strlen(symbol->text);
        token->kind = symbol->kind;
        token->op = symbol->op;
    }
}

Token lexer_next(Lexer *lexer) {
    const char *before = lexer->at;
    skip_blanks(lexer);
    const char *start = lexer->at;
    Token token = {.space_before = start != before};
    read_token(lexer, &token);
    token.span = span_from(lexer, start);
    token.space_after = starts_with_space(lexer->at);
    if (token.kind == TOKEN_NEWLINE) {
        skip_line(lexer);
        skip_comment_lines(lexer);
    }
    return token;
}

Lexer lexer_start(Context *ctx, const SrcFile *source) {
    Lexer lexer = {.ctx = ctx, .source = source, .at = source->text, .line = 1};
    skip_comment_lines(&lexer);
    return lexer;
}
