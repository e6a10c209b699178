"""Arrays of more than 2^32 elements. They run only if SLICEFUSE_HUGE_GIB says how much memory they may take.

The argument is zero but for a few marks, on both sides of 2^31 and of 2^32. Its other pages take no memory."""

import functools
import os

import numpy as np
import pytest

from harness import Error, Status, command, library, load, open_device


def needs(gib):
    allowed = int(os.environ.get("SLICEFUSE_HUGE_GIB", "0"))
    return pytest.mark.skipif(allowed < gib, reason=f"arrays of more than 2^32 elements: set SLICEFUSE_HUGE_GIB={gib}")


pytestmark = needs(10)

ROWS, COLUMNS = 65537, 65539
COUNT = ROWS * COLUMNS
PLACES = np.array([5, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 5, 2**32 + 70001, COUNT - 3])  # from 0
MARKS = np.array([10, 20, 30, 40, 50, 60, 90, 70], np.uint8)
MARK_ROWS, MARK_COLUMNS = PLACES % ROWS, PLACES // ROWS
VECTOR, MATRIX = (COUNT, 1), (ROWS, COLUMNS)


@pytest.fixture(params=["cpu", "opencl", "cuda"], scope="module")
def device(request):
    open_device(request.param)
    return request.param


@functools.cache
def marked():
    x = np.zeros(COUNT, np.uint8)
    x[PLACES] = MARKS
    return x


@functools.cache
def result_memory():
    return np.empty(COUNT, np.uint8)


def call(device, body, outputs, *args, shape=VECTOR):
    program = load(f"function [{outputs}] = f(x, p)\n{body}", device)
    return [result.ravel() for result in program.call(marked().reshape(shape, order="F"), *args)]


def fill(device, body, *args, shape=VECTOR, result_shape=None, memory_limit=0):
    """The elements of a result that is as large as the argument."""
    y = result_memory()
    y.fill(255)
    values = [library().wrap(arg) for arg in (marked().reshape(shape, order="F"), *args)]
    supplied = library().wrap(y.reshape(result_shape or shape, order="F"))
    load(f"function y = f(x, p)\n{body}", device).call_values(values, [supplied], memory_limit=memory_limit)
    return y


def assert_all(part, value):
    assert (part.min(), part.max()) == (value, value)


def assert_marked(y, places, marks, background):
    assert y[places].tolist() == marks.tolist()
    y[places] = background
    assert_all(y, background)


def test_elementwise(device):
    assert_marked(fill(device, "y = x + 1;"), PLACES, MARKS + 1, 1)


def test_reductions(device):
    total, zeros, present = call(device, "a = sum(double(x)); b = nnz(x == 0); c = any(x == 70);", "a, b, c")
    assert (total, zeros, present) == (MARKS.sum(), COUNT - len(MARKS), True)


def test_reductions_along_each_axis(device):
    down, across = call(device, "a = max(x, [], 1); b = max(x, [], 2);", "a, b", shape=MATRIX)
    for found, places in ((down, MARK_COLUMNS), (across, MARK_ROWS)):
        expected = np.zeros_like(found)
        np.maximum.at(expected, places, MARKS)
        assert np.array_equal(found, expected)


def test_indices_of_extrema_and_searches(device):
    body = "[a, b] = max(x); c = find(x == 60, 1); d = find(x, 1, 'last');"
    largest, where, first, last = call(device, body, "a, b, c, d")
    assert (largest, where, first, last) == (90, PLACES[6] + 1, PLACES[5] + 1, PLACES[-1] + 1)


@needs(110)
def test_find_gives_every_place(device):
    (found,) = call(device, "a = find(x);", "a")
    assert found.tolist() == (PLACES + 1).tolist()


def test_a_slice_for_each_element(device):
    body = "y = x;\nfor k = 1:numel(x)\nif x(k) > 0, y(k) = mod(k, 251); else, y(k) = 252; end\nend"
    assert_marked(fill(device, body), PLACES, (PLACES + 1) % 251, 252)


def test_slices_that_are_columns(device):
    body = "y = x;\nfor k = 1:size(x, 2)\nv = x(:, k);\ny(:, k) = v(end:-1:1) + min(v) + 1;\nend"
    assert_marked(fill(device, body, shape=MATRIX), MARK_COLUMNS * ROWS + ROWS - 1 - MARK_ROWS, MARKS + 1, 1)


def test_slices_that_are_the_whole_array(device):
    (counts,) = call(device, "a = zeros(1, 2);\nfor k = 1:2\na(k) = nnz(x < 35 * k);\nend", "a")
    assert counts.tolist() == [COUNT - 5, COUNT - 2]


def test_a_loop_in_order():
    """One thread of a GPU would take minutes."""
    (total,) = call("cpu", "a = 0;\nfor k = 1:numel(x)\nif x(k), a = 2 * a + k; end\nend", "a")
    assert total == functools.reduce(lambda a, k: 2 * a + k, (PLACES + 1).tolist())


def test_scan(device):
    y = fill(device, "y = cummax(x);")
    levels = [0, *np.maximum.accumulate(MARKS)]
    for part, level in zip(np.split(y, PLACES), levels, strict=True):
        assert_all(part, level)


def test_gathers(device):
    picked, strided = call(device, "a = x(p); b = x(1:2^31:end);", "a, b", PLACES + 1.0)
    assert (picked.tolist(), strided.tolist()) == (MARKS.tolist(), [0, 30, 50])
    assert_marked(fill(device, "y = circshift(flip(x), 7) + 1;"), (COUNT + 6 - PLACES) % COUNT, MARKS + 1, 1)


def test_scatter(device):
    y = fill(device, "y = x + 1; y(p) = 3;", PLACES[4:] + 2.0)
    assert y[PLACES[4:] + 1].tolist() == [3] * 4
    y[PLACES[4:] + 1] = 1
    assert_marked(y, PLACES, MARKS + 1, 1)


def test_transpose(device):
    y = fill(device, "y = x.' + 1;", shape=MATRIX, result_shape=MATRIX[::-1])
    assert_marked(y, MARK_ROWS * COLUMNS + MARK_COLUMNS, MARKS + 1, 1)


def test_a_failure_names_its_slice(device):
    body = "y = x;\nfor k = 1:numel(x)\nif x(k) > 55, error('too much: %d', x(k)); end\ny(k) = x(k) + 1;\nend"
    with pytest.raises(Error, match=rf"too much: 60 \(in slice k = {PLACES[5] + 1}\)") as caught:
        fill(device, body)
    assert caught.value.status == Status.SOURCE
    with pytest.raises(Error, match=f"index {COUNT + 1} is out of range: 'x' has {COUNT} elements"):
        call(device, "a = x(p);", "a", np.full(100, COUNT + 1.0))


def test_a_memory_limit(device):
    assert_marked(fill(device, "y = x + 1;", memory_limit=256 << 20), PLACES, MARKS + 1, 1)


@pytest.mark.parametrize("options", [[], ["--memory", "256M"]], ids=["whole", "in_chunks"])
def test_files(device, tmp_path, options):
    result_memory.cache_clear()
    stored = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.uint8, MATRIX, fortran_order=True)
    stored[MARK_ROWS, MARK_COLUMNS] = MARKS
    stored.flush()
    (tmp_path / "f.m").write_text("function y = f(x)\ny = x + 1;\n")
    try:
        done = command("run", "f.m", "x.npy", "-o", "y.npy", "--device", device, *options, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        y = np.load(tmp_path / "y.npy", mmap_mode="c")
        assert y.shape == MATRIX
        assert_marked(y.reshape(-1, order="F"), PLACES, MARKS + 1, 1)
    finally:
        for path in tmp_path.glob("*.npy"):
            path.unlink()
