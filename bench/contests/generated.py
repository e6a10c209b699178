"""The source that `slicefuse emit` writes, built by its own CMake file, as a peer of the library."""

import ctypes as ct
import dataclasses
import functools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from contest import Call, Contest, Side, Sizes, bound, package
from contests import filters, transforms
from result import Target
from session import Failed, Session, last_line


def _example(argument: Any) -> str:
    """An expression of the argument's class and size."""
    if isinstance(argument, float):
        return repr(argument)
    zeros = f"zeros({list(argument.shape)}, '{'single' if argument.real.itemsize == 4 else 'double'}')"
    return f"complex({zeros}, 1)" if argument.dtype.kind == "c" else zeros


def _built(contest: Contest, session: Session, args: list[Any], results: list[Any]) -> Call:
    folder, is_cuda = Path(tempfile.mkdtemp(dir=session.scratch)), session.kind == "cuda"
    emit = [session.build / "slicefuse", "emit", contest.path, *map(_example, contest.args), "-o", folder]
    for command in (
        [*emit, "--lang", "cuda" if is_cuda else "c", "--device", session.device.id],
        ["cmake", "-S", folder, "-B", folder, "-DBUILD_SHARED_LIBS=ON", "-DCMAKE_BUILD_TYPE=Release"],
        ["cmake", "--build", folder],
    ):
        done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=300)
        if done.returncode:
            raise Failed(last_line(done.stderr))
    library, state = ct.CDLL(str(folder / f"lib{contest.name}.so")), ct.c_void_p()
    create, run = (getattr(library, f"{contest.name}_{name}") for name in ("create", "run"))
    create.restype = run.restype = ct.c_char_p
    if problem := create(ct.byref(state)):
        raise Failed(problem.decode())
    values = [given if isinstance(given, float) else arg for given, arg in zip(contest.args, args, strict=True)]
    on_host = {k: result for k, result in enumerate(results) if is_cuda and isinstance(result, np.ndarray)}  # scalars
    twins = {k: package("cupy").asarray(result) for k, result in on_host.items()}
    call = bound(run, state, *values, *(twins[k].data.ptr if k in twins else x for k, x in enumerate(results)), None)
    wait = ct.CDLL("libcuda.so.1").cuCtxSynchronize if is_cuda else int

    def run_and_wait() -> None:
        if problem := call() or wait():
            raise Failed(f"the generated code failed: {problem!r}")
        for k, result in on_host.items():
            result[...] = twins[k].get()

    return run_and_wait


def generated(sizes: Sizes) -> Iterator[Contest]:
    slice_loops = (
        make(1024, sizes.elements(cpu=26, gpu=26)) for make in (filters.matched_contest, filters.row_contest)
    )
    for contest in (*slice_loops, *transforms.centered_filter(sizes)):
        cpu = Side({"generated code": functools.partial(_built, contest)}, in_turn=["generated code"])
        yield dataclasses.replace(contest, cpu=cpu, gpu=dataclasses.replace(cpu, targets=[Target(1.05, is_most=True)]))
