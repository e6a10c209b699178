#include "algo/fft_plan.h"

#include "ir/dft.h"

enum { MOST_UNROLLED_IN_VECTORS = 19, MOST_UNROLLED_IN_THREADS = 31 }; /* primes, given the registers of each */

static bool is_prime(int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0) return false;
    return true;
}

bool radix_is_looped(int radix, const Team *team) {
    return radix > (team->lanes ? MOST_UNROLLED_IN_VECTORS : MOST_UNROLLED_IN_THREADS) && is_prime(radix);
}

/* Lower is better: few passes; then, because a thread holds as many elements as the largest radix, a second largest
 * that divides it and is large too; then even radices throughout. The radices are in falling order. */
static int cost(const FftPlan *plan) {
    if (plan->count < 2) return 0;
    const int *radices = plan->radices;
    return 100000 * plan->count + (radices[0] % radices[1] ? 10000 : 0) - 100 * radices[1] - radices[plan->count - 1];
}

/* Tries each way to finish `trial` with radices of at most `largest`. */
static void search(FftPlan *trial, int64_t rest, int largest, int max_radix, FftPlan *best) {
    if (rest == 1) {
        if (best->count < 0 || cost(trial) < cost(best)) *best = *trial;
        return;
    }
    if (best->count >= 0 && trial->count >= best->count) return;
    for (int radix = largest; radix >= 2; radix--) {
        if (rest % radix) continue;
        bool prime = is_prime(radix);
        if (radix > max_radix && !prime) continue;
        trial->radices[trial->count++] = radix;
        search(trial, rest / radix, radix, max_radix, best);
        trial->count--;
        if (prime) break; /* no smaller radix could take this factor */
    }
}

static void move_radix(FftPlan *plan, int from, int to) {
    int radix = plan->radices[from], step = to > from ? 1 : -1;
    for (int k = from; k != to; k += step) plan->radices[k] = plan->radices[k + step];
    plan->radices[to] = radix;
}

/* Once the passes so far span a whole number of vectors, the rest are contiguous: start with the most even radix. */
static void order_for_vectors(FftPlan *plan) {
    int best = 0;
    for (int k = 1; k < plan->count; k++)
        if ((plan->radices[k] & -plan->radices[k]) > (plan->radices[best] & -plan->radices[best])) best = k;
    move_radix(plan, best, 0);
}

FftPlan plan_fft(int64_t length, const Team *team) {
    FftPlan trial = {.length = dft_working_length(length)}, best = {.count = -1};
    search(&trial, trial.length, MAX_RADIX_PRIME, team->max_radix, &best);
    if (team->lanes)
        order_for_vectors(&best);
    else if (best.count > 2)
        move_radix(&best, 1,
                   best.count - 1); /* large radices at both ends start and finish in the threads' own layout */
    return best;
}

FftPlan plan_halved_fft(int64_t length, const Team *team) {
    return plan_fft(length / 2, &(Team){.max_radix = team->max_radix > 4 ? team->max_radix / 2 : 2});
}
