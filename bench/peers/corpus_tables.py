"""What the corpus's peers work out once, on the host, from sizes and options. None of it is timed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from session import Array

MOST_DETECTIONS = 16  # for each pulse, on average


class Padded(NamedTuple):
    """A list of fixed capacity along its last axis, which saves a peer from waiting for its length."""

    items: Any
    length: Any


def options(pairs: Sequence[Any], **defaults: Any) -> dict[str, Any]:
    return defaults | {name.lower(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}


def next_power_of_two(n: int) -> int:
    return 1 << (n - 1).bit_length()


class Propagation(NamedTuple):
    """In the order of an unshifted spectrum, x first."""

    fx: Array
    fy: Array
    dkz: Array
    travels: Array
    window: tuple[slice, slice]  # of the field within its padding


def propagation(shape: Sequence[int], dx: float, wavelength: float, padding: float) -> Propagation:
    nx, ny = (round(padding * n) for n in shape)
    fx, fy = np.fft.fftfreq(nx, dx)[:, None], np.fft.fftfreq(ny, dx)[None, :]
    f2 = fx**2 + fy**2
    dkz = -2 * np.pi * f2 / (1 / wavelength + np.sqrt(np.maximum(1 / wavelength**2 - f2, 0)))
    x, y = (slice((big - n) // 2, (big - n) // 2 + n) for big, n in zip((nx, ny), shape, strict=True))
    return Propagation(np.abs(fx), np.abs(fy), dkz, f2 < 1 / wavelength**2, (x, y))


def shepp_logan(length: int, cutoff: float) -> Array:
    """Half of the filter's spectrum."""
    n = np.minimum(np.arange(length), length - np.arange(length))
    impulse = np.where(n % 2, -1 / (np.pi * np.maximum(n, 1)) ** 2, (n == 0) / 4)
    w = 2 * np.pi * n[: length // 2 + 1] / length
    return np.asarray(np.fft.rfft(impulse).real * np.sinc(w / (2 * np.pi * cutoff)) * (w <= np.pi * cutoff), np.float32)


def pixel_centres(detectors: int) -> tuple[Array, Array, Array]:
    """x and y of each pixel, and whether it is inside the circle."""
    n = 2 * int(detectors / (2 * np.sqrt(2)))
    axis = np.arange(n) - (n - 1) / 2
    x, y = np.repeat(axis, n), np.tile(-axis, n)
    return x, y, x**2 + y**2 <= (n / 2) ** 2


def constant_velocity(dt: float, model: dict[str, Any]) -> tuple[Array, Array, Array]:
    """The transition, its noise, and the first covariance."""
    noise = model["q"] * np.kron(np.eye(2), [[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    speed2 = model.get("vMax", 50) ** 2
    return np.kron(np.eye(2), [[1, dt], [0, 1]]), noise, np.diag([model["R"][0, 0], speed2, model["R"][1, 1], speed2])


def _phi_functions(z: Array) -> list[Array]:
    circle = z[:, None] + np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)
    first = (np.exp(circle) - 1) / circle
    second = (first - 1) / circle
    return [each.mean(1).real for each in (first, second, (second - 0.5) / circle)]


def etdrk4_weights(n: int, period: float, h: float) -> list[Array]:
    """For half a spectrum: two decays, four weights times the derivative, and each bin's share of the energy."""
    k = np.arange(n // 2 + 1)
    wave = 2 * np.pi / period * k
    linear, derivative = h * (wave**2 - wave**4), -0.5j * wave * (k < n / 3)
    p1, p2, p3 = _phi_functions(linear)
    weights = _phi_functions(linear / 2)[0] / 2, p1 - 3 * p2 + 4 * p3, 2 * p2 - 4 * p3, 4 * p3 - p2
    share = np.where(k % (n // 2), 2, 1) / n**2
    return [np.exp(linear), np.exp(linear / 2), *(h * weight * derivative for weight in weights), share]


def dispersion_window(n: int, coefficients: Array) -> Array:
    u, (a2, a3) = np.linspace(-1, 1, n), coefficients.ravel()
    return np.asarray((0.5 + 0.5 * np.cos(np.pi * u)) * np.exp(-1j * (a2 * u**2 + a3 * u**3)))


class Cfar(NamedTuple):
    train: int
    guard: int
    reach: int
    factor: float


def cfar(config: dict[str, Any]) -> Cfar:
    train, guard = int(config.get("nTrain", 16)), int(config["nGuard"])
    return Cfar(train, guard, train + guard, 2 * train * (config["pfa"] ** (-0.5 / train) - 1))


def root_hann(samples: int, rate: float) -> tuple[Array, Array]:
    """The window of 25 ms frames that overlap by half, and the reciprocal of their total weight at each sample."""
    hop = round(0.0125 * rate)
    window = np.sqrt(0.5 - 0.5 * np.cos(np.pi * np.arange(2 * hop) / hop))
    total = np.zeros(samples)
    for start in range(0, samples - 2 * hop + 1, hop):
        total[start : start + 2 * hop] += window**2
    return window.astype(np.float32), (1 / np.maximum(total, 0.1)).astype(np.float32)
