/* Whole transforms of a slice's lines: by passes or as a convolution. */
#include "algo/dft.h"
#include "algo/fft_real.h"
#include "algo/roots.h"

typedef struct {
    const Transform *f;
    KArray *chirp, *spectrum;
    Buffer transformed;
} Convolution;

static KComplex read_chirped(void *user, KNode *inner, KNode *position, KNode *outer) {
    const Convolution *c = user;
    KBuilder *b = c->f->a->b;
    KNode *inside = kb_binary(b, FN_MIN, position, kb_index(b, c->f->lines.length - 1));
    KComplex x = read_operand(b, c->f->source, (Place){inner, inside, outer});
    b->contract = true;
    x = complex_mul(b, swapped_and_divided(b, x, c->f->inverse, 1), kb_load(b, c->chirp, inside));
    KNode *zero = kb_number(b, x.re->elem, 0);
    return complex_select(b, kb_less(b, position, kb_index(b, c->f->lines.length)), x, (KComplex){zero, zero});
}

static KComplex read_filtered(void *user, KNode *inner, KNode *position, KNode *outer) {
    const Convolution *c = user;
    KBuilder *b = c->f->a->b;
    b->contract = true;
    KComplex x = buffer_load(&c->transformed, (Place){inner, position, outer});
    return complex_mul(b, x, kb_load(b, c->spectrum, position));
}

/* Bluestein's: as j*k = (j*j + k*k - (k - j)^2) / 2, a DFT is a convolution with a chirp, between two chirps. */
static Buffer run_convolution(const Transform *f, const FftPlan *plan, const char *name) {
    KBuilder *b = f->a->b;
    ElemType elem = f->source.elem;
    Convolution c = {.f = f, .chirp = chirp_table(f->a, elem, f->lines.length)};
    c.spectrum = chirp_spectrum_table(f->a, elem, f->lines.length, plan->length);
    Transform padded = {
        f->a, {f->lines.inner, plan->length, f->lines.outer}, {read_chirped, &c, elem, true}, .divisor = 1};
    c.transformed = run_passes(&padded, plan, "transform");
    padded.source.read = read_filtered;
    padded.inverse = true;
    Buffer convolved = run_passes(&padded, plan, "transform");

    Buffer out = plain_buffer(f->a, f->source.elem, f->lines, name);
    Place place = each_place(b, f->lines, f->lines.length);
    KComplex x = buffer_load(&convolved, place);
    x = complex_mul(b, x, kb_load(b, c.chirp, place.position));
    buffer_store(&out, place, swapped_and_divided(b, x, f->inverse, f->divisor));
    kb_end(b);
    return out;
}

Buffer run_transform(const Transform *t, const FftPlan *plan, const char *name) {
    return plan->length == t->lines.length ? run_passes(t, plan, name) : run_convolution(t, plan, name);
}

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
