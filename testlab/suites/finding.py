"""Find the tests of a test file, whatever its framework.

`main` is a *runner*, and so is a function through which it reaches tests, such as a suite. A *test*
is a function that a runner calls or registers, and that is no fixture. What a test calls is its
helper. The code's shape decides where it can, and the names of functions where it cannot.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import dropwhile

from testlab.c import tree, types
from testlab.c.literals import string_bytes
from testlab.c.naming import callee_name, symbols_in
from testlab.c.source import Sources, decode
from testlab.c.startup import hooks
from testlab.c.tree import FunctionDefinition, Node, Statement
from testlab.c.unit import Unit
from testlab.suites import failing
from testlab.suites.mentions import Mention, TestCode, words_of
from testlab.suites.verdicts import Verdicts

SETS_UP = re.compile(r"(?i)set_?up|^(before|init|reset|prepare)|^test_init$")
TEARS_DOWN = re.compile(r"(?i)tear_?down|^(after|clean_?up)|^test_clean_?up$|leaks$")
_FIXTURE = re.compile(r"(?i)set_?up|tear_?down|fixture|group_tests")
_ONLY_FIXTURE = re.compile(r"(?i)(tests?_?)?(set_?up|tear_?down)(_?tests?)?")
_FRAMEWORK = re.compile("Unity(Begin|End|$)|srunner_|greatest_|GREATEST_")
_REGISTERS = re.compile(r"(?i)run|test|add|regist|case|exec|try")


@dataclass(frozen=True)
class FoundTest:
    name: str
    function: FunctionDefinition
    label: str = ""  # the string beside it in a table


class Found:
    """The tests that `main` leads to, in the order of the text."""

    def __init__(self, code: TestCode, main: FunctionDefinition, first: Container[str]) -> None:
        """The functions named in `first` run before `main`, and may register tests."""
        self.code, self.main = code, main
        self._constructors = [function for function in code.functions if function.name in first]
        self.runners = [main]
        self.owners: dict[Node, set[str]] = {}  # the tests that each part of a runner leads to
        self.sites: set[Statement] = set()  # the statements that only serve their owners
        self._tests: dict[FunctionDefinition, FoundTest] = {}
        self._by_holder = cache(partial(_by_holder, code))
        self._is_runner: dict[FunctionDefinition, bool] = {main: True}
        for constructor in self._constructors:
            for mention in code.mentions(constructor):
                if not mention.is_call and self._is_test(mention):
                    self._tests[mention.function] = _found(mention)
        if not self._is_one_test():
            self._visit(main, ())
        for runner in self.runners:
            for block in runner.walk():
                if isinstance(block, tree.Block):
                    self._add_neighbours(block.statements)
        self.own_checks = list(self._own_checks()) if self._tests else []
        for check in self.own_checks:
            self.owners[check] = {main.name}
            if _can_skip(check) or isinstance(check, tree.Loop):
                self.sites.add(check)

    @property
    def tests(self) -> list[FoundTest]:
        return list(self._tests.values())

    @cached_property
    def outside(self) -> list[FunctionDefinition]:
        """The runners, and their own helpers and fixtures."""
        return self.code.with_helpers(self.main, but=list(self._tests))

    @property
    def forgotten(self) -> dict[str, FunctionDefinition]:
        """The functions that look like tests, and that nothing leads to."""
        used = {mention.function for f in self.code.functions for mention in self.code.mentions(f)}
        files = {test.origin.extent.file for test in (self.main, *self._tests)}
        return {
            function.name.removesuffix("_fn"): function
            for function in self.code.functions
            if function not in used and function.origin.extent.file in files
            if is_named_as_test(function.name) and not _ONLY_FIXTURE.fullmatch(function.name)
            if any(map(self.code.uses_module, self.code.with_helpers(function)))
        }

    # Which functions are tests

    def _visit(self, runner: FunctionDefinition, above: tuple[Node, ...]) -> None:
        for mention in self.code.mentions(runner):
            function, path = mention.function, above + mention.path
            if function in path:
                continue
            if self._leads_to_tests(function):
                self.runners += [function] if function not in self.runners else []
                self._visit(function, path)
            elif self._is_test(mention):
                test = self._tests.setdefault(function, _found(mention))
                for node in path:
                    self.owners.setdefault(node, set()).add(test.name)
            else:
                continue
            self._add_site(mention.path)

    def _is_one_test(self) -> bool:
        """Whether `main` makes its own checks, so that what it calls are only helpers."""
        if not (self.code.uses_module(self.main) and failing.is_check(self.main)):
            return False
        return not any(
            self._leads_to_tests(mention.function)
            or (self._is_test(mention) and _is_evident(mention))
            for mention in self.code.mentions(self.main)
        )

    def _leads_to_tests(self, function: FunctionDefinition) -> bool:
        if function not in self._is_runner:
            self._is_runner[function] = False  # in case it is recursive
            self._is_runner[function] = self._runs_tests(function)
        return self._is_runner[function]

    def _runs_tests(self, function: FunctionDefinition) -> bool:
        mentions, is_named = self.code.mentions(function), is_named_as_test(function.name)
        tests = [mention for mention in mentions if self._is_test(mention)]
        if self.code.uses_module(function) and (is_named or failing.is_check(function)):
            bare = (m for m in tests if not m.function.parameters)
            return any(_is_registered(m) and is_named_as_test(m.function.name) for m in bare)
        if any(
            _is_registered(m) or (_is_evident(m) and not m.function.parameters) for m in tests
        ) or (tests and _is_named_as_suite(function.name)):
            return True
        return not is_named and any(self._leads_to_tests(m.function) for m in mentions)

    def _is_test(self, mention: Mention) -> bool:
        if not mention.is_call:
            return self._is_registration(mention)
        if _is_registered(mention):
            return not _FIXTURE.search(mention.path[-2].origin.extent.text.partition("(")[0])
        function = mention.function
        whole, is_named = self.code.with_helpers(function), is_named_as_test(function.name)
        result = function.result.unqualified()
        makes_data = not result.is_arithmetic and not re.search(r"^void$|char \*$", str(result))
        is_driver = any(map(_calls_pointer, whole)) and (function.parameters or not is_named)
        if makes_data or is_driver:
            return False
        if not any(map(self.code.uses_module, whole)):
            return self._is_empty_test(whole)
        checks = any(map(failing.is_check, whole))
        if self._is_fixture(mention, checks=checks):
            return False
        if is_named or result != types.VOID:
            return is_named or not function.parameters
        may_set_up = self.code.has_state and not any(map(failing.prints, whole))
        return checks or not (function.parameters or may_set_up)

    def _is_fixture(self, call: Mention, *, checks: bool) -> bool:
        """It runs again and again between the tests, or is named so and is no test by its shape."""
        function, caller = call.function, call.caller
        if _ONLY_FIXTURE.fullmatch(function.name):
            return True
        if checks and is_named_as_test(function.name):
            return False
        is_repeated = self._uses(function, self.code.functions) > 1 or _calls_pointer(caller)
        if SETS_UP.search(function.name) or TEARS_DOWN.search(function.name):
            return is_repeated or not checks
        is_repeated = self._uses(function, [caller]) > 1 or _calls_pointer(caller)
        return is_repeated and function.result == types.VOID and not function.parameters

    def _uses(self, function: FunctionDefinition, callers: Sequence[FunctionDefinition]) -> int:
        return sum(m.function is function for caller in callers for m in self.code.mentions(caller))

    def _unlikeness(self, mention: Mention) -> tuple[int, ...]:
        """Of the functions that are registered together, the test has the least of this."""
        function, name = mention.function, mention.function.name
        entries = [node for node in mention.path if isinstance(node, tree.Element)]
        field = (entries[-1].path or "").rpartition(".")[2] if entries else ""
        checks = any(map(failing.is_check, self.code.with_helpers(function)))
        return (
            bool(SETS_UP.search(field) or TEARS_DOWN.search(field)),
            bool(_FIXTURE.search(name)) and not (checks and is_named_as_test(name)),
            not is_named_as_test(name),
            self._uses(function, self.code.functions),
            not checks,
            bool(_FIXTURE.search(name)),
        )

    def _is_empty_test(self, whole: Sequence[FunctionDefinition]) -> bool:
        """A function that reads the counts of the others, or a framework's, is no test."""
        symbols = [symbol for function in whole for symbol in symbols_in(function)]
        if any(isinstance(self.code.definition(symbol), tree.Declarator) for symbol in symbols):
            return False
        if any(_FRAMEWORK.match(symbol.name) for symbol in symbols):
            return False
        name = whole[0].name
        is_named = name.lower().startswith("test") and not _ONLY_FIXTURE.fullmatch(name)
        return is_named and not whole[0].parameters

    def _is_registration(self, mention: Mention) -> bool:
        """Whether a pointer to a function is given to a framework, or put among the tests."""
        function, holder = mention.function, _holder(mention)
        if not holder or len(function.parameters) > 1:
            return False
        together = self._by_holder(mention.caller)[holder]
        if len(together) > 1 and function is not min(together, key=self._unlikeness).function:
            return False
        is_named = is_named_as_test(function.name)
        if isinstance(holder, tree.Binary):
            is_fixture = _FIXTURE.search(holder.left.origin.extent.text) or (
                _FIXTURE.search(function.name) and not failing.is_check(function)
            )
            is_meant = is_named or mention.caller in self._constructors
            return is_meant and not (is_fixture or function.parameters)
        if isinstance(holder, tree.Call):
            name, callee = callee_name(holder), holder.callee
            if _FIXTURE.search(name) or self.code.uses_module(callee):
                return False
            is_own = any(self.code.definition(symbol) for symbol in symbols_in(callee))
            return bool(_REGISTERS.search(name)) or (is_own and not function.parameters)
        if is_named or (_label(holder) and function.result == types.VOID):
            return True
        whole = self.code.with_helpers(function)
        return any(self.code.uses_module(f) or failing.is_check(f) for f in whole)

    # Which statements can be skipped when a test is left out

    def _add_site(self, path: tuple[Node, ...]) -> None:
        """The statement that has the mention, or all of the macro that it comes from.

        A macro may be given several uses of `RUN_TEST`. Each of those is a site too.
        """
        statements = [node for node in path[2:] if isinstance(node, Statement)]
        start = _start_of(statements[-1])
        whole, *inner = dropwhile(lambda node: _start_of(node) != start, statements)
        parts = [node for node in inner if isinstance(node, tree.Loop | tree.If | tree.Block)]
        self.sites.update(filter(_can_skip, [whole, *parts]))

    def _add_neighbours(self, statements: Sequence[Statement]) -> None:
        """A test owns the other statements of its macro, and the fixtures called around it."""
        direct = {statement: self.owners.get(statement, set()) for statement in statements}
        for position, statement in enumerate(statements):
            if direct[statement] or not _can_skip(statement):
                continue
            served = [other for other in statements if _start_of(other) == _start_of(statement)]
            name = _called(statement)
            if len(served) == 1 and SETS_UP.search(name):
                served = list(_until(name, statements[position + 1 :]))
            elif len(served) == 1 and TEARS_DOWN.search(name):
                served = list(_until(name, statements[:position][::-1]))
            if owners := {test for other in served for test in direct[other]}:
                self.owners[statement] = owners
                self.sites.add(statement)

    def _own_checks(self) -> Iterator[Statement]:
        """The statements in which a runner itself checks what the code under test gives."""
        code = self.code
        for runner in self.runners:
            given: set[tree.Symbol] = set()  # the variables that may hold such a value
            owned = (one for one in runner.body.statements if one in self.owners)
            tallies = {s for one in owned for s in _locals_in(one) if s.type.is_arithmetic}
            for statement in (one for one in runner.body.statements if one not in self.owners):
                if code.uses_module(statement):
                    given.update(set(_locals_in(statement)) - tallies)
                elif given.isdisjoint(symbols_in(statement)):
                    continue
                called = (m.function for m in code.mentions(runner) if statement in m.path)
                helpers = (f for function in called for f in code.with_helpers(function))
                checking = (f for f in helpers if not code.uses_module(f))
                is_verdict = runner is self.main and isinstance(statement, tree.Return)
                if is_verdict or any(map(failing.is_check, [statement, *checking])):
                    yield statement

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.code, self.main, list(self._tests))


def find_tests(sources: Sources, units: Sequence[Unit]) -> Found:
    """For a program whose test files have a `main`."""
    code = TestCode(sources, units)
    main = code.public("main")
    assert isinstance(main, FunctionDefinition)
    return Found(code, main, {hook.name for hook in hooks(units)})


def is_named_as_test(name: str) -> bool:
    words = words_of(name)
    has_sign = name.lower().startswith("test") or words[-1:] == ["test"] or "should" in words
    return has_sign and not _is_named_as_suite(name)


def _is_named_as_suite(name: str) -> bool:
    words = set(words_of(name))
    is_plural = bool(words & {"tests", "suite", "suites", "runner"})
    return is_plural or ("all" in words and words <= {"run", "all", "test"})


def _is_registered(mention: Mention) -> bool:
    """Whether its bare name is given to a function, a table or a macro such as `RUN_TEST`."""
    if not mention.is_call:
        return True
    call, name = mention.path[-2].origin, mention.path[-1].origin
    is_typed = name.span is not None and name.span.text == mention.function.name
    return is_typed and (call.span is None or call.is_macro)


def _is_evident(mention: Mention) -> bool:
    return _is_registered(mention) or is_named_as_test(mention.function.name)


def _holder(mention: Mention) -> Node | None:
    """The entry of a table that has the mention, or else the call or assignment that takes it."""
    path = mention.path
    for parent, child in zip(path[-2::-1], path[::-1], strict=False):
        is_table = isinstance(parent, tree.Braces) and isinstance(parent.type, types.Array)
        if is_table:
            return child
        if isinstance(parent, tree.Binary) and parent.operator == "=":
            return parent
        if isinstance(parent, tree.Call):
            return None if parent.callee is child else parent
    return None


def _by_holder(code: TestCode, caller: FunctionDefinition) -> dict[Node | None, list[Mention]]:
    mentions = defaultdict(list)
    for mention in code.mentions(caller):
        mentions[_holder(mention)].append(mention)
    return mentions


def _calls_pointer(function: FunctionDefinition) -> bool:
    calls = (node.callee for node in function.walk() if isinstance(node, tree.Call))
    return not all(isinstance(c, tree.Name) and c.symbol.kind == "function" for c in calls)


def _found(mention: Mention) -> FoundTest:
    name = mention.function.name
    variables = {node.symbol.name for node in mention.path if isinstance(node, tree.Declarator)}
    if name.removesuffix("_fn") in variables:  # as Check's START_TEST makes it
        name = name.removesuffix("_fn")
    return FoundTest(name, mention.function, _label(_holder(mention)))


def _label(holder: Node | None) -> str:
    parts = holder.walk() if isinstance(holder, tree.Element) else ()
    labels = (decode(string_bytes(node.text)) for node in parts if isinstance(node, tree.String))
    return next(labels, "")


def _start_of(statement: Node) -> tuple[object, int]:
    """All the statements that one use of a macro makes start at the same place."""
    return statement.origin.extent[:2]


def _can_skip(statement: Statement) -> bool:
    """Not if later code needs what it assigns, declares or returns."""
    match statement:
        case tree.Evaluate(expression=tree.Binary(operator="=")) | tree.Block(braces=False):
            return False
    return isinstance(statement, tree.Evaluate | tree.If | tree.Block) or (
        isinstance(statement, tree.Loop) and statement.keyword == "do"
    )


def _called(statement: Statement) -> str:
    is_expression = isinstance(statement, tree.Evaluate) and statement.expression
    return callee_name(next(statement.children())) if is_expression else ""


def _until(name: str, statements: Sequence[Statement]) -> Iterator[Statement]:
    for statement in statements:
        if _called(statement) == name:
            return
        yield statement


def _locals_in(root: Node) -> Iterator[tree.Symbol]:
    named = (node for node in root.walk() if isinstance(node, tree.Name | tree.Declarator))
    return (node.symbol for node in named if node.symbol.is_automatic)
