"""What a test gives to a program, and what is observed afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from testlab.c import libc, tree, types
from testlab.c.naming import symbols_in
from testlab.c.startup import hooks
from testlab.c.tree import FunctionDefinition, Node, Symbol
from testlab.c.types import Array, Pointer, Record, Type
from testlab.c.unit import Unit
from testlab.suites.calls import EntryCall
from testlab.suites.data_files import FILES, Files
from testlab.suites.reach import (
    Global,
    is_writable,
    public_globals,
    reachable,
    static_limits,
    written_globals,
)
from testlab.support.errors import LabError, UnsupportedError, unknown

TEXT = Pointer(types.CHAR.qualified())
NAMING_AN_ENTRY = 'with --entry NAME in a %%c line or a command, or entry="NAME" in tl.load'
SHOWN_BYTES = 16 << 10  # of one global, as in `runtime/values.c`


@dataclass(frozen=True)
class Interface:
    """A function is given its parameters. `main` is given `args` and `stdin`.

    A module has no entry, so only tests in C can test it.
    A call's arguments may also hold files and, for a function, standard input.

    `direct` names the parts of the behaviour that a bare expected value can mean: `return` (for
    `main`, the exit status), each parameter that can be written through, each global named as an
    output, and `stdout`. A parameter that was declared as an array has that array type here.
    """

    entry: str
    parameters: dict[str, Type]
    direct: dict[str, Type]
    outputs: tuple[str, ...] = ()
    enumerators: dict[str, int] = field(default_factory=dict, compare=False)
    units: tuple[Unit, ...] = field(default=(), compare=False, repr=False)
    own_files: Files = field(default_factory=dict, compare=False, repr=False)  # for every test
    support_names: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    refusal: LabError | None = field(default=None, compare=False, repr=False)  # of rows
    # C to follow each unit, in place of the usual harness.
    harnesses: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_module(self) -> bool:
        return not self.entry

    def need_entry(self) -> None:
        """Refuse a module, or an entry with types that rows cannot hold, and say what to do."""
        if self.refusal:
            raise type(self.refusal)(str(self.refusal))

    @cached_property
    def observed(self) -> dict[str, Type]:
        """Every part of the behaviour that a test can expect."""
        written = {name: found.symbol.type for name, found in self.globals.items()}
        rest = {self.stderr: TEXT, self.files_left: FILES, self.abort: types.BOOL}
        return self.direct | written | rest

    @cached_property
    def inputs(self) -> dict[str, Type]:
        """The parameters, and standard input if a function can read it."""
        return self.parameters | {self.stdin: TEXT} if self.reads_stdin else self.parameters

    @cached_property
    def named_types(self) -> dict[str, Type]:
        """Of all that a call is given, and all that is observed."""
        return {self.stdin: TEXT, self.files: FILES} | self.parameters | self.observed

    @cached_property
    def home(self) -> Unit:
        """The unit that holds the entry, or a module's first."""
        return self.units[0] if self.is_module else find_entry(self.units, self.entry)[0]

    @property
    def is_main(self) -> bool:
        return self.entry == "main"

    @property
    def results(self) -> tuple[str, ...]:
        """The parts that a bare expected value may mean. It needs no name if there is one."""
        if self.is_main:
            return ("stdout",)
        if "return" in self.direct:
            return ("return",)
        return tuple(name for name in self.direct if name != "stdout") or ("stdout",)

    # What the entry can reach

    @cached_property
    def reached(self) -> list[Node]:
        return reachable(self.units, self.entry)

    @cached_property
    def library_names(self) -> frozenset[str]:
        symbols = (node.symbol for node in self.reached if isinstance(node, tree.Name))
        names = {symbol.name for symbol in symbols if symbol.storage == "extern"}
        return (self.support_names | names) - libc.defined_names(self.units)

    @property
    def reads_stdin(self) -> bool:
        return not self.library_names.isdisjoint(libc.STDIN_READERS)

    @cached_property
    def reads_args(self) -> bool:
        """Whether the entry uses a parameter. `(void)argc;` is no use."""
        function = find_entry(self.units, self.entry)[1]
        nodes = list(function.body.walk())
        casts = (node for node in nodes if isinstance(node, tree.Cast))
        ignored = {cast.operand for cast in casts if cast.type == types.VOID}
        names = (node for node in nodes if isinstance(node, tree.Name) and node not in ignored)
        return any(name.symbol in function.parameters for name in names)

    @cached_property
    def uses_files(self) -> bool:
        return not self.library_names.isdisjoint(libc.FILE_FUNCTIONS)

    @cached_property
    def static_limits(self) -> dict[str, int]:
        return static_limits(self.reached)

    @cached_property
    def _written(self) -> dict[str, Global]:
        if self.is_main or self.outputs:
            return {}
        written = written_globals(self.reached)
        return {
            f"global.{name}" if name in self.parameters else name: found
            for name, found in public_globals(self.units).items()
            if name in written and not _is_constant(found.symbol.type)
        }

    @cached_property
    def globals(self) -> dict[str, Global]:
        """The public globals that a function may write, unless `outputs` names some."""
        return {name: found for name, found in self._written.items() if _is_shown(found)}

    @cached_property
    def hidden_globals(self) -> dict[str, Global]:
        """Those that a test cannot write down. A digest of each is compared."""
        return {name: found for name, found in self._written.items() if not _is_shown(found)}

    # If the program has a variable with one of our names, we use a name with a space instead.

    @cached_property
    def _taken(self) -> set[str]:
        defined = (found.symbol.name for unit in self.units for found in libc.unit_variables(unit))
        return {name.casefold() for name in (*self.parameters, *defined)}

    @cached_property
    def stdin(self) -> str:
        return "standard input" if "stdin" in self._taken and not self.is_main else "stdin"

    @cached_property
    def files(self) -> str:
        return "given files" if "files" in self._taken else "files"

    @cached_property
    def stderr(self) -> str:
        return "standard error" if "stderr" in self._taken else "stderr"

    @cached_property
    def files_left(self) -> str:
        return "files left" if "files" in self._taken else "files"

    @cached_property
    def abort(self) -> str:
        return "does abort" if "abort" in self._taken else "abort"

    # A test has one standard input and one folder, which its calls share.

    def stdin_of(self, calls: Sequence[EntryCall]) -> str:
        return "".join([str(call.arguments.get(self.stdin, "")) for call in calls])

    def given_files(self, calls: Sequence[EntryCall]) -> Files:
        files: Files = {}
        for call in calls:
            given: Any = call.arguments.get(self.files, {})
            files |= given
        return files

    def files_of(self, calls: Sequence[EntryCall]) -> Files:
        return self.own_files | self.given_files(calls)


def find_entry(units: Sequence[Unit], name: str) -> tuple[Unit, FunctionDefinition]:
    functions = {function.name: (unit, function) for unit in units for function in unit.functions}
    if name not in functions:
        raise LabError(unknown("entry", name, functions))
    return functions[name]


def _likely_entries(units: Sequence[Unit]) -> list[str]:
    """`main`, else the functions of the units' own files that no other uses, else all."""
    functions = {function.name: (unit, function) for unit in units for function in unit.functions}
    if "main" in functions:
        return ["main"]
    used = _used_functions(units)
    own = [name for name, (unit, f) in functions.items() if f.origin.extent.file is unit.file]
    return [name for name in own if name not in used] or list(functions)


def _used_functions(units: Sequence[Unit]) -> set[str]:
    """The functions that are named anywhere but in their own bodies."""
    used = {hook.name for hook in hooks(units)}
    for item in (item for unit in units for item in unit.items):
        own = item.symbol if isinstance(item, FunctionDefinition) else None
        functions = (symbol for symbol in symbols_in(item) if symbol.kind == "function")
        used |= {function.name for function in functions if function is not own}
    return used


def describe(units: Sequence[Unit], entry: str | None, outputs: Sequence[str]) -> Interface:
    """With `None`, the entry is the evident one. With "", or if none is evident, it is a module."""
    choices = _likely_entries(units)
    if not choices:
        raise LabError(f"{units[0].file.name} defines no function, so there is nothing to test.")
    refusal = LabError(
        f"Say which function to test, {NAMING_AN_ENTRY}. The choices are: {', '.join(choices)}."
    )
    if entry or (entry is None and len(choices) == 1):
        try:
            return _with_entry(units, entry or choices[0], outputs)
        except UnsupportedError as error:
            refusal = error  # tests in C can still call it
    if outputs:
        raise refusal
    return Interface(entry or "", {}, {"stdout": TEXT}, units=tuple(units), refusal=refusal)


def _with_entry(units: Sequence[Unit], entry: str, outputs: Sequence[str]) -> Interface:
    unit, function = find_entry(units, entry)
    parameters: dict[str, Type] = {"args": Pointer(TEXT), "stdin": TEXT}
    observed: dict[str, Type] = {"return": types.INT}
    if function.name != "main":
        parameters = {symbol.name: symbol.as_array or symbol.type for symbol in function.parameters}
        observed = {name: type for name, type in parameters.items() if is_writable(type)}
        if function.result.unqualified() != types.VOID:
            observed = {"return": function.result} | observed
    for name in outputs:
        if name in parameters:
            raise LabError(f"The output {name!r} is also a parameter of {function.name}.")
        observed[name] = _global(unit, name).type
    for name, type in (parameters | observed).items():
        if problem := _unsupported(type, is_input=name in parameters):
            what = "result" if name == "return" else f"`{name}`"
            message = (
                f"testlab cannot pass or compare {problem}, as in {function.name}'s {what}. "
                "Write tests in C for it. Give them in a cell that starts with %%c --for PROGRAM, "
                'with --tests FILE.c in a command, or with program.suite("FILE.c")'
            )
            raise UnsupportedError(function.origin.extent.point(message))
    symbols = unit.scopes.globals.values()
    enumerators = {symbol.name: symbol.value for symbol in symbols if symbol.value is not None}
    observed["stdout"] = TEXT
    return Interface(function.name, parameters, observed, tuple(outputs), enumerators, tuple(units))


def _global(unit: Unit, name: str) -> Symbol:
    symbols = (declarator.symbol for item in unit.declarations for declarator in item.declarators)
    variables = {symbol.name: symbol for symbol in symbols if symbol.kind == "variable"}
    if name not in variables:
        raise LabError(unknown("output", name, variables))
    return variables[name]


def _is_constant(type: Type) -> bool:
    leaf = types.innermost(type)
    return leaf.const and not is_writable(leaf)


def _is_shown(found: Global) -> bool:
    type = found.symbol.type
    return not _unsupported(type, is_input=False) and _bytes_on_wire(type) <= SHOWN_BYTES


def _bytes_on_wire(type: Type) -> int:
    """At least. What a pointer leads to is not known before the run."""
    match type:
        case Array(element=types.CHAR):
            return 8 + (type.length or 0)
        case Array():
            return 8 + (type.length or 0) * _bytes_on_wire(type.element)
        case Record():
            return sum(_bytes_on_wire(field.type) for field in type.fields())
    return 8


def is_opaque(type: Type) -> bool:
    """Whether it is a struct that only its own library can read."""
    if not isinstance(type, Record):
        return False
    return type.layout.fields is None or "FILE" in str(type) or "jmp_buf" in str(type)


def _unsupported(type: Type, *, is_input: bool, seen: tuple[Type, ...] = ()) -> str | None:
    """What it is about the type that a test cannot write down."""
    inside: list[Type] = []
    match type:
        case _ if type in seen or type.is_arithmetic:
            return None
        case Pointer(target=types.Function()):
            return f"a pointer to a {type.target}"
        case Pointer(target=types.Void()):
            return f"a pointer to {type.target}"
        case Pointer():
            inside = [type.target]
        case Array() if type.sized or (is_input and not seen):
            inside = [type.element]
        case Array():
            return "an array of unknown length"
        case Record() if type.layout.keyword == "union":
            return "a union"
        case Record() if is_opaque(type):
            return f"the opaque type {type}"
        case Record():
            inside = [field.type for field in type.layout.fields or []]
        case _:
            return str(type)
    problems = (_unsupported(part, is_input=is_input, seen=(*seen, type)) for part in inside)
    return next(filter(None, problems), None)
