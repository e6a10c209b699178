"""What a race leaves behind, as plain data that JSON can hold, and how it is judged."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

OURS = "slicefuse"
COPY = "a copy"  # which is a limit, and no peer
FASTEST = "the fastest peer"


@dataclass(frozen=True)
class Target:
    """A bound on slicefuse's speed, as a multiple of another contender's."""

    ratio: float
    beside: str = FASTEST
    is_most: bool = False  # for a peer that slicefuse wrote, which should not be much slower

    def is_met(self, ratio: float) -> bool:
        return ratio <= self.ratio if self.is_most else ratio >= self.ratio

    def __str__(self) -> str:
        if self.beside == COPY:
            return f"{self.ratio:.0%} of a copy"
        name = "" if self.beside == FASTEST else f" {self.beside}"
        return f"{'at most ' if self.is_most else ''}{self.ratio:.3g}×{name}"


@dataclass(frozen=True)
class Verdict:
    wanted: str
    got: str
    is_met: bool


@dataclass
class Result:
    case: str
    ms: dict[str, float] = field(default_factory=dict)  # the median of each contender that ran and was right
    routes: dict[str, str] = field(default_factory=dict)  # which of its ways a peer was fastest in
    arithmetic_ms: float | None = None  # of the operations alone, at the device's peak
    targets: list[Target] = field(default_factory=list)
    extra_memory: float | None = None  # beyond the arguments and the results, as a share of them
    most_extra_memory: float | None = None
    profile: str | None = None

    @property
    def peers(self) -> list[str]:
        """The fastest first."""
        return sorted((name for name in self.ms if name not in (OURS, COPY)), key=self.ms.__getitem__)

    def ratio(self, beside: str = FASTEST) -> float | None:
        """A name also stands for its variants: "PyTorch" for "PyTorch, compiled"."""
        names = self.peers if beside == FASTEST else [name for name in self.ms if name.partition(",")[0] == beside]
        return min(self.ms[name] for name in names) / self.ms[OURS] if names and OURS in self.ms else None

    @property
    def limit(self) -> tuple[str, float] | None:
        """What bounds the time from below, and that time."""
        if COPY not in self.ms:
            return None
        return max(("copy", self.ms[COPY]), ("arithmetic", self.arithmetic_ms or 0), key=lambda pair: pair[1])

    @property
    def share_of_limit(self) -> float | None:
        return self.limit[1] / self.ms[OURS] if self.limit and OURS in self.ms else None

    @property
    def verdicts(self) -> list[Verdict]:
        """A target beside a peer that did not run has none, nor has a bound on memory that is kept."""
        verdicts = [judge(target, ratio) for target in self.targets if (ratio := self.ratio(target.beside))]
        if self.most_extra_memory is not None and round(self.extra_memory or 0, 2) > self.most_extra_memory:
            verdicts.append(Verdict(f"{self.most_extra_memory:.0%} more memory", f"{self.extra_memory:.0%}", False))
        return verdicts

    @property
    def is_missed(self) -> bool:
        return not all(verdict.is_met for verdict in self.verdicts)


def figure(number: float) -> str:
    """Three digits."""
    return f"{number:.0f}" if number >= 999.5 else f"{number:#.3g}".rstrip(".")


def judge(target: Target, ratio: float) -> Verdict:
    return Verdict(str(target), f"{ratio:.1%}" if target.beside == COPY else f"{figure(ratio)}×", target.is_met(ratio))


def mean_and_least(results: Sequence[Result], beside: str = FASTEST) -> tuple[float, float] | None:
    """The geometric mean of the ratios. There is none if a result has no ratio, since that may be the worst."""
    ratios = [ratio for result in results if (ratio := result.ratio(beside))]
    return (statistics.geometric_mean(ratios), min(ratios)) if ratios and len(ratios) == len(results) else None
