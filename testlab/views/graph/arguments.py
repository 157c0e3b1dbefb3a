"""Arguments as a person types them. They are parsed as data, and never evaluated."""

import ast
import re
import shlex
import warnings

from testlab.c import types
from testlab.c.source import decode, printable
from testlab.suites.c_tests import CTest
from testlab.suites.calls import Test
from testlab.suites.interface import Interface
from testlab.suites.written import make_call
from testlab.support.errors import SuiteError

MAX_TYPED = 10_000  # characters
NAMES = {"NULL": None, "null": None, "true": True, "false": False}
LIMITS = {"INT_MAX": types.INT.max, "INT_MIN": types.INT.min, "inf": float("inf")}
_ESCAPE = re.compile(r"\\(?:x(?P<hex>[89a-fA-F][0-9a-fA-F])|(?P<octal>[23][0-7]{2})|.)")
ADVICE = "Type values with commas between them, such as 3, -1.5, 'c', \"text\", [1, 2]."


def typed_test(interface: Interface, arguments: str, stdin: str = "") -> Test:
    if interface.is_main:
        return Test("typed", (make_call(interface, (), {"args": arguments, "stdin": stdin}),))
    return Test("typed", (make_call(interface, *parse_arguments(arguments)),))


def as_typed(interface: Interface, test: Test) -> tuple[str, str]:
    """The texts that `typed_test` reads as this test. They are empty if there are none."""
    if isinstance(test, CTest):
        return "", ""
    further = [name for name in test.calls[0].arguments if name not in interface.parameters]
    if len(test.calls) > 1 or (further and interface.is_main):
        return "", ""
    if not all(name.isidentifier() for name in further):
        return "", ""
    texts = [repr(test.arguments[name]) for name in interface.parameters]
    texts += [f"{name}={test.arguments[name]!r}" for name in further]
    arguments, stdin = ", ".join(texts), ""
    arguments = _ESCAPE.sub(lambda e: rf"\u00{e['hex']}" if e["hex"] else e[0], arguments)
    if interface.is_main:
        words = test.arguments["args"]
        assert isinstance(words, list)
        arguments, stdin = shlex.join(map(str, words)), str(test.arguments["stdin"])
    fits = len(arguments) + len(stdin) <= MAX_TYPED
    return (printable(arguments), printable(stdin)) if fits else ("", "")


def parse_arguments(text: str) -> tuple[list[object], dict[str, object]]:
    """The positional and the named values.

    >>> parse_arguments("-3, {1, 2}, NULL, colour=RED")
    ([-3, [1, 2], None], {'colour': 'RED'})
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes that only C has
            call = ast.parse(f"f({_ESCAPE.sub(_as_byte, text)}\n)", mode="eval").body
        match call:
            case ast.Call(func=ast.Name()) if all(keyword.arg for keyword in call.keywords):
                named = {str(keyword.arg): _value(keyword.value) for keyword in call.keywords}
                if len(named) == len(call.keywords):
                    return [*map(_value, call.args)], named
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise SuiteError(f"Cannot read these arguments. {ADVICE}")


def _as_byte(escape: re.Match[str]) -> str:
    r"""In C, "\xff" is one byte. Python would read it as a letter, which takes two."""
    if not (escape["hex"] or escape["octal"]):
        return escape[0]
    byte = int(escape["hex"], 16) if escape["hex"] else int(escape["octal"], 8)
    return repr(decode(bytes([byte])))[1:-1]


def _value(node: ast.expr | None) -> object:
    match node:
        case ast.Constant():
            return node.value
        case ast.Name():  # any other name is an enumerator's
            return (NAMES | LIMITS).get(node.id, node.id)
        case ast.List() | ast.Tuple() | ast.Set():
            return [*map(_value, node.elts)]
        case ast.Dict() if all(node.keys):
            fields = zip(node.keys, node.values, strict=True)
            return {str(_value(name)): _value(value) for name, value in fields} or []
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            number = _value(node.operand)
            if isinstance(number, int | float):
                return -number if isinstance(node.op, ast.USub) else number
    assert node is not None
    raise SuiteError(f"{ast.unparse(node)} is not a plain value. {ADVICE}")
