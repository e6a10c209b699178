"""Small OpenCL devices, described by a target or played by a driver that misbehaves; and the choice of `auto`."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

from harness import ROOT, Error, Status, Table, assert_same, cases, command, library, load, open_device

EXAMPLES = Table([case for case in cases(ROOT / "examples") if (ROOT / "examples" / str(case.name)).is_dir()])
each_example = pytest.mark.parametrize("index", range(len(EXAMPLES.snippets)), ids=[s.name for s in EXAMPLES.snippets])
X = np.asfortranarray(np.random.default_rng(7).standard_normal((2048, 9)))
SPECTRUM = "function y = f(x)\ny = abs(fft(x));"


@each_example
def test_an_example_is_right_on_a_small_device(index):
    """A launch beyond the limits is an internal error, so they are really kept."""
    EXAMPLES.check(index, "opencl,small")


@pytest.mark.parametrize(("target", "threads", "local"), [("small", 64, 16384), ("opencl,local=4K,group=16", 16, 4096)])
@pytest.mark.parametrize(
    "code", ["fft(x)", "fft2(x)", "x' * x", "x * x'", "cumsum(x, 2)", "sort(x)", "x'", "sum(x(:))", "conv2(x, ones(3))"]
)
def test_a_plan_keeps_to_a_described_target(code, target, threads, local):
    x = np.ones((3000, 700), order="F")
    report = json.loads(load(f"function y = f(x)\ny = {code};", "cpu").explain(x, json=True, target=target))
    assert max(k["threads_per_slice"] * k["slices_per_block"] for k in report["kernels"]) <= threads
    assert max(k["shared_bytes"] for k in report["kernels"]) <= local


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("code", ["fft(x)", "real(ifft(x))", "fft2(x)", "sort(x)", "inv(x(:, 1:16))", "x * x'"])
def test_a_plan_keeps_to_the_smallest_groups(code, threads):
    program, x = load(f"function y = f(x)\ny = {code};"), np.full((16, 300), 1j, order="F")
    report = json.loads(program.explain(x, json=True, target=f"opencl,group={threads}"))
    assert max(k["threads_per_slice"] * k["slices_per_block"] for k in report["kernels"]) <= threads


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("opencl,local=1", "'local' needs a whole number from 1024"),
        ("opencl,group=64x", "'group' needs a whole number"),
        ("opencl,small,", "'' is not a limit"),
        ("opencl,lokal=16K", "the limits are: local group"),
        ("opencl,tiny", "unknown target 'tiny'"),
        ("cpu,small", "only a cuda or an opencl device"),
        ("auto:cpu", "after 'auto:' comes"),
        ("auto:auto", "unknown device"),
    ],
)
def test_a_bad_description_is_refused(name, message):
    open_device("opencl")
    with pytest.raises(Error, match=message) as caught:
        library().device(name)
    assert caught.value.status == Status.USAGE


def test_a_device_that_is_held_to_little_memory_runs_out_and_goes_on():
    device = open_device("opencl,memory=1M,allocation=512K")
    held = [library().wrap(np.zeros(60000)).copy_to(device) for _ in range(2)]
    with pytest.raises(Error, match="560000 bytes is over the limit"):
        library().wrap(np.zeros(70000)).copy_to(device)
    with pytest.raises(Error, match="100000 more bytes are needed beside the 960000 in use"):
        library().wrap(np.zeros(12500)).copy_to(device)
    held.pop()
    assert not library().wrap(np.zeros(12500)).copy_to(device).to_python().any()


PICK = """
    function y = f(x, at, gain)
    y = x;
    for k = 1:size(x, 2)
        if x(1, k) > 100, error('column %d starts with %g', k, x(1, k)); end
        y(:, k) = real(ifft(fft(x(:, k)) * gain)) * x(at(k), k) / k;
    end"""


def test_a_device_without_doubles_runs_singles_and_reports_their_errors():
    program, x, at = load(PICK, "opencl,doubles=0"), X[:64].astype("f4", order="F"), np.full((1, 9), 3, "f4")
    assert not re.search(r"\bf64\b", program.explain(x, at, 0.5, listing="source").partition("__kernel")[2])
    assert_same(program.call(x, at, 0.5)[0], x * x[2] / np.arange(2, 20, 2, "f4"))
    at[0, 6] = 2.5
    with pytest.raises(Error, match=r"index 2\.5 .*k = 7"):
        program.call(x, at, 0.5)
    x[0, 3] = 123.25
    with pytest.raises(Error, match=r"column 4 starts with 123\.25"):
        program.call(x, at, 0.5)


def test_a_device_without_doubles_says_where_they_are_needed():
    program = load("function y = f(x)\ny = x + 1;\ny = single(exp(double(y)));", "opencl,doubles=0")
    with pytest.raises(Error, match="needs double precision") as caught:
        program.call(X.astype("f4"))
    assert (caught.value.status, caught.value.line) == (Status.UNSUPPORTED, 3)


# ---- A driver that misbehaves ----


@pytest.fixture(scope="module")
def with_fault(tmp_path_factory):
    """Runs the command line with one of the faults of opencl_faults.c."""
    first = open_device("opencl").id
    if any(d["id"] == first and d["is_gpu"] for d in json.loads(command("devices", "--json").stdout)["devices"]):
        pytest.skip("the faults are played in front of PoCL")
    folder = tmp_path_factory.mktemp("faults")
    source = ROOT / "tests" / "opencl_faults.c"
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}/src", "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]
    subprocess.run(["cc", source, "-o", folder / "faults.so", *flags], check=True)
    (folder / "f.m").write_text(SPECTRUM)
    np.save(folder / "x.npy", X + 1j)

    def run(fault, *words):
        preloaded = f"{os.environ.get('LD_PRELOAD', '')} {folder / 'faults.so'}"
        env = {"LD_PRELOAD": preloaded, "FAULT": fault, "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
        return command(words[0], "f.m", "x.npy", "--device=opencl", *words[1:], cwd=folder, env=env), folder

    return run


def test_a_kernel_that_does_not_fit_is_planned_again(with_fault):
    (kernel,) = json.loads(with_fault("tight", "explain", "--json", "--target=local=40K")[0].stdout)["kernels"]
    assert kernel["threads_per_slice"] > 32
    assert kernel["shared_bytes"] > 20 << 10
    done, folder = with_fault("tight", "run", "-o", "y.npy", "--target=local=40K")
    assert (done.returncode, done.stderr) == (0, "")
    assert_same(np.load(folder / "y.npy"), abs(np.fft.fft(X + 1j, axis=0)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("build", "does not compile:\n.*made_up_word"),
        ("launch", "launch a kernel .error -5.: the device is out of res"),
    ],
)
def test_a_failure_of_the_driver_is_shown(with_fault, fault, message):
    done, _ = with_fault(fault, "run", "-o", "never.npy", "--schedule=team=1")
    assert done.returncode != 0
    assert re.search(message, done.stderr, re.S)


def test_devices_are_listed_with_their_platforms():
    open_device("opencl")
    devices = json.loads(command("devices", "--json").stdout)["devices"]
    assert all(d["platform"] and "has_subgroups" in d for d in devices if d["id"].startswith("opencl"))


# ---- auto ----

HEAVY = "function y = f(x, n)\ny = zeros(1, n);\nfor k = 1:n, y(k) = sum(sin(x * k)); end"


def choice(program, *args):
    report = json.loads(program.explain(*args, json=True))
    return report["device"], report["device_reason"]


def test_the_cpu_can_be_held_to_avx2():
    def vectors(setting):
        cpu = json.loads(command("devices", "--json", env={"SLICEFUSE_NO_AVX512": setting}).stdout)["devices"][0]
        return cpu["vector_bytes"], cpu["vector_registers"]

    if vectors("") != (64, 32):
        pytest.skip("this processor has no AVX-512")
    assert vectors("1") == (32, 16)


def test_a_small_call_stays_on_one_thread():
    program = library().device("auto").load(ROOT / "examples/node_distance/node_distance.m")
    nodes = np.ones((4, 1024), order="F")
    device, reason = choice(program, nodes, np.zeros(3))
    assert device == "cpu"
    assert "on one thread" in reason
    assert (program.call(nodes, np.zeros(3))[0][3] == 3).all()


def test_auto_starts_its_gpu_only_for_work_that_repays_it():
    gpu, x = open_device("opencl").id, np.ones(10000, "f4")
    program = library().device("auto:opencl").load("f.m", source=HEAVY)
    device, reason = choice(program, x, 300)
    assert device == "cpu"
    assert "to start it" in reason
    assert "__kernel" in program.explain(x, 10**7, listing="source")
    assert [choice(program, x[:count], 300)[0] for count in (10, 10000)] == ["cpu", gpu]
    for n in (300, 1, 300):  # each has its own guard
        assert np.allclose(program.call(x, n)[0], 10000 * np.sin(np.arange(1.0, n + 1)), rtol=1e-3)


def test_data_on_auto_is_on_its_gpu():
    gpu, device = open_device("opencl"), library().device("auto:opencl")
    program, x = device.load("f.m", source=SPECTRUM), X[:16].copy(order="F")
    (y,) = program.call_values([library().wrap(x)], [None], keep_on_device=True)
    assert (y.array.device, device.id) == (device.handle, gpu.id)
    assert choice(program, y)[0] == gpu.id
    assert choice(program, x)[0] == "cpu"
    assert_same(program.call(y)[0], abs(np.fft.fft(program.call(x)[0], axis=0)))
