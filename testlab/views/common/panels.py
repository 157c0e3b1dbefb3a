"""An exercise's question and verdict as HTML."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from testlab.c.source import printable
from testlab.views.common import markup


def question(
    text: str, exhibits: Iterable[markup.Shown], hints: Sequence[str], solution: str
) -> str:
    # Each hint holds the next, so they open one at a time.
    folded = ""
    for number, hint in reversed(list(enumerate(hints, 1))):
        folded = _folded(f"Hint {number} of {len(hints)}", prose(hint) + folded)
    if solution:
        code = "\n".join(markup.highlighted(solution, "python"))
        folded += _folded("Worked solution", f'<pre class="tl-block">{code}</pre>')
    shown = "".join(map(markup.render, exhibits))
    return markup.styled(f'<div class="tl-box">{prose(text)}{shown}{folded}</div>')


def verdict(heading: str, message: str, style: str) -> str:
    body = f"<strong>{escape(heading)}</strong>{prose(message)}"
    return markup.styled(f'<div class="tl-box tl-{style}" role="status">{body}</div>')


def _folded(summary: str, html: str) -> str:
    return f"<details><summary>{summary}</summary>{html}</details>"


def prose(text: str) -> str:
    """Backticks mark code. A message with a caret under a line of C keeps its columns."""
    html = escape(printable(text))
    if re.search(r"^[\s|~]*\^", text, re.MULTILINE):
        return f'<pre class="tl-block">{html}</pre>'
    # Outside <code>, MathJax would typeset the text between two dollar signs.
    html = re.sub(r"`([^`\n]+)`|(\$)", lambda found: f"<code>{found[1] or found[2]}</code>", html)
    return "".join(f"<p>{line}</p>" for line in html.splitlines())
