"""The .mat files that MATLAB 4 to 8 wrote on several machines, as SciPy ships them, read as scipy.io.loadmat does."""

import warnings
from pathlib import Path

import pytest
import scipy.io

from copying import copy_in

pytestmark = pytest.mark.matio

FOLDER = Path(scipy.io.__file__).parent / "matlab/tests/data"
REFUSED = ("sparse", "object", "func", "parabola", "sqr")
NOT_BY_MATLAB = ("bad_", "broken_", "corrupted_", "debigged_", "malformed", "miuint32_", "miutf8_", "nasty_")
NOT_FOR_SCIPY = ("testmatlabstring",)  # it cannot list the variables
FILES = [path for path in sorted(FOLDER.glob("*.mat")) if not path.name.startswith(NOT_BY_MATLAB + NOT_FOR_SCIPY)]


def described(stored, classed):
    """Plain data from loadmat's two readings: one keeps imaginary parts, and the other MATLAB's classes."""
    if stored.dtype.names:
        return {name: described(stored[name], classed[name]) for name in stored.dtype.names}
    if stored.dtype == object:
        pairs = zip(stored.ravel(), classed.ravel(), strict=True)
        return stored.shape, [None if item is None else described(item, other) for item, other in pairs]
    return stored.shape, classed.real.dtype.newbyteorder("=").name, stored.tolist()


def loaded(path, name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        options = {"variable_names": [name], "chars_as_strings": False}
        return described(*(scipy.io.loadmat(path, mat_dtype=classed, **options)[name] for classed in (False, True)))


@pytest.fixture
def copy(tmp_path):
    return lambda word: copy_in(tmp_path, word, "y.mat")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_file_from_matlab(copy, tmp_path, path):
    # SciPy does not read version 7.3, but has the same variable in version 7.
    twin = FOLDER / path.name.replace("hdf5", "double")
    names = [name for name, *_ in scipy.io.whosmat(twin) if not name.startswith("__")]
    assert names
    for name in names:
        done = copy(f"{path}:{name}")
        if done.returncode == 3 and any(word in path.name for word in REFUSED):
            assert "save full arrays" in done.stderr
        else:
            assert done.returncode == 0, done.stderr
            assert loaded(tmp_path / "y.mat", "y") == loaded(twin, name)


@pytest.mark.parametrize("name", ["corrupted_zlib_checksum", "corrupted_zlib_data", "malformed1", "debigged_m4"])
def test_damaged_file(copy, name):
    if not (FOLDER / f"{name}.mat").exists():
        pytest.skip("SciPy was installed without its test data")
    done = copy(f"{FOLDER / name}.mat:{'datagrid' if 'data' in name else 'a'}")
    assert done.returncode == 1, done.stderr
