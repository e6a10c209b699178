"""Operators, indexing and builtins on arrays whose sizes differ between slices, and may be 0 or 1."""

import os
import re

import pytest

import test_edge_inputs
from edge_inputs import COUNTS, TEXTS
from harness import Snippet, Table, load
from varying_sizes import problems_of

OF_ONE = (
    "x(:)", "x'", "x(:, :)", "x(end)", "x(1)", "x(2:end)", "x(end:-1:1)", "x([1; 1])", "x([1, 1])", "x([1 1; 1 1])",
    "x(:, 1)", "x(end, :)", "x(:, end:-1:1)", "x(2:end, 2:end)", "x(x > 1)", "x(x(:) > 1)", "x(x(:)' > 1)",
    "x(:, any(x > 2, 1))", "x(find(x > 1))", "x(min(x, end))", "x([])", "x(true)", "x(1:min(end, 2))", "x ^ 2", "2 ^ x",
    "[x, 1]", "[x; 1]", "[x, []]", "[x; x(:)']", "[x(:); 1]", "x:3", "1:x", "x && 1", "zeros(size(x))", "size(x, 3)",
    "x(:, :, 1)",
    "y = 0; if x > 1, y = 1; end", "y = 0; while x < 3, x = x + 1; y = y + 1; if y > 3, break; end, end",
    "y = 0; for v = x, y = y + 1 + sum(v); end", "switch 2, case numel(x), y = 1; otherwise, y = 2; end",
    "y = x; y(end + 1) = 7;", "y = x; y(5) = 7;", "y = x; y(end + 1, :) = 7;", "y = x; y(:, end + 1) = 7;",
    "y = x; y(2, 2) = 7;", "y = x; y(:) = 7;", "y = x; y(:, 1) = 7;", "y = x; y(:, :, 2) = x;", "y = x; y(x > 1) = 7;",
    "y = x; y(:, 1) = [7; 8; 9];", "y = x; y(1, :) = [7, 8, 9];", "y = x; y(end + 1, :) = [7, 8, 9];",
    "y = x; y(1) = [];", "y = x; y(x > 1) = [];", "y = x; y(:, 1) = [];", "y = x; y(end, :) = [];",
    "y = x; y(:) = [];", "y = x; y(1:2:end) = [];", "y = x; y([]) = [];", "y = x; y(:, :) = [];",
    "y = []; y(end + 1, :) = x;", "y = []; y(:, 1) = x;", "y = zeros(3); y(x) = 1;", "y = zeros(3); y(x, x) = 1;",
    "y = 1:3; y = y(x);", "y = (1:3)'; y = y(x);", "y = magic(3); y = y(x);", "y = 1:9; y = y(x > 1);",
    "y = 1:3; y(x) = [];", "y = zeros(3); y(:, 2) = x;", "y = zeros(1, 3); y(1:numel(x)) = x;",
    "[y1, y2] = size(x)", "[y1, y2] = max(x)", "[y1, y2] = min(x, [], 2)", "[y1, y2] = sort(x)",
    "[y1, y2] = find(x > 1)", "[y1, y2, y3] = unique(x)", "find(x > 1, 1)", "find(x > 1, 2, 'last')", "max(x, [], 1)",
    "sum(x, 1)", "sum(x, 2)", "sum(x, 'all')", "mean(x, 2)", "cumsum(x, 2)", "diff(x, 1, 2)", "diff(x, 2)",
    "fft(x, 4)", "fft(x, [], 2)", "ifft(x, 2, 1)", "diag(x, 1)", "reshape(x, [], 1)", "reshape(x, 2, [])",
    "circshift(x, 1)", "median(x, 2)", "std(x, 0, 2)", "norm(x, 1)", "norm(x, Inf)", "filter(1, [1, 0.5], x)",
)  # fmt: skip
OF_TWO = (
    "x + z", "x * z", "x \\ z", "x / z", "x == z", "max(x, z)", "[x, z]", "[x; z]", "cat(3, x, z)", "x(z)", "x(z > 1)",
    "x(z, :)", "isequal(x, z)", "kron(x, z)", "dot(x, z)", "conv(x, z)", "conv2(x, z)", "conv2(x, z, 'same')",
    "ismember(x, z)", "union(x, z)", "setdiff(x, z)", "polyval(x, z)", "filter(x, 1, z)", "y = x; y(:) = z;",
    "y = x; y(:, 1) = z;", "y = x; y(end + 1, :) = z;", "y = x; y(1:numel(z)) = z;", "y = x; y(z) = z;",
    "y = x; y(z) = [];", "y = x; y(:, :) = z;", "y = x; y(x > 1) = z;", "if x(:) > 1, y = x; else, y = z; end",
)  # fmt: skip


# Their results for a scalar are columns, but a row that turns out to have one element stays a row.
STAY_ROWS = ("fft(x, 4)", "postpad(x, 2)")
# Where a matrix turns out to have one row, this reports too few sample points in place of a refusal.
OTHER_ERRORS = ("interp1(1:numel(x), x, [1.5 5.25 20])", "interp1([x, x], 5.25, 'spline')")

TABLES = [test for test in vars(test_edge_inputs).values() if getattr(test, "inputs", TEXTS) not in (TEXTS, COUNTS)]
CALLS = {row.snippet.code: row.snippet.nargout for test in TABLES for row in test.rows}
LANGUAGE = dict.fromkeys(OF_ONE + OF_TWO)
SHORT = (*OF_ONE[::3], "upfirdn(x, [1 2 3], 2, 3)", "sum(x)", "mean(x)", "var(x)")
CODES = {code: nargout for code, nargout in (LANGUAGE | CALLS).items() if code not in STAY_ROWS + OTHER_ERRORS}


@pytest.mark.parametrize("code", CODES if os.environ.get("SLICEFUSE_LONG") else [c for c in SHORT if c in CODES])
def test_a_varying_size_gives_what_a_fixed_one_does(code):
    assert list(problems_of(code, CODES[code])) == []


# ---- Room that follows from what the loop can need ----

PIXELS = "y = x;\nfor i = 1:size(x, 1)\nfor j = 1:size(x, 2)\n{}\nend\nend"
WINDOW = "w = x(max(i - r, 1):min(i + r, end), max(j - r, 1):min(j + r, end)); y(i, j) = median(w(:));"
COLUMNS = "y = x(1, :);\nfor k = 1:size(x, 2)\n{}\nend"
ROOMS = {
    "a clipped window": (PIXELS.format(f"r = n; {WINDOW}"), 5),
    "of a radius from data": (PIXELS.format(f"r = 1 + (x(i, j) > 0); {WINDOW}"), 5),
    "that widens": (PIXELS.format(f"r = 1; while r <= n, {WINDOW} if y(i, j) > 0, break; end, r = r + 1; end"), 5),
    "a last block, backwards": (COLUMNS.format("v = x(min(k + 6, end):-2:k, k); y(k) = median(v);"), 4),
    "a list up to a length": (
        COLUMNS.format(
            "s = []; while numel(s) < 3 * n && x(1 + numel(s), k) > -1, s = [s, 2 * numel(s) + 1]; v = x(s, k); end\n"
            "y(k) = sum(x(s, k));"
        ),
        8,
    ),
    "a polynomial": (
        COLUMNS.format(
            "a = 1; for i = 1:9, a = [a 0] + a * x(i:-1:1, k) / 9 * [0 fliplr(a)]; end, y(k) = sum([0, a]);"
        ),
        11,
    ),
}
ROOM_TABLE = Table(
    [Snippet(code, "x = randn(70, 60); n = 2;", compiled=True, overall=True) for code, _ in ROOMS.values()]
)


@pytest.mark.parametrize("index", range(len(ROOMS)), ids=list(ROOMS))
def test_an_array_gets_little_more_room_than_it_can_need(index, device):
    ROOM_TABLE.check(index, device)
    listing = load(ROOM_TABLE.source(index), "cpu").explain(*ROOM_TABLE.arguments(index), listing="ir")
    side = list(ROOMS.values())[index][1]
    assert set(map(int, re.findall(r"<= (\d+)", listing))) <= {*range(side + 1), side * side}
