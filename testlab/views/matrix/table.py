"""What kills what, as plain data for the reports and for `web/matrix-table.js`."""

import zlib
from typing import Any, NamedTuple

from testlab.c.source import File, printable
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.table import Column, KillTable
from testlab.running.result import brief
from testlab.suites.suite import Test
from testlab.suites.values import Value

MAX_CALLS = 5


class Paint(NamedTuple):
    """The colours of a cell and of its letter, on a light page and on a dark one."""

    fill: str
    ink: str
    dark_fill: str
    dark_ink: str


# Ever further from the colour of the page, so that the kinds differ in grey too.
PAINTS = {
    "-": Paint("#ffffff", "#767676", "#141414", "#909090"),
    ".": Paint("#e3e3e3", "#1a1a1a", "#343434", "#ffffff"),
    "r": Paint("#a9cfe8", "#1a1a1a", "#24506e", "#ffffff"),
    "i": Paint("#bf98d9", "#1a1a1a", "#7a4fa3", "#ffffff"),
    "T": Paint("#d17f0a", "#1a1a1a", "#c47a10", "#111111"),
    "C": Paint("#b8321a", "#ffffff", "#f5836c", "#111111"),
    "K": Paint("#14305f", "#ffffff", "#9fc0f5", "#111111"),
}


def kill_table(matrix: KillTable[Any]) -> dict[str, Any]:
    """JSON, but for `cells`: a byte for each letter, row after row, compressed."""
    rows = [_row(mutant, matrix) for mutant in matrix.mutants]
    varied = [name for name in ("function", "file") if len({row[name] for row in rows}) > 1]
    line = ["file", "line"] if "file" in varied else ["line"]
    return {
        "rows": rows,
        # What to sort, filter and group by, each with the fields that tell its groups apart.
        "attributes": {"operator": ["operator"], "line": line} | {name: [name] for name in varied},
        "noun": matrix.noun,
        "point": "" if matrix.compare == "output" else matrix.compare,  # of weak mutation
        "columns": [
            {
                "name": printable(t.name),
                "description": t.caption if isinstance(t, Column) else describe(t),
            }
            for t in matrix.columns
        ],
        "legend": [
            {"letter": letter, "meaning": meaning, "kills": letter.isupper()}
            | PAINTS[letter]._asdict()
            for letter, meaning in matrix.legend.items()
        ],
        "cells": zlib.compress("".join(matrix).encode(), level=1),
    }


def describe(test: Test) -> str:
    """A test's arguments and what it expects, on one line."""

    def listed(values: dict[str, Value]) -> str:
        texts = (f"{name}={brief(value)}" for name, value in values.items())
        return ", ".join(texts).removeprefix("return=")

    calls = [
        f"({listed(call.arguments)}) → {listed(call.expected | call.checks)}".removesuffix(" → ")
        for call in test.calls[:MAX_CALLS]
    ]
    rest = len(test.calls) - MAX_CALLS
    return "; ".join(calls) + f"; and {rest:,} more" * (rest > 0)


def fate(row: str) -> str:
    """The cell that came nearest to killing a live mutant. An unrefined one may hide an `i`.

    >>> fate("-rir"), fate("r."), fate("--"), fate("")
    ('i', '.', '-', '-')
    """
    return next((letter for letter in "i.r" if letter in row), "-")


def by_file(mutants: Mutants) -> dict[File, list[Mutant]]:
    found: dict[File, list[Mutant]] = {}
    for mutant in mutants:
        found.setdefault(mutant.edit.span.file, []).append(mutant)
    return found


def _row(mutant: Mutant, matrix: KillTable[Any]) -> dict[str, Any]:
    proof = matrix.proofs.get(mutant.id)
    return {
        "id": mutant.id,
        "change": mutant.change(200).split("  →  "),
        "marked": mutant.id in matrix.marked,
        "proof": proof,  # its assumption, "" if it needs none, or None if there is no proof
        "excused": "T" * (proof == ""),  # a letter that is no kill in this row
        "operator": mutant.operator,
        "line": mutant.line,
        "function": mutant.function or "(none)",
        "file": printable(mutant.file),
    }
