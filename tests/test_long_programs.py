"""Long programs: their kernels are cut into pieces and their sources into parts, and neither changes a result."""

import re

import numpy as np
import pytest

from harness import Error, assert_same, command, load, open_device, run
from long_programs import SHAPES

X = (np.arange(1, 2049) ** 2 % 97 / 97).astype(np.float32).reshape(8, 256).T


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    open_device(request.param)
    return request.param


def source_of(code, *args, target=None, schedule=None):
    return load(code, "cpu", schedule).explain(*args, listing="source", target=target)


def function_lengths(source):
    return [body.count("\n") for body in re.findall(r"^\S[^\n]*\{\n(.*?)^\}", source, re.MULTILINE | re.DOTALL)]


@pytest.mark.parametrize("target", [None, "sm_90"])
@pytest.mark.parametrize("shape", ["straight", "branches", "calls"])
def test_no_function_grows_with_the_program(shape, target):
    source = source_of(SHAPES[shape](2000), X, target=target)
    assert source.count("\n") > 3000
    assert max(function_lengths(source)) < 1700


def test_equal_transforms_share_their_pieces():
    source = source_of(SHAPES["transforms"](200), np.tile(X, (4, 1)))  # with AVX-512, 256 points need no loop
    assert source.count("_state *state = ") > 2 * source.count("__attribute__((noinline))") > 0


def test_a_short_program_stays_whole():
    code = "function Y = f(X, h)\nY = ifft(fft(X) .* h);"
    x = np.ones((1009, 64), np.complex64, order="F")
    for target in (None, "sm_90"):
        assert "_piece" not in source_of(code, x, x[:, :1], target=target)


@pytest.mark.parametrize("shape", ["straight", "transforms", "branches", "variables", "calls", "updates", "stages"])
def test_pieces_give_the_same_bits(device, shape):
    code = SHAPES[shape](24)
    assert "_piece" in source_of(code, X, target=None if device == "cpu" else "sm_90", schedule="piece=30")
    (whole,), (cut,) = (run(code, X, device=device, schedule=schedule) for schedule in (None, "piece=30"))
    assert np.array_equal(cut, whole)


CONTROL_FLOW = """
function Y = f(X, last)
Y = X;
for k = 1:size(X, 2)
    x = X(:, k);
    recent = zeros(4, 1, 'single');
    rounds = 0;
    while sum(x) > 1
        rounds = rounds + 1;
        recent = [max(x); recent(1:3)];
        if rounds > k + 2, break; end
        x = x .* x + recent(mod(k, 4) + 1) / 64;
    end
    Y(:, k) = x + sum(recent) + x(last + k);
end
"""


@pytest.mark.parametrize("schedule", ["piece=4", "piece=9,across=2", "piece=25,team=1"])
def test_loops_breaks_and_failures_cross_pieces(device, schedule):
    program = load(CONTROL_FLOW, device, schedule)
    assert_same(program.call(X, 7)[0], run(CONTROL_FLOW, X, 7)[0])
    with pytest.raises(Error, match=r"index 257 is out of range.*k = 5"):
        program.call(X, 252)


def test_a_long_kernel(device):
    code = SHAPES["straight"](1500)
    assert_same(run(code, X, device=device)[0], run(code, X)[0])


def test_many_kernels_are_compiled_in_parts(device, tmp_path):
    code = SHAPES["loops"](260)
    (tmp_path / "f.m").write_text(code)
    np.save(tmp_path / "x.npy", np.asfortranarray(X))
    entries = []
    for threads in ("2", "1"):
        env = {"SLICEFUSE_CACHE": str(tmp_path / "cache"), "OMP_NUM_THREADS": threads}
        done = command("run", "f.m", "x.npy", "-o", "y.npy", "--device", device, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stderr
        assert np.allclose(np.load(tmp_path / "y.npy"), run(code, X)[0], atol=1e-5)
        entries.append(set(tmp_path.glob("cache/*")))
    assert len(entries[0]) > 1
    assert entries[1] == entries[0]
