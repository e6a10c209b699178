"""What keeps the calls of programs with little work for each slice short: sorts, directions, pivots, graphs, lists."""

import numpy as np
import pytest

from harness import Error, Tolerance, assert_same, load, open_device, run
from resident import to_device

GPU = "opencl,local=220K"  # planned for, with no compiler to wait for

# ---- Sorts ----

SORTS = """
function [a, b] = f(x, counts)
a = zeros(size(x)); b = a;
for k = 1:size(x, 2)
    [~, a(:, k)] = sort(x(:, k));
    [~, order] = sort(single(x(1:counts(k), k)), 'descend');
    b(1:counts(k), k) = order;
end
end
"""


@pytest.mark.parametrize("length", [11, 150, 256])
def test_short_lines_are_sorted_stably(length, device):
    if device == "opencl" and length != 150:
        pytest.skip("PoCL is slow to compile")
    random = np.random.default_rng(1)
    x = random.choice([np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, -1.5, 1.5, *random.random(20)], (length, 9))
    counts = np.array([[0, 1, 2, length, length - 1, length // 2, 10, 7, 3]], float)
    got = run(SORTS, x, counts, device=device, schedule="team=64")
    assert_same(got[0], np.argsort(x, axis=0, kind="stable") + 1.0)
    assert_same(got[1], run(SORTS, x, counts)[1])


def test_such_a_sort_has_no_loop():
    source = "function y = f(x)\ny = median(x);"
    assert "for" not in load(source, "cpu").explain(np.ones((150, 99)), listing="kernel-ir", target=GPU).split()


# ---- exp(1i * angle(z)) ----


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_the_direction_of_any_number(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, 3 * limits.tiny, 1e-17, 0.3, 1, 7e16, limits.max, np.inf, np.nan]
    parts = np.array([sign * size for size in sizes for sign in (1.0, -1.0)], limits.dtype)
    z = np.empty((parts.size, parts.size), dtype)
    z.real, z.imag = parts[:, None], parts
    (got,) = run("function y = f(z)\ny = exp(1i * angle(z));", z, device="cpu")
    want = np.exp(1j * np.angle(z.astype(complex))).astype(dtype)
    assert_same(got, want, Tolerance(relative=4 * limits.eps))


def test_a_direction_takes_no_angle():
    listing = load("function y = f(z)\np = angle(2 * z); y = abs(z) .* exp(1j * p);").explain(
        np.full((4, 4), 1j), listing="ir"
    )
    assert "atan2" not in listing


# ---- Small matrices ----


def test_a_complex_pivot_is_inverted_once_and_a_zero_one_still_gives_infinities():
    source = "function X = f(A, B)\nX = A \\ B;"
    (x,) = run(source, np.array([[2j, 0], [0, 0]]), np.full((2, 3), 1 + 1j))
    assert np.isinf(x[1]).all()
    listing = load(source).explain(np.full((3, 3), 1j), np.full((3, 7), 1j), listing="ir")
    assert not [line for line in listing.splitlines() if "= div" in line and "7" in line.rpartition(":")[2]]


@pytest.mark.parametrize(("dtype", "size"), [(np.complex128, 2.0**-1030), (np.complex64, 2.0**-130)])
def test_a_subnormal_pivot_does_not_overflow(dtype, size):
    a, x = np.array([[2j, 1], [1, 1j]]), np.array([[1.0], [2j]])
    (got,) = run("function X = f(A, B)\nX = A \\ B;", (a * size).astype(dtype), (a @ x * size).astype(dtype))
    assert_same(got, x.astype(dtype))


def test_loops_over_a_small_ragged_matrix_are_written_out():
    source = """
    function y = f(A)
    y = zeros(3, size(A, 3));
    for k = 1:size(A, 3)
        rows = find(A(:, 1, k) > 0);
        y(rows, k) = A(rows, rows, k) \\ A(rows, 3, k);
    end
    """
    text = load(source, "cpu").explain(np.ones((3, 3, 500)), listing="source", target="sm_90")
    assert "#pragma unroll" in text


def test_a_short_loop_round_many_longer_ones_stays_a_loop():
    """Written out, such a nest took NVRTC minutes."""
    source = """
    function y = f(x)
    y = x;
    for k = 1:size(x, 2)
        v = x(:, k);
        for round = 1:16
            for step = 1:16, v = filter([1 2], [1 -0.5], flipud(v)) / step; end
        end
        y(:, k) = v;
    end
    """
    text = load(source, schedule="team=1").explain(np.ones((64, 500)), listing="source", target="sm_90")
    assert text.count("#pragma unroll") == 0


# ---- Calls ----

STAGES = """
function [y, total] = f(x, gain)
if any(x(:) > 100), error('too large'); end
y = (x - mean(x(:))) * gain;
total = sum(y(:) .^ 2);
end
"""


@pytest.fixture
def cuda():
    return open_device("cuda")


def test_calls_that_repeat_see_new_data_values_addresses_and_failures(cuda):
    """From the ninth alike, a call's kernels go as one graph."""
    random, program = np.random.default_rng(1), load(STAGES, "cuda")
    refill = load("function y = f(x)\ny = x + 0;", "cuda")
    places = [to_device(cuda, np.zeros((300, 400), order="F")) for _ in range(2)]
    for round_ in range(70):
        x, gain = random.standard_normal((300, 400)), 2.0 + (round_ >= 40)
        x[5, 5] += 1000 * (round_ in (30, 66))
        place = places[round_ % 2]
        refill.call_values([cuda.library.wrap(x)], [place])
        args = [place, cuda.library.wrap(gain)]
        if x.max() > 100:
            with pytest.raises(Error, match="too large"):
                program.call_values(args, [None, None], keep_on_device=True)
            continue
        y, total = (value.to_python() for value in program.call_values(args, [None, None], keep_on_device=True))
        assert_same(y, (x - x.mean()) * gain)
        assert_same(total, (y**2).sum())


@pytest.mark.parametrize("keep_on_device", [False, True])
def test_a_short_list_in_much_room_comes_out_whole(keep_on_device, device):
    x = np.random.default_rng(1).random((100_000, 1))
    program = load("function y = f(x)\nk = find(x > 0.999); y = [k, x(k), -k];", device)
    (y,) = program.call_values([program.library.wrap(x)], [None], keep_on_device=keep_on_device)
    k = np.flatnonzero(x > 0.999)
    assert_same(y.to_python(), np.column_stack([k + 1.0, x[k, 0], -1.0 - k]))


def test_values_that_the_host_works_out_follow_each_small_argument(device):
    source = """
    function [y, z] = f(x, gain, taps, n)
    if gain > 5, error('too much gain'); end
    z = kron(taps, [1 gain]);
    y = x(1:n) * exp(gain) + z(3) * (sum(taps) > 3);
    end
    """
    program, x = load(source, device), np.arange(200.0)[:, None]
    calls = [(1.0, [1.0, 2], 9.0), (1.0, [1.0, 3], 9.0), (2.0, [1.0, 3], 9.0), (2.0, [1.0, 3], 7.0)]
    for gain, taps, n in [each for each in calls + calls[::-1] for _ in range(2)]:
        y, z = program.call(x, gain, np.array([taps]), n)
        assert_same(z, np.kron([taps], [1, gain]))
        assert_same(y, x[: int(n)] * np.exp(gain) + taps[1] * (sum(taps) > 3))
        with pytest.raises(Error, match="too much gain"):
            program.call(x, 6.0, np.array([taps]), n)


@pytest.mark.parametrize("share", [0, 0.02, 1])
def test_pieces_are_joined_by_their_lengths(share, device):
    if device == "opencl":
        pytest.skip("PoCL is slow to compile")
    source = """
    function [list, row] = f(x)
    list = []; row = 7;
    for k = 1:size(x, 2)
        hit = find(x(:, k) > 0);
        list = [list; hit, x(hit, k) * k];
        row = [row, hit'];
    end
    """
    x = share - np.random.default_rng(1).random((300, 256))
    x[:, [0, 100, 101, 255]] *= share == 1
    columns, rows = np.nonzero(x.T > 0)
    found, row = run(source, x, device=device)
    assert_same(found.reshape(-1, 2), np.column_stack([rows + 1, x[rows, columns] * (columns + 1)]))
    assert_same(row, np.array([[7.0, *rows + 1]]))
