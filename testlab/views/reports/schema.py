"""A kill matrix in the mutation-testing-report-schema, which Stryker and Mull also write."""

import json
import re
from collections.abc import Sequence, Set
from itertools import compress
from typing import Any

from testlab.c.source import BYTE_ORDER_MARK, File, Span, printable
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.operators import OPERATORS
from testlab.mutation.table import KILLS, Cell, furthest
from testlab.views.common.wording import describe

_REACHED = {cell.value for cell in Cell if cell != Cell.NOT_REACHED}
_KILLED = {cell.value for cell in KILLS}


def as_json(matrix: KillMatrix) -> str:
    from importlib.metadata import version  # slow to load

    program = matrix.mutants.program
    files = {
        printable(file.name): {
            "language": "c",
            "source": _source(file),
            "mutants": [_mutant(matrix, mutant) for mutant in mutants],
        }
        for file, mutants in by_file(matrix.mutants).items()
    }
    report = {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},  # required, and only colour the viewer's scores
        "framework": {"name": "testlab", "version": version("testlab")},
        "config": {
            "entry": program.entry,
            "engine": matrix.engine,
            "compare": matrix.compare,
            "skipped": matrix.skipped,
        },
        "files": files,
        "testFiles": _c_tests(matrix) if matrix.suite.is_in_c else {"suite": _tests(matrix)},
    }
    return json.dumps(report, separators=(",", ":")) + "\n"


def by_file(mutants: Mutants) -> dict[File, list[Mutant]]:
    found: dict[File, list[Mutant]] = {}
    for mutant in mutants:
        found.setdefault(mutant.edit.span.file, []).append(mutant)
    return found


def _mutant(matrix: KillMatrix, mutant: Mutant) -> dict[str, Any]:
    row, names, span = matrix.rows[mutant.id], matrix.suite.names, mutant.edit.span
    status, reason = _status(matrix, mutant.id)
    known = OPERATORS.get(mutant.operator)
    return {
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "description": known.description if known else mutant.change(),
        "replacement": mutant.replacement,
        "location": {"start": _place(span.file, span.start), "end": _place(span.file, span.end)},
        "status": status,
        "statusReason": reason,
        "coveredBy": _tests_with(_REACHED, names, row),
        "killedBy": _tests_with(_KILLED, names, matrix.counted_rows[mutant.id]),
    }


def _tests_with(cells: Set[str], names: Sequence[str], row: str) -> list[str]:
    return list(compress(names, map(cells.__contains__, row)))


def _status(matrix: KillMatrix, id: str) -> tuple[str, str]:
    """A crash is `Killed`, since the schema's `RuntimeError` is left out of the score."""
    row, status = matrix.counted_rows[id], matrix.status(id)
    legend, where = matrix.legend, matrix.weakness
    if status == "killed":
        kills = [cell for cell in KILLS if cell in row]
        reason = "; ".join(legend[cell] for cell in kills)
        return "Timeout" if kills == [Cell.OVER_BUDGET] else "Killed", reason + where
    if status == "equivalent":
        return "Ignored", matrix.equivalence(id)
    best = furthest(row)
    return "NoCoverage" if best == Cell.NOT_REACHED else "Survived", legend[best] + where


def _source(file: File) -> str:
    return re.sub(r"\r(?!\n)", "\n", printable(file.text.removeprefix(BYTE_ORDER_MARK)))


def _place(file: File, offset: int) -> dict[str, int]:
    """The viewer is in JavaScript, so a column counts UTF-16 units of the source as given."""
    line = Span(file, offset, offset).line
    before = printable(file.text[file.line_starts[line - 1] : offset])
    return {"line": line, "column": len(before.encode("utf-16-le")) // 2 + 1}


def _c_tests(matrix: KillMatrix) -> dict[str, Any]:
    files: dict[str, Any] = {}
    for test in matrix.suite.c_tests:
        name = printable(test.path)
        if name not in files:
            file = test.file.sources.find(test.path) or test.file.file
            files[name] = {"source": _source(file), "tests": []}
        location = {"start": {"line": test.line, "column": 1}}
        files[name]["tests"].append({"id": test.name, "name": test.name, "location": location})
    return files


def _tests(matrix: KillMatrix) -> dict[str, Any]:
    """A suite need not come from a file, so its source is a listing with a line for each test."""
    lines = (" ".join(f"{test.name}: {describe(test)}".splitlines()) for test in matrix.suite)
    tests = [
        {"id": name, "name": name, "location": {"start": {"line": line, "column": 1}}}
        for line, name in enumerate(matrix.suite.names, 1)
    ]
    return {"source": "\n".join(lines), "tests": tests}
