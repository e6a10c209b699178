"""Checks code on arrays whose sizes are only known at run time, by the same code on arrays of those fixed sizes."""

import functools
import itertools
import re

import numpy as np

from harness import Error, Status, load, statements

# The subscript of each kind of dimension in a 3x3 array, and the sizes that it can have.
DIMENSIONS = {"1": (1,), "1:3": (3,), "1:min({}, 1)": (0, 1), "1:{}": (0, 1, 2, 3)}
OPERANDS = {"x": np.array([[2.0, 1, 3], [1, 3, 2], [2, 2, 1]]), "z": np.array([[1.0, 3, 1], [2, 1, 2], [3, 3, 2]])}
ROUNDS = 2


def outcome(program, *args):
    try:
        return program.call(*args)
    except Error as error:
        return error


def disagreement(got, want):
    """A refusal is allowed, and so is an empty result of another shape, or in place of an error."""
    if isinstance(got, Error):
        is_allowed = got.status == Status.UNSUPPORTED or (isinstance(want, Error) and got.status == want.status)
        return None if is_allowed else got.message
    if not all(isinstance(value, np.ndarray) and value.dtype != object for value in got):
        return None
    if isinstance(want, Error):
        is_allowed = want.status == Status.UNSUPPORTED or got[0].size == 0
        return None if is_allowed else f"{got[0].tolist()} in place of the error: {want.message}"
    for ours, theirs in zip(got, want, strict=True):
        if ours.size == theirs.size == 0:
            continue
        is_alike = (ours.shape, ours.real.dtype) == (theirs.shape, theirs.real.dtype)
        if not is_alike or not (np.array_equal(ours, theirs) or is_close(ours, theirs)):
            return f"{ours.tolist()} {ours.shape}, not {theirs.tolist()} {theirs.shape}"
    return None


def is_close(x, y):
    return x.dtype.kind in "fc" and np.allclose(x, y, 1e-6, 1e-6, equal_nan=True)


def problems_of(code, nargout=None):
    """Tries code of x, and perhaps z, with each kind and size of their dimensions. Describes each disagreement."""
    body, outputs = statements(code, nargout)
    names = [name for name in OPERANDS if re.search(rf"\b{name}\b", body)]
    head = f"function [{', '.join(outputs)}] = f"
    fixed, arrays = load(f"{head}({', '.join(names)})\n{body}\nend"), [OPERANDS[name] for name in names]

    @functools.cache
    def wanted(sizes):
        return outcome(fixed, *(x[: sizes[2 * k], : sizes[2 * k + 1]].copy() for k, x in enumerate(arrays)))

    for kinds in itertools.product(DIMENSIONS, repeat=2 * len(names)):
        if not any("{}" in kind for kind in kinds):
            continue
        subscripts = [kind.format(f"sizes__({axis + 1}, k__)") for axis, kind in enumerate(kinds)]
        parts = " ".join(f"{x} = {x}__({', '.join(subscripts[2 * k : 2 * k + 2])});" for k, x in enumerate(names))
        parameters = "".join(f"{name}__, " for name in names)
        varying = load(f"{head}({parameters}sizes__)\nfor k__ = 1:{ROUNDS}\n{parts}\n{body}\nend\nend")
        for sizes in itertools.product(*(DIMENSIONS[kind] for kind in kinds)):
            got = outcome(varying, *arrays, np.tile(np.array(sizes, float)[:, None], ROUNDS))
            if problem := disagreement(got, wanted(sizes)):
                yield f"{sizes} of {[kind.format('n') for kind in kinds]}: {problem}"
