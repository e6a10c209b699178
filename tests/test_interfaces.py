"""The public interfaces only grow, and what users have stored keeps opening."""

import pickle

import pytest

from harness import command, open_device
from interfaces import DESCRIBERS, FOLDER, present, released


@pytest.mark.parametrize("name", DESCRIBERS)
def test_an_interface_keeps_all_that_was_released(name):
    if name == "python":
        pytest.importorskip("slicefuse.dask")
    old, new = released(name), present(name)
    assert [fact for fact in old if fact not in new] == [], "programs depend on these"
    assert [fact for fact in new if fact not in old] == [], "record these with: python3 tests/interfaces"


def test_a_pickled_function_opens():
    """It was stored by version 0.1.0, from files that are gone: y = g(x) + 1, with g(x) = 2 * x in another folder."""
    pytest.importorskip("slicefuse")
    assert pickle.loads((FOLDER / "function.pickle").read_bytes())(3.0).item() == 7


def test_a_tuned_schedule_of_format_1_opens(tmp_path):
    function = tmp_path.resolve() / "f.m"
    function.write_text("function y = f(x, s)\ny = fft(x) * s.gain;")
    call = f"device cpu {open_device('cpu').name}\nfunction {function}\noutputs 1\n"
    call += "argument 16x50 complex single\nargument 1x1 struct with 1 fields (gain: 1x1 double)\n"
    digest = 0xCBF29CE484222325
    for byte in call.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    (tmp_path / f"f-{digest:016x}.txt").write_text(f"slicefuse-tuning 1\n{call}schedule radix=2\n")
    words = [
        "explain",
        function,
        "1i * ones(16, 50, 'single')",
        "struct('gain', 2)",
        "--device=cpu",
        "--listing=source",
    ]
    tuned = command(*words, "--tuned", env={"SLICEFUSE_TUNING": str(tmp_path)})
    assert (tuned.stdout, tuned.stderr) == (command(*words, "--schedule=radix=2").stdout, "")
    assert tuned.stdout != command(*words).stdout
