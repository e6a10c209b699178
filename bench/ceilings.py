"""The two limits of a device, measured: how fast it copies, and how fast it multiplies and adds."""

import ctypes as ct
import functools
from collections.abc import Sequence

import numpy as np

from contest import Entry, agree, bound, fastest_route, noise
from native_peers import native
from resident import in_place, on_host, poison_again, poisoned, to_device
from session import Array, Failed, Session
from timing import time_in_turn

COPIES = {"cpu": ("copy", "copy_past_cache"), "cuda": ("copy",)}


def copy_entry(session: Session, moved_bytes: int) -> Entry:
    """Reads half of so many bytes and writes the other half, in the fastest way."""
    source = noise((max(2, moved_bytes // 8), 1), np.float32)
    ends = to_device(session.device, source), poisoned(session.device, source.shape, source.dtype)

    def check(_: Sequence[Array]) -> None:
        agree(on_host(ends[1])[-1024:], source[-1024:], 0)

    library = native(session, f"{session.kind}_ceilings")
    routes = {name: bound(library[name], *map(in_place, ends), source.nbytes) for name in COPIES[session.kind]}
    fastest = fastest_route(routes)
    if fastest.route:
        poison_again(session.device, ends[1])
    return Entry(fastest.call, check=check)


@functools.cache
def peak_flops(session: Session, is_double: bool) -> float:
    """Operations a second in the vector units, where a multiply-add is two."""
    function = native(session, f"{session.kind}_ceilings").multiply_add
    function.restype = ct.c_double
    call = bound(function, int(is_double))
    operations = call()
    if not isinstance(operations, float) or not operations:
        raise Failed("the multiply-adds did not run")
    return 1000 * operations / time_in_turn([call])[0].best_ms
