"""The kill-matrix widget's Python side. The page's side is in browser/test_matrix_widget.py."""

import base64
import zlib
from itertools import combinations

import pytest

import testlab as tl
from testlab.views.common.wording import describe
from testlab.views.matrix.data import table_data
from testlab.views.matrix.widget import MatrixView


@pytest.fixture(scope="module")
def matrix():
    program = tl.from_source("int f(int a, int b)\n{\n    return a < b;\n}\n")
    # The mark comes first, and the later test that kills ROR-3-1 overrides it.
    first = tl.run(tl.mutate(program, "ROR"), [(1, 2), (2, 1)])
    return first.mark_equivalent("ROR-3-1").add_tests([{"a": 2, "b": 2, "expected": 0}])


def test_the_table_holds_every_cell_and_describes_the_columns(matrix):
    table = table_data(matrix)
    assert zlib.decompress(table["cells"]).decode() == "".join(matrix)
    assert table["rows"][0]["change"] == ["a < b", "a <= b"]
    assert [row["id"] for row in table["rows"] if row["marked"]] == ["ROR-3-1"]
    assert table["columns"][2] == {"name": "t3", "description": "(a=2, b=2) → 0"}
    assert [kind["letter"] for kind in table["legend"] if kind["kills"]] == ["K", "C", "T"]
    assert list(table["attributes"]) == ["operator", "line"]


def test_a_long_sequence_of_calls_is_cut_short(matrix):
    suite = matrix.mutants.program.suite([{"test": "long", "a": 1, "b": 2}] * 7)
    assert describe(suite[0]) == "(a=1, b=2); " * 5 + "and 2 more"


def test_lines_of_different_files_are_told_apart(tmp_path):
    (tmp_path / "f.c").write_text("int g(int);\nint f(int a) { return g(a) + 1; }\n")
    (tmp_path / "g.c").write_text("\nint g(int a) { return a * 2; }\n")
    attributes = table_data(tl.run(tl.mutate(tl.load(tmp_path), "AOR"), [3]))["attributes"]
    assert attributes["line"] == ["file", "line"]
    assert {"file", "function"} < set(attributes)


def test_the_score_is_that_of_the_tests_that_are_on(matrix):
    view, names = MatrixView(matrix), matrix.suite.names
    for size in range(len(names) + 1):
        for off in combinations(names, size):
            view.tests_off = list(off)
            assert view.score == matrix[:, [name for name in names if name not in off]].score


@pytest.mark.parametrize(("rows", "tests", "score"), [(7, 0, 0), (0, 3, 1), (1, 0, 1)])
def test_an_empty_matrix_has_a_score_and_a_picture(matrix, rows, tests, score):
    view = MatrixView(matrix[:rows, :tests])
    assert view.score == score
    assert base64.b64decode(view._repr_mimebundle_()[0]["image/png"]).startswith(b"\x89PNG")


def test_a_new_matrix_keeps_what_still_applies(matrix):
    view = MatrixView(matrix)
    view.selected_mutant, view.selected_test, view.tests_off = "ROR-3-3", "t3", ["t1", "t3"]
    view.matrix = matrix[:, :2]
    assert (view.selected_mutant, view.selected_test, view.tests_off) == ("ROR-3-3", "", ["t1"])
    view.matrix = matrix[:1]
    assert view.selected_mutant == ""


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("selected_mutant", "ROR-3-11", "Unknown mutant 'ROR-3-11'. Did you mean"),
        ("selected_test", "t9", "Unknown test 't9'"),
        ("tests_off", ["t1", "t9"], "Unknown test 't9'"),
        ("matrix", "triangle", "Give a kill matrix"),
    ],
)
def test_a_bad_value_is_refused(matrix, name, value, message):
    view = MatrixView(matrix)
    before = getattr(view, name)
    with pytest.raises(tl.LabError, match=message):
        setattr(view, name, value)
    assert getattr(view, name) == before


def test_errors_in_answer_to_the_page_are_shown(matrix, monkeypatch):
    view = MatrixView(matrix)
    view.set_state({"selected_mutant": "ROR-3-1", "selected_test": "gone"})
    assert "Unknown test 'gone'" in view.error
    assert (view.selected_mutant, view.selected_test) == ("", "")

    def refuse(_):
        raise tl.SetupError("No compiler.")

    monkeypatch.setattr(tl.KillMatrix, "refine", refuse)
    view._handle_custom_msg("refine", [])
    assert (view.error, view._is_refining, view.matrix) == ("No compiler.", False, matrix)
