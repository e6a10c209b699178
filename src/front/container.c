/* Indexing cells and struct arrays. The elements are numbered, the same operation is done on the array of numbers, and
 * the result is read back: so the rules for shapes, and the messages, exist once. */
#include "front/subscript.h"

#include "front/evaluator.h"
#include "front/shape.h"

#include <math.h>

static size_t item_width(const Value *container) {
    return container->kind == VALUE_STRUCT ? container->field_count : 1;
}

/* first, first + 1, ... in the container's shape. The number 0 stands for a new element. */
static const Value *numbered(Compiler *c, const Value *container, size_t first) {
    Shape shape = value_shape(c, container);
    IrNode *numbers = ir_iota(c->b, 0, element_count(c, &shape));
    numbers = ir_binary(c->b, FN_ADD, numbers, ir_index(c->b, (int64_t)first));
    return value_of(c, ir_reshape(c->b, numbers, &shape));
}

static Subscripts constant_subscripts(Compiler *c, Subscripts subscripts) {
    const Value **items = arena_copy(c->ctx, subscripts.items, (size_t)subscripts.count, sizeof(const Value *));
    const char *what = arena_printf(c->ctx, "an index into the cell or struct array %s",
                                    subscripts.name ? indexed_name(c, subscripts) : "here");
    for (int i = 0; i < subscripts.count; i++)
        if (items[i]->kind == VALUE_ARRAY)
            items[i] = value_array(c, items[i]->element_class, need_constant(c, items[i]->node, what));
    subscripts.items = items;
    return subscripts;
}

static HostArray read_numbers(Compiler *c, const Value *numbers) {
    limit_items(c, &numbers->node->type.shape);
    return interp_value(c->evaluator->interp, numbers->node);
}

/* A container like `like` whose elements are the numbered ones of `pool`. */
static const Value *pick(Compiler *c, const Value *like, const Value *const *pool, const Value *numbers) {
    HostArray array = read_numbers(c, numbers);
    size_t count = (size_t)host_array_count(&array), width = item_width(like);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count *width);
    const Value *empty = value_empty(c);
    for (size_t element = 0; element < count; element++) {
        size_t number = (size_t)((const double *)array.data)[element];
        for (size_t i = 0; i < width; i++)
            items[element * width + i] = number && pool ? pool[(number - 1) * width + i] : empty;
    }
    if (like->kind == VALUE_CELL) return value_cell(c, array.dims, array.rank, items);
    Value *picked = value_copy(c, value_struct(c, array.dims, array.rank, like->fields, like->field_count, items));
    picked->class_name = like->class_name;
    return picked;
}

/* Appends the container's items, a struct's in the order of the fields of `like`. */
static void pool_items(Compiler *c, Values *pool, const Value *like, const Value *container) {
    bool same_fields = container->field_count == like->field_count;
    for (size_t i = 0; same_fields && i < like->field_count; i++)
        same_fields = value_field_index(container, like->fields[i]) >= 0;
    if (!same_fields) fail_source(c, "the elements of a struct array must have the same fields");
    for (size_t element = 0; element < value_count(container); element++)
        for (size_t i = 0; i < item_width(like); i++)
            VEC_PUSH(c->ctx, *pool,
                     like->kind == VALUE_CELL ? container->items[element]
                                              : value_field(container, element, like->fields[i]));
}

static bool is_container(const Value *value) { return value->kind == VALUE_CELL || value->kind == VALUE_STRUCT; }

static const Value *as_cell(Compiler *c, const Value *value) {
    return value->kind == VALUE_CELL ? value
                                     : value_cell_row(c, arena_copy(c->ctx, &value, 1, sizeof(const Value *)), 1);
}

const Value *container_empty(Compiler *c, ValueKind kind) {
    static const int64_t dims[] = {0, 0};
    return kind == VALUE_CELL ? value_cell(c, dims, 2, NULL) : value_struct(c, dims, 2, NULL, 0, NULL);
}

/* The element that a lone whole number names, if it is one of the first `count`; or else SIZE_MAX. Loops use such
 * subscripts, and would take quadratic time to number every element in each round. */
static size_t lone_element(Subscripts subscripts, size_t count) {
    const Value *given = subscripts.count == 1 ? subscripts.items[0] : NULL;
    Scalar number;
    if (!given || given->kind != VALUE_ARRAY || given->element_class != SLF_DOUBLE ||
        !ir_const_scalar(given->node, &number) || !(number.f >= 1 && number.f <= (double)count))
        return SIZE_MAX;
    return number.f == floor(number.f) ? (size_t)number.f - 1 : SIZE_MAX;
}

/* A container like `like`, with these elements in a row. */
static const Value *row_of(Compiler *c, const Value *like, const Value *const *items, size_t count) {
    Value *row = value_copy(c, like);
    row->ndims = 2;
    row->dims = arena_copy(c->ctx, (int64_t[]){1, (int64_t)count}, 2, sizeof *row->dims);
    row->items = items;
    return row;
}

static bool grows_as_row(const Value *container) {
    return container->ndims == 2 && value_count(container) < MAX_ITEMS &&
           (container->dims[0] == 1 || (container->dims[0] == 0 && container->dims[1] == 0));
}

static const Value *with_one_more(Compiler *c, const Value *row) {
    size_t held = value_item_count(row), count = held + item_width(row);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count);
    const Value *empty = value_empty(c);
    for (size_t i = 0; i < count; i++) items[i] = i < held ? row->items[i] : empty;
    return row_of(c, row, items, value_count(row) + 1);
}

/* The same for a place to write, which may be the one after the end of a row. The container is then made longer. */
static size_t lone_place(Compiler *c, const Value **container, Subscripts subscripts) {
    size_t count = value_count(*container), element = lone_element(subscripts, count + grows_as_row(*container));
    if (element == count) *container = with_one_more(c, *container);
    return element;
}

const Value *container_read(Compiler *c, const Value *base, Subscripts subscripts) {
    const Value *first = subscripts.count == 1 ? subscripts.items[0] : NULL;
    if (first && first->kind == VALUE_ARRAY && first->element_class != SLF_LOGICAL)
        limit_items(c, &first->node->type.shape); /* before its elements are computed */
    subscripts = constant_subscripts(c, subscripts);
    size_t element = is_container(base) && item_width(base) ? lone_element(subscripts, value_count(base)) : SIZE_MAX;
    if (element != SIZE_MAX) return row_of(c, base, base->items + element * item_width(base), 1);
    const Value *numbers = index_read(c, numbered(c, base, 1), subscripts);
    if (is_container(base)) return pick(c, base, base->items, numbers);
    if (!value_is_scalar(numbers)) fail_unsupported(c, "arrays of strings are not supported; use a cell of texts");
    return base;
}

const Value *container_delete(Compiler *c, const Value *base, Subscripts subscripts) {
    if (!is_container(base)) fail_unsupported(c, "nothing can be deleted from %s", value_text(c, base));
    return pick(c, base, base->items, index_delete(c, numbered(c, base, 1), constant_subscripts(c, subscripts)));
}

static const Value *with_element(Compiler *c, const Value *container, size_t element, const Value *const *parts) {
    const Value **items = arena_copy(c->ctx, container->items, value_item_count(container), sizeof(const Value *));
    for (size_t i = 0; i < item_width(container); i++) items[element * item_width(container) + i] = parts[i];
    Value *changed = value_copy(c, container);
    changed->items = items;
    return changed;
}

const Value *container_write(Compiler *c, const Value *base, Subscripts subscripts, const Value *value) {
    if (value->kind == VALUE_STRING && (!base || base->kind != VALUE_CELL))
        fail_unsupported(c, "arrays of strings are not supported; use a cell of texts");
    if (is_container(value) &&
        (!base || (value_is_empty(base) && base->kind != VALUE_CELL && base->field_count == 0))) {
        Shape shape = value_shape(c, base ? base : value_empty(c));
        base = pick(c, value, value->items, value_zeros(c, SLF_DOUBLE, false, &shape));
    }
    if (base && base->kind == VALUE_CELL) value = as_cell(c, value);
    if (!base || !is_container(base) || base->kind != value->kind)
        fail_source(c, "%s cannot be stored in part of %s; use a cell and braces", value_text(c, value),
                    base ? value_text(c, base) : "an array");
    Values pool = {0};
    pool_items(c, &pool, base, value);
    subscripts = constant_subscripts(c, subscripts);
    size_t element = value_count(value) == 1 ? lone_place(c, &base, subscripts) : SIZE_MAX;
    if (element != SIZE_MAX) return with_element(c, base, element, pool.items);
    pool_items(c, &pool, base, base);
    const Value *numbers = index_write(c, numbered(c, base, value_count(value) + 1), subscripts, numbered(c, value, 1));
    return pick(c, base, pool.items, numbers);
}

const size_t *container_locate(Compiler *c, const Value **container, Subscripts subscripts, size_t *count) {
    subscripts = constant_subscripts(c, subscripts);
    size_t element = lone_place(c, container, subscripts);
    *count = 1;
    if (element != SIZE_MAX) return arena_copy(c->ctx, &element, 1, sizeof element);
    const Value *before = numbered(c, *container, 1);
    Shape grown = value_shape(c, index_write(c, before, subscripts, value_number(c, 0)));
    if (!shape_equal(&grown, &before->node->type.shape)) {
        IrNode *padded =
            value_is_empty(before) ? with_shape(c, before->node, &grown) : ir_resize(c->b, before->node, &grown);
        *container = pick(c, *container, (*container)->items, value_of(c, padded));
    }
    HostArray array = read_numbers(c, index_read(c, numbered(c, *container, 0), subscripts));
    *count = (size_t)host_array_count(&array);
    size_t *elements = NEW_ARRAY(c->ctx, size_t, *count);
    for (size_t i = 0; i < *count; i++) elements[i] = (size_t)((const double *)array.data)[i];
    return elements;
}

const Value *container_concatenate(Compiler *c, int axis, const Value *const *parts, int count) {
    const Value *like = NULL;
    for (int i = 0; i < count; i++)
        if (parts[i]->kind == VALUE_CELL || (!like && parts[i]->kind == VALUE_STRUCT && !value_is_empty(parts[i])))
            like = parts[i];
    for (int i = 0; i < count && !like; i++)
        if (parts[i]->kind == VALUE_STRUCT) like = parts[i];
    Values pool = {0}, numbers = {0};
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        const Value *part = parts[i];
        if (value_is_empty(part) && part->kind != VALUE_CELL) continue;
        if (!like && part->kind == VALUE_STRING)
            fail_unsupported(c, "arrays of strings are not supported; use a cell, or join the texts with strcat");
        if (like && like->kind == VALUE_CELL) part = as_cell(c, part);
        if (!like || part->kind != like->kind)
            fail_source(c, "%s cannot be concatenated here; use a cell", value_text(c, part));
        pool_items(c, &pool, like, part);
        VEC_PUSH(c->ctx, numbers, numbered(c, part, total + 1));
        total += value_count(part);
    }
    if (!like) return value_empty(c);
    return pick(c, like, pool.items, concatenate(c, axis, numbers.items, (int)numbers.count));
}
