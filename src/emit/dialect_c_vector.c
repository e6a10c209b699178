/* Prints the nodes that work on vectors, in the vector extensions that GCC and Clang share. */
#include "emit/dialect_c.h"

#include <math.h>

enum { NAN_SEARCH_DEPTH = 3 };

#define FORMAT(p, ...) arena_printf((p)->out->ctx, __VA_ARGS__)

/* ---- Types ---- */

static bool is_comparison(const KNode *node) {
    return node->op == K_FN && node->args[0]->elem != T_BOOL &&
           (node->as.fn == FN_CAST || fn_info(node->as.fn)->props & FN_GIVES_BOOL);
}

static VectorType number_type(const KNode *node, int lanes) {
    if (node->elem != T_INDEX) return (VectorType){node->elem, lanes};
    return (VectorType){kir_is_narrow(node) ? T_I32 : T_I64, lanes};
}

/* The type that a function of numbers works in: an index is wide if any operand or the result is. */
static VectorType working_type(const KNode *node) {
    const KNode *last = node->args[node->nargs - 1];
    VectorType type = number_type(last, node->lanes);
    if (last->elem != T_INDEX) return type;
    bool narrow = node->elem != T_INDEX || kir_is_narrow(node);
    for (int k = 0; k < node->nargs; k++) narrow &= kir_is_narrow(node->args[k]);
    return (VectorType){narrow ? T_I32 : T_I64, node->lanes};
}

/* A mask has the width of the comparison that it comes from, so that most selections need no conversion. */
static VectorType mask_type(const Printer *p, const KNode *node) {
    int lanes = node->lanes;
    while (node->op == K_FN && !is_comparison(node)) {
        int k = node->nargs - 1;
        while (k > 0 && !node->args[k]->lanes) k--;
        node = node->args[k];
    }
    if (is_comparison(node)) return integer_vector(elem_bytes(working_type(node).elem), lanes, false);
    return integer_vector(lanes * 8 > p->target->vector_bytes ? 4 : 8, lanes, false);
}

static VectorType type_of(const Printer *p, const KNode *node) {
    return node->elem == T_BOOL ? mask_type(p, node) : number_type(node, node->lanes);
}

static VectorType bits_of(VectorType type, bool is_unsigned) {
    return integer_vector(elem_bytes(type.elem), type.lanes, is_unsigned);
}

/* ---- Operands ---- */

static const char *lane_numbers(Printer *p, VectorType type) {
    Text text = {.ctx = p->out->ctx};
    text_printf(&text, "((%s){0", vector_name(p, type));
    for (int lane = 1; lane < type.lanes; lane++) text_printf(&text, ", %d", lane);
    text_put(&text, "})");
    return text_string(&text);
}

/* Any operand, scalar or not, as a vector of `type`. */
static const char *as_vector(Printer *p, const KNode *node, VectorType type) {
    if (node->op == K_BUILTIN && node->as.builtin == BUILTIN_LANE) return lane_numbers(p, type);
    if (node->lanes) return convert_vector(p, operand(p, node), type_of(p, node), type);
    const char *name = vector_name(p, type), *elem = elem_name(type.elem);
    if (node->elem == T_BOOL) return FORMAT(p, "((%s){0} - (%s)%s)", name, elem, operand(p, node));
    return FORMAT(p, "((%s)%s - (%s){0})", elem, operand(p, node), name); /* adding zeros would lose the sign of -0 */
}

static const char *blend(Printer *p, VectorType type, const char *mask, const char *x, const char *y) {
    const char *bits = vector_name(p, bits_of(type, false));
    return FORMAT(p, "(%s)(((%s)%s & (%s)%s) | (~(%s)%s & (%s)%s))", vector_name(p, type), bits, mask, bits, x, bits,
                  mask, bits, y);
}

/* ---- Functions ---- */

static const char *infix(ScalarFn fn) {
    static const char *const symbols[] = {
        [FN_ADD] = "+", [FN_SUB] = "-", [FN_MUL] = "*",  [FN_DIV] = "/",  [FN_REM] = "%",
        [FN_EQ] = "==", [FN_NE] = "!=", [FN_LT] = "<",   [FN_LE] = "<=",  [FN_AND] = "&",
        [FN_OR] = "|",  [FN_XOR] = "^", [FN_SHL] = "<<", [FN_SHR] = ">>",
    };
    return symbols[fn];
}

static const char *with_sign(Printer *p, VectorType type, const char *size, const char *sign) {
    const char *mask = FORMAT(p, "(-(%s){0})", vector_name(p, type));
    return blend(p, type, mask, sign, size);
}

/* Adds the number just below a half, which no sum rounds up wrongly. */
static const char *rounded(Printer *p, VectorType type, const char *x) {
    const char *half = FORMAT(p, "(%s - (%s){0})", type.elem == T_F32 ? "0x1.fffffep-2f" : "0x1.fffffffffffffp-2",
                              vector_name(p, type));
    return FORMAT(p, "%s(%s + %s)", lane_function(p, FN_TRUNC, type), x, with_sign(p, type, half, x));
}

static bool is_never_nan(const KNode *node, int depth) {
    if (node->op == K_CONST) return !isnan(node->as.value.f);
    if (node->op != K_FN || !depth) return false;
    if (node->as.fn == FN_CAST) return !elem_is_float(node->args[0]->elem);
    bool skips_nan = node->as.fn == FN_MIN || node->as.fn == FN_MAX;
    return skips_nan && (is_never_nan(node->args[0], depth - 1) || is_never_nan(node->args[1], depth - 1));
}

/* The machine gives its second operand for a NaN and for a tie, where we give the first. Only zeros tie unequally. */
static const char *float_extremum(Printer *p, const KNode *node, VectorType type, const char *x, const char *y) {
    const char *pick = extremum_function(p, node->as.fn, type), *usual = FORMAT(p, "%s(%s, %s)", pick, y, x);
    if (is_never_nan(node->args[0], NAN_SEARCH_DEPTH)) return usual;
    const KNode *limit = node->args[1];
    if (is_never_nan(limit, 0) && limit->as.value.f != 0) return FORMAT(p, "%s(%s, %s)", pick, x, y);
    return blend(p, type, FORMAT(p, "(%s != %s)", x, x), y, usual);
}

static const char *float_fn(Printer *p, ScalarFn fn, VectorType type, const char *const *args) {
    const char *x = args[0], *y = args[1];
    if (fn == FN_ADD || fn == FN_SUB || fn == FN_MUL || fn == FN_DIV) return FORMAT(p, "%s %s %s", x, infix(fn), y);
    if (fn == FN_NEG) return FORMAT(p, "-%s", x);
    if (fn == FN_ABS) return with_sign(p, type, x, FORMAT(p, "(%s){0}", vector_name(p, type)));
    if (fn == FN_COPYSIGN) return with_sign(p, type, x, y);
    if (fn == FN_ROUND) return rounded(p, type, x);
    if (fn == FN_FMA && !p->target->has_fma) return FORMAT(p, "%s * %s + %s", x, y, args[2]);
    Text call = {.ctx = p->out->ctx};
    text_printf(&call, "%s(%s", lane_function(p, fn, type), x);
    for (int k = 1; k < fn_info(fn)->args; k++) text_printf(&call, ", %s", args[k]);
    text_put(&call, ")");
    return text_string(&call);
}

/* Unsigned, so that it wraps. */
static const char *wrapping(Printer *p, ScalarFn fn, VectorType type, const char *x, const char *y) {
    const char *bits = vector_name(p, bits_of(type, true));
    return FORMAT(p, "(%s)((%s)%s %s (%s)%s)", vector_name(p, type), bits, x, infix(fn), bits, y);
}

static const char *division(Printer *p, const KNode *node, VectorType type, const char *x, const char *y) {
    ScalarFn fn = node->as.fn;
    const KNode *divisor = node->args[1];
    if (!kir_is_const(divisor) && divisor->lo > 0 && type.elem == T_I32) {
        /* No machine divides vectors of integers, but doubles hold these exactly. */
        VectorType wide = {T_F64, type.lanes};
        const char *ratio = FORMAT(p, "(%s / %s)", convert_vector(p, x, type, wide), convert_vector(p, y, type, wide));
        const char *quotient = convert_vector(p, ratio, wide, type);
        return fn == FN_DIV ? quotient : FORMAT(p, "(%s - %s * %s)", x, quotient, y);
    }
    if (!kir_is_const(divisor) || divisor->lo < 1) return FORMAT(p, "%s(%s, %s)", lane_function(p, fn, type), x, y);
    return node->args[0]->lo >= 0 ? wrapping(p, fn, type, x, y) : FORMAT(p, "(%s %s %s)", x, infix(fn), y);
}

static const char *integer_fn(Printer *p, const KNode *node, VectorType type, const char *x, const char *y) {
    ScalarFn fn = node->as.fn;
    const char *zero = FORMAT(p, "(%s){0}", vector_name(p, type));
    if (fn == FN_NOT) return FORMAT(p, "~%s", x);
    if (fn == FN_NEG) return wrapping(p, FN_SUB, type, zero, x);
    if (fn == FN_ABS) return blend(p, type, FORMAT(p, "(%s < %s)", x, zero), wrapping(p, FN_SUB, type, zero, x), x);
    if (fn == FN_MIN || fn == FN_MAX) return FORMAT(p, "%s(%s, %s)", extremum_function(p, fn, type), x, y);
    if (fn == FN_DIV || fn == FN_REM) return division(p, node, type, x, y);
    return fn == FN_SHR ? FORMAT(p, "(%s >> %s)", x, y) : wrapping(p, fn, type, x, y);
}

static const char *cast(Printer *p, const KNode *node) {
    const KNode *x = node->args[0];
    VectorType to = type_of(p, node), from = type_of(p, x);
    if (node->elem == T_BOOL)
        return FORMAT(p, "(%s)(%s != (%s){0})", vector_name(p, to), as_vector(p, x, from), vector_name(p, from));
    if (x->elem != T_BOOL) return convert_vector(p, as_vector(p, x, from), from, to);
    const char *zero = FORMAT(p, "(%s){0}", vector_name(p, to)), *mask = as_vector(p, x, bits_of(to, false));
    if (!elem_is_float(to.elem)) return wrapping(p, FN_SUB, to, zero, mask); /* a sum then subtracts the mask */
    return blend(p, to, mask, FORMAT(p, "(%s + 1)", zero), zero);
}

static const char *function(Printer *p, const KNode *node) {
    ScalarFn fn = node->as.fn;
    VectorType result = type_of(p, node);
    if (fn == FN_CAST) return cast(p, node);
    if (fn == FN_BITCAST) {
        VectorType whole = node->elem == T_INDEX ? (VectorType){T_I64, node->lanes} : result;
        VectorType from = elem_is_float(node->args[0]->elem) ? type_of(p, node->args[0]) : bits_of(whole, false);
        return FORMAT(p, "(%s)%s", vector_name(p, result), as_vector(p, node->args[0], from));
    }
    if (fn == FN_SELECT)
        return blend(p, result, as_vector(p, node->args[0], bits_of(result, false)),
                     as_vector(p, node->args[1], result), as_vector(p, node->args[2], result));

    VectorType type = node->args[0]->elem == T_BOOL ? result : working_type(node);
    const char *args[3] = {"", "", ""};
    for (int k = 0; k < node->nargs; k++) args[k] = as_vector(p, node->args[k], type);
    if (fn_info(fn)->props & FN_GIVES_BOOL)
        return FORMAT(p, "(%s)(%s %s %s)", vector_name(p, result), args[0], infix(fn), args[1]);
    if (elem_is_float(type.elem) && (fn == FN_MIN || fn == FN_MAX))
        return float_extremum(p, node, type, args[0], args[1]);
    if (elem_is_float(type.elem)) return float_fn(p, fn, type, args);
    return convert_vector(p, integer_fn(p, node, type, args[0], args[1]), type, result);
}

/* ---- Moving lanes ---- */

static const char *permutation(Printer *p, const KNode *node) {
    VectorType type = type_of(p, node);
    type.lanes = node->args[0]->lanes;
    Text text = {.ctx = p->out->ctx};
    text_printf(&text, "__builtin_shufflevector(%s, %s", as_vector(p, node->args[0], type),
                as_vector(p, node->args[1], type));
    for (int lane = 0; lane < node->lanes; lane++) text_printf(&text, ", %d", node->as.picks[lane]);
    text_put(&text, ")");
    return text_string(&text);
}

static const char *own_vector(Printer *p, const KNode *node) { return as_vector(p, node, type_of(p, node)); }

static const char *load(Printer *p, const KNode *node) {
    VectorType type = type_of(p, node);
    uint32_t array = node->as.array->id;
    const char *index = operand(p, node->args[0]);
    if (node->nargs == 1) return FORMAT(p, "*(const %s *)&a%u[%s]", memory_name(p, type), array, index);

    VectorType places = number_type(node->args[1], node->lanes);
    const char *offsets = as_vector(p, node->args[1], places);
    if (node->block->rare && node->elem == node->as.array->elem)
        return FORMAT(p, "%s(a%u, %s, %s)", gather_function(p, type, places), array, index, offsets);
    return FORMAT(p, "%s(a%u + %s, %s)",
                  pick_function(p, type, node->as.array->elem, places, node->args[1]->elem == T_I32), array, index,
                  offsets);
}

static void print_store(Printer *p, const KNode *node) {
    VectorType type = {node->as.array->elem, node->lanes};
    uint32_t array = node->as.array->id;
    const char *index = operand(p, node->args[0]), *value = as_vector(p, node->args[1], type);
    if (node->nargs == 2) {
        print_line(p, "*(%s *)&a%u[%s] = %s;", memory_name(p, type), array, index, value);
        return;
    }
    if (node->nargs == 3) {
        print_line(p, "%s(&a%u[%s], %s, %s);", stream_function(p, type), array, index, value,
                   operand(p, node->args[2]));
        return;
    }
    const KNode *mask = node->args[3];
    VectorType places = number_type(node->args[2], node->lanes);
    const char *offsets = as_vector(p, node->args[2], places);
    if (kir_is_const(mask) && mask->as.value.i && !node->block->rare) {
        for (int lane = 0; lane < node->lanes; lane++)
            print_line(p, "(a%u + %s)[%s[%d]] = %s[%d];", array, index, offsets, lane, value, lane);
        return;
    }
    VectorType flags = mask->lanes ? type_of(p, mask) : bits_of(type, false);
    print_line(p, "%s(a%u, %s, %s, %s, %s);", scatter_function(p, type, places, flags), array, index, value, offsets,
               as_vector(p, mask, flags));
}

/* NULL for a node that plain C prints. */
static const char *expression(Printer *p, const KNode *node) {
    if (node->op == K_EXTRACT) return FORMAT(p, "(%s)[%s]", own_vector(p, node->args[0]), operand(p, node->args[1]));
    if (node->op == K_VOTE)
        return FORMAT(p, "%s(%s)", any_lane_function(p, type_of(p, node->args[0])), own_vector(p, node->args[0]));
    if (!node->lanes) return NULL;
    if (node->op == K_FN) return function(p, node);
    if (node->op == K_LOAD) return load(p, node);
    if (node->op == K_PERMUTE) return permutation(p, node);
    return as_vector(p, node->args[0], type_of(p, node));
}

bool print_vector_type(Printer *p, const KNode *node) {
    if (node->lanes) text_put(p->out, vector_name(p, type_of(p, node)));
    return node->lanes;
}

bool print_vector_expression(Printer *p, const KNode *node) {
    const char *text = expression(p, node);
    if (text) text_put(p->out, text);
    return text;
}

bool print_vector_statement(Printer *p, const KNode *node) {
    if (node->op == K_PREFETCH) {
        print_line(p, "__builtin_prefetch(a%u + %s, %d);", node->as.array->id, operand(p, node->args[0]),
                   node->as.array->space == SPACE_OUTPUT);
        return true;
    }
    if (!node->lanes) return false;
    if (node->op == K_STORE)
        print_store(p, node);
    else if (node->op == K_SET)
        print_line(p, "v%u = %s;", node->args[0]->id, as_vector(p, node->args[1], type_of(p, node->args[0])));
    return node->op == K_STORE || node->op == K_SET;
}
