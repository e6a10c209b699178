"""Makes a program from a seed. A theme gives its sizes, and the steps that it mostly takes."""

import random
import re
from dataclasses import dataclass, replace

import numpy as np

from . import array_code as a
from . import classes, extents, functions, idioms, library_code, views
from . import control_flow as c
from .dependences import moving_windows
from .scalar_code import scalar_code
from .writer import Writer

COMMON = (a.arithmetic, a.arithmetic, a.elementwise, a.part, a.shift, a.transpose, a.reshape, a.assign, a.reduce)
RARE = (a.concatenate, a.gather, a.stencil, a.masked, a.scan, a.sort, a.bins, a.transform, a.product, a.solve)
RARE += (c.slice_loop, c.rounds, c.branch, c.point_loops, c.scatter_loop, c.elimination, c.stateful_loop)
CLASSES = (classes.integers,) * 3 + (classes.logicals, classes.characters, classes.rounding, classes.infinities)
CLASSES += (classes.turn_complex,)
VIEWS = (views.overlap, views.write_through, views.rearrange, views.delete, views.grow)
EXTENTS = (
    extents.varying_column,
    extents.varying_row,
    extents.varying_row,
    extents.varying_matrix,
    extents.kept_slices,
)
FUNCTIONS = (functions.subfunction, functions.plumbing) * 2 + (functions.carried_container, functions.collected)
FUNCTIONS += (functions.over_columns, functions.raising)
ALGEBRA = (library_code.factorization, library_code.pages, a.solve, a.product)
SIGNALS = (library_code.real_transform, library_code.nonuniform, library_code.smooth, library_code.columnwise)
IDIOMS = (idioms.delay_line, idioms.cells_of_slices, idioms.left_over, idioms.never_allocated, idioms.one_subscript)
IDIOMS += (idioms.grown_by_stores, idioms.best_match, idioms.state_then_work, idioms.inner_loop_and_more)
ANY = RARE + CLASSES + VIEWS + EXTENTS + FUNCTIONS + ALGEBRA + SIGNALS + IDIOMS + (scalar_code, moving_windows)
STEPS = {step.__name__: step for step in COMMON + ANY}
TINY = (1, 2, 3, 4, 5, 6, 7, 9)
SMALL = (1, 2, 3, 4, 5, 8, 12, 17, 32, 37)
PICTURE = (16, 33, 64, 68, 100, 129, 256, 260, 300)
LONG = (4097, 16385, 32769, 65537, 70000, 131072)


@dataclass(frozen=True)
class Theme:
    """The sizes and steps that lead to one family of fast paths."""

    sizes: tuple  # the choices for each axis
    steps: tuple
    is_shuffled: bool = True  # whether the axes come in any order
    is_batch: bool = False  # whether it starts with a loop over slices


# These reach the fast paths, and take several times as long to compile as the others.
LARGE_THEMES = (
    Theme((SMALL, SMALL, SMALL), RARE),
    Theme((SMALL, PICTURE, (1,)), RARE, is_batch=True),
    Theme(((60, 64, 96, 210, 256, 315, 323, 1024), SMALL, (1, 1, 3)), (a.transform,)),
    Theme(((60, 128, 360, 1000, 4096), SMALL, (1,)), (a.transform, a.transform, c.rounds), is_batch=True),
    Theme(((8192, 16411, 20000, 32768, 65536, 98304), (1, 2, 3), (1,)), (a.transform,)),
    Theme(((240, 512), (512, 520), (1,)), (a.transform, a.transpose, c.rounds)),
    Theme((PICTURE, PICTURE, (1, 1, 3, 4)), (a.stencil, a.transpose, c.point_loops, c.slice_loop, a.shift)),
    Theme(((16, 20, 33, 64),) * 3, (a.stencil, a.transpose, c.slice_loop, c.rounds, a.scan)),
    Theme(((257, 288, 300, 1100, 2049), PICTURE, (1,)), (a.scan, a.table_of_sums, a.reduce, c.slice_loop)),
    Theme(((70, 1024, 1500), (1, 1, 2), (1,)), (c.sums_of_waves,)),
    Theme((SMALL, PICTURE, (1,)), (c.stateful_loop,)),
    Theme((LONG, (1, 1, 2, 3), (1,)), (a.scan, a.reduce, a.sort, a.bins, a.masked, c.scatter_loop)),
    Theme(((33, 100, 640), (5, 37, 100), (1,)), (c.scatter_loop, c.point_loops, a.assign, a.bins), is_batch=True),
    Theme(((16, 33, 64, 100, 257), (16, 40, 129, 300, 2000), (1,)), (a.product,)),
    Theme(
        ((4, 8, 9, 16, 19, 32, 45),) * 2 + ((3, 37),), (c.elimination, c.elimination, a.solve, a.product), False, True
    ),
    Theme(((190, 256, 301), (180, 256), (1,)), (c.rounds, c.rounds, c.branch, a.stencil)),
)
LARGE_THEMES += (
    Theme(((64, 100, 256, 1024, 4096), SMALL, (1,)), (library_code.real_transform,), is_batch=True),
    Theme(((300, 1024, 20000), (1, 2, 5), (1,)), (library_code.real_transform, library_code.nonuniform)),
    Theme((PICTURE, PICTURE, (1, 1, 3)), CLASSES + VIEWS),
    Theme(((4, 8, 16, 20),) * 2 + ((3, 37, 200),), (library_code.pages,), is_shuffled=False),
)
SMALL_THEMES = tuple(
    Theme(sizes, steps, is_batch=is_batch)
    for steps in (CLASSES, VIEWS, EXTENTS, FUNCTIONS, (scalar_code,), ALGEBRA + SIGNALS, ANY)
    for sizes, is_batch in (((TINY, SMALL, (1, 1, 1, 2, 3)), False), ((TINY, (9, 17, 40, 70), (1, 1, 1, 3)), True))
)
SMALL_THEMES += (Theme((TINY, TINY, (1,)), (moving_windows,)),) * 3
LARGE_SHARE = 0.15
DTYPES = {"double": "f8", "single": "f4", "logical": "?"}


class ThemedWriter(Writer):
    def __init__(self, generator, prefix, large_share, step):
        super().__init__(generator, prefix, generator.choice(["double", "single"]))
        self.theme = self.pick(*(LARGE_THEMES if self.chance(large_share) else SMALL_THEMES))
        if step:
            self.theme = replace(self.theme, steps=(STEPS[step],))

    def steps(self, x, most):
        for _ in range(self.random.randint(1, most)):
            x = self.pick(*self.pick(*[self.theme.steps] * 4, *[COMMON] * 3, self.pick(RARE, ANY)))(self, x)
        return x

    def part(self):
        """Writes a computation, and returns the names of its results."""
        shape = [self.pick(*choices) for choices in self.theme.sizes]
        if self.theme.is_shuffled:
            rank = 3 if shape[2] > 1 else 2
            shape[:rank] = self.random.sample(shape[:rank], rank)
        shape = tuple(shape)
        x = self.data_with_gaps(shape) if self.chance(0.15) else self.data(shape, self.chance(0.2))
        self.variables.append(x)
        x = c.slice_loop(self, x) if self.theme.is_batch else self.steps(self.pick(*self.theme.steps)(self, x), 3)
        if self.chance(0.3):
            x = self.steps(x, 2)
        if x.is_exact and self.chance(0.2):
            x = self.let(f"{self.pick('uint8', 'int16', 'int32', 'uint16')}({x})", x)
        return list(dict.fromkeys([*self.shown[-2:], x.text] + [self.pick(*self.variables).text] * self.chance(0.4)))


@dataclass(frozen=True)
class Part:
    lines: tuple
    outputs: tuple
    functions: tuple = ()  # the lines of each subfunction


@dataclass(frozen=True)
class Program:
    parts: tuple
    candidates: tuple  # the arguments, of which those that the text mentions are passed

    @property
    def body(self):
        return "\n".join(line for part in self.parts for line in part.lines)

    @property
    def outputs(self):
        return [name for part in self.parts for name in part.outputs]

    @property
    def arguments(self):
        words = {*re.findall(r"\w+", self.body), *self.outputs}
        return [argument for argument in self.candidates if argument.name in words]

    @property
    def source(self):
        names = ", ".join(argument.name for argument in self.arguments)
        text = f"function [{', '.join(self.outputs)}] = f({names})\n{self.body}\nend\n"
        for lines in reversed([lines for part in self.parts for lines in part.functions]):  # callers first
            if re.search(r"= (\w+\()", lines[0])[1] in text:
                text += "\n".join(lines) + "\n"
        return text

    @property
    def may_fail(self):
        return "error(" in self.source or any(argument.stray == 0 for argument in self.arguments)

    def with_other_data(self):
        return replace(self, candidates=tuple(replace(one, seed=one.seed + 1) for one in self.candidates))

    def values(self):
        return [value_of(argument) for argument in self.arguments]


def value_of(argument):
    shape = argument.shape if argument.shape[2] > 1 else argument.shape[:2]
    generator = np.random.default_rng(argument.seed)
    real, imaginary = generator.integers(argument.low, argument.high + 1, (2, *shape))
    value = real.astype(DTYPES.get(argument.element_class, argument.element_class))
    if argument.is_complex:
        value = (value + 1j * imaginary).astype(np.promote_types(value.dtype, "c8"))
    if argument.stray is not None:
        value.flat[generator.integers(0, value.size, 3)] = argument.stray
    return np.asfortranarray(value)


def generate(seed, part_count=1, large_share=LARGE_SHARE, step=None):
    generator = random.Random(seed)
    parts, arguments = [], []
    for prefix in "abcdefgh"[:part_count]:
        writer = ThemedWriter(generator, prefix, large_share, step)
        outputs = writer.part()
        parts.append(Part(tuple(writer.lines), tuple(outputs), tuple(writer.functions)))
        arguments += writer.arguments
    subscripts = [k for k, argument in enumerate(arguments) if argument.low == 1 and max(argument.shape) > 1]
    if subscripts and generator.random() < 0.2:
        spoilt = generator.choice(subscripts)
        arguments[spoilt] = replace(arguments[spoilt], stray=0)
    return Program(tuple(parts), tuple(arguments))
