"""The child of a fork goes on using the CPU, whatever the parent's threads were doing, and is refused a started GPU.

Each story runs in a new process, so that it alone decides what has been started before the fork."""

import contextlib
import gc
import itertools
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import numpy as np
import pytest

from binding import Error, Status
from harness import BUILD, library, load, open_device

SINES = "function y = f(x, n)\ny = zeros(1, n);\nfor k = 1:n, y(k) = sum(sin(x * k)); end"
X = np.linspace(0, 1, 10000)[:, None]


def check_sines(call, x=X, n=20):
    assert np.allclose(np.squeeze(call(x, n)), np.sin(x * np.arange(1, n + 1)).sum(0))


def in_child(work):
    """Fails unless `work` returns in a child, which is killed if it hangs."""
    if (child := os.fork()) == 0:
        signal.alarm(60)
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0


def after_a_parallel_call():
    program = load(SINES, "cpu")
    check_sines(program.call)

    def work():
        check_sines(program.call)
        assert len(os.listdir("/proc/self/task")) > 1, "the child ran on one thread"
        assert (library().device("cpu").load("f.m", source="function y = f(x)\ny = -x;").call(X)[0] == -X).all()
        in_child(lambda: check_sines(program.call))

    in_child(work)
    check_sines(program.call)


def while_a_thread_holds_the_state():
    program = load("function y = f()\npersistent n\nif isempty(n), n = 0; end\nn = n + 1; disp(n); y = n;", "cpu")
    inside, may_go_on = threading.Event(), threading.Event()
    assert program.call()[0] == 1
    thread = threading.Thread(target=program.call, kwargs={"on_print": lambda *_: (inside.set(), may_go_on.wait())})
    thread.start()
    inside.wait()
    try:
        in_child(lambda: np.testing.assert_equal(program.call()[0], 2))
    finally:
        may_go_on.set()
    assert program.call()[0] == 3


def while_threads_are_busy():
    sums, sines, is_over = load("function y = f(x)\ny = median(x) + std(x);"), load(SINES, "cpu"), threading.Event()
    lengths = itertools.count(2)

    def specialise():
        assert sums.call(np.ones((next(lengths), 1)))[0] == 1

    def repeat(work):
        while not is_over.is_set():
            work()

    jobs = [specialise, lambda: check_sines(sines.call, X[:999]), lambda: check_sines(load(SINES, "cpu").call, X[:999])]
    for job in jobs:
        job()
        threading.Thread(target=repeat, args=[job]).start()
    try:
        for _ in range(10):
            in_child(lambda: [job() for job in jobs])
    finally:
        is_over.set()


def is_refused(work):
    with pytest.raises(Error, match=r"started before this process was forked.*spawn") as raised:
        work()
    assert raised.value.status == Status.MACHINE


def after_using_a_gpu(name):
    device, auto = library().device(name), library().device(f"auto:{name}")
    heavy = auto.load("f.m", source=SINES)
    held = {"program": device.load("f.m", source=SINES), "device": device, "value": library().wrap(X).copy_to(device)}
    check_sines(held["program"].call)
    held["queued"] = held["program"].call_values(
        [held["value"], library().wrap(20)], [None], keep_on_device=True, asynchronous=True
    )
    assert auto.id == json.loads(heavy.explain(X, 500, json=True))["device"]
    check_sines(heavy.call, n=500)
    del device

    def work():
        is_refused(lambda: held["program"].call(X, 20))
        is_refused(held["value"].to_python)
        is_refused(lambda: library().wrap(X).copy_to(held["device"]))
        is_refused(lambda: held["device"].pinned_like(X))
        is_refused(lambda: library().device(name))
        held.clear()
        gc.collect()
        check_sines(heavy.call, n=500)
        assert not library().device("auto").id.startswith(name)

    in_child(work)
    check_sines(held["program"].call)


def before_using_a_gpu(name):
    check_sines(load(SINES, "cpu").call)
    in_child(lambda: check_sines(load(SINES, name).call))


def with_multiprocessing():
    import slicefuse

    function = slicefuse.loads(SINES)
    check_sines(function)
    with contextlib.closing(multiprocessing.get_context("fork").Pool(2)) as pool:
        pool.map_async(check_sines, [function] * 3).get(timeout=60)


def tell(story, *args):
    paths = os.pathsep.join(sys.path)
    line = [sys.executable, "-c", f"from {Path(__file__).stem} import *; {story.__name__}(*{args!r})"]
    variables = {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1" if args else "3", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(line, env=os.environ | variables, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("story", [after_a_parallel_call, while_a_thread_holds_the_state, while_threads_are_busy])
def test_the_cpu(story):
    tell(story)


@pytest.mark.parametrize("story", [after_using_a_gpu, before_using_a_gpu])
@pytest.mark.parametrize("name", ["opencl", "cuda"])
def test_a_gpu(story, name):
    open_device(name)
    tell(story, name)


@pytest.mark.skipif(not any(BUILD.glob("python/slicefuse/_core*.so")), reason="the package is not built")
def test_python():
    tell(with_multiprocessing)
