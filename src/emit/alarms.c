/* A look may cross the link to the host, which takes microseconds. So a loop runs in stretches, with a look after each,
 * and its rounds gain no instruction. Work is counted in one thread's nodes.
 *
 * Threads see the alarm at different times, and none may leave while another would wait for it:
 *
 *     nothing in the kernel waits     each thread returns by itself
 *     the loop holds a wait           all the threads that wait for each other are there, so they vote, and return
 *     it does not                     each only leaves the loop, and they vote before they next wait
 *
 * A CPU's OpenCL compiler takes no second way out of a loop with barriers (TEAMS_IN_LINE). There the alarm joins the
 * vote at the bottom of each such loop, and the kernel runs to its end. */
#include "emit/alarms.h"

#include "kir/alarm_source.h"

static const double long_open_work = 1 << 20, long_counted_work = 1 << 26;
static const double likely_rounds = 16; /* of a loop whose number is not known */

#define ALARM_RINGS "(alarm && rings(alarm))"

/* ---- Which loops ---- */

static bool has_break(const KNode *loop) {
    const KBlock *body = loop->as.loop.body;
    for (size_t k = 0; k < body->nodes.count; k++)
        if (body->nodes.items[k]->op == K_BREAK_UNLESS) return true;
    return false;
}

static double round_work(const KBlock *block) {
    double work = (double)block->nodes.count;
    for (size_t k = 0; k < block->nodes.count; k++) {
        const KNode *node = block->nodes.items[k];
        double rounds = node->op == K_FOR ? (double)node->args[0]->hi : 1;
        if (rounds > likely_rounds && (!kir_is_const(node->args[0]) || has_break(node))) rounds = likely_rounds;
        KBlock *inner[2];
        for (int count = kir_blocks(node, inner); count-- > 0;) work += rounds * round_work(inner[count]);
    }
    return work;
}

/* Whether this is the count of the loop in which a group goes on to further slices. */
static bool counts_turns(const KNode *count) {
    if (count->op != K_FN || count->as.fn != FN_DIV) return false;
    const KLinear *stride = &count->args[1]->linear;
    return stride->count == 1 && stride->terms[0].atom->op == K_BUILTIN;
}

/* Loops over elements and slices end with the memory, and so do those whose count is narrow because it is a length. */
static bool looks(const KNode *node) {
    if (node->op != K_FOR || kir_element_loop(node) || counts_turns(node->args[0])) return false;
    const KNode *count = node->args[0];
    double work = (double)count->hi * round_work(node->as.loop.body);
    if (has_break(node)) return work >= long_open_work;
    return (kir_is_const(count) || !kir_is_narrow(count)) && work >= long_counted_work;
}

typedef struct {
    bool looks, waits;
} Contents;

static void note_contents(KNode *node, void *data) {
    Contents *contents = data;
    contents->looks = contents->looks || looks(node);
    contents->waits |= node->op == K_BARRIER || node->op == K_SHUFFLE || node->op == K_VOTE;
}

static Contents contents_of(const KNode *node) {
    Contents contents = {0};
    kir_walk((KNode *)node, note_contents, &contents);
    return contents;
}

static Contents contents_of_block(const KBlock *block) {
    Contents contents = {0};
    kir_walk_block(block, note_contents, &contents);
    return contents;
}

bool kernel_heeds_alarm(const KFunc *func, const Target *target) {
    return target->kind != TARGET_CPU && !target->is_standalone && contents_of_block(func->body).looks;
}

/* ---- Printing ---- */

void print_alarm_helper(Printer *p) {
    if (!p->target->is_standalone)
        text_put(p->out, p->target->architecture ? RINGS_WITH_PTX : "#define rings(alarm) *alarm\n");
}

/* The devices that do not tell their warp's width are those that share the host's memory, where a look is cheap. */
static double stretch_work(const Target *target) {
    if (target->architecture) return 1 << 16;
    return target->warp_width > 1 ? 1 << 20 : 1 << 12;
}

static int stretch_rounds(const Printer *p, const KNode *loop) {
    double most = stretch_work(p->target) / (1 + round_work(loop->as.loop.body));
    int rounds = 1;
    while (2 * rounds <= most) rounds *= 2;
    return rounds;
}

/* Prints `statement`, to be carried out by all the threads that wait for each other if the condition holds for any. */
static void print_together(Printer *p, const char *condition, const char *statement) {
    print_line(p, "{");
    p->depth++;
    p->dialect->vote(p, "leaves", condition);
    print_line(p, "if (leaves) %s;", statement);
    p->depth--;
    print_line(p, "}");
}

static void print_stretches(Printer *p, const KNode *loop) {
    bool is_together = contents_of(loop).waits, must_stay = !is_together && contents_of_block(p->func->body).waits;
    const char *count = operand(p, loop->args[0]);
    uint32_t id = loop->as.loop.counter->id;
    int rounds = stretch_rounds(p, loop);
    print_line(p, "for (i64 from%u = 0; from%u < %s%s; from%u += %d) {", id, id, count, must_stay ? " && !stopped" : "",
               id, rounds);
    p->depth++;
    print_line(p, "const i32 rounds%u = %s - from%u < %d ? (i32)(%s - from%u) : %d;", id, count, id, rounds, count, id,
               rounds);
    print_line(p, "i32 round%u = 0;", id);
    print_line(p, "for (; round%u < rounds%u; round%u++) {", id, id, id);
    print_line(p, "    const %s v%u = from%u + round%u;", scalar_type(loop->args[0]), id, id, id);
    print_nested(p, loop->as.loop.body);
    print_line(p, "}");
    print_line(p, "if (round%u < %d) break;", id, rounds);
    if (is_together)
        print_together(p, ALARM_RINGS, "return");
    else
        print_line(p, "if " ALARM_RINGS " %s;", must_stay ? "stopped = true" : "return");
    p->depth--;
    print_line(p, "}");
}

static bool print_in_line(Printer *p, const KNode *node) {
    if (node->op == K_BREAK_UNLESS) {
        if (!contents_of_block(node->block).waits) return false;
        print_together(p, arena_printf(p->out->ctx, "!%s || " ALARM_RINGS, operand(p, node->args[0])), "break");
        return true;
    }
    if (!looks(node)) return false;
    if (!contents_of(node).waits) {
        print_stretches(p, node);
        return true;
    }
    if (has_break(node)) return false;
    print_loop_head(p, node);
    print_nested(p, node->as.loop.body);
    p->depth++;
    print_together(p, ALARM_RINGS, "break");
    p->depth--;
    print_line(p, "}");
    return true;
}

/* Whether threads may come out of this one by one, with nothing further out to gather them. */
static bool scatters_threads(const KNode *node) {
    if (node->op != K_FOR && node->op != K_IF) return false;
    Contents contents = contents_of(node);
    return contents.looks && !contents.waits && contents_of_block(node->block).waits;
}

bool print_heeding_alarm(Printer *p, const KNode *node) {
    if (!p->target->is_gpu) return print_in_line(p, node);
    bool scatters = scatters_threads(node);
    if (looks(node))
        print_stretches(p, node);
    else if (scatters)
        print_control(p, node);
    else
        return false;
    if (scatters) print_together(p, "stopped", "return");
    return true;
}
