"""Collects rows into tables, and prints them as text or JSON."""

import json
import math
import sys
from collections.abc import Sequence

Cell = str | int | float | None
Row = dict[str, Cell]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1000 <= cell < 1e7 else f"{cell:#.3g}".rstrip(".")
    return "" if cell is None else str(cell)


def _format(rows: Sequence[Row]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name, cell in row.items() if cell is not None))
    order = list(dict.fromkeys(name for row in rows for name in row))
    columns.sort(key=order.index)
    lines = [[name.replace("_", " ") for name in columns], *([_text(row.get(n)) for n in columns] for row in rows)]
    for k, name in enumerate(columns):
        width = max(len(line[k]) for line in lines)
        numeric = any(isinstance(row.get(name), int | float) for row in rows)
        for line in lines:
            line[k] = line[k].rjust(width) if numeric else line[k].ljust(width)
    return "\n".join("  " + "  ".join(line).rstrip() for line in lines)


class Report:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.hardware: dict[str, str] = {}
        self.failed = False
        self._tables: list[dict[str, object]] = []
        self.absences: dict[str, str] = {}
        self.failures: list[str] = []

    def table(self, title: str, rows: Sequence[Row]) -> None:
        """Text is printed at once, so that a run which is cut short still shows what it measured."""
        finite = [
            {k: str(v) if isinstance(v, float) and not math.isfinite(v) else v for k, v in r.items()} for r in rows
        ]
        self._tables.append({"title": title, "rows": finite})
        if not self.as_json and rows:
            print(f"{title}\n{_format(rows)}\n", flush=True)

    def absent(self, name: str, reason: str) -> None:
        self.absences[name] = reason

    def failure(self, what: str, problem: object) -> None:
        self.failed = True
        self.failures.append(f"{what}: {problem}")
        print(f"FAILED {self.failures[-1]}", file=sys.stderr, flush=True)

    def finish(self) -> None:
        if self.as_json:
            whole = {"hardware": self.hardware, "tables": self._tables, "absent": self.absences}
            print(json.dumps(whole | {"failures": self.failures}, indent=1))
        else:
            for name, reason in self.absences.items():
                print(f"absent: {name}: {reason}")
