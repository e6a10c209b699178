"""One device's part of a run. All that can be compiled is, side by side, and then one thing at a time is timed."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import corpus_race
import edited
import startup
from ceilings import copy_entry, peak_flops
from contest import Sizes
from native_peers import cuda_tool
from race import Race, print_results
from result import COPY, Result, Target
from scoreboard import profile
from scoreboard.board import Board, Device, first_line
from scoreboard.compiling import compiled_contests
from scoreboard.groups import AVX2, CORPUS, EDITED, FIRST_CALL, GROUPS, MOST_THREADS, THREADS, threads_case
from session import ROOT, Failed, Session, cores, last_line
from timing import time_in_turn


def _describe(session: Session) -> Device:
    device = Device(session.device.name, cores())
    with session.attempt("the arithmetic peak", session.device.id):
        device.peak_flops = [peak_flops(session, is_double) for is_double in (False, True)]
        if session.kind == "cuda":
            words = subprocess.check_output([cuda_tool("nvcc"), "--version"], encoding="utf-8").split()
            device.compiler = f"CUDA {words[words.index('release') + 1].rstrip(',')}"
        else:
            device.compiler = first_line("cc", "--version")
    return device


# ---- The corpus ----


def _corpus_result(
    session: Session, name: str, ready: Future[Callable[[], corpus_race.Standing]], sizes: Sizes
) -> Result:
    result = Result(name, targets=[Target(1)] if session.kind == "cuda" and sizes.are_usual else [])
    with session.attempt("slicefuse", name):
        standing = ready.result()()
        result.ms = standing.ms
        result.ms[COPY] = time_in_turn([copy_entry(session, standing.bytes).call])[0].median_ms
        result.arithmetic_ms = 1000 * standing.flops / peak_flops(session, standing.double)
    return result


def _corpus(session: Session, sizes: Sizes) -> list[Result]:
    with ThreadPoolExecutor(cores()) as threads:
        ready = {name: threads.submit(corpus_race.prepare, session, name, sizes.shrink) for name in corpus_race.NAMES}
    return [_corpus_result(session, name, each, sizes) for name, each in ready.items()]


# ---- What is fixed when a process starts ----


def _matched_filter_with(session: Session, sizes: Sizes, lengths: Sequence[int], **settings: str) -> list[Result]:
    folder = session.scratch / "part"
    words = ["--device", "cpu", "--build", session.build, "--into", folder, "--shrink", sizes.shrink]
    words += ["--length", *lengths] if lengths else []
    words += ["--elements", sizes.log2_elements] if sizes.log2_elements else []
    command = [sys.executable, ROOT / "bench/run", "scoreboard", "--only", "matched_filter", *words]
    done = subprocess.run(list(map(str, command)), env=os.environ | settings, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise Failed(last_line(done.stderr))
    return Board.load(folder / "scoreboard.json").devices["cpu"].groups["matched_filter"]


def _avx2(session: Session, sizes: Sizes) -> list[Result]:
    """Only slicefuse is held back. Without AVX-512 the usual rows are these."""
    with open("/proc/cpuinfo") as description:
        if "avx512f" not in description.read():
            return []
    settings = {"SLICEFUSE_NO_AVX512": "1", "SLICEFUSE_CC": "cc -mno-avx512f"}
    return _matched_filter_with(session, sizes, sizes.lengths, **settings)


def _threads(session: Session, sizes: Sizes) -> list[Result]:
    results = []
    for count in (1 << power for power in range(min(cores(), MOST_THREADS).bit_length())):
        (result,) = _matched_filter_with(session, sizes, [1024], OMP_NUM_THREADS=str(count))
        result.case, result.targets, result.most_extra_memory = threads_case(count), [], None
        results.append(result)
    return results


# ---- The whole ----


def measure(session: Session, options: argparse.Namespace, board: Board) -> Iterator[None]:
    """Fills in the board, and yields whenever it has grown."""
    if not session.has_peers:
        return session.report.absent(f"the scoreboard on {session.device.id}", "it is of the CPU and CUDA")
    sizes, names, began = Sizes.asked_for(session, options), options.only or GROUPS, time.monotonic()

    def progress(step: str) -> None:
        print(f"[{time.monotonic() - began:.0f} s] {step} on {session.device.id}", file=sys.stderr, flush=True)

    contests = compiled_contests(session, names, sizes)
    device = board.devices[session.kind] = _describe(session)
    others = {CORPUS: _corpus, EDITED: edited.measure}
    others |= {AVX2: _avx2, THREADS: _threads} if session.kind == "cpu" else {}
    for name in names:
        progress(name)
        results = []
        with session.attempt("the scoreboard", name):
            if name == FIRST_CALL:
                device.starts = list(startup.measure(session))
                startup.print_starts(session, device.starts)
            elif name in others:
                results = others[name](session, sizes)
            else:
                results = [Race(session, contest).run(None, sizes) for contest in contests.pop(name, ())]
        if results:
            device.groups[name] = results
            print_results(session, name, results)
        yield
    if session.kind == "cuda":
        progress("the profiles")
        with session.attempt("Nsight Compute", "the missed targets"):
            profile.add_profiles(session, device, sizes)
    yield
