/* A header with the whole function as the work of one team, for the user's own kernel to call. */
#include "base/embedded.h"
#include "base/integer.h"
#include "sched/passes.h"
#include "sched/rewrite.h"
#include "standalone/interface.h"

#include <string.h>

/* ---- The kernel ---- */

typedef struct {
    Rewriter r; /* first, for its hook to find the rest */
    const IrFunc *func;
    Interp *interp;
    Kernel kernel;
    VEC(size_t) input_ports, scalar_ports;
} Wrapping;

/* An array that is the same in every call becomes a table, unless a formula is quicker. */
static bool tabulate(Rewriter *r, IrNode *node) {
    const Wrapping *w = (Wrapping *)r;
    bool is_work = is_collective(node) || (node->op == IR_MAP && fn_info(node->as.fn)->props & FN_LIBM);
    if (node->known != KNOWN_STATIC || !is_work || !shape_is_static(&node->type.shape)) return false;
    Type type = rewritten_type(r, &node->type);
    rewrite_set(r, node, ir_const(r->b, &type, interp_value(w->interp, node).data, 0));
    return true;
}

static void store_output(Wrapping *w, NewLoop *loop, IrNode *yield) {
    IrBuilder *b = w->r.b;
    if (!shape_is_static(&yield->type.shape) || node_room(yield) == 0)
        fail_at(b->ctx, yield->span, SLF_ERR_UNSUPPORTED,
                "a device function's results must have fixed sizes and not be empty; pad this one");
    IrNode *value = rewritten(&w->r, yield), *indices[IR_MAX_RANK];
    const Type *type = &value->type;
    for (int axis = 0; axis < IR_MAX_RANK; axis++) indices[axis] = build_axis_index(b, &type->shape, axis);
    IrNode *memory = loop_carry(b, loop, ir_param(b, b->func->body, type, NULL, KNOWN_DEVICE), type, NULL);
    loop_yield(b, loop, ir_store(b, memory, value, NULL, indices, type->shape.rank, &type->shape));
}

static void wrap_in_kernel(Context *ctx, void *data) {
    enum { MANY_SLICES = 1 << 20 }; /* so that the team is one that suits a full device */
    Wrapping *w = data;
    IrBuilder *b = w->r.b;
    const IrBlock *body = w->func->body;
    for (size_t k = 0; k < body->params.count; k++) {
        Type type = rewritten_type(&w->r, &body->params.items[k]->type);
        IrNode *param = ir_param(b, b->func->body, &type, NULL, KNOWN_DEVICE);
        rewrite_set(&w->r, body->params.items[k], param);
        if (is_by_value(param)) {
            VEC_PUSH(ctx, w->kernel.scalars, param);
            VEC_PUSH(ctx, w->scalar_ports, k);
        } else {
            VEC_PUSH(ctx, w->kernel.inputs, param);
            VEC_PUSH(ctx, w->input_ports, k);
        }
    }
    NewLoop loop = loop_open(b, ir_index(b, MANY_SLICES));
    rewrite_nodes(&w->r, body);
    for (size_t k = 0; k < body->yields.count; k++) store_output(w, &loop, body->yields.items[k]);
    IrNode *done = loop_close(b, &loop, NULL);
    for (int k = 0; k < carried_count(done); k++) VEC_PUSH(ctx, b->func->body->yields, ir_result(b, done, k));
    ir_prune(b);
    ir_verify(ctx, b->func);
    for (size_t k = 0; k < b->func->body->nodes.count; k++)
        if (b->func->body->nodes.items[k]->op == IR_LOOP) w->kernel.body = b->func->body->nodes.items[k]->as.loop.body;
    w->kernel.max_slices = MANY_SLICES;
}

static const Wrapping *kernel_of(const EmitRequest *request, const Interface *interface) {
    Context *ctx = request->ctx;
    if (!interface->outputs.count) fail_at(ctx, NO_SPAN, SLF_ERR_USAGE, "a device function needs a numeric result");
    Scheduler s = {.ctx = ctx, .target = &request->target, .overrides = &request->overrides};
    Wrapping *w = NEW(ctx, Wrapping);
    w->r = (Rewriter){.b = ir_builder_new(ctx), .hooks.visit = tabulate};
    w->func = grow_in_place(&s, hoist_invariants(&s, count_while_loops(&s, interface->func)));
    w->kernel.name = arena_printf(ctx, "%s_work", interface->name);
    interp_lend(ctx, NULL, &w->interp, wrap_in_kernel, w);
    return w;
}

/* ---- The header ---- */

typedef struct {
    Context *ctx;
    const Interface *interface;
    const Wrapping *wrapping;
    const GeneratedFunction *generated;
    bool is_cuda;

} Header;

static const char *element_type(const Header *h, const Type *type) {
    static const char *const integers[] = {
        [T_BOOL] = "unsigned char", [T_I8] = "signed char",     [T_U8] = "unsigned char",
        [T_I16] = "short",          [T_U16] = "unsigned short", [T_I32] = "int",
        [T_U32] = "unsigned",       [T_I64] = "long",           [T_U64] = "unsigned long"};
    if (elem_is_float(type->elem)) return arena_printf(h->ctx, "%s%s", c_type(type->elem), type->is_complex ? "2" : "");
    return arena_printf(h->ctx, "%s%s", integers[type->elem], h->is_cuda && elem_bytes(type->elem) == 8 ? " long" : "");
}

static void put_port(const Header *h, const Port *port, bool is_input, Text *constants, Text *parameters) {
    const char *type = element_type(h, &port->node->type);
    int threads = h->generated->launch.threads_per_slice;
    if (is_input && is_by_value(port->node)) {
        text_printf(parameters, "%s %s, ", type, port->name);
        return;
    }
    text_printf(constants, "#define %s_ELEMENTS %lld /* of %s */\n", port->macro,
                (long long)divide_up(node_room(port->node), threads),
                describe_port(h->ctx, port, &port->node->type.shape));
    text_printf(parameters, "%s%s %s[], ", is_input ? "const " : "", type, port->name);
}

static const char *argument(const Header *h, size_t index, Text *tables) {
    const KernelArg *arg = &h->generated->launch.args.items[index];
    const Port *inputs = h->interface->inputs.items;
    switch (arg->kind) {
    case ARG_INPUT: return inputs[h->wrapping->input_ports.items[arg->index]].name;
    case ARG_SCALAR: return inputs[h->wrapping->scalar_ports.items[arg->index]].name;
    case ARG_OUTPUT: return h->interface->outputs.items[arg->index].name;
    case ARG_LITERAL:
    case ARG_TABLE: break;
    }
    ENSURE(h->ctx, arg->kind == ARG_TABLE); /* every size is compiled in */
    const char *name = arena_printf(h->ctx, "%s_table%zu", h->interface->name, index);
    text_printf(tables,
                "%s unsigned %s[] __attribute__((aligned(16))) = ", h->is_cuda ? "static __device__" : "__constant",
                name);
    put_words(tables, arg->data, arg->bytes);
    text_put(tables, ";\n");
    return arena_printf(h->ctx, "(%s %s *)%s", h->is_cuda ? "const" : "__constant", h->generated->types[index], name);
}

/* Headers of one version share their definitions. */
static const char *space_name(Context *ctx, const char *preamble) {
    uint64_t hash = 0;
    for (const char *c = preamble; *c; c++) hash = hash_mix(hash, (unsigned char)*c);
    return arena_printf(ctx, "slicefuse_%08x", (unsigned)hash);
}

EmittedFiles emit_device_function(const EmitRequest *request) {
    Context *ctx = request->ctx;
    Target target = request->target;
    if (target.kind == TARGET_CPU) fail_at(ctx, NO_SPAN, SLF_ERR_USAGE, "a device function is for CUDA or OpenCL");
    target.has_shuffle &= target.kind == TARGET_CUDA;
    Interface interface = interface_of(request);
    const Wrapping *wrapping = kernel_of(request, &interface);
    GeneratedFunction generated = codegen_function(ctx, &wrapping->kernel, &target, &request->overrides);
    const KernelLaunch *launch = &generated.launch;
    if (launch->scratch_bytes)
        fail_at(ctx, NO_SPAN, SLF_ERR_UNSUPPORTED,
                "the function's arrays do not fit the shared memory of %s; give it one slice, or a smaller one",
                target.name);

    Header h = {ctx, &interface, wrapping, &generated, target.kind == TARGET_CUDA};
    Text remarks = {.ctx = ctx}, constants = {.ctx = ctx}, parameters = {.ctx = ctx}, tables = {.ctx = ctx};
    Text arguments = {.ctx = ctx};
    put_remarks(&remarks, &interface);
    for (size_t k = 0; k < interface.inputs.count; k++)
        put_port(&h, &interface.inputs.items[k], true, &constants, &parameters);
    for (size_t k = 0; k < interface.outputs.count; k++)
        put_port(&h, &interface.outputs.items[k], false, &constants, &parameters);
    for (size_t k = 0; k < launch->args.count; k++) text_printf(&arguments, ", %s", argument(&h, k, &tables));
    Blank blanks[] = {
        {"name", interface.name},
        {"NAME", interface.macro},
        {"version", SLF_VERSION},
        {"space", space_name(ctx, generated.preamble)},
        {"remarks", text_string(&remarks)},
        {"threads", arena_printf(ctx, "%d", launch->threads_per_slice)},
        {"shared_bytes", arena_printf(ctx, "%lld", (long long)launch->shared_bytes)},
        {"shares_block", generated.can_share_group ? "1" : "0"},
        {"constants", text_string(&constants)},
        {"preamble", generated.preamble},
        {"tables", text_string(&tables)},
        {"work", generated.source},
        {"parameters", text_string(&parameters)},
        {"arguments", text_string(&arguments)},
        {0},
    };
    const char *text = arena_printf(ctx, "%s%s", fill_template(ctx, "function", blanks),
                                    fill_template(ctx, h.is_cuda ? "function_cuda" : "function_opencl", blanks));
    EmittedFiles files = {0};
    VEC_PUSH(ctx, files, (EmittedFile){arena_printf(ctx, "%s.%s", interface.name, h.is_cuda ? "cuh" : "clh"), text});
    return files;
}
