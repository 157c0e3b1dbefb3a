"""Z3, SPIN and brute force agree on random formulas about random programs.

Brute force runs the compiled program on every input, and labels each trace by its own means.
"""

import re
from collections import Counter
from itertools import product
from random import Random

import pytest
from referees.plain_ltl import random_formula, satisfies, written

import testlab as tl
from testlab.flow.breakpoints import breakpoints
from testlab.generation.ltl import check as checking
from testlab.generation.ltl import counterexamples
from testlab.programs.trace import Recording, read_trace
from testlab.running.native.probes.watch import UNSET
from testlab.running.records import Limits

INPUTS = list(product(range(4), repeat=2))
RANGE = "a >= 0 && a <= 3 && b >= 0 && b <= 3 && g == 0"
# Each is C, and also Python once `/` is `//`.
CONDITIONS = ["x == 1", "x < b", "a > 1", "y == 2", "y >= 0", "t > 0", "g == 0", "g > x", "p < 2"]
CONDITIONS += ["result == 1", "result >= a", "6 / x == 3", "i == 1"]


class Writer:
    """All values stay from 0 to 3, so a run that does not end soon repeats a state."""

    def __init__(self, generator):
        self.pick, self.chance = generator.choice, generator.random
        self.labels = 0

    def program(self):
        helper = self.pick(
            [
                "if (p > g) g = p;\nreturn (p + g) & 3;",
                "while (p == 2 && g < 2) g = g ^ 1;\nreturn p;",
                "if (p == 0) return g;\nreturn h(p - 1);",
                "if (p == 3) exit(1);\ng = (g + 1) & 3;\nreturn 2 / p;",
            ]
        )
        body = "\n".join(self.statement(2, False) for _ in range(3))
        return (
            f"#include <stdlib.h>\nint g;\nint h(int p) {{\n{helper}\n}}\n"
            f"int f(int a, int b) {{\nint y;\nint x = {self.pick('ab01')};\n{body}\nreturn x;\n}}"
        )

    def value(self):
        return f"({self.pick('abxg')} {self.pick('+-^&')} {self.pick('abx112')}) & 3"

    def test(self):
        simple = f"{self.pick('abx')} {self.pick(['<', '==', '!=', '>'])} {self.pick('abg012')}"
        if self.chance() < 0.25:
            return f"{simple} {self.pick(['&&', '||'])} {self.test()}"
        return simple if self.chance() < 0.9 else f"h({self.pick('abx')}) > 1"

    def statement(self, depth, in_loop):
        def inner(in_loop=in_loop):
            count = self.pick((1, 1, 2))
            return "\n".join(self.statement(depth - 1, in_loop) for _ in range(count))

        kinds = ["assign"] * 3 + ["call", "crash", "leave"]
        if depth:
            kinds += ["if", "if", "else", "while", "for", "do", "switch", "back", "skip", "block"]
        self.labels += 1
        label = f"l{self.labels}"
        match self.pick(kinds):
            case "assign":
                return f"{self.pick('xxygb')} = {self.value()};"
            case "call":
                return f"x = h({self.pick('abx')});"
            case "crash":
                return f"x = 3 / ({self.pick('abx')} ^ {self.pick('23')});"
            case "leave":
                jump = self.pick(["return a;", *["break;", "continue;"] * in_loop])
                return f"if ({self.test()}) {jump}"
            case "if":
                return f"if ({self.test()}) {{\n{inner()}\n}}"
            case "else":
                return f"if ({self.test()}) {{\n{inner()}\n}} else {{\n{inner()}\n}}"
            case "while":
                return f"while ({self.test()}) {{\n{inner(True)}\n}}"
            case "for":
                return f"for (int i = 0; i < {self.pick('ab2')}; i++) {{\n{inner(True)}\n}}"
            case "do":
                return f"do {{\n{inner(True)}\n}} while ({self.test()});"
            case "switch":
                last = self.pick(["default", "case 3"])
                arms = f"case 0: {inner()}\ncase 1: {inner()}\nbreak;\n{last}: {inner()}"
                return f"switch ({self.pick('abx')}) {{\n{arms}\n}}"
            case "back":
                return f"{label}: {inner()}\nif ({self.test()}) goto {label};"
            case "skip":
                return f"if ({self.test()}) goto {label};\n{inner()}\n{label}: ;"
        return f"{{\nint t;\n{inner()}\nt = {self.value()};\nx = t;\n}}"


def conditions_true_of(variables):
    known = {name: value for name, value in variables.items() if value is not UNSET}
    for condition in CONDITIONS:
        try:
            if eval(condition.replace("/", "//"), {}, known):
                yield f"{{{condition}}}"
        except (NameError, ZeroDivisionError):
            pass


def accesses_in(step):
    """Read off the text. An entry defines the parameters, and `g` if the function mentions it."""
    if step.text == "entry":
        graph = step._recording.numbering.graphs
        own = next(each for each in graph if each.name == step.function)
        mentioned = re.findall(r"\bg\b", own.origin.extent.text)
        return {f"def({name})" for name in [p.name for p in own.parameters] + mentioned}
    target, source = re.fullmatch(r"(?:(?:int )?(\w)(?: = |\+\+))?(.*)", step.text).groups()
    uses = {f"use({name})" for name in re.findall(r"\b[xg]\b", source)}
    return uses | {f"def({target})"} if target else uses


def word_of(trace, points):
    """The atoms of each state, and the index from which the states repeat."""
    word, seen, stack, before = [], {}, [], None
    for step in trace:
        variables = dict(step.variables)
        atoms = accesses_in(step)
        places = [(step.node, "")]
        if step.text != "entry" and stack[step.depth][2]:
            places.append((stack[step.depth][0], stack[step.depth][2]))
        atoms |= {point.name for point in points if (point.node, point.label) in places}
        if step.depth == 0 and step.text in ("entry", "exit"):
            atoms.add(step.text)
            variables |= {"result": variables["return"]} if step.text == "exit" else {}
        atoms |= set(conditions_true_of(variables))
        hidden_too = [each.value for each in step._recording.state(step._state, 3)[1]]
        stack[step.depth :] = [(step.node, variables, step.outcome, hidden_too)]
        state = repr([(id(frame[0]), frame[3]) for frame in stack]), frozenset(atoms)
        if state in seen:
            assert trace.result.ending == "over budget"
            return word, seen[state]
        seen[state], before = len(word), variables
        word.append(atoms)
    assert trace.result.ending != "over budget"
    if trace.result.ending == "exited":
        word.append({"exit", *conditions_true_of(stack[0][1] | {"g": before["g"]})})
    return word, len(word) - 1


def words_of(program):
    numbering, runner = program.traced
    suite, points = program.suite(INPUTS), breakpoints(program.graphs, "f").values()
    records = runner.record_traces(suite, Limits(500))
    traces = [
        read_trace(program, test, Recording(record, numbering))
        for test, record in zip(suite, records, strict=True)
    ]
    return [word_of(trace, points) for trace in traces], [each.result for each in traces]


def compare(seed, backends=checking.BACKENDS):
    """Count the verdicts on one program and formula. Any wrong one is an error."""
    generator = Random(seed)
    program = tl.from_source(Writer(generator).program(), entry="f")
    words, results = words_of(program)
    atoms = sorted({atom for word, _ in words for each in word for atom in each})
    atoms += ["exit", "exit", "{y >= 0}", "{result == 1}"]
    for _ in range(20):  # most formulas are true of all runs or of none, and show less
        formula = random_formula(generator, atoms, generator.choice((2, 3, 4)))
        good = [pair for pair, word in zip(INPUTS, words, strict=True) if satisfies(formula, *word)]
        if 0 < len(good) < len(INPUTS):
            break
    bad = [pair for pair in INPUTS if pair not in good]
    counts = Counter(f"runs {result.ending}" for result in results)
    # The runs that satisfy it must give a proof. With one more, that one must be found.
    for extra in [[]] * bool(good) + [[generator.choice(bad)] for _ in bad[:1]]:
        listed = " || ".join(f"(a == {a} && b == {b})" for a, b in good + extra)
        for backend in backends:
            text, assume = written(formula), f"{RANGE} && ({listed})"
            verdict = checking.check(program, text, assume=assume, backend=backend)
            found = [tuple(verdict.test.arguments.values())] if verdict.test else []
            if verdict.verdict != "unknown":
                assert found == extra, f"{backend}: {verdict}\n{assume}\n{program.source}"
            reason = f": {verdict.reason[:60]}" * (verdict.verdict == "unknown")
            counts[f"{backend} {verdict.verdict}{reason}"] += 1
    return counts


@pytest.mark.needs("spin")
@pytest.mark.parametrize("seed", range(1, 8))
def test_the_checkers_agree_with_brute_force(seed, monkeypatch):
    monkeypatch.setattr(counterexamples, "CHEAP_TESTS", 0)  # so that each answer is a checker's
    unknown = [name for name in compare(seed) if "unknown" in name]
    assert all(name.startswith("spin") and "recursion" in name for name in unknown)
