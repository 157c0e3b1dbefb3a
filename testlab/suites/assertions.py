"""What the assertions of a test file look at, whatever their framework.

Macros are expanded, so an assertion is known by what it does: it leads to a *way to fail*. That is
a call of `abort` or of a framework, a failure that is counted or printed, or a verdict that is
returned. We slice the test code backwards from those. In doubt, code is kept.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from testlab.c import libc, library, rules, tree, types
from testlab.c.arithmetic import constant_value
from testlab.c.naming import callee_name, symbols_in
from testlab.c.tree import Expression, FunctionDefinition, Node, Symbol
from testlab.c.types import Pointer, Real, Type
from testlab.suites.failing import is_constant
from testlab.suites.finding import Found

_HARMLESS = (libc.KNOWN | libc.CHECKED | libc.FILE_FUNCTIONS.keys()) - library.NEVER_RETURN
_ALSO_HARMLESS = re.compile(
    r"(?i)print|message|mark_point|_case_$|alloc$|free$|^fclose|^fseek|^rewind"
)


class Look(Enum):
    """How an assertion looks at a value."""

    VALUE = auto()
    CONTENTS = auto()  # it hands a pointer to a function such as `strcmp`
    STORED = auto()  # through a variable, as in `ok = n > 0`
    LOOP = auto()  # in the condition of a loop


class Assertions:
    """`looks` has the operands that may decide a verdict. To copy a value is not to look at it."""

    def __init__(self, found: Found) -> None:
        self._code, self._marks = found.code, found.verdicts.heeded
        self.looks: dict[Node, Look] = {}
        self.checking: set[FunctionDefinition] = set()  # those whose own text has a check
        self.callbacks = self._pointed_at(self._code.functions)
        self._registered = self._pointed_at(found.runners)
        self._judged = {found.main, *self._registered, *(test.function for test in found.tests)}
        # The variables, and the functions' results, on which a verdict may depend.
        self._matter = {function.symbol.key for function in (found.main, *self._registered)}
        self._acting: set[FunctionDefinition] = set()  # those that may change a verdict
        known = None
        while known != (known := (len(self._matter), len(self._acting))):
            for function in self._code.functions:
                self._function = function
                if self._acts(function.body):
                    self._acting.add(function)

    def _pointed_at(self, functions: list[FunctionDefinition]) -> set[FunctionDefinition]:
        mentions = (mention for caller in functions for mention in self._code.mentions(caller))
        return {mention.function for mention in mentions if not mention.is_call}

    def _acts(self, node: Node) -> bool:
        """Whether running this may change the verdict. If so, heed what decides if it runs."""
        acting = [child for child in _live_children(node) if self._acts(child)]
        if (condition := _condition(node)) and any(child is not condition for child in acting):
            self._check(condition, Look.LOOP if isinstance(node, tree.Loop) else Look.VALUE)
        return self._acts_itself(node) or bool(acting)

    def _acts_itself(self, node: Node) -> bool:
        function = self._function
        if node in self._marks:
            assert isinstance(node, Expression)
            self._check(node, Look.VALUE)
            return True
        match node:
            case tree.Call():
                return self._calls(node)
            case tree.Declarator(symbol=symbol, value=Expression() as value):
                return self._stores(node, symbol, symbol.type, value)
            case tree.Binary(left=target, right=value) if node.operator in rules.ASSIGNMENTS:
                return self._stores(node, next(symbols_in(target), None), target.type, value)
            case tree.Unary(operator="++" | "--"):
                return self._matters(next(symbols_in(node), None))
            case tree.Return(value=Expression() as value) if self._matters(function.symbol):
                heed = self._check if function in self._judged else self._heed
                heed(value, Look.VALUE, is_look=_loses(value.type, function.result))
                return True
        return isinstance(node, tree.Return | tree.Jump) and function in self._acting

    def _calls(self, call: tree.Call) -> bool:
        symbol = call.callee.symbol if isinstance(call.callee, tree.Name) else None
        helper = self._code.definition(symbol) if symbol else None
        if isinstance(helper, FunctionDefinition):
            for parameter, argument in zip(helper.parameters, call.arguments, strict=False):
                self._alias(parameter, argument)
                if self._matters(parameter) and _is_untyped(parameter.type):
                    self._heed(_uncast(argument), Look.CONTENTS, is_look=True)
                elif self._matters(parameter):
                    self._heed(argument, Look.VALUE, is_look=argument.type.is_arithmetic)
            return helper in self._acting
        if not symbol or symbol.kind != "function":
            return True  # through a pointer
        is_harmless = self._code.is_under_test(symbol) or _is_harmless(symbol.name)
        if is_harmless and symbol.name not in self._code.checkers:
            return False
        self.checking.add(self._function)
        self._heed(call, Look.VALUE, is_look=False)
        return True

    def _stores(self, node: Node, symbol: Symbol | None, type: Type, value: Expression) -> bool:
        if symbol and isinstance(type, Pointer):
            self._alias(symbol, value)
        if not self._matters(symbol):
            return False
        is_in_macro = node.origin.is_macro or not node.origin.span
        is_look = _loses(value.type, type) or (is_in_macro and type.is_arithmetic)
        heed = self._check if type.is_arithmetic else self._heed
        heed(value, Look.VALUE if is_in_macro else Look.STORED, is_look=is_look)
        return True

    def _alias(self, pointer: Symbol, value: Expression) -> None:
        """A write through a pointer matters if it may point to something that does."""
        variables = (symbol for symbol in symbols_in(value) if symbol.kind == "variable")
        if isinstance(pointer.type, Pointer) and any(map(self._matters, variables)):
            self._matter.add(pointer.key)

    def _matters(self, symbol: Symbol | None) -> bool:
        """What belongs to a framework always does, as does what it hands to a test."""
        if not symbol or symbol.start == tree.LIBRARY:
            return True
        is_handed = self._function in self._registered and symbol in self._function.parameters
        return symbol.key in self._matter or (is_handed and isinstance(symbol.type, Pointer))

    def _check(self, node: Expression, use: Look, *, is_look: bool = True) -> None:
        if not is_constant(node):
            self.checking.add(self._function)
        self._heed(node, use, is_look=is_look)

    def _heed(self, node: Expression, use: Look, *, is_look: bool) -> None:
        self._matter.update(symbol.key for inner in node.walk() for symbol in self._read(inner))
        operands = [pair for inner in node.walk() for pair in self._operands(inner, use)]
        for operand, how in [(node, use), *operands] if is_look else operands:
            if types.decayed(operand.type).is_scalar and not is_constant(operand):
                self.looks[operand] = min(how, self.looks.get(operand, how), key=list(Look).index)

    def _read(self, node: Node) -> list[Symbol]:
        """The variable that a node names, or the functions that it may call."""
        match node:
            case tree.Call(callee=tree.Name(symbol=Symbol(kind="function") as symbol)):
                return [symbol]
            case tree.Call():
                type = rules.signature(node.callee)
                return [one.symbol for one in self.callbacks if one.symbol.type == type]
            case tree.Name(symbol=Symbol(kind="variable") as symbol):
                return [symbol]
        return []

    def _operands(self, node: Node, use: Look) -> Iterator[tuple[Expression, Look]]:
        """Those from which a node works out something else."""
        match node:
            case tree.Binary() if node.operator not in (",", *rules.ASSIGNMENTS):
                yield from ((node.left, use), (node.right, use))
            case tree.Unary(operator="!" | "-" | "~") | tree.Cast() if node.type.is_arithmetic:
                yield node.operand, use
            case tree.Index(index=operand) | tree.Conditional(condition=operand):
                yield operand, use
            case tree.Call() if not callee_name(node).endswith("jmp"):
                is_library = all(s.start == tree.LIBRARY for s in symbols_in(node.callee))
                is_library |= callee_name(node) in self._code.checkers
                parameters = rules.signature(node.callee).parameters
                # Any further arguments only fill in a message.
                for argument in node.arguments[: len(parameters) if parameters else None]:
                    if argument.type.is_arithmetic:
                        yield argument, use
                    elif is_library:
                        yield _uncast(argument), Look.CONTENTS


def _is_harmless(name: str) -> bool:
    is_known = bool({name, name.removeprefix("__builtin_")} & _HARMLESS) and name != "longjmp"
    return is_known or bool(_ALSO_HARMLESS.search(name))


def _condition(node: Node) -> Expression | None:
    """What decides whether the other parts of a node run."""
    if isinstance(node, tree.Binary) and node.operator in rules.LOGICAL:
        return node.left
    return getattr(node, "condition", None) or getattr(node, "selector", None)


def _live_children(node: Node) -> list[Node]:
    """Without the operand of `sizeof`, and the branch that `assert(1)` never takes."""
    if isinstance(node, tree.If | tree.Conditional):
        value = constant_value(node.condition)
        if value is not None:
            return list(filter(None, [node.then if value else node.otherwise]))
    return [] if isinstance(node, tree.Opaque) else list(node.children())


def _loses(given: Type, stored: Type) -> bool:
    """Whether a conversion makes different values the same, as that to `bool` does."""
    is_rounded = isinstance(given, Real) and isinstance(stored, types.Integer)
    return is_rounded or getattr(stored, "bits", 64) < getattr(given, "bits", 64)


def _is_untyped(type: Type) -> bool:
    """Behind a `void *`, a helper reads what we cannot show."""
    return isinstance(type, Pointer) and type.target.unqualified() == types.VOID


def _uncast(pointer: Expression) -> Expression:
    while isinstance(pointer, tree.Cast) and not pointer.operand.type.is_arithmetic:
        pointer = pointer.operand
    return pointer
