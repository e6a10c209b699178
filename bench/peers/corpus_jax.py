"""The programs of examples/corpus in JAX, for the options that their inputs.m give. Each is compiled whole.

Arrays come and go transposed, and options are constants. Real data takes real transforms, shifts are moved out of
loops, and small matrices are spelt out elementwise, which XLA fuses.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from peers import corpus_tables as tables
from session import Absent


def _power(z: Any) -> Any:
    return z.real**2 + z.imag**2


def _times(a: Any, b: Any) -> Any:
    return sum(a[..., :, k, None] * b[..., None, k, :] for k in range(a.shape[-1]))


def _adjoint(a: Any) -> Any:
    return a.swapaxes(-1, -2).conj()


def _diagonal(a: Any) -> Any:
    return jnp.diagonal(a, axis1=-2, axis2=-1).real


def _inverse(a: Any) -> Any:
    """Of small positive definite matrices, by Gauss-Jordan elimination."""
    for k, unit in enumerate(np.eye(a.shape[-1], dtype=bool)):
        row = jnp.where(unit, 1, a[..., k, None, :]) * (1 / a[..., k, None, k, None].real)
        a = jnp.where(unit[:, None], row, jnp.where(unit, 0, a) - a[..., :, k, None] * row)
    return a


def _pick(x: Any, index: Any) -> Any:
    return jnp.take_along_axis(x, index[..., None], -1, mode="clip")[..., 0]


def _frames(x: Any, length: int, hop: int) -> Any:
    """Along the last axis, from whole hops, which needs no gather."""
    count = (x.shape[-1] - length) // hop + 1
    hops = x[..., : (count - 1) * hop + length].reshape(*x.shape[:-1], -1, hop)
    return jnp.concatenate([hops[..., k : k + count, :] for k in range(length // hop)], -1)


def angular_spectrum(field: Any, dx: float, wavelength: float, z: Any, padding: float) -> Any:
    fx, fy, dkz, travels, window = tables.propagation(field.shape, dx, wavelength, padding)
    spectrum = jnp.fft.fft2(jnp.full(dkz.shape, field.mean()).at[window].set(field))
    depth = z[:, :, None]
    fx_max, fy_max = (1 / (wavelength * jnp.sqrt((2 * depth / (n * dx)) ** 2 + 1)) for n in dkz.shape)
    transfer = jax.lax.complex(jnp.cos(depth * dkz), jnp.sin(depth * dkz)).astype(field.dtype)
    passed = jnp.where(travels & (fx < fx_max) & (fy < fy_max), spectrum * transfer, 0)
    amp = jnp.abs(jnp.fft.ifft2(passed)[:, window[0], window[1]])
    gradient = jnp.hypot(amp[:, 1:, :-1] - amp[:, :-1, :-1], amp[:, :-1, 1:] - amp[:, :-1, :-1])
    sharp = jnp.sqrt(gradient.std((1, 2), ddof=1) / gradient.mean((1, 2)))
    return amp**2, sharp, z[sharp.argmax()]


def cepstrum_pitch(x: Any, rate: float, *pairs: Any) -> Any:
    given, length = tables.options(pairs), round(0.04 * rate)
    last, first = (round(rate / pitch) for pitch in given["range"].ravel())
    x = x[0] - x.mean()
    x = x - 0.95 * jnp.pad(x[:-1], (1, 0))
    frames = _frames(x, length, round(0.01 * rate))
    loud = jnp.sqrt((frames**2).mean(1)) >= 0.05 * jnp.sqrt((x**2).mean())
    spectra = jnp.fft.rfft(frames * np.hamming(length), tables.next_power_of_two(length))
    cepstra = jnp.fft.irfft(jnp.log(jnp.abs(spectra) + 1e-6))
    lags = cepstra[:, first : last + 1]
    peak, lag = lags.max(1), first + lags.argmax(1)
    prominence = jnp.where(loud, peak - jnp.median(lags, 1), 0)
    before, after = _pick(cepstra, lag - 1), _pick(cepstra, lag + 1)
    raw = jnp.where(
        prominence > given["threshold"], rate / (lag + 0.5 * (before - after) / (before - 2 * peak + after)), 0
    )
    a, b, c, d, e = (raw[k : len(raw) - 4 + k] for k in range(5))
    low, high = jnp.maximum(jnp.minimum(a, b), jnp.minimum(c, d)), jnp.minimum(jnp.maximum(a, b), jnp.maximum(c, d))
    f0 = raw.at[2:-2].set(jnp.clip(e, jnp.minimum(low, high), jnp.maximum(low, high)))
    return f0, f0 > 0, prominence


def fbp_filter_backproject(sino: Any, theta: Any, _name: str, cutoff: float) -> Any:
    _, angles, detectors = sino.shape
    length = max(64, tables.next_power_of_two(2 * detectors))
    filtered = jnp.fft.irfft(jnp.fft.rfft(sino, length) * tables.shepp_logan(length, cutoff))[..., :detectors]
    x, y, inside = tables.pixel_centres(detectors)
    turn = jnp.deg2rad(theta)
    t = jnp.clip(x * jnp.cos(turn) + y * jnp.sin(turn) + (detectors - 1) / 2, 0, detectors - 2)
    place = t.astype(np.int32) + detectors * np.arange(angles, dtype=np.int32)[:, None]
    place, share = jax.lax.optimization_barrier((place, (t - jnp.floor(t)).astype(sino.dtype)[..., None]))
    rays = filtered.reshape(len(sino), -1).T  # the slices share their places, so they go last
    low, high = (rays.at[place + k].get(mode="promise_in_bounds") for k in (0, 1))
    return (share * high + (1 - share) * low).sum(0).T * (inside * np.pi / angles).astype(sino.dtype), filtered


def kalman_bank(meas: Any, dt: float, model: dict[str, Any]) -> Any:
    move, noise, first = tables.constant_velocity(dt, model)
    z, observe = meas.swapaxes(0, 1)[..., None], np.eye(4)[::2]

    def predict(p: Any) -> Any:
        return _times(_times(move, p), move.T) + noise

    def forward(state: Any, seen: Any) -> Any:
        x, p = _times(move, state[0]), predict(state[1])
        nu, s = seen - x[:, ::2], p[:, ::2, ::2] + model["R"]
        s_inverse = _inverse(s)
        d2 = (nu * _times(s_inverse, nu)).sum((1, 2))
        taken, gain = d2 < model.get("gate", 13.8), _times(p[:, :, ::2], s_inverse)
        a = np.eye(4) - _times(gain, observe)
        joseph = _times(_times(a, p), _adjoint(a)) + _times(_times(gain, model["R"]), _adjoint(gain))
        state = jnp.where(taken[:, None, None], x + _times(gain, nu), x), jnp.where(taken[:, None, None], joseph, p)
        return state, (*state, d2, taken, s[:, 0, 0] * s[:, 1, 1] - s[:, 0, 1] * s[:, 1, 0])

    def backward(after: Any, step: Any) -> Any:
        x = step[0] + _times(step[1], after - _times(move, step[0]))
        return x, x

    start = _times(observe.T, z[0]), jnp.broadcast_to(first, (len(meas), 4, 4))
    (end, _), (xs, ps, d2, taken, determinant) = jax.lax.scan(forward, start, z[1:], unroll=6)
    xs, ps = (jnp.concatenate([one[None], rest[:-1]]) for one, rest in zip(start, (xs, ps), strict=True))
    gains = _times(_times(ps, move.T), _inverse(predict(ps)))
    _, smoothed = jax.lax.scan(backward, end, (xs, gains), reverse=True, unroll=6)
    likelihood = jnp.where(taken, -0.5 * (d2 + jnp.log(4 * np.pi**2 * determinant)), 0).sum(0)
    return jnp.concatenate([smoothed, end[None]]).swapaxes(0, 1), likelihood, (~taken & ~jnp.isnan(d2)).sum(0)


def ks_etdrk4(u: Any, period: float, h: float, end: float) -> Any:
    full, half, w_half, w_first, w_mid, w_last, share = tables.etdrk4_weights(u.shape[1], period, h)
    saves = round(end / h) // 10

    def square(s: Any) -> Any:
        return jnp.fft.rfft(jnp.fft.irfft(s) ** 2)

    def step(_: Any, s: Any) -> Any:
        n1 = square(s)
        s2 = half * s + w_half * n1
        n2 = square(s2)
        n3 = square(half * s + w_half * n2)
        n4 = square(half * s2 + w_half * (2 * n3 - n1))
        return full * s + w_first * n1 + w_mid * (n2 + n3) + w_last * n4

    def ten_steps(s: Any, _: Any) -> Any:
        s = jax.lax.fori_loop(0, 10, step, s)
        return s, (_power(s) * share).sum(1)

    s, energy = jax.lax.scan(ten_steps, jnp.fft.rfft(u), length=saves)
    return jnp.fft.irfft(s), energy.T, 10 * h * np.arange(1, saves + 1)


def mimo_mmse(y: Any, h: Any, noise: float, _detector: str) -> Any:
    """A layer that has been cancelled keeps its place, as a zero column."""
    r, h, layers = y.swapaxes(1, 2), h.swapaxes(1, 2), h.shape[1]
    left = jnp.ones((len(h), layers), bool)
    xhat, mus = jnp.zeros((len(h), y.shape[1], layers), y.dtype), jnp.zeros(left.shape)
    for _ in range(layers):
        rest = jnp.where(left[:, None], h, 0)
        p = _inverse(_times(_adjoint(rest), rest) + noise * np.eye(layers))
        errors = jnp.where(left, _diagonal(p), np.inf)
        best, mu = errors.argmin(1)[:, None] == np.arange(layers), 1 - noise * errors.min(1, keepdims=True)
        z = _times(_times((p * best[..., None]).sum(1, keepdims=True), _adjoint(rest)), r) / mu[..., None]
        decided = (jnp.clip(2 * jnp.floor(part * 10**0.5 / 2) + 1, -3, 3) / 10**0.5 for part in (z.real, z.imag))
        r = r - (h * best[:, None]).sum(2, keepdims=True) * jax.lax.complex(*decided)
        xhat, mus, left = jnp.where(best[:, None], z.swapaxes(1, 2), xhat), jnp.where(best, mu, mus), left & ~best
    s = xhat * 10**0.5
    return (
        jnp.stack([s.real < 0, s.imag < 0, abs(s.real) > 2, abs(s.imag) > 2], -1),
        xhat,
        10 * jnp.log10(mus / (1 - mus)),
    )


def oct_ascan(raw: Any, wavelength: Any, dispersion: Any, *pairs: Any) -> Any:
    given, pixels = tables.options(pairs, skipbins=8), raw.shape[1]
    fringes = (raw - raw.astype(float).mean(0))[:, ::-1]
    k = 2 * np.pi / wavelength[0, ::-1]
    even = jnp.linspace(k.min(), k.max(), pixels)
    low = jnp.clip(jnp.searchsorted(k, even, method="compare_all") - 1, 0, pixels - 2)
    share = (even - k[low]) / (k[low + 1] - k[low])
    lines = fringes[:, low] + share * (fringes[:, low + 1] - fringes[:, low])
    length = pixels * int(given["zeropad"])
    mag = jnp.abs(jnp.fft.fft(lines * tables.dispersion_window(pixels, dispersion), length)[:, : length // 2])
    deep = mag[:, given["skipbins"] :]
    surface = (deep > 0.5 * deep.max(1, keepdims=True)).argmax(1) + given["skipbins"] + 1
    return jnp.maximum(20 * jnp.log10(mag), given["floordb"]), surface


def phase_retrieval(psf: Any, pupil: Any, diversity: Any, given: dict[str, Any]) -> Any:
    amp, pupil, known = (
        jnp.fft.ifftshift(x, (-2, -1)) for x in (jnp.sqrt(psf.clip(0)), pupil, jnp.exp(1j * diversity))
    )

    def unit(z: Any) -> Any:
        return jnp.where(z == 0, 1, z * jax.lax.rsqrt(_power(z)))

    def star(amp: Any) -> Any:
        energy = (amp**2).sum()

        def step(state: Any) -> Any:
            g, last, steps, _ = state
            far = jnp.fft.fft2(g * known)
            error = jnp.sqrt(((jnp.sqrt(_power(far)) - amp) ** 2).sum() / energy)
            g = pupil * unit((jnp.fft.ifft2(amp * unit(far)) * known.conj()).sum(0))
            return g, error, steps + 1, (last - error >= given["tol"] * error) & (steps + 1 < given["maxIter"])

        g, error, steps, _ = jax.lax.while_loop(lambda state: state[3], step, (pupil.astype(complex), np.inf, 0, True))
        return jnp.fft.fftshift(jnp.where(pupil, jnp.angle(g * g.sum().conj()), 0)), error, steps

    return jax.vmap(star)(amp)


def piv_correlate(first: Any, second: Any, size: float, overlap: float) -> Any:
    n, step = int(size), round(size * (1 - overlap))
    a, b = (_frames(_frames(x, n, step).transpose(1, 2, 0), n, step).transpose(2, 0, 3, 1) for x in (first, second))
    a, b = (x - x.astype(float).mean((2, 3), keepdims=True) for x in (a, b))
    seeded = ((a**2).sum((2, 3)) >= n * n - 1) & ((b**2).sum((2, 3)) >= n * n - 1)
    r = jnp.fft.fftshift(jnp.fft.irfft2(jnp.fft.rfft2(a).conj() * jnp.fft.rfft2(b)), (2, 3)).reshape(*seeded.shape, -1)
    place = r.argmax(2)
    px, py = place // n, place % n
    found = seeded & (px > 0) & (py > 0) & (px < n - 1) & (py < n - 1)
    cross = jnp.take_along_axis(r, place[..., None] + np.array([0, -n, n, -1, 1]), 2, mode="clip")
    fitted = jnp.where((cross > 0).all(2, keepdims=True), jnp.log(jnp.abs(cross)), cross)
    top, west, east, north, south = jnp.moveaxis(fitted, 2, 0)
    u = px - n // 2 + (west - east) / (2 * west - 4 * top + 2 * east)
    v = py - n // 2 + (north - south) / (2 * north - 4 * top + 2 * south)
    near = (abs(np.arange(n * n) // n - px[..., None]) <= 2) & (abs(np.arange(n * n) % n - py[..., None]) <= 2)
    ratio = jnp.where(found, cross[..., 0] / jnp.where(near, 0, r).max(2), 0)
    valid = (ratio > 1.3) & ~jnp.isnan(u)
    return jnp.where(valid, u, np.nan), jnp.where(valid, v, np.nan), valid, ratio


def pulse_compress_cfar(rx: Any, pulse: Any, config: dict[str, Any]) -> Any:
    (train, guard, reach, factor), bins = tables.cfar(config), rx.shape[1]
    length = tables.next_power_of_two(bins + pulse.size - 1)
    matched = jnp.fft.fft(pulse * np.hamming(pulse.size), length).conj()
    power = _power(jnp.fft.ifft(jnp.fft.fft(rx, length) * matched)[:, :bins])
    sums = jnp.pad(power.cumsum(1), ((0, 0), (1, 0)))

    def at(x: Any, offset: int) -> Any:
        return x[:, reach + offset : bins - reach + offset]

    noise = jnp.maximum(at(sums, -guard) - at(sums, -reach), at(sums, reach + 1) - at(sums, guard + 1)) / train
    cut = at(power, 0)
    hit = (cut > factor * noise) & (cut > at(power, -1)) & (cut >= at(power, 1))
    p, k = jnp.nonzero(hit, size=tables.MOST_DETECTIONS * len(rx))
    found, counts = jnp.stack([p + 1, k + reach + 1, 10 * jnp.log10(cut[p, k] / noise[p, k])]), hit.sum(1)
    return tables.Padded(found, counts.sum()), 10 * jnp.log10(power + np.finfo(float).eps), counts


def sense_unfold(kspace: Any, sens: Any, factor: float, covariance: Any, damping: float) -> Any:
    """A row outside the body keeps its place, as a zero column with a one on the diagonal."""
    slices, coils, nx, _ = sens.shape
    folds = int(factor)
    whiten = jax.scipy.linalg.solve_triangular(jnp.linalg.cholesky(covariance), np.eye(coils), lower=True)
    s = _times(whiten, sens.reshape(slices, coils, nx, folds, -1).transpose(0, 2, 4, 1, 3))
    a = _times(whiten, jnp.fft.ifft2(kspace).transpose(0, 2, 3, 1)[..., None])
    gram = _times(_adjoint(s), s)
    body = _diagonal(gram) > 0
    gram = gram + np.eye(folds) * ~body[..., None]
    picture = _times(_inverse(gram + damping * np.eye(folds)), _times(_adjoint(s), a))[..., 0]
    g_factor = jnp.where(body, jnp.sqrt(abs(_diagonal(_inverse(gram)) * _diagonal(gram))), 0)
    return picture.swapaxes(2, 3), g_factor.swapaxes(2, 3)


def stft_denoise(x: Any, rate: float, given: dict[str, Any]) -> Any:
    window, weight = tables.root_hann(x.shape[1], rate)
    hop = len(window) // 2
    spectra = jnp.fft.rfft(_frames(x, 2 * hop, hop) * window)
    power = _power(spectra)
    posterior = power / power[:, : int(given["noiseFrames"])].mean(1, keepdims=True)

    def step(previous: Any, post: Any) -> Any:
        prior = 0.96 * previous + 0.04 * jnp.maximum(post - 1, 0)
        gain = jnp.maximum(prior / (1 + prior), 10 ** (given["minGainDb"] / 20))
        return gain**2 * post, gain

    gains = jax.lax.scan(step, jnp.ones_like(power[:, 0]), posterior.swapaxes(0, 1), unroll=True)[1].swapaxes(0, 1)
    frames = jnp.fft.irfft(gains * spectra) * window
    y = jnp.pad(frames[..., :hop], ((0, 0), (0, 1), (0, 0))) + jnp.pad(frames[..., hop:], ((0, 0), (1, 0), (0, 0)))
    return y.reshape(len(x), -1) * weight, gains.mean(2)


def prepare(name: str, device: str, args: list[Any], is_data: list[bool]) -> Callable[[], Callable[[], Any]]:
    """Compiles, and returns what gives the call, which waits for its results."""
    jax.config.update("jax_enable_x64", True)
    kind, _, number = device.partition(":")
    try:
        place = jax.devices(kind)[int(number or 0)]
    except RuntimeError as error:
        raise Absent(f"this JAX cannot use {kind}") from error
    data = {k: jax.device_put(arg.T, place) for k, arg in enumerate(args) if is_data[k]}
    program = jax.jit(lambda data: globals()[name](*(data.get(k, arg) for k, arg in enumerate(args))))
    compiled = program.lower(data).compile()
    return lambda: lambda: jax.block_until_ready(compiled(data))


def to_numpy(array: Any) -> Any:
    return np.asarray(array)
