/* Making and describing values. */
#include "front/value.h"

#include "base/limits.h"
#include "base/utf.h"
#include "front/stage.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *name;
    ElemType elem;
} classes[] = {
    [SLF_DOUBLE] = {"double", T_F64}, [SLF_SINGLE] = {"single", T_F32},    [SLF_INT8] = {"int8", T_I8},
    [SLF_UINT8] = {"uint8", T_U8},    [SLF_INT16] = {"int16", T_I16},      [SLF_UINT16] = {"uint16", T_U16},
    [SLF_INT32] = {"int32", T_I32},   [SLF_UINT32] = {"uint32", T_U32},    [SLF_INT64] = {"int64", T_I64},
    [SLF_UINT64] = {"uint64", T_U64}, [SLF_LOGICAL] = {"logical", T_BOOL}, [SLF_CHAR] = {"char", T_U16},
};

ElemType class_elem(slf_class element_class) { return classes[element_class].elem; }
const char *class_name(slf_class element_class) { return classes[element_class].name; }

bool class_from_name(const char *name, slf_class *out) {
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strcmp(classes[i].name, name) != 0) continue;
        *out = (slf_class)i;
        return true;
    }
    return false;
}

/* ---- Arrays ---- */

void limit_elements(Compiler *c, const Shape *shape) {
    bool fits = shape_room(shape) <= MAX_ELEMENTS;
    for (int axis = 0; axis < shape->rank; axis++) fits &= shape->dims[axis].capacity <= MAX_ELEMENTS;
    if (!fits)
        fail_source(c, "an array of size %s is too large to hold; it must have fewer than 2^52 elements",
                    shape_text(c, shape));
}

const Value *value_of(Compiler *c, IrNode *node) {
    if (node->type.elem == T_INDEX) node = ir_cast(c->b, T_F64, node);
    size_t found = 0;
    while (found + 1 < COUNT_OF(classes) && classes[found].elem != node->type.elem) found++;
    return value_array(c, (slf_class)found, node);
}

const Value *value_array(Compiler *c, slf_class element_class, IrNode *node) {
    ENSURE(c->ctx, node->type.elem == class_elem(element_class));
    if (shape_is_static(&node->type.shape)) limit_elements(c, &node->type.shape);
    Value value = {.kind = VALUE_ARRAY, .element_class = element_class, .node = node, .narrows = node->type.is_complex};
    return value_copy(c, &value);
}

Value *value_copy(Compiler *c, const Value *value) { return arena_copy(c->ctx, value, 1, sizeof *value); }

const Value *value_number(Compiler *c, double number) { return value_of(c, ir_number(c->b, T_F64, number)); }
const Value *value_bool(Compiler *c, bool truth) { return value_of(c, ir_bool(c->b, truth)); }

const Value *value_empty(Compiler *c) {
    Shape shape = ir_static_shape(c->b, (int64_t[]){0, 0}, 2);
    return value_zeros(c, SLF_DOUBLE, false, &shape);
}

const Value *value_zeros(Compiler *c, slf_class element_class, bool is_complex, const Shape *shape) {
    return value_array(c, element_class, ir_zeros(c->b, &(Type){class_elem(element_class), is_complex, *shape}));
}

const Value *value_constant(Compiler *c, slf_class element_class, const int64_t *dims, int ndims, const void *data) {
    Type type = {.elem = class_elem(element_class), .shape = ir_static_shape(c->b, dims, ndims)};
    return value_array(c, element_class, ir_const(c->b, &type, data, 0));
}

const Value *value_chars(Compiler *c, const char *utf8) {
    size_t count = 0;
    const uint16_t *units = arena_utf16(c->ctx, utf8, strlen(utf8), &count);
    return value_constant(c, SLF_CHAR, (int64_t[]){count > 0, (int64_t)count}, 2, units);
}

/* ---- The other kinds ---- */

void limit_items(Compiler *c, const Shape *shape) {
    if (shape_is_static(shape) && shape_room(shape) > MAX_ITEMS)
        fail_unsupported(c, "a cell or struct array may have at most %d elements; use a numeric array", MAX_ITEMS);
}

const Value *value_string(Compiler *c, const char *utf8) {
    return value_copy(c, &(Value){.kind = VALUE_STRING, .string = arena_string(c->ctx, utf8, strlen(utf8))});
}

static Value *container(Compiler *c, ValueKind kind, const int64_t *dims, int ndims, const Value *const *items) {
    while (ndims > 2 && dims[ndims - 1] == 1) ndims--;
    int kept = ndims < 2 ? 2 : ndims;
    int64_t *copy = NEW_ARRAY(c->ctx, int64_t, kept);
    for (int axis = 0; axis < kept; axis++) copy[axis] = axis < ndims ? dims[axis] : 1;
    return value_copy(c, &(Value){.kind = kind, .ndims = kept, .dims = copy, .items = items});
}

const Value *value_cell(Compiler *c, const int64_t *dims, int ndims, const Value *const *items) {
    return container(c, VALUE_CELL, dims, ndims, items);
}

const Value *value_cell_row(Compiler *c, const Value *const *items, size_t count) {
    return value_cell(c, (int64_t[]){1, (int64_t)count}, 2, items);
}

const Value *value_struct(Compiler *c, const int64_t *dims, int ndims, const char *const *fields, size_t field_count,
                          const Value *const *items) {
    Value *s = container(c, VALUE_STRUCT, dims, ndims, items);
    s->fields = fields;
    s->field_count = field_count;
    return s;
}

const Value *value_empty_struct(Compiler *c) { return value_struct(c, (int64_t[]){1, 1}, 2, NULL, 0, NULL); }

size_t value_count(const Value *container) {
    size_t count = 1;
    for (int axis = 0; axis < container->ndims; axis++) count *= (size_t)container->dims[axis];
    return count;
}

size_t value_item_count(const Value *container) {
    return value_count(container) * (container->kind == VALUE_STRUCT ? container->field_count : 1);
}

int value_field_index(const Value *s, const char *name) {
    for (size_t i = 0; i < s->field_count; i++)
        if (strcmp(s->fields[i], name) == 0) return (int)i;
    return -1;
}

const Value *value_field(const Value *s, size_t element, const char *name) {
    int field = value_field_index(s, name);
    return field < 0 ? NULL : s->items[element * s->field_count + (size_t)field];
}

const Value *value_add_field(Compiler *c, const Value *s, const char *name) {
    if (value_field_index(s, name) >= 0) return s;
    size_t count = value_count(s), width = s->field_count + 1;
    const char **fields = NEW_ARRAY(c->ctx, const char *, width);
    for (size_t field = 0; field < width; field++) fields[field] = field + 1 < width ? s->fields[field] : name;
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count *width);
    const Value *empty = value_empty(c);
    for (size_t i = 0; i < count * width; i++) items[i] = i % width + 1 < width ? s->items[i - i / width] : empty;
    Value *wider = value_copy(c, s);
    wider->fields = fields;
    wider->field_count = width;
    wider->items = items;
    return wider;
}

const Value *value_with_item(Compiler *c, const Value *container, size_t position, const Value *item) {
    const Value **items = arena_copy(c->ctx, container->items, value_item_count(container), sizeof(const Value *));
    items[position] = item;
    Value *changed = value_copy(c, container);
    changed->items = items;
    return changed;
}

const Value *value_with_field(Compiler *c, const Value *s, size_t element, const char *name, const Value *item) {
    s = value_add_field(c, s, name);
    return value_with_item(c, s, element * s->field_count + (size_t)value_field_index(s, name), item);
}

/* ---- Any kind ---- */

Shape value_shape(Compiler *c, const Value *value) {
    if (value->kind == VALUE_ARRAY) return value->node->type.shape;
    return ir_static_shape(c->b, value->dims, value->ndims);
}

const char *value_class_name(const Value *value) {
    switch (value->kind) {
    case VALUE_ARRAY: return class_name(value->element_class);
    case VALUE_STRING: return "string";
    case VALUE_CELL: return "cell";
    case VALUE_STRUCT: return value->class_name ? value->class_name : "struct";
    case VALUE_HANDLE: break;
    }
    return "function_handle";
}

bool value_is_text(const Value *value) {
    if (value->kind != VALUE_ARRAY) return value->kind == VALUE_STRING;
    const Shape *shape = &value->node->type.shape;
    return value->element_class == SLF_CHAR && shape->rank <= 2 && shape_capacity(shape, 0) <= 1;
}

bool value_is_scalar(const Value *value) {
    return value->kind == VALUE_ARRAY ? ir_is_scalar(value->node) : value_count(value) == 1;
}

bool value_is_empty(const Value *value) {
    return value->kind == VALUE_ARRAY ? shape_room(&value->node->type.shape) == 0 : value_count(value) == 0;
}

const char *shape_text(Compiler *c, const Shape *shape) {
    Text text = {.ctx = c->ctx};
    for (int axis = 0; axis < 2 || axis < shape->rank; axis++) {
        if (axis) text_put(&text, "x");
        if (axis < shape->rank && !dim_is_static(shape->dims[axis]))
            text_put(&text, "?");
        else
            text_printf(&text, "%" PRId64, shape_capacity(shape, axis));
    }
    return text_string(&text);
}

const char *value_text(Compiler *c, const Value *value) {
    Shape shape = value_shape(c, value);
    return arena_printf(c->ctx, "a %s %s%s", shape_text(c, &shape), value_is_complex(value) ? "complex " : "",
                        value_class_name(value));
}

bool value_can_leave(const Value *value) {
    if (value->kind == VALUE_ARRAY || value->kind == VALUE_STRING) return true;
    if (value->kind == VALUE_HANDLE || value->class_name) return false;
    for (size_t i = 0; i < value_item_count(value); i++)
        if (!value_can_leave(value->items[i])) return false;
    return true;
}
