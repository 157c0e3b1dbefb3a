"""The typed tree. Nodes compare by identity, and are never changed once built."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from testlab.c.source import Span
from testlab.c.types import Type

# The `start` of a symbol that the user's code does not declare.
LIBRARY = -1  # it comes from a header of the system, or is built in
RESULT = -2


@dataclass(eq=False)
class Symbol:
    name: str
    type: Type
    kind: Literal["variable", "function", "enumerator", "typedef"]
    storage: Literal["automatic", "register", "static", "extern"] = "extern"
    value: int | None = None  # of an enumerator
    as_array: Type | None = None  # the type that a parameter was written with, if an array
    is_restricted: bool = False  # whether a parameter is declared with `restrict`
    # Positions among the unit's tokens: where its scope starts and ends, and its initialiser ends.
    start: int = LIBRARY
    end: float = float("inf")
    ready: int = -1
    declarations: int = 1
    folded: bool = False  # whether it is used where the compiler needs a constant

    @property
    def is_automatic(self) -> bool:
        return self.kind == "variable" and self.storage in ("automatic", "register")

    @property
    def key(self) -> object:
        """The same for all symbols that the linker joins. Each unit has its own for one name."""
        return self.name if self.storage == "extern" else self

    @property
    def is_result(self) -> bool:
        """Whether this is `result`, by which a formula names what the entry returns."""
        return self.start == RESULT


@dataclass(frozen=True, slots=True)
class Place:
    """Where a node came from."""

    first: int  # positions among the unit's tokens
    last: int
    extent: Span  # text that covers the node; all of a macro's use, if the macro made part of it
    span: Span | None = None  # text that expands to exactly this node, if there is any
    copies: int = 1  # how many times macros copy that text
    quoted: bool = False  # whether a macro also turns that text into a string
    is_macro: bool = False  # whether that text is one use of a macro
    has_parentheses: bool = False  # inside the span, from a macro such as `#define N (4 + 1)`
    in_parentheses: bool = False  # around the span
    operator: Span | None = None  # the node's operator, if the user typed it in the span


@dataclass(eq=False, slots=True)
class Node:
    place: Place | None = field(default=None, kw_only=True)  # None for a node that we made
    parts: ClassVar[tuple[str, ...]] = ()

    def children(self) -> Iterator["Node"]:
        for name in self.parts:
            part = getattr(self, name)
            if isinstance(part, tuple):
                yield from part
            elif part is not None:
                yield part

    def walk(self) -> Iterator["Node"]:
        """This node and all beneath it, parents first."""
        waiting: list[Node] = [self]
        while waiting:
            node = waiting.pop()
            yield node
            if node.parts:
                waiting += reversed([*node.children()])

    @property
    def origin(self) -> Place:
        """The place of a node that was parsed."""
        assert self.place is not None
        return self.place


@dataclass(eq=False, slots=True)
class Expression(Node):
    type: Type


@dataclass(eq=False, slots=True)
class Name(Expression):
    symbol: Symbol


@dataclass(eq=False, slots=True)
class Number(Expression):
    """An integer, real or character literal."""

    text: str
    value: int | float | None


@dataclass(eq=False, slots=True)
class String(Expression):
    text: str


@dataclass(eq=False, slots=True)
class Unary(Expression):
    operator: str
    operand: Expression
    postfix: bool = False
    parts = ("operand",)


@dataclass(eq=False, slots=True)
class Binary(Expression):
    """Any infix operator, assignments and the comma included."""

    operator: str
    left: Expression
    right: Expression
    parts = ("left", "right")


@dataclass(eq=False, slots=True)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression
    parts = ("condition", "then", "otherwise")


@dataclass(eq=False, slots=True)
class Cast(Expression):
    type_name: str
    operand: Expression
    parts = ("operand",)


@dataclass(eq=False, slots=True)
class Call(Expression):
    callee: Expression
    arguments: tuple[Expression, ...]
    parts = ("callee", "arguments")


@dataclass(eq=False, slots=True)
class Index(Expression):
    array: Expression
    index: Expression
    parts = ("array", "index")


@dataclass(eq=False, slots=True)
class Member(Expression):
    operand: Expression
    operator: str
    name: str
    is_bit_field: bool = False
    parts = ("operand",)


@dataclass(eq=False, slots=True)
class Element(Expression):
    """One entry between an initialiser's braces. `type` is that of the part that it sets."""

    designator: str
    value: Expression
    path: str | None  # that part, from the whole object: `[2].name`
    parts = ("value",)


@dataclass(eq=False, slots=True)
class Braces(Expression):
    """An initialiser list, or with a `type_name` a compound literal."""

    elements: tuple[Element, ...]
    type_name: str = ""
    parts = ("elements",)


@dataclass(eq=False, slots=True)
class StatementExpression(Expression):
    body: "Block"
    parts = ("body",)


@dataclass(eq=False, slots=True)
class Opaque(Expression):
    """`sizeof`, `_Generic`, `va_arg` and the like, kept as text."""

    text: str
    value: int | None = None
    unevaluated: tuple[Expression, ...] = ()  # operands of which only the type matters
    measured: Type | None = None  # for `sizeof`, the type whose size it is
    parts = ("unevaluated",)


@dataclass(eq=False, slots=True)
class Statement(Node):
    pass


@dataclass(eq=False, slots=True)
class Declarator(Node):
    symbol: Symbol
    text: str
    value: Expression | None
    parts = ("value",)


@dataclass(eq=False, slots=True)
class Declaration(Statement):
    specifiers: str
    declarators: tuple[Declarator, ...]
    unevaluated: tuple[Expression, ...] = ()  # operands of `typeof`
    sizes: tuple[Expression, ...] = ()  # of variable-length arrays; part of the declarators' text
    parts = ("unevaluated", "declarators")


@dataclass(eq=False, slots=True)
class Evaluate(Statement):
    """An expression statement; without an expression, the empty statement."""

    expression: Expression | None = None
    parts = ("expression",)


@dataclass(eq=False, slots=True)
class Block(Statement):
    """A compound statement; without braces, a statement together with its labels."""

    statements: tuple[Statement, ...]
    braces: bool = True
    parts = ("statements",)


@dataclass(eq=False, slots=True)
class If(Statement):
    condition: Expression
    then: Statement
    otherwise: Statement | None = None
    parts = ("condition", "then", "otherwise")


@dataclass(eq=False, slots=True)
class Loop(Statement):
    keyword: Literal["while", "do", "for"]
    start: Statement | None
    condition: Expression | None
    step: Expression | None
    body: Statement
    parts = ("start", "condition", "step", "body")


@dataclass(eq=False, slots=True)
class Switch(Statement):
    selector: Expression
    body: Statement
    parts = ("selector", "body")

    def cases(self) -> list["Case"]:
        """Its `case` labels in order, without `default` and those of any switch inside it."""
        parts = list(self.body.walk())
        foreign = {node for inner in parts if isinstance(inner, Switch) for node in inner.walk()}
        labels = (node for node in parts if isinstance(node, Case))
        return [label for label in labels if label.values and label not in foreign]


@dataclass(eq=False, slots=True)
class Label(Statement):
    """A label stands in its block as a statement of its own."""

    name: str


@dataclass(eq=False, slots=True)
class Case(Statement):
    text: str  # `case 3`, `case 1 ... 5` or `default`
    values: tuple[int | float | None, ...] = ()


@dataclass(eq=False, slots=True)
class Jump(Statement):
    keyword: Literal["break", "continue", "goto"]
    label: str = ""


@dataclass(eq=False, slots=True)
class Return(Statement):
    value: Expression | None = None
    parts = ("value",)


@dataclass(eq=False, slots=True)
class FunctionDefinition(Node):
    symbol: Symbol
    result: Type
    header: str
    parameters: tuple[Symbol, ...]
    body: Block
    parts = ("body",)

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def own_header(self) -> str:
        """Without the lines before it, which bring in headers of the system."""
        return self.header.rpartition("\n")[2]
