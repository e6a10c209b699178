"""The GPU schedule under Oclgrind, which reports data races, barriers that threads miss, and stray accesses."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from gpu_programs import PROGRAMS, SCHEDULES, noise
from harness import BUILD, ROOT, Tolerance, assert_same, load, run
from matrix_programs import FACTORIZATIONS, ORDERED_SWEEPS, SWEEPS, VARIATIONS, dominant, over_pages
from pixel_programs import SHARED, TILED
from transform_programs import TRANSFORMS

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")


def gaps(n, count):
    band = np.minimum(np.arange(n), n - np.arange(n))[:, None] < n / 16
    known = np.random.default_rng(2).random((n, count)) > np.linspace(0.05, 0.5, count)
    return [np.fft.ifft(noise(n, count) * band, axis=0), known, band, 1e-2, 6.0]


CALLS = {
    "row_filter": ("row_filter", [noise(11, 256).astype("c8")]),
    "matched_filter": ("matched_filter", [noise(1024, 3).astype("c8"), noise(16, 1).astype("c8")]),
    "matched_filter, mixed radix": ("matched_filter", [noise(120, 7).astype("c8"), noise(16, 1).astype("c8")]),
    "matched_filter, prime": ("matched_filter", [noise(67, 3).astype("c8"), noise(16, 1).astype("c8")]),
    "fill_gaps": ("fill_gaps", gaps(128, 5)),
}


def assert_no_report(tmp_path, source, args, schedule=""):
    wanted = run(source, *args)
    line = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--inst-counts", "--log", "reports"]
    line += ["--build-options", "-cl-opt-disable"]  # Oclgrind 21 misreads the 3-bit integers of optimised code
    line += [BUILD / "slicefuse", "run", source, "--device", "opencl", "--schedule", schedule]
    for k, arg in enumerate(args):
        np.save(tmp_path / f"in{k}.npy", arg)
        line.append(f"in{k}.npy")
    for k in range(len(wanted)):
        line += ["-o", f"out{k}.npy"]
    own_cache = {**os.environ, "SLICEFUSE_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(line, cwd=tmp_path, env=own_cache, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "Instructions executed" in done.stdout, "no kernel ran under Oclgrind"
    assert (tmp_path / "reports").read_text()[:2000] == ""
    for k, want in enumerate(wanted):
        assert_same(np.load(tmp_path / f"out{k}.npy"), want, Tolerance(overall=True))


@pytest.mark.parametrize("name", CALLS)
def test_workload(tmp_path, name):
    workload, args = CALLS[name]
    assert_no_report(tmp_path, ROOT / "examples" / workload / f"{workload}.m", args)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_forced_schedule(tmp_path, name, schedule):
    text, *args = PROGRAMS[name]
    (tmp_path / "f.m").write_text(text)
    assert_no_report(tmp_path, tmp_path / "f.m", args, schedule)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transform(tmp_path, name):
    text, *args = TRANSFORMS[name]
    (tmp_path / "f.m").write_text(text)
    assert_no_report(tmp_path, tmp_path / "f.m", args)


TOO_LONG_TO_SIMULATE = {"tables", "rows, then columns", "long scan", "nearest wins"}


@pytest.mark.parametrize("name", [name for name in TILED | SHARED if name not in TOO_LONG_TO_SIMULATE])
def test_pixel_schedule(tmp_path, name):
    text, x, _ = (TILED | SHARED)[name]
    (tmp_path / "f.m").write_text(text)
    assert_no_report(tmp_path, tmp_path / "f.m", [x])


@pytest.mark.parametrize(
    ("name", "schedule"),
    [
        ("lu", "team=16,rows=4,held=24"),
        ("lu_with_exchanges", "team=6,rows=3,slices=2"),
        ("cholesky_by_columns", "team=8,rows=2"),
        ("gauss_jordan", "team=4,rows=2,shared=64"),
        ("householder", "team=8,rows=4,slices=2"),
        ("inv", "team=16,rows=4"),
    ],
)
def test_grid_of_threads(tmp_path, name, schedule):
    pages = dominant(10, 10, 3)
    pages[4, :5, 1] *= name != "lu"  # a zero pivot, at which that loop breaks
    (tmp_path / "f.m").write_text(FACTORIZATIONS[name].source)
    assert_no_report(tmp_path, tmp_path / "f.m", [pages], schedule)


STAGED = {
    "ragged tiles": ("y = a * b;", noise(50, 37).real, noise(37, 41).real),
    "spreading": ("y = nufftn(a, b, {0:29, 0:19});", noise(300, 1).astype("c8"), noise(300, 2).real),
}


@pytest.mark.parametrize("name", STAGED)
def test_work_staged_in_shared_memory(tmp_path, name):
    code, *args = STAGED[name]
    (tmp_path / "f.m").write_text(f"function y = f(a, b)\n{code}")
    assert_no_report(tmp_path, tmp_path / "f.m", args)


@pytest.mark.parametrize("name", VARIATIONS | SWEEPS | ORDERED_SWEEPS)
def test_grid_variations(tmp_path, name):
    (tmp_path / "f.m").write_text(over_pages((VARIATIONS | SWEEPS | ORDERED_SWEEPS)[name]))
    assert_no_report(tmp_path, tmp_path / "f.m", [dominant(7, 7, 2)], "team=8,rows=4,slices=2")


def test_a_barrier_orders_the_loads_and_stores_of_an_array_in_place(tmp_path):
    source, x = tmp_path / "f.m", noise(256, 96)
    source.write_text("function y = f(x)\ny = x;\nwhile real(y(1)) < 100, y = fft(flipud(y)) + 1000; end")
    assert "works in place" in load(source).explain(x, target="opencl")
    assert_no_report(tmp_path, source, [x])
