"""The processor time and the memory that compiling takes, for programs of several shapes and lengths.

Each is a whole run of the command line. With a full kernel cache that is slicefuse's own work, and what a run with an
empty one adds is the C compiler's or NVRTC's."""

import argparse
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from long_programs import ARGUMENT, SHAPES
from report import Row
from session import Failed, Session

EMPTY = "function Y = f(X)\nY = X;\nend\n"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def _cost(line: list[str], folder: Path) -> Cost:
    """GNU time starts the command, since a child of this process would start with its peak memory."""
    timed = ["time", "--output", "cost.txt", "--format", "%U %S %M", *line]
    environment = os.environ | {"SLICEFUSE_CACHE": str(folder / "cache")}
    done = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=600)
    if done.returncode:
        raise Failed(done.stderr.strip())
    user, system, kilobytes = map(float, (folder / "cost.txt").read_text("utf-8").split())
    return Cost(user + system, kilobytes / 1024)


def _cold_and_warm(session: Session, source: str, target: str) -> tuple[Cost, Cost]:
    work = ["run", "-o", "results.mat"] if target == "cpu" else ["explain", "--target", target]
    line = [str(session.build / "slicefuse"), *work, "f.m", ARGUMENT, "--device", "cpu"]
    with tempfile.TemporaryDirectory(dir=session.scratch) as name:
        folder = Path(name)
        (folder / "f.m").write_text(source)
        cold = _cost(line, folder)
        if source != EMPTY and not any(folder.glob("cache/*")):
            raise Failed(f"nothing was compiled for {target}")
        return cold, _cost(line, folder)


def _measure(session: Session, shape: str, target: str, lengths: list[int], start_seconds: float) -> list[Row]:
    rows: list[Row] = []
    first = 0.0
    for lines in lengths:
        cold, warm = _cold_and_warm(session, SHAPES[shape](lines), target)
        seconds = cold.seconds - start_seconds
        first = first or seconds
        rows.append(
            {
                "shape": shape,
                "lines": lines,
                "own_s": max(warm.seconds - start_seconds, 0.0),
                "own_MiB": round(warm.megabytes),
                "compiler_s": cold.seconds - warm.seconds,
                "peak_MiB": round(cold.megabytes),
                "growth": seconds / first if rows else None,
            }
        )
    return rows


def run(session: Session, options: argparse.Namespace) -> None:
    if session.kind != "cpu":
        return  # --target covers a GPU's compiler, without the GPU
    for target in options.target:
        rows = []
        start_seconds = _cold_and_warm(session, EMPTY, target)[1].seconds
        for shape in options.only or SHAPES:
            with session.attempt(f"compiling for {target}", shape):
                rows += _measure(session, shape, target, options.lines, start_seconds)
        session.report.table(session.title(f"Compiling for {target}, in processor time,"), rows)
