/* Chooses the device for a call on "auto".
 *
 * A call whose data is on the GPU, or is to stay there, runs there. Any other is planned for the CPU first, and moves
 * if the model expects the GPU to be quicker. A GPU that is not yet started must also repay that, in this call or
 * together with those before it. */
#include "api/program.h"
#include "runtime/auto.h"

static const double start_seconds = 0.5;
static const double surely_brief_seconds = 20e-6; /* no GPU answers sooner */

static bool involves_device(const Call *call, const slf_device *device) {
    bool found = (call->options.keep_on_device || call->options.stream) && !device_is_lost(device);
    for (size_t i = 0; i < call->arguments.count; i++) found |= call->arguments.items[i].array->device == device;
    for (size_t i = 0; i < call->supplied.count; i++) found |= call->supplied.items[i]->device == device;
    return found;
}

void choice_move_to_gpu(const slf_program *program, Call *call, Request *request) {
    device_start(program->device);
    call->device = program->device;
    call_check(call, device_check(call->device, call->diag));
    request_describe(call, request);
}

void choice_begin(const slf_program *program, Call *call, Request *request) {
    slf_device *cpu = auto_cpu(program->device);
    call->device = cpu ? cpu : program->device;
    call_check(call, device_check(call->device, call->diag));
    request_describe(call, request);
    if (cpu && involves_device(call, program->device)) choice_move_to_gpu(program, call, request);
}

static bool lacks_gpu(const slf_device *device) {
    return auto_has_started(device) && (device_shares_host_memory(device) || device_is_lost(device));
}

/* Until the GPU is started, it is taken to be a large one. */
static double gpu_seconds(const slf_device *device, const Forecast *forecast) {
    return auto_has_started(device) ? estimate_call(&forecast->cost, device_target(device)).seconds
                                    : forecast->on_large_gpu.seconds;
}

Forecast choice_forecast(Context *ctx, const Call *call, const Plan *plan) {
    Target large;
    ENSURE(ctx, target_describe("sm_90", device_target(call->device), &large, NULL) == SLF_OK);
    PlanCost cost = plan_cost(ctx, plan);
    return (Forecast){cost, estimate_call(&cost, device_target(call->device)), estimate_call(&cost, &large)};
}

bool choice_prefers_gpu(const slf_program *program, const Forecast *forecast, bool is_call) {
    slf_device *device = program->device;
    if (forecast->on_cpu.seconds < surely_brief_seconds || lacks_gpu(device)) return false;
    double gain = forecast->on_cpu.seconds - gpu_seconds(device, forecast);
    if (gain <= 0 || auto_has_started(device)) return gain > 0;
    if (auto_add_loss(device, is_call ? gain : 0) + (is_call ? 0 : gain) < start_seconds) return false;
    device_start(device);
    return choice_prefers_gpu(program, forecast, is_call);
}

static void put_seconds(Text *text, double seconds) {
    if (seconds < 1e-3)
        text_printf(text, "%d us", (int)(seconds * 1e6) + 1);
    else
        text_printf(text, "%lld ms", (long long)(seconds < 1e12 ? seconds * 1e3 + 0.5 : 1e15));
}

const char *choice_reason(Context *ctx, const slf_program *program, const Forecast *forecast) {
    const slf_device *device = program->device;
    if (!forecast) return "the call's data is on that device";
    Text text = {.ctx = ctx};
    text_put(&text, "about ");
    put_seconds(&text, forecast->on_cpu.seconds);
    if (forecast->on_cpu.threads == 1)
        text_put(&text, " on one thread of the CPU");
    else
        text_printf(&text, " on %d threads of the CPU", forecast->on_cpu.threads);
    if (lacks_gpu(device)) return arena_printf(ctx, "%s, and there is no GPU", text_string(&text));
    text_put(&text, ", against ");
    put_seconds(&text, gpu_seconds(device, forecast));
    text_printf(&text, " on %s with its launches and transfers",
                auto_has_started(device) ? device_id(device) : "a GPU");
    if (auto_has_started(device)) return text_string(&text);
    text_put(&text, ", and ");
    put_seconds(&text, start_seconds);
    text_put(&text, " to start it");
    return text_string(&text);
}
