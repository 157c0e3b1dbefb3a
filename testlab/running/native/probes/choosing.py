"""Run some of a test file's tests and leave out the others, so that one build serves them all.

A test is left out by skipping the statements that call or register it, with its fixtures. If it is
called all the same, it returns at once. `runtime/choosing.h` is the other half of this file.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from testlab.c import tree, types
from testlab.c.effects import has_effects
from testlab.c.naming import symbols_in
from testlab.c.tree import Expression, FunctionDefinition, Statement, Symbol
from testlab.running.native.harness import main_call
from testlab.running.native.instrumenter.homes import c_string, evaluated
from testlab.running.native.instrumenter.writer import UnitWriter
from testlab.running.native.probes.probe import Probe
from testlab.running.native.runtime_cache import RUNTIME
from testlab.suites.failing import is_ignoring
from testlab.suites.finding import Found

IGNORED, FAILED = "is ignored", "has failed"  # the log's other labels name the tests that start
_HEADER = (RUNTIME / "choosing.h").read_text()
WATCHED = frozenset(re.findall(r"#define TESTLAB_FOR_(\w+)", _HEADER))
_HARNESS = """
void testlab_put_outputs(void) {{ if (testlab_choice.surveys) testlab_put_errors(); }}
void testlab_test(void) {{
    int testlab_argc = testlab_get_integer() - 1;
    char **testlab_argv = testlab_get_words(testlab_argc + 1) + 1;
    testlab_choose(testlab_argv[0]);
    testlab_argv[0] = testlab_argv[-1];
    testlab_conclude({call});
}}"""


class Way(NamedTuple):
    """How tests are left out. A `main` that counts its tests needs each to be called."""

    skips: bool
    passing: int  # what a test returns to say that it has passed

    def word(self, names: Iterable[str]) -> str:
        """The argument of a run that chooses these tests."""
        return f"{self.skips:d}{self.passing}0 {' '.join(names)} "


WAYS = (Way(True, 0), Way(True, 1), Way(False, 0), Way(False, 1))


def surveying(word: str) -> str:
    """The same choice, for a run that fills its log and reports standard error."""
    return f"{word[:2]}1{word[3:]}"


def rechosen(word: str, names: Iterable[str]) -> str:
    """A choice of other tests, in the same way."""
    return Way(word[0] == "1", int(word[1])).word(names)


class Choosing(Probe):
    def __init__(self, found: Found) -> None:
        self._found, self._verdicts = found, found.verdicts
        self._names = {test.function: test.name for test in found.tests}
        self._own = set(found.code.functions)
        self._helpers = {f for test in self._names for f in found.code.with_helpers(test)[1:]}
        self._reporters = set(found.outside) - self._helpers if self._names else set()
        self._loops = {
            loop.body: loop
            for function in (found.outside if self._names else ())
            for loop in function.walk()
            if isinstance(loop, tree.Loop) and loop.step
        }

    def file(self, writer: UnitWriter, text: str) -> str:
        functions = writer.unit.functions
        if any(f.name == "main" and f is not self._found.main for f in functions):
            text = f"#undef main\n#define main testlab_own_main\n{text}"
        if self._own.isdisjoint(functions):
            return text
        left_out = "".join(
            f"(testlab_f == {function.name} && !{_runs([self._names[function]])}) || "
            for function in functions
            if function in self._names
        )
        tell = f"static int testlab_is_left_out(const void *testlab_f) {{ return {left_out}0; }}"
        return f"{_HEADER}{text}\n{tell}\n"

    def harness(self, entry: FunctionDefinition) -> str:
        return _HARNESS.format(call=main_call(entry))

    def entering(self, writer: UnitWriter, function: FunctionDefinition) -> str:
        asserts = "testlab_choice.asserts = 1;" if function in self._verdicts.asserting else ""
        if not (name := self._names.get(function)):
            return asserts
        result = function.result.unqualified()
        value = "testlab_choice.passing" if result.is_scalar else f"({result}){{0}}"
        if result == types.VOID:
            value = ""
        return (
            f"if (!{self._is_wanted(writer, [name])}) return {value};"
            f"int testlab_was_inside = testlab_choice.is_inside; testlab_choice.is_inside = 1;"
            f"if (!testlab_was_inside) {{ testlab_choice.asserts = 0; {asserts} }}"
            f"{_logged(writer, name)};"
        )

    def leaving(self, writer: UnitWriter, result: Symbol | None) -> str:
        is_test = writer.function in self._names
        return "testlab_choice.is_inside = testlab_was_inside;" if is_test else ""

    def statement(self, writer: UnitWriter, node: Statement, text: str) -> str:
        if writer.function not in self._own:
            return text
        if is_ignoring(node):
            text = f"{_logged(writer, IGNORED)}; {text}"
        if self._is_in_test(writer) and isinstance(node, tree.Evaluate):
            text = f"testlab_choice.line = {writer.line}; {text}"
        if node in self._found.own_checks:
            text = f"testlab_choice.asserts = 0; {_logged(writer, 'main')}; {text}"
        if node in self._found.sites and node in self._found.owners:
            is_wanted = self._is_wanted(writer, self._found.owners[node])
            text = f"if (!testlab_choice.skips || {is_wanted}) {{ {text} }}"
        if node in self._loops and (pointers := list(_entries(writer, self._loops[node]))):
            left_out = " || ".join(f"testlab_is_left_out({pointer})" for pointer in pointers)
            text = f"if (!testlab_choice.skips || !({left_out})) {{ {text} }}"
        return text

    def replace(self, writer: UnitWriter, node: tree.Node) -> str | None:
        match node:
            case tree.Call(callee=tree.Name(symbol=symbol)) if symbol.name in WATCHED:
                if writer.function in self._own and writer.homes.is_library(symbol):
                    arguments = [f"({writer.operand(node, part)})" for part in node.arguments]
                    call = f"TESTLAB_FOR_{symbol.name}({', '.join(arguments)})"
                    return f"({self._at_fault(writer)}, {call})" if symbol.name == "exit" else call
        return None

    def expression(self, writer: UnitWriter, node: Expression, text: str) -> str:
        if writer.function not in self._own:
            return text
        if is_ignoring(node):
            return f"({_logged(writer, IGNORED)}, {text})"
        if node not in self._verdicts.marks:
            return text
        note = self._at_fault(writer)
        if not self._verdicts.has_status:
            counts = "1"
            if node in self._verdicts.mere_words and writer.function not in self._reporters:
                counts = "!testlab_choice.asserts"
            note += f", testlab_choice.has_failed |= {counts}"
        if (truth := self._verdicts.marks[node]) is None:
            return f"({note}, {text})"
        has_failed = f"!!testlab_c == {truth:d}"
        return f"({{ __auto_type testlab_c = (0, {text}); if ({has_failed}) {note}; testlab_c; }})"

    def _is_wanted(self, writer: UnitWriter, names: Iterable[str]) -> str:
        """A test may call another as its helper."""
        if writer.function in self._helpers:
            return f"(testlab_choice.is_inside || {_runs(names)})"
        return _runs(names)

    def _is_in_test(self, writer: UnitWriter) -> bool:
        return writer.function in (self._names or [self._found.main])

    def _at_fault(self, writer: UnitWriter) -> str:
        """Log the test's line. A failure in a helper is at the line that called it."""
        in_helper = "testlab_choice.is_inside ? testlab_choice.line : 0"
        if not self._names:
            in_helper = "testlab_choice.line"
        return _logged(writer, FAILED, str(writer.line) if self._is_in_test(writer) else in_helper)


def _runs(names: Iterable[str]) -> str:
    """C for whether any of these tests is chosen."""
    checks = (f"TESTLAB_RUNS({c_string(f' {name} ')})" for name in sorted(names))
    return f"({' || '.join(checks)})"


def _logged(writer: UnitWriter, label: str, value: str = "0") -> str:
    return f"(testlab_choice.surveys ? {writer.log.entry(label, value)} : (void)0)"


def _entries(writer: UnitWriter, loop: tree.Loop) -> Iterator[str]:
    """C for the pointers to functions that one pass of a loop takes from a table."""
    assert loop.step
    moving = set(symbols_in(loop.step))
    start = loop.body.origin.first
    for node in evaluated(loop.body):
        if isinstance(node, tree.Index | tree.Name) and not has_effects(node):
            symbols = set(symbols_in(node))
            is_ready = all(symbol.start < start for symbol in symbols)
            if is_ready and symbols & moving and (members := _pointers_in(node.type)):
                yield from (member.format(writer.unprobed(node)) for member in members)


def _pointers_in(type: types.Type) -> Sequence[str]:
    """How to get at each pointer to a function in a value, as formats."""
    match type:
        case types.Pointer(target=types.Function()):
            return ["({})"]
        case types.Pointer():
            inner = _pointers_in(type.target)
            return [member.replace("{}", "*({})") for member in inner]
        case types.Record():
            return [f"({{}}).{f.name}" for f in type.fields() if _is_callback(f.type)]
    return []


def _is_callback(type: types.Type) -> bool:
    return isinstance(type, types.Pointer) and isinstance(type.target, types.Function)
