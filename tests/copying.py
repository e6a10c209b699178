"""Passes a data file through a function that returns its argument, for the tests of file formats."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

from harness import command

Done = subprocess.CompletedProcess[str]


def copy_in(folder: Path, word: object, out: str = "y.npy", *more: str, **options: Any) -> Done:
    """Stores the argument as y. Skips the test if the format was not built."""
    (folder / "same.m").write_text("function y = same(x)\ny = x;\n")
    done = command("run", "same.m", word, "-o", out, "--device=reference", *more, cwd=folder, **options)
    if "was built without" in done.stderr:
        pytest.skip(done.stderr)
    return done


def succeeds(done: Done) -> None:
    assert done.returncode == 0, done.stderr


def fails(done: Done, code: int, message: str) -> None:
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr


def read(folder: Path, word: str, *more: str, note: str = "") -> NDArray[Any]:
    """The argument's array, which must come with this note, or with none."""
    done = copy_in(folder, word, "y.npy", *more)
    succeeds(done)
    assert note in done.stderr if note else not done.stderr
    return np.asarray(np.load(folder / "y.npy"))
