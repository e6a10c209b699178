"""Transforms beyond the chip, with the work around them."""

import ctypes as ct
import functools
import weakref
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
    agree,
    bound,
    fft_flops,
    jax_peer,
    noise,
    package,
    samples,
)
from native_peers import native, wisdom
from result import Target
from session import Array, Failed, Session


def _spectrum_columns(picture: Array, columns: Array, origin: int = 0) -> Array:
    """Columns of the 2-D transform, with indices on both sides counted from `origin`."""
    n = len(picture)
    turns = np.outer(np.arange(n) - origin, columns - origin) % n / n
    sums = picture @ np.exp(-2j * np.pi * turns).astype(picture.dtype)
    return np.roll(np.fft.fft(np.roll(sums.astype(complex), -origin, 0), axis=0), origin, 0)


def _plan(session: Session, recipe: str, name: str, *args: Any) -> ct.c_void_p:
    library = native(session, recipe)
    function = getattr(library, name)
    function.restype = ct.c_void_p
    with wisdom(session, recipe, library):
        address = bound(function, *args)()
    if not isinstance(address, int):
        raise Failed("the plan could not be made")
    return ct.c_void_p(address)


def _on_cpu(peer: Callable[[str, Session, list[Any], list[Any]], Call]) -> Side:
    peers: dict[str, Peer] = {"FFTW": functools.partial(peer, "fftw_2d"), "MKL": functools.partial(peer, "mkl_2d")}
    return Side(peers, [Target(1, "FFTW")])


def _bare_cufft(check: Check, session: Session, args: list[Any], results: list[Any]) -> Entry:
    library = native(session, "cufft_bare")
    handle = bound(library.plan, *args[0].shape)()
    if not isinstance(handle, int) or handle < 0:
        raise Failed("cuFFT could not make its plan")
    call = bound(library.transform, handle, args[0], results[0])
    weakref.finalize(call, library.destroy, handle)
    return Entry(call, check=check)


def centered_fft2(sizes: Sizes) -> Iterator[Contest]:
    n = 8192 // sizes.shrink
    picture, columns = noise((n, n), complex), samples(n)
    want = _spectrum_columns(picture, columns, n // 2)

    def fftw(recipe: str, session: Session, args: list[Any], results: list[Array]) -> Call:
        plan = _plan(session, recipe, "plan_doubles", results[0], n)
        return bound(native(session, recipe).centered_fft2, plan, args[0], results[0], n)

    def check(results: Sequence[Array]) -> None:
        agree(results[0][:, columns], want, 1e-12)

    def unshifted(results: Sequence[Array]) -> None:
        agree(results[0][:, columns], _spectrum_columns(picture, columns), 1e-12)

    on_gpu = Side({"cuFFT, no shifts": functools.partial(_bare_cufft, unshifted)}, [Target(1 / 1.1)])
    yield Contest("centered_fft2", [picture], [((n, n), complex)], check, _on_cpu(fftw), on_gpu, flops=fft_flops(n * n))


def centered_filter(sizes: Sizes) -> Iterator[Contest]:
    n, limit = 8192 // sizes.shrink, 0.1
    picture, columns = noise((n, n), complex), samples(n)
    spectrum = package("scipy.fft").fft2(picture, workers=-1)
    radius2 = np.add.outer(*[np.fft.fftfreq(n) ** 2] * 2).T
    gain, energy, is_outer, passes = np.ones_like(radius2), spectrum.real**2 + spectrum.imag**2, radius2 > 0.0613, 0
    while passes < 8 and (outer := energy.sum(where=is_outer) / energy.sum()) > limit:
        damping = np.exp(-8 * radius2) if outer > 0.5 else 1 / (1 + 12 * radius2)
        gain *= damping
        energy *= damping**2
        passes += 1
    want = _spectrum_columns(spectrum * gain, -columns)[-np.arange(n)] / n**2

    def check(results: Sequence[Array]) -> None:
        agree(results[0][:, columns], want, 1e-12)
        agree(results[1], np.array(passes), 0)

    jax = {"JAX": jax_peer("centered_filter", picture, limit)}
    on_gpu = Side(jax, [Target(1.7)], most_extra_memory=0.5)
    yield Contest(
        "centered_filter",
        [picture, limit],
        [((n, n), complex), ((1, 1), float)],
        check,
        Side(jax),
        on_gpu,
        flops=2 * fft_flops(n * n),
    )


def magnitude_phase(sizes: Sizes) -> Iterator[Contest]:
    n = 4096 // sizes.shrink
    picture, columns = noise((n, n), np.complex64), samples(n)
    want = _spectrum_columns(picture, columns)

    def fftw(recipe: str, session: Session, args: list[Any], results: list[Array]) -> Call:
        memory = [session.device.library.wrap(picture).copy_to(session.device) for _ in range(2)]  # on huge pages
        trial, spectrum = (ct.c_void_p(value.array.data) for value in memory)
        plan = _plan(session, recipe, "plan_singles", trial, spectrum, n)
        call = bound(native(session, recipe).magnitude_phase, plan, args[0], spectrum, *results, n)
        return lambda: (call(), memory)

    def check(results: Sequence[Array]) -> None:
        agree(results[0][:, columns] * np.exp(1j * results[1][:, columns]), want, 1e-5)

    on_gpu = Side({"JAX": jax_peer("magnitude_phase", picture)}, [Target(1.6)])
    yield Contest(
        "magnitude_phase", [picture], [((n, n), np.float32)] * 2, check, _on_cpu(fftw), on_gpu, flops=fft_flops(n * n)
    )
