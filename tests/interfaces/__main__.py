"""Records what has been added to the public interfaces. It never removes a line."""

import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(TESTS), str(TESTS.parent / "bench")]

import conftest  # noqa: E402, F401
from interfaces import DESCRIBERS, FOLDER, present, released  # noqa: E402

for name in DESCRIBERS:
    old = released(name)
    try:
        new = [fact for fact in present(name) if fact not in old]
    except pytest.skip.Exception as reason:
        print(f"{name}: skipped, {reason}")
        continue
    (FOLDER / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in old + new))
    print(f"{name}: {len(new)} added")
