/* C for the host's compiler, GCC or Clang. It includes no header, since those are slow to compile. */
#include "emit/dialect_c.h"
#include "emit/interrupts.h"
#include "emit/pieces.h"

static void declare_maths(Printer *p, const char *type, const char *suffix) {
    static const char *const exact[] = {"floor", "ceil", "trunc", "round", "copysign", "sqrt", "fabs", "fmod"};
    for (size_t k = 0; k < COUNT_OF(exact); k++)
        print_line(p, "#define %s%s __builtin_%s%s", exact[k], suffix, exact[k], suffix);
    for (ScalarFn fn = FN_ADD; fn < FN_LGAMMA; fn++) {
        const char *name = fn_info(fn)->text;
        if (fn_info(fn)->props & FN_LIBM) print_line(p, "#define %s%s __builtin_%s%s", name, suffix, name, suffix);
    }
    /* Plain lgamma writes a global, and the library's fmin and fmax are calls. */
    print_line(p, "%s lgamma%s_r(%s, int *);", type, suffix, type);
    print_line(p, "#define lgamma%s(a) lgamma%s_r(a, &(int){0})", suffix, suffix);
    print_line(p, "#define fmin%s(a, b) ((a) != (a) ? (b) : (b) < (a) ? (b) : (a))", suffix);
    print_line(p, "#define fmax%s(a, b) ((a) != (a) ? (b) : (b) > (a) ? (b) : (a))", suffix);
    if (p->target->has_fma)
        print_line(p, "#define fma%s __builtin_fma%s", suffix, suffix);
    else
        print_line(p, "#define fma%s(a, b, c) ((a) * (b) + (c))", suffix);
}

/* docs/architecture.md says what each gets wrong. Before GCC 12 the pragma would reset the command's flags. */
static void turn_off_faulty_passes(Printer *p) {
    print_line(p, "#if __GNUC__ >= 12");
    print_line(p, "#pragma GCC optimize(\"no-predictive-commoning\", \"no-optimize-sibling-calls\")");
    print_line(p, "#endif");
    print_line(p, "#if __GNUC__ == 12");
    print_line(p, "#pragma GCC optimize(\"no-ssa-phiopt\")");
    print_line(p, "#endif");
}

static void preamble(Printer *p) {
    turn_off_faulty_passes(p);
    print_line(p, "typedef _Bool bool;");
    for (int bits = 8; bits <= 64; bits *= 2) {
        print_line(p, "typedef __INT%d_TYPE__ i%d;", bits, bits);
        print_line(p, "typedef __UINT%d_TYPE__ u%d;", bits, bits);
    }
    print_line(p, "typedef float f32;");
    print_line(p, "typedef double f64;");
    print_status_type(p);
    print_line(p, "#define INFINITY __builtin_inff()");
    print_line(p, "#define NAN __builtin_nanf(\"\")");
    for (int bits = 32; bits <= 64; bits *= 2) {
        print_line(p, "#define as_f%d(a) ((union { u%d u; f%d f; }){.u = a}).f", bits, bits, bits);
        print_line(p, "#define as_u%d(a) ((union { u%d u; f%d f; }){.f = a}).u", bits, bits, bits);
    }
    declare_maths(p, "f32", "f");
    declare_maths(p, "f64", "");
}

/* The work is in a function of its own, since compilers heed `restrict` only on parameters. */
static void print_entry(Printer *p) {
    const KernelLaunch *launch = p->func->launch;
    Text head = {.ctx = p->out->ctx}, call = {.ctx = p->out->ctx};
    text_printf(&head, "static void %s_slices(i64 first, i64 end, i32 report, Status *status, char *restrict scratch",
                launch->name);
    for (int k = 0; k < (int)launch->args.count; k++) {
        const KNode *scalar = NULL;
        const KArray *array = kernel_argument(p->func, k, &scalar);
        if (array) {
            text_printf(&head, ", %s%s *%sa%u", array->space == SPACE_OUTPUT ? "" : "const ", array_type(p, array),
                        array->is_in_place ? "" : "restrict ", array->id);
            text_printf(&call, ", arguments[%d]", k);
        } else if (scalar) {
            const char *type = scalar->elem == T_INDEX ? "i64" : scalar_type(scalar);
            text_printf(&head, ", %s p%d", type, k);
            text_printf(&call, ", *(const %s *)arguments[%d]", type, k);
        }
    }
    if (target_heeds_interrupts(p->target)) {
        text_put(&head, ", const volatile int *interrupt");
        text_printf(&call, ", arguments[%zu]", launch->args.count);
    }
    print_line(p, "%s);", text_string(&head));
    print_line(p, "void %s(i64 first, i64 end, i32 report, Status *status, char *scratch, void *const *arguments) {",
               launch->name);
    print_line(p, "    %s_slices(first, end, report, status, scratch%s);", launch->name, text_string(&call));
    bool streams = false;
    for (size_t k = 0; k < p->func->arrays.count; k++) streams |= p->func->arrays.items[k]->alignment > 0;
    if (streams) print_line(p, "#ifdef __AVX__\n    __builtin_ia32_sfence();\n#endif");
    print_line(p, "}");
    print_line(p, "%s) {", text_string(&head));
}

static void open_kernel(Printer *p) {
    print_entry(p);
    p->depth = 1;
    print_stray_bits(p);
    for (size_t k = 0; k < p->func->arrays.count; k++) {
        const KArray *array = p->func->arrays.items[k];
        if (array->space != SPACE_SCRATCH) continue;
        const char *type = array_type(p, array);
        print_line(p, "%s *const a%u = (%s *)(scratch + %lld);", type, array->id, type, (long long)array->offset);
    }
}

static const PieceRules pieces = {
    3000, 40, 600, 100, "static __attribute__((noinline))", "restrict", "__builtin_memcpy"};

const Dialect c_dialect = {
    .preamble = preamble,
    .open_kernel = open_kernel,
    .type = print_vector_type,
    .expression = print_vector_expression,
    .statement = print_vector_statement,
    .single_suffix = "f",
    .lower_status = "if (failed < status->slice) status->slice = failed;",
    .pieces = &pieces,
};
