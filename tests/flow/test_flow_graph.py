"""The control-flow graph, its blocks and its dominators, on cases worked out on paper."""

import subprocess
import sys

import networkx as nx
import pytest

from testlab.c import tree
from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.flow.dominators import (
    dominators,
    post_dominators,
)
from testlab.flow.graph import control_flow

# In an edge, "a>b" stands for itself, and "p>a:true" has a label. A node's name is its text
# without the semicolon; `<` is the entry and `$` the exit.
EDGES = {
    "": "<>$",
    "a; b;": "<>a, a>b, b>$",
    ";{ ; {} } L: ;": "<>$",
    "return; a;": "<>return, return>$, a>$",
    # declarations
    "int x; static int y = 1; extern int z; typedef int t;": "<>$",
    "int x, y = 1;": "<>int x y = 1, int x y = 1>$",
    "int v[p];": "<>int v[p], int v[p]>$",
    "int v[sizeof(int) + 1];": "<>$",
    # if
    "if (p) a; b;": "<>p, p>a:true, p>b:false, a>b, b>$",
    "if (p) a; else b;": "<>p, p>a:true, p>b:false, a>$, b>$",
    "if (p);": "<>p, p>$:true, p>$:false",
    "if (p && q || a) b;": "<>p && q || a, p && q || a>b:true, p && q || a>$:false, b>$",
    "if (p) if (q) a; else b;": "<>p, p>q:true, p>$:false, q>a:true, q>b:false, a>$, b>$",
    # loops
    "while (p) a;": "<>p, p>a:true, p>$:false, a>p",
    "while (p);": "<>p, p>p:true, p>$:false",
    "do a; while (p);": "<>a, a>p, p>a:true, p>$:false",
    "do { continue; a; } while (p);": "<>continue, continue>p, a>p, p>continue:true, p>$:false",
    "for (a; p; b) c;": "<>a, a>p, p>c:true, p>$:false, b>p, c>b",
    "for (; p; b) continue;": "<>p, p>continue:true, p>$:false, b>p, continue>b",
    "for (int i = 0; p;);": "<>int i = 0, int i = 0>p, p>p:true, p>$:false",
    "for (;;) a;": "<>a, a>a",
    "for (;; a);": "<>a, a>a",
    "for (;;) break;": "<>break, break>$",
    "a; for (;;); b;": "<>a, b>$",
    "for (;;) for (;;) { L: ; }": "",
    # switch
    "switch (p);": "<>p, p>$:default",
    "switch (p) { case 1: a; case 2: b; break; default: c; }": (
        "<>p, p>a:case 1, p>b:case 2, p>c:default, a>b, b>break, break>$, c>$"
    ),
    "switch (p) { a; case 1: case 2: b; }": "<>p, p>b:case 1, p>b:case 2, p>$:default, a>b, b>$",
    "switch (p) { default: a; case 1 ... 3: ; }": "<>p, p>a:default, p>$:case 1 ... 3, a>$",
    "switch (p) case 1: switch (q) case 1: a;": (
        "<>p, p>q:case 1, p>$:default, q>a:case 1, q>$:default, a>$"
    ),
    "while (p) switch (q) { case 1: continue; default: break; }": (
        "<>p, p>q:true, p>$:false, q>continue:case 1, q>break:default, continue>p, break>p"
    ),
    "switch (p) { case 0: do { a; case 1: b; } while (q); }": (  # Duff's device
        "<>p, p>a:case 0, p>b:case 1, p>$:default, a>b, b>q, q>a:true, q>$:false"
    ),
    # goto
    "L: goto L;": "<>goto L, goto L>goto L",
    "goto L; while (p) { a; L: b; }": "<>goto L, goto L>b, p>a:true, p>$:false, a>b, b>p",
    "goto L; if (p) L: a; else b;": "<>goto L, goto L>a, p>a:true, p>b:false, a>$, b>$",
    # calls that never return
    "exit(1); a;": "<>exit(1), exit(1)>$, a>$",
    "(void) abort(); a;": "<>(void) abort(), (void) abort()>$, a>$",
    "void (*exit)(int); exit(1); a;": "<>exit(1), exit(1)>a, a>$",
    # statement expressions
    "assert(p); a;": "<>assert(p), assert(p)>a, a>$",
    "MAYBE(return); a;": "<>MAYBE(return), MAYBE(return)>$, MAYBE(return)>a, a>$",
    "MAYBE(goto L); a; L: b;": "<>MAYBE(goto L), MAYBE(goto L)>b, MAYBE(goto L)>a, a>b, b>$",
    "for (;;) MAYBE(break);": "<>MAYBE(break), MAYBE(break)>$, MAYBE(break)>MAYBE(break)",
    "MAYBE(for (;;) break); a;": "<>MAYBE(for (;;) break), MAYBE(for (;;) break)>a, a>$",
    "MAYBE(L: goto L); a;": "<>MAYBE(L: goto L), MAYBE(L: goto L)>a, a>$",
}
BLOCKS = {
    "": "",
    "a; b; c;": "a b c",
    "a; if (p) b; c;": "a p | b | c",
    "a; if (p); b;": "a p | b",
    "a; while (p) { b; c; }": "a | p | b c",
    "for (a; p; b) c;": "a | p | c b",
    "do a; while (p);": "a p",
    "for (;;) { a; b; }": "a b",
    "a; L: b;": "a b",
    "return; a; b;": "return | a b",
    "return; for (;;) { a; b; }": "return | a b",
}
# Figure 4 of Cooper, Harvey and Kennedy: a loop with several ways in.
IRREDUCIBLE = """if (p) { a; goto one; } else if (q) goto two; else goto three;
    one: b; two: if (c) goto one; three: if (d) goto two;"""
PRELUDE = """#include <assert.h>
#include <stdlib.h>
#define MAYBE(jump) ({ if (q) jump; 0; })
int a, b, c, d, p, q;
"""


def graphs_of(text):
    (unit,) = translate(Sources((File("flow.c", text),)))
    return [control_flow(function) for function in unit.functions]


@pytest.fixture(scope="module")
def graphs():
    bodies = [*EDGES, *BLOCKS, IRREDUCIBLE]
    text = PRELUDE + "".join(f"void f{n}(void) {{ {body} }}\n" for n, body in enumerate(bodies))
    return dict(zip(bodies, graphs_of(text), strict=True))


def name(node):
    return {"entry": "<", "exit": "$"}.get(node.kind, node.text.rstrip(";").replace(",", ""))


def named(parents):
    return {name(node): name(parent) for node, parent in parents.items()}


@pytest.mark.parametrize("body", EDGES)
def test_edges(graphs, body):
    edges = [f"{name(a)}>{name(b)}:{label}".rstrip(":") for a, b, label in graphs[body].edges]
    assert ", ".join(edges) == EDGES[body]


@pytest.mark.parametrize("body", BLOCKS)
def test_blocks(graphs, body):
    assert " | ".join(" ".join(map(name, block)) for block in graphs[body].blocks) == BLOCKS[body]


def test_nodes_are_in_source_order_and_know_their_text():
    (graph,) = graphs_of("int f(int n)\n{\n  for (int i = 0;\n i < n;\n i++)\n return i;\n}\n")
    assert [(n.number, n.kind, n.line, n.span.text, type(n.syntax)) for n in graph.nodes] == [
        (0, "entry", 1, "int f(int n)", type(None)),
        (1, "statement", 3, "int i = 0;", tree.Declaration),
        (2, "decision", 4, "i < n", tree.Binary),
        (3, "statement", 5, "i++", tree.Unary),
        (4, "statement", 6, "return i;", tree.Return),
        (5, "exit", 7, "}", type(None)),
    ]


def test_nodes_that_a_macro_makes_show_its_use():
    (graph,) = graphs_of("#define MAKE(f) int f(int n) { n++; return n; }\nMAKE(g)\n")
    assert [node.span.text for node in graph.nodes] == ["MAKE(g)"] * 4


def test_two_outcomes_with_one_target_are_two_edges_but_one_successor(graphs):
    graph = graphs["if (p);"]
    decision = graph.nodes[1]
    assert graph.successors(decision) == (graph.exit,)
    assert [edge.source for edge in graph.edges if edge.target is graph.exit] == [decision] * 2
    network = graph.to_networkx()
    assert [label for *_, label in network.edges(decision, data="label")] == ["true", "false"]
    assert nx.get_node_attributes(network, "label")[decision] == "p"


def test_networkx_is_loaded_only_when_needed():
    code = "import sys, testlab.flow.dominators; sys.exit('networkx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def nearest(chains):
    return {node: chain[1] for node, chain in chains.items() if len(chain) > 1}


def test_dominators_of_a_diamond(graphs):
    graph = graphs["if (p) a; else b;"]
    assert named(nearest(dominators(graph))) == {"p": "<", "a": "p", "b": "p", "$": "p"}
    assert named(nearest(post_dominators(graph))) == {"<": "p", "p": "$", "a": "$", "b": "$"}
    assert [*map(name, dominators(graph)[graph.nodes[2]])] == ["a", "p", "<"]
    assert [*map(name, post_dominators(graph)[graph.entry])] == ["<", "p", "$"]


def test_dominators_of_an_irreducible_graph(graphs):
    parents = named(nearest(dominators(graphs[IRREDUCIBLE])))
    assert [parents[each] for each in "bcd$"] == ["p", "p", "p", "d"]


def test_unreachable_code_has_no_dominator(graphs):
    assert named(nearest(dominators(graphs["return; a;"]))) == {"return": "<", "$": "return"}


def test_an_endless_loop_has_no_post_dominator(graphs):
    assert nearest(post_dominators(graphs["for (;;) a;"])) == {}
