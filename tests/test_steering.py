"""Branches and loops between stages: the device steers them, and their arrays are not copied round after round."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import DEVICES, ROOT, Error, assert_same, load

# Large enough for each statement to be a stage of its own, and of odd sizes.
U = np.asfortranarray(np.random.default_rng(4).random((301, 203)))
without_pocl = pytest.mark.parametrize("device", ["cpu", "cuda"])  # which takes seconds for each kernel


def smooth(u):
    return (np.roll(u, 1, 0) + np.roll(u, -1, 1)) / 2


def on_gpu(source, *args):
    return json.loads(load(source, "cpu").explain(*args, json=True, target="sm_90"))


SMOOTHING = """
    function [u, n] = f(u, limit)
    n = 0;
    while true
        next = (circshift(u, 1, 1) + circshift(u, -1, 2)) / 2;
        if max(abs(next(:) - u(:))) < limit, break; end
        u = next;
        n = n + 1;
    end"""


def smoothing(u, limit):
    n = 0
    while abs(smooth(u) - u).max() >= limit:
        u, n = smooth(u), n + 1
    return u, n


@pytest.mark.parametrize("device", [*DEVICES, "cuda,graphs=0"])
def test_a_stencil_goes_back_and_forth_for_any_number_of_rounds(device):
    program, rounds = load(SMOOTHING, device), set()
    for limit in (2, 0.9, 0.8, 0.5, 0.45, 0.4, 0.8):
        u, n = smoothing(U, limit)
        assert_same(program.call(U, limit), [u, np.float64([[n]])])
        rounds.add(n)
    assert 0 in rounds
    assert {n % 2 for n in rounds - {0}} == {0, 1}


@pytest.mark.threads
@without_pocl
def test_threads_share_a_graph(device):
    program, limits = load(SMOOTHING, device), [0.9, 0.8, 0.6, 0.5] * 8
    with ThreadPoolExecutor(4) as pool:
        for limit, (u, _) in zip(limits, pool.map(lambda limit: program.call(U, limit), limits), strict=True):
            assert_same(u, smoothing(U, limit)[0])


WAVE = """
    function [u, before] = f(u, most)
    before = u;
    for k = 1:most
        next = (circshift(u, 1, 1) + circshift(u, -1, 2)) / 2 + circshift(before, 1, 2) / k;
        before = u;
        u = next;
        if sum(u(:)) > 1e9, break; end
    end"""


@without_pocl
def test_three_arrays_rotate_and_the_counter_is_on_the_device(device):
    program, u, before = load(WAVE, device), U, U
    for k in range(1, 6):
        u, before = smooth(u) + np.roll(before, 1, 1) / k, u
        assert_same(program.call(U, k), [u, before])


DAMPING = """
    function [u, n] = f(u, limit, gently)
    n = 0;
    while sum(u(:)) > limit
        if gently
            u = u .* [0.9; 0.8 * ones(size(u, 1) - 1, 1)];
        elseif u(5, 5) > 0.1
            u = u .^ 2;
        else
            u = real(ifft(fft(u) / 2));
        end
        n = n + 1;
    end"""


@pytest.mark.parametrize("gently", [False, True])
@without_pocl
def test_branches_in_a_loop(device, gently):
    u, n = U, 0
    while u.sum() > 2000:
        u = u * np.c_[[0.9] + [0.8] * 300] if gently else u**2 if u[4, 4] > 0.1 else u / 2
        n += 1
    assert_same(load(DAMPING, device).call(U, 2000, gently), [u, np.float64([[n]])])


NESTED = """
    function u = f(u, limit)
    for k = 1:3
        while max(u(:)) > limit / k
            u = (circshift(u, 1, 1) + circshift(u, -1, 2)) / 2.2;
        end
        u = circshift(u, k, 1);
    end"""


@without_pocl
def test_loops_in_loops(device):
    u = U
    for k in (1, 2, 3):
        while u.max() > 0.5 / k:
            u = (np.roll(u, 1, 0) + np.roll(u, -1, 1)) / 2.2
        u = np.roll(u, k, 0)
    assert_same(load(NESTED, device).call(U, 0.5)[0], u)


BRANCH = "function u = f(u, limit)\nif sum(u(:)) > limit, u = fft(u); else, u = complex(cumsum(u, 2), 1); end"


@without_pocl
def test_a_branch_alone(device):
    program = load(BRANCH, device)
    assert_same(program.call(U, 0)[0], np.fft.fft(U, axis=0))
    assert_same(program.call(U, 1e9)[0], U.cumsum(1) + 1j)


@pytest.mark.parametrize(
    ("source", "args"),
    [(SMOOTHING, [0.1]), (WAVE, [5]), (DAMPING, [1, False]), (NESTED, [1]), (BRANCH, [1])],
    ids=["smoothing", "wave", "damping", "nested", "branch"],
)
def test_cuda_needs_no_sync_and_copies_no_array_in_a_round(source, args):
    report = on_gpu(source, U, *args)
    assert report["host_syncs"] == 0
    assert report["round_copy_bytes"] < 64


def test_centered_filter_works_in_place_beside_one_temporary():
    picture = np.zeros((8192, 8192), complex, order="F")
    report = on_gpu(ROOT / "examples/centered_filter/centered_filter.m", picture, 0.1)
    assert report["host_syncs"] == 0
    assert report["round_copy_bytes"] < 64
    assert sum(kernel["in_place"] for kernel in report["kernels"]) == 2
    assert report["temporary_bytes"] < picture.nbytes + 4096


@without_pocl
def test_a_loop_that_prints_stays_with_the_host(device):
    source = SMOOTHING.replace("n = n + 1;", "n = n + 1; fprintf('%d ', n);")
    pieces, (u, n) = [], smoothing(U, 0.5)
    assert_same(load(source, device).call(U, 0.5, on_print=lambda _fd, text: pieces.append(text))[0], u)
    assert pieces == [f"{k + 1} " for k in range(n)]
    assert on_gpu(source, U, 0.2)["host_syncs"] > 0


FAILING = """
    function u = f(u, at, most)
    while sum(u(:)) > 0
        for k = 1:size(u, 2)
            u(:, k) = cumsum(u(:, k)) * 0 + u(at(k), k) + 1;
        end
        at = at + 1;
        if u(1) > most
            error('f:large', 'it has grown to %d', floor(u(1)));
        else
            u = flipud(u);
        end
    end"""


def test_only_a_failure_ends_the_loop(device):
    program, at = load(FAILING, device), np.ones((1, 203))
    at[0, [40, 90]] = 295
    for most, message, line in [(1e9, r"302.*slice k = 41\b", 4), (4, "grown to 4", 8)] * 2:
        with pytest.raises(Error, match=message) as caught:
            program.call(U, at, most)
        assert caught.value.line == line
    assert on_gpu(FAILING, U, at, 4)["host_syncs"] == 0


@without_pocl
def test_a_root_that_turns_complex_in_a_later_round(device):
    source = "function u = f(u)\nfor k = 1:4\nu = sqrt(u) - 0.3 * k;\nif abs(sum(u(:))) > 1e9, break; end\nend"
    u = U + 1
    for k in range(1, 5):
        u = np.emath.sqrt(u) - 0.3 * k
    assert_same(load(source, device).call(U + 1)[0], u)


def test_a_failure_halts_the_loop_that_it_guards(device):
    source = """
        function y = f(x, step)
        y = x;
        for k = 1:size(x, 2)
            if step(k) <= 0, error('column %d would never end', k); end
            y(:, k) = x(:, k) + 1;
        end
        total = sum(y(:));
        for k = 1:size(x, 2)
            v = 0;
            while v < total, v = v + step(k) * total; end
            y(1, k) = v;
        end"""
    step = np.ones((1, 203))
    step[0, 77] = 0
    with pytest.raises(Error, match="column 78 would never end"):
        load(source, device).call(U, step)
