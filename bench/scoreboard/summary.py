"""A line for each group on each device, which the page, the README and the chart all show."""

import statistics
from dataclasses import dataclass

from scoreboard.board import Board
from scoreboard.groups import EDITED, FIRST_CALL, GROUPS, ONLY_ON, THREADS, group_verdicts

KINDS = {"cuda": "GPU", "cpu": "CPU"}


@dataclass(frozen=True)
class Line:
    kind: str
    group: str
    ratios: list[float]  # beside the fastest peer
    peers: list[str]  # each that was the fastest somewhere, the most often first
    shares: list[float]  # of the limit
    met: list[bool]  # for each case that has targets, and each target of the whole group

    @property
    def mean(self) -> float:
        return statistics.geometric_mean(self.ratios)


def lines(board: Board, kind: str) -> list[Line]:
    groups, found = board.devices[kind].groups, []
    for name in (name for name in GROUPS if name in groups and name != EDITED):
        results = groups[name]
        fastest = [result.peers[0].partition(",")[0] for result in results if result.peers]
        ratios = [ratio for result in results if (ratio := result.ratio()) and name != THREADS]
        peers = sorted(dict.fromkeys(fastest), key=fastest.count, reverse=True) if ratios else []
        shares = [result.share_of_limit for result in results if result.share_of_limit]
        met = [not result.is_missed for result in results if result.verdicts]
        met += [verdict.is_met for verdict in group_verdicts(kind, name, results)]
        found.append(Line(kind, name, ratios, peers, shares, met))
    return found


def unmeasured(board: Board, kind: str) -> list[str]:
    device = board.devices[kind]
    measured = [*device.groups, *([FIRST_CALL] if device.starts else [])]
    return [name for name in GROUPS if name not in measured and ONLY_ON.get(name, kind) == kind]


def kinds(board: Board) -> list[str]:
    return [kind for kind in KINDS if kind in board.devices]


def hardware(board: Board, kind: str) -> str:
    device = board.devices[kind]
    return f"{device.name}, {device.cores} cores" if kind == "cpu" else device.name


def share_range(shares: list[float]) -> str:
    ends = dict.fromkeys(f"{100 * end(shares):.0f}" for end in (min, max) if shares)
    return " to ".join(ends) + "%" if ends else ""
