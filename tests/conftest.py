"""Keeps the tests out of the user's caches, provides the `device` fixture, and skips what the machine cannot run."""

import functools
import os
import sys

import pytest

pytest.register_assert_rewrite("harness")

from harness import BUILD, DEVICES, ROOT, command, open_device  # noqa: E402
from oracle import OCTAVE  # noqa: E402

sys.path.insert(0, str(BUILD / "python"))
os.environ["SLICEFUSE_CACHE"] = str(BUILD / "test-cache")
os.environ["POCL_CACHE_DIR"] = str(BUILD / "test-cache-pocl")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # test files run side by side


@pytest.fixture(params=DEVICES)
def device(request: pytest.FixtureRequest) -> str:
    """The name of each device in turn. One that the machine lacks skips the test, with the reason."""
    open_device(request.param)
    return request.param


@functools.cache
def has_matio() -> bool:
    return (
        "built without matio"
        not in command(
            "run",
            ROOT / "examples/row_filter/row_filter.m",
            "absent.npy",
            "-o",
            "y.mat",
            "--device=reference",
            cwd=BUILD,
        ).stderr
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("octave") and not OCTAVE:
        pytest.skip("Octave is not installed")
    if item.get_closest_marker("matio") and not has_matio():
        pytest.skip("slicefuse was built without matio")
