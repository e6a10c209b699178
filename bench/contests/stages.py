"""Work on large arrays that memory bounds."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from contest import Contest, Side, Sizes, agree, noise, samples
from result import COPY, Target
from session import Array


def domain_update(sizes: Sizes) -> Iterator[Contest]:
    shape, rate = (512, 512, 512 // sizes.shrink**2), np.float32(0.1)
    x = noise(shape, np.float32)

    def check(results: Sequence[Array]) -> None:
        for z in samples(shape[2]):
            want = x[:, :, z].copy()
            if 0 < z < shape[2] - 1:
                around = sum(np.roll(x[:, :, z - 1 : z + 2], step, axis) for step in (1, -1) for axis in range(3))
                want[1:-1, 1:-1] += rate * (np.asarray(around)[1:-1, 1:-1, 1] - 6 * want[1:-1, 1:-1])
            agree(results[0][:, :, z], want, 1e-6)

    yield Contest("domain_update", [x, rate], [(shape, np.float32)], check, gpu=Side(targets=[Target(1 / 1.3, COPY)]))


def stages(sizes: Sizes) -> Iterator[Contest]:
    x = noise((8192 // sizes.shrink,) * 2, np.float32)
    at = samples(len(x))
    forms: dict[str, tuple[tuple[int, ...], Callable[[Array], tuple[Array, Array]]]] = {
        "2 * x + 1": (x.shape, lambda y: (y[:, at], 2 * x[:, at] + 1)),
        "x.'": (x.shape, lambda y: (y[:, at], x[at].T)),
        "cumsum(x, 1)": (x.shape, lambda y: (y[:, at], x[:, at].cumsum(0, float))),
        "cumsum(x, 2)": (x.shape, lambda y: (y[at], x[at].cumsum(1, float))),
        "sum(x, 1)": ((1, len(x)), lambda y: (y[0, at], x[:, at].sum(0, float))),
        "sum(x, 2)": ((len(x), 1), lambda y: (y[at, 0], x[at].sum(1, float))),
    }
    for code, (shape, pair) in forms.items():

        def check(results: Sequence[Array], pair: Callable[[Array], tuple[Array, Array]] = pair) -> None:
            agree(*pair(results[0]), 1e-4)

        yield Contest(code, [x], [(shape, np.float32)], check, source=f"function y = f(x)\ny = {code};")
