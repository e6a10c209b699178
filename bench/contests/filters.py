"""Slice loops round transforms, and the transform alone, with plain float64 versions to check results by."""

import ctypes as ct
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from contest import (
    Call,
    Check,
    Contest,
    Entry,
    Peer,
    Side,
    Sizes,
    bound,
    fastest_route,
    fft_flops,
    jax_peer,
    noise,
    package,
    samples,
)
from contests.filter_peers import Filter, on_cpu, on_gpu
from native_peers import native
from result import COPY, Target
from session import Absent, Array, Failed, Session

POWERS_OF_TWO = (64, 128, 256, 512, 1024, 2048, 4096)
AWKWARD = (1000, 1009, 1536, 8192, 16384)
SPREAD = sorted(
    (
        *(1 << power for power in (*range(4, 17), 18, 20)),
        *(48, 100, 120, 243, 343, 360, 625, 1000, 1001, 1536, 2187, 2310, 3000, 5040, 10000, 48000, 10**6),
        *(17, 61, 127, 257, 1009, 2018, 4093, 10007),  # primes, and twice one
    )
)
SAMPLED_SLICES, SAMPLED_ELEMENTS = 48, 1 << 20
TORCH_COMPILED = "PyTorch, compiled"
EXTRA_MEMORY = 0.05  # where a slice stays on the chip


def _sampled(count: int, length: int) -> Array:
    return samples(count, min(SAMPLED_SLICES, SAMPLED_ELEMENTS // length))


def _check_slices(axis: int, chosen: Array, expect: Callable[[int], list[Array]]) -> Check:
    """`axis` counts the slices of every result, and `expect` gives the results of one."""
    expected = functools.cache(expect)

    def check(results: Sequence[Array]) -> None:
        for k in chosen:
            for number, (result, want) in enumerate(zip(results, expected(k), strict=True), 1):
                error = np.abs((result[:, k] if axis else result[k, :]) - want).max() / np.abs(want).max()
                if not error <= (5e-6 if result.real.itemsize == 4 else 1e-9):
                    raise Failed(f"slice {k + 1} of result {number} has a relative error of {error:.3g}")

    return check


def _columns(length: int, elements: int, dtype: Any = np.complex64) -> Array:
    return noise((length, max(1, elements // length)), dtype)


def _filter_contest(name: str, args: list[Any], form: Filter, cpu: Side, gpu: Side) -> Contest:
    x, axis, length = form.x, int(not form.in_rows), form.length

    def expect(k: int) -> list[Array]:
        spectrum = np.fft.fft((x[:, k] if axis else x[k, :]).astype(complex))
        return [spectrum if form.gain is None else np.fft.ifft((spectrum + form.offset) * form.gain)]

    check = _check_slices(axis, _sampled(x.shape[axis], length), expect)
    each = fft_flops(length) if form.gain is None else 2 * fft_flops(length) + 6 * length
    if length in POWERS_OF_TWO and form.gain is not None:
        cpu, gpu = (dataclasses.replace(side, most_extra_memory=EXTRA_MEMORY) for side in (cpu, gpu))
    flops = x.shape[axis] * each / (2 if form.is_real else 1)
    return Contest(name, args, [(x.shape, x.dtype)], check, cpu, gpu, flops=flops)


# ---- Filters ----


def matched_contest(length: int, elements: int, dtype: Any = np.complex64) -> Contest:
    x, taps = _columns(length, elements, dtype), min(128, length)
    chirp = np.exp(1j * np.pi * np.arange(taps) ** 2 / taps)
    pulse = (chirp if x.dtype.kind == "c" else chirp.real).astype(dtype)
    form = Filter(x, np.conj(np.fft.fft(pulse.astype(complex), length)))
    if dtype == np.complex64 and length in POWERS_OF_TWO:
        cpu, gpu = [Target(1.5, "FFTW")], [Target(0.85, COPY), Target(1, "cuFFTDx")]
    else:
        cpu = [Target(1, "FFTW")] if length == 1000 else []
        gpu = [Target(1.7 if length <= max(AWKWARD) else 1, "cuFFT")]
    contest = _filter_contest("matched_filter", [x, pulse[:, None]], form, on_cpu(form, *cpu), on_gpu(form, *gpu))
    return dataclasses.replace(contest, variant={np.complex128: "double", np.float32: "real"}.get(dtype))


def matched_filter(sizes: Sizes) -> Iterator[Contest]:
    for length in sizes.lengths or POWERS_OF_TWO:
        yield matched_contest(length, sizes.elements(cpu=23, gpu=26))


def matched_filter_lengths(sizes: Sizes) -> Iterator[Contest]:
    for length in sizes.lengths or (*AWKWARD, *([1 << 20] if sizes.is_for_gpu else [])):
        yield matched_contest(length, sizes.elements(cpu=23, gpu=26))


def matched_filter_types(sizes: Sizes) -> Iterator[Contest]:
    """As many bytes as the complex singles have."""
    elements = sizes.elements(cpu=23, gpu=26)
    for length in sizes.lengths or (1024, 4096):
        yield matched_contest(length, elements // 2, np.complex128)
        yield matched_contest(length, elements * 2, np.float32)


def row_contest(length: int, elements: int) -> Contest:
    x = noise((max(1, elements // length), length), np.complex64)
    form = Filter(x, np.array([1564 + 798j]), 1 + 1j, in_rows=True)
    targets = [Target(0.85 if length <= 1024 else 0.6, COPY)] if length in POWERS_OF_TWO else []
    return _filter_contest("row_filter", [x], form, on_cpu(form), on_gpu(form, *targets))


def row_filter(sizes: Sizes) -> Iterator[Contest]:
    for length in sizes.lengths or POWERS_OF_TWO:
        yield row_contest(length, sizes.elements(cpu=23, gpu=26))


# ---- A transform with nothing to fuse ----


def _lone_contest(x: Array, least: float | None) -> Contest:
    form = Filter(x, None)
    cpu, gpu = ([Target(least, name)] if least else [] for name in ("FFTW", "cuFFT"))
    contest = _filter_contest("fft", [x], form, on_cpu(form, *cpu), on_gpu(form, *gpu))
    variant = "double" if form.is_double else None
    return dataclasses.replace(contest, source="function y = f(x)\ny = fft(x);", variant=variant)


def fft(sizes: Sizes) -> Iterator[Contest]:
    elements = sizes.elements(cpu=24, gpu=26)
    for length in sizes.lengths or (length for length in SPREAD if length <= elements):
        yield _lone_contest(_columns(length, elements), 0.7)


def long_fft(sizes: Sizes) -> Iterator[Contest]:
    elements = sizes.elements(cpu=24, gpu=26)
    for length, dtype, share in ((1 << 22, np.complex64, 1), (1 << 20, np.complex128, 2)) if sizes.is_for_gpu else ():
        yield _lone_contest(_columns(min(length, elements // share), elements // share, dtype), None)


# ---- fill_gaps ----


def _cufftdx_library(length: int, session: Session) -> ct.CDLL:
    if length != 1024:
        raise Absent("its fill_gaps is written for columns of 1024")
    return native(session, "cufftdx_fill_gaps", LENGTH=length)


def _cufftdx_fill_gaps(scalars: Sequence[float], session: Session, args: list[Any], results: list[Any]) -> Entry:
    (length, count), routes = args[0].shape, dict[str, Call]()
    library = _cufftdx_library(length, session)
    library.route_name.restype = ct.c_char_p
    for route, name in enumerate(itertools.takewhile(bool, map(library.route_name, itertools.count()))):
        routes[name.decode()] = bound(library.fill_gaps, route, count, *args[:3], *scalars, *results)
    return fastest_route(routes)


def gaps_contest(length: int, elements: int) -> Contest:
    """As examples/fill_gaps/inputs.m: an eighth of the band is in use, and 5% to 60% of a column is missing."""
    count, edge, tolerance, max_steps = max(1, elements // length), max(1, length // 16), 1e-3, 100
    random = np.random.default_rng(1)
    band = np.zeros(length, bool)
    band[:edge] = band[-edge:] = True
    spectra = np.zeros((count, length), complex)
    spectra[:, band] = random.standard_normal((count, 2 * int(band.sum()))).view(complex)
    x = np.asfortranarray(np.fft.ifft(spectra).T)
    known = (random.random((count, length)) > 0.05 + 0.55 * random.random((count, 1))).T

    @functools.cache
    def expect(k: int) -> list[Array]:
        v, change, steps = x[:, k] * known[:, k], np.inf, 0
        while change > tolerance and steps < max_steps:
            after = np.where(known[:, k], x[:, k], np.fft.ifft(np.fft.fft(v) * band))
            v, change, steps = after, float(np.linalg.norm(after - v) / np.linalg.norm(after)), steps + 1
        return [v, np.array([steps], float)]

    args, chosen = [x, known, band[:, None], tolerance, float(max_steps)], _sampled(count, length)

    def torch(is_compiled: bool, session: Session, *_: Any) -> Any:
        package("torch")
        return package("peers.torch_fill_gaps").entry(session.device.id, is_compiled, *args)

    peers: dict[str, Peer] = {"PyTorch": functools.partial(torch, False), "JAX": jax_peer("fill_gaps", *args)}
    fused: dict[str, Peer] = {
        TORCH_COMPILED: functools.partial(torch, True),
        "cuFFTDx": functools.partial(_cufftdx_fill_gaps, (tolerance, float(max_steps))),
    }
    targets, ahead = [Target(30, "PyTorch"), Target(30, "JAX")], [functools.partial(_cufftdx_library, length)]
    gpu = Side(peers | fused, targets, EXTRA_MEMORY, ahead=ahead)
    mean_steps = float(np.mean([expect(k)[1] for k in chosen]))
    flops = count * mean_steps * (2 * fft_flops(length) + 12 * length)
    results = [(x.shape, complex), ((1, count), float)]
    return Contest("fill_gaps", args, results, _check_slices(1, chosen, expect), Side(peers), gpu, flops=flops)


def fill_gaps(sizes: Sizes) -> Iterator[Contest]:
    for length in sizes.lengths or (1024,):
        yield gaps_contest(length, sizes.elements(cpu=19, gpu=24))
