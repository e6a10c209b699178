"""Transforms, filters, windows, interpolation and image functions."""

import numpy as np
import pytest
from scipy import interpolate, signal

from harness import EDGE_INPUTS, Error, Snippet, Status, assert_same, each, run, table

FINITE_INPUTS = [given for given in EDGE_INPUTS if "NaN" not in given and "[]" not in given]
WINDOWS = ["hann", "hamming", "blackman", "bartlett", "triang", "rectwin", "gausswin", "tukeywin", "blackmanharris"]
PACKAGES = "pkg load signal; pkg load image; "

test_transforms = table(
    each(["fft(x)", "ifft(x)", "fft2(x)", "ifft2(x)", "fftn(x)", "ifftn(x)"], [*FINITE_INPUTS, "x = []"]),
    ["fft(A, 8)", "fft(A, 2, 2)", "ifft(A, [], 3)", "fft2(A, 4, 7)", "fftn(A, [2 6 3])", "ifftn(A)", "fft(A > 0)"],
    ["isnan(fft([1 NaN 3]))", "fft(A(:, []))"],
    Snippet("fft(int8(A))", oracle="fft(double(int8(A)))"),
    Snippet("fft(A(1), 4)", oracle="fft([A(1); 0; 0; 0])"),
    Snippet("ifft(z, 'symmetric')", oracle="real(ifft([real(z(1)), z(2:3), real(z(4)), conj(z([3 2]))]))"),
    Snippet("ifft(z, 5, 2, 'symmetric')", oracle="real(ifft([real(z(1)), z(2:3), conj(z([3 2]))]))"),
    Snippet("ifft2(fft2(A) + 1e-14i, 'symmetric')", oracle="A"),
    Snippet("fft(A, -1)", error="negative"),
    given="A = randn(3, 5, 2); z = complex(randn(1, 6), randn(1, 6))",
)

test_symmetric_spectra_give_real_signals = table(
    [
        Snippet(
            f"y = ifft({spectrum}); y1 = isreal(y); y2 = max(y);",
            oracle=f"""
            y = ifft({spectrum}); y1 = norm(imag(y(:))) < 1e-9; if y1, y = real(y); end; y2 = max(y);""",
        )
        for spectrum in (
            "fft(x)",
            "fft(x) .* conj(fft(flip(x))) + 1",
            "abs(fft(x)) .^ 2",
            "fft(x) .* even",
            "fft(x) .* x",
            "fft(x) * 1i",
            "ifftshift(fftshift(fft(x)) .* fftshift(even))",
            "given",
            "[given(1:4); conj(given(4:-1:2))]",
            "given .* x",
        )
    ],
    Snippet(
        "y = x; for k = 1:40, y = ifft(fft(y) .* even / 4); end", oracle="y = real(ifft(fft(x) .* (even / 4) .^ 40));"
    ),
    "y = x; for k = 1:40, y = ifft(fft(y) .* x / 3); end",
    Snippet("y = ifft2(fft2(x * x') .* (even * even'));", oracle="y = real(ifft2(fft2(x * x') .* (even * even')));"),
    Snippet("F = fftshift(fft2(x * (1:6))); F(3:5, 3:5) = 0; y = isreal(ifft2(ifftshift(F)));", oracle="y = true;"),
    Snippet("[~, y] = max(reshape(abs(fft2(cos(2 * pi * ((0:6)' * 2 / 7 + (0:8) / 3)) + x / 99)), [], 1));"),
    given="x = randn(7, 1) - 2; even = [1; 2; 3; 4; 4; 3; 2]; given = [5; 1i; 2; 3-1i; 3+1i; 2; -1i]",
)

# Arrays this large are not left to the host.
test_symmetry_in_kernels = table(
    Snippet("ifft(fft(X) .* even)", oracle="real(ifft(fft(X) .* even))"),
    Snippet("ifft(F)", oracle="real(ifft(F))"),
    Snippet("F = fft2(X); y = isequal(F, conj(F([1, end:-1:2], [1, end:-1:2])));", oracle="y = true;"),
    given="X = randn(15, 12); even = cos(min(0:14, 15:-1:1)'); F = fft(X)",
    compiled=True,
)

test_windows = table(
    each(
        [f"{name}(n)" for name in WINDOWS]
        + ["kaiser(n, 6)", "chebwin(n, 60)", "hann(n, 'periodic')", "hamming(n, 'periodic')", "tukeywin(n, 0)"],
        ["n = 1", "n = 8", "n = 9"],
    ),
    Snippet("hanning(n)", oracle="hann(n + 2)(2:end - 1)"),
    Snippet("hann(0)", oracle="zeros(0, 1)"),
    Snippet("hann(-n)", error="negative"),
    given=PACKAGES + "n = 6",
)

test_filters = table(
    each(["filter([1 2 3], 2, x)", "filter([1 2], [2 -1 0.5], x)", "conv2(x, [1 2; 3 4], 'same')"], EDGE_INPUTS),
    each(["filter(b, a, A, M)", "filter(b, 1, v, [1 2])"], "", nargout=2),
    each(
        [f"conv(v, b, '{part}')" for part in ("full", "same", "valid")],
        ["", "b = [1i 2 3 4]", "v = single(v'); b = b'"],
    ),
    [f"conv2(A, M, '{part}')" for part in ("full", "same", "valid")],
    ["conv2(b, a, A)", "conv2(M, A, 'same')", "conv2(M, A, 'valid')", "filter2(M, A)", "xcorr2(A, M)", "conv(b, v)"],
    ["convn(cat(3, A, A), ones(2, 1, 2), 'same')", "filter(b, a, cat(3, A, A), [], 2)", "filter(1, a, v(v > 0))"],
    ["filtfilt(b, a, v)", "filtfilt(b, 1, A)", "fftfilt(b, v)", "fftfilt(b, A)", "cconv(v, b)", "cconv(v, b, 5)"],
    ["sosfilt([b, a; a, 1 0.1 0], v)", "medfilt1(v)", "medfilt1(A, 4)"],
    each(["xcorr(v)", "xcorr(v, b)", "xcorr(v', 3)", "xcorr(v, 1i * flip(v), 'coeff')", "xcorr(A, 2)"], "", nargout=2),
    ["xcorr(v, 'unbiased')", "xcorr(v, flip(v), 14, 'biased')"],
    each(
        ["butter(3, 0.3)", "butter(4, 0.6, 'high')", "butter(2, [0.2 0.5])", "butter(3, [0.2 0.5], 'stop')"],
        "",
        nargout=2,
    ),
    each(["freqz(b, a, 8)", "freqz(b, a, 8, 'whole', 100)", "freqz(b, 1, [0.1 0.5])", "deconv(v, a)"], "", nargout=2),
    Snippet("filter(b, [0 1], v)", error="zero"),
    given=PACKAGES + "v = randn(1, 12); A = randn(9, 3); M = randn(2, 3); b = [0.2 0.5 0.1]; a = [1 -0.4 0.2]",
)

test_signals = table(
    each(["dct(x)", "idct(x)", "downsample(x, 2)"], FINITE_INPUTS),
    ["hilbert(v)", "hilbert(A)", "hilbert(single(v), 15)", "dct(v, 16)", "idct(A, 11)", "dct2(A)", "idct2(A, 10, 4)"],
    [
        "unwrap(9 * v)",
        "unwrap(9 * A, [], 2)",
        "unwrap(9 * v, 5)",
        "upsample(A, 3, 1)",
        "czt(v)",
        "czt(A, 4, exp(-0.1i), 1i)",
    ],
    ["buffer(v, 5)", "buffer(v, 5, 2)", "buffer(v, 5, 2, 'nodelay')", "square(9 * v)", "sawtooth(9 * v, 0.3)"],
    ["chirp(v, 1, 2, 5)", "chirp(v, 1, 2, 5, 'quadratic')", "interpft(1i * A, 4)", "interpft(A, 4, 2)"],
    Snippet("unwrap([0 NaN 6 12.5])", oracle="[0, NaN, 6 - 2 * pi, 12.5 - 4 * pi]"),
    Snippet("interpft(v, 30)", oracle="real(interpft(v, 30))"),
    Snippet("unwrap([])", oracle="[]"),
    Snippet("downsample(v, 2, 2)", oracle="error('phase')", error="phase"),
    given=PACKAGES + "v = randn(1, 12); A = randn(9, 3)",
)

METHODS = ("linear", "nearest", "previous", "next", "spline", "pchip")

test_interpolation = table(
    [f"interp1(x, v, q, '{method}', -9)" for method in METHODS],
    [f"interp1(x, [v; 1i * v]', q, '{method}', 'extrap')" for method in ("linear", "nearest", "spline", "pchip")],
    [
        "interp1(v, [1.5 2; 7 NaN])",
        "interp1(flip(x), v, q)",
        "interp1(x([2 1 5 4 3]), v, q)",
        "interp1(x, single(v), q)",
    ],
    ["interp1(x, v, [])", "interp1(x, v, 2.2)", "spline(x, v, q)", "spline(x(1:3), v(1:3), q)", "pchip(x, [v; -v], q)"],
    ["interp2(A, q, q / 2)", "interp2(A, q, q', 'linear', 0)", "interp2(A, 2)", "interp2(A, q, q, 'nearest')"],
    ["interp2(x, 1:4, A, q, q')", "[X, Y] = meshgrid(x, 4:-1:1); y = interp2(X, Y, A, q, q);"],
    Snippet("interp2(x, 1:4, A, q, q', 'spline')", oracle="spline(1:4, spline(x, A, q)', q)'"),
    Snippet("interp2((1:4)' .^ 2 * (1:5) .^ 2, [1.5 4.2], [1.1 2.5], 'cubic')", oracle="[1.65 10.5] .^ 2"),
    Snippet("interp1(x, v, [1 NaN 7])", "v(2) = NaN", oracle="[NaN NaN v(5)]"),
    Snippet("interp1([1 1 2], v(1:3), q)", oracle="error('repeated')", error="distinct"),
    given="x = [0 1 2.5 4 7]; v = randn(1, 5); q = [-1 0 0.4 1 2.6 3.9 7 8]; A = randn(4, 5)",
)

test_images = table(
    each(["imfilter(P, h)", "imfilter(P, h, 'symmetric', 'conv')"], ["", "P = single(P)"]),
    Snippet("imfilter(P, h(1:2, :), 'full')", oracle="filter2(h(1:2, :), P, 'full')"),
    [
        "imfilter(U, h / 4, 'circular')",
        "imfilter(cat(3, P, P, P), h(1:2, 1:2), 2)",
        "medfilt2(P)",
        "medfilt2(U, [3 5], 'symmetric')",
    ],
    [f"fspecial({kind})" for kind in ("'average', [2 3]", "'gaussian', 5, 1.2", "'laplacian'", "'sobel'", "'prewitt'")],
    [
        "fspecial('unsharp')",
        "fspecial('disk', 3)",
        "mean2(U)",
        "im2double(U)",
        "im2single(U)",
        "im2uint8(P)",
    ],
    ["mat2gray(P)", "mat2gray(U, [10 90])", "phantom(32)", "smooth3(cat(3, P, 2 * P, P .^ 2))"],
    Snippet("rgb2gray(cat(3, P, P / 2, P / 3))", tol=1e-5),
    ["imresize(P, 2)", "imresize(P, 0.5, 'bilinear')", "imresize(P, [3 11])", "imresize(U, 3, 'nearest')"],
    Snippet("std2(U)", oracle="std(double(U(:)))"),
    Snippet(
        "imresize(P, [4 11])",  # some versions of Octave's smooth only by whole factors
        oracle="""
        d = abs((1:4)' * 1.5 - 0.25 - (-2:9)) / 1.5;
        W = (d <= 1) .* polyval([1.5 -2.5 0 1], d) + (d > 1 & d <= 2) .* polyval([-0.5 2.5 -4 2], d);
        y = imresize(W ./ sum(W, 2) * P([3:-1:1, 1:6, 6:-1:4], :), [4 11]);""",
    ),
    Snippet("imgaussfilt(P, 1.2)", oracle="imfilter(P, fspecial('gaussian', 7, 1.2), 'replicate')"),
    Snippet("imgaussfilt3(cat(3, P, P))", oracle="repmat(imfilter(P, fspecial('gaussian'), 'replicate'), 1, 1, 2)"),
    Snippet(
        "fspecial('log', 5, 1)",
        oracle="""
        r = (-2:2) .^ 2 + (-2:2)' .^ 2; y = fspecial('gaussian', 5, 1) .* (r - 2); y = y - mean(y(:));""",
    ),
    given=PACKAGES + "P = rand(6, 8); U = uint8(255 * P); h = randn(3)",
)

# What Octave lacks or defines otherwise, from the definitions.
test_designs_and_spectra = table(
    Snippet("fir1(10, 0.3)", oracle="y = sinc(0.3 * t) .* hamming(11)'; y = y / sum(y);"),
    Snippet("fir1(9, 0.3, 'high', 'noscale')", oracle="(sinc(t) - 0.3 * sinc(0.3 * t)) .* hamming(11)'"),
    Snippet(
        "fir1(10, [0.2 0.6], hann(11))",
        oracle="""
        y = (0.6 * sinc(0.6 * t) - 0.2 * sinc(0.2 * t)) .* hann(11)'; y = y / sum(y .* cos(0.4 * pi * t));""",
    ),
    Snippet(
        "spectrogram(x, 8, 4, 16, 100)",
        nargout=3,
        oracle="""
        y1 = fft(x((1:8)' + (0:4:12)) .* hamming(8), 16)(1:9, :); y2 = (0:8)' * 6.25; y3 = (4:4:16) / 100;""",
    ),
    Snippet(
        "periodogram(x, [], 22, 11, 'centered')",
        oracle="y1 = circshift(abs(fft(x)) .^ 2, 10) / 242; y2 = (-10:11)' / 2;",
        nargout=2,
    ),
    Snippet("sum(pwelch(x, ones(22, 1), 0, 22, 22))", oracle="mean(x .^ 2)"),
    Snippet("interp1(1:6, [0 0 0 1 1 1], [1.5 3.5 5.5], 'makima')", oracle="[0 0.5 1]"),
    Snippet("chirp(t, 1, 2, 4, 'logarithmic')", oracle="cos(2 * pi * (2 .^ t - 1) / log(2))"),
    given=PACKAGES + "t = -5:5; x = randn(22, 1)",
)

test_more_of_the_toolboxes = table(
    ["upfirdn(v, b, 3, 2)", "upfirdn(P, b, 1, 3)", "sgolayfilt(v, 2, 5)", "sgolayfilt(P, 1, 3)", "dftmtx(5)"],
    each(
        ["cheby1(4, 1, 0.3)", "cheby1(3, 0.5, 0.6, 'high')", "cheby1(2, 1, [0.2 0.5])", "periodogram(v')"],
        "",
        nargout=2,
    ),
    ["ppval(spline(1:12, v), [0 2.5; 7 13])", "ppval(pchip(1:12, v), 3.3)", "ppval(mkpp([0 1 2], [1 2; 3 4]), v)"],
    ["interp3(V, 1 + 3 * P, 1 + P, 1 + P .^ 2)", "interp3(1:8, 2:2:12, [0 1], V, 9 * P, 9 * P, P, 'nearest', 0)"],
    "psf2otf(P, [8 9])",
    Snippet("otf2psf(psf2otf(P, [8 9]), [6 8])", oracle="P"),
    each(["bwlabel(P > 0.6)", "bwlabel(P > 0.4, 4)", "bwlabel(P > 2)"], "", nargout=2),
    "r = bwconncomp(P > 0.6); y = cellfun(@sort, r.PixelIdxList, 'UniformOutput', false);",
    given=PACKAGES + "v = randn(1, 12); b = [0.2 0.5 0.1 0.3]; P = rand(6, 8); V = rand(6, 8, 2)",
)

NOISE = np.random.default_rng(1).standard_normal(90)


@pytest.mark.parametrize(
    ("code", "want"),
    [
        ("resample(x, 6, 4)", signal.resample_poly(NOISE, 3, 2)),
        ("resample(x, 1, 4)", signal.resample_poly(NOISE, 1, 4)),
        ("decimate(x, 3)", signal.filtfilt(*signal.cheby1(8, 0.05, 0.8 / 3), NOISE, padlen=24)[2::3]),
        ("taylorwin(20, 5, -35)", signal.windows.taylor(20, 5, 35, norm=False)),
        ("flattopwin(9)", signal.windows.flattop(9)),
        ("nuttallwin(9)", signal.windows.nuttall(9)),
        ("fir1(20, [0.2 0.5], 'stop')'", signal.firwin(21, [0.2, 0.5])),
        ("pwelch(x, 32, 8, 64, 10)", signal.welch(NOISE, 10, np.hamming(32), 32, 8, 64, detrend=False)[1]),
        ("pchip(1:90, x, (0.5:91)')", interpolate.pchip_interpolate(np.arange(1, 91), NOISE, np.arange(0.5, 91))),
    ],
)
def test_against_scipy(code: str, want: np.ndarray) -> None:
    (got,) = run(f"function y = f(x)\ny = {code};", NOISE[:, None])
    assert_same(got, want[:, None])


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ("", {}),
        (", 'MinPeakHeight', 0.5, 'MinPeakDistance', 4", {"height": 0.5, "distance": 5}),
        (", 'MinPeakProminence', 1.5", {"prominence": 1.5}),
        (", 'MinPeakHeight', 9", {"height": 9}),
    ],
)
def test_findpeaks(options: str, limits: dict[str, float]) -> None:
    got = run(f"function [h, at, w, p] = f(x)\n[h, at, w, p] = findpeaks(x{options});", NOISE[:, None])
    at, found = signal.find_peaks(NOISE, width=0, **limits)
    for ours, theirs in zip(got, [NOISE[at], at + 1.0, found["widths"], found["prominences"]], strict=True):
        assert_same(ours, theirs[:, None])


@pytest.mark.parametrize(
    "code", ["histcounts(x)", "besselj(0, x + 1i)", "rng('shuffle')", "int8(x) * 1i", "spline(1:2, x)"]
)
def test_missing_forms_are_refused(code: str) -> None:
    with pytest.raises(Error) as caught:
        run(f"function y = f(x)\ny = {code};", np.arange(1.0, 5))
    assert (caught.value.status, caught.value.line) == (Status.UNSUPPORTED, 2)


# A count of an integer class must not bring its rounding and saturation into the function.
test_counts_of_an_integer_class = table(
    [
        Snippet(f"f = @(n) {code}; y = isequal(f(int8(k)), f(k));", oracle="y = true;", name=code)
        for code in (
            "upsample(x, n)",
            "buffer(x, n, n - 2)",
            "movmean(x, n)",
            "interpft(x, n)",
            "dct(x, n)",
            "hilbert(x, 20 * n)",
            "xcorr(x, n)",
            "resample(x, n, 2)",
            "sgolayfilt(x, 2, n)",
            "filter([n 1], n + 2, x)",
            "fir1(n, 0.3)",
            "butter(n, 0.3)",
            "kaiser(n, n)",
            "interp1(1:2:120, x, n - 1)",
            "interp1(n:n + 59, x, 7.5)",
            "linspace(0, n, n)",
            "prctile(x, n)",
            "fspecial('gaussian', n, n)",
            "medfilt2(reshape(x, 6, 10), [n n])",
            "pwelch(x, 4 * n, n, 8 * n, n)",
        )
    ],
    given="x = randn(60, 1); k = 5",
)

# Whatever breaks the symmetry of a spectrum must be seen to.
test_broken_symmetry = table(
    [
        f"F = fft(x); {change}; y = ifft(F);"
        for change in (
            "F(2) = 0",
            "F(x > 0) = 2 * F(x > 0)",
            "F = F(end:-1:1)",
            "F = fftshift(F)",
            "F = imag(F)",
            "F = sqrt(-abs(F))",
            "if x(1) < 9, F = 1i * F; end",
            "for k = 1:40, F = F .* exp(0.01i * k); end",
            "while abs(F(1)) < 99, F = 2 * F + x; end",
        )
    ],
    given="x = randn(7, 1)",
)
