"""Indexing, assignment, growth, deletion, ranges and concatenation, against Octave."""

from harness import Snippet, each, table

# Small arguments are host values, which the specialiser may look at; large ones are not.
SMALL = "A = randn(4, 5); T = randn(3, 4, 2); r = randn(1, 6); v = randn(6, 1); n = 3; idx = [2 4; 1 3]; e = [];"
LARGE = "A = randn(9, 8); T = randn(5, 4, 6); r = randn(1, 70); v = randn(70, 1); n = 3; idx = [2 4; 1 3]; e = [];"

READS = [
    "A(2, 3)", "A(7)", "A(end)", "A(:)", "A(:, n)", "A(n, :)", "A(end, end:-1:1)", "A(2:end-1, [1 1 3])", "A(idx)",
    "A(idx, 2)", "A([1 2 3])", "A([1 2 3]')", "A(:, :, 1)", "A(:, :, [1 1])", "A()", "A([], :)", "A(e)", "A(1:0)",
    "A(zeros(0, 3))", "A(A > 0)", "A(A(:, 1) > 0, :)", "A(:, A(1, :) > 0)", "A(logical([1 0 1]))", "A(A > 99)",
    "A(true)", "A(false)", "A(uint8([1 2]), int32(2))", "A(single(2))", "A(':')", "r([1 2]')", "v([1 2])", "r(idx)",
    "r(r > 0)", "v(v' > 0)", "r(r > 99)", "r(end:-2:1)", "r(end / 2)", "r(min(end, 100))", "r(idx(end))",
    "n([1 1; 1 1])",
    "n(ones(1, 3))", "T(2, :)", "T(:, end)", "T(2, :, :)", "T(:, :, end)", "T(5)", "T(T > 0)", "T(1, 2, 2, 1)", "e(:)",
    "r(find(r > 0, 1):end)", "v(n:n + 2)", "size(A(:, []))",
]  # fmt: skip
test_reading = table(each(READS, [SMALL, LARGE]))

WRITES = [
    "y = A; y(2, 3) = 1;", "y = A; y(:, n) = 1:size(A, 1);", "y = A; y(n, :) = 0;", "y = A; y(:) = 1:numel(A);",
    "y = A; y(:) = 2i;", "y = A; y(idx) = [1 2 3 4];", "y = A; y([1 1 2]) = [7 8 9];", "y = A; y(y > 0) = 0;",
    "y = A; m = A > 0; y(m) = sqrt(A(m)) + 1;", "y = A; m = A > 0; y(m) = 1:nnz(m);", "y = A; y(A(:, 1) > 0, :) = 5;",
    "y = A; m = A > 0; y(m) = A(m) * sum(A(m));", "y = A; y(e) = 1;", "y = A; y(end + 1, :) = 1;",
    "y = A; y(12, 11) = 1;", "y = A; y(:, :, 2) = A;", "y = r; y(end + 2) = 1;", "y = v; y(end + 1) = 1;",
    "y = r; y(2, :) = r;", "y = n; y(3) = 1;", "y(n) = 1;", "y(2, n) = 1i;", "y(:, n) = v;", "y(n, :) = v;",
    "y(:, :, 2) = A;", "y(2, :, :) = A;", "y = []; y(:, 1) = v; y(:, 2) = v;", "y = zeros(0, 3); y(end + 1, :) = 1:3;",
    "y = T; y(2, :) = 1:numel(T(2, :));", "y = T; y(2, :, :) = squeeze(T(1, :, :));", "y = r; y(2:end) = y(1:end-1);",
    "y = int8(A); y(2) = 300.7;", "y = A; y(1) = single(pi);", "y = A > 0; y(1) = 1;", "y = 'abc'; y(2) = 66;",
    "y = A + 1i; y(:) = A;", "y = r; y(round(80 + abs(v(1)))) = 1;", "y = size(A); y(2) = 7; y = zeros(y);",
    "y = r; y(2) = [];", "y = v; y([1 3 3]) = [];", "y = r; y(r > 0) = [];", "y = A; y(:, n) = [];",
    "y = A; y(A(:, 1) > 0, :) = [];", "y = A; y(:, :) = [];", "y = A; y([]) = [];",
    "y = T; y(:, :, 1) = [];", "y = r; y(1:end) = [];", "y = n; y(1) = [];",
    "y = r; y(2:4) = [];", "y = v; y(end:-1:end - 2) = [];", "y = A; y(:, 1:n) = [];", "y = A; y(n:end, :) = [];",
    "y = r; y(n:nnz(r > 0)) = [];", "y = v; y(nnz(v > 0):-1:n) = [];", "y = r; y(9 * n:n) = [];",
    "y = r(r > -1); y(2:end - 1) = [];", "y = r; y([2 4; 3 5]) = [];", "y = T; y(:, 2:n, :) = [];",
    "y = r; y(1:2:5) = [];",
]  # fmt: skip
test_writing = table(
    each(WRITES, [SMALL, LARGE]),
    Snippet("y = A; y(1:end, 2) = [];", given=SMALL, oracle="y = A; y(:, 2) = [];"),
)

test_wrong_indices = table(
    Snippet("A(5, 1)", error="index 5 is out of range: 'A' has 4 rows"),
    Snippet("A(1, n + 3)", error="index 6 is out of range: 'A' has 5 columns"),
    Snippet("r(2:7)", error="index 7 is out of range: 'r' has 6 elements"),
    Snippet("r(n - 3)", error="index 0 into 'r' is not a positive whole number"),
    Snippet("r([1 n / 2])", error="index 1.5 into 'r'"),
    Snippet("r(NaN * n)", error="index NaN into 'r'"),
    Snippet("r(true(1, 7))", error="out of range"),
    Snippet("A(1, 1, 2)", error="along dimension 3"),
    Snippet("A({1})", error="must be numeric or logical"),
    Snippet("y = A; y(:, 1) = 1:3;", error="is 4x1, but the value assigned to it is 1x3"),
    Snippet("y = A; y(1:2, 1:3) = ones(3, 2);", error="2x3"),
    Snippet("y = A; y(A > 0) = 1:50;", error="1x50"),
    Snippet("y = A; y(30) = 1;", error="out of range"),
    Snippet("y = A; y(1, 2) = [];", error="whole rows or columns"),
    Snippet("y = r; y(9) = [];", error="out of range"),
    Snippet("y = r; y(5:9) = [];", error="out of range"),
    Snippet("[A; r]", error="4x5 and 1x6"),
    Snippet("A + v", error="4x5 and 6x1"),
    given=SMALL,
)

test_ranges = table(
    "1:n", "n:1", "n:-1:1", "0:0.1:1", "0:h:1", "1:-h:0", "h:n", "1:0:n", "-n:2:n", "0:pi/7:pi", "1:e", "single(1):n",
    "int8(1):2:9", "colon(1, n)", "colon(1, 2, 9)", "0.3:0.1:0.3",
    Snippet("'a':'e'", oracle="'abcde'"),
    given="n = 5; h = 0.1; e = [];",
)  # fmt: skip

test_concatenation = table(
    each(
        [
            "[A, A]", "[A; A]", "[r, n, r]", "[n, 1; 2, n]", "[e, r]", "[e; r]", "[zeros(1, 0), v']", "[e, e]",
            "[zeros(0, 3); zeros(0, 3)]", "[r, 1i]", "[single(n), r]", "[int8(n), 100 * r]", "[true, n > 1]",
            "[true, n]",
            "['ab', 'c'; 'd', 'ef']", "cat(3, A, A)", "cat(4, T, T)", "cat(3, e, A)", "horzcat()", "vertcat(r, r)",
            "[r(r > 0), 0, r(r < 0)]", "[v(v > 0), v(v > 0)]", "[r(r > 99); r]", "[size(T), 1]",
            "[1 2 3 4 5 6 7 8 9 n]",
        ],
        [SMALL, LARGE],
    )
)  # fmt: skip

test_sizes = table(
    "size(T)", "size(T, 2)", "size(T, 7)", "size(T, [1 3])", "numel(T)", "ndims(T)", "length(T)", "length(zeros(0, 4))",
    "isempty(e)", "size({1, 2})", "size(r(r > 0))", "ndims(T(:, :, [true false]))", "length(A(A(:, 1) > 0, :))",
    Snippet("size(T)", nargout=2), Snippet("size(A)", nargout=4),
    given=SMALL,
)  # fmt: skip

test_containers = table(
    "c = {1, 'a', r}; y = c{end};", "c = {1, 2; 3, 4}; y = c(:, 1);", "c = {1, 2, 3}; y = [c{:}];", "y = {}; y{3} = n;",
    "y{2, 2} = r;", "y = {1, 2, 3}; y(2) = [];", "y = {1, 2, 3}; y{2} = [];", "y = {1, 2, 3}; y([1 3]) = {n};",
    "y = {1}; y(end + 1) = {r};", "y = [{1}, 2, {3, 4}];", "y = [{}, {1}; {2}];", "y = {1, {2, 3}}; y{2}{1} = r;",
    "y = {r}; y{1}(end + 1) = 5;", "c = {1, 2, 3}; y = c(logical([1 0 1]));", "c = {r, v}; [y1, y2] = c{:};",
    "y = cell(1, 2); [y{:}] = size(A);", "[y{1:3}] = size(T);", "y.a = 1; y.b.c = r; y.b.c(2) = 0;", "y(3).a = n;",
    "y(2).a = 1; y(1).b = 2;", "s(1).a = 1; s(2).a = n; y = [s.a];", "s(1).a = 1; s(2).a = n; y = {s.a};",
    "y(2).a = 1; [y.a] = deal(4, 5);", "y(3).a = 1; y(2) = [];", "s.a = 1; y = [s, s; s, s];",
    "s.a = 1; y = []; y = [y, s];",
    "s.a = 1; y(2) = s;", "s.a = 1; s.b = 2; t.b = 3; t.a = 4; y = [s, t];", "f = 'k'; y.(f) = 1; y.([f 'x']) = y.(f);",
    "y.c = {}; y.c{end + 1}.d(2) = n;", "y = struct('a', {}); y(end + 1).a = 2;", "c = {}; y = {c{:}, 1};",
    Snippet("c = {1}; y = c{2};", error="out of range"),
    Snippet("s.a = 1; y = s.b;", error="'s' has no field 'b'"),
    Snippet("y = r; y.a = 1;", error="not a struct"),
    Snippet("y = r{1};", error="not a cell"),
    Snippet("s.a = 1; t.b = 1; y = [s, t];", error="same fields"),
    given=SMALL,
)  # fmt: skip
