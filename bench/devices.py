"""`bench/run devices`: auto beside each device, OpenCL beside CUDA, and what a call costs beyond its work."""

import argparse
import ctypes as ct
import dataclasses
import functools
import json
from collections.abc import Callable, Iterator

import numpy as np

from binding import Device, Error
from contest import Call, Contest, Sizes, bound
from contests import filters, pages, pixels
from native_peers import native
from race import Race
from report import Row, verdict
from resident import host_view, prepared_call, to_device
from result import OURS
from session import Absent, Failed, Session
from timing import time_in_turn

AUTO_TARGET, OPENCL_TARGET, OVERHEAD_TARGET_US = 1.2, 1.3, 2.0


@functools.cache
def _open(session: Session, name: str) -> Device:
    try:
        return session.device.library.device(name)
    except Error as error:
        raise Absent(error.message) from error


# ---- auto ----


def _sizes(shrink: int) -> Iterator[Contest]:
    for count in (1 << power for power in range(10, 27, 2)):
        if count * shrink**2 <= 1 << 26:
            yield pixels.node_contest(count)
    for count in (1 << power for power in range(0, 15, 2)):
        if count * shrink**2 <= 1 << 14:
            yield filters.gaps_contest(1024, 1024 * count)


def _checked_call(device: Device, contest: Contest, home: Device | None) -> Call:
    """A call whose arguments and results lie on `home`, or on the host."""
    place = device.library.wrap if home is None else functools.partial(to_device, home)
    args = [place(argument) for argument in contest.args]
    blanks = [device.library.wrap(np.full(shape, np.nan, dtype, order="F")) for shape, dtype in contest.results]
    results = blanks if home is None else [blank.copy_to(home) for blank in blanks]
    program = device.load(contest.path)
    call = prepared_call(program, args, results)
    call()
    on_host = results if home is None else [value.copy_to(None) for value in results]
    contest.verify([host_view(value) for value in on_host])
    return call


def _auto_row(session: Session, contest: Contest, is_resident: bool) -> Row:
    """Resident data is on the GPU, so the CPU pays for fetching it. The GPU has been started."""
    gpu, auto = session.device, _open(session, "auto")
    homes = {"auto": auto, "cpu": gpu, session.kind: gpu}
    devices = {"auto": auto, "cpu": _open(session, "cpu"), session.kind: gpu}
    if auto.id != gpu.id:
        raise Absent(f"auto has {auto.id}, not {gpu.id}")
    times: dict[str, float] = {}
    for name, device in devices.items():  # one at a time, since the CPU's idle threads spin
        (timing,) = time_in_turn([_checked_call(device, contest, homes[name] if is_resident else None)])
        times[f"{name}_ms"] = timing.median_ms
    ratio = times.pop("auto_ms") / min(times.values())
    choice = auto.id if is_resident else json.loads(auto.load(contest.path).explain(*contest.args, json=True))["device"]
    row: Row = {"case": contest.label, "data": "resident" if is_resident else "host", **times, "auto_runs_on": choice}
    return row | {"auto_to_best": ratio, "target": f"{AUTO_TARGET}: {verdict(ratio <= AUTO_TARGET)}"}


def _auto(session: Session, shrink: int) -> Iterator[Row]:
    for contest in _sizes(shrink) if session.kind != "cpu" else ():
        for is_resident in (False, True):
            with session.attempt("auto", contest.label):
                yield _auto_row(session, contest, is_resident)


# ---- OpenCL ----


def _on_chip(shrink: int) -> Iterator[Contest]:
    elements = (1 << 26) // shrink**2
    for length in (256, 1000, 1024, 4096, 16384):
        yield filters.matched_contest(length, elements)
    yield filters.row_contest(1024, elements)
    yield filters.gaps_contest(1024, elements // 4)
    for make in (pages.lu_pages, pixels.undistort, pixels.warp_map, pixels.node_distance):
        yield from make(Sizes(shrink))


def _opencl(session: Session, shrink: int) -> Iterator[Row]:
    for contest in _on_chip(shrink) if session.kind == "cuda" else ():
        with session.attempt("opencl", contest.label):
            opencl = _open(session, "opencl")
            if opencl.name != session.device.name:
                raise Absent(f"the first OpenCL device is {opencl.name}")
            times = []
            for device in (session.device, opencl):
                race = Race(dataclasses.replace(session, device=device), contest)
                race.heat({OURS: functools.partial(race.enter_slicefuse, None)})
                times.append(race.result.ms.get(OURS))
            if times[0] and times[1]:
                ratio = times[1] / times[0]
                target = f"{OPENCL_TARGET}: {verdict(ratio <= OPENCL_TARGET)}"
                yield {
                    "case": contest.label,
                    "cuda_ms": times[0],
                    "opencl_ms": times[1],
                    "ratio": ratio,
                    "target": target,
                }


# ---- A warm call ----


def _warm_row(session: Session, name: str, is_in_place: bool) -> Row:
    contest, device, repeats = pixels.node_contest(1 << 10), _open(session, name), 200
    library, point = native(session, "warm_calls"), contest.args[1].astype(float)
    ours, theirs = ([contest.args[0].copy("F"), np.zeros(contest.args[0].shape, order="F")] for _ in range(2))
    values = [device.library.wrap(array) for array in (ours[0], point, ours[not is_in_place])]
    handles = (ct.c_void_p * 3)(*(value.handle for value in values))
    program = device.load(contest.path)
    results = ct.byref(handles, 2 * ct.sizeof(ct.c_void_p))
    call = bound(
        library.call_slicefuse, device.library.c.slf_call, ct.c_void_p(program.handle), handles, results, repeats
    )
    if call():
        raise Failed("the call fails")
    plain = bound(library.node_distance, theirs[0], point, theirs[not is_in_place], 1 << 10, repeats)
    call_us, plain_us = (1000 * timing.median_ms / repeats for timing in time_in_turn([call, plain]))
    for arrays in (ours, theirs):
        contest.verify([arrays[not is_in_place]])
    return {
        "device": name,
        "result": "in place" if is_in_place else "apart",
        "call_us": call_us,
        "plain_loop_us": plain_us,
        "target": f"{OVERHEAD_TARGET_US:g} us more: {verdict(call_us <= plain_us + OVERHEAD_TARGET_US)}",
    }


def _warm(session: Session, _shrink: int) -> Iterator[Row]:
    for name in ("cpu", "auto") if session.kind == "cpu" else ():
        for is_in_place in (False, True):
            with session.attempt(name, "a warm call"):
                yield _warm_row(session, name, is_in_place)


TABLES: dict[str, tuple[str, Callable[[Session, int], Iterator[Row]]]] = {
    "auto": ("auto beside the CPU and the GPU", _auto),
    "opencl": ("OpenCL beside CUDA", _opencl),
    "warm": ("a warm C call of node_distance with 1024 nodes", _warm),
}


def run(session: Session, options: argparse.Namespace) -> None:
    for name in options.only or TABLES:
        subject, rows = TABLES[name]
        session.report.table(session.title(subject), list(rows(session, options.shrink)))
