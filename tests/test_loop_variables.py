"""Variables that a loop makes itself give Octave's results, and tie its rounds only if they must."""

import pytest

from harness import Snippet, Table, explain, table
from loop_programs import GIVEN, each_column

# ---- Arrays that may not exist when a loop fills them ----

MAY_EXIST = "function y = f(B, x)\nif B(1) {} 99, y = {}; end\nfor i = 1:40, {}; end\nend"
test_a_loop_fills_what_may_not_exist = table(
    [
        Snippet(MAY_EXIST.format(test, before, fill), GIVEN, compiled=True)
        for test in "<>"
        for before, fill in [
            ("B(1, 1:40)", "y(i) = x(i)"),
            ("B(1, 1:50)", "y(i) = x(i)"),
            ("B(1:2, 1:40)", "y(2, i) = x(i)"),
            ("B(1:3, 1:40)", "y(2, i) = x(i)"),
            ("B(1:32, 1:40)", "y(:, i) = x(:, i)"),
            ("B(1:32, 1:40)", "y(:, i) = x(i)"),
            ("B(1:40, 1)", "y(i, 1) = x(i)"),
        ]
    ]
)

# ---- Arrays that grow by subscripts, and variables that are set under a condition ----

BEST = "least = Inf; for i = 1:32, if x(i, k) < least, least = x(i, k); place = i; v = x(i, 1:3); end, end"
FREED = {
    "stored under a branch": each_column("if x(1, k) > 0, y(k) = norm(x(:, k)); end", ""),
    "the last is not stored": each_column("if x(1, k) > 0 && k < 37, y(:, k) = sort(x(:, k)); end", "y = [];"),
    "none is stored": each_column("if x(1, k) > 99, y(:, k) = sort(x(:, k)); end", "y = [];"),
    "none exists": each_column("if x(1, k) > 99, v(k) = 1; end", "", "y = exist('v', 'var');"),
    "every fourth": each_column("for i = 1:30, if mod(i, 4) == 0, y(i / 4, :, k) = z(i, 1:3) * k; end, end", ""),
    "rows from data": each_column("if x(1, k) < 1, y(1 + (x(2, k) > 9) + (x(3, k) > 0), k) = k; end", ""),
    "its page is read": each_column(
        "for i = 1:5, y(:, i, k) = i * x(:, k); end, y1(:, k) = max(y(:, :, k), [], 2);", ""
    ),
    "a temporary of three axes": each_column(
        "for n = 1:9, for i = 1:4, for j = 1:2, g(i, j, n) = x(i + j + n, k); end, end, end,"
        "y(:, k) = g(:, 2, 9) - g(:, 1, 3);",
        "",
    ),
    "the place of a best match": each_column(f"{BEST}, y(:, k) = [place, v];", ""),
    "a best match in a nest": each_column(f"for j = 1:2, {BEST}, y(j, k) = place * j; end", ""),
    "branches without an else": each_column(
        "if x(1, k) > 0, v = sort(x(:, k)); elseif x(1, k) <= 0, v = h; end, y(:, k) = v;"
    ),
}
STILL_TIED = {
    "its size is read": each_column("if x(1, k) > 0 || k == 1, y(k) = 1; end, y1(k) = numel(y);", ""),
    "its end is read": each_column("if x(1, k) > 0 || k == 1, y(k) = k; end, y1(k) = y(end);", ""),
    "a row so far is read": each_column("y(1, k) = x(1, k); y1(k) = numel(y(1, :));", ""),
    "a state that the first round sets": each_column("if mod(k, 7) == 1, v = x(:, k); end, y(:, k) = v;"),
}
GROWN = Table([Snippet(code, GIVEN, compiled=True, overall=True) for code in (FREED | STILL_TIED).values()])


@pytest.mark.parametrize("index", range(len(GROWN.snippets)), ids=list(FREED | STILL_TIED))
def test_only_a_real_dependence_ties_the_rounds(index: int, device: str) -> None:
    GROWN.check(index, device)
    report = explain(GROWN.source(index), *GROWN.arguments(index))
    assert bool(report["serial_loops"]) == (index >= len(FREED))


test_what_only_seems_to_be_a_slices_own = table(
    each_column(f"x(:, 7) = NaN; {BEST}, y(:, k) = [place, v];", ""),
    each_column("for j = 1:32, if x(j, k) > 1 || j == 1 && x(1, k) < 99, v = j; end, y(j, k) = v; end"),
    each_column("if x(1, k) > 0, v = k; end, if exist('v', 'var'), y(k) = v; end"),
    Snippet(each_column("if x(1, k) > 99, v = k; end, y(k) = v;"), error="'v' is used before"),
    Snippet(each_column("if x(1, k) < 99, y(k) = k; end, y1(k) = y(min(k + 1, 40));", ""), error="out of range"),
    Snippet(each_column("if x(1, k) < 99, y(2, k) = k; y(:, k) = h; end", "y = [];"), error="must match"),
    each_column("if x(1, k) > 0, y(:, k) = 1; elseif x(1, k) > 99, y(:, k) = h; end", ""),
    given=GIVEN,
    compiled=True,
    devices=("cpu", "cuda"),
)
