/* Transforms of a length that no passes can make. */
#include "algo/dft.h"
#include "algo/fft_pass.h"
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
