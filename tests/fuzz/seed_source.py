"""Writes seeds for fuzz_source.c into a folder: the whole programs, a call of each function of the prelude, and the
MATLAB code that the tests quote. A folder that is not empty has had them already."""

import ast
import hashlib
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LETTERS = "xXfABZPvwuimIjqLnktbeEsSco"  # the arguments that fuzz_source.c has
LONGEST = 3000


def parameters(function: str) -> list[str]:
    found = re.search(r"function[^(\n]*\(([^)]*)\)", function)
    return re.findall(r"\w+", found[1]) if found else []


def wrapped(code: str) -> str:
    """A function around an expression or statements. Short names that it never sets become its parameters."""
    if not re.search(r"\by\d*\b", code):
        code = f"y = {code};"
    names = dict.fromkeys(re.findall(r"(?<![\w.'\"%\\])[A-Za-xz]\d?\b(?! *=[^=])", code))
    free = [name for name in names if f"for {name} " not in code]
    return f"function {'y1' if 'y1' in code else 'y'} = f({', '.join(free)})\n{code}\n"


def quoted_code(test: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(test.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            code = textwrap.dedent(node.value).strip()
            if code.startswith("function "):
                yield code + "\n"
            elif re.match(r"\[?y\d*\b.*=|(for|if|while|switch) .*\bend\b|[\w.]+\(.*[)']$|.*; y = ", code, re.DOTALL):
                yield wrapped(code)


def functions() -> Iterator[str]:
    for inputs in sorted([*ROOT.glob("examples/**/inputs.m"), *ROOT.glob("tests/**/inputs.m")]):
        yield re.sub(r"(?m)^\s*%.*\n", "", inputs.with_name(f"{inputs.parent.name}.m").read_text())
    for path in sorted(ROOT.glob("prelude/**/*.m")):
        names = parameters(path.read_text())
        for count in range(1, min(len(names), 3) + 1):
            yield wrapped(f"{path.stem}({', '.join(name[0] + str(k) for k, name in enumerate(names[:count]))})")
    for test in sorted(ROOT.glob("tests/*.py")):
        yield from quoted_code(test)


def main(folder: Path) -> None:
    if any(folder.iterdir()):
        return
    for function in functions():
        name = hashlib.sha256(function.encode(errors="replace")).hexdigest()[:16]
        letters = "".join(p[0] if p[0] in LETTERS else "x" for p in parameters(function))
        if len(function) <= LONGEST:
            (folder / name).write_text(f"%{int(name, 16) % 10}{letters}\n{function}", errors="replace")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
