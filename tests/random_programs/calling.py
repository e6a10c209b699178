"""Calls a loaded program with its arrays laid out as the conditions say, and checks that nothing else is written."""

import ctypes as ct
import random
import re
import tempfile

import numpy as np

from binding import Array, Value
from harness import Error, library

GAP = 77
LAYOUTS = ("dense", "row-major", "pitched", "stepped", "reversed")


class Placed:
    """An array laid out in a larger block, on the host or on a device."""

    def __init__(self, x, layout, device):
        rest = [slice(size) for size in x.shape[1:]]
        room, self.part = {
            "pitched": ((len(x) + 3, *(size + 1 for size in x.shape[1:])), (slice(1, len(x) + 1), *rest)),
            "stepped": ((2 * len(x), *x.shape[1:]), (slice(None, None, 2), *rest)),
            "reversed": (x.shape, (slice(None, None, -1), *rest)),
        }.get(layout, (x.shape, ...))
        self.order = "C" if layout == "row-major" else "F"
        self.host = np.full(room, GAP, x.dtype, self.order)
        view = self.host[self.part]
        view[...] = x
        self.block, self.value = None, library().wrap(view)
        if device and x.size > 1:
            self.block = library().wrap(self.host.ravel(self.order)).copy_to(device)
            described = Array.from_buffer_copy(self.value.array)
            described.data = self.block.array.data + view.ctypes.data - self.host.ctypes.data
            described.device = self.block.array.device
            self.value = Value(library(), library().create("array_wrap", ct.byref(described)), self.block)

    def read(self):
        memory = self.block.to_python().reshape(self.host.shape, order=self.order) if self.block else self.host.copy()
        elements = memory[self.part].copy()
        memory[self.part] = GAP
        assert (memory == np.array(GAP, memory.dtype)).all(), "memory between an array's elements was written"
        return elements


class Filed:
    """An array that stays in a file, after a header."""

    def __init__(self, x, layout):
        with tempfile.NamedTemporaryFile() as file:
            self.mapped = np.memmap(file.name, x.dtype, "w+", 128, x.shape, "C" if layout == "row-major" else "F")
            self.mapped[...] = x
            self.value = library().in_file(self.mapped)

    def read(self):
        return np.array(self.mapped)


def call(loaded, values, wanted, conditions, limit):
    r = random.Random(conditions.layouts)
    device = loaded.device if conditions.is_resident else None
    # OpenCL cannot address the inside of a buffer.
    layouts = ("dense", "row-major", "stepped") if device and conditions.device == "opencl" else LAYOUTS

    def place(x):
        layout = r.choice(layouts) if conditions.layouts else "dense"
        return Filed(x, layout) if conditions.is_in_files and r.random() < 0.7 else Placed(x, layout, device)

    arguments = [place(value) for value in values]
    free, results = dict(enumerate(values)), []
    for want in wanted:
        alike = [k for k, value in free.items() if (value.shape, value.dtype) == (want.shape, want.dtype)]
        if conditions.is_in_place and alike:
            del free[alike[0]]
            results.append(arguments[alike[0]])
        else:
            is_supplied = conditions.layouts and r.random() < 0.7 and want.size > 0 and want.dtype.kind != "U"
            results.append(place(np.ones_like(want)) if is_supplied else None)
    supplied = [result and result.value for result in results]
    options = dict.fromkeys(["asynchronous", "keep_on_device"], conditions.is_asynchronous)
    got = loaded.call_values([argument.value for argument in arguments], supplied, memory_limit=limit, **options)
    if conditions.is_asynchronous:
        loaded.wait()
    for k, value in free.items():
        assert arguments[k].read().tobytes() == value.tobytes(), f"argument {k + 1} was changed"
    return [result.read() if result else new.to_python() for result, new in zip(results, got, strict=True)]


def calls(loaded, values, wanted, conditions):
    """The results of two calls, after following the advice of errors that ask for complex results or more memory."""
    like, limit = list(wanted), int(conditions.memory_share * sum(x.nbytes for x in [*values, *wanted]))
    while True:
        try:
            return [call(loaded, values, like, conditions, limit) for _ in range(2)]
        except Error as error:
            # Imaginary parts that cancel in the interpreter may be of rounding size here, and the other way round.
            result = re.match(r"result (\d+) is \S+ complex", error.message)
            needed = re.search(r"needs a limit of (\d+) bytes", error.message)
            if result and np.isrealobj(like[k := int(result[1]) - 1]):
                like[k] = like[k].astype(np.promote_types(like[k].dtype, "c8"))
            elif needed and int(needed[1]) > limit:
                limit = int(needed[1])
            elif limit and "raise the limit" in error.message:
                limit *= 4
            else:
                raise
