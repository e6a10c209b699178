"""Programs beside versions that say the same in other words, to show that a gain does not hang on one spelling."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import corpus_race
from comparison import Tolerance, difference
from contest import Call, Contest, Sizes
from contests import filters, pages
from result import OURS, Result
from session import Array, Failed, Session, cores
from timing import time_in_turn

UNEDITED = "unedited"
COMPARED_ELEMENTS = 1 << 18  # of a result, at an even step


@dataclass(frozen=True)
class Edit:
    what: str
    changes: dict[str, str]  # each old text stands once in the program, where ... is any text between

    def applied(self, source: str) -> str:
        for old, new in self.changes.items():
            pattern = ".*?".join(map(re.escape, old.split("...")))
            source, count = re.subn(pattern, new.replace("\\", "\\\\"), source, flags=re.DOTALL)
            if count != 1:
                raise Failed(f"'{old}' stands {count} times in the program")
        return source


EDITS = {
    "matched_filter": Edit(
        "backwards, through a handle, scaled",
        {
            "for k = 1:size(x, 2)": "compress = @(echo) ifft(H .* fft(echo / 4));\nfor k = size(x, 2):-1:1",
            "ifft(fft(x(:, k)) .* H)": "4 * compress(x(:, k))",
        },
    ),
    "row_filter": Edit(
        "as whole arrays",
        {"for k = ...\nend": "data = ifft((1564 + 798i) * (fft(data, [], 2) + 1 + 1i), [], 2);"},
    ),
    "fill_gaps": Edit(
        "for and break, sums of squares",
        {
            "while change...max_steps": "for attempt = 1:max_steps",
            "norm(next - v) / norm(next)": "sqrt(sum(abs(next - v).^2) / sum(abs(next).^2))",
            "steps(k) = steps(k) + 1;": "steps(k) = attempt;\nif change <= tolerance, break, end",
        },
    ),
    "lu_pages": Edit(
        "named parts",
        {
            "M(k+1:n, k) = ...M(k, k+1:n);": "rest = k+1:n;\nl = M(rest, k) ./ M(k, k);\n"
            "M(rest, rest) = M(rest, rest) - l * M(k, rest);\nM(rest, k) = l;"
        },
    ),
    "cepstrum_pitch": Edit(
        "padded by hand, through the power",
        {
            "c = real(ifft(...1e-6)));": "X = fft([w .* seg; zeros(nfft - N, 1)]);\n"
            "c = real(ifft(log(sqrt(real(X).^2 + imag(X).^2) + 1e-6)));"
        },
    ),
    "oct_ascan": Edit(
        "other reductions",
        {
            "mag(1:skipBins) = 0;...'first');": "m = mag(skipBins+1:end);\n"
            "surface(a) = skipBins + find(2*m > max(m), 1);"
        },
    ),
    "phase_retrieval": Edit(
        "without handles, a sum of squares",
        {
            "F(g .* D(:,:,p))": "fftshift(fft2(ifftshift(D(:,:,p) .* g)))",
            "norm(abs(G) - amp(:,:,p), 'fro')^2": "sum(sum((amp(:,:,p) - abs(G)).^2))",
        },
    ),
    "piv_correlate": Edit(
        "two-step means, a circular shift",
        {
            "a = a - mean(a(:));...fft2(b))));": "A = fft2(a - mean(mean(a)));\nB = fft2(b - mean(mean(b)));\n"
            "R = circshift(real(ifft2(B .* conj(A))), [winSize winSize]/2);"
        },
    ),
    "pulse_compress_cfar": Edit(
        "a row at a time onto the end",
        {
            "abs(y(1:nRange)).^2": "real(y(1:nRange) .* conj(y(1:nRange)))",
            "dets = [dets; p,": "dets(end + 1, :) = [p,",
        },
    ),
    "stft_denoise": Edit(
        "a maximum for the floor, a flipped half",
        {
            "G = prio ./ (1 + prio);...= gMin;": "G = max(prio ./ (prio + 1), gMin);",
            "conj(Z(end-1:-1:2))": "conj(flipud(Z(2:end-1)))",
        },
    ),
}


@dataclass(frozen=True)
class Case:
    label: str
    path: Path
    args: list[Any]


def _contests(sizes: Sizes) -> list[Contest]:
    elements = sizes.elements(cpu=23, gpu=26)
    return [
        *(filters.matched_contest(length, elements) for length in (1000, 4096)),
        filters.matched_contest(1024, 2 * elements, np.float32),
        *(filters.row_contest(length, elements) for length in (1024, 4096)),
        filters.gaps_contest(1024, sizes.elements(cpu=19, gpu=24)),
        next(contest for contest in pages.lu_pages(sizes) if len(contest.args[0]) == 32),
    ]


def _cases(session: Session, sizes: Sizes) -> list[Case]:
    corpus = (name for name in EDITS if name in corpus_race.NAMES)
    return [
        *(Case(contest.label, contest.path, contest.args) for contest in _contests(sizes)),
        *(Case(name, corpus_race.path(name), corpus_race.inputs(session, name, sizes.shrink)) for name in corpus),
    ]


def _sample(array: Array) -> Array:
    return array.ravel("F")[:: array.size // COMPARED_ELEMENTS | 1].copy()


def _prepare(session: Session, case: Case) -> dict[str, Call]:
    """Both calls, if their results agree."""
    calls: dict[str, Call] = {}
    samples, args = [], corpus_race.resident(session, case.args)
    for name, source in ((OURS, EDITS[case.path.stem].applied(case.path.read_text("utf-8"))), (UNEDITED, None)):
        program = session.device.load(case.path, source=source)
        samples.append(list(map(_sample, corpus_race.on_host(corpus_race.results_of(program, args)))))
        calls[name] = corpus_race.allocating_call(program, args, len(program.outputs))
    for number, (got, want) in enumerate(zip(*samples, strict=True), 1):
        if problem := difference(got, want, Tolerance(overall=True), f"result {number}"):
            raise Failed(problem.splitlines()[0])
    return calls


def _timed(session: Session, case: Case, prepared: Callable[[], dict[str, Call]]) -> Result:
    result = Result(f"{case.label}: {EDITS[case.path.stem].what}")
    with session.attempt("the edited version", case.label):
        calls = prepared()
        result.ms = {name: each.median_ms for name, each in zip(calls, time_in_turn(list(calls.values())), strict=True)}
    return result


def measure(session: Session, sizes: Sizes) -> list[Result]:
    cases = _cases(session, sizes)
    with ThreadPoolExecutor(cores()) as threads:
        ready = [threads.submit(_prepare, session, case) for case in cases]
    return [_timed(session, case, each.result) for case, each in zip(cases, ready, strict=True)]
