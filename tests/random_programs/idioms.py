"""Loops as engineers write them, each of which a pass looks for, and near misses of them. All work on whole numbers."""

from .control_flow import can_loop
from .extents import tamed
from .writer import Var

BOUND = 16


def delay_line(w, x):
    count, length, shift = w.pick(32, 33, 70), w.pick(2, 3, 8, 17, 90), w.pick(1, 1, 1, 2, 5)
    shift, axis, width, k = min(shift, length - 1), w.pick(0, 1), w.pick(1, 1, 3), w.name("k")
    if not can_loop(w, 4 * count):
        return x
    line_shape, fresh_shape = ((n, width, 1) if axis == 0 else (width, n, 1) for n in (length, shift))
    line, source = Var(w.hide(w.data(line_shape)), line_shape), w.data((shift * width, count, 1))
    y = w.let(w.zeros((line.count, count, 1)), Var("", (line.count, count, 1), BOUND))
    fresh = f"reshape({tamed(f'{source}(:, {k}) + {k}')}, {fresh_shape[0]}, [])"
    fresh = w.pick(*[fresh] * 6, f"{fresh} + sign({line}(end))", f"{w.float_class}({k}) + 0 * {fresh}")
    head, tail, start, end = (
        line.at({axis: text})
        for text in (f"1:end - {shift}", f"{shift + 1}:end", f"1:{shift}", f"end - {shift - 1}:end")
    )
    push = w.pick(
        f"{line} = cat({axis + 1}, {fresh}, {head});",
        f"{line} = cat({axis + 1}, {tail}, {fresh});",
        f"{tail} = {head}; {start} = {fresh};",
        f"{head} = {tail}; {end} = {fresh};",
        f"{line} = circshift({line}, -{shift}, {axis + 1}); {w.pick(end, end, start)} = {fresh};",
        f"{start} = {fresh}; {line} = circshift({line}, {shift}, {axis + 1});",
        f"{line} = cat({axis + 1}, {fresh}, flip({head}, {w.pick(1, 2)}));",
    )
    body = [w.pick(*[push] * 5, f"if mod({k}, 3), {push} end"), f"{y}(:, {k}) = {tamed(f'cumsum({line}(:))')};"]
    with w.block(f"for {k} = {w.pick(f'1:{count}', f'1:{count}', f'{count}:-1:1')}", rounds=count):
        for text in w.random.sample(body, 2):
            w.line(text)
    w.show(line)
    return y


def clipped(w, k, reach, last):
    """A window around k, which may be cut off at either end."""
    low, high = f"max({k} - {reach}, 1)", w.pick(f"min({k} + {reach}, {last})", f"min({last}, {k} + 2 * {reach} - 1)")
    return w.pick(
        f"{low}:{high}",
        f"{low}:{high}",
        f"{k}:{high}",
        f"{low}:2:{k}",
        f"{high}:-1:{low}",
        f"min({k}, 3):{high}",
        f"max({low}, 2) - 1:min({high}, {k} + 1)",
    )


def cells_of_slices(w, x):
    """Work on a whole column, and then a loop over its cells, each of which looks at a window."""
    rows, count = w.pick(9, 64, 100), w.pick(2, 5, 40)
    if not can_loop(w, 4 * rows * count):
        return x
    e, k, i, reach = w.data((rows, count, 1)), w.name("k"), w.name("k"), w.name("i")
    y = w.let(w.zeros(e.shape), e, bound=BOUND)
    with w.block(f"for {k} = 1:{count}", rounds=count):
        column = w.hide(tamed(w.pick(f"cumsum({e}(:, {k}))", f"sort({e}(:, {k}))", f"{e}(:, {k}) + {k}")))
        with w.block(f"for {i} = {w.pick(f'1:{rows}', f'2:{rows - 1}')}", rounds=rows):
            window = f"{column}({clipped(w, i, reach, rows)})"
            value = w.pick(f"2 * median({window})", f"sum(sort({window}) .* (1:numel({window}))')", f"numel({window})")
            store = f"{y}({i}, {k}) = {tamed(value)};"
            from_data = f"1 + double(mod({column}({i}), 3))"
            w.line(
                w.pick(
                    f"{reach} = {w.pick(1, 3, from_data)}; {store}",
                    f"{reach} = 1; while {reach} {w.pick('<= 3', '< 4')}, {store} "
                    f"if {y}({i}, {k}) > 0, break; end, {reach} = {reach} + 1; end",
                )
            )
    return y


def left_over(w, x):
    """An inner loop sets what is read after it, and may have no rounds in some slices, or in all."""
    count, k, i = w.pick(3, 40), w.name("k"), w.name("k")
    if not can_loop(w, 8 * count):
        return x
    e, last = w.data((4, count, 1)), w.hide(f"{w.float_class}({w.pick('7', '[1; 2]')})")
    y = w.let(w.zeros((1, count, 1)), e, shape=(1, count, 1), bound=BOUND)
    least = w.pick(0, 1, 1)
    rounds = w.pick(f"double(mod({e}(1, {k}), 3)) + {least}", f"double({w.places((1, 1, 1), 3)}) - {1 - least}")
    with w.block(f"for {k} = 1:{count}", rounds=count):
        found = w.hide(f"{w.float_class}([])")
        heads = f"for {i} = 1:{rounds}", f"{i} = 0; while numel({found}) < {rounds}, {i} = {i} + 1;"
        with w.block(w.pick(*heads), rounds=4):
            w.line(f"{found} = [{found}, {e}({i}, {k})];")
            w.line(w.pick("", "", f"if {e}({i}, {k}) > 4, {w.pick('break', 'continue')}; end"))
            w.line(f"{last} = {w.pick(f'{e}(1:{i}, {k})', f'sum({found})', f'{found}(:) + {i}')};")
            w.line(w.pick("", f"if {e}({i}, {k}) < -2, break; end"))
        w.line(f"{y}({k}) = {tamed(f'sum({last}, 1) + numel({found})')};")
    return y


def never_allocated(w, x):
    """An inner loop makes a temporary by filling it, wholly or in part, and the slice then reads all of it."""
    count, length, k, i, made = w.pick(3, 40), w.pick(2, 20, 33), w.name("k"), w.name("k"), w.name("i")
    if not can_loop(w, 2 * count * length):
        return x
    e = w.data((length, count, 1))
    y = w.let(w.zeros((2, count, 1)), e, shape=(2, count, 1), bound=BOUND)
    element, pair = f"{e}({i}, {k})", f"[{e}({i}, {k}); {i}]"
    places = (i, element), (f"{i}, 1", element), (f"2, {i}", element), (f":, {i}", pair), (f"{i}, :", pair)
    place, value = w.pick(*places)
    with w.block(f"for {k} = 1:{count}", rounds=count):
        with w.block(f"for {i} = {w.pick('1', '1', '2', '2:2')}:{length}", rounds=length):
            w.line(f"{made}({place}) = {value};")
        w.line(w.pick("", "", f"{made} = {tamed(f'cumsum({made})')};", f"{made}(1) = {k};"))
        w.line(f"{y}(:, {k}) = {tamed(f'[sum({made}(:)); size({made}, 1)]')};")
    return y


def one_subscript(w, x):
    """An inner loop stores into a matrix by one subscript, and reads it by one or two."""
    rows, columns, count, k, i = w.pick(4, 16, 70), w.pick(3, 8), w.pick(2, 40), w.name("k"), w.name("k")
    if not can_loop(w, 80 * count):
        return x
    e, start = w.data((36, count, 1)), w.data((rows, columns, 1))
    y = w.let(w.zeros((rows, count, 1)), e, shape=(rows, count, 1), bound=BOUND)
    with w.block(f"for {k} = 1:{count}", rounds=count):
        table = w.hide(f"{start} + {k}")
        before = w.hide(table)
        with w.block(f"for {i} = 1:36", rounds=36):
            at = f"double(mod({e}({i}, {k}) + {i}, {rows * columns - 2}))"
            one, three = f"{table}({at} + 1)", f"{table}({at} + (1:3))"
            target, value = w.pick(
                (one, f"{one} + {i}"),
                (one, f"{table}(2, 3) + {i}"),
                (three, f"{table}(2, 1:3) + 1"),
                (three, f"{table}({at} + (3:-1:1)) + {before}(1:3)"),
            )
            store = f"{target} = {tamed(value)};"
            w.line(w.pick(store, f"if {e}({i}, {k}) > 0, {store} end", f"{before} = {table}; {store}"))
        w.line(f"{y}(:, {k}) = {tamed(f'sum({table}, 2)' + w.pick('', f' + {before}(:, 1)'))};")
    return y


def grown_by_stores(w, x):
    """A loop grows an array by subscripts, under conditions, and may read it or look at its size meanwhile."""
    count, k, i, made = w.pick(9, 40), w.name("k"), w.name("k"), w.name("i")
    if not can_loop(w, 16 * count):
        return x
    e = w.data((8, count, 1))
    y = w.let(w.zeros((1, count, 1)), e, shape=(1, count, 1), bound=BOUND)
    one, three, some = f"{e}({i}, {k})", f"{e}({i} + (1:3), {k})", f"double(mod({e}(8, {k}), 3)) + 1"
    start, rows = w.pick(("[]", 0), ("[]", 0), ("[]", 0), ("5", 1), ("[1 2 3]", 1), ("ones(3, 2)", 3))
    along = [(k, one), (f"2 * {k} + {i}", one), (f"{k} + (0:2)", three), (f"{count + 1} - {k}", one)]
    columns = [(f":, {k}", three), (f"{w.pick(2, some)}, {k}", one), (f"1:3, {k}", three)]
    pages = [(f":, {i}, {k}", three), (f"{some}, {i}, {k}", one), (f"1, 2, {k}", one)]
    others = [(f"{i}, {k}", one), (f"{k}, {i}", one), (f"{k}, {some}", one), (f"{i} + (0:2), {k}, 2", three)]
    family = w.pick(*[along] * (rows < 3), *[columns, pages] * (rows != 1), others)
    stores = [family[0] if family in (columns, pages) else w.pick(*family), *w.random.sample(family, w.pick(0, 0, 1))]
    if family is others:
        stores = stores[:1]
    w.line(w.pick(*[f"clear {made}"] * 2 * (rows == 0), f"{made} = {w.float_class}({start});"))
    with w.block(f"for {k} = {w.pick(f'1:{count}', f'1:{count}', f'{count}:-1:1')}", rounds=count):
        test = w.pick("true", "true", f"{one} > {w.pick(0, 7, 99)}", f"mod({k} + {i}, 4) == 1", f"{k} < 7")
        with w.block(f"for {i} = 1:{w.pick(1, 4, 4, some)}", rounds=4), w.block(f"if {test}"):
            for place, value in stores:
                w.line(f"{made}({place}) = {value};")
            near = place.replace(k, f"max({k} - 1, 1)") if place == k else place
            reads = f"{made}({place})", f"{made}({near})", f"{made}(1)", f"numel({made})", f"{made}(end)"
            w.line(w.pick("", "", f"{y}({k}) = {tamed(f'sum({w.pick(*reads)})')};"))
        if test == "true" and family is pages:
            page = f"{made}(:, {w.pick('1', ':')}, {k})"
            w.line(f"{y}({k}) = {tamed(f'sum(sum({page}, 1), 2)')};")
    w.line(f"if ~exist('{made}', 'var'), {made} = {w.float_class}([-1 -1]); end")
    weighted = f"sum({made}(:) .* mod(1:numel({made}), 5)', 1)"
    w.line(f"{y}(1:4) = {y}(1:4) + [size({made}, 1), size({made}, 2), size({made}, 3), mod({weighted}, 97)];")
    w.line(f"{y} = {tamed(y)};")
    return y


def best_match(w, x):
    """A slice sets a variable under a condition and then reads it. Some slices may see what an earlier one set."""
    count, k, j, i, found = w.pick(9, 40), w.name("k"), w.name("k"), w.name("k"), w.name("i")
    if not can_loop(w, 16 * count):
        return x
    e = w.data((8, count, 1))
    y = w.let(w.zeros((2, count, 1)), e, shape=(2, count, 1), bound=BOUND)
    with w.block(f"for {k} = 1:{count}", rounds=count), w.block(f"for {j} = 1:2", rounds=2):
        least = w.hide(f"{w.float_class}({w.pick('-99', '-99', '4', f'{j} * 100 - 199')})")
        w.line(f"if {k} + {j} + abs({e}(1)) == 2 + abs({e}(1)), {least} = {w.float_class}(-99); end")
        value = w.pick(f"{w.float_class}({i})", f"{e}(1:2, {k}) + {i}", f"{e}(1:{i}, {k})")
        with w.block(f"for {i} = 1:8", rounds=8):
            w.line(f"if {e}({i}, {k}) > {least}, {least} = {e}({i}, {k}); {found} = {value}; end")
        store = f"{y}({j}, {k}) = {tamed(f'sum({found}, 1)')};"
        w.line(w.pick(store, store, f"if {least} > 4, {store} end", f"if exist('{found}', 'var'), {store} end"))
    return y


def state_then_work(w, x):
    """Each slice updates a state, and then does heavy work with it, which may or may not go back into the state."""
    rows, count, k, j, i = w.pick(17, 40), w.pick(8, 33), w.name("k"), w.name("k"), w.name("k")
    if not can_loop(w, 12 * count):
        return x
    e = w.data((rows, count, 1))
    y = w.let(w.zeros(e.shape), e, bound=BOUND)
    state, total = Var(w.hide(w.data((rows, 1, 1))), (rows, 1, 1)), Var(w.hide(f"{w.float_class}(0)"), (1, 1, 1))
    with w.block(f"for {k} = 1:{count}", rounds=count), w.block(f"for {j} = 1:{w.pick(1, 1, 3)}", rounds=3):
        fresh = w.hide(w.pick(f"{e}(:, {k})", f"sort({e}(:, {k}) * {j})"))
        step = f"{state} = {tamed(w.pick(f'{state} + {fresh}', f'cumsum({state}) - {fresh}', fresh))};"
        work = w.pick(f"sort({state} + {fresh})", f"cumsum({state} .* {fresh})", f"sort({state}({state} > -99))")
        use = w.pick(
            f"{y}(:, {k}) = {tamed(work)};",
            f"{y}(:, {k}) = {tamed(f'{y}(:, {k}) + {work}')};",
            f"{total} = {total} + max({tamed(work)});",
            f"for {i} = 1:4, {y}({i}, {k}) = {tamed(f'sum({y}(:, {k})) + {state}({i})')}; end",
        )
        steps = [w.pick(text, text, f"if {fresh}({w.pick(1, 9)}) > 0, {text} end") for text in (step, use)]
        back = f"{state}(1) = {w.pick(f'{y}(2, {k})', f'mod({total}, 5)')};"
        for text in [*w.random.sample(steps, 2), w.pick("", "", "", back)]:
            w.line(text)
    w.show(state)
    w.show(total)
    return y


def inner_loop_and_more(w, x):
    """A few slices each run a long inner loop, which fills, adds or steps something that later work reads."""
    (rows, rounds), count, k, i = w.pick((5, 70), (40, 64), (700, 20)), w.pick(2, 7), w.name("k"), w.name("k")
    if not can_loop(w, 2 * count * rounds):
        return x
    e = w.data((rows, count, 1))
    y = w.let(w.zeros((rounds, count, 1)), e, shape=(rounds, count, 1), bound=BOUND)
    with w.block(f"for {k} = 1:{count}", rounds=count):
        column = w.hide(tamed(w.pick(f"{e}(:, {k})", f"cumsum({e}(:, {k}))")))
        table, total = w.hide(w.zeros((rows, rounds, 1))), w.hide(w.zeros((rows, 1, 1)))
        with w.block(f"for {i} = {w.pick(f'1:{rounds}', f'{rounds}:-1:2')}", rounds=rounds):
            line = w.hide(tamed(w.pick(f"sort({tamed(f'{column} * {i}')})", f"cumsum({tamed(f'{column} + {i}')})")))
            steps = (
                f"{table}(:, {i}) = {line};",
                f"{total} = {total} + {line};",
                f"{total} = max({total} - 1, {line});",
                f"{y}({i}, {k}) = max({line}({line} < 99));",
            )
            for step in w.random.sample(steps, w.pick(1, 1, 2)):
                w.line(w.pick(step, step, f"if {line}(2) > 0, {step} end"))
        after = f"max({table}, [], 1)' + {y}(:, {k}) + {w.pick(f'sum({total})', f'max({column})')}"
        w.line(f"{y}(:, {k}) = {tamed(after)};")
    return y
