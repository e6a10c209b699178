"""Steps of whole-array code. Each takes a writer and a variable of any shape, and returns the variable it makes."""

import math

from .writer import INEXACT, Var, resized, sizes


def joined(x, y, bound):
    return {"bound": bound, "is_complex": x.is_complex or y.is_complex}


def arithmetic(w, x):
    y = w.partner(x)
    text, bound = w.pick(
        (f"{x} + {y}", x.bound + y.bound),
        (f"{y} - 2 * {x}", 2 * x.bound + y.bound),
        (f"{x} .* {y}", x.bound * y.bound),
        (f"{x} ./ (1 + abs({y}))", INEXACT),
    )
    return w.let(text, x, **joined(x, y, bound))


def elementwise(w, x):
    if x.is_complex:
        return w.pick(w.real, lambda x: w.let(f"conj({x}) * (0.5 - 1i)", x))(x)
    if x.is_exact and w.chance(0.5):
        forms = ["mod({0}, 7)", "min(max({0}, -3), 5)", "sign({0})", "min(abs(floor({0} / 2)), 9)"]
        forms += [f"{w.float_class}({form})" for form in ("{0} > 1", "uint8({0}) / 32", "int8({0}) * 30 / 16")]
        return w.let(w.pick(*forms).format(x), x, bound=9)
    if w.chance(0.2):
        return w.let(f"{x} .* exp(1i * tanh({x}))", x, bound=INEXACT, is_complex=True)
    forms = "{0} / 3", "sqrt(abs({0}) + 1)", "tanh({0} / 8)", "max({0}, 0.5)", "log(2 + abs({0}))"
    forms += ("atan(sqrt(abs({0}) + 2) ./ (1 + {0} .^ 2)) ./ sqrt(log(3 + abs({0})))",)
    return w.let(w.pick(*forms).format(x), x, bound=INEXACT)


def window(w, size):
    """The text and the length of a range of subscripts."""
    first = w.random.randint(1, min(size, 5))
    last = w.random.randint(max(first, size - 4), size)
    step = w.pick(1, 1, 1, 2, 3)
    length = (last - first) // step + 1
    if w.chance(0.2):
        return f"{last}:-{step}:{first}", length
    return f"{first}:{step}:end-{size - last}".replace(":1:", ":"), length


def part(w, x):
    chosen = {axis: window(w, x.shape[axis]) for axis in (w.axis(x), w.axis(x))}
    shape = tuple(chosen[axis][1] if axis in chosen else x.shape[axis] for axis in range(3))
    return w.let(x.at({axis: text for axis, (text, _) in chosen.items()}), x, shape=shape)


def shift(w, x):
    axis = w.axis(x)
    size, dim = x.shape[axis], axis + 1
    forms = [f"{name}({x}, {dim})" for name in ("fftshift", "ifftshift", "flip")]
    forms += [f"circshift({x}, {w.pick(1, -1, 5, None) or f'double({w.subscript(size)})'}, {dim})"]
    forms += [x.at({axis: w.pick("[1, 1:end-1]", "[2:end, 1]", f"min((1:{size}) + 2, {size})")})]
    return w.let(w.pick(*forms), x)


def transpose(w, x):
    if x.shape[2] == 1 and w.chance(0.8):
        return w.let(w.pick(f"{x}.'", f"{x}'"), x, shape=(x.shape[1], x.shape[0], 1))
    order = w.random.sample(range(3), 3)
    return w.let(f"permute({x}, {[axis + 1 for axis in order]})", x, shape=tuple(x.shape[axis] for axis in order))


def reshape(w, x):
    a, b, c = x.shape
    factor = w.pick(*(n for n in range(1, 65) if x.count % n == 0))
    shape = w.pick((a * b, c, 1), (a, b * c, 1), (x.count, 1, 1), (b, a, c), (factor, x.count // factor, 1))
    return w.let(f"reshape({x}, {sizes(shape)})", x, shape=shape)


def concatenate(w, x):
    if not w.affords(2 * x.count):
        return x
    axis = w.pick(w.axis(x), w.random.randrange(3))
    other, added = w.pick((f"-{x}", x.shape[axis]), (x.at({axis: 1}), 1), (w.zeros(resized(x.shape, axis, 1)), 1))
    pair = ", ".join(w.random.sample([str(x), other], 2))
    return w.let(f"cat({axis + 1}, {pair})", x, shape=resized(x.shape, axis, x.shape[axis] + added))


def gather(w, x):
    if min(x.shape[:2]) > 1 and w.chance(0.3):
        return w.let(f"{x}({w.places(x.shape, x.count)})", x)
    axis = w.axis(x)
    length = w.pick(x.shape[axis], w.random.randint(1, x.shape[axis]))
    return w.let(x.at({axis: w.places((1, length, 1), x.shape[axis])}), x, shape=resized(x.shape, axis, length))


def stencil(w, x):
    axes = [axis for axis in range(3) if x.shape[axis] > 2]
    if not axes:
        return x
    if x.shape[2] == 1 and w.chance(0.25):
        taps = w.argument((w.pick(1, 3, 4), w.pick(1, 3), 1), w.float_class, -2, -1)  # Octave skips 0 * NaN
        return w.let(f"conv2({x}, {taps}, 'same')", x, bound=24 * x.bound)
    inside = dict.fromkeys(w.random.sample(axes, w.random.randint(1, len(axes))), "2:end-1")
    y = w.let(w.pick(str(x), w.zeros(x.shape)), x, bound=10 * x.bound)
    source = w.pick(x, x, y)
    terms = [source.at(inside | {axis: w.pick("1:end-2", "3:end")}) for axis in [*inside, *inside]]
    w.line(f"{y.at(inside)} = {' + '.join(terms)} - 3 * {x.at(inside)};")
    return y


def assign(w, x):
    axis = w.axis(x)
    size, (text, length) = x.shape[axis], window(w, x.shape[axis])
    y, cut = w.let(str(x), x, bound=2 * x.bound + 3), w.subscript(size)
    own, listed = y.at({axis: f"1:{length}"}), w.places((1, length, 1), size)
    lines = f"[{w.subscript(size)}, {cut}]"
    target, value = w.pick(
        (text, own),
        (text, "3"),
        (listed, own),
        (listed, f"{y.at({axis: listed})} + {own}"),
        (lines, y.at({axis: f"fliplr({lines})"})),
        (f"1:{cut}", f"2 * {y.at({axis: f'end+1-({cut}):end'})}"),
    )
    w.line(f"{y.at({axis: target})} = {value};")
    return y


def masked(w, x):
    mask = w.name("m")
    w.line(f"{mask} = {w.exact(x)} {w.pick('> 0', '< 3', '== 1', '> 900')};")
    if w.chance(0.25):
        return w.let(f"sum({x}({mask})) + nnz({mask})", x, shape=(1, 1, 1), bound=(x.bound + 1) * x.count)
    y = w.let(str(x), x, bound=x.bound * x.count + 2)
    forms = ["2", f"-{x}({mask})", f"cumsum({x}({mask}))", f"flip({x}({mask}))"]
    w.line(f"{y}({mask}) = {w.pick(*forms, *[f'sort({x}({mask}))'] * x.is_exact)};")
    return y


def reduce(w, x):
    axis = w.axis(x)
    line, dim, shape = w.pick(*[(x, axis + 1, resized(x.shape, axis, 1))] * 3, (f"{x}(:)", 1, (1, 1, 1)))
    length = x.count // math.prod(shape)
    forms = [(f"sum({line}, {dim})", x.bound * length), (f"mean({line}, {dim})", INEXACT)]
    if not x.is_complex:
        forms += [(f"{w.pick('max', 'min')}({line}, [], {dim})", x.bound), (f"std({line}, 1, {dim})", INEXACT)]
    if x.is_exact:
        forms += [(f"{w.float_class}({w.pick('any', 'all')}({line} > 6, {dim}))", 1)]
    if x.is_exact and w.chance(0.25):
        at = w.name("i")
        w.line(f"[~, {at}] = {w.pick('max', 'min')}({line}, [], {dim});")
        forms = [(f"{w.float_class}({at})", length)]
    text, bound = w.pick(*forms)
    y = w.let(text, x, shape=shape, bound=bound)
    return w.let(f"{x} - {y}", x, bound=x.bound + bound) if w.chance(0.5) else y


def scan(w, x):
    axis = w.axis(x)
    size, dim = x.shape[axis], axis + 1
    forms = [(f"cumsum({x}, {dim})", x.bound * size)] * 3
    forms += [(f"flip(cumsum(flip({x}, {dim}), {dim}), {dim})", x.bound * size)]
    forms += [(f"filter([1 2], [1 -0.5], {x}, [], {dim})", INEXACT)] * (size < 5000)
    forms += [(f"cumsum(cumsum({x}, 1), 2)", x.bound * x.count)] * 2
    forms += [(f"{w.pick('cummax', 'cummin')}({x}, {dim})", x.bound)] * (not x.is_complex)
    text, bound = w.pick(*forms)
    return w.let(text, x, bound=bound)


def table_of_sums(w, x):
    picture = w.argument(x.shape, *w.pick(("uint8", 0, 255), ("int16", -999, 999), ("logical", 0, 1)))
    first, second = w.random.sample([1, w.pick(2, 2, 3) if x.shape[2] > 1 else 2], 2)
    pixels = w.pick("double({})", "double({}) .^ 2", "double(flipud({}))", "3 - double({})").format(picture)
    y = w.let(f"{w.float_class}(mod(cumsum(cumsum({pixels}, {first}), {second}), 1021))", Var("", x.shape, 1021))
    return w.let(f"{y} + {x}", x, bound=x.bound + y.bound) if w.chance(0.4) else y


def sort(w, x):
    axis, x, order = w.axis(x), w.real(x), w.pick("ascend", "descend")
    call = f"sort({x}, {axis + 1}, '{order}')"
    if x.is_exact and w.chance(0.5):
        at = w.name("i")
        w.line(f"[~, {at}] = {call};")
        return w.let(f"{w.float_class}({at})", x, bound=x.shape[axis])
    if w.chance(0.2):
        return w.let(f"median({x}, {axis + 1})", x, shape=resized(x.shape, axis, 1), bound=INEXACT)
    return w.let(call, x)


def bins(w, x):
    x, count = w.real(x), w.pick(1, 7, 256, 2049, 5000)
    if not w.affords(count):
        return x
    places, shape = w.places((x.count, 1, 1), count), (count, 1, 1)
    if w.chance(0.2):
        return w.let(f"{w.float_class}(histc(double({places}), (1:{count})', 1))", x, shape=shape, bound=x.count)
    text = f"accumarray({places}, {x}(:), [{count}, 1]{w.pick('', '', ', @max', ', @min')})"
    return w.let(text, x, shape=shape, bound=x.bound * x.count)


def transform(w, x):
    """Which part of an element a NaN reaches depends on the method, so both are then made NaN."""
    y = any_transform(w, x)
    return w.let(f"{y} + 0 * abs({y})", y) if w.has_gaps else y


def any_transform(w, x):
    axis = w.axis(x)
    size, dim, spectrum = x.shape[axis], axis + 1, {"bound": INEXACT, "is_complex": True}
    if x.shape[2] == 1 and w.chance(0.2):
        text = w.pick("fft2({}) / {:.1f}", "ifft2({}) * {:.1f}", "fftshift(fft2({})) / {:.1f}")
        return w.let(text.format(x, x.count**0.5), x, **spectrum)
    length = w.pick(size, size, size, size + 1, (size + 1) // 2, 1 << (size - 1).bit_length())
    if not w.affords(x.count // size * length):
        length = size
    text = w.pick("fft({}, {}, {}) / {:.1f}", "fft({}, {}, {}) / {:.1f}", "ifft({}, {}, {}) * {:.1f}")
    text = text.format(x, "[]" if length == size else length, dim, length**0.5)
    y = w.let(text, x, shape=resized(x.shape, axis, length), **spectrum)
    if w.chance(0.4):
        y = w.pick(arithmetic, arithmetic, shift, assign)(w, y)
        y = w.let(f"ifft({y}, [], {dim}) * {length**0.5:.1f}", y, **spectrum)
    return y


def product(w, x):
    rows, inner, pages = x.shape
    columns = w.pick(1, 3, 8, 17, 33, 64, 130)
    if pages > 1:
        return w.let(f"reshape({x}, {rows}, [])", x, shape=(rows, inner * pages, 1))
    if w.affords(x.count * inner // 8) and w.affords(inner * inner) and w.chance(0.25):
        return w.let(f"{x}' * {x}", x, shape=(inner, inner, 1), bound=rows * x.bound**2)
    if not w.affords(x.count * columns // 8) or not w.affords(max(rows, inner) * columns):
        columns = 1
    if w.chance(0.3):
        y = w.data((columns, rows, 1), x.is_complex)
        return w.let(f"{y} * {x}", x, shape=(columns, inner, 1), bound=rows * x.bound * y.bound)
    shape = (rows, columns, 1)
    if w.affords(x.count * columns) and not x.is_complex and w.chance(0.3):
        y = w.data((1, columns, inner))
        text = w.pick("sum(({} - {}) .^ 2, 3)", "min({} + {}, [], 3)").format(f"permute({x}, [1 3 2])", y)
        return w.let(text, x, shape=shape, bound=inner * (x.bound + y.bound) ** 2)
    y = w.data((columns, inner, 1), w.chance(0.15))
    return w.let(f"{x} * {y}'", x, shape=shape, **joined(x, y, inner * x.bound * y.bound))


def dominant(w, x):
    """A square matrix from the corner of x, which needs no row exchanges."""
    n = min(*x.shape[:2], 70)
    corner = w.let(x.at({0: f"1:{n}", 1: f"1:{n}"} | ({2: 1} if x.shape[2] > 1 else {})), x, shape=(n, n, 1))
    return w.let(f"{corner} ./ (1 + abs({corner})) + {n + 1} * eye({n})", corner, bound=INEXACT)


def solve(w, x):
    if w.has_gaps or not w.affords(min(*x.shape[:2], 70) ** 3 // 8):
        return x
    a = dominant(w, x)
    n = a.shape[0]
    if w.chance(0.5):
        return w.let(w.pick(f"inv(flipud({a})) * {n}", f"chol({a}' * {a})"), a)
    b = w.data((n, w.pick(1, 3), 1))
    return w.let(f"circshift({a}, 1) \\ {b} * {n}", Var("", b.shape, INEXACT, a.is_complex))
