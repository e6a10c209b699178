/* Calls of functions that only the embedder has.
 *
 * Nothing is known of what such a function gives until it has run. So a specialisation ends at the first call that has
 * no answer yet, and yields its arguments. The embedder's answer becomes one more argument of the next specialisation,
 * which gets that much further. An answer is thus never compiled in, and each is asked for once in every call. */
#include "front/evaluator.h"

#include <string.h>

/* These would see the embedder's variables or its stack, not the function's. */
static bool needs_workspace(const char *name, int nresults) {
    static const char *const names[] = {"ans",       "assignin",  "dbstack",  "eval",      "evalc",    "evalin",
                                        "inline",    "inputname", "isargout", "isglobal",  "keyboard", "lasterr",
                                        "lasterror", "mlock",     "munlock",  "onCleanup", "run",      "save",
                                        "source",    "syms",      "who",      "whos"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i])) return true;
    return nresults == 0 && !strcmp(name, "load");
}

bool may_delegate(const Compiler *c, const char *name, int nresults) {
    return c->evaluator->request->may_delegate && !needs_workspace(name, nresults);
}

/* The rounds that are sure to come to this place, were the loops around it unrolled. */
static double certain_rounds(const Compiler *c) {
    double rounds = 1;
    const IrBlock *block = c->b->block;
    for (const StagedLoop *loop = c->evaluator->at.loop; loop; loop = loop->outer, block = block->parent) {
        if (loop->counter->block != block || loop->count->op != IR_CONST || loop->count->range.hi >= IR_ENDLESS) break;
        rounds *= loop->count->range.hi;
    }
    return block->parent ? 1 : rounds;
}

static void check_place(Compiler *c, const char *name) {
    if ((double)c->evaluator->delegations.count + certain_rounds(c) > MAX_DELEGATIONS)
        fail_fatally(c,
                     "slicefuse has no '%s', and a call can leave at most %d calls to the interpreter; call it outside "
                     "the loop, or write it as a function file",
                     name, MAX_DELEGATIONS);
    if (c->b->block->parent)
        fail_unstageable(c,
                         "slicefuse has no '%s', and the interpreter cannot run it inside a kernel; call it outside "
                         "the loop, or write it as a function file",
                         name);
}

static void check_arguments(Compiler *c, const char *name, const Value *arguments) {
    if (!value_can_leave(arguments))
        fail_unsupported(c,
                         "slicefuse has no '%s', and cannot hand the interpreter a function handle or an object "
                         "for it; make this call in the caller, and pass on what it gives",
                         name);
}

static _Noreturn void raise_again(Compiler *c, const Value *error) {
    const char *identifier = value_field(error, 0, "identifier")->string;
    Message message = {.kind = MESSAGE_ERROR,
                       .identifier = *identifier ? identifier : NULL,
                       .format = literal_format(c, value_field(error, 0, "message")->string)};
    raise_message(c, &message, NULL, 0);
}

const Value *delegate_builtin(Compiler *c, const Call *call) {
    Values results = {0};
    delegate_call(c, call->builtin->name, (Arguments){.items = call->args, .count = call->nargs}, 1, &results);
    return results.items[0];
}

void delegate_call(Compiler *c, const char *name, Arguments args, int nresults, Values *out) {
    Evaluator *ev = c->evaluator;
    check_place(c, name);
    Delegation delegation = {arena_string(c->ctx, name, strlen(name)), c->b->span, nresults};
    const Value *arguments = value_cell_row(
        c, arena_copy(c->ctx, args.items, (size_t)args.count, sizeof(const Value *)), (size_t)args.count);
    check_arguments(c, name, arguments);
    VEC_PUSH(c->ctx, ev->delegated_arguments, arguments);
    if (ev->delegations.count == ev->answers.count) {
        ev->question = delegation;
        fail_fatally(c, "the specialisation ends at a question");
    }
    const Value *answer = ev->answers.items[ev->delegations.count];
    VEC_PUSH(c->ctx, ev->delegations, delegation);
    if (answer->kind == VALUE_STRUCT) raise_again(c, answer);
    size_t given = value_count(answer);
    if (given < (size_t)nresults) fail_source(c, "%s is asked for %d results, but gives %zu", name, nresults, given);
    for (size_t i = 0; i < given && (i == 0 || i < (size_t)nresults); i++) VEC_PUSH(c->ctx, *out, answer->items[i]);
}
