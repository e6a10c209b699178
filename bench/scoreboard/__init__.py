"""`bench/run scoreboard`: measures everything into scoreboard.json, and draws a page and a chart from that."""

import argparse
from pathlib import Path

from report import Report
from scoreboard import chart, page
from scoreboard.board import Board
from scoreboard.measure import measure
from session import ROOT, open_sessions

DOCS = ROOT / "docs"


def draw(board: Board, folder: Path) -> None:
    """From the rounded figures of the file, so that drawing that again changes nothing."""
    board.save(folder / "scoreboard.json")
    board = Board.load(folder / "scoreboard.json")
    (folder / "scoreboard.md").write_text(page.page(board), "utf-8")
    (folder / "scoreboard.svg").write_text(chart.chart(board), "utf-8")
    if folder.resolve() == DOCS:
        readme = ROOT / "README.md"
        readme.write_text(page.with_headlines(readme.read_text("utf-8"), board), "utf-8")


def main(options: argparse.Namespace, report: Report) -> None:
    """A part of a run goes to the build folder, so that it does not replace a whole one."""
    is_part = options.only or options.device or options.length or options.elements or options.shrink > 1
    folder = options.into or (options.build / "scoreboard" if is_part else DOCS)
    folder.mkdir(parents=True, exist_ok=True)
    if options.draw:
        board = Board.merged([Board.load(path) for path in options.draw])
    else:
        board = Board.begin(report)
        for session in open_sessions(options, report):
            for _ in measure(session, options, board):  # so that a run which is cut short keeps what it has
                board.save(folder / "scoreboard.json")
    draw(board, folder)
