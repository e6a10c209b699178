"""The one way that everything is timed: the host's clock around a call that waits for its work."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LEAST_ROUNDS, MOST_ROUNDS = 9, 101
WARM_UP_SECONDS = 0.1  # a GPU raises its clocks only under load
MEASURE_SECONDS = 0.2
BRIEF_ROUNDS = 5
SLOW_ROUNDS, SLOW_SECONDS = 3, 2  # so many will do, once they have taken so long


@dataclass(frozen=True)
class Timing:
    median_ms: float
    best_ms: float


def elapsed_ms(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def time_in_turn(actions: Sequence[Callable[[], object]], briefly: bool = False) -> list[Timing]:
    """The actions take turns, so that a change in the machine's load or clocks falls on all alike.

    A brief timing is only good for choosing among them.
    """
    if not actions:
        return []
    warm_up, least, seconds = (0, BRIEF_ROUNDS, 0) if briefly else (WARM_UP_SECONDS, LEAST_ROUNDS, MEASURE_SECONDS)
    warm = time.perf_counter() + warm_up
    while time.perf_counter() < warm:
        for action in actions:
            action()
    rounds: list[list[float]] = []
    start = time.perf_counter()
    while len(rounds) < MOST_ROUNDS:
        rounds.append([elapsed_ms(action) for action in actions])
        spent = time.perf_counter() - start
        if (len(rounds) >= least and spent >= seconds) or (len(rounds) >= SLOW_ROUNDS and spent >= SLOW_SECONDS):
            break
    return [Timing(statistics.median(times), min(times)) for times in zip(*rounds, strict=True)]
