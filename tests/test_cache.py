"""What the kernel cache saves a later process. Hiding the C compiler shows that nothing was compiled."""

import os
import resource
import subprocess

import numpy as np
import pytest

from harness import BUILD, assert_same, command

SOURCE = """function y = gate(x, threshold)
y = zeros(size(x));
for k = 1:size(x, 2)
    spectrum = abs(fft(x(:, k)));
    y(:, k) = spectrum .* (spectrum > threshold);
end
"""
NO_COMPILER = {"SLICEFUSE_CC": "/no/such/compiler"}


class Workplace:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        (folder / "gate.m").write_text(SOURCE)

    def run(self, shape, threshold, device="cpu", **env):
        """Returns the exit code, having checked the result of a run that succeeded."""
        x = np.random.default_rng(1).standard_normal(shape)
        np.save(self.folder / "x.npy", x)
        words = ("run", "gate.m", "x.npy", threshold, "-o", "y.npy", "--device", device)
        caches = {"SLICEFUSE_CACHE": str(self.cache), "POCL_CACHE_DIR": str(self.folder / "pocl")}
        done = command(*words, cwd=self.folder, env=caches | env)
        if done.returncode == 0:
            spectrum = abs(np.fft.fft(x, axis=0))
            assert_same(np.load(self.folder / "y.npy"), spectrum * (spectrum > threshold))
        return done.returncode

    def entries(self):
        """PoCL keeps its own programs."""
        return {*self.cache.glob("*"), *self.folder.glob("pocl/**/program.bc")}


@pytest.fixture
def place(tmp_path):
    return Workplace(tmp_path)


def test_a_new_slice_count_or_threshold_does_not_compile(place, device):
    assert place.run((16, 100), 2.5, device) == 0
    entries = place.entries()
    assert entries
    for count, threshold in [(100, 2.5), (3, 4), (70001, 0)]:
        assert place.run((16, count), threshold, device, **NO_COMPILER) == 0
    assert place.entries() == entries


def test_a_new_length_or_an_edit_compiles(place):
    assert place.run((16, 100), 2.5) == 0
    assert place.run((8, 100), 2.5, **NO_COMPILER) == 4
    (place.folder / "gate.m").write_text(SOURCE.replace(">", "<"))
    assert place.run((16, 100), 2.5, **NO_COMPILER) == 4


def test_a_damaged_entry_is_replaced(place):
    assert place.run((4, 100), 1) == 0
    for entry in place.entries():
        entry.write_bytes(entry.read_bytes()[:1000])
    assert place.run((4, 100), 1, **NO_COMPILER) == 4
    assert place.run((4, 100), 1) == 0
    assert place.run((4, 100), 1, **NO_COMPILER) == 0


def test_the_default_folder_is_private(place):
    assert place.run((4, 100), 1, SLICEFUSE_CACHE="", XDG_CACHE_HOME=str(place.folder / "xdg")) == 0
    folder = place.folder / "xdg/slicefuse"
    assert any(folder.iterdir())
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])


def test_a_cache_that_cannot_be_written_is_no_failure(place):
    assert place.run((4, 100), 1, SLICEFUSE_CACHE=str(place.folder / "gate.m/cache")) == 0


def test_swapped_entries_are_not_loaded(place):
    assert place.run((4, 100), 1) == place.run((2, 100), 1) == 0
    first, second = place.entries()
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    assert place.run((4, 100), 1, **NO_COMPILER) == place.run((2, 100), 1, **NO_COMPILER) == 4


def test_sixteen_processes_on_a_cold_cache(place, device):
    if device == "opencl" and not os.environ.get("SLICEFUSE_THOROUGH"):
        pytest.skip("PoCL takes a minute for this: set SLICEFUSE_THOROUGH=1")
    (place.folder / "twice.m").write_text("function y = twice(x)\ny = 2 * x;\n")
    x = np.arange(5000.0).reshape(50, 100)
    np.save(place.folder / "x.npy", x)
    cache = place.folder / "not/yet/made"
    line = [BUILD / "slicefuse", "run", "twice.m", "x.npy", "--device", device, "-o"]
    options = {"cwd": place.folder, "env": os.environ | {"SLICEFUSE_CACHE": str(cache)}, "stderr": subprocess.PIPE}
    processes = [subprocess.Popen([*line, f"y{k}.npy"], **options) for k in range(16)]
    for k, process in enumerate(processes):
        assert (process.communicate(timeout=120)[1], process.returncode) == (b"", 0)
        assert_same(np.load(place.folder / f"y{k}.npy"), 2 * x)
    assert [path.name for path in cache.glob("*.*")] == []
    assert (
        command(*line[1:], "y.npy", cwd=place.folder, env={"SLICEFUSE_CACHE": str(cache), **NO_COMPILER}).returncode
        == 0
    )


def test_the_compilers_folder_cannot_be_swapped(place):
    """The compiler plays another user, who moves the folder aside and leaves a library in its place."""
    temporary, compiler = place.folder / "tmp", place.folder / "cc"
    temporary.mkdir()
    compiler.write_text(f"""#!/bin/sh
        for folder in "{temporary}"/slicefuse-*; do mv "$folder" "{temporary}/aside" && mkdir "$folder"; done
        cc "$@" && echo planted > "$folder/kernels.so" && touch "$TMPDIR/left"\n""")
    compiler.chmod(0o700)
    assert place.run((4, 100), 1, TMPDIR=str(temporary), SLICEFUSE_CC="./cc") == 0
    assert [path.read_text() for path in temporary.rglob("*") if path.is_file()] == ["planted\n"]


def test_a_limit_on_file_sizes_is_an_error_and_not_a_signal(place):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    words = ("bench", "gate.m", "ones(4, 100)", "1", "--device=cpu")
    done = command(*words, cwd=place.folder, env={"SLICEFUSE_CACHE": str(place.cache)}, preexec_fn=limit)
    assert done.returncode == 4
    assert "File too large" in done.stderr
