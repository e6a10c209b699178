"""The programs of examples/corpus in PyTorch, for the options that their inputs.m give.

Each function does its set-up and returns the work to be timed. On a GPU that is replayed as a CUDA graph, so Python
and the launches cost nothing. Arrays come and go transposed. Real data takes real transforms, and shifts are moved out
of loops.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from peers import corpus_tables as tables
from session import Absent

Work = Callable[[], Any]


def _beside(data: Any, *arrays: Any) -> list[Any]:
    return [torch.as_tensor(np.ascontiguousarray(array), device=data.device) for array in arrays]


def _power(z: Any) -> Any:
    return z.real**2 + z.imag**2


def _inverse(a: Any) -> Any:
    return torch.linalg.inv_ex(a).inverse  # which does not wait to check it


def _diagonal(a: Any) -> Any:
    return a.diagonal(dim1=-2, dim2=-1).real


def _replayed(work: Work, device: Any) -> Work:
    if device.type != "cuda":
        return work
    side = torch.cuda.Stream(device)
    side.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(side):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        results = work()

    def replay(_kept: Work = work) -> Any:
        graph.replay()
        return results

    return replay


def angular_spectrum(field: Any, dx: float, wavelength: float, z: Any, padding: float) -> Work:
    *grids, window = tables.propagation(field.shape, dx, wavelength, padding)
    fx, fy, dkz, travels = _beside(field, *grids)

    def work() -> Any:
        padded = field.mean().expand(dkz.shape).clone()
        padded[window] = field
        depth = z[:, :, None]
        fx_max, fy_max = (1 / (wavelength * torch.sqrt((2 * depth / (n * dx)) ** 2 + 1)) for n in dkz.shape)
        phase, passed = depth * dkz, travels & (fx < fx_max) & (fy < fy_max)
        transfer = torch.complex(phase.cos().float() * passed, phase.sin().float() * passed)
        spectrum = torch.fft.fft2(padded, norm="forward")
        amp = torch.fft.ifft2(spectrum * transfer, norm="forward")[:, window[0], window[1]].abs()
        gradient = torch.hypot(amp[:, 1:, :-1] - amp[:, :-1, :-1], amp[:, :-1, 1:] - amp[:, :-1, :-1])
        spread, mean = torch.std_mean(gradient, (1, 2))
        sharp = torch.sqrt(spread / mean)
        return amp**2, sharp, z[sharp.argmax(0, keepdim=True)]

    return work


def cepstrum_pitch(signal: Any, rate: float, *pairs: Any) -> Work:
    given, length = tables.options(pairs), round(0.04 * rate)
    last, first = (round(rate / pitch) for pitch in given["range"].ravel())
    (window,) = _beside(signal, np.hamming(length))

    def work() -> Any:
        x = signal[0] - signal.mean()
        x = x - 0.95 * pad(x[:-1], (1, 0))
        frames = x.unfold(0, length, round(0.01 * rate))
        loud = frames.norm(dim=1) / length**0.5 >= 0.05 * x.norm() / len(x) ** 0.5
        cepstra = torch.fft.irfft(
            torch.log(torch.fft.rfft(frames * window, tables.next_power_of_two(length)).abs() + 1e-6)
        )
        lags = cepstra[:, first : last + 1]
        peak, lag = lags.max(1)
        prominence = (peak - lags.median(1).values) * loud  # of an odd number of lags
        before, after = (cepstra.gather(1, lag[:, None] + (first + k))[:, 0] for k in (-1, 1))
        pitch = rate / (lag + first + 0.5 * (before - after) / (before - 2 * peak + after))
        raw = torch.where(prominence > given["threshold"], pitch, 0)
        f0 = torch.cat([raw[:2], raw.unfold(0, 5, 1).median(1).values, raw[-2:]])
        return f0, f0 > 0, prominence

    return work


def fbp_filter_backproject(sino: Any, theta: Any, _name: str, cutoff: float) -> Work:
    _, angles, detectors = sino.shape
    length = max(64, tables.next_power_of_two(2 * detectors))
    ramp, starts = _beside(sino, tables.shepp_logan(length, cutoff), detectors * np.arange(angles, dtype=np.int32))
    x, y, inside = _beside(sino, *tables.pixel_centres(detectors))

    def work() -> Any:
        filtered = torch.fft.irfft(torch.fft.rfft(sino, length) * ramp)[..., :detectors].contiguous()
        turn = torch.deg2rad(theta[:, 0])
        t = (x[:, None] * turn.cos() + y[:, None] * turn.sin() + (detectors - 1) / 2).clamp(0, detectors - 2)
        place, share = t.int() + starts, t.frac().float()
        rays = filtered.flatten(1).T.contiguous()  # the slices share their places, so they go last
        places, shares = torch.cat([place, place + 1], 1), torch.cat([1 - share, share], 1)
        picture = torch.nn.functional.embedding_bag(places, rays, per_sample_weights=shares, mode="sum")
        return (picture.T * (inside * (np.pi / angles))).contiguous(), filtered

    return work


def kalman_bank(meas: Any, dt: float, model: dict[str, Any]) -> Work:
    move, noise, first, r, one = _beside(meas, *tables.constant_velocity(dt, model), model["R"], np.eye(4))
    z, observe = meas.transpose(0, 1)[..., None], one[::2]

    def work() -> Any:
        x, p = observe.T @ z[0], first.expand(len(meas), 4, 4)
        distances: list[Any]
        determinants: list[Any]
        xs, ps, distances, determinants = [x], [p], [], []
        for seen in z[1:]:
            x, p = move @ x, move @ p @ move.T + noise
            nu, s = seen - x[:, ::2], p[:, ::2, ::2] + r
            determinant = s[:, :1, :1] * s[:, 1:, 1:] - s[:, :1, 1:] * s[:, 1:, :1]
            s_inverse = s.flip(1, 2).mT * (2 * one[:2, :2] - 1) / determinant
            d2, gain = nu.mT @ s_inverse @ nu, p[:, :, ::2] @ s_inverse
            taken, a = d2 < model.get("gate", 13.8), one - gain @ observe
            x, p = torch.where(taken, x + gain @ nu, x), torch.where(taken, a @ p @ a.mT + gain @ r @ gain.mT, p)
            for kept, value in zip((xs, ps, distances, determinants), (x, p, d2, determinant), strict=True):
                kept.append(value)
        p = torch.stack(ps[:-1])
        gains = p @ move.T @ _inverse(move @ p @ move.T + noise)
        for k in reversed(range(len(gains))):
            xs[k] = torch.baddbmm(xs[k], gains[k], xs[k + 1] - move @ xs[k])
        d2, gate = torch.stack(distances), model.get("gate", 13.8)
        terms = -0.5 * (d2 + torch.log(4 * np.pi**2 * torch.stack(determinants)))
        return torch.stack(xs, 1), torch.where(d2 < gate, terms, 0).sum(0), (d2 >= gate).sum(0)

    return work


def ks_etdrk4(u: Any, period: float, h: float, end: float) -> Work:
    n, saves = u.shape[1], round(end / h) // 10
    full, half, w_half, w_first, w_mid, w_last, share = _beside(u, *tables.etdrk4_weights(n, period, h))
    w_half, w_first, w_mid, w_last = (weight / n**2 for weight in (w_half, w_first, w_mid, w_last))
    (times,) = _beside(u, 10 * h * np.arange(1, saves + 1))

    def square(s: Any) -> Any:
        return torch.fft.rfft(torch.fft.irfft(s, norm="forward").square_())

    def work() -> Any:
        s, saved = torch.fft.rfft(u), []
        for _ in range(saves):
            for _ in range(10):
                n1, decayed = square(s), half * s
                s2 = decayed.addcmul(w_half, n1)
                n2 = square(s2)
                n3 = square(decayed.addcmul(w_half, n2))
                n4 = square((half * s2).addcmul_(w_half, n1.sub(n3, alpha=2), value=-1))
                s = (full * s).addcmul_(w_first, n1).addcmul_(w_mid, n2 + n3).addcmul_(w_last, n4)
            saved.append(s)
        return torch.fft.irfft(s), (_power(torch.stack(saved, 1)) * share).sum(2), times

    return work


def mimo_mmse(y: Any, channels: Any, noise: float, _detector: str) -> Work:
    """A layer that has been cancelled keeps its place, as a zero column."""
    h, layers = channels.mT, channels.shape[1]
    one, numbers = _beside(y, np.eye(layers), np.arange(layers))

    def work() -> Any:
        r, left = y.mT, torch.ones_like(h[:, 0], dtype=torch.bool)
        xhat, mus = y.new_zeros((len(h), y.shape[1], layers)), one.new_zeros(left.shape)
        for _ in range(layers):
            rest = h * left[:, None]
            p = _inverse((rest[..., None].conj() * rest[..., None, :]).sum(1) + noise * one)
            error, layer = torch.where(left, _diagonal(p), np.inf).min(1, keepdim=True)
            best, mu = layer == numbers, 1 - noise * error
            weights = (p.take_along_dim(layer[..., None], 1) * rest.conj()).sum(2, keepdim=True) / mu[..., None]
            z = (weights * r).sum(1, keepdim=True)
            decided = (2 * torch.floor(torch.view_as_real(z) * (10**0.5 / 2)) + 1).clamp(-3, 3) / 10**0.5
            r = r - h.take_along_dim(layer[..., None], 2) * torch.view_as_complex(decided)
            xhat, mus, left = torch.where(best[:, None], z.mT, xhat), torch.where(best, mu, mus), left & ~best
        s = torch.view_as_real(xhat) * 10**0.5
        return torch.cat([s < 0, s.abs() > 2], -1), xhat, 10 * torch.log10(mus / (1 - mus))

    return work


def oct_ascan(raw: Any, wavelength: Any, dispersion: Any, *pairs: Any) -> Work:
    given, pixels = tables.options(pairs, skipbins=8), raw.shape[1]
    window, ramp = _beside(raw, tables.dispersion_window(pixels, dispersion), np.linspace(0, 1, pixels))
    length = pixels * int(given["zeropad"])

    def work() -> Any:
        counts = raw.double()
        fringes, k = counts - counts.mean(0), 2 * np.pi / wavelength[0].flip(0)
        even = torch.lerp(k[0], k[-1], ramp)
        low = (torch.searchsorted(k, even) - 1).clamp(0, pixels - 2)
        share = (even - k[low]) / (k[low + 1] - k[low])
        lines = torch.lerp(fringes.index_select(1, pixels - 1 - low), fringes.index_select(1, pixels - 2 - low), share)
        mag = torch.fft.fft(lines * window, length)[:, : length // 2].abs()
        deep = mag[:, given["skipbins"] :]
        surface = (deep > 0.5 * deep.amax(1, keepdim=True)).byte().argmax(1) + (given["skipbins"] + 1)
        return (20 * torch.log10(mag)).clamp(min=given["floordb"]), surface

    return work


def phase_retrieval(psf: Any, aperture: Any, diversity: Any, given: dict[str, Any]) -> Work:
    """The host must see when all the stars have finished, so the start, a step and the end are a graph each."""

    def begin() -> Any:
        shifted = (
            torch.fft.ifftshift(x, (-2, -1)) for x in (psf.clamp(min=0).sqrt(), aperture, (1j * diversity).exp())
        )
        amp, pupil, known = shifted
        g = pupil.to(known.dtype).repeat(len(psf), 1, 1)
        error = psf.new_full((len(psf),), np.inf)
        return amp, amp.norm(dim=(2, 3)).norm(dim=1), pupil, known, g, error, torch.zeros_like(error), error > 0

    def step() -> Any:
        amp, size, pupil, known, g, error, steps, going = state
        far = torch.fft.fft2(g[:, None] * known)
        mag = far.abs()
        now = (mag - amp).flatten(1).norm(dim=1) / size
        near = (torch.fft.ifft2(far * (amp / mag), norm="forward") * known.conj()).sum(1)
        torch.where(going[:, None, None], pupil * near.sgn(), g, out=g)
        steps += going
        improves = (error - now >= given["tol"] * now) & (steps < given["maxIter"])
        torch.where(going, now, error, out=error)
        return going.logical_and_(improves).any()

    def end() -> Any:
        _, _, pupil, _, g, error, steps, _ = state
        return torch.fft.fftshift((g * g.sum((1, 2), keepdim=True).conj()).angle() * pupil, (1, 2)), error, steps

    start = _replayed(begin, psf.device)
    state = list(start())
    advance, finish = _replayed(step, psf.device), _replayed(end, psf.device)

    def work() -> Any:
        state[:] = start()
        while advance():
            pass
        return finish()

    return work


def piv_correlate(first: Any, second: Any, size: float, overlap: float) -> Work:
    n, step = int(size), round(size * (1 - overlap))
    axis, steps = _beside(first, np.arange(n), [0, -n, n, -1, 1])

    def work() -> Any:
        windows = torch.stack([first, second]).unfold(1, n, step).unfold(2, n, step).contiguous().double()
        spread, mean = torch.std_mean(windows, (3, 4), keepdim=True)
        a, b = torch.fft.rfft2(windows - mean)
        r = torch.fft.fftshift(torch.fft.irfft2(a.conj() * b, norm="forward"), (2, 3))
        place = r.flatten(2).argmax(2)
        px, py = place // n, place % n
        found = (spread >= 1).all(0)[..., 0, 0] & (torch.minimum(px, py) > 0) & (torch.maximum(px, py) < n - 1)
        cross = r.flatten(2).gather(2, (place[..., None] + steps).clamp(0, n * n - 1))
        fitted = torch.where((cross > 0).all(2, keepdim=True), cross.abs().log(), cross)
        top, before, after = fitted[..., :1], fitted[..., 1::2], fitted[..., 2::2]
        shift = torch.stack([px, py], 2) - n // 2 + (before - after) / (2 * (before + after) - 4 * top)
        near = ((axis - px[..., None]).abs() <= 2)[..., None] & ((axis - py[..., None]).abs() <= 2)[..., None, :]
        ratio = torch.where(found, cross[..., 0] / r.masked_fill(near, 0).amax((2, 3)), 0)
        valid = (ratio > 1.3) & ~shift[..., 0].isnan()
        return *torch.where(valid[..., None], shift, np.nan).unbind(2), valid, ratio

    return work


def pulse_compress_cfar(rx: Any, pulse: Any, config: dict[str, Any]) -> Work:
    (train, guard, reach, factor), bins, taps = tables.cfar(config), rx.shape[1], pulse.numel()
    length = tables.next_power_of_two(bins + taps - 1)
    (taper,) = _beside(rx, np.hamming(taps) / length)

    def at(x: Any, offset: int) -> Any:
        return x[:, reach + offset : bins - reach + offset]

    def work() -> Any:
        matched = torch.fft.fft(pulse * taper, length).conj()
        power = _power(torch.fft.ifft(torch.fft.fft(rx, length) * matched, norm="forward")[:, :bins])
        sums = pad(power.cumsum(1), (1, 0))
        noise = torch.maximum(at(sums, -guard) - at(sums, -reach), at(sums, reach + 1) - at(sums, guard + 1)) / train
        cut = at(power, 0)
        hit = (cut > factor * noise) & (cut > at(power, -1)) & (cut >= at(power, 1))
        p, k = torch.nonzero_static(hit, size=tables.MOST_DETECTIONS * len(rx), fill_value=0).T
        found, counts = torch.stack([p + 1, k + (reach + 1), 10 * torch.log10(cut[p, k] / noise[p, k])]), hit.sum(1)
        return tables.Padded(found, counts.sum()), 10 * torch.log10(power + 2.0**-52), counts

    return work


def sense_unfold(kspace: Any, sens: Any, factor: float, covariance: Any, damping: float) -> Work:
    """A row outside the body keeps its place, as a zero column with a one on the diagonal."""
    (slices, coils, nx, _), folds = sens.shape, int(factor)
    one, coil_one = _beside(sens, np.eye(folds), np.eye(coils))

    def work() -> Any:
        lower = torch.linalg.cholesky_ex(covariance).L
        whiten = torch.linalg.solve_triangular(lower, coil_one, upper=False).to(sens.dtype)
        s = (whiten @ sens.flatten(2)).view(slices, coils, nx, folds, -1).transpose(3, 4)
        a = (whiten @ torch.fft.ifft2(kspace).flatten(2)).view(slices, coils, nx, -1, 1)
        gram = (s[..., None].conj() * s[..., None, :]).sum(1)
        body = _diagonal(gram) > 0
        gram = gram + one * ~body[..., None]
        picture = (_inverse(gram + damping * one) * (s.conj() * a).sum(1)[..., None, :]).sum(-1)
        g_factor = (_diagonal(_inverse(gram)) * _diagonal(gram)).abs().sqrt() * body
        return picture.mT.contiguous(), g_factor.mT.contiguous()

    return work


def stft_denoise(x: Any, rate: float, given: dict[str, Any]) -> Work:
    window, weight = _beside(x, *tables.root_hann(x.shape[1], rate))
    hop = len(window) // 2

    def work() -> Any:
        spectra = torch.fft.rfft(x.unfold(1, 2 * hop, hop) * window)
        power = _power(spectra)
        posterior = power / power[:, : int(given["noiseFrames"])].mean(1, keepdim=True)
        fresh, previous, steps = 0.04 * (posterior - 1).clamp(min=0), torch.ones_like(power[:, 0]), []
        for m in range(power.shape[1]):
            prior = fresh[:, m].add(previous, alpha=0.96)
            steps.append((prior / (1 + prior)).clamp(min=10 ** (given["minGainDb"] / 20)))
            previous = steps[-1] ** 2 * posterior[:, m]
        gains = torch.stack(steps, 1)
        frames = torch.fft.irfft(gains * spectra) * window
        y = pad(frames[..., :hop], (0, 0, 0, 1)) + pad(frames[..., hop:], (0, 0, 1, 0))
        return y.flatten(1) * weight, gains.mean(2)

    return work


def _start(name: str, device: str, args: list[Any], is_data: list[bool], compiled: bool) -> Work:
    place = torch.device(device)
    resident = [torch.tensor(arg.T, device=place) if data else arg for arg, data in zip(args, is_data, strict=True)]
    work: Work = globals()[name](*resident)
    if name != "phase_retrieval":
        work = _replayed(torch.compile(work) if compiled else work, place)

    def call() -> Any:
        results = work()
        if device != "cpu":
            torch.cuda.synchronize(place)
        return results

    return call


def prepare(name: str, device: str, args: list[Any], is_data: list[bool], compiled: bool = False) -> Callable[[], Work]:
    """What gives the call, which waits for its results. No other thread may use the GPU while a graph is captured."""
    if device != "cpu" and not torch.cuda.is_available():
        raise Absent("this PyTorch cannot use CUDA")
    return lambda: _start(name, device, args, is_data, compiled)


def to_numpy(tensor: Any) -> Any:
    return tensor.cpu().numpy()
