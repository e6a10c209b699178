"""What every command works with."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from binding import Device, Error, Library
from report import Report

ROOT = Path(__file__).resolve().parent.parent
Array = NDArray[Any]


class Absent(Exception):
    """A peer is not installed."""


class Failed(Exception):
    """A run failed, or its result is wrong."""


PROBLEMS = (Error, Failed, OSError, RuntimeError, subprocess.TimeoutExpired)  # PyTorch and JAX raise RuntimeError


def cores() -> int:
    """As many as OpenMP uses."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() else len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Session:
    device: Device
    build: Path
    scratch: Path
    report: Report

    @property
    def kind(self) -> str:
        """cpu, cuda, opencl or reference."""
        return self.device.id.partition(":")[0]

    @property
    def has_peers(self) -> bool:
        return self.kind in ("cpu", "cuda")

    def title(self, subject: str) -> str:
        return f"{subject} on {self.device.id} ({self.device.name})"

    @contextmanager
    def attempt(self, contender: str, case: str) -> Iterator[None]:
        """Reports one that is absent, fails or is wrong, and goes on."""
        try:
            yield
        except Absent as absent:
            self.report.absent(contender, str(absent))
        except PROBLEMS as problem:
            self.report.failure(f"{contender} on {case}", problem)


def open_sessions(options: argparse.Namespace, report: Report) -> Iterator[Session]:
    """One for each device that is asked for and present."""
    library = Library((options.build / "libslicefuse.so").resolve())
    with tempfile.TemporaryDirectory(prefix="slicefuse-bench-") as scratch:
        for name in options.device or ("cpu", "cuda"):
            try:
                device = library.device(name)
            except Error as error:
                report.absent(name, error.message)
                report.failed |= options.device is not None
                continue
            report.hardware[device.id] = device.name
            yield Session(device, options.build.resolve(), Path(scratch), report)


def last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no message"])[-1]
