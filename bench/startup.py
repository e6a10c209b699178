"""`bench/run startup`: whole runs of the command line on small data, with an empty kernel cache and a full one."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contest import Contest, Sizes
from contests import CONTESTS, WORKLOADS
from report import Row, verdict
from session import Failed, Session
from timing import elapsed_ms

SMALL = Sizes(shrink=8, lengths=(1024,), log2_elements=21)
FIRST_MS = {"cpu": 1000, "cuda": 2000}
CACHED_CPU_MS = 50  # a GPU's driver alone takes longer to start


@dataclass(frozen=True)
class Start:
    program: str
    first_ms: float
    cached_ms: float


def _run_ms(session: Session, contest: Contest, folder: Path) -> float:
    inputs = [folder / f"argument{k}.npy" for k in range(len(contest.args))]
    outputs = [folder / f"result{k}.npy" for k in range(len(contest.results))]
    for path, argument in zip(inputs, contest.args, strict=True):
        np.save(path, argument)
    command = [session.build / "slicefuse", "run", contest.path, *inputs, "--device", session.device.id]
    for path in outputs:
        path.unlink(missing_ok=True)
        command += ["-o", path]
    caches = {name: str(folder / name) for name in ("SLICEFUSE_CACHE", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")}

    def start() -> None:
        done = subprocess.run(list(map(str, command)), env=os.environ | caches, capture_output=True, timeout=120)
        if done.returncode:
            raise Failed(done.stderr.decode().strip())

    taken = elapsed_ms(start)
    contest.verify([np.asfortranarray(np.load(path)) for path in outputs])
    return taken


def measure(session: Session, names: Sequence[str] = WORKLOADS) -> Iterator[Start]:
    for name in names:
        contest = next(CONTESTS[name](SMALL))
        with session.attempt("the first run", name), tempfile.TemporaryDirectory(dir=session.scratch) as folder:
            yield Start(name, _run_ms(session, contest, Path(folder)), _run_ms(session, contest, Path(folder)))


def print_starts(session: Session, starts: Sequence[Start]) -> None:
    def target(ms: float, most: float | None) -> str | None:
        return f"{most}: {verdict(ms < most)}" if most else None

    rows: list[Row] = [
        {
            "program": start.program,
            "first_ms": start.first_ms,
            "first_target": target(start.first_ms, FIRST_MS.get(session.kind)),
            "cached_ms": start.cached_ms,
            "cached_target": target(start.cached_ms, CACHED_CPU_MS if session.kind == "cpu" else None),
        }
        for start in starts
    ]
    session.report.table(session.title("Start-up, as whole runs of the command line,"), rows)


def run(session: Session, options: argparse.Namespace) -> None:
    print_starts(session, list(measure(session, options.only or WORKLOADS)))
