"""`analyse`: every stage of the course on one program. One that fails does not stop the rest."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from testlab.c.naming import symbols_in
from testlab.course.analysis.analysis import Analysis
from testlab.course.analysis.results import Stage
from testlab.export.writing import exported
from testlab.generation.generate import assuming, generate, model_of, starting_suite
from testlab.generation.modules.generate import warn_of_untested
from testlab.generation.modules.public import builds_its_arguments
from testlab.generation.search import finish
from testlab.generation.search.crashes import look_for_crashes
from testlab.generation.search.hints import hints
from testlab.metamorphic.relations.checking import check_relations
from testlab.metamorphic.relations.relation import as_relations
from testlab.mutation.claims import claiming_draft
from testlab.mutation.generate import mutate
from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.operators import Choice, choose
from testlab.mutation.sampling import sample
from testlab.oracle.ranking import rank
from testlab.programs.arguments import check_program
from testlab.programs.c_writing.drafting import draft
from testlab.programs.original import run_parts
from testlab.programs.parts import parts
from testlab.programs.program import Program
from testlab.suites.calls import Test
from testlab.suites.interface import NAMING_AN_ENTRY
from testlab.suites.suite import Suite
from testlab.support.arguments import whole
from testlab.support.errors import LabError, LabWarning, OriginalFailsError, UnsupportedError
from testlab.support.wording import count

OPERATORS = "sufficient,SDL"
MIN_MUTANTS, MAX_MUTANTS = 10, 2_000  # in a sample
MAX_WORK = 500_000_000  # mutants times the steps and printed bytes of the original's runs
START, ISOLATED_START = 100, 4_000  # the work of starting a run, in a loop or in its own process
_NEEDS_ROWS = "It needs rows of values, and these tests are in C"


def analyse(
    program: Program,
    tests: Any = None,
    *,
    relations: Any = None,
    operators: Choice = OPERATORS,
    assume: str | None = None,
    seed: int = 0,
) -> Analysis:
    """Draw the graphs, generate tests, mutate, kill or prove, check relations and rank an oracle.

    Generation extends any `tests`, by default a project's own tests in C. `relations` are by
    default a bundled subject's own.

    >>> import testlab
    >>> analyse(testlab.from_source("int is_adult(int age) { return age >= 18; }")).matrix.score
    1.0
    """
    check_program("analyse", program, needs_entry=False)
    # A slip in an argument is an error, and not a stage that failed.
    choose(operators)
    assume = program.assumption if assume is None else assume
    assuming(program, assume, whole("seed", seed))
    has_own = program.c_tests or str(program.tests_file).endswith(".c")
    given = starting_suite(program, program.suite() if tests is None and has_own else tests)
    if relations is not None or program.subject_file("relations.toml"):
        relations = list(as_relations(program, relations).values())
    if not given.is_in_c:
        program.link()  # C that does not link is an error too
    steps = _Pipeline(Analysis(program, given, _given=given.tests), assume, seed)
    stages: dict[str, Callable[[], str]] = {
        "graph": steps.graph,
        "tests": steps.tests,
        "mutation": partial(steps.mutation, operators),
        "survivors": steps.survivors,
        "relations": partial(steps.relations, relations),
        "oracle": steps.oracle,
        "export": steps.export,
    }
    for name, work in stages.items():
        stage, said = _attempt(work), [n for old in steps.found.stages.values() for n in old.notes]
        notes = tuple(note for note in stage.notes if note not in said)
        steps.found.stages[name] = stage._replace(notes=notes)
    return steps.found


class _SkippedError(LabError):
    """A stage has nothing to work on."""


def _attempt(work: Callable[[], str]) -> Stage:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LabWarning)
        try:
            status, summary = "done", work()
        except LabError as error:
            status = "skipped" if isinstance(error, _SkippedError) else "failed"
            summary = str(error)
    notes = (str(warning.message) for warning in caught if warning.category is LabWarning)
    return Stage(status, summary, tuple(dict.fromkeys(notes)))


class _Pipeline:
    """Each stage adds to what was found, and sums itself up."""

    def __init__(self, found: Analysis, assume: str | None, seed: int) -> None:
        self.found, self.program, self.assume, self.seed = found, found.program, assume, seed

    def graph(self) -> str:
        graphs = self.program.graphs.values()
        kinds = [node.kind for graph in graphs for node in graph.nodes]
        sizes = (count(kinds.count(kind), kind) for kind in ("statement", "decision"))
        return f"{count(len(graphs), 'function')}, with {' and '.join(sizes)}"

    def tests(self) -> str:
        found, program = self.found, self.program
        if found.suite:
            found.suite, found.failures = self._passed(found.suite)
        quick: list[Test] = []
        if not (program.interface.refusal or builds_its_arguments(program)):
            model = model_of(program, self.assume, self.seed)
            found.crashes, quick = look_for_crashes(model, self.seed)
        if not found.suite.is_in_c:
            warn_of_untested(program)
        given = len(found.suite)
        found.goals = generate(program, "branch", found.suite, assume=self.assume, seed=self.seed)
        found.suite = found.goals.suite
        # A program without a decision has no goal, but it has mutants.
        if not (found.suite or found.suite.is_in_c):
            found.suite, failures = self._passed(finish.extended(program, (), quick[:1]))
            if not found.suite:
                reason = next(iter(failures.values()), "")
                reason = reason or next((why for _, why in found.crashes), "did not end")
                raise LabError(f"No input was found that makes a test: the program {reason}.")
        sizes = f"{given:,} given and {count(len(found.suite) - given, 'new test')}"
        goals = f"Branch goals: {found.goals.counts_text()}"
        return f"{sizes}. {goals}" if given else f"{count(len(found.suite), 'test')}. {goals}"

    def _passed(self, suite: Suite) -> tuple[Suite, dict[str, str]]:
        try:
            originals = run_parts(self.program, suite, skip_failing=True)
        except OriginalFailsError as error:
            return suite[:0], error.failures
        failures = {name: why for part in originals for name, why in part.failures.items()}
        return suite.only({*suite.names} - failures.keys()), failures

    def mutation(self, operators: Choice) -> str:
        suite = self.found.suite
        if not (suite or suite.is_in_c):
            raise _SkippedError("There are no tests")
        mutants = mutate(self.program, operators)
        if not mutants:
            raise _SkippedError("These operators find nothing to change")
        work = 1
        for program, tests in parts(self.program, suite) if suite else ():
            start = ISOLATED_START if program.runner.executable.isolated else START
            work += sum(start + run.steps + len(run.stdout) for run in program.results(tests))
        most = min(MAX_MUTANTS, max(MIN_MUTANTS, MAX_WORK // work))
        total = len(mutants)
        if total > most:
            mutants = sample(mutants, most / total, seed=self.seed)
            why = ", since the tests are long or many" if most < MAX_MUTANTS else ""
            message = f"These mutants are a random sample of {total:,}{why}."
            warnings.warn(message, LabWarning, stacklevel=1)
        if suite:
            self.found.matrix = run(mutants, suite)
        else:  # a module without a decision has no tests yet
            self.found.matrix = KillMatrix(mutants, suite, dict.fromkeys(mutants.ids, ""))
        return self.found.matrix.summary()

    def survivors(self) -> str:
        before = self.found.matrix
        if before is None:
            raise _SkippedError("There is no kill matrix")
        if not before.live:
            raise _SkippedError("No mutant lives")
        if not (before.suite.is_in_c or self._takes_input()):
            raise _SkippedError(
                f"{self.program.entry} takes no input, so no other test exists. "
                f"To test one function, name it {NAMING_AN_ENTRY}"
            )
        program, assume, seed = self.program, self.assume, self.seed
        goals = generate(
            program, "mutation", before.suite, assume=assume, seed=seed, mutants=before
        )
        self.found.survivors, self.found.matrix, self.found.suite = goals, goals.matrix, goals.suite
        assert goals.matrix is not None
        added = count(len(goals.suite) - len(before.suite), "more test")
        return f"{added}. Now {goals.matrix.summary()}"

    def _takes_input(self) -> bool:
        program, known = self.program, hints(self.program)
        entry = program.entry_graph.function
        if any(symbol in entry.parameters for symbol in symbols_in(entry)):
            return True
        return known.reads_input if program.interface.is_main else known.has_state

    def relations(self, relations: Any) -> str:
        if relations is None:
            raise _SkippedError("None were given")
        if self.found.suite.is_in_c:
            raise _SkippedError(_NEEDS_ROWS)
        if not self.found.suite:
            raise _SkippedError("There are no tests")
        self.found.findings = check_relations(self.program, relations, self.found.suite)
        return self.found.findings.summary().partition(", ")[2]

    def oracle(self) -> str:
        if self.found.matrix is None:
            raise _SkippedError("There is no kill matrix")
        if self.found.suite.is_in_c:
            raise _SkippedError(_NEEDS_ROWS)
        self.found.ranking = ranking = rank(self.found.matrix)
        if internal := [name for name in ranking.chosen if name not in ranking.outputs]:
            self.found.suite = ranking.record(internal)
        return ranking.summary().removesuffix(".")

    def export(self) -> str:
        if not self.found.suite:
            raise _SkippedError("There are no tests")
        found, suite = self.found, _without_checks(self.found.suite)
        if suite.is_in_c and not suite.generated_file:
            raise _SkippedError("There are no new tests")
        try:
            matrix = found.matrix
            short = draft(self.program, suite) if matrix is None else claiming_draft(matrix, suite)
        except UnsupportedError as error:
            found._exported = exported(self.program, found.suite, "tests.c")
            warnings.warn(f"{error}", LabWarning, stacklevel=1)
            return f"{count(len(suite), 'test')} in one long C file, compiled and passed"
        found._exported = short
        for note in short.notes:
            warnings.warn(note, LabWarning, stacklevel=1)
        return f"{count(len(short.tests), 'test')} in one C file, compiled and passed"


def _without_checks(suite: Suite) -> Suite:
    """A short test in C cannot see the variables that an oracle checks."""
    if suite.is_in_c:
        return suite
    tests = (Test(t.name, tuple(replace(call, checks={}) for call in t.calls)) for t in suite)
    return replace(suite, tests=tuple(tests))
