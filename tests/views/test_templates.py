"""All HTML comes from templates, and they keep the user's text as text."""

import ast
import re
from html.parser import HTMLParser

import pytest
from markupsafe import Markup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import testlab as tl
from testlab.views.common import boxes
from testlab.views.common.assets import PACKAGE
from testlab.views.common.templates import PARTS, Template
from testlab.views.display import view_for
from testlab.views.reports.site import site

HOSTILE = """<evil a="1">'&lt;' onevil="x" $y$ {{ 7 * 7 }}"""
TEMPLATES = sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.html"))
SOURCE = """\
int total;
int f(int a) /* <evil> */
{
    static int calls;
    calls = calls + 1;
    if (a > 0 && "<evil>'&lt;'"[0])
        total = total + calls;
    return total > 2;
}
"""


class Page(HTMLParser):
    """The names of a page's elements and attributes, and all that a reader could be shown."""

    def __init__(self, html):
        super().__init__()
        self.names, self.text, self.open_tags = set(), "", []
        self.feed(str(html))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}
        if tag not in ("br", "img", "link", "meta"):
            self.open_tags.append(tag)

    def handle_endtag(self, tag):
        assert self.open_tags.pop() == tag

    def handle_data(self, data):
        self.text += data


def assert_shows_as_text(html, text=HOSTILE):
    page = Page(html)
    assert text in page.text
    assert not {"evil", "onevil"} & page.names
    assert page.open_tags == []


def test_text_is_escaped_once_and_html_is_not():
    button = PARTS.button("test", HOSTILE, title=HOSTILE)
    assert_shows_as_text(button)
    assert_shows_as_text(PARTS.hint(button))
    assert "button" in Page(PARTS.hint(button)).names
    assert "button" not in Page(PARTS.hint(str(button))).names


def test_bytes_that_are_not_utf8_become_a_replacement_character():
    assert Page(PARTS.hint("a\udce9b")).text == "a\ufffdb"


def test_a_line_break_in_a_template_is_a_space_only_between_words():
    text = Page(Template("views/generation/formula.html").invitation()).text
    assert "pass them. A second click" in text
    assert "back.Find a test" in text  # two paragraphs


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_template_compiles(name):
    first = re.search(r"{% macro (\w+)", (PACKAGE / name).read_text("utf-8"))[1]
    assert callable(getattr(Template(name), first))


@pytest.mark.parametrize("start", ["<table", "<html"])
def test_there_is_one_table_and_one_page_frame(start):
    counts = {name: (PACKAGE / name).read_text("utf-8").count(start) for name in TEMPLATES}
    assert sum(counts.values()) == counts["views/common/parts.html"] == 1


def test_no_html_is_built_from_f_strings():
    found = [
        f"{path}:{node.lineno}"
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.JoinedStr) and re.search(r"</[a-z]+\d?>", ast.unparse(node))
    ]
    assert found == []


@pytest.fixture(scope="module")
def matrix():
    tests = [{"test": HOSTILE, "a": 1}, {"test": HOSTILE, "a": 2}, {"test": "zero", "a": 0}]
    return tl.run(tl.mutate(tl.from_source(SOURCE), "AOR, LCR"), tests)


def test_listings_and_boxes_keep_text(matrix):
    for value in (matrix.mutants.program, matrix.mutants.where(operator="LCR")[0]):
        assert_shows_as_text(view_for(value)(value), "<evil>'&lt;'")
    assert_shows_as_text(view_for(matrix.suite)(matrix.suite))
    assert_shows_as_text(boxes.question(HOSTILE, [matrix.suite], [HOSTILE], HOSTILE))
    assert_shows_as_text(boxes.verdict(HOSTILE, f"{HOSTILE}\n  ^", "failed"))


def test_goals_and_traces_keep_text(matrix):
    program = matrix.mutants.program
    goals = tl.view(tl.measure(program, "mcdc", matrix.suite))
    assert_shows_as_text(goals.picture()["text/html"])
    assert_shows_as_text(Markup().join(goals._panel.panes.values()))
    assert_shows_as_text(tl.view(program).svg(), "<evil>'&lt;'")


def test_explanations_and_reports_keep_text(matrix, tmp_path):
    explanation = matrix.explain(matrix.killed[0], HOSTILE)
    assert_shows_as_text(tl.view(explanation).picture()["text/html"])
    tl.report(matrix, tmp_path / "report.html")
    assert_shows_as_text((tmp_path / "report.html").read_text("utf-8"), "<evil>'&lt;'")


def test_rankings_keep_text(matrix):
    ranking = tl.rank(matrix.mutants, matrix.suite)
    view = tl.view(ranking)
    view.selected_mutant = matrix.killed[0].id
    view.selected_test = HOSTILE
    assert_shows_as_text(view.picture()["text/html"], f"In test {HOSTILE}")
    comparison = tl.compare_oracles(matrix.mutants, {HOSTILE: [matrix.suite]})
    assert_shows_as_text(view_for(comparison)(comparison))


def test_the_exported_course_keeps_code_and_titles_as_text():
    cell = new_code_cell(f"%%c {HOSTILE}\n{SOURCE}", outputs=[new_output("stream", text=HOSTILE)])
    titled = new_notebook(cells=[new_markdown_cell(f"# {HOSTILE}")])
    pages = site({"one": new_notebook(cells=[cell]), "two": titled})
    assert_shows_as_text(pages["index.html"])
    assert_shows_as_text(
        pages["one.html"], f"%%c {HOSTILE}\n{SOURCE}{HOSTILE}".replace("}\n<", "}<")
    )
