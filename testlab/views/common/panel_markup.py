"""The HTML that panels, reports and pages share. All of the user's text is escaped."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path

from testlab.c.source import printable
from testlab.suites.suite import Suite
from testlab.support.wording import count
from testlab.views.matrix.table import describe

MAX_TESTS = 200
SIGNS = {"covered": "✓", "infeasible": "∅", "unknown": "?", "missed": "✗"}


def static(html: str, svg: str = "") -> str:
    """A panel that stands alone, with no kernel, above any drawing."""
    html = re.sub(r"<button [^>]*>", "<b>", html).replace("</button>", "</b>")
    picture = f'<div class="tl-picture">{svg}</div>' * bool(svg)
    classes = "tl-widget tl-panel tl-static mathjax_ignore tex2jax_ignore"
    return f'<style>{_style()}</style><div class="{classes}">{html}{picture}</div>'


@cache
def _style() -> str:
    web = Path(__file__).parent
    return "".join((web / name).read_text("utf-8") for name in ("theme.css", "panel.css"))


def escaped(text: str) -> str:
    return escape(printable(text))


def code(text: str) -> str:
    # MathJax skips <code>. Anywhere else it would typeset the text between two dollar signs.
    return f"<code>{escaped(text)}</code>"


def prose(text: str, as_code: Callable[[str], str] = code) -> str:
    """Backticks mark code, and a dollar sign is shown as code."""
    parts = re.split(r"`([^`]+)`", text)
    return "".join(
        as_code(part) if index % 2 else escaped(part).replace("$", code("$"))
        for index, part in enumerate(parts)
    )


def hint(html: str) -> str:
    return f'<span class="tl-hint">{html}</span>'


def status(name: str) -> str:
    return f'<span class="tl-status tl-{name}">{SIGNS[name]} {name}</span>'


def button(kind: str, name: str, html: str = "", title: str = "") -> str:
    """By default it shows its name."""
    pick, tip = escape(printable(f"{kind}:{name}")), escape(printable(title))
    return f'<button data-pick="{pick}" title="{tip}">{html or code(name)}</button>'


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], id: str = "") -> str:
    """Heads and cells are HTML."""
    body = "".join(f"<tr><td>{'</td><td>'.join(map(str, cells))}</td></tr>" for cells in rows)
    head = f"<tr><th>{'</th><th>'.join(heads)}</th></tr>"
    named = f' id="{id}"' * bool(id)
    return f"<table{named}><thead>{head}</thead><tbody>{body}</tbody></table>"


def listed(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table that scrolls, in which a click on a row presses the row's button."""
    return f'<div class="tl-list" data-list="column">{table(heads, rows)}</div>'


def suite(tests: Suite, most: int = MAX_TESTS) -> str:
    rows = [[button("test", test.name), code(describe(test))] for test in tests[:most]]
    rows += [["", hint(f"and {len(tests) - most:,} more, in .suite")]] * (len(tests) > most)
    return listed(["test", f"the suite has {count(len(tests), 'test')}"], rows)


def few(names: Sequence[str], most: int = 4) -> str:
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(map(code, names[:most])) + more
