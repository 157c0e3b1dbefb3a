"""Figures, tables and text as HTML for a panel. All of the user's text is escaped."""

import base64
import io
import sys
from html import escape

import pandas
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from testlab.c.source import printable
from testlab.views.matrix.heatmap import DPI, SCREEN_DPI

MAX_ROWS = 60


def embed(value: object) -> str:
    match value:
        case None:
            return ""
        case list() | tuple():
            return "".join(map(embed, value))
        case Axes():
            return embed(value.figure)
        case Figure():
            return _image(value)
        case pandas.Series():
            return embed(value.to_frame())
        case pandas.DataFrame():
            return _block(value.to_html(border=0, max_rows=MAX_ROWS, na_rep=""))
        case str():
            return _block(f"<div style='white-space: pre-wrap'>{escape(printable(value))}</div>")
    return _own_html(value) or _block(f"<pre>{escape(printable(repr(value)))}</pre>")


def _own_html(value: object) -> str:
    """What a notebook would show for the value, if that is HTML."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return str((shell and shell.display_formatter.formatters["text/html"](value)) or "")


def _block(html: str) -> str:
    return f'<div style="margin: 0.4em 0; overflow-x: auto">{html}</div>'


def _image(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=DPI, facecolor="white", bbox_inches="tight")
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)  # or the notebook would show it a second time
    dots = int.from_bytes(png.getvalue()[16:20])  # the width, in the PNG's header
    return _block(
        f'<img alt="{escape(printable(_description(figure)))}" '
        f'style="width: {dots * SCREEN_DPI // DPI}px; max-width: 100%" '
        f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'
    )


def _description(figure: Figure) -> str:
    parts = [figure.get_suptitle()]
    for axes in figure.axes:
        labels = filter(None, (axes.get_ylabel(), axes.get_xlabel()))
        parts += [axes.get_title() or axes.get_title("left"), " against ".join(labels)]
    return "Plot: " + "; ".join(filter(None, parts))
