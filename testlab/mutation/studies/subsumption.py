"""Which mutants make others redundant.

A mutant's killing set is the tests that kill it. A subsumes B if A's set is not empty and lies
inside B's: every test that kills A kills B. Here a set is a number, with a bit for each test.
"""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_
from typing import TYPE_CHECKING, cast

from testlab.mutation.matrix import KillMatrix
from testlab.mutation.mutant import Mutant, Mutants
from testlab.suites.suite import Test
from testlab.support.arguments import is_whole
from testlab.support.displayable import Displayable
from testlab.support.errors import LabError
from testlab.support.set_cover import bits, bitset, bitsets, hardest
from testlab.support.wording import count

if TYPE_CHECKING:
    import networkx
    import pandas

Tests = Iterable[Test | str | int]


def subsumption(matrix: KillMatrix) -> "Subsumption":
    """How the killed mutants relate, as far as the matrix's tests can tell.

    >>> import testlab
    >>> program = testlab.from_source("int is_adult(int age) { return age >= 18; }")
    >>> matrix = testlab.run(testlab.mutate(program, "ROR"), [17, 18, 19])
    >>> sorted(mutant.replacement for mutant in subsumption(matrix).dominators)
    ['1', 'age == 18', 'age > 18']
    """
    if not isinstance(matrix, KillMatrix):
        shown = "mutants" if isinstance(matrix, Mutants) else reprlib.repr(matrix)
        raise LabError(f"Give a kill matrix, such as testlab.run gives, and not {shown}.")
    if not matrix.killed:
        raise LabError(
            "These tests kill no mutant, so there is nothing to compare. "
            "Add tests that reach the changes; testlab.pool(program) makes some."
        )
    return Subsumption(matrix)


@dataclass(frozen=True, repr=False)
class Subsumption(Displayable):
    """Made by `testlab.subsumption`. More tests can part mutants that these ones do not."""

    matrix: KillMatrix

    @cached_property
    def _killers(self) -> dict[str, int]:
        return dict(zip(self.matrix.mutants.ids, bitsets(self.matrix.to_numpy()), strict=True))

    @cached_property
    def by_killing_set(self) -> dict[int, Mutants]:
        """The mutants that have each killing set, with the smallest sets first."""
        members = defaultdict(list)
        for mutant in self.matrix.killed:
            members[self._killers[mutant.id]].append(mutant)
        program = self.matrix.mutants.program
        return {key: Mutants(program, members[key]) for key in sorted(members, key=int.bit_count)}

    @cached_property
    def minimal_classes(self) -> frozenset[int]:
        return frozenset(hardest(self.by_killing_set))

    @property
    def classes(self) -> tuple[Mutants, ...]:
        """The groups of mutants that the same tests kill, with the hardest first."""
        return tuple(self.by_killing_set.values())

    @cached_property
    def dominators(self) -> Mutants:
        """The first mutant of each class that no other subsumes. To kill these is to kill all."""
        firsts = (
            members[0]
            for key, members in self.by_killing_set.items()
            if key in self.minimal_classes
        )
        return Mutants(self.matrix.mutants.program, firsts)

    def relation(self, a: Mutant | str, b: Mutant | str) -> str:
        """How the killing sets lie: equal, subsumes (a's inside b's), subsumed, overlapping or
        disjoint."""
        first, second = self._killing_set(a), self._killing_set(b)
        shared = first & second
        if first == second:
            return "equal"
        if shared in (first, second):
            return "subsumes" if shared == first else "subsumed"
        return "overlapping" if shared else "disjoint"

    def chance(self, a: Mutant | str, b: Mutant | str) -> float:
        """The probability that a test drawn from those that kill a kills b too."""
        first = self._killing_set(a)
        return (first & self._killing_set(b)).bit_count() / first.bit_count()

    def _killing_set(self, mutant: Mutant | str) -> int:
        if not isinstance(mutant, Mutant | str):
            raise LabError(f"Give a mutant or its id, and not {reprlib.repr(mutant)}.")
        if not (killers := self._killers[id := self.matrix.id_of(mutant)]):
            raise LabError(f"No test kills {id}, so it relates to no other. Choose a killed one.")
        return killers

    def score(self, tests: Tests) -> float:
        """The share of the matrix's killed mutants that some of its tests kill."""
        return self._share(filter(None, self._killers.values()), tests)

    def dominator_score(self, tests: Tests) -> float:
        """The share of the dominators that some of the matrix's tests kill."""
        return self._share(self.minimal_classes, tests)

    def _share(self, sets: Iterable[int], tests: Tests) -> float:
        chosen = self._chosen(tests)
        kills = [bool(killers & chosen) for killers in sets]
        return sum(kills) / len(kills)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.matrix.suite.names)}

    def _chosen(self, tests: Tests) -> int:
        suite, names = self.matrix.suite, []
        is_one = isinstance(tests, str) or not isinstance(tests, Iterable)
        for test in cast(Tests, [tests]) if is_one else tests:
            key = test.name if isinstance(test, Test) else test
            is_known = isinstance(key, str) or (is_whole(key) and -len(suite) <= key < len(suite))
            if not is_known or (isinstance(test, Test) and test != suite[key]):
                raise LabError(
                    f"{reprlib.repr(test)} is not one of the matrix's {len(suite):,} tests. Give "
                    "their names or positions, or a part of matrix.suite; add_tests adds others."
                )
            names.append(suite[key].name)
        return bitset((self._columns[name] for name in names), len(suite))

    def edges(self) -> Iterator[tuple[int, int]]:
        """Each pair of sets with the first inside the second, and no other set between them."""
        sets = list(self.by_killing_set)
        firsts = [members[0] for members in self.by_killing_set.values()]
        killed_by = bitsets(self.matrix[firsts].to_numpy().T)
        # The sets around a set are those of the other classes that each of its tests kills.
        around = [
            reduce(and_, (killed_by[test] for test in bits(inner))) ^ (1 << place)
            for place, inner in enumerate(sets)
        ]
        for inner, left in zip(sets, around, strict=True):
            while left:
                smallest = (left & -left).bit_length() - 1
                yield inner, sets[smallest]
                left &= ~(around[smallest] | 1 << smallest)

    def to_networkx(self) -> "networkx.DiGraph[str]":
        """A node for each class, named after its first mutant, with a path to all it subsumes."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        names = {key: members.ids[0] for key, members in self.by_killing_set.items()}
        for key, members in self.by_killing_set.items():
            graph.add_node(names[key], mutants=members.ids, **self._about(key))
        graph.add_edges_from((names[a], names[b]) for a, b in self.edges())
        return graph

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each class, named after its first mutant, with the hardest first."""
        import pandas

        rows = [
            {"id": members[0].id, "change": members[0].change(), "mutants": len(members)}
            | self._about(key)
            for key, members in self.by_killing_set.items()
        ]
        return pandas.DataFrame(rows).set_index("id")

    def _about(self, key: int) -> dict[str, int]:
        return {"killers": key.bit_count(), "is_dominator": key in self.minimal_classes}

    def summary(self) -> str:
        killed, classes, tops = map(
            len, (self.matrix.killed, self.by_killing_set, self.minimal_classes)
        )
        return (
            f"{count(killed, 'killed mutant')} in {classes:,} "
            f"class{'es' * (classes != 1)}, with {count(tops, 'dominator')}"
            f"{self.matrix.weakness}"
        )

    def __repr__(self) -> str:
        return f"<Subsumption of {self.matrix.mutants.program.name}: {self.summary()}>"
