"""Steps through integers, logicals, characters, infinities and complex results. Each ends in floats again."""

from .writer import INEXACT, Var, resized

INTEGERS = {f"{sign}int{bits}": bits for sign in ("", "u") for bits in (8, 16, 32, 64)}
LARGEST_DATA = 2**52

# a and b are of one integer class, and d is a double.
INTEGER_FORMS = (
    "{a} + {b}", "{a} - {b}", "{a} .* {b}", "{a} ./ {b}", "-{a}", "abs({a})", "max({a}, {b})", "min({b}, {a})",
    "{a} + {d}", "{d} - {a}", "{a} .* {d}", "{a} ./ {d}", "{a} * 0.375", "{a} / 4", "{a} / -7", "{a} + 0.5",
    "{a} .^ 2", "mod({a}, {b})", "rem({a}, 7)", "mod({a}, 100)", "sign({a})", "{a} .* ({a} > {b})", "100 ./ {a}",
    "{a} + ({a} <= {d})", "({a} + {b}) - {b}", "({a} * 3) / 3", "{a} - {a} / 2", "max({a}, 7)", "flip({a}) - {a}",
)  # fmt: skip
UNSIGNED_FORMS = (
    "bitand({a}, {b})", "bitor({a}, {b})", "bitxor({a}, {b})", "bitshift({a}, 3)", "bitshift({a}, -2)",
    "bitand({a}, 85)", "bitxor({a}, bitshift({a}, -1))",
)  # fmt: skip


def integer_data(w, shape, name):
    """A new argument whose elements are small, or spread over its class."""
    is_signed = name[0] == "i"
    high = min(w.pick(9, 2 ** (INTEGERS[name] - is_signed) - 1), LARGEST_DATA)
    return w.argument(shape, name, -high - 1 if is_signed else 0, high)


def integers(w, x):
    name, e = w.pick(*INTEGERS), w.exact(x)
    scale = w.pick(1, 0.5, 2 ** (INTEGERS[name] - 3), 2 ** (INTEGERS[name] // 2))
    a = w.hide(f"{name}({w.pick(e, f'double({e})')} * {scale})")
    for _ in range(w.random.randint(1, 4)):
        if w.chance(0.15):
            name = w.pick(*INTEGERS)
            a = w.hide(f"{name}({a})")
        b = integer_data(w, w.pick(x.shape, x.shape, (1, 1, 1)), name)
        parts = w.pick(1, 2, 8) if INTEGERS[name] < 64 else 1  # Octave rounds a double before it subtracts an int64
        d = f"(double({w.whole(e)}) / {parts})"
        a = w.hide(w.pick(*INTEGER_FORMS, *UNSIGNED_FORMS * (name[0] == "u")).format(a=a, b=b, d=d))
    if w.chance(0.3):
        w.line(f"{a}({w.subscript(x.count)}) = {w.pick('1e30', '-2.5', 'NaN', 'true', f'{e}(1) * 99')};")
    if w.chance(0.3):
        dim = w.axis(x) + 1
        a = w.hide(w.pick(f"sort({a}, {dim})", f"{a} - min({a}, [], {dim})", f"cummax({a}, {dim})"))
    w.show(a)
    return w.let(f"{w.float_class}({w.pick(f'mod({a}, 101)', f'int8({a})')})", Var("", x.shape, 128))


def logicals(w, x):
    e, axis = w.whole(x), w.axis(x)
    m, dim = w.hide(f"{e} {w.pick('>', '<=', '~=', '==')} {w.pick(0, 1, 3)}"), axis + 1
    for _ in range(w.random.randint(1, 3)):
        other = w.pick(w.argument(x.shape, "logical", 0, 1), f"circshift({m}, 1, {dim})", f"(mod({e}, 2) == 0)", e)
        forms = [f"{m} & {other}", f"~{m} | {other}", f"xor({m}, {other})", f"{m} == {other}", f"{m} > {other}"]
        forms += [f"{m} & any({other}, {dim})", f"{m} | all({other}, {dim})", f"logical({m} - {other})"]
        m = w.hide(w.pick(*forms, f"cumsum({m}, {dim}) == 1", f"sort({m}, {dim})"))
    if w.chance(0.3):
        w.line(f"{m}({w.subscript(x.count)}) = {w.pick('true', 'false', f'{e}(1) > 0')};")
    w.show(m)
    if w.chance(0.3):
        return w.let(f"{w.float_class}(sum({m}, {dim}))", Var("", resized(x.shape, axis, 1), x.shape[axis]))
    return w.let(w.pick(f"{x} .* {m}", f"{m} - {x}", f"{x} + ({m} + {m})"), x, bound=x.bound + 2)


def characters(w, x):
    e = w.whole(x)
    c = w.hide(w.pick(f"char(mod(double({e}), 26) + 'a')", f"char(mod(double({e}) * 11, 95) + 32)"))
    for _ in range(w.random.randint(1, 3)):
        if w.chance(0.4):
            mask = w.pick(f"{c} == 'c'", f"{c} > 'm'", f"isspace({c})", f"isletter({c})")
            w.line(f"{c}({mask}) = '{w.pick('_', 'Q', ' ')}';")
        else:
            c = w.hide(w.pick(f"upper({c})", f"lower({c})", f"flip({c})", f"char(min({c} + 1, 126))", f"sort({c})"))
    w.show(c)
    return w.let(f"{w.float_class}({c} - 'a')", Var("", x.shape, 128))


def rounding(w, x):
    e = w.whole(x)
    d = w.whole(w.partner(e))
    forms = "round({e} / 2)", "fix({e} / 4)", "ceil({e} / 8)", "rem({e}, 3)", "mod({e}, -5)", "mod({e}, {d})"
    forms += "floor({e} ./ (abs({d}) + 1))", "2 * mod({e} / 2, 1.5)", "{e} .* sign({d})", "2 .^ mod({e}, 7)"
    return w.let(w.pick(*forms).format(e=e, d=d), e, bound=max(e.bound, d.bound, 64))


def infinities(w, x):
    """Makes Inf, NaN and zeros of both signs, passes them through a few functions, and takes them out again."""
    e, dim = w.whole(x), w.axis(x) + 1
    v = w.hide(f"{e} ./ (mod({e}, 3) ~= 0)")
    forms = "{v} - flip({v})", "max({v}, flip({v}))", "min({v}, 2)", "{v} .* {e}", "{v} * 0", "{v} - {v}", "abs({v})"
    forms += "sort({v}, {dim})", "sort({v}, {dim}, 'descend')", "cummin({v}, {dim})", "{v} - max({v}, [], {dim})"
    forms += "{e} .* ({v} == {v})", "{e} + ~({v} < 1)", "1 ./ (-{e} * 0)", "floor({v} / 2)", "{e} + ({v} >= Inf)"
    for _ in range(w.random.randint(1, 3)):
        v = w.hide(w.pick(*forms).format(v=v, e=e, dim=dim))
    w.show(v)
    return w.let(f"min(max({v}, -50), 50) + 7 * isnan({v}) - isinf({v})", e, bound=60)


def turn_complex(w, x):
    """Real data leaves a function's real domain: in many elements, in few, or in none."""
    e = w.whole(x)
    shifted = f"({e} + {w.pick(0.5, 7.5, 300.5)})"
    forms = f"sqrt{shifted}", f"log{shifted}", f"{shifted} .^ 0.5", f"log10{shifted}", f"{shifted} .^ -1.5"
    if w.chance(0.6):
        return w.let(w.pick(*forms), e, bound=INEXACT, is_complex=True)
    y, at = w.let(str(e), e, bound=INEXACT, is_complex=True), w.subscript(x.count)
    w.line(f"if {e}({at}) > {w.pick(0, 6, 900)}, {y}({at}) = {y}({at}) * {w.pick('1i', '(2 - 1i)', '1i * 1i')}; end")
    return y
