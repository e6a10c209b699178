/* Reading a builtin's arguments. */
#include "builtins/builtin.h"

#include <stdio.h>
#include <strings.h>

void fail_usage(Compiler *c, const Call *call, const char *format, ...) {
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    const Builtin *builtin = call->builtin;
    fail_source(c, "%s: %s; use %s", builtin->name, text, builtin->usage ? builtin->usage : builtin->name);
}

const char *arg_what(Compiler *c, const Call *call, int index) {
    return arena_printf(c->ctx, "argument %d of %s", index + 1, call->builtin->name);
}

static const Value *arg_at(Compiler *c, const Call *call, int index) {
    if (index >= call->nargs) fail_usage(c, call, "argument %d is missing", index + 1);
    return call->args[index];
}

const Value *arg_array(Compiler *c, const Call *call, int index) {
    const Value *value = arg_at(c, call, index);
    if (value->kind != VALUE_ARRAY)
        fail_usage(c, call, "argument %d must be numeric, not %s", index + 1, value_text(c, value));
    return value;
}

const char *arg_text(Compiler *c, const Call *call, int index) {
    return need_text(c, arg_at(c, call, index), arg_what(c, call, index));
}
double arg_number(Compiler *c, const Call *call, int index) {
    return need_number(c, arg_at(c, call, index), arg_what(c, call, index));
}
int64_t arg_integer(Compiler *c, const Call *call, int index) {
    return need_integer(c, arg_at(c, call, index), arg_what(c, call, index));
}

int arg_axis(Compiler *c, const Call *call, int index) {
    int64_t dim = arg_integer(c, call, index);
    if (dim < 1) fail_usage(c, call, "a dimension counts from 1, so it cannot be %d", (int)dim);
    return dim < IR_MAX_RANK ? (int)dim - 1 : IR_MAX_RANK - 1;
}

bool arg_given(const Call *call, int index) {
    return index < call->nargs && !(call->args[index]->kind == VALUE_ARRAY && value_is_empty(call->args[index]));
}

bool arg_is_option(Compiler *c, const Call *call, int index, const char *option) {
    return index >= 0 && index < call->nargs && value_is_text(call->args[index]) &&
           strcasecmp(arg_text(c, call, index), option) == 0;
}

Shape arg_shape(Compiler *c, const Call *call, int first, int end) {
    Dim dims[IR_MAX_RANK];
    int count = 0;
    for (int index = first; index < end; index++) {
        const char *what = arena_printf(c->ctx, "a size given to %s", call->builtin->name);
        const Value *sizes = need_static_axes(c, arg_array(c, call, index), ALL_AXES, what);
        int64_t length = shape_room(&sizes->node->type.shape);
        if (length > 1 && end - first > 1)
            fail_usage(c, call, "each size must be a scalar, not %s", value_text(c, sizes));
        check(c, value_is_real(c, sizes), MESSAGE_ERROR, "a size must be real", 0);
        if (count + length > IR_MAX_RANK || count == IR_MAX_RANK)
            fail_unsupported(c, "an array may have at most %d dimensions", IR_MAX_RANK);
        if (length == 0) dims[count++] = ir_static_dim(c->b, 0);
        for (int64_t i = 0; i < length; i++)
            dims[count++] = need_dim(c, element_at(c, ir_real(c->b, sizes->node), i), what);
    }
    if (count == 1) {
        dims[1] = dims[0];
        count = 2;
    }
    Shape shape = ir_shape(dims, count);
    limit_elements(c, &shape);
    return shape;
}
