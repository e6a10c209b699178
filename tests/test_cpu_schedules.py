"""The CPU's vector code against the reference interpreter, under every way of using lanes."""

import itertools

import numpy as np
import pytest

from harness import Error, assert_same, load, run

SCHEDULES = ["", "lanes=1", "lanes=2,across=1", "lanes=16,across=1", "lanes=4,across=2"]
rng = np.random.default_rng(7)


def real(*shape, dtype=np.float64):
    return rng.standard_normal(shape).astype(dtype)


def cplx(*shape, dtype=np.complex64):
    return (real(*shape) + 1j * real(*shape)).astype(dtype)


SPECIAL = [
    0.0,
    -0.0,
    np.nan,
    np.inf,
    -np.inf,
    0.5,
    -0.5,
    2.5,
    0.49999999999999994,
    27,
    1e7,
    1000,
    1e22,
    -3,
    2.0**52 + 1,
]

PROGRAMS = {
    "columns": (
        """
        function y = f(x, h)
        y = x;
        for k = 1:size(x, 2)
            y(:, k) = ifft(fft(x(:, k)) .* h);
        end
        """,
        [cplx(20, 19), cplx(20, 1)],
    ),
    "rows": (
        """
        function [y, peak] = f(x)
        y = complex(x);
        peak = zeros(size(x, 1), 1);
        for k = 1:size(x, 1)
            y(k, :) = fft(x(k, :));
            [~, peak(k)] = max(abs(y(k, :)));
        end
        """,
        [real(21, 18)],
    ),
    "patterns": (
        """
        function [a, b, c, d] = f(x, order)
        a = x; c = x; d = x;
        b = zeros(111, size(x, 2), 'like', x);
        for k = 1:size(x, 2)
            v = x(:, k);
            a(end:-1:1, k) = circshift(v, k) + v(order) + v([1 1:end-1]);
            b(:, k) = reshape([v, 2 * v, v(end:-1:1)].', [], 1);
            c(order, k) = v;
            v(1:2:end-1) = v(2:2:end) - v(ceil((1:18) / 2));
            d(:, k) = v;
        end
        """,
        [real(37, 18, dtype=np.float32), rng.permutation(37).reshape(-1, 1) + 1.0],
    ),
    "uneven loops": (
        """
        function [y, steps, total] = f(x, lengths)
        y = x;
        steps = zeros(1, size(x, 2));
        total = steps;
        for k = 1:size(x, 2)
            v = x(:, k);
            while max(abs(v)) > 0.3
                v(v > 0) = v(v > 0) / 2;
                if v(1) < 0
                    v = -v;
                else
                    v = v([2:end 1]);
                end
                steps(k) = steps(k) + 1;
            end
            y(:, k) = v;
            total(k) = sum(x(1:lengths(k), k));
        end
        """,
        [real(19, 23), rng.integers(0, 20, (1, 23)).astype(float)],
    ),
    "pixels": (
        """
        function [y, count] = f(x, w)
        y = zeros(size(x));
        count = zeros(size(x), 'uint8');
        for j = 1:size(x, 2)
            for i = 1:size(x, 1)
                v = x(i, j) * w(i) + x(max(i - 1, 1), min(j + 1, end));
                while abs(v) < 2 && count(i, j) < 9
                    v = v * v - 0.8;
                    count(i, j) = count(i, j) + 1;
                end
                if v > 0
                    y(i, j) = v + j;
                end
            end
        end
        """,
        [real(21, 5), real(21, 1)],
    ),
    "edges": (
        """
        function [a, b, c, d] = f(x, w, short)
        a = conv2(x, w, 'same');
        b = circshift(x, [5 -3]) + x([1 1:end-1], [2:end end]);
        c = short .* w(:, 1) + mod(short * 100, 0.7);
        d = x;
        for k = 1:size(x, 2)
            d(:, k) = conv(x(:, k), w(:), 'same') + circshift(x(:, k), k) + sort(x(:, k));
        end
        """,
        [real(70, 11), real(3, 3), real(3, 13)],
    ),
    "pages": (
        """
        function [y, sums] = f(a, b)
        y = a;
        sums = zeros(6, size(a, 3));
        for k = 1:size(a, 3)
            y(:, :, k) = a(:, :, k) * b - a(:, :, k).';
            sums(:, k) = cumsum(sum(y(:, :, k), 2)) + min(a(:, :, k)).';
        end
        """,
        [real(6, 6, 17), real(6, 6)],
    ),
    "triangles": (
        """
        function [y, stopped] = f(x)
        y = x;
        stopped = zeros(1, size(x, 3));
        for p = 1:size(x, 3)
            M = x(:, :, p);
            for k = 1:9
                if M(k, k) > 1.5, stopped(p) = k; break, end
                M(k+1:9, k+1:9) = M(k+1:9, k+1:9) / 2 - sin(M(k+1:9, k)) * M(k, k+1:9);
                M(1:k, 9) = M(min(k + (1:k), 9), 1);
            end
            y(:, :, p) = M;
        end
        """,
        [real(9, 9, 37)],
    ),
    "ordered loops": (
        """
        function [y, last] = f(x)
        y = x;
        last = zeros(size(x));
        for k = 1:size(x, 2)
            state = 0;
            for i = size(x, 1):-1:1
                state = state / 2 + exp(x(i, k) / 3);
                y(i, k) = state;
                last(min(max(round(i + x(i, k) / 0.3), 1), end), k) = i;
            end
        end
        """,
        [real(75, 5)],
    ),
    "colour lookups": (
        """
        function [a, b] = f(picture, pairs, at)
        a = zeros(3, numel(at), 'uint8');
        b = zeros(2, numel(at), 'single');
        for k = 1:numel(at)
            i = floor(abs(at(k)) * 3);
            a(:, k) = single(picture(:, min(i + 1, end))) * at(k) + 0.5;
            b(:, k) = single(pairs(:, max(min(i - 1, end), 1))) + single(picture(2, i + 1));
        end
        """,
        [
            rng.integers(0, 256, (3, 20), dtype=np.uint8).copy("F"),
            rng.integers(-30000, 30000, (2, 6), dtype=np.int16).copy("F"),
            real(1, 99, dtype=np.float32),
        ],
    ),
    "integers": (
        """
        function [a, b, c, d] = f(x, y, z)
        a = x * 3 - uint8(y);
        b = idivide(y, int16(x) - 7) + mod(y, 5);
        c = x > 99 & y < 0 | z > 1;
        d = int32(z * 1e9) + int32(c);
        """,
        [
            rng.integers(0, 256, (7, 5), dtype=np.uint8),
            rng.integers(-300, 300, (7, 5), dtype=np.int16),
            real(7, 5, dtype=np.float32),
        ],
    ),
}


@pytest.mark.parametrize(
    ("name", "schedule"),
    [
        *itertools.product(PROGRAMS, SCHEDULES),
        ("pixels", "lanes=16,across=2"),
        ("integers", "lanes=16,across=2"),
        ("colour lookups", "lanes=8,across=2"),
    ],
)
def test_schedules_agree(name, schedule):
    source, args = PROGRAMS[name]
    for got, expected in zip(run(source, *args, device="cpu", schedule=schedule), run(source, *args), strict=True):
        assert_same(got, expected)


@pytest.mark.parametrize("schedule", ["", "lanes=1", "lanes=2", "lanes=16"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_special_values(dtype, schedule):
    source = """
        function [a, b, c, d, e, g, h, s] = f(x, y)
        a = round(x); b = floor(x) + fix(y); c = min(x, y); d = max(x, y);
        e = log10(abs(x)); g = 1 ./ abs(x); h = 1 ./ -x; s = sin(x) + exp(-abs(y));
        """
    x, y = (np.array(grid, dtype) for grid in np.meshgrid(SPECIAL, SPECIAL))
    *exact, smooth = run(source, x, y, device="cpu", schedule=schedule)
    *expected, expected_smooth = run(source, x, y)
    powers_of_ten = np.isin(x, [1000, 1e7])
    exact[4], expected[4] = exact[4][powers_of_ten], expected[4][powers_of_ten]
    for got, wanted in zip(exact, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
    assert_same(smooth, expected_smooth)


def test_a_function_gives_one_answer_for_scalars_and_vectors():
    source = """
        function found = f(x)
        found = zeros(1, size(x, 2));
        for k = 1:size(x, 2)
            a = sin(abs(x(:, k)));
            for i = 1:size(x, 1)
                found(k) = found(k) + (a(i) == sin(abs(x(i, k))));
            end
        end
        """
    (found,) = run(source, cplx(67, 9), device="cpu", schedule="across=1")
    np.testing.assert_array_equal(found, np.full((1, 9), 67))


def test_a_slice_does_not_depend_on_its_neighbours():
    source, (x,) = PROGRAMS["rows"]
    program = load(source, "cpu", "across=2")
    whole = program.call(x)[0]
    for count in [2, 3, 5, 9]:
        np.testing.assert_array_equal(program.call(x[:count])[0], whole[:count])


@pytest.mark.parametrize("schedule", ["lanes=1", "lanes=4,across=2", "lanes=16,across=2"])
def test_the_first_failing_slice_is_named(schedule):
    source = """
        function y = f(x, at)
        y = zeros(size(at));
        for k = 1:numel(at)
            y(k) = x(at(k));
        end
        """
    at = np.ones((1, 23))
    at[0, [17, 18, 22]] = [1234, 77, 0]
    with pytest.raises(Error, match="1234"):
        run(source, real(1, 9), at, device="cpu", schedule=schedule)


def test_a_while_loop_within_another_compiles():
    source = """
        function y = f(x)
        y = x;
        for k = 1:size(x, 2)
            v = cumsum(x(:, k));
            while max(abs(v)) > 1
                top = max(abs(v));
                while top > 2
                    top = top / 2;
                end
                v = v / (top + 1);
            end
            y(:, k) = v(end:-1:1);
        end
        """
    x = real(600, 5)
    assert_same(run(source, x, device="cpu")[0], run(source, x)[0])


def test_both_sides_of_a_branch_fill_one_array():
    source = """
        function y = f(x, w)
        y = x;
        for k = 1:size(x, 2)
            u = x(:, k);
            for step = 1:3
                v = sin(w + x(1, k));
                if x(2, k) > 0, continue, end
                [u, v] = deal(v, u);
            end
            y(:, k) = u + v;
        end
        """
    args = real(12, 37), real(12, 1)
    assert_same(run(source, *args, device="cpu", schedule="across=2")[0], run(source, *args)[0])


@pytest.mark.parametrize("counter", ["1:size(x, 2)", "size(x, 2):-1:1", "size(x, 2) - 90:size(x, 2)"])
def test_the_next_slice_is_fetched_wherever_a_loop_starts(counter):
    source = f"function y = f(x)\ny = x; for k = {counter}, y(:, k) = 2 * fft(x(:, k)); end"
    x = np.asfortranarray(cplx(1024, 100))
    program = load(source, "cpu")
    assert "__builtin_prefetch(a0" in program.explain(x, listing="source")
    assert_same(program.call(x), run(source, x))
