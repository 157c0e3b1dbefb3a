"""Calls, and expressions whose values are thrown away. What is printed is not modelled."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from testlab.c import libc, rules, tree, types
from testlab.c.tree import Expression
from testlab.c.types import INT
from testlab.flow.graph import FlowGraph
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.expressions import Expressions
from testlab.generation.spin.inputs import Inputs
from testlab.generation.spin.memory import Memory, Place, refusal
from testlab.generation.spin.order import EXITS, Order
from testlab.generation.spin.statements import Branch, Jump

# Each with which of its arguments are pointers. A format says that of those after it.
_PRINTS = {"printf": "p", "fprintf": "pp", "puts": "p", "fputs": "pp", "fflush": "p"}
_PRINTS |= {"putchar": "i", "putc": "ip", "fputc": "ip"}
_STREAMS = ("stdout", "stderr", "__stdoutp", "__stderrp")
Arm = TypeVar("Arm", bound=tree.Node)


def result_of(graph: FlowGraph, memory: Memory) -> Place:
    function = graph.function
    type = INT if function.name == "main" else function.result
    return memory.place(graph, f"{function.name}_result", type, function)


def is_pointer(type: types.Type) -> bool:
    return isinstance(types.decayed(type), types.Pointer)


class Condition(Expressions):
    """Translates a condition, which may call `abs` and `atoi`."""

    def __init__(self, memory: Memory, order: Order, owner: object, inputs: Inputs) -> None:
        super().__init__(memory, order, owner)
        self.inputs = inputs

    def call(self, node: tree.Call) -> list[PromelaExpression]:
        match node:
            case _ if graph := self.order.callee(node):
                raise refusal(f"a condition that calls {graph.function.name}", node)
            case tree.Call(arguments=(only,)) if _name(node) == "abs":
                value = self._brief(self.converted(only, INT)[0])
                is_negative = pml.infix(value, "<", pml.literal(0))
                return [pml.choice(is_negative, pml.prefix("-", value), value)]
            case _ if word := self.inputs.word(node):
                is_missing, value = word
                self.check(is_missing, is_undefined=True)
                return [value]
        raise refusal(f"this call of {_name(node)}", node)


class Body(Condition):
    """Translates the code of one node."""

    is_program = True
    enter: Callable[[FlowGraph], Jump]  # makes a copy of a function, and jumps to it
    exit: Callable[["Body", PromelaExpression], None]  # ends the run with a status

    def call(self, node: tree.Call) -> list[PromelaExpression]:
        if graph := self.order.callee(node):
            self._inline(node, graph)
            result = result_of(graph, self.memory)
            if str(node.type) != str(result.type):
                raise refusal(f"a call of {_name(node)} before it is declared", node)
            return self.kept(self.load(result), result.type)
        if _name(node) == "scanf" and (targets := self.inputs.scanned(node)):
            return [self._scan(node, targets)]
        return super().call(node)

    def _inline(self, node: tree.Call, graph: FlowGraph) -> None:
        self.order.effects(node)  # which refuses recursion
        parameters = graph.function.parameters
        if len(parameters) != len(node.arguments):
            raise refusal(f"a call of {_name(node)} with the wrong number of arguments", node)
        pairs = zip(node.arguments, parameters, strict=True)
        operands = [(each, partial(self.converted, each, p.type)) for each, p in pairs]
        for parameter, values in zip(parameters, self.unsequenced(operands, node), strict=True):
            self.store(self.memory.variable(parameter, node), values)
        self.statements.append(self.enter(graph))

    def _scan(self, node: tree.Call, targets: Sequence[Expression]) -> PromelaExpression:
        self.order.unsequenced(node.arguments, node)
        has_more, number, read = self.inputs.next_number()
        count = self.temporary(INT).code
        self.statements.append(f"{count} = -1")
        for position, target in enumerate(targets, 1):
            place = self.locate(target)[0]
            with self.aside() as taken:
                self.store(place, [number])
            taken += [f"{read}++", f"{count} = {position}"]
            self.statements.append(Branch([(has_more, taken)], []))
        return count

    def discard(self, node: Expression) -> None:
        match node:
            case tree.Call():
                self._perform(node)
            case tree.Unary() | tree.Binary() if node.operator in (
                rules.ASSIGNMENTS + rules.INCREMENTS
            ):
                self.assign(node, is_used=False)
            case tree.Binary(operator=","):
                self.discard(node.left)
                self.discard(node.right)
            case tree.Binary(operator="&&"):
                self._either(node.left, node.right, None, self.discard)
            case tree.Binary(operator="||"):
                self._either(node.left, None, node.right, self.discard)
            case tree.Conditional():
                self._either(node.condition, node.then, node.otherwise, self.discard)
            case tree.Binary() if isinstance(node.type, types.Real):
                self._unused(node, {node.left: self.discard, node.right: self.discard})
            case tree.Cast():
                self.discard(node.operand)
            case tree.StatementExpression():  # as `assert` is
                self.statement(node.body)
            case tree.Number():
                pass
            case _:
                self.values(node)

    def statement(self, node: tree.Node) -> None:
        match node:
            case tree.Block():
                for each in node.statements:
                    self.statement(each)
            case tree.If():
                self._either(node.condition, node.then, node.otherwise, self.statement)
            case tree.Evaluate():
                if node.expression:
                    self.discard(node.expression)
            case _:
                raise refusal("this statement inside an expression", node)

    def text(self, node: tree.Node) -> None:
        """Evaluate something that is only printed, and is sure to be a string or a stream."""
        match node:
            case tree.Conditional():
                self._either(node.condition, node.then, node.otherwise, self.text)
            case tree.Call() if is_pointer(node.type) and (graph := self.order.callee(node)):
                self._inline(node, graph)
            case tree.Name(symbol=tree.Symbol(name=name, start=-1)) if name in _STREAMS:
                pass
            case _ if not isinstance(node, tree.String):
                raise refusal("a pointer", node)

    def _either(
        self, test: Expression, then: Arm | None, otherwise: Arm | None, run: Callable[[Arm], None]
    ) -> None:
        condition, arms = self.value(test), []
        for arm in (then, otherwise):
            with self.aside() as statements:
                if arm:
                    run(arm)
            arms.append(statements)
        if any(arms):
            self.statements.append(Branch([(condition, arms[0])], arms[1]))

    def _unused(
        self, whole: Expression, ways: dict[Expression, Callable[[Expression], None]]
    ) -> None:
        def run(operand: Expression) -> list[PromelaExpression]:
            ways[operand](operand)
            return []

        self.unsequenced([(each, partial(run, each)) for each in ways], whole)

    def _perform(self, node: tree.Call) -> None:
        if graph := self.order.callee(node):
            self._inline(node, graph)
        elif _name(node) in libc.STOPS:
            self.check(pml.TRUE)
        elif _name(node) in EXITS and len(node.arguments) == 1:
            self.exit(self, self.converted(node.arguments[0], INT)[0])
        elif _prints_safely(node):
            ways = {a: self.text if is_pointer(a.type) else self.discard for a in node.arguments}
            self._unused(node, {**ways})
        else:
            self.call(node)


def _name(call: tree.Call) -> str:
    return call.callee.symbol.name if isinstance(call.callee, tree.Name) else ""


def _prints_safely(call: tree.Call) -> bool:
    """Whether a call only prints, and has a pointer just where it needs one."""
    kinds = _PRINTS.get(_name(call), "?")
    if _name(call).endswith("printf"):
        format = call.arguments[len(kinds) - 1 : len(kinds)]
        if not (format and isinstance(format[0], tree.String)):
            return False
        letters = re.findall(r"%[-+ #\d.hlLz]*(.)", format[0].text)
        kinds += "".join(
            "p" if c == "s" else "?" if c in "n*$" else "i" for c in letters if c != "%"
        )
    return kinds == "".join("p" if is_pointer(each.type) else "i" for each in call.arguments)
