"""Calls a function of the benchmarks in a process of its own, with a session on the same device."""

import importlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from binding import Library
from report import Report
from session import Failed, Session, last_line


def in_child(session: Session, function: Callable[..., object], *args: object, under: Sequence[str] = ()) -> str:
    """The arguments go as JSON. `under` is a command that starts the process, and the result is what they print."""
    request = [function.__module__, function.__name__, str(session.build), str(session.scratch), session.device.id]
    command = [*under, sys.executable, "-c", f"import {__name__} as m; m.serve({json.dumps([*request, *args])!r})"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", timeout=600)
    if done.returncode:
        errors = (line for line in done.stdout.splitlines() if "ERROR" in line)
        raise Failed(last_line(done.stderr or next(errors, f"the exit status is {done.returncode}")))
    return done.stdout


def serve(request: str) -> None:
    module, name, build, scratch, device, *args = json.loads(request)
    opened = Library(Path(build) / "libslicefuse.so").device(device)
    getattr(importlib.import_module(module), name)(Session(opened, Path(build), Path(scratch), Report(False)), *args)
