"""Steps that look at an array in another way, write through such views, delete from it and grow it."""

from .array_code import window
from .writer import Var, resized, sizes


def overlap(w, x):
    """Assignments whose right sides read what they overwrite, while a copy must keep the old values."""
    n = x.count
    y = w.let(str(x), x, bound=16 * x.bound)
    for _ in range(w.random.randint(1, 3)):
        old, cut, listed = w.hide(str(y)), w.subscript(n), w.places((1, n, 1), n)
        target, value = w.pick(
            (":", f"{y}(end:-1:1)"),
            ("2:end", f"{y}(1:end-1)"),
            ("1:end-1", f"{y}(2:end) - {y}(1)"),
            (listed, f"{y}(:)"),
            (":", f"{y}({listed})"),
            ("1:2:end", f"{y}(1:ceil(end / 2))"),
            (f"{cut}:end", f"{y}(1:end + 1 - ({cut}))"),
            (f"{cut}:-1:1", f"{y}(1:{cut})"),
            (":", f"{y}({cut})"),
            (f"[1, end, {cut}]", f"{y}([{cut}, 1, end])"),
        )
        w.line(f"{y}({target}) = {value};")
    return w.let(f"{y} - {old}", y, bound=2 * y.bound) if w.chance(0.6) else y


def write_through(w, x):
    """Writes to a reshaped or transposed copy, and reads both afterwards."""
    rows, columns, pages = x.shape
    there, back, shape = w.pick(
        (f"{x}(:)", f"reshape({{}}, {sizes(x.shape)})", (x.count, 1, 1)),
        (f"permute({x}, [2 1 3])", "permute({}, [2 1 3])", (columns, rows, pages)),
        (f"{x}(:, :)", f"reshape({{}}, size({x}))", (rows, columns * pages, 1)),
        (f"flip({x}, 2)", "{}(:, end:-1:1, :)", x.shape),
    )
    view = w.let(there, x, shape=shape, bound=3 * x.bound + 1)
    axis = w.axis(view)
    part = view.at({axis: w.pick(window(w, shape[axis])[0], w.subscript(shape[axis]))})
    w.line(f"{part} = {w.pick('1', f'-2 * {part}', f'{part} + {x}(end)')};")
    return w.let(f"{back.format(view)} + {x}", x, bound=x.bound + view.bound)


def rearrange(w, x):
    a, b, c = x.shape
    forms = [(f"rot90({x})", (b, a, c)), (f"rot90({x}, 2)", x.shape), (f"circshift({x}, [1, -2])", x.shape)]
    forms += [(f"reshape(sum(reshape({x}, {a}, 1, {b}, {c}), 2), {c}, {a}, {b})", (c, a, b))]
    forms += [(f"reshape(permute(reshape({x}, 1, {a}, {b}, {c}), [4 1 3 2]), {c}, [])", (c, a * b, 1))]
    if c == 1:
        k = w.pick(0, 0, 1, -1) if min(a, b) > 1 else 0
        forms += [(f"tril({x}, {k})", x.shape), (f"triu({x}, {k})", x.shape)]
        forms += [(f"diag({x})", (min(a, b), 1, 1))] * (min(a, b) > 1)
    if w.affords(6 * x.count) and x.count < 2000:
        forms += [(f"repmat({x}, 2, 3)", (2 * a, 3 * b, c)), (f"repelem({x}, 2, 1)", (2 * a, b, c))]
        forms += [(f"[{x}, -{x}; {w.zeros(x.shape)}, {x}]", (2 * a, 2 * b, c))]
        forms += [(f"kron({x}, [1, -1])", (a, 2 * b, 1))] * (c == 1)
    text, shape = w.pick(*forms)
    return w.let(text, x, shape=shape)


def delete(w, x):
    axis = w.axis(x)
    size = x.shape[axis]
    if size < 3:
        return x
    choices = [(w.subscript(size), 1), ("[1, end]", 2), ("2:2:end", size // 2), ("[2, 2]", 1), ("[]", 0)]
    which, count = w.pick(*choices, (f"mod(1:{size}, 3) == 0", size // 3))
    y = w.let(str(x), x, shape=resized(x.shape, axis, size - count))
    w.line(f"{x.at({axis: which}).replace(str(x), str(y), 1)} = [];")
    return w.let(f"reshape({y}, {sizes(y.shape)})", y) if w.chance(0.5) else y


def grow(w, x):
    if not w.affords(4 * x.count):
        return x
    axis, added = w.pick(w.axis(x), w.random.randrange(3)), w.pick(1, 1, 3)
    size = x.shape[axis]
    y = w.let(str(x), x, shape=resized(x.shape, axis, size + added), bound=x.bound + 1)
    last = w.pick(f"end + {added}", size + added)
    corner = Var(str(y), y.shape).at({0: 1, 1: 1, 2: 1} | {axis: last})
    w.line(w.pick(f"{y.at({axis: last})} = {x.at({axis: w.subscript(size)})};", f"{corner} = {x}(end) + 1;"))
    return y
