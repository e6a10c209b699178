"""Steps that call factorizations, page functions, real and non-uniform transforms, and other library functions."""

from .array_code import dominant, transform
from .writer import INEXACT, Var, resized

SPECTRUM = {"bound": INEXACT, "is_complex": True}
LARGEST_FACTORED = 12  # iterative methods are slow in the interpreter


def factorization(w, x):
    """Results that do not depend on a method's choice of signs or order."""
    if w.has_gaps or min(x.shape[:2]) > LARGEST_FACTORED or not w.affords(400 * min(x.shape[:2]) ** 3):
        return x
    a = dominant(w, x)
    n, (p, q, r) = a.shape[0], (w.name("t") for _ in range(3))
    square, column, scalar = a.shape, (n, 1, 1), (1, 1, 1)
    before, text, shape = w.pick(
        ("", f"det({a} / {n + 1})", scalar),
        (f"[{p}, {q}, {r}] = lu(flipud({a}));", f"{p} + {q} + {r}", square),
        (f"[{p}, {q}] = qr({a});", f"abs({q}) + {p} * {q}", square),
        (f"{p} = chol({a} * {a}' + eye({n}), 'lower');", f"{p}' \\ ({p} \\ {a}(:, 1)) * {n}", column),
        ("", f"[{a}; eye({n})] \\ [{a}(:, end); {a}(:, 1)]", column),
        ("", f"{a}.' / {a}", square),
        ("", f"triu({a}) \\ {a}", square),
        ("", f"svd({a})", column),
        ("", f"eig({a} + {a}')", column),
        ("", f"pinv({a}) * {n}", square),
        ("", f"expm({a} / {n + 1})", square),
        ("", f"({a} / {n}) ^ 3", square),
        ("", f"trace({a}) + norm({a}, 1) - norm({a}, 'fro')", scalar),
        ("", f"lu_nopivot({a})", square),
    )
    if before:
        w.line(before)
    return w.let(text, a, shape=shape)


def pages(w, x):
    rows, columns, count = x.shape
    n = min(rows, columns, 20)
    if w.has_gaps or not w.affords(x.count * max(rows, columns)):
        return x
    if w.chance(0.4):
        y = w.data((columns, w.pick(1, 3, 8), w.pick(1, count)))
        text, shape, bound = w.pick(
            (f"pagemtimes({x}, {y})", (rows, y.shape[1], count), columns * x.bound * y.bound),
            (f"pagemtimes({x}, 'ctranspose', {x}, 'none')", (columns, columns, count), rows * x.bound**2),
            (f"pagectranspose({x})", (columns, rows, count), x.bound),
        )
        return w.let(text, x, shape=shape, bound=bound)
    corner = w.let(f"{x}(1:{n}, 1:{n}, :)", x, shape=(n, n, count))
    a = w.let(f"{corner} ./ (1 + abs({corner})) + full({n + 1} * eye({n}))", corner, bound=INEXACT)
    forms = f"pageinv({a}) * {n}", f"pagemldivide(flip({a}, 1), {corner})", f"pagemrdivide({corner}, {a})"
    return w.let(w.pick(*forms, f"lu_nopivot({a})"), a)


def real_transform(w, x):
    """Spectra of real data, whose symmetry the compiler follows."""
    if w.has_gaps:
        return transform(w, x)
    x, axis = w.real(x), w.axis(x)
    n, dim, line = x.shape[axis], axis + 1, resized((1, 1, 1), axis, x.shape[axis])
    s = w.let(f"fft({x}, [], {dim})", x, **SPECTRUM)
    other = f"fft({w.data(w.pick(line, x.shape))}, [], {dim}) / {n**0.5:.1f}"
    if n == 1:
        return s
    if w.chance(0.2):
        half = s.at({axis: f"1:{n // 2 + 1}"})
        return w.let(f"abs({half}) / {n**0.5:.1f}", x, shape=resized(x.shape, axis, n // 2 + 1), bound=INEXACT)
    distance = f"reshape(min(0:{n - 1}, {n}:-1:1), {list(line)})"
    spectra = f"{s} .* {other}", f"conj({s}) + {other}", f"{s} .* ({distance} < {n / 4})", f"{s} ./ (1 + {distance})"
    spectrum = w.pick(*spectra, f"abs({s}) .^ 2 / {8 * n}", f"real({s})", f"{s} .* {w.data(line)}")
    if w.chance(0.3):
        return w.let(f"ifft({spectrum}, [], {dim})", x, **SPECTRUM)
    text = w.pick("ifft({}, [], {}, 'symmetric')", "real(ifft({}, [], {}))").format(spectrum, dim)
    return w.let(text, x, bound=INEXACT)


def nonuniform(w, x):
    axis = w.axis(x)
    n, count = x.shape[axis], w.pick(1, 5, 32, 200)
    if w.has_gaps or not w.affords(4 * x.count * count):
        return x
    times = w.pick(f"(0:{n - 1})'", f"{w.argument((n, 1, 1), 'double', -400, 400)} / 16")
    frequencies = w.pick(f"(0:{count - 1})' / {count}", f"{w.argument((count, 1, 1), 'double', -99, 99)} / 256")
    text = f"nufft({x}, {times}, {frequencies}, {axis + 1}) / {n**0.5:.1f}"
    return w.let(text, x, shape=resized(x.shape, axis, count), **SPECTRUM)


# Smooth functions of t, which lies between -1 and 1.
SMOOTH = (
    "sin(3 * {t}) .* cos({t})", "exp({t})", "expm1({t}) + log1p({t} / 2)", "erf({t}) - erfc({t})", "tan({t})",
    "atan2({t}, 2 - {t})", "hypot({t}, 2)", "sinh({t}) + cosh({t})", "asinh({t}) + atanh({t} / 2)", "gamma({t} + 3)",
    "asin({t} / 2) - acos({t} / 2)", "(2 + {t}) .^ {t}", "log2(2 + {t})", "sinc({t})", "polyval([1, -2, 3], {t})",
    "sind(90 * {t})", "gammaln({t} + 4)", "nthroot({t} + 2, 3)", "10 .^ {t}", "angle(2 + 1i * {t})",
    "interp1(-2:2, [3, 1, 4, 1, 5], {t})",
)  # fmt: skip
# Functions of the columns of a matrix m of at least four rows, and how many rows they add.
COLUMNWISE = (
    ("diff({m})", -1), ("diff({m}, 2, 1)", -2), ("cumtrapz({m})", 0), ("detrend({m})", 0), ("{m} - trapz({m})", 0),
    ("conv2({m}, [1; -2; 3])", 2), ("conv2({m}, [1; 2], 'valid')", -1), ("filter([1, 2, 3], 2, {m})", 0),
    ("imag(hilbert({m}))", 0), ("dct({m})", 0), ("idct({m})", 0), ("{m} - vecnorm({m})", 0), ("{m} + var({m})", 0),
    ("{m} - dot({m}, flipud({m})) / 9", 0), ("cumprod(cos({m} / 9))", 0), ("{m} .* prod(cos({m} / 9))", 0),
    ("medfilt1({m}, 3)", 0), ("{m} - rms({m})", 0), ("real(interpft({m}, size({m}, 1) + 3))", 3),
    ("padarray({m}, [1, 0], 'replicate')", 2), ("interp1({m}, (1.5:size({m}, 1))')", -1),
)  # fmt: skip


def smooth(w, x):
    x = w.real(x)
    t = w.let(f"{x} ./ (1 + abs({x}))", x, bound=INEXACT)
    return t if w.has_gaps else w.let(f"{w.float_class}({w.pick(*SMOOTH).format(t=t)})", t)


def columnwise(w, x):
    if x.count < 4 or w.has_gaps or x.count > 5000:
        return x
    rows = x.shape[0] if x.shape[0] >= 4 else x.count
    m = w.let(f"reshape({w.real(x)}, {rows}, [])", Var("", (rows, x.count // rows, 1)))
    form, added = w.pick(*COLUMNWISE)
    return w.let(f"{w.float_class}({form.format(m=m)})", m, shape=resized(m.shape, 0, rows + added))
