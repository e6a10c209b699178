"""`bench/run race`: the programs of contests/ beside their peers and a copy, with the data already on the device."""

import argparse
import contextlib
import functools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from binding import Program, Value
from ceilings import copy_entry, peak_flops
from contest import Call, Contest, Entry, Peer, Sizes
from contests import CONTESTS
from report import Row, verdict
from resident import in_place, on_host, poison_again, poisoned, prepared_call, to_device
from result import COPY, OURS, Result, mean_and_least
from session import PROBLEMS, Absent, Session, cores
from timing import time_in_turn

Entrant = Callable[[list[Value]], Call | Entry]  # given the results to fill


def load(session: Session, contest: Contest, schedule: str | None = None) -> Program:
    return session.device.load(contest.path, source=contest.source, schedule=schedule)


class Race:
    """All contenders read the same memory, and each has results of its own. One that fails or is wrong gets no time."""

    def __init__(self, session: Session, contest: Contest) -> None:
        self.session, self.contest, self.side = session, contest, contest.side(session)
        self.args = [to_device(session.device, argument) for argument in contest.args]
        self.result = Result(contest.label)

    def new_results(self) -> list[Value]:
        return [poisoned(self.session.device, shape, dtype) for shape, dtype in self.contest.results]

    def enter_slicefuse(self, schedule: str | None, results: list[Value]) -> Call:
        device = self.session.device
        call = prepared_call(load(self.session, self.contest, schedule), self.args, results)
        device.peak_bytes()
        held = device.peak_bytes()
        call()
        self.result.extra_memory = (device.peak_bytes() - held) / self.contest.moved_bytes
        return call

    def enter_peer(self, peer: Peer, results: list[Value]) -> Call | Entry:
        return peer(self.session, [in_place(value) for value in self.args], [in_place(value) for value in results])

    def verify(self, entry: Entry, results: list[Value]) -> None:
        self.contest.verify(entry.read() if entry.read else [on_host(value) for value in results], entry.check)

    def attempt(self, name: str) -> AbstractContextManager[None]:
        return self.session.attempt(name, self.contest.label)

    def heat(self, entrants: dict[str, Entrant]) -> None:
        """These contenders take turns."""
        entries: dict[str, tuple[Entry, list[Value]]] = {}
        for name, enter in entrants.items():
            with self.attempt(name):
                results = [] if name == COPY else self.new_results()
                entered = enter(results)
                entry = entered if isinstance(entered, Entry) else Entry(entered)
                for value in results if entry.route else ():  # the routes that lost have written it too
                    poison_again(self.session.device, value)
                entries[name] = entry, results
        with self.attempt(", ".join(entries)):
            calls = [call for entry, _ in entries.values() for call in (entry.prepare, entry.call, entry.tidy) if call]
            timings = dict(zip(calls, time_in_turn(calls), strict=True))
            for name, (entry, results) in entries.items():
                with self.attempt(name):
                    self.verify(entry, results)
                    self.result.ms[name] = timings[entry.call].median_ms
                    if entry.route:
                        self.result.routes[name] = entry.route

    def run(self, schedule: str | None, sizes: Sizes) -> Result:
        session, contest, side, result = self.session, self.contest, self.side, self.result
        entrants: dict[str, Entrant] = {OURS: functools.partial(self.enter_slicefuse, schedule)}
        if session.has_peers:
            entrants[COPY] = lambda _: copy_entry(session, contest.moved_bytes)
            entrants |= {name: functools.partial(self.enter_peer, peer) for name, peer in side.peers.items()}
        together = (OURS, COPY, *side.in_turn) if side.in_turn else (OURS,)
        self.heat({name: enter for name, enter in entrants.items() if name in together})
        for name, enter in entrants.items():
            if name not in together:
                self.heat({name: enter})
        if session.has_peers and contest.flops:
            with self.attempt("the arithmetic peak"):
                result.arithmetic_ms = 1000 * contest.flops / peak_flops(session, contest.is_double)
        if session.has_peers and sizes.are_usual:
            result.targets, result.most_extra_memory = list(side.targets), side.most_extra_memory
        return result


# ---- Before the clock starts ----


def side_by_side(jobs: Iterable[Call]) -> None:
    """For work that only fills caches. A problem comes up again, and is reported, when its contender is entered."""

    def attempt(job: Call) -> None:
        with contextlib.suppress(Absent, *PROBLEMS):
            job()

    with ThreadPoolExecutor(cores()) as threads:
        list(threads.map(attempt, jobs))


def _compile(session: Session, contest: Contest, schedule: str | None) -> None:
    """For a GPU, explain compiles the kernels to count their registers, and needs none of its memory."""
    program = load(session, contest, schedule)
    if session.kind == "cuda":
        program.explain(*contest.args, json=True)
    else:
        program.call_values([program.library.wrap(arg) for arg in contest.args], [None] * len(contest.results))


def compilations(session: Session, contests: Sequence[Contest], schedule: str | None = None) -> list[Call]:
    """The peers' come first, since they take longest."""
    ahead = [job for contest in contests for job in contest.side(session).ahead if session.has_peers]
    ours = [functools.partial(_compile, session, contest, schedule) for contest in contests]
    return [*(functools.partial(job, session) for job in ahead), *ours]


# ---- The command ----


def _row(result: Result) -> Row:
    targets = "; ".join(f"{each.wanted}: {verdict(each.is_met)}" for each in result.verdicts)
    row: Row = {"case": result.case, "slicefuse_ms": result.ms.get(OURS, "FAILED")}
    row |= {f"{name}_ms": ms for name, ms in result.ms.items() if name != OURS}
    return row | {"ratio": result.ratio(), "share_of_limit": result.share_of_limit, "targets": targets or None}


def print_results(session: Session, name: str, results: Sequence[Result]) -> None:
    rows = [_row(result) for result in results]
    if len(results) > 1 and (figures := mean_and_least(results)):
        rows += [{"case": "geometric mean", "ratio": figures[0]}, {"case": "least", "ratio": figures[1]}]
    session.report.table(session.title(name), rows)


def run(session: Session, options: argparse.Namespace) -> None:
    sizes = Sizes.asked_for(session, options)
    for name in options.only or CONTESTS:
        contests = list(CONTESTS[name](sizes))
        side_by_side(compilations(session, contests, options.schedule))
        print_results(session, name, [Race(session, contest).run(options.schedule, sizes) for contest in contests])
