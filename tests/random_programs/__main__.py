"""Compares the programs of a range of seeds with the reference interpreter, and prints each fault, shrunk."""

import argparse
import collections
import multiprocessing
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(TESTS), str(TESTS.parent / "bench")]

from random_programs import in_octave  # noqa: E402
from random_programs.conditions import conditions_for  # noqa: E402
from random_programs.generator import LARGE_SHARE, STEPS, generate  # noqa: E402
from random_programs.shrink import shrink  # noqa: E402
from random_programs.trial import Verdict, judge  # noqa: E402

OCTAVE_BATCH = 100


def serve(pipe):
    while True:
        pipe.send(judge(*pipe.recv()))


class Worker:
    """Judges in another process, so that a crash or a hang is a verdict too."""

    def __init__(self, patience):
        self.patience, self.process, self.pipe = patience, None, None

    def judge(self, program, conditions):
        if not self.process:
            self.pipe, theirs = multiprocessing.Pipe()
            self.process = multiprocessing.get_context("fork").Process(target=serve, args=[theirs], daemon=True)
            self.process.start()
            theirs.close()
        self.pipe.send((program, conditions))
        try:
            verdict = self.pipe.recv() if self.pipe.poll(self.patience) else Verdict("slow")
        except EOFError:
            self.process.join()
            verdict = Verdict("crash", f"exit code {self.process.exitcode}")
        if verdict.kind in ("slow", "crash", "machine"):  # a driver's context does not recover
            self.process.kill()
            self.process.join()
            self.process = None
        return verdict


def show(program, conditions, verdict):
    arguments = "".join(f"% {argument}\n" for argument in program.arguments)
    print(f"% {verdict.kind}: {verdict.detail}\n% {conditions}\n{arguments}{program.source}", flush=True)


def programs(options):
    seeds, size = range(options.first, options.first + options.count), OCTAVE_BATCH if options.device == "octave" else 1
    for start in range(0, len(seeds), size):
        batch = {
            seed: generate(seed, options.parts, options.large, options.step) for seed in seeds[start : start + size]
        }
        if options.device == "octave":
            in_octave.prepare(batch.values())
        yield from batch.items()


def main():
    parser = argparse.ArgumentParser(prog="python3 tests/random_programs", description=__doc__)
    parser.add_argument("device", choices=["cpu", "opencl", "cuda", "octave"])
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("--parts", type=int, default=1, choices=range(1, 9), help="computations in a program")
    parser.add_argument("--large", type=float, default=LARGE_SHARE, metavar="SHARE", help="of parts with large sizes")
    parser.add_argument("--step", choices=sorted(STEPS), metavar="NAME", help="the step that programs mostly take")
    parser.add_argument("--shrink", type=float, default=60, metavar="SECONDS", help="the time to spend on a fault")
    parser.add_argument("--patience", type=float, default=120, metavar="SECONDS", help="the time that a trial may take")
    parser.add_argument("--verbose", action="store_true", help="print every seed's verdict")
    options = parser.parse_args()
    worker, counts, has_failed = Worker(options.patience), collections.Counter(), False
    for seed, program in programs(options):
        trial = program, conditions_for(seed, options.device)
        verdict = worker.judge(*trial)
        counts[verdict.kind] += 1
        if verdict.is_fault or options.verbose:
            print(f"{options.device} {seed}: {verdict.kind} {verdict.detail}", flush=True)
        if verdict.is_fault and verdict.kind != "slow" and options.shrink:
            show(*shrink(*trial, verdict, worker.judge, options.shrink))
        has_failed |= verdict.is_fault
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
