"""Each allocation, system call and driver call fails in turn, and the library gives a clear error or the right answer.

`injection/` has the program that does it. A sample of the faults is tried, or all if SLICEFUSE_THOROUGH is set."""

import os
import re
import resource
import subprocess

import numpy as np
import pytest

from harness import BUILD, command, open_device

INJECT = BUILD / "tests/injection/inject"
IS_THOROUGH = bool(os.environ.get("SLICEFUSE_THOROUGH"))

FILES = {
    "f.m": "function y = f(x)\ny = x;\nfor k = 1:size(x, 2), y(:, k) = cumsum(x(:, k)) + x(x(1, k), k); end\n",
    # It hides a builtin, so a look-up that fails in silence gives other numbers.
    "cumsum.m": "function y = cumsum(x)\ny = 2 * x;\n",
    # Compiles each source once, however often the kernel cache is emptied.
    "cc": """cat > source.c
        made="${0%/*}/made-$(cksum < source.c)"
        [ -f "$made" ] || { cc "$@" < source.c && cp kernels.so "$made"; }
        exec cp "$made" kernels.so""",
}
CALLS = ("call", "error", "streams", "chunks", "memory", "graph", "values")
REPORTS = ("explain", "emit")

# The device, the scenario, the kind of fault, and the stride of the sample: 0 leaves it to the thorough run.
SWEEPS = [
    *[("cpu", name, "requests", 3 if name == "call" else 13) for name in (*CALLS, *REPORTS)],
    *[("cpu", name, "arena", 0) for name in (*CALLS, *REPORTS)],
    ("cpu", "call", "kills", 5),
    ("auto", "call", "requests", 0),
    ("reference", "values", "requests", 5),
    ("reference", "values", "arena", 5),
    *[("opencl", name, "requests", 23 if name == "streams" else 0) for name in ("start", *CALLS)],
    *[("cuda", name, "requests", 29 if name == "start" else 7) for name in ("start", *CALLS, *REPORTS)],
    ("cuda,graphs=0", "graph", "requests", 7),
    *[(on, name, "arena", 0) for on in ("opencl", "cuda") for name in ("streams", "chunks", "memory", "graph")],
]


def sweep(folder, on, scenario, kind, stride):
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name in ("x.bin", "y.bin"):
        np.arange(1 << 16, dtype=float).tofile(folder / name)
    (folder / "tmp").mkdir()
    variables = {"SLICEFUSE_CACHE": "cache", "TMPDIR": str(folder / "tmp"), "SLICEFUSE_CC": f"/bin/sh {folder}/cc"}
    line = [INJECT, on, scenario, kind, str(stride)]
    return subprocess.run(line, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=3000)


@pytest.mark.skipif(not INJECT.exists(), reason="tests/injection is not built")
@pytest.mark.parametrize(("on", "scenario", "kind", "stride"), [row for row in SWEEPS if IS_THOROUGH or row[-1]])
def test_faults_are_withstood(tmp_path, on, scenario, kind, stride):
    open_device(on)
    done = sweep(tmp_path, on, scenario, kind, 1 if IS_THOROUGH else stride)
    print(done.stdout)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert re.fullmatch(r"withstood .*[1-9].*\n", done.stdout)


def test_the_cpu_works_when_no_thread_can_start(tmp_path):
    """The faults above do not reach into OpenMP. Here a thread's stack is larger than all the memory allowed."""

    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 30, 8 << 30))
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the limit on the stack cannot be raised")
    (tmp_path / "f.m").write_text("function y = f(x)\ny = sin(x);\n")
    x = np.linspace(0, 1, 400000)
    np.save(tmp_path / "x.npy", x)
    words = ("run", "f.m", "x.npy", "-o", "y.npy", "--device=cpu")
    done = command(*words, cwd=tmp_path, env={"OMP_NUM_THREADS": "4"}, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (0, "")
    assert np.allclose(np.load(tmp_path / "y.npy").ravel(), np.sin(x))
