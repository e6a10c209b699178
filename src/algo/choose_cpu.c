/* The schedule of a kernel on the CPU. What is left open here, to_simd settles by comparing its own lowerings. */
#include "algo/choose.h"
#include "algo/dft.h"
#include "base/integer.h"

enum { MOST_LANES = 16, SINGLE_BYTES = 4, LONGEST_ACROSS = 256, STREAMED_BYTES = 24 << 20 };
enum { THREADS_THAT_FILL_MEMORY = 8 }; /* so many have no bandwidth to spare for reading their results first */

static int power_of_two_within(int64_t wanted, int most) {
    int power = 1;
    while (2 * power <= wanted && power < most) power *= 2;
    return power;
}

/* A butterfly holds two registers for each point. Radix 16 also needs 16 butterflies to fill a vector, and would be
 * worse than 8 for the odd factors that it could take in. Radix 9 saves passes, unless each lane has a transform of its
 * own. */
static int largest_radix(const SliceFacts *facts, const Target *target, const Overrides *overrides) {
    if (overrides->radix) return (int)larger(smaller(overrides->radix, MAX_UNROLLED_RADIX), 2);
    if (target->vector_registers >= 32 && facts->fft_length % 256 == 0) return 16;
    return facts->fft_length > LONGEST_ACROSS ? 9 : 8;
}

Team choose_cpu_team(const SliceFacts *facts, const Target *target, const Overrides *overrides) {
    Team team = {.slices = overrides->slices, .max_radix = largest_radix(facts, target, overrides)};
    team.lacks_fma = !target->has_fma;
    team.fixed_lanes = overrides->lanes;
    team.lanes =
        power_of_two_within(team.fixed_lanes ? overrides->lanes : target->vector_bytes / SINGLE_BYTES, MOST_LANES);
    team.fixed_across = overrides->across || facts->slices == 1;
    team.across = overrides->across > 1;
    team.share = divide_up(larger(facts->slices, 1), target->units);
    team.streams = overrides->bypass ? overrides->bypass > 1 : facts->result_bytes >= STREAMED_BYTES;
    team.must_stream = overrides->bypass ? team.streams : target->units >= THREADS_THAT_FILL_MEMORY;
    team.width = team.across ? 1 : team.lanes;
    return team;
}
