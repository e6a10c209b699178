"""Writes one function line by line, and knows the shape and kind of each of its variables.

Devices may round sums and transforms differently, so a program may only make decisions (compare, sort, index) on
*exact* values: whole numbers that are small enough for a single. Everything else is used in continuous ways.
"""

import contextlib
import math
import re
from dataclasses import dataclass, replace

INEXACT = math.inf
LARGEST_EXACT = 2**24
DATA_BOUND = 8
MOST_WORK = 2_500_000  # elements that one statement computes, over all the rounds of the loops around it


@dataclass(frozen=True)
class Var:
    text: str
    shape: tuple  # always three sizes
    bound: float = INEXACT  # of the magnitudes of an exact value
    is_complex: bool = False

    def __str__(self):
        return self.text

    @property
    def count(self):
        return math.prod(self.shape)

    @property
    def is_exact(self):
        return self.bound < LARGEST_EXACT and not self.is_complex

    def at(self, subscripts):
        """The text of an indexing, with colons but for the axes in the dict."""
        rank = 3 if self.shape[2] > 1 or 2 in subscripts else 2
        return f"{self}({', '.join(str(subscripts.get(axis, ':')) for axis in range(rank))})"


@dataclass(frozen=True)
class Argument:
    """An array of whole numbers from `low` to `high`."""

    name: str
    shape: tuple
    element_class: str
    low: int
    high: int
    seed: int
    is_complex: bool = False
    stray: float | None = None  # what a few elements are instead: NaN among data, or 0 among subscripts


def resized(shape, axis, size):
    return (*shape[:axis], size, *shape[axis + 1 :])


def sizes(shape):
    return ", ".join(map(str, shape if shape[2] > 1 else shape[:2]))


def broadcasts_to(shape, whole):
    return all(size in (1, full) for size, full in zip(shape, whole, strict=True))


class Writer:
    def __init__(self, random, prefix, float_class):
        self.random, self.prefix, self.float_class = random, prefix, float_class
        self.lines, self.arguments = [], []
        self.variables, self.counters = [], []  # those in scope
        self.rounds, self.depth, self.names = 1, 0, 0
        self.functions, self.shown = [], []  # the lines of each subfunction; results besides the last step's
        self.has_gaps, self.may_return = False, False

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, letter="v"):
        self.names += 1
        return f"{self.prefix}{letter}{self.names}"

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def affords(self, elements):
        return elements * self.rounds <= MOST_WORK

    def let(self, text, like, **changes):
        """A new variable, which is like another but for the changes."""
        var = replace(like, text=self.name(), **changes)
        self.line(f"{var} = {text};")
        self.variables.append(var)
        return var

    def hide(self, text):
        """The name of a new variable that other steps must not use, since it is no float of a fixed size."""
        name = self.name()
        self.line(f"{name} = {text};")
        return name

    def show(self, name):
        """Makes a variable a result, unless it is set inside a block."""
        self.shown += [str(name)] * (self.depth == 0)

    @contextlib.contextmanager
    def function(self, result, parameter):
        """Moves what is written meanwhile into a subfunction, whose other parameters are the outer names that it uses.
        Gives a list, which afterwards holds the text of the call."""
        name, start, call = self.name("f"), len(self.lines), []
        outer, could_return = [*map(str, self.variables), *self.counters], self.may_return
        self.may_return = True
        with self.block("", end=None):
            yield call
        body = [line.removeprefix("    " * self.depth) for line in self.lines[start + 1 :]]
        del self.lines[start:]
        self.may_return, words = could_return, set(re.findall(r"\w+", " ".join(body)))
        used = [word for word in [*outer, *(argument.name for argument in self.arguments)] if word in words]
        call.append(f"{name}({', '.join(dict.fromkeys([str(parameter), *used]))})")
        self.functions.append((f"function {result} = {call[0]}", *body, "end"))

    @contextlib.contextmanager
    def block(self, head, counter=None, rounds=1, end="end"):
        self.line(head)
        outside = list(self.variables), list(self.counters), self.rounds
        self.counters += [counter] if counter else []
        self.rounds *= max(rounds, 1)
        self.depth += 1
        yield
        self.depth -= 1
        self.variables, self.counters, self.rounds = outside
        if end:
            self.line(end)

    def argument(self, shape, element_class, low, high, is_complex=False):
        seed = self.random.getrandbits(32)
        self.arguments.append(Argument(self.name("x"), shape, element_class, low, high, seed, is_complex))
        return Var(self.arguments[-1].name, shape, max(-low, high), is_complex)

    def data(self, shape, is_complex=False):
        """A new argument, as floats."""
        if is_complex or self.chance(0.8):
            return self.argument(shape, self.float_class, -DATA_BOUND, DATA_BOUND, is_complex)
        stored = self.argument(shape, *self.pick(("uint8", 0, 255), ("int16", -99, 99), ("logical", 0, 1)))
        return self.let(f"{self.float_class}({stored})", stored)

    def data_with_gaps(self, shape):
        x = self.argument(shape, self.float_class, -DATA_BOUND, DATA_BOUND)
        self.arguments[-1], self.has_gaps = replace(self.arguments[-1], stray=math.nan), True
        return x

    def places(self, shape, last):
        """Subscripts from 1 to `last` that may repeat, and may differ from round to round."""
        given = self.argument(shape, self.pick("double", "double", "int32"), 1, last)
        if self.counters and self.chance(0.7):
            return f"mod(double({given}) * 3 + {self.pick(*self.counters)}, {last}) + 1"
        return str(given)

    def subscript(self, last):
        return self.pick(str(self.random.randint(1, last)), str(last), "1", None) or self.places((1, 1, 1), last)

    def axis(self, x):
        return self.pick(*([axis for axis in range(3) if x.shape[axis] > 1] or [0]))

    def partner(self, x):
        """A value that broadcasts to the shape of x."""
        known = [var for var in self.variables if broadcasts_to(var.shape, x.shape) and var != x]
        if known and self.chance(0.6):
            return self.pick(*known[-4:])
        if self.counters and self.chance(0.3):
            return Var(f"mod({self.pick(*self.counters)}, 5)", (1, 1, 1), 5)
        shape = tuple(self.pick(size, size, 1) for size in x.shape)
        if self.chance(0.25):
            formula = f"{self.float_class}(reshape(mod(1:{math.prod(shape)}, 7), {sizes(shape)}))"
            return self.let(formula, Var("", shape, 7))
        return self.data(shape, x.is_complex and self.chance(0.5))

    def real(self, x):
        return self.let(f"{self.pick('real', 'abs')}({x})", x, bound=INEXACT, is_complex=False) if x.is_complex else x

    def exact(self, x):
        """An exact value of the shape of x, which is x itself if possible."""
        if x.is_exact:
            return x
        known = [var for var in self.variables if var.shape == x.shape and var.is_exact]
        return known[-1] if known else self.data(x.shape)

    def whole(self, x):
        """An exact value of the shape of x, of floats that are small and not NaN."""
        e = self.exact(x)
        if e.bound <= 128 and not self.has_gaps and re.fullmatch(r"\w+", e.text):
            return e
        return self.let(f"{self.float_class}(int8(rem({e}, 100)))", e, bound=100)

    def zeros(self, shape):
        return f"zeros({sizes(shape)}, '{self.float_class}')"
