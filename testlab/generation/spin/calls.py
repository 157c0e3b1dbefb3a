"""Calls, and expressions whose values are thrown away. What is printed is not modelled."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from testlab.c import libc, rules, tree, types
from testlab.c.library import EXITS
from testlab.c.naming import callee_name
from testlab.c.tree import Expression
from testlab.c.types import INT
from testlab.flow.graph import FlowGraph
from testlab.generation.spin import arithmetic as pml
from testlab.generation.spin import expressions
from testlab.generation.spin.arithmetic import PromelaExpression
from testlab.generation.spin.builder import Builder, Values
from testlab.generation.spin.memory import Location, Memory, refusal
from testlab.generation.spin.statements import Branch

# For each function that only prints: which of its arguments are pointers. A format tells the rest.
_PRINTS = {
    "printf": [True],
    "fprintf": [True, True],
    "puts": [True],
    "fputs": [True, True],
    "fflush": [True],
    "putchar": [False],
    "putc": [False, True],
    "fputc": [False, True],
}
_STREAMS = ("stdout", "stderr", "__stdoutp", "__stderrp")
Translate = Callable[[Builder, Any], None]


def result_of(graph: FlowGraph, memory: Memory) -> Location:
    function = graph.function
    type = INT if function.name == "main" else function.result
    return memory.place(graph, f"{function.name}_result", type, function)


def is_pointer(type: types.Type) -> bool:
    return isinstance(types.decayed(type), types.Pointer)


def call(builder: Builder, node: tree.Call) -> Values:
    """The value of a call. A condition may call only `abs` and `atoi`."""
    name = callee_name(node)
    if graph := builder.order.callee(node):
        _inline(builder, node, graph)
        result = result_of(graph, builder.memory)
        if str(node.type) != str(result.type):
            raise refusal(f"a call of {name} before it is declared", node)
        return builder.kept(builder.load(result), result.type)
    targets = builder.inputs.scanned(node) if name == "scanf" else []
    if targets and builder.jumps:
        return [_scan(builder, node, targets)]
    if name == "abs" and len(node.arguments) == 1:
        value = builder.brief(expressions.converted(builder, node.arguments[0], INT)[0])
        is_negative = pml.infix(value, "<", pml.literal(0))
        return [pml.choice(is_negative, pml.prefix("-", value), value)]
    if word := builder.inputs.word(node):
        is_missing, value = word
        builder.check(is_missing, is_undefined=True)
        return [value]
    raise refusal(f"this call of {name}", node)


def discard(builder: Builder, node: Expression) -> None:
    """Translate only the effects and the crashes. So a real may be printed, for example."""
    if not builder.jumps:  # in a condition, every part must be something that the model can hold
        expressions.values(builder, node)
        return
    match node:
        case tree.Call():
            _discard_call(builder, node)
        case tree.Unary() | tree.Binary() if node.operator in rules.WRITES:
            expressions.assign(builder, node, is_used=False)
        case tree.Binary(operator=","):
            discard(builder, node.left)
            discard(builder, node.right)
        case tree.Binary(operator="&&"):
            _either(builder, node.left, node.right, None, discard)
        case tree.Binary(operator="||"):
            _either(builder, node.left, None, node.right, discard)
        case tree.Conditional():
            _either(builder, node.condition, node.then, node.otherwise, discard)
        case tree.Binary() if isinstance(node.type, types.Real):
            _discard_operands(builder, node, [node.left, node.right])
        case tree.Cast():
            discard(builder, node.operand)
        case tree.StatementExpression():  # as `assert` is
            statement(builder, node.body)
        case tree.Number():
            pass
        case _:
            expressions.values(builder, node)


def statement(builder: Builder, node: tree.Node) -> None:
    """An expression statement, or a statement inside an expression."""
    match node:
        case tree.Block():
            for inner in node.statements:
                statement(builder, inner)
        case tree.If():
            _either(builder, node.condition, node.then, node.otherwise, statement)
        case tree.Evaluate():
            if node.expression:
                discard(builder, node.expression)
        case _:
            raise refusal("this statement inside an expression", node)


def discard_text(builder: Builder, node: tree.Node) -> None:
    """Evaluate something that is only printed, and is sure to be a string or a stream."""
    graph = builder.order.callee(node) if isinstance(node, tree.Call) else None
    match node:
        case tree.Conditional():
            _either(builder, node.condition, node.then, node.otherwise, discard_text)
        case tree.Call() if graph and is_pointer(node.type):
            _inline(builder, node, graph)
        case tree.Name(symbol=tree.Symbol(name=name, start=tree.LIBRARY)) if name in _STREAMS:
            pass
        case _ if not isinstance(node, tree.String):
            raise refusal("a pointer", node)


def _inline(builder: Builder, node: tree.Call, graph: FlowGraph) -> None:
    """Set the parameters of one of the program's functions, and jump to a copy of it."""
    if not builder.jumps:
        raise refusal(f"a condition that calls {graph.function.name}", node)
    builder.order.effects(node)  # which refuses recursion
    parameters = graph.function.parameters
    if len(parameters) != len(node.arguments):
        raise refusal(f"a call of {callee_name(node)} with the wrong number of arguments", node)
    operands = [
        (argument, partial(expressions.converted, builder, argument, parameter.type))
        for argument, parameter in zip(node.arguments, parameters, strict=True)
    ]
    for parameter, values in zip(parameters, builder.unsequenced(operands, node), strict=True):
        builder.store(builder.memory.variable(parameter, node), values)
    builder.statements.append(builder.jumps.enter(graph))


def _scan(builder: Builder, node: tree.Call, targets: Sequence[Expression]) -> PromelaExpression:
    builder.order.unsequenced(node.arguments, node)
    has_more, number, read = builder.inputs.next_number()
    count = builder.temporary(INT).code
    builder.statements.append(f"{count} = -1")
    for position, target in enumerate(targets, 1):
        location, _ = expressions.locate(builder, target)
        with builder.aside() as taken:
            builder.store(location, [number])
        taken += [f"{read}++", f"{count} = {position}"]
        builder.statements.append(Branch([(has_more, taken)], []))
    return count


def _either(
    builder: Builder,
    test: Expression,
    then: tree.Node | None,
    otherwise: tree.Node | None,
    translate: Translate,
) -> None:
    condition, arms = expressions.value(builder, test), []
    for arm in (then, otherwise):
        with builder.aside() as statements:
            if arm:
                translate(builder, arm)
        arms.append(statements)
    if any(arms):
        builder.statements.append(Branch([(condition, arms[0])], arms[1]))


def _discard_call(builder: Builder, node: tree.Call) -> None:
    assert builder.jumps
    if graph := builder.order.callee(node):
        _inline(builder, node, graph)
    elif callee_name(node) in libc.STOPS:
        builder.check(pml.TRUE)
    elif callee_name(node) in EXITS and len(node.arguments) == 1:
        builder.jumps.exit(builder, expressions.converted(builder, node.arguments[0], INT)[0])
    elif _prints_safely(node):
        _discard_operands(builder, node, node.arguments)
    else:
        call(builder, node)


def _discard_operands(builder: Builder, whole: Expression, operands: Sequence[Expression]) -> None:
    def translate(operand: Expression) -> Values:
        if is_pointer(operand.type):
            discard_text(builder, operand)
        else:
            discard(builder, operand)
        return []

    builder.unsequenced([(operand, partial(translate, operand)) for operand in operands], whole)


def _prints_safely(call: tree.Call) -> bool:
    """Whether a call only prints, and has a pointer just where it needs one."""
    wanted = _PRINTS.get(callee_name(call))
    if wanted is None or len(call.arguments) < len(wanted):
        return False
    if callee_name(call).endswith("printf"):
        format = call.arguments[len(wanted) - 1]
        if not isinstance(format, tree.String):
            return False
        letters = re.findall(r"%[-+ #\d.hlLz]*(.)", format.text)
        if any(letter in "n*$" for letter in letters):
            return False
        wanted = wanted + [letter == "s" for letter in letters if letter != "%"]
    return wanted == [is_pointer(argument.type) for argument in call.arguments]
