"""`bench/run sweep`: one workload under many schedules, fastest first."""

import argparse
import itertools
import json
import math
from concurrent.futures import ThreadPoolExecutor

from binding import Error, Program
from contest import Entry, Sizes
from contests import CONTESTS
from race import Race, load
from report import Row
from resident import prepared_call
from session import Failed, Session, cores
from timing import time_in_turn

KERNEL_FIELDS = ("threads_per_slice", "slices_per_block", "registers", "spill_bytes", "shared_bytes")


def expand(pattern: str) -> list[str]:
    """'team=32/64,slices=2' stands for 'team=32,slices=2' and 'team=64,slices=2'."""
    settings = [setting.partition("=") for setting in pattern.split(",") if setting]
    choices = [[f"{name}={value}" for value in values.split("/")] for name, _, values in settings]
    return [",".join(choice) for choice in itertools.product(*choices)]


def _main_kernel(program: Program, race: Race) -> Row:
    """The kernel that covers most of the source."""
    kernels = json.loads(program.explain(*race.args, json=True))["kernels"]
    main = max(kernels, key=lambda kernel: kernel["last_line"] - kernel["first_line"])
    return {"kernels": len(kernels)} | {field: main[field] for field in KERNEL_FIELDS}


def _sweep(session: Session, race: Race, schedules: list[str]) -> list[Row]:
    unread = race.new_results()  # the first calls run side by side, only to compile

    def build(schedule: str) -> tuple[Program, Row]:
        program = load(session, race.contest, schedule)
        prepared_call(program, race.args, unread)()
        return program, _main_kernel(program, race)

    with ThreadPoolExecutor(cores()) as threads:
        builds = [threads.submit(build, schedule) for schedule in schedules]
    rows: list[Row] = []
    for schedule, built in zip(schedules, builds, strict=True):
        row: Row = {"schedule": schedule or "(default)", "median_ms": "FAILED"}
        try:
            program, kernel = built.result()
            results = race.new_results()
            call = prepared_call(program, race.args, results)
            (timing,) = time_in_turn([call])
            race.verify(Entry(call), results)
            row |= {"median_ms": timing.median_ms, "best_ms": timing.best_ms} | kernel
        except (Error, Failed) as problem:
            session.report.failure(f"{race.contest.label} with '{schedule}'", problem)
        rows.append(row)
    return sorted(rows, key=lambda row: row["median_ms"] if isinstance(row["median_ms"], float) else math.inf)


def run(session: Session, options: argparse.Namespace) -> None:
    schedules = list(dict.fromkeys(schedule for pattern in options.schedules for schedule in expand(pattern)))
    for contest in CONTESTS[options.workload](Sizes.asked_for(session, options)):
        session.report.table(session.title(contest.label), _sweep(session, Race(session, contest), schedules))
