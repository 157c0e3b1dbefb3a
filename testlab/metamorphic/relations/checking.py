"""Check relations on one program."""

import reprlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from testlab.generation.outcome import outline
from testlab.metamorphic.paths.groups import THRESHOLD, Groups
from testlab.metamorphic.relations.pairs import Pair, PairRunner, bare
from testlab.metamorphic.relations.relation import as_relations
from testlab.metamorphic.relations.rule import Rule
from testlab.metamorphic.relations.shrinking import smallest
from testlab.mutation.mutant import Mutant
from testlab.programs.arguments import rows_for
from testlab.programs.graphs import graph
from testlab.programs.program import Program
from testlab.running.result import Result
from testlab.suites.calls import Test
from testlab.suites.suite import Suite
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, SuiteError, look_up
from testlab.support.system import progress
from testlab.support.wording import count

if TYPE_CHECKING:
    import pandas


def check_relation(rule: Rule, tests: Iterable[Test], run: Callable[[Test], Result]) -> list[Pair]:
    """Check one metamorphic relation (An and Zhang, 2016).

    Each test in the relation's domain is a source. It is changed into follow-up tests, and the
    relation says how their results must compare with its own. No expected value is needed.

    >>> import testlab as tl
    >>> program = tl.from_source("int magnitude(int n) { return n < -1 ? -n : n; }")
    >>> even = tl.Relation("even", {"n": "-n"}, "result2 == result", when="n > 0")
    >>> tests = program.suite([0, 1, 2])
    >>> run = lambda test: program.results([test])[0]
    >>> pairs = check_relation(Rule(even, program, tests[0]), tests, run)
    >>> [(pair.source.arguments, pair.is_violated) for pair in pairs]
    [({'n': 1}, True), ({'n': 2}, False)]
    """
    pairs = []
    for source in tests:
        if rule.applies(source):
            result = run(source)
            follow_ups = rule.follow_ups(source, result)
            results = (result, *map(run, follow_ups))
            is_violated = not rule.holds((source, *follow_ups), results)
            pairs.append(Pair(rule.name, source, follow_ups, results, is_violated))
    return pairs


@dataclass(frozen=True, repr=False)
class Finding:
    """How one relation fared, with a pair for each test in its domain."""

    name: str
    pairs: tuple[Pair, ...]
    rule: Rule = field(compare=False)
    runner: PairRunner = field(compare=False)

    @property
    def applied(self) -> Suite:
        return Suite(self.rule.program.interface, tuple(pair.source for pair in self.pairs))

    @property
    def violated(self) -> Suite:
        sources = (pair.source for pair in self.pairs if pair.is_violated)
        return Suite(self.rule.program.interface, tuple(sources))

    @property
    def status(self) -> str:
        if not self.pairs:
            return "never applied"
        return "violated" if self.violated else "passed"

    @cached_property
    def counterexample(self) -> Pair | None:
        """A violated pair, made as small as could be within the domain."""
        violated = [pair for pair in self.pairs if pair.is_violated]
        return smallest(violated, self.rule, self.runner) if violated else None

    def __repr__(self) -> str:
        outcome = self.status
        if self.pairs:
            outcome += (
                f" on {len(self.violated or self.pairs):,} of {count(len(self.pairs), 'test')}"
            )
        return f"<Finding {self.name}: {outcome}>"


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Mapping[str, Finding], Displayable):
    """The finding for each relation, by its name. It is true if they all `passed`."""

    program: Program
    suite: Suite
    groups: Groups  # of the paths that the suite takes
    _findings: dict[str, Finding]
    runner: PairRunner

    def __getitem__(self, name: str) -> Finding:
        return look_up("relation", name, self._findings)

    def __contains__(self, name: object) -> bool:
        return name in self._findings

    def get(self, name: str, default: Any = None) -> Any:
        return self._findings.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __bool__(self) -> bool:
        return self.passed

    def __len__(self) -> int:
        return len(self._findings)

    @property
    def passed(self) -> bool:
        """Whether each relation applied to some test, and none was violated."""
        return all(finding.status == "passed" for finding in self.values())

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        rows = [(f.name, f.status, len(f.applied), len(f.violated)) for f in self.values()]
        names = ["relation", "status", "applied", "violated"]
        return pandas.DataFrame(rows, columns=names).set_index("relation")

    def summary(self) -> str:
        statuses = [finding.status for finding in self.values()]
        kinds = (s for s in ("violated", "never applied", "passed") if s in statuses)
        counts = ", ".join(f"{statuses.count(kind):,} {kind}" for kind in kinds)
        sizes = f"{count(len(self), 'relation')} on {count(len(self.suite), 'test')}"
        return f"{self.program.name}, {sizes}: {counts}"

    def __repr__(self) -> str:
        notable = [finding for finding in self.values() if finding.status != "passed"]
        return outline(self.summary(), notable, len(notable))


def check_relations(
    program: Program | Mutant,
    relations: Any = None,
    tests: Any = None,
    *,
    threshold: float = THRESHOLD,
    function: str | None = None,
) -> Findings:
    """Try each relation on each test in its domain. No test needs an expected value.

    `relations` are a `Relation`, several, or the path of a TOML file. A bundled subject has its own
    relations and tests. The paths of `function`, by default the entry, are grouped at `threshold`.

    >>> import testlab
    >>> check_relations(testlab.load("sine"))
    sine, 6 relations on 14 tests: 6 passed
    """
    if not isinstance(program, Program | Mutant):
        shown = reprlib.repr(program)
        raise LabError(f"check_relations takes a program or a mutant, and not {shown}.")
    original = program.program if isinstance(program, Mutant) else program
    original.interface.need_entry()
    listed, given = as_relations(original, relations), rows_for(original, tests)
    suite = Suite(given.interface, tuple(map(bare, given)))
    if not suite:
        raise SuiteError("There are no tests to start from. Give at least one.")
    rules = [Rule(relation, original, suite[0]) for relation in listed.values()]
    findings = check_rules(rules, suite, PairRunner(graph(original, function), threshold))
    for rule in rules:
        if rule.unread:
            message = (
                f"Relation {rule.name!r} never looks at the result of run {rule.unread[0]}. "
                f"Did you leave out result{rule.unread[0]}?"
            )
            warnings.warn(message, LabWarning, stacklevel=2)
    if isinstance(program, Mutant):  # the relations work on the original, so any error is its own
        runner = PairRunner(graph(program.as_program, function), threshold, original)
        return check_rules([rule.lenient() for rule in rules], suite, runner)
    return findings


def check_rules(rules: list[Rule], suite: Suite, runner: PairRunner) -> Findings:
    """What `check_relation` does for each rule, but with many tests in one call of the worker."""
    groups, findings = runner.groups(suite), dict[str, Finding]()
    with progress("Checking", len(rules), "relations") as advance:
        for rule in rules:
            pairs = runner.pairs(rule, runner.domain(rule, suite))
            findings[rule.name] = Finding(rule.name, tuple(pairs), rule, runner)
            advance(1)
    return Findings(runner.program, suite, groups, findings, runner)
