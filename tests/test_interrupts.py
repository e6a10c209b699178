"""Ctrl-C, as a real SIGINT, ends a call from Python and from Octave, and the next call works. It ends the command."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import BUILD, open_device
from octave_session import needs_binding, prepare

needs_python = pytest.mark.skipif(not any(BUILD.glob("python/slicefuse/_core*.so")), reason="the package is not built")

# Each ends at once for x(1) = 1, and never for x(1) = -1. The first is for GPUs, and does end after some seconds.
ON_A_GPU = """y = endless(x)
    disp('started');
    y = x;
    for k = 1:size(x, 2)
        s = 0;
        while s < (x(1, k) < 0) * 2e8, s = s + 1; end
        y(:, k) = 128 + s;
    end"""
IN_A_KERNEL = """y = endless(x)
    disp('started');
    y = x;
    for k = 1:size(x, 2)
        v = x(:, k);
        while v(1) < 100, v = 2 * v; end
        y(:, k) = v;
    end"""
COUNTED = """y = endless(x)
    disp('started');
    y = x;
    for k = 1:size(x, 2)
        s = 0;
        for j = 1:(x(1, k) < 0) * 1e15, s = sin(s + j); end
        y(:, k) = 128 + s;
    end"""
ON_THE_HOST = """y = endless(x)
    disp('started');
    y = x;
    while y(1) < 100
        y = 2 * y;
        if y(2) == 3, disp('never'); end
    end"""


def processor_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def interrupt(words, folder, calls=2):
    """Sends SIGINT once the last of the calls is at work, and returns what is printed after that."""
    with subprocess.Popen(
        words,
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert [process.stdout.readline() for _ in range(calls)] == ["started\n"] * calls
            ticks = processor_ticks(process.pid)
            while process.poll() is None and processor_ticks(process.pid) < ticks + 10:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=60)[0]
        finally:
            process.kill()


@needs_python
@pytest.mark.parametrize(
    ("source", "on"),
    [
        (IN_A_KERNEL, "cpu"),
        (COUNTED, "cpu"),
        (ON_THE_HOST, "cpu"),
        (IN_A_KERNEL, "reference"),
        (ON_A_GPU, "opencl"),
        (ON_A_GPU, "cuda"),
    ],
    ids=["while", "for", "host", "reference", "opencl", "cuda"],
)
def test_python(tmp_path, source, on):
    open_device(on)
    script = f"""import sys; sys.path.insert(0, {str(BUILD / "python")!r})
import numpy as np, slicefuse
f, x = slicefuse.loads({"function " + source!r}, device={on!r}), np.ones((4, 300))
f(x)
try:
    f(-x)
except KeyboardInterrupt:
    print(f(x).mean())"""
    assert interrupt([sys.executable, "-u", "-c", script], tmp_path) == "started\n128.0\n"


@needs_python
def test_a_handler_of_the_programs_own_leaves_the_call_alone(tmp_path):
    script = f"""import sys; sys.path.insert(0, {str(BUILD / "python")!r})
import signal, slicefuse
class Stream:
    def write(self, text): signal.raise_signal(signal.SIGINT)
    def flush(self): pass
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
sys.stdout = Stream()
y = slicefuse.loads("function y = f(x)\\ndisp(1); y = x + 1;", device="reference")(1)
assert y == 2 and seen"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=100)


@pytest.mark.octave
@needs_binding
@pytest.mark.parametrize(
    ("source", "on"),
    [
        (IN_A_KERNEL, "cpu"),
        ("y = endless(x)\ndisp('started'); y = spin(x);", "cpu"),
        (ON_A_GPU, "opencl"),
        (ON_A_GPU, "cuda"),
    ],
    ids=["kernel", "interpreter", "opencl", "cuda"],
)
def test_octave(tmp_path, source, on):
    open_device(on)
    script = f"""function x = spin(x), while x(1) < 100, x = 2 * x; end, end
        f = slicefuse.compile(@endless, 'Device', '{on}'); x = ones(4, 300); y = f(x);
        unwind_protect
          try, y = f(-x); catch, disp('an error, not an interrupt'); end
          disp('not interrupted');
        unwind_protect_cleanup
          disp(mean(f(x)(:)));
        end_unwind_protect"""
    assert interrupt(prepare(tmp_path, script, {"endless": source}), tmp_path) == "started\n128\n"


@pytest.mark.parametrize("on", ["reference", "cpu", "opencl", "cuda"])
def test_the_command(tmp_path, on):
    open_device(on)
    (tmp_path / "endless.m").write_text(f"function {ON_A_GPU}")
    words = [BUILD / "slicefuse", "run", "endless.m", "0 - ones(4, 300)", "-o", "y.npy", "--device", on]
    assert interrupt(words, tmp_path, calls=1) == ""
    assert [path.name for path in tmp_path.iterdir()] == ["endless.m"]
