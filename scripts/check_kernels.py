#!/usr/bin/env python3
"""Runs every OpenCL test under Oclgrind, or every CUDA test under a tool of compute-sanitizer, and prints each test's
outcome with what the checker reported during it. It needs a build."""

import argparse
import collections
import contextlib
import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
MARK = "@@ "
TESTS_A_PROCESS = 12
# CMake does not finish under compute-sanitizer. These tests load what it builds into their own process.
RUN_CMAKE = re.compile(r"test_emit.py::test_(a_project|structs)")
# One race is meant: a thread may or may not see the ticket that its own launch has left, and does the same either way.
TICKET_RACE = re.compile(
    r"Read-write data race.*\n\t.*\n(?:\t\n\t.*\n\t.*(?:load|atomic_xchg).*%ticket.*\n\t.*\n\t.*\n){2}\s*"
)


@dataclass(frozen=True)
class Checker:
    device: str
    command: str
    report: str  # matches the lines that tell of a fault
    follows_threads: bool = False  # it bears calls from several threads of the host
    is_whole: bool = True  # it runs all of a kernel, so that the results must be right


def sanitizer(tool: str) -> Checker:
    # The tests make the driver refuse things on purpose.
    command = f"compute-sanitizer --tool {tool} --report-api-errors no --require-cuda-init no --print-limit 10"
    command += " --launch-timeout 600"  # a test may run nvcc before it first calls CUDA
    report = r"=+ (?!COMPUTE-SANITIZER|\w+ SUMMARY|Target application (returned|terminated before))\S"
    return Checker("cuda", command, report, follows_threads=tool != "racecheck")


def oclgrind(is_whole: bool) -> Checker:
    command = "oclgrind --data-races --uniform-writes --max-errors 99999 --global-mem-size 4000000000"
    command += " --compute-units 64"  # or one group would take all the slices of a kernel with scratch
    command += " --build-options -cl-opt-disable"  # Oclgrind 21 misreads or refuses some optimised code
    command += "" if is_whole else " --quick"
    return Checker("opencl", command, r"\t(Kernel|Entity):|OCLGRIND FATAL", is_whole=is_whole)


CHECKERS = {
    "oclgrind": oclgrind(is_whole=True),
    "oclgrind-ends": oclgrind(is_whole=False),
    "memcheck": sanitizer("memcheck"),
    "racecheck": sanitizer("racecheck"),
    "synccheck": sanitizer("synccheck"),
}


def family(process: Path) -> Iterator[Path]:
    """Its folder under /proc, and those of its descendants."""
    yield process
    with contextlib.suppress(OSError):
        for children in process.glob("task/*/children"):
            for child in children.read_text().split():
                yield from family(Path("/proc", child))


def processor_seconds() -> float:
    """Of this process, and of the commands that it has started."""
    ticks = 0
    for process in family(Path("/proc/self")):
        with contextlib.suppress(OSError):
            ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


class Marker:
    """A pytest plugin that marks each test's end in the checker's output, and ends the process if one is too slow."""

    def __init__(self, patience: float) -> None:
        self.out = os.fdopen(os.dup(1), "w", buffering=1)
        self.outcome, self.start = "passed", 0.0
        os.environ["OCLGRIND_LOG"] = f"/proc/{os.getpid()}/fd/{self.out.fileno()}"  # also for the commands of a test
        threading.Thread(target=self.watch, args=[patience], daemon=True).start()

    def watch(self, patience: float) -> None:
        while not self.start or processor_seconds() - self.start < patience:
            time.sleep(0.5)
        self.mark("slow")
        for process in list(family(Path("/proc/self")))[1:]:
            with contextlib.suppress(OSError):
                os.kill(int(process.name), signal.SIGKILL)
        os._exit(1)

    def mark(self, outcome: str) -> None:
        print(f"\n{MARK}{outcome} {processor_seconds() - self.start:.1f}", file=self.out)

    def pytest_runtest_logstart(self) -> None:
        self.outcome, self.start = "passed", processor_seconds()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.outcome = report.outcome
            print(report.longreprtext[-1500:], file=self.out)

    def pytest_runtest_logfinish(self) -> None:
        self.mark(self.outcome)


@dataclass(frozen=True)
class Result:
    test: str
    outcome: str
    seconds: float
    output: str


def runs_cmake(test: str) -> bool:
    return bool(RUN_CMAKE.search(test))


def check(tests: list[str], name: str, patience: float) -> Iterator[Result]:
    """Runs the tests in one process, and the rest in another after one has ended it."""
    checker = CHECKERS[name]
    command = checker.command.split()
    command += ["--target-processes", "application-only"] * (checker.device == "cuda" and runs_cmake(tests[0]))
    line = [*command, sys.executable, __file__, name, f"--patience={patience}", "--inside", *tests]
    # Inside a graph's loop, the sanitizer of CUDA 13.0 crashes or reports faults even in sound, hand-written kernels.
    environment = os.environ | {"SLICEFUSE_REQUIRE": checker.device, "SLICEFUSE_TEST_CUDA": "cuda,graphs=0"}
    done = subprocess.run(line, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    printed = TICKET_RACE.sub("", done.stdout.decode(errors="replace"))
    *pieces, tail = re.split(rf"^{MARK}(\w+) (\S+)$", printed, flags=re.MULTILINE)
    ended = len(pieces) // 3
    for k in range(ended):
        output, outcome, seconds = pieces[3 * k : 3 * k + 3]
        output += tail if k == len(tests) - 1 else ""
        if re.search(f"^({checker.report})", output, re.MULTILINE):
            outcome = "reported"
        elif outcome == "failed" and not checker.is_whole and "internal error" not in output:
            outcome = "passed"
        yield Result(tests[k], outcome, float(seconds), output)
    if ended < len(tests) and pieces[-2:-1] != ["slow"]:
        yield Result(tests[ended], "crashed", 0, tail)
        ended += 1
    if ended < len(tests):
        yield from check(tests[ended:], name, patience)


def collect(checker: Checker, selection: list[str]) -> list[str]:
    line = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-k", checker.device, *selection]
    line += [] if checker.follows_threads else ["-m", "not threads"]
    listing = subprocess.run(line, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if listing.returncode:
        sys.exit(listing.stdout)
    return [test for test in listing.stdout.splitlines() if test.startswith("tests/")]


def batches(tests: list[str]) -> Iterator[list[str]]:
    for _, of_file in itertools.groupby(tests, lambda test: (test.partition("::")[0], runs_cmake(test))):
        while batch := list(itertools.islice(of_file, TESTS_A_PROCESS)):  # noqa: B031
            yield batch


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checker", choices=CHECKERS)
    parser.add_argument("tests", nargs="*", help="files or tests, as for pytest (default: all)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--patience", type=float, default=600, metavar="SECONDS", help="of processor time for a test")
    parser.add_argument("--resume", type=Path, metavar="OUTPUT", help="leave out what passed in an earlier run")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.inside:
        return pytest.main(["-qq", "--tb=short", "--no-summary", *options.tests], [Marker(options.patience)])

    passed = (
        re.findall(r"^(?:passed|skipped) +\S+ s +(.*)", options.resume.read_text(), re.MULTILINE)
        if options.resume
        else []
    )
    tests = [test for test in collect(CHECKERS[options.checker], options.tests) if test not in passed]
    counts: collections.Counter[str] = collections.Counter()

    def show(batch: list[str]) -> None:
        for result in check(batch, options.checker, options.patience):
            counts[result.outcome] += 1
            details = "" if result.outcome in ("passed", "skipped", "slow") else f"\n{result.output.strip()[:4000]}\n"
            print(f"{result.outcome:8} {result.seconds:6.1f} s  {result.test}{details}\n", end="", flush=True)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(show, batches(tests)))
    print(f"{options.checker}:", ", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return bool(counts.keys() - {"passed", "skipped"})


if __name__ == "__main__":
    sys.exit(main())
