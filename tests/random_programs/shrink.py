"""Makes a failing trial smaller for as long as it fails in the same way."""

import re
import time
from dataclasses import fields, replace

from .conditions import Conditions

VARIABLE = r"\b[a-h][vx]\d+\b"


def plainer_conditions(conditions):
    for field in fields(Conditions)[1:]:
        if getattr(conditions, field.name) != field.default:
            yield replace(conditions, **{field.name: field.default})
    for item in conditions.schedule:
        yield replace(conditions, schedule=tuple(other for other in conditions.schedule if other != item))


def indent(line):
    return len(line) - len(line.lstrip())


def end_of_statement(lines, first):
    """The last line of the statement that starts at a line."""
    if not re.match(r"\s*(for|while|if|switch) (?!.*\bend$)", lines[first]):
        return first
    return next((k for k in range(first, len(lines)) if lines[k] == " " * indent(lines[first]) + "end"), first)


def starts_of(lines):
    return [k for k, line in enumerate(lines) if not re.match(r"\s*(end|else|case|otherwise|function)", line)]


def shorter(lines):
    """The lines without one statement, or with a plain copy in its place."""
    for first in reversed(starts_of(lines)):
        if re.match(r"\s*(\wk\d+) = \1 \+ 1;", lines[first]):  # which ends a while loop
            continue
        yield lines[:first] + lines[end_of_statement(lines, first) + 1 :]
        if found := re.match(rf"(\s*{VARIABLE}) = (?!{VARIABLE};)(.*)", lines[first]):
            for name in dict.fromkeys(re.findall(VARIABLE, found[2])):
                yield (*lines[:first], f"{found[1]} = {name};", *lines[first + 1 :])


def smaller_parts(part):
    lines, functions = part.lines, part.functions
    if len(part.outputs) > 1:
        yield from (replace(part, outputs=(name,)) for name in part.outputs)
    for first in starts_of(lines):
        after = end_of_statement(lines, first) + 1
        if indent(lines[first]) == 0 and after < len(lines):
            for name in re.findall(f"^{VARIABLE}", lines[first]):
                yield replace(part, lines=lines[:after], outputs=(name,))
    yield from (replace(part, lines=fewer) for fewer in shorter(lines))
    for k, function in enumerate(functions):
        yield from (replace(part, functions=(*functions[:k], one, *functions[k + 1 :])) for one in shorter(function))


def smaller_trials(program, conditions):
    parts = program.parts
    if len(parts) > 1:
        yield from ((replace(program, parts=(part,)), conditions) for part in parts)
    yield from ((program, plainer) for plainer in plainer_conditions(conditions))
    for k, part in enumerate(parts):
        for smaller in smaller_parts(part):
            yield replace(program, parts=(*parts[:k], smaller, *parts[k + 1 :])), conditions


def shrink(program, conditions, verdict, judge, seconds):
    """The smallest program and conditions that were found in the time, and their verdict."""
    deadline, tried = time.monotonic() + seconds, set()
    while time.monotonic() < deadline:
        trial = next((trial for trial in smaller_trials(program, conditions) if trial not in tried), None)
        if not trial:
            break
        tried.add(trial)
        outcome = judge(*trial)
        if outcome.symptom == verdict.symptom:
            (program, conditions), verdict = trial, outcome
    return program, conditions, verdict
