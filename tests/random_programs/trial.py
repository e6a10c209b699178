"""Judges a program's results on a device, or in Octave, by the reference interpreter's."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np

from harness import Error, Status, load, run

from .calling import calls
from .in_octave import answer_for

MOST_CHUNKS = 300
# What docs/language.md says is refused, and the generator cannot foresee.
KNOWN_REFUSAL = "changes the dimension that this works along|a size that depends on the data is 1|has become a scalar"


@dataclass(frozen=True)
class Verdict:
    kind: str  # "agrees", "refused", or a kind of fault
    detail: str = ""

    @property
    def is_fault(self):
        return self.kind not in ("agrees", "refused")

    @property
    def symptom(self):
        """What stays the same while a fault is shrunk: the kind, and the words of an error."""
        return self.kind, "" if self.kind in ("wrong", "unsteady") else re.sub(r"\S*\d\S*", "", self.detail)


def largest_gap(got, want):
    with np.errstate(all="ignore"):
        gaps = np.where((got == want) | (np.isnan(got) & np.isnan(want)), 0, abs(got.astype(complex) - want))
    return np.nan_to_num(gaps, nan=np.inf).max(initial=0)


def rounding_errors(program, wanted):
    """How far the interpreter's own singles lie from its doubles, for each result."""
    values = [x.astype(np.promote_types(x.dtype, "f8")) if x.dtype.kind in "fc" else x for x in program.values()]
    precise = run(program.source.replace("single", "double"), *values)
    return [want.dtype.kind in "fc" and largest_gap(want, better) for want, better in zip(wanted, precise, strict=True)]


def described(name, got, want, wrong):
    ours, theirs = (x.ravel("F")[wrong[0]] for x in (got, want))
    return f"{name}({wrong[0] + 1}) is {ours}, not {theirs}; {wrong.size} of {want.size} differ"


def difference(program, results, wanted, single_tolerance=2e-5):
    errors = None
    for k, (name, got, want) in enumerate(zip(program.outputs, results, wanted, strict=True)):
        if (got.shape, got.real.dtype) != (want.shape, want.real.dtype):
            return f"{name} is {got.shape} {got.dtype}, not {want.shape} {want.dtype}"
        if want.dtype.kind not in "fc":  # a 64-bit integer does not fit a double
            if (wrong := np.flatnonzero((got != want).ravel("F"))).size:
                return described(name, got, want, wrong)
            continue
        relative = single_tolerance if want.real.dtype == "f4" else 1e-9
        allowed = relative * np.abs(want[np.isfinite(want)]).max(initial=1)
        gap = largest_gap(got, want)
        if gap > allowed and want.real.dtype == "f4":
            errors = errors or rounding_errors(program, wanted)
            allowed += 20 * errors[k]
        if gap > allowed:
            wrong = np.flatnonzero(~np.isclose(got, want, 0, allowed, equal_nan=True).ravel("F"))
            return described(name, got, want, wrong)
    return None


def bits_of(x):
    """A NaN's sign depends on the order of operands, which a C compiler may choose for each copy of a loop."""
    if x.dtype.kind not in "fc":
        return x.tobytes()
    return np.where(np.isnan(x), np.ones_like(x), x).tobytes() + np.isnan(x).tobytes()


def load_under(program, conditions):
    device = ",".join(filter(None, [conditions.device, conditions.limits]))
    # Each chunk costs a launch and its transfers, so a forced size grows with the arrays.
    least = max((math.prod(argument.shape) for argument in program.arguments), default=0) // MOST_CHUNKS
    schedule = re.sub(r"(?<=chunk=)\d+", lambda size: str(max(int(size[0]), least)), ",".join(conditions.schedule))
    return load(program.source, device, schedule)


def first_line(error):
    return re.sub(r"^f\.m:", "line ", str(error).splitlines()[0])[:300]


def compare_with_octave(program, wanted):
    answer = answer_for(program)
    if isinstance(wanted, Error):
        return Verdict("agrees", "on an error") if answer.error else Verdict("no error", first_line(wanted))
    if answer.error:
        return Verdict("octave error", first_line(answer.error))
    # A size that depends on data may give another empty shape. Octave adds singles one by one.
    results = [want if got.size == want.size == 0 else got for got, want in zip(answer.values, wanted, strict=True)]
    problem = difference(program, results, wanted, 2e-3)
    return Verdict("wrong", problem) if problem else Verdict("agrees")


def compare_failure(loaded, program, wanted):
    try:
        loaded.call(*program.values())
    except Error as error:
        if first_line(error) != first_line(wanted):
            raise
        return Verdict("agrees", "on an error")
    return Verdict("no error", first_line(wanted))


def compare(loaded, program, conditions, wanted):
    if isinstance(wanted, Error):
        return compare_failure(loaded, program, wanted)
    first, warm = calls(loaded, program.values(), wanted, conditions)
    if problem := difference(program, first, wanted):
        return Verdict("wrong", problem)
    for name, once, again in zip(program.outputs, first, warm, strict=True):
        if bits_of(once) != bits_of(again):
            return Verdict("unsteady", f"{name} has other bits in a second call")
    return Verdict("agrees", conditions.limits)


def judge_call(loaded, program, conditions):
    try:
        wanted = run(program.source, *program.values())
    except Error as error:
        if re.search(KNOWN_REFUSAL, error.message):
            raise
        if not program.may_fail or error.status != Status.SOURCE:
            return Verdict(f"reference {error.status.name.lower()}", first_line(error))
        wanted = error
    return compare(loaded, program, conditions, wanted) if loaded else compare_with_octave(program, wanted)


def judge(program, conditions):
    try:
        loaded = None if conditions.device == "octave" else load_under(program, conditions)
        verdict = judge_call(loaded, program, conditions)
        if verdict.kind == "agrees" and conditions.has_other_data:
            return judge_call(loaded, program.with_other_data(), conditions)
        return verdict
    except Error as error:
        if conditions.limits == "doubles=0" and error.status == Status.UNSUPPORTED and "double" in error.message:
            return judge(program, replace(conditions, limits=""))
        is_known = re.search(KNOWN_REFUSAL, error.message)
        return Verdict("refused" if is_known else error.status.name.lower(), first_line(error))
    except AssertionError as error:
        return Verdict("broken", first_line(error))
