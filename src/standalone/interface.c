#include "standalone/interface.h"

#include "front/sources.h"
#include "ir/arith.h"
#include "sched/rewrite.h"

#include <string.h>

/* ---- Text ---- */

static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

const char *c_identifier(Context *ctx, const char *name) {
    char *copy = arena_printf(ctx, "%s%s", is_letter(*name) ? "" : "f", name);
    for (char *c = copy; *c; c++)
        if (!is_letter(*c) && (*c < '0' || *c > '9')) *c = '_';
    return copy;
}

static const char *upper_case(Context *ctx, const char *identifier) {
    char *copy = arena_string(ctx, identifier, strlen(identifier));
    for (char *c = copy; *c; c++)
        if (*c >= 'a' && *c <= 'z') *c = (char)(*c - 'a' + 'A');
    return copy;
}

const char *c_string(Context *ctx, const char *text) {
    Text literal = {.ctx = ctx};
    text_put(&literal, "\"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_printf(&literal, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
    text_put(&literal, "\"");
    return text_string(&literal);
}

const char *c_type(ElemType elem) {
    static const char *const names[] = {
        [T_BOOL] = "uint8_t", [T_INDEX] = "int64_t", [T_I8] = "int8_t",   [T_U8] = "uint8_t",
        [T_I16] = "int16_t",  [T_U16] = "uint16_t",  [T_I32] = "int32_t", [T_U32] = "uint32_t",
        [T_I64] = "int64_t",  [T_U64] = "uint64_t",  [T_F32] = "float",   [T_F64] = "double"};
    return names[elem];
}

void put_words(Text *out, const void *data, size_t bytes) {
    enum { WORDS_IN_A_LINE = 8 };
    text_put(out, bytes ? "{" : "{0");
    for (size_t at = 0; at < bytes; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)data + at, bytes - at < sizeof word ? bytes - at : sizeof word);
        text_printf(out, "%s0x%08x,", at / sizeof word % WORDS_IN_A_LINE ? " " : "\n    ", word);
    }
    text_put(out, "\n}");
}

const char *describe_port(Context *ctx, const Port *port, const Shape *shape) {
    Text text = {.ctx = ctx};
    if (!shape_is_static(&port->node->type.shape)) text_put(&text, "the first corner of ");
    for (int axis = 0; axis < shape->rank || axis < 2; axis++)
        text_printf(&text, axis ? " x %lld" : "%lld", (long long)shape_capacity(shape, axis));
    text_printf(&text, " %s%s", port->node->type.is_complex ? "complex " : "", slf_class_name(port->element_class));
    return text_string(&text);
}

void put_remarks(Text *out, const Interface *interface) {
    for (size_t k = 0; k < interface->remarks.count; k++)
        text_printf(out, "%s * %s\n", k ? "" : " *\n", interface->remarks.items[k]);
}

/* ---- The function, without what needs the library ---- */

static void check_guard(Rewriter *r, const IrNode *guard) {
    static const Message message = {
        MESSAGE_UNSUPPORTED, NULL,
        "a value that decides a size or a choice here differs from the one that the code was generated for", 0};
    IrBuilder *b = r->b;
    IrNode *x = rewritten(r, guard->args[0]), *expected = rewritten(r, guard->args[1]);
    IrNode *is_nan = arith_is_nan(b, x);
    IrNode *same = ir_binary(b, FN_AND, is_nan, arith_is_nan(b, expected));
    same = ir_reduce(b, FN_AND, ir_binary(b, FN_OR, same, arith_equal(b, x, expected)), ~0U);
    IrBlock *outside = b->block, *passing = ir_block_new(b, outside);
    IrBlock *failing = b->block = ir_block_new(b, outside);
    ir_fail(b, &message, NULL, 0);
    b->block = outside;
    ir_if(b, same, passing, failing);
}

static bool detach_node(Rewriter *r, IrNode *node) {
    Interface *interface = r->hooks.user;
    Context *ctx = r->b->ctx;
    if (is_routine(node))
        fail_at(ctx, node->span, SLF_ERR_UNSUPPORTED,
                "this runs in LAPACK, which generated code does not call; use smaller matrices, or pass its result in");
    if (node->op == IR_GUARD) check_guard(r, node);
    if (node->op == IR_PRINT)
        VEC_PUSH(ctx, interface->remarks, arena_printf(ctx, "What line %u prints is left out.", node->span.line));
    return node->op == IR_GUARD || node->op == IR_PRINT;
}

/* A size that no longer says where it came from is compiled in. */
static IrNode *fixed_constant(Rewriter *r, IrNode *node) {
    Type type = rewritten_type(r, &node->type);
    return ir_const(r->b, &type, node->as.data, 0);
}

/* No argument is known to the host, which computes nothing. */
static const IrFunc *detached(Context *ctx, const IrFunc *func, Interface *interface) {
    Rewriter r = {ir_builder_new(ctx), {.visit = detach_node, .missing = fixed_constant, .user = interface}, {0}, {0}};
    IrBlock *body = r.b->func->body;
    for (size_t k = 0; k < func->body->params.count; k++) {
        const IrNode *param = func->body->params.items[k];
        Type type = rewritten_type(&r, &param->type);
        rewrite_set(&r, param, ir_param(r.b, body, &type, NULL, KNOWN_DEVICE));
    }
    rewrite_nodes(&r, func->body);
    for (size_t k = 0; k < func->body->yields.count; k++)
        VEC_PUSH(ctx, body->yields, rewritten(&r, func->body->yields.items[k]));
    ir_prune(r.b);
    return r.b->func;
}

/* ---- Ports ---- */

static bool is_taken(const Interface *interface, const char *macro) {
    for (size_t k = 0; k < interface->inputs.count; k++)
        if (!strcmp(interface->inputs.items[k].macro, macro)) return true;
    for (size_t k = 0; k < interface->outputs.count; k++)
        if (!strcmp(interface->outputs.items[k].macro, macro)) return true;
    return false;
}

static Port new_port(Context *ctx, const Interface *interface, const char *name, slf_class element_class,
                     const IrNode *node) {
    for (int count = 1;; count++) {
        const char *own = count == 1 ? name : arena_printf(ctx, "%s_%d", name, count);
        const char *macro = arena_printf(ctx, "%s_%s", interface->macro, upper_case(ctx, own));
        if (!is_taken(interface, macro)) return (Port){own, macro, element_class, node};
    }
}

/* Item k of a cell or of a struct array. */
static const char *item_name(Context *ctx, const char *name, const char *const *fields, size_t field_count, size_t k,
                             size_t count) {
    if (!field_count) return arena_printf(ctx, "%s_%zu", name, k + 1);
    if (count > field_count) name = arena_printf(ctx, "%s_%zu", name, k / field_count + 1);
    return arena_printf(ctx, "%s_%s", name, c_identifier(ctx, fields[k % field_count]));
}

static void add_inputs(Context *ctx, Interface *interface, const char *name, const slf_value *value) {
    if (value_is_parameter(value)) {
        const IrNode *param = interface->func->body->params.items[interface->inputs.count];
        Port port = new_port(ctx, interface, name, value->array.element_class, param);
        VEC_PUSH(ctx, interface->inputs, port);
    } else if (value->kind == SLF_ARRAY || value->kind == SLF_STRING) {
        VEC_PUSH(ctx, interface->remarks, arena_printf(ctx, "The text that was given for %s is compiled in.", name));
    }
    for (size_t k = 0; k < value->item_count; k++)
        add_inputs(ctx, interface,
                   item_name(ctx, name, (const char *const *)value->fields, value->field_count, k, value->item_count),
                   value->items[k]);
}

static void add_outputs(Context *ctx, Interface *interface, const char *name, const ResultForm *form) {
    if (form->kind == SLF_ARRAY) {
        Port port =
            new_port(ctx, interface, name, form->element_class, interface->func->body->yields.items[form->yield]);
        VEC_PUSH(ctx, interface->outputs, port);
    } else if (form->kind == SLF_STRING) {
        VEC_PUSH(ctx, interface->remarks, arena_printf(ctx, "The string %s never changes, and is left out.", name));
    }
    for (size_t k = 0; k < form->item_count; k++)
        add_outputs(ctx, interface, item_name(ctx, name, form->fields, form->field_count, k, form->item_count),
                    &form->items[k]);
}

static const char *declared_name(Context *ctx, const char *prefix, const NameList *names, size_t k) {
    return k < names->count && names->items[k].name
               ? arena_printf(ctx, "%s_%s", prefix, c_identifier(ctx, names->items[k].name))
               : arena_printf(ctx, "%s_%zu", prefix, k + 1);
}

/* A library and its header take the function's name. It must not hide a header that the generated code includes, or
 * be a library that it links, or a target that CMake keeps for itself. */
static const char *library_name(Context *ctx, const char *function, TargetKind kind) {
    static const char taken[] = " alloca endian features inttypes math omp stdarg stddef stdint stdio stdlib string "
                                "strings m mvec all clean help install preinstall edit_cache rebuild_cache ";
    static const char taken_by_cuda[] = " assert ctype cuda_runtime limits time vector_functions vector_types ";
    const char *word = arena_printf(ctx, " %s ", function);
    bool clashes = strstr(taken, word) || (kind == TARGET_CUDA && strstr(taken_by_cuda, word));
    return clashes ? arena_printf(ctx, "%s_function", function) : c_identifier(ctx, function);
}

Interface interface_of(const EmitRequest *request) {
    Context *ctx = request->ctx;
    const AstFunction *function = sources_main(request->sources).function;
    if (request->function->gives_state)
        fail_at(ctx, function->name_span, SLF_ERR_UNSUPPORTED,
                "generated code keeps no global or persistent variables; make them arguments and results");
    Interface interface = {.name = library_name(ctx, function->name, request->target.kind)};
    interface.macro = upper_case(ctx, interface.name);
    interface.func = detached(ctx, request->function->builder->func, &interface);
    for (size_t k = 0; k < request->nargs; k++)
        add_inputs(ctx, &interface, declared_name(ctx, "in", &function->params, k), request->args[k]);
    for (size_t k = 0; k < request->nresults; k++)
        add_outputs(ctx, &interface, declared_name(ctx, "out", &function->outputs, k), &request->function->results[k]);
    return interface;
}
