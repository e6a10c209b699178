/* Chooses how a transform of a given length is done. */
#ifndef SLF_ALGO_FFT_PLAN_H
#define SLF_ALGO_FFT_PLAN_H

#include "kir/team.h"

enum { MAX_FFT_PASSES = 64 };

typedef struct {
    int64_t length; /* of the passes: the transform's own, or that of its convolution */
    int radices[MAX_FFT_PASSES];
    int count;
} FftPlan;

/* These read the team's `max_radix` and `lanes`. */
FftPlan plan_fft(int64_t length, const Team *team);
/* For a length that can_halve_fft, with a real end: a thread has as many reals as it would have had elements. */
FftPlan plan_halved_fft(int64_t length, const Team *team);
/* Whether a butterfly is a loop, not straight-line code. */
bool radix_is_looped(int radix, const Team *team);

static inline bool can_halve_fft(int64_t length) { return length % 2 == 0 && length >= 32; }

#endif
