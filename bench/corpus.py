"""`bench/run corpus`: each program of examples/corpus at a realistic size, in slicefuse and in Octave.

Octave's inputs, results and time are kept in a folder, which lets a machine without Octave run the comparison too.
Delete the folder to time Octave afresh.
"""

import argparse
import statistics
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

import oracle
from binding import Error
from comparison import Tolerance, difference
from report import Row, verdict
from resident import to_device
from session import ROOT, Failed, Session
from timing import elapsed_ms, time_in_turn

CORPUS = ROOT / "examples" / "corpus"
TARGET = 10  # the geometric mean on the CPU, where no program should be slower than Octave either

SCALES = {  # what inputs(scale) is given
    "angular_spectrum": 8,  # 200 planes
    "cepstrum_pitch": 30,  # a minute of speech
    "fbp_filter_backproject": 16,  # 96 sinograms
    "kalman_bank": 16,  # 640 tracks
    "ks_etdrk4": 16,  # 192 initial states
    "mimo_mmse": 11,  # 3300 subcarriers
    "oct_ascan": 20,  # 1920 A-scans
    "phase_retrieval": 8,  # 80 image stacks
    "piv_correlate": 16,  # 160 x 3072 pixels
    "pulse_compress_cfar": 40,  # 1920 pulses
    "sense_unfold": 8,  # 16 slices
    "stft_denoise": 16,  # 128 channels
}
OTHER_SCALE = 16


def _question(folder: Path, scale: int, output_count: int) -> oracle.Question:
    """The call on small inputs has Octave parse the files before the clock starts."""
    outputs = [f"y{k}" for k in range(output_count)]
    call = f"[{', '.join(outputs)}] = {folder.name}"
    code = f"small = inputs(1); {call}(small{{:}}); start = tic; {call}(args{{:}}); taken = toc(start);"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.m")}
    return oracle.Question(f"args = inputs({scale})", ["args"], code, ["taken", *outputs], files)


def _check(got: list[Any], want: list[Any], args: list[Any], names: list[str]) -> None:
    from_single = any(isinstance(arg, np.ndarray) and arg.dtype.char in "fF" for arg in args)
    tolerance = Tolerance(complexity=False, from_single=from_single, overall=True)
    for ours, theirs, name in zip(got, want, names, strict=True):
        if problem := difference(ours, theirs, tolerance, name):
            raise Failed(problem.splitlines()[0])


def _measure(session: Session, octave: oracle.Oracle, folder: Path, scale: int) -> Row:
    program = session.device.load(folder / f"{folder.name}.m")
    answer = octave.answer(_question(folder, scale, len(program.outputs)))
    if answer.error:
        raise Failed(f"Octave: {answer.error}")
    taken, *want = answer.values
    args = list(answer.given["args"].ravel())
    resident = [to_device(session.device, arg) for arg in args]

    def call() -> list[Any]:
        return program.call_values(resident, [None] * len(want), keep_on_device=True, on_print=lambda *_: None)

    first = elapsed_ms(call)
    (timing,) = time_in_turn([call])
    _check([value.to_python() for value in call()], want, args, program.outputs)
    octave_ms = 1000 * float(taken.item())
    return {
        "octave_ms": octave_ms,
        "slicefuse_ms": timing.median_ms,
        "ratio": octave_ms / timing.median_ms,
        "first_call_ms": first,
    }


def _summary(session: Session, rows: list[Row]) -> list[Row]:
    """A program that failed has no ratio, so then there is no mean."""
    ratios = [row["ratio"] for row in rows if isinstance(row.get("ratio"), float)]
    if not ratios or len(ratios) < len(rows):
        return []
    numbers = np.array(ratios, float)
    figures = {"geometric mean": (statistics.geometric_mean(numbers), TARGET), "least": (float(numbers.min()), 1)}
    return [
        {
            "program": name,
            "ratio": ratio,
            "target": f"{target}: {verdict(ratio >= target)}" if session.kind == "cpu" else None,
        }
        for name, (ratio, target) in figures.items()
    ]


def _octave_machine(session: Session, store: Path) -> str:
    """The processor that the stored times are from."""
    note = store / "machine.txt"
    if not note.exists():
        store.mkdir(parents=True, exist_ok=True)
        note.write_text(session.device.library.device("cpu").name)
    return note.read_text("utf-8")


def run(session: Session, options: argparse.Namespace) -> None:
    store = (options.answers or session.build / "bench-answers").resolve()
    if not oracle.OCTAVE and not store.exists():
        session.report.absent("Octave", "install it, or name a folder of its answers with --answers")
        return
    machine = _octave_machine(session, store)
    rows: list[Row] = []
    for name in options.only or sorted(folder.name for folder in CORPUS.iterdir() if folder.is_dir()):
        scale = max(1, SCALES.get(name, OTHER_SCALE) // options.shrink)
        row: Row = {"program": name, "scale": scale}
        try:
            row |= _measure(session, oracle.Oracle(store), CORPUS / name, scale)
        except (Error, Failed, RuntimeError, subprocess.TimeoutExpired) as problem:
            session.report.failure(name, problem)
            row["slicefuse_ms"] = "FAILED"
        rows.append(row)
    title = f"{session.title('The corpus')}, beside one run in Octave on {machine}"
    session.report.table(title, rows + _summary(session, rows))
