"""What a script depends on: commands, flags, variables, JSON, and the functions of emitted source."""

import json
import re
import tempfile
from pathlib import Path

from harness import ROOT, command, open_device

from .c_header import bare

# One of each thing that a report lists.
PROGRAM = """function [y, e] = f(x, a)
y = x;
for k = 2:size(x, 2), y(:, k) = fft(y(:, k - 1)) .* x(:, k); end
e = svd(a);
"""
CALL = ("f.m", "randn(8,5)", "randn(200)")
SMALL_CALL = (ROOT / "examples/matched_filter/matched_filter.m", "single(randn(4,3))", "single(1i)")


def output(*words, **options):
    done = command(*words, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def commands():
    for name in re.findall(r"(?m)^  ([a-z]+) ", output("--help")):
        for flag, value in re.findall(r"(?m)^  (-\S+)( [A-Z]+\b)?", output(name, "--help")):
            yield f"{name} {flag}{value and ' VALUE'}"
    refusal = command("explain", *SMALL_CALL, "--schedule=unknown=1").stderr
    yield from (f"schedule choice {name}" for name in refusal.rpartition(":")[2].split())
    for source in sorted([*ROOT.glob("src/**/*.c"), *ROOT.glob("cli/**/*.c")]):
        yield from (f"variable {name}" for name in re.findall(r'"(SLICEFUSE_(?!CHECK_)\w+)"', source.read_text()))


def keys(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path} list"
        for item in value:
            yield from keys(item, f"{path}[]")
    elif value is not None:
        yield f"{path} { {str: 'string', bool: 'boolean'}.get(type(value), 'number') }"


def json_keys():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "f.m").write_text(PROGRAM)

        def report(*words):
            return json.loads(output(*words, "--json", cwd=folder, env={"SLICEFUSE_TUNING": folder}))

        yield from keys(report("explain", *CALL, "--target=sm_90"), "explain")
        yield from keys(report("bench", *SMALL_CALL, "--device=cpu", "--repeat=1"), "bench")
        yield from keys(report("tune", *SMALL_CALL, "--device=cpu", "--seconds=1"), "tune")
        yield from keys({key: [] for key in report("devices")}, "devices")


def device_keys(kind):
    wanted = open_device(kind).id
    (device,) = (item for item in json.loads(output("devices", "--json"))["devices"] if item["id"] == wanted)
    return keys(device, "devices.devices[]")


def emitted():
    for language in ("c", "cuda", "opencl"):
        with tempfile.TemporaryDirectory() as folder:
            output("emit", *SMALL_CALL, "--lang", language, "-o", folder)
            header = Path(folder, "matched_filter.h").read_text()
        yield from (f"{language}: {macro}" for macro in re.findall(r"#define (MATCHED\w+ \d+)", header))
        functions = re.findall(r"(?:const char \*|void )matched_filter_\w+\(.*?\)", bare(header))
        yield from (f"{language}: {function}" for function in functions)
