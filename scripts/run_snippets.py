#!/usr/bin/env python3
"""Runs every snippet of the README and the guides, each page in a folder of its own and from top to bottom.

A block marked `file=NAME` is saved under that name. `sh` blocks share a shell, and `python` and `matlab` ones that
follow each other share a session. One marked `gpu` is skipped, aloud, without an NVIDIA GPU. Build in build/ first.
"""

import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTERPRETERS = {"python": ("python", "py"), "matlab": ("octave --no-gui --quiet --norc", "m")}
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.M | re.S)


def saved(name: str, text: str) -> str:
    return f"printf %s {shlex.quote(text)} > {shlex.quote(name)}\n"


def commands_of(kind: str, text: str) -> str:
    if kind == "sh":  # `set -e` would miss a failure before an &&
        return "".join(f"{{ {line}\n}} || exit 1\n" for line in text.replace("\\\n", "").splitlines())
    if kind not in INTERPRETERS:
        sys.exit(f"a block of {kind or 'plain text'} needs file=NAME")
    command, extension = INTERPRETERS[kind]
    return saved(f"snippets.{extension}", text) + f"{command} snippets.{extension}\n"


def script_of(page: Path, has_gpu: bool) -> str:
    blocks = []
    for kind, marks, text in BLOCK.findall(page.read_text()):
        name = re.search(r"file=(\S+)", marks)
        if "gpu" in marks.split() and not has_gpu:
            print(f"{page.name}: SKIPPED for want of a GPU: {text.splitlines()[0]}")
        elif kind != "text":
            blocks.append((kind, name[1] if name else "", text))
    script = ""
    for (kind, file), run in itertools.groupby(blocks, lambda block: block[:2]):
        text = "".join(block[2] for block in run)
        script += saved(file, text) if file else commands_of(kind, text)
    return script


def run_page(page: Path, has_gpu: bool) -> bool:
    """The README builds in the checkout, and finds its folders through links. Its scripts/test is left to the
    caller, which has just run it."""
    with tempfile.TemporaryDirectory(prefix="slicefuse-snippets-") as text:
        folder = Path(text)
        start = f"{shlex.quote(sys.executable)} -m venv .venv\nsource .venv/bin/activate\n"
        environment = os.environ | {
            "SLICEFUSE_CHECKOUT": str(ROOT),
            "SLICEFUSE_CACHE": str(folder / "cache"),
            "PATH": f"{ROOT / 'build'}{os.pathsep}{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(folder / "config"),  # where Octave lists and keeps its packages
            "XDG_DATA_HOME": str(folder / "data"),
            "CMAKE_BUILD_TYPE": "None",  # the Octave package builds far sooner unoptimised
        }
        script = script_of(page, has_gpu)
        if page.parent == ROOT:
            for name in ("build", "examples"):
                (folder / name).symlink_to(ROOT / name)
            script = re.sub(r"^\{ scripts/test\b.*", "{ true", script, flags=re.M)
            script = re.sub(r"^\{ ((scripts/|cmake ).*)", r'{ (cd "$SLICEFUSE_CHECKOUT" && \1\n)', script, flags=re.M)
        script = re.sub(r"^\{ pip install", lambda found: start + found[0], script, count=1, flags=re.M)
        done = subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    print(f"{page.name}: {'FAILED' if done.returncode else 'passed'}", flush=True)
    if done.returncode:
        print(done.stdout[-6000:])
    return done.returncode == 0


def main() -> int:
    pages = [Path(word).resolve() for word in sys.argv[1:]] or [ROOT / "README.md", *ROOT.glob("docs/guides/*.md")]
    listed = subprocess.run([ROOT / "build/slicefuse", "devices", "--json"], capture_output=True, text=True).stdout
    has_gpu = any(device["id"].startswith("cuda") for device in json.loads(listed)["devices"])
    builders = [page for page in pages if page.parent == ROOT]  # first and alone: the guides use what it builds
    passed = [run_page(page, has_gpu) for page in builders]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed += pool.map(lambda page: run_page(page, has_gpu), [page for page in pages if page not in builders])
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
