"""Modules and their tests in C: how they show, their reports, the graph and the workbench."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

import testlab as tl
from testlab.c.compiler import find_compiler
from testlab.c.source import File
from testlab.views.common.listings import listing
from testlab.views.workbench import draft

HEADER = """\
static inline int is_full(int count) { return count >= 2; }
int enter(void);
int inside(void);
"""
SOURCE = """\
#include "room.h"
static int count;
int enter(void)
{
    if (is_full(count))
        return 0;
    count++;
    return 1;
}
int inside(void) { return count; }
"""
TESTS = """\
#include <assert.h>
#include "room.h"
void test_empty(void) { assert(inside() == 0); }
void test_enter(void)
{
    assert(enter());
}
int main(void) { test_empty(); test_enter(); /* </script><b> */ }
"""
STRONGER = TESTS.replace("assert(enter());", "assert(enter() && inside() == 1);")
SCHEMA = Path(__file__).parents[1] / "schema" / "mutation-testing-report-schema.json"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("room")
    for name, text in {"room.h": HEADER, "room.c": SOURCE, "test_room.c": TESTS}.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def matrix(folder):
    return tl.run(tl.mutate(tl.load(folder / "room.c"), "ROR,SDL"), folder / "test_room.c")


def send(view, **request):
    view._handle_custom_msg(request, [])


def type_in(bench, text, action="run", file="test_room.c"):
    send(bench._editor, action=action, file=file, text=text, id="1")


def test_a_module_shows_its_header_and_a_suite_its_lines(matrix):
    assert re.search(r"room\.h.*room\.c", listing(matrix.mutants.program), re.DOTALL)
    assert "room.h:1" in listing(matrix.mutants)
    assert "test_room.c:4" in listing(matrix.suite)
    assert "<b>" not in listing(matrix.suite)


def test_the_matrix_labels_a_test_by_the_words_that_tell_it_apart(matrix):
    table = tl.view(matrix).table._table
    shown = [(column["label"], column["description"]) for column in table["columns"]]
    assert shown == [("empty", "test_room.c:3"), ("enter", "test_room.c:4")]
    assert {cell["letter"]: cell["meaning"] for cell in table["legend"]}["K"] == "test fails"


def test_the_reports_have_the_files_and_lines_of_tests_and_of_mutants(matrix, tmp_path):
    tl.report(matrix, tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    jsonschema.validate(report, json.loads(SCHEMA.read_text()))
    assert {name: file["source"] for name, file in report["files"].items()} == {
        "room.c": SOURCE,
        "room.h": HEADER,
    }
    tests = report["testFiles"]["test_room.c"]
    lines = {test["id"]: test["location"]["start"]["line"] for test in tests["tests"]}
    assert (tests["source"], lines) == (TESTS, {"test_empty": 3, "test_enter": 4})

    tl.report(matrix, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("test_room.c:4", 'data-file="room.h"', "is_full"))
    assert "Entry" not in page


@pytest.mark.parametrize("included", ["room.h", "room.c"])
def test_the_graph_follows_a_test_through_the_module(matrix, included):
    program = matrix.mutants.program
    suite = program.suite(File("test_other.c", TESTS.replace("room.h", included)))
    view = tl.view(program, tests=suite, overlay="coverage")
    assert view._choices["entry"] == ""
    send(view, test=1)
    assert (view.error, view.function) == ("", "enter")
    assert view._route["caption"] == "Result: passed"
    assert "3 of 4 nodes, 1 of 2 outcomes" in view._drawing["summary"]
    send(view, test=0)
    assert view.function == "inside"


def test_goals_show_the_path_of_a_test(matrix):
    goals = tl.measure(matrix.mutants.program, "branch", matrix.suite)
    view = tl.view(goals)
    view.selected_goal = next(goal.id for goal in goals.covered if goal.function == "enter")
    assert (view.selected_test, view._graph.function) == ("test_enter", "enter")
    assert view._graph._moment["runs"][0]["line"] == 5


def test_the_score_follows_the_text_and_keeps_the_marks(matrix):
    bench = tl.workbench(matrix)
    marked = matrix.live.where(operator="ROR")[0].id
    bench.mark_equivalent(marked)
    bench.selected_mutant = "SDL-7-1"
    type_in(bench, STRONGER)
    fresh = tl.run(matrix.mutants, File("test_other.c", STRONGER))
    assert bench.matrix.rows == fresh.rows
    assert (matrix.status("SDL-7-1"), bench.matrix.status("SDL-7-1")) == ("live", "killed")
    assert bench.matrix.marked == {marked}
    assert not bench._bar._may_hunt


def test_a_text_that_does_not_compile_is_kept_and_can_be_saved(matrix, tmp_path):
    bench, broken = tl.workbench(matrix), TESTS.replace("assert(enter());", "assert(entre);")
    type_in(bench, broken)
    (problem,) = bench._editor._problems
    assert (problem["line"], "entre" in problem["text"]) == (6, True)
    assert bench.matrix is matrix
    assert bench._editor._texts == {"test_room.c": broken}

    path = tmp_path / "mine.c"
    path.write_text("another's work")
    request = {"action": "save", "kind": "test_room.c", "name": str(path)}
    send(bench._bar, **request)
    assert path.read_text() == "another's work"
    send(bench._bar, **request, replace=True)
    assert path.read_text() == broken
    type_in(bench, "not yet run", action="keep")
    send(bench._bar, **request)
    assert path.read_text() == "not yet run"
    send(bench._bar, **request | {"name": str(tmp_path / "mine.csv")})
    assert "end the name in .c" in bench._bar.error

    type_in(bench, TESTS)
    assert (bench._editor._problems, bench.matrix.rows) == ([], matrix.rows)


def test_a_failing_test_is_marked_at_its_line_and_does_not_count(matrix):
    bench = tl.workbench(matrix)
    type_in(bench, TESTS.replace("assert(enter())", "assert(!enter())"))
    assert (bench.suite.names, list(bench.problems)) == (("test_empty",), ["test_enter"])
    assert [problem["line"] for problem in bench._editor._problems] == [6]
    type_in(bench, TESTS.replace("assert(", "assert(0 && "))
    assert (bench.score, len(bench.problems)) == (0, 2)


def test_only_the_file_that_changed_is_run(matrix, monkeypatch):
    bench, ran = tl.workbench(matrix), []

    def run(mutants, tests, **options):
        ran.append(tests.names)
        return tl.run(mutants, tests, **options)

    monkeypatch.setattr(draft, "run_reusing", run)
    bench.add_tests(File("test_more.c", STRONGER.replace("test_", "check_")))
    assert ran == [("check_empty", "check_enter")]
    assert bench.matrix.killers("SDL-7-1").names == ("check_enter",)
    with pytest.raises(tl.LabError, match=r"another test_more\.c"):
        bench.add_tests(File("test_more.c", TESTS))


def test_a_module_without_tests_starts_with_a_file_that_builds(matrix, folder, tmp_path):
    bench = tl.workbench(matrix.mutants)
    text = bench._editor._texts["test_room.c"]
    type_in(bench, re.sub(r"/\* Call.*\*/", "assert(enter());", text))
    assert bench.suite.names == ("test_first",)
    assert bench.score > 0
    send(bench._bar, action="save", kind="test_room.c", name=str(tmp_path / "saved.c"))
    build = [*find_compiler().command, f"-I{folder}", folder / "room.c", "saved.c", "-o", "tests"]
    subprocess.run(build, cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "tests"], check=True)


def test_a_saved_matrix_can_be_edited_without_its_files(matrix, tmp_path):
    matrix.save(tmp_path / "matrix.json")
    bench = tl.workbench(tl.load_matrix(tmp_path / "matrix.json"))
    type_in(bench, STRONGER)
    assert bench.matrix.status("SDL-7-1") == "killed"
