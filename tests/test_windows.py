"""Windows that shrink from step to step: their vectors on the CPU, and the builtins that are written with them."""

import numpy as np
import pytest

from harness import Tolerance, assert_same, explain, load, run
from matrix_programs import VARIATIONS, dominant, over_pages

CLOSE = Tolerance(overall=True)

TAILS = """function [y, z, t] = f(x)
[n, count] = size(x);
y = x; z = zeros(n, count, 'int16'); t = zeros(4, count);
for p = 1:count
    v = x(:, p); w = int16(9 * real(v)); seen = false(n, 1);
    for k = 1:n
        t(:, p) = t(:, p) + double([sum(abs(v(k:n))); max(-abs(v(k:n))); all(w(k:n) ~= 0); prod(1 + real(v(1:k))/99)]);
        v(k + 1:n) = v(k + 1:n) / 2 + v(k) ./ (1:n - k)';
        v(1:k - 1) = v(1:k - 1) - v(n - k + 2:n) / 4;
        w(k:n) = w(k:n) + idivide(int16(k), int16(k:n)') - int16(seen(k:n));
        seen(1:k) = ~seen(1:k) | w(k:-1:1) > 3;
    end
    y(:, p) = v; z(:, p) = w;
end
"""


@pytest.mark.parametrize(("dtype", "lanes"), [("f8", 4), ("f4", 16), ("c16", 2), ("c8", 8)])
def test_idle_lanes_change_nothing(dtype, lanes):
    x = dominant(37, 3, 1, dtype)[:, :, 0] / 50
    program = load(TAILS, "cpu", f"across=1,lanes={lanes}")
    for got, expected in zip(program.call(x), run(TAILS, x), strict=True):
        assert_same(got, expected, Tolerance(overall=True, from_single=dtype in ("f4", "c8")))


@pytest.mark.parametrize("name", ["backwards", "size_of_its_own", "branches", "both_sides", "carried_vector"])
def test_windows_along_the_lanes(name):
    source, pages = over_pages(VARIATIONS[name]), dominant(21, 21, 3)
    assert_same(run(source, pages, device="cpu", schedule="across=1")[0], run(source, pages)[0], CLOSE)


@pytest.mark.parametrize("columns", ["k+1:n", "2:9"])
def test_an_update_is_whole_vectors_without_scalar_rounds(columns):
    update = f"M(k+1:n, {columns}) = M(k+1:n, {columns}) - M(k+1:n, 1) * M(k, {columns});"
    program = load(over_pages(f"for k = 1:n-1\n{update}\nend"), "cpu", "across=1")
    kernel = program.explain(dominant(40, 40, 9), listing="source").split("kernel1_slices")[-1]
    assert "fma_f64v" in kernel
    assert not [call for call in ("fma(", "pick_", "scatter_") if call in kernel]


def test_a_window_up_to_the_end_is_the_same_as_one_up_to_the_size():
    body = "for k = 1:n-1\nr = M(k, k+1:end) / 99;\nM(k+1:end, k+1:end) = M(k+1:end, k+1:end) - r' * r;\nend"
    to_end, to_size = (over_pages(text) for text in (body, body.replace(":end", ":n")))
    pages = dominant(24, 24, 5)
    first, second = (explain(source, pages, device="cpu")["kernels"][0] for source in (to_end, to_size))
    assert first["scratch_bytes"] == second["scratch_bytes"]
    assert_same(run(to_end, pages, device="cpu")[0], run(to_size, pages)[0], CLOSE)


@pytest.mark.parametrize("dtype", ["f8", "c8"])
@pytest.mark.parametrize(
    "body",
    [
        "M = [M \\ M(:, 1:3) .^ 2, lu(M(:, 4:n))];",
        "M = inv(M);",
        "[R, failed] = chol(M + M' + 9 * eye(n)); M(1:size(R, 1), 1:size(R, 1)) = R; M(n, 1) = failed;",
        "M = [qr(M(:, 1:4)), [M(:, 2:6) \\ M(:, 5:n); zeros(n - 5, n - 4)]];",
    ],
)
def test_builtins_give_what_their_masked_forms_give(body, dtype):
    """Only a GPU's kernels have masks. The later pages are singular, indefinite, and hold a NaN."""
    rng = np.random.default_rng(5)
    pages = rng.standard_normal((9, 9, 5)) + (1j * rng.standard_normal((9, 9, 5)) if dtype == "c8" else 0)
    pages[:, 3, 2], pages[4, 4, 3], pages[8, 8, 4] = 0, -30, np.nan
    pages, source = pages.astype(dtype), over_pages(body)
    assert_same(run(source, pages, device="cpu")[0], run(source, pages, device="opencl")[0])
