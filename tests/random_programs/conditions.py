"""The odd conditions that a program runs under: schedules, targets, layouts and kinds of call."""

import random
from dataclasses import dataclass, replace

CHOICES = {"stage": (16, 16, 64), "strided": (8, 32), "radix": (2, 4, 8), "across": (1, 2), "chunk": (3, 50, 1000)}
CPU_CHOICES = CHOICES | {"lanes": (1, 2, 4, 8, 16), "slices": (3, 12, 64), "bypass": (2,)}
GPU_CHOICES = CHOICES | {
    "team": (1, 5, 16, 32, 48, 64, 256),
    "slices": (1, 2, 3, 8),
    "rows": (2, 4, 8),
    "held": (32, 128),
    "shared": (300, 4096),
    "twiddles": (1, 2, 3),
    "run": (1, 2, 4, 8),
    "depth": (1, 2, 3, 8),
}
LIMITS = {"opencl": ("small", "local=2K,group=32", "doubles=0", "doubles=0"), "cuda": ("graphs=0", "small")}


@dataclass(frozen=True)
class Conditions:
    device: str
    limits: str = ""  # of a smaller target
    schedule: tuple = ()
    layouts: int = 0  # the seed of how the arrays lie; with 0 the arguments are dense and the results new
    is_resident: bool = False  # the arrays lie on the device
    is_in_place: bool = False  # results go onto arguments of their type
    memory_share: float = 0  # the memory limit, as a share of the arguments and results
    is_in_files: bool = False  # some of the arrays are
    is_asynchronous: bool = False
    has_other_data: bool = False  # a last call has other elements, which a specialisation must not have assumed


def conditions_for(seed, device):
    r = random.Random(f"{seed} {device}")
    if device == "octave":
        return Conditions(device)
    choices = CPU_CHOICES if device == "cpu" else GPU_CHOICES
    names = {*r.sample(sorted(choices), r.choice([0, 0, 1, 2, 3])), *["stage"] * (r.random() < 0.25)}
    schedule = tuple(f"{name}={r.choice(choices[name])}" for name in sorted(names))
    limits = r.choice(LIMITS[device]) if device in LIMITS and r.random() < 0.35 else ""
    plain = Conditions(device, limits, schedule, has_other_data=r.random() < 0.25)
    if r.random() < 0.2:
        share, is_in_files = r.choice([0, 0.1, 0.3, 1]), r.random() < 0.5
        return replace(plain, layouts=r.choice([0, seed + 1]), memory_share=share, is_in_files=is_in_files)
    if r.random() < 0.5:
        return plain
    placed = replace(plain, layouts=seed + 1, is_resident=r.random() < 0.6, is_in_place=r.random() < 0.6)
    return replace(placed, is_asynchronous=r.random() < 0.5)
