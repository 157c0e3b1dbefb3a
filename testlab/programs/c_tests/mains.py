"""Give a `main` to a file of tests that has none."""

import posixpath
import re
from collections.abc import Sequence

from testlab.c import tree, types
from testlab.c.printer import Printer
from testlab.c.source import File, Sources
from testlab.c.tree import FunctionDefinition
from testlab.c.unit import Unit, translate
from testlab.running.native.instrumenter.homes import c_string
from testlab.suites.failing import is_check, is_constant
from testlab.suites.finding import is_named_as_test
from testlab.suites.mentions import TestCode
from testlab.support.errors import SuiteError

ACUTEST_TABLE = "acutest_list_"
_ACUTEST = """#define main testlab_framework_main
#include "{name}"
#undef main
int main(int argc, char **argv) {{
    (void)acutest_list_;
    return testlab_framework_main(argc, argv);
}}
"""
_FIXTURES = {
    "setUp": re.compile("(?i)(test_)?set_?up"),
    "tearDown": re.compile("(?i)(test_)?tear_?down"),
}


class NoTestsError(SuiteError):
    """A file gives no column. That is only a warning if other files do."""

    @classmethod
    def of(cls, name: str) -> "NoTestsError":
        return cls(
            f"{name} has no test. testlab looked for a `main` that calls or checks the code under "
            "test, a TEST_LIST, and functions without parameters that are named like `test_push` "
            "or that check something."
        )


def with_main(sources: Sources, known: Sequence[Unit], name: str) -> tuple[Sources, Sequence[Unit]]:
    """The sources of a test program and their trees. `name` is that of the file of tests."""
    units = translate(sources, known)
    code = TestCode(sources, units)
    if code.public("main"):
        return sources, units
    unit = next(unit for unit in units if unit.file.name == name)
    included = posixpath.basename(name)
    if code.public(ACUTEST_TABLE):
        text = _ACUTEST.format(name=included)
    else:
        text = f'#include "{included}"\n{_main(code, unit)}'
    runner = File(f"{name.removesuffix('.c')}.main.c", text)
    sources = sources.joined(Sources((runner,), tests=frozenset([runner.name])))
    return sources, translate(sources, units)


def _main(code: TestCode, unit: Unit) -> str:
    """It runs each function that looks like a test, and that no other function mentions."""
    own = [function for function in unit.functions if function in code.functions]
    bare = [function for function in own if not function.parameters]
    fixtures = {
        role: next((function.name for function in bare if pattern.fullmatch(function.name)), "")
        for role, pattern in _FIXTURES.items()
    }
    helpers = {m.function for f in own for m in code.mentions(f) if m.function is not f}
    tests = [
        function
        for function in bare
        if function not in helpers and function.name not in fixtures.values()
        if is_named_as_test(function.name) or any(map(is_check, code.with_helpers(function)))
    ]
    if not tests:
        raise NoTestsError.of(unit.file.name)
    if "UNITY_FRAMEWORK_H" in unit.macros.bodies:
        return _for_unity(unit.file.name, tests, fixtures)
    before, after = (f"{name}();" if name else "" for name in fixtures.values())
    lines = [f"{before} if ({_failed(test)}) return 1; {after}" for test in tests]
    return "\n".join(["int main(void) {", *lines, "}\n"])


def _for_unity(file: str, tests: Sequence[FunctionDefinition], fixtures: dict[str, str]) -> str:
    """What Unity's own script would write."""
    lines = [
        f"void {role}(void) {{ {f'{name}();' if name else ''} }}"
        for role, name in fixtures.items()
        if name != role
    ]
    lines += ["int main(void) {", f"UnityBegin({c_string(file)});"]
    for test in tests:
        lines.append(f'UnityDefaultTestRun({test.name}, "{test.name}", {test.origin.extent.line});')
    return "\n".join([*lines, "return UNITY_END(); }\n"])


def _failed(test: FunctionDefinition) -> str:
    """C that runs a test and says whether it failed. Its last `return` shows what passing is."""
    call, last = f"{test.name}()", test.body.statements[-1:]
    match last:
        case [tree.Return(value=tree.Expression() as value)] if value.type.is_scalar:
            if is_constant(value):
                return f"{call} != ({Printer().expression(value)})"
            is_truth = isinstance(value, tree.Binary) or test.result == types.BOOL
            return f"!{call}" if is_truth else call
    return f"({call}, 0)"
