/* Transforms that start or end with real data. */
#ifndef SLF_ALGO_FFT_REAL_H
#define SLF_ALGO_FFT_REAL_H

#include "algo/fft_pass.h"

/* Both take two neighbouring reals as one complex number, so the plan is for half the length. The first is for a real
 * source, and its result is exactly conjugate-symmetric. The second gives only the real parts of the result. */
Buffer transform_of_pairs(const Transform *t, const FftPlan *plan);
Buffer transform_to_pairs(const Transform *t, const FftPlan *plan, bool is_symmetric);

/* For a real source that was transformed as a complex one. */
Buffer made_symmetric(const Transform *t, Buffer spectrum);

#endif
