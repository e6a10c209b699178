"""The Python package, as the build folder holds it."""

import gc
import os
import pickle
import shutil
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from numpy import fft

from harness import BUILD, ROOT, assert_same, open_device

slicefuse = (
    pytest.importorskip("slicefuse._core", reason="the Python package is not built") and sys.modules["slicefuse"]
)

MATCHED_FILTER = ROOT / "examples/matched_filter/matched_filter.m"
X = np.random.default_rng(1).standard_normal((64, 10, 2)).view(complex)[..., 0]
H = np.array([1, 2j, -1])
Y = fft.ifft(fft.fft(X, axis=0) * fft.fft(H, 64).conj()[:, None], axis=0)


def function(body, head="y = f(x)", device="reference"):
    return slicefuse.loads(f"function {head}\n{body}", device=device)


def test_a_file_runs_on_each_device(device):
    assert_same(slicefuse.load(MATCHED_FILTER, device=device)(X, H), Y)


def test_the_default_device_is_chosen():
    assert_same(slicefuse.load(MATCHED_FILTER)(X, H), Y)


def unaligned(x):
    copy = np.frombuffer(bytearray(x.nbytes + 1), x.dtype, x.size, 1).reshape(x.shape)
    copy[...] = x
    return copy


@pytest.mark.parametrize(
    "x",
    [
        np.ascontiguousarray(X),
        np.asfortranarray(X),
        X[::-1, ::2],
        np.broadcast_to(X[:, :1], (64, 10)),
        np.broadcast_to(X[0, 0], (64, 10)),
        X.astype(">c16"),
        unaligned(X),
        X.real.astype("f4").reshape(8, 8, 10),
        np.arange(12, dtype=np.int16).reshape(3, 4),
        np.empty((0, 3)),
    ],
)
def test_arrays_keep_their_shape_whatever_their_layout(x):
    assert_same(function("y = x + x;", device="cpu")(x), (x + x).astype(x.dtype.newbyteorder("=")))


@pytest.mark.parametrize(
    ("argument", "seen"),
    [
        (3, "double 1 1"),
        (True, "logical 1 1"),
        (2j, "double 1 1"),
        (np.float32(1), "single 1 1"),
        (np.arange(3, dtype=np.uint64), "uint64 3 1"),
        ([1, 2, 3], "double 1 3"),
        (None, "double 0 0"),
        ("text", "char 1 4"),
        ("", "char 0 0"),
        (["a", 1], "cell 1 2"),
        (np.array([[1], [2]], object), "cell 2 1"),
        ({"a": 1}, "struct 1 1"),
        (np.array([{"a": 1}, {"a": 2}]), "struct 2 1"),
    ],
)
def test_what_each_argument_is_in_matlab(argument, seen):
    assert function("y = sprintf('%s %d %d', class(x), size(x, 1), size(x, 2));")(argument) == seen


def test_containers_and_text_come_back():
    options = {"name": "größe 𝄞", "label": slicefuse.String("s"), "inner": {"gain": 2}, "items": ["a", np.eye(2)]}
    y = function("y = x; y.inner.gain = 3 * x.inner.gain; y.many = struct('k', {1, 2}); y.rows = ['ab'; 'cd'];")(
        options
    )
    assert (y["name"], y["label"], type(y["label"]), y["items"][0]) == ("größe 𝄞", "s", slicefuse.String, "a")
    assert_same(y["items"][1], np.eye(2))
    assert y["inner"]["gain"].item() == 6
    assert [element["k"].item() for element in y["many"][0]] == [1, 2]
    assert y["rows"].tolist() == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize("argument", [object(), np.ones(2, np.float16), np.ma.masked_all(2), {1: 2}, np.array(["ab"])])
def test_an_object_that_matlab_lacks_is_refused(argument):
    with pytest.raises(TypeError):
        function("y = x;")(argument)


def test_nargout_and_out():
    f = function("a = nargout; b = 2 * x;", "[a, b] = f(x)")
    assert f.outputs == ("a", "b")
    assert f(1, nargout=1).item() == 1 and f(1, nargout=0) is None
    x = np.arange(6.0).reshape(2, 3)
    count, doubled = f(x, out=(None, x))
    assert count.item() == 2 and doubled is x
    assert_same(x, np.arange(0.0, 12, 2).reshape(2, 3))
    with pytest.raises(slicefuse.UsageError):
        f(x, out=(None, np.empty((3, 2))))
    with pytest.raises(TypeError, match="writable"):
        f(x, out=(None, np.broadcast_to(0.0, (2, 3))))


def test_errors_are_exceptions_with_their_place():
    with pytest.raises(slicefuse.SourceError, match=r"function\.m:3:") as caught:
        function("y = 1;\nerror('radar:range', 'too far: %d', x);")(7)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.identifier, error.message, error.line) == ("radar:range", "too far: 7", 3)
    with pytest.raises(NotImplementedError, match="eval"):
        function("y = eval('x');")(1)
    with pytest.raises(slicefuse.SourceError):
        function("y = (x;", device="auto")
    with pytest.raises(ValueError, match="abacus"):
        function("y = x;", device="abacus")


def test_printing_goes_to_pythons_streams(capsys):
    function("fprintf('%d%%\\n', x); warning('careful'); y = x;")(5)
    out, err = capsys.readouterr()
    assert out == "5%\n" and "careful" in err


def test_explain():
    f = slicefuse.load(MATCHED_FILTER, device="cpu")
    assert "kernel 2" in f.explain(X.repeat(100, 1), np.ones(65))
    assert f.plan(X, H)["host_syncs"] == 0


@pytest.mark.parametrize("is_named", [True, False])
def test_results_can_stay_on_the_device(device, is_named):
    f = function("y = x + 1;", device=device if is_named else "auto")
    y = f(f(slicefuse.to_device(np.zeros((100, 3)), device)))
    assert isinstance(y, slicefuse.DeviceArray) and y.shape == (100, 3) and y.device.startswith(device)
    assert_same(np.asarray(y), np.full((100, 3), 2.0))


class Tensor:
    """Another library's array, which speaks only DLPack."""

    def __init__(self, array):
        self.__dlpack_device__ = array.__dlpack_device__
        self.__dlpack__ = array.__dlpack__


class OldTensor(Tensor):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__()


@pytest.mark.parametrize("kind", [Tensor, OldTensor])
def test_dlpack_shares_memory_both_ways(kind):
    x, y = np.arange(24.0).reshape(4, 6)[:, ::2], np.zeros((4, 3))
    f = function("y = 2 * x;", device="cpu")
    f(kind(x), out=kind(y))
    assert_same(y, 2 * x)
    kept = f(kind(x), keep_on_device=True)
    first, second = np.from_dlpack(kind(kept)), np.from_dlpack(kept)
    del kept
    f(y)
    assert np.shares_memory(first, second)
    assert_same(first, 2 * x)


@pytest.mark.parametrize("package", ["torch", "cupy", "jax"])
def test_cuda_tensors_go_in_and_out_with_no_copy(package):
    open_device("cuda")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    module = pytest.importorskip(package)
    up = {"torch": lambda x: module.tensor(x).cuda(), "cupy": lambda x: module.asarray(x)}.get(package)
    down = (lambda y: y.cpu().numpy()) if package == "torch" else (lambda y: y.get()) if up else np.asarray
    x = (up or module.device_put)(X.astype(np.complex64))
    y = slicefuse.load(MATCHED_FILTER)(x, H)
    assert type(y) is type(x) and y.__dlpack_device__() == x.__dlpack_device__()
    assert_same(down(y), Y.astype(np.complex64))
    if up:
        kept = slicefuse.to_device(np.zeros((1000, 3)), "cuda")
        module.from_dlpack(kept)[5, 1] = 7
        assert function("y = sum(x(:));", device="cuda")(kept).numpy().item() == 7


def test_cuda_calls_wait_for_work_on_another_stream():
    open_device("cuda")
    torch = pytest.importorskip("torch")
    f = function("y = 2 * x;", device="auto")
    x = torch.zeros(1000, 1000, device="cuda")
    f(x)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x += 1
        y = f(x)
        torch.cuda._sleep(100_000_000)
        total = y.sum()
        del y  # its memory must not serve the next call before the sum has read it
        f(np.zeros((1000, 1000), np.float32), keep_on_device=True)
        assert total.item() == 2e6


def test_the_gil_is_released_during_a_call():
    f = function("y = 0; while x(1) + y < 1e7, y = y + 1 + sin(y) ^ 2; end", device="cpu")
    f(np.full(100, 1e7))
    thread = threading.Thread(target=f, args=(np.zeros(100),))
    turns, interval = 0, sys.getswitchinterval()
    sys.setswitchinterval(100)  # so this thread runs only when the other lets it
    try:
        thread.start()
        while thread.is_alive():
            turns += 1
            time.sleep(1e-4)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 5


def anonymous_bytes():
    """Leaves out the pages of libraries, which come and go."""
    gc.collect()
    return 1024 * int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0])


def test_many_calls_leak_nothing():
    f = function("y = struct('sum', x.data + numel(x.name), 'name', x.name);", device="cpu")
    argument = {"data": np.ones((100, 2)), "name": "abc"}

    def calls(count):
        for k in range(count):
            f(argument, keep_on_device=k % 2)
            if k % 100 == 0:
                f(argument, keep_on_device=True)["sum"].__dlpack__()
                with pytest.raises(slicefuse.SourceError):
                    f({"name": "abc"})

    calls(2000)
    held, references = [anonymous_bytes()], sys.getrefcount(argument["data"])
    for _ in range(3):  # a leak grows in every batch, and a heap that settles in one
        calls(40_000)
        held.append(anonymous_bytes())
    assert np.median(np.diff(held)) < 200_000  # the least allocation in each call would be six times that
    left = sys.getrefcount(argument["data"])
    assert left == references


def test_a_pickle_holds_the_files_that_the_function_calls(tmp_path):
    files = {
        "main/f.m": "function y = f(x)\ny = hidden(x) + tools.scale(x) + feval('far', x);",
        "main/private/hidden.m": "function y = hidden(x)\ny = x;",
        "main/+tools/scale.m": "function y = scale(x)\ny = 10 * x;",
        "main/unrelated.m": "function unrelated\nsecret = 1;",
        "other/far.m": "function y = far(x)\ny = 100 * x;",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text)
    pickled = pickle.dumps(slicefuse.load(tmp_path / "main/f.m", search_path=[tmp_path / "other"], device="reference"))
    assert pickle.loads(pickled)(1).item() == 111 and b"secret" not in pickled
    (tmp_path / "other/far.m").write_text("function y = far(x)\ny = 0;")
    assert pickle.loads(pickled)(1).item() == 111
    shutil.rmtree(tmp_path)
    assert pickle.loads(pickled)(2).item() == 222


def test_the_version_is_the_librarys():
    assert (BUILD / f"libslicefuse.so.{slicefuse.__version__}").exists()
