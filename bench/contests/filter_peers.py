"""The peers of ifft((fft(x) + offset) .* gain) and of fft(x) alone, most through the functions of peers/filter.h."""

import ctypes as ct
import functools
import itertools
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from contest import Call, Entry, Peer, Side, bound, fastest_route, package
from native_peers import native, wisdom
from result import Target
from session import Array, Failed, Session, cores

LONGEST_FUSED = 16384  # beyond this a slice leaves the chip, for cuFFTDx and for VkFFT's one kernel


@dataclass(frozen=True)
class Filter:
    x: Array
    gain: Array | None  # one for each frequency, or for rows one for all; None for the forward transform alone
    offset: complex = 0
    in_rows: bool = False

    @property
    def length(self) -> int:
        return int(self.x.shape[self.in_rows])

    @property
    def is_real(self) -> bool:
        return self.x.dtype.kind == "f"

    @property
    def is_double(self) -> bool:
        return self.x.dtype.char in "dD"


class FilterShape(ct.Structure):
    _fields_ = (
        ("length", ct.c_int),
        ("count", ct.c_int),
        ("offset_re", ct.c_double),
        ("offset_im", ct.c_double),
        ("gain", ct.c_void_p),
        ("gain_count", ct.c_int),
    )


def _checked(problem: object) -> None:
    if isinstance(problem, bytes):
        raise Failed(problem.decode())


class Plan:
    def __init__(self, library: ct.CDLL, shape: Any, route: int) -> None:
        self.library, self.handle = library, ct.c_void_p()
        weakref.finalize(self, library.filter_destroy, self.handle)
        _checked(library.filter_create(shape, route, ct.byref(self.handle)))

    def call(self, x: Any, y: Any) -> Call:
        run = bound(self.library.filter_run, self.handle, x, y)

        def call(_kept: Plan = self) -> None:
            _checked(run())

        return call


@dataclass(frozen=True)
class LibraryPeer:
    recipe: str
    form: Filter

    def build(self, session: Session) -> ct.CDLL:
        form = self.form
        length = {"LENGTH": form.length} if self.recipe == "cufftdx_filter" else {}
        library = native(
            session, self.recipe, IS_DOUBLE=form.is_double, IS_REAL=form.is_real, IN_ROWS=form.in_rows, **length
        )
        library.filter_route.restype = library.filter_create.restype = library.filter_run.restype = ct.c_char_p
        return library

    def plans(self, session: Session) -> dict[str, Plan]:
        """One for each route."""
        form, library = self.form, self.build(session)
        kept = form.length // 2 + 1 if form.is_real else form.length
        gain = np.asarray([] if form.gain is None else form.gain[:kept] / form.length, "D" if form.is_double else "F")
        count, offset = form.x.size // form.length, complex(form.offset)
        shape = ct.byref(FilterShape(form.length, count, offset.real, offset.imag, gain.ctypes.data, gain.size))

        names = itertools.takewhile(bool, (library.filter_route(shape, route) for route in itertools.count()))
        with wisdom(session, self.recipe, library):
            return {name.decode(): Plan(library, shape, route) for route, name in enumerate(names)}

    def ahead(self, session: Session) -> object:
        """A GPU's plans compile, and leave that in the driver's cache. FFTW's are timed, so they must wait."""
        return self.plans(session) if session.kind == "cuda" else self.build(session)

    def __call__(self, session: Session, args: list[Any], results: list[Any]) -> Entry:
        return fastest_route({name: plan.call(args[0], results[0]) for name, plan in self.plans(session).items()})


def _ducc(form: Filter, _session: Session, args: list[Any], results: list[Any]) -> Call:
    fft = package("ducc0").fft
    if form.gain is None:
        return functools.partial(fft.c2c, args[0], [0], out=results[0], nthreads=cores())
    taps = np.fft.ifft(form.gain)
    taps = (taps.real if form.is_real else taps).astype(form.x.dtype)
    return functools.partial(fft.convolve_axis, args[0], results[0], 0, taps, cores())


def _side(form: Filter, recipes: dict[str, str], others: dict[str, Peer], targets: Sequence[Target]) -> Side:
    peers = {name: LibraryPeer(recipe, form) for name, recipe in recipes.items()}
    return Side({**peers, **others}, targets, in_turn=list(peers), ahead=[peer.ahead for peer in peers.values()])


def on_cpu(form: Filter, *targets: Target) -> Side:
    ducc: dict[str, Peer] = {} if form.in_rows else {"ducc": functools.partial(_ducc, form)}  # it takes no offset
    return _side(form, {"FFTW": "fftw_filter", "MKL": "mkl_filter"}, ducc, targets)


def on_gpu(form: Filter, *targets: Target) -> Side:
    is_filter, fits = form.gain is not None, 64 <= form.length <= LONGEST_FUSED
    is_smooth = pow(2 * 3 * 5 * 7 * 11 * 13, form.length, form.length) == 0
    convolves = fits and is_smooth and not form.in_rows and not form.is_real
    recipes = {
        "cuFFTDx": "cufftdx_filter" if is_filter and fits else None,
        "cuFFT": "cufft_filter",
        "cuFFT with callbacks": "cufft_callbacks" if is_filter else None,
        "VkFFT": "vkfft_filter" if convolves or not is_filter else None,
    }
    return _side(form, {name: recipe for name, recipe in recipes.items() if recipe}, {}, targets)
