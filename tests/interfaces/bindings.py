"""What a Python program, or an Octave or MATLAB one, depends on."""

import inspect
import re

from harness import ROOT

OCTAVE = ROOT / "bindings/octave"
PROTOCOLS = ("__call__", "__array__", "__dlpack__", "__dlpack_device__")


def parameters(name, function):
    every = inspect.signature(function).parameters.values()
    required = [p.name for p in every if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    yield f"{name} requires ({', '.join(required)})"
    for place, parameter in enumerate(every):
        where = "by name" if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) else f"at {place}"
        if parameter.name not in required:
            yield f"{name} takes {parameter.replace(annotation=parameter.empty)} {where}"


def members(name, kind):
    yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:] if base not in (object, BaseException))
    for member in sorted({*vars(kind), *inspect.get_annotations(kind)}):
        if inspect.isfunction(vars(kind).get(member)) and (member[0] != "_" or member in PROTOCOLS):
            yield from parameters(f"{name}.{member}", vars(kind)[member])
        elif member[0] != "_":
            yield f"{name}.{member}"


def python():
    import slicefuse
    import slicefuse.dask

    things = {name: getattr(slicefuse, name) for name in slicefuse.__all__}
    for name, thing in vars(slicefuse.dask).items():
        if name[0] != "_" and getattr(thing, "__module__", None) == "slicefuse.dask":
            things[f"dask.{name}"] = thing
    for name, thing in things.items():
        if inspect.isclass(thing):
            yield from members(name, thing)
        else:
            yield from parameters(name, thing) if callable(thing) else [name]


def octave():
    """From the source, so that it needs no Octave. Saved function handles name the MEX file's commands."""
    for file in sorted(OCTAVE.glob("+slicefuse/*.m")):
        text = file.read_text()
        headers = re.findall(r"(?m)^ *function (.*)", text)
        yield from (f"{file.stem}: {header}" for header in (headers if text.startswith("classdef") else headers[:1]))
        yield from (f"{file.stem}: option {name}" for name in re.findall(r"(?m)^% +'(\w+)'  ", text))
    table = re.findall(r'\{"(\w+)", (\d), command_', (OCTAVE / "mex/gateway.c").read_text())
    yield from (f"slicefuse_mex('{name}') requires {count}" for name, count in table)
