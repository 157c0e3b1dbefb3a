"""A kill matrix as one HTML page that needs no other file."""

import base64
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from testlab.c.source import File, printable
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators import OPERATORS
from testlab.mutation.remarks import remarks
from testlab.mutation.table import Cell, furthest
from testlab.mutation.weak.weak_mutation import POINTS
from testlab.programs.program import Program
from testlab.support.errors import LabError, LabWarning
from testlab.support.wording import count
from testlab.views.common.assets import script
from testlab.views.common.listings import changed_lines, highlighted
from testlab.views.common.templates import Template
from testlab.views.common.wording import describe, score_text
from testlab.views.matrix.data import table_data
from testlab.views.reports.schema import by_file

MAX_OPEN = 20  # with more survivors than this, each line's are folded
FATES = {
    Cell.NOT_REACHED: "No test runs the changed code.",
    Cell.NOT_INFECTED: (
        "Tests run the change, but it always gives the same value and state as the original."
    ),
    Cell.NOT_PROPAGATED: (
        "The change alters the state, but the difference never reaches the result."
    ),
    Cell.SURVIVED: "Tests run the change. Whether it alters the state could not be told.",
}
_HTML = Template("views/reports/report.html")


class _Survivor(NamedTuple):
    id: str
    is_live: bool  # or else it is equivalent
    reason: str
    evidence: str
    change: Markup


def as_page(matrix: KillMatrix) -> str:
    return page("Mutation report", matrix.mutants.program, matrix, Markup())


def page(kind: str, program: Program, matrix: KillMatrix | None, first: Markup) -> str:
    """A report that starts with the HTML `first`, and goes on with any matrix."""
    title = f"{kind}: {program.name}"
    if matrix is None:
        return str(_HTML.report(title, program.entry, first))
    matrix = _refined(matrix)
    html = _HTML.report(
        title,
        "" if matrix.suite.is_in_c else program.entry,
        first,
        counts=matrix.summary().rpartition(", score")[0] + ".",
        score=score_text(matrix.score),
        score_name=f"weak score at {matrix.compare}" if matrix.is_weak else "mutation score",
        sections=_sections(matrix),
    )
    return str(html)


def _refined(matrix: KillMatrix) -> KillMatrix:
    try:
        return matrix.refine()
    except LabError as error:
        warnings.warn(f"The report cannot say why mutants live. {error}", LabWarning, stacklevel=5)
        return matrix


def _sections(matrix: KillMatrix) -> Markup:
    data = table_data(matrix)
    data["cells"] = base64.b64encode(data["cells"]).decode()
    return _HTML.matrix_sections(
        _operator_table(matrix),
        _fates(matrix),
        matrix.skipped,
        _functions_and_tests(matrix) if matrix.suite.is_in_c else Markup(),
        [_source_file(matrix, file, mutants) for file, mutants in by_file(matrix.mutants).items()],
        data,
        script("views/reports/report.js"),
    )


def _functions_and_tests(matrix: KillMatrix) -> Markup:
    functions = [
        (function, score_text(function.score))
        for function in matrix.functions
        if function.score is not None
    ]
    suite, kills = matrix.suite, matrix.to_numpy()
    own_kills = kills[kills.sum(axis=1) == 1]
    counts = kills.sum(axis=0).tolist(), own_kills.sum(axis=0).tolist()
    tests = zip(suite.names, map(describe, suite), *counts, strict=True)
    return _HTML.functions_and_tests(functions, tests, [*suite.notes, *remarks(matrix)])


def _operator_table(matrix: KillMatrix) -> Markup:
    counts = Counter[tuple[str, str]]()
    for mutant in matrix.mutants:
        equivalence, _, _assumption = matrix.equivalence(mutant.id).partition(",")
        counts[mutant.operator, equivalence or matrix.status(mutant)] += 1
    statuses = ["killed", "live"]
    statuses += sorted({status for _, status in counts}.difference(statuses))
    rows = []
    for name, total in sorted(matrix.mutants.counts.items()):
        killed, live = counts[name, "killed"], counts[name, "live"]
        description = OPERATORS[name].description if name in OPERATORS else ""
        totals = [total, *(counts[name, status] for status in statuses)]
        score = killed / (killed + live) if live else 1
        rows.append((name, description, totals, score_text(score)))
    return _HTML.operator_table(statuses, rows)


def _fates(matrix: KillMatrix) -> list[tuple[str, str, int]]:
    """How far the best test gets, what that means, and for how many of the live mutants."""
    if not matrix.live:
        return []
    counts = Counter(furthest(matrix.counted_rows[id]) for id in matrix.live.ids)
    meanings = dict(FATES)
    if matrix.suite.is_in_c:
        meanings[Cell.NOT_PROPAGATED] = "The change alters the state, but no assertion fails."
    if matrix.is_weak:
        same = f"Tests run the change, but no difference shows {POINTS[matrix.compare]}."
        meanings = {Cell.NOT_REACHED: FATES[Cell.NOT_REACHED], Cell.SURVIVED: same}
    if not counts[Cell.SURVIVED]:
        del meanings[Cell.SURVIVED]
    return [(matrix.legend[cell], meaning, counts[cell]) for cell, meaning in meanings.items()]


def _source_file(matrix: KillMatrix, file: File, mutants: Sequence[Mutant]) -> Markup:
    by_line = defaultdict(list)
    for mutant in mutants:
        if matrix.status(mutant) != "killed":
            by_line[mutant.line].append(_survivor(matrix, mutant))
    tallied = {line: (_tally(survivors), survivors) for line, survivors in by_line.items()}
    lines = highlighted(printable("\n".join(file.lines)).rstrip() + "\n", "c")
    is_open = len(matrix) - len(matrix.killed) <= MAX_OPEN
    return _HTML.source_file(file.name, lines, tallied, is_open)


def _survivor(matrix: KillMatrix, mutant: Mutant) -> _Survivor:
    row, equivalence = matrix.rows[mutant.id], matrix.equivalence(mutant.id)
    reached = len(row) - row.count(Cell.NOT_REACHED)
    evidence = f"reached by {reached:,} of {count(len(row), 'test')}"
    if Cell.NOT_PROPAGATED in row:
        evidence += f", infected by {row.count(Cell.NOT_PROPAGATED):,}"
    reason = equivalence or matrix.legend[furthest(row)]
    return _Survivor(mutant.id, not equivalence, reason, evidence, changed_lines(mutant))


def _tally(survivors: Sequence[_Survivor]) -> str:
    reasons = Counter(survivor.reason for survivor in survivors)
    return "; ".join(f"{total:,} {reason}" for reason, total in reasons.most_common())
