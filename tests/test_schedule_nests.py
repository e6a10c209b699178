"""On a GPU, a loop around another is split where its slices are few, or a team cannot share the inner rounds."""

import numpy as np
import pytest

from harness import Snippet, Table, explain
from loop_programs import GIVEN, each_column

CELLS = {
    "ranks": ("for i = 3:98, v = sort(w(i - 2:i + 2)); y(i, k) = v(2); end", 96),
    "clipped windows": ("for i = 1:100, y(i, k) = w(i) > median(w(max(i - 3, 1):min(i + 3, 100))); end", 100),
    "a nest": ("for j = 0:9, for i = 1:10, v = w(i:10:end); y(10 * j + i, k) = sum(v(v > j)); end, end", 100),
}
SPLIT = Table(
    [
        Snippet(each_column(f"w = abs(fft(x(:, k), 100)); y1(k) = w(1); {body}", "y = zeros(100, 40); y1 = at;"), GIVEN)
        for body, _ in CELLS.values()
    ]
)


@pytest.mark.parametrize("index", range(len(CELLS)), ids=list(CELLS))
def test_the_rounds_of_such_a_loop_become_slices(index: int, device: str) -> None:
    SPLIT.check(index, device)
    report = explain(SPLIT.source(index), *SPLIT.arguments(index), target="opencl")
    assert [kernel["slices"] for kernel in report["kernels"]][-1] == 40 * list(CELLS.values())[index][1]


SPECTRUM = "v = abs(fft(w .* cos(i * (1:256)')));"
TAILS = {
    "filled": f"for i = 1:90, {SPECTRUM} R(:, i) = v; end, y(:, k) = max(R, [], 2);",
    "added up": f"t = 0; for i = 1:90, {SPECTRUM} t = t + v; end, y(:, k) = t / max(t);",
    "smoothed": f"t = w; for i = 1:90, {SPECTRUM} t = t / 2 + v; end, y(:, k) = t;",
    "skipping, and a check after": (
        f"t = 0 * w; for i = 1:90, {SPECTRUM} if v(9) > 0.9, continue; end, t = t + sort(v); end, "
        "y(:, k) = t * B(at(k));"
    ),
    "narrow": "for i = 1:90, v = sort(w(i:i + 8)); y(i, k) = v(3); end, y(:, k) = cumsum(y(:, k));",
}
FEW = Table([Snippet(f"y = B(:, 1:6); for k = 1:6, w = sort(B(:, k)); {body} end", GIVEN) for body in TAILS.values()])


@pytest.mark.parametrize("index", range(len(TAILS)), ids=list(TAILS))
def test_few_slices_are_split_around_an_inner_loop(index: int, device: str) -> None:
    FEW.check(index, device)
    report = explain(FEW.source(index), *FEW.arguments(index), target="sm_90")
    assert 6 * 90 in [kernel["slices"] for kernel in report["kernels"] if kernel["kind"] == "loop"]


@pytest.mark.parametrize(("count", "is_few"), [(40, True), (40000, False)])
def test_few_long_slices_each_get_a_group(count: int, is_few: bool) -> None:
    code = "y = x(1, :); for k = 1:size(x, 2), for i = 1:90, if x(i, k) > y(k), y(k) = y(k) / 2 + i; end, end, end"
    (kernel,) = explain(f"function y = f(x)\n{code}", np.ones((90, count)), target="sm_90")["kernels"]
    assert (kernel["slices_per_block"] == 1) == is_few
