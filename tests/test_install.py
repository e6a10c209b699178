"""The ways to install slicefuse, each tried outside the checkout as a user would."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from harness import BUILD, ROOT, assert_same

MATCHED_FILTER = ROOT / "examples/matched_filter/matched_filter.m"
X = np.random.default_rng(1).standard_normal((64, 10))
Y = np.fft.ifft(np.fft.fft(X, axis=0) * np.fft.fft([1, 2j, -1], 64).conj()[:, None], axis=0)

C_PROGRAM = r"""
#include <slicefuse.h>
#include <stdio.h>

int main(void) {
    static double x[10][64], h[3][2] = {{1, 0}, {0, 2}, {-1, 0}};
    slf_array samples = {SLF_DOUBLE, 0, 2, {64, 10}, {0}, x}, pulse = {SLF_DOUBLE, 1, 1, {3}, {0}, h};
    slf_device *device;
    slf_program *program;
    slf_value *args[2], *y = NULL;
    if (fread(x, sizeof x, 1, fopen("x.bin", "rb")) != 1 || slf_device_open("cpu", &device, NULL) ||
        slf_load(device, "matched_filter.m", NULL, &program, NULL) || slf_array_wrap(&samples, &args[0], NULL) ||
        slf_array_wrap(&pulse, &args[1], NULL) || slf_call(program, (const slf_value **)args, 2, &y, 1, NULL, NULL))
        return 1;
    return fwrite(slf_value_array(y)->data, 2 * sizeof x, 1, fopen("y.bin", "wb")) != 1;
}
"""


def shell(*words, cwd, **variables):
    kept = ("PATH", "HOME", "SLICEFUSE_CACHE", "PIP_", "SSL_", "REQUESTS_", "CCACHE_", "CMAKE_C_COMPILER_LAUNCHER")
    environment = {k: v for k, v in os.environ.items() if k.startswith(kept) or k.lower().endswith("_proxy")}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=800)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def folder(tmp_path):
    shutil.copy(MATCHED_FILTER, tmp_path)
    (tmp_path / "x.bin").write_bytes(X.tobytes("F"))
    np.save(tmp_path / "x.npy", X)
    return tmp_path


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place, and then moved."""
    top = tmp_path_factory.mktemp("install")
    shell("cmake", "--install", BUILD, "--prefix", top / "first", cwd=top)
    return (top / "first").rename(top / "moved")


def check_c_program(folder, program, **variables):
    shell(program, cwd=folder, **variables)
    assert_same(np.fromfile(folder / "y.bin", complex).reshape(10, 64).T, Y)


@pytest.mark.parametrize("target", ["slicefuse::slicefuse", "slicefuse::static"])
def test_find_package(prefix, folder, target):
    (folder / "main.c").write_text(C_PROGRAM)
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(slicefuse 0.1 REQUIRED)\n"
        f"add_executable(main main.c)\ntarget_link_libraries(main PRIVATE {target})\n"
    )
    shell("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    shell("cmake", "--build", "build", cwd=folder)
    check_c_program(folder, "build/main")


def test_pkg_config(prefix, folder):
    (description,) = prefix.rglob("slicefuse.pc")
    (folder / "main.c").write_text(C_PROGRAM)
    flags = shell("pkg-config", "--cflags", "--libs", "slicefuse", cwd=folder, PKG_CONFIG_PATH=description.parent)
    shell("cc", "main.c", *flags.split(), "-o", "main", cwd=folder)
    check_c_program(folder, "./main", LD_LIBRARY_PATH=description.parent.parent)


def test_the_shared_library_is_versioned_and_exports_just_the_header(prefix):
    (library,) = prefix.rglob("libslicefuse.so")
    assert re.search(r"SONAME\s+libslicefuse\.so\.\d+$", shell("objdump", "-p", library, cwd=prefix), re.M)
    exported = {line.split()[-1] for line in shell("nm", "-D", "--defined-only", library, cwd=prefix).splitlines()}
    assert exported == set(re.findall(r"SLF_API [^(;]*\b(slf_\w+)\(", (prefix / "include/slicefuse.h").read_text()))


def test_the_manual_has_every_command_and_option(prefix):
    page = (prefix / "share/man/man1/slicefuse.1").read_text()
    options = re.findall(r'X\(\w+, "(-[-\w]+)"', (ROOT / "cli/options.h").read_text())
    assert len(options) > 10 and ".SS run" in page and ".SS devices" in page
    assert not [option for option in options if f"\n  {option}" not in page.replace("\\-", "-")]


@pytest.mark.parametrize(
    ("line", "offers"), [("ex", ["explain"]), ("run f.m --dev", ["--device"]), ("bench --device cp", ["cpu"])]
)
def test_completion(prefix, line, offers):
    script = """source share/bash-completion/completions/slicefuse
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _slicefuse "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}" """
    assert shell("bash", "-c", script, "bash", "bin/slicefuse", *line.split(), cwd=prefix).split() == offers


def check_package(folder, requirement, **variables):
    shell(sys.executable, "-m", "venv", "env", cwd=folder)
    shell("env/bin/pip", "install", "--quiet", requirement, cwd=folder, **variables)
    script = """import numpy as np, slicefuse
np.save("y.npy", slicefuse.load("matched_filter.m")(np.load("x.npy"), np.array([1, 2j, -1])))"""
    shell("env/bin/python", "-c", script, cwd=folder)
    shell("env/bin/slicefuse", "run", "matched_filter.m", "x.npy", "[1; 2i; -1]", "-o", "z.npy", cwd=folder)
    assert_same(np.load(folder / "y.npy"), Y)
    assert_same(np.load(folder / "z.npy"), Y)
    assert list(folder.glob("env/lib/*/site-packages/slicefuse/py.typed"))


@pytest.mark.packaging
def test_the_wheel(folder):
    shell(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=folder)
    (wheel,) = folder.glob("slicefuse-*-cp311-abi3-*.whl")
    check_package(folder, wheel)


@pytest.mark.packaging
def test_pip_install_from_git(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    check_package(folder, f"git+{ROOT.as_uri()}", SKBUILD_CMAKE_BUILD_TYPE="Debug")  # the wheel's test optimises
