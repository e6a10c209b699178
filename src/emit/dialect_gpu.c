#include "emit/dialect_gpu.h"

#include <stdlib.h>

typedef struct {
    const KArray *array;
    bool found;
} LoopSearch;

static void find_load_in_loop(KNode *node, void *data) {
    LoopSearch *search = data;
    if (node->op != K_LOAD || node->as.array != search->array) return;
    const KNode *phase = kir_element_loop(node);
    for (const KBlock *block = phase ? phase->block : NULL; block && block->owner; block = block->parent)
        search->found |= block->owner->op == K_FOR;
}

/* Told that an array never changes, a compiler keeps what one transform, or one round of a loop, loaded from it in
 * registers for the next, and runs out of them. Loading it again from the cache is cheaper. */
static bool is_reloaded(const Printer *p, const KArray *array) {
    if (array->space == SPACE_TABLE) return true;
    LoopSearch search = {array, false};
    kir_walk_block(p->func->body, find_load_in_loop, &search);
    return search.found;
}

/* All the threads of a launch decide alike, since it can only replace no ticket by its own. */
static void print_halting(Printer *p) {
    text_put(p->out, "    const u32 ticket = report >> 1;\n"
                     "    report &= 1;\n"
                     "    const u32 failed_ticket = ticket ? status->ticket : 0;\n"
                     "    if (failed_ticket != ticket && (report || ~failed_ticket)) return;\n"
                     "    if (ticket && report) first += status->slice, end = first + 1;\n");
}

void print_gpu_parameters(Printer *p, const GpuWords *words) {
    text_printf(p->out, "(i64 first, i64 end, i32 report, %sStatus *status, %schar *scratch", words->global,
                words->global);
    for (size_t k = 0; k < p->func->launch->args.count; k++) {
        const KNode *scalar = NULL;
        const KArray *array = kernel_argument(p->func, (int)k, &scalar);
        if (array)
            text_printf(p->out, ",\n    %s%s%s *%sa%u", words->global, array->space == SPACE_OUTPUT ? "" : "const ",
                        array_type(p, array),
                        array->is_in_place || is_reloaded(p, array) ? "" : words->restrict_keyword, array->id);
        else
            text_printf(p->out, ",\n    %s p%zu", array_type(p, &(KArray){.elem = scalar->elem}), k);
    }
    if (p->func->launch->heeds_alarm)
        text_printf(p->out, ",\n    %sconst volatile i32 *alarm) {\n    bool stopped = false;\n", words->global);
    else
        text_put(p->out, ") {\n");
    if (p->func->launch->halts) print_halting(p);
}

/* Where it is known to fit, an index is cut to 32 bits, and the compiler then does all its arithmetic in those. Its
 * constant part stays outside, for the instruction's own offset. */
static const char *address(Printer *p, const KNode *access) {
    const KNode *index = access->args[0];
    const KArray *array = access->as.array;
    int64_t offset = index->linear.offset;
    if (!array->is_short || kir_is_narrow(index) || llabs(offset) >= SHORT_ARRAY)
        return arena_printf(p->out->ctx, "a%u + %s", array->id, operand(p, index));
    return arena_printf(p->out->ctx, "a%u + (i32)%s + %d", array->id, operand(p, offset ? index->args[0] : index),
                        (int)offset);
}

bool print_gpu_access(Printer *p, const GpuWords *words, const KNode *node) {
    Context *ctx = p->out->ctx;
    if (node->op == K_LOAD && node->as.array->is_short && !node->as.array->pair) {
        print_line(p, "const %s v%u = *(%s);", scalar_type(node), node->id, address(p, node));
        return true;
    }
    if (node->op == K_EXTRACT)
        print_line(p, "const %s v%u = LANE(v%u, %x);", scalar_type(node), node->id, node->args[0]->id,
                   (unsigned)node->args[1]->lo);
    if (node->op != K_LOAD_RUN && node->op != K_STORE_RUN) return node->op == K_EXTRACT;
    const char *type = arena_printf(ctx, "RUN(%s, %d)", array_type(p, &(KArray){.elem = node->elem}), node->lanes);
    const char *place = address(p, node);
    if (node->op == K_LOAD_RUN) {
        print_line(p, "const %s v%u = *(%sconst %s *)(%s + %s);", type, node->id, words->global, type, place,
                   operand(p, node->args[1]));
        return true;
    }
    Text reals = {.ctx = ctx};
    for (int k = 1; k < node->nargs; k++) text_printf(&reals, k > 1 ? ", %s" : "%s", operand(p, node->args[k]));
    if (p->target->kind == TARGET_CUDA)
        print_line(p, "*(%s *)(%s) = %s{{%s}};", type, place, type, text_string(&reals));
    else
        print_line(p, "*(%s%s *)(%s) = (%s)(%s);", words->global, type, place, type, text_string(&reals));
    return true;
}

void print_gpu_homes(Printer *p, const GpuWords *words) {
    const KernelLaunch *launch = p->func->launch;
    bool interleaved = p->team->interleaved;
    int divisor = interleaved ? launch->slices_per_group : launch->threads_per_slice;
    /* PoCL 3.1 loses stores made by one member of a team if its optimiser can reason about these two. */
    const char *qualifier = !p->target->is_gpu && launch->barriers ? "volatile" : "const";
    print_line(p, "%s i32 %s = thread %% %dU, %s = thread / %dU;", qualifier, interleaved ? "team" : "member", divisor,
               interleaved ? "member" : "team", divisor);
    if (launch->layers.slices) print_stray_bits(p);
    if (launch->scratch_bytes) print_line(p, "scratch += group * %lldL;", (long long)launch->scratch_bytes);
    for (size_t k = 0; k < p->func->arrays.count; k++) {
        const KArray *array = p->func->arrays.items[k];
        bool shared = array->space == SPACE_SHARED;
        if (!shared && array->space != SPACE_SCRATCH) continue;
        const char *type =
            arena_printf(p->out->ctx, "%s%s *", shared ? words->shared : words->global, array_type(p, array));
        print_line(p, "%sconst a%u = (%s)(%s + %lld + team * %lld%s);", type, array->id, type,
                   shared ? "pool" : "scratch", (long long)array->offset, (long long)array->team_stride,
                   shared ? "" : "L");
    }
}
