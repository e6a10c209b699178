"""slf_call_options.interrupt ends a loop wherever it runs, and the program and the device work afterwards.

Each loop counts its rounds up to a bound, which is set so that it would end by itself in some seconds: a GPU cannot be
taken back from a kernel that never ends. The count that it leaves shows whether it was cut short."""

import ctypes as ct
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from binding import Status
from harness import Error, library, load, open_device

SECONDS_UNINTERRUPTED = 3


def in_slices(body):
    return f"""function [n, y] = f(x, bound)
        n = zeros(1, size(x, 2));
        y = x;
        for k = 1:size(x, 2)
            v = x(:, k);
            m = 0;
            {body}
            n(k) = m;
            y(:, k) = v;
        end"""


def in_stages(head, extra=""):
    return f"""function [n, u] = f(u, bound)
        m = 0;
        {head}
            u = (circshift(u, 1, 1) + circshift(u, -1, 2)) / 2;
            m = m + 1 + (u(1) < 0);
            {extra}
        end
        n = m + zeros(1, size(u, 2));"""


SCALAR = in_slices("while m < bound(k), v(1) = v(1) / 2 + 1; m = m + 1; end")
COUNTED = in_slices("s = v(1); for j = 1:bound(k), s = s / 2 + j; m = m + 1; end, v = v + s;")
SUMMING = in_slices("while m < bound(k), v = v / sum(v) + 1; m = m + 1; end")
TRANSFORMING = in_slices("while m < bound(k), v = real(ifft(fft(v) / 2)) + 1; m = m + 1; end")
BETWEEN_SUMS = in_slices(
    "s = sum(v); while m < bound(k), s = s / 2 + 1; m = m + 1; end, if s > 0, v = v / sum(v + s); end"
)
NESTED = in_slices(
    "while m < bound(k), s = sum(v); while s > 1, s = s / 3; end, v = v / sum(v + s) + 1; m = m + 1; end"
)
STEERED = in_stages("while m < bound(1)")
STEERED_COUNT = in_stages("for j = 1:bound(1)")
ON_THE_HOST = in_stages("while m < bound(1)", "if m < 0, disp('never'); end")

EVERYWHERE = ("reference", "cpu", "opencl", "cuda")
GPUS = ("opencl-gpu", "cuda")  # PoCL takes seconds for each kernel
SLICES, STAGES = (128, 6), (301, 203)
CASES = {
    "threads": (SCALAR, (1, 300), "team=1", EVERYWHERE),
    "many waves": (SCALAR, (1, 2_000_000), "team=1", GPUS),
    "counted": (COUNTED, SLICES, "", ("cpu", *GPUS)),
    "warps": (SUMMING, SLICES, "team=8,slices=4", GPUS),
    "groups": (SUMMING, SLICES, "team=64,slices=1", ("opencl", "cuda")),
    "teams in step": (SUMMING, SLICES, "team=64,slices=4", GPUS),
    "transforms": (TRANSFORMING, (1024, 6), "", GPUS),
    "between sums, warps": (BETWEEN_SUMS, SLICES, "team=16,slices=4", GPUS),
    "between sums, groups": (BETWEEN_SUMS, SLICES, "team=128,slices=1", GPUS),
    "between sums, in step": (BETWEEN_SUMS, SLICES, "team=64,slices=4", GPUS),
    "nested": (NESTED, SLICES, "team=64,slices=2", GPUS),
    "in scratch": (SUMMING, (8192, 6), "team=64,shared=1024", GPUS),
    "steered": (STEERED, STAGES, "", (*EVERYWHERE, "cuda,graphs=0")),
    "steered count": (STEERED_COUNT, STAGES, "", ("cpu", *GPUS, "cuda,graphs=0")),
    "host": (ON_THE_HOST, STAGES, "", ("cpu", *GPUS)),
}


class Loop:
    def __init__(self, case, device):
        source, shape, schedule, _ = CASES[case]
        if device == "opencl-gpu" and open_device("opencl").name.startswith(("pthread", "cpu")):
            pytest.skip("the OpenCL device is PoCL's")
        self.program = load(source, device.removesuffix("-gpu"), schedule)
        self.x = np.asfortranarray(np.random.default_rng(1).random(shape))

    def rounds(self, bound, flag, **options):
        """The call's failure or None, and the counts, which are written where the device can reach them."""
        device, counts = self.program.device, np.full((1, self.x.shape[1]), -1.0)
        n = library().wrap(counts).copy_to(device)
        args = [library().wrap(self.x), library().wrap(np.full(counts.shape, float(bound)))]
        try:
            self.program.call_values(args, [n, None], interrupt=flag, **options)
        except Error as error:
            return error.status, n.to_python()
        return None, n.to_python()

    def check(self, bound):
        """Returns the seconds that it took."""
        start = time.perf_counter()
        failure, counts = self.rounds(bound, ct.c_int(0))
        assert failure is None
        assert (counts == bound).all()
        return time.perf_counter() - start

    def long_bound(self):
        self.check(1)
        bound, overhead = 8, min(self.check(1), self.check(1))
        while (seconds := min(self.check(bound), self.check(bound)) - overhead) < max(0.01, overhead):
            bound *= 3
        return int(bound * SECONDS_UNINTERRUPTED / seconds)

    def check_interrupt(self, bound, **options):
        flag = ct.c_int(0)
        threading.Timer(0.05, setattr, (flag, "value", 1)).start()
        failure, counts = self.rounds(bound, flag, **options)
        if failure is None and not flag.value:  # other work on the device made the bound too low
            return self.check_interrupt(4 * bound, **options)
        assert failure == Status.INTERRUPTED
        assert counts[0, -1] != bound


@pytest.mark.parametrize(("case", "on"), [(case, on) for case, row in CASES.items() for on in row[-1]])
def test_a_loop_is_cut_short(case, on):
    loop = Loop(case, on)
    bound = loop.long_bound()
    for _ in range(2):
        loop.check_interrupt(bound)
        loop.check(bound // 1000 + 1)


@pytest.mark.threads
@pytest.mark.parametrize("case", ["threads", "steered"])
def test_an_interrupt_leaves_other_calls_alone(case, device):
    loop = Loop(case, device)
    bound = loop.long_bound()
    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(loop.check_interrupt, bound)
        loop.check(bound // 30 + 1)
        stopped.result()


@pytest.mark.parametrize("on", GPUS)
@pytest.mark.parametrize("memory_limit", [0, 16 << 20])
def test_while_chunks_are_on_their_way(on, memory_limit):
    loop = Loop("many waves", on)
    loop.check_interrupt(loop.long_bound(), memory_limit=memory_limit)
    loop.check(5)


@pytest.mark.parametrize("on", ["opencl", "cuda"])
def test_a_flag_is_not_read_once_an_asynchronous_call_has_returned(on):
    loop, flag = Loop("threads", on), ct.c_int(0)
    bound = loop.long_bound() // 30
    args = [library().wrap(a).copy_to(loop.program.device) for a in (loop.x, np.full((1, 300), float(bound)))]
    n, _ = loop.program.call_values(args, [None, None], keep_on_device=True, asynchronous=True, interrupt=flag)
    flag.value = 1
    loop.program.wait()
    assert (n.to_python() == bound).all()
