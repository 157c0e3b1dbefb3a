"""Exporting a small course. The real one is exported in `browser/test_course_pages.py`."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import testlab as tl
from testlab.course.export import export
from testlab.support import locations
from testlab.views.reports import site as pages

WIDGET = {"application/vnd.jupyter.widget-view+json": {}, "text/plain": "<View>"}


def page(*cells):
    return pages.site({"one": new_notebook(cells=list(cells))})["one.html"].partition("<main>")[2]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("[a](01-x.ipynb#Why)", 'href="01-x.html#Why"'),
        ("[a](https://example.org/x.ipynb)", 'href="https://example.org/x.ipynb"'),
        ("## 2. A `small` one", 'id="2.-A-small-one"'),
        ("so $a<b$ holds", 'alt="a&lt;b" src="data:image/svg+xml'),
        (r"$$\frac{\text{a}}{b}$$", '<p class="display"><img'),
        (r"$\nonsense$", r"<code>\nonsense</code>"),
        ("`$x$`", "<code>$x$</code>"),
    ],
)
def test_prose(text, html):
    assert html in page(new_markdown_cell(text))


@pytest.mark.parametrize(
    ("output", "html"),
    [
        (new_output("stream", text="<b>"), "<pre>&lt;b&gt;</pre>"),
        (new_output("display_data", {"text/plain": "<b>"}), "<pre>&lt;b&gt;</pre>"),
        (new_output("display_data", {"text/html": "<b>", "text/plain": ""}), '"output"><b>'),
        (new_output("display_data", {"image/png": "AA"}), "data:image/png;base64,AA"),
        (new_output("display_data", WIDGET | {"image/svg+xml": "<svg/>"}), "data:image/svg+xml"),
        (new_output("display_data", WIDGET), "</pre></main>"),
    ],
)
def test_outputs(output, html):
    assert html in page(new_code_cell("x", outputs=[output]))


def test_a_c_cell_is_coloured_as_c():
    assert '%%c p\n<span class="tl-kt">int</span>' in page(new_code_cell("%%c p\nint x;"))


@pytest.fixture
def lesson(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setattr(locations, "NOTEBOOKS", tmp_path / "notebooks")
    locations.NOTEBOOKS.mkdir()
    return lambda code: nbformat.write(
        new_notebook(cells=[new_code_cell(code)]), locations.NOTEBOOKS / "one.ipynb"
    )


def test_an_export_replaces_only_an_export_and_only_if_every_cell_runs(lesson, tmp_path):
    site = tmp_path / "new" / "site"
    lesson("open('litter', 'w').close(); 6 * 7")
    assert export(site, print) == site / "index.html"
    assert [path.name for path in locations.NOTEBOOKS.iterdir()] == ["one.ipynb"]
    lesson("1 / 0")
    with pytest.raises(tl.SetupError, match="ZeroDivisionError"):
        export(site, print)
    assert "<pre>42</pre>" in (site / "one.html").read_text()
    (site / "index.html").write_text("mine")
    with pytest.raises(tl.LabError, match="is not from testlab"):
        export(site, print)
    with pytest.raises(tl.LabError, match="Cannot export"):
        export(site / "index.html", print)
