"""The kill matrix, and the steps of the mutation loop."""

import os
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from testlab.mutation import storage
from testlab.mutation.engines import ENGINES, Engine, schemata
from testlab.mutation.engines.checks import with_checks
from testlab.mutation.explaining import infection
from testlab.mutation.explaining.explanation import Explanation
from testlab.mutation.explaining.weak_explanation import explain_at
from testlab.mutation.mutant import Mutant, Mutants, as_mutants
from testlab.mutation.weak import weak_mutation
from testlab.programs.original import run_original
from testlab.suites.suite import Suite, Test
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError, LabWarning, SuiteError, unknown
from testlab.support.set_cover import smallest_cover
from testlab.support.system import Threads
from testlab.support.wording import count

if TYPE_CHECKING:
    import numpy
    import pandas

CELLS = {
    "-": "not reached",
    ".": "survived",
    "r": "reached, not infected",
    "i": "infected, not propagated",
    "K": "different result",
    "C": "crash or trap",
    "T": "over budget",
}
WEAK_CELLS = {
    "-": "not reached",
    ".": "same state",
    "K": "different state",
    "C": "crash or trap",
    "T": "over budget",
}
MAX_CELLS = 500_000_000
_AS_BITS = str.maketrans({letter: str(int(letter.isupper())) for letter in CELLS})


@dataclass(frozen=True, repr=False)
class KillMatrix(Displayable):
    """A row for each mutant and a column for each test. A capital letter is a kill.

    `matrix[id]` is a row and `matrix[id, test]` a cell; slices and lists give a smaller matrix.
    A matrix never changes: `add_tests` and `mark_equivalent` give a new one.
    `compare` says where its runs were compared: at the "output", or at a point of weak mutation.
    """

    mutants: Mutants
    suite: Suite
    rows: dict[str, str]
    marked: frozenset[str] = frozenset()
    skipped: dict[str, str] = field(default_factory=dict)  # tests that the original fails, and why
    engine: str = field(default="schemata", compare=False)
    proofs: dict[str, str] = field(default_factory=dict)  # each under an assumption, or ""
    compare: str = "output"
    _is_dated: bool = False  # its cells were decided under the rules of format 1
    _captions: dict[str, str] = field(default_factory=dict)  # of columns that are not tests
    _noun: ClassVar[str] = "test"  # what a column is

    @property
    def legend(self) -> dict[str, str]:
        """The letters that this matrix can hold, and what they mean."""
        return CELLS if self.compare == "output" else WEAK_CELLS

    @property
    def weakness(self) -> str:
        """What to add to a title or a figure, lest it be taken for strong mutation's."""
        return f" (weak, at {self.compare})" * (self.compare != "output")

    def status(self, mutant: Mutant | str) -> str:
        """Killed, live or equivalent. A kill overrides a mark, and a proof overrides `T`."""
        return self._statuses[self.id_of(mutant)]

    @cached_property
    def _statuses(self) -> dict[str, str]:
        claimed = self.marked.union(self.proofs)
        return {
            id: "killed" if row != row.lower() else "equivalent" if id in claimed else "live"
            for id, row in self.counted_rows.items()
        }

    @cached_property
    def counted_rows(self) -> dict[str, str]:
        """The rows without the `T`s of proved mutants, which are merely slow."""
        slow = {id for id, assumed in self.proofs.items() if not assumed}
        if self._is_dated:  # its proofs have become marks
            slow = set(self.marked)
        return self.rows | {id: self.rows[id].replace("T", ".") for id in slow & set(self.rows)}

    def current(self) -> "KillMatrix":
        """This matrix under today's rules. Old cells are run again, never mixed with new ones."""
        if not self._is_dated:
            return self
        if not (self.suite and self.mutants):
            return replace(self, _is_dated=False)
        engine, compare = self.engine, self.compare
        new = run(self.mutants, self.suite, engine=engine, compare=compare, skip_failing=True)
        changed = sum(self.status(id) == "killed" for id in new.live.ids)
        changed += sum(self.status(id) != "killed" for id in new.killed.ids)
        if changed or new.skipped:
            message = "This matrix was saved under older rules, so its tests were run again."
            if changed:
                message += f" That changed the status of {count(changed, 'mutant')}."
            if names := ", ".join(new.skipped):
                message += f" The original now fails these, so they are set aside: {names}."
            warnings.warn(message, LabWarning, stacklevel=3)
        return replace(new, marked=self.marked, skipped=self.skipped | new.skipped)

    def equivalence(self, id: str) -> str:
        """How a mutant is known to be equivalent, or "" if it is not."""
        if self._statuses[id] != "equivalent":
            return ""
        if id not in self.proofs:
            return "marked equivalent"
        return "proved equivalent" + f", assuming {self.proofs[id]}" * bool(self.proofs[id])

    def _having(self, status: str) -> Mutants:
        found = (mutant for mutant in self.mutants if self._statuses[mutant.id] == status)
        return Mutants(self.mutants.program, found)

    @cached_property
    def killed(self) -> Mutants:
        return self._having("killed")

    @cached_property
    def live(self) -> Mutants:
        return self._having("live")

    @cached_property
    def equivalent(self) -> Mutants:
        """Those that are proved to be, and those that a person has marked."""
        return self._having("equivalent")

    @cached_property
    def proved(self) -> Mutants:
        return Mutants(self.mutants.program, (m for m in self.equivalent if m.id in self.proofs))

    @property
    def score(self) -> float:
        """killed / (all - equivalent), or 1 if no mutant is left to kill."""
        killable = len(self.mutants) - len(self.equivalent)
        return len(self.killed) / killable if killable else 1.0

    def killers(self, mutant: Mutant | str) -> Suite:
        """The tests that kill a mutant."""
        row = self.counted_rows[self.id_of(mutant)]
        return self.tests_at(index for index, cell in enumerate(row) if cell.isupper())

    def mark_equivalent(self, mutants: Mutant | str | Iterable[Mutant | str]) -> "KillMatrix":
        """Take mutants that you judge no test could kill out of the score."""
        for id in (ids := self._ids(mutants)):
            if killers := self.killers(id):
                where = f" at the point {self.compare}" * (self.compare != "output")
                raise LabError(f"{id} is not equivalent{where}: test {killers[0].name} kills it.")
        return replace(self, marked=self.marked.union(ids))

    def unmark(self, mutants: Mutant | str | Iterable[Mutant | str]) -> "KillMatrix":
        """Undo `mark_equivalent`."""
        return replace(self, marked=self.marked.difference(self._ids(mutants)))

    def refine(self) -> "KillMatrix":
        """Tell, for each `.`, whether the test infected (`i`) or only reached (`r`) the mutant.

        A weak matrix stays as it is: its runs stop before anything could propagate.
        """
        if self._is_dated:
            return self.current().refine()
        due = [mutant for mutant in self.mutants if "." in self.rows[mutant.id]]
        if not due or self.compare != "output":
            return self
        program = self.mutants.program
        original = run_original(program, self.suite, skip_failing=False)
        rows = [self.rows[mutant.id] for mutant in due]
        rows = infection.refine(infection.Watch(program, due), due, rows, original)
        return replace(self, rows=self.rows | {m.id: r for m, r in zip(due, rows, strict=True)})

    def explain(self, mutant: Mutant | str, test: Test | str | int | None = None) -> Explanation:
        """Why a test does or does not kill a mutant. The default is the test that gets furthest."""
        id = self.id_of(mutant)
        if not self.suite:
            raise LabError(f"{id} lives because there are no tests. Add one.")
        key = test.name if isinstance(test, Test) else test
        name = None if key is None else self.suite[key].name
        if self._is_dated:
            row: KillMatrix = self[[id], [name]] if name else self[[id]]
            return row.current().explain(id, name)
        found = explain_at(self.compare, self.mutants[id], self.suite, self.rows[id], name)
        return replace(found, equivalence=self.equivalence(id))

    def add_tests(self, tests: Any, *, skip_failing: bool = False) -> "KillMatrix":
        """Run more tests. The cells that are already known are not run again."""
        if self._is_dated:
            return self.current().add_tests(tests, skip_failing=skip_failing)
        added = (self.suite + tests)[len(self.suite) :]
        engine, compare = self.engine, self.compare
        new = run(self.mutants, added, engine=engine, compare=compare, skip_failing=skip_failing)
        rows = {id: row + new.rows[id] for id, row in self.rows.items()}
        skipped = self.skipped | new.skipped
        return replace(self, suite=self.suite + new.suite, rows=rows, skipped=skipped)

    def smallest_suite(self) -> Suite:
        """The fewest of these tests that kill every mutant that all of them kill."""
        rows = set(self.counted_rows.values())
        columns, proved = smallest_cover(int("0" + r[::-1].translate(_AS_BITS), 2) for r in rows)
        if not proved:
            message = "This suite is the smallest found, but the search was too long to finish."
            warnings.warn(message, LabWarning, stacklevel=2)
        return self.tests_at(columns)

    def __len__(self) -> int:
        return len(self.mutants)

    def __iter__(self) -> Iterator[str]:
        """The rows."""
        return iter(self.rows.values())

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(columns, slice):
            indices = list(range(len(self.suite))[columns])
        else:
            tests = [columns] if isinstance(columns, int | str) else columns
            names = (self.suite[getattr(test, "name", test)].name for test in tests)
            indices = list(map(self.suite.names.index, dict.fromkeys(names)))

        def cut(id: str) -> str:
            return "".join(map(self.rows[id].__getitem__, indices))

        if isinstance(rows, int | str | Mutant):
            return cut(self.id_of(rows))
        ids = self.mutants.ids[rows] if isinstance(rows, slice) else [*map(self.id_of, rows)]
        mutants = Mutants(self.mutants.program, (self.mutants[id] for id in ids))
        cells = {id: cut(id) for id in ids}
        return replace(self, mutants=mutants, suite=self.tests_at(indices), rows=cells)

    def id_of(self, mutant: Mutant | str | int) -> str:
        if not isinstance(mutant, Mutant):
            return self.mutants[mutant].id
        if self.mutants[mutant.id].replacement != mutant.replacement:
            raise LabError(f"{mutant.id} is a mutant of another program.")
        return mutant.id

    def _ids(self, mutants: Mutant | str | Iterable[Mutant | str]) -> list[str]:
        return [*map(self.id_of, [mutants] if isinstance(mutants, Mutant | str) else mutants)]

    def tests_at(self, indices: Iterable[int]) -> Suite:
        return Suite(self.suite.interface, tuple(self.suite[index] for index in indices))

    def to_numpy(self) -> "numpy.typing.NDArray[numpy.bool]":
        """True for each kill."""
        import numpy

        letters = replace(self, rows=self.counted_rows)._letters()
        return numpy.isin(letters, [ord(cell) for cell in CELLS if cell.isupper()])

    def to_pandas(self) -> "pandas.DataFrame":
        """The letters, with the mutants' ids as the index and the tests' names as the columns."""
        import numpy
        import pandas

        letters = numpy.array([chr(code) for code in range(128)], dtype=object)[self._letters()]
        index = pandas.Index(self.mutants.ids, name="id")
        return pandas.DataFrame(letters, index, list(self.suite.names), dtype=object)

    def _letters(self) -> "numpy.typing.NDArray[numpy.uint8]":
        import numpy

        codes = numpy.frombuffer("".join(self).encode(), numpy.uint8)
        return codes.reshape(len(self.mutants), len(self.suite))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that holds the program, the tests, the cells, the marks and the proofs."""
        parts = self.mutants, self.suite, self.rows, self.marked, self.skipped, self.engine
        saved = storage.Saved(*parts, self.proofs, self.compare, self._is_dated)
        storage.write(Path(path).expanduser(), saved)

    def summary(self) -> str:
        counts = f"{len(self.killed):,} killed, {len(self.live):,} live"
        kinds = {"proved": len(self.proved), "marked": len(self.equivalent) - len(self.proved)}
        counts += "".join(f", {n:,} {kind} equivalent" for kind, n in kinds.items() if n)
        mutants = f"{len(self.mutants):,} mutant{'s' * (len(self.mutants) != 1)}"
        tests = f"{len(self.suite):,} {self._noun}{'s' * (len(self.suite) != 1)}"
        # Only a suite that leaves nothing alive may show 100%.
        score = min(self.score, 0.999) if self.live else self.score
        return f"{mutants} × {tests}{self.weakness}: {counts}, score {score:.1%}"

    def __repr__(self) -> str:
        return f"<KillMatrix of {self.mutants.program.name}, {self.summary()}>"


def run(
    mutants: Mutant | Iterable[Mutant],
    tests: Any = None,
    *,
    engine: str = "schemata",
    compare: str = "output",
    skip_failing: bool = False,
) -> KillMatrix:
    """Run the tests on the original, then on every mutant.

    `tests` is a list, a suite or the path of one; a bundled subject has its own. If the original
    fails any of them there is no score, unless `skip_failing` sets those aside.

    `compare` is "output", or a point of weak mutation at which states are compared and each run
    stops: "expression", "statement", "block" or "block-n".
    """
    if engine not in ENGINES:
        raise LabError(unknown("engine", engine, ENGINES))
    chosen = ENGINES[engine] if compare == "output" else weak_mutation.engine_at(compare, engine)
    matrix = replace(_filled(chosen, mutants, tests, skip_failing), engine=engine, compare=compare)
    return _checked(matrix) if compare == "output" else matrix


def run_for_score(mutants: Mutants, tests: Any, *, skip_failing: bool) -> KillMatrix:
    """Right statuses, but each row stops at a kill and has `_` after it. It is not for users."""
    engine = Engine(partial(schemata.fill, stops_at_kill=True), schemata.prepare)
    return _checked(_filled(engine, mutants, tests, skip_failing))


def _checked(matrix: KillMatrix) -> KillMatrix:
    rows = with_checks(matrix.mutants, matrix.suite, matrix.rows, matrix.engine)
    return replace(matrix, rows=rows)


def _filled(
    engine: Engine, mutants: Mutant | Iterable[Mutant], tests: Any, skip_failing: bool
) -> KillMatrix:
    mutants = as_mutants(mutants)
    suite = mutants.program.suite(tests)
    if not mutants:
        raise LabError("There are no mutants to run. Choose other operators, or another entry.")
    if not suite:
        raise SuiteError("There are no tests to run. Give at least one.")
    check_size(len(mutants), len(suite))
    with Threads(1) as pool:
        preparation = pool.submit(engine.prepare, mutants)
        original = run_original(mutants.program, suite, skip_failing=skip_failing)
        wait([preparation])  # the engine meets any error again, and deals with it
    rows = dict(zip(mutants.ids, engine.fill(mutants, original), strict=True))
    return KillMatrix(mutants, original.suite, rows, skipped=original.failures)


def check_size(mutants: int, tests: int) -> None:
    if mutants * tests > MAX_CELLS:
        raise LabError(
            f"{mutants:,} mutants × {tests:,} tests is past the limit of "
            f"{MAX_CELLS:,} cells. Choose fewer of either."
        )


def load_matrix(path: str | os.PathLike[str]) -> KillMatrix:
    """Open what `KillMatrix.save` wrote. It needs none of the original files."""
    return KillMatrix(*storage.read(Path(path).expanduser()))
