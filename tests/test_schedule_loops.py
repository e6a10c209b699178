"""Loops of every kind of dependence give Octave's results, and get the kernels that they should."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

from harness import DEVICES, Error, Snippet, Table, explain, load, run, table
from loop_programs import GIVEN, each_column


@dataclass(frozen=True)
class Loop:
    code: str
    slices: int | None  # of its one parallel kernel, or None if it has none
    tied: str | None = None  # what keeps it, or a part of it, in order: a variable, or words of the reason


LOOPS = {
    # Windows
    "columns": Loop(each_column("y(:, k) = real(ifft(fft(x(:, k)) .* h));"), 40),
    "rows in place": Loop("y = z; for k = 1:size(y, 1), y(k, :) = fft(y(k, :)) * 2; end", 32),
    "pages": Loop("y = P; for k = 1:5, y(:, :, k) = abs(fft2(P(:, :, k))); end", 5),
    "backwards": Loop("y = x; for k = size(x, 2):-1:1, y(:, k) = cumsum(y(:, k)); end", 40),
    "some columns": Loop("y = x; for k = 3:2:30, y(:, k) = sort(x(:, k - 1)); end", 14),
    "part of a column": Loop(each_column("y(2:5, k) = y(1:4, k) * sum(x(:, k));", "y = 2 * x;"), 40),
    "blocks": Loop("y = s; for k = 1:20, r = (k - 1) * 32 + (1:32); y(r) = abs(fft(y(r))); end", 20),
    "linear blocks": Loop(each_column("y((k - 1) * 32 + (1:32)) = cumsum(x(:, k));"), 40),
    "combs": Loop("y = s; for k = 1:7, y(k:7:end) = cumsum(y(k:7:end)); end", 7),
    "masked comb": Loop("y = s; for k = 1:7, r = k:7:700; r = r(s(r) > 0); y(r) = sum(s(r)); end", 7),
    "under a branch": Loop(each_column("if max(x(:, k)) > 2, y(:, k) = x(:, k); end"), 40),
    "inside a while": Loop(
        each_column("v = x(:, k); while norm(v) > limit, v = v / 2; y(k) = y(k) + 1; end", "y = zeros(1, 40);"), 40
    ),
    "never allocated": Loop(each_column("y(:, k) = abs(fft(x(:, k)));", ""), 40),
    "last value": Loop(each_column("y1 = sort(x(:, k)); y(k) = y1(2);", "y = 1:40;", "y2 = k;"), 40),
    "count from data": Loop("y = B; for k = 1:nnz(B(1:160) > 0), y(:, k) = -sort(B(:, k)); end", 160),
    "reads what no round writes": Loop("y = x; for k = 2:40, y(:, k) = sort(y(:, k) - y(:, 1)); end", 39),
    "reads ahead": Loop("y = x; for k = 1:39, y(:, k) = sort(y(:, k + 1) - y(:, k)); end", 39),
    "append a row": Loop(each_column("y(end + 1, :) = sort(x(:, k));", "y = [];"), 40),
    "append a column": Loop(each_column("y = [y, sort(x(:, k))];", "y = [];"), 40),
    "append to a column": Loop(each_column("y = [y; sort(x(:, k))];", "y = h;"), 40),
    "append a number": Loop(each_column("y(end + 1) = norm(x(:, k));", "y = [];"), 40),
    "append": Loop(
        each_column("v = abs(fft(x(:, k))); for i = find(v > 10)', y = [y; k, i, v(i)]; end", "y = [];"), 40
    ),
    "append under a branch": Loop(
        each_column("if x(1, k) < 0, continue; end, v = sort(x(:, k)); y(end + 1) = v(3);", "y = [];"), 40
    ),
    "append a row under a branch": Loop(
        each_column("if x(1, k) > 0, y(end + 1, :) = sort(x(:, k)); end", "y = [];"), 40
    ),
    "append a run": Loop(each_column("v = cumsum(x(:, k)); y = [y; v(v > 1)];", "y = 0;"), 40),
    # Scratch arrays
    "padded buffer": Loop(
        each_column(
            "y1(2:9) = x(1:8, k); y1(25:32) = y1(9:-1:2); y(:, k) = abs(fft(y1));",
            "y = x; y1 = h;",
        ),
        40,
    ),
    "buffer filled by a loop": Loop(
        each_column("for i = 1:20, v(i) = x(i, k); end, y(:, k) = sort(v);", "y = x; v = h;"), 40
    ),
    "buffer never allocated": Loop(each_column("for i = 1:32, v(i) = x(i, k); end, y(:, k) = sort(v);"), 40),
    "matrix never allocated": Loop(
        each_column("for i = 1:20, D(:, i) = abs(x(:, k) - i / 9); end, y(:, k) = min(D, [], 2);"), 40
    ),
    "buffer never allocated, in a while": Loop(
        each_column("t = 1; while t > 0.1, for i = 1:32, v(i) = x(i, k) * t; end, t = t / 3; y(:, k) = sort(v); end"),
        40,
    ),
    "buffer with gaps": Loop(
        each_column("for i = 2:2:32, v(i) = x(i, k); end, v = cumsum(v); y(:, k) = v;"), None, "v"
    ),
    "buffer read before it is filled": Loop(
        each_column("v(25:32) = v(9:-1:2); v(2:9) = x(1:8, k); y(:, k) = sort(v);", "y = x; v = h;"), None, "v"
    ),
    "buffer read while it is filled": Loop(
        each_column("for i = 1:20, v(i) = x(i, k); y(i, k) = sum(v); end", "y = x; v = h;"), None, "v"
    ),
    "the slice before": Loop(
        each_column("v = fft(z(:, k)); y(:, k) = ifft(v .* conj(y1)); y1 = v;", "y = z; y1 = z(:, 9);"), 40
    ),
    # What an inner loop sets
    "count of an inner loop": Loop(
        each_column("v = x(:, k); for i = 1:40 * limit, v = v / 2; if norm(v) < 1, break; end, end, y(k) = i;"), 40
    ),
    "set by an inner while": Loop(
        each_column("v = x(:, k); while norm(v) > limit, v = v / 2; w = v(v > 0); end, y(k) = sum(w);"), 40
    ),
    "set by an inner loop over data": Loop(
        each_column("for i = 1:nnz(x(:, k) > 0), w = i * x(:, k); end, y(:, k) = w;"), 40
    ),
    # Lists of places
    "found columns": Loop("y = B; y1 = B(1, :); for k = find(y1 > 0), y(:, k) = sort(y(:, k)); y1(k) = k; end", 160),
    "listed rows": Loop("y = z; for k = [20:30, 1:4], y(k, :) = fft(y(k, :)); end", 15),
    "a place listed twice": Loop("y = x; for k = [1:20, 3], y(:, k) = cumsum(y(:, k)); end", None, "y"),
    # Lengths that differ between slices
    "transform of a selection": Loop(each_column("v = x(x(:, k) > 0, k); [y(1, k), y(2, k)] = max(abs(fft(v)));"), 40),
    "transform of a varying length": Loop(
        each_column("n = 1 + mod(k, 32); y(1:n, k) = ifft(fft(z(:, k), n + 1) .^ 2, n);", "y = z;"), 40
    ),
    # Nests
    "nest": Loop("y = x; for i = 1:32, a = i / 3; for j = 1:40, y(i, j) = x(i, j) * a + j; end, end", 1280),
    "nest on one axis": Loop("y = s; for i = 1:20, for j = 1:30, y((i - 1) * 30 + j) = i - j; end, end", 600),
    "nest of three": Loop(
        "y = P; for k = 1:5, for j = 1:6, for i = 1:8, y1 = P(i, j, k); y(i, j, k) = y1 + i; end, end, end", 240
    ),
    "nest with a transform between": Loop(
        each_column("v = abs(fft(x(:, k))); for i = 1:32, y(i, k) = v(i) * i; end"), 40
    ),
    "nest with sums between": Loop(
        "y = P; for k = 1:5, m = sum(P(:, :, k) .^ 2, 2) + 1; for i = 1:8, y(i, :, k) = P(i, :, k) / m(i); end, end", 40
    ),
    "triangular nest": Loop("y = x; for j = 1:32, for i = 1:j, y(i, j) = i * j; end, end", 32),
    # Counters
    "position": Loop("y = x; p = 1; for k = 1:40, y(:, k) = s(p:p + 31); p = p + 16; end, y1 = p;", 40),
    "counter in a nest": Loop(
        "y = s; n = 0; for i = 1:20, for j = 1:30, n = n + 1; y(n) = i * s(n); end, end, y1 = n;", 600
    ),
    "counted while": Loop(
        "y = x; p = 1; k = 0; while p + 31 <= numel(s) - 50, k = k + 1; y(:, k) = sort(s(p:p + 31)); p = p + 16; end",
        39,
    ),
    "while with two limits": Loop(
        "y = x; p = 1; k = 0; while p < 600 && k < 40, k = k + 1; y(:, k) = sort(s(p:p + 31)); p = p + 16; end", 38
    ),
    "time": Loop(each_column("y(:, k) = sin(x(:, k) * t); t = t + hop;", "y = x; t = 0;", "y1 = t;"), 40, "t"),
    # Reductions
    "sum": Loop(each_column("y = y + abs(fft(x(:, k))) .^ 2;", "y = h;"), 40),
    "complex sum": Loop(each_column("y = y - fft(z(:, k));", "y = z(:, 1);"), 40),
    "extrema and product": Loop(
        each_column("v = norm(x(:, k)); y = max(y, v); y1 = min(v, y1); y2 = y2 * (v / 5);", "y = 0; y1 = 9; y2 = 1;"),
        40,
    ),
    "count": Loop(each_column("if max(x(:, k)) > 2, y = y + 1; y1(k) = k; end", "y = 0; y1 = 0 * at;"), 40),
    "flag": Loop(each_column("if norm(x(:, k)) > 6, y = true; end", "y = false;"), 40),
    "histogram": Loop(each_column("y(at(k)) = y(at(k)) + sum(x(:, k));", "y = ones(9, 1);"), 40),
    "overlap-add": Loop(each_column("r = (k - 1) * 12 + (3:34); y(r) = y(r) + x(:, k) .* h;", "y = s;"), 40),
    "sum in runs": Loop("y = B; for k = 1:160, y = y + B(:, k) * B(1:160, k).'; end", 40),
    "sum in a nest": Loop("y = 0; for j = 1:40, for i = 1:32, y = y + exp(x(i, j)); end, end", 40),
    # Partly in order
    "best so far": Loop(
        each_column("v = abs(fft(x(:, k))); if v(2) > y, y = v(2); y1 = k; y2 = v; end", "y = 0; y1 = 0; y2 = h;"),
        40,
        "y",
    ),
    "best in a nest": Loop(
        "y = -9; y1 = 0; for j = 1:40, for i = 1:32, v = sin(x(i, j)); if v > y, y = v; y1 = i + j; end, end, end",
        1280,
        "y",
    ),
    "smoothing": Loop(each_column("g = g / 2 + abs(fft(x(:, k))); y(:, k) = g;", "y = x; g = h;"), 40, "g"),
    "latest": Loop(each_column("if norm(x(:, k)) > 6, y = k; end", "y = 0;"), 40, "y"),
    "shrink": Loop("y = x; for k = 1:7, y = y(2:end, :); end", None, "y"),
    "append what it reads": Loop(each_column("y = [y; y(end) / 2 + norm(x(:, k))];", "y = 0;"), 40, "y"),
    "append rows to what it reads": Loop(
        each_column("if x(1, k) > 0, y(end + 1, :) = y(end, :) / 2 + sort(x(:, k))'; end", "y = h';"), 40, "y"
    ),
    # In order
    "recurrence": Loop("y = x; for k = 2:40, y(:, k) = fft(y(:, k - 1)) / 6 + x(:, k); end", None, "y"),
    "last write wins": Loop(each_column("y(at(k)) = x(1, k);", "y = zeros(9, 1);"), None, "y"),
    "break": Loop(each_column("y(:, k) = sort(x(:, k)); if y(32, k) > 2.5, break; end"), None, "break"),
    "large recurrence": Loop(
        "y = B; y1 = B'; for k = 1:3, t = y1'; y1 = cumsum(y, 2)' / k; y = t + 1; y(3, k) = y(2, 1); end", None, "y"
    ),
    "large while": Loop(
        """y = B; y1 = 0;
        while max(abs(y(:))) > limit
            if y(1) > 0.1, y = y / 3; else, y = real(ifft(fft(y) / 2)); end
            y1 = y1 + 1;
        end""",
        None,
        "while",
    ),
    "parallel inside ordered": Loop(
        "y = B; for t = 1:3, old = y; for k = 2:160, y(:, k) = cumsum(old(:, k - 1)) / 16; end, end", 159, "y"
    ),
}

TABLE = Table([Snippet(loop.code, GIVEN, compiled=True, overall=True) for loop in LOOPS.values()])
each_loop = pytest.mark.parametrize("index", range(len(LOOPS)), ids=list(LOOPS))


@each_loop
@pytest.mark.parametrize("device", DEVICES)
def test_result(index: int, device: str) -> None:
    TABLE.check(index, device)


@each_loop
def test_plan(index: int) -> None:
    loop = list(LOOPS.values())[index]
    report = explain(TABLE.source(index), *TABLE.arguments(index))
    assert [k["slices"] for k in report["kernels"] if k["kind"] == "loop"] == ([loop.slices] if loop.slices else [])
    notes = report["serial_loops"]
    assert len(notes) == (1 if loop.tied else 0)
    assert all(
        loop.tied == note["variable"] or len(loop.tied or "") > 2 and loop.tied in note["reason"] for note in notes
    )


test_a_list_from_data_that_repeats_a_place_runs_in_order = table(
    "y = B; for k = list, y(:, k) = cumsum(y(:, k)) / 9; end",
    given="B = randn(16, 90); list = [1:80, 7]",
    compiled=True,
)


test_an_inner_loop_without_rounds_leaves_what_an_earlier_round_set = table(
    each_column("v = x(1, k); while v > 0, v = v - 1; w = v * x(:, k); end, y(:, k) = w;", "y = x; w = h;"),
    each_column("for i = 1:nnz(x(1:2, k) > 0), w = i * x(:, k); end, y(:, k) = w;", "y = x; w = h;"),
    each_column("for i = 1:limit, w = i * x(:, k); end, y(:, k) = w;", "y = x; w = h;"),
    given=GIVEN,
    compiled=True,
)

# ---- Heavy work after a state ----

SMOOTHED = "v = abs(fft(x(:, k))); g = g / 2 + v;"
LATE = {  # the code, and the slices of its parallel kernels
    "an inverse transform": (f"{SMOOTHED} y(:, k) = real(ifft(v ./ g));", [40, 40]),
    "under a branch": (f"{SMOOTHED} if g(2) > 9, y(:, k) = sort(g); end", [40, 40]),
    "summed": (f"{SMOOTHED} y1 = y1 + sort(g);", [40, 40]),
    "with nothing before it": ("g = g / 2 + x(:, k); y(:, k) = sort(g);", [40]),
    "fed back": (f"{SMOOTHED} y(:, k) = sort(g); g(1) = y(9, k);", [40]),
}
LATE_TABLE = Table(
    [Snippet(each_column(body, "y = x; y1 = h; g = h .^ 2;"), GIVEN, overall=True) for body, _ in LATE.values()]
)


@pytest.mark.parametrize("index", range(len(LATE)), ids=list(LATE))
def test_work_that_only_reads_a_state_is_parallel(index: int, device: str) -> None:
    LATE_TABLE.check(index, device)
    kernels = explain(LATE_TABLE.source(index), *LATE_TABLE.arguments(index))["kernels"]
    assert [kernel["slices"] for kernel in kernels if kernel["kind"] == "loop"] == list(LATE.values())[index][1]


test_a_root_in_the_state_may_turn_complex = table(
    each_column("g = sqrt(g + x(:, k)); if g(1) ~= g(1), error('NaN'); end, y(:, k) = fft(g);", "y = x; g = h;"),
    given=GIVEN,
    compiled=True,
)

# ---- Large sums across slices ----

VOTES = """
    function y = f(x, y)
    places = reshape(1:numel(y), size(y));
    for p = find(x > 0)'
        y = y + sin(p / 100 * places);
    end"""


@pytest.mark.parametrize("share", [0, 0.002, 0.1, 1])
def test_a_count_from_the_data_is_spread_over_the_runs(share: float, device: str) -> None:
    x, y = (np.arange(3000)[:, None] < 3000 * share) * 1.0, np.ones((80, 90))
    terms = np.sin(np.arange(1, x.sum() + 1)[:, None] / 100 * np.arange(1, y.size + 1))
    np.testing.assert_allclose(run(VOTES, x, y, device=device)[0].ravel("F"), 1 + terms.sum(0), atol=1e-8)


def test_an_error_in_such_a_run_names_the_loop_but_no_slice(device: str) -> None:
    head = "for pair = [1; 1] * find(x > 0)', p = pair(1); if p == 700, error('stop at %d', p); end"
    source = VOTES.replace("for p = find(x > 0)'", head)
    with pytest.raises(Error, match=r"(?s)stop at 700.*in a slice of the loop at line \d"):
        run(source, np.ones((3000, 1)), np.ones((80, 90)), device=device)


def test_each_multiprocessor_gets_a_share_of_a_large_sum() -> None:
    source = "function y = f(x, w)\ny = 0 * w;\nfor k = 1:size(x, 2), v = sort(x(:, k)); y = y + v(w); end"
    report = explain(source, np.ones((64, 1320)), np.ones((300, 300)), target="sm_90")
    assert [kernel["slices"] for kernel in report["kernels"] if kernel["kind"] == "loop"] == [132]


# ---- Delay lines ----

DELAY_LINES = {
    "joined": each_column("w = [x(:, k), w(:, 1:end - 1)]; y(:, k) = sort(sum(w, 2));", "y = x; w = x(:, 1:6);"),
    "assigned": each_column(
        "w(:, 1:end - 1) = w(:, 2:end); w(:, end) = fft(z(:, k)); y(:, k) = ifft(w(:, 1) .* w(:, 4));",
        "y = z; w = z(:, 1:5);",
        "y1 = w;",
    ),
    "samples": "y = s; w = h; for k = 1:700, y(k) = h' * w; w = [s(k); w(1:end - 1)]; end",
    "blocks that overlap": "y = x; w = h; for k = 1:40, w = [w(6:end); s(5 * k + (1:5))]; y(:, k) = cumsum(w); end",
    "rotated": each_column("w = circshift(w, 3); w(1:3) = x(1:3, k); y(:, k) = sort(w);", "y = x; w = h;"),
    "longer than the loop": each_column("w = [k; w(1:end - 1)]; y(k) = sum(w .* s);", "y = x; w = s;"),
    "two": each_column(
        "w = [w(2:end), k]; v = [h(1) * k; v(1:end - 1)]; y(:, k) = v * w(1);", "y = x; v = h; w = 1:9;"
    ),
}
NOT_DELAY_LINES = {
    "fed back": each_column("w = [x(1, k) + w(3) / 2; w(1:end - 1)]; y(:, k) = w;", "y = x; w = h;"),
    "a ring": each_column("w = w([end, 1:end - 1]); y(:, k) = w;", "y = x; w = h;"),
    "one element stays": each_column("w(2:end - 1) = w(1:end - 2); w(1) = k; y(:, k) = w;", "y = x; w = h;"),
    "moved by data": each_column("w = circshift(w, at(k)); w(1) = k; y(:, k) = w;", "y = x; w = h;"),
}
LINE_CODES = DELAY_LINES | NOT_DELAY_LINES
LINES = Table([Snippet(code, GIVEN, compiled=True, overall=True) for code in LINE_CODES.values()])


@pytest.mark.parametrize("index", range(len(LINE_CODES)), ids=list(LINE_CODES))
def test_a_delay_line_does_not_tie_the_rounds(index: int, device: str) -> None:
    LINES.check(index, device)
    report = explain(LINES.source(index), *LINES.arguments(index))
    assert bool(report["serial_loops"]) == (index >= len(DELAY_LINES))


# ---- Stores at the places of a mask ----

MASKED = [
    "m = x(:, k) > 0; A(m, 3) = x(m, k);",
    "p = find(x(:, k) < 1); A(p + 40) = p;",
    "p = find(x(:, k)' > 0); A(2, p) = A(2, p) + A(3, p);",
    "v = x(x(:, k) > -1, k); A(v > 0, 1) = v(v > 0);",
]
BY_MASK = Table([Snippet(each_column(f"A = B(1:32, 1:40) * k; {body} y(:, k) = sum(A, 2);"), GIVEN) for body in MASKED])


@pytest.mark.parametrize("index", range(len(MASKED)))
def test_a_team_shares_the_stores_at_a_masks_places(index: int, device: str) -> None:
    BY_MASK.check(index, device)
    listing = load(BY_MASK.source(index), "cpu").explain(
        *BY_MASK.arguments(index), target="opencl", listing="kernel-ir"
    )
    assert "last writes" not in listing
    assert not re.search(r"for v\d+", listing)  # one thread, through all the places


# ---- One subscript into a matrix, inside a loop ----

STORES = [
    "for i = 1:32, p = ceil(abs(x(i, k)) * 99); A(p) = A(p) + 1; end",
    "for i = 1:32, if x(i, k) > 0, A(7 * i) = A(i, 2) + i; end, end",
    "for j = 1:20, for i = 1:20, A(i * j) = A(j, i) + x(i, k); end, end",
    "for i = 1:32, A(i + (1:5)) = A(1:5, 2) + x(i, k); end",
]
IN_PLACE = Table(
    [
        Snippet(each_column(f"A = B(:, 1:100) * k; {body}, y(:, k) = sum(A, 2);", "y = B(:, 1:40);"), GIVEN)
        for body in STORES
    ]
)


@pytest.mark.parametrize("index", range(len(STORES)))
def test_such_a_store_does_not_copy_the_matrix(index: int, device: str) -> None:
    IN_PLACE.check(index, device)
    report = explain(IN_PLACE.source(index), *IN_PLACE.arguments(index), target="opencl")
    assert 256 * 100 * 8 <= max(kernel["scratch_bytes"] for kernel in report["kernels"]) < 2 * 256 * 100 * 8


def test_a_few_pages_are_not_blamed_on_their_array() -> None:
    code = "y = x; for z = 1:size(x, 3), u = x(:, :, z); for i = 1:n, u = conv2(u, h, 'same'); end, y(:, :, z) = u; end"
    report = explain(
        f"function y = f(x, h, n)\n{code}\nend", np.ones((128, 128, 8)), np.ones((11, 11)), 50.0, target="sm_90"
    )
    assert [loop["variable"] for loop in report["serial_loops"]] == [None, "u"]
