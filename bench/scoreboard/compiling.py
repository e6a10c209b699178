"""All that a run can compile before its clock starts, side by side."""

import functools
import importlib.util
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus_race
from contest import Call, Contest, Sizes
from contests import CONTESTS
from contests.filters import TORCH_COMPILED
from native_peers import native, plain_recipes
from race import compilations, side_by_side
from scoreboard.children import in_child
from scoreboard.groups import CORPUS
from session import Session, cores


def torch_compile(session: Session, name: str, shrink: int) -> None:
    """Only one thread of a process can be in torch.compile, so children fill its cache."""
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    if name in CONTESTS:
        next(CONTESTS[name](Sizes(shrink, is_for_gpu=True))).gpu.peers[TORCH_COMPILED](session, [], [])
    else:
        corpus_race.prepare(session, name, shrink, only=["torch.compile"])()


def _torch_jobs(session: Session, names: Sequence[str], sizes: Sizes) -> list[Call]:
    if session.kind != "cuda" or not importlib.util.find_spec("torch"):
        return []
    programs = [name for name, size in corpus_race.SIZES.items() if size.compiles] if CORPUS in names else []
    programs += ["fill_gaps"] if "fill_gaps" in names else []
    return [functools.partial(in_child, session, torch_compile, name, sizes.shrink) for name in programs]


def compiled_contests(session: Session, names: Sequence[str], sizes: Sizes) -> dict[str, list[Contest]]:
    inductor = Path(os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(session.build / "bench-peers/inductor")))
    groups = [name for name in names if name in CONTESTS]
    with ThreadPoolExecutor(cores()) as threads:
        made = dict(zip(groups, threads.map(lambda name: list(CONTESTS[name](sizes)), groups), strict=True))
    plain: list[Call] = [functools.partial(native, session, name) for name in plain_recipes(session.kind)]
    contests = [contest for group in made.values() for contest in group]
    side_by_side(
        [*_torch_jobs(session, names, sizes), *compilations(session, contests), *(plain if groups[1:] else ())]
    )
    for choice in inductor.rglob("*.best_config"):  # made by timings on a busy GPU
        choice.unlink()
    return made
