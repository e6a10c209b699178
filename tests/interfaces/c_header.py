"""What a C program depends on, as source and as a binary."""

import re
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, ROOT

HEADER = ROOT / "include/slicefuse.h"


def bare(text):
    """Without comments, on one line."""
    return " ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).split())


def unnamed(declaration):
    """Parameters may be renamed."""
    return re.sub(r"( |(?<=\*))\w+(?=,|\)$)", "", declaration)


def fields(body):
    for declaration in map(str.strip, body.split(";")[:-1]):
        if pointer := re.search(r"\(\*(\w+)\)", declaration):
            yield pointer[1], unnamed(declaration)
            continue
        kind, declarators = re.fullmatch(r"([\w ]+?) (\**\w+(?:\[\w+\])?(?:, .*)?|\*.*)", declaration).groups()
        for declarator in declarators.split(", "):
            yield re.search(r"(\w+)(\[|$)", declarator)[1], f"{kind} {declarator}"


def evaluate(expressions):
    """The values that the C compiler gives them."""
    lines = "".join(f'printf("%ld\\n", (long)({expression}));\n' for expression in expressions)
    source = f'#include "{HEADER}"\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n'
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-xc", "-", "-o", Path(folder, "values")], input=source, text=True, check=True)
        return subprocess.check_output([Path(folder, "values")], text=True).split()


def declarations():
    text = HEADER.read_text()
    numbers = {f"{name} =": name for name in re.findall(r"#define (SLF_\w+) \d", text)}
    text = bare(re.sub(r"(?m)^#.*", "", text))
    for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", text):
        numbers |= {f"{name}: {item} =": item for item in re.findall(r"SLF_\w+", body)}
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text):
        numbers |= {f"{name}: {declared} at": f"offsetof({name}, {field})" for field, declared in fields(body)}
        if not body.startswith(" size_t size;"):  # any other may grow
            numbers[f"{name}: bytes"] = f"sizeof({name})"
    yield from map(unnamed, re.findall(r"SLF_API (.*?);", text))
    yield from (f"{fact} {value}" for fact, value in zip(numbers, evaluate(numbers.values()), strict=True))


def symbols():
    library = BUILD / "libslicefuse.so"
    yield from re.findall(r"soname: \S+", subprocess.check_output(["readelf", "-d", library], text=True))
    yield from subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True).split()
