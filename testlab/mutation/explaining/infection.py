"""Find out whether a test infects: note what each execution of a change gives, and compare.

An expression without side effects is judged by its value alone. Anything else is judged by the
state that it leaves too: the variables, what they point to, the streams, and the next node.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from testlab.c import types
from testlab.c.arithmetic import constant_value
from testlab.c.tree import Expression, Statement
from testlab.mutation.mutant import Mutant
from testlab.mutation.operators.sites import Sites
from testlab.mutation.schemata.notes import NotedMetamutant, NotedValue, state_flag
from testlab.mutation.schemata.rows import due_at
from testlab.mutation.table import Cell
from testlab.mutation.twins import reordered, twins
from testlab.programs.original import Original
from testlab.programs.parts import in_order
from testlab.programs.program import Program
from testlab.suites.suite import Suite

_SURVIVED_IS_DUE = due_at(Cell.SURVIVED)


class Infections(NotedMetamutant):
    """Notes each changed statement, and each changed value as the code around it uses it."""

    def __init__(self, program: Program, mutants: Iterable[Mutant]) -> None:
        super().__init__(program, mutants)
        self.sites: dict[str, int] = {}  # with their flags, for the mutants that can be watched
        for mutant in self.mutants:
            if mutant.sites and mutant.id in self.switches.numbers and mutant.operator != "DSA":
                self.sites[mutant.id] = self._site(mutant, mutant.sites) | state_flag(mutant)
        self.build()

    def _site(self, mutant: Mutant, code: Sites) -> int:
        olds = list(mutant.trees)
        if isinstance(olds[0], Statement):
            return self.notes.after_statements(code, olds)
        site = self.notes.site(*olds)
        for old, new in mutant.trees.items():
            assert isinstance(old, Expression)
            self.notes.used_values[old].add(NotedValue(site, code, old))
            # A switch that stands further out holds the new code, and passes the old one by.
            if all(new is not choice for _, choice in self.switches.choices.get(old, ())):
                self.notes.used_values[new].add(NotedValue(site, code, old))
        return site


def refine_parts(
    mutants: Sequence[Mutant],
    rows: Mapping[str, str],
    originals: Sequence[Original],
    suite: Suite,
    build: Callable[[Program, Sequence[Mutant]], Infections] = Infections,
) -> dict[str, str]:
    """As `refine`, for each part of a suite in turn."""
    refined = dict.fromkeys([mutant.id for mutant in mutants], "")
    for original in originals:
        cells = {id: in_order(rows[id], suite.names, original.suite.names) for id in refined}
        due = twins([m for m in mutants if Cell.SURVIVED in cells[m.id]], original.program)
        if due:
            own = refine(build(original.program, due), due, [cells[id] for id in due.ids], original)
            cells.update(zip(due.ids, own, strict=True))
        refined = {id: row + cells[id] for id, row in refined.items()}
    return reordered(refined, originals, suite)


def refine(
    built: Infections, mutants: Sequence[Mutant], rows: Sequence[str], original: Original
) -> list[str]:
    """The rows, with `-`, `r` or `i` for each `.` that can be told."""
    refined = dict(zip([mutant.id for mutant in mutants], rows, strict=True))
    for mutant in filter(starts_infected, mutants):
        refined[mutant.id] = refined[mutant.id].replace(Cell.SURVIVED, Cell.NOT_PROPAGATED)
    watched = [id for id in refined if id in built.sites]
    due = {id: refined[id].translate(_SURVIVED_IS_DUE).encode() for id in watched}
    compare = partial(built.runner.find_infections, original.batch)
    survived = Cell.SURVIVED.value
    for id, found in built.judge("Explaining", compare, due, built.sites).items():
        cells = zip(refined[id], found.decode(), strict=True)
        refined[id] = "".join([new if old == survived else old for old, new in cells])
    return list(refined.values())


def starts_infected(mutant: Mutant) -> bool:
    """Whether the mutant gives a static object another first value."""
    for old, new in mutant.trees.items():
        if mutant.sites and old in mutant.sites.static:
            assert isinstance(old, Expression)
            assert isinstance(new, Expression)
            before, after = constant_value(old), constant_value(new)
            if before is None or after is None:
                return False
            type = mutant.sites.target_type(old)
            if isinstance(type, types.Integer):
                return type.wrap(int(before)) != type.wrap(int(after))
            return before != after
    return False
