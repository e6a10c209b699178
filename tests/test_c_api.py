"""The promises of include/slicefuse.h, through the ctypes binding."""

import ctypes as ct
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from binding import LoadOptions
from harness import BUILD, Error, Status, String, assert_same, library, load, open_device

# Every column of the result depends on another column, so a careless write in place would show.
MIRROR = """
function y = mirror(x, gain)
y = zeros(size(x));
for k = 1:size(x, 2)
    y(:, k) = gain * abs(fft(x(:, end + 1 - k)));
end
"""


def mirror(x, gain):
    return gain * abs(np.fft.fft(x[:, ::-1], axis=0))


@pytest.fixture
def x():
    return np.asfortranarray(np.random.default_rng(1).standard_normal((8, 333)))


def call_into(program, result, *args):
    program.call_values([library().wrap(arg) for arg in args], [library().wrap(result)])


@pytest.mark.parametrize("layout", ["dense", "row-major", "pitched", "reversed"])
def test_strided_arguments_and_supplied_results(device, x, layout):
    def arranged():
        memory = np.full((11, 666), -1.0, order="C" if layout == "row-major" else "F")
        views = {"pitched": memory[2:10, ::2], "reversed": memory[7::-1, 332::-1], "row-major": memory[:8, :333]}
        return memory, views.get(layout, memory.ravel(order="K")[: x.size].reshape(x.shape, order="F"))

    (_, argument), (memory, result) = arranged(), arranged()
    argument[...] = x
    call_into(load(MIRROR, device), result, argument, 2)
    assert_same(result, mirror(x, 2))
    assert np.array_equal(argument, x)
    assert (memory == -1).sum() == memory.size - x.size


@pytest.mark.parametrize("offset", [0, 5])
def test_a_result_may_overlap_an_argument(device, x, offset):
    memory = np.asfortranarray(np.hstack([x, np.zeros((8, offset))]))
    call_into(load(MIRROR, device), memory[:, offset:], memory[:, :333], 2)
    assert_same(memory[:, offset:], mirror(x, 2))


def test_calls_chain_on_the_device(device, x):
    program, gain = load(MIRROR, device), library().wrap(2)
    resident = library().wrap(x).copy_to(program.device)
    (once,) = program.call_values([resident, gain], [None], keep_on_device=True)
    assert once.array.device == program.device.handle
    program.call_values([once, gain], [once])
    assert_same(once.to_python(), mirror(mirror(x, 2), 2))
    assert np.array_equal(resident.to_python(), x)


@pytest.mark.parametrize("wrong", [np.zeros((8, 332)), np.zeros((8, 333), "f4")], ids=["shape", "class"])
def test_a_supplied_result_must_fit(device, x, wrong):
    with pytest.raises(Error) as caught:
        call_into(load(MIRROR, device), wrong, x, 2)
    assert caught.value.status == Status.USAGE
    assert not wrong.any()


def test_a_failed_call_leaves_an_aliased_argument_intact(device, x):
    program = load(
        """
        function x = f(x, at)
        for k = 1:size(x, 2)
            x(at(k), k) = 0;
        end
        """,
        device,
        "slices=8",
    )
    x = x[:, :33]
    at, before = np.ones((1, 33)), x.copy()
    at[0, 30] = -1
    with pytest.raises(Error) as caught:
        call_into(program, x, x, at)
    assert (caught.value.status, caught.value.line) == (Status.SOURCE, 3)
    assert np.array_equal(x, before)
    assert not program.call(x, abs(at))[0][0].any()


@pytest.mark.parametrize("after", ["", "y = y / max(y(:)) * max(y(:));"])
def test_calls_that_fail_and_calls_that_do_not_take_turns(device, after):
    """A device keeps its records of failures from call to call."""
    body = "y = x; for k = 1:size(x, 2), if x(1, k) < 0, error('at %d', k); end, y(:, k) = 2 * x(:, k); end"
    program = load(f"function y = f(x)\n{body}\n{after}", device)
    for bad in [None, 7, 90, None, None, 3] * 3:
        x = np.ones((4, 100))
        if bad is None:
            assert np.array_equal(program.call(x)[0], 2 * x)
            continue
        x[0, bad - 1 :] = -1
        with pytest.raises(Error, match=f"at {bad}\\b"):
            program.call(x)


@pytest.mark.threads
def test_threads_share_a_program(device, x):
    program = load(MIRROR, device)
    jobs = [(x[: 8 if k % 2 else 4, k:], k) for k in range(24)]
    with ThreadPoolExecutor(4) as pool:
        for job, (y,) in zip(jobs, pool.map(lambda job: program.call(*job), jobs), strict=True):
            assert_same(y, mirror(*job))


def test_structs_cells_and_text_pass_through():
    value = {"name": "größe", "label": String("µs"), "parts": [np.int16([[1, 2]]), {"deep": [True, 2j]}, ""]}
    (y,) = load("function y = f(x)\ny = x;").call(value)
    assert_same(y, value)
    assert isinstance(y["label"], String)


def test_an_error_has_its_identifier_and_place():
    with pytest.raises(Error) as caught:
        load("function f(x)\n  error('app:range', 'x is %d', x);").call(3)
    error = caught.value
    assert (error.identifier, error.message, error.line, error.column) == ("app:range", "x is 3", 2, 3)


class NewerLoadOptions(ct.Structure):
    _fields_ = (("known", LoadOptions), ("added", ct.c_int64))


@pytest.mark.parametrize(
    ("size", "schedule", "added", "status"),
    [
        (LoadOptions.schedule.offset, b"never read", 1, Status.OK),
        (ct.sizeof(NewerLoadOptions), None, 0, Status.OK),
        (ct.sizeof(NewerLoadOptions), None, 1, Status.USAGE),
        (0, None, 0, Status.USAGE),
    ],
    ids=["older caller", "newer caller", "unknown option", "size not set"],
)
def test_option_structs_can_grow(size, schedule, added, status):
    options = NewerLoadOptions(LoadOptions(size, source=b"function f\n", schedule=schedule), added)
    program, c = ct.c_void_p(), library().c
    assert c.slf_load(open_device("reference").handle, b"f.m", ct.byref(options), ct.byref(program), None) == status
    assert bool(program) == (status == Status.OK)
    c.slf_program_free(program)


@pytest.mark.parametrize(("file", "table"), [("libslicefuse.so", "--dynamic"), ("libslicefuse.a", "--extern-only")])
def test_the_libraries_export_only_the_api(file, table):
    listing = subprocess.check_output(["nm", table, "--defined-only", BUILD / file], text=True)
    names = re.findall(r"^\w+ \w (\w+)$", listing, re.M)
    assert "slf_call" in names
    assert [name for name in names if not name.startswith("slf_")] == []
