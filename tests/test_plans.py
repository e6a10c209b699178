"""Running a plan: guards, restarts, printing, failures, memory, and what explain says about it."""

import numpy as np
import pytest

from harness import ROOT, Error, Status, assert_same, explain, load, open_device
from session import cores

RNG = np.random.default_rng(3)
X = np.asfortranarray(RNG.standard_normal((128, 30)))


def printed_by(program, *args):
    pieces = []
    program.call(*args, on_print=lambda _fd, text: pieces.append(text))
    return "".join(pieces)


def test_a_size_from_an_argument_chooses_its_own_specialisation(device):
    program = load("function y = f(x, n)\ny = sum(reshape(x, n, []));", device)
    for n in (4, 8, 4, 8):
        assert_same(program.call(X, n)[0], X.reshape(n, -1, order="F").sum(0, keepdims=True))


def test_more_specialisations_than_are_kept():
    program = load("function y = f(n)\ny = zeros(1, n);", "cpu")
    for n in [*range(2, 80), 2, 79]:
        assert program.call(n)[0].shape == (1, n)


def test_a_size_from_device_data_is_checked_in_each_call(device):
    program = load("function y = f(x)\ny = fft(x(:, 1), 2 ^ nextpow2(nnz(x(:, 1) > 0)));", device)
    for x, length in ((abs(X), 128), (X - 1, 32), (abs(X), 128)):
        assert_same(program.call(x)[0], np.fft.fft(x[:, :1], length, axis=0))


def test_a_restart_prints_nothing_twice(device):
    program = load("function y = f(x)\nfprintf('a');\ny = sqrt(x);\nfprintf('b%d', isreal(y));", device)
    assert [printed_by(program, x) for x in (abs(X), X, X, abs(X))] == ["ab1", "ab0", "ab0", "ab1"]


def test_an_array_whose_extent_a_later_kernel_computes_again(device):
    source = """
        function u = f(X, n)
        u = []; M = [];
        for i = 1:n
            if X(1, 3) > 0, u = [u, size(M, 2)]; end
            M(:, 1) = X(1:2, i);
        end
        for i = 1:n, u = u(2:end); end"""
    assert_same(load(source, device).call(abs(X), 7)[0], np.ones((1, 0)))


PROGRESS = """
    function y = f(x)
    y = x;
    for k = 1:size(x, 2)
        y(:, k) = sort(x(:, k));
        if mod(k, 10) == 0, fprintf('%d:%.2f ', k, max(x(:, k))); end
        if x(1, k) > 50, error('f:large', 'column %d is too large', k); end
    end"""


def test_a_loop_that_prints_still_runs_as_slices(device):
    assert printed_by(load(PROGRESS, device), X) == "".join(f"{k}:{X[:, k - 1].max():.2f} " for k in (10, 20, 30))
    assert [k["slices"] for k in explain(PROGRESS, X)["kernels"] if k["kind"] == "loop"] == [30]


def test_what_comes_before_an_error_is_printed(device):
    x, pieces = X.copy(), []
    x[0, 14] = 99
    with pytest.raises(Error, match="column 15 is too large"):
        load(PROGRESS, device).call(x, on_print=lambda _fd, text: pieces.append(text))
    assert [piece.split(":")[0] for piece in pieces] == ["10"]


def test_the_first_failing_slice_is_raised(device):
    x = X.copy()
    x[0, [6, 20]] = 99
    source = "function y = f(x)\ny = x;\nfor k = 1:30\nif x(1, k) > 50, error('f:a', 'no %d', k); end\ny(k) = k;\nend"
    with pytest.raises(Error, match="slice.*7") as caught:
        load(source, device).call(x)
    assert (caught.value.status, caught.value.identifier, caught.value.line) == (Status.SOURCE, "f:a", 4)


def test_a_check_of_an_option_runs_before_any_kernel(device):
    program = load("function y = f(x, gain)\ny = fft(x) * gain;\nif gain < 0, error('negative'); end", device)
    assert_same(program.call(X, 2)[0], 2 * np.fft.fft(X, axis=0))
    with pytest.raises(Error, match="negative"):
        program.call(X, -2)


@pytest.mark.parametrize("name", ["row_filter", "matched_filter", "fill_gaps"])
def test_a_slice_loop_needs_little_memory_beyond_its_results(name):
    x = np.ones((256, 2000 * cores()), np.complex64, order="F")  # each thread has its own scratch
    args = {
        "row_filter": [np.asfortranarray(x.T)],
        "matched_filter": [x, x[:100, :1].copy()],
        "fill_gaps": [x, np.ones(x.shape, bool, order="F"), np.ones(256, bool), 1e-3, 3],
    }[name]
    program = load(ROOT / "examples" / name / f"{name}.m", "cpu")
    open_device("cpu").peak_bytes()
    program.call(*args)
    assert open_device("cpu").peak_bytes() < x.nbytes / 20


def test_the_report_gives_each_line_its_fate():
    source = """
        function y = f(x, n)
        gain = n / 2;
        y = x;
        for k = 1:size(x, 2)
            y(:, k) = sort(x(:, k)) * gain;
        end
        for k = 2:size(x, 2)
            y(:, k) = y(:, k) + y(:, k - 1);
        end"""
    lines = load(source, "cpu").explain(X, 3, target="sm_90").splitlines()
    fates = [line.split("|")[0].rsplit(None, 1) for line in lines if "|" in line and "^" not in line]
    assert [fate for fate, _ in fates] == ["host"] * 3 + ["kernel 1"] * 3 + ["kernel 2"] * 3
    (note,) = [line for line in lines if "^" in line]
    assert "not parallel" in note
    assert "'y'" in note
    assert "overlap" in note
    assert any("registers a thread" in line for line in lines)


def test_the_reference_device_has_no_kernels_to_explain():
    with pytest.raises(Error, match="has no kernels") as caught:
        load("function y = f(x)\ny = x;").explain(X)
    assert caught.value.status == Status.USAGE
