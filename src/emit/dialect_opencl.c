/* OpenCL C 1.2, with no extension but doubles. NVIDIA's compiler also takes PTX, which gives it the warps of CUDA. */
#include "emit/alarms.h"
#include "emit/dialect_gpu.h"
#include "emit/expression.h"

static const GpuWords words = {"__global ", "__local ", "restrict "};

static bool takes_ptx(const Printer *p) { return p->target->architecture > 0; }

/* What the CUDA dialect's expressions call, under CUDA's names. */
static void print_warp_functions(Printer *p) {
    text_put(
        p->out,
        "#define __device__ __attribute__((overloadable)) static\n"
        "__device__ inline u32 __shfl_xor_sync(u32 mask, u32 x, int lanes) {\n"
        "    asm volatile(\"shfl.sync.bfly.b32 %0, %0, %1, 31, %2;\" : \"+r\"(x) : \"r\"(lanes), \"r\"(mask));\n"
        "    return x;\n"
        "}\n"
        "__device__ inline u64 __shfl_xor_sync(u32 mask, u64 x, int lanes) {\n"
        "    return upsample(__shfl_xor_sync(mask, (u32)(x >> 32), lanes), __shfl_xor_sync(mask, (u32)x, lanes));\n"
        "}\n"
        "#define SHUFFLE(type, bits) __device__ inline type __shfl_xor_sync(u32 mask, type x, int lanes) \\\n"
        "    { return as_##type(__shfl_xor_sync(mask, as_##bits(x), lanes)); }\n"
        "SHUFFLE(int, uint)\nSHUFFLE(float, uint)\nSHUFFLE(long, ulong)\nSHUFFLE(double, ulong)\n"
        "__device__ inline bool __syncthreads_or(bool x) {\n"
        "    u32 any = x;\n"
        "    asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.or.pred p, 0, p; selp.u32 %0, 1, 0, p; }\"\n"
        "                 : \"+r\"(any) : : \"memory\");\n"
        "    return any;\n"
        "}\n"
        "__device__ inline bool __any_sync(u32 mask, bool x) {\n"
        "    u32 any = x;\n"
        "    asm volatile(\"{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.any.pred p, p, %1; selp.u32 %0, 1, 0, p; "
        "}\"\n"
        "                 : \"+r\"(any) : \"r\"(mask));\n"
        "    return any;\n"
        "}\n");
    print_ptx_helpers(p);
}

static void preamble(Printer *p) {
    text_put(p->out,
             "#pragma OPENCL FP_CONTRACT OFF\n"
             "typedef char i8;\ntypedef uchar u8;\ntypedef short i16;\ntypedef ushort u16;\n"
             "typedef int i32;\ntypedef uint u32;\ntypedef long i64;\ntypedef ulong u64;\n"
             "typedef float f32;\ntypedef float2 f32x2;\n"
             "#define as_f32 as_float\n#define as_u32 as_uint\n#define as_f64 as_double\n#define as_u64 as_ulong\n");
    if (p->target->has_double || takes_ptx(p)) /* whose helpers name them */
        text_put(p->out,
                 "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double f64;\ntypedef double2 f64x2;\n");
    text_put(p->out, "#define RUN(real, lanes) real##_RUN(lanes)\n#define LANE(run, digit) run.s##digit\n"
                     "#define i8_RUN(n) char##n\n#define u8_RUN(n) uchar##n\n#define i16_RUN(n) short##n\n"
                     "#define u16_RUN(n) ushort##n\n#define i32_RUN(n) int##n\n#define u32_RUN(n) uint##n\n"
                     "#define i64_RUN(n) long##n\n#define u64_RUN(n) ulong##n\n#define f32_RUN(n) float##n\n"
                     "#define f64_RUN(n) double##n\n");
    print_status_type(p);
    if (takes_ptx(p)) print_warp_functions(p);
    print_alarm_helper(p);
}

static void open_kernel(Printer *p) {
    const KernelLaunch *launch = p->func->launch;
    text_printf(p->out, "__kernel __attribute__((reqd_work_group_size(%d, 1, 1))) void %s",
                launch->threads_per_slice * launch->slices_per_group, launch->name);
    print_gpu_parameters(p, &words);
    p->depth = 1;
    if (launch->shared_bytes)
        print_line(p, "__local char pool[%lld] __attribute__((aligned(16)));", (long long)launch->shared_bytes);
    if (!takes_ptx(p)) print_line(p, "__local i32 ballot;");
    print_line(p, "const u32 thread = get_local_id(0);");
    print_line(p, "const i64 group = get_group_id(0), groups = get_num_groups(0);");
    print_gpu_homes(p, &words);
    if (takes_ptx(p)) print_teammates(p);
}

static bool expression(Printer *p, const KNode *node) { return takes_ptx(p) && cuda_dialect.expression(p, node); }

static bool shares_device_memory(const KFunc *func) {
    for (size_t i = 0; i < func->arrays.count; i++)
        if (func->arrays.items[i]->is_in_place) return true;
    return func->launch->scratch_bytes > 0;
}

static void print_barrier(Printer *p) {
    if (team_is_within_warp(p->team, p->target))
        print_line(p, "asm volatile(\"bar.warp.sync %%0;\" : : \"r\"(teammates) : \"memory\");");
    else
        print_line(p, "barrier(CLK_LOCAL_MEM_FENCE%s);",
                   shares_device_memory(p->func) ? " | CLK_GLOBAL_MEM_FENCE" : "");
}

/* PoCL 3.1 gets a team's branches wrong if its optimiser knows that two of them, with a barrier between, go the same
 * way, as those under one mask do. */
static bool print_opaque_condition(Printer *p, const KNode *node) {
    if (p->target->is_gpu || !p->func->launch->barriers || node->elem != T_BOOL || kir_element_loop(node)) return false;
    if (node->op != K_FN && node->op != K_GET) return false;
    text_indent(p->out, p->depth);
    text_printf(p->out, "volatile bool v%u = ", node->id);
    print_expression(p, node);
    text_put(p->out, ";\n");
    return true;
}

static bool is_of_places(const KNode *test) {
    if (test->op != K_FN) return false;
    if (test->as.fn == FN_AND || test->as.fn == FN_OR)
        return is_of_places(test->args[0]) && is_of_places(test->args[1]);
    return test->args[0]->elem == T_INDEX;
}

/* Likewise with an element's condition that comes from its data, and may have been worked out before a barrier. Hiding
 * all that elements compare would take three times as long to compile, so only the branch gets a copy. */
static const char *condition(Printer *p, const KNode *branch) {
    const KNode *test = branch->args[0];
    if (p->target->is_gpu || !p->func->launch->barriers || !kir_element_loop(branch) || is_of_places(test))
        return operand(p, test);
    print_line(p, "volatile bool taken%u = %s;", branch->id, operand(p, test));
    return arena_printf(p->out->ctx, "taken%u", branch->id);
}

static void vote(Printer *p, const char *name, const char *condition) {
    if (takes_ptx(p)) {
        cuda_dialect.vote(p, name, condition);
        return;
    }
    print_line(p, "if (thread == 0) ballot = 0;");
    print_barrier(p);
    print_line(p, "if (%s) atomic_or(&ballot, 1);", condition);
    print_barrier(p);
    print_line(p, "const bool %s = ballot;", name);
    print_barrier(p);
}

static bool statement(Printer *p, const KNode *node) {
    if (print_opaque_condition(p, node)) return true;
    if (node->op == K_PREFETCH) return cuda_dialect.statement(p, node);
    if (node->op == K_BARRIER) print_barrier(p);
    if (node->op != K_VOTE || takes_ptx(p)) return node->op == K_BARRIER || print_gpu_access(p, &words, node);
    vote(p, arena_printf(p->out->ctx, "v%u", node->id), operand(p, node->args[0]));
    return true;
}

const Dialect opencl_dialect = {
    .preamble = preamble,
    .open_kernel = open_kernel,
    .expression = expression,
    .statement = statement,
    .condition = condition,
    .vote = vote,
    .atomic_max = "atomic_max",
    .single_suffix = "",
    .lower_status = "if (!report) { atomic_min(&status->slice, failed); atomic_xchg(&status->ticket, ticket); }",
};
