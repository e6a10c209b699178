"""Functions of a matrix, of any length, in the shapes that strain a compiler. No two steps are alike."""

from collections.abc import Callable, Iterable

ARGUMENT = "single(reshape(mod((1:2048) .^ 2, 97), 256, 8) / 97)"


def _function(lines: Iterable[str], outputs: str = "Y") -> str:
    return "\n".join([f"function {outputs} = f(X)", *lines, "end", ""])


def _slice_loop(lines: Iterable[str]) -> str:
    return _function(["Y = X;", "for k = 1:size(X, 2)", "x = X(:, k);", *lines, "Y(:, k) = x;", "end"])


def _factor(k: int) -> str:
    return f"{0.5 + k / 8192}"


def _step(k: int, x: str = "x") -> str:
    forms = ("{x} * {c} + 0.25", "min({x}, {c}) - {x} / 4", "abs({x} - {c})", "{x} .* {x} / ({c} + 2)")
    return forms[k % len(forms)].format(x=x, c=_factor(k))


def straight(lines: int) -> str:
    """Elementwise steps in one slice loop."""
    return _slice_loop(f"x = {_step(k)};" for k in range(lines))


def loops(lines: int) -> str:
    """Slice loops, one after another."""
    loop = "for k = 1:size(Y, 2)\nx = Y(:, k);\nx = {};\nY(:, k) = x - mean(x);\nend"
    return _function(["Y = X;", *(loop.format(_step(k)) for k in range(lines // 5))])


def transforms(lines: int) -> str:
    """Pairs of transforms in one slice loop, with a transform in every sixth line."""
    pair = (
        "s = fft(x);\ns = s ./ (abs(s) + {});\nx = real(ifft(s));",
        *(["x = {};"] * 9),
    )
    return _slice_loop(
        pair[k % len(pair)].format(_step(k) if k % len(pair) else _factor(k)) for k in range(lines * len(pair) // 12)
    )


def branches(lines: int) -> str:
    """Decisions on a slice's data."""
    branch = "if x({}) > {}\nx = {};\nelse\nx = x + 0.125;\nend"
    return _slice_loop(branch.format(k % 256 + 1, _factor(k), _step(k)) for k in range(lines // 5))


def variables(lines: int) -> str:
    """Scalars that are all made before any is used, and then used under conditions."""
    count = lines // 2
    made = (f"v{k} = x({k % 256 + 1}) * {_factor(k)};" for k in range(count))
    used = (f"if v{k} > t / 64, t = t + v{count - 1 - k}; end" for k in range(count))
    return _slice_loop([*made, "t = single(0);", *used, "x = x + t;"])


def calls(lines: int) -> str:
    """Subfunctions that are each called once."""
    count = lines // 5
    called = (f"function y = g{k}(x)\ny = {_step(k)};\ny = y - mean(y);\nend\n" for k in range(count))
    return _slice_loop(f"x = g{k}(x);" for k in range(count)) + "".join(called)


def outputs(lines: int) -> str:
    """A result for each line."""
    names = ", ".join(f"y{k}" for k in range(lines))
    return _function((f"y{k} = {_step(k, 'X')};" for k in range(lines)), f"[{names}]")


def stages(lines: int) -> str:
    """Whole-array code that works along columns and rows by turns."""
    stage = "Y = {};\nY = Y + 0.125;\nY = Y * 0.75;\nY = Y - mean(Y, {});"
    return _function(["Y = X;", *(stage.format(_step(k, "Y"), k % 2 + 1) for k in range(lines // 4))])


def updates(lines: int) -> str:
    """Assignments to single elements of a slice."""
    return _slice_loop(f"x({k * 7 % 256 + 1}) = {_step(k, f'x({k * 11 % 256 + 1})')};" for k in range(lines))


def fields(lines: int) -> str:
    """A struct that gains a field in each line."""
    made = (f"s.f{k + 1} = {_step(k, f's.f{k}')};" for k in range(lines))
    return _function(["s.f0 = X;", *made, f"Y = s.f{lines};"])


SHAPES: dict[str, Callable[[int], str]] = {
    make.__name__: make
    for make in (straight, loops, transforms, branches, variables, calls, outputs, stages, updates, fields)
}
