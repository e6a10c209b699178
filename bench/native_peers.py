"""Builds the C and CUDA peers of peers/ on demand, and keeps them in BUILD/bench-peers."""

import ctypes as ct
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from session import Absent, Failed, Session, last_line

SOURCES = Path(__file__).parent / "peers"
FFTW = "-Wl,--no-as-needed -lfftw3_omp -lfftw3 -lfftw3f_omp -lfftw3f"


def _mathdx() -> list[str]:
    """The host's part of these templates takes long to optimise, and only launches."""
    for folder in sys.path:
        if (include := Path(folder) / "nvidia/mathdx/include").exists():
            return [f"-I{include}", "-DCUFFTDX_DISABLE_CUTLASS_DEPENDENCY", "-O0"]
    raise Absent("the Python package nvidia-mathdx is not installed")


def _mkl() -> list[str]:
    """Linked in and hidden, since it has functions of the same names as FFTW's."""
    root = Path(os.environ.get("MKLROOT", sys.prefix))
    archives = [str(root / f"lib/libmkl_{part}.a") for part in ("intel_lp64", "gnu_thread", "core")]
    if not all(map(os.path.exists, archives)):
        raise Absent("the Python package mkl-static is not installed, nor is it under $MKLROOT")
    group = ["-Wl,--start-group", *archives, "-Wl,--end-group,--exclude-libs=ALL"]
    return [f"-I{root}/include", f"-I{root}/include/fftw", *group, "-lmvec", "-lm"]


@dataclass(frozen=True)
class Recipe:
    source: str
    flags: str = ""
    found: Callable[[], list[str]] = list  # more flags, for a library that must be looked for
    is_template: bool = False  # it needs definitions


RECIPES = {
    "cublas_pages": Recipe("cublas_pages.cu", "-lcublas"),
    "cufft_bare": Recipe("cufft_bare.cu", "-lcufft"),
    "cufft_callbacks": Recipe("cufft_filter.cu", "-DHAS_CALLBACKS=1 -lcufft -lnvrtc", is_template=True),
    "cufft_filter": Recipe("cufft_filter.cu", "-DHAS_CALLBACKS=0 -lcufft -lnvrtc", is_template=True),
    "cufftdx_fill_gaps": Recipe("cufftdx_fill_gaps.cu", found=_mathdx, is_template=True),
    "cufftdx_filter": Recipe("cufftdx_filter.cu", found=_mathdx, is_template=True),
    "cpu_ceilings": Recipe("plain_ceilings.c"),
    "cuda_ceilings": Recipe("plain_ceilings.cu"),
    "fftw_2d": Recipe("fftw_2d.c", f"{FFTW} -lmvec -lm"),
    "fftw_filter": Recipe("fftw_filter.c", FFTW, is_template=True),
    "lapack_pages": Recipe("lapack_pages.c", "-llapacke -lopenblas"),
    "mkl_2d": Recipe("fftw_2d.c", found=_mkl),
    "mkl_filter": Recipe("fftw_filter.c", found=_mkl, is_template=True),
    "mkl_pages": Recipe("mkl_pages.c", found=_mkl),
    "npp_pictures": Recipe("npp_pictures.cu", "-lnppc -lnppig -lnppist"),
    "plain_loops": Recipe("plain_loops.c", "-ffp-contract=off"),
    "plain_nudft": Recipe("plain_nudft.cu"),
    "plain_transfers": Recipe("plain_transfers.cu"),
    "plain_warp": Recipe("plain_warp.cu"),
    "profiler_marks": Recipe("profiler_marks.cu", "-lcuda"),
    "vkfft_filter": Recipe("vkfft_filter.cu", "-w -O1 -lnvrtc -lcuda", is_template=True),
    "warm_calls": Recipe("warm_calls.c", "-ffp-contract=off"),
}


def plain_recipes(kind: str) -> list[str]:
    """Those of a kind of device that need no definitions."""
    suffix = {"cpu": ".c", "cuda": ".cu"}.get(kind)
    return [name for name, each in RECIPES.items() if Path(each.source).suffix == suffix and not each.is_template]


def cuda_tool(name: str) -> str:
    path = shutil.which(name) or shutil.which(name, path=f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin")
    if not path:
        raise Absent(f"there is no {name} on the PATH or under $CUDA_HOME")
    return path


def _architecture(session: Session) -> int:
    """90 for compute capability 9.0."""
    driver, major, minor = ct.CDLL("libcuda.so.1"), ct.c_int(), ct.c_int()
    for value, attribute in ((major, 75), (minor, 76)):
        driver.cuDeviceGetAttribute(ct.byref(value), attribute, int(session.device.id.partition(":")[2] or 0))
    return 10 * major.value + minor.value


def _compiler(session: Session, source: Path) -> list[str]:
    if source.suffix == ".c":
        if not shutil.which("cc"):
            raise Absent("there is no cc on the PATH")
        return ["cc", "-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-fPIC", "-shared"]
    compiler, number = cuda_tool("nvcc"), _architecture(session)
    toolkit = Path(compiler).resolve().parent.parent
    paths = [word for name in ("lib64", "lib") for word in (f"-L{toolkit / name}", f"-Xlinker=-rpath={toolkit / name}")]
    target = [f"-gencode=arch=compute_{number},code=sm_{number}", f"-DARCHITECTURE={10 * number}"]
    return [compiler, "-O3", "-std=c++17", *target, "-Xcompiler=-fPIC", "-shared", *paths]


def _build(command: list[str], output: Path) -> None:
    output.parent.mkdir(exist_ok=True)
    part = output.with_suffix(f".{os.getpid()}")
    done = subprocess.run([*command, "-o", str(part)], capture_output=True, encoding="utf-8", timeout=600)
    if done.returncode:
        lines = done.stderr.splitlines()
        missing = [line for line in lines if "No such file" in line or "not found" in line]
        error = next((line for line in lines if "error" in line), last_line(done.stderr))
        raise Absent(missing[0].partition("error: ")[2] or missing[0]) if missing else Failed(f"no build: {error}")
    part.rename(output)


_builders: dict[Path, threading.Lock] = {}


def native(session: Session, name: str, **defined: int) -> ct.CDLL:
    """The library of one of RECIPES. Threads may ask at once."""
    recipe = RECIPES[name]
    source, flags = SOURCES / recipe.source, [*recipe.flags.split(), *(f"-D{k}={int(v)}" for k, v in defined.items())]
    texts = [path.read_text("utf-8") for path in (source, *sorted(SOURCES.glob("*.*h")))]
    key = hashlib.sha256(repr((name, session.device.name, flags, texts)).encode()).hexdigest()[:16]
    output = session.build / "bench-peers" / f"{name}-{key}.so"
    with _builders.setdefault(output, threading.Lock()):
        if not output.exists():
            _build([*_compiler(session, source), str(source), *flags, *recipe.found()], output)
        return _loaded(output)


@functools.cache
def _loaded(path: Path) -> ct.CDLL:
    return ct.CDLL(str(path))


@contextmanager
def wisdom(session: Session, name: str, library: ct.CDLL) -> Iterator[None]:
    """FFTW can plan for minutes, so what it learns is kept in $FFTW_WISDOM_FOLDER, or else in the build folder."""
    folder, prefixes = Path(os.environ.get("FFTW_WISDOM_FOLDER", session.build)), ("fftw", "fftwf")
    files = {prefix: folder / f"{prefix}.wisdom" for prefix in prefixes if name.startswith("fftw")}
    for prefix, path in files.items():
        getattr(library, f"{prefix}_init_threads")()  # wisdom is only read back with the same set of solvers
        getattr(library, f"{prefix}_import_wisdom_from_filename")(bytes(path))
    yield
    for prefix, path in files.items():
        getattr(library, f"{prefix}_export_wisdom_to_filename")(bytes(path))
