"""Each kind of failure has its message and its exit code, and leaves the output files as they were."""

import os
import resource

import numpy as np
import pytest

from harness import command

FUNCTIONS = {
    "same": "function y = same(x)\ny = x;\n",
    "pair": "function [a, b] = pair(x)\na = x;\nb = {x};\n",
    "broken": "function y = broken(x)\ny = x + * 2;\n",
    "unknown": "function y = unknown(x)\ny = frobnicate(x);\n",
    "add": "function y = add(a, b)\ny = a + b;\n",
    "refuse": "function y = refuse(x)\nif x > 1\n    error('app:range', 'x is %d', x);\nend\ny = x;\n",
    "spectra": "function y = spectra(x)\ny = x;\nfor k = 1:size(x, 2)\n    y(:, k) = abs(fft(x(:, k)));\nend\n",
    "pick": "function y = pick(x, at)\ny = zeros(size(at));\nfor k = 1:numel(at)\n    y(k) = x(at(k), k);\nend\n",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    for name, source in FUNCTIONS.items():
        (tmp_path / f"{name}.m").write_text(source)
    np.save(tmp_path / "x.npy", np.ones((64, 300)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-1])
    (tmp_path / "old.npy").write_bytes(b"an earlier result")
    (tmp_path / "capture.iq").write_bytes(bytes(range(64)))
    (tmp_path / "folder.npy").mkdir()
    return tmp_path


def failure(folder, line, code, **options):
    """The message of a command that must exit with `code` and change no file."""
    before = contents(folder)
    done = command(*line.split(), cwd=folder, **options)
    assert done.returncode == code, done.stderr
    assert done.stdout == ""
    assert contents(folder) == before
    return done.stderr


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("add.m ones(2,3) ones(4,5)", 1, "add.m:2:"),
        ("refuse.m 3", 1, "refuse.m:3:5: error: x is 3"),
        ("absent.m 1", 1, "absent.m"),
        ("same.m absent.npy", 1, "cannot read 'absent.npy': No such file"),
        ("same.m data/absent.csv", 1, "cannot read 'data/absent.csv': No such file"),
        ("same.m cut.npy", 1, "'cut.npy' is truncated"),
        ("same.m folder.npy", 1, "Is a directory"),
        ("same.m [1,2", 1, "is a MATLAB expression"),
        ("same.m 0,5", 1, "is a MATLAB expression"),
        ("same.m 1 2", 1, "same takes 1 argument, not 2"),
        ("same.m hann_window", 3, "text needs its own quotes"),
        ("same.m capture.iq", 3, "is not a NumPy, MAT, text, PNG, JPEG or TIFF file"),
        ("same.m capture.iq:float", 2, "the classes are double, single"),
        ("same.m it's.npy", 1, "No such file"),
        ("same.m x.npy:x", 2, "holds one array"),
        ("pair.m 1", 2, "2 outputs for 1 -o"),
        ("pair.m 1 -o ./old.npy", 2, "named for two outputs"),
        ("pair.m 1 -o second.npy", 2, "write it to a .mat file"),
        ("pair.m 1 -o second.txt", 2, "must end in .npy, .npz, .mat"),
        ("pair.m 1 -o folder.npy", 2, "is a folder"),
        ("pair.m absent.npy -o absent/second.npy", 2, "its folder does not exist"),
        ("same.m 1 --nargout 2", 2, "from 0 to 1"),
        ("same.m 1 --device gpu", 2, "unknown device 'gpu'"),
        ("same.m 1 --schedule colour=3", 2, "colour"),
        ("same.m 1 --json", 2, "no option '--json'"),
        ("same.m 1 -I", 2, "-I needs a value"),
    ],
)
def test_run(folder, line, code, message):
    assert message in failure(folder, f"run --device cpu -o old.npy {line}", code)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Usage: slicefuse"),
        ("walk", "no command 'walk'"),
        ("run", "name a function file"),
        ("run same.m 1", "1 output for 0 -o"),
        ("devices cpu", "takes no arguments"),
        ("explain same.m 1 --listing assembly", "ir, kernel-ir or source"),
        ("explain same.m 1 --target abacus", "abacus"),
        ("bench same.m 1 --repeat 0", "--repeat takes a whole number"),
    ],
)
def test_usage(folder, line, message):
    assert message in failure(folder, line, 2)


@pytest.mark.parametrize(("name", "code", "column"), [("broken", 1, 9), ("unknown", 3, 5)])
def test_a_place_is_shown_with_a_caret(folder, name, code, column):
    first, line, caret = failure(folder, f"run {name}.m 1 -o y.npy --device cpu", code).splitlines()[:3]
    assert first.startswith(f"{name}.m:2:{column}: ")
    assert line == FUNCTIONS[name].splitlines()[1]
    assert caret.index("^") == column - 1


def test_an_index_out_of_range_names_the_first_slice_and_the_line(folder, device):
    at = np.ones((1, 300))
    at[0, [136, 250]] = 65, 99
    np.save(folder / "at.npy", at)
    message = failure(folder, f"run pick.m x.npy at.npy -o y.npy --device {device}", 1)
    assert message.startswith("pick.m:4:")
    assert "137" in message
    assert "65" in message


@pytest.mark.parametrize("name", ["cuda", "opencl"])
def test_a_missing_driver(folder, name):
    hidden = {"CUDA_VISIBLE_DEVICES": "-1", "OCL_ICD_VENDORS": str(folder / "folder.npy"), "OCL_ICD_FILENAMES": ""}
    if name == "opencl" and "oclgrind" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("Oclgrind is preloaded, and cannot be hidden")
    assert name in failure(folder, f"run same.m 1 -o y.npy --device {name}", 4, env=hidden).lower()


def test_a_missing_c_compiler(folder):
    bare = {"PATH": str(folder), "CC": "", "SLICEFUSE_CC": "", "SLICEFUSE_CACHE": str(folder / "cache")}
    message = failure(folder, "run spectra.m x.npy -o y.npy --device cpu", 4, env=bare)
    assert "C compiler" in message
    assert "install" in message
    assert (
        command("run", "spectra.m", "randn(4)", "-o", "y.npy", "--device=reference", cwd=folder, env=bare).returncode
        == 0
    )


def test_memory_running_out(folder):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    assert "memory" in failure(folder, "run same.m rand(1e5,1e5) -o y.npy --device cpu", 4, preexec_fn=limit_memory)


@pytest.mark.parametrize("output", ["old.npy", pytest.param("new.mat", marks=pytest.mark.matio)])
def test_a_write_that_fails_halfway(folder, output):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    message = failure(folder, f"run same.m x.npy -o {output} --device reference", 4, preexec_fn=limit_file_size)
    assert f"cannot write '{output}': File too large" in message
