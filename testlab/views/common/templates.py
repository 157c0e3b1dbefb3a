"""All HTML comes from Jinja templates, which escape every text that they are given.

A template is a file of macros that lies beside the module that uses it. `parts.html` has the macros
that they share. Finished HTML has the type `Markup`, and only that is not escaped again.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import jinja2
from jinja2.ext import Extension
from jinja2.lexer import TOKEN_DATA, Token, TokenStream
from markupsafe import Markup, escape

from testlab.c.source import printable
from testlab.support.wording import clipped, count
from testlab.views.common.assets import PACKAGE, styles, themed_styles


class Template:
    """The macros of one file, as functions. The file is compiled when it is first used.

    >>> print(Template("views/common/parts.html").hint("a < b"))
    <span class="tl-hint">a &lt; b</span>
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, macro_name: str) -> Callable[..., Markup]:
        if macro_name.startswith("_"):  # tools such as doctest look for special attributes
            raise AttributeError(macro_name)
        macro = getattr(_ENVIRONMENT.get_template(self._name).module, macro_name)

        def render(*arguments: Any, **named: Any) -> Markup:
            return Markup(printable(macro(*arguments, **named)))

        return render


def code(text: str) -> Markup:
    # MathJax skips <code>. Anywhere else it would typeset the text between two dollar signs.
    return Markup("<code>%s</code>") % text


def prose(text: str, code_width: int | None = None) -> Markup:
    """Backticks mark code, which may be cut to a width. A dollar sign is shown as code too.

    >>> print(prose("`a < b` costs $1"))
    <code>a &lt; b</code> costs <code>$</code>1
    """
    parts = []
    for index, part in enumerate(re.split(r"`([^`]+)`", text)):
        is_code = index % 2 == 1
        if is_code:
            parts.append(code(clipped(part, code_width or len(part))))
        else:
            parts.append(escape(part).replace("$", code("$")))
    return Markup().join(parts)


def _number(value: float, form: str = ",") -> str:
    return format(value, form)


def _has_caret(text: str) -> bool:
    """Whether a message points at a place in a line of C, so that its columns matter."""
    return re.search(r"^[\s|~]*\^", text, re.MULTILINE) is not None


def _without_buttons(html: Markup) -> Markup:
    return Markup(re.sub(r"<button [^>]*>", "<b>", str(html)).replace("</button>", "</b>"))


class _JoinLines(Extension):
    """Templates are indented for their reader, but a browser would show some of that space.

    So a line break is dropped with the indentation after it. Between two words, or two attributes,
    it becomes one space.
    """

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for token in stream:
            if token.type == TOKEN_DATA:
                spaced = re.sub(r'(?<=[\w.,:"])\n\s*(?=\w)', " ", token.value)
                yield Token(token.lineno, token.type, re.sub(r"\n\s*", "", spaced))
            else:
                yield token


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(PACKAGE),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    extensions=[_JoinLines],
)
_ENVIRONMENT.filters.update(
    code=code, prose=prose, number=_number, clipped=clipped, without_buttons=_without_buttons
)
_ENVIRONMENT.globals.update(
    count=count, has_caret=_has_caret, styles=styles, themed_styles=themed_styles
)

PARTS = Template("views/common/parts.html")
