"""Why a test does or does not kill a mutant at a point of weak mutation."""

from dataclasses import replace
from functools import lru_cache

from testlab.c.source import printable
from testlab.mutation.engines import ENGINES
from testlab.mutation.explaining import explanation
from testlab.mutation.explaining.explanation import Differences, Explanation
from testlab.mutation.mutant import Mutant, Mutants
from testlab.mutation.weak import weak_mutation
from testlab.programs.original import Original
from testlab.programs.trace import Recording
from testlab.suites.suite import Suite


def explain_at(point: str, mutant: Mutant, suite: Suite, row: str, name: str | None) -> Explanation:
    """The traces go on to the end, so that they show what the comparison saves, or misses."""
    if point == "output":
        return explanation.explain(mutant, suite, row, name)
    alone = _alone(mutant)
    if not (
        weak_mutation.at_start(mutant) or weak_mutation.prepare(alone, point).site(mutant, point)
    ):
        found = explanation.explain(mutant, suite, row, name)
        note = "testlab cannot watch this change, so it compares the output."
        return replace(found, summary=f"{note} {found.summary}")
    index = explanation.chosen(suite, row, name)
    one = suite[index : index + 1]
    original = explanation.original_on(mutant.program, one)
    strong = explanation.explain(mutant, one, ENGINES["schemata"].fill(alone, original)[0], None)
    found = replace(strong, cell=row[index], row=row, compare=point, _suite=suite)
    if not found.cell.isupper():
        found = replace(found, differences={}, infected_at=None)
    elif weak_mutation.at_start(mutant):
        first_value = {"first value": (mutant.original, mutant.replacement)}
        found = replace(found, differences=first_value, infected_at=(0, 0))
    else:
        found = _with_difference(found, original)
    return replace(found, summary=_summary(found, strong))


@lru_cache(maxsize=4)  # its builds last as long as it does
def _alone(mutant: Mutant) -> Mutants:
    return Mutants(mutant.program, [mutant])


def _with_difference(found: Explanation, original: Original) -> Explanation:
    mutant, point = found.mutant, found.compare
    comparisons = weak_mutation.prepare(_alone(mutant), point)
    jobs = [comparisons.job(b"?", mutant, point, is_active=each) for each in (False, True)]
    records = comparisons.runner.trace(original.batch_of(0), jobs)
    before, after = (Recording(record, comparisons.probes) for record in records)
    differences: Differences = {}
    steps = None
    if notes := explanation.first_difference(before, after):
        unnamed = explanation.differences_at(before, after, *notes)
        differences = {_named(what, mutant, point): pair for what, pair in unnamed.items()}
        steps = explanation.steps_after(notes, [found.original, found.mutated])
    return replace(found, differences=differences, infected_at=steps)


def _named(what: str, mutant: Mutant, point: str) -> str:
    """The probes give an expression's value no name."""
    if what != "value of ":
        return what
    expression = weak_mutation.prepare(_alone(mutant), point).expressions[mutant.id]
    return what + " ".join(printable(expression.origin.extent.text).split())


def _summary(found: Explanation, strong: Explanation) -> str:
    if found.cell == "-":
        return strong.summary
    name, point = f"Test {found.test.name}", f"`{found.compare}`"
    when = _when(found.mutant, found.compare)
    old, new = found.original.result, found.mutated.result
    result = f"`{repr(old)[1:-1]}`"
    ending = new.reason or f"ends with `{repr(new)[1:-1]}`"
    ends = f"the mutant {ending}, and the original ends with {result}"
    if found.cell == ".":
        missed = f"{name} does not kill at {point}: no difference shows {when}."
        if strong.cell.isupper():
            return f"{missed} One comes later, and the test kills strongly: {ends}."
        elsewhere = " The change does infect, but not where this point looks."
        return f"{missed}{elsewhere * (strong.cell == 'i')} Both end with {result}."
    kills = f"{name} kills the mutant at {point}."
    if found.cell != "K":
        return f"{kills} Before any difference is seen, {ends}."
    differs = (
        f"The state differs {when.replace('any', 'one')}{explanation.in_words(found.differences)}"
    )
    if strong.cell.isupper():
        return f"{kills} {differs} It is a strong kill too: {ends}."
    return f"{kills} {differs} It is no strong kill: left to run, both end with {result}."


def _when(mutant: Mutant, point: str) -> str:
    if weak_mutation.at_start(mutant):
        return "at the start"
    has_value = mutant.id in weak_mutation.prepare(_alone(mutant), point).expressions
    return weak_mutation.POINTS["statement" if point == "expression" and not has_value else point]
