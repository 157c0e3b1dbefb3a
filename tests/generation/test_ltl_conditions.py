"""Conditions and assumptions: what they may say, and what the compiler says that they mean."""

import pytest

import testlab as tl
from testlab.c.reading import snippets
from testlab.generation.ltl.atoms import Atoms, kripke
from testlab.generation.ltl.formulas import parse
from testlab.model.interpreter.interpreter import holds
from testlab.programs.conditions import assumption

SOURCE = """
#include <stdio.h>
#define BASE 3
#define LIMIT (BASE + 1)
#define SQUARE(x) ((x) * (x))
#define TWICE 1
#undef TWICE
#define TWICE -2
typedef unsigned char byte;
enum colour { RED, GREEN };
struct point { int x; };
int total;
int next(void) { static int count; return ++count; }
int odd(int n) { int rest = n % 2; return rest; }
int f(int a, char *s, struct point *p) { int d = odd(a); puts(s); return d + next(); }
"""


@pytest.fixture(scope="module")
def program():
    return tl.from_source(SOURCE, entry="f")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a == LIMIT * 2 - 3 && total == RED", True),
        ("a == GREEN", False),
        ("odd(a) && abs(-a) == 5", True),
        ("strlen(s) == 2 && atoi(s) == 42 && isdigit(s[0])", True),
        ("p != NULL && p->x == EOF", True),
        ("(byte) (a + 256) == a && sizeof(int) == 4", True),
        ("(0 < a) < 1", False),
        ("1 / (a - 5) == 0", False),
    ],
)
def test_what_an_assumption_may_say(program, text, expected):
    parameters = program.graphs["f"].function.parameters
    values = dict(zip(parameters, (5, "42", {"x": -1}), strict=True))
    assert holds(program, assumption(program, text), values) is expected


def test_the_constants_that_need_no_header_are_the_compilers():
    headers = ("limits", "stdint", "stdio", "stdlib", "stdbool", "float", "math")
    same = (
        f'if (!({name} == {text} && sizeof({name}) == sizeof({text}))) puts("{name}");'
        for name, text in snippets.CONSTANTS.items()
    )
    includes = "".join(f"#include <{name}.h>\n" for name in headers)
    assert tl.from_source(f"{includes}int main(void) {{ {' '.join(same)} }}").run().stdout == ""


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        ("a ^= 1", "To compare, write =="),
        ("^a++ > 0", "may change nothing"),
        ("0 < a ^< 10", "Write 0 < a && a < 10"),
        ("a == total ^== 1", "Write a == total && total == 1"),
        ("a > 0^, a < 9", "with &&"),
        ("a > 0 ^and a < 9", "`and` as &&"),
        ('s ^== "x"', "strcmp"),
        ("s ^> 1", "does not apply to char * and int"),
        ("^*p", "this is struct point"),
        ("^odd", "this is function"),
        ("^p->y", "The choices are: x"),
        ("a > ^d", "The choices are: a, p, s, total, RED, GREEN"),
        ("^result > 0", "Unknown variable"),
        ("^strlne(s)", "Did you mean 'strlen'"),
        ("^strlen(a)", "must be const char *"),
        ("^odd(1, 2)", "takes 1 argument, and not 2"),
        ("^puts(s)", "may change something"),
        ("^next() > 0", "static `count`"),
        ("^SQUARE(a) > 1", "macro with parameters"),
        ("a > ^TWICE", "several ways"),
        ("a >^", "ends too soon"),
        ("a > 0^;", "one expression"),
        ("a == ^09", "not a number"),
    ],
)
def test_a_bad_assumption_gets_a_caret(program, marked, problem):
    with pytest.raises(tl.LabError) as caught:
        assumption(program, marked.replace("^", ""))
    message, _, caret = str(caught.value).split("\n")
    assert problem in message
    assert caret.index("^") - 2 == marked.index("^")


@pytest.mark.parametrize("text", ["a + " * 2000 + "a", "-" + " -" * 300 + "a"])
def test_too_long_or_deep_a_condition_is_refused(program, text):
    with pytest.raises(tl.LabError, match="limit"):
        assumption(program, text)


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        ("F ^b99", "The choices are: entry, exit, b1"),
        ("F ^d", "in braces, as in {d != 0}"),
        ("F def(^z)", "Unknown variable 'z'"),
        ("F {^z > 0}", "rest"),
        ("F {d ^= 0}", "write =="),
        ("F {rest == ^d}", "never in scope together"),
    ],
)
def test_a_bad_atom_gets_a_caret(program, marked, problem):
    with pytest.raises(tl.LabError) as caught:
        Atoms(program, parse(marked.replace("^", "")))
    message, _, caret = str(caught.value).split("\n")
    assert problem in message
    assert caret.index("^") - 2 == marked.index("^")


def test_the_kripke_structure():
    program = tl.from_source("int f(int a) { int d = 0; if (a) d = a; return d; }")
    structure = kripke(program)
    assert [atoms for _, atoms in structure.nodes(data="atoms")] == [
        ("entry", "def(a)"),
        ("b1", "def(d)"),
        ("use(a)",),
        ("def(d)", "use(a)"),
        ("b4", "use(d)"),
        ("exit",),
    ]
    assert list(structure.edges(data="atoms")) == [
        (0, 1, ()),
        (1, 2, ()),
        (2, 3, ("b2",)),
        (2, 4, ("b3",)),
        (3, 4, ()),
        (4, 5, ()),
        (5, 5, ()),
    ]
