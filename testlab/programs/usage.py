"""Tell the code that tests are about from the code that helps them, by how they use each file."""

import re
from collections.abc import Iterator, Sequence

from testlab.c.outline import Outline, OutlinedCall, OutlinedFunction
from testlab.c.rules import COMPARISONS
from testlab.suites.finding import is_named_as_test

_CHECK = re.compile(r"assert|check|expect|verify|^if$", re.IGNORECASE)
_AFFIX = re.compile(r"(?i)^tests?[-_]?|[-_]?tests?$")
_CAN_FAIL = re.compile(r"(?i:fail|wrong|error|expected|not ok)|\b(assert|abort|exit)\s*\(")
_COUNTS_FAILURES = re.compile(r"(?i)(?<![\w.>])\w*fail\w*\s*\+[+=]|\+\+\w*fail")
_STORES = re.compile(r"(\]|-> \w+|[;{})] \* \w+) [-+*/]?= ")  # through a pointer, among words


class Usage:
    """A `.c` file and the header of its name count as one. All is guessed from their text."""

    def __init__(self, tests: Sequence[Outline], others: Sequence[Outline]) -> None:
        self._others = others
        self._topics = {_AFFIX.sub("", test.path.stem) for test in tests if test.has_main}
        self._functions = [function for test in tests for function in test.functions]
        self._own = {function.name for function in self._functions}
        # As a rule, `main` only runs the tests and sums them up.
        self._tests = [f for f in self._functions if f.name != "main" or _is_alone(f, tests)]
        self.judges = [file for file in others if self._is_judge(file)]

    def is_subject(self, file: Outline) -> bool:
        """Whether tests are named after it, check it alone, or check its result for constants."""
        if file.path.stem in self._topics:
            return True
        names, rest = self._names(file), self._other_names(file, self.judges)
        judging = {name for judge in self.judges for name in self._names(judge)}
        for test, call in self._calls(file):
            called = {other.name for other in test.calls}
            if (_has_check(test) or called & judging) and not called & rest:
                return True
            is_checked = _CHECK.search(call.outer) or call.outer in judging - names
            if is_checked and call.arguments and not any(map(str.isidentifier, call.arguments)):
                return True
        return False

    def is_used_by(self, file: Outline, users: Sequence[Outline]) -> bool:
        """Whether one of these includes it, or calls a function that only it can supply."""
        parts = self._parts(file)
        names, files = file.defined - {"main"}, {part.path.name for part in parts}
        return any(
            files & user.includes or (names - user.bodies).intersection(user.words)
            for user in users
            if user not in parts
        )

    def _is_judge(self, file: Outline) -> bool:
        """Whether it gives the verdicts on other code. An `assert` alone does not show that."""
        parts = self._parts(file)
        text = "\n".join(part.text for part in parts)
        if not _CAN_FAIL.search(text):
            return False
        names, rest = self._names(file), self._other_names(file)
        bare = {f.name for f in self._tests if is_named_as_test(f.name) and f.is_bare}
        calls = (call for function in self._functions for call in function.calls)
        if any(call.name in names and bare.intersection(call.arguments) for call in calls):
            return True  # as in `run(test_push)`
        uses = list(self._calls(file))
        gives_values = any(call.is_used and call.outer not in names for _, call in uses)
        stores = any(_STORES.search(" ".join(f.body)) for part in parts for f in part.functions)
        counts = bool(_COUNTS_FAILURES.search(text))
        for test, call in uses:
            if call.is_used or rest.isdisjoint(test.body):
                continue
            is_given_result = not rest.isdisjoint(call.arguments)
            is_given_truth = any(word in COMPARISONS for word in call.arguments)
            is_only_check = not _has_check(test, names)
            # No one sign is enough: a module may count failures, or take a truth.
            signs = [is_given_result, is_given_truth, is_only_check, counts]
            if sum(signs) >= 3 or (not (gives_values or stores) and (is_only_check or counts)):
                return True
        return False

    def _calls(self, file: Outline) -> Iterator[tuple[OutlinedFunction, OutlinedCall]]:
        names = self._names(file)
        return ((test, call) for test in self._tests for call in test.calls if call.name in names)

    def _parts(self, file: Outline) -> list[Outline]:
        return [file, *(other for other in self._others if other.path.stem == file.path.stem)]

    def _names(self, file: Outline) -> set[str]:
        return {
            name for part in self._parts(file) for name in part.bodies | part.macros
        } - self._own

    def _other_names(self, file: Outline, but: Sequence[Outline] = ()) -> set[str]:
        stems = {one.path.stem for one in (file, *but)}
        rest = (other for other in self._others if other.path.stem not in stems)
        return {name for other in rest for name in other.bodies} - self._own


def checking_functions(file: Outline) -> list[str]:
    """Those that could be tests: they need no argument, and they check something."""
    bare = (function for function in file.functions if function.is_bare)
    return [f.name for f in bare if any(c.name != "if" and _CHECK.search(c.name) for c in f.calls)]


def holds_tests(file: Outline) -> bool:
    return any(map(is_named_as_test, checking_functions(file)))


def asserts_on(file: Outline, others: Sequence[Outline]) -> bool:
    """Whether one of its functions both calls these files and makes a check."""
    names = {name for other in others if other is not file for name in other.bodies} - file.bodies
    called = ({call.name for call in function.calls} - {"if"} for function in file.functions)
    return any(calls & names and any(map(_CHECK.search, calls - names)) for calls in called)


def _has_check(test: OutlinedFunction, but: set[str] | None = None) -> bool:
    return any(_CHECK.search(call.name) and call.name not in (but or ()) for call in test.calls)


def _is_alone(main: OutlinedFunction, tests: Sequence[Outline]) -> bool:
    home = next(test for test in tests if main in test.functions)
    return not any(is_named_as_test(function.name) for function in home.functions)
