"""Matrix products and other contractions, which are computed in tiles."""

import numpy as np
import pytest

from harness import explain, load, run

RANDOM = np.random.default_rng(1)


def normal(shape, dtype):
    values = RANDOM.standard_normal(shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * RANDOM.standard_normal(shape)
    return values.astype(dtype)


def pages(a, b):
    return np.einsum("ik...,kj...->ij...", a, b)


def assert_close(got, want):
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= 30 * np.finfo(got.dtype).eps * np.linalg.norm(want)


def function(code):
    return f"function y = f(A, B)\n{code}"


def report(code, *args, device="cpu", target=None):
    return load(function(code), device).explain(*args, target=target)


IN_A_LOOP = "y = zeros(24, 20, 5);\nfor p = 1:5\n y(:, :, p) = 2 * (A(:, :, p) * B(:, :, p));\nend"
CASES = {
    "ragged": ("y = A * B;", (150, 37), (37, 29), "f4", "f4", lambda a, b: a @ b),
    "work after": ("y = A - 2 * abs(A * B) ./ B(1, :);", (90, 30), (30, 30), "c16", "f8",
                   lambda a, b: a - 2 * abs(a @ b) / b[0]),
    "adjoint": ("y = A' * B.';", (45, 130), (31, 45), "c8", "c8", lambda a, b: a.conj().T @ b.T),
    "pages": ("y = pagemtimes(A, B);", (17, 33, 9), (33, 19, 9), "f8", "f8", pages),
    "one matrix for all pages": ("y = pagemtimes(A, B);", (32, 16), (16, 32, 3, 2), "f4", "c8", pages),
    "long sum": ("y = A' * B;", (40001, 17), (40001, 16), "f8", "f8", lambda a, b: a.T @ b),
    "distances": ("y = sqrt(sum((A - B) .^ 2, 3));", (90, 1, 12), (1, 75, 12), "f4", "f4",
                  lambda a, b: np.sqrt(((a - b) ** 2).sum(2))),
    "shortest paths": ("y = min(A + B, [], 3);", (90, 1, 12), (1, 75, 12), "f8", "f8", lambda a, b: (a + b).min(2)),
    "in a loop": (IN_A_LOOP, (24, 27, 5), (27, 20, 5), "f8", "f8", lambda a, b: 2 * pages(a, b)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_tiles(name, device):
    if device == "opencl" and name not in ("work after", "pages", "in a loop"):
        pytest.skip("a few cases are enough for so slow a compiler")
    code, left, right, left_type, right_type, want = CASES[name]
    a, b = normal(left, left_type), normal(right, right_type)
    (y,) = run(function(code), a, b, device=device)
    assert_close(y, want(a, b))
    assert "is tiled" in report(code, a, b, device=device)


def test_perpendicular_vectors_give_exactly_zero(device):
    code = "y = A(1:2, :); for k = 1:40, v = A(:, k); y(:, k) = [v(1:2)' * [v(2); -v(1)]; v' * [B; v(3); -v(2)]]; end"
    (y,) = run(function(code), normal((3, 40), "f8"), 0.0, device=device)
    assert not y.any()


def test_work_on_both_sides_shares_the_kernel():
    a = normal((256, 256), "f4")
    code = "y = B - exp(1i * A) * B;"
    assert len(explain(function(code), a, a, target="sm_90")["kernels"]) == 1
    assert "is tiled" in report(code, a, a, target="sm_90")


def test_a_product_with_its_own_adjoint_is_hermitian(device):
    a = normal((90, 30), "c16")
    (y,) = run(function("y = A' * A;"), a, a, device=device)
    assert np.array_equal(y, y.conj().T)


def test_an_infinity_stays_in_its_row(device):
    a, b = normal((70, 37), "f4"), np.abs(normal((37, 29), "f4"))
    a[69, 36] = np.inf
    (y,) = run(function("y = A * B;"), a, b, device=device)
    assert np.isfinite(y[:69]).all() and (y[69] == np.inf).all()
