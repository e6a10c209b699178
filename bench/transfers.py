"""`bench/run transfers`: calls from host memory to host memory, beside plain CUDA copies of the same bytes."""

import argparse
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from binding import Value
from contest import Call, Contest, Entry, Sizes, bound
from contests import CONTESTS, filters
from native_peers import native
from report import Row, verdict
from resident import host_view, in_place, prepared_call
from session import Array, Failed, Session
from timing import time_in_turn


def succeed(*calls: Call) -> None:
    for call in calls:
        if call():
            raise Failed("a CUDA call failed")


class Trip:
    """A contest whose first argument and only result, of one size, are on the host."""

    def __init__(self, session: Session, contest: Contest) -> None:
        self.session, self.contest, self.x = session, contest, contest.args[0]
        self.program = session.device.load(contest.path)
        self.wrap = session.device.library.wrap
        self.plain = native(session, "plain_transfers")

    @functools.cached_property
    def pinned(self) -> tuple[Array, Array]:
        x, y = (self.session.device.pinned_like(self.x) for _ in range(2))
        x[...] = self.x
        return x, y

    @functools.cached_property
    def on_gpu(self) -> tuple[Value, Value]:
        return self.wrap(self.x).copy_to(self.session.device), self.wrap(self.x).copy_to(self.session.device)

    def copies(self, x: Array, y: Array) -> tuple[Call, Call]:
        up, down = (in_place(value) for value in self.on_gpu)
        return bound(self.plain.copy, x, up, x.nbytes), bound(self.plain.copy, down, y, y.nbytes)

    def time_link(self) -> tuple[float, float]:
        """Pinned copies of the bytes: one way, and both ways at once, which some hosts cannot do at the full rate."""
        up, down = (in_place(value) for value in self.on_gpu)
        both_ways = bound(self.plain.copy_both_ways, self.pinned[0], up, down, self.pinned[1], self.x.nbytes)
        *one_way, both = (median(functools.partial(succeed, copy)) for copy in (*self.copies(*self.pinned), both_ways))
        return min(one_way), both

    def arguments(self, x: Any) -> list[Value]:
        return [self.wrap(argument) for argument in (x, *self.contest.args[1:])]

    def arrays(self, memory: str) -> tuple[Array, Array]:
        """The result is full of what no right one holds."""
        x, y = self.pinned if memory == "pinned" else (self.x, np.empty_like(self.x))
        y[...] = 77
        return x, y

    def time_call(self, memory: str) -> float:
        x, y = self.arrays(memory)
        args, results = self.arguments(x), [self.wrap(y)]
        milliseconds = median(prepared_call(self.program, args, results))
        self.contest.check([y])
        return milliseconds

    def row(self, memory: str, ours: float, peer: str, theirs: float, target: str | None) -> Row:
        cells: Row = {"case": self.contest.label, "memory": memory, "slicefuse_ms": ours}
        return cells | {"peer": peer, "peer_ms": theirs, "ratio": theirs / ours, "target": target}


def median(call: Call) -> float:
    return time_in_turn([call])[0].median_ms


def at_most(factor: float, ours: float, theirs: float) -> str:
    return f"{factor:g} times the peer: {verdict(ours <= factor * theirs)}"


def centered_fft2(session: Session, shrink: int) -> Iterator[Row]:
    trip = Trip(session, next(CONTESTS["centered_fft2"](Sizes(shrink))))
    x, y = trip.arrays("pageable")
    up, down = trip.copies(x, y)
    ends = [in_place(value) for value in trip.on_gpu]
    cufft = trip.contest.gpu.peers["cuFFT, no shifts"](session, ends[:1], ends[1:])
    assert isinstance(cufft, Entry) and cufft.check
    theirs = median(lambda: succeed(up, cufft.call, down))
    cufft.check([y])

    args = trip.arguments(x)
    (fresh,) = trip.program.call_values(args, [None])
    trip.contest.check([host_view(fresh)])
    times = {"pageable": trip.time_call("pageable")}
    times["pageable, new result"] = median(lambda: trip.program.call_values(args, [None]))
    for memory, ours in times.items():
        yield trip.row(
            memory, ours, "cudaMemcpy, cuFFT, cudaMemcpy", theirs, f"ratio 2.5: {verdict(theirs >= 2.5 * ours)}"
        )


def domain_update(session: Session, shrink: int) -> Iterator[Row]:
    trip = Trip(session, next(CONTESTS["domain_update"](Sizes(shrink))))
    theirs, both_ways_ms = trip.time_link()
    for memory in ("pinned", "pageable"):
        ours = trip.time_call(memory)
        target = at_most(1.3, ours, theirs) if memory == "pinned" else None
        yield trip.row(memory, ours, "one pinned copy", theirs, target) | {"copies_both_ways_ms": both_ways_ms}


def undistort(session: Session, shrink: int) -> Iterator[Row]:
    trip = Trip(session, next(CONTESTS["undistort"](Sizes(shrink))))
    theirs = median(functools.partial(succeed, *trip.copies(*trip.pinned)))
    for memory in ("pinned", "pageable"):
        ours = trip.time_call(memory)
        yield trip.row(memory, ours, "pinned copies, up then down", theirs, at_most(1.3, ours, theirs))


def matched_filter(session: Session, shrink: int) -> Iterator[Row]:
    """On data ten times the memory limit."""
    trip, device = Trip(session, filters.matched_contest(4096, (1 << 27) // shrink**2)), session.device
    limit = trip.x.nbytes // 10
    (whole,) = trip.program.call_values(trip.arguments(trip.x), [None])
    trip.contest.check([host_view(whole)])
    one_way, both_ways_ms = trip.time_link()

    def in_file(name: str, array: Array) -> Any:
        np.save(session.scratch / name, array)
        return np.load(session.scratch / name, mmap_mode="r+")

    for memory in ("pinned", "pageable", "files"):
        x, y = trip.arrays(memory)
        if memory == "files":
            x, y = in_file("x.npy", x), in_file("y.npy", y)
        place: Callable[[Any], Value] = device.library.in_file if memory == "files" else trip.wrap
        args, results = trip.arguments(place(x)), [place(y)]
        device.peak_bytes()
        held = device.peak_bytes()
        ours = median(functools.partial(trip.program.call_values, args, results, memory_limit=limit))
        if not np.array_equal(y.T.view(np.uint64), host_view(whole).T.view(np.uint64)):
            raise Failed("the chunks give other bits than the whole array")
        if device.peak_bytes() - held > limit:
            raise Failed("the call held more of the device's memory than its limit")
        row = trip.row(
            f"{memory}, 10 x the limit",
            ours,
            "one pinned copy",
            one_way,
            f"ratio 0.8: {verdict(one_way >= 0.8 * ours)}",
        )
        yield row | {"copies_both_ways_ms": both_ways_ms}


CASES: dict[str, Callable[[Session, int], Iterator[Row]]] = {
    make.__name__: make for make in (centered_fft2, domain_update, undistort, matched_filter)
}


def run(session: Session, options: argparse.Namespace) -> None:
    if session.kind != "cuda":
        session.report.absent(f"transfers on {session.device.id}", "their peers need a CUDA device")
        return
    for name in options.only or CASES:
        rows: list[Row] = []
        with session.attempt("slicefuse or its peer", name):
            rows += CASES[name](session, options.shrink)
        session.report.table(session.title(f"{name} with transfers"), rows)
