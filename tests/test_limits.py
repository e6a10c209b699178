"""The limits of docs/limits.md: programs just within them run, and those beyond are refused. Each runs in a process
with a cap on memory and processor time, and with no more stack than the page asks for."""

import ctypes as ct
import re
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from binding import Array
from harness import BUILD, ROOT, Error, Status, command, explain, library, load, run

KIB, GIB = 1 << 10, 1 << 30
STACK_BYTES, STACK_BYTES_A_LEVEL = 256 * KIB, KIB
X = np.arange(1.0, 101.0).reshape(100, 1)  # too long for the host to decide its branches


def number(text: str) -> int:
    """Of a C constant, or of a figure in the docs."""
    for written, meant in (
        ("(size_t)", ""),
        ("(int64_t)", ""),
        (",", ""),
        ("^", "**"),
        (" MiB", "<<20"),
        (" GiB", "<<30"),
    ):
        text = text.replace(written, meant)
    assert re.fullmatch(r"[\d()<*\- ]+", text), text
    return int(eval(text))


HEADERS = (ROOT / "src/base/limits.h").read_text() + (ROOT / "include/slicefuse.h").read_text()
LIMITS = {name: number(text) for name, text in re.findall(r"#define ((?:SLF_)?MAX_\w+) (.+)", HEADERS)}
NESTING, CHAIN, CALLS, CONTROLS, ROUNDS, ITEMS = (
    LIMITS[f"MAX_{name}"]
    for name in ("NESTING", "TREE_DEPTH", "CALL_DEPTH", "CONTROL_DEPTH", "UNROLLED_ROUNDS", "ITEMS")
)


def test_the_docs_state_each_limit_once():
    page = (ROOT / "docs/limits.md").read_text()
    rows = re.findall(r"\| ([^|]+) \| `(\w+)` \|$", page, re.MULTILINE)
    assert sorted((name, number(text)) for text, name in rows) == sorted(LIMITS.items())
    assert f"{STACK_BYTES // KIB} KiB of stack, and {STACK_BYTES_A_LEVEL // KIB} KiB more" in page


def run_capped(folder: Path, body: str, *, levels: int = 0, device: str = "reference", budget: int = 100):
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * GIB, 4 * GIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        stack = STACK_BYTES + levels * STACK_BYTES_A_LEVEL
        resource.setrlimit(resource.RLIMIT_STACK, (stack, resource.getrlimit(resource.RLIMIT_STACK)[1]))

    (folder / "f.m").write_text(f"function y = f(x)\n{body}\n")
    np.save(folder / "x.npy", X)
    env = {"SLICEFUSE_COMPILE_BUDGET": str(budget), "OMP_NUM_THREADS": "2"}
    return command("run", "f.m", "x.npy", "-o", "y.npy", "--device", device, cwd=folder, env=env, preexec_fn=cap)


def brackets(depth):
    return "y = " + "abs(" * depth + "x" + ")" * depth + ";"


def blocks(depth):
    return "y = x;\n" + "".join(f"if x(2) > {1 - k}\n" for k in range(depth)) + "y = -x;\n" + "end\n" * depth


def cells(depth):
    return "c = x;\n" + "c = {c};\n" * depth + "c = c{1};\n" * depth + "y = c;"


def chain(length):
    return "y = x" + " + x" * length + ";"


def recursion(depth):
    return f"y = g(x, {depth});\nfunction y = g(x, n)\nif n == 1, y = x; else, y = g(x, n - 1) + x; end"


def deep_expressions(depth):
    return f"y = g(x, {depth});\nfunction y = g(x, n)\nif n == 1, y = x; else, y = g(x, n - 1){' + 0' * 500}; end"


def cases(count):
    return "y = 0;\nswitch x(1)\n" + "".join(f"case {count - k}, y = x + {k};\n" for k in range(count)) + "end"


def unrolled(rounds):
    return f"y = 0;\nfor k = 1:{rounds}\ny = y + numel(cell(mod(k, 2), 1));\nend"


def twice_recursive(depth):
    return f"y = g({depth});\nfunction y = g(n)\nif n == 0, y = 1; else, y = g(n - 1) + g(n - 1); end"


def folded(depth):
    opening = "".join(f"t{k} = 0;\nfor k{k} = 1:200\n" for k in range(depth))
    closing = "".join(f"t{k} = t{k} + t{k + 1};\nend\n" for k in reversed(range(depth)))
    return f"{opening}t{depth} = 1;\n{closing}y = t0;"


def state(count):
    return "".join(f"global g{k}\n" for k in range(count)) + "y = x;"


WITHIN = {
    "source": ("y = x; %" + "-" * (LIMITS["MAX_SOURCE_BYTES"] - 100), X, 0),
    "brackets": (brackets(NESTING - 2), X, 0),
    "blocks": (blocks(NESTING - 2), -X, NESTING),
    "cells": (cells(NESTING), X, 0),
    "chain": (chain(CHAIN - 5), X * (CHAIN - 4), 0),
    "recursion": (recursion(CALLS - 1), X * (CALLS - 1), 0),
    "deep_expressions": (deep_expressions(LIMITS["MAX_EVALUATION_DEPTH"] // 510), X, 0),
    "cases": (cases(CONTROLS - 1), X + CONTROLS - 2, CONTROLS),
    "unrolled": (unrolled(ROUNDS), ROUNDS / 2, 0),
    "twice_recursive": (twice_recursive(10), 1024, 0),
    "folded": (folded(4), 200.0**4, 0),
    "state": (state(LIMITS["MAX_STATE_VARIABLES"]), X, 0),
    "items": (f"y = numel(cell({ITEMS}, 1));", ITEMS, 0),
    "dimensions": (f"y = ndims(ones(2 * ones(1, {LIMITS['SLF_MAX_DIMS']})));", LIMITS["SLF_MAX_DIMS"], 0),
    "elements": ("y = numel(zeros(2^26 - 1, 2^26 + 1));", LIMITS["MAX_ELEMENTS"], 0),
}


@pytest.mark.parametrize("name", WITHIN)
def test_within_a_limit(tmp_path, name):
    body, expected, levels = WITHIN[name]
    done = run_capped(tmp_path, body, levels=levels)
    assert done.returncode == 0, done.stderr[:500]
    assert np.array_equal(np.load(tmp_path / "y.npy").ravel(), np.ravel(expected))


@pytest.mark.parametrize("name", ["brackets", "blocks", "chain", "recursion"])
def test_deep_programs_are_compiled_on_a_small_stack(tmp_path, name):
    body, expected, levels = WITHIN[name]
    done = run_capped(tmp_path, body, levels=levels, device="cpu")
    assert done.returncode == 0, done.stderr[:500]
    assert np.array_equal(np.load(tmp_path / "y.npy"), expected)


def test_a_kernel_with_many_short_arrays_spares_the_stack():
    steps = "v = cumsum(v) / 32; v = v(mod((1:32) + k, 32) + 1);" * 150
    code = f"function y = f(y)\nfor k = 1:100\nv = y(k, :);\n{steps}\ny(k, :) = v;\nend"
    y = np.asfortranarray(X * np.arange(32))
    source = load(code, "cpu", "across=2,piece=1000000").explain(y, listing="source")
    assert 0 < sum(8 * int(length) for length in re.findall(r"f64 a\d+\[(\d+)\]", source)) < STACK_BYTES // 4
    assert np.allclose(run(code, y, device="cpu", schedule="across=2")[0], run(code, y)[0], rtol=1e-12, atol=0)


def test_a_thread_with_a_small_stack():
    script = f"""
import sys, threading, numpy
from binding import Library
def work():
    program = Library(sys.argv[1]).device("cpu").load("f.m", source=sys.stdin.read())
    print(program.call(numpy.ones((100, 1)))[0][0, 0])
threading.stack_size({STACK_BYTES})
threading.Thread(target=work).start()
"""
    source = f"function y = f(x)\n{recursion(CALLS - 1)}"
    line = [sys.executable, "-c", script, BUILD / "libslicefuse.so"]
    done = subprocess.run(line, input=source, cwd=ROOT / "bench", capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, f"{CALLS - 1.0}\n"), done.stderr


TOO_LARGE = r"too (large|many elements) to hold.* fewer than 2\^52"
BEYOND = {
    "brackets": (brackets(NESTING + 1), f"more than {NESTING} deep"),
    "blocks": (blocks(NESTING + 1), f"more than {NESTING} deep"),
    "cells": (cells(NESTING + 2), f"nested {NESTING} deep"),
    "handles": ("g = @() 1;\n" + "g = @() g();\n" * (NESTING + 2), f"nested {NESTING} deep"),
    "chain": (chain(CHAIN), f"more than {CHAIN} operations"),
    "recursion": (recursion(CALLS), f"more than {CALLS};"),
    "endless_recursion": ("y = f(x + 1);", f"more than {CALLS};"),
    "deep_expressions": (deep_expressions(100), f"more than {LIMITS['MAX_EVALUATION_DEPTH']} deep"),
    "cases": (cases(CONTROLS + 1), f"more than {CONTROLS} branches"),
    "unrolled": (unrolled(ROUNDS + 1), f"{ROUNDS} rounds"),
    "state": (state(LIMITS["MAX_STATE_VARIABLES"] + 1), f"{LIMITS['MAX_STATE_VARIABLES']} global"),
    "items": (f"y = cell({ITEMS + 1}, 1);", f"{ITEMS} elements"),
    "shared_items": ("y = {1};\n" + "y = {y, y};\n" * 70, f"{ITEMS} items"),
    "repeated_items": ("y = repmat({1}, 2^20, 2^20);", f"{ITEMS} elements"),
    "grown_items": ("y = {}; y{2^31} = 1;", f"{ITEMS} elements"),
    "width": ("y = sprintf('%2000000000d', 1);", f"at most {LIMITS['MAX_FIELD_WIDTH']}"),
    "dimensions": ("y = cat(13, x, x);", f"{LIMITS['SLF_MAX_DIMS']} dimensions"),
    "elements": ("y = numel(zeros(2^26, 2^26));", TOO_LARGE),
    "clamped_size": ("y = size(zeros(1e300, 0));", TOO_LARGE),
    "range": ("y = numel(1:1e300);", TOO_LARGE),
    "broadcast": ("y = numel(ones(2^32, 1) + ones(1, 2^32));", TOO_LARGE),
    "wrapping_size": ("y = size(repmat(ones(2^13, 1), 2^51, 1));", TOO_LARGE),
    "wrapping_sum": ("c = repmat({ones(2^51, 1)}, 1, 8192); y = size(vertcat(c{:}));", TOO_LARGE),
    "varying_size": ("y = size(repmat(find(repmat(x, 100, 1)), 2^51, 1));", TOO_LARGE),
    "folded_size": ("z = zeros(0, 2^32, 2^32); y = size(z(:, :));", TOO_LARGE),
    "doubling": ("y = x;\n" + "y = [y y];\n" * 70, TOO_LARGE),
    "growth": ("y = x; y(2^40, 2^40) = 1;", TOO_LARGE),
}


def assert_refused(done, message, status=3):
    assert done.returncode == status, done.stderr[:500]
    assert re.match(rf"f\.m:\d+:\d+: .*{message}", done.stderr), done.stderr[:500]


@pytest.mark.parametrize("name", BEYOND)
def test_beyond_a_limit(tmp_path, name):
    body, message = BEYOND[name]
    assert_refused(run_capped(tmp_path, body), message, 1 if message == TOO_LARGE else 3)


def test_a_source_file_that_is_too_large(tmp_path):
    done = run_capped(tmp_path, "%" * LIMITS["MAX_SOURCE_BYTES"])
    assert done.returncode == 3
    assert f"'f.m' is larger than {LIMITS['MAX_SOURCE_BYTES'] >> 20} MiB" in done.stderr


def test_exponential_inlining_runs_out_of_steps(tmp_path):
    done = run_capped(tmp_path, twice_recursive(60), budget=10)
    assert_refused(done, f"more than {LIMITS['MAX_COMPILE_STEPS'] // 10} steps")


@pytest.mark.parametrize(
    "body",
    [
        's = "ab";\n' + "s = s + s;\n" * 70,
        "c = cell(1, 1e6);\nfor k = 1:4000\nc{k} = num2str(k);\nend",
        "y = x;\nfor k = 1:size(x, 1)\nv = x(k) * x;\n" + "v = abs(fft(v));\n" * 100 + "y(k) = v(1);\nend",
    ],
    ids=["text", "items", "kernel"],
)
def test_memory_for_compiling_has_a_budget(tmp_path, body):
    done = run_capped(tmp_path, body, device="cpu", budget=1)
    assert_refused(done, f"more than {LIMITS['MAX_COMPILE_BYTES'] // 100 >> 20} MiB of memory")


def test_a_budget_that_is_no_percentage(tmp_path):
    done = run_capped(tmp_path, "y = x;", budget=0)
    assert done.returncode == 2
    assert "SLICEFUSE_COMPILE_BUDGET" in done.stderr


def test_an_array_beyond_memory(tmp_path):
    for device in ("reference", "cpu"):
        done = run_capped(tmp_path, "y = zeros(2^25, 2^25) + x(1);", device=device)
        assert done.returncode == 4
        assert "memory" in done.stderr


def test_too_many_arguments():
    program = load("function y = f(varargin)\ny = nargin;")
    one = library().wrap(1)
    assert program.call_values([one] * 5000, [None])[0].to_python() == 5000
    with pytest.raises(Error, match=f"at most {ITEMS} arguments"):
        program.call_values([one] * (ITEMS + 1), [None])


def sum_of_items(count):
    steps = "".join(f"v = v + c{{{k + 1}}};\n" for k in range(count))
    code = f"function y = f(x, c)\ny = x;\nfor k = 1:numel(x)\nv = x(k);\n{steps}y(k) = v;\nend"
    return code, X, [1.0] * count


def test_as_many_kernel_arguments_as_are_sure_to_fit():
    count = LIMITS["MAX_KERNEL_ARGUMENTS"] - 2
    assert np.array_equal(run(*sum_of_items(count), device="cuda")[0], X + count)


def test_more_kernel_arguments_than_fit():
    if explain(*sum_of_items(1), target="sm_90")["kernels"][0]["registers_estimated"]:
        pytest.skip("NVRTC is not installed")
    with pytest.raises(Error, match=f"f.m:3:1: .* only sure to take {LIMITS['MAX_KERNEL_ARGUMENTS']}"):
        explain(*sum_of_items(4200), target="sm_90")


def wrap_layout(element: np.ndarray, dims: tuple[int, ...], strides: tuple[int, ...]) -> int:
    array = Array(0, 0, len(dims), data=element.ctypes.data)
    array.dims[: len(dims)], array.strides[: len(dims)] = dims, strides
    return library().create("array_wrap", ct.byref(array))


@pytest.mark.parametrize(
    ("dims", "strides", "status"),
    [
        ((2**32, 2**32), (0, 0), Status.MEMORY),  # no elements, if the count wraps
        ((2**61, 1), (0, 0), Status.MEMORY),  # no bytes, if that count wraps
        ((0, 2**40, 2**40), (0, 0, 0), Status.MEMORY),
        ((-1, -1), (0, 0), Status.USAGE),
        ((5, 1), (2**62, 8), Status.USAGE),
        ((2, 2), (2**63 - 8, -(2**63) + 8), Status.USAGE),
    ],
)
def test_shapes_and_strides_that_overflow(dims, strides, status):
    with pytest.raises(Error) as caught:
        wrap_layout(np.zeros(1), dims, strides)
    assert caught.value.status == status


def test_an_argument_that_repeats_too_many_elements():
    repeated = np.broadcast_to(np.zeros((2, 1)), (2, 2**51))
    with pytest.raises(Error, match=TOO_LARGE):
        load("function y = f(x)\ny = numel(x);").call(repeated)
