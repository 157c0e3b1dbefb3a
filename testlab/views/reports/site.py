"""Notebooks that have been run, as a small site. Each page holds all that it needs."""

import base64
import io
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import mistune
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser, math_to_image

from testlab.views.common import markup

MARK = '<meta name="generator" content="testlab">'
COURSE = "Software testing with testlab"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_COLOUR = r"\x1b\[[\d;]*m"
_WIDGET = "application/vnd.jupyter.widget-view+json"


def site(notebooks: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file: `index.html`, and `NAME.html` for each notebook."""
    openings = {name: _opening(name, notebook) for name, notebook in notebooks.items()}
    links = [f'<a href="{quote(n)}.html">{escape(title)}</a>' for n, (title, _) in openings.items()]
    items = (
        f"<li>{link}{_prose(summary)}</li>"
        for link, (_, summary) in zip(links, openings.values(), strict=True)
    )
    about = "These pages show the lessons as they run. To use the widgets, run `testlab lab`."
    contents = (
        f'<h1>{COURSE}</h1>{_prose(about)}<ol start="0" class="lessons">{"".join(items)}</ol>'
    )
    pages = {"index.html": _page(COURSE, contents)}
    for number, (name, notebook) in enumerate(notebooks.items()):
        ways = ['<a href="index.html">Contents</a>']
        ways += [f"<span>Previous: {link}</span>" for link in links[:number][-1:]]
        ways += [f"<span>Next: {link}</span>" for link in links[number + 1 :][:1]]
        ways += ["<em>In this copy, each widget is a picture.</em>"]
        bar = f"<nav>{''.join(ways)}</nav>"
        cells = "\n".join(map(_cell, notebook.cells))
        pages[f"{name}.html"] = _page(openings[name][0], f"{bar}<main>{cells}</main>{bar}")
    return pages


def _opening(name: str, notebook: Any) -> tuple[str, str]:
    """A lesson's title and first paragraph."""
    found = re.match(r"# (.+)\s*(.*)", notebook.cells[0].source if notebook.cells else "")
    return (found[1], found[2]) if found else (name, "")


def _page(title: str, body: str) -> str:
    style = Path(__file__).with_name("site.css").read_text("utf-8")
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{MARK}'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{style}</style>'
        f"</head><body>{markup.styled('')}{body}</body></html>\n"
    )


def _cell(cell: Any) -> str:
    if cell.cell_type == "markdown":
        return f'<div class="prose">{_prose(cell.source)}</div>'
    first, _, rest = cell.source.partition("\n")
    is_c = first.split()[:1] == ["%%c"]
    lines = markup.highlighted(rest if is_c else cell.source, "c" if is_c else "python")
    code = "\n".join([escape(first)] * is_c + lines)
    shown = filter(None, map(_output, cell.get("outputs", [])))
    outputs = (f'<div class="output">{html}</div>' for html in shown)
    return f'<pre class="testlab input">{code}</pre>{"".join(outputs)}'


def _output(output: Any) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return str(data["text/html"])
    label = escape(data.get("text/plain", ""))
    if "image/svg+xml" in data:
        return f'<img alt="{label}" src="{_svg_address(data["image/svg+xml"].encode())}">'
    if "image/png" in data:
        width = output.metadata.get("image/png", {}).get("width", "")
        return (
            f'<img alt="{label}" width="{width}" src="data:image/png;base64,{data["image/png"]}">'
        )
    if _WIDGET in data:  # one without a picture, such as a progress bar
        return ""
    text = output.get("text") or "\n".join(output.get("traceback", []))
    return f"<pre>{label or escape(re.sub(_COLOUR, '', text))}</pre>"


def _svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _formula(tex: str) -> str:
    """Matplotlib draws TeX without TeX. What it cannot read is shown as typed."""
    math, svg = f"${' '.join(tex.split())}$", io.BytesIO()
    font = FontProperties(size=13, math_fontfamily="cm")
    try:
        depth = MathTextParser("path").parse(math, 72, font).depth
        math_to_image(math, svg, font, format="svg")
    except ValueError:
        return f"<code>{escape(tex)}</code>"
    place = f'class="formula" style="vertical-align: {-depth:.1f}pt"'
    return f'<img {place} alt="{escape(tex)}" src="{_svg_address(svg.getvalue())}">'


class _Renderer(mistune.HTMLRenderer):
    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = re.sub(r"<[^>]*>", "", text).replace(" ", "-")  # as JupyterLab makes it
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^([^:#]*)\.ipynb(?=#|$)", r"\1.html", url), title)

    def inline_math(self, text: str) -> str:
        return _formula(text)

    def block_math(self, text: str) -> str:
        # Mathtext has no display style, so fractions must ask for their full size.
        return '<p class="display">' + _formula(text.replace(r"\frac", r"\dfrac")) + "</p>"


def _prose(text: str) -> str:
    plugins = ["table", "strikethrough", "math"]
    return str(mistune.create_markdown(renderer=_Renderer(escape=False), plugins=plugins)(text))
