"""Batches of matrices."""

import ctypes as ct
import functools
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from contest import Call, Contest, Entry, Side, Sizes, bound, noise, package, samples
from native_peers import native
from result import COPY, Target
from session import Absent, Array, Failed, Session

BUILTIN = "function [A, info] = f(A)\n[A, info] = lu_nopivot(A);"


def _lapack(session: Session, args: list[Any], results: list[Array]) -> Call:
    library = native(session, "lapack_pages")
    library.openblas_set_num_threads(1)
    return bound(library.lu_pages, args[0], *results, *args[0].shape[1:])


def _mkl(session: Session, args: list[Any], results: list[Array]) -> Call:
    return bound(native(session, "mkl_pages").lu_pages, args[0], *results, *args[0].shape[1:])


def _cublas(session: Session, args: list[Any], results: list[Any]) -> Entry:
    library, (_, n, count) = native(session, "cublas_pages"), args[0].shape
    library.plan.restype = ct.c_void_p
    address = bound(library.plan, results[0], n, count)()
    if not isinstance(address, int):
        raise Failed("cuBLAS could not be set up")
    call = bound(library.factor, ct.c_void_p(address), results[1])
    weakref.finalize(call, library.destroy, ct.c_void_p(address))
    restore = bound(native(session, "cuda_ceilings").copy, args[0], results[0], 8 * n * n * count)
    return Entry(call, prepare=restore)


def _torch(backend: str, _session: Session, args: list[Any], _results: list[Any]) -> Entry:
    torch = package("torch")
    if not torch.cuda.is_available():
        raise Absent("PyTorch was built without CUDA")
    if backend == "magma" and not torch.cuda.has_magma:
        raise Absent("PyTorch was built without MAGMA")
    pages = torch.as_tensor(args[0], device="cuda").permute(2, 0, 1)  # each column-major, as its solvers want them
    out = torch.linalg.lu_factor_ex(pages, pivot=False)

    prefer = torch.backends.cuda.preferred_linalg_library  # for the whole process

    def call() -> None:
        torch.linalg.lu_factor_ex(pages, pivot=False, out=out)
        torch.cuda.synchronize()

    def read() -> list[Array]:
        return [out.LU.cpu().numpy().transpose(1, 2, 0), out.info.cpu().numpy()]

    return Entry(call, read, prepare=lambda: prefer(backend), tidy=lambda: prefer("default"))


def _on_cpu(*targets: Target) -> Side:
    return Side({"LAPACKE": _lapack, "MKL": _mkl}, targets)


def _on_gpu(target: Target) -> Side:
    through_torch = {"PyTorch": functools.partial(_torch, "default"), "MAGMA": functools.partial(_torch, "magma")}
    return Side({"cuBLAS": _cublas, **through_torch}, [target])


def lu_pages(sizes: Sizes) -> Iterator[Contest]:
    for n, count in ((8, 262144), (16, 131072), (32, 32768)):
        yield _contest(
            "lu_pages", n, count // sizes.shrink**2, _on_cpu(Target(3, "LAPACKE")), _on_gpu(Target(1 / 1.4, COPY))
        )
    for n, count in ((64, 8192), (128, 2048)):
        yield _contest("lu_pages", n, count // sizes.shrink**2, _on_cpu(), _on_gpu(Target(2)))


def lu_nopivot(sizes: Sizes) -> Iterator[Contest]:
    for n, count in ((256, 512), (512, 128), (1024, 32)):
        yield _contest("lu_nopivot", n, max(count // sizes.shrink**2, 2), _on_cpu(), _on_gpu(Target(1.3)))


def _contest(name: str, n: int, count: int, cpu: Side, gpu: Side) -> Contest:
    pages = noise((n, n, count), float).copy("F")
    pages[range(n), range(n)] += n  # so that LAPACK exchanges no rows

    def check(results: Sequence[Array]) -> None:
        if results[1].any():
            raise Failed("a page is reported as singular")
        for p in samples(count):
            factors, page = results[0][:, :, p], pages[:, :, p]
            error = np.linalg.norm((np.tril(factors, -1) + np.eye(n)) @ np.triu(factors) - page) / np.linalg.norm(page)
            if not error <= min(n, 32) * np.finfo(float).eps:
                raise Failed(f"L*U is off by {error:.3g} of the norm")

    source = BUILTIN if name == "lu_nopivot" else None
    results = [(pages.shape, float), ((1, count), np.int32)]
    return Contest(name, [pages], results, check, cpu, gpu, source, flops=2 / 3 * n**3 * count)
