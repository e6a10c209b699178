"""The forms that a GPU gives to transforms and to the loops around them. Oclgrind runs them in test_races.py."""

import re

import numpy as np
import pytest

from gpu_programs import noise
from harness import Tolerance, assert_same, explain, load, run
from transform_programs import HOLDING_MEASUREMENTS, LACKING_MEASUREMENTS, TRANSFORMS, over_columns

ITERATIONS = HOLDING_MEASUREMENTS | LACKING_MEASUREMENTS


def listing(kind, source, *args):
    return load(source, "reference").explain(*args, target="sm_90", listing=kind)


def loads_in_loop(program, argument):
    rounds = listing("source", *program).partition("for (")[2]
    assert rounds
    return len(re.findall(rf"= a{argument}\[", rounds))


@pytest.mark.parametrize("schedule", ["", "team=24", "team=3,slices=5", "radix=2"])
@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("gpu", ["cuda"])
def test_form_matches_reference(gpu, name, schedule):
    (y,) = run(*TRANSFORMS[name], device=gpu, schedule=schedule)
    assert_same(y, run(*TRANSFORMS[name])[0], Tolerance(overall=True))


@pytest.mark.parametrize("gpu", ["opencl", "cuda"])
def test_the_spectrum_of_pairs_is_exactly_symmetric(gpu):
    (y,) = run("function y = f(x)\ny = fft(x);", noise(96, 5).real.astype("f4"), device=gpu)
    assert np.array_equal(y, np.roll(y[::-1], 1, axis=0).conj())


@pytest.mark.parametrize(
    ("step", "is_complex", "halved"),
    [
        ("ifft(fft(v) .^ 2)", False, 2),
        ("real(ifft(fft(v) .* (1:128)'))", True, 1),
        ("ifft(log(abs(fft(v .* hann(128))) + 1) + 1i)", False, 1),
        ("real(ifft(v)) + imag(ifft(v))", True, 0),
    ],
)
def test_a_real_end_halves_a_transform(step, is_complex, halved):
    x = noise(128, 300)
    assert listing("report", over_columns(step), x if is_complex else x.real).count("on 64 pairs") == halved


@pytest.mark.parametrize("length", [8, 12, 16, 17, 31])
def test_short_columns_are_read_in_whole_sectors(length):
    plan = explain(over_columns("fft(v) + 1"), noise(length, 300).astype("c8"), device="reference", target="sm_90")
    assert [kernel["threads_per_slice"] >= 4 for kernel in plan["kernels"]] == [True]


@pytest.mark.parametrize(("length", "padded"), [(251, 512), (257, 640), (331, 768)])
def test_a_convolution_is_padded_little(length, padded):
    assert f"convolution of length {padded}," in listing("report", over_columns("fft(v)"), noise(length, 300))


@pytest.mark.parametrize("name", ITERATIONS)
def test_measurements_are_read_again_only_if_the_estimate_lacks_them(name):
    assert (loads_in_loop(ITERATIONS[name], 0) > 0) == (name in LACKING_MEASUREMENTS)
    assert loads_in_loop(ITERATIONS[name], 2) == 0  # the band is in bits


@pytest.mark.parametrize("name", ["masked by assignment", "restored where not missing"])
def test_held_measurements_match_reference(name):
    assert_same(run(*ITERATIONS[name], device="cpu")[0], run(*ITERATIONS[name])[0], Tolerance(overall=True))


@pytest.mark.parametrize(("length", "ahead"), [(256, "fetch_wide(a0"), (2048, "prefetch"), (4096, "prefetch")])
@pytest.mark.parametrize("device", ["reference", "cuda"])
def test_rows_are_fetched_ahead(length, ahead, device):
    """The last rows fill only part of a group, and of a cache line."""
    x = np.random.default_rng(3).standard_normal((length, 2 * 301), "f4").view("c8").T
    program = load("function y = f(x)\ny = ifft(2 * fft(x, [], 2), [], 2);", device)
    assert ahead in program.explain(x, listing="source", target="sm_90")
    np.testing.assert_allclose(program.call(x)[0], 2 * x, atol=1e-5)
