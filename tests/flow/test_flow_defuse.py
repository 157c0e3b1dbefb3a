"""Definitions, uses and du-pairs."""

import pytest

from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.flow.defuse import accesses, du_pairs, reaching_definitions
from testlab.flow.graph import control_flow

# What a statement defines, then what it uses. `a~` is defined partly, and `x?` possibly.
ACCESSES = {
    "x = y + 1;": ("x", "y"),
    "x = y = 0;": ("y x", ""),
    "x += y;": ("x", "y x"),
    "x++;": ("x", "x"),
    "int m = x, k, o = m;": ("m o", "x m"),
    "int v[x];": ("", "x"),
    "return x ? y : RED;": ("", "x y"),
    "x = sizeof y;": ("x", ""),
    # arrays, structs and pointers
    "a[i] = x;": ("a~", "x i"),
    "i[a] = x;": ("a~", "x i"),
    "a[i]++;": ("a~", "a i"),
    "a[i++] = a[0];": ("i a~", "a i"),
    "grid[i][x] = 0;": ("grid~", "i x"),
    "*a = 0;": ("a~", ""),
    "s.f = x;": ("s~", "x"),
    "s.list[i] = s.f;": ("s~", "s i"),
    "s = *q;": ("s", "q"),
    "*p = x;": ("p~", "x p"),
    "*(p + i) = 0;": ("p~", "p i"),
    "*p++ = 0;": ("p", "p"),
    "q->f = 0;": ("q~", "q"),
    "p = &x;": ("p", ""),
    "p = &a[i];": ("p", "i"),
    # parts that may be skipped
    "x && (y = 1);": ("y?", "x"),
    "(x = 1) || y;": ("x", "y"),
    "x ? y++ : i++;": ("y? i?", "x y i"),
    "x = ({ int t = y; if (t) i = t; t; });": ("i? x", "y"),
    # calls
    'scanf("%d %d", &x, &a[i]);': ("x? a?", "i"),
    'sscanf(text, "%d", &s.f);': ("s?", "text"),
    "fgets(text, x, stdin);": ("text?", "x"),
    'printf("%s %d", text, x);': ("", "text x"),
    "x = strlen(text);": ("x", "text"),
    "change(&x);": ("x?", "x"),
    "change(a + i);": ("a?", "a i"),
    "change(p);": ("p?", "p"),
    "inspect(&x);": ("", "x"),
    "undeclared(x, &y);": ("y?", "x y"),
}
PRELUDE = """#include <stdio.h>
#include <string.h>
enum { RED };
int x, y, i, a[9], grid[9][9], *p;
char text[9];
struct { int f, list[9]; } s, *q;
void change(int *), inspect(const int *);
"""
# Each statement has a line of its own, and line 1 is the entry. A pair is "variable def>use".
PAIRS = {
    "return n;": "n 1>2",
    "n = 1; \n return n;": "n 2>3",
    "int m; \n return m;": "",
    "if (x) \n n = 1; \n return n;": "x 1>2, n 1>4, n 3>4",
    "while (n) \n n--;": "n 1>2, n 1>3, n 3>2, n 3>3",
    "a[0] = 1; \n a[1] = 2; \n return a[0];": "a 1>4, a 2>4, a 3>4",
    'scanf("%d", &n); \n return n;': "n 1>3, n 2>3",
    "static int m; \n return m++;": "m 1>3",
    "{ int n = 1; \n x = n; } \n return n;": "n 1>4, n 2>3",
    "while ((n = getchar()) > 0 && n != 9) \n x = n;": "n 2>3",
    "return 0; \n n = 1; \n return n;": "",
}


@pytest.fixture(scope="module")
def graphs():
    bodies = [*ACCESSES, *PAIRS]
    text = PRELUDE + "".join(f"int f{n}(int n) {{\n{body} }}\n" for n, body in enumerate(bodies))
    (unit,) = translate(Sources((File("defuse.c", text),)))
    return dict(zip(bodies, map(control_flow, unit.functions), strict=True))


@pytest.mark.parametrize("body", ACCESSES)
def test_accesses(graphs, body):
    found = accesses(graphs[body])[graphs[body].nodes[1]]
    marks = {"whole": "", "partial": "~", "possible": "?"}
    defines = " ".join(variable.name + marks[kind] for variable, kind in found.defines.items())
    assert (defines, " ".join(variable.name for variable in found.uses)) == ACCESSES[body]


@pytest.mark.parametrize("body", PAIRS)
def test_du_pairs(graphs, body):
    offset = graphs[body].entry.line - 1
    pairs = [
        f"{pair.variable.name} {pair.definition.node.line - offset}>{pair.use.line - offset}"
        for pair in du_pairs(graphs[body])
    ]
    assert ", ".join(pairs) == PAIRS[body]


def test_the_entry_defines_parameters_and_the_globals_that_are_mentioned(graphs):
    graph = graphs["x = y + 1;"]
    assert [variable.name for variable in accesses(graph)[graph.entry].defines] == ["n", "y", "x"]
    at_exit = reaching_definitions(graph)[graph.exit]
    assert {(d.variable.name, d.node.number) for d in at_exit} == {("n", 0), ("y", 0), ("x", 1)}


def test_pairs_of_parameters_come_in_the_order_of_the_parameters():
    names = list("qwertyuiop")
    parameters = ", ".join(f"int {name}" for name in names)
    text = f"int f({parameters}) {{ return {' + '.join(sorted(names))}; }}"
    (unit,) = translate(Sources((File("f.c", text),)))
    assert [pair.variable.name for pair in du_pairs(control_flow(unit.functions[0]))] == names
