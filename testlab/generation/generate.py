"""`measure` a suite by a criterion, and `generate` one that satisfies it."""

import reprlib
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from testlab.flow.breakpoints import breakpoints
from testlab.generation.coverage.criteria import CRITERIA, FunctionGoals
from testlab.generation.coverage.measure import Meter
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.reporting import goals_of
from testlab.generation.coverage.requirements import (
    Requirement,
    patterns_of,
    with_distinct_ids,
)
from testlab.generation.coverage.structure import Structure
from testlab.generation.coverage.witnesses import STRATEGIES, Combiner
from testlab.generation.outcome import Goals
from testlab.generation.search.finish import extended
from testlab.model.events import Conclusion
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.programs.program import Program
from testlab.suites.interface import NAMING_AN_ENTRY
from testlab.suites.suite import Suite, of_c_tests
from testlab.support.errors import LabError, LabWarning, unknown
from testlab.support.wording import few_names

if TYPE_CHECKING:
    from testlab.model.checker import Model

NAMES = (*CRITERIA, *STRATEGIES, "mutation")


def measure(program: Program, criterion: str, tests: Any = None, *, seed: int = 0) -> Goals:
    """Which of a criterion's goals a suite covers; by default, a bundled subject's own suite.

    A test covers nothing unless it ends normally, or with an abort that it expects. `seed` picks
    the formulas of `random`.

    >>> import testlab
    >>> measure(testlab.load("three_way"), "branch", [(1, 30, 3)]).score
    0.375
    """
    _check(program, criterion, seed)
    if criterion == "mutation":
        raise LabError("To measure a suite by mutation, use tl.run(mutants, tests).")
    suite = program.suite(tests)
    requirements = requirements_of(Structure(program), criterion, seed)
    meter = Meter(program, patterns_of(requirements))
    return goals_of(program, criterion, requirements, suite, _credits(meter, suite), None)


def generate(
    program: Program,
    criterion: str,
    tests: Any = None,
    *,
    assume: str | None = None,
    seed: int = 0,
    mutants: KillMatrix | Iterable[Mutant] | None = None,
) -> Goals:
    """A suite for a criterion, with each goal covered, proved infeasible, or unknown.

    The suite starts with any `tests` that are given. `assume` is a C condition that the inputs of
    new tests satisfy, by default the subject's own. `mutants` are the goals of the criterion
    `mutation`, by default all; a kill matrix brings its own tests. For a module, and where the
    given tests are in C, the new ones are a file of tests in C.

    >>> import testlab
    >>> goals = generate(testlab.load("three_way"), "branch")
    >>> len(goals.covered), len(goals.suite)
    (8, 4)
    """
    _check(program, criterion, seed)
    if mutants is not None and criterion != "mutation":
        raise LabError(
            f"Only the criterion mutation takes mutants. Leave them out for {criterion}."
        )
    if tests is None and isinstance(mutants, KillMatrix) and mutants.suite:
        tests = mutants.suite if mutants.mutants.program is program else None
    given = starting_suite(program, tests)
    if criterion == "mutation":
        from testlab.generation.killing.kill import kill
        from testlab.generation.modules.generate import kill_in_c

        if given.is_in_c:
            return kill_in_c(program, mutants, given, assuming(program, assume, seed), seed)
        return kill(model_of(program, assume, seed), mutants, given, seed)
    requirements = requirements_of(Structure(program), criterion, seed)
    extend = _cover_in_c if given.is_in_c else cover
    return extend(program, criterion, requirements, given, assume, seed)


def starting_suite(program: Program, tests: Any) -> Suite:
    """The given tests. New ones will be in C if these are, or if rows would not do.

    Rows cannot call a module, and would have to make up a list or a tree that it should build.
    """
    from testlab.generation.modules.public import builds_its_arguments

    is_empty = tests is None or (isinstance(tests, list | tuple) and not tests)
    if (is_empty and program.interface.refusal) or (
        tests is None and not program.assumption and builds_its_arguments(program)
    ):
        return of_c_tests(program.interface, [], program.suite)
    return program.suite(() if tests is None else tests)


def assuming(program: Program, assume: str | None, seed: int) -> "Model | None":
    """For tests in C: the model that knows the assumption, if there is one."""
    if not (program.assumption if assume is None else assume):
        return None
    if program.interface.refusal:
        raise LabError(
            "An assumption is about the parameters of an entry that rows can call, and this "
            f"program has none. Leave it out, or name one {NAMING_AN_ENTRY}."
        )
    return model_of(program, assume, seed)


def _cover_in_c(
    program: Program,
    criterion: str,
    requirements: Sequence[Requirement],
    given: Suite,
    assume: str | None,
    seed: int,
) -> Goals:
    from testlab.generation.modules.generate import cover_in_c

    def with_rows(entry: Program, due: Sequence[Requirement]) -> Goals:
        own = assume if entry is program else ""
        return cover(entry, criterion, due, entry.suite([]), own, seed)

    meter, model = Meter(program, patterns_of(requirements)), assuming(program, assume, seed)
    credits = _credits(meter, given)
    held = set[Pattern]().union(*credits)
    suite, conclusions = cover_in_c(meter, requirements, given, held, with_rows, model, seed)
    kept = sum(old is new for old, new in zip(given, suite, strict=False))
    credits = credits[:kept] + _credits(meter, suite[kept:])
    return goals_of(program, criterion, requirements, suite, credits, conclusions)


def cover(
    program: Program,
    criterion: str,
    requirements: Sequence[Requirement],
    given: Suite,
    assume: str | None,
    seed: int,
) -> Goals:
    """Extend a suite until each requirement is met, proved infeasible, or given up."""
    from testlab.generation.coverage import campaign  # it loads the model checker
    from testlab.generation.coverage.archive import Archive
    from testlab.generation.search.stages import finish, pursue

    meter, model = Meter(program, patterns_of(requirements)), model_of(program, assume, seed)
    archive, credits = Archive(model, meter), _credits(meter, given)
    archive.start_from(given, credits)
    hunt = campaign.Campaign(archive, requirements, seed)
    pursue(hunt, campaign.STAGES)
    suite = extended(program, given, finish(hunt))
    credits += _credits(meter, suite[len(given) :])
    conclusions = {
        pattern: _with_assumption(conclusion, model.assumed, is_default=assume is None)
        for pattern, conclusion in hunt.conclusions.items()
        if conclusion.status != "covered"
    }
    return goals_of(program, criterion, requirements, suite, credits, conclusions)


def _with_assumption(conclusion: Conclusion, assumed: str, *, is_default: bool) -> Conclusion:
    """A proof by the solver says what it assumed."""
    reason = conclusion.reason
    if assumed and reason.endswith("all inputs"):
        reason += " that satisfy the assumption"
        if is_default:  # it is the subject's own, which the user may not have seen
            reason += f" {assumed}"
    elif assumed and reason.startswith("proved"):
        reason += f", assuming {assumed}"
    return conclusion._replace(reason=reason)


def model_of(program: Program, assume: str | None, seed: int) -> "Model":
    from testlab.model.checker import Model
    from testlab.programs.conditions import assumption

    return Model(
        program, assumption(program, program.assumption if assume is None else assume), seed
    )


def requirements_of(structure: Structure, criterion: str, seed: int) -> list[Requirement]:
    program, found = structure.program, list[Requirement]()
    functions = _distinct_functions(program) if program.is_module else structure.functions()
    if criterion in STRATEGIES:
        points = list(breakpoints(program.graphs, program.entry).values())
        for name in functions:
            found += Combiner(program, name, points).requirements(criterion, seed)
    else:
        for name in functions:
            found += CRITERIA[criterion](FunctionGoals(name, program.graphs[name]))
    return with_distinct_ids(found)


def _distinct_functions(module: Program) -> list[str]:
    """A header's function counts once, however many units hold a copy."""
    names: dict[object, str] = {}
    for name, graph in module.graphs.items():
        names.setdefault((graph.function.name, graph.entry.span), name)
    return list(names.values())


def _check(program: object, criterion: object, seed: object) -> None:
    if not isinstance(program, Program):
        raise LabError(f"Give a program, such as testlab.load gives, not {reprlib.repr(program)}.")
    if not isinstance(criterion, str) or criterion not in NAMES:
        shown = criterion if isinstance(criterion, str) else reprlib.repr(criterion)
        raise LabError(unknown("criterion", shown, NAMES))
    if not isinstance(seed, int):
        raise LabError(f"The seed must be a whole number, and {reprlib.repr(seed)} is not.")


def _credits(meter: Meter, suite: Suite) -> list[frozenset[Pattern]]:
    credits, remarks = meter.read_all(suite)
    for remark, names in remarks.items():
        warnings.warn(f"{remark}: {few_names(names, 10)}.", LabWarning, stacklevel=3)
    return credits
