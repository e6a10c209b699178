/* Chooses a kernel's schedule from the facts of its slice and the limits of the target, never from a timing. */
#ifndef SLF_ALGO_CHOOSE_H
#define SLF_ALGO_CHOOSE_H

#include "kir/team.h"
#include "kir/tile.h"

/* Whether long slices are so few that the GPU has room to spare. The time is then that of one slice, which is shortest
 * if it has a group to itself: with a cache of its own, and no neighbours that take other branches. A transform
 * decides its team itself. */
bool slices_are_few(const SliceFacts *facts, const Target *target);
Team choose_gpu_team(const SliceFacts *facts, const Target *target, const Overrides *overrides);
/* Whether the team should rather be a grid that holds the slice's matrices in registers; if so, it becomes one. */
bool choose_gpu_grid(const SliceFacts *facts, const Target *target, const Overrides *overrides, Team *team);
/* For a kernel with one thread a slice: whether its threads should take several, and if so how. */
bool choose_tiles(Context *ctx, const KFunc *slice, const SliceFacts *facts, const Target *target,
                  const Overrides *overrides, Tiles *out);
Team choose_cpu_team(const SliceFacts *facts, const Target *target, const Overrides *overrides);

#endif
