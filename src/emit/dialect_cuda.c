/* CUDA C++ for NVRTC, which needs no headers. It must be compiled with --fmad=false. */
#include "base/integer.h"
#include "emit/alarms.h"
#include "emit/dialect_gpu.h"
#include "emit/expression.h"
#include "emit/pieces.h"

static const GpuWords words = {"", "", "__restrict__ "};

static const char fetch_wide[] =
    "#if __CUDA_ARCH__ >= 800\n#define SLF_WIDE \".L2::256B\"\n#else\n#define SLF_WIDE\n#endif\n"
    "#define FETCH_WIDE(t, r) __device__ inline t##x2 fetch_wide(const t##x2 *at) { t##x2 x; \\\n"
    "    asm(\"ld.global.nc\" SLF_WIDE \".v2.\" #t \" {%0, %1}, [%2];\" : \"=\" r(x.x), \"=\" r(x.y) : \"l\"(at)); "
    "return x; }\n"
    "FETCH_WIDE(f32, \"f\")\nFETCH_WIDE(f64, \"d\")\n#undef SLF_WIDE\n#undef FETCH_WIDE\n";

static void preamble(Printer *p) {
    text_put(p->out,
             "typedef signed char i8;\ntypedef unsigned char u8;\ntypedef short i16;\ntypedef unsigned short u16;\n"
             "typedef int i32;\ntypedef unsigned u32;\ntypedef long long i64;\ntypedef unsigned long long u64;\n"
             "typedef float f32;\ntypedef double f64;\ntypedef float2 f32x2;\ntypedef double2 f64x2;\n"
             "#ifndef INFINITY\n#define INFINITY __int_as_float(0x7f800000)\n#endif\n"
             "#ifndef NAN\n#define NAN __int_as_float(0x7fc00000)\n#endif\n"
             "#define as_f32 __uint_as_float\n#define as_u32 __float_as_uint\n"
             "#define as_f64 __longlong_as_double\n#define as_u64 __double_as_longlong\n"
             "template <class Real, int lanes> struct alignas(lanes * sizeof(Real)) Run { Real reals[lanes]; };\n"
             "#define RUN(real, lanes) Run<real, lanes>\n#define LANE(run, digit) run.reals[0x##digit]\n"
             "extern __shared__ __align__(16) char pool[];\n");
    print_status_type(p);
    text_put(p->out, fetch_wide);
    print_ptx_helpers(p);
    print_alarm_helper(p);
}

void print_ptx_helpers(Printer *p) {
    text_put(p->out, "#define FMA_IF(t, r) __device__ inline t fma_##t##_if(bool c, t x, t y, t z) \\\n"
                     "    { if (c) asm(\"fma.rn.\" #t \" %0, %1, %2, %0;\" : \"+\" r(z) : r(x), r(y)); return z; }\n"
                     "FMA_IF(f32, \"f\")\nFMA_IF(f64, \"d\")\n");
    for (int bits = 32; bits <= 64; bits *= 2) {
        print_line(p, "__device__ inline i%d opaque(i%d x) { asm(\"\" : \"+%c\"(x)); return x; }", bits, bits,
                   bits == 32 ? 'r' : 'l');
        print_line(p,
                   "__device__ inline i%d sign_mask(i%d x) { asm(\"shr.s%d %%0, %%0, %d;\" : \"+%c\"(x)); return x; }",
                   bits, bits, bits, bits - 1, bits == 32 ? 'r' : 'l');
    }
}

static void open_kernel(Printer *p) {
    const KernelLaunch *launch = p->func->launch;
    int width = launch->threads_per_slice, threads = width * launch->slices_per_group, warp = p->target->warp_width;
    text_printf(p->out, "extern \"C\" __global__ void __launch_bounds__(%d", threads);
    if (launch->register_bound) {
        int groups = p->target->unit_registers / (launch->register_bound * round_up(threads, warp));
        if (groups > p->target->max_unit_groups) groups = p->target->max_unit_groups;
        if (groups * threads > p->target->max_unit_threads) groups = p->target->max_unit_threads / threads;
        text_printf(p->out, ", %d", groups > 1 ? groups : 1);
    }
    text_printf(p->out, ") %s", launch->name);
    print_gpu_parameters(p, &words);
    p->depth = 1;
    print_line(p, "const u32 thread = threadIdx.x;");
    print_line(p, "const i64 group = blockIdx.x, groups = gridDim.x;");
    print_gpu_homes(p, &words);
    print_teammates(p);
}

void print_teammates(Printer *p) {
    int width = p->func->launch->threads_per_slice, warp = p->target->warp_width;
    if (width < warp && team_is_within_warp(p->team, p->target))
        print_line(p, "const u32 teammates = %#xU << (thread %% %d / %d * %d);", (1U << width) - 1, warp, width, width);
    else
        print_line(p, "const u32 teammates = 0xffffffffU;");
}

/* The x of an integer max(x, 0). For sm_90, ptxas 13.0 merges that with a min before it and a test for equality after
 * it, and gets the test wrong. It does not recognise the same value made from the sign. */
static const KNode *clamped_at_zero(const KNode *node) {
    if (node->op != K_FN || node->as.fn != FN_MAX || elem_is_float(node->elem) || elem_is_unsigned(node->elem))
        return NULL;
    for (int k = 0; k < 2; k++)
        if (kir_is_const(node->args[k]) && !node->args[k]->as.value.i) return node->args[1 - k];
    return NULL;
}

static int64_t constant_factor(const KNode *node) {
    for (int k = 0; node->op == K_FN && node->as.fn == FN_MUL && k < 2; k++)
        if (kir_is_const(node->args[k])) return node->args[k]->as.value.i;
    return 1;
}

/* Whether an index is a multiple of another by -2 or less, or subtracts a multiple. NVVM 13.0 takes such a factor for a
 * large positive one, concludes that a[21 - 3 * k] cannot be a[15], and moves loads past stores. */
static bool steps_backwards(const KNode *node) {
    if (node->op != K_FN || node->elem != T_INDEX) return false;
    if (node->as.fn == FN_SUB || node->as.fn == FN_NEG) return constant_factor(node->args[node->nargs - 1]) > 1;
    return constant_factor(node) < -1;
}

/* Whether `value` is `old` with products or other terms added to it, one after another. */
static bool is_sum_onto(const KNode *value, const KNode *old) {
    if (value == old) return true;
    if (value->op != K_FN || !elem_is_float(value->elem)) return false;
    if (value->as.fn == FN_FMA) return is_sum_onto(value->args[2], old);
    return (value->as.fn == FN_ADD || value->as.fn == FN_SUB) && is_sum_onto(value->args[0], old);
}

static void print_sum_if(Printer *p, const char *condition, const KNode *value, const KNode *old) {
    if (value == old) {
        text_put(p->out, operand(p, old));
        return;
    }
    bool is_fma = value->as.fn == FN_FMA;
    const char *factor = is_fma ? operand(p, value->args[0]) : value->as.fn == FN_ADD ? "1" : "-1";
    text_printf(p->out, "fma_%s_if(%s, %s, %s, ", elem_name(value->elem), condition, factor,
                operand(p, value->args[1]));
    print_sum_if(p, condition, value->args[is_fma ? 2 : 0], old);
    text_put(p->out, ")");
}

/* A grid updates the edge of a window under a mask. As a choice between the new value and the old that takes four more
 * instructions for a double, but an instruction that the compiler may not run ahead gets a predicate instead. */
static bool print_masked_sum(Printer *p, const KNode *node) {
    if (!p->team->rows || node->op != K_FN || node->as.fn != FN_SELECT) return false;
    for (int side = 1; side <= 2; side++) {
        if (!is_sum_onto(node->args[side], node->args[3 - side])) continue;
        const char *condition = arena_printf(p->out->ctx, "%s%s", side == 1 ? "" : "!", operand(p, node->args[0]));
        print_sum_if(p, condition, node->args[side], node->args[3 - side]);
        return true;
    }
    return false;
}

static bool expression(Printer *p, const KNode *node) {
    if (print_masked_sum(p, node)) return true;
    const KNode *clamped = clamped_at_zero(node);
    if (clamped) {
        const char *x = operand(p, clamped);
        text_printf(p->out, "%s & ~sign_mask((%s)%s)", x, kir_is_narrow(clamped) ? "i32" : "i64", x);
        return true;
    }
    if (steps_backwards(node)) {
        text_printf(p->out, "opaque((%s)(", scalar_type(node));
        print_expression(p, node);
        text_put(p->out, "))");
        return true;
    }
    if (node->op == K_SHUFFLE)
        text_printf(p->out, "__shfl_xor_sync(teammates, %s, %d)", operand(p, node->args[0]), node->as.index);
    if (node->op == K_VOTE) text_printf(p->out, "__syncthreads_or(%s)", operand(p, node->args[0]));
    return node->op == K_SHUFFLE || node->op == K_VOTE;
}

static void count_node(KNode *node, void *count) {
    (void)node;
    ++*(size_t *)count;
}

/* Left to unroll a grid's steps, the compiler gains a few percent and takes twice as long: too long for much code. */
static bool stays_rolled(const Printer *p, const KNode *node) {
    enum { MOST_NODES_TO_UNROLL = 3000 };
    if (node->op != K_FOR || !p->team->rows || kir_element_loop(node) || node->args[0]->hi <= 1) return false;
    size_t nodes = 0;
    kir_walk_block(p->func->body, count_node, &nodes);
    return nodes > MOST_NODES_TO_UNROLL;
}

static bool statement(Printer *p, const KNode *node) {
    if (stays_rolled(p, node)) print_line(p, "#pragma unroll 1");
    if (node->op == K_PREFETCH) {
        print_line(p, "asm volatile(\"prefetch.global.L2 [%%0];\" :: \"l\"(a%u + %s));", node->as.array->id,
                   operand(p, node->args[0]));
        return true;
    }
    const KArray *loaded = node->op == K_LOAD ? node->as.array : NULL;
    if (loaded && loaded->is_fetched_wide) {
        print_line(p, "const %s v%u = fetch_wide(a%u + %s);", array_type(p, loaded), node->id, loaded->id,
                   operand(p, node->args[0]));
        return true;
    }
    if (node->op != K_BARRIER) return print_gpu_access(p, &words, node);
    print_line(p, "%s;", team_is_within_warp(p->team, p->target) ? "__syncwarp(teammates)" : "__syncthreads()");
    return true;
}

static void vote(Printer *p, const char *name, const char *condition) {
    const char *function = team_is_within_warp(p->team, p->target) ? "__any_sync(teammates, " : "__syncthreads_or(";
    print_line(p, "const bool %s = %s%s);", name, function, condition);
}

/* A call sends the arrays in a thread's registers through memory, so kernels are cut late, into long pieces. */
static const PieceRules pieces = {10000,          100,     1000, UINT32_MAX, "static __device__ __noinline__",
                                  "__restrict__", "memcpy"};

const Dialect cuda_dialect = {
    .preamble = preamble,
    .open_kernel = open_kernel,
    .expression = expression,
    .statement = statement,
    .vote = vote,
    .atomic_max = "atomicMax",
    .single_suffix = "f",
    .lower_status = "if (!report) { atomicMin(&status->slice, failed); status->ticket = ticket; "
                    "if (~status->bell) *(volatile u32 *)status->bell = 1; }",
    .pieces = &pieces,
};
