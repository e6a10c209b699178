"""Fourier sums over uneven points, and the matrix products behind one of them."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from contest import Call, Check, Contest, Entry, Peer, Side, Sizes, bound, noise, package, samples
from native_peers import native
from result import Target
from session import Array, Failed, Session

FINUFFT_SINGLE_LIMIT = 4e-5  # it refuses a finer tolerance for 512 modes in single
PEER_SLACK = 4  # FINUFFT's tolerance is an estimate of its error, not a bound


def _close(got: Array, want: Array, tolerance: float) -> None:
    error = np.linalg.norm(got - want) / np.linalg.norm(want)
    if not error <= tolerance:
        raise Failed(f"the relative error is {error:.3g}")


def _plain_kernel(in_half_turns: int, session: Session, args: list[Any], results: list[Any]) -> Call:
    weighted = package("cupy").empty(args[0].shape, np.complex64)
    call = native(session, "plain_nudft").plain_nudft
    sizes = (*args[0].shape, *results[0].shape)
    return lambda: bound(call, *args, *sizes, weighted.data.ptr, results[0], in_half_turns)()


def _sum_on_a_grid(name: str, shrink: int, speed: float, flops: Callable[[int], float]) -> Contest:
    n = 256 // shrink
    random = np.random.default_rng(1)
    dx, dy = (((0.5 + random.random((n, 1))) / n).astype(np.float32) for _ in "xy")
    fx, fy = ((4 * random.standard_normal((n, 1))).astype(np.float32) for _ in "xy")
    args = [noise((n, n), np.complex64), np.cumsum(dx, 0), np.cumsum(dy, 0), dx, dy, fx, fy]

    def check(results: Sequence[Array]) -> None:
        f, x, y, dx, dy, fx, fy = (arg.astype(complex) for arg in args)
        _close(results[0], np.exp(-2j * np.pi * fx * x.T) @ (f * dx * dy.T) @ np.exp(-2j * np.pi * y * fy.T), 5e-6)

    sines = enumerate(("sincosf", "sincospif"))
    peers: dict[str, Peer] = {f"a plain kernel with {sine}": functools.partial(_plain_kernel, k) for k, sine in sines}
    return Contest(name, args, [((n, n), np.complex64)], check, gpu=Side(peers, [Target(speed)]), flops=flops(n))


def nudft_direct(sizes: Sizes) -> Iterator[Contest]:
    yield _sum_on_a_grid("nudft_direct", sizes.shrink, 1, lambda n: 8 * n**4)


def nudft_separable(sizes: Sizes) -> Iterator[Contest]:
    yield _sum_on_a_grid("nudft_separable", sizes.shrink, 50, lambda n: 16 * n**3)


def _finufft(library: str, dtype: Any, tolerance: float, check: Callable[[float], Check]) -> Peer:
    """Its plan is made and its arguments are converted beforehand. Like nufftn, each call sorts the points."""

    def enter(_session: Session, args: list[Any], results: list[Any]) -> Entry:
        arrays = np if library == "finufft" else package("cupy")
        values = arrays.asarray(args[0]).ravel().astype(dtype)
        x, y = ((2 * np.pi * column.astype(float)).astype(values.real.dtype) for column in arrays.asarray(args[1]).T)
        plan = package(library).Plan(1, results[0].shape, eps=tolerance, isign=-1, dtype=np.dtype(dtype).name)
        out = arrays.empty(results[0].shape, dtype)

        def call() -> None:
            plan.setpts(x, y)
            plan.execute(values, out=out)
            if arrays is not np:
                arrays.cuda.runtime.deviceSynchronize()

        return Entry(call, lambda: [out if arrays is np else out.get()], check(PEER_SLACK * tolerance))

    return enter


def _scattered(shrink: int, dtype: Any, peer_dtype: Any, tolerance: float, peer_tolerance: float) -> Contest:
    count, n = 10**6 // shrink**2, 512 // shrink
    values = noise((count, 1), dtype)
    points = noise((count, 2), values.real.dtype)

    def check(most: float, results: Sequence[Array]) -> None:
        chosen = samples(n)
        across, down = (np.exp(-2j * np.pi * np.outer(chosen - n // 2, t.astype(float))) for t in points.T)
        _close(results[0][np.ix_(chosen, chosen)], (across * values.T) @ down.T, most)

    def side(name: str, speed: float | None) -> Side:
        peer = _finufft(name.lower(), peer_dtype, peer_tolerance, lambda most: functools.partial(check, most))
        return Side({f"{name}, {np.dtype(peer_dtype).name}": peer}, [Target(speed)] if speed else [])

    return Contest(
        "nufftn",
        [values, points],
        [((n, n), dtype)],
        functools.partial(check, tolerance),
        side("FINUFFT", 1 if peer_tolerance == tolerance else None),
        side("cuFINUFFT", None),
        f"function Y = f(X, t)\nmodes = {-(n // 2)}:{n - n // 2 - 1};\nY = nufftn(X, t, {{modes, modes}});",
        f"to {n} x {n} in {np.dtype(dtype).name}, beside {peer_tolerance:g}",
    )


def nufftn(sizes: Sizes) -> Iterator[Contest]:
    yield _scattered(sizes.shrink, np.complex128, np.complex128, 1e-12, 1e-12)
    yield _scattered(sizes.shrink, np.complex64, np.complex128, 1e-6, 1e-6)
    yield _scattered(sizes.shrink, np.complex64, np.complex64, 1e-6, FINUFFT_SINGLE_LIMIT)


def _cublas(_session: Session, args: list[Any], results: list[Any]) -> Call:
    cupy = package("cupy")
    a, b, product = (cupy.asarray(x).T for x in (*args, *results))

    def call() -> None:
        cupy.matmul(b, a, out=product)
        cupy.cuda.runtime.deviceSynchronize()

    return call


def _product(shape: tuple[int, int, int], dtype: Any) -> Contest:
    a = noise(shape, dtype)
    b = np.asfortranarray(a[::-1])

    def check(results: Sequence[Array]) -> None:
        for p in samples(shape[2]):
            _close(results[0][:, -8:, p], a[:, :, p] @ b[:, -8:, p], 100 * np.finfo(dtype).eps)

    gpu, source = Side({"cuBLAS": _cublas}), "function C = f(A, B)\nC = pagemtimes(A, B);"
    return Contest(
        "pagemtimes", [a, b], [(shape, dtype)], check, Side(), gpu, source, a.dtype.name, 2 * a.size * len(a)
    )


def products(sizes: Sizes) -> Iterator[Contest]:
    for n, pages, dtype in ((16, 65536, float), (32, 16384, float), (128, 1024, float), (2048, 2, np.float32)):
        yield _product(
            (n, n, pages // sizes.shrink**2) if pages > 2 else (n // sizes.shrink, n // sizes.shrink, pages), dtype
        )
