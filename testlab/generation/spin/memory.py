"""C's variables as Promela's. Each field of a struct is a variable, and every array is flat."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from testlab.c import tree, types
from testlab.c.printer import Printer
from testlab.c.tree import Symbol
from testlab.c.types import Array, Integer, Record, Type
from testlab.generation.spin.arithmetic import MACROS, PromelaExpression, infix, literal, storage
from testlab.support.errors import UnsupportedError

MAX_CELLS = 1_000
_PROMELA = """active assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan
    D_proctype d_step do else empty enabled eval false fi for full get_priority goto hidden if in
    init inline int len local ltl mtype nempty never nfull notrace np_ od of pc_value pid printf
    printm priority proctype provided return run select set_priority short show skip timeout trace
    true typedef unless unsigned xr xs always eventually until weakuntil stronguntil release
    implies equivalent next STDIN"""
_OURS = "defined at STOP running allowed choose program violation some_input"
_RESERVED = {*_PROMELA.split(), *_OURS.split(), *(macro.partition("(")[0] for macro in MACROS)}
_LABEL = re.compile(r"(accept|claim)_\d+")
# The forms of the macros in pan.c and in the headers that it includes.
_MACRO = re.compile(
    r"[A-Z][A-Z_\d]+|(Air|minseq|maxseq)\d+|(G|L|P|sa|si|sigev|st)_\w+|IfNotBlocked|PanSource"
    r"|Pclaim|Pprogram|SpinVersion|StackSize|UnBlock|errno|rand|std(in|out|err)|u(char|int|long|short)"
)


def refusal(what: str, where: tree.Node | None) -> UnsupportedError:
    message = f"the Promela model cannot hold {what}"
    if where and where.place and where.place.extent.file.name.lower().endswith((".c", ".h")):
        return UnsupportedError(where.place.extent.point(message))
    inside = f", in `{Printer().expression(where)}`" if isinstance(where, tree.Expression) else ""
    return UnsupportedError(f"T{message[1:]}{inside}.")


def fits(type: Type) -> bool:
    return isinstance(type, Integer) and type.bits <= 32


def integer(type: Type, where: tree.Node | None) -> Integer:
    """The type, if Promela can do its arithmetic."""
    if isinstance(type, Integer) and fits(type):
        return type
    kinds = {Integer: "64-bit arithmetic", types.Real: "a real number", Record: "this struct"}
    is_pointer = isinstance(types.decayed(type), types.Pointer)
    what = "a pointer" if is_pointer else kinds.get(type.__class__, "this type")
    raise refusal(f"{what} ({type})", where)


def _fields(type: Record, where: tree.Node | None) -> list[types.Field]:
    fields = type.layout.fields or []
    if type.layout.keyword == "union" or any(f.bits is not None or not f.name for f in fields):
        raise refusal("a union, a bit-field or an anonymous member", where)
    return fields


def _columns(
    type: Type, where: tree.Node | None, fields: str = "", length: int | None = None
) -> Iterator[tuple[str, Integer, int | None]]:
    """For each field that is an integer: its path, its type, and how many arrays make of it."""
    if isinstance(type, Array):
        if not type.length:
            raise refusal("an array whose length is not a constant", where)
        yield from _columns(type.element, where, fields, (length or 1) * type.length)
    elif isinstance(type, Record):
        for field in _fields(type, where):
            yield from _columns(field.type, where, f"{fields}.{field.name}", length)
    else:
        yield fields, integer(type, where).unqualified(), length


class Slot(NamedTuple):
    """One integer of a variable."""

    path: str  # from the whole object, as in `[2].name`
    type: Integer
    code: PromelaExpression
    # A flag, if the cell may hold a value that the run did not give it.
    is_known: PromelaExpression | None = None


class Location(NamedTuple):
    """A variable, or a part of one."""

    names: dict[str, str]  # in Promela, of each of the variable's columns
    type: Type
    flags: dict[str, str]  # of each column, if the variable's values may be unknown
    fields: str = ""
    offset: PromelaExpression | None = None

    def member(self, name: str) -> "Location":
        assert isinstance(self.type, Record)
        (type,) = (field.type for field in self.type.fields() if field.name == name)
        return self._replace(type=type, fields=f"{self.fields}.{name}")

    def element(self, index: PromelaExpression) -> "Location":
        assert isinstance(self.type, Array)
        length = self.type.length or 0
        if self.offset and self.offset.constant is not None and index.constant is not None:
            index = literal(self.offset.constant * length + index.constant)
        elif self.offset:
            index = infix(infix(self.offset, "*", literal(length)), "+", index)
        return self._replace(type=self.type.element, offset=index)

    def cells(self, path: str = "") -> list[Slot]:
        """The integers in it, in order."""
        if isinstance(self.type, Integer):
            index = f"[{self.offset}]" if self.offset else ""
            is_known = PromelaExpression(self.flags[self.fields] + index) if self.flags else None
            return [
                Slot(path, self.type, PromelaExpression(self.names[self.fields] + index), is_known)
            ]
        if isinstance(self.type, Array):
            parts = {f"[{i}]": self.element(literal(i)) for i in range(self.type.length or 0)}
        else:
            assert isinstance(self.type, Record)
            parts = {f".{field.name}": self.member(str(field.name)) for field in self.type.fields()}
        return [cell for step, part in parts.items() for cell in part.cells(path + step)]

    @property
    def code(self) -> PromelaExpression:
        return self.cells()[0].code

    @property
    def codes(self) -> list[PromelaExpression]:
        return [cell.code for cell in self.cells()]


def identity(symbol: Symbol) -> object:
    """The same for all declarations of one variable or function, in whichever file."""
    return f"extern {symbol.name}" if symbol.storage == "extern" else symbol


class Memory:
    """Declares each variable when it is first used. With no recursion, one copy is enough.

    `doubts` says of some keys why their values may be unknown. Their cells get flags.
    """

    def __init__(self, own_names: Iterable[str], doubts: dict[object, str]) -> None:
        self._doubts = doubts
        self.reasons: dict[str, str] = {}  # by the name of a flag
        self._own_names = frozenset(own_names)  # which the names that we make up must avoid
        self.declarations: list[str] = []
        self.constants: dict[tuple[str, int], str] = {}
        self.lasting: dict[object, tuple[Symbol, Location]] = {}  # globals and statics
        self.aliases: dict[Symbol, Location] = {}
        self.size = 0
        self._known: dict[object, tuple[dict[str, str], dict[str, str], object]] = {}
        self._taken = set(_RESERVED)

    def name(self, wanted: str, *, is_own: bool = False, is_macro: bool = False) -> str:
        """A new name, as near to this one as Promela and pan.c allow."""
        base = re.sub(r"^(?=_)|[^A-Za-z\d_]", "v", wanted)
        if _LABEL.fullmatch(base) or (_MACRO.fullmatch(base) and not is_macro):
            base = f"v_{base}"
        name, count = base, 1
        while name in self._taken or (name in self._own_names and not (is_own and name == wanted)):
            count += 1
            name = f"{base}_{count}"
        self._taken.add(name)
        return name

    def constant(self, name: str, value: int) -> PromelaExpression:
        if (name, value) not in self.constants:
            self.constants[name, value] = self.name(name, is_own=True, is_macro=True)
        return PromelaExpression(self.constants[name, value], constant=value)

    def variable(self, symbol: Symbol, where: tree.Node | None) -> Location:
        if symbol in self.aliases:
            return self.aliases[symbol]
        place = self.place(identity(symbol), symbol.name, symbol.type, where, is_own=True)
        if not symbol.is_automatic:
            self.lasting.setdefault(identity(symbol), (symbol, place))
        return place

    def place(
        self,
        key: object,
        name: str,
        type: Type,
        where: tree.Node | None = None,
        *,
        is_own: bool = False,
    ) -> Location:
        columns = list(_columns(type, where))
        if key not in self._known:
            names = {
                path: self.name(name + path.replace(".", "_"), is_own=is_own and not path)
                for path, _, _ in columns
            }
            flags = {}
            if key in self._doubts:
                flags = {path: self.name(f"{own}_is_known") for path, own in names.items()}
                self.reasons |= dict.fromkeys(flags.values(), self._doubts[key])
            self._known[key] = names, flags, columns
            for path, leaf, length in columns:
                self._declare(names[path], leaf, length)
                if flags:
                    self._declare(flags[path], types.BOOL, length)
                self.size += length or 1
            if self.size > MAX_CELLS:
                raise refusal(f"more than {MAX_CELLS:,} integers, and `{name}` passes that", where)
        names, flags, first = self._known[key]
        if columns != first:
            raise refusal(f"`{name}`, which two files declare with different types", where)
        return Location(names, type, flags)

    def _declare(self, name: str, type: Integer, length: int | None) -> None:
        if length:
            kind = "byte" if type.name == "_Bool" else storage(type)
            self.declarations.append(f"{kind} {name}[{length}];")
        else:
            self.declarations.append(f"{storage(type)} {name};")
