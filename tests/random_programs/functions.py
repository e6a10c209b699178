"""Steps that pass arrays through subfunctions, function handles, structs and cells, or may raise an error."""

from dataclasses import replace

from .control_flow import advance, can_loop, carried, condition
from .writer import INEXACT, resized, sizes


def subfunction(w, x):
    """A function of other steps. It changes its parameter, which the caller must not see, and may return early."""
    if w.depth >= 3:
        return x
    u, k = carried(w, x), w.name("k")
    result = replace(u, text=w.name())
    with w.function(result, u) as call:
        w.line(f"{result} = {u};")
        w.line(f"{u}(1) = 0;")
        if w.chance(0.5) and can_loop(w, 3):
            with w.block(f"for {k} = 1:3", k, 3):
                w.line(f"if {condition(w, result)}, return; end")
                advance(w, result)
        else:
            advance(w, result)
            w.line(f"if {condition(w, result)}, return; end")
            w.line(f"{result} = {u};" if w.chance(0.3) else f"{result} = -{result};")
    return w.let(f"{call[0]} - {u}", u, bound=2 * u.bound)


# Each is a function's text, and calls that give at most 8 times the magnitude of x and y.
HELPERS = (
    (("function [p, q] = {f}(a, b)", "if nargin < 2, b = 2 * a; end", "p = a + b;", "if nargout > 1, q = a - b; end"),
     ("{r} = {f}({x});", "[~, {r}] = {f}({x}, {y});", "[{t}, {r}] = {f}({x}); {r} = {r} + {t};")),
    (("function s = {f}(varargin)", "s = 0;", "for n = 1:nargin, s = varargin{{n}} - s; end"),
     ("{r} = {f}({x}, {y}, {x});", "{t} = {{{y}, {x}}}; {r} = {f}({t}{{:}});")),
    (("function a = {f}(a, n)", "if n > 0, a = flip({f}(a, n - 1)) + a; end"), ("{r} = {f}({x}, 3);",)),
    (("function varargout = {f}(a)", "for n = 1:nargout, varargout{{n}} = a * n; end"),
     ("[{t}, ~, {r}] = {f}({x}); {r} = {r} - {t};",)),
    (("function a = {f}(g, a, mode)", "switch mode", "case 'twice', a = g(g(a));", "otherwise, a = g(a);", "end"),
     ("{r} = {f}(@(v) v + {y}, {x}, 'twice');", "{r} = {f}(@flip, {x}, 'once');")),
    (("function s = {f}(s)", "s.a(1) = s.b(end);", "s.b = -s.b;"),
     ("{t} = struct('a', {x}, 'b', {y}); {r} = {f}({t}); {r} = {r}.a + {r}.b - {t}.a;",)),
)  # fmt: skip
INLINE = (
    "{t} = {y}; {f} = @(v) v - {t}; {t} = 0; {r} = {f}({f}({x})) + {t};",
    "{f} = @(a) @(b) a + 2 * b; {t} = {f}({y}); {r} = {t}({x});",
    "{f} = {{@plus, @(a, b) b - a}}; {r} = {f}{{2}}({f}{{1}}({x}, {y}), -{x});",
    "{r} = bsxfun(@minus, {x}, {y});",
    "{r} = arrayfun(@(v) 2 * v - {y}(1), {x});",
    "{r} = feval(@(varargin) varargin{{end}} + varargin{{1}}, {x}, 0, {y});",
    "{t} = struct(); {t}.in.a = {x}; {f} = {t}; {f}.in.a(end) = {y}(1); {r} = {f}.in.a + {t}.in.a;",
    "{t} = struct('p', {{{x}, {y}}}); {t}(1).p(1) = 0; {r} = {t}(1).p - {t}(end).p;",
    "{t} = struct('p', {x}, 'q', {y}); {f} = fieldnames({t}); {r} = {t}.({f}{{1}}) - {t}.('q');",
    "{t} = {{{x}, 'text', {{{y}}}}}; {t}(2) = []; {t}{{1}}(end) = 0; {r} = {t}{{1}} + {t}{{2}}{{1}};",
    "{t} = cellfun(@(v) 2 * v, {{{x}, {y}}}, 'UniformOutput', false); {r} = {t}{{1}} - {t}{{2}};",
    "{t} = {{{x}, -{x}}}; {r} = {t}{{{pick}}} + {y};",
    "{t} = struct('p', {{{x}, 2 * {x}}}); {t}({pick}).p(1) = 0; {r} = {t}(1).p + {t}(2).p;",
)


def plumbing(w, x):
    y = w.partner(x)
    r = replace(x, text=w.name(), bound=8 * (x.bound + y.bound), is_complex=x.is_complex or y.is_complex)
    names = {"x": x, "y": w.hide(f"{w.float_class}({y})"), "r": r, "t": w.name("t"), "f": w.name("f")}
    if w.chance(0.35):
        lines, uses = w.pick(*HELPERS)
        w.functions.append((lines[0].format(**names), *(f"    {line.format(**names)}" for line in lines[1:]), "end"))
    else:
        uses = INLINE
    w.line(w.pick(*uses).format(**names, pick=w.subscript(2)))
    w.variables.append(r)
    return r


def carried_container(w, x):
    """A loop whose state lies in a struct or a cell."""
    s, k = w.name("s"), w.name("k")
    if not can_loop(w, 3) or not w.affords(3 * x.count):
        return x
    u = carried(w, x)
    start, item, count = w.pick(
        (f"struct('value', {u}, 'count', 0)", f"{s}.value", f"{s}.count"),
        (f"{{0, {u}}}", f"{s}{{2}}", f"{s}{{1}}"),
        (f"struct('in', struct('value', {u}), 'counts', [0, 0])", f"{s}.in.value", f"{s}.counts(2)"),
    )
    w.line(f"{s} = {start};")
    with w.block(f"for {k} = 1:3", k, 3):
        w.line(f"{u} = {item};")
        advance(w, u)
        w.line(f"if {condition(w, u)}, {item} = {u}; {count} = {count} + {k}; end")
    return w.let(f"{item} + {count}", u, bound=u.bound + 6)


def collected(w, x):
    """A loop over slices that puts its results in a cell or a struct array, which is joined afterwards."""
    axis, k, s = w.axis(x), w.name("k"), w.name("s")
    count = x.shape[axis]
    if not can_loop(w, count) or count > 40:
        return x
    start, item, items = w.pick(
        (f"cell(1, {count})", f"{s}{{{k}}}", f"{s}{{:}}"),
        ("{}", w.pick(f"{s}{{{k}}}", f"{s}{{end + 1}}"), f"{s}{{:}}"),
        ("struct('value', {})", f"{s}({k}).value", f"{s}.value"),
    )
    w.line(f"{s} = {start};")
    with w.block(f"for {k} = 1:{count}", k, count):
        value = w.steps(w.let(x.at({axis: k}), x, shape=resized(x.shape, axis, 1)), 2)
        w.line(f"{item} = {value};")
    along = w.random.randrange(3)
    return w.let(f"cat({along + 1}, {items})", value, shape=resized(value.shape, along, value.shape[along] * count))


def over_columns(w, x):
    """`for` over the columns of a matrix."""
    count, n = x.count // x.shape[0], w.name("t")
    if not can_loop(w, count):
        return x
    column = replace(x, text=w.name(), shape=(x.shape[0], 1, 1))
    y, total = w.hide(w.zeros(x.shape)), w.let(w.zeros(column.shape), column, bound=INEXACT)
    w.line(f"{n} = 0;")
    with w.block(f"for {column} = {x}(:, :)", rounds=count):
        w.line(f"{n} = {n} + 1; {total} = {w.pick(f'{total} / 2 + ', f'{total} + ', '')}{column};")
        w.line(f"{y}(:, {n}) = {w.pick(total, f'flipud({column})')};")
    return w.let(f"reshape({y}, {sizes(x.shape)}) + {column}", x, bound=INEXACT)


def raising(w, x):
    """An error that the data seldom raises, or one that is caught."""
    e = w.whole(x)
    value = f"{e}({w.subscript(x.count)})"
    if w.depth > 0 or w.may_return:
        w.line(f"if {value} == 8 && {e}(1) == -8, error('trial:rare', 'found %d', {e}(end)); end")
        return x
    y = w.let(str(x), x, bound=2 * x.bound + 1)
    risk = w.pick(f"assert({value} > 0);", f"{y}(1) = {x}({value});", f"if {value} < 0, error('low'); end;")
    w.line(f"try, {y}(end) = 1; {risk} {y} = 2 * {y}; catch, {y} = -{y}; end")
    return y
