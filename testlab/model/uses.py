"""Which globals and statics each function reads, writes, or lets a pointer to get away."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

from testlab.c import library, literals, rules, tree, types
from testlab.c.tree import Binary, Node, Symbol, Unary


class Use(IntEnum):
    READ = 1  # for a function: it is called by its name
    WRITE = 2
    ESCAPE = 3  # its address goes where we do not follow it


class Uses:
    """`of[function][name]` is the strongest use. The initialisers of globals are function "".

    Things of one name count as one, which can only add uses. What the `entry` is given escapes,
    since it is then among the things that the entry's arguments may point to.
    """

    def __init__(self, items: Sequence[Node], entry: str = "") -> None:
        self._entry = entry
        self._functions: dict[str, list[tree.FunctionDefinition]] = defaultdict(list)
        self._readers: dict[Node, _UseReader] = {}
        self.of: dict[str, dict[str, Use]] = defaultdict(dict)
        for item in items:
            if isinstance(item, tree.FunctionDefinition):
                self._functions[item.name].append(item)
        for item in items:
            found = self.of[item.name if isinstance(item, tree.FunctionDefinition) else ""]
            for name, use in self._reader(item).found.items():
                if isinstance(name, str):
                    found[name] = max(use, found.get(name, use))

    def _reader(self, item: Node) -> "_UseReader":
        if item not in self._readers:
            reader = self._readers[item] = _UseReader(self)
            reader.value(item)
            reader.is_done = True
        return self._readers[item]

    def by_callee(self, call: tree.Call, position: int) -> Use:
        """What a call may do with the object that one of its arguments points to."""
        if not isinstance(call.callee, tree.Name) or call.callee.symbol.kind != "function":
            return Use.ESCAPE
        name = call.callee.symbol.name
        if name == self._entry:
            return Use.ESCAPE
        if name in self._functions:
            return max(self._by_parameter(f, position) for f in self._functions[name])
        if not isinstance(call.type, types.Integer | types.Real):  # it may return the pointer
            return Use.ESCAPE
        type = types.decayed(call.arguments[position].type)
        is_text = isinstance(type, types.Pointer) and type.target.unqualified() == types.CHAR
        if is_text and library.only_reads(name, position) and not _may_store_count(name, call):
            return Use.READ
        return Use.WRITE if library.only_writes(name, position) else Use.ESCAPE

    def _by_parameter(self, function: tree.FunctionDefinition, position: int) -> Use:
        reader = self._reader(function)
        if not reader.is_done or position >= len(function.parameters):
            return Use.ESCAPE
        return reader.found.get(function.parameters[position], Use.READ)


class _UseReader:
    """Finds the uses of each lasting name, and of what each local pointer points to."""

    def __init__(self, uses: Uses) -> None:
        self.uses, self.is_done = uses, False
        self.found: dict[str | Symbol, Use] = {}

    def note(self, key: str | Symbol, use: Use) -> None:
        self.found[key] = max(use, self.found.get(key, use))

    def value(self, node: Node, use: Use = Use.ESCAPE) -> None:
        """If the node gives a pointer, `use` is what happens to its target."""
        match node:
            case Unary(operator="&"):
                self.place(node.operand, use)
            case tree.Name(symbol=symbol) if symbol.is_automatic:
                self.note(symbol, use)
            case tree.Name() | tree.Member() | tree.Index() | Unary(operator="*"):
                decays = isinstance(node.type, types.Array | types.Function)
                self.place(node, use if decays else Use.READ)
            case Unary() if node.operator in rules.INCREMENTS:
                self.place(node.operand, Use.WRITE)
            case Binary() if node.operator in rules.ASSIGNMENTS:
                self.place(node.left, Use.WRITE)
                self.value(node.right)
            case Binary() if node.operator in ("+", "-", *rules.COMPARISONS):
                for operand in node.children():
                    self.value(operand, Use.READ if node.operator in rules.COMPARISONS else use)
            case tree.Call():
                self.value(node.callee, Use.READ)
                for position, argument in enumerate(node.arguments):
                    self.value(argument, self.uses.by_callee(node, position))
            case tree.Opaque(text=text):
                if node.value is None and not _PLAIN_SIZE.fullmatch(text):
                    self._unread(text)
            case _:
                self._unread(_hidden_text(node))
                for child in (*node.children(), *getattr(node, "sizes", ())):
                    self.value(child)

    def place(self, node: Node, use: Use) -> None:
        match node:
            case tree.Name(symbol=symbol) if symbol.is_automatic:
                self.note(symbol, Use.ESCAPE)  # as in `q = p++`
            case tree.Name(symbol=symbol):
                self.note(symbol.name, use)
            case tree.Member(operator="."):
                self.place(node.operand, use)
            case tree.Member() | tree.Index() | Unary(operator="*"):
                for operand in node.children():
                    self.value(operand, use)
            case _:
                self.value(node)

    def _unread(self, text: str) -> None:
        """C that the tree keeps as text may do anything with the names in it."""
        for word in re.findall(r"\w+", text):
            self.note(word, Use.ESCAPE)


_PLAIN_SIZE = re.compile(r"sizeof[\w\s()*]*(\[ 0 \][\s)]*)?")


def _may_store_count(name: str, call: tree.Call) -> bool:
    """`%hhn` has `printf` write to a character."""
    position = {"printf": 0, "fprintf": 1, "sprintf": 1, "snprintf": 2}.get(name)
    if position is None or len(call.arguments) <= position + 1:
        return False
    format = call.arguments[position]
    return not isinstance(format, tree.String) or b"hhn" in literals.string_bytes(format.text)


def _hidden_text(node: Node) -> str:
    """The sizes in a cast's type, as in `(int (*)[n++])`."""
    return node.type_name.partition("[")[2] if isinstance(node, tree.Cast) else ""
