"""A numbered sequence of files through one program."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest

from harness import BUILD, assert_same, command

FRAMES = np.random.default_rng(4).integers(0, 256, (40, 9, 14, 3), dtype="u1")
RUNNING_SUM = """function [total, scaled] = f(x, gains)
persistent so_far
if isempty(so_far), so_far = zeros(size(x)); end
so_far = so_far + double(x);
total = so_far;
scaled = uint8(double(x) .* gains);
"""
SAME = "function y = f(x)\nassert(x(1) >= 0, 'negative');\ny = x;\n"


def save_frames(folder, frames, first=1):
    for number, frame in enumerate(frames, first):
        np.save(folder / f"in{number:03}.npy", frame)


def run(folder, source, line, device="reference"):
    (folder / "f.m").write_text(source)
    return command("run", "f.m", *line.split(), "--device", device, cwd=folder)


def outputs(folder):
    return sorted(path.name for path in folder.iterdir() if not path.name.startswith(("in", "f.m")))


@pytest.mark.threads
def test_calls_come_in_order_and_share_their_other_arguments(device, tmp_path):
    save_frames(tmp_path, FRAMES, first=0)
    gains = np.array([[[1.0, 0.0, 2.0]]])
    np.save(tmp_path / "gains.npy", gains)
    done = run(tmp_path, RUNNING_SUM, "in%03d.npy gains.npy -o t%d.npy -o s%02d.npy --frames 0:end", device)
    assert done.returncode == 0, done.stderr
    for number, total in enumerate(np.cumsum(FRAMES, axis=0, dtype=float)):
        assert_same(np.load(tmp_path / f"t{number}.npy"), total)
        assert_same(np.load(tmp_path / f"s{number:02}.npy"), np.minimum(FRAMES[number] * gains, 255).astype("u1"))


@pytest.mark.parametrize("name", ["%d.png", "%d.tif", "%d.mat"])
def test_formats_on_many_threads(tmp_path, name):
    save_frames(tmp_path, FRAMES)
    done = run(tmp_path, SAME, f"in%03d.npy -o {name} --frames 1:40")
    if "was built without" in done.stderr:
        pytest.skip(done.stderr)
    assert run(tmp_path, SAME, f"{name} -o back%d.npy --frames 3:38").returncode == 0
    assert sum(name.startswith("back") for name in outputs(tmp_path)) == 36
    for number in range(3, 39):
        assert_same(np.load(tmp_path / f"back{number}.npy"), FRAMES[number - 1])


def test_text_follows_the_frames_and_sizes_may_change(tmp_path):
    save_frames(tmp_path, [np.ones(n) for n in range(1, 13)])
    source = "function y = f(x, form)\nfprintf(form, numel(x));\ny = 1;\n"
    done = run(tmp_path, source, "in%03d.npy '%d,' -o y%d.npy --frames 1:end")
    assert done.stdout == "1,2,3,4,5,6,7,8,9,10,11,12,"


def test_later_frames_are_read_while_one_waits(tmp_path):
    """Frames 2 and 3 are pipes, and 2 gets its data only when 3 has been opened."""
    for number in (2, 3):
        os.mkfifo(tmp_path / f"in{number}.png")
    (tmp_path / "f.m").write_text(SAME)
    made = command("run", "f.m", "uint8(7)", "-o", "in1.png", "--device=reference", cwd=tmp_path)
    if "was built without" in made.stderr:
        pytest.skip(made.stderr)
    line = [BUILD / "slicefuse", "run", "f.m", "in%d.png", "-o", "y%d.npy", "--frames=1:3", "--device=reference"]
    with subprocess.Popen(line, cwd=tmp_path) as process:
        try:
            for pipe in ("in3.png", "in2.png"):
                subprocess.run(["cp", "in1.png", pipe], cwd=tmp_path, timeout=60, check=True)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("fault", ["input", "call", "output"])
def test_a_failure_names_its_frame_and_keeps_the_earlier_ones(tmp_path, fault):
    save_frames(tmp_path, [np.full(3, -1.0 if fault == "call" and n == 17 else n) for n in range(1, 41)])
    if fault == "input":
        (tmp_path / "in017.npy").write_text("damaged")
    if fault == "output":
        (tmp_path / "y17.npy").mkdir()
    done = run(tmp_path, SAME, "in%03d.npy -o y%02d.npy --frames 1:40")
    assert (done.returncode, "this is frame 17;" in done.stderr) == (2 if fault == "output" else 1, True), done.stderr
    earlier = [f"y{number:02}.npy" for number in range(1, 17)]
    assert outputs(tmp_path)[: 16 if fault == "output" else None] == earlier


def test_ctrl_c_leaves_whole_frames(tmp_path):
    np.save(tmp_path / "in.npy", np.ones(100000))
    for number in range(3000):
        (tmp_path / f"in{number}.npy").symlink_to("in.npy")
    (tmp_path / "f.m").write_text(SAME)
    line = [BUILD / "slicefuse", "run", "f.m", "in%d.npy", "-o", "y%d.npy", "--frames=0:end", "--device=reference"]
    with subprocess.Popen(line, cwd=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "y5.npy").exists():
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert {np.load(tmp_path / name).sum() for name in outputs(tmp_path)} == {100000}
    assert all(name.startswith("y") for name in outputs(tmp_path))


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("in%03d.npy -o y%d.npy --frames 1:4", 1, "frame 4 is missing: there is no 'in004.npy'"),
        ("in%03d.npy -o y%d.npy --frames 0:end", 1, "frame 0 is missing"),
        ("in001.npy:x%d -o y%d.npy --frames 1:end", 2, "these frames are parts of one"),
        ("in%03d.npy -o y.npy --frames 1:3", 2, "every frame would replace 'y.npy'"),
        ("in001.npy -o y%d.npy --frames 1:3", 2, "needs an argument with %d"),
        ("in%s%n.npy -o y%d.npy --frames 1:3", 2, "needs an argument with %d"),
        ("in%03d.npy -o no/y%d.npy --frames 1:3", 2, "its folder does not exist"),
        ("in%03d.npy -o y%d.npy --frames 1:3 --memory 1G", 2, "leave --memory out"),
        *(
            (f"in%03d.npy -o y%d.npy --frames {bad}", 2, "takes a range")
            for bad in ("3:1", "2", "1:", "1:2x", "1:1e99")
        ),
    ],
)
def test_what_is_refused_before_any_work(tmp_path, line, code, message):
    save_frames(tmp_path, FRAMES[:3])
    done = run(tmp_path, SAME, line)
    assert (done.returncode, message in done.stderr) == (code, True), done.stderr
    assert outputs(tmp_path) == []
