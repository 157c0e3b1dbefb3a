"""Generate tests in C: search with scripts, ask the solver about the rest, and write one file."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import compress

from testlab.generation.coverage.measure import Meter
from testlab.generation.coverage.patterns import Pattern
from testlab.generation.coverage.requirements import Requirement
from testlab.generation.killing import solving
from testlab.generation.killing.hunt import MutantHunt
from testlab.generation.killing.kill import concluded, first_matrix, mark_interrupted, survivors
from testlab.generation.killing.proofs import local_proofs
from testlab.generation.modules.assertions import missing_assertions
from testlab.generation.modules.checks import Fact
from testlab.generation.modules.covering import CoverSearch
from testlab.generation.modules.entries import Answers, ask_entries
from testlab.generation.modules.exhaustion import try_every_call
from testlab.generation.modules.files import with_new_tests
from testlab.generation.modules.killing import KillSearch
from testlab.generation.modules.public import Module
from testlab.generation.modules.search import GoalT, ScriptRun, ScriptSearch
from testlab.generation.modules.seeds import seeds_from
from testlab.generation.outcome import Goals
from testlab.generation.search.learning import Learn
from testlab.generation.search.random_numbers import Daring
from testlab.generation.search.stages import pursue
from testlab.model.checker import BUDGET, Model
from testlab.model.events import Conclusion
from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant
from testlab.mutation.table import Cell
from testlab.mutation.twins import twins
from testlab.programs.program import Program
from testlab.suites.c_tests import TestFile
from testlab.suites.suite import Suite
from testlab.support.errors import LabError, LabWarning, warn
from testlab.support.set_cover import greedy_cover
from testlab.support.wording import few_names

Cover = Callable[[Program, Sequence[Requirement]], Goals]  # with rows, for one entry
_FOR_PROOFS = (Learn(rounds=2, patience=1, most_work=2_000_000), solving.solve)
_FOR_ROWS = (Learn(rounds=30, patience=5, most_work=8_000_000), solving.solve)
_NO_CALL = Conclusion("unknown", reason="no test can call a function of this module")
_UNCONFIRMED = Conclusion(
    "unknown", reason="calls were found for it, but not confirmed as a test in C"
)


def kill_in_c(
    program: Program,
    mutants: KillMatrix | Iterable[Mutant] | None,
    tests: Suite,
    assuming: Model | None,
    seed: int,
) -> Goals:
    """The criterion `mutation`. `assuming` is the model of the entry, if it has an assumption."""
    assumed = assuming.assumed if assuming else ""
    matrix = first_matrix(program, mutants, tests, assumed)
    module, targets = _module(program, matrix.suite), survivors(matrix)
    answers: dict[str, Conclusion] = {}

    def prove(ids: Iterable[str]) -> None:
        local_proofs(
            program, [matrix.mutants[id] for id in ids], None, answers, is_open=module.is_open
        )

    def solve(entry: Program, ids: list[str]) -> Answers:
        model = assuming if assuming and entry is program else Model(entry, None, seed)
        own = twins([matrix.mutants[id] for id in ids], entry)
        hunt = MutantHunt(model, first_matrix(entry, own, None, ""), list(own), seed)
        function = module.functions.get(entry.entry)
        is_plain = function is not None and not function.handles
        model.budget = BUDGET // min(len(module.functions), 4) if is_plain else BUDGET // 8
        pursue(hunt, _FOR_ROWS if is_plain else _FOR_PROOFS)
        met = Conclusion("covered")
        return [met if hunt.is_met(id) else hunt.conclusions[id] for id in ids], hunt.tests

    if not (targets and module.functions):
        prove(mutant.id for mutant in targets)
        return concluded(matrix, matrix.suite, {m.id: _NO_CALL for m in targets} | answers, assumed)
    search = KillSearch(module, targets, assuming, seed)
    search.conclusions = answers

    def prove_cheaply() -> None:
        try_every_call(search)
        prove(search.open_goals())

    _pursue(search, matrix.suite, solve, prove_cheaply)
    chosen = search.finish(list(search.witnesses))
    evidence = search.evidence([run for run, _ in chosen], [duty for _, duty in chosen])
    new = [(run, _fewest(run, failed)) for (run, _), failed in zip(chosen, evidence, strict=True)]
    answers |= dict.fromkeys(search.witnesses, _UNCONFIRMED)
    suite = with_new_tests(matrix.suite, new)
    goals = concluded(_only(matrix, suite.test_files), suite, answers, assumed)
    assert goals.matrix is not None
    killed = [mutant for mutant in targets if Cell.DIFFERENT in goals.matrix.rows[mutant.id]]
    own = [file for file in matrix.suite.test_files if file != matrix.suite.generated_file]
    return goals.with_reasons(missing_assertions(_only(matrix, own), killed))


def _only(matrix: KillMatrix, files: Sequence[TestFile]) -> KillMatrix:
    """With just the columns of these files."""
    is_kept = [test.file in files for test in matrix.suite.c_tests]
    rows = {id: "".join(compress(row, is_kept)) for id, row in matrix.rows.items()}
    return replace(matrix, columns=matrix.suite.only({*compress(matrix.names, is_kept)}), rows=rows)


def _fewest(run: ScriptRun, failed: dict[str, list[Fact]]) -> list[Fact]:
    """A few short checks, of which one fails on each mutant that does not crash."""
    kills = {
        number: {id for id, checks in failed.items() if any(check is other for other in checks)}
        for number, check in enumerate(run.checks)
    }
    costs = {number: check.length for number, check in enumerate(run.checks)}
    return [run.checks[number] for number in greedy_cover(kills, costs)]


def cover_in_c(
    meter: Meter,
    requirements: Sequence[Requirement],
    given: Suite,
    held: set[Pattern],
    cover: Cover,
    assuming: Model | None,
    seed: int,
) -> tuple[Suite, dict[Pattern, Conclusion]]:
    """The given tests, which hold some patterns, with new ones; and the word on what is left."""

    def solve(entry: Program, patterns: list[Pattern]) -> Answers:
        due = [Requirement(str(n), "", 0, "", [(pattern,)]) for n, pattern in enumerate(patterns)]
        goals = cover(entry, due)
        answers = [
            Conclusion("unknown" if goal.status == "missed" else goal.status, reason=goal.reason)
            for goal in goals
        ]
        return answers, goals.suite

    module = _module(meter.program, given)
    search = CoverSearch(module, meter, requirements, held, assuming, seed)
    if not (module.functions and search.open_goals()):
        return given, dict.fromkeys(search.open_goals(), _NO_CALL)
    _pursue(search, given, solve)
    new = [(run, ()) for run, _ in search.finish(search.needed())]
    left = search.conclusions | dict.fromkeys(search.witnesses, _UNCONFIRMED)
    return with_new_tests(given, new), left


def _module(program: Program, given: Suite) -> Module:
    module = Module(program, given)
    for name, why in module.left_out.items():
        warn(LabWarning(f"No new test calls `{name}`, because {why}."))
    if program.entry:
        warn_of_untested(program)
    return module


def warn_of_untested(program: Program) -> None:
    """A score for one entry says nothing of the public functions that it never calls."""
    reached = set(program.interface.reached)
    functions = (f for unit in program.units for f in unit.functions if f not in reached)
    others = [f"`{f.name}`" for f in functions if f.symbol.storage == "extern" and f.name != "main"]
    if others and not program.interface.is_main:
        left_out = f"The goals are those of `{program.entry}`, and none is about"
        advice = "To test the whole module, name no entry."
        warn(LabWarning(f"{left_out} {few_names(others, 10)}. {advice}"))


def _pursue(
    search: ScriptSearch[GoalT],
    given: Suite,
    solve: Callable[[Program, list[GoalT]], Answers],
    prove: Callable[[], None] = lambda: None,
) -> None:
    """Cheapest first. After an interrupt, what is decided so far is kept."""
    try:
        search.start_from(seeds_from(search.module, given or _own_tests(search.module.program)))
        search.guess([Daring.MODEST])
        prove()
        search.guess([Daring.USUAL, Daring.BOLD])
        search.try_last_resorts()
        search.guess([Daring.ODD])
        ask_entries(search, solve)
    except KeyboardInterrupt:
        mark_interrupted(search.conclusions, search.open_goals())


def _own_tests(program: Program) -> Suite | None:
    """Even if they are not to be extended, a project's tests show what calls make sense."""
    if not (program.c_tests or str(program.tests_file).endswith(".c")):
        return None
    with warnings.catch_warnings(action="ignore", category=LabWarning):
        try:
            return program.suite(program.c_tests or None)
        except LabError:
            return None
