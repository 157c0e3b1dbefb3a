"""The analyses against compiled runs and brute force, on functions made at random."""

import random
from collections import defaultdict

import networkx as nx
import pytest

from testlab.c import tree
from testlab.c.compiler import find_compiler
from testlab.c.printer import Printer
from testlab.c.source import File, Sources
from testlab.c.unit import translate
from testlab.flow.defuse import accesses, du_pairs
from testlab.flow.dominators import dominators, post_dominators
from testlab.flow.graph import control_flow
from testlab.support.system import execute

FUNCTIONS = 60
# Every decision is a throw of a die, so enough runs take every edge that can be reached.
# Each run starts at the entry, node 0, and is cut off after 200 steps.
DRIVER = """
#include <setjmp.h>
#include <stdio.h>
static jmp_buf cut_off;
static unsigned long state = 1;
static int last, outcome, steps, x, y, v[1];
static char seen[256][256][4];
static int die(int sides) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % sides;
}
static void visit(int node) {
    seen[last][node][outcome + 1] = 1;
    last = node, outcome = -1;
    if (++steps > 200) longjmp(cut_off, 1);
}
static void run(int number, void (*function)(void), int exit) {
    for (volatile int i = 0; i < 20000; i++) {
        last = steps = 0, outcome = -1;
        if (!setjmp(cut_off)) function(), visit(exit);
    }
    for (int a = 0; a < 256; a++) for (int b = 0; b < 256; b++) for (int c = 0; c < 4; c++)
        if (seen[a][b][c]) seen[a][b][c] = 0, printf("%d %d %d %d\\n", number, a, b, c - 1);
}
"""


class Author:
    """Writes a function with jumps into and out of everything."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = ["A", "B"]  # still to be placed

    def function(self, name):
        body = self.block(3, [], [])
        return f"void {name}(void) {{ {body} {''.join(f'{each}:;' for each in self.labels)} }}\n"

    def block(self, depth, jumps, cases):
        count = self.random.randint(0, 2) + (depth > 1)
        return "{" + " ".join(self.labelled(depth, jumps, cases) for _ in range(count)) + "}"

    def labelled(self, depth, jumps, cases):
        case = f"{cases.pop()}: " if cases and self.random.random() < 0.5 else ""
        label = f"{self.labels.pop()}: " if self.labels and self.random.random() < 0.15 else ""
        return case + label + self.statement(depth, jumps, cases)

    def statement(self, depth, jumps, cases):
        if not depth or self.random.random() < 0.35:
            jump = self.random.choice([*jumps, *jumps, "goto A;", "goto B;", "return;"])
            plain = ["x = y;", "y = x;", "x++;", "v[0] = x;", "y = v[0];", ";"]
            return self.random.choice([*plain, jump, f"if (die(2)) {jump}"])
        form = self.random.choice(
            [
                "if (die(2)) @",
                "if (die(2)) @ else @",
                "while (die(2)) @",
                "do @ while (die(2));",
                "for (x = 0; die(2); y++) @",
                "for (;; y++) @",
                "switch (die(3)) @",
            ]
        )
        if form.startswith("switch"):
            jumps, cases = (
                [*jumps, "break;"],
                self.random.sample(["case 0", "case 1", "default"], 3),
            )
        elif not form.startswith("if"):
            jumps = ["break;", "continue;"]
        while "@" in form:
            form = form.replace("@", self.block(depth - 1, jumps, cases), 1)
        return form


class Tracer(Printer):
    """Prints a function that reports each node that it passes. It knows nothing of edges."""

    def __init__(self, graph):
        self.nodes = {node.syntax: node for node in graph.nodes}

    def statement(self, syntax):
        probe = f"visit({self.nodes[syntax].number}); " if syntax in self.nodes else ""
        return probe + super().statement(syntax)

    def operand(self, parent, child):
        text = super().operand(parent, child)
        if (node := self.nodes.get(child)) is None:
            return text
        return f"visit({node.number}), {'outcome = ' * (node.kind == 'decision')}{text}"


@pytest.fixture(scope="module")
def graphs():
    text = "".join(Author(seed).function(f"f{seed}") for seed in range(FUNCTIONS))
    (unit,) = translate(Sources((File("random.c", f"int die(int), x, y, v[1];\n{text}"),)))
    return [control_flow(function) for function in unit.functions]


def label_of(graph, node, outcome):
    switches = (each for each in graph.function.walk() if isinstance(each, tree.Switch))
    if not any(each.selector is node.syntax for each in switches):
        return ["", "false", "true"][outcome + 1]
    labels = [edge.label for edge in graph.edges if edge.source is node]
    return f"case {outcome}" if f"case {outcome}" in labels else "default"


def reachable(network, start):
    return {start, *nx.descendants(network, start)} if start in network else set()


def test_compiled_runs_take_exactly_the_reachable_edges(graphs, tmp_path):
    functions = [g.function.header + Tracer(g).block(g.function.body) for g in graphs]
    calls = [f"run({n}, f{n}, {graph.exit.number});" for n, graph in enumerate(graphs)]
    main = ["int main(void) {", *calls, "}"]
    (tmp_path / "traced.c").write_text("\n".join([DRIVER, *functions, *main]))
    find_compiler().run(["traced.c", "-o", "traced"], tmp_path)
    taken = defaultdict(set)
    for line in execute([tmp_path / "traced"], tmp_path).stdout.splitlines():
        number, source, target, outcome = map(int, line.split())
        graph = graphs[number]
        source, target = graph.nodes[source], graph.nodes[target]
        taken[graph].add((source, target, label_of(graph, source, outcome)))
    for graph in graphs:
        live = reachable(graph.to_networkx(), graph.entry)
        assert taken[graph] == {edge for edge in graph.edges if edge.source in live}
    assert sum(map(len, taken.values())) > 500


def test_blocks_are_straight_and_cannot_grow(graphs):
    for graph in graphs:
        network = graph.to_networkx()
        straight = {
            (a, b)
            for a, b in network.edges()
            if network.out_degree(a) == network.in_degree(b) == 1
            if a is not graph.entry and b is not graph.exit
        }
        inside = {pair for block in graph.blocks for pair in nx.utils.pairwise(block)}
        cycles = {(block[-1], block[0]) for block in graph.blocks}
        assert inside == straight - cycles
        members = sorted(node.number for block in graph.blocks for node in block)
        assert members == [node.number for node in graph.nodes[1:-1]]


@pytest.mark.parametrize("backwards", [False, True])
def test_a_dominator_is_a_node_whose_removal_cuts_the_way(graphs, backwards):
    for graph in graphs:
        network = graph.to_networkx().reverse() if backwards else graph.to_networkx()
        root = graph.exit if backwards else graph.entry
        without = {n: reachable(nx.restricted_view(network, [n], []), root) for n in graph.nodes}
        expected = {
            node: {other for other in graph.nodes if node not in without[other]}
            for node in reachable(network, root)
        }
        found = post_dominators(graph) if backwards else dominators(graph)
        assert {node: set(chain) for node, chain in found.items()} == expected


def test_a_du_pair_is_a_definition_clear_path(graphs):
    for graph in graphs:
        found, expected = accesses(graph), set()
        for start in reachable(graph.to_networkx(), graph.entry):
            for variable in found[start].defines:
                waiting, seen = list(graph.successors(start)), set()
                while waiting:
                    if (node := waiting.pop()) not in seen:
                        seen.add(node)
                        if found[node].defines.get(variable) != "whole":
                            waiting += graph.successors(node)
                expected |= {(variable, start, n) for n in seen if variable in found[n].uses}
        assert {(p.variable, p.definition.node, p.use) for p in du_pairs(graph)} == expected
