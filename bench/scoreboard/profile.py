"""What holds back the GPU's rows that miss a target, from Nsight Compute's counters of their longest kernel."""

import csv
import dataclasses
from collections.abc import Iterator
from typing import Any

import corpus_race
from contest import Call, Sizes
from contests import CONTESTS
from native_peers import cuda_tool, native
from race import Race
from scoreboard.board import Device
from scoreboard.children import in_child
from scoreboard.groups import CORPUS, falling_short
from session import Session

Kernel = dict[str, str]

_SHARE = ".avg.pct_of_peak_sustained_elapsed"
UNITS = {
    "device memory": f"dram__throughput{_SHARE}",
    "the level 2 cache": f"lts__throughput{_SHARE}",
    "shared memory and level 1": f"l1tex__throughput{_SHARE}",
    "instruction issue": f"smsp__issue_active{_SHARE}",
    "the double-precision units": f"sm__inst_executed_pipe_fp64{_SHARE}",
    "the special-function units": f"sm__inst_executed_pipe_xu{_SHARE}",
}
STALLS = {
    what: f"smsp__average_warps_issue_stalled_{name}_per_issue_active.ratio"
    for what, name in {
        "loads from memory": "long_scoreboard",
        "shared memory": "short_scoreboard",
        "the queue to shared memory": "mio_throttle",
        "the queue to memory": "lg_throttle",
        "barriers": "barrier",
        "a busy arithmetic unit": "math_pipe_throttle",
        "their last result": "wait",
        "instruction fetches": "no_instruction",
        "their turn to issue": "not_selected",
    }.items()
}
TIME, REGISTERS = "gpu__time_duration.sum", "launch__registers_per_thread"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"


def _number(kernel: Kernel, metric: str) -> float:
    return float(kernel[metric].replace(",", ""))


def _summary(kernels: list[Kernel]) -> str:
    longest = max(kernels, key=lambda kernel: _number(kernel, TIME))
    busy = sorted(((_number(longest, metric), unit) for unit, metric in UNITS.items()), reverse=True)
    stall = max(STALLS, key=lambda what: _number(longest, STALLS[what]))
    share = _number(longest, TIME) / sum(_number(kernel, TIME) for kernel in kernels)
    return "; ".join(
        [
            *([f"the longest of {len(kernels)} kernels takes {share:.0%}"] if len(kernels) > 1 else []),
            f"{busy[0][1]} {busy[0][0]:.0f}% busy, {busy[1][1]} {busy[1][0]:.0f}%",
            f"{_number(longest, REGISTERS):.0f} registers, occupancy {_number(longest, OCCUPANCY):.0f}%",
            f"warps wait most for {stall}",
        ]
    )


def summaries(output: str) -> Iterator[str | None]:
    """One for each call. The profiler does not see the kernels inside a graph's loops and branches."""
    kernels: list[Kernel] = []
    for kernel in list(csv.DictReader(line for line in output.splitlines() if line.startswith('"')))[1:]:
        if kernel["Kernel Name"].startswith("end_of_call"):
            yield _summary(kernels) if kernels else None
            kernels = []
        else:
            kernels.append(kernel)


def add_profiles(session: Session, device: Device, sizes: Sizes) -> None:
    missed = {name: falling_short("cuda", name, results) for name, results in device.groups.items()}
    cases = {name: [result.case for result in results] for name, results in missed.items() if results}
    if not cases:
        return
    metrics = ",".join([TIME, REGISTERS, OCCUPANCY, *UNITS.values(), *STALLS.values()])
    options = "--clock-control none --cache-control none --profile-from-start off --csv --page raw --print-units base"
    profiler = [cuda_tool("ncu"), *options.split(), "--metrics", metrics]
    output = in_child(session, call_each, dataclasses.asdict(sizes), cases, under=profiler)
    for result, summary in zip(sum(missed.values(), []), summaries(output), strict=True):
        result.profile = summary


def _corpus_call(session: Session, name: str, shrink: int) -> Call:
    program = session.device.load(corpus_race.path(name))
    args = corpus_race.inputs(session, name, shrink)
    call = corpus_race.allocating_call(program, corpus_race.resident(session, args), len(program.outputs))
    call()
    return call


def _calls(session: Session, name: str, cases: list[str], sizes: Sizes) -> Iterator[Call]:
    if name == CORPUS:
        yield from (_corpus_call(session, case, sizes.shrink) for case in cases)
        return
    for race in (Race(session, contest) for contest in CONTESTS[name](sizes) if contest.label in cases):
        yield race.enter_slicefuse(None, race.new_results())


def call_each(session: Session, sizes: dict[str, Any], cases: dict[str, list[str]]) -> None:
    """What runs under the profiler."""
    marks = native(session, "profiler_marks")
    for name in cases:
        for call in _calls(session, name, cases[name], Sizes(**sizes)):
            marks.start()
            call()
            marks.stop()
