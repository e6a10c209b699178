"""Sorts and sums into bins that are too long for one team, and so take passes over the whole array."""

import numpy as np
import pytest

from harness import explain, run

RANDOM = np.random.default_rng(1)
LENGTH = 70001


def awkward_floats(dtype):
    x = RANDOM.standard_normal((LENGTH, 1)).round(3)
    x[RANDOM.integers(0, LENGTH, 600), 0] = np.tile([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0], 100)
    return x.astype(dtype)


SORTS = {
    "double": ("x", awkward_floats("f8"), 0, lambda x: x),
    "falling single": ("-x", awkward_floats("f4"), 0, lambda x: -x),
    "rows of int16": ("x, 2", RANDOM.integers(-(2**15), 2**15, (3, LENGTH), "i2"), 1, lambda x: x),
    "int64": ("x", RANDOM.integers(-(2**63), 2**63, (LENGTH, 1), "i8"), 0, lambda x: x),
    "a narrow range": ("double(x) - 7", RANDOM.integers(0, 256, (LENGTH, 1), "u1"), 0, lambda x: x - 7.0),
    "some elements": ("x(x > 1)", awkward_floats("f4"), 0, lambda x: x[x > 1][:, None]),
    "nearly all elements": ("x(x > -3)", awkward_floats("f4"), 0, lambda x: x[x > -3][:, None]),
}


@pytest.mark.parametrize("name", SORTS)
def test_a_long_sort_is_stable(name, device):
    if device == "opencl" and name not in ("falling single", "some elements"):
        pytest.skip("two cases are enough for so slow a compiler")
    arguments, x, axis, keys = SORTS[name]
    source = f"function [s, i] = f(x)\n[s, i] = sort({arguments});"
    s, i = run(source, x, device=device)
    assert np.array_equal(i - 1, np.argsort(keys(x), axis, kind="stable"))
    assert np.array_equal(s, np.sort(keys(x), axis), equal_nan=True)
    assert len(explain(source, x, target="sm_90")["kernels"]) > 4


def test_ranks_from_a_long_sort(device):
    if device == "opencl":
        pytest.skip("so many kernels take too long to compile")
    x = RANDOM.integers(0, 256, (LENGTH, 1), "u1")
    (ranks,) = run("function r = f(x)\n[~, i] = sort(x); r = zeros(size(x)); r(i) = 1:numel(x);", x, device=device)
    assert np.array_equal(ranks - 1, np.argsort(np.argsort(x, 0, kind="stable"), 0))


BINNING = """
    function [sums, highest, counts] = f(bins, x)
    sums = accumarray(bins, x);
    highest = accumarray(bins, real(x), [], @max, -7);
    counts = histcounts(bins, 0.5:5000.5)';
"""


def test_many_bins_of_which_one_is_crowded(device):
    if device == "opencl":
        pytest.skip("so many kernels take too long to compile")
    bins = np.where(RANDOM.random(LENGTH) < 0.5, 17, RANDOM.integers(1, 2501, LENGTH) * 2)
    x = RANDOM.integers(-99, 99, LENGTH) + 1j * RANDOM.integers(-99, 99, LENGTH)
    args = bins[:, None].astype(float), x[:, None]
    sums, highest, counts = run(BINNING, *args, device=device)
    want_sums, want_highest = np.zeros(5000, complex), np.full(5000, -np.inf)
    np.add.at(want_sums, bins - 1, x)
    np.maximum.at(want_highest, bins - 1, x.real)
    assert np.array_equal(sums[:, 0], want_sums)
    assert np.array_equal(highest[:, 0], np.where(np.isinf(want_highest), -7, want_highest))
    assert np.array_equal(counts[:, 0], np.bincount(bins - 1))
