"""Programs, mutants and suites as HTML. All of the user's text is escaped."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from pygments import format as format_tokens
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from testlab.c.source import NEWLINE
from testlab.mutation.mutant import Mutant, Mutants
from testlab.programs.program import Program
from testlab.running.result import brief
from testlab.suites.suite import Suite, to_records
from testlab.support.wording import clipped, count
from testlab.views.common.panel_markup import code, escaped

Shown = Program | Mutant | Mutants | Suite
MAX_ROWS = 30
MAX_LINES = 1000
CONTEXT = 2  # lines on each side of a change


def styled(html: str) -> str:
    return f'<style>{_style()}</style><div class="testlab">{html}</div>'


@cache
def _style() -> str:
    return Path(__file__).with_name("code.css").read_text("utf-8")


def render(value: Shown) -> str:
    match value:
        case Program():
            return _program(value)
        case Mutant():
            return _mutant(value)
        case Mutants():
            return _mutants(value)
        case Suite():
            return _suite(value)


def highlighted(text: str, language: str) -> list[str]:
    """The HTML of each line."""
    tokens = get_lexer_by_name(language, stripnl=False).get_tokens(text)
    html: str = format_tokens(tokens, HtmlFormatter(nowrap=True, classprefix="tl-"))
    return html.removesuffix("\n").split("\n")


def _program(program: Program) -> str:
    lines = NEWLINE.split(program.source.rstrip())
    shown = highlighted("\n".join(lines[:MAX_LINES]) + "\n", "c")
    rows = (_line(number, html) for number, html in enumerate(shown, 1))
    caption = repr(program).removeprefix("<Program ").removesuffix(">")
    return _caption(caption) + _listing(rows) + _more(len(lines) - MAX_LINES, "lines", ".source")


def _mutant(mutant: Mutant) -> str:
    span = mutant.edit.span
    lines = span.file.lines[: -1 if span.file.lines[-1] == "" else None]
    before = lines[span.line - 1][: span.column - 1]
    after = NEWLINE.split(span.file.text[span.end :], maxsplit=1)[0]

    def changed(text: str, tag: str, sign: str) -> list[str]:
        parts = [f"<{tag}>{escaped(part)}</{tag}>" for part in NEWLINE.split(text)]
        parts[0] = escaped(before) + parts[0]
        parts[-1] += escaped(after)
        return [_line(n, html, sign, f"tl-{tag}") for n, html in enumerate(parts, span.line)]

    def context(first: int, last: int) -> list[str]:
        numbers = range(max(first, 1), min(last, len(lines)) + 1)
        return [_line(number, escaped(lines[number - 1])) for number in numbers]

    rows = [
        *context(span.line - CONTEXT, span.line - 1),
        *changed(span.text, "del", "−"),
        *changed(mutant.edit.text, "ins", "+"),
        *context(span.last_line + 1, span.last_line + CONTEXT),
    ]
    return _caption(f"Mutant {mutant.id} of {mutant.file}") + _listing(rows)


def _mutants(mutants: Mutants) -> str:
    rows = ([m.id, str(m.line), m.original, m.replacement] for m in mutants[:MAX_ROWS])
    return (
        _caption(f"{count(len(mutants), 'mutant')} of {mutants.program.name}")
        + _table(["id", "line", "original", "replacement"], rows)
        + _more(len(mutants) - MAX_ROWS, "mutants", "a slice or .to_pandas()")
    )


def _suite(suite: Suite) -> str:
    records = to_records(suite[:MAX_ROWS])[:MAX_ROWS]
    keys = list(dict.fromkeys(key for record in records for key in record))
    rows = (
        [str(record[keys[0]]), *(brief(record[key]) if key in record else "" for key in keys[1:])]
        for record in records
    )
    calls = sum(len(test.calls) for test in suite)
    return (
        _caption(f"{count(len(suite), 'test')} for {suite.interface.entry}")
        + _table(keys, rows)
        + _more(calls - MAX_ROWS, "rows", "a slice or .to_pandas()")
    )


def _caption(text: str) -> str:
    return f'<div class="tl-caption">{code(text)}</div>'


def _more(number: int, noun: str, how: str) -> str:
    note = f'<div class="tl-note">More {noun} follow: {number:,}. Use {how} to see them.</div>'
    return note if number > 0 else ""


def _line(number: int, html: str, sign: str = " ", style: str = "") -> str:
    margin = f'<span class="tl-margin">{number:>4} {sign} </span>'
    return f'<span class="tl-line {style}">{margin}{html}\n</span>'


def _listing(lines: Iterable[str]) -> str:
    return f'<pre class="tl-listing" tabindex="0">{"".join(lines)}</pre>'


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        texts = (NEWLINE.sub("\n", cell) for cell in cells)
        lines = (" ".join(text.split()) if "\n" in text else text for text in texts)
        short = (clipped(line, 70) for line in lines)
        return f"<tr>{''.join(f'<{tag}>{code(text)}</{tag}>' for text in short)}</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f"<table><thead>{row('th', heads)}</thead><tbody>{body}</tbody></table>" if body else ""
