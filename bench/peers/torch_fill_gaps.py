"""fill_gaps in PyTorch: all columns step together, and those that have finished are dropped from the batch."""

from collections.abc import Callable
from typing import Any

import torch

from contest import Entry
from session import Absent, Array


def _norm(rows: Any) -> Any:
    return torch.linalg.vector_norm(rows, dim=(1, 2))


def _project(filtered: Any, v: Any, known: Any) -> tuple[Any, Any]:
    """The next estimate and its change. The parts are a last axis, since torch.compile fuses no complex operations."""
    after = torch.where(known[..., None], v, filtered)
    return after, _norm(after - v) / _norm(after)


def _fill_gaps(
    project: Callable[..., Any], x: Any, known: Any, band: Any, tolerance: float, max_steps: int, y: Any, steps: Any
) -> None:
    """A slice is a row here, which makes it contiguous. The known samples of an estimate never change."""
    v, index = x * known, torch.arange(len(x), device=x.device)
    for step in range(1, max_steps + 1):
        filtered = torch.fft.ifft(torch.fft.fft(v).mul_(band), norm="forward")
        after, change = project(torch.view_as_real(filtered), torch.view_as_real(v), known)
        going = (change > tolerance) & (step < max_steps)
        v, finished = torch.view_as_complex(after), (~going).nonzero()[:, 0]
        if len(finished):
            y[index[finished]] = v[finished]
            steps[index[finished]] = step
            if len(finished) == len(v):
                return
            rest = going.nonzero()[:, 0]
            v, known, index = v[rest], known[rest], index[rest]


def entry(
    device: str, is_compiled: bool, x: Array, known: Array, band: Array, tolerance: float, max_steps: float
) -> Entry:
    if device != "cpu" and not torch.cuda.is_available():
        raise Absent("this PyTorch cannot use CUDA")
    resident = [torch.from_numpy(array).to(device) for array in (x.T, known.T, band[:, 0] / len(band))]
    y = torch.full_like(resident[0], float("nan"))
    steps = torch.full((len(y),), float("nan"), dtype=torch.float64, device=device)
    project = torch.compile(_project) if is_compiled else _project

    def call() -> None:
        _fill_gaps(project, resident[0], resident[1], resident[2], tolerance, int(max_steps), y, steps)
        if device != "cpu":
            torch.cuda.synchronize(device)

    call()
    return Entry(call, lambda: [y.cpu().numpy().T, steps.cpu().numpy()[None, :]])
