"""Calls of slicefuse with the arguments and the results already on the device."""

import ctypes as ct
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binding import CLASSES, COMPLEX_CLASSES, Device, Diag, Error, Program, Value
from session import Array


def to_device(device: Device, argument: Any) -> Value:
    """Scalars stay on the host, as they do for any caller."""
    value = device.library.wrap(argument)
    return value.copy_to(device) if isinstance(argument, np.ndarray) and argument.size > 1 else value


@functools.lru_cache(maxsize=4)
def _all_ones(log2_bytes: int) -> Array:
    return np.full(1 << log2_bytes, 255, np.uint8)


def poisoned(device: Device, shape: tuple[int, ...], dtype: Any) -> Value:
    """With every bit set, which is NaN, or an integer that no right result is full of."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    array = _all_ones((size - 1).bit_length())[:size].view(dtype).reshape(shape, order="F")
    return to_device(device, array if array.size > 1 else array.copy())


def prepared_call(program: Program, args: Sequence[Value], results: Sequence[Value]) -> Callable[[], None]:
    """slf_call with all that Python can do beforehand done, since a call may take only microseconds."""
    inputs, outputs = ((ct.c_void_p * len(values))(*(value.handle for value in values)) for values in (args, results))
    diag, slf_call = Diag(), program.library.c.slf_call
    pointer = ct.byref(diag)

    def call(_kept: object = (args, results)) -> None:
        if slf_call(program.handle, inputs, len(args), outputs, len(results), None, pointer):
            raise Error(diag)

    return call


def poison_again(device: Device, value: Value) -> None:
    _, shape, dtype = _layout(value)
    copy = device.load("f.m", source="function y = f(x)\ny = x;")
    prepared_call(copy, [poisoned(device, shape, dtype)], [value])()


@dataclass(frozen=True)
class OnGpu:
    """A dense, column-major array that CuPy and PyTorch can use as it is."""

    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        strides = tuple(self.dtype.itemsize * math.prod(self.shape[:k]) for k in range(len(self.shape)))
        return {
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address, False),
            "strides": strides,
            "version": 2,
        }


def _layout(value: Value) -> tuple[int, tuple[int, ...], np.dtype[Any]]:
    array = value.array
    dtype = np.dtype((COMPLEX_CLASSES if array.is_complex else CLASSES)[array.element_class])
    return array.data, tuple(array.dims[: array.ndims]), dtype


def host_view(value: Value) -> Array:
    address, shape, dtype = _layout(value)
    memory = (ct.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    vars(memory)["value"] = value  # which keeps it alive
    return np.frombuffer(memoryview(memory), dtype).reshape(shape, order="F")


def on_host(value: Value) -> Array:
    """A dense value's own memory if the host can read that, or else a copy."""
    device = value.array.device
    is_readable = not device or value.library.c.slf_device_id(device) == b"cpu"
    return host_view(value if is_readable else value.copy_to(None))


def in_place(value: Value) -> Array | OnGpu:
    """A dense value's own memory, for as long as the value lives."""
    device = value.array.device
    is_on_gpu = device and value.library.c.slf_device_id(device).startswith(b"cuda")
    return OnGpu(*_layout(value)) if is_on_gpu else host_view(value)
