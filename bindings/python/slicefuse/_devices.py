"""The devices of this process, each of which is opened once."""

import contextlib
import ctypes
import functools
import importlib.util
import json
import os
import threading
from pathlib import Path
from typing import Any

from slicefuse import _core

_opened: dict[str, object] = {}
_opening = threading.Lock()
os.register_at_fork(before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_opening.release)


@functools.cache
def _load_packaged_nvrtc() -> None:
    """NVIDIA's wheels keep NVRTC where the loader does not look, but it does find a library that is loaded already."""
    package = importlib.util.find_spec("nvidia")
    for folder in (package and package.submodule_search_locations) or ():
        for name in ("libnvrtc-builtins.so.1[23].*", "libnvrtc.so.1[23]"):
            for library in Path(folder).glob(f"*/lib/{name}"):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(str(library))


def open_device(name: str) -> object:
    name = f"{name}:0" if name in ("cuda", "opencl") else name
    if name not in _opened:
        with _opening:
            if name not in _opened:
                if name.startswith(("auto", "cuda")) and Path("/dev/nvidiactl").exists():
                    _load_packaged_nvrtc()
                _opened[name] = _core.open_device(name)
    return _opened[name]


def devices() -> list[dict[str, Any]]:
    """Every device, with its `id` for `load` and its limits, as `slicefuse devices --json` lists them."""
    listed: list[dict[str, Any]] = json.loads(_core.describe_devices())["devices"]
    return listed
