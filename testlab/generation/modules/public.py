"""A module as its tests see it: its public functions, its handles and its state."""

import errno
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from testlab.c import libc, rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.naming import callee_name
from testlab.c.startup import hooks
from testlab.c.tree import FunctionDefinition, Symbol
from testlab.c.types import Array, Pointer, Record, Type
from testlab.c.unit import nodes_of
from testlab.generation.modules.callbacks import callbacks_for
from testlab.generation.modules.effects import PointerEffects, PointerUse, target_name
from testlab.generation.modules.handles import Handle, find_handles, has_pointers, links_of
from testlab.generation.modules.parameters import Parameter, pair_lengths
from testlab.generation.search.roles import PointerUsage
from testlab.programs.program import Program
from testlab.suites.reach import is_writable, public_globals
from testlab.suites.suite import Suite

_OUTPUT = re.compile(r"(?i)^out|result|^buf|^de?st")
_BYTE = types.basic_type(["unsigned", "char"])
_PRINTERS = {"printf", "vprintf", "puts", "putchar", "stdout", "__stdoutp"}
_ANY_STREAM = {"fgets", "fscanf", "fgetc", "getc", "fread", "getline", "getdelim", "read"}
_STDIN_READERS = {*libc.STDIN_READERS, "stdin", "__stdinp"} - _ANY_STREAM
_CHANCE = {"random", "drand48", "time", "clock", "gettimeofday", "clock_gettime", "getpid"}


@dataclass(eq=False)
class PublicFunction:
    definition: FunctionDefinition
    unit: int
    parameters: list[Parameter]
    gives: Handle | None  # as its result
    updates: int | None  # the parameter that its result replaces, as in `tree = insert(tree, 1)`
    is_steady: bool  # whether it does without the time, and without chance that a test cannot fix

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def result(self) -> Type:
        return self.definition.result.unqualified()

    @property
    def handles(self) -> list[Handle]:
        return [parameter.handle for parameter in self.parameters if parameter.handle]


class Module:
    def __init__(self, program: Program, given: Suite | None = None) -> None:
        self.program, self.effects = program, PointerEffects(program)
        tested = [program.test_program(file) for file in given.test_files] if given else []
        # Whether a given test includes a .c file, and so can reach what is static.
        self.is_open = any(not {*program.sources.units} <= {*own.sources.units} for own in tested)
        codes = (own.found_tests.code for own in tested)
        nodes = (node for code in codes for f in code.functions for node in f.walk())
        self._named = {program.entry, *map(callee_name, nodes)} & self.effects.definitions.keys()
        self._usage = PointerUsage(program.units)
        declared = _declared_in_headers(program)
        self.has_header = bool(declared)
        definitions = dict(self._public(declared))
        self.hidden = _hidden_structs(program, has_header=self.has_header)
        self.handles = find_handles(list(definitions), self.effects, self.hidden)
        self.functions: dict[str, PublicFunction] = {}
        self.left_out: dict[str, str] = {}  # the functions that no script can call, and why
        for definition, unit in definitions.items():
            function = self._function(definition, unit)
            problems = filter(None, map(self._problem, function.parameters))
            if problem := next(problems, ""):
                self.left_out[function.name] = problem
            else:
                self.functions[function.name] = function
        symbols = (node.symbol for node in self.nodes() if isinstance(node, tree.Declarator))
        lasting = (s for s in symbols if s.kind == "variable" and not s.is_automatic)
        self.state = {symbol.name for symbol in lasting if self._is_changed(symbol)}
        self.globals = [  # those that a test can check, each with the number of its unit
            (symbol, program.units.index(unit))
            for name, (symbol, unit) in public_globals(program.units).items()
            if name in self.state and (name in declared or not self.has_header)
            if self.can_see(symbol.type)
        ]

    def nodes(self) -> Iterator[tree.Node]:
        return nodes_of(self.program.units)

    @cached_property
    def destructors(self) -> set[str | None]:
        return {handle.destructor for handle in self.handles if handle.is_pointer}

    @cached_property
    def sets_errno(self) -> bool:
        targets = (n.left for n in self.nodes() if isinstance(n, tree.Binary) and n.operator == "=")
        return any(target.origin.extent.text == "errno" for target in targets)

    @cached_property
    def counts_callbacks(self) -> bool:
        """Whether it may be given a callback that has no result, and so counts its calls."""
        parameters = (p for function in self.functions.values() for p in function.parameters)
        given = (callbacks_for(p.type) for p in parameters if p.role == "callback")
        return any(codes[0].name == "record_call" for codes in given)

    @cached_property
    def library_names(self) -> set[str]:
        used = {name for unit in self.program.units for name in unit.external}
        return (used | self.program.interface.support_names) - self._defined

    @property
    def uses_files(self) -> bool:
        return not self.library_names.isdisjoint(libc.FILE_FUNCTIONS)

    @property
    def draws(self) -> bool:
        """Whether its tests can take the place of the library's `rand` and `srand`."""
        return "rand" in self.library_names and "srand" not in self.effects.definitions

    def opens_files(self, function: str) -> bool:
        return not (self.effects.names(function) - self._defined).isdisjoint(libc.FILE_FUNCTIONS)

    def reads_stdin(self, function: str) -> bool:
        return not (self.effects.names(function) - self._defined).isdisjoint(_STDIN_READERS)

    def complains(self, function: str) -> bool:
        return not self.effects.names(function).isdisjoint({"stderr", "__stderrp", "perror"})

    def prints(self, function: str) -> bool:
        return not self.effects.names(function).isdisjoint(_PRINTERS)

    def error_name(self, number: int) -> str:
        """The macro by which the module sets `errno` to this number."""
        writes = (n for n in self.nodes() if isinstance(n, tree.Binary) and n.operator == "=")
        texts = (n.right.origin.extent.text for n in writes if constant_value(n.right) == number)
        return next((text for text in texts if hasattr(errno, text)), str(number))

    @cached_property
    def has_namesakes(self) -> bool:
        """Whether two units have different static functions of one name."""
        functions = (function for unit in self.program.units for function in unit.functions)
        return len({f.origin.extent for f in functions}) > len(self.effects.definitions)

    @cached_property
    def called_indirectly(self) -> set[str]:
        """The functions that may run through a pointer, and so during any call."""
        called = {node.callee for node in self.nodes() if isinstance(node, tree.Call)}
        names = (node for node in self.nodes() if isinstance(node, tree.Name))
        taken = {n.symbol.name for n in names if n.symbol.kind == "function" and n not in called}
        taken |= {hook.name for hook in hooks(self.program.units)}
        return set().union(*map(self.effects.names, taken))

    @cached_property
    def constants(self) -> set[str]:
        symbols = [node.symbol for node in self.nodes() if isinstance(node, tree.Declarator)]
        variables = (s for s in symbols if not (s.is_automatic or types.innermost(s.type).const))
        return {symbol.name for symbol in symbols} - {symbol.name for symbol in variables}

    def callers(self, name: str = "") -> list[str]:
        """The functions that a test could call: all, or those that may lead to this one."""
        public = (
            f for f in self.effects.definitions.values() if self.is_open or self._is_callable(f)
        )
        return [f.name for f in public if not name or name in self.effects.names(f.name)]

    def can_see(self, type: Type) -> bool:
        """Whether a test can read a value of this type."""
        if isinstance(type, Record):
            is_struct = type.layout.keyword == "struct" and "FILE" not in str(type)
            return is_struct and bool(type.fields()) and str(type) not in self.hidden
        if isinstance(type, Array):
            return type.length is not None and self.can_see(type.element)
        return type.is_scalar and type.unqualified() != types.LONG_DOUBLE

    def _is_callable(self, function: FunctionDefinition) -> bool:
        is_in_header = function.origin.extent.file.name.endswith(".h")
        return function.symbol.storage == "extern" or is_in_header or function.name in self._named

    def _public(self, declared: set[str]) -> Iterator[tuple[FunctionDefinition, int]]:
        seen = {"main"}
        for number, unit in enumerate(self.program.units):
            for function in filter(self._is_callable, unit.functions):
                is_offered = not declared or function.name in declared | self._named
                if is_offered and function.name not in seen:
                    seen.add(function.name)
                    yield function, number

    def _is_changed(self, symbol: Symbol) -> bool:
        return not types.innermost(symbol.type).const and self.effects.is_changed(symbol)

    def _function(self, definition: FunctionDefinition, unit: int) -> PublicFunction:
        parameters = [self._parameter(definition, symbol) for symbol in definition.parameters]
        pair_lengths(definition, parameters, self._usage.of_parameters(definition))
        result = str(definition.result.unqualified()).replace("const ", "")
        gives = next((handle for handle in self.handles if str(handle.type) == result), None)
        updates = self._updated(definition, parameters, gives) if gives else None
        is_steady = self._is_steady(definition.name)
        return PublicFunction(definition, unit, parameters, gives, updates, is_steady)

    def _is_steady(self, function: str) -> bool:
        """A test defines `rand` and `srand` itself, so a seed does not count."""
        nodes = self.effects.reached(function)
        seeding = (node for node in nodes if callee_name(node) == "srand" and self.draws)
        seeds = {part for call in seeding if _only_reads_clocks(call) for part in call.walk()}
        chance = (_CHANCE if self.draws else {*_CHANCE, "rand"}) - self._defined
        return not any(callee_name(node) in chance for node in nodes if node not in seeds)

    @cached_property
    def _defined(self) -> frozenset[str]:
        return libc.defined_names(self.program.units)

    def _parameter(self, function: FunctionDefinition, symbol: Symbol) -> Parameter:
        name, type = symbol.name, symbol.as_array or symbol.type.unqualified()
        use = (
            self.effects.use(function, symbol)
            if isinstance(symbol.type, Pointer)
            else PointerUse.NONE
        )
        if isinstance(symbol.type, Pointer) and not is_writable(symbol.type):
            use &= ~PointerUse.WRITES
        for handle in self.handles:
            is_struct = isinstance(handle.target, Record)
            if handle.is_taken_as(type) and (is_struct or function.name == handle.destructor):
                return Parameter(name, type, "handle", use, handle)
        if isinstance(symbol.type, Pointer) and isinstance(symbol.type.target, types.Function):
            return Parameter(name, symbol.type, "callback")
        if target_name(type) == "void":  # we give it an `int`, or else bytes
            type = Pointer(_BYTE if PointerUse.INDEXES in use else types.INT)
        is_output = PointerUse.WRITES in use and (
            PointerUse.READS not in use or bool(_OUTPUT.search(name))
        )
        if isinstance(symbol.type, Pointer) and isinstance(symbol.type.target, Pointer):
            is_output = PointerUse.POINTS in use and PointerUse.INDEXES not in use
        return Parameter(name, type, "output" if is_output else "value", use)

    def _updated(
        self, function: FunctionDefinition, parameters: list[Parameter], handle: Handle
    ) -> int | None:
        """Otherwise its result is a new handle, or a part of an old one."""
        effects, name = self.effects, function.name
        own = [n for n, parameter in enumerate(parameters) if parameter.handle is handle]
        if not own or any(p.handle not in (None, handle) for p in parameters):
            return None
        first = parameters[own[0]]
        if not handle.is_pointer:
            return own[0] if has_pointers(handle.target) and not first.is_pointer else None
        if target_name(first.type) != handle.name or not isinstance(handle.target, Record):
            return None
        relinks = not effects.written_fields(name, handle.target).isdisjoint(
            links_of(handle.target)
        )
        is_copy = effects.allocates(name) and PointerUse.KEEPS not in first.use
        is_chained = PointerUse.KEEPS | PointerUse.WRITES in first.use
        consumes = effects.frees(name, handle.name) and (relinks or PointerUse.FREES in first.use)
        return own[0] if consumes or is_chained or (relinks and not is_copy) else None

    def _problem(self, parameter: Parameter) -> str:
        """Why no script can give this argument."""
        if handle := parameter.handle:
            is_made = handle.makers or handle.starts_empty
            return "" if is_made else f"no public function makes the `{handle.type}` that it takes"
        if parameter.role == "callback":
            assert isinstance(parameter.type, Pointer)
            signature = parameter.type.target
            assert isinstance(signature, types.Function)
            is_plain = signature.result.is_arithmetic or signature.result == types.VOID
            is_plain &= all(type.is_scalar for type in signature.parameters or ())
            return "" if is_plain else f"testlab has no function to give for `{parameter.name}`"
        if self._can_give(types.decayed(parameter.type), (), parameter.role == "output"):
            return ""
        return f"testlab cannot make the `{parameter.type}` that it takes"

    def _can_give(self, type: Type, seen: tuple[Type, ...], is_output: bool) -> bool:
        match type:
            case _ if type in seen:
                return True
            case Pointer() if is_output and seen:
                return True
            case Pointer(target=inner) | Array(element=inner):
                is_sized = isinstance(type, Pointer) or type.length is not None or len(seen) == 1
                return is_sized and self._can_give(inner, (*seen, type), is_output)
            case Record() if self.can_see(type):
                return all(self._can_give(f.type, (*seen, type), is_output) for f in type.fields())
        return self.can_see(type)


def _only_reads_clocks(seeding: tree.Node) -> bool:
    """As `srand(time(NULL))` does. `srand(kept = time(NULL))` and `srand(time(&kept))` do more."""
    parts = [part for part in seeding.walk() if part is not seeding]
    if any(getattr(part, "operator", "") in rules.WRITES for part in parts):
        return False
    calls = (part for part in parts if isinstance(part, tree.Call))
    return all(callee_name(c) in _CHANCE and all(map(rules.is_null, c.arguments)) for c in calls)


def builds_its_arguments(program: Program) -> bool:
    """Whether the entry takes a struct that the module's own functions put on the heap."""
    parameters = program.interface.parameters.values()
    if program.interface.is_main or not any(map(has_pointers, parameters)):
        return False
    module = Module(program)
    handles = module.functions[program.entry].handles if program.entry in module.functions else []
    return any(handle.is_pointer or has_pointers(handle.target) for handle in handles)


def _declared_in_headers(program: Program) -> set[str]:
    """The names in headers of what the program defines."""
    names = set()
    for item in (item for unit in program.units for item in unit.items):
        if item.place and item.place.extent.file.name.endswith(".h"):
            if isinstance(item, FunctionDefinition):
                names.add(item.name)
            elif isinstance(item, tree.Declaration):
                names |= {declarator.symbol.name for declarator in item.declarators}
    functions = {function.name for unit in program.units for function in unit.functions}
    return names if names & functions else set()


def _hidden_structs(program: Program, *, has_header: bool) -> set[str]:
    """Those that a header names, but only a .c file defines."""
    tags = set()
    for item in (item for unit in program.units for item in unit.declarations):
        if has_header and item.place and not item.place.extent.file.name.endswith(".h"):
            tags |= set(re.findall(r"\b((?:struct|union) \w+) \{", item.specifiers.split("\n")[-1]))
    return tags
