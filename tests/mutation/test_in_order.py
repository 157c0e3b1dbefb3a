"""A mutant that a file's tests catch only in order is named."""

import pytest

import testlab as tl
from testlab.c.source import File
from testlab.support.errors import LabWarning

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


def in_order(module, tests, named):
    with pytest.warns(LabWarning, match=f"No test of test_it.c kills {named} by itself"):
        return tl.run(tl.mutate(tl.from_source(module), "SDL"), File("test_it.c", tests))


def test_a_reset_shows_only_in_order():
    matrix = in_order(STATIC, HEAD + TESTS, "SDL-3-1")
    assert matrix.names == ("test_one", "test_two")
    assert list(matrix) == ["KK", "..", "CC"]


def test_an_object_from_main_is_shared_too():
    module = "void add(int *n) { ++*n; }\nvoid clear(int *n) { *n = 0; }"
    tests = """#include <assert.h>
    void add(int *), clear(int *);
    void test_add(int *n) { add(n); assert(*n == 1); }
    void test_clear(int *n) { clear(n); assert(*n == 0); }
    int main(void) { int n = 0; test_add(&n); test_clear(&n); }"""
    assert list(in_order(module, tests, "SDL-2-1")) == ["K-", "-."]


@pytest.mark.filterwarnings("error")
def test_there_is_no_warning_if_the_order_adds_nothing():
    tests = TESTS.replace("get() == 1);", "get() == 1); clear(); assert(!get());")
    mutants = tl.mutate(tl.from_source(STATIC), "SDL")
    assert tl.run(mutants, File("test_it.c", HEAD + tests)).score == 1
