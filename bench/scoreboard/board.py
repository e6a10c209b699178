"""All that a run measured, and its file."""

import dataclasses
import datetime
import importlib.metadata
import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from report import Report
from result import Result, Target
from session import ROOT
from startup import Start

PACKAGES = ("nvidia-mathdx", "mkl-static", "ducc0", "torch", "jax", "finufft", "cufinufft", "opencv-python-headless")


@dataclass
class Device:
    name: str
    cores: int  # of the host
    compiler: str = ""
    peak_flops: list[float] = field(default_factory=list)  # in single and in double
    groups: dict[str, list[Result]] = field(default_factory=dict)
    starts: list[Start] = field(default_factory=list)


def _result(fields: dict[str, Any]) -> Result:
    fields["targets"] = [Target(**target) for target in fields["targets"]]
    return Result(**fields)


def _device(fields: dict[str, Any]) -> Device:
    fields["groups"] = {name: list(map(_result, rows)) for name, rows in fields["groups"].items()}
    fields["starts"] = [Start(**start) for start in fields["starts"]]
    return Device(**fields)


def first_line(*command: str) -> str:
    """Of a program's output, or nothing if it fails."""
    try:
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout.partition("\n")[0]
    except (OSError, subprocess.CalledProcessError):
        return ""


@dataclass
class Board:
    runs: list[str]  # when each was, and of which commit
    devices: dict[str, Device] = field(default_factory=dict)  # by kind
    versions: dict[str, str] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    @staticmethod
    def begin(report: Report) -> "Board":
        """It shares the report's lists of what did not run."""
        date = f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d %H:%M} UTC"
        commit = first_line("git", "-C", str(ROOT), "describe", "--always", "--dirty")
        installed = {each.name.replace("_", "-"): each.version for each in importlib.metadata.distributions()}
        versions = {name: installed[name] for name in PACKAGES if name in installed}
        return Board([f"{date}, commit {commit}" if commit else date], {}, versions, report.absences, report.failures)

    def save(self, path: Path) -> None:
        def rounded(text: str) -> float:
            return float(f"{float(text):.5g}")

        fields = json.loads(json.dumps(dataclasses.asdict(self)), parse_float=rounded)
        path.write_text(json.dumps(fields, indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Board":
        fields = json.loads(path.read_text("utf-8"))
        return Board(**fields | {"devices": {kind: _device(each) for kind, each in fields["devices"].items()}})

    @staticmethod
    def merged(parts: Sequence["Board"]) -> "Board":
        """A later part's group replaces an earlier one's."""
        whole = Board([run for part in parts for run in part.runs])
        for part in parts:
            whole.versions |= part.versions
            whole.absent |= part.absent
            whole.failures += part.failures
            for kind, device in part.devices.items():
                kept = whole.devices.setdefault(kind, device)
                if (kept.name, kept.cores) != (device.name, device.cores):
                    raise SystemExit(f"the parts differ in their {kind} device, or in the host's cores")
                kept.groups |= device.groups
                kept.starts = device.starts or kept.starts
        return whole
