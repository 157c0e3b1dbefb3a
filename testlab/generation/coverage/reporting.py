"""From what a suite covers and what was proved, to the `Goals` that a user reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.requirements import (
    PredicateRows,
    Requirement,
    text_of,
)
from testlab.generation.outcome import Goal, Goals, Status, TruthRow, TruthTable
from testlab.model.events import Conclusion
from testlab.programs.program import Program
from testlab.suites.suite import Suite

Conclusions = Mapping[Pattern, Conclusion]


def goals_of(
    program: Program,
    criterion: str,
    requirements: Sequence[Requirement],
    suite: Suite,
    credits: Sequence[frozenset[Pattern]],
    conclusions: Conclusions | None,
) -> Goals:
    """A suite that was only measured has no `conclusions`."""
    earners: dict[Pattern, list[str]] = defaultdict(list)  # the names of the tests that hold each
    for test, earned in zip(suite, credits, strict=True):
        for pattern in earned:
            earners[pattern].append(test.name)
    tables = {}
    for requirement in requirements:
        if (table := requirement.table) and table.predicate not in tables:
            tables[table.predicate] = _truth_table(requirement.function, table, earners)
    position = {name: index for index, name in enumerate(suite.names)}
    goals = []
    for requirement in requirements:
        met, table = requirement.met_by(earners), requirement.table
        option = (met or requirement.options or [()])[0]
        if met and len(option) > 1:
            tests = [earners[pattern][0] for pattern in option]
        else:
            names = {name for (pattern,) in met for name in earners[pattern]}
            tests = sorted(names, key=position.__getitem__)
        status, reason = _verdict(requirement, conclusions, is_met=bool(met))
        goal = Goal(
            requirement.id,
            requirement.line,
            requirement.description,
            status,
            tuple(tests),
            reason,
            function=requirement.function,
            witness=requirement.witness,
            table=tables[table.predicate] if table else None,
            rows=tuple(map(list(table.rows).index, option)) if table else (),
            marks=tuple(mark for pattern in option for mark in pattern.marks),
        )
        goals.append(goal)
    return Goals(program, criterion, suite, tuple(goals))


def _verdict(
    requirement: Requirement, conclusions: Conclusions | None, *, is_met: bool
) -> tuple[Status, str]:
    """A goal is infeasible only if each of its options has a pattern that is."""
    if is_met:
        return "covered", ""
    if conclusions is None:
        return "missed", ""
    proofs = []
    for option in requirement.options:
        known = [conclusions[pattern] for pattern in option if pattern in conclusions]
        proved = [conclusion for conclusion in known if conclusion.status == "infeasible"]
        if not proved:
            return "unknown", _reasons(known) or "the test that was found does not repeat"
        proofs.append(proved[0])
    return "infeasible", _reasons(proofs)


def _reasons(conclusions: Iterable[Conclusion]) -> str:
    different = dict.fromkeys(conclusion.reason for conclusion in conclusions)
    return "; ".join(list(different)[:3])


def _truth_table(
    function: str, table: PredicateRows, earners: Mapping[Pattern, list[str]]
) -> TruthTable:
    _, expression, conditions = table.predicate
    rows = (
        TruthRow(
            tuple(map(row.values.get, conditions)), row.outcome, tuple(earners.get(pattern, ()))
        )
        for pattern, row in table.rows.items()
    )
    line, texts = expression.origin.extent.line, tuple(map(text_of, conditions))
    return TruthTable(function, line, text_of(expression), texts, tuple(rows))
