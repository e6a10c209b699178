"""The benchmarks give no time to a wrong result, judge targets rightly, and draw the same page from their file."""

import dataclasses
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import edited
from ceilings import COPIES
from contest import Side, Sizes, bound, fastest_route
from contests.filters import row_contest
from harness import BUILD, ROOT, open_device
from native_peers import native
from race import Race
from report import Report
from result import COPY, OURS, Result, Target
from scoreboard import chart, page, profile
from scoreboard.board import Board, Device
from scoreboard.groups import CORPUS, GROUPS, THREADS, falling_short, group_verdicts, threads_case
from session import Failed, Session


def filtered_rows(x):
    return np.fft.ifft((np.fft.fft(x) + 1 + 1j) * (1564 + 798j))


def peer(spoil):
    def enter(_session, args, results):
        return lambda: spoil(results[0], filtered_rows(args[0]))

    return enter


def idle_beside_a_right_route(_session, args, results):
    return fastest_route({"right": lambda: np.copyto(results[0], filtered_rows(args[0])), "idle": lambda: None})


def test_a_wrong_or_incomplete_peer_gets_no_time(tmp_path):
    peers = {
        "right": peer(np.copyto),
        "inexact": peer(lambda y, want: np.copyto(y, want * 1.001)),
        "incomplete": peer(lambda y, want: np.copyto(y, want, where=np.arange(y.size).reshape(y.shape) != 1000)),
        "idle": idle_beside_a_right_route,
    }
    contest = dataclasses.replace(row_contest(64, 1 << 14), cpu=Side(peers, in_turn=list(peers)), flops=0)
    session = Session(open_device("cpu"), BUILD, tmp_path, Report(as_json=True))
    result = Race(session, contest).run(None, Sizes())
    assert sorted(result.ms) == [COPY, "right", OURS]
    assert [failure.split()[0] for failure in session.report.failures] == ["inexact", "incomplete", "idle"]


@pytest.mark.parametrize("name", COPIES["cpu"])
@pytest.mark.parametrize(("start", "count"), [(0, 4096), (5, 7), (13, 1001)])
def test_each_copy_moves_its_bytes_and_no_others(tmp_path, name, start, count):
    library = native(Session(open_device("cpu"), BUILD, tmp_path, Report(False)), "cpu_ceilings")
    source, copied = np.random.default_rng(1).integers(1, 256, count, np.uint8), np.zeros(count + 64, np.uint8)
    bound(library[name], source, copied[start:], count)()
    assert np.array_equal(copied, np.pad(source, (start, 64 - start)))


def test_a_part_of_a_run_can_be_drawn_again_from_its_file(tmp_path):
    def scoreboard(folder, *words):
        command = [sys.executable, ROOT / "bench/run", "scoreboard", "--into", folder, *words]
        subprocess.run(command, check=True, capture_output=True)
        return [(folder / f"scoreboard.{ending}").read_text() for ending in ("json", "md", "svg")]

    part = ["--build", BUILD, "--device", "cpu", "--only", "row_filter", "--length", "64", "--elements", "14"]
    measured = scoreboard(tmp_path / "a", *part)
    (result,) = Board.load(tmp_path / "a/scoreboard.json").devices["cpu"].groups["row_filter"]
    assert {OURS, COPY, "FFTW"} <= set(result.ms)
    assert scoreboard(tmp_path / "b", "--build", tmp_path, "--draw", tmp_path / "a/scoreboard.json") == measured
    assert "On the GPU: nothing was measured." in measured[1]
    assert "double and real; fill_gaps;" in measured[1].partition("## What did not run")[2]


def test_the_scoreboard_goes_on_after_a_peer_has_changed_the_locale(tmp_path):
    """VkFFT's planner leaves the process in "C", where Python reads only ASCII unless it is told otherwise."""
    code = "import locale, runpy, sys; locale.setlocale(locale.LC_ALL, 'C'); del sys.argv[0]; "
    code += f"sys.path.insert(0, {str(ROOT / 'bench')!r}); runpy.run_path(sys.argv[0], run_name='__main__')"
    words = ["scoreboard", "--build", BUILD, "--into", tmp_path, "--device", "cpu", "--only", "threads"]
    environment = os.environ | {"LC_ALL": "C.UTF-8", "PYTHONUTF8": "0"}
    command = [sys.executable, "-c", code, ROOT / "bench/run", *words]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert Board.load(tmp_path / "scoreboard.json").devices["cpu"].groups[THREADS]


def test_the_page_shows_losses_and_what_limits_a_miss():
    targets = [Target(0.85, COPY), Target(1, "cuFFTDx"), Target(30, "PyTorch")]
    won = Result("won", {OURS: 1, COPY: 0.9, "cuFFTDx": 2, "PyTorch": 50, "PyTorch, compiled": 31}, targets=targets)
    lost = Result("lost", {OURS: 2, COPY: 1, "cuFFTDx": 1.6}, arithmetic_ms=1.5, targets=targets, profile="barriers")
    board = Board(["today"], {"cuda": Device("a <card>", 16, groups={"row_filter": [won, lost]})})
    rows = {line.split("|")[1].strip(" `"): line for line in page.page(board).splitlines() if line.startswith("| ")}
    assert "**" not in rows["won"] and "30× PyTorch: 31.0×" in rows["won"] and "copy 0.900 | 90%" in rows["won"]
    for text in ("**0.800×**", "arithmetic 1.50 | 75%", "**85% of a copy: 50.0%**", "not measured", "barriers"):
        assert text in rows["lost"]
    assert "1.26×" in rows["row_filter"] and "**1 of 2**" in rows["row_filter"]
    readme = page.with_headlines((ROOT / "README.md").read_text("utf-8"), board)
    assert "| row_filter | GPU | 1.26× (**0.800×** to 2.00×) | cuFFTDx | 75 to 90% |" in readme
    dots = ElementTree.fromstring(chart.chart(board)).findall("{*}circle")
    assert [dot.get("fill") for dot in dots] == [chart.WIN, chart.LOSS]


@pytest.mark.parametrize(("ms", "limit"), [(1, "scratch memory"), (4, "runs at 25% of a copy's speed")])
def test_a_miss_of_memory_alone_is_not_put_down_to_speed(ms, limit):
    row = Result("rows", {OURS: ms, COPY: 1}, targets=[Target(0.5, COPY)], extra_memory=0.13, most_extra_memory=0.05)
    text = page.page(Board(["today"], {"cpu": Device("a processor", 16, groups={"row_filter": [row]})}))
    assert "**5% more memory: 13%**" in text and limit in text


def test_the_page_has_every_group_that_was_measured():
    groups = {name: [Result(f"a case of {name}", {OURS: 2, edited.UNEDITED: 1.8})] for name in GROUPS}
    text = page.page(Board(["today"], {"cpu": Device("a processor", 16, groups=groups)}))
    assert [name for name in GROUPS if f"`a case of {name}`" not in text] == []
    assert "they keep 90% of their speed" in text


@pytest.mark.parametrize(("ratios", "met"), [([0.8, 1.3], [True]), ([0.7, 1.4], [False]), ([2, None], [])])
def test_a_mean_is_geometric_and_needs_every_row(ratios, met):
    results = [Result("", {OURS: 1} | ({"cuFFT": r} if r else {}), targets=[Target(0.7, "cuFFT")]) for r in ratios]
    assert [verdict.is_met for verdict in group_verdicts("cuda", "fft", results)] == met


@pytest.mark.parametrize(("ms", "copy_ms", "is_met"), [(1, 0.1, True), (2, 1.8, True), (2, 1, False)])
def test_threads_must_gain_or_reach_the_memory_limit(ms, copy_ms, is_met):
    results = [Result(threads_case(1), {OURS: 13, COPY: 5}), Result(threads_case(16), {OURS: ms, COPY: copy_ms})]
    assert [verdict.is_met for verdict in group_verdicts("cpu", THREADS, results)] == [is_met]


def test_a_profile_is_of_each_calls_longest_kernel():
    metrics = [profile.TIME, profile.REGISTERS, profile.OCCUPANCY, *profile.UNITS.values(), *profile.STALLS.values()]

    def line(name, values=()):
        cells = dict.fromkeys(metrics, 1) | dict(values)
        return ",".join(f'"{cell}"' for cell in (name, *cells.values()))

    busy = {profile.TIME: "3,000", profile.UNITS["device memory"]: 91, profile.STALLS["barriers"]: 4}
    heads = line("Kernel Name", zip(metrics, metrics, strict=True))
    kernels = [line("a", {profile.TIME: "1,000"}), line("b", busy), line("end_of_call"), line("end_of_call")]
    first, second = profile.summaries("\n".join(["==PROF== Connected", heads, line("units"), *kernels]))
    assert "2 kernels takes 75%; device memory 91% busy" in first and first.endswith("barriers")
    assert second is None


@pytest.mark.parametrize(("ratios", "short"), [([2, 4], [2]), ([2, 5], []), ([0.5, 50], [0.5])])
def test_the_rows_that_hold_a_mean_back_are_profiled(ratios, short):
    results = [Result("", {OURS: 1, "JAX": ratio}, targets=[Target(1)]) for ratio in ratios]
    assert [result.ratio() for result in falling_short("cuda", CORPUS, results)] == short


@pytest.mark.parametrize("name", edited.EDITS)
def test_each_edit_still_finds_its_place(name):
    (path,) = (ROOT / "examples").rglob(f"{name}.m")
    source = edited.EDITS[name].applied(path.read_text())
    assert source != path.read_text()
    assert open_device("reference").load(path, source=source).outputs
    with pytest.raises(Failed, match="0 times"):
        edited.EDITS[name].applied("")
