"""Asks Octave for a program's results. The functions in octave/ stand in for those that it lacks."""

import re
from pathlib import Path

import numpy as np

from harness import ORACLE, ROOT
from oracle import Question

STAND_INS = [*(Path(__file__).parent / "octave").glob("*.m"), ROOT / "matlab/lu_nopivot.m"]
REWRITES = (
    (r"@(max|min)\b", r"@(v) \1(v)"),  # Octave's own paths for these leave NaN in the empty bins of accumarray
    (r"ifft(\(.*), 'symmetric'\)", r"symmetric_ifft\1)"),
    (r"pagem(l|r)divide\(", r"each_page(@m\1divide, "),
    (r"\b(sum|any)\((\w+(?: > 2)?), 1\)", r"down_columns(@\1, \2)"),
    (r"filter(\(.*, \[\], 3\))", r"filter_along\1"),
    (r"pageinv\(", "each_page(@(~, a) inv(a), 0, "),
    (r"pagectranspose\(", "each_page(@(~, a) a', 0, "),
)


def question_of(program):
    source = program.source
    for pattern, replacement in REWRITES:
        source = re.sub(pattern, replacement, source)
    files, given = {"f.m": source} | {path.name: path.read_text() for path in STAND_INS}, []
    for argument, value in zip(program.arguments, program.values(), strict=True):
        files[argument.name] = np.concatenate([value.real.ravel("F"), value.imag.ravel("F")]).astype("f8").tobytes()
        given.append(
            f"file = fopen('{argument.name}'); d = fread(file, [{value.size}, 2], 'double'); fclose(file);"
            f"d = reshape({'complex(d(:, 1), d(:, 2))' if argument.is_complex else 'd(:, 1)'}, {list(argument.shape)});"
            f"{argument.name} = {argument.element_class}(d);"
        )
    code = source.splitlines()[0].removeprefix("function ") + ";"
    return Question("", [], "\n".join([*given, code]), program.outputs, files)


def prepare(programs):
    """Has one Octave process answer for all of them."""
    ORACLE.prepare([question_of(program) for program in programs])


def answer_for(program):
    return ORACLE.answer(question_of(program))
