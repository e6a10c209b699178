"""Linear algebra and polynomials against Octave. Where signs or order are free, the defining equations are checked."""

import numpy as np
import pytest

from harness import EDGE_INPUTS, Error, Snippet, assert_same, each, explain, run, table

SQUARE = (
    "A = randn(5)",
    "A = complex(randn(4), randn(4))",
    "A = single(randn(3) + 3 * eye(3))",
    "A = -2.5",
    "A = []",
)
OBLONG = ("A = randn(6, 3)", "A = complex(randn(2, 5), randn(2, 5))", "A = single(randn(4, 1))")
WITH_NAN = "A = [4 1 2; 1 NaN 0; 2 0 5]"
AWKWARD = (
    "A = zeros(3)",
    "A = ones(4)",
    "A = magic(6)",
    "A = [0 1 0 0; 0 0 1 0; 0 0 0 1; 1 0 0 0]",
    "A = [2 1 0; 0 2 1; 0 0 2]",
    "A = [1 0 0; 4 2 0; 5 6 3]",
    "A = 1e200 * randn(4)",
    "A = 1e-200 * randn(4)",
    "A = randn(13)",
)
HERMITIAN = (
    "A = randn(6); A = A + A'",
    "A = complex(randn(5), randn(5)); A = A * A'",
    "A = single(randn(4)); A = A + A'",
    "A = hilb(7)",
)


def holds(code, residuals, givens):
    """Snippets in which each residual is at the level of rounding, for A scaled to 1."""
    size = "max([realmin(class(A)); abs(A(:))])"
    parts = ", ".join(f"all(all(abs({r.replace('SIZE', size)}) <= 300 * eps(class(A))))" for r in residuals)
    return each(f"{code} y = [{parts}];", givens, oracle=f"y = true(1, {len(residuals)});")


test_solving = table(
    each(["inv(A)", "det(A)", "A \\ A(:, 1:min(end, 2)) .^ 2", "A .^ 2 / A", "trace(A)"], SQUARE),
    Snippet("A \\ [1; 2; 3]", given=WITH_NAN),
    Snippet("det(A)", given=WITH_NAN, oracle="NaN"),
    Snippet("inv(A)", given=WITH_NAN, oracle="NaN(3)"),
    each(["inv(A)", "det(A)"], ["A = [1 2; 2 4]", "A = zeros(3)", "A = 0"]),
    *(Snippet(f"{f}(A)", given="A = [true false; true true]", oracle=f"{f}(double(A))") for f in ("inv", "det")),
    each(
        "A \\ b",
        [
            "A = randn(7, 3); b = randn(7, 2)",
            "A = complex(randn(6, 2), randn(6, 2)); b = single(randn(6, 1))",
            "A = randn(4, 1); b = complex(randn(4, 1), randn(4, 1))",
            "A = zeros(0, 3); b = zeros(0, 2)",
            "A = zeros(3, 0); b = randn(3, 2)",
            "A = [0 1; 1 0]; b = [2; 3]",
        ],
    ),
    # MATLAB gives a basic solution, or Inf, where Octave gives the solution of least norm.
    Snippet("A \\ b", given="A = [1 2 0; 0 4 3]; b = [8; 18]", oracle="[0; 4; 2 / 3]"),
    Snippet("A \\ b", given="A = [1 2; 1 2; 1 2]; b = [1; 2; 3]", oracle="[0; 1]"),
    Snippet("A \\ b", given="A = [1 2; 2 4]; b = [1; 3]", oracle="[Inf; -Inf]"),
    Snippet("A \\ b", given="A = randn(3); b = randn(2, 1)", error="3 equations"),
    each(["inv(A)", "det(A)", "A ^ 2", "eig(A)", "chol(A)"], "A = randn(2, 3)", error="square"),
    each(["linsolve(A, b)", "linsolve(A, b, struct('UT', true, 'TRANSA', true))"], "A = randn(3); b = randn(3, 1)"),
    each(
        ["lscov(A, b)", "lscov(A, b, w)", "lscov(A, b, toeplitz(0.5 .^ (0:6)))"],
        "A = randn(7, 2); b = randn(7, 1); w = rand(7, 1)",
        nargout=4,
    ),
    each(["cond(A)", "cond(A, 1)", "cond(A, 'fro')", "rank(A)", "pinv(A)"], SQUARE[:4]),
    each(["rank(A)", "pinv(A)"], [*OBLONG, "A = magic(4)", "A = zeros(2, 3)"]),
    Snippet("pinv(A)", given="A = zeros(0, 3)", oracle="zeros(3, 0)"),
    Snippet("lsqminnorm(A, b)", given="A = randn(2, 4); b = randn(2, 1)", oracle="A \\ b"),
    Snippet("subspace(A, B)", given="A = randn(5, 1); B = randn(5, 2)"),
    Snippet("rcond(A)", given="A = randn(4)", oracle="1 / cond(A, 1)"),
)

test_factors = table(
    each("lu(A)", [*SQUARE, *OBLONG]),
    each("[y, y1] = lu(A);", [*SQUARE, *OBLONG]),
    each("[y, y1, p] = lu(A); y2 = double(full(p));", [*SQUARE, *OBLONG, "A = [0 1 2; 0 3 4; 0 6 8]"]),
    Snippet("[~, ~, p] = lu(A, 'vector'); y = p(:);", given=SQUARE[0]),
    each(["[y, y1] = qr(A);", "[y, y1] = qr(A, 0);"], [*SQUARE, *OBLONG, "A = zeros(3, 2)"]),
    each(["[y, y1, p] = qr(A, 0); y2 = double(p);", "[y, y1, p] = qr(A); y2 = double(full(p));"], OBLONG),
    Snippet("qr(A, 'econ')", given=OBLONG[0], oracle="[~, y] = qr(A, 0);"),
    each(["chol(A)", "chol(A, 'lower')"], [f"{given}; A = A * A'" for given in SQUARE]),
    each("chol(A)", ["A = [2 1; 1 2]", "A = [4 2 1; 2 1 0; 1 0 5]", "A = -1"], nargout=2),
    Snippet("chol(A)", given="A = [1 2; 2 1]", error="positive definite"),
    Snippet("[~, y] = chol(A);", given=WITH_NAN, oracle="y = 2;"),
    each("hess(A)", SQUARE[:3], nargout=2),
)

UNIT = "eye(size({0}, 2)) - {0}' * {0}"

test_spectra = table(
    each("svd(A)", [*SQUARE, *OBLONG, *AWKWARD]),
    holds(
        "[U, S, V] = svd(A);",
        ["(A - U * S * V') / SIZE", UNIT.format("U"), UNIT.format("V")],
        [*SQUARE[:4], *OBLONG, *AWKWARD],
    ),
    each("[U, y, V] = svd(A, 'econ'); y = full(y); y1 = U * y * V';", OBLONG),
    each("eig(A)", [*HERMITIAN, "A = -2.5", "A = [1 2; 3 4]", "A = [0 1; -1 0]", "A = triu(randn(4))"]),
    each("e = eig(A); y = sort(real(e)); y1 = sort(imag(e));", [*SQUARE[:3], *AWKWARD]),
    holds("[V, D] = eig(A);", ["(A * V - V * D) / SIZE", UNIT.format("V")], HERMITIAN),
    holds("[V, D] = eig(A);", ["(A * V - V * D) / SIZE", "sum(abs(V) .^ 2) - 1"], [*SQUARE[:4], *AWKWARD]),
    holds("[V, D, W] = eig(A);", ["W' * A - D * W'"], SQUARE[:2]),
    each(["eig(A + A', B * B')", "sort(abs(eig(A, B)))"], "A = randn(4); B = randn(4) + 3 * eye(4)"),
    Snippet("eig(A)", given="A = []", oracle="zeros(0, 1)"),
    # Octave refuses these, as MATLAB once did.
    each(["eig(A)", "svd(A)"], WITH_NAN, oracle="NaN(3, 1)"),
    each(["Z = null(A); y = Z * Z';", "Z = orth(A); y = Z * Z';"], ["A = magic(4)", *OBLONG[:2]], complexity=False),
)

test_matrix_functions = table(
    each(["expm(A)", "A ^ 3", "A ^ -2", "full(A ^ 0)"], SQUARE),
    each("sqrtm(A)", SQUARE[1:]),
    holds("X = sqrtm(A);", ["X * X - A", "min(real(eig(X)), 0)"], SQUARE[0]),
    each(["expm(A)", "sqrtm(A * A')", "(A * A') ^ 0.3"], "A = 5 * randn(4)"),
    each(["sqrtm(A)", "expm(A)"], ["A = [2 1 0; 0 2 1; 0 0 2]", "A = [1 -2; 2 1]", "A = zeros(2)"], complexity=False),
    each("logm(A)", [*SQUARE[1:], "A = expm(randn(4) / 2)", "A = [2 1 0; 0 2 1; 0 0 2]", "A = 1e6 * hilb(3)"]),
    each("polyvalm([2 -1 3], A)", SQUARE[:4]),
    Snippet("2 ^ A", given="A = randn(3)", complexity=False),
    Snippet("A ^ p", given="A = randn(3); p = 5"),
    Snippet("isnan(expm(A))", given="A = [1 NaN; 2 3]", oracle="true(2)"),
)

test_structure = table(
    each(["full(diag(x))", "triu(x)", "tril(x, -1)", "triu(x, 1)", "kron(x, [1 2; 3 4])"], EDGE_INPUTS),
    each("dot(x, x)", EDGE_INPUTS, oracle="sum(conj(x) .* x)"),
    each(["diag(x, 1)", "diag(x, -2)"], ["x = randn(4, 3)", "x = 1:3", "x = int8([1 2; 3 4])", "x = [true; false]"]),
    each(["toeplitz(x(:))", "hankel(x(:))", "vander(x(:))"], [EDGE_INPUTS[i] for i in (2, 3, 4, 5)]),
    each(["toeplitz(x, [x(1) 7 8])", "hankel(x, [x(end) 7])", "dot(x, x')"], "x = randn(4, 1)"),
    each("blkdiag(x, [1 2], x)", EDGE_INPUTS, oracle="cast(blkdiag(x, [1 2], x), class(x))"),
    each(
        ["cross(a, b)", "dot(a, b, 2)"],
        ["a = randn(1, 3); b = single(randn(1, 3))", "a = randn(2, 3); b = 1i * a .^ 2"],
    ),
    each(["cross(a, b)", "dot(a, b)"], "a = 1:3; b = 1:4", error="one size"),
    each(
        "[issymmetric(A), ishermitian(A), issymmetric(A, 'skew'), isdiag(A), istriu(A), istril(A), isbanded(A, 1, 0)]",
        ["A = [1 2; 2 1]", "A = [0 1i; -1i 0]", "A = [1 0 0; 2 3 0]", "A = [1 0; 0 2]", "A = [1 NaN; NaN 1]"],
    ),
    each(["magic(n)", "hilb(n)", "pascal(n)"], [f"n = {n}" for n in (1, 3, 4, 6, 7, 8, 10)]),
    each("compan(x)", ["x = randn(1, 4)", "x = [1i 2 3]"]),
    each("planerot(x)", ["x = [3; 4]", "x = [-3; 0]"], nargout=2),
    each("rref(A)", ["A = magic(4)", "A = [0 1 2; 0 2 5]", OBLONG[0]], nargout=2),
    Snippet("bandwidth(A)", given="A = tril(triu(randn(5), -1), 2)", nargout=2),
)

PAGES = "A = randn(3, 3, 4); B = complex(randn(3, 2, 1, 2), randn(3, 2, 1, 2))"


def by_pages(expression):
    return f"for i = 1:4, for j = 1:2, a = A(:, :, i); b = B(:, :, 1, j); y(:, :, i, j) = {expression}; end, end"


test_pages = table(
    Snippet("pagemtimes(A, B)", oracle=by_pages("a * b")),
    Snippet("pagemtimes(B, 'ctranspose', A, 'transpose')", oracle=by_pages("b' * a.'")),
    Snippet("pagemldivide(A, B)", oracle=by_pages("a \\ b")),
    Snippet("pagemrdivide(pagetranspose(B), A)", oracle=by_pages("b.' / a")),
    Snippet("pageinv(A)", oracle="for i = 1:4, y(:, :, i) = inv(A(:, :, i)); end"),
    Snippet("pagesvd(A)", oracle="for i = 1:4, y(:, 1, i) = svd(A(:, :, i)); end"),
    Snippet("[U, S, V] = pagesvd(B, 'econ'); y = pagemtimes(pagemtimes(U, S), pagectranspose(V));", oracle="y = B;"),
    Snippet("pagectranspose(B)", oracle="conj(permute(B, [2 1 3 4]))"),
    given=PAGES,
)

test_covariance = table(
    each(["cov(x)", "cov(x, 1)"], [EDGE_INPUTS[i] for i in (0, 3, 4, 5)]),
    each("corrcoef(x)", ["x = randn(6, 3)", "x = single(randn(5, 2))"], oracle="cast(corrcoef(x), class(x))"),
    Snippet("corrcoef(x, x .^ 2)", given="x = randn(1, 9)"),
    # Before version 9, Octave gives only the corner of this matrix.
    Snippet("cov(x, x .^ 2)", given="x = randn(1, 9)", oracle="cov([x; x .^ 2]')"),
    Snippet("cov(x, 'omitrows')", given="x = randn(6, 2); x(2) = NaN", oracle="cov(x([1 3:6], :))"),
    Snippet("cov(x)", given="x = []", oracle="NaN"),
    Snippet("cov(x)", given="x = 3"),
)

POLYNOMIALS = ("p = randn(1, 5)", "p = complex(randn(1, 3), randn(1, 3))", "p = single([2 -3 1])", "p = 4")

test_polynomials = table(
    each(["polyval([2 -1 3], x)", "polyval(1 ./ (1:40), x)"], EDGE_INPUTS),
    each(["polyval(p, [0.5 2])", "polyder(p)", "polyint(p, 2)", "polyder(p, [1 2])"], POLYNOMIALS),
    each("poly(p)", POLYNOMIALS, oracle="cast(poly(p), class(p))"),
    each(
        "r = cast(roots(p), class(p)); y = sort(real(r(:))); y1 = sort(imag(r(:)));",
        [*POLYNOMIALS[:3], "p = [0 0 1 -3 2 0]", "p = [1 0 0 0 0 -1]", "p = poly([1e-4 1 1e4])"],
    ),
    each("size(roots(p), 1)", ["p = 4", "p = []", "p = [0 0]"]),
    each(["poly(roots(p))", "roots(p)"], "p = [1 2 5]"),
    Snippet("roots(p)", given="p = [1 NaN]", error="NaN"),
    Snippet("poly(A)", given="A = randn(4)"),
    Snippet("polyder(p, q)", given="p = [1 2 3]; q = [1 5]", nargout=2),
    each(
        "polyfit(x, sin(x), 3)",
        ["x = randn(1, 9)", "x = single(randn(8, 1))", "x = complex(randn(5, 1), 1)", "x = 1:4"],
    ),
    Snippet("[y, S, y1] = polyfit(x, sin(x), 2); y1 = y1(:); [y2, y3] = polyval(y, x, S, y1);", given="x = 1:9"),
    Snippet("polyfit(x, x, 1)", given="x = [1 NaN 3]"),
)


def per_page(body):
    """A function that applies `body` to each page M of A, and to the columns H of it that a mask keeps."""
    return f"""function y = f(A, used)
y = zeros(size(used));
for k = 1:size(A, 3)
    M = A(:, :, k);
    keep = used(:, k);
    H = M(:, keep);
    {body}
end
"""


def check_fused(body, expected, device):
    rng = np.random.default_rng(2)
    pages, used = rng.standard_normal((4, 4, 9)), rng.random((4, 9)) < 0.6
    used[0] = True
    used[:, 1] = True
    used[1:, 2] = False
    (y,) = run(per_page(body), pages, used, device=device)
    assert_same(y, np.stack([expected(pages[:, :, k], used[:, k]) for k in range(9)], axis=1))
    assert len(explain(per_page(body), pages, used, device=device)["kernels"]) == 1


def least_squares(page, keep):
    x = np.zeros(4)
    x[keep] = np.linalg.lstsq(page[:, keep], page[3], rcond=None)[0]
    return x


def test_factorizations_fuse(device):
    body = "y(:, k) = det(M) * (M \\ M(4, :)');"
    check_fused(body, lambda page, _: np.linalg.det(page) * np.linalg.solve(page, page[3]), device)


@pytest.mark.parametrize("solution", ["H \\ b", "inv(H' * H) * (H' * b)", "R \\ (R' \\ (H' * b))", "pinv(H) * b"])
def test_sizes_may_differ_from_page_to_page(solution):
    check_fused(f"b = M(4, :)'; R = chol(H' * H); y(keep, k) = {solution};", least_squares, "cpu")


def test_eigenvalues_fuse():
    check_fused("y(:, k) = sort(abs(eig(M)));", lambda page, _: np.sort(abs(np.linalg.eigvals(page))), "cpu")


@pytest.mark.parametrize(
    ("code", "reason"), [("eig(A, ones(2))", "nearly singular B"), ("A ^ 0.5", "nearly defective")]
)
def test_what_would_be_inaccurate_is_refused(code, reason):
    with pytest.raises(Error, match=reason):
        run(f"function y = f(A)\ny = {code};", np.array([[1.0, 2], [0, 1]]), device="reference")
