/* The rules for joining the values that one variable has on different paths. */
#include "front/join.h"

#include "front/evaluator.h"
#include "front/hoist.h"
#include "front/packed.h"

#include <string.h>

static bool same_text(const char *x, const char *y) { return x == y || (x && y && strcmp(x, y) == 0); }

bool same_outline(const Value *x, const Value *y) {
    if (is_packed(x) && is_packed(y)) return packed_alike(x, y);
    if (x->kind != y->kind || x->handle != y->handle || !same_text(x->string, y->string)) return false;
    if (x->ndims != y->ndims || x->field_count != y->field_count || !same_text(x->class_name, y->class_name))
        return false;
    for (int axis = 0; axis < x->ndims; axis++)
        if (x->dims[axis] != y->dims[axis]) return false;
    for (size_t field = 0; field < x->field_count; field++)
        if (!same_text(x->fields[field], y->fields[field])) return false;
    return true;
}

/* These are the usual starting values, such as `best = -Inf`, `found = false` and `list = []`, which a computed value
 * then replaces. The language reference lists the early change of class as a difference from MATLAB. */
bool class_may_widen(const Value *from, slf_class to) {
    if (from->element_class == to || value_is_empty(from)) return true;
    const IrNode *node = from->node;
    if (from->element_class == SLF_DOUBLE)
        return to == SLF_SINGLE && (node->known == KNOWN_STATIC || ir_unbroadcast(from->node)->op == IR_CONST);
    return from->element_class == SLF_LOGICAL && class_is_float(to) && value_is_scalar(from);
}

bool value_in_scope(const Value *value, const IrBlock *block) {
    const Value *const *parts = value->items;
    size_t count = 0;
    switch (value->kind) {
    case VALUE_ARRAY:
        return in_scope(value->node, block) && !value->selection &&
               (!value->symmetry.condition || in_scope(value->symmetry.condition, block));
    case VALUE_STRING: break;
    case VALUE_CELL:
    case VALUE_STRUCT: count = value_item_count(value); break;
    case VALUE_HANDLE:
        if (value->handle->callee.parent) return false;
        parts = value->handle->captured;
        count = value->handle->captured_count;
        break;
    }
    for (size_t i = 0; i < count; i++)
        if (parts[i] && !value_in_scope(parts[i], block)) return false;
    return true;
}

IrNode *conform(Compiler *c, IrNode *node, slf_class element_class, bool is_complex) {
    if ((is_complex || node->type.is_complex) && !class_is_float(element_class))
        fail_unsupported(c, "a complex %s array is not supported; take real() first, or convert with double",
                         class_name(element_class));
    node = ir_cast(c->b, class_elem(element_class), node);
    return is_complex ? ir_as_complex(c->b, node) : node;
}

IrNode *symmetry_holds(Compiler *c, const Value *value, unsigned axes) {
    bool has_axes = value && value->symmetry.axes == axes;
    return has_axes && value->symmetry.condition ? value->symmetry.condition : ir_bool(c->b, has_axes);
}

void fail_to_join(Compiler *c, const char *name, const Value *x, const Value *y, const char *where) {
    if (is_packed(x) || is_packed(y))
        fail_unstageable(c, "the cell %s changes in size, or holds arrays of different sizes or classes, %s", name,
                         where);
    if (!x || !y)
        fail_unstageable(c, "%s is %s that is only made %s; make it beforehand", name, value_text(c, x ? x : y), where);
    if (x->kind == y->kind && x->kind != VALUE_ARRAY)
        fail_unstageable(c, "%s is or holds a %s whose %s changes %s; only numbers and arrays can", name,
                         value_class_name(x),
                         x->kind == VALUE_CELL     ? "size"
                         : x->kind == VALUE_STRUCT ? "size or set of fields"
                                                   : "value",
                         where);
    fail_unstageable(c, "%s changes from %s to %s %s; give it one class throughout", name, value_text(c, x),
                     value_text(c, y), where);
}
