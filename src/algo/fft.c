/* Chooses the method for the transform of a slice's lines. */
#include "algo/fft_real.h"

static void describe(const Transform *f, const FftPlan *plan, bool is_halved) {
    Context *ctx = f->a->b->ctx;
    Text note = {.ctx = ctx};
    int64_t length = f->lines.length;
    text_printf(&note, "line %u: %s of length %lld", f->a->line, f->inverse ? "ifft" : "fft", (long long)length);
    if (is_halved) text_printf(&note, " on %lld pairs of reals", (long long)(length /= 2));
    if (plan->length != length) text_printf(&note, " as a convolution of length %lld", (long long)plan->length);
    for (int k = 0; k < plan->count; k++) text_printf(&note, k ? " x %d" : ", radices %d", plan->radices[k]);
    VEC_PUSH(ctx, f->a->b->func->launch->notes, text_string(&note));
}

KArray *build_fft(Algo *a, Lines lines, bool inverse, Source source, RealEnd real) {
    Transform f = {a, lines, source, inverse, .divisor = inverse ? lines.length : 1};
    bool is_halved = real != REAL_NEITHER && a->team->staged && can_halve_fft(lines.length);
    FftPlan plan = is_halved ? plan_halved_fft(lines.length, a->team) : plan_fft(lines.length, a->team);
    describe(&f, &plan, is_halved);
    a->b->contract = true;
    Buffer out = !is_halved            ? run_transform(&f, &plan, a->name)
                 : real == REAL_SOURCE ? transform_of_pairs(&f, &plan)
                                       : transform_to_pairs(&f, &plan, real == REAL_RESULT);
    a->b->contract = false;
    return source.is_complex || is_halved ? out.array : made_symmetric(&f, out).array;
}
