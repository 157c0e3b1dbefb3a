"""Put the chosen scripts in a file of tests: give each its assertions and a name."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import compress
from operator import getitem
from typing import Any
from weakref import WeakKeyDictionary

from testlab.c.source import File, encode
from testlab.c.types import Integer, Pointer, Record, Type
from testlab.generation.modules.callbacks import COUNTERS
from testlab.generation.modules.checks import Fact, NotNull
from testlab.generation.modules.public import Module
from testlab.generation.modules.scripts import FILE_NAMES, Callback, Held, Output, ScriptStep
from testlab.generation.modules.search import ScriptRun
from testlab.generation.modules.sharing import Helpers
from testlab.generation.modules.sights import ABORTED, RESULT
from testlab.generation.modules.writing import Body
from testlab.generation.search.random_texts import STRAY
from testlab.programs.c_writing.frame import FileFrame
from testlab.programs.c_writing.literals import literal
from testlab.suites.c_tests import TestFile
from testlab.suites.suite import Suite
from testlab.support.errors import CompileError, LabWarning, warn
from testlab.support.wording import few_names

_MOST_CHECKS = 8  # of one call, beyond those that a goal needs
_LONGEST_WORDS = 24
# The driver's `rand`, in the runtime's library.c, gives the same numbers.
_FIXED_RAND = """\
/* These take the place of the library's, so that each test draws the same numbers. */
int rand(void)
{
    static long long state = 123456789;
    state = state * 48271 % 2147483647;
    return (int)state;
}

void srand(unsigned seed)
{
    (void)seed;
}
"""

NewTest = tuple[ScriptRun, Collection[Fact]]  # with the checks that it must have
_written: WeakKeyDictionary[TestFile, Sequence[NewTest]] = WeakKeyDictionary()


def with_new_tests(given: Suite, tests: Sequence[NewTest]) -> Suite:
    """The given tests, and a new file. That takes in a file which an earlier call has made."""
    if not tests:
        return given
    program, earlier = tests[0][0].module.program, given.generated_file
    if earlier and earlier in _written and _written[earlier][0][0].module.program is program:
        tests = [*_written[earlier], *tests]
        given = given.only({test.name for test in given.c_tests if test.file != earlier})
    while True:
        new = _read_back(given, tests)
        passed = [result.has_passed for result in program.results(new)]
        if all(passed) or len(passed) != len(tests):
            break
        tests = list(compress(tests, passed))  # the others rest on what only the driver allows
        if not tests:
            return given
    _written[new.test_files[0]] = tests
    called = (step.function for run, _ in tests if run.leaks for step in run.script.steps)
    if leaky := list(dict.fromkeys(called)):
        warn(LabWarning(f"No way was found to call these without a leak: {few_names(leaky, 10)}."))
    return given + new


def _read_back(given: Suite, tests: Sequence[NewTest]) -> Suite:
    program = tests[0][0].module.program
    # The warnings would be about tests that nobody wrote.
    with warnings.catch_warnings(action="ignore", category=LabWarning):
        try:
            return program.suite([_file(given, tests, includes_source=False)])
        except CompileError:  # the header lacks something
            return program.suite([_file(given, tests, includes_source=True)])


def _file(given: Suite, tests: Sequence[NewTest], *, includes_source: bool) -> File:
    module = tests[-1][0].module
    frame = FileFrame(module.program, given.test_files)
    frame.includes_source = includes_source
    frame.taken |= {*given.names, *COUNTERS}
    helpers, bodies, names = Helpers(frame, [run for run, _ in tests]), [], []
    for run, needed in tests:
        checks = _checks(run, needed)
        bodies.append(Body(run, checks, frame, helpers).lines())
        names.append(_name(run, checks))
    if any(COUNTERS[0] in line for lines in [*bodies, helpers.definitions] for line in lines):
        helpers.definitions.insert(0, f"static long {', '.join(COUNTERS)};\n")
    called = {step.function for run, _ in tests for step in run.script.steps}
    if module.draws and any("rand" in module.effects.names(name) for name in called):
        helpers.definitions.insert(0, _FIXED_RAND)
    functions = dict(zip(frame.function_names(names), bodies, strict=True))
    return frame.file(functions, _free_name(given, module.program.name), helpers.definitions)


def _free_name(given: Suite, stem: str) -> str:
    taken, name = {file.name for file in given.test_files}, f"test_{stem}_generated"
    while f"{name}.c" in taken:
        name += "_more"
    return f"{name}.c"


def _checks(run: ScriptRun, needed: Collection[Fact]) -> list[Fact]:
    """Those that are needed, and what a reader expects: the results of the last call.

    If that gives nothing, the call before it is checked too.
    """
    chosen = list(needed)
    for number in reversed(range(len(run.script.steps))):
        own = [check for check in run.checks if check.step == number]
        parameters = run.module.functions[run.script.steps[number].function].parameters
        handles = [position for position, parameter in enumerate(parameters) if parameter.handle]
        direct = [
            check for check in own if _is_telling(run, check) and check.subject not in handles
        ]
        direct = [check for check in direct if not (chosen and check.value is NotNull)]
        chosen += (direct or ([] if chosen else own))[:_MOST_CHECKS]
        if chosen:
            break
    steps = {check.step for check in chosen}
    chosen += [
        c
        for c in run.checks
        if c.step in steps and c.subject == RESULT and c.type.is_arithmetic and not c.path
    ]
    return [check for check in run.checks if any(check is other for other in chosen)]


def _is_telling(run: ScriptRun, check: Fact) -> bool:
    """Not so an argument that is as it was given, a global that is 0, or an empty output."""
    if not isinstance(check.subject, int):
        return check.subject == RESULT or bool(check.value)
    given = run.script.steps[check.step].arguments[check.subject]
    try:
        return bool(reduce(getitem, check.path, given) != check.value)
    except (TypeError, LookupError):
        return True


def _name(run: ScriptRun, checks: Sequence[Fact]) -> str:
    """Such as `pop_after_push_gives_7`, or `insert_of_3_1_2`."""
    module, steps = run.module, run.script.steps
    at = min(max((check.step for check in checks), default=len(steps)), len(steps) - 1)
    name, words = steps[at].function, [steps[at].function]
    makers = {maker for handle in module.handles for maker in handle.makers}
    changes = [step.function for step in steps[:at] if step.function not in makers]
    alike = [step for step in steps[: at + 1] if step.function == name]
    shown = alike if set(changes) == {name} else [steps[at]]
    text = "_".join(word for step in shown for word in _arguments(module, step) if word)
    if 0 < len(text) <= _LONGEST_WORDS:
        words += [text] if name.endswith("_of") else ["of", text]
    elif len(shown) > 1:
        words.append(_times(len(shown)))
    if others := [change for change in changes if change != name]:
        prefix = name.partition("_")[0] + "_"
        is_shared = all(other.startswith(prefix) for other in module.functions)
        words += ["after", others[-1].removeprefix(prefix if is_shared else "")]
        words.append(_times(others.count(others[-1])))
    elif not (text or changes) and module.functions[name].handles:
        words.append("when_new")
    results = [check for check in checks if check.step == at and check.subject == RESULT]
    if run.before:
        words.append("aborts" if run.checks[0].value == ABORTED else "exits")
    elif len(results) == 1 and not results[0].path:
        text = _words(results[0].value, results[0].type)
        words += ["gives", text] if 0 < len(text) <= _LONGEST_WORDS // 2 else []
    return "_".join(filter(None, words))


def _times(count: int) -> str:
    return {1: "", 2: "twice"}.get(count, f"{count}_times")


def _arguments(module: Module, step: ScriptStep) -> Iterator[str]:
    parameters = module.functions[step.function].parameters
    lengths = {length for parameter in parameters for length in parameter.lengths}
    for position, (parameter, argument) in enumerate(zip(parameters, step.arguments, strict=True)):
        if position not in lengths and argument not in FILE_NAMES:
            is_one = parameter.is_single and isinstance(argument, list)
            yield _words(argument[0] if is_one else argument, parameter.type)


def _words(value: Any, type: Type) -> str:
    if value is None:
        return "null"
    if isinstance(value, dict) and isinstance(type, Record):
        return "_".join(filter(None, (_words(value[f.name], f.type) for f in type.fields())))
    if isinstance(value, Held | Output | Callback | dict | tuple) or callable(value):
        return ""
    if isinstance(value, list):
        return "one_item" if len(value) == 1 else f"{len(value)}_items"
    if isinstance(value, str) and not isinstance(type, Integer):
        return _text_words(value)
    type = type.target if isinstance(type, Pointer) else type
    text = literal(value, type).removesuffix("f" if "." in str(value) else "").removesuffix(".0")
    text = re.sub(r"^-", "minus_" if value else "", text).replace(".", "_point_").lower()
    return re.sub(r"\W", "", text) if re.search("[a-z0-9]", text) else "symbol"


def _text_words(text: str) -> str:
    if STRAY.search(text):
        return f"stray_byte_{encode(text)[0]}" if len(text) == 1 else "stray_bytes"
    if len(text) > _LONGEST_WORDS // 2:
        return f"{len(text)}_characters"
    if re.fullmatch(r"[A-Za-z0-9]+( [A-Za-z0-9]+)*", text):
        return text.replace(" ", "_")
    if not text.strip():
        return "blanks" if text else "empty"
    return unicodedata.name(text, "symbol").lower() if len(text) == 1 else "symbols"
