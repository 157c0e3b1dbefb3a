"""Write the C that reads a test's arguments, calls the entry and reports what can be observed."""

from collections.abc import Mapping, Sequence

from testlab.c import tree, types
from testlab.c.startup import hooks
from testlab.c.tree import FunctionDefinition
from testlab.c.types import Array, Integer, Pointer, Real, Record, Type
from testlab.c.unit import Unit
from testlab.running.native.instrumenter.homes import c_string
from testlab.running.wire import as_passed
from testlab.suites.interface import Interface, is_opaque
from testlab.suites.reach import public_globals
from testlab.suites.values import is_text

_MAIN = """
void testlab_test(void) {{
    int testlab_argc = testlab_get_integer();
    char **testlab_argv = testlab_get_words(testlab_argc);
    testlab_exit({call});
}}"""
_FUNCTION = """
void testlab_test(void) {{
    for (long testlab_calls = testlab_get_integer(); testlab_calls; testlab_calls--) {{
        {before}
        {call}
        testlab_end_call(1);
        {after}
    }}
}}"""
# The copy knows which of its fields are unset, and what it leads to is not leaked.
_HELD_RESULT = """__auto_type testlab_got = {call};
        __typeof__(testlab_got) *testlab_held = testlab_hold(&testlab_got, sizeof testlab_got);
#define testlab_result (*testlab_held)"""


def harness(interface: Interface, function: FunctionDefinition) -> str:
    """The text that follows the unit which holds the entry."""
    writer, returned = HarnessWriter(limits=interface.static_limits), []
    always = "testlab_put_errors(); testlab_put_files();"
    for name in interface.outputs:
        always += writer.observe(f"TESTLAB_GLOBAL({name})", interface.direct[name])
    if "return" in interface.direct:
        returned.append(writer.observe("testlab_result", interface.direct["return"]))
    for number, (name, declared) in enumerate(interface.parameters.items()):
        variable, type = f"testlab_argument{number}", as_passed(declared)
        if name in interface.direct:
            whole = f"testlab_put_block({variable});"
            returned.append(whole if is_text(type) else writer.observe(variable, type))
    for number in range(len(interface.globals | interface.hidden_globals)):
        returned.append(f"void testlab_put_global{number}(void); testlab_put_global{number}();")
    return around(interface, function, writer, always, "\n".join(returned))


def reporters(interface: Interface, units: Sequence[Unit], position: int) -> str:
    """The text that follows each unit. It reports the globals whose types only that unit knows.

    The units may be those of another version of the program, which lacks some.
    """
    writer, functions = HarnessWriter("global", interface.static_limits), []
    defined = public_globals(units)
    wanted = interface.globals | interface.hidden_globals
    for number, (name, (symbol, _)) in enumerate(wanted.items()):
        own = defined.get(symbol.name)
        if (own.unit if own else units[0]) is not units[position]:
            continue
        body = "testlab_put_missing_global();"
        if own and str(own.symbol.type) == str(symbol.type):
            body = _global(writer, own.symbol, is_shown=name in interface.globals)
        functions.append(f"void testlab_put_global{number}(void) {{ {body} }}\n")
    return "\n".join([*writer.functions(), *functions])


def hook_callers(units: Sequence[Unit], position: int) -> str:
    """Text to follow a unit, by which others can call its constructors and destructors."""
    return "".join(
        f"void testlab_hook{number}(void) {{ ((void (*)(void)){hook.name})(); }}\n"
        for number, hook in enumerate(hooks(units))
        if hook.unit == position
    )


def hook_registration(units: Sequence[Unit]) -> tuple[str, str]:
    """Functions that call all of those, and the statements that give them to the runtime."""
    definitions = statements = ""
    for stage, is_last in (("destructor", True), ("constructor", False)):
        numbers = [number for number, hook in enumerate(hooks(units)) if hook.stage == stage]
        if numbers:
            in_order = sorted(numbers, reverse=is_last)
            calls = "".join(f"void testlab_hook{n}(void); testlab_hook{n}(); " for n in in_order)
            definitions += f"static void testlab_{stage}s(void) {{ {calls}}}\n"
            statements += f"testlab_hook(testlab_{stage}s, {is_last:d}); "
    return definitions, statements


def _global(writer: "HarnessWriter", symbol: tree.Symbol, *, is_shown: bool) -> str:
    lvalue, type = f"TESTLAB_GLOBAL({symbol.name})", symbol.type
    body = writer.put(lvalue, type)
    if not is_shown and body and isinstance(types.innermost(type), Integer):
        body = f"testlab_put_bytes(&{lvalue}, sizeof {lvalue});"
    return f"testlab_begin_global({int(is_shown)}); {body} testlab_end_global();"


def around(
    interface: Interface,
    function: FunctionDefinition,
    writer: "HarnessWriter",
    always: str,
    after: str,
) -> str:
    """A harness that reports `always` at the end of each call, and `after` if it has returned."""
    test = (
        _MAIN.format(call=main_call(function))
        if interface.is_main
        else _function(interface, writer, after)
    )
    return "\n".join([*writer.functions(), f"void testlab_put_outputs(void) {{ {always} }}", test])


def main_call(function: FunctionDefinition) -> str:
    """C that calls `main` and gives the exit status."""
    arguments = ["testlab_argc", "(void *)testlab_argv", "(void *)(testlab_argv + testlab_argc)"]
    call = f"main({', '.join(arguments[: len(function.parameters)])})"
    return call if isinstance(function.result, Integer) else f"({call}, 0)"


def _function(interface: Interface, writer: "HarnessWriter", after: str) -> str:
    before, arguments = [], []
    for number, (name, declared) in enumerate(interface.parameters.items()):
        variable, type = f"testlab_argument{number}", as_passed(declared)
        before.append(f"{spell(type)} {variable} = {{0}}; {writer.get(variable, type)}")
        arguments.append(f"(void *){variable}" if isinstance(type, Pointer) else variable)
        if isinstance(type, Pointer):
            words = c_string(f"the argument `{name}`")
            before.append(f"testlab_name_argument({variable}, sizeof *{variable}, {words});")
        if isinstance(type, Pointer | Record):
            before.append(f"testlab_hold(&{variable}, sizeof {variable});")
    call, result = f"{interface.entry}({', '.join(arguments)})", interface.direct.get("return")
    if result and result.unqualified() == types.BOOL:  # any other type shows a missing result
        call = f"TESTLAB_RESULT(1, {call})"
    if isinstance(result, Pointer | Record):
        call = _HELD_RESULT.format(call=call)
    elif result:
        call = f"__auto_type testlab_result = {call};"
    else:
        call += ";"
    return _FUNCTION.format(before="\n".join(before), call=call, after=after)


def _can_read(type: Type) -> bool:
    if isinstance(type, Record):
        return type.layout.keyword == "struct" and not is_opaque(type)
    return type.is_scalar or (isinstance(type, Array) and type.sized)


def spell(type: Type) -> str:
    if isinstance(type, Pointer):
        return f"__typeof__({spell(type.target)} *)"
    if isinstance(type, Array):
        return f"__typeof__({spell(type.element)}[{type.length}])"
    return str(type)


class HarnessWriter:
    """Statements that fill an object from the input (`get`) or report it (`put`).

    A named struct gets a function for each, since it may point to its own kind. Without `limits`,
    a pointer into static storage leads to one element.
    """

    def __init__(self, prefix: str = "", limits: Mapping[str, int] | None = None) -> None:
        self._prefix, self._limits = prefix, limits
        self._names: dict[tuple[str, types.Layout], str] = {}
        self._bodies: list[str] = []
        self._loops = 0

    def functions(self) -> list[str]:
        return [f"static void {name}(void *);" for name in self._names.values()] + self._bodies

    def observe(self, lvalue: str, type: Type) -> str:
        return f"testlab_forget_pointers(); {self.put(lvalue, type)}"

    def get(self, lvalue: str, type: Type) -> str:
        match type:
            case Integer() | Real():
                kind = "integer" if isinstance(type, Integer) else "real"
                return f"*({type} *)&{lvalue} = testlab_get_{kind}();"  # even if it is const
            case Record():
                return self._record("get", lvalue, type)
            case Array() if is_text(type):
                return f"testlab_get_text({lvalue});"
            case Array():
                return self._loop("get", "testlab_get_integer()", lvalue, type.element)
        assert isinstance(type, Pointer)
        return (
            "{ long testlab_room = testlab_get_integer(); if (testlab_room >= 0) { "
            f"*(void **)&{lvalue} = testlab_argument(testlab_room * sizeof *{lvalue}); "
            f"{self.get(lvalue, Array(type.target, None))} }} }}"
        )

    def put(self, lvalue: str, type: Type) -> str:
        """What cannot be compared, such as a union, is passed over."""
        match type:
            case Integer():
                return f"testlab_put_integer({lvalue});"
            case Real():
                return f"testlab_put_real_at(&{lvalue}, sizeof {lvalue}, {lvalue});"
            case Record() if _can_read(type):
                return self._record("put", lvalue, type)
            case Array(sized=True):
                length = f"(long)(sizeof {lvalue} / sizeof *{lvalue})"
                if is_text(type):
                    return f"testlab_put_text((void *){lvalue}, {length});"
                elements = self._loop("put", length, lvalue, type.element)
                return f"testlab_put_integer({length}); {elements}"
            case Pointer() if is_text(type):
                return f"testlab_put_string({lvalue});"
            case Pointer() if _can_read(type.target):
                return self._loop("put", self._count(lvalue, type.target), lvalue, type.target)
            case Pointer():
                return f"testlab_put_integer({lvalue} != 0);"
        return ""

    def put_part(self, lvalue: str, type: Type) -> str:
        """An element or a field, which may be unset."""
        place = f"&{lvalue}, sizeof {lvalue}"
        if isinstance(type, Integer):
            return f"testlab_put_integer_at({place}, {lvalue});"
        if isinstance(type, Pointer):
            return f"if (!testlab_put_unset({place})) {{ {self.put(lvalue, type)} }}"
        return self.put(lvalue, type)

    def _count(self, lvalue: str, target: Type) -> str:
        most = 1 if self._limits is None else self._limits.get(str(target), -1)
        may_recur = int(isinstance(target, Record))
        return f"testlab_put_elements({lvalue}, sizeof *{lvalue}, {may_recur}, {most})"

    def _loop(self, verb: str, count: str, lvalue: str, element: Type) -> str:
        self._loops += 1
        i, n = f"testlab_i{self._loops}", f"testlab_n{self._loops}"
        body = (self.get if verb == "get" else self.put_part)(f"{lvalue}[{i}]", element)
        return f"for (long {i} = 0, {n} = {count}; {i} < {n}; {i}++) {{ {body} }}"

    def _record(self, verb: str, lvalue: str, type: Record) -> str:
        if type.layout.name is None:
            return self._fields(verb, lvalue, type)
        key = verb, type.layout
        if key not in self._names:
            name = self._names[key] = f"testlab_{self._prefix}{verb}{len(self._names)}"
            body = self._fields(verb, f"(*({type} *)testlab_p)", type)
            self._bodies.append(f"static void {name}(void *testlab_p) {{ {body} }}")
        return f"{self._names[key]}((void *)&{lvalue});"

    def _fields(self, verb: str, lvalue: str, type: Record) -> str:
        statements = []
        for field in type.layout.fields or []:
            member = f"{lvalue}.{field.name}"
            if not field.name:
                if isinstance(field.type, Record) and _can_read(field.type):
                    statements.append(self._fields(verb, lvalue, field.type))
            elif verb == "put":
                put = self.put_part if field.bits is None else self.put
                statements.append(put(member, field.type))
            elif field.bits is None:
                statements.append(self.get(member, field.type))
            else:
                statements.append(f"{member} = testlab_get_integer();")
        return "\n".join(statements)
