"""What the end-to-end tests import: ways to run MATLAB code, and tables of it to check against Octave."""

import functools
import json
import os
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from binding import Device, Error, Library, Program, Status, String, StructArray
from comparison import Tolerance, assert_same
from oracle import Answer, Oracle, Question, text_of, write_files

__all__ = [
    "BUILD",
    "DEVICES",
    "EDGE_INPUTS",
    "ROOT",
    "Error",
    "Snippet",
    "Status",
    "String",
    "StructArray",
    "Table",
    "Tolerance",
    "assert_same",
    "case",
    "cases",
    "command",
    "each",
    "explain",
    "library",
    "load",
    "open_device",
    "run",
    "statements",
    "table",
    "text_of",
]

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SLICEFUSE_BUILD", ROOT / "build")).resolve()
DEVICES = ("cpu", "opencl", "cuda")
ORACLE = Oracle(Path(os.environ.get("SLICEFUSE_ANSWERS", BUILD / "octave-answers")).resolve())
BATCH_SIZE = 12

# The inputs that every builtin should meet, for use with `each`.
EDGE_INPUTS = (
    "x = randn(4, 3)",
    "x = []",
    "x = -2.5",
    "x = [1 NaN -3 Inf 0]",
    "x = complex(randn(3, 2), randn(3, 2))",
    "x = single(randn(5, 1))",
)


@functools.cache
def library() -> Library:
    return Library(BUILD / "libslicefuse.so")


@functools.cache
def _try_device(name: str) -> Device | Error:
    try:
        return library().device(os.environ.get("SLICEFUSE_TEST_CUDA", name) if name == "cuda" else name)
    except Error as error:
        return error


def open_device(name: str) -> Device:
    """Skips the test if the machine lacks the device, unless SLICEFUSE_REQUIRE lists it."""
    device = _try_device(name)
    if isinstance(device, Device):
        return device
    if device.status == Status.MACHINE and name not in os.environ.get("SLICEFUSE_REQUIRE", "cpu").split(","):
        pytest.skip(f"no {name} device: {device.message}")
    raise device


def load(source: str | Path, device: str = "reference", schedule: str | None = None) -> Program:
    """Loads a function file, or a function's text."""
    if isinstance(source, Path):
        return open_device(device).load(source, schedule=schedule)
    return open_device(device).load("f.m", source=textwrap.dedent(source).lstrip("\n"), schedule=schedule)


def run(
    source: str | Path, *args: Any, device: str = "reference", nargout: int | None = None, schedule: str | None = None
) -> list[Any]:
    """The function's outputs for NumPy arguments. A failure raises Error."""
    return load(source, device, schedule).call(*args, nargout=nargout)


def explain(
    source: str | Path, *args: Any, device: str = "cpu", target: str | None = None, schedule: str | None = None
) -> Any:
    """What `slicefuse explain --json` says."""
    return json.loads(load(source, device, schedule).explain(*args, json=True, target=target))


def command(
    *words: object, cwd: Path | None = None, env: Mapping[str, str] | None = None, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs the command line, with `env` added to the environment."""
    line = [str(BUILD / "slicefuse"), *map(str, words)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(line, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120, **options)


@dataclass(frozen=True)
class Snippet:
    """MATLAB code that must behave as it does in Octave: an expression, statements that set y, y1, y2..., or a whole
    function."""

    code: str
    given: str = ""  # Octave code; each variable of it that `code` mentions is passed as an argument
    oracle: str | None = None  # what Octave runs instead, where it lacks a form or differs from MATLAB
    nargout: int | None = None  # of an expression (default 1) or a function (default all)
    error: bool | str = False  # both must raise an error; a str is a regular expression for our message
    may_fail: bool = False  # if Octave raises an error, so must we
    status: Status = Status.SOURCE  # of our error
    printed: bool = False  # also compare what is printed
    tol: float | None = None  # see Tolerance; 0 is exact
    atol: float = 0
    complexity: bool = True
    overall: bool = False
    files: Mapping[str, str | bytes] = field(default_factory=dict)  # other files beside it, by relative path
    compiled: bool = False  # also run it on every device
    name: str | None = None

    @property
    def text(self) -> str:
        return textwrap.dedent(self.code).strip()


def each(codes: str | Iterable[str], givens: str | Iterable[str], **options: Any) -> list[Snippet]:
    """Every code with every input."""
    codes, givens = ([items] if isinstance(items, str) else list(items) for items in (codes, givens))
    return [Snippet(code, given, **options) for code in codes for given in givens]


def case(folder: Path) -> Snippet:
    """The program NAME/NAME.m, on the arguments that NAME/inputs.m returns."""
    main = folder / f"{folder.name}.m"
    files = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.m") if path != main}
    given = "varargin = inputs()"
    return Snippet(main.read_text(), given, files=files, complexity=False, overall=True, compiled=True, name=main.stem)


def cases(folder: Path) -> list[Snippet]:
    """Every such program under a folder."""
    return [case(inputs.parent) for inputs in sorted(folder.rglob("inputs.m"))]


@dataclass(frozen=True)
class _Header:
    outputs: list[str]
    name: str
    parameters: list[str]


def _header(code: str) -> _Header | None:
    bare = re.sub(r"%.*", "", re.sub(r"\.\.\..*\n", " ", code))
    found = re.match(r"\s*function\b\s*(?:(\[[^\]]*\]|\w+)\s*=)?\s*(\w+)[ \t]*(\([^)]*\))?", bare)
    return found and _Header(re.findall(r"\w+", found[1] or ""), found[2], re.findall(r"\w+", found[3] or ""))


def statements(code: str, nargout: int | None) -> tuple[str, list[str]]:
    """The code as statements, and the variables that are its outputs."""
    outputs = sorted(set(re.findall(r"(?<![\w.'\"])y\d*\b", code)), key=lambda name: (len(name), name))
    if not outputs and nargout != 0:
        outputs = [f"y{k + 1}" for k in range(nargout or 1)]
        code = f"[{', '.join(outputs)}] = {code}"
    return code if re.search(r"(\bend|;)$", code) else code + ";", outputs


def _question(snippet: Snippet) -> Question:
    code = textwrap.dedent(snippet.oracle or snippet.code).strip()
    names = sorted({"varargin", *re.findall(r"[A-Za-z]\w*", f"{snippet.code} {code}")})
    header = _header(code)
    if not header:
        return Question(snippet.given, names, *statements(code, snippet.nargout), snippet.files)
    outputs = [f"y{k + 1}__" for k in range(len(header.outputs) if snippet.nargout is None else snippet.nargout)]
    passed = ", ".join(f"'{name}'" for name in header.parameters if name != "varargin")
    call = (
        f"args__ = {{}}; for p__ = {{{passed}}}, if isfield(given__, p__{{1}}), "
        "args__{end + 1} = given__.(p__{1}); end, end\n"
        "if isfield(given__, 'varargin'), args__ = [args__, given__.varargin]; end\n"
        f"{'[' + ', '.join(outputs) + '] = ' if outputs else ''}feval('{header.name}', args__{{:}});"
    )
    return Question(snippet.given, names, call, outputs, {**snippet.files, f"{header.name}.m": code + "\n"})


@dataclass(frozen=True)
class _Call:
    """A snippet as slicefuse meets it."""

    name: str
    source: str
    args: list[Any]
    nargout: int


def _call(snippet: Snippet, given: Mapping[str, Any], name: str = "snippet") -> _Call:
    header = _header(snippet.text)
    if header:
        args = [given[parameter] for parameter in header.parameters if parameter in given and parameter != "varargin"]
        args += list(given["varargin"].ravel()) if "varargin" in given else []
        nargout = len(header.outputs) if snippet.nargout is None else snippet.nargout
        return _Call(header.name, snippet.text + "\n", args, nargout)
    body, outputs = statements(snippet.text, snippet.nargout)
    names = [variable for variable in given if re.search(rf"\b{variable}\b", body)]
    source = f"function [{', '.join(outputs)}] = {name}({', '.join(names)})\n{body}\nend\n"
    return _Call(name, source, [given[variable] for variable in names], len(outputs))


def _execute(snippet: Snippet, call: _Call, device: str, schedule: str | None) -> tuple[list[Any], str]:
    printed: list[tuple[int, str]] = []
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), {**snippet.files, f"{call.name}.m": call.source})
        program = open_device(device).load(Path(folder, f"{call.name}.m"), schedule=schedule)
        values = program.call(*call.args, nargout=call.nargout, on_print=lambda *piece: printed.append(piece))
    return values, "".join(text for fd, text in printed if fd == 1)


def _execute_batch(calls: Sequence[_Call], device: str, schedule: str | None) -> list[list[Any]]:
    """Runs the calls as subfunctions of one function, which is compiled once."""
    inputs = [[f"a{n}_{k}" for k in range(len(call.args))] for n, call in enumerate(calls)]
    outputs = [[f"r{n}_{k}" for k in range(call.nargout)] for n, call in enumerate(calls)]
    everything = [", ".join(name for names in lists for name in names) for lists in (outputs, inputs)]
    lines = ["function [{}] = batch({})".format(*everything)]
    lines += [
        f"[{', '.join(o)}] = {call.name}({', '.join(i)});" for call, i, o in zip(calls, inputs, outputs, strict=True)
    ]
    source = "\n".join([*lines, "end", *(call.source for call in calls)])
    values = iter(run(source, *(arg for call in calls for arg in call.args), device=device, schedule=schedule))
    return [[next(values) for _ in names] for names in outputs]


def _judge(snippet: Snippet, answer: Answer, call: _Call, values: Sequence[Any]) -> None:
    __tracebackhide__ = True
    from_single = any(isinstance(arg, np.ndarray) and arg.dtype.char in "fF" for arg in call.args)
    tolerance = Tolerance(snippet.tol, snippet.atol, snippet.complexity, from_single, snippet.overall)
    for k, (got, want) in enumerate(zip(values, answer.values, strict=True), 1):
        assert_same(got, want, tolerance, f"output{k}")


class Table:
    """Snippets that share an Octave process and, on the devices, compilations."""

    def __init__(self, snippets: Sequence[Snippet], schedule: str | None = None) -> None:
        self.snippets, self.schedule = snippets, schedule
        self._batches: dict[tuple[int, str], dict[int, list[Any]]] = {}

    @functools.cached_property
    def _questions(self) -> list[Question]:
        questions = [_question(snippet) for snippet in self.snippets]
        ORACLE.prepare(questions)
        return questions

    def answer(self, index: int) -> Answer:
        return ORACLE.answer(self._questions[index])

    def source(self, index: int) -> str:
        return _call(self.snippets[index], self.answer(index).given).source

    def arguments(self, index: int) -> list[Any]:
        return _call(self.snippets[index], self.answer(index).given).args

    @functools.cached_property
    def _batchable(self) -> list[int]:
        plain = [k for k, s in enumerate(self.snippets) if s.compiled and not (s.files or s.printed or _header(s.text))]
        return [k for k in plain if self.answer(k).error is None and self.answer(k).values]

    def _batched(self, index: int, device: str) -> list[Any] | None:
        """The snippet's outputs from its batch. None if it must run alone, as it does when its batch fails."""
        if device == "reference" or index not in self._batchable:
            return None
        start = self._batchable.index(index) // BATCH_SIZE * BATCH_SIZE
        if (start, device) not in self._batches:
            members = self._batchable[start : start + BATCH_SIZE]
            calls = [_call(self.snippets[k], self.answer(k).given, f"snippet{k}") for k in members]
            try:
                results = dict(zip(members, _execute_batch(calls, device, self.schedule), strict=True))
            except Error:
                results = {}
            self._batches[start, device] = results
        return self._batches[start, device].get(index)

    def check(self, index: int, device: str) -> None:
        __tracebackhide__ = True
        open_device(device)
        snippet, answer = self.snippets[index], self.answer(index)
        call = _call(snippet, answer.given)
        if answer.error is not None or snippet.error:
            self._check_failure(snippet, answer, call, device)
            return
        values = self._batched(index, device)
        if values is None:
            try:
                values, printed = _execute(snippet, call, device, self.schedule)
            except Error as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            assert not snippet.printed or printed == answer.printed
        _judge(snippet, answer, call, values)

    def _check_failure(self, snippet: Snippet, answer: Answer, call: _Call, device: str) -> None:
        __tracebackhide__ = True
        assert answer.error is not None, "Octave raises no error"
        assert snippet.error or snippet.may_fail, f"Octave raises an error: {answer.error}"
        with pytest.raises(Error, match=snippet.error if isinstance(snippet.error, str) else None) as caught:
            _execute(snippet, call, device, self.schedule)
        assert caught.value.status == snippet.status, str(caught.value)


def _flatten(items: Iterable[Any]) -> list[Snippet]:
    nested = ([item] if isinstance(item, str | Snippet) else _flatten(item) for item in items)
    return [Snippet(item) if isinstance(item, str) else item for group in nested for item in group]


def _label(snippet: Snippet) -> str:
    return snippet.name or " ".join(f"{snippet.text[:90]}{snippet.given and ' | '}{snippet.given[:50]}".split())


def table(
    *items: Any,
    given: str = "",
    compiled: bool = False,
    reference: bool = True,
    devices: Sequence[str] = DEVICES,
    schedule: str | None = None,
) -> Callable[[int, str], None]:
    """A test with one case for each snippet and device; assign it to a name that starts with test_.

    Items are Snippets, their code alone, or lists of either. `given` runs before each snippet's own, and `compiled`
    applies to all.
    """
    own = _flatten(items)
    common = textwrap.dedent(given).strip() + ";\n" if given else ""
    snippets = Table([replace(s, given=common + s.given, compiled=compiled or s.compiled) for s in own], schedule)
    cases = [
        pytest.param(k, device, id=f"{device}-{_label(own[k])}")
        for device in ("reference", *devices)
        for k, snippet in enumerate(snippets.snippets)
        if (reference if device == "reference" else snippet.compiled)
    ]

    @pytest.mark.parametrize(("index", "device"), cases)
    def test(index: int, device: str) -> None:
        __tracebackhide__ = True
        snippets.check(index, device)

    return test
