"""A ctypes binding of include/slicefuse.h, for the tests and the benchmarks.

    library = Library("build/libslicefuse.so")
    (y,) = library.device("cpu").load("examples/row_filter/row_filter.m").call(x)

| MATLAB                | as an argument                            | as a result          |
| numeric and logical   | ndarray (not copied), number, bool        | ndarray, 2-D or more |
| char                  | str, or ndarray of "U1"                   | ndarray of "U1"      |
| string                | String                                    | String               |
| cell                  | list (a row), or ndarray of objects       | ndarray of objects   |
| struct                | dict, or StructArray                      | StructArray          |
"""

from __future__ import annotations

import ctypes as ct
import math
import os
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_DIMS = 12
CLASSES = ("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "?", "u2")  # by slf_class
COMPLEX_CLASSES = ("c16", "c8")
CHAR = 11
LISTINGS = ("report", "ir", "kernel-ir", "source")

Path = str | os.PathLike[str]


class Status(IntEnum):
    OK = 0
    SOURCE = 1
    USAGE = 2
    UNSUPPORTED = 3
    MACHINE = 4
    MEMORY = 5
    INTERNAL = 6
    INTERRUPTED = 7


class Kind(IntEnum):
    ARRAY = 0
    STRUCT = 1
    CELL = 2
    STRING = 3


class String(str):
    """A MATLAB string scalar; a plain str is a row of characters."""


@dataclass
class StructArray:
    shape: tuple[int, ...]
    fields: list[str]
    elements: list[dict[str, Any]]  # in column-major order

    def __getitem__(self, field: str) -> Any:
        (element,) = self.elements
        return element[field]


class Diag(ct.Structure):
    _fields_ = (
        ("status", ct.c_int),
        ("line", ct.c_int),
        ("column", ct.c_int),
        ("file", ct.c_char * 1024),
        ("identifier", ct.c_char * 128),
        ("message", ct.c_char * 2048),
        ("text", ct.c_char * 8192),
    )


class Array(ct.Structure):
    _fields_ = (
        ("element_class", ct.c_int),
        ("is_complex", ct.c_int),
        ("ndims", ct.c_int),
        ("dims", ct.c_int64 * MAX_DIMS),
        ("strides", ct.c_int64 * MAX_DIMS),
        ("data", ct.c_void_p),
        ("device", ct.c_void_p),
    )


class LoadOptions(ct.Structure):
    _fields_ = (
        ("size", ct.c_size_t),
        ("search_path", ct.POINTER(ct.c_char_p)),
        ("search_path_count", ct.c_size_t),
        ("source", ct.c_char_p),
        ("schedule", ct.c_char_p),
        ("delegate", ct.c_void_p),
        ("delegate_user", ct.c_void_p),
    )


PrintHook = ct.CFUNCTYPE(None, ct.c_void_p, ct.c_int, ct.c_char_p)
ProgressHook = ct.CFUNCTYPE(None, ct.c_void_p, ct.c_int64, ct.c_int64)


class CallOptions(ct.Structure):
    _fields_ = (
        ("size", ct.c_size_t),
        ("keep_on_device", ct.c_int),
        ("stream", ct.c_void_p),
        ("print", PrintHook),
        ("print_user", ct.c_void_p),
        ("memory_limit", ct.c_size_t),
        ("progress", ProgressHook),
        ("progress_user", ct.c_void_p),
        ("place_result", ct.c_void_p),
        ("place_user", ct.c_void_p),
        ("asynchronous", ct.c_int),
        ("interrupt", ct.c_void_p),
        ("warn", ct.c_void_p),
        ("warn_user", ct.c_void_p),
        ("as_statement", ct.c_int),
    )


class FileOptions(ct.Structure):
    _fields_ = (("size", ct.c_size_t), ("offset", ct.c_int64), ("swap_bytes", ct.c_int), ("name", ct.c_char_p))


class ExplainOptions(ct.Structure):
    _fields_ = (("size", ct.c_size_t), ("format", ct.c_int), ("listing", ct.c_int), ("target", ct.c_char_p))


_POINTER, _TEXT, _SIZE, _INT = ct.c_void_p, ct.c_char_p, ct.c_size_t, ct.c_int
_SIGNATURES: dict[str, tuple[Any, ...]] = {  # the result, then the parameters
    "version": (_TEXT,),
    "string_free": (None, _POINTER),
    "device_open": (_INT, _TEXT, _POINTER, _POINTER),
    "device_close": (None, _POINTER),
    "device_id": (_TEXT, _POINTER),
    "device_name": (_TEXT, _POINTER),
    "device_peak_bytes": (_SIZE, _POINTER),
    "array_wrap": (_INT, _POINTER, _POINTER, _POINTER),
    "array_new_pinned": (_INT, _POINTER, _POINTER, _POINTER, _POINTER),
    "array_in_file": (_INT, _POINTER, _INT, _POINTER, _POINTER, _POINTER),
    "string_new": (_INT, _TEXT, _POINTER, _POINTER),
    "cell_new": (_INT, _INT, _POINTER, _POINTER, _POINTER),
    "struct_new": (_INT, _INT, _POINTER, _POINTER, _SIZE, _POINTER, _POINTER),
    "value_set": (_INT, _POINTER, _SIZE, _TEXT, _POINTER, _POINTER),
    "value_get": (_POINTER, _POINTER, _SIZE, _TEXT),
    "value_kind": (_INT, _POINTER),
    "value_ndims": (_INT, _POINTER),
    "value_dims": (ct.POINTER(ct.c_int64), _POINTER),
    "value_field_count": (_SIZE, _POINTER),
    "value_field_name": (_TEXT, _POINTER, _SIZE),
    "value_array": (ct.POINTER(Array), _POINTER),
    "value_string": (_TEXT, _POINTER),
    "value_copy": (_INT, _POINTER, _POINTER, _POINTER, _POINTER),
    "value_free": (None, _POINTER),
    "load": (_INT, _POINTER, _TEXT, _POINTER, _POINTER, _POINTER),
    "program_free": (None, _POINTER),
    "program_output_count": (_SIZE, _POINTER),
    "program_output_name": (_TEXT, _POINTER, _SIZE),
    "call": (_INT, _POINTER, _POINTER, _SIZE, _POINTER, _SIZE, _POINTER, _POINTER),
    "wait": (_INT, _POINTER, _POINTER),
    "explain": (_INT, _POINTER, _POINTER, _SIZE, _SIZE, _POINTER, _POINTER, _POINTER),
}


class Error(Exception):
    """A failed call. Its text is the library's, with the place and the caret."""

    def __init__(self, diag: Diag) -> None:
        super().__init__(diag.text.decode(errors="replace"))
        self.status = Status(diag.status)
        self.line: int = diag.line
        self.column: int = diag.column
        self.identifier: str = diag.identifier.decode(errors="replace")
        self.message: str = diag.message.decode(errors="replace")


def _encode(text: str | None) -> bytes | None:
    return None if text is None else text.encode()


def _c_array(item_type: Any, items: Sequence[Any]) -> Any:
    return (item_type * len(items))(*items)


def as_array(thing: Any) -> NDArray[Any]:
    """The array that a number, a str or a list stands for."""
    if isinstance(thing, str):
        units = np.frombuffer(thing.encode("utf-16-le"), "u2")
        return units.astype("u4").view("U1").reshape(min(units.size, 1), units.size)
    if isinstance(thing, list):
        cell = np.empty((min(len(thing), 1), len(thing)), object)
        for k, item in enumerate(thing):
            cell[0, k] = item
        return cell
    return np.asarray(float(thing) if type(thing) is int else thing)


def _describe(array: NDArray[Any], is_char: bool) -> Array:
    is_complex = array.dtype.kind == "c"
    classes = [np.dtype(code) for code in (COMPLEX_CLASSES if is_complex else CLASSES)]
    described = Array(CHAR if is_char else classes.index(array.dtype), is_complex, array.ndim, data=array.ctypes.data)
    described.dims[: array.ndim] = array.shape
    described.strides[: array.ndim] = array.strides
    return described


class Library:
    def __init__(self, path: Path) -> None:
        self.c = ct.CDLL(os.fspath(path))
        for name, (result, *parameters) in _SIGNATURES.items():
            function = getattr(self.c, f"slf_{name}")
            function.restype, function.argtypes = result, parameters

    def invoke(self, name: str, *args: Any) -> None:
        """Calls a function that ends in a diag, and raises its failure."""
        diag = Diag()
        if getattr(self.c, f"slf_{name}")(*args, ct.byref(diag)):
            raise Error(diag)

    def create(self, name: str, *args: Any) -> int:
        """Calls a function that ends in an out-pointer and a diag, and returns the pointer."""
        out = ct.c_void_p()
        self.invoke(name, *args, ct.byref(out))
        return out.value or 0

    def device(self, name: str = "auto") -> Device:
        return Device(self, name)

    def wrap(self, thing: Any) -> Value:
        """A value of a Python object. An ndarray is shared with its strides, so it can also receive a result."""
        if isinstance(thing, Value):
            return thing
        shared: list[object] = []
        return Value(self, self._build(thing, shared), shared)

    def in_file(self, mapped: np.memmap[Any, Any]) -> Value:
        """A value that stays in the file of a whole memmap, which lends only its layout."""
        options = FileOptions(ct.sizeof(FileOptions), mapped.offset)
        with open(str(mapped.filename), "rb" if mapped.mode == "r" else "r+b") as file:
            layout = ct.byref(_describe(mapped, False))
            return Value(self, self.create("array_in_file", layout, file.fileno(), ct.byref(options)))

    def _build(self, thing: Any, shared: list[object]) -> int:
        if isinstance(thing, String):
            return self.create("string_new", thing.encode())
        if isinstance(thing, dict):
            thing = StructArray((1, 1), list(thing), [thing])
        if isinstance(thing, StructArray):
            fields = _c_array(_TEXT, [field.encode() for field in thing.fields])
            dims = _c_array(ct.c_int64, thing.shape)
            handle = self.create("struct_new", len(dims), dims, fields, len(fields))
            for k, element in enumerate(thing.elements):
                for field, item in element.items():
                    self.invoke("value_set", handle, k, field.encode(), self._build(item, shared))
            return handle
        array = as_array(thing)
        if array.dtype == object:
            handle = self.create("cell_new", array.ndim, _c_array(ct.c_int64, array.shape))
            for k, item in enumerate(array.ravel(order="F")):
                self.invoke("value_set", handle, k, None, self._build(item, shared))
            return handle
        is_char = array.dtype.kind == "U"
        if is_char:
            array = array.view("u4").astype("u2", order="F")
        elif not any(array.strides):  # which would mean "dense"
            array = array.copy() if array.size > 1 else array
        shared.append(array)
        return self.create("array_wrap", ct.byref(_describe(array, is_char)))

    def read(self, handle: int) -> Any:
        """A Python copy of a value whose arrays are dense and on the host."""
        kind = self.c.slf_value_kind(handle)
        if kind == Kind.STRING:
            return String(self.c.slf_value_string(handle).decode())
        shape = tuple(self.c.slf_value_dims(handle)[: self.c.slf_value_ndims(handle)])
        if kind == Kind.ARRAY:
            return _read_array(self.c.slf_value_array(handle).contents, shape)
        indices = range(math.prod(shape))
        if kind == Kind.CELL:
            items = [self.read(self.c.slf_value_get(handle, k, None)) for k in indices]
            return as_array(items).reshape(shape, order="F")
        names = [self.c.slf_value_field_name(handle, k) for k in range(self.c.slf_value_field_count(handle))]
        elements = [{n.decode(): self.read(self.c.slf_value_get(handle, k, n)) for n in names} for k in indices]
        return StructArray(shape, [name.decode() for name in names], elements)


def _read_array(described: Array, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.empty(shape, (COMPLEX_CLASSES if described.is_complex else CLASSES)[described.element_class], order="F")
    if array.size:
        ct.memmove(array.ctypes.data, described.data, array.nbytes)
    return array.astype("u4").view("U1") if described.element_class == CHAR else array


def _release(free: Callable[[int], None], handle: int, _needs: object) -> None:
    free(handle)


class _Owner:
    """Frees a handle when it is collected, and keeps what the handle needs alive until then."""

    def __init__(self, library: Library, handle: int, free: Callable[[int], None], needs: object) -> None:
        self.library, self.handle = library, handle
        weakref.finalize(self, _release, free, handle, needs)


class Value(_Owner):
    def __init__(self, library: Library, handle: int, needs: object = None) -> None:
        super().__init__(library, handle, library.c.slf_value_free, needs)

    @property
    def array(self) -> Array:
        """The array's description, valid while this value lives: `data` is its host or device address."""
        described: Array = self.library.c.slf_value_array(self.handle).contents
        return described

    def copy_to(self, device: Device | None) -> Value:
        """A dense copy on the device, or on the host for None."""
        return Value(self.library, self.library.create("value_copy", self.handle, device and device.handle), device)

    def to_python(self) -> Any:
        on_host = self.copy_to(None)
        return self.library.read(on_host.handle)


class Device(_Owner):
    def __init__(self, library: Library, name: str) -> None:
        super().__init__(library, library.create("device_open", name.encode()), library.c.slf_device_close, None)

    @property
    def id(self) -> str:
        return str(self.library.c.slf_device_id(self.handle).decode())

    @property
    def name(self) -> str:
        return str(self.library.c.slf_device_name(self.handle).decode())

    def peak_bytes(self) -> int:
        """The most memory held since the last call of this method."""
        return int(self.library.c.slf_device_peak_bytes(self.handle))

    def pinned_like(self, array: NDArray[Any]) -> NDArray[Any]:
        """An uninitialised column-major array in pinned memory."""
        handle = self.library.create("array_new_pinned", ct.byref(_describe(array, False)), self.handle)
        value = Value(self.library, handle, self)
        memory = (ct.c_char * array.nbytes).from_address(value.array.data)
        vars(memory)["value"] = value
        return np.frombuffer(memoryview(memory), array.dtype).reshape(array.shape, order="F")

    def load(
        self, path: Path, *, source: str | None = None, search_path: Sequence[Path] = (), schedule: str | None = None
    ) -> Program:
        folders = _c_array(_TEXT, [os.fsencode(folder) for folder in search_path])
        options = LoadOptions(ct.sizeof(LoadOptions), folders, len(folders), _encode(source), _encode(schedule))
        return Program(self, self.library.create("load", self.handle, os.fsencode(path), ct.byref(options)))


class Program(_Owner):
    def __init__(self, device: Device, handle: int) -> None:
        c = device.library.c
        super().__init__(device.library, handle, c.slf_program_free, device)
        self.device = device
        count = c.slf_program_output_count(handle)
        self.outputs: list[str] = [c.slf_program_output_name(handle, k).decode() for k in range(count)]

    def call_values(
        self,
        args: Sequence[Value],
        results: Sequence[Value | None],
        *,
        keep_on_device: bool = False,
        on_print: Callable[[int, str], object] | None = None,
        memory_limit: int = 0,
        on_progress: Callable[[int, int], object] | None = None,
        stream: int | None = None,
        asynchronous: bool = False,
        interrupt: ct.c_int | None = None,
    ) -> list[Value]:
        """slf_call itself: a None among `results` receives a new value, and the others are filled."""
        options = CallOptions(
            ct.sizeof(CallOptions), keep_on_device, stream, memory_limit=memory_limit, asynchronous=asynchronous
        )
        if interrupt is not None:
            options.interrupt = ct.addressof(interrupt)
        if on_progress:
            options.progress = ProgressHook(lambda _user, done, total: on_progress(done, total))
        if on_print:
            options.print = PrintHook(lambda _user, fd, text: on_print(fd, text.decode(errors="replace")))
        inputs = _c_array(_POINTER, [arg.handle for arg in args])
        outputs = _c_array(_POINTER, [result and result.handle for result in results])
        self.library.invoke("call", self.handle, inputs, len(inputs), outputs, len(outputs), ct.byref(options))
        return [given or Value(self.library, new, self.device) for given, new in zip(results, outputs, strict=True)]

    def wait(self) -> None:
        """Waits for the asynchronous calls, and raises the first failure among them."""
        self.library.invoke("wait", self.handle)

    def call(
        self, *args: Any, nargout: int | None = None, on_print: Callable[[int, str], object] | None = None
    ) -> list[Any]:
        """Calls the function on Python objects, and returns its outputs (by default all) as such."""
        wanted = [None] * (len(self.outputs) if nargout is None else nargout)
        results = self.call_values([self.library.wrap(arg) for arg in args], wanted, on_print=on_print)
        return [self.library.read(result.handle) for result in results]

    def explain(
        self,
        *args: Any,
        nargout: int | None = None,
        json: bool = False,
        listing: str = "report",
        target: str | None = None,
    ) -> str:
        values = [self.library.wrap(arg) for arg in args]
        inputs = _c_array(_POINTER, [value.handle for value in values])
        options = ExplainOptions(ct.sizeof(ExplainOptions), json, LISTINGS.index(listing), _encode(target))
        count = len(self.outputs) if nargout is None else nargout
        text = self.library.create("explain", self.handle, inputs, len(inputs), count, ct.byref(options))
        try:
            return ct.string_at(text).decode(errors="replace")
        finally:
            self.library.c.slf_string_free(text)
