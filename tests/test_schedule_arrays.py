"""Whole-array code is cut into slices and fused, and edits to a slice loop keep its one kernel."""

from dataclasses import dataclass

import numpy as np
import pytest

from harness import DEVICES, Snippet, Table, explain, load

GIVEN = """
X = single(complex(randn(256, 300), randn(256, 300))); H = single(complex(randn(256, 1), randn(256, 1)));
G = single(randn(1, 300)); A = randn(256, 300); P = randn(32, 16, 70); v = randn(70001, 1);
order = randperm(300); at = ceil(300 * rand(1, 500)); level = 2;
"""


@dataclass(frozen=True)
class Arrays:
    code: str
    kernels: int
    temporaries: float = 0  # the most device memory beyond inputs and outputs, in arrays like A
    syncs: int = 0


ARRAYS = {
    "filter": Arrays("ifft(fft(X) .* H)", 1),
    "filter by rows": Arrays("ifft(fft(X, [], 2) .* G, [], 2)", 1),
    "filter by pages": Arrays("real(ifft2(fft2(P) .* P))", 1),
    "filter made first": Arrays("ifft(fft(X) .* conj(fft(H(1:70), 256)))", 2, 0.01),
    "costly factor": Arrays("fft(X) .* exp(1i * G)", 2, 0.01),
    "pad, shift and crop": Arrays("S = fftshift(fft(X, 512), 1); S(1:9, :) = 0; y = ifft(S); y = y(3:200, :);", 1),
    "mask": Arrays("S = fft(A); S(abs(S) < 9) = 0; y = real(ifft(S));", 1),
    "transposed": Arrays("cumsum(fft(X).', 2)", 1),
    "reshaped pages": Arrays("sum(reshape(abs(fft(P)), 32, []))", 1),
    "normalise": Arrays("X ./ max(abs(X))", 1),
    "sort and sum": Arrays("s = sort(A); y = sum(s(1:9, :));", 1),
    "two results": Arrays("S = fft(X); y = abs(S); y1 = real(S) + 1; y2 = sum(y);", 1),
    "elementwise": Arrays("y = sin(A) .* double(G) + 1; y1 = A > level;", 1),
    "stencil": Arrays("y = A; y(2:end - 1, :) = A(1:end - 2, :) + A(3:end, :);", 1),
    "large fft2": Arrays("fftshift(fft2(X))", 2, 1),
    "centred rows": Arrays("fft(A - mean(A, 2))", 2, 0.01),
    "long sum": Arrays("sum(v .^ 2)", 2, 0.01),
    "long scan": Arrays("cumsum(v)", 1),
    "sum of a transform": Arrays("S = abs(fft(X)); y = sum(S(:));", 2, 0.01),
    "scale by the peak": Arrays("A / max(A(:))", 3, 0.01),
    "scatter": Arrays("y = A; y(:, at) = A(:, [1:300, 1:200]);", 2, 0.01),
    "compaction": Arrays("A(A > level)", 5, 3, 1),
    "branch on an argument": Arrays("if level > 1, y = fft(X); else, y = X * 2; end", 1),
    "branch on data": Arrays("if A(1) > 0, y = A; else, y = cumsum(A); end", 2, 0.01, 1),
    "constant": Arrays("y = exp(-(1:99) / 9); y1 = level * 2;", 0),
}

TABLE = Table([Snippet(case.code, GIVEN, compiled=True, overall=True) for case in ARRAYS.values()])
each_case = pytest.mark.parametrize("index", range(len(ARRAYS)), ids=list(ARRAYS))


@each_case
@pytest.mark.parametrize("device", DEVICES)
def test_result(index: int, device: str) -> None:
    TABLE.check(index, device)


@each_case
def test_plan(index: int) -> None:
    case = list(ARRAYS.values())[index]
    report = explain(TABLE.source(index), *TABLE.arguments(index))
    assert (len(report["kernels"]), report["host_syncs"]) == (case.kernels, case.syncs)
    assert report["temporary_bytes"] <= case.temporaries * 256 * 300 * 8


EDITS = {
    "columns": "y(:, k) = ifft(fft(x(:, k)) .* h);",
    "rows": "y(k, :) = ifft(fft(x(k, :)) .* h.');",
    "window": "y(:, k) = ifft(fft(x(:, k) .* hamming(numel(h))) .* h);",
    "branch on the peak": "s = fft(x(:, k)); if max(abs(s)) > level, s = s .* h; end, y(:, k) = ifft(s);",
    "third transform": "y(:, k) = fft(abs(ifft(fft(x(:, k)) .* h)));",
    "while": "v = x(:, k); while norm(v) > level, v = ifft(fft(v) .* h) / 9; end, y(:, k) = v;",
}


def edited(name: str, length: int, count: int, dtype: type) -> tuple[str, list[object]]:
    by_rows = name == "rows"
    source = f"""
        function y = f(x, h, level)
        y = zeros(size(x), 'like', x);
        for k = 1:size(x, {1 if by_rows else 2})
            {EDITS[name]}
        end
        end"""
    return source, [np.ones((count, length) if by_rows else (length, count), dtype), np.ones(length, dtype), count / 7]


@pytest.mark.parametrize("target", [None, "sm_90"])
@pytest.mark.parametrize(("length", "dtype"), [(128, np.complex64), (100, np.complex128), (97, np.float32)])
@pytest.mark.parametrize("name", EDITS)
def test_another_slice_count_or_threshold_gives_the_same_source(
    name: str, length: int, dtype: type, target: str | None
) -> None:
    listings = set()
    for count in (19, 70, 4099):
        source, args = edited(name, length, count, dtype)
        listings.add(load(source, "cpu").explain(*args, listing="source", target=target))
    assert len(listings) == 1


@pytest.mark.parametrize(("length", "dtype"), [(128, np.complex64), (1000, np.complex128), (97, np.float32)])
@pytest.mark.parametrize("name", EDITS)
def test_an_edited_loop_is_one_kernel(name: str, length: int, dtype: type) -> None:
    source, args = edited(name, length, 50, dtype)
    report = explain(source, *args)
    (kernel,) = [kernel for kernel in report["kernels"] if kernel["slices"] > 1]
    assert (kernel["first_line"], kernel["last_line"], kernel["slices"]) == (3, 5, 50)
    assert report["host_syncs"] == 0
    assert report["temporary_bytes"] <= 4 * length * 16


@pytest.mark.parametrize("code", ["ifft(fft(x) .* h)", "x ./ max(abs(x))", "x .* h + level"])
def test_whole_array_source_is_the_same_for_another_column_count(code: str) -> None:
    program = load(f"function y = f(x, h, level)\ny = {code};", "cpu")
    h = np.ones(128, np.complex64)
    listings = {program.explain(np.ones((128, n), np.complex64), h, n / 3, listing="source") for n in (19, 70, 4099)}
    assert len(listings) == 1


def test_a_mean_that_every_slice_reads_is_divided_once():
    source = "function y = f(x)\nx = x - mean(x, 2);\ny = x;\nfor k = 1:size(x, 2)\ny(:, k) = cumsum(x(:, k));\nend"
    listing = load(source, "cpu").explain(np.ones((300, 5000)), listing="kernel-ir")
    assert [" div " in kernel for kernel in listing.split("kernel ")[-2:]] == [True, False]


def test_only_the_part_of_a_transform_that_is_looked_up_lies_in_memory():
    source = """function y = f(x, t)
    p = real(ifft(fft(x, 4096) .^ 2)); p(1001:end, :) = [];
    y = sum(p(ceil(t), :) .* p(floor(t), :), 2);"""
    report = explain(source, np.ones((1000, 300)), np.ones((50_000, 1)), target="sm_90")
    assert 0 < report["temporary_bytes"] < 2 * 1000 * 300 * 8
