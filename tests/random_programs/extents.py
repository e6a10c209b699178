"""Steps through arrays whose sizes depend on the data, and are often 0 or 1. Each ends in a fixed size again."""

import contextlib

from .control_flow import can_loop
from .writer import Var

BOUND = 128  # of the elements, which `tamed` restores
LONGEST = 600


def tamed(text):
    return f"mod({text}, 23) - 9"


def length(w, e, most):
    """The text of a number from 0 to `most`."""
    picked = f"double({e}({w.subscript(e.count)}))"
    return w.pick(f"mod({picked}, {most + 1})", f"min(max({picked}, 0), {most})", f"min(nnz({e} > 5), {most})")


def test(w, v):
    return f"{v} {w.pick('> 0', '> 0', '< 5', '> 6', '== 1', '> 900')}"


def appended(w, e):
    v, k = w.hide(f"{w.float_class}({w.pick('[]', 'zeros(0, 1)', 'zeros(1, 0)')})"), w.name("k")
    item = f"{e}({k})"
    store = w.pick(f"{v}(end + 1) = {item};", f"{v} = [{v}, {item}];", f"{v} = [{item}, {v}, -{item}];")
    w.lines[-1] = w.lines[-1].replace("zeros(0, 1)", "[]") if "[" in store else w.lines[-1]
    with w.block(f"for {k} = 1:{e.count}"):
        w.line(f"if {test(w, item)}, {store} end")
    return f"{v}(:)"


def first_column(w, e):
    column, n = w.hide(f"{e}(:)"), w.hide(length(w, e, e.count))
    if w.chance(0.2) and can_loop(w, e.count):
        return appended(w, e)
    return w.pick(
        f"{column}({test(w, column)}, 1)",
        f"{column}(1:{n}, 1)",
        f"{column}({n} + 1:end, :)",
        f"{column}({n}:-2:1, 1)",
        f"reshape({e}({test(w, e)}), [], 1)",
        f"{w.float_class}(reshape(mod(find({test(w, e)}), 99), [], 1))",
        f"{w.float_class}(mod(1:{n}, 99))'",
        f"ones({n}, 1, '{w.float_class}') * {column}(1)",
        f"reshape(unique({column}), [], 1)",
    )


def change_column(w, v):
    forms = "[{v}; -{v}]", "[1; {v}]", "flipud({v})", "sort({v}, 1)", "{v}(2:end, 1)", "{v}(1:2:end, 1)"
    forms += tamed("cumsum({v}, 1)"), tamed("{v} .* flipud({v})"), tamed("{v} + numel({v})"), "{v}({t}, 1)"
    forms += tamed("{v}(2:end, 1) - {v}(1:end-1, 1)"), "circshift({v}, 1, 1)", "{v}(1:floor(end / 2), 1)"
    edits = "{v}({t}, :) = [];", "{v}(end + 1, 1) = 4;", "{v}({t}) = -3;", "{v}(2:end) = {v}(1:end-1);"
    edits += "if ~isempty({v}), {v}(1, :) = []; end", "if numel({v}) > 2, {v} = {v}(1:2); end"
    edits += "while ~isempty({v}) && {v}(end) < 3, {v}(end, :) = []; end", "{v}(numel({v}) + 2, 1) = 1;"
    edits += "{v}(2:nnz({t}), :) = [];", "{v}(end:-1:1 + nnz({t}), :) = [];"
    if w.chance(0.4):
        w.line(w.pick(*edits).format(v=v, t=test(w, v)))
        return v
    return w.hide(w.pick(*forms).format(v=v, t=test(w, v)))


def summary(w, v, capacity):
    """A value of fixed size that depends on the column's length, its elements and their order."""
    if w.chance(0.4):
        y = w.let(w.zeros((capacity, 1, 1)), Var("", (capacity, 1, 1), BOUND))
        n = w.hide(f"min(numel({v}), {capacity})")
        w.line(f"{y}(1:{n}) = {v}(1:{n});")
        return y
    forms = f"sum({v})", f"numel({v})", f"isempty({v})", f"max([{v}; -20])", f"any({v} > 3)", f"all({v})"
    forms += f"(1:numel({v})) * mod({v}, 3)", f"nnz({v})", f"size({v}, 1)", f"prod(sign({v}))", f"length({v})"
    forms += f"sum(max({v}))", f"sum(find({v} > 2, 1))", f"sum({v}(max(end, 1):end))", f"isscalar({v})"
    items = ", ".join(f"{w.float_class}(mod(double({form}), 99))" for form in w.random.sample(forms, 3))
    return w.let(f"[{items}]", Var("", (1, 3, 1), BOUND))


def varying_column(w, x):
    if x.count > LONGEST:
        return x
    e = w.whole(x)
    v = w.hide(first_column(w, e))
    for _ in range(w.random.randint(0, 3)):
        v = change_column(w, v)
    w.show(v)
    return summary(w, v, x.count)


# As people write them, with no dimension named. Each gives a row, or an empty array, of whole numbers.
ROW_FORMS = (
    "{v}({t})", "{v}(2:end)", "{v}(end:-1:1)", "{v}(1:2:end)", "[{v}, {v}]", "[{v}, 3]", "[{v}({t}), {v}(~({t}))]",
    "cumsum({v})", "diff([0, {v}])", "sort({v})", "sort({v}, 'descend')", "fliplr({v})", "cummax({v})", "find({t})",
    "unique({v})", "{v} - sum({v})", "{v} .* (1:numel({v}))", "1:numel({v})", "zeros(size({v})) + 2", "{v}(find({t}))",
    "repmat({v}, 1, 2)", "circshift({v}, 2)", "conv([{v}, 1], [1, -2])", "filter([1, 1], 1, {v})", "fftshift({v})",
    "setdiff({v}, [1, 2, 3])", "intersect({v}, -2:5)", "union({v}, [0, 4])", "{v} + ismember({v}, [1, 5, -3])",
    "{v}(mod(3 * (1:numel({v})), numel({v})) + 1)", "arrayfun(@(a) 2 * a - 1, {v})", "max({v}, fliplr({v}))",
    "[{v}, 0] - min([{v}, 0])", "2 * median([{v}, 1])", "mode([{v}, 2])", "dot({v}, {v})", "{v} * {v}'",
    "round(real(ifft(fft([{v}, 1]) .^ 2)))", "histc([{v}, 0], -4:2:4)", "find({t}, 2, 'last')", "kron({v}, [1, -1])",
    "accumarray(mod([{v}, 0]', 5) + 1, 1)'", "reshape([{v}; -{v}], 1, [])", "sum([{v}, 1]' * [{v}, 1], 1)",
    "polyval([{v}, 1], -1)", "round(norm({v}) ^ 2)", "2 * trapz([{v}, 0, 1])", "nonzeros({v})'", "repelem([{v}, 1], 2)",
)  # fmt: skip
ROW_EDITS = (
    "{v}({t}) = [];", "{v}(end + 1) = 4;", "{v}({t}) = 1 - {v}({t});", "{v}(1:2:end) = [];", "{v}(end + 2) = -1;",
    "[~, {i}] = sort(abs({v})); {v} = {v}({i});", "[~, {i}] = max([{v}, -9]); {v} = {v}(1:{i} - 1);",
    "if numel({v}) > 1, {v}([1, end]) = {v}([end, 1]); end", "if isempty({v}), {v}(1) = 5; else, {v}(1) = []; end",
    "for {i} = 2:numel({v}), {v}({i}) = mod({v}({i}) + {v}({i} - 1), 9); end", "{v}(:) = 1:numel({v});",
    "while numel({v}) > 2, {v} = max({v}(1:2:end - 1), {v}(2:2:end)); end", "if {t}, {v} = -{v}; end",
    "for {i} = {v}(1:min(end, 3)), {v}({v} == {i} + 1) = []; end", "[{v}, ~, {i}] = unique({v}); {v} = [{v}, {i}(:)'];",
)  # fmt: skip


def change_row(w, v):
    names = {"v": v, "t": test(w, v), "i": w.name("i")}
    if w.chance(0.35):
        w.line(w.pick(*ROW_EDITS).format(**names))
    else:
        w.line(f"{v} = reshape({tamed(w.pick(*ROW_FORMS).format(**names))}, 1, []);")


def varying_row(w, x):
    if x.count > LONGEST // 10:
        return x
    e = w.whole(x)
    row = w.hide(f"double({e}(:)')")
    v = w.hide(f"{row}(1, {w.pick(test(w, row), f'1:{length(w, e, e.count)}')})")
    for _ in range(w.random.randint(1, 3)):
        k = w.name("k")
        heads = f"for {k} = 1:2", f"for {k} = 1:{length(w, e, 2)}", f"if {test(w, f'{e}(1)')}", f"if numel({v}) < 3"
        with w.block(w.pick(*heads)) if w.chance(0.35) else contextlib.nullcontext():
            change_row(w, v)
    w.show(v)
    return summary(w, w.hide(f"{w.float_class}({v}(:))"), x.count)


def varying_matrix(w, x):
    if x.count > LONGEST:
        return x
    e = w.whole(x)
    e = w.let(f"{e}(:, :)", e, shape=(x.shape[0], x.count // x.shape[0], 1))
    rows, columns = (w.hide(length(w, e, size)) for size in e.shape[:2])
    kept_rows, kept_columns = test(w, f"{e}(:, 1)"), test(w, f"{e}(end, :)")
    a = w.hide(f"{e}({w.pick(f'1:{rows}', kept_rows, ':')}, {w.pick(f'1:{columns}', kept_columns, ':')})")
    forms = "{a}'", "[{a}; {a}]", "[{a}, -{a}]", tamed("{a} * {a}'"), tamed("{a} - sum({a}, 1)"), "fliplr({a})"
    forms += tamed("cumsum({a}, 2)"), "sort({a}, 2)", "{a}(2:end, :)", "triu({a})", tamed("{a} .* sum({a}, 2)")
    forms += "{a}(:, any({a} > 2, 1))", "{a} + eye(size({a}))", "repmat({a}, 1, 2)", "max({a}, 0)"
    for _ in range(w.random.randint(0, 2)):
        a = w.hide(w.pick(*forms).format(a=a))
    w.show(a)
    folds = "{a}", "sum({a}, 1)", "sum({a}, 2)", "max({a}, [], 2)", "size({a})", "{a}(1:2:end)", "sum({a})", "any({a})"
    fold = f"double({w.pick(*folds).format(a=a)})"
    v = w.hide(f"{w.float_class}(reshape({tamed(fold)}, [], 1))")
    return summary(w, v, x.count)


def kept_slices(w, x):
    """A loop that appends some of its columns to a result, or walks over a list of them."""
    rows, count = x.shape[0], x.count // x.shape[0]
    if not can_loop(w, count) or x.count > LONGEST:
        return x
    e, k, y = w.whole(x), w.name("k"), w.hide(w.zeros((rows, 0, 1)))
    keeps = test(w, f"{e}(1, :)")
    head, guard = w.pick(
        (f"for {k} = 1:{count}", test(w, f"{e}(1, {k})")),
        (f"for {k} = find({keeps})", f"{e}(end, {k}) ~= 2"),
    )
    column = w.pick(f"{e}(:, {k})", f"flipud({e}(:, {k}))", tamed(f"{e}(:, {k}) + size({y}, 2)"))
    store = w.pick(f"{y} = [{y}, {column}];", f"{y}(:, end + 1) = {column};", f"{y}(:, {k}) = {column};")
    with w.block(head):
        w.line(f"if {guard}, {store} end")
    w.show(y)
    return summary(w, w.hide(f"{y}(:)"), x.count)
