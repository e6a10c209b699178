"""Runs Octave with the binding that the build folder holds."""

import subprocess
import textwrap
from pathlib import Path

import pytest

from harness import BUILD, ROOT

needs_binding = pytest.mark.skipif(
    not (BUILD / "octave/slicefuse_mex.mex").exists(), reason="the Octave binding is not built"
)

PREAMBLE = f"""
addpath('{BUILD}/octave', '{ROOT}/examples/matched_filter');
function f = interpreted(g), f = slicefuse.compile(g, 'Device', 'reference'); end
function f = on_cpu(g), f = slicefuse.compile(g, 'Device', 'cpu'); end
function write(name, text), file = fopen(name, 'w'); fputs(file, text); fclose(file); end
function err = failure(f)
  try, f(); catch err, return; end
  error('there was no error');
end
function has(text, part), assert(any(strfind(text, part)), '"%s" lacks "%s"', text, part); end
function bytes = memory(name)
  bytes = 1024 * str2double(regexp(fileread('/proc/self/status'), [name ':\\s*(\\d+)'], 'tokens', 'once'));
end
"""


def prepare(folder: Path, script: str, files: dict[str, str]) -> list[str]:
    """Each of `files` is a function's path without .m, and its text after the word `function`."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.m").write_text(f"function {textwrap.dedent(text)}\n")
    (folder / "session.m").write_text(PREAMBLE + script + "\n")
    return ["octave-cli", "--quiet", "--norc", "--no-history", "session.m"]


def octave(folder: Path, script: str, **files: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(prepare(folder, script, files), cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
