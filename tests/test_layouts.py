"""Kernels read and write the caller's arrays as they lie on the device: pitched, row-major, and in place."""

import ctypes as ct

import numpy as np
import pytest

from binding import Array, Value
from harness import Error, assert_same, library, load, open_device

RNG = np.random.default_rng(5)
GAP = -7.0
without_pocl = pytest.mark.parametrize("device", ["cpu", "cuda"])  # which takes seconds for each kernel


class Resident:
    """An array with gaps in a device's memory, starting at the block's first byte."""

    def __init__(self, device, x, layout):
        if layout == "row-major":
            self.host, self.part = np.full(x.shape, GAP, x.dtype), np.s_[...]
        else:
            room = (x.shape[0] + 3 if layout == "pitched" else 2 * x.shape[0], *(n + 1 for n in x.shape[1:]))
            rows = slice(x.shape[0]) if layout == "pitched" else slice(None, None, 2)
            self.host, self.part = np.full(room, GAP, x.dtype, order="F"), (rows, *map(slice, x.shape[1:]))
        self.host[self.part] = x
        self.block = library().wrap(self.host.ravel(order="K")).copy_to(device)
        described = Array.from_buffer_copy(self.block.array)
        described.ndims, described.dims[: x.ndim] = x.ndim, x.shape
        described.strides[: x.ndim] = self.host[self.part].strides
        self.value = Value(library(), library().create("array_wrap", ct.byref(described)), self.block)

    def read(self):
        """The array's elements, after checking that its gaps are as they were."""
        memory = self.block.to_python().reshape(self.host.shape, order="C" if self.host.flags.c_contiguous else "F")
        elements = memory[self.part].copy()
        memory[self.part] = GAP
        assert (memory == GAP).all()
        return elements


def call_with_peak(program, args, results):
    """The bytes that a warm call allocates."""
    program.device.peak_bytes()
    held = program.device.peak_bytes()
    program.call_values(args, results)
    return program.device.peak_bytes() - held


CASES = {
    "columns": ("y = real(ifft(fft(x) .^ 2));", lambda x: np.fft.ifft(np.fft.fft(x, axis=0) ** 2, axis=0).real),
    "reshaped": ("y = reshape(2 * flipud(x(:)), size(x));", lambda x: 2 * x[::-1, ::-1]),
}


@pytest.mark.parametrize(
    ("name", "given", "wanted"),
    [
        ("columns", "pitched", "row-major"),
        ("columns", "row-major", "stepped"),
        ("reshaped", "stepped", "pitched"),
        ("reshaped", "row-major", "row-major"),
    ],
)
@without_pocl
def test_strided_arrays_need_no_dense_copy(device, name, given, wanted):
    code, oracle = CASES[name]
    program, x = load(f"function y = f(x)\n{code}", device), RNG.standard_normal((24, 2001))
    argument, result = Resident(program.device, x, given), Resident(program.device, 0 * x, wanted)
    assert call_with_peak(program, [argument.value], [result.value]) < x.nbytes / 4
    assert_same(result.read(), oracle(x))
    assert np.array_equal(argument.read(), x)


@without_pocl
def test_a_strided_argument_can_be_printed_and_returned(device):
    program, x = load("function [y, z] = f(x)\nfprintf('%d', x);\ny = x;\nz = x;", device), RNG.integers(0, 9, (9, 11))
    argument, result, pieces = (
        Resident(program.device, 1.0 * x, "pitched"),
        Resident(program.device, 0.0 * x, "stepped"),
        [],
    )
    y, _ = program.call_values([argument.value], [None, result.value], on_print=lambda _fd, text: pieces.append(text))
    assert "".join(pieces) == "".join(map(str, x.ravel(order="F")))
    assert np.array_equal(y.to_python(), x)
    assert np.array_equal(result.read(), x)


@pytest.mark.parametrize("layout", ["pitched", "stepped", "row-major"])
@pytest.mark.parametrize("shape", [(9, 2), (1, 11), (700, 5), (3, 1, 4), (300, 3, 2)])
def test_a_copy_closes_the_gaps(device, layout, shape):
    home, x = open_device(device), RNG.standard_normal(shape)
    array = Resident(home, x, layout)
    for place in (home, None):
        assert np.array_equal(array.value.copy_to(place).to_python(), x)


@pytest.mark.parametrize("on_device", [False, True])
def test_a_list_leaves_its_room_without_the_gaps(device, on_device):
    program = load("function y = f(x)\nk = find(x > 2);\ny = cat(3, [k, x(k)], [-k, 2 * k]);", device)
    x = RNG.standard_normal((5000, 1))
    for least in (2, -9):  # few rows, and nearly all
        data = x + 2 - least
        data[0] = 0
        k = np.flatnonzero(data > 2)
        (y,) = program.call_values([library().wrap(data)], [None], keep_on_device=on_device)
        assert np.array_equal(y.to_python(), np.dstack([np.c_[k + 1, data[k]], np.c_[-k - 1, 2 * k + 2]]))


ELIMINATE = """
    function A = f(A)
    n = size(A, 1);
    for p = 1:size(A, 3)
        M = A(:, :, p);
        for k = 1:n - 1
            M(k+1:n, k) = M(k+1:n, k) / M(k, k);
            M(k+1:n, k+1:n) = M(k+1:n, k+1:n) - M(k+1:n, k) * M(k, k+1:n);
        end
        A(:, :, p) = M;
    end"""


def eliminate(pages):
    m = pages.copy()
    for k in range(len(m) - 1):
        m[k + 1 :, k] /= m[k, k]
        m[k + 1 :, k + 1 :] -= m[k + 1 :, k : k + 1] * m[k : k + 1, k + 1 :]
    return m


@pytest.mark.parametrize("n", [5, 19])
def test_a_batch_with_a_leading_dimension_is_factored_in_place(device, n):
    program, pages = load(ELIMINATE, device), RNG.random((n, n, 1001)) + n * np.eye(n)[:, :, None]
    batch = Resident(program.device, pages, "pitched")
    assert call_with_peak(program, [batch.value], [batch.value]) < pages.nbytes / 2
    assert_same(batch.read(), eliminate(pages))


@pytest.mark.parametrize(
    ("code", "oracle", "is_direct"),
    [
        ("x = 2 * x + 1;", lambda x: 2 * x + 1, True),
        ("x = x - mean(x);", lambda x: x - x.mean(0), True),
        ("x = 2 * flipud(x);", lambda x: 2 * x[::-1], False),
        ("x = x + circshift(x, 1, 2);", lambda x: x + np.roll(x, 1, 1), False),
    ],
    ids=["elementwise", "columns", "flipped", "stencil"],
)
def test_a_result_that_is_its_argument(device, code, oracle, is_direct):
    program, x = load(f"function x = f(x)\n{code}", device), RNG.standard_normal((37, 1003))
    array = Resident(program.device, x, "pitched")
    assert (call_with_peak(program, [array.value], [array.value]) < x.nbytes / 2) == is_direct
    assert_same(array.read(), oracle(x))


@without_pocl
def test_results_may_swap_their_arguments(device):
    program, (x, y) = load("function [y, x] = f(x, y)\ny = y + 1;", device), RNG.standard_normal((2, 20, 30))
    a, b = Resident(program.device, x, "pitched"), Resident(program.device, y, "row-major")
    program.call_values([a.value, b.value], [a.value, b.value])
    assert_same([a.read(), b.read()], [y + 1, x])


def test_a_failure_leaves_the_argument_of_a_call_in_place_intact(device):
    program = load("function x = f(x, at)\nfor k = 1:size(x, 2)\nx(at(k), k) = 0;\nend", device, "slices=8")
    x, at = RNG.standard_normal((8, 33)), np.ones((1, 33))
    array, at[0, 30] = Resident(program.device, x, "pitched"), 9.5
    with pytest.raises(Error, match="slice k = 31"):
        program.call_values([array.value, library().wrap(at)], [array.value])
    assert np.array_equal(array.read(), x)
