"""What local proofs need to know of the whole program: its functions, and who may change what."""

import re
from functools import cached_property

from testlab.c import libc, library, rules, tree, types
from testlab.c.effects import has_effects
from testlab.c.tree import Binary, Call, FunctionDefinition, Name, Node, Symbol, Unary
from testlab.flow.paths import reachable
from testlab.model.interpreter.code import has_effect_in_header
from testlab.model.local import handles
from testlab.programs.program import Program

SCANNERS = {"scanf": 1, "fscanf": 2, "sscanf": 2}  # with the position of the first target
ALLOCATORS = ("malloc", "calloc", "realloc", "strdup", "strndup")
_HEAP = re.compile(r".*(alloc|align|dup|asprintf|memstream).*|free|getline|getdelim|realpath")
_JUMPS = re.compile(r"_*(sig)?(set|long)jmp|signal|sigaction|.*context")


class Overview:
    """With `is_for_entry`, callers use only the entry. Otherwise they use all that is public.

    `is_open` says that tests include the source, so that nothing in it is private.
    """

    def __init__(
        self,
        program: Program,
        assumption: tree.Expression | None,
        *,
        is_for_entry: bool,
        is_open: bool,
    ) -> None:
        self._assumption = assumption
        sources = program.sources
        self.support_words = set(re.findall(r"\w+", " ".join(f.text for f in sources.support)))
        self.shows_blocks = is_for_entry and not program.interface.is_main  # to their last element
        is_for_entry &= not (sources.support or sources.flags.libraries)  # they are callers too
        self.program, self._is_for_entry, self._is_open = program, is_for_entry, is_open
        self.is_main = is_for_entry and program.interface.is_main
        self.functions = {f.symbol.key: f for unit in program.units for f in unit.functions}
        self.library = libc.library_names(program.units)
        self.uses_heap = any(map(_HEAP.fullmatch, self.library))
        self.parents: dict[Node, Node] = {}
        self.lasting: dict[object, tree.Declarator] = {}  # the globals and statics
        self.addressed: set[object] = set()  # variables and functions that a pointer may lead to
        self.assigned: set[object] = set()
        self.calls: set[tuple[FunctionDefinition, FunctionDefinition]] = set()
        self.unfollowed: set[FunctionDefinition] = set()  # each gets a proof of its own
        self._in_headers: set[object] = set()
        self._hidden_words: set[str] = set()
        for unit in program.units:
            for item in unit.items:
                is_in_header = bool(item.place and item.place.extent.file is not unit.file)
                self._read(item, item, is_in_header=is_in_header)
            for declarator in libc.unit_variables(unit):
                if declarator.value or declarator.symbol.key not in self.lasting:
                    self.lasting[declarator.symbol.key] = declarator
        for function in self.functions.values():
            callees = [callee for caller, callee in self.calls if caller is function]
            if function in reachable(self.calls, callees):
                self.unfollowed.add(function)

    def _read(self, code: Node, item: Node, *, is_in_header: bool) -> None:
        for node in code.walk():
            self.parents.update(dict.fromkeys(node.children(), node))
            match node:
                case Name():
                    self._read_name(node, item)
                case tree.Declarator() | FunctionDefinition():
                    if is_in_header:
                        self._in_headers.add(node.symbol.key)
                    is_static = node.symbol.kind == "variable" and node.symbol.storage == "static"
                    if is_static and isinstance(item, FunctionDefinition):
                        assert isinstance(node, tree.Declarator)
                        self.lasting[node.symbol] = node
                case tree.Opaque(value=None) if not is_size(node):
                    self._hidden_words.update(re.findall(r"\w+", node.text))
                case tree.Declaration():
                    for size in node.sizes:
                        self._read(size, item, is_in_header=is_in_header)

    def _read_name(self, name: Name, item: Node) -> None:
        node: Node = name
        parent = self.parents.get(node)
        if name.symbol.kind == "function":
            callee = self.functions.get(name.symbol.key)
            if not (isinstance(parent, Call) and parent.callee is name):
                self.addressed.add(name.symbol.key)
            elif callee and isinstance(item, FunctionDefinition):
                self.calls.add((item, callee))
            return
        while isinstance(parent, tree.Member) and parent.operator == ".":
            node, parent = parent, self.parents.get(parent)
        match parent:
            case Unary(operator="&"):
                self.assigned.add(name.symbol.key)
                if not self.is_scanned(parent):
                    self.addressed.add(name.symbol.key)
            case Unary() | Binary() if parent.operator in rules.WRITES:
                if node is next(parent.children()):
                    self.assigned.add(name.symbol.key)

    def is_scanned(self, address: Node) -> bool:
        """Whether this is `&n` in a call such as `scanf("%d", &n)`, with a number for `n`."""
        match self.parents.get(address), address:
            case Call(callee=Name(symbol=symbol), arguments=arguments), Unary(operator="&"):
                if symbol.name in SCANNERS and symbol.key not in self.functions:
                    is_target = address in arguments[SCANNERS[symbol.name] :]
                    return is_target and address.operand.type.is_arithmetic
        return False

    @cached_property
    def obstacle(self) -> str:
        """What may change the meaning of any line."""
        found = [name for unit in self.program.units for name in unit.extensions]
        found += filter(_JUMPS.fullmatch, self.library)
        found += (f.name for f in self.functions.values() if has_effect_in_header(f))
        return next(iter(found), "")

    def is_public(self, symbol: Symbol) -> bool:
        if self.is_main:
            return False
        return symbol.storage == "extern" or self._is_open or symbol.key in self._in_headers

    def is_tracked(self, symbol: Symbol) -> bool:
        """Whether only its name leads to a variable, so that it need not lie in memory."""
        if symbol.key in self.addressed or symbol.name in self._hidden_words:
            return False
        if symbol.is_automatic:
            return _is_flat(symbol.type)
        if symbol.key not in self.lasting or not _is_flat(symbol.type):
            return False
        return symbol.type.const or not self.is_public(symbol)

    @cached_property
    def is_memory_unseen(self) -> bool:
        """After `main`, memory matters only for leaks and to handlers."""
        has_callbacks = any(map(self._may_be_pointed_to, self.functions.values()))
        return self.is_main and not (self.uses_heap or has_callbacks)

    @cached_property
    def may_show_errno(self) -> bool:
        """A caller can read it, and `main` can print it."""
        texts = (node.text for node in self.parents if isinstance(node, tree.String))
        return not self.is_main or "perror" in self.library or any("%m" in text for text in texts)

    def is_writable(self, type: types.Type) -> bool:
        """Whether it is a scalar, and none of the program's constants in memory may hold one."""
        return type.is_scalar and types.size_of(type) not in self._constant_sizes

    @cached_property
    def _constant_sizes(self) -> set[int | None]:
        symbols = (node.symbol for node in self.parents if isinstance(node, Name))
        variables = [s for s in symbols if s.kind == "variable" and not self.is_tracked(s)]
        parts = [part for s in variables if (part := types.innermost(s.type)).const]
        return (
            {types.size_of(part) for part in parts}
            if all(p.is_scalar for p in parts)
            else {1, 2, 4, 8}
        )

    @cached_property
    def sealed(self) -> set[types.Record]:
        """The opaque types of which a caller holds only what the module has made."""
        if self._is_for_entry or self._is_open or self._hidden_words:
            return set()
        return handles.sealed_types(self.program, self.parents)

    def is_handle(self, type: types.Type) -> bool:
        return handles.record_behind(type) in self.sealed

    @cached_property
    def has_lasting_state(self) -> bool:
        statics = (d.symbol for owner, d in self.lasting.items() if owner in self.assigned)
        return not self.is_main and bool(self.sealed or any(map(self.is_tracked, statics)))

    def starts(self) -> list[FunctionDefinition]:
        """The functions at which a run may start."""
        return list(filter(self._is_a_start, self.functions.values()))

    def _may_be_pointed_to(self, function: FunctionDefinition) -> bool:
        return function.symbol.key in self.addressed or function.name in self._hidden_words

    def callers_of(self, changed: FunctionDefinition) -> list[FunctionDefinition]:
        """The functions at which a run may start, on its way to a changed one."""
        backwards = [(callee, caller) for caller, callee in self.calls]
        reaching = reachable(backwards, [changed])
        return [function for function in self.starts() if function in reaching]

    def _is_a_start(self, function: FunctionDefinition) -> bool:
        if self.is_called_unseen(function):
            return True
        if self._is_for_entry and function.name == self.program.entry:
            return True
        has_state = any(not types.innermost(d.symbol.type).const for d in self.lasting.values())
        return self.is_public(function.symbol) and (has_state or not self._is_for_entry)

    def is_called_unseen(self, function: FunctionDefinition) -> bool:
        """Whether it may start in the middle of another function's work."""
        return function in self.unfollowed or self._may_be_pointed_to(function)

    def starts_afresh(self, function: FunctionDefinition) -> bool:
        """Whether it is a `main` that only the system calls."""
        return self.is_main and self._is_called_only_as_entry(function)

    def assumption_of(self, function: FunctionDefinition) -> tree.Expression | None:
        is_plain = self._assumption and not has_effects(self._assumption) and not self.is_main
        return self._assumption if is_plain and self._is_called_only_as_entry(function) else None

    def _is_called_only_as_entry(self, function: FunctionDefinition) -> bool:
        if not self._is_for_entry or function is not self.program.entry_graph.function:
            return False
        return not self._is_called_inside(function)

    def _is_called_inside(self, function: FunctionDefinition) -> bool:
        is_called = any(callee is function for _, callee in self.calls)
        return is_called or self._may_be_pointed_to(function)

    def row_lengths(self, function: FunctionDefinition) -> list[Symbol]:
        """Such as the `n` of `int m[][n]`, if only outside callers choose it."""
        if self._is_called_inside(function):
            return []
        names = re.findall(r"(?<=\])\s*\[\s*(\w+)\s*(?=\])", function.own_header)
        integers = (p for p in function.parameters if isinstance(p.type, types.Integer))
        return [parameter for parameter in integers if parameter.name in names]

    def is_comparator(self, function: FunctionDefinition) -> bool:
        """Whether only `qsort` and `bsearch` call it, which look at the sign of its result."""
        if self.is_public(function.symbol) or function.name in self._hidden_words:
            return False
        names = (node for node in self.parents if isinstance(node, Name))
        uses = [name for name in names if name.symbol.key == function.symbol.key]
        return (
            bool(uses)
            and function.name != self.program.entry
            and all(map(self._is_for_sorting, uses))
        )

    def _is_for_sorting(self, use: Node) -> bool:
        match parent := self.parents[use]:
            case tree.Cast() | Unary(operator="&"):
                return self._is_for_sorting(parent)
            case Call(callee=Name(symbol=symbol), arguments=[*_, last]):
                return use is last and symbol.name in self.library & {"qsort", "bsearch"}
        return False

    def may_loop(self, *code: Node | None) -> bool:
        """Whether this code has a loop, or calls a function that has."""
        nodes = [node for part in code if part for node in part.walk()]
        names = (node.symbol.key for node in nodes if isinstance(node, Name))
        callees = reachable(self.calls, filter(None, map(self.functions.get, names)))
        nodes += [node for callee in callees for node in callee.walk()]
        return any(isinstance(node, tree.Loop) for node in nodes)

    def is_pure(self, function: FunctionDefinition) -> bool:
        """Whether a call writes nothing but its own locals."""
        callees = reachable(self.calls, [function])
        return not any(self._has_effect(node) for callee in callees for node in callee.walk())

    def _has_effect(self, node: Node) -> bool:
        match node:
            case Call(callee=Name(symbol=Symbol(kind="function") as symbol)):
                return symbol.key not in self.functions and symbol.name not in library.PURE
            case Unary() | Binary() if node.operator in rules.WRITES:
                target = next(node.children())
                return not (isinstance(target, Name) and target.symbol.is_automatic)
            case tree.Opaque(value=None):
                return not is_size(node)
            case tree.Declaration():
                return bool(node.sizes)
        return isinstance(node, Call)


def is_size(node: tree.Opaque) -> bool:
    is_about_a_type = node.text.startswith(("sizeof", "_Alignof", "__builtin_offsetof"))
    return is_about_a_type and not re.search(r"\+\+|--|=|\b(?!sizeof)\w+ \(", node.text[6:])


def _is_flat(type: types.Type) -> bool:
    """A scalar, or a small struct of scalars."""
    if not isinstance(type, types.Record):
        return type.is_scalar
    fields = type.layout.fields or []
    is_small = type.layout.keyword == "struct" and 0 < len(fields) <= 8
    return is_small and all(field.type.is_scalar and field.bits is None for field in fields)
