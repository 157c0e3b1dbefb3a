"""How programs, mutants and suites show themselves."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup
from pygments import format as format_tokens
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from testlab.c.source import NEWLINE, File, printable
from testlab.mutation.mutant import Mutant, Mutants
from testlab.programs.program import Program
from testlab.suites.calls import EntryCall
from testlab.suites.files.records import SuiteLayout
from testlab.suites.notation.expectations import write_expected
from testlab.suites.notation.writer import write
from testlab.suites.suite import Suite
from testlab.support.wording import clipped, count
from testlab.views.common.templates import Template
from testlab.views.common.wording import describe

Listed = Program | Mutant | Mutants | Suite
MAX_ROWS = 30
MAX_LINES = 1000
MAX_WIDTH = 70  # of a cell
CONTEXT = 2  # lines on each side of a change
_HTML = Template("views/common/listings.html")


class _ChangedLine(NamedTuple):
    number: int
    before: str
    changed: str
    after: str


def listing_html(value: Listed) -> Markup:
    """The listing with its styles, so that it can stand alone."""
    return _HTML.alone(listing(value))


def listing(value: Listed) -> Markup:
    match value:
        case Program():
            return _program(value)
        case Mutant():
            return _mutant(value)
        case Mutants():
            return _mutants(value)
        case Suite():
            return _c_suite(value) if value.is_in_c else _suite(value)


def highlighted(text: str, language: str) -> list[Markup]:
    """The HTML of each line."""
    tokens = get_lexer_by_name(language, stripnl=False).get_tokens(text)
    html = format_tokens(tokens, HtmlFormatter(nowrap=True, classprefix="tl-"))
    return [Markup(line) for line in html.removesuffix("\n").split("\n")]


def short_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    """A table in which each cell is one short line of code. With no rows there is no table."""
    short_rows = [[_short(cell) for cell in row] for row in rows]
    return _HTML.short_table([_short(head) for head in heads], short_rows)


def _short(text: str) -> str:
    if NEWLINE.search(text):
        text = " ".join(text.split())
    return clipped(text, MAX_WIDTH)


def _program(program: Program) -> Markup:
    """A module's own header comes first, since it says what tests can call."""
    title = repr(program).partition("\n")[0].removeprefix("<Program ").removesuffix(">")
    own = [file for file in program.sources.headers if Path(file.name).stem == program.name]
    headers = [_file(file.name, file) for file in own if program.is_module or program.c_tests]
    roles = _HTML.notes(program.roles.splitlines())
    return Markup().join([roles, *headers, _file(title, program.entry_file)])


def _file(title: str, file: File) -> Markup:
    lines = NEWLINE.split(printable(file.text).rstrip())
    shown = highlighted("\n".join(lines[:MAX_LINES]) + "\n", "c")
    return _HTML.program(title, enumerate(shown, 1), left_out=len(lines) - MAX_LINES)


def _mutant(mutant: Mutant) -> Markup:
    return _HTML.mutant(f"Mutant {mutant.id} of {mutant.file}", in_context(mutant))


def in_context(mutant: Mutant) -> Markup:
    """Its changed lines, with a few on each side."""
    span = mutant.edit.span
    lines = list(enumerate(span.file.typed_lines, 1))
    above = lines[max(span.line - 1 - CONTEXT, 0) : span.line - 1]
    return _HTML.in_context(above, changed_lines(mutant), lines[span.last_line :][:CONTEXT])


def changed_lines(mutant: Mutant) -> Markup:
    """The lines as they were and as they are, for a `pre` of the class `tl-listing`."""
    span = mutant.edit.span
    before = span.file.lines[span.line - 1][: span.column - 1]
    after = NEWLINE.split(span.file.text[span.end :], maxsplit=1)[0]

    def lines_with(text: str) -> list[_ChangedLine]:
        parts = enumerate(NEWLINE.split(text), span.line)
        lines = [_ChangedLine(number, "", part, "") for number, part in parts]
        lines[0] = lines[0]._replace(before=before)
        lines[-1] = lines[-1]._replace(after=after)
        return lines

    return _HTML.changed_lines(lines_with(span.text), lines_with(mutant.edit.text))


def _mutants(mutants: Mutants) -> Markup:
    rows = []
    for mutant in mutants[:MAX_ROWS]:
        is_elsewhere = mutant.edit.span.file is not mutants.program.entry_file
        line = f"{mutant.file}:{mutant.line}" if is_elsewhere else str(mutant.line)
        rows.append([mutant.id, line, mutant.original, mutant.replacement])
    title = f"{count(len(mutants), 'mutant')} of {mutants.program.name}"
    table = short_table(["id", "line", "original", "replacement"], rows)
    return _HTML.first_rows(title, table, len(mutants) - MAX_ROWS, "mutants")


def _c_suite(suite: Suite) -> Markup:
    """Where each test is, and then the text if it is all in one file."""
    rows = [[test.name, describe(test)] for test in suite[:MAX_ROWS]]
    table = short_table(["test", "defined at"], rows)
    parts = [
        _HTML.first_rows(f"{count(len(suite), 'test')} in C", table, len(suite) - MAX_ROWS, "tests")
    ]
    parts.append(_HTML.notes(suite.notes))
    if len(suite.test_files) == 1:
        parts.append(_file(suite.test_files[0].name, suite.test_files[0].file))
    return Markup().join(parts)


def _suite(suite: Suite) -> Markup:
    layout = SuiteLayout(suite.interface)
    named = ((test.name, call) for test in suite for call in test.calls)
    records = [_texts(layout, name, call) for name, call in islice(named, MAX_ROWS)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(key, "") for key in keys] for record in records]
    title = f"{count(len(suite), 'test')} for {suite.interface.entry}"
    calls = sum(len(test.calls) for test in suite)
    return _HTML.first_rows(title, short_table(keys, rows), calls - MAX_ROWS, "rows")


def _texts(layout: SuiteLayout, name: str, call: EntryCall) -> dict[str, str]:
    texts = {}
    for key, value in (layout.record(name, call.arguments, call.expected) | call.checks).items():
        if key == layout.test or (key in layout.columns and key == "status"):
            texts[key] = str(value)
        elif key == layout.expected and not layout.interface.is_main:
            texts[key] = write_expected(layout, call.expected)
        else:
            texts[key] = write(value, layout.type_of(key), MAX_WIDTH)
    return texts
