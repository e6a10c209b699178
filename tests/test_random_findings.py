"""The faults that the random programs have found, each in its smallest form."""

import numpy as np
import pytest

from harness import Error, Snippet, Status, library, load, run, table

EMPTIED = (
    "y = zeros(1, 100); for k = 1:100, v = x(k); y(k) = {}(v(v > 0.5)); end",
    "y = x; for k = 1:99, v = []; for j = k:k+1, if x(j) > 0.5, v(end+1) = x(j); end, end, y(k) = {}(v); end",
    "v = x(1); y = {}(v(v > 2));",
)
test_an_array_that_turns_out_empty_folds_to_a_scalar = table(
    [code.format(name) for code in EMPTIED for name in ("sum", "prod", "mean", "any", "all", "var")],
    given="x = rand(1, 100)",
)


def test_a_limit_below_the_size_of_a_table_names_the_table():
    program = load("function y = f(x)\ny = x .* sort(sin(1:50000))';", "cpu")
    with pytest.raises(Error, match="tables .* take 400000 bytes"):
        program.call_values([library().wrap(np.ones((50000, 2), order="F"))], [None], memory_limit=100000)


test_a_matrix_that_is_0x0_in_some_slices_folds_to_a_scalar = table(
    [
        f"y = zeros(2, 60); for k = 1:60, v = {name}(A(1:n(k), 1:n(k))); y(:, k) = [numel(v); sum(v)]; end"
        for name in ("sum", "prod", "mean", "any", "all")
    ],
    given="A = rand(3); n = repmat([2 0 3], 1, 20)",
)


def test_a_library_function_refuses_a_matrix_that_is_0x0_in_some_slices():
    source = "function y = f(A, n)\ny = n; for k = 1:numel(n), y(k) = numel(var(A(1:n(k), 1:n(k)))); end"
    with pytest.raises(Error, match="is 0x0 here") as caught:
        run(source, np.eye(3), np.tile([2.0, 0, 3], (1, 20)))
    assert caught.value.status == Status.UNSUPPORTED


@pytest.mark.parametrize("name", ["reference", "cpu", "cuda"])
def test_a_real_array_takes_a_result_whose_imaginary_parts_are_zero(name):
    program = load("function y = f(a, b)\ny = a .* b;", name)
    a, y = np.arange(1.0, 41).reshape(40, 1) * 1j, np.zeros((40, 1))
    program.call_values([library().wrap(a), library().wrap(a)], [library().wrap(y)])
    assert (y == a * a).all()
    with pytest.raises(Error, match="is 40x1 complex double, but"):
        program.call_values([library().wrap(a), library().wrap(a + 1)], [library().wrap(y)])


test_a_product_over_an_inner_size_of_0_or_1 = table(
    [
        Snippet(
            f"y = zeros(2, 60); for k = 1:60, i = 1:min(n(k), 1); v = {product}; y(:, k) = [numel(v); sum(v(:))]; end",
            compiled=True,
        )
        for product in (
            "s(1, i) * s(i, 1)",
            "s(1, i) * A(i, :)",
            "A(:, i) * s(i, 1)",
            "s(i, 1) \\ A(i, :)",
            "A(:, i) / s(1, i)",
        )
    ],
    given="s = 3; A = rand(3); n = repmat([2 0 3], 1, 20)",
    devices=("cpu", "cuda"),
)


test_a_column_of_one_element_that_might_have_grown = table(
    "y = x(1, 1:nnz(x > 5)); for k = 1:nnz(x > 0), [y, ~, i] = unique(y); y = [y, i(:)']; end",
    given="x = [7, 1, 2, zeros(1, 5000)]",
)


test_a_subscript_that_steps_backwards = table(
    "y = zeros(3, 9); for k = 2:8, v = A(:, k); y(:, 10 - k) = v(mod(p' * 3 + k, 6) + 1) + y(:, k - 1); end",
    "y = B; for k = 1:9, y(:, 12 - k) = mod(y([2 1], 12 - k) + 2 * y(:, 13 - k), 23) - 9; end",
    given="A = randn(6, 9); p = [1 4 2]; B = randi(9, 2, 13)",
    compiled=True,
    devices=("opencl", "cuda"),
)


test_a_counter_divided_by_itself = table(
    "y = zeros(1, 41); for k = 0:40, y(k + 1) = x(mod(k, k) + 1) + sum(x(1:mod(k, 7))); end",
    "y = zeros(1, 41); for k = 0:40, y(k + 1) = sum(x(mod(mod(k, k), 48) + 1:48 - mod(floor(k / -2), 48))); end",
    given="x = rand(1, 48)",
    compiled=True,
    devices=("cpu", "cuda"),
)


def test_short_vectors_that_overlap_from_round_to_round():
    """GCC's predictive commoning passes a stored vector on to a later load, though a store between overlaps it."""
    source = """function y = f(y)
    for k = 17:-1:1, y(k + (2:3), 3) = max(y(k + (2:3), 3), mod(2 * y(k + (4:5), 3), 23) - 9); end"""
    for seed in range(30):
        x = np.random.default_rng(seed).integers(-8, 9, (22, 5)).astype(float, order="F")
        assert np.array_equal(run(source, x, device="cpu")[0], run(source, x)[0])


def test_a_row_that_grows_under_a_test_of_its_elements():
    """GCC 12.2 gives the counter of `w(:, [1, 1:end-1])` the range of the subscript that it picks."""
    source = """function y = f(x, n)
    y = zeros(70, 3, 'single');
    for k = 1:70
        v = x(1, 1:min(max(double(x(mod(n * 3 + k, 1) + 1)), 0), 1));
        w = single([mod(size(v, 1), 99), mod(double(isscalar(v)), 99), mod(double((1:numel(v)) * mod(v, 3)), 99)]);
        w = w(:, [1, 1:end-1]);
        row = zeros(1, 0, 'single');
        for j = find(w(1, :) > 0)
            if w(end, j) ~= 2, row(:, j) = mod(w(:, j) + size(row, 2), 23) - 9; end
        end
        y(k, :) = row + y(k, :);
    end"""
    x = np.full((70, 1), 4, "f4")
    assert np.array_equal(run(source, x, 1.0, device="cpu")[0], run(source, x, 1.0)[0])


test_a_mask_times_a_large_whole_number = table(
    "y = int64(m * 2^61);",
    "y = int64((x > 0.5) * 1e6 * 1e6);",
    "y = int64(double(uint8(x > 0.5)) * 2^40);",
    "y = int64(single(int32(~m)) * 2^40);",
    "y = (x > 0.5) * 1e6 * 1e6 > 2e9;",
    given="x = rand(70, 5); m = rand(70, 5) > 0.5",
    compiled=True,
    devices=("cpu", "opencl", "cuda"),
)


def test_a_kernel_with_many_arguments_may_end_in_a_scatter():
    """With AVX-512, GCC 13 would make that a jump, and store its vectors at addresses that are not aligned."""
    source = """function z = f(x, n)
    y = zeros(70, 3, 'single');
    for k = 1:9, y = y + x(:, :, k).'; end
    z = y(:, 2:end-1);
    z(1:n, :) = 2 * z(end+1-n:end, :);"""
    args = np.arange(3 * 70 * 9, dtype="f4").reshape((3, 70, 9), order="F"), 20.0
    (z,) = load(source, "cpu").call_values([library().wrap(arg) for arg in args], [None], memory_limit=2354)
    assert np.array_equal(z.to_python(), run(source, *args)[0])
