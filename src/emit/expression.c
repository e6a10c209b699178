#include "emit/expression.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *scalar_type(const KNode *node) {
    if (node->elem == T_INDEX) return kir_is_narrow(node) ? "i32" : "i64";
    return elem_name(node->elem);
}

/* Hexadecimal, which is exact. It is put together here because printf's would follow the locale's decimal point. */
static const char *float_literal(Context *ctx, ElemType elem, double value) {
    const char *sign = signbit(value) ? "-" : "";
    if (!isfinite(value))
        return arena_printf(ctx, "((%s)%s%s)", elem_name(elem), sign, isnan(value) ? "NAN" : "INFINITY");
    const char *suffix = elem == T_F32 ? "f" : "";
    const char *open = *sign ? "(" : "", *close = *sign ? ")" : "";
    if (value == floor(value) && fabs(value) < 1e7)
        return arena_printf(ctx, "%s%s%d.0%s%s", open, sign, (int)fabs(value), suffix, close);
    int exponent = 0;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    for (exponent -= 53; !(digits & 1); digits >>= 1) exponent++;
    return arena_printf(ctx, "%s%s0x%" PRIx64 "p%d%s%s", open, sign, digits, exponent, suffix, close);
}

static const char *integer_literal(Context *ctx, const KNode *node) {
    int64_t value = node->as.value.i;
    const char *type = scalar_type(node);
    bool is_int = node->elem == T_BOOL || !strcmp(type, "i32");
    if (is_int && value > INT32_MIN) return arena_printf(ctx, value < 0 ? "(%" PRId64 ")" : "%" PRId64, value);
    if (value == INT64_MIN || elem_is_unsigned(node->elem))
        return arena_printf(ctx, "((%s)%" PRIu64 "UL)", type, node->as.value.u);
    return arena_printf(ctx, "((%s)%" PRId64 "L)", type, value);
}

const char *operand(Printer *p, const KNode *node) {
    Context *ctx = p->out->ctx;
    if (node->op == K_CONST)
        return elem_is_float(node->elem) ? float_literal(ctx, node->elem, node->as.value.f)
                                         : integer_literal(ctx, node);
    if (node->op != K_ARG && node->op != K_BUILTIN) return arena_printf(ctx, "v%u", node->id);
    const char *name =
        node->op == K_ARG ? arena_printf(ctx, "p%d", node->as.index) : kir_builtin_name(node->as.builtin);
    /* These are declared by their types alone, not by their ranges. */
    bool cast = node->elem == T_INDEX && (node->op == K_ARG || node->as.builtin < BUILTIN_TEAM) && kir_is_narrow(node);
    return cast ? arena_printf(ctx, "(i32)%s", name) : name;
}

static const char *infix(ScalarFn fn) {
    static const char *const symbols[] = {
        [FN_ADD] = "+", [FN_SUB] = "-", [FN_MUL] = "*",  [FN_DIV] = "/",  [FN_REM] = "%",
        [FN_EQ] = "==", [FN_NE] = "!=", [FN_LT] = "<",   [FN_LE] = "<=",  [FN_AND] = "&",
        [FN_OR] = "|",  [FN_XOR] = "^", [FN_SHL] = "<<", [FN_SHR] = ">>",
    };
    return fn < COUNT_OF(symbols) ? symbols[fn] : NULL;
}

static void print_float_fn(Printer *p, const KNode *node, const char *const *args) {
    ScalarFn fn = node->as.fn;
    if (fn == FN_NEG) {
        text_printf(p->out, "-%s", args[0]);
    } else if (infix(fn) && fn != FN_REM) {
        text_printf(p->out, "%s %s %s", args[0], infix(fn), args[1]);
    } else {
        bool takes_prefix = fn == FN_ABS || fn == FN_MIN || fn == FN_MAX || fn == FN_REM;
        text_printf(p->out, "%s%s%s(", takes_prefix ? "f" : "", fn == FN_REM ? "mod" : fn_info(fn)->text,
                    node->elem == T_F32 ? p->dialect->single_suffix : "");
        for (int k = 0; k < node->nargs; k++) text_printf(p->out, k ? ", %s" : "%s", args[k]);
        text_put(p->out, ")");
    }
}

static bool needs_64_bits(const KNode *node) {
    if (node->elem != T_INDEX) return elem_bytes(node->elem) == 8;
    bool wide = !kir_is_narrow(node);
    for (int k = 0; k < node->nargs; k++) wide |= !kir_is_narrow(node->args[k]);
    return wide;
}

/* C's own division traps on a zero divisor, and on the least number over -1. */
static void print_division(Printer *p, const KNode *node, const char *x, const char *y, const char *unsigned_type) {
    const KNode *dividend = node->args[0], *divisor = node->args[1];
    const char *symbol = infix(node->as.fn);
    if (divisor->lo <= 0 && divisor->hi >= 0) text_printf(p->out, "%s == 0 ? 0 : ", y);
    if (divisor->lo < 0 && node->as.fn == FN_REM) text_printf(p->out, "%s == -1 ? 0 : ", y);
    if (divisor->lo < 0 && node->as.fn == FN_DIV) text_printf(p->out, "%s == -1 ? 0 - (%s)%s : ", y, unsigned_type, x);
    if (dividend->lo >= 0 && divisor->lo >= 0)
        text_printf(p->out, "(%s)%s %s (%s)%s", unsigned_type, x, symbol, unsigned_type, y);
    else
        text_printf(p->out, "%s %s %s", x, symbol, y);
}

/* Other integers wrap, so they are computed unsigned. A narrow T_INDEX cannot overflow, and compilers do better for
 * knowing so; a wide one may, if it is computed from nonsense that is about to be clamped. */
static void print_integer_fn(Printer *p, const KNode *node, const char *x, const char *y) {
    ScalarFn fn = node->as.fn;
    bool wide = needs_64_bits(node);
    const char *unsigned_type = wide ? "u64" : "u32";
    bool exact = node->elem == T_INDEX && node->lo > -KIR_UNBOUNDED && node->hi < KIR_UNBOUNDED;
    const char *cast = !exact ? arena_printf(p->out->ctx, "(%s)", unsigned_type) : wide ? "(i64)" : "";
    if (fn == FN_MIN || fn == FN_MAX)
        text_printf(p->out, "%s %s %s ? %s : %s", x, fn == FN_MIN ? "<" : ">", y, x, y);
    else if (fn == FN_NOT)
        text_printf(p->out, node->elem == T_BOOL ? "!%s" : "~%s", x);
    else if (fn == FN_NEG)
        text_printf(p->out, "0 - %s%s", cast, x);
    else if (fn == FN_ABS)
        text_printf(p->out, "%s < 0 ? 0 - %s%s : %s%s", x, cast, x, cast, x);
    else if (fn == FN_DIV || fn == FN_REM)
        print_division(p, node, x, y, unsigned_type);
    else if (fn == FN_ADD || fn == FN_SUB || fn == FN_MUL || fn == FN_SHL)
        text_printf(p->out, "%s%s %s %s%s", cast, x, infix(fn), cast, y);
    else
        text_printf(p->out, "%s %s %s", x, infix(fn), y);
}

static void print_bitcast(Printer *p, const KNode *node, const char *x) {
    ElemType from = node->args[0]->elem;
    int bits = 8 * (int)elem_bytes(node->elem);
    if (elem_is_float(node->elem) && !elem_is_float(from))
        text_printf(p->out, "as_f%d((u%d)%s)", bits, bits, x);
    else if (elem_is_float(from) && !elem_is_float(node->elem))
        text_printf(p->out, "as_u%d(%s)", bits, x);
    else
        text_put(p->out, x);
}

/* LLVM 14 and 15 take such a cast for 0 when they judge whether arithmetic on it fits 32-bit integers. NVIDIA's
 * compilers do not. */
static bool is_bit_as_float(const KNode *node) {
    const KNode *x = node->args[0];
    if (node->as.fn != FN_CAST || !elem_is_float(node->elem) || elem_is_float(x->elem)) return false;
    return x->elem == T_BOOL || (x->lo >= 0 && x->hi <= 1);
}

static void print_fn(Printer *p, const KNode *node) {
    const char *args[3] = {"", "", ""};
    for (int k = 0; k < node->nargs; k++) args[k] = operand(p, node->args[k]);
    ScalarFn fn = node->as.fn;
    if (fn == FN_SELECT)
        text_printf(p->out, "%s ? %s : %s", args[0], args[1], args[2]);
    else if (fn == FN_CAST && node->elem == T_BOOL)
        text_printf(p->out, "%s != 0", args[0]);
    else if (is_bit_as_float(node) && !p->target->architecture)
        text_printf(p->out, "%s ? (%s)1 : (%s)0", args[0], scalar_type(node), scalar_type(node));
    else if (fn == FN_CAST)
        text_printf(p->out, "(%s)%s", scalar_type(node), args[0]);
    else if (fn == FN_BITCAST)
        print_bitcast(p, node, args[0]);
    else if (elem_is_float(node->args[0]->elem))
        print_float_fn(p, node, args);
    else
        print_integer_fn(p, node, args[0], args[1]);
}

void print_expression(Printer *p, const KNode *node) {
    if (node->op == K_FN) {
        print_fn(p, node);
    } else if (node->op == K_LOAD) {
        text_printf(p->out, "a%u[%s]", node->as.array->id, operand(p, node->args[0]));
    } else if (node->op == K_PART) {
        text_printf(p->out, "v%u.%c", node->args[0]->id, node->as.index ? 'y' : 'x');
    } else {
        ENSURE(p->out->ctx, node->op == K_VAR || node->op == K_GET);
        text_put(p->out, operand(p, node->args[0]));
    }
}
