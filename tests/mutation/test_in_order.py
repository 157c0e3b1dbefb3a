"""A mutant that a file's tests catch only in order is not live."""

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.support.errors import LabWarning
from testlab.views.workbench.draft import Draft

STATIC = """static int n;
void add(void) { n++; }
void clear(void) { n = 0; }
int get(void) { return n; }
"""
HEAD = "#include <assert.h>\nvoid add(), clear(); int get(void);\n"
TESTS = """
void test_one(void) { add(); assert(get() == 1); }
void test_two(void) { add(); add(); assert(get() == 2); }
void setup(void) { clear(); }
int main(void) { setup(); test_one(); setup(); test_two(); }
"""
NAMES = ("test_one", "test_two", "in-order")


def in_order(module, tests):
    with pytest.warns(LabWarning, match="kill more when they run in order"):
        return tl.run(tl.mutate(tl.from_source(module), "SDL"), File("test_it.c", tests))


@pytest.fixture(scope="module")
def matrix():
    return in_order(STATIC, HEAD + TESTS)


def test_a_reset_shows_only_in_order(matrix):
    assert matrix.names == NAMES
    assert list(matrix) == ["KKK", "..K", "KKK"]
    assert matrix.without_own_kills == NAMES[:2]


def test_an_object_from_main_is_shared_too():
    module = "void add(int *n) { ++*n; }\nvoid clear(int *n) { *n = 0; }"
    tests = """#include <assert.h>
    void add(int *), clear(int *);
    void test_add(int *n) { add(n); assert(*n == 1); }
    void test_clear(int *n) { clear(n); assert(*n == 0); }
    int main(void) { int n = 0; test_add(&n); test_clear(&n); }"""
    matrix = in_order(module, tests)
    assert list(matrix) == ["K-K", "-.K"]
    assert matrix.without_own_kills == ("test_clear",)


def test_there_is_no_such_column_if_it_adds_nothing(matrix):
    tests = TESTS.replace("get() == 1);", "get() == 1); clear(); assert(!get());")
    other = tl.run(matrix.mutants, File("test_it.c", HEAD + tests))
    assert (other.names, other.score) == (NAMES[:2], 1)


def test_the_column_is_a_test_like_any_other(matrix, tmp_path):
    matrix.save(tmp_path / "matrix.json")
    again = tl.load_matrix(tmp_path / "matrix.json")
    assert tl.run(again.mutants, again.suite).rows == matrix.rows
    assert "in-order" in str(again.explain("SDL-3-1"))


def test_the_workbench_keeps_it_through_an_edit(matrix):
    draft = Draft(matrix, matrix.suite[:0])
    draft.texts["test_it.c"] += "\n"
    draft.run()
    assert (draft.matrix.names, draft.matrix.rows) == (NAMES, matrix.rows)
