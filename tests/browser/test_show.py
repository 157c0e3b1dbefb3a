"""A function that `tl.show` prints can be read on a laptop, in either theme and when exported."""

import importlib
import re

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

import testlab as tl
from testlab.views.reports.site import site

LAPTOP = {"width": 1366, "height": 768}
WIDE = f'''def wide(number):
    """A docstring with two dollar signs, $a$."""
    # A comment.
    return 1 + len("{"x" * 78}")
'''
# The lines of text, whether anything scrolls sideways, and each token's colour.
MEASURE = """(pre) => {
    const style = getComputedStyle(pre), range = document.createRange();
    range.selectNodeContents(pre);
    let scrolls = false;
    for (let node = pre; node; node = node.parentElement) {
        const canScroll = getComputedStyle(node).overflowX !== "hidden";
        scrolls ||= canScroll && node.scrollWidth > node.clientWidth + 1;
    }
    return {
        lines: Math.round(range.getBoundingClientRect().height / parseFloat(style.lineHeight)),
        scrolls,
        colours: [...pre.children].map((token) => getComputedStyle(token).color),
    };
}"""


def luminance(colour):
    """As the Web Content Accessibility Guidelines define it."""
    channels = [float(number) / 255 for number in re.findall(r"[\d.]+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def assert_is_readable(pre, paper):
    expect(pre).to_have_text(WIDE)
    found = pre.evaluate(MEASURE)
    assert max(map(len, WIDE.splitlines())) == 100
    assert (found["lines"], found["scrolls"]) == (WIDE.count("\n"), False)
    assert len(set(found["colours"])) >= 5
    for colour in found["colours"]:
        darker, lighter = sorted([luminance(colour), luminance(paper)])
        assert (lighter + 0.05) / (darker + 0.05) > 3, colour


def test_in_jupyterlab_beside_the_file_browser(lab):
    lab.page.set_viewport_size(LAPTOP)
    lab.page.evaluate("jupyterapp.shell.expandLeft()")
    lab.run(WIDE)
    pre = lab.run("import testlab as tl\ntl.show(wide)").locator("pre")
    for theme in ("Dark", "Light"):
        lab.theme(theme)
        notebook = lab.page.locator(".jp-Notebook")
        assert_is_readable(pre, notebook.evaluate("node => getComputedStyle(node).backgroundColor"))


@pytest.fixture
def wide(tmp_path, monkeypatch):
    (tmp_path / "wide_function.py").write_text(WIDE)
    monkeypatch.syspath_prepend(tmp_path)
    return importlib.import_module("wide_function").wide


def test_in_the_exported_course(browser, wide):
    output = new_output("display_data", {"text/html": tl.show(wide)._repr_html_()})
    cell = new_code_cell("tl.show(wide)", outputs=[output])
    page = browser.new_page(viewport=LAPTOP)
    page.set_content(site({"one": new_notebook(cells=[cell])})["one.html"])
    assert_is_readable(page.locator(".output pre"), "rgb(255, 255, 255)")
    page.close()
