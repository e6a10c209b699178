"""A step whose loops read and write moving windows of arrays. The windows mostly keep clear of those of other rounds,
and sometimes only nearly, so that it matters whether the proof of independence is right."""

import math
from dataclasses import dataclass, replace

from .control_flow import can_loop
from .extents import tamed
from .writer import Var

MARGIN = 2  # by which a window may be off
MOST_ELEMENTS = 30_000


@dataclass(frozen=True)
class Span:
    """The subscripts along one axis: `length` of them, which move by a stride with each counter."""

    length: int
    strides: tuple
    offset: int = MARGIN
    step: int = 1

    def room(self, counts):
        moved = sum(abs(stride) * (count - 1) for stride, count in zip(self.strides, counts, strict=True))
        return moved + abs(self.step) * (self.length - 1) + 2 * MARGIN + 1

    def text(self, counters, counts, as_sum):
        terms, first = [], self.offset + 1
        for stride, counter, count in zip(self.strides, counters, counts, strict=True):
            terms += [f"{stride} * {counter}".removeprefix("1 * ")] * (stride != 0)
            first -= stride if stride > 0 else stride * count
        ends = [first, first + abs(self.step) * (self.length - 1)][:: 1 if self.step > 0 else -1]
        if self.length == 1:
            return " + ".join([*terms, str(first)])
        if as_sum:
            return " + ".join([*terms, f"({ends[0]}:{self.step}:{ends[1]})"])
        return f":{self.step}:".join(" + ".join([*terms, str(end)]) for end in ends)


class Nest:
    def __init__(self, w, counts):
        self.w, self.counts, self.counters = w, counts, [w.name("k") for _ in counts]
        self.lengths = (w.pick(1, 1, 2, 3, 4, 8), w.pick(1, 1, 1, 3))
        self.homes, self.scalars, self.buffer = {}, [], None

    def home(self):
        """Each counter moves along one axis, mostly by enough to clear what the counters before it have covered."""
        w, steps = self.w, [self.w.pick(1, 1, 1, 2) for _ in self.lengths]
        covered, strides = [n * step for n, step in zip(self.lengths, steps, strict=True)], [[], []]
        for count in reversed(self.counts):
            axis = w.pick(0, 1)
            stride = w.pick(*[covered[axis]] * 4, covered[axis] + 1, covered[axis] - 1, covered[axis] // 2, 1)
            strides[axis].insert(0, stride * w.pick(1, 1, 1, -1))
            strides[1 - axis].insert(0, 0)
            covered[axis] += stride * (count - 1)
        return tuple(Span(self.lengths[axis], tuple(strides[axis]), step=steps[axis]) for axis in (0, 1))

    def new_array(self):
        home = self.home()
        shape = (*(span.room(self.counts) for span in home), 1)
        if math.prod(shape) > MOST_ELEMENTS:
            return self.new_array()
        given = self.w.argument(shape, self.w.float_class, -8, 8)
        array = Var(self.w.hide(self.w.pick(given, given, self.w.zeros(shape))), shape)
        self.homes[array] = home
        return array

    def window(self, array):
        w, spans = self.w, list(self.homes[array])
        if w.chance(0.25):
            span = spans[axis := w.pick(0, 1)]
            spans[axis] = w.pick(
                replace(span, offset=w.random.randint(0, 2 * MARGIN)),
                replace(span, offset=w.random.randint(0, 2 * MARGIN)),
                replace(span, step=-span.step),
                replace(span, strides=tuple(stride * w.pick(1, 0, -1) for stride in span.strides)),
            )
        return array.at({axis: span.text(self.counters, self.counts, w.chance(0.5)) for axis, span in enumerate(spans)})

    def read(self):
        w = self.w
        return w.pick(*[self.window(w.pick(*self.homes))] * 5, self.buffer, w.pick(*self.scalars, *self.counters))

    def number(self):
        return f"{self.w.float_class}(sum(sum({tamed(self.read())})))"

    def statement(self, array):
        w, (s, t), k = self.w, self.w.random.sample(self.scalars, 2), self.w.pick(*self.counters)
        target, value = self.window(array), tamed(f"{self.read()} + 2 * {self.read()}")
        line = w.pick(
            *[f"{target} = {value};"] * 4,
            *[f"{target} = {target} + ({value});"] * 2,
            f"{target} = max({target}, {value});",
            f"{self.buffer}({w.pick(':, :', ':, :', '1, :', ':, end')}) = {self.number()} + {k};",
            f"{self.buffer}(:, :) = {value};",
            w.pick(f"{s} = {s} + 1;", f"{s} = {s} + mod({self.number()}, 3);", f"{s} = {self.number()};"),
            f"if {self.number()} >{w.pick('', '=')} {s}, {s} = {self.number()}; {t} = {w.float_class}({k}); end",
            f"{s} = {w.pick('min', 'max')}({s}, {self.number()});",
        )
        guard = w.pick(f"mod({self.number()}, 3) > 0", f"{k} > 2", f"mod({k}, 2) == 0")
        w.line(f"if {guard}, {line.removesuffix(';')}; end" if w.chance(0.25) else line)

    def loops(self, written, level=0):
        w = self.w
        if level == len(self.counts):
            for _ in range(w.random.randint(1, 4)):
                self.statement(w.pick(*written))
            return
        k, count = self.counters[level], self.counts[level]
        ranges = [f"1:{count}"] * 5 + [f"{count}:-1:1", f"2:2:{count}", f"[1, {count}, 2, {w.pick(1, 3)}]"]
        ranges += [f"1:min({self.counters[0]}, {count})", f"{self.counters[0]}:{count}"] * level
        with w.block(f"for {k} = {w.pick(*ranges)}", rounds=count):
            self.loops(written, level + 1)


def moving_windows(w, x):
    counts = w.pick((5,), (17,), (40,), (70,), (300,), (4, 9), (17, 3), (20, 20))
    if not can_loop(w, 10 * math.prod(counts)):
        return x
    nest, e = Nest(w, counts), w.whole(x)
    written = [nest.new_array() for _ in range(w.pick(1, 1, 2))]
    nest.new_array()
    nest.scalars = [w.hide(f"{e}(1)"), w.hide(f"{w.float_class}(0)")]
    nest.buffer = w.hide(w.zeros((*nest.lengths, 1)))
    nest.loops(written)
    for name in [*written[1:], w.pick(*nest.scalars, nest.buffer)]:
        w.show(name)
    return w.let(f"{written[0]} + {nest.scalars[0]}", written[0], bound=4000 * math.prod(counts))
