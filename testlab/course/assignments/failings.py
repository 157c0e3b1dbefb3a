"""Which of an answer's tests fail on the correct program, and which on each faulty version."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

ENOUGH_TO_GUESS = 5  # tests


class Failings(NamedTuple):
    tests: list[str]
    wrong: dict[str, str]  # those that fail on the correct program, and how
    failing: dict[str, set[str]]  # by the id of the version
    notes: list[str]
    needs_order: bool = False  # whether the wrong ones pass when all run one after another
    calls: Mapping[str, Mapping[str, int]] = {}  # by version, how many each test in C made
    is_guess: bool = False  # whether all the right tests and a wrong one expect the same

    def exposers(self, version: str) -> set[str]:
        """The tests that fail on a version, and pass on the correct program."""
        return self.failing[version] - self.wrong.keys()

    def exposes(self, version: str) -> bool:
        return bool(self.exposers(version))

    def without(self, versions: Iterable[str]) -> "Failings":
        """As if no test failed on these versions."""
        return self._replace(failing=self.failing | {version: set() for version in versions})

    def is_late(self, version: str, most: int) -> bool:
        """Whether the tests that expose a version all make more calls than this on it."""
        calls = self.calls.get(version, {})
        return min((calls.get(name, 0) for name in self.exposers(version)), default=0) > most

    def defenders(self, version: str) -> list[str]:
        """The wrong tests that pass on a version, and so claim that its fault is right.

        Of a claim and its negation, one is wrong. It defends each version that the other exposes.

        >>> both = Failings(["yes", "no"], {"no": "failed"}, {"v1": {"yes"}}, [])
        >>> both.exposes("v1"), both.defenders("v1")
        (True, ['no'])
        """
        return [name for name in self.wrong if name not in self.failing[version]]
