/* Making cell arrays, and calling a function on each element of an array. */
#include "base/limits.h"
#include "builtins/chars.h"

#include <string.h>

enum {
    MOST_UNROLLED_CALLS = 8,
    MOST_COLLECTED_CALLS = MAX_UNROLLED_ROUNDS, /* in case the loop has to be unrolled */
    MOST_LOOP_RESULTS = 3,                      /* of arrayfun_loop.m */
};

/* Fills all of `dims` with the extents of `shape`, which are needed now, and returns their product. */
static size_t cell_size_for(Compiler *c, const Shape *shape, int64_t dims[SLF_MAX_DIMS]) {
    double count = 1;
    for (int axis = 0; axis < SLF_MAX_DIMS; axis++) {
        dims[axis] = need_integer(c, value_of(c, ir_axis(c->b, shape, axis).extent), "the size of a cell array");
        count *= (double)dims[axis];
    }
    if (count > MAX_ITEMS)
        fail_unsupported(c, "at most %d elements can be held or visited one by one; use a numeric array and a for loop",
                         MAX_ITEMS);
    return (size_t)count;
}

static const Value *build_cell(Compiler *c, Call *call) {
    if (!call->nargs) return value_cell(c, (int64_t[]){0, 0}, 2, NULL);
    Shape shape = arg_shape(c, call, 0, call->nargs);
    int64_t dims[SLF_MAX_DIMS];
    size_t count = cell_size_for(c, &shape, dims);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count), *empty = value_empty(c);
    for (size_t i = 0; i < count; i++) items[i] = empty;
    return value_cell(c, dims, SLF_MAX_DIMS, items);
}

static const Value *build_deal(Compiler *c, Call *call) {
    if (call->nargs > 1 && call->nargs != call->nresults)
        fail_usage(c, call, "there are %d inputs for %d outputs", call->nargs, call->nresults);
    for (int i = 1; i < call->nresults; i++) call->results[i] = call->args[call->nargs > 1 ? i : 0];
    return call->args[0];
}

static const Value *element_of(Compiler *c, const Value *array, size_t position) {
    if (array->kind == VALUE_STRING || array->kind == VALUE_HANDLE) return array;
    return index_read(c, array, (Subscripts){(const Value *[]){value_number(c, (double)position + 1)}, 1, NULL});
}

static const Value *build_num2cell(Compiler *c, Call *call) {
    const Value *array = call->args[0], *colon = value_chars(c, ":");
    Shape shape = value_shape(c, array);
    int rank = shape.rank < 2 ? 2 : shape.rank;
    unsigned kept = 0;
    if (call->nargs > 1) {
        Shape listed = value_shape(c, arg_array(c, call, 1));
        for (int64_t i = 0; i < shape_room(&listed); i++) {
            const Value *dim = element_of(c, call->args[1], (size_t)i);
            int axis = arg_axis(c, &(Call){.builtin = call->builtin, .args = &dim, .nargs = 1}, 0);
            kept |= 1U << axis;
            shape = ir_shape_with(c->b, &shape, axis, ir_static_dim(c->b, 1));
        }
    }
    int64_t dims[SLF_MAX_DIMS];
    size_t count = cell_size_for(c, &shape, dims);
    const Value **items = NEW_ARRAY(c->ctx, const Value *, count), *subscripts[SLF_MAX_DIMS];
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)i;
        for (int axis = 0; axis < rank; rest /= dims[axis++])
            subscripts[axis] = kept >> axis & 1 ? colon : value_number(c, (double)(rest % dims[axis] + 1));
        items[i] = kept ? index_read(c, array, (Subscripts){subscripts, rank, NULL}) : element_of(c, array, i);
    }
    return value_cell(c, dims, SLF_MAX_DIMS, items);
}

/* ---- cellfun, arrayfun and structfun ---- */

typedef struct {
    const Value *function;
    const Value *const *arrays;
    int count;
    bool opens_cells, is_uniform;
} Mapping;

static Mapping arg_mapping(Compiler *c, const Call *call) {
    Mapping m = {call->args[0], call->args + 1, call->nargs - 1, call->builtin->variant, true};
    if (m.function->kind != VALUE_HANDLE && !value_is_text(m.function))
        fail_usage(c, call, "argument 1 must be a function, but it is %s", value_text(c, m.function));
    for (; m.count > 2 && value_is_text(m.arrays[m.count - 2]); m.count -= 2) {
        Chars name = chars_of(c, m.arrays[m.count - 2]);
        if (arg_is_option(c, call, m.count - 1, "ErrorHandler"))
            fail_unsupported(c, "'ErrorHandler' is not supported; use a for loop with try and catch");
        if (name.count < 2 || !chars_occur_at(chars_of(c, value_chars(c, "UniformOutput")), 0, name, true)) break;
        m.is_uniform = arg_number(c, call, m.count) != 0;
    }
    return m;
}

static void check_arrays(Compiler *c, const Call *call, Mapping m) {
    for (int i = 0; i < m.count; i++) {
        if (m.opens_cells && m.arrays[i]->kind != VALUE_CELL)
            fail_usage(c, call, "argument %d must be a cell array, but it is %s", i + 2, value_text(c, m.arrays[i]));
        if (!i) continue;
        const Value *size = call1(c, "size", m.arrays[0]);
        const Value *same = call2(c, "isequal", size, call1(c, "size", m.arrays[i]));
        check(c, same->node, MESSAGE_ERROR,
              arena_printf(c->ctx, "%s: the arrays must all have one size", call->builtin->name), 0);
    }
}

static const Value *gather_uniform(Compiler *c, const Call *call, const Value *cell) {
    size_t count = value_count(cell);
    for (size_t i = 0; i < count; i++) {
        const Value *item = cell->items[i];
        const Value *is_scalar = call1(c, "isscalar", item);
        if (item->kind == VALUE_CELL || item->kind == VALUE_HANDLE) is_scalar = value_bool(c, false);
        const char *text = arena_printf(c->ctx, "%s: result %zu is %s, not a scalar; add 'UniformOutput', false",
                                        call->builtin->name, i + 1, value_text(c, item));
        check(c, is_scalar->node, MESSAGE_ERROR, literal_format(c, text), 0);
        if (strcmp(value_class_name(item), value_class_name(cell->items[0])) != 0)
            fail_source(c, "%s: result %zu is of class %s but the first is %s; add 'UniformOutput', false",
                        call->builtin->name, i + 1, value_class_name(item), value_class_name(cell->items[0]));
    }
    const Value *column = count ? concatenate(c, 0, cell->items, (int)count) : value_empty(c);
    return call2(c, "reshape", column, call1(c, "size", cell));
}

static const Value *map_one_by_one(Compiler *c, Call *call, Mapping m) {
    Shape shape = value_shape(c, m.arrays[0]);
    int64_t dims[SLF_MAX_DIMS];
    size_t count = cell_size_for(c, &shape, dims), outputs = call->nresults ? (size_t)call->nresults : 1;
    const Value **items = NEW_ARRAY(c->ctx, const Value *, outputs *count);
    bool gives_results = true;
    for (size_t i = 0; i < count; i++) {
        const Value **args = NEW_ARRAY(c->ctx, const Value *, m.count),
                    **results = NEW_ARRAY(c->ctx, const Value *, outputs);
        for (int j = 0; j < m.count; j++)
            args[j] = m.opens_cells ? m.arrays[j]->items[i] : element_of(c, m.arrays[j], i);
        call_value(c, m.function, args, m.count, results, call->nresults);
        gives_results &= results[0] != NULL;
        for (size_t j = 0; j < outputs; j++) items[j * count + i] = results[j];
    }
    if (!gives_results) return NULL;
    const Value *first = NULL;
    for (size_t j = 0; j < outputs; j++) {
        const Value *cell = value_cell(c, dims, SLF_MAX_DIMS, items + j * count);
        *(j ? &call->results[j] : &first) = m.is_uniform ? gather_uniform(c, call, cell) : cell;
    }
    return first;
}

static bool suits_a_loop(Compiler *c, const Call *call, Mapping m) {
    for (int i = 0; i < m.count; i++)
        if (m.arrays[i]->kind != VALUE_ARRAY) return false;
    const Shape *shape = &m.arrays[0]->node->type.shape;
    bool is_long = !shape_is_static(shape) || shape_room(shape) > MOST_UNROLLED_CALLS;
    if (!is_long || !m.is_uniform || !call->nresults || call->nresults > MOST_LOOP_RESULTS) return false;
    /* With no element there is no result to take the class from. */
    IrNode *count = ir_numel(c->b, shape);
    return assume(c, ir_binary(c->b, FN_LT, ir_index(c->b, 0), count));
}

/* Short lists, and cells of small things, are mostly set-up, whose results are best known while compiling. */
static bool suits_a_loop_into_cells(const Call *call, Mapping m) {
    if (m.is_uniform || call->nresults != 1) return false;
    for (int i = 0; i < m.count; i++) {
        const Value *array = m.arrays[i];
        if (m.opens_cells ? value_is_empty(array) : array->kind != VALUE_ARRAY) return false;
        const Value *sample = m.opens_cells ? array->items[0] : array;
        if (sample->kind != VALUE_ARRAY || sample->element_class == SLF_CHAR) return false;
        int64_t room = shape_room(&sample->node->type.shape);
        int64_t count = m.opens_cells ? (int64_t)value_count(array) : room;
        if (count <= MOST_UNROLLED_CALLS || count > MOST_COLLECTED_CALLS ||
            (m.opens_cells && sample->node->known <= KNOWN_HOST))
            return false;
    }
    return true;
}

static const Value *build_map(Compiler *c, Call *call) {
    Mapping m = arg_mapping(c, call);
    if (m.opens_cells && arg_is_option(c, call, 0, "prodofsize")) m.function = value_chars(c, "numel");
    if (m.opens_cells && m.count == 2 && (arg_is_option(c, call, 0, "isclass") || arg_is_option(c, call, 0, "size")))
        return call3(c, "cellfun_with", m.function, m.arrays[0], m.arrays[1]);
    check_arrays(c, call, m);
    bool into_cells = suits_a_loop_into_cells(call, m);
    if (!into_cells && !suits_a_loop(c, call, m)) return map_one_by_one(c, call, m);
    call_named(c, into_cells ? "map_to_cells" : "arrayfun_loop", call->args, m.count + 1, call->results,
               call->nresults);
    return call->results[0];
}

static const Value *build_structfun(Compiler *c, Call *call) {
    Mapping m = arg_mapping(c, call);
    const Value *s = m.arrays[0];
    if (m.count != 1 || s->kind != VALUE_STRUCT || value_count(s) != 1)
        fail_usage(c, call, "argument 2 must be one struct");
    const Value *fields = call1(c, "struct2cell", s);
    m.arrays = &fields;
    const Value *first = map_one_by_one(c, call, m);
    if (m.is_uniform || !first) return first;
    for (int i = 1; i < call->nresults; i++)
        call->results[i] = value_struct(c, s->dims, 2, s->fields, s->field_count, call->results[i]->items);
    return value_struct(c, s->dims, 2, s->fields, s->field_count, first->items);
}

static const Value *build_func2str(Compiler *c, Call *call) {
    if (call->args[0]->kind != VALUE_HANDLE) fail_usage(c, call, "the argument must be a function handle");
    return value_chars(c, handle_text(c, call->args[0]));
}

static const Value *build_str2func(Compiler *c, Call *call) { return handle_from_text(c, arg_text(c, call, 0)); }

const Builtin cells_builtins[] = {
    {"cell", 0, ANY_COUNT, build_cell, "cell(size, ...)", 0, 0, 0},
    {"deal", 1, ANY_COUNT, build_deal, "deal(x, ...)", ANY_COUNT, 0, 0},
    {"num2cell", 1, 2, build_num2cell, "num2cell(x [, dims])", 0, 0, 0},
    {"cellfun", 2, ANY_COUNT, build_map, "cellfun(f, c, ... [, 'UniformOutput', false])", ANY_COUNT, true, 0},
    {"arrayfun", 2, ANY_COUNT, build_map, "arrayfun(f, x, ... [, 'UniformOutput', false])", ANY_COUNT, 0, 0},
    {"structfun", 2, 6, build_structfun, "structfun(f, s [, 'UniformOutput', false])", ANY_COUNT, true, 0},
    {"func2str", 1, 1, build_func2str, "func2str(f)", 0, 0, 0},
    {"str2func", 1, 1, build_str2func, "str2func(text)", 0, 0, 0},
    {0},
};
