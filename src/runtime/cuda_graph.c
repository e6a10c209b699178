/* Makes a CUDA graph of a script. Launches and copies are captured from a stream, so they are queued by the same code
 * as ever. A kernel of one thread makes each decision, and passes it to a conditional node.
 *
 *     loop:     decide(START); WHILE { round of phase 0 }; for each phase: decide(ENDED_IN); IF { its leave }
 *     round:    head; decide(FLAG); IF { body; decide(NEXT); IF { round of the next phase } }
 *
 * Every decision in a round also says whether the WHILE goes on, and the last one counts. */
#include "kir/alarm_source.h"
#include "runtime/cuda_internal.h"

#include <stdlib.h>

typedef enum { DECIDE_FLAG, DECIDE_START, DECIDE_NEXT, DECIDE_ENDED_IN } Question;

/* The kernel's parameter. */
typedef struct {
    CUgraphConditionalHandle handles[2];
    int handle_count;
    int question;
    DeviceMemory flag, counter, count_at, ticket, alarm;
    int64_t count; /* for DECIDE_ENDED_IN, of the phases */
    int64_t phase;
} Decision;

static const char decider_source[] =
    "enum { FLAG, START, NEXT, ENDED_IN };\n"
    "struct Decision {\n"
    "    unsigned long long handles[2]; int handle_count, question;\n"
    "    const unsigned char *flag; long long *counter; const long long *count_at; const unsigned *ticket;\n"
    "    const volatile int *alarm;\n"
    "    long long count, phase;\n"
    "};\n"
    "extern \"C\" __device__ __cudart_builtin__ void cudaGraphSetConditional(unsigned long long, unsigned);\n"
    "typedef unsigned u32; typedef unsigned long long u64;\n" RINGS_WITH_PTX
    "extern \"C\" __global__ void decide(Decision d) {\n"
    "    bool holds;\n"
    "    if (d.question == FLAG) {\n"
    "        holds = *d.flag;\n"
    "    } else if (d.question == ENDED_IN) {\n"
    "        holds = *d.counter % d.count == d.phase;\n"
    "    } else {\n"
    "        const bool is_stopped = d.alarm && rings(d.alarm);\n"
    "        const long long counter = *d.counter = d.question == START ? 0 : *d.counter + 1;\n"
    "        holds = counter < (d.count_at ? *d.count_at : d.count) && (!d.ticket || !~*d.ticket) && !is_stopped;\n"
    "    }\n"
    "    if (d.handle_count > 0) cudaGraphSetConditional(d.handles[0], holds);\n"
    "    if (d.handle_count > 1) cudaGraphSetConditional(d.handles[1], holds);\n"
    "}\n";

/* Nothing more is done once `status` is a failure. */
typedef struct {
    slf_device *device;
    const Script *script;
    CUstream capturing;
    slf_status status;
    slf_diag *diag;
} Builder;

/* The end of a graph, whose nodes run one after another. */
typedef struct {
    CUgraph graph;
    CUgraphNode last;
} Chain;

static void add_commands(Builder *b, Chain *chain, const Commands *commands);

static bool is_well(const Builder *b) { return b->status == SLF_OK; }

static void note(Builder *b, CUresult result) {
    if (is_well(b)) b->status = cuda_check(result, "build a graph", b->diag);
}

static bool begin_capture(Builder *b, const Chain *chain) {
    if (is_well(b))
        note(b, cu.cuStreamBeginCaptureToGraph(b->capturing, chain->graph, chain->last ? &chain->last : NULL, NULL,
                                               chain->last != NULL, CU_STREAM_CAPTURE_MODE_RELAXED));
    return is_well(b);
}

static void end_capture(Builder *b, Chain *chain) {
    const CUgraphNode *ends = NULL;
    size_t count = 0;
    int state = 0;
    note(b, cu.cuStreamGetCaptureInfo_v2(b->capturing, &state, NULL, NULL, &ends, &count));
    if (count > 1) note(b, CUDA_ERROR_INVALID_VALUE);
    if (count == 1) chain->last = ends[0];
    CUgraph same = NULL;
    note(b, cu.cuStreamEndCapture(b->capturing, &same));
}

static void add_decision(Builder *b, Chain *chain, Decision decision) {
    if (!begin_capture(b, chain)) return;
    if (b->script->status) decision.ticket = (char *)b->script->status + offsetof(KernelStatus, ticket);
    decision.alarm = b->script->alarm;
    void *parameters[] = {&decision};
    note(b, cu.cuLaunchKernel(state_of(b->device)->decider, 1, 1, 1, 1, 1, 1, 0, b->capturing, parameters, NULL));
    end_capture(b, chain);
}

/* Adds the decision, and a node that follows it. Gives the node's `count` bodies, and returns its handle. */
static CUgraphConditionalHandle add_conditional(Builder *b, Chain *chain, Decision decision, int type, unsigned count,
                                                Chain *bodies) {
    CUgraphNodeParams node = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL,
                              .conditional_type = type,
                              .body_count = count,
                              .context = state_of(b->device)->context};
    if (is_well(b)) note(b, cu.cuGraphConditionalHandleCreate(&node.handle, chain->graph, node.context, 0, 0));
    decision.handles[decision.handle_count++] = node.handle;
    add_decision(b, chain, decision);
    CUgraphNode before = chain->last;
    if (is_well(b)) note(b, cu.cuGraphAddNode_v2(&chain->last, chain->graph, &before, NULL, 1, &node));
    for (unsigned i = 0; i < count; i++) bodies[i] = (Chain){is_well(b) ? node.bodies[i] : NULL, NULL};
    return node.handle;
}

/* Moves the chain into the body of a new IF. */
static void enter_if(Builder *b, Chain *chain, Decision decision) {
    Chain body;
    add_conditional(b, chain, decision, CU_GRAPH_COND_TYPE_IF, 1, &body);
    *chain = body;
}

static void add_branch(Builder *b, Chain *chain, const Command *command) {
    Chain bodies[2];
    const Commands *otherwise = &command->as.branch.otherwise;
    Decision decision = {.question = DECIDE_FLAG, .flag = command->as.branch.flag};
    add_conditional(b, chain, decision, CU_GRAPH_COND_TYPE_IF, otherwise->count ? 2 : 1, bodies);
    add_commands(b, &bodies[0], &command->as.branch.then);
    if (otherwise->count) add_commands(b, &bodies[1], otherwise);
}

static Decision about_loop(const ScriptLoop *loop, Question question) {
    return (Decision){.question = (int)question,
                      .flag = loop->flag,
                      .counter = loop->counter,
                      .count_at = loop->count_at,
                      .count = loop->count};
}

static Decision in_round(const ScriptLoop *loop, Question question, CUgraphConditionalHandle goes_on) {
    Decision decision = about_loop(loop, question);
    decision.handles[decision.handle_count++] = goes_on;
    return decision;
}

static void add_loop(Builder *b, Chain *chain, const ScriptLoop *loop) {
    Chain round;
    CUgraphConditionalHandle goes_on =
        add_conditional(b, chain, about_loop(loop, DECIDE_START), CU_GRAPH_COND_TYPE_WHILE, 1, &round);
    for (int phase = 0; phase < loop->phase_count; phase++) {
        add_commands(b, &round, &loop->phases[phase].head);
        if (loop->flag) enter_if(b, &round, in_round(loop, DECIDE_FLAG, goes_on));
        add_commands(b, &round, &loop->phases[phase].body);
        (phase + 1 < loop->phase_count ? enter_if : add_decision)(b, &round, in_round(loop, DECIDE_NEXT, goes_on));
    }
    for (int phase = 0; phase < loop->phase_count; phase++) {
        if (!loop->phases[phase].leave.count) continue;
        Decision ended = {
            .question = DECIDE_ENDED_IN, .counter = loop->counter, .count = loop->phase_count, .phase = phase};
        Chain leaving;
        add_conditional(b, chain, ended, CU_GRAPH_COND_TYPE_IF, 1, &leaving);
        add_commands(b, &leaving, &loop->phases[phase].leave);
    }
}

static void add_commands(Builder *b, Chain *chain, const Commands *commands) {
    for (size_t i = 0; i < commands->count; i++) {
        const Command *command = &commands->items[i];
        if (command->kind == COMMAND_IF) {
            add_branch(b, chain, command);
        } else if (command->kind == COMMAND_LOOP) {
            add_loop(b, chain, &command->as.loop);
        } else if (begin_capture(b, chain)) {
            b->status = command_queue(b->device, b->capturing, command, b->diag);
            end_capture(b, chain);
        }
    }
}

static bool has_decisions(const Commands *commands) {
    for (size_t i = 0; i < commands->count; i++)
        if (commands->items[i].kind == COMMAND_IF || commands->items[i].kind == COMMAND_LOOP) return true;
    return false;
}

static void load_decider(Builder *b) {
    CudaState *state = state_of(b->device);
    pthread_mutex_lock(&b->device->lock);
    if (!state->decider_module) b->status = module_build(b->device, decider_source, &state->decider_module, b->diag);
    if (is_well(b) && !state->decider)
        note(b, cu.cuModuleGetFunction(&state->decider, state->decider_module->handle, "decide"));
    pthread_mutex_unlock(&b->device->lock);
}

/* Updating takes a fraction of the time of instantiating, and leaves launches that are under way as they were. */
static void instantiate(Builder *b, CUgraph graph, CUgraphExec *executable) {
    CUgraphExecUpdateResultInfo why_not;
    if (*executable && cu.cuGraphExecUpdate_v2(*executable, graph, &why_not) == CUDA_SUCCESS) return;
    if (*executable) note(b, cu.cuGraphExecDestroy(*executable));
    *executable = NULL;
    if (is_well(b)) note(b, cu.cuGraphInstantiateWithFlags(executable, graph, 0));
}

static slf_status build_graph(slf_device *device, const Script *script, void **handle, slf_diag *diag) {
    Builder b = {.device = device, .script = script, .diag = diag};
    if (!enter(device)) return cuda_check(CUDA_ERROR_INVALID_CONTEXT, "build a graph", diag);
    Chain chain = {0};
    if (has_decisions(&script->commands)) load_decider(&b);
    if (is_well(&b)) note(&b, cu.cuStreamCreate(&b.capturing, CU_STREAM_NON_BLOCKING));
    if (is_well(&b)) note(&b, cu.cuGraphCreate(&chain.graph, 0));
    add_commands(&b, &chain, &script->commands);
    if (is_well(&b)) instantiate(&b, chain.graph, (CUgraphExec *)handle);
    if (chain.graph) note(&b, cu.cuGraphDestroy(chain.graph));
    if (b.capturing) note(&b, cu.cuStreamDestroy_v2(b.capturing));
    note(&b, leave(CUDA_SUCCESS));
    return b.status;
}

static slf_status launch_graph(slf_device *device, void *stream, void *handle, slf_diag *diag) {
    return cuda_check(IN_CONTEXT(device, cu.cuGraphLaunch(handle, stream_of(device, stream))), "launch a graph", diag);
}

static void free_graph(slf_device *device, void *handle) {
    if (enter(device)) leave(cu.cuGraphExecDestroy(handle));
}

const Graphs cuda_graphs = {.build = build_graph, .launch = launch_graph, .free = free_graph};
