"""The mutation loop."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import testlab as tl
from testlab.mutation.engines import ENGINES, Engine
from testlab.support import set_cover

SOURCE = "int larger(int a, int b) { return a > b ? a : b; }"
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def matrix():
    return tl.run(tl.mutate(tl.from_source(SOURCE), "ROR"), [(1, 2), (3, 3)])


def test_the_loop(matrix):
    assert [m.replacement for m in matrix.live] == ["a >= b", "a == b", "0"]
    assert matrix.score == 4 / 7
    more = matrix.add_tests([(2, 1)])
    assert more.suite.names == ("t1", "t2", "t3")
    assert more.killers("ROR-1-4").names == ("t3",)
    done = more.mark_equivalent(more.live)
    assert (done.score, done.status("ROR-1-3"), len(done.live)) == (1, "equivalent", 0)
    assert done.smallest_suite().names == ("t1", "t3")
    assert matrix.score == 4 / 7


def test_adding_tests_runs_only_those(matrix, monkeypatch):
    seen, real = [], ENGINES["schemata"]

    def fill(mutants, original):
        seen.append(original.suite.names)
        return real.fill(mutants, original)

    monkeypatch.setitem(ENGINES, "schemata", Engine(fill))
    more = matrix.add_tests([(2, 1)])
    assert seen == [("t3",)]
    assert list(more) == list(tl.run(matrix.mutants, more.suite))


def test_a_kill_overrides_a_mark(matrix):
    marked = matrix.mark_equivalent("ROR-1-4")
    assert marked.score == 4 / 6
    assert marked.add_tests([(2, 1)]).status("ROR-1-4") == "killed"
    with pytest.raises(tl.LabError, match="not equivalent: test t1 kills it"):
        matrix.mark_equivalent("ROR-1-1")
    with pytest.raises(tl.LabError, match="Unknown mutant"):
        matrix.mark_equivalent("ROR-9-9")


def test_slices_and_exports(matrix):
    assert (matrix[0], matrix["ROR-1-1", "t2"], matrix[-1, 0]) == ("K.", ".", ".")
    assert matrix[:, ["t2"]].score == 0
    assert matrix[matrix.killed].score == 1
    frame = matrix.to_pandas()
    assert frame.shape == (7, 2)
    assert frame.loc["ROR-1-1", "t1"] == "K"
    assert (matrix.to_numpy() == (frame == "K").to_numpy()).all()
    assert matrix.mutants.to_pandas().loc["ROR-1-1", "replacement"] == "a < b"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[]], {}, "no tests"),
        ([], {}, "no tests of its own"),
        ([[(1, 2)]], {"engine": "fast"}, "schemata, compile"),
    ],
)
def test_bad_input(matrix, arguments, options, message):
    with pytest.raises(tl.LabError, match=message):
        tl.run(matrix.mutants, *arguments, **options)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 2**7 - 1), max_size=14))
def test_the_smallest_cover_is_that_of_brute_force(rows):
    def covers(columns):
        return all(any(row >> column & 1 for column in columns) for row in rows if row)

    sizes = (n for n in range(8) if any(map(covers, itertools.combinations(range(7), n))))
    columns, proved = set_cover.smallest_cover(rows)
    assert (covers(columns), len(columns), proved) == (True, next(sizes), True)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(set_cover, "SEARCH_BUDGET", 0)
    full = tl.run(tl.mutate(tl.load("middle"), "ROR"))
    with pytest.warns(tl.LabWarning, match="smallest found"):
        assert full[:, full.smallest_suite()].killed == full.killed


def test_a_saved_matrix_opens_whole_without_its_files(tmp_path):
    def zero(expression):
        return "0" if expression.kind == "scalar" else None

    (folder := tmp_path / "program").mkdir()
    (folder / "n.h").write_text("#define N 2\n")
    (folder / "f.c").write_bytes(b'#include "n.h"\r\n/* \xe9 */ double f(int a) { return N / a; }')
    mutants = tl.mutate(tl.load(folder, tolerance=0.01), ["ABS", zero])
    before = tl.run(mutants, [(0,), {"a": 1, "expected": 2}], skip_failing=True)
    before = before.mark_equivalent(before.live[0])
    before.save(tmp_path / "saved.json")
    shutil.rmtree(folder)
    after = tl.load_matrix(tmp_path / "saved.json")
    after.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "saved.json").read_text()
    assert (after.score, after.suite, after.skipped) == (before.score, before.suite, before.skipped)
    assert list(after.add_tests([(-1,)])) == list(before.add_tests([(-1,)]))


def test_format_1_still_opens():
    stored = tl.load_matrix(STORED / "matrix-1.json")
    assert (stored.score, stored.equivalent.ids) == (4 / 6, ("ROR-1-3",))
    assert stored.add_tests([(2, 1)]).score == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade testlab"),
        ({"kind": "other"}, "not a kill matrix"),
        ({"tests": []}, "damaged"),
        ({"headers": {"../out.h": ""}}, "damaged"),
    ],
)
def test_a_file_that_is_not_a_matrix(tmp_path, change, message):
    data = json.loads((STORED / "matrix-1.json").read_text()) | change
    (tmp_path / "m.json").write_text(json.dumps(data))
    with pytest.raises(tl.LabError, match=message):
        tl.load_matrix(tmp_path / "m.json")
