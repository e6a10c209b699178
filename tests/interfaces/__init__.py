"""The public interfaces as facts of one line each, which a compatible change only adds to."""

from functools import partial
from pathlib import Path

from harness import DEVICES

from . import bindings, c_header, command_line

FOLDER = Path(__file__).parent
DESCRIBERS = {
    "header": c_header.declarations,
    "symbols": c_header.symbols,
    "commands": command_line.commands,
    "json": command_line.json_keys,
    **{f"json_{kind}": partial(command_line.device_keys, kind) for kind in DEVICES},
    "emitted": command_line.emitted,
    "python": bindings.python,
    "octave": bindings.octave,
}


def released(name):
    return (FOLDER / f"{name}.txt").read_text().splitlines()


def present(name):
    return list(dict.fromkeys(DESCRIBERS[name]()))
