"""A contest: a program, its arguments, a check of the results by NumPy, and each device's peers."""

import argparse
import ctypes as ct
import functools
import importlib
import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from resident import OnGpu
from result import Target
from session import ROOT, Absent, Array, Failed, Session, cores
from timing import time_in_turn

Call = Callable[[], object]
Check = Callable[[Sequence[Array]], None]


@dataclass(frozen=True)
class Entry:
    """A peer's call, if it keeps its results itself or computes something else than the program does."""

    call: Call
    read: Callable[[], Sequence[Array]] | None = None
    check: Check | None = None
    prepare: Call | None = None  # runs before each call, and is not timed
    tidy: Call | None = None  # likewise after it
    route: str | None = None  # which of its ways this is


# Given the arguments and the results to fill, as NumPy arrays on the CPU and as OnGpu. The call waits for its work.
Peer = Callable[[Session, list[Any], list[Any]], Call | Entry]


@dataclass(frozen=True)
class Side:
    """The peers on one kind of device, and slicefuse's targets there."""

    peers: dict[str, Peer] = field(default_factory=dict)
    targets: Sequence[Target] = ()
    most_extra_memory: float | None = None  # beyond the arguments and the results, as a share of them
    in_turn: Sequence[str] = ()  # peers that take turns with slicefuse: their idle threads must not hold it back
    ahead: Sequence[Callable[[Session], object]] = ()  # compiling that can be done beforehand, side by side


@dataclass(frozen=True)
class Contest:
    name: str  # of an example, unless there is a `source`
    args: list[Any]
    results: Sequence[tuple[tuple[int, ...], Any]]  # shapes and types
    check: Check
    cpu: Side = Side()
    gpu: Side = Side()
    source: str | None = None
    variant: str | None = None  # tells it from others of the same name and shape
    flops: float = 0  # where arithmetic may be the limit

    @property
    def path(self) -> Path:
        return ROOT / ("f.m" if self.source else f"examples/{self.name}/{self.name}.m")

    @property
    def label(self) -> str:
        shape = " x ".join(map(str, self.args[0].shape))
        return f"{self.name} {shape}, {self.variant}" if self.variant else f"{self.name} {shape}"

    @property
    def is_double(self) -> bool:
        return bool(self.args[0].dtype.char in "dD")

    @property
    def moved_bytes(self) -> int:
        """Of the arguments and the results."""
        results = sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in self.results)
        return results + sum(np.asarray(argument).nbytes for argument in self.args)

    def side(self, session: Session) -> Side:
        return self.cpu if session.kind == "cpu" else self.gpu

    def verify(self, results: Sequence[Array], check: Check | None = None) -> None:
        if not all(map(_is_finite, results)):
            raise Failed("a result holds NaN or Inf, or was not all written")
        (check or self.check)(results)


def _is_finite(array: Array) -> bool:
    parts = np.array_split(array.ravel("K"), cores())
    with ThreadPoolExecutor(cores()) as threads:
        return bool(np.isfinite(list(threads.map(np.sum, parts))).all())


@dataclass(frozen=True)
class Sizes:
    """What the command line asks of a group of contests."""

    shrink: int = 1  # the data is divided by its square
    lengths: Sequence[int] = ()  # of the slices, instead of the usual ones
    log2_elements: int | None = None
    is_for_gpu: bool = False

    @staticmethod
    def asked_for(session: Session, options: argparse.Namespace) -> "Sizes":
        return Sizes(options.shrink, options.length or (), options.elements, session.kind == "cuda")

    @property
    def are_usual(self) -> bool:
        """Targets hold only then."""
        return self.shrink == 1 and self.log2_elements is None

    def elements(self, cpu: int, gpu: int) -> int:
        """Given the usual powers of two."""
        return (1 << (self.log2_elements or (gpu if self.is_for_gpu else cpu))) // self.shrink**2


def fastest_route(routes: dict[str, Call]) -> Entry:
    """A peer that has several ways enters with its best."""
    if not routes:
        raise Absent("it has no route for one of the shapes")
    if len(routes) == 1:
        return Entry(next(iter(routes.values())))
    timings = dict(zip(routes, time_in_turn(list(routes.values()), briefly=True), strict=True))
    best = min(routes, key=lambda name: timings[name].median_ms)
    return Entry(routes[best], route=best)


def package(name: str, distribution: str | None = None) -> Any:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of the GPU's memory
    try:
        return importlib.import_module(name)
    except ImportError as error:
        state = "is not installed" if error.name == name else f"does not load: {error}"
        raise Absent(f"the Python package {distribution or name} {state}") from error


def jax_peer(name: str, *args: Any) -> Peer:
    """The function of this name in peers/jax_programs.py, on its own copy of the arguments."""

    def enter(session: Session, *_: Any) -> Any:
        package("jax")
        programs = package("peers.jax_programs")
        return programs.entry(session.device.id, getattr(programs, name), *args)

    return enter


def bound(function: Any, *args: Any) -> Call:
    """A call of a C function that takes pointers, size_t and double."""
    kinds: dict[type, Callable[[Any], object]] = {
        int: ct.c_size_t,
        float: ct.c_double,
        np.ndarray: lambda x: x.ctypes.data_as(ct.c_void_p),
        OnGpu: lambda x: ct.c_void_p(x.address),
    }
    return functools.partial(function, *(kinds[type(arg)](arg) if type(arg) in kinds else arg for arg in args))


NOISE_PART = 1 << 22
_noise: dict[str, Array] = {}
_noise_lock = threading.Lock()


def _uniform(count: int, code: str) -> Array:
    """Each part has its own seed, so a longer array starts as a shorter one does."""
    parts = np.empty((math.ceil(count / NOISE_PART), NOISE_PART), code)

    def fill(k: int) -> None:
        np.random.default_rng([1, k]).random(dtype=parts.dtype, out=parts[k])
        parts[k] -= 0.5

    with ThreadPoolExecutor(cores()) as threads:
        list(threads.map(fill, range(len(parts))))
    return parts.ravel()


def noise(shape: tuple[int, ...], dtype: Any) -> Array:
    """Column-major. All arrays of one precision share their memory, so it must not be written."""
    if dtype == np.uint8:
        return np.random.default_rng(1).integers(0, 256, math.prod(shape), np.uint8).reshape(shape, order="F")
    code = np.dtype(dtype).char.lower()
    count = math.prod(shape) * np.dtype(dtype).itemsize // np.dtype(code).itemsize
    with _noise_lock:
        if len(_noise.get(code, ())) < count:
            _noise[code] = _uniform(count, code)
        return np.asarray(_noise[code][:count].view(dtype)).reshape(shape, order="F")


def fft_flops(length: int) -> float:
    """By convention, for complex data."""
    return 5 * length * math.log2(length)


def samples(count: int, drawn: int = 6) -> Array:
    return np.unique([0, count - 1, *np.random.default_rng(2).integers(count, size=drawn)])


def agree(got: Array, want: Array, tolerance: float) -> None:
    error = np.abs(got.astype(np.result_type(want, float)) - want).max()
    if not error <= tolerance * np.abs(want).max():
        raise Failed(f"an element is off by {error:.3g}")
