"""The tableau, against the definition of LTL on runs that end in a cycle."""

import random

import networkx as nx
import pytest

from testlab.generation.ltl.formulas import Formula, parse
from testlab.generation.spin.never import automaton
from testlab.support.errors import UnsupportedError


class Names(dict):
    def __missing__(self, atom):
        return atom.text


def holds(formula, word, loop, i=0):
    """The run is `word`, and then `word[loop:]` for ever."""
    future = [*range(i, len(word)), *range(loop, len(word))]

    def part(index, at=i):
        return holds(formula.operands[index], word, loop, at)

    return {
        "true": lambda: True,
        "false": lambda: False,
        "name": lambda: formula.text in word[i],
        "!": lambda: not part(0),
        "&": lambda: part(0) and part(1),
        "|": lambda: part(0) or part(1),
        "->": lambda: not part(0) or part(1),
        "X": lambda: part(0, future[1]),
        "F": lambda: any(part(0, j) for j in future),
        "G": lambda: all(part(0, j) for j in future),
        "U": lambda: any(
            part(1, j) and all(part(0, k) for k in future[:n]) for n, j in enumerate(future)
        ),
    }[formula.operator]()


def accepts(states, word, loop):
    product = nx.DiGraph()
    product.add_node((0, 0))
    for number, state in enumerate(states):
        for guard, target in state.transitions:
            for i, letter in enumerate(word):
                if all((atom in letter) == value for atom, value in guard):
                    product.add_edge((number, i), (target, i + 1 if i + 1 < len(word) else loop))
    reached = product.subgraph({(0, 0), *nx.descendants(product, (0, 0))})
    return any(
        states[node[0]].is_accepting and (len(part) > 1 or reached.has_edge(node, node))
        for part in nx.strongly_connected_components(reached)
        for node in part
    )


def random_formula(generator, depth):
    if depth == 0:
        text = generator.choice(["p", "q", "r"] * 3 + ["true", "false"])
        return Formula("name", (), text) if len(text) == 1 else Formula(text)
    operator = generator.choice(["!", "X", "F", "G", "U", "U", "&", "|", "->"])
    depths = [depth - 1] + [generator.randrange(depth)] * (operator not in "!XFG")
    generator.shuffle(depths)
    return Formula(operator, tuple(random_formula(generator, each) for each in depths))


@pytest.mark.parametrize("depth", range(6))
def test_the_claim_accepts_just_the_runs_that_break_the_formula(depth):
    generator, verdicts = random.Random(depth), set()
    for _ in range(80):
        formula = random_formula(generator, depth)
        states = automaton(formula, Names())
        for _ in range(12):
            length = generator.randint(1, 5)
            word = [{a for a in "pqr" if generator.random() < 0.5} for _ in range(length)]
            loop = generator.randrange(length)
            verdicts.add(expected := holds(formula, word, loop))
            assert accepts(states, word, loop) != expected, (formula, word, loop)
    assert verdicts == {True, False}


def test_every_eventuality_must_recur():
    states = automaton(parse("!(G F p & G F q & G F r)"), Names())
    assert accepts(states, ["r", "q", "p"], 0)
    assert not accepts(states, ["r", "q", "p"], 1)


def test_a_long_trap_property_stays_small():
    witness = "".join(f"F(b{n} & " for n in range(12)) + "F exit" + ")" * 12
    assert len(automaton(parse(f"!{witness}"), Names())) < 40


@pytest.mark.parametrize("part", ["G b{0}", "(b{0} & X c{0})"])
def test_a_claim_past_the_limit_is_refused(part):
    with pytest.raises(UnsupportedError, match="passes the limit"):
        automaton(parse(" | ".join(map(part.format, range(25)))), Names())
