"""A kill matrix as one HTML page that needs no other file. All of the user's text is escaped."""

import base64
import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from string import Template

from testlab.c.source import File, printable
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators import OPERATORS
from testlab.mutation.table import Cell
from testlab.mutation.weak.weak_mutation import POINTS
from testlab.programs.program import Program
from testlab.support.errors import LabError, LabWarning
from testlab.support.wording import count
from testlab.views.common import markup, panel_markup
from testlab.views.common.panel_markup import escaped
from testlab.views.common.widget import VIEWS, script, styles
from testlab.views.matrix.table import by_file, fate, kill_table

MAX_OPEN = 20  # with more survivors than this, each line's are folded
FATES = {
    "-": "No test runs the changed code.",
    "r": "Tests run the change, but it always gives the same value and state as the original.",
    "i": "The change alters the state, but the difference never reaches the result.",
    ".": "Tests run the change. Whether it alters the state could not be told.",
}


def as_page(matrix: KillMatrix) -> str:
    return page("Mutation report", matrix.mutants.program, matrix)


def page(title: str, program: Program, matrix: KillMatrix | None, first: str = "") -> str:
    """A report that starts with the HTML `first`, and goes on with any matrix."""
    counts = score = body = ""
    if matrix is not None:
        matrix = _refined(matrix)
        kind = "mutation score" if matrix.compare == "output" else f"weak score at {matrix.compare}"
        counts = matrix.summary().rpartition(", score")[0] + "."
        score = f"<strong>{_score(len(matrix.killed), len(matrix.live))}</strong> {kind}"
        body = _body(matrix)
    return _filled(
        "report.html",
        title=f"{title}: {escaped(program.name)}",
        entry=escaped(program.entry),
        counts=counts,
        score=score,
        body=first + body,
        styles=styles("matrix/matrix.css", "reports/report.css"),
    )


def _refined(matrix: KillMatrix) -> KillMatrix:
    try:
        return matrix.refine()
    except LabError as error:
        warnings.warn(f"The report cannot say why mutants live. {error}", LabWarning, stacklevel=5)
        return matrix


def _body(matrix: KillMatrix) -> str:
    table = kill_table(matrix)
    table["cells"] = base64.b64encode(table["cells"]).decode()
    listings = (_listing(matrix, *each) for each in by_file(matrix.mutants).items())
    return _filled(
        "report-matrix.html",
        operators=_by_operator(matrix),
        fates=_by_fate(matrix),
        skipped=_skipped(matrix),
        source=markup.styled("".join(listings)),
        table=json.dumps(table).replace("<", r"\u003c"),  # so that no text can end the script
        script=script("reports/report.js"),
    )


def _filled(template: str, **parts: str) -> str:
    return Template((VIEWS / "reports" / template).read_text("utf-8")).substitute(parts)


def _score(killed: int, live: int) -> str:
    """Only mutants among which none lives may show 100%."""
    return f"{min(killed / (killed + live), 0.999) if live else 1:.1%}"


def _by_operator(matrix: KillMatrix) -> str:
    counts = Counter(
        (mutant.operator, matrix.equivalence(mutant.id).partition(",")[0] or matrix.status(mutant))
        for mutant in matrix.mutants
    )
    statuses = ["killed", "live", *sorted({status for _, status in counts} - {"killed", "live"})]
    rows = []
    for name, total in sorted(matrix.mutants.counts.items()):
        killed, live = counts[name, "killed"], counts[name, "live"]
        known = OPERATORS.get(name)
        label = f"<code>{escaped(name)}</code> {known.description if known else ''}"
        bar = f'<span class="bar" style="--share: {_score(killed, live)}"></span>'
        numbers = (f"{number:,}" for number in (total, *(counts[name, s] for s in statuses)))
        rows.append([label, *numbers, _score(killed, live) + bar])
    return panel_markup.table(["operator", "mutants", *statuses, "score"], rows, "operators")


def _by_fate(matrix: KillMatrix) -> str:
    counts = Counter(fate(matrix.rows[id]) for id in matrix.live.ids)
    fates = FATES
    if when := POINTS.get(matrix.compare):
        same = f"Tests run the change, but no difference shows {when}."
        fates = {"-": FATES["-"], ".": same}
    rows = [
        [
            f'{matrix.legend[Cell(letter)]}<div class="tl-hint">{meaning}</div>',
            f"{counts[letter]:,}",
        ]
        for letter, meaning in fates.items()
        if counts[letter] or letter != "."
    ]
    return (
        panel_markup.table(["how far the best test gets", "live"], rows, "fates")
        if counts
        else "<p>None lives.</p>"
    )


def _skipped(matrix: KillMatrix) -> str:
    if not matrix.skipped:
        return ""
    rows = ([escaped(name), escaped(reason)] for name, reason in matrix.skipped.items())
    note = "<p>The original fails these tests, so they do not count.</p>"
    return (
        f"<h2>Tests set aside</h2>{note}{panel_markup.table(['test', 'reason'], rows, 'skipped')}"
    )


def _listing(matrix: KillMatrix, file: File, mutants: Sequence[Mutant]) -> str:
    survivors = defaultdict(list)
    for mutant in mutants:
        if matrix.status(mutant) != "killed":
            survivors[mutant.line].append(mutant)
    lines = markup.highlighted(printable("\n".join(file.lines)).rstrip() + "\n", "c")
    body = "".join(
        f'<div class="line"><span class="tl-margin">{number}</span><code>{html}</code></div>'
        + _survivors(matrix, survivors[number])
        for number, html in enumerate(lines, 1)
    )
    name = escaped(file.name)
    return f'<h3>{name}</h3><div class="listing" data-file="{name}">{body}</div>'


def _survivors(matrix: KillMatrix, mutants: Sequence[Mutant]) -> str:
    """The unkilled mutants of one line, under a summary that opens."""
    if not mutants:
        return ""
    fates = {m.id: matrix.legend[Cell(fate(matrix.rows[m.id]))] for m in mutants}
    reasons = [escaped(matrix.equivalence(id) or fates[id]) for id in fates]
    live = count(sum(matrix.status(mutant) == "live" for mutant in mutants), "live mutant")
    tally = "; ".join(f"{n:,} {reason}" for reason, n in Counter(reasons).most_common())
    body = "".join(
        f'<div class="survivor" id="{escaped(m.id)}" tabindex="-1"><code>{escaped(m.id)}</code> '
        f"<strong>{reason}</strong> {_evidence(matrix.rows[m.id])}{markup.render(m)}</div>"
        for m, reason in zip(mutants, reasons, strict=True)
    )
    is_open = len(matrix) - len(matrix.killed) <= MAX_OPEN
    summary = f"<summary><strong>{live}</strong> {tally}</summary>"
    return f"<details{' open' * is_open}>{summary}{body}</details>"


def _evidence(row: str) -> str:
    reached = f"reached by {len(row) - row.count('-'):,} of {count(len(row), 'test')}"
    infected = f", infected by {row.count('i'):,}" * ("i" in row)
    return f'<span class="tl-hint">{reached}{infected}</span>'
