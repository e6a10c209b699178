"""A program of examples/corpus beside the same algorithm in JAX and in PyTorch, with the data already on the device.

slicefuse makes the inputs, from the program's inputs.m. Every peer's results must agree with slicefuse's.
"""

import ctypes as ct
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from binding import CallOptions, Diag, Error, PrintHook, Program, StructArray, Value
from comparison import Tolerance, difference
from contest import package
from peers.corpus_tables import Padded
from session import ROOT, Array, Failed, Session
from timing import elapsed_ms, time_in_turn

CORPUS = ROOT / "examples" / "corpus"
OURS = "slicefuse"
LARGEST_OPTION = 4  # elements; options stay on the host, for every contender


def _fft(n: int) -> float:
    """Of complex data. Real data takes half."""
    return 5 * n * math.log2(n)


@dataclass(frozen=True)
class Size:
    scale: int  # what inputs(scale) is given
    flops: Callable[[list[Array]], float]  # from the results: of the transforms and the main sums, with no functions
    compiles: bool = False  # whether torch.compile helps


SIZES = {
    "angular_spectrum": Size(8, lambda y: y[1].size * (_fft(144 * 180) + 6 * 144 * 180), True),  # 200 planes
    "cepstrum_pitch": Size(30, lambda y: y[0].size * (_fft(1024) + 3 * 640), True),  # a minute of speech
    "fbp_filter_backproject": Size(16, lambda y: y[1].size / 95 * _fft(256) + y[0].size * 90 * 4, True),  # 96 sinograms
    "kalman_bank": Size(16, lambda y: y[0].size / 4 * 1500),  # 640 tracks
    "ks_etdrk4": Size(16, lambda y: y[0].size / 96 * 400 * (_fft(96) + 8 * 96)),  # 192 initial states
    "mimo_mmse": Size(11, lambda y: y[2].size / 4 * 5500, True),  # 3300 subcarriers
    "oct_ascan": Size(20, lambda y: y[1].size * (_fft(2048) + 9 * 1024), True),  # 1920 A-scans
    "phase_retrieval": Size(8, lambda y: y[2].sum() * 3 * (2 * _fft(48 * 48) + 22 * 48 * 48)),  # 80 image stacks
    "piv_correlate": Size(16, lambda y: y[0].size * (1.5 * _fft(1024) + 11 * 1024), True),  # 160 x 3072 pixels
    "pulse_compress_cfar": Size(40, lambda y: y[2].size * (2 * _fft(1024) + 14 * 1024), True),  # 1920 pulses
    "sense_unfold": Size(8, lambda y: y[0].size / 3 * (8 * _fft(1440) / 1440 + 1500), True),  # 16 slices
    "stft_denoise": Size(16, lambda y: y[1].size * (_fft(400) + 10 * 400), True),  # 128 channels
}
NAMES = list(SIZES)


@dataclass
class Standing:
    ms: dict[str, float] = field(default_factory=dict)  # of each contender that ran and was right
    first_call_ms: float = 0
    bytes: int = 0  # of the arguments and the results
    flops: float = 0
    double: bool = True

    @property
    def fastest_peer(self) -> str | None:
        return min((name for name in self.ms if name != OURS), key=self.ms.__getitem__, default=None)


def _is_data(arg: Any) -> bool:
    return isinstance(arg, np.ndarray) and arg.dtype.kind != "U" and arg.size > LARGEST_OPTION


def _plain(arg: Any) -> Any:
    """As a Python programmer would pass it."""
    if isinstance(arg, StructArray):
        return {name: _plain(arg[name]) for name in arg.fields}
    if arg.dtype.kind == "U":
        return "".join(arg.ravel())
    return arg.item() if arg.size == 1 else arg


def on_host(results: Sequence[Value]) -> Iterator[Array]:
    for result in (value.to_python() for value in results):
        yield from [result[name] for name in result.fields] if isinstance(result, StructArray) else [result]


def path(name: str) -> Path:
    return CORPUS / name / f"{name}.m"


def inputs(session: Session, name: str, shrink: int) -> list[Any]:
    scale = max(1, SIZES[name].scale // shrink)
    (args,) = session.device.library.device("cpu").load(CORPUS / name / "inputs.m").call(float(scale))
    return list(args.ravel())


def resident(session: Session, args: Sequence[Any]) -> list[Value]:
    wrap = session.device.library.wrap
    return [wrap(arg).copy_to(session.device) if _is_data(arg) else wrap(arg) for arg in args]


def results_of(program: Program, args: list[Value]) -> list[Value]:
    return program.call_values(args, [None] * len(program.outputs), keep_on_device=True, on_print=lambda *_: None)


def allocating_call(program: Program, args: Sequence[Value], count: int) -> Callable[[], None]:
    """slf_call with little of Python around it. It makes new results on the device, and drops what is printed."""
    handles, results = (ct.c_void_p * len(args))(*(arg.handle for arg in args)), (ct.c_void_p * count)()
    options, diag, c = CallOptions(ct.sizeof(CallOptions), True), Diag(), program.library.c
    options.print = PrintHook(lambda *_: None)

    def call(_kept: object = args) -> None:
        for k in range(count):
            c.slf_value_free(results[k])
            results[k] = None
        if c.slf_call(program.handle, handles, len(args), results, count, ct.byref(options), ct.byref(diag)):
            raise Error(diag)

    return call


def _enter(session: Session, name: str, args: list[Any], standing: Standing) -> tuple[Callable[[], None], list[Array]]:
    """slicefuse's call, and its results."""
    program, values = session.device.load(path(name)), resident(session, args)
    results: list[Value] = []
    standing.first_call_ms = elapsed_ms(lambda: results.extend(results_of(program, values)))
    return allocating_call(program, values, len(results)), list(on_host(results))


def check(peer: Any, got: Sequence[Any], want: Sequence[Array], double: bool) -> None:
    """A peer's arrays are transposed, and need only have the right elements in the right order."""
    tolerance = Tolerance(complexity=False, from_single=not double, overall=True)
    for number, (theirs, ours) in enumerate(zip(got, want, strict=True), 1):
        is_list = isinstance(theirs, Padded)
        array = peer.to_numpy(theirs.items)[..., : int(theirs.length)] if is_list else peer.to_numpy(theirs)
        if problem := difference(array.ravel().astype(ours.dtype), ours.ravel("F"), tolerance, f"result {number}"):
            raise Failed(problem.splitlines()[0])


def _peers(session: Session, name: str) -> dict[str, tuple[str, dict[str, bool]]]:
    """Each one's package, and how it is prepared."""
    peers: dict[str, tuple[str, dict[str, bool]]] = {"JAX": ("jax", {}), "PyTorch": ("torch", {})}
    if SIZES[name].compiles and session.kind == "cuda":
        peers["torch.compile"] = "torch", {"compiled": True}
    return peers if session.kind in ("cpu", "cuda") else {}


def enter_peer(library: str, name: str, device: str, args: list[Any], **how: bool) -> tuple[Any, Callable[[], Any]]:
    """The peer's module, and what gives its call."""
    package(library)
    peer = package(f"peers.corpus_{library}")
    return peer, peer.prepare(name, device, list(map(_plain, args)), list(map(_is_data, args)), **how)


def prepare(session: Session, name: str, shrink: int = 1, only: Sequence[str] = ()) -> Callable[[], Standing]:
    """Makes the inputs and compiles, which several threads may do at once. What it returns must run alone.

    `only` names the peers that are wanted, if not all are.
    """
    args = inputs(session, name, shrink)
    standing, entered = Standing(double=args[0].dtype.char not in "fF"), {}
    call, results = _enter(session, name, args, standing)
    standing.bytes = sum(array.nbytes for array in [*filter(_is_data, args), *results])
    standing.flops = float(SIZES[name].flops(results))
    for title, (library, how) in _peers(session, name).items():
        if title in only or not only:
            with session.attempt(title, name):
                entered[title] = enter_peer(library, name, session.device.id, args, **how)

    def race() -> Standing:
        """Each is timed by itself, since one's idle threads would hold back another's."""
        standing.ms[OURS] = time_in_turn([call])[0].median_ms
        for title, (peer, start) in entered.items():
            with session.attempt(title, name):
                work = start()
                check(peer, work(), results, standing.double)
                standing.ms[title] = time_in_turn([work])[0].median_ms
        return standing

    return race
