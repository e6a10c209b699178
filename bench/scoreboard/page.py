"""The scoreboard as Markdown, and the README's headline figures."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence

from result import COPY, OURS, Result, Verdict, figure, mean_and_least
from scoreboard.board import Board, Device
from scoreboard.groups import CORPUS, EDITED, FIRST_CALL, GROUPS, MEAN_TARGETS, THREADS, group_verdicts, title
from scoreboard.summary import KINDS, Line, hardware, kinds, lines, share_range, unmeasured
from startup import FIRST_MS

HEADLINES = {
    "cuda": ("matched_filter", "row_filter", "fill_gaps", "fft", "centered_filter", "lu_pages", CORPUS),
    "cpu": ("matched_filter", "fft", "lu_pages", CORPUS),
}
INTRODUCTION = """# Scoreboard

Each program in slicefuse, beside its peers and the hardware's limit. `bench/run scoreboard` writes this page from
[its measurements](scoreboard.json), and [Benchmarks](benchmarks.md) gives the method and how each peer is written.

Times are in milliseconds, with the data already on the device. A ratio is the fastest peer's time over slicefuse's, so
one below 1 is a loss. The limit is a copy of as many bytes as the arguments and results hold or, where that takes
longer, the arithmetic at the measured peak. **Bold** marks a loss or a missed target, and
[Benchmarks](benchmarks.md#what-holds-the-misses-back) says what was tried for each miss.

![Each case's speed beside its fastest peer](scoreboard.svg)"""


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    body = list(rows)
    kept = [k for k in range(len(heads)) if any(row[k] for row in body)]
    text = ["| " + " | ".join(row[k] for k in kept) + " |" for row in (heads, *body)]
    return "\n".join([text[0], "|---" * len(kept) + "|", *text[1:]])


def _ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{figure(ratio)}×" if ratio >= 1 else f"**{figure(ratio)}×**"


def _verdicts(verdicts: Iterable[Verdict]) -> str:
    return "; ".join(
        f"{each.wanted}: {each.got}" if each.is_met else f"**{each.wanted}: {each.got}**" for each in verdicts
    )


def _ratio_range(line: Line) -> str:
    return f"{_ratio(min(line.ratios))} to {_ratio(max(line.ratios))}" if len(line.ratios) > 1 else ""


# ---- The head ----


def _machines(board: Board) -> str:
    def row(kind: str) -> list[str]:
        device = board.devices[kind]
        peaks = " and ".join(figure(flops / 1e12) for flops in device.peak_flops)
        return [KINDS[kind], hardware(board, kind), device.compiler, peaks]

    runs = f"One run: {board.runs[0]}." if len(board.runs) == 1 else f"In parts: {'; '.join(board.runs)}."
    versions = ", ".join(f"{name} {version}" for name, version in board.versions.items())
    table = _table(["Device", "Hardware", "Compiler", "Peak TFLOP/s, single and double"], map(row, kinds(board)))
    return f"{table}\n\n{runs}" + (f" Packages: {versions}." if versions else "")


def _tally(verdicts: Sequence[bool]) -> str:
    text = f"{sum(verdicts)} of {len(verdicts)}" if verdicts else ""
    return text if all(verdicts) else f"**{text}**"


def _overview(board: Board, kind: str) -> str:
    rows = [
        [
            title(line.group),
            _ratio(line.mean if line.ratios else None),
            _ratio_range(line),
            ", ".join(line.peers),
            share_range(line.shares),
            _tally(line.met),
        ]
        for line in lines(board, kind)
    ]
    if starts := board.devices[kind].starts:
        rows.append([title(FIRST_CALL), "", "", "", "", _tally([each.first_ms < FIRST_MS[kind] for each in starts])])
    return _table(["Group", "Ratio, geometric mean", "Range", "Fastest peers", "Of the limit", "On target"], rows)


# ---- The rows ----


def _what_limits(result: Result) -> str:
    """A CPU's row has no counters behind it, only its distance from both limits."""
    if result.profile or not result.is_missed:
        return result.profile or ""
    if not dataclasses.replace(result, most_extra_memory=None).is_missed:
        return "[scratch memory](benchmarks.md#what-holds-the-misses-back), not speed"
    bounds = {"a copy's speed": result.ms.get(COPY), "the arithmetic peak": result.arithmetic_ms}
    shares = " and ".join(f"{ms / result.ms[OURS]:.0%} of {name}" for name, ms in bounds.items() if ms)
    return f"not profiled; runs at {shares}" if shares else "not profiled"


def _result_row(result: Result) -> list[str]:
    def peer(name: str) -> str:
        return f"{name} {figure(result.ms[name])}"

    fastest, route = result.peers[:1], result.routes.get(result.peers[0]) if result.peers else None
    unjudged = [f"{target}: not measured" for target in result.targets if not result.ratio(target.beside)]
    return [
        f"`{result.case}`",
        figure(result.ms[OURS]) if OURS in result.ms else "**failed**",
        "".join(map(peer, fastest)) + (f" ({route})" if route else ""),
        _ratio(result.ratio()),
        "; ".join(map(peer, result.peers[1:])),
        f"{result.limit[0]} {figure(result.limit[1])}" if result.limit else "",
        f"{result.share_of_limit:.0%}" if result.share_of_limit else "",
        "; ".join(filter(None, [_verdicts(result.verdicts), *unjudged])),
        _what_limits(result),
    ]


def _group(kind: str, name: str, results: Sequence[Result]) -> Iterator[str]:
    yield f"### {title(name)} ({KINDS[kind]})"
    heads = ["Case", "slicefuse", "Fastest peer", "Ratio", "Other peers", "Limit", "Of it", "Target: reached"]
    yield _table([*heads, "What limits a miss"], (_result_row(result) for result in results))
    target = MEAN_TARGETS.get((kind, name))
    if target and (figures := mean_and_least(results, target.beside)):
        yield f"Beside {target.beside}, the geometric mean is {_ratio(figures[0])} and the least {_ratio(figures[1])}."
    if name == EDITED and (figures := mean_and_least(results)):
        yield f"Edited, they keep {figures[0]:.0%} of their speed (geometric mean), and at least {figures[1]:.0%}."
    if name == THREADS and all(OURS in result.ms for result in results):
        gains = ", ".join(f"{figure(results[0].ms[OURS] / result.ms[OURS])}×" for result in results)
        yield f"Beside one thread: {gains}."
    if verdicts := group_verdicts(kind, name, results):
        yield f"Target: {_verdicts(verdicts)}."


def _starts(kind: str, device: Device) -> Iterator[str]:
    def row(program: str, first: float, cached: float) -> list[str]:
        is_met = first < FIRST_MS[kind]
        limit = "" if is_met else f"compiling takes {1 - cached / first:.0%} of it"
        return [f"`{program}`", figure(first) if is_met else f"**{figure(first)}**", figure(cached), limit]

    yield f"### {title(FIRST_CALL)} ({KINDS[kind]})"
    yield f"Whole runs of `slicefuse run` on small files. The target for the first is under {FIRST_MS[kind]} ms."
    rows = (row(start.program, start.first_ms, start.cached_ms) for start in device.starts)
    yield _table(["Program", "Empty cache", "Cached", "What limits a miss"], rows)


def _gaps(board: Board) -> Iterator[str]:
    for kind, name in KINDS.items():
        if kind not in board.devices:
            yield f"On the {name}: nothing was measured."
        elif groups := unmeasured(board, kind):
            yield f"On the {name}: {'; '.join(map(title, groups))}."


def _parts(board: Board) -> Iterator[str]:
    yield INTRODUCTION
    yield _machines(board)
    for kind in kinds(board):
        yield f"## The {KINDS[kind]} in brief"
        yield _overview(board, kind)
    for kind in kinds(board):
        device = board.devices[kind]
        yield f"## The {KINDS[kind]}, case by case"
        for group in (group for group in GROUPS if group in device.groups):
            yield from _group(kind, group, device.groups[group])
        yield from _starts(kind, device) if device.starts else ()
    if problems := [*_gaps(board), *(f"{name}: {reason}" for name, reason in board.absent.items()), *board.failures]:
        yield "## What did not run"
        yield "\n".join(f"- {problem.splitlines()[0]}" for problem in problems)


def page(board: Board) -> str:
    return "\n\n".join(_parts(board)) + "\n"


def with_headlines(readme: str, board: Board) -> str:
    """They stand between two comments."""
    rows = [
        [
            title(line.group),
            KINDS[kind],
            " ".join(filter(None, [_ratio(line.mean), _ratio_range(line) and f"({_ratio_range(line)})"])),
            ", ".join(line.peers),
            share_range(line.shares),
        ]
        for kind in kinds(board)
        for line in lines(board, kind)
        if line.group in HEADLINES[kind] and line.ratios
    ]
    table = _table(["Program", "On", "Speed beside the fastest peer", "Which is", "Of the hardware's limit"], rows)
    machines = " ".join(f"{KINDS[kind]}: {hardware(board, kind)}." for kind in kinds(board))
    picture = "![Each case's speed beside its fastest peer](docs/scoreboard.svg)"
    more = "[The scoreboard](docs/scoreboard.md) has every case."
    text = f"<!-- scoreboard -->\n{picture}\n\n{table}\n\n{machines} {more}\n<!-- end -->"
    return re.sub(r"<!-- scoreboard -->.*?<!-- end -->", lambda _: text, readme, flags=re.DOTALL)
