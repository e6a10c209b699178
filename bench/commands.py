"""Runs slicefuse beside each peer that is present, checks every result, and prints the ratios.

The exit status is 1 if a result is wrong or a run fails. A missed target is only shown.
"""

import argparse
import importlib
import os
import sys
from pathlib import Path

import scoreboard
from contests import CONTESTS, WORKLOADS
from devices import TABLES as DEVICE_TABLES
from long_programs import SHAPES
from report import Report
from scoreboard.groups import GROUPS
from session import ROOT, open_sessions
from transfers import CASES as TRANSFERS

COMMANDS = {
    "race": "programs beside their peers and a copy (the default)",
    "scoreboard": "all races, the corpus and the first runs, as docs/scoreboard.md with its chart",
    "startup": "first and cached runs of the command line",
    "compiling": "the time and memory for compiling long programs of several shapes",
    "sweep": "one workload under each of several schedules",
    "accuracy": "the error of fft and ifft beside FFTW's",
    "corpus": "the programs of examples/corpus beside Octave",
    "transfers": "calls from and to host memory, and under a memory limit, beside plain copies",
    "devices": "auto beside each device, OpenCL beside CUDA, and the cost of a warm call",
    "calls": "the cost of a warm call from Python",
}


def parse(words: list[str]) -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--device", nargs="+", help="default: cpu, and cuda if it is present")
    common.add_argument("--build", type=Path, default=os.environ.get("SLICEFUSE_BUILD", ROOT / "build"))
    common.add_argument("--json", action="store_true", help="print JSON instead of tables")
    lengths = argparse.ArgumentParser(add_help=False)
    lengths.add_argument("--length", nargs="+", type=int, help="the slice lengths, instead of the usual ones")
    shrink = argparse.ArgumentParser(add_help=False)
    shrink.add_argument("--shrink", type=int, default=1, metavar="FACTOR", help="divide the data by the square of this")
    sizes = argparse.ArgumentParser(add_help=False, parents=[lengths, shrink])
    sizes.add_argument("--elements", type=int, metavar="LOG2", help="the size of the data in slices, as a power of two")

    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    commands = parser.add_subparsers(dest="command")

    def add(name: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=[common, *parents], help=COMMANDS[name], description=COMMANDS[name])

    race = add("race", sizes)
    race.add_argument("--only", nargs="+", choices=CONTESTS)
    race.add_argument("--schedule", help="overrides, such as team=64,slices=4")

    board = add("scoreboard", sizes)
    board.add_argument("--only", nargs="+", choices=GROUPS)
    board.add_argument("--into", type=Path, metavar="FOLDER", help="default: docs, or BUILD/scoreboard for a part")
    board.add_argument("--draw", nargs="+", type=Path, metavar="JSON", help="measure nothing: draw these, joined")

    add("startup").add_argument("--only", nargs="+", choices=WORKLOADS)

    compiling = add("compiling")
    compiling.add_argument("--only", nargs="+", choices=SHAPES)
    compiling.add_argument("--lines", nargs="+", type=int, default=[200, 2000])
    compiling.add_argument(
        "--target", nargs="+", default=["cpu"], help="cpu, or such as sm_90, which needs NVRTC alone"
    )

    sweep = add("sweep", sizes)
    sweep.add_argument("workload", choices=CONTESTS)
    sweep.add_argument("schedules", nargs="+", help="'' is the default; team=32/64,slices=1/2 stands for four")

    accuracy = add("accuracy", lengths)
    accuracy.add_argument("--schedule", help="overrides, such as twiddles=2")

    corpus = add("corpus")
    corpus.add_argument("--only", nargs="+", metavar="PROGRAM")
    corpus.add_argument("--shrink", type=int, default=1, metavar="FACTOR", help="divide each program's scale by this")
    corpus.add_argument(
        "--answers", type=Path, help="keeps Octave's inputs, results and times; default: BUILD/bench-answers"
    )

    transfers = add("transfers", shrink)
    transfers.add_argument("--only", nargs="+", choices=TRANSFERS)

    devices = add("devices", shrink)
    devices.add_argument("--only", nargs="+", choices=DEVICE_TABLES)

    add("calls")

    named = words and words[0] in (*COMMANDS, "-h", "--help")
    return parser.parse_args(words if named else ["race", *words])


def main() -> int:
    options = parse(sys.argv[1:])
    library_path = options.build / "libslicefuse.so"
    if not library_path.exists() and not getattr(options, "draw", None):
        print(f"{library_path} is missing: run `cmake -B build && cmake --build build` first", file=sys.stderr)
        return 2
    report = Report(options.json)
    if options.command == "scoreboard":
        scoreboard.main(options, report)
    else:
        command = importlib.import_module(options.command)  # on demand, since only some commands need SciPy
        for session in open_sessions(options, report):
            command.run(session, options)
    report.finish()
    return int(report.failed)
