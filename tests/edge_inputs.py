"""Tables in which a call meets a plain, an empty, a scalar, a NaN, a complex and a single input."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import pytest

from harness import EDGE_INPUTS, Snippet, Status, Table, statements

KINDS = ("plain", "empty", "scalar", "nan", "complex", "single")


def _inputs(*values: str) -> dict[str, str]:
    return {kind: f"x = {value}" for kind, value in zip(KINDS, values, strict=True)}


def _drawn(draw: str, scalar: float) -> dict[str, str]:
    return _inputs(draw, "[]", str(scalar), f"{draw}; x(5) = NaN", f"complex({draw}, {draw})", f"single({draw})")


ARRAYS = dict(zip(KINDS, EDGE_INPUTS, strict=True))
SIGNALS = _drawn("randn(32, 1)", -2.5)
SQUARES = _drawn("randn(3)", 2.5)
FRACTIONS = _drawn("rand(5, 4)", 0.25)
WHOLE_NUMBERS = _inputs("[12 7 3; 1 15 5]", "[]", "6", "[4 NaN]", "[4 + 1i, 3]", "single([9 2 6])")
COUNTS = _inputs("8", "[]", "1", "NaN", "4 + 1i", "single(4)")
TEXTS = _inputs("' Ab a,1 '", "''", "'a'", "NaN", "1i", "single(65)")


class Outcome(Enum):
    ERROR = auto()  # MATLAB rejects the input or does not define a result, although Octave may give one
    REFUSED = auto()  # valid MATLAB that slicefuse says it does not support
    SINGLE = auto()  # the oracle's result for the same doubles, as singles
    DOUBLE = auto()  # the same, left as doubles


ERROR, REFUSED, SINGLE, DOUBLE = Outcome


@dataclass(frozen=True)
class Row:
    name: str
    snippet: Snippet
    exceptions: Mapping[str, str | Outcome]

    def meeting(self, kind: str, given: str) -> Snippet:
        snippet, exception = replace(self.snippet, given=given), self.exceptions.get(kind)
        if exception in (ERROR, REFUSED):
            status = Status.SOURCE if exception is ERROR else Status.UNSUPPORTED
            return replace(snippet, oracle="y = 0; error('rejected');", error=True, status=status)
        if exception in (SINGLE, DOUBLE):
            return replace(snippet, oracle=_through_doubles(snippet, exception.name.lower()))
        if isinstance(exception, str):
            return replace(snippet, oracle=exception)
        return replace(snippet, may_fail=kind != "plain")


def _through_doubles(snippet: Snippet, result_class: str) -> str:
    body, outputs = statements(snippet.oracle or snippet.code, snippet.nargout)
    return f"x = double(x); {body}\n" + " ".join(f"{y} = {result_class}({y});" for y in outputs)


def calls(names: str, form: str = "F(x)", oracle: str | None = None, **options: Any) -> list[Row]:
    """A row for each builtin, whose name replaces F in `form` and in the oracles.

    Where Octave raises an error, so must slicefuse. An option that is named after a kind of input gives another oracle
    or an Outcome for it, and `others` does so for the NaN, complex and single inputs at once. The rest are Snippet's.
    """
    exceptions = dict.fromkeys(KINDS[3:], options.pop("others", None))
    exceptions |= {kind: options.pop(kind) for kind in KINDS if kind in options}

    def row(name: str) -> Row:
        def named(code: Any) -> Any:
            return re.sub(r"\bF\b", name, code) if isinstance(code, str) else code

        snippet = Snippet(named(form), oracle=named(oracle), **options)
        return Row(name, snippet, {kind: named(exception) for kind, exception in exceptions.items()})

    return [row(name) for name in names.split()]


def edge_table(inputs: Mapping[str, str], *groups: Iterable[Row]) -> Callable[[int], None]:
    """A test with a case for each row, on the reference device. Its attribute `rows` lists the builtins."""
    rows = [row for group in groups for row in group]
    snippets = Table([row.meeting(kind, inputs[kind]) for row in rows for kind in KINDS])

    @pytest.mark.parametrize("number", range(len(rows)), ids=[row.snippet.code for row in rows])
    def test(number: int) -> None:
        problems = []
        for index, kind in enumerate(KINDS, number * len(KINDS)):
            try:
                snippets.check(index, "reference")
            except (AssertionError, pytest.fail.Exception) as problem:
                problems.append(f"{kind} (Octave: {snippets.answer(index).error or 'no error'}): {problem}")
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)

    test.rows, test.inputs = rows, inputs
    return test
