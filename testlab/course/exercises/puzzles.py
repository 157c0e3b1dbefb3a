"""Puzzles for any program, after Code Defenders: kill a mutant, write one, call one equivalent."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any

from testlab.c.edits import Edit
from testlab.c.reading.lexer import scan, words
from testlab.c.source import NEWLINE, Span
from testlab.course.exercises.exercise import Exercise, Feedback, fields, undecided
from testlab.course.exercises.judging import require_tests
from testlab.generation.generate import generate
from testlab.mutation.matrix import KillMatrix, run
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.table import Cell
from testlab.programs.program import Program
from testlab.programs.trace import Trace, trace_test
from testlab.suites.calls import Test
from testlab.support.errors import LabError

MAX_EXPLAINED, MAX_NAMED = 3, 20  # live mutants, in one answer's feedback


def kill_puzzle(
    mutants: Mutant | Iterable[Mutant], *, hints: Sequence[str] = (), solution: str = ""
) -> Exercise:
    """The answer is a list of tests that between them kill every one of the mutants."""
    targets = as_mutants(mutants)
    if not targets:
        raise LabError("A puzzle needs at least one mutant to kill.")

    def judge(tests: Any) -> Feedback:
        matrix = run_answer(targets, tests)
        if matrix.live:
            return Feedback(False, survivors(matrix))
        if len(targets) > 1:
            return Feedback(True, f"Your tests kill all {len(targets)} mutants.")
        return Feedback(True, f"`{call(matrix, matrix.killers(targets[0])[0])}` kills the mutant.")

    what = "this mutant" if len(targets) == 1 else f"all {len(targets)} of these mutants"
    return Exercise(
        f"Kill {what}. The answer is a list of tests for `{_signature(targets.program)}`.",
        judge,
        exhibits=[targets.program, targets[0] if len(targets) == 1 else targets],
        hints=hints,
        solution=solution,
    )


def equivalence_puzzle(
    mutant: Mutant, *, hints: Sequence[str] = (), solution: str = ""
) -> Exercise:
    """The answer is "equivalent", which the prover checks, or a list of tests that kill it."""
    if not isinstance(mutant, Mutant):
        raise LabError("This puzzle takes one mutant, such as `mutants[0]`.")
    kill, program = kill_puzzle(mutant), mutant.program

    def judge(answer: object) -> Feedback:
        if not isinstance(answer, str):
            return kill.judge(answer)
        if answer.strip().lower() != "equivalent":
            return Feedback(False, 'The answer is `"equivalent"`, or a list of tests.')
        (goal,) = generate(program, "mutation", mutants=as_mutants(mutant))
        if goal.status == "covered":
            return Feedback(False, "It is not equivalent: there is a test that kills it. Find one.")
        if goal.status != "infeasible":
            return undecided(
                f"The prover found no test that kills it, and no proof: {goal.reason}. "
                "You may be right, but your own argument must show it."
            )
        return Feedback(True, f"It is equivalent: {goal.reason}.")

    return Exercise(
        'Is this mutant equivalent? Answer `"equivalent"`, or kill it with a list of tests for '
        f"`{_signature(program)}`.",
        judge,
        exhibits=kill.exhibits,
        hints=hints,
        solution=solution,
    )


def survivor_puzzle(
    program: Program,
    tests: Any = None,
    *,
    max_tokens: int = 3,
    hints: Sequence[str] = (),
    solution: str = "",
) -> Exercise:
    """The answer is a small change that the tests miss, and a test that shows it is a fault."""
    suite = program.suite(tests)
    if not suite:
        raise LabError("A puzzle needs at least one test to get past.")

    def judge(answer: object) -> Feedback:
        line, code, test = fields(answer, "line", "code", "test")
        mutant = _written(program, line, code, max_tokens)
        matrix = run(mutant, suite)
        if killers := matrix.killers(mutant):
            return Feedback(False, f"The test `{call(matrix, killers[0])}` kills your mutant.")
        proof = run(mutant, [test])
        shown = call(proof, proof.suite[0])
        if proof.live:
            return Feedback(
                False,
                "Your mutant survives the suite, but also your own test. "
                f"`{shown}` {_how_far(mutant, proof.suite[0])}.\n"
                "Find a test that kills it. If there is none, it is equivalent: try another.",
            )
        return Feedback(True, f"Your mutant survives the suite, and `{shown}` shows the fault.")

    return Exercise(
        f"Write a mutant that survives these tests, by changing at most {max_tokens} tokens of "
        "one line. Give the number of the `line`, its new `code`, and a `test` of your own that "
        "kills the mutant, which shows that it is not equivalent.",
        judge,
        exhibits=[program, suite],
        hints=hints,
        solution=solution,
    )


def survivors(matrix: KillMatrix) -> str:
    """Which mutants live, and how near the tests came to each."""
    lines = [
        f"{mutant.id} (`{mutant.change()}`) lives. {why_it_lives(matrix, mutant)}"
        for mutant in matrix.live[:MAX_EXPLAINED]
    ]
    if others := matrix.live.ids[MAX_EXPLAINED:]:
        named = ", ".join(others[:MAX_NAMED])
        if len(others) > MAX_NAMED:
            named += f" and {len(others) - MAX_NAMED} more"
        lines.append(f"Also live: {named}.")
    return "\n".join(lines)


def why_it_lives(matrix: KillMatrix, mutant: Mutant) -> str:
    """Where the test that came nearest stopped: before reaching, infecting or propagating."""
    if set(matrix[mutant]) == {Cell.NOT_REACHED} and len(matrix.suite) > 1:
        return "No test reaches the change."
    return explained(matrix, mutant)


def explained(matrix: KillMatrix, mutant: Mutant, test: Test | None = None) -> str:
    """An explanation that shows the test's call, since the student gave it no name."""
    why = matrix.explain(mutant, test)
    return why.summary.replace(f"Test {why.test.name}", f"`{call(matrix, why.test)}`", 1)


def run_answer(mutants: Mutants, tests: object, compare: str = "output") -> KillMatrix:
    require_tests(tests)
    return run(mutants, tests, compare=compare)


def call(matrix: KillMatrix, test: Test) -> str:
    """A test as the calls that it makes."""
    entry = matrix.mutants.program.entry
    return "; ".join(f"{entry}{made.given()}" for made in test.calls)


def _how_far(mutant: Mutant, test: Test) -> str:
    """A rewritten line has no probe, so compare the two runs statement by statement."""
    line, program = mutant.line, mutant.program
    original, mutated = trace_test(program, test), trace_test(mutant.as_program, test)
    if not (_has_every_state(original) and _has_every_state(mutated)):
        return "gives the original's result"
    if _states(original) != _states(mutated):
        return "infects the state, but that does not propagate to the result"
    nodes = {node for graph in program.graphs.values() for node in graph.nodes if node.line == line}
    if nodes and nodes.isdisjoint(step.node for step in original):
        return f"does not reach line {line}"
    return "does not infect the state: every variable is as in the original"


def _has_every_state(trace: Trace) -> bool:
    return bool(trace) and trace.is_complete and trace[-1].variables is not None


def _states(trace: Trace) -> list[tuple[int, str, str]]:
    return [(step.line, repr(step.variables), step.stdout) for step in trace]


def _signature(program: Program) -> str:
    return f"{program.entry}({', '.join(program.interface.parameters)})"


def _written(program: Program, line: object, code: object, max_tokens: int) -> Mutant:
    """The mutant that has this code in place of a line."""
    file = program.entry_file
    count = len(file.typed_lines)
    if not (isinstance(line, int) and 1 <= line <= count):
        raise LabError(f"`line` must be a number from 1 to {count}, and not `{line!r}`.")
    if not isinstance(code, str) or NEWLINE.search(code.strip()):
        raise LabError("`code` must be a string that holds one line of C.")
    old, start = file.lines[line - 1], file.line_starts[line - 1]
    changed = _distance(old, code)
    if not changed:
        raise LabError(f"That is what line {line} says already. Change something.")
    if changed > max_tokens:
        raise LabError(
            f"That changes {changed} tokens, and the limit is {max_tokens}. "
            f"Give the whole line, which is now `{old.strip()}`."
        )
    edit = Edit(Span(file, start, start + len(old)), code.strip())
    mutant = Mutant("yours", "", "", program, edit)
    # Reading the changed program reports C that does not compile.
    if _types(mutant.as_program) != _types(program):
        raise LabError(f"Leave the parameters and the result of `{program.entry}` as they are.")
    return mutant


def _distance(old: str, new: str) -> int:
    """How many tokens were replaced, added or removed."""
    steps = SequenceMatcher(None, _tokens(old), _tokens(new), autojunk=False).get_opcodes()
    return sum(max(i2 - i1, j2 - j1) for kind, i1, i2, j1, j2 in steps if kind != "equal")


def _tokens(line: str) -> list[str]:
    """Comments have none, and a directive has one for each word."""
    return [word for _, start, end in scan(line) for word in words(line[start:end])]


def _types(program: Program) -> list[str]:
    interface = program.interface
    return [str(type) for type in (*interface.parameters.values(), *interface.direct.values())]
