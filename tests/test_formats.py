"""Arguments from, and results to, .npy, .npz and .mat files. NumPy, SciPy and Octave write and read the other end."""

import functools
import gzip
import io
import pickle
import struct
import subprocess
import zipfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from copying import copy_in, fails, read, succeeds
from harness import ROOT, assert_same, command
from oracle import run_octave

NUMBERS = np.arange(24).reshape(2, 3, 4)
TYPES = ["f8", "f4", "c16", "c8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?"]


def sample(code):
    return (NUMBERS * (1 + 2j) if code[0] == "c" else NUMBERS % 2 if code == "?" else NUMBERS).astype(code)


@pytest.fixture
def copy(tmp_path):
    return functools.partial(copy_in, tmp_path)


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npy_with_header(text, data=bytes(64)):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize(("order", "byte_order", "version"), [("F", "<", 1), ("C", "<", 2), ("C", ">", 3)])
def test_npy_classes_orders_and_versions(copy, tmp_path, code, order, byte_order, version):
    stored = sample(code).astype(np.dtype(code).newbyteorder(byte_order), order=order)
    (tmp_path / "x.npy").write_bytes(npy_bytes(stored, (version, 0)))
    succeeds(copy("x.npy"))
    assert_same(np.load(tmp_path / "y.npy"), sample(code))


@pytest.mark.parametrize(
    ("stored", "shape"),
    [((), (1, 1)), ((5,), (5, 1)), ((1, 5), (1, 5)), ((0,), (0, 1)), ((3, 0, 2), (3, 0, 2)), ((2, 3, 1), (2, 3))],
)
def test_npy_shapes(copy, tmp_path, stored, shape):
    x = np.arange(np.prod(stored), dtype=float).reshape(stored)
    np.save(tmp_path / "x.npy", x)
    succeeds(copy("x.npy"))
    y = np.load(tmp_path / "y.npy")
    assert y.shape == shape
    assert_same(y, x.reshape(shape))


def test_npy_text(copy, tmp_path):
    np.save(tmp_path / "x.npy", "größe")
    succeeds(copy("x.npy"))
    assert np.load(tmp_path / "y.npy").tolist() == [list("größe")]


def test_npy_text_ends_before_its_padding(tmp_path):
    np.save(tmp_path / "x.npy", np.array("ab", "U5"))
    assert read(tmp_path, "x.npy").tolist() == [["a", "b"]]


@pytest.mark.parametrize(("code", "more"), [("<f2", []), (">f2", ["--memory=64M"])])
def test_npy_every_half_becomes_its_single(tmp_path, code, more):
    x = np.arange(1 << 16, dtype="u2").view("f2").reshape(128, 512)
    np.save(tmp_path / "x.npy", x.astype(code))
    y = read(tmp_path, "x.npy", *more)
    assert y.dtype == "f4"
    assert np.array_equal(y, x, equal_nan=True)


def test_npy_of_python_2_with_more_after_it(tmp_path):
    header = "{u'shape': (1L, 2L), u'fortran_order': False, u'descr': u'<i2'}"
    (tmp_path / "x.npy").write_bytes(npy_with_header(header, b"\1\0\2\0more"))
    assert read(tmp_path, "x.npy", note="not the 4 bytes after it").tolist() == [[1, 2]]


BAD_NPY = {
    "empty": (b"", 1, "truncated"),
    "cut in the header": (npy_bytes(NUMBERS)[:40], 1, "ends inside its header"),
    "cut in the data": (npy_bytes(NUMBERS)[:-8], 1, "needs 192 bytes of data, and it has 184"),
    "other bytes": (bytes(range(64)), 1, "not a NumPy .npy file"),
    "version": (b"\x93NUMPY\x09\x00" + bytes(64), 1, "version 9"),
    "long header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", 1, "header of 4294967295 bytes"),
    "no shape": (npy_with_header("{'descr': '<f8', 'fortran_order': False}"), 1, "corrupt"),
    "negative": (npy_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}"), 1, "corrupt"),
    "huge": (npy_with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({2**40},)}}"), 1, "truncated"),
    "overflow": (npy_with_header(f"{{'descr': '<f8', 'fortran_order': True, 'shape': ({2**61}, 8)}}"), 1, "corrupt"),
    "empty and huge": (
        npy_with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': (0, {2**62}, 8)}}"),
        1,
        "corrupt",
    ),
    "dates": (npy_bytes(np.ones(2, "M8[s]")), 3, "astype"),
    "pickle": (pickle.dumps(NUMBERS, 4), 3, "a Python pickle, which is never loaded"),
    "objects": (npy_bytes(np.array([None])), 3, "pickled Python objects, which are never loaded"),
    "records": (npy_bytes(np.ones(2, "f8,i4")), 3, "structured"),
    "dimensions": (npy_bytes(np.ones([2] * 13)), 3, "13 dimensions"),
}


@pytest.mark.parametrize("name", BAD_NPY)
def test_npy_refusals(copy, tmp_path, name):
    data, code, message = BAD_NPY[name]
    (tmp_path / "x.npy").write_bytes(data)
    fails(copy("x.npy"), code, message)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(copy, tmp_path, save):
    save(tmp_path / "in.npz", sample("c8"), **{"größe.max": sample("?"), "double": 1.5, "objects": np.array([None])})
    assert_same(read(tmp_path, "in.npz:arr_0"), sample("c8"))
    assert_same(read(tmp_path, "in.npz:größe.max"), sample("?"))
    assert read(tmp_path, "in.npz:double").tolist() == [[1.5]]
    fails(copy("in.npz:objects"), 3, "'in.npz:objects' holds pickled")
    fails(copy("in.npz"), 2, "several variables (größe.max, double, objects, arr_0)")


def test_npz_with_a_zip64_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 16)
    np.savez(tmp_path / "in.npz", x=NUMBERS)
    assert b"PK\6\6" in (tmp_path / "in.npz").read_bytes()
    assert_same(read(tmp_path, "in.npz"), NUMBERS)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_damage(copy, tmp_path, save):
    path = tmp_path / "in.npz"
    save(path, x=np.random.default_rng(1).random(999))
    data = path.read_bytes()
    size = data.rindex(b"PK\1\2") + 24
    for damaged, message in [
        (data[:-30], "the zip directory"),
        (data[:5000] + bytes([data[5000] ^ 4]) + data[5001:], "'in.npz:x' is truncated or corrupt"),
        (data[:size] + struct.pack("<I", 2**31) + data[size + 4 :], "claims more bytes"),
    ]:
        path.write_bytes(damaged)
        fails(copy("in.npz"), 1, message)


def test_npz_outputs_have_the_functions_names(copy, tmp_path):
    fails(copy("{1}", "y.npz"), 2, "write it to a .mat file")
    (tmp_path / "f.m").write_text("function [a, b, c] = f\na = single([1 2i; 3 4]);\nb = 'hi';\nc = [];\n")
    succeeds(command("run", "f.m", "-o", "out.npz", "--device=reference", cwd=tmp_path))
    with np.load(tmp_path / "out.npz") as stored:
        assert_same(stored["a"], np.array([[1, 2j], [3, 4]], "c8"))
        assert (stored["b"].tolist(), stored["c"].shape) == ([["h", "i"]], (0, 0))


def saved_bytes(save, x):
    file = io.BytesIO()
    save(file, x)
    return file.getvalue()


SAVERS = {
    "npy": np.save,
    "npz": np.savez,
    "text": np.savetxt,
    "mat 4": lambda file, x: scipy.io.savemat(file, {"x": x}, format="4"),
    "mat 5": lambda file, x: scipy.io.savemat(file, {"x": x}),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_content_counts_and_not_the_name(copy, tmp_path, kind):
    x = np.random.default_rng(1).random((30, 40))
    data = saved_bytes(SAVERS[kind], x)
    for name, content in [("x (1).npy", data), ("x.mat", data), ("a:b.recording", data), ("x.gz", gzip.compress(data))]:
        (tmp_path / name).write_bytes(content)
        assert_same(read(tmp_path, name), x)
    with subprocess.Popen(["cat", "x.mat"], cwd=tmp_path, stdout=subprocess.PIPE) as pipe:
        succeeds(copy("/dev/stdin", "piped.npy", stdin=pipe.stdout))
    assert_same(np.load(tmp_path / "piped.npy"), x)


def test_a_file_does_not_hide_an_expression(tmp_path):
    (tmp_path / "pi").write_text("3\n")
    assert (read(tmp_path, "pi").item(), read(tmp_path, "./pi").item()) == (np.pi, 3)
    assert "".join(read(tmp_path, "'x.mat:y'")[0]) == "x.mat:y"


@pytest.mark.parametrize("code", ["f8", "f4", "c16", "i4", "i2", "u2", "u1"])
def test_mat_version_4_holds_doubles(tmp_path, code):
    x = np.arange(2100).reshape(3, 700).astype(code) * (1 + 2j if code == "c16" else 1)
    scipy.io.savemat(tmp_path / "in.mat", {"other": "text", "x": x}, format="4")
    assert_same(read(tmp_path, "in.mat:x"), x.astype("c16" if code == "c16" else "f8"))


def test_mat_version_4_that_claims_too_much(copy, tmp_path):
    (tmp_path / "in.mat").write_bytes(struct.pack("<5i", 0, 10**6, 10**6, 0, 2) + b"x\0" + bytes(64))
    fails(copy("in.mat"), 1, "ends inside variable 1")


@pytest.mark.matio
@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("compressed", [False, True])
def test_mat_classes(copy, tmp_path, code, compressed):
    scipy.io.savemat(tmp_path / "in.mat", {"other": 1, "x": sample(code)}, do_compression=compressed)
    succeeds(copy("in.mat:x", "y.mat"))
    assert_same(scipy.io.loadmat(tmp_path / "y.mat", mat_dtype=code == "?")["y"], sample(code))
    succeeds(copy("y.mat"))
    assert_same(np.load(tmp_path / "y.npy"), sample(code))


def test_mat_doubles_that_are_flagged_as_logical(tmp_path):
    data = bytearray(saved_bytes(SAVERS["mat 5"], np.array([[0.0, 1.0]])))
    data[145] |= 2
    (tmp_path / "in.mat").write_bytes(data)
    assert_same(read(tmp_path, "in.mat"), np.array([[False, True]]))


@pytest.mark.matio
def test_mat_text_beyond_ascii(copy, tmp_path):
    scipy.io.savemat(tmp_path / "in.mat", {"x": "größe µs"})
    succeeds(copy("in.mat", "y.mat"))
    assert scipy.io.loadmat(tmp_path / "y.mat")["y"].tolist() == ["größe µs"]


@pytest.mark.matio
@pytest.mark.octave
def test_mat_containers_to_and_from_octave(copy, tmp_path):
    value = """x = {struct('a', {1, 'two'; int8([3 4]), {}}, 'b', true), ['abc'; 'def'], ('abcde')', '', ...
        zeros(0, 3, 'single'), {[], {2i}}, struct(), struct('none', {}), cell(2, 0), false(0, 0), 'größe'};"""
    run_octave(f"{value} save('-v6', 'v6.mat', 'x'); save('-v7', 'v7.mat', 'x');", tmp_path)
    for version in ("v6", "v7"):
        succeeds(copy(f"{version}.mat", f"from_{version}.mat"))
    describe = "classes = @(c) cellfun(@class, c, 'UniformOutput', false);"
    check = "assert(y, x); assert(classes(y), classes(x));"
    run_octave(f"{value} {describe} load from_v6.mat; {check} load from_v7.mat; {check}", tmp_path)


@pytest.mark.matio
def test_mat_version_7_3(copy, tmp_path):
    data = (ROOT / "tests/data/version_7_3.mat").read_bytes()
    (tmp_path / "in.mat").write_bytes(data)
    succeeds(copy("in.mat:s", "y.mat"))
    y = scipy.io.loadmat(tmp_path / "y.mat")["y"][0, 0]
    assert_same(y["z"], np.array([[1 + 7j, 3 + 9j, 5 + 11j], [2 + 8j, 4 + 10j, 6 + 12j]], "c8"))
    assert (y["name"].tolist(), y["mask"].tolist(), y["none"].shape) == (["hann"], [[1, 0, 1]], (0, 0))
    (tmp_path / "in.mat").write_bytes(data[:-100])
    fails(copy("in.mat:s", "y.mat"), 1, "truncated")


@pytest.mark.matio
def test_mat_outputs_have_the_functions_names(tmp_path):
    (tmp_path / "f.m").write_text('function [first, varargout] = f\nfirst = 1;\nvarargout = {2, "three"};\n')
    succeeds(command("run", "f.m", "--nargout", 3, "-o", "out.mat", "--device=reference", cwd=tmp_path))
    stored = scipy.io.loadmat(tmp_path / "out.mat", squeeze_me=True)
    assert (stored["first"], stored["varargout"], stored["varargout2"]) == (1, 2, "three")


@pytest.mark.matio
def test_mat_variables_that_cannot_be_had(copy, tmp_path):
    scipy.io.savemat(tmp_path / "in.mat", {"pulse": 1.0, "graph": scipy.sparse.csc_matrix(np.eye(3))})
    fails(copy("in.mat:echo"), 1, "no variable 'echo'; it has pulse, graph")
    fails(copy("in.mat"), 2, "several variables (pulse, graph)")
    fails(copy("in.mat:graph"), 3, "sparse")
    fails(copy("absent.mat:x"), 1, "No such file")


@pytest.mark.matio
@pytest.mark.parametrize("compressed", [False, True])
def test_mat_damage_is_not_read_as_zeros(copy, tmp_path, compressed):
    path = tmp_path / "in.mat"
    scipy.io.savemat(path, {"x": np.random.default_rng(1).random((37, 41))}, do_compression=compressed)
    data = path.read_bytes()
    for length in (0, 100, 132, 200, len(data) - 1):
        path.write_bytes(data[:length])
        fails(copy("in.mat:x"), 1, "truncated")
    if compressed:
        path.write_bytes(data[:5000] + bytes([data[5000] ^ 4]) + data[5001:])
    else:
        path.write_bytes(data.replace(struct.pack("<ii", 37, 41), struct.pack("<ii", 37, 42)))
    fails(copy("in.mat:x"), 1, "corrupt")
