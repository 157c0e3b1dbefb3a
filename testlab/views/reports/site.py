"""Notebooks that have been run, as a small site. Each page holds all that it needs."""

import base64
import io
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import mistune
from markupsafe import Markup
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser, math_to_image

from testlab.suites.failing import COLOUR
from testlab.views.common.listings import highlighted
from testlab.views.common.templates import Template, code

MARK = Markup('<meta name="generator" content="testlab">')  # tells our pages from the user's own
_WIDGET = "application/vnd.jupyter.widget-view+json"
_HTML = Template("views/reports/site.html")


class _Lesson(NamedTuple):
    name: str
    title: str
    summary: Markup


def site(notebooks: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file: `index.html`, and `NAME.html` for each notebook."""
    lessons = [_lesson(name, notebook) for name, notebook in notebooks.items()]
    pages = {"index.html": str(_HTML.index(lessons, MARK))}
    before, after = [None, *lessons], [*lessons[1:], None]
    for lesson, previous, following in zip(lessons, before, after, strict=False):
        cells = [_cell(cell) for cell in notebooks[lesson.name].cells]
        html = _HTML.lesson_page(lesson, previous, following, cells, MARK)
        pages[f"{lesson.name}.html"] = str(html)
    return pages


def _lesson(name: str, notebook: Any) -> _Lesson:
    """A lesson opens with its title, and a paragraph that sums it up."""
    found = re.match(r"# (.+)\s*(.*)", notebook.cells[0].source if notebook.cells else "")
    title, summary = found.groups() if found else (name, "")
    return _Lesson(name, title, _markdown(summary))


def _cell(cell: Any) -> Markup:
    if cell.cell_type == "markdown":
        return _HTML.prose_cell(_markdown(cell.source))
    first, _, rest = cell.source.partition("\n")
    is_c = first.split()[:1] == ["%%c"]
    lines = [first, *highlighted(rest, "c")] if is_c else highlighted(cell.source, "python")
    return _HTML.code_cell(lines, [_output(output) for output in cell.get("outputs", [])])


def _output(output: Any) -> Markup:
    data = output.get("data", {})
    if "text/html" in data:
        return Markup(data["text/html"])
    label = data.get("text/plain", "")
    if "image/svg+xml" in data:
        svg = base64.b64encode(data["image/svg+xml"].encode()).decode()
        return _HTML.image_output(label, "image/svg+xml", svg)
    if "image/png" in data:
        width = output.metadata.get("image/png", {}).get("width", "")
        return _HTML.image_output(label, "image/png", data["image/png"], width)
    if _WIDGET in data:  # one without a picture, such as a progress bar
        return Markup()
    text = output.get("text") or "\n".join(output.get("traceback", []))
    return _HTML.text_output(label or COLOUR.sub("", text))


def _formula(tex: str) -> Markup:
    """Matplotlib draws TeX without TeX. What it cannot read is shown as typed."""
    math, svg = f"${' '.join(tex.split())}$", io.BytesIO()
    font = FontProperties(size=13, math_fontfamily="cm")
    try:
        depth = MathTextParser("path").parse(math, 72, font).depth
        math_to_image(math, svg, font, format="svg")
    except ValueError:
        return code(tex)
    return _HTML.formula(tex, base64.b64encode(svg.getvalue()).decode(), depth)


class _Renderer(mistune.HTMLRenderer):
    """Mistune keeps its HTML in plain strings, so it is never given `Markup`."""

    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = Markup(text).striptags().replace(" ", "-")  # as JupyterLab makes it
        return str(_HTML.heading(level, anchor, Markup(text)))

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^([^:#]*)\.ipynb(?=#|$)", r"\1.html", url), title)

    def inline_math(self, text: str) -> str:
        return str(_formula(text))

    def block_math(self, text: str) -> str:
        # Mathtext has no display style, so fractions must ask for their full size.
        return str(_HTML.display(_formula(text.replace(r"\frac", r"\dfrac"))))


def _markdown(text: str) -> Markup:
    plugins = ["table", "strikethrough", "math"]
    return Markup(mistune.create_markdown(renderer=_Renderer(escape=False), plugins=plugins)(text))
