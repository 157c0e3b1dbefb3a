"""Reading and writing formulas, and their truth against the plain definition."""

from itertools import product
from random import Random

import pytest
from referees.plain_ltl import random_formula, satisfies, written

from testlab import LabError
from testlab.generation.ltl.formulas import parse
from testlab.generation.ltl.prefixes import first_violation
from testlab.generation.ltl.temporal import KripkeState, truth
from testlab.model import terms
from testlab.model.solutions import evaluator

ATOMS = {name: parse(name) for name in "pqr"}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("!p U q", "(!p) U q"),
        ("F p U X q", "(F p) U (X q)"),
        ("p U q U r", "p U (q U r)"),
        ("p & q U r", "p & (q U r)"),
        ("p | q & r", "p | (q & r)"),
        ("p | q -> r", "(p | q) -> r"),
        ("p -> q -> r", "p -> (q -> r)"),
        ("p -> q <-> r", "((p -> q) -> r) & (r -> (p -> q))"),
        ("[]<>p && q || r", "G F p & q | r"),
        ("always (p implies eventually q)", "G(p -> F q)"),
        ("not p and next q or r until p", "!p & X q | r U p"),
        ("□(¬p ∧ ○q → ◇r ∨ ⊥)", "G(!p & X q -> F r | false)"),  # noqa: RUF001
        ("~p /\\ q \\/ r => p", "!p & q | r -> p"),
        ("GF p & FGexit & XXb1", "G F p & F G exit & X X b1"),
        ("p V q", "p R q"),
        ("G\n(def ( F )|use(U))", "G(def(F) | use(U))"),
        ("F{ c == '}' }", "F {c == '}'}"),
    ],
)
def test_precedence_and_spellings(text, meaning):
    assert parse(text) == parse(meaning)


def test_a_name_may_start_like_an_operator():
    for name in ("Found", "Up", "nothing", "order", "user", "truest"):
        assert (parse(name).operator, parse(name).text) == ("name", name)


def test_a_formula_prints_as_text_that_reads_back():
    assert str(parse("[]((b1) -> (<>({d==40} && !(p U q))))")) == "G(b1 -> F({d==40} & !(p U q)))"
    generator, atoms = Random(0), ["p", "true", "def(x)", "{a > 1}"]
    for _ in range(300):
        formula = parse(written(random_formula(generator, atoms, 4)))
        assert parse(str(formula)) == formula


@pytest.mark.parametrize(
    ("marked", "problem"),
    [
        ("^", "expected a formula"),
        ("G(p & ^)", "expected a formula"),
        ("p & ^U q", "expected a formula"),
        ("G(p^", "closing parenthesis is missing"),
        ("p^)", "closes nothing"),
        ("p ^q", "expected an operator"),
        ("p ^$ q", "expected an operator"),
        ("F ^{x > 1", "never closed"),
        ("def ^x", "one variable"),
        ("G(^d == 40)", "in braces, as in {d == 40}"),
        ("b1 -> F ^0 < a", "in braces, as in {0 < a}"),
        ("F(^p->x + 1 != strlen(s))", "in braces, as in {p->x + 1 != strlen(s)}"),
    ],
)
def test_a_malformed_formula_gets_a_caret(marked, problem):
    with pytest.raises(LabError) as caught:
        parse(marked.replace("^", ""))
    message, _, caret = str(caught.value).split("\n")
    assert problem in message
    assert caret.index("^") - 2 == marked.index("^")


@pytest.mark.parametrize("text", ["!" * 300 + "p", "p & " * 5000 + "p", "p <-> " * 40 + "p"])
def test_too_deep_or_long_a_formula_is_refused(text):
    with pytest.raises(LabError, match="limit"):
        parse(text)


def lasso(generator):
    length = generator.randint(1, 7)
    word = [{name for name in ATOMS if generator.random() < 0.5} for _ in range(length)]
    return word, generator.randrange(length)


def states_of(word, loop):
    return [
        KripkeState({atom: name in letter for name, atom in ATOMS.items()}, index >= loop)
        for index, letter in enumerate(word)
    ]


def test_truth_on_one_run_is_as_defined():
    generator = Random(1)
    for _ in range(1000):
        formula, (word, loop) = random_formula(generator, [*ATOMS, "true"], 4), lasso(generator)
        found = truth(parse(written(formula)), states_of(word, loop))
        assert found is satisfies(formula, word, loop), (written(formula), word, loop)


def test_truth_on_guarded_states_is_that_of_the_states_that_are_there():
    generator = Random(2)
    for _ in range(100):
        formula, (word, loop) = random_formula(generator, [*ATOMS], 3), lasso(generator)
        guards = [terms.variable(f"there {index}", None) for index in range(len(word))]
        pairs = zip(states_of(word, loop), guards, strict=True)
        states = [KripkeState(each.labels, terms.all_of(each.repeats, g), g) for each, g in pairs]
        term = truth(parse(written(formula)), states)
        for there in product((False, True), repeat=len(word)):
            if any(there[loop:]):
                value_of = evaluator(dict(zip(guards, there, strict=True)))
                kept = [letter for letter, is_kept in zip(word, there, strict=True) if is_kept]
                assert value_of(term) == satisfies(formula, kept, sum(there[:loop]))


def test_the_term_grows_linearly():
    def size(count):
        def new(name, index):
            return terms.variable(f"{name} {index}", None)

        states = [
            KripkeState(
                {a: new(n, i) for n, a in ATOMS.items()}, new("repeats", i), new("there", i)
            )
            for i in range(count)
        ]
        return len(terms.parts(truth(parse("G(p -> X(q U F r))"), states)))

    assert size(400) < 2.1 * size(200)


def test_no_future_repairs_a_violation_that_has_shown():
    generator, shown = Random(3), 0
    for _ in range(500):
        formula, (word, loop) = random_formula(generator, [*ATOMS], 3), lasso(generator)
        if (step := first_violation(parse(written(formula)), states_of(word, loop))) is not None:
            shown += 1
            for future, start in (lasso(generator) for _ in range(10)):
                assert not satisfies(formula, word[: step + 1] + future, step + 1 + start)
    assert shown > 100


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("G p", 2),
        ("p U r", 2),
        ("X !p", 1),
        ("!F(p & F q)", 3),
        ("F r", None),
        ("G(q -> X p)", None),
    ],
)
def test_a_violation_shows_as_early_as_it_can(text, step):
    assert first_violation(parse(text), states_of([{"p"}, {"p"}, set(), {"q"}], 3)) == step
