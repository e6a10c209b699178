"""`bench/run calls`: what a warm call on small arrays costs through each binding."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable

import numpy as np

from contest import agree, noise, package
from report import Row, verdict
from session import ROOT, Absent, Failed, Session
from timing import time_in_turn

BATCH = 100
PYTHON_MICROSECONDS = 20
OCTAVE_MICROSECONDS = 100
OCTAVE_CALLS = {
    "x * k, 64 x 4": "scaled(x, 2)",
    "matched_filter, 64 x 4": "filtered(x, h)",
    "the same by slicefuse.run": "slicefuse.run('matched_filter', x, h)",
}
OCTAVE_SETUP = """addpath(getenv('BINDING'));
x = complex(randn(64, 4, 'single'), 1); h = complex(ones(8, 1, 'single'), 1);
scaled = slicefuse.compile(@(x, k) x * k, 'Device', getenv('DEVICE'));
filtered = slicefuse.compile(@matched_filter, 'Device', getenv('DEVICE'));
assert(scaled(x, 2), 2 * x); assert(filtered(x, h), matched_filter(x, h), 1e-4);
"""
OCTAVE_TIMING = """for round = 1:101, tic; for k = 1:{batch}, y = {call}; end; seconds(round) = toc; end
disp(1e6 * median(seconds) / {batch});
"""


def _row(binding: str, case: str, microseconds: float, target: float) -> Row:
    return {
        "from": binding,
        "case": case,
        "us": microseconds,
        "target": f"{target:g}: {verdict(microseconds < target)}",
    }


def _microseconds(call: Callable[[], object]) -> float:
    def batch() -> None:
        for _ in range(BATCH):
            call()

    return 1000 * time_in_turn([batch])[0].median_ms / BATCH


def _from_python(session: Session) -> list[Row]:
    sys.path.insert(0, str(session.build / "python"))
    slicefuse, device = package("slicefuse"), "auto" if session.kind == "cuda" else session.device.id
    x, h = noise((64, 4), np.complex64), np.ones(8, np.complex64)
    scaled = slicefuse.loads("function y = f(x, k)\ny = x * k;", device=device)
    filtered = slicefuse.load(ROOT / "examples/matched_filter/matched_filter.m", device=device)
    agree(scaled(x, 2.0), 2 * x, 0)
    agree(filtered(x, h), np.fft.ifft(np.fft.fft(x, axis=0) * np.fft.fft(h, 64).conj()[:, None], axis=0), 1e-5)
    calls = {"x * k, 64 x 4": lambda: scaled(x, 2.0), "matched_filter, 64 x 4": lambda: filtered(x, h)}
    return [_row(f"Python, {device}", case, _microseconds(call), PYTHON_MICROSECONDS) for case, call in calls.items()]


def _from_octave(session: Session) -> list[Row]:
    binding = session.build.resolve() / "octave"
    if not shutil.which("octave-cli") or not (binding / "slicefuse_mex.mex").exists():
        raise Absent("it is not built; install octave-dev")
    device = "auto" if session.kind == "cuda" else session.device.id
    script = OCTAVE_SETUP + "".join(OCTAVE_TIMING.format(batch=BATCH, call=call) for call in OCTAVE_CALLS.values())
    done = subprocess.run(
        ["octave-cli", "--quiet", "--norc", "--no-history", "--eval", script],
        cwd=ROOT / "examples/matched_filter",
        env=os.environ | {"BINDING": str(binding), "DEVICE": device},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise Failed(done.stderr)
    return [
        _row(f"Octave, {'auto' if 'slicefuse.run' in call else device}", case, float(number), OCTAVE_MICROSECONDS)
        for (case, call), number in zip(OCTAVE_CALLS.items(), done.stdout.split(), strict=True)
    ]


def run(session: Session, _options: argparse.Namespace) -> None:
    rows: list[Row] = []
    with session.attempt("the Python package", "a warm call"):
        rows += _from_python(session)
    with session.attempt("the Octave binding", "a warm call"):
        rows += _from_octave(session)
    session.report.table(session.title("Warm calls"), rows)
