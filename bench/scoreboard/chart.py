"""The scoreboard as an SVG picture: a dot for each case, at its speed beside its fastest peer."""

import math
from collections.abc import Iterator
from html import escape

from result import figure
from scoreboard.board import Board
from scoreboard.groups import title
from scoreboard.summary import KINDS, Line, hardware, kinds, lines, share_range

WIDTH, ROW, MARGIN = 920, 19, 14
LEFT, RIGHT = 235, 575  # of the axis
MEAN_AT, PEERS_AT, SHARE_AT = 640, 650, WIDTH - MARGIN
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
WIN, LOSS, FAINT = "#1f6fb2", "#c8402f", "#666"


def _x(ratio: float) -> float:
    """What lies beyond the axis stands at its end."""
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * min(max(share, 0), 1), 1)


def _colour(ratio: float) -> str:
    return WIN if ratio >= 1 else LOSS


def _text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}"{more}>{escape(words)}</text>'


def _row(line: Line, y: int) -> Iterator[str]:
    yield _text(LEFT - 10, y, title(line.group), "end")
    yield f'<path d="M{_x(1)} {y}H{_x(line.mean)}" stroke="{_colour(line.mean)}" stroke-width="11" opacity=".25"/>'
    for ratio in line.ratios:
        yield f'<circle cx="{_x(ratio)}" cy="{y}" r="3" fill="{_colour(ratio)}" opacity=".75"/>'
    yield _text(MEAN_AT, y, f"{figure(line.mean)}×", "end", f' fill="{_colour(line.mean)}" font-weight="bold"')
    yield _text(PEERS_AT, y, ", ".join(line.peers[:2]), more=f' fill="{FAINT}"')
    yield _text(SHARE_AT, y, share_range(line.shares), "end")


def _panel(heading: str, rows: list[Line], top: int) -> Iterator[str]:
    faint = f' fill="{FAINT}"'
    yield _text(MARGIN, top, heading, more=' font-weight="bold" font-size="14"')
    for x, words, anchor in (
        (MEAN_AT, "mean", "end"),
        (PEERS_AT, "beside", "start"),
        (SHARE_AT, "of the limit", "end"),
    ):
        yield _text(x, top + ROW, words, anchor, faint)
    for tick in TICKS:
        yield _text(_x(tick), top + ROW, f"{tick:g}×", "middle", faint)
        yield f'<path d="M{_x(tick)} {top + 1.5 * ROW}v{len(rows) * ROW}" stroke="{FAINT if tick == 1 else "#ddd"}"/>'
    for k, line in enumerate(rows):
        yield from _row(line, top + (k + 2) * ROW)


def chart(board: Board) -> str:
    key = "Speed beside the fastest peer. A dot is a case, a bar is their geometric mean, and red is a loss."
    shapes, top = [_text(MARGIN, ROW, key, more=f' fill="{FAINT}"')], 5 * ROW // 2
    for kind in kinds(board):
        rows = [line for line in lines(board, kind) if line.ratios]
        shapes += _panel(f"{KINDS[kind]}: {hardware(board, kind)}", rows, top)
        top += (len(rows) + 3) * ROW
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" width="{WIDTH}"'
    head = f'<svg {frame} font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">'
    return "\n".join([head, f'<rect width="{WIDTH}" height="{top}" fill="#fff"/>', *shapes, "</svg>\n"])
