"""The groups of rows: what each one is, and the targets that hold for a group as a whole."""

from collections.abc import Sequence

from contests import CONTESTS
from result import COPY, OURS, Result, Target, Verdict, judge, mean_and_least

CORPUS, EDITED, AVX2, THREADS, FIRST_CALL = "corpus", "edited", "avx2", "threads", "first_call"
GROUPS = [*(name for name in CONTESTS if name != "generated"), CORPUS, EDITED, AVX2, THREADS, FIRST_CALL]
ONLY_ON = {"long_fft": "cuda", AVX2: "cpu", THREADS: "cpu"}

TITLES = {
    "matched_filter": "matched_filter, powers of two",
    "matched_filter_lengths": "matched_filter, other lengths",
    "matched_filter_types": "matched_filter, double and real",
    "fft": "fft alone",
    "long_fft": "fft alone, very long",
    "stages": "transposes, scans and sums",
    "products": "pagemtimes",
    CORPUS: "the corpus",
    EDITED: "edited programs",
    AVX2: "matched_filter, held to AVX2",
    THREADS: "matched_filter, by threads",
    FIRST_CALL: "first runs",
}
MEAN_TARGETS = {
    ("cuda", "fft"): Target(1, "cuFFT"),
    ("cpu", "fft"): Target(1, "FFTW"),
    ("cuda", CORPUS): Target(3),
}
MOST_THREADS, THREADS_GAIN, MEMORY_BOUND = 16, 12, 0.85


def title(name: str) -> str:
    return TITLES.get(name, name)


def threads_case(count: int) -> str:
    return f"N = 1024 on {count} thread{'s' if count > 1 else ''}"


def _scaling(results: Sequence[Result]) -> list[Verdict]:
    timed = {result.case: result for result in results if OURS in result.ms and COPY in result.ms}
    one, most = timed.get(threads_case(1)), timed.get(threads_case(MOST_THREADS))
    if not one or not most:
        return []
    gain, share = one.ms[OURS] / most.ms[OURS], most.ms[COPY] / most.ms[OURS]
    wanted = f"{THREADS_GAIN}× one thread on {MOST_THREADS}, or {MEMORY_BOUND:.0%} of a copy"
    return [Verdict(wanted, f"{gain:#.3g}×, {share:.0%}", gain >= THREADS_GAIN or share >= MEMORY_BOUND)]


def group_verdicts(kind: str, name: str, results: Sequence[Result]) -> list[Verdict]:
    if name == THREADS:
        return _scaling(results)
    target = MEAN_TARGETS.get((kind, name))
    if not target or not all(result.targets for result in results):
        return []
    figures = mean_and_least(results, target.beside)
    verdicts = [judge(target, figures[0])] if figures else []
    return [Verdict(f"a geometric mean of {each.wanted}", each.got, each.is_met) for each in verdicts]


def falling_short(kind: str, name: str, results: Sequence[Result]) -> list[Result]:
    """The rows that miss a target of their own, or hold their group's mean below its target."""
    target = MEAN_TARGETS.get((kind, name))
    if not target or all(verdict.is_met for verdict in group_verdicts(kind, name, results)):
        return [result for result in results if result.is_missed]
    return [result for result in results if result.is_missed or not target.is_met(result.ratio(target.beside) or 0)]
