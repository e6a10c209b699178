"""Chunks: kernels overlapped with their transfers, and data that streams through a memory limit. Neither may change a
bit of any result."""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT, Error, Status, library, load

KIB = 1024
RNG = np.random.default_rng(4)


def example(name):
    return ROOT / "examples" / name / f"{name}.m"


def function(body, outputs="y"):
    return f"function [{outputs}] = f(x)\n{body}\nend\n"


def noise(*shape, dtype="f8", order="F"):
    values = RNG.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * RNG.standard_normal(shape)
    return np.array(values, dtype, order=order)


def in_file(path, array):
    np.save(path, array)
    return library().in_file(np.load(path, mmap_mode="r+"))


def call(program, *args, results=None, **options):
    """The outputs, and the number of chunks in each pass over the data."""
    passes = []

    def count(done, total):
        assert 0 <= done <= total
        passes.append(0 if done == 0 else passes.pop() + 1)

    values = [library().wrap(arg) for arg in args]
    given = [library().wrap(result) for result in results] if results else [None] * len(program.outputs)
    return [value.to_python() for value in program.call_values(values, given, on_progress=count, **options)], passes


def assert_same_bits(got, want):
    for a, b in zip(got, want, strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert a.tobytes() == b.tobytes()


WIDE, TALL = noise(37, 6001), noise(30011, 7)
EACH_COLUMN = "y = zeros(size(x)); n = size(x, 2); for k = 1:n, y(:, k) = {}; end"

# name: (source, arguments, whether PoCL, which compiles slowly, takes part)
PROGRAMS = {
    "columns": (example("matched_filter"), [noise(16, 14001, dtype="c8"), noise(5, 1, dtype="c8")], True),
    "rows": (function("y = x ./ sum(abs(x), 2);"), [TALL], True),
    "halo": (example("domain_update"), [noise(36, 21, 601, dtype="f4"), 0.1], True),
    "row transforms": (example("row_filter"), [noise(20001, 12, dtype="c8")], False),
    "whole arrays": (function("y = ifft(fft(x) .* (1:37)'); z = max(x) > 1;", "y, z"), [WIDE], False),
    "wrapping halo": (function("y = circshift(x, 1, 2) - 2 * x + circshift(x, -1, 2);"), [WIDE], True),
    "shift": (function("y = fftshift(x);"), [WIDE], False),
    "reference column": (function(EACH_COLUMN.format("x(:, k) - x(:, 1)")), [WIDE], False),
    "both ends": (function(EACH_COLUMN.format("x(:, k) .* x(:, n + 1 - k)")), [WIDE], False),
    "resampled": (function(EACH_COLUMN.format("x(:, floor(0.73 * (k - 1)) + 1)")), [WIDE], False),
    "transpose": (function("y = 2 * x.';"), [noise(450, 501)], False),
    "planes": (function("y = sum(x .* reshape(1:7, 1, 1, 7), 3);"), [noise(150, 201, 7)], False),
    "bytes": (function("y = x(3:end) - x(1:end-2);"), [RNG.integers(0, 256, (1700003, 1), "u1")], False),
    "every other": (function("y = x; for k = 2:2:size(x, 2), y(:, k) = cumsum(x(:, k)); end"), [WIDE], True),
    "sum of slices": (function("y = 0; for k = 1:size(x, 2), y = y + x(:, k).^2; end"), [noise(601, 400)], False),
    "two passes": (function("y = x / max(abs(x(:)));"), [WIDE], False),
    "turns complex": (function("y = sqrt(x + 4);"), [noise(37, 16001)], False),
    "uneven loops": (
        function(EACH_COLUMN.format("0; j = 1; while j < 7 && x(j, k) < 1, j = j + 1; end, y(1, k) = x(j, k)")),
        [TALL.T.copy("F")],
        False,
    ),
    "turns real": (function("y = (x + 1i) - 1i;"), [WIDE], False),
}
LARGE_TEMPORARIES = {
    "fft2": (example("centered_fft2"), [noise(640, 600, dtype="c16")], False),
    "rounds": (function("y = x; for n = 1:3, y = y + 0.1 * circshift(y, 1, 2); end"), [WIDE], False),
    "while": (function("y = x; while max(y(:)) > 1, y = (y + circshift(y, 1, 2)) / 3; end"), [WIDE], False),
    "branch": (function("if sum(x(:)) > 0, y = x + 1; else, y = x(:, end:-1:1); end"), [WIDE], False),
}


def program_for(name, device, schedule=None):
    source, args, on_pocl = (PROGRAMS | LARGE_TEMPORARIES)[name]
    program = load(source, device, schedule)
    if not on_pocl and device == "opencl" and re.match("pthread|cpu", program.device.name):
        pytest.skip("PoCL compiles too slowly for every program")
    return program, args


@pytest.mark.parametrize("name", PROGRAMS | LARGE_TEMPORARIES)
def test_files_stream_through_the_limit(name, device, tmp_path):
    program, args = program_for(name, device)
    want, _ = call(program, *args)
    limit = args[0].nbytes // 10
    results = [in_file(tmp_path / f"y{k}.npy", np.zeros_like(y)) for k, y in enumerate(want)]
    program.device.peak_bytes()
    held_before = program.device.peak_bytes()
    x = in_file(tmp_path / "x.npy", args[0])
    got, passes = call(program, x, *args[1:], results=None if name == "turns real" else results, memory_limit=limit)
    assert_same_bits(got, want)
    assert max(passes) >= 10
    assert program.device.peak_bytes() - held_before <= limit


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("rows", [False, True])
def test_gathers_and_scatters_across_slices(rows, device, tmp_path):
    body = "y = zeros(size(x)); for k = 1:401, u = x(:, k); p = 1 + (u(2) > 0); y(p + [0 4], k) = x(p + 3, k); end"
    source = function(re.sub(r"\(([^(),]+), k\)", r"(k, \1)", body) if rows else body)
    program, x = load(source, device, "chunk=7,across=2"), noise(401, 12) if rows else noise(12, 401)
    got, passes = call(program, in_file(tmp_path / "x.npy", x), memory_limit=1 << 30)
    assert_same_bits(got, call(program, x)[0])
    assert max(passes) == 58


@pytest.mark.parametrize("schedule", ["", "lanes=4,across=2"])
@pytest.mark.parametrize(
    ("code", "taps"),
    [("conv2(x, h, 'same')", (11, 7)), ("filter(h, 1, x)", (77, 1)), ("x' * h", (301, 3))],
)
def test_vectors_that_share_a_loop_stream_through_the_limit(code, taps, schedule, tmp_path):
    program, x, h = load(f"function y = f(x, h)\ny = {code};", "cpu", schedule), noise(301, 900), noise(*taps)
    want, _ = call(program, x, h)
    results = [in_file(tmp_path / "y.npy", np.zeros_like(want[0]))]
    got, passes = call(program, in_file(tmp_path / "x.npy", x), h, results=results, memory_limit=x.nbytes // 5)
    assert_same_bits(got, want)
    assert max(passes) >= 5


@pytest.mark.parametrize("name", ["columns", "rows", "halo"])
@pytest.mark.parametrize("layout", ["pageable", "pinned", "row-major", "row-major file"])
def test_every_kind_of_memory(name, layout, device, tmp_path):
    """Both with a limit, and with the whole arrays on the device."""
    program, args = program_for(name, device, "chunk=3000")
    want, _ = call(load(PROGRAMS[name][0], device, f"chunk={1 << 24}"), *args)

    def place(array, name):
        if layout == "pinned":
            pinned = program.device.pinned_like(array)
            pinned[...] = array
            return pinned
        copy = array.copy("F" if layout == "pageable" else "C")
        return in_file(tmp_path / name, copy) if "file" in layout else copy

    for limit in (0, 300 * KIB):
        x, y = place(args[0], "x.npy"), place(np.zeros_like(want[0]), "y.npy")
        got, passes = call(program, x, *args[1:], results=None if "file" in layout else [y], memory_limit=limit)
        assert_same_bits(got, want)
        assert device == "cpu" or passes[0] >= 4


@pytest.mark.parametrize("device", ["opencl", "cuda"])
@pytest.mark.parametrize(
    "name", ["wrapping halo", "every other", "whole arrays", "two passes", "turns complex", "fft2"]
)
def test_overlap_changes_nothing(name, device):
    is_elementwise = name in ("wrapping halo", "two passes", "turns complex")
    program, args = program_for(name, device, f"chunk={7001 if is_elementwise else 70}")
    got, passes = call(program, *args)
    assert_same_bits(got, call(load((PROGRAMS | LARGE_TEMPORARIES)[name][0], device), *args)[0])
    assert passes


def test_large_calls_overlap_unasked():
    program = load(example("domain_update"), "cuda")
    x = noise(256, 256, 256, dtype="f4")
    got, passes = call(program, x, 0.1)
    assert passes[0] >= 4
    assert_same_bits(got, call(program, library().wrap(x).copy_to(program.device), 0.1, keep_on_device=True)[0])


@pytest.mark.parametrize("limit", [0, 160 * KIB])
def test_a_result_may_replace_its_argument(limit, device, tmp_path):
    program, (x,) = program_for("wrapping halo", device, "chunk=7000")
    want, _ = call(program, x)
    for shared in (library().wrap(x.copy("F")), in_file(tmp_path / "x.npy", x)):
        assert_same_bits(call(program, shared, results=[shared], memory_limit=limit)[0], want)


@pytest.mark.parametrize("limit", [0, 160 * KIB])
def test_the_lowest_failing_slice_is_reported(limit, device, tmp_path):
    source = function(EACH_COLUMN.format("x(:, k); if x(1, k) > 9, error('bad %g', x(1, k)); end"))
    program = load(source, device, "chunk=50")
    x = WIDE.copy("F")
    x[0, [4321, 4400, 5900]] = 17, 18, 19
    with pytest.raises(Error, match=r"bad 17 \(in slice k = 4322\)"):
        call(program, in_file(tmp_path / "x.npy", x), memory_limit=limit)
    assert_same_bits(call(program, WIDE, memory_limit=limit)[0], [WIDE])


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (EACH_COLUMN.format("x(:, 1 + (x(1, k) > 0) * (n - k))"), "which elements of 'x' a slice reads is only known"),
        ("y = x; for k = 2:size(x, 2), y(:, k) = sin(y(:, k - 1)) + x(:, k); end", "the loop at line 2 runs in order"),
        ("y = fft(x(1:30, 1:6000), [], 2); y = y(:, 1);", "a single slice"),
    ],
)
def test_what_cannot_be_cut_says_why_and_what_it_needs(body, reason, tmp_path):
    program = load(function(body), "cpu")
    x = in_file(tmp_path / "x.npy", WIDE)
    with pytest.raises(Error, match=re.escape(reason)) as caught:
        call(program, x, memory_limit=100 * KIB)
    assert (caught.value.status, caught.value.line) == (Status.MEMORY, 2)
    (needed,) = re.findall(r"needs a limit of (\d+) bytes", caught.value.message)
    assert_same_bits(call(program, x, memory_limit=int(needed))[0], call(program, WIDE)[0])


def test_data_larger_than_the_device_streams_under_any_limit():
    program = load(function("y = 2 * x;"), "opencl,memory=500K")
    with pytest.raises(Error, match="set a memory limit"):
        call(program, WIDE)
    assert_same_bits(call(program, WIDE, memory_limit=1 << 30)[0], [2 * WIDE])


def test_the_host_keeps_to_the_limit_too(tmp_path):
    x = in_file(tmp_path / "x.npy", noise(400, 400))
    with pytest.raises(Error, match="the host needs all 1280000 bytes of 'x'"):
        call(load(function("y = x \\ x(:, 1);"), "cpu"), x, memory_limit=500 * KIB)


def test_a_file_that_shrinks_is_an_error(tmp_path: Path):
    x = in_file(tmp_path / "x.npy", WIDE)
    (tmp_path / "x.npy").write_bytes(b"")
    with pytest.raises(Error, match="has become shorter"):
        call(load(function("y = 2 * x;"), "cpu"), x, memory_limit=100 * KIB)
